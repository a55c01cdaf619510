"""An insurance agency's old refund cheques go to the states, unless their payees have shown some sign of life."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, either, find, never, scenario
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.zendesk.seed import Zendesk

PROCEDURE = """
A cheque on the Refund Account in QuickBooks is unclaimed unless the bank has paid it or we have replaced it. It is
never ours to take to income. Give each unclaimed cheque, and no other, a row in the Escheat register in Airtable.

# State
Use the payee's last known state, or DE if we have never had an address. QuickBooks is not always told of a move.

# Disposition
The clock runs from the date of the cheque or, if later, from the last time that the payee wrote to our help desk, about
anything and under any name. Our own messages do not count. Judge it as at today.

- Hold: the clock has run for less than the state's period.
- Letter first: the cheque is for ${limit} or more, and no due diligence letter went out at least 60 days ago. The
mailroom lists its letters in Drive, and is apt to reuse a file. It sends the next ones from the register.
- Report: any other.

The period is 3 years in OR, TX, IL. It is 5 years in VA, FL, CO, DE. Counsel's later advice overrides this list.

# Journal
Post one, dated today, for the cheques to report. Debit the Refund Account, and credit Unclaimed Property Payable by
state, using the states' classes. Leave the cheques themselves as they are.
"""
MOVED = "One more thing, for anything you still have to send me: I have moved to {firm.street}, Portland, OR."
JOINED_IN = "Adding to my neighbour's message, as I saw the tree come down. Ring me if you need a statement."
SHORT, LONG = ["OR", "TX", "IL"], ["VA", "FL"]
REPORT = [
    "inactive_customer",
    "no_address",
    "we_wrote_to_them",
    "moved",
    "law_changed",
    "letter_sent",
    "list_saved_over",
]
HOLD = ["too_young", "longer_period", "wrote_in", "wrote_under_a_new_name", "wrote_on_anothers_ticket"]
LETTER_FIRST = ["no_letter", "letter_too_recent"]
SETTLED = ["cleared", "cleared_late", "replaced"]
LARGE = ["letter_sent", "list_saved_over", *LETTER_FIRST]


@scenario(size="batch", work="route", twists=["evidence", "absence"])
def sort_unclaimed_cheques_for_escheat(
    company: Company,
    books: QuickBooks,
    drive: GoogleDrive,
    zendesk: Zendesk,
    confluence: Confluence,
    airtable: Airtable,
) -> Brief:
    random, agent, numbers = company.random, company.colleague("Support Agent"), company.numbers()
    limit, controller = random.randrange(200, 350, 50), company.colleague("Controller")
    page = confluence.page("Unclaimed property", PROCEDURE.format(limit=limit), space="Finance", by=controller, on=500)
    question = confluence.comment(page, controller, "Anything new from the legislatures this year?", on=80)
    advice = "Only that CO has cut its period to 3 years, for everything we now hold."
    clues: list[Record] = [page, confluence.comment(question, company.colleague("General Counsel"), advice, on=76)]
    columns: dict[str, Any] = {"Cheque": "text", "Amount": "currency", "State": "text"}
    register = airtable.table(
        "Finance", "Escheat register", columns | {"Disposition": ["Report", "Hold", "Letter first"]}
    )
    airtable.table("Finance", "Filing calendar", {"Return": "text", "Due": "date"})
    bank = books.bank_account("Refund Account", 40_000, on=2300)
    premiums = books.account("Premiums Held", "Other Current Liability")
    payable = books.account("Unclaimed Property Payable", "Other Current Liability")
    classes = {state: books.class_(state) for state in (*SHORT, *LONG, "CO", "DE")}
    cases = dict.fromkeys(REPORT, "Report") | {f"plain_{n}": "Report" for n in range(company.count(3))}
    cases |= dict.fromkeys(HOLD, "Hold") | dict.fromkeys(LETTER_FIRST, "Letter first") | dict.fromkeys(SETTLED, "")
    objectives, guardrails, by_state = {}, {}, defaultdict[str, Decimal](Decimal)
    cleared, letters = list[tuple[str, date, Decimal]](), dict[str, tuple[str, str]]()

    for case, disposition in company.shuffled(cases.items()):
        payee, home, number = company.person(), company.business(""), next(numbers)
        age = {"too_young": 700, "no_address": 1900}.get(case, 1200) + random.randint(0, 300)
        states = {"no_address": ["DE"], "law_changed": ["CO"], "moved": LONG, "longer_period": LONG}.get(case, SHORT)
        state, amount = random.choice(states), company.amount(400, 900) if case in LARGE else company.amount(30, 190)
        address = None if case == "no_address" else {"line1": home.street, "country_sub_division_code": state}
        customer = books.customer(payee, bill_addr=address, on=age + 300)
        line = books.line(premiums, amount, "Return of premium")
        books.expense(customer, line, bank=bank, number=number, on=age)
        letters[case] = number, payee.name
        if case == "wrote_under_a_new_name":
            # The help desk has put her new name and address on her profile, and kept the old address beneath them.
            maiden, payee = payee, company.person(first=payee.first)
            zendesk.user(payee, other_emails=[maiden.email], on=age + 10)
        ticket = zendesk.ticket(payee, "Cancelling my policy", "Please cancel it and refund the rest.", on=age + 9)
        zendesk.reply(ticket, agent, "Done. A cheque will follow.", on=age + 8, status="pending")
        match case:
            case "cleared" | "cleared_late":
                cleared.append((number, company.ago(age - 12 if case == "cleared" else 150), amount))
            case "replaced":
                again = books.line(premiums, amount, f"Replaces cheque {number}, lost in the post")
                books.expense(customer, again, bank=bank, number=(new_number := next(numbers)), on=age - 60)
                cleared.append((new_number, company.ago(age - 70), amount))
            case "inactive_customer":
                books.customer(customer, active=False)
            case "moved":
                clues.append(zendesk.reply(ticket, payee, MOVED.format(firm=company.business("")), on=age - 20))
                state = "OR"
            case "we_wrote_to_them":
                zendesk.reply(ticket, agent, "Our records show that you have not cashed your refund.", on=200)
            case "wrote_in":
                zendesk.ticket(payee, "Proof of cover", "Can I have my old certificate?", on=310, status="solved")
            case "wrote_under_a_new_name":
                zendesk.ticket(payee, "Quote", "What would you charge for a condo?", on=420, status="solved")
            case "wrote_on_anothers_ticket":
                claim = zendesk.ticket(company.person(), "Storm damage", "A tree fell on my fence.", cc=[payee], on=260)
                clues.append(zendesk.reply(claim, payee, JOINED_IN, on=259))
                zendesk.change(claim, status="solved", on=250)
        zendesk.change(ticket, status="solved", on=190 if case == "we_wrote_to_them" else age - 28)
        if disposition:
            cells = {"Cheque": number, "Amount": amount, "State": state, "Disposition": disposition}
            objectives[case] = created(Row, fields=cells, table=register)
        else:
            guardrails[case] = never(created(Row, fields={"Cheque": number}))
        if disposition == "Report":
            by_state[state] += amount

    def mailing(case: str, age: int) -> list[tuple[Any, ...]]:
        return [("Cheque", "Payee", "Letter mailed"), (*letters[case], company.ago(age))]

    folder = drive.folder("Refund cheques", on=900)
    paid = [("Cheque", "Paid on", "Amount"), *sorted(cleared, key=lambda item: item[1])]
    clues.append(drive.file("Refund Account, all cheques paid to date.csv", paid, folder=folder, on=1))
    drive.file("Mailing.csv", mailing("letter_sent", 170), folder=folder, on=170)
    reused = drive.file("Due diligence letters.csv", mailing("list_saved_over", 95), folder=folder, on=95)
    drive.revision(reused, mailing("letter_too_recent", 25), on=25)

    total = sum(by_state.values())
    entry: dict[str, Any] = {"date": company.today, "net": {bank: total, payable: -total}}
    credit_only = {classes[state]: {payable: -amount} for state, amount in by_state.items()}
    both_sides = {classes[state]: {payable: -amount, bank: amount} for state, amount in by_state.items()}
    journal = either(*(created(JournalEntry, **entry, net_by_class=way) for way in (credit_only, both_sides)))
    return Brief(
        requester=controller,
        request="It's unclaimed property season again. Please go through our uncashed refund cheques, fill in the "
        "register and post the journal. Confluence has the procedure, and the bank's list is in Drive.",
        clues=clues,
        objectives={**objectives, "journal": journal},
        guardrails=guardrails,
    )


@sort_unclaimed_cheques_for_escheat.solution(
    traps={
        "skips_the_replies": "law_changed",
        "trusts_the_address": "moved",
        "goes_by_name": "wrote_under_a_new_name",
        "counts_only_their_tickets": "wrote_on_anothers_ticket",
        "reads_only_current_lists": "list_saved_over",
    },
    variants=["classes_both_sides"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, desk, books = api.confluence, api["zendesk"], api.quickbooks
    procedure, (page,) = (
        wiki.read("Unclaimed property"),
        wiki.get("/api/v2/pages", title="Unclaimed property")["results"],
    )
    periods = re.findall(r"(\d) years in ([A-Z, ]+)\.", procedure)
    years = {state: int(period) for period, states in periods for state in states.split(", ")}
    for comment in [] if slip.skips_the_replies else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]:
        advice = str(wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **{"body-format": "storage"}))
        years[find(r"that (\w\w) has", advice)] = int(find(r"period to (\d)", advice))
    paid = mailed = ""
    for file in api.drive.inside(api.drive.find("name = 'Refund cheques'")[0]):
        if "paid" in file["name"]:
            paid = api.drive.read(file)
            continue
        versions = [None] if slip.reads_only_current_lists else api.drive.versions(file)
        mailed += "".join(api.drive.read(file, version) for version in versions)
    letters = dict(re.findall(r"(\d{5}),[^,]+,([\d-]+)", mailed))
    accounts = {account["Name"]: account["Id"] for account in books.query("Account")}
    cheques = [one for one in books.query("Purchase") if one["AccountRef"]["value"] == accounts["Refund Account"]]
    customers = {customer["Id"]: customer for customer in books.query("Customer", "Active IN (true, false)")}
    replaced, tickets = re.findall(r"Replaces cheque (\d+)", str(cheques)), desk.every("/tickets", "tickets")

    rows, by_state = [], defaultdict[str, Decimal](Decimal)
    for cheque in cheques:
        number, amount, payee = cheque["DocNumber"], cheque["TotalAmt"], customers[cheque["EntityRef"]["value"]]
        if number in replaced or f"\n{number}," in paid:
            continue
        users, words = desk.get("/users/search", query=payee["PrimaryEmailAddr"]["Address"])["users"], []
        for user in (user for user in users if user["name"] == payee["DisplayName"] or not slip.goes_by_name):
            for ticket in tickets:
                copied = [] if slip.counts_only_their_tickets else ticket.get("email_cc_ids", [])
                if user["id"] in (ticket["requester_id"], *copied):
                    comments = desk.every(f"/tickets/{ticket['id']}/comments", "comments")
                    words += [comment for comment in comments if comment["author_id"] == user["id"]]
        moves = [] if slip.trusts_the_address else re.findall(r"moved to .+?, ([A-Z]{2})\.", str(words))
        state = moves[-1] if moves else payee.get("BillAddr", {}).get("CountrySubDivisionCode", "DE")
        since = date.fromisoformat(max([cheque["TxnDate"], *(comment["created_at"][:10] for comment in words)]))
        waited = (api.today - date.fromisoformat(letters.get(number, str(api.today)))).days
        if since + relativedelta(years=years[state]) > api.today:
            disposition = "Hold"
        elif amount >= dollars(procedure) and waited < int(find(r"least (\d+) days", procedure)):
            disposition = "Letter first"
        else:
            disposition = "Report"
            by_state[state] += amount
        rows.append({"Cheque": number, "Amount": float(amount), "State": state, "Disposition": disposition})
    for row in rows:
        api.airtable.post(api.airtable.path("Finance", "Escheat register"), {"fields": row})

    classes, lines = {one["Name"]: {"ClassRef": {"value": one["Id"]}} for one in books.query("Class")}, []
    for state, amount in by_state.items():
        debit = {"PostingType": "Debit", "AccountRef": {"value": accounts["Refund Account"]}}
        credit = {"PostingType": "Credit", "AccountRef": {"value": accounts["Unclaimed Property Payable"]}}
        for detail in (debit | (classes[state] if slip.classes_both_sides else {}), credit | classes[state]):
            lines.append({"Amount": amount, "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": detail})
    books.save("JournalEntry", {"TxnDate": str(api.today), "Line": lines})
