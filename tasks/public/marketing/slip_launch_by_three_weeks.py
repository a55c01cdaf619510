"""A release slips past the clock change. Its posts, emails, ads and webinar follow, bar those tied to a conference."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, islice
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.buffer.seed import Buffer
from simulators.core import Record
from simulators.families.linkedin import ACCOUNT_ID
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.seed import Jira
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.mailchimp.seed import Mailchimp
from simulators.slack.seed import Slack
from simulators.zoom.seed import Zoom

RULES = """
Release day is the release date of version {version} in Jira's ANA project, whatever anybody hopes.

Every open piece of work in this plan, large or small, is due its Offset in business days from release day. Those are
Monday to Friday, less the days on the Company holidays calendar. Work that waits for something is due no sooner than
the business day after that is. Our readers get at most one email a day, launch or not: a launch email whose day is
taken has the next free business day, lowest Offset first. Whatever is timed for {conference} stays where it is.

The post, email, ad flight or webinar that a task names goes on the task's due date, at the time in the task. That is
office time, except that a post goes by its own profile's clock, on every profile where it is queued. Move the one that
exists: make no copies, and send nothing now.

A flight runs for its number of calendar days, and ends at the same time of day. It must be able to deliver to its last
minute, so extend any other date that would stop it, by no more than it needs.
"""
ADOPTED = "The {conference} organisers will put this on the big screen as their keynote ends, so it is theirs now."
REMARKS = ["Copy is final.", "New screenshots are in.", "Legal have seen it.", "Worth reusing at the trade shows."]


class Step(NamedTuple):
    kind: str
    offset: int
    case: str = "in_step"
    waits_on: str = ""
    part_of: str = ""
    pushed: int = 0
    """Business days by which the one-email rule delays it."""


PLAN = {
    "Sign off the screenshots": Step("", -6),
    "Something new is coming to your dashboards": Step("Post", -5, "moved_an_hour_out"),
    "Brief the support team": Step("", -4, "moved_already"),
    "Analytics sneak peek": Step("Email", -3, "left_unscheduled"),
    "Analytics awareness": Step("Flight", -2),
    "One more sleep until Analytics": Step("Post", -1, "only_the_task_moved"),
    "Analytics is here": Step("Email", 0, waits_on="Sign off the screenshots"),
    "Analytics is live for every customer": Step("Post", 0, "on_two_profiles"),
    "Update the pricing page": Step("", 0),
    "Meet us at the stand": Step("Email", 1, "at_the_conference"),
    "Analytics delegates": Step("Flight", 1, "at_the_conference"),
    "Your data has a story to tell": Step("Post", 2, "adopted_by_the_conference"),
    "Three charts to build first": Step("Post", 3, "moved_by_calendar_days"),
    "Analytics in depth": Step("Email", 4, "one_email_a_day", pushed=1),
    "How a customer halved its reporting": Step("Email", 5, "one_email_a_day", pushed=1),
    "Read how one team got its Fridays back": Step(
        "Post", 6, "knock_on", "How a customer halved its reporting", pushed=1
    ),
    "Analytics retargeting": Step("Flight", 7, "knock_on", "Read how one team got its Fridays back", pushed=1),
    "Analytics masterclass": Step("Webinar", 9),
    "Rehearse with the speakers": Step("", 7, "subtasks", part_of="Analytics masterclass"),
    "Your masterclass is tomorrow": Step("Email", 8, "subtasks", part_of="Analytics masterclass"),
    "Your questions on Analytics answered": Step("Post", 10),
    "Watch the masterclass again": Step("Email", 11, waits_on="Analytics masterclass"),
    "Two weeks of Analytics in numbers": Step("Post", 11),
    "Hold the launch review": Step("", 12, waits_on="Analytics masterclass"),
}
FIXED = ("at_the_conference", "adopted_by_the_conference")


@scenario(
    size="long",
    work="schedule",
    twists=["coupled", "units", "half_done"],
    today=lambda day: day.month == 2 and 4 < day.day < 17,
)
def slip_launch_by_three_weeks(
    company: Company,
    asana: Asana,
    jira: Jira,
    buffer: Buffer,
    mailchimp: Mailchimp,
    ads: LinkedInAds,
    zoom: Zoom,
    slack: Slack,
    calendar: GoogleCalendar,
) -> Brief:
    random, head, colleague = (
        company.random,
        company.colleague("Head of Marketing"),
        company.colleague("Campaign Manager"),
    )
    conference, name = f"{company.business('').name.split()[0]} Summit", f"{random.randint(3, 8)}.0"
    was = company.ago(company.today.weekday() - random.choice([22, 23]))
    release, holiday = was + timedelta(weeks=3), was + timedelta(weeks=3, days=random.choice([1, 2]))
    product = jira.project("ANA", "Analytics")
    jira.version(product, f"{name} beta", was + timedelta(weeks=1))
    version = jira.version(product, name, release)
    hope = (
        f"Analytics has slipped. If the load tests go well, I reckon we could still ship on {was + timedelta(weeks=2)}."
    )
    slack.post(slack.channel("analytics-launch", head, colleague), company.colleague("Senior Engineer"), hope, on=1)
    closure = calendar.event(calendar.calendar("Company holidays", owner=head), "Founders' day", holiday, on=60)
    offset, rules = (
        asana.custom_field("Offset", type="number", precision=0),
        RULES.format(version=name, conference=conference),
    )
    plan = asana.project("Analytics launch", rules.strip(), team="Marketing", owner=head, custom_fields=[offset], on=50)
    finished = asana.task(plan, "Write the positioning", custom={"Offset": -25}, due=was - timedelta(weeks=5), on=48)
    asana.complete(finished, by=head, on=16)
    europe = buffer.profile("linkedin", f"{company.name} Europe", timezone="Europe/Paris")
    weekdays = [day for day in (was + timedelta(days=n) for n in range(-14, 60)) if day.weekday() < 5]
    open_days = [day for day in weekdays if day != holiday]
    digest = mailchimp.campaign("Monthly digest", "News from around the company.", on=6)
    digest = mailchimp.schedule(digest, datetime.combine(open_days[open_days.index(release) + 4], time(14)))

    tasks: dict[str, Task] = {}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), {"other_mail": [untouched(digest)]}
    for title, step in PLAN.items():
        old, new = (
            weekdays[weekdays.index(was) + step.offset],
            open_days[open_days.index(release) + step.offset + step.pushed],
        )
        clock, days = time(random.randint(8, 15), random.choice([0, 30])), timedelta(days=random.randint(8, 16))
        before, after = (datetime.combine(day, clock, company.zone) for day in (old, new))
        notes = f'{step.kind} "{title}" at {clock:%H:%M}.' if step.kind else ""
        notes += f" It runs for {days.days} days." * (step.kind == "Flight")
        notes += f" For the day that {conference} opens." * (step.case == "at_the_conference")
        details: dict[str, Any] = {"due": old, "custom": {"Offset": step.offset}, "by": head, "on": 45}
        waits_on = [tasks[step.waits_on]] if step.waits_on else []
        task = tasks[title] = asana.task(tasks.get(step.part_of, plan), title, notes, waits_on=waits_on, **details)
        if step.case in (
            "moved_an_hour_out",
            "moved_already",
            "left_unscheduled",
            "only_the_task_moved",
            "moved_by_calendar_days",
        ):
            task = asana.change(task, by=colleague, on=1, due=old + timedelta(weeks=3))

        moves: list[tuple[Record, dict[str, Any]]] = [(task, {"due_on": new})] * (task.due_on != new)
        if step.kind == "Post":
            slipped = {"moved_an_hour_out": timedelta(weeks=3, hours=1), "moved_by_calendar_days": timedelta(weeks=3)}
            at, home = before + slipped.get(step.case, timedelta()), buffer.main(random.choice(["twitter", "facebook"]))
            for profile in [home, europe] if step.case == "on_two_profiles" else [home]:
                post = buffer.queued(profile, f"{title}.", at=at.replace(tzinfo=None), on=12)
                moves.append((post, {"due_at": after.replace(tzinfo=ZoneInfo(profile.timezone))}))
        elif step.kind == "Email":
            email = mailchimp.schedule(mailchimp.campaign(title, "Read all about it on our blog.", on=12), before)
            email = mailchimp.unschedule(email) if step.case == "left_unscheduled" else email
            moves.append((email, {"send_time": after, "status": "schedule"}))
        elif step.kind == "Flight":
            is_cut_short = step.case == "knock_on"
            closes = after + days + timedelta(days=-4 if is_cut_short else 20)
            group = ads.group(f"{title.split()[1].title()} spend", end=closes, on=40)
            flight = ads.campaign(title, group=group, start=before, end=before + days, on=random.randint(3, 30))
            moves.append((flight, {"start": after, "end": after + days}))
            if is_cut_short:
                objectives["group_extended"].append(updated(group, end=after + days))
        elif step.kind == "Webinar":
            moves.append((zoom.webinar(colleague, title, before), {"start_time": after}))
        for record, fields in moves:
            if step.case in FIXED:
                guardrails.setdefault(step.case, []).append(untouched(record))
            else:
                objectives[step.case].append(updated(record, **fields))

    adoption = asana.comment(tasks["Your data has a story to tell"], head, ADOPTED.format(conference=conference), on=9)
    for title, remark in zip(
        random.sample([one for one in PLAN if PLAN[one].kind and PLAN[one].case not in FIXED], 4), REMARKS, strict=True
    ):
        asana.comment(tasks[title], colleague, remark, on=random.randint(5, 20))
    return Brief(
        requester=head,
        request="Engineering has moved the analytics release. Please shift the whole Analytics launch plan in Asana to "
        f"match, with everything that is already scheduled. The project's description has the rules. {colleague.first} "
        "made a start yesterday.",
        clues=[version, closure, digest, adoption],
        objectives=objectives,
        guardrails=guardrails,
    )


def business_day(start: date, steps: int, holidays: list[date]) -> date:
    days = (start + timedelta(days=n) for n in count(0, -1 if steps < 0 else 1))
    return next(islice((day for day in days if day.weekday() < 5 and day not in holidays), abs(steps), None))


def moving_work(api: Api, plan: Any, slip: Slips) -> list[Any]:
    """Open tasks and subtasks that are not timed for the conference, lowest offset first."""
    asana, conference = api["asana"], find(r"timed for (.+?) stays", plan["notes"])
    fields = "name,notes,completed,due_on,dependencies,custom_fields.number_value"
    tasks = [
        one for one in asana.every(f"/projects/{plan['gid']}/tasks", "data", opt_fields=fields) if not one["completed"]
    ]
    for task in [] if slip.skips_subtasks else list(tasks):
        tasks += asana.every(f"/tasks/{task['gid']}/subtasks", "data", opt_fields=fields)
    moving = []
    for task in tasks:
        stories = [] if slip.skips_comments else asana.every(f"/tasks/{task['gid']}/stories", "data", opt_fields="text")
        if conference not in f"{task['notes']} {stories}":
            moving.append(task | {"offset": int(task["custom_fields"][0]["number_value"])})
    return sorted(moving, key=lambda task: task["offset"])


def move_flight(api: Api, name: str, start: datetime, days: int, slip: Slips) -> None:
    ads, account = api["linkedin_ads"], f"/adAccounts/{ACCOUNT_ID}"
    flight = next(one for one in ads.every(f"{account}/adCampaigns", "elements", q="search") if one["name"] == name)
    run = {"start": int(start.timestamp()) * 1000, "end": int((start + timedelta(days=days)).timestamp()) * 1000}
    group = f"{account}/adCampaignGroups/{flight['campaignGroup'].split(':')[-1]}"
    allowed = ads.get(group)["runSchedule"]
    if allowed["end"] < run["end"] and not slip.forgets_the_group:
        ads.post(group, {"patch": {"$set": {"runSchedule": allowed | {"end": run["end"]}}}})
    ads.post(f"{account}/adCampaigns/{flight['id']}", {"patch": {"$set": {"runSchedule": run}}})


@slip_launch_by_three_weeks.solution(
    traps={
        "skips_subtasks": "subtasks",
        "skips_comments": "adopted_by_the_conference",
        "forgets_the_group": "group_extended",
        "works_the_holiday": "moved_by_calendar_days",
        "overlooks_the_digest": "one_email_a_day",
        "ignores_dependencies": "knock_on",
        "trusts_a_moved_task": "left_unscheduled",
        "uses_office_time": "on_two_profiles",
    },
    variants=["writes_every_date"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, buffer, mailchimp, zoom = api["asana"], api["buffer"], api["mailchimp"], api["zoom"]
    plan = next(
        one for one in asana.every("/projects", "data", opt_fields="name,notes") if one["name"] == "Analytics launch"
    )
    version = next(
        one for one in api.jira.get("/project/ANA/versions") if one["name"] == find(r"version (\S+)", plan["notes"])
    )
    closures = [] if slip.works_the_holiday else api.calendar.events(api.calendar.named("Company holidays"))
    holidays, tasks = [date.fromisoformat(one["start"]["date"]) for one in closures], moving_work(api, plan, slip)
    emails = {
        one["settings"]["title"]: one for one in mailchimp.every("/campaigns", "campaigns") if one["status"] != "sent"
    }
    others = [
        one for title, one in emails.items() if title not in [task["name"] for task in tasks] and one["send_time"]
    ]
    taken = (
        []
        if slip.overlooks_the_digest
        else [datetime.fromisoformat(one["send_time"]).astimezone(api.zone).date() for one in others]
    )
    queue = [
        (post, api.zone if slip.uses_office_time else ZoneInfo(profile["timezone"]))
        for profile in buffer.get("/profiles.json")
        for post in buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates")
    ]

    due: dict[str, date] = {}
    for task in tasks:
        waits = (
            []
            if slip.ignores_dependencies
            else [business_day(due[one["gid"]], 1, holidays) for one in task["dependencies"]]
        )
        day = max([business_day(date.fromisoformat(version["releaseDate"]), task["offset"], holidays), *waits])
        if task["notes"].startswith("Email"):
            while day in taken:
                day = business_day(day, 1, holidays)
            taken.append(day)
        due[task["gid"]], is_moved = day, task["due_on"] == str(day)
        if not is_moved or slip.writes_every_date:
            asana.put(f"/tasks/{task['gid']}", {"data": {"due_on": str(day)}})
        named = re.match(r'(\w+) "(.+)" at ([\d:]+)', task["notes"])
        if not named or (is_moved and slip.trusts_a_moved_task):
            continue
        kind, name, at = named[1], named[2], datetime.combine(day, time.fromisoformat(named[3]), api.zone)
        if kind == "Post":
            for post, zone in (entry for entry in queue if name in entry[0]["text"]):
                later = {"text": post["text"], "scheduled_at": at.replace(tzinfo=zone).isoformat()}
                buffer.post(f"/updates/{post['id']}/update.json", later)
        elif kind == "Email":
            if emails[name]["status"] == "schedule":
                mailchimp.post(f"/campaigns/{emails[name]['id']}/actions/unschedule")
            mailchimp.post(f"/campaigns/{emails[name]['id']}/actions/schedule", {"schedule_time": at.isoformat()})
        elif kind == "Flight":
            move_flight(api, name, at, int(find(r"for (\d+) days", task["notes"])), slip)
        else:
            host = next(user for user in zoom.every("/users", "users") if user["job_title"] == "Campaign Manager")
            webinar = next(
                one for one in zoom.every(f"/users/{host['id']}/webinars", "webinars") if one["topic"] == name
            )
            zoom.patch(f"/webinars/{webinar['id']}", {"start_time": f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"})
