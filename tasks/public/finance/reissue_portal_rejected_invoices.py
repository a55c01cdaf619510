"""Clients' portals have bounced a translation bureau's invoices. Each needs an order that is alive and has room."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    either,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.wave.records import Customer, Invoice
from simulators.wave.seed import Wave

GUIDE = """
A portal's notice goes to whichever of us is registered with it, which is not always Billing.
## Orders
Each purchase order is a won deal in HubSpot, whose amount is its ceiling. The client's latest word on an order holds,
whether or not the deal was updated. Its room is the ceiling less every standing invoice that has quoted it.
## Reissuing
- Leave an invoice alone if the client has since told any of us that they will take it, or has paid any of it.
- Take the oldest first. Bill the whole of it under that client's unexpired order that has room and ends soonest. If
there is none, leave it alone: Sales will ask for a new order.
- The replacement has the old number with -R added, the same lines and the same two dates. Put the order number in the
P.O. field, and make it out to the company that placed the order. Approve it, but send nothing: the portals fetch it.
- Delete the original. If a replacement is wrong, correct it rather than making another.
"""
REJECTION = "Invoice {number} has been rejected. Reason: {reason}"
NO_ORDER, WRONG_ENTITY = "no valid purchase order is quoted.", "this work was ordered by our affiliate, {0}."
ACCEPTANCE = "We have pushed invoice {0} through by hand, so there is no need to reissue it."
CHASER = "Asked about invoice {0}. They cannot override the portal, and are waiting for a new one."
WITHDRAWAL = "Their budget has been frozen, and they have withdrawn what is left of order {0}."
INCREASE = "Their buyer confirmed that order {0} has been raised to ${1:,}."
HOPE = "Their buyer will ask about raising order {0} next quarter, but could promise nothing."
LEFT_ALONE = ["no_room", "accepted_by_mail", "accepted_by_phone", "part_paid"]
ON_THE_FIRST_ORDER = ["wrong_entity", "ceiling_raised", "notice_went_to_sales", "original_left", "finished"]
ON_THE_SECOND_ORDER = ["shares_an_order", "order_withdrawn", "quoted_in_a_memo", "expired_order"]


@scenario(size="batch", work="resume", twists=["half_done", "coupled", "stale"])
def reissue_portal_rejected_invoices(
    company: Company, wave: Wave, hubspot: HubSpot, gmail: Gmail, notion: Notion
) -> Brief:
    random, numbers, references = company.random, company.numbers("TR-"), company.numbers("PO")
    guide = notion.page("Billing through clients' portals", GUIDE, on=150)
    hubspot.property(Deal, "order_ends", type="date")
    translation = wave.product("Translation", 1)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    clues: list[Record] = []

    def bill(customer: Customer, amount: int, age: int, **fields: Any) -> Invoice:
        line = wave.line(translation, price=amount, description=random.choice(["Manuals", "Contracts", "Web pages"]))
        fields = {"invoice_number": next(numbers), "invoice_date": company.ago(age), "on": age, **fields}
        return wave.invoice(customer, line, terms=60, **fields)

    def replaced(old: Invoice, customer: Customer, order: str) -> Assertion:
        new: dict[str, Any] = {"invoice_number": f"{old.invoice_number}-R", "customer_id": customer, "po_number": order}
        same = {"total": old.total, "invoice_date": old.invoice_date, "due_date": old.due_date, "approved": True}
        items = [{"product_id": translation, "description": mentions(item.description)} for item in old.items]
        return either([created(Invoice, **new, **same, items=items), deleted(old)], updated(old, **new))

    plain = [f"no_order_{number}" for number in range(company.count(2))]
    for case in company.shuffled([*LEFT_ALONE, *ON_THE_FIRST_ORDER, *ON_THE_SECOND_ORDER, *plain]):
        firm = company.business(random.choice(["Medical", "Instruments", "Motors", "Pharma"]))
        buyer = company.business("Europe", like=firm) if case == "wrong_entity" else firm
        customer = wave.customer(firm)
        payer, client = customer if buyer == firm else wave.customer(buyer), hubspot.company(buyer, on=400)
        amount, spent, age = random.randrange(1500, 2900, 10), random.randrange(3000, 6000, 100), random.randint(22, 40)
        first, second = next(references), next(references)
        is_tight = case in ("no_room", "ceiling_raised", "quoted_in_a_memo")
        ends = company.ago(50 if case == "expired_order" else -random.randint(20, 60))
        ceiling = spent + (1200 if is_tight else 2900)
        deal = hubspot.deal(client, f"Order {first}", ceiling, stage="Closed Won", on=190, order_ends=ends)
        stage = "Contract Sent" if case in ("no_room", "ceiling_raised") else "Closed Won"
        hubspot.deal(
            client, f"Order {second}", 8000, stage=stage, on=random.randint(55, 120), order_ends=company.ago(-200)
        )
        quoted = (
            {"memo": f"Your order {first}"}
            if case == "quoted_in_a_memo"
            else {"po_number": first, "memo": "Thank you."}
        )
        wave.payment(bill(payer, spent, random.randint(110, 170), **quoted), on=random.randint(60, 100))

        if case == "shares_an_order":
            older = bill(customer, random.randrange(1500, 2900, 10), age + 4)
            notice = REJECTION.format(number=older.invoice_number, reason=NO_ORDER)
            gmail.mail(f"portal@{firm.domain}", "Invoice status", notice, on=age - 6)
            objectives[case].append(replaced(older, customer, first))
        rejected = bill(customer, amount, age)
        number, order = rejected.invoice_number, second if case in ON_THE_SECOND_ORDER else first
        notice = REJECTION.format(number=number, reason=NO_ORDER if buyer == firm else WRONG_ENTITY.format(buyer.name))
        if case == "notice_went_to_sales":
            clues.append(hubspot.email("Invoice status", notice, client, on=age - 2, incoming=True))
        else:
            gmail.mail(f"portal@{firm.domain}", "Invoice status", notice, on=age - 2)
        match case:
            case "accepted_by_mail":
                clues.append(gmail.mail(firm.contact, "Your account", ACCEPTANCE.format(number), on=9))
            case "accepted_by_phone":
                clues.append(hubspot.call("Their payables team", client, on=8, text=ACCEPTANCE.format(number)))
            case "no_order_0":
                hubspot.call("Their payables team", client, on=11, text=CHASER.format(number))
            case "part_paid":
                wave.payment(rejected, 500, on=5)
            case "order_withdrawn":
                clues.append(hubspot.note(WITHDRAWAL.format(first), deal, on=45))
            case "ceiling_raised" | "no_room":
                minutes = INCREASE.format(first, spent + 4000) if case == "ceiling_raised" else HOPE.format(first)
                meeting = hubspot.meeting(
                    "Quarterly review", client, deal, at=random.randint(6, 15), hs_meeting_body=minutes
                )
                clues += [meeting] * (case == "ceiling_raised")
        if case in LEFT_ALONE:
            guardrails[case] = untouched(rejected)
        elif case in ("original_left", "expired_order", "finished"):
            attempt = bill(customer, amount, age, invoice_number=f"{number}-R", po_number=first, status="SAVED", on=4)
            if case == "original_left":
                objectives[case].append(deleted(rejected))
                continue
            wave.world.delete(rejected)
            if case == "finished":
                guardrails[case] = untouched(attempt)
            else:
                objectives[case].append(updated(attempt, po_number=second))
        else:
            objectives[case].append(replaced(rejected, payer, order))
    for _ in range(3):
        # Clients without a portal, who never quote an order.
        bill(wave.customer(company.business("Legal")), random.randrange(1500, 2900, 10), random.randint(22, 40))
    return Brief(
        requester=company.colleague("Senior Accountant"),
        request="Clients' payables portals keep bouncing our translation invoices. Our billing clerk had started on "
        "them when she left on Friday, and I don't know how far she got. Could you finish reissuing them? The guide is "
        "in Notion.",
        clues=clues,
        rules=[guide],
        objectives=dict(objectives),
        guardrails=guardrails,
    )


@reissue_portal_rejected_invoices.solution(
    traps={
        "skips_calls": "accepted_by_phone",
        "skips_notes": "order_withdrawn",
        "skips_meetings": "ceiling_raised",
        "skips_emails": "notice_went_to_sales",
        "reads_only_the_po_field": "quoted_in_a_memo",
        "forgets_its_own_invoices": "shares_an_order",
    },
    variants=["renumbers_in_place"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def listed(name: str, fields: str) -> list[Any]:
        query = f"{{ business {{ {name}(pageSize: 200) {{ edges {{ node {{ {fields} }} }} }} }} }}"
        return [edge["node"] for edge in wave.post("", {"query": query})["data"]["business"][name]["edges"]]

    def change(verb: str, **fields: Any) -> None:
        mutation = f"mutation($input: Invoice{verb}Input!) {{ invoice{verb}(input: $input) {{ didSucceed }} }}"
        wave.post("", {"query": mutation, "variables": {"input": fields}})

    wave, page = api["wave"], api["notion"].post("/search", {"query": "portals"})["results"][0]
    api["notion"].get(f"/pages/{page['id']}/markdown")
    said = [mail.text for mail in api.gmail.search("rejected OR reissue")]
    bodies = {
        "calls": "hs_call_body",
        "notes": "hs_note_body",
        "meetings": "hs_meeting_body",
        "emails": "hs_email_text",
    }
    for kind, body in bodies.items():
        if not getattr(slip, f"skips_{kind}"):
            said += [activity["properties"][body] or "" for activity in api.hubspot.objects(kind, body)]
    fields = "id invoiceNumber invoiceDate dueDate poNumber memo customer { name } total { value } amountPaid { value }"
    invoices = listed("invoices", f"{fields} items {{ product {{ id }} description quantity unitPrice }}")
    by_number = {invoice["invoiceNumber"]: invoice for invoice in invoices}

    firms, orders, room = (
        {one["id"]: one["properties"]["name"] for one in api.hubspot.objects("companies", "name")},
        [],
        {},
    )
    for deal in api.hubspot.objects("deals", "dealname,amount,dealstage,order_ends", associations="companies"):
        terms, order = deal["properties"], deal["properties"]["dealname"].removeprefix("Order ")
        news = " ".join(text for text in said if order in text)
        if (
            terms["dealstage"] == "closedwon"
            and (terms["order_ends"] or "") >= str(api.today)
            and "withdrawn" not in news
        ):
            orders.append((terms["order_ends"], order, firms[deal["associations"]["companies"]["results"][0]["id"]]))
            quoting = (
                one
                for one in invoices
                if order in f"{one['poNumber']} {'' if slip.reads_only_the_po_field else one['memo']}"
            )
            ceiling = dollars(news) if "has been raised" in news else Decimal(terms["amount"])
            room[order] = ceiling - sum(Decimal(one["total"]["value"]) for one in quoting)

    customers = {customer["name"]: customer["id"] for customer in listed("customers", "id name")}
    business = wave.post("", {"query": "{ business { id } }"})["data"]["business"]["id"]
    notices = dict(re.findall(r"Invoice (\S+) has been rejected\. Reason: (.+)", "\n".join(said)))
    current = {number: by_number.get(f"{number}-R") or by_number[number] for number in notices}
    for number, invoice in sorted(current.items(), key=lambda pair: pair[1]["invoiceDate"]):
        is_replacement, total = invoice["invoiceNumber"] != number, Decimal(invoice["total"]["value"])
        if is_replacement and number in by_number:
            change("Delete", invoiceId=by_number[number]["id"])
        is_accepted = Decimal(invoice["amountPaid"]["value"]) or any(
            f"pushed invoice {number}" in text for text in said
        )
        buyer = next(iter(re.findall(r"affiliate, (.+)\.", notices[number])), invoice["customer"]["name"])
        usable = [order for _, order, holder in sorted(orders) if holder == buyer and room[order] >= total]
        if is_accepted or invoice["poNumber"] in room or not usable:
            continue
        room[usable[0]] -= 0 if slip.forgets_its_own_invoices else total
        new = {"invoiceNumber": f"{number}-R", "poNumber": usable[0], "customerId": customers[buyer]}
        if is_replacement or slip.renumbers_in_place:
            change("Patch", id=invoice["id"], **new)
            continue
        items = [{"productId": item.pop("product")["id"], **item} for item in invoice["items"]]
        dates = {name: invoice[name] for name in ("invoiceDate", "dueDate")}
        change("Create", businessId=business, status="SAVED", items=items, **new, **dates)
        change("Delete", invoiceId=invoice["id"])
