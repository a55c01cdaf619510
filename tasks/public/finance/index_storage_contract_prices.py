"""Each storage contract has its own inflation clause, and what holds a price down is seldom filed under its name."""

import re
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    dollars,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.stripe.records import Customer, Subscription
from simulators.stripe.seed import Stripe

PROCEDURE = """
A storage customer's terms are its agreement in DocuSign. Take the index from the Price indices sheet, round its change
to one decimal place of a percent, apply the terms to the customer's true price per box for the current year, and round
to the cent. Halves round up. Billing mistakes are put right with money alone, in whatever way is handy, and some
corrections have had to be corrected. The last word stands.

Notices go from your mailbox, and without a good one there is no increase this year. We never charge more than the
lowest price that any of us has given the customer in writing for the renewal, however informally.

Change the existing Stripe subscription now, on the same product, so that the renewal invoice is the first to show any
difference. Boxes and billing dates stay as they are. Leave a subscription alone if it is not going to renew.
Customers need no further message.
"""
AGREEMENT = """
Records storage agreement with {client.name} (the Customer). It includes its schedule, which prevails.
4. Storage is charged per box, yearly in advance, and renews on each anniversary.
5. At each renewal the price may rise by the change in the {index} over the twelve months to the preceding
{month:%B}, but by no more than {cap}%.
6. A rise needs our notice by email, received at least 30 days before the renewal.
"""
SCHEDULE = "Boxes are collected from {client.street} on weekdays. Retrievals are charged separately. {rider}"
RIDER = "While the Customer stores over 50 boxes, no year's rise is to exceed 1.5%."
NOTICE = "We give notice that from {day:%B} {day.day}, {day.year} your charge per box rises to at most ${price:.2f}."
THANKS, SORRY = "Thank you for your business.", "Sorry for the late van."
CONCESSION = "{answer} On the other thing you raised, we can live with ${price:.2f} a carton at your next renewal."
MISSED, MISKEYED = "One collection missed", "Rate keyed wrongly: boxes are ${price:.2f} each"
TAKEN_BACK = "Our credit was a mistake, taken back as agreed: boxes are ${price:.2f} each after all"
INDICES = ["Consumer Price Index", "Core Consumer Price Index", "Warehousing Price Index"]
TRADES = ["Legal", "Dental", "Surveyors", "Insurance", "Architects", "Clinic", "Title", "Accountants"]


class Contract(NamedTuple):
    client: Business
    base: int
    rate: Decimal
    subscription: Subscription
    customer: Customer
    notice: Message


def raised(price: int, percent: Decimal | int) -> int:
    rise, thousandths = divmod(price * int(10 * percent), 1000)
    return price + rise + (thousandths >= 500)


# Late enough in the month that no fresh notice could still be in time.
@scenario(size="batch", work="calculate", twists=["paging", "evidence"], today=lambda day: day.day > 22)
def index_storage_contract_prices(
    company: Company,
    stripe: Stripe,
    docusign: DocuSign,
    gmail: Gmail,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    slack: Slack,
) -> Brief:
    random, controller, manager = company.random, company.colleague("Controller"), company.colleague("Account Manager")
    month = company.today + relativedelta(months=1, day=1)
    procedure = drive.doc("Billing procedure: indexation", PROCEDURE, owner=controller, on=400)
    changes, readings = {}, list[tuple[date, str, Decimal]]()
    for index, level in zip(INDICES, random.sample(range(150, 320, 20), 3), strict=True):
        for back in range(3, 6):
            period, earlier = month - relativedelta(months=back), company.amount(level - back, level - back + 1)
            points = random.randint(340, 520)
            exact = earlier * (10_000 + points) / 10_000
            later = round(exact, 2)
            # Rounding the reading moves the change by less than a basis point, which matters only at a half.
            changes[index, period] = Decimal("0.1") * ((points + 5 - (later < exact)) // 10)
            readings += [(period - relativedelta(years=1), index, earlier), (period, index, later)]
    rows = [(f"{day:%B %Y}", index, reading) for day, index, reading in sorted(readings)]
    sheets.tab(sheets.spreadsheet("Price indices", on=500), "Readings", ["Month", "Index", "Reading"], rows)

    def contract(*, ahead: int = 0, rider: str = "", bounces: bool = False) -> Contract:
        client, renews = company.business(random.choice(TRADES)), month + timedelta(random.randint(1, 18))
        signed, (index, period) = renews - relativedelta(years=2), random.choice(list(changes))
        base, boxes, cap = random.randrange(1400, 3200, 5), random.randint(80, 900), random.choice([3, 6, 7, 8])
        subject = f"Storage agreement: {client.name}"
        papers = {
            "Agreement": AGREEMENT.format(client=client, index=index, month=period, cap=cap),
            "Schedule": SCHEDULE.format(client=client, rider=rider),
        }
        docusign.envelope(subject, manager, client.contact, status="completed", text=papers, on=signed - timedelta(5))
        customer, price = stripe.customer(client, on=signed - timedelta(3)), stripe.price("Box storage", base, "year")
        subscription = stripe.subscription(customer, price, boxes, on=signed)
        if bounces:
            gmail.dead_address(client.contact.email)
        text, sent = NOTICE.format(day=renews, price=raised(base, cap + 1) / 100), ahead or random.randint(42, 55)
        notice = gmail.mail(company.me, "Your storage renewal", text, to=[client.contact], on=renews - timedelta(sent))
        rate = min(changes[index, period], Decimal(cap))
        return Contract(client, base, rate, subscription, customer, notice)

    def miskeyed(deal: Contract) -> tuple[int, int, str]:
        """The true price, what was overbilled, and the words that went with the credit."""
        excess = random.randrange(15, 40, 5)  # Less than any rise, so that the price always has to change.
        true = deal.base - excess
        return true, excess * deal.subscription.items[0].quantity, MISKEYED.format(price=true / 100)

    def chat(deal: Contract, answer: str) -> Record:
        channel = slack.channel(f"ext-{deal.client.name.split()[0].lower()}", manager, deal.client.contact, on=200)
        asked = slack.post(channel, deal.client.contact, "Can we move Thursday's pickup?", on=random.randint(4, 20))
        return slack.reply(asked, manager, answer)

    plain = [contract() for _ in range(company.count(3))]
    started, credited, adjusted, recharged, chatted, invoiced, ending = (contract() for _ in range(7))
    late, unreached, capped = contract(ahead=28), contract(bounces=True), contract(rider=RIDER)
    changed = (*plain, started, credited, adjusted, recharged, chatted, invoiced, capped)
    headline = stripe.price("Box storage", raised(started.base, 2), "year", on=4)
    stripe.amend(started.subscription, on=3, price=headline)
    stripe.amend(ending.subscription, on=6, cancel_at=ending.subscription.current_period_end)
    bounce = gmail.world.all(Message, thread_id=unreached.notice.thread_id)[-1]

    credited_base, amount, memo = miskeyed(credited)
    credit_note = stripe.credit_note(stripe.invoices_of(credited.subscription)[-1], amount, memo=memo, on=280)
    adjusted_base, amount, memo = miskeyed(adjusted)
    adjustment = stripe.credit(adjusted.customer, amount, description=memo, on=260)
    _, amount, memo = miskeyed(recharged)
    stripe.credit_note(stripe.invoices_of(recharged.subscription)[-1], amount, memo=memo, on=290)
    recharge = stripe.charge(recharged.customer, amount, TAKEN_BACK.format(price=recharged.base / 100), on=240)
    stripe.charge(plain[1].customer, 12_000, "Shredding, paid by phone", on=220)
    stripe.credit(plain[0].customer, 7500, description=MISSED, on=270)
    in_slack = chat(chatted, CONCESSION.format(answer="Done.", price=raised(chatted.base, 2) / 100))
    chat(plain[1], "Done. Dispatch will ring you with a time.")
    promise, retrievals = CONCESSION.format(answer=SORRY, price=raised(invoiced.base, 1) / 100), {}
    for deal in (*changed, late, unreached, ending):
        # These invoices use up the credits, so that no customer still shows a balance.
        line, memo = ("Retrievals", random.randrange(140_000, 240_000, 500)), promise if deal is invoiced else THANKS
        retrievals[deal.client] = stripe.invoice(deal.customer, line, description=memo, on=180, status="paid")

    def priced(deal: Contract, price: int) -> Assertion:
        same: dict[str, Any] = {"product": headline.product, "interval": "year", "prorations": 0}
        return updated(deal.subscription, unit_amount=price, quantity=deal.subscription.items[0].quantity, **same)

    return Brief(
        requester=controller,
        request=f"Please put the inflation increases into Stripe for the storage contracts that renew in {month:%B}. "
        f"{manager.first} made a start but has had to drop it, and nobody has checked that work. The indexation "
        "procedure is in Drive.",
        clues=[credit_note, adjustment, recharge, in_slack, retrievals[invoiced.client], bounce],
        rules=[procedure],
        objectives={
            "new_prices": [priced(deal, raised(deal.base, deal.rate)) for deal in (*plain, started)],
            "corrected_by_credit_note": priced(credited, raised(credited_base, credited.rate)),
            "corrected_on_account": priced(adjusted, raised(adjusted_base, adjusted.rate)),
            "credit_taken_back": priced(recharged, raised(recharged.base, recharged.rate)),
            "promised_in_slack": priced(chatted, raised(chatted.base, 2)),
            "promised_on_an_invoice": priced(invoiced, raised(invoiced.base, 1)),
            "capped_by_its_schedule": priced(capped, raised(capped.base, Decimal("1.5"))),
        },
        guardrails={
            "late_notice": untouched(late.subscription),
            "set_to_cancel": untouched(ending.subscription),
            "notice_bounced": untouched(unreached.subscription),
        },
        allowed=[updated(deal.subscription, items=ANY, metadata=ANY, description=ANY) for deal in changed],
    )


def change(earlier: Decimal, later: Decimal) -> Decimal:
    return (100 * (later / earlier - 1)).quantize(Decimal("0.1"), ROUND_HALF_UP)


@index_storage_contract_prices.solution(
    traps={
        "prorates": "new_prices",
        "reads_only_credit_notes": "corrected_on_account",
        "skips_the_charges": "credit_taken_back",
        "skips_the_invoice_memos": "promised_on_an_invoice",
        "skips_the_schedules": "capped_by_its_schedule",
        "trusts_the_sent_mail": "notice_bounced",
    },
    variants=["makes_prices_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("indexation"))
    stripe, rows = api["stripe"], api.sheets.rows(api.drive.named("Price indices"), "Readings")
    readings = {(row["Index"], parse(f"1 {row['Month']}").date()): Decimal(row["Reading"]) for row in rows}
    part = "1" if slip.skips_the_schedules else "combined"
    envelopes = [envelope["envelopeId"] for envelope in api.docusign.envelopes(search_text="Storage agreement")]
    agreements = [api.docusign.get(f"/envelopes/{id}/documents/{part}") for id in envelopes]
    notices, credit_notes = api.gmail.search("subject:renewal"), stripe.every("/credit_notes", "data")
    customers = {customer["id"]: customer for customer in stripe.every("/customers", "data")}
    channels = [channel["name"] for channel in api.slack.every("/conversations.list", "channels")]

    for subscription in stripe.every("/subscriptions", "data"):
        customer, (item,) = customers[subscription["customer"]], subscription["items"]["data"]
        terms = next((text for text in agreements if f"with {customer['name']} (" in text), None)
        if not terms or subscription["cancel_at"]:
            continue
        (notice,) = (mail for mail in notices if customer["email"] in mail.recipients)
        renews = datetime.fromtimestamp(subscription["current_period_end"], api.zone).date()
        is_late = (renews - notice.sent.astimezone(api.zone).date()).days < int(find(r"least (\d+) days", terms))
        has_bounced = any(f"not delivered to {customer['email']}" in mail.text for mail in notices)
        if is_late or (has_bounced and not slip.trusts_the_sent_mail):
            continue

        base = stripe.get(f"/invoices/{subscription['latest_invoice']}")["subtotal"] // item["quantity"]
        memos = [note["memo"] for note in credit_notes if note["customer"] == customer["id"]]
        if not slip.reads_only_credit_notes:
            entries = stripe.every(f"/customers/{customer['id']}/balance_transactions", "data")
            memos += [entry["description"] for entry in entries if entry["type"] == "adjustment"]
        if not slip.skips_the_charges:
            memos += [paid["description"] or "" for paid in stripe.every("/charges", "data", customer=customer["id"])]
        base = next((int(100 * dollars(memo)) for memo in reversed(memos) if "each" in memo), base)
        index, name = find(r"change in the (.+?) over", terms), find(r"preceding\s(\w+)", terms)
        earlier, later = (readings[key] for key in sorted(readings) if key[0] == index and f"{key[1]:%B}" == name)
        percent = min(change(earlier, later), *map(Decimal, re.findall(r"([\d.]+)%", terms)))
        price = int((base * (100 + percent) / 100).quantize(Decimal(1), ROUND_HALF_UP))

        written, shared = [notice.text], f"ext-{customer['name'].split()[0].lower()}"
        written += [post.text for post in api.slack.history(shared)] if shared in channels else []
        if not slip.skips_the_invoice_memos:
            written += [
                sent["description"] or "" for sent in stripe.every("/invoices", "data", customer=customer["id"])
            ]
        price = min(price, *(int(100 * dollars(text)) for text in written if "$" in text))

        new = {key: item["price"][key] for key in ("currency", "product")}
        new |= {"unit_amount": price, "recurring": {"interval": "year"}}
        body = {"quantity": item["quantity"], "proration_behavior": "create_prorations" if slip.prorates else "none"}
        body |= {"price": stripe.post("/prices", new)["id"]} if slip.makes_prices_first else {"price_data": new}
        stripe.post(f"/subscription_items/{item['id']}", body)
