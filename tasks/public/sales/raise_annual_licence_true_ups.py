"""Law firms are charged for the seats that they used on count day, which is not quite what their groups show today."""

import re
from collections import defaultdict
from math import ceil
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    scenario,
)
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.seed import Okta
from simulators.salesforce.records import Contract, Opportunity, OpportunityLineItem
from simulators.salesforce.seed import Salesforce

GUIDE = """
Licensing guide: the annual true-up

Count day this year is {day}. A firm's use is the number of people who, at the close of that day, had an active Okta
account with access to its Casework app. Count each person once, and leave out service accounts and anyone who works
on our Hosting support team. Where the firm's agreement counts readers for less, round the total up to a whole seat.

Its entitlement is the seats on all its Salesforce contracts that were in force on count day. The excess is chargeable
on the terms of its agreement, unless the CFO has signed a waiver for this year. Nobody else can waive it, whatever they
have promised. Legal looks after everything that has been signed.

Give each firm with a chargeable excess one opportunity, in Qualification, owned by the account's owner and closing on
the last day of this month. It has one line of Casework seat, for the excess, at the agreement's price.
"""
AGREEMENT = "Hosting agreement with {firm}. Each seat costs ${price} a year, for which the whole year is due. {terms}"
FULL = "Every user takes one seat, whatever their role."
QUARTER = "A user whose role in the app is Reader takes a quarter of a seat."
HEADROOM = "An excess of up to two seats is not charged. A greater excess is charged in full."
WAIVER = "To {firm}: in view of the outage, we waive any true-up for {year}. Signed, {signer.name}, {signer.title}."
PROMISE = "Told their managing partner over lunch that we would not charge for extra seats this year."
# Each case's ordinary users beyond its main contract, and the seats that are chargeable in the end.
CASES = {
    "over": (2, 2),
    "within": (0, 0),
    "within_headroom": (2, 0),
    "past_headroom": (3, 3),
    "readers_at_a_quarter": (1, 2),
    "readers_in_full": (1, 5),
    "reader_made_an_editor": (1, 3),
    "assigned_directly": (0, 1),
    "two_logins": (1, 1),
    "removed_since": (0, 2),
    "our_contractor": (0, 0),
    "add_on_in_force": (2, 0),
    "add_on_to_come": (2, 2),
    "promised_over_lunch": (3, 3),
    "waived_by_the_cfo": (2, 0),
}


@scenario(
    size="batch", work="calculate", twists=["paging", "authority"], bare=[Salesforce], today=lambda day: day.month > 1
)
def raise_annual_licence_true_ups(company: Company, salesforce: Salesforce, okta: Okta, drive: GoogleDrive) -> Brief:
    random, cfo, counsel = company.random, company.colleague("CFO"), company.hire("Legal Counsel")
    guide = drive.doc("Licensing guide", GUIDE.format(day=company.ago(15)), on=40)
    folder, legal = (
        drive.folder("Hosting agreements", owner=counsel, on=900),
        drive.shared_drive("Legal", counsel, on=900),
    )
    salesforce.field(Contract, "Seats__c", type="int")
    salesforce.product("Casework training", 900)
    seat = salesforce.product("Casework seat", 1_500)
    salesforce.product("Casework storage", 400)
    engineer, contractor = company.hire("Hosting Engineer", "Support"), company.person()
    okta.group("Hosting support", engineer, contractor)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues = list[Record]([guide])
    for case in company.shuffled([*CASES, *["over"] * company.count(1)]):
        firm, (beyond, excess) = company.business(random.choice(["Law", "Attorneys", "Legal"])), CASES[case]
        if excess:
            more = random.randint(0, 2)
            beyond, excess = beyond + more, excess + more
        bought, price = random.randint(3, 5), random.randrange(960, 1_440, 12)
        account = salesforce.account(firm, on=800)
        salesforce.contract(account, company.ago(random.randint(200, 330)), 36, Seats__c=bought)
        if case.startswith("add_on"):
            salesforce.contract(account, company.ago(90 if case == "add_on_in_force" else -20), Seats__c=3)
        is_lenient = case in ("readers_at_a_quarter", "reader_made_an_editor")
        terms = " ".join([QUARTER if is_lenient else FULL, *[HEADROOM] * ("headroom" in case)])
        text = AGREEMENT.format(firm=firm.name, price=f"{price:,}", terms=terms)
        drive.file(f"{firm.name} agreement.pdf", text, folder=folder, on=random.randint(340, 400))

        people = [company.person(firm) for _ in range(bought + beyond)]
        scanner = okta.account(company.person(firm, first="Mailroom", last="Scanner"), userType="Service", on=500)
        staff = okta.group(f"{firm.name} staff", *people, scanner, contractor if case == "our_contractor" else engineer)
        app = okta.app(f"Casework: {firm.name}")
        okta.assign_group(staff, app, role="Editor", on=150)
        if "reader" in case:
            readers = [company.person(firm) for _ in range(4)]
            okta.assign_group(okta.group(f"{firm.name} records", *readers), app, role="Reader", on=150)
            if case == "reader_made_an_editor":
                okta.assign(readers[2], app, role="Editor", on=80)
        if case in ("within", "over"):
            okta.join(leaver := company.person(firm), staff, on=190)
            okta.status(leaver, "SUSPENDED", on=60)
        if case == "assigned_directly":
            okta.assign(company.person(firm), app, role="Editor", on=70)
        if case == "two_logins":
            okta.join(okta.account(people[0], login=f"court.{people[0].email}", on=300), staff, on=190)
        if case == "removed_since":
            for clerk in (company.person(firm), company.person(firm)):
                okta.join(clerk, staff, on=190)
                okta.leave(clerk, staff, on=11)
        if case == "promised_over_lunch":
            salesforce.note(account, "Lunch", PROMISE, on=35)
        if case == "waived_by_the_cfo":
            letter = WAIVER.format(firm=firm.name, year=company.today.year, signer=cfo)
            clues.append(drive.file(f"Letter to {firm.name}.pdf", letter, folder=legal, on=14))

        if not excess:
            guardrails[case].append(never(created(Opportunity, account_id=account)))
            continue
        fields: dict[str, Any] = {"owner_id": account.owner_id, "close_date": company.today + relativedelta(day=31)}
        deal = created(Opportunity, account_id=account, stage_name="Qualification", **fields)
        line = created(OpportunityLineItem, opportunity_id=deal, product2_id=seat, quantity=excess, unit_price=price)
        objectives[case] += [deal, line]

    return Brief(
        requester=company.colleague("Head of Sales"),
        request="It is true-up time for the law firms that we host. Open an opportunity wherever they were using "
        "more seats than they have bought. The licensing guide in Drive says how we count.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@raise_annual_licence_true_ups.solution(
    traps={
        "counts_only_groups": "assigned_directly",
        "counts_logins": "two_logins",
        "counts_today": "removed_since",
        "knows_us_by_domain": "our_contractor",
        "skips_shared_drives": "waived_by_the_cfo",
    },
    variants=["gives_the_total"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, select = api["okta"], api.salesforce.select
    day = find(r"this year is (\S+)\.", api.drive.read(api.drive.named("Licensing guide")))
    agreements = {file["name"]: file for file in api.drive.inside(api.drive.named("Hosting agreements"))}
    letters = api.drive.find(
        "fullText contains 'waive' and name contains 'Letter'", shared_drives=not slip.skips_shared_drives
    )
    waivers = [api.drive.read(letter) for letter in letters]
    (support,) = okta.get("/groups", q="Hosting support")
    ours = [user["profile"]["email"] for user in okta.every(f"/groups/{support['id']}/users")]
    ours = [email for email in ours if email.endswith(api.me.partition("@")[2]) or not slip.knows_us_by_domain]
    removal = 'eventType eq "group.user_membership.remove"'
    removals = [] if slip.counts_today else okta.every("/logs", since=f"{day}T23:59:59Z", filter=removal)
    apps = {app["label"]: app["id"] for app in okta.every("/apps")}
    contracts = select(f"AccountId, Seats__c FROM Contract WHERE StartDate <= {day} AND EndDate >= {day}")
    (seat,) = select("Id, Product2Id FROM PricebookEntry WHERE Name = 'Casework seat'")

    for firm in select("Id, Name, OwnerId FROM Account"):
        agreement, shares = api.drive.read(agreements[f"{firm['Name']} agreement.pdf"]), {}
        for grant in okta.every(f"/apps/{apps['Casework: ' + firm['Name']]}/users", expand="user"):
            user, is_reader = grant["_embedded"]["user"], grant["profile"]["role"] == "Reader"
            profile, is_missed = user["profile"], grant["scope"] == "USER" and slip.counts_only_groups
            is_theirs = profile.get("userType") != "Service" and profile["email"] not in ours
            if user["status"] == "ACTIVE" and is_theirs and not is_missed:
                share = 0.25 if is_reader and "a quarter" in agreement else 1
                shares[profile["login" if slip.counts_logins else "email"]] = share
        used = ceil(sum(shares.values())) + sum(f"'{firm['Name']} staff'" in str(event) for event in removals)
        excess = used - sum(contract["Seats__c"] for contract in contracts if contract["AccountId"] == firm["Id"])
        is_waived = any(re.search(rf"To {firm['Name']}:.+CFO", letter) for letter in waivers)
        if is_waived or excess <= (2 if "up to two" in agreement else 0):
            continue
        deal = {"Name": f"{firm['Name']} true-up", "AccountId": firm["Id"], "OwnerId": firm["OwnerId"]}
        deal |= {"StageName": "Qualification", "CloseDate": api.today + relativedelta(day=31)}
        line = {"OpportunityId": api.salesforce.post("/sobjects/Opportunity", deal)["id"], "Quantity": excess}
        line |= (
            {"TotalPrice": dollars(agreement) * excess} if slip.gives_the_total else {"UnitPrice": dollars(agreement)}
        )
        api.salesforce.post("/sobjects/OpportunityLineItem", line | {"PricebookEntryId": seat["Id"]})
