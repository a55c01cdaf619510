import pytest

from simulators.confluence.records import Page
from simulators.families.atlassian import SITE
from tests.simulators.bench import Bench

POLICY = """
    # Limits
    Refunds over $500 need R&D approval.

    - Keep the receipt

    | Region | Cap |
    |---|---|
    | West | 900 |
"""


@pytest.fixture
def wiki():
    return Bench("confluence")


def titles(wiki, cql):
    return [result["title"] for result in wiki.get("/rest/api/search", cql=cql)["results"]]


def edit(page, value, number, representation="storage"):
    body = {"representation": representation, "value": value}
    return {"id": page.id, "status": "current", "title": page.title, "body": body, "version": {"number": number}}


def test_plain_text_becomes_markup_which_is_sent_only_when_asked_for(wiki):
    page = wiki.seed.page("Returns", POLICY)
    assert wiki.get(f"/api/v2/pages/{page.id}")["body"] == {}
    assert wiki.get(f"/api/v2/pages/{page.id}?body-format=storage")["body"]["storage"]["value"] == (
        "<h1>Limits</h1><p>Refunds over $500 need R&amp;D approval.</p><ul><li>Keep the receipt</li></ul>"
        "<table><tbody><tr><th>Region</th><th>Cap</th></tr><tr><td>West</td><td>900</td></tr></tbody></table>"
    )


def test_a_page_written_back_as_a_document_has_the_same_facts(wiki):
    page = wiki.seed.page("Returns", POLICY)
    document = wiki.get(f"/api/v2/pages/{page.id}?body-format=atlas_doc_format")["body"]["atlas_doc_format"]["value"]
    wiki.ok("PUT", f"/api/v2/pages/{page.id}", edit(page, document, 2, "atlas_doc_format"))
    text = wiki.world.get(Page, page.id).facts(wiki.world)["body"]
    assert text == page.facts(wiki.world)["body"]
    assert text.endswith("|West|900|")


@pytest.mark.parametrize(
    "cql",
    [
        'text ~ "refund receipts"',
        'siteSearch ~ "\\"need R&D approval\\""',
        'title ~ "retur*" AND space IN (FIN, HR)',
        'label = policy AND lastmodified >= now("-3d") ORDER BY created DESC',
        'created = "2027-03-08" AND type != comment',
    ],
)
def test_search_finds_words_in_bodies_labels_and_dates(wiki, cql):
    wiki.seed.page("Returns", POLICY, space="Finance", labels=["Policy"], on=2)
    assert titles(wiki, cql) == ["Returns"]


def test_search_leaves_out_old_versions_drafts_and_archived_pages(wiki):
    wiki.seed.page("Shed plans", "More racks.", status="draft")
    assert (titles(wiki, "text ~ racks"), titles(wiki, 'text ~ "12 racks"')) == (["Bike shed"], [])
    wiki.ok("POST", "/rest/api/content/archive", {"pages": [{"id": "<page_id>"}]})
    assert titles(wiki, "text ~ racks") == []
    wiki.refused("GET", "/rest/api/search", params={"cql": "colour = red"})


def test_an_edit_needs_the_next_version_and_well_formed_markup(wiki):
    page = wiki.world.get(Page, wiki.samples["page_id"])
    assert wiki.refused("PUT", "/api/v2/pages/<page_id>", edit(page, "<p>Full.</p>", 2)).status == 409
    assert "xhtml" in wiki.refused("PUT", "/api/v2/pages/<page_id>", edit(page, "<p>Full.", 3)).text
    wiki.ok("PUT", "/api/v2/pages/<page_id>", edit(page, "<p>Full&nbsp;up.</p>", 3))
    old = wiki.get("/api/v2/pages/<page_id>?body-format=storage&version=1")
    assert (old["status"], old["body"]["storage"]["value"]) == ("historical", "<p>It has 12 racks.</p>")


def test_a_title_is_unique_in_its_space(wiki):
    wiki.refused("POST", "/api/v2/pages", {"spaceId": "<space_id>", "title": "bike shed"})
    wiki.ok("POST", "/api/v2/pages", {"spaceId": wiki.seed.space("Legal").id, "title": "Bike shed"})


def test_a_trashed_page_leaves_its_children_and_can_be_restored(wiki):
    page = wiki.world.get(Page, wiki.samples["page_id"])
    wiki.refused("DELETE", "/api/v2/pages/<page_id>?purge=true")
    wiki.ok("DELETE", "/api/v2/pages/<page_id>")
    assert wiki.world.first(Page, title="Bike pump").parent_id == page.parent_id
    wiki.ok("PUT", "/api/v2/pages/<page_id>", edit(page, "", 3))
    assert wiki.world.get(Page, page.id) == page


def test_a_page_moves_with_its_descendants_but_never_under_them(wiki):
    wiki.refused("PUT", f"/rest/api/content/<page_id>/move/append/{wiki.world.first(Page, title='Bike pump').id}")
    wiki.ok("PUT", f"/rest/api/content/<page_id>/move/append/{wiki.seed.space('Legal').homepage_id}")
    assert titles(wiki, "space = LEGAL AND ancestor = <page_id>") == ["Bike pump"]


def test_jira_answers_on_the_same_site_for_the_same_account():
    both = Bench("confluence", "jira")
    assert both.get("/rest/api/user/current")["accountId"] == both.get(f"{SITE}/rest/api/2/myself")["accountId"]
