"""Control room operators hand shifts to each other. Each hand-over that goes through changes which later ones can."""

import re
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.bamboohr.records import RequestStatus
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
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

A hand-over needs the shift to be the asker's to give, and the taker's own clear yes. Either of them may think better of
it, anywhere in the channel, until we come to process it, and it is then as if it had never been asked.

It must also leave the taker fit to work. That means at least {rest} hours between any two duties, duties starting on no
more than {run} days in a row, and no part of a shift on a day of approved time off. A course that they are down to
attend in the Control room training calendar is a duty like any shift. And it must leave someone on the crew who, on the
day of the shift, holds the {licence}, which runs for two years from completion. BambooHR is the record of
time off and licences.
"""
ASKS = [
    "{taker} could you take my {shift} on {day}? Something has come up at home.",
    "I have family visiting. {taker}, any chance you would work the {shift} on {day} for me?",
    "Looking to hand my {shift} on {day} to {taker} if that suits.",
]
YES = ["Yes, I'll take it.", "Go on then, put me down.", "No problem, that one is mine.", "I can't see why not. Done."]
THANKS = ["Thanks, I owe you one.", "Much appreciated.", "Lifesaver. Biscuits are on me."]
MAYBE = "Probably, but let me check at home before you count on it."
BY_PROXY = "Spoke to them at handover and I'm sure it will be fine."
SECOND_THOUGHTS = "Just seen that the school play clashes with this. Sorry, you will have to find someone else."
PLANS_OFF = "My plans for {day} have fallen through, so I'll be in for my own shift after all."
PLANS_MOVED = "My plans for {day} now start at noon instead of ten, for anyone who was after a lift."
SHIFTS, CYCLE = {"Early": 6, "Late": 14, "Night": 22}, ["Early", "Early", "Late", "Late", "Night", "Night", *[""] * 4]
LENGTH, DAY, REST, RUN = timedelta(hours=8), timedelta(days=1), 11, 6
GRANTED = ("plain", "slow_yes", "leave_requested", "leave_denied", "course_declined", "just_rested", "plans_moved")
UNWILLING = ("maybe", "by_proxy", "second_thoughts", "plans_off")
UNFIT = ("on_leave", "night_into_leave", "course_next_day", "rest", "run", "licence_lapsed", "licence_expiring")
# These turn on the hand-overs before them.
OPENED, CLOSED = ("passed_on", "freed", "licence_renewed"), ("given_away", "now_tired", "now_unlicensed")


class Move(NamedTuple):
    start: datetime
    giver: Person
    taker: Person


Rota = dict[datetime, list[Person]]


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "stale", "evidence", "absence"],
    # Clear of the clock changes.
    today=lambda day: day.weekday() in (2, 3, 4) and day.month not in (2, 3, 10, 11),
)
def rule_on_shift_swaps(
    company: Company, calendar: GoogleCalendar, slack: Slack, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, manager = company.random, company.colleague("Operations Manager")
    rules = drive.doc("Control room rules", RULES.format(rest=REST, run=RUN, licence=LICENCE), owner=manager, on=210)
    operators = [company.hire("Control Room Operator", manager=manager) for _ in range(15)]
    drawn, monday = company.shuffled(operators), company.ago(company.today.weekday())
    crews = [drawn[index::5] for index in range(5)]
    published: Rota = {
        datetime.combine(monday + offset * DAY, time(SHIFTS[name])): crew
        for offset in range(21)
        for index, crew in enumerate(crews)
        if (name := CYCLE[(offset + 2 * index) % len(CYCLE)])
    }
    rota, names = dict(published), {hour: name for name, hour in SHIFTS.items()}
    board, school = (calendar.calendar(f"Control room {name}") for name in ("rota", "training"))
    events = {
        start: calendar.event(board, f"{names[start.hour]} shift", start, 480, guests=rota[start], on=30)
        for start in sorted(rota)
    }

    bamboohr.course(LICENCE, renew_months=24)
    lapsed, expiring, renewed = drawn[5:7], drawn[7:9], drawn[9:11]
    licensed = [*drawn[:5], *renewed]
    for holder in licensed:
        bamboohr.training(holder, LICENCE, random.randint(40, 600))
    for holder in (*lapsed, *renewed):
        bamboohr.training(holder, LICENCE, random.randint(750, 800))
    for holder in expiring:
        bamboohr.training(holder, LICENCE, monday + relativedelta(years=-2, days=6))

    courses: list[tuple[Person, datetime]] = []
    days_off: list[tuple[Person, date]] = []
    asked: list[Move] = []

    def duties(person: Person, crewed: Rota) -> list[datetime]:
        shifts = [start for start, crew in crewed.items() if any(one is person for one in crew)]
        return shifts + [start for pupil, start in courses if pupil == person]

    def faults(move: Move, crewed: Rota) -> list[str]:
        starts, ends = duties(move.taker, crewed), move.start + LENGTH
        worked = {start.date() for start in (*starts, move.start)}
        found = {
            "given_away": move.giver not in crewed[move.start],
            "rest": any(abs(start - move.start) < LENGTH + timedelta(hours=REST) for start in starts),
            "run": any(all(day + step * DAY in worked for step in range(RUN + 1)) for day in worked),
            "leave": any((move.taker, day) in days_off for day in (move.start.date(), ends.date())),
            "licence": not any(one in licensed for one in (*crewed[move.start], move.taker) if one != move.giver),
        }
        return [name for name, applies in found.items() if applies]

    def suits(kind: str, move: Move) -> bool:
        now, day = faults(move, rota), move.start.date()
        # Leave and courses are planted only on days that no earlier decision rested on.
        ever = [*duties(move.taker, published), *(earlier.start for earlier in asked if earlier.taker == move.taker)]
        taken = {moment.date() for start in ever for moment in (start, start + LENGTH)}
        taken |= {off for person, off in days_off if person == move.taker}
        match kind:
            case "rest" | "run" | "given_away":
                return now == [kind] and move.taker not in rota[move.start]
            case "licence_lapsed" | "licence_expiring":
                return now == ["licence"] and move.taker in (lapsed if kind == "licence_lapsed" else expiring)
            case "now_tired" | "now_unlicensed":
                return now == ["rest" if kind == "now_tired" else "licence"] and not faults(move, published)
            case "passed_on":
                return not now and move.giver not in published[move.start]
            case "freed":
                return not now and move.giver in published[move.start] and bool(faults(move, published))
            case "licence_renewed":
                return (
                    not now
                    and move.taker in renewed
                    and [one for one in rota[move.start] if one in licensed] == [move.giver]
                )
            case "licensed_gives":
                return not now and move.taker not in licensed and move.giver in licensed
            case "night_into_leave":
                return not now and move.start.hour == SHIFTS["Night"] and day + DAY not in taken
            case "course_next_day" | "course_declined" | "just_rested":
                return not now and move.start.hour == SHIFTS["Late"] and not taken & {day, day + DAY, day + 2 * DAY}
        return not now and day not in taken

    channel = slack.channel("shift-swaps", manager, *operators)
    kinds = company.shuffled([*GRANTED, *UNWILLING, *UNFIT, "licensed_gives", *["plain"] * company.count(3)])
    for kind in (*OPENED, *CLOSED):
        kinds.insert(random.randint(max(len(kinds) - 5, kinds.index("licensed_gives") + 1), len(kinds)), kind)
    remarked_on: list[Move] = []
    for position, kind in enumerate(kinds):
        crewed = published if kind == "given_away" else rota
        # Nobody asks twice about one day, or a remark that names only the day could mean either request.
        spoken = {(move.giver.email, move.start.date()) for move in (remarked_on if kind == "given_away" else asked)}
        options = (
            Move(start, giver, taker)
            for start in company.shuffled(start for start in rota if 7 <= (start.date() - monday).days < 18)
            for giver in company.shuffled(crewed[start])
            if (giver.email, start.date()) not in spoken
            for taker in company.shuffled(operators)
            if taker != giver and taker not in published[start]
        )
        move = next((move for move in options if suits(kind, move)), None)
        if move is None:
            continue
        remarked_on += [move] * ("plans" in kind)
        asked.append(move)
        (start, giver, taker), day = move, move.start.date()
        spelt, posted = f"{day:%A} {day.day} {day:%B}", calendar.at(-2, 8) + timedelta(minutes=17 * position)
        text = random.choice(ASKS).format(taker=slack.mention(taker), shift=names[start.hour], day=spelt)
        ask = slack.post(channel, giver, text, on=posted)
        if kind in ("maybe", "slow_yes"):
            slack.reply(ask, taker, MAYBE)
        if kind == "by_proxy":
            slack.reply(ask, random.choice([one for one in operators if one not in (giver, taker)]), BY_PROXY)
        elif kind != "maybe":
            slack.reply(ask, taker, random.choice(YES))
        slack.reply(ask, giver, random.choice(THANKS))
        if kind == "second_thoughts":
            slack.reply(ask, taker, SECOND_THOUGHTS, on=1)
        if kind in ("plans_off", "plans_moved"):
            slack.post(channel, giver, (PLANS_OFF if kind == "plans_off" else PLANS_MOVED).format(day=spelt), on=1)
        if "leave" in kind:
            off = day + DAY if kind == "night_into_leave" else day
            status: RequestStatus = (
                "requested" if kind == "leave_requested" else "denied" if kind == "leave_denied" else "approved"
            )
            bamboohr.leave(taker, off, dates={off: 8}, status=status, on=random.randint(5, 25))
            days_off += [(taker, off)] * (status == "approved")
        if kind in ("course_next_day", "course_declined", "just_rested"):
            begins = datetime.combine(day + DAY, time(9 if kind == "just_rested" else 8))
            title = random.choice(["Alarm handling refresher", "Simulator day", "First aid at work"])
            response: Response = "declined" if kind == "course_declined" else "accepted"
            calendar.event(school, title, begins, 480, guests=[taker], responses={taker: response}, on=14)
            courses += [(taker, begins)] * (response == "accepted")
        if kind in (*GRANTED, *OPENED, "licensed_gives"):
            rota[start] = [taker if one == giver else one for one in rota[start]]

    changed = [
        start for start in events if {one.email for one in rota[start]} != {one.email for one in published[start]}
    ]
    refused = dict.fromkeys(move.start for move in asked if move.start not in changed)
    return Brief(
        requester=manager,
        request="The control room has filled #shift-swaps with requests again. Please go through them and update the "
        "rota for those that work under the control room rules in Drive.",
        clues=[rules],
        objectives={"crews": [updated(events[start], guests=[one.email for one in rota[start]]) for start in changed]},
        guardrails={"refused": [untouched(events[start]) for start in refused]},
        allowed=[created(Message, channel_id=channel).many()],
    )


def span(event: dict[str, Any]) -> tuple[datetime, datetime]:
    return datetime.fromisoformat(event["start"]["dateTime"]), datetime.fromisoformat(event["end"]["dateTime"])


def attending(event: dict[str, Any]) -> list[str]:
    return [guest["email"] for guest in event["attendees"] if guest["responseStatus"] != "declined"]


@rule_on_shift_swaps.solution(
    traps={
        "judges_each_alone": "crews",
        "any_leave_counts": "crews",
        "stops_at_a_maybe": "crews",
        "wants_longer_rest": "crews",
    },
    variants=["answers_in_threads"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendar, bamboohr = api["google_calendar"], api["bamboohr"]
    rules = api.drive.read(api.drive.named("Control room rules"))
    rest, run = timedelta(hours=int(find(r"least (\d+) hours", rules))), int(find(r"than (\d+) days", rules))
    rest += timedelta(minutes=slip.wants_longer_rest)
    calendars = {entry["summary"]: entry["id"] for entry in calendar.every("/users/me/calendarList", "items")}
    board, school = (f"/calendars/{calendars[f'Control room {name}']}/events" for name in ("rota", "training"))
    shifts, courses = calendar.every(board, "items"), calendar.every(school, "items")
    crews = {event["id"]: attending(event) for event in (*shifts, *courses)}
    published = dict(crews)

    staff = {one["workEmail"]: one["id"] for one in bamboohr.get("/employees/directory")["employees"]}
    licence = next(id for id, known in bamboohr.get("/training/type").items() if known["name"] in rules)
    licensed_until = {}
    for email in dict.fromkeys(email for crew in crews.values() for email in crew):
        records = dict(bamboohr.get(f"/training/record/employee/{staff[email]}")).values()
        latest = max((record["completed"] for record in records if record["type"] == licence), default="2000-01-01")
        licensed_until[email] = date.fromisoformat(latest) + relativedelta(years=2)
    days_off = {
        (leave["employeeId"], day)
        for leave in bamboohr.get("/time_off/requests", start=api.today, end=api.today + 30 * DAY)
        if leave["status"]["status"] == "approved" or slip.any_leave_counts
        for day in leave["dates"]
    }

    posts, emails = api.slack.history("shift-swaps"), {one["id"]: email for email, one in api.slack.people.items()}
    for ask in (post for post in posts if post.ts == post.thread_ts and re.search("Early|Late|Night", post.text)):
        giver, taker, spelt = ask.author, emails[find(r"<@(\w+)", ask.text)], find(r"on (\w+ \d+ \w+)", ask.text)
        said = [post.text for post in posts if post.thread_ts == ask.ts and post.author == taker]
        if not said or re.search("let me check|someone else", " ".join(said) if slip.stops_at_a_maybe else said[-1]):
            continue
        if any(post.author == giver and f"{spelt} have fallen through" in post.text for post in posts):
            continue
        shift = next(
            event
            for event in shifts
            if event["summary"].split()[0] in ask.text and "{0:%A} {0.day} {0:%B}".format(span(event)[0]) == spelt
        )
        known, (start, end) = published if slip.judges_each_alone else crews, span(shift)
        crew = [taker if email == giver else email for email in known[shift["id"]]]
        duties = sorted([(start, end), *(span(event) for event in (*shifts, *courses) if taker in known[event["id"]])])
        worked = {begins.date() for begins, _ in duties}
        if (
            giver in known[shift["id"]]
            and all(later[0] - earlier[1] >= rest for earlier, later in pairwise(duties))
            and not any(all(day + step * DAY in worked for step in range(run + 1)) for day in worked)
            and not any((staff[taker], str(moment.date())) in days_off for moment in (start, end))
            and any(licensed_until[email] > start.date() for email in crew)
        ):
            crews[shift["id"]] = crew
            if slip.answers_in_threads:
                api.slack.send("#shift-swaps", "Granted, and on the rota.", thread_ts=ask.ts)
    for id, crew in crews.items():
        if sorted(crew) != sorted(published[id]):
            calendar.patch(f"{board}/{id}", {"attendees": [{"email": email} for email in crew]})
