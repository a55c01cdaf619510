from linkedin_api.clients.restli.client import RestliClient

AUTH = {"access_token": "dummy", "version_string": "202609"}


def test_the_client_creates_reads_pages_and_updates_campaign_groups(serve):
    vendor, client = serve("linkedin_ads"), RestliClient()
    vendor.redirect(client.session)
    samples = vendor.bench.samples
    groups = f"/adAccounts/{samples['account_id']}/adCampaignGroups"
    group = {
        "account": samples["account_urn"],
        "name": "Launch",
        "status": "DRAFT",
        "runSchedule": {"start": 2 * 10**12},
    }

    made = client.create(resource_path=groups, entity=group, **AUTH)
    one = {"resource_path": groups + "/{id}", "path_keys": {"id": made.entity_id}, **AUTH}
    assert client.partial_update(patch_set_object={"status": "ACTIVE"}, **one).status_code == 204
    assert client.get(**one).entity["servingStatuses"] == ["CAMPAIGN_GROUP_START_DATE_HOLD"]
    asked = {"search": {"status": {"values": ["ACTIVE"]}}, "pageSize": 3}
    first = client.finder(resource_path=groups, finder_name="search", query_params=asked, **AUTH)
    asked["pageToken"] = first.response.json()["metadata"]["nextPageToken"]
    second = client.finder(resource_path=groups, finder_name="search", query_params=asked, **AUTH)
    assert len({found["id"] for found in first.elements + second.elements}) == 5
    refused = client.partial_update(patch_set_object={"status": "DRAFT"}, **one)
    assert (refused.status_code, refused.entity["code"]) == (400, "INVALID_STATUS_TRANSITION")
