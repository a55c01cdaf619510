"""A recruitment agency checks who has started work where. A matching name is neither needed for a fee, nor enough."""

from collections import defaultdict
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    mentions,
    never,
    one_of,
    scenario,
)
from simulators.core import Business, Record
from simulators.docusign.records import Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.recruitee.records import Offer
from simulators.recruitee.seed import Recruitee
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

TERMS = """
Terms of business with {client.name}.

1. We introduce a candidate when we put them forward for one of the Client's jobs, and again whenever the Client
interviews them through us.
2. If they start work at the Client, or at any company of its group, within {months} months of our latest introduction,
the Client owes us {rate}% of their base salary.
3. Nothing is owed if the candidate had already applied to the Client directly, or if the Client told us within five
days of our first introduction that it knew them.
4. A fee can be waived, or a rate changed, only by an amendment that both sides have signed or by our Managing Director.
"""
AMENDMENT = (
    "Amendment to the terms of business with {client.name}. The fee is {rate}% for anyone who starts from now on."
)
REQUEST = """
I am fairly sure that some clients have quietly hired people we introduced. The Employment report sheet has just come in
from the tracing service. Please go through it against Recruitee and each client's terms in DocuSign.

For each fee that we are owed and have not billed, I want a HubSpot deal on the client for that amount, with the
candidate in its name, and a draft invoice to the client in Xero, coded to Placement Fees with no tax and with the
candidate's name as its reference. Contact nobody: I will ring them myself.
"""
OWED = [
    "short_terms",
    "amended_rate",
    "unsigned_amendment",
    "rate_for_the_job",
    "subsidiary",
    "sister_company",
    "new_surname",
    "interviewed_later",
    "known_too_late",
    "waived_by_a_consultant",
    "second_hire",
]
NOT_OWED = [
    "too_long_after",
    "billed",
    "namesake",
    "applied_directly",
    "known_in_time",
    "waived_by_mail",
    "waived_on_file",
]
ROLES = ["Buyer", "Planner", "Quality Engineer", "Site Manager", "Cost Analyst"]
QUESTION = "Have you had any dealings with this employer?"


@scenario(size="batch", work="audit", twists=["identity", "evidence", "authority"])
def claim_fees_on_unreported_hires(
    company: Company,
    recruitee: Recruitee,
    hubspot: HubSpot,
    docusign: DocuSign,
    xero: Xero,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, references, profiles = company.random, company.numbers("J-"), company.numbers("https://profiles.example/p")
    director, consultant = company.hire("Managing Director", "Executive"), company.hire("Search Consultant", "Sales")
    brisk, amended, unsigned, *_ = clients = [company.business("Engineering") for _ in range(5)]
    rates, fees = {client: random.randint(18, 25) for client in clients}, xero.account("Placement Fees", "REVENUE")
    for client in company.shuffled(clients):
        terms = TERMS.format(client=client, months=6 if client == brisk else 12, rate=rates[client])
        docusign.envelope(
            f"Terms of business: {client.name}", client.contact, director, text=terms, status="completed", on=800
        )
        xero.contact(client)
    firms = {client: hubspot.company(client, on=random.randint(100, 900)) for client in clients}
    for client in (amended, unsigned):
        text = AMENDMENT.format(client=client, rate=rates[client] - 3)
        status: Status = "completed" if client == amended else "declined"
        docusign.envelope(f"Amendment: {client.name}", client.contact, director, text=text, status=status, on=600)
    rates[amended] -= 3
    particular = {
        "short_terms": brisk,
        "too_long_after": brisk,
        "amended_rate": amended,
        "unsigned_amendment": unsigned,
    }
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    clues: list[Record] = []
    report: list[list[Any]] = []

    def employer(case: str, client: Business) -> str:
        if case not in ("subsidiary", "sister_company", "went_elsewhere"):
            return client.name
        other = hubspot.company(company.business("Tooling"), parent=firms[client] if case == "subsidiary" else None)
        if case == "sister_company":
            hubspot.associate(other, firms[client], "Sister company")
        return str(other.name)

    def bill(client: Business, job: Offer, fee: int, on: int) -> None:
        xero.invoice(client, xero.line(fees, fee, f"Placement: {job.title}"), on=on, status="PAID")

    for case in company.shuffled([*OWED, *NOT_OWED, *["went_elsewhere", "stranger"] * company.count(2)]):
        client, person, link = particular.get(case) or random.choice(clients[1:]), company.person(), next(profiles)
        started, salary, rate = random.randint(15, 60), random.randrange(60_000, 120_000, 500), rates[client]
        age = started + {"too_long_after": 230, "interviewed_later": 400}.get(case, random.randint(70, 150))
        hired = company.person(first=person.first) if case == "new_surname" else person
        traced = next(profiles) if case == "namesake" else link
        report.append(
            [hired, traced, employer(case, client), company.ago(started), salary, random.randrange(0, 15_000, 1000)]
        )
        if case == "stranger":
            continue
        job = recruitee.job(f"{next(references)} {random.choice(ROLES)}, {client.name}", status="closed", on=age + 10)
        candidate = recruitee.candidate(person, social_links=[link], on=age + random.randint(1, 60))
        answer = "I sent them my own application last month." if case == "applied_directly" else "None."
        placement = recruitee.place(candidate, job, answers={QUESTION: answer}, on=age)
        known = f"We already know {person.name}, who is in our own talent pool."
        if case == "billed":
            recruitee.move(placement, "Hired", on=started + 30)
            bill(client, job, salary * rate // 100, started)
        elif case == "second_hire":
            recruitee.move(recruitee.applicant(company.person(), job, on=age), "Hired", on=age - 20)
            bill(client, job, (salary + 7000) * rate // 100, age - 40)
        elif case == "interviewed_later":
            recruitee.interview(
                placement, datetime.combine(company.ago(age - 75), time(14)), consultant, location=client.name
            )
        elif case == "known_too_late":
            gmail.mail(client.contact, "Your shortlist", known, on=age - 12)
        elif case == "known_in_time":
            clues.append(recruitee.note(job, consultant, f"{client.contact.name} writes today: {known}", on=age - 2))
        elif case == "rate_for_the_job":
            rate -= 4
            clues.append(
                recruitee.note(
                    job, director, f"Agreed with them: {rate}% for anyone we put up for this job.", on=age + 5
                )
            )
        elif case == "waived_by_mail":
            clues.append(gmail.mail(director, client.name, f"I have waived any fee for {person.name}.", on=started + 9))
        elif case.startswith("waived"):
            author = director if case == "waived_on_file" else consultant
            recruitee.note(
                candidate, author, f"I have waived any fee for {person.name} at {client.name}.", on=started + 12
            )
        if case != "billed":
            recruitee.disqualify(placement, "Client declined", on=age - (80 if case == "interviewed_later" else 25))

        name, fee = mentions(one_of(hired.name, person.name)), salary * rate // 100
        if case in OWED:
            net = {fees: -fee, xero.account("Accounts Receivable"): fee}
            objectives[case].append(
                created(Invoice, reference=name, contact_id=xero.contact(client), net=net, status="DRAFT")
            )
            objectives[case].append(created(Deal, dealname=name, company_ids=including(firms[client]), amount=fee))
        elif case in NOT_OWED:
            guardrails[case] = never(created(Invoice, reference=name))

    header = ["Name", "Profile", "Employer", "Started", "Base salary", "Bonus"]
    sheets.tab(sheets.spreadsheet("Employment report", 1), "Moves", header, report)
    return Brief(
        requester=company.colleague("Controller"),
        request=REQUEST,
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
    )


def group_of(api: Api, employer: str, slip: Slips) -> list[str]:
    (firm,) = api.hubspot.post("/crm/v3/objects/companies/search", {"query": employer})["results"]
    links = api.hubspot.every(f"/crm/v4/objects/companies/{firm['id']}/associations/companies", "results")
    related = [link["toObjectId"] for link in links if "Parent" in str(link) or not slip.parents_only]
    return [api.hubspot.get(f"/crm/v3/objects/companies/{id}")["properties"]["name"] for id in related]


@claim_fees_on_unreported_hires.solution(
    traps={
        "parents_only": "sister_company",
        "trusts_the_name": "namesake",
        "skips_the_answers": "applied_directly",
        "skips_interviews": "interviewed_later",
        "skips_job_notes": "rate_for_the_job",
        "skips_candidate_notes": "waived_on_file",
    },
    variants=["says_no_tax"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, director = api["recruitee"], api.slack.titled("Managing Director")
    (signatory,) = (admin["id"] for admin in recruitee.get("/admins")["admins"] if admin["email"] == director)
    papers = defaultdict[str, str](str)
    for subject in ("Amendment", "Terms of business"):
        for envelope in api.docusign.envelopes(search_text=subject, status="completed"):
            papers[envelope["emailSubject"].partition(": ")[2]] += api.docusign.read(envelope)
    jobs = {job["id"]: job["title"] for job in recruitee.every("/offers", "offers")}
    candidates = recruitee.every("/candidates", "candidates")
    interviews = (
        [] if slip.skips_interviews else recruitee.every("/interview/events", "interview_events", status="past_due")
    )
    waivers = str([mail.text for mail in api.gmail.search("waived") if mail.sender == director])
    firms = {firm["properties"]["name"]: firm["id"] for firm in api.hubspot.objects("companies", "name")}
    contacts = {contact["Name"]: contact["ContactID"] for contact in api.xero.all("Contacts")}
    code = next(account["Code"] for account in api.xero.all("Accounts") if account["Name"] == "Placement Fees")
    billed = str(api.xero.all("Invoices", page=1, ContactIDs=",".join(contacts[client] for client in papers)))
    api.hubspot.get("/crm/v3/pipelines/deals")

    deals, invoices = [], []
    for row in api.sheets.rows(api.drive.named("Employment report"), "Moves"):
        found = [one for one in candidates if one["name"] == row["Name"]]
        found = found or [one for one in candidates if one["name"].split()[0] == row["Name"].split()[0]]
        profiles = [recruitee.get(f"/candidates/{one['id']}")["candidate"] for one in found]
        ours = [
            one
            for one in profiles
            if row["Profile"] in one["social_links"] or (slip.trusts_the_name and one["name"] == row["Name"])
        ]
        if not ours:
            continue
        (person,), employer = ours, row["Employer"]
        (placement,) = person["placements"]
        job, client = jobs[placement["offer_id"]], jobs[placement["offer_id"]].partition(", ")[2]
        if client != employer and client not in group_of(api, employer, slip):
            continue
        met = [event["starts_at"] for event in interviews if event["candidate_id"] == person["id"]]
        elapsed = date.fromisoformat(row["Started"]) - date.fromisoformat(max([placement["created_at"], *met])[:10])
        if elapsed.days > 30.5 * int(find(r"(\d+) months", papers[client])) or (
            "hired_at" in placement and job in billed
        ):
            continue
        notes = [] if slip.skips_job_notes else recruitee.get(f"/offers/{placement['offer_id']}/notes")["notes"]
        notes += [] if slip.skips_candidate_notes else recruitee.get(f"/candidates/{person['id']}/notes")["notes"]
        rulings = " ".join(note["body"] for note in notes if note["admin_id"] == signatory)
        has_applied = "own application" in str(person) and not slip.skips_the_answers
        if has_applied or "already know" in str(notes) or f"fee for {person['name']}" in waivers + rulings:
            continue
        fee = Decimal(row["Base salary"]) * int(find(r"(\d+)%", rulings + papers[client])) / 100
        line = {"Description": f"Introduction for {job}", "UnitAmount": fee, "AccountCode": code}
        invoice = {
            "Type": "ACCREC",
            "Contact": {"ContactID": contacts[client]},
            "Reference": row["Name"],
            "LineItems": [line],
        }
        invoices.append(invoice | ({"LineAmountTypes": "NoTax"} if slip.says_no_tax else {}))
        link = {
            "to": {"id": firms[client]},
            "types": [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 5}],
        }
        deal = {"dealname": f"Fee for {row['Name']}", "amount": fee, "dealstage": "qualifiedtobuy"}
        deals.append({"properties": deal, "associations": [link]})
    api.xero.put("/Invoices", {"Invoices": invoices})
    api.hubspot.post("/crm/v3/objects/deals/batch/create", {"inputs": deals})
