import json

import pytest

from simulators.families.google_files import DOCUMENT, SPREADSHEET, Spreadsheet
from simulators.google_drive.records import Comment, File, Permission
from tests.simulators.bench import Bench

UPLOAD = "https://www.googleapis.com/upload/drive/v3/files"


@pytest.fixture
def drive():
    return Bench("google_drive")


def names(drive, q, **params):
    return [file["name"] for file in drive.get("/files", q=q, **params)["files"]]


def upload(drive, metadata, text, media_type="text/plain"):
    parts = [("application/json", json.dumps(metadata)), (media_type, text)]
    body = "".join(f"--cut\r\nContent-Type: {kind}\r\n\r\n{part}\r\n" for kind, part in parts) + "--cut--"
    headers = {"Content-Type": "multipart/related; boundary=cut"}
    return drive.ok("POST", UPLOAD, body, {"uploadType": "multipart"}, headers)["id"]


def test_few_fields_are_given_until_more_are_asked_for(drive):
    assert set(drive.get("/files/<file_id>")) == {"kind", "id", "name", "mimeType"}
    assert drive.get("/files/<file_id>", fields="parents,owners/me") == {"parents": ["root"], "owners": [{"me": True}]}
    drive.refused("GET", "/files", params={"fields": "id,name"})
    drive.refused("GET", "/files/<file_id>/comments")


@pytest.mark.parametrize(
    ("q", "matches"),
    [
        ("name contains 'reimb'", True),
        ("name contains 'imbursement'", False),
        ("name = 'Ada\\'s reimbursement rules'", True),
        ("fullText contains 'taxis receipt'", True),
        ("fullText contains '\"receipt taxis\"'", False),
        ("fullText contains 'taxi'", False),
        ("'<folder_id>' in parents and not starred and 'me' in owners", True),
        (f"mimeType != '{DOCUMENT}' or (modifiedTime > '2027-03-08T00:00:00' and trashed = false)", False),
        ("properties has { key='team' and value='finance' }", True),
    ],
)
def test_the_query_language(drive, q, matches):
    folder = drive.world.get(File, drive.samples["folder_id"])
    text, properties = "Taxis need a receipt.", {"team": "finance"}
    doc = drive.seed.doc("Ada's reimbursement rules", text, folder=folder, on=5, properties=properties)
    assert (doc.name in names(drive, q)) == matches


def test_a_query_with_an_unknown_term_is_refused(drive):
    assert "Supported" in drive.refused("GET", "/files", params={"q": "title contains 'x'"}).text


def test_a_doc_is_exported_and_an_uploaded_file_is_downloaded(drive):
    assert drive.get("/files/<document_id>/export", mimeType="text/plain") == "Second draft."
    assert drive.get("/files/<file_id>", alt="media") == "name,desk\nAda,11"
    assert drive.refused("GET", "/files/<document_id>", params={"alt": "media"}).status == 403
    assert drive.refused("GET", "/files/<file_id>/export", params={"mimeType": "text/csv"}).status == 403


def test_an_upload_keeps_the_earlier_text_as_a_revision(drive):
    id = upload(drive, {"name": "Memo", "mimeType": DOCUMENT}, "<p>Before</p>", "text/html")
    drive.ok("PATCH", f"{UPLOAD}/{id}", "After")
    revisions = drive.get(f"/files/{id}/revisions", fields="*")["revisions"]
    assert [drive.get(revision["exportLinks"]["text/plain"]) for revision in revisions] == ["Before", "After"]


def test_csv_becomes_a_spreadsheet_that_is_searched_copied_and_graded_as_one(drive):
    id = upload(drive, {"name": "Stock", "mimeType": SPREADSHEET}, 'Item,Count\n"Nails, zinc",4\n', "text/csv")
    copy = drive.ok("POST", f"/files/{id}/copy")["id"]
    assert names(drive, "fullText contains 'zinc'") == ["Copy of Stock", "Stock"]
    assert drive.get(f"/files/{copy}/export", mimeType="text/csv") == 'Item,Count\r\n"Nails, zinc",4'
    drive.ok("PATCH", f"/files/{id}", {"name": "Old stock", "trashed": True})
    assert drive.world.get(Spreadsheet, id).gone()
    assert all(write.derived for write in drive.world.journal if write.kind is File)


def test_a_folder_passes_on_its_sharing_and_its_trashing(drive):
    drive.ok("PATCH", "/files/<document_id>", params={"addParents": "<folder_id>", "removeParents": "root"})
    grant = {"type": "user", "role": "reader", "emailAddress": "Ada@mail.example"}
    id = drive.ok("POST", "/files/<folder_id>/permissions", grant)["id"]
    delivery = drive.world.first(Permission, address="ada@mail.example").delivery(drive.world)
    assert delivery.to == ("ada@mail.example",)
    assert "Second draft." in delivery.text
    assert drive.world.get(File, drive.samples["document_id"]).delivery(drive.world).readers == delivery.to
    assert "inherited" in drive.refused("DELETE", f"/files/<document_id>/permissions/{id}").text
    drive.ok("PATCH", "/files/<folder_id>", {"trashed": True})
    assert "Move plan" in names(drive, "trashed = true and 'ada@mail.example' in readers")


def test_a_folder_cannot_be_moved_into_itself(drive):
    inner = drive.seed.folder("Inner", folder=drive.world.get(File, drive.samples["folder_id"]))
    assert "itself" in drive.refused("PATCH", "/files/<folder_id>", params={"addParents": inner.id}).text


def test_the_users_role_limits_what_they_can_do_to_a_colleagues_file(drive):
    owner = drive.seed.colleague()
    hidden, viewed, edited = (
        drive.seed.doc("Pay", "x", owner=owner, access=role) for role in (None, "reader", "writer")
    )
    assert drive.refused("GET", f"/files/{hidden.id}").status == 404
    assert drive.refused("PATCH", f"/files/{viewed.id}", {"name": "Mine"}).status == 403
    assert drive.refused("PATCH", f"/files/{edited.id}", {"trashed": True}).status == 403
    assert names(drive, "name = 'Pay' and sharedWithMe") == ["Pay", "Pay"]


def test_a_transfer_of_ownership_leaves_the_old_owner_an_editor(drive):
    path = "/files/<file_id>/permissions"
    drive.refused("PATCH", f"{path}/<permission_id>", {"role": "owner"})
    drive.ok("PATCH", f"{path}/<permission_id>", {"role": "owner"}, {"transferOwnership": True})
    roles = {found["emailAddress"]: found["role"] for found in drive.get(path, fields="*")["permissions"]}
    assert roles.pop(drive.world.organization.me.email) == "writer"
    assert list(roles.values()) == ["owner"]


def test_shared_drives_show_only_to_calls_that_ask_for_them(drive):
    doc = drive.seed.doc("Lease", "Ten years.", folder=drive.world.get(File, drive.samples["drive_id"]))
    assert names(drive, "name = 'Lease'") == []
    assert names(drive, "name = 'Lease'", includeItemsFromAllDrives=True, supportsAllDrives=True) == ["Lease"]
    assert drive.refused("GET", f"/files/{doc.id}").status == 404
    drive.refused("DELETE", "/drives/<drive_id>")


def test_a_reply_resolves_a_comment_which_only_its_author_can_edit(drive):
    comment = drive.seed.comment(drive.world.get(File, drive.samples["file_id"]), drive.seed.colleague(), "Why?")
    path = f"/files/<file_id>/comments/{comment.id}"
    drive.refused("PATCH", path, {"content": "Fine."}, {"fields": "id"})
    drive.ok("POST", f"{path}/replies", {"action": "resolve"}, {"fields": "id"})
    assert drive.world.get(Comment, comment.id).resolved
