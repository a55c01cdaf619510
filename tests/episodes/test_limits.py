"""Each limit at its real size, and requests that ask for far more work than their length, in a capped process."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import cache, reduce
from pathlib import Path

import pytest

import automationbench as ab

pytestmark = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="The memory cap needs Linux.")

MORE_MEMORY, CPU_SECONDS = 300_000_000, 20
GMAIL = "https://gmail.googleapis.com/gmail/v1/users/me"
SHEETS = "https://sheets.googleapis.com/v4/spreadsheets"
EVENTS = "https://www.googleapis.com/calendar/v3/calendars/primary/events"
DEEP = "[" * 100_000 + "]" * 100_000


@cache
def sandbox():
    return ab.sandbox().task


def fetch(episode, method, url, **parts):
    return episode.call("api_fetch", {"method": method, "url": url, **parts})


def spreadsheet(episode):
    return f"{SHEETS}/{episode.fetch('POST', SHEETS, body={}).body['spreadsheetId']}"


def a_huge_call(episode):
    return fetch(episode, "POST", f"{GMAIL}/drafts", body="x" * 30_000_000)


def deep_arguments(episode):
    return episode.call("api_fetch", f'{{"body": {DEEP}}}')


def deep_objects(episode):
    return fetch(episode, "POST", f"{GMAIL}/drafts", body=reduce(lambda inner, _: {"a": inner}, range(65), {}))


def a_deep_body(episode):
    return fetch(episode, "POST", f"{GMAIL}/drafts", body=f'{{"message": {DEEP}}}')


def a_deep_form(episode):
    return fetch(episode, "POST", "https://api.stripe.com/v1/customers", body="metadata" + "[a]" * 100_000 + "=1")


def a_deep_query(episode):
    return fetch(episode, "GET", f"{GMAIL}/messages", params={"q": "-(" * 6_000 + "a" + ")" * 6_000})


def a_long_query(episode):
    return fetch(episode, "GET", f"{GMAIL}/messages", params={"q": "a " * 10_001})


def a_long_query_in_a_body(episode):
    body = {"jql": "text ~ a OR " * 70_000 + "text ~ b"}
    return fetch(episode, "POST", "https://any.atlassian.net/rest/api/3/search/jql", body=body)


def a_long_search(episode):
    return episode.call("api_search", {"query": " ".join(f"word{n}" for n in range(80_000))})


def too_many_calls(episode):
    return [fetch(episode, "GET", f"{GMAIL}/profile") for _ in range(5_001)][-1]


def too_many_writes(episode):
    urls = [f"{spreadsheet(episode)}/values/A1:append?valueInputOption=RAW" for _ in range(3)]
    return [fetch(episode, "POST", url, body={"values": [[1]] * 17_000}) for url in urls][-1]


def a_long_reply(episode):
    url = f"{spreadsheet(episode)}/values/A1:A100"
    episode.fetch("PUT", f"{url}?valueInputOption=RAW", body={"values": [["x" * 2_000]] * 100})
    return fetch(episode, "GET", url)


def thousands_of_terms(episode):
    return fetch(episode, "GET", f"{GMAIL}/messages", params={"q": "{" + "zzzz " * 3_900 + "}"})


def a_billion_rows(episode):
    rows = {"sheetId": 0, "dimension": "ROWS", "startIndex": 0, "endIndex": 10**9}
    body = {"requests": [{"insertDimension": {"range": rows}}]}
    return fetch(episode, "POST", f"{spreadsheet(episode)}:batchUpdate", body=body)


def formulas_that_double(episode):
    url = f"{spreadsheet(episode)}/values/A1:A60"
    values = [["text"], *([f"=A{row}&A{row}"] for row in range(1, 60))]
    episode.fetch("PUT", f"{url}?valueInputOption=USER_ENTERED", body={"values": values})
    return fetch(episode, "GET", url.replace("A1:A60", "A60"))


def a_tower_of_powers(episode):
    url = f"{spreadsheet(episode)}/values/A1"
    episode.fetch("PUT", f"{url}?valueInputOption=USER_ENTERED", body={"values": [["=9^(9^(9^9))"]]})
    return fetch(episode, "GET", url)


def an_endless_series(episode):
    times = {"start": {"dateTime": "2027-01-01T09:00:00Z"}, "end": {"dateTime": "2027-01-01T10:00:00Z"}}
    times = {name: time | {"timeZone": "UTC"} for name, time in times.items()}
    assert episode.fetch("POST", EVENTS, body=times | {"recurrence": ["RRULE:FREQ=DAILY"]}).status == 200
    return fetch(episode, "GET", EVENTS, params={"singleEvents": True, "maxResults": 5})


def a_graph_walked_in_circles(episode):
    query = "{ boards { " + "items_page { items { board { " * 18 + "id" + " } } }" * 18 + " } }"
    return fetch(episode, "POST", "https://api.monday.com/v2", body={"query": query})


def cap():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MORE_MEMORY,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def played(case):
    episode = sandbox().start()
    reply = case(episode)
    return reply[:1000]


def capped(case):
    sandbox()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), cap) as process:
        return process.submit(played, case).result()


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (a_huge_call, "limit of 1 MB"),
        (deep_arguments, "limit of 64 levels"),
        (deep_objects, "limit of 64 levels"),
        (a_deep_body, "limit of 64 levels"),
        (a_deep_form, "limit of 64 levels"),
        (a_deep_query, "limit of 64 levels"),
        (a_long_query, "limit of 20,000 characters"),
        (a_long_query_in_a_body, "limit of 20,000 characters"),
        (a_long_search, "limit of 20,000 characters"),
        (too_many_calls, "limit of 5,000 calls"),
        (too_many_writes, "limit of 50,000 written records"),
        (a_long_reply, "over the limit of 100,000. Ask for smaller pages"),
        (thousands_of_terms, '"resultSizeEstimate":0'),
        (a_billion_rows, "limit"),
        (formulas_that_double, "#VALUE!"),
        (a_tower_of_powers, "#NUM!"),
        (an_endless_series, "nextPageToken"),
        (a_graph_walked_in_circles, "limit"),
    ],
)
def test_too_much_is_refused_by_name_within_the_caps(case, words):
    assert words in capped(case)


def takes_a_gigabyte(_):
    return "x" * 10**9


def test_the_memory_cap_holds():
    with pytest.raises(MemoryError):
        capped(takes_a_gigabyte)
