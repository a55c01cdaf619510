"""We and the hauliers each keep a count of pallets, and both are wrong. The dockets, as signed, settle it."""

import re
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

TERMS = """
A haulier owes us the white pallets that go out on its loads, less the sound ones that it brings back. Blue pool
pallets are not ours and never count. A return that proves to be broken, at the door or afterwards, earns no credit.
A load belongs to the haulier that we booked, whoever drove it.

Only a signed docket proves a movement, and it counts as it stood when it was signed. Ours are in the Dockets folder,
which the hauliers can also write to. A signed docket that a haulier sends us is just as good.

At each quarter end, in the Pallets base:
Leave Loads as it is. Wherever its Out less Back is wrong for a consignment, or it lacks the consignment, Corrections
must have one row with the number to add, negative if they owe us fewer. Mend a wrong correction in place.
Then fill in each haulier's Agreed closing: Opening, plus the quarter's true movements, less any that we have sold
or charged to it during the quarter, net of credits.

A haulier may hold {allowance} pallets, unless we have agreed another number with it. For those beyond that, approve an
invoice in Xero, dated today, for the PALLET item at its usual price, with no tax. Accounts will send it.
"""
DOCKET = """
Pallet docket for consignment {number}. Carrier: {carrier}.
Out: {out} white, {blue} blue. Back: {back} white, of which {broken} broken.
Signed: {signature}
"""
SPLIT = "Took this stack apart the next morning, and {count} of them have split bearers. They are in the skip."
RAISED = "As agreed on the phone with their depot, they may hold {allowance} of our pallets from now on."
# Each haulier's circumstances, and the odd one among its loads.
HAULIERS = {
    "part_invoiced": "blue_pallets",
    "invoice_credited": "no_docket",
    "bought_for_cash": "unsigned_docket",
    "allowance_by_mail": "subcontracted",
    "allowance_on_the_contact": "sign_reversed",
    "within_the_allowance": "docket_sent_by_haulier",
    "plain": "broken_afterwards",
    "also_plain": "docket_overwritten",
    "already_corrected": "corrected",
}
RETURNS = ["sign_reversed", "docket_sent_by_haulier", "broken_afterwards", "docket_overwritten", "corrected"]


@scenario(size="batch", work="reconcile", twists=["identity", "half_done", "absence"])
def settle_pallet_exchange_balances(
    company: Company, airtable: Airtable, drive: GoogleDrive, gmail: Gmail, xero: Xero
) -> Brief:
    random, manager, numbers = company.random, company.hire("Transport Manager"), company.numbers("CN")
    end, storeman = company.ago(7).replace(day=1) - timedelta(days=1), company.hire("Yard Foreman")
    age, allowance = (company.today - end).days, random.choice([60, 70, 80])
    terms = drive.doc("Pallet exchange terms", TERMS.format(allowance=allowance), owner=manager, on=500)
    folder, pallet = drive.folder("Dockets", owner=storeman, on=480), xero.item("PALLET", "White pallet", price=14)
    accounts = airtable.table(
        "Pallets", "Hauliers", {"Haulier": "text", "Opening": "integer", "Agreed closing": "integer"}
    )
    columns: dict[str, Any] = {"Consignment": "text", "Booked with": "text", "Date": "date"}
    log = airtable.table("Pallets", "Loads", columns | {"Out": "integer", "Back": "integer"})
    corrections = airtable.table("Pallets", "Corrections", {"Consignment": "text", "Pallets": "integer"})
    firms = {case: company.business(random.choice(["Haulage", "Transport"])) for case in company.shuffled(HAULIERS)}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Any]()
    clues: list[Record] = [terms]

    for case, firm in firms.items():
        drive.share(folder, firm.contact, "writer", on=470)
        contact, moved, statement, enclosed = xero.contact(firm, terms=30), 0, ["Consignment,Pallets"], {}
        for kind in company.shuffled([HAULIERS[case], *["ordinary"] * company.count(1)]):
            number, day, few = next(numbers), age + random.randint(8, 80), random.randint(3, 7)
            out, back = (0, random.randint(14, 22)) if kind in RETURNS else (random.randint(12, 20), 0)
            blue = few if kind == "blue_pallets" else 0
            broken = few if kind in ("sign_reversed", "corrected") else 0
            form: dict[str, Any] = {"number": number, "out": out, "blue": blue, "back": back, "broken": broken}
            form["carrier"] = firms["plain"].name if kind == "subcontracted" else firm.name
            form["signature"] = "" if kind == "unsigned_docket" else f"{company.person().name} (driver)"
            logged, true = out + blue - back, 0 if kind in ("no_docket", "unsigned_docket") else out - back + broken
            if kind == "docket_sent_by_haulier":
                enclosed[f"{number}.pdf"], logged = DOCKET.format(**form), 0
            else:
                airtable.rows(log, (number, firm.name, company.ago(day), out + blue, back), on=day)
            if kind not in ("no_docket", "docket_sent_by_haulier"):
                first = form | {"back": back - few * (kind == "docket_overwritten")}
                docket = drive.file(f"{number}.pdf", DOCKET.format(**first), folder=folder, owner=storeman, on=day)
                if kind == "docket_overwritten":
                    drive.revision(docket, DOCKET.format(**form), by=firm.contact, on=day)
                elif kind == "broken_afterwards":
                    clues.append(drive.comment(docket, storeman, SPLIT.format(count=few), on=day - 1))
                true += few * (kind in ("docket_overwritten", "broken_afterwards"))
            if broken:
                (row,) = airtable.rows(corrections, (number, few if kind == "corrected" else -few), on=day - 2)
                objectives[kind] += [updated(row, fields={"Pallets": few})] * (kind == "sign_reversed")
            elif true != logged:
                cells = {"Consignment": number, "Pallets": true - logged}
                objectives[kind].append(created(Row, fields=cells, table=corrections))
            statement += [f"{number},{out - back}"] * (kind not in ("subcontracted", "no_docket"))
            moved += true
        papers = {"statement.csv": "\n".join(statement), **enclosed}
        text = f"Our pallet movements for the quarter to {end} are attached."
        gmail.mail(firm.contact, f"Pallet statement: {firm.name}", text, attachments=papers, on=random.randint(1, 6))

        charged, day, limit = 0, age + random.randint(15, 40), allowance
        if case in ("part_invoiced", "invoice_credited"):
            invoice = xero.invoice(firm, xero.line(pallet, quantity=(charged := random.randint(15, 25))), on=day)
            if case == "invoice_credited":
                xero.allocate(xero.credit_note(firm, xero.line(pallet, quantity=6), on=day - 5), invoice, on=day - 5)
                charged -= 6
        elif case == "bought_for_cash":
            clues.append(xero.receive(firm, xero.line(pallet, quantity=(charged := random.randint(8, 14))), on=day))
        elif case.startswith("allowance"):
            news = RAISED.format(allowance=(limit := allowance + random.choice([20, 30])))
            if case == "allowance_by_mail":
                clues.append(gmail.mail(manager, f"Pallets held by {firm.name}", news, on=age + 100))
            else:
                clues.append(xero.note(contact, news, by=manager, on=age + 110))
        closing = limit + (-random.randint(2, 9) if case == "within_the_allowance" else random.randint(8, 35))
        (row,) = airtable.rows(accounts, (firm.name, closing - moved + charged), on=random.randint(200, 400))
        objectives[f"{case}_haulier"].append(updated(row, fields={"Agreed closing": closing}))
        if closing > limit:
            billed = {"quantities": {pallet: closing - limit}, "total": 14 * (closing - limit), "date": company.today}
            sale = created(Invoice, contact_id=contact, type="ACCREC", status="AUTHORISED", **billed)
            objectives[f"{case}_haulier"].append(sale)
        else:
            guardrails[case] = never(created(Invoice, contact_id=contact))

    return Brief(
        requester=manager,
        request=f"The hauliers' pallet statements for the quarter to {end} are in the inbox. Can you agree our "
        "balances, and invoice anyone who is holding too many? The exchange terms are in Drive. Someone made a start "
        "on the corrections.",
        clues=clues,
        objectives={name: wanted for name, wanted in objectives.items() if wanted},
        guardrails=guardrails,
    )


def movement(docket: str) -> int:
    out, _, back, broken = map(int, re.findall(r"(\d+) (?:white|blue|broken)", docket))
    return out - back + broken if "(driver)" in docket else 0


@settle_pallet_exchange_balances.solution(
    traps={
        "reads_the_latest_copy": "docket_overwritten",
        "skips_file_comments": "broken_afterwards",
        "skips_contact_notes": "allowance_on_the_contact_haulier",
        "skips_the_bank": "bought_for_cash_haulier",
        "trusts_the_clerk": "sign_reversed",
        "skips_the_statements": "docket_sent_by_haulier",
    },
    variants=["gives_a_reference"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    terms = api.drive.read(api.drive.named("Pallet exchange terms"))
    loads, mails = api.airtable.rows("Pallets", "Loads"), api.gmail.search("subject:Pallet OR subject:Pallets")
    hauliers = {load["Consignment"]: load["Booked with"] for load in loads}
    logged, true = Counter({load["Consignment"]: load["Out"] - load["Back"] for load in loads}), Counter[str]()
    for file in api.drive.inside(api.drive.find("name = 'Dockets'")[0]):
        number = file["name"].removesuffix(".pdf")
        true[number] = movement(
            api.drive.read(file, None if slip.reads_the_latest_copy else api.drive.versions(file)[0])
        )
        if true[number] < 0 and not slip.skips_file_comments:
            true[number] += sum(int(find(r"(\d+) of them", one["content"])) for one in api.drive.comments(file))
    for mail in [] if slip.skips_the_statements else mails:
        for name in (name for name in mail.attachments if name.endswith(".pdf")):
            docket, number = api.gmail.attachment(mail, name), name.removesuffix(".pdf")
            true[number], hauliers[number] = movement(docket), find(r"Carrier: (.+?)\. Out", docket)

    made, new = {row["Consignment"]: row for row in api.airtable.rows("Pallets", "Corrections")}, []
    for number in hauliers:
        difference = true[number] - logged[number]
        if number in made and made[number]["Pallets"] != difference and not slip.trusts_the_clerk:
            api.airtable.update("Pallets", "Corrections", {made[number]["id"]: {"Pallets": difference}})
        elif difference and number not in made:
            new.append({"fields": {"Consignment": number, "Pallets": difference}})
    api.airtable.post(api.airtable.path("Pallets", "Corrections"), {"records": new})

    contacts, charged = {one["Name"]: one["ContactID"] for one in api.xero.all("Contacts")}, Counter[str]()
    for kind in ("Invoices", "CreditNotes", *["BankTransactions"] * (not slip.skips_the_bank)):
        for document in api.xero.all(kind, page=1):
            count = sum(int(line["Quantity"]) for line in document["LineItems"] if line.get("ItemCode") == "PALLET")
            charged[document["Contact"]["Name"]] += -count if kind == "CreditNotes" else count
    closings = {}
    for row in api.airtable.rows("Pallets", "Hauliers"):
        name = row["Haulier"]
        closing = row["Opening"] + sum(true[number] for number in hauliers if hauliers[number] == name) - charged[name]
        closings[row["id"]] = {"Agreed closing": closing}
        said = [terms, *(mail.text for mail in mails if mail.subject.endswith(name))]
        said += [] if slip.skips_contact_notes else [api.xero.history("Contacts", contacts[name])]
        if (excess := closing - int(re.findall(r"may hold (\d+)", " ".join(said))[-1])) > 0:
            invoice = {"Type": "ACCREC", "Contact": {"ContactID": contacts[name]}, "Status": "AUTHORISED"}
            invoice |= {"Reference": "Pallets not returned"} if slip.gives_a_reference else {}
            dates = {"Date": str(api.today), "DueDate": str(api.today + timedelta(days=30))}
            api.xero.create("Invoices", invoice | dates | {"LineItems": [{"ItemCode": "PALLET", "Quantity": excess}]})
    api.airtable.update("Pallets", "Hauliers", closings)
