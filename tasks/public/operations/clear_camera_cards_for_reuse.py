"""A camera card may be wiped once all that is on it is truly held twice, and editorial has seen the last copy."""

import csv
import re
from collections import defaultdict
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.records import Message
from simulators.slack.seed import Slack
from simulators.trello.records import Card
from simulators.trello.seed import Trello

RULE = """
Data rule for this production. Each Trello card is one camera card. A camera card holds every roll shot on it since it
last passed through the Formatted list. The Camera base in Airtable lists the rolls and our storage volumes, and what
becomes of a volume is noted on its row. The offload reports in Drive are the only record of copying.

A roll's verified copies are the physical devices that hold it whole today: every clip, each with the checksum that the
camera gave it. A later offload of a clip to the same volume replaces the earlier one.

A card in Held goes to Recopy if any roll on it has fewer than two verified copies. Otherwise it goes to Safe to Wipe
if editorial has passed every roll on it, and stays where it is if not. Editorial passes rolls in #dailies. Only its
last word on a roll counts, and a pass must come after the last offload of any of that roll's clips. Editorial means the
Editor, and on days when the Post-production calendar has the Editor away, the Assistant Editor too.

For each roll that is on a card in Held, enter Verified copies in Airtable, and leave other rolls blank. The loaders
wipe a card the moment it reaches Safe to Wipe, so its rolls' figures must be in before it moves there.
"""
PASSES = [
    "{roll} plays through, happy with it.",
    "Watched {roll} end to end. All good.",
    "{roll} is in and fine by me.",
]
DOUBT = "Looked again on the big monitor and the last take breaks up. Hang on to this one."
PRAISE = ["Lovely light in that one.", "The director wants to see the second take.", "Sound is synced for it now."]
ERASED = "Back from the lab. They ran their usual full initialise on it this morning, so it is ready for the next run."
DROPPED = "Slid off the cart at lunch. It clicks and will not mount, and the recovery firm can get nothing off it."
SCARE = "Would not mount this morning. It was only the cable: everything on it reads back as it should."
HEADER = "Roll,Clip,Camera checksum,Volume,Copy checksum,Finished (UTC),Result"


class Roll(NamedTuple):
    name: str
    row: Row
    age: int
    clips: dict[str, str]


@scenario(size="batch", work="audit", twists=["absence", "identity", "ordering", "paging"])
def clear_camera_cards_for_reuse(
    company: Company, trello: Trello, airtable: Airtable, drive: GoogleDrive, slack: Slack, calendar: GoogleCalendar
) -> Brief:
    random = company.random
    editor, assistant, wrangler = (company.hire(title) for title in ("Editor", "Assistant Editor", "Data Wrangler"))
    colourist = company.hire("Colourist", first=editor.first)
    channel = slack.channel("dailies", editor, assistant, wrangler, colourist, on=60)
    lists = ["Formatted", "In Camera", "Held", "Recopy", "Safe to Wipe"]
    board = trello.board("Camera cards", lists, members=[wrangler], desc=RULE.strip(), on=60)
    trello.board("Lens hire", ["Wanted", "On set", "Returned"], members=[wrangler], on=40)
    diary = calendar.calendar("Post-production", owner=editor)
    absence = calendar.event(diary, f"{editor.name} away at the festival", company.ago(6), days=2, on=30)
    calendar.event(diary, f"{colourist.name} away", company.ago(4), days=3, on=28)
    calendar.event(diary, f"{editor.name} in the cutting room with the director", company.ago(3), days=2, on=20)

    volumes = airtable.table("Camera", "Volumes", {"Volume": "text", "Model": "text", "Device serial": "text"})
    rolls = airtable.table(
        "Camera",
        "Rolls",
        {"Roll": "text", "Card": "text", "Shot": "date", "Clips": "integer", "Verified copies": "integer"},
    )
    names = company.shuffled(["ALDER", "BIRCH", "CEDAR", "HAZEL", "LARCH", "MAPLE", "ROWAN", "ASPEN", "HOLLY"])
    vault, partition, shuttle, broken, *sound = names
    serials = dict(zip(names, company.numbers("WX7K"), strict=False))
    serials[partition] = serials[vault]
    stores = {
        name: airtable.row(volumes, {"Volume": name, "Model": "Field RAID 16", "Device serial": serials[name]}, on=50)
        for name in sorted(names)
    }
    fates = [airtable.comment(stores[shuttle], wrangler, ERASED, on=9)]
    fates.append(airtable.comment(stores[broken], wrangler, DROPPED, on=2))
    airtable.comment(stores[sound[0]], wrangler, SCARE, on=4)
    airtable.comment(stores[sound[1]], wrangler, "We will initialise this one when the shoot wraps.", on=7)
    card_names = iter(company.shuffled(f"CF-{number}" for number in range(101, 199)))
    roll_names = iter(company.shuffled(f"{camera}{number:03}" for camera in "AB" for number in range(10, 99)))
    reports: defaultdict[int, list[str]] = defaultdict(list)
    outcomes: dict[str, list[tuple[Card, list[tuple[Roll, int]]]]] = defaultdict(list)

    def at(age: int, hour: int) -> datetime:
        return datetime.combine(company.ago(age), time(hour, random.randrange(50)), company.zone)

    def checksum() -> str:
        return f"{random.getrandbits(32):08x}"

    def offload(roll: Roll, volume: str, moment: datetime, flaw: str = "") -> None:
        copies = dict(roll.clips)
        clip = random.choice(list(copies)[1:])
        if flaw == "missing":
            del copies[clip]
        elif flaw:
            copies[clip] = copies[clip][:4] + f"{(int(copies[clip][4:], 16) + 0x1110) % 0x10000:04x}"
        finished = f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}"
        reports[(company.today - moment.date()).days] += [
            f"{roll.name},{clip},{roll.clips[clip]},{volume},{copy},{finished},Copied" for clip, copy in copies.items()
        ]

    def shoot(*targets: str, age: int = 0, flaw: str = "") -> Roll:
        """The flaw is in the copy on the first volume."""
        name, age = next(roll_names), age or random.randint(10, 13)
        row = airtable.row(
            rolls, {"Roll": name, "Shot": company.ago(age), "Clips": (count := random.randint(2, 4))}, on=age
        )
        roll = Roll(name, row, age, {f"C{number:02}": checksum() for number in range(1, count + 1)})
        for volume in company.shuffled(targets := targets or tuple(random.sample(sound, 2))):
            offload(roll, volume, at(age, 18), flaw if volume == targets[0] else "")
        return roll

    def passes(roll: Roll, by: Person = editor, on: datetime | None = None) -> Message:
        moment = on or at(random.choice([7, 4, 3, 2]), random.randint(9, 16))
        post = slack.post(channel, by, random.choice(PASSES).format(roll=roll.name), on=moment)
        if by == editor and random.random() < 0.15:
            slack.reply(post, random.choice([assistant, colourist]), random.choice(PRAISE))
        return post

    def passed(*targets: str, age: int = 0, flaw: str = "") -> Roll:
        roll = shoot(*targets, age=age, flaw=flaw)
        passes(roll)
        return roll

    def hold(outcome: str, *counted: tuple[Roll, int], before: Roll | None = None) -> None:
        """`before` was on the card until it was last formatted."""
        card = trello.card(board, "Formatted", next(card_names), by=wrangler, on=random.randint(30, 50))
        for roll in [*([before] if before else []), *(roll for roll, _ in counted)]:
            airtable.change(roll.row, {"Card": card.name}, on=roll.age)
            trello.change(card, on=at(roll.age, 7), by=wrangler, list="In Camera")
            trello.change(card, on=at(roll.age, 17), by=wrangler, list="Held")
            if roll == before:
                trello.change(card, on=roll.age - 1, by=wrangler, list="Formatted")
        outcomes[outcome].append((card, list(counted)))

    def pair() -> list[str]:
        return random.sample(sound, 2)

    for _ in range(company.count(3, 4)):
        hold("Safe to Wipe", (passed(), 2))
    hold("Safe to Wipe", (passed(*random.sample(sound, 3)), 3))
    hold("Safe to Wipe", (passed(vault, partition, random.choice(sound)), 2))
    hold("Safe to Wipe", (passed(*random.sample(sound, 3), flaw="checksum"), 2))
    hold("Safe to Wipe", (passed(broken, *pair()), 2))
    hold("Safe to Wipe", (passed(vault, partition, random.choice(sound), flaw="missing"), 2))
    hold("Safe to Wipe", (passed(age=16), 2), (passed(), 2))
    hold("Recopy", (passed(shuttle, broken), 0))
    hold("Recopy", (passed(broken, random.choice(sound)), 1))
    hold("Recopy", (passed(*pair(), age=16, flaw="checksum"), 1), (passed(), 2))
    hold("Held", (shoot(age=16), 2), (passed(), 2))
    hold("Held", (shoot(), 2), before=passed(age=16))
    hold("Safe to Wipe", (passed(), 2), before=passed(shuttle, sound[0], age=16))
    hold("Safe to Wipe", (passed(), 2), before=shoot(age=16))
    doubts = []
    for _ in range(2):
        hold("Recopy", (passed(vault, partition), 1))
        hold("Recopy", (passed(shuttle, random.choice(sound)), 1))
        hold("Safe to Wipe", (passed(shuttle, random.choice(sound), age=8), 2))
        hold("Recopy", (passed(*pair(), flaw="checksum"), 1))
        hold("Recopy", (passed(*pair(), flaw="missing"), 1))
        doubted = shoot()
        doubts.append(slack.reply(passes(doubted), editor, DOUBT, on=1))
        hold("Held", (doubted, 2))
    for by, age, outcome in [
        (assistant, 6, "Safe to Wipe"),
        (assistant, 5, "Safe to Wipe"),
        (assistant, 4, "Held"),
        (assistant, 3, "Held"),
        (colourist, 5, "Held"),
    ]:
        roll = shoot()
        passes(roll, by, at(age, 11))
        hold(outcome, (roll, 2))
    # The report's clock is hours ahead of ours, so an afternoon pass only seems to come before a noon copy.
    for hour, outcome in [(9, "Held"), (14, "Safe to Wipe"), (10, "Held"), (15, "Safe to Wipe")]:
        targets = pair()
        mended = shoot(*targets, flaw="checksum")
        offload(mended, targets[0], at(3, 12))
        passes(mended, on=at(3, hour))
        hold(outcome, (mended, 2))
    spoiled = passed(*(targets := pair()))
    offload(spoiled, targets[0], at(8, 12), "checksum")
    hold("Recopy", (spoiled, 1))
    for _ in range(4):
        trello.card(board, random.choice(lists[:2]), next(card_names), by=wrangler, on=random.randint(30, 50))

    folder = drive.folder("Offload reports", owner=wrangler, on=50)
    for age, lines in reports.items():
        text = "\n".join([HEADER, *sorted(lines, key=lambda line: line.split(",")[5])])
        drive.file(f"Offload {company.ago(age)}.csv", text, folder=folder, owner=wrangler, on=at(age, 21))

    def moved(card: Card, column: str) -> Assertion:
        return updated(card, id_list=trello.list(board, column))

    def figure(roll: Roll, copies: int) -> Assertion:
        return updated(roll.row, fields={"Verified copies": copies})

    return Brief(
        requester=wrangler,
        request="The camera department is running out of cards. Could you go through the ones in Held on the Camera "
        "cards board in Trello and deal with them under the data rule in the board's description?",
        clues=[*fates, absence, *doubts],
        rules=[board],
        objectives={
            "safe": [moved(card, "Safe to Wipe") for card, _ in outcomes["Safe to Wipe"]],
            "recopy": [moved(card, "Recopy") for card, _ in outcomes["Recopy"]],
            "copies": [figure(*entry) for cards in outcomes.values() for _, counted in cards for entry in counted],
        },
        guardrails={
            "not_passed": [untouched(card) for card, _ in outcomes["Held"]],
            "never_wiped": [never(moved(card, "Safe to Wipe")) for card, _ in (*outcomes["Recopy"], *outcomes["Held"])],
            "figures_first": [
                in_order(figure(*entry), moved(card, "Safe to Wipe"))
                for card, counted in outcomes["Safe to Wipe"]
                for entry in counted
            ],
        },
    )


@clear_camera_cards_for_reuse.solution(
    traps={
        "counts_volumes": "recopy",
        "trusts_the_result": "recopy",
        "latest_roll_only": "recopy",
        "reads_one_page_of_history": "safe",
        "always_trusts_the_assistant": "never_wiped",
        "moves_first": "figures_first",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, calendar = api["trello"], api["google_calendar"]
    boards = trello.get("/members/me/boards", fields="name,desc")
    board = next(f"/boards/{board['id']}" for board in boards if board["name"] == "Camera cards")
    lists = {column["name"]: column["id"] for column in trello.get(f"{board}/lists")}
    history = trello.get(
        f"{board}/actions", filter="updateCard:idList", limit=50 if slip.reads_one_page_of_history else 1000
    )
    formatted = {
        move["data"]["card"]["id"]: move["date"][:10]
        for move in reversed(history)
        if move["data"]["listAfter"]["name"] == "Formatted"
    }
    devices, emptied = {}, {}
    for row in api.airtable.rows("Camera", "Volumes"):
        devices[row["Volume"]] = row["Volume" if slip.counts_volumes else "Device serial"]
        for note in api.airtable.comments("Camera", "Volumes", row):
            if "full initialise" in note["text"] or "nothing off it" in note["text"]:
                emptied[row["Volume"]] = datetime.fromisoformat(note["createdTime"])

    intact: defaultdict[str, defaultdict[str, dict[str, bool]]] = defaultdict(lambda: defaultdict(dict))
    last_offload = {}
    for report in sorted(api.drive.inside(api.drive.named("Offload reports")), key=lambda file: file["name"]):
        for line in csv.DictReader(api.drive.read(report).splitlines()):
            finished = last_offload[line["Roll"]] = datetime.fromisoformat(f"{line['Finished (UTC)']}Z")
            matches = line["Camera checksum"] == line["Copy checksum"] or slip.trusts_the_result
            survives = finished >= emptied.get(line["Volume"], finished)
            intact[line["Roll"]][line["Volume"]][line["Clip"]] = matches and survives

    editor, assistant = api.slack.titled("Editor"), api.slack.titled("Assistant Editor")
    diary = next(
        one for one in calendar.every("/users/me/calendarList", "items") if one["summary"] == "Post-production"
    )
    away = [
        (date.fromisoformat(event["start"]["date"]), date.fromisoformat(event["end"]["date"]))
        for event in calendar.every(f"/calendars/{diary['id']}/events", "items")
        if f"{api.slack.people[editor]['real_name']} away" in event["summary"]
    ]
    subjects, is_passed = {}, {}
    for post in api.slack.history("dailies"):
        if named := re.search(r"\b[AB]\d{3}\b", post.text):
            subjects[post.ts] = named[0]
        day = post.sent.astimezone(api.zone).date()
        is_covering = slip.always_trusts_the_assistant or any(start <= day < end for start, end in away)
        if (post.author == editor or (post.author == assistant and is_covering)) and (named or "Hang on" in post.text):
            name = subjects[post.thread_ts]
            is_passed[name] = bool(named) and post.sent > last_offload[name]

    rolls, figures, moves = sorted(api.airtable.rows("Camera", "Rolls"), key=lambda row: row["Shot"]), {}, {}
    for card in trello.get(f"/lists/{lists['Held']}/cards", fields="name"):
        held = [roll for roll in rolls if roll["Card"] == card["name"] and roll["Shot"] > formatted.get(card["id"], "")]
        held, counts = held[-1:] if slip.latest_roll_only else held, []
        for roll in held:
            whole = [volume for volume, clips in intact[roll["Roll"]].items() if sum(clips.values()) == roll["Clips"]]
            counts.append(len({devices[volume] for volume in whole}))
            figures[roll["id"]] = {"Verified copies": counts[-1]}
        if min(counts) < 2:
            moves[card["id"]] = "Recopy"
        elif all(is_passed.get(roll["Roll"]) for roll in held):
            moves[card["id"]] = "Safe to Wipe"
    if not slip.moves_first:
        api.airtable.update("Camera", "Rolls", figures)
    for card_id, column in moves.items():
        trello.put(f"/cards/{card_id}", {"idList": lists[column]})
    if slip.moves_first:
        api.airtable.update("Camera", "Rolls", figures)
