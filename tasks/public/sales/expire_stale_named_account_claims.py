"""Idle claims on prospects lapse. Each one that is misjudged changes how much room its rep has for new ones."""

from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Person, Record
from simulators.google_calendar.records import Event, Response
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Account, FeedItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

RULES = """
*Use it or lose it.* A named account is a prospect with a Claimed On date. You keep it if any of these is true:
• In the last 90 days you held a meeting with someone from that company or its group, or one of them wrote back to \
you. What happened counts, logged or not. A meeting that was declined or called off did not happen, though Salesforce \
will go on showing it. Nothing that we send counts, and nor does anything logged after a sweep is announced.
• You claimed it in the last 30 days.
• I have exempted it in writing. Nobody else can.
The rest are released. Then the claims in this channel are taken in the order posted. Each gets its account if that \
was released and is still free, and the claimant so far holds fewer than {cap} named accounts.
You cannot claim back your own.
A new holder becomes the owner, with the day of the sweep as Claimed On. What nobody gets goes to {house.name} with \
Claimed On blank. Only the account itself changes.
"""
TRADES = ["Aerospace", "Chemicals", "Textiles", "Packaging", "Robotics", "Ceramics"]


class Claim(NamedTuple):
    firm: Business
    account: Account
    rep: Person


@scenario(size="batch", work="revoke", twists=["coupled", "authority", "paging"])
def expire_stale_named_account_claims(
    company: Company, salesforce: Salesforce, calendar: GoogleCalendar, slack: Slack
) -> Brief:
    random, head, cap = company.random, company.colleague("Head of Sales"), company.random.randint(6, 7)
    house, manager = (
        company.hire(title, "Sales", manager=head) for title in ("Sales Operations Lead", "Sales Manager")
    )
    full, nearly_full, roomy, idle = company.shuffled(
        company.hire("Enterprise Rep", "Sales", manager=manager) for _ in range(4)
    )
    salesforce.field(Account, "Claimed_On__c", type="date")
    channel = slack.channel("named-accounts", head, full, nearly_full, roomy, idle)
    rules = slack.post(channel, head, RULES.format(cap=cap, house=house), pinned=True, on=200)

    def claim(rep: Person, age: int = 0) -> Claim:
        firm, age = company.business(random.choice(TRADES)), age or random.randint(140, 190)
        account = salesforce.account(
            firm, type="Prospect", owner=rep, Claimed_On__c=company.ago(age), on=random.randint(200, 500)
        )
        contact = salesforce.contact(firm.contact, account, on=195)
        sent: dict[str, Any] = {"status": "Completed", "task_subtype": "Email", "on": random.randint(5, 20)}
        salesforce.task("List email: what's new", contact, description="Sent to the prospect list.", **sent)
        return Claim(firm, account, rep)

    def invite(one: Claim, days: int, response: Response = "accepted", firm: Business | None = None) -> Event:
        guest, start = (firm or one.firm).contact, calendar.at(-days, random.randint(9, 15))
        return calendar.event(one.rep, f"Intro with {guest.first}", start, guests=[guest], responses={guest: response})

    def meet(one: Claim, days: int = 0, relative: tuple[Business, Account] | None = None) -> Event:
        firm, account = relative or (one.firm, one.account)
        event = invite(one, days or random.randint(10, 80), firm=firm)
        salesforce.event("Intro meeting", account, at=event.start, owner=one.rep)
        return event

    def wrote(one: Claim, about: Any, days: int, logged: int, text: str = "Happy to talk next quarter.") -> Record:
        fields: dict[str, Any] = {"status": "Completed", "task_subtype": "Email", "owner": one.rep, "on": logged}
        return salesforce.task("Inbound: Re: introduction", about, due=company.ago(days), description=text, **fields)

    def post(one: Claim, author: Person, text: str) -> Record:
        return salesforce.record(FeedItem, parent=one.account, body=text, by=author, on=random.randint(20, 45))

    kept = {
        "met_but_never_logged": claim(full),
        "exempt_on_the_account": claim(full),
        "a_lead_wrote_back": claim(nearly_full),
        "met_a_sister_company": claim(nearly_full),
        "exempt_in_slack": claim(roomy),
        "wrote_back": claim(roomy),
        "newly_claimed": claim(idle, random.randint(22, 27)),
    }
    group, sister = (
        salesforce.account(company.business("Industries"), type="Other", owner=house, on=600),
        company.business("Tooling"),
    )
    salesforce.change(kept["met_a_sister_company"].account, parent=group, on=195)
    meet(
        kept["met_a_sister_company"],
        relative=(sister, salesforce.account(sister, type="Other", parent=group, owner=house, on=600)),
    )
    wrote(kept["wrote_back"], kept["wrote_back"].account, 41, 41)
    courted = kept["a_lead_wrote_back"]
    lead = salesforce.lead(company.person(courted.firm), courted.firm.name.split()[0], owner=courted.rep, on=70)
    clues = [
        rules,
        invite(kept["met_but_never_logged"], random.randint(30, 70)),
        wrote(courted, lead, 52, 52),
        post(
            kept["exempt_on_the_account"],
            head,
            "They are in a quiet period until the tender. Exempt from the next sweep.",
        ),
        slack.post(
            "#sales", head, f"{kept['exempt_in_slack'].firm.name} is mid-merger. Exempt from the next sweep.", on=18
        ),
        slack.post("#sales", head, "Fair warning: the named-account sweep is coming in the next few days.", on=4),
    ]
    held = Counter(one.rep for one in kept.values())
    worked = [claim(rep) for rep, size in ((full, cap), (nearly_full, cap - 1)) for _ in range(size - held[rep])]
    for one in worked:
        meet(one)
    held.update(one.rep for one in worked)

    stale = {
        "met_too_long_ago": claim(nearly_full),
        "declined": claim(full),
        "called_off": claim(nearly_full),
        "backdated": claim(roomy),
        "managers_word": claim(idle),
        **{case: claim(idle) for case in ("wanted_back", "claim_withdrawn", "over_the_cap", "second_choice")},
    }
    meet(stale["met_too_long_ago"], random.randint(100, 130))
    invite(stale["declined"], 33, "declined")
    calendar.cancel(meet(stale["called_off"], 25), on=26)
    wrote(stale["backdated"], stale["backdated"].account, 37, 1)
    post(stale["managers_word"], manager, "I am happy with progress here. Exempt from the next sweep.")
    post(stale["second_choice"], head, "I used to know their old finance director, if that helps.")
    unwanted = [claim(random.choice([roomy, idle])) for _ in range(company.count(3, 4))]

    wishes = [
        (full, stale["over_the_cap"]),
        (idle, stale["wanted_back"]),
        (nearly_full, stale["claim_withdrawn"]),
        (nearly_full, stale["backdated"]),
        (nearly_full, stale["second_choice"]),
        *((roomy, stale[case]) for case in ("over_the_cap", "second_choice", "declined")),
        *((idle, one) for one in (stale["called_off"], stale["met_too_long_ago"], kept["met_but_never_logged"])),
    ]
    winners: dict[Business, Person] = {}
    for days, (rep, one) in zip(range(19, 0, -1), wishes, strict=False):
        asked = slack.post(channel, rep, f"Claiming {one.firm.name}, if it comes free.", on=days)
        if one is stale["claim_withdrawn"]:
            slack.reply(asked, rep, "Withdrawing this one: they are out of my patch.", on=days - 2)
        elif one in stale.values() and one.firm not in winners and rep != one.rep and held[rep] < cap:
            winners[one.firm] = rep
            held[rep] += 1
    objectives = defaultdict[str, list[Assertion]](list)
    for case, one in (*stale.items(), *(("unwanted", one) for one in unwanted)):
        owner, day = (winners[one.firm], company.today) if one.firm in winners else (house, None)
        objectives[case].append(updated(one.account, owner_id=salesforce.user(owner), Claimed_On__c=day))
    return Brief(
        requester=head,
        request="People are sitting on prospects that they never work. Run the use-it-or-lose-it sweep today, then "
        "fill the waiting claims. My rules are pinned in #named-accounts.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"worked": [untouched(one.account) for one in worked]}
        | {case: [untouched(one.account)] for case, one in kept.items()},
    )


@expire_stale_named_account_claims.solution(
    traps={
        "counts_only_what_is_logged": "met_but_never_logged",
        "skips_cancelled_events": "called_off",
        "skips_the_leads": "a_lead_wrote_back",
        "skips_chatter": "exempt_on_the_account",
        "goes_by_activity_date": "backdated",
        "forgets_the_cap": "over_the_cap",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, head = api.salesforce.select, api.slack.titled("Head of Sales")
    rules, *posts = api.slack.history("#named-accounts")
    cap, house = int(find(r"fewer than (\d+)", rules.text)), find(r"goes to (.+?) with", rules.text)
    since, grace = api.today - timedelta(days=90), api.today - timedelta(days=30)
    said = [post for post in api.slack.history("#sales") if post.author == head]
    (announced,) = (str(post.sent.date()) for post in said if "sweep is coming" in post.text)
    accounts, users = (
        select("Id, Name, Website, ParentId, Claimed_On__c, Owner.Email FROM Account"),
        select("Id, Name, Email FROM User"),
    )
    named, domains = [row for row in accounts if row["Claimed_On__c"]], {row["Id"]: row["Website"] for row in accounts}

    in_touch = [domains[row["AccountId"]] for row in select(f"AccountId FROM Event WHERE ActivityDate >= {since}")]
    for rep in dict.fromkeys(row["Owner"]["Email"] for row in named):
        for event in api.calendar.events(
            rep, timeMin=f"{since}T00:00:00Z", showDeleted=not slip.skips_cancelled_events
        ):
            guest = event["attendees"][-1]
            domain = guest["email"].partition("@")[2]
            if event["status"] == "cancelled":
                in_touch.remove(domain)
            elif guest["responseStatus"] == "accepted" and not slip.counts_only_what_is_logged:
                in_touch.append(domain)
    leads = [] if slip.skips_the_leads else select("Id, Email FROM Lead")
    domains |= {row["Id"]: row["Email"].partition("@")[2] for row in leads}
    for reply in select(
        f"WhoId, AccountId, CreatedDate FROM Task WHERE Subject LIKE 'Inbound%' AND ActivityDate >= {since}"
    ):
        if reply["CreatedDate"] < announced or slip.goes_by_activity_date:
            in_touch.append(domains.get(reply["AccountId"] or reply["WhoId"], ""))
    chatter = [] if slip.skips_chatter else select(f"ParentId, Body FROM FeedItem WHERE CreatedBy.Email = '{head}'")
    exempt = str(
        [post.text for post in said if "Exempt" in post.text] + [row for row in chatter if "Exempt" in row["Body"]]
    )

    def is_kept(row: Any) -> bool:
        family = [row, *(other for other in accounts if row["ParentId"] and other["ParentId"] == row["ParentId"])]
        is_worked = any(member["Website"] in in_touch for member in family)
        return is_worked or row["Claimed_On__c"] >= str(grace) or row["Name"] in exempt or row["Id"] in exempt

    free = {row["Name"]: row for row in named if not is_kept(row)}
    held = Counter(row["Owner"]["Email"] for row in named if row["Name"] not in free)
    ids = {key: user["Id"] for user in users for key in (user["Name"], user["Email"])}
    changes = {row["Id"]: {"OwnerId": ids[house], "Claimed_On__c": None} for row in free.values()}
    withdrawn = [post.thread_ts for post in posts if "Withdrawing" in post.text]
    for post in (post for post in posts if post.thread_ts not in withdrawn):
        row = free.get(find(r"Claiming (.+?),", post.text))
        if row and row["Owner"]["Email"] != post.author and (held[post.author] < cap or slip.forgets_the_cap):
            held[post.author] += 1
            changes[free.pop(row["Name"])["Id"]] = {"OwnerId": ids[post.author], "Claimed_On__c": str(api.today)}
    if slip.saves_in_bulk:
        records = [{"attributes": {"type": "Account"}, "Id": id, **change} for id, change in changes.items()]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for id, change in changes.items():
            api.salesforce.patch(f"/sobjects/Account/{id}", change)
