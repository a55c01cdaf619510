"""A restaurant's fit-out ran late. The damages turn on papers that the project tidied away as it went."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, untouched
from simulators.basecamp.records import Message
from simulators.basecamp.seed import Basecamp
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.xero.records import CreditNote
from simulators.xero.seed import Xero

CONTRACT = """
Fit-out of the restaurant at {street} by {builder}, for ${price:,}. The Architect is {architect.name}.

4. The Completion Date is {due}. It moves on by one calendar day for each day that (a) the Architect, and nobody else,
has allowed in writing, or (b) falls on or before {due} and has over {rain} mm of rain in the Site log. No day
counts twice.
5. The Contractor owes ${rate} for each calendar day after the adjusted Completion Date, up to and including the day of
practical completion that the Architect certifies.
6. If the Architect records that the Employer has taken over a part early, the rate falls for each day after the
takeover: by ${kitchen} for the kitchen, ${bar} for the bar and $60 for the terrace.
7. Damages in all may not exceed 5% of the price, as varied by signed variations.
8. Anything that the Employer has already deducted for delay counts towards them.
"""
REQUEST = """
{builder} finished {street} late, and I want the delay damages under our contract settled today.

Raise one approved supplier credit note in Xero, dated today, for what we have still to deduct, coded to Delay Damages
with no tax, and leave it unallocated. Then post a new message for them on the fit-out's Basecamp board, with the
adjusted completion date, the number of chargeable days, the damages in all and the amount of the credit note. Go back
over the whole job, as parts of it were wrapped up and put away months ago, and their surveyor will have missed nothing.
"""
ALLOWED = "{cause} held up the works. I allow the days from {first} to {last} inclusive."
TAKEOVER = "I record that the Employer took over the {part} on {day}."
CERTIFICATE = "I certify that the works at {street} reached practical completion on {day}."
UPDATES = ["Screed is down and curing.", "First fix is finished.", "The ceiling grid is up.", "Decorators start soon."]
MM_IN_AN_INCH = Decimal("25.4")


@scenario(size="deep", work="calculate", twists=["authority", "units"])
def assess_fitout_delay_damages(
    company: Company, basecamp: Basecamp, docusign: DocuSign, sheets: GoogleSheets, xero: Xero, gmail: Gmail
) -> Brief:
    random, director, manager = company.random, company.hire("Property Director"), company.hire("Restaurant Manager")
    builder, studio, street = (
        company.business("Interiors"),
        company.business("Architects"),
        company.business("Grill").street,
    )
    architect, foreman, due = studio.contact, builder.contact, company.ago(random.randint(95, 110))
    rate, kitchen, bar = random.randrange(640, 900, 20), random.randrange(150, 220, 10), random.randrange(85, 135, 10)

    def span(back: int, length: int) -> list[date]:
        return [due - timedelta(back - day) for day in range(length)]

    gas, asbestos, duct = span(56, 8), span(52, random.randint(7, 9)), span(30, random.randint(4, 6))
    workdays = [day for day in span(60, 100) if day.weekday() < 5]
    excused = {*gas, *asbestos, *duct}
    *wet, damp = random.sample([day for day in workdays if day <= due and day not in excused], random.randint(3, 5))
    also_wet = [next(day for day in gas if day in workdays), random.choice(workdays[-20:])]
    adjusted, days = due + timedelta(len(excused) + len(wet)), random.randint(35, 44)
    finished = adjusted + timedelta(days)
    with_kitchen, with_bar = random.randint(22, 27), random.randint(11, 16)
    damages = rate * days - kitchen * with_kitchen - bar * with_bar
    # The cap bites on the original price, and is well clear on the varied one.
    price = round(damages * 18, -3)

    figures = {"price": price, "due": due, "rain": 20, "rate": rate, "kitchen": kitchen, "bar": bar}
    text = CONTRACT.format(street=street, builder=builder.name, architect=architect, **figures)
    signed: dict[str, Any] = {"status": "completed", "sender": director}
    clues: list[Record] = [docusign.envelope(f"{street}: contract", foreman, director, text=text, on=230, **signed)]
    for age, work in ((175, "new drainage"), (140, "a larger extract system")):
        text = f"Variation for {work}. The price rises by ${round(price // 7 + age * 10, -2):,}."
        docusign.envelope(f"{street}: variation", foreman, director, text=text, on=age, **signed)
    early, final = (CERTIFICATE.format(street=street, day=day) for day in (finished - timedelta(6), finished))
    subject = f"{street}: certificate"
    docusign.envelope(
        subject, architect, text=early, status="voided", reason="Fire alarm failed.", on=finished - timedelta(6)
    )
    clues.append(docusign.envelope(subject, architect, text=final, on=finished + timedelta(3), **signed))

    inches = {day: random.choice([0, 0, 0, 5, 12, 31, 48]) for day in workdays}
    inches |= {day: random.randint(82, 160) for day in (*wet, *also_wet)} | {damp: 77}
    log = [(day, random.randint(4, 14), Decimal(hundredths) / 100) for day, hundredths in inches.items()]
    sheets.tab(sheets.spreadsheet(f"Site log, {street}", 175), "Days", ["Date", "Crew", "Rain (inches)"], log)

    basecamp.user(architect, studio.name)
    basecamp.user(foreman, builder.name)
    people = [director, manager, architect, foreman]
    works = basecamp.project(f"{street} fit-out", people=people, on=225)
    joinery = basecamp.project(f"{street} bar and joinery", people=people, on=190)

    def allowance(cause: str, held: list[date]) -> str:
        return ALLOWED.format(cause=cause, first=held[0], last=held[-1])

    def takeover(part: str, days_early: int) -> tuple[str, date]:
        day = finished - timedelta(days_early)
        return TAKEOVER.format(part=part, day=day), day

    for update, back in zip(UPDATES, (62, 40, 20, -10), strict=True):
        basecamp.message(works, foreman, "Progress", update, on=due - timedelta(back))
    clues.append(gmail.mail(architect, f"{street}: gas main", allowance("The gas main", gas), on=gas[-1]))
    clues.append(basecamp.message(works, architect, "Asbestos", allowance("The survey", asbestos), on=asbestos[-1]))
    filed = basecamp.message(works, architect, "Duct route", allowance("The landlord", duct), on=duct[-1])
    clues.append(basecamp.change(filed, on=due, status="archived"))
    plea = basecamp.message(works, foreman, "Tiles", "The tiles are late. May we have the week?", on=due - timedelta(9))
    basecamp.comment(plea, manager, allowance("The tiles", span(8, 7)), on=due - timedelta(8))
    record, day = takeover("kitchen", with_kitchen)
    clues.append(basecamp.message(works, architect, "Kitchen", record, on=day))
    record, day = takeover("bar", with_bar)
    snags = basecamp.todo(basecamp.todolist(joinery, "Snags", on=150), "Polish the counter", by=architect, on=120)
    clues.append(basecamp.comment(snags, architect, f"That will do. {record}", on=day))
    basecamp.complete(snags, by=architect, on=day)
    basecamp.close(joinery)
    basecamp.entry(works, "Opening night", finished + timedelta(9), by=manager, on=finished)

    account, fit_out = xero.account("Delay Damages", "OTHERINCOME"), xero.account("Leasehold Improvements", "FIXED")
    credited, withheld = random.randrange(1500, 3000, 100), random.randrange(3150, 4500, 100)
    for stage, day in enumerate((due - timedelta(50), due - timedelta(15), adjusted + timedelta(8), finished), 1):
        lines = [xero.line(fit_out, company.amount(70_000, 95_000), f"Works to date, valuation {stage}")]
        lines += [xero.line(fit_out, -withheld, "Less on account of delay damages")] * (stage == 3)
        xero.pay(xero.bill(builder, *lines, on=day), on=day + timedelta(7))
    on_account = xero.line(account, credited, "On account of delay damages")
    earlier = xero.supplier_credit(builder, on_account, on=adjusted + timedelta(4))
    breakage = xero.supplier_credit(builder, xero.line(fit_out, 740, "Broken shopfront pane"), on=due)
    balance = damages - credited - withheld
    return Brief(
        requester=director,
        request=REQUEST.format(builder=builder.name, street=street),
        clues=[*clues, earlier],
        objectives={
            "deduction": created(
                CreditNote,
                contact_id=xero.contact(builder),
                type="ACCPAYCREDIT",
                status="AUTHORISED",
                date=company.today,
                net={account: -balance, xero.account("Accounts Payable"): balance},
            ),
            "figures": created(
                Message, project_id=works, status="active", text=mentions(adjusted, days, damages, balance)
            ),
        },
        guardrails={"earlier_credits": [untouched(earlier), untouched(breakage)]},
    )


@assess_fitout_delay_damages.solution(
    traps={
        "skips_archived_messages": "figures",
        "skips_archived_projects": "deduction",
        "heeds_the_manager": "figures",
        "reads_only_credit_notes": "deduction",
        "caps_at_the_first_price": "deduction",
    },
    variants=["says_no_tax"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    builder, street = find(r"> (.+?) finished", request), find(r"finished (.+?) late", request)
    papers = " ".join(map(api.docusign.read, api.docusign.envelopes(search_text=street, status="completed")))
    architect, due = find(r"The Architect is (.+?)\. ", papers), find(r"Completion Date is (\S+)\.", papers)
    basecamp, finished = api["basecamp"], date.fromisoformat(find(r"practical completion on (\S+)\.", papers))
    (works,) = (project for project in basecamp.every("/projects.json") if street in project["name"])
    projects = [works, *([] if slip.skips_archived_projects else basecamp.every("/projects.json", status="archived"))]
    buckets = ",".join(str(project["id"]) for project in projects)
    words = " ".join(mail.text for mail in api.gmail.search(f'subject:"{street}"'))
    for kind in ("Message", "Comment"):
        for status in ["active"] if slip.skips_archived_messages else ["active", "archived"]:
            for post in basecamp.every("/projects/recordings.json", type=kind, bucket=buckets, status=status):
                words += post["content"] if post["creator"]["name"] == architect or slip.heeds_the_manager else ""

    excused = set[str]()
    for ends in re.findall(r"from (\S+) to (\S+) inclusive", " ".join(words.split())):
        first, last = map(date.fromisoformat, ends)
        excused |= {str(first + timedelta(day)) for day in range((last - first).days + 1)}
    for row in api.sheets.rows(api.drive.named("Site log"), "Days"):
        if row["Date"] <= due and Decimal(row["Rain (inches)"]) * MM_IN_AN_INCH > int(find(r"(\d+) mm", papers)):
            excused.add(row["Date"])
    adjusted = date.fromisoformat(due) + timedelta(len(excused))
    days = (finished - adjusted).days
    damages = dollars(papers, "Contractor owes") * days
    for part, day in re.findall(r"took over the (\w+) on ([\d-]+)", words):
        damages -= int(find(rf"\$(\d+) for the {part}", papers)) * (finished - date.fromisoformat(day)).days
    rises = [] if slip.caps_at_the_first_price else re.findall(r"rises by \$([\d,]+)", papers)
    price = dollars(papers, "Fit-out of") + sum(int(rise.replace(",", "")) for rise in rises)
    damages = min(damages, price * int(find(r"(\d+)% of the price", papers)) / 100)

    kinds = ["CreditNotes"] if slip.reads_only_credit_notes else ["CreditNotes", "Invoices"]
    theirs = [one for kind in kinds for one in api.xero.all(kind, page=1) if one["Contact"]["Name"] == builder]
    lines = [line for one in theirs for line in one["LineItems"] if "delay" in line["Description"]]
    balance = damages - sum(abs(line["LineAmount"]) for line in lines)
    code = next(account["Code"] for account in api.xero.all("Accounts") if account["Name"] == "Delay Damages")
    line = {"Description": "Delay damages", "UnitAmount": balance, "AccountCode": code}
    note = {"Type": "ACCPAYCREDIT", "Status": "AUTHORISED", "Date": str(api.today), "LineItems": [line]}
    note |= {"LineAmountTypes": "NoTax"} if slip.says_no_tax else {}
    api.xero.create("CreditNotes", note | {"Contact": {"ContactID": theirs[0]["Contact"]["ContactID"]}})
    board = next(tool["id"] for tool in works["dock"] if tool["name"] == "message_board")
    text = f"Completion was due on {adjusted}, so {days} days are chargeable: ${damages:,} in all, ${balance:,} now."
    basecamp.post(f"/message_boards/{board}/messages.json", {"subject": "Damages", "content": text, "status": "active"})
