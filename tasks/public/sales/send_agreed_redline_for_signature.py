"""Counsel approved terms, not a file. The folder holds five drafts, and the customer has been able to edit them all."""

import re
from base64 import b64encode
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
    including,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot

PLAYBOOK = """
Sending a master services agreement (MSA) for signature

One DocuSign envelope holds the full text of the MSA and of its fee schedule. Customers can edit the deal folder, and do
not always say that they have. A change of theirs stands only if our General Counsel has accepted it by email. Otherwise
our wording goes out: there is no need to ask, and the files in the folder stay as they are.

The customer signs at routing order 1, through whomever they last named to us in writing. We sign at 2. Add up the
liability caps of this and every other agreement in force with the customer's group: the Head of Sales signs up to
${low:,}, the CFO up to ${high:,}, and the CEO above that. The deal's billing contact gets a copy, and nobody else.

Two versions must never be open for signature at once, so first void any earlier one, whoever sent it.

Afterwards move the deal to Contract Sent, fill in its Envelope id, and make its amount one year's fee.
"""
MSA = """
Master services agreement between {us} and {them}

1. We monitor the customer's track and points, for the fees in the fee schedule.
2. Invoices are payable within {days} days.
3. Our total liability is capped at ${cap:,}.
4. Either party may end this agreement on six months' notice.

Signed for the customer:
"""
SCHEDULE = "Fee schedule\n\nThe {annual} fee is ${fee:,}. Work on site costs ${rate:,} a day."
ACCEPTED = """
We are there with {them}. I have accepted two of their changes and no others: the liability cap goes up to ${cap:,},
and they get {days} days to pay. It can go out.
"""
EARLIER = "Services agreement with {them}. It runs until {until}. Our total liability is capped at ${cap:,}."
HANDED_ON = "The board has changed our limits, so I can no longer sign this. {name} will sign for us instead."
UNTITLED = "Complete with DocuSign: Agreement.pdf"


@scenario(size="deep", work="publish", twists=["stale", "authority", "ordering"])
def send_agreed_redline_for_signature(
    company: Company, drive: GoogleDrive, gmail: Gmail, hubspot: HubSpot, docusign: DocuSign
) -> Brief:
    random, rep = company.random, company.colleague("Account Executive")
    counsel, head, cfo = map(company.colleague, ("General Counsel", "Head of Sales", "CFO"))
    rail, trams, solicitors = map(company.business, ("Railways", "Tramways", "Law"))
    buyer, director, clerk, payer = (
        company.person(rail, title)
        for title in ("Procurement Director", "Managing Director", "Billing Manager", "Project Accountant")
    )
    cap, days = random.randrange(600_000, 900_000, 50_000), random.choice([45, 50, 60])
    fee, rate = random.randrange(180_000, 260_000, 1000), random.randrange(1100, 1900, 50)
    limits = PLAYBOOK.format(low=cap + 150_000, high=cap + 650_000)
    playbook = drive.doc("Contract playbook", limits, owner=counsel, on=200)

    def draft(cap: int, days: int) -> str:
        return MSA.format(us=company.name, them=rail.name, cap=cap, days=days)

    folder = drive.folder(f"{rail.name} deal", owner=rep, on=45)
    drive.share(folder, rail, "writer", on=44)
    drive.file("MSA draft.txt", draft(cap - 100_000, 30), folder=folder, owner=rep, on=40)
    drive.file("MSA redline.txt", draft(cap + 50_000, 90), folder=folder, owner=buyer, on=30)
    drive.file("MSA final.txt", draft(cap, 30), folder=folder, owner=counsel, on=16)
    drive.file("MSA after call.txt", draft(cap, days), folder=folder, owner=counsel, on=6)
    newest = drive.file("MSA execution copy.txt", draft(2 * cap, days), folder=folder, owner=buyer, on=3)
    named = drive.comment(newest, buyer, HANDED_ON.format(name=director.name), on=2, quoting="Signed for the customer")
    issued = SCHEDULE.format(annual="anual", fee=fee, rate=rate)
    schedule, cut = drive.file("Fee schedule.txt", issued, folder=folder, owner=rep, on=40), fee - 18_000
    drive.revision(schedule, SCHEDULE.format(annual="anual", fee=cut, rate=rate), by=buyer, on=29)
    drive.revision(schedule, SCHEDULE.format(annual="annual", fee=cut, rate=rate), by=rep, on=20)
    gmail.mail(buyer, f"{rail.name} MSA: who signs", "I will be signing for us when the time comes.", on=18)
    terms = ACCEPTED.format(them=rail.name, cap=cap, days=days)
    accepted = gmail.mail(counsel, f"{rail.name} MSA agreed", terms, cc=[rep], on=5)

    hubspot.property(Deal, "envelope_id")
    account = hubspot.company(rail, owner=rep, on=700)
    hubspot.company(trams, parent=account, on=500)
    people = {person: hubspot.contact(person, account, on=300) for person in (buyer, director, clerk, payer)}
    lawyer = hubspot.contact(solicitors.contact, hubspot.company(solicitors, on=50), jobtitle="Solicitor", on=50)
    name, stage = f"{rail.name} - track monitoring", "Decision Maker Bought-In"
    deal = hubspot.deal(account, name, round(fee, -5) + 500, *people.values(), lawyer, stage=stage, on=60)
    hubspot.associate(deal, people[payer], "Billing contact")
    hubspot.deal(hubspot.company(company.business("Ferries"), on=9), "Pier survey", 14_000, on=8)

    def signed(firm: Business, cap: int, ends_in: int) -> Envelope:
        text = EARLIER.format(them=firm.name, until=company.ago(-ends_in), cap=cap)
        subject = f"Services agreement: {firm.name}"
        return docusign.envelope(subject, firm.contact, head, status="completed", text=text, on=400 - ends_in)

    signed(rail, 400_000, -random.randint(40, 90))
    in_force = signed(trams, random.randrange(300_000, 500_000, 50_000), random.randint(100, 300))
    for trade in ("Coaches", "Ports"):
        other = company.business(trade)
        signed(other, 250_000, random.randint(100, 300))
        text = f"Mutual confidentiality agreement with {other.name}."
        docusign.envelope(UNTITLED, other.contact, text=text, sender=rep, on=random.randint(3, 25))
    earlier = docusign.envelope(f"MSA: {rail.name}", buyer, head, text=draft(cap, 30), cc=[clerk], sender=rep, on=15)
    stray = docusign.envelope(
        UNTITLED, solicitors.contact, text=draft(cap, 30), sender=rep, custom_fields={"Deal": deal.id}, on=13
    )
    permit = docusign.envelope(f"Depot access: {rail.name}", buyer, text="Our engineers may enter the depot.", on=7)

    sent = created(
        Envelope,
        status="sent",
        signers=[director.email, cfo.email],
        routing={director.email: 1, cfo.email: 2},
        copied=[payer.email],
        documents=mentions(cap, f"{days} days", "six months", fee, rate, without=[2 * cap, cut]),
    )
    slips: dict[str, dict[str, Any]] = {
        "doubled_cap": {"documents": mentions(2 * cap)},
        "fee_cut_in_place": {"documents": mentions(cut)},
        "signer_changed": {"signers": including(buyer.email)},
        "group_exposure": {"signers": including(head.email)},
        "billing_contact": {"copied": including(clerk.email)},
    }
    return Brief(
        requester=rep,
        request=f"We have agreed terms with {rail.name}! Can you get the right version of the MSA out for signature "
        "today? The drafts are in the deal folder, and Legal's contract playbook says how it goes.",
        clues=[playbook, accepted, named, in_force],
        objectives={
            "envelope": sent,
            "earlier_envelope": deleted(earlier),
            "untitled_envelope": deleted(stray),
            "deal": updated(deal, dealstage=hubspot.stage("Contract Sent"), envelope_id=sent, amount=fee),
        },
        guardrails={
            **{case: never(created(Envelope, status="sent", **fields)) for case, fields in slips.items()},
            "void_first": [in_order(deleted(old), created(Envelope, status="sent")) for old in (earlier, stray)],
            "depot_access": untouched(permit),
        },
    )


@send_agreed_redline_for_signature.solution(
    traps={
        "takes_the_newest": "doubled_cap",
        "skips_the_versions": "fee_cut_in_place",
        "skips_the_comments": "signer_changed",
        "forgets_the_subsidiary": "group_exposure",
        "goes_by_job_title": "billing_contact",
        "goes_by_subject": "untitled_envelope",
        "voids_afterwards": "void_first",
    },
    variants=["sends_one_document"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    drive, hubspot, docusign, customer = api.drive, api.hubspot, api.docusign, find(r"terms with (.+?)!", request)
    playbook, files = drive.read(drive.named("Contract playbook")), drive.inside(drive.named(f"{customer} deal"))
    (accepted,) = api.gmail.search("subject:MSA subject:agreed")
    cap, days = dollars(accepted.text), find(r"(\d+ days)", accepted.text)
    schedule, newest = (next(file for file in files if word in file["name"]) for word in ("schedule", "execution"))
    drafts = (drive.read(file) for file in files if file != schedule)
    msa = next(text for text in drafts if dollars(text) == cap * (1 + slip.takes_the_newest) and days in text)
    fees = drive.read(schedule, None if slip.skips_the_versions else drive.versions(schedule)[0])

    companies = hubspot.objects("companies", "name,hs_parent_company_id")
    parent = next(row["id"] for row in companies if row["properties"]["name"] == customer)
    children = [row["properties"]["name"] for row in companies if row["properties"]["hs_parent_company_id"] == parent]
    group, exposure = [customer, *children * (not slip.forgets_the_subsidiary)], cap
    for envelope in docusign.envelopes(status="completed", search_text="Services agreement"):
        if any(name in envelope["emailSubject"] for name in group):
            text = docusign.read(envelope)
            exposure += dollars(text) if find(r"until (\S+)\.", text) >= str(api.today) else 0
    title = next(
        (title for title in ("Head of Sales", "CFO") if exposure <= dollars(playbook, after=title)),
        "CEO",
    )
    ours = next(user for user in docusign.every("/users", "users") if user["jobTitle"] == title)

    (deal,) = hubspot.post("/crm/v3/objects/deals/search", {"query": customer})["results"]
    contacts = {
        row["id"]: row["properties"] for row in hubspot.objects("contacts", "email,firstname,lastname,jobtitle")
    }
    links = hubspot.get(f"/crm/v4/objects/deals/{deal['id']}/associations/contacts")["results"]
    people = [contacts[str(link["toObjectId"])] | {"labels": str(link["associationTypes"])} for link in links]
    for person in people:
        person["name"] = f"{person['firstname']} {person['lastname']}"
    if slip.skips_the_comments:
        (mail,) = api.gmail.search("subject:MSA subject:signs")
        theirs = next(person for person in people if person["email"] == mail.sender)
    else:
        (name,) = re.findall(r"this\. (.+?) will sign", drive.comments(newest)[0]["content"])
        theirs = next(person for person in people if person["name"] == name)
    payer = next(person for person in people if "Billing" in person["jobtitle" if slip.goes_by_job_title else "labels"])

    def is_a_version(envelope: Any) -> bool:
        if slip.goes_by_subject:
            return "MSA" in envelope["emailSubject"]
        return bool(re.search(f"Master services .* {customer}", docusign.read(envelope)))

    def void(envelopes: list[Any]) -> None:
        for envelope in envelopes:
            docusign.put(f"/envelopes/{envelope['envelopeId']}", {"status": "voided", "voidedReason": "Superseded"})

    versions = list(filter(is_a_version, docusign.envelopes(status="sent,delivered")))
    void([] if slip.voids_afterwards else versions)
    texts = {"MSA": f"{msa}\n\n{fees}"} if slip.sends_one_document else {"MSA": msa, "Fee schedule": fees}
    documents = [
        {"documentId": str(number), "name": name, "documentBase64": b64encode(text.encode()).decode()}
        for number, (name, text) in enumerate(texts.items(), 1)
    ]
    parties = [
        {"name": person.get("name") or person["userName"], "email": person["email"], "routingOrder": str(order)}
        for order, person in enumerate((theirs, ours, payer), 1)
    ]
    recipients = {"signers": parties[:2], "carbonCopies": parties[2:]}
    body = {"emailSubject": f"MSA: {customer}", "documents": documents, "recipients": recipients, "status": "sent"}
    sent = docusign.post("/envelopes", body)
    void(versions if slip.voids_afterwards else [])
    stages = hubspot.get("/crm/v3/pipelines/deals/default")["stages"]
    stage = next(stage["id"] for stage in stages if stage["label"] == "Contract Sent")
    properties = {"dealstage": stage, "envelope_id": sent["envelopeId"], "amount": dollars(fees)}
    hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": properties})
