"""Trial customers get back the days that a bug took, counted from their first word of it to their own bank's fix."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Person
from simulators.gmail.seed import Gmail
from simulators.intercom import records
from simulators.intercom.seed import Intercom
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack
from simulators.stripe.records import Customer, Subscription
from simulators.stripe.seed import Stripe

ANNOUNCEMENT = """
The bank feed failures are behind us, so here is the make-good. Every company on trial that told us its feed had failed
gets its lost days added to the end of its trial in Stripe. Lost days are the date on which the fix for its bank went
live, less the date on which anyone first told us on its behalf, by whatever route, and at most {cap}. Dates go by our
office clock. Jira has the fixes: most went live with their release, but Engineering sometimes ships ahead of one.

Days that we have already added for this bug count towards the total. Put that total in the company's days_granted in
Intercom. See that they can really use the days, and that nobody who has chosen to stop when their trial ends is
charged afterwards. I will write to the customers myself, and only I can change any of this.
"""
NARROWED = "One change: leave out any company that has started paying us. They will get something else."
REPORTS = ["Our bank feed has stopped importing.", "Nothing is coming through from the bank feed today."]
ASIDE = "Thanks. By the way, our bank feed has stopped importing."
FOR_CLIENTS = "I keep the books for some of your customers, and the bank feed has stopped importing for all of them."
QUESTIONS = ["How do I add a colleague?", "Can I change the invoice template?", "Where do I set our year end?"]
BANKS = ["Harbor Bank", "Prairie Trust", "Summit Savings", "Lakeshore Credit Union"]
TRADES = ["Florists", "Joinery", "Cycles", "Pottery", "Opticians", "Tailors", "Roasters"]
TRIAL_DAYS = 60


class Trial(NamedTuple):
    business: Business
    account: records.Company
    customer: Customer
    plan: Subscription
    fixed: int  # Days ago.


@scenario(size="batch", work="provision", twists=["units", "half_done", "authority"])
def extend_trials_lost_to_import_bug(
    company: Company, intercom: Intercom, stripe: Stripe, jira: Jira, slack: Slack, gmail: Gmail
) -> Brief:
    random, cap = company.random, company.random.randint(13, 15)
    head, agent, engineer = map(company.colleague, ("Head of Support", "Support Agent", "Senior Engineer"))
    banks, project = company.shuffled(BANKS), jira.project("FEED", "Bank feeds", lead=engineer)
    released = dict(zip(banks, (random.randint(13, 15), random.randint(10, 12), 7, 5), strict=True))
    live = released | {banks[2]: random.randint(10, 12)}
    for number, (bank, days) in enumerate(released.items(), 1):
        version = jira.version(project, f"6.{number}", company.ago(days), released=True)
        bug = jira.issue(project, f"Imports from {bank} fail", "The token refresh is refused.", type="Bug", on=33)
        if bank == banks[2]:
            hotfix = jira.worklog(bug, engineer, 180, "Wrote the fix and put it live for everyone.", on=live[bank])
        else:
            jira.worklog(bug, engineer, 180, "Wrote the fix, ready for the release.", on=days + 3)
        jira.move(bug, "Done", by=engineer, on=days + 1, resolution="Done", fix_versions=[version])
    announcement = slack.post("support", head, ANNOUNCEMENT.format(cap=cap), on=4)
    narrowed = slack.reply(announcement, head, NARROWED, on=2)
    slack.reply(announcement, company.colleague("Account Executive"), "I have been telling mine thirty days.", on=1)

    price, objectives = stripe.price("Bookkeeping", 3900), defaultdict[str, list[Assertion]](list)
    intercom.attribute("company", "bank", *BANKS)
    intercom.attribute("company", "days_granted", type="integer")
    trials, extended = list[Trial](), list[Trial]()

    def trial(bank: str = "", days: int = TRIAL_DAYS, stops: bool = False) -> Trial:
        business, bank = company.business(random.choice(TRADES)), bank or random.choice(banks[:2])
        start = datetime.combine(company.ago(random.randint(36, 50)), time(9), company.zone)
        account = intercom.company(business, on=start, custom_attributes={"bank": bank})
        intercom.contact(business.contact, companies=[account], on=start)
        customer, end = stripe.customer(business, on=start), start + timedelta(days)
        plan = stripe.subscription(customer, price, on=start, trial_end=end, cancel_at=end if stops else None)
        trials.append(Trial(business, account, customer, plan, live[bank]))
        return trials[-1]

    def report(one: Trial, lost: int, by: Person | None = None, hour: int = 10, note: str = "") -> Trial:
        at = datetime.combine(company.ago(one.fixed + lost), time(hour, random.randrange(60)), company.zone)
        chat = intercom.conversation(by or one.business.contact, random.choice(REPORTS), on=at)
        intercom.reply(chat, agent, "I am sorry. Our engineers know, and are working on it.")
        if note:
            intercom.note(chat, agent, note)
        intercom.close(chat, agent)
        return one

    def ask(one: Trial, aside: int = 0) -> None:
        """With `aside`, they bring up the feed that many days before its fix."""
        chat = intercom.conversation(one.business.contact, random.choice(QUESTIONS), on=one.fixed + (aside or 12))
        intercom.reply(chat, agent, "You will find that under Settings.")
        intercom.reply(chat, one.business.contact, ASIDE if aside else "Thanks.")
        intercom.close(chat, agent)

    def grant(case: str, one: Trial, days: int, already: int = 0) -> None:
        end = one.plan.current_period_end.date() + timedelta(days - already)
        stopping = {"cancels_on": end if one.plan.cancel_at else None}
        objectives[case].append(updated(one.plan, trial_ends_on=end, **stopping))
        objectives[case].append(updated(one.account, custom_attributes={"days_granted": days}))
        extended.append(one)

    def lost() -> int:
        return random.randint(7, 12)

    for bank in [banks[0], banks[3]] * company.count(1):
        grant("plain", report(trial(bank), days := lost()), days)
    grant("capped", report(trial(banks[3]), cap + random.randint(2, 6)), cap)
    grant("fixed_ahead_of_the_release", report(trial(banks[2]), days := lost()), days)
    grant("reported_at_night", report(trial(), days := lost(), hour=22), days)
    grant("stops_with_the_trial", report(trial(stops=True), days := lost()), days)
    given = random.randint(3, 5)
    added = f"Added {given} days to their trial to make up for the feed."
    grant("part_given", report(trial(days=TRIAL_DAYS + given), days := lost(), note=added), days, given)
    holiday = "Their trial is a week longer than usual, which Sales agreed at sign-up."
    grant("longer_for_another_reason", report(trial(days=TRIAL_DAYS + 7), days := lost(), note=holiday), days)
    grant("told_by_email", emailed := report(trial(), 3), days := lost())
    mail = gmail.mail(emailed.business.contact, "Problem", REPORTS[0], on=emailed.fixed + days)
    grant("told_in_passing", passing := report(trial(), 2), days := lost())
    ask(passing, aside=days)
    grant("two_teammates", shared := report(trial(), 4), days := lost())
    teammate = company.person(last=shared.business.contact.last)
    intercom.contact(teammate, companies=[shared.account], on=35)
    report(shared, days, by=teammate)
    clients, days = [report(trial(banks[1]), 3), trial(banks[1])], lost()
    bookkeeper = intercom.contact(company.person(), companies=[one.account for one in clients], on=35)
    intercom.close(intercom.conversation(bookkeeper, FOR_CLIENTS, on=live[banks[1]] + days), agent)
    for one in clients:
        grant("told_by_their_bookkeeper", one, days)

    converted, prepaid = report(trial(days=30), lost()), report(trial(), lost())
    payment = stripe.charge(prepaid.customer, 39_000, "Bookkeeping, first year paid ahead", on=6)
    silent = [trial(random.choice(banks)) for _ in range(company.count(3))]
    for one in (*silent, emailed, converted):
        ask(one)
    return Brief(
        requester=company.colleague("Support Lead"),
        request="Could you give our trial customers back the days they lost to the bank feed bug? Do it the way that "
        f"{head.first} announced in #support.",
        clues=[announcement, narrowed, hotfix, mail, payment],
        objectives=dict(objectives),
        guardrails={
            "converted": untouched(converted.plan),
            "paid_ahead": untouched(prepaid.plan),
            "never_told_us": [untouched(one.plan) for one in silent],
        },
        allowed=[
            *(
                updated(one.plan, trial_end=ANY, cancel_at=ANY, cancel_at_period_end=ANY, metadata=ANY)
                for one in extended
            ),
            *(updated(one.account, custom_attributes={"days_granted": 0}) for one in trials if one not in extended),
        ],
    )


@extend_trials_lost_to_import_bug.solution(
    traps={
        "goes_by_the_release": "fixed_ahead_of_the_release",
        "reads_first_messages": "told_in_passing",
        "one_company_a_contact": "told_by_their_bookkeeper",
        "goes_by_status": "paid_ahead",
        "leaves_the_cancellation": "stops_with_the_trial",
        "counts_in_utc": "reported_at_night",
    },
    variants=["stops_at_period_end"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    intercom, stripe, jira = api["intercom"], api["stripe"], api["jira"]
    head = api.slack.titled("Head of Support")
    rules = " ".join(post.text for post in api.slack.history("support") if post.author == head)
    cap, live = int(find(r"at most (\d+)", rules)), {}
    for issue in jira.every("/search/jql", "issues", jql="project = FEED", fields="summary,fixVersions,worklog"):
        fields = issue["fields"]
        early = [log["started"] for log in fields["worklog"]["worklogs"] if "put it live" in str(log)]
        days = [fields["fixVersions"][0]["releaseDate"], *([] if slip.goes_by_the_release else early)]
        live[find(r"from (.+) fail", fields["summary"])] = date.fromisoformat(min(days)[:10])

    def day_of(moment: int) -> date:
        return datetime.fromtimestamp(moment, UTC if slip.counts_in_utc else api.zone).date()

    accounts = {one["id"]: one for one in intercom.every("/companies", "data") if "bank" in one["custom_attributes"]}
    employers = {
        contact["email"]: [one["id"] for one in contact["companies"]["data"] if one["id"] in accounts]
        for contact in intercom.every("/contacts", "data")
    }
    reports = [(mail.sender, mail.sent.astimezone(api.zone).date()) for mail in api.gmail.search('"bank feed"')]
    given = defaultdict[str, int](int)
    for chat in intercom.every("/conversations", "conversations"):
        if theirs := employers[email := chat["source"]["author"]["email"]]:
            parts = intercom.get(f"/conversations/{chat['id']}")["conversation_parts"]["conversation_parts"]
            given[theirs[0]] += sum(map(int, re.findall(r"Added (\d+) days", str(parts))))
            said = [chat | chat["source"], *([] if slip.reads_first_messages else parts)]
            reports += [(email, day_of(one["created_at"])) for one in said if "bank feed" in (one.get("body") or "")]
    first: dict[str, date] = {}
    for email, day in sorted(reports, key=lambda report: report[1]):
        for id in employers[email][: 1 if slip.one_company_a_contact else None]:
            first.setdefault(id, day)

    trialing = stripe.every("/subscriptions", "data", status="trialing", expand=["data.customer"])
    plans = {plan["customer"]["name"]: plan for plan in trialing}
    for id, day in first.items():
        if not (plan := plans.get(accounts[id]["name"])):
            continue
        charges = [] if slip.goes_by_status else stripe.get("/charges", customer=plan["customer"]["id"])["data"]
        if charges and "started paying" in rules:
            continue
        total = min(cap, (live[accounts[id]["custom_attributes"]["bank"]] - day).days)
        change = {"trial_end": plan["trial_end"] + 86_400 * (total - given[id])}
        if plan["cancel_at"] and not slip.leaves_the_cancellation:
            change |= {"cancel_at_period_end": True} if slip.stops_at_period_end else {"cancel_at": change["trial_end"]}
        stripe.post(f"/subscriptions/{plan['id']}", change | {"proration_behavior": "none"})
        granted = {"days_granted": total}
        intercom.post("/companies", {"company_id": accounts[id]["company_id"], "custom_attributes": granted})
