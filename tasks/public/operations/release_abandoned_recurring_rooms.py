"""Many weekly meetings seem to have left their rooms empty. Only some of those empty hours count against them."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_calendar.records import Calendar, Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.records import Message
from simulators.slack.seed import Slack

RULE = """
Use it or lose it. A recurring meeting loses its room if its last 4 occurrences before today were all empty, or if its
organiser has left the company and it has been empty ever since. Empty means that the Room occupancy sheet has no
reading for the room and hour in which that occurrence was booked. Pass over any occurrence that was cancelled, or fell
on a company holiday, during the organiser's approved leave or while the room's sensor was not working, and look one
further back. Only I grant exceptions: ask here, and if I put a tick on your message you have one.

Take the room off the series as it stands, so that none of its future dates holds a room. The meeting itself, its times
and its people stay. Then send its organiser, if still with us, a Slack DM with its title, and name no other meeting.
"""
INTERVIEWS = "One addition to the room rule: standing slots for interviewing candidates are exempt, however quiet."
ASK = "Could {0} keep its room? It has been a quiet couple of months, but we will be back in there soon."
COVERED = "Found the sensor in {room} under a dust sheet on {day}. It saw nothing at all that day."
TOPICS = "Pricing Roadmap Tooling Pipeline Payables Brand Release Vendor Renewals Safety Analytics Partner Logistics"
TOPICS += " Training Compliance Forecast Content Quality Launch Budget Billing Security Mentoring Research Packaging"
ROOMS = ["Alder", "Birch", "Hazel", "Larch", "Rowan"]
WEEKS = 10


@scenario(size="batch", work="revoke", twists=["paging", "authority"], bare=[BambooHR])
def release_abandoned_recurring_rooms(
    company: Company, calendar: GoogleCalendar, sheets: GoogleSheets, drive: GoogleDrive, hr: BambooHR, slack: Slack
) -> Brief:
    random, lead, director = company.random, company.hire("Workplace Lead"), company.hire("Director")
    rooms = [calendar.room(name, random.choice([4, 6, 8])) for name in company.shuffled(ROOMS)]
    sensors = dict(zip((room.id for room in rooms), company.numbers("S-"), strict=False))
    titles = (f"{topic} {random.choice(['sync', 'review', 'huddle'])}" for topic in company.shuffled(TOPICS.split()))
    team = [company.hire("Analyst") for _ in range(4)]
    # Each series has a room and a weekday to itself. The first five share the weekday of the holiday.
    latest = company.shuffled(day for day in map(company.ago, range(1, 8)) if day.weekday() < 5)
    slots = iter([(day, room) for day in latest for room in company.shuffled(rooms)])
    holiday = latest[0] - timedelta(weeks=1)
    readings: list[tuple[date, int, Calendar]] = []
    booked: dict[str, tuple[date, Calendar]] = {}
    hosts: dict[str, Person] = {}

    def meeting(empty: int, host: Person | None = None, **fields: Any) -> Event:
        """One whose room shows no reading for that many of its latest weeks."""
        (last, room), host = next(slots), host or company.hire("Team Lead")
        hour, days = 10 + rooms.index(room), [last - timedelta(weeks=back) for back in range(WEEKS)]
        guests: list[Person | Calendar] = [*random.sample(team, 2), room]
        start = calendar.at(days[-1], hour)
        series = calendar.event(host, next(titles), start, 60, guests=guests, repeats="FREQ=WEEKLY", **fields)
        readings.extend((day, hour, room) for day in days[empty:])
        readings.append((random.choice(days[4:]), 17, room))
        booked[series.id], hosts[series.id] = (last, room), host
        return series

    def day_of(series: Event, weeks_back: int) -> date:
        return booked[series.id][0] - timedelta(weeks=weeks_back)

    kept = {"holiday": meeting(4), "in_use": meeting(0), "empty_only_lately": meeting(3)}
    lost = {"long_empty": meeting(8), "empty_across_a_holiday": meeting(5)}
    for case in ("cancelled", "sensor_offline", "sensor_covered", "organiser_on_leave", "held_later_that_day"):
        kept[case] = meeting(4)
    lost |= {"empty_four_times": meeting(4), "guest_declined_a_date": meeting(6), "rebooked_a_date": meeting(5)}
    lost |= {"ticked_by_a_director": meeting(7, director), "organiser_left": meeting(2)}
    kept |= {"held_in_another_room": meeting(8), "exception_granted": meeting(7), "carried_on_by_the_team": meeting(1)}
    kept |= {"interviews": meeting(9, description="Held for candidates' final-round interviews.")}
    kept |= {"organiser_yet_to_leave": meeting(3)}

    hr.holiday("Founders' Day", holiday)
    hr.leave(hosts[kept["organiser_on_leave"].id], day_of(kept["organiser_on_leave"], 2))
    hr.terminate(hosts[kept["organiser_yet_to_leave"].id], company.ago(-20))
    for series, days in ((lost["organiser_left"], 13), (kept["carried_on_by_the_team"], 27)):
        hr.terminate(hosts[series.id], day_of(series, 0) - timedelta(days))
        slack.deactivate(hosts[series.id])
    calendar.cancel(calendar.occurrence(kept["cancelled"], day_of(kept["cancelled"], 1)), on=20)
    series = kept["held_later_that_day"]
    calendar.change(calendar.occurrence(series, day := day_of(series, 2)), start=calendar.at(day, 16), on=25)
    readings.append((day, 16, booked[series.id][1]))

    def rebook(series: Event, weeks_back: int, on: int) -> tuple[Event, Calendar]:
        other = random.choice([room for room in rooms if room.id != booked[series.id][1].id])
        once = calendar.occurrence(series, day_of(series, weeks_back))
        return calendar.change(once, guests=[*series.guests, other], on=on), other

    series = kept["held_in_another_room"]
    readings.append((day_of(series, 1), 10 + rooms.index(booked[series.id][1]), rebook(series, 1, on=18)[1]))
    series = lost["guest_declined_a_date"]
    guest = next(person for person in team if person.email in series.guests)
    declined = calendar.respond(calendar.occurrence(series, day_of(series, -4)), guest, "declined", on=6)
    strays = {"guest_declined_a_date": declined, "rebooked_a_date": rebook(lost["rebooked_a_date"], -6, on=40)[0]}
    for series, weeks in ((kept["in_use"], 2), (lost["long_empty"], 3)):
        calendar.cancel(calendar.occurrence(series, day_of(series, -weeks)), on=2)

    workbook = sheets.spreadsheet("Room occupancy", 120, owner=lead)
    readings.sort(key=lambda reading: reading[:2])
    log = [
        (sensors[room.id], day, f"{hour}:00", random.randint(2, 4)) for day, hour, room in readings if day != holiday
    ]
    sheets.tab(workbook, "Readings", ["Sensor", "Date", "Hour", "People"], log)
    sheets.tab(workbook, "Sensors", ["Sensor", "Room"], [(sensors[room.id], room.summary) for room in rooms])
    offline, covered = kept["sensor_offline"], kept["sensor_covered"]
    sheets.tab(workbook, "Offline", ["Sensor", "Date"], [(sensors[booked[offline.id][1].id], day_of(offline, 3))])
    remark = COVERED.format(room=booked[covered.id][1].summary, day=day_of(covered, 1))
    channel = slack.channel("workplace", lead, director)
    clues: list[Record] = [
        slack.post(channel, lead, RULE.strip(), on=100, pinned=True),
        drive.comment(workbook, lead, remark, on=day_of(covered, 1) + timedelta(1)),
    ]
    addition = slack.post(channel, lead, INTERVIEWS, on=45)
    for series, by in ((kept["exception_granted"], lead), (lost["ticked_by_a_director"], director)):
        plea = slack.post(channel, hosts[series.id], ASK.format(series.summary), on=random.randint(8, 20))
        slack.react(plea, "white_check_mark", by)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, series in lost.items():
        objectives[case] += [updated(one, rooms=[]) for one in (series, strays.get(case)) if one]
        if case != "organiser_left":
            rivals = [one.summary for one in (*kept.values(), *lost.values()) if one is not series]
            objectives[case].append(told(hosts[series.id], series.summary, without=rivals, via=[Message]))
    return Brief(
        requester=lead,
        request="Nobody can find a meeting room again, and half of them are standing empty. Can you apply my use it "
        "or lose it rule, from #workplace, to all the recurring bookings and let the organisers know?",
        clues=clues,
        rules=[addition],
        objectives=dict(objectives),
        guardrails={case: untouched(series) for case, series in kept.items()},
    )


@release_abandoned_recurring_rooms.solution(
    traps={
        "skips_sheet_comments": "sensor_covered",
        "forgets_leave": "organiser_on_leave",
        "counts_cancelled_dates": "cancelled",
        "accepts_any_tick": "ticked_by_a_director",
        "edits_only_the_series": "guest_declined_a_date",
    },
    variants=["deletes_from_the_room"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    lead, hr = api.slack.people[find(r"<(.+?)>", request)]["id"], api["bamboohr"]
    posts = api.slack.every("/conversations.history", "messages", channel=api.slack.channel("workplace"))
    needed = int(find(r"its last (\d) occurrences", str(posts)))
    ticked = [post for post in posts if "reactions" in post]
    excused = str([post["text"] for post in ticked if lead in post["reactions"][0]["users"] or slip.accepts_any_tick])
    workbook = api.drive.named("Room occupancy")
    where = {row["Sensor"]: row["Room"] for row in api.sheets.rows(workbook, "Sensors")}
    seen = {(where[row["Sensor"]], row["Date"], row["Hour"][:2]) for row in api.sheets.rows(workbook, "Readings")}
    blind = [(where[row["Sensor"]], row["Date"]) for row in api.sheets.rows(workbook, "Offline")]
    comments = [] if slip.skips_sheet_comments else api.drive.comments(workbook)
    blind += re.findall(r"sensor in (.+?) under a dust sheet on ([\d-]+)", str(comments))
    out = hr.get("/time_off/whos_out", start=str(api.today - timedelta(weeks=WEEKS)), end=str(api.today))
    report = hr.post("/reports/custom", {"fields": ["workEmail", "terminationDate"]}, format="JSON")
    staff = {one["workEmail"]: one for one in report["employees"]}
    rooms = [
        one["id"] for one in api.calendar.every("/users/me/calendarList", "items") if one["summary"] in where.values()
    ]
    events = {event["id"]: event for room in rooms for event in api.calendar.events(room, showDeleted=True)}

    def room_of(event: Any) -> Any:
        return next(attendee for attendee in event["attendees"] if attendee.get("resource"))

    for series in [event for event in events.values() if "recurrence" in event]:
        organiser = staff[series["organizer"]["email"]]
        changed = [event for event in events.values() if event.get("recurringEventId") == series["id"]]
        by_day = {event["originalStartTime"]["dateTime"][:10]: event for event in changed}
        away = [one for one in out if one["type"] == "holiday" or str(one["employeeId"]) == organiser["id"]]
        away = [one for one in away if one["type"] == "holiday" or not slip.forgets_leave]
        first, used = datetime.fromisoformat(series["start"]["dateTime"]).date(), dict[str, bool]()
        for day in (str(first + timedelta(days)) for days in range(0, (api.today - first).days, 7)):
            held = by_day.get(day, series)
            if held["status"] == "cancelled":
                used |= {day: False} if slip.counts_cancelled_dates else {}
                continue
            room = room_of(held)["displayName"]
            if (room, day) not in blind and not any(one["start"] <= day <= one["end"] for one in away):
                used[day] = (room, day, held["start"]["dateTime"][11:13]) in seen
        left = organiser["terminationDate"]
        has_left = bool(left) and "2000" < left <= str(api.today)
        orphaned = has_left and not any(was_used for day, was_used in used.items() if day > left)
        exempt = series["summary"] in excused or "interview" in series.get("description", "")
        if exempt or (any(list(used.values())[-needed:]) and not orphaned):
            continue
        ahead = [event for day, event in by_day.items() if day >= str(api.today) and event["status"] != "cancelled"]
        for event in [series] if slip.edits_only_the_series else [series, *ahead]:
            if slip.deletes_from_the_room:
                api.calendar.delete(f"/calendars/{room_of(event)['email']}/events/{event['id']}")
            else:
                people = [attendee for attendee in event["attendees"] if not attendee.get("resource")]
                api.calendar.patch(f"/calendars/{organiser['workEmail']}/events/{event['id']}", {"attendees": people})
        if not has_left:
            api.slack.send(
                organiser["workEmail"], f"I have released the room for {series['summary']}, as it was unused."
            )
