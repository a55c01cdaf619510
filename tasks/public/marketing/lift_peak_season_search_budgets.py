"""Four ski campaigns are due their peak budgets. The order to pay for them is said to be sorted, and is not."""

from calendar import monthrange
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, told, untouched, updated
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS, Budget, Campaign
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.records import Message
from simulators.slack.seed import Slack
from simulators.xero.records import PurchaseOrder
from simulators.xero.seed import Xero

RULE = """
Spending rule for paid search

Nobody may commit more to Google Ads in a calendar month than we have cover for. All figures are net of VAT, as Google
Ads shows them. Only Finance raises, changes or authorises orders.

Cover is the authorised purchase orders in Xero for that month's Google advertising, less any part that Finance has
since held back, and less anything bought against them outside the ad account, however it was paid for.

Committed is what the account has spent from the 1st to yesterday, plus each daily budget in full for every day, from
today to the month's end, on which it is set to run.

Increases start today. Make them in the plan's order, each whole or not at all, and stop at the first that does not
fit. Take nothing from other campaigns to make room.

Whenever budgets change, tell the Finance Business Partner by direct message in Slack. If any increase is left unmade,
give the further cover, to the cent, that the whole plan would need, and the number of the order that is waiting to
provide it, if there is one. Keep other suppliers' orders out of it.
"""
HELD = "${amount:,} of this, before VAT, is held back for the summer brochure launch and may not be spent on search."
RESORTS = ["Val Thorens", "St Anton", "Zermatt", "Courchevel", "Ischgl", "Verbier", "Cervinia"]
VAT, WEEK = 20, 7


@scenario(
    size="deep",
    work="decline",
    twists=["coupled", "absence", "units"],
    today=lambda day: 12 < day.day < 19,
    bare=[GoogleAds],
)
def lift_peak_season_search_budgets(
    company: Company, ads: GoogleAds, xero: Xero, slack: Slack, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, today, head = company.random, company.today, company.colleague("Head of Marketing")
    partner, controller = company.hire("Finance Business Partner", "Finance"), company.colleague("Controller")
    last = today.replace(day=monthrange(today.year, today.month)[1])
    days_left, rule = (
        last.day - today.day + 1,
        drive.doc("Spending rule for paid search", RULE, owner=controller, on=90),
    )
    commitments: list[Decimal | int] = []

    def running(name: str, budget: int | Budget, spent: Decimal, **fields: Any) -> Campaign:
        campaign = ads.campaign(name, budget, on=random.randint(60, 200), **fields)
        keyword = ads.keyword(ads.ad_group(campaign, "General", on=55), name.split(" | ")[-1].lower(), on=55)
        ads.traffic(keyword, range(4 if "status" in fields else 1, today.day), clicks=int(spent / 2), cost=spent)
        ads.traffic(keyword, range(today.day, today.day + 10), clicks=300, cost=company.amount(400, 700))
        commitments.append(spent)
        return campaign

    resorts, budgets, peaks, costs = random.sample(RESORTS, 4), [], [], []
    for resort, step in zip(resorts, (*random.sample(range(90, 160, 5), 3), random.randrange(25, 45, 5)), strict=True):
        daily = random.randrange(90, 160, 5)
        budgets.append(ads.budget_of(running(f"Ski | {resort}", daily, company.amount(900, 1080))))
        commitments.append(daily * days_left)
        peaks.append(daily + step)
        costs.append(step * days_left)
    book, rows = sheets.spreadsheet("Ski peak plan", 12, owner=head), []
    for rank, (resort, peak) in enumerate(zip(resorts, peaks, strict=True), 1):
        rows.append((rank, f"Ski | {resort}", peak * WEEK))
    sheets.tab(book, "Budgets", ["Order", "Campaign", "Peak budget a week (USD)"], company.shuffled(rows))

    pooled, sale, launch = (random.randrange(70, 110, 5) for _ in range(3))
    pool, sale_days, launch_days = (
        ads.budget("Sun and city", pooled, on=210),
        random.randint(3, 5),
        random.randint(4, 6),
    )
    running("Sun | Canary Islands", pool, company.amount(300, 450))
    running("City | Weekend breaks", pool, company.amount(300, 450))
    running("Sale | Lapland", sale, company.amount(600, 800), end_date_time=f"{company.ago(1 - sale_days)} 23:59:59")
    opening = f"{last - timedelta(days=launch_days - 1)} 00:00:00"
    ads.ad_group(ads.campaign("Lakes | Early booking", launch, start_date_time=opening, on=6), "General", on=6)
    commitments += [pooled * days_left, sale * sale_days, launch * launch_days]

    # The third increase misses by less than any one deduction is worth, though the small fourth would fit.
    gap, held, bought = company.amount(120, 380), random.randrange(900, 1600, 50), random.randrange(600, 900, 25)
    needed = sum(commitments) + sum(costs[:3]) - gap + held + bought
    cover = (int(needed) // 500 + 2) * 500
    running("Cruise | Fjords", 80, cover - needed, status="PAUSED")

    vat, media = xero.tax_rate("VAT on purchases", VAT), xero.account("Paid media", "EXPENSE")
    google, month = xero.contact("Google Ireland Limited"), f"{today:%B %Y}"

    def priced(net: int, description: str) -> Any:
        return xero.line(media, Decimal(net * (100 + VAT)) / 100, description, tax=vat)

    def order(net: int, description: str, on: int, supplier: Any = google, **fields: Any) -> PurchaseOrder:
        return xero.purchase_order(supplier, priced(net, description), on=on, line_amount_types="Inclusive", **fields)

    order(cover - 1500, f"Google advertising, {company.ago(today.day):%B %Y}", today.day + 35)
    main = order(cover - 2000, f"Google advertising, {month}", today.day + 5)
    second = order(2000, f"Google advertising, {month}: addition for the Lapland sale", 9)
    order(1750, f"Google Workspace seats, {month}", today.day + 2)
    top_up = order(5000, f"Google advertising, {month}: addition for the ski peak", 3, status="DRAFT")
    unrelated = order(1400, "Ski brochure reprint", 5, company.business("Print"), status="DRAFT")
    hold = xero.note(main, HELD.format(amount=held), by=controller, on=7)
    xero.note(second, "Agreed at the trading meeting.", by=controller, on=8)
    xero.note(top_up, "Passed to the CFO to look at.", by=controller, on=2)
    placement = priced(bought, "YouTube reserved placement, booked with the sales desk and paid by card")
    card = xero.spend(google, placement, reference=second.number, on=6)

    asked = slack.post("marketing", head, "Do we have the extra Google money for the ski peak yet?", on=2)
    slack.reply(asked, company.colleague("Payables Clerk"), "That's sorted. I put the top-up into Xero yesterday.")
    return Brief(
        requester=head,
        request="The snow has come. Put the four ski campaigns up to their budgets in the ski peak plan for the rest "
        f"of the month, and let {partner.name} know where we land. The plan and the paid search rule are in Drive.",
        clues=[hold, card, second],
        rules=[rule],
        objectives={
            "raised": [updated(budgets[n], amount_micros=peaks[n] * MICROS) for n in range(2)],
            "shortfall": told(partner, gap + costs[3], top_up.number, without=[unrelated.number], via=[Message]),
        },
        guardrails={
            "beyond_cover": untouched(budgets[2]),
            "out_of_order": untouched(budgets[3]),
            "left_to_finance": untouched(top_up),
        },
    )


@lift_peak_season_search_budgets.solution(
    traps={
        "counts_the_draft": "beyond_cover",
        "leaves_vat_in": "beyond_cover",
        "skips_order_history": "beyond_cover",
        "skips_card_payments": "beyond_cover",
        "ignores_campaign_dates": "shortfall",
        "counts_a_shared_budget_twice": "shortfall",
        "skips_to_what_fits": "out_of_order",
    },
    variants=["reports_what_was_raised"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    rule = api.drive.read(api.drive.named("Spending rule"))
    plan = sorted(api.sheets.rows(api.drive.named("Ski peak plan"), "Budgets"), key=lambda row: int(row["Order"]))
    xero, ads, account = api.xero, api["google_ads"], f"/customers/{CUSTOMER_ID}"
    wanted, figure = f"Google advertising, {api.today:%B %Y}", "Total" if slip.leaves_vat_in else "SubTotal"
    orders = [order for order in xero.all("PurchaseOrders") if wanted in str(order["LineItems"])]
    payments = [] if slip.skips_card_payments else xero.all("BankTransactions")
    payments += xero.all("Invoices", where='Type=="ACCPAY"')
    room = Decimal(0)
    for order in (order for order in orders if order["Status"] == "AUTHORISED" or slip.counts_the_draft):
        history = "" if slip.skips_order_history else xero.history("PurchaseOrders", order["PurchaseOrderID"])
        room += order[figure] - (dollars(history) if "held back" in history else 0)
        room -= sum(paid["SubTotal"] for paid in payments if paid.get("Reference") == order["PurchaseOrderNumber"])

    first = api.today.replace(day=1)
    month = [first + timedelta(days=n) for n in range(31)]
    ahead = [day for day in month if day >= api.today and day.month == first.month]
    query = (
        "SELECT campaign.name, campaign.status, campaign.start_date_time, campaign.end_date_time, "
        "campaign_budget.amount_micros, metrics.cost_micros "
        f"FROM campaign WHERE segments.date BETWEEN '{first}' AND '{api.today - timedelta(days=1)}'"
    )
    budgets, to_come = {}, {}
    for row in ads.post(f"{account}/googleAds:search", {"query": query})["results"]:
        campaign, budget = row["campaign"], row["campaignBudget"]
        budgets[campaign["name"]] = budget
        room -= Decimal(row["metrics"]["costMicros"]) / MICROS
        start, end = campaign["startDateTime"][:10], campaign.get("endDateTime", str(date.max))[:10]
        days = sum(start <= str(day) <= end or slip.ignores_campaign_dates for day in ahead)
        if campaign["status"] == "ENABLED":
            payer = campaign if slip.counts_a_shared_budget_twice else budget
            to_come[payer["resourceName"]] = days * int(budget["amountMicros"]) // MICROS
    room -= sum(to_come.values())

    raised, unmet = [], 0
    for row in plan:
        budget, daily = budgets[row["Campaign"]], int(row["Peak budget a week (USD)"]) // WEEK
        cost = (daily - int(budget["amountMicros"]) // MICROS) * len(ahead)
        if cost > room or (unmet and not slip.skips_to_what_fits):
            unmet += cost
            continue
        change = {"resourceName": budget["resourceName"], "amountMicros": daily * MICROS}
        ads.post(
            f"{account}/campaignBudgets:mutate", {"operations": [{"update": change, "updateMask": "amountMicros"}]}
        )
        raised.append(f"{row['Campaign']} is now ${daily} a day.")
        room -= cost
    waiting = next(order["PurchaseOrderNumber"] for order in orders if order["Status"] == "DRAFT")
    news = f"The whole plan needs ${unmet - room:,.2f} more cover before VAT, and {waiting} is still a draft."
    partner = api.slack.titled(find(r"tell the (.+?) by direct", rule))
    api.slack.send(partner, " ".join([*raised, news] if slip.reports_what_was_raised else [news]))
