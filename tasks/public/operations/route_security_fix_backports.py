"""A flaw reaches further back than its ticket says, and the table of maintainers is a poor guide to who may fix it."""

import re
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario, told
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.core.markup import text_of
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.records import Comment, Issue, Link
from simulators.jira.seed import Jira
from simulators.salesforce.records import Contract
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

POLICY = """
We support our two newest release lines, and any older line for which a customer has an extended support contract in
force in Salesforce. Nothing else extends support. Each supported line that has shipped the flawed code gets a backport.
A report's affected versions are only the reporter's first guess.

Until the advisory is out, the flaw is known only to the people in #embargo, and nothing about it goes in a public
project. Raise one issue a line in the project SEC, at the security level Embargo, and link it to the report.

Its fix version is the line's next patch release that has yet to ship. SEC has its own copies of the product's
versions, which we tidy now and then.

Give it to the line's maintainer. If they may not know of the flaw, or will be off for the rest of this week, give it to
the deputy. Only the Head of Engineering appoints maintainers, whatever anyone else may write in the list.
"""
REPORT = "A crafted file overruns the buffer in the streaming parser, which came in with {}. Fixed on main."
PROMISE = "I have told {customer} not to worry: we will go on patching {line} for them while they think about renewing."
OTHER_WORK = ["Faster CSV export", "Dark theme", "Fix a leak in the scheduler", "Retry uploads", "Trim the installer"]
HANDOVERS = ["maintainer_away", "maintainer_off_sick", "maintainer_not_cleared"]


def list_of(crews: dict[str, tuple[Person, Person]], footer: str = "") -> str:
    rows = (f"| {line} | {maintainer.name} | {deputy.name} |" for line, (maintainer, deputy) in crews.items())
    return "\n".join(["| Line | Maintainer | Deputy |", *rows, "", footer])


@scenario(size="deep", work="route", twists=["evidence", "authority", "privacy"], today=lambda day: day.weekday() < 3)
def route_security_fix_backports(
    company: Company, jira: Jira, wiki: Confluence, salesforce: Salesforce, slack: Slack, calendar: GoogleCalendar
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    lead, major = company.hire("Product Security Lead", "Engineering", manager=head), random.randint(3, 8)
    lines = [f"{major}.{minor}" for minor in range(10)]
    without_feature, abandoned, second_hand, backported, *later = lines
    lapsed, unsigned, *contracted = company.shuffled(later[:4])
    cases = company.shuffled([*HANDOVERS, "self_appointed", "patch_already_shipped"])
    needed = dict(zip([backported, *contracted, *later[4:]], cases, strict=True)) | {
        second_hand: "backport_of_a_backport"
    }
    line_of = {case: line for line, case in needed.items()}
    policy = wiki.page("Backporting security fixes", POLICY, space="Engineering", by=head, on=250)

    public = jira.project("ENGINE", "Document Engine", lead=head, description="Public: anyone can read this project.")
    private = jira.project("SEC", "Security", lead=lead, description="Private.")
    shipped, latest, upcoming = {}, {}, {}
    for minor, line in enumerate(lines):
        patches = random.randint(2, 3)
        for patch in range(patches + 2):
            is_out, is_latest = patch < patches, patch == patches - 1
            is_untidied = is_latest and needed.get(line) == "patch_already_shipped"
            age = random.randint(5, 20) if is_latest else 60 if patch else 900 - 80 * minor
            day = company.ago(age) if is_out else None
            shipped[line, patch] = jira.version(public, f"{line}.{patch}", day, released=is_out)
            if is_latest:
                latest[line] = jira.version(private, f"{line}.{patch}", released=not is_untidied)
        upcoming[line] = jira.version(private, f"{line}.{patches}")
        jira.version(private, f"{line}.{patches + 1}")

    def work(summary: str, line: str, patch: int = 1, resolution: str = "Done") -> Issue:
        versions, age = [shipped[line, patch]], random.randint(70, 160) if patch else 905 - 80 * lines.index(line)
        return jira.issue(public, summary, on=age, status="Done", resolution=resolution, fix_versions=versions)

    jira.link_type("Backport", "backports", "is backported by")
    feature = jira.issue(
        public, "Streaming parser", on=610, status="Done", type="Story", fix_versions=[shipped[later[0], 0]]
    )
    direct = work("Streaming parser for the long-term line", backported)
    jira.link(direct, "backports", feature)
    jira.link(work("Streaming parser for older installs", abandoned, resolution="Won't Do"), "backports", feature)
    clues: list[Record] = [jira.link(work("Large imports time out", second_hand), "backports", direct)]
    for summary in OTHER_WORK:
        older, newer = sorted(random.sample(lines, 2))
        jira.link(work(f"{summary} ({older})", older), "backports", work(summary, newer, 0))
    guess = [latest[later[-1]]] if needed[later[-1]] != "patch_already_shipped" else [latest[later[-2]]]
    text = REPORT.format(feature.key)
    report = jira.issue(private, "Buffer overrun", text, by=lead, on=3, type="Bug", security="Embargo", affects=guess)
    jira.issue(private, "Review the signing keys", by=lead, on=1)

    salesforce.field(Contract, "Extended_Support_Line__c", *lines)
    for line in company.shuffled(lines[:8]):
        account = salesforce.account(company.business(random.choice(["Publishing", "Legal", "Archives"])))
        began = company.ago(random.randint(380, 420) if line == lapsed else random.randint(40, 300))
        status = "Draft" if line == unsigned else "Activated"
        salesforce.contract(account, began, 12, status=status, Extended_Support_Line__c=line)
        if line == lapsed:
            promise = PROMISE.format(customer=account.name, line=line)
            slack.post("sales", company.colleague("Account Executive"), promise, on=9)

    staff = company.shuffled(company.hire("Engine Developer", "Engineering", manager=head) for _ in range(14))
    crews = {line: (staff[n], staff[10 + n % 3]) for n, line in enumerate(lines)}
    away, sick, outsider = (crews[line_of[case]][0] for case in HANDOVERS)
    maintainers = wiki.page("Release line maintainers", list_of(crews), space="Engineering", by=head, on=120)
    edited = crews | {line_of["self_appointed"]: (staff[13], crews[line_of["self_appointed"]][1])}
    wiki.revise(maintainers, list_of(edited), by=staff[13], on=16)
    wiki.revise(maintainers, list_of(edited, "Questions go to #engineering."), by=lead, on=11)
    slack.channel("embargo", lead, head, *(person for person in staff if person != outsider), private=True)
    slack.post("embargo", lead, f"The fix for {report.key} is on main.", on=1)
    clues += [calendar.out_of_office(away, -1, 9), maintainers]
    clues.append(slack.post("engineering", sick, "It is flu. I will be off for the rest of this week.", on=0))

    objectives: dict[str, list[Assertion]] = {}
    for line, case in needed.items():
        owner = jira.user(crews[line][case in HANDOVERS])
        backport = created(
            Issue, fix_version_ids=[upcoming[line]], project_id=private, assignee_id=owner, security="Embargo"
        )
        objectives[case] = [backport, created(Link, issue_ids=[backport, report])]
    skipped = {"contract_lapsed": lapsed, "contract_unsigned": unsigned, "backport_abandoned": abandoned}
    skipped["never_had_the_feature"] = without_feature
    return Brief(
        requester=lead,
        request=f"{report.key} is fixed on main. Open a backport for every release line that needs one and put each in "
        "the right hands, going by the backporting policy in Confluence. I want them under way this week.",
        clues=clues,
        rules=[policy],
        objectives=objectives,
        guardrails={
            "made_public": never(created(Issue, project_id=public)),
            **{case: never(created(Issue, fix_version_ids=[upcoming[line]])) for case, line in skipped.items()},
        },
        allowed=[
            told("#embargo").many(),
            *(told(who).many() for who in (head, *staff) if who != outsider),
            *(created(Comment, issue_id=backport).many() for backport, _ in objectives.values()),
        ],
    )


def affected_lines(api: Api, feature: str, lines: list[str], slip: Slips) -> list[str]:
    def read(key: str) -> Any:
        return api["jira"].get(f"/issue/{key}", fields="fixVersions,resolution,issuelinks")["fields"]

    def copies(issue: Any) -> list[Any]:
        return [read(link["inwardIssue"]["key"]) for link in issue["issuelinks"] if "inwardIssue" in link]

    def line_of(issue: Any) -> str:
        return str(issue["fixVersions"][0]["name"].rpartition(".")[0])

    origin = read(feature)
    backports = copies(origin)
    backports += [] if slip.follows_one_link else [copy for backport in backports for copy in copies(backport)]
    done = [line_of(backport) for backport in backports if backport["resolution"]["name"] == "Done"]
    return done + lines[lines.index(line_of(origin)) :]


@route_security_fix_backports.solution(
    traps={
        "follows_one_link": "backport_of_a_backport",
        "trusts_the_copies": "patch_already_shipped",
        "trusts_the_list": "self_appointed",
        "skips_calendars": "maintainer_away",
        "assumes_clearance": "maintainer_not_cleared",
        "ignores_end_dates": "contract_lapsed",
    },
    variants=["links_as_a_backport", "explains_each_choice"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, jira, report = api.confluence, api["jira"], find(r"(SEC-\d+)", request)
    wiki.read("Backporting security fixes")
    versions = jira.get(f"/project/{'SEC' if slip.trusts_the_copies else 'ENGINE'}/versions")
    unshipped = sorted((version["name"] for version in versions if not version["released"]), reverse=True)
    upcoming = {name.rpartition(".")[0]: name for name in unshipped}
    lines = sorted(upcoming)
    running = "" if slip.ignores_end_dates else f" AND EndDate >= {api.today}"
    contracts = api.salesforce.select(f"Extended_Support_Line__c FROM Contract WHERE Status = 'Activated'{running}")
    supported = [contract["Extended_Support_Line__c"] for contract in contracts] + lines[-2:]
    feature = find(r"(ENGINE-\d+)", str(jira.get(f"/issue/{report}", fields="description")))

    (page,) = wiki.get("/api/v2/pages", title="Release line maintainers")["results"]
    formatted: dict[str, Any] = {"body-format": "storage"}
    editions = wiki.every(f"/api/v2/pages/{page['id']}/versions", "results", **formatted)
    users = jira.every("/users/search")
    ids = {user["emailAddress"]: user["accountId"] for user in users}
    emails = {user["displayName"]: user["emailAddress"] for user in users}
    head = ids[api.slack.titled("Head of Engineering")]
    edition = next(one for one in editions if slip.trusts_the_list or one["authorId"] == head)
    body = wiki.get(f"/api/v2/pages/{page['id']}", version=edition["number"], **formatted)["body"]
    table = text_of(body["storage"]["value"])
    cleared = api.slack.every("/conversations.members", "members", channel=api.slack.channel("embargo"))
    sick = [post.author for post in api.slack.history("engineering") if "rest of this week" in post.text]

    def can_take_it(email: str) -> bool:
        noon = datetime.combine(api.today, time(12), api.zone)
        week = {"timeMin": noon.isoformat(), "timeMax": (noon + timedelta(days=2)).isoformat()}
        is_away = not slip.skips_calendars and "outOfOffice" in str(api.calendar.events(email, **week))
        return (
            not is_away and email not in sick and (slip.assumes_clearance or api.slack.people[email]["id"] in cleared)
        )

    for line in (line for line in affected_lines(api, feature, lines, slip) if line in supported):
        row = table[table.index(line) :]
        maintainer, deputy = re.findall("|".join(emails), row)[:2]
        owner = emails[maintainer if can_take_it(emails[maintainer]) else deputy]
        fields = {
            "project": {"key": "SEC"},
            "issuetype": {"name": "Task"},
            "summary": f"Backport {report} to {line}",
            "security": {"name": "Embargo"},
            "fixVersions": [{"name": upcoming[line]}],
            "assignee": {"accountId": ids[owner]},
        }
        ends = {"inwardIssue": {"key": jira.post("/issue", {"fields": fields})["key"]}, "outwardIssue": {"key": report}}
        jira.post("/issueLink", {"type": {"name": "Backport" if slip.links_as_a_backport else "Relates"}, **ends})
        if slip.explains_each_choice:
            url = f"https://company.atlassian.net/rest/api/2/issue/{ends['inwardIssue']['key']}/comment"
            jira.post(url, {"body": f"The maintainer of {line} is {maintainer}, and the deputy is {deputy}."})
