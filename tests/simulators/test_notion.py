from datetime import date

import pytest

from simulators.notion.records import Comment, Page
from simulators.notion.richtext import runs
from tests.simulators.bench import Bench

POLICY = """# Travel
Book **early**, through [the portal](https://travel.example).
- [x] Approved
\t- by Finance
| City | Cap |
| --- | --- |
| Denver | 180 |
<callout>Receipts are needed.</callout>"""


@pytest.fixture
def notion():
    return Bench("notion")


@pytest.fixture
def deals(notion):
    seed = notion.seed
    columns = {
        "Stage": ["New", "Won", "Lost"],
        "Value": "number",
        "Close": "date",
        "Tags": "multi_select",
        "Owner": "people",
    }
    source = seed.database("Deals", columns | {"Signed": "checkbox"})
    me = notion.world.organization.me
    seed.entry(source, "Alder", {"Stage": "Lost", "Value": 0, "Close": date(2027, 3, 8), "Tags": ["eu", "big"]}, on=9)
    seed.entry(source, "Birch", {"Stage": "Won", "Value": 50, "Close": "2027-04-01T15:00:00Z", "Signed": True}, on=8)
    seed.entry(source, "Cedar", {"Owner": me}, on=1)
    return source


def rows(notion, source, **body):
    return notion.ok("POST", f"/data_sources/{source.id}/query", body)["results"]


def titles(pages):
    return "".join(page["properties"]["Name"]["title"][0]["plain_text"][0] for page in pages)


@pytest.mark.parametrize(
    ("filter", "initials"),
    [
        ({"property": "Name", "rich_text": {"does_not_contain": "IR"}}, "CA"),
        ({"property": "Stage", "select": {"does_not_equal": "Won"}}, "CA"),
        ({"property": "Value", "number": {"is_empty": True}}, "C"),
        ({"property": "Close", "date": {"equals": "2027-04-01"}}, "B"),
        ({"property": "Close", "date": {"before": "2027-04-01T14:00:00Z"}}, "A"),
        ({"property": "Close", "date": {"next_month": {}}}, "B"),
        ({"property": "Owner", "people": {"contains": "<user_id>"}}, "C"),
        ({"timestamp": "created_time", "created_time": {"past_week": {}}}, "C"),
        (
            {
                "or": [
                    {"property": "Tags", "multi_select": {"contains": "eu"}},
                    {"property": "Signed", "checkbox": {"equals": True}},
                ]
            },
            "BA",
        ),
    ],
)
def test_filters_follow_the_type_of_their_property(notion, deals, filter, initials):
    assert titles(rows(notion, deals, filter=filter)) == initials


def test_a_filter_of_the_wrong_type_or_on_no_property_is_refused(notion, deals):
    for name, complaint in (("Stage", "is of type select"), ("Phase", "not a property")):
        body = {"filter": {"property": name, "status": {"equals": "Won"}}}
        assert complaint in notion.refused("POST", f"/data_sources/{deals.id}/query", body).text


def test_options_sort_in_their_own_order_with_empty_rows_last(notion, deals):
    assert titles(rows(notion, deals, sorts=[{"property": "Stage", "direction": "ascending"}])) == "BAC"
    assert titles(rows(notion, deals, sorts=[{"property": "Stage", "direction": "descending"}])) == "ABC"


def test_a_select_gains_an_option_and_a_status_does_not(notion, deals):
    id = rows(notion, deals)[0]["id"]
    notion.ok(
        "PATCH", f"/pages/{id}", {"properties": {"Stage": {"select": {"name": "Paused"}}, "Owner": {"people": []}}}
    )
    assert notion.world.get(Page, id).properties == {"Stage": "Paused"}
    assert len(notion.get(f"/data_sources/{deals.id}")["properties"]["Stage"]["select"]["options"]) == 4
    notion.refused("PATCH", "/pages/<entry_id>", {"properties": {"Status": {"status": {"name": "Paused"}}}})
    notion.refused("PATCH", f"/pages/{id}", {"properties": {"Value": {"number": "12"}}})


def test_rows_follow_a_change_of_schema(notion, deals):
    changes = {"Value": {"name": "Amount"}, "Close": None, "Tags": {"multi_select": {"options": [{"name": "eu"}]}}}
    notion.ok("PATCH", f"/data_sources/{deals.id}", {"properties": changes})
    assert notion.world.first(Page, title="Alder").properties == {"Stage": "Lost", "Amount": 0, "Tags": ("eu",)}
    notion.refused("PATCH", f"/data_sources/{deals.id}", {"properties": {"Name": None}})


def test_a_rollup_adds_up_the_related_rows_that_are_not_in_the_trash(notion, deals):
    rollup = {"relation_property_name": "Deals", "rollup_property_name": "Value", "function": "sum"}
    regions = notion.seed.database("Regions", {"Deals": deals, "Total": {"rollup": rollup}})
    notion.seed.entry(regions, "West", {"Deals": notion.world.all(Page, parent_id=deals.id)})
    assert rows(notion, regions)[0]["properties"]["Total"]["rollup"]["number"] == 50
    notion.ok("PATCH", f"/pages/{notion.world.first(Page, title='Birch').id}", {"in_trash": True})
    assert rows(notion, regions)[0]["properties"]["Total"]["rollup"]["number"] == 0


def test_markdown_becomes_blocks_and_reads_back_the_same(notion):
    page = notion.seed.page("Travel", POLICY)
    blocks = notion.get(f"/blocks/{page.id.replace('-', '')}/children")["results"]
    assert [block["type"] for block in blocks] == ["heading_1", "paragraph", "to_do", "table", "callout"]
    assert [block["has_children"] for block in blocks] == [False, False, True, True, False]
    assert notion.get(f"/pages/{page.id}/markdown")["markdown"] == POLICY


def test_an_edit_by_block_or_by_markdown_ends_in_the_same_text():
    by_block, by_markdown = Bench("notion"), Bench("notion")
    by_block.ok("PATCH", "/blocks/<block_id>", {"to_do": {"checked": True}})
    command = {"content_updates": [{"old_str": "[ ]", "new_str": "[x]"}]}
    by_markdown.ok("PATCH", "/pages/<page_id>/markdown", {"type": "update_content", "update_content": command})
    for bench in (by_block, by_markdown):
        assert bench.world.get(Page, bench.samples["page_id"]).text == "# Plan\nWe move in June.\n- [x] Label the boxes"


def test_replacing_a_pages_text_does_not_drop_its_subpages_unasked(notion):
    body = {"type": "replace_content", "replace_content": {"new_str": "Cancelled."}}
    assert "Move tasks" in notion.refused("PATCH", "/pages/<page_id>/markdown", body).text


def test_what_is_under_a_trashed_page_is_hidden_and_frozen_until_it_is_restored(notion):
    notion.ok("DELETE", "/blocks/<page_id>")
    assert notion.ok("POST", "/search", {"query": "unpack"})["results"] == []
    notion.refused("PATCH", "/pages/<entry_id>", {"properties": {"Name": {"title": runs("Box")}}})
    notion.ok("PATCH", "/pages/<page_id>", {"archived": False})
    assert len(notion.ok("POST", "/search", {"query": "unpack"})["results"]) == 1
    assert "itself" in notion.refused("POST", "/pages/<page_id>/move", {"parent": {"page_id": "<entry_id>"}}).text


def test_the_version_header_decides_where_rows_and_properties_are(notion):
    old, new = {"Notion-Version": "2022-06-28"}, {"Notion-Version": "2025-09-03"}
    assert "Status" in notion.ok("GET", "/databases/<database_id>", headers=old)["properties"]
    assert "properties" not in notion.ok("GET", "/databases/<database_id>", headers=new)
    assert len(notion.ok("POST", "/databases/<database_id>/query", headers=old)["results"]) == 3
    assert notion.refused("POST", "/databases/<database_id>/query", headers=new).body["code"] == "invalid_request_url"


def test_a_reply_joins_its_discussion_and_reaches_whom_it_mentions(notion):
    page = notion.seed.page("Budget")
    question = notion.seed.comment(page, notion.seed.colleague(), "Final?")
    body = {"discussion_id": question.discussion_id, "rich_text": [{"mention": {"user": {"id": "<user_id>"}}}]}
    reply = notion.world.get(Comment, notion.ok("POST", "/comments", body)["id"])
    assert (reply.note_on(), reply.delivery(notion.world).to) == (page.id, (notion.world.organization.me.email,))
    notion.refused("DELETE", f"/comments/{question.id}")
    notion.seed.resolve(question)
    assert notion.get("/comments", block_id=page.id)["results"] == []


def test_a_builder_joins_prose_that_was_wrapped_in_its_source_file(notion):
    opening = "A long sentence " * 6 + "that goes"
    page = notion.seed.page("Rules", f"{opening}\non here.\n- A point")
    blocks = notion.get(f"/blocks/{page.id}/children")["results"]
    assert [block[block["type"]]["rich_text"][0]["plain_text"] for block in blocks] == [
        f"{opening} on here.",
        "A point",
    ]
