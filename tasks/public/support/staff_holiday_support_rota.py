"""The people who owe the most holiday shifts come first, and most of them have a reason on file why they cannot."""

import math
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
    including,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_sheets.seed import GoogleSheets
from simulators.help_scout.seed import HelpScout
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty
from simulators.slack.seed import Slack

RULES = """
Holiday week, Monday to Friday. Only I change these rules.

Early is 6 am to 2 pm and Late is 2 pm to 10 pm. Each shift is one event on the Helpline rota calendar, with its people
as guests: one Helpline Senior, and one Helpline Agent for every {ratio} conversations it had last year, rounded up.
Fill the shifts in time order. Take those who volunteered themselves for that shift, then whoever has worked the fewest
holiday shifts, counting those you have given so far. A tie goes to the higher row in the Holiday cover workbook.

Pass over anyone who on that day is not in that job with us, is on approved leave, or whose mandatory training has
lapsed. Keep to any hours that we have agreed with someone. Everyone gets 11 hours between the end of any work and the
start of a shift. Being on call is not work.

If whoever is on call for the helpline during a shift is on leave or gone, its senior takes over for exactly that shift.
Whoever is on leave or gone for the whole week hands every unfinished conversation to the senior of the first shift.
"""
SCHOOL_RUN = "We have agreed, with no end date, that you will not be asked to start work before 9 am."
LETTERS = ["We are pleased to confirm that you have passed probation.", "Your parking space is now on the upper level."]
SHIFTS = {"Early": 6, "Late": 14}
SUBJECTS = ["Where is my parcel?", "Gift card will not load", "Wrong size sent", "Change of address", "Missing item"]
REST = timedelta(hours=11)


@scenario(
    size="long",
    work="schedule",
    twists=["coupled", "units", "authority"],
    today=lambda day: day.weekday() == 2,
    bare=[BambooHR],
)
def staff_holiday_support_rota(
    company: Company,
    inbox: HelpScout,
    hr: BambooHR,
    calendar: GoogleCalendar,
    pager: PagerDuty,
    slack: Slack,
    sheets: GoogleSheets,
) -> Brief:
    random, lead, week = company.random, company.colleague("Support Lead"), [company.ago(-5 - n) for n in range(5)]
    titles = company.shuffled(["Helpline Senior"] * 4 + ["Helpline Agent"] * 14)
    crew = [company.hire(title, "Support", manager=lead) for title in titles]
    company.hire("Support Trainee", "Support")
    away_senior, *_ = (person for person in crew if person.title == "Helpline Senior")
    agents = company.shuffled(person for person in crew if person.title == "Helpline Agent")
    leaver, mover, lapsed, parent, night_owl, away, midweek, hopeful, volunteer, nominee, said_so, *regulars = agents
    worked = {person: random.randint(2, 6) for person in crew} | dict.fromkeys(agents[:5], 0)
    worked |= {volunteer: 11, nominee: 12}

    hr.terminate(leaver, company.ago(-3), on=20)
    hr.job(mover, week[2], jobTitle="Sales Coordinator", department="Sales", on=15)
    hr.course("Card data handling", renew_months=12, required=True)
    for person in crew:
        hr.training(
            person, "Card data handling", random.randint(380, 420) if person is lapsed else random.randint(30, 300)
        )
    letter = hr.file(parent, "Letter from HR.pdf", SCHOOL_RUN, category="Signed Documents", on=130)
    for person in (volunteer, *regulars[:2]):
        hr.file(person, "Letter from HR.pdf", random.choice(LETTERS), category="Signed Documents")
    leave = {away: week, away_senior: week, midweek: week[2:4]}
    for person, days in leave.items():
        hr.leave(person, days[0], days[-1])
    hr.leave(hopeful, week[0], week[-1], status="requested")
    night = calendar.event(night_owl, "Phone system cutover, on site", calendar.at(week[0], 22), 240)
    rota, ratio = calendar.calendar("Helpline rota"), random.choice([20, 25, 30])
    calendar.calendar("Helpline socials")

    rules = slack.post("helpline", lead, RULES.format(ratio=ratio + 15), on=30, pinned=True)
    amendment = slack.reply(rules, lead, f"We were swamped last time, so make it an agent for every {ratio}.", on=12)
    slack.reply(rules, regulars[0], f"Surely we can manage with an agent for every {ratio + 25}? Use that.", on=9)
    slack.post("helpline", volunteer, "I volunteer for Thursday Late.", on=8)
    slack.post("helpline", regulars[1], f"Put {nominee.name} down to volunteer for Friday Late.", on=7)
    asked = slack.post("helpline", said_so, "May I be kept off Late shifts for good? I have evening classes.", on=40)
    slack.reply(asked, lead, "Agreed.")
    needs = {(day, name): random.randint(2, 3) + (name == "Early") for day in week for name in SHIFTS}
    volumes = [(f"{day:%A}", name, ratio * count - random.randrange(ratio)) for (day, name), count in needs.items()]
    workbook = sheets.spreadsheet("Holiday cover", 14, owner=lead)
    sheets.tab(workbook, "Last year", ["Day", "Shift", "Conversations"], volumes)
    sheets.tab(workbook, "Shifts worked", ["Name", "Holiday shifts"], [(person, worked[person]) for person in crew])
    on_call = company.shuffled([regulars[0], away_senior, hopeful, leaver, regulars[1]])
    schedule = pager.schedule("Helpline", *on_call, turn=timedelta(days=1), first_turn=calendar.at(week[0], 6))

    starts = {(day, name): calendar.at(day, SHIFTS[name]) for day, name in needs}
    bars = {
        "has_left": (leaver, list(starts)),
        "has_moved_to_sales": (mover, [slot for slot in starts if slot[0] >= week[2]]),
        "training_lapsed": (lapsed, list(starts)),
        "no_early_starts": (parent, [(day, "Early") for day in week]),
        "no_late_shifts": (said_so, [(day, "Late") for day in week]),
        "worked_overnight": (night_owl, [(week[1], "Early")]),
    }
    objectives, last, seniors = defaultdict[str, list[Assertion]](list), dict[Person, datetime](), list[Person]()
    for slot, start in starts.items():
        barred = [person for person, slots in bars.values() if slot in slots]
        barred += [person for person, days in leave.items() if slot[0] in days]
        barred += [person for person, end in last.items() if start - end < REST]
        keen = volunteer if slot == (week[3], "Late") else None
        ranked = sorted((one for one in crew if one not in barred), key=lambda one: (one is not keen, worked[one]))
        seniors.append(senior := next(person for person in ranked if person not in agents))
        team = [senior, *[person for person in ranked if person in agents][: needs[slot]]]
        for person in team:
            worked[person] += 1
            last[person] = start + timedelta(hours=8)
        guests = [person.email for person in team]
        objectives["shifts"].append(created(Event, start=start, calendar=rota, minutes=480, guests=guests))
        if (absent := on_call[week.index(slot[0])]) in (away_senior, leaver):
            cover = created(Override, start=start, end=last[senior], schedule_id=schedule, user_id=pager.user(senior))
            objectives["leavers_on_call" if absent is leaver else "on_call"].append(cover)

    kept = []
    queue = [(person, "active") for person in (away, away_senior, leaver, midweek, hopeful) * company.count(2)]
    queue += [(away, "pending"), (away_senior, "pending"), (away, "closed"), (regulars[2], "pending")]
    for owner, status in company.shuffled(queue):
        subject, age = random.choice(SUBJECTS), random.randint(1, 9)
        talk = inbox.conversation(company.person(), subject, "Can you help?", on=age, assignee=owner, status=status)
        if owner in (away, away_senior, leaver) and status != "closed":
            objectives[f"{status}_conversations"].append(updated(talk, assignee_id=inbox.user(seniors[0])))
        else:
            kept.append(talk)
    guardrails = {
        case: [never(created(Event, guests=including(person.email), start=one_of(*(starts[slot] for slot in slots))))]
        for case, (person, slots) in bars.items()
    }
    return Brief(
        requester=lead,
        request="Next week is our holiday week. Could you build the helpline rota, cover the on-call gaps in PagerDuty "
        "and sort out the Help Scout conversations of people who will not be here? My rules are pinned in #helpline.",
        clues=[amendment, letter, night],
        rules=[rules],
        objectives=dict(objectives),
        guardrails=guardrails | {"owner_is_around": [untouched(talk) for talk in kept]},
    )


@staff_holiday_support_rota.solution(
    traps={
        "skips_the_status_history": "has_left",
        "skips_the_job_history": "has_moved_to_sales",
        "skips_the_training": "training_lapsed",
        "skips_the_files": "no_early_starts",
        "skips_their_calendars": "worked_overnight",
        "lists_active_conversations": "pending_conversations",
    },
    variants=["sends_invitations"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, pager, inbox, posts = api.bamboohr, api["pagerduty"], api["help_scout"], api.slack.history("helpline")
    said = " ".join(post.text for post in posts if post.author == api.slack.titled("Support Lead"))
    ratio, workbook = int(re.findall(r"for every (\d+)", said)[-1]), api.drive.named("Holiday cover")
    week = [api.today + timedelta(days=7 - api.today.weekday() + number) for number in range(5)]
    worked = {row["Name"]: int(row["Holiday shifts"]) for row in api.sheets.rows(workbook, "Shifts worked")}
    staff = {one["displayName"]: one for one in hr.get("/employees/directory")["employees"]}
    statuses = [] if slip.skips_the_status_history else hr.get("/employees/all/tables/employmentStatus")
    gone = [row["employeeId"] for row in statuses if row["employmentStatus"] == "Terminated"]
    moves = [] if slip.skips_the_job_history else hr.get("/employees/all/tables/jobInfo")
    out = hr.get("/time_off/whos_out", start=str(week[0]), end=str(week[-1]))
    lapsed, barred, busy = [], defaultdict[str, str](str), defaultdict[str, list[datetime]](list)
    for name in worked:
        id, email = staff[name]["id"], staff[name]["workEmail"]
        courses = {} if slip.skips_the_training else hr.get(f"/training/record/employee/{id}")
        lapsed += [name for one in courses.values() if (week[0] - date.fromisoformat(one["completed"])).days > 365]
        barred[name] += "Early" * (not slip.skips_the_files and "before 9 am" in str(hr.files(id)))
        barred[name] += "Late" * any(post.author == email and "off Late" in post.text for post in posts)
        events = [] if slip.skips_their_calendars else api.calendar.events(email, timeMin=f"{week[0]}T00:00:00Z")
        busy[name] += [datetime.fromisoformat(event["end"]["dateTime"]) for event in events]

    def is_away(name: str, day: date) -> bool:
        is_on_leave = any(one["name"] == name and one["start"] <= str(day) <= one["end"] for one in out)
        return is_on_leave or staff[name]["id"] in gone

    def job(name: str, day: date) -> Any:
        rows = [row for row in moves if row["employeeId"] == staff[name]["id"] and row["date"] <= str(day)]
        return max(rows, key=lambda row: row["date"], default=staff[name])["jobTitle"]

    users = {user["name"]: user["id"] for user in pager.every("/users", "users")}
    (schedule,) = pager.every("/schedules", "schedules", query="Helpline")
    rota, seniors = api.calendar.named("Helpline rota"), []
    for number, row in enumerate(api.sheets.rows(workbook, "Last year")):
        day, shift = week[number // 2], row["Shift"]
        start = datetime.combine(day, time(int(find(rf"{shift} is (\d+)", said)) + 12 * (shift == "Late")), api.zone)
        since, until = start.isoformat(), (start + timedelta(hours=8)).isoformat()
        keen = [post.author for post in posts if f"I volunteer for {row['Day']} {shift}" in post.text]
        able = [name for name in worked if not (is_away(name, day) or name in lapsed or shift in barred[name])]
        able = [name for name in able if not any(start - REST < end <= start for end in busy[name])]
        able.sort(key=lambda name: (staff[name]["workEmail"] not in keen, worked[name]))
        seniors.append(next(name for name in able if job(name, day) == "Helpline Senior"))
        agents = [name for name in able if job(name, day) == "Helpline Agent"]
        team = [seniors[-1], *agents[: math.ceil(int(row["Conversations"]) / ratio)]]
        for name in team:
            worked[name] += 1
            busy[name].append(start + timedelta(hours=8))
        event = {"summary": shift, "start": {"dateTime": since}, "end": {"dateTime": until}}
        guests = [{"email": staff[name]["workEmail"]} for name in team]
        updates = "all" if slip.sends_invitations else "none"
        api.calendar.post(f"/calendars/{rota}/events", event | {"attendees": guests}, sendUpdates=updates)
        (holder,) = pager.get(f"/schedules/{schedule['id']}/users", since=since, until=until)["users"]
        if is_away(holder["name"], day):
            override = {"start": since, "end": until, "user": {"id": users[seniors[-1]], "type": "user_reference"}}
            pager.post(f"/schedules/{schedule['id']}/overrides", {"overrides": [override]})

    seats = {user["email"]: user["id"] for user in inbox.every("/users", "_embedded.users")}
    absent = [staff[name]["workEmail"] for name in worked if all(is_away(name, day) for day in week)]
    change = {"op": "replace", "path": "/assignTo", "value": seats[staff[seniors[0]]["workEmail"]]}
    status = "active" if slip.lists_active_conversations else "open"
    for talk in inbox.every("/conversations", "_embedded.conversations", status=status):
        if talk["assignee"]["email"] in absent:
            inbox.patch(f"/conversations/{talk['id']}", change)
