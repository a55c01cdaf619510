import json
from datetime import timedelta
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, updated
from simulators.monday.records import Item, Update
from simulators.monday.seed import Monday


def run(api: Api, query: str) -> Any:
    return api["monday"].post("", {"query": query})["data"]


def named_board(api: Api, request: str) -> Any:
    boards = run(api, "{ boards { id name groups { id title } columns { id title } } }")["boards"]
    return next(board for board in boards if f"{board['name']} board" in request)


def item_id(api: Api, board: Any, name: str) -> str:
    (found,) = run(api, f"{{ boards(ids: [{board['id']}]) {{ items_page {{ items {{ id name }} }} }} }}")["boards"]
    return next(str(item["id"]) for item in found["items_page"]["items"] if item["name"] == name)


@scenario()
def add_a_monday_item(company: Company, monday: Monday) -> Brief:
    board = monday.board("Sponsorships", {"Fee": "numbers", "Event date": "date"}, groups=["Considering", "Agreed"])
    event, fee = company.business("Regatta"), company.random.randrange(1500, 9000, 250)
    day = company.today + timedelta(days=company.random.randint(30, 120))
    values = {"fee": fee, "event_date": day}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'We said yes! Please add "{event.name}" to the Agreed group of the Sponsorships board on monday.com. '
        f"The fee is ${fee:,} and the event date is {day:%B %d, %Y}.",
        objectives={"added": created(Item, name=event.name, group_id=monday.group(board, "Agreed"), values=values)},
    )


@add_a_monday_item.solution()
def create_the_item(api: Api, request: str, slip: Slips) -> None:
    board, name = named_board(api, request), find(r'"(.+)"', request)
    (group,) = (group["id"] for group in board["groups"] if f"{group['title']} group" in request)
    columns = {column["title"]: column["id"] for column in board["columns"]}
    day = parse(find(r"date is (.+)\.", request)).date()
    values = json.dumps({columns["Fee"]: str(dollars(request)), columns["Event date"]: {"date": str(day)}})
    item = f'board_id: {board["id"]}, group_id: "{group}", item_name: "{name}", column_values: {json.dumps(values)}'
    run(api, f"mutation {{ create_item({item}) {{ id }} }}")


@scenario()
def set_a_monday_status(company: Company, monday: Monday) -> Brief:
    statuses = ["Drafting", "With legal", "Out for signature", "Signed"]
    board, first = monday.board("Contracts", {"Status": statuses}), company.business("Logistics")
    firms, status = [first, company.business("Leasing", like=first)], company.random.choice(statuses[1:])
    item = company.random.choice([monday.item(board, firm.name, status="Drafting", on=28) for firm in firms])
    return Brief(
        requester=company.colleague("General Counsel"),
        request=f"The Contracts board on monday.com is out of date. Kindly set the status of {item.name} to {status}.",
        objectives={"status": updated(item, values={"status": status})},
    )


@set_a_monday_status.solution()
def change_the_status_column(api: Api, request: str, slip: Slips) -> None:
    board, status = named_board(api, request), find(r" to (.+)\.", request)
    item = item_id(api, board, find(r"status of (.+) to ", request))
    (column,) = (column["id"] for column in board["columns"] if column["title"] == "Status")
    cell = f'board_id: {board["id"]}, item_id: {item}, column_id: "{column}", value: "{status}"'
    run(api, f"mutation {{ change_simple_column_value({cell}) {{ id }} }}")


@scenario()
def post_a_monday_update(company: Company, monday: Monday) -> Brief:
    board, first = monday.board("Sample shipments", {"Owner": "people"}), company.business("Grocers")
    firms, tracking = [first, company.business("Delis", like=first)], next(company.numbers("TRK-"))
    item = company.random.choice([monday.item(board, firm.name, on=14) for firm in firms])
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"The box for {item.name} went out today, tracking number {tracking}. Can you post that number as an "
        "update on their item? It's on the Sample shipments board in monday.com.",
        objectives={"posted": created(Update, item_id=item, text=mentions(tracking))},
    )


@post_a_monday_update.solution()
def post_the_tracking_number(api: Api, request: str, slip: Slips) -> None:
    item = item_id(api, named_board(api, request), find(r"box for (.+) went", request))
    text = "Shipped today, " + find(r"(tracking number \S+)", request)
    run(api, f'mutation {{ create_update(item_id: {item}, body: "{text}") {{ id }} }}')


@scenario()
def archive_a_monday_item(company: Company, monday: Monday) -> Brief:
    board = monday.board("Training courses", {"Seats": "numbers"})
    names = company.shuffled(
        f"{topic} {level}" for topic in ("Forklift", "First aid") for level in ("basics", "refresher")
    )
    item = company.random.choice([monday.item(board, name, seats=12, on=50) for name in names])
    return Brief(
        requester=company.colleague("Head of People"),
        request=f'We no longer run "{item.name}". Archive it on the Training courses board in monday.com, would you? '
        "Don't delete it, as we may bring it back.",
        objectives={"archived": updated(item, state="archived")},
    )


@archive_a_monday_item.solution()
def archive_the_course(api: Api, request: str, slip: Slips) -> None:
    item = item_id(api, named_board(api, request), find(r'"(.+)"', request))
    run(api, f"mutation {{ archive_item(item_id: {item}) {{ id }} }}")
