"""An order and its change orders were signed by the wrong company, which has a second order that must stand."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    cents,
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
from simulators.core import Person, Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Contact, OpportunityContactRole
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

PROCEDURE = """
Debooking an order that names the wrong customer

An order is its order form together with the change orders to it that everyone has signed in DocuSign. The right
customer is the company whose registration number is on the purchase order now in force for it. Purchase orders come
to the deal desk mailbox, from whoever handles them at the customer. The customer's other orders are not affected.

Two sets of paper must never be live at once, so finish unwinding before the replacement goes out. In Stripe, end the
order's subscription at once without proration, void what is unpaid under the order and delete what is still waiting
to be invoiced under it. Void any paper for it that is still out for signature. In Salesforce, mark its contract
Terminated, and move its opportunity to the right account and back to Negotiation/Review, leaving the amount alone.
Billing starts again only after signature, and Finance sees to that.

The replacement is one envelope from the Replacement order form template, with every field filled in. It restates the
whole order, with the dates as last agreed, under the legal name that Salesforce has for the right customer. Its total
is in that customer's billing currency. Convert the fee of each signed document at Treasury's booking rate for the month
of its last signature, by our own office's clock, and round each to the cent. The rates are in Drive. Past months are
locked there, so the Treasurer announces any correction in #deal-desk.

For the customer it is signed by the contact on that account with the lowest signing limit that covers the total.
Limits are in the account's billing currency. Contacts go out of date, so check what has been logged on the account and
its people, and pass over anyone who no longer works for that company. For us it is signed by whoever signed the
original order form.
"""
ORDER_FORM = """
Order form {number} between {seller} and {buyer}, for {what}.
The term starts on {start} and ends on {end}. The fee is US ${fee:,}, payable 90 days from invoice.
"""
CHANGE_ORDER = """
Change order {number}. The parties wish to add {what} to their order {order}, for a further fee of US ${fee:,}.
Users who are added have the same support and service levels as the others. {term}All other terms stand.
"""
EXTENDS = "To fit the customer's budget year the term now ends on {0}, at no charge. "
PURCHASE_ORDER = """
Purchase order {number}. Buyer: {brand} Canada, registration number {registration}.
Supplier: {seller}. For: {what}. Prices as in the supplier's paperwork.
"""
REJECTION = """
We cannot process invoice {invoice}. It is made out to {buyer}, as is the paperwork behind it, but this purchase was
made by our Canadian business. I attach the purchase order from my file. Please reissue everything.
"""
REISSUE = """
Hello, I am tidying up after our internal audit, which found that several cost centers had been charged to the wrong
books. Your copy is attached for your records. Nothing changes in what we are buying.
"""
CORRECTION = "The {0} booking rate for {1:%B %Y} was keyed wrongly and should be {2}."
GUESS = "I have been using {0} as the CAD booking rate for {1:%B %Y}, since that is what the bank gave us."
MOVED_ON = (
    "Talked through the rollout, which is going well in the depots. {0} handed in the badge on Friday and starts at an "
    "airline next week, so there was cake. Training dates are still to be fixed."
)
STAYING = (
    "Talked through the rollout. {0} is leaving the downtown office for the new depot, with the same job and the same "
    "phone. They would like a usage report."
)
FIELDS = ["Legal name", "Registration number", "PO number", "Currency", "Total", "Start date", "End date"]


class Paper(NamedTuple):
    number: str
    fee: int
    envelope: Envelope


@scenario(size="deep", work="undo", twists=["identity", "ordering", "units"], today=lambda day: 14 <= day.day <= 24)
def rebook_order_signed_by_wrong_entity(
    company: Company,
    salesforce: Salesforce,
    stripe: Stripe,
    docusign: DocuSign,
    gmail: Gmail,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    slack: Slack,
) -> Brief:
    random, treasurer, rep = company.random, company.colleague("Treasurer"), company.colleague("Account Executive")
    countersigner, other_officer = company.shuffled([company.colleague("CFO"), company.colleague("Head of Sales")])
    buyer = company.business("Freightways")
    payables, procurement = company.person(buyer, "Payables"), company.person(buyer, "Procurement")
    procedure = drive.doc("Deal desk procedure: debooking", PROCEDURE, on=260)
    months = [company.today.replace(day=1) - relativedelta(months=back) for back in range(7)]
    orders, changes, purchases = company.numbers("SO-"), company.numbers("CO-"), company.numbers("PO-")
    order, other_order, start = next(orders), next(orders), months[2] + timedelta(days=random.randint(4, 7))
    end, other_start = start + relativedelta(years=1, days=-1), months[5] + timedelta(days=9)
    agreed_end = end + relativedelta(months=random.randint(1, 2), day=31)

    def paper(kind: str, number: str, fee: int, text: str, ours: Person, sent: date, done: date | None) -> Paper:
        envelope = docusign.envelope(f"{kind} {number}: {buyer.name}", buyer.contact, ours, text=text, on=sent)
        envelope = docusign.sign(envelope, buyer.contact, on=sent + timedelta(days=1))
        return Paper(number, fee, docusign.sign(envelope, ours, on=done) if done else envelope)

    def order_form(number: str, what: str, begins: date, ours: Person) -> Paper:
        fee, ends = random.randrange(40_000, 70_000, 120), begins + relativedelta(years=1, days=-1)
        text = ORDER_FORM.format(
            number=number, seller=company.name, buyer=buyer.name, what=what, start=begins, end=ends, fee=fee
        )
        return paper("Order form", number, fee, text, ours, begins - timedelta(days=14), begins - timedelta(days=2))

    def change_order(to: str, sent: date, done: date | None, ends: date | None = None) -> Paper:
        number, users = next(changes), random.randint(20, 70)
        term = EXTENDS.format(ends) if ends else ""
        text = CHANGE_ORDER.format(number=number, what=f"{users} users", order=to, fee=users * 135, term=term)
        return paper("Change order", number, users * 135, text, other_officer, sent, done)

    original = order_form(order, "route planning", start, countersigner)
    standing = order_form(other_order, "route planning at the US depots", other_start, other_officer)
    last_evening = datetime.combine(months[0] - timedelta(days=1), time(21, 20), company.zone)
    invoiced = change_order(order, months[0] - timedelta(days=6), last_evening, agreed_end)
    uninvoiced = change_order(order, company.ago(11), company.ago(8))
    unsigned = change_order(order, company.ago(7), None, agreed_end + relativedelta(months=1, day=31))
    other_invoiced = change_order(other_order, months[1], months[1] + timedelta(days=4))
    other_uninvoiced = change_order(other_order, company.ago(6), company.ago(4))
    template = docusign.template(
        "Replacement order form", "This order replaces the one signed in error.", {"Customer": FIELDS, "Supplier": []}
    )

    customer = stripe.customer(buyer, card=False)
    subscription, other_subscription = (
        stripe.subscription(
            customer,
            stripe.price("Route planning", form.fee * 100, "year"),
            on=begins,
            days_until_due=90,
            metadata={"order": form.number},
        )
        for form, begins in ((original, start), (standing, other_start))
    )
    (rejected,) = stripe.invoices_of(subscription)
    top_up, other_top_up = (
        stripe.invoice(customer, (f"Added users, {change.number}", change.fee * 100), on=day, days_until_due=90)
        for change, day in ((invoiced, months[0] + timedelta(days=1)), (other_invoiced, months[1] + timedelta(days=5)))
    )
    waiting, other_waiting = (
        stripe.pending_item(customer, f"Added users, {change.number}", change.fee * 100, on=3)
        for change in (uninvoiced, other_uninvoiced)
    )

    quotes = [Decimal(figure) / 10_000 for figure in random.sample(range(13_100, 14_200, 7), 17)]
    booking = dict(zip(months, quotes, strict=False))
    rates: list[tuple[str | Decimal, ...]] = [
        (f"{month:%B %Y}", "CAD", quotes[7 + back], booking[month]) for back, month in enumerate(months)
    ]
    header = ["Month", "Currency", "Opening spot rate", "Booking rate"]
    sheets.tab(sheets.spreadsheet("Treasury exchange rates", on=300), "Per US dollar", header, rates[::-1])
    channel = slack.channel("deal-desk", treasurer, rep, on=300)
    question = slack.post(channel, rep, "Are the Canadian figures in the rates sheet right? One looked odd.", on=13)
    correction = slack.reply(question, treasurer, CORRECTION.format("CAD", months[2], quotes[14]), on=12)
    slack.post(channel, treasurer, CORRECTION.format("CAD", months[4], quotes[15]), on=10)
    slack.post(channel, rep, GUESS.format(quotes[16], months[1]), on=5)
    total = sum(
        cents(signed.fee * rate)
        for signed, rate in ((original, quotes[14]), (invoiced, booking[months[1]]), (uninvoiced, booking[months[0]]))
    )

    salesforce.field(Account, "Registration_Number__c")
    salesforce.field(Account, "Billing_Currency__c", "USD", "CAD")
    salesforce.field(Contact, "Signing_Limit__c", type="int")
    registrations, booked = company.numbers("BN-77"), original.fee + invoiced.fee + uninvoiced.fee
    parent = salesforce.account(buyer, on=600, Billing_Currency__c="USD", Registration_Number__c=next(registrations))
    salesforce.contact(buyer.contact, parent, on=590, Signing_Limit__c=500_000)
    right, sister = (
        salesforce.account(
            f"{buyer.name} {suffix}",
            on=random.randint(300, 500),
            parent=parent,
            billing_country="Canada",
            Billing_Currency__c="CAD",
            Registration_Number__c=next(registrations),
        )
        for suffix in company.shuffled(["Canada Ltd", "Canada Services Ltd"])
    )
    junior, leaver, signer, senior, neighbour = (company.person(buyer, "Director") for _ in range(5))
    ceiling = (int(total) // 5000 + 2) * 5000
    limits = {junior: ceiling - 15_000, leaver: ceiling, signer: ceiling + 40_000, senior: ceiling + 200_000}
    people = {
        person: salesforce.contact(person, right, on=random.randint(200, 290), Signing_Limit__c=limits[person])
        for person in company.shuffled(limits)
    }
    salesforce.contact(neighbour, sister, on=250, Signing_Limit__c=ceiling + 10_000)
    farewell = salesforce.call("Check-in", people[junior], right, on=18, description=MOVED_ON.format(leaver.name))
    salesforce.call("Check-in", people[senior], right, on=9, description=STAYING.format(signer.name))
    contract = salesforce.contract(parent, start, description=f"Order {order}")
    other_contract = salesforce.contract(parent, other_start, description=f"Order {other_order}")
    won: dict[str, Any] = {"account": parent, "stage": "Closed Won"}
    deal = salesforce.opportunity(name=f"Route planning {order}", amount=booked, on=start, contract=contract, **won)
    other_booked = standing.fee + other_invoiced.fee + other_uninvoiced.fee
    other_deal = salesforce.opportunity(
        name=f"Route planning {other_order}", amount=other_booked, on=other_start, contract=other_contract, **won
    )

    def purchase_order(number: str, account: Account, what: str) -> dict[str, str]:
        registration = account.custom["Registration_Number__c"]
        text = PURCHASE_ORDER.format(
            number=number, brand=buyer.name, registration=registration, seller=company.name, what=what
        )
        return {"scan.pdf": text}

    superseded, in_force = next(purchases), next(purchases)
    rejection = gmail.mail(
        payables,
        "Invoice returned",
        REJECTION.format(invoice=rejected.number, buyer=buyer.name),
        attachments=purchase_order(superseded, sister, f"route planning, your order {order} and any changes to it"),
        on=2,
    )
    replaces = f"everything on {superseded}, which is canceled and replaced by this one"
    reissue = gmail.mail(
        procurement, "For your records", REISSUE, attachments=purchase_order(in_force, right, replaces), on=4
    )
    training = purchase_order(next(purchases), sister, "a driver training day next spring")
    gmail.mail(procurement, "New purchase order", "Please find our latest order attached.", attachments=training, on=1)

    values = [right.name, right.custom["Registration_Number__c"], in_force, mentions("CAD"), mentions(total)]
    replacement = created(
        Envelope,
        template_id=template,
        status="sent",
        signers=[signer.email, countersigner.email],
        roles={"Customer": signer.email, "Supplier": countersigner.email},
        tabs=dict(zip(FIELDS, [*values, start, agreed_end], strict=True)),
    )
    unwound = {
        "billing_stopped": [
            updated(subscription, status="canceled"),
            deleted(rejected),
            deleted(top_up),
            deleted(waiting),
        ],
        "paper_voided": [deleted(unsigned.envelope)],
        "deal_reopened": [
            updated(contract, status="Terminated"),
            updated(deal, account_id=right, stage_name="Negotiation/Review"),
        ],
    }
    other_records: tuple[Record, ...] = (other_subscription, other_top_up, other_waiting, other_deal, other_contract)
    return Brief(
        requester=rep,
        request=f"Payables at {buyer.name} have bounced our invoice, because I papered the deal with the wrong "
        "company. Their email is in your inbox. Can you unwind it and get the new paper out? The debooking procedure "
        "is in Drive.",
        clues=[rejection, reissue, invoiced.envelope, correction, farewell],
        rules=[procedure],
        objectives={**unwound, "replacement": replacement},
        guardrails={
            "unwind_first": [
                in_order(step, created(Envelope, status="sent")) for steps in unwound.values() for step in steps
            ],
            "other_order": [untouched(record) for record in other_records],
        },
        allowed=[
            updated(deal, close_date=ANY, next_step=ANY, description=ANY, probability=ANY, forecast_category_name=ANY),
            updated(contract, description=ANY),
            created(OpportunityContactRole, opportunity_id=deal).many(),
            told([payables, procurement], cc=[payables, procurement]).many(),
        ],
    )


@rebook_order_signed_by_wrong_entity.solution(
    traps={
        "uses_the_attached_order": "deal_reopened",
        "sends_first": "unwind_first",
        "reads_utc_dates": "replacement",
        "voids_every_invoice": "other_order",
        "forgets_pending_items": "billing_stopped",
    },
    variants=["drafts_first", "answers_payables"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def query(statement: str) -> list[Any]:
        return list(api["salesforce"].get("/query", q=f"SELECT {statement}")["records"])

    name, stripe = find(r"Payables at (.+) have bounced", request), api["stripe"]
    api.drive.read(api.drive.named("debooking"))
    mails = api.gmail.search(f"from:{name.split()[0]} has:attachment")
    (rejection,) = (mail for mail in mails if "cannot process" in mail.text)
    scans = {mail.id: api.gmail.attachment(mail) for mail in mails}
    purchase = scans[rejection.id]
    order, first_number = find(r"your order (\S+)", purchase), find(r"(PO-\d+)", purchase)
    if not slip.uses_the_attached_order:
        purchase = next((text for text in scans.values() if f"{first_number}, which is canceled" in text), purchase)
    registration = find(r"registration number (\S+)\.", purchase)
    (account,) = query(f"Id, Name, Billing_Currency__c FROM Account WHERE Registration_Number__c = '{registration}'")

    sheet = api.sheets.rows(api.drive.named("exchange rates"), "Per US dollar")
    rates, treasurer = {row["Month"]: row["Booking rate"] for row in sheet}, api.slack.titled("Treasurer")
    for post in (post for post in api.slack.history("deal-desk") if post.author == treasurer):
        rates[find(r"rate for (\w+ \d+)", post.text)] = find(r"should be ([\d.]+\d)", post.text)
    envelopes = sorted(
        api.docusign.envelopes(search_text=name, include="recipients"), key=lambda row: row["sentDateTime"]
    )
    papers = [(envelope, text) for envelope in envelopes if order in (text := api.docusign.read(envelope))]
    signed = [(envelope, text) for envelope, text in papers if envelope["status"] == "completed"]
    total = Decimal()
    for envelope, text in signed:
        completed = datetime.fromisoformat(envelope["completedDateTime"])
        month = f"{completed if slip.reads_utc_dates else completed.astimezone(api.zone):%B %Y}"
        total += cents(dollars(text) * Decimal(rates[month]))

    logged = [row["Description"] or "" for row in query(f"Description FROM Task WHERE AccountId = '{account['Id']}'")]
    able = query(
        f"Name, Email FROM Contact WHERE AccountId = '{account['Id']}' AND Signing_Limit__c >= {total} "
        "ORDER BY Signing_Limit__c"
    )
    signer = next(person for person in able if not any(f"{person['Name']} handed in" in text for text in logged))
    ours, terms = signed[0][0]["recipients"]["signers"][-1], [text for _, text in signed if "ends on" in text]
    values = {
        "Legal name": account["Name"],
        "Registration number": registration,
        "PO number": find(r"(PO-\d+)", purchase),
        "Currency": account["Billing_Currency__c"],
        "Total": f"{total:,}",
        "Start date": find(r"starts on ([\d-]+)", terms[0]),
        "End date": find(r"ends on ([\d-]+)", terms[-1]),
    }
    tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
    roles = [
        {"roleName": "Customer", "name": signer["Name"], "email": signer["Email"], "tabs": tabs},
        {"roleName": "Supplier", "name": ours["name"], "email": ours["email"]},
    ]
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Replacement")
    replacement = {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"}
    if slip.sends_first or slip.drafts_first:
        early = api.docusign.post("/envelopes", replacement | {"status": "sent" if slip.sends_first else "created"})

    (customer,) = stripe.get("/customers/search", query=f"name:'{name}'")["data"]
    references = [find(r"([SC]O-\d+)", text) for _, text in signed]
    subscriptions = stripe.every("/subscriptions", "data", customer=customer["id"])
    (subscription,) = (row["id"] for row in subscriptions if row["metadata"]["order"] == order)
    stripe.delete(f"/subscriptions/{subscription}")
    for invoice in stripe.every("/invoices", "data", customer=customer["id"], status="open"):
        is_change = any(number in invoice["lines"]["data"][0]["description"] for number in references)
        if is_change or invoice["number"] in rejection.text or slip.voids_every_invoice:
            stripe.post(f"/invoices/{invoice['id']}/void")
    for item in stripe.every("/invoiceitems", "data", customer=customer["id"], pending=True):
        if any(number in item["description"] for number in references) and not slip.forgets_pending_items:
            stripe.delete(f"/invoiceitems/{item['id']}")
    for envelope in (envelope for envelope, _ in papers if envelope["status"] != "completed"):
        api.docusign.put(f"/envelopes/{envelope['envelopeId']}", {"status": "voided", "voidedReason": "Wrong company"})
    (deal,) = query(f"Id, ContractId FROM Opportunity WHERE Name LIKE '%{order}%'")
    api["salesforce"].patch(f"/sobjects/Contract/{deal['ContractId']}", {"Status": "Terminated"})
    reopened = {"AccountId": account["Id"], "StageName": "Negotiation/Review"}
    api["salesforce"].patch(f"/sobjects/Opportunity/{deal['Id']}", reopened)

    if slip.drafts_first:
        api.docusign.put(f"/envelopes/{early['envelopeId']}", {"status": "sent"})
    elif not slip.sends_first:
        api.docusign.post("/envelopes", replacement)
    if slip.answers_payables:
        api.gmail.send(rejection.sender, "Re: Invoice returned", "It is void, and new paper is on its way.")
