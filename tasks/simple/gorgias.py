from itertools import islice
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    told,
    updated,
)
from simulators.gorgias.records import Message, User
from simulators.gorgias.seed import Gorgias


def customer_named(api: Api, name: str) -> Any:
    (customer,) = api["gorgias"].get("/customers", name=name)["data"]
    return customer


@scenario()
def confirm_a_refund_in_gorgias(company: Company, gorgias: Gorgias) -> Brief:
    shopper, refund = company.person(), company.amount(20, 200)
    ticket = gorgias.ticket(shopper, "Refund for my boots", "I sent them back. Has the refund gone through?")
    gorgias.ticket(company.person(first=shopper.first), "Refund for my jacket", "When will I get my money back?")
    return Brief(
        requester=company.colleague("Controller"),
        request=f"I've refunded ${refund} to {shopper.name}. Please let them know the amount in an email reply on "
        "their Gorgias ticket.",
        objectives={"confirmed": told(shopper, refund, via=[Message])},
        allowed=[updated(ticket, status="closed")],
        listing_is_harmless="There is one refund.",
    )


@confirm_a_refund_in_gorgias.solution()
def email_the_refunded_amount(api: Api, request: str, slip: Slips) -> None:
    gorgias, shopper = api["gorgias"], customer_named(api, find(r" to (.+?)\. Please", request))
    (ticket,) = gorgias.get("/tickets", customer_id=shopper["id"])["data"]
    (mailbox,) = gorgias.get("/integrations")["data"]
    source = {"from": {"address": mailbox["meta"]["address"]}, "to": [{"address": shopper["email"]}]}
    reply = {"channel": "email", "from_agent": True, "via": "api", "source": source}
    gorgias.post(f"/tickets/{ticket['id']}/messages", reply | {"body_text": f"We have refunded ${dollars(request)}."})


@scenario()
def tag_a_gorgias_ticket(company: Company, gorgias: Gorgias) -> Brief:
    shopper, (order, other_order) = company.person(), islice(company.numbers("SO-"), 2)
    tag, *_ = [gorgias.tag(name) for name in company.shuffled(["carrier-claim", "supplier-fault", "quality-review"])]
    ticket = gorgias.ticket(shopper, f"Order {order} arrived broken", "The vase is in pieces.", tags=["orders"])
    gorgias.ticket(shopper, f"Order {other_order} is late", "It was due on Monday.", tags=["orders"])
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f'For my report: add the "{tag.name}" tag to the Gorgias ticket about order {order}. '
        "Keep its other tags.",
        objectives={"tagged": updated(ticket, tags=["orders", tag.name])},
    )


@tag_a_gorgias_ticket.solution()
def tag_the_ticket_for_the_order(api: Api, request: str, slip: Slips) -> None:
    (ticket,) = api["gorgias"].post("/tickets/search", {"search": find(r"(SO-\d+)", request)})["data"]
    api["gorgias"].post(f"/tickets/{ticket['id']}/tags", {"names": [find(r'"(.+)"', request)]})


@scenario()
def note_a_discount_on_a_gorgias_customer(company: Company, gorgias: Gorgias) -> Brief:
    shopper, code = company.person(), next(company.numbers("LOYAL"))
    customer = gorgias.customer(shopper)
    gorgias.customer(company.person(last=shopper.last))
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"We gave {shopper.name} a standing discount code, {code}. Can you put it in the note on their "
        "Gorgias customer profile so that everyone sees it?",
        objectives={"noted": updated(customer, note=mentions(code))},
    )


@note_a_discount_on_a_gorgias_customer.solution()
def write_the_code_in_the_profile(api: Api, request: str, slip: Slips) -> None:
    shopper = customer_named(api, find(r"gave (.+?) a standing", request))
    api["gorgias"].put(f"/customers/{shopper['id']}", {"note": "Discount code: " + find(r"code, (\w+)", request)})


@scenario()
def give_a_temp_a_gorgias_seat(company: Company, gorgias: Gorgias) -> Brief:
    temp, role = company.person(company.business("Staffing")), company.random.choice(["lite", "basic", "observer"])
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"Our agency temp, {temp.name}, starts next week. Set them up as a Gorgias user with the {role} agent "
        f"role, using {temp.email}.",
        objectives={"added": created(User, email=temp.email, name=temp.name, role=f"{role}-agent")},
    )


@give_a_temp_a_gorgias_seat.solution()
def create_the_temps_user(api: Api, request: str, slip: Slips) -> None:
    user = {"name": find(r"temp, (.+?),", request), "email": find(r" ([\w.+-]+@\S+)\.", request)}
    api["gorgias"].post("/users", user | {"role": {"name": find(r"(\w+) agent role", request) + "-agent"}})
