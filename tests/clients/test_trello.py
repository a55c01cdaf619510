import pytest
import requests
from trello import ResourceUnavailable, TrelloClient


def test_the_client_creates_reads_pages_and_updates_cards(serve):
    client = TrelloClient("dummy", "dummy", http_service=serve("trello").redirect(requests.Session()))
    board = next(board for board in client.list_boards() if board.name == "Repairs")
    reported, fixed = board.open_lists()

    card = reported.add_card("Broken hinge", "The left one.", labels=board.get_labels()[:1])
    card.add_checklist("Parts", ["Hinge", "Screws"]).set_checklist_item("Hinge", True)
    card.comment("Ordered.")
    card.set_custom_field("12", board.get_custom_field_definitions()[0])
    card.change_list(fixed.id)
    read = client.get_card(card.id)
    assert (read.description, read.idList, read.badges["checkItemsChecked"]) == ("The left one.", fixed.id, 1)
    assert read.get_custom_field_by_name("Cost").value == 12
    assert [found.id for found in client.search("hinge", models=["cards"])] == [card.id]
    assert len(board.open_cards()) == 2
    newest = board.fetch_actions("all", action_limit=3)
    assert board.fetch_actions("all", before=newest[-1]["id"]) == board.fetch_actions("all")[3:]
    with pytest.raises(ResourceUnavailable, match="idList"):
        card.change_list("0" * 24)
