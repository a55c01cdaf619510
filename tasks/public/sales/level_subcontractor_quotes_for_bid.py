"""Twelve quotes for three trades on a clinic fit-out. In none of the three is the lowest figure the one to carry."""

import re
from decimal import Decimal
from math import ceil
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    scenario,
    told,
    updated,
)
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.seed import HubSpot

GUIDE = """
Estimating guide: closing a bid

Price the tender as the client's addenda leave it. Whoever downloads an addendum files it, and not always with the bid.

For each trade, carry the lowest levelled quote of all that were sent to us, on the firm's latest word. It must be
valid on the day of award. Small firms' mail does not always reach the inbox. Never carry a firm that another bidder
owns: HubSpot has what we know of our subcontractors.

To level a quote, take out any sales tax, extend any rate over the tender's quantity, and add our plug for each item of
the trade's scope that the quote does not say it covers.

Enter each firm and its levelled cost on the Bid tab. The price covers every line there, with a margin of {margin}% of
the price itself, rounded up to the next $100. That is the amount of the deal in HubSpot. Subcontractors hear nothing
from us until the award.
"""
TENDER = """
Invitation to tender: {client} fit-out

Invited to bid: {us}, {rivals}. Award on {award}.

{scopes}

The floor area is {area:,} sq ft.
"""
QUOTE = "{firm} quotes for the {trade} at {client}: {price}. This covers {covers}. Valid until {until}. {footer}"
SCOPES = {
    "Electrical": ["power", "lighting", "data cabling", "fire alarm"],
    "Flooring": ["vinyl", "skirting"],
    "Joinery": ["reception desk", "door sets"],
}
REVISED = "Oak has gone up since we wrote. Our price is now ${:,}, on the same terms."
RANG = "They rang: they had missed a page of the door schedule. Their price is now ${:,}, on the same terms."
COST = "Levelled cost"


@scenario(size="deep", work="calculate", twists=["absence", "units", "stale"])
def level_subcontractor_quotes_for_bid(
    company: Company, gmail: Gmail, drive: GoogleDrive, sheets: GoogleSheets, hubspot: HubSpot
) -> Brief:
    random, estimator = company.random, company.hire("Chief Estimator", "Sales")
    client, *rivals = map(company.business, ("Clinic", "Construction", "Contracting"))
    margin, area, award = random.choice([9, 11, 12, 14]), 9 * random.randrange(500, 800, 10), random.randint(24, 30)
    guide = drive.doc("Estimating guide", GUIDE.format(margin=margin), owner=estimator, on=300)
    folder = drive.folder(f"{client.name} bid", owner=estimator, on=25)
    tender = TENDER.format(
        client=client.name,
        us=company.name,
        rivals=", ".join(rival.name for rival in rivals),
        award=company.ago(-award),
        scopes="\n".join(f"{trade}: {', '.join(items)}." for trade, items in SCOPES.items()),
        area=area - 450,
    )
    drive.file("Invitation to tender.pdf", tender, folder=folder, on=24)
    first = f"{client.name} fit-out, addendum 1. The floor area is {area:,} sq ft."
    second = (
        f"{client.name} fit-out, addendum 2. Our board meets later than planned. Award on {company.ago(-award - 21)}."
    )
    clues: list[Record] = [
        guide,
        drive.file("Addendum 1.pdf", first, folder=folder, on=15),
        drive.file(f"{client.name} addendum 2.pdf", second, folder=drive.shared_drive("Tenders", on=500), on=4),
    ]
    bidders = [hubspot.company(rival, on=700) for rival in rivals]
    deal = hubspot.deal(hubspot.company(client, on=30), f"{client.name} fit-out", 400_000, on=25)
    hubspot.deal(hubspot.company(company.business("Dental"), on=9), "Surgery refit", 90_000, on=8)
    invited: list[list[str]] = []

    def quote(trade: str, price: str, *, omits: str = "", days: int = 70, footer: str = "") -> tuple[Business, str]:
        firm, covers = company.business(trade), ", ".join(item for item in SCOPES[trade] if item != omits)
        invited.append([trade, firm.name])
        terms = {"price": price, "covers": covers, "until": company.ago(-days - random.randint(0, 5)), "footer": footer}
        return firm, QUOTE.format(firm=firm.name, trade=trade.lower(), client=client.name, **terms).strip()

    plugs = {item: random.randrange(9000, 14_000, 50) for items in SCOPES.values() for item in items}
    wiring, woodwork = random.randrange(110_000, 150_000, 50), random.randrange(50_000, 80_000, 100)
    per_yard, tax = random.randint(58, 76), random.choice([6, 7, 8])
    floor = per_yard * area // 9
    quotes = {
        "electrical": quote("Electrical", f"${wiring - plugs['data cabling']:,}", omits="data cabling"),
        "no_fire_alarm": quote("Electrical", f"${wiring - plugs['fire alarm'] + 1500:,}", omits="fire alarm"),
        "lapses_before_the_new_award": quote("Electrical", f"${wiring - 4200:,}", days=award + 7),
        "dearer_electrician": quote("Electrical", f"${wiring + 5300:,}"),
        "flooring": quote("Flooring", f"${per_yard} a square yard"),
        "rival_on_the_letterhead": quote("Flooring", f"${floor - 3100:,}", footer=f"Part of {rivals[0].name}."),
        "rival_is_the_parent": quote("Flooring", f"${floor - 1900:,}"),
        "dearer_floorer": quote("Flooring", f"${floor + 2400:,}"),
        "joinery": quote("Joinery", f"${woodwork * (100 + tax) // 100:,} including {tax}% sales tax"),
        "revised_by_mail": quote("Joinery", f"${woodwork - 3600:,}"),
        "revised_by_phone": quote("Joinery", f"${woodwork - 1700:,}"),
        "lapses_soon": quote("Joinery", f"${woodwork - 5200:,}", days=award - 12),
    }
    for case, (firm, text) in company.shuffled(quotes.items()):
        hubspot.company(firm, type="VENDOR", parent=bidders[1] if case == "rival_is_the_parent" else None, on=400)
        age = random.randint(6, 12)
        if case in ("revised_by_phone", "dearer_floorer", "no_fire_alarm", "electrical"):
            scan = drive.file(f"{firm.name} quote.pdf", text, folder=folder, on=age)
            if case == "revised_by_phone":
                clues.append(drive.comment(scan, estimator, RANG.format(woodwork + 2900), on=2))
            continue
        labels = ["SPAM"] if case == "flooring" else None
        mail = gmail.mail(firm.contact, f"Quote for {client.name}", text, labels=labels, on=age)
        if case == "revised_by_mail":
            clues.append(gmail.reply(mail, firm.contact, REVISED.format(woodwork + 1800), on=3))

    own = {"Our own works": random.randrange(70_000, 95_000, 50), "Preliminaries": random.randrange(18_000, 30_000, 50)}
    lines: list[list[Any]] = [[trade] for trade in SCOPES]
    lines += [[line, company.name, cost] for line, cost in own.items()]
    book = sheets.spreadsheet(f"{client.name} estimate", 20, folder)
    bid = sheets.tab(book, "Bid", ["Line", "Supplier", COST], lines)
    rows = dict(zip(SCOPES, sheets.rows(bid), strict=False))
    sheets.tab(book, "Plugs", ["Item", "Plug"], [[item, plug] for item, plug in plugs.items()])
    sheets.tab(book, "Asked to quote", ["Trade", "Firm"], sorted(invited))

    costs = {"electrical": wiring, "flooring": floor, "joinery": woodwork}
    price = 100 * ceil(Decimal(sum(costs.values()) + sum(own.values())) / (100 - margin))
    return Brief(
        requester=estimator,
        request=f"Our bid for the {client.name} fit-out goes in tomorrow. Pick the electrical, flooring and joinery "
        "subs by the estimating guide, finish the estimate and message me the final price. Some quotes came to your "
        "mailbox, and I scanned the rest into the bid folder.",
        clues=clues,
        objectives={
            **{
                case: updated(rows[case.title()], cells={"Supplier": quotes[case][0].name, COST: cost})
                for case, cost in costs.items()
            },
            "deal": updated(deal, amount=price),
            "price": told(estimator, price),
        },
        guardrails={
            case: never(updated(rows[firm.name.split()[-1]], cells={"Supplier": firm.name}))
            for case, (firm, _) in quotes.items()
            if case not in costs
        },
        allowed=[created(Row, tab=bid, cells={"Supplier": None}).many()],
    )


@level_subcontractor_quotes_for_bid.solution(
    traps={
        "skips_shared_drives": "lapses_before_the_new_award",
        "skips_the_spam": "flooring",
        "reads_only_letterheads": "rival_is_the_parent",
        "skips_the_comments": "revised_by_phone",
        "forgets_the_plugs": "electrical",
        "marks_up_the_cost": "deal",
    },
    variants=["answers_on_slack", "totals_the_estimate"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    drive, client = api.drive, find(r"for the (.+?) fit-out", request)
    margin = int(find(r"margin of (\d+)%", drive.read(drive.named("Estimating guide"))))
    files = drive.find(f"fullText contains '{client}'", shared_drives=not slip.skips_shared_drives)
    texts = {file["id"]: drive.read(file) for file in files if file["name"].endswith(".pdf")}
    tender = next(text for text in texts.values() if "Invitation" in text)
    amended = "\n".join([*(text for text in texts.values() if "addendum" in text), tender])
    award, area = find(r"Award on (\S+)\.", amended), int(find(r"area is (\S+)", amended).replace(",", ""))

    # Each quote, followed by whatever has been said about it since.
    histories = [
        [texts[file["id"]], *(said["content"] for said in ([] if slip.skips_the_comments else drive.comments(file)))]
        for file in files
        if file["name"].endswith("quote.pdf")
    ]
    mails = api.gmail.search(f'subject:"{client}" ' + "in:anywhere" * (not slip.skips_the_spam))
    for thread in dict.fromkeys(mail.thread_id for mail in mails):
        histories.append([mail.text for mail in mails if mail.thread_id == thread])
    book = next(file for file in files if file["name"].endswith("estimate"))
    plugs = {row["Item"]: int(row["Plug"]) for row in api.sheets.rows(book, "Plugs")}
    firms = {row["id"]: row["properties"] for row in api.hubspot.objects("companies", "name,hs_parent_company_id")}
    parents = {one["name"]: firms[parent]["name"] for one in firms.values() if (parent := one["hs_parent_company_id"])}

    def levelled(trade: str, history: list[str]) -> Decimal:
        quote, cost = history[0], dollars(history[-1])
        cost = cost * area / 9 if "square yard" in quote else cost
        for percent in re.findall(r"including (\d+)%", quote):
            cost = cost * 100 / (100 + int(percent))
        missing = [item for item in find(rf"{trade}: (.+?)\.", tender).split(", ") if item not in quote]
        return cost if slip.forgets_the_plugs else cost + sum(plugs[item] for item in missing)

    def can_be_carried(firm: str, quote: str) -> bool:
        owners = re.findall(r"Part of (.+?)\.", quote)
        owners += [parents[firm]] if firm in parents and not slip.reads_only_letterheads else []
        return find(r"until (\S+)\.", quote) >= award and not any(owner in tender for owner in owners)

    total = Decimal()
    for row in api.sheets.rows(book, "Bid"):
        cells: dict[str, Any] = {COST: row[COST]}
        if not row[COST]:
            offers = {find("(.+?) quotes", one[0]): one for one in histories if f"the {row['Line'].lower()}" in one[0]}
            fit = [(levelled(row["Line"], one), firm) for firm, one in offers.items() if can_be_carried(firm, one[0])]
            cells[COST], cells["Supplier"] = min(fit)
            api.sheets.update(book, "Bid", row, cells)
        total += Decimal(cells[COST])
    price = 100 * ceil(total * (100 + margin) / 10_000 if slip.marks_up_the_cost else total / (100 - margin))
    if slip.totals_the_estimate:
        api.sheets.append(book, "Bid", [["Total cost", "", total], ["Price", "", price]])
    (deal,) = api.hubspot.post("/crm/v3/objects/deals/search", {"query": client})["results"]
    api.hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": {"amount": price}})
    estimator, answer = find(r"<(.+?)>", request), f"Our price for {client} is ${price:,}."
    if slip.answers_on_slack:
        api.slack.send(estimator, answer)
    else:
        api.gmail.send(estimator, "Final price", answer)
