"""Three hotel shortlists are filled from old runners-up, some of whom have since moved, joined us or had enough."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, never, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion
from simulators.recruitee.records import Candidate, Offer, Placement
from simulators.recruitee.seed import Recruitee

GUIDE = """
Before a job in the Hotels department is advertised, we shortlist people whom we nearly hired. That means anyone whom we
turned down in the last eighteen months, after a Final panel for a Hotels job, only because someone else got it. Closing
a job marks everyone still on it Position filled, so that reason is needed but does not prove it.

Someone fits a job if they will work in its city and their salary expectation is no more than its maximum. Go by the
last thing that they told us.

Leave out anyone who works here or is about to, anyone whom BambooHR marks as not for rehire, and anyone who has asked
not to be approached. People change names and addresses: the same email address or phone number is the same person.

Fill the jobs in the order in which they were opened, each with the highest panel scores that fit. A shortlist has four
places, counting anyone who is already on the job, and a person goes on one shortlist only. If someone has been before
the panel twice, use their later score and profile. Add them to the job in Sourced. Leave their old applications as they
are, and write to nobody yet.
"""
SMALL_TALK = [
    "Took the news well, and thanked the panel.",
    "Travel expenses for the final panel have been paid.",
    "Met at a trade fair. Still in the same post, and nothing has changed.",
    "Asked for feedback, which the chair gave by phone.",
]
BAD_REFERENCE = "Was our first choice, until a referee told us that two years of the CV are invented. We stopped there."
ENOUGH = "I have had my fill of interviews. Please do not approach me about any more jobs."
CITIES = ["Savannah", "Tucson", "Boise", "Charleston", "Santa Fe", "Duluth"]
OPENINGS = ["Hotel Manager", "Resort Manager", "Rooms Division Manager"]
CLOSED = ["General Manager", "Front Office Manager", "Deputy Hotel Manager"]
BARRED = ["works_here", "about_to_start", "not_for_rehire", "opted_out", "wants_more_now", "failed_references"]
BARRED += ["too_long_ago", "withdrew"]
TURNED_DOWN = {"too_long_ago": 590, "came_twice": 150, "failed_references": 150}
TURNED_DOWN |= {"not_for_rehire": 480, "may_be_rehired": 480}


@scenario(size="batch", work="allocate", twists=["coupled", "identity"])
def revive_past_finalists(
    company: Company, recruitee: Recruitee, bamboohr: BambooHR, gmail: Gmail, notion: Notion
) -> Brief:
    random, recruiter = company.random, company.colleague("Recruiter")
    director = company.hire("Director of Hotels", "Hotels")
    guide = notion.page("Sourcing guide", GUIDE, by=recruiter, on=300)
    hotel: dict[str, Any] = {"department": "Hotels", "manager": director}
    hotel["pipeline"] = recruitee.pipeline("Hotels", "Phone screen", "Final panel")
    *cities, elsewhere = random.sample(CITIES, 4)
    lowest = random.randrange(84_000, 96_000, 1000)
    first, second, third = (
        recruitee.job(title, status="internal", city=city, salary={"max": lowest + more}, on=age, **hotel)
        for title, city, more, age in zip(
            company.shuffled(OPENINGS), cities, (0, 12_000, 6000), (16, 9, 4), strict=True
        )
    )
    closings = {
        age: recruitee.job(title, on=age + 60, **hotel)
        for title, age in zip([*company.shuffled(CLOSED), "Spa Hotel Manager"], (150, 310, 480, 590), strict=True)
    }
    recruitee.job("Catering Buyer", status="internal", department="Operations", city=cities[0], on=3)
    recruitee.applicant(company.person(), third, "Sourced", on=2)

    def finalist(person: Person, score: int, places: list[Offer], age: int, case: str, **fields: Any) -> Candidate:
        tags = ["Runner-up"] * (random.random() < 0.5)
        application = recruitee.applicant(person, closings[age], "Final panel", tags=tags, on=age + 40, **fields)
        recruitee.evaluation(application, director, "yes", f"Panel score: {score}", on=age + 12)
        recruitee.disqualify(application, "Withdrew" if case == "withdrew" else "Position filled", on=age)
        profile = recruitee.profile(application)
        asked = lowest + 8000 if case == "too_dear_for_the_first" else lowest - random.randrange(0, 9000, 1000)
        recruitee.field(profile, "Salary expectation", f"${asked:,}")
        recruitee.field(profile, "Will work in", ", ".join(str(job.city) for job in places) or elsewhere)
        return profile

    # From the highest score down: where each would work, and where they end up.
    ranking: list[tuple[str, list[Offer], Offer | None]] = company.shuffled(
        [
            *((case, [*[first] * random.randint(0, 1), random.choice([second, third])], None) for case in BARRED),
            ("too_dear_for_the_first", [first, second], second),
            ("one_list_only", [first, second, third], first),
            ("may_be_rehired", [first], first),
            ("has_moved", [], second),
            ("came_twice", [third], third),
            ("namesake", [third], third),
            *(("in_turn", [job], job) for job in (first, first, second)),
        ]
    )
    ranking += [("first_list_full", [first, second], second), ("first_list_full", [first, third], third)]
    ranking += [("no_place_left", [job], None) for job in (third, second, *[first] * company.count(1))]
    scores = sorted(random.sample(range(60, 97), len(ranking)), reverse=True)
    people, profiles = dict[str, Person](), dict[str, Candidate]()
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    other_address = f"inbox{random.randint(100, 999)}@mail.example"
    for (case, places, job), score in company.shuffled(zip(ranking, scores, strict=True)):
        people[case] = person = company.person()
        age = TURNED_DOWN.get(case) or random.choice([150, 310, 480])
        emails = [person.email, *[other_address] * (case == "opted_out")]
        profiles[case] = profile = finalist(person, score, places, age, case, emails=emails)
        if case not in ("wants_more_now", "failed_references", "has_moved"):
            recruitee.note(profile, recruiter, random.choice(SMALL_TALK), on=age - random.randint(1, 30))
        if job:
            sourced = recruitee.stage(job, "Sourced")
            objectives[case].append(created(Placement, candidate_id=profile, offer_id=job, stage_id=sourced))
        else:
            guardrails[case].append(never(created(Placement, candidate_id=profile)))
    as_before = people["came_twice"].but(last=company.person().last, email=f"old{random.randint(10, 99)}@mail.example")
    older = finalist(as_before, 98, [first], 480, "came_twice")
    guardrails["older_profile"].append(never(created(Placement, candidate_id=older)))
    for age, closed in closings.items():
        screened = recruitee.applicant(company.person(), closed, "Phone screen", on=age + 45)
        recruitee.disqualify(screened, "Position filled", on=age)
        recruitee.change_job(closed, status="archived", on=age)

    raised = f"Caught up by phone. Has been promoted, and would now want ${lowest + 20_000:,}."
    clues: list[Record] = [
        recruitee.note(profiles["wants_more_now"], recruiter, raised, on=40),
        recruitee.note(
            profiles["has_moved"], recruiter, f"Has moved house, and will now work in {second.city}.", on=55
        ),
        recruitee.note(profiles["failed_references"], director, BAD_REFERENCE, on=156),
        gmail.mail(other_address, "Your jobs", ENOUGH, on=35),
    ]
    gmail.mail(people["in_turn"], "Your jobs", "Do keep me in mind if anything else comes up.", on=48)

    def employ(person: Person, hired: int, **details: Any) -> Person:
        address = f"{person.first}.{person.last}@{company.domain}".lower()
        insider = person.but(email=address, title="Events Manager", department="Hotels")
        bamboohr.hire(insider, hired, manager=director, **details)
        return insider

    employ(people["works_here"].but(last=company.person().last), 90)
    employ(people["about_to_start"].but(phone=company.person().phone), -20, homeEmail=people["about_to_start"].email)
    employ(people["namesake"].but(phone=company.person().phone), 700, homeEmail="chez.nous@mail.example")
    for case, verdict in (("not_for_rehire", "No"), ("may_be_rehired", "Yes")):
        leaver = employ(people[case], 400, homeEmail=people[case].email)
        bamboohr.terminate(leaver, random.randint(100, 200), "Personal reasons", terminationRehireId=verdict)
    return Brief(
        requester=director,
        request="Before we pay for adverts, please fill the shortlists for the three new hotel management jobs from "
        "people we nearly hired. The sourcing guide in Notion says who counts.",
        clues=clues,
        rules=[guide],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


class Finalist(NamedTuple):
    score: int
    id: int
    cities: list[str]
    salary: Decimal


@revive_past_finalists.solution(
    traps={
        "trusts_the_reason": "failed_references",
        "trusts_the_profile": "has_moved",
        "matches_by_email_alone": "works_here",
        "reads_only_the_directory": "about_to_start",
        "minds_the_first_address": "opted_out",
        "keeps_both_profiles": "older_profile",
    },
    variants=["adds_then_moves"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, hr, notion = api["recruitee"], api.bamboohr, api["notion"]
    page = notion.post("/search", {"query": "Sourcing guide"})["results"][0]
    notion.get(f"/pages/{page['id']}/markdown")
    jobs = [job for job in recruitee.get("/offers")["offers"] if job.get("department") == "Hotels"]
    statuses = hr.get("/employees/all/tables/employmentStatus")
    welcome_back = [row["employeeId"] for row in statuses if row["terminationRehireId"] == "Yes"]
    ways = ["homeEmail"] if slip.matches_by_email_alone else ["homeEmail", "mobilePhone"]
    staff = hr.post("/reports/custom", {"fields": [*ways, "hireDate"]})["employees"]
    staff = [one for one in staff if one["hireDate"] <= str(api.today) or not slip.reads_only_the_directory]
    ours = [one[way] for one in staff if one["id"] not in welcome_back for way in ways]
    refusers = [mail.sender for mail in api.gmail.search("subject:jobs") if "do not approach" in mail.text]

    finals = [
        result
        for job in jobs
        if job["status"] == "archived"
        for result in recruitee.get("/interview/results", offer_id=job["id"])["interview_results"]
    ]
    pool, seen = [], list[str]()
    for result in sorted(finals, key=lambda result: result["created_at"], reverse=True):
        path = f"/candidates/{result['candidate_id']}"
        profile = recruitee.get(path)["candidate"]
        (application,), details = profile["placements"], [*profile["emails"], *profile["phones"]]
        is_known = any(detail in seen for detail in details) and not slip.keeps_both_profiles
        seen += details
        is_recent = date.fromisoformat(application["disqualified_at"][:10]) > api.today - relativedelta(months=18)
        addresses = profile["emails"][:1] if slip.minds_the_first_address else profile["emails"]
        is_barred = any(detail in ours for detail in details) or any(address in refusers for address in addresses)
        if is_known or is_barred or not is_recent or application["disqualify_reason"] != "Position filled":
            continue
        notes = str(recruitee.get(f"{path}/notes"))
        if "We stopped there" in notes and not slip.trusts_the_reason:
            continue
        facts = {field["name"]: field["values"][0]["text"] for field in profile["fields"]}
        since = "" if slip.trusts_the_profile else notes
        cities = re.findall(r"now work in ([\w ]+)", since) or facts["Will work in"].split(", ")
        salary = dollars(since if "would now want" in since else facts["Salary expectation"])
        pool.append(Finalist(int(find(r"score: (\d+)", result["rating_note"])), profile["id"], cities, salary))

    for job in sorted((job for job in jobs if job["status"] != "archived"), key=lambda job: job["created_at"]):
        stages = recruitee.get(f"/offers/{job['id']}/placements")["stages"]
        sourced = {"stage_id": next(stage["id"] for stage in stages if stage["name"] == "Sourced")}
        fitting = [one for one in pool if job["city"] in one.cities and one.salary <= Decimal(job["salary"]["max"])]
        for one in sorted(fitting, reverse=True)[: 4 - job["candidates_count"]]:
            pool.remove(one)
            link = {"candidate_id": one.id, "offer_id": job["id"]}
            if slip.adds_then_moves:
                added = recruitee.post("/placements", link)["placement"]
                recruitee.patch(f"/placements/{added['id']}/change_stage", sourced)
            else:
                recruitee.post("/placements", link | sourced)
