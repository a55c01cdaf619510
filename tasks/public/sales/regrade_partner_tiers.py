"""Resellers are regraded on a year's sales and their certified staff, and portal access and discounts follow."""

import re
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business, Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.okta.records import Membership
from simulators.okta.seed import Okta
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce

TERMS = """
The review year is {first} to {last}. A partner needs both the revenue and the people.

Gold: ${gold:,} and 2 certified people, for a discount of {rates[2]}%.
Silver: ${silver:,} and 1 certified person, for a discount of {rates[1]}%.
Bronze: everyone else, for a discount of {rates[0]}%.

Revenue is what we sold them in licences during the year and have been paid for, less licences credited or refunded.
Where a partner has bought another, sales to the other count as its own from the day that the purchase completed. A
person counts if they hold a certificate that is unexpired today, and for the firm at which Okta has them active today.
Nobody falls more than one tier at a review. Only I can make exceptions.

For each partner that moves, set Tier in Salesforce, move its active portal users from the old tier's group to the new
one's, and send the discount schedule to whoever signed its current agreement. Registered deals keep their discount.
"""
GRACE = "One exception this year: no partner falls if its first agreement with us began during the review year."
TIERS = ["Bronze", "Silver", "Gold"]
BRONZE, SILVER, GOLD = range(3)


class Partner(NamedTuple):
    firm: Business
    account: Account
    tier: int
    users: list[Person]


@scenario(size="long", work="audit", twists=["evidence", "identity", "authority", "paging"], bare=[QuickBooks])
def regrade_partner_tiers(
    company: Company,
    salesforce: Salesforce,
    books: QuickBooks,
    airtable: Airtable,
    okta: Okta,
    docusign: DocuSign,
    gmail: Gmail,
) -> Brief:
    random, chief, ids = company.random, company.hire("Channel Chief", "Sales"), company.numbers("P")
    silver, rates = random.randrange(40_000, 60_000, 2000), [base + random.randint(0, 4) for base in (8, 16, 25)]
    gold, last = 3 * silver, company.today.replace(day=1) - timedelta(days=1)
    text = TERMS.format(first=last - timedelta(days=364), last=last, gold=gold, silver=silver, rates=rates)
    terms = gmail.mail(chief, "Partner review: the terms", text, on=12)
    salesforce.field(Account, "Tier__c", *TIERS)
    groups = [okta.group(f"Partner portal: {tier}") for tier in TIERS]
    okta.group("Partner advisory council", on=100)
    template = docusign.template(
        "Discount schedule", "Your discount from today.", {"Partner": ["Tier", "Discount percent"]}
    )
    columns: dict[str, Any] = {
        "Portal ID": "text",
        "Name": "text",
        "Partner": "text",
        "Course": "text",
        "Expires": "date",
    }
    register = airtable.table("Partner academy", "Certificates", columns)
    licences, training, portal_ids = books.item("Licences"), books.item("Training"), dict[Person, str]()
    objectives, guardrails = (defaultdict[str, list[Assertion]](list) for _ in range(2))

    def sell(buyer: Any, amount: int, *extras: Any, age: int = 0, paid: bool = True) -> None:
        age = age or random.randint(60, 340)
        invoice = books.invoice(buyer, books.line(licences, amount), *extras, on=age)
        if paid:
            books.payment(invoice, on=age - 20)

    def certify(person: Person, firm: Business, days_left: int = 0, course: str = "Deployment") -> None:
        expiry = company.ago(-(days_left or random.randint(40, 500)))
        airtable.rows(
            register, (portal_ids[person], person.name, firm.name, course, expiry), on=random.randint(230, 330)
        )

    def partner(tier: int, revenue: int, certified: int, *, signed: int = 0, since: int = 900) -> Partner:
        firm = company.business(random.choice(["Systems", "Networks", "Consulting", "Digital"]))
        account = salesforce.account(firm, type="Partner", Tier__c=TIERS[tier], owner=chief, on=since + 20)
        signer = salesforce.contact(firm.contact, account, title="Managing Director", on=since + 10)
        if signed:
            founder = salesforce.contact(company.person(firm, "Chair"), account, on=since + 10)
            salesforce.contract(
                account, company.ago(since), (since - signed) // 31, status="Expired", customer_signed=founder
            )
        salesforce.contract(account, company.ago(signed or since), 36, customer_signed=signer)
        users = [company.person(firm, "Engineer") for _ in range(2)]
        for n, person in enumerate(users):
            portal_ids[person] = next(ids)
            okta.account(person, organization=firm.name, employeeNumber=portal_ids[person], on=min(since, 400))
            okta.join(person, groups[tier], on=150)
            if n < certified:
                certify(person, firm)
        sell(firm, revenue + random.randrange(0, 2000, 50), age=random.randint(60, min(since, 340)))
        return Partner(firm, account, tier, users)

    def moves(case: str, one: Partner, tier: int) -> Partner:
        tabs = {"Tier": TIERS[tier], "Discount percent": one_of(rates[tier], f"{rates[tier]}%")}
        schedule = created(Envelope, signers=[one.firm.contact.email], template_id=template, tabs=tabs, status="sent")
        objectives[case] += [updated(one.account, Tier__c=TIERS[tier]), schedule]
        for person in one.users:
            joins = created(Membership, user_id=okta.user(person), group_id=groups[tier])
            objectives[case] += [joins, deleted(okta.join(person, groups[one.tier]))]
        return one

    def stays(case: str, one: Partner) -> Partner:
        guardrails[case].append(untouched(one.account))
        return one

    over, under = 6000, -9000
    for _ in range(company.count(2)):
        moves("grew", partner(BRONZE, silver + over, 1), SILVER)
        moves("shrank", partner(GOLD, gold + under, 2), SILVER)
        stays("steady", partner(SILVER, silver + over, 2))
    moves("two_tiers_up", partner(BRONZE, gold + over, 2), GOLD)
    moves("one_tier_down", partner(GOLD, silver + under, 2), SILVER)
    sell(stays("unpaid", partner(SILVER, gold + under, 2)).firm, 20_000, paid=False)
    sell(stays("before_the_year", partner(BRONZE, silver + under, 1)).firm, 20_000, age=420)
    sell(stays("training", partner(SILVER, gold + under, 2)).firm, 3000, books.line(training, 14_000))
    sell(books.job(moves("sub_customer", partner(SILVER, gold + under, 2), GOLD).firm, "County hospital"), 15_000)
    books.credit_memo(
        moves("credited", partner(GOLD, gold + over, 2), SILVER).firm, books.line(licences, 12_000), on=45
    )
    by_card, refunded = partner(BRONZE, silver + under, 1), partner(SILVER, silver + over, 1)
    books.sales_receipt(moves("paid_by_card", by_card, SILVER).firm, books.line(licences, 13_000), on=90)
    books.refund(moves("refunded", refunded, BRONZE).firm, books.line(licences, 11_000), on=38)
    buyer, bought = moves("bought_another", partner(BRONZE, silver + under, 2), SILVER), company.business("Solutions")
    sell(bought, gold, age=260)
    sell(bought, 16_000, age=120)
    news = f"Their purchase of {bought.name} completed on {company.ago(180)}. It still orders in its own name."
    purchase = salesforce.note(buyer.account, "Quarterly call", news, on=170)
    salesforce.note(
        refunded.account, "Quarterly call", "They talked of buying a rival, but nothing came of it.", on=130
    )

    lapsed, twice = (
        moves("lapsed", partner(GOLD, gold + over, 1), SILVER),
        stays("one_person", partner(SILVER, gold + over, 1)),
    )
    certify(lapsed.users[1], lapsed.firm, -random.randint(5, 25))
    certify(twice.users[0], twice.firm, course="Security")
    deserted, raided, raider = (
        partner(SILVER, silver + over, 1),
        partner(GOLD, gold + over, 2),
        partner(SILVER, gold + over, 1),
    )
    okta.status(leaver := deserted.users.pop(0), "DEPROVISIONED", on=40)
    poached = raided.users.pop()
    okta.profile(poached, organization=raider.firm.name, email=f"{poached.first}@{raider.firm.domain}".lower(), on=70)
    okta.leave(poached, groups[GOLD], on=70)
    okta.join(poached, groups[SILVER], on=70)
    raider.users.append(poached)
    for case, one, tier in (
        ("engineer_left", deserted, BRONZE),
        ("lost_an_engineer", raided, SILVER),
        ("gained_one", raider, GOLD),
    ):
        moves(case, one, tier)
    stays("first_year", partner(SILVER, silver + under, 1, since=250))
    moves("only_renewed", partner(SILVER, silver + under, 1, signed=200), BRONZE)
    favourite = moves("managers_plea", partner(GOLD, gold + under, 2), SILVER)
    gmail.reply(terms, chief, GRACE, on=9)
    gmail.reply(
        terms,
        company.colleague("Account Manager"),
        f"And let's hold {favourite.firm.name} at Gold. I have told them.",
        on=7,
    )
    deal = salesforce.opportunity(
        favourite.account, "Registered: city schools", 30_000, description=f"Discount: {rates[GOLD]}%", on=30
    )
    return Brief(
        requester=chief,
        request="It's time for the annual partner review. Regrade every partner on the terms that I mailed you, sort "
        "out their portal access, and send new discount schedules to those who move.",
        clues=[terms, purchase],
        objectives=dict(objectives),
        guardrails=guardrails | {"registered_deal": [untouched(deal)]},
        allowed=[deleted(okta.join(leaver, groups[SILVER]))],
    )


@regrade_partner_tiers.solution(
    traps={
        "skips_sales_receipts": "paid_by_card",
        "skips_refunds": "refunded",
        "counts_whole_invoices": "training",
        "skips_the_notes": "bought_another",
        "trusts_the_register": "gained_one",
        "reads_the_current_agreement": "only_renewed",
    },
    variants=["adds_a_percent_sign"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, okta, terms = api.salesforce.select, api["okta"], api.gmail.search('subject:"Partner review"')[0].text
    first, last = re.findall(r"\d{4}-\d\d-\d\d", terms)
    bars = re.findall(r"\$(\d+) and (\d)", terms.replace(",", ""))
    needs = [(0, 0), *((int(cash), int(heads)) for cash, heads in reversed(bars))]
    rates = re.findall(r"(\d+)%", terms)[::-1]
    partners = select("Id, Name, Tier__c, (SELECT Body FROM Notes) FROM Account WHERE Tier__c != null")
    contracts = select("AccountId, StartDate, CustomerSigned.Name, CustomerSigned.Email FROM Contract")

    customers = {row["Id"]: row["FullyQualifiedName"].split(":")[0] for row in api.quickbooks.query("Customer")}
    signs = {
        "Invoice": 1,
        "SalesReceipt": int(not slip.skips_sales_receipts),
        "CreditMemo": -1,
        "RefundReceipt": -int(not slip.skips_refunds),
    }
    sales = [
        (customers[form["CustomerRef"]["value"]], form["TxnDate"], sign * line["Amount"])
        for kind, sign in signs.items()
        for form in api.quickbooks.query(kind, f"TxnDate >= '{first}' AND TxnDate <= '{last}'")
        if kind != "Invoice" or not form["Balance"]
        for line in form["Line"]
        if "SalesItemLineDetail" in line and ("Licences" in str(line) or slip.counts_whole_invoices)
    ]
    groups = {group["profile"]["name"].split()[-1]: group["id"] for group in okta.every("/groups", q="Partner portal")}
    users = [user for id in groups.values() for user in okta.every(f"/groups/{id}/users") if user["status"] == "ACTIVE"]
    valid = {
        row["Portal ID"]: row["Partner"]
        for row in api.airtable.rows("Partner academy", "Certificates")
        if row["Expires"] >= str(api.today)
    }
    holders = [user["profile"] for user in users if user["profile"]["employeeNumber"] in valid]
    certified = Counter(
        valid[one["employeeNumber"]] if slip.trusts_the_register else one["organization"] for one in holders
    )
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Discount schedule")

    for partner in partners:
        name, old = partner["Name"], TIERS.index(partner["Tier__c"])
        counted = {name: first} | dict(
            re.findall(r"purchase of (.+?) completed on (\S+)\.", "" if slip.skips_the_notes else str(partner["Notes"]))
        )
        revenue = sum(amount for firm, day, amount in sales if day >= counted.get(firm, "9999"))
        earned = max(tier for tier, (cash, heads) in enumerate(needs) if revenue >= cash and certified[name] >= heads)
        agreements = sorted(
            (row for row in contracts if row["AccountId"] == partner["Id"]), key=lambda row: row["StartDate"]
        )
        is_new = agreements[-slip.reads_the_current_agreement]["StartDate"] >= first
        if (new := max(earned, old if is_new else old - 1)) == old:
            continue
        api.salesforce.patch(f"/sobjects/Account/{partner['Id']}", {"Tier__c": TIERS[new]})
        for user in (user for user in users if user["profile"]["organization"] == name):
            okta.put(f"/groups/{groups[TIERS[new]]}/users/{user['id']}")
            okta.delete(f"/groups/{groups[TIERS[old]]}/users/{user['id']}")
        signer, values = (
            agreements[-1]["CustomerSigned"],
            {"Tier": TIERS[new], "Discount percent": rates[new] + "%" * slip.adds_a_percent_sign},
        )
        tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
        role = {"roleName": "Partner", "name": signer["Name"], "email": signer["Email"], "tabs": tabs}
        api.docusign.post(
            "/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"}
        )
