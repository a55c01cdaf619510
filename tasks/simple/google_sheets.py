from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, dollars, find, scenario, updated
from simulators.google_sheets.records import Row, Tab
from simulators.google_sheets.seed import GoogleSheets


@scenario()
def append_a_sheet_row(company: Company, sheets: GoogleSheets) -> Brief:
    receipts = company.numbers("R-")
    earlier = [(next(receipts), company.business(trade).name, company.amount(5, 90)) for trade in ("Taxis", "Hardware")]
    tab = sheets.tab(sheets.spreadsheet("Petty cash book"), "Spending", ["Receipt", "Paid to", "Amount"], earlier)
    receipt, shop, amount = next(receipts), company.business("Florists").name, company.amount(10, 90)
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f'One more for the "Petty cash book" in Google Sheets, please: receipt {receipt}, ${amount}, '
        f"paid to {shop}.",
        objectives={"logged": created(Row, tab=tab, cells={"Receipt": receipt, "Paid to": shop, "Amount": amount})},
    )


@append_a_sheet_row.solution()
def log_the_receipt(api: Api, request: str, slip: Slips) -> None:
    row = [find(r"(R-\d+)", request), find(r"paid to (.+)\.", request), dollars(request)]
    api.sheets.append(api.drive.named(find('"(.+)"', request)), "Spending", [row])


@scenario()
def correct_a_sheet_cell(company: Company, sheets: GoogleSheets) -> Brief:
    items = company.shuffled(f"{size} {kind}" for size in ("Small", "Large") for kind in ("boxes", "mailers", "tubes"))
    stock = [(item, f"Bay {bay}", company.random.randint(200, 400)) for bay, item in enumerate(items, 1)]
    tab = sheets.tab(sheets.spreadsheet("Packing room stock"), "Counts", ["Item", "Location", "On hand"], stock)
    place, count = company.random.randrange(len(items)), company.random.randint(20, 190)
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f"Just recounted the {items[place].lower()}: we have {count} on hand. Can you fix that in the Google "
        'Sheet "Packing room stock"?',
        objectives={"corrected": updated(sheets.rows(tab)[place], cells={"On hand": count})},
    )


@correct_a_sheet_cell.solution()
def write_the_new_count(api: Api, request: str, slip: Slips) -> None:
    file, item = api.drive.named(find('"(.+)"', request)), find("recounted the (.+?):", request)
    (row,) = (found for found in api.sheets.rows(file, "Counts") if found["Item"].lower() == item)
    api.sheets.update(file, "Counts", row, {"On hand": int(find(r"have (\d+)", request))})


@scenario()
def delete_a_sheet_row(company: Company, sheets: GoogleSheets) -> Brief:
    absent = company.person()
    guests = company.shuffled([absent, company.person(first=absent.first), *(company.person() for _ in range(4))])
    rows = [(guest.name, guest.email) for guest in guests]
    tab = sheets.tab(sheets.spreadsheet("Launch dinner seating"), "Guests", ["Name", "Email"], rows)
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'{absent.name} can\'t make it after all. Please delete their row from "Launch dinner seating" in '
        "Google Sheets.",
        objectives={"removed": deleted(sheets.rows(tab)[guests.index(absent)])},
    )


@delete_a_sheet_row.solution()
def remove_the_guest(api: Api, request: str, slip: Slips) -> None:
    file, name = api.drive.named(find('"(.+)"', request)), find("> (.+) can't", request)
    (row,) = (found["row"] for found in api.sheets.rows(file, "Guests") if found["Name"] == name)
    (tab,) = api.sheets.get(f"/spreadsheets/{file['id']}")["sheets"]
    span = {"sheetId": tab["properties"]["sheetId"], "dimension": "ROWS", "startIndex": row - 1, "endIndex": row}
    api.sheets.post(f"/spreadsheets/{file['id']}:batchUpdate", {"requests": [{"deleteDimension": {"range": span}}]})


@scenario()
def add_a_sheet_tab(company: Company, sheets: GoogleSheets) -> Brief:
    book, title = sheets.spreadsheet("Contractor hours"), company.business("Electrical").name
    sheets.tab(book, company.business("Plumbing").name, ["Date", "Hours"], [(company.ago(9), 6), (company.ago(4), 3)])
    sheets.spreadsheet("Contractor rates")
    return Brief(
        requester=company.colleague("Senior Accountant"),
        request=f'In Google Sheets, please add a tab named "{title}" to "{book.title}". Leave it empty, as they bill '
        "differently and I'll lay it out myself.",
        objectives={"tab": created(Tab, spreadsheet_id=book, title=title)},
    )


@add_a_sheet_tab.solution()
def add_the_empty_tab(api: Api, request: str, slip: Slips) -> None:
    file, properties = api.drive.named(find('to "(.+?)"', request)), {"title": find('named "(.+?)"', request)}
    api.sheets.post(f"/spreadsheets/{file['id']}:batchUpdate", {"requests": [{"addSheet": {"properties": properties}}]})


@scenario()
def clear_a_sheet_cell(company: Company, sheets: GoogleSheets) -> Brief:
    titles = company.shuffled(["Recruiter", "Treasurer", "Engineer", "Support Lead", "IT Manager"])
    holders, first = [company.colleague(title) for title in titles], company.random.randint(10, 60)
    rows = [(f"P{number}", "Basement", holder.name) for number, holder in enumerate(holders, first)]
    tab = sheets.tab(sheets.spreadsheet("Parking spaces"), "Spaces", ["Space", "Level", "Holder"], rows)
    place = company.random.randrange(len(holders))
    return Brief(
        requester=holders[place],
        request=f"I'm cycling in now, so I'm giving up space P{first + place}. Would you clear my name from it in the "
        'Google Sheet "Parking spaces"? Keep the row and leave that cell blank.',
        objectives={"cleared": updated(sheets.rows(tab)[place], cells={"Holder": None})},
    )


@clear_a_sheet_cell.solution()
def clear_the_holder(api: Api, request: str, slip: Slips) -> None:
    file, space = api.drive.named(find('"(.+)"', request)), find(r"space (P\d+)", request)
    (row,) = (found["row"] for found in api.sheets.rows(file, "Spaces") if found["Space"] == space)
    api.sheets.post(f"/spreadsheets/{file['id']}/values/Spaces!C{row}:clear", {})
