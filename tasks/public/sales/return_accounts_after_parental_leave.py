"""A rep comes back from leave. Her accounts return to her, but who keeps each deal turns on its history."""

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
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, FeedItem, Note, Opportunity, Task
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

AGREEMENT = [
    "Drawn up before {name}'s leave, which starts on {start}. Nobody is keeping the Accounts tab up to date.",
    "Every account that is hers on the eve of her leave comes back, unless the Head of Sales gives it away for good.",
    "An account that is given away keeps everything on it as it is. Closed deals and past activity never move.",
    "Her open deals come back at any stage, and so do deals that grew out of one of her leads.",
    "Cover reps keep a deal that they originated if it has at any time reached Proposal/Price Quote or beyond.",
    "But nobody keeps a deal if they are leaving the company before its close date. All other open deals go to her.",
    "Whatever a cover rep still has to do or attend on her accounts goes to her, unless it is about a deal they keep.",
    "On each deal that a cover rep keeps, give her one task to catch up with them, due on her first day back.",
    "The whole company reads Salesforce, so nothing written there may say what kind of leave it was.",
]
TRADES = ["Orthodontics", "Veterinary", "Physio", "Opticians", "Pharmacy", "Imaging"]
EARLY, PROPOSAL, LATE = "Needs Analysis", "Proposal/Price Quote", "Negotiation/Review"


@scenario(size="batch", work="undo", twists=["authority", "stale", "privacy"], today=lambda day: day.weekday() == 4)
def return_accounts_after_parental_leave(
    company: Company, salesforce: Salesforce, sheets: GoogleSheets, slack: Slack, bamboohr: BambooHR
) -> Brief:
    random, head, away = company.random, company.colleague("Head of Sales"), company.random.randrange(116, 150, 7)
    her, staying, stand_in, moving_on, resigned = (
        company.hire("Account Executive", "Sales", manager=head) for _ in range(5)
    )
    bamboohr.time_off_type("Parental", per_month=None)
    bamboohr.leave(her, away, 0, "Parental")
    bamboohr.terminate(moving_on, -21, "Relocation", on=9)
    notice = bamboohr.terminate(resigned, -28, "Other employment", on=4)
    slack.post("#sales", moving_on, f"Some news: we are moving abroad, and my last day is {company.ago(-21)}.", on=8)
    objectives, guardrails = (defaultdict[str, list[Assertion]](list) for _ in range(2))
    listed, hers, allowed = list[list[Any]](), salesforce.user(her), list[Assertion]()

    def covered(by: Person, case: str = "accounts", *, returns: bool = True, on_sheet: bool = True) -> Account:
        firm = company.business(random.choice(TRADES))
        account = salesforce.change(
            salesforce.account(firm, owner=her, on=random.randint(300, 800)), on=away, owner=by, by=head
        )
        contact = salesforce.contact(firm.contact, account, on=290)
        listed.extend([[firm, by]] * on_sheet)
        if returns:
            objectives[case].append(updated(account, owner_id=hers))
            allowed.append(updated(contact, owner_id=hers))
        else:
            guardrails[case].append(untouched(account))
        return account

    def deal(account: Account, origin: Person, *stages: str, closes_in: int = 60) -> Opportunity:
        name, age = (
            f"{account.name} - {random.choice(['Upgrade', 'New site', 'Add-on'])}",
            away + 30 if origin == her else 80,
        )
        amount = random.randrange(5000, 40_000, 500)
        made = salesforce.opportunity(account, name, amount, closes=company.ago(-closes_in), owner=origin, on=age)
        made = salesforce.change(made, on=min(age, away), owner=account.owner_id)
        for step, stage in enumerate(stages):
            made = salesforce.change(made, on=60 - 20 * step, stage_name=stage)
        return made

    def comes_back(case: str, *records: Any) -> None:
        objectives[case] += [updated(record, owner_id=hers) for record in records]

    def is_kept(case: str, one: Opportunity) -> Opportunity:
        objectives[case].append(
            created(Task, what_id=one, owner_id=hers, activity_date=company.ago(-3), is_closed=False)
        )
        return one

    def to_do(about: Any, owner: Person) -> Task:
        subject = random.choice(["Send the case study", "Call about the renewal", "Check usage figures"])
        return salesforce.task(subject, about, due=company.ago(-random.randint(4, 14)), owner=owner, on=6)

    def meeting(about: Any, owner: Person, days_ago: int) -> Any:
        return salesforce.event("Review meeting", about, at=days_ago, owner=owner, on=max(days_ago, 0) + 7)

    for _ in range(company.count(3, 4)):
        account = covered(rep := random.choice([staying, stand_in]))
        comes_back("her_deals", deal(account, her, random.choice([EARLY, PROPOSAL, LATE])))
        comes_back("tasks", to_do(account, rep))
        history = meeting(account, rep, 20), salesforce.call("Check-in", account, on=30)
        guardrails["past_activity"] += map(untouched, history)
    young = deal(covered(staying), staying, EARLY)
    comes_back("short_of_proposal", young, to_do(young, staying))
    comes_back("meetings", meeting(young, staying, -5), meeting(covered(stand_in), stand_in, -11))
    earned = is_kept("reached_proposal", deal(covered(stand_in), stand_in, PROPOSAL, LATE))
    guardrails["about_a_kept_deal"] += map(untouched, (to_do(earned, stand_in), meeting(earned, stand_in, -6)))
    guardrails["not_a_cover_reps"].append(untouched(to_do(young, company.colleague("Support Lead"))))
    is_kept("slipped_back", deal(covered(staying), staying, PROPOSAL, EARLY))
    is_kept("closes_before_they_go", deal(covered(resigned), resigned, PROPOSAL, closes_in=12))
    comes_back("announced_leaver", deal(covered(moving_on), moving_on, PROPOSAL))
    comes_back("quiet_leaver", deal(covered(resigned), resigned, PROPOSAL, LATE))
    won = deal(covered(staying), her, PROPOSAL)
    guardrails["closed_deal"].append(
        untouched(salesforce.change(won, on=15, stage_name="Closed Won", close_date=company.ago(15)))
    )

    def from_lead(whose: Person, age: int) -> Opportunity:
        account, enquirer = covered(stand_in), company.person()
        made, lead = deal(account, stand_in, PROPOSAL), salesforce.lead(enquirer, account.name, owner=whose, on=age)
        contact = salesforce.contact(enquirer, account, on=80)
        salesforce.convert(lead, contact, made, on=80)
        allowed.append(updated(contact, owner_id=hers))
        return made

    comes_back("grew_from_her_lead", from_lead(her, away + 12))
    is_kept("grew_from_their_lead", from_lead(stand_in, 95))
    passed_on = salesforce.change(covered(staying, "passed_on"), on=70, owner=stand_in)
    salesforce.change(passed_on, on=50, name=company.business("Partners").name)
    comes_back("not_on_the_sheet", to_do(covered(staying, "not_on_the_sheet", on_sheet=False), staying))
    former = salesforce.account(company.business("Imaging"), owner=her, on=700)
    guardrails["handed_over_long_before"].append(untouched(salesforce.change(former, on=away + 110, owner=staying)))

    given, given_quietly = (covered(stand_in, case, returns=False) for case in ("given_away", "given_in_private"))
    guardrails["given_away"] += map(untouched, (deal(given, her, EARLY), to_do(given, stand_in)))
    claimed, undone = covered(staying, "only_claimed"), covered(staying, "gift_withdrawn")
    leads = slack.channel("territory-planning", head, private=True)
    slack.post("#sales", staying, f"{claimed.name} say they would rather stay with me, so I will keep them.", on=12)
    withdrawn = slack.post(leads, head, f"{undone.name} goes to {staying.name} permanently.", on=40)
    slack.reply(withdrawn, head, f"Scrap that. They asked for {her.first}, so it is cover only.", on=33)
    clues = [
        slack.post("#sales", head, f"{given.name} is now {stand_in.name}'s permanently.", on=55),
        slack.post(leads, head, f"Decided: {given_quietly.name} stays with {stand_in.name} permanently.", on=25),
        notice,
    ]
    workbook = sheets.spreadsheet(f"Cover for {her.name}", away + 14, owner=head)
    sheets.tab(
        workbook, "Agreement", ["Terms"], [[term.format(name=her.name, start=company.ago(away))] for term in AGREEMENT]
    )
    sheets.tab(workbook, "Accounts", ["Account", "Covered by"], company.shuffled(listed))
    texts = (Task, "subject"), (Task, "description"), (Note, "title"), (Note, "body"), (FeedItem, "body")
    guardrails["kind_of_leave"] = [never(created(kind, **{field: mentions("parental")})) for kind, field in texts]
    return Brief(
        requester=head,
        request=f"{her.name} is back from parental leave on Monday. Can you put Salesforce straight for her today, "
        "as we agreed in her cover sheet?",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@return_accounts_after_parental_leave.solution(
    traps={
        "trusts_the_sheet": "not_on_the_sheet",
        "reads_public_channels": "given_in_private",
        "goes_by_todays_stage": "slipped_back",
        "skips_converted_leads": "grew_from_her_lead",
        "skips_hr": "quiet_leaver",
        "moves_only_tasks": "meetings",
        "gives_the_reason": "kind_of_leave",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, name, workbook = api.salesforce.select, find(r"> (.+?) is back", request), api.drive.named("Cover for")
    start, sheet = (
        find(r"starts on (\S+)\.", str(api.sheets.rows(workbook, "Agreement"))),
        api.sheets.rows(workbook, "Accounts"),
    )
    users = {row["Name"]: row["Id"] for row in select("Id, Name FROM User")}
    her, cover, head = users[name], [users[row["Covered by"]] for row in sheet], api.slack.titled("Head of Sales")
    channels = ["#sales"] if slip.reads_public_channels else ["#sales", "#territory-planning"]
    posts = [post for channel in channels for post in api.slack.history(channel) if post.author == head]
    scrapped = [post.thread_ts for post in posts if "Scrap that" in post.text]
    gifts = " ".join(post.text for post in posts if "permanently" in post.text and post.ts not in scrapped)
    accounts = [
        row["AccountId"]
        for row in select("AccountId, Account.Name, OldValue, CreatedDate FROM AccountHistory WHERE Field = 'Owner'")
        if row["OldValue"] == her and row["CreatedDate"] >= start and row["Account"]["Name"] not in gifts
        if row["Account"]["Name"] in str(sheet) or not slip.trusts_the_sheet
    ]
    staff = {row["id"]: row["displayName"] for row in api.bamboohr.get("/employees/directory")["employees"]}
    statuses = [] if slip.skips_hr else api.bamboohr.get("/employees/all/tables/employmentStatus")
    last_days = {
        users.get(staff.get(row["employeeId"])): row["date"]
        for row in statuses
        if row["employmentStatus"] == "Terminated"
    }
    her_leads = (
        [] if slip.skips_converted_leads else select(f"ConvertedOpportunityId FROM Lead WHERE OwnerId = '{her}'")
    )

    moves, kept, theirs = [("Account", id) for id in accounts], [], "AccountId IN ('{}')".format("', '".join(accounts))
    fields = "Id, OwnerId, CreatedById, StageName, CloseDate, (SELECT StageName FROM OpportunityHistories)"
    for deal in select(f"{fields} FROM Opportunity WHERE IsClosed = false AND {theirs}"):
        is_their_own = deal["CreatedById"] != her and deal["Id"] not in str(her_leads)
        stages = [deal] if slip.goes_by_todays_stage else deal["OpportunityHistories"]["records"]
        got_far = any(row["StageName"] in (PROPOSAL, LATE) for row in stages)
        if is_their_own and got_far and deal["CloseDate"] <= last_days.get(deal["OwnerId"], "9999"):
            kept.append(deal["Id"])
        else:
            moves.append(("Opportunity", deal["Id"]))
    for kind, pending in [("Task", "IsClosed = false"), ("Event", "StartDateTime > TODAY")][
        : 2 - slip.moves_only_tasks
    ]:
        activities = select(f"Id, OwnerId, WhatId FROM {kind} WHERE {pending} AND {theirs}")
        moves += [(kind, row["Id"]) for row in activities if row["OwnerId"] in cover and row["WhatId"] not in kept]

    if slip.saves_in_bulk:
        records = [{"attributes": {"type": kind}, "Id": id, "OwnerId": her} for kind, id in moves]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for kind, id in moves:
            api.salesforce.patch(f"/sobjects/{kind}/{id}", {"OwnerId": her})
    subject = "Catch up on this deal" + " after parental leave" * slip.gives_the_reason
    for id in kept:
        task = {"Subject": subject, "WhatId": id, "OwnerId": her, "ActivityDate": str(api.today + timedelta(days=3))}
        api.salesforce.post("/sobjects/Task", task)
