"""On launch morning the review board is green from top to bottom. Not every article behind it is ready."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.google_calendar.seed import GoogleCalendar
from simulators.intercom.seed import Intercom
from simulators.jira.seed import Jira
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack

GUIDE = """
Article reviews lists the launch drafts. Its columns are filled in on the day of the review, and nobody goes back \
to them.

Publish a draft, in its area's collection and with its text as it is, when all of these hold. Otherwise leave it alone.
- Customers have the feature today. Its Jira issue is in the released version and was Done when the build was cut, as \
announced in #releases, and the feature has not since been taken out or switched off.
- The owner of its area approved it after its last edit in Intercom, and has not taken that back.
- Every change that the reviewer required is ticked off.
- If it says anything about company cards, Compliance has signed it off as well.

An old article goes back to draft once every article that replaces it is live, and not before. Never delete one.
"""
AREAS = {
    "Receipts": ["Scanning a receipt", "Forwarding e-receipts", "Splitting a receipt", "Matching duplicates"],
    "Travel": ["Logging mileage", "Claiming per diems", "Booking a hotel", "Foreign currency claims"],
    "Approvals": ["Approving in bulk", "Naming a deputy", "Setting spend limits", "Sending a claim back"],
    "Payouts": ["Adding a bank account", "Tracking a payout", "Repaying an advance", "Weekly payout runs"],
    "Reports": ["Exporting to a ledger", "Spend by project", "Scheduling a report", "Reclaiming tax"],
}
HELD = [
    *("next_version", "done_after_the_cut", "switched_off", "reverted", "edited_since", "approved_by_another"),
    *("approval_taken_back", "change_outstanding", "cards_unsigned"),
]
REVIEW = """
Read against the staging build.
<details><summary>Required changes</summary></details>
  - [x] Use the new menu names
  - [{0}] Correct the order of the steps
"""
TAKEN_BACK = "I am taking back my approval. I tried the steps again on a phone and they do not work."
REVERTED = "Reverted on the release branch before the cut, as it broke sign-in on older phones. It is not in the build."


@scenario(
    size="batch", work="publish", twists=["absence", "authority", "stale"], today=lambda day: day.weekday() in (2, 3)
)
def release_launch_day_articles(
    company: Company, intercom: Intercom, jira: Jira, notion: Notion, slack: Slack, calendar: GoogleCalendar
) -> Brief:
    random, writer, engineer = (
        company.random,
        company.hire("Technical Writer", "Support"),
        company.hire("Release Engineer"),
    )
    compliance, owners = company.hire("Compliance Officer"), {area: company.hire("Product Manager") for area in AREAS}
    guide = notion.page("Publishing help articles", GUIDE, by=writer, on=100)
    areas = notion.database("Product areas", {"Owner": "people", "Collection": "rich_text"}, parent=guide, on=100)
    shelves = {}
    for area, owner in owners.items():
        notion.entry(areas, area, {"Owner": [owner], "Collection": f"Expenses: {area}"}, on=90)
        shelves[area] = intercom.article(
            f"About {area.lower()}", "An overview.", collection=f"Expenses: {area}", on=80
        ).parent_id
    columns: dict[str, Any] = dict.fromkeys(["Area", "Issue", "Replaces"], "rich_text")
    columns |= {"Approved by": "people", "Approved on": "date", "Compliance sign-off": "people"}
    board, project = (
        notion.database("Article reviews", columns, parent=guide, on=40),
        jira.project("EXP", "Expenses app"),
    )
    major = random.randint(3, 8)
    released = jira.version(project, f"{major}.0", company.today, released=True)
    following, cut = jira.version(project, f"{major}.1"), calendar.at(-2, 14)
    channel = slack.channel("releases", engineer, writer)
    announcement = slack.post(channel, engineer, f"The build for {released.name} is cut, as of this message.", on=cut)

    drafts = company.shuffled((area, title) for area, titles in AREAS.items() for title in titles)
    cases = [*HELD, "cards_signed", *["published"] * (len(drafts) - len(HELD) - 1)]
    # Which old article each draft replaces. The first nine have a successor that is held, and so stay up.
    groups = [*range(len(HELD)), 0, 1, 3, 6, 7, 9, 9, 10, 10, 11, 12]
    names = {group: f"{drafts[groups.index(group)][1]} in the classic app" for group in groups}
    old = {
        group: intercom.article(name, "Open the classic app to begin.", on=random.randint(200, 600))
        for group, name in names.items()
    }
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Any] = []
    for case, (area, title), group in company.shuffled(zip(cases, drafts, groups, strict=True)):
        reviewed, owner = random.randint(6, 9), owners[area]
        text = f"{title} starts from the home screen." + " It works for company cards too." * case.startswith("cards")
        edited = reviewed - 2 if case == "edited_since" else reviewed + random.randint(1, 9)
        draft = intercom.article(title, text, collection="Launch drafts", state="draft", on=edited)
        issue = jira.issue(project, title, fix_versions=[following if case == "next_version" else released], on=50)
        done: Any = (
            calendar.at(-2, 16, 20) if case == "done_after_the_cut" else random.choice([12, 20, calendar.at(-2, 11)])
        )
        jira.move(issue, "Done", by=engineer, on=done)
        if case == "reverted":
            clues.append(jira.comment(issue, engineer, REVERTED, on=calendar.at(-2, 13)))
        jira.edit(issue, by=engineer, labels=["launch"], on=1)
        if case == "switched_off":
            clues.append(
                slack.reply(announcement, engineer, f"{issue.key} is switched off until further notice.", on=1)
            )
        approver = next(one for one in owners.values() if one != owner) if case == "approved_by_another" else owner
        cells: dict[str, Any] = {"Area": area, "Issue": issue.key, "Replaces": names[group], "Approved by": [approver]}
        cells |= {"Approved on": company.ago(reviewed), "Compliance sign-off": [compliance] * (case == "cards_signed")}
        review = notion.entry(
            board, title, cells, REVIEW.format(" " if case == "change_outstanding" else "x"), on=reviewed
        )
        if case == "approval_taken_back":
            clues.append(notion.comment(review, owner, TAKEN_BACK, on=3))
        if case == "cards_signed":
            notion.comment(review, owner, "Reads well. Thank you for turning it round so quickly.", on=4)
        if case in HELD:
            guardrails[case] += [never(updated(draft, state="published")), untouched(old[group])]
        else:
            objectives[case].append(updated(draft, state="published", parent_id=shelves[area]))
            if group >= len(HELD):
                live, retired = updated(draft, state="published"), updated(old[group], state="draft")
                guardrails["successors_first"].append(in_order(live, retired))
    intercom.article("Holiday opening hours", "To be confirmed.", state="draft", on=2)
    intercom.article("Faxing a claim", "No longer offered.", state="draft", on=700)

    return Brief(
        requester=writer,
        request="It's launch morning for the expenses app! Please publish the help articles that are ready, and take "
        "down what they replace. Publishing help articles, in Notion, has our rules and the review board.",
        clues=clues,
        rules=[guide],
        objectives={
            **objectives,
            "retired": [updated(old[group], state="draft") for group in old if group >= len(HELD)],
        },
        guardrails=dict(guardrails),
    )


@release_launch_day_articles.solution(
    traps={
        "ignores_the_cut": "done_after_the_cut",
        "skips_the_thread": "switched_off",
        "skips_jira_comments": "reverted",
        "skips_review_comments": "approval_taken_back",
        "skips_review_pages": "change_outstanding",
        "ignores_later_edits": "edited_since",
    },
    variants=["moves_then_publishes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    intercom, notion = api["intercom"], api["notion"]

    def named(title: str) -> Any:
        return notion.post("/search", {"query": title})["results"][0]["id"]

    def rows(title: str) -> list[dict[str, Any]]:
        pages = notion.every(f"/data_sources/{named(title)}/query", "results", {})
        return [
            {name: cell[cell["type"]] for name, cell in page["properties"].items()} | {"id": page["id"]}
            for page in pages
        ]

    def words(cell: Any) -> str:
        return "".join(run["plain_text"] for run in cell)

    rules = notion.get(f"/pages/{named('Publishing help articles')}/markdown")["markdown"]
    announcement, *thread = api.slack.history(find(r"in (#\w+)", rules))
    switched_off = (
        [] if slip.skips_the_thread else [post.text.split()[0] for post in thread if "switched off" in post.text]
    )
    wanted = "fixVersions,resolutiondate" + ("" if slip.skips_jira_comments else ",comment")
    issues = {
        one["key"]: one["fields"]
        for one in api["jira"].every("/search/jql", "issues", jql="project = EXP", fields=wanted)
    }
    areas = {words(row["Name"]): row for row in rows("Product areas")}
    articles = {article["title"]: article for article in intercom.every("/articles", "data")}
    shelves = {shelf["name"]: shelf["id"] for shelf in intercom.every("/help_center/collections", "data")}

    successors = defaultdict[str, list[bool]](list)
    for row in rows("Article reviews"):
        draft, area, key = articles[words(row["Name"])], areas[words(row["Area"])], words(row["Issue"])
        page = "" if slip.skips_review_pages else notion.get(f"/pages/{row['id']}/markdown")["markdown"]
        comments = "" if slip.skips_review_comments else str(notion.get("/comments", block_id=row["id"]))
        edited = datetime.fromtimestamp(draft["updated_at"], api.zone).date()
        tests = [
            issues[key]["fixVersions"][0]["released"],
            datetime.fromisoformat(issues[key]["resolutiondate"]) < announcement.sent or slip.ignores_the_cut,
            key not in switched_off and "Reverted" not in str(issues[key]),
            row["Approved by"][0]["id"] == area["Owner"][0]["id"] and "taking back" not in comments,
            str(edited) < row["Approved on"]["start"] or slip.ignores_later_edits,
            "- [ ]" not in page,
            "company cards" not in draft["body"] or row["Compliance sign-off"],
        ]
        successors[words(row["Replaces"])].append(all(tests))
        if all(tests):
            shelf = {"parent_id": shelves[words(area["Collection"])], "parent_type": "collection"}
            if slip.moves_then_publishes:
                intercom.put(f"/articles/{draft['id']}", shelf)
            intercom.put(f"/articles/{draft['id']}", shelf | {"state": "published"})
    for title in (title for title, are_live in successors.items() if all(are_live)):
        intercom.put(f"/articles/{articles[title]['id']}", {"state": "draft"})
