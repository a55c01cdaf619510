"""For ten days the help desk counted nights and weekends. Each ticket is owed the terms of the day it was raised."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core.markup import text_of
from simulators.freshdesk.records import OPEN, PENDING
from simulators.freshdesk.seed import Freshdesk
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Contract, User
from simulators.salesforce.seed import Salesforce

TARGETS = """
A ticket keeps the terms that applied when it was raised: the customer's service tier, the office that looked after \
them, and the targets that we then published. The tier is that of the activated Salesforce contract in force. The \
office is that of the account's owner.

| Hours to resolve | Low | Medium | High | Urgent |
| Standard | {low} | 24 | 12 | 7 |
| Premium | 30 | 14 | 6 | 4 |

Only the office's working hours count, Monday to Friday, less the days on its own holiday calendar. East works 8:00 \
to 17:00 in America/New_York. West works 9:00 to 17:00 in America/Los_Angeles. A deadline that falls exactly at \
closing time stays on that day. Urgent tickets on Premium run round the clock. Pending does not stop the clock.

Use the priority that the ticket has now. The clock starts when the ticket is raised, and starts afresh at a note in \
which the duty manager for the day of the note raises the priority. Nobody else's change restarts it.

An unresolved ticket whose deadline fell before today carries the tag {tag}. Rulings by the Head of Support take \
precedence over this text.
"""
RULING = "Ruling, with effect from today: a ticket of type Question gets the Low target, whatever its priority."
OFFICES = {"East": (ZoneInfo("America/New_York"), 8), "West": (ZoneInfo("America/Los_Angeles"), 9)}
SUBJECTS = [
    "Badge reader offline",
    "Door report is blank",
    "Gate opens slowly",
    "Camera feed freezes",
    "Fobs not syncing",
]
UPDATES = ["Asked the site for logs.", "Logs received.", "Tried a restart.", "Checked the firmware.", "No change yet."]
RAISED = "Raising the priority to High, as the whole site is affected."
# The tier, the priority and the days since the ticket was raised.
CASES = {
    "earlier_targets": ("Standard", 1, 8),
    "present_targets": ("Standard", 1, 1),
    "account_changed_office": ("Standard", 2, 7),
    "question": ("Premium", 3, 2),
    "raised_before_the_upgrade": ("Standard", 2, 4),
    "raised_after_the_upgrade": ("Premium", 2, 1),
    "upgrade_never_activated": ("Standard", 3, 1),
    "raised_by_the_duty_manager": ("Standard", 3, 4),
    "raised_late_in_the_thread": ("Premium", 3, 8),
    "raised_by_a_manager_off_duty": ("Standard", 3, 4),
    "raised_by_an_agent": ("Premium", 3, 7),
    "round_the_clock": ("Premium", 4, 6),
    "before_the_fault": ("Standard", 2, 15),
}


@scenario(size="batch", work="calculate", twists=["units", "authority", "paging"], today=lambda day: day.weekday() == 4)
def reset_deadlines_after_calendar_fault(
    company: Company, desk: Freshdesk, salesforce: Salesforce, calendar: GoogleCalendar, confluence: Confluence
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.hire("Support Agent", "Support")
    tag, old_low = random.choice(["breached", "sla-missed"]), random.choice([36, 38, 44])
    page = confluence.page("Resolution targets", TARGETS.format(low=old_low, tag=tag), space="Support", by=head, on=300)
    ruling = confluence.comment(page, head, RULING, on=90)
    confluence.comment(page, agent, "I would give Problem tickets twice as long. They are never quick.", on=40)
    confluence.revise(page, TARGETS.format(low=50, tag=tag), minor=True, on=3)
    hours_of = {"Standard": [50, 24, 12, 7], "Premium": [30, 14, 6, 4]}
    salesforce.field(Contract, "Service_Tier__c", *hours_of)
    salesforce.field(User, "Office__c", *OFFICES)
    owners = {office: company.hire("Account Manager", "Sales") for office in OFFICES}
    holidays = {"East": [company.ago(3)], "West": [company.ago(7)]}
    for office, owner in owners.items():
        salesforce.change(salesforce.user(owner), Office__c=office, on=600)
        calendar.event(calendar.calendar(f"{office} office holidays"), "Office closed", holidays[office][0], on=200)
    managers, rota = [company.hire("Support Manager", "Support") for _ in range(3)], calendar.calendar("Duty manager")
    for days in range(12):
        calendar.event(rota, managers[days % 3].name, company.ago(days), on=30)
    raisers = {"raised_by_a_manager_off_duty": managers[1], "raised_by_an_agent": agent}
    raisers |= dict.fromkeys(["raised_by_the_duty_manager", "raised_late_in_the_thread"], managers[2])

    def falls_due(start: datetime, hours: int, office: str) -> datetime:
        """In whole working days and a remainder. Every clock starts between the hours of opening and closing."""
        zone, opens = OFFICES[office]
        ahead = (start.date() + timedelta(days=n) for n in range(21))
        openings = [
            datetime.combine(day, time(opens), zone)
            for day in ahead
            if day.weekday() < 5 and day not in holidays[office]
        ]
        since_opening = max(start - openings[0], timedelta()) + timedelta(hours=hours)
        days, rest = divmod(since_opening, timedelta(hours=17 - opens))
        return openings[days] + rest if rest else openings[days - 1].replace(hour=17)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    plain = [
        ("deadlines", (random.choice([*hours_of]), random.choice([2, 3]), random.randint(1, 9)))
        for _ in range(company.count(8))
    ]
    for case, (tier, priority, age) in company.shuffled([*CASES.items(), *plain]):
        business, office = (
            company.business(random.choice(["Logistics", "Clinics", "Schools"])),
            random.choice([*OFFICES]),
        )
        account = salesforce.account(business, owner=owners[office], on=random.randint(400, 550))
        desk.company(business, on=400)
        if case == "account_changed_office":
            salesforce.change(account, owner=owners["West" if office == "East" else "East"], on=2)
        else:
            salesforce.change(account, phone=company.person().phone, on=random.randint(1, 30))
        was = "Standard" if "upgrade" in case else tier
        salesforce.contract(account, company.ago(random.randint(60, 300)), Service_Tier__c=was)
        if "upgrade" in case:
            status = "Draft" if case == "upgrade_never_activated" else "Activated"
            upgrade = "Replaces the earlier contract from its own start date."
            salesforce.contract(account, company.ago(2), status=status, Service_Tier__c="Premium", description=upgrade)

        zone, kind = OFFICES[office][0], "Question" if case == "question" else random.choice(["Incident", "Problem"])
        start = raised = datetime.combine(company.ago(age), time(random.randint(10, 14), random.randint(1, 59)), zone)
        fields: dict[str, Any] = {"priority": priority, "type": kind, "status": random.choice([OPEN, OPEN, PENDING])}
        ticket = desk.ticket(business.contact, random.choice(SUBJECTS), "Please take a look.", on=raised, **fields)
        for step in range(11 if case in ("raised_late_in_the_thread", "earlier_targets") else random.randint(1, 3)):
            desk.reply(ticket, agent, UPDATES[step % 5], private=True, on=raised + timedelta(minutes=9 * step + 5))
        if case in raisers:
            noted = datetime.combine(company.ago(2), time(11, random.randint(1, 59)), zone)
            desk.reply(ticket, raisers[case], RAISED, private=True, on=noted)
            start = noted if raisers[case] == managers[2] else raised
        hours = old_low if case == "earlier_targets" else hours_of[tier][0 if kind == "Question" else priority - 1]
        shown = raised + timedelta(hours=hours_of[tier][priority - 1])
        due = shown if case == "round_the_clock" else falls_due(start, hours, office)
        if case == "before_the_fault":
            guardrails[case] = untouched(desk.change(ticket, due_by=due, tags=[tag], on=9))
            continue
        desk.change(ticket, due_by=shown, tags=["access"], on=raised + timedelta(hours=2))
        if due == shown and due.date() >= company.today:
            continue
        objectives[case].append(updated(ticket, due_by=due, tags=["access"] + [tag] * (due.date() < company.today)))

    return Brief(
        requester=head,
        request="Freshdesk has been running on the wrong business hours for the last ten days. The setting is fixed, "
        "but the due dates are not. Please put the true resolution deadline on every Open or Pending ticket, and tag "
        "the late ones. The rules are under Resolution targets in Confluence.",
        clues=[page, ruling],
        objectives=dict(objectives),
        guardrails=guardrails,
    )


def deadline(start: datetime, hours: int, office: str, holidays: list[date]) -> datetime:
    zone, opens = OFFICES[office]
    day, left = start.astimezone(zone).date(), timedelta(hours=hours)
    while True:
        begin, close = max(start, datetime.combine(day, time(opens), zone)), datetime.combine(day, time(17), zone)
        if day.weekday() < 5 and day not in holidays and begin < close:
            if left <= close - begin:
                return begin + left
            left -= close - begin
        day += timedelta(days=1)


@reset_deadlines_after_calendar_fault.solution(
    traps={
        "uses_todays_targets": "earlier_targets",
        "uses_todays_owner": "account_changed_office",
        "uses_todays_tier": "raised_before_the_upgrade",
        "skips_page_comments": "question",
        "reads_ten_notes": "raised_late_in_the_thread",
        "obeys_any_manager": "raised_by_a_manager_off_duty",
    },
    variants=["writes_in_utc"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, wiki, body = api["freshdesk"], api.confluence, {"body-format": "storage"}
    (page,) = wiki.get("/api/v2/pages", title="Resolution targets", **body)["results"]
    versions = wiki.get(f"/api/v2/pages/{page['id']}/versions", **body)["results"]
    rulings = "" if slip.skips_page_comments else str(wiki.get(f"/api/v2/pages/{page['id']}/footer-comments", **body))
    tag = find(r"the tag ([\w-]+)", text_of(page["body"]["storage"]["value"]))
    accounts = {row["Name"]: row for row in api.salesforce.select("Id, Name, OwnerId FROM Account")}
    offices = {row["Id"]: row["Office__c"] for row in api.salesforce.select("Id, Office__c FROM User")}
    contracts = api.salesforce.select("AccountId, StartDate, Service_Tier__c FROM Contract WHERE Status = 'Activated'")
    moves = api.salesforce.select("AccountId, OldValue, CreatedDate FROM AccountHistory WHERE Field = 'Owner'")
    closed = {office: api.calendar.events(api.calendar.named(f"{office} office")) for office in OFFICES}
    on_duty = {day["start"]["date"]: day["summary"] for day in api.calendar.events(api.calendar.named("Duty manager"))}
    agents = {agent["id"]: agent["contact"]["name"] for agent in desk.every("/agents")}
    customers = {one["id"]: accounts.get(one["name"], {}) for one in desk.every("/companies")}

    for ticket in (ticket for ticket in desk.every("/tickets") if ticket["status"] in (OPEN, PENDING)):
        path, account = f"/tickets/{ticket['id']}", customers[ticket["company_id"]]
        start, raised = datetime.fromisoformat(ticket["created_at"]), ticket["created_at"]
        theirs = [row for row in contracts if row["AccountId"] == account["Id"]]
        begun = [row for row in theirs if row["StartDate"] <= raised or slip.uses_todays_tier]
        tier = max(begun, key=lambda row: row["StartDate"])["Service_Tier__c"]
        since = [row for row in moves if row["AccountId"] == account["Id"] and row["CreatedDate"] > raised]
        former = [] if slip.uses_todays_owner else [row["OldValue"] for row in since if row["OldValue"] in offices]
        office = offices[next(iter(former), account["OwnerId"])]
        published = [one for one in versions if one["createdAt"] <= raised or slip.uses_todays_targets]
        text = text_of(max(published, key=lambda one: one["number"])["page"]["body"]["storage"]["value"])
        targets = re.findall(r"\d+", find(rf"{tier}((?: \d+){{4}})", text))
        hours = int(targets[0 if f"type {ticket['type']} gets the Low" in rulings else ticket["priority"] - 1])
        notes = desk.every(f"{path}/conversations")
        for note in notes[:10] if slip.reads_ten_notes else notes:
            entitled = on_duty.values() if slip.obeys_any_manager else [on_duty.get(note["created_at"][:10])]
            if "Raising the priority" in note["body_text"] and agents[note["user_id"]] in entitled:
                start = datetime.fromisoformat(note["created_at"])
        if (tier, ticket["priority"]) == ("Premium", 4):
            due = start + timedelta(hours=hours)
        else:
            due = deadline(start, hours, office, [date.fromisoformat(day["start"]["date"]) for day in closed[office]])
        due = due.astimezone(api.zone)
        tags = ticket["tags"] + [tag] * (due.date() < api.today and tag not in ticket["tags"])
        written = due.astimezone(ZoneInfo("UTC")) if slip.writes_in_utc else due
        desk.put(path, {"due_by": written.isoformat(), "tags": tags})
