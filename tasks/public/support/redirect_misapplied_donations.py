"""Every donor says that their gift went to the wrong fund. Some are right, and the rest have changed their minds."""

import csv
import re
from collections import defaultdict
from datetime import date, datetime
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.help_scout.records import Conversation
from simulators.help_scout.seed import HelpScout
from simulators.salesforce.records import Campaign, Contact, Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.stripe.seed import Stripe

POLICY = """
Correcting gifts

A gift is an opportunity in Salesforce, and its fund is its campaign. Salesforce has what we booked. Stripe has what
happened: who paid, on what day, and under which appeal code. A code means the fund that it stood for on the day of the
gift. Fundraising reuses codes, and does not always keep the old line in its list.

Our mistakes. When anyone raises a gift, put right its fund and its donor if we booked either wrongly, at any age.

Second thoughts. The payer, and nobody else, may move a gift to another fund, writing from any address that we hold for
them. They must first have asked within {days} days of paying, and the fund that it leaves must not have ended by then.
Move only the gifts that they name. If they have since taken the request back, wherever that message landed, it lapses.

An employer's matching gift always sits in the same fund as the gift that it matches.

Change nothing about a gift but its fund and donor. Tag each active conversation in the Giving inbox gift-corrected if
you changed a gift that it raises, or gift-unchanged if not. Leave it active and do not answer: Donor Care writes back.
"""
ASKS = [
    "My receipt for {gifts} shows the wrong fund. It should go to {fund}.",
    "Could you look at {gifts}? I want it to go to {fund}, please.",
    "I see that {gifts} is not where I would like it. It should go to {fund}.",
]
IN_HONOUR = "A friend gave {gifts} in my honour. I would rather it were to go to {fund}."
NEVER_MIND = "On reflection, please leave {} where it is."
FUNDS = {"WELL": "Clean Water", "READ": "School Books", "MEAL": "Food Bank", "ROOF": "Night Shelter"}


class Gift(NamedTuple):
    payer: Person
    record: Opportunity


@scenario(size="batch", work="reconcile", twists=["authority", "stale"], bare=[Stripe])
def redirect_misapplied_donations(
    company: Company, inbox: HelpScout, crm: Salesforce, stripe: Stripe, drive: GoogleDrive
) -> Brief:
    random, head, numbers = company.random, company.hire("Head of Donor Care", "Support"), company.numbers("G")
    days, giving = random.choice([30, 35, 40]), inbox.mailbox("Giving")
    folder = drive.folder("Fundraising", owner=head, on=700)
    policy = drive.doc("Gift policy", POLICY.format(days=days), folder=folder, on=380)
    codes = company.shuffled(FUNDS)
    funds = {code: crm.campaign(FUNDS[code], end_date=company.ago(-200), on=400) for code in codes}
    crm.campaign("Legacies", on=690)
    ended = crm.campaign("Flood Relief", end_date=company.ago(12), on=390)
    chosen, other, third, fourth = funds.values()
    listed = [
        ["Code", "Fund", "Until"],
        *([code, fund.name, ""] for code, fund in funds.items()),
        ["FLOOD", ended.name, ""],
    ]
    listed += [["RUN", other.name, str(company.ago(55))], ["RUN", third.name, ""]]
    register = drive.file("Appeal codes.csv", [*listed, ["RADIO", fourth.name, ""]], folder=folder, on=54)
    drive.revision(register, [*listed, ["RADIO", other.name, ""]], on=7)
    crm.field(Opportunity, "Donor__c", to=Contact)
    crm.field(Opportunity, "Stripe_Payment__c")
    crm.field(Opportunity, "Matches__c", to=Opportunity)
    individuals, contacts = crm.account("Individual donors", on=900), dict[Person, Contact]()
    customers: dict[Person, Any] = {}

    def donor(person: Person) -> Contact:
        if person not in contacts:
            contacts[person], customers[person] = crm.contact(person, individuals, on=300), stripe.customer(person)
        return contacts[person]

    def gift(
        age: int, booked: Campaign = chosen, code: str = codes[0], payer: Person | None = None, **fields: Any
    ) -> Gift:
        payer, amount = payer or company.person(), random.randrange(25, 500, 5)
        usual: dict[str, Any] = {"Donor__c": donor(payer), "campaign": booked, "closes": company.ago(age)}
        usual["Stripe_Payment__c"] = stripe.charge(
            customers[payer], amount * 100, "Gift", metadata={"appeal": code}, on=age
        ).id
        return Gift(
            payer, crm.opportunity(individuals, next(numbers), amount, stage="Closed Won", on=age, **usual | fields)
        )

    def asks(gift: Gift, fund: Campaign, writer: Person | None = None, text: str = "", **fields: Any) -> Conversation:
        text = (text or random.choice(ASKS)).format(gifts=gift.record.name, fund=fund.name)
        fields.setdefault("on", random.randint(4, 6))
        return inbox.conversation(writer or gift.payer, "My gift", text, mailbox=giving, **fields)

    objectives, guardrails, talks = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list), []

    def moves(case: str, gift: Gift, fund: Campaign, talk: Conversation | None = None) -> None:
        talks.append(talk or asks(gift, fund))
        objectives[case] += [updated(gift.record, campaign_id=fund), updated(talks[-1], tags=["gift-corrected"])]

    def stays(case: str, gift: Gift, talk: Conversation | None = None) -> None:
        talks.append(talk or asks(gift, random.choice([other, third])))
        guardrails[case].append(untouched(gift.record))
        objectives["refusals"].append(updated(talks[-1], tags=["gift-unchanged"]))

    def namesake(person: Person) -> Person:
        return company.person(first=person.first, last=person.last).but(email=f"{next(numbers).lower()}@mail.example")

    def recent() -> int:
        return random.randint(14, 28)

    def old() -> int:
        return random.randint(60, 120)

    for _ in range(company.count(2)):
        moves("our_mistake", gift(old(), random.choice([other, third, fourth])), chosen)
        moves("second_thoughts", gift(recent()), random.choice([other, third, fourth]))
        stays("too_late", gift(old()))
    stays("fund_had_ended", gift(recent(), ended, "FLOOD"))
    stays("booked_late", gift(days + 9, closes=company.ago(days - 3)))
    honoured, lookalike = gift(recent()), gift(recent())
    stays("not_the_payer", honoured, asks(honoured, other, company.person(), IN_HONOUR))
    stays(
        "not_the_payer",
        lookalike,
        asks(lookalike, third, namesake(lookalike.payer)),
    )
    at_home = gift(recent())
    at_work = at_home.payer.but(email=f"{at_home.payer.first.lower()}@{company.business('Surveyors').domain}")
    inbox.customer(at_work, at_home.payer.email, on=200)
    moves("second_address", at_home, other, asks(at_home, other, at_work))
    by_phone, by_mail = gift(recent()), gift(recent())
    inbox.call(rang := asks(by_phone, fourth), NEVER_MIND.format(by_phone.record.name), on=2)
    stays("taken_back", by_phone, rang)
    stays("taken_back_in_spam", by_mail)
    asks(by_mail, chosen, text=NEVER_MIND.format("{gifts}"), status="spam", on=2)
    patient = gift(days + 20)
    asks(patient, third, status="closed", on=days + 5)
    moves("first_asked_in_time", patient, third)
    moves("code_with_dates", gift(old(), third, "RUN"), other)
    moves("code_overwritten", gift(days + 10, other, "RADIO"), fourth)
    misbooked = gift(old(), fourth)
    moves("too_late_but_misbooked", misbooked, chosen, asks(misbooked, other))

    matched, employer = gift(recent()), crm.account(company.business("Insurance"), on=500)
    terms: dict[str, Any] = {"campaign": chosen, "Matches__c": matched.record, "stage": "Closed Won"}
    match = crm.opportunity(employer, next(numbers), matched.record.amount, on=9, **terms)
    moves("matching_gift", matched, fourth)
    objectives["matching_gift"].append(updated(match, campaign_id=fourth))
    regular = company.person()
    latest, in_time, earliest = (gift(age, payer=regular) for age in (2, 30, 61))
    both = f"Of my monthly gifts, I would like {earliest.record.name} and {{gifts}} to go to {{fund}}."
    moves("monthly", in_time, third, asks(in_time, third, text=both, on=1))
    guardrails["other_months"] += [untouched(latest.record), untouched(earliest.record)]
    payer = company.person()
    crossed = gift(old(), payer=payer, Donor__c=donor(namesake(payer)))
    talks.append(asks(crossed, chosen, text="Why is {gifts} missing from my yearly statement?"))
    objectives["namesake"] += [
        updated(crossed.record, Donor__c=donor(payer)),
        updated(talks[-1], tags=["gift-corrected"]),
    ]
    for _ in range(company.count(8)):
        gift(random.randint(1, 150))
    inbox.conversation(company.person(), "Sponsor forms", "Where can I find one?", on=0)
    return Brief(
        requester=head,
        request="Donors have been writing to the Giving inbox about gifts credited to the wrong appeal or the wrong "
        "person. Please correct whatever the gift policy lets us. It's in the Fundraising folder.",
        clues=[policy, register],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@redirect_misapplied_donations.solution(
    traps={
        "trusts_the_current_list": "code_overwritten",
        "skips_spam": "taken_back_in_spam",
        "skips_closed_mail": "first_asked_in_time",
        "dates_by_salesforce": "booked_late",
        "forgets_the_match": "matching_gift",
    },
    variants=["leaves_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def day(stamp: str) -> str:
        return str(datetime.fromisoformat(stamp).astimezone(api.zone).date())

    inbox, crm, register = api["help_scout"], api.salesforce, api.drive.named("Appeal codes")
    days = int(find(r"within (\d+) days", api.drive.read(api.drive.named("Gift policy"))))
    versions = api.drive.versions(register)[-1 if slip.trusts_the_current_list else 0 :]
    lists = [(day(one["modifiedTime"]), api.drive.read(register, one)) for one in versions]
    funds = {row["Name"]: row for row in crm.select("Id, Name, EndDate FROM Campaign")}
    contacts = {row["Email"]: row["Id"] for row in crm.select("Id, Email FROM Contact")}
    fields = "Id, Name, CloseDate, CampaignId, Donor__c, Stripe_Payment__c, Matches__c"
    gifts = {row["Name"]: row for row in crm.select(f"{fields} FROM Opportunity WHERE Name LIKE 'G%'")}
    profiles = {one["id"]: one for one in inbox.every("/customers", "_embedded.customers")}
    mailbox = next(one["id"] for one in inbox.every("/mailboxes", "_embedded.mailboxes") if one["name"] == "Giving")
    talks = []
    for status in ["active"] + ["closed"] * (not slip.skips_closed_mail) + ["spam"] * (not slip.skips_spam):
        talks += inbox.every(
            "/conversations", "_embedded.conversations", mailbox=mailbox, status=status, embed="threads"
        )

    def chosen(code: str, paid: str) -> Any:
        text = next((text for since, text in reversed(lists) if since <= paid), lists[0][1])
        rows = (row for row in csv.DictReader(text.splitlines()) if row["Code"] == code)
        return funds[next(row["Fund"] for row in rows if paid <= (row["Until"] or paid))]

    def correct(gift: Any) -> bool:
        charge = api["stripe"].get(f"/charges/{gift['Stripe_Payment__c']}")
        paid = (
            gift["CloseDate"]
            if slip.dates_by_salesforce
            else str(datetime.fromtimestamp(charge["created"], api.zone).date())
        )
        payer, fund = charge["billing_details"]["email"], chosen(charge["metadata"]["appeal"], paid)
        theirs = [
            one for one in talks if gift["Name"] in str(one) and payer in str(profiles[one["primaryCustomer"]["id"]])
        ]
        wishes = re.findall(r"go to ([A-Z][\w ]+)", str(theirs))
        if wishes and "On reflection" not in str(theirs):
            asked = min(day(one["createdAt"]) for one in theirs)
            if (date.fromisoformat(asked) - date.fromisoformat(paid)).days <= days and asked <= fund["EndDate"]:
                fund = funds[wishes[0]]
        right = {"CampaignId": fund["Id"], "Donor__c": contacts[payer]}
        if all(gift[name] == value for name, value in right.items()):
            return False
        crm.patch(f"/sobjects/Opportunity/{gift['Id']}", right)
        for match in (one for one in gifts.values() if one["Matches__c"] == gift["Id"] and not slip.forgets_the_match):
            crm.patch(f"/sobjects/Opportunity/{match['Id']}", {"CampaignId": fund["Id"]})
        return True

    for talk in (talk for talk in talks if talk["status"] == "active"):
        changed = [correct(gifts[name]) for name in dict.fromkeys(re.findall(r"\bG\d{5}", str(talk)))]
        tag = "gift-corrected" if any(changed) else "gift-unchanged"
        inbox.put(f"/conversations/{talk['id']}/tags", {"tags": [tag]})
        if slip.leaves_a_note:
            inbox.post(f"/conversations/{talk['id']}/notes", {"text": f"Checked against Stripe: {tag}."})
