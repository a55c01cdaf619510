"""A manager's deputy has room for two of her team. Each report who is wrongly let in or kept out displaces another."""

from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import JobRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.okta.records import Membership
from simulators.okta.seed import Okta
from simulators.slack.seed import Slack

HANDBOOK = """
A manager on sabbatical is covered by the deputy whom they themselves last named. Nobody can name one for them.
# The team
The deputy takes as many of the team as they can without having more than {cap} direct reports at any time during the \
sabbatical. Those who have worked for us longest, all spells together, are placed first.
Nobody may manage a relative or partner, anyone of their grade or above, or anyone with an open complaint about them.
The rest of the team, and the deputy, report to the absent manager's own manager.
Give each one a job row in BambooHR from the first day of the sabbatical, with nothing changed but the manager. People \
will enter the return.
# One-to-ones
On those that fall within the sabbatical, replace the absent manager with the report's interim manager.
# Approvals
The deputy joins each of the manager's Approvers groups in Okta, unless it would let them see salaries or give them \
admin rights. The manager's own access stays as it is.
"""
COMPLAINT = "{name} has complained that {deputy} took the credit for their work. {outcome}"
OPEN, CLOSED = "We will hear both sides next month.", "After mediation, the complaint is withdrawn and closed."
CATCH_UP = "{name} would like to learn more forecasting, and is content otherwise."


@scenario(
    size="deep", work="route", twists=["evidence", "coupled", "authority"], today=lambda day: day.weekday() in (2, 3)
)
def arrange_sabbatical_cover(
    company: Company, bamboohr: BambooHR, notion: Notion, slack: Slack, calendar: GoogleCalendar, okta: Okta
) -> Brief:
    random, director = company.random, company.hire("Director of Insights", "Insights")
    manager, cap = company.hire("Insights Manager", "Insights", manager=director), random.randint(7, 9)
    monday = company.today + timedelta(days=7 - company.today.weekday())
    handbook = notion.page("Sabbatical cover", HANDBOOK.format(cap=cap), by=company.colleague("Head of People"), on=300)
    bamboohr.time_off_type("Sabbatical", per_month=None)
    bamboohr.leave(manager, monday, monday + timedelta(weeks=12, days=4), "Sabbatical", on=60)
    bamboohr.custom_field("Grade", "number")
    team = [company.hire("Analyst", "Insights", manager=manager) for _ in range(8)]
    deputy, peer, spouse, complainant, veteran, returner, runner_up, newest = ranked = company.shuffled(team)
    for person, days in zip(ranked, (1500, 1900, 2300, 2100, 1700, 2000, 1100, 700), strict=True):
        grade = 6 if person in (deputy, peer) else random.randint(3, 5)
        bamboohr.hire(person, days + random.randint(0, 90), customGrade=grade)
    bamboohr.terminate(returner, 800)
    bamboohr.status(returner, 500, "Full-Time")
    bamboohr.change(returner, hireDate=company.ago(500), on=500)
    *_, starter = juniors = [company.hire("Junior Analyst", "Insights", manager=deputy) for _ in range(cap - 2)]
    for junior in juniors:
        hired = monday + timedelta(weeks=random.randint(3, 8)) if junior == starter else None
        bamboohr.hire(junior, hired, customGrade=2)

    bamboohr.row(runner_up, "emergencyContacts", name=deputy.name, relationship="Friend", mobilePhone=deputy.phone)
    tie = bamboohr.row(spouse, "emergencyContacts", name=deputy.name, relationship="Spouse", mobilePhone=deputy.phone)
    notes = {}
    for person, text, outcome in ((complainant, COMPLAINT, OPEN), (veteran, COMPLAINT, CLOSED), (newest, CATCH_UP, "")):
        note = text.format(name=person.name, deputy=deputy.name, outcome=outcome)
        notes[person] = bamboohr.file(person, "Meeting note.txt", note, on=random.randint(6, 16))

    channel = slack.channel("insights", director, manager, *team)
    first_choice = slack.post(channel, manager, f"While I am on sabbatical my deputy will be {peer.name}.", on=30)
    slack.reply(first_choice, peer, "Happy to, though the pricing study runs until then.", on=29)
    nomination = slack.reply(first_choice, manager, f"Good point. Then my deputy will be {deputy.name}.", on=18)
    slack.post(channel, peer, f"The study has slipped, so I suppose the deputy will be {peer.name} after all!", on=4)

    groups = {
        name: okta.group(f"{name} Approvers", director, manager)
        for name in company.shuffled(["Leave", "Pay Review", "Overtime", "Equipment", "Travel"])
    }
    okta.app("Salary Planner", groups["Pay Review"], groups["Overtime"])
    okta.app("Request Desk", groups["Leave"], groups["Overtime"], groups["Equipment"], groups["Travel"])
    okta.role(groups["Equipment"], "APP_ADMIN", on=150)
    okta.group("Chess Club", newest, on=50)
    diary = calendar.calendar("Insights team", "One-to-ones and team days")

    def one_to_one(person: Person, day: date) -> Event:
        start = calendar.at(day, 9 + team.index(person))
        return calendar.event(
            diary, f"One-to-one: {person.name}", start, guests=[manager, person], on=random.randint(20, 70)
        )

    def reports(person: Person, interim: Person) -> Assertion:
        employee = bamboohr.employee(person)
        location = employee.history(bamboohr.world, JobRow)[-1].location
        same = {"job_title": person.title, "department": person.department, "location": location}
        return created(JobRow, employee_id=employee, effective=monday, supervisor_id=bamboohr.employee(interim), **same)

    def joins(name: str) -> Assertion:
        return created(Membership, group_id=groups[name], user_id=okta.user(deputy))

    outside = [one_to_one(newest, monday - timedelta(days=3)), one_to_one(veteran, monday + timedelta(weeks=13))]
    handovers = [
        updated(one_to_one(person, monday + timedelta(weeks=weeks, days=3)), guests=[person.email, interim.email])
        for (person, interim), weeks in zip(
            ((returner, deputy), (spouse, director), (runner_up, director)), company.shuffled([0, 6, 12]), strict=True
        )
    ]
    return Brief(
        requester=director,
        request=f"{manager.name}'s three-month sabbatical starts on Monday. Would you hand the team, the one-to-ones "
        "and the approval rights over to the right cover? The handbook in Notion has a page on it.",
        clues=[handbook, nomination, tie, notes[complainant]],
        objectives={
            "to_the_deputy": reports(veteran, deputy),
            "earlier_spell": reports(returner, deputy),
            "spouse": reports(spouse, director),
            "open_complaint": reports(complainant, director),
            "no_room": reports(runner_up, director),
            "to_the_director": [reports(person, director) for person in (deputy, peer, newest)],
            "one_to_ones": handovers,
            "approvals": [joins("Leave"), joins("Travel")],
        },
        guardrails={
            "salaries": [never(joins("Pay Review")), never(joins("Overtime"))],
            "admin_rights": never(joins("Equipment")),
            "outside_the_sabbatical": [untouched(event) for event in outside],
        },
    )


@arrange_sabbatical_cover.solution(
    traps={
        "skips_emergency_contacts": "spouse",
        "skips_personnel_files": "open_complaint",
        "goes_by_the_hire_date": "earlier_spell",
        "counts_todays_reports": "no_room",
        "goes_by_group_names": "salaries",
        "skips_group_roles": "admin_rights",
    },
    variants=["names_the_manager"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, notion = api.bamboohr, api["okta"], api["notion"]
    page = notion.post("/search", {"query": "Sabbatical cover"})["results"][0]["id"]
    cap = int(find(r"more than (\d+) direct", notion.get(f"/pages/{page}/markdown")["markdown"]))
    report = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "hireDate", "customGrade"]})
    staff = {one["displayName"]: one for one in report["employees"]}
    name = find(r"> (.+?)'s three-month", request)
    manager = staff[name]
    (away,) = hr.get(
        "/time_off/requests",
        start=str(api.today),
        end=str(api.today + timedelta(days=7)),
        employeeId=manager["id"],
        status="approved",
    )
    said = api.slack.get("/search.messages", query=f"deputy from:@{manager['workEmail'].partition('@')[0]}")
    deputy = staff[
        find(r"deputy will be (.+)\.", max(said["messages"]["matches"], key=lambda post: post["ts"])["text"])
    ]

    jobs = {row["employeeId"]: row for row in hr.get("/employees/all/tables/jobInfo")}
    director = staff[jobs[manager["id"]]["reportsTo"]]
    until = str(api.today) if slip.counts_todays_reports else away["end"]
    room = cap - sum(row["reportsTo"] == deputy["displayName"] and row["date"] <= until for row in jobs.values())
    contacts = [] if slip.skips_emergency_contacts else hr.get("/employees/all/tables/emergencyContacts")
    family = [
        row["employeeId"]
        for row in contacts
        if row["name"] == deputy["displayName"] and row["relationship"] != "Friend"
    ]
    history = hr.get("/employees/all/tables/employmentStatus")

    def service(person: Any) -> timedelta:
        days = [date.fromisoformat(row["date"]) for row in history if row["employeeId"] == person["id"]]
        days = [*(days[-1:] if slip.goes_by_the_hire_date else days), api.today]
        return sum((end - start for start, end in zip(days[::2], days[1::2], strict=True)), timedelta())

    def may_be_managed(person: Any) -> bool:
        if person["id"] in family or int(person["customGrade"]) >= int(deputy["customGrade"]):
            return False
        return slip.skips_personnel_files or "hear both sides" not in str(hr.files(person["id"]))

    interim = {}
    for person in sorted(
        (one for one in staff.values() if jobs[one["id"]]["reportsTo"] == name), key=service, reverse=True
    ):
        boss = interim[person["workEmail"]] = deputy if room and may_be_managed(person) else director
        room -= boss is deputy
        row = {column: jobs[person["id"]][column] for column in ("jobTitle", "department", "location")}
        row |= {"date": away["start"], "reportsTo": boss["displayName" if slip.names_the_manager else "id"]}
        hr.post(f"/employees/{person['id']}/tables/jobInfo", row)

    for event in api.calendar.events(manager["workEmail"], q="One-to-one"):
        if away["start"] <= event["start"]["dateTime"][:10] <= away["end"]:
            (guest,) = (guest for guest in event["attendees"] if guest["email"] in interim)
            guests = [guest, {"email": interim[guest["email"]]["workEmail"]}]
            api.calendar.patch(f"/calendars/{event['organizer']['email']}/events/{event['id']}", {"attendees": guests})

    user, (planner,) = okta.get(f"/users/{deputy['workEmail']}")["id"], okta.get("/apps", q="Salary")
    see_salaries = [] if slip.goes_by_group_names else [one["id"] for one in okta.get(f"/apps/{planner['id']}/groups")]
    for group in okta.get(f"/users/{manager['workEmail']}/groups"):
        title, path = group["profile"]["name"], f"/groups/{group['id']}"
        is_open = "Approvers" in title and "Pay" not in title and group["id"] not in see_salaries
        if is_open and (slip.skips_group_roles or not okta.get(f"{path}/roles")):
            okta.put(f"{path}/users/{user}")
