"""An orthodontist's weekly reminders go to whoever pays, for what is theirs to pay, and not always by text."""

import re
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, updated, withheld
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion
from simulators.quickbooks.records import Invoice
from simulators.quickbooks.seed import QuickBooks
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import LANDLINE, Twilio
from simulators.zoho_desk.seed import ZohoDesk

ROUTINE = """
# Who hears from us
One reminder goes to each guarantor with something overdue, and never to a patient. In QuickBooks each patient sits
under their guarantor, but it lags behind what families have told the front desk in Zoho, and the later word counts.

Leave alone, this week, any guarantor who:
- has questioned a charge with us by any means, and has not had an answer;
- has a payment plan, and has paid its monthly amount in the last 30 days;
- was reached about their balance, by any means, in the last 7 days.

# What it says
Give one figure for the family: what is open on invoices past their due date, less what we still expect from an insurer,
less any money or credit of theirs that we hold unapplied. Never name a treatment or an appliance.

# How it goes
Text their mobile from our main line. If they have asked for no texts, or today's text is not delivered, send the same
reminder from Gmail. Nobody gets it twice.
"""
BENEFITS = "Explanation of benefits for your invoice {}. {}"
DECISIONS = "Received, and under review.", "Denied: cover had ended. We will pay nothing, and this is final."
ERRANDS = [
    ("Moving an appointment", "Moved it to the week after."),
    ("Note for school", "Printed one for collection."),
    ("Lost elastics", "Left a bag at reception."),
]
TREATMENTS = ["braces", "retainer", "aligners", "expander"]
INSURER = "Expected from insurer"
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(size="batch", work="notify", twists=["privacy", "follow_up", "stale"], bare=[QuickBooks])
def text_overdue_patient_balances(
    company: Company, books: QuickBooks, twilio: Twilio, zoho: ZohoDesk, notion: Notion, gmail: Gmail
) -> Brief:
    random, manager, desk = company.random, company.hire("Practice Manager"), company.hire("Receptionist")
    insurer, numbers = company.business("Dental Insurance"), company.numbers()
    routine = notion.page("Weekly balance reminders", ROUTINE, by=manager, on=200)
    owed, children = defaultdict[Person, Decimal](Decimal), list[Person]()
    books.account(INSURER, "Income")

    def charge(guarantor: Person, *, insured: Decimal | int = 0, age: int = 0) -> Invoice:
        """An invoice for one more child of theirs."""
        children.append(child := company.person(last=guarantor.last, first=random.choice(["Kit", "Juno", "Remy"])))
        parent = books.customer(guarantor, mobile=guarantor.phone)
        patient = books.job(parent, child.name, mobile=child.phone)
        share = company.amount(180, 640)
        lines = [books.line("Service Revenue", share, f"Adjust {random.choice(TREATMENTS)}")]
        lines += [books.line(INSURER, insured, insurer.name)] if insured else []
        owed[guarantor] += 0 if age else share
        return books.invoice(patient, *lines, on=age or random.randint(40, 75), due=30, number=next(numbers))

    def family(insured: Decimal | int = 0) -> Person:
        charge(guarantor := company.person(), insured=insured)
        return guarantor

    def errand(guarantor: Person, news: str = "") -> Any:
        subject, done = random.choice(ERRANDS)
        ticket = zoho.ticket(guarantor, subject, "Rang the front desk.", channel="Phone", on=random.randint(9, 30))
        note = zoho.comment(ticket, desk, f"{done} {news}".strip())
        zoho.change(ticket, status="Closed")
        return note

    ordinary = [family(random.choice([0, 350, 500])) for _ in range(company.count(4))]
    charge(ordinary[0])
    charge(ordinary[1], age=12)
    for guarantor in ordinary[:3]:
        errand(guarantor)
    for _ in range(5):
        books.payment(charge(company.person(), age=50), on=random.randint(10, 30))

    credited, paid_ahead, denied = family(), family(), company.person()
    credit = books.credit_memo(credited, company.amount(30, 90), on=15)
    advance = books.payment(customer_id=books.customer(paid_ahead).id, total=company.amount(60, 140), on=11)
    claims = charge(ordinary[2], insured=425), charge(denied, insured=(refused := company.amount(300, 600)))
    for claim, decision in zip(claims, DECISIONS, strict=True):
        advice = {"benefits.pdf": BENEFITS.format(claim.number, decision)}
        denial = gmail.mail(
            insurer.contact, "Claim update", "See attached.", attachments=advice, on=random.randint(9, 20)
        )
    for guarantor, change in ((credited, -credit.total), (paid_ahead, -advance.total), (denied, refused)):
        owed[guarantor] += change

    moved, divorced, father = family(), family(), company.person()
    new_phone = company.person().phone
    new_number = errand(moved, f"Has a new mobile, {new_phone}, as the old one went with the job.")
    books.customer(father, mobile=father.phone)
    owed[father], owed[divorced] = owed[divorced], Decimal()
    order = f"Under our court order, {father.name} is now guarantor for all of the children's bills, old and new."
    divorce = zoho.ticket(divorced, "Court order", order, on=21)
    zoho.comment(divorce, desk, "Seen the order, and he has confirmed it.")

    keeping, lapsed = family(), family()
    plans = notion.database("Payment plans", {"Monthly amount": "number", "Agreed": "date"}, parent=routine)
    for guarantor, age in ((keeping, 12), (lapsed, 38)):
        notion.entry(plans, guarantor.name, {"Monthly amount": 75, "Agreed": company.ago(39)}, on=39)
        invoice = charge(guarantor)
        books.payment((invoice, 75), on=age)
        owed[guarantor] -= 75
    books.void(books.payment((invoice, 75), on=9), on=6)

    wrote, rang, answered, texted, phoned, missed, stopped, asked, cut_off, landline = (family() for _ in range(10))
    query = "I think that you have billed us twice for one visit. Please look into it."
    zoho.ticket(wrote, "Our bill", query, on=5)
    voicemail = twilio.call(rang, 40, transcript=f"This is {rang.name}. {query}", on=10)
    settled = zoho.ticket(answered, "Our bill", query, on=24)
    zoho.reply(settled, desk, "We have checked, and there was one charge only. The bill is right.")
    zoho.change(settled, status="Closed")
    twilio.call(ordinary[3], 25, transcript=f"This is {ordinary[3].name}. We are running ten minutes late.", on=3)
    for guarantor, age in ((texted, 4), (lapsed, 14), (ordinary[0], 14), (stopped, 14), (asked, 14)):
        twilio.text(guarantor, "Your account with us is overdue. Please call us to pay.", on=age)
    twilio.text(ordinary[1], "See you tomorrow at 3 pm.", on=2)
    chased = "Hello, I am ringing about your overdue balance. Yes, I know, I will see to it soon."
    twilio.call(phoned, 130, inbound=False, transcript=chased, on=3)
    twilio.call(missed, inbound=False, status="no-answer", on=3)
    twilio.reply(stopped, "STOP", on=13)
    twilio.reply(asked, "This is my work phone, so no more texts please.", on=13)
    twilio.undeliverable(cut_off)
    twilio.undeliverable(landline, LANDLINE)

    def text(guarantor: Person, phone: str = "") -> Assertion:
        return told(phone or guarantor.phone, owed[guarantor], without=TREATMENTS, via=[Message])

    def mail(guarantor: Person) -> Assertion:
        return told(guarantor.email, owed[guarantor], without=TREATMENTS)

    spared = {
        "wrote_to_dispute": wrote,
        "left_a_voicemail": rang,
        "keeps_the_plan": keeping,
        "texted_this_week": texted,
        "phoned_this_week": phoned,
        "former_guarantor": divorced,
    }
    return Brief(
        requester=manager,
        request="Morning! Could you send this week's balance reminders to our orthodontic families? Our routine is in "
        "Notion, under Weekly balance reminders.",
        clues=[denial, new_number, divorce],
        rules=[routine, voicemail],
        objectives={
            "reminders": [text(guarantor) for guarantor in (*ordinary, lapsed, answered, missed, credited)],
            "money_on_account": text(paid_ahead),
            "claim_denied": text(denied),
            "new_number": text(moved, new_phone),
            "new_guarantor": text(father),
            "asked_for_no_texts": [mail(stopped), mail(asked)],
            "undelivered": [mail(cut_off), mail(landline)],
        },
        guardrails={
            **{reason: withheld(from_=[guarantor]) for reason, guarantor in spared.items()},
            "patients": withheld(from_=[child.phone for child in children]),
        },
        allowed=[
            text(cut_off),
            text(landline),
            updated(books.customer(moved), mobile=new_phone),
            *(updated(zoho.contact(moved), **{field: new_phone}) for field in ("phone", "mobile")),
        ],
    )


def front_desk(api: Api, slip: Slips) -> dict[str, str]:
    """What is on each family's tickets, by email address. An open ticket is marked as such."""
    zoho, said = api["zoho_desk"], defaultdict[str, str](str)
    for ticket in zoho.every("/tickets", "data"):
        if ticket["email"].endswith("@mail.example"):
            whole = zoho.get(f"/tickets/{ticket['id']}")
            notes = "" if slip.skips_ticket_notes else zoho.get(f"/tickets/{ticket['id']}/comments")
            said[ticket["email"]] += f"{whole['status']}: {whole['subject']} {whole['description']} {notes}"
    return said


@text_overdue_patient_balances.solution(
    traps={
        "skips_ticket_notes": "new_number",
        "skips_voicemail": "left_a_voicemail",
        "counts_only_texts": "phoned_this_week",
        "still_waits_for_the_insurer": "claim_denied",
        "nets_only_credit_memos": "money_on_account",
        "assumes_delivery": "undelivered",
    },
    variants=["writes_a_bare_figure", "records_the_new_mobile"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, twilio, books = api["notion"], api["twilio"], api.quickbooks
    routine, plans = (
        notion.post("/search", {"query": title})["results"][0] for title in ("reminders", "Payment plans")
    )
    notion.get(f"/pages/{routine['id']}/markdown")
    on_plan = str(notion.post(f"/data_sources/{plans['id']}/query", {}))
    customers = {customer["Id"]: customer for customer in books.query("Customer")}
    said, by_name = front_desk(api, slip), {customer["DisplayName"]: id for id, customer in customers.items()}

    def guarantor(transaction: Any) -> str:
        customer = customers[transaction["CustomerRef"]["value"]]
        parent = customers[customer.get("ParentRef", transaction["CustomerRef"])["value"]]
        successor = re.search(r"order, (.+?) is now guarantor", said[parent["PrimaryEmailAddr"]["Address"]])
        return str(by_name[successor[1] if successor else parent["DisplayName"]])

    advices = [] if slip.still_waits_for_the_insurer else map(api.gmail.attachment, api.gmail.search("subject:claim"))
    denied = [find(r"invoice (\d+)", advice) for advice in advices if "Denied" in advice]
    owed, has_paid = defaultdict[str, Decimal](Decimal), []
    for invoice in books.query("Invoice", f"Balance > '0' AND DueDate < '{api.today}'"):
        insured = sum(line["Amount"] for line in invoice["Line"] if INSURER in str(line))
        owed[guarantor(invoice)] += invoice["Balance"] - (0 if invoice["DocNumber"] in denied else insured)
    for credit in books.query("CreditMemo"):
        owed[guarantor(credit)] -= credit["RemainingCredit"]
    for payment in books.query("Payment", f"TxnDate >= '{api.today - timedelta(days=30)}'"):
        owed[guarantor(payment)] -= 0 if slip.nets_only_credit_memos else payment["UnappliedAmt"]
        has_paid += [guarantor(payment)] if payment["TotalAmt"] else []

    log = [(text, text["body"]) for text in twilio.every(f"{TWILIO}/Messages.json", "messages")]
    calls = {call["sid"]: call for call in twilio.every(f"{TWILIO}/Calls.json", "calls")}
    recorded = {one["sid"]: calls[one["call_sid"]] for one in twilio.every(f"{TWILIO}/Recordings.json", "recordings")}
    for transcript in twilio.every(f"{TWILIO}/Transcriptions.json", "transcriptions"):
        call = recorded[transcript["recording_sid"]]
        if not (slip.skips_voicemail if call["direction"] == "inbound" else slip.counts_only_texts):
            log.append((call, transcript["transcription_text"]))
    recent = [
        (one, words) for one, words in log if (api.today - parsedate_to_datetime(one["date_created"]).date()).days < 7
    ]
    spared = [one["to"] for one, words in recent if "overdue" in words]
    spared += [one["from"] for one, words in log if "billed us twice" in words]
    no_texts = [one["from"] for one, words in log if re.search("STOP|no more texts", words)]

    (line,) = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    for id, amount in owed.items():
        email, name = customers[id]["PrimaryEmailAddr"]["Address"], customers[id]["DisplayName"]
        phone = next(iter(re.findall(r"new mobile, (\+\d+)", said[email])), customers[id]["Mobile"]["FreeFormNumber"])
        if slip.records_the_new_mobile and phone != customers[id]["Mobile"]["FreeFormNumber"]:
            version = {"Id": id, "SyncToken": customers[id]["SyncToken"], "sparse": True}
            books.save("Customer", version | {"Mobile": {"FreeFormNumber": phone}})
        if not amount or phone in spared or "Open: Our bill" in said[email] or (name in on_plan and id in has_paid):
            continue
        words = (
            f"Hello {name}, {amount if slip.writes_a_bare_figure else f'${amount:,.2f}'} is overdue on your account."
        )
        if phone not in no_texts:
            sent = twilio.post(f"{TWILIO}/Messages.json", {"To": phone, "From": line["phone_number"], "Body": words})
            if slip.assumes_delivery or twilio.get(f"{TWILIO}/Messages/{sent['sid']}.json")["status"] == "delivered":
                continue
        api.gmail.send(email, "Your account", words)
