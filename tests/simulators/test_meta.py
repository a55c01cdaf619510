"""What the apps on the Graph API share, and how they behave side by side."""

import pytest

from simulators.core import catalog, gateway
from tests.simulators.bench import Bench

APPS = ("facebook_pages", "facebook_lead_ads", "facebook_conversions", "instagram")


@pytest.mark.parametrize("app", APPS)
def test_each_example_succeeds_beside_the_other_apps(app):
    others = [other for other in APPS if other != app]
    for operation in catalog.operations(app):
        response = Bench(app, *others).example(operation)
        assert not response.refused, f"{operation.name}: {response.text}"


@pytest.mark.parametrize("app", APPS)
def test_an_id_leads_to_the_operation_for_its_kind(app):
    for graph in (Bench(app), Bench(app, *(other for other in APPS if other != app))):
        for operation in catalog.operations(app):
            target = gateway.resolve(graph.world, gateway.request(operation.method, graph.url(operation)))
            assert target.operation.name == operation.name


def test_no_two_records_share_an_id():
    ids = [id for table in Bench(*APPS).world.start.tables.values() for id in table]
    assert len(set(ids)) == len(ids)


def test_a_page_has_the_edges_of_every_connected_app():
    page = Bench(*APPS).get("/<page_id>", fields="posts.limit(1),leadgen_forms.limit(1),instagram_business_account")
    assert list(page) == ["posts", "leadgen_forms", "instagram_business_account", "id"]
    Bench("facebook_pages").refused("GET", "/<page_id>?fields=leadgen_forms")


def test_a_page_can_be_read_without_the_pages_app_but_not_changed():
    graph = Bench("facebook_lead_ads", "facebook_conversions")
    assert graph.get("/<page_id>")["name"] == graph.world.organization.name
    graph.refused("POST", "/<page_id>", {"about": "Changed."})


@pytest.mark.parametrize("version", ["", "/v19.0", "/v27.0"])
def test_any_version_answers_alike(version):
    graph = Bench("facebook_pages")
    assert graph.get(f"https://graph.facebook.com{version}/<post_id>") == graph.get("/<post_id>")


def test_fields_nest_with_modifiers_and_aliases():
    graph = Bench("facebook_pages")
    post = graph.get("/<post_id>", fields="reactions.type(LIKE).limit(0).summary(true).as(liked),comments{from{name}}")
    assert post["liked"] == {"data": [], "summary": {"total_count": 2}}
    assert list(post["comments"]["data"][0]["from"]) == ["name"]


def test_a_nested_list_links_to_its_next_page():
    graph = Bench("facebook_pages")
    first = graph.get("/<page_id>", fields="posts.limit(2){message}")["posts"]
    second = graph.get(first["paging"]["next"])
    assert first["data"] + second["data"] == graph.get("/<page_id>/posts", limit=4, fields="message")["data"]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ("title", "nonexisting field (title)"),
        ("from{age}", "nonexisting field (age)"),
        ("comments.shuffle(1)", "shuffle"),
        ("message.limit(1)", "no modifiers"),
        ("message{text}", "no subfields"),
        ("comments{message", "ends too soon"),
    ],
)
def test_unknown_or_malformed_fields_are_refused(fields, complaint):
    error = Bench("facebook_pages").refused("GET", "/<post_id>", params={"fields": fields}).body["error"]
    assert error["code"] == 100
    assert complaint in error["message"]
