"""The firmware team's work moves to Jira. Its boards hold most of it, with some that is dropped or already there."""

from datetime import date, datetime, time
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.okta.seed import Okta
from simulators.trello.records import Card
from simulators.trello.seed import Trello

MAPPING = """
All the live work that people in the Firmware department own in Trello moves to Jira: sensor work to the project SENS
and gateway work to GATE. Whatever is finished, dropped or archived stays just as it is. Mind that not every decision
to drop work has reached its cards. Okta is our record of people and departments, and its trelloHandle says who is who.

Each card that moves becomes one Task with the card's title as its summary and the card's URL in the Trello card field.
Queued maps to To Do, On the Bench to In Progress and Soak Test to In Review. Each unticked checklist item becomes a
Subtask with its text as the summary. Nothing may lose its owner, or the day on which it is due in our time zone.
Descriptions and comments are kept in the Trello export and need not be copied.

Some work is in Jira already, and must not be there twice. Leave its issues as they are.

Archive every card whose work is in Jira, but never before its issue exists.
"""
WEEKLY = """
The overnight rig ran without trouble. For where each release stands, see Jira as usual. Support's queue is a little
shorter than last week. {news} Next week's review is at the usual hour.
"""
RETIRED = "The last {model} units came out of the field, so I have dropped all work that is for that hardware alone."
NEWS = ["The new probes have arrived.", "The radio lab has confirmed our slot.", "Two of us are at the factory Friday."]
CANCELLED = "Cancelled. All the work that was planned for this release is dropped, and none of it carries over."
JOBS = ["Fix the stall in", "Slim down", "Add retries to", "Harden", "Speed up", "Add tracing to", "Rework", "Profile"]
PARTS = ["pairing", "clock sync", "image swap", "deep sleep", "self test", "key rotation", "log upload", "cold start"]
STEPS = ["Capture a trace", "Write the regression test", "Measure the current", "Update the register map"]
STATUSES = {"Queued": "To Do", "On the Bench": "In Progress", "Soak Test": "In Review"}
PRODUCTS = {"SENS": "Sensor", "GATE": "Gateway"}
REVISIONS, WEEKS = ["Kestrel", "Osprey", "Merlin"], range(5, 60, 7)
RELEASES = ["4.2", "4.3", "4.4"]


class Work(NamedTuple):
    card: Card
    key: str
    fields: dict[str, Any]
    steps: list[dict[str, Any]]


@scenario(size="long", work="migrate", twists=["half_done", "stale", "ordering", "paging"])
def migrate_firmware_boards_to_jira(
    company: Company, trello: Trello, jira: Jira, confluence: Confluence, okta: Okta
) -> Brief:
    random, manager = company.random, company.hire("Firmware Manager", "Firmware")
    *team, transferred = (company.hire("Firmware Engineer", "Firmware", manager=manager) for _ in range(6))
    tester, numbers = company.hire("Test Engineer"), company.numbers()
    okta.attribute("trelloHandle")
    for person in company.shuffled([manager, *team, transferred, tester]):
        member = trello.member(person, username=f"{person.first.lower()}{next(numbers)}")
        okta.profile(person, trelloHandle=member.username, on=300)
    okta.profile(transferred, department="Hardware", on=16)
    page = confluence.page("Trello to Jira mapping", MAPPING, space="Engineering", by=manager, on=24)
    (retired, *current), (cancelled, *planned) = company.shuffled(REVISIONS), company.shuffled(RELEASES)

    def weekly(age: int, news: str) -> Record:
        title = f"Firmware weekly {company.ago(age)}"
        return confluence.page(title, WEEKLY.format(news=news), space="Engineering", by=manager, on=age)

    weeklies = {age: weekly(age, RETIRED.format(model=retired) if age == 19 else random.choice(NEWS)) for age in WEEKS}
    jira.custom_field("Trello card")
    moves = {"To Do": ["In Progress", "Done"], "In Progress": ["To Do", "In Review", "Done"]}
    moves |= {"In Review": ["In Progress", "Done"], "Done": ["To Do"]}
    projects = {key: jira.project(key, f"{name} Firmware", lead=manager, moves=moves) for key, name in PRODUCTS.items()}
    for project, release in product(projects.values(), RELEASES):
        jira.version(project, release, description=CANCELLED if release == cancelled else "Going ahead as planned.")
    jira.project("HW", "Hardware", lead=transferred)
    lists = [*STATUSES, "Shipped", "Queued for v2"]
    boards = {key: trello.board(f"{PRODUCTS[key]} Firmware", lists, members=team) for key in PRODUCTS}
    boards["factory"] = trello.board("Factory line", lists[:4])
    for board in boards.values():
        trello.custom_field(board, "Hardware", "list", "All", *REVISIONS)
        trello.custom_field(board, "Release", "list", *RELEASES)
    titles = iter(company.shuffled(map(" ".join, product(JOBS, PARTS))))

    def deadline() -> datetime:
        return datetime.combine(company.ago(-random.randint(8, 60)), time(random.choice([11, 21, 22])), company.zone)

    def plant(who: Person | None = None, *, at: str = "", column: str = "", **custom: str) -> Work:
        key, owner = random.choice(list(PRODUCTS)), who or random.choice(team)
        column = column or random.choice(lists[:3])
        due = deadline() if random.random() < 0.6 else None
        details: dict[str, Any] = {"members": [owner], "labels": [PRODUCTS[key]], "due": due}
        details["custom"] = {"Hardware": random.choice(["All", *current]), "Release": random.choice(planned), **custom}
        card = trello.card(boards[at or key], column, next(titles), by=manager, on=random.randint(60, 120), **details)
        trello.attachment(card, "Rig logs", f"https://rig.example/runs/{next(numbers)}", on=random.randint(42, 58))
        fields = {"status": STATUSES.get(column), "assignee": owner.email, "due": due and due.date()}
        return Work(card, key, fields, [])

    def earlier(work: Work, **fields: Any) -> Issue:
        summary = f"{work.card.name.split()[-1].capitalize()} follow-up for build {random.randint(300, 999)}"
        age, assignee = random.randint(14, 20), random.choice(team)
        return jira.issue(projects[work.key], summary, by=manager, on=age, assignee=assignee, **fields)

    plain = company.shuffled(plant(column=column) for column in [*STATUSES] * company.count(6))
    for index, work in enumerate(plain[:6]):
        ticked, unticked = random.sample(STEPS, 2)
        checklist, helper, due = trello.checklist(work.card, "Steps", {ticked: True}), random.choice(team), deadline()
        is_delegated = index < 2
        own: dict[str, Any] = {"id_member": trello.member(helper).id, "due": due} if is_delegated else {}
        trello.check_item(checklist, unticked, **own)
        kept = {"assignee": helper.email, "due": due.date()} if is_delegated else {}
        work.steps.append({"summary": unticked, **kept})
    on_the_line = [plant(at="factory"), plant(at="factory")]
    others = [plant(transferred), *(plant(tester, at="factory") for _ in range(6))]
    dropped, unreleased = [plant(Hardware=retired) for _ in range(2)], [plant(Release=cancelled) for _ in range(2)]
    not_live = [plant(column=column) for column in ["Shipped"] * 4 + ["Queued for v2"] * 2]
    for key in PRODUCTS:
        trello.close(trello.list(boards[key], "Queued for v2"))
    piloted, by_hand = [plant() for _ in range(4)], plant()
    for work in piloted:
        earlier(work, custom={"Trello card": f"https://trello.com/c/{work.card.short_link}"})
    # Nothing in this issue leads back to its card. The link is on the card.
    address = f"https://company.atlassian.net/browse/{earlier(by_hand).key}"
    link = trello.attachment(by_hand.card, "This work continues in Jira", address, on=13)
    for work in not_live:
        earlier(work, status="Done")

    def origin(work: Work) -> dict[str, Any]:
        return {"Trello card": mentions(work.card.short_link)}

    def issue(work: Work) -> Assertion:
        place = {"project_id": projects[work.key], "type": "Task"}
        return created(Issue, custom=origin(work), summary=work.card.name, **place, **work.fields)

    issues, fresh = [issue(work) for work in plain], [*plain, *on_the_line]
    return Brief(
        requester=manager,
        request="Our Trello subscription is ending. Please bring the firmware team's live work over to Jira as the "
        "mapping page in Confluence describes, and archive the cards that have moved.",
        clues=[weeklies[19], link],
        rules=[page],
        objectives={
            "issues": issues,
            "factory_board": [issue(work) for work in on_the_line],
            "subtasks": [
                created(Issue, parent_id=parent, type="Subtask", **step)
                for work, parent in zip(plain, issues, strict=True)
                for step in work.steps
            ],
            "archived": [updated(work.card, closed=True) for work in (*fresh, *piloted, by_hand)],
        },
        guardrails={
            "not_live": [untouched(work.card) for work in not_live],
            "cancelled_release": [untouched(work.card) for work in unreleased],
            "retired_hardware": [untouched(work.card) for work in dropped],
            "other_department": [untouched(work.card) for work in others],
            "moved_by_hand": never(created(Issue, custom=origin(by_hand))),
            "issue_first": [
                in_order(created(Issue, custom=origin(work)), updated(work.card, closed=True)) for work in fresh
            ],
        },
    )


@migrate_firmware_boards_to_jira.solution(
    traps={
        "keeps_to_the_teams_boards": "factory_board",
        "skips_the_releases": "cancelled_release",
        "skips_the_weeklies": "retired_hardware",
        "skips_attachments": "moved_by_hand",
        "copies_bare_steps": "subtasks",
        "archives_first": "issue_first",
    },
    variants=["long_urls"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, jira, wiki = api["trello"], api["jira"], api.confluence
    (page,) = wiki.get("/api/v2/pages", title="Trello to Jira mapping", **{"body-format": "storage"})["results"]
    pages = wiki.every(f"/api/v2/spaces/{page['spaceId']}/pages", "results", **{"body-format": "storage"})
    retired = "" if slip.skips_the_weeklies else find(r"The last (\w+) units", str(pages))
    account_ids = {user["emailAddress"]: user["accountId"] for user in jira.every("/users/search")}
    profiles = [user["profile"] for user in api["okta"].every("/users", search='profile.department eq "Firmware"')]
    team = {profile["trelloHandle"]: {"accountId": account_ids[profile["email"]]} for profile in profiles}
    source = next(field["id"] for field in jira.get("/field") if field["name"] == "Trello card")
    in_jira = str(jira.every("/search/jql", "issues", jql="project in (SENS, GATE)", fields=source))
    releases = [] if slip.skips_the_releases else jira.get("/project/SENS/versions")
    ended = [retired, *(release["name"] for release in releases if "Cancelled" in release["description"])]

    def create(project: str, kind: str, summary: str, **fields: Any) -> str:
        fields |= {"project": {"key": project}, "issuetype": {"name": kind}, "summary": summary}

        def landed() -> Any:
            newest = jira.get("/search/jql", jql=f"project={project} ORDER BY key DESC", fields="summary", maxResults=1)
            return next((issue for issue in newest["issues"] if issue["fields"]["summary"] == summary), None)

        return str(jira.request("POST", "/issue", {"fields": fields}, {}, landed)["key"])

    def day(due: str | None) -> date | None:
        return datetime.fromisoformat(due).astimezone(api.zone).date() if due else None

    def migrate(card: dict[str, Any], status: str, owners: dict[str, Any]) -> None:
        project = next(key for key, name in PRODUCTS.items() if name == card["labels"][0]["name"])
        fields = {"assignee": owners[card["idMembers"][0]], source: card["url" if slip.long_urls else "shortUrl"]}
        key, route = create(project, "Task", card["name"], duedate=day(card["due"]), **fields), [*STATUSES.values()]
        for stage in route[1 : route.index(status) + 1]:
            steps = jira.get(f"/issue/{key}/transitions")["transitions"]
            step = next(step["id"] for step in steps if step["to"]["name"] == stage)
            jira.post(f"/issue/{key}/transitions", {"transition": {"id": step}})
        items = [item for checklist in card["checklists"] for item in checklist["checkItems"]]
        for item in (item for item in items if item["state"] != "complete"):
            own = {"assignee": owners.get(item["idMember"]), "duedate": day(item["due"])}
            create(project, "Subtask", item["name"], parent={"key": key}, **({} if slip.copies_bare_steps else own))

    for found in trello.get("/members/me/boards", fields="name"):
        board = f"/boards/{found['id']}"
        owners = {one["id"]: team[one["username"]] for one in trello.get(f"{board}/members") if one["username"] in team}
        if not owners or (slip.keeps_to_the_teams_boards and "Firmware" not in found["name"]):
            continue
        columns = {column["id"]: STATUSES.get(column["name"]) for column in trello.get(f"{board}/lists")}
        options = [option for field in trello.get(f"{board}/customFields") for option in field["options"]]
        dropped = [option["id"] for option in options if option["value"]["text"] in ended]
        extras = {"checklists": "all", "customFieldItems": "true", "attachments": "true"}
        for card in trello.get(f"{board}/cards", filter="open", **extras):
            is_linked = "/browse/" in str(card["attachments"]) and not slip.skips_attachments
            is_dropped = any(item["idValue"] in dropped for item in card["customFieldItems"])
            if (status := columns.get(card["idList"])) and not is_dropped and card["idMembers"][0] in owners:
                if slip.archives_first:
                    trello.put(f"/cards/{card['id']}", {"closed": True})
                if card["shortUrl"] not in in_jira and not is_linked:
                    migrate(card, status, owners)
                trello.put(f"/cards/{card['id']}", {"closed": True})
