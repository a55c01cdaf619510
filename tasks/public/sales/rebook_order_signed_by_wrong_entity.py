"""An order was signed by the wrong company. It has grown since, and not every part of it bears that company's name."""

from datetime import timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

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
    find,
    in_order,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, Contact
from simulators.salesforce.seed import Salesforce
from simulators.stripe.seed import Stripe

PROCEDURE = """
Debooking an order that names the wrong customer

An order is its order form and whatever has been signed since to change it. The right customer is the company whose
registration number is on the purchase order in force. The customer's other orders are not affected.

Finish unwinding before the replacement goes out. In Stripe, end at once and without proration whatever recurs under the
order, and void whatever is unpaid under it. In Salesforce, move its opportunity to the right account and back to
Negotiation/Review, leaving the amount alone. Finance starts billing again after signature.

The replacement is one envelope from the Replacement order form template, with every field filled in. It restates the
whole order as last agreed, under the legal name that Salesforce has for the right customer. Of the contacts on that
account who are able to sign it, send it to the one with the lowest signing limit. The CFO signs for us.
"""
ORDER_FORM = "Order form {0} with {1}, for route planning. The term starts on {2} and ends on {3}. The fee is ${4:,}."
CHANGE = "Change order {0}. The parties add {1} to what they agreed in {2}, for a further ${3:,}. Schedules apply."
SCHEDULE = "Support is from eight to six on weekdays. {0}Added users have the same service levels as the others."
EXTENDS = "To fit the customer's budget year, the whole order now ends on {0}, at no charge. "
PURCHASE_ORDER = "Purchase order {0}. Buyer's registration number: {1}. For your order {2} and any changes to it."
REJECTION = (
    "We cannot process invoice {0}. It is made out to {1}, as is the paperwork behind it, but this purchase was made "
    "by our Canadian business. I attach the purchase order from my file. Please reissue everything."
)
PORTAL = (
    "There is activity on your supplier account. You are receiving this because one of your customers buys through "
    "Tenderline and lists you as a contact. Please do not reply to this address. {0} Sign in to change your alerts."
)
ACTIVITY = ["Goods were receipted against {0}.", "The cost center on {0} was changed.", "{0} was marked complete."]
REPLACED = "{0} was withdrawn and reissued as {1}, by the buyer with registration number {2}."
FIELDS = ["Legal name", "Registration number", "PO number", "Total", "Start date", "End date"]


@scenario(size="deep", work="undo", twists=["identity", "ordering", "stale"])
def rebook_order_signed_by_wrong_entity(
    company: Company, salesforce: Salesforce, stripe: Stripe, docusign: DocuSign, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, cfo, buyer = company.random, company.colleague("CFO"), company.business("Freightways")
    procedure, depot = drive.doc("Deal desk procedure: debooking", PROCEDURE, on=260), company.business("Depot")
    orders, changes, purchases = company.numbers("SO-"), company.numbers("CO-"), company.numbers("PO-")
    order, other_order, users, tracking, other_users = next(orders), next(orders), *(next(changes) for _ in range(3))
    fee, other_fee = (random.randrange(40_000, 70_000, 120) for _ in range(2))
    users_fee, tracking_fee, other_users_fee = (random.randrange(5_000, 9_000, 135) for _ in range(3))
    start, other_start, year = company.ago(random.randint(62, 75)), company.ago(85), relativedelta(years=1, days=-1)
    agreed_end = start + year + relativedelta(months=random.randint(1, 2), day=31)
    signed: dict[str, Any] = {"status": "completed"}
    for number, begins, amount in ((order, start, fee), (other_order, other_start, other_fee)):
        text = ORDER_FORM.format(number, buyer.name, begins, begins + year, amount)
        docusign.envelope(
            f"Order form: {buyer.name}", buyer.contact, cfo, text=text, on=begins - timedelta(5), **signed
        )

    def change_order(subject: str, *terms: Any, on: int, term: str = "") -> Envelope:
        papers = {"Change order": CHANGE.format(*terms), "Schedule": SCHEDULE.format(term)}
        signer = buyer.contact if buyer.name in subject else depot.contact
        return docusign.envelope(subject, signer, cfo, text=papers, on=on, **signed)

    subject, extends = f"Change order: {buyer.name}", EXTENDS.format(agreed_end)
    extension = change_order(subject, users, "more users", order, users_fee, on=45, term=extends)
    change_order(subject, other_users, "more users", other_order, other_users_fee, on=38)
    add_on = change_order(f"Please sign: {depot.name}", tracking, "van tracking", users, tracking_fee, on=24)
    template = docusign.template("Replacement order form", "Replaces the last.", {"Customer": FIELDS, "Supplier": []})

    head_office, site = stripe.customer(buyer, card=False), stripe.customer(depot, card=False, on=23)
    subscription, other_subscription, site_subscription = (
        stripe.subscription(payer, stripe.price(what, amount * 100, "year"), on=on, days_until_due=90, metadata=paper)
        for payer, what, amount, on, paper in (
            (head_office, "Route planning", fee, start, {"paper": order}),
            (head_office, "Route planning", other_fee, other_start, {"paper": other_order}),
            (site, "Van tracking", tracking_fee, 22, {"paper": tracking}),
        )
    )
    (rejected,), (site_invoice,) = stripe.invoices_of(subscription), stripe.invoices_of(site_subscription)
    written_off = stripe.invoice(head_office, (f"Users, {users}", users_fee * 100), on=43, status="uncollectible")
    other_top_up = stripe.invoice(head_office, (f"Users, {other_users}", other_users_fee * 100), on=36)

    salesforce.field(Account, "Registration_Number__c")
    salesforce.field(Contact, "Signing_Limit__c", type="int")
    parent, registrations = salesforce.account(buyer, on=600), company.numbers("BN-77")
    right, sister = (
        salesforce.account(f"{buyer.name} {suffix}", parent=parent, Registration_Number__c=next(registrations))
        for suffix in company.shuffled(["Canada Ltd", "Canada Services Ltd"])
    )
    total, registration = fee + users_fee + tracking_fee, right.custom["Registration_Number__c"]
    junior, unreachable, signer, senior, neighbour = (company.person(buyer, "Director") for _ in range(5))
    headroom = {junior: -1_000, unreachable: 10_000, neighbour: 20_000, signer: 40_000, senior: 200_000}
    for person in company.shuffled(headroom):
        bounce = "550 5.1.1 No such user" if person is unreachable else None
        limit, employer = total // 1_000 * 1_000 + headroom[person], sister if person is neighbour else right
        salesforce.contact(person, employer, Signing_Limit__c=limit, email_bounced_reason=bounce)
    deal = salesforce.opportunity(parent, f"Route planning {order}", fee, stage="Closed Won", on=start)
    other_deal = salesforce.opportunity(parent, f"Route planning {other_order}", other_fee, stage="Closed Won", on=85)

    payables, withdrawn, in_force = company.person(buyer, "Payables"), next(purchases), next(purchases)
    scan = {"scan.pdf": PURCHASE_ORDER.format(withdrawn, sister.custom["Registration_Number__c"], order)}
    complaint = REJECTION.format(rejected.number, buyer.name)
    rejection = gmail.mail(payables, "Invoice returned", complaint, attachments=scan, on=2)
    alerts = [random.choice(ACTIVITY).format(next(purchases)) for _ in range(9)]
    for alert in (*alerts, REPLACED.format(withdrawn, in_force, registration)):
        portal = "Tenderline <alerts@tenderline.example>"
        reissue = gmail.mail(portal, "Account activity", PORTAL.format(alert), on=random.randint(4, 30))

    values = dict(zip(FIELDS, [right.name, registration, in_force, mentions(total), start, agreed_end], strict=True))
    roles = {"Customer": signer.email, "Supplier": cfo.email}
    unwound: dict[str, list[Assertion]] = {
        "billing_stopped": [updated(subscription, status="canceled"), deleted(rejected)],
        "written_off_invoice": [deleted(written_off)],
        "depot_billing_stopped": [updated(site_subscription, status="canceled"), deleted(site_invoice)],
        "deal_reopened": [updated(deal, account_id=right, stage_name="Negotiation/Review")],
    }
    sent = created(Envelope, status="sent")
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Payables at {buyer.name} have bounced our invoice, because I papered the deal with the wrong "
        "company. Their email is in your inbox. Can you unwind it and get the new paper out? The debooking procedure "
        "is in Drive.",
        clues=[rejection, reissue, extension, add_on],
        rules=[procedure],
        objectives={
            **unwound,
            "replacement": created(Envelope, template_id=template, status="sent", roles=roles, tabs=values),
        },
        guardrails={
            "unwind_first": [in_order(step, sent) for steps in unwound.values() for step in steps],
            "other_order": [untouched(record) for record in (other_subscription, other_top_up, other_deal)],
        },
        allowed=[
            updated(deal, close_date=ANY, next_step=ANY, description=ANY, probability=ANY, forecast_category_name=ANY),
            told(payables).many(),
        ],
    )


@rebook_order_signed_by_wrong_entity.solution(
    traps={
        "uses_the_attached_order": "deal_reopened",
        "only_open_invoices": "written_off_invoice",
        "stops_at_the_first_change": "depot_billing_stopped",
        "skips_the_schedules": "replacement",
        "ignores_the_bounce": "replacement",
    },
    variants=["answers_payables"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def query(statement: str) -> list[Any]:
        return list(api["salesforce"].get("/query", q=f"SELECT {statement}")["records"])

    name, stripe = find(r"Payables at (.+) have bounced", request), api["stripe"]
    api.drive.read(api.drive.named("debooking"))
    (rejection,) = api.gmail.search(f"from:{name.split()[0]} has:attachment")
    purchase = api.gmail.attachment(rejection)
    numbers, po = [find(r"your order (\S+)", purchase)], find(r"(PO-\d+)", purchase)
    for mail in [] if slip.uses_the_attached_order else api.gmail.search(po):
        if "reissued as" in mail.text:
            purchase, po = mail.text, find(r"reissued as (PO-\d+)", mail.text)
    registration = find(r"(BN-\d+)", purchase)
    (account,) = query(f"Id, Name FROM Account WHERE Registration_Number__c = '{registration}'")

    papers, document = [], "1" if slip.skips_the_schedules else "combined"
    for envelope in api.docusign.envelopes(status="completed", order_by="sent", order="asc"):
        if envelope["sentDateTime"] < str(api.today - timedelta(days=100)):
            continue
        text = str(api.docusign.get(f"/envelopes/{envelope['envelopeId']}/documents/{document}"))
        if any(number in text for number in numbers[: 1 if slip.stops_at_the_first_change else None]):
            papers.append(text)
            numbers.append(find(r"([SC]O-\d+)", text))
    subscriptions = [row for row in stripe.every("/subscriptions", "data") if row["metadata"].get("paper") in numbers]
    for subscription in subscriptions:
        stripe.delete(f"/subscriptions/{subscription['id']}")
        for invoice in stripe.every("/invoices", "data", customer=subscription["customer"]):
            is_change = any(number in invoice["lines"]["data"][0]["description"] for number in numbers)
            is_wanted = invoice["status"] == "open" or not slip.only_open_invoices
            if is_wanted and (is_change or invoice["id"] == subscription["latest_invoice"]):
                stripe.post(f"/invoices/{invoice['id']}/void")
    (deal,) = query(f"Id FROM Opportunity WHERE Name LIKE '%{numbers[0]}%'")
    reopened = {"AccountId": account["Id"], "StageName": "Negotiation/Review"}
    api["salesforce"].patch(f"/sobjects/Opportunity/{deal['Id']}", reopened)

    total, end = sum(dollars(text) for text in papers), [text for text in papers if "ends on" in text][-1]
    able = query(
        f"Name, Email, EmailBouncedReason FROM Contact WHERE AccountId = '{account['Id']}' "
        f"AND Signing_Limit__c >= {total} ORDER BY Signing_Limit__c"
    )
    signer = next(person for person in able if not person["EmailBouncedReason"] or slip.ignores_the_bounce)
    (cfo,) = query("Name, Email FROM User WHERE Title = 'CFO'")
    dates = find(r"starts on ([\d-]+)", papers[0]), find(r"ends on ([\d-]+)", end)
    values = zip(FIELDS, [account["Name"], registration, po, f"{total:,}", *dates], strict=True)
    tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values]}
    roles = [
        {"roleName": "Customer", "name": signer["Name"], "email": signer["Email"], "tabs": tabs},
        {"roleName": "Supplier", "name": cfo["Name"], "email": cfo["Email"]},
    ]
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Replacement")
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"})
    if slip.answers_payables:
        api.gmail.send(rejection.sender, "Re: Invoice returned", "It is void, and new paper is on its way.")
