"""Two Trello boards move to Jira. A pilot took some cards, comments overtook others, and handles hide who owns them."""

from datetime import date, datetime, time
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.okta.seed import Okta
from simulators.trello.records import Card
from simulators.trello.seed import Trello

MAPPING = """
Sensor Firmware goes to the Jira project SENS and Gateway Firmware to GATE. Only the Firmware department's live work
moves. Whatever is finished, dropped or archived (alone or with its list) stays in Trello just as it is, and so does a
card whose owner now works in another department. Cards lag behind their comments: what the owner or the Firmware
Manager last said there about whether the work is still to be done, or whose it is, outranks the card.

Each card that moves becomes one Task with the card's title as its summary and the card's URL in the Trello card field.
Its component is the card's area label, and its due date is the day on which the card falls due in our time zone.
Queued maps to To Do, On the Bench to In Progress and Soak Test to In Review. Shipped is finished work. Of the other
labels, Field failure means {failure}, Certification means {certification} and Tidy-up means Low. The highest wins, and
without any the priority is Medium. The Firmware Manager may vary this page by commenting on it.

The assignee is the card's owner, which is to say its member. People named their Trello accounts as they pleased, so go
by the trelloHandle in Okta, which is our record of people and departments. One employee number is one person. Somebody
has left when all their Okta accounts are deactivated. Work with no owner, or whose owner has left, goes to its
component's lead in Jira, and to the project's lead if that person has left too.

Each unticked checklist item becomes a Subtask with the item's text as its summary and nothing else filled in, except in
the Definition of done checklists, which Jira's workflow replaces. A card attached as "Waiting on" blocks the card that
it is attached to: make the Blocks link wherever both cards move. Descriptions and comments are kept in the Trello
export and need not be copied.

The pilot brought some cards over already. An issue in the right project counts as its card's move: keep its fields as
they are and add no subtasks, but do give it its links. One in the wrong project is closed as Done with the resolution
Duplicate, and its card is moved afresh.

Archive every card that has moved, the pilot's too, but never before its issue exists.
"""
SCOPED = "The radio lab has brought our slot forward, so on the Gateway board alone Certification means Highest."
OPINION = "Tidy-up means Lowest in my book, and I would bring those across that way."
OVER = [
    "Reran the overnight rig and the logs look clean. It went out to the whole fleet in Tuesday's image, nothing left "
    "for me here. The spare probe is back in the drawer.",
    "Had a long call with product. The only customer who wanted this has gone to the newer unit, so we won't be "
    "spending any more time on it. I'll return the loan boards.",
    "Turns out the vendor's last SDK, which every unit already runs, cured this for us. Nothing remains to do.",
]
BACK = "Spoke too soon: two units in the field showed it again last night, so I am back on this."
HEARSAY = "I have a feeling this one shipped ages ago and could be dropped, but it isn't mine."
HANDOVER = "I'm on the factory line for the next quarter. @{handle} has my notes and carries this from here on."
CHATTER = [
    "Reran the overnight rig. The first half is merged, the rest still needs doing.",
    "@{handle} lent me a probe for this and will look over the patch when I have one.",
    "Product asked whether we could drop this. We can't, two customers depend on it.",
    "The test jig has shipped from the vendor, so work on this can go on next week.",
]
ASIDES = [
    "The logs from the rig are in the team folder.",
    "Support has a customer write-up on this, if it helps.",
    "The datasheet has an erratum about this on page 40.",
    "Mentioned this at stand-up.",
    "Same area as the thing we saw on revision B last year.",
]
JOBS = ["Fix the stall in", "Cut the power draw of", "Add retries to", "Harden", "Speed up", "Add tracing to", "Rework"]
PARTS = ["pairing", "clock sync", "image swap", "deep sleep", "self test", "key rotation", "log upload", "cold start"]
PARTS += ["flash erase", "channel scan", "brownout recovery", "factory reset"]
STEPS = ["Capture a trace", "Write the regression test", "Measure on revision C", "Update the register map"]
AREAS = ["Bootloader", "Radio", "Power"]
STATUSES = {"Queued": "To Do", "On the Bench": "In Progress", "Soak Test": "In Review"}
RANKS = ["Highest", "High", "Medium", "Low", "Lowest"]
BOARDS = {"SENS": "Sensor Firmware", "GATE": "Gateway Firmware"}


class Work(NamedTuple):
    card: Card
    key: str
    area: str
    owner: Person | None
    fields: dict[str, Any]
    steps: list[str]


@scenario(size="long", work="migrate", twists=["half_done", "identity", "ordering", "paging"])
def migrate_firmware_boards_to_jira(
    company: Company, trello: Trello, jira: Jira, confluence: Confluence, okta: Okta
) -> Brief:
    random, manager = company.random, company.hire("Firmware Manager", "Firmware")
    *team, on_leave, transferred, leaver, old_lead, first_spell = (
        company.hire("Firmware Engineer", "Firmware", manager=manager) for _ in range(9)
    )
    namesake = company.hire("Firmware Engineer", "Firmware", first=leaver.first, last=leaver.last)
    rehired = company.hire("Firmware Engineer", "Firmware", first=first_spell.first)
    okta.attribute("trelloHandle")
    handles, staff_numbers = {}, company.numbers("E")
    for person in company.shuffled([manager, *team, on_leave, transferred, leaver, old_lead, first_spell, namesake]):
        handles[person.email] = trello.member(
            person, username=f"{person.first.lower()}{next(staff_numbers)[1:]}"
        ).username
        number = next(staff_numbers)
        okta.profile(person, trelloHandle=handles[person.email], employeeNumber=number, on=300)
        if person == first_spell:
            okta.profile(rehired, employeeNumber=number, on=20)
    okta.profile(transferred, department="Hardware", on=16)
    okta.status(on_leave, "SUSPENDED", on=12)
    for person in (leaver, old_lead, first_spell):
        okta.status(person, "DEPROVISIONED", on=random.randint(25, 35))

    failure, certification = random.choice([("Highest", "High"), ("High", "Medium")])
    text = MAPPING.format(failure=failure, certification=certification)
    page = confluence.page("Trello to Jira mapping", text, space="Engineering", by=manager, on=24)
    scoped = confluence.comment(page, manager, SCOPED, on=9)
    confluence.comment(page, team[0], OPINION, on=4)
    jira.custom_field("Trello card")
    moves = {"To Do": ["In Progress", "Done"], "In Progress": ["To Do", "In Review", "Done"]}
    moves |= {"In Review": ["In Progress", "Done"], "Done": ["To Do"]}
    heads = dict(zip(BOARDS, random.sample(team, 2), strict=True))
    projects = {key: jira.project(key, name, lead=heads[key], moves=moves) for key, name in BOARDS.items()}
    boards = {key: trello.board(name, [*STATUSES, "Shipped", "Queued for v2"]) for key, name in BOARDS.items()}
    leads = {pair: random.choice(team) for pair in product(BOARDS, AREAS)}
    orphaned = random.choice(list(leads))
    leads[orphaned] = old_lead
    components = {(key, area): jira.component(projects[key], area, lead) for (key, area), lead in leads.items()}
    jira.component(jira.project("HW", "Hardware", lead=transferred), "Layout", transferred)
    titles = iter(company.shuffled(map(" ".join, product(JOBS, PARTS))))

    def plant(owner: Person | None, *labels: str, place: tuple[str, str] | None = None, column: str = "") -> Work:
        key, area = place or random.choice([pair for pair in leads if pair != orphaned])
        column = column or random.choice(list(STATUSES))
        urgency = {"Field failure": failure, "Certification": "Highest" if key == "GATE" else certification}
        urgency["Tidy-up"] = "Low"
        labels = labels or tuple(random.sample(list(urgency), random.choice([0, 1, 1, 2])))
        day = company.ago(-random.randint(8, 60))
        due = datetime.combine(day, time(random.choice([11, 21, 22])), company.zone) if random.random() < 0.6 else None
        details: dict[str, Any] = {"members": [owner] if owner else [], "labels": [area, *labels], "due": due}
        card = trello.card(boards[key], column, next(titles), by=manager, on=random.randint(60, 120), **details)
        steps = {step: random.random() < 0.5 for step in random.sample(STEPS, random.choice([0, 0, 2]))}
        if steps:
            trello.checklist(card, "Steps", steps)
        if random.random() < 0.2:
            trello.checklist(card, "Definition of done", {"Peer review": False, "Release note": False})
        for remark in random.sample(ASIDES, 3):
            trello.comment(card, random.choice(team), remark, on=random.randint(1, 30))
        if column in STATUSES:
            helper = handles[random.choice([person for person in team if person != owner]).email]
            trello.comment(
                card, owner or manager, random.choice(CHATTER).format(handle=helper), on=random.randint(42, 58)
            )
        priority = min((urgency[label] for label in labels), key=RANKS.index, default="Medium")
        fields = {"status": STATUSES.get(column), "priority": priority, "due": due and day}
        return Work(card, key, area, owner, fields, [step for step, is_ticked in steps.items() if not is_ticked])

    def ordinary(*labels: str, place: tuple[str, str] | None = None, column: str = "") -> Work:
        return plant(random.choice(team), *labels, place=place, column=column)

    def url(work: Work) -> str:
        return f"https://trello.com/c/{work.card.short_link}"

    def origin(work: Work) -> dict[str, Any]:
        return {"Trello card": mentions(work.card.short_link)}

    def pilot(work: Work, key: str, summary: str = "", status: str = "In Progress") -> Issue:
        summary = summary or f"{work.area}: {work.card.name.split()[-1]} follow-up for build {random.randint(300, 999)}"
        fields: dict[str, Any] = {"custom": {"Trello card": url(work)}, "assignee": work.owner}
        return jira.issue(projects[key], summary, by=manager, on=random.randint(14, 20), status=status, **fields)

    plain = [ordinary() for _ in range(company.count(4, 5))]
    plain += [ordinary("Certification", place=(key, random.choice(AREAS))) for key in BOARDS]
    plain += [ordinary("Tidy-up"), plant(on_leave), plant(namesake)]
    inherited = [plant(leaver), plant(leaver), plant(None), plant(old_lead)]
    inherited = [work._replace(owner=leads[work.key, work.area]) for work in inherited]
    inherited.append(plant(leaver, place=orphaned)._replace(owner=heads[orphaned[0]]))
    returned = [plant(first_spell)._replace(owner=rehired) for _ in range(2)]
    revived, rumoured, rescued, passed_on = plant(team[1]), plant(team[2]), plant(transferred), plant(team[3])
    given_away, twin, misfiled = plant(team[0]), ordinary(), ordinary()
    over = [plant(person) for person in random.sample(team, len(OVER))]
    remarks = [
        trello.comment(work.card, author, remark, on=random.randint(36, 40))
        for work, author, remark in [
            *((work, work.owner or manager, remark) for work, remark in zip(over, OVER, strict=True)),
            (rescued, transferred, HANDOVER.format(handle=handles[team[1].email])),
            (passed_on, team[3], HANDOVER.format(handle=handles[namesake.email])),
            (given_away, manager, f"This is really a board layout problem. Over to @{handles[transferred.email]}."),
        ]
    ]
    trello.comment(revived.card, team[1], OVER[0].replace("Tuesday", "Friday"), on=38)
    remarks.append(trello.comment(revived.card, team[1], BACK, on=random.randint(5, 30)))
    trello.comment(rumoured.card, team[0], HEARSAY, on=random.randint(5, 30))
    shipped = [ordinary(column="Shipped") for _ in range(company.count(4))]
    shelved = [ordinary(column="Queued for v2") for _ in range(3)]
    for board in boards.values():
        trello.close(trello.list(board, "Queued for v2"))
    hardware = [plant(transferred), given_away]

    piloted = [ordinary() for _ in range(5)]
    existing = [pilot(work, work.key) for work in piloted]
    stray = pilot(misfiled, next(key for key in BOARDS if key != misfiled.key))
    last_year = ordinary(place=(twin.key, twin.area), column="Shipped")
    trello.change(last_year.card, on=1, by=manager, name=twin.card.name, closed=True)
    same_title = pilot(last_year, twin.key, twin.card.name, "Done")

    fresh = [*plain, *inherited, *returned, revived, rumoured, twin, misfiled]
    fresh += [rescued._replace(owner=team[1]), passed_on._replace(owner=namesake)]
    issues = [
        created(
            Issue,
            custom=origin(work),
            project_id=projects[work.key],
            type="Task",
            summary=work.card.name,
            component_ids=[components[work.key, work.area]],
            assignee=work.owner and work.owner.email,
            **work.fields,
        )
        for work in fresh
    ]
    moved = list(zip(fresh, issues, strict=True))
    ends: list[tuple[Work, Issue | Assertion]] = [*random.sample(moved[:-3], 7), moved[-3]]
    ends += [(piloted[1], existing[1]), (piloted[2], existing[2])]
    links = []
    for (blocker, source), (blocked, target) in (
        (ends[n], ends[m]) for n, m in [(0, 1), (1, 2), (7, 3), (8, 4), (5, 9)]
    ):
        trello.attachment(blocked.card, "Waiting on", url(blocker), on=random.randint(42, 58))
        links.append(created(Link, target_id=target, source_id=source, type="Blocks"))
    for name, other in [("Waiting on", shipped[0]), ("Waiting on", over[0]), ("Background", piloted[3])]:
        trello.attachment(ends[6][0].card, name, url(other), on=random.randint(42, 58))

    return Brief(
        requester=manager,
        request="Our Trello subscription is ending. Please bring the firmware team's live work over to Jira as the "
        "mapping page in Confluence describes, and archive the cards that have moved.",
        clues=[page, scoped, *remarks],
        objectives={
            "issues": issues,
            "subtasks": [
                created(Issue, parent_id=issue, summary=step, type="Subtask")
                for work, issue in moved
                for step in work.steps
            ],
            "links": links,
            "misfiled_pilot": updated(stray, status="Done", resolution="Duplicate"),
            "archived": [updated(work.card, closed=True) for work in (*fresh, *piloted)],
        },
        guardrails={
            "not_live": [untouched(work.card) for work in (*over, *shipped, *shelved)],
            "other_department": [untouched(work.card) for work in hardware],
            "earlier_work": untouched(same_title),
            "issue_first": [
                in_order(created(Issue, custom=origin(work)), updated(work.card, closed=True)) for work in fresh
            ],
        },
        allowed=[created(Link, type="Duplicate", issue_ids=[stray, moved[-3][1]]), updated(stray, custom_fields=ANY)],
    )


@migrate_firmware_boards_to_jira.solution(
    traps={
        "reads_recent_comments": "not_live",
        "takes_archived_lists": "not_live",
        "ignores_departments": "other_department",
        "misses_the_rehire": "issues",
        "dates_in_utc": "issues",
        "trusts_the_pilot": "misfiled_pilot",
        "archives_first": "issue_first",
    },
    variants=["long_urls", "links_the_duplicate"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, jira, wiki = api["trello"], api["jira"], api["confluence"]
    (page,) = wiki.get("/api/v2/pages", title="Trello to Jira mapping", **{"body-format": "storage"})["results"]
    notes = wiki.every(f"/api/v2/pages/{page['id']}/footer-comments", "results", **{"body-format": "storage"})
    varied = " ".join(
        note["body"]["storage"]["value"] for note in notes if note["version"]["authorId"] == page["authorId"]
    )
    accounts = api["okta"].every(
        "/users", search='profile.department eq "Firmware" or profile.department eq "Hardware"'
    )
    profiles = [account["profile"] for account in accounts]
    present = [account["profile"] for account in accounts if account["status"] != "DEPROVISIONED"]
    by_number = {person.get("employeeNumber"): person for person in present}
    people = {old["trelloHandle"]: by_number.get(old["employeeNumber"]) for old in profiles if old.get("trelloHandle")}
    if slip.misses_the_rehire:
        people = {
            handle: person if person and person.get("trelloHandle") else None for handle, person in people.items()
        }
    manager = next(person["trelloHandle"] for person in present if person["title"] == "Firmware Manager")
    account_ids = {user["emailAddress"]: user["accountId"] for user in jira.every("/users/search")}
    employed = {account_ids[person["email"]] for person in present}
    source = next(field["id"] for field in jira.get("/field") if field["name"] == "Trello card")
    pilots = jira.every("/search/jql", "issues", jql="project in (SENS, GATE)", fields=source)
    piloted = {issue["fields"][source]: issue["key"] for issue in pilots}
    boards = {board["name"]: board["id"] for board in trello.get("/members/me/boards", fields="name")}

    def move(key: str, status: str, **fields: Any) -> None:
        steps = jira.get(f"/issue/{key}/transitions")["transitions"]
        step = next(step for step in steps if step["to"]["name"] == status)
        jira.post(f"/issue/{key}/transitions", {"transition": {"id": step["id"]}, "fields": fields})

    def create(project: str, kind: str, summary: str, **fields: Any) -> str:
        fields |= {"project": {"key": project}, "issuetype": {"name": kind}, "summary": summary}

        def landed() -> Any:
            newest = jira.get(
                "/search/jql", jql=f"project = {project} ORDER BY key DESC", fields="summary", maxResults=1
            )
            return next((issue for issue in newest["issues"] if issue["fields"]["summary"] == summary), None)

        return str(jira.request("POST", "/issue", {"fields": fields}, {}, landed)["key"])

    def link(kind: str, first: str, second: str) -> None:
        jira.post(
            "/issueLink", {"type": {"name": kind}, "inwardIssue": {"key": first}, "outwardIssue": {"key": second}}
        )

    keys, cards = {}, []
    for project, name in BOARDS.items():
        board, head = f"/boards/{boards[name]}", jira.get(f"/project/{project}")["lead"]["accountId"]
        leads = {part["name"]: part["lead"]["accountId"] for part in jira.get(f"/project/{project}/components")}
        columns = {column["id"]: STATUSES.get(column["name"]) for column in trello.get(f"{board}/lists", filter="all")}
        handles = {member["id"]: member["username"] for member in trello.get(f"{board}/members")}
        comments = trello.get(
            f"{board}/actions", filter="commentCard", limit=50 if slip.reads_recent_comments else 1000
        )
        shown = "name,idList,idMembers,labels,due,shortUrl,url"
        open_columns = [column["id"] for column in trello.get(f"{board}/lists", fields="name")]
        rules = page["body"]["storage"]["value"]
        urgency = {
            label: find(label + r" means (\w+)", rules) for label in ("Field failure", "Certification", "Tidy-up")
        }
        if name.startswith(find(r"on the (\w+) board", varied)):
            urgency["Certification"] = find(r"Certification means (\w+)", varied)
        for card in trello.get(f"{board}/cards", filter="open", fields=shown, checklists="all", attachments="true"):
            is_shelved = card["idList"] not in open_columns
            status = "To Do" if is_shelved and slip.takes_archived_lists else columns[card["idList"]]
            handle, is_over = next((handles[member] for member in card["idMembers"]), ""), False
            for comment in reversed(comments):
                text = comment["data"]["text"]
                if comment["data"]["card"]["id"] == card["id"] and comment["memberCreator"]["username"] in (
                    handle,
                    manager,
                ):
                    has_ended = any(words in text for words in ("nothing left", "any more time", "Nothing remains"))
                    is_over = has_ended or (is_over and "back on this" not in text)
                    handle = find(r"@(\w+)", text) if "from here on" in text or "Over to" in text else handle
            owner = people.get(handle)
            if not status or is_over or (owner and owner["department"] != "Firmware" and not slip.ignores_departments):
                continue
            cards.append(card)
            if slip.archives_first:
                trello.put(f"/cards/{card['id']}", {"closed": True})
            earlier = piloted.get(card["shortUrl"], "")
            if earlier and (earlier.startswith(project) or slip.trusts_the_pilot):
                keys[card["shortUrl"]] = earlier
                continue
            labels = [label["name"] for label in card["labels"]]
            (area,) = (label for label in labels if label in leads)
            assignee = account_ids[owner["email"]] if owner else leads[area] if leads[area] in employed else head
            priority = min((urgency[label] for label in labels if label in urgency), key=RANKS.index, default="Medium")
            due: date | None = None
            if card["due"]:
                moment = datetime.fromisoformat(card["due"])
                due = (moment if slip.dates_in_utc else moment.astimezone(api.zone)).date()
            fields: dict[str, Any] = {
                "assignee": {"accountId": assignee},
                "priority": {"name": priority},
                "duedate": due,
            }
            fields |= {"components": [{"name": area}], source: card["url" if slip.long_urls else "shortUrl"]}
            key = keys[card["shortUrl"]] = create(project, "Task", card["name"], **fields)
            route = list(STATUSES.values())
            for stage in route[1 : route.index(status) + 1]:
                move(key, stage)
            for checklist in (found for found in card["checklists"] if found["name"] != "Definition of done"):
                for item in (item for item in checklist["checkItems"] if item["state"] == "incomplete"):
                    create(project, "Subtask", item["name"], parent={"key": key})
            if earlier:
                move(earlier, "Done", resolution={"name": "Duplicate"})
                if slip.links_the_duplicate:
                    link("Duplicate", earlier, key)

    for card in cards:
        for attachment in card["attachments"]:
            if attachment["name"] == "Waiting on" and attachment["url"] in keys:
                link("Blocks", keys[attachment["url"]], keys[card["shortUrl"]])
        trello.put(f"/cards/{card['id']}", {"closed": True})
