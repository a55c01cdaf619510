"""The GraphQL layer, and what every app that is built on it must do."""

import re

import graphql
import pytest

from simulators.core import catalog
from simulators.monday.routes import api
from tests.simulators.graphs import Graph
from tests.simulators.test_conformance import APPS, gradable

GRAPHS = [app for app in ("monday", "pipefy", "wave") if app in APPS]
LITERAL = re.compile(r'"(?:[^"\\]|\\.)*"|(?<=[ \[])(?:<\w+>|[\d.]+)')


@pytest.fixture
def monday():
    return Graph("monday")


def everything(schema, kind, depth):
    """A selection of every field that needs no argument."""
    kind = graphql.get_named_type(kind)
    if graphql.is_leaf_type(kind):
        return ""
    if graphql.is_abstract_type(kind):
        return (
            "{"
            + " ".join(f"... on {one} {everything(schema, one, 0)}" for one in schema.get_possible_types(kind))
            + "}"
        )
    names = [
        f"{kind}_{name}: {name} {everything(schema, field.type, depth - (name not in ('edges', 'node')))}"
        for name, field in kind.fields.items()
        if depth > 0 or graphql.is_leaf_type(graphql.get_named_type(field.type))
        if not any(map(graphql.is_required_argument, field.args.values()))
    ]
    return f"{{ __typename {' '.join(names)} }}"


@pytest.mark.parametrize("app", GRAPHS)
def test_every_field_of_every_result_resolves(app):
    for operation in catalog.operations(app):
        bench, schema = Graph(app), operation.router.schema
        document = graphql.parse(bench.filled(operation.example["query"]), no_location=True)
        root = document.definitions[0].selection_set.selections[0]
        arguments = ", ".join(map(graphql.print_ast, root.arguments or ()))
        owner, keyword = (schema.query_type, "") if operation.reads else (schema.mutation_type, "mutation")
        selection = everything(schema, owner.fields[root.name.value].type, 1 if "boards" in root.name.value else 2)
        query = f"{keyword} {{ {root.name.value}{f'({arguments})' if arguments else ''} {selection} }}"
        assert bench.ask(query) is not None, operation.name


@pytest.mark.parametrize("app", GRAPHS)
def test_no_spoilt_argument_crashes(app):
    for operation in catalog.operations(app):
        query = operation.example["query"]
        for found in LITERAL.finditer(query):
            for junk in ("null", '""', '"x"', '"[]"', "0", "-1", "1e400"):
                bench = Graph(app)
                response = bench.send("POST", "", {"query": query[: found.start()] + junk + query[found.end() :]})
                assert not (response.refused and bench.world.journal), operation.name
                gradable(bench.world)


@pytest.mark.parametrize("app", GRAPHS)
def test_introspection_gives_the_whole_schema(app):
    introspected = graphql.build_client_schema({"__schema": Graph(app).ask(graphql.get_introspection_query())})
    assert introspected.type_map.keys() == catalog.operations(app)[0].router.schema.type_map.keys()


def test_variables_aliases_fragments_and_operation_names_work(monday):
    query = """query Other { me { id } } fragment Named on Item { title: name }
    query Wanted($ids: [ID!], $limit: Int) { found: items(ids: $ids, limit: $limit) { ...Named } }"""
    body = {"query": query, "variables": {"ids": "<item_id>", "limit": None}, "operationName": "Wanted"}
    assert monday.ok("POST", "", body) == {"data": {"found": [{"title": "Order banners"}]}}


def test_an_error_undoes_the_mutations_before_it(monday):
    error = monday.error("mutation { a: archive_item(item_id: <item_id>) { id } b: archive_item(item_id: 1) { id } }")
    assert (error["path"], error["extensions"]["code"]) == (["b"], "InvalidItemIdException")


def test_a_mistake_in_the_query_is_named_and_located(monday):
    error = monday.error("{ me { nmae } }")
    assert "nmae" in error["message"]
    assert error["locations"] == [{"line": 1, "column": 8}]
    assert "Syntax" in monday.error("{ me {")["message"]
    assert "$id" in monday.error("query($id: ID!) { items(ids: [$id]) { id } }")["message"]
    assert "null" in monday.error("mutation($id: ID = 1) { delete_update(id: $id) { id } }", id=None)["message"]


@pytest.mark.parametrize(
    ("resolver", "raised"),
    [(lambda world: 1 / 0, ZeroDivisionError), (lambda world: {"id": None}, graphql.GraphQLError)],
)
def test_a_bug_in_a_resolver_is_raised(monday, monkeypatch, resolver, raised):
    monkeypatch.setitem(api._resolvers, ("Query", "me"), resolver)
    with pytest.raises(raised):
        monday.ask("{ me { id } }")


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("{ me { id } }" + " " * 20_000, "20,000 characters"),
        ("{ me {" + " teams { users {" * 10 + " id" + " } }" * 11, "nested deeper"),
        ("{ a" * 4000, "nested"),
        ("{ users {" + " teams { users {" * 8 + " id" + " } }" * 9, "too costly"),
    ],
    ids=["long", "deep", "too deep to parse", "costly"],
)
def test_an_outsized_query_is_refused(monday, query, complaint):
    assert complaint in monday.error(query)["message"]


def test_a_description_shows_the_arguments_and_the_result():
    operation = next(operation for operation in catalog.operations("monday") if operation.path == "/v2#teams")
    assert operation.reads
    assert operation.description.endswith("teams(ids: [ID!]) returns { id name users{…} }")
