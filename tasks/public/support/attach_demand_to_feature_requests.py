"""New feature requests join the product board, where all who asked are counted but not all may be named."""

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
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business
from simulators.intercom.records import Conversation
from simulators.intercom.seed import Intercom
from simulators.jira.records import Comment, Issue
from simulators.jira.seed import Jira
from simulators.stripe.seed import Stripe

METHOD = """
Support tags a chat Feature request. Add to each new one the Intercom tag of every idea in Jira that it asks for, which
is the idea's key. A duplicate's demand, old and new, belongs to the idea that survives it. If customers can already use
the feature, add the tag Shipped in place of a key. Do not reply.

Then work out Companies, Monthly revenue and Asked by afresh on each idea that gained a chat, and on no other.

- Count each company once, whether it asked in a chat, however long ago, or a colleague added it on the idea.
- Leave out any that is not paying us today, such as one on trial or one whose subscription has ended.
- Revenue is what their Stripe subscriptions now come to in a month, after discounts, whoever at the company pays them.
- Asked by names the companies that count, and no others.

Our design agency reads the board. A company that has asked any of us to keep its name from outsiders still counts, but
must not be named anywhere in Jira.
"""
AMENDMENT = "Agreed with Finance: from now on, also leave out any company that has given notice to cancel."
FEATURES = [
    "dark mode",
    "two-way calendar sync",
    "deposits on bookings",
    "gift vouchers",
    "waiting lists",
    "staff tips",
]
REPEATS = ["repeat appointments", "standing bookings", "recurring visits"]
ASKS = ["Could you add {}?", "We would love {}.", "Any plans for {}? Our clients keep asking."]
DISCREET = "By the way, please do not let anyone outside your own staff know that we use you."
RANG = "Rang about their plan. They are in talks to sell up, and want their name kept from our partners and suppliers."
SMALL_TALK = "Rang about their plan. They are happy for us to name them in a case study."


@scenario(size="batch", work="deduplicate", twists=["identity", "units", "privacy"], bare=[Stripe])
def attach_demand_to_feature_requests(
    company: Company, intercom: Intercom, jira: Jira, stripe: Stripe, confluence: Confluence
) -> Brief:
    random, head = company.random, company.hire("Head of Product", "Engineering")
    agent, manager = company.hire("Support Agent", "Support"), company.hire("Account Manager", "Sales")
    method = confluence.page("Counting demand for ideas", METHOD, space="Support", by=head, on=200)
    amendment = confluence.comment(method, head, AMENDMENT, on=18)
    board = jira.project("IDEA", "Product board", lead=head)
    count, revenue = (jira.custom_field(name, type="number") for name in ("Companies", "Monthly revenue"))
    names = jira.custom_field("Asked by")

    def idea(name: str) -> Issue:
        figures = {"Companies": 1, "Monthly revenue": random.randrange(41, 59, 2)}
        made = jira.issue(board, name.capitalize(), type="Story", by=head, on=random.randint(150, 190), custom=figures)
        intercom.tag(made.key)
        return made

    ideas = {name: idea(name) for name in company.shuffled([*FEATURES, *REPEATS])}
    popular, discounted, lapsing, built, released, quiet = (ideas[name] for name in company.shuffled(FEATURES))
    first, second, survivor = (ideas[name] for name in company.shuffled(REPEATS))
    for duplicate, heir, days in ((first, second, 60), (second, survivor, 25)):
        jira.link(duplicate, "duplicates", heir)
        jira.move(duplicate, "Done", by=head, on=days, resolution="Duplicate")
    for done, name, days in ((released, "5.2", 40), (built, "5.3", -20)):
        version = jira.version(board, name, company.ago(days), released=days > 0)
        jira.move(done, "Done", by=head, on=max(days, 6), fix_versions=[version])
    intercom.tag("Shipped")

    seat = random.randrange(20, 60, 10)
    monthly, quarterly = stripe.price("Salon", seat * 100), stripe.price("Salon", (seat - 2) * 300, every=3)
    yearly, coupon = stripe.price("Salon", (seat - 5) * 1200, "year"), stripe.coupon("Partner", percent_off=20)
    worth: dict[Business, int] = {}
    demand, tagged = defaultdict[str, list[Business]](list), list[Assertion]()

    def firm(price: Any = monthly, each: int = seat, coupon_on_account: Any = None, **terms: Any) -> Business:
        business, seats = company.business(random.choice(["Salon", "Spa", "Barbers"])), random.randint(3, 14)
        account = intercom.company(business, monthly_spend=seat * 2, on=300)
        intercom.contact(business.contact, companies=[account], on=280)
        customer = stripe.customer(business, **({"coupon": coupon_on_account} if coupon_on_account else {}))
        has_ended = terms.pop("ended", False)
        subscription = stripe.subscription(customer, price, seats, on=random.randint(20, 27), **terms)
        if has_ended:
            stripe.cancel(subscription, on=3)
        worth[business] = each * seats
        return business

    def chat(who: Any, about: Issue, days: int, *tags: str) -> Conversation:
        text = random.choice(ASKS).format(about.summary.lower())
        made = intercom.conversation(who, text, on=days, tags=["Feature request", *tags])
        intercom.reply(made, agent, "Thank you. I will pass that on.")
        return intercom.close(made, agent)

    def earlier(business: Business, about: Issue, last_word: str = "Thanks!") -> Any:
        made = chat(business.contact, about, random.randint(70, 120), about.key)
        word = intercom.reply(made, business.contact, last_word, on=random.randint(40, 65))
        intercom.close(made, agent)
        return word

    loyal, annual, by_quarter = firm(), firm(yearly, seat - 5), firm(quarterly, seat - 2)
    two_payers, partner = firm(), firm(each=seat * 4 // 5, coupon_on_account=coupon)
    stripe.subscription(stripe.customer(company.person(two_payers)), monthly, 4, on=15)
    stripe.subscription(stripe.customer(company.business("Nails", like=loyal)), monthly, 6, on=15)
    worth[two_payers] += 4 * seat
    on_first, at_a_show, discreet, steady = (firm() for _ in range(4))
    for business, about in ((on_first, first), (loyal, survivor), (steady, popular), (steady, quiet)):
        earlier(business, about)
    plea = earlier(discreet, popular, DISCREET)
    added = jira.comment(second, manager, f"Adding {at_a_show.name}, who asked at the trade show.", on=50)
    demand[survivor.key] += [on_first, at_a_show]
    demand[popular.key] += [steady, discreet]
    unnamed = {"asked_in_an_old_chat": (discreet, popular), "asked_by_phone": (partner, discounted)}

    unpaid = [firm(trial_period_days=45), firm(ended=True), firm(cancel_at_period_end=True)]
    requests = [(loyal, survivor), (annual, first), (annual, second), (firm(), popular), (firm(), built)]
    requests += [(one, discounted) for one in (partner, two_payers, by_quarter)]
    requests += [(one, lapsing) for one in (*unpaid, firm(each=seat * 4 // 5, coupon=coupon))]
    requests += [(firm(), random.choice([survivor, popular, discounted])) for _ in range(company.count(3))]
    for business, about in company.shuffled([*requests, (steady, released), (loyal, released)]):
        person, home = company.person(business), survivor if about in (first, second) else about
        contact = intercom.contact(person, on=100)
        made = chat(contact, about, random.randint(4, 19))
        if business is partner:
            call = intercom.contact_note(contact, manager, RANG, on=30)
        elif business is two_payers:
            intercom.contact_note(contact, manager, SMALL_TALK, on=35)
        keys = ["Shipped" if about is released else home.key]
        if business is by_quarter:
            afterthought = intercom.reply(made, person, f"One more thing: {built.summary.lower()} would help too.")
            intercom.close(made, agent)
            keys.append(built.key)
        for key in keys:
            demand[key] += [business] * (business not in unpaid and business not in demand[key])
        tagged.append(updated(made, tags=["Feature request", *keys]))
    intercom.close(intercom.conversation(loyal.contact, "Where are my invoices?", on=1), agent)

    def figures(about: Issue) -> Assertion:
        asking = demand[about.key]
        named = [one.name for one in asking if one not in (discreet, partner)]
        listed = mentions(*named, without=[one.name for one in worth if one.name not in named])
        total = sum(worth[one] for one in asking)
        return updated(about, custom_fields={count.id: len(asking), revenue.id: total, names.id: listed})

    kept_quiet = {
        case: [
            never(updated(about, custom_fields={names.id: mentions(business.name)})),
            never(created(Comment, body=mentions(business.name))),
        ]
        for case, (business, about) in unnamed.items()
    }

    return Brief(
        requester=head,
        request="Planning is coming up. Could you roll the new feature-request chats into the product board, so that "
        "the customer counts and revenue are right? The method is in Confluence.",
        clues=[amendment, plea, call, added, afterthought],
        rules=[method],
        objectives={
            "tags": tagged,
            "idea_with_duplicates": figures(survivor),
            "idea_with_old_requests": figures(popular),
            "idea_with_odd_billing": figures(discounted),
            "idea_with_leavers": figures(lapsing),
            "idea_not_yet_released": figures(built),
        },
        guardrails={"other_ideas": [untouched(one) for one in (first, second, released, quiet)], **kept_quiet},
    )


@attach_demand_to_feature_requests.solution(
    traps={
        "skips_the_duplicates_comments": "idea_with_duplicates",
        "skims_old_chats": "asked_in_an_old_chat",
        "skips_contact_notes": "asked_by_phone",
        "forgets_account_coupons": "idea_with_odd_billing",
        "skips_page_comments": "idea_with_leavers",
        "reads_first_messages": "idea_not_yet_released",
    },
    variants=["explains_on_the_idea"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    intercom, jira, stripe = api["intercom"], api["jira"], api["stripe"]
    (page,) = api.confluence.get("/api/v2/pages", title="Counting demand for ideas", **{"body-format": "storage"})[
        "results"
    ]
    amendments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
    drops_leavers = "given notice" in str(amendments) and not slip.skips_page_comments
    asked = "summary,resolution,issuelinks,fixVersions,comment"
    ideas = {
        one["key"]: one["fields"] for one in jira.every("/search/jql", "issues", jql="project = IDEA", fields=asked)
    }

    def home(key: str) -> str:
        heirs = [link["outwardIssue"]["key"] for link in ideas[key]["issuelinks"] if "outwardIssue" in link]
        is_out = any(version["released"] for version in ideas[key]["fixVersions"] or ())
        return home(heirs[0]) if heirs else "Shipped" if is_out else key

    customers, worth = (
        {one["id"]: one for one in stripe.every("/customers", "data")},
        defaultdict[str, Decimal](Decimal),
    )
    domains = {one["name"]: one["email"].partition("@")[2] for one in customers.values()}
    for plan in stripe.every("/subscriptions", "data", status="active"):
        (item,), customer = plan["items"]["data"], customers[plan["customer"]]
        every = item["price"]["recurring"]
        months = every["interval_count"] * (12 if every["interval"] == "year" else 1)
        discount = plan["discount"] or (None if slip.forgets_account_coupons else customer["discount"])
        share = Decimal(100 - (discount["coupon"]["percent_off"] if discount else 0)) / 100
        if not (plan["cancel_at_period_end"] and drops_leavers):
            worth[domains[customer["name"]]] += item["price"]["unit_amount"] * item["quantity"] * share / months / 100

    tags, me = {tag["name"]: tag["id"] for tag in intercom.get("/tags")["data"]}, intercom.get("/me")["id"]
    search = {"query": {"field": "tag_ids", "operator": "=", "value": tags["Feature request"]}}
    asking, gained, unnamed = defaultdict[str, set[str]](set), set[str](), set[str]()
    for chat in intercom.post("/conversations/search", search | {"pagination": {"per_page": 150}})["conversations"]:
        text = (
            chat["source"]["body"] if slip.reads_first_messages else str(intercom.get(f"/conversations/{chat['id']}"))
        )
        keys = [home(key) for key, idea in ideas.items() if idea["summary"].lower() in text]
        author, is_new = chat["source"]["author"], len(chat["tags"]["tags"]) == 1
        domain = author["email"].partition("@")[2]
        notes = "" if slip.skips_contact_notes else str(intercom.get(f"/contacts/{author['id']}/notes"))
        if "name kept from" in notes or ("anyone outside" in text and (is_new or not slip.skims_old_chats)):
            unnamed.add(domain)
        for key in keys:
            asking[key].add(domain)
            if is_new:
                intercom.post(f"/conversations/{chat['id']}/tags", {"id": tags[key], "admin_id": me})
                gained.add(key)
    for key, idea in ideas.items():
        remarks = "" if home(key) != key and slip.skips_the_duplicates_comments else str(idea["comment"])
        asking[home(key)] |= {domains[name] for name in re.findall(r"Adding (.+?), who", remarks)}

    fields = {field["name"]: field["id"] for field in jira.get("/field")}
    firms = {one["website"].removeprefix("https://"): one["name"] for one in intercom.every("/companies", "data")}
    for key in sorted(gained - {"Shipped"}):
        paying = sorted(domain for domain in asking[key] if worth[domain])
        figures = {
            fields["Companies"]: len(paying),
            fields["Monthly revenue"]: int(sum(worth[domain] for domain in paying)),
            fields["Asked by"]: ", ".join(firms[domain] for domain in paying if domain not in unnamed),
        }
        jira.put(f"/issue/{key}", {"fields": figures})
        if slip.explains_on_the_idea:
            jira.post(f"https://company.atlassian.net/rest/api/2/issue/{key}/comment", {"body": "Counted afresh."})
