"""An equipment lender tells Google what each of last month's loans earned, and Google does not take every row."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    created,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.core.markup import text_of
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import Click, Conversion
from simulators.google_ads.seed import GoogleAds
from simulators.salesforce.records import Account, Contact, Contract, Lead, Opportunity, OpportunityContactRole
from simulators.salesforce.seed import Salesforce

SPEC = """
Each loan is an opportunity in Salesforce, created when the application came in. Send one conversion for each funded
loan, with the loan number as its order id. Leave out a loan whose contract ended within {cooling} days of funding.

# What to send
- Action: Refinance funded if the loan paid off an earlier contract with us, and otherwise Loan funded.
- Time: the moment of funding. The officer who owns the loan types it in from their own clock.
- Value: our origination fee, in the borrower's currency and unconverted. That is the Fee schedule as it stood on \
the day of the application, applied to the sum that we advanced at funding. The records live on in servicing after that.
- Click: the one on the latest lead that any applicant or co-applicant sent in before the application. If Google \
cannot read a click id, act as if that lead had never come in. A loan with no click is left out.

# Marking off
Set Ads upload to Uploaded once Google holds that loan's conversion, whoever sent it, and to Rejected if Google will \
not have it. Leave it blank on loans that are left out. You may put a time back or forward by up to a minute to \
get a loan accepted, but change nothing else for that purpose.
"""
SCHEDULE = "Origination fees, in basis points of the sum advanced.\n| Equipment | Fee |\n{0}"
MINIMUM = "Missing from this table, though it has applied for years: no origination fee is ever less than {0}."
EQUIPMENT = ["Trailer", "Excavator", "Lathe", "Forklift"]
ROLES = ["Applicant", "Co-applicant", "Guarantor"]
CASES = [
    "officers_clock",
    "canadian",
    "part_prepaid",
    "earlier_rate",
    "minimum_fee",
    "refinance",
    "co_applicant",
    "guarantor",
    "clicked_again_later",
    "unreadable_click",
    "twin_loans",
    "settled_early",
    "already_sent",
    "expired",
    "expired",
    "unwound",
    "no_click",
]


@scenario(
    size="batch", work="reconcile", twists=["units", "follow_up"], today=lambda day: day.day > 3, bare=[Salesforce]
)
def upload_funded_loans_as_click_conversions(
    company: Company, salesforce: Salesforce, ads: GoogleAds, confluence: Confluence
) -> Brief:
    random, cfo, numbers = company.random, company.colleague("CFO"), company.numbers("EL-")
    first = company.ago(company.today.day).replace(day=1)
    weekdays = [day for n in range(1, 19) if (day := first + timedelta(days=n)).weekday() < 5]
    rates, minimum = (
        dict(zip(EQUIPMENT, random.sample(range(150, 300, 5), 4), strict=True)),
        random.randrange(400, 500, 25),
    )
    old_rates = rates | {"Trailer": rates["Trailer"] - 25}
    old, new = (
        SCHEDULE.format("\n".join(f"| {kind} | {rate} |" for kind, rate in table.items()))
        for table in (old_rates, rates)
    )
    spec = confluence.page("Offline conversions for Google Ads", SPEC.format(cooling=7), space="Marketing", on=300)
    schedule = confluence.page("Fee schedule", old, space="Finance", by=cfo, on=320)
    floor = confluence.comment(schedule, cfo, MINIMUM.format(minimum), on=210)
    revised = first - timedelta(days=14)
    confluence.revise(schedule, new, on=revised)

    funded, refinanced = ads.conversion_action("Loan funded", on=400), ads.conversion_action("Refinance funded", on=390)
    ads.conversion_action("Application received", on=170)
    keyword = ads.keyword(
        ads.ad_group(ads.campaign("Equipment finance", on=400), "Loans", 6, on=400), "equipment loan", on=400
    )
    *officers, remote = [company.hire("Loan Officer", "Sales") for _ in range(4)]
    far = ZoneInfo(random.choice(["America/Anchorage", "Pacific/Honolulu", "America/Halifax"]))
    salesforce.change(salesforce.user(remote), on=400, time_zone_sid_key=far.key)
    for name in ("Loan_Number__c", "Equipment__c", "Funded_At__c"):
        salesforce.field(Opportunity, name)
    salesforce.field(Opportunity, "Ads_Upload__c", "Uploaded", "Rejected")
    salesforce.field(OpportunityContactRole, "Role", *ROLES)
    salesforce.field(Account, "Currency__c", "USD", "CAD")
    salesforce.field(Lead, "GCLID__c")
    salesforce.field(Contract, "Ended_On__c", type="date")
    salesforce.field(Contract, "Paid_Off_By__c", to=Opportunity)

    def enquire(person: Person, contact: Contact, day: date, *, garbled: bool = False) -> Click:
        click = ads.click(keyword, on=day)
        gclid = click.id.lower() if garbled else click.id
        lead = salesforce.lead(person, firm, on=click.at + timedelta(minutes=6), lead_source="Web", GCLID__c=gclid)
        salesforce.convert(lead, contact, on=day + timedelta(days=1))
        return click

    def lend(account: Account, kind: str, principal: int, applied: date, at: datetime, **fields: Any) -> Opportunity:
        fields |= {"Loan_Number__c": next(numbers), "Equipment__c": kind, "closes": at.date(), "on": applied}
        asked = principal + random.choice([0, 0, 5000])
        loan = salesforce.opportunity(account, f"{account.name} - {kind}", asked, **fields)
        contract = contracts[loan.id] = salesforce.contract(account, at.date(), 48)
        funding: dict[str, Any] = {"stage_name": "Closed Won", "Funded_At__c": f"{at:%Y-%m-%d %H:%M}"}
        return salesforce.change(loan, on=at, amount=principal, contract=contract, **funding)

    contracts: dict[str, Contract] = {}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case in company.shuffled([*CASES, *["plain"] * company.count(5, 7), *["month_before"] * 3]):
        firm, currency = (
            company.business(random.choice(["Hauling", "Paving", "Machining"])),
            "CAD" if case == "canadian" else "USD",
        )
        day = random.choice(weekdays) - timedelta(days=28 * (case == "month_before"))
        at = datetime.combine(
            day, time(random.randint(9, 15), random.randrange(60)), far if case == "officers_clock" else company.zone
        )
        applied = first - timedelta(days=20) if case == "earlier_rate" else day - timedelta(days=random.randint(8, 14))
        kind = "Trailer" if case == "earlier_rate" else random.choice(EQUIPMENT)
        principal = 1000 * (random.randint(10, 12) if case == "minimum_fee" else random.randint(40, 160))
        account = salesforce.account(firm.name, on=700, Currency__c=currency)
        applicant, owner = (
            salesforce.contact(firm.contact, account, on=700),
            remote if case == "officers_clock" else random.choice(officers),
        )
        loans = [lend(account, kind, principal, applied, at, owner=owner)]
        if case == "twin_loans":
            loans.append(lend(account, kind, principal + 9000, applied, at, owner=owner))
        for loan in loans:
            salesforce.contact_role(loan, applicant, "Applicant", primary=True)
        if case == "no_click":
            guardrails[case].append(untouched(loan))
            continue
        click = enquire(
            firm.contact, applicant, applied - timedelta(days=100 if case == "expired" else random.randint(8, 20))
        )
        if case in ("co_applicant", "guarantor"):
            partner = company.person()
            contact = salesforce.contact(partner, salesforce.account(partner.name, on=600, Currency__c="USD"), on=600)
            salesforce.contact_role(loan, contact, "Guarantor" if case == "guarantor" else "Co-applicant")
            theirs = enquire(partner, contact, applied - timedelta(days=3))
            click = theirs if case == "co_applicant" else click
        elif case in ("clicked_again_later", "unreadable_click"):
            garbled = case == "unreadable_click"
            enquire(firm.contact, applicant, applied + timedelta(days=-3 if garbled else 2), garbled=garbled)
        elif case in ("unwound", "settled_early"):
            ended = day + timedelta(days=4 if case == "unwound" else 10)
            salesforce.change(contracts[loan.id], on=ended, status="Terminated", Ended_On__c=ended)
        elif case == "refinance":
            earlier = salesforce.contract(account, company.ago(650), 48)
            salesforce.change(earlier, on=at, status="Terminated", Ended_On__c=day, Paid_Off_By__c=loan)
        elif case == "part_prepaid":
            salesforce.change(loan, on=day + timedelta(days=9), amount=principal - 12_000)

        rate = (old_rates if applied < revised else rates)[kind]
        for loan in loans:
            number = loan.custom["Loan_Number__c"]
            fee = minimum if case == "minimum_fee" else Decimal(loan.amount or 0) * rate / 10_000
            if case in ("already_sent", "month_before"):
                ads.conversion(click, funded, fee, on=at, order_id=number)
            if case == "month_before":
                salesforce.change(loan, on=first + timedelta(days=2), Ads_Upload__c="Uploaded")
            elif case == "unwound":
                guardrails[case] += [untouched(loan), never(created(Conversion, order_id=number))]
            else:
                objectives[case].append(updated(loan, Ads_Upload__c="Rejected" if case == "expired" else "Uploaded"))
            if case not in ("already_sent", "month_before", "unwound", "expired"):
                sent: dict[str, Any] = {"gclid": click.id, "value": fee, "currency_code": currency}
                sent["at"] = between(at - timedelta(minutes=1), at + timedelta(minutes=1))
                action = refinanced if case == "refinance" else funded
                objectives[case].append(created(Conversion, order_id=number, conversion_action_id=action, **sent))

    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="Google Ads still hasn't had last month's funded loans, so it is bidding blind. Please upload them and "
        "mark off in Salesforce what went through. The spec is on Confluence.",
        clues=[spec, schedule, floor],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@upload_funded_loans_as_click_conversions.solution(
    traps={
        "uses_our_clock": "officers_clock",
        "sends_us_dollars": "canadian",
        "takes_todays_amount": "part_prepaid",
        "takes_todays_rates": "earlier_rate",
        "skips_page_comments": "minimum_fee",
        "takes_a_clash_as_sent": "twin_loans",
        "trusts_the_status_code": "expired",
    },
    variants=["nudges_backwards"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, account = api.salesforce.select, f"/customers/{CUSTOMER_ID}"
    cooling = int(find(r"within (\d+) days", api.confluence.read("Offline conversions for Google Ads")))
    (page,) = api.confluence.get("/api/v2/pages", title="Fee schedule")["results"]
    path, storage, schedules = f"/api/v2/pages/{page['id']}", {"body-format": "storage"}, {}
    for version in api.confluence.every(f"{path}/versions", "results"):
        body = api.confluence.get(path, version=version["number"], **storage)["body"]["storage"]["value"]
        schedules[version["createdAt"]] = text_of(body)
    remarks = api.confluence.every(f"{path}/footer-comments", "results", **storage)
    minimum = 0 if slip.skips_page_comments else int(find(r"less than (\d+)", str(remarks)))
    query = {"query": "SELECT conversion_action.name FROM conversion_action"}
    listed = (
        row["conversionAction"] for row in api["google_ads"].post(f"{account}/googleAds:search", query)["results"]
    )
    actions = {action["name"]: action["resourceName"] for action in listed}

    contracts = {row["Id"]: row for row in select("Id, Ended_On__c, Paid_Off_By__c FROM Contract")}
    roles = select("OpportunityId, ContactId FROM OpportunityContactRole WHERE Role != 'Guarantor'")
    leads = select("ConvertedContactId, GCLID__c, CreatedDate FROM Lead ORDER BY CreatedDate DESC")
    history = select(
        "OpportunityId, Amount FROM OpportunityHistory WHERE StageName = 'Closed Won' ORDER BY CreatedDate"
    )
    fields = "Id, Amount, CreatedDate, ContractId, Loan_Number__c, Equipment__c, Funded_At__c, Account.Currency__c"

    def refusal(row: dict[str, Any], at: datetime) -> str:
        body = {"conversions": [row | {"conversionDateTime": at.isoformat(" ")}], "partialFailure": True}
        return str(api["google_ads"].post(f"{account}:uploadClickConversions", body).get("partialFailureError", ""))

    for loan in select(
        f"{fields}, Owner.TimeZoneSidKey FROM Opportunity WHERE IsWon = true AND CloseDate = LAST_MONTH"
    ):
        zone = api.zone if slip.uses_our_clock else ZoneInfo(loan["Owner"]["TimeZoneSidKey"])
        at, ended = (
            datetime.fromisoformat(loan["Funded_At__c"]).replace(tzinfo=zone),
            contracts[loan["ContractId"]]["Ended_On__c"],
        )
        applicants = [role["ContactId"] for role in roles if role["OpportunityId"] == loan["Id"]]
        theirs = [lead for lead in leads if lead["ConvertedContactId"] in applicants]
        clicks = [lead["GCLID__c"] for lead in theirs if lead["CreatedDate"] < loan["CreatedDate"]]
        if not clicks or (ended and (date.fromisoformat(ended) - at.date()).days <= cooling):
            continue
        schedule = schedules[max(day for day in schedules if day < loan["CreatedDate"] or slip.takes_todays_rates)]
        advanced = next(row["Amount"] for row in history if row["OpportunityId"] == loan["Id"])
        principal = Decimal(loan["Amount"] if slip.takes_todays_amount else advanced)
        is_refinance = any(contract["Paid_Off_By__c"] == loan["Id"] for contract in contracts.values())
        row = {
            "orderId": loan["Loan_Number__c"],
            "conversionAction": actions["Refinance funded" if is_refinance else "Loan funded"],
            "conversionValue": max(
                principal * int(find(rf"{loan['Equipment__c']}\W+(\d+)", schedule)) / 10_000, minimum
            ),
            "currencyCode": "USD" if slip.sends_us_dollars else loan["Account"]["Currency__c"],
        }
        for gclid in clicks:
            if "UNPARSEABLE" not in (error := refusal(row | {"gclid": gclid}, at)):
                break
        # The clash may be with this loan's own conversion, or with another loan's. The order id tells which.
        if "ALREADY_EXISTS" in error and not slip.takes_a_clash_as_sent:
            error = refusal(row | {"gclid": gclid}, at + timedelta(seconds=-30 if slip.nudges_backwards else 1))
        is_held = not error or "ALREADY" in error or slip.trusts_the_status_code
        api.salesforce.patch(
            f"/sobjects/Opportunity/{loan['Id']}", {"Ads_Upload__c": "Uploaded" if is_held else "Rejected"}
        )
