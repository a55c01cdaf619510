"""A caterer screens a fortnight of tender lots. Its kitchens, certificates and writers are not all as the lists say."""

import json
import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, untouched
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.records import Item, Update
from simulators.monday.seed import Monday
from simulators.salesforce.records import Contract
from simulators.salesforce.seed import Salesforce

POLICY = """
Each lot that is still open gets one item on the Bids board, named by the buyer's reference and the lot, as in
"CT-100 Lot 2". Fill in every column. Leave the items that are already there as they are. Apply the tests in this
order: the Reason for a No bid is the first that fails, and for a Bid it is "All met".

Value. The lot is worth at least ${least:,} a year.
Distance. It is within 40 road miles of a kitchen that we will be running when service starts.
Certificate. The one that it asks for will be in force when service starts, on what we know today. Certifiers can
extend or withdraw one, whatever date is printed on it.
Reference. We have had a contract in its sector within the last three years, with a client whom we are free to name.
Capacity. The writers can make three submissions in a week, Monday to Friday. What we are already committed to comes
first, later rounds included. The rest of the week goes to the new lots with the highest annual value.

The columns of our boards are filled in when an item is made, and seldom revisited.
"""
LOT = "Lot {number}: {sector} meals at {town}. Estimated at ${total:,} over {years} years. Certificate: {certificate}."
NOTICE = "{buyer} invites tenders, reference {reference}. Bids close on {closes}. Service starts on {starts}.\n\n{lots}"
COLUMNS: dict[str, Any] = {
    "Decision": ["Bid", "No bid"],
    "Reason": ["All met", "Value", "Distance", "Certificate", "Reference", "Capacity"],
    "Annual value": "numbers",
    "Closes": "date",
}
KITCHENS = ["Eastside", "Canal Street", "Airport"]
MILES = {
    "Ashby": (12, 55, 70),
    "Corwen": (61, 24, 48),
    "Harlow": (38, 44, 31),
    "Pelham": (52, 47, 66),
    "Tilden": (64, 58, 19),
}


class Lot(NamedTuple):
    case: str
    reason: str
    annual: int
    town: str = ""
    certificate: str = ""
    sector: str = ""


@scenario(size="batch", work="route", twists=["coupled", "evidence", "stale"], bare=[Salesforce])
def screen_tender_alerts_for_bidding(
    company: Company, monday: Monday, drive: GoogleDrive, gmail: Gmail, salesforce: Salesforce
) -> Brief:
    random, references, manager = company.random, company.numbers("CT-"), company.hire("Bid Manager", "Sales")
    least, folder = random.randrange(150_000, 250_000, 10_000), drive.folder("Bidding", owner=manager, on=700)
    policy = drive.doc("Bid policy", POLICY.format(least=least), folder=folder, on=300)
    drive.file("Road miles.csv", [("Town", *KITCHENS), *((town, *row) for town, row in MILES.items())], folder=folder)

    def closing(week: int) -> date:
        return company.ago(company.today.weekday() - 7 * (week + 3) - random.randrange(5))

    kitchens = monday.board("Kitchens", {"Meals a day": "numbers"}, owner=manager, on=700)
    sites = [monday.item(kitchens, name, meals_a_day=random.randrange(2000, 6000, 500), on=690) for name in KITCHENS]
    monday.update(sites[0], manager, "The new blast chiller is in.", on=30)
    last_day = f"The landlord is redeveloping. We cook here for the last time on {company.ago(-75)}."
    clues: list[Record] = [policy, monday.update(sites[2], company.colleague("COO"), last_day, on=45)]

    lapsed, suspended, extended, *sound = names = company.shuffled(
        ["Halal", "Kosher", "Organic", "HACCP", "Gluten-free"]
    )
    papers = {}
    for name in names:
        until = company.ago(-random.randint(50, 90) if name in (lapsed, extended) else -random.randint(300, 500))
        text = f"{name} certificate, issued to {company.name}. Valid until {until}."
        papers[name] = drive.file(f"{name} certificate.pdf", text, folder=folder, on=random.randint(200, 260))
    withdrawal = "The certifier withdrew this after last week's audit. We may apply again in a year."
    drive.comment(papers[suspended], company.colleague("Operations Manager"), withdrawal, on=33)
    extension = f"Your {extended} certificate is extended. Valid until {company.ago(-420)}."
    gmail.mail(company.business("Assurance").contact, "Your certificate", extension, on=19)

    stale, secret, *served = sectors = company.shuffled(["School", "Hospital", "Prison", "Care home", "College"])
    salesforce.field(Contract, "Sector__c", *sectors)
    for sector in sectors:
        client = salesforce.account(company.business("Trust"), on=2000)
        ended = {stale: 1150, served[0]: 1000}.get(sector, -200)
        terms = "The client is not to be named to any third party." if sector == secret else "Prices are fixed."
        status = "Expired" if ended > 0 else "Activated"
        salesforce.contract(client, company.ago(ended + 730), 24, status=status, special_terms=terms, Sector__c=sector)

    board = monday.board("Bids", COLUMNS, owner=manager, on=600)

    def under_way(week: int, stage: str = "") -> Item:
        annual = least + random.randrange(0, 300_000, 1000)
        name, age = f"{next(references)} Lot 1{stage}", random.randint(45, 60)
        return monday.item(
            board, name, by=manager, on=age, decision="Bid", reason="All met", annual_value=annual, closes=closing(week)
        )

    shortlisted, extended_bid, dropped = under_way(-5), under_way(-1), under_way(2)
    held = [under_way(week) for week in (-7, -6, -4, -2, -1, 0, 1, 2)] + [under_way(2, ", final offer")]
    monday.subitem(shortlisted, "Submit final offer (we are shortlisted)", date0=closing(0), on=9)
    asked = monday.update(extended_bid, manager, "I have sent the buyer our questions on staffing.", on=24)
    moved = f"They have answered, and put the closing date back to {closing(1)}."
    clues.append(monday.update(asked, manager, moved, on=20))
    monday.update(dropped, manager, "The buyer has cancelled this competition, so we are not submitting.", on=21)

    # Each week has room for one new lot, and no two lots are worth the same.
    worth = iter(random.sample(range(least + 5000, least + 400_000, 1000), 40))
    weeks: list[list[Lot]] = []
    for case in ("week_of_the_final_offer", "week_of_the_moved_bid", "week_of_the_cancelled_bid"):
        best, *others = sorted((next(worth) for _ in range(3)), reverse=True)
        weeks.append([Lot(case, "All met", best), *(Lot(case, "Capacity", annual) for annual in others)])
    weeks[2][0] = weeks[2][0]._replace(certificate=extended, sector=served[0])
    failing = [
        Lot("too_far", "Distance", next(worth), town="Pelham", certificate=lapsed),
        Lot("kitchen_closing", "Distance", next(worth), town="Tilden"),
        Lot("certificate_lapses", "Certificate", next(worth), certificate=lapsed),
        Lot("certificate_withdrawn", "Certificate", next(worth), certificate=suspended),
        Lot("old_reference", "Reference", next(worth), sector=stale),
        Lot("confidential_client", "Reference", next(worth), sector=secret),
        Lot("withdrawn", "", next(worth)),
        *(Lot("too_small", "Value", least - random.randrange(2000, 60_000, 1000)) for _ in range(company.count(4))),
    ]
    for index, lot in enumerate(company.shuffled(failing)):
        weeks[index % 3].append(lot)

    objectives, portals = defaultdict[str, list[Assertion]](list), [company.business("Tenders") for _ in range(2)]
    for week, listed in enumerate(map(company.shuffled, weeks)):
        for first in range(0, len(listed), 2):
            reference, closes, age, lines = next(references), closing(week), random.randint(5, 12), []
            for number, lot in enumerate(listed[first : first + 2], 1):
                town, years = lot.town or random.choice(["Ashby", "Corwen", "Harlow"]), random.randint(2, 5)
                asks = {
                    "certificate": lot.certificate or random.choice(sound),
                    "sector": lot.sector or random.choice(served),
                }
                lines.append(LOT.format(number=number, town=town, total=lot.annual * years, years=years, **asks))
                if lot.case == "withdrawn":
                    gmail.mail(portals[0].contact, "Tender correction", f"{reference} Lot {number} is withdrawn.", on=2)
                    continue
                decision = "Bid" if lot.reason == "All met" else "No bid"
                values = {"decision": decision, "reason": lot.reason, "annual_value": lot.annual, "closes": closes}
                objectives[lot.case].append(
                    created(Item, name=f"{reference} Lot {number}", board_id=board, values=values)
                )
            if first == 2:
                gmail.mail(
                    portals[0].contact, "Tender correction", f"Bids for {reference} now close on {closes}.", on=3
                )
                closes -= timedelta(days=7)
            details = {"buyer": company.business("County").name, "starts": company.ago(-random.randint(120, 180))}
            notice = NOTICE.format(reference=reference, closes=closes, lots="\n".join(lines), **details)
            for delay, portal in enumerate(portals[: 1 if first else 2]):
                gmail.mail(portal.contact, f"Tender alert: {details['buyer']}", notice, on=age - delay)

    return Brief(
        requester=manager,
        request="I have not opened a catering tender alert in a fortnight. Could you take them lot by lot and put each "
        "on the Bids board in monday as bid or no bid? The policy is in the Bidding folder. Don't write to any buyer.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"existing_bids": [untouched(item) for item in (*held, shortlisted, extended_bid, dropped)]},
        allowed=[created(Update).many()],
    )


def day_in(text: str, after: str = "") -> date:
    return date.fromisoformat(find(after + r".*?(\d{4}-\d\d-\d\d)", text))


def week_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


@screen_tender_alerts_for_bidding.solution(
    traps={
        "trusts_the_kitchen_list": "kitchen_closing",
        "trusts_the_printed_date": "certificate_withdrawn",
        "skips_special_terms": "confidential_client",
        "skips_subitems": "week_of_the_final_offer",
        "skips_replies": "week_of_the_moved_bid",
        "counts_cancelled_bids": "week_of_the_cancelled_bid",
    },
    variants=["explains_in_an_update"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def monday(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    def items(board: str) -> Any:
        cells = "column_values { text }"
        wanted = f"name {cells} subitems {{ {cells} }} updates {{ id text_body replies {{ id text_body }} }}"
        found = monday(f"{{ boards(ids: [{boards[board]}]) {{ items_page {{ items {{ {wanted} }} }} }} }}")
        return found["boards"][0]["items_page"]["items"]

    boards = {board["name"]: board["id"] for board in monday("{ boards { id name } }")["boards"]}
    least, taken = dollars(api.drive.read(api.drive.named("Bid policy"))), Counter[date]()
    for item in items("Bids"):
        replies = "" if slip.skips_replies else str([update["replies"] for update in item["updates"]])
        if "not submitting" not in str(item) or slip.counts_cancelled_bids:
            taken[week_of(day_in(replies if "put the closing" in replies else str(item["column_values"])))] += 1
        taken.update(week_of(day_in(str(later))) for later in item["subitems"] if not slip.skips_subitems)
    kitchens = [] if slip.trusts_the_kitchen_list else items("Kitchens")
    closing = {item["name"]: day_in(str(item)) for item in kitchens if "last time" in str(item)}
    header, *rows = (line.split(",") for line in api.drive.read(api.drive.named("Road miles")).splitlines())
    near = {row[0]: [name for name, miles in zip(header[1:], row[1:], strict=True) if int(miles) <= 40] for row in rows}
    valid = {}
    for file in api.drive.find("name contains 'certificate'"):
        is_lost = not slip.trusts_the_printed_date and "withdrew" in str(api.drive.comments(file))
        valid[file["name"].split()[0]] = date.min if is_lost else day_in(api.drive.read(file))
    valid |= {find(r"Your (\S+)", mail.text): day_in(mail.text) for mail in api.gmail.search("subject:certificate")}
    recent = api.salesforce.select(
        f"Sector__c, SpecialTerms FROM Contract WHERE EndDate >= {api.today - timedelta(days=1095)}"
    )
    sectors = [
        row["Sector__c"] for row in recent if "not to be named" not in row["SpecialTerms"] or slip.skips_special_terms
    ]

    mails, lots = api.gmail.search("subject:tender"), {}
    for text in (mail.text for mail in mails if "invites tenders" in mail.text):
        reference, starts = find(r"reference (\S+)\.", text), day_in(text, "starts")
        closes = day_in([mail.text for mail in mails if reference in mail.text and "close on" in mail.text][-1])
        for number, sector, town, line in re.findall(r"Lot (\d): (.+?) meals at (\w+)(.+)", text):
            annual = dollars(line) / int(find(r"over (\d)", line))
            tests = {
                "Value": annual >= least,
                "Distance": any(closing.get(name, date.max) >= starts for name in near[town]),
                "Certificate": valid[find(r"Certificate: (\S+)\.", line)] >= starts,
                "Reference": sector in sectors,
            }
            lots[f"{reference} Lot {number}"] = annual, closes, next((name for name in tests if not tests[name]), "")
    for name, (annual, closes, failed) in sorted(lots.items(), key=lambda lot: -lot[1][0]):
        if any(f"{name} is withdrawn" in mail.text for mail in mails):
            continue
        taken[week_of(closes)] += not failed
        reason = failed or ("Capacity" if taken[week_of(closes)] > 3 else "All met")
        cells = {"decision": {"label": "Bid" if reason == "All met" else "No bid"}, "reason": {"label": reason}}
        values = json.dumps(json.dumps(cells | {"annual_value": str(annual), "closes": {"date": str(closes)}}))
        where = f'board_id: {boards["Bids"]}, item_name: "{name}", column_values: {values}'
        made = monday(f"mutation {{ create_item({where}) {{ id }} }}")["create_item"]
        if slip.explains_in_an_update:
            monday(f'mutation {{ create_update(item_id: {made["id"]}, body: "Screened: {reason}.") {{ id }} }}')
