from datetime import timedelta

import pytest

from simulators.trello.records import Card, CheckItem
from tests.simulators.bench import Bench


@pytest.fixture
def trello():
    return Bench("trello")


@pytest.fixture
def board(trello):
    return trello.seed.board("Jobs", ["New", "On site"])


def names(cards):
    return [card["name"] for card in cards]


def test_parameters_come_in_the_query_or_the_body_and_a_short_link_stands_for_an_id(trello):
    link = trello.get("/cards/<card_id>")["shortLink"]
    trello.ok("PUT", f"/cards/{link}", {"name": "Boiler"}, {"due": "2027-06-01T09:00:00-04:00", "key": "k"})
    shown = trello.get("/cards/<card_id>", fields="name,due")
    assert shown == {"id": trello.samples["card_id"], "name": "Boiler", "due": "2027-06-01T13:00:00.000Z"}
    assert trello.ok("PUT", f"/cards/{link}/due", {"value": "null"})["due"] is None


def test_archived_cards_and_the_cards_of_archived_lists_are_left_out_by_default(trello, board):
    trello.seed.card(board, "New", "Open")
    trello.seed.card(board, "New", "Archived", closed=True)
    trello.ok("PUT", f"/lists/{trello.seed.card(board, 'On site', 'Hidden').id_list}/closed", {"value": True})
    assert names(trello.get(f"/boards/{board.id}/cards")) == ["Open"]
    assert names(trello.get(f"/boards/{board.id}/cards/all")) == ["Open", "Archived", "Hidden"]


def test_cards_keep_the_order_of_their_positions(trello, board):
    column = trello.seed.list(board, "New").id
    for name, pos in (("Second", None), ("Last", "bottom"), ("First", "top"), ("Third", 20_000)):
        trello.ok("POST", "/cards", {"idList": column, "name": name, "pos": pos})
    assert names(trello.get(f"/lists/{column}/cards")) == ["First", "Second", "Third", "Last"]


def test_a_card_takes_only_its_own_boards_labels_and_members(trello, board):
    trello.refused("POST", "/cards/<card_id>/idLabels", {"value": trello.seed.label(board, "Elsewhere").id})
    assert "already" in trello.refused("POST", "/cards/<card_id>/idLabels", {"value": "<label_id>"}).text
    trello.refused("POST", "/cards/<card_id>/idMembers", {"value": "<outsider_id>"})
    trello.ok("PUT", "/boards/<board_id>/members/<outsider_id>", {"type": "normal"})
    assert len(trello.ok("POST", "/cards/<card_id>/idMembers", {"value": "<outsider_id>"})) == 2


def test_a_card_moved_to_another_board_brings_its_labels_and_loses_outsiders(trello, board):
    column = trello.seed.list(board, "On site").id
    trello.refused("PUT", "/cards/<card_id>", {"idList": column})
    moved = trello.ok("PUT", "/cards/<card_id>", {"idList": column, "idBoard": board.id})
    assert (names(moved["labels"]), moved["idMembers"]) == (["Urgent"], [])
    assert names(trello.get(f"/boards/{board.id}/labels")) == ["Urgent"]


def test_a_cards_actions_are_its_comments_and_moves_newest_first(trello):
    trello.ok("PUT", "/cards/<card_id>", {"idList": "<other_list_id>", "name": "Boiler"})
    move, comment = trello.get("/cards/<card_id>/actions")
    assert (move["data"]["listAfter"]["name"], comment["data"]["text"]) == ("Fixed", "Waiting for a part.")
    older = trello.get("/cards/<card_id>/actions", filter="all", before=comment["id"])
    assert [action["type"] for action in older] == ["updateCard", "createCard"]


def test_a_lists_actions_are_those_of_its_cards(trello):
    trello.ok("PUT", "/cards/<card_id>", {"idList": "<other_list_id>"})
    (comment,) = trello.get("/lists/<other_list_id>/actions", filter="commentCard")
    assert comment["data"]["text"] == "Waiting for a part."
    assert trello.get("/lists/<other_list_id>/actions")[0]["data"]["listAfter"]["name"] == "Fixed"


def test_a_copy_has_the_checklists_unticked(trello):
    trello.ok("PUT", "/cards/<card_id>/checkItem/<item_id>", {"state": "complete"})
    body = {"idList": "<list_id>", "idCardSource": "<card_id>", "keepFromSource": "checklists"}
    copy = trello.ok("POST", "/cards", body)
    assert copy["badges"] == {"checkItems": 1, "checkItemsChecked": 0, "comments": 0, "attachments": 0}
    assert (copy["name"], copy["idLabels"]) == ("Boiler service", [])


def test_a_custom_field_takes_only_a_value_of_its_type(trello, board):
    verdict, card = (
        trello.seed.custom_field(board, "Verdict", "list", "Pay", "Hold"),
        trello.seed.card(board, "New", "A"),
    )
    path = f"/cards/{card.id}/customField/{verdict.id}/item"
    trello.refused("PUT", path, {"value": {"text": "Pay"}})
    trello.ok("PUT", path, {"idValue": verdict.options[1].id})
    assert trello.world.get(Card, card.id).custom_fields == {verdict.id: "Hold"}
    cost = "/cards/<card_id>/customField/<custom_field_id>/item"
    trello.refused("PUT", cost, {"value": {"text": "9"}})
    assert trello.ok("PUT", cost, {"value": {"number": "0"}})["value"] == {"number": "0"}
    trello.ok("PUT", cost, {"value": ""})
    assert trello.get("/cards/<card_id>/customFieldItems") == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("pump", ["Heat pump", "Old pump"]),
        ("pum", []),
        ("pump -is:archived", ["Heat pump"]),
        ('list:"On site" @me #warranty due:overdue', ["Heat pump"]),
        ("comment:gasket created:60", ["Old pump"]),
    ],
)
def test_search_takes_words_and_operators(trello, board, query, expected):
    me, yesterday = trello.world.organization.me, trello.world.today - timedelta(1)
    trello.seed.card(board, "On site", "Heat pump", on=3, members=[me], labels=["Warranty"], due=yesterday)
    trello.seed.comment(trello.seed.card(board, "New", "Old pump", on=50, closed=True), me, "New gasket.", on=40)
    assert names(trello.get("/search", query=query, idBoards=board.id)["cards"]) == expected


def test_a_closed_board_is_read_only_until_it_is_reopened(trello):
    trello.ok("PUT", "/boards/<board_id>", {"closed": True})
    assert trello.refused("POST", "/cards/<card_id>/actions/comments", {"text": "Hello"}).status == 409
    trello.ok("PUT", "/boards/<board_id>/closed", {"value": False})
    trello.ok("POST", "/cards/<card_id>/actions/comments", {"text": "Hello"})


def test_deleting_a_card_takes_its_parts_as_consequences(trello):
    trello.ok("DELETE", "/cards/<card_id>")
    assert trello.world.get(CheckItem, trello.samples["item_id"]) is None
    assert [write.id for write in trello.world.journal if not write.derived] == [trello.samples["card_id"]]
