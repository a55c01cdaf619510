"""An agency's clients are off pace. What each may spend, has spent and has time to spend all need checking."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Person
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS, Campaign
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive

NOTE = """
Each client's plan is in the Media plans folder in Drive. It stands as we first issued it, except where the billing
contact whom it names has changed it in writing. We share the plans with clients, and not everybody there respects that.
A change is in the plan's own terms: the same currency, and with our fee inside it if the plan's figure has.

Our fee is {fee}% on top of media. The ad account is in US dollars; take a Canadian dollar as {rate} of one.

What is left is the month's media money less all that we have spent in Google Ads on advertising that client from the
1st to yesterday, whatever the campaign is called and whether or not it still runs. The daily budget of their running
campaigns is what is left, divided by the days from today to the month's end, both included, on which those campaigns
can still serve. Public holidays are ordinary days. Round once, at the end, down to a whole dollar.

Leave a budget alone if the new figure is within 5% of it. Change amounts and nothing else.
"""
PLAN = """
Media plan for {client.name} ({client.domain})

Billing contact: {billing.name}, {billing.email}
Each month: {currency} {amount:,}, {fee}.
Ads run {days}. {clause}
"""
FIXED = "The Events campaign keeps its daily budget for as long as it runs. Set that aside in full, and pace the rest."
REPORTS = "\nReports now go out on the third working day."
MORE = "Trade is good. Please put another {amount:,} on our plan for {month:%B}."
MOVE = "For {month:%B}, please take {amount:,} off the plan of {giver} and add it to the plan of {taker}."
TRADES = ["Dental", "Roofing", "Opticians", "Plumbing", "Florists", "Tires", "Bakery", "Movers", "Kennels", "Fitness"]
SATURDAY = 5


@dataclass
class Client:
    firm: Business
    billing: Person
    plan: File
    text: str
    amount: int
    worth: Decimal
    """The media dollars in each unit of the plan."""
    days: int
    spent: Decimal = Decimal(0)


@scenario(size="batch", work="calculate", twists=["units", "authority", "coupled"], today=lambda day: 13 < day.day < 19)
def repace_client_search_budgets(company: Company, ads: GoogleAds, drive: GoogleDrive, gmail: Gmail) -> Brief:
    random, today, director = company.random, company.today, company.hire("Client Services Director", "Marketing")
    planner = company.hire("Media Planner", "Marketing")
    fee, rate = random.choice([12, 15, 18]), Decimal(random.randint(70, 78)) / 100
    note = gmail.mail(director, "How we pace search", NOTE.format(fee=fee, rate=rate), on=70)
    folder, last = drive.folder("Media plans", on=200), today.replace(day=monthrange(today.year, today.month)[1])
    ahead = [today + timedelta(days=n) for n in range(last.day - today.day + 1)]
    behind = [company.ago(n) for n in range(1, today.day)]
    cases = ["fee", "canadian", "weekdays", "paused", "unnamed", "shared", "ends_early", "set_aside", "giver", "taker"]
    cases += ["top_up", "withdrawn", "commented", "overwritten", "rewritten", "eager"]
    cases += [f"on_pace_{n}" for n in range(company.count(2))]
    group_accountant, clients = company.person(company.business("Holdings")), dict[str, Client]()

    for case in company.shuffled(cases):
        firm, amount = company.business(random.choice(TRADES)), random.randrange(6000, 14000, 250)
        billing = group_accountant if case in ("giver", "taker") else company.person(firm)
        has_fee, is_canadian = case in ("fee", "top_up"), case in ("canadian", "commented")
        on_weekdays = case in ("weekdays", "paused")
        text = PLAN.format(
            client=firm,
            billing=billing,
            amount=amount,
            currency="CAD" if is_canadian else "USD",
            fee="our fee included" if has_fee else "with our fee billed separately",
            days="Monday to Friday" if on_weekdays else "every day",
            clause=FIXED if case == "set_aside" else "",
        )
        plan = drive.doc(firm.name, text, folder=folder, owner=planner, on=random.randint(50, 65))
        worth = (rate if is_canadian else Decimal(1)) * 100 / (100 + fee * has_fee)
        days = sum(day.weekday() < SATURDAY or not on_weekdays for day in ahead)
        clients[case] = Client(firm, billing, plan, text, amount, worth, days)

    def extra() -> int:
        return random.randrange(1200, 2400, 100)

    def asks(client: Client, *, counts: bool) -> str:
        amount = extra()
        client.amount += amount * counts
        return MORE.format(amount=amount, month=today)

    def edit(client: Client, editor: Person, *, counts: bool) -> None:
        raised = client.amount + extra()
        text = client.text.replace(f"{client.amount:,}", f"{raised:,}")
        drive.revision(client.plan, text, by=editor, on=random.randint(7, 11))
        client.text, client.amount = text, raised if counts else client.amount

    topped, withdrawn, commented, eager = (clients[case] for case in ("top_up", "withdrawn", "commented", "eager"))
    top_up = gmail.mail(topped.billing, "This month", asks(topped, counts=True), on=6)
    gmail.mail(withdrawn.billing, "More ads", asks(withdrawn, counts=False), on=9)
    gmail.mail(withdrawn.billing, "Invoice address", "Same as before. And please cancel the extra I asked for.", on=4)
    gmail.mail(company.person(eager.firm, "Store Manager"), "More ads", asks(eager, counts=False), on=5)
    comment = drive.comment(commented.plan, commented.billing, asks(commented, counts=True), on=7)
    drive.comment(clients["fee"].plan, company.person(clients["fee"].firm), asks(clients["fee"], counts=False), on=8)
    edit(clients["overwritten"], company.person(clients["overwritten"].firm), counts=False)
    edit(clients["rewritten"], clients["rewritten"].billing, counts=True)
    for client in clients.values():
        drive.revision(client.plan, client.text + REPORTS, by=planner, on=3)
    giver, taker, moved = clients["giver"], clients["taker"], extra()
    words = MOVE.format(month=today, amount=moved, giver=giver.firm.name, taker=taker.firm.name)
    transfer = gmail.mail(group_accountant, "Our two shops", words, on=8)
    giver.amount, taker.amount = giver.amount - moved, taker.amount + moved

    def spend(client: Client, low: int, high: int) -> Decimal:
        cost = company.amount(low, high)
        client.spent += cost
        return cost

    def run(client: Client, name: str, budget: Any, cost: Decimal, **fields: Any) -> Campaign:
        campaign = ads.campaign(name, budget, on=random.randint(66, 170), **fields)
        ad = ads.ad(ads.ad_group(campaign, "General", on=60), url=f"https://{client.firm.domain}/", on=60)
        days = [day for day in behind if day.weekday() < SATURDAY or "Friday" not in client.text]
        ads.traffic(ad, days[4:] if "status" in fields else days, clicks=int(cost / 2), cost=cost)
        ads.traffic(ad, range(today.day, today.day + 5), clicks=200, cost=company.amount(300, 600))
        return campaign

    objectives, guardrails = {}, {"on_pace": list[Any]()}
    for case, client in clients.items():
        name, cost, second_cost, terms = client.firm.name, spend(client, 1200, 2200), Decimal(0), dict[str, Any]()
        early = random.randint(5, 7)
        ending = f"{last - timedelta(days=early)} 23:59:59"
        if case == "paused":
            run(client, f"{name} | Competitors", 40, spend(client, 500, 900), status="PAUSED")
        elif case == "unnamed":
            run(client, "Open day", 60, spend(client, 500, 900), status="PAUSED")
        elif case == "shared":
            second_cost = spend(client, 500, 900)
        elif case == "ends_early":
            terms, client.days = {"end_date_time": ending}, client.days - early
        elif case == "set_aside":
            daily = random.randrange(60, 100, 5)
            events = run(client, f"{name} | Events", daily, spend(client, 500, 900), end_date_time=ending)
            client.spent += daily * (client.days - early)
            guardrails["fixed_budget"] = [untouched(ads.budget_of(events))]
        # Rounding to millionths keeps a whole figure whole when the fee has been divided out.
        target = int(round((client.amount * client.worth - client.spent) / client.days, 6))
        is_on_pace = case.startswith("on_pace") or case == "eager"
        percent = random.choice([98, 102, 103] if is_on_pace else [62, 70, 78, 124, 135])
        budget = ads.budget(f"{name} search", target * percent // 100, shared=case == "shared", on=175)
        run(client, f"{name} | Search", budget, cost, **terms)
        if second_cost:
            run(client, f"{name} | Brand", budget, second_cost)
        if is_on_pace:
            guardrails.setdefault("store_manager" if case == "eager" else "on_pace", []).append(untouched(budget))
        else:
            objectives[case] = updated(budget, amount_micros=target * MICROS)
    ads.campaign("Agency open evening", 60, status="PAUSED")

    return Brief(
        requester=director,
        request="We're halfway through the month and most of our clients are off pace in Google Ads. Please reset the "
        "daily budgets so that each lands on its monthly media plan. I mailed you how we pace search a while back.",
        clues=[note, top_up, comment, transfer],
        objectives=objectives,
        guardrails=guardrails,
    )


@repace_client_search_budgets.solution(
    traps={
        "goes_by_campaign_names": "unnamed",
        "ignores_end_dates": "set_aside",
        "skips_comments": "commented",
        "trusts_the_latest_text": "overwritten",
        "heeds_anyone": "store_manager",
        "keeps_the_fee_in": "fee",
    },
    variants=["one_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    note, ads, account = api.gmail.search("subject:pace")[0].text, api["google_ads"], f"/customers/{CUSTOMER_ID}"
    fee, rate = int(find(r"fee is (\d+)%", note)), Decimal(find(r"dollar as ([\d.]+)", note))
    first, mails = api.today.replace(day=1), api.gmail.search('"our plan" OR "the plan of" OR "the extra"')
    month = [first + timedelta(days=n) for n in range(31)]
    ahead = [day for day in month if day >= api.today and day.month == first.month]

    def select(query: str) -> list[Any]:
        return list(ads.post(f"{account}/googleAds:search", {"query": f"SELECT {query}"})["results"])

    def figure(pattern: str, text: str) -> int:
        return sum(int(found.replace(",", "")) for found in re.findall(pattern, text))

    def serving(row: Any, plan: str) -> int:
        end = None if slip.ignores_end_dates else row["campaign"].get("endDateTime")
        days = [day for day in ahead if not end or day <= date.fromisoformat(end[:10])]
        return sum(day.weekday() < SATURDAY or "every day" in plan for day in days)

    sites = {
        row["campaign"]["name"]: row["adGroupAd"]["ad"]["finalUrls"][0]
        for row in select("campaign.name, ad_group_ad.ad.final_urls FROM ad_group_ad")
    }
    campaigns = select(
        "campaign.name, campaign.status, campaign.end_date_time, campaign_budget.amount_micros, metrics.cost_micros "
        f"FROM campaign WHERE segments.date BETWEEN '{first}' AND '{api.today - timedelta(days=1)}'"
    )
    operations = []
    for file in api.drive.inside(api.drive.named("Media plans")):
        versions = api.drive.versions(file)
        plan = api.drive.read(file, versions[-1 if slip.trusts_the_latest_text else 0])
        address, domain, name = find(r"(\S+@\S+)", plan), find(r"\((\S+)\)", plan), file["name"]
        for version in versions:
            if version["lastModifyingUser"]["emailAddress"] == address:
                plan = api.drive.read(file, version)
        said = [mail.text for mail in mails if mail.sender == address or (slip.heeds_anyone and domain in mail.sender)]
        comments = [] if slip.skips_comments else api.drive.comments(file)
        written = " ".join(said + [one["content"] for one in comments if one["author"]["emailAddress"] == address])
        amount = figure(r"month: \w+ ([\d,]+),", plan) + figure(r"another ([\d,]+)", written) * (
            "cancel" not in written
        )
        amount -= figure(rf"take ([\d,]+) off the plan of {re.escape(name)}", written)
        amount += figure(rf"take ([\d,]+) .* to the plan of {re.escape(name)}", written)
        left = amount * (rate if "month: CAD" in plan else Decimal(1))
        if "fee included" in plan and not slip.keeps_the_fee_in:
            left = left * 100 / (100 + fee)
        own = [row for row in campaigns if sites.get(row["campaign"]["name"]) == f"https://{domain}/"]
        own = [row for row in own if name in row["campaign"]["name"] or not slip.goes_by_campaign_names]
        left -= Decimal(sum(int(row["metrics"]["costMicros"]) for row in own)) / MICROS
        for row in (row for row in own if row["campaign"]["status"] == "ENABLED"):
            if "Events" in row["campaign"]["name"] and "keeps its daily budget" in plan:
                left -= int(row["campaignBudget"]["amountMicros"]) // MICROS * serving(row, plan)
            else:
                paced = row
        budget, micros = paced["campaignBudget"], int(left / serving(paced, plan)) * MICROS
        if abs(micros - int(budget["amountMicros"])) * 20 > int(budget["amountMicros"]):
            change = {"resourceName": budget["resourceName"], "amountMicros": micros}
            operations.append({"update": change, "updateMask": "amountMicros"})
    for batch in [[operation] for operation in operations] if slip.one_at_a_time else [operations]:
        ads.post(f"{account}/campaignBudgets:mutate", {"operations": batch})
