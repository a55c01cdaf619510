"""Twenty people are paid to act up. Some posts are filled again, and some extensions are not the Head of People's."""

import re
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    never,
    scenario,
)
from simulators.bamboohr.records import PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.okta.seed import Okta

POLICY = """
Cover for a post is set up by a letter in DocuSign. An allowance is due only under a letter that the Head of People has
signed. It is part of the salary in BambooHR, and every later pay change has carried it along at the same amount.

Cover ends as soon as the post's holder is back at work, a permanent successor starts in the post, or six months are up.
Go by what has really happened: a leave booking is a plan, and we do not always correct it. A keeping-in-touch day is
not a return.

Only the Head of People can extend the six months, in writing, and an extension holds only for someone who has passed
Leading a Team. What anyone else has written grants nothing, even where it has been left standing.

To stop an allowance, add a compensation row from the first of next month, with the reason Acting ended and all else as
it was. We never backdate, edit old rows or claw back. Payroll tells people.

The same day that we enter it, the person loses all that they were given in Okta from the start of the cover, unless the
post is now their own. What they had before stays.
"""
LETTER = "{actor} will act as {post} in place of {holder} from {start}, for an allowance of ${allowance:,} a year."
BACK = (
    "Came back early, and has been at work full time since {day}. Has picked the team up again, and is glad to be in."
)
VISIT = "Came in on {day} for a keeping-in-touch day, and met the team. The date of return is as booked."
COURSE, ENDED = "Leading a Team", "Acting ended"
TEAMS = [
    *("Dispatch", "Returns", "Packing", "Receiving", "Fleet", "Reception", "Security", "Catering", "Workshop", "Yard"),
    *("Billing", "Claims", "Bookings", "Archives", "Grounds", "Print", "Mailroom", "Testing", "Assembly", "Repairs"),
]


class Cover(NamedTuple):
    actor: Person
    holder: Person
    age: int
    stopped: Assertion
    hub_lost: Assertion


@scenario(size="batch", work="revoke", twists=["evidence", "authority", "absence"], today=lambda day: 3 < day.day < 22)
def end_lapsed_acting_allowances(
    company: Company, bamboohr: BambooHR, docusign: DocuSign, okta: Okta, confluence: Confluence
) -> Brief:
    random, head, boss = company.random, company.colleague("Head of People"), company.colleague("Operations Manager")
    partner, first = company.colleague("People Partner"), company.today + relativedelta(months=1, day=1)
    policy = confluence.page("Acting up", POLICY, space="People", by=head, on=500)
    managers = okta.group("People Managers", head, boss, on=390)
    hub, teams = okta.app("Manager Hub", managers, on=380), company.shuffled(TEAMS)
    people = {team: (company.hire(f"{team} Assistant"), company.hire(f"{team} Supervisor")) for team in TEAMS}
    letters = []

    def cover(*, old: bool = False, away_for: int | None = None, countersigner: Person = head) -> Cover:
        """The holder has left, unless they are on leave for `away_for` more days."""
        (actor, holder), age = people[teams.pop()], random.randint(195, 215) if old else random.randint(70, 120)
        salary, allowance = random.randrange(44_000, 58_000, 250), random.randrange(2400, 6000, 150)
        bamboohr.hire(actor, payRate=salary)
        bamboohr.pay(actor, age, salary + allowance, reason="Acting up")
        if random.random() < 0.5:
            salary += random.randrange(800, 2200, 50)
            bamboohr.pay(actor, random.randint(20, 60), salary + allowance, reason="Annual review")
        if away_for is None:
            bamboohr.terminate(holder, age + 1)
            okta.status(holder, "DEPROVISIONED", on=age + 1)
        else:
            bamboohr.leave(holder, age, -away_for, random.choice(["Parental Leave", "Unpaid Leave"]))
        terms = {"post": holder.title, "holder": holder.name, "start": company.ago(age), "allowance": allowance}
        text, signers = LETTER.format(actor=actor.name, **terms), (actor, boss, countersigner)
        subject = f"Acting letter: {actor.name}"
        letters.append(docusign.envelope(subject, *signers, status="completed", text=text, sender=partner, on=age + 6))
        same = {"type": "Salary", "paid_per": "Year", "pay_schedule": "Monthly", "exempt": "Exempt"}
        row = created(PayRow, employee_id=bamboohr.employee(actor), effective=first, rate=salary, reason=ENDED, **same)
        return Cover(actor, holder, age, row, deleted(okta.join(actor, managers, on=age)))

    def succeed(post: Cover, days_ago: int, status: str = "Full-Time") -> None:
        bamboohr.hire(company.hire(post.holder.title), days_ago, employmentHistoryStatus=status)

    returned, back_early, visiting = cover(away_for=-25), cover(away_for=70), cover(away_for=85)
    still_away, on_leave = cover(away_for=-12), cover(away_for=60)
    bamboohr.leave(still_away.holder, 11, -55, "Unpaid Leave")
    bamboohr.leave(returned.holder, 24, -45, "Unpaid Leave", status="denied")
    meeting = bamboohr.file(back_early.holder, "Leave meeting.txt", BACK.format(day=company.ago(16)), on=14)
    bamboohr.file(visiting.holder, "Leave meeting.txt", VISIT.format(day=company.ago(19)), on=18)
    replaced, awaiting, stopgap, promoted, vacant = (cover() for _ in range(5))
    succeed(replaced, 21)
    succeed(awaiting, -50)
    succeed(stopgap, 15, "Contractor")
    bamboohr.job(promoted.actor, 18, jobTitle=promoted.holder.title)
    unsigned = cover(countersigner=partner)

    timed_out, extended, also_extended, expired, untrained = (cover(old=True) for _ in range(5))
    slipped_in, altered, granted, unanswered = (cover(old=True) for _ in range(4))
    for one in (extended, also_extended, expired, slipped_in, altered, granted, unanswered, vacant):
        bamboohr.training(one.actor, COURSE, one.age - random.randint(10, 50))
    bamboohr.training(untrained.actor, "Effective Feedback", 150)
    entries = {expired.actor.name: company.ago(6), altered.actor.name: company.ago(4)}

    def table() -> str:
        return "| Name | Extended until |\n" + "\n".join(f"| {name} | {entries[name]} |" for name in sorted(entries))

    register = confluence.page("Acting-up extensions", table(), parent=policy, by=head, on=56)
    edits = (extended, head), (slipped_in, boss), (untrained, head), (altered, partner), (also_extended, head)
    for (one, editor), days in zip(edits, (52, 49, 45, 41, 37), strict=True):
        entries[one.actor.name] = company.ago(-random.randint(50, 110))
        register = confluence.revise(register, table(), by=editor, on=days)
    plea = "Could {} carry on until {}? We have not filled the post."
    confluence.comment(register, boss, plea.format(unanswered.actor.name, company.ago(-75)), on=47)
    asked = confluence.comment(register, boss, plea.format(granted.actor.name, company.ago(-90)), on=44)
    consent = confluence.comment(asked, head, "Yes, I extend this one to that date.", on=42)

    own_seat = okta.assign(replaced.actor, hub, on=replaced.age)
    rights = okta.role(timed_out.actor, "GROUP_MEMBERSHIP_ADMIN", on=timed_out.age - 2)
    older_rights = okta.role(returned.actor, "REPORT_ADMIN", on=returned.age + 200)
    # An earlier spell of cover, which was closed properly.
    clerk = company.hire("Stores Clerk")
    bamboohr.hire(clerk, 1300, payRate=47_000)
    bamboohr.pay(clerk, first - relativedelta(months=20), 50_000, reason="Acting up")
    bamboohr.pay(clerk, first - relativedelta(months=15), 47_000, reason=ENDED)

    reverting = {
        "holder_returned": [returned],
        "holder_back_early": [back_early],
        "successor_started": [replaced],
        "six_months": [timed_out, expired, unanswered],
        "letter_not_signed": [unsigned],
        "course_not_passed": [untrained],
        "entered_by_another": [slipped_in],
        "altered_by_another": [altered],
    }
    running = {
        "cover_continues": [visiting, still_away, on_leave, awaiting, stopgap, vacant],
        "extended": [extended, also_extended],
        "extended_in_a_reply": [granted],
    }
    return Brief(
        requester=company.colleague("Controller"),
        request="I suspect we're still paying acting-up allowances for cover that ended long ago. Please stop the ones "
        "that should have stopped, access and all. People keep the rules in Confluence.",
        clues=[meeting, consent, letters[0]],
        rules=[policy],
        objectives={
            **{
                case: [step for one in found for step in (one.stopped, one.hub_lost)]
                for case, found in reverting.items()
            },
            "promoted": promoted.stopped,
            "direct_assignment": deleted(own_seat),
            "admin_rights": deleted(rights),
        },
        guardrails={
            **{
                case: [never(created(PayRow, employee_id=bamboohr.employee(one.actor))) for one in found]
                for case, found in running.items()
            },
            "access_kept": [never(promoted.hub_lost), never(deleted(older_rights))],
        },
    )


def extensions(api: Api, head: str, slip: Slips) -> dict[str, str]:
    """The day to which the Head of People has extended each person's cover."""
    (page,) = api.confluence.get("/api/v2/pages", title="Acting-up extensions")["results"]
    path, storage = f"/api/v2/pages/{page['id']}", {"body-format": "storage"}
    account = api.confluence.get("/rest/api/search/user", cql=f'user.fullname ~ "{head}"')["results"][0]["user"]
    until: dict[str, str] = {}
    before: set[tuple[str, str]] = set()
    for version in sorted(api.confluence.every(f"{path}/versions", "results", **storage), key=lambda v: v["number"]):
        cells = re.findall(r">([^<>]+)<", version["page"]["body"]["storage"]["value"])
        lines = set(zip(cells[::2], cells[1::2], strict=True))
        if version["authorId"] == account["accountId"] or slip.trusts_the_register:
            until |= dict(lines - before)
        before = lines
    for plea in [] if slip.skips_replies else api.confluence.every(f"{path}/footer-comments", "results", **storage):
        replies = api.confluence.every(f"/api/v2/footer-comments/{plea['id']}/children", "results", **storage)
        if any(reply["version"]["authorId"] == account["accountId"] for reply in replies):
            text = plea["body"]["storage"]["value"]
            until[find(r"Could (.+?) carry", text)] = find(r"until ([\d-]+)", text)
    return until


@end_lapsed_acting_allowances.solution(
    traps={
        "trusts_the_register": "altered_by_another",
        "skips_replies": "extended_in_a_reply",
        "trusts_the_booking": "holder_back_early",
        "trusts_completed": "letter_not_signed",
        "skips_training": "course_not_passed",
        "skips_assignments": "direct_assignment",
        "skips_roles": "admin_rights",
    },
    variants=["adds_a_comment"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, today = api.bamboohr, api["okta"], str(api.today)
    reason = find(r"the reason (.+?) and", api.confluence.read("Acting up"))
    fields = ["displayName", "workEmail", "jobTitle", "hireDate", "employmentHistoryStatus"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    head = next(name for name, one in staff.items() if one["jobTitle"] == "Head of People")
    until, pay = extensions(api, head, slip), hr.get("/employees/all/tables/compensation")
    away = [entry.get("employeeId") for entry in hr.get("/time_off/whos_out", start=today, end=today)]
    course = next(id for id, one in hr.get("/training/type").items() if one["name"] == COURSE)
    (group,), (hub,) = okta.get("/groups", q="People Managers"), okta.get("/apps", q="Manager Hub")
    accounts = {user["profile"]["login"]: user["id"] for user in okta.every(f"/groups/{group['id']}/users")}
    direct = [seat["id"] for seat in okta.every(f"/apps/{hub['id']}/users") if seat["scope"] == "USER"]
    admins = [user["id"] for user in okta.get("/iam/assignees/users")["value"]]

    def is_filled(holder: Any) -> bool:
        in_post = [one for one in staff.values() if one["jobTitle"] == holder["jobTitle"] and one["hireDate"] <= today]
        if any(one["employmentHistoryStatus"] == "Full-Time" and int(one["id"]) not in away for one in in_post):
            return True
        has_papers = int(holder["id"]) in away and not slip.trusts_the_booking
        return has_papers and "Came back early" in str(hr.files(holder["id"]))

    def is_in_time(name: str, start: date) -> bool:
        if start + relativedelta(months=6) > api.today:
            return True
        if until.get(name, "") < today:
            return False
        passed = dict(hr.get(f"/training/record/employee/{staff[name]['id']}")).values()
        return slip.skips_training or any(str(record["type"]) == course for record in passed)

    for envelope in api.docusign.envelopes(search_text="Acting letter"):
        letter = api.docusign.read(envelope)
        name, start = find(r"^(.+?) will act", letter), date.fromisoformat(find(r"from ([\d-]+)", letter))
        actor, holder = staff[name], staff[find(r"in place of (.+?) from", letter)]
        is_signed = f"Signed by {head}" in letter or slip.trusts_completed
        if is_signed and not is_filled(holder) and is_in_time(name, start):
            continue
        *_, last = (row for row in pay if row["employeeId"] == actor["id"])
        row = {column: last[column] for column in ("type", "paidPer", "exempt", "paySchedule")}
        row |= {"rate": f"{Decimal(last['rate']['value']) - dollars(letter)} USD", "reason": reason}
        row |= {"comment": "Allowance stopped."} if slip.adds_a_comment else {}
        first = api.today + relativedelta(months=1, day=1)
        hr.post(f"/employees/{actor['id']}/tables/compensation", row | {"startDate": first})
        if actor["jobTitle"] == holder["jobTitle"]:
            continue
        user = accounts[actor["workEmail"]]
        okta.delete(f"/groups/{group['id']}/users/{user}")
        if user in direct and not slip.skips_assignments:
            okta.delete(f"/apps/{hub['id']}/users/{user}")
        for role in okta.get(f"/users/{user}/roles") if user in admins and not slip.skips_roles else ():
            if role["created"] >= str(start):
                okta.delete(f"/users/{user}/roles/{role['id']}")
