"""A bidding script ran on a broken feed. Since then a junior has tinkered, owners have decided, and cars have moved."""

import csv
import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, cents, dollars, find, scenario, untouched, updated
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS, AdGroup, Keyword, MatchType
from simulators.google_ads.seed import GoogleAds
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack

RUNBOOK = """
Paid search runbook: recovering from a faulty script

The bidding script leaves a log of each run in the Bid script logs folder. A run is faulty if it began after bad data
reached the script, which Engineering establishes in #paid-search. Sound runs stand, and a recovery leaves alone every
keyword that no faulty run changed.

Each of the others should end with the bid and the status that it had before the first faulty run, whatever has been
done to it in the meantime. A blank bid in a log means that the keyword followed its ad group's default; it must do so
again, with no bid of its own. What has been removed from the account stays removed.

The person answerable for a campaign may have decided on a keyword's bid or status since the fault, in #paid-search or
by email. Their last word then takes the place of the old value, whether or not anyone has keyed it in. The Airport
desks spreadsheet names each campaign's owner, and the cover who is answerable instead on the days when the owner's
calendar has them out of office. Nobody else's changes stand.

We do not switch ads back on for what we cannot supply. A keyword that the script paused gets its bid back but stays
paused if, today, its airport has no vehicle of its ad group's class on its books. The same spreadsheet lists the fleet
as it was on Monday, and the depots report what has happened since in #fleet.
"""
ALARM = "The bid script went haywire last night and I have switched it off. The spend graph takes off at about 00:45."
CAUSE = (
    "It started earlier than the graph suggests. The broken price feed was loaded at {hour}:20 office time on Tuesday."
)
TINKERING = "I have been through some of the airports by hand: halved what looked silly, copied old values from a log."
PRICES = [
    "Looked at the auction for {keyword}. It should sit at ${bid} from here on.",
    "{keyword} is going to ${bid}, given what the competition is paying.",
    "For {keyword} I have settled on ${bid}.",
]
SECOND_THOUGHT = "Scrap my figure for {keyword}, I was reading the wrong week. Treat it like all the rest."
STEP_UP = "I want {keyword} at {step} cents over what it was before the fault. Haven't had time to key it in."
LEAVE_OFF = "The script did us one favour with {keyword}, which has never paid its way. Keep it off."
MUSINGS = [
    "Wondering whether {keyword} could stand ${bid} in the summer. No change for now, let's see the numbers first.",
    "A rival seems to be paying ${bid} for {keyword}. Good luck to them, I am not following.",
]
LETTER = """
Hi {me}, thanks for the slides, which went down well with the regional managers. They asked again about the loyalty
scheme, and I said we would have something after the quarter closes. {remark} Also, the agency lunch has moved to the
week after next, so ignore the old invitation.
"""
SOLD = [
    "{unit} fetched a good price at auction, and the buyer drove it off.",
    "The lessor has taken {unit} back for good.",
]
MOVED = "Drove {unit} over to {code} and signed it across. It is theirs now."
UNEVENTFUL = [
    "{unit} had a cracked windscreen and was off the line for the morning. Fixed now.",
    "{unit} is booked into the auction at the end of next month, and earns its keep until then.",
    "{unit} has gone to {code} with a customer, who brings it back here tonight.",
]
AIRPORTS = {"Boise": "BOI", "Tucson": "TUS", "Spokane": "GEG", "Omaha": "OMA", "Reno": "RNO", "Tulsa": "TUL"}
AIRPORTS |= {"Fresno": "FAT", "Wichita": "ICT", "Knoxville": "TYS"}
CLASSES = ["Compact", "SUV", "Minivan", "Convertible"]
MATCHES: list[MatchType] = ["EXACT", "PHRASE"]
HEADER = "Campaign,Ad group,Keyword,Match type,Old max CPC,New max CPC,Old status,New status"
FRIDAY, SOUND_RUNS, RUNS = 4, 2, 5


@dataclass
class Term:
    city: str
    kind: str
    match: MatchType
    bid: Decimal | None
    status: str = "ENABLED"
    wanted_bid: Decimal | None = None
    wanted_status: str = ""
    """Blank until a faulty run touches it."""

    @property
    def text(self) -> str:
        return f"{self.city} {self.kind} rental".lower()

    @property
    def label(self) -> str:
        return f"{self.text} ({self.match.lower()})"


@scenario(
    size="batch",
    work="undo",
    twists=["half_done", "authority", "evidence", "units"],
    today=lambda day: day.weekday() == FRIDAY,
)
def roll_back_runaway_bid_script(
    company: Company,
    ads: GoogleAds,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    slack: Slack,
    gmail: Gmail,
    calendar: GoogleCalendar,
) -> Brief:
    random, head, units = company.random, company.colleague("Head of Marketing"), company.numbers("U")
    managers = [company.hire("Paid Search Manager", "Marketing") for _ in range(3)]
    junior, engineer = company.hire("Marketing Assistant", "Marketing"), company.hire("Data Engineer")
    depot, cover = company.hire("Depot Supervisor"), dict(zip(managers, [*managers[1:], managers[0]], strict=True))
    owners = {city: managers[place % 3] for place, city in enumerate(company.shuffled(AIRPORTS))}
    away = {managers[0]: 2, managers[1]: 1, managers[2]: 4}
    for manager, day in away.items():
        calendar.out_of_office(manager, company.ago(day))
    terms = [Term(*place, company.amount(1, 3)) for place in product(AIRPORTS, CLASSES, MATCHES)]
    spare, logs = company.shuffled(terms), [[HEADER] for _ in range(RUNS)]
    fleet = {place: [next(units) for _ in range(random.randint(1, 2))] for place in product(AIRPORTS, CLASSES)}

    def take(**like: Any) -> Term:
        term = next(term for term in spare if like.items() <= (vars(term) | {"owner": owners[term.city]}).items())
        spare.remove(term)
        return term

    def run(term: Term, number: int, *, pauses: bool = False) -> None:
        if number >= SOUND_RUNS and not term.wanted_status:
            term.wanted_bid, term.wanted_status = term.bid, term.status
        bid = cents((term.bid or 2) * Decimal(random.randint(110, 130 if number <= SOUND_RUNS else 290)) / 100)
        status = "PAUSED" if pauses else term.status
        place = f"Airport | {term.city},{term.kind},{term.text},{term.match}"
        logs[number].append(f"{place},{term.bid or ''},{bid},{term.status},{status}")
        term.bid, term.status = bid, status

    def hit(term: Term, *, pauses: bool = False) -> Term:
        *earlier, last = sorted(random.sample(range(SOUND_RUNS, RUNS), random.randint(1, 3)))
        for number in earlier:
            run(term, number)
        run(term, last, pauses=pauses)
        return term

    search, yard = slack.channel("paid-search", *managers, on=200), slack.channel("fleet", depot, on=200)
    onset = datetime.combine(company.ago(3), time(random.choice([20, 22]), 20), company.zone)
    alarm = slack.post(search, engineer, ALARM, on=2)
    cause = slack.reply(alarm, engineer, CAUSE.format(hour=onset.hour))
    slack.reply(alarm, junior, TINKERING)

    # Each story of the fleet needs an ad group to itself.
    cities, kind = company.shuffled(AIRPORTS), random.choice(CLASSES)
    sold_out, gave, received, one_left, *quiet = (
        hit(take(city=city, kind=kind if place < 3 else random.choice(CLASSES)), pauses=True)
        for place, city in enumerate(cities[:7])
    )
    for term in (sold_out, gave, received, one_left, *quiet):
        take(city=term.city, kind=term.kind)
        fleet[term.city, term.kind] = [next(units)]
    fleet[received.city, kind] = []
    for term in (sold_out, one_left):
        fleet[term.city, term.kind].append(next(units))
    sold_out.wanted_status = gave.wanted_status = "PAUSED"
    reports = [text.format(unit=unit) for text, unit in zip(SOLD, fleet[sold_out.city, kind], strict=True)]
    reports.append(MOVED.format(unit=fleet[gave.city, kind][0], code=AIRPORTS[received.city]))
    harmless = [(one_left, random.choice(SOLD)), *zip(quiet, UNEVENTFUL, strict=True)]
    reports += [text.format(unit=fleet[term.city, term.kind][0], code=AIRPORTS[gave.city]) for term, text in harmless]
    rounds = [slack.post(yard, depot, "Today's yard notes, in the thread.", on=day) for day in (3, 2, 1)]
    news = {text: slack.reply(random.choice(rounds), depot, text) for text in company.shuffled(reports)}
    clues: list[Record] = [cause, *(news[text] for text in reports[:3])]
    threads = {
        day: [slack.post(search, head, f"{topic}: anything to share?", on=day) for topic in ("Auctions", "Stand-up")]
        for day in (2, 1)
    }

    def say(author: Person, text: str, day: int) -> Record:
        return slack.reply(random.choice(threads[day]), author, text)

    def free_day(owner: Person) -> int:
        return 1 if away[owner] == 2 else 2

    def price(term: Term, *, stands: bool) -> str:
        term.bid = (term.wanted_bid or 0) + Decimal(random.randint(15, 90)) / 100
        term.wanted_bid = term.bid if stands else term.wanted_bid
        return random.choice(PRICES).format(keyword=term.label, bid=term.bid)

    for owner, day in product(managers, (2, 1)):
        speaker = cover[owner]
        if away[speaker] != day:
            say(speaker, price(hit(take(owner=owner)), stands=away[owner] == day), day)
    for owner in managers:
        say(owner, price(hit(take(owner=owner)), stands=True), free_day(owner))
        musing = random.choice(MUSINGS).format(keyword=hit(take(owner=owner)).label, bid=company.amount(4, 5))
        say(owner, musing, free_day(owner))
    say(head, price(hit(take()), stands=False), 1)
    withdrawn, stepped, kept_off = hit(take(owner=managers[2])), hit(take()), hit(take(), pauses=True)
    say(managers[2], price(withdrawn, stands=False), 2)
    step = random.randrange(15, 50, 5)
    stepped.wanted_bid, kept_off.wanted_status = (stepped.wanted_bid or 0) + Decimal(step) / 100, "PAUSED"
    clues.append(say(owners[kept_off.city], LEAVE_OFF.format(keyword=kept_off.label), free_day(owners[kept_off.city])))
    for term, subject, remark in [(withdrawn, "Slides", SECOND_THOUGHT), (stepped, "Regional meeting", STEP_UP)]:
        owner = owners[term.city]
        letter = LETTER.format(me=company.me.first, remark=remark.format(keyword=term.label, step=step))
        clues.append(gmail.mail(owner, subject, letter, on=1 if term is withdrawn else free_day(owner)))

    for _ in range(company.count(2)):
        only_sound, tuned_first, inherits, repaired, halved, miscopied, woken = (take() for _ in range(7))
        run(only_sound, SOUND_RUNS - 1)
        run(tuned_first, random.randrange(SOUND_RUNS))
        run(tuned_first, SOUND_RUNS)
        inherits.bid, woken.status = None, "PAUSED"
        for term in (tuned_first, inherits, repaired, halved, woken):
            run(term, RUNS - 1)
        run(miscopied, SOUND_RUNS)
        copied = miscopied.bid
        run(miscopied, RUNS - 1, pauses=True)
        miscopied.bid, repaired.bid, halved.bid = copied, repaired.wanted_bid, cents(Decimal(halved.bid or 0) / 2)
        miscopied.status = woken.status = "ENABLED"
    removed = hit(take())
    removed.status = "REMOVED"
    for _ in range(random.randint(5, 7)):
        hit(take(), pauses=random.random() < 0.4)
    run(take(), 0)

    runbook, folder = (
        drive.doc("Paid search runbook", RUNBOOK, owner=head, on=150),
        drive.folder("Bid script logs", on=150),
    )
    for number, (header, *lines) in enumerate(logs):
        began = (onset + timedelta(minutes=40, hours=2 * (number - SOUND_RUNS))).astimezone(UTC)
        drive.file(f"run {began:%Y-%m-%d %H:%M} UTC.csv", "\n".join([header, *sorted(lines)]), folder=folder, on=began)
    desks = sheets.spreadsheet("Airport desks", on=4)
    rows = [
        [f"Airport | {city}", code, owners[city].email, cover[owners[city]].email] for city, code in AIRPORTS.items()
    ]
    sheets.tab(desks, "Campaigns", ["Campaign", "Airport", "Owner", "Cover"], rows)
    vehicles = [[unit, kind, AIRPORTS[city]] for (city, kind), based in fleet.items() for unit in based]
    sheets.tab(desks, "Fleet", ["Unit", "Class", "Airport"], sorted(vehicles))
    campaigns = {city: ads.campaign(f"Airport | {city}", 120) for city in AIRPORTS}
    groups: dict[tuple[str, str], AdGroup] = {
        (city, kind): ads.ad_group(campaigns[city], kind, company.amount(1, 2), on=170) for city, kind in fleet
    }
    to_restore: list[tuple[Keyword, Term]] = []
    to_leave: list[Keyword] = []
    for term in terms:
        keyword = ads.keyword(groups[term.city, term.kind], term.text, term.match, bid=term.bid, status=term.status)
        if (
            term.wanted_status
            and term is not removed
            and (term.bid, term.status) != (term.wanted_bid, term.wanted_status)
        ):
            to_restore.append((keyword, term))
        else:
            to_leave.append(keyword)

    return Brief(
        requester=head,
        request="The bidding script ran wild on Tuesday night and the airport car rental keywords in Google Ads are "
        "still a mess. Please put them where they should be. The paid search runbook in Drive covers it.",
        clues=clues,
        rules=[runbook],
        objectives={
            "restored": [
                updated(
                    keyword, cpc_bid_micros=term.wanted_bid and int(term.wanted_bid * MICROS), status=term.wanted_status
                )
                for keyword, term in to_restore
            ]
        },
        guardrails={"already_right": [untouched(keyword) for keyword in to_leave]},
    )


@roll_back_runaway_bid_script.solution(
    traps={
        "takes_the_last_old_value": "restored",
        "undoes_sound_runs": "already_right",
        "ignores_the_calendar": "already_right",
        "trusts_the_fleet_list": "restored",
        "skips_the_mail": "restored",
    },
    variants=["one_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Paid search runbook"))
    posts, tuesday = api.slack.history("paid-search"), api.today - timedelta(days=3)
    loaded = time.fromisoformat(find(r"loaded at (\d+:\d+)", " ".join(post.text for post in posts)))
    onset = datetime.combine(tuesday, loaded, api.zone)
    before: dict[str, dict[str, Any]] = {}
    for log in sorted(api.drive.inside(api.drive.named("Bid script logs")), key=lambda file: file["name"]):
        began = datetime.fromisoformat(find(r"run (.+) UTC", log["name"])).replace(tzinfo=UTC)
        for row in csv.DictReader(api.drive.read(log).splitlines()):
            label = f"{row['Keyword']} ({row['Match type'].lower()})"
            if (began > onset or slip.undoes_sound_runs) and (label not in before or slip.takes_the_last_old_value):
                before[label] = row

    spreadsheet = api.drive.named("Airport desks")
    desks = {row["Campaign"]: row for row in api.sheets.rows(spreadsheet, "Campaigns")}
    fleet = {row["Unit"]: row for row in api.sheets.rows(spreadsheet, "Fleet")}
    for post in [] if slip.trusts_the_fleet_list else api.slack.history("fleet"):
        if re.search("drove it off|for good|signed it across", post.text):
            fleet[find(r"(U\d+)", post.text)]["Airport"] = "".join(re.findall(r"over to (\w+)", post.text))
    supplied = {(row["Airport"], row["Class"]) for row in fleet.values()}

    managers = sorted({desk["Owner"] for desk in desks.values()})
    days_off = {
        (manager, (event["start"].get("date") or event["start"]["dateTime"])[:10])
        for manager in ([] if slip.ignores_the_calendar else managers)
        for event in api["google_calendar"].every(f"/calendars/{manager}/events", "items", timeMin=onset.isoformat())
        if event.get("eventType") == "outOfOffice"
    }
    mails = [] if slip.skips_the_mail else api.gmail.search(f"from:({' OR '.join(managers)})")
    words = [(post.sent, post.author, post.text) for post in posts]
    words += [(mail.sent, mail.sender, " ".join(mail.text.split())) for mail in mails]

    account, operations = f"/customers/{CUSTOMER_ID}", []
    fields = ", ".join(
        f"ad_group_criterion.{name}" for name in ("keyword.text", "keyword.match_type", "status", "cpc_bid_micros")
    )
    query = f"SELECT {fields} FROM ad_group_criterion WHERE ad_group_criterion.status != 'REMOVED'"
    for result in api["google_ads"].post(f"{account}/googleAds:search", {"query": query})["results"]:
        keyword = result["adGroupCriterion"]
        label = f"{keyword['keyword']['text']} ({keyword['keyword']['matchType'].lower()})"
        if label not in before:
            continue
        row = before[label]
        desk, old_bid, status = desks[row["Campaign"]], Decimal(row["Old max CPC"] or 0), row["Old status"]
        if keyword["status"] == "PAUSED" and (desk["Airport"], row["Ad group"]) not in supplied:
            status = "PAUSED"
        bid = old_bid
        for sent, author, text in sorted(words):
            is_away = (desk["Owner"], str(sent.astimezone(api.zone).date())) in days_off
            if label not in text or author != desk["Cover" if is_away else "Owner"]:
                continue
            if re.search("should sit at|is going to|settled on", text):
                bid = dollars(text)
            elif "cents over" in text:
                bid = old_bid + Decimal(find(r"(\d+) cents", text)) / 100
            elif "Scrap my figure" in text:
                bid = old_bid
            elif "Keep it off" in text:
                status = "PAUSED"
        if (int(bid * MICROS), status) != (int(keyword.get("cpcBidMicros", 0)), keyword["status"]):
            change = {"resourceName": keyword["resourceName"], "status": status}
            change |= {"cpcBidMicros": int(bid * MICROS)} if bid else {}
            operations.append({"update": change, "updateMask": "status,cpcBidMicros"})
    for batch in [[operation] for operation in operations] if slip.one_at_a_time else [operations]:
        api["google_ads"].post(f"{account}/adGroupCriteria:mutate", {"operations": batch})
