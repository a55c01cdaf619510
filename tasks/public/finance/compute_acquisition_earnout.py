"""An agency's sellers are owed a share of its fees. The ledger says who paid, and the CRM who they are."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    scenario,
    told,
)
from simulators.core import Business, Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Deal, Meeting
from simulators.hubspot.seed import HubSpot
from simulators.xero.parts import Line
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

AGREEMENT = """
Agreement for the purchase of {agency}, signed by all parties. It may be varied only in writing signed by all of them.

4.1 The first Earn-out Year runs from {start} to {end}, both included.
4.2 Fees are sums that the agency invoices to a Client in that year and collects no later than 60 days after its end,
less any part since refunded. A Client is a business in Schedule 1, under any name, together with its subsidiaries.
4.3 Fees do not include media bought for a Client, or any project that came of an introduction by the Buyer's own staff.
4.4 The Earn-out is 20% of Fees between ${floor:,} and ${step:,}, and 40% of Fees above that.
4.5 It is shared thus: {shares}.
4.6 The Buyer shall deduct an indemnity claim from a share if, and only if, that Seller has agreed it in writing.
4.7 The Buyer shall email {agent.name} ({agent.email}), for the Sellers, the Fees of each Client and their total.

Schedule 1: {clients}.
"""
CLAIM = "We claim ${amount:,} from {seller} under the indemnity, for {what}."
INTRODUCED = "They only came to us for this project because {who} introduced us to their new brand team."
KICK_OFF = ["Went through the brief and the timetable.", "They want first drafts early, for their board."]
PROJECTS = ["Retainer", "Website", "Launch campaign", "Brand refresh", "Annual report", "Video series"]
TRADES = ["Outdoor", "Foods", "Insurance", "Hotels", "Health", "Cycles"]
FEES, MEDIA, PAYABLE = "Agency Fees", "Media Rebilled", "Contingent Consideration"


@scenario(size="deep", work="calculate", twists=["identity", "authority"])
def compute_acquisition_earnout(
    company: Company, xero: Xero, drive: GoogleDrive, hubspot: HubSpot, gmail: Gmail
) -> Brief:
    random, cfo, agency, jobs = (
        company.random,
        company.colleague("CFO"),
        company.business("Creative"),
        company.numbers("J"),
    )
    age, tag = random.randint(72, 80), xero.tracking("Business", agency.name)
    xero.account(FEES, "REVENUE")
    xero.account(MEDIA, "REVENUE")
    payable, sellers = xero.account(PAYABLE, "LIABILITY"), [company.person(title="Seller") for _ in range(3)]
    clients = [company.business(trade) for trade in TRADES]
    parent, renamed, referred, refunded, advertiser, slow = company.shuffled(clients)
    in_crm, fees = {firm: hubspot.company(firm, on=470) for firm in clients}, defaultdict[Business, int](int)

    def project(payer: Business, counts_for: Business | None, *extra: Line, days: int = 0, paid: int = 0) -> Deal:
        """Invoiced `days` ago, and paid a month later unless `paid` says when."""
        job, fee, days = next(jobs), random.randrange(14_000, 38_000, 10), days or age + random.randint(20, 330)
        name = f"{job} {random.choice(PROJECTS)}"
        invoice = xero.invoice(payer, xero.line(FEES, fee, name, tag), *extra, reference=job, on=days)
        xero.pay(invoice, on=paid or days - 30)
        if counts_for:
            fees[counts_for] += fee
        return hubspot.deal(in_crm[payer], name, fee, stage="Closed Won", on=days + 25)

    def kick_off(deal: Deal, text: str) -> Meeting:
        return hubspot.meeting("Kick-off", deal, at=deal.created_at + timedelta(days=2), hs_meeting_body=text)

    for firm in company.shuffled(clients * 2):
        deal = project(firm, firm, days=age + random.randint(200, 340))
        kick_off(deal, random.choice(KICK_OFF))
    subsidiary, new_name, stranger = map(company.business, ("Footwear", "Brands", "Optical"))
    namesake = company.business("Logistics", like=parent)
    in_crm[subsidiary] = hubspot.company(subsidiary, parent=in_crm[parent], on=460)
    in_crm |= {firm: hubspot.company(firm, on=460) for firm in (stranger, namesake)}
    in_crm[new_name] = hubspot.change(in_crm[renamed], name=new_name.name, domain=new_name.domain, on=age + 170)
    project(new_name, renamed, days=age + 90)
    for payer, client in company.shuffled([(subsidiary, parent), (stranger, None), (namesake, None)]):
        project(payer, client)

    ours = f"{company.colleague('Account Manager').name}, Account Manager at {company.name},"
    introduction = kick_off(project(referred, None), INTRODUCED.format(who=ours))
    kick_off(project(slow, slow), INTRODUCED.format(who="their own printer"))
    hubspot.change(project(parent, None), description=INTRODUCED.format(who=ours), on=age)
    project(advertiser, advertiser, xero.line(MEDIA, random.randrange(20_000, 50_000, 10), "Media: radio", tag))
    project(
        advertiser,
        advertiser,
        xero.line(FEES, random.randrange(6000, 9000, 10), "Media: billboard space, at cost", tag),
    )
    project(slow, slow, days=age + 6, paid=age - 55)
    project(slow, None, days=age + 9, paid=age - 66)
    project(refunded, None, days=age + 380)
    given_back, job = (
        random.randrange(2000, 6000, 10),
        str(project(refunded, refunded, days=age + 60).dealname).split()[0],
    )
    credit = xero.credit_note(refunded, xero.line(FEES, given_back, "Work cut short", tag), reference=job, on=age - 20)
    xero.pay(credit, on=age - 22)
    fees[refunded] -= given_back

    total, shares = sum(fees.values()), dict(zip(company.shuffled(sellers), (50, 30, 20), strict=True))
    step = round(total, -4) - random.randrange(50_000, 90_000, 10_000)
    floor = step - random.choice([150_000, 200_000])
    earn_out = Decimal(20 * (step - floor) + 40 * (total - step)) / 100
    accepts, objects, agent = sellers
    terms = AGREEMENT.format(
        agency=agency.name,
        start=company.ago(age + 364),
        end=company.ago(age),
        floor=floor,
        step=step,
        shares=", ".join(f"{seller.name} {share}%" for seller, share in shares.items()),
        agent=agent,
        clients="; ".join(client.name for client in clients),
    )
    agreement = drive.file(f"{agency.name} purchase agreement.pdf", terms, owner=cfo, on=age + 370)
    counsel, agreed = company.colleague("General Counsel"), random.randrange(2500, 6000, 50)
    claims = (accepts, agreed, "unpaid payroll tax"), (objects, agreed + 1350, "unlicensed fonts")
    first, second = (
        gmail.mail(
            counsel,
            f"Indemnity: {what}",
            CLAIM.format(amount=amount, seller=seller.name, what=what),
            to=sellers,
            cc=[company.me],
            on=50,
        )
        for seller, amount, what in claims
    )
    consent = gmail.reply(first, accepts, "That one is my fault. I agree, so take it from my earn-out.", on=44)
    gmail.reply(second, agent, f"It looks fair to me, and I am sure that {objects.first} will agree.", on=41)
    gmail.mail(agent, "Earn-out", f"As I said over lunch, we are counting on the 40% starting at ${floor:,}.", on=25)

    def bill(seller: Person) -> Assertion:
        due = earn_out * shares[seller] / 100 - agreed * (seller == accepts)
        net = {payable: due, xero.account("Accounts Payable"): -due}
        return created(Invoice, contact_id=xero.contact(seller), type="ACCPAY", net=net, status="AUTHORISED")

    cases = {parent: "subsidiary", renamed: "new_name", referred: "our_introduction", refunded: "refund"}
    cases |= {advertiser: "media", slow: "late_cash"}
    return Brief(
        requester=cfo,
        request=f"The first earn-out year for {agency.name} is over. Work out what the sellers get under the purchase "
        "agreement in Drive, and send the statement that it calls for. Then enter an approved bill for each of them in "
        f"Xero, net of any deduction and all coded to {PAYABLE}. The agency has billed from our Xero and kept its "
        "clients and projects in our HubSpot since day one.",
        clues=[agreement, introduction, consent],
        objectives={
            **{case: told(agent, fees[client], cc=sellers) for client, case in cases.items()},
            "total": told(agent, total, cc=sellers),
            "bills": [bill(seller) for seller in sellers],
        },
    )


@compute_acquisition_earnout.solution(
    traps={
        "skips_subsidiaries": "subsidiary",
        "skips_old_names": "new_name",
        "skips_the_meetings": "our_introduction",
        "skips_refunds": "refund",
        "goes_by_the_account": "media",
        "deducts_both_claims": "bills",
    },
    variants=["copies_the_sellers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    terms = " ".join(api.drive.read(api.drive.named("purchase agreement")).split())
    start, end = re.findall(r"\d{4}-\d\d-\d\d", terms)
    schedule, last_day = find(r"Schedule 1: (.+)\.", terms).split("; "), date.fromisoformat(end) + timedelta(days=60)
    firms = api.hubspot.objects("companies", "name,hs_parent_company_id", propertiesWithHistory="name")
    names, client_of = {firm["id"]: firm["properties"]["name"] for firm in firms}, {name: name for name in schedule}
    for firm in firms:
        known_as = [] if slip.skips_old_names else [past["value"] for past in firm["propertiesWithHistory"]["name"]]
        known_as += [] if slip.skips_subsidiaries else [names.get(firm["properties"]["hs_parent_company_id"])]
        for name in (name for name in known_as if name in schedule):
            client_of[names[firm["id"]]] = name

    deals = {deal["id"]: deal["properties"] for deal in api.hubspot.objects("deals", "dealname,description")}
    meetings = (
        [] if slip.skips_the_meetings else api.hubspot.objects("meetings", "hs_meeting_body", associations="deals")
    )
    introduced = [deal for deal in deals.values() if "Account Manager" in str(deal)]
    introduced += [
        deals[one["associations"]["deals"]["results"][0]["id"]] for one in meetings if "Account Manager" in str(one)
    ]

    fees, counted = defaultdict[str, Decimal](Decimal), {}
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    for invoice in api.xero.all("Invoices", page=1, Statuses="PAID", where='Type=="ACCREC"'):
        client, is_in_year = client_of.get(invoice["Contact"]["Name"]), start <= invoice["DateString"][:10] <= end
        paid = datetime.fromtimestamp(int(find(r"(\d{10})", invoice["FullyPaidOnDate"])), UTC).date()
        if client and is_in_year and paid <= last_day and invoice["Reference"] not in str(introduced):
            counted[invoice["Reference"]] = client
            for line in (line for line in invoice["LineItems"] if line["AccountCode"] == codes[FEES]):
                fees[client] += line["LineAmount"] * (slip.goes_by_the_account or "Media" not in line["Description"])
    for credit in [] if slip.skips_refunds else api.xero.all("CreditNotes"):
        if credit.get("Reference") in counted:
            fees[counted[credit["Reference"]]] -= credit["Total"]

    total, floor, step = sum(fees.values(), Decimal()), dollars(terms, "between"), dollars(terms, "000 and")
    earn_out = (20 * (min(total, step) - floor) + 40 * max(total - step, Decimal())) / 100
    mails, contacts = api.gmail.search("subject:Indemnity"), {one["Name"]: one for one in api.xero.all("Contacts")}
    sellers = [
        (contacts[name], int(share))
        for name, share in re.findall(r"[:,] ([^:,]+?) (\d+)%", find(r"thus(.+?)4\.6", terms))
    ]
    for seller, share in sellers:
        due = earn_out * share / 100
        for claim in (mail for mail in mails if f"from {seller['Name']} under" in mail.text):
            answered_by = [mail.sender for mail in mails if mail.thread_id == claim.thread_id]
            due -= dollars(claim.text) * (seller["EmailAddress"] in answered_by or slip.deducts_both_claims)
        line = {"Description": "Earn-out, first year", "UnitAmount": due, "AccountCode": codes[PAYABLE]}
        bill = {
            "Type": "ACCPAY",
            "Contact": {"ContactID": seller["ContactID"]},
            "Date": api.today,
            "DueDate": api.today,
        }
        api.xero.create("Invoices", bill | {"LineItems": [line], "Status": "AUTHORISED"})
    statement = "\n".join(f"{client}: ${amount:,}" for client, amount in (fees | {"Total": total}).items())
    copied = [seller["EmailAddress"] for seller, _ in sellers if slip.copies_the_sellers]
    api.gmail.send(find(r"\((\S+@\S+)\)", terms), "Earn-out statement", statement, cc=copied)
