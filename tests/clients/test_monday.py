import pytest
from monday_sdk import MondayClient


def test_the_client_creates_reads_pages_and_updates_items(serve):
    vendor = serve("monday")
    client = MondayClient("dummy", max_retry_attempts=1)
    client.items.client.endpoint = vendor.url()
    board, group = (vendor.bench.samples[name] for name in ("board_id", "group_id"))

    made = client.items.create_item(board, group, "Hire chairs", {"notes": "Forty"}).data.create_item
    client.items.change_status_column_value(board, made.id, "status", "Done")
    cells = {cell.column.title: cell.text for cell in client.items.fetch_items_by_id([made.id])[0].column_values}
    assert (cells["Notes"], cells["Status"]) == ("Forty", "Done")
    assert len({item.id for item in client.boards.fetch_all_items_by_board_id(board, limit=2)}) == 3
    assert client.boards.fetch_boards_by_id(board).data.boards[0].name == "Spring launch"
    with pytest.raises(Exception, match="possible labels"):
        client.items.change_status_column_value(board, made.id, "status", "Lost")
