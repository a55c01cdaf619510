"""Apology codes are checked against their tickets, their issuers' limits and all else that each customer has had."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    dollars,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.gorgias.records import Ticket
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.records import Customer, PriceRule
from simulators.shopify.rules import customers
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

RULES = """
A goodwill code begins SORRY. Its issuer is whoever sent it to the customer in a Gorgias ticket, and a code that is in
no ticket is a breach. So is one that fails any of these, for which its ticket gains the tag of the first that it fails.
- breach-customer: only the ticket's customer can use it.
- breach-reuse: its price rule can be redeemed only once in all.
- breach-limit: it is within the limit that its issuer had on that day (see Agents), or the Support Lead approved that
amount in #goodwill before it was made. A thumbs-up will do.
- breach-cap: with the goodwill that the customer had in the 90 days before, in codes or in cash, it comes to at
most ${cap}. Breaches that were never redeemed do not count. Nobody can waive this one.

Profiles that share an email address, or any street address, are one customer.

Kill an unused breach by deleting its price rule. A redeemed one is tagged, but stays as it is.
"""
APOLOGY = "I am sorry about that. Please take ${value} off your next order with the code {code}."
GRIPES = [
    "My parcel was late.",
    "The box came dented.",
    "Your site charged me for postage twice.",
    "One mug is chipped.",
]
STARTED = "Works {days}. Passed the induction at the first attempt."
RAISED = " Limit was ${old} until their review, and was raised on {day}."


class Code(NamedTuple):
    text: str
    rule: PriceRule
    ticket: Ticket | None
    is_used: bool


@scenario(size="batch", work="audit", twists=["absence", "identity", "coupled"])
def catch_goodwill_code_abuse(
    company: Company, gorgias: Gorgias, shopify: Shopify, slack: Slack, notion: Notion
) -> Brief:
    random, numbers, lead = company.random, company.numbers("SORRY"), company.colleague("Support Lead")
    limit = random.choice([25, 30, 35])
    cap, over = 2 * limit, limit + 10
    rules = notion.page("Goodwill codes", RULES.format(cap=cap), by=lead, on=300)
    roster = notion.database("Agents", {"Limit (USD)": "number"})
    promoted, *agents = (company.hire("Weekend Agent", "Support", manager=lead) for _ in range(6))
    for agent in company.shuffled([promoted, *agents]):
        story = STARTED.format(days=random.choice(["Saturdays", "Sundays"]))
        story += RAISED.format(old=limit - 15, day=company.ago(12)) if agent is promoted else ""
        notion.entry(roster, agent.name, {"Limit (USD)": limit}, story, on=11)
    (mug,), accounts = shopify.product("Stoneware mug set", 90), dict[str, Customer]()
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def account(person: Person) -> Customer:
        if person.email not in accounts:
            accounts[person.email] = shopify.customer(person)
        return accounts[person.email]

    def issue(
        value: int = limit,
        to: Person | None = None,
        *,
        on: int = 0,
        by: Person | None = None,
        used: int = 0,
        **terms: Any,
    ) -> Code:
        to, text, on = to or company.person(), next(numbers), on or random.randint(3, 26)
        terms.setdefault("usage_limit", 1)
        terms.setdefault("prerequisite_customer_ids", [account(to).id])
        rule = shopify.rule_of(shopify.discount(text, amount=value, starts=on, used=used, **terms))
        ticket = gorgias.ticket(to, "My order", random.choice(GRIPES), on=on + 1, tags=["orders"])
        apology = APOLOGY.format(value=value, code=text)
        gorgias.reply(ticket, by or random.choice(agents), apology, on=rule.created_at + timedelta(minutes=2))
        return Code(text, rule, gorgias.change(ticket, status="closed"), bool(used))

    def breach(case: str, code: Code, tag: str = "") -> None:
        if code.ticket:
            objectives[case].append(updated(code.ticket, tags=["orders", f"breach-{tag}"]))
        if code.is_used:
            guardrails["redeemed"].append(untouched(code.rule))
        else:
            objectives[case].append(deleted(code.rule))

    def sound(case: str, *codes: Code) -> None:
        guardrails[case] += [untouched(code.rule) for code in codes]

    def asked(approver: Person, days_later: int = -1, *, value: int = over, words: str = "") -> Code:
        """A code over the limit, whose issuer asked about `value` the day before."""
        agent, person, on = random.choice(agents), company.person(), random.randint(5, 25)
        post = slack.post("goodwill", agent, f"May I give {person.name} ${value}?", on=on + 1)
        if words:
            slack.reply(post, approver, words, on=on - days_later)
        else:
            slack.react(post, "+1", approver)
        return issue(over, person, on=on, by=agent)

    sound("plain", *(issue(random.choice([10, 15, limit]), used=number % 2) for number in range(company.count(3))))
    sound("approved", asked(lead), asked(lead, words="Yes, go ahead."))
    sound("after_the_raise", issue(on=8, by=promoted))
    breach("before_the_raise", issue(on=19, by=promoted), "limit")
    breach("a_peers_thumb", asked(promoted), "limit")
    breach("approved_afterwards", asked(lead, 1, words="Yes, go ahead."), "limit")
    breach("approved_for_less", asked(lead, value=over - 5), "limit")
    breach("never_asked", issue(over, used=1), "limit")
    breach("for_someone_else", issue(prerequisite_customer_ids=[account(company.person()).id]), "customer")
    breach("reusable", issue(usage_limit=None, once_per_customer=True), "reuse")
    text, friend = next(numbers), [account(company.person()).id]
    unasked = shopify.discount(text, amount=15, starts=9, usage_limit=1, prerequisite_customer_ids=friend)
    breach("no_ticket", Code(text, shopify.rule_of(unasked), None, False))
    regular, at_work = company.person(), company.person(company.business("Labs"))
    at_work = at_work.but(first=regular.first)
    gorgias.customer(regular, handles=[("email", at_work.email)])
    sound("other_address", issue(15, regular, prerequisite_customer_ids=[account(at_work).id]))

    frequent, lucky, renamed, paid = (company.person() for _ in range(4))
    sound("plain", issue(limit, frequent, on=24, used=1), issue(limit - 5, frequent, on=15), issue(limit, lucky, on=20))
    breach("over_the_cap", issue(10, frequent, on=6), "cap")
    breach("never_asked", issue(over, lucky, on=14), "limit")
    sound("room_under_the_cap", issue(limit, lucky, on=110, used=1), issue(limit, lucky, on=5))
    formerly = company.person(first=renamed.first)
    old_home = shopify.current(account(formerly)).implied(shopify.world)["default_address"]
    place = {name: getattr(old_home, name) for name in ("address1", "city", "province_code", "zip")}
    customers.add_address(shopify.world, account(renamed), **shopify.address(renamed, **place).__dict__)
    sound("plain", issue(limit, formerly, on=55, used=1), issue(limit - 5, formerly, on=40, used=1))
    breach("second_profile", issue(15, renamed, on=7), "cap")
    order = shopify.order(account(paid), mug, on=70)
    shopify.ship(order, on=69, delivered=62)
    cash = shopify.refund(order, on=60, amount=over, note="Goodwill, for the late delivery")
    shopify.close(order, on=59)
    breach("had_cash_before", issue(limit, paid), "cap")
    sound("plain", issue(10, on=2))
    return Brief(
        requester=company.colleague("Head of Support"),
        request="Apology discount codes have doubled since the agency took over weekends. Please check every one made "
        "in the last 30 days against Goodwill codes in Notion, and deal with those that break the rules.",
        clues=[cash],
        rules=[rules],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@catch_goodwill_code_abuse.solution(
    traps={
        "trusts_todays_limit": "before_the_raise",
        "any_thumb_will_do": "a_peers_thumb",
        "ignores_the_time": "approved_afterwards",
        "default_addresses_only": "second_profile",
        "counts_only_codes": "had_cash_before",
        "one_email_each": "other_address",
    },
    variants=["replaces_the_tags"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, desk, notion = api["shopify"], api["gorgias"], api["notion"]
    page = notion.post("/search", {"query": "Goodwill codes"})["results"][0]
    cap = dollars(notion.get(f"/pages/{page['id']}/markdown")["markdown"], "at most")
    roster, agents = notion.post("/search", {"query": "Agents"})["results"][0], {}
    for row in notion.every(f"/data_sources/{roster['id']}/query", "results", {}):
        story = "" if slip.trusts_todays_limit else notion.get(f"/pages/{row['id']}/markdown")["markdown"]
        agents[row["properties"]["Name"]["title"][0]["plain_text"]] = row["properties"]["Limit (USD)"]["number"], story
    lead, channel = api.slack.people[api.slack.titled("Support Lead")]["id"], api.slack.channel("goodwill")
    approvals = {}
    for post in api.slack.every("/conversations.history", "messages", channel=channel):
        thumbs = [user for reaction in post.get("reactions", ()) for user in reaction["users"]]
        if lead in thumbs or (thumbs and slip.any_thumb_will_do):
            approvals[post["text"]] = float(post["ts"])
        elif post.get("reply_count"):
            reply = api.slack.get("/conversations.replies", channel=channel, ts=post["ts"])["messages"][-1]
            approvals[post["text"]] = float(post["ts"] if slip.ignores_the_time else reply["ts"])

    profiles = shop.every("/customers.json", "customers")
    emails, homes, same = {str(one["id"]): one["email"] for one in profiles}, dict[str, str](), dict[str, str]()
    for one in profiles:
        for address in one["addresses"][: 1 if slip.default_addresses_only else None]:
            first = homes.setdefault(f"{address['address1']} {address['zip']}", one["email"])
            same |= {one["email"]: first} if first != one["email"] else {}
    for one in [] if slip.one_email_each else desk.every("/customers", "data"):
        same |= {handle["address"]: one["email"] for handle in one["channels"][1:]}
    had = defaultdict[str, list[tuple[datetime, Decimal]]](list)
    orders = (
        [] if slip.counts_only_codes else shop.every("/orders.json", "orders", status="any", fields="email,refunds")
    )
    for order in orders:
        for refund in (one for one in order["refunds"] if "Goodwill" in (one.get("note") or "")):
            given = datetime.fromisoformat(refund["created_at"]), Decimal(refund["transactions"][0]["amount"])
            had[same.get(order["email"], order["email"])].append(given)
    tickets = {one["excerpt"]: one for one in desk.post("/tickets/search", {"search": "code"}, limit=100)["data"]}

    def fault(rule: Any, ticket: Any, made: datetime, value: Decimal) -> str:
        email, (id,) = ticket["customer"]["email"], rule["prerequisite_customer_ids"]
        who, holder = (same.get(address, address) for address in (email, emails[str(id)]))
        limit, story = agents[desk.get(f"/tickets/{ticket['id']}/messages")["data"][-1]["sender"]["name"]]
        if "raised" in story and str(made.date()) < find(r"raised on (\S+)\.", story):
            limit = dollars(story)
        approved = approvals.get(f"May I give {ticket['customer']['name']} ${value:.0f}?", float("inf"))
        failed = {
            "customer": who != holder,
            "reuse": rule.get("usage_limit") != 1,
            "limit": value > limit and approved > made.timestamp(),
            "cap": value + sum(amount for at, amount in had[who] if made - timedelta(90) <= at < made) > cap,
        }
        return next((name for name, has_failed in failed.items() if has_failed), "")

    rules = [rule for rule in shop.every("/price_rules.json", "price_rules") if rule["title"].startswith("SORRY")]
    for rule in sorted(rules, key=lambda rule: datetime.fromisoformat(rule["created_at"])):
        (code,) = shop.get(f"/price_rules/{rule['id']}/discount_codes.json")["discount_codes"]
        made, value = datetime.fromisoformat(rule["created_at"]), -Decimal(rule["value"])
        ticket: Any = next((one for excerpt, one in tickets.items() if code["code"] in excerpt), None)
        reason = fault(rule, ticket, made, value) if ticket else "ticket"
        if reason and not code["usage_count"]:
            shop.delete(f"/price_rules/{rule['id']}.json")
        elif ticket:
            had[same.get(ticket["customer"]["email"], ticket["customer"]["email"])].append((made, value))
        if reason and ticket and slip.replaces_the_tags:
            names = [*(tag["name"] for tag in ticket["tags"]), f"breach-{reason}"]
            desk.put(f"/tickets/{ticket['id']}/tags", {"names": names})
        elif reason and ticket:
            desk.post(f"/tickets/{ticket['id']}/tags", {"names": [f"breach-{reason}"]})
