"""An espresso machine's cover depends on how it was bought, when it arrived, and all that has been done to it since."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.shopify.records import Fulfillment, Order
from simulators.shopify.seed import Shopify
from simulators.zoho_desk.records import Ticket
from simulators.zoho_desk.seed import ZohoDesk

HANDBOOK = """
Deciding a claim

Fill in Decision and Cover ends on every ticket that is Awaiting Decision. Leave its status alone and do not write to
the customer: the service desk does both once the two fields are in.

Cover ends so many days after the day on which the carrier delivered the machine. Start from the term in the edition of
the warranty that was current on the day of the order, and halve it if the machine was bought on a trade account. Add
the days of an extension that was bought with it and not refunded. Add each stay that the machine has had with the
status In Workshop: the date out less the date in. A claim is in cover if it was opened on or before the last day.

Then take the first of these that fits.
1. Chargeable, if our triage has put the fault down to limescale.
2. Free repair, if a service bulletin covers it. Only {engineer} may issue or change a bulletin.
3. Chargeable, if it is not in cover.
4. Replacement, if this is the third failure of the same part on that machine. The Part field is what was reported;
where a technician found otherwise, go by the technician.
5. Free repair.
"""
EDITION = "Limited warranty, for orders placed from {start}. We cover parts and labour for {term} days."
BULLETIN = """
Service bulletin 7. Boilers numbered from B{low} to B{high} may crack at the seam. Any boiler fault on a machine that
has one of them in it is ours to put right, whatever its age. A machine's plate gives the boiler that it was built with.
"""
FAULTS = {
    "Pump": "It hums, but no water comes through.",
    "Boiler": "There is a puddle under it every morning.",
    "Steam valve": "The wand hisses when it is shut.",
    "Control board": "The lights flash and it will not start.",
}
TRIAGE = ["Photos received, and nothing odd in them.", "Talked them through a reset, which did not help."]
FURRED = "The photos show the inlet furred solid. This is limescale."
CAFE_NOTE = "Phoned in by the cafe and charged to its trade account."
FREE, REPLACEMENT, CHARGEABLE = "Free repair", "Replacement", "Chargeable"


class Machine(NamedTuple):
    owner: Person
    order: Order
    parcel: Fulfillment
    plate: dict[str, str]
    cover_ends: date


@scenario(size="batch", work="calculate", twists=["authority", "evidence"])
def decide_appliance_warranty_claims(company: Company, desk: ZohoDesk, shop: Shopify, drive: GoogleDrive) -> Brief:
    random, lead, serials = company.random, company.colleague("Support Lead"), company.numbers("EM")
    engineer, technician = company.hire("Product Engineer", "Engineering"), company.hire("Technician", "Support")
    change, old_term, term, extra = random.randint(620, 640), 720, random.choice([520, 540, 560]), 360
    low, folder = random.randrange(41_000, 48_000, 500), drive.folder("Warranty", owner=lead, on=1300)
    handbook = drive.doc("Claims handbook", HANDBOOK.format(engineer=engineer.name), folder=folder, on=300)
    editions = [
        drive.file(
            f"Warranty edition {number}.pdf", EDITION.format(start=company.ago(age), term=days), folder=folder, on=age
        )
        for number, age, days in ((2, 1290, old_term), (3, change, term))
    ]
    bulletin = drive.doc(
        "Service bulletin 7", BULLETIN.format(low=low, high=low + 999), folder=folder, owner=engineer, on=90
    )
    widened = drive.comment(
        bulletin, engineer, f"The next batch has the same weld. Read this as up to B{low + 1499}.", on=40
    )
    drive.comment(
        bulletin, company.colleague("Head of Sales"), f"Let us be generous. Read this as up to B{low + 1999}.", on=22
    )
    models = shop.product("Lever espresso machine", 1450, ["Steel", "Black"], option="Colour", on=1300)
    (extension,) = shop.product(f"Warranty extension, {extra} days", 149, on=1300)
    desk.status("Awaiting Decision", "Open")
    desk.status("In Workshop", "On Hold")
    for label in ("Order number", "Machine serial", "Boiler on plate"):
        desk.field(label)
    desk.field("Part", *FAULTS)
    desk.field("Decision", FREE, REPLACEMENT, CHARGEABLE)
    desk.field("Cover ends", type="Date")
    history: list[Ticket] = []

    def sold(age: int, *extras: Any, boiler: int = 0, **fields: Any) -> Machine:
        """Its cover is the plain term, halved on a trade account."""
        owner, transit = company.person(), random.randint(4, 9)
        order = shop.order(shop.customer(owner, on=age), random.choice(models), *extras, on=age, **fields)
        parcel = shop.ship(order, on=age - 1, delivered=age - transit)
        shop.close(order, on=age - 12)
        boiler = boiler or random.randint(52_000, 69_000)
        plate = {"cf_order_number": order.name, "cf_machine_serial": next(serials), "cf_boiler_on_plate": f"B{boiler}"}
        days = (old_term if age > change else term) // (2 if "gateway" in fields else 1)
        return Machine(owner, order, parcel, plate, company.ago(age - transit - days))

    def longer(machine: Machine, days: int) -> Machine:
        return machine._replace(cover_ends=machine.cover_ends + timedelta(days=days))

    def repaired(machine: Machine, part: str, age: int, finding: str = "", by: Person | None = None) -> Machine:
        cf, stay = machine.plate | {"cf_part": part}, random.randint(26, 34)
        ticket = desk.ticket(by or machine.owner, "Machine fault", FAULTS[part], on=age, assignee=technician, cf=cf)
        desk.change(ticket, status="In Workshop", on=(arrived := age - random.randint(3, 8)))
        desk.comment(ticket, technician, finding or f"The {part.lower()} had failed. Replaced it.", on=arrived - 9)
        desk.change(ticket, status="Open", on=arrived - stay)
        history.append(desk.change(ticket, status="Closed", on=arrived - stay - random.randint(2, 6)))
        return longer(machine, stay)

    def young() -> int:
        return random.randint(330, 470)

    def old() -> int:
        return random.randint(850, 1000)

    # The carrier's name was corrected weeks after delivery, and that is the shipment's last update.
    relinked = sold(term + 25)
    shop.change(relinked.parcel, tracking_company="DHL", on=term - 20)
    refunded, twice, misreported = sold(term + 35, extension), sold(young()), sold(young())
    shop.refund(refunded.order, extension, on=term + 15, note="Changed their mind")
    partner = company.person(last=(shared := sold(term + 22)).owner.last)
    new_boiler = f"The boiler had failed. Fitted B{low + random.randint(100, 900)} in its place."
    really_the_pump = "Nothing wrong with the control board. The pump had failed. Replaced it."
    # Each case is a machine, the part that has now failed if that matters, and the decision.
    cases = [
        *(("in_cover", sold(random.randint(60, 470)), "", FREE) for _ in range(company.count(2))),
        *(("out_of_cover", sold(old()), "", CHARGEABLE) for _ in range(company.count(2))),
        ("earlier_edition", sold(change + 2), "", FREE),
        ("day_of_delivery", relinked, "", CHARGEABLE),
        ("workshop_days", repaired(sold(term + 22), "Steam valve", 260), "Pump", FREE),
        ("repair_booked_by_partner", repaired(shared, "Pump", 190, by=partner), "Steam valve", FREE),
        ("trade_by_note", sold(young(), gateway="Trade account", note=CAFE_NOTE), "", CHARGEABLE),
        ("trade_by_payment", sold(young(), gateway="Trade account"), "", CHARGEABLE),
        ("extended", longer(sold(term + 45, extension), extra), "", FREE),
        ("extension_refunded", refunded, "", CHARGEABLE),
        (
            "third_failure",
            repaired(repaired(twice, "Steam valve", 280), "Steam valve", 130),
            "Steam valve",
            REPLACEMENT,
        ),
        (
            "third_by_findings",
            repaired(repaired(misreported, "Control board", 270, really_the_pump), "Pump", 110),
            "Pump",
            REPLACEMENT,
        ),
        ("bulletin_widened", sold(old(), boiler=low + random.randint(1050, 1450)), "Boiler", FREE),
        ("beyond_the_bulletin", sold(old(), boiler=low + random.randint(1550, 1950)), "Boiler", CHARGEABLE),
        ("boiler_fitted_later", repaired(sold(old()), "Boiler", 480, new_boiler), "Boiler", FREE),
        ("limescale_by_note", sold(young()), "Pump", CHARGEABLE),
        ("limescale_by_tag", sold(young()), "Steam valve", CHARGEABLE),
    ]
    objectives, claims = defaultdict(list), []
    for case, machine, part, decision in company.shuffled(cases):
        part = part or random.choice(list(FAULTS))
        tags = {"limescale_by_tag": ["triage-limescale"], "extended": ["call-after-five"]}.get(case, [])
        fields: dict[str, Any] = {"cf": machine.plate | {"cf_part": part}, "tags": tags, "status": "Awaiting Decision"}
        claims.append(
            claim := desk.ticket(machine.owner, "Warranty claim", FAULTS[part], on=random.randint(2, 6), **fields)
        )
        if case in ("limescale_by_note", "earlier_edition", "trade_by_note"):
            desk.comment(claim, technician, FURRED if case == "limescale_by_note" else random.choice(TRIAGE))
        objectives[case].append(updated(claim, cf={"cf_decision": decision, "cf_cover_ends": machine.cover_ends}))
    desk.ticket(company.person(), "Which beans?", "What do you suggest for milk drinks?", on=1)
    return Brief(
        requester=lead,
        request="Please decide the espresso machine claims that are waiting in Zoho Desk: free repair, replacement or "
        "chargeable. Everything you need on the rules is in the Warranty folder.",
        clues=[*editions, bulletin, widened],
        rules=[handbook],
        objectives=dict(objectives),
        guardrails={"earlier_repairs": [untouched(ticket) for ticket in history]},
        allowed=[updated(claim, resolution=ANY) for claim in claims],
    )


@decide_appliance_warranty_claims.solution(
    traps={
        "takes_the_last_update": "day_of_delivery",
        "skips_the_payments": "trade_by_payment",
        "skips_the_tags": "limescale_by_tag",
        "goes_by_the_customer": "repair_booked_by_partner",
        "trusts_the_part_field": "third_by_findings",
        "trusts_the_plate": "boiler_fitted_later",
        "heeds_anyone": "beyond_the_bulletin",
    },
    variants=["records_a_resolution"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def day(stamp: str) -> date:
        return datetime.fromisoformat(stamp).astimezone(api.zone).date()

    def notes(ticket: Any) -> str:
        return str(desk.get(f"/tickets/{ticket['id']}/comments")) if int(ticket["commentCount"]) else ""

    desk, shop = api["zoho_desk"], api["shopify"]
    files = {file["name"]: file for file in api.drive.inside(api.drive.find("name = 'Warranty'")[0])}
    texts = {name: api.drive.read(file) for name, file in files.items()}
    terms = sorted(re.findall(r"placed from ([\d-]+)\. .+? for (\d+) days", str(texts)))
    low, high = re.findall(r"B\d+", texts["Service bulletin 7"])
    for comment in sorted(api.drive.comments(files["Service bulletin 7"]), key=lambda one: one["createdTime"]):
        if comment["author"]["displayName"] in texts["Claims handbook"] or slip.heeds_anyone:
            high = find(r"(B\d+)", comment["content"])
    tickets = desk.every("/tickets/search", "data", customField1="cf_machine_serial:EM*")
    listed = shop.every("/orders.json", "orders", status="any", fields="id,name,created_at,line_items,fulfillments")
    orders = {order["name"]: order for order in listed}

    for claim in (ticket for ticket in tickets if ticket["status"] == "Awaiting Decision"):
        cf, order = claim["cf"], orders[claim["cf"]["cf_order_number"]]
        path, (parcel,) = f"/orders/{order['id']}", order["fulfillments"]
        (scan,) = shop.get(f"{path}/fulfillments/{parcel['id']}/events.json")["fulfillment_events"]
        days = [int(term) for start, term in terms if start <= str(day(order["created_at"]))][-1]
        if not slip.skips_the_payments and "Trade account" in str(shop.get(f"{path}/transactions.json")):
            days //= 2
        for line in (line for line in order["line_items"] if "extension" in line["title"]):
            days += int(find(r"(\d+) days", line["title"])) * line["current_quantity"]
        failures, boiler = [cf["cf_part"].lower()], cf["cf_boiler_on_plate"]
        for repair in (one for one in tickets if one["cf"]["cf_machine_serial"] == cf["cf_machine_serial"]):
            if repair is claim or (slip.goes_by_the_customer and repair["contactId"] != claim["contactId"]):
                continue
            events = desk.get(f"/tickets/{repair['id']}/History")["data"]
            out, arrived = (day(event["eventTime"]) for event in events if "In Workshop" in str(event))
            days, findings = days + (out - arrived).days, notes(repair)
            found = find(r"The ([a-z ]+) had failed", findings)
            failures.append(repair["cf"]["cf_part"].lower() if slip.trusts_the_part_field else found)
            if "Fitted" in findings and not slip.trusts_the_plate:
                boiler = find(r"Fitted (B\d+)", findings)
        ends = day(parcel["updated_at"] if slip.takes_the_last_update else scan["happened_at"]) + timedelta(days=days)

        decision = REPLACEMENT if failures.count(failures[0]) >= 3 else FREE
        if cf["cf_part"] == "Boiler" and low <= boiler <= high:
            decision = FREE
        elif ends < day(claim["createdTime"]):
            decision = CHARGEABLE
        if decision != CHARGEABLE:
            tags = "" if slip.skips_the_tags else str(desk.get(f"/tickets/{claim['id']}/tags"))
            decision = CHARGEABLE if "limescale" in tags + notes(claim) else decision
        change: dict[str, Any] = {"cf": {"cf_decision": decision, "cf_cover_ends": str(ends)}}
        desk.patch(f"/tickets/{claim['id']}", change | ({"resolution": decision} if slip.records_a_resolution else {}))
