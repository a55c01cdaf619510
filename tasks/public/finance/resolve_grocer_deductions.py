"""Grocers short-pay a hot sauce maker. Whether a claim stands often turns on what happened after the paperwork."""

import csv
import re
from collections import defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, mentions, scenario
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Campaign, Case, FeedItem
from simulators.salesforce.seed import Salesforce
from simulators.xero.records import Allocation, CreditNote
from simulators.xero.seed import Xero

POLICY = """
What the grocers may deduct

Promotions (code to Trade Promotions). Only under an approved Salesforce campaign, at its rate, on the cases of its
product that we invoiced within its dates. The campaign's budget caps all that we give under it, however we give it,
and claims draw on what is left in order of invoice date. Only our Head of Sales can approve a promotion or vary its
terms. A campaign's fields show it as first set up.

Shortages (code to Sales). The invoice price of cases that the grocer has never had from us. The signed delivery note
settles what came on the day.

Late fines (code to Customer Fines). The fine stands if we delivered after the day last agreed with the grocer, unless
they have let us off. A delivery note prints the day first booked.

For each invoice, raise one approved credit note in Xero for whatever stands, with no tax, and allocate it to that
invoice. For whatever does not, open one Salesforce case on the grocer's account, with the invoice number in its subject
and the sum in Disputed Amount. Sales will take it up, so do not write to the grocers.
"""
NOTE = "Delivery note, {order}. Booked for {booked}. Delivered {came}. {cases} cases received. Signed, {signer}."
MOVED = "Their dock is full, so they have moved {order} to {day}."
REFUSED = "Asked whether we could bring {order} two days later. They said no."
WAIVED = "Talked through the year. Their buyer agreed to drop the fine on {order}, as the road was closed."
DROPPED_OFF = "Took the {cases} missing cases round in my own car. Their receiver counted them in."
NO_STOCK = "Offered to send the rest on, but they would rather leave it until their next order."
EXTENDED = "Their buyer asked for longer, and I have agreed: this now runs through {day}, on the same terms."
BROKER = "Good news: I have promised {grocer} ${rate} a case on the Verde under {code}. Paperwork to follow."
ACCOUNTS = {"Promotion": "Trade Promotions", "Shortage": "Sales", "Late": "Customer Fines"}


@scenario(size="batch", work="diagnose", twists=["evidence", "coupled", "authority"], bare=[Xero])
def resolve_grocer_deductions(
    company: Company, xero: Xero, salesforce: Salesforce, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, orders, codes = company.random, company.numbers("PO"), company.numbers("TP")
    head, rep = company.colleague("Head of Sales"), company.colleague("Account Manager")
    north, south, west = grocers = [company.business(trade) for trade in ("Markets", "Grocers", "Superstores")]
    accounts = {grocer: salesforce.account(grocer, owner=rep, on=700) for grocer in grocers}
    buyers = {grocer: salesforce.contact(grocer.contact, accounts[grocer], on=690) for grocer in grocers}
    salesforce.field(Case, "Disputed_Amount__c", type="currency")
    salesforce.field(Campaign, "Approval__c", "Requested", "Approved")
    ledger = {kind: xero.account(name, "EXPENSE") for kind, name in ACCOUNTS.items()}
    price, rate = company.amount(34, 44), company.amount(3, 5)
    habanero, verde = (xero.item(name.upper(), f"{name} sauce, case", price=price) for name in ("Habanero", "Verde"))
    folder = drive.folder("Grocery accounts", on=600)
    policy = drive.doc("Deductions policy", POLICY, folder=folder, on=300)
    notes = drive.folder("Signed delivery notes", folder=folder, on=600)
    objectives, advice = defaultdict[str, list[Assertion]](list), defaultdict[Business, list[str]](list)
    clues: list[Record] = []

    def promotion(grocer: Business, code: str, budget: Decimal, sauce: str = "Habanero") -> Campaign:
        terms: dict[str, Any] = {"start_date": company.ago(75), "end_date": company.ago(52), "budgeted_cost": budget}
        terms["Approval__c"] = "Approved" if sauce == "Habanero" else "Requested"
        offer = f"${rate} a case on {sauce} sauce."
        return salesforce.campaign(f"{code} {grocer.name}", description=offer, owner=rep, on=90, **terms)

    def deduct(case: str, grocer: Business, age: int, claim: str, taken: Decimal, valid: Decimal, *cases: int) -> str:
        """Invoices so many cases of each sauce, and has the grocer pay short. Gives the grocer's order number."""
        lines = [xero.line(item, quantity=number) for item, number in zip((habanero, verde), cases, strict=True)]
        invoice = xero.invoice(grocer, *(line for line in lines if line.amount), on=age, reference=next(orders))
        xero.pay(invoice, invoice.total - taken, on=6)
        advice[grocer].append(f"{invoice.number},{invoice.total - taken},{taken},{claim}")
        if valid:
            net = {ledger[claim.split()[0]]: valid, xero.account("Accounts Receivable"): -valid}
            credit = created(CreditNote, contact_id=invoice.contact_id, type="ACCRECCREDIT", net=net)
            objectives[case] += [credit, created(Allocation, invoice_id=invoice, credit_note_id=credit, amount=valid)]
        if valid < taken:
            about = {"subject": mentions(invoice.number), "account_id": accounts[grocer]}
            objectives[case].append(created(Case, **about, Disputed_Amount__c=taken - valid))
        return str(invoice.reference)

    def signed(grocer: Business, order: str, age: int, cases: int, late: int = 0) -> Record:
        days = {"booked": company.ago(age), "came": company.ago(age - late)}
        text = NOTE.format(order=order, cases=cases, signer=grocer.contact.name, **days)
        return drive.file(f"{order} {days['came']}.pdf", text, folder=notes, on=age - late)

    def promoted(case: str, grocer: Business, age: int, code: str, valid: Decimal, *cases: int) -> None:
        deduct(case, grocer, age, f"Promotion {code}", rate * sum(cases), valid, *cases)

    def short(case: str, missing: int, claimed: int, *, made_up: bool = False) -> tuple[Business, str]:
        grocer, age, cases = random.choice(grocers), random.randint(36, 41), random.randint(60, 140)
        valid = price * missing * (not made_up)
        order = deduct(case, grocer, age, f"Shortage of {claimed} cases", price * claimed, valid, 0, cases)
        signed(grocer, order, age - 2, cases - missing)
        return grocer, order

    def fined(case: str, *, stands: bool = False) -> tuple[Business, str]:
        grocer, fine, cases = random.choice(grocers), company.amount(150, 400), random.randint(60, 140)
        order = deduct(case, grocer, random.randint(36, 41), "Late delivery", fine, fine * stands, 0, cases)
        signed(grocer, order, 33, cases, late=2)
        return grocer, order

    code, (first, second, third, *others) = next(codes), random.sample(range(80, 200), 8)
    left, cheque = rate * (first + second) - company.amount(60, 150), rate * third + company.amount(200, 400)
    promotion(north, code, left + cheque)
    clues.append(xero.spend(north, xero.line(ledger["Promotion"], cheque, f"End-cap display, {code}"), on=68))
    xero.spend(south, xero.line("Advertising", 250, "Table at their charity dinner"), on=61)
    promoted("fund_paid_out_by_cheque", north, 66, code, rate * first, first, 0)
    promoted("fund_paid_out_by_cheque", north, 61, code, left - rate * first, second, 0)
    promoted("fund_paid_out_by_cheque", north, 55, code, Decimal(), third, 0)

    extension, campaign = EXTENDED.format(day=company.ago(43)), promotion(south, code := next(codes), Decimal(3000))
    clues.append(salesforce.record(FeedItem, parent=campaign, body=extension, by=head, on=56))
    promoted("other_product", south, 63, code, rate * others[0], others[0], random.randint(30, 70))
    promoted("extended_promotion", south, 47, code, rate * others[1], others[1], 0)

    given, left = rate * others[2], rate * others[3] - company.amount(60, 150)
    promotion(west, code := next(codes), given + left)
    settled = xero.invoice(west, xero.line(habanero, quantity=others[2]), on=73, reference=next(orders))
    xero.allocate(xero.credit_note(west, xero.line(ledger["Promotion"], given, code), on=40), settled, on=40)
    xero.pay(settled, on=40)
    promoted("fund_already_credited", west, 58, code, left, others[3], 0)
    campaign = promotion(west, code := next(codes), Decimal(1500), "Verde")
    salesforce.record(FeedItem, parent=campaign, body="Fine by me. They have started already.", by=rep, on=70)
    promise = BROKER.format(grocer=west.name, rate=rate, code=code)
    gmail.mail(company.business("Food Brokers").contact, "Verde promotion", promise, on=80)
    promoted("brokers_promise", west, 60, code, Decimal(), 0, others[4])

    few = random.sample(range(3, 12), 4)
    short("delivered_in_full", 0, few[0])
    short("overstated_shortage", few[0], few[0] + random.randint(2, 6))
    clues.append(signed(*short("sent_on_later", few[1], few[1], made_up=True), 28, few[1]))
    for cases, made_up in company.shuffled([(few[2], True), (few[3], False)]):
        grocer, order = short("taken_round_by_the_rep" if made_up else "true_shortage", cases, cases, made_up=made_up)
        ticket = salesforce.case(buyers[grocer], f"Query on {order}", "Our count was out.", status="Closed", on=32)
        answer = salesforce.comment(ticket, DROPPED_OFF.format(cases=cases) if made_up else NO_STOCK, by=rep, on=30)
        clues += [answer] * made_up

    grocer, order = fined("moved_by_mail")
    text = f"We are counting stock that day, so have moved {order} to {company.ago(31)}."
    clues.append(gmail.mail(grocer.contact, "Dock appointment", text, on=35))
    grocer, order = fined("moved_by_phone")
    text = MOVED.format(order=order, day=company.ago(31))
    clues.append(salesforce.call("Call with receiving", buyers[grocer], description=text, on=35))
    grocer, order = fined("fine_waived")
    clues.append(salesforce.event("Range review", accounts[grocer], description=WAIVED.format(order=order), at=20))
    for _ in range(company.count(2)):
        grocer, order = fined("truly_late", stands=True)
        salesforce.call("Call with receiving", buyers[grocer], description=REFUSED.format(order=order), on=34)
    for grocer in grocers:
        salesforce.event("Range review", accounts[grocer], description="Tasted the new batch. They like it.", at=110)
        lines = {"remittance.csv": "\n".join(["Invoice,Paid,Deducted,Reason", *sorted(advice[grocer])])}
        clues.append(gmail.mail(grocer.contact, "Remittance advice", "Paid today.", attachments=lines, on=6))

    return Brief(
        requester=company.colleague("Controller"),
        request="The three supermarkets short-paid a pile of our hot sauce invoices (their remittances are "
        "in the mail). Please credit the deductions they were entitled to and open cases for the rest. Our policy is "
        "in the Grocery accounts folder.",
        clues=clues,
        rules=[policy],
        objectives=dict(objectives),
    )


@resolve_grocer_deductions.solution(
    traps={
        "counts_only_credit_notes": "fund_paid_out_by_cheque",
        "skips_the_feed": "extended_promotion",
        "skips_case_comments": "taken_round_by_the_rep",
        "skips_the_calls": "moved_by_phone",
        "skips_the_meetings": "fine_waived",
    },
    variants=["names_the_buyer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    crm, xero = api.salesforce, api.xero
    api.drive.read(api.drive.named("Deductions policy"))
    remittances = map(api.gmail.attachment, api.gmail.search("subject:Remittance"))
    claims = [row for text in remittances for row in csv.DictReader(text.splitlines())]
    invoices = {invoice["InvoiceNumber"]: invoice for invoice in xero.all("Invoices", page=1)}
    codes = {account["Name"]: account.get("Code") for account in xero.all("Accounts")}
    notes = [api.drive.read(file) for file in api.drive.inside(api.drive.named("Signed delivery notes"))]
    buyers = {row["Account"]["Name"]: row for row in crm.select("Id, AccountId, Account.Name FROM Contact")}
    campaigns = crm.select("Id, Name, Description, StartDate, EndDate, BudgetedCost, Approval__c FROM Campaign")
    posts = [] if slip.skips_the_feed else crm.select("ParentId, Body, CreatedBy.Title FROM FeedItem")
    comments = [] if slip.skips_case_comments else crm.select("Parent.Subject, CommentBody FROM CaseComment")
    said = " ".join(" ".join(mail.text.split()) for mail in api.gmail.search("subject:appointment"))
    said += "" if slip.skips_the_calls else str(crm.select("Description FROM Task"))
    said += "" if slip.skips_the_meetings else str(crm.select("Description FROM Event"))
    given = xero.all("CreditNotes", page=1)
    given += [] if slip.counts_only_credit_notes else xero.all("BankTransactions", page=1)
    drawn = defaultdict[str, Decimal](Decimal)

    def allowance(code: str, invoice: Any) -> Decimal:
        (campaign,) = (row for row in campaigns if code in row["Name"])
        rulings = [post["Body"] for post in posts if post["ParentId"] == campaign["Id"] and "Head" in str(post)]
        end = max([campaign["EndDate"], *re.findall(r"through ([\d-]+)", str(rulings))])
        if campaign["Approval__c"] != "Approved" or not campaign["StartDate"] <= invoice["DateString"][:10] <= end:
            return Decimal()
        sauce = find(r"on (\w+) sauce", campaign["Description"])
        cases = sum(line["Quantity"] for line in invoice["LineItems"] if sauce in line["Description"])
        left = campaign["BudgetedCost"] - drawn[code] - sum(one["Total"] for one in given if code in str(one))
        drawn[code] += (share := min(left, cases * dollars(campaign["Description"])))
        return Decimal(share)

    def entitlement(claim: dict[str, str], invoice: Any) -> Decimal:
        order, line = invoice["Reference"], invoice["LineItems"][0]
        signed = " ".join(note for note in notes if order in note)
        if claim["Reason"].startswith("Promotion"):
            return allowance(claim["Reason"].split()[1], invoice)
        if claim["Reason"].startswith("Shortage"):
            signed += str([comment for comment in comments if order in comment["Parent"]["Subject"]])
            received = sum(map(int, re.findall(r"(\d+) (?:missing )?cases", signed)))
            return Decimal((line["Quantity"] - received) * line["UnitAmount"])
        agreed = max([find(r"Booked for ([\d-]+)", signed), *re.findall(rf"moved {order} to ([\d-]+)", said)])
        stands = find(r"Delivered ([\d-]+)", signed) > agreed and f"drop the fine on {order}" not in said
        return Decimal(claim["Deducted"]) * stands

    for claim in sorted(claims, key=lambda claim: invoices[claim["Invoice"]]["DateString"]):
        invoice = invoices[claim["Invoice"]]
        if valid := entitlement(claim, invoice):
            code = codes[ACCOUNTS[claim["Reason"].split()[0]]]
            lines = [{"Description": claim["Reason"], "UnitAmount": valid, "AccountCode": code}]
            head = {"Type": "ACCRECCREDIT", "Status": "AUTHORISED", "Contact": invoice["Contact"]}
            credit = xero.create("CreditNotes", head | {"LineItems": lines})
            share = {"Invoice": {"InvoiceID": invoice["InvoiceID"]}, "Amount": valid}
            xero.put(f"/CreditNotes/{credit['CreditNoteID']}/Allocations", {"Allocations": [share]})
        if rest := Decimal(claim["Deducted"]) - valid:
            buyer = buyers[invoice["Contact"]["Name"]]
            case = {"Subject": f"Deduction on {claim['Invoice']}", "AccountId": buyer["AccountId"]}
            case |= {"ContactId": buyer["Id"]} if slip.names_the_buyer else {}
            crm.post("/sobjects/Case", case | {"Disputed_Amount__c": rest})
