"""Hired machines stand idle on road jobs whose programmes have moved. Some can fill a request, and the rest go back."""

import json
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.basecamp.records import Todo
from simulators.basecamp.seed import Basecamp
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.monday.records import Item
from simulators.monday.seed import Monday
from simulators.xero.seed import Xero

RULES = """
A machine on the Hired plant board in monday is idle unless the site where it stands has unfinished work for its type
starting within the next five working days, or already started. Each site's to-dos are its programme, but what people
have since said in its project, or in a monday item's updates, outranks any date or column. Working days are weekdays
other than the shutdowns on this project's schedule. Only the Plant Manager varies these rules, by a comment here.

Idle machines first fill the Hire requests that are still wanted and are needed within ten working days, soonest need
first. Each request takes the idle machine of its type that costs least by its Xero order, at five days to the week. Set
the machine to Transfer with its Next site, set the request to Filled, and add one to-do to the receiving site's
Deliveries list, with the fleet number in its title, due on the day it is needed.

The rest go back: set Off-hired and the Off-hire date. That date is the next working day, or the end of any longer
notice that the supplier has given us in writing, but never before the last day of the order's minimum hire, of which
the delivery day is day one. Where a supplier has already agreed to collect a machine, it is not ours to transfer or to
return again: just record it as Off-hired on their date. An attachment's row gets whatever its carrier's gets.

Email each hire desk its returning fleet numbers, attachments included, with their dates. Name no other machine, since
desks collect every number they see. Hire runs on until they have it, so make sure it got through, and if not send it
to that supplier's address in Xero. The desks are {desks}.
"""
LOOK_FURTHER = "We got caught out twice last month. For a {first} or a {second}, look ten working days ahead, not five."
LOOK_AS_BEFORE = "The depots have plenty of the {second} again, so that one is back on the ordinary rule."
PLEA = "Surely we should hang on to every {kind} for ten working days too, they are like gold dust."
NOTICE = """
Thank you for another busy season. Our yard now opens at six, and fuel is charged at the pump price. Transport is
stretched, so machines delivered to you on or after {since} come off hire on the third working day after you tell us.
Earlier deliveries keep their old terms.
"""
RANG = "Following your foreman's call about {number}: that is fine, our wagon will be there for it on {day}."
REPAIR = (
    "Following your foreman's call about {number}: a fitter will be there on {day}, so it need not come back to us."
)
CLOSURE = """
The county has turned down our lane closure, and the next window opens on {day}. Nothing on the Carriageway list can
begin before then. The Verge list is not affected. Toolbox talk is on Wednesday as usual.
"""
MOVED = "Greased and fuelled. The low-loader had a spare hour, so it is parked up at {site} now. Keys are in the cabin."
OWN_KIT = "Spoke to the subcontractor about access and welfare. Turns out he brings his own, so that is us sorted."
NEW_DATES = [
    "Walked it with the inspector, who is happy with the levels. The gas main has to be proved first, so {day} it is.",
    "Materials are ordered and the permit is in the cabin. We have swapped the gangs round and this kicks off {day}.",
    "Client meeting went well enough. They want us on this from {day}, and the residents have had their letter.",
]
NO_NEED = [
    "Good weather, so the lads stayed late and got the last of it done. Only my paperwork to catch up on.",
    "Too many cables under there for a machine of any sort. It will all be shovels and barrows, same dates.",
]
CHATTER = [
    "The client asked if we could push this back a month. I said no, and they have accepted that.",
    "Thought about doing it by hand, but there is far too much of it.",
    "Method statement is signed. Watch the overhead line at the far end.",
    "The stretch before this one is all done, so access is good.",
]
SITES = ["Mill Road", "Quarry Bypass", "Station Bridge", "Harbor Link", "Orchard Lane", "Airport Spur"]
KINDS = ["excavator", "backhoe", "skid steer", "dumper", "roller", "telehandler", "trencher", "grader", "dozer"]
JOBS = ["Stage 2 works", "Reinstatement", "Tie-in", "Drainage run", "Formation", "Service crossing"]
ATTACHMENTS = ["breaker", "auger", "grab"]


def working_days(today: date, shutdown: date) -> list[date]:
    """Today, then each working day to come."""
    days = (today + timedelta(days=offset) for offset in range(70))
    return [day for day in days if day.weekday() < 5 and day != shutdown]


@dataclass
class Hire:
    items: list[Item]
    """The machine, then any attachment."""
    supplier: Business
    site: str
    leaves: date


@scenario(
    size="batch",
    work="revoke",
    twists=["coupled", "follow_up", "half_done", "units"],
    today=lambda day: not day.weekday(),
)
def off_hire_idle_site_plant(company: Company, monday: Monday, basecamp: Basecamp, xero: Xero, gmail: Gmail) -> Brief:
    random, manager, numbers = company.random, company.hire("Plant Manager"), company.numbers("FL")
    suppliers = strict, silent, third = [company.business(trade) for trade in ("Plant Hire", "Rentals", "Equipment")]
    desks = {supplier.name: f"hiredesk@{supplier.domain}" for supplier in suppliers}
    shutdown, (closed, *sites) = company.ago(-random.choice([2, 3, 4])), company.shuffled(SITES)
    days, orders = working_days(company.today, shutdown), company.numbers("PO-")
    pooled, contested, unwanted = company.shuffled(KINDS[:3])
    scarce, plentiful, *common = company.shuffled(KINDS[3:])

    foremen = {site: company.hire("Site Foreman") for site in SITES}
    office = basecamp.project("Plant department", people=[manager, *foremen.values()])
    rules = basecamp.document(office, "Hired plant rules", RULES.format(desks=", ".join(desks.values())), on=190)
    clues: list[Record] = [
        rules,
        basecamp.entry(office, "Shutdown: safety stand-down, all sites", shutdown, by=manager, on=40),
        basecamp.comment(rules, manager, LOOK_FURTHER.format(first=scarce, second=plentiful), on=60),
        basecamp.comment(rules, manager, LOOK_AS_BEFORE.format(second=plentiful), on=21),
        gmail.mail(strict.contact, "News from the yard", NOTICE.format(since=company.ago(55)), on=62),
    ]
    basecamp.comment(rules, foremen[closed], PLEA.format(kind=common[0]), on=7)
    gmail.dead_address(desks[silent.name])
    projects = {site: basecamp.project(site, people=[manager, foremen[site]], on=150) for site in SITES}
    lists = {
        (site, name): basecamp.todolist(projects[site], name, on=140)
        for site in SITES
        for name in company.shuffled(["Carriageway", "Verge", "Deliveries"])
    }
    clues.append(basecamp.message(projects[closed], foremen[closed], "This week", CLOSURE.format(day=days[19]), on=3))
    board = monday.board(
        "Hired plant",
        {"Type": "text", "Site": SITES, "Order": "text", "Delivered": "date", "Fitted to": "text"}
        | {"Status": ["On hire", "Transfer", "Off-hired"], "Next site": SITES, "Off-hire date": "date"},
    )
    requests = monday.board("Hire requests", {"Site": SITES, "Needed": "date", "Status": ["Open", "Filled"]})
    account = xero.account("Plant Hire", "DIRECTCOSTS")
    spots = iter(company.shuffled((kind, site) for kind in common[1:] for site in sites))

    def hire(
        spot: tuple[str, str] | None = None,
        start: int = 0,
        *remarks: str,
        supplier: Business | None = None,
        age: int = 0,
        rate: str = "",
        fitted: bool = False,
        listed_at: str = "",
        part: str = "",
        is_done: bool = False,
    ) -> Hire:
        """A machine and its site's job for it, which the to-do starts in `start` working days, or last week."""
        (kind, site), supplier, age = (
            spot or next(spots),
            supplier or random.choice(suppliers),
            age or random.randint(57, 90),
        )
        weeks, delivered, order = random.randint(2, 6) if age > 45 else 6, company.ago(age), next(orders)
        terms = f"Hire of {kind} at {rate or f'${random.randrange(600, 1500, 25)} a week'}, minimum {weeks} weeks"
        xero.purchase_order(supplier, xero.line(account, company.amount(6000, 9000), terms), number=order, on=age + 2)
        cells: dict[str, Any] = {"site": listed_at or site, "order": order, "delivered": delivered, "status": "On hire"}
        items = [monday.item(board, next(numbers), on=age, type=kind, **cells)]
        if fitted:
            tool = random.choice(ATTACHMENTS)
            items.append(monday.item(board, next(numbers), on=age, type=tool, fitted_to=items[0].name, **cells))
        if listed_at:
            clues.append(monday.update(items[0], foremen[listed_at], MOVED.format(site=site), on=4))
        begins, title = (
            days[start] if start else company.ago(7),
            f"{random.choice(JOBS)}, station {random.randint(2, 90)}",
        )
        todolist, due = lists[site, part or random.choice(["Carriageway", "Verge"])], days[start + 4]
        todo = basecamp.todo(todolist, title, f"Plant: {kind}", starts=begins, due=due, on=random.randint(15, 45))
        for position, text in enumerate(remarks or random.sample(CHATTER, not is_done)):
            basecamp.comment(todo, foremen[site], text, on=6 - 3 * position)
        if is_done:
            basecamp.complete(todo, by=foremen[site], on=3)
        notice = days[3 if supplier == strict and age <= 55 else 1]
        return Hire(items, supplier, site, max(notice, delivered + timedelta(weeks=weeks, days=-1)))

    def moves_to(start: int) -> str:
        return random.choice(NEW_DATES).format(day=days[start])

    def request(kind: str, site: str, needed: int, on: int) -> Item:
        return monday.item(requests, kind.capitalize(), on=on, site=site, needed=days[needed], status="Open")

    kept = [
        hire(None, 5),
        hire(None, 14, moves_to(3)),
        hire(None, 2, moves_to(17), moves_to(4)),
        hire((scarce, random.choice(sites)), 9),
        hire((common[1], closed), 2, part="Verge"),
        relocated := hire((common[0], sites[0]), 3, listed_at=sites[1]),
        repaired := hire(),
        hire((contested, sites[4]), 1, fitted=True),
        *(hire(None, random.randint(0, 4)) for _ in range(company.count(1, 2))),
    ]
    minimum_ends = random.choice([day for day in days[6:12] if day.weekday() < 4])
    returned = [
        hire(None, 6, supplier=strict),
        hire(None, 2, moves_to(16), supplier=strict, age=random.choice([47, 48, 49, 55])),
        hire(None, 0, NO_NEED[0], supplier=silent),
        hire(None, 3, NO_NEED[1], supplier=third),
        hire(None, is_done=True, supplier=silent, age=41 - (minimum_ends - company.today).days),
        hire((plentiful, random.choice(sites)), 8),
        hire((common[0], sites[2]), 7),
        hire((common[2], closed), 2, CHATTER[2], part="Carriageway"),
        hire((unwanted, sites[0]), 18, fitted=True),
        hire((pooled, sites[0]), 15, rate=f"${random.randrange(230, 290, 5)} a day"),
    ]
    cheapest = hire((pooled, sites[1]), 4, moves_to(20), rate=f"${random.randrange(900, 1100, 25)} a week")
    collected = hire((pooled, sites[2]), is_done=True, rate="$750 a week", supplier=third)
    spare = hire((contested, sites[3]), 16, fitted=True)
    for text, machine in ((RANG, collected), (REPAIR, repaired)):
        said = text.format(number=machine.items[0].name, day=days[2])
        mail = gmail.mail(
            machine.supplier.contact, "Your call", said, to=[foremen[machine.site]], cc=[company.me], on=3
        )
        clues += [mail] * (machine is collected)
    unfilled = [
        request(contested, sites[1], 8, 12),
        request(unwanted, sites[3], 12, 9),
        request(pooled, sites[4], 3, 10),
    ]
    clues.append(monday.update(unfilled[-1], foremen[sites[4]], OWN_KIT, on=4))

    transfers: list[Assertion] = []
    for machine, kind, site, needed in ((cheapest, pooled, sites[3], 7), (spare, contested, sites[2], 6)):
        transfers += [
            *(updated(item, values={"status": "Transfer", "next_site": site}) for item in machine.items),
            updated(request(kind, site, needed, random.randint(5, 11)), values={"status": "Filled"}),
            created(
                Todo, title=mentions(machine.items[0].name), parent_id=lists[site, "Deliveries"], due_on=days[needed]
            ),
        ]
    staying = [item.name for machine in (*kept, cheapest, spare, collected) for item in machine.items]

    def notice_to(supplier: Business) -> Assertion:
        theirs = [machine for machine in returned if machine.supplier == supplier]
        values = [*(item.name for machine in theirs for item in machine.items), *(machine.leaves for machine in theirs)]
        others = [item.name for machine in returned if machine not in theirs for item in machine.items]
        to, copied = desks[supplier.name], supplier.contact.email
        to, copied = (copied, to) if supplier == silent else (to, copied)
        return told(to, *values, without=[*staying, *others], cc=[copied])

    collected.leaves = days[2]
    return Brief(
        requester=manager,
        request="We are paying for hired plant that is standing idle across the road jobs. Send back what is not "
        "needed, or move it to a site that is about to hire the same thing. My rules are in the Plant department "
        "project in Basecamp.",
        clues=clues,
        objectives={
            "off_hired": [
                updated(item, values={"status": "Off-hired", "off_hire_date": machine.leaves})
                for machine in (*returned, collected)
                for item in machine.items
            ],
            "transfers": transfers,
            "suppliers_told": [notice_to(supplier) for supplier in suppliers],
        },
        guardrails={
            "still_needed": [untouched(item) for machine in kept for item in machine.items],
            "unfilled": [untouched(item) for item in unfilled],
        },
        allowed=[
            told(desks[silent.name]).many(),
            updated(relocated.items[0], values={"site": ANY}),
        ],
    )


def day_in(text: str) -> date:
    return date.fromisoformat(find(r"(\d{4}-\d\d-\d\d)", text))


@off_hire_idle_site_plant.solution(
    traps={
        "trusts_the_todos": "still_needed",
        "forgets_the_shutdown": "still_needed",
        "compares_bare_rates": "transfers",
        "ignores_minimum_hire": "off_hired",
        "misses_the_bounce": "suppliers_told",
    },
    variants=["copies_the_contact"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    basecamp, monday, manager = api["basecamp"], api["monday"], find(r"From: (.+?) \(", request)
    projects = {project["name"]: project["id"] for project in basecamp.every("/projects.json")}
    buckets = ",".join(str(projects[name]) for name in ("Plant department", *SITES))
    (rules,), (shutdown,), messages, comments, todos, lists = (
        basecamp.every("/projects/recordings.json", type=kind, bucket=buckets, direction="asc")
        for kind in ("Document", "Schedule::Entry", "Message", "Comment", "Todo", "Todolist")
    )
    days = working_days(api.today, date.min if slip.forgets_the_shutdown else day_in(shutdown["starts_at"]))
    rulings = [note["content"] for note in comments if note["creator"]["name"] == manager]
    boards = {
        board["name"]: board["id"] for board in monday.post("", {"query": "{ boards { id name } }"})["data"]["boards"]
    }

    def rows(board: str) -> list[dict[str, Any]]:
        fields = "id name column_values { id text } updates { text_body }"
        query = f"{{ boards(ids: [{boards[board]}]) {{ items_page(limit: 100) {{ items {{ {fields} }} }} }} }}"
        return [
            {cell["id"]: cell["text"] for cell in item["column_values"]}
            | {"id": item["id"], "name": item["name"], "said": " ".join(note["text_body"] for note in item["updates"])}
            for item in monday.post("", {"query": query})["data"]["boards"][0]["items_page"]["items"]
        ]

    def write(board: str, row: dict[str, Any], **cells: str) -> None:
        where = f"board_id: {boards[board]}, item_id: {row['id']}, column_values: {json.dumps(json.dumps(cells))}"
        monday.post("", {"query": f"mutation {{ change_multiple_column_values({where}) {{ id }} }}"})

    def start_of(todo: dict[str, Any]) -> date:
        said = [
            note["content"] for note in comments if note["parent"]["id"] == todo["id"] and not slip.trusts_the_todos
        ]
        if todo["completed"] or any(re.search("last of it done|shovels", text) for text in said):
            return date.max
        closures = [post["content"] for post in messages if post["bucket"]["id"] == todo["bucket"]["id"]]
        said += closures * (todo["parent"]["title"] == "Carriageway")
        return day_in([todo["starts_on"], *(text for text in said if re.search(r"\d{4}-", text))][-1])

    def is_idle(machine: dict[str, Any]) -> bool:
        site = next((name for name in SITES if name in machine["said"]), machine["site"])
        ruling = ["", *(text for text in rulings if machine["type"] in text)][-1]
        work = [todo for todo in todos if todo["bucket"]["name"] == site and machine["type"] in todo["description"]]
        return all(start_of(todo) > days[10 if "ten working" in ruling else 5] for todo in work)

    plant, orders = (
        rows("Hired plant"),
        {order["PurchaseOrderNumber"]: order for order in api.xero.all("PurchaseOrders")},
    )
    desks = re.findall(r"hiredesk@[\w.]+\w", rules["content"])
    mails = api.gmail.search(" OR ".join(f"from:{desk.partition('@')[2]}" for desk in desks))
    idle = [machine for machine in plant if not machine["fitted_to"] and is_idle(machine)]

    def settle(machine: dict[str, Any], **cells: str) -> list[str]:
        idle.remove(machine)
        together = [row for row in plant if machine["name"] in (row["name"], row["fitted_to"])]
        for row in together:
            write("Hired plant", row, **cells)
        return [row["name"] for row in together]

    def terms(machine: dict[str, Any]) -> str:
        return str(orders[machine["order"]]["LineItems"][0]["Description"])

    def weekly_cost(machine: dict[str, Any]) -> float:
        return float(dollars(terms(machine))) * (5 if "a day" in terms(machine) and not slip.compares_bare_rates else 1)

    for mail in (mail for mail in mails if "our wagon" in mail.text):
        agreed = next(machine for machine in idle if machine["name"] in mail.text)
        settle(agreed, status="Off-hired", off_hire_date=str(day_in(mail.text)))
    for wanted in sorted(rows("Hire requests"), key=lambda row: row["needed"]):
        offers = [machine for machine in idle if machine["type"] == wanted["name"].lower()]
        if offers and day_in(wanted["needed"]) <= days[10] and "his own" not in wanted["said"]:
            moving = settle(min(offers, key=weekly_cost), status="Transfer", next_site=wanted["site"])
            write("Hire requests", wanted, status="Filled")
            deliveries = next(
                found for found in lists if (found["bucket"]["name"], found["title"]) == (wanted["site"], "Deliveries")
            )
            todo = {"content": f"Receive {' with '.join(moving)}", "due_on": wanted["needed"]}
            basecamp.post(f"/todolists/{deliveries['id']}/todos.json", todo)

    returns: dict[str, list[str]] = {}
    contacts = {contact["Name"]: contact.get("EmailAddress", "") for contact in api.xero.all("Contacts")}
    for machine in list(idle):
        contact, delivered = contacts[orders[machine["order"]]["Contact"]["Name"]], day_in(machine["delivered"])
        notices = [mail.text for mail in mails if mail.sender == contact and "third working day" in mail.text]
        leaves = days[3 if notices and delivered >= day_in(notices[0]) else 1]
        if not slip.ignores_minimum_hire:
            leaves = max(leaves, delivered + timedelta(weeks=int(find(r"(\d+) weeks", terms(machine))), days=-1))
        going = settle(machine, status="Off-hired", off_hire_date=str(leaves))
        returns.setdefault(contact, []).append(f"{' and '.join(going)} on {leaves}")
    for contact, lines in returns.items():
        desk, text = next(desk for desk in desks if desk.endswith(contact.partition("@")[2])), "\n".join(lines)
        api.gmail.send(desk, "Off-hires", text, cc=[contact] * slip.copies_the_contact)
        is_checked = not (slip.misses_the_bounce or slip.copies_the_contact)
        if is_checked and api.gmail.search(f'subject:Failure "{desk}"'):
            api.gmail.send(contact, "Off-hires", text)
