import shutil
from pathlib import Path

import httpx
from playwright.sync_api import expect, sync_playwright

from automationbench.reports.viewer import viewer_app
from tests.loopback import serving
from tests.scripted import Say, ScriptedModel
from tests.tiny import TASK, TASKS, mail, mails

HOSTILE = '</pre></td><script>document.title="owned"</script><img src=x onerror="alert(1)">山田'


def test_from_the_overview_to_a_failed_assertion_with_hostile_text_staying_text(cli, host):
    def script(prompt, turn):
        claim = ("finish", {"status": "done", "summary": HOSTILE})
        return Say([mails(prompt)[0], (HOSTILE, {}), mail("x@y.example", HOSTILE), claim], HOSTILE)

    cli("run", "--tasks-dir", TASKS, "--model", HOSTILE, "--base-url", host(ScriptedModel(script)), "--out", "run")
    with serving(viewer_app([Path("run")])) as port, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requested = browser.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("h1")).to_have_text(HOSTILE)
        page.get_by_role("link", name="tiny", exact=True).click()
        page.get_by_label("result").select_option("false success")
        for words, matches in (("nowhere to be found", 0), ("山田", 1)):
            page.get_by_label("Search").fill(words)
            page.get_by_role("button", name="Filter").click()
            expect(page.get_by_role("link", name=TASK)).to_have_count(matches)
        page.get_by_role("link", name=TASK).click()

        stray = page.locator(".unmet", has_text="closed_world")
        expect(stray).to_contain_text("x@y.example")
        expect(page.locator("#summary")).to_have_text(HOSTILE)
        stray.get_by_role("link", name="call 3").click()
        page.locator(".call:target .effect summary").click()
        expect(page.locator(".call:target .diff").get_by_text(HOSTILE)).to_be_visible()
        assert page.locator("script, img").count() == 0

        page.goto(Path("run/report.html").resolve().as_uri())
        expect(page.locator(".figure").nth(1)).to_have_text("33.3%")
        assert all(url.startswith((f"http://127.0.0.1:{port}/", "file:")) for url in requested)
        assert httpx.get(f"http://127.0.0.1:{port}/0/", headers={"Host": "evil.example"}).status_code == 400
