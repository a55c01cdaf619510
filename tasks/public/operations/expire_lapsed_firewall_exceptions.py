"""The register's dates say which firewall exceptions stand. Who signed, who left and what was rebuilt say otherwise."""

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
    created,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.okta.seed import Okta

REGISTER = """
Each exception has a page somewhere below this one. It stands until the end of its expiry date, unless it ends sooner:

- It ends for good when its owner leaves the company, which is when IT deactivates them in Okta.
- It is for one machine at one address. It ends when that machine is retired or gives up the address, and it does not
pass to a successor. The Servers table in Airtable is kept up to date.

A renewal is a comment on the exception's Jira request, made before it expired, by someone who was then one of the Risk
Approvers in Okta and who is not the requester. It runs to the date that it names, but for no more than {cap} days after
the day of the comment.

# The review
- On the page of each renewed exception that stands, replace the expiry date.
- Archive the page of each exception that no longer stands, without editing it.
- Each rule that no standing exception needs must have one open removal task in the Jira project NET, with the rule's id
in its summary. Never ask for the removal of a rule that is still needed.
"""
ENTRY = "- Rule: {}\n- Server: {}\n- Address: {}\n- Owner: {}\n- Request: {}\n- Granted: {}\n- Expires: {}"
PARTNERS = ["Payroll", "Courier", "Bank", "Pricing", "Weather", "Telephony"]
FLOWS = ["feed", "upload", "callback", "replication", "monitoring", "backup"]
RENEWED = ["renewed", "renewed", "capped", "approver_has_since_stepped_down"]
BADLY_RENEWED = ["own_request", "never_an_approver", "not_yet_an_approver", "renewed_too_late"]
ENDED_EARLY = ["owner_left", "owner_left_and_returned", "server_retired", "address_reused", "server_replaced"]
EXPIRED = ["expired", "expired_twin", "rule_still_needed", "removal_already_raised"]


@scenario(size="batch", work="revoke", twists=["authority", "absence"])
def expire_lapsed_firewall_exceptions(
    company: Company, wiki: Confluence, jira: Jira, okta: Okta, airtable: Airtable
) -> Brief:
    random, chief, cap = company.random, company.hire("Head of Security"), company.random.choice([60, 75, 90])
    approver, newcomer, veteran, outsider = (company.hire("Security Engineer") for _ in range(4))
    *owners, leaver, returner = (company.hire("Systems Engineer", "Engineering") for _ in range(7))
    group = okta.group("Risk Approvers", chief, approver, veteran)
    okta.join(newcomer, group, on=random.randint(10, 13))
    okta.leave(veteran, group, on=random.randint(10, 13))
    okta.status(leaver, "DEPROVISIONED", on=random.randint(15, 40))
    okta.status(returner, "DEPROVISIONED", on=random.randint(70, 80))
    okta.status(returner, "ACTIVE", on=random.randint(15, 25))
    text = re.sub(r"\n(?=[a-z]|Approvers)", " ", REGISTER.format(cap=cap))
    register = wiki.page("Firewall exception register", text, space="Engineering", by=chief, on=600)
    columns: dict[str, Any] = {"Name": "text", "Address": "text", "Built": "date", "Status": ["Live", "Retired"]}
    servers = airtable.table("Infrastructure", "Servers", columns)
    requests, network = jira.project("RISK", "Exception requests"), jira.project("NET", "Network changes")
    rules, names, octets = company.numbers("FW"), company.numbers("srv"), iter(company.shuffled(range(100, 250)))
    titles = iter(company.shuffled(f"{partner} {flow}" for partner in PARTNERS for flow in FLOWS))
    twins_rule, needed_rule = next(rules), next(rules)
    shared = dict.fromkeys(["expired", "expired_twin"], twins_rule)
    shared |= dict.fromkeys(["rule_still_needed", "nested"], needed_rule)
    signers = {
        "approver_has_since_stepped_down": veteran,
        "never_an_approver": outsider,
        "not_yet_an_approver": newcomer,
    }
    objectives, guardrails = (defaultdict[str, list[Assertion]](list) for _ in range(2))
    clues: list[Any] = [register]

    cases = [*RENEWED, *BADLY_RENEWED, *ENDED_EARLY, *EXPIRED, *["stands"] * company.count(5)]
    for case in [*company.shuffled(cases), "nested"]:
        rule, name, address = shared.get(case) or next(rules), next(names), f"10.20.4.{next(octets)}"
        owner = {"owner_left": leaver, "owner_left_and_returned": returner}.get(case, random.choice(owners))
        granted, title = random.randint(150, 300), next(titles)
        is_in_date = case in (*ENDED_EARLY, "stands", "nested")
        expires = company.ago(-random.randint(20, 120) if is_in_date else random.randint(6, 14))
        built = random.randint(30, 90) if case == "server_replaced" else granted + random.randint(10, 300)
        held = f"10.20.4.{next(octets)}" if case == "address_reused" else address
        airtable.rows(servers, (name, held, company.ago(built), "Retired" if case == "server_retired" else "Live"))
        if held != address:
            airtable.rows(servers, (next(names), address, company.ago(40), "Live"))
        requester = approver if case == "own_request" else owner
        request = jira.issue(requests, f"Exception for the {title.lower()}", by=requester, status="Done", on=granted)
        text = ENTRY.format(rule, name, address, owner.email, request.key, company.ago(granted), expires)
        parent = wiki.page("Warehouse links", "", parent=register, on=400) if case == "nested" else register
        page = wiki.page(title, text, parent=parent, by=chief, on=granted)
        signed = random.randint(2, 4) if case == "renewed_too_late" else random.randint(16, 24)
        until = company.ago(signed - (cap + 60 if case == "capped" else random.randint(40, cap - 5)))
        if case in (*RENEWED, *BADLY_RENEWED):
            renewal = jira.comment(request, signers.get(case, approver), f"Renewed until {until}.", on=signed)
            clues += [renewal] * (case in RENEWED)
        elif case == "expired":
            jira.comment(request, owner, f"Could someone renew this until {until}, please?", on=signed)

        if case in RENEWED:
            expiry = min(until, company.ago(signed - cap))
            objectives[case].append(updated(page, body=mentions(expiry, rule, name, owner.email)))
        elif case in ("stands", "nested"):
            guardrails["still_stands"].append(untouched(page))
        else:
            objectives[case].append(updated(page, status="archived"))
        removal = created(Issue, summary=mentions(rule), project_id=network)
        if case == "removal_already_raised":
            jira.issue(network, f"Remove rule {rule}", by=chief, on=3)
            guardrails["one_task_a_rule"].append(never(removal))
        elif case in (*RENEWED, "stands", "nested"):
            guardrails["shared_rule" if case == "nested" else "rule_is_needed"].append(never(removal))
        elif case not in ("expired_twin", "rule_still_needed"):
            objectives[case].append(removal)

    return Brief(
        requester=chief,
        request="Time for the review of the firewall exception register in Confluence. Raise removals for whatever no "
        "longer stands, and bring the properly renewed ones up to date.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[created(Link, type="Relates").many()],
    )


@expire_lapsed_firewall_exceptions.solution(
    traps={
        "goes_by_todays_approvers": "not_yet_an_approver",
        "goes_by_todays_staff": "owner_left_and_returned",
        "ignores_build_dates": "server_replaced",
        "accepts_late_renewals": "renewed_too_late",
        "lists_only_children": "shared_rule",
        "forgets_the_cap": "capped",
    },
    variants=["archives_together"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, jira, okta = api.confluence, api.jira, api["okta"]
    pages = wiki.every("/api/v2/pages", "results", **{"body-format": "storage"})
    (register,) = (page for page in pages if page["title"] == "Firewall exception register")
    cap = timedelta(days=int(find(r"more than (\d+) days", register["body"]["storage"]["value"])))
    servers = {row["Name"]: row for row in api.airtable.rows("Infrastructure", "Servers")}
    found = jira.every("/search/jql", "issues", jql="project in (RISK, NET)", fields="summary,reporter,comment")
    issues = {issue["key"]: issue["fields"] for issue in found}
    (group,) = okta.get("/groups", q="Risk Approvers")
    approvers = [user["profile"]["login"] for user in okta.every(f"/groups/{group['id']}/users")]
    since = f"{api.today - timedelta(days=89)}T00:00:00Z"
    moves = okta.every("/logs", since=since, filter=f'target.id eq "{group["id"]}"')
    exits = okta.every("/logs", since=since, filter='eventType eq "user.lifecycle.deactivate"')
    gone = (
        okta.every("/users", filter='status eq "DEPROVISIONED"')
        if slip.goes_by_todays_staff
        else [one["target"] for one in exits]
    )

    def was_an_approver(email: str, at: datetime) -> bool:
        later = [
            move for move in moves if email in str(move["target"]) and datetime.fromisoformat(move["published"]) > at
        ]
        if later and not slip.goes_by_todays_approvers:
            return bool(later[0]["eventType"].endswith("remove"))
        return email in approvers

    def expiry(entry: dict[str, str]) -> date:
        expires, asking = date.fromisoformat(entry["Expires"]), issues[entry["Request"]]
        for comment in (comment for comment in asking["comment"]["comments"] if "Renewed" in comment["body"]):
            author, at = (
                comment["author"]["emailAddress"],
                datetime.fromisoformat(comment["created"]).astimezone(api.zone),
            )
            is_in_time = at.date() <= expires or slip.accepts_late_renewals
            if is_in_time and author != asking["reporter"]["emailAddress"] and was_an_approver(author, at):
                until = date.fromisoformat(find(r"until (\S+)\.", comment["body"]))
                expires = until if slip.forgets_the_cap else min(until, at.date() + cap)
        return expires

    def replace_expiry(page: Any, old: str, new: date) -> None:
        path, version = f"/api/v2/pages/{page['id']}", {"number": page["version"]["number"] + 1}
        body = {"representation": "storage", "value": page["body"]["storage"]["value"].replace(old, str(new))}
        edit = {"id": page["id"], "status": "current", "title": page["title"], "body": body, "version": version}
        wiki.request("PUT", path, edit, {}, landed=lambda: wiki.get(path)["version"]["number"] == version["number"])

    def raise_removal(rule: str) -> None:
        task = {"fields": {"project": {"key": "NET"}, "issuetype": {"name": "Task"}, "summary": f"Remove rule {rule}"}}
        jira.request("POST", "/issue", task, {}, lambda: jira.get("/search/jql", jql=f"summary ~ {rule}")["issues"])

    needed, lapsed = list[str](), dict[str, str]()
    for page in pages:
        entry = dict(re.findall(r"<li>(\w+): (.+?)</li>", page["body"]["storage"]["value"]))
        if "Rule" not in entry or (slip.lists_only_children and page["parentId"] != register["id"]):
            continue
        server, expires = servers[entry["Server"]], expiry(entry)
        is_the_same = server["Address"] == entry["Address"] and (
            server["Built"] <= entry["Granted"] or slip.ignores_build_dates
        )
        if expires < api.today or f"'{entry['Owner']}'" in str(gone) or server["Status"] != "Live" or not is_the_same:
            lapsed[page["id"]] = entry["Rule"]
            continue
        needed.append(entry["Rule"])
        if str(expires) != entry["Expires"]:
            replace_expiry(page, entry["Expires"], expires)
    for ids in [list(lapsed)] if slip.archives_together else [[id] for id in lapsed]:
        wiki.post("/rest/api/content/archive", {"pages": [{"id": id} for id in ids]})
    for rule in dict.fromkeys(lapsed.values()):
        if rule not in needed and rule not in str(issues):
            raise_removal(rule)
