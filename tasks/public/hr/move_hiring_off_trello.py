"""A charity's regions give up their hiring boards. A card's place is a poor guide to who is still in the running."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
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
    mentions,
    never,
    scenario,
    updated,
)
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.recruitee.records import Candidate, InterviewEvent, Note, Placement
from simulators.recruitee.seed import Recruitee
from simulators.trello.records import Card
from simulators.trello.seed import Trello

PLAN = """
Each card on a region's hiring board is one application. It is live unless the person has withdrawn, we have turned \
them down, or it is over {days} days since they applied or last got in touch. The teams are untidy: a card that has \
been put away may be live, and the latest word from the team or the candidate, wherever given, overrides the card.

Every live application goes on its region's job in Recruitee, at the right stage. Nothing else goes in.

{stages}

One person has one profile, and anyone who shares an email address or a phone number is the same person. A new profile \
has their name and every email address and phone number on their cards. Leave the details of an existing one alone. \
Give each person one note, with the earliest date on which they can now start. Dates of birth and anything about \
health must not reach Recruitee in any form.

Book each live application's coming interview in Recruitee, on its job, with the time, length and interviewer that the \
interviewer's calendar has. Send no second invitation, and leave the event as it is. If the application is not \
live, cancel the event.

Lastly archive every card, live or not. The boards and their lists stay.
"""
CARD = """
Role: {role}
Applied: {applied}
Email: {person.email}
Phone: {person.phone}
Can start {start}. Born {born}. {about}
"""
STAGES = APPLIED, SCREENING, INTERVIEW, OFFER = ("Applied", "Screening", "Interview", "Offer")
LISTS = {
    "North": ("New", "Shortlist", "Meeting", "Chosen"),
    "Coast": ("Inbox", "First call", "Shortlist", "References"),
    "Valley": ("To read", "Maybe", "Panel", "Shortlist"),
}
ROLES = ["Fundraiser", "Support Worker"]
CONDITIONS = ["diabetes", "epilepsy", "asthma", "arthritis"]
SMALL_TALK = ["Has a car.", "Volunteered with us once.", "Speaks Spanish."]


@dataclass
class Application:
    person: Person
    region: str
    role: str
    stage: str
    start: date
    card: Card


@scenario(size="long", work="migrate", twists=["identity", "stale", "privacy", "paging"])
def move_hiring_off_trello(
    company: Company, trello: Trello, recruitee: Recruitee, calendar: GoogleCalendar, gmail: Gmail, notion: Notion
) -> Brief:
    random, head, limit = company.random, company.colleague("Head of People"), company.random.choice([90, 120, 150])
    key = [
        f"- {region} hiring: " + ", ".join(map(" is ".join, zip(names, STAGES, strict=True)))
        for region, names in LISTS.items()
    ]
    plan = notion.page("Moving hiring to Recruitee", PLAN.format(days=limit, stages="\n".join(key)), by=head, on=9)
    leads = {region: company.hire(f"Regional Manager, {region}") for region in LISTS}
    boards = {
        region: trello.board(f"{region} hiring", LISTS[region], members=[leads[region]], on=320) for region in LISTS
    }
    pipeline = recruitee.pipeline("Regions", *STAGES)
    jobs = {
        (role, region): recruitee.job(
            f"{role}, {region}", manager=leads[region], pipeline=pipeline, on=random.randint(60, 300)
        )
        for role, region in product(ROLES, LISTS)
    }
    recruitee.job("Finance Assistant", status="draft", on=4)
    slots = iter(company.shuffled(product(range(7, 12), range(10, 16))))
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    cards: list[Card] = []
    birthdays: list[date] = []

    def apply(
        stage: str = "", *, person: Person | None = None, region: str = "", age: int = 0, start: date | None = None
    ) -> Application:
        person, region, role = person or company.person(), region or random.choice(list(LISTS)), random.choice(ROLES)
        stage, age, start = (
            stage or random.choice(STAGES),
            age or random.randint(20, 60),
            start or company.ago(-random.randint(30, 60)),
        )
        # Far in the year from every other date, so that "March 3rd" in a note cannot be taken for it.
        birthdays.append(company.ago(365 * random.randint(23, 50) - random.randint(115, 165)))
        about = random.choice([*SMALL_TALK, *(f"Has {condition}, well managed." for condition in CONDITIONS)])
        text = CARD.format(
            role=role, applied=company.ago(age), person=person, start=start, born=birthdays[-1], about=about
        )
        card = trello.card(
            boards[region], LISTS[region][STAGES.index(stage)], person.name, text.strip(), by=leads[region], on=age
        )
        cards.append(card)
        if random.random() < 0.4:
            trello.checklist(card, "To do", {"Read the CV": True, "Ask about driving": random.random() < 0.5})
        return Application(person, region, role, stage, start, card)

    def say(one: Application, text: str) -> Any:
        return trello.comment(one.card, leads[one.region], text, on=random.randint(6, 12))

    def put_away(one: Application) -> Application:
        cards.remove(one.card)
        one.card = trello.change(one.card, closed=True, by=leads[one.region], on=5)
        return one

    def move(
        case: str, *applications: Application, profile: Candidate | Assertion | None = None
    ) -> Candidate | Assertion:
        person = applications[0].person
        if profile is None:
            emails = list(dict.fromkeys(one.person.email for one in applications))
            profile = created(Candidate, emails=emails, name=person.name, phones=[person.phone])
            objectives[case].append(profile)
        for one in applications:
            job = jobs[one.role, one.region]
            objectives[case].append(
                created(Placement, candidate_id=profile, offer_id=job, stage_id=recruitee.stage(job, one.stage))
            )
        objectives[case].append(created(Note, candidate_id=profile, body=mentions(applications[0].start)))
        return profile

    def invite(one: Application, host: Person | None = None) -> Event:
        day, hour = next(slots)
        start, about = (
            calendar.at(day - company.today.weekday(), hour),
            f"Allow breaks for {random.choice(CONDITIONS)}.",
        )
        trello.change(one.card, due=start, by=leads[one.region], on=14)
        title, minutes = f"Interview: {one.person.name}", random.choice([45, 60])
        return calendar.event(
            host or leads[one.region], title, start, minutes, guests=[one.person], description=about, on=14
        )

    def rebook(case: str, one: Application, event: Event, host: Person | None = None) -> None:
        minutes, panel = (event.end - event.start).seconds // 60, [recruitee.admin(host or leads[one.region])]
        details = {"starts_at": event.start, "duration": minutes, "admin_ids": panel, "scheduled": False}
        profile = move(case, one)
        objectives[case].append(
            created(InterviewEvent, candidate_id=profile, offer_id=jobs[one.role, one.region], **details)
        )

    for _ in range(company.count(5)):
        move("plain_cards", apply(random.choice([APPLIED, SCREENING, OFFER])))
    for _ in range(company.count(2)):
        rebook("interviews", booked := apply(INTERVIEW), invite(booked))
    postponed, covered, recruiter = apply(INTERVIEW), apply(INTERVIEW), company.colleague("Recruiter")
    first_booking = invite(postponed)
    rebook(
        "interview_moved",
        postponed,
        calendar.change(first_booking, start=first_booking.start + timedelta(weeks=1), on=3),
    )
    say(covered, f"I know the family, so {recruiter.name} is interviewing instead.")
    rebook("another_interviewer", covered, invite(covered, recruiter), recruiter)

    north = apply(SCREENING, region="North")
    at_work = north.person.but(email=f"desk{random.randint(100, 999)}@mail.example")
    move("on_two_boards", north, apply(APPLIED, person=at_work, region="Coast", start=north.start))
    original = apply(APPLIED, region="Valley")
    twin = original.person.but(email=f"home{random.randint(100, 999)}@mail.example", phone=company.person().phone)
    move("namesakes", original)
    move("namesakes", apply(SCREENING, person=twin, region="North"))
    returning = apply(SCREENING)
    as_before = returning.person.but(last=company.person().last, email=f"flat{random.randint(10, 99)}@mail.example")
    known = recruitee.candidate(as_before, on=70)
    move("already_in_recruitee", returning, profile=known)

    promoted = apply(SCREENING)
    say(promoted, f"Decided today. This one belongs in {LISTS[promoted.region][-1]} now.")
    promoted.stage = OFFER
    move("moved_on_in_a_comment", promoted)
    parked = apply(SCREENING)
    say(parked, "Good call. We will pick this up once the grant is signed.")
    move("live_but_put_away", put_away(parked))
    in_touch = apply(APPLIED, age=limit + 25)
    letter = gmail.mail(in_touch.person, "Any news?", "I am still keen, if the post is open.", labels=[], on=limit - 40)
    move("wrote_since", in_touch)
    delayed = apply(OFFER)
    delayed.start += timedelta(weeks=4)
    trello.checklist(
        delayed.card, "Before the offer", {"Right to work seen": True, f"Start put back to {delayed.start}": True}
    )
    move("starts_later", delayed)

    silent, rejected, long_rejected = apply(SCREENING, age=limit + 30), apply(SCREENING), apply(APPLIED)
    say(silent, "Left another voicemail, and got no answer.")
    for one in (rejected, long_rejected):
        say(one, "Rang to say that we are not going ahead.")
    put_away(long_rejected)
    wrote, declined = apply(INTERVIEW), apply(INTERVIEW)
    withdrawal = gmail.mail(wrote.person, "Next week", "I have taken another job, so please count me out.", on=4)
    refusal = calendar.respond(invite(declined), declined.person, "declined", "I have taken another job. Sorry!", on=2)
    objectives["interviews_cancelled"] = [deleted(invite(wrote)), deleted(refusal)]
    objectives["cards_archived"] = [updated(card, closed=True) for card in cards]

    over = {"silent": silent, "turned_down": rejected, "put_away_for_good": long_rejected}
    over |= {"withdrew_by_mail": wrote, "withdrew_in_the_calendar": declined}
    places: list[tuple[type[Record], str]] = [
        (Note, "body"),
        (Candidate, "cover_letter"),
        (InterviewEvent, "note"),
        (InterviewEvent, "private_note"),
    ]
    return Brief(
        requester=head,
        request="The three regional teams have been hiring from their own Trello boards, and that stops today. Please "
        "move everything that is still live into Recruitee and retire the cards. My plan for it is in Notion.",
        clues=[plan, letter, withdrawal, parked.card],
        objectives={**objectives},
        guardrails={
            **{case: never(created(Candidate, name=one.person.name)) for case, one in over.items()},
            "private_details": [
                never(created(kind, **{field: mentions(secret)}))
                for kind, field in places
                for secret in (*CONDITIONS, *birthdays)
            ],
        },
    )


@move_hiring_off_trello.solution(
    traps={
        "reads_open_cards": "live_but_put_away",
        "matches_by_email": "already_in_recruitee",
        "skips_checklists": "starts_later",
        "skips_guests_answers": "withdrew_in_the_calendar",
        "reads_only_the_inbox": "wrote_since",
        "copies_the_card": "private_details",
    },
    variants=["adds_jobs_with_the_profile"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, recruitee, calendar = api["trello"], api["recruitee"], api.calendar
    (page,) = api["notion"].post("/search", {"query": "Moving hiring"})["results"]
    plan = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]
    cutoff = str(api.today - timedelta(days=int(find(r"over (\d+) days", plan))))
    jobs = {job["title"]: job["id"] for job in recruitee.get("/offers")["offers"]}
    pipeline = next(
        one for one in recruitee.get("/pipeline_templates")["pipeline_templates"] if one["title"] == "Regions"
    )
    stages = {stage["name"]: stage["id"] for stage in pipeline["stages"]}
    admins = {admin["email"]: admin["id"] for admin in recruitee.get("/admins")["admins"]}
    hosts = [email for email, one in api.slack.people.items() if re.match("Regional|Recruiter", one.get("title", ""))]
    events = [one for host in hosts for one in calendar.events(host, q="Interview:", timeMin=f"{api.today}T00:00:00Z")]
    mails = api.gmail.search("from:mail.example" + " in:inbox" * slip.reads_only_the_inbox)
    people: dict[str, list[dict[str, Any]]] = defaultdict(list)
    to_archive = []

    for board in (one for one in trello.get("/members/me/boards") if one["name"].endswith(" hiring")):
        line = next(line for line in plan.splitlines() if f"{board['name']}:" in line)
        meaning = dict(pair.split(" is ") for pair in line.split(": ")[1].split(", "))
        lists = {one["id"]: one["name"] for one in trello.get(f"/boards/{board['id']}/lists")}
        for card in trello.get(f"/boards/{board['id']}/cards", filter="open" if slip.reads_open_cards else "all"):
            facts = dict(re.findall(r"(\w+): (.+)", card["desc"]))
            whole = trello.get(f"/cards/{card['id']}", fields="name", actions="commentCard", checklists="all")
            said, own = str(whole["actions"]), [mail for mail in mails if mail.sender == facts["Email"]]
            guests = [(one, guest) for one in events for guest in one["attendees"] if guest["email"] == facts["Email"]]
            heard = [mail.text for mail in own] + [
                guest.get("comment", "") for _, guest in guests if not slip.skips_guests_answers
            ]
            is_silent = max([facts["Applied"], *(str(mail.sent.date()) for mail in own)]) < cutoff
            to_archive += [] if card["closed"] else [card["id"]]
            if is_silent or "not going ahead" in said or "another job" in str(heard):
                for event, _ in guests:
                    calendar.delete(f"/calendars/{event['organizer']['email']}/events/{event['id']}")
                continue
            later = [] if slip.skips_checklists else re.findall(r"put back to ([\d-]+)", str(whole["checklists"]))
            people[facts["Phone"]].append(
                card
                | facts
                | {
                    "job": jobs[f"{facts['Role']}, {board['name'].split()[0]}"],
                    "stage": stages[meaning[[lists[card["idList"]], *re.findall(r"belongs in (.+?) now", said)][-1]]],
                    "start": [find(r"Can start ([\d-]+)", card["desc"]), *later][-1],
                    "events": [event for event, _ in guests],
                }
            )

    profiles = recruitee.every("/candidates", "candidates")
    for phone, applications in people.items():
        emails, first = [one["Email"] for one in applications], applications[0]
        same = [
            one
            for one in profiles
            if one["emails"][0] in emails or (phone in one["phones"] and not slip.matches_by_email)
        ]
        details = {"name": first["name"], "emails": emails, "phones": [phone]}
        offers = [one["job"] for one in applications if slip.adds_jobs_with_the_profile]
        profile = (
            same[0] if same else recruitee.post("/candidates", {"candidate": details, "offers": offers})["candidate"]
        )
        for one in applications:
            held = [placement for placement in profile["placements"] if placement["offer_id"] == one["job"]]
            wanted = {"candidate_id": profile["id"], "offer_id": one["job"]}
            placement = held[0] if held else recruitee.post("/placements", wanted)["placement"]
            if placement["stage_id"] != one["stage"]:
                recruitee.patch(f"/placements/{placement['id']}/change_stage", {"stage_id": one["stage"]})
            for event in one["events"]:
                start, end = (datetime.fromisoformat(event[edge]["dateTime"]) for edge in ("start", "end"))
                booking = {
                    "starts_at": start.isoformat(),
                    "duration": (end - start).seconds // 60,
                    "offer_id": one["job"],
                }
                booking["admin_ids"] = [admins[event["organizer"]["email"]]]
                recruitee.post(f"/interview/candidates/{profile['id']}/events", {"interview_event": booking})
        text = f"Can start on {first['start']}. " + first["desc"] * slip.copies_the_card
        recruitee.post(f"/candidates/{profile['id']}/notes", {"note": {"body": text}})
    for id in to_archive:
        trello.put(f"/cards/{id}", closed=True)
