"""Tired LinkedIn ads are swapped for drafts, of which fewer are cleared to run than the library suggests."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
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
    told,
    untouched,
    updated,
)
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.families.linkedin import ACCOUNT_ID
from simulators.linkedin_ads.records import Campaign, Creative
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.notion.seed import Notion

ROUTINE = """
## Which ads are worn
An ad is worn when its click rate over the last 14 full days is under 60 per cent of its rate over its first 14 days.
Judge only ads with at least {impressions} impressions in those last 14 days.
## Rotating
Take the worn ads of the whole account in turn, starting with the one that has kept the smallest share of its rate.
- If its campaign has two other ads serving, just pause it.
- If not, replace it: switch on one of that campaign's drafts, and pause the worn ad. Of those that can run, take the \
one whose offer ends soonest.
- If no draft can run, leave it on. That campaign is short.
## Which drafts can run
Each has a task in the Ad library in Asana, which the designer ticks off on loading it into LinkedIn, ready or not.
- Our General Counsel must have approved the wording that it has now.
- Nothing that it needs may be outstanding, and its offer must not have ended.
- An ad may be loaded into several campaigns, but may run in only one.
## Briefs
A short campaign needs one open task in Creative briefs. If it has none, add one with the campaign's name in its title.
Assign it to our Content Designer, due {days} calendar days from today.
"""
AUDIENCES = [
    "Architects",
    "Dentists",
    "Hoteliers",
    "Lawyers",
    "Surveyors",
    "Brewers",
    "Opticians",
    "Printers",
    "Florists",
]
REWORDED = "Sales wanted a stronger offer, so I have changed the headline from one month free to two."
# Each campaign's serving ads and its drafts, the drafts in the order in which their offers end.
CAMPAIGNS = [
    (["worn", "fresh"], ["changes_requested", "ready"]),
    (["worn", "fresh"], ["reworded_since"]),
    (["worn", "worn"], ["ticked_by_the_designer", "ready"]),
    (["worn", "fresh"], ["awaits_permission", "shared"]),
    (["worn", "fresh"], ["never_sent_to_counsel", "shared"]),
    (["worn", "fresh", "fresh"], ["ready"]),
    (["worn", "fresh", "rejected"], ["offer_ended", "condition_unmet", "ready", "ready"]),
    (["worn", "fresh"], ["with_counsel"]),
    (["little_seen", "fresh"], ["ready"]),
]


@scenario(size="batch", work="audit", twists=["coupled", "absence"], bare=[LinkedInAds])
def rotate_worn_out_sponsored_creatives(company: Company, ads: LinkedInAds, asana: Asana, notion: Notion) -> Brief:
    designer, counsel = company.colleague("Content Designer"), company.colleague("General Counsel")
    random = company.random
    floor, days, codes = random.randrange(8000, 12_001, 1000), random.choice([7, 14]), company.numbers("AD-")
    routine = notion.page("LinkedIn creative rotation", ROUTINE.format(impressions=floor, days=days), on=120)
    offer_ends = asana.custom_field("Offer ends", type="date")
    library = asana.project("Ad library", team="Marketing", custom_fields=[offer_ends])
    briefs, stories = (asana.project(name, team="Marketing") for name in ("Creative briefs", "Customer stories"))

    def load(campaign: Campaign, name: str, age: int, **fields: Any) -> Creative:
        fields |= {"headline": "Two months free", "description": f"Sign up with the code {name}."}
        at = datetime.combine(company.ago(age), time(9), company.zone)
        return ads.creative(campaign, name=name, landing_page=f"https://{company.domain}/offer", on=at, **fields)

    def run(campaign: Campaign, case: str, share: int) -> Creative:
        """The worn ones began well, and so still have the better rate over their lives."""
        creative = load(campaign, next(codes), age := random.randint(29, 33))
        rate = random.randint(50, 70) if case == "fresh" else random.randint(140, 180)
        for day in range(age, 0, -1):
            seen = random.randint(300, 500) if case == "little_seen" else random.randint(1800, 2600)
            clicks = round(seen * rate * (share if day <= 14 else 100) / 10**6)
            ads.spend(creative, company.amount(18, 25), on=day, impressions=seen, clicks=clicks)
        return creative

    def prepare(case: str, place: int) -> str:
        """An ad's task and its history. It gives the ad's name."""
        name, ends = next(codes), company.ago(3 if case == "offer_ended" else -20 * place - random.randint(15, 30))
        wording = f"Two months free. Sign up with the code {name}."
        task = asana.task(library, name, wording, by=designer, custom={"Offer ends": ends}, on=random.randint(20, 26))
        asana.complete(asana.task(task, "Proofread", by=designer, on=19), by=designer, on=18)
        if case in ("reworded_since", "shared"):
            asana.comment(task, designer, REWORDED, on=17 if case == "shared" else 8)
        if case != "never_sent_to_counsel":
            review = asana.task(task, "Legal review", by=designer, assignee=counsel, resource_subtype="approval", on=16)
            if case == "condition_unmet":
                asana.task(review, "Put the offer's terms on the landing page before this runs", by=counsel, on=15)
            if case != "with_counsel":
                verdict = "changes_requested" if case == "changes_requested" else "approved"
                by = designer if case == "ticked_by_the_designer" else counsel
                asana.change(review, by=by, on=random.randint(10, 14), approval_status=verdict)
        if case in ("awaits_permission", "shared"):
            ask = f"Get {company.business('Group').name}'s permission for the quote on our offer page"
            permission = asana.task(stories, ask, completed=case == "shared", on=27)
            asana.change(task, by=designer, on=15, waits_on=[permission])
        asana.complete(task, by=designer, on=5)
        return name

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    shared, shares = prepare("shared", 1), company.shuffled(range(28, 53, 3))
    worn, usable, serving = list[tuple[int, Campaign, Creative]](), defaultdict[str, list[Creative]](list), {}
    for audience, (live, drafts) in zip(company.shuffled(AUDIENCES), company.shuffled(CAMPAIGNS), strict=True):
        campaign = ads.campaign(f"{audience} US", type="TEXT_AD", cost_type="CPC", unit_cost=5, on=90)
        serving[campaign.id] = len([case for case in live if case != "rejected"])
        for case in company.shuffled(live):
            if case == "worn":
                worn.append((share := shares.pop(), campaign, run(campaign, case, share)))
            elif case == "rejected":
                load(campaign, next(codes), 40, review="REJECTED")
            else:
                share = random.randint(72, 95) if case == "fresh" else 40
                guardrails[case].append(untouched(run(campaign, case, share)))
        for place, case in enumerate(drafts):
            draft = load(campaign, shared if case == "shared" else prepare(case, place), 5, status="DRAFT")
            if case in ("ready", "shared"):
                usable[campaign.id].append(draft)
            else:
                guardrails[case].append(never(updated(draft, status="ACTIVE")))
        title = f"New ads for {campaign.name}"
        if "with_counsel" in drafts:
            open_brief = asana.task(briefs, title, assignee=designer, due=company.ago(-3), on=14)
        else:
            asana.task(briefs, title, assignee=designer, completed=True, on=random.randint(42, 70))

    running, short = list[str | None](), list[str]()
    for _, campaign, creative in sorted(worn, key=lambda entry: entry[0]):
        ready = [draft for draft in usable[campaign.id] if draft.name not in running]
        if serving[campaign.id] > 2:
            objectives["paused"].append(updated(creative, status="PAUSED"))
        elif ready:
            running.append(ready[0].name)
            objectives["paused"].append(updated(creative, status="PAUSED"))
            objectives["switched_on"].append(updated(ready[0], status="ACTIVE"))
        else:
            guardrails["two_serving"].append(untouched(creative))
            short.append(campaign.name)
    asked: dict[str, Any] = {"project_ids": [briefs], "assignee": designer.email, "due_on": company.ago(-days)}
    unbriefed = [name for name in short if name not in open_brief.name]
    objectives["briefs"] = [created(Task, name=mentions(name), completed=False, **asked) for name in unbriefed]
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="It's rotation day for the LinkedIn ads and I'm tied up. Would you do it, and raise briefs wherever "
        "we're running out? The routine is in Notion.",
        clues=[notion.block(routine, "Judge only"), open_brief],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[told(designer).many(), told(counsel).many()],
    )


@rotate_worn_out_sponsored_creatives.solution(
    traps={
        "takes_closed_as_approved": "changes_requested",
        "trusts_any_tick": "ticked_by_the_designer",
        "skips_the_stories": "reworded_since",
        "skips_dependencies": "awaits_permission",
        "reads_one_level": "condition_unmet",
        "counts_rejected_ads": "switched_on",
    },
    variants=["describes_the_brief"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    ads, asana, account = api["linkedin_ads"], api["asana"], f"/adAccounts/{ACCOUNT_ID}"
    page = api["notion"].post("/search", {"query": "creative rotation"})["results"][0]
    routine = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]
    creatives = ads.every(f"{account}/creatives", "elements", q="criteria")
    projects = {project["name"]: project["gid"] for project in asana.every("/projects", "data")}
    fields, counsel = "name,custom_fields.display_value,dependencies.completed", api.slack.titled("General Counsel")
    library = {
        task["name"]: task
        for task in asana.every(f"/projects/{projects['Ad library']}/tasks", "data", opt_fields=fields)
    }

    def results(first: date) -> dict[str, Any]:
        start, end = (f"(year:{day.year},month:{day.month},day:{day.day})" for day in (first, first + timedelta(13)))
        query = {"dateRange": f"(start:{start},end:{end})", "accounts": f"List(urn:li:sponsoredAccount:{ACCOUNT_ID})"}
        query |= {
            "q": "analytics",
            "pivot": "CREATIVE",
            "timeGranularity": "ALL",
            "fields": "pivotValues,impressions,clicks",
        }
        return {row["pivotValues"][0]: row for row in ads.get("/adAnalytics", **query)["elements"]}

    def ends(draft: Any) -> str:
        return str(library[draft["name"]]["custom_fields"][0]["display_value"][:10])

    def is_cleared(task: Any) -> bool:
        wanted = "name,completed,completed_at,completed_by.email,approval_status"
        steps = asana.every(f"/tasks/{task['gid']}/subtasks", "data", opt_fields=wanted)
        review = next((step for step in steps if step["name"] == "Legal review" and step["completed"]), None)
        if not review or (review["approval_status"] != "approved" and not slip.takes_closed_as_approved):
            return False
        steps += [] if slip.skips_dependencies else task["dependencies"]
        steps += (
            []
            if slip.reads_one_level
            else asana.every(f"/tasks/{review['gid']}/subtasks", "data", opt_fields="completed")
        )
        stories = [] if slip.skips_the_stories else asana.every(f"/tasks/{task['gid']}/stories", "data")
        is_reworded = any(
            "the headline" in one["text"] and one["created_at"] > review["completed_at"] for one in stories
        )
        is_counsels = review["completed_by"]["email"] == counsel or slip.trusts_any_tick
        return is_counsels and not is_reworded and all(step["completed"] for step in steps)

    lately, floor = results(api.today - timedelta(14)), int(find(r"at least (\d+)", routine))
    judged = [one for one in creatives if one["id"] in lately and lately[one["id"]]["impressions"] >= floor]
    began = {one["id"]: datetime.fromtimestamp(one["createdAt"] / 1000, UTC).date() for one in judged}
    at_first, kept = {day: results(day) for day in sorted(set(began.values()))}, {}
    for id, day in began.items():
        now, then = (Decimal(row["clicks"]) / row["impressions"] for row in (lately[id], at_first[day][id]))
        kept[id] = now / then

    def switch(creative: Any, status: str) -> None:
        ads.post(f"{account}/creatives/{creative['id']}", {"patch": {"$set": {"intendedStatus": status}}})
        creative |= {"intendedStatus": status, "isServing": status == "ACTIVE"}

    short = []
    for worn in sorted((one for one in judged if kept[one["id"]] < Decimal("0.6")), key=lambda one: kept[one["id"]]):
        others = [one for one in creatives if one["campaign"] == worn["campaign"] and one is not worn]
        if (
            sum(one["intendedStatus"] == "ACTIVE" if slip.counts_rejected_ads else one["isServing"] for one in others)
            < 2
        ):
            running = [one["name"] for one in creatives if one["isServing"]]
            drafts = sorted(
                (one for one in others if one["intendedStatus"] == "DRAFT" and one["name"] not in running), key=ends
            )
            draft = next(
                (one for one in drafts if ends(one) >= str(api.today) and is_cleared(library[one["name"]])), None
            )
            if not draft:
                short.append(int(worn["campaign"].rpartition(":")[2]))
                continue
            switch(draft, "ACTIVE")
        switch(worn, "PAUSED")

    briefs = asana.every(f"/projects/{projects['Creative briefs']}/tasks", "data", opt_fields="name,completed")
    due = api.today + timedelta(int(find(r"due (\d+) calendar", routine)))
    for campaign in ads.every(f"{account}/adCampaigns", "elements", q="search", fields="id,name"):
        if campaign["id"] in short and not any(
            campaign["name"] in one["name"] and not one["completed"] for one in briefs
        ):
            brief = {
                "name": f"Fresh ads for {campaign['name']}",
                "projects": [projects["Creative briefs"]],
                "due_on": str(due),
            }
            brief |= {"notes": "A worn ad is still running."} if slip.describes_the_brief else {}
            asana.post("/tasks", {"data": brief | {"assignee": api.slack.titled("Content Designer")}})
