"""A theatre's teams have all booked December emails, and some have quietly improved their own standing on the board."""

import json
import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, one_of, scenario, untouched, updated
from simulators.mailchimp.records import Audience, Tag
from simulators.mailchimp.seed import Mailchimp
from simulators.monday.seed import Columns, Monday
from simulators.slack.seed import Slack

RULE = """
The contact rule. No person gets two promotional emails from us less than 48 hours apart. An email is promotional if
any of it invites people to book, buy or give, whatever it is called. Other emails, and those with an exception, neither
move nor count. Priorities and exceptions are mine to decide, whoever else can edit the board, and my last word stands.

To settle the calendar, place the emails one at a time: P1 first, and within a priority the earliest scheduled first.
One that is clear of all those already placed keeps its time. Otherwise it moves to the first later day, weekends
included, on which it is clear at the same hour. If that is after its Last day, unschedule it instead. On the December
emails board, mark it Pulled, or give a moved email its new Send date. Do not touch content or recipients.
"""
COVER = "I am away from {first} to {last} inclusive. For those days {deputy} decides priorities and exceptions for me."
CLAIM = "We are treating Name a seat as an exception to the contact rule, as the year-end target depends on it."
GRANTED = "Exception granted, as the describer is only with us that week."
WITHDRAWN = "The describer has confirmed more dates, so I take that back. It queues like the rest."
PROMOTION = "{title}: December at the theatre is filling up. Book or give at the box office or online."
NOTICES = {
    "Car park closure": "The car park is shut for resurfacing this month. The one on Mill Street is five minutes away.",
    "Bag checks": "Doors open 45 minutes early this month, so that bags can be checked. Leave large ones at home.",
    "Lift repairs": "The foyer lift is out of use, so use the stage door's. Book a spring show now for 20% off.",
}
GROUPS = ["Members", "Donors", "Families", "Schools", "Group bookers", "Students", "Jazz", "Access"]
PULLED = None


class Email(NamedTuple):
    case: str
    title: str
    group: str
    day: int  # Counted from its circle's first day.
    hour: int
    priority: str  # As the director first set it.
    moves_by: int | None


# Each circle's emails reach people whom no other circle's do.
CIRCLES = [
    [
        Email("top_priority", "Gala night", "Members", 0, 15, "P1", 0),
        Email("directors_exception", "Matched giving week", "Donors", 0, 9, "P2", 0),
        Email("ticked_by_fundraising", "Winter appeal", "Donors", 1, 10, "P2", 2),
        Email("knocked_on", "Interval drinks", "Members", 4, 11, "P3", 1),
        Email("claimed_in_slack", "Name a seat", "Donors", 5, 16, "P3", 2),
        Email("service_notices", "Car park closure", "Members", 1, 12, "P3", 0),
    ],
    [
        Email("top_priority", "Pantomime", "Families", 0, 10, "P1", 0),
        Email("on_two_audiences", "Holiday workshops", "Youth Theatre", 1, 10, "P2", 1),
        Email("knocked_on", "Toddlers' matinee", "Families", 3, 9, "P3", PULLED),
        Email("service_notices", "Bag checks", "Families", 1, 14, "P3", 0),
    ],
    [
        Email("raised_by_its_owner", "Spring term tours", "Schools", 0, 14, "P3", 3),
        Email("top_priority", "Teachers' preview", "Schools", 1, 9, "P2", 0),
    ],
    [
        Email("lowered_by_a_rival", "Coach parties", "Group bookers", 1, 11, "P1", 0),
        Email("knocked_on", "Office outings", "Group bookers", 0, 11, "P2", 3),
    ],
    [
        Email("raised_under_cover", "Rush tickets", "Students", 1, 12, "P3", 0),
        Email("knocked_on", "Playwriting course", "Students", 0, 16, "P2", 3),
        Email("raised_after_cover", "Late set in the bar", "Jazz", 0, 15, "P3", PULLED),
        Email("no_shared_subscriber", "New Year concert", "Jazz", 1, 10, "P2", 0),
    ],
    [
        Email("top_priority", "Captioned season", "Access", 0, 10, "P2", 0),
        Email("notice_that_sells", "Lift repairs", "Access", 1, 9, "P3", 2),
        Email("exception_withdrawn", "Audio-described evening", "Access", 4, 10, "P3", 1),
    ],
]


@scenario(
    size="batch", work="schedule", twists=["coupled", "authority"], today=lambda day: day.month == 11 and day.day > 21
)
def untangle_december_email_calendar(company: Company, mailchimp: Mailchimp, monday: Monday, slack: Slack) -> Brief:
    random, director = company.random, company.hire("Director of Audiences", "Marketing")
    titles = "Audience Manager", "Head of Fundraising", "Learning Manager", "Box Office Manager"
    deputy, fundraiser, learning, box_office = (company.hire(title, "Marketing", manager=director) for title in titles)
    channel = slack.channel("email-calendar", director, deputy, fundraiser, learning, box_office)
    rule = slack.post(channel, director, RULE, on=40, pinned=True)
    away = COVER.format(first=company.ago(12), last=company.ago(8), deputy=deputy.name)
    cover = slack.post(channel, director, away, on=14)
    slack.post(channel, fundraiser, CLAIM, on=5)

    youth = mailchimp.audience("Youth Theatre")
    targets: dict[str, Tag | Audience] = {name: mailchimp.tag(name, on=800) for name in GROUPS} | {youth.name: youth}
    parent, graduate = company.person(), company.person()
    patrons = [(company.person(), [name]) for name in GROUPS for _ in range(company.count(3, 5))]
    patrons += [(company.person(), ["Members", "Donors"]), (parent, ["Families"]), (graduate, ["Students", "Jazz"])]
    members = {person: mailchimp.member(person, tags=tags) for person, tags in company.shuffled(patrons)}
    mailchimp.opt_out(members[graduate], on=2)
    for person in company.shuffled([parent, *(company.person() for _ in range(company.count(7, 9)))]):
        mailchimp.member(person, audience=youth)

    columns: Columns = {"Owner": "people", "Status": ["Drafting", "Scheduled", "Pulled"], "Send date": "date"}
    columns = {**columns, "Last day": "date", "Priority": ["P1", "P2", "P3"], "Exception": "checkbox"}
    board = monday.board("December emails", columns, owner=director, on=30)
    starts = [date(company.today.year, 12, random.randint(1, 12)) for _ in CIRCLES]
    planned = [(email, start) for circle, start in zip(CIRCLES, starts, strict=True) for email in circle]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    items, owners, allowed = {}, {"Donors": fundraiser, "Schools": learning, youth.name: learning}, []
    for email, start in company.shuffled(planned):
        at = datetime.combine(start + timedelta(days=email.day), time(email.hour), company.zone)
        text = NOTICES.get(email.title) or PROMOTION.format(title=email.title)
        draft = mailchimp.campaign(email.title, text, to=targets[email.group], on=random.randint(3, 20))
        campaign, owner = mailchimp.schedule(draft, at), owners.get(email.group, box_office)
        spare = 0 if email.moves_by is PULLED else email.moves_by + random.randint(0, 7)
        dates: dict[str, Any] = {"send_date": at.date(), "last_day": at.date() + timedelta(days=spare)}
        item = items[email] = monday.item(board, email.title, by=owner, on=25, owner=owner, status="Drafting", **dates)
        if email.moves_by is PULLED:
            objectives[email.case] += [updated(campaign, status="paused"), updated(item, values={"status": "Pulled"})]
            allowed.append(updated(item, values={"send_date": ANY}))
        elif email.moves_by:
            moved = at + timedelta(days=email.moves_by)
            shown = {"send_date": one_of(moved.date(), f"{moved.astimezone(UTC):%Y-%m-%d %H:%M:%S}")}
            objectives[email.case] += [
                updated(campaign, send_time=moved, status="schedule"),
                updated(item, values=shown),
            ]
        else:
            guardrails[email.case].append(untouched(campaign))

    for email, item in items.items():
        monday.change(item, on=18, by=director, priority=email.priority)
    case = {email.case: item for email, item in items.items()}
    monday.change(case["directors_exception"], on=17, by=director, exception=True)
    monday.change(case["exception_withdrawn"], on=16, by=director, exception=True)
    grant = monday.update(case["exception_withdrawn"], director, GRANTED, on=16)
    monday.change(case["raised_by_its_owner"], on=11, by=learning, priority="P1")
    monday.change(case["raised_under_cover"], on=10, by=deputy, priority="P1")
    monday.change(case["ticked_by_fundraising"], on=9, by=fundraiser, exception=True)
    monday.change(case["lowered_by_a_rival"], on=6, by=learning, priority="P3")
    monday.change(case["raised_after_cover"], on=5, by=deputy, priority="P1")
    retraction = monday.update(grant, director, WITHDRAWN, on=4)
    for email, item in items.items():
        monday.change(item, on=3, by=owners.get(email.group, box_office), status="Scheduled")

    # A colleague who spots a wrong cell may well put it right.
    true_priorities = {"raised_by_its_owner": "P3", "lowered_by_a_rival": "P1", "raised_after_cover": "P3"}
    allowed += [updated(case[name], values={"priority": value}) for name, value in true_priorities.items()]
    allowed += [
        updated(case[name], values={"exception": ANY}) for name in ("ticked_by_fundraising", "exception_withdrawn")
    ]
    return Brief(
        requester=director,
        request="Every team has scheduled its own December emails in Mailchimp, and some patrons would get five in a "
        "week. Sort the calendar out, please. My contact rule is pinned in #email-calendar, and the plan is on monday.",
        clues=[cover, retraction],
        rules=[rule],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@untangle_december_email_calendar.solution(
    traps={
        "trusts_the_priorities": "raised_by_its_owner",
        "trusts_the_ticks": "ticked_by_fundraising",
        "cover_never_ends": "raised_after_cover",
        "ignores_the_cover": "raised_under_cover",
        "skips_the_replies": "exception_withdrawn",
        "one_audience_at_a_time": "on_two_audiences",
        "judges_notices_by_title": "notice_that_sells",
    },
    variants=["writes_the_time_too"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def monday(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    mailchimp, posts = api["mailchimp"], api.slack.history("email-calendar")
    (cover,) = (post.text for post in posts if "I am away" in post.text)
    first, last = re.findall(r"\d{4}-\d\d-\d\d", cover)
    users = monday("{ users { id name email } }")["users"]
    director = next(user["id"] for user in users if user["email"] in request)
    deputy = next(user["id"] for user in users if user["name"] in cover)
    board = next(one["id"] for one in monday("{ boards { id name } }")["boards"] if one["name"] == "December emails")
    rows = "items_page(limit: 100) { items { id name column_values { id text } updates { replies { id text_body } } } }"
    log = 'activity_logs(column_ids: ["priority", "exception"], limit: 200) { user_id data created_at }'
    (plan,) = monday(f"{{ boards(ids: [{board}]) {{ {rows} {log} }} }}")["boards"]
    items = {item["name"]: item for item in plan["items_page"]["items"]}

    decided: dict[tuple[str, str], Any] = {}
    for entry in sorted(plan["activity_logs"], key=lambda entry: int(entry["created_at"])):
        day = str(datetime.fromtimestamp(int(entry["created_at"]) // 10**7, api.zone).date())
        is_covering = (first <= day <= last or slip.cover_never_ends) and not slip.ignores_the_cover
        change = json.loads(entry["data"])
        is_trusted = slip.trusts_the_priorities if change["column_id"] == "priority" else slip.trusts_the_ticks
        if entry["user_id"] == director or (entry["user_id"] == deputy and is_covering) or is_trusted:
            decided[change["pulse_name"], change["column_id"]] = change["textual_value"]

    def counts(campaign: Any) -> bool:
        title = campaign["settings"]["title"]
        is_withdrawn = "take that back" in str(items[title]["updates"]) and not slip.skips_the_replies
        if ((title, "exception") in decided and not is_withdrawn) or (
            slip.judges_notices_by_title and title in NOTICES
        ):
            return False
        return "Book" in mailchimp.get(f"/campaigns/{campaign['id']}/content")["plain_text"]

    def reached(to: Any) -> set[str]:
        segment = f"/segments/{to['segment_opts']['saved_segment_id']}" if "segment_opts" in to else ""
        found = mailchimp.every(f"/lists/{to['list_id']}{segment}/members", "members")
        return {member["email_address"] + to["list_id"] * slip.one_audience_at_a_time for member in found}

    def rank(campaign: Any) -> tuple[str, str]:
        return decided[campaign["settings"]["title"], "priority"], campaign["send_time"]

    placed: list[tuple[datetime, set[str]]] = []
    for campaign in sorted(filter(counts, mailchimp.every("/campaigns", "campaigns", status="schedule")), key=rank):
        item, people = items[campaign["settings"]["title"]], reached(campaign["recipients"])
        at = scheduled = datetime.fromisoformat(campaign["send_time"]).astimezone(api.zone)
        while any(people & others and abs(at - then) < timedelta(hours=48) for then, others in placed):
            at += timedelta(days=1)
        is_in_time = str(at.date()) <= next(cell["text"] for cell in item["column_values"] if cell["id"] == "last_day")
        placed += [(at, people)] * is_in_time
        if at == scheduled:
            continue
        mailchimp.post(f"/campaigns/{campaign['id']}/actions/unschedule")
        column, value = "status", "Pulled"
        if is_in_time:
            mailchimp.post(f"/campaigns/{campaign['id']}/actions/schedule", {"schedule_time": at.isoformat()})
            column = "send_date"
            value = f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if slip.writes_the_time_too else str(at.date())
        cell = f'board_id: {board}, item_id: {item["id"]}, column_id: "{column}", value: "{value}"'
        monday(f"mutation {{ change_simple_column_value({cell}) {{ id }} }}")
