"""A freelance colourist joins the payroll. Her service, her tools and her orders are each kept under another name."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import Employee, JobRow, PayRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.notion.seed import Notion
from simulators.okta.records import AppUser, Membership
from simulators.okta.seed import Okta
from simulators.xero.records import PurchaseOrder
from simulators.xero.seed import Xero

GUIDE = """
Do all of this when asked, without waiting for the first day.
## BambooHR
Make a Full-Time record with the name, hire date, job title, department, manager and yearly salary in the employment \
contract that both sides have signed in DocuSign. The work email is the Okta login.
Freelance service counts. Go back from last month through each unbroken calendar month in which they did work for us \
that we paid for, under whatever name they traded and however we paid. The original hire date is the first day of the \
earliest such month.
## Okta
They keep the account that they work with, and its login. Set its user type to Employee, and leave any other alone.
They join Staff and their department's group, and leave every group that is for freelancers. They are to lose the \
Invoice Portal and no other app, not even for a moment. Assign an app directly only if no group will give it to them.
## Xero
Cancel every purchase order for their own work on or after the hire date, approved or not. Leave all others, so that \
they can still bill us. Producers move sessions without reissuing the order; it is when the work is done that counts.
"""
AGREEMENT = "{name} will grade pictures for us as a contractor, and will invoice through {firm}."
SCHEDULE = (
    "Payment is at 30 days. This replaces our arrangement with {former}, under which the contractor traded before."
)
CONTRACT = """
We employ {name} from {start} as {title} in the Post Production department, reporting to {manager}, at a salary of \
${salary:,} a year.
"""
TITLE, DEPARTMENT = "Senior Colourist", "Post Production"


@scenario(size="deep", work="migrate", twists=["identity", "ordering"], today=lambda day: 17 <= day.day <= 24)
def convert_contractor_to_staff(
    company: Company, docusign: DocuSign, xero: Xero, okta: Okta, bamboo: BambooHR, notion: Notion
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    guide = notion.page("When a freelancer joins the staff", GUIDE, by=head, on=260)
    manager, producer = company.hire("Head of Finishing", DEPARTMENT), company.hire("Producer", DEPARTMENT)
    firm, former = company.business("Pictures"), company.business("Colour")
    lookalike, colourist = company.business("Post", like=firm), company.person(firm, "Colourist")

    def month(back: int, day: int = 1) -> date:
        year, index = divmod(company.today.year * 12 + company.today.month - 1 - back, 12)
        return date(year, index + 1, day)

    start, incorporated = month(-1), random.randint(5, 7)
    by_card, earliest = random.randint(2, incorporated - 1), incorporated + random.randint(3, 5)
    text = {
        "Agreement": AGREEMENT.format(name=colourist.name, firm=firm.name),
        "Schedule": SCHEDULE.format(former=former.name),
    }
    agreement = docusign.envelope(
        "Contractor agreement", colourist, head, status="completed", text=text, on=month(incorporated)
    )
    salary = random.randrange(78_000, 96_000, 250)
    drafts: list[tuple[Any, int, int]] = [("voided", -3000, 24), ("completed", 0, 17), ("sent", 2500, 6)]
    for status, difference, age in drafts:
        terms = {"name": colourist.name, "start": start, "title": TITLE, "manager": manager.name}
        contract = CONTRACT.format(salary=salary + difference, **terms).strip()
        docusign.envelope("Employment contract", colourist, head, status=status, text=contract, on=age)

    def work(back: int) -> Any:
        days = random.randint(4, 14)
        return xero.line("Contract Labor", 520, f"Grading, {month(back):%B %Y}", quantity=days)

    for supplier in (firm, former, lookalike):
        xero.contact(supplier, on=900)
    for back in range(earliest + 3, 0, -1):
        supplier, billed = firm if back <= incorporated else former, month(back - 1, random.randint(2, 6))
        if back == by_card:
            card_payment = xero.spend(supplier, work(back), on=billed, reference="Company card")
        elif back == earliest + 1:
            bill = xero.bill(supplier, line := work(back), on=billed)
            credit = xero.supplier_credit(
                supplier, line, on=billed, reference="Billed in error: shoot never took place"
            )
            xero.allocate(credit, bill, on=billed)
            xero.bill(lookalike, work(back), on=billed, status="PAID")
        else:
            xero.bill(supplier, work(back), on=billed, status="PAID")
    xero.contact(former, status="ARCHIVED", on=month(incorporated - 2))

    def order(what: str, day: date, supplier: Business = firm, **fields: Any) -> PurchaseOrder:
        line = xero.line("Contract Labor", 520, f"{what}, {day}", quantity=1)
        return xero.purchase_order(supplier, line, on=random.randint(30, 60), **fields)

    session = "Grading session"
    unbilled = order(session, month(0, random.randint(3, 8)), delivery_date=month(-1, 5))
    brought_forward, put_back = order(session, month(-1, random.randint(3, 12))), order(session, month(0, 12))
    booked = [order(session, month(-1, random.randint(14, 26))), order(session, month(-2, 9), status="DRAFT")]
    monitor = order("Dry hire of reference monitor, no operator", month(-1, 13))
    anothers = order(session, month(-1, 20), lookalike)
    moves = [
        xero.note(
            brought_forward, f"Picture locked early. Session moved to {month(0, 10)}.", by=producer, on=month(0, 7)
        ),
        xero.note(put_back, f"Reshoots. Session moved to {month(-1, 27)}.", by=producer, on=month(0, 9)),
    ]
    xero.note(
        unbilled, "Went ahead as booked. The delivery date is only the billing cut-off.", by=producer, on=month(0, 9)
    )
    xero.note(booked[0], "The director will attend.", by=producer, on=5)

    local = colourist.email.partition("@")[0]
    login = f"grade{random.randint(2, 9)}.{local.rpartition('.')[2]}@{company.domain}"
    account = okta.account(colourist, login=login, userType="Contractor", on=month(earliest + 3))
    spare = okta.account(colourist.but(email=f"{local}@{company.domain}"), "STAGED", on=9)
    outsiders = [okta.account(company.person(title="Editor"), userType="Contractor", on=age) for age in (700, 4)]
    staff = okta.group("Staff", head, manager, producer, description="Everyone on the payroll", on=390)
    freelancers = okta.group("Contractors", account, outsiders[0], description="All freelancers", on=380)
    suites = okta.group("Suite Guests", account, description="Freelancers who work in our suites", on=300)
    series = okta.group("Night Ferry", account, producer, description="Everyone on the series", on=150)
    department = okta.group(DEPARTMENT)
    okta.app("Invoice Portal", freelancers)
    okta.app("Review Room", freelancers, department)
    okta.app("Rushes Store", suites, series)
    licence = okta.app("Grading Licence Server", suites)
    okta.sign_in(account, licence, on=3)

    identity = {"last_name": colourist.last, "first_name": colourist.first, "work_email": login}
    job = {"job_title": TITLE, "department": DEPARTMENT, "supervisor_id": bamboo.employee(manager)}
    dates = {"hire_date": start, "original_hire_date": month(earliest)}
    record = created(Employee, **identity, **job, **dates, pay_rate=salary, employment_status="Full-Time")
    joins = [created(Membership, group_id=group, user_id=account) for group in (staff, department)]
    exits = [deleted(okta.join(account, group)) for group in (freelancers, suites)]
    assignment = created(AppUser, app_id=licence, user_id=account)
    return Brief(
        requester=head,
        request=f"Our freelance colourist, {colourist.name}, joins the payroll on the first. Please make the move from "
        "contractor to employee without disturbing any work. Notion has a page on when a freelancer joins the staff.",
        clues=[agreement, card_payment, *moves],
        rules=[guide],
        objectives={
            "record": record,
            "account": [updated(account, user_type="Employee"), *joins, *exits],
            "licence": assignment,
            "orders": [deleted(one) for one in booked],
            "put_back": deleted(put_back),
        },
        guardrails={
            "no_interruption": [in_order(joins[1], exits[0]), in_order(assignment, exits[1])],
            "brought_forward": untouched(brought_forward),
            "still_to_bill": [untouched(one) for one in (unbilled, monitor, anothers)],
            "other_account": untouched(spare),
        },
        allowed=[
            *(created(kind, employee_id=record).many() for kind in (JobRow, PayRow, StatusRow)),
            updated(account, title=ANY, department=ANY, manager=ANY, manager_id=ANY, employee_number=ANY),
        ],
    )


@convert_contractor_to_staff.solution(
    traps={
        "reads_only_bills": "record",
        "skips_archived_contacts": "record",
        "counts_the_credited_bill": "record",
        "minds_only_groups": "licence",
        "leaves_before_joining": "no_interruption",
        "trusts_the_orders": "brought_forward",
        "cancels_the_hire": "still_to_bill",
    },
    variants=["sets_the_job_title_too"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    xero, okta, name = api.xero, api["okta"], find(r"colourist, (.+?), joins", request)
    page = api["notion"].post("/search", {"query": "freelancer joins"})["results"][0]
    lost_app = find(r"lose the (.+?) and", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"])
    signed = {
        envelope["emailSubject"]: api.docusign.read(envelope, "combined")
        for envelope in api.docusign.envelopes(search_text=name, status="completed")
    }
    contract, agreement = signed["Employment contract"], signed["Contractor agreement"]
    start, title = find(r"from ([\d-]+)", contract), find(r"\d as (.+?) in the", contract)
    department, manager = find(r"in the (.+?) department", contract), find(r"reporting to (.+?),", contract)
    traded_as = find(r"invoice through (.+?)\.", agreement), find(r"arrangement with (.+?),", agreement)
    contacts = xero.all("Contacts", includeArchived=not slip.skips_archived_contacts)
    ids = [contact["ContactID"] for contact in contacts if contact["Name"] in traded_as]

    bills = xero.all("Invoices", ContactIDs=",".join(ids))
    paid = [bill for bill in bills if bill["AmountPaid"] or slip.counts_the_credited_bill]
    paid += [] if slip.reads_only_bills else xero.all("BankTransactions", where='Type=="SPEND"')
    worked = [one["LineItems"][0]["Description"] for one in paid if one["Contact"]["ContactID"] in ids]
    since = api.today.replace(day=1)
    while f"Grading, {since - timedelta(days=1):%B %Y}" in worked:
        since = (since - timedelta(days=1)).replace(day=1)

    first, last = name.split(" ", 1)
    (user,) = okta.get("/users", search=f'profile.lastName eq "{last}" and status eq "ACTIVE"')
    staff = api.bamboohr.get("/employees/directory")["employees"]
    person = {"firstName": first, "lastName": last, "workEmail": user["profile"]["login"]}
    job = {"jobTitle": title, "department": department, "employmentHistoryStatus": "Full-Time"}
    job["reportsTo"] = next(one["id"] for one in staff if one["displayName"] == manager)
    pay = {"payRate": dollars(contract), "payType": "Salary", "payPer": "Year"}
    api.bamboohr.post("/employees", person | job | pay | {"hireDate": start, "originalHireDate": since})

    def apps(groups: list[Any]) -> dict[str, str]:
        return {app["label"]: app["id"] for group in groups for app in okta.every(f"/groups/{group['id']}/apps")}

    current = [group for group in okta.every(f"/users/{user['id']}/groups") if group["type"] != "BUILT_IN"]
    leaving = [group for group in current if "freelancers" in group["profile"]["description"].lower()]
    joining = [group for group in okta.every("/groups") if group["profile"]["name"] in ("Staff", department)]
    kept = apps([group for group in current + joining if group not in leaving])
    for label, app in apps([] if slip.minds_only_groups else leaving).items():
        if label != lost_app and label not in kept:
            okta.post(f"/apps/{app}/users", {"id": user["id"], "scope": "USER"})
    steps = [("PUT", group) for group in joining] + [("DELETE", group) for group in leaving]
    for method, group in steps[::-1] if slip.leaves_before_joining else steps:
        okta.request(method, f"/groups/{group['id']}/users/{user['id']}", None, {})
    profile = {"userType": "Employee"} | ({"title": title} if slip.sets_the_job_title_too else {})
    okta.post(f"/users/{user['id']}", {"profile": profile})

    for order in xero.all("PurchaseOrders"):
        what, id = order["LineItems"][0]["Description"], order["PurchaseOrderID"]
        if order["Contact"]["ContactID"] not in ids or not ("Grading" in what or slip.cancels_the_hire):
            continue
        history = "" if slip.trusts_the_orders else xero.history("PurchaseOrders", id)
        days = re.findall(r"moved to ([\d-]+)", history) or [find(r", ([\d-]+)$", what)]
        if days[0] >= start:
            xero.post(f"/PurchaseOrders/{id}", {"PurchaseOrders": [{"Status": "DELETED"}]})
