"""A spares catalogue holds the same parts under several numbers, and different parts under what looks like the same."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    in_order,
    including,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.quickbooks.seed import QuickBooks

STANDARD = """
Two records in the Spares base are one part if they have the same maker and the same maker's number, ignoring case,
spaces and hyphens. Descriptions prove nothing. Where the storekeeper has found something else in a bin than its record
says, go by what is in the bin.

A number that has been superseded counts as its successor, for as long as the Engineering Manager stands by the notice.

Some records give a distributor and its own code. Whatever we have ever bought from one is an item in QuickBooks, which
says whose part it is. Leave alone a code that cannot be traced.

Of each set, keep the record that an open purchase order is for, or else the one created first. It takes all the stock,
counted in its own unit, and all the machines. Change nothing else on it.

The others get the status Retired, 0 on hand, no machines, and a Merged into link to the one kept. Retiring a record
takes it off the fitters' screens at once, so never retire one before its machines are on the record that is kept.
"""
NOTICE = "{maker} have superseded {old} with {new}. The two are interchangeable. Approved for use on all lines."
WITHDRAWN = "I have now, and the bore is a size up. They are not interchangeable, so I withdraw this notice."
IN_THE_BIN = "Checked the bin at stocktake. Every one in it is stamped {}."
KINDS = ["Ball bearing", "Shaft seal", "Filler valve O-ring", "Drive belt", "Proximity sensor", "Gripper pad"]
MACHINES = ["Rinser", "Filler", "Capper", "Labeller", "Packer", "Palletiser", "Pasteuriser", "Blow moulder"]
UNITS = {"Each": 1, "Box of 10": 10, "Box of 25": 25}


class Part(NamedTuple):
    row: Row
    stock_number: str
    pieces: int
    unit: str
    machines: list[Row]


@scenario(size="batch", work="deduplicate", twists=["identity", "units", "ordering"])
def merge_duplicate_storeroom_parts(
    company: Company, airtable: Airtable, confluence: Confluence, books: QuickBooks
) -> Brief:
    random, numbers, stock_numbers = company.random, company.numbers("K-"), company.numbers("SP")
    engineer, keeper, fitter = (
        company.colleague("Engineering Manager"),
        company.hire("Storekeeper"),
        company.hire("Fitter"),
    )
    maker, rival = (company.business(trade).name for trade in ("Components", "Industrial"))
    distributor, codes = company.business("Distribution"), company.numbers("D")
    standard = confluence.page("Spares catalogue standard", STANDARD, by=engineer, on=300)
    plant = airtable.table("Spares", "Machines", {"Name": "text"})
    machines = airtable.rows(plant, *([name] for name in MACHINES), on=900)
    columns: dict[str, Any] = {"Stock no": "text", "Description": "text", "Maker": "text", "Number": "text"}
    columns |= {"Unit": list(UNITS), "On hand": "integer", "Status": ["Active", "Retired"]}
    table = airtable.table("Spares", "Parts", columns | {"Machines": plant})
    airtable.field(table, "Merged into", table)
    free = list[Row]()

    def parts(*spellings: str, makers: tuple[str, ...] = (), units: tuple[str, ...] = ()) -> list[Part]:
        """Records with one description and different machines, oldest first."""
        kind, made, fitted = random.choice(KINDS), [], company.shuffled(machines)
        for index, number in enumerate(spellings):
            unit, by = units[index] if units else "Each", makers[index] if makers else maker
            pieces = 50 * random.randint(1, 4) if units else random.randint(2, 30)
            stock_number, own = next(stock_numbers), [fitted.pop() for _ in range(random.randint(1, 2))]
            cells = stock_number, kind, by, number, unit, pieces // UNITS[unit], "Active", own
            (row,) = airtable.rows(table, cells, on=random.randint(640, 800) - 200 * index)
            made.append(Part(row, stock_number, pieces, unit, own))
        return made

    def retyped(times: int = 2, units: tuple[str, ...] = ()) -> list[Part]:
        number = next(numbers)
        return parts(*[number, number.replace("-", " "), number.replace("K-", "k")][:times], units=units)

    def distributed(active: bool) -> list[Part]:
        number, code = next(numbers), next(codes)
        books.item(code, purchase_desc=f"{maker} {number}", active=active)
        return parts(number, code, makers=(maker, distributor.name))

    def notice(old: str, new: str) -> Any:
        text = NOTICE.format(maker=maker, old=old, new=new)
        return confluence.page(f"Supersession of {old}", text, parent=standard, by=engineer, on=random.randint(90, 200))

    def ordered(part: Part, status: str) -> None:
        line = books.line("Repairs and Maintenance", company.amount(80, 600), f"For stock no {part.stock_number}")
        books.purchase_order(distributor, line, po_status=status, on=random.randint(5, 40))

    sets = [("retyped", retyped(3)), *(("retyped", retyped()) for _ in range(company.count(1)))]
    sets += [("boxes", retyped(units=("Each", "Box of 10"))), ("boxes", retyped(units=("Box of 25", "Each")))]
    sets += [("distributor_code", distributed(True)), ("no_longer_bought", distributed(False))]
    sets += [("on_order", on_order := retyped()[::-1])]
    ordered(on_order[0], "Open")
    ordered(sets[0][1][1], "Closed")
    old, new, oldest, older, newer, tried, failed = (next(numbers) for _ in range(7))
    notice(old, new)
    widened = confluence.comment(notice(older, newer), engineer, f"This notice covers {oldest} as well.", on=60)
    question = confluence.comment(notice(tried, failed), fitter, "Has anyone fitted the new one yet?", on=70)
    withdrawal = confluence.comment(question, engineer, WITHDRAWN, on=50)
    for _ in range(4):
        notice(next(numbers), current := next(numbers))
        free += [part.row for part in parts(current)]
    sets += [("superseded", parts(old, new)), ("notice_widened", parts(oldest, older, newer))]
    sets += [("miskeyed", miskeyed := parts(true_number := next(numbers), next(numbers)))]
    clues: list[Record] = [widened, withdrawal]
    clues.append(airtable.comment(miskeyed[1].row, keeper, IN_THE_BIN.format(true_number), on=45))

    sealed, graded, shared, unmarked = (next(numbers) for _ in range(4))
    distinct = {
        "seal_suffix": parts(f"{sealed}-2RS", f"{sealed}-ZZ"),
        "food_grade": parts(graded, f"{graded}-FG"),
        "other_maker": parts(shared, shared, makers=(maker, rival)),
        "notice_withdrawn": parts(tried, failed),
        "food_grade_in_the_bin": parts(unmarked, unmarked.replace("-", " ")),
        "untraceable": parts(next(numbers), next(codes), makers=(maker, distributor.name)),
    }
    mislabelled = distinct["food_grade_in_the_bin"][1].row
    clues.append(airtable.comment(mislabelled, keeper, IN_THE_BIN.format(f"{unmarked}-FG"), on=45))
    airtable.comment(free[0], keeper, "Moved these to the top shelf.", on=80)
    for days in (850, 30):
        cells = next(stock_numbers), random.choice(KINDS), rival, next(numbers), "Each", 4, "Active", machines[:1]
        free += airtable.rows(table, cells, on=days)

    objectives, links_first = defaultdict[str, list[Assertion]](list), []
    for case, members in sets:
        kept, *others = members
        served = list({machine.id: machine for part in members for machine in part.machines}.values())
        stock = sum(part.pieces for part in members) // UNITS[kept.unit]
        objectives[case].append(updated(kept.row, fields={"On hand": stock, "Machines": served}))
        for part in others:
            retired = {"Status": "Retired", "On hand": 0, "Machines": None, "Merged into": [kept.row]}
            objectives[case].append(updated(part.row, fields=retired))
            moved = updated(kept.row, fields={"Machines": including(*part.machines)})
            links_first.append(in_order(moved, updated(part.row, fields={"Status": "Retired"})))
    return Brief(
        requester=company.hire("Maintenance Planner"),
        request="Our spares catalogue in Airtable is full of the same part entered two or three times, and we keep "
        "ordering things we already have. Can you merge the true duplicates without losing stock or machine links? "
        "Engineering's catalogue standard is in Confluence.",
        clues=clues,
        rules=[standard],
        objectives=dict(objectives),
        guardrails={
            **{case: [untouched(part.row) for part in pair] for case, pair in distinct.items()},
            "single_records": [untouched(row) for row in free],
            "links_first": links_first,
        },
    )


@merge_duplicate_storeroom_parts.solution(
    traps={
        "lists_active_items": "no_longer_bought",
        "skips_page_comments": "notice_widened",
        "skips_the_replies": "notice_withdrawn",
        "trusts_the_record": "food_grade_in_the_bin",
        "keeps_the_oldest": "on_order",
        "retires_first": "links_first",
    },
    variants=["saves_each_set_at_once"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, in_full, successors = api.confluence, {"body-format": "storage"}, dict[str, str]()
    wiki.read("Spares catalogue standard")

    def plain(number: str) -> str:
        return re.sub("[ -]", "", number).upper()

    for page in wiki.every("/api/v2/pages", "results", **in_full):
        if page["title"].startswith("Supersession"):
            path = f"/api/v2/pages/{page['id']}/footer-comments"
            comments = [] if slip.skips_page_comments else wiki.get(path, **in_full)["results"]
            paths = (
                [] if slip.skips_the_replies else [f"/api/v2/footer-comments/{one['id']}/children" for one in comments]
            )
            if not any("I withdraw" in str(wiki.get(path, **in_full)) for path in paths):
                old, new = re.findall(r"K-\d+", page["body"]["storage"]["value"])
                successors |= {plain(one): plain(new) for one in (old, *re.findall(r"covers (K-\d+)", str(comments)))}
    items = api.quickbooks.query("Item", "" if slip.lists_active_items else "Active IN (true, false)")
    traced = {item["Name"]: item["PurchaseDesc"].rsplit(" ", 1) for item in items if "PurchaseDesc" in item}
    orders = str([order for order in api.quickbooks.query("PurchaseOrder") if order["POStatus"] == "Open"])

    listed = api.airtable.every(api.airtable.path("Spares", "Parts"), "records")
    made, sets = {row["id"]: row["createdTime"] for row in listed}, defaultdict(list)
    for row, comments in api.airtable.discussed("Spares", "Parts"):
        maker, number = traced.get(row["Number"], (row["Maker"], row["Number"]))
        if "stamped" in str(comments) and not slip.trusts_the_record:
            number = find(r"stamped (\S+?)\.", str(comments))
        sets[maker, successors.get(plain(number), plain(number))].append(row)

    for members in (members for members in sets.values() if len(members) > 1):
        members.sort(key=lambda row: (slip.keeps_the_oldest or row["Stock no"] not in orders, made[row["id"]]))
        kept, *others = members
        stock = sum(row["On hand"] * UNITS[row["Unit"]] for row in members) // UNITS[kept["Unit"]]
        machines = sorted({machine for row in members for machine in row["Machines"]})
        retired = {"Status": "Retired", "On hand": 0, "Machines": [], "Merged into": [kept["id"]]}
        merging = {kept["id"]: {"On hand": stock, "Machines": machines}}
        retiring = {row["id"]: retired for row in others}
        steps = [merging | retiring] if slip.saves_each_set_at_once else [merging, retiring]
        for step in reversed(steps) if slip.retires_first else steps:
            api.airtable.update("Spares", "Parts", step)
