from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, told, updated
from simulators.intercom.records import ConversationPart
from simulators.intercom.seed import Intercom


def only(api: Api, kind: str, field: str, value: str) -> Any:
    found = api["intercom"].post(f"/{kind}/search", {"query": {"field": field, "operator": "=", "value": value}})
    (match,) = found["data" if kind == "contacts" else kind]
    return match


def conversation_path(api: Api, name: str) -> str:
    contact = only(api, "contacts", "name", name)
    return f"/conversations/{only(api, 'conversations', 'contact_ids', contact['id'])['id']}"


@scenario()
def answer_an_intercom_chat(company: Company, intercom: Intercom) -> Brief:
    customer, price = company.person(), company.amount(15, 90)
    chat = intercom.conversation(customer, "What does an extra seat cost per month?")
    intercom.conversation(company.person(first=customer.first), "Can I move a seat to a colleague?")
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{customer.name} asked in Intercom what an extra seat costs. It's ${price} a month on their "
        "contract. Mind answering in that conversation?",
        objectives={"answered": told(customer, price, via=[ConversationPart])},
        allowed=[updated(chat, state="closed")],
        listing_is_harmless="There is one price.",
    )


@answer_an_intercom_chat.solution()
def reply_with_the_seat_price(api: Api, request: str, slip: Slips) -> None:
    chat = conversation_path(api, find(r"> (.+?) asked", request))
    reply = {"message_type": "comment", "type": "admin", "admin_id": api["intercom"].get("/me")["id"]}
    api["intercom"].post(f"{chat}/reply", reply | {"body": f"An extra seat is ${dollars(request)} a month."})


@scenario()
def hand_an_intercom_chat_to_a_team(company: Company, intercom: Intercom) -> Brief:
    customer, agent = company.person(), company.colleague("Support Agent")
    team, _ = (intercom.team(name, agent) for name in company.shuffled(["Onboarding East", "Onboarding West"]))
    chats = {
        person.email: intercom.conversation(person, "We have just signed up. Who can walk us through the setup?")
        for person in company.shuffled([customer, company.person(last=customer.last), company.person()])
    }
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"Please assign the Intercom conversation with {customer.name} to the {team.name} team.",
        objectives={"assigned": updated(chats[customer.email], team_assignee_id=team)},
    )


@hand_an_intercom_chat_to_a_team.solution()
def assign_the_chat_to_the_team(api: Api, request: str, slip: Slips) -> None:
    intercom, chat = api["intercom"], conversation_path(api, find(r"with (.+?) to the", request))
    (team,) = [each for each in intercom.get("/teams")["teams"] if each["name"] == find(r"to the (.+) team", request)]
    assignment = {"message_type": "assignment", "type": "team", "assignee_id": team["id"]}
    intercom.post(f"{chat}/parts", assignment | {"admin_id": intercom.get("/me")["id"]})


@scenario()
def unsubscribe_an_intercom_contact(company: Company, intercom: Intercom) -> Brief:
    customer = company.person()
    contact = intercom.contact(customer)
    intercom.contact(company.person(company.business("Florists"), first=customer.first, last=customer.last))
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"Had a cross call from {customer.name} ({customer.email}), who wants no more emails from us. "
        "Unsubscribe them in Intercom, would you?",
        objectives={"unsubscribed": updated(contact, unsubscribed_from_emails=True)},
    )


@unsubscribe_an_intercom_contact.solution()
def unsubscribe_by_address(api: Api, request: str, slip: Slips) -> None:
    contact = only(api, "contacts", "email", find(r"\((\S+@\S+)\)", request))
    api["intercom"].put(f"/contacts/{contact['id']}", {"unsubscribed_from_emails": True})


@scenario()
def upgrade_a_company_plan_in_intercom(company: Company, intercom: Intercom) -> Brief:
    firm, spend = company.business("Analytics"), company.random.randrange(400, 2000, 25)
    plan = company.random.choice(["Growth", "Scale", "Enterprise"])
    account = intercom.company(firm, plan="Starter", monthly_spend=150)
    twin = company.business("Architects", like=firm)
    intercom.contact(firm.contact, companies=[account])
    intercom.contact(twin.contact, companies=[intercom.company(twin, plan="Starter", monthly_spend=150)])
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{firm.name} just upgraded! On their Intercom company record, set the plan to {plan} and the "
        f"monthly spend to ${spend:,}.",
        objectives={"upgraded": updated(account, plan=plan, monthly_spend=spend)},
    )


@upgrade_a_company_plan_in_intercom.solution()
def set_plan_and_spend(api: Api, request: str, slip: Slips) -> None:
    name = find(r"> (.+?) just", request)
    (account,) = [each for each in api["intercom"].every("/companies", "data") if each["name"] == name]
    change = {"plan": find(r"plan to (\w+)", request), "monthly_spend": int(dollars(request))}
    api["intercom"].put(f"/companies/{account['id']}", change)
