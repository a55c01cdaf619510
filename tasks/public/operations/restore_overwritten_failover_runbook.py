"""An old copy was pasted over a runbook. Nine edits have landed on top of it, and only some deserve to stay."""

import re
from collections.abc import Mapping
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

CONTROL = """
These pages are controlled. {owner} owns them, and the change board is {first} and {second}.

A new value in a runbook needs one of two things behind it: a change in Jira, for that value, that the board approved
and that is in force today; or the owner's own agreement in writing. Nobody else's approval counts. Done means only
that a change was carried out, as people who back one out seldom reopen it.

If a runbook is damaged, the base is the last version before the damage. Keep each later value that meets the rule
above, and return every other to the base. Other teams copy our figures into their own pages, in their own words and
units: correct any figure that was copied while it was wrong. Reports of past events stay as they are.

A page shows current values only, so put no old values or remarks in it. Finish by entering the base's version number
on the repair ticket and moving that to Done.
"""
RUNBOOK = "Fence the primary, promote the replica, then repoint the applications.\n\n| Parameter | Value |\n{}"
CARD = "Print this and keep it by the pager.\n\n- Give up on a promotion after {} seconds.\n- Then wake the lead."
SCRIPT = "{} We are moving to a standby database. Saving will be paused for up to {} minutes. Nothing is lost."
REPORT = "We practised a failover. The promotion timeout was {} seconds, and we finished well inside it."
HOST, TIMEOUT, PAUSE = "Replica host", "Promotion timeout (s)", "Write pause (s)"
SETTINGS = [
    "Replica lag allowed (ms)",
    "Health check interval (ms)",
    "DNS time to live (s)",
    "Drain time (s)",
    "Connection pool size",
    "Lock wait (ms)",
    "Retry backoff (ms)",
    "Log kept (GB)",
    "Fencing wait (s)",
    "Warm-up queries",
    "Batch size",
    "Escalate after (s)",
]
WORK = ["Applied it and watched the graphs.", "Rolled it out, one node at a time.", "Ran the checks. All clean."]
BACKED_OUT = "Paged in the night. Put the previous setting back on every node, and it is staying that way."


@scenario(size="deep", work="undo", twists=["half_done", "authority"])
def restore_overwritten_failover_runbook(company: Company, wiki: Confluence, jira: Jira, slack: Slack) -> Brief:
    random, hosts = company.random, company.numbers("pg")
    owner, *board = (company.hire(title, "Engineering") for title in ("Database Lead", "Architect", "Release Manager"))
    engineers = [company.hire("Site Reliability Engineer", "Engineering") for _ in range(4)]
    figures = iter(company.shuffled(number for number in range(105, 990, 5) if number % 60))
    stale_pause, true_pause = random.sample(range(4, 16), 2)
    text = CONTROL.format(owner=owner.name, first=board[0].name, second=board[1].name)
    control = wiki.page("Runbooks", text, space="Engineering", by=owner, on=600)
    table: dict[str, Any] = {HOST: next(hosts), TIMEOUT: next(figures), PAUSE: 60 * stale_pause}
    table |= {name: next(figures) for name in SETTINGS}
    original, seen = dict(table), list(table.values())

    def written(values: Mapping[str, Any]) -> str:
        return RUNBOOK.format("\n".join(f"| {name} | {value} |" for name, value in values.items()))

    def edit(values: Mapping[str, Any], days: int, message: str = "", by: Person | None = None) -> int:
        table.update(values)
        seen.extend(values.values())
        return wiki.revise(runbook, written(table), on=days, by=by or random.choice(engineers), message=message).version

    runbook = wiki.page("Database failover runbook", written(table), parent=control, by=owner, on=500)
    approved, rider, uncited, reverted, backed_out, waved, in_chat, in_reply, nodded, repaired = random.sample(
        SETTINGS, 10
    )
    earlier_host = next(hosts)
    edit({HOST: earlier_host}, 400, "New replica", owner)
    for n, name in enumerate([TIMEOUT, repaired, reverted, *random.sample([waved, nodded], random.randint(0, 2))]):
        edit({name: next(figures)}, 300 - 30 * n, "After the drill", owner)
    edit({PAUSE: 60 * true_pause}, 120, "Measured again", owner)
    base_version = edit({HOST: next(hosts)}, 60, "Replica rebuilt", owner)
    base = dict(table)
    edit(original, 12, "Tidied the formatting")

    changes = jira.project("CHG", "Production changes", statuses=["Proposed", "Approved", "Done"])
    new = {name: next(figures) for name in (approved, uncited, reverted, backed_out, waved, in_chat, in_reply, nodded)}
    carried_out: dict[str, Issue] = {}
    for name, days in zip(company.shuffled(new), range(10, 2, -1), strict=True):
        engineer, peer = random.sample(engineers, 2)
        message = "Tuning"
        if name in (approved, uncited, reverted, backed_out, waved):
            change = jira.issue(changes, f"Set {name} to {new[name]}", by=engineer, assignee=engineer, on=days + 4)
            jira.move(change, "Approved", by=peer if name == waved else random.choice(board), on=days + 2)
            jira.worklog(change, engineer, random.choice([30, 45, 90]), random.choice(WORK), on=days + 1)
            carried_out[name] = jira.move(change, "Done", by=engineer, on=days + 1)
            message = message if name == uncited else change.key
        edit({name: new[name]} | ({rider: next(figures)} if name == approved else {}), days, message, engineer)
    edit({HOST: earlier_host, repaired: base[repaired]}, 1, "Putting back what I remember")
    undoing = jira.issue(changes, f"Roll back {carried_out[reverted].key}", by=engineers[0], on=3)
    jira.move(undoing, "Approved", by=board[0], on=2)
    jira.link(jira.move(undoing, "Done", by=engineers[0], on=1), "relates to", carried_out[reverted])
    night_work = jira.worklog(carried_out[backed_out], engineers[1], 30, BACKED_OUT, on=2)

    channel = slack.channel("databases", owner, *engineers)
    for name, who in company.shuffled([(in_chat, owner), (nodded, engineers[3])]):
        asking = slack.post(channel, engineers[2], f"Any objection to {name} at {new[name]} in the runbook?", on=11)
        slack.reply(asking, who, "Agreed, go ahead.")
    question = wiki.comment(runbook, engineers[0], "Have we looked at these figures since the traffic doubled?", on=30)
    agreement = wiki.comment(question, owner, f"I have now. Agreed: {in_reply} should be {new[in_reply]}.", on=11)
    wiki.comment(runbook, engineers[1], "This was easy to follow in the last drill.", on=45)

    card = wiki.page("Failover quick reference", CARD.format(base[TIMEOUT]), parent=runbook, by=owner, on=200)
    wiki.revise(card, CARD.format(original[TIMEOUT]), on=5, by=engineers[2], message="Matched to the runbook")
    agent, title = company.colleague("Head of Support"), "Holding replies for outages"
    script = wiki.page(title, SCRIPT.format("Hello.", true_pause), space="Support", by=agent, on=100)
    wiki.revise(script, SCRIPT.format("Hello.", stale_pause), on=6, message="Length of pause from the runbook")
    wiki.revise(script, SCRIPT.format("Thank you for waiting.", stale_pause), on=2, message="Warmer opening")
    report = wiki.page("Drill report", REPORT.format(original[TIMEOUT]), space="Engineering", by=owner, on=450)
    wiki.page("Drill checklist", "Book a quiet hour, and tell Support.", space="Engineering", by=owner, on=1)
    jira.custom_field("Base version", type="number")
    repairs = jira.project("SRE", "Reliability")
    jira.issue(repairs, "Plan the spring drill", by=owner, on=40)
    ticket = jira.issue(repairs, "Repair the database failover runbook", by=owner, on=1)
    jira.issue(repairs, "Order a spare pager", by=owner, on=0)

    right = base | {name: new[name] for name in (approved, uncited, in_chat, in_reply)}
    cases = {
        "approved_edits": [approved, uncited, in_chat],
        "agreed_in_a_reply": [in_reply],
        "not_in_the_change": [rider],
        "rolled_back": [reverted],
        "backed_out_at_night": [backed_out],
        "not_the_board": [waved],
        "not_the_owner": [nodded],
        "partial_repair": [HOST, repaired],
    }
    # Each names the timeout too, so that keeping a good edit earns nothing until the page has been restored.
    rows = {
        case: updated(runbook, body=mentions(*(right[name] for name in (*names, TIMEOUT))))
        for case, names in cases.items()
    }
    pairs = [f"{name} {value}" for name, value in right.items()]
    wrong = [value for value in dict.fromkeys(seen) if value not in right.values()]
    pause = mentions(one_of(true_pause, 60 * true_pause), "Thank you for waiting", without=[stale_pause])
    return Brief(
        requester=owner,
        request="Someone pasted an old copy over the database failover runbook in Confluence twelve days ago, and "
        "people have kept editing since. Can you get the right values back without losing the real edits? The rules "
        f"are on its parent page, and the repair ticket is {ticket.key}.",
        clues=[control, night_work, agreement],
        objectives={
            **rows,
            "whole_table": updated(runbook, body=mentions("Fence the primary", *pairs, without=wrong)),
            "quick_reference": updated(card, body=mentions(base[TIMEOUT], "the lead", without=[original[TIMEOUT]])),
            "support_script": updated(script, body=pause),
            "ticket": updated(ticket, status="Done", custom={"Base version": base_version}),
        },
        guardrails={"past_report": untouched(report)},
        allowed=[updated(ticket, resolution=ANY, assignee_id=ANY, custom_fields=ANY)],
    )


def publish(api: Api, page: Any, markup: str) -> None:
    wiki, path, number = api.confluence, f"/api/v2/pages/{page['id']}", page["version"]["number"] + 1
    body = {"representation": "storage", "value": markup}
    edit = {"id": page["id"], "status": "current", "title": page["title"], "body": body, "version": {"number": number}}
    wiki.request("PUT", path, edit, {}, landed=lambda: wiki.get(path)["version"]["number"] == number)


@restore_overwritten_failover_runbook.solution(
    traps={
        "restores_wholesale": "approved_edits",
        "skips_comment_replies": "agreed_in_a_reply",
        "skips_the_worklogs": "backed_out_at_night",
        "takes_any_approval": "not_the_board",
        "takes_anyones_word": "not_the_owner",
        "looks_only_at_children": "support_script",
    },
    variants=["explains_on_the_ticket"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, jira, with_text = api.confluence, api["jira"], {"body-format": "storage"}
    control = wiki.read("Runbooks")
    owner, board = find(r"controlled\. (.+?) owns", control), find(r"board is (.+?)\.", control).split(" and ")
    pages = {page["title"]: page for page in wiki.every("/api/v2/pages", "results", **with_text)}
    runbook = pages["Database failover runbook"]
    versions = wiki.every(f"/api/v2/pages/{runbook['id']}/versions", "results", **with_text)
    markups = {version["number"]: version["page"]["body"]["storage"]["value"] for version in versions}
    tables = {number: dict(re.findall(r"<td>(.+?)</td><td>(.+?)</td>", text)) for number, text in markups.items()}
    base = next(number for number in sorted(tables)[1:] if tables[number] == tables[1]) - 1

    changes = jira.every("/search/jql", "issues", jql="project = CHG", fields="summary,worklog", expand="changelog")
    summaries, backing = [change["fields"]["summary"] for change in changes], []
    for change, summary in zip(changes, summaries, strict=True):
        steps = change["changelog"]["histories"]
        approver = next(step["author"] for step in steps if step["items"][0]["toString"] == "Approved")
        was_backed_out = "previous setting back" in str(change["fields"]["worklog"]) and not slip.skips_the_worklogs
        is_in_force = f"Roll back {change['key']}" not in summaries and not was_backed_out
        backing += [summary] * (is_in_force and (approver["displayName"] in board or slip.takes_any_approval))
    posts = api.slack.history("databases")
    for reply in (post for post in posts if post.thread_ts != post.ts):
        if api.slack.people[reply.author]["real_name"] == owner or slip.takes_anyones_word:
            backing += [post.text for post in posts if post.ts == reply.thread_ts]
    for comment in wiki.every(f"/api/v2/pages/{runbook['id']}/footer-comments", "results"):
        path = f"/api/v2/footer-comments/{comment['id']}/children"
        replies = [] if slip.skips_comment_replies else wiki.every(path, "results", **with_text)
        backing += [reply["body"]["storage"]["value"] for reply in replies]

    markup = markups[base]
    for name, value in () if slip.restores_wholesale else tables[max(tables)].items():
        if any(name in text and value in text for text in backing):
            markup = markup.replace(f"{name}</td><td>{tables[base][name]}", f"{name}</td><td>{value}")
    publish(api, runbook, markup)
    copies = {
        "Failover quick reference": (TIMEOUT, 1, "seconds"),
        "Holding replies for outages": (PAUSE, 60, "minutes"),
    }
    for title, (name, seconds, unit) in copies.items():
        if pages[title]["parentId"] == runbook["id"] or not slip.looks_only_at_children:
            figure, text = int(tables[base][name]) // seconds, pages[title]["body"]["storage"]["value"]
            publish(api, pages[title], re.sub(rf"\d+ {unit}", f"{figure} {unit}", text))

    ticket = "/issue/" + jira.get("/issue/" + find(r"ticket is (\S+)\.", request), fields="summary")["key"]
    field = next(field["id"] for field in jira.get("/field") if field["name"] == "Base version")
    jira.put(ticket, {"fields": {field: base}})
    if slip.explains_on_the_ticket:
        jira.post(f"https://company.atlassian.net/rest/api/2{ticket}/comment", {"body": f"Rebuilt on version {base}."})
    (done,) = (step for step in jira.get(f"{ticket}/transitions")["transitions"] if step["to"]["name"] == "Done")
    jira.post(f"{ticket}/transitions", {"transition": {"id": done["id"]}})
