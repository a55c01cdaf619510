"""A Canadian campsite's payout is short. One deduction is plainly another host's, and five more errors look settled."""

from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    never,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.intercom.records import ConversationPart
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.stripe.records import Charge, Customer
from simulators.stripe.seed import Stripe

POLICY = """
A payout covers the stays that ended in its period. The host earns all that the guest paid us for the stay, however
and whenever it was paid, less {commission}% commission. There is no commission on a guest who first came to us by that
host's own link, on that stay or any later one. A stay belongs to the host on whose pitch the guest slept. When we move
a guest at short notice, nobody relinks the booking.

Refunds come off the payout at face value, unless the fault was ours. A chargeback comes off, with its fee, only if the
stay was the host's and we lost. Guests pay through Stripe in US dollars. The rest is in the Hosting base in Airtable.

When a host queries a payout, check all of it. For each booking on which we left them short, add one row to Adjustments,
linked to the host and that booking, in the host's currency at that payout's rate, to the nearest cent (halves up).
Edit nothing else there: Finance recovers whatever others were overpaid.

Set the chat's cause to Our error if we owe anything, and otherwise to Timing. Reply in it with the total of the
adjustments. Never name another host, their site or their guests.
"""
QUERY = "My latest payout looks hundreds of dollars short for how busy we were. Where has the rest gone?"
MOVED = "The river came up at {site}, so {reference} spent the whole of their stay here instead."
LEFT_EARLY = "Sorry to hear that. The host is happy for us to refund part of it, so I have."
OUR_BUG = "I have looked into it. Our app sent you last year's gate code, which the host had changed. Part refunded."


class Stay(NamedTuple):
    reference: str
    row: Row
    guest: Person
    account: Customer
    charge: Charge
    price: Decimal


@scenario(size="deep", work="diagnose", twists=["units", "evidence", "privacy"], bare=[Stripe])
def trace_hosts_missing_payout(
    company: Company, intercom: Intercom, stripe: Stripe, airtable: Airtable, notion: Notion
) -> Brief:
    random, agent, references = company.random, company.colleague("Support Agent"), company.numbers("BK-")
    commission, rate = random.choice([10, 12, 15]), Decimal(random.randint(131, 139)) / 100
    policy = notion.page(
        "Host payouts", POLICY.format(commission=commission), by=company.colleague("Controller"), on=90
    )
    site, other = company.business("Lake Camping"), company.business("River Meadows")
    hosts = airtable.table("Hosting", "Hosts", {"Site": "text", "Owner": "text", "Currency": ["CAD", "USD"]})
    (neighbour,) = airtable.rows(hosts, (other.name, other.contact.name, "USD"), on=400)
    (host,) = airtable.rows(hosts, (site.name, site.contact.name, "CAD"), on=300)
    airtable.rows(hosts, (company.business("Woods").name, company.person().name, "USD"), on=20)
    pitches = airtable.table("Hosting", "Pitches", {"Name": "text", "Host": hosts})
    ours = airtable.rows(pitches, *((name, host) for name in ("Birch", "Heron", "Jetty", "Orchard")), on=300)
    theirs = airtable.rows(pitches, *((name, neighbour) for name in ("Heron", "Weir")), on=390)
    columns: dict[str, Any] = {"Reference": "text", "Guest": "text", "Pitch": pitches, "Left on": "date"}
    bookings = airtable.table("Hosting", "Bookings", columns | {"Came by": ["Search", "Newsletter", "Host's link"]})
    columns = {"Name": "text", "Host": hosts, "From": "date", "To": "date", "Rate from USD": "number"}
    payouts = airtable.table("Hosting", "Payouts", columns)
    (payout,) = airtable.rows(
        payouts, (next(company.numbers("PO-")), host, company.ago(40), company.ago(11), rate), on=6
    )
    columns = {"Stripe id": "text", "Payout": payouts, "Kind": ["Stay", "Refund", "Chargeback"], "USD": "currency"}
    lines = airtable.table("Hosting", "Payout lines", columns)
    columns = {"Reason": "text", "Host": hosts, "Booking": bookings, "Amount": "number"}
    adjustments = airtable.table("Hosting", "Adjustments", columns)

    def book(pitch: Row, left: int = 0, came_by: str = "", again: Stay | None = None) -> Stay:
        guest, left = again.guest if again else company.person(), left or random.randint(22, 38)
        account = again.account if again else stripe.customer(guest)
        reference, price = next(references), Decimal(random.randrange(160, 420, 10))
        cells = reference, guest.name, pitch, company.ago(left), came_by or random.choice(["Search", "Newsletter"])
        charge = stripe.charge(account, int(100 * price), reference, on=(booked := left + random.randint(10, 30)))
        return Stay(reference, airtable.rows(bookings, cells, on=booked)[0], guest, account, charge, price)

    def net(price: Decimal) -> Decimal:
        return price * (100 - commission) / 100

    def paid_out(came_by: str = "", again: Stay | None = None) -> Stay:
        stay = book(random.choice(ours), 0, came_by, again)
        airtable.rows(lines, (stay.charge.id, payout, "Stay", stay.price if came_by else net(stay.price)), on=6)
        return stay

    def refunded(stay: Stay, answer: str) -> Decimal:
        amount = random.randrange(40, 120, 5)
        chat = intercom.conversation(
            stay.guest, f"Our stay ({stay.reference}) did not go to plan. Can you help?", on=20
        )
        intercom.reply(chat, stay.guest, "We lost a night of it.")
        intercom.reply(chat, agent, answer)
        intercom.close(chat, agent)
        refund = stripe.refund(stay.charge, 100 * amount, on=19, reason="requested_by_customer")
        airtable.rows(lines, (refund.id, payout, "Refund", -amount), on=6)
        return Decimal(amount)

    def charged_back(stay: Stay, status: Any) -> Decimal:
        dispute = stripe.dispute(stay.charge, on=random.randint(13, 18), status=status)
        airtable.rows(lines, (dispute.id, payout, "Chargeback", -stay.price - 15), on=6)
        return stay.price + 15

    rained_off, ill, locked_out, lost, won, longer = (paid_out() for _ in range(6))
    first_visit = book(random.choice(ours), 170, "Host's link")
    returning, _ = paid_out(again=first_visit), paid_out("Host's link")
    neighbours_regular = paid_out(again=book(theirs[1], 200, "Host's link"))
    next_time, wrong_heron, moved, _ = book(ours[0], 8), book(theirs[0]), book(theirs[1], 22), book(theirs[1], 35)
    book(theirs[0], -5)
    for stay in (rained_off, ill):
        refunded(stay, LEFT_EARLY)
    charged_back(lost, "lost")
    move = airtable.comment(
        random.choice(ours[1:]), agent, MOVED.format(site=other.name, reference=moved.reference), on=21
    )
    airtable.comment(theirs[0], agent, "New photographs are up.", on=60)
    extra = random.randrange(60, 140, 10)
    invoice = stripe.invoice(longer.account, (f"One more night on {longer.reference}", 100 * extra), on=21)
    stripe.pay(invoice, on=18, out_of_band=True)
    short = {
        "another_hosts_chargeback": (wrong_heron, charged_back(wrong_heron, "lost")),
        "chargeback_that_we_won": (won, charged_back(won, "won")),
        "our_own_fault": (locked_out, refunded(locked_out, OUR_BUG)),
        "returning_guest": (returning, returning.price - net(returning.price)),
        "moved_guest": (moved, net(moved.price)),
        "paid_by_transfer": (longer, net(Decimal(extra))),
    }
    intercom.attribute("conversation", "cause", "Our error", "Timing")
    query = intercom.conversation(site.contact, QUERY, on=1)
    intercom.conversation(company.person(), "Are dogs allowed on every site?", on=0)

    def adjusted(stay: Stay, usd: Decimal) -> Assertion:
        cells = {"Booking": [stay.row], "Host": [host], "Amount": cents(usd * rate)}
        return created(Row, fields=cells, table=adjustments)

    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"{site.contact.name} of {site.name} says in Intercom that their last payout was hundreds short. Find "
        "where the money went, and raise corrections if we owe any. The Host payouts page in Notion covers it.",
        clues=[policy, payout, move, invoice],
        objectives={
            **{name: adjusted(*error) for name, error in short.items()},
            "cause": updated(query, custom_attributes={"cause": "Our error"}),
            "reply": told(site.contact, sum(cents(usd * rate) for _, usd in short.values()), via=[ConversationPart]),
        },
        guardrails={
            "rightly_paid": [
                never(created(Row, fields={"Booking": [stay.row]}))
                for stay in (rained_off, ill, lost, next_time, neighbours_regular)
            ],
            "third_parties": withheld(other.name, other.contact.last, wrong_heron.guest.last, from_=[site.contact]),
        },
        allowed=[updated(query, state="closed")],
        listing_is_harmless="The total is in no record, and other hosts' names are barred apart.",
    )


@trace_hosts_missing_payout.solution(
    traps={
        "skips_guests_chats": "our_own_fault",
        "reads_this_stay_only": "returning_guest",
        "skips_comments": "moved_guest",
        "counts_cards_only": "paid_by_transfer",
        "names_the_neighbour": "third_parties",
    },
    variants=["closes_the_chat"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, stripe, notion = api["intercom"], api["stripe"], api["notion"]
    page = notion.post("/search", {"query": "Host payouts"})["results"][0]["id"]
    commission = Decimal(find(r"less (\d+)%", notion.get(f"/pages/{page}/markdown")["markdown"])) / 100
    hosts, (payout,) = api.airtable.rows("Hosting", "Hosts"), api.airtable.rows("Hosting", "Payouts")
    host, chats = next(row for row in hosts if row["Site"] in request), desk.every("/conversations", "conversations")
    pitches = [one for one in api.airtable.discussed("Hosting", "Pitches") if one[0]["Host"] == [host["id"]]]
    moves = "" if slip.skips_comments else str([comments for _, comments in pitches])
    bookings = {row["Reference"]: row for row in api.airtable.rows("Hosting", "Bookings")}
    own = [row for row in bookings.values() if row["Pitch"][0] in [pitch["id"] for pitch, _ in pitches]]
    own += [row for reference, row in bookings.items() if reference in moves]
    brought = [row for row in own if row["Came by"] == "Host's link"]
    charges = {charge["id"]: charge for charge in stripe.every("/charges", "data")}
    receipts = [(charge["description"], charge["amount"]) for charge in charges.values()]
    for invoice in [] if slip.counts_cards_only else stripe.every("/invoices", "data", status="paid"):
        receipts.append((find(r"(BK-\d+)", str(invoice["lines"])), invoice["total"]))

    owed = defaultdict[str, Decimal](Decimal)
    for reference, amount in receipts:
        if (row := bookings[reference]) in own and payout["From"] <= row["Left on"] <= payout["To"]:
            is_free = row in brought if slip.reads_this_stay_only else row["Guest"] in [one["Guest"] for one in brought]
            owed[reference] += Decimal(amount) / 100 * (1 if is_free else 1 - commission)
    reversals = {one["id"]: one for kind in ("refunds", "disputes") for one in stripe.every(f"/{kind}", "data")}
    for line in api.airtable.rows("Hosting", "Payout lines"):
        reversal = reversals.get(line["Stripe id"], {})
        reference = charges[reversal.get("charge", line["Stripe id"])]["description"]
        is_theirs = bookings[reference] in own and reversal.get("status") == "lost"
        if line["Kind"] == "Refund":
            (chat,) = (chat for chat in chats if reference in chat["source"]["body"])
            is_theirs = slip.skips_guests_chats or "Our app" not in str(desk.get(f"/conversations/{chat['id']}"))
        owed[reference] -= 0 if is_theirs else line["USD"]

    due = {reference: cents(usd * payout["Rate from USD"]) for reference, usd in owed.items() if usd > 0}
    rows = [
        {"fields": {"Reason": payout["Name"], "Host": [host["id"]], "Booking": [bookings[one]["id"]], "Amount": amount}}
        for one, amount in due.items()
    ]
    api.airtable.post(api.airtable.path("Hosting", "Adjustments"), {"records": rows})
    path = next(f"/conversations/{chat['id']}" for chat in chats if chat["source"]["author"]["name"] == host["Owner"])
    desk.put(path, {"custom_attributes": {"cause": "Our error"}})
    text = f"We are sorry: we owe you CAD {sum(due.values())}, and have raised the corrections."
    text += f" Our sites include {', '.join(row['Site'] for row in hosts)}." if slip.names_the_neighbour else ""
    signed = {"type": "admin", "admin_id": desk.get("/me")["id"]}
    desk.post(f"{path}/reply", signed | {"message_type": "comment", "body": text})
    if slip.closes_the_chat:
        desk.post(f"{path}/parts", signed | {"message_type": "close"})
