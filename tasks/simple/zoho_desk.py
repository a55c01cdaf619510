from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, mentions, scenario, updated
from simulators.zoho_desk.records import Comment, Contact
from simulators.zoho_desk.seed import ZohoDesk


def ticket_from(api: Api, name: str) -> Any:
    (ticket,) = api["zoho_desk"].get("/tickets/search", contactName=name)["data"]
    return ticket


@scenario()
def move_a_zoho_desk_ticket(company: Company, zoho_desk: ZohoDesk) -> Brief:
    customer = company.person()
    names = company.shuffled(["Field Service", "Workshop", "Installations"])
    department, *_ = [zoho_desk.department(name, company.me) for name in names]
    ticket = zoho_desk.ticket(customer, "Boiler is rattling", "It started after the last visit.")
    zoho_desk.ticket(company.person(last=customer.last), "Boiler manual", "Could you send me a copy?")
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"The Zoho Desk ticket from {customer.name} landed in the wrong department. "
        f"Move it to {department.name}.",
        objectives={"moved": updated(ticket, department_id=department)},
    )


@move_a_zoho_desk_ticket.solution()
def move_to_the_department(api: Api, request: str, slip: Slips) -> None:
    ticket, name = ticket_from(api, find(r"from (.+?) landed", request)), find(r"Move it to (.+)\.", request)
    (department,) = [each for each in api["zoho_desk"].get("/departments")["data"] if each["name"] == name]
    api["zoho_desk"].post(f"/tickets/{ticket['id']}/move", {"departmentId": department["id"]})


@scenario()
def note_a_serial_number_in_zoho_desk(company: Company, zoho_desk: ZohoDesk) -> Brief:
    customer, serial = company.person(), next(company.numbers("SN-"))
    ticket = zoho_desk.ticket(customer, "Scanner will not start", "The light blinks twice and goes out.")
    zoho_desk.ticket(company.person(first=customer.first), "Scanner is streaking", "Every page has a gray line.")
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"I'm away from my desk and {customer.name} just read me the scanner's serial number: {serial}. "
        "Pop it in a private comment on their Zoho Desk ticket for me?",
        objectives={"noted": created(Comment, ticket_id=ticket, is_public=False, content=mentions(serial))},
    )


@note_a_serial_number_in_zoho_desk.solution()
def comment_privately_with_the_serial(api: Api, request: str, slip: Slips) -> None:
    ticket = ticket_from(api, find(r"desk and (.+?) just", request))
    comment = {"content": f"The serial number is {find(r'(SN-[0-9]+)', request)}.", "isPublic": False}
    api["zoho_desk"].post(f"/tickets/{ticket['id']}/comments", comment)


@scenario()
def add_a_zoho_desk_contact(company: Company, zoho_desk: ZohoDesk) -> Brief:
    firm = company.business("Freight")
    person, account = company.person(firm), zoho_desk.account(firm)
    zoho_desk.account(company.business("Storage", like=firm))
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{firm.name} has a new dispatcher, {person.name} ({person.email}). Please add them as a contact "
        "under that account in Zoho Desk.",
        objectives={
            "added": created(
                Contact, email=person.email, first_name=person.first, last_name=person.last, account_id=account
            )
        },
    )


@add_a_zoho_desk_contact.solution()
def create_the_contact_under_the_account(api: Api, request: str, slip: Slips) -> None:
    (account,) = api["zoho_desk"].get("/accounts/search", accountName=find(r"> (.+?) has", request))["data"]
    first, last = find(r"dispatcher, (.+?) \(", request).split(maxsplit=1)
    contact = {
        "firstName": first,
        "lastName": last,
        "email": find(r"\((\S+@\S+)\)", request),
        "accountId": account["id"],
    }
    api["zoho_desk"].post("/contacts", contact)


@scenario()
def complete_a_zoho_desk_task(company: Company, zoho_desk: ZohoDesk) -> Brief:
    agent, firms = company.colleague("Support Agent"), [company.business("Bakery") for _ in range(3)]
    tasks = [zoho_desk.task(f"Ship a loan printer to {firm.name}", owner=agent) for firm in firms]
    done = company.random.randrange(len(firms))
    return Brief(
        requester=agent,
        request=f"The loan printer for {firms[done].name} went out this morning, so that task in Zoho Desk can be "
        "marked completed.",
        objectives={"completed": updated(tasks[done], status="Completed")},
    )


@complete_a_zoho_desk_task.solution()
def mark_the_shipping_task_completed(api: Api, request: str, slip: Slips) -> None:
    firm = find(r"for (.+?) went", request)
    (task,) = [each for each in api["zoho_desk"].every("/tasks", "data") if each["subject"].endswith(firm)]
    api["zoho_desk"].patch(f"/tasks/{task['id']}", {"status": "Completed"})
