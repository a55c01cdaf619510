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
    one_of,
    scenario,
    told,
    updated,
)
from simulators.help_scout.records import Entry, SavedReply, Thread
from simulators.help_scout.seed import HelpScout


def customer_id(api: Api, name: str) -> int:
    (customer,) = api["help_scout"].get("/customers", query=f'("{name}")')["_embedded"]["customers"]
    return int(customer["id"])


def conversation_with(api: Api, name: str) -> Any:
    found = api["help_scout"].get("/conversations", query=f"(customerIds:{customer_id(api, name)})")
    (conversation,) = found["_embedded"]["conversations"]
    return conversation


@scenario()
def send_a_return_number_in_help_scout(company: Company, help_scout: HelpScout) -> Brief:
    customer, number = company.person(), next(company.numbers("RMA-"))
    conversation = help_scout.conversation(customer, "Returning a lamp", "What do I need to send it back?")
    help_scout.conversation(company.person(last=customer.last), "Returning a rug", "Is it too late to return it?")
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"The return for {customer.name} is authorized as {number}. Send them that number in a reply on "
        "their Help Scout conversation, please.",
        objectives={"replied": told(customer, number, via=[Thread])},
        allowed=[updated(conversation, status=one_of("pending", "closed"))],
        listing_is_harmless="There is one return number.",
    )


@send_a_return_number_in_help_scout.solution()
def reply_with_the_return_number(api: Api, request: str, slip: Slips) -> None:
    conversation = conversation_with(api, find(r"for (.+?) is", request))
    text = f"Your return number is {find(r'(RMA-[0-9]+)', request)}."
    reply = {"customer": {"id": conversation["primaryCustomer"]["id"]}, "text": text}
    api["help_scout"].post(f"/conversations/{conversation['id']}/reply", reply)


@scenario()
def close_a_help_scout_conversation(company: Company, help_scout: HelpScout) -> Brief:
    customer = company.person()
    conversation = help_scout.conversation(customer, "Missing parcel", "It says delivered, but it isn't here.")
    help_scout.conversation(company.person(first=customer.first), "Missing parcel", "Nothing has come yet.")
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"{customer.name} phoned: the parcel was with a neighbor all along. You can close their "
        "conversation in Help Scout. No need to write back.",
        objectives={"closed": updated(conversation, status="closed")},
    )


@close_a_help_scout_conversation.solution()
def set_the_conversation_closed(api: Api, request: str, slip: Slips) -> None:
    conversation = conversation_with(api, find(r"> (.+?) phoned", request))
    change = {"op": "replace", "path": "/status", "value": "closed"}
    api["help_scout"].patch(f"/conversations/{conversation['id']}", change)


@scenario()
def add_an_email_to_a_help_scout_customer(company: Company, help_scout: HelpScout) -> Brief:
    person = company.person()
    address = company.person(company.business("Studio"), first=person.first, last=person.last).email
    customer = help_scout.customer(person)
    help_scout.customer(company.person(last=person.last))
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"Heads up, {person.name} will also be writing from work, as {address}. Could you add that to "
        "their Help Scout profile and keep the old address too?",
        objectives={"added": created(Entry, customer_id=customer, channel="emails", value=address)},
    )


@add_an_email_to_a_help_scout_customer.solution()
def add_the_work_address(api: Api, request: str, slip: Slips) -> None:
    customer = customer_id(api, find(r"up, (.+?) will", request))
    api["help_scout"].post(
        f"/customers/{customer}/emails", {"type": "work", "value": find(r" ([\w.+-]+@\S+)\.", request)}
    )


@scenario()
def write_a_help_scout_saved_reply(company: Company, help_scout: HelpScout) -> Brief:
    name = company.random.choice(["Gift wrap", "Engraving", "Saturday delivery", "Assembly"]) + " fee"
    fee, mailbox = company.amount(5, 40), help_scout.mailbox()
    help_scout.mailbox("Wholesale")
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"We keep typing the same answer. In the Help Scout {mailbox.name} inbox, make a saved reply "
        f'called "{name}" that tells customers the fee is ${fee} per order. The wording is up to you.',
        objectives={"saved": created(SavedReply, name=name, mailbox_id=mailbox, text=mentions(fee))},
    )


@write_a_help_scout_saved_reply.solution()
def create_the_saved_reply(api: Api, request: str, slip: Slips) -> None:
    mailboxes = api["help_scout"].get("/mailboxes")["_embedded"]["mailboxes"]
    (mailbox,) = [each for each in mailboxes if each["name"] == find(r"(\w+) inbox", request)]
    reply = {"name": find(r'"(.+)"', request), "text": f"The fee is ${dollars(request)} per order."}
    api["help_scout"].post(f"/mailboxes/{mailbox['id']}/saved-replies", reply)
