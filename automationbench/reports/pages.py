"""Renders the report and the viewer's pages. Every value is escaped, and no page runs a script or loads anything."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from automationbench.reports.analysis import analyse
from automationbench.runs.export import replacing
from automationbench.runs.store import Store


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def _amount(value: float | None, name: str = "") -> str:
    if value is None:
        return "–"
    if name == "cost_usd":
        return f"${value:,.2f}" if value >= 0.1 else f"${value:.4f}"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.1f}"


def _pretty(value: Any) -> str:
    """JSON, or text that is JSON, laid out for reading."""
    try:
        return json.dumps(json.loads(value) if isinstance(value, str) else value, indent=2, ensure_ascii=False)
    except ValueError:
        return str(value)


def _cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"percent": _percent, "amount": _amount, "pretty": _pretty, "cell": _cell}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values).encode(errors="replace").decode()


def write_report(store: Store, path: Path | None = None) -> Path:
    path = path or store.folder / "report.html"
    with replacing(path) as file:
        file.write(render("overview.html", name=store.started_plan().name, **analyse(store)))
    return path
