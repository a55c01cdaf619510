from datetime import UTC, datetime

from zoomus import ZoomClient


def test_the_client_creates_reads_pages_and_updates_meetings(serve):
    vendor = serve("zoom")
    client = ZoomClient("id", "secret", "account", base_uri=vendor.url(), oauth_uri=vendor.url("zoom.us/oauth/token"))

    made = client.meeting.create(user_id="me", topic="Demo", start_time=datetime(2027, 4, 1, 15, tzinfo=UTC)).json()
    assert client.meeting.update(id=made["id"], duration=45).status_code == 204
    meeting = client.meeting.get(id=made["id"]).json()
    assert (meeting["start_time"], meeting["duration"]) == ("2027-04-01T15:00:00Z", 45)

    first = client.user.list(page_size=20).json()
    second = client.user.list(page_size=20, next_page_token=first["next_page_token"]).json()
    assert len({user["id"] for user in first["users"] + second["users"]}) == first["total_records"]

    missing = client.meeting.get(id=1)
    assert (missing.status_code, missing.json()["code"]) == (404, 3001)
