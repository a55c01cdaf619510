"""An exporter's anti-bribery credits were taken from a sign-up list. Zoom's webinars are not the whole truth."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import TrainingRecord
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.zoom.records import Registrant, Session, Webinar
from simulators.zoom.seed import Zoom

RULES = """
Everyone in the Export department takes the anti-bribery course, unless they have completed it in the past twelve \
months. {host} teaches it live in Zoom, as a rule by webinar. Anyone who has someone reporting to them needs the \
manager edition. For the rest, either edition will do.

To complete it, a person must be in one session for at least {minutes} minutes, all their stays in it taken together. \
Time in the waiting room is not time in the session, and no minute counts twice. Any address or phone number on their \
BambooHR record identifies them, but a name alone does not. Someone who shared a colleague's screen is credited with \
that colleague's time, if the host was told so during the session.

Each completion is one Anti-bribery training record in BambooHR, dated the day of the session attended. A record that \
was not earned is deleted.

Whoever still needs the course is registered, by their work address, for just one make-up: the first that is not \
during their approved leave. Managers go on the manager edition, and all others on the general one. Zoom's \
confirmation is all the notice that they need.
"""
COURSE, GENERAL, FOR_MANAGERS = "Anti-bribery", "Anti-bribery: general edition", "Anti-bribery: manager edition"
TITLES = ["Export Coordinator", "Freight Specialist", "Customs Analyst", "Key Account Manager"]
THURSDAY, NEAR_HOLIDAYS = 3, (6, 12)


@scenario(
    size="batch",
    work="reconcile",
    twists=["identity", "units", "half_done"],
    today=lambda day: day.weekday() < THURSDAY and day.month not in NEAR_HOLIDAYS,
)
def credit_conduct_webinar_attendance(company: Company, zoom: Zoom, bamboo: BambooHR, confluence: Confluence) -> Brief:
    random, host = company.random, company.hire("Compliance Officer", "Legal")
    partner, needed = company.colleague("People Partner"), random.choice([45, 50])
    text = RULES.format(host=host.name, minutes=needed)
    rules = confluence.page("Anti-bribery training", text, space="Legal", by=host, on=60)
    monday, course = company.ago(company.today.weekday()), bamboo.course(COURSE, renew_months=12)
    head = company.hire("Export Director", "Export")
    team = [company.hire(random.choice(TITLES), "Export", manager=head) for _ in range(19 + company.count(2))]
    no_show, left_early, came_thursday, rightly_credited, has_a_trainee, two_devices, kept_waiting, *team = (
        company.shuffled(team)
    )
    at_home, by_phone, rejoined, cut_off, beside, sharer, meant_to_share, *team = team
    current, out_of_date, signed_up, misbooked, two_halves, *ordinary = team
    trainee = company.hire("Export Trainee", "Export", manager=has_a_trainee)

    def webinar(topic: str, days: int) -> Webinar:
        return zoom.webinar(host, topic, datetime.combine(monday + timedelta(days=days), time(11), company.zone))

    def day_of(session: Session) -> date:
        assert session.start_time
        return session.start_time.astimezone(company.zone).date()

    tuesday, wednesday, thursday = webinar(GENERAL, -6), webinar(FOR_MANAGERS, -5), webinar(GENERAL, -4)
    first, second, for_managers = (
        webinar(f"{topic} (make-up)", days) for topic, days in ((GENERAL, 8), (GENERAL, 17), (FOR_MANAGERS, 9))
    )
    credited = {}
    for person in company.shuffled([no_show, left_early, came_thursday, rightly_credited, has_a_trainee]):
        zoom.registrant(tuesday, person)
        credited[person] = bamboo.training(person, COURSE, day_of(tuesday), instructor=host.name)
    held = zoom.held(tuesday, rightly_credited, has_a_trainee)
    zoom.attendance(held, left_early, 1, needed - random.randint(5, 9))
    zoom.attendance(held, two_devices, 2, 36)
    zoom.attendance(held, two_devices, 5, 34, name=f"{two_devices.first}'s tablet")
    zoom.attendance(held, kept_waiting, 0, 24, status="in_waiting_room")
    zoom.attendance(held, kept_waiting, 24)
    zoom.attendance(held, two_halves, 0, 33)
    zoom.attendance(held, rejoined, 0, 21)
    zoom.attendance(held, rejoined, 24)
    zoom.question(held, rightly_credited, f"{meant_to_share.name} was going to sit with me but is out. Any slides?")

    held = zoom.held(wednesday, head, ordinary[0])
    zoom.attendance(held, by_phone.phone, random.randint(0, 4))
    private = f"{at_home.last}{random.randint(60, 99)}@mail.example".lower()
    bamboo.change(at_home, homeEmail=private, on=300)
    zoom.attendance(held, at_home.first, 2, email=private)
    zoom.attendance(held, company.person(company.business("Freight"), first=no_show.first, last=no_show.last))

    throughout = [came_thursday, sharer, trainee, *ordinary[1:]]
    held = zoom.held(thursday, *throughout)
    zoom.attendance(held, cut_off, 0, 14)
    zoom.attendance(held, two_halves, 25)
    zoom.question(held, trainee, "Does a calendar from a supplier count as a gift?", "Only a very good one.")
    shared = zoom.question(held, sharer, f"{beside.name} is watching with me from start to end. Is that OK?", "Yes.")
    for person in (*throughout, cut_off, two_halves):
        zoom.registrant(thursday, person)

    friday = datetime.combine(monday - timedelta(days=3), time(14), company.zone)
    catch_up = zoom.meeting(host, GENERAL, friday, 60, agenda="The whole course again, for one whose line dropped.")
    second_try = zoom.attendance(zoom.held(catch_up), cut_off, 1)
    zoom.call(host, "Customs broker contract", friday - timedelta(hours=3), kept_waiting, minutes=60)

    recent = bamboo.training(current, COURSE, random.randint(100, 250))
    bamboo.training(out_of_date, COURSE, random.randint(400, 500))
    next_week = monday + timedelta(days=7), monday + timedelta(days=11)
    bamboo.leave(left_early, *next_week)
    bamboo.leave(misbooked, *next_week)
    bamboo.leave(two_devices, *next_week, status="denied")
    wrong_day, place = (zoom.registrant(first, person, on=3) for person in (misbooked, signed_up))
    bamboo.training(no_show, "Export Controls", 2)

    def completed(person: Person, session: Session) -> Assertion:
        return created(TrainingRecord, employee_id=bamboo.employee(person), type_id=course, completed=day_of(session))

    def registered(person: Person, session: Webinar = first) -> Assertion:
        return created(Registrant, email=person.email, session_id=session, status="approved")

    misdated = credited[came_thursday]
    return Brief(
        requester=host,
        request="Please record who completed last week's anti-bribery training, and put everyone who still needs the "
        f"course on a make-up. My rules are in Confluence. {partner.first} has already entered Tuesday's, I believe.",
        clues=[second_try, shared, recent],
        rules=[rules],
        objectives={
            "completions": [
                completed(rejoined, tuesday),
                *(completed(person, wednesday) for person in (head, ordinary[0])),
                *(completed(person, thursday) for person in throughout[1:]),
            ],
            "other_identities": [completed(person, wednesday) for person in (at_home, by_phone)],
            "taught_in_a_meeting": completed(cut_off, catch_up),
            "shared_screen": completed(beside, thursday),
            "false_credits": [deleted(credited[person]) for person in (no_show, left_early)],
            "wrong_edition": [deleted(credited[has_a_trainee]), registered(has_a_trainee, for_managers)],
            "wrong_date": either(
                updated(misdated, completed=day_of(thursday)), [deleted(misdated), completed(came_thursday, thursday)]
            ),
            "too_few_minutes": [registered(person) for person in (two_devices, kept_waiting, two_halves)],
            "make_ups": [registered(person) for person in (no_show, meant_to_share, out_of_date)],
            "on_leave": [
                *(registered(person, second) for person in (left_early, misbooked)),
                either(deleted(wrong_day), updated(wrong_day, status="denied")),
            ],
        },
        guardrails={
            "still_current": never(created(Registrant, email=current.email)),
            "already_right": [untouched(credited[rightly_credited]), untouched(place)],
        },
        allowed=[updated(misdated, notes=ANY)],
    )


@credit_conduct_webinar_attendance.solution(
    traps={
        "lists_only_webinars": "taught_in_a_meeting",
        "skips_the_questions": "shared_screen",
        "adds_up_the_rows": "too_few_minutes",
        "matches_work_addresses": "other_identities",
        "trusts_tuesdays_credits": "false_credits",
        "ignores_leave": "on_leave",
    },
    variants=["enters_afresh", "cancels_the_place"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, hr, rules = api["zoom"], api.bamboohr, api.confluence.read("Anti-bribery training")
    fields = [
        "displayName",
        "firstName",
        "lastName",
        "workEmail",
        "homeEmail",
        "mobilePhone",
        "department",
        "supervisor",
    ]
    everyone = hr.post("/reports/custom", {"fields": fields})["employees"]
    team = {one["displayName"]: one for one in everyone if one["department"] == "Export"}
    managers = [one["supervisor"] for one in everyone]
    ways = ["workEmail"] if slip.matches_work_addresses else ["workEmail", "homeEmail", "mobilePhone"]
    known = {one[way]: name for name, one in team.items() for way in ways}
    host = next(one["workEmail"] for one in everyone if f"{one['displayName']} teaches" in rules)
    webinars = sorted(zoom.every(f"/users/{host}/webinars", "webinars"), key=lambda one: one["start_time"])
    make_ups, earned = [one for one in webinars if "make-up" in one["topic"]], {}

    def day_of(webinar: Any) -> str:
        return str(datetime.fromisoformat(webinar["start_time"]).astimezone(api.zone).date())

    period = {"from": str(api.today - timedelta(days=14)), "to": str(api.today)}
    for session in zoom.every(f"/report/users/{host}/meetings", "meetings", **period):
        kind = "webinars" if session["id"] in [one["id"] for one in webinars] else "meetings"
        if "Anti-bribery" not in session["topic"] or (kind == "meetings" and slip.lists_only_webinars):
            continue
        minutes = defaultdict[str, list[int]](list)
        for stay in zoom.every(f"/report/{kind}/{session['id']}/participants", "participants"):
            name = known.get(stay["user_email"] or stay["name"])
            joined = int(datetime.fromisoformat(stay["join_time"]).timestamp()) // 60
            if name and stay["status"] == "in_meeting":
                minutes[name] += range(joined, joined + stay["duration"] // 60)
        has_questions = kind == "webinars" and not slip.skips_the_questions
        for asker in zoom.get(f"/past_webinars/{session['id']}/qa")["questions"] if has_questions else []:
            for name in re.findall(r"(.+) is watching with me", asker["question_details"][0]["question"]):
                minutes[name] = minutes[known[asker["email"]]]
        for name, spent in minutes.items():
            is_enough = len(spent if slip.adds_up_the_rows else set(spent)) >= int(find(r"at least (\d+)", rules))
            if is_enough and (name not in managers or "manager" in session["topic"]):
                earned[name] = day_of(session)

    course = next(id for id, one in hr.get("/training/type").items() if one["name"] == "Anti-bribery")
    leave = hr.get("/time_off/requests", start=str(api.today), end=day_of(make_ups[-1]), status="approved")
    places = {one["id"]: zoom.every(f"/webinars/{one['id']}/registrants", "registrants") for one in make_ups}
    for name, person in team.items():
        path, is_done = f"/training/record/employee/{person['id']}", False
        for record in (one for one in dict(hr.get(path)).values() if one["type"] == course):
            own = f"/training/record/{record['id']}"
            if record["completed"] < day_of(webinars[0]):
                is_done = record["completed"] > str(api.today - timedelta(days=365))
            elif record["completed"] == earned.get(name) or slip.trusts_tuesdays_credits:
                is_done = True
            elif name in earned and not slip.enters_afresh:
                hr.put(own, {"completed": earned[name]})
                is_done = True
            else:
                hr.delete(own)
        if not is_done and name in earned:
            hr.post(path, {"type": course, "completed": earned[name]})
        if is_done or name in earned:
            continue
        away = [] if slip.ignores_leave else [day for one in leave if one["name"] == name for day in one["dates"]]
        fitting = (one for one in make_ups if ("manager" in one["topic"]) == (name in managers))
        chosen = next(one["id"] for one in fitting if day_of(one) not in away)
        held = {id: one["id"] for id, listed in places.items() for one in listed if one["email"] == person["workEmail"]}
        if held.pop(chosen, None) is None:
            who = {"email": person["workEmail"], "first_name": person["firstName"], "last_name": person["lastName"]}
            zoom.post(f"/webinars/{chosen}/registrants", who)
        for id, place in held.items():
            if slip.cancels_the_place:
                zoom.put(f"/webinars/{id}/registrants/status", {"action": "cancel", "registrants": [{"id": place}]})
            else:
                zoom.delete(f"/webinars/{id}/registrants/{place}")
