"""A game studio pays its overseas talent. The tax turns on where they really worked and on what they really signed."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    in_total,
    scenario,
    untouched,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.parts import Address
from simulators.xero.records import ManualJournal, Payment
from simulators.xero.seed import Xero

ADVICE = """
Withholding on payments abroad

Tax is due on licences of any kind, and on the fee for each day of work that was done in the United States. Other work
bears none. Your Engagements table in Airtable shows the days as they were planned, but what happened is what counts.

The rate is 30%. A treaty lowers it only if you hold a residence form, on paper or otherwise, that was signed in the
last three years, names the very company that billed you, and gives the country in which that company is now based.
{treaties}
No other country has a treaty.

Settle each bill with two payments dated that day: the tax from the Withholding Tax Payable account, and the rest from
Business Checking. Where you have agreed with the supplier to bear the tax yourselves, pay the whole bill from the bank.
The tax is then the taxable sum times the rate, over one less the rate. That day, post a journal that debits
Withholding Tax Borne and credits Withholding Tax Payable. Round each bill's tax half up to the cent.
"""
FORM = "Certificate of residence. I certify that the company named is resident for tax in the country given."
ON_PAPER = FORM + "\nCompany: {firm.name}\nCountry: {country}\nSigned by {firm.contact.name} on {day}"
NET_OF_TAX = "Price agreed net: the buyer bears any US tax on it."
TERMS = ["Deliver the files by secure link.", "Quote this number on your invoice.", "Price includes two revisions."]
WORK = ["Character animation", "Level art", "Localisation", "Motion capture clean-up", "Sound design"]
LICENCES = ["Licence of a physics engine", "Licence of a typeface", "Licence of a texture library"]
COUNTRIES = ["Japan", "Poland", "Canada", "Spain"]
WITHOUT_A_FORM = ["no_form", "unsigned_form", "expired_form", "parents_form", "moved_country"]
LICENSORS = [*WITHOUT_A_FORM, "valid_form", "form_on_paper", "borne_by_contract", "borne_by_order"]
WORKERS = ["planned_visit", "unplanned_visit", "came_for_the_party", "music_rights"]
ENGAGEMENTS = {"Supplier": "text", "Work": "text", "From": "date", "To": "date", "Days": "integer"}
ENGAGEMENTS |= {"Days at our studio": "integer", "Terms": "text"}
FULL_RATE = 30


@scenario(
    size="batch", work="calculate", twists=["absence", "identity"], today=lambda day: not day.weekday(), bare=[Xero]
)
def withhold_tax_on_foreign_payees(
    company: Company,
    xero: Xero,
    docusign: DocuSign,
    airtable: Airtable,
    drive: GoogleDrive,
    gmail: Gmail,
    calendar: GoogleCalendar,
) -> Brief:
    random, treaty = company.random, dict(zip(COUNTRIES, company.shuffled([5, 8, 10, 15]), strict=True))
    treaties = "\n".join(f"{country}: {rate}%" for country, rate in treaty.items())
    clues: list[Record] = [drive.file("Tax adviser's note.pdf", ADVICE.format(treaties=treaties), on=210)]
    bank, borne = xero.bank_account("Business Checking", 400_000), xero.account("Withholding Tax Borne", "EXPENSE")
    payable = xero.account("Withholding Tax Payable", "CURRLIAB", enable_payments_to_account=True)
    template = docusign.template("Residence form", FORM, {"Supplier": ["Company", "Country"]}, on=1400)
    engagements, desks = airtable.table("Production", "Engagements", ENGAGEMENTS), calendar.calendar("Studio visitors")
    objectives, our_cost = defaultdict[str, list[Assertion]](list), Decimal()

    def supplier(country: str) -> Business:
        firm = company.business(random.choice(["Games", "Audio", "Pixelworks", "Interactive"]))
        xero.contact(firm, addresses=[Address(address_line1=firm.street, country=country)], phones=[])
        return firm

    def certify(case: str, firm: Business, country: str) -> None:
        if case == "form_on_paper":
            scan = {"scan.pdf": ON_PAPER.format(firm=firm, country=country, day=company.ago(140))}
            clues.append(gmail.mail(firm.contact, "Paperwork", "Signed, as you asked.", attachments=scan, on=139))
        elif case != "no_form":
            named = company.business("Holdings", like=firm) if case == "parents_form" else firm
            days = random.randint(1130, 1250) if case == "expired_form" else random.randint(60, 1000)
            state: dict[str, Any] = {"status": "delivered" if case == "unsigned_form" else "completed", "on": days}
            tabs = {"Company": named.name, "Country": country}
            docusign.envelope(
                f"Residence form: {firm.contact.name}", firm.contact, template=template, tabs=tabs, **state
            )

    for case in company.shuffled([*LICENSORS, *WORKERS, *["worked_abroad"] * company.count(2)]):
        country, days, fee = random.choice(COUNTRIES), random.randint(12, 20), random.randrange(380, 720, 10)
        firm, visit = supplier("Brazil" if case == "moved_country" else country), random.randint(3, 5)
        certify(case, firm, country)
        if case in LICENSORS:
            lines = [xero.line("Software Subscriptions", company.amount(2500, 9000), random.choice(LICENCES))]
            taxable = lines[0].amount
            plan: list[int | None] = [None, None]
        else:
            lines = [xero.line("Contract Labor", fee, random.choice(WORK), quantity=days)]
            taxable, plan = Decimal(fee * visit * case.endswith("visit")), [days, visit * (case == "planned_visit")]
        if case == "music_rights":
            taxable = company.amount(1500, 4000)
            lines.append(xero.line("Contract Labor", taxable, "Licence of two existing tracks for the trailer"))
        if case.endswith("visit"):
            title, doing = f"{firm.contact.name}, {firm.name}", f"{lines[0].description}, at a desk with the team."
            stay = calendar.event(desks, title, company.ago(35), days=visit, description=doing)
            clues += [stay] * (case == "unplanned_visit")
        elif case == "came_for_the_party":
            title = f"{firm.contact.name}, {firm.name}"
            calendar.event(desks, title, company.ago(17), description="On holiday nearby. Coming to the wrap party.")
        terms = NET_OF_TAX if case == "borne_by_contract" else "Standard"
        row = firm.name, lines[0].description, company.ago(49), company.ago(24), *plan, terms
        airtable.rows(engagements, row, on=random.randint(55, 80))
        wording = NET_OF_TAX if case == "borne_by_order" else random.choice(TERMS)
        order = xero.purchase_order(firm, *lines, on=54, status="BILLED", delivery_instructions=wording)
        clues += [order] * (case == "borne_by_order")
        due = company.ago(-random.randint(0, 4))
        bill = xero.bill(firm, *lines, on=random.randint(15, 23), due=due, reference=order.number)

        rate = FULL_RATE if case in WITHOUT_A_FORM else treaty[country]
        is_ours = case.startswith("borne")
        our_cost += cents(taxable * rate / (100 - rate)) * is_ours
        tax = cents(taxable * rate / 100) * (not is_ours)
        objectives[case] += [
            created(Payment, document_id=bill, account_id=account, amount=in_total(amount), date=company.today)
            for account, amount in ((bank, bill.total - tax), (payable, tax))
            if amount
        ]

    later = [
        xero.bill(supplier(country), xero.line("Contract Labor", 4200, WORK[0]), on=9, due=company.ago(-days))
        for country, days in zip(COUNTRIES, (8, 11, 18, 21), strict=True)
    ]
    local = [xero.bill(supplier("United States"), company.amount(300, 2000), on=28) for _ in range(2)]
    journal = created(
        ManualJournal, date=company.today, status="POSTED", net=in_total({borne: our_cost, payable: -our_cost})
    )
    return Brief(
        requester=company.colleague("Controller"),
        request="Could you pay the overseas suppliers' bills that fall due this week? Do them all today in Xero, and "
        "withhold tax where we have to. The tax adviser's note is in Drive, and the residence forms mostly come in "
        "through DocuSign.",
        clues=clues,
        objectives={**objectives, "tax_borne": journal},
        guardrails={
            "not_due": [untouched(bill) for bill in later],
            "not_overseas": [untouched(bill) for bill in local],
        },
    )


@withhold_tax_on_foreign_payees.solution(
    traps={
        "trusts_the_plan": "unplanned_visit",
        "takes_any_signed_form": "parents_form",
        "looks_only_in_docusign": "form_on_paper",
        "skips_the_orders": "borne_by_order",
        "reads_the_first_line": "music_rights",
    },
    variants=["journals_each_bill"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    xero, advice = api.xero, api.drive.read(api.drive.named("Tax adviser"))
    treaty = {country: int(rate) for country, rate in re.findall(r"(\w+): (\d+)%", advice)}
    countries = {
        one["Name"]: one["Addresses"][0]["Country"] for one in xero.all("Contacts", page=1) if "Addresses" in one
    }
    codes = {account["Name"]: account.get("Code") for account in xero.all("Accounts")}
    forms = [
        api.docusign.read(envelope)
        for envelope in api.docusign.envelopes(search_text="Residence", status="completed")
        if envelope["completedDateTime"] > str(api.today - timedelta(days=3 * 365))
    ]
    forms += [] if slip.looks_only_in_docusign else map(api.gmail.attachment, api.gmail.search("has:attachment"))
    plans = {row["Supplier"]: row for row in api.airtable.rows("Production", "Engagements")}
    visits = api.calendar.events(api.calendar.named("Studio visitors"))
    orders = [] if slip.skips_the_orders else xero.all("PurchaseOrders")

    def days_here(name: str) -> int:
        stays = [one for one in visits if name in one["summary"] and plans[name]["Work"] in one["description"]]
        spans = [date.fromisoformat(one["end"]["date"]) - date.fromisoformat(one["start"]["date"]) for one in stays]
        return int(plans[name]["Days at our studio"]) if slip.trusts_the_plan else sum(span.days for span in spans)

    costs = []
    for bill in xero.all("Invoices", page=1, Statuses="AUTHORISED"):
        name = bill["Contact"]["Name"]
        if countries[name] == "United States" or bill["DueDateString"] > str(api.today + timedelta(days=7)):
            continue
        taxable = sum(
            line["LineAmount"] if "Licence" in line["Description"] else line["UnitAmount"] * days_here(name)
            for line in bill["LineItems"][: 1 if slip.reads_the_first_line else None]
        )
        named = name.split()[0] if slip.takes_any_signed_form else name
        is_certified = any(f"Company: {named}" in form and f"Country: {countries[name]}" in form for form in forms)
        rate = treaty[countries[name]] if is_certified else int(find(r"rate is (\d+)%", advice))
        terms = [plans[name]["Terms"], *(one for one in orders if one["PurchaseOrderNumber"] == bill["Reference"])]
        if "buyer bears" in str(terms):
            costs.append(cents(Decimal(taxable) * rate / (100 - rate)))
            taxable = 0
        tax, paid = cents(Decimal(taxable) * rate / 100), {"Invoice": {"InvoiceID": bill["InvoiceID"]}}
        shares = {"Business Checking": bill["AmountDue"] - tax, "Withholding Tax Payable": tax}
        payments = [
            {**paid, "Account": {"Code": codes[account]}, "Amount": amount, "Date": str(api.today)}
            for account, amount in shares.items()
            if amount
        ]
        xero.put("/Payments", {"Payments": payments})
    for cost in costs if slip.journals_each_bill else [sum(costs, Decimal())]:
        sides = ("Withholding Tax Borne", cost), ("Withholding Tax Payable", -cost)
        lines = [{"AccountCode": codes[account], "LineAmount": amount} for account, amount in sides]
        head = {"Narration": "Tax borne for suppliers", "Date": str(api.today), "Status": "POSTED"}
        xero.create("ManualJournals", head | {"JournalLines": lines})
