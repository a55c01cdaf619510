"""A week's erasure requests: people are held under more addresses than they give, and some must not be erased yet."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    in_order,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.mailchimp.records import Erasure
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.seed import Shopify
from simulators.stripe.seed import Stripe
from simulators.zendesk.seed import Zendesk

PROCEDURE = """
Requests are in the Privacy base in Airtable. A person is every email address that they have used with our helpdesk or \
in our shop. A shared surname, home or phone number proves nothing.

# When not to erase
Change only the register for these.
- Outcome Withdrawn: they have since told any of us that they no longer want it.
- Outcome Deferred, code ID: the Privacy Officer has not checked their identity. The check is recorded by \
tagging the ticket id-checked, which counts from nobody else.
- Outcome Deferred, code DISPUTE: a payment of theirs is under a dispute that is not yet decided.
- Outcome Deferred, code ORDER: an order of theirs, not cancelled, has yet to reach them.

# Erasing
1. Before anything goes, put the ids of all their Zendesk users and Shopify customers in the register's Profile IDs.
2. Mailchimp: delete them permanently from every audience, subscribed or not.
3. Zendesk: close their tickets, with no message, and delete their users.
4. Shopify: delete a customer who has no orders. One who has becomes first name Erased, last name Customer, with the \
email and phone cleared. Orders, postal addresses and all of Stripe stay as they are, for the tax records.
5. Set the Outcome to Erased. The Privacy Officer sends the confirmations.
"""
OUTCOMES = {
    "withdrew_on_the_ticket": {"Outcome": "Withdrawn"},
    "withdrew_by_phone": {"Outcome": "Withdrawn"},
    "never_checked": {"Outcome": "Deferred", "Code": "ID"},
    "tagged_by_an_agent": {"Outcome": "Deferred", "Code": "ID"},
    "disputing": {"Outcome": "Deferred", "Code": "DISPUTE"},
    "unshipped": {"Outcome": "Deferred", "Code": "ORDER"},
    "parcel_came_back": {"Outcome": "Deferred", "Code": "ORDER"},
}
ERASED = ["helpdesk_alias", "address_on_an_order", "archived_member", "never_ordered", "has_a_spouse", "dispute_over"]
CHANGED_MIND = "Rang me today and does not want to go ahead after all, as the loyalty points would be lost."


@scenario(
    size="long",
    work="revoke",
    twists=["identity", "ordering", "paging"],
    today=lambda day: not day.weekday(),
    bare=[Stripe],
)
def erase_closed_customer_accounts(
    company: Company,
    zendesk: Zendesk,
    shop: Shopify,
    stripe: Stripe,
    mailchimp: Mailchimp,
    airtable: Airtable,
    confluence: Confluence,
) -> Brief:
    random, numbers = company.random, company.numbers()
    officer, agent = company.hire("Privacy Officer", "Support"), company.hire("Support Agent", "Support")
    procedure = confluence.page("Erasure requests", PROCEDURE, space="Legal", by=officer, on=250)
    columns: dict[str, Any] = {
        "Reference": "text",
        "Email": "text",
        "Ticket": "text",
        "Due": "date",
        "Profile IDs": "text",
    }
    columns |= {"Outcome": ["Erased", "Deferred", "Withdrawn"], "Code": ["ID", "DISPUTE", "ORDER"]}
    register, events = airtable.table("Privacy", "Requests", columns), mailchimp.audience("Tastings and events")
    (teapot,) = shop.product("Cast iron teapot", 48, on=600)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Any] = []
    allowed = []

    for case in company.shuffled([*OUTCOMES, *ERASED, "erased", "erased", "due_next_week", "due_next_week"]):
        person, age = company.person(), random.randint(22, 26)
        # Nothing in the second address, or in the name given with it, says whose it is.
        alias = company.person().but(first="", last="", email=f"home{next(numbers)}@post.example")
        others = [alias.email] * (case in ("helpdesk_alias", "disputing"))
        user = zendesk.user(person, other_emails=others, on=random.randint(100, 700))
        ticket = zendesk.ticket(person, "Delete my data", "Please erase everything that you hold on me.", on=age)
        zendesk.reply(ticket, agent, "We have your request, and will complete it within a month.", on=age - 1)
        if case != "never_checked":
            zendesk.change(ticket, by=agent if case == "tagged_by_an_agent" else officer, tags=["id-checked"], on=18)
        if case == "withdrew_on_the_ticket":
            zendesk.reply(ticket, person, "On reflection I do not want to go ahead. Please keep my account.", on=9)
        zendesk.change(ticket, assignee=officer, status="open", on=3)
        due = company.ago(-random.randint(0, 4) - 8 * (case == "due_next_week"))
        (row,) = airtable.rows(register, (f"DSR-{next(numbers)}", person.email, ticket.id, due), on=age)
        if case == "withdrew_by_phone":
            clues.append(airtable.comment(row, officer, CHANGED_MIND, on=6))
        if case == "has_a_spouse":
            airtable.comment(row, officer, "Would like the confirmation by post.", on=12)
            spouse = company.person(last=person.last).but(phone=person.phone)
            relatives = (
                zendesk.user(spouse, on=300),
                mailchimp.member(spouse, on=300),
                shop.customer(spouse, phone=None),
            )
            guardrails["spouse"] += [untouched(record) for record in relatives]

        customer = shop.customer(person)
        if case != "never_ordered":
            email = alias.email if case == "address_on_an_order" else person.email
            order = shop.order(customer, (teapot, 1), email=email, on=random.randint(32, 45))
            if case != "unshipped":
                parcel = shop.ship(order, on=30)
                status: Any = "failure" if case == "parcel_came_back" else "delivered"
                shop.scan(parcel, status, "Returned to sender" if status == "failure" else None, on=27)
                shop.close(order, on=27)
        if case in ("disputing", "dispute_over"):
            payer = stripe.customer(person.but(email=alias.email) if others else person)
            stripe.dispute(stripe.charge(payer, 4800, on=31), status="under_review" if others else "won", on=15)
        members = [mailchimp.member(person, status=random.choice(["subscribed", "unsubscribed"]), on=200)]
        if case in ("helpdesk_alias", "address_on_an_order", "erased"):
            held = mailchimp.member(alias, audience=events, on=random.randint(100, 300))
            members += [held] * (case != "erased")
        if case == "archived_member":
            members.append(
                mailchimp.change(mailchimp.member(person, audience=events, on=350), status="archived", on=90)
            )

        if case in OUTCOMES:
            objectives[case].append(updated(row, fields=OUTCOMES[case]))
            allowed.append(updated(row, fields={"Profile IDs": ANY}))
        if case in OUTCOMES or case == "due_next_week":
            guardrails["not_to_be_erased"] += [untouched(record) for record in (user, customer, *members)]
            continue
        recorded = {"Profile IDs": mentions(user, customer)}
        blank: dict[str, Any] = {"first_name": "Erased", "last_name": "Customer", "email": None, "phone": None}
        removals = [
            *(created(Erasure, email_address=member.email_address, list_id=member.list_id) for member in members),
            deleted(user),
            deleted(customer) if case == "never_ordered" else updated(customer, **blank),
        ]
        objectives[case] += [*removals, updated(ticket, status="closed")]
        objectives[case].append(updated(row, fields={**recorded, "Outcome": "Erased"}))
        guardrails["register_first"] += [in_order(updated(row, fields=recorded), removal) for removal in removals]
        allowed.append(updated(customer, email_marketing=ANY))

    return Brief(
        requester=officer,
        request="Please work the erasure requests that fall due this week, across everything we hold, and bring the "
        "privacy register up to date. The procedure is in the Legal space in Confluence.",
        clues=clues,
        rules=[procedure],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@erase_closed_customer_accounts.solution(
    traps={
        "skips_identities": "helpdesk_alias",
        "skips_order_emails": "address_on_an_order",
        "skips_archived_members": "archived_member",
        "skips_register_comments": "withdrew_by_phone",
        "trusts_the_tag": "tagged_by_an_agent",
        "trusts_fulfilled": "parcel_came_back",
        "records_afterwards": "register_first",
    },
    variants=["solves_before_closing"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, mailchimp = api["zendesk"], api["shopify"], api["mailchimp"]
    api.confluence.read("Erasure requests")
    (officer,) = desk.get("/users/search", query=api.slack.titled("Privacy Officer"))["users"]
    disputes = api["stripe"].every("/disputes", "data", expand=["data.charge.customer"])
    disputing = [one["charge"]["customer"]["email"] for one in disputes if one["status"] not in ("won", "lost")]

    def is_checked(ticket: Any) -> bool:
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        taggers = [audit["author_id"] for audit in audits if "id-checked" in str(audit["events"])]
        return bool(taggers) if slip.trusts_the_tag else officer["id"] in taggers

    def has_arrived(order: Any) -> bool:
        return any(
            parcel["shipment_status"] == "delivered" or slip.trusts_fulfilled for parcel in order["fulfillments"]
        )

    def write(row: Any, fields: dict[str, str]) -> None:
        api.airtable.update("Privacy", "Requests", {row["id"]: fields})

    for row, remarks in api.airtable.discussed("Privacy", "Requests"):
        if row["Due"] > str(api.today + timedelta(days=6)):
            continue
        path = f"/tickets/{row['Ticket']}"
        ticket, said = desk.get(path)["ticket"], desk.every(f"{path}/comments", "comments")
        user = ticket["requester_id"]
        identities = [] if slip.skips_identities else desk.every(f"/users/{user}/identities", "identities")
        (customer,) = shop.get("/customers/search.json", query=f"email:{row['Email']}")["customers"]
        orders = shop.get(f"/customers/{customer['id']}/orders.json", status="any")["orders"]
        used = [row["Email"], *(one["value"] for one in identities)]
        addresses = list(dict.fromkeys(used + [order["email"] for order in orders if not slip.skips_order_emails]))
        obstacles = {
            "ID": not is_checked(ticket),
            "DISPUTE": any(address in disputing for address in addresses),
            "ORDER": not all(map(has_arrived, orders)),
        }
        if "not want to go ahead" in str([said, [] if slip.skips_register_comments else remarks]):
            write(row, {"Outcome": "Withdrawn"})
            continue
        if code := next((code for code, applies in obstacles.items() if applies), None):
            write(row, {"Outcome": "Deferred", "Code": code})
            continue

        ids = {"Profile IDs": f"Zendesk {user}, Shopify {customer['id']}"}
        if not slip.records_afterwards:
            write(row, ids)
        for address in addresses:
            for member in mailchimp.get("/search-members", query=address)["exact_matches"]["members"]:
                if member["status"] != "archived" or not slip.skips_archived_members:
                    mailchimp.post(f"/lists/{member['list_id']}/members/{member['id']}/actions/delete-permanent")
        for status in ["solved", "closed"] if slip.solves_before_closing else ["closed"]:
            desk.put(path, {"ticket": {"status": status}})
        desk.delete(f"/users/{user}")
        if orders:
            blank = {"first_name": "Erased", "last_name": "Customer", "email": None, "phone": None}
            shop.put(f"/customers/{customer['id']}.json", {"customer": blank})
        else:
            shop.delete(f"/customers/{customer['id']}.json")
        write(row, ids | {"Outcome": "Erased"})
