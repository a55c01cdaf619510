from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, updated
from simulators.trello.records import Card, Comment
from simulators.trello.seed import Trello


def id_of(api: Api, path: str, name: str) -> str:
    return next(str(found["id"]) for found in api["trello"].get(path) if name in found["name"])


@scenario()
def add_a_trello_card(company: Company, trello: Trello) -> Brief:
    board, van = trello.board("Fleet upkeep", ["To book", "Booked", "Finished"]), company.random.randint(11, 48)
    trello.card(board, "Booked", f"Oil change for van {van}", on=15)
    urgent, name = trello.label(board, "Urgent", "red"), f"New brake pads for van {van}"
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f'Need a Trello card on the Fleet upkeep board, in the To book list: "{name}". Label it Urgent please.',
        objectives={"added": created(Card, name=name, id_list=trello.list(board, "To book"), id_labels=[urgent])},
    )


@add_a_trello_card.solution()
def create_the_labelled_card(api: Api, request: str, slip: Slips) -> None:
    board = id_of(api, "/members/me/boards", find(r"on the (.+) board", request))
    column = id_of(api, f"/boards/{board}/lists", find(r"in the (.+) list", request))
    label = id_of(api, f"/boards/{board}/labels", find(r"Label it (\w+)", request))
    api["trello"].post("/cards", {"idList": column, "name": find(r'"(.+)"', request), "idLabels": [label]})


@scenario()
def move_a_trello_card(company: Company, trello: Trello) -> Brief:
    stages = ["Applied", "Phone screen", "Team interview", "References"]
    board, stage = trello.board("Warehouse hiring", stages), company.random.choice(stages[1:])
    first = company.person()
    people = [first, company.person(last=first.last), company.person()]
    card = company.random.choice([trello.card(board, "Applied", person.name, on=18) for person in people])
    return Brief(
        requester=company.colleague("Recruiter"),
        request=f"Good news, we're going ahead with {card.name}! Can you move their card to {stage} "
        "on the Warehouse hiring board in Trello?",
        objectives={"moved": updated(card, id_list=trello.list(board, stage))},
    )


@move_a_trello_card.solution()
def change_the_cards_list(api: Api, request: str, slip: Slips) -> None:
    board = id_of(api, "/members/me/boards", find(r"on the (.+) board", request))
    card = id_of(api, f"/boards/{board}/cards", find(r"ahead with (.+)!", request))
    column = id_of(api, f"/boards/{board}/lists", find(r"card to (.+) on the", request))
    api["trello"].put(f"/cards/{card}", {"idList": column})


@scenario()
def comment_on_a_trello_card(company: Company, trello: Trello) -> Brief:
    board, firm = trello.board("Building works", ["Getting quotes", "Approved"]), company.business("Flooring")
    rooms, price = company.shuffled(["Lobby", "Canteen", "Stairwell"]), company.amount(900, 6000)
    card = company.random.choice([trello.card(board, "Getting quotes", f"{room} floor", on=22) for room in rooms])
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Just off the phone: {firm.name} quoted ${price:,}. Can you put who quoted and how much in a comment "
        f'on the "{card.name}" card? It\'s on the Building works board in Trello.',
        objectives={"noted": created(Comment, id_card=card, text=mentions(firm.name, price))},
    )


@comment_on_a_trello_card.solution()
def note_the_quote(api: Api, request: str, slip: Slips) -> None:
    board = id_of(api, "/members/me/boards", find(r"It's on the (.+) board", request))
    card = id_of(api, f"/boards/{board}/cards", find(r'"(.+)"', request))
    firm = find(r"phone: (.+?) quoted", request)
    api["trello"].post(f"/cards/{card}/actions/comments", {"text": f"{firm} quoted ${dollars(request)}."})


@scenario()
def tick_a_trello_checklist_item(company: Company, trello: Trello) -> Brief:
    board, starter = trello.board("New starters", ["Preparing", "Started"]), company.person()
    steps, items = ["Order laptop", "Print badge", "Assign desk", "Book induction"], []
    for person in company.shuffled([starter, company.person(first=starter.first)]):
        checklist = trello.checklist(trello.card(board, "Preparing", person.name, on=45), "Before day one", {})
        items += [(person, trello.check_item(checklist, step)) for step in steps]
    person, item = company.random.choice(items)
    return Brief(
        requester=company.colleague("People Partner"),
        request=f'Please tick "{item.name}" on the checklist for {person.name} (Trello, New starters board). '
        "I did it yesterday and forgot to check it off.",
        objectives={"ticked": updated(item, state="complete")},
    )


@tick_a_trello_checklist_item.solution()
def check_off_the_step(api: Api, request: str, slip: Slips) -> None:
    board = id_of(api, "/members/me/boards", find(r"Trello, (.+) board", request))
    card = id_of(api, f"/boards/{board}/cards", find(r"checklist for (.+) \(", request))
    (checklist,) = api["trello"].get(f"/cards/{card}/checklists")
    (item,) = (item for item in checklist["checkItems"] if item["name"] == find(r'"(.+)"', request))
    api["trello"].put(f"/cards/{card}/checkItem/{item['id']}", {"state": "complete"})
