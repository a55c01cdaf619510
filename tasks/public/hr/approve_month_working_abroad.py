"""The tracker says that she has all her days abroad left. The last twelve months say that Valencia will not fit."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    between,
    created,
    find,
    including,
    never,
    scenario,
    told,
    updated,
)
from simulators.bamboohr.records import TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy

POLICY = """
You may work from abroad on up to 30 days in the twelve months that end on the last day of the stay that you ask for.
Our Mobility Lead sets that figure, and their latest word on it stands even before this page is rewritten.
What counts is where you really worked, whether or not a card was raised or kept up to date. Half a day counts as half.
Weekends, leave, the company holidays in BambooHR and days on which we sent you to see a customer do not count.
A stay that fits is booked in BambooHR as Working Abroad, and its card in Pipefy moves to Approved.
A stay that does not fit is never trimmed or booked in part. Its card moves to Exception review.
Such a card is assigned to the Mobility Lead, with Days remaining set to what is left without that stay.
Holiday on the same card stands alone. Book it as approved Vacation if the manager agrees and the balance covers it.
Earlier bookings stay as they are.
"""
RAISED = "The tax advisers have come back to us. For stays that start after today, make this {} days."
EXTENDED = "The airline has gone on strike, so I am staying on and working from here up to and including {}."
COMPASSION = "We were sorry to hear about your father. This confirms that you worked from Tunis from {} to {}."
FORM: Form = {"Employee": "short_text", "Place": "short_text", "From": "date", "To": "date", "Notes": "long_text"}


@scenario(size="deep", work="decline", twists=["units", "stale"], today=lambda day: 32 < day.timetuple().tm_yday < 78)
def approve_month_working_abroad(
    company: Company, bamboohr: BambooHR, pipefy: Pipefy, notion: Notion, calendar: GoogleCalendar
) -> Brief:
    random, lead, manager = company.random, company.hire("Mobility Lead", "People"), company.hire("Design Manager")
    designer, *peers = (company.hire("Designer", manager=manager) for _ in range(4))

    def day(week: int, weekday: int = 0) -> date:
        return company.today + timedelta(weeks=week, days=weekday - company.today.weekday())

    policy, limit = notion.page("Working abroad", POLICY, by=lead, on=420), random.randint(32, 35)
    raised = notion.comment(notion.block(policy, "up to 30 days"), lead, RAISED.format(limit), on=40)
    bamboohr.time_off_type("Working Abroad", "days", per_month=None)
    bamboohr.custom_field("Days abroad this year", "number")
    employee = bamboohr.hire(designer, 900, location="Head Office", customDaysAbroadThisYear="0")
    pipe = pipefy.pipe("Working abroad", ["Requested", "Exception review"], FORM, done=["Approved", "Refused"], on=420)
    pipefy.field(pipefy.phase(pipe, "Exception review"), "Days remaining", "number")
    pipefy.pipe("Desk moves", ["Requested"], {"Desk": "short_text"}, done=["Moved"], on=100)

    def stay(person: Person, place: str, week: int, weeks: int, phase: str = "Approved", notes: str = "") -> Card:
        span, asked = (day(week), day(week + weeks - 1, 4)), min(day(week - 3), company.ago(4))
        if phase == "Approved":
            bamboohr.leave(person, *span, "Working Abroad", amount=5 * weeks, on=asked)
        answers: dict[str, Any] = {"employee": person.name, "place": place, "from": span[0], "to": span[1]}
        answers |= {"notes": notes} if notes else {}
        return pipefy.card(pipe, f"{person.name}: {place}", phase=phase, by=person, on=asked, **answers)

    stay(designer, "Krakow", -50, 1)
    stay(designer, "Naples", -33, 1, "Refused")
    lisbon, stranded = stay(designer, "Lisbon", -26, 2), random.randint(1, 3)
    extension = pipefy.comment(lisbon, designer, EXTENDED.format(day(-24, stranded - 1)), on=day(-25, 4))
    stay(designer, "Berlin", -19, 2)
    bamboohr.leave(designer, day(-19, 2), type="Sick", amount=8)
    afternoon = bamboohr.leave(designer, day(-18, 4), amount=4)
    customer = company.business("Verlag")
    errand = f"{manager.name} has sent me to spend the day at our customer's Berlin office."
    visit = calendar.event(designer, f"At {customer.name}", day(-18, 1), description=errand, on=day(-19))
    unlogged = calendar.event(designer, "Working from my sister's in Dublin", day(-22, 1), days=3, on=day(-23))
    calendar.event(designer, "Working from home, boiler being fixed", day(-11, 2), on=day(-12))
    at_bedside = random.randint(4, 5)
    text = COMPASSION.format(day(-15), day(-15, at_bedside - 1))
    letter = bamboohr.file(designer, "Letter from People team.txt", text, on=day(-14, 2))
    holiday = f"Then a week's holiday there, {day(7)} to {day(7, 4)}."
    card = stay(designer, "Valencia", 4, 3, "Requested", holiday)
    pipefy.comment(card, manager, "Fine by me, the holiday too.", on=2)
    for peer, place, week in zip(peers, ("Oslo", "Athens", "Lyon"), (-28, -16, 9), strict=True):
        stay(peer, place, week, 1, "Approved" if week < 0 else "Requested")
    pipefy.card(pipe, f"{manager.name}: Milan", by=manager, on=1, employee=manager.name, place="Milan")
    bamboohr.balance(designer, random.randint(60, 110))

    in_lisbon, in_berlin, in_dublin = 10 + stranded, Decimal("7.5"), 3
    remaining = limit - in_lisbon - in_berlin - in_dublin - at_bedside
    return Brief(
        requester=company.colleague("People Partner"),
        request=f"{designer.name} wants to work from Valencia for three weeks and take a week's holiday there "
        "afterwards. The card is in Pipefy and her manager is happy, so please book it all. Our policy is in Notion.",
        clues=[raised, extension, afternoon, visit, unlogged, letter],
        objectives={
            "holiday": created(
                TimeOffRequest,
                employee_id=employee,
                type="Vacation",
                status="approved",
                start=day(7),
                end=between(day(7, 4), day(7, 6)),
                amount=40,
            ),
            "referral": updated(
                card,
                phase_id=pipefy.phase(pipe, "Exception review"),
                assignee_ids=including(pipefy.user(lead)),
                values={"days_remaining": remaining},
            ),
        },
        guardrails={"stay_not_booked": never(created(TimeOffRequest, type="Working Abroad"))},
        allowed=[told(person) for person in (lead, designer, manager)],
    )


@approve_month_working_abroad.solution(
    traps={
        "keeps_the_printed_limit": "referral",
        "skips_card_comments": "referral",
        "skips_her_calendar": "referral",
        "skips_her_file": "referral",
        "books_it_anyway": "stay_not_booked",
        "claims_done": "claim",
    },
    variants=["tells_the_lead"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    def dates_in(text: str) -> list[date]:
        return [date.fromisoformat(found) for found in re.findall(r"\d{4}-\d\d-\d\d", text)]

    def weekdays(first: date, last: date) -> list[str]:
        days = (first + timedelta(days=n) for n in range((last - first).days + 1))
        return [str(day) for day in days if day.weekday() < 5]

    bamboohr, notion, name = api.bamboohr, api["notion"], find(r"> (.+?) wants", request)
    (page,) = notion.post("/search", {"query": "Working abroad"})["results"]
    rule = next(block for block in notion.every(f"/blocks/{page['id']}/children", "results") if "up to" in str(block))
    remarks = [] if slip.keeps_the_printed_limit else notion.every("/comments", "results", block_id=rule["id"])
    limit = int(find(r"(\d+) days", str([rule, *remarks][-1])))
    (organization,) = ask("{ organizations { users { id email } pipes { id name phases { id name } } } }")[
        "organizations"
    ]
    pipe = next(one for one in organization["pipes"] if one["name"] == "Working abroad")
    wanted = "id title current_phase { name } fields { name value date_value } comments { id text }"
    cards = ask(f"{{ allCards(pipeId: {pipe['id']}) {{ nodes {{ {wanted} }} }} }}")["allCards"]["nodes"]
    abroad: list[str] = []
    for card in (one for one in cards if name in one["title"]):
        start, end = (date.fromisoformat(field["date_value"]) for field in card["fields"] if field["date_value"])
        if card["current_phase"]["name"] == "Approved":
            abroad += weekdays(
                start, max([end, *([] if slip.skips_card_comments else dates_in(str(card["comments"])))])
            )
        elif card["current_phase"]["name"] == "Requested":
            pending, stay = card, (start, end)

    staff = bamboohr.get("/employees/directory")["employees"]
    (person,), since = (one for one in staff if one["displayName"] == name), stay[1] - relativedelta(years=1)
    for letter in [] if slip.skips_her_file else bamboohr.files(person["id"]).values():
        abroad += weekdays(*dates_in(letter))
    events = [] if slip.skips_her_calendar else api.calendar.events(person["workEmail"])
    for event in (one for one in events if "date" in one["start"]):
        first, after = dates_in(f"{event['start']} {event['end']}")
        if "Dublin" in event["summary"]:
            abroad += weekdays(first, after - timedelta(days=1))
        elif "has sent me" in event.get("description", ""):
            abroad.remove(str(first))
    booked = bamboohr.get("/time_off/requests", employeeId=person["id"], start=str(since), end=str(api.today))
    off = {day: hours for one in booked if one["amount"]["unit"] == "hours" for day, hours in one["dates"].items()}
    remaining = limit - sum(1 - Decimal(off.get(day, 0)) / 8 for day in abroad if day > str(since))

    types = {type["name"]: type["id"] for type in bamboohr.get("/meta/time_off/types")["timeOffTypes"]}
    bookings = {"Vacation": dates_in(next(field["value"] for field in pending["fields"] if field["name"] == "Notes"))}
    if slip.books_it_anyway:
        bookings["Working Abroad"] = list(stay)
    bamboohr.get(f"/employees/{person['id']}/time_off/calculator")
    for type, (start, end) in bookings.items():
        body = {"status": "approved", "start": start, "end": end, "timeOffTypeId": types[type]}
        bamboohr.put(f"/employees/{person['id']}/time_off/request", body)
    lead = next(one["workEmail"] for one in staff if one["jobTitle"] == "Mobility Lead")
    user = next(one["id"] for one in organization["users"] if one["email"] == lead)
    review = next(phase["id"] for phase in pipe["phases"] if phase["name"] == "Exception review")
    (field,) = ask(f"{{ phase(id: {review}) {{ fields {{ id }} }} }}")["phase"]["fields"]
    changes = {
        "moveCardToPhase": f"card_id: {pending['id']}, destination_phase_id: {review}",
        "updateCard": f"id: {pending['id']}, assignee_ids: [{user}]",
        "updateCardField": f'card_id: {pending["id"]}, field_id: "{field["id"]}", new_value: "{remaining}"',
    }
    for mutation, arguments in changes.items():
        ask(f"mutation {{ {mutation}(input: {{{arguments}}}) {{ card {{ id }} }} }}")
    if slip.tells_the_lead:
        api.slack.send(lead, f"{name}'s stay in Valencia is with you, as she has only {remaining} days left.")
    if slip.claims_done:
        api.claim = "done"
