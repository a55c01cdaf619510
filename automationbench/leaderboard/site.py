"""The board's pages, which are the same served or as a static site."""

import json
from collections.abc import Sequence
from typing import Any

from automationbench.reports.pages import render

PAGES = {"index.html": "pass_rate", "guarded.html": "guarded_credit"}
DATA = "leaderboard.json"


def page(name: str, tables: Sequence[dict[str, Any]]) -> str:
    if name == DATA:
        return json.dumps({"tables": tables}, indent=2) + "\n"
    return render("leaderboard.html", name="Leaderboard", tables=tables, score=PAGES[name])
