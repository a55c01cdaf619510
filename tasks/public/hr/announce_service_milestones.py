"""A dairy co-op marks long service, some of it earned under other names, at three sites that keep different hours."""

import csv
import re
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    one_of,
    scenario,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.seed import Notion
from simulators.slack.records import ScheduledMessage
from simulators.slack.seed import Slack

GUIDE = """
We mark 5, 10 and 20 years of service, for everyone who is still with us on the day.
## Counting
Start from the hire date in BambooHR. Move it back by each earlier spell with us or with a dairy that we merged with,
and forward by each career break. The length of either is its closing date minus its opening date, in days. The dairies'
staff rolls are in Drive. People change their names, and not every old staff number has been copied into BambooHR.
## The message
Schedule one Slack message each, with their full name and the years in figures. It goes to the channel of the site where
they work on the anniversary, at 9:00 there. If that site is not working that day, use its last working day before.
Cows keep no public holidays.
If someone has asked us not to make a fuss, or is away that day on leave of four weeks or more, their message goes at
the same moment to their manager alone. It never gives the reason.
"""
# Each site's zone and working days.
SITES = {
    "Creamery": ("America/Chicago", "Monday to Friday"),
    "Bottling": ("America/Phoenix", "Tuesday to Saturday"),
    "Depot": ("America/New_York", "Monday to Friday"),
}
MONDAY, WEDNESDAY, THURSDAY, SUNDAY = 0, 2, 3, 6
SHY = "When my turn comes, please keep it out of the channel. I would hate the attention."


@scenario(size="batch", work="notify", twists=["privacy", "units", "identity"])
def announce_service_milestones(
    company: Company, bamboohr: BambooHR, slack: Slack, notion: Notion, drive: GoogleDrive
) -> Brief:
    random, partner, numbers = company.random, company.colleague("People Partner"), company.numbers("D")
    month = (company.today.replace(day=28) + timedelta(days=4)).replace(day=1)
    days = [month.replace(day=day) for day in range(5, 27)]
    guide = notion.page("Service anniversaries", GUIDE, by=partner, on=210)
    columns: dict[str, Any] = {"Channel": "rich_text", "Time zone": "rich_text", "Works": "rich_text"}
    directory = notion.database("Sites", columns, parent=guide, by=partner)
    managers = {site: company.hire("Site Manager") for site in SITES}
    channels = {site: slack.channel(f"site-{site.lower()}", managers[site]) for site in company.shuffled(SITES)}
    directs = {site: slack.direct(manager) for site, manager in managers.items()}
    washdown = random.choice([day for day in days if day.weekday() == THURSDAY])
    for site, (zone, works) in SITES.items():
        text = "Visitors sign in at the gatehouse."
        text += f"\nThe whole site shuts on {washdown} for the yearly washdown." * (site == "Depot")
        notion.entry(
            directory, site, {"Channel": f"#{channels[site].name}", "Time zone": zone, "Works": works}, text, on=40
        )
    bamboohr.custom_field("Old staff number")
    objectives, spells = dict[str, list[Assertion]](), list[tuple[str, str, date, date]]()

    def pick(weekday: int = WEDNESDAY) -> date:
        return random.choice([day for day in days if day.weekday() == weekday])

    def before(day: date, years: int) -> date:
        return day.replace(year=day.year - years)

    def worker(hired: date, site: str = "", **fields: Any) -> tuple[Person, str]:
        site = site or random.choice(list(SITES))
        person = company.hire(random.choice(["Cheesemaker", "Driver", "Line Operator"]), manager=managers[site])
        bamboohr.hire(person, hired, location=site, dateOfBirth=company.ago(random.randint(15_000, 22_000)), **fields)
        return person, site

    def marked(case: str, person: Person, site: str, years: int, day: date, *, quietly: bool = False) -> None:
        place, nine = (
            directs[site] if quietly else channels[site],
            datetime.combine(day, time(9), ZoneInfo(SITES[site][0])),
        )
        content = mentions(person.name, one_of(years, f"{years}th"))
        message = created(ScheduledMessage, content=content, channel_id=place, post_at=nine)
        objectives.setdefault(case, []).append(message)

    def unbroken(case: str, day: date, site: str = "", *, early: int = 0, quietly: bool = False) -> Person:
        years = random.choice([5, 10, 20])
        person, site = worker(before(day, years), site)
        marked(case, person, site, years, day - timedelta(days=early), quietly=quietly)
        return person

    for _ in range(company.count(3)):
        unbroken("unbroken_service", pick())
    unbroken("on_a_sunday", pick(SUNDAY), "Creamery", early=2)
    unbroken("works_saturdays", pick(MONDAY), "Bottling", early=2)
    unbroken("washdown", washdown, "Depot", early=1)
    quiet = [unbroken(case, pick(), quietly=True) for case in ("asked_in_slack", "asked_on_the_guide", "long_leave")]
    direct, remark = slack.dm(quiet[0], SHY, on=95), notion.comment(guide, quiet[1], SHY, on=150)
    bamboohr.leave(quiet[2], month - timedelta(days=9), month + timedelta(days=70), "Parental Leave", amount=440)
    mover, _ = worker(before(day := pick(), 10), "Creamery")
    transfer = bamboohr.job(mover, month + timedelta(days=1), manager=managers["Bottling"], location="Bottling")
    marked("changes_site", mover, "Bottling", 10, day)

    merger = before(pick(), 5)
    for start, years in ((day := pick(), 20), (day + timedelta(days=100), 10), (pick(), 15)):
        person, site = worker(merger, customOldStaffNumber=(number := next(numbers)))
        spells.append((number, person.name, before(start.replace(day=min(start.day, 28)), years), merger))
        if years == 20:
            marked("merged_in", person, site, years, start)
    spell, hired = timedelta(days=random.randint(2100, 2500)), before(day := pick(), 10)
    renamed, site = worker(hired + spell)
    left = merger - timedelta(days=random.randint(200, 500))
    spells.append((old_number := next(numbers), company.person(first=renamed.first).name, left - spell, left))
    marked("dairy_under_another_name", renamed, site, 10, day)
    spell, hired = timedelta(days=random.randint(600, 900)), before(day := pick(), 5)
    returner, site = worker(hired + spell)
    private = company.person(first=returner.first)
    bamboohr.change(returner, homeEmail=private.email, on=400)
    same: dict[str, Any] = {"dateOfBirth": bamboohr.employee(returner).date_of_birth, "homeEmail": private.email}
    left = hired + spell - timedelta(days=400)
    earlier = bamboohr.hire(private, left - spell, workEmail=None, location=site, **same)
    bamboohr.terminate(earlier, left)
    marked("second_record", returner, site, 5, day)
    for length, shift in ((random.randint(200, 300), 1), (random.randint(120, 180), 0)):
        person, site = worker(before(day := pick(), 10) - timedelta(days=length * shift))
        bamboohr.status(person, 1100, "Career Break")
        bamboohr.status(person, 1100 - length, "Full-Time")
        if shift:
            marked("career_break", person, site, 10, day)
    leaver, _ = worker(before(pick(), 20))
    bamboohr.terminate(leaver, month + timedelta(days=1))
    for _ in range(5):
        started = company.ago(random.randint(5000, 6000))
        spells.append(
            (next(numbers), company.person().name, started, started + timedelta(days=random.randint(300, 2000)))
        )

    folder, ours, theirs = drive.folder("Merger records", owner=partner, on=900), spells[1::2], spells[::2]
    header = ("Staff number", "Name", "From (MM/DD/YYYY)", "To (MM/DD/YYYY)")
    lines = [(number, name, f"{start:%m/%d/%Y}", f"{end:%m/%d/%Y}") for number, name, start, end in sorted(ours)]
    roll = drive.file(f"{company.business('Dairy').name} staff roll.csv", [header, *lines], folder=folder, on=880)
    header = ("Staff number", "Name", "From (DD/MM/YYYY)", "To (DD/MM/YYYY)")
    lines = [(number, name, f"{start:%d/%m/%Y}", f"{end:%d/%m/%Y}") for number, name, start, end in sorted(theirs)]
    drive.file(f"{company.business('Farms').name} staff roll.csv", [header, *lines], folder=folder, on=870)
    known = drive.comment(roll, partner, f"{old_number} has since married and joined us, as {renamed.name}.", on=600)
    return Brief(
        requester=partner,
        request="Could you line up next month's five, ten and twenty year anniversary messages for the co-op? How we "
        "do them is on the Service anniversaries page in Notion, along with the list of sites.",
        clues=[direct, remark, transfer, known, earlier],
        rules=[guide],
        objectives=objectives,
        guardrails={
            "no_fuss": withheld(*(one.name for one in quiet), from_=[f"#{one.name}" for one in channels.values()]),
            "no_reason_given": withheld("parental", "on leave", only_to=[partner]),
        },
    )


@announce_service_milestones.solution(
    traps={
        "skips_the_site_pages": "washdown",
        "skips_page_comments": "no_fuss",
        "uses_todays_site": "changes_site",
        "skips_roll_comments": "dairy_under_another_name",
        "skips_old_records": "second_record",
        "skips_breaks": "career_break",
    },
    variants=["mentions_them", "uses_the_ordinal"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, hr, month = api["notion"], api.bamboohr, (api.today.replace(day=1) + timedelta(days=32)).replace(day=1)
    (guide,), (directory,) = (
        notion.post("/search", {"query": title})["results"] for title in ("anniversaries", "Sites")
    )
    notion.get(f"/pages/{guide['id']}/markdown")
    sites = {}
    for page in notion.post(f"/data_sources/{directory['id']}/query", {})["results"]:
        site = {name: value[value["type"]][0]["plain_text"] for name, value in page["properties"].items()}
        text = "" if slip.skips_the_site_pages else notion.get(f"/pages/{page['id']}/markdown")["markdown"]
        sites[site["Name"]] = site | {"Notes": text}
    comments = [] if slip.skips_page_comments else notion.get("/comments", block_id=guide["id"])["results"]
    shy = [notion.get(f"/users/{comment['created_by']['id']}")["name"] for comment in comments]
    names = {profile["id"]: profile["real_name"] for profile in api.slack.people.values()}
    shy += [names[post["user"]] for post in api.slack.get("/search.messages", query="attention")["messages"]["matches"]]

    fields = [
        "displayName",
        "workEmail",
        "hireDate",
        "terminationDate",
        "dateOfBirth",
        "homeEmail",
        "customOldStaffNumber",
    ]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    emails = {one["displayName"]: one["workEmail"] for one in staff}
    jobs, statuses = hr.get("/employees/all/tables/jobInfo"), hr.get("/employees/all/tables/employmentStatus")
    leave = hr.get("/time_off/requests", start=str(month), end=str(month + timedelta(days=31)), status="approved")
    served, numbers = dict[str, timedelta](), dict[str, str]()
    for roll in api.drive.find("name contains 'staff roll'"):
        header, *lines = csv.reader(api.drive.read(roll).splitlines())
        pattern = "%d/%m/%Y" if "(DD" in header[2] else "%m/%d/%Y"
        for number, _, *ends in lines:
            opening, closing = (datetime.strptime(end, pattern).replace(tzinfo=api.zone).date() for end in ends)
            served[number] = closing - opening
        remarks = "" if slip.skips_roll_comments else str(api.drive.comments(roll))
        numbers |= {name: number for number, name in re.findall(r"(D\d+) has since .+?, as (.+?)\.", remarks)}

    def length(opening: str, closing: str) -> timedelta:
        return date.fromisoformat(closing) - date.fromisoformat(opening)

    def history(table: list[Any], person: Any) -> list[Any]:
        return sorted(
            (row for row in table if str(row["employeeId"]) == str(person["id"])), key=lambda row: row["date"]
        )

    def service_date(person: Any) -> date:
        number = person["customOldStaffNumber"] or numbers.get(person["displayName"], "")
        start = date.fromisoformat(person["hireDate"]) - served.get(number, timedelta())
        for old in [] if slip.skips_old_records or not person["homeEmail"] else staff:
            if old is not person and all(old[field] == person[field] for field in ("homeEmail", "dateOfBirth")):
                start -= length(old["hireDate"], old["terminationDate"])
        for row, following in pairwise([] if slip.skips_breaks else history(statuses, person)):
            start += length(row["date"], following["date"]) * (row["employmentStatus"] == "Career Break")
        return start

    for person in (one for one in staff if one["workEmail"] and "Terminated" not in str(history(statuses, one))):
        start, name = service_date(person), person["displayName"]
        if start.month != month.month or (years := month.year - start.year) not in (5, 10, 20):
            continue
        day = start.replace(year=month.year)
        job = [row for row in history(jobs, person) if row["date"] <= str(api.today if slip.uses_todays_site else day)][
            -1
        ]
        site, spans = sites[job["location"]], [(one["start"], one["end"]) for one in leave if one["name"] == name]
        is_away = any(first <= str(day) <= last and length(first, last).days >= 27 for first, last in spans)
        while day.weekday() in ((5, 6) if site["Works"].startswith("Monday") else (6, 0)) or str(day) in site["Notes"]:
            day -= timedelta(days=1)
        place = api.slack.people[emails[job["reportsTo"]]]["id"] if is_away or name in shy else site["Channel"]
        who = f"<@{api.slack.people[person['workEmail']]['id']}>" if slip.mentions_them else name
        post_at = int(datetime.combine(day, time(9), ZoneInfo(site["Time zone"])).timestamp())
        occasion = f"their {years}th anniversary" if slip.uses_the_ordinal else f"{years} years"
        text = f"{who} is marking {occasion} with the co-op. Thank you!"
        api.slack.post("/chat.scheduleMessage", {"channel": place, "text": text, "post_at": post_at})
