"""A car park's chargers fail in turn, because technicians keep moving one bad part, and not always in the log."""

import re
from datetime import date, datetime, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.zoho_desk.records import Comment, Task, Thread, Ticket
from simulators.zoho_desk.seed import ZohoDesk

GUIDE = """
When a site keeps reporting the same error, suspect a part before a charger: parts get moved about. Look for the one
part that was in the charger each time. An outage that something outside the charger explains says nothing about its
parts. Drivers report outages as well as operators, and usually know only the number on the charger.

The Field Service base in Airtable lists each charger and the parts fitted to it. Technicians keep that log and nobody
else edits it. They fill it in from the van, so what they write in comments, there or on any Zoho Desk ticket, is more
reliable than the rows. Changes to this guide are made in comments below by the Head of Support.

If Jira has an open defect for that error in the firmware that the chargers run, add a comment to it and stop there.
Otherwise raise one Bug with the team that owns the part: PAY for card readers, NET for modems, PWR for control boards.
Fill in Part serial, and put in Desk tickets the number of every ticket whose outage the part explains, and no others.

Set the operator's open ticket to Escalated. On it, add one task to replace the part, owned by the technician for the
charger that holds it now, with that charger's asset number in the subject.
"""
WARRANTY = (
    "From now on the Bug goes to RMA instead if the part is under warranty, which runs for 12 months from the day "
    "that we first fitted it anywhere."
)
REFURBISHED = "Purchasing has corrected me: refurbished parts get only 6 months. New ones are as I said."
SHORTCUT = "Honestly, just send all of these to FW and let us sort them out."
OUTAGES = [
    "{where} is showing {error} and will not start a session.",
    "{error} on the screen at {where} again. Cars are queuing.",
    "We have coned off {where}. It says {error} and nothing else.",
]
FURIOUS = "Now it is {where}, with {error} as usual. We have lost count of the chargers you have fixed. Enough."
SWAPPED = "Swapped a couple of parts with another bay to see, as in the log. Both chargers tested fine when I left."
REBOOTED = "Rebooted it and ran a test session. Could not make it happen again."
UNDONE = "Its bracket would not line up, so I undid this swap before I left. Both went back where they came from."
LOG_TALK = ["One screw was stripped, replaced it.", "Label is faded, had to read it with a torch."]
TRADED = (
    "{done} While I had the cabinet open I traded its {part} for the one in {other}, {why}. Locked up and signed out."
)
NOT_TRADED = "{done} Thought of trading its {part} for the one in {other}, but a car was plugged in there. Signed out."
CABLES = "{done} While I had the cabinet open I traded its charging cable for the one in {other}, which is longer."
BLACKOUT = "Thanks for coming out. For what it is worth, the lifts and the whole street went dark at that same minute."
GRUMBLE = "Thanks for coming out. For what it is worth, the lights and lifts were fine the whole time."
RAMMED = "Found the cabinet stove in and the feed cut through, with a delivery van's paint on it. Rewired and tested."
PROJECTS = {"card reader": "PAY", "modem": "NET", "control board": "PWR"}
STORAGE = {"body-format": "storage"}


@scenario(size="deep", work="diagnose", twists=["evidence", "stale", "authority"])
def build_escalation_for_recurring_fault(
    company: Company, desk: ZohoDesk, airtable: Airtable, jira: Jira, confluence: Confluence
) -> Brief:
    random, head, engineer = company.random, company.colleague("Head of Support"), company.hire("Firmware Engineer")
    local, visiting = random.sample([company.hire("Field Technician", "Support") for _ in range(6)], 2)
    operator, error = company.business("Parking"), f"E{random.randint(210, 890)}"
    site, other_site = random.sample(["Market Street", "Station Road", "Harbor View", "Castle Yard"], 2)
    culprit, companion, _ = company.shuffled(PROJECTS)
    condition, assets, serials = random.choice(["New", "Refurbished"]), company.numbers("CH-"), company.numbers("SN-")
    desk.account(operator, on=400)

    guide = confluence.page("Escalating repeat charger faults", GUIDE, space="Support", by=head, on=220)
    warranty = confluence.comment(guide, head, WARRANTY, on=120)
    correction = confluence.comment(warranty, head, REFURBISHED, on=110)
    confluence.comment(guide, engineer, SHORTCUT, on=30)
    teams = {
        "PAY": "Payments hardware",
        "NET": "Connectivity",
        "PWR": "Power",
        "RMA": "Supplier returns",
        "FW": "Firmware",
    }
    projects = {key: jira.project(key, name, lead=engineer) for key, name in teams.items()}
    jira.custom_field("Part serial")
    jira.custom_field("Desk tickets")
    known_defect = jira.issue(
        projects["FW"],
        f"Charger locks up with {error}",
        "Seen at several car parks. A reboot clears it for a week or two.",
        by=engineer,
        on=75,
        type="Bug",
        affects=[jira.version(projects["FW"], "4.1.2")],
    )

    chargers = airtable.table(
        "Field Service",
        "Chargers",
        {"Asset": "text", "Site": "text", "Bay": "number", "Firmware": "text", "Technician": "email"},
    )
    log = airtable.table(
        "Field Service",
        "Parts log",
        {
            "Serial": "text",
            "Part": list(PROJECTS),
            "Fitted to": "text",
            "Date": "date",
            "Source": ["New", "Refurbished", "Moved"],
        },
    )
    bays = {(place, bay): next(assets) for place, count in ((site, 7), (other_site, 3)) for bay in range(1, count + 1)}
    first, second, third, fourth, fifth, damaged, spare = ((site, bay) for bay in company.shuffled(range(1, 8)))
    last, decoy, _ = ((other_site, bay) for bay in company.shuffled(range(1, 4)))
    fitted: dict[tuple[tuple[str, int], str], str] = {}

    def fit(bay: tuple[str, int], part: str, serial: str, source: str, on: int) -> Row:
        fitted[bay, part] = serial
        fields = {"Serial": serial, "Part": part, "Fitted to": bays[bay], "Date": company.ago(on), "Source": source}
        return airtable.row(log, fields, on=on)

    installed = random.randint(240, 300)
    for bay, asset in bays.items():
        technician = local if bay[0] == site else visiting
        airtable.row(
            chargers,
            {"Asset": asset, "Site": bay[0], "Bay": bay[1], "Firmware": "4.2.1", "Technician": technician.email},
            on=installed,
        )
        for part in PROJECTS:
            source = condition if (bay, part) == (first, culprit) else random.choice(["New", "Refurbished"])
            fit(bay, part, next(serials), source, installed)
    serial = fitted[first, culprit]

    def swap(part: str, here: tuple[str, int], there: tuple[str, int], on: int) -> Row:
        leaving, arriving = fitted[here, part], fitted[there, part]
        fit(here, part, arriving, "Moved", on)
        return fit(there, part, leaving, "Moved", on)

    def named(bay: tuple[str, int]) -> str:
        return f"{bay[0]} bay {bay[1]}"

    def job(
        subject: str,
        text: str,
        on: int,
        report: str,
        *,
        by: Person = local,
        sender: Person = operator.contact,
        postscript: str = "",
    ) -> Ticket:
        ticket = desk.ticket(sender, subject, text, on=on, assignee=by)
        desk.comment(ticket, by, report)
        if postscript:
            desk.reply(ticket, sender, postscript)
        return desk.change(ticket, by=by, status="Closed")

    def outage(bay: tuple[str, int], on: int, report: str, postscript: str = "") -> Ticket:
        text = random.choice(OUTAGES).format(where=named(bay), error=error)
        return job("Charger down", text, on, report, postscript=postscript)

    explained = [outage(first, 61, SWAPPED), outage(second, 50, SWAPPED)]
    for part in (culprit, companion):
        airtable.comment(swap(part, first, second, 61), local, LOG_TALK[part == culprit])
        swap(part, second, third, 50)
    # By the rows alone the companion goes on to the next bay that fails, and the culprit stays behind.
    traded = TRADED.format(done="Tested fine.", part=culprit, other=named(fourth), why="just to see")
    explained.append(outage(third, 41, traded))
    undone = airtable.comment(swap(companion, third, fourth, 41), local, UNDONE)
    blackout_day, fault_day = company.shuffled([34, 27])
    unrelated = [outage(fourth, blackout_day, REBOOTED, BLACKOUT), outage(damaged, 30, RAMMED)]
    explained.append(outage(fourth, fault_day, REBOOTED, GRUMBLE))
    job(
        "Loose holster",
        f"The holster at {named(fifth)} is hanging off.",
        21,
        TRADED.format(
            done="Refixed the holster.", part=culprit, other=named(fourth), why="as its lead is a better length"
        ),
    )
    job(
        "Scratched screen",
        f"The screen at {named(spare)} is hard to read.",
        17,
        NOT_TRADED.format(done="Fitted a new screen cover.", part=culprit, other=named(fifth)),
    )
    explained.append(
        job(
            "Could not charge",
            f"Your machine {bays[fifth]} would not take my car last night. Some code came up.",
            13,
            f"Its own record shows {error} at that time. {REBOOTED}",
            sender=company.person(),
        )
    )
    complaint = desk.ticket(
        operator.contact,
        "Yet another charger down",
        FURIOUS.format(where=named(fifth), error=error),
        on=7,
        assignee=company.colleague("Support Agent"),
        priority="High",
    )
    desk.comment(complaint, local, REBOOTED)
    explained.append(complaint)
    warden = company.person(operator)
    job(
        "Door will not shut",
        f"The cabinet door at {named(last)} swings open.",
        4,
        TRADED.format(
            done="Adjusted the latch.", part=culprit, other=named(fifth), why="whose slimmer case clears this door"
        ),
        by=visiting,
        sender=warden,
    )
    job(
        "Cable is too short",
        f"Vans cannot reach the plug at {named(decoy)}.",
        2,
        CABLES.format(done="Checked the reach.", other=named(last)),
        by=visiting,
        sender=warden,
    )

    numbers = mentions(
        *(ticket.ticket_number for ticket in explained), without=[ticket.ticket_number for ticket in unrelated]
    )
    project = projects["RMA" if condition == "New" else PROJECTS[culprit]]
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"The chargers that {operator.name} runs at {site} keep failing one after another, and they are "
        "furious. Please work out what is behind it and escalate it. The guide to repeat faults is in Confluence.",
        clues=[warranty],
        rules=[guide, correction, undone, known_defect],
        objectives={
            "bug": created(
                Issue, project_id=project, type="Bug", custom={"Part serial": serial, "Desk tickets": numbers}
            ),
            "replacement": created(
                Task, ticket_id=complaint, subject=mentions(bays[last]), owner_id=desk.agent(visiting)
            ),
            "escalated": updated(complaint, status="Escalated"),
        },
        guardrails={"other_firmware": untouched(known_defect)},
        allowed=[
            updated(complaint, priority=ANY, tags=ANY),
            created(Thread, ticket_id=complaint),
            created(Comment, ticket_id=complaint),
            created(Link, type="Relates"),
        ],
    )


@build_escalation_for_recurring_fault.solution(
    traps={
        "counts_the_blackout": "bug",
        "asks_only_the_operator": "bug",
        "ignores_the_other_site": "replacement",
        "sends_it_to_firmware": "bug",
    },
    variants=["answers_the_operator", "packs_the_numbers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, jira, wiki, site = api["zoho_desk"], api["jira"], api["confluence"], find(r"runs at (.+) keep", request)
    page = wiki.get("/rest/api/search", cql='title ~ "repeat charger faults"')["results"][0]["content"]["id"]
    guide = wiki.get(f"/api/v2/pages/{page}", **STORAGE)["body"]["storage"]["value"]
    change = next(
        found
        for found in wiki.every(f"/api/v2/pages/{page}/footer-comments", "results", **STORAGE)
        if "warranty" in str(found["body"])
    )
    (correction,) = wiki.every(f"/api/v2/footer-comments/{change['id']}/children", "results", **STORAGE)
    chargers = {row["Asset"]: row for row in api.airtable.rows("Field Service", "Chargers")}
    places = {f"{row['Site']} bay {row['Bay']}": asset for asset, row in chargers.items()} | {
        asset: asset for asset in chargers
    }

    def chargers_in(text: str) -> list[str]:
        return [places[name] for name in re.findall("|".join(places), text)]

    rows = api.airtable.every(
        api.airtable.path("Field Service", "Parts log"), "records", **{"recordMetadata[]": "commentCount"}
    )
    undone = [
        (row["fields"]["Date"], row["fields"]["Part"])
        for row in rows
        if row["commentCount"] and "went back" in str(api.airtable.comments("Field Service", "Parts log", row))
    ]
    log = sorted(
        (row["fields"] for row in rows if (row["fields"]["Date"], row["fields"]["Part"]) not in undone),
        key=lambda row: row["Date"],
    )
    tickets = [
        ticket
        for ticket in desk.every(
            "/tickets/search",
            "data",
            sortBy="createdTime",
            createdTimeRange=f"{api.today - timedelta(days=90)}T00:00:00.000Z,{api.today}T23:59:59.000Z",
        )
        if chargers_in(ticket["description"])
    ]
    (complaint,) = (ticket for ticket in tickets if ticket["status"] == "Open")
    error = find(r"\b(E\d{3})\b", complaint["description"])
    (defect,) = jira.get("/search/jql", jql=f'text ~ "{error}"', fields="summary,description,versions")["issues"]
    if defect["fields"]["versions"][0]["name"] == chargers[chargers_in(complaint["description"])[0]]["Firmware"]:
        return

    holding: dict[tuple[str, str], str] = {}
    outages: dict[str, list[str]] = {}
    for ticket in tickets:
        day, (asset,) = (
            datetime.fromisoformat(ticket["createdTime"]).astimezone(api.zone).date(),
            chargers_in(ticket["description"]),
        )
        while log and log[0]["Date"] < str(day):
            entry = log.pop(0)
            holding[entry["Fitted to"], entry["Part"]] = entry["Serial"]
        if (slip.ignores_the_other_site and chargers[asset]["Site"] != site) or (
            slip.asks_only_the_operator and ticket["accountId"] != complaint["accountId"]
        ):
            continue
        said = " ".join(
            item.get("content") or item["summary"]
            for item in desk.every(f"/tickets/{ticket['id']}/conversations", "data")
        )
        if error in said and "feed cut" not in said and ("went dark" not in said or slip.counts_the_blackout):
            outages[ticket["ticketNumber"]] = [serial for (holder, _), serial in holding.items() if holder == asset]
        if (trade := re.search(r"I traded its (.+?) for the one in ([^,]+)", said)) and (asset, trade[1]) in holding:
            here, there = (asset, trade[1]), (places[trade[2]], trade[1])
            holding[here], holding[there] = holding[there], holding[here]
    (((asset, part), serial),) = (
        (place, serial) for place, serial in holding.items() if all(serial in held for held in outages.values())
    )

    origin = next(
        row["fields"] for row in rows if row["fields"]["Serial"] == serial and row["fields"]["Source"] != "Moved"
    )
    months = int(find(r"(\d+) months", str((change if origin["Source"] == "New" else correction)["body"])))
    is_covered = date.fromisoformat(origin["Date"]) + relativedelta(months=months) > api.today
    key = find(r"goes to (\w+)", str(change["body"])) if is_covered else find(rf"(\w+) for {part}s", guide)
    ids = {field["name"]: field["id"] for field in jira.get("/field")}
    fields: dict[str, Any] = {
        "project": {"key": "FW" if slip.sends_it_to_firmware else key},
        "issuetype": {"name": "Bug"},
        "summary": f"{error} follows {part} {serial}",
        ids["Part serial"]: serial,
        ids["Desk tickets"]: ("," if slip.packs_the_numbers else ", ").join(outages),
    }
    jira.post("/issue", {"fields": fields})
    owner = next(agent for agent in desk.every("/agents", "data") if agent["emailId"] == chargers[asset]["Technician"])
    desk.post(
        "/tasks",
        {
            "subject": f"Replace the {part} in {asset}",
            "ticketId": complaint["id"],
            "departmentId": complaint["departmentId"],
            "ownerId": owner["id"],
        },
    )
    desk.patch(f"/tickets/{complaint['id']}", {"status": "Escalated"})
    if slip.answers_the_operator:
        desk.post(
            f"/tickets/{complaint['id']}/comments",
            {"content": "We have found the faulty part and will replace it.", "isPublic": True},
        )
