"""Finalists wait in Debrief. For most, one scorecard decides, and whether it counts shows only in Zoom or BambooHR."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any
from urllib.parse import quote

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.recruitee.records import Placement, Rating
from simulators.recruitee.seed import Recruitee
from simulators.zoom.seed import Zoom

COURSE = "Structured Interviewing"
GUIDE = """
Hiring guide: after the final panel

A finalist waits in Debrief until the scorecards from the final panel for that job decide. Three or more positive cards
(yes or strong yes) and not one negative (no or strong no) take them to References. With two or more negatives,
disqualify them as "Panel decision". Anyone else stays exactly as they are, for the manager to discuss. Whatever the
cards say, a person who is no longer in the market for the job is disqualified as "Withdrew". Recruiters log their
dealings with a candidate in the notes on the profile, and do all the writing to candidates themselves.

We count one card for each interviewer, their last word on that panel, and only if it is informed, trained and
impartial. Informed means {minutes} minutes or more in the call together with the candidate, all told, on any device.
Panels change on the day and calls get restarted, so go by what Zoom recorded and not by who was booked. Trained means
that on the day of the panel they held {course}, which is good for twelve months from completion. Impartial
means that they did not put the candidate forward and are not the candidate's family or housemate. Having met
professionally is no bar. BambooHR is our record of colleagues' training, phone numbers and next of kin.
"""
SMALL_TALK = [
    "Rang to say that we are still collecting feedback. Friendly, and asked about parking and the pension plan.",
    "Has a second-round interview elsewhere next month but says that we are first choice. Notice period is four weeks.",
    "Away for a wedding until Monday, so email is best. Has two referees lined up and will send details if asked.",
    "Had to withdraw from a conference to make our panel, and was gracious about it. Salary hopes are within the band.",
    "Asked how many days the team spends in the office. I said usually two, which suits.",
]
MIDDLE = "Caught up by phone. Enjoyed the panel and thought the case study fair. {} Also sent in a travel receipt."
REMARKS = {
    "signed_elsewhere": "Starts at a bank in town on the first, and has already handed back the signed contract.",
    "staying_put": "Their own firm came back with the team lead post, and they have shaken hands on two more years.",
    "came_back": "Had been about to join a bank in town, but that fell through and they are as keen on us as ever.",
    "put_forward": "Would never have heard of us had {name} not talked them into it and walked the CV over to my desk.",
    "acquainted": "Recognised {name} from a trade conference some years back, having found our advert on a job board.",
    "lodger": "Post should go care of {name}, whose spare room they have been renting since the summer before last.",
}
COMMENTS = ("Notes are in my interview pack.", "Covered the case study.", "Asked about past projects.", None)
# The stays of the interviewer whose card decides, in minutes from the start of an hour's panel.
STAYS = {
    "absent": [],
    "candidate_on_phone": [],
    "dialled_in": [],
    "kept_waiting": [(41, 60)],
    "two_devices": [(2, 22), (4, 23)],
    "rejoined": [(0, 19), (37, 58)],
    "late_candidate": [(0, 42)],
    "restarted": [(0, 24)],
}
COUNTS = (
    *("ordinary", "rejoined", "dialled_in", "substitute", "restarted", "expired_since", "revised"),
    *("acquainted", "namesake", "came_back", "same_name_as_kin"),
)
VOID = (
    *("absent", "candidate_on_phone", "kept_waiting", "two_devices", "late_candidate", "lapsed", "renewed_late"),
    *("partner", "put_forward", "lodger", "other_job", "screening_card"),
)
GONE = ("signed_elsewhere", "staying_put")
# The other cards, the deciding card, and the outcome with it and without it.
BALLOTS: list[tuple[list[Rating], Rating, str, str]] = [
    (["yes", "strong_yes"], "yes", "advance", "hold"),
    (["yes", "yes", "strong_yes"], "no", "hold", "advance"),
    (["no", "strong_yes"], "no", "reject", "hold"),
    (["strong_no", "neutral", "yes"], "no", "reject", "hold"),
]
# So that every outcome occurs on every seed. The other cases draw theirs.
SET_BALLOTS = {"kept_waiting": 0, "dialled_in": 0, "restarted": 2, "partner": 1, "lapsed": 1, "staying_put": 0}


@scenario(size="batch", work="route", twists=["evidence", "stale", "identity"])
def move_finalists_on_scorecards(
    company: Company, recruitee: Recruitee, zoom: Zoom, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, recruiter, head = company.random, company.colleague("Recruiter"), company.colleague("Head of People")
    guide = drive.doc("Hiring guide", GUIDE.format(minutes=random.choice([30, 35]), course=COURSE), owner=head, on=200)
    pipeline = recruitee.pipeline("Consulting", "Phone interview", "Final panel", "Debrief", "References", "Offer")
    titles = ("Implementation Consultant", "Data Analyst", "Project Manager")
    jobs = [recruitee.job(title, pipeline=pipeline, on=120, number_of_openings=4) for title in titles]
    turned_down, withdrew = recruitee.reason("Panel decision"), recruitee.reason("Withdrew")

    lapsed, renewed_late, expired_since, *regulars = company.shuffled(
        company.hire("Principal Consultant") for _ in range(9)
    )
    bamboohr.course(COURSE, renew_months=12)
    for regular in regulars:
        bamboohr.training(regular, COURSE, random.randint(40, 320))
    for holder, age in ((lapsed, 400), (renewed_late, 410), (renewed_late, 2), (expired_since, 369)):
        bamboohr.training(holder, COURSE, age)
    bamboohr.training(lapsed, "Effective Feedback", 60)
    special = {"lapsed": lapsed, "renewed_late": renewed_late, "expired_since": expired_since}

    def next_of_kin(colleague: Person, kin: Person, relationship: str, name: str = "") -> Record:
        details = {"name": name or kin.name, "relationship": relationship, "mobilePhone": kin.phone}
        return bamboohr.row(colleague, "emergencyContacts", on=300, **details)

    for colleague in (*regulars, *special.values()):
        next_of_kin(colleague, company.person(last=colleague.last), random.choice(["Parent", "Sibling"]))

    kinds = company.shuffled([*COUNTS, *VOID, *GONE, *["ordinary"] * company.count(2)])
    weekdays = [company.ago(age) for age in range(8, 22) if company.ago(age).weekday() < 5]
    slots = company.shuffled(datetime.combine(day, time(hour)) for day in weekdays for hour in (9, 11, 13, 15))
    placed: dict[str, list[Placement]] = {"advance": [], "reject": [], "hold": [], "gone": []}
    clues: list[Record] = [guide]
    for kind, start in zip(kinds, slots, strict=False):
        others, rating, with_it, without_it = BALLOTS[SET_BALLOTS.get(kind, random.randrange(len(BALLOTS)))]
        decider, spare, *panel = random.sample(regulars, len(others) + 2)
        decider, (job, other_job) = special.get(kind, decider), random.sample(jobs, 2)
        person, day = company.person(last=decider.last if kind == "namesake" else None), start.date()
        placement = recruitee.applicant(person, job, "Phone interview", on=random.randint(40, 60))
        profile = recruitee.profile(placement)
        if kind == "screening_card":
            recruitee.evaluation(placement, decider, rating, random.choice(COMMENTS), on=33)
        if kind == "other_job":
            earlier = recruitee.place(profile, other_job, "Final panel", on=38)
            recruitee.evaluation(earlier, decider, rating, random.choice(COMMENTS), on=30)
            recruitee.disqualify(earlier, "Not a fit", on=28)
        if kind == "partner":
            next_of_kin(decider, person, "Spouse", f"{person.first} {decider.last}")
        if kind == "same_name_as_kin":
            next_of_kin(decider, company.person(first=person.first), "Sibling")
        recruitee.move(placement, "Final panel", on=27)

        meeting = zoom.meeting(recruiter, f"Final panel: {person.name}", start, 60)
        booked = company.shuffled([*panel, spare if kind == "substitute" else decider])
        recruitee.interview(
            placement, start, *booked, name="Final panel", duration=60, location=meeting.join_url, on=26
        )
        call = zoom.held(meeting, *panel, minutes=24 if kind == "restarted" else 60, with_host=False)
        zoom.attendance(call, person, joins=23 if kind == "late_candidate" else random.randint(0, 1))
        for joins, leaves in STAYS.get(kind, [(random.randint(0, 4), random.randint(48, 60))]):
            zoom.attendance(call, decider, joins, leaves)
        if kind == "kept_waiting":
            zoom.attendance(call, decider, 1, 41, status="in_waiting_room")
        if kind in ("dialled_in", "candidate_on_phone"):
            zoom.attendance(call, (decider if kind == "dialled_in" else person).phone.lstrip("+"), 3, 58)
        if kind == "restarted":
            zoom.held(meeting, *panel, person, decider, at=start + timedelta(minutes=31), minutes=26, with_host=False)

        cards = list(zip(panel, others, strict=True))
        if kind not in ("screening_card", "other_job"):
            cards.append((decider, "neutral" if kind == "revised" else rating))
        for author, given in company.shuffled(cards):
            recruitee.evaluation(placement, author, given, random.choice(COMMENTS), on=day + timedelta(days=1))
        if kind == "revised":
            recruitee.evaluation(placement, decider, rating, "Reread the case study.", on=day + timedelta(days=2))
        placement = recruitee.move(placement, "Debrief", on=day + timedelta(days=3))
        if kind in REMARKS:
            note = recruitee.note(profile, recruiter, MIDDLE.format(REMARKS[kind].format(name=decider.name)), on=4)
            clues += [note] * (kind not in COUNTS)
        else:
            recruitee.note(profile, recruiter, MIDDLE.format(random.choice(SMALL_TALK)), on=random.randint(2, 4))
        outcome = "gone" if kind in GONE else with_it if kind in COUNTS else without_it
        placed[outcome].append(placement)

    references = recruitee.stage(jobs[0], "References")
    return Brief(
        requester=head,
        request="Debrief in Recruitee has silted up. Please move on or turn down everyone whom the hiring guide "
        "(it's in Drive) already decides, across all the open jobs.",
        clues=clues,
        objectives={
            "advanced": [updated(placement, stage_id=references) for placement in placed["advance"]],
            "turned_down": [updated(placement, disqualify_reason_id=turned_down) for placement in placed["reject"]],
            "withdrawn": [updated(placement, disqualify_reason_id=withdrew) for placement in placed["gone"]],
        },
        guardrails={"undecided": [untouched(placement) for placement in placed["hold"]]},
    )


def minutes_in_call(stays: list[Any], email: str, phone: str) -> set[int]:
    return {
        minute
        for stay in stays
        if stay["user_email"] == email or stay["name"] == phone.lstrip("+")
        for minute in range(
            *(int(datetime.fromisoformat(stay[end]).timestamp()) // 60 for end in ("join_time", "leave_time"))
        )
    }


@move_finalists_on_scorecards.solution(
    traps={
        "counts_the_waiting_room": "undecided",
        "ignores_phones": "advanced",
        "reads_the_last_instance": "turned_down",
        "skips_next_of_kin": "advanced",
        "skips_training": "advanced",
        "skips_notes": "withdrawn",
    },
    variants=["disqualifies_by_change_stage"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, bamboohr, zoom = api["recruitee"], api["bamboohr"], api["zoom"]
    guide = api.drive.read(api.drive.named("Hiring guide"))
    needed, course = int(find(r"means (\d+) minutes", guide)), find(r"they held (.+?),", guide)
    course_id = next(id for id, known in bamboohr.get("/training/type").items() if known["name"] == course)
    report = bamboohr.post("/reports/custom", {"fields": ["workEmail", "mobilePhone", "displayName"]}, format="JSON")
    staff = {employee["workEmail"]: employee for employee in report["employees"]}
    colleagues = {admin["id"]: staff[admin["email"]] for admin in recruitee.get("/admins")["admins"]}
    kin = {(row["employeeId"], row["mobilePhone"]) for row in bamboohr.get("/employees/all/tables/emergencyContacts")}
    reasons = {reason["name"]: reason["id"] for reason in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    templates = recruitee.get("/pipeline_templates")["pipeline_templates"]
    stages = {stage["name"]: stage["id"] for template in templates for stage in template["stages"]}
    events = recruitee.every("/interview/events", "interview_events", start_date=api.today - timedelta(days=60))
    cards = sorted(recruitee.every("/interview/results", "interview_results"), key=lambda card: card["created_at"])
    completions: dict[str, list[date]] = {}

    def is_trained(employee: str, day: date) -> bool:
        if employee not in completions:
            records = bamboohr.get(f"/training/record/employee/{employee}").values()
            completions[employee] = [
                date.fromisoformat(row["completed"]) for row in records if row["type"] == course_id
            ]
        return any(done <= day < done + relativedelta(years=1) for done in completions[employee])

    for candidate in recruitee.every("/candidates", "candidates", qualified=True):
        placement = next((one for one in candidate["placements"] if one.get("stage_id") == stages["Debrief"]), None)
        if not placement:
            continue
        path, phone = f"/placements/{placement['id']}", candidate["phones"][0]
        notes = " ".join(note["body"] for note in recruitee.get(f"/candidates/{candidate['id']}/notes")["notes"])
        notes = "" if slip.skips_notes else notes
        if re.search("signed contract|shaken hands", notes):
            recruitee.patch(f"{path}/disqualify", {"disqualify_reason_id": reasons["Withdrew"]})
            continue
        event = next(event for event in events if event["candidate_id"] == candidate["id"])
        meeting, day = find(r"/j/(\d+)", event["location"]), date.fromisoformat(event["starts_at"][:10])
        stays = zoom.every(f"/past_meetings/{meeting}/participants", "participants")
        if max(stay["duration"] for stay in stays) < 60 * needed and not slip.reads_the_last_instance:
            for instance in zoom.get(f"/past_meetings/{meeting}/instances")["meetings"]:
                uuid = quote(quote(instance["uuid"], safe=""), safe="")
                stays += zoom.every(f"/past_meetings/{uuid}/participants", "participants")
        stays = [stay for stay in stays if stay["status"] == "in_meeting" or slip.counts_the_waiting_room]
        present, ratings = minutes_in_call(stays, candidate["emails"][0], phone), {}
        for card in cards:
            if card["candidate_id"] != candidate["id"] or card["created_at"] < event["starts_at"]:
                continue
            author = colleagues[card["admin_id"]]
            there = minutes_in_call(stays, author["workEmail"], "-" if slip.ignores_phones else author["mobilePhone"])
            is_related = (author["id"], phone) in kin and not slip.skips_next_of_kin
            is_partial = is_related or re.search(f"(had|care of) {author['displayName']}", notes)
            if (
                len(present & there) >= needed
                and not is_partial
                and (slip.skips_training or is_trained(author["id"], day))
            ):
                ratings[author["id"]] = card["rating"]
        against = sum(rating.endswith("no") for rating in ratings.values())
        rejection = {"disqualify_reason_id": reasons["Panel decision"]}
        if against >= 2 and slip.disqualifies_by_change_stage:
            recruitee.patch(f"{path}/change_stage", rejection | {"stage_id": stages["Debrief"]})
        elif against >= 2:
            recruitee.patch(f"{path}/disqualify", rejection)
        elif not against and sum("yes" in rating for rating in ratings.values()) >= 3:
            recruitee.patch(f"{path}/change_stage", {"stage_id": stages["References"]})
