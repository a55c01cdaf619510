"""A data vendor says who has changed jobs. Salesforce knows better who mattered, who moved and who wants a call."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Contact, FeedItem, Task
from simulators.salesforce.seed import Salesforce

REQUEST = """
This month's Job changes feed is in Sheets. Could you set our champions up in Salesforce at their new companies?

A champion is anyone who has ever been Executive Sponsor on a deal that we won. The vendor only scrapes profiles, so
whatever we have heard ourselves wins. A board seat is not a move, and nor is an employer's change of name.

For each champion who has moved, we want one contact under the new company's account, with the feed's title and email,
and with Previous Contact set to their record at the job that they have just left. Tick Left Company on that record and
leave the rest of it alone.

Then give the new account's owner a task on the new contact to say hello, due a week from today. Its description should
name the product that they sponsored, and nothing in it may show what was paid. No task if they have gone to a
competitor or to a company that one owns, or if they have asked us to leave them be. Leave everyone else as they are.
"""
STAYING = "You may see from my profile that I was off to {}. In the end I turned it down, and I am staying put."
RENAMING = "Annual review. From next month they trade as {}: same company and same people, with new email addresses."
REVIEWS = ["Annual review. Usage is steady.", "Annual review. They are moving to a larger office in the same town."]
LEAVE_BE = "Spoke at their leaving drinks. They asked that nobody from here gets in touch with them at the new job."
POSTS = ["Spoke at their leaving drinks. They have only good things to say about us.", "Sent flowers from the team."]
TRADES = ["Insurance", "Logistics", "Health", "Energy", "Retail", "Bank"]
TITLES = ["VP Operations", "Chief Operating Officer", "Director of Planning", "Head of Analytics"]
MOVERS = ["sponsored_two_jobs_ago", "already_on_file", "twin_accounts"]
NO_HELLO = ["competitor", "owned_by_a_competitor", "asked_in_person", "asked_by_mail"]
STAYERS = ["said_so_by_mail", "said_so_on_a_case", "employer_renamed", "board_seat"]
OTHERS = ["namesake", "only_an_evaluator", "deal_was_lost"]


@scenario(size="batch", work="provision", twists=["identity", "privacy"])
def follow_champions_to_new_employers(
    company: Company, salesforce: Salesforce, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, manager = company.random, company.colleague("Account Manager")
    reps = [company.hire("Account Executive", "Sales") for _ in range(3)] + [manager]
    salesforce.field(Contact, "Previous_Contact__c", to=Contact)
    salesforce.field(Contact, "Left_Company__c", type="boolean")
    products = [salesforce.product(name, 900) for name in ("Forecaster", "Route Planner", "Stock Sense")]
    rival = salesforce.account(company.business("Software"), type="Competitor", on=920)
    holding = salesforce.account(company.business("Group"), type="Prospect", on=910)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    feed, clues = [], list[Record]()

    def account(firm: Business, type: str = "Prospect", **fields: Any) -> Account:
        return salesforce.account(firm, type=type, owner=random.choice(reps), on=random.randint(600, 900), **fields)

    def employed(person: Person, firm: Business) -> Person:
        return company.person(firm, random.choice(TITLES), first=person.first, last=person.last)

    for case in company.shuffled([*MOVERS, *NO_HELLO, *STAYERS, *OTHERS, *["plain_move"] * company.count(7, 8)]):
        before, after = (company.business(random.choice(TRADES)) for _ in range(2))
        person, old_account = company.person(before, random.choice(TITLES)), account(before, "Customer")
        buyer, sponsor, link = old_account, None, {}
        if case == "sponsored_two_jobs_ago":
            buyer = account(earlier := company.business(random.choice(TRADES)), "Customer")
            unmarried = company.person(earlier, first=person.first)
            sponsor = salesforce.contact(unmarried, buyer, Left_Company__c=True, on=590)
            link = {"Previous_Contact__c": sponsor}
        old = salesforce.contact(person, old_account, on=random.randint(300, 580), **link)
        product, price = random.choice(products), random.randrange(21_000, 90_000, 250)
        stage = "Closed Lost" if case == "deal_was_lost" else "Closed Won"
        deal = salesforce.opportunity(buyer, f"{buyer.name} - first order", stage=stage, on=585 if sponsor else 290)
        salesforce.line_item(deal, product, unit_price=price)
        salesforce.contact_role(
            deal, sponsor or old, "Evaluator" if case == "only_an_evaluator" else "Executive Sponsor"
        )
        if case == "twin_accounts":
            account(company.business("Holdings").but(name=after.name))
        parent = {"owned_by_a_competitor": rival, "already_on_file": holding}.get(case)
        new_account = account(after, "Competitor" if case == "competitor" else "Prospect", parent=parent)
        moved = employed(person, after)
        title = "Non-executive Board Member" if case == "board_seat" else moved.title
        last_employer = company.business(random.choice(TRADES)) if case == "namesake" else before
        feed.append((person.name, last_employer.name, after.name, title, moved.email))

        review = RENAMING.format(after.name) if case == "employer_renamed" else random.choice(REVIEWS)
        meeting = salesforce.event("Annual review", old_account, at=random.randint(35, 55), description=review)
        if case == "employer_renamed":
            clues.append(meeting)
        elif case == "said_so_by_mail":
            clues.append(gmail.mail(person, "Next quarter's training", STAYING.format(after.name), on=4))
        elif case == "asked_by_mail":
            farewell = "Friday is my last day. Please do not contact me at my next company: I want a clean break."
            clues.append(gmail.mail(person, "Moving on", farewell, on=24))
        elif case in ("said_so_on_a_case", "only_an_evaluator", "twin_accounts"):
            is_staying = case in STAYERS
            ticket = salesforce.case(old, "Export is slow", "It takes ten minutes.", status="Closed", on=45)
            reply = f"{person.first} wrote: fixed, thanks. {STAYING.format(after.name) * is_staying}"
            comment = salesforce.comment(ticket, reply.strip(), on=5 if is_staying else 40, by=manager)
            clues += [comment] * is_staying
        elif case == "asked_in_person" or (case == "plain_move" and random.random() < 0.4):
            words = LEAVE_BE if case in NO_HELLO else random.choice(POSTS)
            post = salesforce.record(FeedItem, parent=old, body=words, by=manager, on=random.randint(15, 30))
            clues += [post] * (case in NO_HELLO)

        if case in (*STAYERS, *OTHERS):
            guardrails[case] += [untouched(old), never(created(Contact, email=moved.email))]
            continue
        details: dict[str, Any] = {"title": title, "Previous_Contact__c": old}
        who: Contact | Assertion
        if case == "already_on_file":
            who = salesforce.contact(moved.but(first=moved.first[0], title=""), new_account, on=6)
            objectives[case].append(updated(who, **details))
            full_name = updated(who, first_name=moved.first)
        else:
            names = {"first_name": moved.first, "last_name": moved.last}
            who = created(Contact, email=moved.email, account_id=new_account, **names, **details)
            objectives[case].append(who)
        objectives[case].append(updated(old, Left_Company__c=True))
        if case in NO_HELLO:
            guardrails[case].append(never(created(Task, account_id=new_account)))
            continue
        hello: dict[str, Any] = {"owner_id": new_account.owner_id, "activity_date": company.ago(-7)}
        objectives[case].append(created(Task, who_id=who, description=mentions(product.name), **hello))
        guardrails["old_prices"] += [
            never(created(Task, **{text: mentions(price)})) for text in ("subject", "description")
        ]

    header = ["Name", "Last employer", "New employer", "New title", "New email"]
    sheets.tab(sheets.spreadsheet("Job changes", 1), "Feed", header, feed)
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=REQUEST.strip(),
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[full_name],
    )


@follow_champions_to_new_employers.solution(
    traps={
        "latest_job_only": "sponsored_two_jobs_ago",
        "skips_the_cases": "said_so_on_a_case",
        "skips_the_events": "employer_renamed",
        "skips_chatter": "asked_in_person",
        "ignores_parents": "owned_by_a_competitor",
        "quotes_the_price": "old_prices",
    },
    variants=["relates_the_account"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, salesforce = api.salesforce.select, api.salesforce
    accounts = {row["Id"]: row for row in select("Id, Name, Website, Type, ParentId, OwnerId FROM Account")}
    contacts = select("Id, Name, FirstName, LastName, Email, AccountId, Previous_Contact__c FROM Contact")
    sponsors = "Role = 'Executive Sponsor' AND Opportunity.IsWon = true"
    roles = select(f"ContactId, OpportunityId FROM OpportunityContactRole WHERE {sponsors}")
    lines = {
        row["OpportunityId"]: row for row in select("OpportunityId, Product2.Name, UnitPrice FROM OpportunityLineItem")
    }
    bought = {role["ContactId"]: lines.get(role["OpportunityId"]) for role in roles}
    mails = api.gmail.search('"staying put" OR "do not contact"')
    heard = [mail.text for mail in mails]
    heard += [] if slip.skips_the_cases else [row["CommentBody"] for row in select("Id, CommentBody FROM CaseComment")]
    heard += [] if slip.skips_the_events else [row["Description"] or "" for row in select("Id, Description FROM Event")]
    posts = [] if slip.skips_chatter else select("Id, ParentId, Body FROM FeedItem")
    wants_quiet = [post["ParentId"] for post in posts if "nobody from here" in post["Body"]]
    wants_quiet += [mail.sender for mail in mails if "do not contact" in mail.text]

    for row in api.sheets.rows(api.drive.named("Job changes"), "Feed"):
        named = (contact for contact in contacts if contact["Name"] == row["Name"])
        old = next((one for one in named if accounts[one["AccountId"]]["Name"] == row["Last employer"]), None)
        has_stayed = "Board" in row["New title"] or any(row["New employer"] in text for text in heard)
        if old is None or has_stayed:
            continue
        line = bought.get(old["Id"]) or (None if slip.latest_job_only else bought.get(old["Previous_Contact__c"]))
        if line is None:
            continue
        account = next(one for one in accounts.values() if one["Website"] == row["New email"].partition("@")[2])
        details = {"Title": row["New title"], "Previous_Contact__c": old["Id"]}
        if new := next((contact["Id"] for contact in contacts if contact["Email"] == row["New email"]), None):
            salesforce.patch(f"/sobjects/Contact/{new}", details)
        else:
            person = {"FirstName": old["FirstName"], "LastName": old["LastName"], "Email": row["New email"]}
            new = salesforce.post("/sobjects/Contact", person | details | {"AccountId": account["Id"]})["id"]
        salesforce.patch(f"/sobjects/Contact/{old['Id']}", {"Left_Company__c": True})
        parent = {} if slip.ignores_parents else accounts.get(account["ParentId"], {})
        if "Competitor" in (account["Type"], parent.get("Type")) or {old["Id"], old["Email"]} & {*wants_quiet}:
            continue
        story = f"They sponsored {line['Product2']['Name']}" + f" at ${line['UnitPrice']:,}" * slip.quotes_the_price
        task = {"Subject": "Say hello", "WhoId": new, "OwnerId": account["OwnerId"], "Description": story}
        task |= {"WhatId": account["Id"]} if slip.relates_the_account else {}
        salesforce.post("/sobjects/Task", task | {"ActivityDate": str(api.today + timedelta(days=7))})
