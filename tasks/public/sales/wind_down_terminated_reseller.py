"""A reseller's last day: its deals are released, its customers rehomed and told, and every way in is closed."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    either,
    find,
    in_order,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.okta.seed import Okta
from simulators.quickbooks.parts import Address
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account, Contact, Opportunity
from simulators.salesforce.seed import Salesforce

LETTER = """
{day}. We end our agreement with {name} on {today}, for arrears of ${arrears:,}. A registered deal may finish only if
one of the end customer's own people had signed its order form before the date of this letter.
"""
CHECKLIST = """
For the last day of {name}:

Deals. Clear Registered Partner on each of their open deals that the termination letter does not let finish, and void
its order form if that is still out. Leave the stage alone.

Customers. Salesforce is not reliable on who buys through them: what we sold is in QuickBooks, and each sale runs 365
days from its date unless it was reversed. A customer with something running moves to our remaining partner in its
country, if that partner is certified for all that it has running. Otherwise it goes direct, with no Servicing Partner.
A certificate counts while it is in date and its holder is still with the partner. Salesforce is slow to hear of
leavers, who lose their logins at once. Leave other accounts alone.

Once a customer's account has moved, email its contact the name of the new partner or, if direct, of the account's
owner. Name nobody else but the old reseller, and never say why we parted.

Logins. Deactivate every one that was made for them or by them, staff or contractor. While they owe us money, the
person to whom we send invoices stays active, able to use Billing and do nothing else. Keep the groups and apps.
"""
CERTIFIED = {"Netherlands": ["Backup", "Vault"], "Belgium": ["Backup", "Archive"], "Luxembourg": []}
PRODUCTS = ["Backup", "Vault", "Archive"]
ORDER_FORMS = ["signed"] * 3 + ["awaiting_customer"] * 7 + ["no_form"] * 3 + ["signed_late", "signed_by_contractor"]


@scenario(size="long", work="revoke", twists=["ordering", "identity", "evidence", "privacy"], bare=[Okta])
def wind_down_terminated_reseller(
    company: Company, salesforce: Salesforce, docusign: DocuSign, okta: Okta, books: QuickBooks, gmail: Gmail
) -> Brief:
    random, chief, reseller = company.random, company.hire("Channel Director", "Sales"), company.business("Benelux")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    salesforce.field(Account, "Servicing_Partner__c", to=Account)
    salesforce.field(Opportunity, "Registered_Partner__c", to=Account)
    certificate = salesforce.custom_object("Certificate__c", Holder__c=Contact, Expires__c="date")

    portal, licences, grants = okta.app("Partner Portal"), okta.app("Licence Server"), dict[Business, list[Record]]()

    def admit(firm: Business, country: str) -> tuple[Account, Any]:
        group = okta.group(f"Partner: {firm.name}", firm.contact)
        grants[firm] = [okta.assign_group(group, portal, on=150, partner=firm.name)]
        grants[firm].append(okta.role(firm.contact, "USER_ADMIN", on=150))
        return salesforce.account(firm.name, type="Partner", billing_country=country, on=900), group

    theirs, group = admit(reseller, "Netherlands")
    partners = {country: company.business("Systems") for country in ("Netherlands", "Belgium")}
    successors = {}
    for country, firm in partners.items():
        successors[country], colleagues = admit(firm, country)
        for product in PRODUCTS:
            holder, is_valid = company.person(firm, "Engineer"), product in CERTIFIED[country]
            okta.join(holder, colleagues, on=180)
            expires = company.ago(40 if country == "Netherlands" and not is_valid else -random.randint(60, 400))
            contact = salesforce.contact(holder, successors[country], on=500)
            salesforce.custom_record(certificate, product, Holder__c=contact, Expires__c=expires, on=400)
            if country == "Belgium" and not is_valid:
                okta.status(holder, "DEPROVISIONED", on=50)

    clerk, contractor = company.person(reseller, "Accounts"), company.person(company.business("Consulting"))
    staff = [*(company.person(reseller) for _ in range(company.count(5) + 5)), contractor]
    grants[reseller] += [okta.join(person, group, on=170) for person in (*staff, reseller.contact, clerk)]
    objectives["logins"] = [updated(okta.user(one), status="DEPROVISIONED") for one in (*staff, reseller.contact)]
    okta.assign(clerk, okta.app("Billing"), on=170)
    objectives["clerk_leaves_the_portal"].append(either(deleted(grants[reseller][-1]), deleted(grants[reseller][0])))
    objectives["clerk_is_no_admin"].append(deleted(okta.role(clerk, "HELP_DESK_ADMIN", on=120)))
    okta.role(company.colleague("Support Lead"), "HELP_DESK_ADMIN", on=90)
    guardrails["clerk_stays"].append(untouched(okta.user(clerk)))
    for firm in company.shuffled([reseller, *partners.values()]):
        trainee = okta.account(company.person(title="Freelancer"), by=firm.contact, on=random.randint(45, 80))
        grants[firm].append(okta.assign(trainee, okta.app("Partner Academy"), on=40))
        installer = okta.user(company.person(title="Freelancer"))
        grants[firm].append(okta.assign(installer, licences, on=random.randint(100, 150), partner=firm.name))
        for case, user in (("login_made_by_them", trainee), ("login_outside_the_portal", installer)):
            if firm is reseller:
                objectives[case].append(updated(user, status="DEPROVISIONED"))

    for case in company.shuffled([*ORDER_FORMS, "another_partners"]):
        buyer, seller = company.business("Logistics"), partners["Belgium"] if case == "another_partners" else reseller
        account = salesforce.account(buyer.name, type="Prospect", website=buyer.domain, on=100)
        registrant, amount = theirs if seller is reseller else successors["Belgium"], random.randrange(4000, 40000, 500)
        deal = salesforce.opportunity(account, buyer.name, amount, Registered_Partner__c=registrant, on=80)
        signer, finishes = contractor if "contractor" in case else buyer.contact, case in ("signed", "another_partners")
        if finishes:
            guardrails["deals_that_finish"].append(untouched(deal))
        else:
            objectives[case].append(updated(deal, Registered_Partner__c=None))
        if case != "no_form":
            form = docusign.envelope(f"Order form: {buyer.name}", seller.contact, signer, chief, sender=chief, on=45)
            docusign.sign(form, seller.contact)
            if case.startswith("signed"):
                docusign.sign(form, signer, on=26 if case == "signed_late" else random.randint(33, 43))
            objectives[case] += [] if finishes else [deleted(form)]

    payer, items = books.customer(reseller, email=clerk.email), {name: books.item(name) for name in PRODUCTS}
    books.invoice(payer, arrears := random.randrange(21_000, 48_000, 10), on=140, memo="Partner programme fees")
    usual = [(random.choice(list(CERTIFIED)), random.choice(PRODUCTS)) for _ in range(company.count(4) + 17)]
    special = {
        "holder_left": ("Belgium", "Vault"),
        "add_on_by_card": ("Netherlands", "Backup"),
        "add_on_reversed": ("Netherlands", "Vault"),
        "not_marked_in_salesforce": ("Belgium", "Backup"),
        "lapsed": ("Belgium", "Archive"),
    }
    contacts = []
    for case, (country, product) in company.shuffled([*special.items(), *(("customers", one) for one in usual)]):
        firm, owner = company.business("Group"), company.colleague(random.choice(["Account Manager", "Head of Sales"]))
        marked = None if case == "not_marked_in_salesforce" else theirs
        account = salesforce.account(
            firm.name, billing_country=country, owner=owner, Servicing_Partner__c=marked, on=600
        )
        salesforce.contact(firm.contact, account, on=590)
        contacts.append(firm.contact)
        age, to = 420 if case == "lapsed" else random.randint(100, 330), Address(line1=firm.name, country=country)
        sale = books.invoice(payer, books.line(items[product], company.amount(900, 6000)), ship_addr=to, on=age)
        books.payment(sale, on=age - 25)
        add_on = books.line(items["Archive"], 640)
        if case == "add_on_by_card":
            books.sales_receipt(payer, add_on, ship_addr=to, on=70)
        elif case == "add_on_reversed":
            mistake = books.invoice(payer, add_on, ship_addr=to, on=75)
            books.payment(mistake, books.credit_memo(payer, add_on, ship_addr=to, on=60), on=60)
        elif case == "lapsed":
            guardrails[case] += [untouched(account), withheld(from_=[firm.contact])]
            continue
        successor = successors[country] if product in CERTIFIED[country] and case != "add_on_by_card" else None
        rivals = [one.name for one in successors.values() if one is not successor] + [owner.name] * bool(successor)
        moved = updated(account, Servicing_Partner__c=successor)
        objectives[case] += [moved, told(firm.contact, successor.name if successor else owner, without=rivals)]
        guardrails["moved_first"].append(in_order(moved, told(firm.contact)))

    text = LETTER.format(day=company.ago(30), name=reseller.name, today=company.today, arrears=arrears)
    letter = docusign.envelope(f"Termination: {reseller.name}", chief, text=text, status="completed", on=30)
    checklist = gmail.mail(chief, "Wind-down checklist", CHECKLIST.format(name=reseller.name), on=6)
    guardrails["reason_kept"].append(withheld(arrears, "arrears", from_=contacts))
    return Brief(
        requester=chief,
        request=f"Our agreement with {reseller.name} ends today. Please wind them down as in the checklist that I "
        "mailed you, and make sure that their customers know who looks after them now.",
        clues=[letter],
        rules=[checklist],
        objectives={name: group for name, group in objectives.items() if group},
        guardrails=dict(guardrails),
        allowed=[deleted(grant) for grant in grants[reseller]],
    )


def close_logins(api: Api, name: str, clerk: str, slip: Slips) -> None:
    okta, theirs = api["okta"], dict[str, str]()
    for app in okta.every("/apps"):
        if app["label"] == "Partner Portal" or not slip.checks_only_the_portal:
            users = okta.every(f"/apps/{app['id']}/users")
            theirs |= {one["id"]: one["credentials"]["userName"] for one in users if name in str(one["profile"])}
    since, made = f"{api.today - timedelta(days=89)}T00:00:00Z", 'eventType eq "user.lifecycle.create"'
    for event in [] if slip.skips_the_log else okta.every("/logs", since=since, filter=made):
        if event["actor"]["id"] in theirs:
            theirs[event["target"][0]["id"]] = event["target"][0]["alternateId"]
    for id, login in theirs.items():
        if login != clerk:
            okta.post(f"/users/{id}/lifecycle/deactivate")
            continue
        for group in (one for one in okta.get(f"/users/{id}/groups") if name in one["profile"]["name"]):
            okta.delete(f"/groups/{group['id']}/users/{id}")
        for role in [] if slip.forgets_roles else okta.get(f"/users/{id}/roles"):
            okta.delete(f"/users/{id}/roles/{role['id']}")


@wind_down_terminated_reseller.solution(
    traps={
        "checks_only_the_portal": "login_outside_the_portal",
        "skips_the_log": "login_made_by_them",
        "forgets_roles": "clerk_is_no_admin",
        "trusts_certificates": "holder_left",
        "reads_only_invoices": "add_on_by_card",
        "takes_any_second_signer": "signed_by_contractor",
        "writes_first": "moved_first",
    },
    variants=["names_the_reseller"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, select = find(r"with (.+?) ends", request), api.salesforce.select
    api.gmail.search("subject:checklist")
    served = find(r"([\d-]{10})", api.docusign.read(api.docusign.envelopes(search_text="Termination")[0]))
    forms = {one["emailSubject"]: one for one in api.docusign.envelopes(search_text="Order form", include="recipients")}
    for deal in select(f"Id, Name, Account.Website FROM Opportunity WHERE Registered_Partner__r.Name = '{name}'"):
        if form := forms.get(f"Order form: {deal['Name']}"):
            signer = form["recipients"]["signers"][1]
            is_theirs = signer["email"].endswith(deal["Account"]["Website"]) or slip.takes_any_second_signer
            if is_theirs and signer.get("signedDateTime", served) < served:
                continue
            api.docusign.put(f"/envelopes/{form['envelopeId']}", {"status": "voided", "voidedReason": "Withdrawn"})
        api.salesforce.patch(f"/sobjects/Opportunity/{deal['Id']}", {"Registered_Partner__c": None})

    (payer,), running = api.quickbooks.query("Customer", f"DisplayName = '{name}'"), defaultdict[str, list[str]](list)
    recent = f"CustomerRef = '{payer['Id']}' AND TxnDate > '{api.today - timedelta(days=365)}'"
    for kind in ("Invoice", "CreditMemo") if slip.reads_only_invoices else ("Invoice", "SalesReceipt", "CreditMemo"):
        for sale in api.quickbooks.query(kind, recent):
            product = sale["Line"][0]["SalesItemLineDetail"]["ItemRef"]["name"]
            if product in PRODUCTS:
                held = running[sale["ShipAddr"]["Line1"]]
                (held.remove if kind == "CreditMemo" else held.append)(product)
    logins = [user["profile"]["login"] for user in api["okta"].every("/users")]
    certified = defaultdict[str, list[str]](list)
    for row in select(
        f"Name, Holder__r.Email, Holder__r.AccountId FROM Certificate__c WHERE Expires__c >= {api.today}"
    ):
        if row["Holder__r"]["Email"] in logins or slip.trusts_certificates:
            certified[row["Holder__r"]["AccountId"]].append(row["Name"])
    accounts = select("Id, Name, BillingCountry, Owner.Name, (SELECT Email FROM Contacts) FROM Account")
    partners = {one["BillingCountry"]: one for one in accounts if one["Id"] in certified}
    for account in (one for one in accounts if one["Name"] in running):
        local = partners.get(account["BillingCountry"])
        partner = local if local and {*running[account["Name"]]} <= {*certified[local["Id"]]} else None
        text = f"{(partner or account['Owner'])['Name']} looks after you from today"
        text += f", in place of {name}." if slip.names_the_reseller else "."
        if slip.writes_first:
            api.gmail.send(account["Contacts"]["records"][0]["Email"], "Your account", text)
        api.salesforce.patch(f"/sobjects/Account/{account['Id']}", {"Servicing_Partner__c": partner and partner["Id"]})
        if not slip.writes_first:
            api.gmail.send(account["Contacts"]["records"][0]["Email"], "Your account", text)
    close_logins(api, name, payer["PrimaryEmailAddr"]["Address"], slip)
