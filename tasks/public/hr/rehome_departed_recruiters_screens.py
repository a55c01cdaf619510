"""A recruiter walks out on a fortnight of screening calls. Each one handed on changes who takes the next."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    including,
    never,
    scenario,
    told,
    untouched,
)
from simulators.bamboohr.seed import BambooHR
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.recruitee.records import Offer, Placement
from simulators.recruitee.seed import Recruitee

COVER = """
When a Talent Partner leaves, cancel everything that is still to come in their Calendly.

A screening call is replaced only if the candidate is still in the running for that job, and has not already fixed \
another screening call with one of us, however that was booked.

The replacement keeps its time and length. Take the calls earliest first. Each goes to the Talent Partner with the \
fewest candidate calls that day, their own included, or in a tie to the one with the longest service, among those who:
- speak the language in which the hiring manager now wants that job's calls held. BambooHR lists the languages that \
each of us had when hired, and a C1 pass since then counts too
- are at work, within their Calendly hours for that day, and free for the whole call
- have fewer than 3 candidate calls that day so far

Send one Google Calendar invitation for each, to the Talent Partner and the candidate and nobody else. That and \
Calendly's notice are all that the candidate needs. Recruitee stays as it is.

Tell the Recruitment Coordinator the names of the candidates whose call nobody can take, and no other names.
"""
JOBS = ["Reservations Agent", "Guest Relations Host", "Tour Coordinator", "Revenue Analyst"]
CHANGE = "The last two hires struggled with our guests. From now on please screen for this one in {}."
MINUTES, TUE, WED, THU, FRI = 30, 1, 2, 3, 4


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "stale"],
    today=lambda day: day.weekday() == FRI and day.month not in (6, 12),
)
def rehome_departed_recruiters_screens(
    company: Company,
    calendly: Calendly,
    recruitee: Recruitee,
    bamboo: BambooHR,
    calendar: GoogleCalendar,
    notion: Notion,
) -> Brief:
    random, lead = company.random, company.hire("Talent Lead", "People")
    coordinator, manager = company.hire("Recruitment Coordinator", "People"), company.colleague("Operations Manager")
    cover = notion.page("Covering a leaver's calls", COVER, by=lead, on=240)
    common, rare = random.sample(["Spanish", "German", "French", "Italian"], 2)
    leaver, *team = company.shuffled(company.hire("Talent Partner", "People", manager=lead) for _ in range(5))
    senior, second, third, junior = team
    bamboo.custom_field("Languages")
    spoken = ["English", f"English, {common}", f"English, {rare}", "English"]
    for person, age, languages in zip(team, sorted(random.sample(range(400, 2400), 4))[::-1], spoken, strict=True):
        bamboo.hire(person, age, customLanguages=languages)
    bamboo.terminate(leaver, 1, "Personal reasons")
    diploma = bamboo.training(junior, f"{common} C1", random.randint(30, 200), notes="Passed.")
    bamboo.training(senior, f"{rare} A2", random.randint(30, 200), notes="Passed.")
    in_english, in_common, in_rare, switched = jobs = [
        recruitee.job(title, f"Screening calls are held in {language}.", manager=manager, on=random.randint(50, 70))
        for title, language in zip(company.shuffled(JOBS), ("English", common, rare, "English"), strict=True)
    ]
    wish = recruitee.note(switched, manager, CHANGE.format(rare), on=5)
    recruitee.note(in_english, manager, f"Some {common} would be a bonus, but there is no need to test it.", on=9)
    types = {
        (host, job.id): calendly.event_type(f"Screening call: {job.title}", host, minutes=MINUTES, on=45)
        for host, job in [*((leaver, job) for job in jobs), (senior, in_english), (third, in_rare)]
    }

    def at(weekday: int, hour: int) -> datetime:
        return calendar.at(weekday + 7 - FRI, hour)

    def applicant(job: Offer) -> tuple[Person, Placement]:
        person = company.person()
        return person, recruitee.applicant(person, job, "Phone interview", on=random.randint(20, 40))

    def book(host: Person, job: Offer, person: Person, start: datetime, age: int = 0) -> Any:
        return calendly.event_of(calendly.booking(types[host, job.id], person, start, on=age or random.randint(6, 15)))

    calls = [
        ("own_calls_count", in_english, at(TUE, 11), second),
        ("learned_since", in_common, at(TUE, 12), junior),
        ("own_calls_count", in_english, at(TUE, 13), third),
        ("language_changed", switched, at(TUE, 14), third),
        ("own_calls_count", in_english, at(TUE, 15), second),
        ("late_start", in_rare, at(WED, 10), None),
        ("in_turn", in_english, at(WED, 11), senior),
        ("on_leave", in_common, at(WED, 13), junior),
        ("on_leave", in_english, at(WED, 14), third),
        ("disqualified", in_english, at(WED, 12), None),
        ("rebooked_in_calendly", in_english, at(WED, 15), None),
        ("in_a_meeting", in_english, at(THU, 10), second),
        ("in_turn", in_rare, at(THU, 11), third),
        ("day_is_full", in_rare, at(THU, 13), None),
        ("rebooked_by_phone", in_english, at(THU, 14), None),
        ("rejected_for_another_job", in_english, at(THU, 15), senior),
        *(("in_turn", in_english, at(TUE + 7, 10 + n), team[n]) for n in range(company.count(2))),
    ]
    objectives: dict[str, list[Assertion]] = {"cancellations": []}
    who, everyone = dict[str, tuple[Person, Placement]](), list[Person]()
    for case, job, start, taker in company.shuffled(calls):
        who[case] = person, _ = applicant(job)
        everyone.append(person)
        objectives["cancellations"].append(deleted(book(leaver, job, person, start)))
        if taker:
            call = created(Event, start=start, minutes=MINUTES, people=[taker.email, person.email])
            objectives.setdefault(case, []).append(call)
    agency = calendly.event_type("Agency catch-up", leaver)
    catch_up = calendly.booking(agency, company.business("Search").contact, at(FRI, 11), on=7)
    objectives["cancellations"].append(deleted(calendly.event_of(catch_up)))

    kept = [book(leaver, in_english, applicant(in_english)[0], calendar.at(-age, 11), 12) for age in (2, 3, 4)]
    kept.append(book(senior, in_english, who["rebooked_in_calendly"][0], at(TUE, 9), 1))
    kept.append(book(senior, in_english, applicant(in_english)[0], at(TUE, 10)))
    kept += [book(third, in_rare, applicant(in_rare)[0], at(THU, hour)) for hour in (9, 16)]
    by_phone = recruitee.interview(who["rebooked_by_phone"][1], at(FRI, 10), junior, name="Screening call", on=1)
    recruitee.disqualify(who["disqualified"][1], "Withdrew", on=3)
    other_application = recruitee.place(recruitee.profile(who["rejected_for_another_job"][1]), in_common)
    recruitee.disqualify(other_application, "Not a fit", on=10)
    calendly.hours(third, at(WED, 0).date(), (13, 17))
    leave = bamboo.leave(second, at(WED, 0).date())
    meeting = calendar.event(senior, "Hiring plan review", at(THU, 10), 60)

    uncovered = [who[case][0] for case in ("late_start", "day_is_full")]
    others = [person.name for person in everyone if person not in uncovered]
    needless = ("disqualified", "rebooked_in_calendly", "rebooked_by_phone")
    return Brief(
        requester=lead,
        request=f"{leaver.name} left us yesterday, with two weeks of candidate calls still booked. Please get them "
        "covered by the rest of my team, the way our page on a leaver's calls in Notion says.",
        clues=[cover, diploma, wish, by_phone, leave, meeting],
        objectives={**objectives, "nobody_free": told(coordinator, *(one.name for one in uncovered), without=others)},
        guardrails={
            **{case: never(created(Event, people=including(who[case][0].email))) for case in needless},
            "other_bookings": [untouched(booking) for booking in kept],
        },
    )


@rehome_departed_recruiters_screens.solution(
    traps={
        "reads_only_the_advert": "language_changed",
        "reads_only_the_languages_field": "learned_since",
        "assumes_usual_hours": "nobody_free",
        "looks_only_in_calendly": "rebooked_by_phone",
        "counts_only_cover": "own_calls_count",
        "ignores_leave": "on_leave",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendly, recruitee, hr, notion = api["calendly"], api["recruitee"], api.bamboohr, api["notion"]
    page = notion.post("/search", {"query": "Covering a leaver"})["results"][0]
    most = int(find(r"fewer than (\d+)", notion.get(f"/pages/{page['id']}/markdown")["markdown"]))
    fields = ["displayName", "workEmail", "jobTitle", "hireDate", "customLanguages"]
    staff = sorted(hr.post("/reports/custom", {"fields": fields})["employees"], key=lambda one: one["hireDate"])
    team = {one["workEmail"]: one for one in staff if one["jobTitle"] == "Talent Partner"}
    leaver = team.pop(next(email for email, one in team.items() if f"{one['displayName']} left" in request))[
        "workEmail"
    ]
    us, soon = calendly.get("/users/me")["resource"]["current_organization"], str(api.today + timedelta(days=21))
    members = {
        one["user"]["email"]: one["user"]["uri"]
        for one in calendly.every("/organization_memberships", "collection", organization=us)
    }
    courses, window = hr.get("/training/type"), {"timeMin": f"{api.today}T00:00:00Z", "timeMax": f"{soon}T00:00:00Z"}
    leave = (
        [] if slip.ignores_leave else hr.get("/time_off/requests", start=str(api.today), end=soon, status="approved")
    )
    for email, person in team.items():
        records = (
            {} if slip.reads_only_the_languages_field else dict(hr.get(f"/training/record/employee/{person['id']}"))
        )
        passes = [courses[record["type"]]["name"] for record in records.values()]
        person["speaks"] = " ".join([person["customLanguages"], *(name for name in passes if name.endswith("C1"))])
        person["hours"] = calendly.get("/user_availability_schedules", user=members[email])["collection"][0]["rules"]
        diary = api.calendar.events(email, singleEvents=True, **window)
        person["busy"] = [[datetime.fromisoformat(one[edge]["dateTime"]) for edge in ("start", "end")] for one in diary]
        person["off"] = [day for one in leave if one["employeeId"] == person["id"] for day in one["dates"]]

    jobs = {job["title"]: job["id"] for job in recruitee.every("/offers", "offers")}
    candidates = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    interviews = [] if slip.looks_only_in_calendly else recruitee.every("/interview/events", "interview_events")
    rebooked = [one["candidate_id"] for one in interviews if one["starts_at"] > str(api.today)]
    upcoming = {"organization": us, "status": "active", "min_start_time": window["timeMin"]}
    load, orphans = Counter[tuple[str, date]](), []
    for event in calendly.every("/scheduled_events", "collection", **upcoming):
        start, end = (datetime.fromisoformat(event[edge]).astimezone(api.zone) for edge in ("start_time", "end_time"))
        host = event["event_memberships"][0]["user_email"]
        candidate = candidates.get(calendly.get(f"{event['uri']}/invitees")["collection"][0]["email"])
        if host == leaver:
            calendly.post(f"{event['uri']}/cancellation", {"reason": "Your host has left the company."})
            orphans += [(start, end, candidate, jobs[event["name"].partition(": ")[2]])] if candidate else []
        elif candidate:
            rebooked.append(candidate["id"])
            team[host]["busy"].append([start, end])
            load[host, start.date()] += not slip.counts_only_cover

    languages = {}
    for id in dict.fromkeys(job for *_, job in orphans):
        notes = "" if slip.reads_only_the_advert else str(recruitee.get(f"/offers/{id}/notes"))
        languages[id] = re.findall(r"(?:held|this one) in (\w+)", str(recruitee.get(f"/offers/{id}")) + notes)[-1]

    def is_free(person: Any, start: datetime, end: datetime) -> bool:
        usual = [rule for rule in person["hours"] if rule.get("wday") == f"{start:%A}".lower()]
        special = (
            []
            if slip.assumes_usual_hours
            else [rule for rule in person["hours"] if rule.get("date") == str(start.date())]
        )
        spans = (special or usual)[0]["intervals"]
        is_working = any(span["from"] <= f"{start:%H:%M}" and f"{end:%H:%M}" <= span["to"] for span in spans)
        is_busy = any(begins < end and start < ends for begins, ends in person["busy"])
        return is_working and not is_busy and str(start.date()) not in person["off"]

    uncovered = []
    for start, end, candidate, job in orphans:
        application = next(one for one in candidate["placements"] if one["offer_id"] == job)
        if application.get("disqualified_at") or candidate["id"] in rebooked:
            continue
        able = [email for email, one in team.items() if languages[job] in one["speaks"] and is_free(one, start, end)]
        loads = {email: load[email, start.date()] for email in able if load[email, start.date()] < most}
        if not loads:
            uncovered.append(candidate["name"])
            continue
        taker = min(loads, key=lambda email: loads[email])
        load[taker, start.date()] += 1
        span = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}
        guests = [{"email": email} for email in (taker, candidate["emails"][0])]
        api.calendar.post("/calendars/primary/events", {"summary": "Screening call", "attendees": guests, **span})
    coordinator = next(one["workEmail"] for one in staff if one["jobTitle"] == "Recruitment Coordinator")
    report = f"Nobody can take the calls with {' and '.join(uncovered)}."
    if slip.tells_by_slack:
        api.slack.send(coordinator, report)
    else:
        api.gmail.send(coordinator, "Calls without cover", report)
