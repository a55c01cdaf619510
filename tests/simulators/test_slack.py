from datetime import timedelta

import pytest

from simulators.core import unix
from simulators.slack.records import Channel, Message, ScheduledMessage
from tests.simulators.bench import Bench


@pytest.fixture
def slack():
    return Bench("slack")


@pytest.fixture
def cfo(slack):
    return slack.world.organization.titled("CFO")


def call(slack, method, **body):
    return slack.ok("POST", f"/{method}", body)


def error(slack, method, **body):
    response = slack.refused("POST", f"/{method}", body)
    assert (response.status, response.body["ok"]) == (200, False)
    return response.body["error"]


def delivered(slack, **body):
    return slack.world.get(Message, call(slack, "chat.postMessage", **body)["ts"]).delivery(slack.world)


def texts(reply):
    return [message["text"] for message in reply["messages"]]


def test_a_message_to_a_user_id_opens_one_direct_message_and_reaches_only_them(slack, cfo):
    user = slack.seed.user(cfo).id
    delivery = delivered(slack, channel=user, text="Done.")
    assert (delivery.to, delivery.readers) == ((cfo.email,), ())
    opened = call(slack, "conversations.open", users=user)
    assert opened["already_open"]
    assert texts(slack.get("/conversations.history", channel=opened["channel"]["id"]))[0] == "Done."


def test_a_channel_message_delivers_its_blocks_and_attachments_with_mentions_spelt(slack, cfo):
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": f"For {slack.seed.mention(cfo)}: R&amp;D"}}]
    attachments = [{"fields": [{"title": "Total", "value": "$40"}]}]
    delivery = delivered(slack, channel="#finance", text="Report", blocks=blocks, attachments=attachments)
    assert (delivery.to, delivery.text) == (("#finance",), f"Report\nFor @{cfo.name}: R&D\nTotal $40")
    assert cfo.email in delivery.readers
    assert error(slack, "chat.postMessage", channel="#finance", blocks=[{"type": "section"}]) == "invalid_blocks"


def test_posting_needs_membership_and_joining_changes_no_graded_fact(slack):
    before = slack.world.get(Channel, slack.samples["other_channel"])
    assert error(slack, "chat.postMessage", channel=before.id, text="Hi") == "not_in_channel"
    call(slack, "conversations.join", channel=before.id)
    assert delivered(slack, channel=before.id, text="Hi").to == ("#book-club",)
    assert slack.world.get(Channel, before.id).facts(slack.world) == before.facts(slack.world)
    assert error(slack, "chat.postMessage", channel="<archived_channel>", text="Hi") == "is_archived"


def test_a_private_channel_is_hidden_from_outsiders_but_keeps_its_name(slack, cfo):
    seed = slack.seed
    secret = seed.channel("merger", cfo, private=True, joined=False)
    seed.post("merger", cfo, "Codename zeppelin")
    assert error(slack, "conversations.history", channel=secret.id) == "channel_not_found"
    assert slack.get("/search.messages", query="zeppelin")["messages"]["total"] == 0
    assert error(slack, "conversations.create", name="merger") == "name_taken"
    assert error(slack, "conversations.create", name="Big Deal") == "invalid_name_specials"


def test_replies_stay_out_of_history_and_outlive_their_parent(slack):
    reply = call(slack, "chat.postMessage", channel="<channel>", thread_ts="<ts>", text="One")
    call(slack, "chat.postMessage", channel="<channel>", thread_ts=reply["ts"], text="Two")
    newest = slack.get("/conversations.history", channel="<channel>")["messages"][0]
    assert (newest["ts"], newest["reply_count"]) == (slack.samples["ts"], 3)
    call(slack, "chat.delete", channel="<channel>", ts="<ts>")
    thread = slack.get("/conversations.replies", channel="<channel>", ts="<ts>")
    assert texts(thread) == ["This message was deleted.", "Thank you.", "One", "Two"]


def test_history_bounds_are_exclusive_unless_asked(slack):
    bounds = {"channel": "<channel>", "oldest": "<pinned_ts>", "latest": "<ts>"}
    assert texts(slack.get("/conversations.history", **bounds)) == []
    assert len(texts(slack.get("/conversations.history", **bounds, inclusive=True))) == 2


def test_only_the_author_edits_a_message(slack):
    assert error(slack, "chat.update", channel="<channel>", ts="<pinned_ts>", text="Mine") == "cant_update_message"
    assert "edited" in call(slack, "chat.update", channel="<channel>", ts="<ts>", text="Friday.")["message"]


def test_an_invitation_adds_everyone_or_nobody_unless_forced(slack):
    both = {"channel": "<channel>", "users": "<other_user>,<user>"}
    assert error(slack, "conversations.invite", **both) == "already_in_channel"
    assert call(slack, "conversations.invite", **both, force=True)["channel"]["num_members"] == 3


def test_a_deactivated_colleague_cannot_be_reached(slack, cfo):
    user = slack.seed.deactivate(cfo)
    assert error(slack, "users.lookupByEmail", email=cfo.email) == "users_not_found"
    assert error(slack, "chat.postMessage", channel=user.id, text="Hello?") == "user_disabled"
    assert error(slack, "usergroups.users.update", usergroup="<usergroup>", users=user.id) == "invalid_users"


def test_a_scheduled_message_delivers_and_must_lie_within_120_days(slack):
    message = {"channel": "#general", "text": "Soon"}
    for days, code in ((-1, "time_in_past"), (121, "time_too_far")):
        assert error(slack, "chat.scheduleMessage", **message, post_at=unix(slack.world.now + timedelta(days))) == code
    id = call(slack, "chat.scheduleMessage", **message, post_at="<post_at>")["scheduled_message_id"]
    assert slack.world.get(ScheduledMessage, id).delivery(slack.world).to == ("#general",)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kiln approve", [0]),
        ('"kiln repairs"', [0]),
        ('"repairs kiln"', []),
        ("kiln -approved in:#pottery", [1]),
        ("gla* OR invoices in:pottery in:glazing", [1, 2]),
        ("kiln from:me", [1]),
        ("kiln after:2027-03-05 before:today", [1, 2]),
        ("kiln on:2027-03-05 during:march", [0]),
        ("kiln has::thumbsup: is:thread", [0]),
        ("kiln has:pin", [2]),
    ],
)
def test_search_takes_words_and_modifiers(slack, cfo, query, expected):
    seed = slack.seed
    first = seed.post("pottery", cfo, "Kiln repairs approved", on=5)
    seed.react(first, "+1", cfo)
    second = seed.reply(first, slack.world.organization.me, "The kiln invoice is paid", on=4)
    planted = [first, second, seed.post("glazing", cfo, "New glaze for the kiln", on=2, pinned=True)]
    matches = slack.get("/search.messages", query=query, sort_dir="asc")["messages"]["matches"]
    assert [match["ts"] for match in matches] == [planted[index].id for index in expected]


def test_messages_planted_on_one_day_keep_their_order_and_precede_the_task(slack, cfo):
    seed = slack.seed
    stamps = [seed.post("finance", cfo, f"Step {step}", on=0).id for step in range(40)]
    assert stamps == sorted(stamps)
    assert float(stamps[-1]) < unix(slack.world.now)
