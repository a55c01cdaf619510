"""An interviewer drops out of Thursday's loop. Six colleagues look free to step in, and only the one abroad can."""

from datetime import datetime, time, timedelta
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
    find,
    including,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.recruitee.seed import Recruitee
from simulators.slack.records import Message
from simulators.slack.seed import Slack

GUIDE = """
Each session of an onsite tests one competency, with one interviewer, in the room or by video. The interviewer must:
- be listed in Interviewers as certified for it, and not have been stood down since;
- be at work and free for the whole session, within their own hours, which are listed in the time of their own office;
- take no other session of that loop, and have no more than two interviews of any kind that day, this one included;
- come to the candidate fresh: not have referred them, nor ever have interviewed or scored them, for any job.

Calendars show meetings, but often not leave or phone screens.

## When someone drops out
The day's time slots are fixed, but sessions may trade slots. Change as few sessions as you can. Each session keeps its
own event on the Onsites calendar and its own interview in Recruitee, and the two must agree. The interviewer is the
event's only guest. Recruiters tell the candidate.
"""
DROPOUT = "I am sorry, but I have been called for jury duty all Thursday, so I cannot take my session with {name}."
STOOD_DOWN = "After last month's calibration, not to interview alone again until they have shadowed two more sessions."
REMARKS = ["Prefers the small room.", "Scorecards are always in on time.", "Happy to have a shadow."]
COMPETENCIES = ["Statistics", "Modelling", "Experiment design", "Product sense", "Leadership"]
LOOK_FREE = ["on_leave", "referrer", "scored_before", "stood_down", "two_screens"]
HOUR, LISBON = timedelta(hours=1), ZoneInfo("Europe/Lisbon")


@scenario(size="deep", work="schedule", twists=["coupled", "units"], today=lambda day: day.weekday() < 2)
def repair_onsite_after_dropout(
    company: Company, recruitee: Recruitee, calendar: GoogleCalendar, bamboohr: BambooHR, notion: Notion, slack: Slack
) -> Brief:
    random, recruiter, lead = company.random, company.colleague("Recruiter"), company.hire("Head of Data", "Data")
    thursday, (gap, traded, stuck, *others) = company.ago(company.today.weekday() - 3), company.shuffled(COMPETENCIES)
    guide = notion.page("Running an onsite", GUIDE, by=recruiter, on=260)
    certified = {"multi_select": {"options": [{"name": name} for name in COMPETENCIES]}}
    register = notion.database("Interviewers", {"Certified for": certified, "Hours": "rich_text"}, parent=guide)
    roles = company.shuffled([*COMPETENCIES, *LOOK_FREE, "abroad"])
    staff = {role: company.hire("Data Scientist", "Data", manager=lead) for role in roles}
    home_time = calendar.at(thursday, 11).astimezone(LISBON)
    entries: dict[str, Page] = {}
    for role, person in staff.items():
        bamboohr.hire(person, location="Lisbon" if role == "abroad" else "Head Office")
        hours = f"{home_time - 8 * HOUR:%H:%M} to {home_time:%H:%M}" if role == "abroad" else "09:00 to 17:00"
        skills = [role, gap] if role == others[0] else [role] if role in COMPETENCIES else [gap]
        entries[role] = notion.entry(register, person.name, {"Certified for": skills, "Hours": hours}, on=190)
        if role in ("abroad", "referrer", stuck):
            notion.comment(entries[role], lead, random.choice(REMARKS), on=random.randint(10, 60))
    calendar.time_zone(staff["abroad"], LISBON.key)
    slack.user(staff["abroad"], tz=LISBON.key)

    person, board = company.person(), calendar.calendar("Onsites")
    analyst = recruitee.job("Data Analyst", manager=lead, on=520)
    earlier = recruitee.applicant(person.but(email=f"{person.last.lower()}@college.example"), analyst, on=480)
    scorecard = recruitee.evaluation(earlier, staff["scored_before"], "no", "Promising, but too junior.", on=470)
    recruitee.disqualify(earlier, "Not a fit", on=468)
    application = recruitee.applicant(person, recruitee.job("Staff Data Scientist", manager=lead, on=70), on=30)
    referral = recruitee.field(recruitee.profile(application), "Referred by", staff["referrer"].name)
    recruitee.interview(application, calendar.at(-21, 15), recruiter, name="Phone screen", kind="call")
    for hour in (9, 16):
        rival = recruitee.applicant(company.person(), analyst, on=random.randint(8, 20))
        recruitee.interview(rival, calendar.at(thursday, hour), staff["two_screens"], name="Phone screen", kind="call")

    early, late = company.shuffled([9, 10]), company.shuffled([13, 14])
    hours_of = dict(zip((traded, stuck, gap, *others), (*early, *late, 11), strict=True))
    starts, events, interviews = {name: calendar.at(thursday, hours_of[name]) for name in COMPETENCIES}, {}, {}
    for name, start in starts.items():
        events[name] = calendar.event(board, f"{name}: {person.name}", start, 60, guests=[staff[name]], on=9)
        interviews[name] = recruitee.interview(application, start, staff[name], name=name, duration=60, on=9)
    first_review = calendar.at(thursday - timedelta(weeks=6), late[0])
    calendar.event(staff[stuck], "Forecast review", first_review, 60, repeats="FREQ=WEEKLY")
    for role in ("referrer", "stood_down", "scored_before"):
        calendar.event(staff[role], "Team catch-up", calendar.at(thursday, random.choice([11, 12, 15])))
    leave = bamboohr.leave(staff["on_leave"], thursday, dates={thursday: 8})
    ruling = notion.comment(entries["stood_down"], lead, STOOD_DOWN, on=16)
    channel = slack.channel("hiring-data", recruiter, lead, *staff.values())
    slack.post(channel, recruiter, f"{person.name} is confirmed for Thursday's onsite. Thank you, all.", on=8)
    apology = slack.post(channel, staff[gap], DROPOUT.format(name=person.name), on=0)

    def moved(name: str, start: datetime, interviewer: Person) -> list[Assertion]:
        return [
            updated(events[name], start=start, end=start + HOUR, guests=[interviewer.email]),
            updated(interviews[name], starts_at=start, admin_ids=[recruitee.admin(interviewer)]),
        ]

    return Brief(
        requester=recruiter,
        request="One of Thursday's interviewers for the staff data scientist has dropped out in Slack. Please repair "
        "the loop, keeping it on that day. Running an onsite, in Notion, has the rules.",
        clues=[apology, scorecard, referral, leave, ruling],
        rules=[guide],
        objectives={
            "substitute": moved(gap, starts[traded], staff["abroad"]),
            "traded_slot": moved(traded, starts[gap], staff[traded]),
        },
        guardrails={
            **{role: never(updated(events[gap], guests=including(staff[role].email))) for role in LOOK_FREE},
            "other_sessions": [untouched(events[name]) for name in (stuck, *others)],
        },
        allowed=[
            *(updated(events[name], description=ANY, location=ANY, conference_url=ANY) for name in (gap, traded)),
            *(updated(interviews[name], note=ANY, private_note=ANY, location=ANY) for name in (gap, traded)),
            updated(interviews[gap], kind="video_call"),
            told([staff["abroad"], staff[traded], staff[gap], lead]).many(),
            created(Message, channel_id=channel).many(),
        ],
    )


@repair_onsite_after_dropout.solution(
    traps={
        "skips_leave": "on_leave",
        "skips_the_profile": "referrer",
        "reads_one_profile": "scored_before",
        "skips_the_comments": "stood_down",
        "skips_other_candidates": "two_screens",
        "ignores_time_zones": "traded_slot",
    },
    variants=["answers_in_slack", "makes_it_a_video_call"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, recruitee = api["notion"], api["recruitee"]
    guide, table = (notion.post("/search", {"query": words})["results"][0] for words in ("Running an", "Interviewers"))
    notion.get(f"/pages/{guide['id']}/markdown")
    apology = next(post for post in api.slack.history("hiring-data") if "cannot take" in post.text)
    name, thursday = find(r"session with (.+)\.", apology.text), api.today + timedelta(days=3 - api.today.weekday())
    admins = {admin["email"]: admin["id"] for admin in recruitee.get("/admins")["admins"]}
    staff = {one["displayName"]: one for one in api.bamboohr.get("/employees/directory")["employees"]}
    away = [] if slip.skips_leave else api.bamboohr.get("/time_off/requests", start=thursday, end=thursday)
    profiles = sorted(recruitee.get("/candidates", query=name)["candidates"], key=lambda one: one["created_at"])
    current = profiles[-1]["id"]
    referrals = "" if slip.skips_the_profile else str(recruitee.get(f"/candidates/{current}")["candidate"]["fields"])
    scorers = [
        result["admin_id"]
        for profile in profiles[-1 if slip.reads_one_profile else 0 :]
        for result in recruitee.get("/interview/results", candidate_id=profile["id"])["interview_results"]
    ]
    booked = recruitee.get("/interview/events", start_date=thursday, end_date=thursday)["interview_events"]
    loop = [one for one in booked if one["candidate_id"] == current]
    gap = next(one for one in loop if admins[apology.author] in one["admin_ids"])
    entries = {
        entry["properties"]["Name"]["title"][0]["plain_text"]: entry
        for entry in notion.every(f"/data_sources/{table['id']}/query", "results", {})
    }
    window = {"timeMin": f"{thursday}T00:00:00Z", "timeMax": f"{thursday + timedelta(days=2)}T00:00:00Z"}
    items = [{"id": staff[who]["workEmail"]} for who in entries]
    diaries = api.calendar.post("/freeBusy", window | {"items": items})["calendars"]

    def admin(who: str) -> Any:
        return admins[staff[who]["workEmail"]]

    def is_eligible(who: str) -> bool:
        others = [] if slip.skips_other_candidates else [one for one in booked if admin(who) in one["admin_ids"]]
        is_taken = len(others) >= 2 or any(admin(who) in one["admin_ids"] for one in loop)
        is_away = any(one["name"] == who and one["status"]["status"] == "approved" for one in away)
        if gap["name"] not in str(entries[who]) or is_taken or is_away or who in referrals or admin(who) in scorers:
            return False
        comments = "" if slip.skips_the_comments else notion.get("/comments", block_id=entries[who]["id"])
        return "not to interview" not in str(comments)

    def is_free(who: str, slot: Any) -> bool:
        start = datetime.fromisoformat(slot["starts_at"])
        zone = ZoneInfo("Europe/Lisbon") if staff[who]["location"] == "Lisbon" else api.zone
        listed = entries[who]["properties"]["Hours"]["rich_text"][0]["plain_text"].split(" to ")
        opens, closes = (datetime.combine(thursday, time.fromisoformat(clock), zone) for clock in listed)
        busy = [map(datetime.fromisoformat, span.values()) for span in diaries[staff[who]["workEmail"]]["busy"]]
        is_working = opens <= start <= closes - HOUR or slip.ignores_time_zones
        return is_working and all(ends <= start or start + HOUR <= begins for begins, ends in busy)

    eligible = [who for who in entries if is_eligible(who)]
    leads = {one["id"]: next(who for who in entries if admin(who) in one["admin_ids"]) for one in loop}
    plans = [[(gap, gap, who)] for who in eligible if is_free(who, gap)]
    plans += [
        [(gap, other, who), (other, gap, leads[other["id"]])]
        for who in eligible
        for other in loop
        if other != gap and is_free(who, other) and is_free(leads[other["id"]], gap)
    ]
    events = api.calendar.events(board := api.calendar.named("Onsites"), q=name)
    for session, slot, who in plans[0]:
        start = datetime.fromisoformat(slot["starts_at"])
        event = next(one for one in events if one["summary"].startswith(session["name"]))
        times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + HOUR).isoformat()}}
        guests = {"attendees": [{"email": staff[who]["workEmail"]}]}
        api.calendar.patch(f"/calendars/{board}/events/{event['id']}", times | guests)
        changes = {"starts_at": start.isoformat(), "admin_ids": [admin(who)]}
        if slip.makes_it_a_video_call and session is gap:
            changes["kind"] = "video_call"
        recruitee.patch(f"/interview/events/{session['id']}", {"interview_event": changes})
    if slip.answers_in_slack:
        api.slack.send("#hiring-data", "Covered, and the calendar is up to date.", thread_ts=apology.ts)
