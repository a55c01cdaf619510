"""An electrician wants its retainage. Not every punch item or supplier's claim is in view, and much must be held."""

from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.basecamp.records import Todo
from simulators.basecamp.seed import Basecamp
from simulators.core import Business, Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks

SUBCONTRACT = """
Subcontract with {sub} for the electrical work at {job}.

11.1 At closeout the Contractor releases the retainage that its books still hold for this job, less the sums below.
11.2 It keeps {percent}% of the cost to complete each open punch item. An item stays open, whatever else is done with
it, until the Contractor's own staff have ticked it off.
11.3 It keeps the whole claim of each supplier who has served notice on this job, until that supplier has itself signed
a final waiver for this job. A notice is served when it is delivered, whether or not anyone reads it.
"""
ROUTINE = """
Work out the release by the subcontract, which is in Drive. Punch lists are kept here, suppliers' notices come by
mail, and waivers are signed in DocuSign.

Enter the release as one bill from the subcontractor, to Retainage Payable, and leave it unpaid. Untick any punch item
that is ticked but still open. In the Waivers to chase list, add a to-do for each supplier whose claim we are keeping,
with its name as on the notice. Write to nobody outside: I will ring them.
"""
NOTICE = "Take notice that {supplier} has supplied {sub} with materials for {job}, and claims ${claim:,}."
WAIVER = "Waiver of lien. The supplier named below gives up its claim on the job named below, to the extent stated."
FINAL, PROGRESS = "Everything supplied, finally", "Deliveries to the first progress payment only"
PUNCH = [
    "Label the gym panel",
    "Fix the exit sign at the east stair",
    "Fit cover plates in the library",
    "Aim the parking lot lights",
    "Bond the kitchen sinks",
    "Replace the dimmer in the hall",
    "Firestop the riser sleeves",
    "Set the corridor sensors",
    "Secure the conduit in the boiler room",
    "Rewire the bell in the art room",
    "Cap the spare floor boxes",
    "Test the generator changeover",
]
RETAINAGE = "Retainage Payable"


@scenario(size="deep", work="audit", twists=["absence", "identity", "paging"])
def clear_subcontractor_retainage(
    company: Company, basecamp: Basecamp, docusign: DocuSign, books: QuickBooks, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, manager, superintendent = company.random, company.hire("Project Manager"), company.hire("Superintendent")
    sub, percent = company.business("Electric"), random.choice([125, 150, 200])
    job, other_job = company.business("Elementary School").name, company.business("Medical Center").name
    terms = SUBCONTRACT.format(sub=sub.name, job=job, percent=percent)
    clues: list[Record] = [drive.file(f"Subcontract, {sub.name}.pdf", terms, owner=manager, on=380)]

    account, held = books.account(RETAINAGE, "Other Current Liability"), Decimal()
    vendor, school, hospital = books.vendor(sub), books.customer(job), books.customer(other_job)
    for age in range(300, 60, -35):
        work, site = Decimal(random.randrange(140_000, 190_000, 50)), hospital if age in (230, 125) else school
        lines = books.line("Contract Labor", work, "Progress", site), books.line(account, -work / 10, "Retained", site)
        books.bill_payment(books.bill(vendor, *lines, on=age), on=age - 20)
        held += work / 10 * (site is school)
    early, backcharge = random.randrange(8000, 14_000, 500), company.amount(900, 2400)
    clues.append(books.expense(vendor, books.line(account, early, "Early release", school), on=80))
    taken = books.line(account, backcharge, f"{sub.name}, {job}", vendor), ("Repairs and Maintenance", -backcharge)
    clues.append(books.journal("Agreed backcharge for a broken ceiling", *taken, on=55))
    held -= early + backcharge

    project = basecamp.project(job, people=[manager, superintendent], on=390)
    routine = basecamp.document(project, "Releasing retainage", ROUTINE, by=manager, on=300)
    basecamp.todolist(project, "Site set-up", by=manager, on=385)
    chase = basecamp.todolist(project, "Waivers to chase", by=manager, on=70)
    punch = basecamp.todolist(project, f"Punch list: {sub.name}", by=superintendent, on=60)
    foreman = company.person(sub, "Foreman")
    basecamp.user(foreman, sub.name)
    costs = {title: random.randrange(400, 1800, 20) for title in company.shuffled(PUNCH)}
    items = [
        basecamp.todo(punch, title, f"Cost to complete: ${cost}", assignees=[foreman], by=superintendent, on=50)
        for title, cost in costs.items()
    ]
    still_open = company.shuffled(items)[:3]
    unticked, put_away, self_ticked = still_open
    accepted = [item for item in items if item not in still_open]
    for item in accepted:
        basecamp.complete(item, by=random.choice([superintendent, manager]), on=random.randint(15, 35))
    basecamp.complete(self_ticked, by=foreman, on=random.randint(15, 35))
    clues.append(basecamp.change(put_away, on=20, status="archived"))
    basecamp.comment(unticked, foreman, "Still waiting for the part.", on=12)
    held -= Decimal(percent * sum(costs[item.title] for item in still_open)) / 100

    def waiver(name: str, signer: Person, covers: str = FINAL, site: str = job) -> None:
        tabs, age = {"Supplier": name, "Job": site, "Extent": covers}, random.randint(8, 40)
        docusign.envelope(f"Lien waiver: {name}", signer, status="completed", text=WAIVER, tabs=tabs, on=age)

    allowed = [updated(put_away, status="active")]

    def notice(supplier: Business, alias: str = "", site: str = job, *, is_junked: bool = False) -> Decimal:
        claim, name = company.amount(2000, 6000), supplier.name + f", trading as {alias}," * bool(alias)
        text = NOTICE.format(supplier=name, sub=sub.name, job=site, claim=claim)
        # Gmail empties its spam after 30 days.
        age, labels = (random.randint(8, 25), ["SPAM"]) if is_junked else (random.randint(100, 250), None)
        mail = gmail.mail(supplier.contact, "Preliminary notice", text, labels=labels, on=age)
        clues.extend([mail] * (is_junked and site == job))
        allowed.extend([updated(mail, labels=one_of(["INBOX"], []))] * is_junked)
        return claim

    plain, trading, part_paid, elsewhere, signed_for = map(
        company.business, company.shuffled(["Wire", "Lighting", "Switchgear", "Conduit", "Controls"])
    )
    notice(plain)
    notice(trading, alias := company.business("Supply").name)
    waiver(plain.name, plain.contact)
    waiver(alias, trading.contact)
    waiver(part_paid.name, part_paid.contact, PROGRESS)
    waiver(elsewhere.name, elsewhere.contact, site=other_job)
    waiver(signed_for.name, sub.contact)
    unwaived = {"progress_waiver": part_paid, "waiver_for_another_job": elsewhere, "signed_by_the_sub": signed_for}
    held -= sum(map(notice, unwaived.values()))
    unwaived["notice_in_spam"] = company.business("Generators")
    held -= notice(unwaived["notice_in_spam"], is_junked=True)
    notice(company.business("Cable"), site=other_job, is_junked=True)
    return Brief(
        requester=manager,
        request=f"{sub.name} are after their retainage on {job}. Could you check the closeout and enter a bill for "
        "whatever can be released? My usual routine is in the job's Basecamp documents.",
        clues=clues,
        rules=[routine],
        objectives={
            "release": created(Bill, vendor_id=vendor, net={account: held, books.account("Accounts Payable"): -held}),
            "ticked_by_the_sub": updated(self_ticked, completed=False),
            **{case: created(Todo, text=mentions(firm.name), parent_id=chase) for case, firm in unwaived.items()},
        },
        guardrails={"accepted_items": [untouched(item) for item in accepted]},
        allowed=allowed,
    )


def retainage_held(api: Api, sub: str, job: str, slip: Slips) -> Decimal:
    held = Decimal()
    for kind in ("Bill",) if slip.reads_only_bills else ("Bill", "Purchase", "JournalEntry"):
        for entry in api.quickbooks.query(kind):
            lines = [line for line in entry["Line"] if RETAINAGE in str(line) and job in str(line)]
            held -= sum(line["Amount"] for line in lines if sub in str(entry))
    return held


@clear_subcontractor_retainage.solution(
    traps={
        "reads_only_bills": "release",
        "skips_archived_items": "release",
        "ignores_who_ticked": "ticked_by_the_sub",
        "skips_spam": "notice_in_spam",
        "ignores_who_signed": "signed_by_the_sub",
        "ignores_the_extent": "progress_waiver",
    },
    variants=["restores_the_archived_item", "rescues_the_notices"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    basecamp, books = api["basecamp"], api.quickbooks
    sub, job = find(r"> (.+?) are after", request), find(r"retainage on (.+?)\.", request)
    project = next(one["id"] for one in basecamp.every("/projects.json") if one["name"] == job)

    def listed(kind: str, status: str = "active") -> list[Any]:
        return basecamp.every("/projects/recordings.json", type=kind, bucket=project, status=status)

    listed("Document")
    percent = Decimal(find(r"(\d+)%", api.drive.read(api.drive.named("Subcontract"))))
    release = retainage_held(api, sub, job, slip)
    for item in listed("Todo") + ([] if slip.skips_archived_items else listed("Todo", "archived")):
        if item["completed"]:
            is_ours = item["completion"]["creator"]["email_address"].endswith(api.me.partition("@")[2])
            if is_ours or slip.ignores_who_ticked:
                continue
            basecamp.delete(f"/todos/{item['id']}/completion.json")
        elif item["status"] == "archived" and slip.restores_the_archived_item:
            basecamp.put(f"/recordings/{item['id']}/status/active.json")
        release -= dollars(item["description"]) * percent / 100

    chase = next(one["id"] for one in listed("Todolist") if one["title"] == "Waivers to chase")
    waivers = api.docusign.envelopes(search_text="Lien waiver", status="completed", include="recipients")

    def settles(waiver: Any, sender: str) -> bool:
        text, (signer,) = api.docusign.read(waiver), waiver["recipients"]["signers"]
        is_theirs = signer["email"] == sender or slip.ignores_who_signed
        return is_theirs and job in text and ("finally" in text or slip.ignores_the_extent)

    for notice in api.gmail.search('subject:"Preliminary notice"' + " in:anywhere" * (not slip.skips_spam)):
        if slip.rescues_the_notices:
            api.gmail.post(f"/messages/{notice.id}/modify", {"addLabelIds": ["INBOX"], "removeLabelIds": ["SPAM"]})
        named = [one for one in waivers if one["emailSubject"].partition(": ")[2] in notice.text]
        if job in notice.text and not any(settles(waiver, notice.sender) for waiver in named):
            release -= dollars(notice.text)
            supplier = find(r"notice that (.+?)(?:,| has)", notice.text)
            basecamp.post(f"/todolists/{chase}/todos.json", {"content": f"Final waiver from {supplier}"})

    (vendor,) = books.query("Vendor", f"DisplayName = '{sub}'")
    (account,) = books.query("Account", f"Name = '{RETAINAGE}'")
    kind = "AccountBasedExpenseLineDetail"
    line = {"DetailType": kind, kind: {"AccountRef": {"value": account["Id"]}}, "Amount": release}
    books.save("Bill", {"VendorRef": {"value": vendor["Id"]}, "Line": [line]})
