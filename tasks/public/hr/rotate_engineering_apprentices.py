"""Shipyard apprentices change shops. Whoever is not truly signed off keeps a bench that somebody else wanted."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.relativedelta import MO, relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    never,
    scenario,
    told,
)
from simulators.airtable.seed import Airtable
from simulators.bamboohr.records import JobRow
from simulators.bamboohr.seed import BambooHR
from simulators.basecamp.records import Access, Todo
from simulators.basecamp.seed import Basecamp
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.records import Membership
from simulators.okta.seed import Okta

RULES = """
Apprentice rotation

The next placements begin on {start}. The shops and the apprentices are in the Training School base in Airtable.

An apprentice moves only if their own supervisor has ticked their sign-off in Basecamp, and has not taken it back.
Everyone else stays just as they are, and fills one of their shop's places.

Place the movers one at a time, earliest Finishes first. Each goes to the first shop in syllabus order that they still
need, may enter and that has a place left. They no longer need a shop that they have worked in, or been credited with.
Judge these as they will stand when the placement begins:
- Nobody under 18 enters the Dry Dock, and nobody enters the Welding Shop without Hot Work Safety training in date.
- Nobody enters a shop that occupational health has ruled out for them.
- Nobody enters a shop whose teaching day is their college day. The college often changes days between terms.

For each mover:
1. Add a job row in BambooHR from the first day, with the shop as location and its foreman as supervisor. Title and
   department stay the same.
2. Now, so that they can read up, swap their old shop's Basecamp project and Okta group for the new shop's.
3. Book a half-hour first review for them and the foreman, on the shop's first teaching day of the placement. A shop's
   reviews run back to back from 14:00, in the order in which you placed them.
"""
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
WORKSHOPS = ["Plate Shop", "Pipe Shop", "Machine Shop", "Electrical Shop", "Joinery"]
COURSE = "Hot Work Safety"
HEALTH_CHECKS = ["Hearing and sight are normal.", "Fit for all duties.", "Lung function is normal."]
# Places in the syllabus. The first and third shops end up exactly full.
FIRST, WELDING, THIRD, FOURTH, DRY_DOCK, SIXTH, LAST = range(7)


@dataclass
class Apprentice:
    person: Person
    shop: int
    sign_off: Todo
    college: Event


@scenario(size="long", work="schedule", twists=["coupled", "absence"], today=lambda day: 8 <= day.day <= 24)
def rotate_engineering_apprentices(
    company: Company,
    bamboohr: BambooHR,
    airtable: Airtable,
    basecamp: Basecamp,
    okta: Okta,
    calendar: GoogleCalendar,
    drive: GoogleDrive,
) -> Brief:
    random, manager = company.random, company.hire("Training Manager", "People")
    start = company.today + relativedelta(months=1, day=1, weekday=MO)
    rules = drive.doc("Apprentice rotation rules", RULES.format(start=start), owner=manager, on=12)
    shops, offset = company.shuffled(WORKSHOPS), random.randrange(5)
    shops.insert(WELDING, "Welding Shop")
    shops.insert(DRY_DOCK, "Dry Dock")
    teaching, foremen = [(offset + n) % 5 for n in range(len(shops))], [company.hire("Foreman") for _ in shops]
    projects = [
        basecamp.project(shop, people=[foreman], on=random.randint(100, 700))
        for shop, foreman in zip(shops, foremen, strict=True)
    ]
    groups = [okta.group(shop, foreman) for shop, foreman in zip(shops, foremen, strict=True)]
    scheme, everyone = basecamp.project("Apprentice scheme", people=[manager], on=90), okta.group("Apprentices", on=150)
    sign_offs = basecamp.todolist(scheme, "End of placement sign-offs", by=manager, on=30)
    roll = airtable.table(
        "Training School", "Apprentices", {"Name": "text", "Finishes": "date", "College day this term": DAYS}
    )
    bamboohr.course(COURSE, renew_months=12)
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    finishes: dict[str, int] = {}
    moves: list[tuple[str, Apprentice, int]] = []
    terms = iter(random.sample(range(300, 900), 40))

    def at_college(person: Person, weekday: int, monday: date) -> Event:
        return calendar.event(
            person, "College", calendar.at(monday + timedelta(days=weekday), 9), 420, repeats="FREQ=WEEKLY"
        )

    def apprentice(
        served: list[int],
        college_day: int,
        *,
        born: date | None = None,
        trained: date | None = None,
        health: str = "",
        junior: bool = False,
    ) -> Apprentice:
        person, ages = company.hire("Apprentice"), [80 + 91 * n for n in reversed(range(len(served)))]
        birthday = born or company.ago(random.randint(7400, 8400))
        bamboohr.hire(person, ages[0], manager=foremen[served[0]], location=shops[served[0]], dateOfBirth=birthday)
        for shop, age in zip(served[1:], ages[1:], strict=True):
            bamboohr.job(person, age, manager=foremen[shop], location=shops[shop])
        bamboohr.training(person, COURSE, trained or random.randint(40, 75))
        bamboohr.file(
            person, "Occupational health check.txt", health or random.choice(HEALTH_CHECKS), on=random.randint(10, 60)
        )
        finishes[person.email] = next(terms) + 600 * junior
        cells = {
            "Name": person.name,
            "Finishes": company.ago(-finishes[person.email]),
            "College day this term": DAYS[college_day],
        }
        airtable.row(roll, cells)
        basecamp.grant(projects[served[-1]], person)
        okta.join(person, everyone, on=79)
        okta.join(person, groups[served[-1]], on=random.randint(60, 79))
        sign_off = basecamp.todo(
            sign_offs, f"Sign off {person.name}", assignees=[person], by=manager, on=random.randint(20, 29)
        )
        return Apprentice(person, served[-1], sign_off, at_college(person, college_day, start - timedelta(weeks=12)))

    def mover(
        case: str, to: int, *, skips: int | None = None, college_day: int | None = None, **details: Any
    ) -> Apprentice:
        """They have worked in every shop before `to`, but for the one that they skip."""
        clear = [day for day in range(5) if day not in (teaching[to], teaching[to if skips is None else skips])]
        served = company.shuffled(shop for shop in range(to) if shop != skips) or [LAST]
        one = apprentice(served, random.choice(clear) if college_day is None else college_day, **details)
        one.sign_off = basecamp.complete(one.sign_off, by=foremen[one.shop], on=random.randint(5, 12))
        moves.append((case, one, to))
        return one

    for to in [FIRST, THIRD, WELDING] * company.count(1) + [SIXTH]:
        basecamp.comment((plain := mover("plain_moves", to)).sign_off, foremen[plain.shop], "A tidy test piece.", on=4)
    eighteen_years_before = start - relativedelta(years=18)
    mover("under_eighteen", SIXTH, skips=DRY_DOCK, born=eighteen_years_before + timedelta(days=random.randint(20, 90)))
    mover("just_eighteen", DRY_DOCK, born=eighteen_years_before - timedelta(days=2))
    mover("training_runs_out", THIRD, skips=WELDING, trained=start - relativedelta(years=1, days=3))
    mover(
        "unfit_for_the_dock",
        SIXTH,
        skips=DRY_DOCK,
        health="Has had dizzy spells. Not to work in the Dry Dock until further notice.",
    )
    mover("college_clash", DRY_DOCK, skips=FOURTH, college_day=teaching[FOURTH])
    changed = mover("college_day_changes", SIXTH, skips=FOURTH)
    calendar.change(changed.college, recurrence=["RRULE:FREQ=WEEKLY;COUNT=12"], on=6)
    new_day = at_college(changed.person, teaching[FOURTH], start)
    credited = mover("credited_with_a_shop", DRY_DOCK, skips=FOURTH)
    credit = bamboohr.training(
        credited.person, "Prior learning review", 50, notes=f"Credited with the {shops[FOURTH]}, done at another yard."
    )
    tidied = basecamp.change(mover("sign_off_archived", FOURTH).sign_off, status="archived", on=3)
    mover("first_shop_full", WELDING, skips=FIRST, junior=True)
    mover("third_shop_full", FOURTH, skips=THIRD, junior=True)

    kept = {"self_ticked": FIRST, "taken_back": THIRD, "not_ticked": FOURTH, "another_foreman": SIXTH}
    stayers = {case: apprentice(list(range(shop + 1)), teaching[shop - 1]) for case, shop in kept.items()}
    basecamp.complete(stayers["self_ticked"].sign_off, by=stayers["self_ticked"].person, on=8)
    basecamp.complete(stayers["another_foreman"].sign_off, by=foremen[DRY_DOCK], on=7)
    hasty = basecamp.complete(stayers["taken_back"].sign_off, by=foremen[THIRD], on=9)
    second_thoughts = basecamp.comment(
        hasty, foremen[THIRD], "I ticked too soon. The test piece failed, so not yet.", on=4
    )

    columns: dict[str, Any] = {
        "Shop": "text",
        "Syllabus order": "number",
        "Foreman": "text",
        "Teaching day": DAYS,
        "Places next term": "number",
    }
    table, filled = (
        airtable.table("Training School", "Shops", columns),
        Counter([*kept.values(), *(to for _, _, to in moves)]),
    )
    for shop in company.shuffled(range(len(shops))):
        places = filled[shop] + {FIRST: 0, THIRD: 0, LAST: 4}.get(shop, 1)
        airtable.rows(table, (shops[shop], shop + 1, foremen[shop].name, DAYS[teaching[shop]], places))

    reviews = Counter[int]()
    for case, one, to in sorted(moves, key=lambda move: finishes[move[1].person.email]):
        person, member = one.person, basecamp.user(one.person)
        job = {
            "location": shops[to],
            "supervisor_id": bamboohr.employee(foremen[to]),
            "job_title": person.title,
            "department": person.department,
        }
        review = calendar.at(start + timedelta(days=teaching[to]), 14) + timedelta(minutes=30 * reviews[to])
        reviews[to] += 1
        objectives[case] += [
            created(JobRow, employee_id=bamboohr.employee(person), effective=start, **job),
            created(Access, user_id=member, project_id=projects[to]),
            deleted(basecamp.world.all(Access, user_id=member.id, project_id=projects[one.shop].id)[0]),
            created(Membership, user_id=okta.user(person), group_id=groups[to]),
            deleted(okta.join(person, groups[one.shop])),
            created(Event, people=[person.email, foremen[to].email], start=review, minutes=30),
        ]

    return Brief(
        requester=manager,
        request="The apprentices change placement next month. Please work out who goes where, and set them up in their "
        "new shops. The Apprentice rotation rules are in Drive.",
        clues=[rules, credit, tidied, second_thoughts],
        rules=[new_day],
        objectives={**objectives},
        guardrails={
            case: never(created(JobRow, employee_id=bamboohr.employee(one.person))) for case, one in stayers.items()
        },
        allowed=[told(person) for person in (*foremen, *(one.person for _, one, _ in moves))],
    )


@rotate_engineering_apprentices.solution(
    traps={
        "any_tick_will_do": "self_ticked",
        "skips_comments": "taken_back",
        "skips_archived_to_dos": "sign_off_archived",
        "forgets_the_stayers": "first_shop_full",
        "skips_health_checks": "unfit_for_the_dock",
        "skips_credits": "credited_with_a_shop",
        "goes_by_this_terms_day": "college_day_changes",
    },
    variants=["on_the_foremans_calendar"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, basecamp, okta = api.bamboohr, api["basecamp"], api["okta"]
    start = date.fromisoformat(find(r"begin on ([\d-]+)", api.drive.read(api.drive.named("Apprentice rotation rules"))))
    shops = sorted(api.airtable.rows("Training School", "Shops"), key=lambda shop: shop["Syllabus order"])
    roll = sorted(api.airtable.rows("Training School", "Apprentices"), key=lambda row: row["Finishes"])
    fields = ["displayName", "workEmail", "dateOfBirth", "jobTitle", "department"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    course = next(one for one in hr.get("/training/type").values() if one["name"] == "Hot Work Safety")
    projects = {one["name"]: one["id"] for one in basecamp.every("/projects.json")}
    members = {
        one["name"]: one["id"] for one in basecamp.every(f"/projects/{projects['Apprentice scheme']}/people.json")
    }
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    logins = {user["profile"]["login"]: user["id"] for user in okta.every(f"/groups/{groups['Apprentices']}/users")}
    week = [f"{start + timedelta(days=n):%A}" for n in range(5)]

    def recordings(type: str, status: str = "active") -> list[Any]:
        return basecamp.every(
            "/projects/recordings.json", type=type, bucket=projects["Apprentice scheme"], status=status
        )

    def history(name: str) -> list[Any]:
        return [row for row in jobs if str(row["employeeId"]) == str(staff[name]["id"])]

    todos = recordings("Todo") + ([] if slip.skips_archived_to_dos else recordings("Todo", "archived"))
    taken_back = (
        []
        if slip.skips_comments
        else [one["parent"]["id"] for one in recordings("Comment") if "too soon" in one["content"]]
    )
    ticks = {
        one["title"]: one["completion"]["creator"]["name"]
        for one in todos
        if "completion" in one and one["id"] not in taken_back
    }
    movers, left = [], {shop["Shop"]: shop["Places next term"] for shop in shops}
    for row in roll:
        now, ticked_by = history(row["Name"])[-1], ticks.get(f"Sign off {row['Name']}")
        if ticked_by == now["reportsTo"] or (ticked_by and slip.any_tick_will_do):
            movers.append(row)
        elif not slip.forgets_the_stayers:
            left[now["location"]] -= 1

    def closed_to(row: Any) -> list[str]:
        person = staff[row["Name"]]
        records = list(hr.get(f"/training/record/employee/{person['id']}").values())
        papers = "" if slip.skips_health_checks else str(hr.files(person["id"]))
        closed = [job["location"] for job in history(row["Name"])] + re.findall(
            r"Not to work in the (.+?) until", papers
        )
        closed += [] if slip.skips_credits else re.findall(r"Credited with the (.+?),", str(records))
        trained = max(one["completed"] for one in records if str(one["type"]) == str(course["id"]))
        if date.fromisoformat(trained) + relativedelta(months=int(course["frequency"])) < start:
            closed.append("Welding Shop")
        if date.fromisoformat(person["dateOfBirth"]) + relativedelta(years=18) > start:
            closed.append("Dry Dock")
        window = {"timeMin": f"{start}T00:00:00Z", "timeMax": f"{start + timedelta(days=6)}T00:00:00Z"}
        (college,) = api.calendar.events(person["workEmail"], q="College", singleEvents=True, **window)
        day = (
            row["College day this term"]
            if slip.goes_by_this_terms_day
            else f"{datetime.fromisoformat(college['start']['dateTime']):%A}"
        )
        return closed + [shop["Shop"] for shop in shops if shop["Teaching day"] == day]

    arrivals: dict[str, list[int]] = defaultdict(list)
    departures: dict[str, list[int]] = defaultdict(list)
    for row in movers:
        closed, person, old = closed_to(row), staff[row["Name"]], history(row["Name"])[-1]["location"]
        shop = next((one for one in shops if one["Shop"] not in closed and left[one["Shop"]] > 0), shops[-1])
        new, foreman = shop["Shop"], staff[shop["Foreman"]]
        left[new] -= 1
        kept = {name: person[name] for name in ("jobTitle", "department")}
        hr.post(
            f"/employees/{person['id']}/tables/jobInfo",
            {"date": start, "location": new, "reportsTo": foreman["id"], **kept},
        )
        okta.delete(f"/groups/{groups[old]}/users/{logins[person['workEmail']]}")
        okta.put(f"/groups/{groups[new]}/users/{logins[person['workEmail']]}")
        begins = datetime.combine(start + timedelta(days=week.index(shop["Teaching day"])), time(14), api.zone)
        begins += timedelta(minutes=30 * len(arrivals[new]))
        times = {
            "start": {"dateTime": begins.isoformat()},
            "end": {"dateTime": (begins + timedelta(minutes=30)).isoformat()},
        }
        guests = [{"email": one["workEmail"]} for one in (person, foreman)]
        host = foreman["workEmail"] if slip.on_the_foremans_calendar else "primary"
        api.calendar.post(
            f"/calendars/{host}/events", {"summary": f"First review: {row['Name']}", "attendees": guests, **times}
        )
        arrivals[new].append(members[row["Name"]])
        departures[old].append(members[row["Name"]])
    for name in (name for name in left if arrivals[name] or departures[name]):
        basecamp.put(
            f"/projects/{projects[name]}/people/users.json", {"grant": arrivals[name], "revoke": departures[name]}
        )
