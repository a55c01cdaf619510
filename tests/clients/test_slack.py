import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError


def test_the_client_posts_reads_pages_and_edits_messages(serve):
    client = WebClient("xoxp-dummy", base_url=serve("slack").url() + "/")

    channel = client.conversations_create(name="launch", is_private=True)["channel"]["id"]
    people = [user["id"] for page in client.users_list(limit=10) for user in page["members"]]
    assert len(set(people)) == len(people) > 20
    client.conversations_invite(channel=channel, users=[id for id in people if id != client.auth_test()["user_id"]])
    ts = client.chat_postMessage(channel="#launch", text="Monday", blocks=[{"type": "divider"}])["ts"]
    client.chat_update(channel=channel, ts=ts, text="Liftoff is on Tuesday")
    client.reactions_add(channel=channel, timestamp=ts, name="rocket")
    (message,) = client.conversations_history(channel=channel, oldest=ts, inclusive=True)["messages"]
    assert (message["text"], message["reactions"][0]["name"]) == ("Liftoff is on Tuesday", "rocket")
    assert client.search_messages(query="liftoff in:#launch")["messages"]["matches"][0]["ts"] == ts
    with pytest.raises(SlackApiError, match="channel_not_found"):
        client.conversations_history(channel="#launch")
