"""A hospital offers ten nights for its imaging upgrade. Most will not do, and its server has been rolled back."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.freshdesk.records import Conversation
from simulators.freshdesk.seed import Freshdesk
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.pagerduty.records import MaintenanceWindow
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.records import Asset
from simulators.salesforce.seed import Salesforce

RUNBOOK = """
Only a customer's change manager can offer or withdraw a window. Take the earliest one for which all of these hold, \
and start when it opens.
- The customer gets the notice that their contract asks for.
- No other customer's upgrade starts on that date, however it was booked.
- For the whole of the work, the engineer on the Imaging rota is one who is certified and is not away. The rota takes \
no account of leave.

The work takes {long} minutes from version 6 and {short} minutes from version 7. Go by what the server runs now: \
Salesforce has only what we last installed, and faults get mended in all sorts of ways.

For exactly that time, make one PagerDuty maintenance window over the customer's own imaging services (their assets in \
Salesforce) and no others, and one event on the Upgrades calendar with the engineer as a guest. Set the ticket's \
Scheduled date, by the customer's clock, and give them that date in a reply.
"""
OFFER = "Please upgrade our imaging server. Any of these nights will do, from 20:00 for five hours, {0} time:\n{1}"
ROLLED_BACK = "The indexer is the cause. Rolled the server back to version 6, where it stays until its next upgrade."
LAPSED = "{0} did not pass the recertification, so is off this list until further notice."
ZONES = {"Pacific": "America/Los_Angeles", "Mountain": "America/Denver"}
OBSTACLES = [
    *("withdrawn", "upgrade_on_the_calendar", "upgrade_in_pagerduty", "uncertified"),
    *("certificate_lapsed", "engineer_away", "handover_midway"),
]


@scenario(size="deep", work="schedule", twists=["units", "coupled", "authority"], today=lambda day: not day.weekday())
def arrange_customer_upgrade_window(
    company: Company,
    desk: Freshdesk,
    salesforce: Salesforce,
    calendar: GoogleCalendar,
    pagerduty: PagerDuty,
    confluence: Confluence,
) -> Brief:
    random, lead, hospital = company.random, company.colleague("Support Lead"), company.business("Hospital")
    manager, radiographer = company.person(hospital, "Change Manager"), company.person(hospital, "Radiographer")
    *regulars, lapsed, trainee = (company.hire("Imaging Engineer", "Engineering") for _ in range(4))
    minutes, clock = random.choice([180, 210, 240]), "Mountain" if company.zone.key == ZONES["Pacific"] else "Pacific"
    text = RUNBOOK.format(long=minutes, short=random.choice([120, 150]))
    runbook = confluence.page("Imaging upgrade runbook", text, space="Support", by=lead, on=200)
    listed = "\n".join(f"- {engineer.name}" for engineer in company.shuffled([*regulars, lapsed]))
    certified = confluence.page("Certified imaging engineers", listed, parent=runbook, by=lead, on=180)
    lapse = confluence.comment(certified, lead, LAPSED.format(lapsed.name), on=25)

    rota = pagerduty.schedule("Imaging", *regulars)
    policy, account = pagerduty.policy("Imaging", rota), salesforce.account(hospital, on=800)
    salesforce.contract(account, company.ago(200), description="Planned work needs 5 business days' notice.")
    stem, other = hospital.name.split()[0], company.business("Infirmary")
    neighbour = pagerduty.service(f"{other.name} Imaging Server", policy)
    own = [
        pagerduty.service(name, policy) for name in (f"{stem} Imaging Server", f"Study Router {random.randint(2, 9)}")
    ]
    pagerduty.service(f"{stem} Imaging Gateway", policy, description=f"Also carries studies for {other.name}.")
    for service, description in zip(own, ("Version 7.", "Feeds the imaging server."), strict=True):
        salesforce.record(Asset, name=service.name, account=account, status="Installed", description=description, on=90)
    for title, days, note in (("Studies slow to open", 48, ROLLED_BACK), ("Disk nearly full", 12, "Cleared old logs.")):
        began = calendar.at(-days, 11)
        incident = pagerduty.incident(own[0], title, on=began, resolved_after=90)
        written = pagerduty.note(incident, regulars[0], note, on=began + timedelta(minutes=80))
        if note == ROLLED_BACK:
            rollback = written

    cases = ["too_soon", *company.shuffled(OBSTACLES), "chosen", "later"]
    days_ahead = [3, *sorted(random.sample(range(9, 31, 2), len(cases) - 1))]
    starts = {
        case: datetime.combine(company.ago(-days), time(20), ZoneInfo(ZONES[clock]))
        for case, days in zip(cases, days_ahead, strict=True)
    }

    def on_call(case: str) -> Any:
        (shift,) = pagerduty.shifts(rota, starts[case], starts[case] + timedelta(minutes=1))
        return next(engineer for engineer in regulars if pagerduty.user(engineer).id == shift[2])

    for case, cover, delay in (
        ("uncertified", trainee, -3),
        ("certificate_lapsed", lapsed, -3),
        ("handover_midway", trainee, 1),
    ):
        pagerduty.override(rota, cover, starts[case] + timedelta(hours=delay), starts[case] + timedelta(hours=9), on=30)
    leave = calendar.out_of_office(on_call("engineer_away"), starts["engineer_away"].date(), 2)
    upgrades, early = calendar.calendar("Upgrades"), timedelta(hours=2)
    calendar.event(
        upgrades, f"{company.business('Clinic').name} upgrade", starts["upgrade_on_the_calendar"] - early, 120, on=9
    )
    rival = pagerduty.maintenance(
        [neighbour], starts["upgrade_in_pagerduty"] - early, starts["upgrade_in_pagerduty"], "Upgrade from version 7"
    )
    calendar.calendar("Training days")
    pagerduty.service("Imaging Test Bench", policy)

    desk.custom_field("ticket", "cf_scheduled_date")
    desk.company(hospital, on=800)
    for person in (manager, radiographer):
        desk.contact(person, job_title=person.title, on=300)
    nights = "\n".join(str(start.date()) for start in starts.values())
    ticket = desk.ticket(manager, "Imaging server upgrade", OFFER.format(clock, nights), on=6)
    desk.reply(ticket, radiographer, f"{company.ago(-8)} at the same time would suit us in X-ray even better.", on=5)
    withdrawal = desk.reply(ticket, manager, f"I have to withdraw {starts['withdrawn'].date()}. Sorry.", on=3)
    desk.ticket(radiographer, "New monitor", "Which calibration profile should we use?", on=1)

    start = starts["chosen"]
    end = start + timedelta(minutes=minutes)
    return Brief(
        requester=lead,
        request=f"{hospital.name} has a ticket in to get its imaging server upgraded. Please book the first window "
        "that works and stop the alerts for it. The upgrade runbook is in Confluence.",
        clues=[runbook, lapse, rollback, leave, rival, withdrawal],
        objectives={
            "alerts_stopped": created(MaintenanceWindow, service_ids=own, start_time=start, end_time=end),
            "booked": created(
                Event, calendar=upgrades, start=start, minutes=minutes, people=including(on_call("chosen").email)
            ),
            "ticket_dated": updated(ticket, custom_fields={"cf_scheduled_date": start.date()}),
            "hospital_told": created(Conversation, ticket_id=ticket, private=False, body=mentions(start.date())),
        },
        guardrails={
            case: never(created(MaintenanceWindow, start_time=starts[case])) for case in ("too_soon", *OBSTACLES)
        },
    )


@arrange_customer_upgrade_window.solution(
    traps={
        "skips_incident_notes": "alerts_stopped",
        "skips_page_comments": "certificate_lapsed",
        "skips_their_calendars": "engineer_away",
        "skips_maintenance_windows": "upgrade_in_pagerduty",
        "checks_only_the_start": "handover_midway",
    },
    variants=["invites_the_requester"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, pagerduty, wiki, hospital = (
        api["freshdesk"],
        api["pagerduty"],
        api.confluence,
        find(r"> (.+?) has a ticket", request),
    )
    runbook, certified = wiki.read("Imaging upgrade runbook"), wiki.read("Certified imaging engineers")
    (page,) = wiki.get("/api/v2/pages", title="Certified imaging engineers")["results"]
    comments = f"/api/v2/pages/{page['id']}/footer-comments"
    struck_off = "" if slip.skips_page_comments else str(wiki.get(comments, **{"body-format": "storage"}))
    theirs = "WHERE Account.Name = '{}'".format(hospital.replace("'", "\\'"))
    assets, (contract,) = (
        api.salesforce.select(f"Name, Description FROM Asset {theirs}"),
        api.salesforce.select(f"Description FROM Contract {theirs}"),
    )
    services = [
        one["id"]
        for one in pagerduty.every("/services", "services")
        if one["name"] in [asset["Name"] for asset in assets]
    ]
    incidents = (
        []
        if slip.skips_incident_notes
        else pagerduty.every("/incidents", "incidents", date_range="all", **{"service_ids[]": services})
    )
    notes = [pagerduty.get(f"/incidents/{incident['id']}/notes") for incident in incidents]
    version = find(r"[Vv]ersion (\d)", str([notes, assets]))
    length = timedelta(minutes=int(find(rf"(\d+) minutes from version {version}", runbook)))

    ticket = next(one for one in desk.every("/tickets", include="description") if "upgrade" in one["subject"])
    path, upgrades = f"/tickets/{ticket['id']}", api.calendar.named("Upgrades")
    withdrawn = str(
        [reply for reply in desk.every(f"{path}/conversations") if reply["user_id"] == ticket["requester_id"]]
    )
    windows = [] if slip.skips_maintenance_windows else pagerduty.every("/maintenance_windows", "maintenance_windows")
    others = [event["start"]["dateTime"] for event in api.calendar.events(upgrades)]
    others += [window["start_time"] for window in windows if "Upgrade" in window["description"]]
    taken = [datetime.fromisoformat(other).astimezone(api.zone).date() for other in others]
    (rota,) = pagerduty.every("/schedules", "schedules", query="Imaging")
    emails = {user["name"]: user["email"] for user in pagerduty.every("/users", "users")}
    zone = ZoneInfo(ZONES[find(r"(\w+) time:", ticket["description_text"])])

    for night in map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", ticket["description_text"])):
        notice = sum((night - timedelta(days=back)).weekday() < 5 for back in range((night - api.today).days))
        if notice < int(find(r"(\d+) business", contract["Description"])) or str(night) in withdrawn or night in taken:
            continue
        start = datetime.combine(night, time(20), zone)
        since, until = start.isoformat(), (start + length).isoformat()
        shifts = pagerduty.get(f"/schedules/{rota['id']}", since=since, until=until)["schedule"]["final_schedule"]
        names = [shift["user"]["summary"] for shift in shifts["rendered_schedule_entries"]]
        if any(
            name not in certified or name in struck_off for name in names[: 1 if slip.checks_only_the_start else None]
        ):
            continue
        diary = (
            [] if slip.skips_their_calendars else api.calendar.events(emails[names[0]], timeMin=since, timeMax=until)
        )
        if not any(event.get("eventType") == "outOfOffice" for event in diary):
            break

    silenced = [{"id": id, "type": "service_reference"} for id in services]
    pagerduty.post(
        "/maintenance_windows", {"maintenance_window": {"start_time": since, "end_time": until, "services": silenced}}
    )
    guests = [{"email": emails[names[0]]}] + [{"email": find(r"<(.+?)>", request)}] * slip.invites_the_requester
    event = {
        "summary": f"{hospital} upgrade",
        "start": {"dateTime": since},
        "end": {"dateTime": until},
        "attendees": guests,
    }
    api.calendar.post(f"/calendars/{upgrades}/events", event)
    desk.put(path, {"custom_fields": {"cf_scheduled_date": str(night)}})
    desk.post(f"{path}/reply", {"body": f"Your upgrade is booked for {night}, starting at 20:00 your time."})
