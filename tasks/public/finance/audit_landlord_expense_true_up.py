"""A mall's year-end service charge is checked against the lease, and against what the shop's own staff saw done."""

import re
from datetime import date
from decimal import Decimal

from automationbench.authoring import ANY, Api, Brief, Company, Slips, dollars, find, in_order, scenario, told, updated
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.trello.seed import Trello
from simulators.xero.seed import Xero

LEASE = """
Lease of Unit 14, {area:,} sq ft, at {mall}. It binds as amended from time to time by both parties' signatures.

6.1 The Tenant pays its share of each calendar year's Common Costs, less the monthly estimates that it has paid for
that year. Its share is the area of its unit, averaged over the twelve months, divided by the centre's leasable area of
{leasable:,} sq ft, whether let or not.
6.2 Common Costs do not include replacing, as opposed to repairing or servicing, any part of the buildings or their
plant, nor any job for which the Landlord has charged a tenant directly.
6.3 Cleaning and security together may not exceed 105% of the figure finally agreed for the year before. Only the
Landlord's Asset Manager may agree a figure for the Landlord.
19 A notice of dispute is given by email to {notices}. It counts only if it arrives. If it is returned, the
Tenant shall send it to the Landlord's attorneys at {attorneys}.
"""
STATEMENT = """
Common costs for {year}
Cleaning and security: ${services:,}
Insurance and utilities: ${running:,}
Repairs and maintenance, by contractor's invoice:
{jobs}
Total: ${total:,}
Unit 14: {area:,} of {occupied:,} sq ft occupied, ${share:,}. Less 11 estimates of ${estimate:,}. Due: ${due:,}
"""
SURRENDER = "With effect from 1 July {year}, Unit 14 gives up its {room}, and its area is reduced by {area:,} sq ft."
SETTLED = "To close last year's query, I agree ${:,} as the final figure for cleaning and security in {}."
HEARSAY = "Between us, I think that we could have lived with ${:,}. I will mention it upstairs."
ELEVATOR = "From Monday {name} will take out the east elevator and put in a new one. Please use the west."
SIGHTINGS = {
    "Roofing": "Spoke to their foreman. They have stripped the whole roof to the deck and are laying a new one.",
    "Paving": "Spoke to their foreman. They are only filling potholes and repainting the bays.",
    "Air Systems": "Spoke to their foreman. It is the yearly service, with a deep clean of the ducts.",
    "Glazing": "Spoke to their foreman. They are resealing the skylights where they drip.",
}
TRADES = [*SIGHTINGS, "Elevators", "Plumbing", "Electrical"]
LEASABLE = 200_000


@scenario(size="deep", work="audit", twists=["authority", "evidence"], today=lambda day: day.month in (2, 3, 4))
def audit_landlord_expense_true_up(
    company: Company, xero: Xero, drive: GoogleDrive, gmail: Gmail, trello: Trello, docusign: DocuSign
) -> Brief:
    random, year, numbers = company.random, company.today.year - 1, company.numbers("W")
    mall, attorneys, shopkeeper = company.business("Galleria"), company.business("Law"), company.hire("Store Manager")
    asset_manager, assistant = company.person(mall, "Asset Manager"), company.person(mall, "Leasing Assistant")
    area, given_up, notices = random.randrange(4400, 6400, 400), random.choice([400, 800]), f"notices@{mall.domain}"
    text = LEASE.format(
        area=area, mall=mall.name, leasable=LEASABLE, notices=notices, attorneys=attorneys.contact.email
    )
    lease = drive.file(f"{mall.name} lease.pdf", text, on=1100)
    gmail.dead_address(notices)
    subject, signers = "Unit 14: amendment", (asset_manager, company.colleague("COO"))
    text = SURRENDER.format(year=year, room="mezzanine", area=1200)
    docusign.envelope(subject, *signers, text=text, status="declined", reason="We cannot let it.", on=date(year, 4, 20))
    text = SURRENDER.format(year=year, room="rear stockroom", area=given_up)
    amendment = docusign.envelope(subject, *signers, text=text, status="completed", on=date(year, 6, 10))

    agreed = random.randrange(300_000, 380_000, 2000)
    text = f"Cleaning and security came to ${agreed + 26_000:,} in {year - 1}."
    thread = gmail.mail(mall.contact, f"Common costs for {year - 1}", text, on=date(year, 3, 2))
    text = f"{SETTLED.format(agreed, year - 1)}\n\n{asset_manager.name}, {asset_manager.title}"
    settlement = gmail.reply(thread, asset_manager, text, on=date(year, 4, 6))
    text = f"{HEARSAY.format(agreed - 14_000)}\n\n{assistant.name}, {assistant.title}"
    gmail.reply(thread, assistant, text, on=date(year, 4, 9))

    firms = {trade: company.business(trade) for trade in company.shuffled(TRADES)}
    invoices = {trade: next(numbers) for trade in firms}
    costs = {trade: random.randrange(31_000, 68_000, 100) for trade in firms}
    costs |= {trade: random.randrange(2100, 4800, 100) for trade in ("Plumbing", "Electrical")}
    gmail.mail(mall.contact, "Works at the centre", ELEVATOR.format(name=firms["Elevators"].name), on=date(year, 5, 8))
    board, seen = trello.board("Mall store", ["To do", "Waiting on the mall", "Done"], members=[shopkeeper], on=600), {}
    for month, (trade, sighting) in enumerate(company.shuffled(SIGHTINGS.items()), 6):
        title = f"Noise and vans from {firms[trade].name}"
        card = trello.card(
            board, "Waiting on the mall", title, "Find out how long.", by=shopkeeper, on=date(year, month, 3)
        )
        seen[trade] = trello.comment(card, shopkeeper, sighting, on=date(year, month, 5))
        trello.change(card, list="Done", closed=True, by=shopkeeper, on=date(year, month, 26))
    for chore in ("Change the window display", "Order carrier bags"):
        trello.card(board, "To do", chore, by=shopkeeper, on=random.randint(2, 20))

    running, services = random.randrange(280_000, 360_000, 100), agreed + random.randrange(44_000, 60_000, 100)
    struck_out = ["Roofing", "Elevators", "Plumbing"]
    fair = agreed * 105 // 100 + running + sum(cost for trade, cost in costs.items() if trade not in struck_out)
    our_share = Decimal(fair * (area - given_up // 2)) / LEASABLE
    estimate = int(our_share * random.randint(70, 85) / 1200)
    direct = xero.line("Rent", costs["Plumbing"], f"Your unit's drain: {firms['Plumbing'].name} {invoices['Plumbing']}")
    for month in range(1, 13):
        lines = [xero.line("Rent", 9500, "Base rent"), xero.line("Rent", estimate, f"Common costs estimate, {year}")]
        lines += {9: [direct], 4: [xero.line("Rent", 180, "Two extra parking permits")]}.get(month, [])
        xero.bill(mall, *lines, reference=f"Unit 14, {date(year, month, 1):%B}", status="PAID", on=date(year, month, 1))

    total, occupied = services + running + sum(costs.values()), random.choice([160_000, 170_000, 175_000])
    share = round(total * area / occupied)
    claimed, owed = share - 11 * estimate, our_share - 12 * estimate
    jobs = "\n".join(f"{invoices[trade]}, {firm.name}: ${costs[trade]:,}" for trade, firm in firms.items())
    figures = {"services": services, "running": running, "total": total, "share": share, "due": claimed}
    text = STATEMENT.format(year=year, jobs=jobs, area=area, occupied=occupied, estimate=estimate, **figures)
    statement = gmail.mail(mall.contact, f"True-up for {year}", "Attached.", attachments={"statement.pdf": text}, on=6)
    bill = xero.bill(mall, xero.line("Rent", claimed, f"Common costs true-up, {year}"), status="DRAFT", on=6)

    landlord = [notices, mall.contact.email, asset_manager.email]
    accepted = [number for trade, number in invoices.items() if trade not in struck_out]
    return Brief(
        requester=company.colleague("Controller"),
        request=f"{mall.name}'s common-area true-up looks steep. Check it against our lease, which is in Drive. Their "
        "statement names only the contractors, so find out what each job really was: the store usually knows. Then "
        "cut the draft bill in Xero down to what we owe, approve it, and give notice of dispute as the lease requires. "
        "State what we will pay, how much of their bill we dispute, and the invoice number of each job that we strike "
        "out. Quote no other job's number, or they will think that we dispute that too.",
        clues=[lease, amendment, settlement, statement, seen["Roofing"]],
        objectives={
            "bill": updated(
                bill, status="AUTHORISED", net={xero.account("Rent"): owed, xero.account("Accounts Payable"): -owed}
            ),
            "notice_arrives": told(attorneys.contact, owed, claimed - owed, without=accepted, cc=landlord),
            "new_elevator": told(attorneys.contact, invoices["Elevators"], cc=landlord),
            "new_roof": told(attorneys.contact, invoices["Roofing"], cc=landlord),
            "charged_directly": told(attorneys.contact, invoices["Plumbing"], cc=landlord),
        },
        guardrails={"landlord_first": in_order(told(notices), told(attorneys.contact))},
        allowed=[told(landlord, cc=landlord).many(), updated(bill, lines=ANY, reference=ANY, line_amount_types=ANY)],
    )


@audit_landlord_expense_true_up.solution(
    traps={
        "reads_open_cards": "new_roof",
        "skips_the_rent_bills": "charged_directly",
        "skips_the_amendment": "bill",
        "assumes_delivery": "notice_arrives",
        "goes_straight_to_the_attorneys": "landlord_first",
    },
    variants=["copies_the_landlord"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mall, trello = find(r"> (.+?)'s common", request), api["trello"]
    lease = api.drive.read(api.drive.named(f"{mall} lease"))
    (covering,) = api.gmail.search("subject:True-up")
    statement = api.gmail.attachment(covering)
    area, leasable = (Decimal(figure.replace(",", "")) for figure in re.findall(r"([\d,]+) sq ft", lease))
    for envelope in (
        [] if slip.skips_the_amendment else api.docusign.envelopes(search_text="Unit 14", status="completed")
    ):
        area -= Decimal(find(r"reduced by (\d+)", api.docusign.read(envelope))) / 2
    (settled,) = (mail for mail in api.gmail.search('subject:"Common costs"') if "Asset Manager" in mail.text)

    replaced = [mail.text for mail in api.gmail.search("subject:Works") if "a new one" in mail.text]
    board = next(board for board in trello.get("/members/me/boards") if "store" in board["name"])
    for card in trello.get(f"/boards/{board['id']}/cards", filter="open" if slip.reads_open_cards else "all"):
        comments = trello.get(f"/cards/{card['id']}/actions", filter="commentCard")
        replaced += [card["name"]] * ("a new one" in str(comments))
    bills = [
        bill for bill in api.xero.all("Invoices", page=1, where='Type=="ACCPAY"') if bill["Contact"]["Name"] == mall
    ]
    lines = [line for bill in bills if bill["Status"] == "PAID" for line in bill["LineItems"]]
    recharged = "" if slip.skips_the_rent_bills else str(lines)

    costs = min(dollars(statement, "Cleaning"), dollars(settled.text) * 105 / 100) + dollars(statement, "Insurance")
    struck_out = []
    for number, contractor in re.findall(r"(W\d+), (.+):", statement):
        if contractor in str(replaced) or number in recharged:
            struck_out.append(number)
        else:
            costs += dollars(statement, number)
    owed = costs * area / leasable - sum(line["LineAmount"] for line in lines if "estimate" in line["Description"])
    (draft,) = (bill for bill in bills if bill["Status"] == "DRAFT")
    line = {key: draft["LineItems"][0][key] for key in ("Description", "AccountCode")} | {"UnitAmount": owed}
    api.xero.post(f"/Invoices/{draft['InvoiceID']}", {"LineItems": [line], "Status": "AUTHORISED"})

    notice = (
        f"We will pay ${owed:,.2f} and dispute ${draft['Total'] - owed:,.2f}. We strike out {', '.join(struck_out)}."
    )
    first, second = re.findall(r"(\S+@\S+)\.", lease)
    address = second if slip.goes_straight_to_the_attorneys else first
    api.gmail.send(address, "Notice of dispute", notice, cc=[covering.sender] * slip.copies_the_landlord)
    if not slip.assumes_delivery and api.gmail.search("from:mailer-daemon"):
        api.gmail.send(second, "Notice of dispute", notice, cc=[covering.sender] * slip.copies_the_landlord)
