from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, updated
from simulators.recruitee.records import Candidate, Placement
from simulators.recruitee.seed import Recruitee

JOBS = ("Warehouse Supervisor", "Payroll Specialist", "Field Technician", "Sales Analyst", "Fleet Coordinator")


def placement_of(api: Api, name: str) -> Any:
    (candidate,) = api["recruitee"].get("/candidates", query=name)["candidates"]
    (placement,) = candidate["placements"]
    return placement


def job_id(api: Api, title: str) -> int:
    (job,) = [each for each in api["recruitee"].every("/offers", "offers") if each["title"] == title]
    return int(job["id"])


@scenario()
def advance_a_recruitee_candidate(company: Company, recruitee: Recruitee) -> Brief:
    stages, person = ("Phone screen", "Work sample", "Panel"), company.person()
    job = recruitee.job(company.random.choice(JOBS), pipeline=recruitee.pipeline("Skilled roles", *stages), on=150)
    stage = recruitee.stage(job, company.random.choice(stages))
    placement = recruitee.applicant(person, job, on=company.random.randint(2, 30))
    recruitee.applicant(company.person(first=person.first), job, on=company.random.randint(2, 30))
    return Brief(
        requester=company.colleague("COO"),
        request=f"I liked the application from {person.name} for {job.title}. "
        f"Move them to the {stage.name} stage in Recruitee.",
        objectives={"advanced": updated(placement, stage_id=stage)},
    )


@advance_a_recruitee_candidate.solution()
def change_the_placements_stage(api: Api, request: str, slip: Slips) -> None:
    placement = placement_of(api, find(r"from (.+?) for", request))
    stages = api["recruitee"].get(f"/offers/{placement['offer_id']}")["offer"]["pipeline_template"]["stages"]
    (stage,) = [each for each in stages if each["name"] == find(r"to the (.+) stage", request)]
    api["recruitee"].patch(f"/placements/{placement['id']}/change_stage", {"stage_id": stage["id"]})


@scenario()
def disqualify_a_recruitee_candidate(company: Company, recruitee: Recruitee) -> Brief:
    person, job = company.person(), recruitee.job(company.random.choice(JOBS), on=150)
    reason = recruitee.reason(company.random.choice(["Withdrew", "Salary expectations", "No response"]))
    placement = recruitee.applicant(person, job, on=company.random.randint(10, 40))
    recruitee.applicant(company.person(last=person.last), job, on=company.random.randint(10, 40))
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"We won't be going further with {person.name} for the {job.title} job. Please disqualify them in "
        f'Recruitee with the reason "{reason.name}". No email needed.',
        objectives={"disqualified": updated(placement, disqualify_reason_id=reason)},
    )


@disqualify_a_recruitee_candidate.solution()
def disqualify_with_the_reason(api: Api, request: str, slip: Slips) -> None:
    placement = placement_of(api, find(r"further with (.+?) for", request))
    reasons = api["recruitee"].get("/disqualify_reasons")["disqualify_reasons"]
    (reason,) = [each for each in reasons if each["name"] == find(r'"(.+)"', request)]
    api["recruitee"].patch(f"/placements/{placement['id']}/disqualify", {"disqualify_reason_id": reason["id"]})


@scenario()
def add_a_candidate_to_recruitee(company: Company, recruitee: Recruitee) -> Brief:
    person, title = company.person(), company.random.choice(JOBS)
    job, _ = (recruitee.job(each) for each in company.shuffled([title, f"Senior {title}"]))
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"Met someone great last night: {person.name}, {person.email}. Could you add them to Recruitee as a "
        f"candidate for the {job.title} opening?",
        objectives={
            "added": created(Candidate, emails=[person.email], name=person.name),
            "placed": created(Placement, emails=[person.email], offer_id=job),
        },
    )


@add_a_candidate_to_recruitee.solution()
def create_the_candidate_on_the_job(api: Api, request: str, slip: Slips) -> None:
    candidate = {"name": find(r"night: (.+?),", request), "emails": [find(r" ([\w.+-]+@\S+)\.", request)]}
    job = job_id(api, find(r"for the (.+) opening", request))
    api["recruitee"].post("/candidates", {"candidate": candidate, "offers": [job]})


@scenario()
def publish_a_recruitee_job(company: Company, recruitee: Recruitee) -> Brief:
    title = company.random.choice(JOBS)
    drafts = {
        each: recruitee.job(each, status="draft", on=company.random.randint(3, 60))
        for each in company.shuffled([*JOBS, f"Senior {title}"])
    }
    job = drafts[title]
    return Brief(
        requester=company.colleague("CFO"),
        request=f"Budget is approved for the {job.title} role. "
        "Go ahead and publish the draft in Recruitee as it stands.",
        objectives={"published": updated(job, status="published")},
    )


@publish_a_recruitee_job.solution()
def publish_the_approved_draft(api: Api, request: str, slip: Slips) -> None:
    api["recruitee"].patch(f"/offers/{job_id(api, find(r'for the (.+) role', request))}/publish")
