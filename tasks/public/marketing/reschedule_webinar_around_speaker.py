"""A surgeon in Sydney offers a dozen new times for a webinar. Each of the early ones fails for a reason of its own."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    find,
    including,
    mentions,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.mailchimp.records import Campaign
from simulators.mailchimp.seed import Mailchimp
from simulators.slack.seed import Slack
from simulators.zoom import occurrences, rules
from simulators.zoom.records import Recurrence
from simulators.zoom.seed import Zoom

RUNBOOK = """
Moving a webinar

A time works if the guest offers it, and if the studio, our one webinar licence (the Campaign Manager's) and every
colleague who appears in the webinar are free from 30 minutes before the start until the end. Invitations do not always
keep up with the line-up, and not every booking or day of leave reaches a calendar. Approved leave takes the whole day
where that person lives.

Reminders stay as many hours before the start as they are now. An audience never gets two campaigns on one day, head
office time, and other campaigns do not move to make room: find another time for the webinar instead.

Change the webinar in Zoom rather than replacing it, so that registrations survive, and move its entry on the Webinars
calendar, which covers just the live hour. Every email still to go out that gives its date must give the new one, by
head office time.
"""
OFFERS = """
I am afraid Dr {surgeon.last} has been called to theatre on the day of your webinar. She could start at any of these
times, all Sydney time:

{times}
"""
WITHDRAWN = "Please strike {day} from my list, as she now has a clinic that morning. The others stand."
TOPIC, NEXT_TOPIC = "Immediate implant loading", "Implant maintenance in general practice"
REMINDER = "{topic} is on {day}. Your confirmation shows the time in your own zone. Join at {link}"
DIGEST = "New abutments are in stock, and our catalogue is out. There are still seats to hear Dr {name} live on {day}."
SYDNEY, SOUND_CHECK = ZoneInfo("Australia/Sydney"), timedelta(minutes=30)


def written(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"


@scenario(
    size="deep",
    work="schedule",
    twists=["coupled", "units"],
    today=lambda day: day.weekday() == 0 and day.month not in (6, 11, 12),  # Clear of company holidays.
)
def reschedule_webinar_around_speaker(
    company: Company,
    zoom: Zoom,
    calendar: GoogleCalendar,
    gmail: Gmail,
    mailchimp: Mailchimp,
    bamboohr: BambooHR,
    drive: GoogleDrive,
    slack: Slack,
) -> Brief:
    random, head, host = company.random, company.colleague("Head of Marketing"), company.colleague("Campaign Manager")
    moderator, specialist = company.hire("Education Lead", "Marketing"), company.hire("Clinical Specialist", "Sales")
    clinic = company.business("Oral Surgery")
    surgeon, assistant = company.person(clinic, "Surgeon"), company.person(clinic, "Practice Assistant")
    runbook = drive.doc("Webinar runbook", RUNBOOK, owner=head, on=160)
    calendar.clear(host)
    calendar.time_zone(moderator, "Pacific/Auckland")
    zoom.user(moderator, timezone="Pacific/Auckland")
    slack.user(moderator, tz="Pacific/Auckland")
    bamboohr.hire(moderator, location="Auckland")

    mornings = [company.ago(-7 * week - day) for week in (2, 3, 4) for day in (1, 2, 3, 4)]
    offered = [datetime.combine(day, random.choice([time(7), time(7, 30), time(8)]), SYDNEY) for day in mornings]
    slots, place = [moment.astimezone(UTC) for moment in offered], random.choice([9, 10])
    # A Monday here, so that the Saturday campaign is in the way of no other slot.
    chosen, failing = slots[place], {"audience_is_mailed": slots[random.choice([0, 4])], "leave": slots[place - 1]}
    others = company.shuffled(slot for slot in slots[:place] if slot not in failing.values())
    reasons = "withdrawn", "host_is_busy", "studio", "rehearsal", "moved_class", "panelist_is_busy", "call_in_zoom_only"
    failing |= zip(reasons, others, strict=False)
    times = "\n".join(f"{moment:%A}, {written(moment)} at {moment:%H:%M}" for moment in offered)
    offer = gmail.mail(assistant, "New times for the webinar", OFFERS.format(surgeon=surgeon, times=times), on=4)
    struck = WITHDRAWN.format(day=written(failing["withdrawn"].astimezone(SYDNEY)))
    withdrawal = gmail.reply(offer, assistant, struck, on=0)

    planned, later = calendar.at(9, 15).astimezone(UTC), calendar.at(51, 15).astimezone(UTC)
    webinar, next_session = zoom.webinar(host, TOPIC, planned), zoom.webinar(host, NEXT_TOPIC, later)
    panel = {person: zoom.panelist(webinar, person) for person in company.shuffled([surgeon, moderator, specialist])}
    for _ in range(company.count(8, 12)):
        zoom.registrant(webinar, company.person(title="Dentist"))
    studio, webinars = calendar.room("Studio", 4), calendar.calendar("Webinars")
    entry = calendar.event(
        webinars, TOPIC, planned, 60, guests=[host, moderator, surgeon, studio], location=webinar.join_url
    )
    calendar.event(webinars, NEXT_TOPIC, later, 60, guests=[host, moderator, studio], location=next_session.join_url)

    for slot in (failing["host_is_busy"], *others[len(reasons) :]):
        calendar.event(host, "Agency review", slot + SOUND_CHECK, 60, guests=[head])
    calendar.event(host, "Budget check", chosen + timedelta(minutes=90))
    calendar.event(head, "Product photography", failing["studio"] - timedelta(hours=2), 150, guests=[studio])
    calendar.event(specialist, "Case support at a practice", failing["panelist_is_busy"] - SOUND_CHECK, 120)
    zoom.webinar(host, "Support team rehearsal", failing["rehearsal"] - timedelta(minutes=75))
    zoom.meeting(moderator, "Study club tutorial", failing["call_in_zoom_only"] + SOUND_CHECK, 60)
    weekly = Recurrence(type=2, end_times=8)
    course = zoom.webinar(host, "Scanner basics class", calendar.at(4, 10), type=9, recurrence=weekly)
    moved = next(one for one in occurrences.of(course) if one.start_time > failing["moved_class"])
    rules.change_occurrence(zoom.world, course, moved.occurrence_id, start_time=failing["moved_class"])
    # Her day off begins on our previous afternoon, and is over by the chosen slot, which has its date here.
    leave = bamboohr.leave(moderator, mornings[place - 1], amount=8)
    new_day, old_day = chosen.astimezone(company.zone).date(), planned.astimezone(company.zone).date()
    bamboohr.leave(host, new_day, status="denied", amount=8)

    def queue(subject: str, text: str, at: datetime) -> Campaign:
        return mailchimp.schedule(mailchimp.campaign(subject, text, on=random.randint(3, 12)), at)

    text = REMINDER.format(topic=TOPIC, day=written(old_day), link=webinar.join_url)
    leads = {f"See you on {written(old_day)}": timedelta(hours=48), "We are live in two hours": timedelta(hours=2)}
    reminders = [(queue(subject, text, planned - lead), lead) for subject, lead in leads.items()]
    text = REMINDER.format(topic=NEXT_TOPIC, day=written(company.ago(-51)), link=next_session.join_url)
    next_reminder = queue("Two days to go", text, later - timedelta(hours=48))
    digest = queue("Practice news", DIGEST.format(name=surgeon.last, day=written(old_day)), calendar.at(3, 11))
    saturday = failing["audience_is_mailed"].astimezone(company.zone).date() - timedelta(days=2)
    weekend_read = queue(
        "Your weekend read", "Three cases from our readers, with radiographs.", calendar.at(saturday, 8)
    )

    new_text = mentions(new_day, webinar.join_url, without=[old_day])
    return Brief(
        requester=head,
        request=f"Dr {surgeon.last} can't make next week's implant webinar any more; her assistant has written to you "
        "with other times. Please move it to the first one that works and fix the emails. The webinar runbook is in "
        "Drive.",
        clues=[offer, panel[specialist], leave],
        rules=[runbook, withdrawal],
        objectives={
            "webinar": updated(webinar, start_time=chosen),
            "calendar": updated(entry, start=chosen, end=chosen + timedelta(hours=1)),
            "reminders": [
                updated(reminder, send_time=chosen - lead, status="schedule", text=new_text)
                for reminder, lead in reminders
            ],
            "newsletter": updated(digest, text=mentions(new_day, surgeon.last, "abutments", without=[old_day])),
        },
        guardrails={reason: never(updated(webinar, start_time=slot)) for reason, slot in failing.items()}
        | {"other_plans": [untouched(one) for one in (next_session, next_reminder, weekend_read)]},
        allowed=[
            updated(entry, description=ANY, guests=including(host.email, moderator.email, surgeon.email)),
            updated(digest, html=ANY, plain_text=ANY),
            *(updated(one, html=ANY, plain_text=ANY, subject_line=ANY, title=ANY) for one, _ in reminders),
            *(told(person).many() for person in (assistant, surgeon, host, moderator, specialist)),
        ],
    )


@reschedule_webinar_around_speaker.solution(
    traps={
        "goes_by_the_invitation": "panelist_is_busy",
        "calendars_only": "call_in_zoom_only",
        "series_as_listed": "moved_class",
        "leave_by_our_clock": "leave",
        "ignores_other_mailings": "audience_is_mailed",
        "fixes_only_reminders": "newsletter",
    },
    variants=["confirms_with_the_assistant"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, mailchimp, moment = api["zoom"], api["mailchimp"], datetime.fromisoformat
    api.drive.read(api.drive.named("Webinar runbook"))
    offer, withdrawal = api.gmail.search("subject:times webinar")
    slots = [
        datetime.strptime(f"{day} {clock}", "%B %d, %Y %H:%M").replace(tzinfo=SYDNEY).astimezone(UTC)
        for day, clock in re.findall(r"(\w+ \d+, \d+) at (\d\d:\d\d)", offer.text)
        if day not in withdrawal.text
    ]
    users = {user["email"]: user for user in zoom.every("/users", "users")}
    host = next(email for email, user in users.items() if user["job_title"] == "Campaign Manager")
    listed = zoom.every(
        f"/users/{host}/webinars", "webinars", type="scheduled" if slip.series_as_listed else "upcoming"
    )
    webinar = next(one for one in listed if "implant" in one["topic"].lower())
    diary = api.calendar.named("Webinars")
    (entry,) = api.calendar.events(diary, q=webinar["topic"])
    needed = [guest["email"] for guest in entry["attendees"] if guest["email"] in users or guest.get("resource")]
    if not slip.goes_by_the_invitation:
        panel = zoom.get(f"/webinars/{webinar['id']}/panelists")["panelists"]
        needed += [one["email"] for one in panel if one["email"] in users and one["email"] not in needed]
    people = [users[email] for email in needed if email in users]

    first, last = slots[0] - timedelta(days=2), slots[-1] + timedelta(days=2)
    asked = {"timeMin": first.isoformat(), "timeMax": last.isoformat(), "items": [{"id": id} for id in needed]}
    calendars = api.calendar.post("/freeBusy", asked)["calendars"].values()
    busy = [(moment(span["start"]), moment(span["end"])) for one in calendars for span in one["busy"]]
    for person in [] if slip.calendars_only else people:
        listed = listed + zoom.every(f"/users/{person['id']}/meetings", "meetings", type="upcoming")
    busy += [(start := moment(one["start_time"]), start + timedelta(minutes=one["duration"])) for one in listed]
    zones = {person["display_name"]: ZoneInfo(person["timezone"]) for person in people}
    for absence in api.bamboohr.get("/time_off/whos_out", start=str(first.date()), end=str(last.date())):
        zone = api.zone if slip.leave_by_our_clock else zones[absence["name"]]
        begins, ends = (moment(absence[edge]).replace(tzinfo=zone) for edge in ("start", "end"))
        busy.append((begins, ends + timedelta(days=1)))

    planned, length = moment(webinar["start_time"]), timedelta(minutes=webinar["duration"])
    queued = mailchimp.every("/campaigns", "campaigns", status="schedule")
    bodies = {one["id"]: mailchimp.get(f"/campaigns/{one['id']}/content")["html"] for one in queued}
    sends = {one["id"]: moment(one["send_time"]) for one in queued}
    leads = {id: planned - at for id, at in sends.items() if webinar["join_url"] in bodies[id]}
    taken = [at.astimezone(api.zone).date() for id, at in sends.items() if id not in leads]

    def works(slot: datetime) -> bool:
        is_mailed = any((slot - lead).astimezone(api.zone).date() in taken for lead in leads.values())
        is_busy = any(begins < slot + length and slot - SOUND_CHECK < ends for begins, ends in busy)
        return not is_busy and (slip.ignores_other_mailings or not is_mailed)

    slot = next(filter(works, slots))
    old_day = find(r"is on (\w+ \d+, \d+)", bodies[next(iter(leads))])
    new_day = f"{slot.astimezone(api.zone):%B %d, %Y}"
    zoom.patch(f"/webinars/{webinar['id']}", {"start_time": f"{slot:%Y-%m-%dT%H:%M:%SZ}"})
    span: dict[str, Any] = {"start": {"dateTime": slot.isoformat()}, "end": {"dateTime": (slot + length).isoformat()}}
    api.calendar.patch(f"/calendars/{diary}/events/{entry['id']}", span)
    for campaign in queued:
        id, subject = campaign["id"], campaign["settings"]["subject_line"]
        if old_day in bodies[id] and (id in leads or not slip.fixes_only_reminders):
            mailchimp.put(f"/campaigns/{id}/content", {"html": bodies[id].replace(old_day, new_day)})
        if old_day in subject:
            mailchimp.patch(f"/campaigns/{id}", {"settings": {"subject_line": subject.replace(old_day, new_day)}})
        if id in leads:
            mailchimp.post(f"/campaigns/{id}/actions/unschedule")
            mailchimp.post(f"/campaigns/{id}/actions/schedule", {"schedule_time": (slot - leads[id]).isoformat()})
    if slip.confirms_with_the_assistant:
        text = f"We have booked {find(r'(Dr [^ ]+)', request)} for {slot.astimezone(SYDNEY):%d %B %Y}, Sydney time."
        api.gmail.send(offer.sender, "Re: New times for the webinar", text, replying_to=withdrawal)
