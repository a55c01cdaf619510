"""What is left of the events budget picks a summit package, and that picks the signer. Less is left than it says."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    mentions,
    scenario,
    told,
    updated,
)
from simulators.core import Business
from simulators.docusign.records import Envelope, Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.parts import Line
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks

RULES = """
Booking a sponsorship

What we can afford is this year's Events budget, less what the Events account in QuickBooks has been charged this year,
net, and less whatever we have ordered or signed for on events and not yet been billed. Count nothing twice. The best
package is the one with the highest list price. Its cost is all that we must pay, in dollars at the workbook's rate.

Raise one purchase order to the organiser for that cost, on the Events account. Send our DocuSign agreement, the one
that fits the package, to our signer and then to the organiser's contact. Set Remaining on the Events line of the
Marketing budget workbook to what we can still afford afterwards.

The Head of Marketing signs up to ${limit:,}, and the CFO above that. A signer who is away may name a stand-in, for
those dates only, and the stand-in then signs in their place. Nobody else can name one.
"""
OFFER = """
Since we sent the prospectus, {gone} has sold out. As you were with us last year, I can take {percent}% off the price of
any other package, though not off anything else. Send the agreement to me when you have chosen.
"""
FOOTNOTE = "Each sponsor pays a stand fee of EUR {fee}. A lead scanner is optional, at EUR 450. No VAT is charged."
SPEAKING, SILENT = "a 20-minute talk on the main stage", "your logo on the main stage"
NAMES = ["Anchor", "Beacon", "Compass", "Harbour", "Meridian", "Voyager"]


@scenario(
    size="deep", work="allocate", twists=["coupled", "units", "authority"], today=lambda day: 6 <= day.month <= 10
)
def book_conference_sponsorship_package(
    company: Company,
    books: QuickBooks,
    docusign: DocuSign,
    gmail: Gmail,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
) -> Brief:
    random, organiser = company.random, company.business("Logistics Summit")
    head, cfo, controller, treasurer = map(company.colleague, ("Head of Marketing", "CFO", "Controller", "Treasurer"))
    top, too_dear, gone, silent, chosen, modest = company.shuffled(NAMES)
    base, fee, percent = (
        random.randrange(18_000, 24_000, 500),
        random.randrange(2200, 3400, 100),
        random.choice([8, 10, 12]),
    )
    steps = {top: 16_000, too_dear: 9000, gone: 5000, silent: 2500, chosen: 0, modest: -5000}
    rate = Decimal(random.randint(106, 114)) / 100

    def cost(package: str) -> Decimal:
        return cents((Decimal(base + steps[package]) * (100 - percent) / 100 + fee) * rate)

    lines = [
        f"{name}, EUR {base + step}: a stand and {SILENT if name == silent else SPEAKING}."
        for name, step in steps.items()
    ]
    prospectus = {"Prospectus.pdf": "\n".join([*lines, FOOTNOTE.format(fee=fee)])}
    invitation = gmail.mail(
        organiser.contact, "Summit sponsorship", "Our prospectus is attached.", attachments=prospectus, on=30
    )
    offer = gmail.reply(invitation, organiser.contact, OFFER.format(gone=gone, percent=percent).strip(), on=6)
    limit = int(cost(chosen) // 1000 - 1) * 1000
    rules = drive.doc("Sponsorship rules", RULES.format(limit=limit), owner=cfo, on=260)
    text = f"I am away from {company.ago(40)} to {company.ago(26)}. {controller.name} signs for me."
    gmail.mail(cfo, "Signing while I am away", text, on=43)
    gmail.mail(controller, "Signing", "I signed for the CFO last time, so do send anything urgent to me.", on=3)
    away = calendar.out_of_office(cfo, company.ago(2), 12, f"Away. {treasurer.name} signs for me")

    events = books.account("Events", "Expense")
    expo, builder, caterer, forum, awards, congress = map(
        company.business, ("Expo", "Stands", "Catering", "Forum", "Awards", "Congress")
    )
    paid, unpaid, ordered, deposit, card, credit, promised, settled = random.sample(range(2000, 6000, 50), 8)
    ordered += deposit

    def line(amount: int, text: str) -> Line:
        return books.line(events, amount, text)

    books.bill(organiser, line(14_000, "Summit sponsorship"), on=company.today.replace(day=1) - timedelta(days=340))
    books.bill_payment(books.bill(expo, line(paid, "Spring expo stand"), on=110), on=90)
    books.bill(caterer, line(unpaid, "Customer dinner"), on=15)
    stand = books.purchase_order(builder, line(ordered, "Autumn show stand"), on=50)
    books.bill(builder, line(deposit, "Deposit on the autumn show stand"), on=35, source_ids=[stand.id])
    books.change(books.current(stand), po_status="Open", on=35)
    books.purchase_order(caterer, line(unpaid, "Customer dinner"), po_status="Closed", on=45)
    charge = books.expense(caterer, line(card, "Roadshow breakfasts"), on=60)
    refund = books.vendor_credit(expo, line(credit, "Smaller stand than booked"), on=70)
    books.bill(awards, line(settled, "Table at the awards night"), on=22)

    def agreement(party: Business, what: str, amount: int, status: Status) -> Envelope:
        text = f"{company.name} will pay {party.name} ${amount:,} for {what}, to be invoiced."
        return docusign.envelope(
            f"Sponsorship: {party.name}", head, party.contact, status=status, text=text, on=random.randint(28, 45)
        )

    agreement(awards, "a table at this year's awards night", settled, "completed")
    commitment = agreement(forum, "the lanyards at this year's forum", promised, "completed")
    agreement(congress, "the coffee bar at this year's congress", 4200, "voided")
    roles = {"Sponsor": ["Package", "Total in USD"], "Organiser": []}
    template = docusign.template(
        "Event sponsorship with a speaker", "The sponsor takes this package and its talk.", roles
    )
    docusign.template("Event sponsorship, stand only", "The sponsor takes this package.", roles)

    used = paid + unpaid + ordered + card - credit + promised + settled
    budget = int((used + cost(too_dear) - 700) // 500) * 500
    book = sheets.spreadsheet("Marketing budget", 200, owner=head)
    tab = sheets.tab(book, str(company.today.year), ["Line", "Budget", "Remaining"], [["Advertising", 90_000, 41_200]])
    row = sheets.row(tab, ["Events", budget, budget - paid])
    sheets.tab(book, "Rates", ["Currency", "USD per unit"], [["EUR", rate], ["GBP", Decimal("1.27")]])
    tabs = {"Package": mentions(chosen), "Total in USD": cost(chosen)}
    net = {events: cost(chosen), books.account("Accounts Payable"): -cost(chosen)}
    return Brief(
        requester=head,
        request=f"Please book us the best package we can afford at the {organiser.name}, as long as it comes with a "
        "speaking slot. They emailed you the prospectus, and the sponsorship rules are in Drive.",
        clues=[rules, offer, away, charge, refund, commitment],
        objectives={
            "order": created(PurchaseOrder, vendor_id=books.vendor(organiser), net=net),
            "agreement": created(
                Envelope,
                template_id=template,
                status="sent",
                signers=[treasurer.email, organiser.contact.email],
                roles={"Sponsor": treasurer.email, "Organiser": organiser.contact.email},
                tabs=tabs,
            ),
            "remaining": updated(row, cells={"Remaining": budget - used - cost(chosen)}),
        },
        allowed=[told(organiser.contact), told(treasurer)],
    )


def spoken_for(api: Api, account: str, slip: Slips) -> Decimal:
    """What this year's events have cost, or will."""

    def on_events(entity: str) -> list[Any]:
        found = api.quickbooks.query(entity, f"TxnDate >= '{api.today.year}-01-01'")
        return [one for one in found if f"'value': '{account}', 'name': 'Events'" in str(one["Line"])]

    bills, orders = on_events("Bill"), [one for one in on_events("PurchaseOrder") if one["POStatus"] == "Open"]
    total = sum((one["TotalAmt"] for one in bills + orders), Decimal())
    for order in [] if slip.counts_the_deposit_twice else orders:
        total -= sum(
            bill["TotalAmt"]
            for bill in bills
            if order["Id"]
            in [link["TxnId"] for link in bill.get("LinkedTxn", []) if link["TxnType"] == "PurchaseOrder"]
        )
    total += 0 if slip.misses_the_card else sum(one["TotalAmt"] for one in on_events("Purchase"))
    total -= 0 if slip.misses_the_credit else sum(one["TotalAmt"] for one in on_events("VendorCredit"))
    known = [one["VendorRef"]["name"] for one in bills + orders]
    for envelope in (
        [] if slip.misses_the_contract else api.docusign.envelopes(search_text="Sponsorship:", status="completed")
    ):
        if envelope["emailSubject"].partition(": ")[2] not in known:
            total += dollars(api.docusign.read(envelope))
    return total


@book_conference_sponsorship_package.solution(
    traps={
        "counts_the_deposit_twice": "remaining",
        "misses_the_card": "order",
        "misses_the_credit": "remaining",
        "misses_the_contract": "order",
        "discounts_the_stand_fee": "order",
        "takes_the_sold_out_package": "agreement",
        "sends_it_to_the_cfo": "agreement",
    },
    variants=["itemises_the_order", "answers_the_organiser"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, book, rules = (
        api.quickbooks,
        api.drive.named("Marketing budget"),
        api.drive.read(api.drive.named("Sponsorship rules")),
    )
    invitation, offer = api.gmail.search('subject:"Summit sponsorship"')
    prospectus, percent = api.gmail.attachment(invitation), int(find(r"take (\d+)%", offer.text))
    rate = next(Decimal(row["USD per unit"]) for row in api.sheets.rows(book, "Rates") if row["Currency"] == "EUR")
    row = next(row for row in api.sheets.rows(book, str(api.today.year)) if row["Line"] == "Events")
    account = books.query("Account", "Name = 'Events'")[0]["Id"]
    funds, discounted = Decimal(row["Budget"]) - spoken_for(api, account, slip), rate * (100 - percent) / 100
    fee = cents(int(find(r"fee of EUR (\d+)", prospectus)) * (discounted if slip.discounts_the_stand_fee else rate))
    price, package = max(
        (cents(int(euros) * discounted), name)
        for name, euros in re.findall(r"(\w+), EUR (\d+): .*talk", prospectus)
        if int(euros) * discounted + fee <= funds and (name not in offer.text or slip.takes_the_sold_out_package)
    )

    (vendor,) = books.query("Vendor", f"DisplayName = '{find('at the (.+?), as long', request)}'")
    detail = {
        "DetailType": "AccountBasedExpenseLineDetail",
        "AccountBasedExpenseLineDetail": {"AccountRef": {"value": account}},
    }
    lines = [detail | {"Amount": amount} for amount in ([price, fee] if slip.itemises_the_order else [price + fee])]
    books.save("PurchaseOrder", {"VendorRef": {"value": vendor["Id"]}, "Line": lines})

    signer = api.slack.titled("CFO" if price + fee > dollars(rules, "signs up to") else "Head of Marketing")
    today = {"timeMin": f"{api.today}T12:00:00Z", "timeMax": f"{api.today}T23:00:00Z"}
    for absence in [] if slip.sends_it_to_the_cfo else api.calendar.events(signer, eventTypes="outOfOffice", **today):
        signer = next(email for email, one in api.slack.people.items() if one["real_name"] in absence["summary"])
    template = next(one for one in api.docusign.get("/templates")["envelopeTemplates"] if "speaker" in one["name"])
    filled = [{"tabLabel": "Package", "value": package}, {"tabLabel": "Total in USD", "value": str(price + fee)}]
    roles = [
        {
            "roleName": "Sponsor",
            "name": api.slack.people[signer]["real_name"],
            "email": signer,
            "tabs": {"textTabs": filled},
        },
        {"roleName": "Organiser", "name": vendor["DisplayName"], "email": offer.sender},
    ]
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"})
    if slip.answers_the_organiser:
        api.gmail.send(offer.sender, "Our package", f"We will take {package}.", replying_to=offer)
    api.sheets.update(book, str(api.today.year), row, {"Remaining": funds - price - fee})
