"""A syndication vendor's leads all look fit to load. Some may go back, if the office's own days are counted right."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, told, updated
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot

ORDER = """
Insertion order: content syndication by {vendor} for {buyer} (the Buyer)

A lead is valid unless it fails one of these tests.
Country: the person works in the United States or Canada.
Seniority: the person is a Director, a Vice President or a Head of a function.
Size: the employer has at least {size} employees. Where the Buyer's CRM has a figure, that figure governs.
Known: the Buyer's CRM has not held the person at any time in the last 60 days, under this address or after it changed.
Customer: the employer is not a customer in the Buyer's CRM, nor owned by one, directly or through others.
Cap: the Buyer takes {cap} valid leads from an employer over the life of this order, in the order delivered.

The Buyer may return an invalid lead by email to {returns}, up to the end of the fifth business day after the day of
its delivery. A business day is a Monday to Friday on which the Buyer's office is open. After that it is payable.
"""
ROUTINE = """
Here is how I handle the leads from {vendor}, now that they are yours. The tests are in the order that we signed.

Every row of the Syndicated leads workbook that has no Verdict needs one: Loaded if the lead is valid, Returned if it is
invalid and can still go back, and Expired if it is invalid and too late. For the last two, put the name of the failed
test under Reason. The rows are in the order delivered. I only began the workbook once we were under way.

Only valid leads go into HubSpot, as contacts with name, email, job title and Vendor lead id. Make no company records,
and leave existing contacts alone. Then send one return, quoting the ids of the returned leads and no others: their
system credits every id that it sees.
"""
HEADER = ["Lead id", "Delivered", "First name", "Last name", "Email", "Job title", "Employer", "Employees", "Country"]
TITLES = ["Director of Logistics", "Vice President, Supply Chain", "Head of Procurement", "Director of Operations"]
TRADES = ["Freight", "Packaging", "Plastics", "Foods", "Tooling", "Textiles"]
FRIDAY = 4


@scenario(size="batch", work="audit", twists=["identity", "coupled", "units"])
def return_invalid_syndicated_leads(
    company: Company, hubspot: HubSpot, docusign: DocuSign, gmail: Gmail, sheets: GoogleSheets, calendar: GoogleCalendar
) -> Brief:
    random, head, vendor = company.random, company.colleague("Head of Marketing"), company.business("Demand Media")
    size, cap, ids = random.randrange(200, 500, 50), 3, company.numbers("SL-")
    returns, predecessor = f"returns@{vendor.domain}", company.colleague("Campaign Manager")
    terms = ORDER.format(vendor=vendor.name, buyer=company.name, size=size, cap=cap, returns=returns)
    order = docusign.envelope(
        f"Insertion order: {vendor.name}", vendor.contact, head, status="completed", text=terms, on=55
    )
    wider = "Change to the insertion order. From signature by both parties, leads in Mexico pass the Country test."
    docusign.envelope(f"Change order: {vendor.name}", vendor.contact, head, status="delivered", text=wider, on=24)
    routine = gmail.mail(predecessor, "Handing over the syndicated leads", ROUTINE.format(vendor=vendor.name), on=16)
    hubspot.property(Contact, "vendor_lead_id")

    weekdays = [day for day in map(company.ago, range(1, 30)) if day.weekday() <= FRIDAY]
    office = calendar.calendar(
        "Building", "Facilities' diary for our office", owner=company.colleague("Office Manager")
    )
    closure = calendar.event(office, "Rewiring", weekdays[3], description="No power. Office shut, a day off for all.")
    calendar.event(office, "Window cleaning", weekdays[1], description="Please clear the sills.")
    calendar.event(office, "Car park resurfacing", weekdays[6], description="Car park shut. Use the street.")
    reviewed, oldest, middle, newest = company.ago(28), weekdays[10], weekdays[5], weekdays[0]
    planted: list[tuple[date, str, str, Person, list[Any]]] = []

    def firm(staff: int = 0, **details: Any) -> Business:
        """One that HubSpot has."""
        business = company.business(random.choice(TRADES))
        hubspot.company(business, numberofemployees=staff or size + random.randrange(50, 900, 10), on=200, **details)
        return business

    def lead(day: date, case: str, reason: str = "", at: Business | None = None, **claimed: Any) -> Person:
        at = at or (firm() if random.random() < 0.5 else company.business(random.choice(TRADES)))
        person = company.person(at, claimed.get("title") or random.choice(TITLES))
        staff = claimed.get("staff") or size + random.randrange(50, 900, 50)
        country = claimed.get("country") or random.choice(["United States", "United States", "Canada"])
        cells = [next(ids), day, person.first, person.last, person.email, person.title, at, staff, country]
        planted.append((day, case, reason, person, cells))
        return person

    for day in (oldest, middle, newest):
        for _ in range(company.count(2)):
            lead(day, "valid")
    lead(oldest, "too_late", "Seniority", title="Logistics Coordinator")
    lead(oldest, "too_late", "Size", firm(size - 30))
    lead(middle, "office_was_shut", "Country", country="Mexico")
    lead(middle, "office_was_shut", "Seniority", title="Assistant to the Director")
    lead(newest, "our_headcount", "Size", firm(size - 20))
    lead(newest, "our_headcount", at=firm(size + 40), staff=size - 50)
    lead(newest, "plainly_invalid", "Size", company.business("Joinery"), staff=size - 100)
    lead(newest, "plainly_invalid", "Customer", firm(lifecyclestage="customer"))
    holding = firm(parent=hubspot.company_of(firm(lifecyclestage="customer")))
    lead(newest, "owned_by_a_customer", "Customer", firm(parent=hubspot.company_of(holding)))
    lead(middle, "valid", at=firm(parent=hubspot.company_of(firm())))

    hubspot.contact(lead(newest, "plainly_invalid", "Known"), on=90)
    removed = hubspot.contact(lead(newest, "deleted_lately", "Known"), on=150)
    hubspot.archive(removed, on=random.randint(20, 40))
    # Married since: neither the surname nor the address on the contact is the one that the vendor has.
    employer = firm()
    bride = lead(middle, "former_address", "Known", employer)
    wife = company.person(employer, first=bride.first)
    renamed = hubspot.contact(bride.but(phone=wife.phone), hubspot.company_of(employer), on=140)
    hubspot.change(renamed, on=random.randint(25, 40), email=wife.email, lastname=wife.last)

    def load(person: Person, at: Business, id: str, on: int) -> None:
        hubspot.contact(person, hubspot.company_of(at), vendor_lead_id=id, on=on)

    piloted, keen, mixed = firm(), firm(), firm()
    for at in (piloted, firm(), piloted):
        load(company.person(at, random.choice(TITLES)), at, next(ids), 44)
    for at in (piloted, keen, keen, mixed):
        load(lead(reviewed, "reviewed", at=at), at, planted[-1][-1][0], 27)
    lead(reviewed, "reviewed", "Seniority", mixed, title="Buyer")
    hubspot.contact(company.person(mixed, "Plant Manager"), hubspot.company_of(mixed), on=120)
    lead(newest, "before_the_workbook", "Cap", piloted)
    lead(oldest, "cap", at=keen)
    lead(newest, "cap", "Cap", keen)
    lead(oldest, "cap", "Country", mixed, country="Ireland")
    lead(middle, "cap", at=mixed)
    lead(newest, "cap", at=mixed)

    tab = sheets.tab(
        sheets.spreadsheet("Syndicated leads", 28, owner=predecessor), "Leads", [*HEADER, "Verdict", "Reason"]
    )
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    going_back, staying = list[str](), list[str]()
    for day, case, reason, person, cells in sorted(company.shuffled(planted), key=lambda entry: entry[0]):
        verdict = "Loaded" if not reason else "Expired" if day == oldest else "Returned"
        if case == "reviewed":
            sheets.row(tab, [*cells, verdict, reason])
            staying.append(cells[0])
            continue
        marks = {"Verdict": verdict} | ({"Reason": reason} if reason else {})
        objectives[case].append(updated(sheets.row(tab, cells), cells=marks))
        (going_back if verdict == "Returned" else staying).append(cells[0])
        if not reason:
            details = {"firstname": person.first, "lastname": person.last, "jobtitle": person.title}
            objectives[case].append(created(Contact, email=person.email, vendor_lead_id=cells[0], **details))
    return Brief(
        requester=head,
        request=f"{vendor.name} has delivered again, and nobody has been through their leads since {predecessor.first} "
        "wrote to hand them over to you. Please load what meets the order and send back the rest while we still can.",
        clues=[order, closure, removed],
        rules=[routine],
        objectives={
            **objectives,
            "return": told(returns, *going_back, without=staying, cc=[vendor.contact, predecessor], via=[Message]),
        },
    )


@return_invalid_syndicated_leads.solution(
    traps={
        "counts_weekdays": "office_was_shut",
        "skips_deleted_contacts": "deleted_lately",
        "reads_current_addresses": "former_address",
        "looks_one_owner_up": "owned_by_a_customer",
        "counts_the_workbook": "before_the_workbook",
        "believes_the_vendor": "our_headcount",
    },
    variants=["loads_in_one_batch"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, book = api.hubspot, api.drive.named("Syndicated leads")
    api.gmail.search("subject:syndicated")
    (signed,) = api.docusign.envelopes(search_text="Insertion order", status="completed")
    order = api.docusign.read(signed)
    size, cap = int(find(r"at least (\d+)", order)), int(find(r"takes (\d+) valid", order))
    diary = [] if slip.counts_weekdays else api.calendar.events(api.calendar.named("Building"))
    shut = [event["start"]["date"] for event in diary if "Office shut" in event.get("description", "")]
    wanted = "domain,numberofemployees,lifecyclestage,hs_parent_company_id"
    by_id = {one["id"]: one["properties"] for one in hubspot.objects("companies", wanted)}
    firms = {one["domain"]: one for one in by_id.values()}
    contacts = hubspot.objects("contacts", "email,vendor_lead_id", propertiesWithHistory="email")
    known, since = [one["properties"]["email"] for one in contacts], str(api.today - timedelta(days=60))
    if not slip.reads_current_addresses:
        known += [past["value"] for one in contacts for past in one["propertiesWithHistory"]["email"]]
    deleted = [] if slip.skips_deleted_contacts else hubspot.objects("contacts", "email", archived=True)
    known += [one["properties"]["email"] for one in deleted if one["updatedAt"] >= since]
    rows = api.sheets.rows(book, "Leads")
    accepted = [one["properties"]["email"] for one in contacts if one["properties"]["vendor_lead_id"]]
    if slip.counts_the_workbook:
        accepted = [row["Email"] for row in rows if row["Verdict"] == "Loaded"]
    taken = Counter(email.split("@")[1] for email in accepted)

    def failed_test(row: Any, domain: str) -> str:
        line = [firms.get(domain, {})]
        while line[-1].get("hs_parent_company_id"):
            line.append(by_id[line[-1]["hs_parent_company_id"]])
        ours = None if slip.believes_the_vendor else line[0].get("numberofemployees")
        owners = line[:2] if slip.looks_one_owner_up else line
        failures = {
            "Country": row["Country"] not in order,
            "Seniority": not row["Job title"].startswith(("Director", "Vice President", "Head of")),
            "Size": int(ours or row["Employees"]) < size,
            "Known": row["Email"] in known,
            "Customer": any(one.get("lifecyclestage") == "customer" for one in owners),
            "Cap": taken[domain] >= cap,
        }
        return next((test for test, fails in failures.items() if fails), "")

    new, returned = [], []
    for row in (row for row in rows if not row["Verdict"]):
        domain, delivered = row["Email"].split("@")[1], date.fromisoformat(row["Delivered"])
        days = [delivered + timedelta(days=n) for n in range(1, (api.today - delivered).days + 1)]
        is_in_time = sum(day.weekday() <= FRIDAY and str(day) not in shut for day in days) <= 5
        if reason := failed_test(row, domain):
            api.sheets.update(
                book, "Leads", row, {"Verdict": "Returned" if is_in_time else "Expired", "Reason": reason}
            )
            returned += [f"{row['Lead id']}: {reason}"] * is_in_time
            continue
        taken[domain] += 1
        names = {"firstname": row["First name"], "lastname": row["Last name"], "jobtitle": row["Job title"]}
        new.append({"properties": names | {"email": row["Email"], "vendor_lead_id": row["Lead id"]}})
        api.sheets.update(book, "Leads", row, {"Verdict": "Loaded"})
    if slip.loads_in_one_batch:
        hubspot.post("/crm/v3/objects/contacts/batch/create", {"inputs": new})
    else:
        for contact in new:
            hubspot.post("/crm/v3/objects/contacts", contact)
    api.gmail.send(find(r"by email to (\S+),", order), "Returned leads", "\n".join(returned))
