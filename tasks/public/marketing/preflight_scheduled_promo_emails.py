"""A candle maker checks its scheduled offers against the shop. Most codes look right, and would let somebody down."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.mailchimp.records import Campaign, Tag
from simulators.mailchimp.seed import Mailchimp
from simulators.notion.seed import Notion
from simulators.shopify.records import Customer, DiscountCode, Order, PriceRule, Variant
from simulators.shopify.seed import Shopify

CHECKLIST = """
An email passes if everyone who will receive it could take up its offer in our Shopify store exactly as it is written,
at any time from its sending to its deadline. Deadlines are in office time. A code that gives more than we promise is
no failure. The reasons for failing are:

- Code: a code that a reader is given, to type or to click, does not exist.
- Dates: it is not live for all of that time.
- Terms: it takes off less than we say, or needs a greater spend.
- Products: it does not cover what the email features.
- Readers: somebody who will receive the email would be refused it.
- Uses: it has fewer uses left than the email has recipients.

Unschedule each email that fails, and repair nothing, in Mailchimp or in Shopify. Add one task for it to the Promo fixes
project in Asana, with the email's title in its name and the Reason set. Assign it to whoever gets the email's replies.
"""
OFFER = """
Take {percent}% off the large {candle} when you spend ${least} or more. Use code {code} by 11:59 pm on {deadline}.

Or have it applied for you: https://shop.{domain}/discount/{linked}
"""
SCENTS = ["Amber", "Basil", "Cedar", "Clove", "Fig", "Ginger", "Heather", "Juniper", "Lilac", "Mint", "Myrrh", "Neroli"]
SCENTS += ["Orris", "Peony", "Quince", "Rose", "Saffron", "Tonka", "Vetiver", "Willow", "Yuzu", "Pine", "Plum", "Moss"]
REASONS = ["Code", "Dates", "Terms", "Products", "Readers", "Uses"]


@dataclass
class Promo:
    email: Campaign
    code: DiscountCode
    rule: PriceRule
    small: Variant
    large: Variant


@scenario(size="batch", work="audit", twists=["evidence", "units", "absence"])
def preflight_scheduled_promo_emails(
    company: Company, mailchimp: Mailchimp, shopify: Shopify, asana: Asana, notion: Notion
) -> Brief:
    random, head, scents = company.random, company.colleague("Head of Marketing"), iter(company.shuffled(SCENTS))
    owners = [company.colleague(title) for title in ("Campaign Manager", "Content Designer", "Retention Marketer")]
    checklist = notion.page("Promo preflight checklist", CHECKLIST, by=head, on=4)
    fixes = asana.project("Promo fixes", team="Marketing", custom_fields=[asana.custom_field("Reason", *REASONS)], on=4)
    audience, people = mailchimp.audience("Candle lovers"), [company.person() for _ in range(14)]
    customers = [shopify.customer(person) for person in people]
    club, regulars = (mailchimp.tag(name, audience=audience, on=300) for name in ("Wick club", "Regulars"))
    members = [
        mailchimp.member(
            person, audience=audience, tags=[club.name if index < 7 else regulars.name], on=random.randint(100, 250)
        )
        for index, person in enumerate(people)
    ]
    mailchimp.opt_out(members[0], on=20)

    def promo(
        to: Tag | None = None, *, days: int = 0, issued: str = "{}", linked: str = "{}", used: int = 0, **terms: Any
    ) -> Promo:
        """A sound offer, unless its code is `issued` or `linked` in another form. Its rule is titled as advertised."""
        scent, percent, least = next(scents), random.choice([15, 20, 25]), random.choice([30, 40, 50])
        small, large = shopify.product(f"{scent} candle", random.randint(22, 38), ["Small", "Large"])
        day, code = company.ago(-(days or random.randint(2, 12))), f"{scent.upper()}{percent}"
        sent, deadline = (
            datetime.combine(day, time(random.randint(7, 10)), company.zone),
            day + timedelta(days=random.randint(2, 5)),
        )
        starts, ends = (
            datetime.combine(day, time(), company.zone),
            datetime.combine(deadline + timedelta(days=1), time()),
        )
        starts -= timedelta(days=60 if used else 0)
        terms |= {"title": code, "minimum_subtotal": least, "entitled_product_ids": [large.product_id]}
        made = shopify.discount(issued.format(code), percent=percent, starts=starts, ends=ends, used=used, **terms)
        wording = {"percent": percent, "candle": f"{scent} candle", "least": least, "code": code, "deadline": deadline}
        text = OFFER.format(domain=company.domain, linked=linked.format(code), **wording).strip()
        details: dict[str, Any] = {
            "title": f"{scent} week",
            "reply_to": random.choice(owners).email,
            "on": random.randint(2, 9),
        }
        email = mailchimp.campaign(f"{percent}% off {scent}", text, to=to or random.choice([club, regulars]), **details)
        return Promo(mailchimp.schedule(email, sent), made, shopify.rule_of(made), small, large)

    def amend(promo: Promo, **fields: Any) -> Promo:
        promo.rule = shopify.change(promo.rule, on=1, **fields)
        return promo

    def used_by(promo: Promo, buyer: Customer) -> Order:
        """An earlier run of the same offer."""
        opened = datetime.combine(company.ago(90), time(), company.zone)
        amend(promo, starts_at=opened, created_at=opened)
        code = shopify.change(promo.code, on=90, created_at=opened)
        order = shopify.order(buyer, (promo.large, 3), code=code, on=random.randint(30, 70))
        shopify.ship(order, on=28, delivered=25)
        return shopify.close(order, on=20)

    def through_a_collection(promo: Promo, *variants: Variant) -> Promo:
        title = f"{promo.email.title} picks"
        collection = shopify.collection(title, *map(shopify.product_of, variants), on=9)
        return amend(promo, entitled_product_ids=[], entitled_collection_ids=[collection.id])

    late, early, dearer, meaner, small_only, uncollected, collected, generous = (promo() for _ in range(8))
    spent, unspent = promo(regulars, once_per_customer=True), promo(regulars, once_per_customer=True)
    assert late.email.send_time and early.rule.ends_at and dearer.rule.minimum_subtotal
    invited = [customer.id for customer in customers[1:7]]
    limit = random.randrange(100, 300, 50)
    failures = {
        "never_issued": (promo(issued="{}STAFF"), "Code"),
        "dead_link": (promo(linked="{}OFF"), "Code"),
        "starts_late": (amend(late, starts_at=late.email.send_time + timedelta(hours=2)), "Dates"),
        "ends_at_midnight_utc": (
            amend(early, ends_at=early.rule.ends_at.astimezone(company.zone).replace(tzinfo=UTC)),
            "Dates",
        ),
        "greater_spend": (amend(dearer, minimum_subtotal=dearer.rule.minimum_subtotal + 10), "Terms"),
        "less_off": (amend(meaner, value=meaner.rule.value + 5), "Terms"),
        "other_size": (
            amend(small_only, entitled_product_ids=[], entitled_variant_ids=[small_only.small.id]),
            "Products",
        ),
        "not_in_the_collection": (through_a_collection(uncollected, late.large, early.large), "Products"),
        "not_on_the_list": (promo(club, prerequisite_customer_ids=[customers[0].id, *invited[:-1]]), "Readers"),
        "already_used": (spent, "Readers"),
        "nearly_used_up": (promo(usage_limit=limit, used=limit - random.randint(2, 5)), "Uses"),
    }
    redemption = used_by(spent, random.choice(customers[7:]))
    used_by(unspent, random.choice(customers[1:7]))
    sound = {
        "sound": [
            unspent,
            through_a_collection(collected, collected.large, dearer.large),
            *(promo() for _ in range(company.count(1))),
        ],
        "gives_more": [amend(generous, value=generous.rule.value - 5)],
        "enough_left": [promo(usage_limit=limit, used=limit - random.randint(20, 40))],
        "left_off_but_unsubscribed": [promo(club, prerequisite_customer_ids=invited)],
        "beyond_the_fortnight": [promo(days=random.randint(18, 24), issued="{}STAFF")],
    }

    objectives: dict[str, list[Assertion]] = {}
    for case, (failing, reason) in failures.items():
        email = failing.email
        task = created(
            Task, name=mentions(email.title), project_ids=[fixes], assignee=email.reply_to, custom={"Reason": reason}
        )
        objectives[case] = [updated(email, status="paused"), task]
    return Brief(
        requester=head,
        request="Last week we mailed a code that didn't work. Never again! Please put every email that is "
        "scheduled for the next 14 days through the new preflight checklist in Notion, and pull whatever would fail.",
        clues=[redemption],
        rules=[checklist],
        objectives=objectives,
        guardrails={case: [untouched(one.email) for one in passing] for case, passing in sound.items()},
    )


class Store:
    """What Shopify would do with an offer."""

    def __init__(self, api: Api, slip: Slips) -> None:
        self.shop, self.zone, self.slip = api["shopify"], api.zone, slip
        rules = self.shop.every("/price_rules.json", "price_rules")
        self.rules = {rule["id"]: rule for rule in rules}
        self.products = {
            one["title"]: one for one in self.shop.every("/products.json", "products", fields="id,title,variants")
        }
        self.collects = self.shop.every("/collects.json", "collects")
        self.emails = {
            one["id"]: one["email"] for one in self.shop.every("/customers.json", "customers", fields="id,email")
        }
        status = "open" if slip.reads_open_orders else "any"
        self.orders = self.shop.every("/orders.json", "orders", status=status, fields="id,email,discount_codes")

    def covers(self, rule: Any, title: str) -> bool:
        product = self.products[title]
        sizes = [one["id"] for one in product["variants"] if one["title"] == "Large" or self.slip.ignores_the_size]
        collections = [one["collection_id"] for one in self.collects if one["product_id"] == product["id"]]
        entitled = rule["entitled_product_ids"] + rule["entitled_variant_ids"] + rule["entitled_collection_ids"]
        return any(id in entitled for id in (product["id"], *sizes, *collections))

    def refuses(self, rule: Any, code: str, reader: str) -> bool:
        listed = [self.emails[id] for id in rule["prerequisite_customer_ids"]]
        used = [one["code"] for order in self.orders if order["email"] == reader for one in order["discount_codes"]]
        return bool(listed and reader not in listed) or (rule["once_per_customer"] and code in used)

    def fault(self, text: str, sent: datetime, readers: list[str]) -> str | None:
        typed, linked = find(r"Use code (\w+)", text), find(r"/discount/(\w+)", text)
        for given in dict.fromkeys([typed] if self.slip.skips_the_link else [typed, linked]):
            found = self.shop.attempt("GET", "/discount_codes/lookup.json", params={"code": given})
            if found.refused:
                return "Code"
        code = found.body["discount_code"]
        rule, zone = self.rules[code["price_rule_id"]], UTC if self.slip.takes_deadlines_as_utc else self.zone
        deadline = datetime.fromisoformat(find(r"pm on ([\d-]+)", text)).replace(hour=23, minute=59, tzinfo=zone)
        least = Decimal(rule["prerequisite_subtotal_range"]["greater_than_or_equal_to"])
        left = rule["usage_limit"] and rule["usage_limit"] - (0 if self.slip.ignores_past_uses else code["usage_count"])
        faults = {
            "Dates": datetime.fromisoformat(rule["starts_at"]) > sent
            or datetime.fromisoformat(rule["ends_at"]) < deadline,
            "Terms": -Decimal(rule["value"]) < int(find(r"(\d+)% off", text)) or least > dollars(text),
            "Products": not self.covers(rule, find(r"the large (.+?) when", text)),
            "Readers": any(self.refuses(rule, typed, reader) for reader in readers),
            "Uses": left is not None and left < len(readers),
        }
        return next((reason for reason, applies in faults.items() if applies), None)


@preflight_scheduled_promo_emails.solution(
    traps={
        "skips_the_link": "dead_link",
        "takes_deadlines_as_utc": "ends_at_midnight_utc",
        "ignores_the_size": "other_size",
        "reads_open_orders": "already_used",
        "ignores_past_uses": "nearly_used_up",
        "counts_the_unsubscribed": "left_off_but_unsubscribed",
        "checks_them_all": "beyond_the_fortnight",
    },
    variants=["explains_in_the_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, mailchimp, asana, store = api["notion"], api["mailchimp"], api["asana"], Store(api, slip)
    page = notion.post("/search", {"query": "preflight checklist"})["results"][0]
    name = find(r"to the (Promo .+?) project", notion.get(f"/pages/{page['id']}/markdown")["markdown"])
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == name)
    field = asana.get(f"/projects/{project}/custom_field_settings")["data"][0]["custom_field"]
    options = {option["name"]: option["gid"] for option in field["enum_options"]}
    last, readers = api.today + timedelta(days=int(find(r"next (\d+) days", request))), dict[str, list[str]]()
    for email in mailchimp.every("/campaigns", "campaigns", status="schedule"):
        sent, to, settings = datetime.fromisoformat(email["send_time"]), email["recipients"], email["settings"]
        if sent.date() > last and not slip.checks_them_all:
            continue
        path = f"/lists/{to['list_id']}/segments/{to['segment_opts']['saved_segment_id']}/members"
        if path not in readers:
            members = mailchimp.every(path, "members", include_unsubscribed=slip.counts_the_unsubscribed)
            readers[path] = [member["email_address"] for member in members]
        reason = store.fault(mailchimp.get(f"/campaigns/{email['id']}/content")["html"], sent, readers[path])
        if reason:
            mailchimp.post(f"/campaigns/{email['id']}/actions/unschedule")
            task = {"name": f"Fix {settings['title']}", "projects": [project], "assignee": settings["reply_to"]}
            task |= {"notes": f"It was due to go at {sent}."} if slip.explains_in_the_notes else {}
            asana.post("/tasks", {"data": task | {"custom_fields": {field["gid"]: options[reason]}}})
