"""On paper most registrants may see the roadmap. What has changed since was told to other people, under other names."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, updated
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account, Contract, FeedItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.zoom.records import RegistrantStatus
from simulators.zoom.seed import Zoom

RULES = """
Who may attend. Everything is judged as it will stand on the day of the briefing, and by then every registration in Zoom
must be approved or denied accordingly, whatever was decided before. Zoom tells people the result: send nothing else.

A registrant belongs to the account whose website is their email's domain, and must be working for it. That account
needs a contract of its own with us that is in force, or a live opportunity at Negotiation/Review. Nobody attends from
a group that a competitor owns, at any remove. The account must also be bound to keep our roadmap secret, under an
agreement that everyone has signed in DocuSign. Go by what the company knows: CRM fields are not always kept up.
"""
AGREEMENT = """
Confidentiality agreement {number} between {us} and {firm} (the Counterparty).

1. Each party shall keep secret whatever the other discloses about its business, products and plans.
2. The Counterparty signs {reach}. Notices may be given by email.
3. This agreement covers disclosures made in the 12 months after the last signature. Either party may end it sooner on
{notice} days' notice, counted from the day on which the notice is sent. Later disclosures are not covered.
"""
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
DIVESTED = "The company that runs our {0} site now belongs to its own managers, so drop it from our statement."
COVER = "Dear Sirs,\n\nWe have been going through a client's supplier records. A letter is enclosed for your files."
NOTICE = "We act for the Counterparty to agreement {0}, who instructs us to give notice under its clause 3."
COPY = "We act for the Counterparty to agreement {0}, who asks for a copy, with a view to renewing under clause 3."
SEATS = ["Please add a login for our new analyst.", "Could the weekly report go to the whole team?"]
HANDOVER = "Please move the saved reports of the login {0} to me. Their last day with the firm is {1:%B %d, %Y}."
RELEASED = "Agreed with the customer that contract {0} stops on {1:%B %d, %Y}, so nothing is to be billed after that."
PROGRESS = ["Redlines are back, nothing alarming.", "Their board meets late, so signature slips a month."]
LOST = "Their buyer rang to say that they have gone with the other bidder. I will tidy this up at month end."


@scenario(size="batch", work="audit", twists=["identity", "stale", "absence"])
def vet_roadmap_briefing_registrants(
    company: Company, zoom: Zoom, salesforce: Salesforce, docusign: DocuSign, gmail: Gmail, slack: Slack
) -> Brief:
    random, counsel, controller = company.random, company.colleague("General Counsel"), company.colleague("Controller")
    host, day, numbers = company.colleague("Campaign Manager"), company.ago(-7), company.numbers("CA-")
    topic, before, after = f"Roadmap briefing, {day:%B %Y}", company.ago(-4), company.ago(-45)
    webinar = zoom.webinar(host, topic, datetime.combine(day, time(11), company.zone), approval_type=1)
    campaign = salesforce.campaign(topic, type="Webinar", start_date=day, description=RULES.strip(), on=30)
    accounts, contracts, references = dict[str, Account](), dict[str, Contract](), dict[str, str]()

    def firm(type: str = "Customer", parent: Business | None = None) -> Business:
        made = company.business(random.choice(["Logistics", "Foods", "Clinics", "Marine", "Energy", "Printing"]))
        accounts[made.name] = salesforce.account(made, on=850, type=type, parent=parent and accounts[parent.name])
        if type == "Customer":
            contracts[made.name] = salesforce.contract(accounts[made.name], company.ago(random.randint(60, 280)))
        return made

    def bound(party: Business, *, age: int = 0, signed: bool = True, reach: str = ALONE, notice: int = 30) -> Business:
        number = references[party.name] = next(numbers)
        text = AGREEMENT.format(number=number, us=company.name, firm=party.name, reach=reach, notice=notice)
        status, age = "completed" if signed else "delivered", age or random.randint(70, 300)
        docusign.envelope(f"NDA: {party.name}", counsel, party.contact, text=text, status=status, on=age)
        return party

    def circular(sender: Business, news: str) -> Any:
        text = CIRCULAR.format(news=news, name=sender.contact.name)
        return gmail.mail(sender.contact, "Supplier records", text, on=random.randint(4, 40))

    def letter(client: Business, wording: str) -> Any:
        enclosure = {"letter.pdf": wording.format(references[client.name])}
        solicitor = company.business("LLP").contact
        return gmail.mail(solicitor, "Supplier records", COVER, attachments=enclosure, on=random.randint(25, 28))

    rivals_arm, holding, later_holding = firm("Other", firm("Competitor")), firm("Other"), firm("Other")
    taken_over, not_yet_taken = bound(firm(parent=holding)), bound(firm(parent=later_holding))
    takeover = circular(holding, JOINED.format(before, rivals_arm.name))
    circular(later_holding, JOINED.format(after, rivals_arm.name))
    group = bound(firm(), reach=WITH_GROUP)
    sold_off, still_owned = firm(parent=group), firm(parent=group)
    sale = circular(group, DIVESTED.format(sold_off.street))
    gave_notice, long_notice, renewing = bound(firm()), bound(firm(), notice=60), bound(firm())
    notice, *_ = letter(gave_notice, NOTICE), letter(long_notice, NOTICE), letter(renewing, COPY)
    released, released_later, employer = bound(firm()), bound(firm()), bound(firm())
    ending = slack.post("finance", controller, RELEASED.format(contracts[released.name].contract_number, before), on=19)
    slack.post("finance", controller, RELEASED.format(contracts[released_later.name].contract_number, after), on=33)
    lost, *negotiating = (bound(firm("Prospect")) for _ in range(3))
    for prospect, news in company.shuffled(zip([lost, *negotiating], [LOST, *PROGRESS], strict=True)):
        deal = salesforce.opportunity(accounts[prospect.name], "Platform", 24_000, stage="Negotiation/Review", on=50)
        salesforce.call("Commercial terms agreed in outline", deal, on=random.randint(12, 20))
        salesforce.record(FeedItem, parent=deal, body=news, on=random.randint(2, 8))
    leaver, stayer = company.person(employer), company.person(renewing)
    for business in (taken_over, sold_off, still_owned, gave_notice, released, employer, lost, renewing, *negotiating):
        circular(business, random.choice(ROUTINE))
    asks = [(employer, HANDOVER.format(leaver.email, before)), (renewing, HANDOVER.format(stayer.email, after))]
    for business, ask in company.shuffled([*asks, *zip((group, released), SEATS, strict=True)]):
        admin = salesforce.contact(business.contact, accounts[business.name], on=400)
        salesforce.case(admin, "Logins and reports", ask, on=random.randint(3, 20))

    eligible = [not_yet_taken, group, still_owned, long_notice, released_later, employer, *negotiating]
    firms = {
        "eligible": eligible + random.choices(eligible, k=company.count(3, 5)),
        "owned_by_a_competitor": [taken_over],
        "sold_out_of_the_group": [sold_off],
        "gave_notice": [gave_notice],
        "contract_ended": [released],
        "deal_lost": [lost],
        "not_bound": [bound(firm(), signed=False), bound(firm(), age=362), firm(parent=employer)],
    }
    entries = [(reason, company.person(business), business) for reason in firms for business in firms[reason]]
    entries += [("departed", leaver, employer), ("eligible", stayer, renewing)]
    objectives: dict[str, list[Assertion]] = {}
    for reason, person, business in company.shuffled(entries):
        salesforce.contact(person, accounts[business.name], on=200)
        earlier: RegistrantStatus = "approved" if reason == "gave_notice" else "pending"
        registrant = zoom.registrant(webinar, person, status=earlier, org=business.name, on=random.randint(9, 29))
        status = "approved" if reason == "eligible" else "denied"
        objectives.setdefault(reason, []).append(updated(registrant, status=status))

    return Brief(
        requester=host,
        request=f'Registration for the Zoom webinar "{topic}" has closed. Could you settle who is in and who is out? '
        "The rules are on the Salesforce campaign of the same name.",
        clues=[takeover, sale, notice, ending],
        rules=[campaign],
        objectives=dict(objectives),
    )


@vet_roadmap_briefing_registrants.solution(
    traps={
        "trusts_the_hierarchy": "owned_by_a_competitor",
        "pending_only": "gave_notice",
        "trusts_the_stage": "deal_lost",
        "skips_the_cases": "departed",
        "judges_as_of_today": "contract_ended",
    },
    variants=["cancels"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def query(statement: str) -> list[Any]:
        return list(api["salesforce"].get("/query", q=f"SELECT {statement}")["records"])

    def has_happened(news: str) -> bool:
        return parse(find(r"(\w+ \d\d, \d{4})", news)).date() <= day

    topic = find(r'"(.+)"', request)
    (campaign,) = query(f"Id, Description, StartDate, Owner.Email FROM Campaign WHERE Name = '{topic}'")
    day = api.today if slip.judges_as_of_today else date.fromisoformat(campaign["StartDate"])
    webinars = api["zoom"].every(f"/users/{campaign['Owner']['Email']}/webinars", "webinars")
    path = next(f"/webinars/{webinar['id']}/registrants" for webinar in webinars if webinar["topic"] == topic)
    accounts = {row["Id"]: row for row in query("Id, Name, Website, Type, ParentId, BillingStreet FROM Account")}
    mails = api.gmail.search("newer_than:60d supplier")
    for mail in [] if slip.trusts_the_hierarchy else mails:
        for account in accounts.values():
            if f"our {account['BillingStreet']} site" in mail.text:
                account["ParentId"] = None
            elif mail.sender.endswith(f"@{account['Website']}") and "shares" in mail.text and has_happened(mail.text):
                account["ParentId"] = next(id for id, owner in accounts.items() if owner["Name"] in mail.text)
    letters = [(mail.sent.date(), api.gmail.attachment(mail)) for mail in mails if mail.attachments]
    notices = {find(r"agreement (\S+),", text): sent for sent, text in letters if "give notice" in text}
    posts = api.slack.get("/search.messages", query="contract", count=100)["messages"]["matches"]
    ended = " ".join(post["text"] for post in posts if "stops on" in post["text"] and has_happened(post["text"]))
    running = query(f"AccountId, ContractNumber FROM Contract WHERE Status = 'Activated' AND EndDate >= {day}")
    lost = [post["ParentId"] for post in query("ParentId, Body FROM FeedItem") if "other bidder" in post["Body"]]
    late = query("Id, AccountId FROM Opportunity WHERE StageName = 'Negotiation/Review'")
    trading = [row["AccountId"] for row in running if row["ContractNumber"] not in ended]
    trading += [row["AccountId"] for row in late if row["Id"] not in lost or slip.trusts_the_stage]
    cases = [] if slip.skips_the_cases else [case["Description"] or "" for case in query("Description FROM Case")]
    leavers = " ".join(text for text in cases if "last day" in text and has_happened(text))
    reach = {}
    for envelope in api.docusign.envelopes(status="completed"):
        if re.match("NDA", envelope["emailSubject"]):
            text, signed = api.docusign.read(envelope), date.fromisoformat(envelope["completedDateTime"][:10])
            ends = signed + relativedelta(months=int(find(r"(\d+) months", text)))
            if sent := notices.get(find(r"agreement (\S+)", text)):
                ends = min(ends, sent + timedelta(days=int(find(r"(\d+) days", text))))
            reach[envelope["emailSubject"].removeprefix("NDA: ")] = find(r"signs (.+?)\.", text) if ends >= day else ""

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
