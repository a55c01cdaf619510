from linkedin_api.clients.restli.client import RestliClient

AUTH = {"access_token": "dummy", "version_string": "202609"}


def test_the_client_creates_associates_feeds_pages_and_disables_a_rule(serve):
    vendor, client = serve("linkedin_conversions"), RestliClient()
    vendor.redirect(client.session)
    samples = vendor.bench.samples
    account = f"urn:li:sponsoredAccount:{samples['account_id']}"
    rule = {"name": "Won", "account": account, "type": "PURCHASE", "conversionMethod": "CONVERSIONS_API"}

    made = client.create(resource_path="/conversions", entity=rule, **AUTH)
    one = {"resource_path": "/conversions/{id}", "path_keys": {"id": made.entity_id}, **AUTH}
    key = {"campaign": samples["campaign_urn"], "conversion": f"urn:lla:llaPartnerConversion:{made.entity_id}"}
    client.update(resource_path="/campaignConversions/{key}", path_keys={"key": key}, entity=key, **AUTH)
    assert client.get(**one).entity["campaigns"] == [samples["campaign_urn"]]
    user = {"userIds": [{"idType": "SHA256_EMAIL", "idValue": samples["email_hash"]}]}
    event = {"conversion": key["conversion"], "conversionHappenedAt": int(samples["happened_at"]), "user": user}
    assert client.batch_create(resource_path="/conversionEvents", entities=[event], **AUTH).elements[0].status == 201
    asked = {"account": account, "start": 5, "count": 5}
    last = client.finder(resource_path="/conversions", finder_name="account", query_params=asked, **AUTH)
    assert [found["name"] for found in last.elements[1:]] == ["Won"]
    client.partial_update(patch_set_object={"enabled": False}, **one)
    assert client.create(resource_path="/conversionEvents", entity=event, **AUTH).status_code == 400
