import pytest
from pyairtable import Api
from pyairtable.formulas import match
from requests import HTTPError


def test_the_client_creates_reads_pages_and_updates_records(serve):
    vendor = serve("airtable")
    api = Api("dummy", endpoint_url=vendor.url("https://api.airtable.com"))
    base = next(base for base in api.bases() if base.name == "Office life")
    table = base.table("Plants")

    assert base.schema().table("Plants").field("Repotted").options.date_format.name == "iso"
    assert base.collaborators().individual_collaborators.via_base
    made = table.create({"Name": "Ada's aloe", "Height": 12})
    assert table.first(formula=match({"Name": "Ada's aloe"}))["id"] == made["id"]
    records = table.all(page_size=7, sort=["-Height"], fields=["Name", "Height"])
    assert len({record["id"] for record in records}) == len(records) > 14
    assert table.update(made["id"], {"Light": "Sun"})["fields"]["Light"] == "Sun"
    assert table.batch_upsert([{"fields": {"Name": "Ada's aloe", "Height": 14}}], ["Name"])["updatedRecords"]
    table.add_comment(made["id"], "Growing well")
    assert [comment.text for comment in table.comments(made["id"])] == ["Growing well"]
    assert table.batch_delete([made["id"]]) == [{"id": made["id"], "deleted": True}]
    with pytest.raises(HTTPError, match="UNKNOWN_FIELD_NAME"):
        table.create({"Colour": "Green"})
