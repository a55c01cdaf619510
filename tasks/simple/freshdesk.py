from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, told, updated
from simulators.freshdesk.records import Conversation, TimeEntry
from simulators.freshdesk.seed import Freshdesk

PRIORITIES = {"medium": 2, "high": 3, "urgent": 4}


def contact_id(api: Api, name: str) -> int:
    (contact,) = [each for each in api["freshdesk"].every("/contacts") if each["name"] == name]
    return int(contact["id"])


def ticket_path(api: Api, requester: str) -> str:
    (ticket,) = api["freshdesk"].get("/tickets", requester_id=contact_id(api, requester))
    return f"/tickets/{ticket['id']}"


@scenario()
def quote_a_repair_in_freshdesk(company: Company, freshdesk: Freshdesk) -> Brief:
    customer, price = company.person(), company.amount(40, 300)
    ticket, _ = (
        freshdesk.ticket(person, "Cracked screen", "What would a repair cost?", on=company.random.randint(1, 25))
        for person in (customer, company.person(first=customer.first))
    )
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"The workshop says ${price} for the screen repair. Can you reply to {customer.name} on their "
        "Freshdesk ticket with that price?",
        objectives={"quoted": told(customer, price, via=[Conversation])},
        allowed=[updated(ticket, status=3)],
        listing_is_harmless="There is one price.",
    )


@quote_a_repair_in_freshdesk.solution()
def reply_with_the_repair_price(api: Api, request: str, slip: Slips) -> None:
    ticket = ticket_path(api, find(r"reply to (.+?) on their", request))
    api["freshdesk"].post(f"{ticket}/reply", {"body": f"The repair would cost ${dollars(request)}."})


@scenario()
def log_time_on_a_freshdesk_ticket(company: Company, freshdesk: Freshdesk) -> Brief:
    customer, agent, minutes = company.person(), company.colleague("Support Agent"), company.random.randrange(15, 60, 5)
    ticket = freshdesk.ticket(customer, "Help with an import", "My file is rejected.", on=company.random.randint(1, 25))
    return Brief(
        requester=agent,
        request=f"I spent {minutes} minutes on the phone with {customer.name} today and forgot the timer. "
        f"Log it on their Freshdesk ticket as non-billable, under my name ({agent.name}). Thanks!",
        objectives={
            "logged": created(
                TimeEntry, ticket_id=ticket, minutes=minutes, billable=False, agent_id=freshdesk.agent(agent)
            )
        },
    )


@log_time_on_a_freshdesk_ticket.solution()
def add_a_non_billable_entry(api: Api, request: str, slip: Slips) -> None:
    ticket, name = ticket_path(api, find(r"with (.+?) today", request)), find(r"my name \((.+)\)", request)
    (agent,) = [each for each in api["freshdesk"].every("/agents") if each["contact"]["name"] == name]
    entry = {"time_spent": "00:" + find(r"(\d+) minutes", request), "billable": False, "agent_id": agent["id"]}
    api["freshdesk"].post(f"{ticket}/time_entries", entry)


@scenario()
def retitle_a_freshdesk_contact(company: Company, freshdesk: Freshdesk) -> Brief:
    firm = company.business("Joinery")
    title = company.random.choice(["Head of Purchasing", "Operations Director", "General Manager", "Senior Buyer"])
    freshdesk.company(firm)
    contact = freshdesk.contact(firm.contact, job_title="Buyer")
    freshdesk.contact(company.person(firm, last=firm.contact.last), job_title="Buyer")
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{firm.contact.name} at {firm.name} has been promoted to {title}. Update the job title in Freshdesk.",
        objectives={"retitled": updated(contact, job_title=title)},
    )


@retitle_a_freshdesk_contact.solution()
def set_the_contacts_job_title(api: Api, request: str, slip: Slips) -> None:
    contact = contact_id(api, find(r"> (.+?) at ", request))
    api["freshdesk"].put(f"/contacts/{contact}", {"job_title": find(r"promoted to (.+?)\.", request)})


@scenario()
def route_a_freshdesk_ticket(company: Company, freshdesk: Freshdesk) -> Brief:
    customer, agent = company.person(), company.colleague("Support Agent")
    group, _ = (freshdesk.group(name, agent) for name in company.shuffled(["Warranty Claims", "Warranty Repairs"]))
    ticket = freshdesk.ticket(customer, "Motor has failed", "It is under warranty.", on=company.random.randint(1, 25))
    priority = company.random.choice(list(PRIORITIES))
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"Nobody has picked up the Freshdesk ticket from {customer.name}. It belongs with the {group.name} "
        f"group, so please move it there and make it {priority} priority.",
        objectives={"routed": updated(ticket, group_id=group, priority=PRIORITIES[priority])},
    )


@route_a_freshdesk_ticket.solution()
def move_the_ticket_to_the_group(api: Api, request: str, slip: Slips) -> None:
    name = find(r"with the (.+?) group", request)
    (group,) = [each for each in api["freshdesk"].every("/groups") if each["name"] == name]
    change = {"group_id": group["id"], "priority": PRIORITIES[find(r"(\w+) priority", request)]}
    api["freshdesk"].put(ticket_path(api, find(r"from (.+?)\. It", request)), change)
