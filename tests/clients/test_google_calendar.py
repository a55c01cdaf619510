import pytest
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError


def test_googles_client_creates_reads_pages_and_updates_events(serve):
    endpoint = {"api_endpoint": serve("google_calendar").url() + "/"}
    service = build("calendar", "v3", credentials=Credentials("dummy"), static_discovery=True, client_options=endpoint)
    events = service.events()
    body = {"summary": "Stocktake", "start": {"date": "2027-04-05"}, "end": {"date": "2027-04-06"}}

    made = events.insert(calendarId="primary", body=body, sendUpdates="all").execute()
    event = events.get(calendarId=made["organizer"]["email"], eventId=made["id"]).execute()
    assert event["start"] == body["start"]

    ids, request = [], events.list(calendarId="primary", singleEvents=True, orderBy="startTime", maxResults=25)
    while request:
        page = request.execute()
        ids += [found["id"] for found in page["items"]]
        request = events.list_next(request, page)
    assert len(set(ids)) == len(ids) > 50

    updated = events.update(calendarId="primary", eventId=made["id"], body=event | {"location": "Depot"}).execute()
    assert (updated["summary"], updated["location"]) == ("Stocktake", "Depot")
    with pytest.raises(HttpError, match="No such event"):
        events.get(calendarId="primary", eventId="missing").execute()
