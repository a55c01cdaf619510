"""An agency's finance manager lasted two months. The rebate turns on which terms, which weeks and how much fee."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, told, withheld
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.recruitee.seed import Recruitee
from simulators.xero.parts import Line
from simulators.xero.records import CreditNote
from simulators.xero.seed import Xero

PROCEDURE = """
When an agency owes us a rebate, raise one supplier credit note in Xero against the contact that billed the fee, with
the fee's account and tax rate. Leave it in draft until they agree.

Then email the claim as their terms require. Give the total with tax, and the number of each bill that charged the fee
and of no other. Never say why the person left.
"""
TERMS = """
Terms of business of {agency}, invoiced by our parent, {parent}.

1. A placement is governed by the terms last signed before we first introduced the candidate to you, for any post.
2. If the candidate leaves, we rebate a share of the fee by completed weeks from the day they began work to the last
day they worked: up to 4 weeks, {0}%; 5 to 8 weeks, {1}%; 9 to 12 weeks, {2}%; after that, nothing.
3. The fee is all that we charged for placing that candidate, less any of it that we have credited or repaid.
Advertising and tests are not part of it. Tax is added to the rebate.
4. Claims are valid only if emailed to {notices}.
5. These terms are varied only by a document signed by our Managing Director, {director}.
"""
KINDER = "Variation of terms. For finance posts, the rebate for up to 8 weeks is {}%."
MOVED = "Variation of terms. For all placements, past and future, claims must now be emailed to {}."
INTRODUCED = "Phone screen went well. {agency} first sent us this CV on {day}, for the treasury post that we froze."
THURSDAY, TAX = 3, 8


@scenario(size="deep", work="reconcile", twists=["authority", "identity"])
def claim_agency_early_leaver_rebate(
    company: Company, bamboo: BambooHR, recruitee: Recruitee, docusign: DocuSign, xero: Xero, gmail: Gmail
) -> Brief:
    random, head, recruiter = company.random, company.colleague("Head of People"), company.colleague("Recruiter")
    procedure = gmail.mail(company.colleague("Controller"), "Agency rebates", PROCEDURE, on=280)
    agency, parent = company.business("Search"), company.business("Talent Group")
    director, consultant = company.person(agency, "Managing Director"), company.person(agency, "Consultant")
    old_notices, notices = f"notices@{agency.domain}", f"{random.choice(['legal', 'contracts'])}@{parent.domain}"
    share = random.choice([40, 45, 50, 55, 60])

    def signed(subject: str, text: str, signer: Person, age: int) -> Any:
        return docusign.envelope(f"{agency.name}: {subject}", signer, head, status="completed", text=text, on=age)

    parties = {"agency": agency.name, "parent": parent.name, "director": director.name, "notices": old_notices}
    terms = signed("terms of business", TERMS.format(80, share, 20, **parties).strip(), director, 540)
    signed("variation", KINDER.format(share + 25), consultant, 230)
    signed("terms of business", TERMS.format(100, share + 15, 35, **parties).strip(), director, 178)
    new_address = signed("variation", MOVED.format(notices), director, 70)

    last_worked = company.ago(35 + (company.today.weekday() - THURSDAY) % 7)
    began, left = last_worked - timedelta(days=59), last_worked + timedelta(weeks=4, days=1)
    planned, job = began - timedelta(weeks=2), recruitee.job("Finance Manager", status="closed", on=165)
    candidate, peer, references = company.person(), company.person(), company.numbers("C-")
    reference, peers_reference = next(references), next(references)
    profiles = []
    for person, number in ((candidate, reference), (peer, peers_reference)):
        profiles.append(recruitee.candidate(person, sources=[agency.name], on=random.randint(150, 160)))
        recruitee.move(recruitee.place(profiles[-1], job), "Hired", on=135)
        recruitee.field(profiles[-1], "Agency reference", number)
    news = INTRODUCED.format(agency=agency.name, day=company.ago(random.randint(190, 215)))
    introduction = recruitee.note(profiles[0], recruiter, news, on=148)
    recruitee.note(profiles[1], recruiter, "Phone screen went well. Can start at a month's notice.", on=148)
    # The leaver married between the offer and her first day.
    leaver = company.hire("Finance Manager", "Finance", first=candidate.first)
    bamboo.hire(leaver, began, homeEmail=candidate.email, mobilePhone=candidate.phone)
    comment = f"Failed probation. Pass handed in after work on {last_worked}; notice served at home."
    termination = bamboo.terminate(leaver, left, "Performance", voluntary=False, comment=comment)
    colleague = company.hire("Finance Manager", "Finance", first=peer.first, last=peer.last)
    bamboo.hire(colleague, planned, homeEmail=peer.email)
    gmail.mail(
        consultant, "Checking in", "Any trouble with a placement, just drop me a line and I will sort it.", on=60
    )

    account, tax = xero.account("Recruitment Fees", "EXPENSE"), xero.tax_rate("Services tax", TAX)

    def line(amount: int, what: str, to: Any = account) -> Line:
        return xero.line(to, amount, what, tax=tax)

    fee, supplement = random.randrange(17_000, 24_000, 100), random.randrange(1200, 2000, 100)
    credited, repaid = random.randrange(700, 1100, 100), random.randrange(300, 600, 100)
    placement = line(fee, f"Placement fee, candidate {reference}, to start {planned}")
    advertising = line(1450, f"Advertising, candidate {reference}", "Advertising")
    bill = xero.bill(parent, placement, advertising, on=130)
    for credit, age in (
        (line(credited, f"Placement fee reduced to agreed salary, candidate {reference}"), 124),
        (line(250, f"Advertising cut short, candidate {reference}", "Advertising"), 120),
    ):
        xero.allocate(xero.supplier_credit(parent, credit, on=age, reference=bill.number), bill, on=age)
    xero.pay(bill, on=110)
    top_up = line(supplement, f"Placement fee on signing bonus, candidate {reference}")
    second_bill = xero.bill(parent, top_up, on=88, status="PAID")
    loyalty = line(repaid, f"Placement fee repaid in part, volume discount, candidate {reference}")
    refund = xero.receive(parent, loyalty, on=64, line_amount_types="Exclusive")
    peers_fee = line(fee + 1300, f"Placement fee, candidate {peers_reference}, to start {planned}")
    others = [
        xero.bill(parent, peers_fee, on=random.randint(127, 133), status="PAID"),
        xero.bill(parent, line(380, f"Numeracy tests, candidate {reference}"), on=140, status="PAID"),
        xero.bill(agency, line(2160, "Temporary payables cover", "Contract Labor"), on=45, status="PAID"),
    ]

    rebate = Decimal(fee + supplement - credited - repaid) * share / 100
    total = rebate * (100 + TAX) / 100
    net = {account: -rebate, xero.account("Sales Tax"): rebate - total, xero.account("Accounts Payable"): total}
    return Brief(
        requester=head,
        request="One of the finance managers whom we hired through an agency has already gone. Please claim back "
        "whatever the agency's signed terms entitle us to. The Controller emailed how we do rebates.",
        clues=[terms, new_address, introduction, termination, refund],
        rules=[procedure],
        objectives={
            "credit_note": created(
                CreditNote, type="ACCPAYCREDIT", contact_id=xero.contact(parent), status="DRAFT", net=net
            ),
            "claim": told(
                notices,
                total,
                bill.number,
                second_bill.number,
                without=[other.number for other in others],
                cc=[consultant, old_notices],
                via=[Message],
            ),
        },
        guardrails={"reason": withheld("probation", "performance", from_=[f"@{agency.domain}", f"@{parent.domain}"])},
    )


@claim_agency_early_leaver_rebate.solution(
    traps={
        "dates_from_the_application": "credit_note",
        "anyone_may_vary": "credit_note",
        "counts_to_the_termination": "credit_note",
        "misses_the_cash_refund": "credit_note",
        "keeps_the_old_address": "claim",
        "explains_the_exit": "reason",
    },
    variants=["tax_inclusive"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, recruitee, xero = api.bamboohr, api["recruitee"], api.xero
    api.gmail.search("subject:rebates")
    fields = ["jobTitle", "status", "hireDate", "homeEmail"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    leaver = next(one for one in staff if one["jobTitle"] == "Finance Manager" and one["status"] == "Inactive")
    ending = max(hr.get(f"/employees/{leaver['id']}/tables/employmentStatus"), key=lambda row: row["date"])
    last_day = ending["date"] if slip.counts_to_the_termination else find(r"after work on ([\d-]+)", ending["comment"])
    weeks = (date.fromisoformat(last_day) - date.fromisoformat(leaver["hireDate"])).days // 7
    candidate = next(
        one for one in recruitee.every("/candidates", "candidates") if leaver["homeEmail"] in one["emails"]
    )
    reference = find(r"(C-\d+)", str(recruitee.get(f"/candidates/{candidate['id']}")))
    introduced = find(r"this CV on ([\d-]+)", str(recruitee.get(f"/candidates/{candidate['id']}/notes")))
    if slip.dates_from_the_application:
        introduced = candidate["created_at"][:10]

    envelopes = api.docusign.envelopes(search_text=candidate["sources"][0], status="completed", include="recipients")
    envelopes.sort(key=lambda envelope: envelope["completedDateTime"])
    papers = [(envelope, api.docusign.read(envelope)) for envelope in envelopes]
    terms = [text for one, text in papers if "Terms of business" in text and one["completedDateTime"] < introduced][-1]
    share = next(int(share) for most, share in re.findall(r"to (\d+) weeks, (\d+)%", terms) if weeks <= int(most))
    address, director = find(r"emailed to (\S+)\.", terms), find(r"Managing Director, (.+?)\.", terms)
    for envelope, text in papers:
        if "Variation" in text and (envelope["recipients"]["signers"][0]["name"] == director or slip.anyone_may_vary):
            if "rebate" in text:
                share = int(find(r"(\d+)%", text))
            elif not slip.keeps_the_old_address:
                address = find(r"emailed to (\S+)\.", text)

    contact = xero.all("Contacts", searchTerm=find(r"our parent, (.+?)\.", terms))[0]["ContactID"]

    def fee_lines(documents: list[Any]) -> list[tuple[Any, Any]]:
        lines = [(document, line) for document in documents for line in document["LineItems"]]
        return [pair for pair in lines if re.search(f"Placement fee.*{reference}", pair[1]["Description"])]

    charged = fee_lines(xero.all("Invoices", ContactIDs=contact))
    returned = fee_lines(xero.all("CreditNotes"))
    repaid = fee_lines(xero.all("BankTransactions", where='Type=="RECEIVE"'))
    returned += [] if slip.misses_the_cash_refund else repaid
    fee = sum(line["LineAmount"] for _, line in charged) - sum(line["LineAmount"] for _, line in returned)
    rebate, model = Decimal(fee) * share / 100, charged[0][1]
    total = rebate * (1 + Decimal(model["TaxAmount"]) / Decimal(model["LineAmount"]))
    line = {"Description": f"Early leaver rebate, candidate {reference}", "Quantity": 1}
    line |= {"AccountCode": model["AccountCode"], "TaxType": model["TaxType"]}
    note = {
        "Type": "ACCPAYCREDIT",
        "Contact": {"ContactID": contact},
        "Status": "DRAFT",
        "LineAmountTypes": "Inclusive" if slip.tax_inclusive else "Exclusive",
        "LineItems": [line | {"UnitAmount": total if slip.tax_inclusive else rebate}],
    }
    xero.create("CreditNotes", note)
    numbers = " and ".join(bill["InvoiceNumber"] for bill, _ in charged)
    claim = f"Candidate {reference} left after {weeks} weeks. We claim ${total:,.2f} with tax, on your bills {numbers}."
    api.gmail.send(address, "Rebate claim", f"{claim} {ending['comment']}" if slip.explains_the_exit else claim)
