"""A design studio staffs next week. Each brief goes to whoever has most time, and nobody has as much as it seems."""

import json
import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, updated
from simulators.bamboohr.seed import BambooHR
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.seed import Columns, Monday

RULES = """
Who takes what

Put each designer's free time for the week, counting no new brief, in Free hours on the Studio capacity board. A
working day is 8 hours. Start from the days that HR has them working that week. Take off their own office's holidays,
approved leave, any day that they will spend on company business outside the studio, and the Hours of every unfinished
piece of work in their name on monday. Ordinary meetings do not count.

Go through the New briefs on Design requests, by Due date and then oldest first. A brief is ready only if its copy
is in Drive, not in the trash, and our Copy Editor has approved the wording that it now has. Otherwise set it to Needs
copy. Give a ready one its Hours, for what its requester now wants, from this rate card.

{card}

It goes whole to the designer with most hours still free, the earlier surname in a tie: set Designer, and Status to
Assigned. Video may go only to those whose Flashing images training is in date. If nobody who may take it has the
hours, set it to Freelance, with no Designer. The Free hours column does not change as briefs are given out.
"""
FORMATS, DAY = ["Banner", "Poster", "Video"], 8
TOPICS = [
    "Loyalty card",
    "Gift guide",
    "Store opening",
    "Student offer",
    "App launch",
    "Recycling scheme",
    "Late hours",
]
TOPICS += ["Free delivery", "Trade counter", "Repair service", "Open evening"]
COPY = "{topic}. Ask in any branch, or read more on our website. {ending}"
APPROVAL, FLASHING = "Approved.", "Flashing images"
UNREADY = ["no_link", "in_the_trash", "never_approved", "approved_by_its_author", "rewritten_since"]


def suits(day: date) -> bool:
    """Late in the week, and clear of the company's own holidays."""
    return day.weekday() in (3, 4) and day.month not in (6, 7, 12)


@scenario(size="batch", work="allocate", twists=["coupled", "absence", "units"], today=suits)
def assign_studio_briefs_for_sprint(
    company: Company, monday: Monday, bamboo: BambooHR, drive: GoogleDrive, calendar: GoogleCalendar
) -> Brief:
    random, manager = company.random, company.hire("Studio Manager", "Marketing")
    requester = company.colleague("Campaign Manager")
    week = [company.ago(company.today.weekday() - 7 - n) for n in range(5)]
    first = {"Banner": random.randint(2, 4), "Poster": random.randint(4, 6), "Video": DAY}
    further = {"Banner": 1, "Poster": 2, "Video": DAY // 2}
    card = [f"{kind}: {first[kind]} hours for the first size, and {further[kind]} for each other." for kind in FORMATS]
    card[-1] = "Video: a day for the first size, and half a day for each other."
    rules = drive.doc("Studio rules", RULES.format(card="\n".join(card)), owner=manager, on=150)

    roles = ["goes_part_time", "regional_holiday", "leave_in_days", "away_on_a_shoot", "helps_on_a_subitem", "all_week"]
    staff = {role: company.hire("Designer", "Marketing", manager=manager) for role in company.shuffled(roles)}
    part_timer, abroad, volunteer, traveller, helper, untrained = (staff[role] for role in roles)
    editor = company.hire("Copy Editor", "Marketing")
    bamboo.course(FLASHING, renew_months=12)
    for person in staff.values():
        bamboo.hire(person, location="Toronto" if person is abroad else "Head Office")
        bamboo.training(person, FLASHING, random.randint(380, 410) if person is untrained else random.randint(90, 320))
    fewer_days = bamboo.status(part_timer, week[0], "Part-Time", comment="3 days a week, Tuesday to Thursday", on=12)
    bamboo.holiday("Founders' Day (Toronto office)", week[0])
    bamboo.time_off_type("Volunteering", "days", per_month=None)
    bamboo.leave(volunteer, week[2], week[3], "Volunteering", dates={week[2]: 1, week[3]: "0.5"})
    bamboo.leave(helper, week[4], week[4] + timedelta(days=4), dates={week[4]: 4, week[4] + timedelta(days=4): DAY})
    bamboo.leave(untrained, week[3], week[4], status="requested")
    shoot = calendar.event(
        requester,
        "Catalogue shoot",
        week[1],
        days=2,
        guests=[traveller, abroad],
        responses={abroad: "declined"},
        description="Both days on location at the coast, from first light.",
    )
    calendar.event(manager, "Studio stand-up", calendar.at(week[0], 9), 15, guests=staff.values())

    statuses = ["New", "Assigned", "Needs copy", "Freelance", "Done"]
    columns: Columns = {"Status": statuses, "Format": FORMATS, "Sizes": "numbers", "Due": "date", "Copy": "link"}
    board = monday.board("Design requests", {**columns, "Designer": "people", "Hours": "numbers"}, owner=manager)
    capacity = monday.board("Studio capacity", {"Designer": "people", "Free hours": "numbers"}, owner=manager)
    fair = monday.board("Trade fair", {"Owner": "people", "Status": "status", "Due date": "date"}, owner=requester)
    monday.subitem_board(fair, {"Hours": "numbers"})
    stand = monday.item(fair, "Build the stand", by=requester, on=20, owner=requester, status="Working on it")
    panel_hours = random.randint(5, 9)
    panels = monday.subitem(
        stand, "Wall panels", by=requester, person=helper, status="Working on it", hours=panel_hours
    )
    monday.subitem(stand, "Floor plan", by=requester, person=volunteer, status="Done", hours=random.randint(3, 6))

    lost = dict(zip(roles, (2 * DAY, DAY, DAY + 4, 2 * DAY, 4 + panel_hours, 0), strict=True))
    names = iter(company.shuffled((topic, kind) for topic in TOPICS for kind in FORMATS[:2]))
    objectives, free = defaultdict[str, list[Assertion]](list), {}
    for role, person in staff.items():
        carried = random.randint(3, 9)
        for status, hours in (("Assigned", carried), ("Done", random.randint(3, 9))):
            title, due = f"{company.business('Stores').name} co-branded artwork", week[4] if status != "Done" else 0
            cells: dict[str, Any] = {"status": status, "designer": person, "hours": hours, "due": due or company.ago(3)}
            monday.item(board, title, by=requester, on=random.randint(8, 28), format="Poster", **cells)
        free[person] = 5 * DAY - lost[role] - carried
        row = monday.item(capacity, person.name, by=manager, on=100, designer=person)
        objectives[role].append(updated(row, values={"free_hours": free[person]}))

    folder, brand = drive.folder("Copy", on=300), drive.shared_drive("Brand", editor, on=300)
    cases = [*UNREADY, "on_the_shared_drive", "approved_in_a_reply", "sizes_added", *["briefs"] * company.count(5)]
    # The most urgent is a video, so that it falls to the freest designer unless the training is checked.
    cases = ["lapsed_training", *company.shuffled([*cases, "too_big", "videos", "videos"])]
    ages = sorted(random.sample(range(6, 32), len(cases)), reverse=True)
    dues = [week[0], *(random.choice(week[1:]) for _ in cases[1:])]
    films, allowed, clues = iter(company.shuffled(TOPICS)), [], []
    for due, age, case in sorted(zip(dues, ages, cases, strict=True), key=lambda brief: (brief[0], -brief[1])):
        is_video = case in ("lapsed_training", "too_big", "videos")
        topic, kind = (next(films), "Video") if is_video else next(names)
        title, sizes = f"{topic} {kind.lower()}", 9 if case == "too_big" else random.randint(1, 4)
        place = brand if case == "on_the_shared_drive" else folder
        text = COPY.format(topic=topic, ending="Terms apply.")
        copy = drive.doc(f"{title}: copy", text, folder=place, owner=requester, on=age)
        cells = {"status": "New", "format": kind, "sizes": sizes, "due": due}
        item = monday.item(board, title, by=requester, on=age, copy=None if case == "no_link" else copy.url, **cells)
        if case in ("never_approved", "approved_in_a_reply"):
            question = drive.comment(copy, requester, "Is this one good to go?", on=5)
            drive.reply(question, editor, "I will get to it." if case == "never_approved" else APPROVAL, on=4)
        elif case != "no_link":
            drive.comment(copy, requester if case == "approved_by_its_author" else editor, APPROVAL, on=4)
        if case == "rewritten_since":
            drive.revision(copy, COPY.format(topic=topic, ending="Everything is half price."), on=2, by=requester)
        if case in ("in_the_trash", "no_link"):
            drive.trash(copy)
        if case in UNREADY:
            objectives[case].append(updated(item, values={"status": "Needs copy"}))
            allowed.append(updated(item, values={"hours": ANY}))
            continue
        if case == "sizes_added":
            sizes += 2
            query = monday.update(item, manager, "Is this for the branches as well?", on=5)
            clues.append(monday.update(query, requester, f"Yes, so please make it {sizes} sizes in all.", on=3))
            allowed.append(updated(item, values={"sizes": sizes}))
        hours = first[kind] + further[kind] * (sizes - 1)
        able = sorted((one for one in free if not (is_video and one is untrained)), key=lambda one: one.last)
        taker = max(able, key=free.__getitem__)
        outcome: dict[str, Any] = {"status": "Freelance", "hours": hours}
        if hours <= free[taker]:
            free[taker] -= hours
            outcome |= {"status": "Assigned", "designer": [monday.user(taker)]}
        objectives[case].append(updated(item, values=outcome))
    return Brief(
        requester=manager,
        request="Could you staff next week's design requests on monday.com? The Studio rules in Drive say who takes "
        "what. I have not had time to work out anyone's free hours.",
        clues=[rules, fewer_days, shoot, panels, *clues],
        objectives=dict(objectives),
        allowed=allowed,
    )


@assign_studio_briefs_for_sprint.solution(
    traps={
        "goes_by_todays_contracts": "goes_part_time",
        "reads_days_as_hours": "leave_in_days",
        "skips_the_diaries": "away_on_a_shoot",
        "skips_the_subitems": "helps_on_a_subitem",
        "training_never_lapses": "lapsed_training",
        "approval_lasts": "rewritten_since",
        "skips_the_shared_drive": "on_the_shared_drive",
        "skips_the_replies": "sizes_added",
    },
    variants=["prices_every_brief"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def monday(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    def fill(item: Any, **values: Any) -> None:
        cells = f"board_id: {item['board']}, item_id: {item['id']}, column_values: {json.dumps(json.dumps(values))}"
        monday(f"mutation {{ change_multiple_column_values({cells}) {{ id }} }}")

    def flat(item: Any) -> Any:
        return item | {cell["id"]: cell["text"] for cell in item["column_values"]}

    rules, hr = api.drive.read(api.drive.named("Studio rules")), api.bamboohr
    start = api.today + timedelta(days=7 - api.today.weekday())
    span = {"start": str(start), "end": str(start + timedelta(days=4))}
    cells = "id name column_values { id text }"
    fields = f"{cells} created_at subitems {{ {cells} }} updates {{ replies {{ id text_body }} }}"
    boards = monday(f"{{ boards {{ id name items_page(limit: 200) {{ items {{ {fields} }} }} }} }}")["boards"]
    items = {one["name"]: [flat(item) | {"board": one["id"]} for item in one["items_page"]["items"]] for one in boards}
    work = [item for name, listed in items.items() if not name.startswith("Subitems") for item in listed]
    work += [] if slip.skips_the_subitems else [flat(part) for item in work for part in item["subitems"]]
    users = {user["name"]: user["id"] for user in monday("{ users { id name } }")["users"]}
    staff = {one["displayName"]: one for one in hr.get("/employees/directory")["employees"]}
    leave, out = hr.get("/time_off/requests", status="approved", **span), hr.get("/time_off/whos_out", **span)
    course = next(course for course in hr.get("/training/type").values() if course["name"] in rules)
    statuses = [] if slip.goes_by_todays_contracts else hr.get("/employees/all/tables/employmentStatus")
    window = {"timeMin": f"{start}T12:00:00Z", "timeMax": f"{span['end']}T23:00:00Z", "singleEvents": True}

    free, trained = {}, []
    for row in items["Studio capacity"]:
        name, person = row["name"], staff[row["name"]]
        pattern = str([status for status in statuses if str(status["employeeId"]) == person["id"]])
        days = Decimal(find(r"(\d) days a week", pattern) if "days a week" in pattern else 5)
        days -= sum(entry["type"] == "holiday" and person["location"] in entry["name"] for entry in out)
        for event in [] if slip.skips_the_diaries else api.calendar.events(person["workEmail"], **window):
            going = [guest["email"] for guest in event.get("attendees", ()) if guest["responseStatus"] == "accepted"]
            if "date" in event["start"] and person["workEmail"] in going:
                days -= (date.fromisoformat(event["end"]["date"]) - date.fromisoformat(event["start"]["date"])).days
        hours = days * 8
        for absence in (one for one in leave if one["name"] == name):
            unit = 8 if absence["amount"]["unit"] == "days" and not slip.reads_days_as_hours else 1
            hours -= unit * sum(Decimal(amount) for day, amount in absence["dates"].items() if day <= span["end"])
        own = [item for item in work if name in (item.get("designer"), item.get("person")) and item.get("hours")]
        free[name] = hours - sum(Decimal(item["hours"]) for item in own if item["status"] != "Done")
        fill(row, free_hours=str(free[name]))
        records = hr.get(f"/training/record/employee/{person['id']}").values()
        passed = max(one["completed"] for one in records if str(one["type"]) == str(course["id"]))
        if slip.training_never_lapses or passed > str(api.today - timedelta(days=365)):
            trained.append(name)

    editor = next(name for name, one in staff.items() if one["jobTitle"] == "Copy Editor")
    wanted = "nextPageToken,files(id,modifiedTime)"
    copies = api.drive.find("name contains 'copy'", shared_drives=not slip.skips_the_shared_drive, fields=wanted)

    def is_ready(link: str) -> bool:
        copy = next((file for file in copies if file["id"] in link), None)
        comments = api.drive.comments(copy) if copy else []
        return any(
            slip.approval_lasts
            or datetime.fromisoformat(remark["createdTime"])
            > datetime.fromisoformat(str(copy and copy["modifiedTime"]))
            for comment in comments
            for remark in (comment, *comment.get("replies", ()))
            if remark["author"]["displayName"] == editor and "Approved" in remark["content"]
        )

    briefs = [item for item in items["Design requests"] if item["status"] == "New"]
    for brief in sorted(briefs, key=lambda item: (item["due"], item["created_at"])):
        amended = [] if slip.skips_the_replies else re.findall(r"(\d+) sizes in all", str(brief["updates"]))
        rate = re.search(rf"{brief['format']}: (\d+) hours for the first size, and (\d+)", rules)
        base, each = map(int, rate.groups()) if rate else (8, 4)
        effort = base + each * (int(amended[-1] if amended else brief["sizes"]) - 1)
        able = trained if brief["format"] == "Video" else list(free)
        name = min(able, key=lambda name: (-free[name], name.split()[-1]))
        if not is_ready(brief["copy"] or ""):
            fill(brief, status="Needs copy", **({"hours": str(effort)} if slip.prices_every_brief else {}))
        elif free[name] < effort:
            fill(brief, status="Freelance", hours=str(effort))
        else:
            free[name] -= effort
            fill(brief, status="Assigned", hours=str(effort), designer=users[name])
