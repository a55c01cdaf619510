from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import pytest

from simulators.airtable.records import Comment, Row
from tests.simulators.bench import Bench


@pytest.fixture
def air():
    return Bench("airtable")


@pytest.fixture
def fleet(air):
    seed, cfo = air.seed, air.world.organization.titled("CFO")
    depots = seed.table("Fleet", "Depots", {"Name": "text"})
    north, south = seed.rows(depots, ["North"], ["South"])
    columns = {"Plate": "text", "Status": ["Ordered", "Active"], "Cost": "currency", "Due": "date", "Depot": depots}
    vans = seed.table("Fleet", "Vans", columns | {"Electric": "checkbox", "Kit": {"Rack", "Hitch"}})
    seed.field(vans, "Owner", "collaborator")
    rows = seed.rows(
        vans,
        ("A1", "Active", Decimal("100.50"), date(2027, 3, 1), north, True, ["Rack", "Hitch"], cfo),
        ("B2", "Ordered", 300, date(2027, 4, 1), north),
        ("C'3",),
    )
    url = f"/{vans.base_id}/Vans"
    return SimpleNamespace(depots=depots, vans=vans, north=north, south=south, rows=rows, url=url, cfo=cfo)


def facts(air, id):
    return air.world.get(Row, id).facts(air.world)["fields"]


def plates(reply):
    return [record["fields"]["Plate"] for record in reply["records"]]


def test_facts_are_typed_values_by_field_name_without_the_empty(air, fleet):
    row = fleet.rows[0]
    air.ok("PATCH", f"{fleet.url}/{row.id}", {"fields": {"Electric": False, "Status": None, "Depot": []}})
    assert facts(air, row.id) == {
        "Plate": "A1",
        "Cost": Decimal("100.5"),
        "Due": date(2027, 3, 1),
        "Kit": ("Hitch", "Rack"),
        "Owner": fleet.cfo.email,
    }
    assert air.ok("PUT", f"{fleet.url}/{row.id}", {"fields": {"Plate": "A1"}})["fields"] == {"Plate": "A1"}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"Colour": "Red"}, "UNKNOWN_FIELD_NAME"),
        ({"Status": "Sold"}, "INVALID_MULTIPLE_CHOICE_OPTIONS"),
        ({"Cost": "12"}, "INVALID_VALUE_FOR_COLUMN"),
        ({"Due": "3/1/2027"}, "INVALID_VALUE_FOR_COLUMN"),
        ({"Depot": ["North"]}, "ROW_DOES_NOT_EXIST"),
        ({"Owner": {"email": "nobody@mail.example"}}, "INVALID_VALUE_FOR_COLUMN"),
    ],
)
def test_one_bad_value_refuses_the_whole_batch(air, fleet, fields, code):
    response = air.refused("POST", fleet.url, {"records": [{"fields": {"Plate": "D4"}}, {"fields": fields}]})
    assert (response.status, response.body["error"]["type"]) == (422, code)


def test_typecast_converts_text_and_makes_missing_choices_and_linked_rows(air, fleet):
    given = {"Status": "Sold", "Cost": "$1,200.50", "Due": "3/1/2027", "Depot": "south, East"}
    made = air.ok("POST", fleet.url, {"fields": given, "typecast": True})["fields"]
    assert (made["Status"], made["Cost"], made["Due"]) == ("Sold", 1200.5, "2027-03-01")
    assert [facts(air, id)["Name"] for id in made["Depot"]] == ["South", "East"]


def test_a_link_made_from_either_end_is_graded_on_the_same_row(air, fleet):
    van, start = fleet.rows[2], air.world
    for path, fields in (
        (f"Vans/{van.id}", {"Depot": [fleet.south.id]}),
        (f"Depots/{fleet.south.id}", {"Vans": [van.id]}),
    ):
        air.world = start.fork()
        air.ok("PATCH", f"/{fleet.vans.base_id}/{path}", {"fields": fields})
        writes = air.world.journal[len(start.journal) :]
        assert {write.id: write.derived for write in writes} == {van.id: False, fleet.south.id: True}
        assert facts(air, fleet.south.id) == {"Name": "South"}
        assert air.world.get(Row, fleet.south.id).implied(air.world) == {"reverse": {"Vans": (van.id,)}}


def test_computed_fields_follow_their_rows_and_cannot_be_written(air, fleet):
    seed, depot = air.seed, f"/{fleet.vans.base_id}/Depots/{fleet.north.id}"
    seed.formula(fleet.vans, "Gross", "ROUND({Cost} * 1.1, 2)")
    seed.lookup(fleet.depots, "Total", "Vans", "Gross", rollup="SUM(values)")
    seed.lookup(fleet.depots, "Plates", "Vans", "Plate")
    assert air.get(depot)["fields"]["Total"] == 440.55
    air.ok("DELETE", fleet.url, params={"records[]": [fleet.rows[0].id]})
    assert air.get(depot)["fields"] == {"Name": "North", "Vans": [fleet.rows[1].id], "Total": 330, "Plates": ["B2"]}
    air.refused("PATCH", depot, {"fields": {"Total": 1}})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("AND({Status}='Active', Cost > 100, {Electric})", ["A1"]),
        ("{Status}='active'", []),
        ("OR(LOWER({Status})=\"active\", {Plate}='C\\'3')", ["A1", "C'3"]),
        ("{Due}=BLANK()", ["C'3"]),
        ("{Due}='2027-03-01'", []),
        ("IS_SAME({Due}, '2027-03-01', 'day')", ["A1"]),
        ("IS_AFTER({Due}, DATEADD(TODAY(), 2, 'weeks'))", ["B2"]),
        ("DATETIME_DIFF(TODAY(), {Due}, 'days') = 9", ["A1"]),
        ("DATETIME_FORMAT({Due}, 'MMM YYYY') & '!' = 'Apr 2027!'", ["B2"]),
        ("{Depot}='North'", ["A1", "B2"]),
        ("FIND('Hitch', ARRAYJOIN({Kit})) > 0", ["A1"]),
        ("600 / {Cost} - 1 * 2 = 0", ["B2"]),
        ("REGEX_MATCH({Plate}, '(?i)^[ab]\\d$')", ["A1", "B2"]),
        ("{Electric} = FALSE()", ["B2", "C'3"]),
    ],
)
def test_formulas_filter_rows(air, fleet, formula, expected):
    assert sorted(plates(air.get(fleet.url, filterByFormula=formula))) == expected


@pytest.mark.parametrize("formula", ["{Colour}='Red'", "{Cost}>1 AND {Cost}<5", "LEN()", "REGEX_MATCH(Plate, '(a+)+')"])
def test_an_invalid_formula_is_refused(air, fleet, formula):
    response = air.refused("GET", fleet.url, params={"filterByFormula": formula})
    assert response.body["error"]["type"] == "INVALID_FILTER_BY_FORMULA"


def test_views_filter_and_selects_sort_in_the_order_of_their_choices(air, fleet):
    air.seed.view(fleet.vans, "Costed", "{Cost} > 0", sort=["-Cost"])
    assert plates(air.get(fleet.url, view="Costed")) == ["B2", "A1"]
    assert plates(air.get(fleet.url, sort=[{"field": "Status", "direction": "desc"}], maxRecords=2)) == ["A1", "B2"]


def test_cells_as_text_show_links_by_name(air, fleet):
    shown = air.get(f"{fleet.url}/{fleet.rows[0].id}", cellFormat="string", timeZone="utc", userLocale="en-us")[
        "fields"
    ]
    assert (shown["Depot"], shown["Cost"], shown["Due"]) == ("North", "$100.50", "2027-03-01")


def test_an_upsert_updates_one_match_creates_for_none_and_refuses_two(air, fleet):
    def upsert(*plates):
        records = [{"fields": {"Plate": plate, "Cost": 5}} for plate in plates]
        return {"performUpsert": {"fieldsToMergeOn": ["Plate"]}, "records": records}

    reply = air.ok("PATCH", fleet.url, upsert("A1", "D4"))
    assert (reply["updatedRecords"], len(reply["createdRecords"])) == ([fleet.rows[0].id], 1)
    air.seed.row(fleet.vans, {"Plate": "A1"})
    air.refused("PATCH", fleet.url, upsert("A1"))
    air.refused("PATCH", fleet.url, upsert(*map(str, range(11))))


def test_comments_are_notes_that_only_their_author_changes(air, fleet):
    row = fleet.rows[0]
    url = f"{fleet.url}/{row.id}/comments"
    made = air.ok("POST", url, {"text": f"@[{fleet.cfo.email}] please see"})
    assert [user["displayName"] for user in made["mentioned"].values()] == [fleet.cfo.name]
    assert air.world.get(Comment, made["id"]).note_on() == row.id
    assert air.refused("DELETE", f"{url}/{air.seed.comment(row, fleet.cfo, 'Seen', on=0).id}").status == 403


def test_a_read_only_base_refuses_writes(air):
    table = air.seed.table(air.seed.base("Rates", permission="read"), "Rates", {"Code": "text"})
    assert air.get(f"/{table.base_id}/Rates") == {"records": []}
    assert air.refused("POST", f"/{table.base_id}/Rates", {"fields": {"Code": "X"}}).status == 403
