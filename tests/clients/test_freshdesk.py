import pytest
from freshdesk.v2.api import API
from freshdesk.v2.errors import FreshdeskBadRequest


def test_the_client_creates_reads_pages_and_updates_tickets(serve):
    client = API("company.freshdesk.com", "dummy")
    client._api_prefix = serve("freshdesk").url() + "/"

    made = client.tickets.create_ticket("Broken hinge", description="The left one.", email="ada@mail.example")
    assert client.tickets.get_ticket(made.id).description_text == "The left one."
    tickets = client.tickets.list_tickets(filter_name=None, updated_since="2020-01-01", per_page=10)
    assert len({ticket.id for ticket in tickets}) == len(tickets) > 30
    assert client.tickets.update_ticket(made.id, status=4).status == "resolved"
    with pytest.raises(FreshdeskBadRequest, match="status"):
        client.tickets.update_ticket(made.id, status=9)
