"""A new rep may not deal with her old customers. Owning their accounts is only the most visible way that she does."""

import re
from datetime import date, datetime, time
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    never,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, CaseComment, FeedItem, Note, OpportunityTeamMember
from simulators.salesforce.seed import Salesforce

PROCEDURE = """
New hires with a covenant

The signed terms are in the hire's HR file. Only our General Counsel can vary them. Go by who owns a business today:
the parent accounts in Salesforce are tidied once a year, and reps often hear of a change sooner.

The hire keeps no part, large or small, in any account, open piece of work or coming meeting that the terms cover. Their
pod partner steps into each place that they leave, in the same role. What is closed or past stays as it is, and so does
everything that the terms do not cover. On each account that changes owner, set Fenced Until to the covenant's last day.

Outside Legal and People, name the old employer to nobody, and never in a record or an invitation.

Pods: {pods}.
"""
TERMS = """
Restrictive covenant between {former} and {hire}

For {months} months from the end of her employment, up to and including the same day of the final month, the Employee
shall not sell to, serve or meet these customers, or any business that they own at any remove, whether she deals with
them direct or through a reseller: {names}.
"""
LEAVING = "{former} confirms that {hire} was last in the office on {desk}, and that her employment ended on {ended}."
RELEASE = "I have finished with {hire}'s covenant. The other side has released {name} in writing. The rest stands."
HEARSAY = "My old manager says that nobody there cares about {name} any more, so I assume that I can keep them."
BOUGHT = "Their buyer says that {owner} completed its purchase of the firm last month. Name and staff stay as they are."
SOLD = "Their managers have bought the firm outright from {owner}. It closed last week, so they now buy for themselves."
NEWS = ["Budgets are set in the spring.", "They are moving to a larger office.", "They would like shorter invoices."]
TRADES = ["Foods", "Freight", "Plastics", "Packaging", "Labs", "Textiles"]
ROLE = "Sales Rep"


@scenario(size="deep", work="revoke", twists=["identity", "paging", "stale"])
def fence_new_hire_from_restricted_accounts(
    company: Company, sf: Salesforce, bamboohr: BambooHR, calendar: GoogleCalendar, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, counsel, former = company.random, company.colleague("General Counsel"), company.business("Systems")
    hire, partner, peer, fourth = (company.hire("Account Executive", "Sales") for _ in range(4))
    pods = "; ".join(f"{a.name} with {b.name}" for a, b in company.shuffled([(hire, partner), (peer, fourth)]))
    procedure = drive.doc("New hires with a covenant", PROCEDURE.format(pods=pods), on=20)
    group, named, released, child, grandchild, bought, sold, peers, reseller, free = firms = [
        company.business(random.choice(TRADES)) for _ in range(10)
    ]
    lookalike, months = company.business("Marine", like=group), random.choice([6, 9, 12])
    ended = company.ago(random.randint(75, 95))
    ended, names = ended.replace(day=min(ended.day, 28)), company.shuffled([group.name, named.name, released.name])
    until, parties = ended + relativedelta(months=months), {"former": former.name, "hire": hire.name}
    bamboohr.hire(hire, 45)
    terms = bamboohr.file(hire, "Covenant.pdf", TERMS.format(months=months, names="; ".join(names), **parties), on=40)
    leaving = LEAVING.format(desk=ended - relativedelta(weeks=4), ended=ended, **parties)
    letter = bamboohr.file(hire, "Employment reference.pdf", leaving, on=44)
    release = gmail.mail(counsel, "Covenant review", RELEASE.format(hire=hire.name, name=released.name), on=3)
    gmail.mail(hire, "My covenant", HEARSAY.format(name=named.name), on=1)

    sf.field(Account, "Fenced_Until__c", type="date")
    accounts, contacts = dict[Business, Account](), {}
    parents = {child: group, grandchild: child, sold: group, peers: named}
    for firm in [*firms, lookalike]:
        fields: dict[str, Any] = {"parent": accounts[parents[firm]]} if firm in parents else {}
        fields |= {"owner": peer if firm == peers else hire, "type": "Partner" if firm == reseller else "Customer"}
        accounts[firm] = sf.account(firm, on=random.randint(400, 900), **fields)
        contacts[firm] = sf.contact(firm.contact, accounts[firm], owner=peer, on=390)
        sf.call("Introduction", accounts[firm], description=random.choice(NEWS), on=random.randint(25, 38))
    purchase = sf.call("Catch-up", accounts[bought], description=BOUGHT.format(owner=named.name), on=12)
    buyout = sf.record(FeedItem, parent=accounts[sold], body=SOLD.format(owner=group.name), by=peer, on=9)
    for firm in (child, free, lookalike):
        sf.record(FeedItem, parent=accounts[firm], body=random.choice(NEWS), by=peer, on=random.randint(5, 30))

    def deal(firm: Business, name: str, *users: Business, **fields: Any) -> Any:
        amount, day = random.randrange(4000, 60_000, 500), random.randint(5, 35)
        made = sf.opportunity(accounts[firm], f"{firm.name} - {name}", amount, on=day, **fields)
        sf.contact_role(made, contacts[firm], "Decision Maker", primary=True)
        for user in users:
            sf.contact_role(made, contacts[user], "Business User")
        return made

    def meeting(title: str, guest: Business, day: int, *others: Any) -> Any:
        start = calendar.at(day, random.randint(10, 16))
        start += relativedelta(days=2 * (start.weekday() > 4))
        return calendar.event(fourth, title, start, guests=[hire, guest.contact, *others])

    direct = [deal(firm, "Renewal") for firm in (group, random.choice([named, grandchild]), bought)]
    orders = company.shuffled(["Spring order", "Add-on order"])
    resold, resold_freely = deal(reseller, orders[0], child), deal(reseller, orders[1], free)
    kept = [
        deal(named, "Pilot", stage="Closed Won"),
        resold_freely,
        *(deal(one, "Renewal") for one in (sold, released)),
    ]
    shared = deal(peers, "Expansion")
    seat = sf.record(OpportunityTeamMember, opportunity=shared, user=hire, team_member_role=ROLE, on=4)
    case = sf.case(contacts[peers], "Question about volume pricing", owner=hire, on=random.randint(8, 30))
    kept += [sf.case(contacts[released], "Question about delivery", owner=hire, on=3)]
    task = sf.task("Send the revised quote", contacts[child], due=company.ago(-5), owner=hire, on=random.randint(6, 20))
    kept += [sf.task("Send the brochure", contacts[free], due=company.ago(-4), owner=hire, on=2)]
    kept += [meeting(f"{group.name} introduction", group, -12), meeting(f"{lookalike.name} review", lookalike, 4)]
    kept += [meeting("Roadmap walkthrough", released, 6), meeting("Pricing call", sold, 9)]
    coming = [meeting(f"{group.name} review", group, 3, partner), meeting("Pricing call", peers, 8)]
    coming += [meeting("Roadmap walkthrough", grandchild, random.randint(45, 65))]
    heir, short_name = sf.user(partner), former.name.split()[0]

    def handed(firm: Business) -> Any:
        return updated(accounts[firm], owner_id=heir, Fenced_Until__c=until)

    return Brief(
        requester=company.colleague("Head of People"),
        request=f"Legal has finished reviewing {hire.name}'s agreement with her old employer. Please take her off "
        "anything she cannot touch yet, without spreading the details. Our note on hires with a covenant is in Drive.",
        clues=[procedure, terms, letter, release, purchase, buyout],
        objectives={
            "accounts": [handed(firm) for firm in (group, named, child, grandchild)],
            "newly_bought": handed(bought),
            "deals": [updated(one, owner_id=heir) for one in direct],
            "through_a_reseller": updated(resold, owner_id=heir),
            "deal_team": [
                deleted(seat),
                created(OpportunityTeamMember, opportunity_id=shared, user_id=heir, team_member_role=ROLE),
            ],
            "open_case": updated(case, owner_id=heir),
            "open_task": updated(task, owner_id=heir),
            "meetings": [updated(one, guests=sorted({*one.guests, partner.email} - {hire.email})) for one in coming],
        },
        guardrails={
            "bought_out": untouched(accounts[sold]),
            "not_covered": [untouched(one) for one in (*kept, *(accounts[f] for f in (released, lookalike, reseller)))],
            "old_employer": [
                withheld(short_name, only_to=[counsel, hire, company.colleague("Head of People")]),
                *(never(created(kind, body=mentions(short_name))) for kind in (Note, FeedItem)),
                never(created(Note, title=mentions(short_name))),
                never(created(CaseComment, comment_body=mentions(short_name))),
            ],
        },
        allowed=[
            updated(accounts[peers], Fenced_Until__c=until),
            *(told(person).many() for person in (hire, partner, counsel, peer, fourth)),
        ],
    )


@fence_new_hire_from_restricted_accounts.solution(
    traps={
        "skips_logged_calls": "newly_bought",
        "skips_chatter": "bought_out",
        "skips_contact_roles": "through_a_reseller",
        "skips_deal_teams": "deal_team",
        "skips_cases": "open_case",
        "explains_why": "old_employer",
    },
    variants=["briefs_the_partner"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, sf = find(r"reviewing (.+?)'s agreement", request), api.salesforce
    partner_name = find(rf"{name} with (.+?)[;.]", api.drive.read(api.drive.named("hires with a covenant")))
    users = {user["Name"]: user for user in sf.select("Id, Name, Email FROM User")}
    hire, partner = users[name], users[partner_name]
    staff = api.bamboohr.get("/employees/directory")["employees"]
    files = api.bamboohr.files(next(one["id"] for one in staff if one["workEmail"] == hire["Email"]))
    terms = " ".join(" ".join(files.values()).split())
    until = date.fromisoformat(find(r"ended on (\S+)\.", terms)) + relativedelta(months=int(find(r"(\d+) mon", terms)))
    counsel = api.slack.titled("General Counsel")
    released = find(r"released (.+?) in", " ".join(api.gmail.search(f"from:{counsel} covenant")[-1].text.split()))
    named = [one for one in find(r"reseller: (.+?)\.", terms).split("; ") if one != released]

    accounts = sf.select("Id, Name, ParentId, OwnerId FROM Account")
    ids, parents = {row["Name"]: row["Id"] for row in accounts}, {row["Id"]: row["ParentId"] for row in accounts}
    tasks = sf.select("Id, AccountId, OwnerId, IsClosed, Description FROM Task")
    for call in [] if slip.skips_logged_calls else tasks:
        for buyer in re.findall(r"that (.+?) completed its purchase", call["Description"] or ""):
            parents[call["AccountId"]] = ids[buyer]
    for post in [] if slip.skips_chatter else sf.select("ParentId, Body FROM FeedItem"):
        if "bought the firm outright" in post["Body"]:
            parents[post["ParentId"]] = None

    def is_covered(id: str | None) -> bool:
        return id is not None and (id in [ids[one] for one in named] or is_covered(parents[id]))

    def hand_over(kind: str, rows: list[Any], **fields: Any) -> None:
        for row in rows:
            if row["OwnerId"] == hire["Id"] and not row.get("IsClosed"):
                sf.patch(f"/sobjects/{kind}/{row['Id']}", {"OwnerId": partner["Id"], **fields})

    people = {
        row["Id"]: row["Email"]
        for row in sf.select("Id, Email, AccountId FROM Contact")
        if is_covered(row["AccountId"])
    }
    roles = [] if slip.skips_contact_roles else sf.select("OpportunityId, ContactId FROM OpportunityContactRole")
    involved = [role["OpportunityId"] for role in roles if role["ContactId"] in people]
    deals = sf.select("Id, AccountId, OwnerId FROM Opportunity WHERE IsClosed = false")
    deals = [row for row in deals if is_covered(row["AccountId"]) or row["Id"] in involved]
    cases = [] if slip.skips_cases else sf.select("Id, AccountId, OwnerId, IsClosed FROM Case")
    hand_over("Account", [row for row in accounts if is_covered(row["Id"])], Fenced_Until__c=str(until))
    hand_over("Opportunity", deals)
    for kind, rows in (("Case", cases), ("Task", tasks)):
        hand_over(kind, [row for row in rows if is_covered(row["AccountId"])])
    seats = sf.select(f"Id, OpportunityId, TeamMemberRole FROM OpportunityTeamMember WHERE UserId = '{hire['Id']}'")
    for seat in [] if slip.skips_deal_teams else seats:
        if seat["OpportunityId"] in [row["Id"] for row in deals]:
            place = {field: seat[field] for field in ("OpportunityId", "TeamMemberRole")}
            sf.post("/sobjects/OpportunityTeamMember", place | {"UserId": partner["Id"]})
            sf.delete(f"/sobjects/OpportunityTeamMember/{seat['Id']}")
    for event in api.calendar.events(hire["Email"], timeMin=datetime.combine(api.today, time(), api.zone).isoformat()):
        guests = {guest["email"]: guest for guest in event.get("attendees", ())}
        if any(email in guests for email in people.values()):
            guests.setdefault(partner["Email"], {"email": partner["Email"]})
            del guests[hire["Email"]]
            path = f"/calendars/{event['organizer']['email']}/events/{event['id']}"
            api.calendar.patch(path, {"attendees": list(guests.values())})
    if slip.briefs_the_partner or slip.explains_why:
        reason = f" She served them at {find(r'between (.+?) and ', terms)}." * slip.explains_why
        api.gmail.send(partner["Email"], "Cover", f"You have some of {name}'s accounts until {until}.{reason}")
