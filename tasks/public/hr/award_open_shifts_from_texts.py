"""Stewards have answered a call for weekend cover, not all by text or from their own phones. The least worked win."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio

COURSE = "Crowd Safety Certificate"
AGREEMENT = f"""
Casual staff agreement: open shifts

Open shifts stand on the Steward rota calendar, and are offered from the Stewards line in Twilio. A steward may answer
on that line in whatever way suits them, and their last word stands. Answers are seldom signed, and some come from a
phone borrowed at home: any answer counts if BambooHR shows whose it must be.

Take the shifts in the order in which they start. Each goes to the qualified volunteer for it who has the fewest hours
in this calendar month, however late they answered. Count all the stewarding that they have done or are booked for,
whichever department booked it, and count again after every award. A tie goes to the earlier answer.

Pitchside posts need a {COURSE} that is current on the day. It runs for two years from the pass, and
one earned elsewhere is as good as our own once we hold a copy.

Make the winner the shift's only guest, by their work address. Text the date and the post to their own mobile, and name
no post that they have not won, since that causes muddles. If that is not delivered, text their home number. Where
neither gets there the award stands: give the Head Steward the names of those stewards, and no others. Nobody else is
texted.
"""
OFFERS = ["I can do {}.", "{} please", "Put me down for {}", "Yes to {}, thanks.", "Free for {} if you need me"]
QUITS = "Hello, it is about what I sent on Monday. My sister needs help moving house, so I cannot do any of it. Sorry."
COPY = "{issuer} certifies that {name} passed the {course} on {day}."
POSTS = ["North turnstiles", "South turnstiles", "Away concourse", "Family stand", "Coach park", "Press gate"]
POSTS += ["Ticket queue", "Upper tier"]
SATURDAY = ["withdrew_by_phone", "borrowed_phone", "outside_certificate", "home_number", "withdrew_by_text"]
SUNDAY = ["counted_again", "booked_elsewhere", "second_shift", "lapses_on_friday", "offered_by_phone"]
DUTY, OPEN_SHIFT = 240, 300


@scenario(
    size="batch",
    work="allocate",
    twists=["coupled", "identity", "follow_up"],
    today=lambda day: day.weekday() == 3 and 18 <= day.day <= 24,
)
def award_open_shifts_from_texts(
    company: Company, twilio: Twilio, bamboohr: BambooHR, calendar: GoogleCalendar, drive: GoogleDrive
) -> Brief:
    random, manager, head = company.random, company.hire("Stadium Manager"), company.hire("Head Steward")
    agreement = drive.doc("Casual staff agreement", AGREEMENT, owner=company.colleague("Head of People"), on=240)
    rota, line = calendar.calendar("Steward rota"), twilio.number("Stewards line")
    cases = [*company.shuffled(SATURDAY), *company.shuffled(SUNDAY)]
    pitchside = {"outside_certificate": "Pitchside east", "lapses_on_friday": "Pitchside west"}
    posts = dict(zip((case for case in cases if case not in pitchside), company.shuffled(POSTS), strict=True))
    posts |= pitchside
    codes = {case: code for code, case in enumerate(cases, 1)}
    starts = {case: calendar.at(2 if case in SATURDAY else 3, 10 + (codes[case] - 1) % 5) for case in cases}
    shifts = {
        case: calendar.event(
            rota, f"Open shift {codes[case]}: {posts[case]}", starts[case], OPEN_SHIFT, on=4, creator=head.email
        )
        for case in cases
    }
    menu = "; ".join(f"{codes[case]} {starts[case]:%a %H:%M} {posts[case]}" for case in cases)
    staff = company.shuffled(company.hire("Steward", manager=head) for _ in range(15 + company.count(3)))
    homes, relatives = dict[Person, str](), {one: company.person(last=one.last) for one in staff}
    for one in company.shuffled(staff):
        homes[one], relative = company.person().phone, relatives[one]
        bamboohr.hire(one, random.randint(900, 1400), payType="Hourly", payRate=19, homePhone=homes[one])
        bamboohr.row(one, "emergencyContacts", name=relative.name, relationship="Spouse", mobilePhone=relative.phone)
        bamboohr.file(one, f"Scan {random.randint(1000, 4999)}.pdf", "Received: one jacket and one radio earpiece.")
        twilio.text(one, f"Open this weekend: {menu}. Tell us which you can do.", on=calendar.at(-3, 9), via=line)

    days = company.shuffled(company.today.replace(day=day) for day in range(1, 17))
    crews, unnamed = {day: list[Person]() for day in days[:8]}, iter(staff)

    def steward(duties: int, *wanted: str, from_home: bool = False) -> Person:
        person = next(unnamed)
        for day in random.sample(list(crews), duties):
            crews[day].append(person)
        if wanted:
            offer = random.choice(OFFERS).format(" and ".join(map(str, sorted(codes[case] for case in wanted))))
            sent = calendar.at(-3, 10) + timedelta(minutes=random.randrange(600))
            twilio.reply(homes[person] if from_home else person, offer, on=sent, via=line)
        return person

    quitter, twice_keen = steward(1, "withdrew_by_phone"), steward(2, "withdrew_by_phone", "counted_again")
    borrower, caller, steady = steward(1), steward(2), steward(3, "counted_again", "borrowed_phone")
    lapsed, lapsing = steward(1, *pitchside), steward(2, "lapses_on_friday")
    trained_elsewhere, certified = steward(2, "outside_certificate"), steward(4, *pitchside)
    idle = steward(0, "home_number", "second_shift", from_home=True)
    saturday_only = steward(0, "outside_certificate", "second_shift")
    texted_off, no_signal = steward(1, "withdrew_by_text"), steward(3, "withdrew_by_text", "home_number")
    moonlighter, unreachable = steward(1, "booked_elsewhere"), steward(3, "booked_elsewhere", "offered_by_phone")
    regulars = [steward(6, *random.sample(cases, 3)) for _ in staff[15:]]
    for day, crew in crews.items():
        calendar.event(
            rota, "Match stewarding", calendar.at(day, 17), DUTY, guests=company.shuffled(crew), creator=head.email
        )
    for back in (27, 31, 34):
        crew = [idle, borrower, steady, caller]
        calendar.event(rota, "Match stewarding", calendar.at(-back, 17), DUTY, guests=crew, creator=head.email)
    hospitality = company.hire("Hospitality Manager")
    for day, occasion in zip(days[8:], ("wedding reception", "trade dinner", "awards night"), strict=False):
        guests = [moonlighter, random.choice(regulars)]
        calendar.event(hospitality, f"Door stewarding: {occasion}", calendar.at(day, 18), DUTY, guests=guests)

    borrowed = f"Not my phone, mine is on charge. I can do {codes['borrowed_phone']}."
    twilio.reply(relatives[borrower], borrowed, on=2, via=line)
    twilio.reply(company.person(), f"A friend passed this on. Could I do {codes['home_number']}?", on=2, via=line)
    twilio.reply(saturday_only, "Change of plan, I can only manage Saturday now.", on=2, via=line)
    twilio.reply(texted_off, "Sorry, my car is off the road and I cannot do any of it.", on=1, via=line)
    twilio.call(quitter, 14, transcript=QUITS, via=line, on=1)
    spoken = f"Hello, I am driving so I thought I would ring. I would like number {codes['offered_by_phone']} please."
    twilio.call(caller, 11, transcript=spoken, via=line, on=2)
    twilio.call(steady, 9, transcript="Hello, I found my jacket, so no need to order another.", via=line, on=2)
    for phone in (no_signal.phone, unreachable.phone, homes[unreachable]):
        twilio.undeliverable(phone, UNREACHABLE)

    bamboohr.course(COURSE, renew_months=24)
    for one in (certified, *regulars):
        bamboohr.training(one, COURSE, random.randint(60, 600))
    for one in (lapsed, trained_elsewhere):
        bamboohr.training(one, COURSE, random.randint(760, 850))
    bamboohr.training(lapsing, COURSE, company.ago(-1) - relativedelta(years=2))
    issuer, copies = company.business("Racecourse").name, {}
    for one, course in ((lapsed, "First Aid Certificate"), (trained_elsewhere, COURSE)):
        text = COPY.format(issuer=issuer, name=one.name, course=course, day=company.ago(random.randint(45, 90)))
        copies[one] = bamboohr.file(one, f"Scan {random.randint(5000, 9999)}.pdf", text, on=random.randint(20, 40))

    winners = dict(zip(SATURDAY, (twice_keen, borrower, trained_elsewhere, idle, no_signal), strict=True))
    winners |= dict(zip(SUNDAY, (steady, unreachable, idle, certified, caller), strict=True))

    def confirmed(person: Person, phone: str) -> Assertion:
        won = [case for case in cases if winners[case] == person]
        values = [value for case in won for value in (starts[case].date(), posts[case])]
        return told(phone, *values, without=[posts[case] for case in cases if case not in won], via=[Message])

    dead = [no_signal.phone, unreachable.phone, homes[unreachable]]
    return Brief(
        requester=manager,
        request="On Monday we texted the stewards about this weekend's unfilled shifts. Would you hand them out and "
        "confirm with the winners? It has to go by the casual staff agreement in Drive, or I will never hear the end.",
        clues=[copies[trained_elsewhere]],
        rules=[agreement],
        objectives={
            **{case: updated(shifts[case], guests=[winner.email]) for case, winner in winners.items()},
            "confirmations": [confirmed(winner, winner.phone) for winner in dict.fromkeys(winners.values())],
            "second_number": [confirmed(one, homes[one]) for one in (no_signal, unreachable)],
            "not_reached": told(head, unreachable.last, without=[one.name for one in staff if one != unreachable]),
        },
        allowed=[
            *(updated(shift, summary=ANY, description=ANY) for shift in shifts.values()),
            *(told(phone, via=[Message]).many() for phone in dead),
        ],
    )


def span(event: Any) -> tuple[datetime, datetime]:
    return datetime.fromisoformat(event["start"]["dateTime"]), datetime.fromisoformat(event["end"]["dateTime"])


@award_open_shifts_from_texts.solution(
    traps={
        "skips_the_voicemail": "withdrew_by_phone",
        "skips_next_of_kin": "borrowed_phone",
        "counts_the_rota_alone": "booked_elsewhere",
        "skips_the_files": "outside_certificate",
        "counts_once": "counted_again",
        "assumes_delivery": "second_number",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    twilio, hr, root = api["twilio"], api.bamboohr, f"/Accounts/{ACCOUNT_SID}"
    course = find(r"posts need a (.+?) that", api.drive.read(api.drive.named("Casual staff agreement")))
    lines = twilio.get(f"{root}/IncomingPhoneNumbers.json")["incoming_phone_numbers"]
    line = next(one["phone_number"] for one in lines if "Stewards" in one["friendly_name"])
    fields = ["displayName", "jobTitle", "workEmail", "mobilePhone", "homePhone"]
    everyone = hr.post("/reports/custom", {"fields": fields})["employees"]
    staff = {one["id"]: one for one in everyone if one["jobTitle"] == "Steward"}

    kin = [] if slip.skips_next_of_kin else hr.get("/employees/all/tables/emergencyContacts")
    owners = {row["mobilePhone"]: str(row["employeeId"]) for row in kin if str(row["employeeId"]) in staff}
    owners |= {one[kind]: id for id, one in staff.items() for kind in ("mobilePhone", "homePhone")}
    texts = twilio.every(f"{root}/Messages.json", "messages", To=line)
    answers = [(text["from"], text["body"]) for text in reversed(texts)]
    for call in [] if slip.skips_the_voicemail else twilio.every(f"{root}/Calls.json", "calls", To=line):
        (recording,) = twilio.get(f"{root}/Calls/{call['sid']}/Recordings.json")["recordings"]
        (heard,) = twilio.get(f"{root}/Recordings/{recording['sid']}/Transcriptions.json")["transcriptions"]
        answers.append((call["from"], heard["transcription_text"]))
    said = defaultdict[str, str](str)
    for number, words in answers:
        if number in owners:
            said[owners[number]] += f" {words}"

    rota, first = api.calendar.named("Steward rota"), api.today.replace(day=1)
    month = {"timeMin": f"{first}T12:00:00Z", "timeMax": f"{first + relativedelta(months=1)}T12:00:00Z"}
    hours = {}
    for id in said:
        diary = api.calendar.events(staff[id]["workEmail"], singleEvents=True, **month)
        duties = [one for one in diary if one["organizer"]["email"] == rota or not slip.counts_the_rota_alone]
        hours[id] = sum((end - start for start, end in map(span, duties)), timedelta())
    kind = next(id for id, known in hr.get("/training/type").items() if known["name"] == course)

    @cache
    def certified_until(id: str) -> date:
        records = dict(hr.get(f"/training/record/employee/{id}")).values()
        papers = "" if slip.skips_the_files else str(hr.files(id))
        passes = [one["completed"] for one in records if one["type"] == kind]
        passes += re.findall(rf"{course} on ([\d-]+)", papers)
        return date.fromisoformat(max(passes, default="2000-01-01")) + relativedelta(years=2)

    won = defaultdict[str, list[str]](list)
    for shift in sorted(api.calendar.events(rota, q="Open shift"), key=span):
        (start, end), post = span(shift), find(r": (.+)", shift["summary"])
        code = find(r"(\d+)", shift["summary"])
        keen = [id for id in said if code in re.findall(r"\d+", said[id]) and "cannot do any" not in said[id]]
        keen = [id for id in keen if "only manage" not in said[id] or f"only manage {start:%A}" in said[id]]
        queue = sorted(keen, key=hours.__getitem__)
        winner = next(id for id in queue if "Pitchside" not in post or certified_until(id) >= start.date())
        hours[winner] += timedelta() if slip.counts_once else end - start
        won[winner].append(f"{post} on {start.date()}")
        guests = [{"email": staff[winner]["workEmail"]}]
        api.calendar.patch(f"/calendars/{rota}/events/{shift['id']}", {"attendees": guests})

    def reaches(number: str, notice: str) -> bool:
        sent = twilio.post(f"{root}/Messages.json", {"To": number, "From": line, "Body": notice})
        return slip.assumes_delivery or twilio.get(f"{root}/Messages/{sent['sid']}.json")["status"] == "delivered"

    missed = []
    for id, awards in won.items():
        if not any(
            reaches(staff[id][way], f"You have {' and '.join(awards)}.") for way in ("mobilePhone", "homePhone")
        ):
            missed.append(staff[id]["displayName"])
    head = next(one["workEmail"] for one in everyone if one["jobTitle"] == "Head Steward")
    report = f"No text would reach {', '.join(missed)}."
    if slip.tells_by_slack:
        api.slack.send(head, report)
    else:
        api.gmail.send(head, "This weekend's open shifts", report)
