"""Graduates' test marks decide who comes, their bookings who sits together, and their ties who may assess them."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee
from simulators.zoom.records import Meeting, Registrant
from simulators.zoom.seed import Zoom

PLAYBOOK = """
Each graduate job in Recruitee has its own assessment day: {days}. Times are office time.

Who comes. The six applicants for each job with the best percentage in the test, of those who still want a place. A \
person's first attempt is the one that counts, unless we have set it aside. Applicants use any address that they have \
given us. Move the six to the Assessment day stage. Disqualify the others, as Withdrew or else as Test score.

Interviews. Every applicant was asked to hold a morning slot in Calendly. Cancel the slots of those who are not \
coming. Someone who is coming and holds two keeps the one that they booked last.

Groups. The three with the earliest interviews do the group exercise at 13:00, and the other three at 15:00. It takes \
90 minutes.

Assessors. Take the groups in time order, and give each the first two on the roster who can do it. An assessor must \
have completed Assessor Skills in the past two years, and be at work and free for the whole exercise, between 9:00 \
and 17:00 in their own time zone. Nobody assesses twice in a day, or assesses a group that holds a relative or \
someone whom they referred.

For each group, schedule a Zoom meeting hosted by whichever of its assessors is higher on the roster, and register \
its three candidates at their main address in Recruitee. Send the two assessors, and nobody else, one calendar \
invitation that holds the join link. Calendly and Zoom tell the candidates, so write nothing to them yourself.
"""
JOBS = ["Graduate Engineer", "Graduate Analyst"]
CHATS = ["Rang to ask about the start date.", "Found the test hard, and hopes it was enough.", "Can start in the fall."]
SET_ASIDE = "The test platform froze part-way through. I agreed to disregard that sitting and sent a fresh link."
WITHDRAWN = "Rang to thank us. Has signed with a consultancy, and is not going any further with us."
REFERRER, SKILLS, MINUTES = "Who referred you, if anyone?", "Assessor Skills", 90


class Applicant(NamedTuple):
    person: Person
    student: Person
    """The same person, at their university address."""
    placement: Placement


@scenario(
    size="long",
    work="schedule",
    twists=["coupled", "units", "identity"],
    today=lambda day: day.weekday() in (1, 2, 3) and day.month not in (6, 12),
)
def stage_graduate_assessment_day(
    company: Company,
    recruitee: Recruitee,
    calendly: Calendly,
    zoom: Zoom,
    calendar: GoogleCalendar,
    bamboo: BambooHR,
    sheets: GoogleSheets,
    notion: Notion,
) -> Brief:
    random, recruiter = company.random, company.colleague("Recruiter")
    titles, university = company.shuffled(JOBS), company.business("University")
    tuesday, wednesday = days = [company.ago(company.today.weekday() - ahead) for ahead in (8, 9)]
    when = " and ".join(f"{title} on {day}" for title, day in zip(titles, days, strict=True))
    playbook = notion.page("Graduate assessment days", PLAYBOOK.format(days=when), by=recruiter, on=30)
    pipeline = recruitee.pipeline("Graduates", "Online test", "Assessment day", "Offer")
    jobs = [recruitee.job(title, pipeline=pipeline, on=70) for title in titles]
    low_score, students = recruitee.reason("Test score"), company.numbers("u")
    recruitee.reason("Not eligible to work")
    interview = calendly.event_type("Graduate interview", recruiter, minutes=15)

    roster = [company.hire(random.choice(["Principal Engineer", "Finance Manager", "Product Lead"])) for _ in range(8)]
    lapsed, referrer, overseas, parent, on_leave, in_a_meeting, fifth, spare = roster
    for assessor in roster:
        bamboo.hire(assessor, location="London" if assessor == overseas else "Head Office")
        bamboo.training(assessor, SKILLS, random.randint(760, 900) if assessor == lapsed else random.randint(60, 650))
    calendar.time_zone(overseas, "Europe/London")
    zoom.user(overseas, timezone="Europe/London")
    leave = bamboo.leave(on_leave, wednesday, wednesday + timedelta(days=2))
    clash = calendar.event(in_a_meeting, "Supplier review", calendar.at(tuesday, 16), 60)
    calendar.event(fifth, "Budget review", calendar.at(tuesday, 14), 60)

    def apply(job: Any, referred_by: Person | None = None) -> Applicant:
        person, answers = company.person(), {REFERRER: referred_by.name if referred_by else "Nobody"}
        placement = recruitee.applicant(person, job, "Online test", answers=answers, on=random.randint(30, 60))
        student = person.but(first=person.first[0], email=f"{next(students)}@{university.domain}")
        recruitee.field(recruitee.profile(placement), "University email", student.email)
        recruitee.note(recruitee.profile(placement), recruiter, random.choice(CHATS), on=random.randint(8, 12))
        return Applicant(person, student, placement)

    # Those who come are listed in the order of their interviews.
    referrals = [[None, referrer, None, None, spare, None], [None, None, None, None, recruiter, None]]
    coming = [[apply(job, by) for by in names] for job, names in zip(jobs, referrals, strict=True)]
    staying = [[apply(job) for _ in range(3 + company.count(1))] for job in jobs]
    as_a_student, booked_twice, resat = coming[0][2], coming[0][5], staying[0][1]
    child, frozen_out, withdrawn = coming[1][0], coming[1][3], staying[1][1]
    kin: dict[str, Any] = {"name": child.person.name, "relationship": "Child", "homePhone": child.person.phone}
    family = bamboo.row(parent, "emergencyContacts", on=300, **kin)
    excused = recruitee.note(recruitee.profile(frozen_out.placement), recruiter, SET_ASIDE, on=18)
    gone = recruitee.note(recruitee.profile(withdrawn.placement), recruiter, WITHDRAWN, on=2)

    results: list[tuple[str, date, int, int]] = []

    def sat(person: Person, percent: int, age: int = 0, paper: int = 0) -> None:
        out_of = paper or random.choice([40, 60])
        results.append((person.email, company.ago(age or random.randint(14, 19)), percent * out_of // 100, out_of))

    sat(frozen_out.person, 20, 20)
    sat(resat.student, 35, 21)
    for passed, (nearest, *others) in zip(coming, staying, strict=True):
        for one, percent in zip(passed, company.shuffled(range(70, 100, 5)), strict=True):
            sat(one.student if one == as_a_student else one.person, percent, paper=40 if one == passed[0] else 0)
        sat(nearest.person, 65, paper=60)
        for one, percent in zip(others, company.shuffled(range(40, 65, 5)), strict=False):
            sat(one.person, 100 if one in (resat, withdrawn) else percent)
    book = sheets.spreadsheet("Graduate scheme", 40, owner=recruiter)
    sheets.tab(book, "Test results", ["Email", "Taken", "Marks", "Out of"], sorted(results))
    sheets.tab(book, "Roster", ["Order", "Assessor"], list(enumerate(roster, 1)))

    def booked(person: Person, day: date, slot: int, age: int = 0) -> Any:
        start = calendar.at(day, 9) + timedelta(minutes=15 * slot)
        return calendly.event_of(calendly.booking(interview, person, start, on=age or random.randint(4, 12)))

    superseded, slots = booked(booked_twice.person, tuesday, 0, 13), {}
    for day, passed, failed in zip(days, coming, staying, strict=True):
        free = random.sample(range(1, 15), len(passed) + len(failed))
        for one, slot in company.shuffled(zip([*passed, *failed], [*sorted(free[:6]), *free[6:]], strict=True)):
            slots[one] = booked(one.student if one in (booked_twice, resat) else one.person, day, slot)

    panels = {
        "referred": (coming[0][:3], calendar.at(tuesday, 13), parent, on_leave),
        "assessor_busy": (coming[0][3:], calendar.at(tuesday, 15), referrer, fifth),
        "related": (coming[1][:3], calendar.at(wednesday, 13), referrer, in_a_meeting),
        "assessor_on_leave": (coming[1][3:], calendar.at(wednesday, 15), parent, fifth),
    }
    objectives: dict[str, list[Assertion]] = {"registrations": []}
    for case, (group, start, host, second) in panels.items():
        meeting = created(Meeting, start_time=start, duration=MINUTES, host_email=host.email)
        link, people = mentions(meeting), [host.email, second.email]
        objectives[case] = [meeting, created(Event, start=start, minutes=MINUTES, people=people, text=link)]
        objectives["registrations"] += [
            created(Registrant, email=one.person.email, session_id=meeting, status="approved") for one in group
        ]
    cases = {as_a_student: "university_address", frozen_out: "attempt_set_aside", resat: "resat", withdrawn: "withdrew"}
    for job, passed, failed in zip(jobs, coming, staying, strict=True):
        for one in passed:
            moved = updated(one.placement, stage_id=recruitee.stage(job, "Assessment day"))
            objectives.setdefault(cases.get(one, "advanced"), []).append(moved)
        for one in failed:
            reason = recruitee.reason("Withdrew") if one == withdrawn else low_score
            dropped = [updated(one.placement, disqualify_reason_id=reason), deleted(slots[one])]
            objectives.setdefault(cases.get(one, "not_coming"), []).extend(dropped)
    return Brief(
        requester=recruiter,
        request="The graduates' online tests are marked, and the results are in the Graduate scheme workbook. Could "
        "you set up next week's assessment days? My page on them in Notion has the steps.",
        clues=[playbook, excused, gone, family, leave, clash],
        objectives={**objectives, "second_booking": deleted(superseded)},
        guardrails={"interviews_kept": [untouched(slots[one]) for passed in coming for one in passed]},
    )


@stage_graduate_assessment_day.solution(
    traps={
        "ranks_by_marks": "advanced",
        "knows_one_address_in_the_results": "resat",
        "skips_the_notes": "attempt_set_aside",
        "keeps_the_first_booking": "second_booking",
        "skips_the_answers": "referred",
        "skips_next_of_kin": "related",
        "ignores_time_zones": "referred",
    },
    variants=["invites_as_the_host"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, calendly, zoom, hr = api["recruitee"], api["calendly"], api["zoom"], api.bamboohr
    page = api["notion"].post("/search", {"query": "Graduate assessment days"})["results"][0]
    playbook, book = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"], api.drive.named("Graduate scheme")
    results = sorted(api.sheets.rows(book, "Test results"), key=lambda row: row["Taken"])
    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    (pipeline,) = (
        one for one in recruitee.get("/pipeline_templates")["pipeline_templates"] if one["title"] == "Graduates"
    )
    stage = next(one["id"] for one in pipeline["stages"] if one["name"] == "Assessment day")
    upcoming = {"status": "active", "min_start_time": f"{api.today}T00:00:00Z"}
    organization, bookings = calendly.get("/users/me")["resource"]["current_organization"], []
    for event in calendly.every("/scheduled_events", "collection", organization=organization, **upcoming):
        (invitee,) = calendly.get(f"{event['uri']}/invitees")["collection"]
        bookings.append(event | {"email": invitee["email"]})
    bookings.sort(key=lambda one: one["created_at"], reverse=not slip.keeps_the_first_booking)

    def assess(id: int) -> Any:
        """A candidate's profile, with their score and the slots that they hold, the one to keep first."""
        candidate = recruitee.get(f"/candidates/{id}")["candidate"]
        notes = "" if slip.skips_the_notes else str(recruitee.get(f"/candidates/{id}/notes"))
        addresses = [candidate["emails"][0], candidate["fields"][0]["values"][0]["text"]]
        attempts = [
            row for row in results if row["Email"] in addresses[: 1 if slip.knows_one_address_in_the_results else 2]
        ]
        counted = attempts["disregard that sitting" in notes :] or [{"Marks": 0, "Out of": 1}]
        score = Decimal(counted[0]["Marks"]) / (1 if slip.ranks_by_marks else int(counted[0]["Out of"]))
        slots = [one for one in bookings if one["email"] in addresses]
        return candidate | {"score": score, "withdrew": "not going any further" in notes, "slots": slots}

    groups, applicants = [], recruitee.every("/candidates", "candidates")
    for job in (one for one in recruitee.every("/offers", "offers") if "Graduate" in one["title"]):
        day = date.fromisoformat(find(job["title"] + r" on ([\d-]+)", playbook))
        own = [assess(one["id"]) for one in applicants if any(at["offer_id"] == job["id"] for at in one["placements"])]
        coming = sorted(own, key=lambda one: (one["withdrew"], -one["score"]))[:6]
        for candidate in own:
            path = f"/placements/{candidate['placements'][0]['id']}"
            if candidate in coming:
                recruitee.patch(f"{path}/change_stage", {"stage_id": stage})
            else:
                reason = reasons["Withdrew" if candidate["withdrew"] else "Test score"]
                recruitee.patch(f"{path}/disqualify", {"disqualify_reason_id": reason})
            for slot in candidate["slots"][candidate in coming :]:
                calendly.post(f"{slot['uri']}/cancellation", {})
        coming.sort(key=lambda one: one["slots"][0]["start_time"])
        groups += [(datetime.combine(day, time(hour), api.zone), coming[n : n + 3]) for hour, n in ((13, 0), (15, 3))]

    staff = {
        one["displayName"]: one
        for one in hr.post("/reports/custom", {"fields": ["displayName", "workEmail"]})["employees"]
    }
    skills = next(id for id, course in hr.get("/training/type").items() if course["name"] == "Assessor Skills")
    roster, two_years_ago = [], str(api.today - timedelta(days=730))
    for person in (staff[row["Assessor"]] for row in api.sheets.rows(book, "Roster")):
        records = hr.get(f"/training/record/employee/{person['id']}").values()
        roster += [person] if any(one["type"] == skills and one["completed"] > two_years_ago for one in records) else []
    kin = [] if slip.skips_next_of_kin else hr.get("/employees/all/tables/emergencyContacts")
    leave = hr.get(
        "/time_off/requests", start=str(api.today), end=str(api.today + timedelta(days=14)), status="approved"
    )

    def can_assess(person: Any, start: datetime, end: datetime, group: list[Any]) -> bool:
        referrers = [] if slip.skips_the_answers else [one["open_question_answers"][0]["content"] for one in group]
        relatives = [row["name"] for row in kin if row["employeeId"] == person["id"]]
        if person["displayName"] in referrers or any(one["name"] in relatives for one in group):
            return False
        if any(one["employeeId"] == person["id"] and str(start.date()) in one["dates"] for one in leave):
            return False
        diary = api.calendar.get(
            f"/calendars/{person['workEmail']}/events", timeMin=start.isoformat(), timeMax=end.isoformat()
        )
        zone = api.zone if slip.ignores_time_zones else ZoneInfo(diary["timeZone"])
        return not diary["items"] and time(9) <= start.astimezone(zone).time() < end.astimezone(zone).time() <= time(17)

    used: list[tuple[date, str]] = []
    for start, group in sorted(groups, key=lambda pair: pair[0]):
        end, rested = (
            start + timedelta(minutes=90),
            [one for one in roster if (start.date(), one["workEmail"]) not in used],
        )
        panel = [one["workEmail"] for one in rested if can_assess(one, start, end, group)][:2]
        used += [(start.date(), email) for email in panel]
        details = {"topic": "Group exercise", "start_time": start.isoformat(), "duration": 90}
        meeting = zoom.post(f"/users/{panel[0]}/meetings", details | {"settings": {"approval_type": 0}})
        for candidate in group:
            first, last = candidate["name"].split(" ", 1)
            who = {"email": candidate["emails"][0], "first_name": first, "last_name": last}
            zoom.post(f"/meetings/{meeting['id']}/registrants", who)
        span = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}
        invitation = {"summary": "Group exercise", "location": meeting["join_url"], **span}
        organizer = panel[0] if slip.invites_as_the_host else "primary"
        api.calendar.post(
            f"/calendars/{organizer}/events", invitation | {"attendees": [{"email": one} for one in panel]}
        )
