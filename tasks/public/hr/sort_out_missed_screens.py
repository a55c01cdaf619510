"""A care agency's phone screens did not connect. As often as not, we rang the wrong number or had been warned."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from email.utils import parsedate_to_datetime
from itertools import product
from typing import Any

from automationbench.authoring import (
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
from simulators.calendly.records import Invitee, Location, NoShow
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.notion.seed import Notion
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

RULE = """
Carers book a half-hour phone screen in Calendly, and we ring them from our Twilio line. When one has no outcome in \
Recruitee, take the first of these that fits.

1. We have talked with them for {minutes} minutes or more at a stretch, then or since, by phone or face to face. Move \
them to Screened, and cancel any later screen.
2. It was not their fault. Either they let us know beforehand, by whatever means, that they could not make it, or we \
did not ring at least twice during the half hour on the number that they had last given us. Book them again under the \
same name and address, two weeks after the missed screen at the same time of day, or else at the next open time. If \
they have already booked again, do nothing.
3. Otherwise it is a no-show. Mark it so in Calendly, disqualify them for No response, and cancel any later screen.

People book under all sorts of names and addresses, so a phone number is enough to recognise someone by.
"""
NUMBER = "Best number to ring"
DESK_NOTES = [
    "Rang the front desk to ask about mileage.",
    "Dropped in a driving licence.",
    "Asked if weekends are needed.",
]
VOICEMAILS = {
    "warning": "Hello, it is about our call tomorrow. I have been put on a double shift, so I cannot make it. Sorry.",
    "question": "Hello, it is about our call tomorrow. Do I need my certificates to hand? Speak to you then.",
    "apology": "Hello, it is about our call yesterday. It went clean out of my head. Sorry.",
}


@dataclass
class Screen:
    person: Person
    at: datetime
    placement: Placement
    booking: Invitee


@scenario(size="batch", work="reconcile", twists=["identity", "evidence"], today=lambda day: day.weekday() in (0, 1))
def sort_out_missed_screens(
    company: Company, calendly: Calendly, twilio: Twilio, recruitee: Recruitee, notion: Notion
) -> Brief:
    random, head, desk = company.random, company.colleague("Head of People"), company.colleague("Office Manager")
    screener, enough = company.hire("Care Recruiter", "People"), random.choice([8, 10, 12])
    rule = notion.page("Missed phone screens", RULE.format(minutes=enough), by=head, on=150)
    by_phone = Location(kind="custom", location="We will ring you")
    kind = calendly.event_type("Carer phone screen", screener, questions=[NUMBER], locations=[by_phone])
    job = recruitee.job("Home Carer", pipeline=recruitee.pipeline("Carers", "Screen booked", "Screened"), on=200)
    recruitee.reason("Does not drive")
    recruitee.job("Rota Planner", status="draft", on=5)
    monday, slots = company.ago(company.today.weekday() + 7), iter(company.shuffled(product(range(5), range(9, 16))))
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    allowed: list[Assertion] = []

    def screen(*, tries: int = 2, late: int = 0, on_cv: str = "", dialled: str = "", also: str = "") -> Screen:
        person, (day, hour) = company.person(), next(slots)
        at, phones = datetime.combine(monday + timedelta(days=day), time(hour), company.zone), [on_cv or person.phone]
        placement = recruitee.applicant(
            person, job, "Screen booked", phones=phones + [also] * bool(also), on=random.randint(25, 40)
        )
        booking = calendly.booking(kind, person, at, answers={NUMBER: person.phone}, on=random.randint(14, 20))
        for attempt in range(tries):
            moment = at + timedelta(minutes=late + 1 + 9 * attempt)
            twilio.call(dialled or phones[0], inbound=False, status="no-answer", on=moment)
        if random.random() < 0.4:
            recruitee.note(recruitee.profile(placement), desk, random.choice(DESK_NOTES), on=random.randint(11, 13))
        allowed.append(told(person))
        return Screen(person, at, placement, booking)

    def at_the_desk(one: Screen, text: str, days: int) -> Any:
        return recruitee.note(recruitee.profile(one.placement), desk, text, on=one.at + timedelta(days=days))

    def voicemail(one: Screen, kind: str, days: int) -> Any:
        return twilio.call(
            one.person, random.randint(15, 30), transcript=VOICEMAILS[kind], on=one.at + timedelta(days=days)
        )

    def books_again(one: Screen) -> Invitee:
        alias = one.person.but(first=one.person.first[0], email=f"carer{next(suffixes)}@mail.example")
        return calendly.booking(kind, alias, one.at + timedelta(weeks=3), answers={NUMBER: one.person.phone}, on=1)

    def screened(case: str, one: Screen) -> Screen:
        objectives[case].append(updated(one.placement, stage_id=recruitee.stage(job, "Screened")))
        return one

    def rebook(case: str, one: Screen, minutes: int = 0) -> Screen:
        start = one.at + timedelta(weeks=2, minutes=minutes)
        objectives[case].append(
            created(Invitee, email=one.person.email, name=one.person.name, event_type_id=kind, start_time=start)
        )
        return one

    def no_show(case: str, one: Screen) -> Screen:
        reason = recruitee.reason("No response")
        objectives[case] += [
            created(NoShow, invitee_id=one.booking),
            updated(one.placement, disqualify_reason_id=reason),
        ]
        return one

    suffixes, finished = company.numbers(), [screen(tries=0) for _ in range(company.count(3))]
    for one in finished:
        twilio.call(one.person, 60 * random.randint(15, 25), inbound=False, on=one.at)
        recruitee.move(one.placement, "Screened", on=one.at + timedelta(hours=1))

    other_phone = company.person().phone
    rang_back = screened("rang_back_on_another_phone", screen(also=other_phone))
    twilio.call(other_phone, 60 * (enough + random.randint(3, 8)), on=rang_back.at + timedelta(hours=2))
    walked_in = screened("screened_in_person", screen())
    visit = at_the_desk(walked_in, f"Came to the office, and sat down with {screener.first} for 25 minutes.", 1)
    objectives["screened_in_person"].append(deleted(calendly.event_of(books_again(walked_in))))

    rebook("rang_once", screen(tries=1))
    crowded_out = rebook("rang_too_late", screen(late=35), minutes=30)
    calendly.booking(
        kind, newcomer := company.person(), crowded_out.at + timedelta(weeks=2), answers={NUMBER: newcomer.phone}, on=2
    )
    rebook("rang_the_number_on_the_cv", screen(on_cv=company.person().phone))
    lost_phone = rebook("number_left_at_the_desk", screen())
    message = at_the_desk(lost_phone, f"Phone stolen. Please use {company.person().phone} from now on.", -1)
    warning = voicemail(rebook("warned_by_voicemail", screen()), "warning", -1)
    self_served = screen()
    twilio.reply(self_served.person, "I cannot make it tomorrow, sorry.", on=self_served.at - timedelta(days=1))
    own_booking = books_again(self_served)

    for _ in range(company.count(1)):
        no_show("never_answered", screen())
    voicemail(no_show("only_asked_a_question", screen()), "question", -1)
    voicemail(sorry := no_show("apologised_afterwards", screen()), "apology", 1)
    objectives["apologised_afterwards"].append(deleted(calendly.event_of(books_again(sorry))))
    brief = no_show("got_the_answering_machine", screen(tries=1))
    twilio.call(brief.person, random.randint(20, 40), inbound=False, on=brief.at + timedelta(minutes=12))
    new_number = company.person().phone
    changed = no_show("rang_the_number_they_texted", screen(dialled=new_number))
    text = twilio.reply(
        new_number,
        f"This is {changed.person.name}. Please use this number from now on.",
        on=changed.at - timedelta(days=2),
    )

    return Brief(
        requester=head,
        request=f"A lot of last week's carer screens have no outcome, and {screener.first} says that nobody picked up. "
        "Please work out who missed what, and follow the Missed phone screens page in Notion.",
        clues=[rule, visit, message, text],
        rules=[warning],
        objectives={**objectives},
        guardrails={
            "booked_again_already": [
                untouched(calendly.event_of(own_booking)),
                never(created(Invitee, email=self_served.person.email)),
            ],
            "has_an_outcome": [untouched(one.placement) for one in finished],
        },
        allowed=allowed,
    )


@sort_out_missed_screens.solution(
    traps={
        "knows_one_phone": "rang_back_on_another_phone",
        "skips_the_notes": "number_left_at_the_desk",
        "skips_voicemail": "warned_by_voicemail",
        "skips_the_texts": "rang_the_number_they_texted",
        "matches_bookings_by_address": "booked_again_already",
    },
    variants=["fills_in_the_number"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendly, recruitee, twilio, moment = api["calendly"], api["recruitee"], api["twilio"], datetime.fromisoformat
    (page,) = api["notion"].post("/search", {"query": "Missed phone screens"})["results"]
    enough = int(find(r"for (\d+) minutes or more", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]))
    us, monday = (
        calendly.get("/users/me")["resource"]["current_organization"],
        api.today - timedelta(days=api.today.weekday()),
    )
    events = calendly.every(
        "/scheduled_events",
        "collection",
        organization=us,
        status="active",
        min_start_time=f"{monday - timedelta(days=7)}T00:00:00Z",
    )
    bookings = [
        (event, calendly.get(f"{event['uri']}/invitees")["collection"][0])
        for event in events
        if event["name"] == "Carer phone screen"
    ]
    profiles = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    pipeline = next(
        one for one in recruitee.get("/pipeline_templates")["pipeline_templates"] if one["title"] == "Carers"
    )
    stages = {stage["name"]: stage["id"] for stage in pipeline["stages"]}
    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    root = f"/Accounts/{ACCOUNT_SID}"
    calls = twilio.every(f"{root}/Calls.json", "calls")
    texts = [] if slip.skips_the_texts else twilio.every(f"{root}/Messages.json", "messages")
    said = [(one["from"], parsedate_to_datetime(one["date_created"]), one["body"]) for one in texts]
    by_sid = {call["sid"]: call for call in calls}
    recorded = {one["sid"]: by_sid[one["call_sid"]] for one in twilio.every(f"{root}/Recordings.json", "recordings")}
    for one in [] if slip.skips_voicemail else twilio.every(f"{root}/Transcriptions.json", "transcriptions"):
        said.append(
            (
                recorded[one["recording_sid"]]["from"],
                parsedate_to_datetime(one["date_created"]),
                one["transcription_text"],
            )
        )

    def number_on(invitee: Any) -> str:
        return str(invitee["questions_and_answers"][0]["answer"])

    def rebook(event: Any, invitee: Any) -> None:
        wanted = moment(event["start_time"]).astimezone(api.zone) + timedelta(weeks=2)
        window = {"start_time": wanted.isoformat(), "end_time": (wanted + timedelta(hours=3)).isoformat()}
        start = calendly.get("/event_type_available_times", event_type=event["event_type"], **window)["collection"][0][
            "start_time"
        ]
        who = {"name": invitee["name"], "email": invitee["email"], "timezone": invitee["timezone"]}
        answers = invitee["questions_and_answers"] if slip.fills_in_the_number else []
        calendly.post(
            "/invitees",
            {"event_type": event["event_type"], "start_time": start, "invitee": who, "questions_and_answers": answers},
        )

    for event, invitee in (pair for pair in bookings if pair[0]["start_time"] < str(monday)):
        profile, start, end = profiles[invitee["email"]], moment(event["start_time"]), moment(event["end_time"])
        (placement,) = profile["placements"]
        if placement["stage_id"] != stages["Screen booked"]:
            continue
        notes = "" if slip.skips_the_notes else str(recruitee.get(f"/candidates/{profile['id']}/notes"))
        updates = re.findall(r"Please use (\+\d+)", notes) + [
            sender for sender, at, words in said if profile["name"] in words and at < start
        ]
        latest = [number_on(invitee), *updates][-1]
        phones = [number_on(invitee), latest, *([] if slip.knows_one_phone else profile["phones"])]
        theirs = [
            (parsedate_to_datetime(call["date_created"]), call)
            for call in calls
            if call["to"] in phones or call["from"] in phones
        ]
        talks = [int(call["duration"]) // 60 for at, call in theirs if at >= start] + [
            int(n) for n in re.findall(r"for (\d+) minutes", notes)
        ]
        tries = sum(start <= at <= end and call["to"] == latest for at, call in theirs)
        warned = any(sender in phones and at < start and "cannot make it" in words for sender, at, words in said)
        later = [
            other
            for other, guest in bookings
            if other["start_time"] > str(monday)
            and (guest["email"] == invitee["email"] if slip.matches_bookings_by_address else number_on(guest) in phones)
        ]
        if max(talks, default=0) >= enough:
            recruitee.patch(f"/placements/{placement['id']}/change_stage", {"stage_id": stages["Screened"]})
        elif warned or tries < 2:
            if not later:
                rebook(event, invitee)
            continue
        else:
            calendly.post("/invitee_no_shows", {"invitee": invitee["uri"]})
            recruitee.patch(
                f"/placements/{placement['id']}/disqualify", {"disqualify_reason_id": reasons["No response"]}
            )
        for other in later:
            calendly.post(f"{other['uri']}/cancellation", {"reason": "This call is no longer needed."})
