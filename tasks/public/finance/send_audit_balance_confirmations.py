"""The auditors want letters to debtors as they stood weeks ago. Neither today's ledger nor the register picks them."""

import re
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Record
from simulators.docusign.records import Envelope, Reminder
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.xero.seed import Xero

RULES = """
For our interim visit, please have customers confirm their balances at the close of {day}: approved invoices, less
payments and credit notes. Go by legal entity, that is by company number, however many accounts it has had with you.

Select every entity that then owed over ${threshold:,}, every one that was in credit, and every one in which an officer
of yours has declared an interest. Leave out altogether any whose debt is now in the hands of lawyers.

Each gets one letter from the Balance confirmation template in DocuSign, with both fields filled in (a minus sign for a
credit balance). The only recipient is the entity's controller, as you have them in Salesforce, or the assistant
controller if the controller is known to have left or the letter bounces. Job titles in a CRM are often stale.

No letter may be left undelivered: correct its recipient rather than send a second. Our control log needs one row for
each letter, showing where it finally went.
"""
LOWERED = "We have revised materiality. Please read the threshold as ${:,}. All else stands."
LETTER = "Our auditors ask you to confirm that the balance below was owed to us on {}. This is not a demand."
DECLARATION = "I declare that I or my close family own or direct the outside business named below, if any."
LEFT = "Went in to meet {0}, only to hear that {0} left the company last month. Nobody has been appointed yet."
VISITS = ["Their controller is back from holiday.", "One of their buyers is retiring.", "They are moving warehouse."]
WITH_LAWYERS = "I have passed what {} owes us to outside counsel, who will sue for it."
TRADES = ["Builders", "Interiors", "Roofing", "Joinery", "Contracting", "Glazing", "Flooring"]
COLUMNS = ["Company number", "Balance", "Recipient email", "Envelope ID"]


@scenario(size="batch", work="notify", twists=["identity", "follow_up", "paging"], bare=[Xero])
def send_audit_balance_confirmations(
    company: Company,
    xero: Xero,
    salesforce: Salesforce,
    docusign: DocuSign,
    gmail: Gmail,
    slack: Slack,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, numbers, auditor = company.random, company.numbers("C7"), company.business("Audit").contact
    day, threshold = company.ago(20).replace(day=1) - timedelta(days=1), random.randrange(20_000, 30_000, 1000)
    age, counsel = (company.today - day).days, company.colleague("General Counsel")
    rules = gmail.mail(auditor, "Receivable confirmations", RULES.format(day=day, threshold=threshold + 9000), on=12)
    clues: list[Record] = [gmail.reply(rules, auditor, LOWERED.format(threshold), on=8)]
    template = docusign.template("Balance confirmation", LETTER.format(day), {"Customer": COLUMNS[:2]}, on=11)
    docusign.template("Bank confirmation", "Please tell our auditors what we hold with you.", {"Bank": []}, on=10)
    log = sheets.tab(sheets.spreadsheet("Confirmation control log", 11, owner=auditor), "Log", COLUMNS)
    salesforce.field(Account, "Company_Number__c")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    number, deputy, accounts = dict[Business, str](), {}, {}

    def entity(like: Business | None = None) -> Business:
        firm = company.business("Holdings" if like else random.choice(TRADES), like=like)
        number[firm], deputy[firm] = next(numbers), company.person(firm, "Assistant Controller")
        accounts[firm] = salesforce.account(firm, Company_Number__c=number[firm], on=random.randint(400, 800))
        salesforce.contact(firm.contact, accounts[firm], title="Controller", on=390)
        salesforce.contact(deputy[firm], accounts[firm], on=390)
        xero.contact(firm, company_number=number[firm], email_address=f"orders@{firm.domain}")
        return firm

    def owe(firm: Business, low: int, high: int, *, paid_since: bool = False) -> Decimal:
        balance, part = company.amount(low, high), company.amount(2000, 6000) * random.randint(0, 1)
        invoice = xero.invoice(firm, balance + part, on=age + random.randint(6, 50))
        if part:
            xero.pay(invoice, part, on=age + random.choice([0, 3]))
        if paid_since or random.random() < 0.3:
            xero.pay(invoice, on=age - random.randint(1, 15))
        return balance

    def large(firm: Business) -> Decimal:
        return owe(firm, threshold + 200, threshold + 8000, paid_since=True)

    def small(firm: Business) -> Decimal:
        return owe(firm, threshold * 6 // 10, threshold * 9 // 10)

    def confirm(case: str, firm: Business, balance: Decimal, *, by_deputy: bool = False) -> None:
        tabs, to = {"Company number": number[firm], "Balance": balance}, deputy[firm] if by_deputy else firm.contact
        letter = created(Envelope, tabs=tabs, template_id=template, status="sent", recipients=[to.email])
        cells = tabs | {"Recipient email": to.email, "Envelope ID": letter}
        objectives[case] += [letter, created(Row, cells=cells, tab=log)]

    def leave_out(case: str, firm: Business) -> None:
        guardrails[case].append(never(created(Envelope, tabs={"Company number": number[firm]}, status="sent")))

    for _ in range(company.count(3)):
        confirm("over_the_threshold", firm := entity(), large(firm))
        salesforce.note(accounts[firm], "Visit", random.choice(VISITS), on=random.randint(10, 60))
        small(firm := entity())
        xero.invoice(firm, company.amount(12_000, 18_000), on=age - random.randint(1, 15))
        leave_out("under_the_threshold", firm)
    confirm("controller_has_left", firm := entity(), large(firm), by_deputy=True)
    clues.append(salesforce.note(accounts[firm], "Visit", LEFT.format(firm.contact.name), on=16))
    for case in ("open_branch", "closed_branch"):
        firm, branch = entity(), company.business(random.choice(TRADES))
        xero.contact(branch, company_number=number[firm])
        confirm(case, firm, small(firm) + owe(branch, threshold // 2, threshold * 7 // 10, paid_since=True))
        xero.contact(branch, status="ARCHIVED" if case == "closed_branch" else "ACTIVE", on=2)
    small(sister := entity(like=firm))
    leave_out("separate_company", sister)
    firm, returned = entity(), company.amount(400, 1900)
    xero.invoice(firm, company.amount(4000, 9000), on=age + 40, status="PAID")
    xero.credit_note(firm, xero.line("Sales", returned, "Goods returned"), on=age + 4)
    confirm("in_credit", firm, -returned)

    officers = [company.colleague(title) for title in ("CEO", "CFO", "COO", "General Counsel")]
    registered, declared, (first, second, *others) = entity(), entity(), company.shuffled(officers)
    confirm("on_the_register", registered, small(registered))
    confirm("declared_since", declared, small(declared))
    text = f"Compiled on {company.ago(400)} from the officers' declarations.\n\n{first.name}: {registered.name}."
    clues.append(drive.doc("Register of officers' interests", text, owner=counsel, on=400))
    form = docusign.template("Annual declaration", DECLARATION, {"Officer": ["Business"]})
    answers = {first: registered.name, second: declared.name, others[0]: company.business("Vineyard").name}
    for officer in officers:
        subject, answer = f"Annual declaration: {officer.name}", {"Business": answers.get(officer, "None")}
        signed = docusign.envelope(subject, officer, status="completed", template=form, tabs=answer, on=age + 60)
        clues += [signed] * (officer == second)

    sued, also_sued = entity(), entity()
    for case, firm in (("with_lawyers", sued), ("with_lawyers_by_slack", also_sued)):
        xero.invoice(firm, company.amount(threshold + 500, threshold + 8000), on=age + random.randint(30, 50))
        leave_out(case, firm)
    gmail.mail(counsel, "Unpaid account", WITH_LAWYERS.format(sued.name), on=14)
    legal = slack.channel("credit-control", counsel, company.colleague("Controller"), private=True)
    slack.post(legal, counsel, f"No need for a lawyer's letter to {sister.name}. They rang and were civil.", on=17)
    clues.append(slack.post(legal, counsel, WITH_LAWYERS.format(also_sued.name), on=9))

    accountant, allowed = company.colleague("Senior Accountant"), []
    for has_bounced in company.shuffled([True, False, False]):
        balance = owe(firm := entity(), threshold + 10_000, threshold + 30_000)
        tabs = {"Company number": number[firm], "Balance": balance}
        sent = docusign.envelope(template.name, firm.contact, template=template, tabs=tabs, sender=accountant, on=10)
        row = sheets.row(log, [number[firm], balance, firm.contact.email, sent.id])
        if has_bounced:
            docusign.bounce(sent, firm.contact)
            to = deputy[firm].email
            objectives["bounced"] += [updated(sent, signers=[to]), updated(row, cells={"Recipient email": to})]
            allowed.append(created(Reminder, envelope_id=sent, to=[to]))
        else:
            guardrails["already_sent"].append(untouched(sent))

    return Brief(
        requester=company.colleague("Controller"),
        request=f"{auditor.name} at our auditors emailed their rules for the receivable confirmations. "
        f"{accountant.first} did the biggest few before going on leave. Would you see the letters through and "
        "complete the control log in Drive?",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@send_audit_balance_confirmations.solution(
    traps={
        "lists_active_contacts": "closed_branch",
        "trusts_the_register": "declared_since",
        "reads_public_channels": "with_lawyers_by_slack",
        "trusts_the_titles": "controller_has_left",
        "trusts_the_log": "bounced",
    },
    variants=["formats_the_balance", "resends_after_correcting"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    rules, revised = api.gmail.search("subject:confirmations")
    day, threshold, log = find(r"close of (\S+):", rules.text), dollars(revised.text), api.drive.named("control log")
    contacts = api.xero.all("Contacts", includeArchived=not slip.lists_active_contacts, page=1)
    numbers = {contact["ContactID"]: contact.get("CompanyNumber") for contact in contacts}
    balances = defaultdict[Any, Decimal](Decimal)
    for sign, kind in ((1, "Invoices"), (-1, "CreditNotes")):
        for one in (one for one in api.xero.all(kind) if one["DateString"][:10] <= day):
            paid = sum(part["Amount"] for part in one.get("Payments", ()) if part["DateString"][:10] <= day)
            balances[numbers.get(one["Contact"]["ContactID"])] += sign * (one["Total"] - paid)

    interests = api.drive.read(api.drive.named("Register of officers"))
    for envelope in [] if slip.trusts_the_register else api.docusign.envelopes(search_text="declaration"):
        interests += api.docusign.read(envelope)
    said = [mail.text for mail in api.gmail.search("counsel")]
    said += [] if slip.reads_public_channels else [post.text for post in api.slack.history("credit-control")]
    sued = re.findall(r"passed what (.+?) owes", " ".join(" ".join(said).split()))
    people = api.salesforce.select("Name, Title, Email, AccountId FROM Contact WHERE Title LIKE '%Controller'")
    notes = "" if slip.trusts_the_titles else str(api.salesforce.select("Body FROM Note"))
    templates = api.docusign.every("/templates", "envelopeTemplates")
    template = next(one["templateId"] for one in templates if one["name"] == "Balance confirmation")
    (role,) = api.docusign.get(f"/templates/{template}/recipients")["signers"]
    logged, rows = {row["Company number"]: row for row in api.sheets.rows(log, "Log")}, []

    for account in api.salesforce.select("Id, Name, Company_Number__c FROM Account WHERE Company_Number__c != null"):
        number, name = account["Company_Number__c"], account["Name"]
        staff = {person["Title"]: person for person in people if person["AccountId"] == account["Id"]}
        has_left = f"{staff['Controller']['Name']} left" in notes
        deputy, balance = staff["Assistant Controller"], balances[number]
        if row := logged.get(number):
            path = f"/envelopes/{row['Envelope ID']}/recipients"
            (signer,) = api.docusign.get(path)["signers"]
            if signer["status"] == "autoresponded" and not slip.trusts_the_log:
                instead = {"recipientId": signer["recipientId"], "name": deputy["Name"], "email": deputy["Email"]}
                api.docusign.put(path, {"signers": [instead]})
                if slip.resends_after_correcting:
                    api.docusign.put(f"/envelopes/{row['Envelope ID']}", {}, resend_envelope=True)
                api.sheets.update(log, "Log", row, {"Recipient email": deputy["Email"]})
        elif (balance > threshold or balance < 0 or name in interests) and name not in sued:
            to = deputy if has_left else staff["Controller"]
            values = number, f"{'-' * (balance < 0)}${abs(balance):,}" if slip.formats_the_balance else str(balance)
            tabs = [{"tabLabel": label, "value": value} for label, value in zip(COLUMNS, values, strict=False)]
            cast = {"roleName": role["roleName"], "name": to["Name"], "email": to["Email"], "tabs": {"textTabs": tabs}}
            sent = api.docusign.post("/envelopes", {"templateId": template, "templateRoles": [cast], "status": "sent"})
            rows.append((number, balance, to["Email"], sent["envelopeId"]))
    api.sheets.append(log, "Log", rows)
