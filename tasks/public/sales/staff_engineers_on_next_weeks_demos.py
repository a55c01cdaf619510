"""Five engineers, more demos than they can take. Each choice moves the next, and a free calendar proves little."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.records import RequestStatus
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Opportunity, User
from simulators.salesforce.seed import Salesforce
from simulators.slack.records import Message
from simulators.slack.seed import Slack

GUIDE = """
Staffing technical demos

Reps book demos on the Technical demos calendar, naming the opportunity. One that already has a Solutions Engineer is
left as it is. Take the rest in order of opportunity amount, largest first, and never go back to reshuffle.

A demo is staffed only if a discovery conversation has taken place and is logged as a completed activity on that very
opportunity. Demos are in English unless the log shows that the audience needs another language.

The engineer must speak the language, hold a certificate for the opportunity's product that is valid on the day, and be
free. BambooHR is the record of languages (a field on the employee), certificates and leave, which counts once approved.
A certificate is good up to and including the day on which its renewal falls due.

Free means that the whole demo lies between 9:00 and 17:00 in the time zone of the engineer's own calendar, and clashes
with nothing there but what they have declined or marked as free. Nobody takes more than two demos in a day or four in
the week, counting those that they already have. The Head of Presales may vary any of this in #presales.

Of those who can, choose the engineer who attended the account's last demo. Failing that, choose whoever has the fewest
demos so far in that week, and then the first by surname.

Add the engineer to the event's guests, changing nothing else: the invitation is all the notice that anyone needs. On
the opportunity, set Solutions Engineer, and set Demo Status to Staffed. Otherwise set Demo Status to Discovery Missing
or, if nobody can take it, Unstaffed.
"""
FINDINGS = "Spoke for forty minutes. They run three sites on spreadsheets. {remark} Budget sits with finance."
NEEDS_GERMAN = [
    "The people who will watch are the shift leads in Kassel, who have only German.",
    "Our sponsor had to put everything into German for the others, and cannot join the demo.",
]
ASIDES = [
    "The parent is German, but this team works in English.",
    "They may want German manuals after signing.",
    "Reporting matters most to them.",
    "They have seen two other vendors.",
]
NO_ANSWER = "Dialled in at the agreed time and waited a quarter of an hour on my own. Sent a note with new times."
KEPT_BACK = (
    "{name} is writing the security answers for the tender all of {day:%A %B} {day.day}, so no demos for them that day."
)
RELEASED = "This part of the tender has been dropped, so forget this one. Anyone else working on it carries on."
PRODUCTS = ("Planning", "Analytics")
OBSTACLES = ["leave", "ruling", "series", "meeting", "leave", "meeting"]
FALSE_ALARMS = ["declined", "requested", "marked_free", "rep_asks", "released", "denied"]
ENGLISH, GERMAN = "English", "German"


@dataclass
class Engineer:
    person: Person
    zone: ZoneInfo
    languages: list[str]
    certified_until: dict[str, date]
    demos: list[datetime] = field(default_factory=list)
    meetings: list[datetime] = field(default_factory=list)
    days_off: list[date] = field(default_factory=list)

    def can_take(self, start: datetime, product: str, language: str) -> bool:
        return (
            language in self.languages
            and start.date() <= self.certified_until.get(product, date.min)
            and 9 <= start.astimezone(self.zone).hour < 17
            and start not in (*self.demos, *self.meetings)
            and start.date() not in self.days_off
            and self.demos_on(start.date()) < 2
            and len(self.demos) < 4
        )

    def demos_on(self, day: date) -> int:
        return sum(demo.date() == day for demo in self.demos)


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "absence", "units", "authority"],
    today=lambda day: day.month in (4, 8, 10) and day.day < 18 and day.weekday() in (2, 3),
)
def staff_engineers_on_next_weeks_demos(
    company: Company,
    calendar: GoogleCalendar,
    salesforce: Salesforce,
    bamboohr: BambooHR,
    slack: Slack,
    drive: GoogleDrive,
) -> Brief:
    random, rep = company.random, company.colleague("Account Executive")
    head, monday = company.hire("Head of Presales", "Sales"), company.ago(company.today.weekday() - 7)
    guide = drive.doc("Presales guide", GUIDE, owner=head, on=150)
    board, channel = calendar.calendar("Technical demos"), slack.channel("presales", head, rep)
    salesforce.field(Opportunity, "Product__c", *PRODUCTS)
    salesforce.field(Opportunity, "Solutions_Engineer__c", to=User)
    salesforce.field(Opportunity, "Demo_Status__c", "Requested", "Staffed", "Unstaffed", "Discovery Missing")
    bamboohr.custom_field("Languages")
    for product in PRODUCTS:
        bamboohr.course(f"{product} certificate", renew_months=12)

    is_eastern = company.zone.key in ("America/New_York", "America/Chicago")
    far_zone = ZoneInfo("America/Los_Angeles" if is_eastern else "America/New_York")
    valid, lapsed, midweek = monday + timedelta(days=150), company.ago(40), monday + timedelta(days=1)
    team = []
    for zone, languages, expiries in [
        (company.zone, [ENGLISH, GERMAN], (valid, valid)),
        (far_zone, [ENGLISH], (valid, valid)),
        (company.zone, [ENGLISH, "Spanish"], (valid, lapsed)),
        (company.zone, [ENGLISH], (midweek, valid)),
        (company.zone, [ENGLISH, "French"], (valid, valid)),
    ]:
        person = company.hire("Solutions Engineer", "Sales", manager=head)
        team.append(Engineer(person, zone, languages, dict(zip(PRODUCTS, expiries, strict=True))))
        calendar.time_zone(person, zone.key)
        bamboohr.hire(person, 900, manager=head, customLanguages=", ".join(languages))
        for product, expiry in zip(PRODUCTS, expiries, strict=True):
            bamboohr.training(person, f"{product} certificate", expiry - relativedelta(years=1))
    reps = [rep, *(company.hire("Account Executive", "Sales") for _ in range(3))]
    rulings: dict[str, Message] = {}

    def plant(kind: str, engineer: Engineer, start: datetime) -> None:
        person, day, ruling = engineer.person, start.date(), KEPT_BACK.format(name=engineer.person.name, day=start)
        topic = random.choice(["Architecture review", "Lab rebuild", "Partner enablement", "Release walkthrough"])
        if kind == "meeting":
            calendar.event(head, topic, start + timedelta(minutes=30), guests=[person])
        elif kind == "series":
            calendar.event(person, topic, start - timedelta(weeks=3), 45, repeats="FREQ=WEEKLY;COUNT=8")
        elif kind == "declined":
            calendar.event(head, topic, start, 60, guests=[person], responses={person: "declined"})
        elif kind == "marked_free":
            calendar.event(person, topic, start, 60, transparency="transparent")
        elif kind in ("leave", "requested", "denied"):
            status: RequestStatus = "approved" if kind == "leave" else "denied" if kind == "denied" else "requested"
            bamboohr.leave(person, day, status=status, on=random.randint(4, 20))
        else:
            post = slack.post(channel, rep if kind == "rep_asks" else head, ruling, on=random.randint(3, 7))
            rulings.setdefault(kind, slack.reply(post, head, RELEASED, on=1) if kind == "released" else post)
        engineer.meetings += [start] * (kind in ("meeting", "series"))
        engineer.days_off += [day] * (kind in ("leave", "ruling"))

    # Every demo lasts an hour and starts on the hour, so two clash only if they start together.
    slots = [calendar.at(monday + timedelta(days=day), hour) for day in range(5) for hour in (9, 10, 11, 13, 15, 16)]
    total = 24 + company.count(2)
    amounts = sorted(random.sample(range(18_000, 240_000, 500), total), reverse=True)
    gaps = dict(zip(random.sample(range(2, 16), 4), ["none", "planned", "other_deal", "no_answer"], strict=True))
    in_german = [*random.sample([rank for rank in range(2, 12) if rank not in gaps], 2), total - 2]
    starts = [calendar.at(monday + timedelta(days=day), 12) for day in random.sample(range(5), 2)]
    starts += random.choices(slots, k=total - 2)
    # The first two are already staffed. Each later one is settled in turn, and then gets its complication.
    answers: list[Engineer | None] = []
    regulars: dict[int, Engineer] = {}
    products, obstacles, alarms = random.choices(PRODUCTS, k=total), list(OBSTACLES), list(FALSE_ALARMS)
    for rank, start in enumerate(starts):
        language = GERMAN if rank in in_german else ENGLISH
        able = [engineer for engineer in team if engineer.can_take(start, products[rank], language)]
        able.sort(key=lambda engineer: (len(engineer.demos), engineer.person.last))
        if rank < 2:
            able = [team[4 * rank]]
        elif rank in gaps:
            able = []
        elif rank % 4 == 3 and able:
            regulars[rank] = able[-1]
            able.reverse()
        elif obstacles and len(able) > 1 and not able[0].demos_on(start.date()):
            plant(obstacles.pop(0), able.pop(0), start)
        if able and rank > 1 and alarms and not able[0].demos_on(start.date()):
            plant(alarms.pop(0), able[0], start)
        answers.append(able[0] if able else None)
        if able:
            able[0].demos.append(start)

    objectives: dict[str, list[Assertion]] = {"staffed": [], "unstaffed": [], "no_discovery": []}
    settled = []
    for rank in company.shuffled(range(total)):
        firm, chosen, gap = (
            company.business(random.choice(["Tooling", "Foods", "Plastics"])),
            answers[rank],
            gaps.get(rank),
        )
        owner = random.choice(reps)
        account = salesforce.account(firm, type="Prospect", owner=owner, on=200)
        fields: dict[str, Any] = {"Product__c": products[rank], "Demo_Status__c": "Requested"}
        guests = [owner, firm.contact]
        if chosen and rank < 2:
            fields |= {"Demo_Status__c": "Staffed", "Solutions_Engineer__c": chosen.person}
            guests.append(chosen.person)
        deal = salesforce.opportunity(account, f"{firm.name} - {products[rank]}", amounts[rank], on=80, **fields)
        log = FINDINGS.format(remark=random.choice(NEEDS_GERMAN if rank in in_german else ASIDES))
        if gap == "planned":
            salesforce.task("Discovery call", deal, due=company.ago(4), description="Ask about sites and budget.", on=9)
        elif gap != "none":
            about = deal
            if gap == "other_deal":
                about = salesforce.opportunity(account, f"{firm.name} - Pilot", 9_000, stage="Closed Lost", on=75)
            log = NO_ANSWER if gap == "no_answer" else log
            salesforce.call("Discovery call", about, description=log, on=random.randint(55, 70))
        if regular := regulars.get(rank):
            absent = random.choice([engineer for engineer in team if engineer is not regular]).person
            past = calendar.at(monday - timedelta(weeks=random.randint(3, 6)), 13)
            invited = [*guests, *company.shuffled([regular.person, absent])]
            calendar.event(board, f"Demo: {deal.name}", past, 60, guests=invited, responses={absent: "declined"})
        event = calendar.event(board, f"Demo: {deal.name}", starts[rank], 60, guests=guests)
        if rank < 2:
            settled += [untouched(event), untouched(deal)]
        elif chosen:
            objectives["staffed"] += [
                updated(event, guests=[guest.email for guest in (*guests, chosen.person)]),
                updated(deal, Demo_Status__c="Staffed", Solutions_Engineer__c=salesforce.user(chosen.person)),
            ]
        else:
            status = "Discovery Missing" if gap else "Unstaffed"
            objectives["no_discovery" if gap else "unstaffed"].append(updated(deal, Demo_Status__c=status))

    return Brief(
        requester=head,
        request="Please put a solutions engineer on next week's technical demos, as the Presales guide in Drive "
        "describes. I doubt that we can cover them all.",
        clues=[rulings["ruling"]],
        rules=[guide],
        objectives=dict(objectives),
        guardrails={"already_staffed": settled},
    )


@staff_engineers_on_next_weeks_demos.solution(
    traps={"by_date": "staffed", "ignores_leave": "staffed", "any_call_counts": "no_discovery"},
    variants=["notifies_guests"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def query(statement: str) -> list[Any]:
        return list(api["salesforce"].get("/query", q=f"SELECT {statement}")["records"])

    def span(event: Any) -> tuple[datetime, datetime]:
        return datetime.fromisoformat(event["start"]["dateTime"]), datetime.fromisoformat(event["end"]["dateTime"])

    def going(event: Any) -> list[str]:
        return [guest["email"] for guest in event.get("attendees", ()) if guest["responseStatus"] != "declined"]

    api.drive.read(api.drive.named("Presales guide"))
    calendars, hr = api["google_calendar"], api["bamboohr"]
    monday = datetime.combine(api.today + timedelta(days=7 - api.today.weekday()), time(), api.zone)
    saturday = monday + timedelta(days=5)
    listed = calendars.every("/users/me/calendarList", "items")
    board = next(f"/calendars/{entry['id']}/events" for entry in listed if entry["summary"] == "Technical demos")
    demos = calendars.every(board, "items", singleEvents=True, orderBy="startTime")
    users = {
        user["Email"]: user for user in query("Id, Email, Name, LastName FROM User WHERE Title = 'Solutions Engineer'")
    }
    deals = {
        deal["Name"]: deal for deal in query("Id, Name, Amount, Product__c FROM Opportunity WHERE Product__c != null")
    }
    logs = {
        task["WhatId"]: task["Description"]
        for task in query("WhatId, Description FROM Task WHERE Subject = 'Discovery call' AND Status = 'Completed'")
    }
    staff = {person["workEmail"]: person["id"] for person in hr.get("/employees/directory")["employees"]}
    courses, leave = (
        hr.get("/training/type"),
        hr.get("/time_off/requests", start=monday.date(), end=saturday.date(), status="approved"),
    )
    head = api.slack.titled("Head of Presales")
    posts = [post for post in api.slack.history("presales") if post.author == head]
    rulings = [post.text for post in posts if Counter(other.thread_ts for other in posts)[post.thread_ts] == 1]
    diaries, languages, expiries = {}, {}, {}
    for email in users:
        week = {"timeMin": monday.isoformat(), "timeMax": saturday.isoformat(), "singleEvents": True}
        diaries[email] = calendars.get(f"/calendars/{email}/events", **week)
        languages[email] = hr.get(f"/employees/{staff[email]}", fields="customLanguages")["customLanguages"]
        for record in hr.get(f"/training/record/employee/{staff[email]}").values():
            course = courses[record["type"]]
            renewal = relativedelta(months=int(course.get("frequency") or 0))
            expiries[email, course["name"].split()[0]] = date.fromisoformat(record["completed"]) + renewal
    upcoming = [demo for demo in demos if monday <= span(demo)[0] < saturday]
    booked = {email: [span(demo) for demo in upcoming if email in going(demo)] for email in users}

    def is_free(email: str, start: datetime, end: datetime) -> bool:
        zone, day = ZoneInfo(diaries[email]["timeZone"]), start.astimezone(api.zone).date()
        busy = [
            span(event)
            for event in diaries[email]["items"]
            if event.get("transparency") != "transparent" and ("attendees" not in event or email in going(event))
        ]
        is_away = any(away["employeeId"] == staff[email] and str(day) in away["dates"] for away in leave)
        return (
            time(9) <= start.astimezone(zone).time() < end.astimezone(zone).time() <= time(17)
            and not any(begins < end and start < ends for begins, ends in (*busy, *booked[email]))
            and (slip.ignores_leave or not is_away)
            and not any(users[email]["Name"] in text and f"{day:%B} {day.day}," in text for text in rulings)
            and sum(begins.astimezone(api.zone).date() == day for begins, _ in booked[email]) < 2
            and len(booked[email]) < 4
        )

    waiting = [
        (demo, deals[find("Demo: (.+)", demo["summary"])]) for demo in upcoming if not users.keys() & going(demo)
    ]
    for demo, deal in waiting if slip.by_date else sorted(waiting, key=lambda pair: -pair[1]["Amount"]):
        log, (start, end) = logs.get(deal["Id"], ""), span(demo)
        language = "German" if "only German" in log or "into German" in log else "English"
        met = [email for past in demos if past["summary"] == demo["summary"] for email in going(past)]
        able = [
            email
            for email in users
            if language in languages[email]
            and expiries[email, deal["Product__c"]] >= start.date()
            and is_free(email, start, end)
        ]
        change = {"Demo_Status__c": "Unstaffed"}
        if not log or ("Spoke" not in log and not slip.any_call_counts):
            change = {"Demo_Status__c": "Discovery Missing"}
        elif able:
            chosen = min(able, key=lambda email: (email not in met, len(booked[email]), users[email]["LastName"]))
            booked[chosen].append((start, end))
            guests = {"attendees": [*demo["attendees"], {"email": chosen}]}
            calendars.patch(f"{board}/{demo['id']}", guests, sendUpdates="all" if slip.notifies_guests else "none")
            change = {"Demo_Status__c": "Staffed", "Solutions_Engineer__c": users[chosen]["Id"]}
        api["salesforce"].patch(f"/sobjects/Opportunity/{deal['Id']}", change)
