"""A wine club reviews its tiers. The shop's totals are wrong for most, and Support knows things that it does not."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, dollars, scenario, untouched, updated
from simulators.core import Person, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.gorgias.seed import Gorgias
from simulators.mailchimp.records import Member
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.records import Customer, Order
from simulators.shopify.seed import Shopify

RULES = """
The annual tier review

A member is a Shopify customer with a tier tag: Cellar, Reserve or Estate, from lowest to highest. Reserve takes a
spend of ${reserve:,} and Estate takes ${estate:,}.

Spend is what a member ordered in the past twelve months, without tax, shipping, gift cards or cancelled orders, and
less any money we gave back for those goods, by whatever means. Where Support has established in Gorgias that two shop
accounts are one person, and has not gone back on it, add the two together. The tier stays on the account that has it.

A member may rise any distance, but falls by one tier at most. Founders, who lent us the money to open, never fall.
We began tagging them late and missed some, so make sure of anyone who is about to fall.

Each member ends with exactly one tier tag, and keeps their other tags. TIER in the Wine club audience in Mailchimp
must agree with it, subscribed or not. Add nobody to the audience, change nobody's subscription, and write to nobody.
"""
TIERS = ["Cellar", "Reserve", "Estate"]
CELLAR, RESERVE, ESTATE = range(3)
ASKED = "The orders under {} should count toward my tier as well. Could you see to it?"
ANSWERS = {
    "confirmed_pair": "I have checked the card and the date of birth, and both accounts are yours.",
    "reversed_pair": "I have checked the card and the address, and both accounts are yours.",
    "refused_pair": "I am sorry, but that account is your employer's, so I cannot count it as yours.",
}
NOTES = ["Prefers reds, and will not thank you for rosé.", "Came to the harvest supper with six friends."]
FOUNDER = "Lent us $5,000 the spring before we opened, and has never let us forget it."


class Drinker(NamedTuple):
    person: Person
    customer: Customer
    member: Member
    second: Person
    """Whose shop account may or may not be theirs too."""


@scenario(size="batch", work="calculate", twists=["identity", "stale"])
def requalify_wine_club_tiers(
    company: Company, shopify: Shopify, mailchimp: Mailchimp, gorgias: Gorgias, drive: GoogleDrive
) -> Brief:
    random, head, agent = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Club Concierge", "Support"),
    )
    reserve, estate = random.randrange(800, 1300, 100), random.randrange(2200, 3000, 100)
    clues: list[Record] = [
        drive.doc("Wine club tier rules", RULES.format(reserve=reserve, estate=estate), owner=head, on=300)
    ]
    audience, mailboxes = mailchimp.audience("Wine club", on=900), company.numbers("cork")
    mailchimp.merge_field("TIER", "dropdown", *TIERS, audience=audience)
    shopify.sales_tax(random.randint(6, 9))
    (wine,), (magnum,) = (
        shopify.product("Mixed case, made to order", 300, on=850),
        shopify.product("Vintage magnum", 240, on=850),
    )
    (gift_card,) = shopify.product("Gift card", 300, on=850, product_type="Gift Card")

    # The tier that each has, the tier that each is due, and the wine bought on their own account, give or take.
    plans = {
        "two_up": (CELLAR, ESTATE, estate + 200),
        "lapsed": (RESERVE, CELLAR, 400),
        "one_down_only": (ESTATE, RESERVE, 300),
        "tagged_founder": (ESTATE, ESTATE, 500),
        "untagged_founder": (RESERVE, RESERVE, 450),
        "short_before_tax": (CELLAR, CELLAR, reserve - 40),
        "gift_card": (RESERVE, RESERVE, estate - 150),
        "cancelled": (CELLAR, CELLAR, reserve - 150),
        "refunded": (RESERVE, CELLAR, reserve - 120),
        "refunded_by_check": (ESTATE, RESERVE, estate - 120),
        "replaced_not_refunded": (RESERVE, ESTATE, estate - 120),
        "confirmed_pair": (CELLAR, RESERVE, reserve - 200),
        "merged_profiles": (RESERVE, ESTATE, estate - 200),
        "reversed_pair": (RESERVE, RESERVE, estate - 200),
        "refused_pair": (RESERVE, CELLAR, reserve - 200),
        "unsubscribed": (CELLAR, RESERVE, reserve + 300),
        "list_behind": (RESERVE, RESERVE, reserve + 500),
    }
    for number in range(company.count(3)):
        tier = random.randrange(3)
        plans[f"steady_{number}"] = tier, tier, (250, reserve + 250, estate + 250)[tier]

    def buy(customer: Customer, *items: Any, age: int = 0) -> Order:
        age = age or random.randint(70, 330)
        order = shopify.order(customer, *items, on=age, postage=18)
        shopify.ship(order, on=age - 1)
        return shopify.close(order, on=age - 6)

    def enrol(case: str, tier: int, spend: int) -> Drinker:
        person, tags = company.person(), [TIERS[tier], *random.sample(["Collects", "Tastings", "Whites"], 1)]
        customer = shopify.customer(
            person, tags=tags + ["Founder"] * (case == "tagged_founder"), on=random.randint(600, 800)
        )
        spend += random.randrange(30)
        buy(customer, (wine, 1, spend // 3))
        buy(customer, (wine, 1, spend - spend // 3), *[gift_card] * (case == "gift_card"))
        if tier:
            buy(customer, (wine, 4 * tier + 2), age=random.randint(400, 550))
        second = person.but(email=f"{next(mailboxes)}@mail.example", phone=company.person().phone)
        if case.endswith(("pair", "profiles")):
            buy(shopify.customer(second, on=random.randint(340, 500)), (wine, 1, random.randrange(320, 480, 10)))
        fields = {"TIER": TIERS[CELLAR if case == "list_behind" else tier]}
        listed = second if case == "confirmed_pair" else person
        member = mailchimp.member(listed, audience=audience, merge_fields=fields, on=random.randint(340, 590))
        return Drinker(person, customer, member, second)

    club = {case: enrol(case, tier, spend) for case, (tier, _, spend) in company.shuffled(plans.items())}
    shopify.cancel(shopify.order(club["cancelled"].customer, wine, on=50), on=49)
    shopify.refund(buy(club["refunded"].customer, magnum, age=60), magnum, on=45, note="Corked")
    club["unsubscribed"] = club["unsubscribed"]._replace(member=mailchimp.opt_out(club["unsubscribed"].member, on=80))
    clues.append(mailchimp.note(club["untagged_founder"].member, head, FOUNDER, on=320))
    for case, text in zip(("lapsed", "one_down_only"), NOTES, strict=True):
        mailchimp.note(club[case].member, head, text, on=random.randint(100, 300))

    remedies = {
        "refunded_by_check": "Your old card has expired, so we have mailed you a check for the full $240.",
        "replaced_not_refunded": "We have put another in the post, at no charge.",
    }
    for case, remedy in remedies.items():
        order = buy(club[case].customer, magnum, age=62)
        ticket = gorgias.ticket(club[case].person, "Last delivery", f"The magnum in {order.name} was corked.", on=52)
        answer = gorgias.reply(ticket, agent, f"I am so sorry. {remedy}", on=51)
        gorgias.change(ticket, status="closed")
        clues += [answer] * (case == "refunded_by_check")
    for case, text in ANSWERS.items():
        age = random.randint(30, 60)
        ticket = gorgias.ticket(club[case].person, "My account", ASKED.format(club[case].second.email), on=age)
        gorgias.reply(ticket, agent, text, on=age - 1)
        if case == "reversed_pair":
            second_thoughts = "I was wrong. The dates of birth are thirty years apart: parent and child, of one name."
            clues.append(gorgias.note(ticket, agent, second_thoughts, on=age - 9))
        gorgias.change(ticket, status="closed")
    merged, remark = club["merged_profiles"], "Merged after an identity check by phone: one person."
    gorgias.customer(merged.person, handles=[("email", merged.second.email)], note=remark, on=66)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case, (before, after, _) in plans.items():
        customer, member = club[case].customer, club[case].member
        if after == before:
            guardrails[f"{case}_stays"].append(untouched(customer))
        else:
            objectives[case].append(
                updated(customer, tags=[TIERS[after] if tag in TIERS else tag for tag in customer.tags])
            )
        if after != before or case == "list_behind":
            objectives[case].append(updated(member, merge_fields={"TIER": TIERS[after]}))
    founder = club["untagged_founder"].customer
    return Brief(
        requester=head,
        request="It's time for the wine club's annual tier review. Please put every member on the right tier, in the "
        "shop and on the mailing list. The tier rules are in Drive.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[updated(founder, tags=[*founder.tags, "Founder"])],
    )


def spend_by_address(api: Api, slip: Slips) -> dict[str, Decimal]:
    since, spend = (
        api.today.replace(year=api.today.year - 1, day=min(api.today.day, 28)),
        defaultdict[str, Decimal](Decimal),
    )
    fields = "email,cancelled_at,line_items,refunds"
    for order in api["shopify"].every("/orders.json", "orders", status="any", created_at_min=str(since), fields=fields):
        goods = [line for line in order["line_items"] if line["title"] != "Gift card" or slip.counts_gift_cards]
        returned = [line for refund in order["refunds"] for line in refund["refund_line_items"]]
        if not order.get("cancelled_at"):
            spend[order["email"]] += sum(Decimal(line["price"]) * line["quantity"] for line in goods)
            spend[order["email"]] -= sum(Decimal(line["subtotal"]) for line in returned)
    return spend


def ask_support(api: Api, members: list[str], slip: Slips) -> tuple[dict[str, list[str]], dict[str, Decimal]]:
    """By a member's address, their other addresses and what was refunded outside the shop."""
    gorgias, others, checks = api["gorgias"], defaultdict[str, list[str]](list), defaultdict[str, Decimal](Decimal)
    for profile in (one for one in gorgias.every("/customers", "data") if one["email"] in members):
        address = profile["email"]
        channels = [] if slip.reads_only_tickets else gorgias.get(f"/customers/{profile['id']}")["channels"]
        others[address] += [one["address"] for one in channels if one["type"] == "email" and one["address"] != address]
        for ticket in gorgias.every("/tickets", "data", customer_id=profile["id"]):
            first, *replies = (one["body_text"] for one in gorgias.every(f"/tickets/{ticket['id']}/messages", "data"))
            verdict = replies[0 if slip.takes_the_first_answer else -1]
            if "both accounts are yours" in verdict:
                others[address] += re.findall(r"\S+@\S+", first)
            elif "a check" in verdict and not slip.trusts_the_shops_refunds:
                checks[address] += dollars(verdict)
    return others, checks


@requalify_wine_club_tiers.solution(
    traps={
        "counts_gift_cards": "gift_card_stays",
        "reads_only_tickets": "merged_profiles",
        "takes_the_first_answer": "reversed_pair_stays",
        "trusts_the_shops_refunds": "refunded_by_check",
        "trusts_the_founder_tag": "untagged_founder_stays",
        "falls_all_the_way": "one_down_only",
    },
    variants=["upserts", "tags_the_founder"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, mailchimp, rules = api["shopify"], api["mailchimp"], api.drive.read(api.drive.named("tier rules"))
    tiers, floors = (
        re.findall(r"(\w+), (\w+) or (\w+), from lowest", rules)[0],
        [dollars(rules), dollars(rules, "Estate takes")],
    )
    customers = shop.every("/customers.json", "customers", fields="id,email,tags")
    members = {one["email"]: one for one in customers if any(tier in one["tags"] for tier in tiers)}
    spend, (others, checks) = spend_by_address(api, slip), ask_support(api, list(members), slip)
    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] == "Wine club")
    listed = {one["email_address"]: one for one in mailchimp.every(f"/lists/{audience}/members", "members")}
    for address, customer in members.items():
        tags, addresses = customer["tags"].split(", "), [address, *others[address]]
        before = next(level for level, tier in enumerate(tiers) if tier in tags)
        total = sum(spend[one] for one in addresses) - checks[address]
        after = max(sum(total >= floor for floor in floors), 0 if slip.falls_all_the_way else before - 1)
        contact = next(listed[one] for one in addresses if one in listed)
        path = f"/lists/{audience}/members/{contact['id']}"
        if after < before:
            notes = "" if slip.trusts_the_founder_tag else mailchimp.get(f"{path}/notes")
            after = before if "Founder" in tags or "Lent us" in str(notes) else after
            if slip.tags_the_founder and "Lent us" in str(notes):
                shop.put(f"/customers/{customer['id']}.json", {"customer": {"tags": ", ".join([*tags, "Founder"])}})
        if after != before:
            tags = [tiers[after] if tag in tiers else tag for tag in tags]
            shop.put(f"/customers/{customer['id']}.json", {"customer": {"tags": ", ".join(tags)}})
        if contact["merge_fields"]["TIER"] != tiers[after]:
            change = {"merge_fields": {"TIER": tiers[after]}}
            if slip.upserts:
                mailchimp.put(path, change | {"email_address": contact["email_address"], "status_if_new": "subscribed"})
            else:
                mailchimp.patch(path, change)
