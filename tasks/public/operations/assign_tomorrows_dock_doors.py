"""Twenty trucks want a door tomorrow. There are fewer doors, and fewer forklift drivers, than there seem to be."""

import re
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from math import ceil
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, mentions, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.pipefy.seed import Form, Pipefy
from simulators.quickbooks.seed import QuickBooks

RULES = """
Carriers ask for a delivery slot in Pipefy. Reject a request, and give its Reason, if its purchase order is not in
QuickBooks (Unknown order), is closed (Closed order), or is on an earlier request that we have not rejected (Repeat).

A load is frozen, chilled or dry according to the coldest thing on its order, whatever the carrier calls it. Frozen and
chilled loads use only doors 1 and 2, and dry loads only doors 3 and 4. Allow 30 minutes for every ten pallets or part
of ten, and twice as long for a floor-loaded trailer. Go by the latest that we have heard about the trailer.

Book the frozen loads first and then all the rest, each in the order in which they were submitted. Give each the
earliest start that works, on the hour or half hour from 06:00, at the lowest-numbered door that will do. Preferred
times count for nothing.

For the whole of its slot a load needs its door to be free and in working order, and a forklift driver of its own who
is really going to be here. The Dock shifts calendar has the drivers' usual pattern. The dock's calendars are often
the last to hear of an absence or a repair.

Put one event on the door's own calendar, with the order number in its title and no guests, and move the card to
Booked. Pipefy tells the carrier.
"""
GOODS = {
    "frozen": ("Store at 0 F or below.", ["Garden peas", "Puff pastry"]),
    "chilled": ("Store at 34 to 40 F.", ["Butter", "Cheddar"]),
    "dry": ("Store at room temperature.", ["Bread flour", "Rice", "Paper cups"]),
}
FORM: Form = {"Order": "short_text", "Goods": "short_text", "Pallets": "number", "Trailer": ["Palletised", "Floor"]}
RESTACKED = "The carrier rang. This one has been stacked on the floor after all, same quantity."
FITTER = "The fitter comes on {day} from 10:00 to 12:00, and will have the plate out. It is fine to use otherwise."
HALF_HOUR, SLOTS = timedelta(minutes=30), 24
COLD = ["frozen", "frozen", "frozen_among_dry_goods", "chilled", "chilled", "chilled"]
DRY = ["floor_loaded", "restacked", "asked_again_after_rejection", "asked_twice"]
REFUSED = {"closed": "Closed order", "received": "Closed order", "unknown": "Unknown order", "booked_before": "Repeat"}


@scenario(size="batch", work="schedule", twists=["coupled", "evidence"], today=lambda day: day.weekday() < 3)
def assign_tomorrows_dock_doors(
    company: Company, pipefy: Pipefy, books: QuickBooks, calendar: GoogleCalendar, confluence: Confluence
) -> Brief:
    random, manager, numbers = company.random, company.hire("Warehouse Manager"), company.numbers("PO-")
    rules, tomorrow = confluence.page("Receiving rules", RULES, by=manager, on=300), company.ago(-1)
    doors = {number: calendar.calendar(f"Door {number}", "Receiving dock") for number in (1, 2, 3, 4)}
    shifts = calendar.calendar("Dock shifts", "Forklift drivers")
    drivers = company.shuffled(company.hire("Forklift Driver") for _ in range(5))
    calendar.clear(*drivers)
    weekdays: dict[str, Any] = {"repeats": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "on": 60}
    early = calendar.event(shifts, "Early shift", calendar.at(-28, 6), 8 * 60, guests=drivers[:3], **weekdays)
    calendar.event(shifts, "Day shift", calendar.at(-28, 8), 10 * 60, guests=drivers[3:], **weekdays)
    calendar.respond(calendar.occurrence(early, tomorrow), drivers[0], "declined", on=5)
    dentist = calendar.event(drivers[3], "Dentist", calendar.at(tomorrow, 8), 120, event_type="outOfOffice")
    calendar.event(doors[2], "Closed: new seal being fitted", calendar.at(tomorrow, 6), 120)

    pipe = pipefy.pipe("Delivery requests", ["Requested"], {**FORM, "Day": "date"}, done=["Booked", "Rejected"])
    pipefy.field(pipe, "Preferred time", "short_text")
    pipefy.field(pipe, "Reason", ["Unknown order", "Closed order", "Repeat"])
    repairs = pipefy.pipe(
        "Dock maintenance", ["Reported", "With the fitter"], {"Fault": "short_text"}, done=["Fixed"], on=90
    )
    pipefy.card(repairs, "Door 2", phase="With the fitter", by=manager, on=8, fault="Torn seal")
    pipefy.card(repairs, "Door 3", phase="Fixed", by=manager, on=40, fault="Lamp out")
    pipefy.card(repairs, "Yard gate", by=manager, on=0, fault="The sign has faded")
    leveller = pipefy.card(repairs, "Door 4", phase="With the fitter", by=manager, on=12, fault="Leveller squeaks")
    clues: list[Record] = [dentist, pipefy.comment(leveller, manager, FITTER.format(day=tomorrow), on=4)]

    items = {
        storage: [books.item(name, price=random.randint(20, 60), description=care) for name in names]
        for storage, (care, names) in GOODS.items()
    }
    cases = company.shuffled([*COLD, *DRY, *REFUSED, *["dry"] * (4 + company.count(1))])
    objectives, allowed = defaultdict[str, list[Assertion]](list), list[Assertion]()
    frozen, others = list[tuple[str, bool, int]](), list[tuple[str, bool, int]]()
    for turn, case in enumerate(cases):
        carrier, number = company.business("Freight"), next(numbers)
        storage = case.partition("_")[0] if case in COLD else "dry"
        goods = [random.choice(items[storage])]
        if case == "frozen_among_dry_goods":
            goods = [items["dry"][0], *goods, items["dry"][1]]
        lines = [books.line(item, quantity=random.randrange(100, 400, 20)) for item in goods]
        if case != "unknown":
            supplier, status = company.business("Foods"), "Closed" if case in ("closed", "received") else "Open"
            order = books.purchase_order(supplier, *lines, number=number, po_status=status, on=random.randint(12, 25))
            if case == "received":
                books.bill(supplier, *lines, source_ids=[order.id], on=6)
        pallets = random.randint(11, 26 if case in COLD else 20)
        trailer = "Floor" if case == "floor_loaded" else "Palletised"
        form: dict[str, Any] = {"order": number, "goods": goods[0].name, "pallets": pallets, "trailer": trailer}
        form |= {"day": tomorrow, "preferred_time": f"{random.randint(6, 9):02}:00", "by": manager}
        earlier = dict(form)
        if case == "booked_before":
            earlier.update(day=company.ago(-2))
            pipefy.card(pipe, carrier.name, phase="Booked", on=6, **earlier)
            calendar.event(doors[3], number, calendar.at(2, 6), 60, on=5)
        elif case == "asked_again_after_rejection":
            earlier.update(day=company.ago(24), reason="Unknown order")
            pipefy.card(pipe, carrier.name, phase="Rejected", on=26, **earlier)
        card = pipefy.card(pipe, carrier.name, on=calendar.at(-2, 8) + timedelta(minutes=17 * turn), **form)
        if case == "restacked":
            clues.append(pipefy.comment(card, manager, RESTACKED, on=1))
            allowed.append(updated(card, values={"trailer": "Floor"}))
        elif case == "asked_twice":
            again = pipefy.card(pipe, company.business("Freight").name, on=1, **form)
            objectives[case].append(
                updated(again, phase_id=pipefy.phase(pipe, "Rejected"), values={"reason": "Repeat"})
            )
        if case in REFUSED:
            refused = updated(card, phase_id=pipefy.phase(pipe, "Rejected"), values={"reason": REFUSED[case]})
            objectives[case].append(refused)
        else:
            objectives["cards"].append(updated(card, phase_id=pipefy.phase(pipe, "Booked")))
            half_hours = 4 if case in ("floor_loaded", "restacked") else 2 if pallets <= 20 else 3
            (frozen if storage == "frozen" else others).append((number, case in COLD, half_hours))

    # By the half hour from 06:00. Two drivers start then, one at 8:00 and one after the dentist, and two go at 14:00.
    idle_drivers = [2] * 4 + [3] * 4 + [4] * 8 + [2] * 8
    in_use = {1: [], 2: [0, 1, 2, 3], 3: [], 4: [8, 9, 10, 11]}

    def first_gap(door: int, half_hours: int) -> int:
        start = 0
        for slot, idle in enumerate(idle_drivers):
            if slot < start + half_hours and (not idle or slot in in_use[door]):
                start = slot + 1
        return start

    for load in frozen + others:
        number, is_cold, half_hours = load
        start, door = min((first_gap(door, half_hours), door) for door in ((1, 2) if is_cold else (3, 4)))
        for slot in range(start, start + half_hours):
            in_use[door].append(slot)
            idle_drivers[slot] -= 1
        when = {"start": calendar.at(tomorrow, 6) + start * HALF_HOUR, "minutes": 30 * half_hours}
        event = created(Event, summary=mentions(number), calendar=doors[door], guests=[], **when)
        # Chilled and dry loads queue for the same drivers, so a miscount of drivers may move either kind.
        objectives["frozen_slots" if load in frozen else "other_slots"].append(event)
    return Brief(
        requester=manager,
        request="The carriers' requests for tomorrow are in Pipefy. Give each one a door and a time, or bounce it, "
        "as the Receiving rules in Confluence say.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        allowed=allowed,
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


class Load(NamedTuple):
    number: str
    storage: str
    half_hours: int


def plan(loads: list[Load], blocked: set[tuple[int, int]], drivers: Counter[int]) -> list[tuple[Load, int, int]]:
    """Each load's door and start. Time is counted in half hours from 06:00, and `blocked` pairs a door with one."""
    booked, blocked, drivers = [], set(blocked), Counter(drivers)
    for load in sorted(loads, key=lambda load: load.storage != "frozen"):
        start, door = next(
            (start, door)
            for start in range(SLOTS)
            for door in ((3, 4) if load.storage == "dry" else (1, 2))
            if all(drivers[slot] and (door, slot) not in blocked for slot in range(start, start + load.half_hours))
        )
        for slot in range(start, start + load.half_hours):
            blocked.add((door, slot))
            drivers[slot] -= 1
        booked.append((load, door, start))
    return booked


@assign_tomorrows_dock_doors.solution(
    traps={
        "counts_who_declined": "other_slots",
        "skips_drivers_calendars": "other_slots",
        "skips_maintenance": "other_slots",
        "reads_the_first_line": "frozen_slots",
        "forgets_booked_cards": "booked_before",
    },
    variants=["names_the_storage", "corrects_the_trailer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Receiving rules")
    opening = datetime.combine(api.today + timedelta(days=1), time(6), api.zone)
    day = {"timeMin": opening.isoformat(), "timeMax": (opening + SLOTS * HALF_HOUR).isoformat(), "singleEvents": True}

    def slots(event: Any) -> range:
        return range(
            *((datetime.fromisoformat(event[end]["dateTime"]) - opening) // HALF_HOUR for end in ("start", "end"))
        )

    calendars = {entry["summary"]: entry["id"] for entry in api.calendar.every("/users/me/calendarList", "items")}
    blocked, drivers = set[tuple[int, int]](), Counter[int]()
    for door in (1, 2, 3, 4):
        blocked |= {
            (door, slot) for one in api.calendar.events(calendars[f"Door {door}"], **day) for slot in slots(one)
        }
    for shift in api.calendar.events(calendars["Dock shifts"], **day):
        for driver in shift["attendees"]:
            if driver["responseStatus"] != "declined" or slip.counts_who_declined:
                own = [] if slip.skips_drivers_calendars else api.calendar.events(driver["email"], **day)
                away = [slot for event in own if event.get("eventType") == "outOfOffice" for slot in slots(event)]
                drivers.update(slot for slot in slots(shift) if slot not in away)
    (organization,) = ask(api, "{ organizations { pipes { id name phases { id name } } } }")["organizations"]
    pipes = {pipe["name"]: pipe for pipe in organization["pipes"]}
    shape = "id title createdAt current_phase { name } fields { name value } comments { text }"
    requests, repairs = (
        ask(api, f"{{ cards(pipe_id: {pipes[name]['id']}) {{ nodes {{ {shape} }} }} }}")
        for name in ("Delivery requests", "Dock maintenance")
    )
    for card in [] if slip.skips_maintenance else repairs["cards"]["nodes"]:
        for first, last in re.findall(rf"{opening.date()} from (\d+):00 to (\d+)", str(card["comments"])):
            blocked |= {(int(card["title"][-1]), slot) for slot in range(2 * int(first) - 12, 2 * int(last) - 12)}

    orders = {order["DocNumber"]: order for order in api.quickbooks.query("PurchaseOrder")}
    care = {item["Id"]: item.get("Description", "") for item in api.quickbooks.query("Item")}
    phases, seen, loads = {phase["name"]: phase["id"] for phase in pipes["Delivery requests"]["phases"]}, [], []
    for card in sorted(requests["cards"]["nodes"], key=lambda card: card["createdAt"]):
        form, phase = {field["name"]: field["value"] for field in card["fields"]}, card["current_phase"]["name"]
        number, order = form["Order"], orders.get(form["Order"])
        if phase != "Requested":
            seen += [number] * (phase == "Booked" and not slip.forgets_booked_cards)
            continue
        if order and order["POStatus"] == "Open" and number not in seen:
            lines = order["Line"][:1] if slip.reads_the_first_line else order["Line"]
            notes = str([care[line["ItemBasedExpenseLineDetail"]["ItemRef"]["value"]] for line in lines])
            storage = "frozen" if "or below" in notes else "chilled" if "34 to" in notes else "dry"
            is_floor = form["Trailer"] == "Floor" or "on the floor" in str(card["comments"])
            if slip.corrects_the_trailer and is_floor:
                value = f'card_id: {card["id"]}, field_id: "trailer", new_value: "Floor"'
                ask(api, f"mutation {{ updateCardField(input: {{ {value} }}) {{ success }} }}")
            loads.append(Load(number, storage, ceil(float(form["Pallets"]) / 10) * (2 if is_floor else 1)))
            seen.append(number)
            phase = "Booked"
        else:
            reason, phase = "Repeat" if number in seen else "Closed order" if order else "Unknown order", "Rejected"
            value = f'card_id: {card["id"]}, field_id: "reason", new_value: "{reason}"'
            ask(api, f"mutation {{ updateCardField(input: {{ {value} }}) {{ success }} }}")
        move = f"card_id: {card['id']}, destination_phase_id: {phases[phase]}"
        ask(api, f"mutation {{ moveCardToPhase(input: {{ {move} }}) {{ card {{ id }} }} }}")
    for load, door, slot in plan(loads, blocked, drivers):
        start, end = opening + slot * HALF_HOUR, opening + (slot + load.half_hours) * HALF_HOUR
        title = f"{load.number} ({load.storage})" if slip.names_the_storage else load.number
        event = {"summary": title, "start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}
        api.calendar.post(f"/calendars/{calendars[f'Door {door}']}/events", event)
