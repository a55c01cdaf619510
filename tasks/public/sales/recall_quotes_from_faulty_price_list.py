"""Nine days of quotes carried wrong pump prices. What is done about each depends on how far the customer had got."""

import csv
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    in_total,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import CreditMemo
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account, Opportunity, OpportunityLineItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

PLAN = """
The pump price list was wrong from {first} to {last}. That version and the right one are both in Drive. The clean-up:
1. Leave alone dead quotes, and any customer who buys at prices fixed by a contract with them or their group.
2. A customer has accepted a quote once they have signed it or sent a purchase order. Reps are slow to move the stage.
3. Not accepted: correct the unit prices in Salesforce, keeping the discount that #deal-desk approved. Void the wrong \
quote, and only then send a new one from the template, with the same number and the right total, to whoever we were \
waiting on. The Head of Sales countersigns.
4. Accepted: no new paperwork, and nothing is voided. We honour lines that were too low, and correct those that were \
too high. Whatever we have already overcharged and not given back goes on a credit memo, unsent and unapplied.
Some reps have made a start. Finish or put right what they did, and leave what they got right.
"""
PUMPS = ["Sump", "Booster", "Dosing", "Slurry", "Borehole", "Circulator", "Gear", "Diaphragm"]


class Quote(NamedTuple):
    number: str
    firm: Business
    account: Account
    deal: Opportunity
    lines: dict[str, OpportunityLineItem]
    discount: int
    envelope: Envelope


@scenario(size="long", work="undo", twists=["evidence", "ordering", "half_done"])
def recall_quotes_from_faulty_price_list(
    company: Company, salesforce: Salesforce, docusign: DocuSign, books: QuickBooks, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head, cfo = company.random, company.colleague("Head of Sales"), company.colleague("CFO")
    right = {f"{kind} pump": random.randrange(6000, 14_000, 100) for kind in PUMPS}
    high, dear, low, cheap, *sound = company.shuffled(right)
    # Primes above any quantity, so that two errors on one quote never cancel out.
    errors = {high: 100 * random.choice([11, 13]), dear: 1700, low: -1900, cheap: -2300}
    wrong = {part: price + errors.get(part, 0) for part, price in right.items()}
    products = {part: salesforce.product(part, price) for part, price in right.items()}
    template = docusign.template("Quote", "Pumps as discussed.", {"Customer": ["Quote", "Total"], "Supplier": []})
    plan = slack.post("#pricing", cfo, PLAN.format(first=company.ago(22), last=company.ago(14)), on=2)
    clues = [
        drive.file(f"Pump prices {company.ago(age)}.csv", [("Part", "Price"), *prices.items()], on=age)
        for age, prices in ((22, wrong), (13, right))
    ]
    numbers = company.numbers("Q-")
    objectives, guardrails = (defaultdict[str, list[Assertion]](list) for _ in range(2))

    def total(lines: dict[str, OpportunityLineItem], prices: dict[str, int], discount: int) -> int:
        return sum(int(line.quantity) * prices[part] for part, line in lines.items()) * (100 - discount) // 100

    def send(number: str, firm: Business, amount: int, on: int) -> Envelope:
        tabs = {"Quote": number, "Total": f"${amount:,}"}
        return docusign.envelope(f"Quote {number}", firm.contact, head, template=template, tabs=tabs, on=on)

    def quote(*parts: str, discount: int = 0, prices: dict[str, int] = wrong) -> Quote:
        firm, number = company.business(random.choice(["Irrigation", "Water", "Mining", "Dairy"])), next(numbers)
        age = random.randint(15, 21) if prices is wrong else random.choice([10, 12, 25, 30])
        account, discount = salesforce.account(firm, on=500), discount or random.choice([0, 0, 5, 10])
        deal = salesforce.opportunity(account, f"{number} {firm.name}", stage="Proposal/Price Quote", on=age)
        lines = {
            part: salesforce.line_item(
                deal, products[part], random.randint(3, 9), unit_price=prices[part], discount=discount
            )
            for part in company.shuffled([*parts, random.choice(sound)])
        }
        if discount:
            slack.post("#deal-desk", head, f"{discount}% off {number} is approved.", on=age + 1)
        return Quote(
            number, firm, account, deal, lines, discount, send(number, firm, total(lines, prices, discount), age)
        )

    def reissue(case: str, one: Quote, live: Envelope, signer: Person | None = None) -> None:
        tabs = {"Quote": one.number, "Total": total(one.lines, right, one.discount)}
        signers = [(signer or one.firm.contact).email, head.email]
        replacement = created(Envelope, tabs=tabs, signers=signers, template_id=template, status="sent")
        objectives[case] += [deleted(live), replacement]
        guardrails["voided_first"].append(in_order(deleted(live), replacement))

    def correct(case: str, one: Quote, *parts: str) -> None:
        objectives[case] += [updated(one.lines[part], unit_price=right[part]) for part in parts]

    def repriced(one: Quote, discount: int) -> Quote:
        for part, line in one.lines.items():
            salesforce.change(line, on=9, unit_price=right[part], discount=discount)
        return one

    def signed(one: Quote, *, by_us: bool = True) -> Quote:
        for signer in (one.firm.contact, head)[: 1 + by_us]:
            docusign.sign(one.envelope, signer, on=12)
        if by_us:
            salesforce.change(one.deal, on=12, stage_name="Closed Won")
        return one

    def sale(one: Quote, part: str, quantity: Decimal | int, price: int) -> Any:
        net = Decimal(price * (100 - one.discount)) / 100
        return books.line(books.item(part, price=right[part]), net, f"{part}, {one.number}", quantity=quantity)

    for _ in range(company.count(10, 11)):
        one = quote(*(parts := random.sample(list(errors), random.randint(1, 2))))
        correct("unsigned", one, *parts)
        reissue("unsigned", one, one.envelope)
    correct("new_signer", one := quote(dear), dear)
    docusign.reassign(one.envelope, one.firm.contact, successor := company.person(one.firm), on=11)
    reissue("new_signer", one, one.envelope, successor)
    reissue("repriced_but_not_resent", one := repriced(quote(cheap, discount=5), 5), one.envelope)
    done, careless, doubled = (
        repriced(quote(high, discount=5), 5),
        repriced(quote(low, discount=10), 0),
        repriced(quote(dear, discount=5), 5),
    )
    for one in (done, careless):
        docusign.void(one.envelope, "Wrong prices.", on=9)
    resent = [
        send(one.number, one.firm, total(one.lines, right, off), 8)
        for one, off in ((done, 5), (careless, 0), (doubled, 5))
    ]
    reissue("discount_dropped", careless, resent[1])
    objectives["discount_dropped"] += [updated(line, discount=10) for line in careless.lines.values()]
    objectives["old_quote_still_out"].append(deleted(doubled.envelope))

    correct("signed", signed(quote(high, low)), high)
    correct("awaiting_our_signature", one := signed(quote(dear, cheap), by_us=False), dear)
    guardrails["signed_by_them"] = [untouched(one.envelope)]
    for case in ("invoiced", "part_invoiced", "paid_by_card", "credited", "refunded"):
        correct(case, one := signed(quote(high)), high)
        quantity = one.lines[high].quantity - 2 * (case == "part_invoiced")
        others = [sale(one, part, line.quantity, right[part]) for part, line in one.lines.items() if part != high]
        bill = books.sales_receipt if case in ("paid_by_card", "refunded") else books.invoice
        bill(one.firm, sale(one, high, quantity, wrong[high]), *others, on=11)
        excess, customer = sale(one, high, quantity, errors[high]), books.customer(one.firm)
        if case in ("credited", "refunded"):
            (books.credit_memo if case == "credited" else books.refund)(one.firm, excess, on=7, memo="Price error")
            guardrails[f"already_{case}"] = [never(created(CreditMemo, customer_id=customer))]
        else:
            objectives[case].append(created(CreditMemo, customer_id=customer, total=in_total(excess.amount)))

    left = {
        case: quote(part)
        for case, part in (("contract", high), ("groups_contract", low), ("declined", dear), ("ordered", cheap))
    }
    group = salesforce.account(company.business("Holdings"), on=700)
    salesforce.change(left["groups_contract"].account, parent=group, on=400)
    for holder, part in ((left["contract"].account, high), (group, low)):
        terms = f"The customer and its subsidiaries buy at fixed prices. {part}: ${wrong[part]:,}. Others: list."
        salesforce.contract(holder, company.ago(200), 24, special_terms=terms)
    docusign.decline(left["declined"].envelope, left["declined"].firm.contact, "Bought elsewhere.", on=12)
    salesforce.change(left["declined"].deal, stage_name="Closed Lost", on=12)
    logged: dict[str, Any] = {"status": "Completed", "task_subtype": "Email", "on": 12}
    salesforce.task(
        "Re: your quote",
        left["ordered"].deal,
        description="Please go ahead. This is our purchase order, no. 4471.",
        **logged,
    )
    salesforce.task("Re: your quote", careless.deal, description="We may raise a purchase order next month.", **logged)
    left |= {"honoured": signed(quote(low)), "never_wrong": quote(), "other_dates": quote(high, prices=right)}
    for case, one in left.items():
        guardrails[case] = [untouched(record) for record in (one.envelope, *one.lines.values())]
    return Brief(
        requester=head,
        request="The pump price list was wrong for nine days. Please find every quote that used it and clean up the "
        "way the CFO laid out in #pricing.",
        clues=clues,
        rules=[plan],
        objectives=dict(objectives),
        guardrails=guardrails | {"reissued_well": [untouched(resent[0]), untouched(resent[2])]},
    )


@recall_quotes_from_faulty_price_list.solution(
    traps={
        "goes_by_envelope_status": "signed_by_them",
        "skips_logged_mail": "ordered",
        "forgets_the_group": "groups_contract",
        "reads_only_invoices": "paid_by_card",
        "forgets_refunds": "already_refunded",
        "sends_before_voiding": "voided_first",
    },
    variants=["writes_plain_totals"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, docusign, books = api.salesforce.select, api.docusign, api.quickbooks
    api.slack.history("#pricing")
    files = sorted(api.drive.find("name contains 'Pump prices'"), key=lambda file: file["name"])
    wrong, right = (
        {row["Part"]: int(row["Price"]) for row in csv.DictReader(api.drive.read(file).splitlines())} for file in files
    )
    approved = {
        find(r"(Q-\d+)", post.text): int(find(r"(\d+)%", post.text)) for post in api.slack.history("#deal-desk")
    }
    fixed = [row["AccountId"] for row in select("AccountId, SpecialTerms FROM Contract") if row["SpecialTerms"]]
    mails = [] if slip.skips_logged_mail else select("WhatId, Description FROM Task WHERE TaskSubtype = 'Email'")
    ordered = [mail["WhatId"] for mail in mails if "our purchase order" in mail["Description"]]
    (template,) = docusign.every("/templates", "envelopeTemplates", search_text="Quote")
    envelopes = docusign.envelopes(search_text="Quote Q-", status="sent,delivered,completed")
    signs = {
        "Invoice": 1,
        "SalesReceipt": int(not slip.reads_only_invoices),
        "CreditMemo": -1,
        "RefundReceipt": -int(not slip.forgets_refunds),
    }
    forms = [(kind, form) for kind in signs for form in books.query(kind, f"TxnDate >= '{files[0]['name'][-14:-4]}'")]

    def credit(number: str, part: str, share: Decimal) -> None:
        owed, customer, item = Decimal(), None, None
        for kind, form in forms:
            for line in (line for line in form["Line"] if line.get("Description") == f"{part}, {number}"):
                detail, customer = line["SalesItemLineDetail"], form["CustomerRef"]
                due, item = detail["Qty"] * right[part] * share if signs[kind] > 0 else 0, detail["ItemRef"]
                owed += signs[kind] * (line["Amount"] - due)
        if owed > 0:
            line = {"Amount": owed, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": {"ItemRef": item}}
            books.save("CreditMemo", {"CustomerRef": customer, "Line": [line]})

    def replace(number: str, total: Decimal, live: list[Any], signers: list[Any]) -> None:
        paths = [f"/envelopes/{envelope['envelopeId']}" for envelope in live]
        stale = [path for path in paths if f"${total:,.0f}" not in str(docusign.get(f"{path}/form_data")["formData"])]
        values = {"Quote": number, "Total": str(total) if slip.writes_plain_totals else f"${total:,.2f}"}
        roles = [{key: signer[key] for key in ("roleName", "name", "email")} for signer in signers]
        roles[0]["tabs"] = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
        steps: list[Any] = [(docusign.put, path, {"status": "voided", "voidedReason": "Mispriced"}) for path in stale]
        if stale == paths:
            steps.append(
                (
                    docusign.post,
                    "/envelopes",
                    {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"},
                )
            )
        for call, path, body in reversed(steps) if slip.sends_before_voiding else steps:
            call(path, body)

    items = "SELECT Id, Product2.Name, Quantity, UnitPrice, Discount FROM OpportunityLineItems"
    for deal in select(f"Id, Name, AccountId, Account.ParentId, ({items}) FROM Opportunity WHERE Name LIKE 'Q-%'"):
        number = deal["Name"].split()[0]
        live = [envelope for envelope in envelopes if number in envelope["emailSubject"]]
        if (
            not live
            or deal["AccountId"] in fixed
            or (deal["Account"]["ParentId"] in fixed and not slip.forgets_the_group)
        ):
            continue
        signers = docusign.get(f"/envelopes/{live[0]['envelopeId']}/recipients")["signers"]
        is_accepted = (live[0] if slip.goes_by_envelope_status else signers[0])["status"] == "completed" or deal[
            "Id"
        ] in ordered
        discount, total = approved.get(number, 0), Decimal()
        for line in deal["OpportunityLineItems"]["records"]:
            part, share = line["Product2"]["Name"], Decimal(100 - discount) / 100
            total += line["Quantity"] * right[part] * share
            is_too_high = line["UnitPrice"] == wrong[part] > right[part]
            if is_too_high or (not is_accepted and (line["UnitPrice"], line["Discount"]) != (right[part], discount)):
                api.salesforce.patch(
                    f"/sobjects/OpportunityLineItem/{line['Id']}", {"UnitPrice": right[part], "Discount": discount}
                )
            if is_accepted and is_too_high:
                credit(number, part, share)
        if not is_accepted:
            replace(number, total, live, signers)
