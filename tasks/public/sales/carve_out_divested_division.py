"""A customer sells some plants. The fee follows the machines, which have not all stayed where the CRM last saw them."""

import re
from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Asset, Contract
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

PLAYBOOK = """
When a customer sells part of its business

Use the buyer's account if we have one under any name, and leave its details as they are. Make it the parent of each
sold plant that is still working. Any open deal that someone at those plants is buying goes onto the buyer's account.

Draft the buyer a contract from the day of completion to the end of the seller's. Its Annual Fee is the sum of the
seller's yearly rates for the machines that will be standing in those plants at completion. An asset record shows how
a machine was first installed, and nobody keeps it up. Set Next Contract on each of those machines to the draft,
and change nothing else on any asset.

Then send the Assignment template with every field filled in, the draft's number among them. It is signed by whoever
signed the seller's contract, then by the buyer's signatory, then by our General Counsel. Nobody touches the seller's
contract, or activates the draft, until it comes back.
"""
NOTICE = """
We have sold our cartons plants at {towns} to {buyer.name}. Completion is on {day}. Our other
plants stay with us. The buyer's signatory is {signer.name}, {signer.email}.
"""
MODELS = ["Gluer", "Die cutter", "Palletiser"]
TOWNS = ["Akron", "Dayton", "Fresno", "Macon", "Peoria", "Tulsa", "Utica"]
MOVED = "It could not be levelled on that floor, so we took {0} to their {1} plant and installed it there for good."
MENDED = "Replaced the drive belt on {0} with a spare borrowed from their {1} plant. Running well."
RIGGING = "Take {0} out, and install it at their {1} plant the same day. Confirmed by the customer."


@scenario(size="deep", work="migrate", twists=["identity", "ordering"])
def carve_out_divested_division(
    company: Company,
    salesforce: Salesforce,
    docusign: DocuSign,
    gmail: Gmail,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
    slack: Slack,
) -> Brief:
    random, counsel, engineer = company.random, company.colleague("General Counsel"), company.hire("Field Engineer")
    seller, buyer, serials = company.business("Packaging"), company.business("Holdings"), company.numbers("M")
    completion, months = company.ago(-20) + relativedelta(months=1, day=1), random.randint(13, 22)
    playbook = drive.doc("Playbook: when a customer sells part of its business", PLAYBOOK, on=330)
    fields = ["Buyer's legal name", "New contract number", "Annual fee"]
    template = docusign.template("Assignment", "Assignment in part.", {"Seller": fields, "Buyer": [], "Supplier": []})
    salesforce.field(Contract, "Annual_Fee__c", type="currency")
    salesforce.field(Asset, "Next_Contract__c", to=Contract)

    group, signer = salesforce.account(seller, on=1000), company.person(buyer, "Managing Director")
    director = salesforce.contact(seller.contact, group, title="Operations Director", on=990)
    purchaser = salesforce.contact(company.person(seller, "Group Purchasing Manager"), group, on=700)
    rates = {model: random.randrange(3_000 * size, 3_000 * size + 2_000, 50) for size, model in enumerate(MODELS, 1)}
    terms = "Yearly rate for each machine: " + ", ".join(f"{model} ${rate:,}" for model, rate in rates.items())
    start = completion + relativedelta(months=months - 36)
    live = salesforce.contract(group, start, 36, special_terms=terms, customer_signed=director)
    prospect = salesforce.account(company.business("Cartons").name, type="Prospect", website=buyer.domain, on=200)
    salesforce.contact(signer, prospect, on=190)
    namesake = salesforce.account(company.business("Paper", like=buyer), type="Prospect", on=260)

    first, second, shared, closed, unlisted, other, _ = company.shuffled(TOWNS)
    sold = [f"{town} cartons" for town in (first, second, shared)]
    kept = [f"{shared} labels", f"{unlisted} cartons", f"{other} labels", f"{closed} cartons"]
    sites, managers, rows, codes = dict[str, Account](), {}, [], company.numbers("S-")
    for plant in company.shuffled([*sold, *kept]):
        sites[plant] = site = salesforce.account(f"{seller.name} {(code := next(codes))}", parent=group, on=900)
        managers[plant] = salesforce.contact(company.person(seller, "Plant Manager"), site, on=600)
        rows.append((code, *plant.split(), "Closed" if plant == kept[-1] else "Working"))
    register = sheets.spreadsheet(f"{seller.name} installations", 400)
    sheets.tab(register, "Sites", ["Site code", "Town", "Makes", "State"], rows)

    def machine(plant: str) -> Asset:
        details: dict[str, Any] = {"name": random.choice(MODELS), "serial_number": next(serials), "status": "Installed"}
        return salesforce.record(Asset, account=sites[plant], on=random.randint(500, 880), **details)

    def service_call(asset: Asset, plant: str, outcome: str) -> Any:
        age = random.randint(40, 250)
        case = salesforce.case(managers[plant], "Heavy vibration", "It shakes at full speed.", asset=asset, on=age)
        report = salesforce.comment(case, outcome, by=engineer, on=age - 3)
        salesforce.change(case, on=age - 4, status="Closed")
        return report

    steady = [machine(plant) for plant in sold * 2]
    staying = [machine(plant) for plant in kept[:3] * 2]
    moved_in, moved_out, due_in, due_out = (machine(plant) for plant in (kept[0], sold[0], kept[1], sold[1]))
    scrapped, leaving_later = machine(sold[2]), machine(sold[0])
    reports = [
        service_call(moved_in, kept[0], MOVED.format(moved_in.serial_number, sold[1])),
        service_call(moved_out, sold[0], MOVED.format(moved_out.serial_number, kept[2])),
    ]
    service_call(steady[0], sold[0], MENDED.format(steady[0].serial_number, kept[1]))
    service_call(staying[1], kept[1], MENDED.format(staying[1].serial_number, sold[2]))
    diary, jobs = calendar.calendar("Field engineers", "Jobs at customers' plants"), []
    for asset, plant, day in (
        (due_in, sold[2], completion - timedelta(8)),
        (due_out, kept[0], completion - timedelta(6)),
        (leaving_later, kept[2], completion + timedelta(9)),
    ):
        job = RIGGING.format(asset.serial_number, plant)
        jobs.append(calendar.event(diary, "Rigging", day, description=job, on=random.randint(4, 12)))
    for asset in (steady[1], staying[2]):
        job = f"Yearly service of {asset.serial_number}."
        calendar.event(diary, "Service", company.ago(random.randint(-15, 15)), description=job)
    channel = slack.channel("field-service", engineer, private=True)
    slack.post(channel, engineer, f"{steady[2].serial_number} has a cracked guard. Fitted a new one.", on=70)
    loss = slack.post(channel, engineer, f"{scrapped.serial_number} was burnt out, and has gone for scrap.", on=55)

    deals = {}
    for name, contact in company.shuffled(
        [
            (f"Guarding for {sold[0]}", managers[sold[0]]),
            ("Operator training", managers[sold[1]]),
            ("Spare knives", managers[kept[0]]),
            ("Remote monitoring", purchaser),
        ]
    ):
        deals[name] = salesforce.opportunity(group, name, random.randrange(4_000, 20_000, 500))
        salesforce.contact_role(deals[name], contact, "Economic Buyer", primary=True)
    towns = ", ".join(company.shuffled([first, second, shared, closed]))
    letter = {"notice.pdf": NOTICE.format(towns=towns, buyer=buyer, day=completion, signer=signer)}
    notice = gmail.mail(seller.contact, "Notice of sale", "Our formal notice is attached.", attachments=letter, on=3)

    going = [*steady, moved_in, due_in, leaving_later]
    fee = sum(rates[asset.name] for asset in going)
    draft = created(
        Contract, account_id=prospect, status="Draft", start_date=completion, contract_term=months, Annual_Fee__c=fee
    )
    # A draft that is deleted and made again takes a later number.
    last = int(max(one.contract_number for one in salesforce.world.all(Contract)))
    number = one_of(*(f"{last + step:08}" for step in (1, 2, 3)))
    tabs = dict(zip(fields, [buyer, mentions(number), mentions(fee)], strict=True))
    signers = {"Seller": seller.contact.email, "Buyer": signer.email, "Supplier": counsel.email}
    routing = {address: place for place, address in enumerate(signers.values(), 1)}
    guarding, training = deals.pop(f"Guarding for {sold[0]}"), deals.pop("Operator training")
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f"{seller.name} has sold most of its cartons division; the notice came to your inbox. Could you split "
        "that part out as a customer of its own and send the assignment paperwork? There's a playbook in Drive.",
        clues=[notice, *reports, *jobs[:2], loss],
        rules=[playbook],
        objectives={
            "plants": [updated(sites[plant], parent_id=prospect) for plant in sold],
            "deals": [updated(deal, account_id=prospect) for deal in (guarding, training)],
            "draft": draft,
            "machines": [updated(asset, Next_Contract__c=draft) for asset in (*steady, leaving_later)],
            "moved_in": updated(moved_in, Next_Contract__c=draft),
            "due_in": updated(due_in, Next_Contract__c=draft),
            "assignment": created(
                Envelope, template_id=template, status="sent", roles=signers, routing=routing, tabs=tabs
            ),
        },
        guardrails={
            "sellers": [untouched(one) for one in (live, namesake, *staying, *deals.values())],
            "gone_by_completion": [untouched(asset) for asset in (moved_out, due_out)],
            "scrapped": untouched(scrapped),
        },
        allowed=[updated(deal, description=ANY) for deal in (guarding, training)],
    )


@carve_out_divested_division.solution(
    traps={
        "skips_service_reports": "moved_in",
        "skips_booked_jobs": "due_in",
        "public_channels_only": "scrapped",
        "goes_by_deal_names": "deals",
    },
    variants=["describes_the_draft"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    seller, select = find(r"> (.+?) has sold", request), api.salesforce.select
    api.drive.read(api.drive.named("Playbook"))
    notice = api.gmail.attachment(api.gmail.search("subject:Notice of sale")[0])
    completion, email = date.fromisoformat(find(r"is on (\S+)\.", notice)), find(r"(\S+@\S+)\.", notice)
    rows = api.sheets.rows(api.drive.named(f"{seller} installations"), "Sites")
    plants = {f"{seller} {row['Site code']}": f"{row['Town']} {row['Makes']}" for row in rows}
    working = [row for row in rows if row["State"] == "Working" and row["Makes"] == "cartons"]
    sold = [f"{row['Town']} cartons" for row in working if row["Town"] in find(r"plants at (.+?) to ", notice)]
    (signer,) = select(f"Name, Email, AccountId FROM Contact WHERE Email = '{email}'")
    signed = "CustomerSigned.Name, CustomerSigned.Email"
    (live,) = select(f"EndDate, SpecialTerms, {signed} FROM Contract WHERE Account.Name = '{seller}'")

    news = [] if slip.skips_service_reports else [row["CommentBody"] for row in select("CommentBody FROM CaseComment")]
    jobs = [] if slip.skips_booked_jobs else api.calendar.events(api.calendar.named("Field engineers"))
    news += [job["description"] for job in jobs if job["start"]["date"] < str(completion)]
    moves = dict(re.findall(r"(M\d+) (?:out, and install it at|to) their (\w+ \w+) plant", " ".join(news)))
    posts = [] if slip.public_channels_only else api.slack.history("field-service")
    scrapped = " ".join(post.text for post in posts if "scrap" in post.text)
    machines = [
        asset
        for asset in select("Id, Name, SerialNumber, Account.Name FROM Asset")
        if moves.get(asset["SerialNumber"], plants[asset["Account"]["Name"]]) in sold
        and asset["SerialNumber"] not in scrapped
    ]
    fee = sum(dollars(live["SpecialTerms"], asset["Name"]) for asset in machines)
    term = relativedelta(date.fromisoformat(live["EndDate"]) + timedelta(1), completion)
    contract = {"AccountId": signer["AccountId"], "StartDate": str(completion), "Annual_Fee__c": fee}
    contract |= {"ContractTerm": 12 * term.years + term.months}
    contract |= {"Description": f"Assigned from {seller}."} if slip.describes_the_draft else {}
    draft = api.salesforce.post("/sobjects/Contract", contract)["id"]

    changes = [("Asset", asset["Id"], {"Next_Contract__c": draft}) for asset in machines]
    for site in select(f"Id, Name FROM Account WHERE Parent.Name = '{seller}'"):
        changes += [("Account", site["Id"], {"ParentId": signer["AccountId"]})] * (plants[site["Name"]] in sold)
    buyers = "(SELECT Contact.Account.Name FROM OpportunityContactRoles)"
    for deal in select(f"Id, Name, {buyers} FROM Opportunity WHERE Account.Name = '{seller}' AND IsClosed = false"):
        (role,) = deal["OpportunityContactRoles"]["records"]
        place = deal["Name"] if slip.goes_by_deal_names else plants.get(role["Contact"]["Account"]["Name"], "")
        if any(plant in place for plant in sold):
            changes.append(("Opportunity", deal["Id"], {"AccountId": signer["AccountId"]}))
    records = [{"attributes": {"type": kind}, "Id": id, **change} for kind, id, change in changes]
    api.salesforce.patch("/composite/sobjects", {"records": records})

    values = {
        "Buyer's legal name": find(r" to (.+?)\. Completion", notice),
        "New contract number": api.salesforce.get(f"/sobjects/Contract/{draft}")["ContractNumber"],
        "Annual fee": f"${fee:,}",
    }
    (counsel,) = select("Name, Email FROM User WHERE Title = 'General Counsel'")
    people = {"Seller": live["CustomerSigned"], "Buyer": signer, "Supplier": counsel}
    roles = [{"roleName": role, "name": who["Name"], "email": who["Email"]} for role, who in people.items()]
    roles[0]["tabs"] = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Assignment")
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"})
