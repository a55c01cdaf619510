"""Finalists wait in Debrief. For most, one scorecard decides, and nothing on that card shows whether it counts."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from functools import cache
from typing import Any
from urllib.parse import quote

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.recruitee.records import Note, Rating
from simulators.recruitee.seed import Recruitee
from simulators.zoom.seed import Zoom

GUIDE = """
Hiring guide: after the final panel

A finalist waits in Debrief until the scorecards from their final panel decide. Three or more positive cards (yes or
strong yes) and not one negative (no or strong no) take them to References, provided that we still need someone for the
job, which its status and stages are slow to show. With two or more negatives, disqualify them as "Panel decision".
Anyone else stays exactly as they are, for the manager to discuss. Whatever the cards say, a person who no longer wants
the job is disqualified as "Withdrew". Recruiters do all the writing to candidates themselves.

A card counts only if its author is informed and impartial. Informed means that they really took part in the panel,
which is held on Zoom, for {minutes} minutes or more in all, over however many calls; merely being connected is not
taking part. Impartial means that they did not put the candidate forward and are not of the candidate's household or
family, by blood or marriage. Some tell HR of such a tie, and some never think to. Having worked together is no bar.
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
ACCEPTED, UNDECIDED = "Signed our offer today, and starts next month.", "Has our offer, but is leaning towards another."
DECLARATION = "Annual declaration of interests. Directorships: none. Gifts: none. Applicants known to me: {}."
TIES = {"declared": "{}, who is married to my sister", "acquainted": "{}, with whom I once shared a trade stand"}
OPENING = "Thanks for making the time. We will do introductions, then the case study, then your questions."
RESUMING = "Thanks for dialling in again. Over to you for the case study."
LEAVING = "A client has just gone down, sorry. I will leave this open, but I am off to deal with it."
HELLO, GOODBYE = "I lead one of the delivery teams. Good to meet you.", "Thanks from me too."
BACK = "Only just back at my desk, and I have missed the whole thing. I will go by the CV."
STREETS = ["Alder Street", "Birch Lane", "Canal Road", "Dover Way"]
# The other cards and the deciding one. Then, for each case, its ballot and what comes of it.
BALLOTS: dict[str, list[Rating]] = {
    "needed": ["yes", "strong_yes", "yes"],
    "veto": ["yes", "yes", "strong_yes", "no"],
    "second_no": ["no", "strong_yes", "no"],
}
CASES = {
    "clear_no": ("second_no", "reject"),
    "split": ("veto", "hold"),
    "acquainted": ("needed", "advance"),
    "restarted": ("second_no", "reject"),
    "stepped_out": ("second_no", "hold"),
    "declared": ("needed", "hold"),
    "same_address": ("veto", "advance"),
    "referred": ("needed", "hold"),
    "second_profile": ("needed", "withdraw"),
    "job_dropped": ("needed", "hold"),
    "job_filled": ("needed", "hold"),
}


@scenario(size="batch", work="route", twists=["evidence", "stale", "identity"])
def move_finalists_on_scorecards(
    company: Company, recruitee: Recruitee, zoom: Zoom, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, recruiter, head = company.random, company.colleague("Recruiter"), company.colleague("Head of People")
    guide = drive.doc("Hiring guide", GUIDE.format(minutes=random.choice([30, 35])), owner=head, on=200)
    pipeline = recruitee.pipeline("Consulting", "Phone interview", "Final panel", "Debrief", "References", "Offer")
    titles = company.shuffled(["Implementation Consultant", "Data Analyst", "Project Manager"])
    jobs = [recruitee.job(title, pipeline=pipeline, on=120, number_of_openings=2) for title in titles]
    dropped, filled, live = jobs
    called_off, *_ = (recruitee.note(job, head, text, on=4) for job, text in zip(jobs, JOB_NOTES, strict=True))
    clues: list[Record] = [guide, called_off]
    for job, answer in (filled, ACCEPTED), (live, UNDECIDED):
        recruitee.move(recruitee.applicant(company.person(), job, on=90), "Hired", on=40)
        offered = recruitee.move(recruitee.applicant(company.person(), job, on=70), "Offer", on=9)
        reply = recruitee.note(recruitee.profile(offered), recruiter, answer, on=2)
        clues += [reply] * (job == filled)
    pool, interviewers = recruitee.talent_pool("Consulting alumni"), [company.hire("Consultant") for _ in range(6)]
    known: dict[Person, list[str]] = defaultdict(list)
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
    remarks: list[Assertion] = []
    for kind, start in zip(company.shuffled([*CASES, *["clear_no"] * company.count(1)]), slots, strict=False):
        (ballot, outcome), person, day = CASES[kind], company.person(), start.date()
        *others, decider = panel = random.sample(interviewers, len(BALLOTS[ballot]))
        job = {"job_dropped": dropped, "split": dropped, "job_filled": filled, "stepped_out": filled}.get(kind, live)
        heard = f"{decider.name} talked me into it and sent you my CV" if kind == "referred" else "A job board"
        placement = recruitee.applicant(person, job, "Final panel", answers={"How did you hear of us?": heard}, on=50)
        profile = recruitee.profile(placement)
        remarks.append(created(Note, candidate_id=profile).many())
        recruitee.field(profile, "Address", str(homes[decider]) if kind == "same_address" else next(addresses))
        recruitee.note(profile, recruiter, NOTE.format(random.choice(SMALL_TALK)), on=random.randint(5, 6))
        if kind in TIES:
            known[decider].append(TIES[kind].format(person.name))
        if kind == "second_profile":
            earlier = person.but(first=person.first[0], email=f"{person.last[:4]}{day.day}@mail.example".lower())
            old_profile = recruitee.profile(recruitee.applicant(earlier, pool, on=300))
            clues.append(recruitee.note(old_profile, head, SIGNED_ELSEWHERE, on=2))

        meeting = zoom.meeting(recruiter, f"Final panel: {person.name}", start, 60)
        booked = company.shuffled(panel)
        recruitee.interview(placement, start, *booked, name="Final panel", duration=60, location=meeting.join_url)
        if kind == "restarted":  # Zoom gives only the last call of a meeting, unless asked for another.
            zoom.held(meeting, *panel, person, minutes=20, with_host=False)
            call = zoom.held(meeting, *others, person, at=start + timedelta(minutes=22), minutes=38, with_host=False)
            zoom.attendance(call, decider, 18)
            said = [(others[0], RESUMING)]
        else:
            call = zoom.held(meeting, *panel, person, minutes=60, with_host=False)
            said = [(others[0], OPENING), (decider, LEAVING if kind == "stepped_out" else HELLO)]
        said += [(person, "I would begin with the data, and phase the rollout."), (others[1], "That is our hour.")]
        zoom.recording(call, *said, (decider, BACK if kind == "stepped_out" else GOODBYE))

        for author, rating in company.shuffled(zip(panel, BALLOTS[ballot], strict=True)):
            recruitee.evaluation(placement, author, rating, on=day + timedelta(days=1))
        placement = recruitee.move(placement, "Debrief", on=day + timedelta(days=2))
        if outcome == "hold":
            guardrails[kind] = untouched(placement)
        else:
            objectives[kind].append(updated(placement, **changes[outcome]))

    for author in interviewers:
        form = bamboohr.file(author, "Declaration.txt", DECLARATION.format("; ".join(known[author]) or "none"), on=28)
        clues += [form] * ("sister" in form.text)

    return Brief(
        requester=head,
        request="Debrief in Recruitee has silted up. Please move on or turn down everyone whom the hiring guide "
        "(it's in Drive) already decides.",
        clues=clues,
        objectives=objectives,
        guardrails=guardrails,
        allowed=remarks,
    )


@move_finalists_on_scorecards.solution(
    traps={
        "counts_the_last_call": "restarted",
        "skips_personnel_files": "declared",
        "trusts_the_stages": "job_filled",
        "trusts_the_connection": "stepped_out",
        "skips_addresses": "same_address",
        "reads_one_profile": "second_profile",
    },
    variants=["disqualifies_by_change_stage", "notes_the_count"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, zoom, bamboohr = api["recruitee"], api["zoom"], api.bamboohr
    needed = 60 * int(find(r"for (\d+) minutes", api.drive.read(api.drive.named("Hiring guide"))))
    report = bamboohr.post("/reports/custom", {"fields": ["workEmail", "address1", "displayName"]})
    staff = {employee["workEmail"]: employee for employee in report["employees"]}
    colleagues = {admin["id"]: staff[admin["email"]] for admin in recruitee.get("/admins")["admins"]}
    reasons = {reason["name"]: reason["id"] for reason in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    templates = recruitee.get("/pipeline_templates")["pipeline_templates"]
    stages = {stage["name"]: stage["id"] for template in templates for stage in template["stages"]}
    events = recruitee.every("/interview/events", "interview_events", start_date=api.today - timedelta(days=60))
    cards = recruitee.every("/interview/results", "interview_results")
    candidates = recruitee.every("/candidates", "candidates")
    jobs = [job for job in recruitee.every("/offers", "offers") if job["status"] == "published"]
    openings = {job["id"]: job["number_of_openings"] - job["hired_candidates_count"] for job in jobs}
    openings |= {job: 0 for job in openings if "not be taking anyone" in str(recruitee.get(f"/offers/{job}/notes"))}
    for offered in (one for one in candidates if one["placements"][0].get("stage_id") == stages["Offer"]):
        if not slip.trusts_the_stages and "Signed our" in str(recruitee.get(f"/candidates/{offered['id']}/notes")):
            openings[offered["placements"][0]["offer_id"]] -= 1

    @cache
    def declared(employee: str) -> str:
        return "" if slip.skips_personnel_files else " ".join(api.bamboohr.files(employee).values())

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
        said = zoom.get(zoom.get(f"/meetings/{meeting}/transcript")["download_url"])
        if "dialling in again" in said and not slip.counts_the_last_call:
            first = quote(quote(zoom.get(f"/past_meetings/{meeting}/instances")["meetings"][0]["uuid"], safe=""))
            stays += zoom.every(f"/past_meetings/{first}/participants", "participants")
        ratings = []
        for card in (card for card in cards if card["candidate_id"] == candidate["id"]):
            author = colleagues[card["admin_id"]]
            seconds = sum(stay["duration"] for stay in stays if stay["user_email"] == author["workEmail"])
            is_partial = author["address1"] == home or author["displayName"] in str(details["open_question_answers"])
            words = " ".join(re.findall(f"{author['displayName']}: (.*)", said))
            is_related = f"{candidate['name']}, who is married" in declared(author["id"])
            was_away = "missed the whole" in words and not slip.trusts_the_connection
            if seconds >= needed and not (is_partial or is_related or was_away):
                ratings.append(card["rating"])
        against = sum(rating.endswith("no") for rating in ratings)
        if slip.notes_the_count:
            note = {"body": f"{len(ratings)} cards count, {against} of them against."}
            recruitee.post(f"/candidates/{candidate['id']}/notes", {"note": note})
        rejection = {"disqualify_reason_id": reasons["Panel decision"]}
        if against >= 2 and slip.disqualifies_by_change_stage:
            recruitee.patch(f"{path}/change_stage", rejection | {"stage_id": stages["Debrief"]})
        elif against >= 2:
            recruitee.patch(f"{path}/disqualify", rejection)
        elif not against and len(ratings) >= 3 and openings[placement["offer_id"]] > 0:
            recruitee.patch(f"{path}/change_stage", {"stage_id": stages["References"]})
