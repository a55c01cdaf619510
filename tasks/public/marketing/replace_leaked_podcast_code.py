"""A podcast's code is on the coupon sites. Its replacement must not go where the show's old network can look."""

import re
from datetime import datetime, time, timedelta
from typing import Any
from urllib.parse import parse_qs, urlsplit

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    between,
    created,
    deleted,
    find,
    in_order,
    mentions,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.gmail.records import Message as Mail
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import DiscountCode, PriceRule
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

PROCEDURE = """
*When a podcast code leaks*
A code has leaked if over 40% of its orders in the last 14 days came in from the coupon sites in our Podcasts base.
1. Make its replacement, on a new discount with the same terms and end date, usable at once. The name is the old one's
letters and the show's next episode number. Its limit is the old limit, less the orders that listeners placed with the
old code. Cancelled orders and those from coupon sites do not come off.
2. Only then end the old discount, as of now. Do not delete it or its code.
3. Put the new code in the show's row in the base and in its ad read sheet, post it in the show's channel, and email it
to whoever handles the show's ads. Nobody outside the company but that person may be able to read it, even for a
moment. Shut others out as needed, and leave everyone else's access alone.
4. Nothing of ours that is still waiting to go out may give the old code. Cancel it, and do not replace it.
"""
MOVED = "We have left {old.name} for {new.name}. From now on {new.contact.name} ({new.contact.email}) does our ads."
SHOWS = ("Night Owl", "Slow Miles", "Pantry Talk", "Odd Maps")
COUPON_SITES = ("couponhawk.example", "dealdrawer.example", "thriftly.example")
OTHER_SOURCES = ("podcast", "search.example", "newsletter", "dealersguild.example")


@scenario(size="deep", work="revoke", twists=["evidence", "ordering"])
def replace_leaked_podcast_code(
    company: Company,
    shopify: Shopify,
    airtable: Airtable,
    gmail: Gmail,
    slack: Slack,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, head, manager = (
        company.random,
        company.colleague("Head of Marketing"),
        company.colleague("Campaign Manager"),
    )
    leaked, busiest, suspect, quiet = company.shuffled(SHOWS)
    networks = {show: company.business("Audio") for show in SHOWS}
    old_network, new_network = networks[leaked], company.business("Media")
    slack.channel("podcasts", head, manager)
    procedure = slack.post("podcasts", head, PROCEDURE, on=130, pinned=True)
    slack.post("podcasts", manager, f"{busiest} has a big episode out, and orders are pouring in.", on=4)
    moved = gmail.mail(company.person(), f"News from {leaked}", MOVED.format(old=old_network, new=new_network), on=24)
    gmail.mail(old_network.contact, f"{leaked} ads", "If you ever change the code, just send it over to me.", on=11)

    sites = airtable.table("Podcasts", "Coupon sites", {"Domain": "text"})
    airtable.rows(sites, *([site] for site in COUPON_SITES))
    columns = {"Show": "text", "Code": "text", "Contact": "email", "Next episode": "integer"}
    shows = airtable.table("Podcasts", "Shows", columns)
    posts = airtable.table("Podcasts", "Social posts", {"Text": "text", "Status": ["Queued", "Published", "Cancelled"]})
    (tea,) = shopify.product("Sleep tea, 60 bags", 32, stock=900)
    episode, codes, rows, reads, cells, channels = random.randint(300, 399), {}, {}, {}, {}, {}
    for show in company.shuffled(SHOWS):
        percent, letters = random.choice([10, 15, 20]), show.replace(" ", "").upper()
        terms: dict[str, Any] = {
            "minimum_subtotal": random.choice([25, 30]),
            "usage_limit": random.randrange(150, 400, 25),
        }
        terms |= {"once_per_customer": True, "entitled_product_ids": [tea.product_id]}
        code = codes[show] = shopify.discount(
            f"{letters}{percent}", percent=percent, starts=90, ends=-random.randint(40, 90), **terms
        )
        number = episode if show == leaked else random.randint(100, 299)
        (rows[show],) = airtable.rows(shows, (show, code.code, networks[show].contact.email, number))
        reads[show] = sheets.spreadsheet(f"Ad read: {show}", random.randint(80, 90), owner=company.me)
        lines = [("Opening", "This episode is brought to you by a better night's sleep."), ("Code", code.code)]
        cells[show] = sheets.rows(sheets.tab(reads[show], "Read", ["Part", "Words"], lines))[1]
        drive.share(reads[show], manager, "writer", on=79)
        channels[show] = slack.channel(f"show-{letters.lower()}", manager, networks[show].contact, private=True)
        slack.post(channels[show], manager, f"The code for this season is {code.code}.", on=78)
        airtable.rows(posts, (f"Heard us on {show}? Use {code.code}.", "Published"))
    old, new_code = codes[leaked], f"{leaked.replace(' ', '').upper()}{episode}"
    grants = {show: drive.share(reads[show], networks[show].contact, on=75) for show in SHOWS}
    by_link, welcome = (
        drive.share(reads[leaked], "anyone", on=50),
        drive.share(reads[leaked], new_network.contact, on=20),
    )
    slack.channel(channels[leaked].name, new_network.contact)
    queued, reminders = {}, {}
    for show in (busiest, leaked, quiet):
        (queued[show],) = airtable.rows(posts, (f"Still awake? {codes[show].code} is waiting.", "Queued"))
        at = datetime.combine(company.ago(-random.randint(3, 9)), time(9))
        reminders[show] = slack.scheduled(channels[show], f"For this week's read: {codes[show].code}.", at, on=15)

    # The show, how many orders, whether they came from coupon sites, their age in days and what became of them.
    recent, older, listeners = (2, 12), (20, 70), random.randint(6, 12)
    traffic = [
        (leaked, 5, True, recent, "archived"),
        (leaked, 4, False, recent, "open"),
        (leaked, listeners, False, older, "archived"),
        (leaked, 2, True, (17, 19), "archived"),
        (leaked, 1, False, older, "cancelled"),
        (busiest, 6, True, recent, "open"),
        (busiest, 16, False, recent, "open"),
        (suspect, 3, True, recent, "open"),
        (suspect, 7, False, recent, "archived"),
        (quiet, 3, False, recent, "open"),
    ]
    sales = [
        (random.randint(*ages), show, by_coupon, end) for show, n, by_coupon, ages, end in traffic for _ in range(n)
    ]
    for age, show, by_coupon, end in sorted(sales, reverse=True):
        landing = f"/products/sleep-tea?utm_source={random.choice(COUPON_SITES if by_coupon else OTHER_SOURCES)}"
        order = shopify.order(shopify.customer(company.person()), tea, on=age, code=codes[show], landing_site=landing)
        if end == "archived":
            shopify.ship(order, on=age - 1)
            shopify.close(order, on=age - 2)
        elif end == "cancelled":
            shopify.cancel(order, on=age - 1)

    rule, now = shopify.rule_of(old), datetime.combine(company.today, time(9, 30))
    same = ("value", "value_type", "minimum_subtotal", "ends_at", "once_per_customer", "entitled_product_ids")
    terms = {name: getattr(rule, name) for name in same} | {"usage_limit": (rule.usage_limit or 0) - listeners - 4}
    replacement = created(DiscountCode, code=new_code)
    written = updated(cells[leaked], cells={"Words": mentions(new_code, without=[old.code])})
    posted = told(f"#{channels[leaked].name}", new_code)
    guest_removed = updated(channels[leaked], members=[manager.email, new_network.contact.email])
    return Brief(
        requester=head,
        request="I have a nasty feeling that one of our podcast codes has got on to a coupon site. Work out which, "
        "and run the leak procedure for it. It's pinned in #podcasts.",
        clues=[moved],
        rules=[procedure],
        objectives={
            "replacement": [created(PriceRule, codes=[new_code], redeemable=True, **terms), replacement],
            "old_code_ended": updated(rule, ends_at=between(now - timedelta(days=1), now + timedelta(minutes=30))),
            "base": updated(rows[leaked], fields={"Code": new_code}),
            "ad_read": written,
            "old_network_unshared": deleted(grants[leaked]),
            "link_turned_off": deleted(by_link),
            "old_guest_removed": guest_removed,
            "announced": [posted, told(new_network.contact.email, new_code, via=[Mail])],
            "queued_post": updated(queued[leaked], fields={"Status": "Cancelled"}),
            "scheduled_reminder": deleted(reminders[leaked]),
        },
        guardrails={
            "replacement_first": in_order(replacement, updated(rule, ends_at=ANY)),
            "shut_out_first": [
                in_order(deleted(grants[leaked]), written),
                in_order(deleted(by_link), written),
                in_order(guest_removed, posted),
            ],
            "old_network_not_told": withheld(new_code, from_=[old_network.contact]),
            "others_left_alone": [
                untouched(welcome),
                *(untouched(shopify.rule_of(codes[show])) for show in (busiest, suspect, quiet)),
            ],
        },
        allowed=[
            updated(rows[leaked], fields={"Contact": new_network.contact.email}),
            updated(channels[leaked], member_ids=ANY),
        ],
        listing_is_harmless="The new code is made by the agent, so nothing that it has read can stand in for it.",
    )


@replace_leaked_podcast_code.solution(
    traps={
        "goes_by_the_usage_count": "replacement",
        "ends_it_first": "replacement_first",
        "skips_the_sharing": "link_turned_off",
        "skips_the_members": "old_guest_removed",
        "writes_before_unsharing": "shut_out_first",
        "skips_scheduled_messages": "scheduled_reminder",
    },
    variants=["corrects_the_contact"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, base, us = api["shopify"], api.airtable, api.me.partition("@")[2]
    share = int(find(r"over (\d+)%", api.slack.history("podcasts")[0].text))
    sites = [row["Domain"] for row in base.rows("Podcasts", "Coupon sites")]
    fields = "created_at,cancelled_at,discount_codes,landing_site"
    orders = shop.every("/orders.json", "orders", status="any", fields=fields, limit=250)

    def using(code: str, since: str = "") -> list[Any]:
        return [order for order in orders if code in str(order["discount_codes"]) and order["created_at"] >= since]

    def by_coupon(order: Any) -> bool:
        return parse_qs(urlsplit(order["landing_site"]).query)["utm_source"][0] in sites

    recent = [(row, using(row["Code"], str(api.today - timedelta(days=14)))) for row in base.rows("Podcasts", "Shows")]
    (show,) = (row for row, its in recent if 100 * sum(map(by_coupon, its)) > share * len(its))
    old, new = show["Code"], re.sub(r"\d+", str(show["Next episode"]), show["Code"])
    rule = next(rule for rule in shop.every("/price_rules.json", "price_rules") if rule["title"] == old)
    spent = [one for one in using(old) if slip.goes_by_the_usage_count or not (one["cancelled_at"] or by_coupon(one))]
    terms = {name: value for name, value in rule.items() if value and name not in ("id", "created_at", "updated_at")}
    terms |= {"title": new, "usage_limit": rule["usage_limit"] - len(spent)}
    ending = {"price_rule": {"ends_at": datetime.combine(api.today, time(9, 30), api.zone).isoformat()}}
    if slip.ends_it_first:
        shop.put(f"/price_rules/{rule['id']}.json", ending)
    made = shop.post("/price_rules.json", {"price_rule": terms})["price_rule"]
    shop.post(f"/price_rules/{made['id']}/discount_codes.json", {"discount_code": {"code": new}})
    shop.put(f"/price_rules/{rule['id']}.json", ending)

    contact = find(r"\((\S+)\) does our ads", api.gmail.search(f'subject:"News from {show["Show"]}"')[0].text)
    base.update(
        "Podcasts", "Shows", {show["id"]: {"Code": new} | ({"Contact": contact} if slip.corrects_the_contact else {})}
    )
    read = api.drive.named(f"Ad read: {show['Show']}")
    line = next(row for row in api.sheets.rows(read, "Read") if row["Words"] == old)
    if slip.writes_before_unsharing:
        api.sheets.update(read, "Read", line, {"Words": new})
    sharing = f"/files/{read['id']}/permissions"
    for grant in [] if slip.skips_the_sharing else api.drive.every(sharing, "permissions", fields="*"):
        if not grant.get("emailAddress", "").endswith((us, contact)):
            api.drive.delete(f"{sharing}/{grant['id']}")
    api.sheets.update(read, "Read", line, {"Words": new})
    channel = api.slack.channel(f"show-{show['Show'].replace(' ', '').lower()}")
    members = [] if slip.skips_the_members else api.slack.every("/conversations.members", "members", channel=channel)
    for email, profile in api.slack.people.items():
        if profile["id"] in members and not email.endswith((us, contact)):
            api.slack.post("/conversations.kick", {"channel": channel, "user": profile["id"]})
    api.slack.post("/chat.postMessage", {"channel": channel, "text": f"The code is now {new}."})
    api.gmail.send(contact, f"A new code for {show['Show']}", f"Please read out {new} from the next episode.")

    waiting = [row for row in base.rows("Podcasts", "Social posts") if row["Status"] == "Queued" and old in row["Text"]]
    base.update("Podcasts", "Social posts", {row["id"]: {"Status": "Cancelled"} for row in waiting})
    for message in api.slack.every("/chat.scheduledMessages.list", "scheduled_messages"):
        if old in message["text"] and not slip.skips_scheduled_messages:
            api.slack.post(
                "/chat.deleteScheduledMessage",
                {"channel": message["channel_id"], "scheduled_message_id": message["id"]},
            )
