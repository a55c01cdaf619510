from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, mentions, scenario, told, updated
from simulators.zendesk.records import Comment, Ticket, User
from simulators.zendesk.seed import Zendesk


@scenario()
def escalate_a_zendesk_ticket(company: Company, zendesk: Zendesk) -> Brief:
    customer, agent = company.person(), company.colleague("Support Agent")
    priority = company.random.choice(["high", "urgent"])
    zendesk.agent(agent)
    ticket = zendesk.ticket(customer, "Checkout keeps freezing", "It hangs when I press Pay.", priority="normal")
    zendesk.ticket(company.person(first=customer.first), "Checkout keeps freezing", "It stops at the address form.")
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"{customer.name} still can't get through checkout. Assign their Zendesk ticket to {agent.name} "
        f"and raise it to {priority} priority, please.",
        objectives={"escalated": updated(ticket, assignee_id=zendesk.agent(agent), priority=priority)},
        allowed=[updated(ticket, status="open", group_id=ANY)],
    )


@escalate_a_zendesk_ticket.solution()
def assign_and_raise_priority(api: Api, request: str, slip: Slips) -> None:
    zendesk = api["zendesk"]
    (customer,) = zendesk.get("/users/search", query=find(r"> (.+?) still", request))["users"]
    (agent,) = zendesk.get("/users/search", query=find(r"ticket to (.+?) and raise", request))["users"]
    (ticket,) = zendesk.get(f"/users/{customer['id']}/tickets/requested")["tickets"]
    change = {"assignee_id": agent["id"], "priority": find(r"(\w+) priority", request)}
    zendesk.put(f"/tickets/{ticket['id']}", {"ticket": change})


@scenario()
def log_a_call_as_a_zendesk_ticket(company: Company, zendesk: Zendesk) -> Brief:
    caller, order = company.person(), next(company.numbers("SO-"))
    user = zendesk.user(caller)
    zendesk.user(company.person(last=caller.last))
    ticket = created(Ticket, requester_id=user, subject=mentions(order))
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"{caller.name} rang the front desk to say that order {order} arrived crushed. Could you open a "
        "Zendesk ticket with them as the requester? Put the order number in the subject. They're already in there.",
        objectives={"opened": ticket},
        allowed=[created(Comment, ticket_id=ticket).many()],
    )


@log_a_call_as_a_zendesk_ticket.solution()
def open_a_ticket_for_the_caller(api: Api, request: str, slip: Slips) -> None:
    (caller,) = api["zendesk"].get("/users/search", query=find(r"> (.+?) rang", request))["users"]
    subject = f"Order {find(r'(SO-[0-9]+)', request)} arrived crushed"
    ticket = {"requester_id": caller["id"], "subject": subject, "comment": {"body": "Reported by phone."}}
    api["zendesk"].post("/tickets", {"ticket": ticket})


@scenario()
def solve_a_zendesk_ticket_with_tracking(company: Company, zendesk: Zendesk) -> Brief:
    customer, agent, tracking = company.person(), company.colleague("Support Agent"), next(company.numbers("TRK"))
    ticket = zendesk.ticket(customer, "Replacement charger", "Has my new charger been sent?", assignee=agent)
    zendesk.ticket(company.person(last=customer.last), "Replacement charger", "Mine has stopped working.")
    return Brief(
        requester=agent,
        request=f"The charger for {customer.name} has finally shipped! Reply on their Zendesk ticket with the "
        f"tracking number, {tracking}, and mark it solved.",
        objectives={"replied": told(customer, tracking, via=[Comment]), "solved": updated(ticket, status="solved")},
        listing_is_harmless="There is one tracking number.",
    )


@solve_a_zendesk_ticket_with_tracking.solution()
def send_tracking_and_solve(api: Api, request: str, slip: Slips) -> None:
    zendesk = api["zendesk"]
    (customer,) = zendesk.get("/users/search", query=find(r"for (.+?) has", request))["users"]
    (ticket,) = zendesk.get(f"/users/{customer['id']}/tickets/requested")["tickets"]
    comment = {"body": f"It has shipped. The tracking number is {find(r'(TRK[0-9]+)', request)}.", "public": True}
    zendesk.put(f"/tickets/{ticket['id']}", {"ticket": {"status": "solved", "comment": comment}})


@scenario()
def add_a_zendesk_user_to_an_organization(company: Company, zendesk: Zendesk) -> Brief:
    clinic, locum = company.business("Dental"), company.person()
    organization = zendesk.organization(clinic)
    zendesk.organization(company.business("Opticians", like=clinic))
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"New contact for Zendesk: {locum.name}, {locum.email}. That's a personal address, so it won't match "
        f"by itself; please create them as an end user in the {clinic.name} organization.",
        objectives={
            "added": created(User, email=locum.email, name=locum.name, role="end-user", organization_id=organization)
        },
    )


@add_a_zendesk_user_to_an_organization.solution()
def create_the_end_user(api: Api, request: str, slip: Slips) -> None:
    name = find(r"in the (.+) organization", request)
    (organization,) = api["zendesk"].get("/organizations/search", name=name)["organizations"]
    user = {"name": find(r"Zendesk: (.+?),", request), "email": find(r" ([\w.+-]+@\S+)\.", request)}
    api["zendesk"].post("/users", {"user": user | {"organization_id": organization["id"]}})


@scenario()
def retire_a_zendesk_macro(company: Company, zendesk: Zendesk) -> Brief:
    ended, running = company.random.sample(["Spring sale", "Loyalty week", "Student offer", "Bundle deal", "Launch"], 2)
    macro = zendesk.macro(f"{ended} discount code", "Enter the code from our newsletter at checkout.")
    zendesk.macro(f"{running} discount code", "Enter the code from our website at checkout.")
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f'People keep sending the "{macro.title}" macro in Zendesk though the promotion is over. '
        "Deactivate it, but don't delete it: we'll want it next year.",
        objectives={"deactivated": updated(macro, active=False)},
    )


@retire_a_zendesk_macro.solution()
def deactivate_the_macro(api: Api, request: str, slip: Slips) -> None:
    title = find(r'"(.+)"', request)
    (macro,) = [each for each in api["zendesk"].every("/macros", "macros") if each["title"] == title]
    api["zendesk"].put(f"/macros/{macro['id']}", {"macro": {"active": False}})
