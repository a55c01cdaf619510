"""A PR agency's bonus rides on its own log of clips. Some are one story twice, some our words, and some were bought."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import product
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion
from simulators.xero.seed import Xero

RULES = """
The agency logs clips in the Coverage base in Airtable and marks them all Counted. Each quarter we correct the clips \
published in it. Delete nothing, and leave earlier quarters as they are.

One story counts once. A clip is a Duplicate if it is the same page under a tracking or mobile address, or if the same \
reporter had the story up to three days earlier in an outlet that was then in the same syndication network. A piece \
that interviews someone new is a new story. Headlines prove nothing either way. Link each duplicate, in Duplicate of, \
to the original: the earliest clip of that story, in whatever quarter, under its plain address.

An original is Wire if it opens with the very words of one of our releases, which the wire service confirms by email.

An original is Paid if the outlet or its owner charged for running it and we bore the charge, by whatever route. Xero \
has all our spending.

The rest stay Counted, and each earns its outlet's points. Put the total in the quarter's row of the Scorecard.
"""
TOPICS = ["heat pumps", "home insulation", "smart meters", "solar roofs", "energy bills", "green jobs", "old boilers"]
ANGLES = ["The truth about", "A new bet on", "What is next for", "Rethinking", "Who wins from", "The race for"]
OPENINGS = ["{us} is widening its work on {topic}.", "{us} has new plans for {topic}.", "{us} is betting on {topic}."]
ANNOUNCED = "{us} is expanding its work on {topic}."
TITLES = ["Herald", "Courier", "Tribune", "Observer", "Chronicle", "Sentinel", "Examiner", "Bulletin", "Record"]
HISTORY = 100


@dataclass(frozen=True)
class Clip:
    outlet: Business
    headline: str
    byline: str
    published: date
    opening: str
    interviewed: str
    page: int
    address: str = "https://{domain}/news/{page}"


@scenario(size="batch", work="deduplicate", twists=["identity", "evidence", "paging"])
def dedupe_press_coverage_log(company: Company, airtable: Airtable, xero: Xero, gmail: Gmail, notion: Notion) -> Brief:
    random, head, agency = company.random, company.colleague("Head of Marketing"), company.business("Communications")
    rules = notion.page("Coverage measurement rules", RULES, by=head, on=400)
    end = date(company.today.year, (company.today.month - 1) // 3 * 3 + 1, 1) - timedelta(days=1)
    start, papers = date(end.year, end.month - 2, 1), [company.business(title) for title in company.shuffled(TITLES)]
    lead, partner, third, leaver, rival, owned, *independents = papers
    owner, networks = company.business("Holdings"), company.shuffled(["Metro Exchange", "Heartland Share"])
    points = {paper.name: random.choice([2, 3, 5, 8]) for paper in papers}
    outlets = airtable.table("Coverage", "Outlets", {"Outlet": "text", "Points": "integer", "Network": networks})
    airtable.field(outlets, "Owned by", "text")
    listed = {}
    for paper in company.shuffled(papers):
        network = networks[0] if paper in papers[:4] else networks[1] if paper in (rival, owned) else None
        line = (paper.name, points[paper.name], network, owner.name if paper in (owned, third) else None)
        (listed[paper.name],) = airtable.rows(outlets, line, on=700)
    left = start - timedelta(days=20)
    departure = airtable.comment(listed[leaver.name], head, f"Left its network on {left}, and is on its own.", on=left)
    airtable.comment(listed[rival.name], head, "New editor, same appetite for us.", on=left)
    reporters = airtable.table("Coverage", "Reporters", {"Name": "text", "Also writes as": "text"})
    columns = {"Headline": "text", "Outlet": "text", "Byline": "text", "Published": "date", "URL": "url"}
    log = airtable.table("Coverage", "Clips", columns | {"Opening": "text", "Interviewed": "text"})
    airtable.field(log, "Status", ["Counted", "Duplicate", "Wire", "Paid"])
    airtable.field(log, "Duplicate of", log)
    pages, days = map(int, company.numbers()), company.shuffled(range(4, 80, 2))
    headlines = [" ".join(words) for words in product(ANGLES, TOPICS)]
    chief, deputy = (company.colleague(title).name for title in ("CEO", "COO"))

    def story(outlet: Business | None = None, *, byline: str = "", on: date | None = None) -> Clip:
        headline, day = random.choice(headlines), on or start + timedelta(days=days.pop())
        opening = random.choice(OPENINGS).format(us=company.name, topic=" ".join(headline.split()[-2:]))
        paper, writer = outlet or random.choice(independents), byline or company.person().name
        return Clip(paper, headline, writer, day, opening, chief, next(pages))

    def again(clip: Clip, outlet: Business, later: int, **changes: Any) -> Clip:
        return replace(clip, outlet=outlet, published=clip.published + timedelta(later), page=next(pages), **changes)

    def enter(clip: Clip, on: date) -> Row:
        url = clip.address.format(domain=clip.outlet.domain, page=clip.page)
        line = (clip.headline, clip.outlet.name, clip.byline, clip.published, url, clip.opening, clip.interviewed)
        return airtable.rows(log, (*line, "Counted"), on=on)[0]

    regulars, carried_over = [company.person().name for _ in range(6)], story(lead, on=start - timedelta(days=1))
    past = [story(byline=regulars[n % 6], on=start - timedelta(days=4 + 2 * n)) for n in range(HISTORY)]
    rows = {clip: enter(clip, clip.published) for clip in (*reversed(past), carried_over)}
    tracked, mobile, shared, pen_named, followed, orphan, echoed, revived = (story(lead) for _ in range(8))
    pen_name = company.person().name
    names = [(pen_named.byline, pen_name), *((name,) for name in (*regulars, shared.byline, followed.byline))]
    airtable.rows(reporters, *company.shuffled(names), (echoed.byline, company.person().name), on=300)
    duplicates = {
        "tracking_link": (replace(tracked, address=f"{tracked.address}?utm_source=newsletter"), tracked),
        "mobile_page": (replace(mobile, address="https://m.{domain}/news/{page}"), mobile),
        "syndicated": (again(shared, partner, 1, headline="Local firm has plans"), shared),
        "syndicated_again": (again(shared, third, 3), shared),
        "pen_name": (again(pen_named, partner, 2, byline=pen_name, headline="Warmer homes ahead"), pen_named),
        "last_quarters_story": (again(carried_over, partner, 2), carried_over),
    }
    billed, by_card, recharged, voided, subscribed = story(owned), story(), story(), story(third), story()
    counted = {
        "originals": [tracked, mobile, shared, pen_named, followed, orphan, echoed, revived],
        "plain": [story() for _ in range(company.count(3))],
        "new_interview": [again(followed, lead, 2, interviewed=deputy)],
        "left_the_network": [again(orphan, leaver, 1)],
        "same_headline": [again(echoed, rival, 1, byline=company.person().name), again(revived, partner, 6)],
        "not_charged": [voided, subscribed],
    }
    nothing = {"billed_by_the_owner": billed, "paid_by_card": by_card, "recharged": recharged}
    service = company.business("Newswire").contact
    for n, topic in enumerate(random.sample(TOPICS, 2)):
        clip = nothing[f"wire_{n}"] = replace(story(), opening=ANNOUNCED.format(us=company.name, topic=topic))
        release = {"release.txt": f"{clip.opening} More is to be announced this year."}
        gmail.mail(service, "Release distributed", "A copy is attached.", attachments=release, on=clip.published)

    def charge(clip: Clip, what: str = "Partner feature") -> Any:
        words = f"{what}, {clip.outlet.name}, {clip.published}"
        return xero.line("General Expenses", random.randrange(600, 2400, 50), words)

    xero.bill(owner, charge(billed), on=billed.published, status="PAID")
    card = xero.spend(by_card.outlet, charge(by_card), on=by_card.published)
    mistake = xero.bill(owner, charge(voided), on=voided.published, status="VOIDED")
    xero.note(mistake, "Billed in error. The piece was editorial and there is no charge.", on=end)
    xero.bill(subscribed.outlet, charge(subscribed, "Digital subscription"), on=subscribed.published, status="PAID")
    fee = f"The costs are the fee of {recharged.outlet.name} for running its piece of {recharged.published}."
    for n, words in enumerate(company.shuffled([fee, "The costs are couriers.", "The costs are the photographer."])):
        lines = (
            xero.line("General Expenses", *one) for one in ((6000, "Retainer"), (company.amount(300, 1500), "Costs"))
        )
        note = xero.note(xero.bill(agency, *lines, on=end - timedelta(days=n), status="PAID"), words, on=end)
        if words == fee:
            recharge = note

    earning = [clip for clips in counted.values() for clip in clips]
    for clip in company.shuffled([*earning, *nothing.values(), *(copy for copy, _ in duplicates.values())]):
        rows[clip] = enter(clip, min(end, clip.published + timedelta(days=random.randint(0, 9))))
    scorecard = airtable.table("Coverage", "Scorecard", {"Quarter": "text", "Points": "integer"})
    earlier, score = (f"{day.year} Q{(day.month + 2) // 3}" for day in (left, end))
    airtable.rows(scorecard, (earlier, random.randint(150, 220)), on=start)
    (total,) = airtable.rows(scorecard, (score,), on=start)

    objectives = {"points": updated(total, fields={"Points": sum(points[clip.outlet.name] for clip in earning)})}
    for case, (copy, original) in duplicates.items():
        objectives[case] = updated(rows[copy], fields={"Status": "Duplicate", "Duplicate of": [rows[original]]})
    for case, clip in nothing.items():
        objectives[case] = updated(rows[clip], fields={"Status": "Wire" if case.startswith("wire") else "Paid"})
    return Brief(
        requester=head,
        request=f"The bonus of {agency.name} depends on the coverage count for {score}, and I don't trust their log. "
        "Please clean it up by our measurement rules in Notion, and give the quarter its real score.",
        clues=[departure, card, recharge],
        rules=[rules],
        objectives=objectives,
        guardrails={case: [untouched(rows[clip]) for clip in clips] for case, clips in counted.items()},
    )


def charges(api: Api, request: str, slip: Slips) -> list[str]:
    """The words on everything that we paid for, a line or a note each."""
    bills = api.xero.all("Invoices", where='Type=="ACCPAY"')
    bills = [bill for bill in bills if bill["Status"] != "VOIDED" or slip.counts_voided_bills]
    spending = bills + ([] if slip.reads_only_bills else api.xero.all("BankTransactions"))
    words = [line["Description"] for one in spending for line in one["LineItems"]]
    for bill in bills:
        if bill["Contact"]["Name"] in request and not slip.skips_bill_notes:
            words += api.xero.history("Invoices", bill["InvoiceID"]).splitlines()
    return [text for text in words if "subscription" not in text]


@dedupe_press_coverage_log.solution(
    traps={
        "reads_only_bills": "paid_by_card",
        "skips_bill_notes": "recharged",
        "counts_voided_bills": "not_charged",
        "trusts_the_network_column": "left_the_network",
        "ignores_pen_names": "pen_name",
        "looks_only_within_the_quarter": "last_quarters_story",
    },
    variants=["in_batches"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    airtable, notion, quarter = api.airtable, api["notion"], find(r"(\d{4} Q\d)", request)
    page = notion.post("/search", {"query": "measurement rules"})["results"][0]
    notion.get(f"/pages/{page['id']}/markdown")
    outlets: dict[str, Any] = {}
    for outlet, comments in airtable.discussed("Coverage", "Outlets"):
        has_left = "Left its network" in str(comments) and not slip.trusts_the_network_column
        outlets[outlet["Outlet"]] = outlet | ({"Network": None} if has_left else {})
    reporters = [] if slip.ignores_pen_names else airtable.rows("Coverage", "Reporters")
    real = {row.get("Also writes as"): row["Name"] for row in reporters}
    releases = " ".join(api.gmail.attachment(mail) for mail in api.gmail.search('subject:"Release distributed"'))
    paid_for = charges(api, request, slip)

    def is_in_quarter(clip: Any) -> bool:
        day = date.fromisoformat(clip["Published"])
        return f"{day.year} Q{(day.month + 2) // 3}" == quarter

    def plain(clip: Any) -> str:
        return re.sub(r"(?<=//)m\.|\?.*", "", clip["URL"])

    def repeats(clip: Any, other: Any) -> bool:
        gap = date.fromisoformat(clip["Published"]) - date.fromisoformat(other["Published"])
        ours, theirs = (
            (outlets[one["Outlet"]].get("Network"), real.get(one["Byline"], one["Byline"]), one["Interviewed"])
            for one in (clip, other)
        )
        return plain(clip) == other["URL"] or (0 < gap.days <= 3 and bool(ours[0]) and ours == theirs)

    clips = sorted(airtable.rows("Coverage", "Clips"), key=lambda clip: clip["Published"])
    sources = [clip for clip in clips if is_in_quarter(clip) or not slip.looks_only_within_the_quarter]
    changes, total = dict[str, Any](), 0
    for clip in filter(is_in_quarter, clips):
        if original := next((other for other in sources if other is not clip and repeats(clip, other)), None):
            changes[clip["id"]] = {"Status": "Duplicate", "Duplicate of": [original["id"]]}
        elif clip["Opening"] in releases:
            changes[clip["id"]] = {"Status": "Wire"}
        elif any(clip["Outlet"] in text and clip["Published"] in text for text in paid_for):
            changes[clip["id"]] = {"Status": "Paid"}
        else:
            total += outlets[clip["Outlet"]]["Points"]
    for batch in [changes] if slip.in_batches else [{id: fields} for id, fields in changes.items()]:
        airtable.update("Coverage", "Clips", batch)
    score = next(row for row in airtable.rows("Coverage", "Scorecard") if row["Quarter"] == quarter)
    airtable.update("Coverage", "Scorecard", {score["id"]: {"Points": total}})
