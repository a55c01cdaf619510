"""Lapsed meal-kit households are dealt into three arms by spend, so one that does not belong moves all those below."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import cycle
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.mailchimp.records import Member
from simulators.mailchimp.seed import Mailchimp
from simulators.stripe.records import Customer
from simulators.stripe.seed import Stripe

DESIGN = """
Who is in. Former subscribers who paid us something, left by their own choice 30 to 120 days ago, and are subscribed in
the Recipes audience in Mailchimp. Stripe calls a cancellation requested whichever side wanted it.

Who is out. Anyone who has come back, under whatever details, or whose household still has a subscription. Anyone who
is in another test that is running today. The dates on a test's page are only its plan: go by its owner's latest word.

The deal. A household is one delivery address, and those of its people who are in share an arm. Its spend is all that
they have ever paid us, less refunds. Take each plan by itself, sort its households from the highest spend down, and
deal them in turn to {arms}, starting afresh with each plan.

Recording it. Set Winback arm on the HubSpot contact of each person who is in. In Mailchimp, tag offer_a with Winback A
and offer_b with Winback B. Control gets no tag, everyone else is left as they are, and nothing is sent yet.
"""
TEST = "Planned to run from {start} to {end}. Its participants are the HubSpot list {name}."
DROPPED = "We are sorry, but our vans will no longer serve your street, so we have had to close your subscription."
FAREWELL = "We have closed your subscription as you asked, and are sorry to see you go."
PLANS, ARMS = {"Classic box": 12_000, "Family box": 19_000}, ["control", "offer_a", "offer_b"]
TAGS = {"offer_a": "Winback A", "offer_b": "Winback B"}


@dataclass
class Cook:
    person: Person
    customer: Customer
    contact: Contact
    member: Member | None
    plan: str
    door: str
    spend: int


@scenario(size="batch", work="allocate", twists=["coupled", "absence"], bare=[Stripe])
def assign_winback_holdout_groups(
    company: Company, stripe: Stripe, hubspot: HubSpot, confluence: Confluence, mailchimp: Mailchimp
) -> Brief:
    random, analyst = company.random, company.hire("Growth Analyst", "Marketing")
    arms, (classic, family) = company.shuffled(ARMS), PLANS
    text = DESIGN.format(arms=", ".join(arms))
    design = confluence.page("Win-back test design", text, space="Marketing", by=analyst, on=5)
    prices = {plan: stripe.price(plan, cents) for plan, cents in PLANS.items()}
    audience, town = mailchimp.audience("Recipes"), company.business("Foods")
    hubspot.property(Contact, "winback_arm", *ARMS)
    # Multiples of $4, and the pair's total is not one, so that no two households tie.
    extras = iter(random.sample(range(1200, 20_000, 400), 46))
    numbers = iter(random.sample(range(10, 99), 60))
    cooks: dict[str, Cook] = {}

    def door() -> str:
        return f"{next(numbers)} {random.choice(['Orchard', 'Canal', 'Juniper', 'Quarry'])} Street"

    def account(person: Person, at: str, on: int) -> Customer:
        address = {"line1": at, "city": town.city, "state": town.state, "postal_code": town.postcode, "country": "US"}
        return stripe.customer(person, on=on, shipping={"name": person.name, "address": address})

    def cook(case: str, plan: str, at: str = "", *, left: int = 0, status: str = "subscribed") -> Cook:
        person, at, left = company.person(), at or door(), left or random.randint(48, 110)
        customer, is_trial = account(person, at, left + 21), case == "never_paid"
        terms: dict[str, Any] = {"trial_period_days": 28} if is_trial else {}
        subscription = stripe.subscription(customer, prices[plan], on=left + 20, until=left + 1, **terms)
        # The refunded household spent the least of all, and would lead its plan without the refund.
        extra = 0 if is_trial or case == "refunded" else next(extras)
        if extra:
            stripe.charge(customer, extra, "Pantry extras", on=left + 10)
        reason = "payment_failed" if case == "card_failed" else "cancellation_requested"
        stripe.cancel(subscription, on=left, cancellation_details={"reason": reason})
        contact = hubspot.contact(person, on=left + 21)
        if case == "dropped_by_us" or case.endswith(("_0", "_1")):
            hubspot.email("Your subscription", DROPPED if case == "dropped_by_us" else FAREWELL, contact, on=left)
        member = mailchimp.member(person, audience=audience, status=status, on=left + 21) if status else None
        cooks[case] = Cook(person, customer, contact, member, plan, at, PLANS[plan] + extra)
        return cooks[case]

    inside = {f"{plan}_{n}": plan for plan in PLANS for n in range(company.count(4))}
    inside |= {"refunded": family, "test_was_stopped": classic, "housemate": classic, "upstairs": family}
    outside = ["card_failed", "never_paid", "dropped_by_us", "came_back", "household_still_buys", "test_was_extended"]
    outside += ["too_recent", "too_long_ago", "unsubscribed", "never_confirmed", "never_signed_up"]
    statuses = {"unsubscribed": "unsubscribed", "never_confirmed": "pending", "never_signed_up": ""}
    ages, flats = {"too_recent": 24, "too_long_ago": 128}, door()
    for case in company.shuffled([*inside, *outside]):
        plan, at = inside.get(case) or random.choice(list(PLANS)), f"{flats}, Apt 2" if case == "upstairs" else ""
        cook(case, plan, at, left=ages.get(case, 0), status=statuses.get(case, "subscribed"))
    partner = cook("partner", classic, cooks["housemate"].door.replace("Street", "St"))
    stripe.charge(partner.customer, 150, "Ice pack", on=partner.customer.created)
    partner.spend += 150
    partner.door = cooks["housemate"].door
    hamper = stripe.charge(cooks["refunded"].customer, 32_000, "Feast hamper", on=cooks["refunded"].customer.created)
    stripe.refund(hamper, on=35)

    moved = cooks["came_back"].person.but(email=f"kitchen{next(numbers)}@home.example")
    returner = account(moved, door(), 18)
    buyers = [returner, account(company.person(), cooks["household_still_buys"].door.replace("Street", "St."), 22)]
    for buyer in (*buyers, account(company.person(), f"{flats}, Apt 1", 25)):
        stripe.subscription(buyer, prices[classic], on=buyer.created)

    def test(name: str, case: str, days_left: int, word: str) -> Any:
        owner = company.hire("Product Manager", "Marketing")
        plan = TEST.format(start=company.ago(45), end=company.ago(-days_left), name=name)
        hubspot.static_list(name, hubspot.contact(company.person(), on=90), cooks[case].contact, on=45)
        page = confluence.page(f"Test: {name}", f"Owner: {owner.name}. {plan}", space="Marketing", by=owner, on=50)
        question = confluence.comment(page, analyst, "How is this one going?", on=13)
        return confluence.comment(question, owner, word, on=12)

    extended = test("Recipe cards", "test_was_extended", -8, f"Too close to call. It runs on until {company.ago(-20)}.")
    stopped = test("Referral credit", "test_was_stopped", 15, "A clear loser, so I stopped it this morning.")

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    entrants = {case: cooks[case] for case in (*inside, "partner")}
    for plan in PLANS:
        spend = Counter[str]()
        for one in (one for one in entrants.values() if one.plan == plan):
            spend[one.door] += one.spend
        dealt = {at: arm for (at, _), arm in zip(spend.most_common(), cycle(arms))}
        for case, one in entrants.items():
            if one.plan == plan and one.member:
                name, arm = case if case == "test_was_stopped" else "arms", dealt[one.door]
                objectives[name].append(updated(one.contact, winback_arm=arm))
                objectives[name] += [updated(one.member, tags=[TAGS[arm]])] if arm in TAGS else []
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"We start the win-back test next week. Please set up its groups exactly as {analyst.first}'s design "
        "in Confluence says. If the split is off, the result is worthless.",
        clues=[design, extended, stopped],
        objectives=objectives,
        guardrails={case: untouched(cooks[case].contact) for case in outside},
    )


@assign_winback_holdout_groups.solution(
    traps={
        "trusts_the_reason": "dropped_by_us",
        "matches_by_email": "came_back",
        "reads_addresses_literally": "household_still_buys",
        "goes_by_planned_dates": "test_was_extended",
        "ignores_refunds": "arms",
    },
    variants=["tags_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, hubspot, mailchimp, wiki = api["stripe"], api.hubspot, api["mailchimp"], api.confluence
    design, in_full = wiki.read("Win-back test design"), {"body-format": "storage"}
    arms = find(r"in turn to (.+?), starting", design).split(", ")
    contacts = {one["properties"]["email"]: one["id"] for one in hubspot.objects("contacts", "email")}
    barred = []
    for page in (one for one in wiki.every("/api/v2/pages", "results") if one["title"].startswith("Test: ")):
        words = wiki.read(page["title"])
        for comment in (
            [] if slip.goes_by_planned_dates else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
        ):
            for reply in wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **in_full)["results"]:
                words += reply["body"]["storage"]["value"]
        if "stopped" not in words and max(re.findall(r"\d{4}-\d\d-\d\d", words)) >= str(api.today):
            (found,) = hubspot.post("/crm/v3/lists/search", {"query": page["title"].removeprefix("Test: ")})["lists"]
            barred += [
                one["recordId"] for one in hubspot.every(f"/crm/v3/lists/{found['listId']}/memberships", "results")
            ]
    for mail in [] if slip.trusts_the_reason else hubspot.objects("emails", "hs_email_text", associations="contacts"):
        if "had to close" in mail["properties"]["hs_email_text"]:
            barred += [link["id"] for link in mail["associations"]["contacts"]["results"]]
    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] == "Recipes")
    members = mailchimp.every(f"/lists/{audience}/members", "members", status="subscribed")
    readers = [one["email_address"] for one in members]
    customers = {one["id"]: one for one in stripe.every("/customers", "data")}
    subscriptions, paid = stripe.every("/subscriptions", "data", status="all"), Counter[str]()
    for charge in stripe.every("/charges", "data"):
        paid[charge["customer"]] += charge["amount"] - (0 if slip.ignores_refunds else charge["amount_refunded"])

    def home(customer: Any) -> str:
        line: str = customer["shipping"]["address"]["line1"]
        return line if slip.reads_addresses_literally else re.sub(r" St(reet|\.)?(?=,|$)", "", line)

    mark = "email" if slip.matches_by_email else "phone"
    buyers = [customers[one["customer"]] for one in subscriptions if one["status"] != "canceled"]
    households: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for ended in (one for one in subscriptions if one["status"] == "canceled"):
        who, days = (
            customers[ended["customer"]],
            (api.today - datetime.fromtimestamp(ended["ended_at"], api.zone).date()).days,
        )
        is_in = 30 <= days <= 120 and ended["cancellation_details"]["reason"] == "cancellation_requested"
        is_back = any(one[mark] == who[mark] or home(one) == home(who) for one in buyers)
        if (
            is_in
            and paid[who["id"]]
            and who["email"] in readers
            and not is_back
            and contacts[who["email"]] not in barred
        ):
            households[ended["items"]["data"][0]["price"]["id"]][home(who)].append(who)

    dealt: dict[str, list[str]] = defaultdict(list)
    for homes in households.values():
        ranked = sorted(homes.values(), key=lambda people: -sum(paid[one["id"]] for one in people))
        for people, arm in zip(ranked, cycle(arms)):
            dealt[arm] += [one["email"] for one in people]
    for arm, emails in dealt.items():
        for email in emails:
            hubspot.patch(f"/crm/v3/objects/contacts/{contacts[email]}", {"properties": {"winback_arm": arm}})
        if arm == "control":
            continue
        tag = find(rf"{arm} with (Winback \w)", design)
        if slip.tags_in_bulk:
            mailchimp.post(f"/lists/{audience}/segments", {"name": tag, "static_segment": emails})
            continue
        for email in emails:
            mailchimp.post(f"/lists/{audience}/members/{email}/tags", {"tags": [{"name": tag, "status": "active"}]})
