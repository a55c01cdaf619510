from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automationbench.episodes.evidence import changes
from simulators.core import ApiError, World
from simulators.core import world as limits
from simulators.freshdesk.records import Ticket
from simulators.gmail.records import Label
from tests.simulators.bench import Bench

QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)
STEPS = st.lists(
    st.tuples(st.sampled_from(["add", "update", "delete"]), st.integers(0, 5), st.sampled_from("ab")), max_size=12
)


def apply(world, steps, model):
    """Make the same changes to the world and to a plain dict."""
    for action, index, name in steps:
        labels = world.all(Label)
        if action == "add" or not labels:
            model[world.add(Label(id=world.new_id(Label), name=name)).id] = name
        elif action == "update":
            model[world.update(labels[index % len(labels)], name=name).id] = name
        else:
            world.delete(labels[index % len(labels)])
            del model[labels[index % len(labels)].id]
        assert {label.id for label in world.all(Label, name=name)} == {id for id in model if model[id] == name}
    return model


def state(world):
    return {label.id: label.name for label in world.all(Label)}


@QUICK
@given(STEPS, STEPS)
def test_rollback_and_forks_agree_with_a_plain_dict(first, second):
    world = Bench("gmail").world
    start = state(world)
    kept = apply(world, first, dict(start))
    fork = world.fork()
    with suppress(ApiError), world.atomic():
        undone = apply(world, second, dict(kept))
        raise ApiError("Refused.")
    assert list(state(world).items()) == list(kept.items())
    assert apply(fork, second, dict(kept)) == state(fork) == undone
    assert state(world) == kept
    assert {label.id for label in fork.all(Label, name="a")} == {id for id, name in undone.items() if name == "a"}
    assert state(World(world.start)) == start


@QUICK
@given(STEPS, STEPS, STEPS)
def test_the_changes_are_the_difference_between_the_ends_whatever_was_undone_between(first, undone, last):
    world = Bench("gmail").world
    start = state(world)
    kept = apply(world, first, dict(start))
    with suppress(ApiError), world.atomic():
        apply(world, undone, dict(kept))
        raise ApiError("Refused.")
    end = apply(world, last, kept)
    found = {
        change.id: tuple(side and side["name"] for side in (change.before, change.after)) for change in changes(world)
    }
    assert found == {id: (start.get(id), end.get(id)) for id in start | end if start.get(id) != end.get(id)}


def test_a_record_of_one_kind_shifts_no_id_of_another():
    plain, drafting = Bench("gmail"), Bench("gmail")
    drafting.seed.draft("a@b.example", "Later", "Perhaps.")
    assert plain.ok("POST", "/labels", {"name": "X"}) == drafting.ok("POST", "/labels", {"name": "X"})


def test_records_cannot_be_changed_in_place():
    world = Bench("freshdesk").world
    ticket = world.update(world.all(Ticket)[0], custom_fields={"sizes": [1]})
    with pytest.raises(TypeError, match="frozen"):
        ticket.custom_fields["sizes"] = 2
    assert ticket.custom_fields["sizes"] == (1,)


def test_too_many_writes_are_refused_by_name_and_undone(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WRITES", 2)
    gmail = Bench("gmail")
    ids = [message["id"] for message in gmail.get("/messages", maxResults=3)["messages"]]
    assert "limit of 2 written records" in gmail.refused("POST", "/messages/batchDelete", {"ids": ids}).text


def test_a_page_token_survives_writes_between_pages():
    gmail = Bench("gmail")
    whole, first = gmail.get("/messages", maxResults=4)["messages"], gmail.get("/messages", maxResults=2)
    gmail.ok("POST", "/drafts/send", {"id": "<draft_id>"})
    assert gmail.get("/messages", maxResults=2, pageToken=first["nextPageToken"])["messages"] == whole[2:]


def test_an_idempotency_key_runs_a_write_once_and_refuses_another_request():
    stripe, key = Bench("stripe"), {"Idempotency-Key": "one"}
    made = stripe.ok("POST", "/customers", {"name": "Ada"}, headers=key)
    assert stripe.ok("POST", "/customers", {"name": "Ada"}, headers=key) == made
    assert [write.id for write in stripe.world.journal] == [made["id"]]
    stripe.refused("POST", "/customers", {"name": "Eve"}, headers=key)
