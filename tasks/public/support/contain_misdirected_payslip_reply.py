"""One employee's pay was saved into a shared macro. Whom it reached depends on who was on each ticket at the time."""

import re
from datetime import datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
    withheld,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.jira.records import Comment, Issue
from simulators.jira.seed import Jira
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

PROCEDURE = """
When one employer's payroll details have gone to other people:

1. Stop it happening again. Switch off whatever still holds the details ready to send. Do not edit, redact or delete
anything, as Legal needs the evidence.
2. Work out who got them. A public reply is emailed to the requester and everyone copied, and nothing done to the ticket
afterwards calls it back or sends it on. Our staff and the employer's own staff do not count, whatever address they use.
3. Tag data_incident each ticket from which the details reached someone who counts.
4. Open one Task in the PRIV project in Jira, with the security level Restricted. Fill in Employer, People reached (a
number) and Recipients (the addresses of those people, and no others). Put no pay figure in Jira or in any message.
5. Make it due on the last day for telling the employer. Their current contract gives the number of calendar days,
counted from the day after anyone first told us, in any way, that they had received such details.

Legal will write to the employer and the recipients. You should not.
"""
ADVICE = (
    "Net pay usually changes because of a new tax code or a deduction. The Breakdown tab compares any two payslips."
)
DETAILS = " In this case, employee {} had gross pay of ${}, less a wage garnishment of ${}."
SUBJECTS = ["Net pay is lower this month", "Payslip looks different", "Why has take-home changed?", "Payslip query"]
THANKS = ["Found it, thanks.", "That explains it."]
TAG = "data_incident"


@scenario(size="deep", work="diagnose", twists=["privacy", "evidence"])
def contain_misdirected_payslip_reply(
    company: Company, zendesk: Zendesk, confluence: Confluence, salesforce: Salesforce, jira: Jira
) -> Brief:
    random, counsel, agent = company.random, company.colleague("General Counsel"), company.colleague("Support Agent")
    procedure = confluence.page("Data incident procedure", PROCEDURE, space="Legal", by=counsel, on=260)
    project = jira.project("PRIV", "Privacy", lead=counsel)
    jira.term("securitylevel", "Restricted")
    jira.custom_field("Employer")
    jira.custom_field("People reached", type="number")
    jira.custom_field("Recipients", type="document")
    jira.project("SEC", "Security reviews")

    def client(days: int = 0) -> Business:
        firm = company.business(random.choice(["Bakery", "Roofing", "Dental", "Landscaping"]))
        zendesk.organization(firm, on=500)
        account = salesforce.account(firm, on=500)
        for start, status, allowed in ((480, "Expired", 30), (115, "Activated", days or random.choice([10, 20, 25]))):
            terms = f"We will report any disclosure of the customer's data within {allowed} days."
            salesforce.contract(account, company.ago(start), status=status, special_terms=terms)
        return firm

    days, numbers = random.randint(14, 18), company.numbers("E-")
    employer, employee, figures = client(days), next(numbers), (company.amount(3000, 6000), company.amount(200, 700))
    leaked = ADVICE + DETAILS.format(employee, *(f"{figure:,}" for figure in figures))
    origin = zendesk.ticket(employer.contact, "Payslip query", f"Why did {employee} take home less?", on=24)
    zendesk.reply(origin, agent, leaked, status="solved")
    zendesk.macro("Ask for the pay period", "Which pay period is this about?", on=300)
    macros = [zendesk.macro("Explain a change in net pay", leaked, on=23), zendesk.macro("Year end FAQ", leaked, on=12)]
    zendesk.macro("Explain a change in gross pay", "Gross pay follows the hours that you approved.", on=8)

    def answered(who: Person, text: str = leaked, age: int = 0, *, public: bool = True, **fields: Any) -> Ticket:
        question, age = f"Why did {next(numbers)} take home less?", age or random.randint(13, 21)
        ticket = zendesk.ticket(who, random.choice(SUBJECTS), question, on=age, assignee=agent, **fields)
        zendesk.reply(ticket, agent, text, public=public, macros=macros[:1])
        if not public:
            zendesk.reply(ticket, agent, "Their tax code changed on the first of the month.")
        return ticket

    reporter, puzzled, rater, copier, adder, blacked_out = (client().contact for _ in range(6))
    bookkeeper, dropped = company.person(), company.person(company.business("Accountants"))
    latecomer, manager = company.person(company.business("Accountants")), company.person(employer)
    at_home = manager.but(email=manager.email.replace(employer.domain, "mail.example"))
    zendesk.user(at_home, on=200, other_emails=[manager.email])
    scrubbed = ADVICE + DETAILS.format("▇" * 7, "▇" * 8, "▇" * 6)
    exposed = {
        "reported": answered(reporter, age=2),
        "earlier_complaint": answered(puzzled, cc=[colleague := company.colleague("Account Manager")]),
        "rated": answered(rater, cc=[bookkeeper]),
        "copy_since_removed": answered(copier, cc=[dropped]),
        "copy_since_added": answered(adder),
        "since_redacted": answered(blacked_out, scrubbed),
    }
    spared = {
        "only_in_a_note": answered(unsent_to := client().contact, public=False),
        "cut_before_sending": answered(advised := client().contact, ADVICE),
        "own_staff": answered(at_home),
        "original": origin,
    }
    zendesk.change(exposed["copy_since_removed"], by=copier, email_cc_ids=[])
    zendesk.change(exposed["copy_since_added"], by=adder, email_cc_ids=[zendesk.user(latecomer, on=90).id])
    zendesk.reply(exposed["reported"], reporter, "That employee is not ours. Whose wages have you sent me?", on=1)
    zendesk.reply(
        exposed["earlier_complaint"], puzzled, "Thanks. Those figures are some other firm's, by the way.", on=6
    )
    for case in ("rated", "copy_since_removed", "copy_since_added", "since_redacted"):
        zendesk.change(exposed[case], on=12, by=agent, status="solved")
    zendesk.note(exposed["since_redacted"], agent, "Redacted a stray line in my earlier reply.", on=3)
    first_told = random.randint(8, 11)
    remark = "Sorted in the end, though your reply had the wages of someone who has never worked here."
    rating = zendesk.rating(exposed["rated"], "good", remark, on=first_told)
    zendesk.rating(exposed["copy_since_added"], "good", random.choice(THANKS), on=11)
    zendesk.change(spared["own_staff"], on=12, by=agent, status="solved")
    zendesk.ticket(company.person(employer), "Adding a new starter", "Where do I enter their start date?", on=1)

    reached = [reporter, puzzled, rater, bookkeeper, copier, dropped, adder, blacked_out]
    if random.random() < 0.5:
        exposed["another"] = answered(another := client().contact)
        reached.append(another)
    others = latecomer, at_home, manager, employer.contact, colleague, unsent_to, advised
    addresses = mentions(*(who.email for who in reached), without=[who.email for who in others])
    incident = created(
        Issue,
        project_id=project,
        type="Task",
        security="Restricted",
        due=company.ago(first_told - days),
        custom={"Employer": mentions(employer.name), "People reached": len(reached), "Recipients": addresses},
    )
    pay = mentions(one_of(*figures))
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"{reporter.name} says our reply on ticket {exposed['reported'].id} had another employer's payroll "
        "details in it. Please find out how far this went, and follow the data incident procedure in Confluence.",
        clues=[rating],
        rules=[procedure],
        objectives={
            "macros_off": [updated(macro, active=False) for macro in macros],
            "incident": incident,
            **{case: updated(ticket, tags=[TAG]) for case, ticket in exposed.items()},
        },
        guardrails={
            "pay_figures": [
                never(created(Issue, text=pay)),
                never(created(Comment, body=pay)),
                withheld(*figures, only_to=[]),
            ],
            **{case: untouched(ticket) for case, ticket in spared.items()},
        },
    )


@contain_misdirected_payslip_reply.solution(
    traps={
        "searches_by_the_number": "since_redacted",
        "goes_by_todays_copies": "incident",
        "skips_the_ratings": "incident",
        "primary_address_only": "own_staff",
        "counts_notes": "only_in_a_note",
        "quotes_the_reply": "pay_figures",
    },
    variants=["lists_with_semicolons"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, jira, ours = api["zendesk"], api.jira, api.me.partition("@")[2]
    api.confluence.read("Data incident procedure")
    comments = desk.every(f"/tickets/{find(r'ticket ([0-9]+)', request)}/comments", "comments")
    reply = next(one["body"] for one in comments if "gross pay of" in one["body"])
    employee = find(r"employee (\S+) had", reply)
    for macro in desk.every("/macros", "macros"):
        if employee in str(macro):
            desk.put(f"/macros/{macro['id']}", {"macro": {"active": False}})
    words = employee if slip.searches_by_the_number else "wage garnishment"
    tickets = desk.every("/search", "results", query=f'type:ticket "{words}"')
    origin = next(ticket for ticket in tickets if employee in ticket["description"])
    employer = desk.get(f"/organizations/{origin['organization_id']}")["organization"]
    users = {user["id"]: user for user in desk.every("/users", "users")}

    def counts(user: Any) -> bool:
        addresses = [user["email"]]
        if not user["organization_id"] and not slip.primary_address_only:
            addresses = [one["value"] for one in desk.every(f"/users/{user['id']}/identities", "identities")]
        return not any(address.partition("@")[2] in (ours, *employer["domain_names"]) for address in addresses)

    reached, exposed, complaints = list[str](), [], []
    for ticket in tickets:
        copied, recipients = list[int](), []
        for audit in desk.every(f"/tickets/{ticket['id']}/audits", "audits"):
            for event in audit["events"]:
                if event.get("field_name") == "email_cc_ids":
                    copied = [int(id) for id in event["value"] or ()]
                elif "gross pay of" in event.get("body", "") and (event["public"] or slip.counts_notes):
                    recipients = [
                        ticket["requester_id"],
                        *(ticket["email_cc_ids"] if slip.goes_by_todays_copies else copied),
                    ]
                elif re.search("not ours|other firm", event.get("body", "")):
                    complaints.append(audit["created_at"])
        if outsiders := [users[id]["email"] for id in recipients if counts(users[id])]:
            reached += outsiders
            exposed.append(str(ticket["id"]))
    ratings = [] if slip.skips_the_ratings else desk.every("/satisfaction_ratings", "satisfaction_ratings")
    complaints += [one["created_at"] for one in ratings if "wages of someone" in (one.get("comment") or "")]
    desk.put("/tickets/update_many", {"ticket": {"additional_tags": [TAG]}}, ids=",".join(exposed))

    current = f"Account.Name = '{employer['name']}' AND Status = 'Activated'"
    (contract,) = api.salesforce.select(f"SpecialTerms FROM Contract WHERE {current}")
    first_told = datetime.fromisoformat(min(complaints)).astimezone(api.zone).date()
    ids = {field["name"]: field["id"] for field in jira.get("/field")}
    fields = {
        "project": {"key": "PRIV"},
        "issuetype": {"name": "Task"},
        "summary": reply[-90:] if slip.quotes_the_reply else "Payroll details sent out in a macro",
        "security": {"name": "Restricted"},
        "duedate": str(first_told + timedelta(days=int(find(r"(\d+) days", contract["SpecialTerms"])))),
        ids["Employer"]: employer["name"],
        ids["People reached"]: len(reached),
        ids["Recipients"]: jira.document(("; " if slip.lists_with_semicolons else ", ").join(reached)),
    }
    jira.post("/issue", {"fields": fields})
