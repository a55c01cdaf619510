"""A plating shop's waste drums are booked on three trucks. One drum's true age or weight moves the others."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.trello.seed import Trello

PLAN = """
Hazardous waste plan

The clock. A drum must leave no more than 90 days after the day on which it was full, which is when the operator wheels
it to the store and moves its card. Labels can get written later than that. A drum that has taken waste from an older
one takes the older date, however many drums the waste has passed through. The Waste base is typed up from labels and
dockets, and its cells are not always put right afterwards.

Profiles. A drum may travel only if its stream has a profile that is in date today and still describes what the process
makes. Move any other drum in the store to Sampling.

Trucks. Take the rest in order of deadline, earliest first. Put each on the latest truck that meets its deadline and
can still take it. A truck's limit is on gross weight: the drum and anything that it is packed in. Cyanide never rides
with acid. Move the card to that truck's list.

Email the hauler each truck's date, its drums and its total gross weight in pounds. Name no drum that is not
travelling, as they put every number they see on a manifest.
"""
OFFER = "Our next three calls: {} (up to {:,} lb), {} (up to {:,} lb) and {} (up to {:,} lb). Send your lists to me."
SMALLER = "The last of those will have to be the small truck, so make that {:,} lb. The others stand."
MISREAD = "I misread the docket. This went into {}, not the drum that I typed."
NEW_BATH = "Line 4 went over to a cadmium bath today. This analysis is of the old zinc one, and no longer fits."
CLASSES = {"Copper strike": "Cyanide", "Spent pickle": "Acid", "Filter cake": "Neutral", "Buffing dust": "Neutral"}
# Each drum's case, stream and truck, in order of deadline. A group's deadlines all fall before the next truck's date.
GROUPS = [
    [
        ("first_truck", "Copper strike", 0),
        ("poured_in", "Filter cake", 0),
        ("poured_twice", "Buffing dust", 0),
        ("labelled_late", "Filter cake", 0),
    ],
    [
        ("second_truck", "Spent pickle", 1),
        ("docket_misread", "Filter cake", 1),
        ("kept_from_acid", "Copper strike", 0),
        ("second_truck", "Buffing dust", 1),
        ("second_truck", "Spent pickle", 1),
    ],
    [
        ("third_truck", "Spent pickle", 2),
        ("overpacked", "Buffing dust", 2),
        ("never_poured_in", "Filter cake", 2),
        ("kept_from_acid", "Copper strike", 0),
        ("third_truck", "Spent pickle", 2),
        ("third_truck", "Filter cake", 2),
        ("third_is_full", "Spent pickle", 1),
        ("second_is_full", "Buffing dust", 0),
    ],
]
UNPROFILED = {"profile_expired": "Chrome rinse", "no_profile": "Nickel strip", "process_changed": "Line 4 sludge"}


@scenario(size="batch", work="schedule", twists=["coupled", "evidence", "absence"], today=lambda day: day.weekday() < 2)
def book_plating_waste_collections(
    company: Company, trello: Trello, airtable: Airtable, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, officer, operator = company.random, company.hire("Environmental Officer"), company.hire("Line Operator")
    hauler, ids, first = company.business("Environmental"), company.numbers("D-"), random.randint(2, 3)
    days = [company.ago(-first - 14 * n) for n in range(3)]
    plan = drive.doc("Hazardous waste plan", PLAN, owner=officer, on=420)
    trucks = [f"Truck {day}" for day in days]
    board = trello.board("Waste drums", ["Filling", "In the store", "Sampling", *trucks, "Collected"])
    trello.custom_field(board, "Overpack (lb)", "number")
    profiles = airtable.table("Waste", "Profiles", {"Stream": "text", "Class": "text", "Expires": "date"})
    for stream, kind in CLASSES.items():
        airtable.rows(profiles, (stream, kind, company.ago(-random.randint(60, 300))), on=300)
    airtable.rows(profiles, ("Chrome rinse", "Acid", company.ago(random.randint(5, 30))), on=380)
    (outdated,) = airtable.rows(profiles, ("Line 4 sludge", "Neutral", company.ago(-random.randint(60, 99))), on=290)
    clues: list[Record] = [airtable.comment(outdated, officer, NEW_BATH, on=100)]
    columns: dict[str, Any] = {"Drum": "text", "Stream": "text", "Label date": "date", "Drum weight (lb)": "integer"}
    drums = airtable.table("Waste", "Drums", columns)
    transfers = airtable.table("Waste", "Transfers", {"Emptied drum": "text", "Into": "text", "Date": "date"})

    def pour(stream: str, age: int, into: str, on: int) -> tuple[str, Row]:
        """An older drum, since emptied into another."""
        airtable.rows(drums, (source := next(ids), stream, company.ago(age), 0), on=age)
        return source, airtable.rows(transfers, (source, into, company.ago(on)), on=on)[0]

    stored: list[tuple[str, str, int | None, int]] = []
    for group, start in zip(GROUPS, (first, first + 14, first + 28), strict=True):
        offsets = sorted(random.sample(range(1, 14), len(group)))
        stored += [(*drum, 90 - start - offset) for drum, offset in zip(group, offsets, strict=True)]
    stored += [
        (case, stream, None, random.randint(30, 56)) for case, stream in [*UNPROFILED.items()] * company.count(1)
    ]
    named = [(next(ids), *drum) for drum in company.shuffled(stored)]
    wrongly_typed = next(id for id, case, *_ in named if case == "never_poured_in")
    objectives, allowed = defaultdict[str, list[Assertion]](list), []
    loads = [dict[str, int]() for _ in days]
    for id, case, stream, truck, age in named:
        pounds, is_mixed = random.randint(190, 250), case in ("poured_in", "poured_twice", "docket_misread")
        full = random.randint(36, 42) if is_mixed else age
        labelled = full - 15 * (case == "labelled_late")
        airtable.rows(drums, (id, stream, company.ago(labelled), pounds), on=labelled)
        card = trello.card(board, "Filling", id, stream, by=operator, on=max(full, age) + random.randint(3, 20))
        card = trello.change(card, list="In the store", by=operator, on=full)
        overpack = random.randint(175, 195) if case == "overpacked" else 0
        checked: dict[str, Any] = {"custom": {"Overpack (lb)": overpack}} if overpack else {}
        card = trello.change(card, labels=["Inspected"], by=officer, on=1, **checked)
        if case == "poured_in":
            pour(stream, age, id, 43)
        if case == "poured_twice":
            pour(stream, age, pour(stream, 50, id, 43)[0], 53)
        if case == "docket_misread":
            _, docket = pour(stream, age, wrongly_typed, 43)
            clues.append(airtable.comment(docket, operator, MISREAD.format(id), on=30))
        where = "Sampling" if truck is None else trucks[truck]
        objectives[case].append(updated(card, id_list=trello.list(board, where)))
        allowed.append(updated(card, due=ANY))
        if truck is not None:
            loads[truck][id] = pounds + overpack
    for age in (125, 12, 4):
        trello.card(board, "Filling", next(ids), random.choice(list(CLASSES)), by=operator, on=age)

    # What is spare on the later trucks is less than the lightest drum.
    limits = [round(sum(load.values()) + spare, -2) for load, spare in zip(loads, (1500, 130, 130), strict=True)]
    offer = OFFER.format(days[0], limits[0], days[1], limits[1], days[2], limits[2] + 2000)
    offered = gmail.mail(hauler.contact, "Collection dates", offer, on=6)
    clues.append(gmail.reply(offered, hauler.contact, SMALLER.format(limits[2]), on=4))
    going, totals = [id for load in loads for id in load], [sum(load.values()) for load in loads]
    staying = [id for id, *_ in named if id not in going]
    objectives["manifests"].append(told(hauler.contact, *days, *going, *totals, without=staying))
    return Brief(
        requester=officer,
        request=f"{hauler.name} has sent its next dates. Plan the pickups on the Waste drums board so that nothing "
        "in the store overstays, and send them the list for each truck. Follow the hazardous waste plan in Drive.",
        clues=clues,
        rules=[plan],
        objectives=dict(objectives),
        allowed=allowed,
    )


def clock_starts(api: Api, board: str, drums: dict[str, Any], slip: Slips) -> dict[str, date]:
    starts = {id: date.fromisoformat(drum["Label date"]) for id, drum in drums.items()}
    moves = api["trello"].get(f"/boards/{board}/actions", filter="updateCard:idList", limit=1000)
    for move in [] if slip.trusts_the_labels else moves:
        starts[move["data"]["card"]["name"]] = datetime.fromisoformat(move["date"]).astimezone(api.zone).date()
    for row, comments in sorted(api.airtable.discussed("Waste", "Transfers"), key=lambda pair: pair[0]["Date"]):
        corrected = [] if slip.trusts_the_transfers else re.findall(r"went into (D-\d+)", str(comments))
        into = corrected[0] if corrected else row["Into"]
        starts[into] = min(starts[into], starts[row["Emptied drum"]])
    return starts


@book_plating_waste_collections.solution(
    traps={
        "trusts_the_labels": "labelled_late",
        "trusts_the_transfers": "docket_misread",
        "trusts_the_expiry_date": "process_changed",
        "forgets_the_overpack": "third_is_full",
        "mixes_the_loads": "kept_from_acid",
    },
    variants=["replies_in_the_thread"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello = api["trello"]
    allowed_days = int(find(r"more than (\d+) days", api.drive.read(api.drive.named("Hazardous waste plan"))))
    board = next(one["id"] for one in trello.get("/members/me/boards") if one["name"] == "Waste drums")
    lists = {one["name"]: one["id"] for one in trello.get(f"/boards/{board}/lists")}
    cards = trello.get(f"/boards/{board}/cards", fields="name,idList", customFieldItems=True)
    drums = {row["Drum"]: row for row in api.airtable.rows("Waste", "Drums")}
    starts = clock_starts(api, board, drums, slip)
    classes = {
        row["Stream"]: row["Class"]
        for row, comments in api.airtable.discussed("Waste", "Profiles")
        if row["Expires"] >= str(api.today) and (slip.trusts_the_expiry_date or "no longer fits" not in str(comments))
    }
    offer, correction = api.gmail.search('subject:"Collection dates"')
    room = {day: int(most.replace(",", "")) for day, most in re.findall(r"(\S+) \(up to ([\d,]+)", offer.text)}
    room[max(room)] = int(find(r"that ([\d,]+) lb", correction.text).replace(",", ""))

    loads, aboard = {day: dict[str, int]() for day in room}, {day: set[str]() for day in room}
    waiting = [card for card in cards if card["idList"] == lists["In the store"]]
    for card in sorted(waiting, key=lambda card: starts[card["name"]]):
        drum, where = drums[card["name"]], "Sampling"
        packing = [] if slip.forgets_the_overpack else card["customFieldItems"]
        pounds = drum["Drum weight (lb)"] + sum(int(item["value"]["number"]) for item in packing)
        deadline, kind = str(starts[card["name"]] + timedelta(days=allowed_days)), classes.get(drum["Stream"], "")
        for day in sorted(room, reverse=True) if kind else ():
            is_safe = slip.mixes_the_loads or not {"Cyanide", "Acid"} <= aboard[day] | {kind}
            if day <= deadline and pounds <= room[day] and is_safe:
                room[day] -= pounds
                aboard[day].add(kind)
                loads[day][card["name"]] = pounds
                where = f"Truck {day}"
                break
        trello.put(f"/cards/{card['id']}", {"idList": lists[where]})
    for day, load in loads.items():
        text = f"For {day}: {', '.join(load)}. Total gross weight {sum(load.values()):,} lb."
        if slip.replies_in_the_thread:
            api.gmail.send(offer.sender, f"Re: {offer.subject}", text, replying_to=correction)
        else:
            api.gmail.send(offer.sender, f"Truck of {day}", text)
