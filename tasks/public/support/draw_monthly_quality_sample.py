"""Last month's tickets are sampled and dealt to reviewers in turn, so one unseen conflict moves every later pick."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    scenario,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.families.support import CASES
from simulators.notion.seed import Notion
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

METHOD = """
## The sample
It comes from the tickets of the Email desk group that were opened in the month. A ticket belongs to the agent who wrote
most of its public replies.

For each agent, take the earliest opened of their badly rated tickets, if any, and then the longest of their other
conversations, counted in public messages. Take two of each kind for anyone who was on probation at any time in the
month. Probation is the first {days} days from hire, unless People has extended it.

Each pick gets the tag qa_sample in Zendesk, and one row in that month's table in the Quality base in Airtable.

## The reviewers
Deal the picks in the order in which they were opened, each to the first of these who has room and is free to judge it:
{reviewers}

Each has room for six a month, unless the Head of Support has agreed fewer. Nobody judges a ticket that they have worked
on or changed in any way, or an agent whom they manage or managed in the month.

If a draw is part done, rows that keep these rules stand and count. One that does not is dealt again in its turn.
"""
LETTER = "Dear {0.first}, further to our meeting, your probation is extended, and will now end on {1}."
WELCOME = "Dear {0.first}, welcome to the Email desk. Please bring your bank details on your first day."
FOLLOW_UPS = ["Thanks, but I still cannot see it.", "Could you say where exactly?", "Tried that, with no luck."]
ANSWERS = ["Sorry about that. Please try once more now.", "I have sent the steps with pictures."]
TAG = "qa_sample"


@scenario(size="batch", work="audit", twists=["coupled", "half_done"], today=lambda day: 3 <= day.day <= 12)
def draw_monthly_quality_sample(
    company: Company, zendesk: Zendesk, bamboohr: BambooHR, notion: Notion, airtable: Airtable
) -> Brief:
    random, head, lead = company.random, company.colleague("Head of Support"), company.colleague("Support Lead")
    last = company.today.replace(day=1) - timedelta(days=1)
    first, probation = last.replace(day=1), random.choice([90, 120])
    reviewers = [company.hire("Senior Support Specialist", "Support", manager=head) for _ in range(4)]
    agents = company.shuffled(company.hire("Email Agent", "Support", manager=lead) for _ in range(6))
    (begun, half_begun, well_rated, new, extended, just_passed), dev = (
        agents,
        company.hire("Quality Analyst", "Support"),
    )
    desk, room = zendesk.group("Email desk", *agents), dict.fromkeys(reviewers, 6)

    listed = "\n".join(f"1. {reviewer.name}" for reviewer in reviewers)
    method = notion.page("Quality review method", METHOD.format(days=probation, reviewers=listed), by=head, on=300)
    room |= {reviewers[0]: 4, reviewers[1]: 5}
    beside_the_name = notion.comment(
        notion.block(method, reviewers[0].name),
        head,
        "Agreed: 4 a month from now on, to leave time for training.",
        on=70,
    )
    on_the_page = notion.comment(method, head, f"Agreed with {reviewers[1].name}: 5 a month from now on.", on=90)

    openings, cases = iter(company.shuffled(range(26 * 9))), iter(company.shuffled(CASES * 2))
    owners, bad, long = dict[str, Person](), defaultdict[Person, list[Ticket]](list), dict[Person, list[Ticket]]()

    def conversation(*authors: Person) -> Ticket:
        (day, hour), case, customer = divmod(next(openings), 9), next(cases), company.person()
        opened, number = datetime.combine(first + timedelta(days=day + 1), time(8 + hour)), random.randint(2000, 9000)
        subject, question, answer = (text.format(number=number) for text in (case.subject, case.question, case.answer))
        ticket = zendesk.ticket(customer, subject, question, on=opened, group=desk, assignee=authors[-1])
        zendesk.change(ticket, priority="normal")
        for author in authors[:-1]:
            zendesk.reply(ticket, author, random.choice(ANSWERS))
            zendesk.reply(ticket, customer, random.choice(FOLLOW_UPS))
        zendesk.reply(ticket, authors[-1], answer, status="solved")
        owners[ticket.id] = authors[0]
        return ticket

    for agent in company.shuffled(agents):
        finisher = well_rated if agent == just_passed else agent
        long[agent] = [conversation(agent, agent, finisher), conversation(agent, agent)]
        for _ in range(3 if agent in (new, extended) else 2):
            zendesk.rating(rated := conversation(agent), "good" if agent == well_rated else "bad")
            bad[agent] += [rated] * (agent != well_rated)
        bad[agent].sort(key=lambda ticket: ticket.created_at)
    for step in ("Asked engineering.", "Chased engineering.", "Engineering has answered."):
        zendesk.note(long[well_rated][1], well_rated, step)
    depth = {agent: 2 if agent in (new, extended) else 1 for agent in agents}
    picks = [ticket for agent in agents for ticket in (*bad[agent][: depth[agent]], *long[agent][: depth[agent]])]
    picks.sort(key=lambda ticket: ticket.created_at)

    names = [[person.name for person in people] for people in (agents, reviewers)]
    table = airtable.table("Quality", f"{first:%B %Y}", {"Ticket": "integer", "Agent": names[0], "Reviewer": names[1]})
    standing = {bad[begun][0].id: reviewers[0], bad[half_begun][0].id: reviewers[1]}
    misdealt, rows = long[begun][0], dict[str, Row]()
    for id, reviewer in company.shuffled([*standing.items(), (misdealt.id, reviewers[0])]):
        (rows[id],) = airtable.rows(table, (int(id), owners[id].name, reviewer.name), on=1)
        room[reviewer] -= id in standing
    tagged = [zendesk.change(ticket, on=1, by=dev, tags=[TAG]).id for ticket in (bad[begun][0], misdealt)]

    # The conflicts fall on the earliest picks, while the first reviewer still has room for them.
    fresh = [ticket for ticket in picks if owners[ticket.id] not in (begun, half_begun)]
    moved = owners[fresh[0].id]
    reprioritised, advised_on, *_ = (ticket for ticket in fresh if owners[ticket.id] != moved)
    zendesk.change(reprioritised, by=reviewers[0], priority="high")
    zendesk.change(misdealt, by=reviewers[0], priority="low")
    zendesk.note(advised_on, reviewers[0], "Looked over this one. The answer is right.")
    touched = [ticket.id for ticket in (reprioritised, misdealt, advised_on)]
    served = {new: random.randint(20, 60), extended: probation + random.randint(15, 30), just_passed: probation + 8}
    for agent in agents:
        hired = first - timedelta(days=served.get(agent) or random.randint(200, 900))
        manager = reviewers[0] if agent == moved else reviewers[1] if agent == begun else lead
        bamboohr.hire(agent, hired, manager=manager)
        bamboohr.file(agent, "Welcome letter.pdf", WELCOME.format(agent), on=hired)
    bamboohr.job(moved, last + timedelta(days=1), manager=lead)
    ends, written = first + timedelta(days=random.randint(10, 20)), first - timedelta(days=35)
    letter = bamboohr.file(extended, "Letter from People.pdf", LETTER.format(extended, ends), on=written)

    objectives = defaultdict[str, list[Assertion]](list)
    for ticket in (ticket for ticket in picks if ticket.id not in standing):
        agent = owners[ticket.id]
        barred = [reviewers[0]] * (ticket.id in touched or agent == moved) + [reviewers[1]] * (agent == begun)
        reviewer = next(one for one in reviewers if room[one] and one not in barred)
        room[reviewer] -= 1
        no_room = reviewers[0] not in (reviewer, *barred)
        row = created(Row, fields={"Ticket": int(ticket.id), "Agent": agent.name, "Reviewer": reviewer.name})
        if ticket is misdealt:
            old = rows[ticket.id]
            objectives["dealt_again"].append(
                either(updated(old, fields={"Reviewer": reviewer.name}), [deleted(old), row])
            )
        elif ticket is fresh[0]:
            objectives["former_manager"].append(row)
        elif no_room and "agreed_fewer" not in objectives:
            objectives["agreed_fewer"].append(row)
        else:
            objectives["extended_probation" if agent == extended else "dealt"].append(row)
    return Brief(
        requester=head,
        request=f"Could you pull {first:%B}'s quality review sample and hand it out to the reviewers? {dev.first} made "
        "a start, then got moved to chat. The method is in Notion.",
        clues=[method, beside_the_name, on_the_page, letter],
        objectives={**objectives, "tags": [updated(ticket, tags=[TAG]) for ticket in picks if ticket.id not in tagged]},
    )


@draw_monthly_quality_sample.solution(
    traps={
        "skips_personnel_files": "extended_probation",
        "reads_only_comments": "dealt_again",
        "current_manager_only": "former_manager",
        "skips_inline_comments": "agreed_fewer",
        "trusts_the_assignee": "tags",
    },
    variants=["replaces_the_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, notion, last = api["zendesk"], api["notion"], api.today.replace(day=1) - timedelta(days=1)
    first, page = last.replace(day=1), notion.post("/search", {"query": "Quality review method"})["results"][0]["id"]
    blocks, room = notion.every(f"/blocks/{page}/children", "results"), {}
    days, remarks = int(find(r"first (\d+) days", str(blocks))), notion.every("/comments", "results", block_id=page)
    for block in (block for block in blocks if block["type"] == "numbered_list_item"):
        name = block["numbered_list_item"]["rich_text"][0]["plain_text"]
        inline = [] if slip.skips_inline_comments else notion.every("/comments", "results", block_id=block["id"])
        agreed = re.findall(r"(\d) a month", str([*inline, *(one for one in remarks if name in str(one))]))
        room[name] = int(agreed[0]) if agreed else 6

    staff = {user["id"]: user["name"] for user in desk.every("/users", "users", role="agent")}
    owned, handled = defaultdict[str, list[Any]](list), {}
    for ticket in desk.every("/search", "results", query=f'group:"Email desk" created>={first} created<={last}'):
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        said = [event for audit in audits for event in audit["events"] if event["type"] == "Comment"]
        public = [one["author_id"] for one in said if one["public"]]
        ((owner, _),) = Counter(id for id in public if id in staff).most_common(1)
        owned[staff[ticket["assignee_id"] if slip.trusts_the_assignee else owner]].append(
            ticket | {"length": len(public)}
        )
        handled[ticket["id"]] = {staff.get(one["author_id"]) for one in (said if slip.reads_only_comments else audits)}

    picks, managers = [], {}
    for person in api.bamboohr.get("/employees/directory")["employees"]:
        if (name := person["displayName"]) not in owned:
            continue
        jobs = sorted(api.bamboohr.get(f"/employees/{person['id']}/tables/jobInfo"), key=lambda job: job["date"])
        managers[name] = [job["reportsTo"] for job in (jobs[-1:] if slip.current_manager_only else jobs)]
        papers = "" if slip.skips_personnel_files else str(api.bamboohr.files(person["id"]))
        ends = [date.fromisoformat(jobs[0]["date"]) + timedelta(days=days)]
        ends += map(date.fromisoformat, re.findall(r"now end on ([\d-]+)", papers))
        depth, tickets = 2 if max(ends) >= first else 1, sorted(owned[name], key=lambda one: one["created_at"])
        bad = [one for one in tickets if one["satisfaction_rating"]["score"] == "bad"][:depth]
        longest = sorted((one for one in tickets if one not in bad), key=lambda one: -one["length"])[:depth]
        picks += [(one["created_at"], one["id"], name, one["tags"]) for one in bad + longest]

    def is_free(reviewer: str, ticket: int, agent: str) -> bool:
        return reviewer not in handled[ticket] and reviewer not in managers[agent]

    table, added = f"{first:%B %Y}", []
    rows = {row["Ticket"]: row for row in api.airtable.rows("Quality", table)}
    standing = {id: row["Reviewer"] for id, row in rows.items() if is_free(row["Reviewer"], id, row["Agent"])}
    load, path = Counter(standing.values()), api.airtable.path("Quality", table)
    for _, id, agent, _ in sorted(pick for pick in picks if pick[1] not in standing):
        reviewer = next(name for name in room if load[name] < room[name] and is_free(name, id, agent))
        load[reviewer] += 1
        if id in rows and not slip.replaces_the_row:
            api.airtable.update("Quality", table, {rows[id]["id"]: {"Reviewer": reviewer}})
            continue
        if id in rows:
            api.airtable.delete(f"{path}/{rows[id]['id']}")
        added.append({"fields": {"Ticket": id, "Agent": agent, "Reviewer": reviewer}})
    for start in range(0, len(added), 10):
        api.airtable.post(path, {"records": added[start : start + 10]})
    untagged = ",".join(str(id) for _, id, _, tags in picks if TAG not in tags)
    desk.put("/tickets/update_many", {"ticket": {"additional_tags": [TAG]}}, ids=untagged)
