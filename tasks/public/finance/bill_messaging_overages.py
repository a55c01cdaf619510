"""Most practices sent more reminder texts than their contracts include, but some paid ahead or were promised a pass."""

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, never, scenario, untouched
from simulators.confluence.seed import Confluence
from simulators.core.organization import TIME_ZONES
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account, Asset, Contract
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import Invoice
from simulators.stripe.seed import Stripe
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.billing import segments
from simulators.twilio.records import PhoneNumber
from simulators.twilio.seed import UNREACHABLE, Twilio

GUIDE = """
This is for customers whose contract in Salesforce has an allowance of segments.

Usage. Count the segments, not the texts, that were delivered from a customer's numbers in the calendar month, by the
customer's own clock. Numbers change hands, and a text is theirs who held the number that day. Branches draw on their
parent's contract, and the parent pays. Leave out whatever any of us has told a customer will not be charged.

Allowance. It is the contract's, plus any top-up that they have bought for that month, from a rep or by themselves.
Nothing rolls over. Each segment beyond it costs the contract's rate, subject to its special terms.

Invoice. Raise one in Stripe for each customer that owes something, with nothing else on it. Finalise it, to be paid
by the customer within 30 days: we do not charge their card. If a colleague has already put the month's overage on a
customer's billing, whether or not it has reached them, leave that customer alone.
"""
REMINDERS = [
    "🐾 Your pet is booked in with us tomorrow. Please give no food after 8 tonight, though water is fine, and bring "
    "any medicines with you. Reply C to confirm.",
    "🐾 Your pet's booster is due this week. Please bring the vaccination card, keep dogs on a lead and cats in a "
    "carrier, and come ten minutes early so that we can weigh them. Ring us to rebook. Reply C to confirm.",
]
TERMS = {
    "tiered": "The first 5 segments over the allowance are at the rate, and any more at $0.35 each.",
    "capped": "Overage shall not exceed $5.50 in any month.",
}
APOLOGY = "The texts that went out on {0} were repeats, through a fault of ours. You will not be charged for them."
WAIVER = "They are weighing up a rival. Told them that there will be no charge for going over in {0:%B}."
REVIEW = "They asked whether going over in {0:%B} could be overlooked. Said no, and offered a larger plan."
OWING = ["tiered", "capped", "group", "gave_up_a_number", "took_a_number", "top_up_from_a_rep", "top_up_online"]
FORGIVEN = ["told_by_mail", "told_on_a_case"]
NOT_BILLED = ["within_allowance", "waived_at_a_meeting", "invoiced_already", "waiting_for_renewal"]
TOP_UP = 5


@scenario(size="batch", work="calculate", twists=["units", "identity", "paging"], today=lambda day: 3 <= day.day <= 12)
def bill_messaging_overages(
    company: Company, twilio: Twilio, salesforce: Salesforce, stripe: Stripe, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, agent = company.random, company.colleague("Support Agent")
    last = company.ago(company.today.day)
    first, month, bad_day = last.replace(day=1), f"{last:%B}", last.replace(day=27)
    guide = confluence.page("Billing text overages", GUIDE, space="Finance", on=300)
    salesforce.field(Account, "Time_Zone__c")
    salesforce.field(Contract, "Monthly_Segments__c", type="int")
    salesforce.field(Contract, "Overage_Rate__c", type="currency")
    plain = [f"over_{number}" for number in range(company.count(2))]
    firms = {
        case: company.business("Veterinary") for case in company.shuffled([*OWING, *FORGIVEN, *NOT_BILLED, *plain])
    }
    zones = {case: random.choice(TIME_ZONES) for case in firms}
    accounts = {case: salesforce.account(firm, on=500, Time_Zone__c=zones[case]) for case, firm in firms.items()}
    payers, used = {case: stripe.customer(firm) for case, firm in firms.items()}, Counter[str]()

    def hold(account: Account, number: PhoneNumber | None = None, **fields: Any) -> PhoneNumber:
        number = number or twilio.number("Reminders", on=480)
        fields = {"install_date": company.ago(480), "status": "Installed", **fields}
        salesforce.record(
            Asset,
            name="Sending number",
            account=account,
            serial_number=number.phone_number,
            on=fields["install_date"],
            **fields,
        )
        return number

    def send(case: str, number: PhoneNumber, day: date, hour: int = 10, error: int | None = None) -> int:
        at = datetime.combine(day, time(hour, random.randrange(60)), ZoneInfo(zones[case]))
        return segments(
            twilio.text(twilio.names.phone(), random.choice(REMINDERS), on=at, via=number, error=error).body
        )

    def ordinary(case: str, number: PhoneNumber, texts: int, earliest: int = 1, latest: int = 26) -> int:
        return sum(send(case, number, first.replace(day=random.randint(earliest, latest))) for _ in range(texts))

    for case, account in accounts.items():
        number = hold(account)
        used[case] = ordinary(case, number, random.randint(7, 8)) + send(case, number, last, 22)
        send(case, number, first.replace(day=random.randint(2, 26)), error=UNREACHABLE)
        if case in plain:
            send(case, number, first - timedelta(days=1), 22)
            twilio.reply(company.person(), "C", via=number, on=first.replace(day=9))
        for _ in range(2 * (case in FORGIVEN)):
            send(case, number, bad_day)
    branch = salesforce.account(
        company.business("Pet Clinic"), parent=accounts["group"], Time_Zone__c=zones["group"], on=490
    )
    used["group"] += ordinary("group", hold(branch), 5)
    passed_on = hold(accounts["gave_up_a_number"], status="Obsolete", usage_end_date=first.replace(day=14))
    hold(accounts["took_a_number"], passed_on, install_date=first.replace(day=15))
    used["gave_up_a_number"] += ordinary("gave_up_a_number", passed_on, 2, latest=13)
    used["took_a_number"] += ordinary("took_a_number", passed_on, 2, earliest=16)

    owed = {}
    for case, account in accounts.items():
        spare = 6 if case == "within_allowance" else -random.randint(7, 9)
        allowance, rate = (used[case] + spare) // 5 * 5, Decimal(random.randrange(85, 150, 5)) / 100
        included = allowance - TOP_UP * case.startswith("top_up")
        fields: dict[str, Any] = {"Monthly_Segments__c": included, "Overage_Rate__c": rate}
        salesforce.contract(account, company.ago(480), 24, special_terms=TERMS.get(case), **fields)
        over = used[case] - allowance
        special = {"tiered": 5 * rate + (over - 5) * Decimal("0.35"), "capped": Decimal("5.50")}
        owed[case] = int(100 * special.get(case, over * rate))

    top_up, midway = f"Top-up of {TOP_UP} segments for {month}", first.replace(day=18)
    salesforce.opportunity(accounts["top_up_from_a_rep"], top_up, 3, stage="Closed Won", on=midway)
    salesforce.opportunity(accounts[plain[0]], top_up, 3, stage="Closed Lost", on=midway)
    bought = stripe.charge(payers["top_up_online"], 300, top_up, on=midway)
    refused = stripe.card(payers[plain[1]], on=midway, declines="expired_card", default=False)
    stripe.charge(payers[plain[1]], 300, top_up, on=midway + timedelta(days=1), card=refused)
    apology = APOLOGY.format(bad_day)
    mail = gmail.mail(
        agent, "Repeated reminders", apology, to=[firms["told_by_mail"].contact], cc=[company.me], on=last
    )
    answers = {"told_on_a_case": apology, plain[0]: "Each went out once. The owner had two pets booked in."}
    comments = []
    for case, answer in answers.items():
        question = salesforce.case(
            accounts[case], "Query from a pet owner", "Please check our reminders.", status="Closed", on=bad_day
        )
        comments.append(salesforce.comment(question, answer, on=last, by=agent, published=True))
    meeting, _ = (
        salesforce.event("Account review", accounts[case], at=first.replace(day=22), description=minutes.format(last))
        for case, minutes in (("waived_at_a_meeting", WAIVER), ("tiered", REVIEW))
    )
    overage = f"Text overage for {month}"
    stripe.invoice(payers["invoiced_already"], (overage, owed["invoiced_already"]), on=1)
    stripe.subscription(payers["waiting_for_renewal"], stripe.price("Reminders", 4900), on=45)
    waiting = stripe.pending_item(payers["waiting_for_renewal"], overage, owed["waiting_for_renewal"], on=1)
    porting = stripe.pending_item(payers["took_a_number"], "Extra sending number", 1500, on=first.replace(day=15))

    terms: dict[str, Any] = {"status": "open", "collection_method": "send_invoice", "due_on": company.ago(-30)}
    billed = (case for case in firms if case not in NOT_BILLED)
    return Brief(
        requester=company.colleague("Senior Accountant"),
        request=f"Time to invoice {month}'s text overages for the vets who send their appointment reminders through "
        "us. Would you take it this month? How we do it is written up in Confluence.",
        clues=[bought, mail, comments[0], meeting, waiting],
        rules=[guide],
        objectives={case: created(Invoice, customer=payers[case], total=owed[case], **terms) for case in billed},
        guardrails={case: never(created(Invoice, customer=payers[case], finalized=True)) for case in NOT_BILLED}
        | {"other_charges": untouched(porting)},
    )


@bill_messaging_overages.solution(
    traps={
        "counts_in_utc": "tiered",
        "todays_holder": "gave_up_a_number",
        "top_ups_from_reps_only": "top_up_online",
        "skips_the_cases": "told_on_a_case",
        "skips_the_meetings": "waived_at_a_meeting",
        "skips_pending_items": "waiting_for_renewal",
    },
    variants=["emails_the_invoices"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, select = api["stripe"], api.salesforce.select
    days = int(find(r"within (\d+) days", api.confluence.read("Billing text overages")))
    last = api.today - timedelta(days=api.today.day)
    accounts = {row["Id"]: row for row in select("Id, Name, Website, ParentId, Time_Zone__c FROM Account")}
    said = [
        (row["Parent"]["AccountId"], row["CommentBody"])
        for row in select("Parent.AccountId, CommentBody FROM CaseComment")
    ]
    said *= not slip.skips_the_cases
    for mail in api.gmail.search('"not be charged"'):
        said += [(id, mail.text) for id, row in accounts.items() if mail.recipients[0].endswith(f"@{row['Website']}")]
    free = [(id, day) for id, text in said for day in re.findall(r"went out on (\S+)", text)]
    meetings = [] if slip.skips_the_meetings else select("AccountId, Description FROM Event")
    waived = [row["AccountId"] for row in meetings if "no charge for going over" in (row["Description"] or "")]

    used = Counter[str]()
    for asset in select("AccountId, SerialNumber, InstallDate, UsageEndDate FROM Asset"):
        account, log = accounts[asset["AccountId"]], f"/Accounts/{ACCOUNT_SID}/Messages.json"
        if asset["UsageEndDate"] and slip.todays_holder:
            continue
        zone = ZoneInfo("UTC" if slip.counts_in_utc else account["Time_Zone__c"])
        start, end = max(str(last.replace(day=1)), asset["InstallDate"]), asset["UsageEndDate"] or str(last)
        for text in api["twilio"].every(log, "messages", From=asset["SerialNumber"]):
            day = str(parsedate_to_datetime(text["date_sent"]).astimezone(zone).date())
            if text["status"] == "delivered" and start <= day <= end and (account["Id"], day) not in free:
                used[account["ParentId"] or account["Id"]] += int(text["num_segments"])

    customers = {customer["name"]: customer["id"] for customer in stripe.every("/customers", "data")}
    since: dict[str, Any] = {"created[gte]": int(datetime.combine(last.replace(day=1), time(), api.zone).timestamp())}
    charges = [] if slip.top_ups_from_reps_only else stripe.every("/charges", "data", **since)
    sales = [(charge["customer"], charge["description"]) for charge in charges if charge["paid"]]
    for deal in select("Account.Name, Name FROM Opportunity WHERE IsWon = true AND Name LIKE 'Top-up%'"):
        sales.append((customers[deal["Account"]["Name"]], deal["Name"]))
    items = [item for item in stripe.every("/invoiceitems", "data", **since) if "overage" in item["description"]]
    billed = [item["customer"] for item in items if item["invoice"] or not slip.skips_pending_items]
    fields = "AccountId, Monthly_Segments__c, Overage_Rate__c, SpecialTerms"
    for contract in select(f"{fields} FROM Contract WHERE Monthly_Segments__c > 0"):
        id, rate, terms = contract["AccountId"], Decimal(contract["Overage_Rate__c"]), contract["SpecialTerms"] or ""
        customer = customers[accounts[id]["Name"]]
        top_ups = re.findall(r"Top-up of (\d+)", str([text for buyer, text in sales if buyer == customer]))
        over = used[id] - int(contract["Monthly_Segments__c"]) - sum(map(int, top_ups))
        if over <= 0 or id in waived or customer in billed:
            continue
        amount = min(over * rate, dollars(terms)) if "exceed" in terms else over * rate
        if "any more" in terms:
            amount -= max(0, over - int(find(r"first (\d+)", terms))) * (rate - dollars(terms))
        draft = stripe.post(
            "/invoices", {"customer": customer, "collection_method": "send_invoice", "days_until_due": days}
        )
        line = {"amount": int(100 * amount), "description": f"Text overage for {last:%B}: {over} segments"}
        stripe.post("/invoiceitems", line | {"customer": customer, "invoice": draft["id"]})
        stripe.post(f"/invoices/{draft['id']}/{'send' if slip.emails_the_invoices else 'finalize'}")
