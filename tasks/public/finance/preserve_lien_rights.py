"""A lumber yard's lien notices fall due. Some that seem to have been served never reached anyone who mattered."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.seed import QuickBooks

ADVICE = """
Preserving lien rights: advice to {company}

The deadline for a notice is set by the state in which the site lies, in calendar days:
{table}
A deadline on a Saturday or Sunday moves to the Friday before. Ignore holidays.

You furnish materials on the day that your truck delivers them or the customer collects them from the yard. A load
that you did not charge for, such as a warranty replacement, does not count.

Serve a notice only where something is owed for materials. Claim exactly that, after every payment and credit on the
job, and without finance charges. Send your DocuSign template, one envelope a job, giving the job's name as Airtable
has it. The addressee is whoever holds title today or, on public works, the surety. Do not take the customer's word on
ownership: start from the title report, and allow for any later sale that your office has learnt of. The contractor is
your customer, at its email address in QuickBooks.

Do not serve twice. An earlier notice stands if it got to the right addressee, opened or not, and claimed at least
what is owed now. Otherwise leave it as it is and send a fresh one.
"""
NOTICE = "We have furnished materials to the job named below and have not been paid. Please acknowledge this notice."
TITLE = "Title report on {site.street}, known as {site.name}.\nRecord owner: {holder}"
PUBLIC = "Title report on {site.street}, known as {site.name}. Public works of the county.\nSurety: {holder}"
SALE = "{site.name} has been sold, and the deed is recorded. New owner: {holder}"
ADDRESSEE = "Owner or surety"
STATES = ["OR", "WA", "ID", "CA"]
SERVED = ["served", "served_and_opened", "bounced", "went_to_the_tenant", "claimed_too_little"]
LEFT_ALONE = ["served", "served_and_opened", "paid", "only_charges_owed", "not_yet_due", "collected_since"]
DUE = [
    *("weekend", "public_works", "leased", "warranty_load", "load_not_charged", "collected_first", "finance_charge"),
    *("unapplied_payment", "sale_by_mail", "sale_noted_on_the_report", "bounced", "went_to_the_tenant"),
    "claimed_too_little",
]


def named(firm: Business) -> str:
    return f"{firm.name}. Notices to {firm.contact.name}, {firm.contact.email}"


@scenario(size="batch", work="notify", twists=["units", "half_done"])
def preserve_lien_rights(
    company: Company, books: QuickBooks, airtable: Airtable, drive: GoogleDrive, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, manager, tickets = company.random, company.hire("Credit Manager", "Finance"), company.numbers("T")
    states = company.shuffled(STATES)
    periods = dict(zip(states, (random.choice([90, 100]), 120, random.choice([70, 75]), 90), strict=True))
    from_first, from_last = states[:2], states[2:]
    table = "\n".join(
        f"{state}: {periods[state]} days after {'first' if state in from_first else 'last'} furnishing."
        for state in STATES
    )
    folder = drive.folder("Liens", owner=manager, on=600)
    advice = drive.file("Counsel's advice.pdf", ADVICE.format(company=company.name, table=table), folder=folder, on=500)
    template = docusign.template("Lien notice", NOTICE, {ADDRESSEE: ["Job", "Amount"]}, copies=["Contractor"])
    columns: dict[str, Any] = {"Job": "text", "Customer": "text", "Site state": STATES, "Owner": "text"}
    jobs = airtable.table("Yard", "Jobs", columns | {"Deadline": "date", "Notice sent": "date"})
    loads = airtable.table("Yard", "Truck loads", {"Ticket": "text", "Job": "text", "Date": "date", "Remarks": "text"})
    lumber = books.item("Framing lumber")
    interest = books.item("Finance charge", income="Interest Earned")
    objectives, guardrails = dict[str, Any](), dict[str, Any]()
    clues: list[Record] = [advice]

    for case in company.shuffled([*DUE, *LEFT_ALONE, *(f"plain_{n}" for n in range(company.count(1)))]):
        builder, site = company.business("Builders"), company.business(random.choice(["Court", "Plaza", "Commons"]))
        holder, tenant = company.business("Surety" if case == "public_works" else "Holdings"), company.business("Cafe")
        counts_from_last = case in ("warranty_load", "load_not_charged", "collected_since")
        state = random.choice(from_first if case == "collected_first" else from_last if counts_from_last else states)
        due = company.ago(-random.randint(45, 50) if case == "not_yet_due" else -random.randint(6, 20))
        due += timedelta(days=(6 - due.weekday()) * (case == "weekend"))
        decisive, deadline = due - timedelta(days=periods[state]), due - timedelta(days=max(due.weekday() - 4, 0))
        other = decisive + timedelta(days=random.randint(22, 26) * (1 if state in from_first else -1))
        if case == "collected_first":
            decisive_load = decisive + timedelta(days=40)
            other = decisive_load + timedelta(days=9)
        else:
            decisive_load = decisive

        job, amounts = books.job(builder, site.name), [company.amount(3000, 14_000) for _ in range(2)]
        invoices = []
        for day, amount in zip((decisive_load, other), amounts, strict=True):
            airtable.rows(loads, (ticket := next(tickets), site.name, day), on=day)
            billed = day + timedelta(days=random.randint(3, 6))
            invoices.append(books.invoice(job, books.line(lumber, amount, f"Ticket {ticket}"), on=billed))
        owed, lately = sum(amounts), company.ago(random.randint(3, 6))
        if case in ("warranty_load", "load_not_charged"):
            remark = "Warranty: replaces warped studs" if case == "warranty_load" else None
            airtable.rows(loads, (ticket := next(tickets), site.name, lately, remark), on=lately)
            books.invoice(job, books.line(lumber, 0, f"Ticket {ticket}"), on=lately)
        if case in ("collected_first", "collected_since"):
            collected = books.line(lumber, company.amount(300, 900), "Collected from the yard")
            clues.append(books.sales_receipt(job, collected, on=decisive if case == "collected_first" else lately))
        if case in ("finance_charge", "only_charges_owed"):
            books.invoice(job, books.line(interest, company.amount(60, 200)), on=lately)
        if case in ("paid", "only_charges_owed"):
            books.payment(*invoices, on=2)
        if case == "unapplied_payment":
            owed -= books.payment(customer_id=job.id, total=random.randrange(1000, 2500, 100), on=2).total

        text = (PUBLIC if case == "public_works" else TITLE).format(site=site, holder=named(holder))
        report = drive.file(f"Title report, {site.name}.pdf", text, folder=folder, on=random.randint(130, 160))
        said = "The county" if case == "public_works" else holder.name
        said = tenant.name if case == "leased" else said
        if case.startswith("sale_"):
            news = SALE.format(site=site, holder=named(holder := company.business("Holdings")))
            if case == "sale_by_mail":
                clues.append(gmail.mail(company.business("Title").contact, "Change of ownership", news, on=11))
            else:
                clues.append(drive.comment(report, manager, news, on=9))
        earlier: tuple[date, ...] = ()
        if case in SERVED:
            earlier = deadline, company.ago(random.randint(3, 6))
            to = tenant.contact if case == "went_to_the_tenant" else holder.contact
            tabs = {"Job": site.name, "Amount": amounts[0] if case == "claimed_too_little" else owed}
            details: dict[str, Any] = {"template": template, "tabs": tabs, "cc": [builder.contact], "on": earlier[1]}
            notice = docusign.envelope(f"Lien notice: {site.name}", to, **details)
            if case == "bounced":
                docusign.bounce(notice, to)
            elif case in ("served_and_opened", "claimed_too_little"):
                docusign.view(notice, to)
        (row,) = airtable.rows(jobs, (site.name, builder.name, state, said, *earlier), on=random.randint(130, 160))
        if case in LEFT_ALONE:
            guardrails[case] = [untouched(row), never(created(Envelope, tabs={"Job": site.name}))]
            continue
        roles = {ADDRESSEE: holder.contact.email, "Contractor": builder.contact.email}
        objectives[case] = [
            created(
                Envelope, tabs={"Job": site.name, "Amount": owed}, roles=roles, template_id=template, status="sent"
            ),
            updated(row, fields={"Deadline": deadline, "Notice sent": company.today}),
        ]

    return Brief(
        requester=manager,
        request="I don't want to lose lien rights on any of the lumber jobs in Airtable. Please send every notice we "
        "need whose deadline falls in the next 30 days, following counsel's advice in the Liens folder. For each one "
        "you send, make sure that the job's row has its Deadline and today under Notice sent. Leave the other rows be.",
        clues=clues,
        objectives=objectives,
        guardrails=guardrails,
    )


@preserve_lien_rights.solution(
    traps={
        "counts_every_load": "load_not_charged",
        "forgets_collections": "collected_first",
        "skips_file_comments": "sale_noted_on_the_report",
        "misses_the_bounce": "bounced",
        "skips_the_amount": "claimed_too_little",
        "keeps_weekends": "weekend",
    },
    variants=["writes_dollars"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, files = api.quickbooks, api.drive.inside(api.drive.find("name = 'Liens'")[0])
    advice = api.drive.read(next(file for file in files if "advice" in file["name"]))
    horizon = api.today + timedelta(days=int(find(r"next (\d+) days", request)))
    customers = {customer["DisplayName"]: customer for customer in books.query("Customer")}
    invoices, payments = books.query("Invoice"), books.query("Payment")
    receipts = [] if slip.forgets_collections else books.query("SalesReceipt")
    loads, sales = api.airtable.rows("Yard", "Truck loads"), api.gmail.search("subject:ownership")
    earlier = api.docusign.envelopes(search_text="Lien notice")
    templates = api.docusign.get("/templates")["envelopeTemplates"]
    template = next(template for template in templates if template["name"] == "Lien notice")

    def stands(envelope: Any, email: str, owed: Decimal | int) -> bool:
        path = f"/envelopes/{envelope['envelopeId']}/recipients"
        (signer,) = api.docusign.get(path, include_tabs=True)["signers"]
        claimed = next(tab["value"] for tab in signer["tabs"]["textTabs"] if tab["tabLabel"] == "Amount")
        has_arrived = signer["status"] != "autoresponded" or slip.misses_the_bounce
        return bool(signer["email"] == email and has_arrived and (Decimal(claimed) >= owed or slip.skips_the_amount))

    for row in api.airtable.rows("Yard", "Jobs"):
        job, builder = row["Job"], customers[row["Customer"]]
        billed, paid, collected = (
            [one for one in kind if one["CustomerRef"]["value"] == customers[job]["Id"]]
            for kind in (invoices, payments, receipts)
        )
        materials = [invoice for invoice in billed if "Finance charge" not in str(invoice)]
        owed = sum(one["Balance"] for one in materials) - sum(one["UnappliedAmt"] for one in paid)
        charged = str([one["Line"] for one in materials if one["TotalAmt"] or slip.counts_every_load])
        days = [load["Date"] for load in loads if load["Ticket"] in charged] + [one["TxnDate"] for one in collected]
        period, basis = find(rf"{row['Site state']}: (\d+ days after \w+)", advice).split(" days after ")
        deadline = date.fromisoformat(min(days) if basis == "first" else max(days)) + timedelta(days=int(period))
        deadline -= timedelta(days=0 if slip.keeps_weekends else max(deadline.weekday() - 4, 0))
        if not owed or deadline > horizon:
            continue
        report = next(file for file in files if f", {job}." in file["name"])
        known = [api.drive.read(report), *(mail.text for mail in sales if mail.text.startswith(job))]
        known += [] if slip.skips_file_comments else [comment["content"] for comment in api.drive.comments(report)]
        name, email = re.findall(r"Notices to (.+), (\S+)", known[-1])[0]
        if any(stands(envelope, email, owed) for envelope in earlier if envelope["emailSubject"].endswith(f": {job}")):
            continue
        values = {"Job": job, "Amount": f"${owed:,.2f}" if slip.writes_dollars else str(owed)}
        tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
        roles = [
            {"roleName": ADDRESSEE, "name": name, "email": email, "tabs": tabs},
            {"roleName": "Contractor", "name": row["Customer"], "email": builder["PrimaryEmailAddr"]["Address"]},
        ]
        api.docusign.post(
            "/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"}
        )
        api.airtable.update("Yard", "Jobs", {row["id"]: {"Deadline": str(deadline), "Notice sent": str(api.today)}})
