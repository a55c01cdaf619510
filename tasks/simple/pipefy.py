from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.pipefy.records import Card, TableRecord
from simulators.pipefy.seed import Pipefy


def run(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


def named_pipe(api: Api, request: str) -> Any:
    query = "{ organizations { pipes { id name phases { id name } start_form_fields { id label } } } }"
    return next(pipe for pipe in run(api, query)["organizations"][0]["pipes"] if f"{pipe['name']} pipe" in request)


def card_id(api: Api, pipe: Any, title: str) -> str:
    edges = run(api, f"{{ cards(pipe_id: {pipe['id']}) {{ edges {{ node {{ id title }} }} }} }}")["cards"]["edges"]
    return next(str(edge["node"]["id"]) for edge in edges if edge["node"]["title"] == title)


def answers(fields: Any, values: dict[str, object]) -> str:
    ids = {field["label"]: field["id"] for field in fields}
    return ", ".join(f'{{field_id: "{ids[label]}", field_value: "{value}"}}' for label, value in values.items())


@scenario()
def open_a_pipefy_card(company: Company, pipefy: Pipefy) -> Brief:
    pipe = pipefy.pipe("Purchase requests", ["New", "Review"], {"Supplier*": "short_text", "Amount*": "currency"})
    supplier, amount = company.business("Shelving"), company.amount(400, 5000)
    return Brief(
        requester=company.colleague("Operations Manager"),
        request="Can you open a card for me in the Purchase requests pipe in Pipefy? "
        f"The supplier is {supplier.name} and the amount is ${amount:,}.",
        objectives={"opened": created(Card, repo_id=pipe, values={"supplier": supplier.name, "amount": amount})},
    )


@open_a_pipefy_card.solution()
def fill_in_the_start_form(api: Api, request: str, slip: Slips) -> None:
    pipe, supplier = named_pipe(api, request), find(r"supplier is (.+) and the", request)
    form = answers(pipe["start_form_fields"], {"Supplier": supplier, "Amount": dollars(request)})
    run(
        api,
        f"mutation {{ createCard(input: {{pipe_id: {pipe['id']}, fields_attributes: [{form}]}}) {{ card {{ id }} }} }}",
    )


@scenario()
def move_a_pipefy_card(company: Company, pipefy: Pipefy) -> Brief:
    pipe = pipefy.pipe("Credit applications", ["In review"], {}, done=["Approved", "Declined"])
    first, phase = company.business("Builders"), company.random.choice(["Approved", "Declined"])
    firms = [first, company.business("Interiors", like=first), company.business("Joinery")]
    card = company.random.choice([pipefy.card(pipe, firm.name, on=21) for firm in firms])
    return Brief(
        requester=company.colleague("Treasurer"),
        request=f"Made my decision on {card.title}. Move their card to {phase} in Pipefy's Credit applications pipe.",
        objectives={"moved": updated(card, phase_id=pipefy.phase(pipe, phase))},
    )


@move_a_pipefy_card.solution()
def move_it_to_the_phase(api: Api, request: str, slip: Slips) -> None:
    pipe = named_pipe(api, request)
    card = card_id(api, pipe, find(r"decision on (.+?)\.", request))
    (phase,) = (phase["id"] for phase in pipe["phases"] if f"to {phase['name']}" in request)
    move = f"card_id: {card}, destination_phase_id: {phase}"
    run(api, f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")


@scenario()
def correct_a_pipefy_field(company: Company, pipefy: Pipefy) -> Brief:
    pipe = pipefy.pipe("Reimbursements", ["Submitted"], {"Amount*": "currency"}, done=["Paid"])
    claimant, amount = company.colleague("Account Manager"), company.amount(310, 600)
    titles = company.shuffled(f"{claimant.name}: {expense}" for expense in ("hotel", "flight", "car rental"))
    card = company.random.choice([pipefy.card(pipe, title, amount=company.amount(120, 300), on=17) for title in titles])
    return Brief(
        requester=claimant,
        request=f'Sorry, I mistyped the amount on "{card.title}" in the Reimbursements pipe in Pipefy. '
        f"It should be ${amount}. Could you fix it?",
        objectives={"corrected": updated(card, values={"amount": amount})},
    )


@correct_a_pipefy_field.solution()
def set_the_amount(api: Api, request: str, slip: Slips) -> None:
    pipe = named_pipe(api, request)
    card = card_id(api, pipe, find(r'"(.+)"', request))
    (field,) = (field["id"] for field in pipe["start_form_fields"] if field["label"] == "Amount")
    change = f'card_id: {card}, field_id: "{field}", new_value: "{dollars(request)}"'
    run(api, f"mutation {{ updateCardField(input: {{{change}}}) {{ success }} }}")


@scenario()
def add_a_pipefy_table_record(company: Company, pipefy: Pipefy) -> Brief:
    table = pipefy.table("Approved contractors", {"Company*": "short_text", "Email": "email"})
    known, firm = company.business("Plumbing"), company.business("Electrical")
    pipefy.record(table, company=known.name, email=known.contact.email, on=90)
    values = {"company": firm.name, "email": firm.contact.email}
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Please add {firm.name} to the Approved contractors table in Pipefy. "
        f"Their email is {firm.contact.email}.",
        objectives={"added": created(TableRecord, repo_id=table, values=values)},
    )


@add_a_pipefy_table_record.solution()
def create_the_record(api: Api, request: str, slip: Slips) -> None:
    query = "{ organizations { tables { edges { node { id name table_fields { id label } } } } } }"
    edges = run(api, query)["organizations"][0]["tables"]["edges"]
    (table,) = (edge["node"] for edge in edges if edge["node"]["name"] in request)
    name, email = find(r"add (.+) to the", request), find(r"email is (.+)\.", request)
    form = answers(table["table_fields"], {"Company": name, "Email": email})
    record = f"table_id: {table['id']}, fields_attributes: [{form}]"
    run(api, f"mutation {{ createTableRecord(input: {{{record}}}) {{ table_record {{ id }} }} }}")
