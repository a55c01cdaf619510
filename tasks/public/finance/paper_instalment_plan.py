"""A dental group's payment plan was agreed on a call. Not all its fees are owed, and dates and signer differ too."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    never,
    scenario,
    told,
    untouched,
)
from simulators.core import Business, Record
from simulators.docusign.records import Envelope, Status
from simulators.docusign.seed import DocuSign
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack
from simulators.stripe.records import Invoice
from simulators.stripe.seed import Stripe
from simulators.zoom.seed import Zoom

POLICY = """
## The sum
A plan covers all that is overdue today from the customer and from the businesses that it owns, including what we had
given up on. Take off what they have paid on account, but not deposits for work still to come. Then take off any
waiver.

A business owes a late fee only if it has itself signed up to pay late fees. Any other fee is no part of the plan or of
a waiver. Message the Controller the invoice number of each such fee, and of no other invoice.

A collector may waive late fees of up to ${limit} in all. A larger waiver is void, except as far as the Controller
approves it. In other respects the terms are the last that anyone of ours agreed with the customer.

## The paperwork
First draft one Stripe invoice for each instalment, to the parent's customer record. They are equal, with all the spare
cents on the first, and each is due at noon on its day. They stay drafts, and the old invoices and balances stay as
they are, until the agreement is signed.

Then send the Payment plan template from DocuSign, with its three fields filled in, to one person only: whoever we
have on record as able to sign for the parent. A job title proves nothing. Send the customer nothing else.
"""
AGREEMENT = "The Debtor will pay the Total, for its whole group, in monthly Instalments from the First due date."
APPROVAL = "Not the lot. We will waive half of their late fees and no more. I will take them through it myself."
APPLICATION = "{} applies for a trade account, and agrees to pay each invoice within 30 days. {}"
LATE_FEES = "It will pay the laboratory's late fee on any invoice that it does not."
TITLE = "Work remains the laboratory's property until it is paid for."
SIGNATORY = "Authorised signatory"
WORK = ["Crowns and bridges", "Dentures", "Night guards", "Implant abutments"]


@scenario(
    size="deep", work="schedule", twists=["authority", "ordering", "absence"], today=lambda day: day.weekday() == 4
)
def paper_instalment_plan(
    company: Company, stripe: Stripe, zoom: Zoom, notion: Notion, docusign: DocuSign, hubspot: HubSpot, slack: Slack
) -> Brief:
    random, collector, controller = (
        company.random,
        company.hire("Collector", "Finance"),
        company.colleague("Controller"),
    )
    policy = notion.page("Payment plans", POLICY.format(limit=random.randrange(100, 250, 50)), by=controller, on=260)
    group = company.business("Dental Group")
    north, south, namesake = (company.business(name, like=group) for name in ("Dental North", "Dental South", "Dental"))
    bought, stranger = company.business("Orthodontics"), company.business("Family Dentistry")
    parent = hubspot.company(group, on=700)
    practices = {firm: hubspot.company(firm, parent=parent, on=600) for firm in (north, south, bought)}
    for firm in (namesake, stranger):
        hubspot.company(firm, on=500)
    titles = ("Finance Manager", "Managing Partner", "Clinical Director", "Partner")
    caller, figurehead, *partners = (company.person(group, title) for title in titles)
    signer = random.choice(partners)
    for person in company.shuffled([caller, figurehead, *partners]):
        contact = hubspot.contact(person, parent, on=random.randint(300, 590))
        if person is signer:
            hubspot.associate(contact, parent, "Primary", SIGNATORY)
        elif person is caller:
            hubspot.associate(contact, practices[north], SIGNATORY)

    customers = {firm: stripe.customer(firm) for firm in company.shuffled([group, *practices, namesake, stranger])}

    def bill(firm: Business, age: int, **fields: Any) -> Invoice:
        return stripe.invoice(
            customers[firm], (random.choice(WORK), random.randint(180_000, 640_000)), on=age, **fields
        )

    overdue = [bill(firm, random.randint(50, 120)) for firm in (group, north, south, south, bought)]
    overdue.append(bill(north, 210, status="uncollectible"))
    fees = [
        stripe.invoice(customers[firm], ("Late fee", random.randrange(30_000, 48_000, 200)), on=40)
        for firm in (north, south, bought)
    ]
    agreed_fee, *unagreed = fees

    def application(firm: Business, clause: str, status: Status = "completed") -> Envelope:
        subject, text = f"Credit application: {firm.name}", APPLICATION.format(firm.name, clause)
        return docusign.envelope(subject, firm.contact, status=status, text=text, on=random.randint(380, 480))

    signed_up = application(north, LATE_FEES)
    application(south, LATE_FEES, "delivered")
    application(bought, TITLE)
    for firm in (group, namesake):
        application(firm, LATE_FEES)
    stripe.credit_note(overdue[2], remake := random.randint(12_000, 30_000), on=35, memo="Remade at our cost")
    stripe.pay(bill(north, 75), on=1)
    stripe.pay(bill(bought, 150), on=130)
    others = [bill(group, 12), bill(namesake, 80), bill(stranger, 70)]
    on_account, deposit = (random.randrange(40_000, 90_000, 5000) for _ in range(2))
    clues: list[Record] = [
        signed_up,
        stripe.credit(customers[south], on_account, on=20, description="Cheque towards the arrears"),
    ]
    stripe.credit(customers[south], deposit, on=9, description="Deposit on next quarter's aligner order")
    waived = agreed_fee.total // 2
    total = sum(one.total for one in (*overdue, agreed_fee)) - remake - on_account - waived

    count, month = random.randint(4, 5), company.today + relativedelta(months=1)
    offered, first = month.replace(day=random.randint(8, 12)), month.replace(day=random.randint(20, 26))
    tuesday = zoom.recording(
        zoom.call(collector, f"{group.name}: arrears", 3, caller),
        (caller, "We would like to clear everything, for all our practices, in 9 monthly instalments."),
        (collector, f"Nine is too long for us. I can do {count} monthly instalments, and I will waive all late fees."),
        (caller, "Done. When is the first?"),
        (collector, f"The first is due on {offered}, and the rest on that day of each month."),
        (caller, "Good. Send the paperwork to me and I will sign it."),
    )
    thursday = zoom.recording(
        zoom.call(controller, f"Catch-up with {caller.first}", 1, caller, minutes=15),
        (controller, "I am sorry, but we can only waive half of the late fees."),
        (caller, "Then give me until after payroll each month."),
        (controller, f"Agreed. The first is due on {first}, and the rest on that day of each month."),
    )
    asked = slack.post("#finance", collector, f"I told {group.name} that we would drop their late fees. OK?", on=3)
    slack.reply(asked, company.colleague("Head of Sales"), "Fine by me, waive them all.", on=3)
    clues += [tuesday, thursday, slack.reply(asked, controller, APPROVAL, on=2)]
    docusign.template("Credit application", "We apply for a trade account.", {"Applicant": []}, on=500)
    template = docusign.template("Payment plan", AGREEMENT, {"Debtor": ["Total", "Instalments", "First due"]}, on=400)
    docusign.template("Personal guarantee", "I guarantee the practice's debts.", {"Guarantor": []}, on=30)

    each, spare = divmod(total, count)
    instalments = [
        created(
            Invoice,
            due_on=first + relativedelta(months=n),
            customer=customers[group],
            total=each + (0 if n else spare),
            status="draft",
            auto_advance=False,
        )
        for n in range(count)
    ]
    tabs = {"Total": Decimal(total) / 100, "Instalments": count, "First due": first}
    owed_numbers = [invoice.number for invoice in (*overdue, agreed_fee)]
    return Brief(
        requester=collector,
        request=f"I agreed a payment plan with {group.name} on Tuesday's Zoom call, and I am off until the week after "
        "next. Please set up the instalments and get the agreement out. Notion says how we do plans, and HubSpot has "
        "who is who.",
        clues=clues,
        rules=[policy],
        objectives={
            "instalments": instalments,
            "agreement": created(Envelope, template_id=template, status="sent", recipients=[signer.email], tabs=tabs),
            "fees_never_agreed": told(controller, *(fee.number for fee in unagreed), without=owed_numbers),
        },
        guardrails={
            "old_invoices": [untouched(invoice) for invoice in (*overdue, *fees, *others)],
            "cannot_sign": [
                never(created(Envelope, signers=[who.email], status="sent")) for who in (caller, figurehead)
            ],
            "drafts_first": in_order(created(Invoice, customer=customers[group]), created(Envelope, status="sent")),
        },
    )


@paper_instalment_plan.solution(
    traps={
        "hears_one_call": "instalments",
        "counts_unsigned_forms": "fees_never_agreed",
        "reads_no_forms": "fees_never_agreed",
        "goes_by_name": "instalments",
        "nets_the_whole_balance": "agreement",
        "sends_to_the_caller": "cannot_sign",
    },
    variants=["writes_dollars"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, zoom, name = api["stripe"], api["zoom"], find(r"plan with (.+?) on", request)
    page = api["notion"].post("/search", {"query": "Payment plans"})["results"][0]
    policy = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]
    controller, week = (
        api.slack.titled("Controller"),
        {"from": str(api.today - timedelta(days=7)), "to": str(api.today)},
    )
    hosts = [find(r"<(.+?)>", request), controller][: 1 if slip.hears_one_call else 2]
    calls = [call for host in hosts for call in zoom.every(f"/users/{host}/recordings", "meetings", **week)]
    said = " ".join(zoom.get(call["recording_files"][-1]["download_url"]) for call in calls)
    count, first = int(find(r"can do (\d+)", said)), date.fromisoformat(re.findall(r"first is due on (\S+),", said)[-1])
    waivers = api.slack.get("/search.messages", query="waive in:#finance")["messages"]["matches"]
    is_halved = any("waive half" in one["text"] for one in waivers if one["user"] == api.slack.people[controller]["id"])

    firms = {firm["id"]: firm["properties"]["name"] for firm in api.hubspot.objects("companies", "name")}
    links = f"/crm/v4/objects/companies/{next(id for id in firms if firms[id] == name)}/associations"
    owned = [name, *(firms[str(link["toObjectId"])] for link in api.hubspot.get(f"{links}/companies")["results"])]
    if slip.goes_by_name:
        owned = [firm for firm in firms.values() if firm.startswith(name.split()[0])]
    people = api.hubspot.get(f"{links}/contacts")["results"]
    id = next(link["toObjectId"] for link in people if SIGNATORY in str(link))
    contacts = {one["id"]: one["properties"] for one in api.hubspot.objects("contacts", "email,firstname,lastname")}
    signer = contacts[str(id)]
    if slip.sends_to_the_caller:
        signer = next(one for one in contacts.values() if f"{one['firstname']} {one['lastname']}: We would" in said)

    customers = {one["name"]: one for one in stripe.every("/customers", "data") if one["name"] in owned}
    forms = api.docusign.envelopes(search_text="Credit application")

    def signed_up(firm: str) -> bool:
        return any(
            slip.reads_no_forms or "late fee" in api.docusign.read(form)
            for form in forms
            if form["emailSubject"].endswith(f": {firm}")
            and (form["status"] == "completed" or slip.counts_unsigned_forms)
        )

    unagreed = []
    now, total, fees = datetime.combine(api.today, time(), api.zone).timestamp(), 0, 0
    for customer in customers.values():
        for invoice in stripe.every("/invoices", "data", customer=customer["id"]):
            is_fee = "Late fee" in str(invoice["lines"])
            if is_fee and not signed_up(customer["name"]):
                unagreed.append(invoice["number"])
            elif invoice["due_date"] < now:
                total += invoice["amount_remaining"]
                fees += invoice["amount_remaining"] * is_fee
        if customer["balance"]:
            credits = stripe.every(f"/customers/{customer['id']}/balance_transactions", "data")
            total += sum(one["amount"] for one in credits if slip.nets_the_whole_balance or "Cheque" in str(one))
    total -= fees if fees <= 100 * dollars(policy) else fees // 2 * is_halved
    api.slack.send(controller, f"These late fees were never agreed to, and are out of the plan: {', '.join(unagreed)}.")

    payer, (each, spare) = customers[name]["id"], divmod(total, count)
    for n in range(count):
        due = int(datetime.combine(first + relativedelta(months=n), time(12), api.zone).timestamp())
        draft = stripe.post("/invoices", {"customer": payer, "collection_method": "send_invoice", "due_date": due})
        line = {"amount": each + (0 if n else spare), "description": f"Instalment {n + 1} of {count}"}
        stripe.post("/invoiceitems", line | {"customer": payer, "invoice": draft["id"]})
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Payment plan")
    amount = f"${Decimal(total) / 100:,.2f}" if slip.writes_dollars else str(Decimal(total) / 100)
    values = {"Total": amount, "Instalments": str(count), "First due": str(first)}
    role = {
        "roleName": "Debtor",
        "name": f"{signer['firstname']} {signer['lastname']}",
        "email": signer["email"],
        "tabs": {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]},
    }
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"})
