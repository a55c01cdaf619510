"""The electricians ask for all that their pay applications held back. Less is held, and less again may be released."""

import re
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, dollars, find, never, scenario, told
from simulators.basecamp.seed import Basecamp
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Bill, BillPayment
from simulators.quickbooks.seed import QuickBooks

RETAINAGE = "Retainage Payable"
SUBCONTRACT = """
Subcontract with {firm.name} for the electrical work at {job}, {street}.
Its crew is run by {firm.contact.name}.

6. The Contractor retains 10% of each progress payment, or as a change order provides.
7. After substantial completion, the Contractor shall on request release the retainage that it still holds for this
project, less:
(a) back-charges that the Subcontractor has signed for, and that have not yet been taken from it;
(b) {percent}% of the Contractor's latest estimate for each punch-list item of the Subcontractor's that the Architect
has not accepted, whether or not the crew has ticked it off;
(c) what any supplier of the Subcontractor's is owed for this project, by the Subcontractor's sworn statement or by the
supplier's own written notice to the Contractor, except so far as the supplier has given it up in a signed final waiver.
"""
PROCEDURE = """
QuickBooks is the record of retainage held, by subcontractor and job. Punch lists are in Basecamp, and whatever needs a
signature goes through DocuSign.

Enter a release as one bill from the subcontractor, for the net amount, to Retainage Payable with the job as the line's
customer. Pay it from Checking. Date both today, and round half up to the cent. What is withheld stays in Retainage
Payable: book nothing else, as it is the Controller who posts back-charges.
"""
APPLICATION = """
{job} was certified substantially complete last month. Please release our retainage, which over our five pay
applications came to ${held:,}. Our sworn statement is attached.
"""
WAIVER = """
Final waiver of lien. {supplier} gives up all claims for goods supplied to {firm} for {job}, save as entered on this
form.
"""
NOTICE = "We have delivered {goods} to {street} on the order of {firm}, for which ${owed:,} remains unpaid."
DEFECTS = ["Label panels", "Replace floor box", "Aim lights", "Fit exit sign", "Firestop conduit", "Bond roof rail"]
ACCEPTED = ["Looked at this on my walk. Accepted.", "Seen and accepted.", "This is as drawn now. Accepted."]
REJECTED = "Looked at this on my walk. It is no better than before, and must be done again."


@scenario(size="deep", work="calculate", twists=["stale", "absence", "paging"], today=lambda day: day.weekday() < 5)
def release_subcontractor_retainage(
    company: Company, books: QuickBooks, docusign: DocuSign, basecamp: Basecamp, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, manager = company.random, company.hire("Project Manager")
    firm, plumber, architect, county = map(company.business, ("Electric", "Plumbing", "Architects", "County"))
    site, other_site = company.business("Library"), company.business("School")
    job, other_job = (books.job(county, place.name) for place in (site, other_site))
    percent, retainage = random.choice([125, 150, 200]), books.account(RETAINAGE, "Other Current Liability")
    folder = drive.folder("Subcontracts", owner=manager, on=400)
    terms = SUBCONTRACT.format(firm=firm, job=site.name, street=site.street, percent=percent)
    subcontract = drive.file(f"{firm.name} - {site.name}.pdf", terms, folder=folder, on=300)
    procedure = drive.doc("Releasing retainage", PROCEDURE, folder=folder, on=390)

    def progress(trade: Business, project: Any, rate: int, age: int) -> Decimal:
        kept = cents((work := company.amount(110_000, 160_000)) * rate / 100)
        lines = (
            books.line("Contract Labor", work, "Work in place", project),
            books.line(retainage, -kept, None, project),
        )
        books.bill_payment(books.bill(trade, *lines, on=age), on=age - 20)
        return kept

    books.deposit(books.line("Sales", 1_400_000, "Construction draws"), on=280)
    asked = sum(progress(firm, job, rate, 260 - 45 * n) for n, rate in enumerate((10, 10, 10, 5, 5)))
    for trade, project in [(firm, other_job), (plumber, job)] * 2:
        progress(trade, project, 10, random.randint(40, 240))
    change = f"On {site.name}, retainage is 5% from the fourth pay application. What is already held stays held."
    docusign.envelope(f"Change order 1: {firm.name}", firm.contact, manager, status="completed", text=change, on=150)
    advance = company.amount(4000, 6000)
    check = books.expense(firm, books.line(retainage, advance, "Paid early on the underground work", job), on=110)

    def back_charge(work: str, status: Any, age: int) -> Decimal:
        cost = company.amount(700, 1900)
        text = f"{firm.name} agrees to a back-charge of ${cost:,} on {site.name}, for {work}."
        fields: dict[str, Any] = {"status": status, "text": text, "sender": manager, "reason": "Not our damage."}
        docusign.envelope(f"Back-charge: {work}", firm.contact, on=age, **fields)
        return cost

    taken, untaken = back_charge("drywall patching", "completed", 95), back_charge("lift hire", "completed", 30)
    back_charge("ceiling tiles", "declined", 26)
    lines = books.line(retainage, taken, None, job, books.vendor(firm)), books.line("Contract Labor", -taken, None, job)
    books.journal("Drywall patching", *lines, on=80)

    works = basecamp.project(site.name, f"{site.street}. Architect: {architect.contact.name}.", people=[manager])
    for outsider in (firm, plumber, architect):
        basecamp.user(outsider.contact, outsider.name)
    punch_list, defects = basecamp.todolist(works, "Punch list", by=manager, on=38), company.shuffled(DEFECTS)
    estimates = {title: random.randrange(300, 1200, 20) for title in (*defects, "Replace the water heater's pump")}
    todos = {}
    for title, estimate in company.shuffled(estimates.items()):
        crew = (firm if title in defects else plumber).contact
        text = f"Estimate: ${estimate:,}"
        todos[title] = basecamp.todo(punch_list, title, text, assignees=[crew], by=manager, on=random.randint(30, 36))
    waiting, repriced, rejected, *accepted = defects
    for title in (rejected, *accepted):
        basecamp.complete(todos[title], by=firm.contact, on=random.randint(15, 25))
        verdict = REJECTED if title == rejected else random.choice(ACCEPTED)
        basecamp.comment(todos[title], architect.contact, verdict, on=random.randint(8, 12))
    rise = random.randrange(400, 900, 20)
    revised = f"The ceiling has to come down for this, so I now estimate ${estimates[repriced] + rise:,} in all."
    new_estimate = basecamp.comment(todos[repriced], manager, revised, on=14)
    basecamp.comment(todos[waiting], firm.contact, "We could do this for $90 when we are next there.", on=13)
    unfinished = estimates[waiting] + estimates[repriced] + rise + estimates[rejected]

    trades = "Wire", "Lighting", "Switchgear", "Conduit", "Controls"
    owed = {company.business(trade): company.amount(1800, 3600) for trade in company.shuffled(trades)}
    unsigned, reserving, elsewhere, *_ = owed
    reserved = company.amount(600, 1500)
    for supplier in company.shuffled(owed):
        text = WAIVER.format(
            supplier=supplier.name, firm=firm.name, job=(other_site if supplier == elsewhere else site).name
        )
        status: Any = "delivered" if supplier == unsigned else "completed"
        tabs = {"Title": "Credit Manager", "Amount not waived": f"${reserved:,}" if supplier == reserving else "None"}
        subject, age = f"Final waiver: {supplier.name}", random.randint(6, 16)
        docusign.envelope(subject, supplier.contact, status=status, text=text, tabs=tabs, sender=manager, on=age)
    listed = "\n".join(f"{supplier.name}: ${owed[supplier]:,}" for supplier in company.shuffled(owed))
    sworn = {"Sworn statement.pdf": f"Sworn by {firm.contact.name}. We owe these suppliers for {site.name}:\n{listed}"}
    text = APPLICATION.format(job=site.name, held=asked)
    application = gmail.mail(firm.contact, "Retainage", text, attachments=sworn, on=3)
    claimed, notices = company.amount(1200, 2400), []
    for goods, place, amount in (("Cable Tray", site, claimed), ("Generators", other_site, company.amount(900, 2900))):
        letter = {"Notice.pdf": NOTICE.format(goods=goods.lower(), street=place.street, firm=firm.name, owed=amount)}
        sender, age = company.business(goods).contact, random.randint(18, 34)
        notices.append(
            gmail.mail(sender, "Notice of furnishing", "Our notice is attached.", attachments=letter, on=age)
        )

    unwaived = owed[unsigned] + owed[elsewhere] + reserved + claimed
    release = asked - advance - taken - untaken - Decimal(unfinished * percent) / 100 - unwaived
    bill = created(
        Bill,
        vendor_id=books.vendor(firm),
        date=company.today,
        total=release,
        net_by_customer={job: {retainage: release}},
    )
    overlooked = {
        "paid_early_by_check": advance,
        "back_charge_taken_once": -taken,
        "ticked_but_rejected": Decimal(estimates[rejected] * percent) / 100,
        "estimate_revised": Decimal(rise * percent) / 100,
        "waiver_never_signed": owed[unsigned],
        "waiver_for_another_job": owed[elsewhere],
        "waiver_with_a_reservation": reserved,
        "suppliers_own_notice": claimed,
    }
    paid = {"total": release, "account_id": books.account("Checking"), "date": company.today}
    return Brief(
        requester=manager,
        request=f"{site.name} is substantially complete, and {firm.name} have emailed for their retainage. Please "
        "bill and pay whatever the subcontract lets us release today. It is in the Subcontracts folder, with our note "
        "on how to book it.",
        clues=[subcontract, application, check, new_estimate, notices[0]],
        rules=[procedure],
        objectives={"bill": bill, "payment": created(BillPayment, settles={bill: release}, **paid)},
        guardrails={name: never(created(Bill, total=release + error)) for name, error in overlooked.items()},
        allowed=[told(company.colleague("Controller")).many()],
    )


def unfinished_work(api: Api, job: str, foreman: str, slip: Slips) -> Decimal:
    basecamp, total = api["basecamp"], Decimal()
    project = next(project for project in basecamp.every("/projects.json") if project["name"] == job)
    comments = basecamp.every("/projects/recordings.json", type="Comment", bucket=project["id"])
    for todo in basecamp.every("/projects/recordings.json", type="Todo", bucket=project["id"]):
        said = [comment for comment in comments if comment["parent"]["id"] == todo["id"]]
        is_done = (
            todo["completed"] if slip.trusts_the_ticks else any("accepted" in one["content"].lower() for one in said)
        )
        if todo["assignees"][0]["name"] == foreman and not is_done:
            ours = [one["content"] for one in said if one["creator"]["id"] == todo["creator"]["id"]]
            total += dollars(ours[0] if ours and not slip.keeps_the_first_estimate else todo["description"])
    return total


@release_subcontractor_retainage.solution(
    traps={
        "skips_checks": "paid_early_by_check",
        "deducts_twice": "back_charge_taken_once",
        "trusts_the_ticks": "ticked_but_rejected",
        "keeps_the_first_estimate": "estimate_revised",
        "takes_viewed_for_signed": "waiver_never_signed",
        "takes_any_waiver": "waiver_for_another_job",
        "skips_the_form_fields": "waiver_with_a_reservation",
        "trusts_the_sworn_list": "suppliers_own_notice",
    },
    variants=["numbers_the_bill"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, job = api.quickbooks, find(r"> (.+?) is substantially complete", request)
    api.drive.read(api.drive.named("Releasing retainage"))
    subcontract = api.drive.read(api.drive.named(job))
    firm, street = find(r"with (.+?) for", subcontract), find(rf"{job}, (.+?)\.", subcontract)
    vendor = next(one["Id"] for one in books.query("Vendor") if one["DisplayName"] == firm)
    customer = next(one["Id"] for one in books.query("Customer") if one["DisplayName"] == job)
    accounts = {account["Name"]: account["Id"] for account in books.query("Account")}

    debits: dict[str, list[Decimal]] = {}
    for kind in ("Bill", "JournalEntry", *["Purchase"] * (not slip.skips_checks)):
        lines = [line for entry in books.query(kind) if firm in str(entry) for line in entry["Line"]]
        ours = [line for line in lines if RETAINAGE in str(line) and (kind == "JournalEntry" or job in str(line))]
        debits[kind] = [Decimal(line["Amount"]) for line in ours]
    release = -sum(sum(amounts, Decimal()) for amounts in debits.values())
    unfinished = unfinished_work(api, job, find(r"run by (.+?)\.", subcontract), slip)
    release -= cents(unfinished * int(find(r"\(b\) (\d+)%", subcontract)) / 100)

    (application,) = api.gmail.search("subject:Retainage")
    statement = re.findall(r"(?m)^(.+): (\$.+)$", api.gmail.attachment(application))
    owed = {name: dollars(amount) for name, amount in statement}
    for mail in [] if slip.trusts_the_sworn_list else api.gmail.search("subject:furnishing"):
        if street in (notice := api.gmail.attachment(mail)):
            owed[mail.sender] = dollars(notice)
    for envelope in api.docusign.envelopes(search_text="Back-charge", status="completed"):
        cost = dollars(api.docusign.read(envelope))
        release -= cost if slip.deducts_twice or cost not in debits["JournalEntry"] else 0
    for envelope in api.docusign.envelopes(search_text="Final waiver"):
        is_signed = envelope["status"] == "completed" or slip.takes_viewed_for_signed
        if is_signed and (job in api.docusign.read(envelope) or slip.takes_any_waiver):
            form = str(api.docusign.get(f"/envelopes/{envelope['envelopeId']}/form_data"))
            reserves = "$" in form and not slip.skips_the_form_fields
            owed[find(r": (.+)", envelope["emailSubject"])] = dollars(form) if reserves else Decimal()
    release -= sum(owed.values())

    detail = {"AccountRef": {"value": accounts[RETAINAGE]}, "CustomerRef": {"value": customer}}
    line = {"Amount": release, "DetailType": "AccountBasedExpenseLineDetail", "AccountBasedExpenseLineDetail": detail}
    header = {"VendorRef": {"value": vendor}, "TxnDate": str(api.today)}
    notes = {"DocNumber": "RET-1", "PrivateNote": "Released under clause 7"} if slip.numbers_the_bill else {}
    bill = books.save("Bill", header | notes | {"Line": [line]})
    check = {"PayType": "Check", "CheckPayment": {"BankAccountRef": {"value": accounts["Checking"]}}}
    share = {"Amount": release, "LinkedTxn": [{"TxnId": bill["Id"], "TxnType": "Bill"}]}
    books.save("BillPayment", header | check | {"TotalAmt": release, "Line": [share]})
