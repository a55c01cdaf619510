import httpx2
import pytest
from pagerduty import HttpError, RestApiV2Client


class Plain(httpx2.HTTPTransport):
    """The client insists on an https base URL."""

    def handle_request(self, request):
        request.url = request.url.copy_with(scheme="http")
        return super().handle_request(request)


def test_the_client_creates_reads_pages_and_updates_incidents(serve):
    vendor = serve("pagerduty")
    me = vendor.bench.world.organization.me.email
    client = RestApiV2Client(
        "dummy", default_from=me, base_url=vendor.url().replace("http", "https"), transport=Plain()
    )
    service = client.find("services", "Customer Portal", attribute="name")

    made = client.rpost("/incidents", json={"type": "incident", "title": "Exports fail", "service": service})
    assert client.rget(f"/incidents/{made['id']}")["title"] == "Exports fail"
    params = {"date_range": "all", "statuses": ["triggered", "resolved"]}
    incidents = [incident["id"] for incident in client.iter_all("incidents", params=params, page_size=10)]
    assert len(set(incidents)) == len(incidents) > 20
    assert client.rput(f"/incidents/{made['id']}", json={"status": "resolved"})["status"] == "resolved"
    with pytest.raises(HttpError, match="Already Resolved"):
        client.rput(f"/incidents/{made['id']}", json={"status": "acknowledged"})
