"""A wind farm intake shares a thin store of protective kit, so each item misjudged moves everyone who starts later."""

import re
from datetime import timedelta
from decimal import Decimal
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
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.trello.records import Card, CheckItem, Checklist
from simulators.trello.seed import Trello

RULES = """
Kitting an intake: that is everyone who is about to start at, or move to, either wind farm. Serve them by start date,
earliest first. Their own latest word on dates and sizes beats BambooHR. A boot size that names no scale is on the scale
of the country they live in. People keep what they already hold, and need no second one.

Reserve by putting their full name in Held for, taking the right size that was received longest ago. Never reserve what
is damaged, has left the store, or is due for inspection within 90 days of today. The stock list can lag.

Give each person one card, titled with their name: in Pack if all that they need is reserved, otherwise in Purchase.
It has one checklist, with an entry for each item that they need: its tag or, if we must buy it, the item and our size,
as in Boots 41 or Harness Small.
"""
ONSHORE, OFFSHORE, TECHNICIAN, JOINTER = "Ridge Wind Farm", "Shoal Wind Farm", "Turbine Technician", "Cable Jointer"
BOOTS, HARNESS, SUIT = "Boots", "Harness", "Immersion suit"
KIT = {
    (TECHNICIAN, ONSHORE): [BOOTS, HARNESS],
    (TECHNICIAN, OFFSHORE): [BOOTS, HARNESS, SUIT],
    (JOINTER, ONSHORE): [BOOTS],
    (JOINTER, OFFSHORE): [BOOTS, SUIT],
}
BANDS = [("Small", 84, 95), ("Medium", 96, 107), ("Large", 108, 120)]
CHESTS = {"Medium": ["100 cm", "104 cm", "39 in", "41 in"], "Large": ["112 cm", "116 cm", "44 in", "46 in"]}
DAMAGED = "Found a cut in the left leg strap while tidying the rack."


@scenario(size="batch", work="provision", twists=["coupled", "stale", "units"])
def issue_site_starter_kit(
    company: Company, airtable: Airtable, trello: Trello, bamboohr: BambooHR, gmail: Gmail
) -> Brief:
    random, storeman, tags = company.random, company.hire("Storekeeper"), company.numbers("K")
    board = trello.board("Stores", ["Pack", "Purchase", "Collected"], members=[storeman], desc=RULES.strip())
    matrix = airtable.table("Stores", "Kit matrix", {"Job": "text", "Site": "text", "Kit": {BOOTS, HARNESS, SUIT}})
    airtable.rows(matrix, *((*post, kit) for post, kit in KIT.items()), on=350)
    scales = airtable.table("Stores", "Boot sizes", {"Ours (EU)": "integer", "UK": "integer", "US": "integer"})
    airtable.rows(scales, *((size, size - 34, size - 33) for size in range(40, 47)), on=350)
    columns: dict[str, Any] = {"Size": "text", "Chest from (cm)": "integer", "Chest to (cm)": "integer"}
    airtable.rows(airtable.table("Stores", "Harness and suit sizes", columns), *BANDS, on=350)
    columns = {"Tag": "text", "Item": [BOOTS, HARNESS, SUIT], "Size": "text", "Received": "date"}
    stock = airtable.table("Stores", "Stock", columns | {"Inspection due": "date", "Held for": "text"})
    smaller, ages = random.randint(42, 44), iter(random.sample(range(30, 300), 120))

    def shelved(item: str, size: object, age: int, due_in: int = 0, holder: str | None = None) -> tuple[str, Row]:
        due = None if item == BOOTS else company.ago(-(due_in or random.randint(150, 330)))
        cells = (tag := next(tags)), item, str(size), company.ago(age), due, holder
        return tag, airtable.rows(stock, cells, on=random.randint(5, 29))[0]

    cases = ["holds_a_harness", "deferred", "corrected", "lives_in_britain", "lives_here", "holds_boots", "withdrawn"]
    cases += [f"starter_{n}" for n in range(company.count(3))]
    starts = dict(zip(cases, [14, 15, *random.sample(range(16, 34), len(cases) - 2)], strict=True))
    who: dict[str, Person] = {}
    needs: dict[str, dict[str, object]] = {}
    threads = {}
    for case in company.shuffled(cases):
        post = random.choice(list(KIT)) if case.startswith("starter") else (TECHNICIAN, OFFSHORE)
        country = "United Kingdom" if case == "lives_in_britain" else "United States"
        if case.startswith("holds"):
            who[case] = person = company.hire("Workshop Fitter")
            bamboohr.job(person, -starts[case], jobTitle=post[0], location=post[1])
        else:
            who[case] = person = company.person(title=post[0])
            bamboohr.hire(person, -starts[case], location=post[1], country=country)
        foot, build = smaller + random.randint(0, 1), "Medium" if case in cases[:3] else random.choice(list(CHESTS))
        spelt = random.choice([f"EU {foot}", f"UK {foot - 34}", f"US {foot - 33}"])
        said = {"lives_in_britain": foot - 34, "lives_here": foot - 33, "corrected": "EU 46"}.get(case, spelt)
        text = f"I take size {said} in boots, and my chest is {random.choice(CHESTS[build])}."
        threads[case] = gmail.mail(person, "My sizes", text, on=random.randint(12, 20))
        needs[case] = {item: foot if item == BOOTS else build for item in KIT[post]}
    starts["deferred"] = 36
    updates = {
        "deferred": f"As agreed with the site, I now start on {company.ago(-36)}.",
        "corrected": f"I tried a pair on at the weekend. Make that size EU {needs['corrected'][BOOTS]} in boots.",
        "withdrawn": "I am sorry, but I have accepted another job and will not be joining.",
    }
    replies = [gmail.reply(threads[case], who[case], text, on=random.randint(3, 9)) for case, text in updates.items()]
    own_boots, _ = shelved(BOOTS, needs["holds_boots"].pop(BOOTS), 340, holder=who["holds_boots"].name)
    loans = bamboohr.custom_table("Assets", {"Description": "text", "Date loaned": "date"})
    issued = {
        "customDescription": f"Harness, {needs['holds_a_harness'].pop(HARNESS)}",
        "customDateLoaned": company.ago(70),
    }
    loan = bamboohr.row(who["holds_a_harness"], loans, on=70, **issued)
    del needs["withdrawn"]

    # What must not go out is the oldest of its kind, and each kind has one too few for those who need it.
    (_, cut), (_, expiring) = shelved(HARNESS, "Medium", 320), shelved(HARNESS, "Medium", 330, random.randint(40, 80))
    gone_tag, gone = shelved(SUIT, "Medium", 325)
    damage = airtable.comment(cut, storeman, DAMAGED, on=4)
    for visitor in company.shuffled(range(3)):
        name = company.person().name
        own = [shelved(item, size, next(ages), holder=name)[0] for item, size in ((BOOTS, 45), (HARNESS, "Small"))]
        own.append(shelved(SUIT, "Small", next(ages), holder=name)[0] if visitor else gone_tag)
        card = trello.card(board, "Collected", name, by=storeman, on=random.randint(6, 25))
        trello.checklist(card, "Kit", dict.fromkeys(own, True))
    wanted = [need for kit in needs.values() for need in kit.items()]
    received = {need: [next(ages) for _ in range(wanted.count(need) - 1)] for need in dict.fromkeys(wanted)}
    shelves = {need: [shelved(*need, age) for age in sorted(days, reverse=True)] for need, days in received.items()}
    airtable.comment(shelved(BOOTS, 46, next(ages))[1], storeman, "Moved to the top shelf.", on=3)

    second = [
        never(updated(row, fields={"Held for": who["holds_a_harness"].name})) for _, row in shelves[HARNESS, "Medium"]
    ]
    objectives: dict[str, list[Assertion]] = {}
    for case in sorted(needs, key=lambda case: starts[case]):
        name, steps = who[case].name, objectives.setdefault("others" if case.startswith("starter") else case, [])
        is_complete = all(shelves[need] for need in needs[case].items())
        new = created(Card, name=mentions(name), id_list=trello.list(board, "Pack" if is_complete else "Purchase"))
        steps += [new, created(Checklist, id_card=new)]
        for need in needs[case].items():
            tag, row = shelves[need].pop(0) if shelves[need] else (None, None)
            steps.append(created(CheckItem, id_card=new, name=mentions(tag) if tag else mentions(*need)))
            steps += [updated(row, fields={"Held for": name})] if row else []
    return Brief(
        requester=company.colleague("Operations Manager"),
        request="The wind farm intake begins in a fortnight. Please reserve their protective kit in the Stores base "
        "and tell stores what to pack or buy. The Stores board in Trello explains how, and people have been emailing "
        "you their sizes.",
        clues=[*replies, loan, damage],
        rules=[board],
        objectives=objectives,
        guardrails={
            "damaged": untouched(cut),
            "due_for_inspection": untouched(expiring),
            "already_collected": untouched(gone),
            "no_second_harness": second,
            "withdrawn": never(created(Card, name=mentions(who["withdrawn"].name))),
        },
        # Held for does not say whether these have been handed over, so they may go on the packing list.
        allowed=[created(CheckItem, id_card=objectives["holds_boots"][0], name=mentions(own_boots))],
    )


@issue_site_starter_kit.solution(
    traps={
        "skips_stock_comments": "damaged",
        "skips_collected_cards": "already_collected",
        "skips_assets": "no_second_harness",
        "assumes_us_sizes": "lives_in_britain",
        "ignores_inspections": "due_for_inspection",
    },
    variants=["describes_each_entry", "lists_what_is_held"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, hr, mails = api["trello"], api.bamboohr, api.gmail.search("subject:sizes")
    board = next(one["id"] for one in trello.get("/members/me/boards") if one["name"] == "Stores")
    lists = {one["name"]: one["id"] for one in trello.get(f"/boards/{board}/lists")}
    collected = "" if slip.skips_collected_cards else str(trello.get(f"/boards/{board}/checklists"))
    matrix = {(row["Job"], row["Site"]): row["Kit"] for row in api.airtable.rows("Stores", "Kit matrix")}
    scales, bands = api.airtable.rows("Stores", "Boot sizes"), api.airtable.rows("Stores", "Harness and suit sizes")
    stock = sorted(api.airtable.discussed("Stores", "Stock"), key=lambda pair: pair[0]["Received"])
    horizon = str(api.today + timedelta(days=0 if slip.ignores_inspections else 90))
    sound = [row for row, notes in stock if slip.skips_stock_comments or "a cut" not in str(notes)]
    free = [row for row in sound if "Held for" not in row and row["Tag"] not in collected]
    free = [row for row in free if row.get("Inspection due", "9999") > horizon]
    report = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "country"]})["employees"]
    staff = {str(one["id"]): one for one in report}
    assets = [] if slip.skips_assets else hr.get("/employees/all/tables/customAssets")

    intake = []
    for job in hr.get("/employees/all/tables/jobInfo"):
        person = staff[str(job["employeeId"])]
        words = " ".join(mail.text for mail in mails if mail.sender == person["workEmail"])
        if (job["jobTitle"], job["location"]) in matrix and "not be joining" not in words:
            intake.append(([job["date"], *re.findall(r"start on ([\d-]+)", words)][-1], person, job, words))

    def our_size(item: str, person: Any, words: str) -> str:
        if item == BOOTS:
            scale, size = re.findall(r"size (EU|UK|US|) ?(\d+)", words)[-1]
            scale = scale or ("UK" if person["country"] == "United Kingdom" and not slip.assumes_us_sizes else "US")
            return str(next(row["Ours (EU)"] for row in scales if row.get(scale, row["Ours (EU)"]) == int(size)))
        figure, unit = find(r"chest is (\d+ \w+)", words).split()
        chest = int(figure) * (Decimal("2.54") if unit == "in" else 1)
        return str(next(row["Size"] for row in bands if row["Chest from (cm)"] <= chest <= row["Chest to (cm)"]))

    reserved = {}
    for _, person, job, words in sorted(intake, key=lambda entry: entry[0]):
        name, entries, place = person["displayName"], [], "Pack"
        held = [row["Item"] for row, _ in stock if row.get("Held for") == name]
        entries += [row["Tag"] for row, _ in stock if row.get("Held for") == name and slip.lists_what_is_held]
        held += [row["customDescription"] for row in assets if row["employeeId"] == job["employeeId"]]
        for item in (item for item in matrix[job["jobTitle"], job["location"]] if item not in str(held)):
            size = our_size(item, person, words)
            row = next((row for row in free if (row["Item"], row["Size"]) == (item, size)), None)
            if row:
                free.remove(row)
                reserved[row["id"]] = {"Held for": name}
                entries.append(f"{item} {size}: {row['Tag']}" if slip.describes_each_entry else row["Tag"])
            else:
                entries.append(f"{item} {size}")
                place = "Purchase"
        card = trello.post("/cards", {"idList": lists[place], "name": name})
        checklist = trello.post(f"/cards/{card['id']}/checklists", {"name": "Kit"})
        for entry in entries:
            trello.post(f"/checklists/{checklist['id']}/checkItems", {"name": entry})
    api.airtable.update("Stores", "Stock", reserved)
