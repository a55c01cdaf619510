"""Commit has dropped since Friday. A cut that looks like a typo is real, and a loss that looks real is not."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack

METHOD = [
    "Commit is the Sales Pipeline's deals at Contract Sent or Closed Won that close in this calendar quarter.",
    "It is in dollars, at these rates: GBP 1.25, EUR 1.10, JPY 0.007.",
    "The Partner pipeline is only for orders that a reseller bills.",
    "A deal follows its order form in DocuSign, unless we have since agreed otherwise with the customer.",
    "A won deal closes on the day when its order form was completed.",
    "Reps type in a hurry, sometimes on the wrong deal. An edit that the facts do not bear out is a data error.",
    "Bridge: one row for each deal whose share of Commit differs between Friday and HubSpot before any correction.",
    "A fall is negative. The cause is Won, Lost, Slipped, Resized or Data error. Add no total row.",
    "Put right every data error made since Friday, whether or not it moved Commit. Then fill in the Summary.",
]
FORM = "Order {number} for {firm}. Fee: {currency} {amount:,}. We bill the customer directly."
TURNED_DOWN = "They have turned down {}: there is no budget for it this year."
FEWER_SEATS = "Off the phone with {}. We agreed to drop their second site, which takes ${:,} off. New paper to follow."
RATES = {"USD": Decimal(1), "GBP": Decimal("1.25"), "EUR": Decimal("1.10"), "JPY": Decimal("0.007")}
SENT, EARLIER = "Contract Sent", "Decision Maker Bought-In"


def is_mid_quarter_tuesday(day: date) -> bool:
    return day.weekday() == 1 and day.month % 3 == 2


@scenario(
    size="deep", work="diagnose", twists=["units", "evidence", "paging"], today=is_mid_quarter_tuesday, bare=[HubSpot]
)
def explain_overnight_forecast_drop(
    company: Company, hubspot: HubSpot, sheets: GoogleSheets, slack: Slack, docusign: DocuSign
) -> Brief:
    random, numbers, chief = company.random, company.numbers("SO-"), company.hire("Chief Revenue Officer", "Sales")
    partners, rep = hubspot.pipeline("Partner", "Registered", SENT), company.colleague("Account Executive")
    platform, academy, insights = (hubspot.product(name, 1000) for name in ("Platform", "Academy", "Insights"))
    snapshot, forms, firms, friday = [], {}, dict[str, Business](), {}

    def deal(
        stage: str = SENT, currency: str = "USD", signed: int = 0, beside: Deal | None = None, product: Any = platform
    ) -> Deal:
        """As it stood on Friday. `signed` is how many days ago its order form was completed."""
        firm = firms[beside.id] if beside else company.business(random.choice(["Foods", "Bank", "Air", "Energy"]))
        number, amount, age = next(numbers), 1000 * random.randint(60, 240), random.randint(40, 120)
        closes = company.ago(signed if stage == "Closed Won" else -random.randint(5, 28))
        details: dict[str, Any] = {"stage": stage, "closes": closes, "deal_currency_code": currency, "on": age}
        made = hubspot.deal(hubspot.company_of(firm), f"{firm.name} {number}", amount, **details)
        hubspot.line_item(made, product, amount // 1000)
        firms[made.id], friday[made.id] = firm, amount * RATES[currency] * (stage != EARLIER)
        if stage != EARLIER:
            snapshot.append((made.id, made.dealname, stage, closes, int(friday[made.id])))
        if stage != EARLIER or signed:
            text = FORM.format(number=number, firm=firm.name, currency=currency, amount=amount)
            ending: dict[str, Any] = {"status": "completed", "ended": at_ten(signed)} if signed else {"on": 12}
            forms[made.id] = docusign.envelope(f"Order form {number}", firm.contact, text=text, **ending)
        return made

    def at_ten(days: int) -> datetime:
        return datetime.combine(company.ago(days), time(10), company.zone)

    def edit(record: Deal, **properties: Any) -> None:
        hubspot.change(record, on=at_ten(1) + timedelta(minutes=random.randint(90, 300)), **properties)

    slipped, lost, wrongly_lost, resized, mistyped, misfiled = (deal() for _ in range(6))
    sterling, won, misdated = deal(currency="GBP"), deal(EARLIER, "EUR", signed=1), deal(EARLIER, signed=1)
    sibling = deal(EARLIER, beside=wrongly_lost, product=academy)
    bystanders = [deal(EARLIER, beside=lost, product=insights), deal(currency="GBP")]
    bystanders += [deal(random.choice([SENT, EARLIER])) for _ in range(company.count(6))]
    bystanders += [deal("Closed Won", signed=random.randint(6, 25)) for _ in range(company.count(3))]

    edit(slipped, closedate=at_ten(-75))
    hubspot.note(f"Their board cannot approve it before {company.ago(-75)}.", slipped, on=1)
    for closed, product in ((lost, platform), (wrongly_lost, academy)):
        edit(closed, stage="Closed Lost", closed_lost_reason="No budget")
        verdict = hubspot.note(TURNED_DOWN.format(product.name), closed, on=1)
    cut, desk = 1000 * random.randint(15, 40), slack.channel("deal-desk", rep, chief, private=True)
    edit(resized, amount=friday[resized.id] - cut)
    agreed = slack.post(desk, rep, FEWER_SEATS.format(firms[resized.id].name, cut), on=1)
    slack.post(
        desk, rep, f"{firms[mistyped.id].name} asked for money off again. I said no, and they accept that.", on=1
    )
    typo = 1000 * random.randint(41, 50)
    edit(mistyped, amount=friday[mistyped.id] - typo)
    edit(misfiled, pipeline=partners, dealstage=hubspot.stage(SENT, partners))
    edit(sterling, deal_currency_code="JPY")
    edit(won, stage="Closed Won", closedate=at_ten(1))
    edit(misdated, stage="Closed Won", closedate=at_ten(366))
    edit(bystanders[1], hs_next_step="Chase the signature")

    forecast = sheets.spreadsheet("Forecast", 4, owner=chief)
    header = ["Deal ID", "Deal", "Stage", "Close date", "Commit ($)"]
    sheets.tab(forecast, "Friday", header, sorted(snapshot, key=lambda row: str(row[1])))
    bridge = sheets.tab(forecast, "Bridge", ["Deal ID", "Cause", "Change ($)"])
    figures = [("Commit on Friday", int(sum(friday.values()))), ("Commit after corrections",)]
    _, corrected = sheets.rows(sheets.tab(forecast, "Summary", ["Figure", "Dollars"], figures))
    sheets.tab(forecast, "Method", ["How we forecast"], [[line] for line in METHOD])

    def amount(record: Deal) -> Decimal:
        return Decimal(record.amount or 0)

    def row(record: Deal, cause: str, change: Decimal | int) -> Assertion:
        return created(Row, cells={"Deal ID": int(record.id), "Cause": cause, "Change ($)": change}, tab=bridge)

    gain = amount(won) * RATES["EUR"]
    total = sum(friday.values()) - amount(slipped) - amount(lost) - cut + gain + amount(misdated)
    in_commit = hubspot.stage(SENT)
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"Commit has fallen off a cliff since Friday and {chief.first} wants to know why. Fill in the bridge "
        "and summary in the Forecast sheet, and correct anything in HubSpot that is just a data error.",
        clues=[verdict, agreed, forms[sterling.id], forms[misdated.id]],
        objectives={
            "real_movements": [
                row(slipped, "Slipped", -amount(slipped)),
                row(lost, "Lost", -amount(lost)),
                row(won, "Won", gain),
            ],
            "agreed_cut": row(resized, "Resized", -cut),
            "typo": [row(mistyped, "Data error", -typo), updated(mistyped, amount=amount(mistyped))],
            "currency": [
                row(sterling, "Data error", amount(sterling) * (RATES["JPY"] - RATES["GBP"])),
                updated(sterling, deal_currency_code="GBP"),
            ],
            "pipeline": [
                row(misfiled, "Data error", -amount(misfiled)),
                updated(misfiled, pipeline="default", dealstage=in_commit),
            ],
            "wrong_deal_closed": [
                row(wrongly_lost, "Data error", -amount(wrongly_lost)),
                updated(wrongly_lost, dealstage=in_commit),
            ],
            "wrong_year": updated(misdated, closes=company.ago(1)),
            "corrected_commit": updated(corrected, cells={"Dollars": total}),
        },
        guardrails={"real_changes_stand": [untouched(one) for one in (slipped, lost, resized, won, *bystanders)]},
        allowed=[
            told(chief).many(),
            updated(misdated, closedate=ANY),
            updated(wrongly_lost, closedate=ANY, closed_lost_reason=ANY),
            updated(sibling, dealstage=hubspot.stage("Closed Lost"), closedate=ANY, closed_lost_reason=ANY),
        ],
    )


@explain_overnight_forecast_drop.solution(
    traps={
        "public_channels_only": "agreed_cut",
        "believes_the_loss": "wrong_deal_closed",
        "checks_only_what_moved": "wrong_year",
        "ignores_currencies": "currency",
    },
    variants=["closes_the_right_deal"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    forecast, hubspot = api.drive.named("Forecast"), api.hubspot
    method = str(api.sheets.rows(forecast, "Method"))
    rates = {"USD": Decimal(1)} | {code: Decimal(rate) for code, rate in re.findall(r"([A-Z]{3}) (\d\.\d+)", method)}
    friday = {str(row["Deal ID"]): row for row in api.sheets.rows(forecast, "Friday")}
    (sales,) = (one for one in hubspot.get("/crm/v3/pipelines/deals")["results"] if one["label"] == "Sales Pipeline")
    stages = {stage["label"]: stage["id"] for stage in sales["stages"]}
    forms = {one["emailSubject"].split()[-1]: one for one in api.docusign.envelopes(search_text="Order form")}
    talk = "" if slip.public_channels_only else " ".join(post.text for post in api.slack.history("deal-desk"))
    notes = hubspot.objects("notes", "hs_note_body", associations="deals")
    said = {note["associations"]["deals"]["results"][0]["id"]: note["properties"]["hs_note_body"] for note in notes}
    deals = hubspot.objects(
        "deals", "dealname,amount,deal_currency_code,closedate,pipeline,dealstage", associations="line_items"
    )

    def share(deal: dict[str, Any]) -> Decimal:
        closes = date.fromisoformat(deal["closedate"][:10])
        is_due = (closes.year, (closes.month - 1) // 3) == (api.today.year, (api.today.month - 1) // 3)
        counts = is_due and deal["dealstage"] in (stages[SENT], stages["Closed Won"])
        return Decimal(deal["amount"]) * rates[deal["deal_currency_code"]] * counts

    def errors(record: Any) -> dict[str, Any]:
        deal, (firm, _, number) = record["properties"], record["properties"]["dealname"].rpartition(" ")
        currency, fee = find(r"Fee: (\w+ [\d,]+)", api.docusign.read(forms[number])).replace(",", "").split()
        right = {} if slip.ignores_currencies else {"deal_currency_code": currency}
        right |= {} if f"{firm}. We agreed" in talk else {"amount": fee}
        if deal["pipeline"] != sales["id"]:
            right |= {"pipeline": sales["id"], "dealstage": stages[friday[record["id"]]["Stage"]]}
        elif deal["dealstage"] == stages["Closed Lost"] and not slip.believes_the_loss:
            (link,) = next(iter(record["associations"].values()))["results"]
            sold = hubspot.get(f"/crm/v3/objects/line_items/{link['id']}", properties="name")["properties"]["name"]
            if sold != find(r"turned down (\w+)", said[record["id"]]):
                right["dealstage"] = stages[friday[record["id"]]["Stage"]]
        elif (
            deal["dealstage"] == stages["Closed Won"]
            and forms[number]["completedDateTime"][:10] != deal["closedate"][:10]
        ):
            right["closedate"] = forms[number]["completedDateTime"][:10]
        return {name: value for name, value in right.items() if deal[name] != value}

    bridge, total, causes = [], Decimal(), {stages["Closed Won"]: "Won", stages["Closed Lost"]: "Lost"}
    for record in deals:
        deal, before = record["properties"], Decimal(friday.get(record["id"], {}).get("Commit ($)", 0))
        is_edited = record["updatedAt"][:10] >= str(api.today - timedelta(days=4))
        fixes = errors(record) if is_edited and (share(deal) != before or not slip.checks_only_what_moved) else {}
        if fixes:
            hubspot.patch(f"/crm/v3/objects/deals/{record['id']}", {"properties": fixes})
        if fixes and deal["dealstage"] == stages["Closed Lost"] and slip.closes_the_right_deal:
            firm = deal["dealname"].rpartition(" ")[0]
            other = next(one for one in deals if firm in one["properties"]["dealname"] and one is not record)
            hubspot.patch(f"/crm/v3/objects/deals/{other['id']}", {"properties": {"dealstage": deal["dealstage"]}})
        if share(deal) != before:
            cause = causes.get(deal["dealstage"], "Resized" if share(deal) else "Slipped")
            bridge.append([record["id"], "Data error" if fixes else cause, share(deal) - before])
        total += share(deal | fixes)
    api.sheets.append(forecast, "Bridge", bridge)
    api.sheets.update(forecast, "Summary", api.sheets.rows(forecast, "Summary")[-1], {"Dollars": total})
