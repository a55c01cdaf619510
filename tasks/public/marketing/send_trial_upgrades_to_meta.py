"""A meditation app tells Meta who paid for the first time, and what they are worth. A paid invoice is not enough."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from hashlib import sha256
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, exactly, never, scenario
from simulators.facebook_conversions.records import Event
from simulators.facebook_conversions.seed import FacebookConversions
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.stripe.seed import Stripe

SPEC = """
## Who counts
A trial has converted when its subscription brings in the first money that the person has ever paid us, for anything. \
Report those paid since Monday 00:00 office time, unless we have given it all back. Stripe customers that share a \
user_id or a card are one person.

The user_id is also their external id in Intercom. We need ads_consent to be true there: no value means no. And they \
must not have told us otherwise since, which Support does not always carry over to the field.

## What to send
One Subscribe event, to the pixel for the country that Intercom has: Japan, Europe or Americas.

| Field | Holds |
| --- | --- |
| event_id | The id of the Stripe invoice |
| event_time | When it was paid, to the second |
| action_source | system_generated |
| user_data | em: their Intercom email address, hashed; fbc: their click id, if they have one; nothing else |
| value, currency | What the invoice charges after discounts and before tax, in its own currency |
| predicted_ltv | The value times the plan's multiplier, unrounded |

The multipliers that Growth agreed, with any regional exceptions, are in Plan values.
"""
# By country: the region, the currency, and the monthly price in Stripe's units.
MARKETS = {
    "United States": ("Americas", "usd", 1200),
    "Germany": ("Europe", "eur", 1100),
    "Japan": ("Japan", "jpy", 1500),
}
PLANS = {"Stillness Monthly": 1, "Stillness Family": 2, "Stillness Annual": 8}
COUNTRIES = {"yen": "Japan", "regional_multiplier": "Japan", "lives_abroad": "Japan", "before_tax": "Germany"}
SENT = ["yen", "regional_multiplier", "lives_abroad", "before_tax", "discounted", "paid_late", "after_a_free_month"]
SENT += ["no_click_id", "only_wants_less_mail"]
NOT_SENT = ["came_back", "same_card", "bought_a_course", "free_month", "gift_credit", "declined", "refunded"]
NOT_SENT += ["last_week", "said_no", "never_asked", "withdrew_in_a_chat", "withdrew_by_phone"]
STOP = "One more thing: I ticked that advertising box by accident. Please do not tell Facebook anything about me."
FEWER = "One more thing: could you stop the morning reminder emails? Everything else is fine as it is."
FRIDAY, TRIAL_DAYS = 4, 14


def suits(day: date) -> bool:
    """A Friday whose week falls on days that every month has."""
    return day.weekday() == FRIDAY and day.day in range(5, 29)


@scenario(size="batch", work="calculate", twists=["units", "identity", "absence"], today=suits, bare=[Stripe])
def send_trial_upgrades_to_meta(
    company: Company, stripe: Stripe, intercom: Intercom, meta: FacebookConversions, notion: Notion
) -> Brief:
    random, growth, agent = company.random, company.hire("Growth Lead", "Marketing"), company.colleague("Support Agent")
    spec = notion.page("Reporting trial conversions to Meta", SPEC, by=growth, on=70)
    table = notion.database("Plan values", {"Multiplier": "number"}, parent=spec, by=growth, on=70)
    multipliers = dict(zip(PLANS, (random.randint(6, 8), random.randint(9, 11), random.randint(2, 3)), strict=True))
    family_in_japan = random.randint(12, 15)
    for plan, multiplier in multipliers.items():
        text = f"Families in Japan stay much longer, so there it is {family_in_japan}." if "Family" in plan else ""
        notion.entry(table, plan, {"Multiplier": multiplier}, text or "Members stay about as long everywhere.", on=60)
    pixels = {region: meta.pixel(f"Stillness {region}") for region, _, _ in company.shuffled(MARKETS.values())}
    prices = {
        (plan, currency): stripe.price(plan, monthly * size, "year" if "Annual" in plan else "month", currency=currency)
        for plan, size in PLANS.items()
        for _, currency, monthly in MARKETS.values()
    }
    percent, free = random.choice([20, 25, 30]), stripe.coupon("A month on us", percent_off=100, lasts=1)
    welcome, vat = stripe.coupon("Welcome", percent_off=percent), stripe.tax_rate("VAT", 19)
    intercom.attribute("contact", "ads_consent", type="boolean")
    intercom.attribute("contact", "fbc")

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    numbers, clues = company.numbers("u"), list[Any]()
    for case in company.shuffled([*SENT, *NOT_SENT, *["events"] * company.count(2)]):
        person, user = company.person(), next(numbers)
        country = COUNTRIES.get(case) or (random.choice(list(MARKETS)[:2]) if case == "events" else "United States")
        _, currency, monthly = MARKETS["United States" if case == "lives_abroad" else country]
        plan = random.choice(list(PLANS)) if case == "events" else "Stillness Monthly"
        plan = "Stillness Family" if case == "regional_multiplier" else plan
        billed_as = person.but(email=person.email.replace("@mail", "@wallet"))
        customer = stripe.customer(billed_as, on=400, card=False, metadata={"user_id": user})
        card = stripe.card(
            customer, on=400, declines="insufficient_funds" if case in ("declined", "paid_late") else None
        )
        if case in ("came_back", "same_card"):
            old_self = person.but(first=person.first[0], email=f"{next(numbers)}@mail.example")
            old_user = user if case == "came_back" else next(numbers)
            old = stripe.customer(old_self, on=500, card=False, metadata={"user_id": old_user})
            stripe.card(old, on=500, same_as=card if case == "same_card" else None)
            stripe.cancel(stripe.subscription(old, prices[plan, currency], on=300, until=280), on=280)
        elif case == "bought_a_course":
            stripe.charge(customer, 2900, "Sleep course", on=random.randint(120, 200))
        elif case == "gift_credit":
            stripe.credit(customer, 6000, on=20, description="Gift redeemed")

        ended = {"paid_late": 6, "last_week": 6}.get(case, random.randint(2, 3))
        trial_end = datetime.combine(
            company.ago(ended), time(random.randint(9, 14), random.randrange(60)), company.zone
        )
        terms: dict[str, Any] = {"trial_period_days": TRIAL_DAYS}
        terms |= {"default_tax_rates": [vat.id]} if country == "Germany" else {}
        coupon = {"discounted": welcome, "free_month": free, "after_a_free_month": free}.get(case)
        if case == "after_a_free_month":
            trial_end = (trial_end.replace(day=1) - timedelta(days=1)).replace(day=trial_end.day)
        subscription = stripe.subscription(
            customer, prices[plan, currency], on=trial_end - timedelta(days=TRIAL_DAYS), coupon=coupon, **terms
        )
        invoice = stripe.invoices_of(subscription)[-1]
        if case == "paid_late":
            stripe.card(customer, on=3)
            invoice = stripe.pay(invoice, on=2)
        elif case == "refunded":
            stripe.refund(stripe.charge_of(invoice), on=1)

        click = (
            {} if case == "no_click_id" else {"fbc": f"fb.1.{random.getrandbits(40)}.IwAR{random.getrandbits(48):x}"}
        )
        consent = {} if case == "never_asked" else {"ads_consent": case != "said_no"}
        details: dict[str, Any] = {"location": {"country": country}, "custom_attributes": consent | click}
        contact = intercom.contact(person, on=random.randint(60, 90), external_id=user, **details)
        if case in ("withdrew_in_a_chat", "only_wants_less_mail"):
            chat = intercom.conversation(contact, "How do I download a session for a flight?", on=5)
            intercom.reply(chat, agent, "Tap the arrow beside its name.")
            wish = intercom.reply(chat, contact, STOP if case in NOT_SENT else FEWER)
            intercom.close(chat, agent)
            clues += [wish] if case in NOT_SENT else []
        elif case == "withdrew_by_phone":
            clues.append(
                intercom.contact_note(contact, agent, "Rang in. No longer wants advertisers told anything.", on=4)
            )
        elif case == "events":
            intercom.contact_note(contact, agent, "Rang in. Found us through an ad, and loves the sleep stories.", on=4)

        if case in NOT_SENT:
            guardrails[case].append(never(created(Event, event_id=invoice)))
            continue
        value = Decimal(monthly * PLANS[plan]) * (100 - percent * (case == "discounted")) / 100
        value /= 1 if currency == "jpy" else 100
        identifiers = {"em": meta.hashed("em", person.email), **click}
        event = created(
            Event,
            event_id=invoice,
            pixel_id=pixels[MARKETS[country][0]],
            event_name="Subscribe",
            event_time=invoice.status_transitions["paid_at"],
            action_source="system_generated",
            user_data={exactly(key): text for key, text in identifiers.items()},
            value=value,
            currency=currency.upper(),
            custom_data={
                "predicted_ltv": value * (family_in_japan if case == "regional_multiplier" else multipliers[plan])
            },
        )
        objectives[case].append(event)
    return Brief(
        requester=growth,
        request="Could you tell Meta which of our meditation trials turned into paying members this week, with the "
        "predicted value that we agreed on? My notes on reporting trial conversions are in Notion.",
        clues=clues,
        rules=[spec],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@send_trial_upgrades_to_meta.solution(
    traps={
        "ignores_the_cards": "same_card",
        "invoices_are_all_the_money": "bought_a_course",
        "ignores_refunds": "refunded",
        "goes_by_invoice_date": "paid_late",
        "yen_have_cents": "yen",
        "reads_only_the_column": "regional_multiplier",
        "silence_is_consent": "never_asked",
        "skips_the_chats": "withdrew_in_a_chat",
        "skips_the_notes": "withdrew_by_phone",
    },
    variants=["one_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, intercom, meta, notion = api["stripe"], api["intercom"], api["facebook_conversions"], api["notion"]
    spec = notion.post("/search", {"query": "Reporting trial conversions"})["results"][0]
    notion.get(f"/pages/{spec['id']}/markdown")
    table, multipliers = notion.post("/search", {"query": "Plan values"})["results"][0], {}
    for entry in notion.every(f"/data_sources/{table['id']}/query", "results", {}):
        text = "" if slip.reads_only_the_column else notion.get(f"/pages/{entry['id']}/markdown")["markdown"]
        name, usual = entry["properties"]["Name"]["title"][0]["plain_text"], entry["properties"]["Multiplier"]["number"]
        multipliers[name] = {"": usual} | dict(re.findall(r"in (\w+) stay.*there it is (\d+)", text))
    account = meta.get("/me/adaccounts")["data"][0]["id"]
    pixels = {one["name"].split()[-1]: one["id"] for one in meta.every(f"/{account}/adspixels", "data", fields="name")}
    plans = {product["id"]: product["name"] for product in stripe.every("/products", "data")}
    users = {customer["id"]: customer["metadata"]["user_id"] for customer in stripe.every("/customers", "data")}
    charges = [charge for charge in stripe.every("/charges", "data") if charge["paid"]]
    monday = datetime.combine(api.today - timedelta(days=api.today.weekday()), time(), api.zone).timestamp()

    def is_first(charge: Any) -> bool:
        card = charge["payment_method_details"]["card"]["fingerprint"]
        return not any(
            users[other["customer"]] == users[charge["customer"]]
            or (other["payment_method_details"]["card"]["fingerprint"] == card and not slip.ignores_the_cards)
            for other in charges
            if other["created"] < charge["created"] and (other.get("invoice") or not slip.invoices_are_all_the_money)
        )

    def consents(contact: Any) -> bool:
        if not contact["custom_attributes"].get("ads_consent", slip.silence_is_consent):
            return False
        query = {"field": "contact_ids", "operator": "=", "value": contact["id"]}
        chats = (
            [] if slip.skips_the_chats else intercom.post("/conversations/search", {"query": query})["conversations"]
        )
        said = [intercom.get(f"/conversations/{chat['id']}") for chat in chats]
        said += [] if slip.skips_the_notes else [intercom.get(f"/contacts/{contact['id']}/notes")]
        return not re.search("do not tell Facebook|No longer wants", str(said))

    events = defaultdict(list)
    for charge in charges:
        if charge["created"] < monday or not is_first(charge) or (charge["refunded"] and not slip.ignores_refunds):
            continue
        contact = intercom.get(f"/contacts/find_by_external_id/{users[charge['customer']]}")
        invoice = stripe.get(f"/invoices/{charge['invoice']}")
        if not consents(contact) or (slip.goes_by_invoice_date and invoice["created"] < monday):
            continue
        country, rates = (
            contact["location"]["country"],
            multipliers[plans[invoice["lines"]["data"][0]["price"]["product"]]],
        )
        has_cents = invoice["currency"] != "jpy" or slip.yen_have_cents
        value = Decimal(invoice["total"] - (invoice.get("tax") or 0)) / (100 if has_cents else 1)
        identifiers = {"em": sha256(contact["email"].lower().encode()).hexdigest()}
        identifiers |= {key: text for key, text in contact["custom_attributes"].items() if key == "fbc" and text}
        worth = {"value": value, "currency": invoice["currency"].upper()}
        event = {
            "event_name": "Subscribe",
            "event_id": invoice["id"],
            "event_time": invoice["status_transitions"]["paid_at"],
            "action_source": "system_generated",
            "user_data": identifiers,
            "custom_data": worth | {"predicted_ltv": value * Decimal(rates.get(country, rates[""]))},
        }
        events[{"Germany": "Europe", "Japan": "Japan"}.get(country, "Americas")].append(event)
    for region, listed in events.items():
        for batch in [[event] for event in listed] if slip.one_at_a_time else [listed]:
            meta.post(f"/{pixels[region]}/events", {"data": batch})
