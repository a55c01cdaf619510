"""The odd-looking purchases on a landscaper's fuel cards are mostly innocent, and the ordinary ones are not."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack

RULES = """
A purchase is a breach if any of these is true. A reversed purchase never happened.

- It is of a fuel that neither the card's truck nor anything that it towed that day runs on.
- It is more than the truck's tank then held, plus any fuel tank that it towed that day. The Fleet base in Airtable
describes trucks as they were delivered; the workshop keeps its jobs in Asana.
- Whoever had the card was on leave, off sick or suspended that day. That is its holder, unless the Fleet Manager had
lent it to someone else in writing. HR has every absence on record, though not always as a time-off request.

Each card with a breach has one open task in Asana's Fuel investigations, with the card's number in its name. If one is
open already, use it under whatever name it has, and leave closed ones closed. Its Transactions field lists the month's
breaches and nothing else, and its Amount is their total in dollars.

A card with two or more breaching purchases in the month is set to Frozen in Airtable. Do not approach the crews.
"""
REFIT = "The rear tank had rusted through, so I took it off today. That leaves the front one, which holds 70 litres."
SERVICES = ["Front pads are half worn.", "Changed the wiper blades too.", "Tank straps checked, and sound."]
RETURN = "Return to work interview. Off sick with a bad back from {} to {}, both days included. Fit for full duties."
LENT = "I have lent card {} to {} from {} to {}, both days included."
KIT = [("Ride-on 1", "Unleaded", 0), ("Ride-on 2", "Unleaded", 0), ("Ride-on 3", "Diesel", 0), ("Bowser", None, 400)]
HEADER = ["Transaction", "Date", "Card", "Product", "US gallons", "USD", "Reverses"]
BREACHES = {
    "wrong_fuel": [1],
    "overfilled": [0, 2],
    "on_holiday": [3],
    "already_open": [0, 3],
    "opened_wrongly": [2],
    "diesel_mower": [1],
    "smaller_tank": [2, 3],
    "borrower_away": [1],
    "off_sick": [2],
    "suspended": [1, 2],
}
INNOCENT = ["towed_a_mower", "towed_the_bowser", "reversed", "lent_for_the_holiday", "leave_refused"]
LITRES_TO_THE_GALLON = Decimal("3.785")


@scenario(size="batch", work="audit", twists=["evidence", "units", "half_done"])
def flag_fuel_card_anomalies(
    company: Company, airtable: Airtable, asana: Asana, hr: BambooHR, notion: Notion, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, ids, numbers, plates = company.random, company.numbers("F"), company.numbers("7"), company.numbers("BX")
    manager, mechanic, away, present = map(company.hire, ("Fleet Manager", "Mechanic", "Gardener", "Gardener"))
    first = (company.today.replace(day=1) - timedelta(days=1)).replace(day=1)
    weekdays = [day for day in (first + timedelta(days=n) for n in range(28)) if day.weekday() < 5]
    rules = notion.page("Fuel card rules", RULES, by=manager, on=300)
    trucks = airtable.table("Fleet", "Trucks", {"Registration": "text", "Fuel": "text", "Tank (litres)": "integer"})
    columns: dict[str, Any] = {"Card": "text", "Holder": "text", "Truck": "text", "Status": ["Active", "Frozen"]}
    cards = airtable.table("Fleet", "Cards", columns)
    kit = airtable.table("Fleet", "Kit", {"Name": "text", "Runs on": "text", "Carries (litres)": "integer"})
    airtable.rows(kit, *KIT, on=400)
    towing = airtable.table("Fleet", "Towing log", {"Truck": "text", "Date": "date", "Kit": "text"})
    fields = asana.custom_field("Transactions"), asana.custom_field("Amount", type="number")
    project = asana.project("Fuel investigations", owner=manager, custom_fields=fields)
    workshop, channel = asana.project("Workshop", owner=mechanic), slack.channel("fleet", manager)
    statement: list[list[Any]] = []
    clues: list[Record] = []
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed, remarks = [], list(SERVICES)

    for case in company.shuffled([*BREACHES, *INNOCENT, *["ordinary"] * 6]):
        holder, number, plate = company.hire("Crew Leader"), next(numbers), next(plates)
        days = [random.choice(weekdays[week : week + 4]) for week in range(0, 20, 5)]
        fills = [("Diesel", company.amount(21, 27)) for _ in days]
        airtable.rows(trucks, (plate, "Diesel", random.randrange(110, 141, 5)), on=400)
        (card,) = airtable.rows(cards, (number, holder.name, plate, "Active"), on=390)
        service = asana.task(workshop, f"Service {plate}", by=mechanic, on=70)
        match case:
            case "wrong_fuel" | "reversed" | "towed_a_mower" | "diesel_mower":
                fills[1] = "Unleaded", company.amount(6, 10)
                towed = {"towed_a_mower": (days[1], "Ride-on 1"), "diesel_mower": (days[1], "Ride-on 3")}
                airtable.rows(towing, (plate, *towed.get(case, (days[0], "Ride-on 2"))), on=days[1])
            case "overfilled" | "already_open" | "opened_wrongly":
                for week in BREACHES[case]:
                    fills[week] = "Diesel", company.amount(41, 55)
            case "towed_the_bowser":
                fills[3] = "Diesel", company.amount(60, 95)
                airtable.rows(towing, (plate, days[3], "Bowser"), on=days[3])
            case "on_holiday" | "leave_refused":
                # A single day is given in hours, or it would count for none when it falls on a company holiday.
                hr.leave(holder, days[3], amount=8, status="approved" if case == "on_holiday" else "denied")
            case "lent_for_the_holiday":
                hr.leave(holder, weekdays[10], weekdays[14])
                slack.post(channel, manager, LENT.format(number, present.name, *weekdays[10:15:4]), on=weekdays[9])
            case "borrower_away":
                hr.leave(away, days[1], amount=8)
                loan = LENT.format(number, away.name, weekdays[5], weekdays[9])
                clues.append(airtable.comment(card, manager, loan, on=weekdays[4]))
            case "off_sick":
                text = RETURN.format(weekdays[10], weekdays[13])
                clues.append(hr.file(holder, "Return to work.pdf", text, on=weekdays[14]))
            case "suspended":
                hr.status(holder, weekdays[5], "On Leave", comment="Suspended pending a hearing.")
                hr.status(holder, weekdays[14], "Full-Time", comment="Reinstated.")
            case "smaller_tank":
                clues.append(asana.comment(service, mechanic, REFIT, on=weekdays[9]))
            case "ordinary" if remarks:
                asana.comment(service, mechanic, remarks.pop(), on=weekdays[9])
                hr.file(holder, "Licence check.pdf", "Driving licence seen, and clean.", on=random.randint(90, 300))
        asana.complete(service, by=mechanic, on=weekdays[9])
        rows: list[list[Any]] = [
            [next(ids), day, int(number), fuel, gallons, cents(gallons * Decimal("3.89"))]
            for day, (fuel, gallons) in zip(days, fills, strict=True)
        ]
        statement += rows
        if case == "reversed":
            statement.append([next(ids), weekdays[9], *rows[1][2:4], -rows[1][4], -rows[1][5], rows[1][0]])
        wrong = [rows[week] for week in BREACHES.get(case, ())]
        listed = mentions(*(row[0] for row in wrong), without=[row[0] for row in rows if row not in wrong])
        findings = {"Transactions": listed, "Amount": sum(row[5] for row in wrong)}
        if case in ("already_open", "opened_wrongly"):
            begun = {"Transactions": rows[0][0], "Amount": rows[0][5]}
            task = asana.task(project, f"Fuel query, {plate}", by=manager, on=weekdays[4], custom=begun)
            objectives[case].append(updated(task, custom=findings))
            allowed.append(updated(task, custom_fields=ANY, name=ANY, notes=ANY))
        elif wrong:
            opened = created(Task, name=mentions(number), project_ids=[project], custom=findings, completed=False)
            objectives[case].append(opened)
        else:
            guardrails[case].append(never(created(Task, name=mentions(number))))
        if case == "wrong_fuel":
            old = asana.task(project, f"Card {number}", "Put down to a slip at the pump.", by=manager, on=160)
            guardrails["closed_case"].append(untouched(asana.complete(old, by=manager, on=150)))
        if len(wrong) > 1:
            objectives[case].append(updated(card, fields={"Status": "Frozen"}))
        else:
            guardrails["not_frozen"].append(untouched(card))

    book = sheets.spreadsheet(f"Fuel card statement, {first:%B %Y}", weekdays[-1], owner=manager)
    sheets.tab(book, "Transactions", HEADER, sorted(statement, key=lambda row: (row[1], row[0])))
    return Brief(
        requester=manager,
        request="Please go through last month's fuel card statement (it's in Drive) and deal with every card that "
        "broke our fuel card rules, which are in Notion. I made a start during the month, but don't rely on it.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def absences(api: Api, start: str, end: str, slip: Slips) -> list[tuple[str, ...]]:
    """Each is a name, and the first and last day away."""
    hr = api.bamboohr
    requests = hr.get("/time_off/requests", start=start, end=end, status="approved")
    found: list[tuple[str, ...]] = [(one["name"], one["start"], one["end"]) for one in requests]
    history = [] if slip.skips_status_history else hr.get("/employees/all/tables/employmentStatus")
    for person in (one for one in hr.get("/employees/directory")["employees"] if one["jobTitle"] == "Crew Leader"):
        papers = "" if slip.skips_hr_files else str(hr.files(person["id"]))
        found += [(person["displayName"], *span) for span in re.findall(r"from (\S+) to (\S+),", papers)]
        rows = sorted((row["date"], row["employmentStatus"]) for row in history if row["employeeId"] == person["id"])
        for (since, status), (back, _) in pairwise(rows):
            if status == "On Leave":
                found.append((person["displayName"], since, str(date.fromisoformat(back) - timedelta(days=1))))
    return found


@flag_fuel_card_anomalies.solution(
    traps={
        "skips_status_history": "suspended",
        "skips_hr_files": "off_sick",
        "skips_card_comments": "borrower_away",
        "skips_workshop_comments": "smaller_tank",
        "any_mower_will_do": "diesel_mower",
    },
    variants=["writes_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, asana, base = api["notion"], api["asana"], api.airtable
    notion.get(f"/pages/{notion.post('/search', {'query': 'Fuel card rules'})['results'][0]['id']}/markdown")
    rows = api.sheets.rows(api.drive.named("Fuel card statement"), "Transactions")
    away, undone = absences(api, rows[0]["Date"], rows[-1]["Date"], slip), [row["Reverses"] for row in rows]
    purchases = [row for row in rows if not row["Reverses"] and row["Transaction"] not in undone]
    trucks = {row["Registration"]: row for row in base.rows("Fleet", "Trucks")}
    kit, towing = {row["Name"]: row for row in base.rows("Fleet", "Kit")}, base.rows("Fleet", "Towing log")
    projects = {one["name"]: one["gid"] for one in asana.every("/projects", "data")}
    jobs, project = asana.every(f"/projects/{projects['Workshop']}/tasks", "data"), projects["Fuel investigations"]
    begun = asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,completed")
    settings = asana.every(f"/projects/{project}/custom_field_settings", "data")
    fields = {one["custom_field"]["name"]: one["custom_field"]["gid"] for one in settings}
    said = " ".join(post.text for post in api.slack.history("fleet"))

    for card, comments in base.discussed("Fleet", "Cards"):
        truck, written = trucks[card["Truck"]], said + ("" if slip.skips_card_comments else str(comments))
        loans = re.findall(rf"card {card['Card']} to (.+?) from (\S+) to (\S+),", written)
        job = next(job for job in jobs if card["Truck"] in job["name"])
        stories = [] if slip.skips_workshop_comments else asana.every(f"/tasks/{job['gid']}/stories", "data")
        wrong = []
        for row in (row for row in purchases if str(row["Card"]) == card["Card"]):
            day, litres = row["Date"], truck["Tank (litres)"]
            for story in (story for story in stories if "litres" in story["text"] and story["created_at"] < day):
                litres = int(find(r"(\d+) litres", story["text"]))
            towed = [kit[one["Kit"]] for one in towing if (one["Truck"], one["Date"]) == (card["Truck"], day)]
            fuels = [truck["Fuel"], *("Unleaded" if slip.any_mower_will_do else one.get("Runs on") for one in towed)]
            litres += sum(one["Carries (litres)"] for one in towed)
            user = next((name for name, start, end in loans if start <= day <= end), card["Holder"])
            was_away = any(name == user and start <= day <= end for name, start, end in away)
            if was_away or row["Product"] not in fuels or Decimal(row["US gallons"]) * LITRES_TO_THE_GALLON > litres:
                wrong.append(row)
        if not wrong:
            continue
        listed, total = ", ".join(row["Transaction"] for row in wrong), sum(Decimal(row["USD"]) for row in wrong)
        data: dict[str, Any] = {"custom_fields": {fields["Transactions"]: listed, fields["Amount"]: total}}
        data |= {"notes": f"Held by {card['Holder']}."} if slip.writes_notes else {}
        if task := next((task for task in begun if card["Truck"] in task["name"] and not task["completed"]), None):
            asana.put(f"/tasks/{task['gid']}", {"data": data})
        else:
            asana.post("/tasks", {"data": data | {"name": f"Fuel card {card['Card']}", "projects": [project]}})
        if len(wrong) > 1:
            base.update("Fleet", "Cards", {card["id"]: {"Status": "Frozen"}})
