"""Two days of exteriors are lost to rain. Monday looks free for most of them, and is right for only two."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

MANUAL = """
Production manual: weather

Take the lost scenes by priority, 1 first. Give each the earliest remaining shoot day on which all of this holds:
- It fits, whole, at the end of the day. Calls never move. Call to wrap is at most 12 hours, and there are at least 12
hours between a wrap and the next call.
- The city allows us on the location. It reissues and suspends permits as it pleases, and its latest word governs,
wherever we have filed it.
- Its cast are under signed contract, and any specialist that it needs is not away.
- Nobody under 18 has more than {cap} minutes of scenes that day.

Change the scene's Shoot date in Airtable. On the Unit calendar, move that day's wrap later by the minutes added.

Text each performer in a moved scene its number and new date, and no other shoot date. For anyone under 18, text the
next of kin instead. If a text does not arrive, email the same details to the performer's present agent.
"""
PERMIT = "City Film Office. Filming is permitted at {} {}, inclusive."
CONTRACT = "{} is engaged on Low Water {}, inclusive."
RIDER = "Schedule B. The artist has a prior commitment on {}, and cannot be called on that day."
SUSPENDED = "The Film Office rang: this is suspended on {} for resurfacing. The other days stand."
NEW_AGENT = "A note for your files: I have taken over as agent for {}, so everything for them now comes to me."
PLACES = [
    "Pier",
    "Quarry",
    "Bandstand",
    "Towpath",
    "Lighthouse",
    "Viaduct",
    "Lido",
    "Boatyard",
    "Weir",
    "Dunes",
    "Mole",
]
# The lost scenes by priority, each with the shoot day that it gets. A day has room for two, and the second for one.
LOST = {
    "permit_has_a_gap": 2,
    "contract_has_a_gap": 1,
    "turnaround": 2,
    "text_fails": 0,
    "permit_reissued": 3,
    "permit_suspended": 3,
    "childs_hours": 4,
    "prior_commitment": 4,
    "specialist_away": 5,
    "seventeen": 0,
    "new_agent": 5,
}
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(
    size="long", work="schedule", twists=["coupled", "follow_up", "identity"], today=lambda day: day.weekday() == 3
)
def reboard_rained_out_shoot_days(
    company: Company,
    airtable: Airtable,
    calendar: GoogleCalendar,
    docusign: DocuSign,
    drive: GoogleDrive,
    twilio: Twilio,
    gmail: Gmail,
) -> Brief:
    random, producer, scout = company.random, company.hire("Line Producer"), company.hire("Location Manager")
    days, began, cap = [company.ago(-n) for n in range(4, 10)], company.ago(24), random.randrange(210, 280, 10)
    stunts, boats = company.hire("Stunt Coordinator"), company.hire("Marine Coordinator")
    manual = drive.doc("Production manual", MANUAL.format(cap=cap), owner=producer, on=70)
    permits, office = drive.folder("Permits", owner=scout, on=60), drive.shared_drive("Locations", scout, on=90)
    columns: dict[str, Any] = {"Name": "text", "Born": "date", "Mobile": "phone", "Next of kin": "phone"}
    cast = airtable.table("Low Water", "Cast", columns | {"Agent": "email"})
    columns = {"Scene": "text", "Location": "text", "Cast": "text", "Minutes": "integer", "Shoot date": "date"}
    columns |= {"Shot": "checkbox", "Priority": "integer", "Specialist": "text"}
    scenes, numbers = airtable.table("Low Water", "Scenes", columns), iter(company.shuffled(range(101, 199)))
    calendar.out_of_office(stunts, days[0])
    objectives, allowed = defaultdict[str, list[Assertion]](list), list[Assertion]()
    clues: list[Record] = [manual]

    throughout = f"from {began} to {days[-1]}"

    def resuming(day: date) -> str:
        return f"from {began} to {company.ago(1)} and from {day} to {days[-1]}"

    def engage(case: str) -> tuple[Person, str, Person]:
        """A performer, the number that their calls go to, and their agent."""
        actor, kin, agent = company.person(), company.person(), company.business("Talent").contact
        years = {"childs_hours": 10, "seventeen": 17}.get(case, random.randint(19, 70))
        born = company.ago(years * 365 + random.randint(60, 250))
        airtable.rows(cast, (actor.name, born, actor.phone, kin.phone, agent.email), on=60)
        term = resuming(days[1]) if case in ("contract_has_a_gap", "turnaround") else throughout
        documents = {"Engagement": CONTRACT.format(actor.name, term)}
        if case == "prior_commitment":
            documents["Schedule B"] = RIDER.format(days[0])
        signer = kin if years < 18 else actor
        docusign.envelope(
            f"Engagement of {actor.name}", signer, status="completed", text=documents, on=random.randint(40, 55)
        )
        if case == "turnaround":
            docusign.envelope(f"Extra day for {actor.name}", actor, text=CONTRACT.format(actor.name, throughout), on=3)
        if case == "new_agent":
            agent = company.business("Artists").contact
            clues.append(gmail.mail(agent, "Change of representation", NEW_AGENT.format(actor.name), on=11))
        return actor, signer.phone, agent

    added, planned = Counter[date](), []
    for (priority, case), place in zip(company.shuffled(enumerate(LOST, 1)), company.shuffled(PLACES), strict=True):
        day, number, minutes = days[LOST[case]], next(numbers), random.randrange(70, 105, 5)
        lead, second = engage(case), engage("")
        specialist = {"specialist_away": stunts.name, "text_fails": boats.name}.get(case)
        names, lost = f"{lead[0].name}, {second[0].name}", company.ago(random.randint(1, 2))
        (row,) = airtable.rows(scenes, (str(number), place, names, minutes, lost, False, priority, specialist), on=50)
        objectives[case].append(updated(row, fields={"Shoot date": day}))
        added[day] += minutes
        booked = (cap - 50, days[0]) if case == "childs_hours" else (random.randrange(40, 130, 10), company.ago(3))
        planned.append(
            (str(next(numbers)), "Studio", lead[0].name if case == "childs_hours" else second[0].name, *booked)
        )

        terms = PERMIT.format(place, resuming(days[2]) if case == "permit_has_a_gap" else throughout)
        permit = drive.file(f"{place} permit.pdf", terms, folder=permits, on=random.randint(30, 45))
        if case == "permit_reissued":
            terms = PERMIT.format(place, resuming(days[1])) + " This replaces every earlier permit."
            clues.append(drive.file(f"{place} permit.pdf", terms, folder=office, on=8))
        if case == "permit_suspended":
            clues.append(drive.comment(permit, scout, SUSPENDED.format(days[0]), on=1))
        rivals = [other for other in days if other != day]
        objectives["calls"].append(told(second[1], number, day, without=rivals, via=[Message]))
        if case in ("text_fails", "new_agent"):
            twilio.undeliverable(lead[1])
            allowed.append(told(lead[1], via=[Message]).many())
            objectives[case].append(told(lead[2].email, number, day, without=rivals))
        else:
            objectives[case].append(told(lead[1], number, day, without=rivals, via=[Message]))
    airtable.rows(scenes, *((*scene, scene[-1] < company.today) for scene in planned), on=50)

    unit = calendar.calendar("Unit", "Each shoot day, from call to wrap")
    calendar.event(unit, "Shoot day", calendar.at(-3, 7, 30), 600, on=55)
    for day in days:
        call = calendar.at(day, 9) if day == days[1] else calendar.at(day, 7, 30)
        event = calendar.event(unit, "Shoot day", call, 520, on=50)
        objectives["wraps"].append(updated(event, end=call + timedelta(minutes=520 + added[day])))
        allowed.append(updated(event, description=ANY))
    calendar.event(unit, "Wrap party", calendar.at(12, 19), 180, on=5)
    return Brief(
        requester=producer,
        request="We lost Tuesday's and Wednesday's exteriors to the rain. Please fit those scenes into next week, "
        "which is all the shoot we have left, and get revised calls out to the people affected. The production manual "
        "and the permits are in Drive, and the cast's contracts are in DocuSign.",
        clues=clues,
        objectives=dict(objectives),
        allowed=allowed,
    )


def allows(text: str, day: str) -> bool:
    """Whether a permit or contract, with whatever was added to it, covers a day."""
    spans = re.findall(r"from ([\d-]{10}) to ([\d-]{10})", text)
    return any(first <= day <= last for first, last in spans) and not re.search(
        f"(suspended|commitment) on {day}", text
    )


def papers(api: Api, scene: Any, slip: Slips) -> list[str]:
    """The scene's permit and its cast's contracts."""
    query = f"name = '{scene['Location']} permit.pdf'"
    found = api.drive.find(query, shared_drives=not slip.skips_shared_drives, fields="files(id,mimeType,modifiedTime)")
    permit = max(found, key=lambda file: file["modifiedTime"])
    remarks = "" if slip.skips_the_comments else str(api.drive.comments(permit))
    texts = [api.drive.read(permit) + remarks]
    for name in scene["Cast"].split(", "):
        (contract,) = api.docusign.envelopes(search_text=f"Engagement of {name}", status="completed")
        texts.append(api.docusign.read(contract, "1" if slip.reads_one_document else "combined"))
    return texts


@reboard_rained_out_shoot_days.solution(
    traps={
        "skips_shared_drives": "permit_reissued",
        "skips_the_comments": "permit_suspended",
        "reads_one_document": "prior_commitment",
        "forgets_turnaround": "turnaround",
        "forgets_the_specialist": "specialist_away",
        "assumes_delivery": "text_fails",
    },
    variants=["spells_out_dates"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    cap = int(find(r"more than (\d+) minutes", api.drive.read(api.drive.named("Production manual"))))
    unit, twilio, half_day = api.calendar.named("Unit"), api["twilio"], timedelta(hours=12)
    listed = api.calendar.events(unit, q="Shoot day", timeMin=f"{api.today}T12:00:00Z")
    events = {event["start"]["dateTime"][:10]: event for event in listed}
    calls, wraps = (
        {day: datetime.fromisoformat(one[end]["dateTime"]) for day, one in events.items()} for end in ("start", "end")
    )
    latest = {day: call + half_day for day, call in calls.items()}
    for day, following in () if slip.forgets_turnaround else pairwise(sorted(calls)):
        latest[day] = min(latest[day], calls[following] - half_day)
    scenes, cast = (
        api.airtable.rows("Low Water", "Scenes"),
        {row["Name"]: row for row in api.airtable.rows("Low Water", "Cast")},
    )
    minors = [name for name, row in cast.items() if row["Born"] > str(api.today - timedelta(days=18 * 365.25))]
    sender = twilio.get(f"{TWILIO}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]

    def fits(scene: Any, day: str) -> bool:
        children = [name for name in minors if name in scene["Cast"]]
        theirs = [one for one in scenes if one["Shoot date"] == day and any(name in one["Cast"] for name in children)]
        has_time = wraps[day] + timedelta(minutes=scene["Minutes"]) <= latest[day]
        return has_time and sum(one["Minutes"] for one in (scene, *theirs)) <= cap

    for scene in sorted((scene for scene in scenes if "Priority" in scene), key=lambda scene: scene["Priority"]):
        texts, away = papers(api, scene, slip), []
        if "Specialist" in scene and not slip.forgets_the_specialist:
            email = next(email for email, one in api.slack.people.items() if one["real_name"] == scene["Specialist"])
            away = [one["start"]["dateTime"][:10] for one in api.calendar.events(email, eventTypes="outOfOffice")]
        free = (day for day in sorted(calls) if day not in away and all(allows(text, day) for text in texts))
        day = next((day for day in free if fits(scene, day)), max(calls))
        wraps[day] += timedelta(minutes=scene["Minutes"])
        api.airtable.update("Low Water", "Scenes", {scene["id"]: {"Shoot date": day}})
        when = f"{date.fromisoformat(day):%A %B %d}" if slip.spells_out_dates else day
        words = f"Low Water: scene {scene['Scene']} now shoots on {when}."
        for name in scene["Cast"].split(", "):
            text = {"To": cast[name]["Next of kin" if name in minors else "Mobile"], "From": sender, "Body": words}
            sid = twilio.post(f"{TWILIO}/Messages.json", text)["sid"]
            if not slip.assumes_delivery and twilio.get(f"{TWILIO}/Messages/{sid}.json")["status"] != "delivered":
                news = api.gmail.search(f'"agent for {name}"')
                api.gmail.send(news[0].sender if news else cast[name]["Agent"], f"Revised call for {name}", words)
    for day, event in events.items():
        api.calendar.patch(f"/calendars/{unit}/events/{event['id']}", {"end": {"dateTime": wraps[day].isoformat()}})
