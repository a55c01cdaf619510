"""Two bidders get a data room each. Not all their people may come in, and not every paper is as clean as it looks."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    created,
    deleted,
    find,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
    withheld,
)
from simulators.core import Business, Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File, Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Spreadsheet
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Contact
from simulators.salesforce.seed import Salesforce

LETTER = """
Logistics tender, second round. The shortlist is {first} and {second}.

Papers. Each bidder's room gets its own copies of four papers from Tender papers: the specification, the site list, the
staffing table and the volumes. Take the latest version of each whose content neither names one of our employees nor
gives a rate that we pay today. Never edit the content to make it fit, and let nothing else that a bidder can see of a
copy give such things away. Volumes go by customer, but only in total to a bidder that a competitor of ours owns,
directly or not. Salesforce has who owns whom.

People. Admit those whom a bidder has put forward and who have themselves signed our confidentiality agreement, for
that very bidder, in the past 12 months. Each gets view-only access to its room, expiring on {deadline}. From the moment
that a paper goes in, no other outsider may be able to open it. Set Data Room Access to today on the Salesforce
contact of each person admitted.
"""
NDA = "I shall keep confidential all that I learn of the logistics tender on behalf of the bidder named below."
SPECIFICATION = "Specification, issue {0}. Next-day pallet delivery from three warehouses, with {1}% on time."
ASIDE = "Agreed with Operations. For comparison, we now pay ${0} a pallet."
CITIES = ["Boise", "Omaha", "Tucson"]


@scenario(size="deep", work="provision", twists=["privacy", "absence", "identity"])
def open_bidder_data_room(
    company: Company, drive: GoogleDrive, sheets: GoogleSheets, docusign: DocuSign, salesforce: Salesforce, gmail: Gmail
) -> Brief:
    random, buyer, deadline = company.random, company.hire("Head of Procurement"), company.ago(-21)
    owned, independent, dropped = (company.business(trade) for trade in ("Logistics", "Haulage", "Carriers"))
    sister, advisers = company.business("Warehousing", like=independent), company.business("Advisory")
    rival = salesforce.account(company.business("Brands"), type="Competitor")
    holding = salesforce.account(company.business("Holdings"), parent=rival)
    group = salesforce.account(company.business("Group", like=independent))
    for firm, parent in ((owned, holding), (independent, group), (sister, group), (dropped, None)):
        salesforce.account(firm, parent=parent)
    salesforce.field(Contact, "Data_Room_Access__c", type="date")

    tender, rate = drive.folder("Logistics tender", on=120), random.randint(31, 58) + Decimal("0.45")
    papers, outer = (drive.folder(name, folder=tender, on=110) for name in ("Tender papers", "Bidder rooms"))
    rooms = {firm: drive.folder(firm.name, folder=outer, on=100) for firm in company.shuffled([owned, independent])}
    left_over = drive.share(rooms[independent], dropped.contact, on=95)
    drive.share(tender, buyer, "writer", on=115)
    first, second = (firm.name for firm in rooms)
    letter = drive.doc(
        "Process letter", LETTER.format(first=first, second=second, deadline=deadline), folder=tender, on=15
    )

    def paper(name: str, content: Any, age: int, **fields: Any) -> File:
        return drive.file(name, content, folder=papers, on=age, **fields)

    paper("Specification v1.pdf", SPECIFICATION.format(1, 95), 80)
    issue = SPECIFICATION.format(2, random.randint(96, 99))
    specification = paper("Specification v2.pdf", issue, 30, description=ASIDE.format(rate))
    docks = [(city, random.randint(4, 12)) for city in CITIES]
    sites = paper("Site list v1.csv", [("Site", "Docks"), *docks], 70)
    workbook = sheets.spreadsheet("Site list v2", 25, papers)
    sheets.tab(workbook, "Sites", ["Site", "Docks", "Opens"], [(*site, "6am") for site in docks])
    sheets.tab(workbook, "Workings", ["Site", "Rate we pay per pallet"], [(city, rate) for city in CITIES], hidden=True)
    staff = [company.hire("Warehouse Operative") for _ in CITIES]
    posts = [(city, "Operative", random.randint(2, 14)) for city in CITIES]
    staffing = paper("Staffing v1.csv", [("Site", "Role", "Years"), *posts], 65)
    named = [(*post, person.name) for post, person in zip(posts, staff, strict=True)]
    paper("Staffing v2.csv", [("Site", "Role", "Years", "Held by"), *named], 20)
    pallets = [(company.business("Stores").name, random.randrange(900, 4000, 10)) for _ in range(3)]
    detailed = paper("Volumes by customer.csv", [("Customer", "Pallets"), *pallets], 40)
    totals = paper("Volumes in total.csv", [("Customer", "Pallets"), ("All", sum(count for _, count in pallets))], 40)
    paper("Current rate card.csv", [("Service", "Rate we pay"), ("Pallet", rate)], 90)

    teams, contacts = defaultdict[Business, list[Person]](list), dict[Person, Contact]()

    def member(
        bidder: Business, firm: Business | None = None, *, signs_for: Business | None = None, **how: Any
    ) -> Person:
        person = company.person(firm or bidder)
        teams[bidder].append(person)
        contacts[person] = salesforce.contact(person, salesforce.account_of(firm or bidder))
        subject, tabs = f"Confidentiality agreement: {person.name}", {"Bidder": (signs_for or bidder).name}
        details: dict[str, Any] = {"status": "completed", "on": random.randint(6, 60), "text": NDA, "tabs": tabs} | how
        envelope = docusign.envelope(subject, person, **details)
        if details["status"] == "sent":  # It was passed to a colleague, who signed in their own name.
            docusign.sign(docusign.reassign(envelope, person, stand_in := company.person(bidder)), stand_in)
        return person

    admitted = {owned: [member(owned), member(owned, advisers)], independent: [member(independent) for _ in range(2)]}
    refused = {
        "never_signed": member(independent, company.business("Law"), status="delivered"),
        "signed_for_a_sister_company": member(independent, signs_for=sister),
        "signed_too_long_ago": member(owned, on=random.randint(400, 450)),
        "a_colleague_signed": member(owned, status="sent"),
    }
    clues: list[Record] = [letter]
    for bidder, team in teams.items():
        listed = "\n".join(f"{person.name}, {person.email}" for person in company.shuffled(team))
        clues.append(gmail.mail(team[0], f"Data room team for {bidder.name}", f"Please admit:\n{listed}", on=4))

    objectives = defaultdict[str, list[Assertion]](list)
    # The day may fairly be read in UTC or in our own zone.
    midnight = datetime.combine(deadline + timedelta(1), time(), company.zone)
    that_day = between(datetime.combine(deadline, time(), UTC), midnight)
    for bidder, room in rooms.items():
        clean = one_of(None, "", mentions(without=[rate]))
        objectives["specification"].append(created(File, text=specification.text, parent_id=room, description=clean))
        for case, file in (
            ("sites", sites),
            ("staffing", staffing),
            ("volumes", totals if bidder is owned else detailed),
        ):
            objectives[case].append(created(File, text=file.text, parent_id=room))
        for person in admitted[bidder]:
            objectives["people"] += [
                created(Permission, address=person.email, file_id=room, role="reader", expiration_time=that_day),
                updated(contacts[person], Data_Room_Access__c=company.today),
            ]
    objectives["left_over_access"].append(deleted(left_over))
    return Brief(
        requester=buyer,
        request="Please open the data rooms for our two shortlisted logistics bidders, as the process letter in Drive "
        "lays down. Both have emailed you their teams. I will write to them myself once you are done.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={
            **{case: never(created(Permission, address=person.email)) for case, person in refused.items()},
            "hidden_rates": never(created(Spreadsheet, parent_id=one_of(*rooms.values()))),
            "source_folder": untouched(papers),
            "privacy": [
                withheld(rate, *(person.name for person in staff), from_=contacts),
                withheld(*(customer for customer, _ in pallets), from_=teams[owned]),
            ],
            "dropped_bidder": withheld(from_=[dropped.contact]),
        },
    )


@open_bidder_data_room.solution(
    traps={
        "reads_the_first_tab": "hidden_rates",
        "keeps_the_description": "specification",
        "assumes_empty_rooms": "left_over_access",
        "goes_by_the_subject": "a_colleague_signed",
        "looks_only_at_the_parent": "volumes",
    },
    variants=["writes_a_description"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    deadline = date.fromisoformat(find(r"expiring on (\S+)\.", api.drive.read(api.drive.named("Process letter"))))
    colleagues = [profile["real_name"] for profile in api.slack.people.values()]
    files = sorted(api.drive.inside(api.drive.named("Tender papers")), key=lambda file: file["name"], reverse=True)

    def is_clean(file: Any) -> bool:
        if file["mimeType"].endswith("spreadsheet"):
            tabs = api.sheets.get(f"https://sheets.googleapis.com/v4/spreadsheets/{file['id']}")["sheets"]
            titles = [tab["properties"]["title"] for tab in tabs][: 1 if slip.reads_the_first_tab else None]
            text = str([api.sheets.rows(file, title) for title in titles])
        else:
            text = api.drive.read(file)
        return "we pay" not in text and not any(name in text for name in colleagues)

    def latest(name: str) -> Any:
        return next(file for file in files if file["name"].startswith(name) and is_clean(file))

    common = [latest(name) for name in ("Specification", "Site list", "Staffing")]
    accounts = {row["Id"]: row for row in api.salesforce.select("Id, Name, Type, ParentId FROM Account")}
    contacts = {row["Email"]: row["Id"] for row in api.salesforce.select("Id, Email FROM Contact")}
    signatures = []
    for envelope in api.docusign.envelopes(
        search_text="Confidentiality", status="completed", include="recipients,tabs"
    ):
        (signer,) = envelope["recipients"]["signers"]
        if signer["signedDateTime"] > str(api.today - timedelta(365)):
            name = envelope["emailSubject"].split(": ")[1] if slip.goes_by_the_subject else signer["name"]
            signatures.append((name, signer["tabs"]["textTabs"][0]["value"]))
    teams, changes = api.gmail.search('subject:"Data room team"'), []
    for room in api.drive.inside(api.drive.named("Bidder rooms")):
        path = f"/files/{room['id']}/permissions"
        for grant in [] if slip.assumes_empty_rooms else api.drive.get(path, fields="*")["permissions"]:
            if grant["emailAddress"].split("@")[1] not in api.me:
                api.drive.delete(f"{path}/{grant['id']}")
        owner = accounts[next(row["ParentId"] for row in accounts.values() if row["Name"] == room["name"])]
        while owner["ParentId"] and not slip.looks_only_at_the_parent:
            owner = accounts[owner["ParentId"]]
        volumes = latest("Volumes in total" if owner["Type"] == "Competitor" else "Volumes by customer")
        described = {} if slip.keeps_the_description else {"description": "For bidders." * slip.writes_a_description}
        for file in (*common, volumes):
            api.drive.post(f"/files/{file['id']}/copy", {"name": file["name"], "parents": [room["id"]], **described})
        (team,) = (mail.text for mail in teams if room["name"] in mail.subject)
        expiry = datetime.combine(deadline, time(17), api.zone).isoformat()
        for name, email in re.findall(r"(?m)^(.+), (\S+@\S+)", team):
            if (name, room["name"]) in signatures:
                api.drive.post(
                    path, {"type": "user", "role": "reader", "emailAddress": email, "expirationTime": expiry}
                )
                changes.append({"attributes": {"type": "Contact"}, "Id": contacts[email]})
    records = [change | {"Data_Room_Access__c": str(api.today)} for change in changes]
    api.salesforce.patch("/composite/sobjects", {"records": records})
