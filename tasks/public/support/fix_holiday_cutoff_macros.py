"""A jeweller's Christmas order dates hang on two carriers, a workshop and the one person in it who can engrave."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, mentions, scenario, updated
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.gorgias.records import Macro
from simulators.gorgias.seed import Gorgias
from simulators.shopify.seed import Shopify

METHOD = """
How I work out the last-order dates, for whoever does it this year.

Start from the last collection that the carrier has announced, going by whoever takes our parcels to that region now.
Their mail does not always make it to the inbox. Nobody here can promise a later day than they do.

Count back the making days, leaving out the collection day. The date to quote is the calendar day before the earliest
of them. There is one for stock pieces and one for engraved, and each must hold for the slowest such piece on sale:
see the tags in Shopify. A making day is a weekday on which the workshop is open. For engraved pieces, our Engraver
must be in as well.

Every Gorgias macro that quotes these dates needs the new ones in place of the old, and nothing else changed. We keep
the same macros from year to year. Each is in use while its dates are still ahead, and archived as it stands once they
have passed.
"""
NOTICE = "Our last collections for delivery by Christmas are:\n\n{}"
MACRO = "For Christmas delivery ({region}), order stock pieces by {stock} and engraved pieces by {engraved}."
WRAPPING = "Gift wrapping is free, and adds no time. "
PROMISED = (
    "The Christmas campaign says order by December 21 for everything, everywhere. Please have Support say so too."
)
CITIES = {"CA": "Halifax", "DE": "Bremen", "AU": "Perth"}
COUNTRIES = {"US standard": "US", "US express": "US", "Canada": "CA", "Europe": "DE", "Australia": "AU"}


@scenario(
    size="deep",
    work="publish",
    twists=["units", "authority", "evidence"],
    today=lambda day: (11, 29) <= (day.month, day.day) <= (12, 2) and day.weekday() < 4,
    bare=[Shopify],
)
def fix_holiday_cutoff_macros(
    company: Company, gorgias: Gorgias, gmail: Gmail, calendar: GoogleCalendar, shopify: Shopify
) -> Brief:
    random, manager, engraver = company.random, company.colleague("Operations Manager"), company.hire("Engraver")
    method = gmail.mail(manager, "Christmas last-order dates", METHOD, on=12)
    gmail.mail(company.colleague("Head of Marketing"), "Christmas dates for the macros", PROMISED, on=2)
    december = [date(company.today.year, 12, n) for n in range(22, 0, -1)]
    days = [day for day in december if day.weekday() < 5]
    usual, rival = map(company.business, ("Parcels", "Freight"))

    def listed(dates: dict[str, date]) -> str:
        return NOTICE.format("\n".join(f"{region}: {day}" for region, day in dates.items()))

    collected = {"US standard": days[2], "US express": days[1], "Canada": days[2], "Europe": days[2]}
    notice = gmail.mail(
        usual.contact, "Christmas collections", listed(collected | {"Australia": company.ago(-1)}), on=20
    )
    gmail.reply(notice, usual.contact, f"We have added a late run. US express: {days[0]}", on=9)
    strike = f"A ground handlers' strike brings one Christmas collection forward. Europe: {days[4]}"
    revision = gmail.mail(usual.contact, "Service alert", strike, on=4, labels=["SPAM"])
    offer = gmail.mail(rival.contact, "Christmas collections", listed({"Canada": days[3], "Europe": days[1]}), on=15)
    collected |= {"US express": days[0], "Canada": days[3], "Europe": days[4]}

    plain, engraved = 2, random.choice([4, 5])
    (hoops,) = shopify.product("Silver hoops", 58, tags=["stock", "making-days-1"])
    shopify.product("Pearl pendant", 120, tags=["stock", f"making-days-{plain}"])
    shopify.product("Initial disc", 74, tags=["engraved", "making-days-3"])
    shopify.product("Signet ring", 190, tags=["engraved", f"making-days-{engraved}"])
    shopify.product("Crest cufflinks", 240, tags=["engraved", "making-days-8"], status="archived")
    for country in ("US", "CA", "DE", "AU"):
        for age in (random.randint(70, 100), random.randint(14, 25), random.randint(4, 10)):
            buyer = company.person()
            abroad: dict[str, Any] = (
                {} if country == "US" else {"city": CITIES[country], "province_code": None, "zip": None}
            )
            account = shopify.customer(buyer, address=shopify.address(buyer, country_code=country, **abroad))
            order, carrier = shopify.order(account, hoops, on=age), rival if country == "CA" and age < 30 else usual
            shopify.ship(order, on=age - 2, tracking_company=carrier.name)
            shopify.close(order, on=age - 2)

    workshop, shut = calendar.calendar("Workshop", "Opening days and visits"), days[random.choice([4, 5])]
    closure = calendar.event(workshop, "Closed for rewiring", shut)
    calendar.event(workshop, "Assay office visit", calendar.at(days[7], 11), 45)
    away = [days[3], days[6]]
    leave = [calendar.out_of_office(engraver, day) for day in away]

    def last_order(collection: date, needed: int, lost: list[date]) -> date:
        """The latest day that leaves enough making days between the order and the collection."""
        making = [day for day in days if day not in lost]
        return max(order for order in december if sum(order < day < collection for day in making) >= needed)

    def refreshed(region: str, name: str = "", opening: str = "", **state: Any) -> tuple[Macro, Assertion]:
        new = last_order(collected[region], plain, [shut]), last_order(collected[region], engraved, [shut, *away])
        old = [day + timedelta(days=random.choice([-1, 1])) for day in new]
        stock, engraving = (f"{day:%B} {day.day}" for day in old)
        text = opening + MACRO.format(region=region, stock=stock, engraved=engraving)
        macro = gorgias.macro(name or f"Christmas: {region}", text, on=random.randint(360, 380), **state)
        kept = [region, "stock pieces", "engraved pieces", *([opening.rstrip(". ")] if opening else [])]
        swapped = [f"{kind} pieces by {day:%B} {day.day}" for kind, day in zip(("engraved", "stock"), new, strict=True)]
        wording = mentions(*new, *kept, without=[*old, *swapped])
        return macro, updated(macro, text=wording, **dict.fromkeys(state, False))

    gorgias.macro("Ring sizing", "We resize any ring once for free.", on=700)
    macros = {
        "us_standard": refreshed("US standard"),
        "us_express": refreshed("US express"),
        "canada": refreshed("Canada"),
        "europe": refreshed("Europe", archived=True),
        "gift_wrapping": refreshed("US standard", "Gift wrapping", WRAPPING),
    }
    text = MACRO.format(region="Australia", stock="December 6", engraved="December 3")
    too_late = gorgias.macro("Christmas: Australia", text, on=370)
    gorgias.macro("Caring for silver", "A soft cloth is all that it needs.", on=20)
    return Brief(
        requester=company.colleague("Support Lead"),
        request="Could you get this year's last-order dates for Christmas into our Gorgias macros before customers "
        f"start asking? {manager.first} emailed you the method.",
        clues=[revision, offer, closure, *leave],
        rules=[method],
        objectives={name: change for name, (_, change) in macros.items()}
        | {"australia": updated(too_late, archived=True)},
        allowed=[updated(macro, actions=ANY) for macro, _ in macros.values()],
    )


def weekdays_before(day: date) -> list[date]:
    """The latest comes first."""
    return [earlier for back in range(1, 40) if (earlier := day - timedelta(days=back)).weekday() < 5]


@fix_holiday_cutoff_macros.solution(
    traps={
        "skips_spam": "europe",
        "skips_archived_macros": "europe",
        "keeps_the_old_carrier": "canada",
        "forgets_the_engraver": "us_standard",
        "goes_by_macro_names": "gift_wrapping",
    },
    variants=["writes_the_year"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop = api["gorgias"], api["shopify"]
    announced: dict[tuple[str, str], date] = {}
    for mail in api.gmail.search("Christmas" + " in:anywhere" * (not slip.skips_spam)):
        for region, day in re.findall(r"((?:US )?\w+): (\d{4}-\d\d-\d\d)", mail.text):
            announced[mail.sender.partition("@")[2], region] = date.fromisoformat(day)
    orders = shop.every("/orders.json", "orders", status="any", fields="shipping_address,fulfillments")
    carriers = {}
    for order in orders if slip.keeps_the_old_carrier else reversed(orders):
        domain = re.sub(r"\W", "", order["fulfillments"][0]["tracking_company"]).lower() + ".example"
        if domain in str(announced):
            carriers[order["shipping_address"]["country_code"]] = domain
    tags = [product["tags"] for product in shop.every("/products.json", "products", status="active", fields="tags")]
    plain, engraved = (
        max(int(find(r"days-(\d+)", one)) for one in tags if kind in one) for kind in ("stock", "engraved")
    )
    shut = [
        one["start"]["date"]
        for one in api.calendar.events(api.calendar.named("Workshop"))
        if "Closed" in one["summary"]
    ]
    diary = [] if slip.forgets_the_engraver else api.calendar.events(api.slack.titled("Engraver"))
    away = [one["start"]["dateTime"][:10] for one in diary if one.get("eventType") == "outOfOffice"]

    def last_order(collection: date, needed: int, lost: list[str]) -> date:
        return [day for day in weekdays_before(collection) if str(day) not in lost][needed - 1] - timedelta(days=1)

    macros = desk.every("/macros", "data") + (
        [] if slip.skips_archived_macros else desk.every("/macros", "data", archived=True)
    )
    for macro in macros:
        text = macro["actions"][0]["arguments"]["body_text"]
        if "Christmas" not in (macro["name"] if slip.goes_by_macro_names else text):
            continue
        region = find(r"\((.+?)\)", text)
        collection = announced[carriers[COUNTRIES[region]], region]
        dates = last_order(collection, plain, shut), last_order(collection, engraved, shut + away)
        if max(dates) < api.today:
            desk.put("/macros/archive", {"ids": [macro["id"]]})
            continue
        if macro.get("archived_datetime"):
            desk.put("/macros/unarchive", {"ids": [macro["id"]]})
        for kind, day in zip(("stock", "engraved"), dates, strict=True):
            written = f"{day:%B} {day.day}" + f", {day.year}" * slip.writes_the_year
            text = re.sub(rf"{kind} pieces by \w+ \d+", f"{kind} pieces by {written}", text)
        arguments = {"body_text": text, "body_html": f"<p>{text}</p>"}
        desk.put(f"/macros/{macro['id']}", {"actions": [macro["actions"][0] | {"arguments": arguments}]})
