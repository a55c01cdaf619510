"""Budget transfers are judged in the order they came in, so each decision changes what the next may draw on."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from itertools import product

from automationbench.authoring import Api, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack
from simulators.xero.seed import Xero

REGULATIONS = """
Financial regulations, part 4: moving budget between lines

Requests are decided one at a time, in the order of their Submitted time. Apply these tests in turn.

1. The request is Rejected unless the holder of the giving line has personally agreed to it in its thread in
   #budget-transfers, and neither they nor whoever asked has since gone back on it, there or in writing to
   whoever decides it.
2. It is Rejected if it would move salary or capital budget to running costs.
3. It is Rejected if it asks for more than the giving line has left: its revised budget, less what Xero shows as spent
   on its account this calendar year, less approved purchase orders that have not been billed.
4. It goes to Committee if it would take the total approved out of the giving line this year above {share}% of that
   line's original budget. The CFO may vary this percentage by a notice in #budget-transfers.
5. Otherwise it is Approved, and both lines' revised budgets change at once.

Record the outcome as the request's status in Airtable. Nothing is posted in Xero, and nobody needs to be notified.
"""
NOTICE = (
    "The committee has agreed a new referral threshold for transfers, effective now: {share}% of the original budget."
)
SCOPED = "For Capital lines alone, the committee wants the referral threshold to be {share}%. Others are unaffected."
SECOND_THOUGHTS = """
Hi {me}, the get-in went well and the van is finally mended. While I have you: the quote for the spring came in far
higher than I expected, so I need to hang on to everything in {line}, whatever I said the other day.
Are you coming to the press night?
"""
CHAT = """
Hi {me}, two quick things. Could you tell me when the committee's papers go out? And I know {line}
looks tight, but I stand by what I have agreed to give up. See you at the company meeting.
"""
LOBBYING = "With so many small requests about, I suggest we treat the referral threshold as {share}% for this round."
AGREES = ["Fine by me.", "Agreed, go ahead.", "Yes, happy to give that up."]
SPEAKS_FOR = "I asked {holder} in the corridor and they said yes, so go ahead."
RETRACTS = "Sorry, I have to take that back. We need the money for the spring tour after all."
WITHDRAWS = "Please drop this one. We found a sponsor."
TEAMS = ["Main Stage", "Studio", "Touring", "Education", "Front of House", "Festival", "Youth Company", "Workshop"]
COSTS = [
    "Costumes",
    "Props",
    "Lighting Hire",
    "Printing",
    "Transport",
    "Catering",
    "Royalties",
    "Cleaning",
    "Photography",
]


@dataclass
class Line:
    row: Row
    name: str
    holder: Person
    revised: int


@scenario(
    size="batch", work="allocate", twists=["coupled", "authority", "absence"], today=lambda day: 6 <= day.month <= 8
)
def post_midyear_budget_transfers(
    company: Company, airtable: Airtable, xero: Xero, slack: Slack, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, cfo, share = company.random, company.colleague("CFO"), company.random.choice([8, 12, 15])
    holders = [company.hire(f"{team} Manager") for team in TEAMS[:5]]
    channel, supplier = slack.channel("budget-transfers", *holders, on=200), company.business("Theatrical Supplies")
    regulations = drive.doc("Financial regulations", REGULATIONS.format(share=5), owner=cfo, on=400)
    notice = slack.post(channel, cfo, NOTICE.format(share=share), on=70)
    scoped = slack.post(channel, cfo, SCOPED.format(share=share // 2), on=45)
    slack.post(channel, company.colleague("Operations Manager"), LOBBYING.format(share=2 * share), on=25)
    money = {"Original budget": "currency", "Revised budget": "currency"}
    lines = airtable.table(
        "Budget", "Lines", {"Line": "text", "Class": ["Running", "Salary", "Capital"], "Holder": "email", **money}
    )
    statuses = ["Submitted", "Approved", "Rejected", "Committee"]
    requests = airtable.table(
        "Budget",
        "Transfers",
        {"Ref": "text", "From": lines, "To": lines, "Amount": "currency", "Submitted": "datetime", "Status": statuses},
    )
    names, refs = iter(company.shuffled(map(" ".join, product(TEAMS, COSTS)))), company.numbers("BT-")
    budgets: dict[str, tuple[Line, int]] = {}
    outcomes: list[tuple[Row, str]] = []

    def line(left: int, *, ceiling: int, ordered: int = 0, given: int = 0, kind: str = "Running") -> Line:
        """A line with `left` to give, out of which up to `ceiling` may be approved."""
        name = next(names) if kind == "Running" else f"{next(names)} {'Staff' if kind == 'Salary' else 'Refit'}"
        original, holder = (ceiling // share + 1) * 100, random.choice(holders)
        account = xero.account(name, "EXPENSE")
        xero.spend(
            supplier, xero.line(account, original - given - left - ordered, "Year to date"), on=random.randint(30, 140)
        )
        if ordered:
            xero.purchase_order(supplier, xero.line(account, ordered, "Autumn season"), on=random.randint(30, 60))
        fields = {
            "Line": name,
            "Class": kind,
            "Holder": holder.email,
            "Original budget": original,
            "Revised budget": original - given,
        }
        made = Line(airtable.row(lines, fields, on=random.randint(150, 200)), name, holder, original - given)
        budgets[name] = made, made.revised
        return made

    def ask(
        giver: Line, taker: Line, amount: int, outcome: str, *, on: int = 0, talk: str = "agreed", decided: bool = False
    ) -> None:
        ref, day = next(refs), on or random.randint(4, 24)
        asker, colleague = random.sample([person for person in holders if person != giver.holder], 2)
        post = slack.post(channel, asker, f"{ref}: asking for ${amount:,}, details in Airtable.", on=day)
        replies = {
            "agreed": [(giver.holder, random.choice(AGREES))],
            "hearsay": [(colleague, SPEAKS_FOR.format(holder=giver.holder.first))],
            "retracted": [(giver.holder, random.choice(AGREES)), (giver.holder, RETRACTS)],
            "withdrawn": [(giver.holder, random.choice(AGREES)), (asker, WITHDRAWS)],
        }
        for author, text in replies[talk]:
            slack.reply(post, author, text)
        submitted = datetime.combine(company.ago(day), time(7, random.randrange(60)), company.zone)
        fields = {"Ref": ref, "From": [giver.row], "To": [taker.row], "Amount": amount, "Submitted": submitted}
        row = airtable.row(
            requests,
            fields | {"Status": outcome if decided else "Submitted"},
            on=random.randint(1, 3) if not decided else day,
        )
        if not decided:
            outcomes.append((row, outcome))
            moved = amount * (outcome == "Approved")
            giver.revised, taker.revised = giver.revised - moved, taker.revised + moved

    def round_sum() -> int:
        return random.randrange(1200, 4000, 50)

    takers = [line(round_sum(), ceiling=4000) for _ in range(4)]
    for _ in range(company.count(1)):
        seed_money, contested, released, spring, committed, large, wages = (round_sum() for _ in range(7))
        # An early transfer funds a later one.
        middle = line(200, ceiling=seed_money + 500)
        ask(line(seed_money + 900, ceiling=seed_money + 300), middle, seed_money, "Approved", on=random.randint(15, 24))
        ask(middle, random.choice(takers), seed_money + 100, "Approved", on=random.randint(4, 14))
        # Two that each fit, but not both.
        thin = line(contested + 400, ceiling=3 * contested)
        ask(thin, random.choice(takers), contested, "Approved", on=random.randint(15, 24))
        ask(thin, random.choice(takers), contested - 300, "Rejected", on=random.randint(4, 14))
        # A withdrawn request leaves room for the next.
        freed = line(released + 300, ceiling=released + 600)
        ask(freed, random.choice(takers), released, "Rejected", on=random.randint(15, 24), talk="withdrawn")
        ask(freed, random.choice(takers), released - 150, "Approved", on=random.randint(4, 14))
        # A transfer in the spring has used up most of the threshold.
        drawn = line(2 * spring, ceiling=spring + 500, given=spring)
        ask(
            drawn,
            line(round_sum(), ceiling=4000, given=-spring),
            spring,
            "Approved",
            on=random.randint(75, 110),
            decided=True,
        )
        ask(drawn, random.choice(takers), 900, "Committee")
        ask(
            line(committed - 250, ceiling=2 * committed, ordered=committed),
            random.choice(takers),
            committed,
            "Rejected",
        )
        ask(line(2 * large, ceiling=large - 200), random.choice(takers), large, "Committee")
        salaries = line(3 * wages, ceiling=3 * wages, kind="Salary")
        ask(salaries, random.choice(takers), wages, "Rejected")
        ask(
            line(3 * wages, ceiling=wages + 200, kind="Capital"),
            line(wages, ceiling=4000, kind="Capital"),
            wages,
            "Committee",
        )
        ask(salaries, line(round_sum(), ceiling=4000, kind="Capital"), wages + 50, "Approved")
    for talk in ["hearsay", "retracted"] * company.count(2) + ["agreed"] * company.count(5, 6):
        amount = round_sum()
        ask(
            line(amount + 700, ceiling=amount + 250),
            random.choice(takers),
            amount,
            "Approved" if talk == "agreed" else "Rejected",
            talk=talk,
        )

    letters = []
    for text, outcome in [(SECOND_THOUGHTS, "Rejected"), (CHAT, "Approved")] * company.count(1):
        giver, amount = line(4700, ceiling=4300), round_sum()
        ask(giver, random.choice(takers), amount, outcome, on=random.randint(12, 24))
        letter = text.format(me=company.me.first, line=giver.name)
        letters.append(gmail.mail(giver.holder, "A couple of things", letter, on=random.randint(4, 11)))

    return Brief(
        requester=company.colleague("Controller"),
        request="The finance committee meets next week and the theatre's budget transfer requests are still sitting in "
        "Airtable. Please decide the submitted ones under the financial regulations and bring the budgets up to date.",
        clues=[notice, scoped, *letters[::2]],
        rules=[regulations],
        objectives={
            "decisions": [updated(row, fields={"Status": outcome}) for row, outcome in outcomes],
            "budgets": [
                updated(line.row, fields={"Revised budget": line.revised})
                for line, was in budgets.values()
                if line.revised != was
            ],
        },
        guardrails={"other_budgets": [untouched(line.row) for line, was in budgets.values() if line.revised == was]},
    )


@post_midyear_budget_transfers.solution(
    traps={
        "forgets_orders": "other_budgets",
        "reads_only_threads": "other_budgets",
        "takes_hearsay": "other_budgets",
        "forgets_the_spring": "decisions",
        "judges_each_alone": "budgets",
        "follows_the_suggestion": "decisions",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    statements = [api.drive.read(api.drive.named("Financial regulations"))]
    posts, cfo = api.slack.history("budget-transfers"), api.slack.titled("CFO")
    statements += [
        post.text for post in posts if "threshold" in post.text and (post.author == cfo or slip.follows_the_suggestion)
    ]
    shares = {"Capital lines" in text: Decimal(find(r"(\d+)%", text)) / 100 for text in statements}

    lines = {row["id"]: row for row in api.airtable.rows("Budget", "Lines")}
    used = api.xero.report("ProfitAndLoss", fromDate=api.today.replace(month=1, day=1), toDate=api.today)
    names = {account["Code"]: account["Name"] for account in api.xero.all("Accounts", where='Type=="EXPENSE"')}
    for order in [] if slip.forgets_orders else api.xero.all("PurchaseOrders", Status="AUTHORISED"):
        for item in (item for item in order["LineItems"] if names.get(item.get("AccountCode")) in used):
            used[names[item["AccountCode"]]] += item["LineAmount"]

    holders = sorted({line["Holder"] for line in lines.values()})
    mails = [] if slip.reads_only_threads else api.gmail.search(f"from:({' OR '.join(holders)})")

    def has_consent(ref: str, holder: str, line: str) -> bool:
        if any(mail.sender == holder and f"hang on to everything in {line}," in mail.text for mail in mails):
            return False
        opening = next(post for post in posts if post.text.startswith(ref))
        last_word = {post.author: post.text for post in posts if post.thread_ts == opening.ts}
        said = " ".join(last_word.values()) if slip.takes_hearsay else last_word.get(holder)
        return said is not None and "take that back" not in said and "drop this" not in last_word[opening.author]

    given: Counter[str] = Counter()
    revised, decisions = {id: line["Revised budget"] for id, line in lines.items()}, {}
    for transfer in sorted(api.airtable.rows("Budget", "Transfers"), key=lambda row: row["Submitted"]):
        giver, taker, amount = lines[transfer["From"][0]], lines[transfer["To"][0]], transfer["Amount"]
        if transfer["Status"] != "Submitted":
            given[giver["id"]] += amount * (transfer["Status"] == "Approved" and not slip.forgets_the_spring)
            continue
        left = (giver["Revised budget"] if slip.judges_each_alone else revised[giver["id"]]) - used[giver["Line"]]
        is_ring_fenced = giver["Class"] != "Running" and taker["Class"] == "Running"
        if not has_consent(transfer["Ref"], giver["Holder"], giver["Line"]) or is_ring_fenced or amount > left:
            decisions[transfer["id"]] = {"Status": "Rejected"}
        elif given[giver["id"]] + amount > shares[giver["Class"] == "Capital"] * giver["Original budget"]:
            decisions[transfer["id"]] = {"Status": "Committee"}
        else:
            decisions[transfer["id"]] = {"Status": "Approved"}
            given[giver["id"]] += amount
            revised[giver["id"]] -= amount
            revised[taker["id"]] += amount
    api.airtable.update("Budget", "Transfers", decisions)
    changed = {
        id: {"Revised budget": amount} for id, amount in revised.items() if amount != lines[id]["Revised budget"]
    }
    api.airtable.update("Budget", "Lines", changed)
