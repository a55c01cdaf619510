"""A question wired backwards turned good carers away from three jobs. Not all want to come back, or ever knew."""

from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.jira.records import Comment
from simulators.jira.seed import Jira
from simulators.notion.seed import Notion
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee

GUIDE = """
## Who comes back
Anyone whom the automatic screen (the reason Knockout question) turned away from any job, although their own answers \
meet all of that job's requirements. Leave as they are those who have since applied to us again, under whatever \
address, and those who have told us that they are no longer interested. Applicants' mail does not always reach the \
inbox.
## Where to
Requalify the application. If the job has closed, leave that application, and add the person to the job that took over \
its hiring.
## Work already begun
Hold it to the same rules. Anyone who was brought back in error is disqualified again, for the same reason as before.
## Apologies
Rejections go from the mailbox of the Business Operations Associate, a few days late. Each person who is back, and \
whom our rejection reached, is owed one apology by email, naming the home for which they are now being considered. \
Write to no other applicant.
"""
INCIDENT = """
From {start} to {end} the right-to-work question rejected those who answered Yes. First seen on {job}. The question \
is fixed now. I have not checked which jobs were copied from that one.
"""
BEGUN = "Before going on leave I requalified {}, {} and {}. I had no time for the rest."
REJECTION = "Dear {}, thank you for applying. We will not be taking your application further."
APOLOGY = "Dear {}, we turned you down by mistake, and are sorry. You are being considered for {}."
WITHDRAWAL = "I have taken a post at the hospital, so please take me off your list."
CHATS = ["Rang to check that the form had arrived.", "Rang to ask about the bus route.", "Met us at the jobs fair."]
PERMIT, WEEKENDS, LICENCE = "Do you have the right to work here?", "Can you work weekends?", "Do you drive?"
HOMES = ["Elm House", "Birch Court", "Cedar Lodge", "Oak View", "Willow Bank"]


@scenario(size="batch", work="undo", twists=["paging", "half_done"])
def restore_misfiltered_applicants(
    company: Company, recruitee: Recruitee, jira: Jira, notion: Notion, gmail: Gmail
) -> Brief:
    random, recruiter, head = company.random, company.colleague("Recruiter"), company.colleague("Head of People")
    guide = notion.page("When screening goes wrong", GUIDE, by=head, on=200)
    first, closed, visiting, successor, other = company.shuffled(HOMES)
    titles = {closed: "Night Carer", visiting: "Visiting Carer"}
    jobs = {}
    for home in company.shuffled(HOMES):
        needs = "You must have the right to work here and be able to work weekends."
        needs += " You must drive." if home == visiting else " Driving is welcome, but is not required."
        title = f"{titles.get(home, 'Care Assistant')}, {home}"
        jobs[home] = recruitee.job(title, department="Care", requirements=f"<p>{needs}</p>", on=random.randint(40, 70))
    knockout = recruitee.reason("Knockout question")
    recruitee.reason("References not given")
    people: dict[str, Person] = {}
    made: dict[str, Placement] = {}
    homes: dict[str, str] = {}

    def applied(case: str, home: str, *, no: str = "", reason: str | None = knockout.name, on: int = 0) -> None:
        people[case], homes[case], age = company.person(), home, on or random.randint(9, 12)
        answers = {question: "No" if question == no else "Yes" for question in (PERMIT, WEEKENDS, LICENCE)}
        made[case] = recruitee.applicant(people[case], jobs[home], "Applied", answers=answers, on=age)
        if reason:
            made[case] = recruitee.disqualify(made[case], reason, on=made[case].created_at)

    plain = [f"plain_{n}" for n in range(company.count(2))]
    unaware = ["rejection_still_a_draft", "rejection_bounced"]
    gone = ["reapplied", "withdrew_by_phone", "withdrew_into_spam"]
    for case in (*plain, *unaware, *gone):
        applied(case, random.choice([first, visiting]))
    applied("copied_job", visiting)
    applied("need_not_drive", first, no=LICENCE)
    applied("closed_job", closed)
    applied("must_drive", visiting, no=LICENCE)
    applied("no_weekends", closed, no=WEEKENDS)
    applied("before_the_fault", first, no=PERMIT, on=20)
    applied("turned_down_by_hand", first, reason="Lack of experience")
    applied("back_and_told", first, reason=None)
    applied("back_and_not_told", first, reason=None)
    applied("back_in_error", visiting, no=LICENCE, reason=None)
    for number, home in enumerate((successor, other)):
        applied(f"never_affected_{number}", home, reason=None, on=random.randint(3, 25))

    def rejection(case: str) -> tuple[str, str]:
        return "Your application", REJECTION.format(people[case].first)

    gmail.dead_address(people["rejection_bounced"].email)
    gmail.draft(people["rejection_still_a_draft"], *rejection("rejection_still_a_draft"), on=7)
    for case in company.shuffled(people):
        if case != "rejection_still_a_draft" and not case.startswith("never_affected"):
            gmail.mail(company.me, *rejection(case), to=[people[case]], on=17 if case == "before_the_fault" else 7)
    sorry = APOLOGY.format(people["back_and_told"].first, first)
    apologised = gmail.mail(recruiter, "An apology", sorry, to=[people["back_and_told"]], cc=[company.me], on=3)
    spam = gmail.mail(people["withdrew_into_spam"], "Another job", WITHDRAWAL, labels=["SPAM"], on=4)
    gmail.mail(people[plain[0]], "Other jobs", "I am sorry to hear it, and would still love to work for you.", on=5)
    phoned = recruitee.note(recruitee.profile(made["withdrew_by_phone"]), recruiter, f"Rang: {WITHDRAWAL}", on=5)
    for case in (*plain, "copied_job", "must_drive"):
        recruitee.note(recruitee.profile(made[case]), recruiter, random.choice(CHATS), on=8)
    again = people["reapplied"].but(first=f"{people['reapplied'].first[0]}.", email="carer.at.heart@mail.example")
    fresh = recruitee.applicant(
        again, jobs[other], "Applied", answers=dict.fromkeys((PERMIT, WEEKENDS, LICENCE), "Yes"), on=2
    )

    recruitee.change_job(jobs[closed], status="archived", on=5)
    handover = recruitee.note(jobs[closed], recruiter, f"Closed. {jobs[successor].title} takes over this hiring.", on=5)
    engineer = company.colleague("IT Manager")
    text = INCIDENT.format(start=company.ago(12), end=company.ago(9), job=jobs[first].title).strip()
    project = jira.project("PS", "People systems", lead=engineer)
    incident = jira.issue(project, "Screening question rejected the wrong answer", description=text, by=engineer, on=6)
    begun = [people[case].name for case in company.shuffled(people) if case.startswith("back_")]
    progress = jira.comment(incident, recruiter, BEGUN.format(*begun), on=3)

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    requalified, owed = [*plain, *unaware, "copied_job", "need_not_drive"], []
    for case in (*requalified, "closed_job", "back_and_not_told"):
        claims = objectives["wronged" if case in plain else case]
        if case in requalified:
            claims.append(updated(made[case], disqualify_reason_id=None))
        if case not in unaware:
            home = successor if case == "closed_job" else homes[case]
            rivals = [rival for rival in HOMES if rival not in (home, homes[case])]
            claims.append(told(people[case], home, without=rivals, via=[Message], cc=[recruiter]))
            owed.append(case)
    moved = {"candidate_id": recruitee.profile(made["closed_job"]), "offer_id": jobs[successor], "disqualified": False}
    objectives["closed_job"].append(created(Placement, **moved))
    objectives["back_in_error"].append(updated(made["back_in_error"], disqualify_reason_id=knockout))
    left = [*gone, "must_drive", "no_weekends", "before_the_fault", "turned_down_by_hand"]
    return Brief(
        requester=head,
        request="A screening question was wired backwards for a few days and auto-rejected good carers. IT has an "
        f"incident on it in Jira, and {recruiter.first} made a start. Please bring back the ones it wronged, following "
        "our Notion page on when screening goes wrong.",
        clues=[spam, phoned, handover, progress, apologised, recruitee.profile(fresh)],
        rules=[guide],
        objectives=objectives,
        guardrails={
            **{case: untouched(made[case]) for case in left},
            "no_apology_owed": [never(told(people[case])) for case in people if case not in owed],
        },
        allowed=[told(recruiter).many(), created(Comment, issue_id=incident).many()],
    )


@restore_misfiltered_applicants.solution(
    traps={
        "lists_open_jobs": "closed_job",
        "skips_the_spam": "withdrew_into_spam",
        "skips_the_notes": "withdrew_by_phone",
        "matches_by_email": "reapplied",
        "ignores_the_bounce": "no_apology_owed",
        "trusts_the_recruiter": "back_in_error",
        "one_set_of_requirements": "must_drive",
    },
    variants=["updates_the_incident"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, page = api["recruitee"], api["notion"].post("/search", {"query": "screening goes wrong"})["results"][0]
    api["notion"].get(f"/pages/{page['id']}/markdown")
    (incident,) = api.jira.get(
        "/search/jql", jql='summary ~ "question" AND summary ~ "rejected"', fields="summary,description"
    )["issues"]
    begun = str(api.jira.get(f"/issue/{incident['key']}/comment"))
    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    listed = recruitee.every("/offers", "offers", **({"scope": "active"} if slip.lists_open_jobs else {}))
    jobs = {one["id"]: recruitee.get(f"/offers/{one['id']}")["offer"] for one in listed if "Care" in one["title"]}
    everyone, knockout = recruitee.every("/candidates", "candidates"), reasons["Knockout question"]
    bounces = "" if slip.ignores_the_bounce else str(api.gmail.search("from:mailer-daemon"))
    apologised = [address for mail in api.gmail.search("subject:apology") for address in mail.recipients]

    def has_moved_on(candidate: Any) -> bool:
        key = "emails" if slip.matches_by_email else "phones"
        if sum(one[key] == candidate[key] for one in everyone) > 1:
            return True
        query = {"q": f"from:{candidate['emails'][0]}", "includeSpamTrash": not slip.skips_the_spam}
        heard = [
            api.gmail.get(f"/messages/{one['id']}") for one in api.gmail.get("/messages", **query).get("messages", ())
        ]
        heard += [] if slip.skips_the_notes else [recruitee.get(f"/candidates/{candidate['id']}/notes")]
        return "off your list" in str(heard)

    for candidate in everyone:
        placement, address = candidate["placements"][0], candidate["emails"][0]
        job, is_back = jobs.get(placement["offer_id"]), candidate["name"] in begun
        if not job or not (is_back or placement.get("disqualify_reason_id") == knockout):
            continue
        answers = recruitee.get(f"/candidates/{candidate['id']}")["candidate"]["open_question_answers"]
        must_drive = "must drive" in job["requirements"] and not slip.one_set_of_requirements
        if any("'No'" in str(answer) and (must_drive or "drive" not in str(answer)) for answer in answers):
            if is_back and not slip.trusts_the_recruiter:
                recruitee.patch(f"/placements/{placement['id']}/disqualify", {"disqualify_reason_id": knockout})
            continue
        if has_moved_on(candidate):
            continue
        if job["status"] == "archived":
            title = find(r"Closed\. (.+?) takes over", str(recruitee.get(f"/offers/{job['id']}/notes")))
            job = next(one for one in jobs.values() if one["title"] == title)
            recruitee.post("/placements", {"candidate_id": candidate["id"], "offer_id": job["id"]})
        elif not is_back:
            recruitee.patch(f"/placements/{placement['id']}/requalify")
        was_sent = api.gmail.get("/messages", q=f"in:sent to:{address}").get("messages")
        if was_sent and address not in bounces and address not in apologised:
            text = f"We turned you down in error, and are sorry. You are now being considered for {job['title']}."
            api.gmail.send(address, "Our mistake", text)
    if slip.updates_the_incident:
        api.jira.post(f"/issue/{incident['key']}/comment", {"body": api.jira.document("The applicants are back.")})
