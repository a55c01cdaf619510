"""Rival brokers have sent an insurer the same risks. The first to arrive is seldom simply the one that holds it."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Business, Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, Contact, Contract, Opportunity
from simulators.salesforce.seed import Salesforce

MANUAL = """
Underwriting manual, section 4: clearance

One risk is one tax number and one line of cover. One submission holds each risk. Set its Clearance to Cleared and that
of the others to Blocked, or to Withdrawn where the broker has told any of us that they are pulling out. Change nothing
else. A withdrawn submission holds nothing, and nor does one from a broker with no agency agreement in force.

Of the rest, the holder is the first of these that there is:
(a) The broker named in a broker-of-record letter for that line, signed by the insured's own President or CFO. A letter
counts for nothing until five days have passed, or if the insured has taken it back.
(b) The broker of the policy that we have in force for that risk.
(c) The broker whose submission was complete first. It is complete once we have both the submission and loss runs
valued within the last 90 days, by whatever road they came.

Email the sender of each blocked submission, quoting its reference. They must not learn which broker holds the risk.
Write to no other broker: the underwriter does that.
"""
LETTER = "Broker of record. {0.name} appoints {1.name} as its only broker for {2} cover, and dismisses all others."
RUNS = "Loss runs for {0.name}, valued on {1}. Five years: two claims, both closed."
LINES = ["Property", "Liability", "Auto"]
TRADES = ["Roofing", "Bakeries", "Haulage", "Plastics", "Motels", "Joinery"]


class Submission(NamedTuple):
    reference: str
    broker: Business
    sender: Person
    insured: Business
    line: str
    tax_number: str
    deal: Opportunity
    mail: Message
    age: int


@scenario(size="batch", work="deduplicate", twists=["authority", "absence", "coupled"])
def clear_competing_broker_submissions(
    company: Company, salesforce: Salesforce, gmail: Gmail, docusign: DocuSign, drive: GoogleDrive
) -> Brief:
    random, chief = company.random, company.hire("Chief Underwriter", "Sales")
    manual = drive.doc("Underwriting manual", MANUAL, owner=chief, on=500)
    salesforce.field(Account, "Tax_Number__c")
    for kind in (Opportunity, Contract):
        salesforce.field(kind, "Line__c", *LINES)
        salesforce.field(kind, "Broker__c", to=Account)
    salesforce.field(Opportunity, "Clearance__c", "Pending", "Cleared", "Blocked", "Withdrawn")
    firms = [company.business(random.choice(["Brokers", "Risk Partners", "Insurance Agency"])) for _ in range(7)]
    (struck_off, *brokers), agencies = firms, {firm: salesforce.account(firm, type="Partner", on=900) for firm in firms}
    for firm, agency in agencies.items():
        status = "Terminated" if firm == struck_off else "Activated"
        salesforce.contract(
            agency, company.ago(random.randint(200, 600)), 36, status=status, description="Agency agreement"
        )
    references, taxes = company.numbers("SUB-"), company.numbers(f"{random.randint(20, 89)}-{random.randint(10, 99)}")
    objectives, secrets = defaultdict[str, list[Assertion]](list), list[Assertion]()

    def submit(
        broker: Business, insured: Business, line: str, tax: str, age: int, valued: int | None = 40
    ) -> Submission:
        reference, sender = next(references), company.person(broker)
        account = salesforce.account(insured, type="Prospect", Tax_Number__c=tax, owner=chief, on=age)
        risk: dict[str, Any] = {"Line__c": line, "Broker__c": agencies[broker], "Clearance__c": "Pending"}
        deal = salesforce.opportunity(account, f"{reference} {insured.name}", closes=company.ago(-45), on=age, **risk)
        runs = {"loss-runs.pdf": RUNS.format(insured, company.ago(valued))} if valued else {}
        text = f"Please quote {line} cover for {insured.name}, tax number {tax}.\n\n{sender.name}, {broker.name}"
        mail = gmail.mail(sender, f"Submission {reference}", text, attachments=runs, on=age)
        return Submission(reference, broker, sender, insured, line, tax, deal, mail, age)

    def contest(valued: int | None = 40, first: Business | None = None) -> tuple[Submission, Submission]:
        """Two submissions of one risk, the earlier first. The later goes by a trading name."""
        (one, other), line, tax, age = (
            random.sample(brokers, 2),
            random.choice(LINES),
            next(taxes),
            random.randint(14, 26),
        )
        names = [company.business(trade) for trade in [random.choice(TRADES)] * 2]
        return submit(first or one, names[0], line, tax, age, valued), submit(other, names[1], line, tax, age - 5)

    def settle(case: str, holder: Submission, loser: Submission, status: str = "Blocked") -> None:
        objectives[case] += [updated(holder.deal, Clearance__c="Cleared"), updated(loser.deal, Clearance__c=status)]
        objectives[case] += [told(loser.sender, loser.reference, without=[holder.broker])] * (status == "Blocked")
        secrets.append(withheld(holder.broker, holder.sender, from_=[loser.sender]))

    def policy(held: Submission, status: str = "Activated") -> Contract:
        insured = company.business("Holdings")
        account = salesforce.account(insured, Tax_Number__c=held.tax_number, owner=chief, on=700)
        risk: dict[str, Any] = {"Line__c": held.line, "Broker__c": agencies[held.broker], "description": "Policy"}
        return salesforce.contract(account, company.ago(320), status=status, **risk)

    def letter(favoured: Submission, age: int, title: str = "President") -> Contact:
        signer, text = (
            company.person(favoured.insured, title),
            LETTER.format(favoured.insured, favoured.broker, favoured.line),
        )
        docusign.envelope(f"Broker of record: {favoured.insured.name}", signer, status="completed", text=text, on=age)
        return salesforce.contact(signer, salesforce.account_of(favoured.insured), on=favoured.age)

    def ring(one: Submission, text: str) -> Record:
        return salesforce.call(f"Call from {one.sender.first}", one.deal, description=text, on=random.randint(2, 6))

    for _ in range(company.count(1)):
        settle("first_complete", *(pair := contest()))
        ring(pair[0], "Chasing terms. They may pull out if we cannot quote by the end of the month.")
    early, late = contest(valued=None)
    gmail.reply(
        early.mail,
        early.sender,
        "Loss runs attached.",
        attachments={"runs.pdf": RUNS.format(early.insured, company.ago(30))},
        on=late.age - 2,
    )
    settle("loss_runs_came_late", late, early)
    settle("stale_loss_runs", *contest(valued=170)[::-1])
    settle("loss_runs_uploaded", *(pair := contest(valued=None)))
    portal, runs = drive.folder("Broker portal", on=600), RUNS.format(pair[0].insured, company.ago(35))
    clues: list[Record] = [drive.file(f"{pair[0].reference}.pdf", runs, folder=portal, on=pair[0].age - 2)]
    settle("incumbent", *(pair := contest())[::-1])
    clues.append(policy(pair[1]))
    settle("policy_cancelled", *(pair := contest()))
    policy(pair[1], "Terminated")
    settle("letter_beats_incumbent", *(pair := contest())[::-1])
    policy(pair[0])
    letter(pair[1], 8, "CFO")
    for case, age, title in (("letter_too_fresh", 2, "CFO"), ("letter_not_an_officers", 8, "Office Manager")):
        settle(case, *(pair := contest()))
        letter(pair[1], age, title)
    settle("letter_taken_back", *(pair := contest()))
    regret = "I signed a letter the other day appointing a new broker. I was hasty, and I take it back."
    clues.append(salesforce.case(letter(pair[1], 8), "Our broker", regret, status="Closed", on=6))
    settle("no_agency", *contest(first=struck_off)[::-1])
    early, late = contest()
    clues.append(ring(early, "The client has gone quiet on them, so they are pulling out of this one."))
    settle("withdrew_by_phone", late, early, "Withdrawn")
    insured, tax = company.business("Cold Storage"), next(taxes)
    apart = [
        submit(broker, insured, line, tax, random.randint(8, 26))
        for broker, line in zip(brokers, LINES[:2], strict=False)
    ]
    apart.append(submit(brokers[2], company.business("Cold Stores", like=insured), LINES[0], next(taxes), 7))
    objectives["separate_risks"] = [updated(one.deal, Clearance__c="Cleared") for one in apart]
    return Brief(
        requester=chief,
        request="Several brokers have sent us the same risks again. Clear all the pending submissions in Salesforce, "
        "by the manual, and tell those who are blocked.",
        clues=clues,
        rules=[manual],
        objectives=dict(objectives),
        guardrails={"holder_not_named": secrets},
    )


@clear_competing_broker_submissions.solution(
    traps={
        "takes_any_loss_runs": "stale_loss_runs",
        "skips_the_portal": "loss_runs_uploaded",
        "skips_the_cases": "letter_taken_back",
        "skips_the_agreements": "no_agency",
        "skips_logged_calls": "withdrew_by_phone",
        "names_the_holder": "holder_not_named",
    },
    variants=["writes_afresh"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, manual = api.salesforce.select, api.drive.read(api.drive.named("Underwriting manual"))
    oldest = api.today - timedelta(days=int(find(r"last (\d+) days", manual)))
    fields = "Id, Name, Line__c, Broker__c, Broker__r.Name, Account.Name, Account.Tax_Number__c"
    deals = select(f"{fields} FROM Opportunity WHERE Clearance__c = 'Pending'")
    contracts = select("AccountId, Account.Tax_Number__c, Line__c, Broker__c FROM Contract WHERE Status = 'Activated'")
    policies = [(row["Account"]["Tax_Number__c"], row["Line__c"], row["Broker__c"]) for row in contracts]
    calls = [] if slip.skips_logged_calls else select("WhatId, Description FROM Task WHERE Subject LIKE 'Call from%'")
    withdrawn = [call["WhatId"] for call in calls if "are pulling out" in call["Description"]]
    cases = [] if slip.skips_the_cases else select("ContactId, Description FROM Case")
    regrets = [case["ContactId"] for case in cases if "take it back" in str(case["Description"])]
    officers = [
        row["Email"]
        for row in select("Id, Email FROM Contact WHERE Title IN ('President', 'CFO')")
        if row["Id"] not in regrets
    ]
    letters = [
        api.docusign.read(envelope)
        for envelope in api.docusign.envelopes(search_text="Broker of record", include="recipients")
        if envelope["recipients"]["signers"][0]["email"] in officers
        and envelope["completedDateTime"] < str(api.today - timedelta(days=5))
    ]
    mails = api.gmail.search("subject:Submission")
    # Each set of loss runs is the name that it came under, the moment at which it came, and its text.
    runs = [(mail.subject, mail.sent, api.gmail.attachment(mail)) for mail in mails if mail.attachments]
    for file in [] if slip.skips_the_portal else api.drive.find("name contains 'SUB-'", fields="*"):
        runs.append((file["name"], datetime.fromisoformat(file["createdTime"]), api.drive.read(file)))
    current = [
        run
        for run in runs
        if slip.takes_any_loss_runs or date.fromisoformat(find(r"on (\S+)\. Five", run[2])) >= oldest
    ]

    def rank(deal: Any) -> tuple[bool, bool, bool, float]:
        has_agency = slip.skips_the_agreements or any(row["AccountId"] == deal["Broker__c"] for row in contracts)
        appointment = f"{deal['Account']['Name']} appoints {deal['Broker__r']['Name']}"
        is_incumbent = (deal["Account"]["Tax_Number__c"], deal["Line__c"], deal["Broker__c"]) in policies
        arrivals = [came.timestamp() for name, came, _ in current if deal["Name"].split()[0] in name]
        can_hold = has_agency and deal["Id"] not in withdrawn
        return can_hold, appointment in str(letters), is_incumbent, -min(arrivals, default=float("inf"))

    risks, records = defaultdict(list), []
    for deal in deals:
        risks[deal["Account"]["Tax_Number__c"], deal["Line__c"]].append(deal)
    for rivals in risks.values():
        holder = max(rivals, key=rank)
        for deal in rivals:
            status = "Cleared" if deal is holder else "Withdrawn" if deal["Id"] in withdrawn else "Blocked"
            records.append({"attributes": {"type": "Opportunity"}, "Id": deal["Id"], "Clearance__c": status})
            if status == "Blocked":
                reference = deal["Name"].split()[0]
                mail = next(mail for mail in mails if reference in mail.subject)
                winner = holder["Broker__r"]["Name"] if slip.names_the_holder else "another broker"
                text = f"{reference} is blocked: {winner} holds the risk."
                api.gmail.send(
                    mail.sender, f"Re: {mail.subject}", text, replying_to=None if slip.writes_afresh else mail
                )
    api.salesforce.patch("/composite/sobjects", {"records": records})
