"""A storm closed a festival's Saturday. What is due turns on who holds each ticket, and on what they have had."""

import re
from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.intercom.records import Contact, Conversation, ConversationPart
from simulators.intercom.seed import Intercom
from simulators.stripe.records import Charge, Customer, Refund
from simulators.stripe.seed import Stripe

TERMS = """
Saturday is off, and the public has been told as of this mail. Here is how we settle. Only I can change it.

A Saturday ticket is worth its face value, and a weekend pass a third of it. Nothing is due on fees or extras, or on
a ticket bought from now on. It is owed to whoever holds the ticket, and a resale stands only if we kept the new
holder's payment. The columns in our Box office base show what was first sold, and the desk changes tickets on request.

Holders choose a refund or a rollover to next year. Their last word governs, however it reached us. Take off whatever
we have already given them for Saturday, in any form. Anyone who has had a refund for it cannot roll over: set their
rollover to Void.

Refund the holder's own charge for each item, and instalments newest first. A rollover is one Active row in Rollovers.
Set the ticket's Saturday column to match. Tell the holder the sum in their chat, if it is new, and close every chat.
"""
AMENDMENT = "One change: parking bought for Saturday alone is owed in full too. Weekend parking is not."
OPENERS = ["What happens about Saturday? My ticket is {}.", "So sorry about the storm. I have ticket {}. What now?"]
CHOICES = {"refund": "I would like a refund, please.", "rollover": "Roll mine over to next year, please."}
SWAPPED = "Came to the desk and swapped this for Sunday, at the same price. Wristband reissued."
RANG = "Rang to say that they will be abroad next summer after all, and would like the money back."


class Holder(NamedTuple):
    person: Person
    customer: Customer
    contact: Contact
    number: str
    ticket: Row
    charges: list[Charge]


@scenario(
    size="long", work="calculate", twists=["identity", "half_done", "authority"], today=lambda day: day.weekday() == 3
)
def settle_cancelled_festival_day(
    company: Company, intercom: Intercom, stripe: Stripe, airtable: Airtable, gmail: Gmail
) -> Brief:
    random, numbers = company.random, company.numbers("TK")
    promoter, agent = company.hire("Festival Promoter"), company.colleague("Support Agent")
    face = {"Saturday": random.randrange(100, 125, 5), "Weekend": random.randrange(228, 288, 12)}
    day, third, parking, fee = face["Saturday"], face["Weekend"] // 3, random.randint(16, 24), 7
    terms = gmail.mail(promoter, "Settling Saturday", TERMS, on=8)
    amendment = gmail.reply(terms, promoter, AMENDMENT, on=4)
    gmail.reply(terms, agent, "People are cross about booking fees, so I think we should give those back too.", on=3)
    columns: dict[str, Any] = {"Ticket": "text", "Type": list(face), "Face value": "integer", "Buyer": "text"}
    tickets = airtable.table("Box office", "Tickets", columns | {"Saturday": ["Refunded", "Rolled over"]})
    columns = {"Ticket": "text", "Email": "text", "Dollars": "integer", "Status": ["Active", "Void"]}
    rollovers = airtable.table("Box office", "Rollovers", columns)
    resales = airtable.table("Box office", "Resales", {"Ticket": "text", "New holder": "text", "Date": "date"})
    objectives, chats = defaultdict[str, list[Assertion]](list), dict[str, Conversation]()

    def buy(kind: str, on: int = 0, parts: tuple[int, ...] = (), from_: Holder | None = None) -> Holder:
        person, on = company.person(), on or random.randint(100, 200)
        customer, number = stripe.customer(person, on=on + 1), from_.number if from_ else next(numbers)
        if from_:
            airtable.rows(resales, (number, person.email, company.ago(on)), on=on)
        ticket = from_.ticket if from_ else airtable.rows(tickets, (number, kind, face[kind], person.email), on=on)[0]
        first, *rest = parts or (face[kind],)
        charges = [stripe.charge(customer, 100 * (first + fee), f"Ticket {number}, with ${fee} booking fee", on=on)]
        for month, part in enumerate(rest, 1):
            charges.append(stripe.charge(customer, 100 * part, f"Ticket {number}, instalment", on=on - 30 * month))
        return Holder(person, customer, intercom.contact(person, on=on), number, ticket, charges)

    def ask(holder: Holder, *choices: str) -> Holder:
        chat = intercom.conversation(holder.contact, random.choice(OPENERS).format(holder.number), on=4)
        intercom.reply(chat, agent, "We are sorry. Would you like a refund, or a rollover to next year?")
        for choice in choices:
            intercom.reply(chat, holder.contact, CHOICES[choice])
        chats[holder.person.email] = chat
        return holder

    def settle(case: str, holder: Holder, dollars: int, *refunds: tuple[Charge, int]) -> None:
        """With no `refunds`, it is a rollover."""
        fields = {"Ticket": holder.number, "Email": holder.person.email, "Dollars": dollars, "Status": "Active"}
        made = [created(Refund, charge=charge, amount=100 * part) for charge, part in refunds]
        objectives[case] += made or [created(Row, fields=fields, table=rollovers)]
        objectives[case].append(updated(holder.ticket, fields={"Saturday": "Refunded" if made else "Rolled over"}))
        objectives["answers"].append(told(holder.person, dollars, via=[ConversationPart]))

    def refund(case: str, holder: Holder, dollars: int) -> None:
        settle(case, holder, dollars, (holder.charges[0], dollars))

    for _ in range(company.count(2)):
        refund("refunds", ask(buy("Saturday"), "refund"), day)
    settle("rollovers", ask(buy("Weekend"), "rollover"), third)
    settle("changed_in_the_chat", ask(buy("Saturday"), "refund", "rollover"), day)
    refund("changed_by_phone", rang := ask(buy("Weekend"), "rollover"), third)
    call = intercom.contact_note(rang.contact, agent, RANG, on=2)
    quarter = face["Weekend"] // 4
    saver = ask(buy("Weekend", parts=(2 * quarter, quarter, quarter)), "refund")
    settle("instalments", saver, third, (saver.charges[2], quarter), (saver.charges[1], third - quarter))
    driver, camper = ask(buy("Saturday"), "refund"), ask(buy("Weekend"), "refund")
    space = stripe.charge(driver.customer, 100 * parking, "Parking, Saturday", on=30)
    stripe.charge(camper.customer, 200 * parking, "Parking, weekend", on=35)
    settle("parking", driver, day + parking, (driver.charges[0], day), (space, parking))
    refund("refunds", camper, third)

    seller, keeper = ask(buy("Saturday"), "refund"), ask(buy("Saturday"), "refund")
    refund("resold", ask(buy("Saturday", on=45, from_=seller), "refund"), day)
    backed_out = buy("Saturday", on=50, from_=keeper)
    stripe.refund(backed_out.charges[0], on=48)
    refund("resale_fell_through", keeper, day)
    swapped, forewarned = ask(buy("Saturday"), "refund"), ask(buy("Weekend", on=7), "refund")
    swap = airtable.comment(swapped.ticket, agent, SWAPPED, on=20)
    airtable.comment(camper.ticket, agent, "Needs step-free access at the main gate.", on=40)
    settle("rollovers", ask(buy("Weekend", on=9), "rollover"), third)

    shopper, voucher = ask(buy("Saturday"), "refund"), random.randrange(25, 45, 5)
    credit = stripe.credit(shopper.customer, 100 * voucher, on=6, description="Shop credit, towards Saturday's ticket")
    stripe.invoice(shopper.customer, ("Festival hoodie", 5500), on=4, status="paid")
    refund("part_given_as_credit", shopper, day - voucher)
    short, twice = ask(buy("Saturday"), "refund"), ask(buy("Weekend"), "rollover")
    stripe.refund(short.charges[0], 100 * third, on=3, metadata={"for": "Saturday"})
    refund("refunded_short", short, day - third)
    stripe.refund(twice.charges[0], 100 * third, on=3, metadata={"for": "Saturday"})
    (doubled,) = airtable.rows(rollovers, (twice.number, twice.person.email, third, "Active"), on=3)
    objectives["paid_twice"] += [
        updated(doubled, fields={"Status": "Void"}),
        updated(twice.ticket, fields={"Saturday": "Refunded"}),
    ]
    for on in (210, 6):
        buy("Weekend", on=on)
    objectives["closed"] += [updated(chat, state="closed") for chat in chats.values()]
    thanks = intercom.conversation(company.person(), "Sunday was wonderful. Thank you all!", on=2)
    intercom.close(thanks, agent)
    return Brief(
        requester=company.colleague("Support Lead"),
        request="We lost last Saturday to the storm, and the open chats in Intercom are all ticket holders. Please "
        f"give each of them the refund or rollover that they are due. {promoter.name} emailed the terms. The team "
        "made a start, so watch for that.",
        clues=[amendment, call, swap, credit],
        rules=[terms],
        objectives=dict(objectives),
        guardrails={
            "sold_it_on": untouched(seller.charges[0]),
            "swapped_to_sunday": untouched(swapped.charges[0]),
            "bought_after_the_news": untouched(forewarned.charges[0]),
        },
        allowed=[
            *(told(one.person, via=[ConversationPart]).many() for one in (seller, swapped, forewarned, twice)),
            *(updated(chat, admin_assignee_id=ANY, tags=ANY) for chat in chats.values()),
        ],
        listing_is_harmless="Each holder is told a sum, and the refunds and rollovers themselves are graded exactly.",
    )


@settle_cancelled_festival_day.solution(
    traps={
        "skips_the_notes": "changed_by_phone",
        "skips_the_comments": "swapped_to_sunday",
        "skips_the_balance": "part_given_as_credit",
        "ignores_the_date": "bought_after_the_news",
        "trusts_the_resales": "resale_fell_through",
        "oldest_first": "instalments",
    },
    variants=["answers_as_it_closes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, intercom, base = api["stripe"], api["intercom"], "Box office"
    terms, *replies = api.gmail.search('subject:"Settling Saturday"')
    covers_parking = any("parking" in mail.text for mail in replies if mail.sender == terms.sender)
    tickets = {row["Ticket"]: (row, str(comments)) for row, comments in api.airtable.discussed(base, "Tickets")}
    rollovers = {row["Ticket"]: row for row in api.airtable.rows(base, "Rollovers")}
    holders = {number: row["Buyer"] for number, (row, _) in tickets.items()}

    def account(email: str) -> tuple[str, list[Any]]:
        (customer,) = stripe.get("/customers", email=email)["data"]
        return customer["id"], stripe.get("/charges", customer=customer["id"])["data"]

    for resale in api.airtable.rows(base, "Resales"):
        if slip.trusts_the_resales or not account(resale["New holder"])[1][0]["refunded"]:
            holders[resale["Ticket"]] = resale["New holder"]

    def settle(chat: Any) -> int:
        """Gives the dollars newly refunded or rolled over."""
        email, contact = chat["source"]["author"]["email"], chat["source"]["author"]["id"]
        number = re.findall(r"TK\d+", chat["source"]["body"])[0]
        (ticket, comments), (customer, charges) = tickets[number], account(email)
        paid = [charge for charge in charges if number in (charge["description"] or "")]
        is_late = datetime.fromtimestamp(paid[-1]["created"], api.zone) > terms.sent and not slip.ignores_the_date
        if holders[number] != email or is_late or ("for Sunday" in comments and not slip.skips_the_comments):
            return 0
        entries = [] if slip.skips_the_balance else stripe.get(f"/customers/{customer}/balance_transactions")["data"]
        refunded = sum(charge["amount_refunded"] for charge in paid)
        due = 100 * ticket["Face value"] // (3 if ticket["Type"] == "Weekend" else 1) - refunded
        due += sum(entry["amount"] for entry in entries if "Saturday" in (entry.get("description") or ""))
        said = intercom.get(f"/conversations/{chat['id']}")["conversation_parts"]["conversation_parts"]
        notes = "" if slip.skips_the_notes else str(intercom.get(f"/contacts/{contact}/notes"))
        rolls = "Roll mine" in said[-1]["body"] and "money back" not in notes and not refunded
        api.airtable.update(base, "Tickets", {ticket["id"]: {"Saturday": "Rolled over" if rolls else "Refunded"}})
        if rolls:
            fields = {"Ticket": number, "Email": email, "Dollars": due // 100, "Status": "Active"}
            api.airtable.post(api.airtable.path(base, "Rollovers"), {"fields": fields})
            return int(due // 100)
        if number in rollovers:
            api.airtable.update(base, "Rollovers", {rollovers[number]["id"]: {"Status": "Void"}})
        parts = [
            (one, one["amount"]) for one in charges if covers_parking and one["description"] == "Parking, Saturday"
        ]
        for charge in reversed(paid) if slip.oldest_first else paid:
            if part := min(due, charge["amount"] - charge["amount_refunded"]):
                parts.append((charge, part))
                due -= part
        for charge, part in parts:
            stripe.post("/refunds", {"charge": charge["id"], "amount": part})
        return int(sum(part for _, part in parts) // 100)

    signed = {"type": "admin", "admin_id": intercom.get("/me")["id"]}
    query = {"field": "state", "operator": "=", "value": "open"}
    for chat in intercom.post("/conversations/search", {"query": query, "pagination": {"per_page": 50}})[
        "conversations"
    ]:
        dollars, path = settle(chat), f"/conversations/{chat['id']}"
        answer = {"body": f"We have settled Saturday as you asked: ${Decimal(dollars):.2f}."} if dollars else {}
        if answer and not slip.answers_as_it_closes:
            intercom.post(f"{path}/reply", signed | {"message_type": "comment", "body": answer.pop("body")})
        intercom.post(f"{path}/parts", signed | {"message_type": "close"} | answer)
