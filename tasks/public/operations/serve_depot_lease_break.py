"""A depot's lease says when it can be broken, at what price and on whom to serve. Each has changed, some twice."""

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
    withheld,
)
from simulators.core import Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

REQUEST = """
The board has agreed that we leave the {city} depot at the break, and we get one shot at this. Could you:

- serve the notice today, on DocuSign's Break notice template, with everyone who must have it on the one envelope;
- put the break date on the Property calendar, as one all-day entry with {city} in its title;
- draft the landlord's bill for the break payment in Xero, to Lease Exit Costs, with no tax and due on the last day
  that the lease allows.

The lease is in Drive, but it has been varied since, by me and by Legal. The landlord's letters are as likely to have
gone to Accounts as to you.
"""
LEASE = """
Lease of the {city} depot, from {landlord.name} (the Landlord) to {tenant} (the Tenant).

3. The Rent is ${rent:,} a year, subject to review. It is billed quarterly, with the service charge and tax on top.
8. The Tenant may end this lease on {day} (the Break Date), by at least six months' notice.
9. It must pay a Break Payment of 2 months' Rent at the rate current when it gives notice, plus half of all that any
Landlord has contributed to its fitting-out, in cash or by credit.
10. That is due 10 business days before the Break Date, which is not itself counted. A business day is a weekday on
which the estate office is not closed.
11. Notice is served on the Landlord for the time being, at the email address that it last nominated, at first
{landlord.contact.email}. Service on the managing agent is invalid, but it must have a copy, at {agent.contact.email}.
12. This lease may be varied by any deed that both parties have signed, on paper or electronically.
"""
VARIATION = "Deed of variation, {city} depot. The Break Date is now {day}, and clause 9 reads {months} months' Rent."
ON_PAPER = "Deed of variation, {city} depot. The Break Date is now {day}. Signed in ink by Landlord and Tenant on {on}."
CONSENT = "{0.name}, as mortgagee, consents. A break notice is void unless it is copied to {0.contact.email}."
SALE = "We have sold the {city} estate to {0.name}, which is now your landlord. It nominates {0.contact.email}."
NOMINEE = "Signed letter from them in today's post: from now on, notices under the lease go to {0.name}, at {0.email}."
NOTICE = "The Tenant gives notice to the Landlord named below that its lease will end on the Break Date shown."


@scenario(size="deep", work="calculate", twists=["authority", "identity"])
def serve_depot_lease_break(
    company: Company, docusign: DocuSign, drive: GoogleDrive, gmail: Gmail, xero: Xero, calendar: GoogleCalendar
) -> Brief:
    random, director, counsel = company.random, company.colleague("COO"), company.colleague("General Counsel")
    seller, landlord, agent, lender = map(company.business, ("Estates", "Holdings", "Surveyors", "Bank"))
    city, nominee, months = agent.city, company.person(landlord), random.randint(4, 5)
    monday = company.ago(company.today.weekday() - 7 * random.randint(38, 44))
    exit_day = monday + timedelta(random.randint(1, 4))
    first_rent = random.randrange(2000, 3000, 50) * 48
    quarter = first_rent // 4 + random.randrange(1500, 3000, 30)

    terms = {"landlord": seller, "agent": agent, "tenant": company.name, "city": city}
    lease = LEASE.format(rent=first_rent, day=exit_day - timedelta(91), **terms)
    clues: list[Record] = [
        drive.file(f"{city} depot lease.pdf", lease, folder=drive.folder("Property", on=900), on=890)
    ]
    papers = {"Deed": VARIATION.format(city=city, day=exit_day - timedelta(35), months=months)}
    papers["Consent"] = CONSENT.format(lender)
    subject, parties = f"{city} depot: deed of variation", (landlord.contact, director)
    clues.append(docusign.envelope(subject, *parties, status="completed", text=papers, on=300))
    abandoned = VARIATION.format(city=city, day=exit_day + timedelta(63), months=3)
    docusign.envelope(subject, *parties, status="voided", text=abandoned, reason="Terms not agreed.", on=70)
    legal = drive.shared_drive("Legal", counsel, on=700)
    drive.file("Trade mark renewal.pdf", "The mark is renewed for ten years.", folder=legal, on=240)
    deed = ON_PAPER.format(city=city, day=exit_day, on=company.ago(162))
    clues.append(drive.file(f"{city} depot deed.pdf", deed, folder=legal, on=160))
    template = docusign.template(
        "Break notice", NOTICE, {"Landlord": ["Landlord company", "Break Date"]}, copies=["Agent"]
    )
    docusign.template("Key receipt", "I have returned my depot key.", {"Employee": ["Key"]}, on=90)
    clues.append(gmail.mail(seller.contact, f"{city} depot: new owner", SALE.format(landlord, city=city), on=380))
    gmail.mail(agent.contact, f"{city} depot: post", "Just send anything formal to me and I will pass it on.", on=45)

    rent, tax = xero.account("Rent"), xero.tax_rate("Sales tax on rent", 6)
    for age in (490, 400, 310, 220, 130, 40):
        charges = [xero.line(rent, quarter if age < 200 else first_rent // 4, f"Quarter's rent, {city}", tax=tax)]
        charges.append(xero.line(rent, company.amount(1800, 2600), "Service charge", tax=tax))
        xero.pay(xero.bill(seller if age > 380 else landlord, *charges, on=age), on=age - 12)
    clues.append(xero.note(xero.contact(landlord), NOMINEE.format(nominee), on=85))
    works = xero.account("Leasehold Improvements", "FIXED")
    by_credit, in_cash = random.randrange(6000, 9000, 200), random.randrange(11_000, 16_000, 200)
    clues += [
        xero.supplier_credit(landlord, xero.line(works, by_credit, "Contribution to fitting-out: lighting"), on=290),
        xero.receive(seller, xero.line(works, in_cash, "Contribution to fitting-out: mezzanine"), on=840),
    ]
    xero.supplier_credit(landlord, xero.line(rent, 410, "Service charge overpaid"), on=120)
    xero.contact(seller, status="ARCHIVED")
    account = xero.account("Lease Exit Costs", "EXPENSE")

    diary = calendar.calendar("Property", "Lease dates for all our sites")
    closures = calendar.calendar(f"{city} estate office", f"Kept by {agent.name}")
    calendar.event(diary, "Head office rent review", exit_day + timedelta(45))
    clues.append(calendar.event(closures, "Office closed", monday - timedelta(random.randint(3, 7))))
    calendar.event(closures, "Office closed", monday - timedelta(28))
    calendar.event(closures, "Car park resurfacing (office open)", monday)
    # Ten weekdays back is a fortnight, and the closed day adds one.
    due, payment = exit_day - timedelta(15), Decimal(quarter * months) / 3 + (by_credit + in_cash) // 2
    tabs = {"Landlord company": mentions(landlord.name), "Break Date": exit_day}
    everyone = including(nominee.email, agent.contact.email, lender.contact.email)
    served_wrongly = {"Landlord": landlord.contact.email}
    return Brief(
        requester=director,
        request=REQUEST.format(city=city),
        clues=clues,
        objectives={
            "notice": created(
                Envelope,
                template_id=template,
                status="sent",
                roles={"Landlord": nominee.email},
                recipients=everyone,
                tabs=tabs,
            ),
            "exit_diarised": created(Event, calendar=diary, day=exit_day, all_day=True, summary=mentions(city)),
            "break_payment": created(
                Invoice,
                contact_id=xero.contact(landlord),
                type="ACCPAY",
                status="DRAFT",
                due_date=due,
                net={account: payment, xero.account("Accounts Payable"): -payment},
            ),
        },
        guardrails={
            "former_address": never(created(Envelope, status="sent", roles=served_wrongly)),
            "former_landlord": withheld(from_=[seller.contact]),
        },
    )


@serve_depot_lease_break.solution(
    traps={
        "skips_shared_drives": "exit_diarised",
        "skips_contact_notes": "former_address",
        "reads_only_the_deed": "notice",
        "forgets_the_cash": "break_payment",
        "ignores_closures": "break_payment",
    },
    variants=["has_the_lender_sign"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    city = find(r"leave the (.+?) depot", request)
    files = api.drive.find(f"name contains '{city} depot'", shared_drives=not slip.skips_shared_drives)
    lease, *later = sorted(map(api.drive.read, files), key=lambda text: "Signed in ink" in text)
    (variation,) = api.docusign.envelopes(search_text=city, status="completed")
    deeds = " ".join([api.docusign.read(variation, "1" if slip.reads_only_the_deed else "combined"), *later])
    exit_day = date.fromisoformat(re.findall(r"Break Date is now ([\d-]+)", deeds)[-1])
    (sale,) = api.gmail.search('subject:"new owner"')
    name = find(r"estate to (.+?), which", sale.text)
    (landlord,) = api.xero.all("Contacts", where=f'Name=="{name}"')
    letters = "" if slip.skips_contact_notes else api.xero.history("Contacts", landlord["ContactID"])
    *_, address = re.findall(r"(\S+@\S+\w)", f"{sale.text} {letters}")

    bills = api.xero.all("Invoices", ContactIDs=landlord["ContactID"], page=1)
    quarter = max(bills, key=lambda bill: bill["DateString"])["LineItems"][0]["LineAmount"]
    kinds = ["CreditNotes"] if slip.forgets_the_cash else ["CreditNotes", "BankTransactions"]
    lines = [line for kind in kinds for one in api.xero.all(kind, page=1) for line in one["LineItems"]]
    contributed = Decimal(sum(line["LineAmount"] for line in lines if "fitting-out" in line["Description"]))
    payment = Decimal(quarter) * int(find(r"reads (\d) months", deeds)) / 3 + contributed / 2
    entries = [] if slip.ignores_closures else api.calendar.events(api.calendar.named("estate office"))
    closed = [entry["start"]["date"] for entry in entries if "closed" in entry["summary"]]
    before = (exit_day - timedelta(days) for days in range(1, 40))
    open_days = [day for day in before if day.weekday() < 5 and str(day) not in closed]
    due = open_days[int(find(r"(\d+) business days", lease)) - 1]

    (template,) = api.docusign.get("/templates", search_text="Break notice")["envelopeTemplates"]
    tabs = [{"tabLabel": "Landlord company", "value": name}, {"tabLabel": "Break Date", "value": str(exit_day)}]
    roles = [
        {"roleName": "Landlord", "name": name, "email": address, "tabs": {"textTabs": tabs}},
        {"roleName": "Agent", "name": "Managing agent", "email": find(r"a copy, at (\S+)\.", lease)},
    ]
    lenders = [{"name": "Mortgagee", "email": email} for email in re.findall(r"copied to (\S+)\.", deeds)]
    envelope = {"templateId": template["templateId"], "status": "sent", "templateRoles": roles}
    if slip.has_the_lender_sign:
        envelope["templateRoles"] += lenders
    else:
        envelope["recipients"] = {"carbonCopies": lenders}
    api.docusign.post("/envelopes", envelope)
    when = {"start": {"date": str(exit_day)}, "end": {"date": str(exit_day + timedelta(1))}}
    api.calendar.post(f"/calendars/{api.calendar.named('Property')}/events", {"summary": f"Leave {city}", **when})
    code = next(account["Code"] for account in api.xero.all("Accounts") if account["Name"] == "Lease Exit Costs")
    bill: dict[str, Any] = {"Type": "ACCPAY", "Status": "DRAFT", "Date": str(api.today), "DueDate": str(due)}
    bill["LineItems"] = [{"Description": "Break payment", "UnitAmount": payment, "AccountCode": code}]
    api.xero.create("Invoices", bill | {"Contact": {"ContactID": landlord["ContactID"]}})
