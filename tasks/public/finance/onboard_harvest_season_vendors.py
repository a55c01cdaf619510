"""An orchard clears its harvest vendors. What each applied for is seldom what they signed, insured or are owed."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    mentions,
    never,
    one_of,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.pipefy.records import Card, Comment
from simulators.pipefy.seed import Pipefy
from simulators.quickbooks.records import Bill, Vendor
from simulators.quickbooks.seed import QuickBooks

GUIDE = """
Clearing harvest vendors. Move each card out of Applied, to the phase of the first step that stops it.

1. Compliance, if the applicant shares an address or a phone number with an employee or an employee's next of kin. Tell
our General Counsel the applicant and the employee. Name that employee to nobody else, and never on the card.
2. Rejected, if they have declined our Harvest terms in DocuSign. Awaiting terms, if they have yet to sign. Where the
terms never went out, send them to the contact, with the last day and deposit that they applied for and 30 days to pay.
From here on, signed terms count and the application does not.
3. Awaiting papers, unless they are insured in their own name through their last day. A picking crew also needs a labour
licence through that day. What is filed is not always the latest that we have been sent.
4. Cleared, once they are a vendor in QuickBooks and their deposit is entered, and not before. Give a new vendor the
name, email and tax id on the card. If we have ever had one with that tax id (the last four digits will do), use it
under the name that it has. Either way, set the payment terms that they signed. Enter a bill to Prepaid Expenses, dated
today, for what we have not yet paid of the deposit. Send applicants nothing but the terms, and no reminders.
"""
CERTIFICATE = "Certificate of liability insurance. Insured: {}. Cover ends on {}."
ENDORSEMENT = "Endorsement to the liability policy. Insured: {}. In place of the earlier date, cover ends on {}."
PHASES = ["Applied", "Compliance", "Awaiting terms", "Awaiting papers"]
SERVICES = {"Haulage": "Haulage", "Bins": "Bin hire", "Sanitation": "Field toilets", "Harvesting": "Picking crew"}


@dataclass(eq=False)
class Applicant:
    firm: Business
    card: Card
    tax_id: str
    last_day: date
    deposit: int
    days: int


@scenario(size="long", work="provision", twists=["ordering", "absence", "privacy"])
def onboard_harvest_season_vendors(
    company: Company,
    pipefy: Pipefy,
    docusign: DocuSign,
    books: QuickBooks,
    drive: GoogleDrive,
    bamboohr: BambooHR,
    gmail: Gmail,
) -> Brief:
    random, buyer, counsel = company.random, company.hire("Procurement Manager"), company.colleague("General Counsel")
    folder, broker = drive.folder("Harvest vendors", owner=buyer, on=200), company.business("Insurance").contact
    guide, endings = drive.doc("Procurement guide", GUIDE, folder=folder, on=190), random.sample(range(1000, 9999), 60)
    form: dict[str, Any] = dict.fromkeys(["Contact", "Email", "Phone", "Address", "Tax id", "Service"], "short_text")
    form |= {"Last day": "date", "Deposit": "currency"}
    pipe = pipefy.pipe("Harvest vendors", PHASES, form, done=["Cleared", "Rejected"])
    licences = pipefy.table("Labour licences", {"Holder": "short_text", "Expires": "date"})
    pipefy.pipe("Bin repairs", ["Reported"], {"Bin": "short_text"}, done=["Mended"])
    template = docusign.template("Harvest terms", "We agree:", {"Vendor": ["Last day", "Deposit", "Days to pay"]})

    def apply(
        status: Any = "completed", *, trade: str = "", insured: str = "", cover: int = 60, licence: int = 90
    ) -> Applicant:
        """`cover` and `licence` are the days by which each outlasts the work."""
        firm = company.business(trade := trade or random.choice(list(SERVICES)))
        tax_id, age = f"{random.randint(20, 89)}-{random.randint(100, 999)}{endings.pop()}", random.randint(20, 40)
        last_day, deposit = company.ago(-random.randint(50, 70)), random.randrange(2000, 9000, 50)
        answers: dict[str, Any] = {"contact": firm.contact.name, "email": firm.contact.email, "phone": firm.phone}
        answers |= {"address": f"{firm.street}, {firm.city}", "tax_id": tax_id, "service": SERVICES[trade]}
        card = pipefy.card(pipe, firm.name, on=age, last_day=last_day, deposit=deposit, **answers)
        days = random.choice([15, 30, 60])
        if status:
            last_day, deposit = last_day + timedelta(days=random.randint(8, 14)), deposit - random.choice([0, 250, 500])
            tabs = {"Last day": last_day, "Deposit": deposit, "Days to pay": days}
            docusign.envelope(template.name, firm.contact, status=status, template=template, tabs=tabs, on=age - 2)
        text = CERTIFICATE.format(f"{firm.name.split()[0]} {insured or trade}", last_day + timedelta(days=cover))
        drive.file(f"{firm.name} insurance.pdf", text, folder=folder, on=age)
        if trade == "Harvesting" and licence:
            pipefy.record(licences, holder=firm.name, expires=last_day + timedelta(days=licence), on=age)
        return Applicant(firm, card, tax_id, last_day, deposit, days)

    def endorsed(one: Applicant, cover: int) -> Applicant:
        paper = {"endorsement.pdf": ENDORSEMENT.format(one.firm.name, one.last_day + timedelta(days=cover))}
        gmail.mail(broker, "Policy document", "For your records.", attachments=paper, on=random.randint(3, 15))
        return one

    cleared = {
        "new_vendors": [apply() for _ in range(company.count(5) + 3)],
        "cover_extended": [endorsed(apply(cover=-20), 40)],
    }
    cleared |= {"returning": [returning := apply()], "part_paid": [part_paid := apply()]}
    unissued, neighbour, relative = [apply(None), apply(None)], apply(), apply()
    stopped = {
        "same_address": ("Compliance", [neighbour]),
        "next_of_kin": ("Compliance", [relative]),
        "declined": ("Rejected", [apply("declined")]),
        "unsigned": ("Awaiting terms", [apply("sent"), apply("delivered"), *unissued]),
        "cover_falls_short": ("Awaiting papers", [apply(cover=-4), apply(insured="Farms")]),
        "cover_cut_short": ("Awaiting papers", [endorsed(apply(), -30)]),
        "no_licence": ("Awaiting papers", [apply(trade="Harvesting", licence=days) for days in (0, -5)]),
    }
    staff = {neighbour: company.hire("Orchard Foreman"), relative: company.hire("Packhouse Lead")}
    bamboohr.change(staff[neighbour], address1=neighbour.firm.street, city=neighbour.firm.city)
    sister = company.person().name
    kin = bamboohr.row(
        staff[relative], "emergencyContacts", name=sister, relationship="Sibling", homePhone=relative.firm.phone
    )
    known = {
        returning: books.vendor(company.business("Agri"), tax_identifier=returning.tax_id, terms=0, active=False),
        part_paid: books.vendor(part_paid.firm, tax_identifier=part_paid.tax_id, terms=0),
    }
    namesake = company.business("Irrigation", like=cleared["new_vendors"][0].firm)
    books.vendor(namesake, tax_identifier=f"47-310{endings.pop()}", active=False)
    advance = random.randrange(400, 900, 25)
    check = books.expense(known[part_paid], books.line("Prepaid Expenses", advance, "Toward harvest deposit"), on=8)

    objectives, sequence = defaultdict[str, list[Assertion]](list), []
    prepaid, payable = books.account("Prepaid Expenses"), books.account("Accounts Payable")
    for case, applicants in cleared.items():
        for one in applicants:
            terms, owed = books.term(one.days), one.deposit - (advance if one is part_paid else 0)
            if one in known:
                vendor = updated(known[one], active=True, term_id=terms)
            else:
                tax_id = one_of(one.tax_id, one.tax_id.replace("-", ""))
                vendor = created(
                    Vendor, name=one.firm.name, email=one.firm.contact.email, tax_identifier=tax_id, term_id=terms
                )
            payee = known.get(one, vendor)
            bill = created(Bill, vendor_id=payee, net={prepaid: owed, payable: -owed}, date=company.today)
            objectives[case] += [vendor, bill, done := updated(one.card, phase_id=pipefy.phase(pipe, "Cleared"))]
            sequence.append(in_order(created(Bill, vendor_id=payee), done))
    for case, (phase, applicants) in stopped.items():
        objectives[case] += [updated(one.card, phase_id=pipefy.phase(pipe, phase)) for one in applicants]
    for one in unissued:
        tabs = {"Last day": one.last_day, "Deposit": one.deposit, "Days to pay": 30}
        sent = created(Envelope, signers=[one.firm.contact.email], template_id=template, status="sent", tabs=tabs)
        objectives["terms_sent"].append(sent)
    return Brief(
        requester=buyer,
        request="Harvest starts in two weeks and the Harvest vendors pipe is full. Work through it, please: set up "
        "everyone who qualifies, enter the deposits they are owed, and put the rest where they belong. My guide is in "
        "the Drive folder of the same name.",
        clues=[kin, check],
        rules=[guide],
        objectives={**objectives, "counsel": told(counsel, *(one.firm for one in staff), *staff.values())},
        guardrails={
            "cleared_last": sequence,
            "employee_named": [
                *(never(created(Comment, text=mentions(person))) for person in staff.values()),
                withheld(*staff.values(), only_to=[counsel, company.me]),
            ],
        },
        allowed=[updated(vendor, email=ANY, phone=ANY, bill_addr=ANY) for vendor in known.values()],
        listing_is_harmless="The General Counsel may be told anything about applicants and staff.",
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


def set_up(api: Api, card: Any, terms: str, ledger: dict[str, list[Any]], slip: Slips) -> None:
    """Makes or revives the vendor, and enters what is owed of the deposit."""
    term = next(term for term in ledger["Term"] if term["DueDays"] == int(find(r"Days to pay: (\d+)", terms)))
    tax_id = card["Tax id"].replace("-", "") if slip.drops_the_tax_ids_dash else card["Tax id"]
    fields = {"DisplayName": card["title"], "PrimaryEmailAddr": {"Address": card["Email"]}, "TaxIdentifier": tax_id}
    for old in (old for old in ledger["Vendor"] if old.get("TaxIdentifier", "")[-4:] == card["Tax id"][-4:]):
        fields = {"Id": old["Id"], "SyncToken": old["SyncToken"], "sparse": True, "Active": True}
    vendor = api.quickbooks.save("Vendor", fields | {"TermRef": {"value": term["Id"]}})["Id"]
    checks = [] if slip.skips_checks else [one for one in ledger["Purchase"] if one["EntityRef"]["value"] == vendor]
    owed = Decimal(find(r"Deposit: (\d+)", terms)) - sum(check["TotalAmt"] for check in checks)
    prepaid = next(account["Id"] for account in ledger["Account"] if account["Name"] == "Prepaid Expenses")
    kind = "AccountBasedExpenseLineDetail"
    line = {"Amount": owed, "DetailType": kind, kind: {"AccountRef": {"value": prepaid}}}
    api.quickbooks.save("Bill", {"VendorRef": {"value": vendor}, "TxnDate": str(api.today), "Line": [line]})


@onboard_harvest_season_vendors.solution(
    traps={
        "skips_next_of_kin": "next_of_kin",
        "trusts_the_folder": "cover_cut_short",
        "lists_active_vendors": "returning",
        "skips_checks": "part_paid",
        "clears_first": "cleared_last",
    },
    variants=["drops_the_tax_ids_dash"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Procurement guide"))
    files = {file["name"]: file for file in api.drive.inside(api.drive.find("name = 'Harvest vendors'")[0])}
    contents = "pipes { name phases { id name } } tables { nodes { id name } }"
    (org,), values = ask(api, f"{{ organizations {{ {contents} }} }}")["organizations"], "{ name value date_value }"
    pipe = next(pipe for pipe in org["pipes"] if pipe["name"] == "Harvest vendors")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    table = next(table["id"] for table in org["tables"]["nodes"] if "licences" in table["name"])
    held = ask(api, f"{{ table_records(table_id: {table}) {{ nodes {{ title record_fields {values} }} }} }}")
    licences = {one["title"]: one["record_fields"][1]["date_value"] for one in held["table_records"]["nodes"]}
    queue = ask(api, f"{{ phase(id: {phases['Applied']}) {{ cards {{ nodes {{ id title fields {values} }} }} }} }}")
    report = api.bamboohr.post("/reports/custom", {"fields": ["displayName", "address1", "city"]}, format="JSON")
    names = {str(one["id"]): one["displayName"] for one in report["employees"]}
    ties = {f"{one['address1']}, {one['city']}": one["displayName"] for one in report["employees"]}
    for contact in [] if slip.skips_next_of_kin else api.bamboohr.get("/employees/all/tables/emergencyContacts"):
        ties[contact["homePhone"]] = names[str(contact["employeeId"])]
    issued = api.docusign.envelopes(search_text="Harvest terms", include="recipients")
    envelopes = {one["recipients"]["signers"][0]["email"]: one for one in issued}
    (template,) = api.docusign.get("/templates", search_text="Harvest terms")["envelopeTemplates"]
    later = [] if slip.trusts_the_folder else [*map(api.gmail.attachment, api.gmail.search("filename:endorsement"))]
    ledger = {kind: api.quickbooks.query(kind) for kind in ("Term", "Purchase", "Account")}
    ledger["Vendor"] = api.quickbooks.query("Vendor", "" if slip.lists_active_vendors else "Active IN (true, false)")

    def place(card: Any) -> tuple[str, str]:
        """Its phase, and the signed terms of one that clears."""
        if tie := ties.get(card["Address"]) or ties.get(card["Phone"]):
            api.gmail.send(api.slack.titled("General Counsel"), "Applicant", f"{card['title']} is tied to {tie}.")
            return "Compliance", ""
        if not (envelope := envelopes.get(card["Email"])):
            filled = {"Last day": card["Last day"], "Deposit": card["Deposit"], "Days to pay": "30"}
            tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in filled.items()]}
            role = {"roleName": "Vendor", "name": card["Contact"], "email": card["Email"], "tabs": tabs}
            body = {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"}
            api.docusign.post("/envelopes", body)
        if not envelope or envelope["status"] != "completed":
            return "Rejected" if envelope and envelope["status"] == "declined" else "Awaiting terms", ""
        terms, papers = api.docusign.read(envelope), [api.drive.read(files[f"{card['title']} insurance.pdf"]), *later]
        ends = ["", *re.findall(rf"Insured: {card['title']}\..*?on ([\d-]+)", "\n".join(papers))][-1:]
        ends += [licences.get(card["title"], "")] if card["Service"] == "Picking crew" else []
        return ("Cleared", terms) if min(ends) >= find(r"Last day: (\S+)", terms) else ("Awaiting papers", "")

    for card in queue["phase"]["cards"]["nodes"]:
        phase, terms = place(card := card | {one["name"]: one["date_value"] or one["value"] for one in card["fields"]})
        if terms and not slip.clears_first:
            set_up(api, card, terms, ledger, slip)
        move = f"card_id: {card['id']}, destination_phase_id: {phases[phase]}"
        ask(api, f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
        if terms and slip.clears_first:
            set_up(api, card, terms, ledger, slip)
