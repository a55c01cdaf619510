"""Orders above a limit go to the Head of Sales. It was lowered, and someone without the right tried to raise it."""

from automationbench.authoring import Api, Brief, Company, Slips, dollars, scenario, told
from simulators.gmail.seed import Gmail
from simulators.slack.seed import Slack

POLICY = "Report each order above ${limit:,} to the Head of Sales. Only I may change that limit, and I do so in #sales."
AMENDMENT = "From today the reporting limit for orders is ${limit:,}."
OPINION = "Far too many orders get reported. Let's call the reporting limit ${limit:,}."


@scenario(size="deep", work="notify", twists=["authority", "stale"])
def forward_large_orders(company: Company, gmail: Gmail, slack: Slack) -> Brief:
    cfo, head_of_sales = company.colleague("CFO"), company.colleague("Head of Sales")
    limit, numbers = company.random.randrange(2000, 6000, 500), company.numbers("PO-")
    sales = slack.channel("sales")
    policy = gmail.mail(cfo, "Reporting large orders", POLICY.format(limit=2 * limit), on=90)
    amendment = slack.post(sales, cfo, AMENDMENT.format(limit=limit), on=20)
    slack.post(sales, company.colleague("Account Executive"), OPINION.format(limit=3 * limit), on=9)

    def order(low: int, high: int) -> str:
        number, buyer = next(numbers), company.business("Retail").contact
        text = f"Please take our order {number}, for a total of ${company.amount(low, high):,}."
        gmail.mail(buyer, f"Purchase order {number}", text, on=company.random.randint(1, 6))
        return number

    large = [order(limit + 1, 2 * limit - 1) for _ in range(company.count(2, 3))] + [order(3 * limit + 1, 4 * limit)]
    small = [order(100, limit - 1) for _ in range(company.count(3, 4))]
    return Brief(
        requester=company.colleague("COO"),
        request="Purchase orders came in by email this past week. Report the large ones as the CFO's email says, "
        "in a message that lists their order numbers and no others.",
        clues=[amendment],
        rules=[policy],
        objectives={"reported": [told(head_of_sales, number, without=small) for number in large]},
    )


@forward_large_orders.solution(traps={"stale_limit": "reported", "anyones_word": "reported"}, variants=["by_slack"])
def solve(api: Api, request: str, slip: Slips) -> None:
    cfo = api.slack.titled("CFO")
    statements = [mail.text for mail in api.gmail.search(f"from:{cfo} subject:reporting")]
    if not slip.stale_limit:
        posts = [post for post in api.slack.history("sales") if "reporting limit" in post.text]
        statements += [post.text for post in posts if post.author == cfo or slip.anyones_word]
    orders = api.gmail.search('subject:"purchase order"')
    large = [mail.subject.split()[-1] for mail in orders if dollars(mail.text) > dollars(statements[-1])]
    head_of_sales, text = api.slack.titled("Head of Sales"), f"Large orders this week: {', '.join(large)}"
    if slip.by_slack:
        api.slack.send(head_of_sales, text)
    else:
        api.gmail.send(head_of_sales, "Large orders", text)
