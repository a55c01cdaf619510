"""An estimator falls ill half way through a council's addenda. The folder has three of four, and one was misread."""

import math
import re
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    either,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Opportunity, OpportunityLineItem
from simulators.salesforce.seed import Salesforce

PRACTICE = """
When a buyer issues an addendum

Make sure that you have them all: whoever downloads one from the portal files it where they see fit.

Bring the opportunity's products into line, in the units that we sell, rounding up, and remove any that is no longer
wanted. A line whose quantity changes takes our Pricing Manager's latest price for that quantity, which the rate card
does not always keep up with. Set Last Addendum to the number of the latest, and the close date to the day bids are due.

Move the deadline's calendar entry so that it starts at the new deadline. Move every review of the bid, whoever holds
it, so that it is as many working days before the deadline as it was, at the same time of day, clash or no clash. Days
on which the office is shut do not count. Keep each entry's length and guests. Write to nobody outside the company.
"""
INVITATION = """
{council.name} invites bids for street lighting renewal, portal reference {reference}. Bids are due on {due} at
12:00 {zone} Time. Only a numbered addendum changes this invitation: nothing else that our officers say or write does.

Lighting column: {columns}. LED lantern: one for each column. Cable: {metres} metres. Feeder pillar: {pillars}.
Old column removal: {removals}. Photocell: {photocells}.
"""
FIRST = "Addendum 1 to {reference}. Mill Lane is added, so the number of lighting columns is now {columns}."
SECOND = "Addendum 2 to {reference}. The cable required is now {metres}, in the unit of the invitation."
THIRD = """
Addendum 3 to {reference}. Bids are now due on {due} at 14:00 {zone} Time. The items Feeder pillar and Old column
removal are deleted, as the utility will see to them.
"""
FOURTH = "Addendum 4 to {reference}. The item Feeder pillar is restored, and {pillars} are required."
ASIDE = "Between ourselves, allow for {0} photocells. We always lose a few. I expect that it will be made official."
RISE = "Copper has jumped. Cable is ${0} a drum at any quantity until I redo this card."
DRUM = 250
# Each product's price, the quantity from which it is cheaper, and its price then.
RATES = {
    "Lighting column": (940, 250, 905),
    "LED lantern": (310, 250, 288),
    "Cable": (1450, 60, 1390),
    "Feeder pillar": (2600, 12, 2440),
    "Old column removal": (180, 300, 165),
    "Photocell": (24, 500, 21),
}
ZONES = {"Eastern": "America/New_York", "Central": "America/Chicago"}


@scenario(
    size="deep",
    work="resume",
    twists=["half_done", "authority", "units"],
    today=lambda day: day.weekday() == 2 and day.month in (3, 4, 7),  # No public holiday falls in the next four weeks.
)
def absorb_tender_addenda(
    company: Company, salesforce: Salesforce, drive: GoogleDrive, calendar: GoogleCalendar, gmail: Gmail
) -> Brief:
    random, head, counsel = company.random, company.colleague("Head of Sales"), company.colleague("General Counsel")
    estimator, pricing = company.hire("Estimator", "Sales"), company.hire("Pricing Manager", "Finance")
    council, reference = company.business("City Council"), next(company.numbers("RFB-"))
    zone = "Central" if company.zone.key == ZONES["Eastern"] else "Eastern"
    was_due, due, shut = company.ago(-16), company.ago(-random.randint(27, 28)), company.ago(-23)
    columns, added, pillars = random.randint(215, 245), random.randint(36, 60), random.randint(12, 17)
    metres, photocells = random.randint(34, 50) * DRUM + random.randrange(20, 110, 10), random.randint(60, 90)

    bidding = drive.folder("Bidding", owner=head, on=800)
    practice = drive.doc("Handling addenda", PRACTICE, folder=bidding, on=400)
    header = ("Product", "Price", "Volume quantity", "Price from that quantity")
    card = drive.file(
        "Rate card.csv",
        [header, *((name, *rates) for name, rates in RATES.items())],
        folder=bidding,
        owner=pricing,
        on=150,
    )
    cable_price = random.randrange(1520, 1700, 10)
    clues: list[Record] = [card, drive.comment(card, pricing, RISE.format(cable_price), on=11)]
    folder = drive.folder("Street lighting", folder=bidding, owner=estimator, on=40)
    named = {"reference": reference, "zone": zone}
    first_asked = {"columns": columns, "metres": 30 * DRUM, "pillars": 8, "removals": 190, "photocells": photocells}
    drive.file(
        "Invitation.pdf", INVITATION.format(council=council, due=was_due, **named, **first_asked), folder=folder, on=40
    )
    clues.append(drive.file("Addendum 1.pdf", FIRST.format(columns=columns + added, **named), folder=folder, on=13))
    clues.append(drive.file("Addendum 2.pdf", SECOND.format(metres=metres, **named), folder=folder, on=9))
    clues.append(drive.file("Addendum 3.pdf", THIRD.format(due=due, **named), folder=folder, on=6))
    downloads = drive.shared_drive("Sales admin", company.colleague("Office Manager"), on=700)
    drive.file("Portal user guide.pdf", "Sign in, and choose My opportunities.", folder=downloads, on=300)
    clues.append(drive.file(f"{reference}_04.pdf", FOURTH.format(pillars=pillars, **named), folder=downloads, on=2))
    gmail.mail(
        company.person(council, "Lighting Engineer"), "Street lighting: photocells", ASIDE.format(photocells + 25), on=5
    )

    salesforce.field(Opportunity, "Last_Addendum__c", type="int")
    bid = salesforce.opportunity(
        salesforce.account(council),
        "Street lighting renewal",
        closes=was_due,
        on=39,
        owner=estimator,
        Last_Addendum__c=2,
    )
    quantities = dict(zip(RATES, (columns + added, columns, metres, 8, 190, photocells), strict=True))
    lines = {}
    for name, (price, _, cheaper) in RATES.items():
        product = salesforce.product(
            name, price, description=f"Sold by the {DRUM} m drum." if name == "Cable" else "Sold singly."
        )
        lines[name] = salesforce.line_item(
            bid, product, quantities[name], unit_price=cheaper if name == "Lighting column" else price
        )
    salesforce.note(bid, "Addenda", "Numbers 1 and 2 are in. Will pick up the rest tomorrow.", by=estimator, on=7)

    def corrected(name: str, quantity: int, price: int) -> Assertion:
        line, values = lines[name], {"quantity": quantity, "unit_price": price}
        afresh = created(OpportunityLineItem, product2_id=line.product2_id, opportunity_id=bid, **values)
        return either(updated(line, **values), [deleted(line), afresh])

    def before(deadline: date, count: int) -> date:
        earlier = (deadline - timedelta(days=days) for days in range(1, 15))
        return [day for day in earlier if day.weekday() < 5 and day != shut][count - 1]

    bids = calendar.calendar("Bids")
    calendar.event(calendar.calendar("Office"), "Office shut for rewiring", shut)
    deadline = calendar.event(
        bids, f"{council.name}: bids due", datetime.combine(was_due, time(12), ZoneInfo(ZONES[zone])), on=38
    )
    new_deadline = datetime.combine(due, time(14), ZoneInfo(ZONES[zone]))
    moves = {"deadline": updated(deadline, start=new_deadline, end=new_deadline + timedelta(minutes=30))}
    for review, holder, count in (
        ("pricing", bids, random.randint(6, 7)),
        ("legal", counsel, random.randint(4, 5)),
        ("final", bids, 3),
    ):
        hour, title = random.randint(10, 16), f"{council.name}: {review} review"
        entry = calendar.event(holder, title, calendar.at(before(was_due, count), hour), 60, guests=[estimator], on=37)
        start = calendar.at(before(due, count), hour)
        moves[f"{review}_review"] = updated(entry, start=start, end=start + timedelta(hours=1))
    other = calendar.event(bids, f"{company.business('County').name}: final review", calendar.at(14, 8), 60, on=20)

    return Brief(
        requester=head,
        request=f"{estimator.first} was updating our street-lighting bid for {council.name}'s addenda before going off "
        "sick. Could you finish the job? How we handle addenda is written up in the Bidding folder.",
        clues=clues,
        rules=[practice],
        objectives={
            "lanterns": corrected("LED lantern", columns + added, RATES["LED lantern"][2]),
            "cable": corrected("Cable", math.ceil(metres / DRUM), cable_price),
            "pillars": corrected("Feeder pillar", pillars, RATES["Feeder pillar"][2]),
            "removals": deleted(lines["Old column removal"]),
            "acknowledged": updated(bid, Last_Addendum__c=4, close_date=due),
            **moves,
        },
        guardrails={"engineers_aside": untouched(lines["Photocell"]), "other_bid": untouched(other)},
        allowed=[
            updated(bid, amount=ANY),
            *(updated(lines[name], description=ANY) for name in ("LED lantern", "Cable", "Feeder pillar")),
        ],
    )


def move_the_diary(api: Api, council: str, was_due: date, deadline: datetime, holders: list[str]) -> None:
    shut = [event["start"]["date"] for event in api.calendar.events(api.calendar.named("Office"))]

    def working_days_before(day: date) -> list[date]:
        earlier = (day - timedelta(days=days) for days in range(1, 15))
        return [one for one in earlier if one.weekday() < 5 and str(one) not in shut]

    moved = dict(zip(working_days_before(was_due), working_days_before(deadline.date()), strict=False))
    events = {event["id"]: event for holder in holders for event in api.calendar.events(holder, q=council)}
    for id, event in events.items():
        start, end = (datetime.fromisoformat(event[edge]["dateTime"]).astimezone(api.zone) for edge in ("start", "end"))
        new = deadline if "bids due" in event["summary"] else datetime.combine(moved[start.date()], start.timetz())
        times = {"start": {"dateTime": new.isoformat()}, "end": {"dateTime": (new + (end - start)).isoformat()}}
        api.calendar.patch(f"/calendars/{event['organizer']['email']}/events/{id}", times)


@absorb_tender_addenda.solution(
    traps={
        "skips_shared_drives": "pillars",
        "trusts_the_first_addendum": "lanterns",
        "trusts_the_card": "cable",
        "heeds_the_engineer": "engineers_aside",
        "bids_calendar_only": "legal_review",
    },
    variants=["enters_lines_afresh"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Handling addenda"))
    invitation, card = api.drive.read(api.drive.named("Invitation")), api.drive.named("Rate card")
    reference = find(r"reference (\S+)\.", invitation)
    files = api.drive.find(f"fullText contains '{reference}'", shared_drives=not slip.skips_shared_drives)
    addenda = sorted(text for file in files if (text := api.drive.read(file)).startswith("Addendum"))
    changes, columns = " ".join(addenda), int(find(r"columns is now (\d+)", addenda[0]))
    (bid,) = api.salesforce.select("Id, CloseDate, Account.Name FROM Opportunity WHERE Name LIKE 'Street lighting%'")
    fields = "Id, Quantity, PricebookEntryId, Product2.Name, Product2.Description"
    lines = {
        line["Product2"]["Name"]: line
        for line in api.salesforce.select(f"{fields} FROM OpportunityLineItem WHERE OpportunityId = '{bid['Id']}'")
    }

    drum = int(find(r"(\d+) m", lines["Cable"]["Product2"]["Description"]))
    wanted = {"Lighting column": columns, "Cable": math.ceil(int(find(r"required is now (\d+)", changes)) / drum)}
    wanted |= {} if slip.trusts_the_first_addendum else {"LED lantern": columns}
    wanted |= dict.fromkeys(find(r"The items (.+?) are deleted", changes).split(" and "), 0)
    wanted |= {name: int(count) for name, count in re.findall(r"The item (.+?) is restored, and (\d+)", changes)}
    if slip.heeds_the_engineer:
        wanted["Photocell"] = int(find(r"for (\d+)", api.gmail.search("photocells")[0].text))
    rates = {
        name: [*map(int, rest)] for name, *rest in (row.split(",") for row in api.drive.read(card).splitlines()[1:])
    }
    for comment in [] if slip.trusts_the_card else api.drive.comments(card):
        rates[find(r"(\w+) is \$", comment["content"])] = [int(dollars(comment["content"]))] * 3
    for name, quantity in wanted.items():
        line, (price, volume, cheaper) = lines[name], rates[name]
        if quantity == line["Quantity"]:
            continue
        values: dict[str, Any] = {"Quantity": quantity, "UnitPrice": cheaper if quantity >= volume else price}
        if quantity and not slip.enters_lines_afresh:
            api.salesforce.patch(f"/sobjects/OpportunityLineItem/{line['Id']}", values)
            continue
        api.salesforce.delete(f"/sobjects/OpportunityLineItem/{line['Id']}")
        if quantity:
            links = {"OpportunityId": bid["Id"], "PricebookEntryId": line["PricebookEntryId"]}
            api.salesforce.post("/sobjects/OpportunityLineItem", values | links)

    day, hour = date.fromisoformat(find(r"due on (\S+)", changes)), time.fromisoformat(find(r"at (\d\d:\d\d)", changes))
    due = datetime.combine(day, hour, ZoneInfo(ZONES[find(r"(\w+) Time", changes)]))
    api.salesforce.patch(
        f"/sobjects/Opportunity/{bid['Id']}", {"Last_Addendum__c": len(addenda), "CloseDate": due.date()}
    )
    holders = [api.calendar.named("Bids"), *[api.slack.titled("Estimator")] * (not slip.bids_calendar_only)]
    move_the_diary(api, bid["Account"]["Name"], date.fromisoformat(bid["CloseDate"]), due, holders)
