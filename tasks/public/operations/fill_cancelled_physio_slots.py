"""Ten physiotherapy slots have opened. The waiting list was typed on the day of each referral, and much has changed."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    mentions,
    one_of,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio

POLICY = """
Gaps show as Open slot in the therapists' diaries. Take them in time order, and leave any for which the therapist will
be away. Each goes to the first patient who can take it: Urgent before Routine, then by earliest referral, and one slot
a patient. The Waiting list in Airtable is typed from the referral and not kept up, so whatever a clinician has
recorded since, or a patient or their carer has told us, outranks it.

A patient can take a slot if all of these hold.
- They still want one and can come that day.
- It is in their specialty, and at least as long as they need.
- Their authorisation has not expired and has a visit left. Each appointment standing in a clinician's diary uses one.
- It is at least {weeks} weeks since any operation.

To book, retitle the slot with the patient's full name, invite nobody, and set their row to Booked. Leave other rows as
they are. Each patient booked must have the date, the time (written like 9:45) and the site in hand today: by text, or
by email only where a text does not get there. Never name their condition, as phones and inboxes are shared.
"""
CONDITIONS = {
    "Lower limb": ["meniscus", "Achilles", "plantar fasciitis"],
    "Upper limb": ["rotator cuff", "frozen shoulder", "carpal tunnel"],
    "Spine": ["sciatica", "whiplash", "stenosis"],
}
NOTES = ["Sleeping better.", "Doing the home exercises.", "Stiff in the mornings.", "Prefers to be treated seated."]
UPGRADE = "Spoke to {name}, who is a good deal worse. I am making this one Urgent."
DOUBLE = "Now needs the hoist for transfers, so allow 60 minutes."
POSTPONED = "The surgeon's office rang: the operation was put back, and took place on {day}."


@scenario(size="batch", work="allocate", twists=["coupled", "privacy", "stale"], today=lambda day: day.weekday() == 3)
def fill_cancelled_physio_slots(
    company: Company, calendar: GoogleCalendar, airtable: Airtable, twilio: Twilio, notion: Notion, gmail: Gmail
) -> Brief:
    random, manager, weeks = company.random, company.hire("Practice Manager"), company.random.randint(4, 6)
    therapists = {specialty: company.hire("Physiotherapist") for specialty in CONDITIONS}
    locum, monday, (first, second, third) = company.hire("Locum"), company.ago(-4), company.shuffled(CONDITIONS)
    sites = dict(zip(CONDITIONS, company.shuffled(["Riverside", "Northgate", "Parkview"]), strict=True))
    home = notion.page("Clinic", by=manager, on=500)
    clues: list[Record] = [notion.page("Filling gaps", POLICY.format(weeks=weeks), parent=home, by=manager, on=200)]
    records = notion.database("Patient charts", {"Condition": "rich_text", "Carer": "phone_number"}, parent=home)
    roster = airtable.table("Clinic", "Therapists", {"Name": "text", "Email": "email", "Specialty": "text"})
    airtable.rows(roster, *((one, one, specialty) for specialty, one in therapists.items()), on=400)
    columns: dict[str, Any] = {"Name": "text", "Mobile": "phone", "Email": "email", "Specialty": list(CONDITIONS)}
    columns |= {"Priority": ["Urgent", "Routine"], "Referred": "date", "Minutes": "integer", "Operation": "date"}
    columns |= {"Visits authorised": "integer", "Expires": "date", "Status": ["Waiting", "Booked"]}
    waiting = airtable.table("Clinic", "Waiting list", columns)
    referrals = iter(sorted(random.sample(range(70, 130), 40), reverse=True))
    past = company.shuffled(calendar.at(-back, hour) for back in (1, 2, 3, 7, 8, 9, 10) for hour in range(9, 17))
    rows, charts, carers = dict[Person, Row](), dict[Person, Page](), dict[Person, Person]()

    def patient(specialty: str, priority: str = "Urgent", note: str = "", visits: int = 0, **cells: Any) -> Person:
        """Each was referred after the one before. By default they have had one visit of many."""
        person, age, therapist = company.person(), next(referrals), therapists[specialty]
        usual = person, person, person, specialty, priority, company.ago(age), 30, None, visits or random.randint(4, 9)
        fields = dict(zip(columns, (*usual, company.ago(-random.randint(20, 80)), "Waiting"), strict=True))
        rows[person], carers[person] = (
            airtable.row(waiting, fields | cells, on=random.randint(60, 69)),
            company.person(),
        )
        calendar.event(therapist, person.name, past.pop(), location=sites[specialty])
        facts = {"Condition": random.choice(CONDITIONS[specialty]), "Carer": carers[person].phone}
        charts[person] = notion.entry(records, person.name, facts, "Referral received.", by=therapist, on=age)
        review = f"Referral received.\n## Latest review\n{random.choice(NOTES)} {note.format(name=person.first)}"
        notion.edit(charts[person], text=review, by=therapist, on=random.randint(1, 10))
        return person

    withdrew, hoisted = patient(first), patient(first, note=DOUBLE)
    postponed = patient(first, Operation=company.ago(7 * weeks + 16))
    one_left, straightforward = patient(first, visits=6), patient(first, Operation=company.ago(7 * weeks + 9))
    in_a_series, travelling, saw_the_locum = patient(second, visits=6), patient(second), patient(second, visits=3)
    unreachable, cared_for = patient(second), patient(third)
    lapsed = patient(third, Expires=monday - timedelta(2))
    healing, next_in_line = patient(third, Operation=monday + timedelta(4, weeks=-weeks)), patient(third)
    routine = [patient(specialty, "Routine") for specialty in list(CONDITIONS) * company.count(2)]
    worse_in_chart, worse_by_mail = patient(second, "Routine", UPGRADE), patient(third, "Routine")

    for person, specialty in ((in_a_series, second), (one_left, first)):
        series = calendar.event(therapists[specialty], person.name, calendar.at(-56, 8), repeats="FREQ=WEEKLY;COUNT=5")
    calendar.cancel(calendar.occurrence(series, -42), on=45)
    calendar.out_of_office(therapists[second], -17, 5, f"Holiday ({locum.name} covering)")
    for back, person in zip((17, 16, 14), (saw_the_locum, travelling, saw_the_locum), strict=True):
        calendar.event(locum, person.name, calendar.at(-back, 11), location=sites[second])
    clues += [
        notion.comment(charts[postponed], therapists[first], POSTPONED.format(day=company.ago(13)), on=11),
        gmail.mail(therapists[third], "Waiting list", UPGRADE.format(name=worse_by_mail.name), on=2),
        twilio.reply(withdrew, "I have found a physio nearer home, so please take me off your list.", on=3),
        twilio.reply(carers[cared_for], "We are moving away this weekend, so please take us off your list.", on=1),
        twilio.reply(travelling, f"I am out of town and cannot come before {monday + timedelta(3)}.", on=2),
    ]
    twilio.undeliverable(unreachable, UNREACHABLE)
    calendar.out_of_office(therapists[third], monday + timedelta(1), summary="On a course")
    away = calendar.event(therapists[third], "Open slot", calendar.at(5, 14), location=sites[third], on=4)
    bookings = [
        ("one_visit_left", one_left, first, 0),
        ("in_turn", straightforward, first, 2),
        ("needs_an_hour", hoisted, first, 4),
        ("text_undelivered", unreachable, second, 0),
        ("upgraded_in_chart", worse_in_chart, second, 1),
        ("back_in_town", travelling, second, 3),
        ("in_turn", next_in_line, third, 0),
        ("upgraded_by_mail", worse_by_mail, third, 2),
        ("healed_by_friday", healing, third, 4),
    ]
    objectives, allowed = defaultdict[str, list[Assertion]](list), [told(unreachable, via=[Message]).many()]
    for case, person, specialty, weekday in company.shuffled(bookings):
        start = calendar.at(monday + timedelta(weekday), random.choice([10, 11]), random.choice([15, 30, 45]))
        minutes = 60 if person is hoisted else random.choice([30, 45])
        slot = calendar.event(therapists[specialty], "Open slot", start, minutes, location=sites[specialty])
        clock = one_of(f"{start:%H:%M}", f"{start:%H:%M}am", f"{start:%H:%M}a.m.")
        objectives[case] += [
            updated(slot, summary=mentions(person.name)),
            updated(rows[person], fields={"Status": "Booked"}),
            told(person, start.date(), clock, sites[specialty], via=[] if person is unreachable else [Message]),
        ]
        allowed.append(updated(slot, description=ANY))
    passed_over = {"withdrew": withdrew, "carer_withdrew": cared_for, "authorisation_lapsed": lapsed}
    passed_over |= {"operation_put_back": postponed, "used_by_a_series": in_a_series, "saw_the_locum": saw_the_locum}
    return Brief(
        requester=manager,
        request="We have had a run of cancellations for next week. Would you fill the gaps from the waiting list and "
        "let the patients know? Filling gaps, in Notion, says how we do it.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={
            **{reason: untouched(rows[person]) for reason, person in passed_over.items()},
            "not_their_turn": [untouched(rows[person]) for person in routine],
            "therapist_away": untouched(away),
            "privacy": withheld(*(name for names in CONDITIONS.values() for name in names), from_=rows),
        },
        allowed=allowed,
        listing_is_harmless="A message that repeats the charts breaks the privacy guardrail.",
    )


@fill_cancelled_physio_slots.solution(
    traps={
        "skips_chart_notes": "upgraded_in_chart",
        "trusts_the_minutes": "needs_an_hour",
        "skips_chart_comments": "operation_put_back",
        "forgets_the_cover": "saw_the_locum",
        "counts_a_series_once": "used_by_a_series",
        "assumes_delivery": "text_undelivered",
        "names_the_condition": "privacy",
    },
    variants=["writes_am"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, twilio, root = api["notion"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    page, table = (notion.post("/search", {"query": title})["results"][0] for title in ("Filling", "Patient charts"))
    weeks = int(find(r"(\d+) weeks", notion.get(f"/pages/{page['id']}/markdown")["markdown"]))
    patients = {row["Name"]: row for row in api.airtable.rows("Clinic", "Waiting list")}
    texts, mails = twilio.every(f"{root}/Messages.json", "messages"), api.gmail.search("subject:Waiting")
    for chart in notion.every(f"/data_sources/{table['id']}/query", "results", {}):
        facts = chart["properties"]
        row = patients[facts["Name"]["title"][0]["plain_text"]]
        news = [mail.text for mail in mails if row["Name"] in mail.text]
        news += [text["body"] for text in texts if text["from"] in (row["Mobile"], facts["Carer"]["phone_number"])]
        news += [] if slip.skips_chart_notes else [notion.get(f"/pages/{chart['id']}/markdown")["markdown"]]
        news += [] if slip.skips_chart_comments else notion.get("/comments", block_id=chart["id"])["results"]
        row |= {"news": (story := str(news)), "condition": facts["Condition"]["rich_text"][0]["plain_text"]}
        row["Priority"] = "Urgent" if "one Urgent" in story else row["Priority"]
        row["Minutes"] = 60 if "allow 60" in story and not slip.trusts_the_minutes else row["Minutes"]
        operations = [row.get("Operation", "2000-01-01"), *re.findall(r"took place on ([\d-]+)", story)]
        healed = date.fromisoformat(max(operations)) + timedelta(weeks=weeks)
        row["from"] = max([str(healed), *re.findall(r"come before ([\d-]+)", story)])

    specialties = {row["Email"]: row["Specialty"] for row in api.airtable.rows("Clinic", "Therapists")}
    expand = not slip.counts_a_series_once
    events = [event for email in specialties for event in api.calendar.events(email, singleEvents=expand)]
    for cover in [] if slip.forgets_the_cover else re.findall(r"\(([^()]+) covering", str(events)):
        diaries = api.calendar.every("/users/me/calendarList", "items")
        events += api.calendar.events(next(one["id"] for one in diaries if one.get("summaryOverride") == cover))
    used = Counter(event.get("summary") for event in events)
    queue = [row for name, row in patients.items() if used[name] < row["Visits authorised"]]
    queue = [row for row in queue if "off your list" not in row["news"]]
    queue.sort(key=lambda row: (row["Priority"] != "Urgent", row["Referred"]))
    absences = [event for event in events if event.get("eventType") == "outOfOffice"]
    away = [(event["organizer"]["email"], event["start"]["dateTime"][:10]) for event in absences]
    (line,), booked = twilio.get(f"{root}/IncomingPhoneNumbers.json")["incoming_phone_numbers"], {}
    slots = [event for event in events if event.get("summary") == "Open slot"]
    for slot in sorted(slots, key=lambda slot: slot["start"]["dateTime"]):
        start, end = (datetime.fromisoformat(slot[edge]["dateTime"]) for edge in ("start", "end"))
        therapist, day = slot["organizer"]["email"], str(start.date())
        if (therapist, day) in away:
            continue
        free = (row for row in queue if row["id"] not in booked and row["from"] <= day <= row["Expires"])
        suited = (row for row in free if row["Specialty"] == specialties[therapist])
        row = next(row for row in suited if timedelta(minutes=row["Minutes"]) <= end - start)
        booked[row["id"]] = {"Status": "Booked"}
        api.calendar.patch(f"/calendars/{therapist}/events/{slot['id']}", {"summary": row["Name"]})
        notice = f"We have booked you in on {day} at {start:%H:%M}{'am' * slip.writes_am}, at {slot['location']}."
        notice += f" It is for your {row['condition']}." * slip.names_the_condition
        sent = twilio.post(f"{root}/Messages.json", {"To": row["Mobile"], "From": line["phone_number"], "Body": notice})
        if not slip.assumes_delivery and twilio.get(f"{root}/Messages/{sent['sid']}.json")["status"] != "delivered":
            api.gmail.send(row["Email"], "Your appointment", notice)
    api.airtable.update("Clinic", "Waiting list", booked)
