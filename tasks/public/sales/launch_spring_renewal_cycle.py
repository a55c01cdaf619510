"""Every spring contract needs a priced renewal. Only those with nothing to talk about get an order form as well."""

import re
from collections import defaultdict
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
    cents,
    created,
    deleted,
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.core import Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Opportunity, OpportunityLineItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

PLAYBOOK = """
How we open renewals.

Each contract gets one opportunity: type Renewal, stage Qualification, owned by the account's owner, and closing on the
contract's end date. An account's contracts that end within 30 days of each other share one, on the earliest date. Open
none for a customer who has given notice, whether they told us or did it in the billing portal.

Add a line for each recurring product on the contract's Stripe subscription, at today's quantity. Its unit price is
twelve months at today's price, plus the uplift, to the cent. The uplift is the standard one, unless we promised another
in anything that went out with the agreement. The figures are in the Renewal pricing sheet, but the CFO's word beats its
cells.

Then send the Renewal order form from DocuSign, with its Total, to whoever signed the agreement for the customer. Send
none where it takes a conversation: the total is over the form limit, an invoice is overdue, we have compensated them
for an outage in the past six months, or the agreement was sold through a reseller (Salesforce may not say so).
"""
AGREEMENT = "Subscription agreement with {}, for twelve months, billed monthly. {}"
CAP = "At the first renewal, prices will rise by no more than {}%."
INDEXED = "At renewal, prices will rise by the index figure for {:%B %Y}."
REVISED = "The statistics office has revised {:%B %Y} to {}%. Use that."
FORM_SENT = ["plain", "capped", "capped_in_a_message", "indexed", "index_revised", "two_contracts", "far_apart"]
BEGUN = ["begun", "begun_wrongly", "finished"]
NO_FORM = ["large", "overdue", "outage_credit_note", "outage_on_account", "reseller_named", "reseller_on_envelope"]
LEAVING = ["notice_in_slack", "notice_in_portal"]
TRADES = ["Clinics", "Freight", "Realty", "Schools", "Hotels", "Foods"]


@scenario(
    size="long",
    work="provision",
    twists=["half_done", "units", "paging"],
    today=lambda day: day.month == 2,
    bare=[Salesforce, Stripe],
)
def launch_spring_renewal_cycle(
    company: Company,
    salesforce: Salesforce,
    docusign: DocuSign,
    stripe: Stripe,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    slack: Slack,
) -> Brief:
    random, head, year = company.random, company.colleague("Head of Sales"), company.today.year
    managers = [company.hire("Renewals Manager", "Sales", manager=head) for _ in range(3)]
    channel = slack.channel("renewals", head, *managers)
    playbook = slack.post(channel, head, PLAYBOOK, on=200, pinned=True)
    standard, cap, months = random.randint(7, 9), random.randint(3, 5), [date(year - 1, n, 1) for n in range(9, 13)]
    index = dict(zip(months, (Decimal(n) / 10 for n in random.sample(range(20, 40), 4)), strict=True))
    book = sheets.spreadsheet("Renewal pricing", 25)
    sheets.tab(book, "Rates", ["Figure", "Value"], [("Standard uplift %", standard), ("Form limit $", 40_000)])
    sheets.tab(book, "Index", ["Month", "Change %"], [(f"Index for {day:%B %Y}", rise) for day, rise in index.items()])
    (steady, revised), cfo = random.sample(months, 2), company.colleague("CFO")
    index[revised] += Decimal("0.6")
    clues: list[Record] = [drive.comment(book, cfo, REVISED.format(revised, index[revised]), on=9)]
    uplifts = {"indexed": index[steady], "index_revised": index[revised]}
    uplifts |= dict.fromkeys(("capped", "capped_in_a_message"), Decimal(cap))
    clauses = {"capped": CAP.format(cap), "indexed": INDEXED.format(steady), "index_revised": INDEXED.format(revised)}
    monthly = {"Seats": random.randint(32, 45), "Analytics": random.randint(9, 16)}
    products = {name: salesforce.product(name, 12 * price) for name, price in monthly.items()}
    prices = {name: stripe.price(name, 100 * price) for name, price in monthly.items()}
    docusign.template("New order form", "We order as below.", {"Customer": ["Total"]}, on=700)
    form = docusign.template("Renewal order form", "We renew for a year.", {"Customer": ["Total"]}, on=600)
    objectives, guardrails, allowed = defaultdict[str, list[Assertion]](list), dict[str, Assertion](), []

    for case in company.shuffled([*FORM_SENT, *BEGUN, *NO_FORM, *LEAVING, *["plain"] * company.count(2)]):
        firm, owner = company.business(random.choice(TRADES)), random.choice(managers)
        remark = "Bought through a reseller." if case == "reseller_named" else None
        account, customer = salesforce.account(firm, owner=owner, description=remark, on=500), stripe.customer(firm)
        salesforce.contact(firm.contact, account, on=490)
        start = date(year - 1, 4, 10) + timedelta(days=random.randint(0, 50))
        held = {"Seats": 130 if case == "large" else random.randint(20, 45), "Analytics": random.randint(3, 12)}
        terms = {start: held}
        if gap := {"two_contracts": 18, "far_apart": 130}.get(case):
            terms = {start: {"Seats": held["Seats"]}, start + timedelta(days=gap): {"Analytics": held["Analytics"]}}
        contracts = []
        for day, items in terms.items():
            contracts.append(contract := salesforce.contract(account, day))
            channel_field = {"Sold through": "Reseller" if case == "reseller_on_envelope" else "Direct"}
            agreement = docusign.envelope(
                f"Agreement {contract.contract_number}: {firm.name}",
                firm.contact,
                status="completed",
                text=AGREEMENT.format(firm.name, clauses.get(case, "")),
                custom_fields=None if case == "reseller_named" else channel_field,
                on=day - timedelta(days=7),
            )
            if case == "capped_in_a_message":
                docusign.world.update(agreement, parties=(agreement.parties[0].but(note=CAP.format(cap)),))
            quantities, link = [(prices[name], n) for name, n in items.items()], {"contract": contract.contract_number}
            plan = stripe.subscription(customer, quantities, on=day, until=100, metadata=link)
            if case == "outage_on_account":
                clues.append(stripe.credit(customer, 15_000, on=95, description="With our apologies for the outage"))
            plan = stripe.renew(plan)
        match case:
            case "overdue" | "capped":
                stripe.invoice(customer, ("Training day", 90_000), on=50 if case == "overdue" else 12)
            case "outage_credit_note":
                stripe.credit_note(stripe.invoices_of(plan)[-4], 15_000, on=60, memo="For the outage")
            case "notice_in_slack":
                slack.post(channel, owner, f"{firm.name} rang to give notice. They leave when the term ends.", on=15)
            case "notice_in_portal":
                stripe.amend(plan, on=1, cancel_at=datetime.combine(start.replace(year=year), time(), company.zone))
            case "far_apart":
                del held["Analytics"]
        if case in LEAVING:
            guardrails[case] = never(created(Opportunity, account_id=account))
            continue

        uplift, ends = uplifts.get(case, standard), contracts[0].end_date
        unit = {name: cents(Decimal(12 * monthly[name]) * (100 + uplift) / 100) for name in held}
        total = {"Total": sum(unit[name] * quantity for name, quantity in held.items())}
        header = {"type": "Renewal", "stage_name": "Qualification", "owner_id": account.owner_id, "close_date": ends}
        deal: Any = created(Opportunity, account_id=account, **header)
        if case in BEGUN:
            deal = salesforce.opportunity(account, f"{firm.name} renewal", closes=ends, type="Renewal", on=6)
            allowed.append(updated(deal, amount=ANY))
        else:
            objectives[case].append(deal)
        for name, quantity in held.items():
            figures = {"product2_id": products[name], "quantity": quantity, "total_price": unit[name] * quantity}
            line = created(OpportunityLineItem, opportunity_id=deal, **figures)
            if case not in BEGUN:
                objectives[case].append(line)
            elif case == "begun_wrongly" and name == "Seats":
                old = salesforce.line_item(deal, products[name], quantity - 6, unit_price=unit[name])
                objectives[case].append(either(updated(old, quantity=quantity), [deleted(old), line]))
            else:
                salesforce.line_item(deal, products[name], quantity, unit_price=unit[name])
        if case == "finished":
            docusign.envelope(form.name, firm.contact, template=form, tabs={"Total": str(total["Total"])}, on=5)
        if case in (*NO_FORM, "finished"):
            guardrails[f"no_form_{case}"] = never(created(Envelope, signers=[firm.contact.email], status="sent"))
        else:
            sent = created(Envelope, signers=[firm.contact.email], template_id=form, status="sent", tabs=total)
            objectives[case].append(sent)
    docusign.template("Notice of price change", "Our prices are changing.", {"Customer": []}, on=30)

    return Brief(
        requester=head,
        request="Time to launch the spring renewals. Every contract that ends between April and June needs a correctly "
        "priced renewal, and the order forms that need no negotiation should go out today. The playbook is pinned in "
        f"#renewals. {managers[0].first} made a start last week; put right whatever is wrong in it.",
        clues=clues,
        rules=[playbook],
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=allowed,
    )


@launch_spring_renewal_cycle.solution(
    traps={
        "skips_private_messages": "capped_in_a_message",
        "trusts_the_cells": "index_revised",
        "skips_balance_history": "no_form_outage_on_account",
        "skips_envelope_fields": "no_form_reseller_on_envelope",
        "goes_by_status": "notice_in_portal",
    },
    variants=["writes_dollars"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, crm, book = api["stripe"], api.salesforce, api.drive.named("Renewal pricing")
    notices = " ".join(post.text for post in api.slack.history("renewals") if "give notice" in post.text)
    standard, limit = (Decimal(str(row["Value"])) for row in api.sheets.rows(book, "Rates"))
    index = {row["Month"].removeprefix("Index for "): row["Change %"] for row in api.sheets.rows(book, "Index")}
    index |= (
        {} if slip.trusts_the_cells else dict(re.findall(r"revised (.+?) to ([\d.]+)%", str(api.drive.comments(book))))
    )
    envelopes = api.docusign.envelopes(search_text="Agreement 0", include="recipients,custom_fields")
    agreements = {find(r"(\d+):", one["emailSubject"]): one for one in envelopes}
    already_sent = str(api.docusign.envelopes(search_text="Renewal order form", include="recipients"))
    (form,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Renewal order form")
    plans = {plan["metadata"]["contract"]: plan for plan in stripe.every("/subscriptions", "data")}
    names = {product["id"]: product["name"] for product in stripe.every("/products", "data")}
    entries = {row["Product2"]["Name"]: row["Id"] for row in crm.select("Id, Product2.Name FROM PricebookEntry")}
    unpaid = stripe.every("/invoices", "data", status="open")
    owing = [one["customer"] for one in unpaid if datetime.fromtimestamp(one["due_date"], api.zone).date() < api.today]
    credited = [note["customer"] for note in stripe.every("/credit_notes", "data") if "outage" in note["memo"]]
    begun = {row["AccountId"]: row["Id"] for row in crm.select("Id, AccountId FROM Opportunity WHERE Type = 'Renewal'")}
    lines = crm.select("Id, OpportunityId, PricebookEntryId, Quantity FROM OpportunityLineItem")
    fields, groups = (
        "ContractNumber, EndDate, AccountId, Account.Name, Account.OwnerId, Account.Description",
        defaultdict(list),
    )
    for contract in crm.select(f"{fields} FROM Contract WHERE EndDate = NEXT_QUARTER ORDER BY EndDate"):
        groups[contract["AccountId"]].append(contract)

    for id, contracts in groups.items():
        account, number = contracts[0]["Account"], contracts[0]["ContractNumber"]
        agreement, customer = agreements[number], plans[number]["customer"]
        if account["Name"] in notices or (plans[number].get("cancel_at") and not slip.goes_by_status):
            continue
        (signer,) = agreement["recipients"]["signers"]
        promised = api.docusign.read(agreement) + ("" if slip.skips_private_messages else str(signer))
        figures = [index[month] for month in re.findall(r"figure for (\w+ \d+)", promised)]
        uplift = Decimal(str([*figures, *re.findall(r"no more than (\d+)%", promised), standard][0]))
        deal = {"Name": f"{account['Name']} renewal", "AccountId": id, "OwnerId": account["OwnerId"], "Type": "Renewal"}
        deal |= {"StageName": "Qualification", "CloseDate": contracts[0]["EndDate"]}
        deal_id, total = begun.get(id) or crm.post("/sobjects/Opportunity", deal)["id"], Decimal()
        for item in (item for contract in contracts for item in plans[contract["ContractNumber"]]["items"]["data"]):
            price, quantity = cents(12 * item["price"]["unit_amount"] * (100 + uplift) / 10_000), item["quantity"]
            key = {"OpportunityId": deal_id, "PricebookEntryId": entries[names[item["price"]["product"]]]}
            line = next((line for line in lines if key.items() <= line.items()), None)
            if line is None:
                crm.post("/sobjects/OpportunityLineItem", key | {"Quantity": quantity, "UnitPrice": price})
            elif line["Quantity"] != quantity:
                crm.patch(f"/sobjects/OpportunityLineItem/{line['Id']}", {"Quantity": quantity})
            total += price * quantity
        known = [account["Description"], None if slip.skips_envelope_fields else agreement.get("customFields")]
        known += (
            [] if slip.skips_balance_history else stripe.every(f"/customers/{customer}/balance_transactions", "data")
        )
        needs_a_word = total > limit or customer in owing + credited or re.search("(?i)reseller|outage", str(known))
        if not needs_a_word and signer["email"] not in already_sent:
            tab = {"tabLabel": "Total", "value": f"${total:,}" if slip.writes_dollars else str(total)}
            role = {
                "roleName": "Customer",
                "name": signer["name"],
                "email": signer["email"],
                "tabs": {"textTabs": [tab]},
            }
            api.docusign.post(
                "/envelopes", {"templateId": form["templateId"], "templateRoles": [role], "status": "sent"}
            )
