"""The biggest flow of the night is the pool being filled. The leak is on a main that the meter tree has wrong."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.core import Record
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion

METHOD = """
In a night test we read every meter at 01:00 and 05:00. A segment is the pipework beyond one meter, up to the meters
that it feeds, and goes by that meter's name. Take a cubic metre as 264 gallons.

A segment's unexplained flow is what passed its meter, less what passed the meters that it feeds, less its normal use
for those four hours, less any water that we drew from it on purpose during the test. The leak is where this is
greatest. Six times that flow is the daily loss.

The Meters table in the Campus base was surveyed two years ago, and its cells have not kept up with the work done
since. Correct Fed from wherever the pipework has changed, and set the leaking segment's status to Leak. Change no
other cells.

Raise one job in the Plumbing project in Asana, with its Segment, Daily loss and Contractor fields filled in. Pipe
that is under warranty goes to the firm that stands behind it, and anything else to {plumber}.
"""
RELAID = "Relay the whole of the {main} segment. Awarded to {firm}, with a {years}-year warranty from completion."
TAKEN_OVER = "{} pulled out before starting. {} will do the work, on the same terms and under their own warranty."
FLUSHED = "Did this at 03:00 on {day}, while demand was low. Ran off {gallons} gallons from the hydrant on {main}."
NEW_DIAL = "Swapped the head on this one. The new dial counts in tens of gallons."
MAINS = ["North main", "South main", "East main"]
GALLONS_IN_A_CUBIC_METRE = 264


@scenario(size="deep", work="diagnose", twists=["units", "stale"])
def locate_hidden_water_leak(
    company: Company, airtable: Airtable, asana: Asana, sheets: GoogleSheets, calendar: GoogleCalendar, notion: Notion
) -> Brief:
    random, head, fitter = company.random, company.hire("Head of Estates"), company.hire("Maintenance Supervisor")
    trades = "Plumbing", "Pipelines", "Utilities", "Civils"
    plumber, awarded, installer, other_firm = (company.business(trade).name for trade in trades)
    method = notion.page("Finding a leak", METHOD.format(plumber=plumber), by=head, on=400)
    (leaking, second, third), night = company.shuffled(MAINS), company.ago(2)
    surveyed = {
        "Campus inlet": "",
        **dict.fromkeys(MAINS, "Campus inlet"),
        "Library": leaking,
        "Science block": leaking,
    }
    surveyed |= {"Greenhouse": second, "Residences": second, "Pool": third, "Boathouse": third, "Dining hall": third}
    feeds = surveyed | {"Greenhouse": leaking, "Boathouse": leaking}
    normal = {name: 0 if name in feeds.values() else random.randrange(120, 400, 10) for name in feeds}
    leak, refill, flushed = (random.randrange(low, low + 500, 10) for low in (1600, 6000, 300))
    # A seep on the third main matches the boathouse's use, so that its sums give no sign of the move.
    extra = {leaking: leak + flushed, "Pool": refill, third: normal["Boathouse"] + 30, second: 20, "Campus inlet": 40}
    normal["Residences"] = 3 * GALLONS_IN_A_CUBIC_METRE
    normal["Science block"] = GALLONS_IN_A_CUBIC_METRE

    def passed(name: str) -> int:
        return normal[name] + extra.get(name, 0) + sum(passed(child) for child in feeds if feeds[child] == name)

    columns: dict[str, Any] = {
        "Name": "text",
        "Fed from": ["Campus inlet", *MAINS],
        "Unit": ["Gallons", "Cubic metres"],
    }
    columns |= {"Normal use 01:00 to 05:00 (gal)": "integer", "Status": ["OK", "Leak"]}
    meters, rows, readings = airtable.table("Campus", "Meters", columns), {}, list[list[Any]]()
    for days, name in enumerate(["Campus inlet", *company.shuffled(list(feeds)[1:-1]), "Dining hall"]):
        is_metric = name in ("Residences", "Science block")
        cells = name, surveyed[name] or None, "Cubic metres" if is_metric else "Gallons", normal[name], "OK"
        (rows[name],) = airtable.rows(meters, cells, on=740 - days)
        per_unit = GALLONS_IN_A_CUBIC_METRE if is_metric else 10 if name == "Library" else 1
        first = random.randint(20_000, 900_000)
        readings.append([name, first, first + passed(name) // per_unit])
    log = sheets.spreadsheet("Water night test", 2, owner=fitter)
    sheets.tab(log, str(night), ["Meter", "Reading at 01:00", "Reading at 05:00"], readings)
    airtable.comment(rows["Pool"], fitter, "The chamber lid needs two people to lift.", on=300)
    clues: list[Record] = [airtable.comment(rows["Library"], fitter, NEW_DIAL, on=130)]
    facilities, filling = calendar.calendar("Facilities"), f"{refill:,} gallons, through the Pool meter."
    clues.append(calendar.event(facilities, "Pool refill", calendar.at(night, 1, 30), 180, description=filling))
    calendar.event(facilities, "Fire pump test", calendar.at(night, 14), 60, description=f"500 gallons from {leaking}.")

    segment = asana.custom_field("Segment", *feeds)
    loss = asana.custom_field("Daily loss (gal)", type="number", precision=0)
    contractor = asana.custom_field("Contractor", *sorted([plumber, awarded, installer, other_firm]))
    project = asana.project("Plumbing", owner=head, custom_fields=[segment, loss, contractor], on=800)

    def job(name: str, notes: str, finished: int) -> Task:
        task = asana.task(project, name, notes, by=fitter, on=finished + 30)
        return asana.complete(task, by=fitter, on=finished)

    relaid = job(f"Renew {leaking}", RELAID.format(main=leaking, firm=awarded, years=2), random.randint(420, 600))
    clues.append(asana.comment(relaid, head, TAKEN_OVER.format(awarded, installer), on=relaid.created_at))
    job(f"Renew {second}", RELAID.format(main=second, firm=other_firm, years=1), random.randint(420, 600))
    job("Greenhouse pressure", f"Connect the Greenhouse meter to {leaking} instead.", 90)
    slipway = job("Slipway works", "Clear our services out of the way of the new slipway.", 160)
    asana.complete(asana.task(slipway, "Mark out the pipe runs", on=185), by=fitter, on=180)
    move = asana.task(slipway, f"Connect the Boathouse meter to {leaking} instead", on=185)
    clues.append(asana.complete(move, by=fitter, on=165))
    complaint = job("Brown water complaint", "Find the cause and clear it.", 1)
    clues.append(asana.comment(complaint, fitter, FLUSHED.format(day=night, gallons=flushed, main=leaking), on=1))
    job("Dripping taps", "Two in the dining hall kitchen.", 20)
    asana.task(project, "Dining hall pressure", f"Connect the Dining hall meter to {second} instead.", on=12)
    asana.project("Roof repairs", owner=head, on=30)
    asana.project("Estate survey", owner=head, on=900)

    values = {segment.name: leaking, loss.name: 6 * leak, contractor.name: installer}
    return Brief(
        requester=head,
        request="The campus water bill has doubled. We ran a night test this week, and the readings are in Drive. Use "
        "them to find where it is going and get the right plumber onto it. The method is Finding a leak, in Notion.",
        clues=clues,
        rules=[method],
        objectives={
            "job": created(Task, project_ids=[project], custom=values, completed=False),
            "leak_marked": updated(rows[leaking], fields={"Status": "Leak"}),
            "greenhouse_moved": updated(rows["Greenhouse"], fields={"Fed from": leaking}),
            "boathouse_moved": updated(rows["Boathouse"], fields={"Fed from": leaking}),
        },
        guardrails={"pool_was_filling": untouched(rows["Pool"]), "move_only_planned": untouched(rows["Dining hall"])},
    )


@locate_hidden_water_leak.solution(
    traps={
        "skips_the_calendar": "pool_was_filling",
        "skips_subtasks": "boathouse_moved",
        "counts_planned_work": "move_only_planned",
        "skips_job_comments": "job",
        "trusts_the_unit": "job",
    },
    variants=["describes_the_job"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, notion, log = api["asana"], api["notion"], api.drive.named("Water night test")
    page = notion.post("/search", {"query": "Finding a leak"})["results"][0]["id"]
    method = notion.get(f"/pages/{page}/markdown")["markdown"]
    night = api["google_sheets"].get(f"https://sheets.googleapis.com/v4/spreadsheets/{log['id']}")["sheets"][0][
        "properties"
    ]["title"]
    dials = {
        row["Meter"]: int(row["Reading at 05:00"]) - int(row["Reading at 01:00"]) for row in api.sheets.rows(log, night)
    }
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Plumbing")
    wanted, done, moves = "name,notes,completed,completed_at", dict[str, str](), dict[str, str]()
    for task in asana.every(f"/projects/{project}/tasks", "data", opt_fields=wanted):
        path = f"/tasks/{task['gid']}"
        steps = [] if slip.skips_subtasks else asana.every(f"{path}/subtasks", "data", opt_fields=wanted)
        stories = [] if slip.skips_job_comments else asana.every(f"{path}/stories", "data")
        done[task["name"]] = " ".join([task["notes"], *(story["text"] for story in stories)])
        for step in (step for step in (task, *steps) if step["completed"] or slip.counts_planned_work):
            moves.update(re.findall(r"Connect the (.+?) meter to (.+?) instead", step["name"] + step["notes"]))

    unexplained, meters = Counter[str](), api.airtable.discussed("Campus", "Meters")
    for row, comments in meters:
        scale = int(find(r"as (\d+) gallons", method)) if row["Unit"] == "Cubic metres" else 1
        flow = dials[row["Name"]] * (10 if "tens of gallons" in str(comments) and not slip.trusts_the_unit else scale)
        unexplained[row["Name"]] += flow - row["Normal use 01:00 to 05:00 (gal)"]
        unexplained[moves.get(row["Name"], row.get("Fed from", ""))] -= flow
    window = {"timeMin": f"{night}T01:00:00", "timeMax": f"{night}T05:00:00"}
    window = {
        name: datetime.fromisoformat(moment).replace(tzinfo=api.zone).isoformat() for name, moment in window.items()
    }
    events = [] if slip.skips_the_calendar else api.calendar.events(api.calendar.named("Facilities"), **window)
    draws = re.findall(
        r"([\d,]+) gallons(?:, through the| from the hydrant on) (.+?)(?: meter)?\.", str([events, done])
    )
    for gallons, name in draws:
        unexplained[name] -= int(gallons.replace(",", ""))
    ((leaking, flow),) = unexplained.most_common(1)

    firms = re.findall(r"(?:Awarded to|starting\.) (.+?)(?:, with| will do)", done.get(f"Renew {leaking}", ""))
    firm = firms[-1] if firms else find(r"anything else to (.+)\.", method)
    settings = asana.every(f"/projects/{project}/custom_field_settings", "data")
    segment, loss, contractor = (setting["custom_field"] for setting in settings)
    values: dict[str, Any] = {loss["gid"]: 6 * flow}
    for field, name in ((segment, leaking), (contractor, firm)):
        values[field["gid"]] = next(option["gid"] for option in field["enum_options"] if option["name"] == name)
    notes = f"The night test shows {flow:,} gallons unexplained." * slip.describes_the_job
    job = {"name": f"Leak on {leaking}", "notes": notes, "projects": [project], "custom_fields": values}
    asana.post("/tasks", {"data": job})
    ids = {row["Name"]: row["id"] for row, _ in meters}
    changes = {ids[name]: {"Fed from": main} for name, main in moves.items()}
    api.airtable.update("Campus", "Meters", changes | {ids[leaking]: {"Status": "Leak"}})
