import pytest
import requests
from simple_salesforce import Salesforce, SalesforceMalformedRequest


def test_the_client_creates_reads_pages_and_updates_leads(serve):
    vendor = serve("salesforce")
    session = vendor.redirect(requests.Session())
    client = Salesforce(instance_url="https://company.my.salesforce.com", session_id="dummy", session=session)

    made = client.Lead.create({"LastName": "Byron", "Company": "Harbor Foods"})["id"]
    assert client.Lead.update(made, {"Status": "Working"}) == 204
    assert client.Lead.get(made)["Status"] == "Working"

    batch = [{"attributes": {"type": "Lead"}, "LastName": f"Guest {n}", "Company": "Expo"} for n in range(200)]
    client.restful("composite/sobjects", method="POST", json={"records": batch})
    small = {"Sforce-Query-Options": "batchSize=200"}
    assert not client.query("SELECT Id FROM Lead", headers=small)["done"]
    leads = client.query_all("SELECT Id FROM Lead", headers=small)["records"]
    assert len({lead["Id"] for lead in leads}) == len(leads) > 200

    assert client.quick_search("Byron")["searchRecords"][0]["Id"] == made
    with pytest.raises(SalesforceMalformedRequest, match="REQUIRED_FIELD_MISSING"):
        client.Lead.create({"LastName": "Byron"})
