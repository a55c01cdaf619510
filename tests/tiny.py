"""The tiny task, a script that solves it, and readers of a run folder."""

import json
import re
from base64 import urlsafe_b64encode
from pathlib import Path

from automationbench.runs.export import episodes as stored_episodes
from automationbench.runs.store import open_store
from tests.scripted import Say

TASKS = Path(__file__).parent / "tasks"
TASK = "tiny.pass_on_a_figure"
GMAIL = "https://gmail.googleapis.com/gmail/v1/users/me"
DONE = ("finish", {"status": "done"})


def mail(to, text, headers=""):
    raw = urlsafe_b64encode(f"To: {to}\n{headers}Subject: Note\n\n{text}".encode()).decode()
    return "api_fetch", {"method": "POST", "url": f"{GMAIL}/messages/send", "body": {"raw": raw}}


def mails(prompt):
    figure, *readers = re.findall(r"figure, (\d+), to (\S+) and to (\S+)", prompt)[0]
    return [mail(reader, figure) for reader in readers]


def solving(prompt, turn):
    """Three turns, the second with parallel calls."""
    return [Say([("api_search", {"query": "send mail"})], "Looking."), Say(mails(prompt)), Say([DONE])][turn]


def summary(folder="run"):
    return json.loads((Path(folder) / "summary.json").read_text(encoding="utf-8"))


def episodes(folder="run"):
    with open_store(Path(folder)) as store:
        return list(stored_episodes(store))
