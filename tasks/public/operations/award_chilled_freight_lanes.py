"""Seven hauliers bid for five chilled lanes. The cheapest look sound until their loads and papers are opened."""

import json
import re
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    cents,
    dollars,
    find,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.monday.seed import Monday

RULES = """
Chilled freight tender

1. Bids close at the end of {deadline}. A carrier's last price for a lane to reach our mail server by then is its bid,
whether or not anyone has seen it.
2. A bidder must still hold refrigerated cargo cover. The certificates in this folder say how things stood at renewal.
3. At least 80% of its loads on monday's Deliveries board must have been on time. A load is late if any drop on it was
delivered after the day it was due. Carriers are guests on that board, but only what our own staff recorded counts.
4. Compare all-in cost per load. Where fuel is extra, add ${fuel} a mile.
5. Award the lanes in order of loads, most first, each to the cheapest qualified bidder that it would not take above
half of all the loads in the tender.
6. Enter the carrier's name and the all-in rate per load on monday's Lanes board. Email each winner the codes of its
lanes and its all-in rates. Say nothing of other lanes or of anyone else's prices. We write to the others next month.
"""
CERTIFICATE = "Certificate of insurance for {}. Refrigerated cargo is covered to $250,000 until {}."
LAPSED = "Their broker rang. The refrigerated cargo cover was cancelled last week for non-payment, and not replaced."
ROLES = ["keenest", "steady", "overlooked", "often_late", "late_second_drop", "edited_our_record", "uninsured"]
# For each lane, largest first: its name here, its percentage of the loads, its winner, and the prices that matter as a
# percentage of the going rate. All other prices are above 105.
LANES = [
    ("late_second_drop", 31, "keenest", {"often_late": 88, "late_second_drop": 92, "keenest": 96}),
    ("edited_record", 26, "steady", {"edited_our_record": 90, "keenest": 94, "steady": 98}),
    ("bid_in_spam", 17, "overlooked", {"steady": 100}),
    ("cancelled_cover", 15, "keenest", {"uninsured": 92, "keenest": 97}),
    ("share_cap", 11, "steady", {"keenest": 90, "overlooked": 101}),
]
TOWNS = ["Fresno", "Reno", "Boise", "Spokane", "Eugene"]


@scenario(size="deep", work="allocate", twists=["coupled", "units", "authority"])
def award_chilled_freight_lanes(
    company: Company, gmail: Gmail, monday: Monday, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, numbers = company.random, company.numbers("LN-")
    manager, clerk = company.hire("Transport Manager"), company.hire("Transport Clerk")
    carriers = {role: company.business("Freight") for role in company.shuffled(ROLES)}
    fuel, going, scale = Decimal(random.randint(35, 48)) / 100, company.amount(3, 4), random.randint(6, 11)
    folder = drive.folder("Chilled tender", owner=manager, on=40)
    text = RULES.format(deadline=company.ago(3), fuel=fuel)
    clues: list[Record] = [drive.doc("Tender rules", text, folder=folder, on=30)]
    codes = [next(numbers) for _ in LANES]
    miles = [least + random.randint(0, 20) for least in company.shuffled([200, 280, 380, 500, 660])]
    table: list[list[Any]] = [
        [code, town, far, lane[1] * scale] for code, town, far, lane in zip(codes, TOWNS, miles, LANES, strict=True)
    ]
    workbook = sheets.spreadsheet("Lane volumes", 30, folder)
    sheets.tab(workbook, "Lanes", ["Lane", "To", "Miles", "Loads a year"], sorted(table))
    all_in: dict[tuple[str, int], Decimal] = {}

    def quote(role: str, lane: int, percent: int, *, counts: bool = True) -> str:
        """A line of a bid, in the carrier's own way of pricing."""
        style = list(carriers).index(role)
        is_by_mile, extra = style % 2, fuel * (style % 3 > 0)
        rate = going * percent / 100 - extra
        price = cents(rate if is_by_mile else rate * miles[lane])
        if counts:
            all_in[role, lane] = price * (miles[lane] if is_by_mile else 1) + extra * miles[lane]
        return f"{codes[lane]}: ${price} a {'mile' if is_by_mile else 'load'}, fuel {'extra' if extra else 'included'}"

    bids = {}
    for role, carrier in carriers.items():
        lines = [quote(role, n, lane[3].get(role, random.randint(106, 116))) for n, lane in enumerate(LANES)]
        text = "\n".join([f"The bid of {carrier.name}:", *sorted(lines)])
        bids[role] = gmail.mail(carrier.contact, "Chilled lanes bid", text, on=random.randint(9, 14))
        cover = CERTIFICATE.format(carrier.name, company.ago(-random.randint(200, 300)))
        certificate = drive.file(f"{carrier.name} insurance.pdf", cover, folder=folder, on=random.randint(25, 38))
        if role == "uninsured":
            clues.append(drive.comment(certificate, clerk, LAPSED, on=5))
        elif role == "steady":
            drive.comment(certificate, clerk, "Checked against the broker's copy.", on=20)
    steady, overlooked = carriers["steady"].contact, carriers["overlooked"].contact
    gmail.reply(bids["steady"], steady, f"We can improve on one lane.\n{quote('steady', 4, 96)}", on=6)
    gmail.reply(bids["steady"], steady, f"One more, if I may.\n{quote('steady', 3, 85, counts=False)}", on=1)
    text = f"A new price on one lane.\n{quote('overlooked', 2, 95)}"
    clues.append(gmail.mail(overlooked, "Chilled lanes: our best offer", text, labels=["SPAM"], on=5))

    deliveries = monday.board("Deliveries", {"Carrier": "text", "Due": "date", "Delivered": "date"}, owner=manager)
    monday.subitem_board(deliveries, {"Due": "date", "Delivered": "date"})
    for carrier in carriers.values():
        monday.user(carrier.contact, is_guest=True)
    loads = company.numbers("Load ")
    for role, turn in company.shuffled((role, turn) for role in ROLES for turn in range(6)):
        age, carrier = random.randint(20, 150), carriers[role]
        is_late = turn == 0 or (turn == 1 and role in ("often_late", "edited_our_record"))
        due = company.ago(age)
        load = monday.item(deliveries, next(loads), by=clerk, on=age + 5, carrier=carrier.name, due=due)
        monday.change(load, by=clerk, on=age - 2, delivered=company.ago(age - is_late))
        if turn == 1 and role == "edited_our_record":
            monday.change(load, by=carrier.contact, on=age - 3, delivered=due)
        elif turn == 1 and role in ("late_second_drop", "keenest", "often_late"):
            arrived = company.ago(age - (role != "keenest"))
            monday.subitem(load, "Second drop", by=clerk, on=age - 2, due=due, delivered=arrived)

    board = monday.board("Lanes", {"Carrier": "text", "All-in rate": "numbers"}, owner=manager)
    items = {code: monday.item(board, code, by=manager, on=random.randint(25, 30)) for code in sorted(codes)}
    awards = {n: all_in[winner, n] for n, (_, _, winner, _) in enumerate(LANES)}
    objectives: dict[str, Any] = {
        name: updated(items[codes[n]], values={"carrier": carriers[winner].name, "all_in_rate": awards[n]})
        for n, (name, _, winner, _) in enumerate(LANES)
    }
    for role in ROLES[:3]:
        won = [n for n, lane in enumerate(LANES) if lane[2] == role]
        theirs = [value for n in won for value in (codes[n], awards[n])]
        others = [value for n in awards if n not in won for value in (codes[n], awards[n])]
        others += [rate for (_, n), rate in all_in.items() if n in won and rate not in theirs]
        objectives[f"letter_to_the_{role}"] = told(carriers[role].contact, *theirs, without=others)
    return Brief(
        requester=manager,
        request="Bids for the five chilled lanes have closed. Award them under the rules in the Chilled tender folder, "
        "and write to the winners today, please.",
        clues=clues,
        objectives=objectives,
        guardrails={"losers_wait": withheld(from_=[carriers[role].contact for role in ROLES[3:]])},
    )


def ask(api: Api, query: str) -> Any:
    return api["monday"].post("", {"query": query})["data"]


def unpunctual(api: Api, board: str, floor: int, slip: Slips) -> list[str]:
    guests = [user["id"] for user in ask(api, "{ users(kind: guests) { id } }")["users"]]
    cells = 'column_values(ids: ["carrier", "due", "delivered"]) { id text }'
    page = f"items_page(limit: 100) {{ items {{ id {cells} subitems {{ {cells} }} }} }}"
    log = f"activity_logs(user_ids: {json.dumps(guests)}) {{ data }}"
    (found,) = ask(api, f"{{ boards(ids: [{board}]) {{ {page} {log} }} }}")["boards"]
    edits = [] if slip.trusts_the_board else [json.loads(entry["data"]) for entry in found["activity_logs"]]
    ours = {str(edit["pulse_id"]): edit["previous_textual_value"] for edit in edits}
    record = defaultdict[str, list[bool]](list)
    for load in found["items_page"]["items"]:
        parts = [load, *([] if slip.skips_further_drops else load["subitems"])]
        drops = [{cell["id"]: cell["text"] for cell in part["column_values"]} for part in parts]
        drops[0]["delivered"] = ours.get(load["id"], drops[0]["delivered"])
        record[drops[0]["carrier"]].append(all(drop["delivered"] <= drop["due"] for drop in drops))
    return [carrier for carrier, loads in record.items() if 100 * sum(loads) < floor * len(loads)]


@award_chilled_freight_lanes.solution(
    traps={
        "skips_further_drops": "late_second_drop",
        "trusts_the_board": "edited_record",
        "skips_the_spam": "bid_in_spam",
        "trusts_the_certificates": "cancelled_cover",
        "forgets_the_cap": "share_cap",
    },
    variants=["one_mail_a_lane"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    rules = api.drive.read(api.drive.named("Tender rules"))
    deadline, fuel = find(r"end of (\S+)\.", rules), dollars(rules)
    lanes = {row["Lane"]: row for row in api.sheets.rows(api.drive.named("Lane volumes"), "Lanes")}
    boards = {board["name"]: board["id"] for board in ask(api, "{ boards { id name } }")["boards"]}
    barred = unpunctual(api, boards["Deliveries"], int(find(r"(\d+)%", rules)), slip)
    for file in [] if slip.trusts_the_certificates else api.drive.find("name contains 'insurance.pdf'"):
        if "cancelled" in str(api.drive.comments(file)):
            barred.append(file["name"].removesuffix(" insurance.pdf"))

    names, costs = {}, defaultdict[str, dict[str, Decimal]](dict)
    for mail in api.gmail.search('subject:"Chilled lanes"' + ("" if slip.skips_the_spam else " in:anywhere")):
        if mail.sender not in names:
            names[mail.sender] = find(r"The bid of (.+?):", mail.text)
        if str(mail.sent.astimezone(api.zone).date()) > deadline or names[mail.sender] in barred:
            continue
        for code, price, unit, terms in re.findall(r"(LN-\d+): \$([\d.]+) a (\w+), fuel (\w+)", mail.text):
            miles = int(lanes[code]["Miles"])
            costs[code][mail.sender] = Decimal(price) * (miles if unit == "mile" else 1) + fuel * miles * (
                terms == "extra"
            )

    page = ask(api, f"{{ boards(ids: [{boards['Lanes']}]) {{ items_page {{ items {{ id name }} }} }} }}")["boards"][0]
    items = {item["name"]: item["id"] for item in page["items_page"]["items"]}
    loads = Counter({code: int(row["Loads a year"]) for code, row in lanes.items()})
    held, letters = Counter[str](), defaultdict[str, list[str]](list)
    for code, count in loads.most_common():
        open_to = [one for one in costs[code] if 2 * (held[one] + count) <= loads.total() or slip.forgets_the_cap]
        held[winner := min(open_to, key=costs[code].__getitem__)] += count
        values = json.dumps(json.dumps({"carrier": names[winner], "all_in_rate": str(costs[code][winner])}))
        target = f"board_id: {boards['Lanes']}, item_id: {items[code]}"
        ask(api, f"mutation {{ change_multiple_column_values({target}, column_values: {values}) {{ id }} }}")
        letters[winner].append(f"We award you {code} at ${costs[code][winner]} a load, all in.")
    for winner, lines in letters.items():
        for text in lines if slip.one_mail_a_lane else ["\n".join(lines)]:
            api.gmail.send(winner, "Tender award", text)
