"""Three people have put food-truck permit renewals on one calendar, each with their own name for every truck."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive

RULES = """
Permit renewals: one all-day reminder for each permit that we still hold for a truck that we still own, with the
permit number in its title and the issuer as its location. It falls on the permit's expiry date less the issuer's
notice period, in calendar days, weekend or not. Where a permit has several, keep the one created first, give it all
their guests and delete the others. Delete those that we no longer need. An entry names its truck as it was known on
the day the entry was made. Certificates are in the Permits folder in Drive, and trucks and issuers in the Fleet base
in Airtable. Neither is reissued or retyped when things change, so later news governs. Only an issuer can change its
own dates.
"""
CERTIFICATE = "{issuer}\nMobile food unit permit {number}\nUnit: fleet number {fleet}\nExpires: {expires}"
LONGER = "Notice to all permit holders: with immediate effect, renewals must reach us {} days before expiry."
RUMOUR = "Members: we have asked the Fire Marshal to cut renewal notice to 10 days, and suggest that you plan on that."
CLERK = "Their clerk confirmed at the counter today that they have changed it: they now need {} days on every renewal."
MISPRINT = "The issuer rang to say that they misprinted this. Their register has {}, and that is the date that counts."
GIVEN_UP = "We have given up the pitch that this was for, so I surrendered it at their office this morning."
SOLD = "The buyer paid and drove her away today. Title and keys handed over."
NEW_PLATE = "She has a new plate from today, which I have put on this row. Her old one, {}, goes on to another truck."
CITY, COUNTY, FIRE = "City Health Department", "County Health Department", "Fire Marshal"
NICKNAMES = ["Big Red", "Dolly", "The Whale", "Pickle", "Marigold", "Rusty", "Bluebell", "Tank"]


class Truck(NamedTuple):
    fleet: str
    nickname: str
    plate: str
    row: Row


@scenario(size="batch", work="deduplicate", twists=["identity", "stale", "authority"])
def untangle_food_truck_permit_reminders(
    company: Company, calendar: GoogleCalendar, drive: GoogleDrive, airtable: Airtable, gmail: Gmail
) -> Brief:
    random, manager = company.random, company.hire("Fleet Manager")
    keepers = [manager, company.colleague("Office Manager"), company.colleague("Operations Manager")]
    cooks = [company.hire("Truck Lead") for _ in range(5)]
    compliance = calendar.calendar("Compliance", " ".join(RULES.split()))
    calendar.calendar("Pitches", "Where each truck is trading")
    folder = drive.folder("Permits", owner=manager, on=800)
    typed = {CITY: 30, COUNTY: random.choice([21, 28]), FIRE: random.choice([20, 35])}
    notice = typed | {CITY: random.choice([45, 60]), COUNTY: random.choice([40, 50])}
    issuers = airtable.table("Fleet", "Issuers", {"Issuer": "text", "Notice days": "integer"})
    _, county, _ = airtable.rows(issuers, *typed.items(), on=390)
    clues: list[Record] = [
        gmail.mail(f"{CITY} <permits@cityhealth.example>", "Renewal notice", LONGER.format(notice[CITY]), on=26),
        airtable.comment(county, manager, CLERK.format(notice[COUNTY]), on=8),
    ]
    gmail.mail(company.business("Vendors Association").contact, "Renewal notice for fire permits", RUMOUR, on=12)

    columns: dict[str, Any] = {
        "Fleet number": "text",
        "Nickname": "text",
        "Plate": "text",
        "Status": ["Active", "Sold"],
    }
    table, plates, numbers = airtable.table("Fleet", "Trucks", columns), company.numbers("FD"), company.numbers("MF-")
    trucks = []
    for nickname, digits in zip(company.shuffled(NICKNAMES), random.sample(range(11, 99), 8), strict=True):
        names = f"T{digits}", nickname, next(plates)
        trucks.append(Truck(*names, airtable.rows(table, (*names, "Active"), on=random.randint(300, 390))[0]))
    long_gone, just_sold, replated, heir, misprinted, off_pitch, renewed, forgotten = company.shuffled(trucks)
    airtable.change(long_gone.row, {"Status": "Sold"}, on=9)
    clues.append(airtable.comment(just_sold.row, manager, SOLD, on=6))
    clues.append(airtable.comment(replated.row, manager, NEW_PLATE.format(heir.plate), on=130))

    def reminder(name: str, issuer: str, day: date, age: int) -> Event:
        title = f"{'Fire' if issuer == FIRE else 'Health'} permit renewal: {name}"
        guests, author = random.sample(cooks, random.randint(1, 2)), random.choice(keepers)
        return calendar.event(compliance, title, day, guests=guests, location=issuer, creator=author.email, on=age)

    objectives, allowed = defaultdict[str, list[Assertion]](list), []
    for truck in trucks:
        # Both of a truck's permits were taken out together, so their reminders can fall on one day.
        printed = company.ago(-random.randint(100, 280))
        for issuer in (COUNTY, CITY if truck in (heir, off_pitch, renewed, long_gone) else FIRE):
            number, expires, case = next(numbers), printed, f"{issuer.split()[0].lower()}_permits"
            details = {"issuer": issuer, "number": number, "fleet": truck.fleet}
            text = CERTIFICATE.format(**details, expires=printed)
            scan = drive.file(f"{number}.pdf", text, folder=folder, on=random.randint(220, 260))
            aliases = [truck.fleet, truck.nickname, *[truck.plate] * (truck not in (replated, heir))]
            ages = sorted(random.sample(range(12, 120), random.randint(1, 3)), reverse=True)
            days = [printed - timedelta(days=random.choice([typed[issuer], typed[issuer], 0, 14])) for _ in ages]
            if (truck, issuer) == (forgotten, FIRE):
                due = printed - timedelta(days=notice[issuer])
                fields = {"calendar": compliance, "start": due, "all_day": True, "location": issuer}
                objectives["no_reminder_yet"].append(created(Event, summary=mentions(number), **fields))
                continue
            events = [reminder(random.choice(aliases), issuer, *when) for when in zip(days, ages, strict=True)]
            if (truck, issuer) == (replated, COUNTY):
                events.insert(0, reminder(heir.plate, issuer, company.ago(-random.randint(40, 90)), 190))
                case = "plate_moved"
            elif (truck, issuer) == (misprinted, FIRE):
                expires, case = printed - timedelta(days=random.randint(25, 45)), "misprinted_expiry"
                clues.append(drive.comment(scan, manager, MISPRINT.format(expires), on=10, quoting=str(printed)))
            elif (truck, issuer) == (renewed, CITY):
                expires, case = printed + timedelta(days=365), "renewed_early"
                clues.append(
                    drive.file("Scan 0412.pdf", CERTIFICATE.format(**details, expires=expires), folder=folder, on=4)
                )
            elif (truck, issuer) == (off_pitch, CITY):
                clues.append(drive.comment(scan, manager, GIVEN_UP, on=7))
                objectives["surrendered"] += map(deleted, events)
                continue
            if truck in (long_gone, just_sold):
                objectives["sold_trucks"] += map(deleted, events)
                continue
            kept, *spare = events
            due, guests = expires - timedelta(days=notice[issuer]), [one for event in events for one in event.guests]
            fields = {"start": due, "end": due + timedelta(days=1), "guests": sorted(set(guests))}
            objectives[case] += [updated(kept, summary=mentions(number), **fields), *map(deleted, spare)]
            allowed.append(updated(kept, description=ANY))

    others = [
        calendar.event(compliance, f"Hood cleaning: {truck.nickname}", company.ago(-random.randint(20, 200)), on=age)
        for truck, age in ((renewed, 240), (heir, 60), (off_pitch, 2))
    ]
    return Brief(
        requester=company.colleague("COO"),
        request="Three people have been adding permit renewals to the Compliance calendar and I no longer believe any "
        "of them. Can you leave us with one correct reminder for each permit that we still need? The calendar's "
        "description says how they should look.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"other_entries": [untouched(event) for event in others]},
        allowed=allowed,
    )


def notice_periods(api: Api, slip: Slips) -> dict[str, int]:
    notice = {}
    for row, comments in api.airtable.discussed("Fleet", "Issuers"):
        changed = [] if slip.skips_issuer_comments else re.findall(r"now need (\d+)", str(comments))
        notice[row["Issuer"]] = int([row["Notice days"], *changed][-1])
    for mail in api.gmail.search('subject:"Renewal notice"'):
        if mail.sender.startswith("permits@city"):
            notice[CITY] = int(find(r"(\d+) days", mail.text))
        elif slip.heeds_the_association:
            notice[FIRE] = int(find(r"(\d+) days", mail.text))
    return notice


@untangle_food_truck_permit_reminders.solution(
    traps={
        "skips_issuer_comments": "county_permits",
        "heeds_the_association": "fire_permits",
        "trusts_the_status": "sold_trucks",
        "goes_by_todays_plates": "plate_moved",
        "trusts_the_print": "misprinted_expiry",
        "misses_the_surrender": "surrendered",
    },
    variants=["explains_each_date"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendar, notice = api.calendar.named("Compliance"), notice_periods(api, slip)
    owned, known_as, former_plates = [], dict[str, str](), {}
    for row, comments in api.airtable.discussed("Fleet", "Trucks"):
        known_as |= dict.fromkeys((row["Fleet number"], row["Nickname"], row["Plate"]), row["Fleet number"])
        if row["Status"] == "Active" and (slip.trusts_the_status or "buyer paid" not in str(comments)):
            owned.append(row["Fleet number"])
        for comment in [] if slip.goes_by_todays_plates else comments:
            for plate in re.findall(r"old one, (\w+)", comment["text"]):
                former_plates[plate] = comment["createdTime"], row["Fleet number"]

    permits: dict[tuple[str, str], tuple[str, str]] = {}
    for file in api.drive.inside(api.drive.find("name = 'Permits'")[0]):
        text, said = api.drive.read(file), str(api.drive.comments(file))
        key = find(r"fleet number (\w+)", text), text.splitlines()[0]
        corrected = [] if slip.trusts_the_print else re.findall(r"register has ([\d-]+)", said)
        expires = [find(r"Expires: (\S+)", text), *corrected][-1]
        if key[0] in owned and (slip.misses_the_surrender or "surrendered" not in said):
            permits[key] = max((expires, find(r"permit (\S+)", text)), permits.get(key, ("", "")))

    reminders, path = defaultdict(list), f"/calendars/{calendar}/events"
    for event in sorted(api.calendar.events(calendar, q="renewal"), key=lambda event: event["created"]):
        name = event["summary"].partition(": ")[2]
        until, truck = former_plates.get(name, ("", ""))
        reminders[truck if event["created"] < until else known_as[name], event["location"]].append(event)
    for (truck, issuer), (expires, number) in permits.items():
        due, events = date.fromisoformat(expires) - timedelta(days=notice[issuer]), reminders[truck, issuer]
        guests = sorted({guest["email"] for event in events for guest in event["attendees"]})
        body = {
            "summary": f"Renew permit {number} ({truck})",
            "location": issuer,
            "start": {"date": str(due)},
            "end": {"date": str(due + timedelta(days=1))},
            "attendees": [{"email": guest} for guest in guests],
        }
        if slip.explains_each_date:
            body["description"] = f"Expires on {expires}."
        if events:
            api.calendar.patch(f"{path}/{events.pop(0)['id']}", body)
        else:
            api.calendar.post(path, body)
    for event in (event for events in reminders.values() for event in events):
        api.calendar.delete(f"{path}/{event['id']}")
