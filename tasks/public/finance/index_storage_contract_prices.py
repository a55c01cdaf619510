"""Each storage contract has its own inflation clause, and an increase stands only on a notice that was good."""

import re
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import ANY, Api, Brief, Company, Slips, dollars, find, scenario, untouched, updated
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.stripe.records import Subscription
from simulators.stripe.seed import Stripe

PROCEDURE = """
Indexing records-storage prices

A customer's terms are its agreement in DocuSign, as varied by anything else that both sides have signed there.

Use final readings from the Price indices sheet. Round the index's change to one decimal place of a percent, apply the
contract's terms to the price per box on the last invoice, and round to the cent. Halves round up.

Without a notice that meets the contract there is no increase this year. All our correspondence with storage customers
is in your mailbox: read each customer's before you touch its price. We never charge more than the lowest price that
we have given a customer in writing for the renewal, however informally.

Change the existing Stripe subscription now, on the same product, so that the renewal invoice is the first to show any
difference. Boxes and billing dates stay as they are. Leave a subscription alone if it is not going to renew.
Customers need no further message.
"""
AGREEMENT = """
Records storage agreement {number} with {name}

4. Storage is charged per box, yearly in advance, and renews on each anniversary.
5. At each renewal the price may rise by the change in the {index} over the twelve months to the preceding
{month:%B}{margin}, but by no less than {floor}% and no more than {cap}%.
6. A rise needs our notice by email, delivered at least {days} days before the renewal.
9. Notices count only if sent to {address} or, once the Customer has emailed us a replacement, to that instead.
"""
NOTICES = [
    "Your storage renews on {day:%B} {day.day}, {day.year}. Subject to final index readings, "
    "the price will be ${price:.2f} a box.",
    "This is notice that from {day:%B} {day.day}, {day.year} your yearly charge per box "
    "will rise to no more than ${price:.2f}.",
]
FREEZE = "Agreement {number}: clause 5 shall not operate at any renewal before {day:%B} {day.day}, {day.year}."
LOWER_CAP = "Agreement {number}: in clause 5, the words after 'no more than' now read {cap}%."
COLLECTIONS = "Agreement {number}: collections move from mornings to afternoons. All other terms are unchanged."
NEW_ADDRESS = "We have brought our paperwork in house. Anything formal should go to {address} from now on, please."
CONCESSION = "Good to talk earlier. To confirm, we can live with ${price:.2f} a carton for the coming year."
CORRECTION = "Apologies, our figure was too low. Please read it as ${price:.2f}."
HAGGLE = "That is steep. Another firm has offered us ${price:.2f}, and we would expect you to match it."
CHATTER = ["Could we have two cartons back on Thursday?", "Thanks, the driver found the loading bay this time."]
INDICES = ["Consumer Price Index", "Core Consumer Price Index", "Warehousing Price Index"]
TRADES = ["Legal", "Dental", "Surveyors", "Insurance", "Architects", "Clinic", "Title", "Accountants"]


class Contract(NamedTuple):
    client: Business
    number: str
    address: str
    renews: date
    base: int
    rate: Decimal
    subscription: Subscription


def raised(price: int, percent: Decimal | int) -> int:
    return int((price * (100 + Decimal(percent)) / 100).quantize(Decimal(1), ROUND_HALF_UP))


def change(earlier: Decimal, later: Decimal) -> Decimal:
    return (100 * (later / earlier - 1)).quantize(Decimal("0.1"), ROUND_HALF_UP)


# Late enough in the month that no fresh notice could still be in time.
@scenario(size="batch", work="calculate", twists=["authority", "absence", "half_done"], today=lambda day: day.day > 22)
def index_storage_contract_prices(
    company: Company, stripe: Stripe, docusign: DocuSign, gmail: Gmail, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, controller, manager = company.random, company.colleague("Controller"), company.colleague("Account Manager")
    month, numbers = company.today + relativedelta(months=1, day=1), company.numbers("RS-")
    procedure = drive.doc("Billing procedure: indexation", PROCEDURE, owner=controller, on=400)
    changes, readings = {}, []
    for index, level in zip(INDICES, random.sample(range(150, 320, 20), 3), strict=True):
        for back in range(3, 8):
            period, earlier = month - relativedelta(months=back), company.amount(level - back, level - back + 1)
            later = round(earlier * random.randint(10_340, 10_520) / 10_000, 2)
            changes[index, period] = change(earlier, later)
            for day, final in ((period - relativedelta(years=1), earlier), (period, later)):
                readings += [(day, index, final + company.amount(1, 2), "Provisional"), (day, index, final, "Final")]
    rows = [(f"{row[0]:%B %Y}", *row[1:]) for row in sorted(readings, key=lambda row: row[:2])]
    sheets.tab(sheets.spreadsheet("Price indices", on=500), "Readings", ["Month", "Index", "Reading", "Status"], rows)
    clues: list[Record] = []

    def contract(
        *, days: int = 30, bound: str = "", margin: int = 0, later: int = 0, like: Business | None = None
    ) -> Contract:
        client = company.business("Holdings" if like else random.choice(TRADES), like=like)
        renews = month + relativedelta(months=later, day=random.randint(2, 19))
        signed, (index, period) = renews - relativedelta(years=2), random.choice(list(changes))
        floor, cap = {"floor": (6, 9), "cap": (1, 3)}.get(bound, (random.randint(1, 2), random.randint(7, 8)))
        number, address, base = next(numbers), f"contracts@{client.domain}", random.randrange(1400, 3200, 5)
        terms = {"index": index, "month": period, "floor": floor, "cap": cap, "days": days, "address": address}
        plus = ", plus one percentage point" * margin
        text = AGREEMENT.format(number=number, name=client.name, margin=plus, **terms)
        subject = f"Storage agreement {number}: {client.name}"
        docusign.envelope(subject, manager, client.contact, status="completed", text=text, on=signed - timedelta(5))
        customer, price = stripe.customer(client, on=signed - timedelta(3)), stripe.price("Box storage", base, "year")
        subscription = stripe.subscription(customer, price, random.randint(80, 900), on=signed)
        if random.random() < 0.3:
            gmail.mail(client.contact, "Our boxes", random.choice(CHATTER), on=random.randint(3, 80))
        rate = min(max(changes[index, period] + margin, Decimal(floor)), Decimal(cap))
        return Contract(client, number, address, renews, base, rate, subscription)

    def notify(deal: Contract, *, ahead: int = 0, to: str = "", price: int = 0) -> Message:
        quoted = price or raised(deal.base, deal.rate) + random.randint(12, 30)
        text = random.choice(NOTICES).format(day=deal.renews, price=quoted / 100)
        sent = deal.renews - timedelta(ahead or random.randint(38, 55))
        return gmail.mail(company.me, "Your storage renewal", text, to=[to or deal.address], on=sent)

    def vary(deal: Contract, wording: str, *, binding: bool = True, **values: Any) -> Record:
        text, day = wording.format(number=deal.number, **values), random.randint(40, 110)
        signers = manager, deal.client.contact
        envelope = docusign.envelope(f"Side letter, {deal.number}", *signers, text=text, on=day)
        for signer in signers[: 1 + binding]:
            day -= 1
            envelope = docusign.sign(envelope, signer, on=day)
        return envelope

    plain = [contract(margin=random.randint(0, 1)) for _ in range(company.count(1))]
    floored, capped = contract(bound="floor"), contract(bound="cap")
    unsigned, thawed, haggled = contract(), contract(), contract()
    frozen, recapped, conceded = contract(like=unsigned.client), contract(), contract(margin=1)
    started, ending, next_time = contract(margin=1), contract(), contract(later=1)
    for deal in (*plain, floored, capped, unsigned, thawed, frozen, recapped, conceded, started, ending):
        notify(deal)
    notify(next_time, ahead=75)
    gmail.reply(notify(haggled), haggled.address, HAGGLE.format(price=(haggled.base + 10) / 100), on=5)
    clues += [vary(frozen, FREEZE, day=month + relativedelta(months=7)), vary(recapped, LOWER_CAP, cap="2.5")]
    vary(unsigned, FREEZE, binding=False, day=month + relativedelta(months=9))
    vary(thawed, FREEZE, day=month)
    vary(capped, COLLECTIONS)
    agreed = raised(conceded.base, 2)
    text = CONCESSION.format(price=agreed / 100)
    clues.append(gmail.mail(company.me, "Our call", text, to=[conceded.client.contact], on=random.randint(2, 8)))
    headline = stripe.price("Box storage", raised(started.base, 3), "year", on=4)
    stripe.amend(started.subscription, on=3, price=headline, quantity=started.subscription.items[0].quantity)
    stripe.amend(ending.subscription, on=6, cancel_at_period_end=True)

    underquoted, late, slow, patient = contract(), contract(), contract(days=60), contract(days=60)
    quoted = raised(underquoted.base, underquoted.rate - 1)
    correction = CORRECTION.format(price=raised(underquoted.base, underquoted.rate) / 100)
    gmail.reply(notify(underquoted, price=quoted), company.me, correction, on=1)
    notify(late, ahead=28)
    notify(slow)
    notify(patient, ahead=random.randint(63, 70))
    misdirected, drafted, bounced, resent, moved, followed = (contract() for _ in range(6))
    notify(misdirected, to=misdirected.client.contact.email)
    unsent = NOTICES[1].format(day=drafted.renews, price=raised(drafted.base, 6) / 100)
    gmail.draft(drafted.address, "Your storage renewal", unsent, on=drafted.renews - timedelta(45))
    for deal, dead in ((bounced, bounced.address), (resent, f"contract@{resent.client.domain}")):
        gmail.dead_address(dead)
        notify(deal, to=dead)
    notify(resent, ahead=33)
    for deal, mailbox in ((moved, "legal"), (followed, "secretary")):
        address = f"{mailbox}@{deal.client.domain}"
        gmail.mail(deal.address, "Housekeeping", NEW_ADDRESS.format(address=address), on=random.randint(90, 160))
        notify(deal, to=address if deal is followed else "")

    indexed = (*plain, floored, capped, unsigned, thawed, haggled, started, patient, resent, followed)
    prices = [(deal, raised(deal.base, deal.rate)) for deal in indexed]
    prices += [(recapped, raised(recapped.base, Decimal("2.5"))), (conceded, agreed), (underquoted, quoted)]
    same = {"product": headline.product, "interval": "year", "prorations": 0}
    return Brief(
        requester=controller,
        request=f"Please put the inflation increases into Stripe for the storage contracts that renew in {month:%B}. "
        f"{manager.first} made a start but has had to drop it, and nobody has checked that work. The indexation "
        "procedure is in Drive.",
        clues=clues,
        rules=[procedure],
        objectives={
            "new_prices": [
                updated(deal.subscription, unit_amount=price, quantity=deal.subscription.items[0].quantity, **same)
                for deal, price in prices
            ]
        },
        guardrails={
            "no_good_notice": [
                untouched(deal.subscription) for deal in (late, slow, misdirected, drafted, bounced, moved)
            ],
            "not_due_a_rise": [untouched(deal.subscription) for deal in (frozen, ending, next_time)],
        },
        allowed=[updated(deal.subscription, items=ANY, metadata=ANY, description=ANY) for deal, _ in prices],
    )


@index_storage_contract_prices.solution(
    traps={
        "provisional": "new_prices",
        "compounds": "new_prices",
        "prorates": "new_prices",
        "skips_side_letters": "not_due_a_rise",
        "always_thirty_days": "no_good_notice",
        "misses_the_bounce": "no_good_notice",
    },
    variants=["makes_prices_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("indexation"))
    stripe, month = api["stripe"], api.today + relativedelta(months=1, day=1)
    readings = {
        (row["Index"], parse(f"1 {row['Month']}").date()): Decimal(row["Reading"])
        for row in api.sheets.rows(api.drive.named("Price indices"), "Readings")
        if row["Status"] == ("Provisional" if slip.provisional else "Final")
    }
    envelopes = api.docusign.envelopes(search_text="RS-", status="completed")
    customers = {customer["id"]: customer for customer in stripe.every("/customers", "data")}
    for subscription in stripe.every("/subscriptions", "data"):
        customer, (item,) = customers[subscription["customer"]], subscription["items"]["data"]
        renews = datetime.fromtimestamp(subscription["current_period_end"], api.zone).date()
        signed = next((found for found in envelopes if found["emailSubject"].endswith(f": {customer['name']}")), None)
        if not signed or renews.replace(day=1) != month or subscription["cancel_at_period_end"]:
            continue
        terms, domain = api.docusign.read(signed), customer["email"].partition("@")[2]
        letters = [found for found in envelopes if found["emailSubject"].endswith(find(r"(RS-\d+)", terms))]
        varied = "" if slip.skips_side_letters else " ".join(map(api.docusign.read, letters))
        if any(renews < parse(day).date() for day in re.findall(r"before (.+)\.", varied)):
            continue

        address, quotes, is_notified = find(r"sent to (\S+)", terms), [], False
        deadline = renews - timedelta(30 if slip.always_thirty_days else int(find(r"least (\d+) days", terms)))
        mails = api.gmail.search(f"(from:{domain} OR to:{domain}) -in:drafts")
        failed = [mail.thread_id for mail in mails if "not delivered" in mail.text and not slip.misses_the_bounce]
        for mail in mails:
            if "Anything formal" in mail.text:
                address = find(r"go to (\S+)", mail.text)
            elif mail.sender == api.me and mail.thread_id not in failed:
                quotes.append(int(100 * dollars(mail.text)))
                is_notified |= address in mail.recipients and mail.sent.astimezone(api.zone).date() <= deadline
        if not is_notified:
            continue

        index, name = find(r"change in the (.+?) over", terms), find(r"preceding (\w+)", terms)
        earlier, later = (readings[key] for key in sorted(readings) if key[0] == index and f"{key[1]:%B}" == name)
        floor, *caps = map(Decimal, re.findall(r"([\d.]+)%", terms + varied))
        rate = min(max(change(earlier, later) + ("plus one" in terms), floor), caps[-1])
        base = item["price"]["unit_amount"]
        if item["price"]["created"] > subscription["current_period_start"] and not slip.compounds:
            (line,) = stripe.get(f"/invoices/{subscription['latest_invoice']}")["lines"]["data"]
            base = line["amount"] // line["quantity"]
        price = {"currency": "usd", "product": item["price"]["product"], "recurring": {"interval": "year"}}
        price["unit_amount"] = min(raised(base, rate), *quotes)
        body = {"quantity": item["quantity"], "proration_behavior": "create_prorations" if slip.prorates else "none"}
        body |= {"price": stripe.post("/prices", price)["id"]} if slip.makes_prices_first else {"price_data": price}
        stripe.post(f"/subscription_items/{item['id']}", body)
