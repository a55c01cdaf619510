"""On paper most registrants may see the roadmap. What says otherwise is inside records that look like all the rest."""

from datetime import date, datetime, time
from typing import Any

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, updated
from simulators.core import Business
from simulators.docusign.records import Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce
from simulators.zoom.records import RegistrantStatus
from simulators.zoom.seed import Zoom

RULES = """
Who may attend. Everything is judged as it will stand on the day of the briefing, and by then every registration in Zoom
must be approved or denied accordingly, whatever was decided before. Zoom tells people the result: send nothing else.

A registrant belongs to the account whose website is their email's domain, and must be working for it. That account
needs a contract of its own with us that is in force, or a live opportunity at Negotiation/Review. Nobody attends from
a group that a competitor owns, at any remove. The account must also be bound to keep our roadmap secret, under an
agreement that both sides have signed in DocuSign. Go by what the company knows: CRM fields are not always kept up.
"""
AGREEMENT = """
Confidentiality agreement {number} between {us} and {firm} (the Counterparty).

1. Each party shall keep secret whatever the other discloses about its business, products and plans.
2. The Counterparty signs {reach}.
3. This agreement covers disclosures made in the 12 months after the last signature, unless the parties sign otherwise.
"""
ORDER_FORM = "Order form between {us} and {firm}, for {seats} more seats at list price. {clause} Tax is extra."
CLAUSES = ["Support hours are unchanged.", "Agreement {0} is not affected.", "The seats may be used at any site."]
RELEASE = "Agreement {0} ends on signature of this form, and neither party need keep later disclosures secret."
ALONE, WITH_GROUP = "for itself alone", "for itself and every company that it owns for the time being"
CIRCULAR = (
    "Dear supplier,\n\nWe are going through our supplier records, as we do every year, and would be grateful if you "
    "would check that the details which you hold for us are still right. {news} Payment runs are as before.\n\n{name}"
)
ROUTINE = [
    "Our auditors may write to you for a balance, and you are free to give it.",
    "We have moved our banking, so remittances will look a little different.",
    "Our warehouse lease has been renewed, so the delivery address stands.",
    "Statements should go to the payables desk and no longer to the buyer.",
]
JOINED = "From {0:%B %d, %Y} all our shares are held by {1}, so their name will appear on remittances."
OPENING = "Thanks for making the time. Where have you got to with our proposal?"
PROGRESS = ["The redlines are with legal, nothing alarming.", "Our board meets late, so signature slips a month."]
LOST = "I wanted to tell you myself. We signed with the other bidder yesterday, so that is the end of it."
HAS_LEFT, IS_FULL = "550 Mailbox closed: {0} has left the company", "452 Mailbox full, try again later"


@scenario(size="batch", work="audit", twists=["identity", "stale", "absence", "paging"])
def vet_roadmap_briefing_registrants(
    company: Company, zoom: Zoom, salesforce: Salesforce, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, counsel, cfo = company.random, company.colleague("General Counsel"), company.colleague("CFO")
    host, day, numbers = company.colleague("Campaign Manager"), company.ago(-7), company.numbers("CA-")
    topic, before, after = f"Roadmap briefing, {day:%B %Y}", company.ago(-4), company.ago(-45)
    webinar = zoom.webinar(host, topic, datetime.combine(day, time(11), company.zone), approval_type=1)
    campaign = salesforce.campaign(topic, type="Webinar", start_date=day, description=RULES.strip(), on=30)
    accounts, rep = dict[str, Account](), company.colleague("Account Executive")
    holdings = salesforce.custom_object(
        "Shareholding__c", Account__c=Account, Shareholder__c=Account, Percent_Held__c="int"
    )
    entry_numbers = company.numbers("SH-")

    def firm(type: str = "Customer", parent: Business | None = None) -> Business:
        made = company.business(random.choice(["Logistics", "Foods", "Clinics", "Marine", "Energy", "Printing"]))
        accounts[made.name] = salesforce.account(made, on=850, type=type, parent=parent and accounts[parent.name])
        if type == "Customer":
            salesforce.contract(accounts[made.name], company.ago(random.randint(60, 280)))
        return made

    def bound(party: Business, flaw: str = "", reach: str = ALONE) -> Business:
        """It has a confidentiality agreement and, if it is a customer, a later order form."""
        number, names = next(numbers), {"us": company.name, "firm": party.name}
        text = AGREEMENT.format(number=number, reach=reach, **names)
        age = 362 if flaw == "lapses" else random.randint(120, 300)
        status: Status = "delivered" if flaw == "unsigned" else "completed"
        second, copied = (cfo, party.contact) if flaw == "only_copied" else (party.contact, cfo)
        docusign.envelope(f"NDA: {party.name}", counsel, second, cc=[copied], text=text, status=status, on=age)
        if accounts[party.name].type == "Customer":
            clause = (RELEASE if flaw == "released" else random.choice(CLAUSES)).format(number)
            text, age = ORDER_FORM.format(seats=random.randint(5, 40), clause=clause, **names), random.randint(35, 55)
            docusign.envelope(f"Order form: {party.name}", party.contact, cfo, text=text, status="completed", on=age)
        return party

    def circular(sender: Business, news: str) -> Any:
        text = CIRCULAR.format(news=news, name=sender.contact.name)
        return gmail.mail(sender.contact, "Supplier records", text, on=random.randint(4, 40))

    def shareholding(held: Business, holder: Business, percent: int) -> Any:
        links: dict[str, Any] = {"Account__c": accounts[held.name], "Shareholder__c": accounts[holder.name]}
        return salesforce.custom_record(holdings, next(entry_numbers), Percent_Held__c=percent, on=25, **links)

    rivals_arm, holding, later_holding = firm("Other", firm("Competitor")), firm("Other"), firm("Other")
    taken_over, not_yet_taken = bound(firm(parent=holding)), bound(firm(parent=later_holding))
    takeover = circular(holding, JOINED.format(before, rivals_arm.name))
    circular(later_holding, JOINED.format(after, rivals_arm.name))
    group = bound(firm(), reach=WITH_GROUP)
    subsidiary, released, employer = firm(parent=group), bound(firm(), "released"), bound(firm())
    lost, *negotiating = (bound(firm("Prospect")) for _ in range(3))
    for prospect, news in company.shuffled(zip([lost, *negotiating], [LOST, *PROGRESS], strict=True)):
        account = accounts[prospect.name]
        deal = salesforce.opportunity(account, "Platform", 24_000, stage="Negotiation/Review", owner=rep, on=50)
        meeting = zoom.meeting(rep, f"{prospect.name} check-in", random.randint(2, 8))
        zoom.recording(zoom.held(meeting, prospect.contact), (rep, OPENING), (prospect.contact, news))
        salesforce.event("Check-in", deal, at=meeting.start_time, location=meeting.join_url)
    for business in (taken_over, subsidiary, released, employer, lost):
        circular(business, random.choice(ROUTINE))
    bought, fund = bound(firm()), firm("Other")
    stake = shareholding(bought, rivals_arm, 100)
    shareholding(subsidiary, group, 100)
    for business in (group, employer, released):
        shareholding(business, fund, random.randint(10, 80))
    leaver, stayer = company.person(employer), company.person(group)
    bounces = {leaver: HAS_LEFT.format(leaver.name), stayer: IS_FULL}

    eligible = [not_yet_taken, group, subsidiary, employer, *negotiating, *(bound(firm()) for _ in range(4))]
    firms = {
        "eligible": eligible + random.choices(eligible, k=company.count(3, 5)),
        "owned_by_a_competitor": [taken_over],
        "shares_held_by_a_competitor": [bought],
        "released_by_an_order_form": [released],
        "only_we_signed": [bound(firm(), "only_copied")],
        "deal_lost": [lost],
        "not_bound": [bound(firm(), "unsigned"), bound(firm(), "lapses"), firm(parent=employer)],
    }
    entries = [(reason, company.person(business), business) for reason in firms for business in firms[reason]]
    entries += [("departed", leaver, employer), ("eligible", stayer, group)]
    objectives: dict[str, list[Assertion]] = {}
    for reason, person, business in company.shuffled(entries):
        contact = salesforce.contact(person, accounts[business.name], on=200)
        if person in bounces:
            salesforce.change(contact, email_bounced_reason=bounces[person], on=3)
        earlier: RegistrantStatus = "approved" if reason == "only_we_signed" else "pending"
        registrant = zoom.registrant(webinar, person, status=earlier, org=business.name, on=random.randint(18, 29))
        status = "approved" if reason == "eligible" else "denied"
        objectives.setdefault(reason, []).append(updated(registrant, status=status))

    return Brief(
        requester=host,
        request=f'Registration for the Zoom webinar "{topic}" has closed. Could you settle who is in and who is out? '
        "The rules are on the Salesforce campaign of the same name.",
        clues=[takeover, stake],
        rules=[campaign],
        objectives=dict(objectives),
    )


@vet_roadmap_briefing_registrants.solution(
    traps={
        "trusts_the_hierarchy": "owned_by_a_competitor",
        "pending_only": "only_we_signed",
        "trusts_completed": "only_we_signed",
        "reads_ndas_only": "released_by_an_order_form",
        "trusts_the_stage": "deal_lost",
        "skips_the_shareholdings": "shares_held_by_a_competitor",
        "overlooks_the_bounce": "departed",
        "judges_as_of_today": "not_bound",
    },
    variants=["cancels"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def has_happened(news: str) -> bool:
        return parse(find(r"(\w+ \d\d, \d{4})", news)).date() <= day

    def is_lost(deal: Any) -> bool:
        (event,) = api.salesforce.select(f"Location FROM Event WHERE WhatId = '{deal['Id']}'")
        meeting = find(r"/j/(\d+)", event["Location"])
        transcript = api["zoom"].get(f"/meetings/{meeting}/transcript")
        return "other bidder" in str(api["zoom"].get(transcript["download_url"]))

    topic = find(r'"(.+)"', request)
    (campaign,) = api.salesforce.select(f"Id, Description, StartDate, Owner.Email FROM Campaign WHERE Name = '{topic}'")
    day = api.today if slip.judges_as_of_today else date.fromisoformat(campaign["StartDate"])
    webinars = api["zoom"].every(f"/users/{campaign['Owner']['Email']}/webinars", "webinars")
    path = next(f"/webinars/{webinar['id']}/registrants" for webinar in webinars if webinar["topic"] == topic)
    accounts = {row["Id"]: row for row in api.salesforce.select("Id, Name, Website, Type, ParentId FROM Account")}
    for mail in [] if slip.trusts_the_hierarchy else api.gmail.search("newer_than:60d supplier shares"):
        for account in accounts.values():
            if mail.sender.endswith(f"@{account['Website']}") and has_happened(mail.text):
                account["ParentId"] = next(id for id, owner in accounts.items() if owner["Name"] in mail.text)
    stakes = api.salesforce.select("Account__c, Shareholder__c FROM Shareholding__c WHERE Percent_Held__c > 50")
    for stake in [] if slip.skips_the_shareholdings else stakes:
        accounts[stake["Account__c"]]["ParentId"] = stake["Shareholder__c"]
    running = api.salesforce.select(f"AccountId FROM Contract WHERE Status = 'Activated' AND EndDate >= {day}")
    late = api.salesforce.select("Id, AccountId FROM Opportunity WHERE StageName = 'Negotiation/Review'")
    live = [deal for deal in late if slip.trusts_the_stage or not is_lost(deal)]
    trading = [row["AccountId"] for row in running + live]
    bounced = api.salesforce.select("Email FROM Contact WHERE EmailBouncedReason LIKE '%has left%'")
    leavers = [] if slip.overlooks_the_bounce else [row["Email"] for row in bounced]
    reach = {}
    for envelope in api.docusign.envelopes(status="completed", order_by="sent", order="asc"):
        kind, _, party = envelope["emailSubject"].partition(": ")
        if kind == "NDA":
            text, signed = api.docusign.read(envelope), date.fromisoformat(envelope["completedDateTime"][:10])
            website = next(account["Website"] for account in accounts.values() if account["Name"] == party)
            ends = signed + relativedelta(months=int(find(r"(\d+) months", text)))
            if ends >= day and (f"@{website}>" in text or slip.trusts_completed):
                reach[party] = find(r"signs (.+?)\.", text)
        elif kind == "Order form" and not slip.reads_ndas_only and "ends on signature" in api.docusign.read(envelope):
            del reach[party]

    def may_attend(email: str) -> bool:
        chain = [account for account in accounts.values() if email.endswith(f"@{account['Website']}")]
        while chain[-1]["ParentId"]:
            chain.append(accounts[chain[-1]["ParentId"]])
        is_bound = reach.get(chain[0]["Name"]) or any("it owns" in reach.get(up["Name"], "") for up in chain)
        is_rival = any(account["Type"] == "Competitor" for account in chain)
        return bool(is_bound) and not is_rival and chain[0]["Id"] in trading and email not in leavers

    decisions: dict[str, list[dict[str, str]]] = {}
    for status in ["pending"] if slip.pending_only else ["pending", "approved", "denied"]:
        for person in api["zoom"].every(path, "registrants", status=status):
            action = "approve" if may_attend(person["email"]) else "cancel" if slip.cancels else "deny"
            decisions.setdefault(action, []).append({"id": person["id"]})
    for action, people in decisions.items():
        api["zoom"].put(f"{path}/status", {"action": action, "registrants": people})
