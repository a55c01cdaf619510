"""Nearly every snoozed chat gives a reason. Many of the reasons have run out, and some of the owners have gone."""

import re
from collections import defaultdict
from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.parser import parse

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.intercom.records import Contact
from simulators.intercom.seed import Intercom
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

RULE = """
Snoozing. There are two good reasons, and no others.

1. Engineering has yet to fix the customer's problem, and needs nothing from us. Leave those snoozes as they are. Mind
that a Jira status tells only so much: issues stay open after the fix is live, and get closed as duplicates before it.
2. The customer has named a day to hear from us, and it is still ahead. Go by the last day that they gave any of us. The
snooze must end on that day at 09:00 where they are, so correct it if it does not.

Reopen anything else, without writing to the customer. A reopened chat stays with its owner, unless they are away today
or no longer work in Support. Then it goes to the Support inbox, with no teammate. Take that from BambooHR, as nobody
keeps Intercom up to date.
"""
PROBLEMS = [
    "Exports time out",
    "Invites never arrive",
    "The calendar sync drops events",
    "Uploads stall at 99%",
    "Search misses recent files",
    "Captions drift out of step",
    "The app crashes on tablets",
    "Webhooks fire twice",
    "Thumbnails come out black",
]
QUESTIONS = ["Can we talk about moving our archive over?", "We need help setting up single sign-on."]
NAMED_DAY = "I am tied up for now. Please come back to me on {:%d %B %Y}."
CHANGED_DAY = "Change of plan on that chat: please come back to me on {:%d %B %Y}."
FIX_IS_LIVE = "The fix is live for all customers. Keeping this open to add tests."
CITIES = {"London": "Europe/London", "Tokyo": "Asia/Tokyo", "Sydney": "Australia/Sydney", "Toronto": "America/Toronto"}
STILL_WAITING = ["being_worked_on"] * 3 + ["closed_as_a_duplicate"]
DONE_WAITING = ["issue_closed", "issue_closed", "fix_in_a_comment", "fix_in_the_work_log", "engineer_has_asked"]
DAY_AHEAD = ["on_the_right_day"] * 3 + ["runs_too_long", "runs_too_long", "changed_in_a_chat", "changed_by_phone"]
GONE = ["owner_on_holiday", "owner_on_long_leave", "owner_has_moved_on"]


@scenario(size="batch", work="resume", twists=["stale", "paging"])
def wake_wrongly_snoozed_conversations(
    company: Company, intercom: Intercom, jira: Jira, bamboohr: BambooHR, slack: Slack
) -> Brief:
    random, lead, engineer = company.random, company.colleague("Support Lead"), company.colleague("Engineer")
    rule = slack.post("support", lead, RULE, on=90, pinned=True)
    agents = company.shuffled(company.hire("Support Agent", "Support", manager=lead) for _ in range(7))
    gone, present, team = dict(zip(GONE, agents, strict=False)), agents[3:], intercom.team("Support", *agents)
    bamboohr.leave(gone["owner_on_holiday"], company.ago(4), company.ago(-4))
    bamboohr.leave(present[0], company.ago(-7), company.ago(-11))
    bamboohr.leave(present[1], company.today, status="canceled")
    long_leave = bamboohr.status(gone["owner_on_long_leave"], company.ago(5), "On Leave", comment="Parental leave")
    bamboohr.job(gone["owner_has_moved_on"], company.ago(6), department="Sales", jobTitle="Sales Engineer")
    project, problems = jira.project("ENG", "Engineering requests"), company.shuffled(PROBLEMS)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Record] = [long_leave]

    def escalate(case: str, problem: str, owner: Person, age: int) -> str:
        issue = jira.issue(project, problem, "Reported by a customer.", by=owner, on=age, status="In Progress")
        if case == "issue_closed":
            jira.move(issue, "Done", by=engineer, on=random.randint(2, 8))
        elif case == "closed_as_a_duplicate":
            jira.link(issue, "duplicates", jira.issue(project, problem, on=40, status="In Progress"))
            jira.move(issue, "Done", by=engineer, on=7, resolution="Duplicate")
        elif case == "fix_in_a_comment":
            clues.append(jira.comment(issue, engineer, FIX_IS_LIVE, on=4))
        elif case == "engineer_has_asked":
            clues.append(jira.comment(issue, engineer, "I am stuck until Support gets me the customer's logs.", on=6))
        else:
            jira.comment(issue, engineer, "Reproduced. Looking into it.", on=age - 1)
            work = FIX_IS_LIVE if case == "fix_in_the_work_log" else "Narrowed down the cause."
            logged = jira.worklog(issue, engineer, random.randrange(60, 240, 30), work, on=random.randint(2, 8))
            clues.extend([logged] * (case == "fix_in_the_work_log"))
        return issue.key

    def change_the_day(case: str, contact: Contact, owner: Person, day: date) -> None:
        if case == "changed_by_phone":
            clues.append(intercom.contact_note(contact, lead, f'They rang: "{CHANGED_DAY.format(day)}"', on=3))
        else:
            clues.append(other := intercom.conversation(contact, CHANGED_DAY.format(day), assignee=owner, on=3))
            intercom.close(other, owner)

    others = ["day_has_passed", "day_chosen_by_us", *["no_reason"] * company.count(2)]
    for case in company.shuffled([*STILL_WAITING, *DONE_WAITING, *DAY_AHEAD, *GONE, *others]):
        city, age, owner = random.choice(list(CITIES)), random.randint(12, 25), gone.get(case) or random.choice(present)
        person = company.person(company.business("Media"))
        contact = intercom.contact(person, location={"city": city}, on=random.randint(100, 400))
        is_bug = case in (*STILL_WAITING, *DONE_WAITING)
        problem = problems.pop() if is_bug else random.choice(QUESTIONS)
        chat = intercom.conversation(contact, problem, assignee=owner, team=team, on=age)
        intercom.reply(chat, owner, "Thank you for writing in. I am on it.")
        day, later = company.ago(-random.randint(3, 9)), company.ago(-random.randint(20, 40))
        due, until = (datetime.combine(one, time(9), ZoneInfo(CITIES[city])) for one in (day, later))
        if is_bug:
            intercom.note(chat, owner, f"Waiting on {escalate(case, problem, owner, age)}.")
        elif case.startswith("changed"):
            intercom.reply(chat, contact, NAMED_DAY.format(later))
            change_the_day(case, contact, owner, day)
        elif case in (*DAY_AHEAD, "day_has_passed"):
            intercom.reply(chat, contact, NAMED_DAY.format(company.ago(4) if case == "day_has_passed" else day))
        elif case == "day_chosen_by_us":
            intercom.note(chat, owner, f"Parking this until {later:%d %B %Y}, when it should be quieter.")
        intercom.snooze(chat, owner, due if case == "on_the_right_day" else until)

        if case in (*STILL_WAITING, "on_the_right_day"):
            guardrails[case].append(untouched(chat))
        elif case in DAY_AHEAD:
            objectives[case].append(updated(chat, state="snoozed", snoozed_until=due))
        else:
            keeper = None if case in GONE else intercom.admin(owner)
            objectives[case].append(updated(chat, state="open", admin_assignee_id=keeper, team_assignee_id=team))
    intercom.conversation(company.person(), "Where do I change my password?", team=team, on=0)
    return Brief(
        requester=company.colleague("Head of Support"),
        request="I think people have been snoozing Intercom chats to make the backlog look smaller. Go through "
        "everything that is snoozed and get moving whatever should be. The rule is pinned in #support.",
        clues=clues,
        rules=[rule],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def is_awaited(api: Api, key: str, slip: Slips) -> bool:
    """Whether the next move on an issue is Engineering's."""
    fields = api["jira"].get(f"/issue/{key}", fields="resolution,comment,issuelinks")["fields"]
    if fields["resolution"]:
        is_duplicate = fields["resolution"]["name"] == "Duplicate" and not slip.stops_at_closed
        links = [link.get("outwardIssue") or link["inwardIssue"] for link in fields["issuelinks"]]
        return is_duplicate and is_awaited(api, links[0]["key"], slip)
    said = str(fields["comment"]) + ("" if slip.skips_the_work_log else str(api["jira"].get(f"/issue/{key}/worklog")))
    return not re.search("fix is live|stuck until", said)


def at_work_in_support(api: Api, slip: Slips) -> list[str]:
    """Their names."""
    out = [one["name"] for one in api.bamboohr.get("/time_off/whos_out", start=str(api.today), end=str(api.today))]
    statuses = [] if slip.reads_only_whos_out else api.bamboohr.get("/employees/all/tables/employmentStatus")
    on_leave = [str(row["employeeId"]) for row in statuses if row["employmentStatus"] == "On Leave"]
    staff = (one for one in api.bamboohr.get("/employees/directory")["employees"] if one["department"] == "Support")
    return [one["displayName"] for one in staff if one["displayName"] not in out and str(one["id"]) not in on_leave]


@wake_wrongly_snoozed_conversations.solution(
    traps={
        "skips_the_work_log": "fix_in_the_work_log",
        "stops_at_closed": "closed_as_a_duplicate",
        "skips_contact_notes": "changed_by_phone",
        "reads_one_chat": "changed_in_a_chat",
        "reads_only_whos_out": "owner_on_long_leave",
    },
    variants=["leaves_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    intercom = api["intercom"]
    api.slack.get("/pins.list", channel=api.slack.channel("support"))
    me, present = intercom.get("/me")["id"], at_work_in_support(api, slip)
    names = {int(admin["id"]): admin["name"] for admin in intercom.get("/admins")["admins"]}
    (team,) = (one for one in intercom.get("/teams")["teams"] if one["name"] == "Support")
    cities = {one["id"]: one["location"].get("city") for one in intercom.every("/contacts", "data")}
    chats = intercom.every("/conversations", "conversations")

    def step(chat: Any, kind: str, **details: Any) -> None:
        intercom.post(
            f"/conversations/{chat['id']}/parts", {"type": "admin", "admin_id": me, "message_type": kind, **details}
        )

    for chat in (one for one in chats if one["state"] == "snoozed"):
        parts = intercom.get(f"/conversations/{chat['id']}")["conversation_parts"]["conversation_parts"]
        contact = chat["source"]["author"]["id"]
        if any(is_awaited(api, key, slip) for key in re.findall(r"ENG-\d+", str(parts))):
            continue
        said = str([part["body"] for part in parts if part["author"]["id"] == contact])
        if "come back" in said and not slip.reads_one_chat:
            said += str([one["source"]["body"] for one in chats if one["source"]["author"]["id"] == contact])
        if "come back" in said and not slip.skips_contact_notes:
            said += str(intercom.get(f"/contacts/{contact}/notes"))
        days = [parse(day).date() for day in re.findall(r"to me on (\d+ \w+ \d+)", said)]
        if days and days[-1] > api.today:
            due = int(datetime.combine(days[-1], time(9), ZoneInfo(CITIES[cities[contact]])).timestamp())
            if chat["snoozed_until"] != due:
                step(chat, "snoozed", snoozed_until=due)
            continue
        step(chat, "open")
        if names[chat["admin_assignee_id"]] not in present:
            step(chat, "assignment", assignee_id=team["id"])
        if slip.leaves_notes:
            note = {"type": "admin", "admin_id": me, "message_type": "note", "body": "Reopened: no reason to snooze."}
            intercom.post(f"/conversations/{chat['id']}/reply", note)
