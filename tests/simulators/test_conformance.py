"""What every app must do. An app gets these tests by existing: `APPS=gmail,slack pytest ...` narrows them."""

import json
import os
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

import pytest
from pydantic import BaseModel

from simulators.core import ApiError, World, asgi, catalog, population
from simulators.core.population import Setting
from simulators.core.routing import PLACEHOLDER
from simulators.core.values import FrozenDict, plain
from tests.simulators.bench import SETTING, Bench, populate

APPS = os.environ["APPS"].split(",") if os.environ.get("APPS") else catalog.names()
SCHEMAS = Path(__file__).parents[2] / "tools_schema"
JUNK = (None, "", "x", -1, 10**30, 1.5, True, [], ["x"], [{}], {}, {"x": 1})

pytestmark = pytest.mark.parametrize("app", APPS)


def reads(app):
    return [operation for operation in catalog.operations(app) if operation.reads]


def writes(app):
    return [operation for operation in catalog.operations(app) if not operation.reads]


def expect_none(problems):
    problems = list(problems)
    assert not problems, "\n" + "\n".join(problem[:400] for problem in problems[:25])


@cache
def first_replies(app):
    return {operation.name: Bench(app).example(operation).text for operation in reads(app)}


def transcript(app, start=None):
    return [Bench(app, start=start).example(operation) for operation in catalog.operations(app)]


def test_each_documented_example_succeeds(app):
    replies = zip(catalog.operations(app), transcript(app), strict=True)
    expect_none(
        f"{op.name}: {reply.status} {reply.text}" for op, reply in replies if reply.refused or reply.status >= 400
    )


def test_operations_are_described_and_named_apart(app):
    operations = catalog.operations(app)
    names, routes = [op.name for op in operations], [(op.method, op.path) for op in operations]
    expect_none(f"{op.name} is declared twice" for op in operations if names.count(op.name) > 1)
    expect_none(f"{op.name} shares its route" for op in operations if routes.count((op.method, op.path)) > 1)
    expect_none(f"{op.name} needs a description" for op in operations if not 10 < len(op.description) < 700)
    expect_none(f"phrases.txt has {name}, which is no operation" for name in catalog.phrases(app) if name not in names)
    expect_none(f"{op.name} is too long a name for a tool" for op in operations if len(f"{app}_{op.name}") > 64)


def test_reads_change_nothing(app):
    bench = Bench(app)
    for operation in reads(app):
        bench.example(operation)
        assert not bench.world.journal, f"{operation.name} wrote"
    assert bench.world.now == bench.world.start.now


def test_writes_read_back(app):
    def shows(bench, operation, made):
        if bench.example(operation).text != first_replies(app)[operation.name]:
            return True
        # What was made may show only at its own URL.
        names = [name for name, _ in PLACEHOLDER.findall(operation.path)][-1:]
        return any(
            not bench.example(operation, **{name: id}).refused and Bench(app).example(operation, **{name: id}).refused
            for name in names
            for id in made
        )

    def problems():
        for operation in writes(app):
            bench = Bench(app)
            bench.example(operation)
            made = [write.id for write in bench.world.journal if write.before is None][:3]
            candidates = [read for read in reads(app) if operation.read_back in (None, read.name)]
            if not bench.world.journal:
                yield f"{operation.name}: its example changes nothing"
            elif not any(shows(bench, read, made) for read in candidates):
                yield f"{operation.name}: no example of {operation.read_back or 'a read'} shows its effect"

    expect_none(problems())


def test_a_write_that_can_time_out_is_safe_to_retry(app):
    """By an idempotency key, by reading its own URL, or, for mail, by searching what was sent."""
    paths = {operation.name: operation.path for operation in reads(app)}
    expect_none(
        f"{op.name}: read_back must be a GET of the same path, unless the app has idempotency keys"
        for op in writes(app)
        if op.read_back and app != "gmail" and not catalog.manifest(app).idempotency
        if paths.get(op.read_back) != op.path or op.method == "DELETE"
    )


def spoilt(value):
    """The value with one part at a time dropped or replaced by junk."""
    yield from JUNK
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: value[name] for name in value if name != key}
            yield from (value | {key: variant} for variant in spoilt(item))
    elif isinstance(value, list) and value:
        yield from ([variant, *value[1:]] for variant in spoilt(value[0]))


def test_bad_input_never_crashes_and_a_refusal_changes_nothing(app):
    def calls(bench, operation):
        url, query = bench.url(operation), dict(operation.query)
        for body in spoilt(operation.example) if operation.example is not None else ():
            yield url, body, query
        fields = operation.signature.query.model_fields.values() if operation.signature.query else ()
        for field in fields:
            yield from ((url, operation.example, query | {field.alias: junk}) for junk in ("", "x", -1, 10**30))
        for name, _ in PLACEHOLDER.findall(operation.path):
            yield bench.url(operation, **{name: "0"}), operation.example, query

    def problems():
        for operation in catalog.operations(app):
            for url, body, query in calls(Bench(app), operation):
                bench = Bench(app)
                try:
                    response = bench.send(operation.method, url, body, query)
                    gradable(bench.world)
                except Exception as error:
                    yield f"{operation.name} raised {error!r} on {url} {query} {body!r}"
                    break
                if response.status >= 500 or (response.refused and bench.world.journal):
                    yield f"{operation.name} gave {response.status} on {query} {body!r}"

    expect_none(problems())


def test_an_unknown_parameter_is_refused_by_name(app):
    replies = ((op, Bench(app).example(op, {"no_such_thing": "1"})) for op in catalog.operations(app))
    expect_none(
        f"{op.name}: {reply.text}" for op, reply in replies if not reply.refused or "no_such_thing" not in reply.text
    )


def test_an_unknown_id_is_refused(app):
    def problems():
        bench = Bench(app)
        ids = {id for table in bench.world.start.tables.values() for id in table} - {*bench.manifest.tenant.values()}
        for operation in catalog.operations(app):
            for name, _ in PLACEHOLDER.findall(operation.path)[-1:]:
                is_id = bench.samples[operation.using.get(name, name)] in ids
                if is_id and not Bench(app).example(operation, **{name: "909090"}).refused:
                    yield f"{operation.name} accepts an unknown {name}"

    expect_none(problems())


def test_errors_have_the_vendors_shape(app):
    bench = Bench(app)
    errors = [
        ApiError("Slow down.", status=429, reason="rate_limited"),
        ApiError("Try again.", status=503, reason="unavailable"),
        ApiError("Timed out.", status=504, reason="unavailable"),
        ApiError("Not connected.", status=401, reason="unauthorized"),
    ]
    for error in errors:
        response = bench.manifest.refuse(error)
        assert error.message in response.text
        assert response.status == error.status or error.status == 401
    lost = bench.refused("PUT", "/no/such/route/at/all/in/this/app")
    assert isinstance(lost.body, dict | list | str)
    assert not isinstance(lost.body, dict) or set(lost.body) != {"detail"}


def lists_in(body, path=()):
    if isinstance(body, list):
        yield path, body
        body = dict(enumerate(body[:1]))
    if isinstance(body, dict) and len(path) < 4:
        for key, item in body.items():
            yield from lists_in(item, (*path, key))


def page(bench, operation, position, size):
    paging = operation.signature.paging
    asked = {name: value for name, value in ((paging.position, position), (paging.size, size)) if name and value}
    if isinstance(operation.example, dict) and operation.method != "GET":
        return bench.example(replace(operation, example=operation.example | asked))
    return bench.example(operation, asked)


def test_paging_returns_each_record_once(app):
    bench, walked = Bench(app), 0
    for operation in (operation for operation in reads(app) if operation.signature.paging):
        paging = operation.signature.paging

        def walk(size, path, operation=operation, paging=paging):
            found, position = [], None
            for _ in range(500):
                response = page(bench, operation, position, size)
                assert not response.refused, f"{operation.name}: {response.text}"
                items = dict(lists_in(response.body)).get(path, [])
                found += items
                if (position := paging.after(position, response, items, size)) is None:
                    return found
            pytest.fail(f"{operation.name} never ends")

        size = paging.maximum if paging.size else paging.default
        whole = dict(lists_in(page(bench, operation, None, size).body))
        small = dict(lists_in(page(bench, operation, None, 2).body))
        for path, items in whole.items():
            if len(items) > 2 and len(small.get(path, ())) == 2:
                assert walk(2 if len(items) < 20 else 9, path) == walk(size, path), operation.name
                walked += 1
            elif len(items) == size:
                everything = [json.dumps(item) for item in walk(size, path)]
                assert len(set(everything)) == len(everything) >= size, operation.name
                walked += 1
    assert walked or not any(operation.signature.paging for operation in reads(app)), "no list was long enough to page"


def test_the_same_calls_give_the_same_bytes_also_after_a_round_trip_through_data(app):
    population._planted.cache_clear()
    rebuilt, _ = populate((app,))
    loaded = population.load(json.loads(json.dumps(population.dump(rebuilt))))
    pairs = zip(catalog.operations(app), transcript(app), transcript(app, loaded), strict=True)
    expect_none(f"{op.name}: {one.text} != {other.text}" for op, one, other in pairs if one != other)


def test_background_records_read_back(app):
    bench = Bench(app)
    shown = "\n".join(first_replies(app).values())
    for kind, table in bench.world.start.tables.items():
        is_shown = any(json.dumps(record.shown_as(), ensure_ascii=False)[1:-1] in shown for record in table.values())
        assert is_shown or kind.__kind__.app != app, f"no read's example shows any {kind.__kind__}"
        for operation in reads(app):
            names = [name for name, _ in PLACEHOLDER.findall(operation.path) if name not in bench.manifest.tenant]
            if len(names) == 1 and bench.samples[operation.using.get(names[0], names[0])] in table:
                for id in list(table)[:40]:
                    assert bench.example(operation, **{names[0]: id}).status < 500


def is_frozen(value):
    if isinstance(value, BaseModel):
        return value.model_config["frozen"] and all(map(is_frozen, value.__dict__.values()))
    if isinstance(value, FrozenDict | tuple):
        return all(map(is_frozen, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, dict | list | set)


def gradable(world):
    """Everything that the grader asks of a changed record must work, whatever else the call deleted."""
    for write in world.journal:
        start = World(world.start)
        for record, state in ((start.get(write.kind, write.id), start), (world.get(write.kind, write.id), world)):
            if record is not None:
                assert is_frozen(record), f"{record.__kind__} holds a mutable value"
                json.dumps(plain([record.facts(state), record.implied(state)]))
                record.delivery(state), record.natural_key(state), record.note_on(), record.gone()


def test_records_are_frozen_and_gradable(app):
    world = Bench(app).world
    for kind, table in world.start.tables.items():
        assert catalog.kinds(kind.__kind__.app)[kind.__kind__.name] is kind
        for record in table.values():
            assert is_frozen(record), f"{kind.__kind__} holds a mutable value"
            assert plain(record.facts(world))
            assert not record.implied(world).keys() & record.facts(world).keys()
    for operation in writes(app):
        bench = Bench(app)
        bench.example(operation)
        gradable(bench.world)


@pytest.mark.parametrize(
    "setting", [Setting(7, date(2027, 1, 4)), Setting(8, date(2028, 2, 29)), replace(SETTING, scale=5)]
)
def test_background_builds_for_any_seed_day_and_scale(app, setting):
    snapshot, _ = populate((app,), setting)
    records, usual = (sum(map(len, start.tables.values())) for start in (snapshot, Bench(app).world.start))
    assert records >= 20
    assert setting.scale == 1 or records > 1.5 * usual


def test_the_committed_schema_is_current(app):
    committed = json.loads((SCHEMAS / f"{app}.json").read_text(encoding="utf-8"))
    assert committed == json.loads(json.dumps(asgi.document(app))), f"run: python scripts/generate_schemas.py {app}"
