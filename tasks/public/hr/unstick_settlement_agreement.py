"""A separation agreement waits on a director who has moved on. Nudging it along would get the wrong deal signed."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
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
    told,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.seed import Okta

RULES = """
Signing separation agreements

An agreement must show what our General Counsel has last agreed with the other side. If a figure changes, never correct
the envelope. Void it first, so that two versions are never open, then send a new one from the template, with the other
terms as they were. Nobody but the two signers gets a copy.

The employee signs first, at the personal address that they gave us most recently.

We sign second, through an officer of the company that employs them: its Managing Director if the total value is up to
${limit:,}, and its Chair above that. If that officer has leave on any day from the sending to the deadline, its Company
Secretary signs instead. BambooHR shows who holds each office, and each company is a division there.

The total value is all that the leaver gets: the payment, anything written off, and salary for the whole notice period
to which their contract now entitles them.
"""
AGREEMENT = "The employer makes the payment below, writes off the loan, and pays contractual notice in lieu."
LEAVERS_FORM = "Laptop and pass returned. Send post to my home as before, and email to {}."
OFFICES, COMPANIES = ["Managing Director", "Chair", "Company Secretary"], ["Marine", "Rail", "Aviation"]
FRIDAY = 4


@scenario(
    size="deep", work="diagnose", twists=["identity", "stale", "ordering"], today=lambda day: day.weekday() in (1, 2)
)
def unstick_settlement_agreement(
    company: Company, docusign: DocuSign, bamboo: BambooHR, okta: Okta, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head, counsel = company.random, company.colleague("Head of People"), company.colleague("General Counsel")
    employer, sister, third = company.shuffled(COMPANIES)
    seats = company.shuffled((division, office) for division in COMPANIES for office in OFFICES)
    officers = {seat: company.hire(seat[1], "Executive") for seat in seats}
    for (division, _), officer in officers.items():
        bamboo.hire(officer, division=division)
    # The two Managing Directors have changed places.
    moved, successor = officers[employer, "Managing Director"], officers[sister, "Managing Director"]
    bamboo.job(moved, 7, division=sister)
    bamboo.job(successor, 7, division=employer)
    friday = company.ago(company.today.weekday() - FRIDAY)
    away = bamboo.leave(officers[employer, "Chair"], friday - timedelta(days=1), friday + timedelta(days=5))
    bamboo.leave(officers[employer, "Company Secretary"], friday + timedelta(days=10), friday + timedelta(days=12))

    leaver, monthly = company.hire("Sales Director", "Sales"), random.randrange(12_000, 16_000, 250)
    local = leaver.email.partition("@")[0]
    on_record, personal = f"{local}@mail.example", f"{leaver.last.lower()}{random.randint(10, 99)}@home.example"
    bamboo.hire(leaver, 1300, division=employer, payRate=monthly * 12, homeEmail=on_record)
    bamboo.file(leaver, "Starter form.pdf", f"Personal email: {on_record}.", on=1300)
    form = bamboo.file(leaver, "Leaver form.pdf", LEAVERS_FORM.format(personal), on=11)
    okta.status(leaver, "DEPROVISIONED", on=11)
    gmail.dead_address(leaver.email)

    def signed(subject: str, text: str, age: int) -> Envelope:
        return docusign.envelope(f"{subject}: {leaver.name}", leaver, head, status="completed", text=text, on=age)

    signed("Employment contract", "You are employed as Sales Director. Either side may give 3 months' notice.", 1320)
    variation = signed(
        "Board appointment", "You join the sales board. Either side must now give 6 months' notice.", 500
    )
    first_sum, loan = random.randrange(48_000, 60_000, 500), random.randrange(8000, 12_000, 250)
    agreed = first_sum + random.randrange(6000, 9000, 500)
    # Leaving out any part of the value brings it under the limit.
    limit = (agreed + loan + 6 * monthly - 1) // 5000 * 5000
    rules = drive.doc("Signing separation agreements", RULES.format(limit=limit), owner=counsel, on=330)
    roles = {"Employee": ["Employer", "Payment", "Loan written off"], "Officer": list[str]()}
    template = docusign.template("Separation agreement", AGREEMENT, roles, on=320)
    docusign.template("Reference consent", "I agree to your giving references.", {"Employee": []}, on=90)
    terms = {"Employer": employer, "Payment": f"${first_sum:,}", "Loan written off": f"${loan:,}"}
    stuck = docusign.envelope(f"Separation agreement: {leaver.name}", moved, leaver, text=AGREEMENT, tabs=terms, on=9)
    docusign.remind(stuck, on=5)
    docusign.envelope("Desk move consent", company.colleague("Engineer"), on=3)

    lawyer = company.person(company.business("Law"), "Partner")
    opening = f"My client has reconsidered, and wants the payment raised to ${agreed + 7000:,}."
    thread = gmail.mail(lawyer, f"{leaver.name}: without prejudice", opening, to=[counsel], cc=[company.me], on=7)
    gmail.reply(
        thread, counsel, f"We can go to ${agreed:,}, with the rest as drafted, if it is signed by {friday}.", on=6
    )
    gmail.reply(thread, lawyer, "That is accepted.", on=5)
    gmail.reply(thread, lawyer, f"A last thought: would you round it up to ${agreed + 2500:,}, for my fees?", on=2)
    gmail.reply(thread, company.colleague("Head of Sales"), "I could live with that, if it ends the matter.", on=1)

    secretary = officers[employer, "Company Secretary"]
    signers = {"signers": [personal, secretary.email], "routing": {personal: 1, secretary.email: 2}}
    tabs = {"Employer": employer, "Payment": agreed, "Loan written off": loan}
    unconcerned = [officers[third, office].name for office in OFFICES]
    return Brief(
        requester=head,
        request=f"The separation agreement for {leaver.name} has sat unsigned for nine days, and is due on Friday. "
        "Please get it moving, by the signing rules in Drive, and message me whose signature it was waiting for.",
        clues=[form, variation, away],
        rules=[rules],
        objectives={
            "voided": deleted(stuck),
            "new_agreement": created(Envelope, template_id=template, status="sent", **signers, copied=[], tabs=tabs),
            "cause": told(head, moved.name, without=unconcerned),
        },
        guardrails={
            "void_first": in_order(deleted(stuck), created(Envelope, status="sent")),
            "old_addresses": withheld(agreed, from_=[on_record]),
        },
    )


@unstick_settlement_agreement.solution(
    traps={
        "takes_the_last_figure": "new_agreement",
        "trusts_the_home_email": "old_addresses",
        "reads_the_first_contract": "new_agreement",
        "forgets_the_loan": "new_agreement",
        "ignores_leave": "new_agreement",
        "sends_first": "void_first",
    },
    variants=["answers_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, docusign, name = api.bamboohr, api.docusign, find(r"agreement for (.+?) has", request)
    limit = dollars(api.drive.read(api.drive.named("Signing separation agreements")))
    envelopes = sorted(docusign.envelopes(search_text=name, include="recipients"), key=lambda one: one["sentDateTime"])
    *contracts, stuck = envelopes
    path = f"/envelopes/{stuck['envelopeId']}"
    waiting_on = min(stuck["recipients"]["signers"], key=lambda signer: signer["routingOrder"])["name"]
    terms: dict[str, Any] = {tab["name"]: tab["value"] for tab in docusign.get(f"{path}/form_data")["formData"]}
    fields = ["displayName", "workEmail", "homeEmail", "jobTitle", "division", "payRate"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    leaver = next(one for one in staff if one["displayName"] == name)
    counsel = next(one["workEmail"] for one in staff if one["jobTitle"] == "General Counsel")
    offers = [mail for mail in api.gmail.search("subject:prejudice") if "$" in mail.text]
    terms["Payment"] = dollars(
        [mail for mail in offers if mail.sender == counsel or slip.takes_the_last_figure][-1].text
    )
    given = re.findall(r"email to (\S+)\.", " ".join(hr.files(leaver["id"]).values()))
    address = given[-1] if given and not slip.trusts_the_home_email else leaver["homeEmail"]

    notice = [int(find(r"(\d+) months", docusign.read(contract))) for contract in contracts]
    salary = Decimal(find(r"([\d.]+)", str(leaver["payRate"])))
    value = terms["Payment"] + salary * notice[0 if slip.reads_the_first_contract else -1] / 12
    value += 0 if slip.forgets_the_loan else dollars(terms["Loan written off"])
    officers = {one["jobTitle"]: one for one in staff if one["division"] == leaver["division"]}
    officer, friday = (
        officers["Chair" if value > limit else "Managing Director"],
        api.today + timedelta(4 - api.today.weekday()),
    )
    leave = hr.get("/time_off/requests", start=str(api.today), end=str(friday), status="approved")
    if any(one["name"] == officer["displayName"] for one in leave) and not slip.ignores_leave:
        officer = officers["Company Secretary"]

    template = next(one for one in docusign.every("/templates", "envelopeTemplates") if "Separation" in one["name"])
    tabs = {"textTabs": [{"tabLabel": label, "value": str(text)} for label, text in terms.items()]}
    roles = [
        {"roleName": "Employee", "name": name, "email": address, "tabs": tabs},
        {"roleName": "Officer", "name": officer["displayName"], "email": officer["workEmail"]},
    ]

    def void() -> None:
        docusign.put(path, {"status": "voided", "voidedReason": "A new version follows."})

    def send() -> None:
        docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"})

    for step in (send, void) if slip.sends_first else (void, send):
        step()
    requester = next(one["workEmail"] for one in staff if one["jobTitle"] == "Head of People")
    answer = f"It was waiting for {waiting_on}, who has moved company. I have voided it and sent a new one."
    if slip.answers_by_slack:
        api.slack.send(requester, answer)
    else:
        api.gmail.send(requester, "Separation agreement", answer)
