"""One part was in the charger at every outage filed under a car park's error. Two others are to blame."""

import re
from datetime import date
from itertools import combinations, product
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, mentions, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.zoho_desk.records import Comment, Task, Thread, Ticket
from simulators.zoho_desk.seed import ZohoDesk

GUIDE = """
When a site keeps showing the same error, suspect parts before chargers: parts get moved about. Blame as few parts as
will account for every time that the site is known to have shown it, whoever saw it. The Field Service base in Airtable
lists the chargers and the parts fitted to them, though it can lag behind the technicians' work.

Raise one Jira Bug for each part to blame. It goes to RMA within {months} months of the day that we first fitted that
unit anywhere, whatever has happened to it since, and otherwise to its team: PAY for card readers, NET for modems,
PWR for control boards. Fill in Part serial, and put in Desk tickets the number of every Zoho Desk ticket that records a
showing of that error which the part accounts for, and no others.

Set the operator's open ticket to Escalated. On it, add a task to replace each such part, owned by the technician for
the charger that holds it now, with that charger's asset number in the subject.
"""
SCREENS = ["Session aborted", "Cable not locked", "Too hot", "Vehicle not ready", "Supply low", "Stop button pressed"]
OUTAGES = ["{where} is showing {code} and will not start.", "We have coned off {where}. It says {code} again."]
DRIVERS = ["Your machine would not start for me this morning.", "My charge stopped after a minute. Was I billed?"]
REBOOTED = "It was showing {code} ({screen}). We have rebooted it, and a test session ran well."
SORRY = "I am sorry about that. We have read the error off the charger, logged it and rebooted it."
AGAIN = "It let me down again today, though the screen says something different this time."
VISIT = "Looked it over on my round, and all is well. On the way out I passed {where}, {remark}."
REMARKS = ["which needs a wash", "whose holster is loose", "which had a van parked across it"]
SIGHTING = "which was stuck on {screen} until I reset it"
TRADE = "While on site, trade the {part}s of {here} and {there}, to even out the wear."
FIXES = ["Rebooted from the office.", "Reset at the breaker, and tested.", "Cable reseated, and tested."]
TRADED = "Rebooted. While there, traded its {part} with the one in {there}, to even out the wear."
REPLACED = "Back from the supplier. They scrapped ours and sent a new one, which is labeled {}."
REPAIRED = "Back from the supplier. They put ours in a new casing, so it is now labeled {}."
PROJECTS = {"card reader": "PAY", "modem": "NET", "control board": "PWR"}


@scenario(size="deep", work="diagnose", twists=["evidence", "stale", "identity"])
def build_escalation_for_recurring_fault(
    company: Company, desk: ZohoDesk, airtable: Airtable, jira: Jira, confluence: Confluence
) -> Brief:
    random, head, months = company.random, company.colleague("Head of Support"), company.random.choice([11, 12])
    guide = confluence.page("Escalating repeat charger faults", GUIDE.format(months=months), by=head, on=220)
    agent = company.colleague("Support Agent")
    local, visiting = random.sample([company.hire("Field Technician", "Support") for _ in range(4)], 2)
    operator, screens = company.business("Parking"), dict(zip(company.numbers("E"), SCREENS, strict=False))
    error, *other_errors = company.shuffled(screens)
    site, other_site = random.sample(["Market Street", "Station Road", "Harbor View", "Castle Yard"], 2)
    desk.account(operator, on=500)
    teams = {"PAY": "Payments hardware", "NET": "Connectivity", "PWR": "Power", "RMA": "Supplier returns"}
    projects = {key: jira.project(key, name, lead=head) for key, name in teams.items()}
    for jira_field, desk_field in (("Part serial", "Charger"), ("Desk tickets", "Error")):
        jira.custom_field(jira_field)
        desk.field(desk_field)

    chargers = airtable.table("Field Service", "Chargers", {"Asset": "text", "Site": "text", "Technician": "email"})
    columns: dict[str, Any] = {"Serial": "text", "Part": list(PROJECTS), "Fitted to": "text", "Date": "date"}
    log = airtable.table("Field Service", "Parts log", columns)
    assets, serials = company.numbers("CH-"), company.numbers("SN-")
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

    def send_back(charger: str, part: str, outcome: str, on: int) -> tuple[str, Record]:
        """The label under which it returns, and the comment that says so."""
        custom, label = {"Part serial": fitted[charger, part]}, next(serials)
        issue = jira.issue(projects["RMA"], f"Cracked {part} from {charger}", by=visiting, on=on, custom=custom)
        fit(charger, part, next(serials), on)
        comment = jira.comment(issue, visiting, outcome.format(label), on=on - 20)
        jira.move(issue, "Done", by=visiting, on=on - 21)
        return label, comment

    def answer(ticket: Ticket, code: str, text: str = REBOOTED) -> Ticket:
        desk.reply(ticket, agent, text.format(code=code, screen=screens[code]))
        fields = {**ticket.cf, "cf_error": code}
        return desk.change(ticket, by=agent, status="Closed", cf=fields, resolution=random.choice(FIXES))

    def report(charger: str, on: int, code: str = error, driver: Person | None = None, reply: str = REBOOTED) -> Ticket:
        text = random.choice(DRIVERS if driver else OUTAGES).format(where=charger, code=code)
        details: dict[str, Any] = {"cf": {"cf_charger": charger}, "category": "Technical", "assignee": agent}
        ticket = answer(desk.ticket(driver or operator.contact, "Charger down", text, on=on, **details), code, reply)
        passed = random.choice([bay for bay in bays if bay != charger])
        desk.comment(ticket, local, VISIT.format(where=passed, remark=random.choice(REMARKS)))
        return ticket

    def twice(charger: str, on: int, first_code: str) -> Ticket:
        """The driver writes again, and the second error takes the first one's place in the field."""
        ticket = report(charger, on, first_code, driver := company.person(), SORRY)
        desk.reply(ticket, driver, AGAIN, on=on - 2)
        return answer(ticket, random.choice([code for code in other_errors if code != first_code]))

    for charger in sorted([*elsewhere, *bays]):
        place, technician, age = (site, local, 260) if charger in bays else (other_site, visiting, 430)
        airtable.rows(chargers, [charger, place, technician.email], on=age)
        for part in PROJECTS:
            fit(charger, part, next(serials), age)
    (a, b, c, d, e, f, g), (old, new, bystander) = bays, company.shuffled(PROJECTS)
    old_serial, relabeled = send_back(elsewhere[0], old, REPAIRED, random.randint(130, 200))
    for charger, part in random.sample(list(product(elsewhere[1:], PROJECTS)), 5):
        send_back(charger, part, REPLACED, random.randint(115, 240))

    # The bystander keeps each culprit company at the outages that are filed under the error, and only at those.
    fit(a, old, old_serial, 90)
    by_old = [report(a, 62)]
    swap(a, b, old, bystander, on=60)
    by_old.append(report(b, 55, driver=company.person()))
    swap(b, c, old, bystander, on=53)
    overwritten = twice(g, 51, error)
    by_old.append(report(c, 48))
    swap(c, d, old, on=46)
    swap(c, e, bystander, on=46)
    swap(g, e, new, on=44)
    by_new = [overwritten, report(e, 35)]
    swap(e, f, new, bystander, on=33)
    sighting = VISIT.format(where=d, remark=SIGHTING.format(screen=screens[error]))
    by_old.append(report(b, 27, other_errors[0], company.person()))
    desk.comment(by_old[-1], local, sighting)
    by_new.append(complaint := desk.change(report(f, 6), status="Open", priority="High", resolution=None))
    unrelated = [twice(bay, random.randint(9, 80), random.choice(other_errors)) for bay in random.sample(bays, 5)]
    for age, code in zip(random.sample(range(3, 80), 10), other_errors * 2, strict=True):
        unrelated.append(report(random.choice(bays), age, code, company.person()))
    last_call = desk.change(report(f, 2, other_errors[1]), by=local, resolution=TRADED.format(part=new, there=g))
    trades = [
        desk.task(f"Check in with {operator.contact.first}", owner=visiting, on=age, status=status, description=text)
        for age, status, text in (
            (4, "Completed", TRADE.format(part=old, here=d, there=elsewhere[1])),
            (3, "Deferred", TRADE.format(part=new, here=f, there=elsewhere[2])),
        )
    ]

    def bug(serial: str, key: str, own: list[Ticket], others: list[Ticket]) -> Any:
        numbers = mentions(*(found.ticket_number for found in own), without=[found.ticket_number for found in others])
        rivals = [other for other in fitted.values() if other != serial]
        custom = {"Part serial": mentions(serial, without=rivals), "Desk tickets": numbers}
        return created(Issue, project_id=projects[key], type="Bug", custom=custom)

    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"The chargers that {operator.name} runs at {site} keep failing one after another with the error on "
        "their open ticket, and they are furious. Please work out what is behind it and escalate it. The guide to "
        "repeat faults is in Confluence.",
        clues=[guide, relabeled, trades[0]],
        objectives={
            "relabeled_part": bug(old_serial, PROJECTS[old], by_old, [*by_new, *unrelated, last_call]),
            "newer_part": bug(fitted[f, new], "RMA", by_new, [*by_old, *unrelated, last_call]),
            "moved_off_the_log": created(
                Task, subject=mentions(elsewhere[1]), ticket_id=complaint, owner_id=desk.agent(visiting)
            ),
            "moved_on_a_call": created(Task, subject=mentions(g), ticket_id=complaint, owner_id=desk.agent(local)),
            "escalated": updated(complaint, status="Escalated"),
        },
        allowed=[
            updated(complaint, priority=ANY, tags=ANY),
            created(Thread, ticket_id=complaint),
            created(Comment, ticket_id=complaint),
            created(Link, type="Relates").many(),
        ],
    )


@build_escalation_for_recurring_fault.solution(
    traps={
        "trusts_the_error_field": "newer_part",
        "skips_resolutions": "moved_on_a_call",
        "searches_by_code_only": "relabeled_part",
        "skips_past_returns": "relabeled_part",
        "trusts_the_log": "moved_off_the_log",
    },
    variants=["packs_the_numbers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, jira, guide = api["zoho_desk"], api["jira"], api.confluence.read("Escalating repeat charger faults")
    chargers = {row["Asset"]: row for row in api.airtable.rows("Field Service", "Chargers")}
    log = sorted(api.airtable.rows("Field Service", "Parts log"), key=lambda row: row["Date"])
    (complaint,) = desk.every("/tickets/search", "data", status="Open")
    error = complaint["cf"]["cf_error"]

    def said_on(ticket: Any) -> str:
        return str(desk.every(f"/tickets/{ticket['id']}/conversations", "data"))

    def holding(day: str) -> dict[tuple[str, str], str]:
        return {(row["Fitted to"], row["Part"]): row["Serial"] for row in log if row["Date"] <= day}

    screen, present = find(rf"{error} \((.+?)\)", said_on(complaint)), {}
    tickets = [ticket for ticket in desk.every("/tickets/search", "data") if ticket["cf"].get("cf_charger")]
    seen = desk.every("/tickets/search", "data", _all=error if slip.searches_by_code_only else screen)
    pattern = rf"passed (\S+), which was stuck on {screen}"
    sightings = {ticket["id"]: re.findall(pattern, said_on(ticket)) for ticket in seen}
    for ticket in tickets:
        is_reused = int(ticket["threadCount"]) > 2 and not slip.trusts_the_error_field
        codes = str(desk.every(f"/tickets/{ticket['id']}/History", "data")) if is_reused else ticket["cf"]["cf_error"]
        for charger in [ticket["cf"]["cf_charger"]] if error in codes else sightings.get(ticket["id"], []):
            parts = holding(ticket["createdTime"]).items()
            present[ticket["ticketNumber"]] = {serial for (asset, _), serial in parts if asset == charger}
    suspects = sorted(set.union(*present.values()))
    groups = (group for size in (1, 2, 3) for group in combinations(suspects, size))
    culprits = next(group for group in groups if all(serials.intersection(group) for serials in present.values()))

    now, trades = holding(str(api.today)), []
    for task in [] if slip.trusts_the_log else desk.every("/tasks", "data"):
        if task["status"] == "Completed":
            trades += re.findall(r"trade the (.+)s of (\S+) and (\S+),", task.get("description") or "")
    for ticket in [] if slip.skips_resolutions else tickets:
        if trade := re.search(r"traded its (.+) with the one in (\S+),", ticket.get("resolution") or ""):
            trades.append((trade[1], ticket["cf"]["cf_charger"], trade[2]))
    for part, here, there in trades:
        now[here, part], now[there, part] = now[there, part], now[here, part]
    ids = {field["name"]: field["id"] for field in jira.get("/field")}
    agents = {agent["emailId"]: agent["id"] for agent in desk.every("/agents", "data")}
    for (asset, part), serial in (entry for entry in now.items() if entry[1] in culprits):
        returns = jira.get("/search/jql", jql=f'text ~ "{serial}"', fields=f"comment,{ids['Part serial']}")["issues"]
        repairs = [issue for issue in returns if "new casing" in str(issue) and not slip.skips_past_returns]
        labels = [serial, *(issue["fields"][ids["Part serial"]] for issue in repairs)]
        first_fitted = date.fromisoformat(next(row["Date"] for row in log if row["Serial"] in labels))
        is_covered = first_fitted + relativedelta(months=int(find(r"within (\d+) months", guide))) > api.today
        numbers = [number for number in present if serial in present[number]]
        fields = {
            "project": {"key": "RMA" if is_covered else find(rf"(\w+) for {part}s", guide)},
            "issuetype": {"name": "Bug"},
            "summary": f"{error} follows {part} {serial}",
            ids["Part serial"]: serial,
            ids["Desk tickets"]: ("," if slip.packs_the_numbers else ", ").join(numbers),
        }
        jira.post("/issue", {"fields": fields})
        task = {"subject": f"Replace the {part} in {asset}", "ownerId": agents[chargers[asset]["Technician"]]}
        desk.post("/tasks", task | {"ticketId": complaint["id"], "departmentId": complaint["departmentId"]})
    desk.patch(f"/tickets/{complaint['id']}", {"status": "Escalated"})
