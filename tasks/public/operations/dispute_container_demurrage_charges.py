"""Most of the demurrage bills agree with the board. Several are wrong all the same, each for a reason of its own."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.records import Item
from simulators.monday.seed import Columns, Monday
from simulators.xero.seed import Xero

GUIDE = """
Checking demurrage

For every container on which a line has billed demurrage, fill in Valid and Disputed on the Containers board. Valid is
what its contract allows, with any extra time that the line has granted us. Disputed is all that the line has billed for
it, less anything it has credited and less Valid: enter 0 if that is nothing. Leave Xero as it is.

The dates that count are those last given by {coordinator}, who has them from the terminal. The board is open to others,
and they do type over things. Its Type is only the kind of box.

Then email each line the numbers of the containers that we dispute, no others, and its total in dispute. A dispute
that has not reached the line is no dispute.
"""
CONTRACT = """
Service contract with {line.name}, signed by both parties. It is varied only by what the line itself grants.

Free time is {dry} days for a dry box and {reefer} for a reefer, from the day after the container is available. {week}
A reefer that travels with its cooling switched off is treated as a dry box.
After free time every day is charged, up to and including the day of gate-out: ${low} a day for the first four days
charged and ${high} a day after that.
A day on which the terminal is shut by special notice, or the line itself holds the container, is neither free time
used nor a day charged. Any other delay is the shipper's.
Send disputes to disputes@{line.domain} or, failing that, to {line.contact.email}.
"""
WEEKS = ["Every day of the week counts.", "Only Mondays to Fridays, holidays included, use up free time."]
EXTENSION = "Extension of free time with {0}: 2 more days for every container that sails on or after {1}. {2}"
UNPLUGGED = "No plug needed: this one is full of tinned goods, and came over with the unit switched off."
ASKED = "Asked their credit desk for 3 more free days on this box. They wrote back {}."
REMARKS = ["Seal checked and intact.", "Two cartons crushed, photos taken.", "Unloaded at door 3."]


class Terms(NamedTuple):
    dry: int
    reefer: int
    low: int
    high: int


class Box(NamedTuple):
    item: Item
    line: Business
    available: date
    out: date


@scenario(size="batch", work="calculate", twists=["units", "authority"])
def dispute_container_demurrage_charges(
    company: Company, monday: Monday, xero: Xero, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, serials, numbers = company.random, company.numbers(), company.numbers("DM-")
    head, coordinator, planner = map(company.hire, ("Head of Logistics", "Import Coordinator", "Warehouse Planner"))
    ocean, marine, port = map(company.business, ("Ocean Line", "Marine", "Terminals"))
    folder, terms, cutoff = drive.folder("Shipping lines", owner=head, on=500), {}, company.ago(85)
    guide = drive.doc("Checking demurrage", GUIDE.format(coordinator=coordinator.name), folder=folder, on=200)
    for line, week, signed in zip((ocean, marine), WEEKS, ("by both parties", "by the shipper only"), strict=True):
        low = random.randrange(135, 195, 5)
        terms[line] = Terms(random.randint(5, 6), 3, low, low + random.randrange(85, 125, 5))
        text = CONTRACT.format(line=line, week=week, **terms[line]._asdict())
        drive.file(f"{line.name} contract.pdf", text, folder=folder, on=300)
        text = EXTENSION.format(line.name, cutoff, f"Signed {signed}.")
        drive.file(f"{line.name} extension.pdf", text, folder=folder, on=95)
    gmail.dead_address(f"disputes@{marine.domain}")
    columns: Columns = {"Type": "text", "Sailed": "date", "Arrived": "date", "Available": "date", "Gated out": "date"}
    board = monday.board("Containers", {**columns, "Valid": "numbers", "Disputed": "numbers"}, owner=coordinator)
    monday.subitem_board(board, {"First and last day": "timeline"})
    demurrage, closed = xero.account("Demurrage", "EXPENSE"), [company.ago(25), company.ago(24)]
    notice = f"The crane failure shut the whole terminal on {closed[0]} and {closed[1]}. We are open again."
    clues: list[Record] = [gmail.mail(port.contact, "Special notice to importers", notice, on=23)]
    objectives, disputes = defaultdict[str, list[Assertion]](list), {line: dict[str, int]() for line in terms}

    def land(line: Business, kind: str = "Dry", age: int = 0) -> Box:
        """Unless `age` says otherwise, it sailed before the extension and was gone before the terminal shut."""
        available = company.ago(age or random.randint(52, 62))
        out, name = available + timedelta(random.randint(17, 21)), f"{line.name[:3].upper()}U70{next(serials)}"
        cells: dict[str, Any] = {
            "sailed": available - timedelta(30 if age else 36),
            "arrived": available - timedelta(3),
        }
        item = monday.item(board, name, by=coordinator, on=available, type=kind, available=available, **cells)
        monday.change(item, by=coordinator, on=out, gated_out=out)
        monday.subitem(item, "Customs entry", by=coordinator, first_and_last_day=(cells["arrived"], available))
        return Box(item, line, available, out)

    def due(box: Box, more: int = 0, stopped: Collection[date] = ()) -> int:
        """Finds the last free day, and prices the stay beyond it."""
        dry, _, low, high = terms[box.line]
        stay = [box.out - timedelta(back) for back in range((box.out - box.available).days)]
        running = sorted(day for day in stay if day not in stopped)
        last_free = [day for day in running if box.line == ocean or day.weekday() < 5][dry + more - 1]
        beyond = [day for day in running if day > last_free]
        return low * len(beyond[:4]) + high * len(beyond[4:])

    def bill(box: Box, amount: int, days_later: int = 4) -> Any:
        line = xero.line(demurrage, amount, f"Demurrage on {box.item.name}")
        return xero.bill(box.line, line, number=next(numbers), on=box.out + timedelta(days_later), due=60)

    def settle(case: str, box: Box, billed: int, valid: int, besides: int = 0) -> Any:
        disputes[box.line][box.item.name] = disputed = billed + besides - valid
        objectives[case].append(updated(box.item, values={"valid": valid, "disputed": disputed}))
        return bill(box, billed)

    def hold(box: Box, reason: str) -> list[date]:
        days = [box.out - timedelta(back) for back in (4, 3, 2)]
        monday.subitem(box.item, reason, by=coordinator, on=box.out, first_and_last_day=(days[0], days[-1]))
        return days

    def as_reefer(box: Box) -> int:
        return due(box, terms[box.line].reefer - terms[box.line].dry)

    late_entry, refused, corrected, *plain = (land(line) for line in [marine, ocean] * (1 + company.count(2)))
    hold(late_entry, "Held by customs for our missing packing list")
    for box in (late_entry, corrected, *plain):
        settle("rightly_billed", box, due(box), due(box))
        monday.update(box.item, planner, random.choice(REMARKS), on=box.out)
    xero.note(settle("rightly_billed", refused, due(refused), due(refused)), ASKED.format("to refuse"), on=9)
    for day in (corrected.available - timedelta(1), corrected.available):
        monday.change(corrected.item, by=coordinator, on=corrected.out + (day - corrected.available), available=day)
    chilled, unplugged, shut, later = (
        land(ocean, "Reefer"),
        land(marine, "Reefer"),
        land(marine, age=38),
        land(ocean, age=50),
    )
    settle("rightly_billed", chilled, as_reefer(chilled), as_reefer(chilled))
    settle("cooling_off", unplugged, as_reefer(unplugged), due(unplugged))
    question = monday.update(unplugged.item, planner, "Which door for this one?", on=unplugged.available)
    clues.append(monday.update(question, coordinator, UNPLUGGED, on=unplugged.available + timedelta(1)))
    settle("terminal_shut", shut, due(shut), due(shut, stopped=closed))
    settle("later_sailing", later, due(later), due(later, 2))
    held, granted, typed_over, from_arrival, twice = map(land, (marine, ocean, ocean, ocean, marine))
    settle(
        "held_by_the_line", held, due(held), due(held, stopped=hold(held, "Held by the line over its manifest error"))
    )
    clues.append(
        xero.note(settle("days_granted", granted, due(granted), due(granted, 3)), ASKED.format("to agree"), on=8)
    )
    for case, box, early in (("typed_over", typed_over, 2), ("from_arrival", from_arrival, 3)):
        settle(case, box, due(box._replace(available=box.available - timedelta(early))), due(box))
    monday.change(typed_over.item, by=planner, on=typed_over.out, available=typed_over.available - timedelta(2))
    bill(twice, 4 * terms[marine].high, 12)
    xero.supplier_credit(marine, xero.line(demurrage, terms[marine].high, f"Demurrage on {twice.item.name}"), on=12)
    settle("billed_twice", twice, due(twice), due(twice), besides=3 * terms[marine].high)

    def letter(line: Business, to: str) -> Assertion:
        disputed = {name: amount for name, amount in disputes[line].items() if amount}
        others = [name for each in disputes.values() for name in each if name not in disputed]
        return told(to, *disputed, sum(disputed.values()), without=others, cc=[f"disputes@{line.domain}", line.contact])

    return Brief(
        requester=head,
        request="The shipping lines have billed us a lot of demurrage lately. Please work out what is valid on each "
        "container and dispute the rest. The contracts and my notes are in the Shipping lines folder.",
        clues=clues,
        rules=[guide],
        objectives={
            **objectives,
            "first_dispute": letter(ocean, f"disputes@{ocean.domain}"),
            "bounced_dispute": letter(marine, marine.contact.email),
        },
        allowed=[told(f"disputes@{marine.domain}").many(), letter(ocean, ocean.contact.email)],
    )


def days_charged(free: int, available: date, out: date, stopped: Collection[date], *, weekdays_only: bool) -> int:
    charged = 0
    for day in (available + timedelta(n) for n in range(1, (out - available).days + 1)):
        if day not in stopped and not free:
            charged += 1
        elif day not in stopped and (day.weekday() < 5 or not weekdays_only):
            free -= 1
    return charged


@dispute_container_demurrage_charges.solution(
    traps={
        "skips_the_subitems": "held_by_the_line",
        "skips_the_replies": "cooling_off",
        "skips_bill_history": "days_granted",
        "trusts_the_board": "typed_over",
        "extends_every_sailing": "rightly_billed",
        "misses_the_bounce": "bounced_dispute",
    },
    variants=["copies_both_addresses"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    files = {
        file["name"]: api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Shipping lines'")[0])
    }
    (coordinator,) = ask(f'{{ users(name: "{find("given by (.+?),", files["Checking demurrage"])}") {{ id }} }}')[
        "users"
    ]
    board = next(one["id"] for one in ask("{ boards { id name } }")["boards"] if one["name"] == "Containers")
    cells = "column_values { id text }"
    items = f"items {{ id name {cells} subitems {{ name {cells} }} updates {{ replies {{ text_body }} }} }}"
    log = 'activity_logs(column_ids: ["available"], limit: 100) { data user_id }'
    (board_now,) = ask(f"{{ boards(ids: [{board}]) {{ {log} items_page(limit: 100) {{ {items} }} }} }}")["boards"]
    given = [json.loads(one["data"]) for one in board_now["activity_logs"] if one["user_id"] == coordinator["id"]]
    closed = [
        date.fromisoformat(day) for day in re.findall(r"\d{4}-\d\d-\d\d", api.gmail.search("subject:special")[0].text)
    ]
    bills, credits = api.xero.all("Invoices", page=1, where='Type=="ACCPAY"'), api.xero.all("CreditNotes", page=1)
    disputes = defaultdict[str, dict[str, int]](dict)
    for item in board_now["items_page"]["items"]:
        values, own = (
            {cell["id"]: cell["text"] for cell in item["column_values"]},
            [one for one in bills if item["name"] in str(one)],
        )
        line = own[0]["Contact"]["Name"]
        contract, extension = files[f"{line} contract.pdf"], files[f"{line} extension.pdf"]
        dry, reefer, low, high = map(int, re.findall(r"(?:is |and |\$)(\d+) ", contract))
        is_dry = values["type"] == "Dry" or ("switched off" in str(item["updates"]) and not slip.skips_the_replies)
        free, stopped = dry if is_dry else reefer, list(closed)
        if "both" in extension and (
            values["sailed"] >= find(r"after (\S+)\.", extension) or slip.extends_every_sailing
        ):
            free += int(find(r"(\d+) more", extension))
        if "to agree" in (notes := api.xero.history("Invoices", own[0]["InvoiceID"])) and not slip.skips_bill_history:
            free += int(find(r"(\d+) more", notes))
        for step in item["subitems"]:
            if "by the line" in step["name"] and not slip.skips_the_subitems:
                first, last = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", str(step)))
                stopped += [first + timedelta(n) for n in range((last - first).days + 1)]
        latest = next(one["textual_value"] for one in given if str(one["pulse_id"]) == item["id"])
        available, out = map(
            date.fromisoformat, (values["available"] if slip.trusts_the_board else latest, values["gated_out"])
        )
        charged = days_charged(free, available, out, stopped, weekdays_only="Mondays" in contract)
        valid = min(charged, 4) * low + max(charged - 4, 0) * high
        billed = sum(one["Total"] for one in own) - sum(one["Total"] for one in credits if item["name"] in str(one))
        figures = json.dumps(json.dumps({"valid": str(valid), "disputed": str(billed - valid)}))
        where = f"board_id: {board}, item_id: {item['id']}, column_values: {figures}"
        ask(f"mutation {{ change_multiple_column_values({where}) {{ id }} }}")
        if billed > valid:
            disputes[contract][item["name"]] = billed - valid
    for contract, amounts in disputes.items():
        desk, fallback = re.findall(r"(\S+@\S+\w)", contract)
        text = f"We dispute ${sum(amounts.values()):,.2f} of your demurrage, on {', '.join(amounts)}."
        api.gmail.send(desk, "Demurrage dispute", text, cc=[fallback] * slip.copies_both_addresses)
        if api.gmail.search(f"from:mailer-daemon {desk}") and not (
            slip.misses_the_bounce or slip.copies_both_addresses
        ):
            api.gmail.send(fallback, "Demurrage dispute", text)
