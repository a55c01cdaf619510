import pytest
from atlassian import ConfluenceV2
from requests import HTTPError


def test_the_client_creates_reads_pages_updates_and_searches(serve):
    vendor = serve("confluence")
    client = ConfluenceV2(vendor.url(), username="ada@mail.example", password="dummy")
    space_id = vendor.bench.samples["space_id"]

    made = client.create_page(space_id, "Hinges", "<p>Oil the left one.</p>")
    assert client.get_page_by_id(made["id"], "storage")["body"]["storage"]["value"] == "<p>Oil the left one.</p>"
    pages = client.get_pages(limit=10)
    assert len({page["id"] for page in pages}) == len(pages) > 30
    assert client.update_page(made["id"], body="<p>Grease both.</p>")["version"]["number"] == 2
    client.add_page_label(made["id"], "doors")
    client.create_page_footer_comment(made["id"], "<p>Done.</p>")
    assert [result["title"] for result in client.search("grease")["results"]] == ["Hinges"]
    with pytest.raises(HTTPError) as refusal:
        client.create_page(space_id, "Hinges", "<p>Again.</p>")
    assert refusal.value.response.status_code == 400
