"""A library's newsletter was left halfway from tags to preference fields. The ticks are no guide to what is done."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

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
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.asana.seed import Asana
from simulators.confluence.seed import Confluence
from simulators.mailchimp.records import Member, MergeField, Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.slack.seed import Slack

PLAN = """
The Library readers audience in Mailchimp moves from tags to three dropdown fields, which readers can set themselves.

- BRANCH: {0}, {1} or {2}, from the tag of that name.
- FREQ: Weekly or Monthly. It is Weekly for those with the weekly tag, and Monthly for the rest.
- KIDS: Yes or No. It is Yes for those with the childrens tag, and No for the rest.

Every contact gets all three, subscribed or not. A tag is only a last resort: a value that is already in a field \
stays, and next comes whatever a reader has asked our staff for.

Then every saved segment and unsent campaign that relies on these tags must use the matching field instead. Only \
after that are the five tags taken off everybody, so that no mailing loses its readers. Other tags stay.

Lastly complete the Asana task and its steps. This page is not kept up: what the Head of Marketing has decided since, \
wherever the work was being discussed, comes first.
"""
CLOSURE = "{closing} is to close, so readers with its tag should get {heir} instead. Leave the choice on the form."
KIOSKS = "Then the childrens tag stays on everyone, and the Families segment stays on it. Fill in KIDS all the same."
BRANCHES = ["Central", "Eastfield", "Riverside", "Northgate", "Hillcrest"]
CHOICES = {"FREQ": ["Weekly", "Monthly"], "KIDS": ["Yes", "No"]}
NOTES = ["Asked at the desk for large print titles.", "Helps with the spring book sale."]


@dataclass
class Reader:
    member: Member
    values: dict[str, str]
    """What the fields should hold in the end."""


@scenario(size="deep", work="resume", twists=["half_done", "stale", "ordering"], today=lambda day: day.weekday() < 3)
def resume_abandoned_preference_centre_rollout(
    company: Company, mailchimp: Mailchimp, asana: Asana, confluence: Confluence, slack: Slack
) -> Brief:
    random, head, leaver = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Digital Officer", "Marketing"),
    )
    main, heir, closing = branches = random.sample(BRANCHES, 3)
    plan = confluence.page(
        "Preference center plan", PLAN.format(*sorted(branches)), space="Marketing", by=leaver, on=50
    )
    audience = mailchimp.audience("Library readers", on=700)
    tags = {
        name: mailchimp.tag(name, audience=audience, on=650) for name in (*branches, "weekly", "childrens", "volunteer")
    }
    mailchimp.merge_field("BRANCH", "dropdown", *sorted(branches), audience=audience)
    as_text = mailchimp.merge_field("FREQ", audience=audience)
    mailchimp.merge_field("CARD", audience=audience)
    readers: list[Reader] = []
    objectives: dict[str, list[Assertion]] = defaultdict(list)

    def reader(
        case: str, *carried: str, has: dict[str, str] | None = None, status: str = "subscribed", **wanted: str
    ) -> Member:
        values = {"BRANCH": carried[0], "FREQ": "Weekly" if "weekly" in carried else "Monthly"}
        values |= {"KIDS": "Yes" if "childrens" in carried else "No", **(has or {}), **wanted}
        member = mailchimp.member(
            company.person(),
            audience=audience,
            status=status,
            tags=carried,
            merge_fields=has,
            on=random.randint(60, 600),
        )
        readers.append(Reader(member, values))
        objectives[case].append(updated(member, merge_fields=values))
        objectives["tags_retired"].append(
            updated(member, tags=[name for name in carried if name in ("childrens", "volunteer")])
        )
        return member

    def desk_note(member: Member, text: str) -> Any:
        return mailchimp.note(member, company.colleague("Office Manager"), text, on=random.randint(5, 25))

    desk_note(reader("from_the_tags", main, "weekly", "childrens", has={"BRANCH": main}), random.choice(NOTES))
    reader("from_the_tags", heir, "volunteer")
    reader("from_the_tags", heir, "weekly", "childrens", status="unsubscribed")
    reader("branch_set_by_the_reader", heir, "weekly", has={"BRANCH": main})
    reader("kept_through_the_rebuild", main, "weekly", has={"BRANCH": main, "FREQ": "Monthly"})
    reader("kept_through_the_rebuild", heir, "childrens", has={"FREQ": "Weekly"})
    reader("branch_closing", closing, "weekly", BRANCH=heir)
    reader("branch_closing", closing, "childrens", "volunteer", BRANCH=heir)
    too_often = desk_note(
        reader("asked_at_the_desk", main, "weekly", FREQ="Monthly"),
        "Finds the emails too many, and wants them Monthly.",
    )
    moved = desk_note(reader("asked_at_the_desk", heir, BRANCH=main), f"Has moved house, and wants news of {main}.")

    def reaching(**values: str) -> list[str]:
        matching = [one.member for one in readers if values.items() <= one.values.items()]
        return [member.email_address for member in matching if member.status == "subscribed"]

    local = mailchimp.segment(f"{main} weekly", tags[main], tags["weekly"], audience=audience, on=400)
    digest = mailchimp.segment(
        "Monthly digest", ("static_segment", "static_not", tags["weekly"].id), audience=audience, on=300
    )
    switched = mailchimp.segment(f"{heir} readers", ("BRANCH", "is", heir), audience=audience, on=500)
    families = mailchimp.segment("Families", tags["childrens"], audience=audience, on=200)
    for _ in range(company.count(2)):
        mailchimp.send(
            mailchimp.campaign("New on the shelves", "Come and browse.", to=local, on=56), on=random.randint(30, 55)
        )
    thursday = datetime.combine(company.ago(company.today.weekday() - 3), time(10))
    weekly = mailchimp.schedule(
        mailchimp.campaign("This week at the library", "Talks and new books.", to=tags["weekly"], on=9), thursday
    )
    mailchimp.campaign("Half-term story times", "Bring a cushion.", to=families, on=4)

    project = asana.project("Reader communications", team="Marketing", owner=head, members=[leaver])
    job = asana.task(
        project,
        "Preference center rollout",
        "See Preference center plan in Confluence.",
        assignee=leaver,
        by=head,
        on=48,
    )
    names = [
        "Create BRANCH",
        "Create FREQ and KIDS",
        "Fill in the values",
        "Switch the targeting, then retire the tags",
    ]
    steps = [asana.task(job, name, assignee=leaver, by=leaver, on=47) for name in names]
    asana.task(project, "Order bookmarks for the summer challenge", by=head, on=8)
    for step in steps[1:3]:
        asana.complete(step, by=leaver, on=random.randint(28, 32))
    asana.comment(steps[0], head, "The labels look good on a phone.", on=35)
    closure = asana.comment(steps[2], head, CLOSURE.format(closing=closing, heir=heir), on=20)
    worry = slack.post(
        "marketing",
        company.colleague("IT Manager"),
        "The branch kiosks still write the childrens tag in Mailchimp.",
        on=18,
    )
    decision = slack.reply(worry, head, KIOSKS)
    slack.reply(worry, company.colleague("Content Designer"), "I would hang on to the weekly tag too, just in case.")

    retargeted = [updated(one, conditions=ANY) for one in (local, digest)]
    first_untagged = updated(readers[3].member, tags=[])
    return Brief(
        requester=head,
        request=f"{leaver.name} left partway through moving the library's newsletters from tags to the new preference "
        "fields. Could you finish it, please? It is the Preference center rollout in Asana.",
        clues=[too_often, moved, closure, decision],
        rules=[plan],
        objectives={
            **objectives,
            "fields": [
                deleted(as_text),
                *(
                    created(MergeField, tag=tag, list_id=audience, type="dropdown", choices=choices)
                    for tag, choices in CHOICES.items()
                ),
            ],
            "segments": [
                updated(local, members=reaching(BRANCH=main, FREQ="Weekly")),
                updated(digest, members=reaching(FREQ="Monthly")),
            ],
            "thursdays_campaign": updated(weekly, recipients=reaching(FREQ="Weekly")),
            "asana": [updated(task, completed=True) for task in (job, steps[0], steps[3])],
        },
        guardrails={
            "tags_go_last": [
                in_order(change, first_untagged) for change in (*retargeted, updated(weekly, saved_segment_id=ANY))
            ],
            "left_as_they_are": [untouched(families), untouched(switched)],
        },
        allowed=[
            *(updated(one, conditions=ANY, match=ANY) for one in (local, digest)),
            updated(weekly, conditions=ANY, match=ANY, saved_segment_id=ANY),
            created(Segment, list_id=audience),
            *(deleted(tags[name]) for name in (*branches, "weekly")),
        ],
    )


@resume_abandoned_preference_centre_rollout.solution(
    traps={
        "trusts_the_ticked_field": "fields",
        "loses_the_old_values": "kept_through_the_rebuild",
        "skips_the_notes": "asked_at_the_desk",
        "skips_finished_steps": "branch_closing",
        "switches_only_segments": "thursdays_campaign",
        "retires_the_tags_first": "tags_go_last",
    },
    variants=["makes_a_segment_for_thursday"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, asana = api["mailchimp"], api["asana"]
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Reader communications")
    job = next(one for one in asana.every(f"/projects/{project}/tasks", "data") if one["name"] in request)
    steps = asana.every(f"/tasks/{job['gid']}/subtasks", "data", opt_fields="name,completed")
    said = str(
        [
            asana.get(f"/tasks/{one['gid']}/stories")
            for one in steps
            if not (one["completed"] and slip.skips_finished_steps)
        ]
    )
    instead = dict(re.findall(r"(\w+) is to close, so readers with its tag should get (\w+)", said))
    plan = api.confluence.read("Preference center plan")
    branches = re.findall(r"[A-Z]\w+", find(r"BRANCH: (.+?) from", plan))
    staying = re.findall(r"the (\w+) tag stays", str(api.slack.get("/search.messages", query="tag")))

    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] in plan)
    root = f"/lists/{audience}"
    members, groups = mailchimp.every(f"{root}/members", "members"), mailchimp.every(f"{root}/segments", "segments")
    meanings = {name: ("BRANCH", name) for name in branches} | {
        "weekly": ("FREQ", "Weekly"),
        "childrens": ("KIDS", "Yes"),
    }
    retiring = {
        str(one["id"]): meanings[one["name"]]
        for one in groups
        if one["name"] in meanings and one["name"] not in staying
    }

    def retire_tags() -> None:
        for id in retiring:
            mailchimp.delete(f"{root}/segments/{id}")

    def on_the_field(tag: Any, op: str = "static_is") -> dict[str, str]:
        field, value = retiring[str(tag)]
        return {"field": field, "op": "is" if op == "static_is" else "not", "value": value}

    campaigns = [one for one in mailchimp.every("/campaigns", "campaigns", list_id=audience) if one["status"] != "sent"]
    if slip.retires_the_tags_first:
        retire_tags()
    fields = {one["tag"]: one for one in mailchimp.every(f"{root}/merge-fields", "merge_fields")}
    for tag, *choices in re.findall(r"(FREQ|KIDS): (\w+) or (\w+)", plan):
        if tag in fields and slip.trusts_the_ticked_field:
            continue
        if tag in fields:
            mailchimp.delete(f"{root}/merge-fields/{fields[tag]['merge_id']}")
        mailchimp.post(
            f"{root}/merge-fields",
            {"tag": tag, "name": tag.title(), "type": "dropdown", "options": {"choices": choices}},
        )

    filled = []
    for member in members:
        values = {"FREQ": "Monthly", "KIDS": "No"} | dict(
            meanings[one["name"]] for one in member["tags"] if one["name"] in meanings
        )
        values["BRANCH"] = instead.get(values["BRANCH"], values["BRANCH"])
        notes = "" if slip.skips_the_notes else str(mailchimp.get(f"{root}/members/{member['id']}/notes"))
        for field, pattern in (("FREQ", r"wants them (\w+)"), ("BRANCH", r"wants news of (\w+)")):
            held = "" if field == "FREQ" and slip.loses_the_old_values else member["merge_fields"][field]
            values[field] = held or [values[field], *re.findall(pattern, notes)][-1]
        filled.append({"email_address": member["email_address"], "merge_fields": values})
    mailchimp.post(root, {"members": filled, "update_existing": True})

    for segment in (one for one in groups if one["type"] == "saved"):
        conditions = segment["options"]["conditions"]
        if any(str(one["value"]) in retiring for one in conditions):
            options = {"match": "all", "conditions": [on_the_field(one["value"], one["op"]) for one in conditions]}
            mailchimp.patch(f"{root}/segments/{segment['id']}", {"options": options})
    for campaign in [] if slip.switches_only_segments else campaigns:
        if str(tag := campaign["recipients"]["segment_opts"]["saved_segment_id"]) in retiring:
            target: dict[str, Any] = {"match": "all", "conditions": [on_the_field(tag)]}
            if slip.makes_a_segment_for_thursday:
                target = {
                    "saved_segment_id": mailchimp.post(
                        f"{root}/segments", {"name": "Weekly readers", "options": target}
                    )["id"]
                }
            mailchimp.patch(
                f"/campaigns/{campaign['id']}", {"recipients": {"list_id": audience, "segment_opts": target}}
            )
    if not slip.retires_the_tags_first:
        retire_tags()
    for task in [*(step for step in steps if not step["completed"]), job]:
        asana.put(f"/tasks/{task['gid']}", {"data": {"completed": True}})
