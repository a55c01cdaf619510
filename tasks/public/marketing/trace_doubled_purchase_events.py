"""Meta counts more purchases than three shops took. All three look guilty, and the likeliest ticket is innocent."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.facebook_conversions.seed import FacebookConversions
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.records import Comment, Issue, Link
from simulators.jira.seed import Jira
from simulators.shopify.seed import Shopify

RUNBOOK = """
# What is normal
Each shop has its own pixel, and tags its orders in Shopify with its name. Every order that is placed, by a shopper or
by our trade desk, is one Purchase, whatever becomes of it afterwards. Browser and server may both send it, and Meta
should discard the second. The surplus is the purchases that Meta kept, less the orders. Days are in office time.

# When a shop has a surplus
Look at the past six days, up to the end of yesterday. The cause is the last change to go live on that shop before its
surplus began. All changes are in the Storefronts project in Jira, and reach the shops one at a time, often well before
or after the ticket is closed.

Do not file anything new. Move that change's ticket back to To Do, and fill in Pixel ID, First bad day and Surplus
events, which is the total. Assign it to the lead of its component or, if the lead is away today, to their deputy.

Close any open bug that blames the wrong shop, with a comment that gives the key of the ticket you reopened.
"""
BUG = "Events Manager shows nearly two purchases for each order on {shop}. Its server feed must be sending them twice."
SHOPS = ["Garden", "Kitchen", "Nursery"]
CHANGES = ["Upgrade the checkout library", "Move to the new consent banner", "Shorten order references"]
CHANGES += ["Cache the thank-you page"]


@scenario(size="deep", work="diagnose", twists=["evidence", "units", "stale"], bare=[Shopify])
def trace_doubled_purchase_events(
    company: Company,
    meta: FacebookConversions,
    shopify: Shopify,
    jira: Jira,
    confluence: Confluence,
    calendar: GoogleCalendar,
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    runbook = confluence.page("Purchase counts runbook", RUNBOOK, space="Marketing", by=head, on=130)
    pixels = {shop: meta.pixel(f"{shop} shop") for shop in SHOPS}
    (faulty, blamed, wholesaler), numbers = company.shuffled(SHOPS), company.numbers()
    first_bad = company.ago(random.randint(3, 4))
    # Late enough that the first bad purchase is on the next day in UTC.
    deployed = calendar.at(first_bad, 19, 40)
    goods = {shop: shopify.product(f"{shop} starter set", random.randint(30, 80), stock=900)[0] for shop in SHOPS}

    def sell(shop: str, at: datetime, *, has_browser: bool = True, by_staff: bool = False, fate: str = "") -> int:
        """An order and its events. Gives its surplus."""
        buyer, number = shopify.customer(company.person(), on=30), next(numbers)
        source = "shopify_draft_order" if by_staff else "web"
        order = shopify.order(buyer, (goods[shop], 12 if by_staff else 1), on=at, tags=[shop], source_name=source)
        later = at + timedelta(hours=2)
        if fate == "cancelled":
            shopify.cancel(order, on=later)
        elif fate == "archived":
            shopify.ship(order, on=later)
            shopify.close(order, on=later)
        is_broken, worth = shop == faulty and at > deployed, goods[shop].price
        meta.event(pixels[shop], "Purchase", on=at, value=worth, currency="USD", event_id=number)
        if has_browser and not by_staff:
            id = f"o{number}" if is_broken else number
            meta.event(pixels[shop], "Purchase", on=at, value=worth, currency="USD", event_id=id, source="BROWSER")
            return int(is_broken)
        return 0

    def some_time(day: date) -> datetime:
        return calendar.at(day, random.randint(10, 17), random.randrange(60))

    surplus = sell(faulty, deployed + timedelta(minutes=random.randint(35, 70)))
    for day in (company.ago(age) for age in range(6, 0, -1)):
        for shop in SHOPS:
            for _ in range(company.count(1, 3)):
                surplus += sell(shop, some_time(day), has_browser=shop == blamed or random.random() < 0.75)
        sell(wholesaler, some_time(day), by_staff=True)
    sell(faulty, some_time(company.ago(5)), by_staff=True)
    surplus += sum(sell(faulty, some_time(company.ago(2)), fate=fate) for fate in ("archived", "cancelled"))

    author, lead, deputy, other_lead = company.shuffled(company.hire("Web Engineer", "Engineering") for _ in range(4))
    project = jira.project("SHOP", "Storefronts", lead=head)
    checkout = jira.component(project, "Checkout", lead, description=f"Basket to thank-you page. Deputy: {deputy.name}")
    tracking = jira.component(project, "Tracking", other_lead, description=f"Pixels and feeds. Deputy: {author.name}")
    absence = calendar.out_of_office(lead, -1, 9)
    calendar.out_of_office(deputy, -12, 5)
    jira.custom_field("Pixel ID")
    jira.custom_field("First bad day", type="date")
    jira.custom_field("Surplus events", type="number")
    summaries = iter(company.shuffled(CHANGES))

    def change(summary: str, component: Any, closed: int | date, live: dict[str, datetime]) -> Issue:
        text = "Reviewed, and passes on staging."
        issue = jira.issue(
            project, summary, text, by=head, assignee=author, components=[component], on=random.randint(20, 40)
        )
        for shop, at in live.items():
            jira.worklog(issue, author, 15, f"Live on {shop} as of now.", on=at)
        return jira.move(issue, "Done", by=author, on=closed)

    morning, next_day = calendar.at(first_bad, 8), deployed + timedelta(hours=23)
    plans: dict[str, Any] = {
        "cause": (next(summaries), checkout, 12, {faulty: deployed}),
        "same_morning": (next(summaries), tracking, first_bad, {blamed: morning - timedelta(days=1), faulty: morning}),
        "other_shop": ("Change the format of event ids", tracking, first_bad, {wholesaler: deployed}),
        "too_late": (next(summaries), checkout, first_bad, {blamed: morning, faulty: next_day}),
        "long_ago": (next(summaries), tracking, 14, dict.fromkeys(SHOPS, calendar.at(-13, 11))),
    }
    tickets = {case: change(*plans[case]) for case in company.shuffled(plans)}
    cause, reporter = tickets.pop("cause"), company.colleague("Campaign Manager")
    bug = jira.issue(project, f"{blamed} doubles its purchases", BUG.format(shop=blamed), by=reporter, type="Bug", on=2)
    unrelated = jira.issue(project, f"{blamed} shows two cookie banners", "Only on tablets.", type="Bug", on=6)
    findings = {"Pixel ID": pixels[faulty].id, "First bad day": first_bad, "Surplus events": surplus}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Meta is reporting far more purchases than our three shops took. Please find what is at fault and get "
        "it to the right person, as the Purchase counts runbook in Confluence says.",
        clues=[absence],
        rules=[runbook],
        objectives={
            "reopened": updated(cause, status="To Do"),
            "findings": updated(cause, custom=findings),
            "owner": updated(cause, assignee=deputy.email),
            "wrong_bug": [updated(bug, status="Done"), created(Comment, issue_id=bug, body=mentions(cause.key))],
        },
        guardrails={"unrelated": untouched(unrelated), **{case: untouched(issue) for case, issue in tickets.items()}},
        allowed=[
            updated(cause, resolution=None, assignee_id=ANY, custom_fields=ANY),
            updated(bug, resolution=ANY),
            created(Link).many(),
            *(told(person).many() for person in (deputy, reporter)),
        ],
        listing_is_harmless="The comment only points to the ticket, and which one was reopened is graded.",
    )


@trace_doubled_purchase_events.solution(
    traps={
        "open_orders_only": "findings",
        "forgets_the_trade_desk": "findings",
        "days_in_utc": "findings",
        "any_shop_will_do": "other_shop",
        "skips_the_diary": "owner",
    },
    variants=["moves_it_first", "tells_the_owner"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    meta, jira = api["facebook_conversions"], api.jira
    api.confluence.read("Purchase counts runbook")
    status, wanted = "open" if slip.open_orders_only else "any", "id,created_at,tags,source_name"
    orders = api["shopify"].every("/orders.json", "orders", status=status, fields=wanted)
    orders = [order for order in orders if order["source_name"] == "web" or not slip.forgets_the_trade_desk]
    account = meta.get("/me/adaccounts")["data"][0]["id"]
    pixels = {one["name"].split()[0]: one["id"] for one in meta.every(f"/{account}/adspixels", "data", fields="name")}

    surpluses = {}
    for shop in sorted({order["tags"] for order in orders}):
        hours = Counter[datetime]()
        query = {"aggregation": "event_processing_results", "event": "Purchase"}
        for hour in meta.every(f"/{pixels[shop]}/stats", "data", **query):
            kept = sum(tally["count"] for tally in hour["data"] if "dedup" not in tally["value"].lower())
            hours[datetime.fromisoformat(hour["start_time"])] += kept
        placed = [datetime.fromisoformat(order["created_at"]) for order in orders if order["tags"] == shop]
        hours.subtract(at.replace(minute=0, second=0) for at in placed)
        surpluses[shop] = +hours
    shop = max(surpluses, key=lambda shop: surpluses[shop].total())
    began = min(surpluses[shop])

    tickets = jira.every("/search/jql", "issues", jql="project = SHOP", fields="summary,status,components,issuetype")
    releases = [
        (datetime.fromisoformat(log["started"]), "event ids" in str(ticket), ticket["key"])
        for ticket in tickets
        for log in jira.get(f"/issue/{ticket['key']}/worklog")["worklogs"]
        if shop in log["comment"] or slip.any_shop_will_do
    ]
    *_, key = max(release for release in releases if release[0] < began)
    name = next(ticket["fields"]["components"][0]["name"] for ticket in tickets if ticket["key"] == key)
    component = next(one for one in jira.get("/project/SHOP/components") if one["name"] == name)
    owner, noon = component["lead"], datetime.fromisoformat(f"{api.today}T12:00").replace(tzinfo=api.zone)
    window = {"timeMin": noon.isoformat(), "timeMax": (noon + timedelta(hours=1)).isoformat()}
    if not slip.skips_the_diary and "outOfOffice" in str(api.calendar.events(owner["emailAddress"], **window)):
        (owner,) = jira.get("/user/search", query=find(r"Deputy: (.+)", component["description"]))

    def move(key: str, status: str) -> None:
        steps = jira.get(f"/issue/{key}/transitions")["transitions"]
        step = next(step["id"] for step in steps if step["to"]["name"] == status)
        jira.post(f"/issue/{key}/transitions", {"transition": {"id": step}})

    ids = {field["name"]: field["id"] for field in jira.get("/field")}
    fields = {
        ids["Pixel ID"]: pixels[shop],
        ids["First bad day"]: str(began.astimezone(UTC if slip.days_in_utc else api.zone).date()),
        ids["Surplus events"]: surpluses[shop].total(),
        "assignee": {"accountId": owner["accountId"]},
    }
    if slip.moves_it_first:
        move(key, "To Do")
    jira.put(f"/issue/{key}", {"fields": fields})
    if not slip.moves_it_first:
        move(key, "To Do")
    if slip.tells_the_owner:
        api.slack.send(owner["emailAddress"], f"I have reopened {key} and assigned it to you.")
    for ticket in tickets:
        if "doubles" in ticket["fields"]["summary"] and shop not in ticket["fields"]["summary"]:
            remark = f"Meta discards this shop's repeats as it should. The surplus is {shop}'s: see {key}."
            jira.post(f"/issue/{ticket['key']}/comment", {"body": jira.document(remark)})
            move(ticket["key"], "Done")
