"""Lab staff claim back their tuition. What each course cost them, and how much allowance is left, take some finding."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    one_of,
    scenario,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.notion.seed import Notion
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

POLICY = """
We help with a course only if everyone had signed a study agreement for that course before its first day. Where an \
agreement has terms of its own, they prevail over this page. Nobody with a leaving date on record is paid anything.

We refund a share of the tuition, never of books: 100% for a final grade of A, {b}% for a B, 50% for a C, and nothing \
below that. Any scholarship comes off the tuition first, whether or not the claim mentions it.

The allowance is ${cap:,} a scheme year for a 40-hour week, and in proportion for fewer standard hours. A scheme year \
begins on the first of {month}. Whatever we spend on someone's tuition, however we pay it, uses up the allowance of \
the year in which that course ended. Take claims in the order in which they were made, and pay no more than is left.

Enter each payment in QuickBooks as a bill from the employee, to Staff Tuition, numbered as the ticket is. \
Audit insists that the bill exists before the ticket is solved. Solve every claim, with one tag: tuition_refused if \
nothing is paid, tuition_capped if the yearly allowance cut it down, and otherwise tuition_paid.
"""
CLAIM = """
I took {course} at {college} from {first} to {last}, and got grade {grade}.
Tuition was ${tuition:,}, and books ${books}.
""".strip()
AGREEMENT = "The company supports {name} in taking {course}. {term}"
TERMS = [
    "Study is in the employee's own time.",
    "The employee may leave early on exam days.",
    "A transcript will be provided.",
]
REMARKS = ["My transcript is with the People team.", "No hurry, but is there any news?", "The receipt went to Finance."]
RECORDED = ["Transcript seen.", "Transcript seen. Evening class.", "Transcript seen. Counts towards a diploma."]
COURSES = [
    "Organic Chemistry",
    "Applied Statistics",
    "Microbiology",
    "Technical Writing",
    "Quality Systems",
    "Toxicology",
]


@dataclass
class Claim:
    person: Person
    tuition: int
    ticket: Ticket
    agreement: Envelope


@scenario(size="batch", work="calculate", twists=["coupled", "ordering"])
def reimburse_finished_courses(
    company: Company, zendesk: Zendesk, bamboohr: BambooHR, docusign: DocuSign, books: QuickBooks, notion: Notion
) -> Brief:
    random, head, college = company.random, company.colleague("Head of People"), company.business("College")
    cap, for_a_b = random.randrange(4000, 5500, 250), random.choice([70, 75, 80])
    new_year = company.today + relativedelta(months=-3, day=1)
    policy = notion.page("Education policy", POLICY.format(b=for_a_b, cap=cap, month=f"{new_year:%B}"), by=head, on=500)
    account, payable = books.account("Staff Tuition", "Expense"), books.account("Accounts Payable")
    queue = zendesk.group("Tuition claims", company.me, company.colleague("People Partner"))
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    sequence: list[Assertion] = []
    allowed: list[Assertion] = []

    def student(hours: int = 40) -> Person:
        person = company.hire(random.choice(["Lab Technician", "Analyst", "Sample Clerk"]))
        bamboohr.change(person, standardHoursPerWeek=hours, on=400)
        books.vendor(person, on=400)
        return person

    def claim(
        person: Person,
        grade: str = "A",
        *,
        tuition: int = 0,
        course: str = "",
        ended: date | None = None,
        on: int = 0,
        agreed_for: str = "",
        term: str = "",
        signed_late: bool = False,
        recorded: str = "",
    ) -> Claim:
        course, tuition = course or random.choice(COURSES), tuition or random.randrange(1400, 2400, 20)
        last = ended or company.ago(random.randint(25, 45))
        first, extras = last - timedelta(weeks=12), random.randint(60, 240)
        text = AGREEMENT.format(name=person.name, course=agreed_for or course, term=term or random.choice(TERMS))
        agreement = docusign.envelope(
            f"Study agreement: {person.name}", person, head, text=text, on=first - timedelta(days=15)
        )
        agreement = docusign.sign(agreement, person, on=first - timedelta(days=12))
        agreement = docusign.sign(agreement, head, on=first + timedelta(days=4 if signed_late else -9))
        bamboohr.training(person, course, last, instructor=college.name, notes=recorded or random.choice(RECORDED))
        text = CLAIM.format(
            course=course, college=college.name, first=first, last=last, grade=grade, tuition=tuition, books=extras
        )
        ticket = zendesk.ticket(person, f"Tuition claim: {course}", text, group=queue, on=on or random.randint(8, 20))
        if random.random() < 0.4:
            zendesk.reply(ticket, person, random.choice(REMARKS), on=5)
        return Claim(person, tuition, ticket, agreement)

    def settle(case: str, one: Claim, amount: Decimal | int, tag: str = "tuition_paid") -> None:
        solved = one_of("solved", "closed")
        objectives[case].append(updated(one.ticket, status=solved, tags=[tag if amount else "tuition_refused"]))
        allowed.extend([updated(one.ticket, assignee_id=ANY), created(Comment, ticket_id=one.ticket).many()])
        if amount:
            net = {account: amount, payable: -amount}
            objectives[case].append(created(Bill, number=one.ticket.id, vendor_id=books.vendor(one.person), net=net))
            sequence.append(in_order(created(Bill, number=one.ticket.id), updated(one.ticket, status=solved)))

    def repaid(person: Person, amount: int, ended: date) -> None:
        line, on = (
            books.line(account, amount, f"Algebra, ended {ended}"),
            new_year + timedelta(days=random.randint(25, 40)),
        )
        books.bill_payment(books.bill(person, line, on=on), on=on + timedelta(days=5))

    for grade, percent in company.shuffled([("B", for_a_b), ("C", 50)])[: company.count(1)]:
        plain = claim(student(), grade)
        settle("by_grade", plain, Decimal(plain.tuition * percent) / 100)
    settle("signed_too_late", claim(student(), signed_late=True), 0)
    settle("agreed_for_another_course", claim(student(), agreed_for="Supervisory Skills"), 0)
    leaver = student()
    bamboohr.terminate(leaver, -random.randint(20, 40), "Other employment")
    settle("leaving", claim(leaver), 0)
    hours = random.choice([16, 20, 24])
    settle(
        "part_time",
        claim(student(hours), tuition=random.randrange(3400, 3900, 20)),
        cap * hours // 40,
        "tuition_capped",
    )

    grant, ceiling = random.randrange(300, 700, 20), random.randrange(900, 1300, 50)
    aided = claim(student(), "B", recorded=f"Transcript seen. Won a trade association scholarship of ${grant} for it.")
    settle("scholarship", aided, Decimal((aided.tuition - grant) * for_a_b) / 100)
    limited = claim(student(), term=f"For this course the company will refund no more than ${ceiling:,}.")
    settle("own_terms", limited, ceiling)
    regraded = claim(student(), "D")
    appeal = zendesk.reply(regraded.ticket, regraded.person, "My appeal was upheld, so it is now grade C.", on=3)
    settle("regraded", regraded, regraded.tuition // 2)

    # Each of these has had money since the scheme year began.
    room = random.randrange(600, 1300, 20)
    last_years, straddling, direct = student(), student(), student()
    repaid(last_years, cap - room, new_year - timedelta(days=11))
    settle("paid_for_last_year", fresh := claim(last_years), fresh.tuition)
    repaid(straddling, cap - room - 100, new_year - timedelta(days=130))
    settle("ended_last_year", claim(straddling, ended=new_year - timedelta(days=6)), room + 100, "tuition_capped")
    memo = f"{direct.name}: Lab Management, ended {new_year + timedelta(days=20)}"
    by_card = books.expense(college, books.line(account, cap - room + 60, memo), on=new_year + timedelta(days=3))
    settle("paid_to_the_college", claim(direct), room - 60, "tuition_capped")

    keen, (one, other) = student(), random.sample(COURSES, 2)
    repaid(keen, room, new_year + timedelta(days=14))
    second = claim(keen, course=one, tuition=random.randrange(3000, 3400, 20), on=9)
    first = claim(keen, course=other, tuition=random.randrange(2000, 2500, 20), on=14)
    settle("two_claims", first, first.tuition)
    settle("two_claims", second, cap - room - first.tuition, "tuition_capped")

    return Brief(
        requester=head,
        request="Last term's tuition claims are waiting in Zendesk. Please pay what the Education policy in Notion "
        "allows, and see each ticket off.",
        clues=[policy, limited.agreement, appeal, by_card],
        objectives={**objectives},
        guardrails={"bill_first": sequence},
        allowed=allowed,
    )


@reimburse_finished_courses.solution(
    traps={
        "goes_by_when_it_was_sent": "signed_too_late",
        "skips_training_records": "scholarship",
        "skips_the_terms": "own_terms",
        "skips_replies": "regraded",
        "counts_only_bills": "paid_to_the_college",
        "goes_by_when_we_paid": "paid_for_last_year",
        "solves_first": "bill_first",
    },
    variants=["answers_the_employee"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zendesk, hr, books = api["zendesk"], api.bamboohr, api.quickbooks
    (page,) = api["notion"].post("/search", {"query": "Education policy"})["results"]
    policy = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"].replace("\\", "")
    percents = {"A": 100, "B": int(find(r"(\d+)% for a B", policy)), "C": int(find(r"(\d+)% for a C", policy))}
    first_month = next(n for n in range(1, 13) if f"first of {date(2000, n, 1):%B}" in policy)
    fields = ["displayName", "standardHoursPerWeek", "terminationDate"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    courses = {one["name"]: str(one["id"]) for one in hr.get("/training/type").values()}
    users = {user["id"]: user["name"] for user in zendesk.every("/users", "users")}
    vendors = {one["DisplayName"]: one["Id"] for one in books.query("Vendor")}
    (account,) = books.query("Account", "Name = 'Staff Tuition'")
    envelopes = api.docusign.envelopes(search_text="Study agreement", status="completed")
    agreements = [(envelope, api.docusign.read(envelope)) for envelope in envelopes]

    def year_of(day: str) -> int:
        return int(day[:4]) - (int(day[5:7]) < first_month)

    used: dict[tuple[str, int], Decimal] = defaultdict(Decimal)
    for spending in books.query("Bill") + ([] if slip.counts_only_bills else books.query("Purchase")):
        for line in (line for line in spending["Line"] if account["Name"] in str(line)):
            name = spending["VendorRef"]["name"] if "VendorRef" in spending else line["Description"].split(":")[0]
            day = spending["TxnDate"] if slip.goes_by_when_we_paid else find(r"ended (\S+)", line["Description"])
            used[name, year_of(day)] += line["Amount"]

    def earned(ticket: Any, name: str) -> Decimal:
        text, person = ticket["description"], staff[name]
        course, began = find(r"I took (.+?) at", text), find(r"from (\S+) to", text)
        stamp = "sentDateTime" if slip.goes_by_when_it_was_sent else "completedDateTime"
        agreed = [
            terms for one, terms in agreements if f"{name} in taking {course}" in terms and one[stamp][:10] < began
        ]
        if not agreed or (person["terminationDate"] or "0000") > "1":
            return Decimal(0)
        said = [] if slip.skips_replies else zendesk.every(f"/tickets/{ticket['id']}/comments", "comments")
        grade = re.findall(r"grade (\w)", " ".join([text, *(comment["body"] for comment in said)]))[-1]
        records = {} if slip.skips_training_records else hr.get(f"/training/record/employee/{person['id']}")
        notes = [one["notes"] for one in records.values() if str(one["type"]) == courses[course]]
        amount = (
            (dollars(text) - sum(dollars(note) for note in notes if "scholarship" in note))
            * percents.get(grade, 0)
            / 100
        )
        return min(amount, dollars(agreed[0])) if "no more than" in agreed[0] and not slip.skips_the_terms else amount

    tickets = zendesk.every("/search", "results", query='type:ticket status<solved subject:"Tuition claim"')
    for ticket in sorted(tickets, key=lambda ticket: ticket["created_at"]):
        name, year = users[ticket["requester_id"]], year_of(find(r"to ([\d-]+),", ticket["description"]))
        wanted = earned(ticket, name)
        amount = min(wanted, dollars(policy) * Decimal(staff[name]["standardHoursPerWeek"]) / 40 - used[name, year])
        used[name, year] += amount
        tag = "tuition_refused" if not amount else "tuition_capped" if amount < wanted else "tuition_paid"
        answer = {"comment": {"body": f"We are refunding ${amount:.2f}."}} if slip.answers_the_employee else {}
        path, solved = f"/tickets/{ticket['id']}", {"ticket": {"status": "solved", "tags": [tag], **answer}}
        if slip.solves_first:
            zendesk.put(path, solved)
        if amount:
            kind = "AccountBasedExpenseLineDetail"
            line = {"Amount": amount, "DetailType": kind, kind: {"AccountRef": {"value": account["Id"]}}}
            books.save("Bill", {"VendorRef": {"value": vendors[name]}, "DocNumber": str(ticket["id"]), "Line": [line]})
        if not slip.solves_first:
            zendesk.put(path, solved)
