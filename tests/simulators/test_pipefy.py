import pytest

from simulators.pipefy.records import Card, Comment
from tests.simulators.graphs import Graph

MOVE = """mutation($card: ID!, $to: ID!) {
moveCardToPhase(input: {card_id: $card, destination_phase_id: $to}) { card { done } } }"""
FILL = """mutation($card: ID!, $field: ID!, $value: [UndefinedInput]) {
updateCardField(input: {card_id: $card, field_id: $field, new_value: $value}) { card { fields { value } } } }"""


@pytest.fixture
def pipefy():
    return Graph("pipefy")


@pytest.fixture
def claims(pipefy):
    return pipefy.seed.pipe("Claims", ["New", "Review"], {}, done=["Paid"])


def test_a_card_needs_the_start_forms_required_fields_and_takes_its_title_from_the_first(pipefy):
    create = """mutation($answers: [FieldValueInput]) { createCard(input: {pipe_id: <pipe_id>,
    fields_attributes: $answers, clientMutationId: "7"}) { card { title } clientMutationId } }"""
    assert "Equipment" in pipefy.error(create, answers=[])["message"]
    made = pipefy.ask(create, answers=[{"field_id": "equipment", "field_value": "Dock"}])
    assert made == {"card": {"title": "Dock"}, "clientMutationId": "7"}


def test_a_phases_required_field_blocks_moving_forward_but_not_back(pipefy, claims):
    new, review, paid = (pipefy.seed.phase(claims, name) for name in ("New", "Review", "Paid"))
    pipefy.seed.field(review, "Amount*", "currency")
    card = pipefy.seed.card(claims, "Taxi", phase="Review")
    assert "Amount" in pipefy.error(MOVE, card=card.id, to=paid.id)["message"]
    pipefy.ask(MOVE, card=card.id, to=new.id)
    pipefy.ask(MOVE, card=card.id, to=review.id)
    pipefy.ask(FILL, card=card.id, field="amount", value=12)
    assert pipefy.ask(MOVE, card=card.id, to=paid.id) == {"card": {"done": True}}
    history = pipefy.ask(f"{{ card(id: {card.id}) {{ phases_history {{ phase {{ name }} }} }} }}")["phases_history"]
    assert [stay["phase"]["name"] for stay in history] == ["Review", "New", "Paid"]


def test_a_card_moves_only_where_its_phase_leads(pipefy, claims):
    pipefy.seed.phase(claims, "New", leads_to=["Review"])
    card = pipefy.seed.card(claims, "Taxi")
    for destination in (pipefy.seed.phase(claims, "Paid").id, card.phase_id, "<phase_id>"):
        pipefy.error(MOVE, card=card.id, to=destination)


@pytest.mark.parametrize(
    ("kind", "given", "held", "shown", "wrong"),
    [
        ("currency", "1250.5", 1250.5, "1,250.50", "$5"),
        ("date", "05/31/2027", "2027-05-31", "05/31/2027", "31/05/2027"),
        (["Low", "High"], "High", "High", "High", "Medium"),
        ("email", "a@b.example", "a@b.example", "a@b.example", "nobody"),
    ],
)
def test_a_field_holds_what_its_value_means(pipefy, claims, kind, given, held, shown, wrong):
    pipefy.seed.field(claims, "Answer", kind)
    card = pipefy.seed.card(claims, "Taxi")
    assert pipefy.ask(FILL, card=card.id, field="answer", value=given)["card"]["fields"] == [{"value": shown}]
    assert pipefy.world.get(Card, card.id).values == {"answer": held}
    pipefy.error(FILL, card=card.id, field="answer", value=wrong)


def test_an_assignee_field_assigns_the_card_and_can_be_added_to(pipefy, claims):
    pipefy.seed.field(claims, "Reviewers", "assignee_select")
    card = pipefy.seed.card(claims, "Taxi", reviewers=pipefy.world.organization.me)
    pipefy.ask(
        f"""mutation {{ updateFieldsValues(input: {{nodeId: {card.id},
        values: [{{fieldId: "reviewers", value: [<user_id>], operation: ADD}}]}}) {{ success }} }}"""
    )
    assert set(pipefy.world.get(Card, card.id).assignee_ids) == {*card.assignee_ids, pipefy.samples["user_id"]}


def test_a_connector_takes_only_records_of_its_table_whose_unique_fields_differ(pipefy, claims):
    table = pipefy.seed.table("Drivers", {})
    pipefy.seed.field(table, "Licence", "short_text", unique=True)
    pipefy.seed.field(claims, "Driver", table)
    driver, card = pipefy.seed.record(table, licence="D-1"), pipefy.seed.card(claims, "Taxi")
    pipefy.error(FILL, card=card.id, field="driver", value="<record_id>")
    assert pipefy.ask(FILL, card=card.id, field="driver", value=[driver.id])["card"]["fields"] == [{"value": '["D-1"]'}]
    twin = f"""mutation {{ createTableRecord(input: {{table_id: {table.id},
    fields_attributes: [{{field_id: "licence", field_value: "D-1"}}]}}) {{ table_record {{ id }} }} }}"""
    assert "unique" in pipefy.error(twin)["message"]


def test_pages_hold_at_most_50_and_a_cursor_outlives_its_card(pipefy, claims):
    made = {pipefy.seed.card(claims, f"Claim {n}").id for n in range(60)}
    query = """query($pipe: ID!, $after: String) { allCards(pipeId: $pipe, first: 500, after: $after) {
    nodes { id } pageInfo { hasNextPage endCursor } } }"""
    first = pipefy.ask(query, pipe=claims.id)
    pipefy.ask(f"mutation {{ deleteCard(input: {{id: {first['nodes'][-1]['id']}}}) {{ success }} }}")
    second = pipefy.ask(query, pipe=claims.id, after=first["pageInfo"]["endCursor"])
    assert [(len(page["nodes"]), page["pageInfo"]["hasNextPage"]) for page in (first, second)] == [
        (50, True),
        (10, False),
    ]
    assert {node["id"] for node in first["nodes"] + second["nodes"]} == made


def test_filters_nest(pipefy, claims):
    for title, age in (("Old", 90), ("Kept", 90), ("New", 1)):
        pipefy.seed.card(claims, title, on=age)
    query = f"""{{ allCards(pipeId: {claims.id}, filter: {{OR: [{{field: "title", value: "Kept"}},
    {{field: "created_at", operator: gt, value: "2027-03-01"}}]}}) {{ nodes {{ title }} }} }}"""
    assert pipefy.ask(query)["nodes"] == [{"title": "Kept"}, {"title": "New"}]


def test_deleting_a_pipe_takes_its_cards_and_comments_as_consequences(pipefy):
    pipefy.ask("mutation { deletePipe(input: {id: <pipe_id>}) { success } }")
    assert pipefy.world.get(Comment, pipefy.samples["comment_id"]) is None
    assert [write.id for write in pipefy.world.journal if not write.derived] == [pipefy.samples["pipe_id"]]
