"""Retainers move from Wave to Stripe, for the clients who really agreed and from the first month not yet invoiced."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, time
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    created,
    deleted,
    dollars,
    either,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.stripe.records import Customer, Invoice, Subscription
from simulators.stripe.seed import Stripe
from simulators.wave.seed import Wave

PLAN = """
The clients are in the Retainers table in Airtable. One moves if they have completed the billing consent in DocuSign,
agreed on it, and not taken that back since, whoever they told. Leave everything about the others as it is.

Each who moves has one subscription to the {product} product, monthly, at the fee in their latest signed service
schedule, by emailed invoice due in 30 days. It charges nothing until noon UTC on the 1st of next month or, if we have
already invoiced them for that month, of the first month that we have not. Arrears stay in Wave.

Some are in Stripe already from buying hardware, not always under the name or email that we use. Add a customer, with
the name and email in Airtable, only for those who are not.

Once a subscription is right, delete the Wave drafts that it replaces and put its id in Airtable. Change nothing else in
Wave, and do not write to clients. {colleague} made a start; the same rules go for those, so put right anything amiss.
"""
CONSENT = "We propose to bill your retainer through Stripe from {0:%B %Y}. Please give your answer below, and sign."
QUESTION, PRODUCT = "Bill us through Stripe", "IT support retainer"
SCHEDULE = "Service schedule for {0}. Help desk, patching and backups. The fee is ${1:,} {2}, invoiced monthly."
WITHDRAWN = "{0} rang on {1}. Their board will not have the new billing after all, so keep invoicing from here."
REMARKS = ["Ring before visiting.", "Likes the invoice early in the day.", "Asked whether Stripe takes ACH. It does."]
TRADES = ["Dental", "Architects", "Legal", "Veterinary", "Realty", "Surveyors", "Opticians", "Accountants"]
STAYING = ["never_signed", "declined", "answered_no", "took_it_back"]
STARTED = ["finished", "finished", "finished", "drafts_left", "id_left_out", "wrong_interval"]
MOVING = ["prepaid", "invoiced_early", "trading_name", "repriced", "rise_unsigned", "yearly_fee", "project_draft"]
MONTHLY = {"interval": "month", "interval_count": 1}
TERMS: dict[str, Any] = {"collection_method": "send_invoice", "days_until_due": 30}


@scenario(size="long", work="migrate", twists=["half_done", "absence", "stale"])
def move_retainers_to_online_billing(
    company: Company, wave: Wave, stripe: Stripe, docusign: DocuSign, gmail: Gmail, airtable: Airtable
) -> Brief:
    random, controller, clerk = company.random, company.colleague("Controller"), company.hire("Billing Clerk")
    months = {ahead: company.today + relativedelta(months=ahead, day=1) for ahead in range(-1, 4)}
    plan = gmail.mail(
        controller, "Moving retainers to Stripe", PLAN.format(product=PRODUCT, colleague=clerk.name), on=2
    )
    product, retainer = stripe.product(PRODUCT), wave.product(PRODUCT, 0)
    project, numbers = wave.product("Project work", 0), company.numbers("R-")
    table = airtable.table("Clients", "Retainers", {"Client": "text", "Email": "email", "Subscription": "text"})
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed: list[Assertion] = []
    clues: list[Record] = [plan]

    def sign(firm: Business, case: str, fee: int) -> None:
        def schedule(amount: int, days: int, status: Any = "completed", per: str = "a month") -> None:
            text = SCHEDULE.format(firm.name, amount, per)
            docusign.envelope(f"Service schedule: {firm.name}", firm.contact, status=status, text=text, on=days)

        if case == "repriced":
            schedule(fee - 90, 500)
        if case == "rise_unsigned":
            schedule(fee + 120, 20, "sent")
        is_yearly, days = case == "yearly_fee", 15 if case == "repriced" else random.randint(150, 400)
        schedule(fee * 12 if is_yearly else fee, days, per="a year" if is_yearly else "a month")
        status: Any = {"never_signed": "delivered", "declined": "declined"}.get(case, "completed")
        answer = {QUESTION: "No" if case == "answered_no" else "Yes" if status == "completed" else ""}
        subject, text = f"Billing consent: {firm.name}", CONSENT.format(months[1])
        docusign.envelope(subject, firm.contact, status=status, text=text, tabs=answer, on=random.randint(14, 22))

    def invoice(client: Any, ahead: int, *lines: Any, **fields: Any) -> Any:
        fields = {"invoice_date": months[ahead], "on": min(months[ahead], company.ago(5)), **fields}
        return wave.invoice(client, *lines, invoice_number=next(numbers), **fields)

    def cover(fee: int, *aheads: int) -> list[Any]:
        return [wave.line(retainer, price=fee, description=f"Support for {months[ahead]:%B %Y}") for ahead in aheads]

    for case in company.shuffled([*STAYING, *STARTED, *MOVING, *["plain"] * company.count(3, 4)]):
        firm, fee = company.business(random.choice(TRADES)), random.randrange(450, 2400, 15)
        sign(firm, case, fee)
        note = WITHDRAWN.format(firm.contact.first, company.ago(6)) if case == "took_it_back" else None
        client = wave.customer(firm, internal_notes=note or random.choice([None, *REMARKS]), on=520)
        start, charged = {"prepaid": 3, "invoiced_early": 2}.get(case, 1), fee - 90 * (case == "repriced")
        extras = [wave.line(project, price=company.amount(90, 600), description="Laptop setup")] * random.randint(0, 1)
        wave.payment(invoice(client, -1, *cover(charged, -1)), on=months[-1].replace(day=20))
        latest = invoice(client, 0, *cover(charged, *range(3 if case == "prepaid" else 1)), *extras)
        if case == "prepaid":
            wave.payment(latest, on=0)
        if case == "invoiced_early":
            invoice(client, 1, *cover(charged, 1), invoice_date=company.ago(5))
        has_drafts = case not in ("finished", "id_left_out")
        drafts = [invoice(client, start, *cover(charged, start), status="DRAFT") for _ in range(has_drafts)]
        if case == "project_draft":
            cabling = wave.line(project, price=random.randrange(450, 2400, 15), description="Office cabling")
            guardrails[case].append(untouched(invoice(client, 1, cabling, status="DRAFT")))

        is_known = case in (*STARTED, "trading_name") or random.random() < 0.5
        alias = company.business("Studio")
        other: Any = {"name": alias.name, "email": f"office@{alias.domain}"} if case == "trading_name" else {}
        customer: Any = stripe.customer(firm, card=False, **other) if is_known else None
        begun = None
        if case in STARTED:
            billed: Any = (fee * 1200, "year") if case == "wrong_interval" else (fee * 100, "month")
            price = stripe.price(product, *billed, on=2)
            first_bill = datetime.fromisoformat(f"{months[1]}T12:00:00Z")
            begun = stripe.subscription(customer, price, trial_end=first_bill, days_until_due=30, on=1)
        logged = begun.id if begun and case != "id_left_out" else None
        (row,) = airtable.rows(table, (firm.name, firm.contact.email, logged), on=60)
        if case in (*STAYING, "finished"):
            guardrails[case] += [untouched(record) for record in (row, *drafts, *filter(None, [begun or customer]))]
            continue
        if not is_known:
            objectives[case].append(customer := created(Customer, name=firm.name, email=firm.contact.email))
        from_noon = between(*(datetime.combine(months[start], hour, UTC) for hour in (time(12), time(23, 59, 59))))
        right: dict[str, Any] = {"product": product, "amount": fee * 100, "current_period_end": from_noon, **MONTHLY}
        new = created(Subscription, customer=customer, **right, **TERMS)
        objectives[case] += [deleted(draft) for draft in drafts]
        if begun is None:
            objectives[case] += [new, updated(row, fields={"Subscription": new})]
            guardrails["subscription_first"] += [in_order(new, deleted(draft)) for draft in drafts]
        elif case == "id_left_out":
            objectives[case].append(updated(row, fields={"Subscription": begun.id}))
        elif case == "wrong_interval":
            afresh = [updated(begun, status="canceled"), new, updated(row, fields={"Subscription": new})]
            objectives[case].append(either(updated(begun, **right), afresh))
            allowed.append(updated(begun, items=ANY, metadata=ANY, billing_cycle_anchor=ANY, trial_end=ANY))

    return Brief(
        requester=controller,
        request="Our IT support retainers go from Wave invoices to Stripe next month. Please move everyone who has "
        "agreed, without billing anybody twice. I emailed you the plan.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={**guardrails, "nothing_charged_early": never(created(Invoice, total=between(1, 10**9)))},
        allowed=allowed,
    )


def wave_list(api: Api, business: str, name: str, fields: str) -> list[Any]:
    found: list[Any] = []
    page = pages = 1
    while page <= pages:
        listing = f"{name}(page: {page}, pageSize: 50) {{ pageInfo {{ totalPages }} edges {{ node {{ {fields} }} }} }}"
        reply = api["wave"].post("", {"query": f'{{ business(id: "{business}") {{ {listing} }} }}'})
        found += [edge["node"] for edge in reply["data"]["business"][name]["edges"]]
        page, pages = page + 1, reply["data"]["business"][name]["pageInfo"]["totalPages"]
    return found


def noon(day: date) -> datetime:
    return datetime.combine(day, time(12), UTC)


@move_retainers_to_online_billing.solution(
    traps={
        "takes_signing_for_yes": "answered_no",
        "skips_customer_notes": "took_it_back",
        "matches_by_email": "trading_name",
        "starts_all_next_month": "prepaid",
        "deletes_every_draft": "project_draft",
        "trusts_the_colleague": "wrong_interval",
        "charges_the_stub": "nothing_charged_early",
    },
    variants=["replaces_the_wrong_one", "anchors_the_cycle"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, (plan,) = api["stripe"], api.gmail.search("subject:Moving retainers")
    name = find(r"subscription to the (.+?) product", plan.text)
    (product,) = (one["id"] for one in stripe.every("/products", "data") if one["name"] == name)
    businesses = api["wave"].post("", {"query": "{ businesses { edges { node { id } } } }"})["data"]["businesses"]
    business = businesses["edges"][0]["node"]["id"]
    clients = {one["name"]: one for one in wave_list(api, business, "customers", "id name phone internalNotes")}
    invoices = wave_list(api, business, "invoices", "id status customer { id } items { description }")
    customers, signed = stripe.every("/customers", "data"), api.docusign.envelopes(status="completed")

    for row in api.airtable.rows("Clients", "Retainers"):
        client = clients[row["Client"]]
        consents, schedules = (
            [one for one in signed if one["emailSubject"] == f"{kind}: {row['Client']}"]
            for kind in ("Billing consent", "Service schedule")
        )
        if not consents or ("after all" in (client["internalNotes"] or "") and not slip.skips_customer_notes):
            continue
        (answer,) = api.docusign.get(f"/envelopes/{consents[0]['envelopeId']}/form_data")["formData"]
        if answer["value"] != "Yes" and not slip.takes_signing_for_yes:
            continue
        schedule = api.docusign.read(max(schedules, key=lambda one: one["completedDateTime"]))
        fee = int(dollars(schedule) * 100) // (12 if "a year" in schedule else 1)
        theirs = [one for one in invoices if one["customer"]["id"] == client["id"]]
        issued = re.findall(r"Support for (\w+ \d+)", str([one for one in theirs if one["status"] != "DRAFT"]))
        start = api.today + relativedelta(months=1, day=1)
        while f"{start:%B %Y}" in issued and not slip.starts_all_next_month:
            start += relativedelta(months=1)

        field, value = ("email", row["Email"]) if slip.matches_by_email else ("phone", client["phone"])
        customer = next((one for one in customers if one[field] == value), None)
        customer = customer or stripe.post("/customers", {"name": row["Client"], "email": row["Email"]})
        price = {"product": product, "currency": "usd", "unit_amount": fee, "recurring": {"interval": "month"}}
        current = next(iter(stripe.get("/subscriptions", customer=customer["id"])["data"]), None)
        item = current and current["items"]["data"][0]
        if current and item and item["price"]["recurring"]["interval"] != "month" and not slip.trusts_the_colleague:
            if slip.replaces_the_wrong_one:
                stripe.delete(f"/subscriptions/{current['id']}")
                current = None
            else:
                stripe.post(f"/subscriptions/{current['id']}", {"items": [{"id": item["id"], "price_data": price}]})
        if current is None:
            items = [{"price": stripe.post("/prices", price)["id"]}]
            can_anchor = noon(start) <= datetime.combine(api.today, time(9), api.zone) + relativedelta(months=1)
            is_anchored = can_anchor and (slip.anchors_the_cycle or slip.charges_the_stub)
            body = {"billing_cycle_anchor" if is_anchored else "trial_end": int(noon(start).timestamp()), **TERMS}
            body |= {"proration_behavior": "none"} if slip.anchors_the_cycle else {}
            current = stripe.post("/subscriptions", body | {"customer": customer["id"], "items": items})
        for draft in (one for one in theirs if one["status"] == "DRAFT"):
            if "Support for" in str(draft["items"]) or slip.deletes_every_draft:
                mutation = f'mutation {{ invoiceDelete(input: {{invoiceId: "{draft["id"]}"}}) {{ didSucceed }} }}'
                api["wave"].post("", {"query": mutation})
        if row.get("Subscription") != current["id"]:
            api.airtable.update("Clients", "Retainers", {row["id"]: {"Subscription": current["id"]}})
