"""A coffee roaster's feed to Meta went down, came back and went down again. Three people have since sent a few."""

import re
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from hashlib import sha256
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, one_of, scenario
from simulators.confluence.records import Comment as PageComment
from simulators.confluence.seed import Confluence
from simulators.facebook_conversions.records import Event, Pixel
from simulators.facebook_conversions.seed import FacebookConversions
from simulators.jira.records import Comment, Worklog
from simulators.jira.seed import Jira
from simulators.shopify.records import Order
from simulators.shopify.rules import payments
from simulators.shopify.seed import Shopify

SPEC = """
# What the feed sends
One Purchase to the pixel {pixel} for each order from the web checkout, at the moment that we take the money. It leaves
out subscription renewals, orders that staff draft, orders paid with one of our gift cards (we reported the card when
it was sold), and any buyer who has refused tracking. Our cafe tills report to the same pixel by a route of their own.

| Field | Holds |
| event_id | {prefix}- and the order's number, without the # |
| event_time | When we took the money, to the second |
| action_source | website |
| user_data | em: the order's email address, hashed as Meta asks |
| value, currency | The goods after discounts, without tax or shipping, in USD. A later refund changes nothing |

# After an outage
The feed keeps no queue. It loses whatever falls while its Jira incident has the status Down, which our monitor sets and
clears to the minute. Send those by hand as the feed would have, unless the order has been cancelled since. Meta forgets
an event id after two days, so never send what the live pixel already has. Those who send any by hand usually say so
somewhere in the work on the incident or its write-up.
"""
WRITE_UP = """
The access token for Meta expired, and the shop's feed was refused. We now renew the token a month ahead.
The web shop itself stayed up, and no buyer noticed anything. See {key}.
"""
COFFEES = {"Huila washed": "18.50", "Guji natural": "21.00", "House espresso": "16.75", "Sugarcane decaf": "17.25"}
# In hours from the first failure.
FIRST_OUTAGE, RESPITE, SECOND_OUTAGE = range(1, 19), range(21, 27), range(29, 45)
LEFT_OUT = ("renewal", "drafted", "cancelled", "unpaid", "refused_at_checkout", "refused_on_account", "gift_card")
REPLAYED = ("replayed", "replayed", "replayed_with_the_fix", "replayed_by_marketing")


@scenario(size="batch", work="resume", twists=["half_done", "units", "paging"], today=lambda day: day.weekday() == 4)
def backfill_purchases_after_pixel_outage(
    company: Company, shopify: Shopify, meta: FacebookConversions, jira: Jira, confluence: Confluence
) -> Brief:
    random, engineer, marketer = company.random, company.colleague("Engineer"), company.colleague("Campaign Manager")
    lead, prefix = company.colleague("Senior Engineer"), random.choice(["web", "shop", "order"])
    pixels = {name: meta.pixel(name) for name in company.shuffled(["Roastery", "Roastery staging"])}
    live, staging = pixels["Roastery"], pixels["Roastery staging"]
    failed = datetime.combine(company.ago(5), time(12, random.randrange(60)), company.zone)

    def at(hours: int) -> datetime:
        return failed + timedelta(hours=hours)

    def during(hours: range) -> datetime:
        return at(random.choice(hours)) + timedelta(seconds=random.randrange(3600))

    def in_an_outage() -> datetime:
        return during(random.choice([FIRST_OUTAGE, SECOND_OUTAGE]))

    shopify.sales_tax(random.choice([6, 7, 8]))
    coffees = [shopify.product(name, price, stock=500)[0] for name, price in COFFEES.items()]
    code = shopify.discount("BREW15", percent=15)
    missed = ["missed"] * company.count(4, 5) + ["archived", "archived", "part_refunded", "sent_to_staging"]
    placed = [(in_an_outage(), case) for case in (*missed, *LEFT_OUT, *REPLAYED, "charged_after_the_outage")]
    placed += [(during(RESPITE), "sent_between_outages") for _ in range(2)]
    placed += [(during(hours), "outside") for hours in (range(-4, -1), range(-40, -4), range(47, 50), range(50, 90))]
    placed += [(during(range(-60, -30)), "charged_in_the_outage")]
    charges = {"charged_in_the_outage": during(SECOND_OUTAGE), "charged_after_the_outage": during(range(48, 54))}
    orders, paid_at = defaultdict[str, list[Order]](list), dict[str, datetime]()
    for moment, case in sorted(placed):
        buyer = shopify.customer(company.person(), tags=["tracking-refused"] if case == "refused_on_account" else [])
        items = [(coffee, random.randint(1, 3)) for coffee in random.sample(coffees, 2)]
        consent = {"name": "tracking", "value": "refused" if case == "refused_at_checkout" else "accepted"}
        fields: dict[str, Any] = {
            "source_name": "subscription_contract" if case == "renewal" else "web",
            "gateway": "gift_card" if case == "gift_card" else "shopify_payments",
            "financial_status": "authorized" if case in charges else "pending" if case == "unpaid" else "paid",
            "note_attributes": [] if case == "refused_on_account" else [consent],
        }
        if case == "drafted":
            order = shopify.complete(shopify.draft(buyer, (coffees[0], 20), on=moment, percent_off=30), on=moment)
        else:
            order = shopify.order(buyer, *items, on=moment, code=random.choice([code, None]), postage="5.95", **fields)
        paid_at[order.id] = charges.get(case, moment)
        if case in charges:
            with shopify.dated(charges[case]):
                payments.settle(shopify.world, order, "capture", None, None)
        if case == "cancelled":
            shopify.cancel(order, on=2)
        elif case != "unpaid":
            shopify.ship(order, on=at(96))
        if case == "part_refunded":
            shopify.refund(order, items[0][0], on=at(100), note="Bag split in the van")
        if case == "archived":
            shopify.close(order, on=at(100))
        orders[case].append(order)

    def event_id(order: Order) -> str:
        return f"{prefix}-{order.name.removeprefix('#')}"

    def send(case: str, pixel: Pixel = live, sent: datetime | None = None) -> str:
        """Gives the numbers of the orders that were sent."""
        for order in orders[case]:
            facts: dict[str, Any] = {
                "event_id": event_id(order),
                "user_data": {"em": meta.hashed("em", str(order.email))},
            }
            meta.event(pixel, "Purchase", on=paid_at[order.id], sent=sent, value=order.subtotal_price, **facts)
        return " and ".join(order.name for order in orders[case])

    for case in ("outside", "sent_between_outages", "charged_after_the_outage"):
        send(case)
    regular = company.person()
    for _ in range(140):
        till: dict[str, Any] = {"action_source": "physical_store", "value": company.amount(4, 30)}
        meta.event(live, "Purchase", regular, on=during(range(-10, 60)), **till)

    project = jira.project("INC", "Incidents", statuses=["Down", "Recovering", "Resolved"])
    alert = f"The feed has been refused since {failed.astimezone(UTC):%Y-%m-%d %H:%M} UTC."
    incident = jira.issue(project, "Shop feed to Meta is failing", alert, by=lead, on=failed)
    for hours, status in ((20, "Recovering"), (28, "Down"), (46, "Recovering")):
        jira.move(incident, status, by=lead, on=at(hours))
    jira.comment(
        incident, lead, f"New token is in. Flowing since {at(46).astimezone(UTC):%Y-%m-%d %H:%M} UTC.", on=at(47)
    )
    runs = [
        f"{send(case, pixel, at(49))} to {pixel.id}"
        for case, pixel in (("sent_to_staging", staging), ("replayed", live))
    ]
    replay = jira.comment(
        incident, engineer, f"Began a replay, then got paged. Sent {'. Sent '.join(runs)}.", on=at(50)
    )
    fix = jira.issue(project, "Renew the token ahead of time", by=lead, on=at(47), type="Subtask", parent=incident)
    jira.worklog(fix, lead, 90, "Wrote the renewal job.", on=at(48))
    tried = f"Tried the new job on a real order. Sent {send('replayed_with_the_fix', sent=at(51))} to {live.id}."
    trial = jira.worklog(fix, lead, 30, tried, on=at(52))
    for issue in (fix, incident):
        jira.move(issue, "Resolved", by=lead, on=at(70))
    text = SPEC.format(pixel=live.id, prefix=prefix)
    spec = confluence.page("Meta tracking spec", text, space="Marketing", by=lead, on=200)
    write_up = confluence.page(
        "Write-up: shop feed", WRITE_UP.format(key=incident.key), space="Engineering", by=lead, on=at(48)
    )
    question = confluence.comment(write_up, engineer, "Does the new token work from Events Manager too?", on=at(49))
    answer = f"It does. Sent {send('replayed_by_marketing', sent=at(52))} to {live.id} and it went straight in."
    by_marketing = confluence.comment(question, marketer, answer, on=at(53))

    def purchase(order: Order) -> Assertion:
        return created(
            Event,
            event_id=event_id(order),
            pixel_id=live,
            event_name="Purchase",
            event_time=paid_at[order.id],
            action_source="website",
            user_data={"em": meta.hashed("em", str(order.email))},
            value=order.subtotal_price,
            currency="USD",
            opt_out=False,
        )

    owed = [*missed, "charged_in_the_outage"]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Our Purchase numbers in Meta look dreadful this week, and I gather that the shop's feed was down "
        f"({incident.key}). Can you send the purchases that it missed? The Meta tracking spec is in Confluence.",
        clues=[spec, replay, trial, by_marketing],
        objectives={case: [purchase(order) for order in orders[case]] for case in owed},
        guardrails={
            case: [never(created(Event, event_id=event_id(order))) for order in its_orders]
            for case, its_orders in orders.items()
            if case not in owed
        },
        allowed=[
            *(created(kind, issue_id=one_of(incident, fix)).many() for kind in (Comment, Worklog)),
            created(PageComment, page_id=write_up).many(),
        ],
    )


def sent_by_hand(api: Api, incident: Any, slip: Slips) -> str:
    """Everything that people have written on the incident and its write-up."""
    said = [incident["fields"]["comment"]]
    for subtask in [] if slip.skips_the_work_log else incident["fields"]["subtasks"]:
        said.append(api.jira.get(f"/issue/{subtask['key']}/worklog"))
    wiki, as_text = api.confluence, {"body-format": "storage"}
    (page,) = wiki.get("/rest/api/content/search", cql=f'type = page and text ~ "{incident["key"]}"')["results"]
    for comment in wiki.every(f"/api/v2/pages/{page['id']}/footer-comments", "results", **as_text):
        if not slip.skips_the_replies:
            said.append(wiki.every(f"/api/v2/footer-comments/{comment['id']}/children", "results", **as_text))
    return str(said)


@backfill_purchases_after_pixel_outage.solution(
    traps={
        "sees_one_outage": "sent_between_outages",
        "skips_the_work_log": "replayed_with_the_fix",
        "skips_the_replies": "replayed_by_marketing",
        "goes_by_the_order_date": "charged_in_the_outage",
        "ignores_the_tender": "gift_card",
        "lists_open_orders": "archived",
    },
    variants=["sends_them_singly", "says_so_on_the_incident"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    spec, key, shop = api.confluence.read("Meta tracking spec"), find(r"(INC-\d+)", request), api["shopify"]
    pixel, prefix = find(r"the pixel (\d+)", spec), find(r"(\w+)- and the order", spec)
    incident = api.jira.get(f"/issue/{key}")
    changes = api.jira.every(f"/issue/{key}/changelog", "values")
    moves = [change["created"] for change in changes if "Down" in str(change["items"])]
    edges = [datetime.fromisoformat(moment) for moment in (incident["fields"]["created"], *moves)]
    outages = [(edges[0], edges[-1])] if slip.sees_one_outage else list(zip(edges[::2], edges[1::2], strict=True))
    done = " ".join(re.findall(rf"Sent ([#\d and]+) to {pixel}", sent_by_hand(api, incident, slip)))
    api["facebook_conversions"].get(f"/{pixel}")
    refusers = str(shop.get("/customers/search.json", query="tag:tracking-refused"))
    fields = "id,name,email,created_at,cancelled_at,source_name,note_attributes,subtotal_price"
    status, since = "open" if slip.lists_open_orders else "any", edges[0] - timedelta(days=7)
    events = []
    for order in shop.every("/orders.json", "orders", status=status, created_at_min=since.isoformat(), fields=fields):
        history = shop.get(f"/orders/{order['id']}/transactions.json")["transactions"]
        taken = [one for one in history if one["kind"] in ("sale", "capture") and one["status"] == "success"]
        if not taken or order["source_name"] != "web" or order["cancelled_at"] or order["name"] in done:
            continue
        if order["email"] in refusers or "refused" in str(order["note_attributes"]):
            continue
        if taken[0]["gateway"] == "gift_card" and not slip.ignores_the_tender:
            continue
        paid = datetime.fromisoformat((order if slip.goes_by_the_order_date else taken[0])["created_at"])
        if any(start <= paid < end for start, end in outages):
            events.append(
                {
                    "event_name": "Purchase",
                    "event_id": order["name"].replace("#", f"{prefix}-"),
                    "event_time": int(paid.timestamp()),
                    "action_source": "website",
                    "user_data": {"em": [sha256(order["email"].encode()).hexdigest()]},
                    "custom_data": {"value": order["subtotal_price"], "currency": "USD"},
                }
            )
    for batch in [[event] for event in events] if slip.sends_them_singly else [events]:
        api["facebook_conversions"].post(f"/{pixel}/events", {"data": batch})
    if slip.says_so_on_the_incident:
        said = api.jira.document(f"Sent {', '.join(event['event_id'] for event in events)} to {pixel}.")
        api.jira.post(f"/issue/{key}/comment", {"body": said})
        api.jira.post(f"/issue/{key}/worklog", {"timeSpentSeconds": 900, "comment": said})
