"""Sixteen seats at the tennis go to the biggest accounts, and every guest who must be turned down frees one."""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, dollars, find, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account, CampaignMember, Opportunity
from simulators.salesforce.seed import Salesforce

POLICY = """
Reps nominate guests by adding them to the event's campaign. Give each a Decision, and a Reason only if Barred.

Tender. Nobody is our guest while their employer has a tender open with us, or while they have a part in judging
anyone else's.

Limit. Nobody may have more than ${limit} of gifts and hospitality from us in a calendar year, this seat included.
Count what they really had and kept, however we paid for it. Finance names the recipient of anything bought for one
person, but not of what is bought in bulk.

Clearance. Staff of a firm that the state owns, at whatever remove, need the Compliance Officer's written clearance
for the event. It must still stand. Silence is not clearance, and nobody else can give it.

Everyone else is Approved in order of their own account's annual revenue, largest first, until the seats run out. No
account has more than two, and its earliest nominations go first. The rest are Waitlisted. Marketing sends the
invitations, so do not write to guests.
"""
BARRED = {
    "open_tender": "Tender",
    "judges_a_tender": "Tender",
    "gifts_on_expenses": "Limit",
    "gift_on_a_bill": "Limit",
    "came_to_the_golf": "Limit",
    "no_answer": "Clearance",
    "cleared_by_sales": "Clearance",
    "clearance_withdrawn": "Clearance",
}
ELIGIBLE = ["cleared_by_mail", "cleared_in_a_reply", "gift_sent_back", "missed_the_golf", "gift_last_year"]
CLEARED = "{} is cleared for the tennis."
WITHDRAWN = "One thing. On reflection I withdraw my clearance of {}."
SEATS, GIFTS = 16, "Client Gifts"


@scenario(
    size="batch", work="allocate", twists=["coupled", "evidence", "absence"], today=lambda day: 5 < day.month < 11
)
def approve_client_hospitality_invites(
    company: Company, salesforce: Salesforce, books: QuickBooks, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, head, officer = company.random, company.colleague("Head of Sales"), company.hire("Compliance Officer")
    rep, shop = company.colleague("Account Executive"), company.business("Hampers")
    limit, seat = random.randrange(600, 750, 25), random.randrange(300, 380, 10)
    policy = confluence.page("Gifts and hospitality", POLICY.format(limit=limit), space="Sales", by=officer, on=400)
    salesforce.field(CampaignMember, "Decision__c", "Approved", "Waitlisted", "Barred")
    salesforce.field(CampaignMember, "Reason__c", "Tender", "Limit", "Clearance")
    salesforce.field(Account, "Ownership__c", "Private", "State")
    salesforce.field(Opportunity, "Procurement__c", "Direct", "Tender")
    # Two gifts of this size leave no room for the seat, and one does.
    gift = (limit - seat) // 2 + random.randint(10, 30)
    golf = salesforce.campaign("Spring golf day", status="Completed", description=f"Worth ${gift} a head.", on=120)
    salesforce.change(golf, on=110, start_date=company.ago(70))
    about = f"We have {SEATS} seats, worth ${seat} a head."
    tennis = salesforce.campaign("Tennis finals", start_date=company.ago(-25), description=about, on=40)
    salesforce.campaign("Winter catalogue", status="Planned", on=5)
    books.account(GIFTS, "Expense")
    state = salesforce.account("Northern Investment Authority", type="Other", Ownership__c="State", on=900)
    holding = salesforce.account(company.business("Holdings"), type="Other", parent=state, on=900)

    cases = company.shuffled([*BARRED, *ELIGIBLE, "third_from_one_account"]) + ["by_revenue"] * company.count(9, 11)
    revenues = sorted(random.sample(range(20, 900), len(cases)), reverse=True)
    objectives, clues, left = defaultdict[str, list[Assertion]](list), list[Record]([policy]), SEATS
    for case, revenue in zip(cases, revenues, strict=True):
        firm = company.business(random.choice(["Energy", "Rail", "Ports", "Foods"]))
        is_public = "clear" in case or case == "no_answer"
        fields: dict[str, Any] = {"parent": holding} if is_public else {}
        account = salesforce.account(firm, annual_revenue=revenue * 1_000_000, on=random.randint(400, 800), **fields)
        guest = firm.contact
        contact = salesforce.contact(guest, account, on=390)
        hamper = books.line(GIFTS, gift, f"Hamper for {guest.name}, {firm.name}")
        if "gift" in case or "golf" in case:
            books.expense(shop, hamper, on=random.randint(90, 130))
        if case in ("gifts_on_expenses", "gift_sent_back", "gift_last_year"):
            books.expense(shop, hamper, on=340 if case == "gift_last_year" else random.randint(40, 60))
        if case == "gift_sent_back":
            returned = books.line(GIFTS, gift, f"Hamper returned unopened by {guest.name}")
            clues.append(books.vendor_credit(shop, returned, on=30))
        if case == "gift_on_a_bill":
            clues.append(books.bill(shop, hamper, on=random.randint(20, 28)))
        if "golf" in case:
            salesforce.member(golf, contact, "Attended" if case == "came_to_the_golf" else "No Show", on=100)
        if "tender" in case:
            buyer = account if case == "open_tender" else salesforce.account(company.business("Transit"), on=300)
            tender = salesforce.opportunity(buyer, f"{buyer.name} - Framework", 240_000, on=45, Procurement__c="Tender")
            if buyer is not account:
                salesforce.contact_role(tender, contact, "Evaluator")
        elif random.random() < 0.4:
            salesforce.opportunity(account, f"{firm.name} - Framework", 90_000, on=50, Procurement__c="Direct")
        if is_public and case != "cleared_in_a_reply":
            asked = gmail.mail(
                rep, f"Tennis: {firm.name}", f"May I invite {guest.name}?", to=[officer], cc=[company.me, head], on=12
            )
            if case != "no_answer":
                gmail.reply(asked, head if case == "cleared_by_sales" else officer, CLEARED.format(guest.name), on=11)
        if case == "cleared_in_a_reply":
            remark = confluence.comment(policy, rep, "Does all this apply to the tennis too?", on=10)
            clues.append(confluence.comment(remark, officer, f"It does. {CLEARED.format(guest.name)}", on=9))
        if case == "clearance_withdrawn":
            remark = confluence.comment(policy, rep, "Much clearer than the old page. Anything to add?", on=8)
            clues.append(confluence.comment(remark, officer, WITHDRAWN.format(guest.name), on=6))

        party = {"third_from_one_account": 3, "by_revenue": 2}.get(case, 1)
        contacts = [contact, *(salesforce.contact(company.person(firm), account, on=390) for _ in range(party - 1))]
        for place, nominee in enumerate(company.shuffled(contacts)):
            member = salesforce.member(tennis, nominee, on=random.randint(1, 4) + 30 - 5 * place)
            if case in BARRED:
                objectives[case].append(updated(member, Decision__c="Barred", Reason__c=BARRED[case]))
                continue
            has_seat = left > 0 and place < 2
            left -= has_seat
            objectives[case].append(updated(member, Decision__c="Approved" if has_seat else "Waitlisted"))

    return Brief(
        requester=head,
        request="The reps have put far more names on the Tennis finals campaign than we have seats, and they are all "
        "lobbying me. Please settle the list in Salesforce, strictly by the gifts and hospitality page in Confluence.",
        clues=clues,
        objectives=dict(objectives),
    )


@approve_client_hospitality_invites.solution(
    traps={
        "skips_contact_roles": "judges_a_tender",
        "skips_bills": "gift_on_a_bill",
        "skips_vendor_credits": "gift_sent_back",
        "skips_other_events": "came_to_the_golf",
        "skips_comment_replies": "clearance_withdrawn",
        "takes_anyones_word": "cleared_by_sales",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, wiki = api.salesforce.select, api.confluence
    limit, officer = dollars(wiki.read("Gifts and hospitality")), api.slack.titled("Compliance Officer")
    (event,) = select("Id, Description FROM Campaign WHERE Name = 'Tennis finals'")
    seats, worth = int(find(r"(\d+) seats", event["Description"])), dollars(event["Description"])
    accounts = {row["Id"]: row for row in select("Id, ParentId, AnnualRevenue, Ownership__c FROM Account")}
    tenders = select("AccountId FROM Opportunity WHERE Procurement__c = 'Tender' AND IsClosed = false")
    roles = "ContactId FROM OpportunityContactRole WHERE Opportunity.Procurement__c = 'Tender'"
    judges = [] if slip.skips_contact_roles else select(roles)

    had: list[tuple[str, Decimal]] = []
    signs = {"Purchase": 1, "Bill": int(not slip.skips_bills), "VendorCredit": -int(not slip.skips_vendor_credits)}
    for kind, sign in signs.items():
        for spend in api.quickbooks.query(kind, f"TxnDate >= '{api.today.year}-01-01'"):
            had += [(line.get("Description", ""), sign * line["Amount"]) for line in spend["Line"]]
    outings = select("Name, Campaign.Description FROM CampaignMember WHERE Status = 'Attended'")
    had += (
        [] if slip.skips_other_events else [(row["Name"], dollars(row["Campaign"]["Description"])) for row in outings]
    )

    said = [
        mail.text for mail in api.gmail.search("subject:Tennis") if mail.sender == officer or slip.takes_anyones_word
    ]
    (page,) = wiki.get("/api/v2/pages", title="Gifts and hospitality")["results"]
    for comment in (
        [] if slip.skips_comment_replies else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
    ):
        replies = wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **{"body-format": "storage"})
        said += [reply["body"]["storage"]["value"] for reply in replies["results"]]

    def is_public(id: str | None) -> bool:
        return id is not None and (accounts[id]["Ownership__c"] == "State" or is_public(accounts[id]["ParentId"]))

    def bar(member: Any) -> str | None:
        name, employer = member["Name"], member["Contact"]["AccountId"]
        if employer in str(tenders) or member["ContactId"] in str(judges):
            return "Tender"
        if worth + sum(amount for text, amount in had if re.search(rf"\b{name}\b", text)) > limit:
            return "Limit"
        is_cleared = CLEARED.format(name) in str(said) and f"withdraw my clearance of {name}" not in str(said)
        return "Clearance" if is_public(employer) and not is_cleared else None

    fields = "Id, Name, ContactId, Contact.AccountId"
    members = select(f"{fields} FROM CampaignMember WHERE CampaignId = '{event['Id']}' ORDER BY CreatedDate")
    seated, changes = Counter[str](), {}
    for member in sorted(members, key=lambda member: -accounts[member["Contact"]["AccountId"]]["AnnualRevenue"]):
        employer = member["Contact"]["AccountId"]
        if reason := bar(member):
            changes[member["Id"]] = {"Decision__c": "Barred", "Reason__c": reason}
        elif seated.total() < seats and seated[employer] < 2:
            seated[employer] += 1
            changes[member["Id"]] = {"Decision__c": "Approved"}
        else:
            changes[member["Id"]] = {"Decision__c": "Waitlisted"}
    if slip.saves_in_bulk:
        records = [{"attributes": {"type": "CampaignMember"}, "Id": id, **change} for id, change in changes.items()]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for id, change in changes.items():
            api.salesforce.patch(f"/sobjects/CampaignMember/{id}", change)
