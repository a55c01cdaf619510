"""Ninety minutes of downtime, on a database whose register is out of date and whose next free nights are spoken for."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import ANY, Api, Brief, Company, Slips, between, created, find, never, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.seed import Jira
from simulators.pagerduty.records import MaintenanceWindow
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

REGISTER = """
# Register
Tenants: {tenants}.

Services that depend on it: {services}.

This register lags. Migrations change it, and outages have a way of showing what it has missed.

# Planned downtime
- It must fit the terms of every tenant's latest activated contract in Salesforce.
- Notices go out on the day of booking, and the account managers send them. Day 1 is the next weekday, holidays count
as business days, and the earliest date is the one after the last day of notice.
- Keep any promise that we have made a tenant about downtime, as we tend to after a complaint or an outage.
- Not during work on the replica, nor in a freeze. Only the Head of Engineering can declare a freeze.
- The engineer then on Database On-call does the work, and must have no other change booked at that time.

# Booking
Make one PagerDuty maintenance window for the EU database and every service that depends on it, but not the replica.
Put a matching event on the Changes calendar, inviting the engineer and nobody else. Set the ticket's Planned start.
"""
TERMS = "Planned downtime needs {} business days' notice, and must fall between {:%H:%M} and {:%H:%M}, {} time."
PROMISE = "Spoke to {}. We have promised them no planned downtime on {}, their time, when they run {}."
FOUND = "{} went down with it. It turns out to read this database directly, and always has."
FINDINGS = ["A long query held a lock. Killed it.", "The disk filled with logs. Grew it.", "Cleared up unaided."]
SERVICES = ["Bookings API", "Invoice export", "Reporting", "Search indexer", "Webhooks", "Mobile sync", "Audit trail"]
LENGTH = timedelta(minutes=90)


def before_the_clocks_change(day: date) -> bool:
    return day.month in (3, 10) and 18 <= day.day <= 22


@scenario(size="deep", work="schedule", twists=["units", "coupled", "authority"], today=before_the_clocks_change)
def find_shared_database_maintenance_slot(
    company: Company,
    salesforce: Salesforce,
    pager: PagerDuty,
    calendar: GoogleCalendar,
    wiki: Confluence,
    jira: Jira,
    slack: Slack,
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    *crew, busy_cover, free_cover = (company.hire("Database Engineer", "Engineering") for _ in range(5))
    tenants = [
        company.business(trade) for trade in company.shuffled(["Travel", "Clinics", "Ferries", "Hotels", "Rail"])
    ]
    steady, renewed, stayer, leaver, newcomer = tenants
    accounts = {tenant: salesforce.account(tenant, billing_country=None, billing_state=None) for tenant in tenants}
    notice, opens = random.randint(10, 14), random.choice([time(1, 30), time(1, 45), time(2), time(2, 15)])
    for tenant, days_ago, months, status, terms in [
        (steady, 200, 24, "Activated", (5, time(0), time(6), "Berlin")),
        (steady, -5, 24, "Draft", (25, time(0), time(3), "Berlin")),
        (renewed, 400, 12, "Activated", (5, time(1), time(7), "Helsinki")),
        (renewed, 34, 24, "Activated", (notice, time(1), time(7), "Helsinki")),
        (stayer, 150, 24, "Activated", (7, time(0), time(5), "Dublin")),
        (leaver, 100, 24, "Activated", (22, time(0), time(6), "Paris")),
        (newcomer, 90, 24, "Activated", (3, opens, time(5), "Lisbon")),
    ]:
        text = TERMS.format(*terms)
        salesforce.contract(accounts[tenant], company.ago(days_ago), months, status=status, special_terms=text)
    weekends = (company.today.weekday() + notice) // 5
    first = company.today + timedelta(days=notice + 2 * weekends + 1)
    reasons = ["replica_work", "engineer_is_busy", "promise_on_a_case", "promise_in_an_outage", "freeze"]
    taken = {reason: first + timedelta(days=n) for n, reason in enumerate(company.shuffled(reasons))}
    free = first + timedelta(days=len(taken))

    def night(day: date) -> tuple[datetime, datetime]:
        return datetime.combine(day, time(0), UTC), datetime.combine(day, time(6), UTC)

    rota = pager.schedule("Database On-call", *crew)
    policy = pager.policy("Databases", rota)
    database, replica = (pager.service(name, policy) for name in ("EU database", "EU database replica"))
    *listed, moved_off, unlisted, _ = (pager.service(name, policy) for name in company.shuffled(SERVICES))
    pager.override(rota, busy_cover, *night(taken["engineer_is_busy"]))
    (relieved,) = pager.shifts(rota, *night(free))
    pager.override(rota, free_cover, *night(free))
    promise = PROMISE.format(stayer.name, taken["promise_in_an_outage"], "payroll")
    notes = []
    for text, days in (
        *zip(FINDINGS, (6, 19, 130), strict=True),
        (promise, random.randint(36, 50)),
        (FOUND.format(unlisted.name), random.randint(60, 90)),
    ):
        outage = pager.incident(database, "Connections refused", on=days, resolved_after=random.randint(20, 50))
        notes.append(pager.note(outage, crew[0], text, on=outage.resolved_at))
    pager.maintenance([replica], *night(taken["replica_work"]), "Rebuild on larger disks")
    complaint = salesforce.case(accounts[steady], "Slow at month end", "Reports took an hour.", status="Closed", on=25)
    text = PROMISE.format(steady.name, taken["promise_on_a_case"], "their stocktake")
    apology = salesforce.comment(complaint, text, on=24)

    names = sorted(tenant.name for tenant in (steady, renewed, stayer, leaver))
    services = sorted(service.name for service in (*listed, moved_off))
    text = re.sub(r"\n(?=[a-z])", " ", REGISTER.format(tenants=", ".join(names), services=", ".join(services)))
    register = wiki.page("EU database", text, space="Engineering", by=head, on=220)
    question = wiki.comment(register, crew[1], "Are there any dates to keep clear this year?", on=70)
    freeze = wiki.comment(question, head, f"One. I am declaring a freeze for all of {taken['freeze']}, UTC.", on=15)
    seller = company.colleague("Account Executive")
    slack.post(
        slack.channel("databases", *crew), seller, f"Big demo, so I am calling a freeze on {free}, please.", on=4
    )

    planned = [jira.custom_field(name, type="datetime") for name in ("Planned start", "Planned end")]
    project = jira.project("DB", "Databases", lead=head)
    for summary, resolution in company.shuffled(
        [
            (f"Migrate {newcomer.name} onto the EU database", "Done"),
            (f"Migrate {leaver.name} off the EU database", "Done"),
            (f"Migrate {stayer.name} off the EU database", "Won't Do"),
            (f"Migrate {moved_off.name} off the EU database", "Done"),
        ]
    ):
        jira.issue(project, summary, by=head, status="Done", resolution=resolution, on=random.randint(55, 85))
    ticket = jira.issue(project, "Upgrade the EU database", "Ninety minutes of downtime.", by=head, on=8)
    off_duty = next(person for person in crew if pager.user(person).id == relieved.user_id)
    for who, day, summary in (
        (busy_cover, taken["engineer_is_busy"], "Reindex the US database"),
        (off_duty, free, "Renew the warehouse's certificates"),
    ):
        times = dict(zip(("Planned start", "Planned end"), (at.isoformat() for at in night(day)), strict=True))
        jira.issue(project, summary, by=who, assignee=who, custom=times, on=5)
    changes = calendar.calendar("Changes", "Planned work on production")
    calendar.event(changes, "Replica rebuild", night(taken["replica_work"])[0], 360)
    calendar.calendar("Engineering socials")

    start = datetime.combine(free, opens, ZoneInfo("Europe/Lisbon")).astimezone(UTC)
    covered = [database, *listed, unlisted]
    return Brief(
        requester=head,
        request=f"{ticket.key} needs ninety minutes of downtime on the shared EU database. Please book the earliest "
        "slot that we are allowed. The database's page in Confluence says how.",
        clues=[register, apology, freeze, *notes[-2:]],
        objectives={
            "window": created(MaintenanceWindow, start_time=start, end_time=start + LENGTH, service_ids=covered),
            "event": created(Event, calendar=changes, start=start, minutes=90, guests=[free_cover.email]),
            "ticket": updated(ticket, custom={"Planned start": start}),
        },
        guardrails={
            reason: never(created(MaintenanceWindow, start_time=between(*night(day)))) for reason, day in taken.items()
        },
        allowed=[
            updated(ticket, custom_fields={field.id: ANY for field in planned}),
            updated(ticket, assignee_id=jira.user(free_cover)),
        ],
    )


def after_notice(today: date, business_days: int) -> date:
    days = (today + timedelta(days=n) for n in range(1, 60))
    return [day for day in days if day.weekday() < 5][business_days - 1] + timedelta(days=1)


@find_shared_database_maintenance_slot.solution(
    traps={
        "reads_recent_incidents": "promise_in_an_outage",
        "skips_comment_replies": "freeze",
        "done_means_moved": "promise_in_an_outage",
        "ignores_other_changes": "engineer_is_busy",
        "misses_the_exporter": "window",
        "uses_todays_clocks": "window",
    },
    variants=["sets_the_end_too"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, jira, pager = api.confluence, api["jira"], api["pagerduty"]
    register = wiki.read("EU database")
    users = [name for label in ("Tenants", "on it") for name in find(rf"{label}: (.+?)\.", register).split(", ")]
    fields = {field["name"]: field["id"] for field in jira.get("/field")}
    begins, ends = fields["Planned start"], fields["Planned end"]
    issues = jira.every("/search/jql", "issues", jql="project = DB", fields=f"summary,resolution,assignee,{begins}")
    for issue in (issue["fields"] for issue in issues if issue["fields"]["resolution"]):
        name = find(r"Migrate (.+) (?:onto|off) the", issue["summary"])
        if issue["resolution"]["name"] == "Done" or slip.done_means_moved:
            users = [*users, name] if " onto " in issue["summary"] else [user for user in users if user != name]

    services = {service["name"]: service["id"] for service in pager.every("/services", "services")}
    period = {} if slip.reads_recent_incidents else {"date_range": "all"}
    incidents = pager.every("/incidents", "incidents", **period, **{"service_ids[]": services["EU database"]})
    said = [note["content"] for one in incidents for note in pager.get(f"/incidents/{one['id']}/notes")["notes"]]
    users += (
        [] if slip.misses_the_exporter else [text.partition(" went down")[0] for text in said if "turns out" in text]
    )
    said += [row["CommentBody"] for row in api.salesforce.select("CommentBody FROM CaseComment")]
    barred = [day for who, day in re.findall(r"Spoke to (.+?)\. .+? on (\S+),", "\n".join(said)) if who in users]
    (page,) = wiki.get("/api/v2/pages", title="EU database")["results"]
    for comment in (
        [] if slip.skips_comment_replies else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
    ):
        replies = wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **{"body-format": "storage"})
        barred += re.findall(r"freeze for all of (\S+),", str(replies))
    for window in pager.every("/maintenance_windows", "maintenance_windows", filter="future"):
        barred.append(str(datetime.fromisoformat(window["start_time"]).astimezone(UTC).date()))

    contracts = api.salesforce.select(
        "Account.Name, SpecialTerms FROM Contract WHERE Status = 'Activated' ORDER BY StartDate"
    )
    terms = {row["Account"]["Name"]: row["SpecialTerms"] for row in contracts if row["Account"]["Name"] in users}
    day = max(after_notice(api.today, int(find(r"needs (\d+)", text))) for text in terms.values())
    (rota,) = pager.every("/schedules", "schedules", query="Database")
    emails = {user["id"]: user["email"] for user in pager.every("/users", "users")}

    def opening(text: str) -> datetime:
        zone, hour = ZoneInfo("Europe/" + find(r", (\w+) time", text)), time.fromisoformat(find(r"between (\S+)", text))
        offset = datetime.combine(api.today if slip.uses_todays_clocks else day, hour, zone).utcoffset()
        return datetime.combine(day, hour, UTC) - (offset or timedelta())

    def is_booked(issue: Any) -> bool:
        is_theirs = issue[begins] and issue["assignee"]["emailAddress"] == engineer
        return bool(is_theirs and datetime.fromisoformat(issue[begins]).astimezone(UTC).date() == day)

    while True:
        start = max(map(opening, terms.values()))
        since, until = start.isoformat(), (start + LENGTH).isoformat()
        shifts = pager.get(f"/schedules/{rota['id']}", since=since, until=until)["schedule"]["final_schedule"]
        engineer = emails[shifts["rendered_schedule_entries"][0]["user"]["id"]]
        is_busy = any(is_booked(issue["fields"]) for issue in issues) and not slip.ignores_other_changes
        if str(day) not in barred and not is_busy:
            break
        day += timedelta(days=1)

    covered = [
        {"id": id, "type": "service_reference"} for name, id in services.items() if name in ("EU database", *users)
    ]
    booking = {"type": "maintenance_window", "start_time": since, "end_time": until, "services": covered}

    def landed() -> Any:
        return pager.get("/maintenance_windows", query="Upgrade")["maintenance_windows"]

    pager.request(
        "POST", "/maintenance_windows", {"maintenance_window": booking | {"description": "Upgrade"}}, {}, landed
    )
    event = {"summary": "EU database upgrade", "start": {"dateTime": since}, "end": {"dateTime": until}}
    api.calendar.post(
        f"/calendars/{api.calendar.named('Changes')}/events", event | {"attendees": [{"email": engineer}]}
    )
    planned = {begins: since} | ({ends: until} if slip.sets_the_end_too else {})
    jira.put("/issue/" + find(r"(DB-\d+)", request), {"fields": planned})
