"""A seed rep has eighteen slots in a fortnight. Each grower wrongly given or denied one moves all those behind."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
)
from simulators.core import Record
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, AccountTeamMember
from simulators.salesforce.seed import Salesforce
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

GUIDE = """
Field guide: visits before planting

Visit each of your growers who bought our seed for last season and has no order for this one, from us or from a co-op.
Co-op sales never reach Salesforce, only the Dealer sales sheet. Someone who runs two farms is one grower: go by the
larger farm, but count an order or a visit for either. Skip anyone whom one of us has seen on the farm in the last
thirty days, or who is booked already. Not every visit gets into Salesforce, and those that do are entered when they
are booked and left there whatever happens. Our calendars have the last word.

{days}. Visits start at 9:00, 12:00 and 15:00, and last 90 minutes.

Take growers in order of Order Deadline, and then of acres, most first. Each gets the earliest slot on their county's
day that is free in your calendar, and not on a day that they have told our main line they cannot do.

Put the grower's name in the title and the farm's street address as the location. Invite nobody and send nothing, as
growers prefer a call from you. Leave what is in the calendar as it is.
"""
AWAY = "This is {name}. If anyone is coming out about seed, I am away at the machinery sale on {day}."
CHATTER = ["Thanks for the caps.", "The ground is still too wet to work.", "Got the catalogue, thanks."]
WEEKDAYS = {"Tuesday": 1, "Wednesday": 2, "Thursday": 3}
HOURS = (9, 12, 15)
# For each county, first those who get a visit and then those who do not.
ROUNDS = [
    (["away_by_text", "two_farms", "tied", "tied"], ["ordered_from_us", "seen_by_the_agronomist", "new_to_us"]),
    (["away_by_voicemail", "bought_from_a_co_op", "due", "due"], ["booked", "seen_and_logged", "co_op_order"]),
    (["visit_cancelled", "seen_long_ago", "due", "due"], ["seen_but_not_logged", "ordered_for_the_other_farm"]),
]


def is_friday_before_planting(day: date) -> bool:
    return day.weekday() == 4 and day.month in (1, 2, 3)


@scenario(size="batch", work="schedule", twists=["coupled", "stale", "paging"], today=is_friday_before_planting)
def plan_farm_visits_before_planting(
    company: Company,
    salesforce: Salesforce,
    calendar: GoogleCalendar,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    twilio: Twilio,
) -> Brief:
    random, rep, agronomist = company.random, company.hire("Seed Rep", "Sales"), company.hire("Agronomist", "Sales")
    counties, season = random.sample(["Boone", "Story", "Greene", "Hardin", "Jasper", "Tama"], 3), company.today.year
    days = ", ".join(f"{county} County is {day}" for county, day in zip(counties, WEEKDAYS, strict=True))
    clues: list[Record] = [drive.doc("Field guide", GUIDE.format(days=days), on=300)]
    salesforce.field(Account, "County__c")
    salesforce.field(Account, "Acres__c", type="int")
    salesforce.field(Account, "Order_Deadline__c", type="date")
    dealers = sheets.spreadsheet("Dealer sales", 400)
    co_ops = [sheets.tab(dealers, name, ["Farm", "Season", "Bags"]) for name in ("Prairie Co-op", "Riverside Co-op")]
    tuesday, wednesday, thursday = (company.ago(-3 - weekday) for weekday in WEEKDAYS.values())
    held = [calendar.at(tuesday, 9), calendar.at(wednesday, 15), calendar.at(thursday, 12)]
    calendar.event(rep, "Truck service", held[0] + timedelta(minutes=30), 60)
    weekly = calendar.event(rep, "Territory call", held[2] - timedelta(weeks=8), 60, repeats="FREQ=WEEKLY")
    calendar.cancel(calendar.occurrence(weekly, thursday + timedelta(weeks=1)), on=3)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for county, first_day, (due, skipped) in zip(counties, (tuesday, wednesday, thursday), ROUNDS, strict=True):
        free = [calendar.at(first_day + timedelta(weeks=week), hour) for week in (0, 1) for hour in HOURS]
        free = [slot for slot in free if slot not in held]
        # Those who are away come first, so that they would otherwise have had a slot on that day.
        ranked = [due[0], *sorted(due[1:], key=company.shuffled(due).index)]
        acres, visits = sorted(random.sample(range(600, 3_000, 20), 4), reverse=True), {}
        for place, case in company.shuffled(enumerate([*ranked, *skipped, *["ordered_from_us"] * company.count(1)])):
            farm, wait = company.business("Farms"), ranked.index(case) if case == "tied" else place
            deadline = company.ago(-20 - 3 * wait if case in due else -random.randint(18, 30))
            fields: dict[str, Any] = {"owner": rep, "County__c": county, "Order_Deadline__c": deadline}
            size = acres[place] if case == "tied" else random.randrange(600, 3_000, 20)
            grower, account = farm.contact, salesforce.account(farm, Acres__c=size, on=900, **fields)
            contact, sown = salesforce.contact(grower, account, on=890), [account]
            salesforce.record(AccountTeamMember, account=account, user=agronomist, on=800)
            if case in ("two_farms", "ordered_for_the_other_farm"):
                annex = company.business("Acres")
                sown.append(salesforce.account(annex, Acres__c=random.randrange(200, 500, 20), on=700, **fields))
                salesforce.contact(grower, sown[1], on=690)
            if case == "bought_from_a_co_op":
                clues.append(sheets.row(co_ops[1], [farm.name, season - 1, random.randint(80, 400)]))
            elif case != "new_to_us":
                for land in sown:
                    salesforce.opportunity(
                        land, f"{season - 1} seed", 30 * size, stage="Closed Won", on=random.randint(345, 362)
                    )
            if case in ("ordered_from_us", "ordered_for_the_other_farm"):
                salesforce.opportunity(
                    sown[-1], f"{season} seed", 31 * size, stage="Closed Won", on=random.randint(35, 60)
                )
            if case == "co_op_order":
                sheets.row(co_ops[0], [farm.name, season, random.randint(80, 400)])
            if case.startswith("seen") or case in ("visit_cancelled", "booked"):
                past = calendar.at(
                    -45 if case == "seen_long_ago" else -random.choice([9, 10, 16, 17]), random.choice(HOURS)
                )
                host, start = agronomist if "agronomist" in case else rep, held[1] if case == "booked" else past
                visit = calendar.event(host, f"Visit {grower.name}", start, 90, location=farm.street, on=50)
                if case in ("seen_and_logged", "seen_long_ago", "visit_cancelled"):
                    salesforce.event("Farm visit", contact, account, at=start, minutes=90, on=50)
                if case == "visit_cancelled":
                    calendar.cancel(visit, on=20)
            away = AWAY.format(name=grower.name, day=first_day)
            if case == "away_by_text":
                clues.append(twilio.reply(grower, away, on=8))
            elif case == "away_by_voicemail":
                twilio.call(grower, 25, transcript=away, on=5)
            elif random.random() < 0.3:
                twilio.reply(grower, random.choice(CHATTER), on=random.randint(2, 30))
            visits[place] = case, farm
        for _, (case, farm) in sorted(visits.items()):
            if case not in due:
                guardrails[case].append(never(created(Event, location=mentions(farm.street))))
                continue
            free.remove(slot := next(slot for slot in free if slot.date() != first_day or not case.startswith("away")))
            entry: dict[str, Any] = {"calendar": calendar.calendar_of(rep), "start": slot, "minutes": 90, "guests": []}
            title = mentions(one_of(farm.contact.name, farm.name))
            objectives[case].append(created(Event, location=mentions(farm.street), summary=title, **entry))

    return Brief(
        requester=rep,
        request="Order deadlines are coming up fast. Would you lay out my grower visits for next week and the week "
        "after in my calendar, so that the ones who matter get seen? Do it the way the field guide says.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@plan_farm_visits_before_planting.solution(
    traps={
        "reads_one_tab": "bought_from_a_co_op",
        "skips_voicemail": "away_by_voicemail",
        "reads_only_the_reps_calendar": "seen_by_the_agronomist",
        "trusts_logged_visits": "visit_cancelled",
        "takes_farms_singly": "ordered_for_the_other_farm",
    },
    variants=["gives_the_whole_address"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    guide, dealers = api.drive.read(api.drive.named("Field guide")), api.drive.named("Dealer sales")
    select, rep, season = api.salesforce.select, find(r"([\w.]+@[\w.]+\w)", request), api.today.year
    tabs = api.sheets.get(f"https://sheets.googleapis.com/v4/spreadsheets/{dealers['id']}")["sheets"]
    sales = [
        row
        for tab in tabs[: 1 if slip.reads_one_tab else None]
        for row in api.sheets.rows(dealers, tab["properties"]["title"])
    ]
    bought = [(row["Farm"], int(row["Season"])) for row in sales]
    orders = select("Name, Account.Name FROM Opportunity WHERE IsWon = true AND Name LIKE '% seed'")
    bought += [(order["Account"]["Name"], int(order["Name"][:4])) for order in orders]

    monday, since = api.today + timedelta(days=3), f"{api.today - timedelta(days=30)}T00:00:00Z"
    period = {"timeMin": since, "timeMax": f"{monday + timedelta(days=13)}T00:00:00Z", "singleEvents": True}
    diary = api.calendar.events(rep, **period)
    team = [] if slip.reads_only_the_reps_calendar else select("User.Email FROM AccountTeamMember LIMIT 1")
    visits = diary + [event for member in team for event in api.calendar.events(member["User"]["Email"], **period)]
    seen = [event.get("location") for event in visits]
    if slip.trusts_logged_visits:
        seen += [
            row["Account"]["BillingStreet"]
            for row in select(f"Account.BillingStreet FROM Event WHERE StartDateTime > {since}")
        ]
    busy = [[datetime.fromisoformat(event[edge]["dateTime"]) for edge in ("start", "end")] for event in diary]
    twilio, root = api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    voicemail = [] if slip.skips_voicemail else twilio.every(f"{root}/Transcriptions.json", "transcriptions")

    growers = defaultdict[str, list[Any]](list)
    fields = (
        "Name, Acres__c, County__c, Order_Deadline__c, BillingStreet, BillingCity, (SELECT Name, Phone FROM Contacts)"
    )
    for farm in select(f"{fields} FROM Account WHERE Owner.Email = '{rep}' ORDER BY Order_Deadline__c, Acres__c DESC"):
        growers[farm["Name"] if slip.takes_farms_singly else farm["Contacts"]["records"][0]["Phone"]].append(farm)
    for farms in growers.values():
        farm, seasons = farms[0], [year for name, year in bought if any(name == one["Name"] for one in farms)]
        if season - 1 not in seasons or season in seasons or farm["BillingStreet"] in seen:
            continue
        (grower,) = farm["Contacts"]["records"]
        texts = twilio.every(f"{root}/Messages.json", "messages", From=grower["Phone"])
        away = re.findall(rf"This is {grower['Name']}\..+? sale on ([\d-]+)", str([texts, voicemail]))
        day = monday + timedelta(days=WEEKDAYS[find(rf"{farm['County__c']} County is (\w+)", guide)])
        slots = [
            datetime.combine(day + timedelta(weeks=week), time(hour), api.zone) for week in (0, 1) for hour in HOURS
        ]
        for start, end in ((slot, slot + timedelta(minutes=90)) for slot in slots if str(slot.date()) not in away):
            if not any(start < until and begins < end for begins, until in busy):
                busy.append([start, end])
                place = farm["BillingStreet"] + f", {farm['BillingCity']}" * slip.gives_the_whole_address
                times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}
                api.calendar.post(
                    f"/calendars/{rep}/events", {"summary": f"Visit {grower['Name']}", "location": place} | times
                )
                break
