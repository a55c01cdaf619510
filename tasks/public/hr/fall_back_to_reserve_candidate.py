"""A museum's first choice for registrar says no. The reserve list, the scores and the pay scale have all moved on."""

from collections import Counter
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    in_order,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.recruitee.records import Rating
from simulators.recruitee.seed import Recruitee

RULES = """
Selection and offers

Ranking. Count only the panellists who sat in on every finalist's interview. A rating is worth 0 (strong no) to 4
(strong yes), and the hiring manager's counts double. The highest total comes first.

When an offer is turned down, disqualify that application as Declined offer. A post may have only one letter that can
still be signed, so void whatever is out for it before anything new is sent.

Then offer the post to the best-ranked finalist who is still available: not one who has withdrawn, or who has signed for
another of our posts. Those stood down as Position filled can be restored, though that reason is never updated.
Move the chosen application to Offer, and leave the other finalists as they are.

Make each letter afresh from the template in DocuSign, never from an earlier letter or draft. The Museum Director signs
first. The salary is the starting pay for the post's grade on the start date, with any award that has been agreed, which
adverts and tables can be slow to show. The start date is the first Monday after the notice that the candidate now has
to serve would end, were they to give it today.
"""
SCALE = "Pay scale\n\nGrade 4 starts at ${0:,}.\nGrade 5 starts at ${1:,}.\nGrade 6 starts at ${2:,}."
AWARD = "The trustees have agreed the award. From {0}, Grade 5 starts at ${1:,}. The other grades are still in talks."
MISSED = "Debrief. {0} was held up and missed the first interview altogether, so rated that finalist from the CV."
WITHDREW = "Rang to say thank you, and to take their name off the reserve list, as they are moving abroad."
FREELANCE = "Feedback call. Has since gone freelance, so now has only {0} weeks of notice to serve. Still keen."
LETTER = "We are pleased to offer you the position below, at the yearly salary and from the date shown."
NOTICE = "How much notice must you give?"
RATINGS: list[Rating] = ["strong_no", "no", "neutral", "yes", "strong_yes"]
# From the hiring manager, the curator, the trustee and the conservator, who missed the last finalist.
MARKS = {
    "first_choice": (4, 4, 4, 4),
    "signed_elsewhere": (4, 3, 4, 3),
    "withdrew": (4, 2, 4, 3),
    "reserve": (3, 3, 1, 1),
    "trustees_favourite": (3, 2, 4, 2),
    "better_average": (2, 3, 3, 4),
    "last": (2, 2, 2),
}


@scenario(size="deep", work="resume", twists=["stale", "ordering"], today=lambda day: 0 < day.weekday() < 5)
def fall_back_to_reserve_candidate(
    company: Company, recruitee: Recruitee, docusign: DocuSign, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, people, colleague = company.random, company.colleague("Head of People"), company.colleague("Recruiter")
    director = company.hire("Museum Director")
    chair, _, trustee, _ = panel = list(map(company.hire, ("Head of Collections", "Curator", "Trustee", "Conservator")))
    folder, advertised = drive.folder("Recruitment", on=600), random.randrange(52_000, 58_000, 250)
    rules = drive.doc("Selection and offers", RULES, folder=folder, owner=people, on=420)
    text = SCALE.format(advertised - 6000, advertised, advertised + 7000)
    scale = drive.doc("Pay scale", text, folder=folder, owner=people, on=340)
    salary = advertised + random.randrange(1100, 1900, 50)
    award = drive.comment(scale, people, AWARD.format(company.ago(-7), salary), on=4)

    pay: dict[str, Any] = {"salary": {"min": advertised, "currency": "USD", "period": "year"}}
    job = recruitee.job("Registrar", "Grade 5. Keep the collection's records and loans.", manager=chair, on=75, **pay)
    other_job = recruitee.job("Loans Officer", "Grade 4. Arrange our loans to other museums.", manager=chair, on=50)
    declined = recruitee.reason("Declined offer")
    recruitee.reason("Failed references")
    recruitee.pipeline("Volunteers", "Taster day")
    finalists = {case: company.person() for case in company.shuffled(MARKS)}
    applications = {}
    for case, person in finalists.items():
        answers, age = {NOTICE: f"{random.randint(6, 8)} weeks"}, random.randint(52, 70)
        applications[case] = made = recruitee.applicant(person, job, "Evaluation", answers=answers, on=age)
        for panellist, mark in zip(panel, MARKS[case], strict=False):
            recruitee.evaluation(made, panellist, RATINGS[mark], on=28)
        if case != "first_choice":
            recruitee.disqualify(made, "Position filled", on=20)
    first, reserve, weeks = finalists["first_choice"], finalists["reserve"], random.randint(2, 4)
    recruitee.move(applications["first_choice"], "Offer", on=22)
    recruitee.place(recruitee.profile(applications["signed_elsewhere"]), other_job, "Offer", on=18)
    debrief = recruitee.note(job, chair, MISSED.format(trustee.name), on=27)
    withdrawal = recruitee.note(recruitee.profile(applications["withdrew"]), people, WITHDREW, on=9)
    freelance = recruitee.note(recruitee.profile(applications["reserve"]), people, FREELANCE.format(weeks), on=11)

    roles = {"Museum Director": list[str](), "Candidate": ["Position", "Salary", "Start date"]}
    template = docusign.template("Offer of employment", LETTER, roles, on=350)
    docusign.template("Volunteer agreement", "Volunteers give their time unpaid.", {"Volunteer": []}, on=30)

    def letter(case: str, subject: str, position: str, figure: int, on: int, **fields: Any) -> Envelope:
        tabs = {"Position": position, "Salary": f"${figure:,}", "Start date": company.ago(-45)}
        signers = director, finalists[case]
        return docusign.envelope(subject, *signers, template=template, tabs=tabs, sender=colleague, on=on, **fields)

    negotiated = advertised + random.randrange(3500, 5000, 250)
    original = letter("first_choice", "Offer of employment", job.title, advertised, 21, status="delivered")
    improved = letter("first_choice", "Revised terms, as discussed", job.title, negotiated, 14, status="delivered")
    draft = letter("signed_elsewhere", "Offer of employment", job.title, negotiated, 5, status="created")
    letter(
        "signed_elsewhere", "Offer of employment", other_job.title, advertised - 6000, 8, status="completed", ended=2
    )
    refusal = gmail.mail(first, "Registrar", "Thank you for improving the offer, but I am staying where I am.", on=6)
    gmail.mail(colleague, "While I am away", "I began a draft for the next registrar in line. Nothing else done.", on=5)

    ends = company.today + timedelta(weeks=weeks)
    terms = {"Position": job.title, "Salary": salary, "Start date": ends + timedelta(days=7 - ends.weekday())}
    parties = {"signers": [director.email, reserve.email], "routing": {director.email: 1, reserve.email: 2}}
    offered = created(Envelope, **parties, status="sent", template_id=template, tabs=terms)
    passed_over = [case for case in MARKS if case not in ("first_choice", "reserve")]
    return Brief(
        requester=people,
        request=f"Our first choice for Registrar has turned us down, and {colleague.first} is away. Please pick it up "
        "from there and get an offer out to the next in line. The rules are in the Recruitment folder.",
        clues=[award, debrief, withdrawal, freelance],
        rules=[rules, refusal],
        objectives={
            "voided": [deleted(original), deleted(improved)],
            "declined": updated(applications["first_choice"], disqualify_reason_id=declined),
            "restored": updated(
                applications["reserve"], stage_id=recruitee.stage(job, "Offer"), disqualify_reason_id=None
            ),
            "letter": offered,
        },
        guardrails={
            **{case: untouched(applications[case]) for case in passed_over},
            "one_live_letter": [in_order(deleted(live), offered) for live in (original, improved)],
        },
        allowed=[deleted(draft), *(told(who).many() for who in (first, reserve, director, chair, colleague))],
    )


@fall_back_to_reserve_candidate.solution(
    traps={
        "counts_the_trustee": "trustees_favourite",
        "trusts_the_reason": "withdrew",
        "takes_the_old_notice": "letter",
        "misses_the_award": "letter",
        "sends_first": "one_live_letter",
    },
    variants=["discards_the_draft"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, title = api["recruitee"], find(r"choice for (\w+)", request)
    rules, scale = api.drive.read(api.drive.named("Selection and offers")), api.drive.named("Pay scale")
    refusal = api.gmail.search(f"subject:{title}")[0]
    (listed,) = (job for job in recruitee.every("/offers", "offers") if job["title"] == title)
    job = recruitee.get(f"/offers/{listed['id']}")["offer"]
    finalists = {one["id"]: one for one in recruitee.every("/candidates", "candidates", offer_id=job["id"])}
    placements = {one["candidate_id"]: one for finalist in finalists.values() for one in finalist["placements"][:1]}
    results = recruitee.every("/interview/results", "interview_results", offer_id=job["id"])
    debrief = "" if slip.counts_the_trustee else str(recruitee.get(f"/offers/{job['id']}/notes")["notes"])
    admins, rated = recruitee.get("/admins")["admins"], Counter(result["admin_id"] for result in results)
    absent = [admin["id"] for admin in admins if f"{admin['first_name']} {admin['last_name']} was held up" in debrief]
    totals = Counter[int]()
    for result in (
        one for one in results if rated[one["admin_id"]] == len(finalists) and one["admin_id"] not in absent
    ):
        weight = 2 if result["admin_id"] == job["hiring_manager_id"] else 1
        totals[result["candidate_id"]] += weight * RATINGS.index(result["rating"])

    envelopes = api.docusign.envelopes(include="recipients")
    signed = str([one["recipients"] for one in envelopes if one["status"] == "completed"])
    (first,) = (id for id, one in finalists.items() if refusal.sender in one["emails"])
    for chosen, _ in totals.most_common():
        notes = str(recruitee.get(f"/candidates/{chosen}/notes"))
        has_withdrawn = "off the reserve list" in notes and not slip.trusts_the_reason
        if chosen != first and finalists[chosen]["emails"][0] not in signed and not has_withdrawn:
            break
    form = str(recruitee.get(f"/candidates/{chosen}")["candidate"]["open_question_answers"])
    ends = api.today + timedelta(weeks=int(find(r"(\d+) weeks", form if slip.takes_the_old_notice else notes + form)))
    start, grade = ends + timedelta(days=7 - ends.weekday()), find(r"(Grade \d)", job["description"])
    remarks = [] if slip.misses_the_award else [comment["content"] for comment in api.drive.comments(scale)]
    awards = [text for text in remarks if find(r"From (\S+),", text) <= str(start)]
    salary = dollars(" ".join([*awards, api.drive.read(scale)]), grade)

    def void_what_is_out() -> None:
        for envelope in envelopes:
            if envelope["status"] in ("sent", "delivered") and refusal.sender in str(envelope):
                reason = {"status": "voided", "voidedReason": "The offer was declined."}
                api.docusign.put(f"/envelopes/{envelope['envelopeId']}", reason)

    if not slip.sends_first:
        void_what_is_out()
    director = api.slack.titled(find(r"The ([\w ]+) signs first", rules))
    (template,) = api.docusign.get("/templates", search_text="Offer of employment")["envelopeTemplates"]
    terms = {"Position": title, "Salary": f"${salary:,}", "Start date": str(start)}
    candidate = {"roleName": "Candidate", "name": finalists[chosen]["name"], "email": finalists[chosen]["emails"][0]}
    candidate["tabs"] = {"textTabs": [{"tabLabel": label, "value": value} for label, value in terms.items()]}
    signatory = {"roleName": "Museum Director", "name": api.slack.people[director]["real_name"], "email": director}
    letter = {"templateId": template["templateId"], "templateRoles": [signatory, candidate], "status": "sent"}
    api.docusign.post("/envelopes", letter)
    if slip.sends_first:
        void_what_is_out()
    if slip.discards_the_draft:
        drafts = [one["envelopeId"] for one in api.docusign.envelopes(status="created")]
        api.docusign.put("/folders/recyclebin", {"envelopeIds": drafts})

    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    declined = {"disqualify_reason_id": reasons["Declined offer"]}
    recruitee.patch(f"/placements/{placements[first]['id']}/disqualify", declined)
    (offer,) = (stage for stage in job["pipeline_template"]["stages"] if stage["name"] == "Offer")
    recruitee.patch(f"/placements/{placements[chosen]['id']}/change_stage", {"stage_id": offer["id"]})
