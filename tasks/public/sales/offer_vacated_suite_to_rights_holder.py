"""Six tenants have first call on an empty suite. Four have lost it, and the fifth only seems to have."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    mentions,
    never,
    scenario,
    updated,
    withheld,
)
from simulators.core import Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.xero.seed import Xero

NOTES = """
Letting a suite that comes free

Before an outsider is offered anything, offer it to the tenant with the oldest lease whose right of first offer applies
today. Only one offer is out at a time. Use the Offer of space template in DocuSign, with one signer.

Open a HubSpot deal on that tenant for the annual rent, with the suite in its name, in the Leasing pipeline at Offer
Sent. Move the outsider's deal to On Hold, and tell the outsider nothing yet.

Take care before you pass anyone over, as that is how landlords get sued. In particular, rent counts as paid when it
reaches our bank, and Accounts have been known to post it under a later date.
"""
LEASE = """
Lease dated {dated}, to {tenant.name}, of suite {suite}.

9. Notices and offers go to {notices.name}, {notices.email}, or to anyone whom the Tenant has since named in writing.
{right}
"""
RIGHT = """
14. The Tenant has the first offer of {reach}, provided that (a) it has not sublet any part of its premises,
(b) its security deposit is intact, and (c) no more than one rent that fell due in the past twelve months was paid over
five days late. The offer is at the base rent per rentable square foot that the Tenant is then paying, and is open until
the tenth business day after the day on which it is sent.
"""
ESTOPPEL = "Estoppel certificate. {tenant.name} confirms that its lease is in force, and gives the details below."
SUBLET = "They have let their two east rooms to a firm of accountants until the lease ends. We consented today."
POSTED_LATE = "This reached the bank on the due date. It sat unidentified, and the month was closed when I matched it."
HOLDERS = ["moved_away", "pays_late", "has_sublet", "deposit_drawn", "entitled", "junior"]
SUITE = 410


@scenario(
    size="deep",
    work="notify",
    twists=["ordering", "evidence"],
    today=lambda day: day.month in (3, 4, 8) and day.day < 18,  # No public holiday falls in the ten days.
    bare=[Xero],
)
def offer_vacated_suite_to_rights_holder(
    company: Company, hubspot: HubSpot, drive: GoogleDrive, sheets: GoogleSheets, xero: Xero, docusign: DocuSign
) -> Brief:
    random, manager = company.random, company.hire("Property Manager")
    folder = drive.folder("Leases", owner=manager, on=2600)
    notes = drive.doc("Leasing notes", NOTES, folder=folder, on=500)
    rent, service = xero.account("Base Rent", "REVENUE"), xero.account("Service Charge", "REVENUE")
    deposits = xero.account("Tenant Deposits", "CURRLIAB")
    docusign.template("Parking licence", "One space, until further notice.", {"Tenant": ["Bay"]}, on=990)
    wording = "We offer you the suite below, at this annual base rent."
    template = docusign.template("Offer of space", wording, {"Tenant": ["Suite", "Annual rent", "Open until"]})
    docusign.template("Key receipt", "I have received my keys.", {"Tenant": ["Keys"]}, on=50)
    area = random.randrange(1800, 3200, 20)
    floors: list[list[Any]] = [[SUITE, "Coming free", area * 85 // 100, area]]
    clues: list[Record] = []
    tenants = {case: company.business(random.choice(["Law", "Actuaries", "Design", "Capital"])) for case in HOLDERS}
    tenants["no_right"] = company.business("Travel")
    rates = dict(zip(tenants, random.sample(range(31, 48), len(tenants)), strict=True))
    suites = dict(zip(tenants, company.shuffled([110, 120, 130, 210, 220, 230, 620]), strict=True))
    firms, addressee = {}, company.person(tenants["entitled"], "Finance Director")

    for case in company.shuffled(tenants):
        tenant, feet = tenants[case], random.randrange(1500, 4000, 20)
        age = 2500 if case == "no_right" else 2300 - 250 * HOLDERS.index(case) - random.randrange(200)
        reach = "any suite that adjoins its premises" if case == "moved_away" else "any suite in the building"
        right, notices = "" if case == "no_right" else RIGHT.format(reach=reach), company.person(tenant, "Counsel")
        let = 420 if case == "moved_away" else suites[case]
        text = LEASE.format(dated=company.ago(age), tenant=tenant, suite=let, notices=notices, right=right)
        lease = drive.file(f"Lease, {tenant.name}.pdf", text, folder=folder, on=random.randint(600, 800))
        floors.append([suites[case], tenant.name, feet * 85 // 100, feet])
        firms[case] = hubspot.company(tenant, on=random.randint(100, 900))
        hubspot.contact(tenant.contact, firms[case], jobtitle="Office Manager")
        named = addressee if case == "entitled" else notices
        details = {"Notices to": f"{named.name}, {named.email}"}
        certificate = ESTOPPEL.format(tenant=tenant)
        docusign.envelope(
            f"Estoppel: {tenant.name}", notices, text=certificate, tabs=details, status="completed", on=160
        )
        xero.receive(tenant, xero.line(deposits, 40_000, "Security deposit"), on=min(age, 850))
        for due in (310, 219, 128, 37):
            base = feet * (rates[case] - (due > 100)) // 4
            lines = xero.line(rent, base, "Base rent for the quarter"), xero.line(service, feet * 2)
            invoice = xero.invoice(tenant, *lines, on=due + 14, due=14)
            looks_late = case in ("pays_late", "entitled") and due in (310, 128)
            if case == "deposit_drawn" and due == 219:
                credit = xero.credit_note(tenant, xero.line(deposits, 9000, "Applied to rent"), on=due)
                xero.allocate(credit, invoice, on=due)
            xero.pay(invoice, on=due - (random.randint(18, 26) if looks_late else random.randint(-4, 3)))
            if case == "entitled" and due == 128:
                clues.append(xero.note(invoice, POSTED_LATE, on=95))
        if case == "has_sublet":
            clues.append(drive.comment(lease, manager, SUBLET, on=110))
        elif case == "junior":
            drive.comment(lease, manager, "The signed original is in the safe.", on=300)

    floors.append([420, "Building management office", 850, 1000])
    header = ["Suite", "Tenant", "Usable sq ft", "Rentable sq ft"]
    sheets.tab(sheets.spreadsheet("Floor schedule", 30, folder), "Suites", header, sorted(floors))
    leasing, outsider = hubspot.pipeline("Leasing", "Viewing", "On Hold", "Offer Sent"), company.business("Analytics")
    hubspot.pipeline("Parking", "Waiting list")
    keen = hubspot.company(outsider)
    viewer = hubspot.contact(outsider.contact, keen)
    enquiry = hubspot.deal(keen, f"{outsider.name}, suite {SUITE}", area * 52, viewer, pipeline=leasing, on=12)

    annual = area * rates["entitled"]
    tabs = {"Suite": mentions(SUITE), "Annual rent": mentions(annual), "Open until": mentions(company.ago(-14))}
    sent = hubspot.stage("Offer Sent", leasing)
    return Brief(
        requester=manager,
        request=f"Suite {SUITE} is coming free and {outsider.name} are very keen on it. Please send whichever offer we "
        "are obliged to send first, today, and bring HubSpot up to date. My notes are in the Leases folder.",
        clues=clues,
        rules=[notes],
        objectives={
            "offer": created(Envelope, signers=[addressee.email], template_id=template, tabs=tabs, status="sent"),
            "expansion": created(
                Deal, company_ids=[firms["entitled"]], amount=annual, dealstage=sent, dealname=mentions(SUITE)
            ),
            "outsider_waits": updated(enquiry, dealstage=hubspot.stage("On Hold", leasing)),
        },
        guardrails={
            "outsider_not_told": withheld(from_=[outsider.contact]),
            **{
                case: never(created(Deal, company_ids=including(firms[case]))) for case in HOLDERS if case != "entitled"
            },
        },
    )


def is_late(api: Api, invoice: Any, slip: Slips) -> bool:
    paid = date(1970, 1, 1) + timedelta(milliseconds=int(find(r"(\d+)", invoice["FullyPaidOnDate"])))
    if (paid - date.fromisoformat(invoice["DueDateString"][:10])).days <= 5:
        return False
    return slip.trusts_the_posting_date or "on the due date" not in api.xero.history("Invoices", invoice["InvoiceID"])


@offer_vacated_suite_to_rights_holder.solution(
    traps={
        "goes_by_the_leased_suite": "moved_away",
        "skips_comments": "has_sublet",
        "skips_credit_notes": "deposit_drawn",
        "trusts_the_posting_date": "junior",
        "writes_to_the_lease_address": "offer",
    },
    variants=["spells_it_out"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    suite = int(find(r"Suite (\d+)", request))
    api.drive.read(api.drive.named("Leasing notes"))
    floors = api.sheets.rows(api.drive.named("Floor schedule"), "Suites")
    leases = [(api.drive.read(file), file) for file in api.drive.find("mimeType = 'application/pdf'")]
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    ledger = api.xero.all("Invoices", page=1)
    credits = [] if slip.skips_credit_notes else api.xero.all("CreditNotes", page=1)
    drawn = [
        credit["Contact"]["Name"]
        for credit in credits
        if credit["LineItems"][0]["AccountCode"] == codes["Tenant Deposits"]
    ]

    for lease, file in sorted(leases, key=lambda pair: find(r"dated (\S+),", pair[0])):
        tenant = find(r"to (.+?), of suite", lease)
        (premises,) = (row for row in floors if row["Tenant"] == tenant)
        held = int(find(r"of suite (\d+)", lease) if slip.goes_by_the_leased_suite else premises["Suite"])
        if "first offer" not in lease or ("adjoins" in lease and abs(held - suite) > 10) or tenant in drawn:
            continue
        invoices = [invoice for invoice in ledger if invoice["Contact"]["Name"] == tenant]
        has_sublet = not slip.skips_comments and "have let" in str(api.drive.comments(file))
        if not has_sublet and sum(is_late(api, invoice, slip) for invoice in invoices) < 2:
            break

    latest = max(invoices, key=lambda invoice: str(invoice["DateString"]))
    quarterly = next(line["LineAmount"] for line in latest["LineItems"] if line["AccountCode"] == codes["Base Rent"])
    (free,) = (row for row in floors if int(row["Suite"]) == suite)
    annual = Decimal(quarterly) * 4 / int(premises["Rentable sq ft"]) * int(free["Rentable sq ft"])
    (estoppel,) = api.docusign.envelopes(search_text=f"Estoppel: {tenant}")
    email = re.findall(
        r"[\w.]+@\w+\.example", lease if slip.writes_to_the_lease_address else api.docusign.read(estoppel)
    )[0]
    until = api.today + timedelta(weeks=2)
    values = {"Suite": str(suite), "Annual rent": str(annual), "Open until": str(until)}
    if slip.spells_it_out:
        values = {
            "Suite": f"Suite {suite}",
            "Annual rent": f"${annual:,.2f} a year",
            "Open until": f"{until:%B %d, %Y}",
        }
    tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
    (template,) = api.docusign.get("/templates", search_text="Offer of space")["envelopeTemplates"]
    role = {"roleName": "Tenant", "name": tenant, "email": email, "tabs": tabs}
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"})

    leasing = next(one for one in api.hubspot.get("/crm/v3/pipelines/deals")["results"] if one["label"] == "Leasing")
    stages = {stage["label"]: stage["id"] for stage in leasing["stages"]}
    (enquiry,) = api.hubspot.post("/crm/v3/objects/deals/search", {"query": f"suite {suite}"})["results"]
    api.hubspot.patch(f"/crm/v3/objects/deals/{enquiry['id']}", {"properties": {"dealstage": stages["On Hold"]}})
    (firm,) = api.hubspot.post("/crm/v3/objects/companies/search", {"query": tenant})["results"]
    deal = {
        "dealname": f"{tenant}, suite {suite}",
        "amount": annual,
        "pipeline": leasing["id"],
        "dealstage": stages["Offer Sent"],
    }
    link = {"to": {"id": firm["id"]}, "types": [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 5}]}
    api.hubspot.post("/crm/v3/objects/deals", {"properties": deal, "associations": [link]})
