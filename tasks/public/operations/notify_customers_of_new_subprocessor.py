"""Salesforce suggests who must hear of a new subprocessor. What each customer has signed decides it."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core import Business, Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account, Asset
from simulators.salesforce.seed import Salesforce

PLAN = """
{vendor} goes live on {day}. It will transcribe for accounts that on that day are under contract, have Call Recording
installed and are hosted in the US. Those customers are owed notice. Only our Privacy Counsel can vary this page.

Salesforce is keyed in by hand. Whatever a customer and we have both signed in DocuSign outranks it and this page, on
who is told as on how, and binds us wherever the envelope has since been filed.

Email one notice for each agreement, to its address for notices and nobody else. Name the vendor, the enable date
if it will transcribe for them, and no other customer. That date is the later of go-live and today plus the notice
period in calendar days. Where their consent is needed, ask for it instead. If a notice is not delivered, it goes the
same day to whoever signed the agreement for them.

On each account for which the vendor will transcribe, set Subprocessor Status, and Enable From unless we await consent.
Leave all other accounts as they are.
"""
AGREEMENT = """
Master services agreement with {name}. It also covers any subsidiary that has no agreement of its own.
7. We give {days} days' notice of a new subprocessor that will handle the Customer's data.
12. {term}
"""
FIXED = "The term is as ordered, and ends unless a renewal is signed."
ROLLING = "The term is as ordered, and then renews for a year at a time unless either side gives 90 days' notice."
SCHEDULE = "Security schedule. Data is encrypted at rest and in transit. {0}"
LONGER = "The notice in clause 7 is {0} days' instead."
CONSENT = "No new subprocessor may handle the Customer's data without its prior written consent."
TELL_ALL = "The Customer is told of every new subprocessor that we engage, whether or not it will handle its data."
MOVE = "The Customer's hosting moves to the US on {0}."
WIDER = "Voicemail will go through them too, so read this page as covering either product."
TRADES = ["Insurance", "Lettings", "Travel", "Recruitment", "Credit Union", "Clinics", "Motors"]


@scenario(size="batch", work="notify", twists=["authority", "follow_up", "identity"])
def notify_customers_of_new_subprocessor(
    company: Company, salesforce: Salesforce, docusign: DocuSign, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, counsel, ours = company.random, company.hire("Privacy Counsel"), company.colleague("COO")
    vendor, usual = company.business("Speech"), random.choice([28, 30, 35])
    live = company.ago(-random.randint(20, 25))
    page = confluence.page("New transcription vendor", PLAN.format(vendor=vendor.name, day=live), by=counsel, on=9)
    clues: list[Record] = [page, confluence.comment(page, counsel, WIDER, on=4)]
    confluence.comment(page, company.colleague("Head of Sales"), "Ten days' notice is plenty. Go with that.", on=3)
    salesforce.field(Account, "Hosting__c", "US", "EU")
    salesforce.field(Account, "Subprocessor_Status__c", "Notified", "Consent Required")
    salesforce.field(Account, "Enable_From__c", type="date")
    accounts, agreements = dict[Business, Account](), dict[Business, Envelope]()
    addresses: dict[Business, str] = {}

    def site(hosting: str = "US", product: str = "Call Recording", parent: Business | None = None) -> Business:
        firm = company.business(random.choice(TRADES))
        above, age = accounts[parent] if parent else None, random.randint(380, 900)
        accounts[firm] = salesforce.account(firm, type="Customer", parent=above, Hosting__c=hosting, on=age)
        salesforce.contact(company.person(firm, "Office Manager"), accounts[firm], on=370)
        salesforce.record(Asset, name=product, account=accounts[firm], status="Installed", on=90)
        return firm

    def signed(firm: Business, schedule: str = "", term: str = FIXED, *, ending: bool = False) -> Business:
        age = random.randint(352, 358) if ending else random.randint(150, 260)
        salesforce.contract(accounts[firm], company.ago(age), 12)
        addresses[firm] = f"{random.choice(['legal', 'privacy', 'contracts'])}@{firm.domain}"
        papers = {"Agreement": AGREEMENT.format(name=firm.name, days=usual, term=term)}
        papers["Schedule"] = SCHEDULE.format(schedule)
        details: dict[str, Any] = {"text": papers, "tabs": {"Address for notices": addresses[firm]}, "on": age + 5}
        agreements[firm] = docusign.envelope(f"MSA: {firm.name}", firm.contact, ours, status="completed", **details)
        return firm

    def addendum(firm: Business, text: str, status: Any = "completed") -> Envelope:
        text, age = f"Addendum to the agreement with {firm.name}. {text}", random.randint(30, 110)
        return docusign.envelope("Please sign: Addendum", firm.contact, ours, status=status, text=text, on=age)

    longer, longest = random.choice([45, 60]), random.choice([75, 90])
    amended, redlined, tidied, bouncing, readdressed = (signed(site()) for _ in range(5))
    scheduled, consenting = signed(site(), LONGER.format(longer)), signed(site(), CONSENT)
    moving, curious, abroad = signed(site("EU")), signed(site("EU"), TELL_ALL), signed(site("EU"))
    rolling, leaving = signed(site(), term=ROLLING, ending=True), signed(site(), ending=True)
    voicemail, group = signed(site(product="Voicemail")), signed(site(product="Team Chat"))
    members, independent = [site(parent=group) for _ in range(2)], signed(site(parent=group), LONGER.format(14))
    others = [signed(site(product="Team Chat")) for _ in range(company.count(3))]
    addresses[readdressed] = f"dpo@{readdressed.domain}"
    clues += [
        addendum(amended, LONGER.format(longest)),
        addendum(moving, MOVE.format(live - timedelta(7))),
        addendum(readdressed, f"Address for notices: {addresses[readdressed]}"),
        docusign.world.update(addendum(tidied, LONGER.format(longest)), deleted=True),
    ]
    addendum(redlined, CONSENT, "delivered")
    gmail.dead_address(dead := addresses[bouncing])
    addresses[bouncing] = bouncing.contact.email

    def strangers(firm: Business) -> list[str]:
        kin = [group, *members, independent] if firm in (group, independent) else [firm]
        return [other.name for other in accounts if other not in kin]

    objectives = defaultdict[str, list[Assertion]](list)
    for case, firm, days in (
        ("signed_addendum", amended, longest),
        ("unsigned_redline", redlined, usual),
        ("deleted_envelope", tidied, longest),
        ("bounce", bouncing, usual),
        ("new_address", readdressed, usual),
        ("second_document", scheduled, longer),
        ("moving_region", moving, usual),
        ("renews_itself", rolling, usual),
        ("second_product", voicemail, usual),
        ("subsidiaries", group, usual),
        ("subsidiary_with_its_own", independent, 14),
    ):
        day = max(live, company.ago(-days))
        objectives[case].append(told(addresses[firm], vendor.name, day, without=strangers(firm)))
        for served in members if firm is group else [firm]:
            objectives[case].append(updated(accounts[served], Subprocessor_Status__c="Notified", Enable_From__c=day))
    objectives["consent"] = [
        told(addresses[consenting], vendor.name, without=strangers(consenting)),
        updated(accounts[consenting], Subprocessor_Status__c="Consent Required"),
    ]
    objectives["told_of_every_vendor"].append(told(addresses[curious], vendor.name, without=strangers(curious)))
    return Brief(
        requester=counsel,
        request=f"We have signed with {vendor.name}. Please give notice today to every customer who is entitled to "
        "it, and record in Salesforce when each can be switched on. See New transcription vendor in Confluence.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"not_affected": [untouched(accounts[firm]) for firm in (abroad, leaving, curious, group, *others)]},
        allowed=[told(dead).many()],
    )


@notify_customers_of_new_subprocessor.solution(
    traps={
        "skips_the_comments": "second_product",
        "skips_deleted_envelopes": "deleted_envelope",
        "reads_the_first_document": "second_document",
        "passes_over_other_regions": "told_of_every_vendor",
        "trusts_the_end_date": "renews_itself",
        "assumes_delivery": "bounce",
    },
    variants=["copies_counsel"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    plan = api.confluence.read("New transcription vendor")
    vendor, live = find(r"^(.+?) goes live", plan), date.fromisoformat(find(r"live on (\S+)\.", plan))
    (page,) = api.confluence.get("/api/v2/pages", title="New transcription vendor")["results"]
    comments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
    products = [find(r"have (.+?) installed", plan)]
    products += [] if slip.skips_the_comments else re.findall(r"(\w+) will go through", str(comments))
    accounts = api.salesforce.select("Id, Name, ParentId, Hosting__c FROM Account WHERE Hosting__c != null")
    ends = {row["AccountId"]: row["EndDate"] for row in api.salesforce.select("AccountId, EndDate FROM Contract")}
    using = [row["AccountId"] for row in api.salesforce.select("AccountId, Name FROM Asset") if row["Name"] in products]
    envelopes = api.docusign.envelopes(status="completed")
    envelopes += [] if slip.skips_deleted_envelopes else api.docusign.envelopes(folder_ids="recyclebin")
    papers = defaultdict[str, str](str)
    for envelope in sorted(envelopes, key=lambda envelope: envelope["sentDateTime"]):
        if re.search("MSA|Addendum", envelope["emailSubject"]):
            text = api.docusign.read(envelope, "1" if slip.reads_the_first_document else "combined")
            papers[find(r"agreement with (.+?)\. ", text)] += f"{text}\n"

    copied = [find(r"<(.+?)>", request)] * slip.copies_counsel
    for party in (account for account in accounts if account["Name"] in papers):
        if party["Hosting__c"] != "US" and slip.passes_over_other_regions:
            continue
        terms = papers[party["Name"]]
        family = [party, *(one for one in accounts if one["ParentId"] == party["Id"] and one["Name"] not in papers)]
        in_force = ends[party["Id"]] >= str(live) or ("then renews" in terms and not slip.trusts_the_end_date)
        here = (one for one in family if one["Hosting__c"] == "US" or "moves to the US" in terms)
        served = [one for one in here if in_force and one["Id"] in using]
        day = max(live, api.today + timedelta(int(re.findall(r"(?:We give|clause 7 is) (\d+)", terms)[-1])))
        change = {"Subprocessor_Status__c": "Notified", "Enable_From__c": str(day)}
        notice = f"We are adding {vendor} as a subprocessor. " + f"It may handle your data from {day}." * bool(served)
        if "written consent" in terms:
            change, notice = {"Subprocessor_Status__c": "Consent Required"}, f"Do you consent to our using {vendor}?"
        if served or "every new subprocessor" in terms:
            address = re.findall(r"Address for notices: (\S+)", terms)[-1]
            api.gmail.send(address, "A new subprocessor", notice, cc=copied)
            if not slip.assumes_delivery and api.gmail.search(f"from:mailer-daemon {address}"):
                api.gmail.send(find(r"Signed by .+? <(.+?)>", terms), "A new subprocessor", notice, cc=copied)
        for account in served:
            api.salesforce.patch(f"/sobjects/Account/{account['Id']}", change)
