"""Two unrelated firms were merged in HubSpot. The last export is weeks older than the merge, and life went on after."""

import csv
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot import records as crm
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack
from simulators.xero.parts import Phone
from simulators.xero.seed import Xero

ADVICE = """
HubSpot has no unmerge. The surviving record kept its own values, filled its blanks from the other's, and took over
everything that the other was linked to or part of. Keep it for {kept}, and make a new company for {lost}.

Each should end up as if the merge had never happened: what came across goes back as it was, and comes off the
survivor. Start from our last export in Drive, though it is older than the merge. Whatever has been added or edited
since then belongs to the firm that it is really about. A contact goes with their employer and a ticket with whoever
raised it. A deal goes with the firm that is to pay for it, which Xero will show, though the merge has caught Accounts
out too. Accounts does keep each firm's own details up to date. Someone who worked with both stays with both.
"""
CONFESSION = "I am afraid I merged {lost} into {kept} today, thinking that they were duplicates. How do we undo it?"
WRONG_FIRM = "They rang to say this is not theirs. {name} placed the order and will pay. Rebill at month end."
COPIED = ["name", "domain", "phone", "city", "industry", "lifecyclestage", "hubspot_owner_id"]
SIZES = ["numberofemployees", "annualrevenue"]
JOBS = ["Dock levellers", "Roller doors", "Service plan", "Safety barriers", "Mezzanine", "Door spares"]


@scenario(size="deep", work="undo", twists=["identity", "evidence", "stale"])
def separate_wrongly_merged_companies(
    company: Company, hubspot: HubSpot, xero: Xero, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, admin, merged_on = company.random, company.hire("CRM Administrator", "Sales"), company.random.randint(8, 10)
    first_owner, their_owner, new_owner = (company.hire("Account Director", "Sales") for _ in range(3))
    kept = company.business("Foods")
    lost, adviser = company.business("Freight", like=kept), company.business("Consulting")
    usual: dict[str, Any] = {"lifecyclestage": "customer", "on": 600}
    survivor = hubspot.company(kept, owner=first_owner, industry="Food production", **usual)
    absorbed = hubspot.company(lost, owner=their_owner, industry="Logistics", **usual)
    depot = hubspot.company(company.business("Cold Store"), parent=absorbed, **usual)
    practice, jobs = hubspot.company(adviser, on=500), iter(company.shuffled(JOBS))
    consultant = hubspot.contact(adviser.contact, practice, on=400)

    def deal(account: crm.Company, on: int) -> crm.Deal:
        return hubspot.deal(account, next(jobs), random.randrange(4000, 40_000, 100), stage="Closed Won", on=on)

    held = {}
    for firm, account in ((kept, survivor), (lost, absorbed)):
        buyer, payer = (hubspot.contact(person, account, on=500) for person in (firm.contact, company.person(firm)))
        hubspot.associate(payer, account, "Accounts payable")
        hubspot.associate(consultant, account)
        held[firm] = buyer, payer, deal(account, random.randint(60, 200))
    rows: list[list[Any]] = [["id", *COPIED, *SIZES, "parent_id", "contact_ids", "deal_ids"]]
    for account, firm in ((survivor, kept), (absorbed, lost)):
        buyer, payer, won = held[firm]
        values = [getattr(account, name) for name in COPIED]
        rows.append([account.id, *values, "", "", "", f"{buyer.id};{payer.id};{consultant.id}", won.id])
    for account, contact_id in ((depot, ""), (practice, consultant.id)):
        values = [getattr(account, name) or "" for name in COPIED]
        rows.append([account.id, *values, "", "", account.hs_parent_company_id or "", contact_id, ""])
    export = drive.file(f"HubSpot key accounts export {company.ago(45)}.csv", rows, owner=admin, on=45)

    # Both figures were blank in the export. Only the time of each entry tells whose it is.
    headcount, turnover = random.randrange(60, 400, 5), random.randrange(8, 60) * 1_000_000
    hubspot.change(survivor, annualrevenue=turnover, on=random.randint(25, 40))
    hubspot.change(absorbed, numberofemployees=headcount, on=random.randint(15, 24))
    hubspot.static_list("Annual door inspections", survivor, practice, on=150)
    priority = hubspot.static_list("Priority call-outs", absorbed, depot, on=120)
    hubspot.merge(survivor, absorbed, on=merged_on)
    channel = slack.channel("crm-help", admin)
    question = slack.post(channel, first_owner, CONFESSION.format(lost=lost.name, kept=kept.name), on=merged_on)
    advice = slack.reply(question, admin, ADVICE.format(kept=kept.name, lost=lost.name), on=1)

    new_number = company.person().phone
    hubspot.change(survivor, hubspot_owner_id=new_owner, on=6)
    handover = f"{new_owner.name} takes over {kept.name} from {first_owner.name} today. I have updated HubSpot."
    slack.post(channel, company.colleague("Head of Sales"), handover, on=6)
    hubspot.change(survivor, phone=new_number, on=4)
    xero.contact(kept)
    xero.contact(lost, phones=[Phone(phone_number=new_number)])
    starter, stays = (hubspot.contact(company.person(firm), on=5) for firm in (lost, kept))
    driver = company.person()
    at_home = hubspot.contact(driver, hs_additional_emails=f"{driver.first}@{lost.domain}".lower(), on=5)
    starter, stays, at_home = (hubspot.associate(contact, survivor) for contact in (starter, stays, at_home))
    ticket = hubspot.ticket(at_home, "Door sticks half open", "The one on bay four.", on=3)
    their_ticket = hubspot.ticket(stays, "Spare remote", "Could we have another?", on=2)
    hubspot.static_list("Trade show invitations", practice, on=2)
    billed_right, billed_wrong, their_own = deal(survivor, 5), deal(survivor, 5), deal(survivor, 5)
    notes = []
    for order, firm in company.shuffled([(billed_right, lost), (billed_wrong, kept), (their_own, kept)]):
        invoice = xero.invoice(firm, order.amount or 0, reference=order.dealname, on=4)
        notes += [xero.note(invoice, WRONG_FIRM.format(name=lost.name), on=2)] if order is billed_wrong else []

    same = {name: getattr(absorbed, name) for name in COPIED if name != "phone"}
    anew = created(crm.Company, **same, phone=new_number, numberofemployees=headcount, annualrevenue=None)
    buyer, payer, won = held[lost]

    def moved(*records: CrmObject) -> list[Assertion]:
        return [updated(record, company_ids=[anew]) for record in records]

    inherited = hubspot.world.require(crm.Membership, f"{priority.id}:{survivor.id}")
    return Brief(
        requester=first_owner,
        request=f"I merged {lost.name} into {kept.name} in HubSpot by mistake, and they are nothing to do with each "
        f"other. Could you pull them apart again? {admin.first} explained how in #crm-help.",
        clues=[export, *notes],
        rules=[advice],
        objectives={
            "new_company": anew,
            "filled_blank": updated(survivor, numberofemployees=None),
            "edit_since": updated(survivor, phone=kept.phone),
            "exported": moved(buyer, won),
            "role": updated(payer, company_ids=[anew], labels={anew: ["Accounts payable"]}),
            "added_since": moved(starter, at_home, ticket, billed_right),
            "billed_in_error": moved(billed_wrong),
            "consultant": updated(consultant, company_ids=[practice, survivor, anew]),
            "subsidiary": updated(depot, company_ids=[anew], hs_parent_company_id=anew),
            "list": [created(crm.Membership, list_id=priority, record_id=anew), deleted(inherited)],
        },
        guardrails={
            "the_survivors_own": [untouched(record) for record in (*held[kept], stays, their_own, their_ticket)]
        },
        allowed=[
            updated(depot, labels=ANY),
            updated(at_home, company=ANY),
            updated(starter, company=ANY),
            created(crm.Note).many(),
        ],
    )


@separate_wrongly_merged_companies.solution(
    traps={
        "skips_the_history": "filled_blank",
        "keeps_every_edit": "edit_since",
        "drops_the_labels": "role",
        "trusts_the_invoice": "billed_in_error",
        "forgets_the_subsidiary": "subsidiary",
        "forgets_the_lists": "list",
    },
    variants=["leaves_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, names = api.hubspot, [find(r"merged (.+?) into", request), find(r"into (.+?) in HubSpot", request)]
    question, *_ = api.slack.history("crm-help")
    export = list(csv.DictReader(api.drive.read(api.drive.named("HubSpot key accounts")).splitlines()))
    lost, kept = (next(row for row in export if row["name"] == name) for name in names)
    path, merged_on = f"/crm/v3/objects/companies/{kept['id']}", str(question.sent.astimezone(api.zone).date())
    now = hubspot.get(path, properties="phone", propertiesWithHistory=",".join(SIZES))
    restored, corrected = {name: lost[name] for name in COPIED}, {}
    for name, (entry, *_) in now["propertiesWithHistory"].items():
        if entry["timestamp"] >= merged_on and not slip.skips_the_history:
            restored[name], corrected[name] = entry["value"], ""
    payers = {contact["Name"]: contact for contact in api.xero.all("Contacts", searchTerm=names[0].split()[0])}
    if now["properties"]["phone"] in str(payers[lost["name"]]) and not slip.keeps_every_edit:
        restored["phone"], corrected["phone"] = now["properties"]["phone"], kept["phone"]
    new = hubspot.post("/crm/v3/objects/companies", {"properties": restored})["id"]
    hubspot.patch(path, {"properties": corrected})

    def on_survivor(kind: str, *properties: str) -> list[Any]:
        link = {"propertyName": "associations.company", "operator": "EQ", "value": kept["id"]}
        search = {"filterGroups": [{"filters": [link]}], "properties": properties}
        return hubspot.every(f"/crm/v3/objects/{kind}/search", "results", search)

    ordered = []
    for invoice in api.xero.all("Invoices", ContactIDs=",".join(payers[name]["ContactID"] for name in names)):
        is_theirs = invoice["Contact"]["Name"] == lost["name"]
        if is_theirs or (
            not slip.trusts_the_invoice and names[0] in api.xero.history("Invoices", invoice["InvoiceID"])
        ):
            ordered.append(invoice["Reference"])
    theirs = defaultdict[str, list[str]](list, contacts=lost["contact_ids"].split(";"), deals=[lost["deal_ids"]])
    people = on_survivor("contacts", "email", "hs_additional_emails")
    theirs["contacts"] += [row["id"] for row in people if lost["domain"] in str(row)]
    theirs["deals"] += [row["id"] for row in on_survivor("deals") if row["properties"]["dealname"] in ordered]
    for ticket in hubspot.objects("tickets", "subject", associations="contacts"):
        if ticket["associations"]["contacts"]["results"][0]["id"] in theirs["contacts"]:
            theirs["tickets"].append(ticket["id"])
    if not slip.forgets_the_subsidiary:
        theirs["companies"] = [row["id"] for row in export if row["parent_id"] == lost["id"]]

    for kind, ids in theirs.items():
        links, inputs = f"/crm/v4/objects/companies/{kept['id']}/associations/{kind}", []
        for link in hubspot.get(links)["results"]:
            if (id := str(link["toObjectId"])) not in ids:
                continue
            if id not in kept["contact_ids"]:
                hubspot.delete(f"{links}/{id}")
            types = [
                {"associationCategory": one["category"], "associationTypeId": one["typeId"]}
                for one in link["associationTypes"]
                if not (slip.drops_the_labels and one["category"] == "USER_DEFINED")
            ]
            inputs.append({"from": {"id": new}, "to": {"id": id}, "types": types})
        hubspot.post(f"/crm/v4/associations/companies/{kind}/batch/create", {"inputs": inputs})
    for member in hubspot.get(f"/crm/v3/lists/records/0-2/{kept['id']}/memberships")["results"]:
        if member["lastAddedTimestamp"] >= merged_on and not slip.forgets_the_lists:
            hubspot.put(f"/crm/v3/lists/{member['listId']}/memberships/add", [new])
            hubspot.put(f"/crm/v3/lists/{member['listId']}/memberships/remove", [kept["id"]])
    if slip.leaves_a_note:
        note = {"hs_note_body": "Made again after a mistaken merge.", "hs_timestamp": str(api.today)}
        made = hubspot.post("/crm/v3/objects/notes", {"properties": note})
        hubspot.put(f"/crm/v4/objects/notes/{made['id']}/associations/default/companies/{new}")
