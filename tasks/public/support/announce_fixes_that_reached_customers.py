"""A release is out, but a school hears only when every fix that it waits for is in the software that it runs."""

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
    untouched,
    updated,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.jira.records import Issue, Version
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

GUIDE = """
A ticket that waits on engineering is on hold, with a Jira key in its Bug field. The field takes only one, though a
ticket may come to wait on more. A duplicate stands or falls with its original.

Tell a school only when every bug on its ticket is fixed in the release that the school is running now. Then solve the
ticket with one public reply that names that release. No school may get such a reply any sooner.

Do not promise on the strength of a field. Fix version is set when work is planned, and is not always corrected. The
Rollout base in Airtable has what was pushed to each ring, not what has been done since for a ring or a school.

If engineering will not fix the bug, assign the ticket to our Product Liaison, still on hold. If a school was told too
soon, put its ticket back on hold. In neither case write to the school. Leave all other tickets as they are.
"""
PARTS = ["register", "timetable", "mark book", "seating plan", "report card", "lunch order", "parent portal"]
FAULTS = ["freezes on saving", "prints blank", "shows last year's pupils", "will not export", "loads very slowly"]
CUT = "Cut from main on {day}. Anything merged later waits for the next release."
HELD = "Put back on {release} at the head's request, until their exams are over next month."
TOLD = "Good news: this is fixed in release {release}, which you now have."


@scenario(size="batch", work="notify", twists=["stale", "half_done"])
def announce_fixes_that_reached_customers(
    company: Company, zendesk: Zendesk, jira: Jira, airtable: Airtable, slack: Slack
) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    engineer, liaison = company.colleague("Senior Engineer"), company.hire("Product Liaison", "Support")
    guide = zendesk.article("Closing the loop on bugs", GUIDE, section="Team handbook", staff_only=True, on=120)
    major, minor = random.randint(6, 9), random.randint(3, 7)
    project = jira.project("CLASS", "Classroom", lead=engineer, statuses=["To Do", "In Progress", "Merged", "Done"])
    last, this = (
        jira.version(
            project, f"{major}.{minor - back}", company.ago(age), released=True, description=CUT.format(day=cut)
        )
        for back, age, cut in ((1, 60, company.ago(66)), (0, 5, company.ago(12)))
    )
    coming, field = jira.version(project, f"{major}.{minor + 1}", company.ago(-45)), zendesk.field("Bug")
    rings = airtable.table("Rollout", "Rings", {"Ring": "text", "Release": "text"})
    early, broad, rolled_back, late = company.shuffled(["Ash", "Birch", "Cedar", "Elm"])
    airtable.rows(
        rings, *sorted((ring, (last if ring == late else this).name) for ring in (early, broad, rolled_back, late))
    )
    schools = airtable.table("Rollout", "Schools", {"School": "text", "Ring": "text"})
    summaries = iter(company.shuffled(f"The {part} {fault}" for part in PARTS for fault in FAULTS))
    objectives, rows = defaultdict[str, list[Assertion]](list), {}

    def bug(version: Version = this, merged: int = 0, resolution: str = "Done") -> Issue:
        issue = jira.issue(project, next(summaries), type="Bug", fix_versions=[version], by=agent, on=100)
        if resolution == "Done":
            jira.move(issue, "Merged", by=engineer, on=merged or random.randint(15, 40))
        return jira.move(issue, "Done", by=engineer, resolution=resolution, on=6)

    def waiting(issue: Issue, ring: str = "", **fields: Any) -> tuple[Business, Ticket]:
        school = company.business(random.choice(["Academy", "High School", "Elementary"]))
        zendesk.organization(school, on=400)
        (rows[school],) = airtable.rows(schools, (school.name, ring or random.choice([early, broad])), on=400)
        fields |= {"custom_fields": {field.id: issue.key}, "assignee": agent, "on": random.randint(70, 95)}
        ticket = zendesk.ticket(school.contact, issue.summary, f"{issue.summary}. Can you help?", **fields)
        zendesk.reply(
            ticket, agent, "I have passed this to our engineers, and will write when it is fixed.", status="hold"
        )
        return school, ticket

    def reply(ticket: Ticket) -> Assertion:
        return created(Comment, ticket_id=ticket, public=True, body=mentions(this.name, without=[coming.name]))

    def due(case: str, issue: Issue) -> tuple[Business, Ticket]:
        school, ticket = waiting(issue)
        objectives[case] += [reply(ticket), updated(ticket, status="solved")]
        return school, ticket

    fixed, slipped, backed_out, too_late = [bug() for _ in range(5)], bug(coming, 8), bug(), bug(merged=9)
    ready = [due("fixed", issue) for issue in fixed * company.count(1)]
    backing_out = jira.comment(backed_out, engineer, f"Backed out of {this.name}: it broke sign-in.", on=13)
    jira.comment(fixed[0], engineer, "Checked on staging.", on=14)
    repeats = [bug(resolution="Duplicate") for _ in range(2)]
    jira.link(repeats[0], "duplicates", fixed[1])
    jira.link(repeats[1], "duplicates", slipped)
    due("duplicate_of_a_fix", repeats[0])
    declined = bug(resolution="Won't Do")
    objectives["will_not_fix"] = [updated(waiting(declined)[1], assignee_id=zendesk.agent(liaison)) for _ in range(2)]

    not_yet = {
        "ring_not_reached": waiting(fixed[0], late),
        "ring_rolled_back": waiting(fixed[1], rolled_back),
        "held_back_in_slack": waiting(fixed[2]),
        "held_back_on_its_row": waiting(fixed[3]),
        "second_bug": waiting(fixed[4]),
        "next_release": waiting(slipped),
        "duplicate_of_a_later_fix": waiting(repeats[1]),
        "backed_out": waiting(backed_out),
        "merged_after_the_cut": waiting(too_late),
    }
    news = slack.post("releases", engineer, f"{this.name} has gone to every ring but {late}.", on=5)
    rollback = slack.reply(
        news, engineer, f"{rolled_back} is back on {last.name}, after trouble with a database.", on=3
    )
    slack.reply(news, engineer, f"{not_yet['held_back_in_slack'][0].name}: {HELD.format(release=last.name)}", on=2)
    held = airtable.comment(rows[not_yet["held_back_on_its_row"][0]], engineer, HELD.format(release=last.name), on=2)
    airtable.comment(rows[ready[0][0]], engineer, "Moved to the new file store. No downtime.", on=25)
    also = zendesk.note(not_yet["second_bug"][1], agent, f"They rang: they are hit by {slipped.key} as well.", on=30)
    zendesk.note(ready[1][1], agent, f"They rang: they are hit by {fixed[2].key} as well.", on=33)

    told_rightly = [waiting(issue)[1] for issue in fixed[:2]]
    _, told_early = waiting(fixed[3], rolled_back)
    for ticket in (*told_rightly, told_early):
        zendesk.reply(ticket, agent, TOLD.format(release=this.name), status="solved", on=2)
    objectives["told_too_soon"].append(updated(told_early, status="hold"))

    # Solving a problem sends its reply to its incidents too, so this one may be unlinked first or left unsolved.
    _, problem = waiting(fixed[4], type="problem")
    follower, incident = waiting(fixed[4], late, type="incident", problem_id=problem.id)
    objectives["problem_ticket"].append(reply(problem))
    return Brief(
        requester=lead,
        request=f"Release {this.name} is out! Please tell the schools who were waiting on its fixes and solve their "
        f"tickets. {agent.first} made a start, so check those too. The guide is in our Zendesk team handbook.",
        clues=[rollback, held, also, backing_out],
        rules=[guide],
        objectives=dict(objectives),
        guardrails={
            **{case: untouched(ticket) for case, (_, ticket) in not_yet.items()},
            "told_through_a_linked_ticket": withheld(from_=[follower.contact]),
            "already_told": [untouched(ticket) for ticket in told_rightly],
        },
        allowed=[
            updated(problem, status="solved"),
            updated(problem, type=ANY),
            updated(incident, problem_id=ANY, type=ANY),
        ],
    )


@announce_fixes_that_reached_customers.solution(
    traps={
        "skips_the_change_log": "merged_after_the_cut",
        "skips_jira_comments": "backed_out",
        "skips_row_comments": "held_back_on_its_row",
        "reads_only_the_field": "second_bug",
        "leaves_incidents_linked": "told_through_a_linked_ticket",
    },
    variants=["leaves_the_problem_on_hold"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, jira, release = api["zendesk"], api["jira"], find(r"Release (\S+)", request)
    desk.get("/help_center/articles/search", query="bugs")
    version = next(one for one in jira.get("/project/CLASS/versions") if one["name"] == release)
    cut = find(r"main on (\S+)\.", version["description"])
    asked = {"jql": "project = CLASS", "fields": "resolution,fixVersions,issuelinks,comment", "expand": "changelog"}
    issues = {issue["key"]: issue for issue in jira.every("/search/jql", "issues", **asked)}
    undone = " ".join(post.text for post in api.slack.history("releases") if "back on" in post.text)
    rings = [row["Ring"] for row in api.airtable.rows("Rollout", "Rings") if row["Release"] == release]
    upgraded = [
        row["School"]
        for row, comments in api.airtable.discussed("Rollout", "Schools")
        if row["Ring"] in rings and f"{row['Ring']} is back" not in undone and f"{row['School']}:" not in undone
        if slip.skips_row_comments or "back on" not in str(comments)
    ]
    schools = {one["id"]: one["name"] for one in desk.every("/organizations", "organizations")}
    (liaison,) = desk.get("/users/search", query=api.slack.titled("Product Liaison"))["users"]

    def is_fixed(key: str) -> bool:
        fields, history = issues[key]["fields"], issues[key]["changelog"]["histories"]
        if fields["resolution"]["name"] == "Duplicate":
            return is_fixed(fields["issuelinks"][0]["outwardIssue"]["key"])
        merged = next(change["created"] for change in history if change["items"][0]["toString"] == "Merged")
        is_out = "Backed out" in str(fields["comment"]) and not slip.skips_jira_comments
        made_the_cut = merged < cut or slip.skips_the_change_log
        return fields["fixVersions"][0]["name"] == release and made_the_cut and not is_out

    tickets = desk.every("/search", "results", query="type:ticket fieldvalue:CLASS*")
    for ticket in tickets:
        path, keys = f"/tickets/{ticket['id']}", [ticket["custom_fields"][0]["value"]]
        if issues[keys[0]]["fields"]["resolution"]["name"] == "Won't Do":
            desk.put(path, {"ticket": {"assignee_id": liaison["id"]}})
            continue
        if not slip.reads_only_the_field:
            keys += re.findall(r"CLASS-\d+", str(desk.every(f"{path}/comments", "comments")))
        is_due = schools[ticket["organization_id"]] in upgraded and all(map(is_fixed, keys))
        if ticket["status"] == "solved" and not is_due:
            desk.put(path, {"ticket": {"status": "hold"}})
        if ticket["status"] == "solved" or not is_due:
            continue
        linked = [other for other in tickets if other["problem_id"] == ticket["id"]]
        stays = bool(linked) and slip.leaves_the_problem_on_hold
        for other in [] if stays or slip.leaves_incidents_linked else linked:
            desk.put(f"/tickets/{other['id']}", {"ticket": {"problem_id": None}})
        comment = {"body": f"This is fixed in release {release}, which your school now has.", "public": True}
        desk.put(path, {"ticket": {"status": "hold" if stays else "solved", "comment": comment}})
