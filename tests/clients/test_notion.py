import pytest
from notion_client import APIErrorCode, APIResponseError, Client
from notion_client.helpers import collect_paginated_api


def test_the_client_creates_reads_pages_and_updates_rows(serve):
    vendor = serve("notion")
    client, source = Client(auth="dummy", base_url=vendor.url("api.notion.com")), vendor.bench.samples["data_source_id"]

    name = {"Name": {"title": [{"text": {"content": "Grüße ✓"}}]}}
    made = client.pages.create(parent={"data_source_id": source}, properties=name, markdown="- [ ] Post the cards")
    assert client.blocks.children.list(made["id"])["results"][0]["to_do"]["checked"] is False
    rows = collect_paginated_api(client.data_sources.query, data_source_id=source, page_size=3)
    assert len({row["id"] for row in rows}) == 4
    assert rows[0]["properties"]["Name"]["title"][0]["plain_text"] == "Grüße ✓"
    done = client.pages.update(made["id"], properties={"Status": {"status": {"name": "Done"}}})
    assert done["properties"]["Status"]["status"]["name"] == "Done"
    with pytest.raises(APIResponseError) as refusal:
        client.pages.retrieve(source)
    assert refusal.value.code == APIErrorCode.ObjectNotFound
