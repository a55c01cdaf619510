import json
from datetime import timedelta

import pytest

from simulators.monday.records import Item
from tests.simulators.graphs import Graph

CHANGE = """mutation($board: ID!, $item: ID!, $values: JSON!, $create: Boolean) { change_multiple_column_values(
board_id: $board, item_id: $item, column_values: $values, create_labels_if_missing: $create) {
column_values { text ... on BoardRelationValue { display_value } } } }"""


@pytest.fixture
def monday():
    return Graph("monday")


def change(item, **values):
    return {"board": item.board_id, "item": item.id, "values": json.dumps(values)}


def names(monday, board, query_params):
    query = f"{{ boards(ids: {board.id}) {{ items_page(query_params: {query_params}) {{ items {{ name }} }} }} }}"
    return [item["name"] for item in monday.ask(query)[0]["items_page"]["items"]]


@pytest.mark.parametrize(
    ("kind", "value", "held", "text"),
    [
        ("status", {"index": 1}, "Done", "Done"),
        ("status", "Done", "Done", "Done"),
        ("numbers", "12.50", 12.5, "12.5"),
        ("numbers", 0, 0, "0"),
        ("date", "2027-05-01", "2027-05-01", "2027-05-01"),
        (
            "timeline",
            {"from": "2027-05-01", "to": "2027-05-02"},
            ("2027-05-01", "2027-05-02"),
            "2027-05-01 - 2027-05-02",
        ),
        ("checkbox", {"checked": "true"}, True, "v"),
        ("rating", {"rating": 4}, 4, "4"),
        ("link", {"url": "https://a.example", "text": "A"}, "https://a.example", "A - https://a.example"),
        ("long_text", {"text": "Long"}, "Long", "Long"),
    ],
)
def test_a_cell_holds_what_its_value_means_and_refuses_other_shapes(monday, kind, value, held, text):
    item = monday.seed.item(monday.seed.board("Jobs", {"Cell": kind}), "One")
    assert monday.ask(CHANGE, **change(item, cell=value))["column_values"] == [{"text": text}]
    assert monday.world.get(Item, item.id).values == {"cell": held}
    assert monday.error(CHANGE, **change(item, cell={"x": []}))["extensions"]["code"] == "ColumnValueException"
    monday.ask(CHANGE, **change(item, cell=None))
    assert monday.world.get(Item, item.id).values == {}


def test_a_new_label_must_be_asked_for(monday):
    item = monday.world.get(Item, monday.samples["item_id"])
    assert "Working on it" in monday.error(CHANGE, **change(item, status={"label": "Paused"}))["message"]
    assert {"text": "Paused"} in monday.ask(CHANGE, **change(item, status="Paused"), create=True)["column_values"]


def test_a_relation_links_only_items_of_its_boards(monday):
    sites = monday.seed.board("Sites", {})
    site, job = monday.seed.item(sites, "Quay"), monday.seed.item(monday.seed.board("Jobs", {"Site": sites}), "Dig")
    monday.error(CHANGE, **change(job, site={"item_ids": [job.id]}))
    assert (
        monday.ask(CHANGE, **change(job, site={"item_ids": [site.id]}))["column_values"][0]["display_value"] == "Quay"
    )


def test_rules_filter_and_order_by_each_columns_type(monday):
    today, me = monday.world.today, monday.world.organization.me
    board = monday.seed.board("Jobs", {"Stage": ["New", "Won"], "Cost": "numbers", "Who": "people", "Run": "timeline"})
    monday.seed.item(board, "Small", stage="Won", cost=9, who=me, run=(today, today + timedelta(9)))
    monday.seed.item(board, "Large", stage="New", cost=100)
    for rule, expected in {
        'column_id: "stage", compare_value: [1]': ["Small"],
        'column_id: "stage", compare_value: "New", operator: contains_terms': ["Large"],
        'column_id: "cost", compare_value: [10], operator: greater_than': ["Large"],
        'column_id: "who", compare_value: ["assigned_to_me"], operator: not_any_of': ["Large"],
        'column_id: "run", compare_value: ["TODAY"], compare_attribute: "START_DATE"': ["Small"],
        'column_id: "run", compare_value: [], operator: is_empty': ["Large"],
    }.items():
        assert names(monday, board, f"{{rules: [{{{rule}}}]}}") == expected, rule
    assert names(monday, board, '{order_by: [{column_id: "cost", direction: desc}]}') == ["Large", "Small"]


def test_a_cursor_skips_nothing_when_the_items_already_seen_stop_matching(monday):
    board = monday.seed.board("Jobs", {"Status": "status"})
    items = [monday.seed.item(board, f"Job {n}", status="Stuck") for n in range(5)]
    first = monday.ask(
        f"""{{ items_page_by_column_values(board_id: {board.id}, limit: 2,
        columns: [{{column_id: "status", column_values: ["Stuck"]}}]) {{ cursor }} }}"""
    )
    for item in items[:2]:
        monday.ask(CHANGE, **change(item, status="Done"))
    rest = monday.ask(
        "query($at: String!) { next_items_page(cursor: $at) { cursor items { id } } }", at=first["cursor"]
    )
    assert rest == {"cursor": None, "items": [{"id": item.id} for item in items[2:]]}


def test_a_subitem_is_changed_through_its_own_board_and_archived_with_its_parent(monday):
    made = monday.ask('mutation { create_subitem(parent_item_id: <item_id>, item_name: "Part") { id } }')
    subitem = monday.world.get(Item, made["id"])
    monday.error(CHANGE, **change(subitem, status="Done") | {"board": "<board_id>"})
    monday.ask(CHANGE, **change(subitem, status="Done"))
    monday.ask("mutation { archive_item(item_id: <item_id>) { id } }")
    assert "archived" in monday.error(CHANGE, **change(subitem, status="Stuck"))["message"]


def test_an_item_moved_to_another_board_keeps_the_columns_that_both_have(monday):
    monday.ask(
        """mutation { move_item_to_board(item_id: <item_id>, board_id: <far_board_id>, group_id: "<far_group_id>") {
        id } }"""
    )
    assert list(monday.world.get(Item, monday.samples["item_id"]).values) == ["status", "due_date"]


def test_the_activity_log_keeps_the_previous_value(monday):
    monday.ask(CHANGE, **change(monday.world.get(Item, monday.samples["item_id"]), status="Done"))
    logs = monday.ask('{ boards(ids: <board_id>) { activity_logs(column_ids: ["status"]) { data } } }')[0]
    latest = json.loads(logs["activity_logs"][0]["data"])
    assert (latest["previous_textual_value"], latest["textual_value"]) == ("Stuck", "Done")


def test_a_board_keeps_its_last_group(monday):
    delete = "mutation($group: String!) { delete_group(board_id: <board_id>, group_id: $group) { id } }"
    monday.ask(delete, group="<group_id>")
    assert monday.error(delete, group="<other_group_id>")["extensions"]["code"] == "DeleteLastGroupException"
