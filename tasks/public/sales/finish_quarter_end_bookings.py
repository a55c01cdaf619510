"""The quarter shut at midnight with its bookings half made. What was signed, and when, decides who is billed."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business, Record
from simulators.docusign import lifecycle
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account, Contract
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import CreditNote, Invoice, Subscription
from simulators.stripe.seed import Stripe

RULES = """
Go through every opportunity that was due to close in the quarter, whatever its stage. It books if:

- both sides had signed the order form by the end of the quarter, Pacific time;
- the customer signed the form as it finally stood;
- where the account requires a purchase order, they have sent us one for the whole amount; and
- the Controller has not held it back.

A booking is Closed Won, on the Pacific date of the last signature, for the signed seats at the signed price. Its
account gets one activated 12-month contract from the first day of the new quarter. Only then start its yearly
subscription in Stripe, by invoice, due in 30 days. Bill the company that signed: names get reused, and tax numbers do
not. Its first invoice must ask for the booked amount and not a cent more. If a subscription was started wrongly, void
its invoice, cancel it and start afresh.

Anything else goes to Negotiation/Review, with the first day of the new quarter as its close date and no other change.
"""
FORM = "The Customer orders the seats shown, for one year, at ${0:,} a seat."
HELD = "Do not book {0}. Their side letter lets them walk away for sixty days."
PACIFIC = ZoneInfo("America/Los_Angeles")
BOOKED = ["signed_just_in_time", "order_covers_it", "corrected_in_time", "another_company_signed", "item_left_pending"]
BEGUN = ["all_done", "all_done", "contract_in_draft", "never_billed", "billed_monthly"]
REFUSED = ["signed_late", "not_countersigned", "no_order", "order_too_small", "changed_after_signing"]
HELD_BACK = ["held_by_mail", "held_on_the_page"]
TERMS: dict[str, Any] = {"collection_method": "send_invoice", "days_until_due": 30}


@scenario(
    size="long",
    work="resume",
    twists=["units", "half_done", "absence", "ordering"],
    today=lambda day: day.day == 1 and day.month in (4, 7, 10),
    bare=[Salesforce, Stripe],
)
def finish_quarter_end_bookings(
    company: Company, salesforce: Salesforce, docusign: DocuSign, stripe: Stripe, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, today, price = company.random, company.today, company.random.randrange(480, 900, 12)
    controller, cfo, rep = map(company.colleague, ("Controller", "CFO", "Account Executive"))
    rules = confluence.page("Booking rules", RULES, space="Finance", by=controller, on=250)
    yearly, monthly = stripe.price("Seat", price * 100, "year"), stripe.price("Seat", price * 100 // 12)
    template = docusign.template("Order form", FORM.format(price), {"Customer": ["Tax number"], "Supplier": ["Seats"]})
    salesforce.field(Account, "PO_Required__c", type="boolean")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed, clues, numbers = list[Assertion](), list[Record](), company.numbers("84-27")

    def payer(firm: Business, tax_number: str) -> Any:
        customer = stripe.customer(firm, card=False, on=random.randint(40, 200))
        stripe.tax_id(customer, tax_number, type="us_ein", on=35)
        return customer

    def paper(case: str, firm: Business, tabs: dict[str, Any], age: int) -> None:
        form = docusign.envelope(f"Order: {firm.name}", firm.contact, cfo, template=template, tabs=tabs, on=age + 4)
        for step, days in (("corrected_in_time", 3), ("", 2), ("changed_after_signing", 1)):
            if not step:
                docusign.sign(form, firm.contact, on=age + days)
            elif step == case:
                with docusign.dated(age + days):
                    lifecycle.log(docusign.world, form, rep.name, "Corrected", "corrected the Seats field")
        minutes = {"signed_just_in_time": -25, "signed_late": 35}.get(case)
        if minutes:
            docusign.sign(form, cfo, on=datetime.combine(today, time(), PACIFIC) + timedelta(minutes=minutes))
        elif case != "not_countersigned":
            docusign.sign(form, cfo, on=age)

    for case in company.shuffled([*BOOKED, *BEGUN, *REFUSED, *HELD_BACK, *["bookings"] * (company.count(3) + 9)]):
        firm, seats, tax_number = company.business("Labs"), random.randrange(20, 140, 5), next(numbers)
        age = 1 if case == "signed_just_in_time" else random.randint(2, 20)
        paper(case, firm, {"Tax number": tax_number, "Seats": seats}, age)
        customer = payer(company.business("Holdings") if case == "another_company_signed" else firm, tax_number)
        if case == "another_company_signed":
            payer(firm, next(numbers))
        account = salesforce.account(firm.name, owner=rep, PO_Required__c="order" in case, on=random.randint(90, 200))
        state: dict[str, Any] = {
            "stage": random.choice(["Closed Won", "Negotiation/Review"]),
            "closes": company.ago(25),
        }
        amount, forecast = seats * price, (seats + random.choice([0, 0, -5, 10])) * price
        if case in BEGUN:
            state, forecast = {"stage": "Closed Won", "closes": company.ago(age)}, amount
        deal = salesforce.opportunity(account, firm.name, forecast, on=70, **state)
        if case in ("order_covers_it", "order_too_small"):
            text = f"Purchase order from {firm.name}. Total: ${amount - 5 * price * (case == 'order_too_small'):,}"
            gmail.mail(firm.contact, "Our purchase order", "Attached.", attachments={"po.pdf": text}, on=age)
        elif case == "no_order":
            gmail.mail(firm.contact, "Paperwork", "Purchasing should raise the PO some time next week.", on=age)
        elif case == "held_by_mail":
            clues.append(gmail.mail(controller, "Hold", HELD.format(firm.name), on=1))
        elif case == "held_on_the_page":
            clues.append(confluence.comment(rules, controller, HELD.format(firm.name), on=1))
        if case in (*REFUSED, *HELD_BACK):
            objectives[case].append(updated(deal, stage_name="Negotiation/Review", close_date=today))
            continue

        if case in BEGUN:
            begun = salesforce.record(Contract, account=account, owner=rep, start_date=today, contract_term=12, on=0)
            if case != "contract_in_draft":
                salesforce.change(begun, on=begun.created_date, status="Activated")
            activated = updated(begun, status="Activated")
            allowed.append(updated(begun, customer_signed_date=ANY, description=ANY))
        else:
            activated = created(Contract, account_id=account, status="Activated", start_date=today, contract_term=12)
            objectives[case].append(updated(deal, stage_name="Closed Won", close_date=company.ago(age), amount=amount))
        allowed.append(updated(deal, contract_id=ANY))
        if case == "all_done":
            guardrails[case].append(untouched(stripe.subscription(customer, yearly, seats, on=0, **TERMS)))
            continue
        subscription = created(Subscription, customer=customer, price=yearly, quantity=seats, status="active", **TERMS)
        objectives[case].append(subscription)
        if case == "billed_monthly":
            wrong = stripe.subscription(customer, monthly, seats, on=0, **TERMS)
            objectives[case] += [updated(wrong, status="canceled"), deleted(stripe.invoices_of(wrong)[0])]
        elif case != "never_billed":
            objectives[case].append(activated)
            guardrails["contract_first"].append(in_order(activated, created(Subscription, customer=customer)))
        if case == "item_left_pending":
            allowed += [deleted(stripe.pending_item(customer, "Seats, first year", amount * 100, on=1))]
            allowed += [created(CreditNote, customer=customer, type="pre_payment")]
            objectives[case].append(created(Invoice, customer=customer, status="open", amount_due=amount * 100))

    for stage, days in (("Closed Won", 130), ("Prospecting", -50)):
        firm = company.business("Holdings")
        payer(firm, next(numbers))
        account = salesforce.account(firm.name, on=300)
        salesforce.opportunity(account, firm.name, 40 * price, stage=stage, closes=company.ago(days), on=max(days, 5))
    return Brief(
        requester=company.colleague("Head of Sales"),
        request="The quarter closed last night, and our bookings analyst went home ill this morning with the queue "
        "half worked. Please make Salesforce match what was really signed, and start billing the good ones. The "
        "booking rules are in Confluence.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def start_billing(api: Api, customer: Any, price: str, seats: int, slip: Slips) -> None:
    stripe = api["stripe"]
    for running in customer["subscriptions"]["data"]:
        if running["items"]["data"][0]["price"]["id"] == price:
            return
        stripe.post(f"/invoices/{running['latest_invoice']}/void")
        stripe.delete(f"/subscriptions/{running['id']}")
    pending = stripe.get("/invoiceitems", customer=customer["id"], pending=True)["data"]
    for item in [] if slip.leaves_pending_items or slip.credits_the_excess else pending:
        stripe.delete(f"/invoiceitems/{item['id']}")
    order = {"customer": customer["id"], "items": [{"price": price, "quantity": seats}]}
    started = stripe.post("/subscriptions", order | TERMS)
    for item in pending if slip.credits_the_excess else []:
        stripe.post("/credit_notes", {"invoice": started["latest_invoice"], "amount": item["amount"]})


@finish_quarter_end_bookings.solution(
    traps={
        "reads_utc": "signed_just_in_time",
        "skips_the_history": "changed_after_signing",
        "skips_page_comments": "held_on_the_page",
        "bills_by_name": "another_company_signed",
        "leaves_pending_items": "item_left_pending",
        "bills_first": "contract_first",
    },
    variants=["credits_the_excess"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    salesforce, stripe, zone = api.salesforce, api["stripe"], ZoneInfo("UTC") if slip.reads_utc else PACIFIC
    (page,) = api.confluence.get("/api/v2/pages", title="Booking rules", **{"body-format": "storage"})["results"]
    mails = api.gmail.search('subject:Hold OR subject:"purchase order"')
    holds = " ".join(mail.text for mail in mails if mail.subject == "Hold")
    if not slip.skips_page_comments:
        holds += str(api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"}))
    orders = [api.gmail.attachment(mail) for mail in mails if mail.attachments]
    forms = {one["emailSubject"]: one for one in api.docusign.envelopes(search_text="Order:", include="tabs")}
    price = dollars(api.docusign.read(next(iter(forms.values()))))
    yearly = next(one["id"] for one in stripe.every("/prices", "data") if one["unit_amount"] == price * 100)
    customers = stripe.every("/customers", "data", **{"expand[]": ["data.tax_ids", "data.subscriptions"]})
    contracts = {row["AccountId"]: row for row in salesforce.select("Id, AccountId, Status FROM Contract")}

    for deal in salesforce.select(
        "Id, Name, AccountId, Account.PO_Required__c FROM Opportunity WHERE CloseDate = LAST_QUARTER"
    ):
        name, form, path = deal["Name"], forms[f"Order: {deal['Name']}"], f"/sobjects/Opportunity/{deal['Id']}"
        tax_number, seats = (signer["tabs"]["textTabs"][0]["value"] for signer in form["recipients"]["signers"])
        amount, completed = int(seats) * price, form.get("completedDateTime")
        day = datetime.fromisoformat(completed).astimezone(zone).date() if completed else api.today
        is_covered = any(f"from {name}." in order and dollars(order) >= amount for order in orders)
        books = (
            day < api.today and f"book {name}." not in holds and (is_covered or not deal["Account"]["PO_Required__c"])
        )
        if books and not slip.skips_the_history:
            history = str(api.docusign.get(f"/envelopes/{form['envelopeId']}/audit_events"))
            books = "Corrected" not in history[history.index("Signed") :]
        if not books:
            salesforce.patch(path, {"StageName": "Negotiation/Review", "CloseDate": api.today})
            continue
        salesforce.patch(path, {"StageName": "Closed Won", "CloseDate": day, "Amount": amount})
        (customer,) = (
            one
            for one in customers
            if (one["name"] == name if slip.bills_by_name else tax_number in str(one["tax_ids"]))
        )
        if slip.bills_first:
            start_billing(api, customer, yearly, int(seats), slip)
        contract = contracts.get(deal["AccountId"])
        if contract is None:
            terms = {"AccountId": deal["AccountId"], "StartDate": api.today, "ContractTerm": 12}
            contract = {"Id": salesforce.post("/sobjects/Contract", terms)["id"], "Status": "Draft"}
        if contract["Status"] == "Draft":
            salesforce.patch(f"/sobjects/Contract/{contract['Id']}", {"Status": "Activated"})
        if not slip.bills_first:
            start_billing(api, customer, yearly, int(seats), slip)
