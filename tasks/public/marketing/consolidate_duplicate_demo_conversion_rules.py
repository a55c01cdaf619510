"""One form feeds several LinkedIn rules. Their names mislead, and the ticket that looks like the last word is not."""

import re
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.families.linkedin import urn
from simulators.jira.records import Comment, Issue, Worklog
from simulators.jira.seed import Jira
from simulators.linkedin_ads.records import Status
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.linkedin_conversions.records import CampaignConversion
from simulators.linkedin_conversions.seed import LinkedInConversions

PLAN = """
# Demo requests
A demo request is a submission of the form at /book, which ends on /book/thanks. LinkedIn gets one rule for it: the one
to which our website's own backend is posting in production. It has a {click}-day click window and a {view}-day
view window, and credits the last touch by conversion, not by campaign.

LinkedIn does not show what feeds a rule, and names prove nothing. Whatever anyone did to a feed is recorded on its
ticket in the Tracking project in Jira. Done means only that the work was finished, not that it is in production today.

# Retiring duplicates
Any other rule that was set up for the same submissions, and has not been moved to something else, is a duplicate.
1. Give the survivor the settings above, and every unfinished campaign of every duplicate, even a disabled one. A
campaign is finished once it is completed or archived, or its end date has passed.
2. Only then disable the duplicates. They keep their names and their campaigns, for the history.
3. A disabled rule refuses what is posted to it. So for each one that you disable while another system still posts to
it, send its id by mail or Slack to whoever is now assigned that system's ticket. Tags need no such notice.
"""
TAG = "Add a website tag that fires LinkedIn rule {} when {} loads."
FEED = "Have {} post every submission from {} to LinkedIn rule {}."
BACKEND = "Point the production backend's posts for /book at LinkedIn rule {}."
NAMES = ["Demo request", "Demo request (server)", "Demo form v2", "Demo request - main"]
AUDIENCES = ["Clinics", "Dentists", "Vets", "Opticians", "Pharmacies", "Labs", "Physios", "Hospices", "Surgeries"]
AUDIENCES += ["Podiatrists", "Dietitians", "Midwives"]
# What each campaign shows, its status, and the rules that it tracks.
CAMPAIGNS: list[tuple[str, Status, list[str]]] = [
    ("running", "ACTIVE", ["tag", "workflow"]),
    ("running", "ACTIVE", ["zap"]),
    ("not_running_yet", "PAUSED", ["workflow"]),
    ("not_running_yet", "DRAFT", ["zap", "partner"]),
    ("under_another_name", "ACTIVE", ["unnamed"]),
    ("already_blind", "ACTIVE", ["disabled"]),
    ("covered", "ACTIVE", ["tag", "survivor"]),
    ("completed", "COMPLETED", ["tag"]),
    ("past_its_end", "ACTIVE", ["workflow"]),
    ("partner_form", "ACTIVE", ["partner"]),
    ("moved_tag", "ACTIVE", ["moved"]),
]


@scenario(size="deep", work="deduplicate", twists=["ordering", "stale"])
def consolidate_duplicate_demo_conversion_rules(
    company: Company, conversions: LinkedInConversions, ads: LinkedInAds, jira: Jira, confluence: Confluence
) -> Brief:
    random, head, engineer = company.random, company.colleague("Head of Marketing"), company.colleague("Engineer")
    operators = [company.hire("Marketing Operations Analyst", "Marketing", manager=head) for _ in range(3)]
    crm_owner, zap_builder, zap_owner = company.shuffled(operators)
    click, view = random.choice([7, 90]), random.choice([1, 30])
    plan = confluence.page("Tracking plan", PLAN.format(click=click, view=view), space="Marketing", by=head, on=100)
    names = dict(zip(["tag", "workflow", "zap", "survivor"], company.shuffled(NAMES), strict=True))
    names |= {"unnamed": "Hot lead", "disabled": "Spring enquiry", "partner": "Demo request 2", "moved": "Demo booked"}
    rules = {}
    for role in company.shuffled(names):
        method = "CONVERSIONS_API" if role in ("workflow", "zap", "survivor", "partner") else None
        rules[role] = conversions.rule(names[role], "LEAD", conversion_method=method, on=random.randint(220, 480))
        for day in random.sample(range(1, 20), 3 if method else 0):
            conversions.event(rules[role], company.person(), on=day)
    ids, survivor = {role: rule.id for role, rule in rules.items()}, rules["survivor"]
    project = jira.project("TRK", "Tracking", lead=engineer)
    allowed: list[Assertion] = []

    def ticket(summary: str, text: str, owner: Person, age: int = 0) -> Issue:
        age = age or random.randint(150, 210)
        issue = jira.issue(project, summary, text, by=head, assignee=owner, on=age)
        jira.worklog(issue, owner, random.choice([30, 60, 90]), "Built and tested.", on=age - 1)
        allowed.extend(created(kind, issue_id=issue).many() for kind in (Comment, Worklog))
        return jira.move(issue, "Done", by=owner, on=age - 2)

    ticket("Measure the new site", TAG.format(ids["tag"], "/book/thanks"), engineer)
    unnamed = ticket("Goal for the agency's dashboard", TAG.format(ids["unnamed"], "/book/thanks"), engineer)
    ticket("Goal for the spring push", TAG.format(ids["disabled"], "/book/thanks"), engineer)
    moved = ticket("Goal for the sales team", TAG.format(ids["moved"], "/book/thanks"), engineer)
    move = jira.worklog(moved, engineer, 30, "Sales asked for meetings only. It now fires on /calendar/done.", on=40)
    ticket("CRM workflow", FEED.format("the CRM", "/book", ids["workflow"]), crm_owner)
    ticket("Reseller enquiries", FEED.format("the partner portal", "/resellers/book", ids["partner"]), zap_builder)
    zap = ticket("Stopgap automation", FEED.format("Zapier", "/book", ids["zap"]), zap_builder)
    jira.edit(zap, by=head, on=30, assignee=zap_owner)
    ticket("Send conversions from our own backend", BACKEND.format(ids["workflow"]), engineer, 140)
    ticket("Give the backend a rule of its own", BACKEND.format(survivor.id), engineer, random.randint(50, 80))
    reverted = ticket("Tidy the backend's settings", BACKEND.format(ids["zap"]), engineer, random.randint(16, 24))
    rollback = jira.worklog(reverted, engineer, 45, "Sign-in broke, so reverted this and redeployed.", on=11)
    unreleased = ticket("New settings service", BACKEND.format(ids["workflow"]), engineer, random.randint(6, 9))
    release = jira.version(project, "Website 4.2", company.ago(-21))
    jira.edit(unreleased, by=engineer, on=3, fix_versions=[release])

    settings = updated(
        survivor,
        post_click_attribution_window_size=click,
        view_through_attribution_window_size=view,
        attribution_type="LAST_TOUCH_BY_CONVERSION",
    )
    retired = {role: updated(rules[role], enabled=False) for role in ("tag", "workflow", "zap", "unnamed")}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    guardrails["survivor_first"] = [in_order(settings, disabling) for disabling in retired.values()]
    for (case, status, tracked), audience in zip(
        company.shuffled(CAMPAIGNS), company.shuffled(AUDIENCES), strict=False
    ):
        age, end = random.randint(45, 100), company.ago(9 if case in ("past_its_end", "completed") else -60)
        campaign = ads.campaign(
            f"Demand | {audience}", status="DRAFT" if status == "DRAFT" else "ACTIVE", end=end, on=age
        )
        for role in tracked:
            conversions.association(rules[role], campaign, on=age - 1)
        if status in ("PAUSED", "COMPLETED"):
            ads.change(campaign, on=8, status=status)
        added = created(CampaignConversion, campaign_id=campaign, conversion_id=survivor)
        if case in ("completed", "past_its_end", "partner_form", "moved_tag"):
            guardrails[case].append(never(added))
        elif case != "covered":
            objectives[case].append(added)
            guardrails["survivor_first"] += [in_order(added, retired[role]) for role in tracked if role in retired]
    conversions.change(rules["disabled"], on=14, enabled=False)
    guardrails["partner_form"].append(untouched(rules["partner"]))
    guardrails["moved_tag"].append(untouched(rules["moved"]))
    return Brief(
        requester=head,
        request="LinkedIn is counting each demo request several times over. Get us down to one rule without leaving "
        "any campaign blind, please. The tracking plan in Confluence says how.",
        clues=[plan, unnamed, move, rollback],
        objectives={
            "survivor": settings,
            **objectives,
            "duplicates": list(retired.values()),
            "notices": [told(crm_owner, ids["workflow"]), told(zap_owner, ids["zap"])],
        },
        guardrails=dict(guardrails),
        allowed=allowed,
        listing_is_harmless="Each owner looks only for their own feed's id, and who is told is graded.",
    )


@consolidate_duplicate_demo_conversion_rules.solution(
    traps={
        "done_means_live": "survivor",
        "misses_the_rollback": "survivor",
        "misses_the_move": "moved_tag",
        "goes_by_name": "under_another_name",
        "enabled_rules_only": "already_blind",
        "goes_by_status": "past_its_end",
        "disables_first": "survivor_first",
    },
    variants=["tells_by_slack", "records_it_on_the_tickets"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    ads, conversions, plan = api["linkedin_ads"], api["linkedin_conversions"], api.confluence.read("Tracking plan")
    form, thanks = find(r"the form at (\S+),", plan), find(r"ends on (\S+)\.", plan)
    holder = ads.every("/adAccounts", "elements", q="search")[0]["id"]
    account = urn("sponsoredAccount", holder)
    rules = {
        str(rule["id"]): rule for rule in conversions.every("/conversions", "elements", q="account", account=account)
    }
    wanted = "description,assignee,fixVersions"
    tickets = api.jira.every("/search/jql", "issues", jql="project = TRK ORDER BY created ASC", fields=wanted)

    survivor, duplicates, owners = "", [], dict[str, str]()
    for ticket in tickets:
        fields, text = ticket["fields"], ticket["fields"]["description"]
        id = find(r"rule (\d+)", text)
        if not {form, thanks} & set(re.findall(r"/[\w/]+", text)):
            continue
        logs = str(api.jira.get(f"/issue/{ticket['key']}/worklog"))
        if "production backend" in text:
            is_released = slip.done_means_live or all(version["released"] for version in fields.get("fixVersions", ()))
            if is_released and (slip.misses_the_rollback or "redeployed" not in logs):
                survivor = id
        elif slip.misses_the_move or "now fires on" not in logs:
            duplicates.append(id)
            owners |= {} if "website tag" in text else {id: fields["assignee"]["emailAddress"]}
    duplicates = [id for id in duplicates if id != survivor and ("Demo" in rules[id]["name"] or not slip.goes_by_name)]
    enabled = [id for id in duplicates if rules[id]["enabled"]]

    def change(id: str, **fields: Any) -> None:
        conversions.post(f"/conversions/{id}", {"patch": {"$set": fields}}, account=account)

    if slip.disables_first:
        change(enabled[0], enabled=False)
    change(
        survivor,
        postClickAttributionWindowSize=int(find(r"(\d+)-day click", plan)),
        viewThroughAttributionWindowSize=int(find(r"(\d+)-day view", plan)),
        attributionType="LAST_TOUCH_BY_CONVERSION",
    )
    now = datetime.combine(api.today, time(), api.zone).timestamp() * 1000
    tracked = [one for id in (enabled if slip.enabled_rules_only else duplicates) for one in rules[id]["campaigns"]]
    for campaign in ads.every(f"/adAccounts/{holder}/adCampaigns", "elements", q="search"):
        name = urn("sponsoredCampaign", campaign["id"])
        has_ended = campaign["runSchedule"].get("end", now) < now and not slip.goes_by_status
        is_finished = has_ended or campaign["status"] in ("COMPLETED", "ARCHIVED")
        if name in tracked and name not in rules[survivor]["campaigns"] and not is_finished:
            pair = {"campaign": name, "conversion": f"urn:lla:llaPartnerConversion:{survivor}"}
            conversions.put("/campaignConversions/(campaign:{campaign},conversion:{conversion})".format(**pair), pair)
    for id in enabled:
        change(id, enabled=False)
        notice = f"LinkedIn rule {id} is now disabled, so please stop posting to it."
        if slip.records_it_on_the_tickets:
            key = next(one["key"] for one in tickets if id in one["fields"]["description"])
            api.jira.post(f"/issue/{key}/comment", {"body": api.jira.document(notice)})
        if id in owners and slip.tells_by_slack:
            api.slack.send(owners[id], notice)
        elif id in owners:
            api.gmail.send(owners[id], "A LinkedIn rule is disabled", notice)
