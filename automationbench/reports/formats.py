"""A run as a spreadsheet, as training data, or as one episode's end state in SQL."""

import csv
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import fields
from itertools import islice
from typing import Any, TextIO

from automationbench.episodes.episode import Episode
from automationbench.episodes.toolsets import ACTIONS, API
from automationbench.errors import UsageError
from automationbench.runs.plan import Slot
from automationbench.runs.regrading import Diverged, replay
from automationbench.runs.rows import Outcome, Transcript
from automationbench.runs.store import Store
from simulators.core.values import plain

NOT_IN_CSV = ("tags", "failed", "objectives")


def write_csv(store: Store, file: TextIO) -> None:
    columns = [field.name for field in fields(Outcome) if field.name not in NOT_IN_CSV]
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*columns, "size", "work", "twists", "failed", "summary"])
    for outcome in store.outcomes():
        tags, failed = outcome.tags, dict.fromkeys(name for _, name in outcome.failed)
        described = [tags.get("size"), tags.get("work"), " ".join(tags.get("twists", ())), " ".join(failed)]
        row = [*(getattr(outcome, name) for name in columns), *described, store.transcript(outcome.slot).summary]
        writer.writerow(map(_inert, row))


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_sft(store: Store, file: TextIO, *, include_failures: bool) -> int:
    """OpenAI's chat fine-tuning format. In a run with no model, each assistant message is named for the agent."""
    plan, count = store.started_plan(), 0
    author = {"name": re.sub(r"[^\w-]", "_", plan.name, flags=re.ASCII)} if "agent" in plan.agent else {}
    for outcome in store.outcomes():
        if outcome.task_completed_correctly or (include_failures and outcome.is_scored):
            transcript = store.transcript(outcome.slot)
            fixed = {"api": API, "actions": ACTIONS}.get(plan.toolset)
            tools = (fixed or _replayed(store, outcome.slot).toolset).tools.values()
            offered = [{"type": "function", "function": tool.definition()} for tool in tools]
            file.write(json.dumps({"messages": list(_messages(transcript, author)), "tools": offered}) + "\n")
            count += 1
    return count


def _messages(transcript: Transcript, author: dict[str, str]) -> Iterator[dict[str, Any]]:
    yield {"role": "system", "content": transcript.system_prompt}
    yield {"role": "user", "content": transcript.prompt}
    numbered = ((f"call_{number}", call) for number, call in enumerate(transcript.calls))
    for turn in transcript.turns or [{"text": "", "calls": 1}] * len(transcript.calls):
        calls = list(islice(numbered, turn["calls"]))
        made = [
            {
                "id": id,
                "type": "function",
                "function": {"name": call["tool"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)},
            }
            for id, call in calls
        ]
        if made or turn["text"]:
            yield {"role": "assistant", **author, "content": turn["text"] or None} | (
                {"tool_calls": made} if made else {}
            )
        # Nothing is learnt from what follows the last assistant message.
        yield from (
            {"role": "tool", "tool_call_id": id, "content": call["result"]}
            for id, call in calls
            if call["tool"] != "finish" or call["is_error"] or len(calls) > 1
        )


def end_state(store: Store, slot: Slot) -> bytes:
    """A SQLite file with a table for each kind of record, holding what the grader sees. Nested values are JSON."""
    world = _replayed(store, slot).world
    with closing(sqlite3.connect(":memory:")) as database:
        for kind in world.kinds():
            rows = [
                {"id": record.id} | plain(record.facts(world) | record.implied(world)) for record in world.all(kind)
            ]
            columns = list({name.lower(): name for row in [{"id": None}, *rows] for name in row}.values())
            table = _quoted(str(kind.__kind__).replace(".", "_"))
            database.execute(f"CREATE TABLE {table} ({', '.join(map(_quoted, columns))})")
            values = [[_cell(row.get(name)) for name in columns] for row in rows]
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
        database.commit()
        return database.serialize()


def _replayed(store: Store, slot: Slot) -> Episode:
    try:
        return replay(store.started_plan(), store.transcript(slot))
    except Diverged as why:
        raise UsageError(f"{slot.task} cannot be replayed by this release: {why}.") from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'


def _cell(value: Any) -> Any:
    is_too_big = isinstance(value, int) and abs(value) >= 2**63
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) or is_too_big else value
