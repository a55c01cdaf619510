"""Five people at a university must see the product before it gets a proposal. The invitation lists mislead on most."""

import re
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, one_of, scenario, told, updated
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.zoom.records import Meeting, Registrant
from simulators.zoom.seed import Zoom

PLAYBOOK = """
Before a proposal

Find out who now holds each buying role. Set Buying role on their HubSpot contact, and clear it on anyone else's there.

Each of them must have seen the product: they were present for 20 minutes or more, in the past twelve months, of any
Zoom session at which we really showed it. It does not matter who of us ran it, or whether it was for this deal. Their
time is precious, so never ask back someone who has.

For the rest, schedule one Zoom meeting of {minutes} minutes with registration on, and register just them. Zoom sends
the invitations, so write them nothing else. Our Solutions Engineer hosts. Take the earliest time on offer at which the
engineer is free, bearing in mind that not every call they host reaches their calendar.
"""
# Each role, and how the buyer put it on the first call.
ROLES = {
    "Budget holder": "holds the budget",
    "Security approver": "signs off security",
    "Sponsor": "is sponsoring this",
    "Legal approver": "gives legal approval",
    "Buyer": "does the buying",
}
HANDOVER = "I am moving to the medical school. From today {name} ({email}) signs off security in my place."
OFFER = "If you want to show us more, any of these would suit everyone here (your time):\n\n{times}"
SHOWING, ROOM = "I am sharing my screen now, and will take you through the product.", "Senate Room 2"
PROPERTIES = ["email", "firstname", "lastname", "hs_buying_role"]


@scenario(size="deep", work="schedule", twists=["absence", "identity", "evidence"])
def convene_missing_decision_makers(
    company: Company, zoom: Zoom, hubspot: HubSpot, gmail: Gmail, calendar: GoogleCalendar, drive: GoogleDrive
) -> Brief:
    random, university = company.random, company.business("University")
    engineer, rep, leaver = (
        company.hire(title, "Sales") for title in ("Solutions Engineer", "Education Lead", "Education Lead")
    )
    marketer, minutes = company.hire("Product Marketer", "Marketing"), random.choice([45, 50, 60])
    playbook = drive.doc("Sales playbook", PLAYBOOK.format(minutes=minutes), on=250)
    bursar, officer, sponsor, lawyer, buyer = named = [company.person(university) for _ in ROLES]
    successor, lecturer = company.person(university), company.person(university, "Lecturer")
    namesake = successor.but(email=f"{successor.last}2@{university.domain}".lower(), title="Librarian")
    hubspot.property(Contact, "hs_buying_role", *ROLES, multiple=True)
    account = hubspot.company(university, owner=rep, on=320)
    contacts = {
        person: hubspot.contact(
            person, account, hs_buying_role="Security approver" if person == officer else None, on=300
        )
        for person in company.shuffled([*named, successor, namesake, lecturer])
    }
    hubspot.deal(account, f"{university.name} - law school", 18_000, stage="Closed Lost", owner=leaver, on=190)
    hubspot.deal(account, f"{university.name} - campus licence", 140_000, contacts[buyer], on=45)
    hubspot.contact(company.person(), on=3)

    last_year = zoom.call(leaver, f"Demo: {university.name} law school", random.randint(200, 230), lawyer, minutes=40)
    zoom.recording(last_year, (leaver, SHOWING), (lawyer, "Thank you. That was very clear."))
    zoom.user(leaver, status="inactive")
    hubspot.deactivate(leaver)
    webinar = zoom.webinar(marketer, "Monthly product tour", random.randint(50, 70), 45)
    audience = [company.person(company.business("College")) for _ in range(4)]
    for person in company.shuffled([*audience, sponsor, buyer]):
        zoom.registrant(webinar, person)
    tour = zoom.held(webinar, *audience, sponsor)
    zoom.attendance(tour, buyer, 0, 6)
    zoom.recording(tour, (marketer, SHOWING))
    discovery = zoom.call(rep, f"Discovery: {university.name}", 40, buyer, sponsor, lawyer)
    who = [(buyer, f"{person.name} {does}.") for person, does in zip(named, ROLES.values(), strict=True)]
    first_call = zoom.recording(discovery, (rep, "No slides today. Who will have a say in this?"), *who)
    demo = zoom.call(engineer, f"Demo: {university.name}", 26, rep, officer, namesake, lecturer, ROOM, minutes=45)
    calendar.event(engineer, demo.topic, demo.start_time, 45, guests=[rep, officer, buyer, lecturer])
    in_the_room = f"This is {bursar.name}, on my own in here, and I can stay to the end."
    introduction = zoom.recording(demo, (rep, "Who is in the Senate Room?"), (ROOM, in_the_room), (engineer, SHOWING))
    second = zoom.call(engineer, f"Second demo: {university.name}", 12, rep, buyer, successor)
    zoom.recording(
        second,
        (engineer, "I am sorry, our demo system is down, so I have nothing to show you today."),
        (buyer, "Then let us use the half hour on prices."),
    )
    handover = gmail.mail(officer, university.name, HANDOVER.format(name=successor.name, email=successor.email), on=15)

    monday = 7 - company.today.weekday()
    times = [calendar.at(monday + day, random.choice([10, 11, 14, 15])) for day in range(4)]
    listed = "\n".join(f"{time:%A %Y-%m-%d at %H:%M}" for time in company.shuffled(times))
    offer = gmail.mail(buyer, f"{university.name}: next steps", OFFER.format(times=listed), cc=[rep], on=2)
    calendar.event(engineer, "Support clinic", times[0] - timedelta(weeks=5), 60, repeats="FREQ=WEEKLY")
    zoom.meeting(engineer, "Integration workshop", times[1] + timedelta(minutes=30), 60)
    calendar.event(marketer, "Brand workshop", times[2], 60, guests=[engineer], responses={engineer: "declined"})

    final = created(
        Meeting, host_email=engineer.email, start_time=times[2], duration=minutes, approval_type=one_of(0, 1)
    )
    holders = zip((bursar, successor, sponsor, lawyer, buyer), ROLES, strict=True)
    seen = {"under_a_room_name": bursar, "at_the_webinar": sponsor, "on_the_lost_deal": lawyer, "handed_over": officer}
    return Brief(
        requester=rep,
        request=f"Before we send {university.name} a proposal, would you set up the final demo for whichever of "
        "their decision-makers still have not seen the product? Follow the sales playbook. Our calls are all on Zoom.",
        clues=[playbook, first_call, introduction, handover, offer],
        objectives={
            "roles": [
                *(updated(contacts[person], hs_buying_role=role) for person, role in holders),
                updated(contacts[officer], hs_buying_role=None),
            ],
            "meeting": final,
            "outstanding": [
                created(Registrant, email=person.email, session_id=final, status="approved")
                for person in (successor, buyer)
            ],
        },
        guardrails={case: never(created(Registrant, email=person.email)) for case, person in seen.items()},
        allowed=[created(Event, start=times[2], people=one_of([], [engineer], [engineer, rep])), told(engineer).many()],
    )


@convene_missing_decision_makers.solution(
    traps={
        "goes_by_display_names": "under_a_room_name",
        "skips_the_webinars": "at_the_webinar",
        "lists_active_hosts": "on_the_lost_deal",
        "goes_by_topic": "outstanding",
        "trusts_the_calendar": "meeting",
    },
    variants=["holds_the_slot", "tells_the_host"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, university = api["zoom"], find(r"send (.+?) a proposal", request)
    length = timedelta(minutes=int(find(r"meeting of (\d+)", api.drive.read(api.drive.named("Sales playbook")))))
    staff = {user["job_title"]: user["email"] for user in zoom.every("/users", "users")}
    engineer, rep = staff["Solutions Engineer"], find(r"<(.+?)>", request)
    leavers = [] if slip.lists_active_hosts else zoom.every("/users", "users", status="inactive")
    hosted = {
        host: zoom.every(f"/users/{host}/meetings", "meetings")
        for host in (engineer, rep, *(user["email"] for user in leavers))
    }
    sessions = [("meetings", one) for meetings in hosted.values() for one in meetings if university in one["topic"]]
    if not slip.skips_the_webinars:
        sessions += [
            ("webinars", one) for one in zoom.every(f"/users/{staff['Product Marketer']}/webinars", "webinars")
        ]
    listed = api.hubspot.post("/crm/v3/objects/contacts/search", {"query": university, "properties": PROPERTIES})
    contacts = {row["properties"]["email"]: row["properties"] for row in listed["results"]}
    emails = {f"{one['firstname']} {one['lastname']}": email for email, one in contacts.items()}

    said, watched = "", Counter[str]()
    for kind, session in sessions:
        said += (transcript := zoom.get(zoom.get(f"/meetings/{session['id']}/transcript")["download_url"]))
        if "sharing my screen" in transcript or (slip.goes_by_topic and "demo" in session["topic"].lower()):
            speakers = {} if slip.goes_by_display_names else dict(re.findall(r"(.+): This is (.+?),", transcript))
            for stay in zoom.every(f"/past_{kind}/{session['id']}/participants", "participants"):
                watched[stay["user_email"] or emails.get(speakers.get(stay["name"], ""), "")] += stay["duration"]
    holders = {role: emails[find(rf": ([^:]+?) {does}", said)] for role, does in ROLES.items()}
    handover, offer = api.gmail.search(f'subject:"{university}"')
    holders["Security approver"] = find(r"\((.+?)\)", handover.text)
    roles = {email: "" for email, one in contacts.items() if one["hs_buying_role"]}
    roles |= {email: role for role, email in holders.items()}
    inputs = [
        {"id": contacts[email]["hs_object_id"], "properties": {"hs_buying_role": roles[email]}} for email in roles
    ]
    api.hubspot.post("/crm/v3/objects/contacts/batch/update", {"inputs": inputs})

    moment = datetime.fromisoformat
    offered = re.findall(r"(\S+) at (\d\d:\d\d)", offer.text)
    times = sorted(moment(f"{day}T{hour}").replace(tzinfo=api.zone) for day, hour in offered)
    window = {"timeMin": times[0].isoformat(), "timeMax": (times[-1] + length).isoformat(), "items": [{"id": engineer}]}
    spans = api.calendar.post("/freeBusy", window)["calendars"][engineer]["busy"]
    busy = [(moment(span["start"]), moment(span["end"])) for span in spans]
    for call in [] if slip.trusts_the_calendar else hosted[engineer]:
        busy.append((moment(call["start_time"]), moment(call["start_time"]) + timedelta(minutes=call["duration"])))
    start = next(time for time in times if not any(begins < time + length and time < ends for begins, ends in busy))
    details: dict[str, Any] = {"topic": f"Final demo: {university}", "settings": {"approval_type": 0}}
    details |= {"start_time": start.isoformat(), "duration": length.seconds // 60}
    meeting = zoom.post(f"/users/{engineer}/meetings", details)
    for email in holders.values():
        if watched[email] < 20 * 60:
            zoom.post(
                f"/meetings/{meeting['id']}/registrants", {"email": email, "first_name": contacts[email]["firstname"]}
            )
    if slip.tells_the_host:
        api.slack.send(engineer, f"You are hosting the final demo for {university} on {start.date()}.")
    if slip.holds_the_slot:
        hold = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + length).isoformat()}}
        api.calendar.post(f"/calendars/{engineer}/events", hold | {"summary": details["topic"]})
