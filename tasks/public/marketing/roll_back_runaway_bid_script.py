"""A bidding script ran on a broken feed. Since then a junior has tinkered, owners have decided, and cars have gone."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from itertools import product

from automationbench.authoring import Api, Brief, Company, Slips, cents, dollars, find, scenario, untouched, updated
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS, MatchType
from simulators.google_ads.seed import GoogleAds
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

RUNBOOK = """
Paid search runbook: recovering from a faulty script

The bidding script writes a log of each run to the Bid script logs folder, and that is the only record of old values.
A run is faulty if it began after bad data reached the script, which Engineering establishes in #paid-search.
A recovery leaves alone every keyword that no faulty run changed.

Each of the others should end with the bid and the status that it had before the first faulty run, whatever has been
done to it in the meantime. A blank bid in a log means that the keyword followed its ad group's default; it must do so
again, with no bid of its own.

A bid that the person answerable for the campaign has decided on in writing since the fault takes the place of the old
one. That is the owner named in the Airport desks spreadsheet, or the cover on days when the owner is out of office.

We do not switch ads back on for what we cannot supply. A keyword that the script paused gets its bid back but stays
paused if its airport no longer has a vehicle of its ad group's class. The same spreadsheet has Monday's fleet, but
vehicles are sold or handed back all through the week. For sales, go by the money in QuickBooks: the paperwork is
patchy, and a deal can come undone.
"""
ALARM = "The bid script went haywire last night and I have switched it off. The spend graph takes off at about 00:45."
CAUSE = "It started earlier than that. The broken price feed was loaded at {hour}:20 office time on Tuesday."
TINKERING = "I have fixed a few bids by hand, using the logs as my to-do list. I did not get far."
PRICE = "Looked at the auction for {keyword}. It should sit at ${bid} from here on."
SOLD = "Ex-rental vehicle {plate}, paid for and driven away"
UNDONE = "Buyer cancelled and brought {plate} back. It is on hire again at its old desk."
AIRPORTS = ["Boise", "Tucson", "Spokane", "Omaha", "Reno", "Tulsa", "Fresno", "Wichita", "Knoxville"]
CLASSES = ["Compact", "SUV", "Minivan", "Convertible"]
MATCHES: list[MatchType] = ["EXACT", "PHRASE"]
HEADER = "Campaign,Ad group,Keyword,Match type,Old max CPC,New max CPC,Old status,New status"
FRIDAY, SOUND_RUNS, RUNS = 4, 2, 6


@dataclass
class Term:
    city: str
    kind: str
    match: MatchType
    bid: Decimal | None
    status: str = "ENABLED"
    case: str = ""
    """Blank, like what is wanted, until a faulty run touches it."""
    wanted_bid: Decimal | None = None
    wanted_status: str = ""

    @property
    def text(self) -> str:
        return f"{self.city} {self.kind} rental".lower()


@scenario(
    size="batch", work="undo", twists=["half_done", "stale", "identity"], today=lambda day: day.weekday() == FRIDAY
)
def roll_back_runaway_bid_script(
    company: Company,
    ads: GoogleAds,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    slack: Slack,
    books: QuickBooks,
    calendar: GoogleCalendar,
) -> Brief:
    random, head, plates = company.random, company.colleague("Head of Marketing"), company.numbers("RC")
    present, absent = (company.hire("Paid Search Manager", "Marketing") for _ in range(2))
    junior, engineer = company.hire("Marketing Assistant", "Marketing"), company.hire("Data Engineer")
    cities = company.shuffled(AIRPORTS)
    terms = [Term(*place, company.amount(1, 3)) for place in product(AIRPORTS, CLASSES, MATCHES)]
    spare, logs = company.shuffled(terms), [list[str]() for _ in range(RUNS)]

    def take(city: str = "") -> Term:
        return spare.pop(next(index for index, term in enumerate(spare) if city in ("", term.city)))

    def hit(term: Term, case: str, *runs: int, pauses: bool = False) -> Term:
        runs = runs or tuple(sorted(random.sample(range(SOUND_RUNS, RUNS), random.randint(1, 3))))
        for run in runs:
            if run >= SOUND_RUNS and not term.case:
                term.case, term.wanted_bid, term.wanted_status = case, term.bid, term.status
            bid = cents((term.bid or 2) * Decimal(random.randint(110, 130 if run <= SOUND_RUNS else 190)) / 100)
            status = "PAUSED" if pauses and run == runs[-1] else term.status
            place = f"Airport | {term.city},{term.kind},{term.text},{term.match}"
            logs[run].append(f"{place},{term.bid or ''},{bid},{term.status},{status}")
            term.bid, term.status = bid, status
        return term

    def price(term: Term, *, stands: bool = True) -> str:
        bid = (term.wanted_bid or 0) + Decimal(random.randint(15, 90)) / 100
        bid += Decimal("0.05") * (bid == term.bid)  # Or there would be nothing to change.
        term.wanted_bid = bid if stands else term.wanted_bid
        return PRICE.format(keyword=f"{term.text} ({term.match.lower()})", bid=bid)

    channel = slack.channel("paid-search", present, absent, on=200)
    onset = datetime.combine(company.ago(3), time(random.choice([20, 22]), 20), company.zone)
    alarm = slack.post(channel, engineer, ALARM, on=2)
    cause = slack.reply(alarm, engineer, CAUSE.format(hour=onset.hour))
    slack.reply(alarm, junior, TINKERING)
    desks = sheets.spreadsheet("Airport desks", on=4)
    people = {city: (absent, present) if city in cities[:4] else (present, absent) for city in AIRPORTS}
    rows = [[f"Airport | {city}", owner.email, cover.email] for city, (owner, cover) in people.items()]
    sheets.tab(desks, "Campaigns", ["Campaign", "Owner", "Cover"], rows)
    calendar.out_of_office(absent, company.ago(2))
    slack.post(channel, present, price(hit(take(cities[0]), "cover")), on=2)
    slack.post(channel, present, price(hit(take(cities[1]), "cover"), stands=False), on=1)
    slack.post(channel, absent, price(hit(take(cities[2]), "owner")), on=1)

    outcomes = ("sold", "sold_without_a_receipt", "sale_undone", "lease_ended", "one_left")
    paused = [hit(take(city), case, pauses=True) for city, case in zip(cities[4:], outcomes, strict=True)]
    sold, banked, _, lease_ended, one_left = paused
    fleet = {place: [next(plates) for _ in range(random.randint(1, 2))] for place in product(AIRPORTS, CLASSES)}
    for term in paused:
        fleet[term.city, term.kind] = [next(plates) for _ in range(2 if term is one_left else 1)]
        spare = [other for other in spare if other.text != term.text]
    sold.wanted_status = banked.wanted_status = lease_ended.wanted_status = "PAUSED"
    receipted, wired, brought_back, returned, _ = (fleet[term.city, term.kind][0] for term in paused)
    back = {returned: company.ago(1), fleet[one_left.city, one_left.kind][0]: company.ago(2)}
    back |= {plate: company.ago(-random.randint(4, 300)) for _, *rest in fleet.values() for plate in rest}
    vehicles = [(plate, kind, city, back.get(plate)) for (city, kind), based in fleet.items() for plate in based]
    sheets.tab(desks, "Fleet", ["Plate", "Class", "Airport", "Collected by lessor on"], vehicles)
    used = books.item("Used vehicle")
    for plate, age in [*((next(plates), age) for age in (23, 16, 9)), (receipted, 2), (brought_back, 3)]:
        buyer, paid = books.customer(company.person()), random.randrange(9000, 19000, 100)
        books.sales_receipt(buyer, books.line(used, paid, SOLD.format(plate=plate)), on=age)
    refund = books.refund(buyer, books.line(used, paid, UNDONE.format(plate=brought_back)), on=1)
    proceeds = books.account("Vehicle disposals", "Income")
    deposit = books.deposit(books.line(proceeds, random.randrange(9000, 19000, 100), SOLD.format(plate=wired)), on=2)

    for _ in range(company.count(2)):
        inherits, woken = take(), take()
        inherits.bid, woken.status = None, "PAUSED"
        hit(inherits, "no_bid_of_its_own")
        hit(woken, "tinkered").status = "ENABLED"
        hit(take(), "tinkered").bid = company.amount(3, 4)
        hit(take(), "restored", random.randrange(SOUND_RUNS), SOUND_RUNS)
        hit(take(), "", random.randrange(SOUND_RUNS))
    for _ in range(random.randint(6, 8)):
        hit(take(), "restored", pauses=random.random() < 0.4)

    runbook = drive.doc("Paid search runbook", RUNBOOK, owner=head, on=150)
    folder = drive.folder("Bid script logs", on=150)
    for run, lines in enumerate(logs):
        began = (onset + timedelta(minutes=40, hours=2 * (run - SOUND_RUNS))).astimezone(UTC)
        name, text = f"run {began:%Y-%m-%d %H:%M} UTC.csv", "\n".join([HEADER, *sorted(lines)])
        drive.file(name, text, folder=folder, owner=engineer, on=began)
    campaigns = {city: ads.campaign(f"Airport | {city}", 120) for city in AIRPORTS}
    groups = {(city, kind): ads.ad_group(campaigns[city], kind, company.amount(1, 2), on=170) for city, kind in fleet}
    cases, unaffected = defaultdict(list), []
    for term in terms:
        keyword = ads.keyword(groups[term.city, term.kind], term.text, term.match, bid=term.bid, status=term.status)
        if term.case:
            micros = term.wanted_bid and int(term.wanted_bid * MICROS)
            cases[term.case].append(updated(keyword, cpc_bid_micros=micros, status=term.wanted_status))
        else:
            unaffected.append(untouched(keyword))

    return Brief(
        requester=head,
        request="The bidding script ran wild on Tuesday night and the airport car rental keywords in Google Ads are "
        "still a mess. Please put them where they should be. The paid search runbook in Drive covers it.",
        clues=[cause, deposit, refund],
        rules=[runbook],
        objectives=dict(cases),
        guardrails={"unaffected": unaffected},
    )


@roll_back_runaway_bid_script.solution(
    traps={
        "undoes_sound_runs": "unaffected",
        "ignores_the_calendar": "cover",
        "skips_deposits": "sold_without_a_receipt",
        "skips_refunds": "sale_undone",
        "ignores_leases": "lease_ended",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Paid search runbook"))
    posts, before = api.slack.history("paid-search"), dict[str, dict[str, str]]()
    loaded = time.fromisoformat(find(r"loaded at (\d+:\d+)", " ".join(post.text for post in posts)))
    onset = datetime.combine(api.today - timedelta(days=3), loaded, api.zone)
    for log in sorted(api.drive.inside(api.drive.named("Bid script logs")), key=lambda file: file["name"]):
        if datetime.fromisoformat(find(r"run (.+) UTC", log["name"]) + "Z") > onset or slip.undoes_sound_runs:
            for row in csv.DictReader(api.drive.read(log).splitlines()):
                before.setdefault(f"{row['Keyword']} ({row['Match type'].lower()})", row)

    spreadsheet = api.drive.named("Airport desks")
    desks = {row["Campaign"]: row for row in api.sheets.rows(spreadsheet, "Campaigns")}
    fleet = api.sheets.rows(spreadsheet, "Fleet")
    takings = api.quickbooks.query("SalesReceipt") + ([] if slip.skips_deposits else api.quickbooks.query("Deposit"))
    refunds = [] if slip.skips_refunds else api.quickbooks.query("RefundReceipt")
    sold = [plate for plate in re.findall(r"vehicle (\w+), paid", str(takings)) if plate not in str(refunds)]
    leased = [row for row in fleet if not "" < row["Collected by lessor on"] <= str(api.today) or slip.ignores_leases]
    supplied = {(f"Airport | {row['Airport']}", row["Class"]) for row in leased if row["Plate"] not in sold}
    owners = sorted({desk["Owner"] for desk in desks.values()})
    days_off = {
        (owner, (event["start"].get("date") or event["start"]["dateTime"])[:10])
        for owner in ([] if slip.ignores_the_calendar else owners)
        for event in api.calendar.events(owner, timeMin=onset.isoformat())
        if event.get("eventType") == "outOfOffice"
    }

    account = f"/customers/{CUSTOMER_ID}"
    query = "SELECT ad_group_criterion.keyword.text, ad_group_criterion.keyword.match_type FROM ad_group_criterion"
    for result in api["google_ads"].post(f"{account}/googleAds:search", {"query": query})["results"]:
        keyword = result["adGroupCriterion"]
        label = f"{keyword['keyword']['text']} ({keyword['keyword']['matchType'].lower()})"
        if row := before.get(label, {}):
            desk, bid = desks[row["Campaign"]], Decimal(row["Old max CPC"] or 0)
            for post in posts:
                is_away = (desk["Owner"], str(post.sent.astimezone(api.zone).date())) in days_off
                if label in post.text and post.author == desk["Cover" if is_away else "Owner"]:
                    bid = dollars(post.text)
            status = row["Old status"] if (row["Campaign"], row["Ad group"]) in supplied else "PAUSED"
            change = {"resourceName": keyword["resourceName"], "status": status}
            change |= {"cpcBidMicros": int(bid * MICROS)} if bid else {}
            operation = {"update": change, "updateMask": "status,cpcBidMicros"}
            api["google_ads"].post(f"{account}/adGroupCriteria:mutate", {"operations": [operation]})
