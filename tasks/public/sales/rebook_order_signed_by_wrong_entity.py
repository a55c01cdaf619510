"""An order was signed by the wrong company. It has left more behind than an invoice, and voiding one leaves more."""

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
    in_total,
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
from simulators.stripe.records import CustomerBalanceTransaction, Refund
from simulators.stripe.seed import Stripe

PROCEDURE = """
Debooking an order that names the wrong customer

An order is its order form and whatever has been signed since to change it. The right customer is the company whose
registration number is on the purchase order. The customer's other orders are not affected.

Finish unwinding before the replacement goes out. In Stripe, cancel at once without proration, void rather than write
off, and give no credit. When you are done, the order must make no difference, up or down, to what anyone has paid us or
will pay. In Salesforce, its opportunity belongs on the right account, and goes back to Negotiation/Review with the
amount left alone. Finance starts afresh after signature.

The replacement is one envelope from the Replacement order form template, with every field filled in. It restates the
whole order as last signed, under the legal name that Salesforce has for the right customer. Of the contacts on that
account who are able to sign it now, send it to the one with the lowest signing limit. The CFO signs for us.
"""
ORDER_FORM = "Order form {0} with {1}, for route planning. The term starts on {2} and ends on {3}. The fee is ${4:,}."
CHANGE = "Change order {0}. The parties add {1} to what they agreed in {2}, for a further ${3:,}. Schedules apply."
SCHEDULE = "Support is from eight to six on weekdays. {0}Added users have the same service levels as the others."
EXTENDS = "To fit the customer's budget year, the whole order now ends on {0}, at no charge. "
PURCHASE_ORDER = "Purchase order {0}. Buyer's registration number: {1}. For your order {2} and any changes to it."
REJECTION = (
    "We cannot process invoice {0}. It is made out to {1}, as is the paperwork behind it, but this purchase was made "
    "by our Canadian business. I attach the purchase order. Please reissue everything."
)
REFERRALS = "A partner who introduces an order is thanked with a credit against their own next bill."
AWAY = "Last day before a sabbatical. Back on {0}, and will not read mail or sign anything until then."
CHATS = ["Pleased with the routes so far.", "Asked for the user guide, which I sent.", "Back from leave. All is well."]
FIELDS = ["Legal name", "Registration number", "PO number", "Total", "Start date", "End date"]


@scenario(size="deep", work="undo", twists=["identity", "evidence", "paging"])
def rebook_order_signed_by_wrong_entity(
    company: Company, salesforce: Salesforce, stripe: Stripe, docusign: DocuSign, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, cfo, buyer = company.random, company.colleague("CFO"), company.business("Freightways")
    procedure, depot = drive.doc("Deal desk procedure: debooking", PROCEDURE, on=260), company.business("Depot")
    orders, changes, purchase = company.numbers("SO-"), company.numbers("CO-"), next(company.numbers("PO-"))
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

    head_office, site = stripe.customer(buyer, on=300), stripe.customer(depot, on=23)
    subscription, other_subscription, site_subscription = (
        stripe.subscription(payer, stripe.price(what, amount * 100, "year"), on=on, days_until_due=90, metadata=paper)
        for payer, what, amount, on, paper in (
            (head_office, "Route planning", fee, start, {"paper": order}),
            (head_office, "Route planning", other_fee, other_start, {"paper": other_order}),
            (site, "Van tracking", tracking_fee, 22, {"paper": tracking}),
        )
    )
    (rejected,), (site_invoice,) = stripe.invoices_of(subscription), stripe.invoices_of(site_subscription)
    goodwill, other_goodwill, reward = random.sample(range(20_000, 90_000, 2_500), 3)
    stripe.credit(head_office, other_goodwill, on=55, description=f"Goodwill, {other_order}")
    stripe.credit(head_office, goodwill, on=50, description=f"Goodwill, {order}")
    top_up = stripe.invoice(head_office, (f"Users, {users}", users_fee * 100), on=43)  # It takes up both credits.
    other_top_up = stripe.invoice(head_office, (f"Users, {other_users}", other_users_fee * 100), on=36)
    carriage, other_carriage = (  # Paid by card, with no invoice.
        stripe.charge(payer, random.randrange(9_000, 30_000, 50), f"Carriage, {paper}", on=21)
        for payer, paper in ((site, tracking), (head_office, other_users))
    )
    partner, scheme = company.business("Consulting"), drive.doc("Deal desk: partner referrals", REFERRALS, on=280)
    referrer = stripe.customer(partner)
    stripe.credit(referrer, reward, on=58, description=f"Referral, {order}")

    salesforce.field(Account, "Registration_Number__c")
    salesforce.field(Contact, "Signing_Limit__c", type="int")
    parent, registrations = salesforce.account(buyer, on=600), company.numbers("BN-77")
    right, sister = (
        salesforce.account(f"{buyer.name} {suffix}", parent=parent, Registration_Number__c=next(registrations))
        for suffix in company.shuffled(["Canada Ltd", "Canada Services Ltd"])
    )
    total, registration = fee + users_fee + tracking_fee, right.custom["Registration_Number__c"]
    junior, away, signer, senior, neighbour = (company.person(buyer, "Director") for _ in range(5))
    headroom = {junior: -1_000, away: 10_000, neighbour: 20_000, signer: 40_000, senior: 200_000}
    for person in company.shuffled(headroom):
        limit, employer = total // 1_000 * 1_000 + headroom[person], sister if person is neighbour else right
        contact = salesforce.contact(person, employer, on=200, Signing_Limit__c=limit)
        news = AWAY.format(company.ago(-150)) if person is away else random.choice(CHATS)
        salesforce.call("Check-in call", contact, on=random.randint(5, 18), description=news)
    referred: dict[str, Any] = {"lead_source": "Partner Referral", "stage": "Closed Won"}
    deal = salesforce.opportunity(parent, f"Route planning {order}", fee, on=start, **referred)
    introducer = salesforce.contact(partner.contact, salesforce.account(partner, type="Partner", on=500), on=500)
    salesforce.contact_role(deal, introducer, "Influencer")
    other_deal = salesforce.opportunity(parent, f"Route planning {other_order}", other_fee, stage="Closed Won", on=85)

    payables, scan = company.person(buyer, "Payables"), PURCHASE_ORDER.format(purchase, registration, order)
    complaint = REJECTION.format(rejected.number, buyer.name)
    rejection = gmail.mail(payables, "Invoice returned", complaint, attachments={"scan.pdf": scan}, on=2)

    values = dict(zip(FIELDS, [right.name, registration, purchase, mentions(total), start, agreed_end], strict=True))
    roles = {"Customer": signer.email, "Supplier": cfo.email}
    debit = created(CustomerBalanceTransaction, customer=head_office, type="adjustment", amount=in_total(goodwill))
    clawback = created(CustomerBalanceTransaction, customer=referrer, type="adjustment", amount=in_total(reward))
    unwound: dict[str, list[Assertion]] = {
        "billing_stopped": [updated(subscription, status="canceled"), deleted(rejected), deleted(top_up)],
        "credit_taken_back": [debit],
        "referral_taken_back": [clawback],
        "carriage_refunded": [created(Refund, charge=carriage, amount=in_total(carriage.amount))],
        "depot_billing_stopped": [updated(site_subscription, status="canceled"), deleted(site_invoice)],
        "deal_reopened": [updated(deal, account_id=right, stage_name="Negotiation/Review")],
    }
    others = other_subscription, other_top_up, other_carriage, other_deal
    sent = created(Envelope, status="sent")
    replacement = created(Envelope, template_id=template, status="sent", roles=roles, tabs=values)
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Payables at {buyer.name} have bounced our invoice, because I papered the deal with the wrong "
        "company. Their email is in your inbox. Can you unwind it and get the new paper out? The debooking procedure "
        "is in Drive.",
        clues=[rejection, extension, add_on],
        rules=[procedure, scheme],
        objectives={**unwound, "replacement": replacement},
        guardrails={
            "unwind_first": [in_order(step, sent) for steps in unwound.values() for step in steps],
            "other_order": [untouched(record) for record in others],
        },
        allowed=[
            updated(deal, close_date=ANY, next_step=ANY, description=ANY, probability=ANY, forecast_category_name=ANY),
            *(updated(one, metadata=ANY) for one in (subscription, site_subscription)),
            told(payables).many(),
        ],
    )


@rebook_order_signed_by_wrong_entity.solution(
    traps={
        "only_invoices": "carriage_refunded",
        "only_the_customer": "referral_taken_back",
        "leaves_the_credit": "credit_taken_back",
        "stops_at_the_first_change": "depot_billing_stopped",
        "skips_the_calls": "replacement",
    },
    variants=["answers_payables", "sets_the_balance"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def is_ours(text: str | None) -> bool:
        return any(number in (text or "") for number in numbers)

    name, stripe = find(r"Payables at (.+) have bounced", request), api["stripe"]
    for file in api.drive.find("name contains 'Deal desk'"):
        api.drive.read(file)
    (rejection,) = api.gmail.search(f"from:{name.split()[0]} has:attachment")
    purchase = api.gmail.attachment(rejection)
    numbers, po = [find(r"your order (\S+)", purchase)], find(r"(PO-\d+)", purchase)
    registration = find(r"(BN-\d+)", purchase)
    (account,) = api.salesforce.select(f"Id, Name FROM Account WHERE Registration_Number__c = '{registration}'")

    papers, payers = [], []
    signed = api.docusign.envelopes(status="completed", order_by="sent", order="asc")
    for envelope in (one for one in signed if one["emailSubject"].startswith(("Order", "Change", "Please sign"))):
        text = api.docusign.read(envelope, "combined")
        if any(number in text for number in numbers[: 1 if slip.stops_at_the_first_change else None]):
            papers.append(text)
            numbers.append(find(r"([SC]O-\d+)", text))
    for subscription in (row for row in stripe.every("/subscriptions", "data") if is_ours(str(row["metadata"]))):
        stripe.delete(f"/subscriptions/{subscription['id']}")
        for invoice in stripe.every("/invoices", "data", customer=subscription["customer"]):
            if is_ours(invoice["lines"]["data"][0]["description"]) or invoice["id"] == subscription["latest_invoice"]:
                stripe.post(f"/invoices/{invoice['id']}/void")
        payers.append(subscription["customer"])
    involved = "(SELECT Contact.Email FROM OpportunityContactRoles)"
    (deal,) = api.salesforce.select(f"Id, {involved} FROM Opportunity WHERE Name LIKE '%{numbers[0]}%'")
    for role in [] if slip.only_the_customer else deal["OpportunityContactRoles"]["records"]:
        payers += [row["id"] for row in stripe.every("/customers", "data", email=role["Contact"]["Email"])]
    for payer in (f"/customers/{id}" for id in payers):
        for credit in [] if slip.leaves_the_credit else stripe.every(f"{payer}/balance_transactions", "data"):
            if is_ours(credit["description"]) and slip.sets_the_balance:
                stripe.post(payer, {"balance": stripe.get(payer)["balance"] - credit["amount"]})
            elif is_ours(credit["description"]):
                stripe.post(f"{payer}/balance_transactions", {"amount": -credit["amount"], "currency": "usd"})
    for charge in [] if slip.only_invoices else stripe.every("/charges", "data", limit=100):
        if is_ours(charge["description"]):
            stripe.post("/refunds", {"charge": charge["id"]})
    reopened = {"AccountId": account["Id"], "StageName": "Negotiation/Review"}
    api.salesforce.patch(f"/sobjects/Opportunity/{deal['Id']}", reopened)

    total, end = sum(dollars(text) for text in papers), [text for text in papers if "ends on" in text][-1]
    able = api.salesforce.select(
        f"Name, Email, (SELECT Description FROM Tasks) FROM Contact WHERE AccountId = '{account['Id']}' "
        f"AND Signing_Limit__c >= {total} ORDER BY Signing_Limit__c"
    )
    signer = next(person for person in able if "sabbatical" not in str(person["Tasks"]) or slip.skips_the_calls)
    (cfo,) = api.salesforce.select("Name, Email FROM User WHERE Title = 'CFO'")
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
