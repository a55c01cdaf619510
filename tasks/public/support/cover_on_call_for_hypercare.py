"""A hotel group's go-live needs four engineers in turn, and most of those on the runbook's list cannot serve."""

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario, told, updated
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.seed import Zendesk

RUNBOOK = """
Hypercare starts at the customer's cutover and runs unbroken for the hours on their order in Salesforce. Dates on an
order are as at signing: the customer's latest word to the help desk governs.

Cut the period into twelve-hour shifts, and make each an override on the Hypercare schedule in PagerDuty. Leave other
schedules alone. Fill the shifts earliest first, each with the highest person on the list who may take it and has no
shift in this hypercare yet. The list gives the order only, and nobody prunes it. To take a shift, a person must:

- work for us at the time, and hold a Cutover Support certificate that has not run out
- not be on approved leave, nor be working hours from which we have agreed to excuse them
- not be on call elsewhere during the shift, or in the twelve hours before it
- not be someone whom the customer has asked us to keep off its account

Then set Hypercare start and Hypercare end on the customer's Zendesk organisation, as dates in UTC. The account manager
briefs the customer, so do not write to them.

# The list
{names}
"""
MOVED = "Our payment provider has slipped, so the cutover is now {day} at {hour:02}:00 Dubai time. That is final."
OBJECTION = (
    "Thank you, that works. The colleague who had this ticket before you rang our front desk and was rude to the night "
    "manager. Please keep that person off our account from now on."
)
FLEXIBLE = "Dear {name},\n\nWe have agreed your request. From today, until further notice, {terms}."
NO_WEEKENDS = "you will not be asked to work or be on call on a Saturday or Sunday"
QUESTIONS = [
    ("Rate plans will not import", "The sample file stops at row 40.", "A date was malformed. It loads now."),
    ("Test cards are declined", "None of the test cards work.", "The sandbox key had lapsed. Try again."),
    ("Room types in the wrong order", "Suites are listed first.", "I have sorted them by price."),
]
COURSE, SHIFT, DUBAI = "Cutover Support", timedelta(hours=12), ZoneInfo("Asia/Dubai")
BARS = ["on_leave", "on_another_rota", "lapsed_certificate", "leaving", "excused_weekends", "customer_objected"]


@scenario(size="deep", work="schedule", twists=["units", "coupled", "stale"], today=lambda day: day.weekday() < 3)
def cover_on_call_for_hypercare(
    company: Company,
    salesforce: Salesforce,
    pagerduty: PagerDuty,
    bamboohr: BambooHR,
    zendesk: Zendesk,
    confluence: Confluence,
) -> Brief:
    random, lead, hotels = company.random, company.colleague("Support Lead"), company.business("Hotels")
    crew = [company.hire("Support Engineer", "Support", manager=lead) for _ in range(13)]
    barred, (just_off, first, third, fourth, *spare) = dict(zip(BARS, crew, strict=False)), crew[len(BARS) :]
    order = [just_off, first, third]
    for person in barred.values():
        order.insert(random.randint(1, len(order)), person)
    names = "\n".join(f"{place}. {person.name}" for place, person in enumerate([*order, fourth, *spare], 1))
    runbook = confluence.page("Hypercare runbook", RUNBOOK.format(names=names), space="Support", by=lead, on=150)

    saturday, hour = company.ago(company.today.weekday() - 12), random.randint(1, 3)
    cutover = datetime.combine(saturday, time(hour), DUBAI).astimezone(UTC)
    as_signed = f"Cutover on {saturday - timedelta(days=7)} at 06:00 Dubai time."
    account = salesforce.account(hotels, on=200)
    deal = salesforce.opportunity(account, f"{hotels.name} rollout", stage="Closed Won", description=as_signed, on=110)
    salesforce.line_item(deal, salesforce.product("Property licence", 5200), random.randint(6, 14))
    bought = salesforce.line_item(deal, salesforce.product("Hypercare, per hour", 140), 48)

    for title in ("Hypercare start", "Hypercare end"):
        zendesk.field(title, type="date", owner="organization")
    zendesk.organization(company.business("Apartments", like=hotels), on=300)
    organisation = zendesk.organization(hotels, on=108)
    zendesk.organization(company.business("Resorts"), on=40)
    plan = zendesk.ticket(hotels.contact, "Go-live plan", as_signed, assignee=lead, on=30)
    zendesk.reply(plan, lead, "Noted, thank you. Tell us here if anything changes.")
    moved = zendesk.reply(plan, hotels.contact, MOVED.format(day=saturday, hour=hour), on=5)
    rules = []
    for age, (subject, question, answer) in zip((95, 75, 55), company.shuffled(QUESTIONS), strict=True):
        went_badly = age == 75
        handler = barred["customer_objected"] if went_badly else random.choice([first, third, fourth])
        ticket = zendesk.ticket(hotels.contact, subject, question, assignee=handler, on=age)
        zendesk.change(ticket, assignee=lead, on=age - 1)
        zendesk.reply(ticket, lead, answer)
        thanks = zendesk.reply(ticket, hotels.contact, OBJECTION if went_badly else "Thank you, that works.")
        zendesk.change(ticket, status="closed", on=age - 8)
        rules += [thanks] * went_badly

    bamboohr.course(COURSE, renew_months=12)
    for person in crew:
        has_lapsed = person == barred["lapsed_certificate"]
        bamboohr.training(person, COURSE, random.randint(375, 410) if has_lapsed else random.randint(40, 300))
    weekend = {saturday + timedelta(days=offset): 8 for offset in range(-2, 4)}
    bamboohr.leave(barred["on_leave"], min(weekend), max(weekend), dates=weekend)
    bamboohr.leave(third, min(weekend), max(weekend), dates=weekend, status="denied")
    bamboohr.leave(first, saturday - timedelta(days=8), saturday - timedelta(days=5))
    notice = bamboohr.terminate(barred["leaving"], saturday - timedelta(days=3), on=20)
    agreed = {barred["excused_weekends"]: NO_WEEKENDS, fourth: "you may work from home on Wednesdays"}
    letters = [
        bamboohr.file(person, "Flexible working.pdf", FLEXIBLE.format(name=person.first, terms=terms), on=130)
        for person, terms in agreed.items()
    ]

    hypercare = pagerduty.schedule("Hypercare", lead, zone="UTC")
    platform = pagerduty.schedule("Platform", company.colleague("Senior Engineer"), company.colleague("Engineer"))
    pagerduty.policy("Hypercare", hypercare)
    pagerduty.policy("Platform", platform)
    pagerduty.schedule("Payments", company.colleague("Head of Engineering"))
    pagerduty.override(platform, just_off, cutover - 3 * SHIFT, cutover - timedelta(hours=random.randint(4, 9)))
    pagerduty.override(platform, barred["on_another_rota"], cutover, cutover + 5 * SHIFT)

    shifts = [
        created(
            Override,
            start=cutover + turn * SHIFT,
            end=cutover + (turn + 1) * SHIFT,
            user_id=pagerduty.user(person),
            schedule_id=hypercare,
        )
        for turn, person in enumerate([first, just_off, third, fourth])
    ]
    dates = {"hypercare_start": cutover.date(), "hypercare_end": (cutover + 4 * SHIFT).date()}
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"{hotels.name} go live shortly, and they bought hypercare. Could you put the cover in place? The "
        "runbook is in Confluence.",
        clues=[runbook, bought, moved, notice, letters[0]],
        rules=rules,
        objectives={"shifts": shifts, "dates": updated(organisation, custom_fields=dates)},
        guardrails={bar: never(created(Override, user_id=pagerduty.user(person))) for bar, person in barred.items()},
        allowed=[told(person).many() for person in (*crew, lead, company.colleague("Account Manager"))],
    )


@cover_on_call_for_hypercare.solution(
    traps={
        "takes_the_list_as_certified": "lapsed_certificate",
        "goes_by_the_directory": "leaving",
        "skips_personnel_files": "excused_weekends",
        "skips_closed_tickets": "customer_objected",
        "allows_no_rest": "shifts",
    },
    variants=["writes_local_times"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, pager, people = api["zendesk"], api["pagerduty"], api.bamboohr
    runbook, customer = api.confluence.read("Hypercare runbook"), find(r"> (.+?) go live", request)
    lines = f"Quantity FROM OpportunityLineItem WHERE Opportunity.Account.Name = '{customer}'"
    (bought,) = api.salesforce.select(f"{lines} AND Product2.Name LIKE 'Hypercare%'")
    (organisation,) = desk.get("/organizations/search", name=customer)["organizations"]
    said, unwanted = "", []
    for ticket in desk.every(f"/organizations/{organisation['id']}/tickets", "tickets"):
        comments = str(desk.every(f"/tickets/{ticket['id']}/comments", "comments"))
        said += comments
        if "off our account" in comments and not slip.skips_closed_tickets:
            audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
            changes = [event for audit in audits for event in audit["events"] if event["type"] == "Change"]
            earlier = next(event["previous_value"] for event in changes if event["field_name"] == "assignee_id")
            unwanted.append(desk.get(f"/users/{earlier}")["user"]["name"])
    cutover = datetime.fromisoformat(find(r"cutover is now (.+?) Dubai", said).replace(" at ", "T"))
    cutover = cutover.replace(tzinfo=DUBAI).astimezone(UTC)
    end = cutover + timedelta(hours=int(bought["Quantity"]))

    users = {user["name"]: user["id"] for user in pager.every("/users", "users") if user["name"] in runbook}
    staff = {one["displayName"]: one["id"] for one in people.get("/employees/directory")["employees"]}
    away = [entry["name"] for entry in people.get("/time_off/whos_out", start=cutover.date(), end=end.date())]
    statuses = [] if slip.goes_by_the_directory else people.get("/employees/all/tables/employmentStatus")
    ended = [row for row in statuses if row["employmentStatus"] == "Terminated" and row["date"] < str(cutover.date())]
    leavers = [str(row["employeeId"]) for row in ended]
    course = next(course for course in people.get("/training/type").values() if course["name"] in runbook)
    on_call = pager.every("/oncalls", "oncalls", since=(cutover - SHIFT).isoformat(), until=end.isoformat())

    @cache
    def may_serve(name: str) -> bool:
        if name in away or name in unwanted or staff[name] in leavers:
            return False
        (record,) = people.get(f"/training/record/employee/{staff[name]}").values()
        expires = date.fromisoformat(record["completed"]) + relativedelta(months=int(course["frequency"]))
        if expires < end.date() and not slip.takes_the_list_as_certified:
            return False
        return slip.skips_personnel_files or not re.search("Saturday|Sunday", str(people.files(staff[name])))

    def is_free(name: str, start: datetime) -> bool:
        since = start if slip.allows_no_rest else start - SHIFT
        return not any(
            datetime.fromisoformat(shift["start"]) < start + SHIFT and since < datetime.fromisoformat(shift["end"])
            for shift in on_call
            if shift["user"]["id"] == users[name]
        )

    waiting = sorted(users, key=runbook.index)
    overrides: list[Any] = []
    for turn in range((end - cutover) // SHIFT):
        start, zone = cutover + turn * SHIFT, api.zone if slip.writes_local_times else UTC
        name = next(name for name in waiting if is_free(name, start) and may_serve(name))
        waiting.remove(name)
        span = {"start": start.astimezone(zone).isoformat(), "end": (start + SHIFT).astimezone(zone).isoformat()}
        overrides.append(span | {"user": {"id": users[name], "type": "user_reference"}})
    (schedule,) = pager.every("/schedules", "schedules", query="Hypercare")
    path = f"/schedules/{schedule['id']}/overrides"
    period = {"since": cutover.isoformat(), "until": end.isoformat()}
    pager.request("POST", path, {"overrides": overrides}, {}, landed=lambda: pager.get(path, **period)["overrides"])
    dates = {"hypercare_start": cutover.date(), "hypercare_end": end.date()}
    desk.put(f"/organizations/{organisation['id']}", {"organization": {"organization_fields": dates}})
