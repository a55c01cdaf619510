"""The meter knows neither what customers have really paid for, nor which of their busy days were our own fault."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from math import ceil
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    scenario,
    updated,
)
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.seed import Jira
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.stripe.seed import Stripe

METHOD = """
Forecasting credits

Balance. The API meter sheet shows what was left of each contract's own credits last night, and knows of nothing else.
Add {pack:,} for every pack for which they have paid us in Stripe this term, so long as we kept the money. Add any
credits that the Head of Sales has given them.

Burn. Average the meter's 28 days, and round up to a whole credit. Leave out of the average every day on which, for
however short a time, one of our retry storms was ongoing in the region then serving them. Incidents are in Jira.

They run out on today's date plus balance / burn, rounded down. They need their burn for each day from today to the end
of their Salesforce contract, both included. Cover any shortfall with whole packs, at ${price} unless agreed otherwise.

Each customer who is short has one open top-up opportunity, with Packs, Amount, and the run-out date as its Close Date.
Correct those three on one that a rep has opened. A new one is in Prospecting and belongs to the account's owner.
If the customer is not short, mark any open top-up Closed Lost.
"""
STORM = "Our gateway is resending requests, and each is metered again. Region: {}."
GIFT = "I have given {name} {credits:,} credits for this term, by way of apology for the invoicing muddle."
PACK, AMERICA, EUROPE = 40_000, "Virginia", "Frankfurt"
SHORT = ["storm_came_back", "moved_region", "unpaid", "refunded", "credited", "paid_by_card", "last_term"]
SHORT += ["gift_in_a_note", "gift_on_the_meter", "agreed_price", "already_opened"]
LASTING = ["cleared_by_the_storm", "needless_opportunity"]


@scenario(size="batch", work="calculate", twists=["evidence", "paging", "half_done"], bare=[Salesforce])
def forecast_prepaid_credit_exhaustion(
    company: Company, salesforce: Salesforce, sheets: GoogleSheets, drive: GoogleDrive, stripe: Stripe, jira: Jira
) -> Brief:
    random, head, engineer = company.random, company.colleague("Head of Sales"), company.hire("Reliability Engineer")
    price, window = random.randrange(400, 700, 20), range(28, 0, -1)
    clues: list[Record] = [drive.doc("Forecasting credits", METHOD.format(pack=PACK, price=price), owner=head, on=150)]
    workbook = sheets.spreadsheet("API meter", 120)
    meter = sheets.tab(workbook, "Meter", ["Customer", "Region", "Left", *(str(company.ago(days)) for days in window)])
    salesforce.field(Opportunity, "Packs__c", type="int")

    def noon(days: int) -> datetime:
        return datetime.combine(company.ago(days), time(12), company.zone)

    operations = jira.project("API", "API operations", statuses=["Ongoing", "Stopped", "Closed"], lead=engineer)
    began, relapse, moved = random.randint(22, 25), random.randint(9, 12), 16
    first_spell, second_spell = [began, began - 1, began - 2], [relapse, relapse - 1]
    storm = jira.issue(operations, "Retry storm", STORM.format(AMERICA), by=engineer, on=noon(began))
    fixed = f"Rolled the gateway back, which stopped it on {company.ago(began - 2)}."
    for status, days in (("Stopped", began - 2), ("Ongoing", relapse), ("Stopped", relapse - 1), ("Closed", 3)):
        storm = jira.move(storm, status, by=engineer, on=noon(days))
    jira.comment(storm, engineer, fixed, on=began - 2)
    slow = jira.issue(operations, "Slow responses", f"A disk is failing. Region: {EUROPE}.", by=engineer, on=noon(14))
    jira.move(slow, "Closed", by=engineer, on=noon(13))

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []
    for case in company.shuffled([*SHORT, *LASTING, *["short", "lasts", "lasts"] * company.count(1)]):
        firm, usual = company.business(random.choice(["Maps", "Travel", "Analytics"])), random.randint(2_000, 4_000)
        account, customer = salesforce.account(firm, on=600), stripe.customer(firm)
        agreed = price - 60 if case == "agreed_price" else price
        terms = f"Further credit packs cost ${agreed} each." if agreed != price else None
        contract = salesforce.contract(account, company.ago(random.randint(170, 240)), special_terms=terms)
        region = AMERICA if "storm" in case else EUROPE
        lost = first_spell * (region == AMERICA or case == "moved_region") + second_spell * (region == AMERICA)
        # Everyone has busy days of their own, among which the storm's do not stand out.
        busy = [*lost, *random.sample([days for days in window if days not in lost], 7 - len(lost))]
        used = {days: usual * (3 if days in busy else 1) + random.randint(-400, 400) for days in window}
        burn = ceil(sum(used[days] for days in window if days not in lost) / (28 - len(lost)))
        assert contract.end_date
        term, is_short = (contract.end_date - company.today).days + 1, case in (*SHORT, "short")
        cover = term - random.randint(30, 60) if is_short else term + random.randint(1, 3)
        balance, extra, line = burn * cover + random.randint(100, 900), 0, ("Credit pack", agreed * 100, 2)

        if case in ("short", "lasts", "refunded", "last_term"):
            invoice = stripe.invoice(customer, line, status="paid", on=400 if case == "last_term" else 40)
            extra = {"refunded": 1, "last_term": 0}.get(case, 2) * PACK
            if case == "refunded":
                stripe.refund(stripe.charge_of(invoice), agreed * 100, on=30)
        if case in ("unpaid", "credited"):
            invoice = stripe.invoice(customer, line, on=25)
            if case == "credited":
                stripe.credit_note(invoice, 2 * agreed * 100, on=20)
        if case == "paid_by_card":
            extra = PACK
            stripe.charge(customer, agreed * 100, "1 credit pack", on=18)
        if case.startswith("gift"):
            text = GIFT.format(name=firm.name, credits=(extra := random.randrange(25_000, 60_000, 5_000)))
            in_a_note = case == "gift_in_a_note"
            clues.append(
                salesforce.note(account, "Apology", text, by=head, on=21)
                if in_a_note
                else drive.comment(workbook, head, text, on=33)
            )
        if case == "moved_region":
            move = jira.issue(operations, f"Move {firm.name} from {AMERICA} to {EUROPE}", by=engineer, on=noon(moved))
            jira.move(move, "Closed", by=engineer, on=noon(moved) + timedelta(hours=2))
        sheets.row(meter, [firm.name, region, balance - extra, *used.values()])

        packs = ceil((burn * term - balance) / PACK)
        figures: dict[str, Any] = {"close_date": company.ago(-cover), "Packs__c": packs, "amount": packs * agreed}
        if case == "last_term":
            salesforce.opportunity(account, f"{firm.name} - Top-up", 2 * price, stage="Closed Won", on=400, Packs__c=2)
        if case in ("already_opened", "needless_opportunity"):
            name, soon = f"{firm.name} - More API credits", company.ago(-20)
            deal = salesforce.opportunity(account, name, 30 * price, closes=soon, on=8, Packs__c=30)
            objectives[case].append(updated(deal, **figures if is_short else {"stage_name": "Closed Lost"}))
            allowed.append(updated(deal, description=ANY, close_date=ANY, probability=ANY, forecast_category_name=ANY))
        elif is_short:
            new = {"stage_name": "Prospecting", "owner_id": account.owner_id}
            objectives[case].append(created(Opportunity, account_id=account, **figures, **new))
        else:
            guardrails[case].append(never(created(Opportunity, account_id=account)))

    return Brief(
        requester=head,
        request="Last quarter two API customers hit zero before anyone had rung them. Work out who on the meter "
        "will run dry before their term ends, and get the top-ups into the pipeline. The method is in Drive.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@forecast_prepaid_credit_exhaustion.solution(
    traps={
        "stops_at_the_first_fix": "storm_came_back",
        "takes_todays_region": "moved_region",
        "ignores_refunds": "refunded",
        "reads_only_invoices": "paid_by_card",
        "skips_the_meters_comments": "gift_on_the_meter",
        "skips_special_terms": "agreed_price",
    },
    variants=["shows_its_working"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    method, workbook = api.drive.read(api.drive.named("Forecasting credits")), api.drive.named("API meter")
    pack, list_price = int(find(r"Add ([\d,]+)", method).replace(",", "")), dollars(method)
    issues = api["jira"].every("/search/jql", "issues", jql="project = API", fields="summary,description,created")
    storm = next(issue for issue in issues if "storm" in issue["fields"]["summary"])
    struck = find(r"Region: (\w+)", str(storm))
    changes = api["jira"].every(f"/issue/{storm['key']}/changelog", "values")
    turns = [storm["fields"]["created"], *(change["created"] for change in changes if "Ongoing" in str(change))]
    spells = [(start[:10], end[:10]) for start, end in zip(turns[::2], turns[1::2], strict=True)]
    spells = spells[:1] if slip.stops_at_the_first_fix else spells
    comments = [] if slip.skips_the_meters_comments else [one["content"] for one in api.drive.comments(workbook)]
    gifts = str([comments, api.salesforce.select("Id, Body FROM Note")])
    customers = {customer["name"]: customer["id"] for customer in api["stripe"].every("/customers", "data")}
    fields = "Account.Name, Account.OwnerId, AccountId, StartDate, EndDate, SpecialTerms"
    contracts = {row["Account"]["Name"]: row for row in api.salesforce.select(f"{fields} FROM Contract")}
    deals = {
        row["AccountId"]: row["Id"]
        for row in api.salesforce.select("Id, AccountId FROM Opportunity WHERE IsClosed = false")
    }

    for row in api.sheets.rows(workbook, "Meter"):
        name, contract = row["Customer"], contracts[row["Customer"]]
        is_special = contract["SpecialTerms"] and not slip.skips_special_terms
        price, balance = dollars(contract["SpecialTerms"]) if is_special else list_price, int(row["Left"])
        for charge in api["stripe"].every("/charges", "data", customer=customers[name]):
            is_this_term = str(datetime.fromtimestamp(charge["created"], api.zone)) >= contract["StartDate"]
            if is_this_term and (charge.get("invoice") or not slip.reads_only_invoices):
                kept = charge["amount"] - (0 if slip.ignores_refunds else charge["amount_refunded"])
                balance += pack * int(kept / (price * 100))
        balance += sum(int(gift.replace(",", "")) for gift in re.findall(rf"given {name} ([\d,]+)", gifts))
        moves = [issue["fields"]["created"] for issue in issues if f"Move {name} from {struck}" in str(issue)]
        left_on = "9999" if row["Region"] == struck else "" if slip.takes_todays_region else max(moves, default="")
        days = [day for day in row if day[0].isdigit()]
        counted = [day for day in days if day > left_on or not any(start <= day <= end for start, end in spells)]
        burn = ceil(sum(int(row[day]) for day in counted) / len(counted))
        packs = ceil((burn * ((date.fromisoformat(contract["EndDate"]) - api.today).days + 1) - balance) / pack)
        figures = {"Packs__c": packs, "Amount": packs * price, "CloseDate": api.today + timedelta(days=balance // burn)}
        figures |= {"Description": f"{balance} left, at {burn} a day."} if slip.shows_its_working else {}
        if deal := deals.get(contract["AccountId"]):
            api.salesforce.patch(
                f"/sobjects/Opportunity/{deal}", figures if packs > 0 else {"StageName": "Closed Lost"}
            )
        elif packs > 0:
            links = {"AccountId": contract["AccountId"], "OwnerId": contract["Account"]["OwnerId"]}
            api.salesforce.post(
                "/sobjects/Opportunity", {"Name": f"{name} - Top-up", "StageName": "Prospecting"} | links | figures
            )
