import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import automationbench as ab
from automationbench.authoring import Api
from automationbench.episodes import episode as limits
from automationbench.episodes.task import Task
from automationbench.errors import HarnessError
from simulators.gmail import rules
from simulators.twitter.records import User as XUser
from tests.tiny import DONE, GMAIL, TASK, TASKS, mail, mails

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def task():
    return ab.load_task(TASK, tasks_dir=TASKS)


def nested(depth):
    return "[" * depth + "]" * depth


def test_importing_and_listing_load_no_app_task_or_sdk():
    program = "import sys, automationbench as ab; ab.list_tasks(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not [
        name for name in loaded if name.startswith(("simulators.", "automationbench_task", "openai", "pydantic"))
    ]


def test_a_task_is_plain_data_that_plays_the_same_when_loaded(task):
    spec = json.loads(json.dumps(task.spec()))
    episodes = [task.start(), Task.from_spec(spec).start()]
    for episode in episodes:
        task.solve(episode)
    assert len(spec["records"]) > 300
    assert episodes[0].calls == episodes[1].calls
    assert episodes[1].task.digest == task.digest != ab.load_task(TASK, seed=1, tasks_dir=TASKS).digest
    assert episodes[1].grade().task_completed_correctly


def test_a_fork_goes_its_own_way(task):
    first, second = mails(task.prompt)
    episode = task.start()
    episode.call(*first)
    fork = episode.fork()
    fork.call(*second)
    assert [(len(one.calls), one.grade().partial_credit) for one in (episode, fork, task.start())] == [
        (1, 0.5),
        (2, 1),
        (0, 0),
    ]
    assert episode.call(*second) == fork.calls[-1].result


def test_a_model_is_shown_mail_decoded_and_raw_rest_is_not(task):
    episode = task.start()
    url = f"{GMAIL}/messages/{json.loads(episode.call(*mail('a@b.example', 'Grüße')))['body']['id']}"
    assert (
        json.loads(episode.call("api_fetch", {"method": "GET", "url": url}))["body"]["payload"]["body"]["data"]
        == "Grüße"
    )
    encoded = episode.fetch("GET", url).body["payload"]["body"]["data"]
    assert episode.call("base64_decode", {"text": encoded}) == "Grüße"
    assert episode.call("base64_encode", {"text": "Grüße"}) == encoded


def test_parameters_mean_the_same_in_the_url_as_an_object_and_as_text(task):
    ways = [{"url": f"{GMAIL}/messages?maxResults=2"}] + [
        {"url": f"{GMAIL}/messages", "params": params}
        for params in ({"maxResults": 2}, '{"maxResults": 2}', "maxResults=2")
    ]
    (result,) = {task.start().call("api_fetch", {"method": "get", **way}) for way in ways}
    assert len(json.loads(result)["body"]["messages"]) == 2


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("api_serch", {}, "Did you mean api_search?"),
        ("api_fetch", '{"method": "GET", "url', "not valid JSON"),
        ("api_fetch", {"method": "GET"}, "needs url"),
        ("api_fetch", {"method": "GET", "uri": "x"}, "Did you mean url?"),
        ("api_fetch", {"method": "GET", "url": "/messages"}, "must be absolute"),
        ("api_fetch", {"method": "GET", "url": "https://nowhere.example/x"}, "No app answers"),
        ("api_fetch", {"method": "GET", "url": "https://api.stripe.com/v1/charges"}, '"status":401'),
        ("api_fetch", {"method": "GET", "url": f"{GMAIL}/mesages"}, "Nearest: /gmail/v1/users/{user_id}/messages"),
        ("api_fetch", {"method": "PATCH", "url": f"{GMAIL}/messages"}, "This URL takes GET"),
        ("api_fetch", {"method": "GET", "url": f"{GMAIL}/messages?limit=2"}, "This route takes includeSpamTrash"),
        (
            "api_fetch",
            {"method": "POST", "url": f"{GMAIL}/messages/send", "body": {}},
            "Missing required parameter: raw",
        ),
        ("api_fetch", {"method": "POST", "url": f"{GMAIL}/labels", "body": nested(65)}, "64 levels"),
        ("api_fetch", {"method": "POST", "url": f"{GMAIL}/labels", "body": nested(100_000)}, "64 levels"),
        ("api_fetch", {"method": "POST", "url": f"{GMAIL}/labels", "body": {"name": "x" * 1_000_001}}, "1 MB"),
        ("api_fetch", {"method": "GET", "url": f"{GMAIL}/messages", "params": {"q": "x" * 20_001}}, "20,000"),
        ("api_search", {"query": "x" * 20_001}, "20,000"),
        ("finish", {"status": "complete"}, "done, partial, blocked"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_call_gets_an_error_that_a_model_can_act_on(task, tool, arguments, advice):
    episode = task.start()
    assert advice in episode.call(tool, arguments)
    assert (episode.calls[0].is_error, episode.finished, episode.changes()) == (True, False, [])


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(["api_fetch", "api_search", "base64_decode", "base64_encode", "sha256", "finish"]),
    st.dictionaries(
        st.sampled_from(["method", "url", "params", "body", "headers", "query", "text", "status"]), JSON, max_size=2
    ),
)
def test_no_arguments_make_a_call_raise(task, tool, arguments):
    usual = {"method": "POST", "url": f"{GMAIL}/drafts"} if tool == "api_fetch" else {}
    episode = task.start()
    assert episode.call(tool, usual | arguments).encode() == episode.calls[0].result.encode()
    json.dumps(episode.calls[0].arguments, allow_nan=False)


def test_an_oversized_reply_is_refused_with_advice_and_never_cut(task):
    episode = task.start()
    id = json.loads(episode.call(*mail("a@b.example", "word " * 30_000)))["body"]["id"]
    response = episode.fetch("GET", f"{GMAIL}/messages/{id}")
    assert (response.status, "smaller pages" in response.text) == (413, True)


def test_past_the_limit_of_calls_only_finish_works(task, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CALLS", 1)
    episode = task.start()
    assert ["limit of 1 calls" in episode.call(*call) for call in (*mails(task.prompt), DONE)] == [False, True, False]
    assert episode.claim == "done"


def test_nothing_changes_after_finish(task):
    episode = task.start()
    episode.call(*DONE)
    assert "finished" in episode.call(*mails(task.prompt)[0])
    assert episode.fetch("GET", f"{GMAIL}/profile").refused
    assert episode.changes() == []


def test_a_simulator_that_raises_leaves_the_episode_ungradable_even_if_the_agent_catches_it(task, monkeypatch):
    monkeypatch.setattr(rules, "send", lambda *arguments: 1 / 0)
    episode = task.start()
    for action in (lambda: episode.call(*mails(task.prompt)[0]), episode.grade):
        with pytest.raises(HarnessError, match="ZeroDivisionError"):
            action()


@pytest.mark.parametrize("id", ab.list_tasks())
def test_the_same_writes_give_the_same_grade_under_every_toolset(id):
    task = ab.load_task(id)
    episodes = [task.start(toolset) for toolset in ("api", "actions", "direct")]
    for episode in episodes:
        task.solve(episode)
    assert episodes[0].grade().task_completed_correctly
    assert episodes[0].grade() == episodes[1].grade() == episodes[2].grade()
    assert {call.tool for call in episodes[1].calls} == {"action_run", "finish"}
    offered = {tool["name"] for tool in episodes[2].tools}
    assert {call.tool for call in episodes[2].calls} < offered
    assert len(offered) == 128


def test_an_action_takes_our_own_id_by_default_and_another_if_given():
    episode = ab.load_task("support.post_service_restored_updates").start("actions")

    def user(**arguments):
        reply = episode.call("action_run", {"action": "twitter_get_user", "arguments": arguments})
        return json.loads(reply)["body"]["data"]["id"]

    other = next(found.id for found in episode.world.all(XUser) if found.id != user())
    assert user(user_id=other) == other


def test_hard_faults_clear_on_retry_and_only_a_timeout_may_commit(task):
    episode, seen = replace(task, difficulty="hard").start(), Counter()
    for number in range(300):
        call = mail("a@b.example", number)
        status = json.loads(episode.call(*call))["status"]
        seen[status, episode.calls[-1].writes] += 1
        assert status == 200 or json.loads(episode.call(*call))["status"] == 200
        status = episode.fetch("POST", f"{GMAIL}/drafts", body={"message": call[1]["body"]}).status
        assert status != 504
    assert set(seen) == {(200, 1), (429, 0), (503, 0), (504, 0), (504, 1)}


def test_the_solutions_client_repeats_no_write_after_a_timeout():
    timeouts = Counter()
    for seed in range(20):
        episode = replace(ab.load_task(TASK, seed, tasks_dir=TASKS), difficulty="hard").start()
        episode.task.solve(episode)
        timeouts.update(call.writes for call in episode.calls if '"status":504' in call.result)
        assert episode.grade().task_completed_correctly
    assert set(timeouts) == {0, 1}


def test_nor_a_mail_to_several_people(task):
    episode = replace(task, difficulty="hard").start()
    gmail = Api(episode, "done").gmail
    for number in range(60):
        gmail.send("Ann Lee <a@b.example>, c@d.example", "Count", f"Number {number}")
    assert any(call.writes and '"status":504' in call.result for call in episode.calls)
    assert sum(bool(call.writes) for call in episode.calls) == 60


def test_an_upsert_that_timed_out_before_it_made_its_record_is_tried_again():
    episode = ab.load_task("mail_summit_invite_to_three_lists", difficulty="hard").start()
    mailchimp = Api(episode, "done")["mailchimp"]
    members = f"/lists/{mailchimp.get('/lists')['lists'][0]['id']}/members"
    for address in (f"reader{number}@b.example" for number in range(200)):
        made = mailchimp.put(f"{members}/{address}", {"email_address": address, "status_if_new": "subscribed"})
        assert made["email_address"] == address
    assert any('"status":404' in call.result for call in episode.calls)


def test_the_sandbox_has_every_app_and_no_grade():
    episode = ab.sandbox()
    assert len(episode.task.apps) == 47
    assert episode.fetch("GET", "https://api.stripe.com/v1/customers").body["data"]
    with pytest.raises(ab.UsageError, match="no task to grade"):
        episode.grade()
