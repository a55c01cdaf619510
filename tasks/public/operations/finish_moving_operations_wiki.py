"""An intern copied part of a wiki into Notion. Neither labels nor version numbers say how far that got."""

import re
from collections import defaultdict
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.records import Page as WikiPage
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.core.markup import text_of
from simulators.notion.records import Page
from simulators.notion.seed import Notion

BRIEF = """
The Warehouse space in Confluence moves to the Warehouse handbook in Notion, one entry for each page.

What moves: a page that has had an edit, other than a minor one, in the last 18 months, and any page that a moving page
tells readers to see. But not a page that its owner has said we no longer follow, and nothing at any level under
Investigations, none of which may be in Notion at all. Trash any copy of a page that should not have moved.

Each entry has the page's current text, its id and its current version number. Where the owner has corrected an entry in
Notion, their text stands. Owner is the page's owner or, if they have left, the nearest manager above them in BambooHR
who has not. New entries keep the page's title, and existing ones keep theirs.

In the end the label "migrated" is on the pages that have a good entry, and on no others.
"""
TOPICS = """
Goods in, Cycle counts, Racking checks, Battery charging, Spill response, Pallet returns, Cold store entry, Bin audits,
Dock levellers, Visitor escorts, Waste cardboard, Label printers, Night lock-up, Damaged stock, Yard gritting,
Trailer seals, Scale calibration, Pest traps, Ladder use, Shrink wrapping, Key control, Fire doors, Glove issue,
Sample requests, Roof access, Strapping tools, Lost property, Shift handover
"""
TEXT = "Follow the steps on the wall card, and record the result on form {}."
FINDING = "Interviewed {}, who admits to having been on the phone at the time."
STATUS = "Is this still how we do it?"


class Source(NamedTuple):
    page: WikiPage
    owner: Person
    form: str


@scenario(size="batch", work="resume", twists=["half_done", "stale", "privacy"])
def finish_moving_operations_wiki(
    company: Company, wiki: Confluence, notion: Notion, hr: BambooHR, asana: Asana
) -> Brief:
    random, forms, topics = (
        company.random,
        company.numbers("WF-"),
        iter(company.shuffled(map(str.strip, TOPICS.split(",")))),
    )
    head, intern = company.hire("Warehouse Director"), company.hire("Operations Intern")
    owners = [company.hire("Shift Manager", manager=head) for _ in range(3)]
    former_boss = company.hire("Site Manager", manager=head)
    leaver, left_with_boss = (
        company.hire("Stock Controller", manager=owners[0]),
        company.hire("Yard Lead", manager=former_boss),
    )
    for person in (leaver, left_with_boss, former_boss):
        hr.terminate(person, 20 if person == former_boss else 35)
    project = asana.project("Wiki move", owner=head, on=60)
    brief = asana.task(project, "Move the operations wiki to Notion", BRIEF.strip(), by=head, assignee=intern, on=55)
    columns: dict[str, Any] = {"Source ID": "rich_text", "Source version": "number", "Owner": "people"}
    handbook, objectives = (
        notion.database("Warehouse handbook", columns, on=55),
        defaultdict[str, list[Assertion]](list),
    )

    def source(age: int = 0, owner: Person | None = None, see: str = "", labelled: bool = False) -> Source:
        form, owner = next(forms), owner or random.choice(owners)
        text, labels = TEXT.format(form) + f" See also: {see}." * bool(see), ["migrated"] * labelled
        on = age or random.randint(70, 450)
        return Source(wiki.page(next(topics), text, space="Warehouse", by=owner, on=on, labels=labels), owner, form)

    def copy(one: Source, text: str) -> Page:
        properties = {"Source ID": one.page.id, "Source version": 1, "Owner": [one.owner]}
        return notion.entry(
            handbook, f"How to: {one.page.title.lower()}", properties, text, by=intern, on=random.randint(40, 50)
        )

    def move(case: str, one: Source, owner: Person | None = None, version: int = 1) -> None:
        properties = {"Source ID": one.page.id, "Source version": version, "Owner": [notion.user(owner or one.owner)]}
        entry = created(Page, title=one.page.title, parent_id=handbook, properties=properties, text=mentions(one.form))
        objectives[case].append(entry)
        objectives[case] += [] if one.page.labels else [updated(one.page, labels=["migrated"])]

    investigations = wiki.page("Investigations", "Restricted to managers.", space="Warehouse", by=head, on=800)
    open_cases, witness = (
        wiki.page("Open cases", "One page each.", parent=investigations, by=head, on=200),
        company.person(),
    )
    inquiry = wiki.page("Forklift lessons", FINDING.format(witness.name), parent=open_cases, by=head, on=90)
    leaked = wiki.page(
        "Loading bay findings",
        FINDING.format(company.person().name),
        parent=open_cases,
        by=head,
        on=120,
        labels=["migrated"],
    )
    objectives["investigation"] += [
        deleted(copy(Source(leaked, head, ""), text_of(leaked.body))),
        updated(leaked, labels=[]),
    ]

    for _ in range(company.count(2)):
        move("not_started", source())
    move("not_started", source(see=inquiry.title))
    move("labelled_but_missing", source(labelled=True))
    move("owner_left", source(owner=leaver), owners[0])
    move("manager_left_too", source(owner=left_with_boss), head)
    far = source(880)
    near = source(700, see=far.page.title)
    for one in (far, near, source(see=near.page.title)):
        move("linked", one)
    tidied, reworked, forgotten, wanted = (source(random.randint(640, 900)) for _ in range(4))
    wiki.revise(reworked.page, f"{TEXT.format(reworked.form)} Two people must sign.", on=300)
    for one, more in ((tidied, ""), (reworked, " Two people must sign.")):
        wiki.revise(one.page, f"{TEXT.format(one.form)}{more} Thank you.", by=intern, on=52, minor=True)
    move("edited_before_the_tidy", reworked, version=3)
    checklist = asana.task(project, "Tell the shifts about the move", by=head, assignee=intern, on=55)
    asana.comment(checklist, intern, "Posters are up.", on=44)
    clues: list[Record] = [asana.comment(brief, head, f"Move {wanted.page.title} too, old as it is.", on=30)]
    move("asked_for", wanted)
    dropped, queried = source(), source()
    question = wiki.comment(dropped.page, intern, STATUS, on=48)
    clues.append(wiki.comment(question, dropped.owner, "No, we no longer follow this page.", on=33))
    wiki.comment(wiki.comment(queried.page, intern, STATUS, on=47), queried.owner, "Yes, to the letter.", on=34)
    move("still_followed", queried)

    good, outdated, empty, mistyped, corrected = (source(labelled=True) for _ in range(5))
    kept, unlabelled = copy(good, TEXT.format(good.form)), source()
    copy(unlabelled, TEXT.format(unlabelled.form))
    objectives["copied_but_unlabelled"].append(updated(unlabelled.page, labels=["migrated"]))
    wiki.revise(outdated.page, TEXT.format(new_form := next(forms)), on=15)
    current = mentions(new_form, without=[outdated.form])
    objectives["edited_since"].append(
        updated(copy(outdated, TEXT.format(outdated.form)), text=current, properties={"Source version": 2})
    )
    objectives["empty_copy"].append(updated(copy(empty, ""), text=mentions(empty.form)))
    wrong = copy(mistyped, TEXT.format(good.form))
    objectives["wrong_text"].append(updated(wrong, text=mentions(mistyped.form, without=[good.form])))
    owners_own = copy(corrected, TEXT.format(corrected.form))
    notion.edit(owners_own, text=TEXT.format(next(forms)), by=corrected.owner, on=38)
    stays = {"minor_edit": tidied, "too_old": forgotten, "no_longer_followed": dropped}
    return Brief(
        requester=head,
        request=f"{intern.first}, our intern, got partway through moving the operations wiki into Notion. Can you "
        "finish it before Confluence goes read-only tonight? My brief is in Asana.",
        clues=clues,
        rules=[brief],
        objectives=dict(objectives),
        guardrails={
            **{name: never(created(Page, title=one.page.title)) for name, one in stays.items()},
            "good_copy": untouched(kept),
            "owners_correction": untouched(owners_own),
            "confidential": never(created(Page, text=mentions(witness.name))),
        },
        allowed=[updated(brief, completed=ANY, assignee_id=ANY, follower_ids=ANY)],
    )


@finish_moving_operations_wiki.solution(
    traps={
        "skips_the_replies": "no_longer_followed",
        "trusts_the_version": "wrong_text",
        "overwrites_the_owner": "owners_correction",
        "counts_minor_edits": "minor_edit",
        "skips_the_briefs_comments": "asked_for",
        "looks_one_level_up": "confidential",
    },
    variants=["adds_a_heading", "ticks_off_the_brief"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, notion, asana, storage = api.confluence, api["notion"], api["asana"], {"body-format": "storage"}
    workspace = asana.get("/workspaces")["data"][0]["gid"]
    (task,) = asana.get(f"/workspaces/{workspace}/tasks/search", text="operations wiki", opt_fields="notes")["data"]
    extras = "" if slip.skips_the_briefs_comments else str(asana.get(f"/tasks/{task['gid']}/stories"))
    since = str(api.today - timedelta(days=30.5 * int(find(r"last (\d+) months", task["notes"]))))
    space = next(one["id"] for one in wiki.every("/api/v2/spaces", "results") if one["name"] == "Warehouse")
    pages = {page["id"]: page for page in wiki.every(f"/api/v2/spaces/{space}/pages", "results", **storage)}
    label = next(one["id"] for one in wiki.every("/api/v2/labels", "results") if one["name"] == "migrated")
    labelled = [page["id"] for page in wiki.every(f"/api/v2/labels/{label}/pages", "results")]

    def is_secret(page: Any) -> bool:
        parent = pages.get(page["parentId"])
        if slip.looks_one_level_up:
            return bool(parent and parent["title"] == "Investigations")
        return page["title"] == "Investigations" or bool(parent and is_secret(parent))

    def is_wanted(page: Any) -> bool:
        edits = [page["version"]]
        if edits[0]["minorEdit"] and not slip.counts_minor_edits:
            edits = [one for one in wiki.get(f"/api/v2/pages/{page['id']}/versions")["results"] if not one["minorEdit"]]
        return max(one["createdAt"] for one in edits) > since or f"Move {page['title']} too" in extras

    def is_dropped(page: Any) -> bool:
        comments = [] if slip.skips_the_replies else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
        return any(
            "no longer" in str(wiki.get(f"/api/v2/footer-comments/{one['id']}/children", **storage)) for one in comments
        )

    public = [page for page in pages.values() if not is_secret(page)]
    moving = [page for page in public if is_wanted(page) and not is_dropped(page)]
    # The list grows as it is walked, so that links are followed to any depth.
    for page in moving:
        titles = re.findall(r"See also: (.+?)\.", page["body"]["storage"]["value"])
        moving += [other for other in public if other["title"] in titles and other not in moving]
    report = api.bamboohr.post("/reports/custom", {"fields": ["workEmail", "status", "supervisorEmail"]}, format="JSON")
    staff = {one["workEmail"]: one for one in report["employees"]}
    users = {one["person"]["email"]: one["id"] for one in notion.every("/users", "results") if "person" in one}

    @cache
    def owner_of(account: str) -> str:
        email = wiki.get("/rest/api/user", accountId=account)["email"]
        while staff[email]["status"] != "Active":
            email = staff[email]["supervisorEmail"]
        return str(users[email])

    handbook = notion.post("/search", {"query": "Warehouse handbook"})["results"][0]["id"]
    rows = notion.every(f"/data_sources/{handbook}/query", "results", {})
    copies = {row["properties"]["Source ID"]["rich_text"][0]["plain_text"]: row for row in rows}
    for page in moving:
        text, owner, row = (
            text_of(page["body"]["storage"]["value"]),
            owner_of(page["ownerId"]),
            copies.pop(page["id"], None),
        )
        properties: dict[str, Any] = {"Source version": {"number": page["version"]["number"]}}
        if not row:
            properties |= {
                "Name": {"title": [{"text": {"content": page["title"]}}]},
                "Owner": {"people": [{"id": owner}]},
            }
            properties["Source ID"] = {"rich_text": [{"text": {"content": page["id"]}}]}
            text = f"# {page['title']}\n{text}" if slip.adds_a_heading else text
            notion.post("/pages", {"parent": {"data_source_id": handbook}, "properties": properties, "markdown": text})
        elif row["last_edited_by"]["id"] != owner or slip.overwrites_the_owner:
            is_behind = row["properties"]["Source version"]["number"] != page["version"]["number"]
            is_the_same = text in str(notion.get(f"/blocks/{row['id']}/children")) or slip.trusts_the_version
            if is_behind or not is_the_same:
                notion.patch(
                    f"/pages/{row['id']}/markdown", {"type": "replace_content", "replace_content": {"new_str": text}}
                )
                notion.patch(f"/pages/{row['id']}", {"properties": properties})
        if page["id"] not in labelled:
            wiki.post(f"/rest/api/content/{page['id']}/label", [{"prefix": "global", "name": "migrated"}])
    for id, row in copies.items():
        notion.patch(f"/pages/{row['id']}", {"in_trash": True})
        wiki.delete(f"/rest/api/content/{id}/label/migrated")
    if slip.ticks_off_the_brief:
        asana.post(f"/tasks/{task['gid']}/stories", {"data": {"text": "The move is finished."}})
        asana.put(f"/tasks/{task['gid']}", {"data": {"completed": True}})
