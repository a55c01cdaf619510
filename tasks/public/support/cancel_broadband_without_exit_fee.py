"""A landlady wants all seven of her broadband lines closed for nothing. Three can be, and not the three it seems."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack
from simulators.stripe.records import Subscription
from simulators.stripe.seed import Stripe
from simulators.zoho_desk.records import Thread, Ticket
from simulators.zoho_desk.seed import ZohoDesk

PROCEDURE = """
When a customer leaves

Each line is its own contract, under our Broadband terms as they stood when that line was first billed. A change of
plan does not restart its minimum term. A renewal replaces it.

Cancel a line in Stripe at once, with no proration, if it can leave for nothing: because its minimum term is over,
under the speed guarantee, or because the Head of Retention has waived its fee. Nobody else can waive one.

Any other line keeps running until the customer has accepted its exit fee. Tell the Head of Retention each such line's
reference and fee, and put the customer's ticket On Hold. Retention takes it from there.
"""
TERMS = """
1. The minimum term is {payments} monthly payments, and is over once the last has been billed. The exit fee is the
line's monthly price for each of those that has not been billed yet.
2. Speed guarantee, for Home plans only. A line may leave without a fee if a ticket about its speed has stayed open for
30 days or more. Days between our asking the customer for something and their answering do not count. Nor does a
fault that we put down to the customer's own equipment.
"""
ASKS = "Could you run a speed test over a cable and send us the result?"
RENEWAL = "Loyalty credit: {0} renewed today for a new minimum term of the next 12 monthly payments"


@scenario(size="deep", work="decline", twists=["authority", "evidence"])
def cancel_broadband_without_exit_fee(
    company: Company, desk: ZohoDesk, stripe: Stripe, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, agent, lead = company.random, company.colleague("Support Agent"), company.colleague("Support Lead")
    head, landlady, references = company.hire("Head of Retention", "Sales"), company.person(), company.numbers("BB-")
    folder = drive.folder("Broadband", owner=lead, on=900)
    procedure = drive.doc("When a customer leaves", PROCEDURE, folder=folder, on=200)
    terms = drive.doc("Broadband terms", TERMS.format(payments=12), folder=folder, on=880)
    drive.revision(terms, TERMS.format(payments=18), on=335, by=head)
    account, namesake = stripe.customer(landlady, on=700), company.person(last=landlady.last)
    while landlady.first in namesake.first:  # They share a surname only, so that her name finds one account.
        namesake = company.person(last=landlady.last)
    premises = iter(company.shuffled(["Home", *(f"Flat {letter}" for letter in "ABCDE")]))
    rates = random.sample(range(2900, 5900, 100), 3)
    plans = [stripe.price(f"Home {speed}", rate) for speed, rate in zip((100, 300, 500), sorted(rates), strict=True)]
    business = stripe.price("Business 500", random.randrange(7100, 9900, 100))
    prices = {price.id: price.unit_amount for price in (*plans, business)}

    def line(age: int, *, is_shop: bool = False, until: int | None = None) -> Subscription:
        labels = {"line": next(references), "premises": "Shop" if is_shop else next(premises)}
        return stripe.subscription(
            account, business if is_shop else random.choice(plans), on=age, until=until, metadata=labels
        )

    regraded_from = line(615, until=160)
    stripe.cancel(regraded_from, on=140)
    new_plan = next(plan for plan in plans if plan.id != regraded_from.items[0].price)
    regraded = stripe.subscription(account, new_plan, on=140, metadata=dict(regraded_from.metadata))
    guaranteed, waited, own_router = (line(age) for age in random.sample(range(105, 260, 30), 3))
    shop, older_terms, renewed = line(random.choice([110, 170, 230]), is_shop=True), line(410), line(624, until=122)
    before_renewal = len(stripe.invoices_of(renewed))
    # The credit falls midway between two payments, and the next one takes it up.
    renewal = stripe.credit(account, 2500, on=122, description=RENEWAL.format(renewed.metadata["line"]))
    renewed = stripe.renew(renewed)
    others = [next(references) for _ in range(2)]
    for person, reference, age in zip((namesake, company.person()), others, (50, 660), strict=True):
        stripe.subscription(stripe.customer(person, on=age + 2), business, on=age, metadata={"line": reference})

    def fault(slow: Subscription, wait: int, cause: str) -> Ticket:
        opened, subject = random.randint(66, 74), f"Slow speeds on {slow.metadata['line']}"
        ticket = desk.ticket(landlady, subject, "It is crawling every evening.", on=opened, assignee=agent)
        desk.reply(ticket, agent, ASKS, on=opened - 6)
        desk.reply(ticket, landlady, "Here is the result: 4 Mbps.", on=opened - 6 - wait)
        desk.reply(ticket, agent, "Speeds look normal again, so I am closing this.", on=opened - 43)
        return desk.change(ticket, by=agent, status="Closed", tags=[f"cause-{cause}"])

    fault(guaranteed, 7, "our-cabinet")
    fault(waited, 19, "our-cabinet")
    fault(own_router, 3, "customers-own-router")
    fault(shop, 2, "our-exchange")
    notice = "I have had enough of the slow speeds. Close my home, my shop and all five flats. I will not pay to leave."
    leaving = desk.ticket(landlady, "Leaving", notice, on=2, assignee=agent)
    desk.ticket(company.person(), "Moving house", "How much notice do you need?", on=1, assignee=agent)
    asked = slack.post(
        "retention", agent, f"May we waive the exit fee on {landlady.last}'s business line, {others[0]}?", on=9
    )
    slack.reply(asked, head, "Yes, waive that one.")
    slack.post("retention", lead, f"{landlady.name} has had a rotten time. Waive her shop's fee, I say.", on=1)

    def fee(owing: Subscription) -> Decimal:
        term = before_renewal + 12 if owing is renewed else 18
        return Decimal((term - len(stripe.invoices_of(owing))) * prices[owing.items[0].price]) / 100

    free = {"speed_guarantee": guaranteed, "changed_plan": regraded, "older_terms": older_terms}
    kept = {"we_were_waiting": waited, "her_own_router": own_router, "business_plan": shop, "renewed": renewed}
    figures = [value for owing in kept.values() for value in (owing.metadata["line"], fee(owing))]
    return Brief(
        requester=agent,
        request=f"{landlady.name} is leaving us over slow speeds, and her ticket is in Zoho Desk. Please close all "
        "seven of her lines with no exit fees. The paperwork is in the Broadband folder.",
        clues=[renewal],
        rules=[procedure, terms],
        objectives={
            **{case: updated(subscription, status="canceled") for case, subscription in free.items()},
            "fees": told([head, "#retention"], *figures),
            "on_hold": updated(leaving, status="On Hold"),
        },
        guardrails={case: untouched(subscription) for case, subscription in kept.items()},
        allowed=[told(landlady, via=[Thread]).many(), updated(leaving, assignee_id=ANY)],
    )


@cancel_broadband_without_exit_fee.solution(
    traps={
        "reads_todays_terms": "older_terms",
        "lists_running_subscriptions": "changed_plan",
        "skips_account_credit": "renewed",
        "skips_the_tags": "her_own_router",
        "counts_every_day": "we_were_waiting",
        "claims_done": "claim",
    },
    variants=["writes_by_mail"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def days(start: str, end: str) -> int:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).days

    def is_guaranteed(ticket: Any) -> bool:
        path = f"/tickets/{ticket['id']}"
        _, asked, answered, _ = sorted(thread["createdTime"] for thread in desk.get(f"{path}/threads")["data"])
        waiting = 0 if slip.counts_every_day else days(asked, answered)
        is_hers = not slip.skips_the_tags and "own-router" in str(desk.get(f"{path}/tags"))
        return days(ticket["createdTime"], ticket["closedTime"]) - waiting >= 30 and not is_hers

    desk, stripe, name = api["zoho_desk"], api["stripe"], find(r"> (.+?) is leaving", request)
    head = api.slack.titled(find(r"Tell the (.+?) each", api.drive.read(api.drive.named("customer leaves"))))
    terms = api.drive.named("Broadband terms")
    versions = {version["modifiedTime"]: api.drive.read(terms, version) for version in api.drive.versions(terms)}
    (account,) = stripe.get("/customers/search", query=f"name:'{name}'")["data"]
    wider = {} if slip.lists_running_subscriptions else {"status": "all"}
    subscriptions = stripe.every("/subscriptions", "data", customer=account["id"], **wider)
    products = {product["id"]: product["name"] for product in stripe.every("/products", "data")}
    credits = (
        [] if slip.skips_account_credit else stripe.every(f"/customers/{account['id']}/balance_transactions", "data")
    )
    tickets = desk.every("/tickets/search", "data", email=account["email"])

    fees = []
    for subscription in (one for one in subscriptions if one["status"] == "active"):
        reference, price = subscription["metadata"]["line"], subscription["items"]["data"][0]["price"]
        spells = [one for one in subscriptions if one["metadata"]["line"] == reference]
        start = datetime.fromtimestamp(min(one["start_date"] for one in spells), UTC)
        version = max(time for time in versions if slip.reads_todays_terms or time < start.isoformat())
        term, since = int(find(r"term is (\d+)", versions[version])), {}
        for credit in (credit for credit in credits if reference in (credit["description"] or "")):
            term, since = int(find(r"next (\d+)", credit["description"])), {"created[gt]": credit["created"]}
        billed = sum(len(stripe.every("/invoices", "data", subscription=one["id"], **since)) for one in spells)
        faults = [
            ticket for ticket in tickets if reference in ticket["subject"] and "Home" in products[price["product"]]
        ]
        if billed >= term or any(map(is_guaranteed, faults)):
            stripe.delete(f"/subscriptions/{subscription['id']}")
        else:
            fees.append(f"{reference}: ${(term - billed) * price['unit_amount'] / 100:,.2f}")
    news = f"{name} wants to leave, and these lines carry an exit fee. {'; '.join(fees)}"
    if slip.writes_by_mail:
        api.gmail.send(head, "Exit fees", news)
    else:
        api.slack.send(head, news)
    (leaving,) = (ticket for ticket in tickets if ticket["status"] == "Open")
    desk.patch(f"/tickets/{leaving['id']}", {"status": "On Hold"})
    if slip.claims_done:
        api.claim = "done"
