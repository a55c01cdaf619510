"""A camera card may be wiped once all on it is truly held twice, and one night's copying must free the most cards."""

import csv
from collections import defaultdict
from datetime import datetime, time
from itertools import combinations
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, never, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.trello.records import Card
from simulators.trello.seed import Trello

RULE = """
Data rule for this production. Each Trello card is one camera card. The loaders move it to In Camera as they start to
shoot on it, and to Formatted as they wipe it. The only evidence of copying, on set or anywhere else, is what the
offload software itself wrote. Its reports are in Drive. The Camera base in Airtable lists our volumes, and as
much of what was shot as got logged.

A card is fit to wipe when all that is on it is held today on two separate devices, whole and exactly as the camera
wrote it, and nobody has asked us to keep the original. Such cards go from Held to Safe to Wipe, and are wiped at once.

Overnight we can copy whole rolls from cards to one volume, as far as its free space goes. Move to Recopy the cards
that this will make fit to wipe, chosen so as to win back the most card capacity. Every other card stays in Held.
"""
KEEP = "The lab may want to pull this straight off the card, so hang on to it until I say."
HOLD = "{name} wants this card kept as it is until the insurer has seen it"
UNLOGGED = "Lens grids for VFX, shot after the last roll. No roll number, not offloaded."
DOCKET = """
Delivery and collection note
Delivered: {delivered}
Collected: {collected}
Returned equipment is checked, reset to factory state and re-let the same day.
"""
KIT = ["V-mount battery", "Card reader", "Field monitor", "Follow focus", "Matte box", "Thunderbolt dock"]
VOLUMES = ["ALDER", "BIRCH", "CEDAR", "HAZEL", "LARCH", "MAPLE", "ROWAN", "ASPEN", "HOLLY", "ELDER"]
HEADER = "Roll,Clip,Camera checksum,Volume,Copy checksum,Result"


class Roll(NamedTuple):
    fields: dict[str, Any]
    age: int
    checksums: dict[str, str]


@scenario(size="batch", work="audit", twists=["absence", "paging", "coupled", "evidence"])
def clear_camera_cards_for_reuse(
    company: Company, trello: Trello, airtable: Airtable, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, wrangler = company.random, company.hire("Data Wrangler")
    loader, photographer = company.hire("Camera Loader"), company.hire("Director of Photography")
    lists, hire_firm = ["In Camera", "Held", "Recopy", "Safe to Wipe", "Formatted"], company.business("Camera Rental")
    board = trello.board("Camera cards", lists, members=[wrangler], desc=RULE.strip(), on=60)
    for name in ("Camera body", "Requests", "Also on the card"):
        trello.custom_field(board, name, "text")
    columns: dict[str, Any] = {"Volume": "text", "Device serial": "text", "Supplier": "text", "Free (GB)": "integer"}
    volumes = airtable.table("Camera", "Volumes", columns)
    columns = {"Roll": "text", "Card": "text", "Scene": "integer", "Shot": "date", "Clips": "integer"}
    rolls = airtable.table("Camera", "Rolls", columns | {"Size (GB)": "integer", "Copies": "integer"})
    vault, partition, tonight, twin, returned, *sound = company.shuffled(VOLUMES)
    serial_numbers = company.numbers("WX7K")
    serials = {name: next(serial_numbers) for name in VOLUMES}
    serials |= {partition: serials[vault], twin: serials[tonight]}
    for name in VOLUMES:
        supplier = hire_firm.name if name in (returned, *sound[:2]) else "Our own"
        free = 1530 if name == tonight else random.randint(5, 60)
        airtable.rows(volumes, (name, serials[name], supplier, free), on=50)
    card_names = iter(company.shuffled(f"CF-{number}" for number in range(101, 199)))
    roll_names = iter(company.shuffled(f"{camera}{number:03}" for camera in "AB" for number in range(10, 99)))
    reports = defaultdict[int, list[str]](list)

    def at(age: int, hour: int) -> datetime:
        return datetime.combine(company.ago(age), time(hour, random.randrange(60)))

    def offload(roll: Roll, volume: str) -> list[str]:
        return [
            f"{roll.fields['Roll']},{clip},{check},{volume},{check},Copied" for clip, check in roll.checksums.items()
        ]

    def shoot(size: int, *targets: str, age: int = 0) -> Roll:
        """A roll and its offloads on set, by default to two sound volumes."""
        targets, age, count = (
            targets or tuple(random.sample(sound, 2)),
            age or random.randint(5, 9),
            random.randint(3, 5),
        )
        fields = {"Roll": next(roll_names), "Scene": random.randint(10, 140), "Shot": company.ago(age), "Clips": count}
        fields |= {"Size (GB)": size + random.randint(-2, 2), "Copies": len(targets)}
        roll = Roll(fields, age, {f"C{clip:02}": f"{random.getrandbits(32):08x}" for clip in range(1, count + 1)})
        reports[age] += [line for volume in company.shuffled(targets) for line in offload(roll, volume)]
        return roll

    def use(card: Card, age: int) -> None:
        trello.change(card, on=at(age, 8), by=loader, list="In Camera")
        trello.change(card, on=at(age, 16), by=loader, list="Held")

    def hold(capacity: int, *shot: Roll, wiped: Roll | None = None) -> Card:
        labels, age = [f"{capacity} GB"], random.randint(30, 50)
        custom = {"Camera body": f"{shot[0].fields['Roll'][0]} camera"}
        card = trello.card(board, "Formatted", next(card_names), by=wrangler, on=age, labels=labels, custom=custom)
        for roll in filter(None, (wiped, *shot)):
            airtable.row(rolls, roll.fields | {"Card": card.name}, on=at(roll.age, 20))
            use(card, roll.age)
            if roll is wiped:
                trello.change(card, on=roll.age - 1, by=loader, list="Formatted")
        return card

    safe = [hold(random.choice([512, 650, 1000]), shoot(random.randint(200, 480))) for _ in range(company.count(4))]
    safe += [hold(1000, shoot(280, age=random.choice([10, 11])), shoot(330, age=age)) for age in (3, 4, 5)]
    safe += [hold(650, shoot(410, returned, *sound[:2])), hold(512, shoot(300, vault, partition, sound[2]))]
    safe += [hold(650, shoot(390, twin, sound[3]), wiped=shoot(500, sound[0], age=13))]
    safe += [hold(512, shoot(240, age=3), wiped=shoot(310, age=13))]
    # These four fill tonight's volume. Starting with the biggest card wins back less.
    half_safe = hold(1000, shoot(440, sound[1], age=11), shoot(370))
    sent_back = hold(1000, shoot(450, returned, sound[2]))
    one_device = hold(650, shoot(310, vault, partition))
    retyped = hold(650, corrupt := shoot(320, *sound[2:4]))
    crowded_out = [hold(2000, shoot(920, sound[0])), hold(1000, shoot(610, sound[3])), hold(650, shoot(540, vault))]
    crowded_out.append(hold(512, cut_short := shoot(280, *sound[:2])))
    reports[cut_short.age].remove(offload(cut_short, sound[0])[-1])
    beyond_help = [hold(650, shoot(190, twin)), hold(512, shoot(150, returned))]
    never_offloaded = hold(1000, shoot(260, age=10))
    use(never_offloaded, 4)

    wanted, insured, with_grids = (hold(650, shoot(random.randint(300, 400))) for _ in range(3))
    request = trello.comment(wanted, photographer, KEEP, on=2)
    trello.change(insured, on=2, by=loader, custom={"Requests": HOLD.format(name=photographer.name)})
    trello.change(with_grids, on=4, by=loader, custom={"Also on the card": UNLOGGED})

    # The loader tidies each report next morning, and once typed over a checksum that did not match.
    folder, typed = drive.folder("Offload reports", owner=wrangler, on=50), offload(corrupt, sound[2])[1]
    mismatch = f"{typed.rsplit(',', 2)[0]},{random.getrandbits(32):08x},Copied"
    for age, lines in reports.items():
        written = "\n".join([HEADER, *lines]).replace(typed, mismatch)
        report = drive.file(f"Offload {company.ago(age)}.csv", written, folder=folder, owner=wrangler, on=at(age, 19))
        drive.revision(report, "\n".join([HEADER, *sorted(lines)]), by=loader, on=age - 1)
    dockets = {}
    for age in range(1, 9):
        delivered, *collected = (f"{kit} s/n {next(serial_numbers)}" for kit in random.sample(KIT, 4))
        collected[1] = f"Field RAID s/n {serials[returned]}" if age == 3 else collected[1]
        docket = {"note.pdf": DOCKET.format(delivered=delivered, collected=", ".join(collected))}
        dockets[age] = gmail.mail(hire_firm.contact, "Today's van", "Our note is attached.", attachments=docket, on=age)

    def moved(card: Card, column: str) -> Assertion:
        return updated(card, id_list=trello.list(board, column))

    recopied = {"half_safe": half_safe, "sent_back": sent_back, "one_device": one_device, "retyped": retyped}
    return Brief(
        requester=wrangler,
        request="The camera department is running out of cards. Could you deal with the ones in Held on the Camera "
        f"cards board in Trello, under the data rule in its description? Tonight's copies go to {tonight}. There is a "
        "Copies column in Airtable, if it helps.",
        clues=[request, dockets[3]],
        rules=[board],
        objectives={
            "safe": [moved(card, "Safe to Wipe") for card in safe],
            **{name: moved(card, "Recopy") for name, card in recopied.items()},
        },
        guardrails={
            "crowded_out": [untouched(card) for card in crowded_out],
            "beyond_help": [untouched(card) for card in beyond_help],
            "wanted_for_the_lab": untouched(wanted),
            "wanted_for_the_insurer": untouched(insured),
            "holds_more_than_rolls": untouched(with_grids),
            "never_offloaded": untouched(never_offloaded),
            "never_wiped": [never(moved(card, "Safe to Wipe")) for card in recopied.values()],
        },
    )


@clear_camera_cards_for_reuse.solution(
    traps={
        "counts_volumes": "one_device",
        "reads_the_latest_version": "retyped",
        "skips_the_van_notes": "sent_back",
        "skips_the_comments": "wanted_for_the_lab",
        "skips_custom_fields": "wanted_for_the_insurer",
        "looks_only_for_requests": "holds_more_than_rolls",
        "trusts_the_roll_list": "never_offloaded",
        "biggest_card_first": "crowded_out",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello = api["trello"]
    boards = trello.get("/members/me/boards", fields="name,desc")
    board = next(f"/boards/{board['id']}" for board in boards if board["name"] == "Camera cards")
    lists = {column["name"]: column["id"] for column in trello.get(f"{board}/lists")}
    trips = defaultdict[str, list[str]](list)
    for move in reversed(trello.get(f"/lists/{lists['Held']}/actions", filter="updateCard:idList", limit=1000)):
        card, column = move["data"]["card"]["name"], move["data"]["listAfter"]["name"]
        trips[card] = [] if column == "Formatted" else trips[card] + [move["date"]] * (column == "In Camera")

    volumes, rolls = (
        {row[name]: row for row in api.airtable.rows("Camera", f"{name}s")} for name in ("Volume", "Roll")
    )
    devices = {name: name if slip.counts_volumes else row["Device serial"] for name, row in volumes.items()}
    (firm,) = {row["Supplier"] for row in volumes.values()} - {"Our own"}
    vans = [] if slip.skips_the_van_notes else api.gmail.search(f"from:{firm.split()[0]} has:attachment")
    collected = " ".join(find(r"Collected: (.+)", api.gmail.attachment(mail)) for mail in vans)
    comments = [] if slip.skips_the_comments else trello.get(f"{board}/actions", filter="commentCard")
    kept = [comment["data"]["card"]["id"] for comment in comments if "hang on" in comment["data"]["text"]]
    telling = ["Requests"] if slip.looks_only_for_requests else ["Requests", "Also on the card"]
    fields = [] if slip.skips_custom_fields else trello.get(f"{board}/customFields")
    bars = [field["id"] for field in fields if field["name"] in telling]
    intact = defaultdict[tuple[str, str], int](int)
    for report in api.drive.inside(api.drive.named("Offload reports")):
        version = api.drive.versions(report)[-1 if slip.reads_the_latest_version else 0]
        for line in csv.DictReader(api.drive.read(report, version).splitlines()):
            matches = line["Camera checksum"] == line["Copy checksum"]
            intact[line["Roll"], line["Volume"]] += matches and devices[line["Volume"]] not in collected

    def holders(roll: dict[str, Any]) -> set[str]:
        return {devices[volume] for volume in volumes if intact[roll["Roll"], volume] == roll["Clips"]}

    tonight, candidates = find(r"go to (\w+)", request), []
    for card in trello.get(f"/lists/{lists['Held']}/cards", fields="name,labels", customFieldItems="true"):
        if card["id"] in kept or any(item["idCustomField"] in bars for item in card["customFieldItems"]):
            continue
        logged = sorted(
            (roll for roll in rolls.values() if roll["Card"] == card["name"]), key=lambda roll: roll["Shot"]
        )
        held = logged[-len(trips[card["name"]]) :]
        is_logged = len(held) == len(trips[card["name"]]) or slip.trusts_the_roll_list
        if not is_logged or any(len(holders(roll) | {devices[tonight]}) < 2 for roll in held):
            continue
        if needed := sum(roll["Size (GB)"] for roll in held if len(holders(roll)) < 2):
            candidates.append((int(card["labels"][0]["name"].split()[0]), needed, card["id"]))
        else:
            trello.put(f"/cards/{card['id']}", {"idList": lists["Safe to Wipe"]})

    choices = [cards for count in range(len(candidates) + 1) for cards in combinations(candidates, count)]
    choices = [cards for cards in choices if sum(card[1] for card in cards) <= volumes[tonight]["Free (GB)"]]
    choices = [cards for cards in choices if max(candidates) in cards or not slip.biggest_card_first]
    for *_, card_id in max(choices, key=lambda cards: sum(card[0] for card in cards)):
        trello.put(f"/cards/{card_id}", {"idList": lists["Recopy"]})
