"""No text may crash or stall a parser, or what runs its result.

Each takes 300 seeded inputs. `FUZZ_SECONDS=600` runs each for that long instead, `FUZZ_SEED` varies the inputs, and
`-s` shows how many were tried.
"""

import json
import os
import pkgutil
import re
import signal
import time
import traceback
from collections import Counter
from contextlib import suppress
from importlib import import_module
from itertools import count, takewhile
from random import Random

import pytest

import automationbench as ab
import simulators
from automationbench.episodes.task import Task
from automationbench.errors import UsageError
from automationbench.runs.packs import Pack
from simulators.core import catalog
from simulators.core.grammar import Grammar
from simulators.core.values import plain
from tests.fuzz.inputs import AWKWARD, Sentences, damaged, literals, mutated, words
from tests.fuzz.parsers import GRAMMARS, PARTS, READERS, SPECIMENS
from tests.simulators.bench import Bench

SECONDS = float(os.environ.get("FUZZ_SECONDS", "0"))
STALL = 10
"""Seconds of CPU, thousands of times what a call takes."""


class Stalled(BaseException):
    pass


def stall(*_):
    raise Stalled


def campaign(name, attempt):
    """Keeps the shortest input for each place that raised. `attempt` yields its input, then tries it."""
    random, findings, outcomes = Random(f"{name} {os.environ.get('FUZZ_SEED')}"), {}, Counter()
    started, cpu = time.perf_counter(), time.process_time()
    signal.signal(signal.SIGPROF, stall)
    for _ in takewhile(lambda n: time.perf_counter() < started + SECONDS if SECONDS else n < 300, count()):
        text = next(steps := attempt(random))
        signal.setitimer(signal.ITIMER_PROF, STALL)
        try:
            outcomes[next(steps)] += 1
        except (Exception, Stalled) as error:
            cause = error.__cause__ or error
            ours = [frame for frame in traceback.extract_tb(cause.__traceback__) if "/lib/" not in frame.filename]
            place = f"{type(cause).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
            findings[place] = min(text, findings.get(place, text), key=len)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"\n{name}: {outcomes.total()} inputs, {outcomes[True]} taken, {time.process_time() - cpu:.0f} s of CPU")
    if findings:
        pytest.fail("\n".join(f"{place}: {text[:300]!a} ({len(text)})" for place, text in findings.items()), False)
    assert outcomes[True] and outcomes[False]


class Visitor:
    """Sends texts through one door as an agent would, and breeds from those that got a new kind of reply."""

    def __init__(self, name, door):
        self.door, self.bench = door, Bench(door.app)
        self.task = Task(
            "fuzz", "standard", "", self.bench.world.start, ab.load_task("simple.confirm_a_quote").assertions
        )
        examples = [value for operation in catalog.operations(door.app) for value in self._documented(operation)]
        written = SPECIMENS.get(name) or examples + literals(f"tests/simulators/test_{door.app}.py")
        written = [self.bench.filled(text) for text in written if re.search(r"[:=<>({!]|\s", text)]
        self.corpus, self.seen = [text for text in written if self._send(text)[0]], set()
        source = literals(f"simulators/{door.app}/**/*.py")
        keywords = literals("simulators/" + name.rpartition(".")[0].replace(".", "/") + ".py") or source
        tables = [table for kind, table in self.task.world.tables.items() if kind.__kind__.app == door.app]
        stored = [json.dumps(plain(record)).replace('"', " ") for table in tables for record in [*table.values()][:2]]
        self.pools = [AWKWARD, words(self.corpus) or [""], *map(words, (keywords, source, stored))]
        self.pools += self.pools[:3]
        grammar = name in GRAMMARS and pkgutil.resolve_name(f"simulators.{name}")
        self.sentences = grammar and Sentences(grammar, *self.pools, *self.pools[1:2] * 8)

    @staticmethod
    def _documented(operation):
        body = operation.example if isinstance(operation.example, dict) else {}
        return [value for value in (*operation.query.values(), *body.values()) if isinstance(value, str)]

    def attempt(self, random):
        is_drawn = self.sentences and (not self.corpus or random.random() < 0.3)
        text = self.sentences.draw(random) if is_drawn else random.choice(self.corpus)
        if not is_drawn or random.random() < 0.2:
            text = mutated(random, text, self.corpus or [""], self.pools)
        yield text
        is_taken, result = self._send(text)
        manner = re.sub(r"\d+", "0", text)[:60] if is_taken else re.sub(r"'.*'|\d+", "", result)[:40]
        if manner not in self.seen and len(text) < 600 and (is_taken or random.random() < 0.02):
            self.seen.add(manner)
            self.corpus.append(text)
        yield is_taken

    def _send(self, text):
        episode, made, first = self.task.start(), "", None
        for method, path, params, body in self.door.calls(text):
            url = self.bench.filled(self.bench.manifest.base_url + path.replace("<made>", made))
            result = episode.call("api_fetch", {"method": method, "url": url, "params": params, "body": body})
            reply = json.loads(result.encode())
            assert reply.get("status", 400) < 500
            first = first or (not episode.calls[-1].is_error, result)
            with suppress(KeyError, TypeError):
                made = made or reply["body"]["id"]
        episode.grade()
        return first


@pytest.mark.parametrize("name", [*GRAMMARS, *READERS])
def test_no_text_crashes_or_stalls(name):
    visitors = [Visitor(name, door) for door in (GRAMMARS | READERS)[name]]
    campaign(name, lambda random: random.choice(visitors).attempt(random))


def test_a_damaged_pack_is_refused_or_can_be_played(tmp_path):
    file, packs = tmp_path / "pack.jsonl", []
    for id in [*ab.list_tasks("simple")[::40], "finance.reconcile_supplier_statement"]:
        spec = ab.load_task(id).spec()
        spec["records"] = list({(record["app"], record["kind"]): record for record in spec["records"]}.values())
        header = {"pack": 1, "difficulty": "standard", "rounds": 1, "tasks": [id]}
        packs.append(f"{json.dumps(header)}\n{json.dumps(spec)}\n")

    def attempt(random):
        whole = random.choice(packs)
        text = damaged(random, whole) if random.random() < 0.9 else mutated(random, whole, packs, [AWKWARD])
        differs = next((at for at, pair in enumerate(zip(text, whole, strict=False)) if pair[0] != pair[1]), len(text))
        yield text[max(0, differs - 80) : differs + 80]
        file.write_bytes(text.encode(errors="surrogatepass"))
        try:
            tasks = list(Pack(file).tasks())
        except UsageError:
            yield False
        for _, task in tasks:
            episode = task.start()
            assert task.digest and episode.system_prompt
            episode.grade()
        yield True

    campaign("pack", attempt)


def test_every_grammar_is_fuzzed():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(simulators.__path__, "simulators.")]
    grammars = {id(value) for module in modules for value in vars(module).values() if isinstance(value, Grammar)}
    assert grammars == {id(pkgutil.resolve_name(f"simulators.{name}")) for name in [*GRAMMARS, *PARTS]}
