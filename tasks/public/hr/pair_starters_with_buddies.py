"""Three offices queue their volunteers for next month's starters. One wrong name in a queue moves all behind it."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.basecamp.records import Todo, Todolist
from simulators.basecamp.seed import Basecamp
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.slack.seed import Slack

SCHEME = """
Each starter in BambooHR gets one to-do in the list for the month they start, called "Welcome" and their full name. It
is assigned to their buddy alone and is due on their first day.

A buddy has volunteered in #buddies and has not taken it back since, wherever they said so. On the starter's first day
they work in the same office, report to a different manager and have a year's service. They are not away for any whole
day, on leave or on business, from then to that Friday. Nobody holds more than two unfinished welcomes, old or new.

Take the starters by first day. Each gets, of those who qualify, whoever has gone longest since they last finished a
welcome for anyone, employee or student. Someone who has never finished one comes first.

A pairing that is already made stands, and holds its place from the outset, if the buddy qualifies. It need not have
been their turn. If they do not, that starter is paired in their turn like the rest, on the to-do they already have.
"""
OFFERS = ["Count me in.", "Happy to.", "Yes please, put me down.", "I'm in.", "Glad to help."]
DEBRIEFS = ["All went smoothly. The lunch voucher was a nice touch.", "Went well, though the laptop came a day late."]
LAST_ONE = "I enjoyed it, but with the evening classes I can't give anyone that time again. Let this one be my last."
# Those who have waited longest come first.
QUEUES = [
    ["moving", "quit_in_slack", "carries_one", "had_an_intern", "steady", "next_up"],
    ["at_a_fair", "stands_in"],
    ["quit_in_basecamp", "already_paired", "on_leave", "out_of_turn"],
]


@scenario(size="batch", work="allocate", twists=["coupled", "half_done"], today=lambda day: 8 <= day.day <= 22)
def pair_starters_with_buddies(
    company: Company, basecamp: Basecamp, bamboohr: BambooHR, slack: Slack, calendar: GoogleCalendar
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    first = (company.today.replace(day=1) + timedelta(days=32)).replace(day=1)
    mondays = [first + timedelta(days=-first.weekday() % 7, weeks=week) for week in range(7)]
    offices = company.shuffled(["Canal Street", "Northgate", "The Maltings"])
    old_hand, new_hand = company.hire("Studio Lead"), company.hire("Project Director")
    project = basecamp.project("Starter buddies", "Who looks after whom.", people=[head, partner], on=400)
    scheme = basecamp.document(project, "How buddies are chosen", SCHEME.strip(), by=head, on=390)
    lists: dict[str, Todolist] = {}
    who: dict[str, Person] = {}
    finished: dict[str, Todo] = {}

    def list_for(day: date) -> Todolist:
        if (name := f"{day:%B %Y}") not in lists:
            opened = min(day.replace(day=1) - timedelta(days=10), company.ago(7))
            lists[name] = basecamp.todolist(project, name, by=partner, on=opened)
        return lists[name]

    def joiner(office: str, day: date, manager: Person = new_hand) -> Person:
        person = company.person().but(title=random.choice(["Architect", "Surveyor", "Technician"]))
        person = person.but(email=person.email.replace("mail.example", company.domain), department="Operations")
        bamboohr.hire(person, day, manager=manager, location=office)
        return person

    def welcome(buddy: Person, office: str, age: int) -> Todo:
        day = company.ago(age + company.ago(age).weekday())
        title, made = f"Welcome {joiner(office, day).name}", day - timedelta(days=3)
        return basecamp.todo(list_for(day), title, assignees=[buddy], due=day, by=partner, on=made)

    def volunteer(case: str, office: str, hired: int | None = None) -> Person:
        who[case] = company.hire(random.choice(["Architect", "Surveyor", "Technician"]), manager=old_hand)
        bamboohr.hire(who[case], hired, location=office)
        return who[case]

    for office, queue in zip(offices, QUEUES, strict=True):
        ages = sorted(random.sample(range(84, 280, 7), len(queue) + (spare := company.count(1))), reverse=True)
        for case, age in zip([*queue, *(f"{office} {n}" for n in range(spare))], ages, strict=True):
            # The one who is moving has also waited longer than anyone in the office that they move to.
            buddy, age = volunteer(case, office), 301 if case == "moving" else age
            finished[case] = basecamp.complete(welcome(buddy, office, age), by=buddy, on=age - 5)
    basecamp.grant(project, volunteer("too_new", offices[1], random.randint(150, 250)))
    call = slack.post(
        "buddies", partner, "Time to renew the list. Who will be a buddy from here on? Reply here.", on=140
    )
    for person in company.shuffled(who.values()):
        slack.reply(call, person, random.choice(OFFERS))
    slack.reply(call, who["quit_in_slack"], "Sorry, too much on these days. Please take my name off.", on=31)
    debriefs = {case: random.choice(DEBRIEFS) for case in ("steady", "stands_in", "on_leave", "carries_one")}
    for case, text in debriefs.items():
        basecamp.comment(finished[case], who[case], text, on=random.randint(40, 60))
    last_one = basecamp.comment(finished["quit_in_basecamp"], who["quit_in_basecamp"], LAST_ONE, on=48)
    welcome(who["carries_one"], offices[0], 21)

    placements = basecamp.project("Student placements", "Six weeks with us.", people=[partner], on=90)
    arrivals, student = basecamp.todolist(placements, "Arrivals", by=partner, on=80), company.person()
    hosting = basecamp.todo(
        arrivals, f"Welcome {student.name}", assignees=[who["had_an_intern"]], due=company.ago(63), by=partner, on=70
    )
    basecamp.complete(hosting, by=who["had_an_intern"], on=56)
    basecamp.close(placements)

    move = bamboohr.job(who["moving"], first, location=offices[1])
    fair = calendar.out_of_office(who["at_a_fair"], mondays[1] + timedelta(days=1), 3, "Exhibiting at the timber fair")
    calendar.out_of_office(who["steady"], mondays[0] + timedelta(days=2), 2, "Site survey up north")
    calendar.event(who["stands_in"], "Dentist", calendar.at(mondays[1] + timedelta(days=2), 15), 45)
    bamboohr.leave(who["on_leave"], mondays[0] + timedelta(days=1), mondays[0] + timedelta(days=4))

    # One starter joins the team of the volunteer who is moving, so the turn passes to these two.
    bamboohr.job(who["at_a_fair"], 300, manager=company.colleague("Operations Manager"))
    bamboohr.job(who["stands_in"], 300, manager=company.colleague("Operations Manager"))
    starters = {
        (place, week): joiner(offices[place], mondays[week], old_hand if (place, week) == (1, 1) else new_hand)
        for place, week in company.shuffled((place, week) for place in range(3) for week in range(4))
    }
    slipped = joiner(offices[0], mondays[6])
    basecamp.todolist(project, f"{mondays[6]:%B %Y}", by=partner, on=3)
    names = ", ".join(person.name for person in company.shuffled([*starters.values(), slipped]))
    slack.post("buddies", company.colleague("Recruiter"), f"Signed so far for {first:%B}: {names}.", on=12)

    def paired(week: int, case: str, title: str) -> Todo:
        return basecamp.todo(list_for(first), title, assignees=[who[case]], due=mondays[week], by=partner, on=5)

    mispaired = paired(0, "on_leave", f"Welcome {starters[2, 0].name}")
    paired(3, "already_paired", f"Welcome {starters[2, 3].name}")
    informal = paired(2, "out_of_turn", f"Show {starters[2, 2].last} the ropes")

    def pairing(place: int, week: int, case: str) -> Assertion:
        title, buddy = mentions("Welcome", starters[place, week].name), basecamp.user(who[case])
        return created(Todo, title=title, assignee_ids=[buddy], due_on=mondays[week], parent_id=list_for(first))

    return Brief(
        requester=head,
        request="Could you give each of next month's starters a buddy? The rules and the to-dos are in Starter buddies "
        f"in Basecamp. {partner.first} paired a few last week before being pulled onto something else.",
        clues=[last_one, hosting, move, fair],
        rules=[scheme],
        objectives={
            "one_place_left": pairing(0, 0, "carries_one"),
            "intern_counts": [pairing(0, 1, "steady"), pairing(0, 2, "steady")],
            "end_of_the_queue": [pairing(0, 3, "next_up"), pairing(1, 3, "at_a_fair")],
            "moving_office": [pairing(1, 0, "moving"), pairing(1, 2, "moving")],
            "away_on_business": pairing(1, 1, "stands_in"),
            "reassigned": updated(mispaired, assignee_ids=[basecamp.user(who["already_paired"])]),
            "place_already_held": pairing(2, 1, "on_leave"),
        },
        guardrails={"not_next_month": never(created(Todo, title=mentions(slipped.name)))},
        allowed=[
            updated(mispaired, body=ANY, subscriber_ids=ANY),
            updated(informal, title=mentions("Welcome", starters[2, 2].name)),
        ],
    )


@pair_starters_with_buddies.solution(
    traps={
        "reads_only_slack": "reassigned",
        "skips_closed_projects": "intern_counts",
        "goes_by_todays_office": "moving_office",
        "skips_the_calendars": "away_on_business",
        "forgets_standing_pairs": "place_already_held",
    },
    variants=["notifies_the_buddy"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    basecamp, hr = api["basecamp"], api.bamboohr
    month = (api.today.replace(day=1) + timedelta(days=32)).replace(day=1)
    project = next(one for one in basecamp.every("/projects.json") if one["name"] == "Starter buddies")
    closed = [] if slip.skips_closed_projects else basecamp.every("/projects.json", status="archived")

    def recordings(type: str, where: Any) -> list[Any]:
        return basecamp.every("/projects/recordings.json", type=type, bucket=where["id"])

    recordings("Document", project)
    todolist = next(one for one in recordings("Todolist", project) if one["name"] == f"{month:%B %Y}")
    todos = [todo for where in (project, *closed) for todo in recordings("Todo", where)]
    accounts = {one["email_address"]: one["id"] for one in basecamp.every(f"/projects/{project['id']}/people.json")}
    everyone = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "hireDate"]})["employees"]
    staff, jobs = {one["workEmail"]: one for one in everyone}, hr.get("/employees/all/tables/jobInfo")
    leave = hr.get("/time_off/whos_out", start=str(month), end=str(month + timedelta(days=40)))
    replies = [post for post in api.slack.history("buddies") if post.ts != post.thread_ts]
    quitters = [post.author for post in replies if "name off" in post.text]
    for comment in [] if slip.reads_only_slack else recordings("Comment", project):
        quitters += [comment["creator"]["email_address"]] * ("my last" in comment["content"])
    away: dict[str, list[tuple[str, str]]] = {}
    for email in (post.author for post in replies if post.author not in quitters):
        away[email] = [(one["start"], one["end"]) for one in leave if one["name"] == staff[email]["displayName"]]
        events = [] if slip.skips_the_calendars else api.calendar.events(email, timeMin=f"{month}T00:00:00Z")
        trips = [event for event in events if event.get("eventType") == "outOfOffice"]
        away[email] += [(trip["start"]["dateTime"][:10], trip["end"]["dateTime"][:10]) for trip in trips]

    def job(person: Any, day: date) -> Any:
        rows = [row for row in jobs if str(row["employeeId"]) == str(person["id"]) and row["date"] <= str(day)]
        return max(rows, key=lambda row: row["date"])

    def qualifies(email: str, starter: Any) -> bool:
        day = date.fromisoformat(starter["hireDate"])
        theirs, own = job(starter, day), job(staff[email], api.today if slip.goes_by_todays_office else day)
        friday = day + timedelta(days=4 - day.weekday())
        return (
            own["location"] == theirs["location"]
            and own["reportsTo"] != theirs["reportsTo"]
            and staff[email]["hireDate"] <= str(day - timedelta(days=365))
            and not any(start <= str(friday) and end >= str(day) for start, end in away[email])
        )

    def holder(todo: Any) -> str:
        return str(todo["assignees"][0]["email_address"])

    def last_finished(email: str) -> str:
        done = (todo["completion"]["created_at"] for todo in todos if todo["completed"] and holder(todo) == email)
        return str(max(done, default=""))

    begun = [todo for todo in todos if todo["parent"]["id"] == todolist["id"]]
    held = Counter(holder(todo) for todo in todos if not todo["completed"] and todo not in begun)
    waiting = []
    for starter in (one for one in everyone if one["hireDate"].startswith(f"{month:%Y-%m}")):
        title = f"Welcome {starter['displayName']}"
        same_day = (todo for todo in begun if todo["due_on"] == starter["hireDate"])
        made = next((todo for todo in same_day if title.split()[-1] in todo["content"].split()), None)
        if made and qualifies(holder(made), starter):
            held[holder(made)] += not slip.forgets_standing_pairs
        else:
            waiting.append((starter, title, made))
    for starter, title, made in sorted(waiting, key=lambda item: item[0]["hireDate"]):
        buddy = min((email for email in away if held[email] < 2 and qualifies(email, starter)), key=last_finished)
        held[buddy] += 1
        fields = {"content": title, "assignee_ids": [accounts[buddy]], "due_on": starter["hireDate"]}
        fields |= {"notify": True, "description": "Thank you for doing this."} if slip.notifies_the_buddy else {}
        if made:
            basecamp.put(f"/todos/{made['id']}.json", fields)
        else:
            basecamp.post(f"/todolists/{todolist['id']}/todos.json", fields)
