"""Four engineers and a week of demos. A meeting's title proves little, and so does a lapsed training record."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from itertools import groupby, product
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.records import Response
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Contact, Lead, Opportunity, User
from simulators.salesforce.seed import Salesforce
from simulators.zoom.seed import Zoom

GUIDE = """
Staffing technical demos

Every demo that a rep has booked with a customer needs an engineer. Its invitation names the opportunity. We staff one
only if the customer has really had a discovery conversation with us, in which they told us what they need. A meeting
does not always go as it was booked. Demos are in English unless someone who is coming cannot follow it.

The engineer must speak the language, be certified on the day for all that the opportunity would sell, and be able to
be there. BambooHR has the engineers' languages, certificates and leave, though training is often logged late. Cover as
many demos as can be covered. Within that, take the largest opportunity first and prefer engineers in this order:
{order}.

Add the engineer to the event's guests, changing nothing else: the invitation is all the notice that anyone needs. On
the opportunity, set Solutions Engineer, and set Demo Status to Staffed. Otherwise set Demo Status to Discovery Missing
or, if nobody can take it, Unstaffed.
"""
PLANNING, ANALYTICS = "Planning", "Analytics"
ADD_ONS = {"Shift board": PLANNING, "Mobile app": PLANNING, "Data connector": ANALYTICS}
MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY = range(5)
CERTIFICATE = "{0}, awarded to {1} on {2}. Valid for twelve months."
NEEDS = ["We need one plan for all three sites.", "We need to see our costs by shift.", "We need to get off paper."]
NO_NDA = "I can tell you nothing about that until the NDA is signed. Let us use today for the NDA, and book again."


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "absence", "stale"],
    today=lambda day: day.weekday() > 1 and day.month not in (6, 7, 12),  # No company holiday falls next week.
)
def staff_engineers_on_next_weeks_demos(
    company: Company,
    calendar: GoogleCalendar,
    salesforce: Salesforce,
    bamboohr: BambooHR,
    drive: GoogleDrive,
    zoom: Zoom,
) -> Brief:
    random = company.random
    head, monday = company.hire("Head of Presales", "Sales"), company.ago(company.today.weekday() - 7)
    team = company.shuffled(company.hire("Solutions Engineer", "Sales", manager=head) for _ in range(4))
    lapsed, leaver, all_rounder, junior = team
    reps = [company.hire("Account Executive", "Sales") for _ in range(3)]
    trainee = company.hire("Sales Development Rep", "Sales")
    guide = drive.doc("Presales guide", GUIDE.format(order=", ".join(one.name for one in team)), owner=head, on=150)
    board, goods = calendar.calendar("Technical demos"), (PLANNING, ANALYTICS)
    families = {name: name for name in goods} | ADD_ONS
    products = {name: salesforce.product(name, 500, family=family) for name, family in families.items()}
    salesforce.field(Opportunity, "Product__c", *goods)
    salesforce.field(Opportunity, "Solutions_Engineer__c", to=User)
    salesforce.field(Opportunity, "Demo_Status__c", "Requested", "Staffed", "Unstaffed", "Discovery Missing")
    for kind in (Contact, Lead):
        salesforce.field(kind, "Languages__c")
    bamboohr.custom_field("Languages")
    for person, languages in zip(team, ["English", "English, French", "English, German", "English"], strict=True):
        bamboohr.hire(person, 900, manager=head, customLanguages=languages)
        for name in goods:
            course = bamboohr.course(f"{name} certificate", renew_months=12).name
            is_out_of_date = name == ANALYTICS and person in (lapsed, junior)
            passed = company.ago(random.randint(90, 200) + 290 * is_out_of_date)
            bamboohr.training(person, course, passed)
            if is_out_of_date and person is junior:  # The renewal was filed, but is not yet logged.
                passed = company.ago(random.randint(8, 20))
            scan = CERTIFICATE.format(course, person.name, passed)
            bamboohr.file(person, f"{course}.pdf", scan, category="Certificates", on=passed)
    bamboohr.terminate(leaver, monday + timedelta(THURSDAY))
    bamboohr.leave(lapsed, monday + timedelta(WEDNESDAY), on=12)

    hours = {day: company.shuffled([9, 10, 11, 13, 14, 15, 16]) for day in range(5)}
    objectives = defaultdict[str, list[Assertion]](list)

    def slot(day: int, busy: Person | None = None) -> datetime:
        start = calendar.at(monday + timedelta(day), hours[day].pop())
        if busy:
            calendar.event(busy, "Lab rebuild", start - timedelta(weeks=3), 45, repeats="FREQ=WEEKLY;COUNT=8")
        return start

    def prospect(case: str, main: str, seats: int) -> tuple[Opportunity, list[Person]]:
        """An opportunity with its discovery meeting, and who is invited to its demo."""
        firm, rep = company.business(random.choice(["Tooling", "Foods", "Plastics"])), random.choice(reps)
        account, watcher = salesforce.account(firm, type="Prospect", owner=rep, on=200), company.person(firm)
        sponsor = salesforce.contact(firm.contact, account, Languages__c="English")
        spoken = "German" if "german" in case else random.choice(["English", "English, Spanish", "German, English"])
        if case == "german_lead":
            salesforce.lead(watcher, firm, owner=rep, status="Nurturing", Languages__c=spoken)
        else:
            salesforce.contact(watcher, account, Languages__c=spoken)
        wanted: dict[str, Any] = {"Product__c": main, "Demo_Status__c": "Requested"}
        deal = salesforce.opportunity(account, f"{firm.name} rollout", on=random.randint(25, 60), **wanted)
        add_on = "Data connector" if case == "analytics_add_on" else random.choice(["Shift board", "Mobile app"])
        salesforce.line_item(deal, products[main], seats)
        salesforce.line_item(deal, products[add_on], 5)
        day = monday + timedelta(weeks=-random.randint(2, 3), days=random.randrange(5))
        at, topic = calendar.at(day, random.randint(9, 16)), f"Discovery: {firm.name}"
        meeting = zoom.meeting(rep, topic, at)
        held = zoom.held(meeting, trainee, *([] if case == "no_show" else [firm.contact]))
        answer = (firm.contact, NO_NDA if case == "talked_of_other_things" else random.choice(NEEDS))
        if case != "no_show":
            zoom.recording(held, (rep, "What would you like to change about how you work?"), answer)
        salesforce.event(topic, sponsor, deal, at=at, location=meeting.join_url)
        return deal, [rep, firm.contact, watcher]

    # Each demo: its case, when it is, its main product, and who should take it.
    together = slot(FRIDAY, busy=lapsed)
    demos = [
        ("analytics_add_on", slot(MONDAY), PLANNING, leaver),
        ("no_show", slot(TUESDAY), PLANNING, None),
        ("on_leave", slot(WEDNESDAY), PLANNING, leaver),
        ("german_lead", slot(MONDAY), PLANNING, all_rounder),
        ("german_guest_declined", slot(THURSDAY), PLANNING, lapsed),
        ("talked_of_other_things", slot(THURSDAY), PLANNING, None),
        ("engineer_has_left", slot(FRIDAY), ANALYTICS, all_rounder),
        ("certificate_renewed", slot(FRIDAY, busy=all_rounder), ANALYTICS, junior),
        ("german_speaker_busy", slot(TUESDAY, busy=all_rounder), PLANNING, None),
        ("same_hour_in_german", together, PLANNING, all_rounder),
        ("same_hour", together, PLANNING, junior),
        *(("plain", slot(day), ANALYTICS, leaver) for day in (MONDAY, TUESDAY, WEDNESDAY)),
        *(("plain", slot(day), PLANNING, lapsed) for day in random.sample([0, 1, 3, 4], company.count(2))),
    ]
    sizes = sorted(random.sample(range(40, 400, 10), len(demos)))
    for (case, start, main, engineer), seats in company.shuffled(zip(demos, sizes, strict=True)):
        deal, guests = prospect(case, main, seats)
        answers: dict[Person, Response] = {guests[-1]: "declined" if "declined" in case else "accepted"}
        event = calendar.event(board, f"Demo: {deal.name}", start, 60, guests=guests, responses=answers)
        if engineer:
            objectives[case] += [
                updated(event, guests=[*event.guests, engineer.email]),
                updated(deal, Demo_Status__c="Staffed", Solutions_Engineer__c=salesforce.user(engineer)),
            ]
        else:
            status = "Unstaffed" if case == "german_speaker_busy" else "Discovery Missing"
            objectives[case].append(updated(deal, Demo_Status__c=status))

    return Brief(
        requester=head,
        request="Please put a solutions engineer on next week's technical demos, as the Presales guide in Drive "
        "describes. I doubt that we can cover them all.",
        clues=[guide],
        objectives=dict(objectives),
    )


@staff_engineers_on_next_weeks_demos.solution(
    traps={
        "main_product_only": "analytics_add_on",
        "trusts_the_crm": "no_show",
        "contacts_only": "german_lead",
        "attendance_is_enough": "talked_of_other_things",
        "training_log_only": "certificate_renewed",
        "trusts_the_directory": "engineer_has_left",
        "first_come": "same_hour_in_german",
    },
    variants=["notifies_guests"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def start_of(event: Any) -> datetime:
        return datetime.fromisoformat(event["start"]["dateTime"])

    order = find(r"this order: (.+?)\.", api.drive.read(api.drive.named("Presales guide"))).split(", ")
    hr, zoom = api.bamboohr, api["zoom"]
    monday, saturday = (api.today + timedelta(days - api.today.weekday()) for days in (7, 12))
    week = {"timeMin": f"{monday}T00:00:00Z", "timeMax": f"{saturday}T12:00:00Z", "singleEvents": True}
    board, notify = api.calendar.named("Technical demos"), "all" if slip.notifies_guests else "none"
    team = api.salesforce.select("Id, Email, Name FROM User WHERE Title = 'Solutions Engineer'")
    team.sort(key=lambda user: order.index(user["Name"]))
    staff = {person["workEmail"]: person["id"] for person in hr.get("/employees/directory")["employees"]}
    courses, leave = hr.get("/training/type"), hr.get("/time_off/requests", start=monday, end=saturday)
    for user in team:
        id = staff[user["Email"]]
        user |= hr.get(f"/employees/{id}", fields="customLanguages")
        user["busy"] = [start_of(one) for one in api.calendar.events(user["Email"], **week)]
        user["off"] = [day for away in leave if away["employeeId"] == id for day in away["dates"]]
        statuses = [] if slip.trusts_the_directory else hr.get(f"/employees/{id}/tables/employmentStatus")
        user["leaves"] = next((row["date"] for row in statuses if row["employmentStatus"] == "Terminated"), "9999")
        for record in hr.get(f"/training/record/employee/{id}").values():
            course = courses[record["type"]]
            renewal = relativedelta(months=int(course.get("frequency") or 0))
            user[course["name"]] = date.fromisoformat(record["completed"]) + renewal
        shelves = [] if slip.training_log_only else hr.get(f"/employees/{id}/files/view")["categories"]
        for file in (file for shelf in shelves for file in shelf["files"]):
            if user.get(name := file["name"].removesuffix(".pdf"), date.max) < saturday:
                awarded = find(r" on ([\d-]+)", hr.get(f"/employees/{id}/files/{file['id']}"))
                user[name] = date.fromisoformat(awarded) + relativedelta(months=12)
    requested = api.salesforce.select(
        "Id, Name, Amount, Product__c, Owner.Email FROM Opportunity WHERE Demo_Status__c = 'Requested'"
    )
    deals = {f"Demo: {deal['Name']}": deal for deal in requested}
    lines = api.salesforce.select("OpportunityId, Product2.Family FROM OpportunityLineItem")
    links = {event["WhatId"]: event["Location"] for event in api.salesforce.select("WhatId, Location FROM Event")}
    people = api.salesforce.select("Email, Languages__c FROM Contact")
    people += [] if slip.contacts_only else api.salesforce.select("Email, Languages__c FROM Lead")
    spoken = {person["Email"]: person["Languages__c"] for person in people}
    demos = [event for event in api.calendar.events(board, **week) if event["summary"] in deals]
    demos.sort(key=lambda demo: (start_of(demo), -deals[demo["summary"]]["Amount"]))
    transcripts, month = {}, {"from": monday - timedelta(weeks=4), "to": api.today}
    for host in sorted({deal["Owner"]["Email"] for deal in requested}):
        for call in zoom.every(f"/users/{host}/recordings", "meetings", **month):
            transcripts[str(call["id"])] = call["recording_files"][-1]["download_url"]
    for demo in demos:
        link = transcripts.get(find(r"/j/(\d+)", links[deals[demo["summary"]]["Id"]]))
        has_talked = link and (slip.attendance_is_enough or "We need" in zoom.get(link))
        demo["discovered"] = has_talked or slip.trusts_the_crm

    def able(demo: Any) -> list[Any]:
        deal, start = deals[demo["summary"]], start_of(demo)
        sold = [line["Product2"]["Family"] for line in lines if line["OpportunityId"] == deal["Id"]]
        needed = [f"{name} certificate" for name in ([deal["Product__c"]] if slip.main_product_only else sold)]
        coming = [spoken.get(guest["email"]) for guest in demo["attendees"] if guest["responseStatus"] != "declined"]
        return [
            user
            for user in team
            if demo["discovered"]
            and ("German" not in coming or "German" in user["customLanguages"])
            and all(user.get(name, date.max) >= start.date() for name in needed)
            and start not in user["busy"]
            and str(start.date()) not in user["off"]
            and str(start.date()) < user["leaves"]
        ]

    for together in (list(group) for _, group in groupby(demos, start_of)):
        plans = product(*([*able(demo), None] for demo in together))
        possible = [plan for plan in plans if all(plan.count(user) == 1 for user in plan if user)]
        best = possible[0] if slip.first_come else min(possible, key=lambda plan: plan.count(None))
        for demo, user in zip(together, best, strict=True):
            change = {"Demo_Status__c": "Unstaffed" if demo["discovered"] else "Discovery Missing"}
            if user:
                guests = {"attendees": [*demo["attendees"], {"email": user["Email"]}]}
                api.calendar.patch(f"/calendars/{board}/events/{demo['id']}", guests, sendUpdates=notify)
                change = {"Demo_Status__c": "Staffed", "Solutions_Engineer__c": user["Id"]}
            api.salesforce.patch(f"/sobjects/Opportunity/{deals[demo['summary']]['Id']}", change)
