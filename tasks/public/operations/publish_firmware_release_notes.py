"""Jira says what was meant for a firmware release, the build says what is in it, and neither says what is news."""

import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.records import Page
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

STYLE = """
The manifest of the build that went out, in #builds, is the only authority on what a release holds. An issue has shipped
if its work is in there and not reverted. Where it has subtasks, that goes for all of them.

Jira. Give the release as a fix version to each FW issue that shipped in it, in place of any later one. Any other that
has the release moves to the next. Keep earlier versions, and give subtasks none. Mark the release as released.

Notes. Publish two pages in the Release Notes space: "New in X" for the stories that shipped and "Fixed in X" for the
bugs, where X is the bare version number. Give each its key and a line of plain words. Give no other key, and never name
a customer. Leave out:
- Anything that customers already had from a patch release.
- A feature whose flag is off today. Flags are listed in the Firmware flags sheet, though its cells can lag.
- Anything under embargo. An embargo starts when the label goes on, and only our Security Lead can lift it.
"""
FLAG_OFF = "I switched {} off for everyone this morning, as it drains the battery."
PARTS = ["the keypad", "the door sensor", "Wi-Fi setup", "the siren", "the event log", "guest codes", "the clock"]
WORDING = {
    "Story": ["Add a quiet mode to {}", "Show the status of {} in the app", "Let installers configure {}"],
    "Bug": ["Fix a freeze in {}", "Stop {} resetting after a power cut", "Correct a timeout in {}", "Fix lag in {}"],
    "Task": ["Tidy the tests of {}", "Refactor {}"],
}
# Each case's type of issue, and the fix versions that it has now.
LISTED = {
    "plain_story": ("Story", ["this"]),
    "plain_bug": ("Bug", ["this"]),
    "reported_by_a_customer": ("Bug", ["this"]),
    "cherry_picked": ("Bug", ["next"]),
    "untagged": ("Story", []),
    "all_subtasks_in": ("Story", ["next"]),
    "flag_on": ("Story", ["this"]),
    "embargo_lifted": ("Bug", ["this"]),
}
UNLISTED = {
    "chore": ("Task", ["this"]),
    "flag_off": ("Story", ["this"]),
    "flag_off_in_slack": ("Story", ["this"]),
    "flag_off_in_a_comment": ("Story", ["this"]),
    "embargoed": ("Bug", ["next"]),
    "label_dropped": ("Bug", ["this"]),
    "patched_and_tagged": ("Bug", ["first patch", "this"]),
    "patched_quietly": ("Bug", ["this"]),
}
UNSHIPPED = {
    "missed_the_cut": ("Bug", ["this"]),
    "only_in_the_later_build": ("Bug", ["this"]),
    "reverted": ("Story", ["this"]),
    "a_subtask_short": ("Story", ["this"]),
    "planned_for_later": ("Story", ["next"]),
}


@scenario(size="batch", work="publish", twists=["stale", "privacy", "paging"], today=lambda day: day.weekday() < 5)
def publish_firmware_release_notes(
    company: Company, jira: Jira, wiki: Confluence, slack: Slack, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, manager = company.random, company.hire("Release Manager", "Engineering")
    guard, developer = company.hire("Security Lead", "Engineering"), company.hire("Firmware Engineer", "Engineering")
    major, minor, customer = random.randint(4, 9), random.randint(2, 7), company.business("Apartments")
    style = wiki.page("Closing a firmware release", STYLE, space="Engineering", by=manager, on=300)
    space, project = wiki.space("Release Notes"), jira.project("FW", "Firmware", lead=manager)
    wiki.space("Installer Guides")
    versions = {
        "first patch": jira.version(project, f"{major}.{minor - 1}.1", company.ago(34), released=True),
        "second patch": jira.version(project, f"{major}.{minor - 1}.2", company.ago(16), released=True),
        "this": jira.version(project, release := f"{major}.{minor}"),
        "next": jira.version(project, f"{major}.{minor + 1}"),
    }
    jira.version(project, f"{major + 1}.0")
    book = sheets.spreadsheet("Firmware flags", 200, owner=developer)
    flags = sheets.tab(book, "Flags", ["Flag", "Issue", "State"])
    titles = {
        kind: company.shuffled(text.format(part) for text in texts for part in PARTS) for kind, texts in WORDING.items()
    }
    hashes, flag_names = company.numbers("c0"), iter(company.shuffled(["aurora", "basalt", "cinder", "drift"]))
    builds, clues = defaultdict[str, list[str]](list), list[Record]()
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    news, silent, allowed = defaultdict[str, list[str]](list), [customer.name], []

    def commit(issue: Issue, build: str = "shipped") -> str:
        builds[build].append(f"{(id := next(hashes))} {issue.key}")
        return id

    more = ["plain_bug", "plain_bug", "plain_story", "chore", "missed_the_cut", "cherry_picked"] * company.count(2)
    for case in company.shuffled([*LISTED, *UNLISTED, *UNSHIPPED, *more]):
        kind, tagged = (LISTED | UNLISTED | UNSHIPPED)[case]
        summary = titles[kind].pop() + f" at {customer.name}" * (case == "reported_by_a_customer")
        fixed_in, age = [versions[name] for name in tagged], random.randint(50, 80)
        issue = jira.issue(project, summary, on=age, type=kind, fix_versions=fixed_in, assignee=developer)
        if "subtask" in case:
            for step in ("Device side", "App side"):
                subtask = jira.issue(project, step, on=age, type="Subtask", parent=issue, status="Done")
                silent.append(subtask.key)
                if (case, step) != ("a_subtask_short", "App side"):
                    commit(subtask)
        elif case == "reverted":
            builds["reverts"].append(f"{next(hashes)} Revert {commit(issue)}")
        elif case == "only_in_the_later_build":
            commit(issue, "later")
        elif case not in UNSHIPPED:
            commit(issue)
        if case.startswith("patched"):
            commit(issue, "first patch" if case == "patched_and_tagged" else "second patch")
        if case.startswith("flag"):
            sheets.row(flags, [flag := next(flag_names), issue.key, "Off" if case == "flag_off" else "On"])
            if case == "flag_off_in_slack":
                clues.append(slack.post("builds", developer, FLAG_OFF.format(flag), on=0))
            elif case == "flag_off_in_a_comment":
                clues.append(drive.comment(book, developer, FLAG_OFF.format(flag), on=0, quoting=flag))
        if case in ("embargoed", "embargo_lifted", "label_dropped"):
            jira.edit(issue, by=guard, on=age - 2, labels=["embargo"])
        if case in ("embargo_lifted", "label_dropped"):
            jira.edit(issue, by=guard if case == "embargo_lifted" else developer, on=age - 9, labels=[])
        jira.move(issue, "Done", by=developer, on=random.randint(35, 38))

        (news[kind] if case in LISTED else silent).append(issue.key)
        belongs = "next" if case in UNSHIPPED else "this"
        if belongs not in tagged:
            objectives[case].append(updated(issue, fix_version_ids=[versions[belongs]]))
        elif case == "patched_quietly":
            allowed.append(updated(issue, fix_version_ids=[versions["second patch"], versions["this"]]))
        else:
            guardrails["already_right"].append(untouched(issue))

    bot, number, shipped = slack.bot("Build Bot"), random.randint(400, 900), builds["shipped"] + builds["reverts"]
    for build, name, age, commits in (
        (number - 60, versions["first patch"].name, 34, builds["first patch"]),
        (number - 25, versions["second patch"].name, 16, builds["second patch"]),
        (number, release, 2, shipped),
        (number + 1, release, 1, shipped + builds["later"]),
    ):
        files = {f"manifest-{build}.txt": "\n".join(commits)}
        post = slack.post("builds", bot, f"Build {build} of {name} is ready.", on=age, files=files)
        if build <= number:
            slack.reply(post, manager, "This is the one that went out.", on=0 if age == 2 else age)
    for heading, kind, other in (("New", "Story", "Bug"), ("Fixed", "Bug", "Story")):
        body, title = mentions(*news[kind], without=[*silent, *news[other]]), f"{heading} in {release}"
        objectives[f"{heading.lower()}_page"].append(
            created(Page, title=title, space_id=space, status="current", body=body)
        )
    objectives["released"].append(updated(versions["this"], released=True))
    return Brief(
        requester=manager,
        request=f"Firmware {release} went out this morning. Please publish its customer release notes and make Jira "
        "reflect what actually shipped, the way our Confluence page on closing a release has it.",
        clues=clues,
        rules=[style],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[*allowed, updated(versions["this"], release_date=ANY), told(guard).many()],
    )


def manifests(api: Api, slip: Slips) -> dict[str, list[str]]:
    """The keys of the work that each release holds."""
    held = {}
    for post in api.slack.every("/conversations.history", "messages", channel=api.slack.channel("builds")):
        if post.get("reply_count"):
            text = api.slack.get("/files.info", file=post["files"][0]["id"])["content"]
            reverted = [] if slip.overlooks_the_revert else re.findall(r"Revert (\w+)", text)
            commits = re.findall(r"(\w+) (FW-\d+)", text)
            held[find(r"of (\S+) is", post["text"])] = [key for id, key in commits if id not in reverted]
    return held


@publish_firmware_release_notes.solution(
    traps={
        "overlooks_the_revert": "reverted",
        "any_subtask_will_do": "a_subtask_short",
        "skips_sheet_comments": "new_page",
        "trusts_the_labels": "fixed_page",
        "trusts_jira_on_patches": "fixed_page",
    },
    variants=["dates_the_release"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Closing a firmware release")
    jira, release, held = api["jira"], find(r"Firmware (\S+)", request), manifests(api, slip)
    shipped, book, guard = held.pop(release), api.drive.named("Firmware flags"), api.slack.titled("Security Lead")
    remarks = str(api.slack.history("builds")) + ("" if slip.skips_sheet_comments else str(api.drive.comments(book)))
    flags = api.sheets.rows(book, "Flags")
    silent = [row["Issue"] for row in flags if row["State"] == "Off" or f"switched {row['Flag']} off" in remarks]
    silent += [] if slip.trusts_jira_on_patches else [key for keys in held.values() for key in keys]

    def is_embargoed(issue: Any) -> bool:
        history = [] if slip.trusts_the_labels else jira.get(f"/issue/{issue['key']}/changelog")["values"]
        editors = [one["author"]["emailAddress"] for one in history if "embargo" in str(one["items"])]
        return "embargo" in issue["fields"]["labels"] or any(editor != guard for editor in editors)

    major, minor = release.split(".")
    following, lines = f"{major}.{int(minor) + 1}", defaultdict[str, list[str]](list)
    jql, fields = "project = FW AND issuetype != Subtask", "summary,issuetype,fixVersions,subtasks,labels"
    for issue in jira.every("/search/jql", "issues", jql=jql, fields=fields):
        key, work = issue["key"], issue["fields"]
        parts = [part["key"] in shipped for part in work["subtasks"] or [issue]]
        is_in, kind = any(parts) if slip.any_subtask_will_do else all(parts), work["issuetype"]["name"]
        if is_in != (release in [version["name"] for version in work["fixVersions"]]):
            jira.put(f"/issue/{key}", {"fields": {"fixVersions": [{"name": release if is_in else following}]}})
        if is_in and kind != "Task" and key not in silent and not is_embargoed(issue):
            lines[kind].append(f"<li>{key}: {work['summary'].split(' at ')[0]}</li>")

    space = next(one for one in api.confluence.every("/api/v2/spaces", "results") if one["name"] == "Release Notes")
    for heading, kind in (("New", "Story"), ("Fixed", "Bug")):
        body = {"representation": "storage", "value": f"<ul>{''.join(lines[kind])}</ul>"}
        api.confluence.post("/api/v2/pages", {"spaceId": space["id"], "title": f"{heading} in {release}", "body": body})
    version = next(one for one in jira.get("/project/FW/versions") if one["name"] == release)
    jira.put(
        f"/version/{version['id']}", {"released": True} | ({"releaseDate": api.today} if slip.dates_the_release else {})
    )
