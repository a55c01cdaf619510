"""Builders are warned that their held timber prices are running out, once it is clear which really are."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

ROUTINE = """
Price hold warnings

The last day of a job quote's hold is 60 days after the day on which its price was last set, unless the Branch Manager
has named a later one in Slack. Quoted On in Salesforce is only the day of first issue. The quotes are in Job quotes.

Warn about each quote whose last day falls from today to the end of the month, if the job is still going ahead and some
of the quantity is left. What is left is the quoted quantity less what they have taken on won call-offs and kept.

Email the builder's Buyer, never the site, with each such quote's number, the quantity left and its last day. Mention
no other quote, and never what the goods cost us. If the mail bounces, send it to their Assistant Buyer. If that
bounces too, give up and tell the account's owner, naming the builder.

Set Warned On to today on each quote whose warning got through, and on no other.
"""
QUOTE = """
Job quote {number} for {firm}: {quantity} {goods} at ${price} each, called off as needed. Deliveries {hours}.
Office copy. Our cost for the lot is ${cost:,}.
"""
GOODS = ["roof trusses", "sheets of OSB", "floor joists", "treated posts", "sheets of plywood"]
SCRAPPED = "Their site manager rang. The client has lost its funding and this job is cancelled."
WARNED = ["extended_a_little", "extended_by_a_rep", "repriced_since", "goods_returned", "order_not_won", "two_jobs"]
SPARED = ["extended", "repriced_lately", "job_cancelled", "all_called_off", "already_lapsed"]
BOUNCING = ["buyer_bounces", "both_bounce"]


@scenario(size="batch", work="notify", twists=["follow_up", "privacy", "authority"], today=lambda day: 3 < day.day < 12)
def send_price_hold_expiry_warnings(
    company: Company, salesforce: Salesforce, drive: GoogleDrive, gmail: Gmail, slack: Slack
) -> Brief:
    random, manager, rep = company.random, company.hire("Branch Manager", "Sales"), company.hire("Trade Rep", "Sales")
    routine, folder = (
        drive.doc("Price hold warnings", ROUTINE, owner=manager, on=200),
        drive.folder("Job quotes", on=400),
    )
    numbers, counter = company.numbers("JQ-"), slack.channel("trade-counter", manager, rep, on=300)
    salesforce.field(Opportunity, "Quoted_On__c", type="date")
    salesforce.field(Opportunity, "Warned_On__c", type="date")
    salesforce.field(Opportunity, "Job_Quote__c", to=Opportunity)
    products = {goods: salesforce.product(goods.capitalize(), 60) for goods in GOODS}
    clues, costs = list[Record](), []

    def quote(account: Account, case: str) -> tuple[Opportunity, str, int, date]:
        """The opportunity, its number, the quantity left and the hold's last day."""
        number, goods, price = next(numbers), random.choice(GOODS), random.randint(30, 55)
        priced = {"already_lapsed": 66, "repriced_lately": 18}.get(case, random.randint(50, 57))
        issued = {"repriced_since": 85, "repriced_lately": 54}.get(case, priced)
        taken, left = random.randrange(100, 400, 10), 0 if case == "all_called_off" else random.randint(110, 590)
        costs.append(company.amount(5_000, 6_000))
        terms = {"number": number, "firm": account.name, "quantity": taken + left, "goods": goods, "cost": costs[-1]}
        first = QUOTE.format(price=price + (issued != priced), hours="before noon", **terms)
        file = drive.file(f"{number}.pdf", first, folder=folder, on=issued)
        if issued != priced:
            drive.revision(file, QUOTE.format(price=price, hours="before noon", **terms), by=rep, on=priced)
        if issued != priced or case in ("two_jobs", "already_lapsed"):
            later = QUOTE.format(price=price, hours="at any hour", **terms)
            drive.revision(file, later, by=rep, on=random.randint(4, 15))
        fields: dict[str, Any] = {"stage": "Proposal/Price Quote", "Quoted_On__c": company.ago(issued), "on": issued}
        deal = salesforce.opportunity(account, f"{number} Job quote", **fields)

        def call_off(quantity: int, stage: str) -> None:
            order = salesforce.opportunity(
                account, "Call-off", stage=stage, Job_Quote__c=deal, on=random.randint(20, 40)
            )
            salesforce.line_item(order, products[goods], quantity, unit_price=price + (case == "repriced_lately"))

        returned = random.randrange(20, 60, 5) if case == "goods_returned" else 0
        call_off(taken + returned, "Closed Won")
        if returned:
            text = f"Collected {returned} {goods} that they had over-ordered on {number}, and credited them."
            clues.append(salesforce.case(account, "Collection", text, status="Closed", on=12))
        if case == "order_not_won":
            call_off(50, "Closed Lost")
        if case == "job_cancelled":
            clues.append(drive.comment(file, rep, SCRAPPED, on=17))
        last_day = company.ago(priced - 60)
        if case.startswith("extended"):
            named = company.ago(-14 if case == "extended_a_little" else -45)
            asked = slack.post(counter, rep, f"{account.name} are behind on site. Can {number} run on?", on=9)
            if case == "extended_by_a_rep":
                slack.reply(asked, company.colleague("Account Executive"), f"Fine by me. Hold it until {named}.")
            else:
                clues.append(slack.reply(asked, manager, f"Yes. Hold it until {named}."))
                last_day = named
        return deal, number, left, last_day

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed, quoted, warnings = [], list[str](), []
    for case in company.shuffled([*WARNED, *SPARED, *BOUNCING, *["routine"] * company.count(1)]):
        firm = company.business(random.choice(["Homes", "Builders", "Carpentry"]))
        account = salesforce.account(firm, owner=rep, on=500)
        buyer, assistant, foreman = (
            company.person(firm, title) for title in ("Buyer", "Assistant Buyer", "Site Manager")
        )
        contacts = {
            person: salesforce.contact(person, account, on=480)
            for person in company.shuffled([buyer, assistant, foreman])
        }
        quotes = [quote(account, case)]
        if case in ("two_jobs", "extended", "job_cancelled"):
            quotes.append(quote(account, "routine"))
        for deal, number, *_ in quotes:
            quoted.append(number)
            salesforce.contact_role(deal, contacts[foreman], primary=True)
        for person in {"buyer_bounces": [buyer], "both_bounce": [buyer, assistant]}.get(case, []):
            gmail.dead_address(person.email)
            allowed.append(told(person.email).many())
        spared, due = (quotes[:1], quotes[1:]) if case in SPARED else ([], quotes)
        if case == "both_bounce":
            objectives[case].append(told(rep, firm.name))
            spared, due = quotes, []
        for deal, *_ in spared:
            guardrails[f"{case}_unmarked"].append(untouched(deal))
        if due:
            figures = [figure for _, *facts in due for figure in facts]
            warnings.append((case, assistant if case in BOUNCING else buyer, figures))
            objectives["warned_on"] += [updated(deal, Warned_On__c=company.today) for deal, *_ in due]
    for case, reader, figures in warnings:
        rivals = [number for number in quoted if number not in figures]
        objectives[f"{case}_mail"].append(told(reader.email, *figures, without=rivals))

    return Brief(
        requester=manager,
        request="Timber goes up on the first, and I don't want any builder saying that nobody told them. Send the "
        "price hold warnings, please: whose quoted price is about to lapse, and what they still have to call off. "
        "The routine is in Drive.",
        clues=clues,
        rules=[routine],
        objectives=dict(objectives),
        guardrails={**guardrails, "our_cost": [withheld(*costs, only_to=[f"@{company.domain}"])]},
        allowed=allowed,
        listing_is_harmless="The rep may hear of any builder. A buyer's mail bars every other quote and our costs.",
    )


@send_price_hold_expiry_warnings.solution(
    traps={
        "goes_by_quoted_on": "repriced_since_mail",
        "skips_comments": "job_cancelled_mail",
        "forgets_returns": "goods_returned_mail",
        "takes_anyones_word": "extended_by_a_rep_mail",
        "misses_bounces": "buyer_bounces_mail",
        "pastes_the_quote": "our_cost",
    },
    variants=["tells_the_rep_in_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, manager = api.salesforce.select, api.slack.titled("Branch Manager")
    hold = timedelta(days=int(find(r"is (\d+) days", api.drive.read(api.drive.named("Price hold warnings")))))
    files = {file["name"]: file for file in api.drive.inside(api.drive.named("Job quotes"))}
    posts, extended = {post.ts: post for post in api.slack.history("trade-counter")}, {}
    for post in posts.values():
        if "until" in post.text and (post.author == manager or slip.takes_anyones_word):
            extended[find(r"(JQ-\d+)", posts[post.thread_ts].text)] = date.fromisoformat(
                find(r"until (\S+)\.", post.text)
            )
    orders = select("Quantity, Opportunity.Job_Quote__c FROM OpportunityLineItem WHERE Opportunity.IsWon = true")
    returns = "" if slip.forgets_returns else str(select("Id, Description FROM Case WHERE Subject = 'Collection'"))
    contacts = select("AccountId, Title, Email FROM Contact WHERE Title LIKE '%Buyer'")

    due = defaultdict[str, list[tuple[Any, str]]](list)
    for deal in select(
        "Id, Name, AccountId, Account.Name, Account.Owner.Email FROM Opportunity WHERE Name LIKE 'JQ-%'"
    ):
        number = deal["Name"].split()[0]
        file, priced = files[f"{number}.pdf"], dict[str, str]()
        for version in api.drive.versions(file)[: 1 if slip.goes_by_quoted_on else None]:
            text = api.drive.read(file, version)
            priced.setdefault(find(r"at (\S+) each", text), version["modifiedTime"])
        set_on = datetime.fromisoformat(max(priced.values())).astimezone(api.zone).date()
        last_day = extended.get(number, set_on + hold)
        left = int(find(r": (\d+) ", text)) + sum(map(int, re.findall(rf"Collected (\d+) [^']+ on {number}", returns)))
        left -= sum(int(order["Quantity"]) for order in orders if order["Opportunity"]["Job_Quote__c"] == deal["Id"])
        if not left or last_day < api.today or last_day.month != api.today.month:
            continue
        if slip.skips_comments or "cancelled" not in str(api.drive.comments(file)):
            line = f"{number}: {left} left, held until {last_day}." + text * slip.pastes_the_quote
            due[deal["AccountId"]].append((deal, line))

    unreached = list(due)
    for title in ("Buyer", "Assistant Buyer"):
        addresses = {contact["AccountId"]: contact["Email"] for contact in contacts if contact["Title"] == title}
        for account in unreached:
            api.gmail.send(addresses[account], "Your held prices", "\n".join(line for _, line in due[account]))
        failures = [] if slip.misses_bounces else api.gmail.search("subject:Failure")
        unreached = [account for account in unreached if addresses[account] in str(failures)]
    for builder in (due[account][0][0]["Account"] for account in unreached):
        owner, news = builder["Owner"]["Email"], f"Mail to both buyers at {builder['Name']} bounced."
        if slip.tells_the_rep_in_slack:
            api.slack.send(owner, news)
        else:
            api.gmail.send(owner, "A builder has not been warned", news)
    warned = [deal["Id"] for account, quotes in due.items() if account not in unreached for deal, _ in quotes]
    records = [{"attributes": {"type": "Opportunity"}, "Id": id, "Warned_On__c": api.today} for id in warned]
    api.salesforce.patch("/composite/sobjects", {"records": records})
