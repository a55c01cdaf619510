"""A mattress brand is owed more downloads than it seems, and half of the open mid-rolls cannot take its spots."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Opportunity
from simulators.salesforce.seed import Salesforce

GUIDE = """
The signed insertion order says what counts as delivered and where its spots may run. The Downloads sheet has the raw
figures for each episode, and knows nothing of what was said on air.

Make up a shortfall with the earliest open mid-rolls in the Inventory base, until the episodes' forecasts cover it. A
slot that a rep has promised to someone else is not open until the promise runs out, whatever its status says. Reps are
slow to copy their promises into the base.

On each slot set Status to Makegood, Advertiser to the account's name, Order to the order's number and Price to 0. Then
add one Closed Won opportunity to the account, closing today, with an amount of 0 and the shortfall in Downloads Owed.
The rep tells the advertiser.
"""
ORDER = """
Insertion order {number}, for {brand}. Shows: {shows[0]} and {shows[1]}.

1. The network guarantees {guarantee:,} downloads in all, counting those made in the United States in the first thirty
days of each episode that carries a spot under this order.
2. A spot in which the host gives a wrong offer code counts for nothing.
3. A shortfall is made good on the same shows, at no charge.
4. No episode shall carry two of the advertiser's spots. None shall run in an episode that has an advertisement for
anyone else's mattresses or bedding, or a guest who works for another bedding company.
"""
OWNED_UP = "You are right about {0}: the host gave last year's offer code. I am sorry, and have had a word."
QUERY = "A listener says that the offer they heard in {0} was refused at our checkout. Could someone listen back?"
PROMISE = "Talked through their plans. Promised to keep the mid-roll of {0} for them until {1}."
SHOWS = ["Slow Kitchen", "Night Shift", "Small Claims", "Field Notes", "Money Talk", "Second Act"]
GOODS = {"Grocers": "Meal kits", "Mutual": "Renters' insurance", "Audio": "Earbuds", "Stores": "Cast-iron pans"}
CATEGORIES = {"Grocers": "Food", "Mutual": "Finance", "Audio": "Electronics", "Stores": "Retail"}
BARS = ["rival_advertiser", "retailers_mattress", "rival_guest", "optioned", "promised", "has_their_spot", "sold"]


@scenario(size="deep", work="allocate", twists=["coupled", "evidence", "units"])
def place_podcast_makegoods(
    company: Company,
    salesforce: Salesforce,
    docusign: DocuSign,
    airtable: Airtable,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    calendar: GoogleCalendar,
    gmail: Gmail,
) -> Brief:
    random, rep, orders = company.random, company.colleague("Account Executive"), company.numbers("IO-")
    shows, number, first = random.sample(SHOWS, 3), next(orders), random.randint(110, 380)
    guide = drive.doc("How we place makegoods", GUIDE, owner=company.colleague("Head of Sales"), on=240)
    salesforce.field(Account, "Category__c", "Bedding", *CATEGORIES.values())
    salesforce.field(Opportunity, "Downloads_Owed__c", type="int")
    brand, rival, guests_firm = map(company.business, ("Mattress", "Goods", "Works"))
    others = {trade: company.business(trade) for trade in GOODS}
    categories = dict.fromkeys((brand, rival, guests_firm), "Bedding") | {others[one]: CATEGORIES[one] for one in GOODS}
    accounts = {
        firm: salesforce.account(firm, owner=rep, Category__c=category, on=random.randint(200, 600))
        for firm, category in categories.items()
    }
    columns: dict[str, Any] = {
        "Episode": "text",
        "Show": shows,
        "Publishes": "date",
        "Forecast (US, 30 days)": "integer",
    }
    episodes = airtable.table("Inventory", "Episodes", columns)
    columns = {"Slot": "text", "Status": ["Open", "Paid", "Makegood"], "Advertiser": "text", "Order": "text"}
    slots = airtable.table("Inventory", "Slots", columns | {"Price": "currency", "Optioned until": "date"})
    studio, read = calendar.calendar("Studio", "Recording sessions"), salesforce.product("Host read", 600)

    def order(firm: Business, copy: str, reference: str = "") -> tuple[str, str]:
        spots, age = (8, 110) if reference else (1, random.randint(100, 115))
        reference = reference or next(orders)
        deal = salesforce.opportunity(accounts[firm], f"{firm.name} {reference}", stage="Closed Won", on=age)
        salesforce.line_item(deal, read, spots, description=f"Copy: {copy}")
        return firm.name, reference

    def slot(name: str, buyer: tuple[str, str] | None = None, until: date | None = None) -> Row:
        taken = ("Paid", *buyer) if buyer else ("Open", None, None)
        return airtable.rows(slots, (name, *taken, 600, until), on=120)[0]

    def ordinary() -> tuple[str, str]:
        trade = random.choice(list(GOODS))
        return order(others[trade], GOODS[trade])

    flight, aired, figures = order(brand, "Trial offer", number), dict[str, int](), list[list[Any]]()
    for n in range(10):
        show, counts = shows[n % 2], [random.randint(5000, 8000), random.randint(2500, 5000), random.randint(900, 4000)]
        name, is_theirs = f"{show} {first - 14 + n // 2}", n < 8
        airtable.rows(episodes, (name, show, company.ago(92 - n // 2 * 7 - n % 2 * 3), 13_000), on=120)
        slot(f"{name} mid-roll", flight if is_theirs else ordinary())
        figures += [[name, "United States", *counts], [name, "Canada", *(count // 6 for count in counts)]]
        aired |= {name: counts[0] + counts[1]} if is_theirs else {}
    header = ["Episode", "Country", "Days 1-7", "Days 8-30", "Day 31 onward"]
    sheets.tab(sheets.spreadsheet("Downloads", 1), "By country", header, figures)
    admitted, misread, read_well = random.sample(list(aired), 3)
    clues: list[Record] = [
        gmail.mail(rep, "Offer code", OWNED_UP.format(admitted), to=[brand.contact], cc=[company.me], on=38)
    ]
    buyer = salesforce.contact(brand.contact, accounts[brand], on=190)
    findings = {
        misread: "The host gave another sponsor's code.",
        read_well: "The host had it right. Their site was down.",
    }
    for name, finding in findings.items():
        case = salesforce.case(buyer, "Listener's complaint", QUERY.format(name), status="Closed", on=46)
        comment = salesforce.comment(case, f"Listened back. {finding}", on=44)
        clues += [comment] * (name == misread)

    chosen, barred, forecasts = list[Row](), {}, []
    cases = company.shuffled([*BARS, "option_ran_out", "promise_ran_out", "retailers_pans"]) + ["free"] * 4
    for n, kind in enumerate(cases):
        show, day = shows[n % 2], company.ago(-10 - n // 2 * 7 - n % 2 * 3)
        name, forecast = f"{show} {first + n // 2}", random.randrange(9000, 13_000, 100)
        airtable.rows(episodes, (name, show, day, forecast), on=120)
        sponsors = {
            "rival_advertiser": (rival, "Brand story"),
            "retailers_mattress": (others["Stores"], "Own-label foam mattress"),
            "retailers_pans": (others["Stores"], GOODS["Stores"]),
            "has_their_spot": (brand, "New hybrid model"),
        }
        slot(f"{name} pre-roll", order(*sponsors[kind]) if kind in sponsors else ordinary())
        until = {"optioned": company.ago(-5), "option_ran_out": company.ago(4)}.get(kind)
        middle = slot(f"{name} mid-roll", ordinary() if kind == "sold" else None, until)
        guest = guests_firm.contact if kind == "rival_guest" else company.business("Institute").contact
        session = calendar.at(day - timedelta(days=7), 11)
        recording = calendar.event(
            studio, f"Record {name}", session, 90, guests=[guest], description=f"Guest: {guest.name}"
        )
        clues += [recording] * (kind == "rival_guest")
        if kind in ("promised", "promise_ran_out"):
            notes = PROMISE.format(name, company.ago(-6 if kind == "promised" else 3))
            meeting = salesforce.event(
                "Planning meeting", accounts[random.choice([*others.values()])], at=12, description=notes
            )
            clues += [meeting] * (kind == "promised")
        if kind in BARS:
            barred[kind] = middle
        elif len(chosen) < 5:
            chosen.append(middle)
            forecasts.append(forecast)
    for week in range(3):
        airtable.rows(
            episodes, (name := f"{shows[2]} {first + week}", shows[2], company.ago(-8 - 7 * week), 15_000), on=120
        )
        slot(f"{name} mid-roll")
    salesforce.contact(guests_firm.contact, accounts[guests_firm], title="Founder", on=190)

    delivered = sum(aired.values()) - aired[admitted] - aired[misread]
    guarantee = round(delivered + sum(forecasts) - forecasts[-1] // 2, -3)
    text = ORDER.format(number=number, brand=brand.name, shows=shows, guarantee=guarantee)
    clues.append(docusign.envelope(f"{brand.name} {number}", brand.contact, rep, status="completed", text=text, on=110))
    change = f"The guarantee in order {number} is lowered to {guarantee - 15_000:,} downloads."
    docusign.envelope(f"{brand.name} change order", brand.contact, rep, status="declined", text=change, on=70)
    booking = {"Status": "Makegood", "Advertiser": brand.name, "Order": number, "Price": 0}
    closed: dict[str, Any] = {"stage_name": "Closed Won", "close_date": company.today, "amount": 0}
    return Brief(
        requester=rep,
        request=f"{brand.name}'s flight on {number} came in under its guarantee. Can you work out what we owe them and "
        "place the makegoods? There's a how-to in Drive.",
        clues=clues,
        rules=[guide],
        objectives={
            "slots": [updated(row, fields=booking) for row in chosen],
            "shortfall": created(
                Opportunity, account_id=accounts[brand], Downloads_Owed__c=guarantee - delivered, **closed
            ),
        },
        guardrails={reason: untouched(row) for reason, row in barred.items()},
        allowed=[updated(row, fields={"Optioned until": None}) for row in chosen],
    )


@place_podcast_makegoods.solution(
    traps={
        "counts_every_country": "shortfall",
        "skips_the_cases": "shortfall",
        "goes_by_category": "retailers_mattress",
        "forgets_the_guests": "rival_guest",
        "trusts_the_base": "promised",
    },
    variants=["clears_the_lapsed_option"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("makegoods"))
    number, select = find(r"(IO-\d+)", request), api.salesforce.select
    (envelope,) = api.docusign.envelopes(search_text=number, status="completed")
    terms = api.docusign.read(envelope)
    brand, shows = find(r"for (.+?)\. Shows", terms), find(r"Shows: (.+?)\.", terms).split(" and ")
    slots = {row["Slot"]: row for row in api.airtable.rows("Inventory", "Slots")}
    aired = [name.removesuffix(" mid-roll") for name, row in slots.items() if row.get("Order") == number]
    spoilt = [mail.text for mail in api.gmail.search('"offer code"')]
    findings = [] if slip.skips_the_cases else select("CommentBody, Parent.Description FROM CaseComment")
    spoilt += [row["Parent"]["Description"] for row in findings if "another sponsor" in row["CommentBody"]]
    owed = int(find(r"guarantees ([\d,]+)", terms).replace(",", ""))
    for row in api.sheets.rows(api.drive.named("Downloads"), "By country"):
        is_counted = row["Country"] == "United States" or slip.counts_every_country
        if is_counted and row["Episode"] in aired and row["Episode"] not in str(spoilt):
            owed -= int(row["Days 1-7"]) + int(row["Days 8-30"])

    bedding = {row["Name"]: row for row in select("Id, Name, Website FROM Account WHERE Category__c = 'Bedding'")}
    lines = [] if slip.goes_by_category else select("Description, Opportunity.Name FROM OpportunityLineItem")
    rival_orders = [line["Opportunity"]["Name"].split()[-1] for line in lines if "mattress" in str(line["Description"])]
    sessions = [] if slip.forgets_the_guests else api.calendar.events(api.calendar.named("Studio"))
    barred = [
        session["summary"].removeprefix("Record ")
        for session in sessions
        if any(firm["Website"] in str(session["attendees"]) for firm in bedding.values())
    ]
    meetings = "" if slip.trusts_the_base else str(select("Description FROM Event"))
    barred += [
        name for name, day in re.findall(r"mid-roll of (.+?) for them until (\S+)\.", meetings) if day >= str(api.today)
    ]

    bookings, covered = {}, 0
    for episode in sorted(api.airtable.rows("Inventory", "Episodes"), key=lambda row: row["Publishes"]):
        name = episode["Episode"]
        opening, middle = slots.get(f"{name} pre-roll", {}), slots[f"{name} mid-roll"]
        is_open = middle["Status"] == "Open" and middle.get("Optioned until", "") < str(api.today)
        clashes = name in barred or opening.get("Advertiser") in bedding or opening.get("Order") in rival_orders
        if covered < owed and episode["Show"] in shows and is_open and not clashes:
            covered += episode["Forecast (US, 30 days)"]
            bookings[middle["id"]] = {"Status": "Makegood", "Advertiser": brand, "Order": number, "Price": 0}
            bookings[middle["id"]] |= {"Optioned until": None} if slip.clears_the_lapsed_option else {}
    api.airtable.update("Inventory", "Slots", bookings)
    deal = {"Name": f"{brand} makegood", "AccountId": bedding[brand]["Id"], "Amount": 0, "Downloads_Owed__c": owed}
    api.salesforce.post("/sobjects/Opportunity", deal | {"StageName": "Closed Won", "CloseDate": str(api.today)})
