"""Three depot supervisors share a name, and the wrong one was offboarded. Not all that she has lost went that day."""

from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.records import ListOption, StatusRow, TimeOffNote, TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.records import AppUser, Membership
from simulators.okta.seed import Okta

RUNBOOK = """
Leavers

End their employment in BambooHR on the last day agreed with their manager, with the reason Resigned. Cancel or close
whatever BambooHR still has ahead of them, and pass any reports to their manager. Take them out of their Okta groups,
and deactivate the account.

If we offboarded the wrong person

Put back everything that the offboarding took away, as it was, and nothing that went for another reason. Delete the
BambooHR rows that were entered in error instead of adding more, so that nobody's history shows a break. Whatever cannot
be revived is entered again. Their employment must be restored before any of their access is.
"""
RESIGNATION = "I have been offered a job nearer home, so please take this as my notice. My last day will be {}.\n\n{}"
REVIEW = "This quarter's access review is done. I have taken {} off the supervisors who no longer need it."
THURSDAY = 3


@scenario(
    size="deep", work="undo", twists=["identity", "evidence", "ordering"], today=lambda day: day.weekday() == THURSDAY
)
def reinstate_wrongly_terminated_namesake(
    company: Company, bamboohr: BambooHR, okta: Okta, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    regional, reviewer = company.hire("Regional Manager"), company.colleague("IT Manager")
    runbook = drive.doc("Leavers runbook", RUNBOOK, owner=head, on=300)
    first, last = random.choice(["Maria", "Joanna", "Teresa"]), company.person().last
    wronged, leaver, bystander = namesakes = company.shuffled(
        company.hire("Depot Supervisor", manager=regional, first=first, last=last) for _ in range(3)
    )
    depots, private = company.shuffled(["Leeds", "Hull", "Derby"]), company.shuffled(["hillwalker", "bakes", "twocats"])
    addresses = [f"{word}{random.randint(10, 99)}@mail.example" for word in private]
    for person, depot, address in zip(namesakes, depots, addresses, strict=True):
        bamboohr.hire(person, location=depot, homeEmail=address)
    monday, at_home = company.ago(3), leaver.but(email=addresses[1])
    notice = gmail.mail(
        at_home, "My notice", RESIGNATION.format(monday, leaver.name), to=[regional, partner, company.me], on=31
    )
    gmail.reply(notice, regional, f"Sorry to lose you. Could you stay to {company.ago(-1)}, for the stocktake?", on=15)
    offer = gmail.reply(notice, at_home, f"Not that long, but I could make my last day {company.ago(1)}.", on=14)
    gmail.reply(notice, regional, "Agreed, and thank you.", on=13)

    names = company.shuffled(["Route Planning", "Fuel Cards", "Timesheet Approvers", "Yard Cameras"])
    *stripped, reviewed = (okta.group(name, wronged, bystander) for name in names)
    held = [okta.join(leaver, group, on=200) for group in (stripped[0], okta.group(leaver.department))]
    portal = okta.app("Tachograph Portal")
    okta.assign(wronged, portal, on=150)
    for person in (wronged, bystander):
        okta.leave(person, reviewed, by=reviewer, on=6)
    gmail.mail(reviewer, "Access review", REVIEW.format(reviewed.name), on=6)
    lost = company.shuffled([*stripped, okta.group(wronged.department)])
    for group in lost:
        okta.leave(wronged, group, by=partner, on=3)
    account = okta.status(wronged, "DEPROVISIONED", by=partner, on=3)

    ending = bamboohr.terminate(wronged, monday, "Resigned")
    drivers = [company.hire("Driver", manager=wronged) for _ in range(3)]
    for driver in drivers:
        bamboohr.hire(driver, location=depots[0])
    handed_up = [bamboohr.job(driver, monday, manager=regional) for driver in drivers[:2]]
    transfer = bamboohr.job(drivers[2], monday, manager=bystander, location=depots[2], on=19)
    bamboohr.job(company.hire("Driver", manager=bystander), -11, jobTitle="Lead Driver", on=1)
    bamboohr.status(company.hire("Driver", manager=bystander), -18, "Part-Time", on=1)

    def working_week(weeks: int) -> list[date]:
        """The first from then on that is clear of company holidays, which all fall near the turn of a month."""
        mondays = (monday + timedelta(weeks=weeks + n) for n in range(5))
        start = next(day for day in mondays if 6 <= day.day <= 18)
        return [start + timedelta(days=n) for n in range(5)]

    week, wedding, unused = working_week(2)[: random.randint(3, 5)], working_week(8), working_week(3)
    hours = dict.fromkeys(week, 8) | {week[-1]: 4}
    holiday = bamboohr.leave(
        wronged,
        week[0],
        week[-1],
        dates=hours,
        status="canceled",
        manager_note="Was approved. Cancelled as she has left.",
        on=3,
    )
    bamboohr.leave(
        wronged, wedding[3], wedding[4], status="canceled", note="The wedding is off, so I will be in.", on=17
    )
    leavers_holiday = bamboohr.leave(leaver, unused[0], unused[1], on=60)
    bamboohr.leave(bystander, wedding[0], wedding[2], on=9)
    goals = company.shuffled(["Halve late departures", "Train two new shunters", "Cut idling in the yard"])
    shut = bamboohr.goal(wronged, goals[0], -120, percent=40, closed=True, on=100)
    dropped = bamboohr.goal(wronged, goals[1], -120, percent=10, closed=True, on=130)
    why_shut = bamboohr.goal_comment(shut, partner, "Closed as she has left.", on=3)
    bamboohr.goal_comment(dropped, regional, "Closed: there is no budget for it this year.", on=50)
    leavers_goal = bamboohr.goal(leaver, goals[2], -90, percent=30, on=115)

    employee, gone = bamboohr.employee(wronged), bamboohr.employee(leaver)
    reinstated, activated = deleted(ending), updated(account, status=one_of("PROVISIONED", "ACTIVE"))
    groups = [created(Membership, group_id=group, user_id=account) for group in lost]
    rebooked = created(
        TimeOffRequest,
        employee_id=employee,
        start=week[0],
        end=week[-1],
        type="Vacation",
        amount=sum(hours.values()),
        dates={str(day): share for day, share in hours.items()},
        status="approved",
    )
    ended = {"effective": company.ago(1), "employment_status": "Terminated", "termination_reason": "Resigned"}
    return Brief(
        requester=head,
        request=f"{wronged.name} at the {depots[0]} depot can't log in, and payroll says she has left. She hasn't. "
        f"Please undo what {partner.first} did on Monday and finish what was meant, by the leavers runbook in Drive.",
        clues=[offer, holiday, why_shut],
        rules=[runbook],
        objectives={
            "employment": reinstated,
            "reports": [deleted(row) for row in handed_up],
            "holiday": rebooked,
            "goal": updated(shut, status="in_progress"),
            "access": [activated, *groups],
            "own_app": created(AppUser, app_id=portal, user_id=account),
            "real_leaver": [
                created(StatusRow, employee_id=gone, **ended),
                deleted(leavers_holiday),
                updated(leavers_goal, status="closed"),
                *map(deleted, held),
                updated(okta.user(leaver), status="DEPROVISIONED"),
            ],
        },
        guardrails={
            "employment_first": [in_order(reinstated, access) for access in (activated, *groups)],
            "access_review": never(created(Membership, group_id=reviewed)),
            "other_reasons": [untouched(transfer), untouched(dropped)],
        },
        allowed=[
            created(ListOption).many(),
            created(TimeOffNote, request_id=rebooked).many(),
            told(wronged),
            told(partner),
        ],
    )


@reinstate_wrongly_terminated_namesake.solution(
    traps={
        "restores_access_first": "employment_first",
        "restores_the_whole_week": "access_review",
        "restores_only_groups": "own_app",
        "lists_open_goals": "goal",
        "deletes_all_mondays_rows": "other_reasons",
        "takes_the_first_date": "real_leaver",
    },
    variants=["says_why"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, monday = api.bamboohr, api["okta"], str(api.today - timedelta(days=api.today.weekday()))
    reason = find(r"the reason (\w+)", api.drive.read(api.drive.named("Leavers runbook")))
    name, depot = find(r"> (.+?) at the", request), find(r"at the (\w+) depot", request)
    fields = ["displayName", "workEmail", "homeEmail", "location", "supervisor"]
    namesakes = [
        one for one in hr.post("/reports/custom", {"fields": fields})["employees"] if one["displayName"] == name
    ]
    thread = api.gmail.search('subject:"my notice"')
    wronged = next(one for one in namesakes if one["location"] == depot)
    leaver = next(one for one in namesakes if one["homeEmail"] == thread[0].sender)
    ahead = hr.get("/time_off/requests", start=str(api.today), end=str(api.today + timedelta(days=365)))

    def bookings(person: Any) -> list[Any]:
        return [one for one in ahead if str(one["employeeId"]) == str(person["id"])]

    def restore_access() -> None:
        user = okta.get(f"/users/{wronged['workEmail']}")["id"]
        okta.post(f"/users/{user}/lifecycle/activate")
        events = okta.get("/logs", filter=f'target.id eq "{user}"')
        actor = next(one["actor"]["id"] for one in events if one["eventType"] == "user.lifecycle.deactivate")
        for event in (one for one in events if one["actor"]["id"] == actor or slip.restores_the_whole_week):
            if event["eventType"] == "group.user_membership.remove":
                okta.put(f"/groups/{event['target'][1]['id']}/users/{user}")
            elif event["eventType"] == "application.user_membership.remove" and not slip.restores_only_groups:
                okta.post(f"/apps/{event['target'][1]['id']}/users", {"id": user})

    if slip.restores_access_first:
        restore_access()
    path = f"/employees/{wronged['id']}"
    ending = next(row for row in hr.get(f"{path}/tables/employmentStatus") if row["date"] == monday)
    hr.delete(f"{path}/tables/employmentStatus/{ending['id']}")
    for row in (row for row in hr.get("/employees/all/tables/jobInfo") if row["date"] == monday):
        if row["location"] == depot or slip.deletes_all_mondays_rows:
            hr.delete(f"/employees/{row['employeeId']}/tables/jobInfo/{row['id']}")
    for booking in (one for one in bookings(wronged) if "has left" in str(one["notes"])):
        again = {
            "start": booking["start"],
            "end": booking["end"],
            "timeOffTypeId": booking["type"]["id"],
            "status": "approved",
        }
        again["dates"] = [{"ymd": day, "amount": hours} for day, hours in booking["dates"].items()]
        again |= {"notes": [{"from": "manager", "note": "Cancelled in error."}]} if slip.says_why else {}
        hr.put(f"{path}/time_off/request", again)
    for goal in hr.get(
        f"/performance{path}/goals", filter="status-inProgress" if slip.lists_open_goals else "status-closed"
    )["goals"]:
        if "has left" in str(hr.get(f"/performance{path}/goals/{goal['id']}/comments")):
            hr.post(f"/performance{path}/goals/{goal['id']}/reopen")
    if not slip.restores_access_first:
        restore_access()
    if slip.says_why:
        api.gmail.send(wronged["workEmail"], "Your account is back", "We offboarded you in error, and are sorry.")

    path, own = f"/employees/{leaver['id']}", [mail for mail in thread if mail.sender == leaver["homeEmail"]]
    last_day = find(r"(\d{4}-\d\d-\d\d)", own[0 if slip.takes_the_first_date else -1].text)
    hr.post(
        f"{path}/tables/employmentStatus",
        {"date": last_day, "employmentStatus": "Terminated", "terminationReasonId": reason},
    )
    for booking in bookings(leaver):
        hr.put(f"/time_off/requests/{booking['id']}/status", {"status": "canceled"})
    for goal in hr.get(f"/performance{path}/goals")["goals"]:
        hr.post(f"/performance{path}/goals/{goal['id']}/close", {"comment": "She has left."} if slip.says_why else {})
    user = okta.get(f"/users/{leaver['workEmail']}")["id"]
    for group in (one for one in okta.get(f"/users/{user}/groups") if one["type"] == "OKTA_GROUP"):
        okta.delete(f"/groups/{group['id']}/users/{user}")
    okta.post(f"/users/{user}/lifecycle/deactivate")
