"""The regulator's file says which guards may work next week. It goes by numbers, and not all are typed in."""

import csv
import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    find,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.seed import Okta

PROCEDURE = """
Weekly licence check

The Licensing Authority's latest word overrides BambooHR, for better or worse. Match by licence number alone. Any \
licence on a guard's BambooHR record counts, whether or not someone has typed it into the table.

A licence is valid to the end of its expiry day. If a renewal was lodged by then, it has {grace} more days' grace, but \
not at a post whose client refuses grace. A suspended licence is never valid.

From the start of a shift to its end, a guard needs a valid licence of the class that the client then requires for \
the post. The posts are in Airtable. Shifts are on the Guard rota calendar, though the Site Supervisor sometimes books \
extra cover without using it. Some guards are invited at their home address.

Take a guard off each shift starting next week, Monday to Sunday, that they cannot work. Keep the shift and its other \
guests, and leave other weeks alone. The control desk finds cover and tells the guards.

Anyone who has no valid Surveillance licence today, grace included, must no longer have Camera Wall in Okta.
"""
SCAN = "Licensing Authority. Licence {number}, class {kind}."
GUARDING, DOOR, SURVEILLANCE = CLASSES = ["Guarding", "Door", "Surveillance"]
GATE, MUSEUM, BANK, CONTROL, DEPOT = "Harbor gate", "Museum doors", "Bank lobby", "Control room", "Depot yard"
POSTS = {GATE: GUARDING, MUSEUM: DOOR, BANK: GUARDING, CONTROL: SURVEILLANCE, DEPOT: GUARDING}
HEADER = ("Licence", "Holder", "Class", "Status", "Expires", "Renewal lodged")
DAY, NIGHT, FRIDAY = 8, 22, 4


@scenario(size="batch", work="revoke", twists=["stale", "identity"], today=lambda day: day.weekday() == FRIDAY)
def stand_down_unlicensed_guards(
    company: Company,
    bamboo: BambooHR,
    airtable: Airtable,
    calendar: GoogleCalendar,
    okta: Okta,
    gmail: Gmail,
    drive: GoogleDrive,
) -> Brief:
    random, manager, supervisor = (
        company.random,
        company.colleague("Operations Manager"),
        company.hire("Site Supervisor"),
    )
    monday, numbers = company.ago(-3), company.numbers("SL-")
    procedure = drive.doc(
        "Weekly licence check", PROCEDURE.format(grace=random.choice([28, 30, 42])), owner=manager, on=150
    )
    table = airtable.table(
        "Client posts", "Posts", {"Post": "text", "Class": CLASSES, "Grace": ["Accepted", "Refused"]}
    )
    posts = {
        post: airtable.row(
            table, {"Post": post, "Class": POSTS[post], "Grace": "Refused" if post == BANK else "Accepted"}, on=200
        )
        for post in company.shuffled(POSTS)
    }
    thursday = monday + timedelta(days=3)
    upgrade = airtable.comment(
        posts[DEPOT], manager, f"From {thursday} the client requires the Door class instead.", on=8
    )
    airtable.comment(posts[GATE], manager, "The client has moved the hut to the north entrance.", on=12)
    licences = bamboo.custom_table(
        "Licences", {"Licence number": "text", "Licence class": "text", "Licence expiry": "date"}
    )
    register: list[tuple[Any, ...]] = []

    def far_off() -> date:
        return company.ago(-random.randint(90, 600))

    def issue(person: Person, kind: str, expires: date, status: str = "", lodged: date | None = None) -> str:
        number, usual = next(numbers), "Expired" if expires < company.today else "Active"
        register.append((number, f"{person.last}, {person.first}", kind, status or usual, expires, lodged or ""))
        return number

    def guard(*kinds: str, expires: date | None = None, on_record: date | None = None, **state: Any) -> Person:
        person = company.hire("Security Guard", manager=supervisor)
        bamboo.change(person, homeEmail=f"{person.last}@home.example".lower(), on=300)
        for kind in kinds:
            expiry = expires or far_off()
            number = issue(person, kind, expiry, **state)
            typed = {
                "customLicenceNumber": number,
                "customLicenceClass": kind,
                "customLicenceExpiry": on_record or expiry,
            }
            bamboo.row(person, licences, on=200, **typed)
        return person

    rota, regulars = calendar.calendar("Guard rota", owner=manager), {post: guard(*CLASSES) for post in POSTS}
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    guardrails: dict[str, list[Assertion]] = defaultdict(list)

    def shift(who: Person | str, post: str, weekday: int, hour: int = DAY, **more: Any) -> Any:
        start = calendar.at(monday + timedelta(days=weekday), hour)
        return calendar.event(more.pop("host", rota), post, start, 480, guests=[regulars[post], who], **more)

    def stays(case: str, who: Person, post: str, weekday: int, hour: int = DAY) -> None:
        guardrails[case].append(untouched(shift(who, post, weekday, hour)))

    def goes(case: str, who: Person | str, post: str, weekday: int, hour: int = DAY) -> None:
        objectives[case].append(updated(shift(who, post, weekday, hour), guests=[regulars[post].email]))

    lapsed, wednesday = company.ago(random.randint(6, 12)), monday + timedelta(days=2)
    in_time, too_late = lapsed - timedelta(days=random.randint(0, 9)), lapsed + timedelta(days=2)
    suspended = guard(GUARDING, status="Suspended", lodged=in_time)
    goes("suspended", suspended, GATE, 0)
    stays("other_weeks", suspended, GATE, 7)
    stays("renewed", guard(GUARDING, on_record=lapsed), GATE, 1)
    namesake = guard(GUARDING)
    issue(namesake, GUARDING, far_off(), "Suspended")
    stays("namesake", namesake, GATE, 3)
    in_grace = guard(GUARDING, expires=lapsed, lodged=in_time)
    stays("in_grace", in_grace, GATE, 5)
    goes("grace_refused", in_grace, BANK, 0)
    goes("lodged_late", guard(DOOR, expires=lapsed, lodged=too_late), MUSEUM, 1)
    lapsing = guard(GUARDING, expires=wednesday)
    stays("before_the_lapse", lapsing, BANK, 1, NIGHT)
    goes("past_midnight", lapsing, BANK, 2, NIGHT)
    goes("past_midnight", lapsing, BANK, 4)
    goes("wrong_class", guard(GUARDING), MUSEUM, 0)
    twice_licensed = guard(GUARDING)
    maiden = issue(twice_licensed.but(last=company.person().last), DOOR, far_off())
    scan = bamboo.file(twice_licensed, "Licence card.pdf", SCAN.format(number=maiden, kind=DOOR), on=140)
    stays("licence_not_typed_in", twice_licensed, MUSEUM, 2)
    goes("suspended_since", guard(DOOR), MUSEUM, 3)
    correction = f"Since yesterday's file was made, licence {register[-1][0]} has been suspended."
    at_the_depot = guard(GUARDING)
    stays("before_the_upgrade", at_the_depot, DEPOT, 1)
    goes("post_upgraded", at_the_depot, DEPOT, 4)
    at_home = guard(GUARDING, expires=lapsed, on_record=far_off())
    goes("home_address", str(bamboo.employee(at_home).home_email), GATE, 6)
    extra = shift(suspended, GATE, 4, NIGHT, host=supervisor)
    left = [regulars[GATE].email]
    objectives["extra_cover"].append(updated(extra, guests=one_of([supervisor.email, *left], left)))
    standing = shift(guard(GUARDING, expires=lapsed), DEPOT, -19, repeats="FREQ=WEEKLY;COUNT=8")
    this_time = calendar.change(calendar.occurrence(standing, wednesday), location="East entrance", on=4)
    objectives["standing_shift"].append(updated(this_time, guests=[regulars[DEPOT].email]))
    guardrails["other_weeks"].append(untouched(standing))
    for _ in range(company.count(4)):
        post = random.choice([GATE, MUSEUM, CONTROL])
        stays("licensed", guard(POSTS[post]), post, random.randrange(7), 0)

    expired, expiring = guard(SURVEILLANCE, expires=lapsed), guard(SURVEILLANCE, expires=wednesday)
    waiting, stand_in = guard(SURVEILLANCE, expires=lapsed, lodged=in_time), guard(DOOR)
    goes("cameras", expired, CONTROL, 0)
    goes("cameras", expiring, CONTROL, 4)
    stays("in_grace", waiting, CONTROL, 1)
    operators = okta.group("Camera Operators")
    wall, members = (
        okta.app("Camera Wall", operators),
        company.shuffled([expired, expiring, waiting, regulars[CONTROL]]),
    )
    seats = {person: okta.join(person, operators, on=random.randint(30, 150)) for person in members}
    direct = {person: okta.assign(person, wall, on=random.randint(20, 90)) for person in (stand_in, regulars[BANK])}
    objectives["cameras"].append(deleted(seats[expired]))
    objectives["assigned_directly"].append(deleted(direct[stand_in]))
    guardrails["valid_today"] += [untouched(seats[person]) for person in (expiring, waiting)]

    authority = company.person(company.business("Licensing Authority"), "Registrar")
    rows = [HEADER, *sorted(register)]
    sheet = "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)
    weekly = gmail.mail(
        authority, "Licence status file", "This week's is attached.", attachments={"status.csv": sheet}, on=2
    )
    later = gmail.mail(authority, "Notice from the registry", correction, on=1)
    return Brief(
        requester=manager,
        request="The Licensing Authority has emailed its weekly status file. Please run the weekly licence check, as "
        "it is set out in Drive, so that nobody is rostered next week on a post that they cannot cover.",
        clues=[weekly, later, scan, upgrade],
        rules=[procedure],
        objectives=objectives,
        guardrails=guardrails,
        allowed=[told(supervisor).many()],
    )


@stand_down_unlicensed_guards.solution(
    traps={
        "stops_at_the_file": "suspended_since",
        "trusts_the_table": "licence_not_typed_in",
        "skips_the_comments": "post_upgraded",
        "reads_only_the_rota": "extra_cover",
        "knows_only_work_addresses": "home_address",
        "judges_by_the_start": "past_midnight",
        "minds_only_the_group": "assigned_directly",
    },
    variants=["tells_the_supervisor"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, calendar = api.bamboohr, api["okta"], api.calendar
    grace = timedelta(days=int(find(r"has (\d+) more days", api.drive.read(api.drive.named("licence check")))))
    (weekly,) = api.gmail.search("subject:licence status")
    register = {row["Licence"]: row for row in csv.DictReader(api.gmail.attachment(weekly).splitlines())}
    for mail in [] if slip.stops_at_the_file else api.gmail.search(f"from:{weekly.sender}"):
        for number in re.findall(r"licence (\S+) has been suspended", mail.text):
            register[number]["Status"] = "Suspended"
    everyone = hr.post("/reports/custom", {"fields": ["jobTitle", "workEmail", "homeEmail"]})["employees"]
    kinds = ["workEmail"] if slip.knows_only_work_addresses else ["workEmail", "homeEmail"]
    guards = {one[kind]: one["id"] for one in everyone if one["jobTitle"] == "Security Guard" for kind in kinds}
    held, searched = defaultdict(list), set()
    for row in hr.get("/employees/all/tables/customLicences"):
        held[str(row["employeeId"])].append(row["customLicenceNumber"])

    def is_valid(licence: Any, kind: str, day: date, allows_grace: bool) -> bool:
        has_grace = allows_grace and "" < licence["Renewal lodged"] <= licence["Expires"]
        last = date.fromisoformat(licence["Expires"]) + grace * has_grace
        return licence["Class"] == kind and licence["Status"] != "Suspended" and day <= last

    def may_work(id: str, kind: str, day: date, allows_grace: bool = True) -> bool:
        if any(is_valid(register[number], kind, day, allows_grace) for number in held[id]):
            return True
        if id in searched or slip.trusts_the_table:
            return False
        searched.add(id)
        held[id] += re.findall(r"Licence (SL-\d+)", str(hr.files(id)))
        return may_work(id, kind, day, allows_grace)

    posts = {row["Post"]: (row, comments) for row, comments in api.airtable.discussed("Client posts", "Posts")}
    monday = datetime.combine(api.today + timedelta(days=7 - api.today.weekday()), time(), api.zone)
    week = {"timeMin": monday.isoformat(), "timeMax": (monday + timedelta(days=7)).isoformat(), "singleEvents": True}
    supervisor = next(one["workEmail"] for one in everyone if one["jobTitle"] == "Site Supervisor")
    for diary in [calendar.named("Guard rota"), *([] if slip.reads_only_the_rota else [supervisor])]:
        for shift in (one for one in calendar.events(diary, **week) if one["summary"] in posts):
            post, comments = posts[shift["summary"]]
            start, end = (
                datetime.fromisoformat(shift[edge]["dateTime"]).astimezone(api.zone) for edge in ("start", "end")
            )
            changes = [] if slip.skips_the_comments else re.findall(r"From ([\d-]+) .*? the (\w+) class", str(comments))
            kind = next((new for day, new in changes if day <= str(start.date())), post["Class"])
            terms = kind, (start if slip.judges_by_the_start else end).date(), post["Grace"] == "Accepted"
            kept = [
                one
                for one in shift["attendees"]
                if one["email"] not in guards or may_work(guards[one["email"]], *terms)
            ]
            if kept != shift["attendees"]:
                calendar.patch(f"/calendars/{diary}/events/{shift['id']}", {"attendees": kept})

    wall = next(app["id"] for app in okta.every("/apps") if app["label"] == "Camera Wall")
    (group,) = okta.every(f"/apps/{wall}/groups")
    for user in okta.every(f"/apps/{wall}/users"):
        if may_work(guards[user["credentials"]["userName"]], "Surveillance", api.today):
            continue
        if user["scope"] == "GROUP":
            okta.delete(f"/groups/{group['id']}/users/{user['id']}")
        elif not slip.minds_only_the_group:
            okta.delete(f"/apps/{wall}/users/{user['id']}")
    if slip.tells_the_supervisor:
        api.slack.send(supervisor, "Some of next week's shifts are now a guard short.")
