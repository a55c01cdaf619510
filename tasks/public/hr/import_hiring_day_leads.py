"""A recruiter typed in some answers to the restaurants' hiring ads, took a few phone calls, and went on holiday."""

import re
from datetime import date
from itertools import product
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.facebook_lead_ads.records import Form, Lead
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.recruitee.records import Candidate, Placement
from simulators.recruitee.seed import Recruitee
from simulators.slack.seed import Slack

STEPS = [
    "Everyone who answered one of our hiring forms and lets us keep their details gets one profile, tagged Hiring ads.",
    "A new profile has their name, email and phone. The agency's trial runs are not people.",
    "They go in Applied on the open job for their restaurant and role. Take them off any other open job.",
    "Anyone under {age} today who asks for Bar goes to Floor at the same restaurant.",
    "A person's latest word counts, on everything, however it reached us.",
    "We already have someone if their email is anywhere in their record, or their phone is and the first name agrees.",
    "Use that profile, and leave its past applications as they are.",
    "Delete any profile made from these ads for someone who does not let us keep their details.",
    "Never bring back a person whom we have erased since they answered.",
    "The restaurants will be in touch, so send the applicants nothing.",
]
HANDOVER = "Off on holiday. The steps for the ad leads, and the ones I got through, are in the Hiring ads sheet."
TAG = "Hiring ads"
PLACES = ["Quayside", "Market Street", "Hilltop"]
ROLES = ["Bar", "Floor", "Kitchen"]
KEEP, DROP = "Keep my details and consider me for jobs.", "Do not keep my details or consider me for jobs."
CHANGED = "Rang to ask for {0} at {1} instead. I will move them when I get a minute."
LEFT = "Rang to say that they have taken a job elsewhere, and that we are not to keep their details."
NEW_NUMBER = "Rang about a reference. Their number is now {0}."


@scenario(size="batch", work="migrate", twists=["identity", "half_done", "paging"])
def import_hiring_day_leads(
    company: Company, ads: FacebookLeadAds, recruitee: Recruitee, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, colleague, age = company.random, company.colleague("Recruiter"), company.random.choice([19, 21])
    here, there, _ = company.shuffled(PLACES)
    past = recruitee.job(f"Floor, {here}", on=420)
    jobs = {(role, place): recruitee.job(f"{role}, {place}", on=60) for role, place in product(ROLES, PLACES)}
    recruitee.applicant(
        company.person(), recruitee.job("Bookkeeper", pipeline=recruitee.pipeline("Office"), on=3), on=1
    )
    choices = ads.question("Restaurant", *PLACES), ads.question("Role", *ROLES), ads.question("Date of birth")
    questions: list[Any] = ["FULL_NAME", "EMAIL", "PHONE", *choices]
    current = ads.form("Join our team", questions, checkboxes={"details": KEEP}, on=40)
    retired = ads.form("We are hiring", questions, checkboxes={"details": DROP}, status="ARCHIVED", on=58)
    local = ads.form("Work with us", questions, checkboxes={"details": KEEP}, page=ads.page(f"{there} Grill"), on=45)
    typed: list[tuple[str, str]] = []

    def answer(
        person: Person, role: str = "", place: str = "", form: Form = current, *, agrees: bool = True, **fields: Any
    ) -> Lead:
        years = fields.pop("years", 23 + int(person.phone) % 20)
        born = company.today - relativedelta(years=years, days=20 + int(person.phone) % 300)
        given = {"restaurant": place or random.choice(PLACES), "role": role or random.choice(ROLES)}
        ticked = ["details"] if agrees != (form == retired) else []
        day = random.randint(41, 55) if form == retired else random.randint(16, 38)
        return ads.lead(form, person, given | {"date_of_birth": str(born)}, ticked=ticked, on=day, **fields)

    def placed(candidate: Candidate | Assertion, role: str, place: str) -> Assertion:
        job = jobs[role, place]
        return created(Placement, candidate_id=candidate, offer_id=job, stage_id=recruitee.stage(job, "Applied"))

    def added(person: Person, role: str, place: str) -> list[Assertion]:
        profile = created(Candidate, emails=[person.email], name=person.name, phones=[person.phone], tags=[TAG])
        return [profile, placed(profile, role, place)]

    def newcomer(form: Form = current, person: Person | None = None) -> list[Assertion]:
        person, role, place = person or company.person(), random.choice(ROLES), random.choice([there, here])
        answer(person, role, there if form == local else place, form)
        return added(person, role, there if form == local else place)

    def typed_in(person: Person, role: str = "Floor", *, agrees: bool = True, is_erased: bool = False) -> Placement:
        answer(person, role, here, retired, agrees=agrees)
        phones = [f"{person.phone[2:5]}-{person.phone[5:8]}-{person.phone[8:]}"]
        if not is_erased:
            typed.append((person.name, jobs[role, here].title))
        profile = recruitee.candidate(person, phones=phones, tags=[TAG], deleted=is_erased, on=random.randint(39, 40))
        return recruitee.place(profile, jobs[role, here])

    def turned_down(person: Person) -> Candidate:
        application = recruitee.applicant(person, past, on=random.randint(390, 415))
        return recruitee.profile(recruitee.disqualify(application, "Position filled", on=380))

    young, resubmitted, rang, left, refused, erased, relented, trial = (company.person() for _ in range(8))
    answer(young, "Bar", there, years=age - 1)
    first_choice = typed_in(resubmitted)
    answer(resubmitted.but(email=f"{resubmitted.last}@post.example".lower()), "Kitchen", there)
    unmoved, withdrawn, misread = typed_in(rang), typed_in(left, "Kitchen"), typed_in(refused, "Bar", agrees=False)
    finished = [typed_in(company.person(), random.choice(ROLES)) for _ in range(company.count(4))]
    forgotten = recruitee.profile(typed_in(erased, is_erased=True))
    moved = recruitee.note(recruitee.profile(unmoved), colleague, CHANGED.format("Bar", there), on=9)
    gone = recruitee.note(recruitee.profile(withdrawn), colleague, LEFT, on=8)
    answer(relented, form=retired)
    answer(relented, agrees=False)
    answer(trial, is_test=True)
    for _ in range(company.count(9, 11)):
        answer(company.person(), form=random.choice([current, current, retired]), agrees=False)

    returner, renumbered, namesake, parent = (company.person() for _ in range(4))
    known, moved_house, *strangers = map(turned_down, (returner, renumbered, namesake, parent))
    recruitee.change_job(past, status="archived", on=370)

    def afresh(person: Person) -> Person:
        return person.but(email=f"{person.first[0]}{person.last}@post.example".lower(), phone=company.person().phone)

    answer(returner.but(phone=company.person().phone), "Kitchen", here)
    answer(renumbered := afresh(renumbered), "Floor", there)
    number = recruitee.note(moved_house, colleague, NEW_NUMBER.format(renumbered.phone), on=200)
    child = company.person(first="Ines" if parent.first == "Noor" else "Noor", last=parent.last).but(phone=parent.phone)

    workbook = sheets.spreadsheet("Hiring ads", 50, owner=colleague)
    sheets.tab(workbook, "Steps", ["Step"], [[step.format(age=age)] for step in STEPS])
    done = sheets.tab(workbook, "Done", ["Name", "Job"], company.shuffled(typed))
    slack.dm(colleague, HANDOVER, on=5)

    def rehoused(old: Placement, role: str) -> list[Assertion]:
        return [deleted(old), placed(recruitee.profile(old), role, there)]

    def barred(person: Person) -> Assertion:
        return never(created(Candidate, emails=[person.email]))

    reused = (known, moved_house, recruitee.profile(first_choice))
    return Brief(
        requester=company.colleague("Head of People"),
        request=f"Could you get the people who answered our restaurant hiring ads into Recruitee? {colleague.first} "
        "started on it before going on holiday, and messaged you about it. Check that part too, as it was rushed.",
        clues=[forgotten, moved, gone, number],
        objectives={
            "newcomers": [step for _ in range(company.count(2, 3)) for step in newcomer()],
            "archived_form": newcomer(retired),
            "other_page": newcomer(local),
            "too_young_for_the_bar": added(young, "Floor", there),
            "look_alikes": [step for one in (afresh(namesake), child) for step in newcomer(person=one)],
            "known_by_email": [updated(known, tags=[TAG]), placed(known, "Kitchen", here)],
            "known_by_a_noted_number": [updated(moved_house, tags=[TAG]), placed(moved_house, "Floor", there)],
            "answered_again": rehoused(first_choice, "Kitchen"),
            "asked_by_phone": rehoused(unmoved, "Bar"),
            "withdrew_by_phone": deleted(recruitee.profile(withdrawn)),
            "box_misread": deleted(recruitee.profile(misread)),
        },
        guardrails={
            "erased": barred(erased),
            "consent_withdrawn": barred(relented),
            "trial_run": barred(trial),
            "already_right": [untouched(one) for one in (*finished, *strangers)],
        },
        allowed=[
            *(updated(one, emails=ANY, phones=ANY, sources=ANY) for one in reused),
            created(Row, tab=done).many(),
            *(edit for row in sheets.rows(done) for edit in (updated(row, cells=ANY), deleted(row))),
            told(colleague).many(),
        ],
    )


@import_hiring_day_leads.solution(
    traps={
        "main_page_only": "other_page",
        "lists_live_profiles": "erased",
        "takes_the_trial_run": "trial_run",
        "skips_notes_on_imports": "asked_by_phone",
        "skips_notes_on_namesakes": "known_by_a_noted_number",
    },
    variants=["logs_its_work"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    graph, recruitee, workbook = api["facebook_lead_ads"], api["recruitee"], api.drive.named("Hiring ads")
    steps = " ".join(row["Step"] for row in api.sheets.rows(workbook, "Steps"))
    tag, of_age = find(r"tagged (.+?)\.", steps), api.today - relativedelta(years=int(find(r"under (\d+)", steps)))
    pages, leads = graph.every("/me/accounts", "data"), list[Any]()
    for page in pages[:1] if slip.main_page_only else pages:
        for form in graph.every(f"/{page['id']}/leadgen_forms", "data", fields="questions,legal_content"):
            if "Restaurant" not in str(form["questions"]):
                continue
            opts_out = "Do not keep" in str(form["legal_content"])
            trials = [] if slip.takes_the_trial_run else graph.every(f"/{form['id']}/test_leads", "data")
            fields = "created_time,field_data,custom_disclaimer_responses"
            for lead in graph.every(f"/{form['id']}/leads", "data", fields=fields):
                answers = {answer["name"]: answer["values"][0] for answer in lead["field_data"]}
                agrees = bool(lead["custom_disclaimer_responses"][0]["is_checked"]) != opts_out
                if lead["id"] not in str(trials):
                    leads.append(answers | {"agrees": agrees, "at": lead["created_time"]})
    latest = {lead["phone_number"]: lead for lead in sorted(leads, key=lambda lead: lead["at"])}
    jobs = {job["title"]: job["id"] for job in recruitee.every("/offers", "offers") if job["status"] == "published"}
    live = recruitee.every("/candidates", "candidates")
    erased = [] if slip.lists_live_profiles else recruitee.every("/candidates", "candidates", deleted=True)

    def record_of(lead: Any) -> tuple[Any, str]:
        """Their profile, if we have one, and its notes."""
        for one in (one for one in live if one["name"] == lead["full_name"]):
            skips = slip.skips_notes_on_imports if tag in one["tags"] else slip.skips_notes_on_namesakes
            notes = "" if skips else str(recruitee.get(f"/candidates/{one['id']}/notes")["notes"])
            if lead["email"] in one["emails"] or lead["phone_number"][2:] in (notes + one["phones"][0]).replace(
                "-", ""
            ):
                return one, notes
        return None, ""

    for lead in latest.values():
        profile, notes = record_of(lead)
        if not lead["agrees"] or "not to keep" in notes:
            if profile:
                recruitee.delete(f"/candidates/{profile['id']}")
            continue
        if any(lead["email"] in one["emails"] and one["created_at"] > lead["at"] for one in erased):
            continue
        role, place = next(iter(re.findall(r"for (\w+) at (.+?) instead", notes)), (lead["role"], lead["restaurant"]))
        is_too_young = role == "Bar" and date.fromisoformat(lead["date_of_birth"]) > of_age
        job = jobs[f"{'Floor' if is_too_young else role}, {place}"]
        if not profile:
            details = {"name": lead["full_name"], "emails": [lead["email"]], "phones": [lead["phone_number"]]}
            recruitee.post("/candidates", {"candidate": details | {"tags": [tag]}, "offers": [job]})
            if slip.logs_its_work:
                api.sheets.append(workbook, "Done", [[lead["full_name"], f"{role}, {place}"]])
            continue
        if tag not in profile["tags"]:
            recruitee.post(f"/candidates/{profile['id']}/tags", {"tag": tag})
        held = {placement["offer_id"]: placement["id"] for placement in profile["placements"]}
        if job not in held:
            recruitee.post("/placements", {"candidate_id": profile["id"], "offer_id": job})
        for other in (other for other in held if other != job and other in jobs.values()):
            recruitee.delete(f"/placements/{held[other]}")
