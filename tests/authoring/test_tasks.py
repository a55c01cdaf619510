"""The quick proofs of every public task. `.ci/run` runs the rest."""

import ast
from collections import Counter
from typing import get_args

import pytest

import automationbench as ab
from automationbench.authoring.proofs import prove_task
from automationbench.authoring.proofs.trial import Trial
from automationbench.authoring.scenario import Twist
from automationbench.library import DOMAINS, Library
from scripts import generate_catalogue, lock_digests

LIBRARY = Library.at(None)
LOCKED = lock_digests.locked()


@pytest.mark.parametrize("id", LIBRARY.files)
def test_the_reference_passes_doing_nothing_scores_nothing_and_the_digests_are_as_locked(id):
    verdicts = prove_task(LIBRARY.scenario(id), 0, "standard", ["reference", "idle"])
    assert [verdict.problems or verdict.status for verdict in verdicts] == ["passed", "passed"]
    assert lock_digests.line(id) == LOCKED[id], "It has changed. If that is meant, run: python scripts/lock_digests.py"


def test_the_lock_names_every_task_and_no_other():
    assert sorted(LOCKED) == sorted(LIBRARY.files)


def test_locking_one_task_mends_its_line_and_leaves_the_others(tmp_path, monkeypatch):
    first, second = ab.list_tasks("simple")[:2]
    monkeypatch.setattr(lock_digests, "LOCK", tmp_path / "digests.lock")
    lock_digests.LOCK.write_text(f"{first} stale\n{second} stale\nsimple.removed stale\n")
    lock_digests.main([first])
    assert lock_digests.locked() == {first: LOCKED[first], second: f"{second} stale"}
    with pytest.raises(SystemExit, match="No public task has the id nowhere"):
        lock_digests.main(["nowhere"])


def test_a_scenario_has_its_own_file_and_imports_no_other_task():
    for id, file in LIBRARY.files.items():
        assert id.startswith("simple.") or id == f"{file.parent.name}.{file.stem}"
        imports = [
            node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        modules = [getattr(node, "module", None) or node.names[0].name for node in imports]
        assert not any(getattr(node, "level", 0) for node in imports), id
        assert not [
            name
            for name in modules
            if name.startswith(("tasks", "automationbench")) and name != "automationbench.authoring"
        ], id


def test_a_clues_id_in_one_task_is_no_guide_to_another():
    briefs = [LIBRARY.scenario(id).stage(0, "standard")[1] for id in LIBRARY.select(["finance"])[:4]]
    ids = [record.id for brief in briefs for record in (*brief.clues, *brief.rules)]
    assert len(set(ids)) == len(ids) > 8


def test_no_record_is_stamped_as_made_at_the_tasks_own_moment():
    world = LIBRARY.scenario("route_a_freshdesk_ticket").build().world
    stamps = [getattr(record, "created_at", None) for table in world.tables.values() for record in table.values()]
    assert max(filter(None, stamps)) < world.now


@pytest.mark.parametrize(("outsiders", "passes"), [([], True), (["reader@elsewhere.example"], False)])
def test_a_campaigns_test_email_may_go_to_the_requester_and_to_no_outsider(outsiders, passes):
    trial = Trial(LIBRARY.scenario("untangle_december_email_calendar"), 0, "standard")
    mailchimp, to = trial.api["mailchimp"], [trial.brief.requester.email, *outsiders]
    campaign = mailchimp.every("/campaigns", "campaigns", status="schedule")[0]
    mailchimp.post(f"/campaigns/{campaign['id']}/actions/test", {"test_emails": to, "send_type": "html"})
    assert trial.solved.grade().task_completed_correctly is passes


def test_no_task_uses_a_date_format_that_windows_lacks():
    assert [
        id for id, file in LIBRARY.files.items() if b"%-d" in file.read_bytes() or b"%-I" in file.read_bytes()
    ] == []


def test_every_app_has_three_simple_tasks_that_write_to_it():
    written = Counter()
    for id in ab.list_tasks("simple"):
        episode = ab.load_task(id).start()
        episode.task.solve(episode)
        written.update({change.app for change in episode.changes() if change.role == "graded"})
    assert len(written) == 47
    assert min(written.values()) >= 3


def test_every_app_has_objectives_in_three_scenarios():
    written = Counter()
    for scenario in map(LIBRARY.scenario, ab.list_tasks()):
        if any(written[app] < 3 for app in scenario.tags["apps"]):
            written.update({change.app for change in Trial(scenario, 0, "standard").graded_changes})
    assert len(written) == 47
    assert min(written.values()) >= 3


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_domain_has_its_mix_of_sizes_five_declines_and_no_twist_in_over_thirty_scenarios(domain):
    mix = generate_catalogue.mix(ab.list_tasks(domain))
    assert [mix[tag] for tag in ("deep", "batch", "long", "decline")] == [30, 55, 15, 5]
    assert {twist: mix[twist] for twist in get_args(Twist) if mix[twist] > 30} == {}
