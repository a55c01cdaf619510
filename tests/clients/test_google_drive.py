import pytest
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from googleapiclient.http import MediaInMemoryUpload


def test_googles_client_uploads_reads_pages_and_moves_files(serve):
    vendor = serve("google_drive")
    endpoint = {"api_endpoint": vendor.url() + "/"}
    service = build("drive", "v3", credentials=Credentials("dummy"), static_discovery=True, client_options=endpoint)
    files = service.files()

    upload = files.create(
        body={"name": "Grüße.txt"}, media_body=MediaInMemoryUpload("Bis bald ✓".encode(), "text/plain")
    )
    # The client builds upload URLs without the endpoint's scheme and path.
    upload.uri = vendor.url("www.googleapis.com/upload/drive/v3/files?uploadType=multipart")
    made = upload.execute()
    assert files.get_media(fileId=made["id"]).execute().decode() == "Bis bald ✓"

    ids, request = [], files.list(q="trashed = false", pageSize=10, fields="nextPageToken, files(id)")
    while request:
        page = request.execute()
        ids += [file["id"] for file in page["files"]]
        request = files.list_next(request, page)
    assert ids[0] == made["id"]
    assert len(set(ids)) == len(ids) > 30

    folder = vendor.bench.samples["folder_id"]
    moved = files.update(fileId=made["id"], addParents=folder, removeParents="root", fields="parents").execute()
    assert moved == {"parents": [folder]}
    with pytest.raises(HttpError, match="File not found"):
        files.get(fileId="0").execute()
