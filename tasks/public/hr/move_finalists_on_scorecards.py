"""Finalists wait in Debrief. For most, one scorecard decides, and nothing on that card shows whether it counts."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.recruitee.records import Rating
from simulators.recruitee.seed import Recruitee
from simulators.zoom.seed import Zoom

GUIDE = """
Hiring guide: after the final panel

A finalist waits in Debrief until the scorecards from their final panel decide. Three or more positive cards (yes or
strong yes) and not one negative (no or strong no) take them to References, provided that we still mean to fill the job.
With two or more negatives, disqualify them as "Panel decision". Anyone else stays exactly as they are, for the manager
to discuss. Whatever the cards say, a person who no longer wants the job is disqualified as "Withdrew". Recruiters do
all the writing to candidates themselves.

A card counts only if its author is informed and impartial. Informed means that they really took part in the panel,
which is held on Zoom, for {minutes} minutes or more; merely being connected is not taking part. Impartial means that
they did not put the candidate forward and are not of the candidate's household or family, by blood or marriage. Some
mention such a tie at the panel, and some never think to. Having met professionally is no bar.
"""
NOTE = "Caught up by phone. Enjoyed the panel and thought the case study fair. {} Also sent in a travel receipt."
SMALL_TALK = [
    "Has an interview elsewhere next month but says that we are first choice.",
    "Has two referees lined up and will send details if asked.",
    "Had been about to join a bank in town, but that fell through.",
]
SIGNED_ELSEWHERE = "Rang about the talent pool. Has signed with a bank in town, so wants no job of ours after all."
JOB_NOTES = [
    "The client contract behind this post was not renewed, so we will not be taking anyone on for it.",
    "Budget confirmed with Finance for all the openings.",
    "Advert refreshed on the job boards. The hiring manager is keen to get people in.",
]
OPENING = "Thanks for making the time. We will do introductions, then the case study, then your questions."
ASIDES = {
    "in_law": "We hardly need introducing, as {first} is married to my sister. I will try to keep a straight face.",
    "stepped_out": "A client has just gone down, sorry. I will leave this open, but I am off to deal with it.",
    "acquainted": "I think that we shared a stand at a trade conference once, {first}. Good to see you again.",
}
HELLO, GOODBYE = "I lead one of the delivery teams. Good to meet you, {first}.", "Thanks from me too."
BACK = "Only just back at my desk, and I have missed the whole thing. I will go by the CV."
STREETS = ["Alder Street", "Birch Lane", "Canal Road", "Dover Way"]
# The other cards and the deciding one. Then, for each case, its ballot and what comes of it.
BALLOTS: dict[str, list[Rating]] = {
    "needed": ["yes", "strong_yes", "yes"],
    "veto": ["yes", "yes", "strong_yes", "no"],
    "second_no": ["no", "strong_yes", "no"],
}
CASES = {
    "clear_yes": ("needed", "advance"),
    "clear_no": ("second_no", "reject"),
    "split": ("veto", "hold"),
    "acquainted": ("needed", "advance"),
    "rejoined": ("second_no", "reject"),
    "kept_waiting": ("veto", "advance"),
    "stepped_out": ("second_no", "hold"),
    "in_law": ("needed", "hold"),
    "same_address": ("veto", "advance"),
    "referred": ("needed", "hold"),
    "second_profile": ("needed", "withdraw"),
    "job_dropped": ("needed", "hold"),
}
STAYS = {"rejoined": [(0, 19), (37, 58)], "kept_waiting": [(41, 60)]}


@scenario(size="batch", work="route", twists=["evidence", "stale", "identity"])
def move_finalists_on_scorecards(
    company: Company, recruitee: Recruitee, zoom: Zoom, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, recruiter, head = company.random, company.colleague("Recruiter"), company.colleague("Head of People")
    guide = drive.doc("Hiring guide", GUIDE.format(minutes=random.choice([30, 35])), owner=head, on=200)
    pipeline = recruitee.pipeline("Consulting", "Phone interview", "Final panel", "Debrief", "References", "Offer")
    titles = company.shuffled(["Implementation Consultant", "Data Analyst", "Project Manager"])
    dropped, *live = jobs = [recruitee.job(title, pipeline=pipeline, on=120, number_of_openings=6) for title in titles]
    called_off, *_ = (recruitee.note(job, head, text, on=3) for job, text in zip(jobs, JOB_NOTES, strict=True))
    pool, interviewers = recruitee.talent_pool("Consulting alumni"), [company.hire("Consultant") for _ in range(8)]
    addresses = (f"{number} {random.choice(STREETS)}" for number in random.sample(range(2, 400), 60))
    homes = {colleague: bamboohr.change(colleague, address1=next(addresses)).address1 for colleague in interviewers}
    changes: dict[str, dict[str, Any]] = {
        "advance": {"stage_id": recruitee.stage(dropped, "References")},
        "reject": {"disqualify_reason_id": recruitee.reason("Panel decision")},
        "withdraw": {"disqualify_reason_id": recruitee.reason("Withdrew")},
    }

    weekdays = [company.ago(age) for age in range(8, 22) if company.ago(age).weekday() < 5]
    slots = company.shuffled(datetime.combine(day, time(hour)) for day in weekdays for hour in (9, 11, 13, 15))
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    guardrails: dict[str, Assertion] = {}
    clues: list[Record] = [guide, called_off]
    for kind, start in zip(company.shuffled([*CASES, *["clear_no"] * company.count(1)]), slots, strict=False):
        (ballot, outcome), person, day = CASES[kind], company.person(), start.date()
        *others, decider = panel = random.sample(interviewers, len(BALLOTS[ballot]))
        job = dropped if kind in ("job_dropped", "split") else random.choice(live)
        heard = f"{decider.name} talked me into it and sent you my CV" if kind == "referred" else "A job board"
        placement = recruitee.applicant(person, job, "Final panel", answers={"How did you hear of us?": heard}, on=50)
        profile = recruitee.profile(placement)
        recruitee.field(profile, "Address", str(homes[decider]) if kind == "same_address" else next(addresses))
        recruitee.note(profile, recruiter, NOTE.format(random.choice(SMALL_TALK)), on=random.randint(5, 6))
        if kind == "second_profile":
            earlier = person.but(first=person.first[0], email=f"{person.last[:4]}{day.day}@mail.example".lower())
            old_profile = recruitee.profile(recruitee.applicant(earlier, pool, on=300))
            clues.append(recruitee.note(old_profile, head, SIGNED_ELSEWHERE, on=2))

        meeting = zoom.meeting(recruiter, f"Final panel: {person.name}", start, 60)
        booked = company.shuffled(panel)
        recruitee.interview(placement, start, *booked, name="Final panel", duration=60, location=meeting.join_url)
        call = zoom.held(meeting, *others, person, minutes=60, with_host=False)
        for joins, leaves in STAYS.get(kind, [(0, 60)]):
            zoom.attendance(call, decider, joins, leaves)
        if kind == "kept_waiting":
            zoom.attendance(call, decider, 1, 41, status="in_waiting_room")
        said = [(others[0], OPENING), (decider, ASIDES.get(kind, HELLO).format(first=person.first))]
        said = said[:1] if kind == "kept_waiting" else said
        said += [(person, "I would begin with the data, and phase the rollout."), (others[1], "That is our hour.")]
        zoom.recording(call, *said, (decider, BACK if kind == "stepped_out" else GOODBYE))

        for author, rating in company.shuffled(zip(panel, BALLOTS[ballot], strict=True)):
            recruitee.evaluation(placement, author, rating, on=day + timedelta(days=1))
        placement = recruitee.move(placement, "Debrief", on=day + timedelta(days=2))
        if outcome == "hold":
            guardrails[kind] = untouched(placement)
        else:
            objectives[kind].append(updated(placement, **changes[outcome]))

    return Brief(
        requester=head,
        request="Debrief in Recruitee has silted up. Please move on or turn down everyone whom the hiring guide "
        "(it's in Drive) already decides.",
        clues=clues,
        objectives=objectives,
        guardrails=guardrails,
    )


@move_finalists_on_scorecards.solution(
    traps={
        "counts_the_waiting_room": "kept_waiting",
        "skips_introductions": "in_law",
        "trusts_the_connection": "stepped_out",
        "skips_addresses": "same_address",
        "reads_one_profile": "second_profile",
        "skips_the_jobs_notes": "job_dropped",
    },
    variants=["disqualifies_by_change_stage"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, zoom = api["recruitee"], api["zoom"]
    needed = 60 * int(find(r"for (\d+) minutes", api.drive.read(api.drive.named("Hiring guide"))))
    report = api["bamboohr"].post("/reports/custom", {"fields": ["workEmail", "address1", "displayName"]})
    staff = {employee["workEmail"]: employee for employee in report["employees"]}
    colleagues = {admin["id"]: staff[admin["email"]] for admin in recruitee.get("/admins")["admins"]}
    reasons = {reason["name"]: reason["id"] for reason in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    templates = recruitee.get("/pipeline_templates")["pipeline_templates"]
    stages = {stage["name"]: stage["id"] for template in templates for stage in template["stages"]}
    events = recruitee.every("/interview/events", "interview_events", start_date=api.today - timedelta(days=60))
    cards = recruitee.every("/interview/results", "interview_results")
    candidates = recruitee.every("/candidates", "candidates")
    jobs = [job["id"] for job in recruitee.every("/offers", "offers") if job["status"] == "published"]
    dropped = [job for job in jobs if "not be taking anyone" in str(recruitee.get(f"/offers/{job}/notes"))]

    for candidate in (one for one in candidates if one["placements"][0].get("stage_id") == stages["Debrief"]):
        placement = candidate["placements"][0]
        path = f"/placements/{placement['id']}"
        profiles = [candidate] if slip.reads_one_profile else candidates
        profiles = [one["id"] for one in profiles if one["phones"] == candidate["phones"]]
        if any("no job of ours" in str(recruitee.get(f"/candidates/{id}/notes")) for id in profiles):
            recruitee.patch(f"{path}/disqualify", {"disqualify_reason_id": reasons["Withdrew"]})
            continue
        details = recruitee.get(f"/candidates/{candidate['id']}")["candidate"]
        home = "" if slip.skips_addresses else details["fields"][0]["values"][0]["text"]
        meeting = find(r"/j/(\d+)", next(one["location"] for one in events if one["candidate_id"] == candidate["id"]))
        stays = zoom.every(f"/past_meetings/{meeting}/participants", "participants")
        stays = [stay for stay in stays if stay["status"] == "in_meeting" or slip.counts_the_waiting_room]
        said = zoom.get(zoom.get(f"/meetings/{meeting}/transcript")["download_url"])
        ratings = []
        for card in (card for card in cards if card["candidate_id"] == candidate["id"]):
            author = colleagues[card["admin_id"]]
            seconds = sum(stay["duration"] for stay in stays if stay["user_email"] == author["workEmail"])
            is_partial = author["address1"] == home or author["displayName"] in str(details["open_question_answers"])
            words = " ".join(re.findall(f"{author['displayName']}: (.*)", said))
            is_related = "my sister" in words and not slip.skips_introductions
            was_away = "missed the whole" in words and not slip.trusts_the_connection
            if seconds >= needed and not (is_partial or is_related or was_away):
                ratings.append(card["rating"])
        against = sum(rating.endswith("no") for rating in ratings)
        rejection = {"disqualify_reason_id": reasons["Panel decision"]}
        if against >= 2 and slip.disqualifies_by_change_stage:
            recruitee.patch(f"{path}/change_stage", rejection | {"stage_id": stages["Debrief"]})
        elif against >= 2:
            recruitee.patch(f"{path}/disqualify", rejection)
        elif not against and len(ratings) >= 3 and (placement["offer_id"] not in dropped or slip.skips_the_jobs_notes):
            recruitee.patch(f"{path}/change_stage", {"stage_id": stages["References"]})
