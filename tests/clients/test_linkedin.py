from linkedin_api.clients.restli.client import RestliClient

AUTH = {"access_token": "dummy", "version_string": "202609"}


def test_the_client_creates_reads_pages_and_updates_posts(serve):
    vendor, client = serve("linkedin"), RestliClient()
    vendor.redirect(client.session)
    author = vendor.bench.samples["organization_urn"]
    post = {
        "author": author,
        "commentary": "Hello",
        "visibility": "PUBLIC",
        "distribution": {"feedDistribution": "MAIN_FEED", "targetEntities": []},
        "lifecycleState": "PUBLISHED",
    }

    made = client.create(resource_path="/posts", entity=post, **AUTH)
    one = {"resource_path": "/posts/{id}", "path_keys": {"id": made.decoded_entity_id}, **AUTH}
    assert client.partial_update(patch_set_object={"commentary": "Hello again"}, **one).status_code == 204
    assert client.get(**one).entity["commentary"] == "Hello again"
    assert list(client.batch_get(resource_path="/posts", ids=[made.entity_id], **AUTH).results) == [made.entity_id]
    pages = [
        client.finder(resource_path="/posts", finder_name="author", query_params={"author": author, "start": n}, **AUTH)
        for n in (0, 10, 20)
    ]
    assert len({found["id"] for page in pages for found in page.elements}) == pages[0].paging.total > 20
    assert client.get(resource_path="/me", access_token="dummy").entity["id"]
    assert client.delete(**one).status_code == 204
    assert client.get(**one).entity["code"] == "NOT_FOUND"
