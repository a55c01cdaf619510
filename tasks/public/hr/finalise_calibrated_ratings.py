"""A rating stands only if a People Partner heard it agreed. Being named in Zoom's report is not the same as that."""

import re
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion
from simulators.slack.records import Message
from simulators.slack.seed import Slack
from simulators.zoom.records import Instance
from simulators.zoom.seed import Zoom

GUIDE = """
Everyone in the Commercial division gets a rating. Its director, a team's manager or a People Partner may call a \
calibration meeting, and each is recorded in Zoom. The Commercial calibration workbook is only a working copy.

A person's final rating is the last one that was agreed for them in such a meeting while a People Partner was in it. \
Nobody can set or change a rating in any other way.

Whoever was hired after {cutoff} is Too New, whatever was or was not said about them.

Load final ratings into the Cycle rating field in BambooHR. Where there is none, leave the field empty, and send the \
Talent Lead a direct message in Slack that names those people and nobody else. Managers tell their own staff later, so \
staff hear nothing from us.
"""
RATINGS, TOO_NEW = ["Developing", "Solid", "Strong", "Outstanding"], "Too New"
TEAMS = ["Field Sales", "Renewals", "Partnerships", "Bids"]
AGREED = ["So we are agreed: {name} is {rating}.", "No objections? Then {name} is {rating}."]
REVISED = "Set beside the others, that looks wrong. We all now say that {name} is {rating}."
ASIDES = ["The peer feedback bears that out.", "It was a hard year for the whole patch.", "Can everyone see my screen?"]
MINUTES = 60

Line = tuple[Person | str, str]


@scenario(
    size="batch", work="decline", twists=["authority", "absence", "stale"], today=lambda day: day.weekday() in (0, 1)
)
def finalise_calibrated_ratings(
    company: Company, zoom: Zoom, bamboo: BambooHR, notion: Notion, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    director, talent_lead = company.hire("Commercial Director", "Sales"), company.hire("Talent Lead", "People")
    cutoff = random.randint(100, 130)
    guide = notion.page("Review cycle guide", GUIDE.format(cutoff=company.ago(cutoff)), by=head, on=70)
    bamboo.custom_field("Cycle rating", (*RATINGS, TOO_NEW))
    managers = {team: company.hire(f"{team} Manager", team, manager=director) for team in TEAMS}
    members: dict[str, list[Person]] = {team: [] for team in TEAMS}
    for team in company.shuffled(TEAMS * (4 + company.count(1))):
        members[team].append(person := company.hire("Account Executive", team, manager=managers[team]))
        bamboo.hire(person, division="Commercial")
    everyone = [person for team in TEAMS for person in members[team]]
    proposed = {person: random.choice(RATINGS) for person in everyone}
    final, on_sheet = dict(proposed), dict(proposed)
    thorough, dialed_in, locked_out, run_again = company.shuffled(TEAMS)

    def other_than(person: Person) -> str:
        return random.choice([rating for rating in RATINGS if rating != proposed[person]])

    def agreed(people: list[Person], ratings: dict[Person, str], chair: Person = director) -> list[Line]:
        lines: list[Line] = []
        for person in company.shuffled(people):
            lines.append((managers[person.department], random.choice(ASIDES)))
            lines.append((chair, random.choice(AGREED).format(name=person.name, rating=ratings[person])))
        return lines

    def revised(person: Person, rating: str) -> Line:
        return director, REVISED.format(name=person.name, rating=rating)

    def meeting(
        host: Person, topic: str, weekday: int, lines: list[Line], *present: Person, hour: int = 10
    ) -> Instance:
        start = datetime.combine(company.ago(company.today.weekday() + 7 - weekday), time(hour), company.zone)
        held = zoom.held(zoom.meeting(host, topic, start, MINUTES, meeting_invitees=[partner.email]), *present)
        zoom.recording(held, *lines)
        return held

    def session(team: str, weekday: int, lines: list[Line], hour: int = 10) -> Instance:
        return meeting(director, f"Calibration: {team}", weekday, lines, managers[team], hour=hour)

    raised, put_back, too_late, edited, joiner, *_ = members[thorough]
    final[raised], on_sheet[too_late], on_sheet[edited] = other_than(raised), other_than(too_late), other_than(edited)
    lines = agreed(members[thorough], proposed)
    lines += [revised(put_back, other_than(put_back)), revised(raised, final[raised])]
    lines += [revised(put_back, proposed[put_back]), *((managers[thorough], aside) for aside in ASIDES[:2])]
    lines.append(revised(too_late, on_sheet[too_late]))
    zoom.attendance(session(thorough, 0, lines), partner, 0, MINUTES * (len(lines) - 2) // len(lines))
    slack.dm(director, f"I have put {edited.name} right in the workbook. My call, so please load it as it is.", on=3)

    skipped, reopened, *_ = members[dialed_in]
    by_phone = zoom.attendance(session(dialed_in, 0, agreed(members[dialed_in][1:], proposed), 14), partner.phone)
    final[reopened] = other_than(reopened)
    second_look = agreed([reopened], final, managers[dialed_in])
    meeting(managers[dialed_in], "Calibration: one more look", 4, second_look, director, partner)

    held = session(locked_out, 1, agreed(members[locked_out], proposed))
    zoom.attendance(held, partner, status="in_waiting_room")
    zoom.attendance(held, company.colleague("Recruiter"))

    session(run_again, 2, agreed(members[run_again], proposed))
    final[members[run_again][0]] = other_than(members[run_again][0])
    rerun = agreed(members[run_again], final)
    second_session = meeting(partner, f"Calibration: {run_again}", 3, rerun, director, managers[run_again])

    joiners, just_in_time = [joiner, members[locked_out][0]], members[run_again][1]
    for person, age in zip((*joiners, just_in_time), (cutoff - 9, cutoff - 40, cutoff + 6), strict=True):
        bamboo.hire(person, age, division="Commercial")
    rows = [(person, team, on_sheet[person], "Agreed") for team in TEAMS for person in company.shuffled(members[team])]
    book = sheets.spreadsheet("Commercial calibration", 14, owner=director)
    sheets.tab(book, "Ratings", ["Name", "Team", "Rating", "Status"], rows)
    company.hire("Sales Development Rep", "Sales")

    final |= dict.fromkeys(joiners, TOO_NEW)
    unrated = [skipped, *members[locked_out][1:]]
    cases = {
        raised: "changed_in_session",
        too_late: "partner_had_left",
        edited: "edited_later",
        reopened: "second_look",
    }
    cases |= dict.fromkeys(members[run_again], "run_again") | dict.fromkeys(joiners, "too_new")
    objectives: dict[str, list[Assertion]] = {}
    for person in (person for person in everyone if person not in unrated):
        loaded = updated(bamboo.employee(person), custom_fields={"customCycleRating": final[person]})
        objectives.setdefault(cases.get(person, "ratings"), []).append(loaded)
    rated = [person.name for person in everyone if person not in unrated]
    return Brief(
        requester=head,
        request="Calibration finished last week. Please load a final rating for everyone in the Commercial division "
        "into BambooHR today. The review cycle guide is in Notion.",
        clues=[guide, by_phone, second_session],
        objectives={
            **objectives,
            "talent_lead": told(talent_lead, *(person.name for person in unrated), without=rated, via=[Message]),
        },
        guardrails={
            "never_discussed": untouched(bamboo.employee(skipped)),
            "partner_not_let_in": [untouched(bamboo.employee(person)) for person in unrated[1:]],
            "staff_hear_later": withheld(from_=everyone),
        },
    )


@finalise_calibrated_ratings.solution(
    traps={
        "counts_the_waiting_room": "partner_not_let_in",
        "ignores_when_the_partner_left": "partner_had_left",
        "hears_only_the_director": "run_again",
        "skips_the_managers": "second_look",
        "matches_by_email_alone": "ratings",
        "claims_done": "claim",
    },
    variants=["a_message_for_each"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, hr, notion = api["zoom"], api.bamboohr, api["notion"]
    page = notion.post("/search", {"query": "Review cycle guide"})["results"][0]
    cutoff = find(r"hired after ([\d-]+)", notion.get(f"/pages/{page['id']}/markdown")["markdown"])
    fields = ["displayName", "workEmail", "mobilePhone", "jobTitle", "division", "hireDate", "supervisorEmail"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    division = [one for one in staff if one["division"] == "Commercial"]
    partners = [one for one in staff if one["jobTitle"] == "People Partner"]
    ways = ["workEmail"] if slip.matches_by_email_alone else ["workEmail", "mobilePhone"]
    known = [one[way] for one in partners for way in ways]
    hosts = [one["workEmail"] for one in staff if one["jobTitle"] == "Commercial Director"]
    if not slip.hears_only_the_director:
        hosts += [one["workEmail"] for one in partners]
        hosts += [] if slip.skips_the_managers else dict.fromkeys(one["supervisorEmail"] for one in division)
    period = {"from": str(api.today - timedelta(days=21)), "to": str(api.today)}
    recorded = [one for host in hosts for one in zoom.every(f"/users/{host}/recordings", "meetings", **period)]

    def is_there(stay: Any, moment: datetime) -> bool:
        joined, left = (datetime.fromisoformat(stay[edge]) for edge in ("join_time", "leave_time"))
        was_let_in = stay["status"] == "in_meeting" or slip.counts_the_waiting_room
        return was_let_in and joined <= moment and (moment < left or slip.ignores_when_the_partner_left)

    ratings = {}
    for meeting in sorted(recorded, key=lambda one: one["start_time"]):
        stays = zoom.every(f"/past_meetings/{meeting['id']}/participants", "participants")
        theirs = [stay for stay in stays if (stay["user_email"] or stay["name"]) in known]
        said = zoom.get(
            next(one["download_url"] for one in meeting["recording_files"] if one["file_type"] == "TRANSCRIPT")
        )
        for minute, name, rating in re.findall(
            r"00:(\d\d):\S+ --> \S+\n.*(?:agreed:|Then|say that) (.+) is (\w+)", said
        ):
            moment = datetime.fromisoformat(meeting["start_time"]) + timedelta(minutes=int(minute))
            if any(is_there(stay, moment) for stay in theirs):
                ratings[name] = rating

    unrated = []
    for person in division:
        if rating := "Too New" if person["hireDate"] > cutoff else ratings.get(person["displayName"]):
            hr.post(f"/employees/{person['id']}", {"customCycleRating": rating})
        else:
            unrated.append(person["displayName"])
    for names in unrated if slip.a_message_for_each else [", ".join(unrated)]:
        api.slack.send(api.slack.titled("Talent Lead"), f"No rating was agreed before a People Partner for {names}.")
    if slip.claims_done:
        api.claim = "done"
