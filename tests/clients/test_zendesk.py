import pytest
from zenpy import Zenpy
from zenpy.lib.api_objects import Comment, Ticket, User
from zenpy.lib.exception import RecordNotFoundException


def test_the_client_creates_reads_pages_searches_and_updates_tickets(serve, monkeypatch):
    monkeypatch.setenv("ZENPY_FORCE_SCHEME", "http")
    monkeypatch.setenv("ZENPY_FORCE_NETLOC", serve("zendesk").url("company.zendesk.com").removeprefix("http://"))
    client = Zenpy(subdomain="company", email="me@mail.example", token="dummy", disable_cache=True)

    requester = User(name="Ada Byron", email="ada@mail.example")
    made = client.tickets.create(
        Ticket(subject="Broken hinge", description="The left one.", requester=requester)
    ).ticket
    ticket = client.tickets(id=made.id)
    assert ticket.requester.email == "ada@mail.example"
    ids = [found.id for found in client.tickets(cursor_pagination=10)]
    assert len(set(ids)) == len(ids) > 30
    ticket.status, ticket.comment = "solved", Comment(body="Replaced.", public=False)
    assert client.tickets.update(ticket).ticket.status == "solved"
    assert [comment.public for comment in client.tickets.comments(ticket=made.id)] == [True, False]
    assert [found.id for found in client.search("hinge", type="ticket", status="solved")] == [made.id]
    with pytest.raises(RecordNotFoundException):
        client.tickets(id=1)
