"""A letting agent pays its landlords. The rent roll looks simple, but tenants, owners and staff have all had a say."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, created, mentions, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio
from simulators.xero.records import BankTransaction, Payment
from simulators.xero.seed import Xero
from simulators.zoho_desk.seed import ZohoDesk

TERMS = """
Management terms: the monthly owner run

An owner is credited with the rent that we collected last month on their properties. A tenant's deposit is not rent.
They are charged last month's repair bills, except for damage that the tenant did, and our fee on the rent collected.
The fee is at their rate in the Lettings base, unless we have promised them otherwise. Rent and repairs belong to
whoever owned the property on the day of the payment or bill, which the base may not yet show.

Add the result to the owner's Reserve held, which may go below zero, and pay out whatever is then over their Reserve
target. An owner may tell us, by any means, to keep a month's money: then all of it stays in the reserve.

For each owner, record our fee and their payout as two separate amounts spent today from the Owners' Trust account in
Xero, coded to Owner Funds. The fee is paid to our own contact. Record nothing for a nil amount. Bring Reserve held up
to date. Then text every owner, giving the payout if there is one. Each must get one text that arrives, so if their
mobile fails, use their other phone.
"""
REPAIRS = {
    "Bathroom door": "The bathroom door will not shut.",
    "Kitchen tap": "The kitchen tap drips all night.",
    "Oven": "The oven has stopped heating.",
    "Blocked toilet": "The toilet is backing up.",
    "Window": "The bedroom window is cracked.",
    "Garage door": "The garage door is stuck half open.",
}
WEAR = ["Went round with the contractor. It is as old as the house.", "Ordinary wear. The contractor has fixed it."]
DAMAGE = "Went round with the contractor. The tenant admits that they broke it at a party."
OWNED_UP = "My son put a ball through the porch light, sorry. Can you send someone?"
KEEP = "Please do not send me last month's money. Hang on to it for the new roof."
APOLOGY = "You are right, and I am sorry that the keys went astray. We will charge you no fee on {month}'s rent."
CLOSING = "The sale of {address} from {seller} to {buyer} closed on {day}. The buyer is keeping you on as agent."
STREETS = ["Alder Street", "Canal Road", "Foundry Lane", "Juniper Court", "Quarry Hill"]
TRUST, FUNDS = "Owners' Trust", "Owner Funds"


@scenario(
    size="long",
    work="allocate",
    twists=["coupled", "evidence", "follow_up"],
    today=lambda day: 4 <= day.day <= 9,
    bare=[Xero],
)
def disburse_rental_owner_funds(
    company: Company, xero: Xero, airtable: Airtable, desk: ZohoDesk, drive: GoogleDrive, twilio: Twilio, gmail: Gmail
) -> Brief:
    random, manager, tradesman = company.random, company.hire("Property Manager"), company.business("Maintenance")
    first, houses = company.ago(company.today.day).replace(day=1), iter(random.sample(range(10, 99), 60))
    terms = drive.doc("Management terms", TERMS, owner=manager, on=500)
    trust, funds, us = xero.bank_account(TRUST), xero.account(FUNDS, "CURRLIAB"), xero.contact(company.name)
    columns: dict[str, Any] = {"Name": "text", "Fee (%)": "integer", "Reserve target": "currency"}
    columns |= {"Reserve held": "currency", "Mobile": "phone", "Other phone": "phone"}
    register = airtable.table("Lettings", "Owners", columns)
    properties = airtable.table("Lettings", "Properties", {"Address": "text", "Owner": "text", "Tenant": "text"})
    owners = [company.person() for _ in range(19 + company.count(2))]
    damaged, honest, moved_into, bounced, waived, rang, texted, seller, buyer, unreachable, sunk, netted, *_ = owners
    rents, repairs, clues = defaultdict[Person, int](int), defaultdict[Person, Decimal](Decimal), list[Record]()

    listings: dict[str, Record] = {}

    def let(owner: Person, *, deposit: int = 0, late: int = 0, to: Person | None = None) -> tuple[str, Person, Payment]:
        address, tenant, rent = (
            f"{next(houses)} {random.choice(STREETS)}",
            company.person(),
            random.randrange(1200, 2600, 25),
        )
        (listings[address],) = airtable.rows(properties, (address, owner.name, tenant.name), on=200)
        lines = [
            xero.line(funds, amount, what) for what, amount in (("Rent", rent), ("Security deposit", deposit)) if amount
        ]
        invoice = xero.invoice(tenant, *lines, reference=address, due=5, on=first)
        rents[to or owner] += rent
        return address, tenant, xero.pay(invoice, bank=trust, on=first + timedelta(days=late or random.randint(1, 4)))

    def repair(owner: Person, finding: str, *, said: str = "", low: int = 120) -> None:
        (address, tenant, _), (subject, fault) = let(owner), random.choice(list(REPAIRS.items()))
        day, cost = first + timedelta(days=random.randint(6, 20)), company.amount(low, low + 400)
        subject = "Porch light" if said else subject
        ticket = desk.ticket(tenant, f"{subject} at {address}", said or fault, on=day)
        comment = desk.comment(ticket, manager, finding)
        desk.change(ticket, status="Closed")
        xero.bill(tradesman, xero.line(funds, cost, subject), reference=address, on=day + timedelta(days=4))
        repairs[owner] += cost * (finding != DAMAGE and not said)
        clues.extend([comment] * (finding == DAMAGE))

    for owner in company.shuffled(owners):
        if owner in (sunk, netted):
            repair(owner, WEAR[0], low=2900)
        elif owner == damaged or random.random() < 0.4:
            repair(owner, DAMAGE if owner == damaged else random.choice(WEAR))
        else:
            let(owner)
    for _ in range(3):
        let(netted)
    repair(honest, "The contractor has fitted a new one.", said=OWNED_UP)
    let(moved_into, deposit=random.randrange(500, 900, 50))
    *_, cheque = let(bounced)
    xero.reverse(cheque, on=first + timedelta(days=9))
    rents[bounced] -= int(cheque.amount)
    address, *_ = let(seller, late=14, to=buyer)
    text = CLOSING.format(address=address, seller=seller.name, buyer=buyer.name, day=first + timedelta(days=10))
    clues.append(gmail.mail(company.business("Title").contact, "Closing", text, on=first + timedelta(days=11)))

    for owner, answer in (
        (waived, APOLOGY.format(month=f"{first:%B}")),
        (owners[-1], "Sorry. I have had new ones cut."),
    ):
        ticket = desk.ticket(
            owner, "Keys", "Nobody at your office can find my spare keys.", on=first + timedelta(days=12)
        )
        desk.reply(ticket, manager, answer)
        desk.change(ticket, status="Closed")
    clues.append(twilio.reply(texted, KEEP, on=2))
    twilio.call(rang, 20, transcript=f"Hello, it is {rang.name}. {KEEP}", on=2)
    twilio.call(owners[-2], 15, transcript=f"Hello, it is {owners[-2].name}. Thanks for having the hedge cut.", on=3)
    twilio.undeliverable(unreachable, UNREACHABLE)

    cases = {damaged: "tenant_damage", moved_into: "deposit", waived: "fee_waived", rang: "kept_by_voicemail"}
    cases |= {bounced: "bounced", seller: "sale", buyer: "sale", unreachable: "other_phone"}
    objectives = defaultdict[str, list[Assertion]](list)
    for owner in company.shuffled(owners):
        rate, target, other = random.choice([8, 9, 10]), random.randrange(300, 600, 100), company.person().phone
        held = target - random.choice([0, 0, 85, 140])
        (row,) = airtable.rows(register, (owner.name, rate, target, held, owner.phone, other), on=300)
        fee = Decimal(rents[owner] * rate * (owner != waived)) / 100
        reserve = held + rents[owner] - fee - repairs[owner]
        payout = Decimal() if owner in (rang, texted) else max(reserve - target, Decimal())
        steps = objectives[cases.get(owner, "owners")]
        for payee, amount in ((us, fee), (xero.contact(owner), payout)):
            spent = created(BankTransaction, net={funds: amount, trust: -amount}, contact_id=payee, date=company.today)
            steps += [spent] * bool(amount)
        steps += [updated(row, fields={"Reserve held": reserve - payout})] * (reserve - payout != held)
        phone = other if owner == unreachable else owner.phone
        steps.append(created(Message, to=phone, status="delivered", body=mentions(payout) if payout else ANY))

    return Brief(
        requester=manager,
        request=f"Time for the {first:%B} owner run: take our fees, pay the owners and text each of them the result. "
        "The management terms in Drive say how. Rent and repair bills are in Xero, and the owners in Airtable.",
        clues=clues,
        rules=[terms],
        objectives=dict(objectives),
        allowed=[
            created(Message, to=unreachable.phone).many(),
            updated(listings[address], fields={"Owner": buyer.name}),
        ],
    )


@disburse_rental_owner_funds.solution(
    traps={
        "skips_ticket_comments": "tenant_damage",
        "takes_payments_whole": "deposit",
        "skips_our_replies": "fee_waived",
        "skips_voicemail": "kept_by_voicemail",
        "assumes_delivery": "other_phone",
    },
    variants=["records_the_sale"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, twilio, root = api["zoho_desk"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    api.drive.read(api.drive.named("Management terms"))
    owners = {row["Name"]: row for row in api.airtable.rows("Lettings", "Owners")}
    properties = {row["Address"]: row for row in api.airtable.rows("Lettings", "Properties")}
    (closing,) = api.gmail.search("subject:Closing")
    ((sold, buyer, closed),) = re.findall(r"sale of (.+) from .+ to (.+) closed on (\S+)\.", closing.text)
    if slip.records_the_sale:
        api.airtable.update("Lettings", "Properties", {properties[sold]["id"]: {"Owner": buyer}})

    damaged, waived = [], []
    for ticket in desk.every("/tickets/search", "data", status="Closed"):
        path, address = f"/tickets/{ticket['id']}", ticket["subject"].partition(" at ")[2]
        if address in properties:
            comments = "" if slip.skips_ticket_comments else str(desk.get(f"{path}/comments"))
            damaged += [address] * ("tenant admits" in comments or "My son" in ticket["description"])
        elif ticket["subject"] == "Keys" and not slip.skips_our_replies:
            waived += [ticket["email"]] * ("no fee" in str(desk.get(f"{path}/latestThread")))
    texts = twilio.every(f"{root}/Messages.json", "messages")
    keeping = str([text["from"] for text in texts if "Hang on to it" in text["body"]])
    heard = [] if slip.skips_voicemail else twilio.every(f"{root}/Transcriptions.json", "transcriptions")
    keeping += str([one["transcription_text"] for one in heard if "Hang on to it" in one["transcription_text"]])

    rents, repairs = defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal)
    for document in api.xero.all("Invoices", page=1):
        address, lines = document["Reference"], document["LineItems"]
        owner = properties[address]["Owner"]
        if document["Type"] == "ACCPAY":
            repairs[owner] += document["Total"] * (address not in damaged)
        elif document["Status"] == "PAID":
            paid = datetime.fromtimestamp(int(document["FullyPaidOnDate"][6:16]), UTC).date()
            rent = sum(
                line["LineAmount"] for line in lines if line["Description"] == "Rent" or slip.takes_payments_whole
            )
            rents[buyer if address == sold and str(paid) > closed else owner] += rent

    codes = {account["Name"]: account for account in api.xero.all("Accounts")}
    contacts = {contact["Name"]: contact for contact in api.xero.all("Contacts", summaryOnly=True)}
    us = contacts[api.xero.get("/Organisation")["Organisations"][0]["Name"]]
    (line,) = twilio.get(f"{root}/IncomingPhoneNumbers.json")["incoming_phone_numbers"]
    for name, owner in owners.items():
        fee = rents[name] * owner["Fee (%)"] / 100 * (contacts[name]["EmailAddress"] not in waived)
        reserve = owner["Reserve held"] + rents[name] - fee - repairs[name]
        payout = 0 if name in keeping or owner["Mobile"] in keeping else max(reserve - owner["Reserve target"], 0)
        for payee, amount in ((us, fee), (contacts[name], payout)):
            item = {"Description": name, "UnitAmount": amount, "AccountCode": codes[FUNDS]["Code"]}
            spent = {"Type": "SPEND", "Contact": {"ContactID": payee["ContactID"]}, "LineItems": [item]}
            if amount:
                api.xero.create("BankTransactions", spent | {"BankAccount": {"Code": codes[TRUST]["Code"]}})
        if reserve - payout != owner["Reserve held"]:
            api.airtable.update("Lettings", "Owners", {owner["id"]: {"Reserve held": reserve - payout}})
        news = f"We have paid you ${payout:,.2f}." if payout else "There is no payout this month."
        for phone in (owner["Mobile"], owner["Other phone"]):
            sent = twilio.post(f"{root}/Messages.json", {"To": phone, "From": line["phone_number"], "Body": news})
            if slip.assumes_delivery or twilio.get(f"{root}/Messages/{sent['sid']}.json")["status"] == "delivered":
                break
