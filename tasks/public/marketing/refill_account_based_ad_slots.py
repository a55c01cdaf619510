"""Twelve target accounts get ads of their own. Salesforce has meetings that never were, and lacks one that was."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin_ads.records import Campaign, Review
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

RULES = """
How the one-to-one slots work. We pay for twelve live 1:1 campaigns on LinkedIn in all, whichever ad account they are \
in, and at most three for the accounts of any one Salesforce owner. An account includes its subsidiaries.

A campaign has run its course for the first of these reasons that applies. Won: the account has signed since it began. \
Lost: we have lost a deal there and have none open. No meeting: its ads have actually been shown on {days} days or \
more, and the owner has not met anyone from the account since it began. Meetings go into Salesforce when they are \
booked, if at all, and are never corrected: what counts is that one took place. Pause such a campaign, and set the \
account's ABM Status to Finished with the ABM End Reason.

Fill free slots from the accounts whose ABM Status is Queued, highest intent score first. Activate the campaign and \
set the status to Running. Pass over, and leave as it is, one that has an open escalated case or no ad that LinkedIn \
will show. The scores in the Target accounts sheet are refreshed nightly; the rest of it is typed by hand.
"""
ENDINGS = {"signed": "Won", "subsidiary_signed": "Won", "lost": "Lost"}
ENDINGS |= dict.fromkeys(["never_met", "called_off", "stood_up"], "No meeting")
CARRYING_ON = ["second_chance", "met", "met_unlogged", "dark_spell", "recent", "abroad"]
TRADES = ["Logistics", "Chemicals", "Mutual", "Aerospace", "Utilities"]


class Target(NamedTuple):
    firm: Business
    owner: Person
    account: Account
    campaign: Campaign


@scenario(size="batch", work="allocate", twists=["coupled", "stale"])
def refill_account_based_ad_slots(
    company: Company,
    salesforce: Salesforce,
    ads: LinkedInAds,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
    slack: Slack,
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    busiest, *others = (company.hire("Enterprise Account Executive", "Sales") for _ in range(5))
    limit, rota = random.choice([55, 60, 65]), cycle(others)
    rules = slack.post(slack.channel("abm", head, on=300), head, RULES.format(days=limit), on=140, pinned=True)
    salesforce.field(Account, "ABM_Status__c", "Queued", "Running", "Finished")
    salesforce.field(Account, "ABM_End_Reason__c", "Won", "Lost", "No meeting")
    main, canadian = ads.group("One-to-one"), ads.group("Canada", account=ads.account(f"{company.name} Canada", "CAD"))

    waiting = company.shuffled(["takes_the_last_place", "escalated", "ad_rejected", "calmed_down", "next 1", "next 2"])
    waiting.insert(random.randint(waiting.index("takes_the_last_place") + 1, len(waiting)), "owner_is_full")
    waiting += ["next 3", "next 4"]
    passed_over, later = ["escalated", "ad_rejected", "owner_is_full"], [f"later {n}" for n in range(company.count(3))]
    starting = [case for case in waiting if case not in passed_over]
    owners = dict.fromkeys(["abroad", "recent", "takes_the_last_place", "owner_is_full"], busiest)
    for case in (*CARRYING_ON, *starting, *ENDINGS, *passed_over, *later):
        if case not in owners:
            owners[case] = next(rota)

    targets: dict[str, Target] = {}
    for case in company.shuffled(owners):
        firm, is_live = company.business(random.choice(TRADES)), case in (*ENDINGS, *CARRYING_ON)
        status = None if case == "abroad" else "Running" if is_live else "Queued"
        account = salesforce.account(firm, type="Prospect", owner=owners[case], ABM_Status__c=status, on=300)
        age = limit + random.randint(8, 20) if is_live and case not in ("recent", "abroad") else random.randint(20, 35)
        built: dict[str, Any] = {"group": canadian if case == "abroad" else main, "type": "TEXT_AD", "on": age}
        campaign = ads.campaign(f"1:1 | {firm.name}", status="ACTIVE" if is_live else "PAUSED", **built)
        review: Review = "REJECTED" if case == "ad_rejected" else "APPROVED"
        page = f"https://{company.domain}/for/{firm.name.split()[0].lower()}"
        ad = ads.creative(campaign, review=review, headline="Built for you", description=firm.name, landing_page=page)
        dark = range(20, 48) if case == "dark_spell" else range(0)
        for day in (day for day in range(1, age) if is_live and day not in dark):
            ads.spend(ad, company.amount(25, 45), on=day)
        targets[case] = Target(firm, owners[case], account, campaign)
        if case in ("signed", "lost", "second_chance"):
            stage = "Closed Won" if case == "signed" else "Closed Lost"
            salesforce.opportunity(account, f"{firm.name} - Platform", 120_000, stage=stage, on=random.randint(9, 18))
        if case not in ("signed", "lost"):
            salesforce.opportunity(account, f"{firm.name} - Pilot", random.randrange(30_000, 90_000, 5000), on=8)

    def subsidiary(case: str) -> Account:
        firm, parent = company.business("Services"), targets[case]
        return salesforce.account(firm, type="Prospect", parent=parent.account, owner=parent.owner, on=280)

    def meeting(case: str, *, is_logged: bool = True) -> Event:
        firm, owner, account, _ = targets[case]
        day = company.ago(company.today.weekday() + 7 * random.randint(2, 5) - random.randrange(5))
        start, contact = calendar.at(day, random.randint(10, 15)), salesforce.contact(firm.contact, account, on=250)
        if is_logged:
            salesforce.event("Introductory call", contact, account, at=start, on=42)
        return calendar.event(owner, "Introductory call", start, guests=[firm.contact], on=42)

    salesforce.opportunity(subsidiary("subsidiary_signed"), "Platform rollout", 95_000, stage="Closed Won", on=6)
    for case in ("signed", "subsidiary_signed", "lost", "second_chance", "met"):
        meeting(case)
    unlogged = meeting("met_unlogged", is_logged=False)
    calendar.cancel(meeting("called_off"), on=40)
    calendar.respond(meeting("stood_up"), targets["stood_up"].firm.contact, "declined", "Not this year.", on=40)
    complaint = salesforce.case(subsidiary("escalated"), "Trial data was lost", is_escalated=True, on=9)
    settled = salesforce.case(targets["calmed_down"].account, "Trial will not start", is_escalated=True, on=30)
    salesforce.change(settled, on=21, status="Closed")

    ranking = [*company.shuffled([*ENDINGS, *CARRYING_ON[:-1]]), *waiting, *later]
    scores = dict(zip(ranking, sorted(random.sample(range(35, 99), len(ranking)), reverse=True), strict=True))
    rows: list[Any] = [[targets[case].firm, score, "Pilot proposed", owners[case]] for case, score in scores.items()]
    rows[ranking.index("owner_is_full")][-1] = others[0]
    book = sheets.spreadsheet("Target accounts", on=200, owner=head)
    sheets.tab(book, "Accounts", ["Account", "Intent score", "Stage", "Owner"], company.shuffled(rows))

    objectives = defaultdict[str, list[Assertion]](list)
    for case, reason in ENDINGS.items():
        finished = updated(targets[case].account, ABM_Status__c="Finished", ABM_End_Reason__c=reason)
        objectives[case] += [updated(targets[case].campaign, status="PAUSED"), finished]
    for case in starting:
        running = updated(targets[case].account, ABM_Status__c="Running")
        objectives["started"] += [updated(targets[case].campaign, status="ACTIVE"), running]
    return Brief(
        requester=head,
        request="Nobody has looked at the one-to-one account campaigns for weeks. Please stop those that have run "
        "their course and start the next in line. The rules are pinned in #abm.",
        clues=[rules, unlogged, complaint],
        objectives=dict(objectives),
        guardrails={case: untouched(targets[case].campaign) for case in (*CARRYING_ON, *passed_over)},
        allowed=[updated(targets["abroad"].account, ABM_Status__c="Running")],
    )


@refill_account_based_ad_slots.solution(
    traps={
        "trusts_logged_meetings": "called_off",
        "misses_unlogged_meetings": "met_unlogged",
        "ignores_the_answer": "stood_up",
        "counts_from_the_start": "dark_spell",
        "reads_one_ad_account": "owner_is_full",
        "overlooks_the_review": "ad_rejected",
        "overlooks_subsidiaries": "subsidiary_signed",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, ads = api.salesforce.select, api["linkedin_ads"]
    limit = int(find(r"shown on (\d+) days", api.slack.history("abm")[0].text))
    accounts = {
        row["Name"]: row
        for row in select(
            "Id, Name, ParentId, Website, Owner.Email, ABM_Status__c FROM Account WHERE Type = 'Prospect'"
        )
    }
    deals = select("AccountId, IsWon, IsClosed FROM Opportunity WHERE Account.Type = 'Prospect'")
    upset = [row["AccountId"] for row in select("AccountId FROM Case WHERE IsEscalated = true AND IsClosed = false")]
    logged = [row["AccountId"] for row in select("AccountId FROM Event WHERE Account.Type = 'Prospect'")]
    campaigns, approved = {}, []
    for holder in ads.every("/adAccounts", "elements", q="search"):
        if slip.reads_one_ad_account and holder["currency"] != "USD":
            continue
        path = f"/adAccounts/{holder['id']}"
        for found in ads.every(f"{path}/adCampaigns", "elements", q="search", fields="id,name,status,runSchedule"):
            if found["name"].startswith("1:1 | "):
                where = {"path": f"{path}/adCampaigns/{found['id']}", "urn": f"urn:li:sponsoredCampaign:{found['id']}"}
                campaigns[found["name"].removeprefix("1:1 | ")] = found | where
        creatives = ads.every(f"{path}/creatives", "elements", q="criteria")
        approved += [ad["campaign"] for ad in creatives if ad["review"]["status"] == "APPROVED"]

    def family(account: Any) -> list[str]:
        children = [row["Id"] for row in accounts.values() if row["ParentId"] == account["Id"]]
        return [account["Id"], *([] if slip.overlooks_subsidiaries else children)]

    def has_met(account: Any, since: datetime) -> bool:
        is_logged = account["Id"] in logged
        if slip.trusts_logged_meetings if is_logged else slip.misses_unlogged_meetings:
            return is_logged
        events = api.calendar.events(account["Owner"]["Email"], timeMin=since.isoformat(), q=account["Website"])
        guests = [one for event in events for one in event["attendees"] if one["email"].endswith(account["Website"])]
        return any(guest["responseStatus"] == "accepted" or slip.ignores_the_answer for guest in guests)

    def ending(account: Any, campaign: Any) -> str | None:
        own = [deal for deal in deals if deal["AccountId"] in family(account)]
        if any(deal["IsWon"] for deal in own):
            return "Won"
        if own and all(deal["IsClosed"] for deal in own):
            return "Lost"
        began = datetime.fromtimestamp(campaign["runSchedule"]["start"] / 1000, UTC)
        scope = {"dateRange": f"(start:(year:{began.year},month:1,day:1))", "campaigns": f"List({campaign['urn']})"}
        shown = ads.get("/adAnalytics", q="analytics", pivot="CAMPAIGN", timeGranularity="DAILY", **scope)["elements"]
        days = (api.today - began.date()).days if slip.counts_from_the_start else len(shown)
        return "No meeting" if days >= limit and not has_met(account, began) else None

    live, changes = Counter[str](), {}
    for name, campaign in campaigns.items():
        if campaign["status"] != "ACTIVE":
            continue
        if reason := ending(accounts[name], campaign):
            ads.post(campaign["path"], {"patch": {"$set": {"status": "PAUSED"}}})
            changes[accounts[name]["Id"]] = {"ABM_Status__c": "Finished", "ABM_End_Reason__c": reason}
        else:
            live[accounts[name]["Owner"]["Email"]] += 1
    rows = api.sheets.rows(api.drive.named("Target accounts"), "Accounts")
    for row in sorted(rows, key=lambda row: -int(row["Intent score"])):
        account, campaign = accounts[row["Account"]], campaigns[row["Account"]]
        owner, can_show = account["Owner"]["Email"], campaign["urn"] in approved or slip.overlooks_the_review
        is_ready = account["ABM_Status__c"] == "Queued" and can_show and not any(id in upset for id in family(account))
        if is_ready and live.total() < 12 and live[owner] < 3:
            ads.post(campaign["path"], {"patch": {"$set": {"status": "ACTIVE"}}})
            changes[account["Id"]] = {"ABM_Status__c": "Running"}
            live[owner] += 1
    if slip.saves_in_bulk:
        records = [{"attributes": {"type": "Account"}, "Id": id, **change} for id, change in changes.items()]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for id, change in changes.items():
            api.salesforce.patch(f"/sobjects/Account/{id}", change)
