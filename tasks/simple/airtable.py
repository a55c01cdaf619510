from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.airtable.records import Comment, Row
from simulators.airtable.seed import Airtable


def row_path(api: Api, request: str, field: str, value: str) -> str:
    """The row with that value, in the table and base that the request names."""
    base, table = find(r"(\w+) base", request), find(r"(\w+) table", request)
    (row,) = (row for row in api.airtable.rows(base, table) if row[field] == value)
    return f"{api.airtable.path(base, table)}/{row['id']}"


@scenario()
def add_an_airtable_record(company: Company, airtable: Airtable) -> Brief:
    trades = ["Plumbing", "Roofing", "Glazing"]
    table = airtable.table("Facilities", "Contractors", {"Name": "text", "Trade": trades, "Hourly rate": "currency"})
    airtable.rows(table, *((company.business(trade).name, trade, company.amount(60, 140)) for trade in trades))
    trade, rate = company.random.choice(trades), company.amount(60, 140)
    name = company.business("Brothers").name
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Please add {name} to the Contractors table of the Facilities base in Airtable. Their trade is "
        f"{trade} and they charge ${rate} an hour.",
        objectives={"added": created(Row, table=table, fields={"Name": name, "Trade": trade, "Hourly rate": rate})},
    )


@add_an_airtable_record.solution()
def add_the_contractor(api: Api, request: str, slip: Slips) -> None:
    name, trade = find(r"add (.+?) to the", request), find(r"trade is (\w+)", request)
    fields = {"Name": name, "Trade": trade, "Hourly rate": float(dollars(request))}
    api.airtable.post(api.airtable.path("Facilities", "Contractors"), {"records": [{"fields": fields}]})


@scenario()
def update_an_airtable_record(company: Company, airtable: Airtable) -> Brief:
    table = airtable.table("Fleet", "Vans", {"Plate": "text", "Status": ["In use", "In repair"], "Mileage": "integer"})
    plates, mileage = company.numbers("VN-"), company.random.randint(61_000, 64_000)
    vans = [(next(plates), "In use", company.random.randint(55_000, 60_000)) for _ in range(6)]
    van, (plate, *_) = company.random.choice(list(zip(airtable.rows(table, *vans), vans, strict=True)))
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Dropped {plate} at the garage. In Airtable (Fleet base, Vans table), can you set it to In repair and "
        f"its mileage to {mileage:,}?",
        objectives={"updated": updated(van, fields={"Status": "In repair", "Mileage": mileage})},
    )


@update_an_airtable_record.solution()
def book_the_van_in(api: Api, request: str, slip: Slips) -> None:
    path = row_path(api, request, "Plate", find(r"Dropped (\S+)", request))
    mileage = int(find(r"mileage to ([\d,]+)", request).replace(",", ""))
    api.airtable.patch(path, {"fields": {"Status": find(r"set it to (.+?) and", request), "Mileage": mileage}})


@scenario()
def comment_on_an_airtable_record(company: Company, airtable: Airtable) -> Brief:
    table = airtable.table("Events", "Venues", {"Name": "text", "Capacity": "integer"})
    venue, price = company.business("Hall"), company.random.randrange(1_500, 9_000, 50)
    venues = company.shuffled([venue, company.business("Gardens", like=venue), company.business("Lofts")])
    rows = airtable.rows(table, *((each.name, company.random.randrange(60, 300, 10)) for each in venues))
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f"{venue.name} quoted us ${price:,} for the evening. Would you leave a comment with that price on "
        "their Airtable record? It's in the Venues table of the Events base.",
        objectives={"comment": created(Comment, row_id=rows[venues.index(venue)], text=mentions(price))},
    )


@comment_on_an_airtable_record.solution()
def comment_with_the_quote(api: Api, request: str, slip: Slips) -> None:
    path = row_path(api, request, "Name", find(r"> (.+) quoted", request))
    api.airtable.post(f"{path}/comments", {"text": f"They quoted ${dollars(request)} for the evening."})


@scenario()
def delete_an_airtable_record(company: Company, airtable: Airtable) -> Brief:
    table = airtable.table("Research", "Volunteers", {"Name": "text", "Email": "email"})
    leaver = company.person()
    people = company.shuffled([leaver, company.person(last=leaver.last), *(company.person() for _ in range(4))])
    rows = airtable.rows(table, *((person.name, person.email) for person in people))
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f"{leaver.name} has asked us to stop holding their details. Please delete their record from the "
        "Volunteers table in our Research base in Airtable.",
        objectives={"deleted": deleted(rows[people.index(leaver)])},
    )


@delete_an_airtable_record.solution()
def delete_the_volunteer(api: Api, request: str, slip: Slips) -> None:
    api.airtable.delete(row_path(api, request, "Name", find(r"> (.+) has asked", request)))
