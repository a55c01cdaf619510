"""Runs on a two-node Ray cluster on loopback."""

import os
import tempfile
from pathlib import Path

import pytest

from tests.runs.spreading import Spreading, own_agent
from tests.tiny import TASKS, summary

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    # Without the bootstrap file, Ray asks the clouds' metadata addresses where it is. Its sockets need a short path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, pytest.MonkeyPatch.context() as patch:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        for name, value in {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "NO_PROXY": "127.0.0.1",
            "PYTHONPATH": str(ROOT),
        }.items():
            patch.setenv(name, value)
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
        cluster = Cluster(initialize_head=True, head_node_args={"include_dashboard": False, **node})
        try:
            cluster.add_node(**node)
            cluster.wait_for_nodes()
            patch.setenv("RAY_ADDRESS", cluster.address)
            yield cluster
        finally:
            cluster.shutdown()


class TestRay(Spreading):
    flags = ("--backend", "ray")


def test_both_nodes_play_from_copies_of_the_user_s_files_which_are_then_removed(cli):
    flags = own_agent()
    agent = Path("agent/mine.py")
    nodes = "    import ray, time\n    (notes / f'node-{ray.get_runtime_context().get_node_id()}').touch()\n"
    wait = "    for _ in range(600):\n        time.sleep(0.1 * (len(list(notes.glob('node-*'))) < 2))\n"
    agent.write_text(agent.read_text() + nodes + wait)
    assert cli("run", *flags, "--seeds", 2, "--concurrency", 2, "--backend", "ray").status == 0
    assert len(list(Path("agent/notes").glob("node-*"))) == 2
    copies = [Path(note.read_text()) for note in Path("agent/notes").glob("pid-*")]
    assert [(copy.name, copy.exists()) for copy in copies] == [("mine.py", False)] * 2


def test_a_pack_travels_too(cli):
    Path("secret").write_text("0123456789abcdef")
    agent = own_agent()[:2]
    packing = ["--tasks-dir", "private", "--secret-file", "secret", "--difficulty", "standard"]
    assert cli("pack", *packing, "--out", "held.pack").status == 0
    assert cli("run", "--pack", "held.pack", *agent, "--backend", "ray", "--out", "run").status == 0
    assert summary()["pass_rate"] == 1


def test_more_workers_than_the_cluster_can_place_do_not_hold_up_the_end(cli):
    assert cli("run", "--tasks-dir", TASKS, "--seeds", 6, "--backend", "ray", "--workers", 5).status == 0
    assert (
        cli(
            "validate", "--tasks-dir", TASKS, "--proof", "idle", "--seeds", 6, "--backend", "ray", "--workers", 5
        ).status
        == 0
    )


def test_a_node_with_another_version_is_refused(cli, monkeypatch):
    monkeypatch.setattr("automationbench.runs.cluster.benchmark_version", lambda: "0.0.0+other")
    ran = cli("run", "--tasks-dir", TASKS, "--backend", "ray")
    assert (ran.status, "Install the same one" in ran.err) == (2, True)


def test_a_whole_node_lost_midway_costs_no_episode(cli, cluster):
    flags = own_agent()
    spare = cluster.add_node(num_cpus=1, object_store_memory=100 * 2**20)
    cluster.wait_for_nodes()
    raylet = spare.all_processes["raylet"][0].process.pid
    agent = Path("agent/mine.py")
    agent.write_text(
        agent.read_text()
        + f"    import ray, time\n    if ray.get_runtime_context().get_node_id() == {spare.node_id!r}:\n"
        + f"        (notes / 'felled').touch(); os.kill({raylet}, signal.SIGKILL); time.sleep(600)\n"
        + "    for _ in range(600):\n        time.sleep(0.1 * (not (notes / 'felled').exists()))\n"
    )
    assert cli("run", *flags, "--seeds", 6, "--concurrency", 3, "--backend", "ray", "--out", "run").status == 0
    assert (os.path.exists("agent/notes/felled"), summary()["pass_rate"]) == (True, 1)
