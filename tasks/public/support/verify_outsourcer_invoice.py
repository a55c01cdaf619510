"""An outsourcer's monthly claim is checked ticket by ticket. One wrongly accepted lifts them clear of a penalty."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, dollars, find, scenario, updated
from simulators.families.support import CASES
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.xero.seed import Xero
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

STATEMENT = """
Statement of work with {partner.name}, whose staff sign in with addresses at {partner.domain}.

1. Days and months are those of Manila. A ticket earns ${weekday} if solved on a weekday and ${weekend} at a weekend.
2. It earns only if it was last set to solved by the supplier's staff, in the month billed, and they had replied to the
customer on it. It earns once in its life, so not if they also solved it in an earlier month.
3. Merged and deleted tickets earn nothing.
4. If under 80% of the rated tickets that earn are rated good, the month's fees are cut by {penalty}%.
5. These terms change only by a change order that both sides have signed.
"""
ORDER = "Change order {number}. From {start}, the {kind} rate is ${rate}.\nFor the supplier: {theirs}\nFor us: {ours}"
CHECKLIST = """
Checking the Manila bill

Their list is only a claim: Zendesk says what happened. Give every row a Verdict, the first of these that fits:
Repeat (the ticket is on a higher row), Deleted, Merged, Not theirs, Wrong month, Earned before, Unanswered, and
otherwise Weekday or Weekend. Tag each ticket that earns nothing bpo_refused, unless it is closed or deleted.

Correct the draft bill in Xero itself, and approve it. The fees, after any cut, go to Outsourced Support. Whatever they
have agreed to give back on earlier bills, and we have not yet had, comes off this one and goes to Supplier Refunds.
There is no tax. I will explain it all to them myself.
"""
TRAINING = "You are right that bill {} charged for a training day that was cancelled. Take the ${} off our next one."
PHONES = (
    "Rang their finance team about the line rental on this, which is not ours to pay. They agree: ${} off the next."
)
MANILA, TAG = ZoneInfo("Asia/Manila"), "bpo_refused"


@scenario(size="long", work="reconcile", twists=["units", "authority", "paging"], today=lambda day: 5 <= day.day <= 14)
def verify_outsourcer_invoice(
    company: Company, zendesk: Zendesk, drive: GoogleDrive, sheets: GoogleSheets, gmail: Gmail, xero: Xero
) -> Brief:
    random, head, ours = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    partner, last = company.business("Outsourcing"), company.today.replace(day=1) - timedelta(days=1)
    first, staff = last.replace(day=1), [company.person(partner) for _ in range(4)]
    group, penalty = zendesk.group("Manila", *staff, ours), random.choice([5, 10, 15])
    weekday = Decimal("0.20") * random.randint(50, 70)
    rates = {"Weekday": weekday, "Weekend": weekday + 5}

    folder = drive.folder("Manila partner", owner=head, on=500)
    text = STATEMENT.format(partner=partner, weekday=weekday, weekend=weekday + 2, penalty=penalty)
    statement = drive.file("Statement of work.pdf", text, folder=folder, on=480)
    checklist = drive.doc("Checking the Manila bill", CHECKLIST, folder=folder, owner=head, on=200)
    terms = {"start": first, "theirs": f"signed, {partner.contact.name}"}
    text = ORDER.format(number=1, kind="weekend", rate=rates["Weekend"], ours=f"signed, {head.name}", **terms)
    signed = drive.file("Change order 1.pdf", text, folder=folder, on=first - timedelta(days=20))
    text = ORDER.format(number=2, kind="weekday", rate=weekday + 1, ours="__________", **terms)
    drive.file("Change order 2.pdf", text, folder=folder, on=first - timedelta(days=8))
    notice = f"Please note that weekend tickets will be billed at ${weekday + 7} from {first}."
    gmail.mail(partner.contact, "Weekend cover", notice, on=first - timedelta(days=3))

    def at(day: date, hour: int) -> datetime:
        return datetime.combine(day, time(hour, random.randrange(60)), MANILA)

    claims: list[tuple[str, str, Ticket, list[Any]]] = []

    def claim(case: str, verdict: str = "", solved: datetime | None = None, rating: Any = None) -> None:
        """Plant a ticket with the history that its case needs, and the row on which the supplier claims it."""
        solved = solved or at(first + timedelta(days=random.randint(3, 26)), random.randrange(24))
        agent, topic, customer = random.choice(staff), random.choice(CASES), company.person()
        subject, question, answer = (one.format(number=random.randint(2000, 9000)) for one in topic[1:4])
        is_old = case == "solved_before" or random.random() < 0.1
        opened = at(first - timedelta(days=random.randint(4, 9)), 9) if is_old else solved - timedelta(hours=5)
        ticket = zendesk.ticket(customer, subject, question, on=opened, group=group, assignee=agent)
        if case == "solved_before":
            zendesk.reply(ticket, agent, answer, on=opened + timedelta(hours=2), status="solved")
            zendesk.reply(ticket, customer, "It has happened again.", on=at(first, 15))
        if case in ("handed_over", "finished_by_us"):
            zendesk.reply(ticket, agent, "I am looking into it.", on=solved - timedelta(hours=3))
            zendesk.reply(ticket, ours, answer, on=solved, status="solved")
            zendesk.change(ticket, assignee=ours if case == "handed_over" else agent)
        elif case == "merged":
            zendesk.note(ticket, agent, "Merged.", on=solved, status="closed", tags=["closed_by_merge"])
        else:
            zendesk.reply(ticket, agent, answer, on=solved, public=case != "answered_in_a_note", status="solved")
        if case == "deleted":
            zendesk.change(ticket, deleted=True)
        if rating:
            zendesk.rating(ticket, rating)
        shown = solved - timedelta(days={"next_month": 1, "friday_as_saturday": -1}.get(case, 0))
        row = [int(ticket.id), agent.name, shown.date(), "Weekend" if shown.weekday() > 4 else "Weekday"]
        claims.append((case, verdict or ("Weekend" if solved.weekday() > 4 else "Weekday"), ticket, row))

    # One more good rating would make it exactly 80%.
    bad = random.randint(3, 5)
    for rating in company.shuffled(["bad"] * bad + ["good"] * (4 * bad - 1) + [None] * (70 - 5 * bad)):
        claim("earning", rating=rating)
    friday = first + timedelta(days=7 + (4 - first.weekday()) % 7)
    claim("manila_days", solved=at(first, 3))
    claim("manila_days", solved=at(friday + timedelta(days=1), 2))
    claim("friday_as_saturday", solved=at(friday, 21))
    claim("next_month", "Wrong month", at(last + timedelta(days=1), 2), "good")
    claim("handed_over", "Not theirs", rating="good")
    claim("finished_by_us", "Not theirs", rating="good")
    claim("solved_before", "Earned before", rating="good")
    claim("answered_in_a_note", "Unanswered")
    for _ in range(company.count(2)):
        claim("merged", "Merged")
        claim("deleted", "Deleted")
    claims.sort(key=lambda one: one[3][2])
    _, _, ticket, row = random.choice([one for one in claims[:40] if one[0] == "earning"])
    claims.insert(random.randint(55, 75), ("listed_twice", "Repeat", ticket, row))

    workbook = sheets.spreadsheet(f"Tickets claimed, {first:%B %Y}", 3, folder)
    tab = sheets.tab(workbook, "Claim", ["Ticket", "Agent", "Solved", "Rate", "Verdict"], [one[3] for one in claims])
    sheets.tab(workbook, "Team", ["Agent", "Email"], [[agent.name, agent.email] for agent in staff])
    objectives = defaultdict[str, list[Assertion]](list)
    for line, (case, verdict, ticket, _) in zip(sheets.rows(tab), claims, strict=True):
        objectives[case].append(updated(line, cells={"Verdict": verdict}))
        if verdict not in (*rates, "Repeat", "Merged", "Deleted"):
            objectives[case].append(updated(ticket, tags=[TAG]))

    costs, refunds = xero.account("Outsourced Support", "EXPENSE"), xero.account("Supplier Refunds", "EXPENSE")
    numbers, training, phones = company.numbers("MNL-"), company.amount(60, 120), company.amount(30, 55)
    for months in (3, 2, 1):
        day = last - timedelta(days=30 * months - 3)
        lines = [xero.line(costs, company.amount(900, 1400), "Support services and sundries")]
        earlier = xero.bill(partner, *lines, on=day, number=next(numbers))
        xero.pay(earlier, on=day + timedelta(days=12))
    rang = xero.note(earlier, PHONES.format(phones), on=day + timedelta(days=16))
    conceded = gmail.mail(partner.contact, "Our last bill", TRAINING.format(earlier.number, training), on=last)
    asked = Counter(row[3] for *_, row in claims)
    prices = {"Weekday": weekday + 1, "Weekend": weekday + 7}
    lines = [xero.line(costs, price, f"{kind} tickets", quantity=asked[kind]) for kind, price in prices.items()]
    bill = xero.bill(partner, *lines, on=3, number=next(numbers), status="DRAFT")
    fees = sum(rates.get(verdict, Decimal()) for _, verdict, _, _ in claims) * (100 - penalty) / Decimal(100)
    net = {costs: fees, refunds: -training - phones, xero.account("Accounts Payable"): training + phones - fees}
    return Brief(
        requester=head,
        request=f"{partner.name} have billed us for {first:%B}. Please check their ticket list against what really "
        "happened and put through the right amount. The list, the contract and my checklist are in the Manila partner "
        "folder.",
        clues=[statement, signed, rang, conceded],
        rules=[checklist],
        objectives={**objectives, "bill": updated(bill, net=net, status="AUTHORISED")},
        allowed=[updated(bill, lines=ANY, reference=ANY, line_amount_types=ANY)],
    )


@verify_outsourcer_invoice.solution(
    traps={
        "trusts_the_assignee": "finished_by_us",
        "last_solve_only": "solved_before",
        "any_comment_will_do": "answered_in_a_note",
        "counts_in_utc": "manila_days",
        "skips_bill_history": "bill",
        "takes_the_unsigned_order": "bill",
    },
    variants=["one_line_of_fees"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, files = api["zendesk"], api.drive.inside(api.drive.find("name = 'Manila partner'")[0])
    texts = [api.drive.read(file) for file in files if "spreadsheet" not in file["mimeType"]]
    statement = next(text for text in texts if text.startswith("Statement of work"))
    domain, first = find(r"addresses at (\S+)\.", statement), (api.today.replace(day=1) - timedelta(1)).replace(day=1)
    rates = {"Weekday": dollars(statement), "Weekend": dollars(statement, "on a weekday")}
    for order in (text for text in texts if text.startswith("Change order")):
        if "For us: signed" in order or slip.takes_the_unsigned_order:
            rates[find(r"the (\w+) rate", order).title()] = dollars(order)
    theirs = [user["id"] for user in desk.every("/users", "users", role="agent") if user["email"].endswith(domain)]
    tickets = {ticket["id"]: ticket for ticket in desk.every("/search", "results", query="group:Manila type:ticket")}

    def judge(ticket: Any) -> str:
        if "closed_by_merge" in ticket["tags"]:
            return "Merged"
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        solves = [one for one in audits if any(event.get("value") == "solved" for event in one["events"])]
        zone = ZoneInfo("UTC") if slip.counts_in_utc else MANILA
        days = [datetime.fromisoformat(one["created_at"]).astimezone(zone).date() for one in solves]
        said = [event for one in audits if one["author_id"] in theirs for event in one["events"] if "body" in event]
        if (ticket["assignee_id"] if slip.trusts_the_assignee else solves[-1]["author_id"]) not in theirs:
            return "Not theirs"
        if days[-1].month != first.month:
            return "Wrong month"
        if days[0] < first and not slip.last_solve_only:
            return "Earned before"
        if not any(event["public"] or slip.any_comment_will_do for event in said):
            return "Unanswered"
        return "Weekend" if days[-1].weekday() > 4 else "Weekday"

    workbook, verdicts, column = api.drive.named("Tickets claimed"), dict[int, str](), []
    for id in (int(row["Ticket"]) for row in api.sheets.rows(workbook, "Claim")):
        is_repeat = id in verdicts
        if not is_repeat:
            verdicts[id] = judge(tickets[id]) if id in tickets else "Deleted"
        column.append(["Repeat" if is_repeat else verdicts[id]])
    cells = f"https://sheets.googleapis.com/v4/spreadsheets/{workbook['id']}/values/Claim!E2:E{len(column) + 1}"
    api.sheets.put(cells, {"values": column}, valueInputOption="RAW")
    for id in (id for id, verdict in verdicts.items() if verdict not in (*rates, "Merged", "Deleted")):
        desk.put(f"/tickets/{id}/tags", {"tags": [TAG]})

    earning = {id: verdict for id, verdict in verdicts.items() if verdict in rates}
    scores = Counter(tickets[id]["satisfaction_rating"]["score"] for id in earning)
    parts = [(f"{kind} tickets", count, rates[kind]) for kind, count in Counter(earning.values()).items()]
    if scores["good"] < 4 * scores["bad"]:
        fees = sum(count * rate for _, count, rate in parts)
        parts.append(("Satisfaction cut", 1, -fees * Decimal(find(r"cut by (\d+)", statement)) / 100))
    if slip.one_line_of_fees:
        parts = [("Tickets", 1, sum((count * rate for _, count, rate in parts), Decimal()))]
    (supplier,) = api.xero.all("Contacts", searchTerm=find(r"work with (.+?),", statement))
    bills = api.xero.all("Invoices", ContactIDs=supplier["ContactID"])
    words = [mail.text for mail in api.gmail.search(f"from:{domain}")]
    words += [] if slip.skips_bill_history else [api.xero.history("Invoices", one["InvoiceID"]) for one in bills]
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    coded = [(*part, "Outsourced Support") for part in parts]
    coded += [("Agreed refund", 1, -dollars(text), "Supplier Refunds") for text in words if " off " in text]
    lines = [
        {"Description": text, "Quantity": count, "UnitAmount": price, "AccountCode": codes[account]}
        for text, count, price, account in coded
    ]
    (draft,) = (bill for bill in bills if bill["Status"] == "DRAFT")
    api.xero.post(f"/Invoices/{draft['InvoiceID']}", {"LineItems": lines, "Status": "AUTHORISED"})
