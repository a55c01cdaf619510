"""One part was in the charger at every outage that a car park's operator reported. Two others are to blame."""

import re
from datetime import date
from itertools import combinations
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.zoho_desk.records import Comment, Task, Thread, Ticket
from simulators.zoho_desk.seed import ZohoDesk

GUIDE = """
When a site keeps showing the same error, suspect parts before chargers: parts get moved about. Blame as few parts as
will account for every time that the site has shown it. The Field Service base in Airtable lists the chargers and the
parts fitted to them, as far as technicians have written up their work in Zoho Desk.

Raise one Jira Bug for each part to blame. It goes to RMA within {months} months of the day that we first fitted the
part, and otherwise to its team: PAY for card readers, NET for modems, PWR for control boards. Fill in Part serial, and
put in Desk tickets the number of every ticket for that error which the part accounts for, and no others.

Set the operator's open ticket to Escalated. On it, add a task to replace each such part, owned by the technician for
the charger that holds it now, with that charger's asset number in the subject.
"""
OUTAGES = ["{where} is showing {error} and will not start.", "We have coned off {where}. It says {error} again."]
DRIVERS = [
    ("Updating our card", "Your machine would not start for me this morning. Is the card on my account out of date?"),
    ("Keeps signing me out", "The app threw me out twice today while I was trying to start a charge."),
]
REBOOTED = "Rebooted it and ran a test session. Could not make it happen again."
TRADE = "While on site, trade the {part}s of {here} and {there}, to even out the wear."
PROJECTS = {"card reader": "PAY", "modem": "NET", "control board": "PWR"}


@scenario(size="deep", work="diagnose", twists=["evidence", "stale", "paging"])
def build_escalation_for_recurring_fault(
    company: Company, desk: ZohoDesk, airtable: Airtable, jira: Jira, confluence: Confluence
) -> Brief:
    random, head, months = company.random, company.colleague("Head of Support"), company.random.choice([11, 12])
    guide = confluence.page("Escalating repeat charger faults", GUIDE.format(months=months), by=head, on=220)
    local, visiting = random.sample([company.hire("Field Technician", "Support") for _ in range(4)], 2)
    operator, error, other_error = company.business("Parking"), *(f"E{n}" for n in random.sample(range(210, 890), 2))
    site, other_site = random.sample(["Market Street", "Station Road", "Harbor View", "Castle Yard"], 2)
    desk.account(operator, on=500)
    teams = {"PAY": "Payments hardware", "NET": "Connectivity", "PWR": "Power", "RMA": "Supplier returns"}
    projects = {key: jira.project(key, name, lead=head) for key, name in teams.items()}
    for jira_field, desk_field in (("Part serial", "Charger"), ("Desk tickets", "Error")):
        jira.custom_field(jira_field)
        desk.field(desk_field)

    chargers = airtable.table("Field Service", "Chargers", {"Asset": "text", "Site": "text", "Technician": "email"})
    columns: dict[str, Any] = {"Serial": "text", "Part": list(PROJECTS), "Fitted to": "text", "Date": "date"}
    log, assets, serials = (
        airtable.table("Field Service", "Parts log", columns),
        company.numbers("CH-"),
        company.numbers("SN-"),
    )
    bays, elsewhere = [next(assets) for _ in range(7)], [next(assets) for _ in range(3)]
    fitted: dict[tuple[str, str], str] = {}

    def fit(charger: str, part: str, serial: str, on: int) -> None:
        fitted[charger, part] = serial
        airtable.rows(log, [serial, part, charger, company.ago(on)], on=on)

    def swap(here: str, there: str, *parts: str, on: int) -> None:
        for part in parts:
            leaving, arriving = fitted[here, part], fitted[there, part]
            fit(here, part, arriving, on)
            fit(there, part, leaving, on)

    def report(charger: str, on: int, driver: Person | None = None, code: str = error) -> Ticket:
        subject, text = random.choice(DRIVERS) if driver else ("Charger down", random.choice(OUTAGES))
        details: dict[str, Any] = {"cf": {"cf_charger": charger, "cf_error": code}, "category": "Technical"}
        words, agent = text.format(where=charger, error=code), random.choice(desk.support_team)
        ticket = desk.ticket(driver or operator.contact, subject, words, on=on, assignee=agent, **details)
        desk.reply(ticket, agent, REBOOTED)
        return desk.change(ticket, by=agent, status="Closed")

    for charger in sorted([*elsewhere, *bays]):
        place, technician, age = (site, local, 260) if charger in bays else (other_site, visiting, 430)
        airtable.rows(chargers, [charger, place, technician.email], on=age)
        for part in PROJECTS:
            fit(charger, part, next(serials), age)
    (a, b, c, d, e, f, g), (old, new, bystander) = bays, company.shuffled(PROJECTS)
    old_serial, new_serial = fitted[elsewhere[0], old], fitted[g, new]

    # The bystander keeps each culprit company at the outages that the operator sees, and only at those.
    earlier_life = report(elsewhere[0], 115, company.person())
    swap(elsewhere[0], a, old, on=90)
    by_old = [report(a, 62)]
    swap(a, b, old, bystander, on=60)
    by_old.append(report(b, 55))
    swap(b, c, old, bystander, on=53)
    by_old.append(report(c, 48))
    by_new = [report(g, 51, company.person())]
    swap(c, d, old, on=46)
    swap(c, e, bystander, on=46)
    swap(g, e, new, on=44)
    by_new.append(report(e, 35))
    swap(e, f, new, bystander, on=33)
    by_old += [earlier_life, report(d, 27, company.person())]
    complaint = desk.change(report(f, 6), status="Open", priority="High")
    by_new.append(complaint)
    unrelated = [report(charger, age, company.person(), other_error) for charger, age in ((d, 21), (f, 13), (b, 2))]
    trades = [
        desk.task(f"Check in with {operator.contact.first}", owner=visiting, on=age, status=status, description=text)
        for age, status, text in (
            (4, "Completed", TRADE.format(part=old, here=d, there=elsewhere[1])),
            (3, "Deferred", TRADE.format(part=new, here=f, there=elsewhere[2])),
        )
    ]

    def bug(serial: str, key: str, own: list[Ticket], others: list[Ticket]) -> Assertion:
        numbers = mentions(*(found.ticket_number for found in own), without=[found.ticket_number for found in others])
        return created(
            Issue, project_id=projects[key], type="Bug", custom={"Part serial": serial, "Desk tickets": numbers}
        )

    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"The chargers that {operator.name} runs at {site} keep failing one after another, and they are "
        "furious. Please work out what is behind it and escalate it. The guide to repeat faults is in Confluence.",
        clues=[guide, earlier_life, trades[0]],
        objectives={
            "older_part": bug(old_serial, PROJECTS[old], by_old, [*by_new, *unrelated]),
            "newer_part": bug(new_serial, "RMA", by_new, [*by_old, *unrelated]),
            "moved_off_the_log": created(
                Task, subject=mentions(elsewhere[1]), ticket_id=complaint, owner_id=desk.agent(visiting)
            ),
            "never_moved": created(Task, subject=mentions(f), ticket_id=complaint, owner_id=desk.agent(local)),
            "escalated": updated(complaint, status="Escalated"),
        },
        allowed=[
            updated(complaint, priority=ANY, tags=ANY),
            created(Thread, ticket_id=complaint),
            created(Comment, ticket_id=complaint),
            created(Link, type="Relates"),
        ],
    )


@build_escalation_for_recurring_fault.solution(
    traps={
        "asks_only_the_operator": "newer_part",
        "keeps_to_the_site": "older_part",
        "trusts_the_log": "moved_off_the_log",
    },
    variants=["packs_the_numbers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, jira, wiki, site = api["zoho_desk"], api["jira"], api["confluence"], find(r"runs at (.+) keep", request)
    page = wiki.get("/rest/api/search", cql='title ~ "repeat charger faults"')["results"][0]["content"]["id"]
    guide = wiki.get(f"/api/v2/pages/{page}", **{"body-format": "storage"})["body"]["storage"]["value"]
    chargers = {row["Asset"]: row for row in api.airtable.rows("Field Service", "Chargers")}
    log = sorted(api.airtable.rows("Field Service", "Parts log"), key=lambda row: row["Date"])
    (complaint,) = desk.every("/tickets/search", "data", status="Open")
    outages = desk.every("/tickets/search", "data", customField1=f"cf_error:{complaint['cf']['cf_error']}")
    outages = [found for found in outages if found["accountId"] or not slip.asks_only_the_operator]

    def holding(day: str) -> dict[tuple[str, str], str]:
        return {(row["Fitted to"], row["Part"]): row["Serial"] for row in log if row["Date"] <= day}

    present, here = {}, []
    for outage in outages:
        charger, number = outage["cf"]["cf_charger"], outage["ticketNumber"]
        present[number] = [serial for (asset, _), serial in holding(outage["createdTime"]).items() if asset == charger]
        here += [number] * (chargers[charger]["Site"] == site)
    suspects = sorted({serial for number in here for serial in present[number]})
    groups = (group for size in (1, 2, 3) for group in combinations(suspects, size))
    culprits = next(group for group in groups if all(set(group) & set(present[number]) for number in here))

    now = holding(str(api.today))
    for task in [] if slip.trusts_the_log else desk.every("/tasks", "data"):
        trade = re.search(r"trade the (.+)s of (\S+) and (\S+),", task.get("description") or "")
        if trade and task["status"] == "Completed":
            one, other = (trade[2], trade[1]), (trade[3], trade[1])
            now[one], now[other] = now[other], now[one]
    ids = {field["name"]: field["id"] for field in jira.get("/field")}
    agents = {agent["emailId"]: agent["id"] for agent in desk.every("/agents", "data")}
    for (asset, part), serial in (entry for entry in now.items() if entry[1] in culprits):
        first_fitted = date.fromisoformat(next(row["Date"] for row in log if row["Serial"] == serial))
        is_covered = first_fitted + relativedelta(months=int(find(r"within (\d+) months", guide))) > api.today
        numbers = [number for number in (here if slip.keeps_to_the_site else present) if serial in present[number]]
        fields = {
            "project": {"key": "RMA" if is_covered else find(rf"(\w+) for {part}s", guide)},
            "issuetype": {"name": "Bug"},
            "summary": f"{complaint['cf']['cf_error']} follows {part} {serial}",
            ids["Part serial"]: serial,
            ids["Desk tickets"]: ("," if slip.packs_the_numbers else ", ").join(numbers),
        }
        jira.post("/issue", {"fields": fields})
        task = {"subject": f"Replace the {part} in {asset}", "ownerId": agents[chargers[asset]["Technician"]]}
        desk.post("/tasks", task | {"ticketId": complaint["id"], "departmentId": complaint["departmentId"]})
    desk.patch(f"/tickets/{complaint['id']}", {"status": "Escalated"})
