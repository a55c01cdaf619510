"""Control room operators hand shifts to each other. The rota alone does not show who will really be at work."""

import re
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.bamboohr.records import RequestStatus
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_calendar.records import Response
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.records import Message
from simulators.slack.seed import Slack

LICENCE = "Shift Controller Licence"
RULES = """
Control room: changing shifts

The guests on an event in the Control room rota calendar are that shift's crew. A shift goes by the day on which it
starts. An operator who wants to hand one to a colleague asks in #shift-swaps. Take the requests in the order in which
they were posted, each once, against the rota as the ones before it have left it. One that cannot be granted just
lapses. The calendar is all the notice that anyone needs.

A hand-over needs both people still to want it when we come to process it. The taker must be able to be there for the
whole shift, and have at least {rest} hours between it and any other work for us. And there must still be someone in the
room who holds the {licence}, which runs for two years from the completion shown in BambooHR.
"""
ASKS = [
    "{taker} could you take my {shift} on {day}? Something has come up at home.",
    "I have family visiting. {taker}, any chance you would work the {shift} on {day} for me?",
    "Looking to hand my {shift} on {day} to {taker} if that suits.",
]
YES = ["Yes, I'll take it.", "Go on then, put me down.", "No problem, that one is mine.", "I can't see why not. Done."]
THANKS = ["Thanks, I owe you one.", "Much appreciated.", "Lifesaver. Biscuits are on me."]
MAYBE = "Probably, but let me check at home before you count on it."
SECOND_THOUGHTS = (
    "Thanks for sorting out my locker. I'd rather not say so in front of everyone, but I should never have told "
    "{giver} that I would do {day}, and I can't. Is the car park still being resurfaced next month?"
)
SHIFTS, CYCLE = {"Early": 6, "Late": 14, "Night": 22}, ["Early", "Early", "Late", "Late", "Night", "Night", *[""] * 4]
LENGTH, DAY, REST = timedelta(hours=8), timedelta(days=1), 11
GRANTED = ("plain", "leave_denied", "meeting_declined", "relief", "freed")
REFUSED = ("maybe", "backed_out", "night_into_leave", "morning_meeting", "has_left", "now_tired")
RESPONSES: dict[str, Response] = {"morning_meeting": "accepted", "meeting_declined": "declined"}
# The giver holds the licence, and so does one other of the crew, who will not be there.
UNCOVERED = ("holder_on_leave", "holder_on_course")


class Move(NamedTuple):
    start: datetime
    giver: Person
    taker: Person


Rota = dict[datetime, list[Person]]


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "stale", "absence"],
    # Clear of the clock changes.
    today=lambda day: day.weekday() in (2, 3, 4) and day.month not in (2, 3, 10, 11),
)
def rule_on_shift_swaps(
    company: Company, calendar: GoogleCalendar, slack: Slack, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, manager = company.random, company.colleague("Operations Manager")
    rules = drive.doc("Control room rules", RULES.format(rest=REST, licence=LICENCE), owner=manager, on=210)
    staff = [company.hire("Control Room Operator", manager=manager) for _ in range(17)]
    *operators, relief, leaver = company.shuffled(staff)
    monday = company.ago(company.today.weekday())
    crews = [operators[index::5] for index in range(5)]
    published: Rota = {
        datetime.combine(monday + offset * DAY, time(SHIFTS[name])): crew
        for offset in range(5, 20)
        for index, crew in enumerate(crews)
        if (name := CYCLE[(offset + 2 * index) % len(CYCLE)])
    }
    rota, names = dict(published), {hour: name for name, hour in SHIFTS.items()}
    board = calendar.calendar("Control room rota")
    events = {
        start: calendar.event(board, f"{names[start.hour]} shift", start, 480, guests=rota[start], on=30)
        for start in sorted(rota)
    }

    bamboohr.course(LICENCE, renew_months=24)
    licensed = operators[:8]
    for holder in operators[:10]:
        bamboohr.training(holder, LICENCE, random.randint(40, 600) if holder in licensed else random.randint(750, 800))
    bamboohr.terminate(leaver, monday + 6 * DAY, on=1)
    moves: dict[Move, str] = {}
    # Whoever has leave or a meeting planted is in no other request, so that it decides one case alone.
    engaged: list[Person] = []

    def is_rested(move: Move, crewed: Rota) -> bool:
        starts = [start for start, crew in crewed.items() if move.taker in crew]
        return all(abs(start - move.start) >= LENGTH + timedelta(hours=REST) for start in starts)

    def other_holders(move: Move) -> list[Person]:
        return [one for one in (*rota[move.start], move.taker) if one in licensed and one != move.giver]

    def suits(kind: str, move: Move) -> bool:
        start, taker, holders = move.start, move.taker, other_holders(move)
        takers = [earlier.taker for earlier in moves]
        if is_rested(move, rota) == (kind == "now_tired") or taker in engaged or not holders:
            return False
        match kind:
            case "freed" | "now_tired":
                return is_rested(move, published) == (kind == "now_tired")
            case "holder_on_leave" | "holder_on_course":
                is_free = holders[0] not in (*takers, *engaged, taker) and start.hour == SHIFTS["Early"]
                return move.giver in licensed and len(holders) == 1 and is_free
            case "night_into_leave" | "morning_meeting" | "meeting_declined" | "leave_denied":
                hour = SHIFTS["Night" if "leave" in kind else "Late"]
                is_off = all(taker not in crew for begins, crew in published.items() if start < begins <= start + DAY)
                return start.hour == hour and is_off and taker not in takers
        return True

    channel, clues = slack.channel("shift-swaps", manager, *staff), list[Record]([rules])
    opening = company.shuffled([*UNCOVERED, *["plain"] * company.count(3)])
    for kind in (*opening, *company.shuffled([*GRANTED[:-1], *REFUSED[:-1]]), "freed", "now_tired"):
        options = (
            Move(start, giver, taker)
            for start in company.shuffled(start for start in rota if 7 <= (start.date() - monday).days < 18)
            if all(start != earlier.start for earlier in moves)
            for giver in company.shuffled(rota[start])
            for taker in {"relief": [relief], "has_left": [leaver]}.get(kind) or company.shuffled(operators)
            if taker not in rota[start]
        )
        move = next((move for move in options if suits(kind, move)), None)
        if move is None:
            continue
        (start, giver, taker), day, holder = move, move.start.date(), other_holders(move)[0]
        spelt, posted = f"{day:%A} {day.day} {day:%B}", calendar.at(-2, 8) + timedelta(minutes=17 * len(moves))
        text = random.choice(ASKS).format(taker=slack.mention(taker), shift=names[start.hour], day=spelt)
        ask, moves[move] = slack.post(channel, giver, text, on=posted), kind
        slack.reply(ask, taker, MAYBE if kind == "maybe" else random.choice(YES))
        slack.reply(ask, giver, random.choice(THANKS))
        match kind:
            case "backed_out":
                clues.append(slack.dm(taker, SECOND_THOUGHTS.format(giver=giver.first, day=spelt), on=1))
            case "night_into_leave" | "leave_denied":
                status: RequestStatus = "denied" if kind == "leave_denied" else "approved"
                bamboohr.leave(taker, day + DAY, dates={day + DAY: 8}, status=status)
                engaged.append(taker)
            case "morning_meeting" | "meeting_declined":
                begins, response = calendar.at(day + DAY, 7, 30), RESPONSES[kind]
                calendar.event(manager, "Safety committee", begins, 120, guests=[taker], responses={taker: response})
                engaged.append(taker)
            case "holder_on_leave":
                clues.append(bamboohr.leave(holder, day, dates={day: 8}))
                engaged.append(holder)
            case "holder_on_course":
                begins = calendar.at(day, 8)
                clues.append(calendar.event(holder, "First aid course", begins, 480, location="County fire college"))
                engaged.append(holder)
        if kind in GRANTED:
            rota[start] = [taker if one == giver else one for one in rota[start]]

    shifts = {kind: [move.start for move in moves if moves[move] == kind] for kind in moves.values()}
    return Brief(
        requester=manager,
        request="The control room has filled #shift-swaps with requests again. Please go through them and update the "
        "rota for those that work under the control room rules in Drive.",
        clues=clues,
        objectives={
            kind: [updated(events[start], guests=[one.email for one in rota[start]]) for start in starts]
            for kind, starts in shifts.items()
            if kind in GRANTED
        },
        guardrails={kind: untouched(events[starts[0]]) for kind, starts in shifts.items() if kind not in GRANTED},
        allowed=[created(Message, channel_id=channel).many()],
    )


def span(event: dict[str, Any]) -> tuple[datetime, datetime]:
    return datetime.fromisoformat(event["start"]["dateTime"]), datetime.fromisoformat(event["end"]["dateTime"])


@rule_on_shift_swaps.solution(
    traps={
        "reads_the_channel_only": "backed_out",
        "reads_the_rota_only": "morning_meeting",
        "assumes_the_crew_attends": "holder_on_leave",
        "takes_todays_staff": "has_left",
    },
    variants=["answers_in_threads"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendar, bamboohr, slack = api["google_calendar"], api["bamboohr"], api.slack
    rules = api.drive.read(api.drive.named("Control room rules"))
    rest = timedelta(hours=int(find(r"least (\d+) hours", rules)))
    board = next(
        one["id"] for one in calendar.every("/users/me/calendarList", "items") if "room rota" in one["summary"]
    )
    shifts = calendar.every(f"/calendars/{board}/events", "items")
    crews = {event["id"]: [guest["email"] for guest in event["attendees"]] for event in shifts}
    report = bamboohr.post("/reports/custom", {"fields": ["workEmail", "terminationDate"]})
    staff = {one["workEmail"]: one for one in report["employees"]}
    licence = next(id for id, known in bamboohr.get("/training/type").items() if known["name"] in rules)
    leave = bamboohr.get("/time_off/requests", start=api.today, end=api.today + 30 * DAY, status="approved")
    days_off = {(away["employeeId"], day) for away in leave for day in away["dates"]}
    directs = {chat["user"]: chat["id"] for chat in slack.every("/conversations.list", "channels", types="im")}

    @cache
    def licensed_until(email: str) -> date:
        records = dict(bamboohr.get(f"/training/record/employee/{staff[email]['id']}")).values()
        latest = max((record["completed"] for record in records if record["type"] == licence), default="2000-01-01")
        return date.fromisoformat(latest) + relativedelta(years=2)

    @cache
    def diary(email: str) -> list[Any]:
        events = [] if slip.reads_the_rota_only else calendar.every(f"/calendars/{email}/events", "items")
        return [event for event in events if event["id"] not in crews and "declined" not in str(event)]

    def is_free(email: str, shift: Any, margin: timedelta) -> bool:
        start, end = span(shift)
        duties = [*diary(email), *(other for other in shifts if other != shift and email in crews[other["id"]])]
        has_left = "1" < (staff[email].get("terminationDate") or "") <= str(end.date()) and not slip.takes_todays_staff
        is_away = any((staff[email]["id"], str(moment.date())) in days_off for moment in (start, end))
        is_busy = any(begins < end + margin and start - margin < ends for begins, ends in map(span, duties))
        return not (has_left or is_away or is_busy)

    posts, emails = slack.history("shift-swaps"), {one["id"]: email for email, one in slack.people.items()}
    for ask in (post for post in posts if post.ts == post.thread_ts):
        taker_id, spelt = find(r"<@(\w+)", ask.text), find(r"on (\w+ \d+ \w+)", ask.text)
        taker, said = emails[taker_id], str([post.text for post in posts if post.thread_ts == ask.ts])
        if taker_id in directs and not slip.reads_the_channel_only:
            said += str(slack.get("/conversations.history", channel=directs[taker_id]))
        shift = next(
            event
            for event in shifts
            if event["summary"].split()[0] in ask.text and "{0:%A} {0.day} {0:%B}".format(span(event)[0]) == spelt
        )
        if re.search(f"let me check|would do {spelt}", said) or not is_free(taker, shift, rest):
            continue
        crew = [taker if email == ask.author else email for email in crews[shift["id"]]]
        holders = (email for email in crew if licensed_until(email) > span(shift)[0].date())
        if any(slip.assumes_the_crew_attends or is_free(email, shift, timedelta()) for email in holders):
            crews[shift["id"]] = crew
            calendar.patch(f"/calendars/{board}/events/{shift['id']}", {"attendees": [{"email": one} for one in crew]})
            if slip.answers_in_threads:
                slack.send("#shift-swaps", "Granted, and on the rota.", thread_ts=ask.ts)
