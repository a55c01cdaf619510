import gspread
import pytest
import requests
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError


def test_googles_client_creates_writes_and_reads_a_spreadsheet(serve):
    endpoint = {"api_endpoint": serve("google_sheets").url("sheets.googleapis.com/")}
    service = build("sheets", "v4", credentials=Credentials("dummy"), static_discovery=True, client_options=endpoint)
    values = service.spreadsheets().values()

    body = {"properties": {"title": "Stock"}, "sheets": [{"properties": {"title": "In/out 2027"}}]}
    target = {"spreadsheetId": service.spreadsheets().create(body=body).execute()["spreadsheetId"]}
    typed = {**target, "valueInputOption": "USER_ENTERED"}
    values.append(**typed, range="'In/out 2027'", body={"values": [["Nails", 4], ["Total", "=B1*2"]]}).execute()
    values.update(**typed, range="'In/out 2027'!B1", body={"values": [[5]]}).execute()
    found = values.batchGet(**target, ranges=["A1", "B2"]).execute()["valueRanges"]
    assert [part["values"] for part in found] == [[["Nails"]], [["10"]]]
    with pytest.raises(HttpError, match="Unable to parse range"):
        values.get(**target, range="Missing!A1").execute()


def test_gspread_works_across_sheets_and_drive(serve):
    client = gspread.Client(None, session=serve("google_sheets", "google_drive").redirect(requests.Session()))
    client.create("Stock").share("ada@mail.example", perm_type="user", role="reader")

    sheet = client.open("Stock").add_worksheet("Counts", rows=10, cols=3)
    sheet.append_rows([["Item", "Count"], ["Nails", 4], ["Bolts", 9]])
    sheet.insert_row(["Glue", 1], index=2)
    sheet.update_cell(sheet.find("Nails").row, 2, 5)
    sheet.format("A1:B1", {"textFormat": {"bold": True}})
    sheet.freeze(rows=1)
    sheet.sort((2, "des"))
    sheet.delete_rows(4)
    assert sheet.get_all_records() == [{"Item": "Bolts", "Count": 9}, {"Item": "Nails", "Count": 5}]
    with pytest.raises(gspread.exceptions.APIError, match="already exists"):
        sheet.duplicate(new_sheet_name="Counts")
