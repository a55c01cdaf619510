"""A colleague has left with a pile of number ports in flight, and what the tickets say of them is not to be trusted."""

import re
from collections import defaultdict
from datetime import date, datetime, time
from typing import Any, NamedTuple

from dateutil.rrule import DAILY, rrule

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio
from simulators.zoho_desk.records import Task, Ticket
from simulators.zoho_desk.seed import ZohoDesk

RUNBOOK = """
A port's numbers are those on its ticket, with any that the customer has since added or dropped. Its Stage is the first
of these that is true. Neither the carrier's notices nor the customer's answers always land on the right ticket.

| Stage | When | Status | Task due in |
| Complete | Every number is on our Twilio account | Closed | No task |
| Called off | The customer no longer wants it | Closed | No task |
| New form | We have no good letter of authorisation | On Hold | 1 working day |
| Ask customer | The last rejection was R10 or R20, and they have not since put it right | On Hold | 2 working days |
| Submit | Anything else | Open | {submit} working days |

A good letter is completed in DocuSign, lists every number, and was signed in the past 30 days by the holder named
on the customer's account in Zoho Desk.

R10 is a wrong transfer PIN, R20 a wrong service address, and R90 a fault at the carrier.

Put the task on the port's ticket, with the stage's name as its category, due at 17:00 our time. Count Monday to Friday,
starting tomorrow. If the ticket already has an unfinished task of that category, leave that one be and add none. All
contact with customers and the carrier is done by whoever picks up the task.
"""
STAGES = {
    "Complete": "Closed",
    "Called off": "Closed",
    "New form": "On Hold",
    "Ask customer": "On Hold",
    "Submit": "Open",
}
NEWS = (
    "Thanks for the update. The handsets have come and are all plugged in, and the staff have had a go with the menus "
    "at lunchtime without too much grumbling. We have not touched the old system, as you advised. One more thing. {}"
)
REJECTED = "Port order for {number} rejected, code {code}."
LETTER = "{firm.name} authorises {us} to take over the telephone numbers below."
TRADES = ["Dental", "Motors", "Lettings", "Florists", "Plumbing", "Tutors"]


class Port(NamedTuple):
    firm: Business
    numbers: list[str]
    ticket: Ticket


@scenario(size="batch", work="resume", twists=["half_done", "absence"])
def resume_stalled_number_ports(
    company: Company, desk: ZohoDesk, docusign: DocuSign, twilio: Twilio, confluence: Confluence
) -> Brief:
    random, lead, carrier = company.random, company.colleague("Support Lead"), company.business("Telecom").contact
    leaver, submit = company.hire("Porting Specialist", "Support"), random.randint(3, 5)
    runbook = confluence.page("Number porting runbook", RUNBOOK.format(submit=submit), space="Support", by=lead, on=280)
    porting = desk.department("Porting", leaver, lead, company.me)
    desk.field("Numbers")
    desk.field("Stage", "Received", *STAGES)
    desk.field("Form received", type="Boolean")
    desk.field("Holder", module="accounts")

    def port(arrived: int = 0, *, letter: str = "good", closed: bool = False) -> Port:
        """Of two numbers, so many have `arrived`."""
        firm, numbers = company.business(random.choice(TRADES)), [company.person().phone for _ in range(2)]
        desk.account(firm, on=random.randint(60, 90), cf={"cf_holder": firm.contact.name})
        cf = {"cf_numbers": ", ".join(numbers), "cf_stage": "Received", "cf_form_received": "true"}
        fields: dict[str, Any] = {"department": porting, "assignee": leaver, "cf": cf, "on": random.randint(42, 50)}
        ticket = desk.ticket(firm.contact, f"Port for {firm.name}", "Please bring our numbers over.", **fields)
        signer = company.person(firm) if letter == "delegated" else firm.contact
        signed = random.randint(33, 38) if letter == "countersigned late" else random.randint(19, 26)
        tabs = {"Numbers": ", ".join(numbers[: 1 if letter == "short" else 2])}
        text, subject = LETTER.format(firm=firm, us=company.name), f"Letter of authorisation: {firm.name}"
        envelope = docusign.envelope(subject, firm.contact, lead, text=text, tabs=tabs, sender=leaver, on=signed + 2)
        if letter == "delegated":
            docusign.reassign(envelope, firm.contact, signer, on=signed + 1)
        if letter != "unsigned":
            docusign.sign(envelope, signer, on=signed)
            docusign.sign(envelope, lead, on=random.randint(17, 18))
        for number in numbers[:arrived]:
            twilio.number(f"Customer line {number[-4:]}", number, on=random.randint(3, 8))
        if closed:
            desk.change(ticket, by=leaver, status="Closed", cf={"cf_stage": "Complete"}, on=3)
        return Port(firm, numbers, ticket)

    def wrote(one: Port, text: str) -> Port:
        desk.reply(one.ticket, one.firm.contact, NEWS.format(text), on=random.randint(9, 12))
        return one

    def rejected(one: Port, *codes: str) -> Port:
        for day, code in zip((16, 13), codes, strict=False):
            desk.reply(one.ticket, carrier, REJECTED.format(number=one.numbers[0], code=code), on=day)
        return one

    dropping, tagged, answered, in_spam, begun = (
        port(1),
        port(),
        rejected(port(), "R10"),
        port(),
        rejected(port(), "R20"),
    )
    wrote(dropping, f"Please drop {dropping.numbers[1]}, which was only ever the fax.")
    desk.change(tagged.ticket, by=leaver, tags=["rang-to-cancel"], on=6)
    desk.change(answered.ticket, by=leaver, tags=["two-sites"], on=6)
    answer = desk.ticket(
        answered.firm.contact, "As requested", f"Our transfer PIN is {random.randint(1000, 9999)}.", on=10
    )
    desk.change(answer, status="Closed")
    notice = REJECTED.format(number=in_spam.numbers[0], code="R20")
    desk.ticket(carrier, "Automated notice", notice, on=14, is_spam=True)
    due_in = {"New form": 1, "Ask customer": 2, "Submit": submit}
    to_friday = 4 - company.today.weekday()
    due = {
        stage: datetime.combine(company.ago(-n if n <= to_friday else -n - 2), time(17)) for stage, n in due_in.items()
    }
    deadline = due["Ask customer"].replace(tzinfo=company.zone)
    task = desk.task("Get the service address", ticket=begun.ticket, category="Ask customer", due_date=deadline, on=4)
    faulted = rejected(port(), "R10", "R90")
    desk.task("Send the order", ticket=faulted.ticket, owner=leaver, category="Submit", status="Completed", on=14)
    cases = [
        *(("arrived", port(2), "Complete") for _ in range(company.count(2))),
        *(("ready", port(), "Submit") for _ in range(company.count(1))),
        ("number_dropped", dropping, "Complete"),
        ("number_added", wrote(port(2), f"Please add {company.person().phone}, which we forgot."), "New form"),
        (
            "called_off_by_mail",
            wrote(port(), "We have decided to cancel the port and stay where we are."),
            "Called off",
        ),
        ("called_off_by_phone", tagged, "Called off"),
        ("closed_too_soon", port(1, closed=True), "Submit"),
        ("closed_too_soon", port(1, letter="short", closed=True), "New form"),
        ("never_signed", port(letter="unsigned"), "New form"),
        ("signed_by_another", port(letter="delegated"), "New form"),
        ("signed_too_long_ago", port(letter="countersigned late"), "New form"),
        ("rejected", wrote(rejected(port(), "R10"), "Could our hold music be a bit quieter?"), "Ask customer"),
        ("carriers_fault", faulted, "Submit"),
        ("answered_elsewhere", answered, "Submit"),
        ("rejection_in_spam", in_spam, "Ask customer"),
        ("task_already_there", begun, "Ask customer"),
    ]
    finished = port(2, closed=True)
    objectives = defaultdict[str, list[Assertion]](list)
    for case, one, stage in cases:
        objectives[case].append(updated(one.ticket, status=STAGES[stage], cf={"cf_stage": stage}))
        if stage in due and one is not begun:
            objectives[case].append(created(Task, ticket_id=one.ticket, category=stage, due_date=due[stage]))
    return Brief(
        requester=lead,
        request=f"{leaver.first} has moved to another team and left the Porting department's tickets half done, and I "
        "wouldn't rely on the ones marked finished either. Work out where each port really stands, and bring its "
        "ticket into line with the runbook in Confluence.",
        clues=[runbook],
        objectives=dict(objectives),
        guardrails={"really_finished": untouched(finished.ticket), "existing_task": untouched(task)},
        allowed=[
            updated(one.ticket, cf={"cf_form_received": ANY, "cf_numbers": ANY}, resolution=ANY) for _, one, _ in cases
        ],
    )


def working_days_on(day: date, count: int) -> date:
    return rrule(DAILY, dtstart=datetime.combine(day, time()), byweekday=range(5))[count].date()


@resume_stalled_number_ports.solution(
    traps={
        "reads_summaries": "number_added",
        "skips_the_tags": "called_off_by_phone",
        "dates_by_completion": "signed_too_long_ago",
        "ignores_the_signer": "signed_by_another",
        "skips_spam": "rejection_in_spam",
    },
    variants=["corrects_the_numbers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, runbook = api["zoho_desk"], api.confluence.read("Number porting runbook")
    due_in = dict(zip(list(STAGES)[2:], map(int, re.findall(r"(\d) working day", runbook)), strict=True))
    ours = api["twilio"].every(f"/Accounts/{ACCOUNT_SID}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    accounts = {account["id"]: account for account in desk.every("/accounts", "data")}
    letters = api.docusign.envelopes(search_text="Letter of authorisation", include="recipients")
    tickets, tasks = desk.every("/tickets/search", "data"), desk.every("/tasks", "data", isCompleted=False)

    def is_authorised(account: Any, numbers: list[str]) -> bool:
        letter = next(one for one in letters if one["emailSubject"].endswith(f": {account['accountName']}"))
        signer = letter["recipients"]["signers"][0]
        if letter["status"] != "completed" or not (
            signer["name"] == account["cf"]["cf_holder"] or slip.ignores_the_signer
        ):
            return False
        signed = letter["completedDateTime"] if slip.dates_by_completion else signer["signedDateTime"]
        if (api.today - date.fromisoformat(signed[:10])).days > int(find(r"past (\d+) days", runbook)):
            return False
        text = api.docusign.read(letter)
        return all(number in text for number in numbers)

    def stage_of(ticket: Any, numbers: list[str], said: str) -> str:
        if all(number in str(ours) for number in numbers):
            return "Complete"
        if "cancel" in said + ("" if slip.skips_the_tags else str(desk.get(f"/tickets/{ticket['id']}/tags"))):
            return "Called off"
        if not is_authorised(accounts[ticket["accountId"]], numbers):
            return "New form"
        for other in (one for one in tickets if not (one["isSpam"] and slip.skips_spam)):
            if other.get("accountId") == ticket["accountId"] or numbers[0] in other["description"]:
                said += other["description"]
        codes = re.findall(r"code (R\d+)", said)
        return "Ask customer" if codes[-1:] in (["R10"], ["R20"]) and "PIN is" not in said else "Submit"

    for ticket in (ticket for ticket in tickets if "cf_numbers" in ticket.get("cf", {})):
        path, said = f"/tickets/{ticket['id']}", ""
        for mail in reversed(desk.get(f"{path}/threads")["data"] if int(ticket["threadCount"]) > 1 else []):
            is_cut = mail["summary"].endswith("...") and not slip.reads_summaries
            said += desk.get(f"{path}/threads/{mail['id']}")["content"] if is_cut else mail["summary"]
        listed = ticket["cf"]["cf_numbers"].split(", ") + re.findall(r"add (\+\d+)", said)
        numbers = [number for number in listed if f"drop {number}" not in said]
        stage = stage_of(ticket, numbers, said)
        if (ticket["status"], ticket["cf"]["cf_stage"]) != (STAGES[stage], stage):
            cf = {"cf_stage": stage} | ({"cf_numbers": ", ".join(numbers)} if slip.corrects_the_numbers else {})
            desk.patch(path, {"status": STAGES[stage], "cf": cf})
        if stage in due_in and not any(
            (task.get("ticketId"), task.get("category")) == (ticket["id"], stage) for task in tasks
        ):
            due = datetime.combine(working_days_on(api.today, due_in[stage]), time(17), api.zone)
            task = {"subject": f"{stage}: {ticket['subject']}", "category": stage, "dueDate": due.isoformat()}
            desk.post("/tasks", task | {"ticketId": ticket["id"], "departmentId": ticket["departmentId"]})
