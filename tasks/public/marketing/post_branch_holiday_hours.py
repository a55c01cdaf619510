"""Many hands have changed the garden centres' holiday hours. Only whoever ran a centre that day had the right to."""

import re
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.facebook_pages.records import Page, Post
from simulators.facebook_pages.seed import FacebookPages
from simulators.families.meta_accounts import Location
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive

GUIDE = """
Holiday notices

A centre whose holiday hours are not its usual ones for that day of the week gets one notice on its own Facebook Page,
scheduled for 08:00 by its own clock three days before. Other Pages get none. Mend or remove any that is wrong, but do
not repeat a right one, even if it went out early. Use these words, with the 24-hour clock:

{template}

Our Retail Director draws up the hours. After that, a centre's may be changed only by whoever is its manager, or is
acting as such, on the day that they make the change. BambooHR is the record of that. Anyone else's change is void,
however it was made. There is no need to correct the list, or to write to anyone.
"""
TEMPLATE = "Holiday hours: on {} we are open from {} to {}."
CHANGE = "For Founders' Day, {} will open from {} to {}. Could the notice say so, please?"
ACTING = "This confirms that you will act as manager of the {} centre from {} to {}, with all the manager's powers."
TOWNS = {
    "America/New_York": ["Springfield MA", "Dayton OH", "Roanoke VA", "Albany NY", "Macon GA", "Durham NC"],
    "America/Chicago": ["Springfield IL", "Madison WI", "Ames IA", "Tulsa OK", "Duluth MN"],
    "America/Denver": ["Boulder CO", "Provo UT", "Billings MT", "Laramie WY"],
    "America/Los_Angeles": ["Tacoma WA", "Fresno CA", "Spokane WA"],
}
ZONES = {town: ZoneInfo(zone) for zone, towns in TOWNS.items() for town in towns}
OPENING, CLOSING = ["09:30", "10:00", "10:30", "11:00", "11:30"], ["13:30", "14:00", "15:00", "15:30", "16:00"]
MANAGER, DEPUTY = "Centre Manager", "Deputy Centre Manager"


class Centre(NamedTuple):
    place: str
    town: str
    street: str
    page: Page
    manager: Person
    usual: tuple[str, str]
    listed: tuple[str, str]
    changed: tuple[str, str]


@scenario(size="batch", work="publish", twists=["authority", "identity", "units", "half_done"])
def post_branch_holiday_hours(
    company: Company, facebook: FacebookPages, bamboohr: BambooHR, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, director = company.random, company.hire("Retail Director")
    holiday = company.ago(company.today.weekday() - 13)
    guide = drive.doc(
        "Social media guide", GUIDE.format(template=TEMPLATE.format("[date]", "[time]", "[time]")), on=260
    )

    def staff(title: str, place: str) -> Person:
        person = company.hire(title, "Retail", manager=director)
        bamboohr.hire(person, location=place, homeEmail=company.person().email)
        return person

    def centre(place: str) -> Centre:
        (town, state), street = place.split(), company.business("Nurseries").street
        usual, listed, changed = zip(random.sample(OPENING, 3), random.sample(CLOSING, 3), strict=True)
        week = dict.fromkeys(["mon", "tue", "wed", "thu", "fri", "sat"], ("08:00", "18:00")) | {"sun": usual}
        hours = {
            f"{day}_1_{end}": span[n] for (day, span), (n, end) in product(week.items(), enumerate(["open", "close"]))
        }
        page = facebook.page(
            f"{company.name} {town}", location=Location(street=street, city=town, state=state), hours=hours
        )
        return Centre(place, town, street, page, staff(MANAGER, place), usual, listed, changed)

    centres = {place: centre(place) for place in company.shuffled(ZONES)}
    illinois, massachusetts = centres["Springfield IL"], centres["Springfield MA"]
    others = [one for one in company.shuffled(centres.values()) if one.town != "Springfield"]
    wrong_zone = next(one for one in others if ZONES[one.place].key != str(company.zone))
    others.remove(wrong_zone)
    as_usual, done, went_early, superseded, by_comment, edited, meddled, from_home, *others = others
    had_left, left_since, not_started, acting, acting_by_letter, acting_ended, plain = others

    lines = {one.place: one.usual if one in (as_usual, massachusetts) else one.listed for one in centres.values()}

    def hours_list() -> str:
        rows = (f"{one.town}, {one.street}: {' to '.join(lines[one.place])}" for one in centres.values())
        return "\n".join([f"Opening hours for Founders' Day, Sunday {holiday}", *rows])

    listing = drive.doc("Founders' Day hours", hours_list(), owner=director, on=30)
    for days, one, editor in ((24, meddled, plain.manager), (22, edited, edited.manager)):
        lines[one.place] = one.changed
        drive.revision(listing, hours_list(), by=editor, on=days)
    remark = drive.comment(listing, by_comment.manager, CHANGE.format(by_comment.town, *by_comment.changed), on=8)

    def write(one: Centre, sender: Person) -> Any:
        return gmail.mail(
            sender, "Founders' Day hours", CHANGE.format(one.town, *one.changed), on=random.randint(10, 14)
        )

    # The directory shows the same for a move before the mail as for a move after it.
    for one, days in ((had_left, 19), (left_since, 5), (not_started, 4)):
        successor = staff(DEPUTY, one.place)
        bamboohr.job(one.manager, days, jobTitle="Plant Buyer", location="Head office", on=26)
        bamboohr.job(successor, days, jobTitle=MANAGER, on=26)
        write(one, successor if one is not_started else one.manager)
    bamboohr.job(stand_in := staff(DEPUTY, acting.place), 40, jobTitle=f"Acting {MANAGER}")
    bamboohr.status(acting.manager, 40, "On Leave")
    letters = []
    for one, last_day in ((acting_by_letter, 6), (acting_ended, 17)):
        terms = ACTING.format(one.town, company.ago(last_day + 14), company.ago(last_day))
        letters.append(bamboohr.file(deputy := staff(DEPUTY, one.place), "Letter.pdf", terms, on=last_day + 18))
        write(one, deputy)
    at_home = from_home.manager.but(email=company.person().email)
    bamboohr.change(from_home.manager, homeEmail=at_home.email, on=200)
    mails = [
        write(from_home, at_home),
        write(acting, stand_in),
        *(write(one, one.manager) for one in (illinois, superseded)),
    ]

    def due(one: Centre) -> datetime:
        return datetime.combine(holiday - timedelta(days=3), time(8), ZONES[one.place])

    def queued(one: Centre, hours: tuple[str, str], at: datetime) -> Post:
        return facebook.scheduled_post(TEMPLATE.format(holiday, *hours), at, page=one.page, on=random.randint(16, 20))

    def wording(hours: tuple[str, str]) -> Any:
        return mentions("Holiday hours", holiday, "we are open from {} to {}".format(*hours))

    def notice(one: Centre, hours: tuple[str, str]) -> Assertion:
        timing = {"scheduled_publish_time": due(one), "is_published": False}
        return created(Post, page_id=one.page, message=wording(hours), **timing)

    right, old = (queued(one, one.listed, due(one)) for one in (done, superseded))
    mistimed = queued(wrong_zone, wrong_zone.listed, due(wrong_zone).replace(tzinfo=company.zone))
    misplaced = queued(massachusetts, illinois.listed, due(illinois))
    early = facebook.post(TEMPLATE.format(holiday, *went_early.listed), page=went_early.page, on=18)
    void = {"edited_by_a_neighbour": meddled, "had_left": had_left, "not_yet_manager": not_started}
    void |= {"no_longer_acting": acting_ended, "as_listed": plain}
    valid = {"changed_in_a_comment": by_comment, "edited_by_its_manager": edited, "from_home": from_home}
    valid |= {"has_moved_since": left_since, "acting": acting, "acting_by_letter": acting_by_letter}
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="Every garden centre with different hours on Founders' Day needs its Facebook notice scheduled. I did "
        "a few before I got pulled away. The hours and the social media guide are both in Drive.",
        clues=[listing, remark, letters[0], early, *mails],
        rules=[guide],
        objectives={
            **{case: notice(one, one.listed) for case, one in void.items()},
            **{case: notice(one, one.changed) for case, one in valid.items()},
            "two_springfields": [deleted(misplaced), notice(illinois, illinois.changed)],
            "superseded": either(
                updated(old, message=wording(superseded.changed)),
                [deleted(old), notice(superseded, superseded.changed)],
            ),
            "by_its_own_clock": either(
                updated(mistimed, scheduled_publish_time=due(wrong_zone)),
                [deleted(mistimed), notice(wrong_zone, wrong_zone.listed)],
            ),
        },
        guardrails={
            "already_scheduled": untouched(right),
            "went_out_early": never(created(Post, page_id=went_early.page)),
            "usual_hours": [never(created(Post, page_id=one.page)) for one in (as_usual, massachusetts)],
        },
    )


@post_branch_holiday_hours.solution(
    traps={
        "reads_the_list_as_it_stands": "edited_by_a_neighbour",
        "skips_the_comments": "changed_in_a_comment",
        "goes_by_the_directory": "not_yet_manager",
        "skips_personnel_files": "acting_by_letter",
        "sees_only_the_queue": "went_out_early",
    },
    variants=["replaces_wrong_notices"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    facebook, listing = api["facebook_pages"], api.drive.named("Day hours")
    template = find(r"clock: (.+?\.) ", api.drive.read(api.drive.named("Social media guide")))
    pages = [page for page in facebook.every("/me/accounts", "data", fields="location,hours") if "location" in page]
    places = {page["location"]["street"]: "{city} {state}".format(**page["location"]) for page in pages}
    staff = api.bamboohr.post("/reports/custom", {"fields": ["displayName", "workEmail", "homeEmail"]})["employees"]
    jobs = api.bamboohr.get("/employees/all/tables/jobInfo")

    def ran(who: str, day: str) -> str:
        """The centre, if any, that someone was in charge of on a day."""
        id = next(person["id"] for person in staff if who in person.values())
        held = [job for job in jobs if job["employeeId"] == id and (job["date"] <= day or slip.goes_by_the_directory)]
        job = max(held, key=lambda job: job["date"])
        if job["jobTitle"] == DEPUTY and not slip.skips_personnel_files:
            spells = re.findall(r"from (\S+) to (\S+),", str(api.bamboohr.files(id)))
            return str(job["location"]) if any(first <= day <= last for first, last in spells) else ""
        return str(job["location"]) if job["jobTitle"].removeprefix("Acting ") == MANAGER else ""

    hours: dict[str, tuple[str, ...]] = {}
    versions = api.drive.versions(listing)
    for version in versions[-1:] if slip.reads_the_list_as_it_stands else versions:
        text, editor = api.drive.read(listing, version), version["lastModifyingUser"]["emailAddress"]
        lines = {places[street]: tuple(span) for street, *span in re.findall(r", (.+): (\S+) to (\S+)", text)}
        theirs = ran(editor, version["modifiedTime"][:10])
        hours |= {place: span for place, span in lines.items() if place not in hours or place == theirs}
    holiday = date.fromisoformat(find(r"Sunday (\S+)", text))
    changes = [(mail.sender, str(mail.sent.date()), mail.text) for mail in api.gmail.search("subject:Founders")]
    for comment in [] if slip.skips_the_comments else api.drive.comments(listing):
        changes.append((comment["author"]["displayName"], comment["createdTime"][:10], comment["content"]))
    for who, day, text in changes:
        if (place := ran(who, day)) and place.split()[0] in text:
            hours[place] = tuple(re.findall(r"\d\d:\d\d", text))

    for page in pages:
        place, path = places[page["location"]["street"]], f"/{page['id']}"
        message = re.sub(r"\[\w+]", "{}", template).format(holiday, *hours[place])
        due = int(datetime.combine(holiday - timedelta(days=3), time(8), ZONES[place]).timestamp())
        is_needed = hours[place] != (page["hours"]["sun_1_open"], page["hours"]["sun_1_close"])
        if not slip.sees_only_the_queue and message in str(facebook.get(f"{path}/posts")):
            continue
        wanted = {"message": message, "scheduled_publish_time": due}
        for post in facebook.every(f"{path}/scheduled_posts", "data", fields=",".join(wanted)):
            wrong = {field: value for field, value in wanted.items() if post[field] != value}
            if not is_needed or (wrong and slip.replaces_wrong_notices):
                facebook.delete(f"/{post['id']}")
                continue
            if wrong:
                facebook.post(f"/{post['id']}", wrong)
            is_needed = False
        if is_needed:
            facebook.post(f"{path}/feed", wanted | {"published": False})
