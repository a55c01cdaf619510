"""Accounts follow their ultimate parent to a new rep. A deal stays behind only if its order form really got through."""

import re
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.core import Business, Person
from simulators.docusign import lifecycle
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Contract, Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

PLAN = """
Accounts. Every account takes the territory of its ultimate parent: Enterprise from {size:,} employees and Commercial
below that, East for ZIP codes that begin with 0 to 4 and West for the rest. Set its Territory, and give it to that
territory's rep. Managers may ask in #territories for a named account to go elsewhere. Only the CRO can grant or
withdraw that, and a tick will do.

Open deals. Each goes to its account's new rep, unless it is a holdover: its present owner is still with us, and an
order form that they sent had reached someone at the customer before {cutoff}. What became of the form afterwards does
not matter, even if it was replaced or thrown away. A holdover keeps its owner, and Holdover Until is set to sixty days
from the day that this plan is applied.

Quotas. Each is {rate}% of the annual value of the contracts that are running on the rep's new accounts, in dollars at
plan rates, less the whole amount of the holdovers on those accounts. Fill in the Quotas tab of the Territory workbook,
with 0 for nothing, and send each manager their own team's total quota.
"""
TERRITORIES = ["Enterprise East", "Enterprise West", "Commercial East", "Commercial West"]
HOLDOVERS = ["sent_in_time"] * 5 + ["signer_changed_since", "thrown_away"]
MOVING = ["no_form"] * 5 + ["sent_late"] * 3 + ["waited_for_approval", "bounced", "anothers_form", "owner_has_left"]
NAMED = ["ticked_by_the_cro", "ticked_by_a_manager", "granted_in_words", "withdrawn"]
COLUMNS = ["Recurring revenue", "Holdovers", "Quota"]
CUTOFF = 20


@scenario(
    size="long",
    work="allocate",
    twists=["authority", "identity", "paging", "units"],
    today=lambda day: day.month == 1 and 3 < day.day < 20,
    bare=[Salesforce],
)
def roll_out_new_year_territories(
    company: Company, salesforce: Salesforce, drive: GoogleDrive, sheets: GoogleSheets, slack: Slack, docusign: DocuSign
) -> Brief:
    random, cro, size = company.random, company.hire("CRO", "Sales"), company.random.randrange(800, 2000, 100)
    managers = {name: company.hire(f"{name} Sales Manager", "Sales") for name in ("Enterprise", "Commercial")}
    reps = {name: company.hire("Territory Rep", "Sales", manager=managers[name.split()[0]]) for name in TERRITORIES}
    leaver, percent = company.hire("Territory Rep", "Sales"), random.randrange(115, 145, 5)
    in_cents = {"USD": 100, "EUR": random.randint(105, 119), "CAD": random.randint(68, 78)}
    rates = {currency: Decimal(rate) / 100 for currency, rate in in_cents.items()}
    text = PLAN.format(size=size, cutoff=company.ago(CUTOFF), rate=percent)
    plan = drive.doc(f"Territory plan {company.today.year}", text, owner=cro, on=12)
    salesforce.field(Account, "Territory__c", *TERRITORIES)
    salesforce.field(Opportunity, "Holdover_Until__c", type="date")
    salesforce.field(Contract, "Annual_Value__c", type="double")
    salesforce.field(Contract, "Currency__c", *rates)
    objectives, book = defaultdict[str, list[Assertion]](list), list[tuple[Business, Account, str]]()
    revenue, held = defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal)

    def other_than(territory: str) -> str:
        return random.choice([name for name in TERRITORIES if name != territory])

    def account(case: str, looks_like: str, goes_to: str, parent: Account | None = None) -> Account:
        firm, old_rep = company.business(random.choice(["Foods", "Plastics", "Energy"])), reps[other_than(goes_to)]
        staff = random.randint(size, 6 * size) if "Enterprise" in looks_like else random.randint(40, size - 1)
        code = random.randint(10_000, 49_999) if "East" in looks_like else random.randint(50_000, 99_000)
        facts: dict[str, Any] = {"number_of_employees": staff, "billing_postal_code": str(code), "website": firm.domain}
        made = salesforce.account(firm.name, owner=old_rep, parent=parent, **facts, on=random.randint(500, 900))
        value, currency = random.randrange(30_000, 150_000, 1000), random.choice(["USD", "USD", *rates])
        has_run_out = len(book) % 13 == 5
        starts = company.ago(random.randint(400, 500) if has_run_out else random.randint(30, 300))
        salesforce.contract(made, starts, Annual_Value__c=value, Currency__c=currency)
        revenue[goes_to] += 0 if has_run_out else value * rates[currency]
        objectives[case].append(updated(made, Territory__c=goes_to, owner_id=salesforce.user(reps[goes_to])))
        book.append((firm, made, goes_to))
        return made

    for index, territory in company.shuffled(enumerate(TERRITORIES * (company.count(1) + 7))):
        parent = account("accounts", territory, territory)
        if index < 10:
            parent = account("subsidiaries", other_than(territory), territory, parent)
        if index < 3:
            account("subsidiaries_of_subsidiaries", other_than(territory), territory, parent)
    for days, case in enumerate(company.shuffled(NAMED), 5):
        wanted = other_than(usual := random.choice(TERRITORIES))
        name = account(case, usual, wanted if case in ("ticked_by_the_cro", "granted_in_words") else usual).name
        asked = slack.post("territories", managers[wanted.split()[0]], f"May {name} go to {wanted}?", on=days)
        if case.startswith("ticked"):
            slack.react(asked, "white_check_mark", cro if "cro" in case else managers[usual.split()[0]])
        else:
            slack.reply(asked, cro, "Yes, agreed.")
        if case == "withdrawn":
            withdrawal = slack.post("territories", cro, f"I take back what I said about {name}.", on=2)

    def send_form(case: str, firm: Business, owner: Person) -> None:
        early, late = CUTOFF + random.randint(4, 15), CUTOFF - random.randint(3, 12)
        sender = leaver if case == "anothers_form" else owner
        signers = [cro, firm.contact] if case == "waited_for_approval" else [firm.contact, cro]
        on = late if case == "sent_late" else early
        form = docusign.envelope(f"Order form: {firm.name}", *signers, sender=sender, on=on)
        if case == "waited_for_approval":
            docusign.sign(form, cro, on=late)
        elif case == "bounced":
            docusign.bounce(form, firm.contact)
        elif case == "thrown_away":
            with docusign.dated(late):
                lifecycle.discard(docusign.world, form, docusign.user(owner))
            docusign.envelope(f"Order form: {firm.name}", *signers, sender=owner, on=late - 1)
        if case in ("bounced", "signer_changed_since"):
            docusign.reassign(form, firm.contact, company.person(firm), on=late)

    cases = company.shuffled([*HOLDOVERS, *MOVING, *["sent_in_time", "no_form"] * company.count(2)])
    for case, (firm, customer, territory) in zip(cases, random.sample(book, len(cases)), strict=True):
        owner = leaver if case == "owner_has_left" else reps[other_than(territory)]
        amount = random.randrange(8000, 40_000, 250)
        deal = salesforce.opportunity(customer, firm.name, amount, stage="Negotiation/Review", owner=owner, on=70)
        if case != "no_form":
            send_form(case, firm, owner)
        if case in HOLDOVERS:
            held[territory] += amount
            objectives[case].append(updated(deal, Holdover_Until__c=company.ago(-60)))
        else:
            objectives[case].append(updated(deal, owner_id=salesforce.user(reps[territory])))
    for firm, customer, _ in random.sample(book, 4):
        salesforce.opportunity(customer, f"{firm.name} - First order", 20_000, stage="Closed Won")
    salesforce.deactivate(leaver, on=6)
    slack.deactivate(leaver)

    workbook = sheets.spreadsheet("Territory workbook", 12, owner=cro)
    listed = [(name, rep, managers[name.split()[0]]) for name, rep in reps.items()]
    rows = sheets.rows(sheets.tab(workbook, "Quotas", ["Territory", "Rep", "Manager", *COLUMNS], listed))
    spot = [(currency, rate, rate + Decimal("0.03") * (currency != "USD")) for currency, rate in rates.items()]
    sheets.tab(workbook, "Rates", ["Currency", "Plan rate (dollars for one)", "Spot rate"], spot)
    quotas = {name: revenue[name] * percent / 100 - held[name] for name in TERRITORIES}
    for name, row in zip(TERRITORIES, rows, strict=True):
        cells = dict(zip(COLUMNS, (revenue[name], held[name], quotas[name]), strict=True))
        objectives["quotas"].append(updated(row, cells=cells))
    for team, manager in managers.items():
        objectives["totals"].append(told(manager, quotas[f"{team} East"] + quotas[f"{team} West"]))
    return Brief(
        requester=cro,
        request="The territory plan in Drive is signed off. Apply it in Salesforce today, please, work out the "
        "holdovers and quotas, and get the two managers their totals.",
        clues=[plan, withdrawal],
        objectives=dict(objectives),
    )


def granted_exceptions(api: Api, slip: Slips) -> dict[str, str]:
    """The territory of each named account that the CRO has let go elsewhere."""
    cro, channel = api.slack.people[api.slack.titled("CRO")]["id"], api.slack.channel("territories")
    posts, granted = api.slack.every("/conversations.history", "messages", channel=channel), {}
    for post in posts:
        for name, territory in re.findall(r"May (.+) go to (.+)\?", post["text"]):
            ticks = [user for reaction in post.get("reactions", ()) for user in reaction["users"]]
            thread = api.slack.get("/conversations.replies", channel=channel, ts=post["ts"])["messages"]
            is_agreed = cro in ticks or (ticks and slip.takes_any_tick) or any(one["user"] == cro for one in thread)
            if is_agreed and not any(f"said about {name}." in one["text"] for one in posts):
                granted[name] = territory
    return granted


def got_through(api: Api, form: Any, domain: str, cutoff: str, slip: Slips) -> bool:
    if slip.goes_by_the_envelope:
        return bool(form["sentDateTime"] < cutoff)
    if slip.goes_by_the_signer:
        return any(domain in one["email"] and one["sentDateTime"] < cutoff for one in form["recipients"]["signers"])
    events = api.docusign.get(f"/envelopes/{form['envelopeId']}/audit_events")["auditEvents"]
    early = str([event for event in events if event["eventFields"][0]["value"] < cutoff])
    return f"@{domain}" in early and "Delivery Failure" not in early


@roll_out_new_year_territories.solution(
    traps={
        "stops_at_the_parent": "subsidiaries_of_subsidiaries",
        "takes_any_tick": "ticked_by_a_manager",
        "goes_by_the_envelope": "bounced",
        "goes_by_the_signer": "signer_changed_since",
        "skips_the_bin": "thrown_away",
        "forgets_leavers": "owner_has_left",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    plan, workbook = api.drive.read(api.drive.named("Territory plan")), api.drive.named("Territory workbook")
    size, cutoff = int(find(r"from ([\d,]+) employees", plan).replace(",", "")), find(r"before ([\d-]+)", plan)
    rows, select = {row["Territory"]: row for row in api.sheets.rows(workbook, "Quotas")}, api.salesforce.select
    users, granted = {row["Name"]: row["Id"] for row in select("Id, Name FROM User")}, granted_exceptions(api, slip)
    fields = "Id, Name, ParentId, NumberOfEmployees, BillingPostalCode, Website"
    accounts, territories = {row["Id"]: row for row in select(f"{fields} FROM Account")}, {}
    changes = list[tuple[str, str, dict[str, Any]]]()
    for id, account in accounts.items():
        top = accounts.get(account["ParentId"], account)
        while top["ParentId"] and not slip.stops_at_the_parent:
            top = accounts[top["ParentId"]]
        segment = "Enterprise" if top["NumberOfEmployees"] >= size else "Commercial"
        usual = f"{segment} {'East' if top['BillingPostalCode'] < '5' else 'West'}"
        territory = territories[id] = granted.get(account["Name"], usual)
        changes.append(("Account", id, {"Territory__c": territory, "OwnerId": users[rows[territory]["Rep"]]}))

    forms = api.docusign.envelopes(search_text="Order form", include="recipients")
    forms += [] if slip.skips_the_bin else api.docusign.envelopes(folder_ids="recyclebin", include="recipients")
    revenue, held = defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal)
    for deal in select("Id, AccountId, Amount, Owner.Email, Owner.IsActive FROM Opportunity WHERE IsClosed = false"):
        account, owner, territory = accounts[deal["AccountId"]], deal["Owner"], territories[deal["AccountId"]]
        theirs = [form for form in forms if form["emailSubject"].endswith(f": {account['Name']}")]
        own = [form for form in theirs if form["sender"]["email"] == owner["Email"]]
        is_here = owner["IsActive"] or slip.forgets_leavers
        if any(got_through(api, form, account["Website"], cutoff, slip) for form in own) and is_here:
            held[territory] += deal["Amount"]
            changes.append(("Opportunity", deal["Id"], {"Holdover_Until__c": api.today + timedelta(days=60)}))
        else:
            changes.append(("Opportunity", deal["Id"], {"OwnerId": users[rows[territory]["Rep"]]}))
    if slip.saves_in_bulk:
        records = [{"attributes": {"type": kind}, "Id": id, **change} for kind, id, change in changes]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for kind, id, change in changes:
            api.salesforce.patch(f"/sobjects/{kind}/{id}", change)

    rates = {row["Currency"]: Decimal(row["Plan rate (dollars for one)"]) for row in api.sheets.rows(workbook, "Rates")}
    for contract in select("AccountId, Annual_Value__c, Currency__c FROM Contract WHERE EndDate >= TODAY"):
        revenue[territories[contract["AccountId"]]] += contract["Annual_Value__c"] * rates[contract["Currency__c"]]
    totals = defaultdict[str, Decimal](Decimal)
    for territory, row in rows.items():
        quota = revenue[territory] * int(find(r"(\d+)%", plan)) / 100 - held[territory]
        totals[territory.split()[0]] += quota
        figures = revenue[territory], held[territory], quota
        api.sheets.update(workbook, "Quotas", row, dict(zip(COLUMNS, figures, strict=True)))
    for team, total in totals.items():
        api.slack.send(api.slack.titled(f"{team} Sales Manager"), f"Your team's quota for the year is ${total:,.2f}.")
