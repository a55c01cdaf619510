from base64 import urlsafe_b64decode, urlsafe_b64encode
from email.message import EmailMessage

import pytest
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError


def test_googles_client_sends_reads_pages_and_labels_mail(serve):
    endpoint = {"api_endpoint": serve("gmail").url("gmail.googleapis.com/")}
    service = build("gmail", "v1", credentials=Credentials("dummy"), static_discovery=True, client_options=endpoint)
    messages = service.users().messages()
    mail = EmailMessage()
    mail["To"], mail["Subject"] = "ada@mail.example", "Grüße"
    mail.set_content("Bis bald ✓")

    sent = messages.send(userId="me", body={"raw": urlsafe_b64encode(mail.as_bytes()).decode()}).execute()
    payload = messages.get(userId="me", id=sent["id"]).execute()["payload"]
    assert {"name": "Subject", "value": "Grüße"} in payload["headers"]
    assert urlsafe_b64decode(payload["body"]["data"]).decode() == "Bis bald ✓\n"

    ids, request = [], messages.list(userId="me", maxResults=20)
    while request:
        page = request.execute()
        ids += [message["id"] for message in page["messages"]]
        request = messages.list_next(request, page)
    assert ids[0] == sent["id"]
    assert len(set(ids)) == len(ids) == page["resultSizeEstimate"] > 20

    assert (
        "STARRED"
        in messages.modify(userId="me", id=sent["id"], body={"addLabelIds": ["STARRED"]}).execute()["labelIds"]
    )
    with pytest.raises(HttpError, match="No such message"):
        messages.get(userId="me", id="0").execute()
