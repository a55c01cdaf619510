import pytest
from intercom import Intercom
from intercom.errors import NotFoundError


def test_the_client_creates_reads_pages_and_updates_contacts_and_answers_a_chat(serve):
    vendor = serve("intercom")
    client = Intercom(token="dummy", base_url=vendor.url())

    made = client.contacts.create(request={"email": "ada@mail.example"})
    client.contacts.update(made.id, name="Ada Byron")
    assert client.contacts.find(made.id).name == "Ada Byron"
    ids = [conversation.id for conversation in client.conversations.list(per_page=10)]
    assert len(set(ids)) == len(ids) > 20
    found = client.contacts.search(query={"field": "email", "operator": "=", "value": "ada@mail.example"})
    assert [contact.id for contact in found] == [made.id]
    answer = {"message_type": "comment", "type": "admin", "admin_id": vendor.bench.samples["admin_id"], "body": "Hi"}
    assert client.conversations.reply(ids[0], request=answer).conversation_parts.conversation_parts[-1].body == "Hi"
    with pytest.raises(NotFoundError):
        client.conversations.find("1")
