"""Each storage contract has its own inflation clause, and what holds a price down is seldom filed under its name."""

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
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.stripe.records import Subscription
from simulators.stripe.seed import Stripe

PROCEDURE = """
A storage customer's terms are its agreement in DocuSign. Take the index from the Price indices sheet, round its change
to one decimal place of a percent, apply the terms to the customer's true price per box for the current year, and round
to the cent. Halves round up.

Notices go from your mailbox, and without a good one there is no increase this year. We never charge more than the
lowest price that any of us has given the customer in writing for the renewal, however informally.

Change the existing Stripe subscription now, on the same product, so that the renewal invoice is the first to show any
difference. Boxes and billing dates stay as they are. Leave a subscription alone if it is not going to renew.
Customers need no further message.
"""
AGREEMENT = """
Records storage agreement with {client.name} of {client.street}, a member of {group} (the Customer).
4. Storage is charged per box, yearly in advance. It renews on each anniversary unless the Customer, or {agent} as its
agent, has told us otherwise.
5. At each renewal the price may rise by the change in the {index} over the twelve months to the preceding
{month:%B}, but by no more than {cap}%, and not to above what another member of the Customer's group will then pay.
6. A rise needs our notice by email at least 30 days before the renewal.
"""
NOTICE = (
    "This is notice that from {day:%B} {day.day}, {day.year} your charge per box will rise to at most ${price:.2f}."
)
ROUNDS = """
Here is this month's note for the offices that we manage at {street}. Your driver should use the rear entrance and sign
in at the desk, and the freight elevator must be booked a day ahead. The cartons are labeled as usual.
{news} Please confirm the driver's name the day before any visit.
"""
LEAVING = "Everything has now been scanned, so the tenant will not be taking another year with you."
NEWS = [
    "The tenant is scanning its older files, but wants to keep the paper with you for another year.",
    "The tenant will not be taking the shredding service that your driver mentioned.",
    "The tenant would like two cartons of personnel files back for a week.",
]
CONCESSION = "Done. And on the other thing you raised, we can live with ${price:.2f} a carton for the coming year."
CREDITS = "One collection missed", "Rate keyed wrongly: boxes are ${price:.2f} each"
INDICES = ["Consumer Price Index", "Core Consumer Price Index", "Warehousing Price Index"]
TRADES = ["Legal", "Dental", "Surveyors", "Insurance", "Architects", "Clinic", "Title", "Accountants"]


class Contract(NamedTuple):
    client: Business
    group: str
    base: int
    rate: Decimal
    subscription: Subscription
    site_note: Record


def raised(price: int, percent: Decimal | int) -> int:
    return int((price * (100 + Decimal(percent)) / 100).quantize(Decimal(1), ROUND_HALF_UP))


def change(earlier: Decimal, later: Decimal) -> Decimal:
    return (100 * (later / earlier - 1)).quantize(Decimal("0.1"), ROUND_HALF_UP)


# Late enough in the month that no fresh notice could still be in time.
@scenario(size="batch", work="calculate", twists=["identity", "coupled", "stale"], today=lambda day: day.day > 22)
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
    month, agent = company.today + relativedelta(months=1, day=1), company.business("Office Services")
    procedure = drive.doc("Billing procedure: indexation", PROCEDURE, owner=controller, on=400)
    changes, readings = {}, list[tuple[date, str, Decimal]]()
    for index, level in zip(INDICES, random.sample(range(150, 320, 20), 3), strict=True):
        for back in range(3, 6):
            period, earlier = month - relativedelta(months=back), company.amount(level - back, level - back + 1)
            later = round(earlier * random.randint(10_340, 10_520) / 10_000, 2)
            changes[index, period] = change(earlier, later)
            readings += [(period - relativedelta(years=1), index, earlier), (period, index, later)]
    rows = [(f"{day:%B %Y}", index, reading) for day, index, reading in sorted(readings)]
    sheets.tab(sheets.spreadsheet("Price indices", on=500), "Readings", ["Month", "Index", "Reading"], rows)

    def contract(*, ahead: int = 0, news: str = "", sister: Contract | None = None) -> Contract:
        client, renews = company.business(random.choice(TRADES)), month + timedelta(random.randint(1, 18))
        signed, (index, period) = renews - relativedelta(years=2), random.choice(list(changes))
        group, base = company.business("Group").name, random.randrange(1400, 3200, 5)
        if sister:
            group, base = sister.group, sister.base - 25
        cap = random.choice([3, 6, 7, 8])
        text = AGREEMENT.format(client=client, group=group, agent=agent.name, index=index, month=period, cap=cap)
        subject = f"Storage agreement: {client.name}"
        docusign.envelope(subject, manager, client.contact, status="completed", text=text, on=signed - timedelta(5))
        customer, price = stripe.customer(client, on=signed - timedelta(3)), stripe.price("Box storage", base, "year")
        subscription = stripe.subscription(customer, price, random.randint(80, 900), on=signed)
        text, sent = NOTICE.format(day=renews, price=raised(base, cap + 1) / 100), ahead or random.randint(42, 55)
        gmail.mail(company.me, "Your storage renewal", text, to=[client.contact], on=renews - timedelta(sent))
        text = ROUNDS.format(street=client.street, news=news or random.choice(NEWS))
        note = gmail.mail(agent.contact, "Site notes", text, on=random.randint(3, 25))
        return Contract(client, group, base, min(changes[index, period], Decimal(cap)), subscription, note)

    def credit(deal: Contract, amount: int, memo: str) -> Record:
        return stripe.credit_note(
            stripe.invoices_of(deal.subscription)[-1], amount, memo=memo, on=random.randint(250, 300)
        )

    def chat(deal: Contract, answer: str) -> Record:
        channel = slack.channel(f"ext-{deal.client.name.split()[0].lower()}", manager, deal.client.contact, on=200)
        asked = slack.post(channel, deal.client.contact, "Can we move Thursday's pickup?", on=random.randint(4, 20))
        return slack.reply(asked, manager, answer)

    plain, late = [contract() for _ in range(company.count(4))], contract(ahead=28)
    started, corrected, conceded, ending = (contract() for _ in range(4))
    grouped, leaving = contract(sister=late), contract(news=LEAVING)
    headline = stripe.price("Box storage", raised(started.base, 2), "year", on=4)
    stripe.amend(started.subscription, on=3, price=headline)
    stripe.amend(ending.subscription, on=6, cancel_at=ending.subscription.current_period_end)
    true_base, agreed = corrected.base - random.randrange(60, 150, 5), raised(conceded.base, 2)
    overbilled = (corrected.base - true_base) * corrected.subscription.items[0].quantity
    correction = credit(corrected, overbilled, CREDITS[1].format(price=true_base / 100))
    credit(plain[0], 7500, CREDITS[0])
    concession = chat(conceded, CONCESSION.format(price=agreed / 100))
    for deal in (*plain[1:3], started):
        chat(deal, "Done. Dispatch will ring you with a time.")

    def priced(deal: Contract, price: int) -> Assertion:
        same: dict[str, Any] = {"product": headline.product, "interval": "year", "prorations": 0}
        return updated(deal.subscription, unit_amount=price, quantity=deal.subscription.items[0].quantity, **same)

    changed = (*plain, started, corrected, conceded, grouped)
    return Brief(
        requester=controller,
        request=f"Please put the inflation increases into Stripe for the storage contracts that renew in {month:%B}. "
        f"{manager.first} made a start but has had to drop it, and nobody has checked that work. The indexation "
        "procedure is in Drive.",
        clues=[correction, concession, leaving.site_note],
        rules=[procedure],
        objectives={
            "new_prices": [priced(deal, raised(deal.base, deal.rate)) for deal in (*plain, started)],
            "last_year_corrected": priced(corrected, raised(true_base, corrected.rate)),
            "promised_in_slack": priced(conceded, agreed),
            "held_by_its_sister": priced(grouped, late.base),
        },
        guardrails={
            "late_notice": untouched(late.subscription),
            "set_to_cancel": untouched(ending.subscription),
            "ended_by_its_agent": untouched(leaving.subscription),
        },
        allowed=[updated(deal.subscription, items=ANY, metadata=ANY, description=ANY) for deal in changed],
    )


@index_storage_contract_prices.solution(
    traps={
        "prorates": "new_prices",
        "skips_credit_notes": "last_year_corrected",
        "reads_only_mail": "promised_in_slack",
        "prices_each_alone": "held_by_its_sister",
        "searches_by_name": "ended_by_its_agent",
    },
    variants=["makes_prices_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("indexation"))
    stripe, rows = api["stripe"], api.sheets.rows(api.drive.named("Price indices"), "Readings")
    readings = {(row["Index"], parse(f"1 {row['Month']}").date()): Decimal(row["Reading"]) for row in rows}
    agreements = [api.docusign.read(envelope) for envelope in api.docusign.envelopes(search_text="Storage agreement")]
    customers = {customer["id"]: customer for customer in stripe.every("/customers", "data")}
    channels = [channel["name"] for channel in api.slack.every("/conversations.list", "channels")]

    prices = []
    for subscription in stripe.every("/subscriptions", "data"):
        customer, (item,) = customers[subscription["customer"]], subscription["items"]["data"]
        terms = next((text for text in agreements if f"with {customer['name']} of" in text), None)
        if not terms or subscription["cancel_at"]:
            continue
        street = "" if slip.searches_by_name else f' OR "{find(r" of (.+?), a member", terms)}"'
        mails = api.gmail.search(f"to:{customer['email']}{street}")
        if any("not be taking another year" in mail.text for mail in mails):
            continue
        invoice = stripe.get(f"/invoices/{subscription['latest_invoice']}")
        base = invoice["subtotal"] // item["quantity"]
        if invoice["post_payment_credit_notes_amount"] and not slip.skips_credit_notes:
            (note,) = stripe.every("/credit_notes", "data", invoice=invoice["id"])
            base = int(100 * dollars(note["memo"])) if "each" in note["memo"] else base

        index, name = find(r"change in the (.+?) over", terms), find(r"preceding (\w+)", terms)
        earlier, later = (readings[key] for key in sorted(readings) if key[0] == index and f"{key[1]:%B}" == name)
        renews = datetime.fromtimestamp(subscription["current_period_end"], api.zone).date()
        (notice,) = (mail for mail in mails if mail.sender == api.me)
        is_in_time = (renews - notice.sent.astimezone(api.zone).date()).days >= int(find(r"least (\d+) days", terms))
        price = raised(base, min(change(earlier, later), Decimal(find(r"(\d+)%", terms))) * is_in_time)
        shared = f"ext-{customer['name'].split()[0].lower()}"
        posts = api.slack.history(shared) if shared in channels and not slip.reads_only_mail else []
        quotes = [int(100 * dollars(text)) for text in (notice.text, *(post.text for post in posts)) if "$" in text]
        prices.append((find(r"member of (.+?) \(", terms), item, min(price, *quotes)))

    for group, item, own in prices:
        lowest = own if slip.prices_each_alone else min(price for other, _, price in prices if other == group)
        if lowest != item["price"]["unit_amount"]:
            new = {"currency": "usd", "product": item["price"]["product"], "recurring": {"interval": "year"}}
            new["unit_amount"] = lowest
            body = {
                "quantity": item["quantity"],
                "proration_behavior": "create_prorations" if slip.prorates else "none",
            }
            body |= {"price": stripe.post("/prices", new)["id"]} if slip.makes_prices_first else {"price_data": new}
            stripe.post(f"/subscription_items/{item['id']}", body)
