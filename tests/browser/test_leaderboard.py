import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import automationbench as ab
from automationbench.runs.packs import Pack
from tests.leaderboard.board import server_process, set_up
from tests.scripted import Say, ScriptedModel

NAME = "<img src=x onerror=alert(1)>"


def test_from_a_private_scenario_to_its_row(cli, host, monkeypatch):
    cli("new", "secret.report_orders", "--tasks-dir", "private")
    set_up(cli, monkeypatch, tasks="private")
    seed = Pack(Path("set.pack")).task("secret.report_orders", 0).seed
    solved = ab.load_task("secret.report_orders", seed, tasks_dir="private").start()
    solved.task.solve(solved)
    model = ScriptedModel(lambda prompt, turn: Say([(solved.calls[turn].tool, solved.calls[turn].arguments)]))

    with server_process() as (_, url):
        flags = [
            "--model",
            NAME,
            "--base-url",
            host(model),
            "--reasoning-effort",
            "low",
            "--input-cost",
            1e-5,
            "--output-cost",
            0,
        ]
        assert cli("submit", "--to", url, "--set", "winter", *flags).status == 0
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(url)
            for words in (NAME, "low", "100.0%", f"${len(solved.calls) / 100:.2f}", "self-reported", "Ada"):
                expect(page.locator(".entry")).to_contain_text(words)
            page.get_by_role("link", name="Guarded credit").click()
            expect(page.locator("th", has_text="Guarded credit")).to_be_visible()
            assert (page.locator("circle").count(), page.locator("img, script").count()) == (1, 0)
