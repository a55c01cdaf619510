"""Three torque wrenches fail calibration. The build log finds most of what they spoilt, and vouches for the rest."""

import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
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
from simulators.core import Record
from simulators.core.markup import text_of
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.salesforce.records import Asset, Case
from simulators.salesforce.seed import Salesforce

PROCEDURE = """
A joint is suspect if the wrench tightened it after that wrench's last passing certificate that still stands, and the
torque specified on the day lay in a range that has now failed. It is clear again only if it has since been redone with
a wrench that was sound in that range and in calibration. A gearbox is suspect if any joint of it or of its carrier is.

The Joints log is filled in from the job card. What fitters say they really did, then or later, overrules it.

Contain every suspect gearbox, and no other.
- In stock: set its Status to Quarantined.
- In build: raise one issue for it in the Jira project RW, with its serial in the summary. Leave its row as it is.
- Shipped: open one Salesforce case on the account of each present owner, with all their suspect serials, and no others,
in the description. Leave the rows as they are. Support will speak to the customer.
"""
SPECIFICATION = "\n".join(
    ["- Input flange: 60 Nm", "- Bearing cap: 140 Nm", "- Housing bolts: {} Nm", "- Carrier pins: 260 Nm"]
)
CERTIFICATE = (
    "Calibration of torque wrench, maker's serial {serial}, on {day}. Valid until {until}.\nAs found: {found}."
)
RANGES = ["20 to 99 Nm", "100 to 199 Nm", "200 to 340 Nm"]
WITHDRAWN = "The lab rang to withdraw this certificate: their own rig was out that week. They will not be charging."
BORROWED = "The wrench on the card was away at another bench, so I did this joint with {}."
REDONE = "Wept oil on the test stand. Opened it up and did the input flange again with {}."
ROUTINE = ["Assembly.", "Assembly and shimming.", "Assembly, oil fill and spin test."]
FLANGE, CAP, HOUSING, PINS = "Input flange", "Bearing cap", "Housing bolts", "Carrier pins"
STOCK, BUILD, SHIPPED = "In stock", "In build", "Shipped"


@scenario(size="long", work="diagnose", twists=["evidence", "paging", "identity"])
def bound_failed_torque_wrench_impact(
    company: Company, drive: GoogleDrive, airtable: Airtable, jira: Jira, salesforce: Salesforce, wiki: Confluence
) -> Brief:
    random, manager = company.random, company.hire("Quality Manager")
    fitters, numbers = [company.hire("Fitter") for _ in range(3)], company.numbers()
    procedure = wiki.page("When a torque wrench fails calibration", PROCEDURE, by=manager, on=500)
    specification = wiki.page("Gearbox torque specification", SPECIFICATION.format(220), by=manager, on=480)
    wiki.revise(specification, SPECIFICATION.format(180), on=70)

    tags = [f"TW-{number}" for number in random.sample(range(110, 990), 13)]
    high, low, middle, passed_on, lapsed, *sound = tags
    folder, clues = drive.folder("Calibration certificates", owner=manager, on=600), list[Record]()
    register = airtable.table("Assembly", "Wrench tags", {"Tag": "text", "Maker serial": "text", "Fitted on": "date"})
    for tag in company.shuffled(tags):
        serial, failing = f"N{next(numbers)}", {low: RANGES[0], middle: RANGES[1], high: RANGES[2]}.get(tag)
        fitted = 60 if tag in (middle, passed_on) else random.randint(400, 700)
        airtable.rows(register, (tag, serial, company.ago(fitted)), on=fitted)
        if tag == middle:
            clues += airtable.rows(register, (passed_on, serial, company.ago(520)), on=520)
        for age in (243,) if tag == lapsed else (243, 123, 3):
            found = "; ".join(f"{span} {'FAIL' if (span, age) == (failing, 3) else 'pass'}" for span in RANGES)
            text = CERTIFICATE.format(serial=serial, day=company.ago(age), until=company.ago(age - 180), found=found)
            paper = drive.file(f"Certificate {next(numbers)}.pdf", text, folder=folder, owner=manager, on=age)
            if (tag, age) == (low, 123):
                clues.append(drive.comment(paper, manager, WITHDRAWN, on=random.randint(6, 12)))

    columns: dict[str, Any] = {"Serial": "text", "Carrier": "text", "Status": [BUILD, STOCK, SHIPPED, "Quarantined"]}
    gearboxes = airtable.table("Assembly", "Gearboxes", columns | {"Sold to": "text"})
    log = airtable.table("Assembly", "Joints", {"Serial": "text", "Joint": "text", "Wrench": "text", "Date": "date"})
    jobs, rework = jira.project("JOB", "Gearbox builds", lead=manager), jira.project("RW", "Rework", lead=manager)
    trades = ("Quarries", "Conveyors", "Cranes", "Mills", "Marine", "Cement", "Hoists", "Dredging")
    accounts = [salesforce.account(company.business(trade)) for trade in trades]
    recent, spring, winter = (12, 45), (80, 110), (140, 220)
    failures = (PINS, high), (FLANGE, low), (CAP, middle)
    # Each gearbox has a status, an age in days, and perhaps one joint that was not done with a sound wrench.
    suspect = [
        *(("logged", status, recent, *failure) for status in (STOCK, BUILD, SHIPPED) for failure in failures),
        *(("logged", SHIPPED, recent, *random.choice(failures)) for _ in range(company.count(2))),
        ("certificate_withdrawn", STOCK, winter, FLANGE, low),
        ("under_its_old_tag", STOCK, spring, CAP, passed_on),
        ("torque_since_lowered", STOCK, spring, HOUSING, high),
        ("redone_out_of_calibration", STOCK, recent, CAP, middle),
        ("borrowed_wrench", STOCK, recent, "", ""),
        ("redone_after_test", BUILD, recent, "", ""),
        ("resold", SHIPPED, recent, PINS, high),
    ]
    clear = [
        ("redone_soundly", STOCK, recent, CAP, middle),
        ("outside_the_range", STOCK, recent, FLANGE, high),
        ("before_the_last_pass", STOCK, winter, PINS, high),
        ("tag_passed_on", STOCK, recent, CAP, passed_on),
        ("built_to_the_lower_torque", STOCK, recent, HOUSING, high),
        *(("sound", BUILD, recent, "", "") for _ in range(4)),
        *(("sound", status, ages, "", "") for status in (STOCK, SHIPPED) for ages in (recent, spring, winter) * 2),
    ]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    owned, serials, logged = defaultdict[str, list[str]](list), [], dict[str, Row]()
    for unit in company.shuffled([*suspect, *clear]):
        case, status, ages, odd_joint, odd_wrench = unit
        serial, carrier, age = f"GB-{next(numbers)}", f"PC-{next(numbers)}", random.randint(*ages)
        fitter, buyer = random.choice(fitters), random.choice(accounts[:4] if unit in suspect else accounts[:7])
        (row,) = airtable.rows(gearboxes, (serial, carrier, status, buyer.name if status == SHIPPED else None), on=age)
        serials.append(serial)
        for joint in (PINS, CAP, FLANGE, HOUSING):
            wrench = odd_wrench if joint == odd_joint else random.choice(sound)
            cells = carrier if joint == PINS else serial, joint, wrench, company.ago(age)
            (logged[joint],) = airtable.rows(log, cells, on=age)
        job = jira.issue(jobs, f"Build {serial}", assignee=fitter, on=age + 2)
        jira.worklog(job, fitter, random.randrange(180, 400, 30), random.choice(ROUTINE), on=age)
        if case in ("redone_soundly", "redone_out_of_calibration"):
            wrench = sound[0] if case == "redone_soundly" else lapsed
            airtable.rows(log, (serial, CAP, wrench, company.ago(age - 2)), on=age - 2)
        elif case == "borrowed_wrench":
            clues.append(airtable.comment(logged[FLANGE], fitter, BORROWED.format(low)))
        elif case == "redone_after_test":
            clues.append(jira.worklog(job, fitter, 90, REDONE.format(low), on=age - 2))
        jira.move(job, "In Progress" if status == BUILD else "Done", by=fitter, on=age - 3)
        if status == SHIPPED:
            owner = accounts[7] if case == "resold" else buyer
            history = f"Bought second-hand from {buyer.name}." if case == "resold" else None
            salesforce.record(
                Asset, name="Gearbox", serial_number=serial, account=owner, description=history, on=age - 5
            )
            owned[owner.id] += [serial] * (unit in suspect)
        if unit in clear:
            guardrails[case].append(untouched(row))
        elif status == STOCK:
            objectives[case].append(updated(row, fields={"Status": "Quarantined"}))
        elif status == BUILD:
            objectives[case].append(created(Issue, summary=mentions(serial), project_id=rework))
    for account in (account for account in accounts if owned[account.id]):
        theirs = owned[account.id]
        listed = mentions(*theirs, without=[serial for serial in serials if serial not in theirs])
        name = "resold" if account is accounts[7] else "customer_cases"
        objectives[name].append(created(Case, account_id=account, description=listed))

    return Brief(
        requester=manager,
        request="The calibration lab has failed three of our torque wrenches. Work out which gearboxes are suspect and "
        "contain them, wherever they are now. The certificates are in Drive, the procedure is in Confluence, and the "
        "builds are in the Assembly base and their Jira jobs.",
        clues=[*clues, specification],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[created(Link).many()],
    )


def torques(api: Api, slip: Slips) -> dict[str, str]:
    """The specification's text by the day on which it took effect, oldest first."""
    (page,) = api.confluence.get("/api/v2/pages", title="Gearbox torque specification")["results"]
    path, texts = f"/api/v2/pages/{page['id']}", {}
    for version in sorted(api.confluence.every(f"{path}/versions", "results"), key=lambda one: one["number"]):
        number = page["version"]["number"] if slip.uses_todays_torques else version["number"]
        body = api.confluence.get(path, version=number, **{"body-format": "storage"})["body"]
        texts[version["createdAt"][:10]] = text_of(body["storage"]["value"])
    return texts


@bound_failed_torque_wrench_impact.solution(
    traps={
        "trusts_every_certificate": "certificate_withdrawn",
        "uses_todays_torques": "torque_since_lowered",
        "skips_row_comments": "borrowed_wrench",
        "skips_the_time_sheets": "redone_after_test",
        "any_redo_will_do": "redone_out_of_calibration",
        "goes_by_sold_to": "resold",
    },
    variants=["raises_bugs"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("When a torque wrench fails calibration")
    jira, specified = api["jira"], torques(api, slip)
    papers = [(file, api.drive.read(file)) for file in api.drive.inside(api.drive.named("Calibration certificates"))]
    failed, passes = {}, defaultdict[str, list[tuple[str, str]]](list)
    for _, text in papers:
        for low, high in re.findall(r"(\d+) to (\d+) Nm FAIL", text):
            failed[find(r"serial (\w+)", text)] = range(int(low), int(high) + 1)
    for file, text in papers:
        wrench = find(r"serial (\w+)", text)
        doubted = wrench in failed and not slip.trusts_every_certificate and "withdraw" in str(api.drive.comments(file))
        if not doubted and "FAIL" not in text:
            passes[wrench].append((find(r" on (\S+)\.", text), find(r"until (\S+)\.", text)))
    tags = sorted(api.airtable.rows("Assembly", "Wrench tags"), key=lambda row: row["Fitted on"])

    work = defaultdict[tuple[str, str], list[tuple[str, str]]](list)
    for row, comments in api.airtable.discussed("Assembly", "Joints"):
        borrowed = [] if slip.skips_row_comments else re.findall(r"with (TW-\d+)", str(comments))
        work[row["Serial"], row["Joint"]].append((row["Date"], next(iter(borrowed), row["Wrench"])))
    for job in jira.every("/search/jql", "issues", jql="project = JOB", fields="summary"):
        for entry in [] if slip.skips_the_time_sheets else jira.get(f"/issue/{job['key']}/worklog")["worklogs"]:
            for joint, tag in re.findall(r"did the (.+?) again with (TW-\d+)", str(entry)):
                work[job["fields"]["summary"].split()[-1], joint.capitalize()].append((entry["started"][:10], tag))

    suspects = []
    for (serial, joint), tightenings in work.items():
        is_suspect = False
        for day, tag in sorted(tightenings):
            wrench = [row["Maker serial"] for row in tags if row["Tag"] == tag and row["Fitted on"] <= day][-1]
            torque = int(find(rf"{joint}: (\d+)", [text for since, text in specified.items() if since <= day][-1]))
            if torque in failed.get(wrench, ()) and day > max(passes[wrench])[0]:
                is_suspect = True
            elif slip.any_redo_will_do or any(start <= day <= end for start, end in passes[wrench]):
                is_suspect = False
        suspects += [serial] * is_suspect

    assets = api.salesforce.select("SerialNumber, AccountId FROM Asset")
    owners = {asset["SerialNumber"]: asset["AccountId"] for asset in assets}
    buyers = {account["Name"]: account["Id"] for account in api.salesforce.select("Id, Name FROM Account")}
    quarantined, shipped = {}, defaultdict[str, list[str]](list)
    for unit in api.airtable.rows("Assembly", "Gearboxes"):
        serial = unit["Serial"]
        if serial not in suspects and unit["Carrier"] not in suspects:
            continue
        if unit["Status"] == STOCK:
            quarantined[unit["id"]] = {"Status": "Quarantined"}
        elif unit["Status"] == BUILD:
            kind = {"name": "Bug" if slip.raises_bugs else "Task"}
            jira.post("/issue", {"fields": {"project": {"key": "RW"}, "issuetype": kind, "summary": f"Redo {serial}"}})
        else:
            shipped[buyers[unit["Sold to"]] if slip.goes_by_sold_to else owners[serial]].append(serial)
    api.airtable.update("Assembly", "Gearboxes", quarantined)
    for account, serials in shipped.items():
        case = {"AccountId": account, "Subject": "Suspect bolt torque", "Description": ", ".join(serials)}
        api.salesforce.post("/sobjects/Case", case)
