import json

import pytest

import automationbench as ab
from automationbench.episodes.search import search
from benchmarks.search import accuracy, queries
from tests.tiny import GMAIL, TASK, TASKS


@pytest.mark.parametrize("named", [True, False])
def test_the_right_endpoint_is_in_the_top_five_for_92_percent_of_queries(named):
    assert accuracy(list(queries("held_out")), named=named, every_app=False) >= 0.92


@pytest.mark.parametrize(
    ("query", "app", "operation"),
    [
        ("let go of a calendar slot", "xero", "google_calendar_delete_event"),
        ("bill a client", "xero", "xero_create_invoice"),
        ("docusign create envelope from template with tabs", "docusign", "docusign_create_envelope"),
        ("shopify list orders", "shopify", "shopify_list_orders"),
        ("add an item to a board", "monday", "monday_create_item"),
    ],
)
def test_everyday_words_find_an_endpoint(query, app, operation):
    assert operation in [found.name for found in search(query, [app, "gmail", "google_calendar", "slack"], 5)]


def test_a_result_is_enough_to_make_the_call_and_says_when_its_app_is_not_connected():
    episode = ab.load_task(TASK, tasks_dir=TASKS).start()
    (best,) = json.loads(episode.call("api_search", {"query": "gmail send an email", "top_k": 1}))["results"]
    assert (best["url"], "connected" in best) == (f"{GMAIL}/messages/send", False)
    assert episode.fetch(best["method"], best["url"], **best["example"]).status == 200
    assert json.loads(episode.call("api_search", {"query": "payouts"}))["results"][0]["connected"] is False
    assert episode.call("api_search", {"query": '" * ('}) == '{"results":[]}'
