"""Checkout is back, but not for every way of paying, and those who reported it are spread over tickets and X."""

from datetime import datetime, time
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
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
    withheld,
)
from simulators.core import Person
from simulators.gorgias.records import Message, Ticket
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.pagerduty.seed import PagerDuty
from simulators.shopify.records import Order
from simulators.shopify.seed import Shopify
from simulators.twitter.records import DirectMessage, Tweet, User
from simulators.twitter.seed import Twitter

RUNBOOK = """
Everyone who told us that they could not check out, or said so in answer to our notice on X, gets one update in one
place. Skip anyone who has had the right one since the fix. It is the first of these that fits:

1. They have paid for an order since the outage began: its number. Order numbers never go out in public.
2. We know how they tried to pay, and PagerDuty shows that way to be still out of service for any reason: the link
{status} and not the one below. Their ticket must be open.
3. Anyone else: the link {retry} to try again.

If they have a ticket about it, email them on that, and close it unless case 2 applies. Otherwise answer their post or
direct message where they wrote it, or by direct message if the update must be private. A shopper's Gorgias profile has
all the email addresses and X handles that we know to be theirs.
"""
REPORTS = ["Your checkout gives me an error.", "I cannot pay. It just spins.", "Checkout has failed on me three times."]
NOTICE = "We know that checkout is failing for some of you, and we are on it."
METHODS = ["Card", "PayPal", "Apple Pay", "Klarna"]


class Reporter(NamedTuple):
    person: Person
    ticket: Ticket


@scenario(size="batch", work="notify", twists=["stale", "privacy", "half_done"], today=lambda day: day.weekday() > 0)
def post_service_restored_updates(
    company: Company, twitter: Twitter, gorgias: Gorgias, pagerduty: PagerDuty, shopify: Shopify, notion: Notion
) -> Brief:
    random, agent, engineer = company.random, company.colleague("Support Agent"), company.colleague("Senior Engineer")
    retry = f"https://{company.domain}/{random.choice(['basket', 'resume', 'welcome-back'])}"
    status = f"https://status.{company.domain}/payments"
    runbook = notion.page("After a checkout outage", RUNBOOK.format(retry=retry, status=status), by=agent, on=70)

    def at(hour: int) -> datetime:
        return datetime.combine(company.ago(1), time(hour, random.randrange(60)))

    checkout, *_, klarna = (pagerduty.service(name) for name in ("Checkout", "PayPal", "Apple Pay", "Klarna"))
    outage = pagerduty.incident(checkout, "Checkout is failing", on=at(8), priority="P1", assignees=[engineer])
    note = pagerduty.note(outage, engineer, "Gateway rolled back. Apple Pay still fails, and is with them.", on=at(15))
    pagerduty.resolve(outage, engineer, on=at(16))
    reason = "Klarna is switched off at checkout until our new keys are approved"
    window = pagerduty.maintenance([klarna], at(17), datetime.combine(company.ago(-3), time(12)), reason, by=engineer)
    notice, field = twitter.tweet(NOTICE, on=at(9)), gorgias.field("Payment method", *METHODS)
    (kettle,), handles = shopify.product("Stovetop kettle", 68), company.numbers("teatime")

    def writes(method: str = "", more: str = "") -> Reporter:
        person, paying = company.person(), {field.id: method or random.choice(METHODS[:2])}
        subject, text = random.choice(["Checkout", "Help", "Cannot order"]), f"{random.choice(REPORTS)} {more}".strip()
        return Reporter(
            person, gorgias.ticket(person, subject, text, on=at(random.randint(10, 14)), custom_fields=paying)
        )

    def posts(person: Person | None = None, more: str = "") -> Tweet:
        """Someone who is named here goes by another name on X, which their profile in Gorgias records."""
        user = twitter.user(person, next(handles), name=person.first) if person else twitter.user(company.person())
        if person:
            gorgias.customer(person, handles=[("twitter", user.username)], on=90)
        return twitter.mention(user, f"{random.choice(REPORTS)} {more}".strip(), on=at(random.randint(10, 14)))

    def orders(person: Person, **terms: Any) -> Order:
        return shopify.order(shopify.customer(person), kettle, **{"on": at(17), **terms})

    def answered(one: Reporter) -> Reporter:
        gorgias.reply(one.ticket, agent, f"Checkout is back. Please try again at {retry}", on=at(18))
        return Reporter(one.person, gorgias.change(one.ticket, status="closed"))

    gorgias.ticket(company.person(), "Spare lid", "Do you sell the lid on its own?", on=0)
    plain = [writes() for _ in range(company.count(3))]
    in_both, unpaid, old_order, noted, bought, bought_at_work = (writes() for _ in range(6))
    said_so, in_a_field = writes("Apple Pay", "I am using Apple Pay."), writes("Apple Pay")
    pays_later, switched = writes("Klarna", "I chose Klarna."), writes("Apple Pay", "It is Apple Pay that I use.")
    done, misled = answered(writes()), answered(writes("Apple Pay", "This was with Apple Pay."))
    gorgias.note(noted.ticket, agent, f"To send once it is fixed: {retry}")
    at_work = bought_at_work.person.but(email=f"orders@{company.business('Cafe').domain}", phone=company.person().phone)
    gorgias.customer(bought_at_work.person, handles=[("email", at_work.email)])
    shopify.cancel(orders(unpaid.person, on=at(14), financial_status="pending"), "declined", on=at(15), refunded=False)
    orders(old_order.person, on=4)
    tweeter, messenger = company.person(), company.person()
    placed = {one: orders(one) for one in (bought.person, switched.person, tweeter)}
    placed[bought_at_work.person] = orders(at_work)
    shopify.ship(placed[bought.person], on=0)
    shopify.close(placed[bought.person], on=0)
    numbers = {person: order.name.removeprefix("#") for person, order in placed.items()}

    public, wallet = [posts() for _ in range(company.count(2))], posts(more="Apple Pay, if it helps.")
    second_report, _, helped = posts(in_both.person), posts(tweeter), posts()
    twitter.message_to(twitter.world.require(User, helped.author_id), f"All fixed! Try again at {retry}", on=at(18))
    twitter.message_from(messenger, random.choice(REPORTS), on=at(11))
    quoted = twitter.quote(notice, "Same here, I could not pay for mine either.", by=company.person(), on=at(12))
    twitter.quote(notice, "Good luck to the engineers.", by=company.person(), on=at(13))
    twitter.mention(company.person(), "The new kettle is lovely.", on=0)

    def emailed(one: Reporter, link: str = retry) -> list[Assertion]:
        own = numbers.get(one.person)
        rivals = [number for number in numbers.values() if number != own] + [retry] * (link == status)
        update = told(one.person, own or link, without=rivals, via=[Message])
        return [update] if link == status else [update, updated(one.ticket, status="closed")]

    def replied(post: Tweet, link: str = retry) -> Assertion:
        return created(Tweet, reply_to_id=post, text=mentions(link, without=[retry] * (link == status)))

    return Brief(
        requester=company.colleague("Support Lead"),
        request="Checkout is back after yesterday's outage. Go back to everyone who reported it, wherever they reached "
        "us, and tell them where they stand. The runbook is in Notion.",
        clues=[runbook, note, window, quoted],
        objectives={
            "try_again": [step for one in (*plain, in_both, unpaid, old_order, noted) for step in emailed(one)],
            "ordered": [*emailed(bought), *emailed(switched), told(tweeter, numbers[tweeter], via=[DirectMessage])],
            "ordered_from_work": emailed(bought_at_work),
            "apple_pay": [*emailed(said_so, status), replied(wallet, status)],
            "method_on_the_ticket": emailed(in_a_field, status),
            "klarna": emailed(pays_later, status),
            "told_wrongly": [*emailed(misled, status), updated(misled.ticket, status="open")],
            "on_x": [*map(replied, public), told(messenger, retry, via=[DirectMessage])],
            "quoted_our_notice": replied(quoted),
        },
        guardrails={
            "told_once": [untouched(done.ticket), untouched(helped), untouched(second_report)],
            "order_numbers": withheld(*numbers.values(), from_=["public"]),
        },
        listing_is_harmless="A link does no harm beside other text. Order numbers are barred where they would.",
    )


@post_service_restored_updates.solution(
    traps={
        "reads_only_incidents": "klarna",
        "reads_only_messages": "method_on_the_ticket",
        "reads_only_mentions": "quoted_our_notice",
        "main_address_only": "ordered_from_work",
        "skips_closed_tickets": "told_wrongly",
        "ignores_handles": "told_once",
    },
    variants=["adds_the_status_page"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, x, pager, notion = api["gorgias"], api["twitter"], api["pagerduty"], api["notion"]
    page = notion.post("/search", {"query": "checkout outage"})["results"][0]["id"]
    runbook = notion.get(f"/pages/{page}/markdown")["markdown"]
    status, retry = find(r"(https://status\.[\w./-]+)", runbook), find(r"else: the link \W?(https://[\w./-]+)", runbook)
    (outage,) = (one for one in pager.every("/incidents", "incidents") if "Checkout" in one["title"])
    down = [find(r"\. ([\w ]+) still fails", str(pager.get(f"/incidents/{outage['id']}/notes")))]
    windows = [] if slip.reads_only_incidents else pager.every("/maintenance_windows", "maintenance_windows")
    down += [one["description"].split()[0] for one in windows if "switched off" in one["description"]]
    wanted: dict[str, Any] = {"status": "any", "created_at_min": outage["created_at"], "financial_status": "paid"}
    paid = {one["email"]: one["name"] for one in api["shopify"].every("/orders.json", "orders", **wanted)}
    profiles = {one["id"]: [way["address"] for way in one["channels"]] for one in desk.every("/customers", "data")}
    ours, ticketed = desk.get("/integrations")["data"][0]["meta"]["address"], []

    def update(addresses: list[str], said: str) -> str:
        if number := next((paid[address] for address in addresses if address in paid), None):
            return f"Your order went through: it is {number}."
        if any(method in said for method in down):
            return f"Your way of paying is not back yet. Follow it at {status}"
        return f"Please try again at {retry}" + f" or see {status} for news." * slip.adds_the_status_page

    def is_report(text: str) -> bool:
        return any(words in text.lower() for words in ("checkout", "not pay"))

    for listed in desk.every("/tickets", "data"):
        if listed["subject"] not in ("Checkout", "Help", "Cannot order"):
            continue
        ticket, addresses = desk.get(path := f"/tickets/{listed['id']}"), profiles[listed["customer"]["id"]]
        ticketed += addresses
        said = ticket["messages"][0]["body_text"] + ("" if slip.reads_only_messages else str(ticket["custom_fields"]))
        text = update(addresses[:1] if slip.main_address_only else addresses, said)
        if ticket["status"] == "closed" and (retry in text or slip.skips_closed_tickets):
            continue
        source = {"from": {"address": ours}, "to": [{"address": addresses[0]}]}
        desk.post(f"{path}/messages", {"channel": "email", "from_agent": True, "body_text": text, "source": source})
        desk.put(path, {"status": "closed" if retry in text or "#" in text else "open"})

    me, authors = x.get("/users/me")["data"]["id"], {"tweet.fields": "author_id"}
    notice = next(one for one in x.every(f"/users/{me}/tweets", "data") if is_report(one["text"]))
    posts = x.every(f"/users/{me}/mentions", "data", **authors)
    posts += [] if slip.reads_only_mentions else x.every(f"/tweets/{notice['id']}/quote_tweets", "data", **authors)
    messages = x.every("/dm_events", "data", **{"dm_event.fields": "sender_id,dm_conversation_id"})
    helped = " ".join(one["dm_conversation_id"] for one in messages if retry in one["text"])
    for post in (post for post in posts if is_report(post["text"]) and post["author_id"] not in helped):
        handle = x.get(f"/users/{post['author_id']}")["data"]["username"]
        if handle in ticketed and not slip.ignores_handles:
            continue
        text = update(next((known for known in profiles.values() if handle in known), []), post["text"])
        if "#" in text:
            x.post(f"/dm_conversations/with/{post['author_id']}/messages", {"text": text})
        else:
            x.post("/tweets", {"text": text, "reply": {"in_reply_to_tweet_id": post["id"]}})
    for message in (one for one in messages if is_report(one["text"]) and one["sender_id"] != me):
        x.post(f"/dm_conversations/with/{message['sender_id']}/messages", {"text": update([], message["text"])})
