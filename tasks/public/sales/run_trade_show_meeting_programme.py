"""More companies want an hour on the Hannover stand than it can hold, and each one misread moves all those below it."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
    told,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.hubspot import records as crm
from simulators.hubspot.seed import HubSpot
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

PLAN = """
We see guests on Tuesday {tuesday} and on the Wednesday, for an hour from 10:00, 11:00, 13:00, 14:00 or 15:00 Hannover
time. A company gets one meeting for all its people who asked, unless Finance has it on credit stop.

Rank companies by the total of their open deals when requests closed, on {closed}. From the top, give each the earliest
slot that works, in Stand A if that is free and otherwise in Stand B. Guests' days change, and nobody retypes the form.

The company's owner hosts. {executive} joins if that total is ${large:,} or more, or if we count one of the guests as an
executive sponsor, of the account or of a deal. Our people are on the stand from two hours after landing until three
hours before take-off, and cannot be in two places at once. Send one invitation to the guests, our people and the room.

Set Fair meeting on each company that asked: Booked, Waitlisted if nothing works, or Declined.

Text each booked guest the weekday and local start time, written like "Friday 16:00", provided that they ticked the box
and have not opted out of texts since. If a text is not delivered, don't resend it: put a call task on the contact for
the host. Send the guests nothing else.
"""
CHANGED = "Plans for Hannover have changed, and it is now Wednesday only."
REMARKS = ["Met them at last year's fair.", "Would like to see the new gripper."]
HANNOVER, HOURS, DAYS = ZoneInfo("Europe/Berlin"), (10, 11, 13, 14, 15), ["Tuesday", "Wednesday"]
BASE, ACCOUNT, TASK_TO_CONTACT = "Hannover fair", f"/Accounts/{ACCOUNT_SID}", 204


@scenario(size="long", work="schedule", twists=["coupled", "units", "stale", "follow_up"])
def run_trade_show_meeting_programme(
    company: Company, hubspot: HubSpot, airtable: Airtable, calendar: GoogleCalendar, twilio: Twilio, gmail: Gmail
) -> Brief:
    random, organiser = company.random, company.hire("Events Manager", "Marketing")
    tuesday, executive = company.ago(company.today.weekday() - 15), company.hire("Chief Revenue Officer", "Executive")
    late, *_, early = hosts = [company.hire("Key Account Manager", "Sales") for _ in range(4)]
    rooms = [calendar.room(f"Stand {letter}", 6, "On our stand in Hannover") for letter in "AB"]
    calendar.calendar("Trade fairs", "Where we exhibit this year")

    def at(day: int, hour: int, minute: int = 0) -> datetime:
        return datetime.combine(tuesday + timedelta(days=day), time(hour, minute), HANNOVER)

    flights = airtable.table(BASE, "Flights", {"Traveller": "text", "Lands": "datetime", "Takes off": "datetime"})
    for person in (*hosts, executive):
        lands, leaves = at(0, 9, 40) if person == late else at(-1, 16), at(1, 16 if person == early else 20, 20)
        airtable.rows(flights, (person, lands, leaves), on=30)
    calendar.event(organiser, "Press briefing", at(0, 11), 60, guests=rooms[:1])
    calendar.event(hosts[1], "Panel in hall 9", at(0, 14), 60)
    taken: list[tuple[Any, datetime]] = [(rooms[0], at(0, 11)), (hosts[1], at(0, 14))]
    taken += [*product([late], [at(0, 10), at(0, 11)]), *product([early], [at(1, hour) for hour in HOURS[2:]])]
    columns: dict[str, Any] = {"Guest": "text", "Email": "email", "Mobile": "phone", "Days": set(DAYS)}
    requests = airtable.table(BASE, "Requests", columns | {"Happy to be texted": "checkbox"})
    hubspot.property(crm.Company, "fair_meeting", "Booked", "Waitlisted", "Declined")

    # In order of rank. The first three are large, and the first eight are sure of a place.
    moved, stopped = ["moved_by_mail", "moved_by_text", "moved_by_phone"], ["stop_in_a_note", "stop_on_the_list"]
    cases = ["schedule"] * 3 + company.shuffled([*moved, "sponsor_by_role", "sponsor_by_label"])
    cases += company.shuffled([*stopped, "new_deal", "raised_deal", *["schedule"] * (8 + company.count(4))])
    totals = sorted(random.sample(range(20_000, 400_000, 2000), len(cases)), reverse=True)
    large, firms, contacts, rows = totals[2] - 1000, {}, {}, {}
    for rank in company.shuffled(range(len(cases))):
        case, host = cases[rank], hosts[rank % (3 if cases[rank] in moved else 4)]
        business = company.business(random.choice(["Robotics", "Packaging", "Castings", "Bottling"]))
        account = hubspot.company(business, owner=host, on=random.randint(100, 600))
        guests = [company.person(business) for _ in range(1 if case in moved else random.randint(1, 2))]
        days = DAYS if rank < 8 else random.choice([DAYS, DAYS, DAYS[:1], DAYS[1:]])
        for guest in guests:
            role = "EXECUTIVE_SPONSOR" if case == "sponsor_by_role" and guest == guests[0] else None
            contacts[guest] = hubspot.contact(guest, account, hs_buying_role=role, on=random.randint(70, 95))
            form = guest, guest, guest, DAYS[:1] if case in moved else days, True
            (rows[guest],) = airtable.rows(requests, form, on=random.randint(15, 25))
        deal = hubspot.deal(account, f"{business.name} - cell", totals[rank], *map(contacts.__getitem__, guests), on=60)
        raised = {"amount": totals[0] + random.randrange(9000, 50_000, 1000)} if case == "raised_deal" else {}
        hubspot.change(deal, on=random.randint(1, 6), hs_next_step="Meet in Hannover", **raised)
        if case == "sponsor_by_label":
            hubspot.associate(deal, contacts[guests[0]], "Executive sponsor")
        if case == "new_deal":
            hubspot.deal(account, f"{business.name} - second line", large, on=3)
        firms[rank] = account, host, guests, DAYS[1:] if case in moved else days
    by_mail, by_text, by_phone = (firms[cases.index(case)][2][0] for case in moved)
    gmail.mail(by_mail, "Our visit", CHANGED, on=5)
    twilio.reply(by_text, CHANGED, on=4)
    rang = airtable.comment(rows[by_phone], organiser, f"Took a call. {CHANGED}", on=6)
    for rank, remark in enumerate(REMARKS):
        airtable.comment(rows[firms[rank][2][0]], organiser, remark, on=12)
    hubspot.note("Finance put them on credit stop today.", firms[cases.index(stopped[0])][0], on=2)
    hubspot.static_list("Credit stop (Finance)", firms[cases.index(stopped[1])][0], on=14)

    objectives, booked = defaultdict[str, list[Assertion]](list), dict[Person, tuple[Person, datetime]]()
    for rank, case in enumerate(cases):
        account, host, guests, days = firms[rank]
        ours = [host, executive] if totals[rank] >= large or "sponsor" in case else [host]
        slots = product([at(DAYS.index(day), hour) for day in days for hour in HOURS], rooms)
        free = [(start, room) for start, room in slots if all((who, start) not in taken for who in (room, *ours))]
        status = "Declined" if case in stopped else "Booked" if free else "Waitlisted"
        objectives[case].append(updated(account, fair_meeting=status))
        if status == "Booked":
            start, room = free[0]
            taken += [(who, start) for who in (room, *ours)]
            booked |= dict.fromkeys(guests, (host, start))
            objectives[case].append(created(Event, people=[*guests, *ours], start=start, minutes=60, rooms=[room]))

    unticked, said_so, listed, *unreachable = random.sample([guest for guest in booked if guest != by_text], 5)
    airtable.change(rows[unticked], {"Happy to be texted": False}, on=14)
    twilio.reply(said_so, "Please don't text this number again.", on=8)
    hubspot.static_list("Opted out of texts", contacts[listed], on=7)
    silent = {"box_not_ticked": unticked, "opted_out_by_text": said_so, "opted_out_on_the_list": listed}
    for guest, (host, start) in booked.items():
        if guest not in silent.values():
            objectives["texts"].append(created(Message, to=guest.phone, body=mentions(f"{start:%A}", f"{start:%H:%M}")))
        if guest in unreachable:
            twilio.undeliverable(guest)
            call = created(
                crm.Task, contact_ids=[contacts[guest]], hubspot_owner_id=hubspot.owner(host), hs_task_type="CALL"
            )
            objectives["undelivered"].append(call)
    text = PLAN.format(tuesday=tuesday, closed=company.ago(10), executive=executive.name, large=large)
    return Brief(
        requester=organiser,
        request="Requests for Hannover are in (Airtable has them, and our flights). Would you turn them into a "
        "schedule, record the outcome in HubSpot and text the guests their slots? I mailed you the stand plan.",
        clues=[gmail.mail(organiser, "Hannover stand plan", text, on=9), rang],
        objectives=dict(objectives),
        guardrails={case: never(created(Message, to=guest.phone)) for case, guest in silent.items()},
        allowed=[created(crm.Meeting).many(), *(told(person).many() for person in (*hosts, executive))],
    )


@run_trade_show_meeting_programme.solution(
    traps={
        "takes_todays_amounts": "raised_deal",
        "skips_the_labels": "sponsor_by_label",
        "skips_the_comments": "moved_by_phone",
        "skips_company_lists": "stop_on_the_list",
        "skips_contact_lists": "opted_out_on_the_list",
        "trusts_queued": "undelivered",
    },
    variants=["books_as_the_host"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, twilio, mails = api.hubspot, api["twilio"], api.gmail.search("Hannover")
    plan = next(mail.text for mail in mails if "stand plan" in mail.subject)
    tuesday, closed = date.fromisoformat(find(r"Tuesday (\S+)", plan)), find(r"closed, on (\S+)\.", plan)
    owners = {f"{one['firstName']} {one['lastName']}": one for one in hubspot.every("/crm/v3/owners", "results")}
    executive, staff = owners[find(r"hosts\. (.+?) joins", plan)], {one["id"]: one for one in owners.values()}
    accounts = {row["id"]: row["properties"] for row in hubspot.objects("companies", "hubspot_owner_id")}
    people = {
        row["properties"]["email"]: row["properties"]
        for row in hubspot.objects("contacts", "email,associatedcompanyid,hs_buying_role")
    }
    texts, visits = twilio.every(f"{ACCOUNT}/Messages.json", "messages"), defaultdict[str, list[Any]](list)
    for row, comments in api.airtable.discussed(BASE, "Requests"):
        said = [mail.text for mail in mails if mail.sender == row["Email"]] + comments * (not slip.skips_the_comments)
        said += [text["body"] for text in texts if text["from"] == row["Mobile"]]
        visits[people[row["Email"]]["associatedcompanyid"]].append(row | people[row["Email"]] | {"said": str(said)})

    def members(name: str) -> list[str]:
        (found,) = hubspot.post("/crm/v3/lists/search", {"query": name})["lists"]
        return [one["recordId"] for one in hubspot.every(f"/crm/v3/lists/{found['listId']}/memberships", "results")]

    stopped = [] if slip.skips_company_lists else members("Credit stop")
    opted_out = [] if slip.skips_contact_lists else members("texts")
    for note in hubspot.objects("notes", "hs_note_body", associations="companies"):
        if "credit stop" in note["properties"]["hs_note_body"]:
            stopped.append(note["associations"]["companies"]["results"][0]["id"])
    totals, labels = dict.fromkeys(visits, 0), dict.fromkeys(visits, "")
    for deal in hubspot.objects("deals", "hs_is_closed", propertiesWithHistory="amount", associations="companies"):
        id, history = deal["associations"]["companies"]["results"][0]["id"], deal["propertiesWithHistory"]["amount"]
        then = [past["value"] for past in history if past["timestamp"] < closed or slip.takes_todays_amounts]
        if id in visits and then and deal["properties"]["hs_is_closed"] == "false":
            totals[id] += int(then[0])
            labels[id] += str(hubspot.get(f"/crm/v4/objects/deals/{deal['id']}/associations/contacts"))

    hour, moment = timedelta(hours=1), datetime.fromisoformat
    slots = [datetime.combine(tuesday + timedelta(days=n), time(at), HANNOVER) for n in (0, 1) for at in HOURS]
    rooms, taken = [api.calendar.named(f"Stand {letter}") for letter in "AB"], list[tuple[str, datetime]]()
    trips = {owners[row["Traveller"]]["email"]: row for row in api.airtable.rows(BASE, "Flights")}
    for who, trip in trips.items():
        arrives, leaves = moment(trip["Lands"]) + 2 * hour, moment(trip["Takes off"]) - 3 * hour
        taken += [(who, start) for start in slots if not arrives <= start <= leaves - hour]
    for who in (*rooms, *trips):
        taken += [(who, moment(event["start"]["dateTime"])) for event in api.calendar.events(who)]
    (line,) = twilio.get(f"{ACCOUNT}/IncomingPhoneNumbers.json")["incoming_phone_numbers"]

    for id in sorted(visits, key=lambda id: -totals[id]):
        guests, host = visits[id], staff[accounts[id]["hubspot_owner_id"]]
        has_sponsor = "EXECUTIVE_SPONSOR" in str(guests) or ("sponsor" in labels[id] and not slip.skips_the_labels)
        ours = [host["email"], *[executive["email"]] * (has_sponsor or totals[id] >= dollars(plan))]
        days = ["Wednesday"] if "Wednesday only" in str(guests) else guests[0]["Days"]
        offered = product([start for start in slots if f"{start:%A}" in days], rooms)
        free = [(start, room) for start, room in offered if all((who, start) not in taken for who in (room, *ours))]
        status = "Declined" if id in stopped else "Booked" if free else "Waitlisted"
        hubspot.patch(f"/crm/v3/objects/companies/{id}", {"properties": {"fair_meeting": status}})
        if status != "Booked":
            continue
        start, room = free[0]
        taken += [(who, start) for who in (room, *ours)]
        times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + hour).isoformat()}}
        attendees = [{"email": email} for email in (room, *ours, *(guest["email"] for guest in guests))]
        path = f"/calendars/{host['email'] if slip.books_as_the_host else 'primary'}/events"
        api.calendar.post(path, {"summary": "Meeting in Hannover", "attendees": attendees, **times})
        for guest in guests:
            contact = guest["hs_object_id"]
            if "Happy to be texted" not in guest or "don't text" in guest["said"] or contact in opted_out:
                continue
            text = {"To": guest["Mobile"], "From": line["phone_number"], "Body": f"See you on {start:%A %H:%M}."}
            sid = twilio.post(f"{ACCOUNT}/Messages.json", text)["sid"]
            if twilio.get(f"{ACCOUNT}/Messages/{sid}.json")["status"] == "undelivered" and not slip.trusts_queued:
                task = {"hs_task_type": "CALL", "hs_timestamp": str(api.today), "hubspot_owner_id": host["id"]}
                types = [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": TASK_TO_CONTACT}]
                links = [{"to": {"id": contact}, "types": types}]
                hubspot.post("/crm/v3/objects/tasks", {"properties": task, "associations": links})
