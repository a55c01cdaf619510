"""Control room operators hand shifts to each other. The rota alone does not show who will really be at work."""

import re
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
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

A hand-over needs the taker's firm agreement, however it is shown. They must be free and fit to work the whole shift,
and have at least {rest} hours between it and any other. And there must still be someone in the room who holds the
{licence}, which, unless it is withdrawn, runs for two years from the completion shown in BambooHR.

The rota is drawn up a month ahead, and nobody corrects it when people's circumstances change.
"""
ASKS = ["{taker} could you take my {shift} on {day}?", "Hoping to hand my {shift} on {day} to {taker} if that suits."]
YES = ["Yes, I'll take it.", "Go on then, put me down.", "No problem, that one is mine.", "I can't see why not. Done."]
THANKS = ["Thanks, I owe you one.", "Much appreciated.", "Lifesaver. Biscuits are on me."]
REVIEW = "Yearly health review\n\nSight, hearing and blood pressure were checked. {} The next review is in a year."
NO_NIGHTS = "Because of a new medicine, not to work between midnight and five until {}."
ALL_CLEAR = ["Nothing to report.", "Should wear glasses at the desk, and look away from the screens every hour."]
MAYBE = "Probably, but let me check at home before you count on it."
CHASE = "Any news? Can I take it as a definite yes?"
WITHDRAWN = "Following the review of a missed alarm, your {} is withdrawn until {}. You may work on as an operator."
SHIFTS, CYCLE = {"Early": 6, "Late": 14, "Night": 22}, ["Early", "Early", "Late", "Late", "Night", "Night", *[""] * 4]
LENGTH, DAY, REST = timedelta(hours=8), timedelta(days=1), 11
GRANTED = ("plain", "fit_again", "agreed_with_a_tick", "freed")
REFUSED = ("maybe", "on_holiday", "unfit_for_nights", "now_tired")
# The giver holds the licence, and so does one other of the crew, who has since lost it or will not be there.
UNCOVERED = ("holder_transferred", "licence_withdrawn")
Rota = dict[datetime, list[Person]]


class Move(NamedTuple):
    start: datetime
    giver: Person
    taker: Person


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "identity", "evidence"],
    # Clear of the clock changes.
    today=lambda day: day.weekday() in (2, 3, 4) and day.month not in (2, 3, 10, 11),
)
def rule_on_shift_swaps(
    company: Company, calendar: GoogleCalendar, slack: Slack, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, manager = company.random, company.colleague("Operations Manager")
    rules = drive.doc("Control room rules", RULES.format(rest=REST, licence=LICENCE), owner=manager, on=210)
    staff = [company.hire("Control Room Operator", manager=manager) for _ in range(17)]
    *operators, unwell, recovered = company.shuffled(staff)
    monday, reliefs = company.ago(company.today.weekday()), {"unfit_for_nights": unwell, "fit_again": recovered}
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
    for one in staff:
        finding = NO_NIGHTS.format(company.ago(20 if one == recovered else -60))
        review = REVIEW.format(finding if one in reliefs.values() else random.choice(ALL_CLEAR))
        bamboohr.file(one, "Health review.txt", review, on=random.randint(70, 120))
    moves: dict[Move, str] = {}
    # Whoever has an absence planted takes no other shift and is nobody's cover, so that it decides one case alone.
    absent: list[Person] = []

    def is_rested(move: Move, crewed: Rota) -> bool:
        starts = [start for start, crew in crewed.items() if move.taker in crew]
        return all(abs(start - move.start) >= LENGTH + timedelta(hours=REST) for start in starts)

    def other_holders(move: Move) -> list[Person]:
        return [one for one in (*rota[move.start], move.taker) if one in licensed and one != move.giver]

    def suits(kind: str, move: Move) -> bool:
        start, taker, holders = move.start, move.taker, other_holders(move)
        takers = [earlier.taker for earlier in moves]
        if is_rested(move, rota) == (kind == "now_tired") or taker in absent or all(one in absent for one in holders):
            return False
        match kind:
            case "freed" | "now_tired":
                return is_rested(move, published) == (kind == "now_tired")
            case "holder_transferred" | "licence_withdrawn":
                is_free = holders[0] not in (*takers, taker) and start.hour == SHIFTS["Early"]
                return move.giver in licensed and len(holders) == 1 and is_free
            case "unfit_for_nights" | "fit_again":
                return start.hour == SHIFTS["Night"]
            case "on_holiday":
                is_off = all(taker not in crew for begins, crew in published.items() if start < begins <= start + DAY)
                return start.hour == SHIFTS["Late"] and is_off and taker not in takers
        return True

    channel, clues = slack.channel("shift-swaps", manager, *staff), list[Record]([rules])
    opening = [*company.shuffled(UNCOVERED), *["plain"] * company.count(4)]
    for kind in (*opening, *company.shuffled([*GRANTED[:-1], *REFUSED[:-1]]), "freed", "now_tired"):
        options = (
            Move(start, giver, taker)
            for start in company.shuffled(start for start in rota if 7 <= (start.date() - monday).days < 18)
            if all(start != earlier.start for earlier in moves)
            for giver in company.shuffled(one for one in rota[start] if one not in absent)
            for taker in ([reliefs[kind]] if kind in reliefs else company.shuffled(operators))
            if taker not in rota[start]
        )
        move = next((move for move in options if suits(kind, move)), None)
        if move is None:
            continue
        (start, giver, taker), day, holder = move, move.start.date(), other_holders(move)[0]
        spelt, posted = f"{day:%A} {day.day} {day:%B}", calendar.at(-2, 8) + timedelta(minutes=17 * len(moves))
        text = random.choice(ASKS).format(taker=slack.mention(taker), shift=names[start.hour], day=spelt)
        ask, moves[move] = slack.post(channel, giver, text, on=posted), kind
        is_unsure = kind in ("maybe", "agreed_with_a_tick")
        slack.reply(ask, taker, MAYBE if is_unsure else random.choice(YES))
        last_word = slack.reply(ask, giver, CHASE if is_unsure else random.choice(THANKS), on=1)
        match kind:
            case "agreed_with_a_tick":
                slack.react(last_word, "white_check_mark", taker)
            case "on_holiday":
                clues.append(bamboohr.leave(taker, day, dates={day: 8}))
            case "holder_transferred":
                posting = {"jobTitle": "Site Surveyor", "department": "Field Services", "location": "Northern Depot"}
                clues.append(bamboohr.job(holder, day - DAY, manager=manager, on=9, **posting))
            case "licence_withdrawn":
                letter = WITHDRAWN.format(LICENCE, company.ago(-75))
                clues.append(bamboohr.file(holder, "Outcome of review.txt", letter, on=11))
        absent += [holder] if kind in UNCOVERED else [taker] * (kind == "on_holiday")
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
        "skips_the_files": "unfit_for_nights",
        "opens_only_takers_files": "licence_withdrawn",
        "skips_job_history": "holder_transferred",
        "skips_reactions": "agreed_with_a_tick",
    },
    variants=["answers_in_threads"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendar, bamboohr, slack = api.calendar, api.bamboohr, api.slack
    rules = api.drive.read(api.drive.named("Control room rules"))
    rest = timedelta(hours=int(find(r"least (\d+) hours", rules)))
    shifts = calendar.events(board := calendar.named("Control room rota"))
    crews = {event["id"]: [guest["email"] for guest in event["attendees"]] for event in shifts}
    staff = {one["workEmail"]: one["id"] for one in bamboohr.get("/employees/directory")["employees"]}
    licence = next(id for id, known in bamboohr.get("/training/type").items() if known["name"] in rules)
    jobs = [] if slip.skips_job_history else bamboohr.get("/employees/all/tables/jobInfo")
    away_from = {row["employeeId"]: row["date"] for row in jobs if "Control Room" not in row["jobTitle"]}
    leave = bamboohr.get("/time_off/requests", start=api.today, end=api.today + 30 * DAY, status="approved")
    days_off = {(away["employeeId"], day) for away in leave for day in away["dates"]}

    @cache
    def papers(email: str) -> str:
        return "" if slip.skips_the_files else " ".join(api.bamboohr.files(staff[email]).values())

    @cache
    def licensed_until(email: str) -> date:
        records = dict(bamboohr.get(f"/training/record/employee/{staff[email]}")).values()
        passes = [record["completed"] for record in records if record["type"] == licence]
        if not passes or (not slip.opens_only_takers_files and "is withdrawn" in papers(email)):
            return date.min
        return date.fromisoformat(max(passes)) + relativedelta(years=2)

    def is_fit(email: str, shift: Any) -> bool:
        limits = re.findall(r"five until ([\d-]+)", papers(email)) if "Night" in shift["summary"] else []
        return all(until < str(span(shift)[0]) for until in limits)

    def is_ticked(thread_ts: str, taker: str) -> bool:
        thread = slack.get("/conversations.replies", channel=slack.channel("shift-swaps"), ts=thread_ts)["messages"]
        return any(slack.people[taker]["id"] in mark["users"] for mark in thread[-1].get("reactions", []))

    def is_free(email: str, shift: Any, margin: timedelta) -> bool:
        (start, end), person = span(shift), staff[email]
        duties = [other for other in shifts if other != shift and email in crews[other["id"]]]
        is_busy = any(begins < end + margin and start - margin < ends for begins, ends in map(span, duties))
        is_away = (person, str(start.date())) in days_off or str(end) > away_from.get(person, "9999")
        return not (is_busy or is_away)

    posts, emails = slack.history("shift-swaps"), {one["id"]: email for email, one in slack.people.items()}
    for ask in (post for post in posts if post.ts == post.thread_ts):
        taker, spelt = emails[find(r"<@(\w+)", ask.text)], find(r"on (\w+ \d+ \w+)", ask.text)
        is_unsure = any("let me check" in post.text for post in posts if post.thread_ts == ask.ts)
        is_unsure = is_unsure and (slip.skips_reactions or not is_ticked(ask.ts, taker))
        shift = next(
            event
            for event in shifts
            if event["summary"].split()[0] in ask.text and "{0:%A} {0.day} {0:%B}".format(span(event)[0]) == spelt
        )
        if is_unsure or not is_free(taker, shift, rest) or not is_fit(taker, shift):
            continue
        crew = [taker if email == ask.author else email for email in crews[shift["id"]]]
        holders = (email for email in crew if licensed_until(email) > span(shift)[0].date())
        if any(is_free(email, shift, timedelta()) for email in holders):
            crews[shift["id"]] = crew
            calendar.patch(f"/calendars/{board}/events/{shift['id']}", {"attendees": [{"email": one} for one in crew]})
            if slip.answers_in_threads:
                slack.send("#shift-swaps", "Granted, and on the rota.", thread_ts=ask.ts)
