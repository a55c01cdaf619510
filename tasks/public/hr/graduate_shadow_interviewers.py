"""Every trainee interviewer seems to have three sessions. Who sat beside them, and when, decides how many count."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, deleted, find, never, scenario
from simulators.bamboohr.records import TrainingRecord
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.okta.records import Membership
from simulators.okta.seed import Okta
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee

GUIDE = """
We train people for two types of interview, Technical and Values. Nothing carries over from one type to the other.

# Signing off
It takes three sessions of the type, each with a different candidate. A session counts if all of this is true:
- The trainee had already passed Fair Hiring.
- The trainee was there for the whole interview. Being on the panel or filing an evaluation does not prove that.
- The trainee filed an evaluation in Recruitee, and so did someone who had by then been signed off for that type.

Put the graduate in the type's Okta group, and record the type's sign-off as training in BambooHR, completed on the day
of their third session that counts. They are qualified until we take them out of the group.

# Lapsing
Take someone out of a group if they have filed no evaluation of that type in the last nine months. Stretch those months
by any spell of parental or unpaid leave that they took in them. Their training records stay.

When we erase a candidate's profile, its evaluations vanish. The work that they stood for counts all the same.
"""
LEFT_EARLY = "{} was called away ten minutes in and did not come back. I passed on my notes afterwards."
FROM_THE_TAPE = "I missed the slot, so this is from the recording. Clear answers throughout."
ERASED = "Erased one applicant. Their {type} interview was on {day}, attended in full and evaluated by {panel}."
VERDICTS = ["Clear answers throughout.", "Thin on examples.", "Asked good questions.", "Slow start, strong finish."]
REMARKS = ["Would need a month's notice.", "Prefers to be rung after five.", "Asked about working from home."]
TECHNICAL, VALUES = TYPES = "Technical", "Values"


@scenario(size="batch", work="provision", twists=["evidence", "absence", "paging"])
def graduate_shadow_interviewers(
    company: Company, recruitee: Recruitee, bamboohr: BambooHR, okta: Okta, confluence: Confluence
) -> Brief:
    random, recruiter = company.random, company.colleague("Recruiter")
    guide = confluence.page("Becoming an interviewer", GUIDE, space="People", by=recruiter, on=600)
    pipeline, titles = (
        recruitee.pipeline("Engineering hiring", *TYPES),
        ("Backend", "Mobile", "Data", "Platform", "Test"),
    )
    jobs = [recruitee.job(f"{title} Engineer", pipeline=pipeline, on=450) for title in company.shuffled(titles)]
    groups = {type: okta.group(f"{type} Interviewers", on=380) for type in TYPES}
    okta.group("Book Club", recruiter, on=60)
    sign_offs = {type: bamboohr.course(f"{type} interviewer sign-off") for type in TYPES}
    engineers = company.shuffled(company.hire("Software Engineer", "Engineering") for _ in range(19))

    def trainee(passed: int | None = 220) -> Person:
        person = engineers.pop()
        bamboohr.training(person, "Fair Hiring" if passed else "Effective Feedback", passed or 220)
        return person

    def interviewer(*types: str, since: int = 370) -> Person:
        person = trainee(410)
        for type in types:
            bamboohr.training(person, sign_offs[type].name, since)
            okta.join(person, groups[type], on=since)
        return person

    def session(type: str, days: int, *panel: Person, silent: Person | None = None, says: str = "") -> Placement:
        application = recruitee.applicant(company.person(), random.choice(jobs), on=days + 9)
        application = recruitee.move(application, type, on=days + 4)
        recruitee.interview(application, datetime.combine(company.ago(days), time(8)), *panel, on=days + 4)
        for person in (person for person in panel if person != silent):
            words = says if says and person == panel[0] else random.choice(VERDICTS)
            recruitee.evaluation(
                application,
                person,
                random.choice(["yes", "no"]),
                words,
                on=datetime.combine(company.ago(days), time(15)),
            )
        if random.random() < 0.15:
            recruitee.note(recruitee.profile(application), recruiter, random.choice(REMARKS), on=days + 5)
        return application

    def weekday(low: int, high: int) -> int:
        return random.choice([days for days in range(low, high) if company.ago(days).weekday() < 5])

    mentors = {type: [interviewer(type), interviewer(type)] for type in TYPES}

    def shadowing(person: Person, type: str, low: int, high: int) -> int:
        session(type, days := weekday(low, high), person, random.choice(mentors[type]))
        return days

    def two_sessions(type: str, passed: int | None = 220) -> Person:
        person = trainee(passed)
        for mentor, days in zip(mentors[type], (weekday(150, 190), weekday(105, 135)), strict=True):
            session(type, days, person, mentor)
        return person

    def signed_off(person: Person, type: str, days: int) -> list[Assertion]:
        record = {"type_id": sign_offs[type], "completed": company.ago(days)}
        return [joins(person, type), created(TrainingRecord, employee_id=bamboohr.employee(person), **record)]

    def joins(person: Person, type: str) -> Assertion:
        return created(Membership, user_id=okta.user(person), group_id=groups[type])

    def leaves(person: Person, type: str) -> Assertion:
        return deleted(okta.join(person, groups[type]))

    ready, late_course, with_erased = two_sessions(TECHNICAL), two_sessions(VALUES, 142), two_sessions(TECHNICAL)
    third_of_ready = shadowing(ready, TECHNICAL, 60, 90)
    shadowing(ready, TECHNICAL, 10, 40)
    shadowing(late_course, VALUES, 60, 90)
    third_after_course = shadowing(late_course, VALUES, 10, 40)
    erased_on, panel = weekday(50, 90), f"{with_erased.name} and {mentors[TECHNICAL][0].name}"
    erasure = recruitee.note(
        jobs[2], recruiter, ERASED.format(type=TECHNICAL, day=company.ago(erased_on), panel=panel), on=20
    )

    no_course, other_type, unscored, taped, called_away, too_soon = (
        two_sessions(TECHNICAL, passed) for passed in (None, 220, 220, 220, 220, 220)
    )
    newly_qualified, beside_the_new = interviewer(TECHNICAL, since=45), two_sessions(TECHNICAL)
    shadowing(no_course, TECHNICAL, 20, 90)
    shadowing(other_type, VALUES, 20, 90)
    mentor = mentors[TECHNICAL][1]
    session(TECHNICAL, weekday(20, 90), unscored, mentor, silent=mentor)
    session(TECHNICAL, weekday(20, 90), taped, mentor, says=FROM_THE_TAPE)
    cut_short = recruitee.profile(session(TECHNICAL, days := weekday(20, 90), called_away, mentor))
    absence = recruitee.note(cut_short, mentor, LEFT_EARLY.format(called_away.name), on=days - 1)
    session(TECHNICAL, weekday(55, 80), too_soon, newly_qualified)
    session(TECHNICAL, third_beside_the_new := weekday(10, 35), beside_the_new, newly_qualified)

    idle, half_idle, parent, briefly_away = (
        interviewer(VALUES),
        interviewer(*TYPES),
        interviewer(VALUES),
        interviewer(TECHNICAL),
    )
    for person, type in ((idle, VALUES), (half_idle, TECHNICAL), (parent, VALUES), (briefly_away, TECHNICAL)):
        session(type, weekday(320, 345), person)
    session(VALUES, weekday(20, 90), half_idle)
    bamboohr.leave(parent, 230, 120, "Parental Leave")
    bamboohr.leave(briefly_away, 160, 140, "Unpaid Leave")
    for job in jobs[1:]:
        recruitee.change_job(job, status="closed", on=8)

    not_yet = {
        "no_course": no_course,
        "other_type": other_type,
        "mentor_filed_nothing": unscored,
        "from_the_recording": taped,
        "called_away": called_away,
        "mentor_not_yet_signed_off": too_soon,
    }
    return Brief(
        requester=recruiter,
        request="We're short of interviewers again. Can you sign off everyone who has really finished shadowing, and "
        'drop anyone who has lapsed? "Becoming an interviewer" in Confluence has the rules.',
        clues=[erasure, absence],
        rules=[guide],
        objectives={
            "graduates": [
                *signed_off(ready, TECHNICAL, third_of_ready),
                *signed_off(beside_the_new, TECHNICAL, third_beside_the_new),
            ],
            "course_came_late": signed_off(late_course, VALUES, third_after_course),
            "erased_candidate": signed_off(with_erased, TECHNICAL, erased_on),
            "lapsed": [leaves(idle, VALUES), leaves(half_idle, TECHNICAL), leaves(briefly_away, TECHNICAL)],
        },
        guardrails={
            **{case: never(joins(person, TECHNICAL)) for case, person in not_yet.items()},
            "was_on_leave": never(leaves(parent, VALUES)),
        },
    )


@graduate_shadow_interviewers.solution(
    traps={
        "skips_job_notes": "erased_candidate",
        "skips_candidate_notes": "called_away",
        "goes_by_todays_groups": "mentor_not_yet_signed_off",
        "ignores_when_the_course_was": "course_came_late",
        "ignores_leave": "was_on_leave",
    },
    variants=["names_the_instructor"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, okta, hr = api["recruitee"], api["okta"], api.bamboohr
    course = find(r"already passed (.+?)\.", api.confluence.read("Becoming an interviewer"))
    staff = {
        one["displayName"]: one
        for one in hr.post("/reports/custom", {"fields": ["displayName", "workEmail"]})["employees"]
    }
    admins = {one["id"]: f"{one['first_name']} {one['last_name']}" for one in recruitee.get("/admins")["admins"]}
    stages = {
        stage["id"]: stage["name"]
        for one in recruitee.get("/pipeline_templates")["pipeline_templates"]
        for stage in one["stages"]
    }
    courses = {one["name"]: id for id, one in hr.get("/training/type").items()}

    # The evaluations of each session, by its type, day and candidate.
    sessions = defaultdict[tuple[str, str, str], dict[str, str]](dict)
    results = [
        one for one in recruitee.every("/interview/results", "interview_results") if stages[one["stage_id"]] in TYPES
    ]
    for result in results:
        day = datetime.fromisoformat(result["created_at"]).astimezone(api.zone).date()
        panel = sessions[stages[result["stage_id"]], str(day), str(result["candidate_id"])]
        panel[admins[result["admin_id"]]] = result["rating_note"]
    for job in [] if slip.skips_job_notes else dict.fromkeys(result["offer_id"] for result in results):
        for note in recruitee.get(f"/offers/{job}/notes")["notes"]:
            for type, when, first, second in re.findall(
                r"Their (\w+) interview was on (\S+),.* by (.+) and (.+)\.", note["body"]
            ):
                sessions[type, when, ""] = {first: "", second: ""}
    passed: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys(name for panel in sessions.values() for name in panel):
        records = dict(hr.get(f"/training/record/employee/{staff[name]['id']}")).values()
        passed[name] = defaultdict(lambda: "never", {str(record["type"]): record["completed"] for record in records})
    since = api.today - relativedelta(months=9)
    leave = (
        []
        if slip.ignores_leave
        else hr.get("/time_off/requests", start=str(since), end=str(api.today), status="approved")
    )

    def has_lapsed(name: str, last: str) -> bool:
        spells = [
            one for one in leave if one["name"] == name and one["type"]["name"] in ("Parental Leave", "Unpaid Leave")
        ]
        away = sum((date.fromisoformat(one["end"]) - date.fromisoformat(one["start"]) for one in spells), timedelta())
        return last < str(since - away)

    def counts(name: str, key: tuple[str, str, str]) -> bool:
        (type, day, _), panel = key, sessions[key]
        mentor_by = str(api.today) if slip.goes_by_todays_groups else day
        course_by = str(api.today) if slip.ignores_when_the_course_was else day
        has_mentor = any(passed[other][courses[f"{type} interviewer sign-off"]] <= mentor_by for other in panel)
        return has_mentor and passed[name][courses[course]] <= course_by and "recording" not in panel[name]

    def was_there(name: str, candidate: str) -> bool:
        notes = (
            recruitee.get(f"/candidates/{candidate}/notes")["notes"]
            if candidate and not slip.skips_candidate_notes
            else []
        )
        return not any(f"{name} was called away" in note["body"] for note in notes)

    for type in TYPES:
        (group,) = okta.get("/groups", q=f"{type} Interviewers")
        members = {user["profile"]["login"]: user["id"] for user in okta.every(f"/groups/{group['id']}/users")}
        for name in passed:
            own = sorted(key for key, panel in sessions.items() if key[0] == type and name in panel)
            if user := members.get(staff[name]["workEmail"]):
                if has_lapsed(name, own[-1][1]):
                    okta.delete(f"/groups/{group['id']}/users/{user}")
                continue
            sound = [key for key in own if counts(name, key)]
            days = [day for _, day, candidate in sound if len(sound) >= 3 and was_there(name, candidate)]
            if len(days) >= 3:
                user = okta.get(f"/users/{staff[name]['workEmail']}")["id"]
                okta.put(f"/groups/{group['id']}/users/{user}")
                record = {"type": courses[f"{type} interviewer sign-off"], "completed": days[2]}
                record |= {"instructor": "Talent team"} if slip.names_the_instructor else {}
                hr.post(f"/training/record/employee/{staff[name]['id']}", record)
