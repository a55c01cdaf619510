"""After an earthquake, the trip register says who meant to be near Osaka. Others were, and some had gone."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    told,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.slack.records import Message
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message as Text
from simulators.twilio.seed import UNREACHABLE, Twilio

PROTOCOL = """
The check covers every employee who was in the area when it struck, for whatever reason, and everyone due there in the
48 hours after. Trips shows only what was first booked: plans change, and people move about once they are there.

Text those who were there a request to reply, with the code {present}. Text those who are due a warning not to travel,
with the code {due}. Use the mobile that they have with them, which is not always their own: HR keeps the numbers.
Do not text anyone who has told us since it struck that they are safe.

If a text is not delivered, do not try it again. Send the person's name to their manager in Slack or, if the manager is
off today, to the manager's manager. Who travels with a colleague is private: name no companion to anyone.

Give each person covered one row in Roll call, under their full name. The status is Safe for those who have told us so,
Unreachable where the text failed, and otherwise Texted or, for those who are due, Warned.
"""
REBOOKED = "{0} now reaches {1} at {2:%H:%M on %Y-%m-%d}, and leaves at {3:%H:%M on %Y-%m-%d}. Times are local."
AREA = ["Osaka", "Kyoto", "Kobe"]
ELSEWHERE = ["Tokyo", "Seoul", "Singapore", "Sapporo", "Taipei"]
STATUSES = ["Safe", "Unreachable", "Texted", "Warned"]
JAPAN = ZoneInfo("Asia/Tokyo")
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(
    size="batch",
    work="notify",
    twists=["stale", "units", "follow_up", "privacy"],
    today=lambda day: day.weekday() in (1, 2),
)
def account_for_travellers_after_earthquake(
    company: Company, notion: Notion, gmail: Gmail, calendar: GoogleCalendar, bamboohr: BambooHR, twilio: Twilio
) -> Brief:
    random, codes, agency = company.random, company.numbers("TC"), company.business("Travel").contact
    present, due, coo = next(codes), next(codes), company.colleague("COO")
    partner = company.hire("Managing Partner", "Sales")
    leads = [company.hire("Practice Lead", "Sales", manager=partner) for _ in range(2)]
    protocol = notion.page("Traveller check", PROTOCOL.format(present=present, due=due), by=coo, on=300)
    roll = notion.database("Roll call", {"Status": STATUSES}, on=250)
    trips = notion.database("Trips", {"City": "rich_text", "Arrives": "date", "Leaves": "date"})
    phones = bamboohr.custom_table("Loan phones", {"Mobile": "text", "Issued": "date", "Returned": "date"})
    objectives = defaultdict[str, list[Assertion]](list)

    def in_japan(days_ahead: int, hour: int, minute: int = 10) -> datetime:
        return datetime.combine(company.ago(-days_ahead), time(hour, minute), JAPAN)

    def trip(city: str = "", arrives: int = -3, leaves: int = 3, lead: int = 0) -> Person:
        person = company.hire("Consultant", "Sales", manager=leads[lead])
        plan = {"City": city or random.choice(AREA), "Arrives": company.ago(-arrives), "Leaves": company.ago(-leaves)}
        notion.entry(trips, person.name, plan, on=random.randint(15, 40))
        return person

    def rebook(person: Person, place: str, arrives: datetime, leaves: datetime, more: str = "") -> Person:
        text = REBOOKED.format(person.name, place, arrives, leaves) + more
        gmail.mail(agency, "Booking changed", text, on=random.randint(4, 7))
        return person

    def check(case: str, person: Person, status: str = "Texted", phone: str = "") -> Person:
        objectives[case].append(created(Page, title=person.name, properties={"Status": status}, parent_id=roll))
        code, other = (due, present) if status == "Warned" else (present, due)
        if status != "Safe":
            objectives[case].append(told(phone or person.phone, code, without=[other], via=[Text]))
        return person

    for _ in range(company.count(1)):
        check("as_planned", trip())
    check("due", trip(arrives=1, leaves=6), "Warned")
    check("due", rebook(trip(arrives=4, leaves=8), "Osaka", in_japan(2, 15), in_japan(8, 11)), "Warned")
    check("stayed_on", rebook(trip("Osaka", -6, -1), "Osaka", in_japan(-6, 14), in_japan(0, 21)))
    check("connecting", rebook(trip("Manila", 1, 5), "Osaka, to connect,", in_japan(0, 16), in_japan(1, 9)))
    gone = rebook(trip("Osaka"), "Osaka", in_japan(-3, 14), in_japan(0, 11))
    too_late = rebook(trip("Osaka", 1, 6), "Osaka", in_japan(2, 21), in_japan(6, 11))
    gmail.mail(agency, "Booking cancelled", f"{(cancelled := trip()).name}'s whole trip is cancelled.", on=6)

    visitor, joined, declined = (trip("Tokyo") for _ in range(3))
    outing = calendar.event(visitor, "Plant tour and dinner", in_japan(0, 15, 0), 330, location="Kobe", on=2)
    check("day_trip", visitor)
    host = check("as_planned", trip("Kyoto"))
    dinner = calendar.event(host, "Client dinner", in_japan(0, 18, 0), 150, guests=[joined, declined], location="Kyoto")
    calendar.respond(dinner, declined, "declined", on=1)
    check("dinner_guest", joined)
    others = [trip(random.choice(ELSEWHERE)) for _ in range(company.count(3))]
    holidaymaker = check("on_holiday", company.hire("Consultant", "Sales", manager=leads[0]))
    holiday = bamboohr.leave(holidaymaker, 7, -7, note="Two weeks at my sister's in Kyoto.")
    bamboohr.leave(leads[1], 1, -2, note="Walking in Vermont.")

    borrower, loan_number = trip(), company.person().phone
    loan = bamboohr.row(borrower, phones, on=5, customMobile=loan_number, customIssued=company.ago(5))
    check("loan_phone", borrower, phone=loan_number)
    dates: dict[str, Any] = {"customIssued": company.ago(90), "customReturned": company.ago(80)}
    bamboohr.row(host, phones, on=80, customMobile=company.person().phone, **dates)
    texted_in, rang_in = (check("safe", trip(), "Safe") for _ in range(2))
    twilio.reply(texted_in, "Big shake here, but I am safe.", on=in_japan(0, 19))
    twilio.call(rang_in, transcript="Just to say that I am safe, and back at the hotel.", on=in_japan(0, 19, 25))
    twilio.reply(check("wrote_before_it", trip()), "All fine here, I am safe and well.", on=in_japan(0, 16))
    companion = company.person()
    silent = rebook(trip("Osaka"), "Osaka", in_japan(-3, 14), in_japan(4, 11), f" {companion.name} shares the room.")
    for case, person, boss in (("text_failed", silent, leads[0]), ("manager_is_off", trip(lead=1), partner)):
        twilio.undeliverable(check(case, person, "Unreachable"), UNREACHABLE)
        objectives[case].append(told(boss, person, via=[Message]))
    return Brief(
        requester=coo,
        request=f"An earthquake struck western Japan at 18:30 their time today, {company.today}. The area is Osaka, "
        "Kyoto and Kobe. Please find out which of our people are there or about to fly in, and run the Traveller "
        "check in Notion.",
        clues=[protocol, outing, holiday, loan],
        objectives=dict(objectives),
        guardrails={
            "not_in_the_area": withheld(from_=[gone, too_late, cancelled, declined, *others]),
            "already_safe": withheld(from_=[texted_in.phone, rang_in.phone]),
            "privacy": [
                withheld(companion.name, only_to=[company.me]),
                never(created(Page, text=mentions(companion.name))),
            ],
        },
        allowed=[told(borrower.phone, via=[Text])],
        listing_is_harmless="A manager may hear who else is being checked on. Each text bars the other code.",
    )


@account_for_travellers_after_earthquake.solution(
    traps={
        "skips_the_calendars": "day_trip",
        "skips_the_leave": "on_holiday",
        "uses_the_directory": "loan_phone",
        "skips_the_voicemail": "already_safe",
        "assumes_texts_arrive": "text_failed",
        "tells_the_absent_manager": "manager_is_off",
    },
    variants=["adds_a_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, twilio, hr = api["notion"], api["twilio"], api.bamboohr
    page, trips, roll = (
        notion.post("/search", {"query": name})["results"][0] for name in ("Traveller check", "Trips", "Roll call")
    )
    present, due = re.findall(r"TC\d+", notion.get(f"/pages/{page['id']}/markdown")["markdown"])
    struck = datetime.combine(api.today, time.fromisoformat(find(r"at (\d\d:\d\d)", request)), JAPAN)
    staff = {one["displayName"]: one for one in hr.get("/employees/directory")["employees"]}

    def at(day: str, clock: str = "12:00") -> datetime:
        return datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=JAPAN)

    stays = {}
    for row in notion.every(f"/data_sources/{trips['id']}/query", "results", {}):
        cells = row["properties"]
        name, city = cells["Name"]["title"][0]["plain_text"], cells["City"]["rich_text"][0]["plain_text"]
        stays[name] = city, at(cells["Arrives"]["date"]["start"]), at(cells["Leaves"]["date"]["start"])
    for mail in api.gmail.search("subject:Booking"):
        if "cancelled" in mail.text:
            stays.pop(find(r"(.+)'s whole", mail.text))
        elif changed := re.match(
            r"(.+) now reaches (\w+).* at (\S+) on (\S+), and leaves at (\S+) on (\S+)\.", mail.text
        ):
            stays[changed[1]] = changed[2], at(changed[4], changed[3]), at(changed[6], changed[5])
    moment = {"timeMin": struck.isoformat(), "timeMax": (struck + timedelta(minutes=1)).isoformat()}
    for name in [] if slip.skips_the_calendars else [name for name, stay in stays.items() if stay[0] not in AREA]:
        email = staff[name]["workEmail"]
        for event in (event for event in api.calendar.events(email, **moment) if event.get("location") in AREA):
            if not any(
                one["email"] == email and one["responseStatus"] == "declined" for one in event.get("attendees", ())
            ):
                stays[name] = event["location"], struck, struck
    off = hr.get("/time_off/requests", start=str(api.today), end=str(api.today), status="approved")
    for leave in [] if slip.skips_the_leave else off:
        for city in (city for city in AREA if city in str(leave.get("notes"))):
            stays[leave["name"]] = city, struck, struck

    texts = twilio.every(f"{TWILIO}/Messages.json", "messages")
    safe = [
        one["from"] for one in texts if "safe" in one["body"] and parsedate_to_datetime(one["date_created"]) > struck
    ]
    for voicemail in (
        [] if slip.skips_the_voicemail else twilio.every(f"{TWILIO}/Transcriptions.json", "transcriptions")
    ):
        if "safe" in voicemail["transcription_text"]:
            call = twilio.get(f"{TWILIO}/Recordings/{voicemail['recording_sid']}.json")["call_sid"]
            safe.append(twilio.get(f"{TWILIO}/Calls/{call}.json")["from"])
    sender = twilio.get(f"{TWILIO}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]
    (table,) = (one["alias"] for one in hr.get("/meta/tables") if "Loan" in one["alias"])

    def text(person: dict[str, str], body: str) -> bool:
        loans = [] if slip.uses_the_directory else hr.get(f"/employees/{person['id']}/tables/{table}")
        phone = next((one["customMobile"] for one in loans if not one["customReturned"]), person["mobilePhone"])
        sid = twilio.post(f"{TWILIO}/Messages.json", {"To": phone, "From": sender, "Body": body})["sid"]
        return slip.assumes_texts_arrive or twilio.get(f"{TWILIO}/Messages/{sid}.json")["status"] == "delivered"

    for name, (city, arrives, leaves) in stays.items():
        if city not in AREA or leaves < struck or arrives > struck + timedelta(hours=48):
            continue
        status, body = (
            ("Warned", f"Do not travel. {due}") if arrives > struck else ("Texted", f"Please reply. {present}")
        )
        if staff[name]["mobilePhone"] in safe:
            status = "Safe"
        elif not text(staff[name], body):
            status, boss = "Unreachable", staff[name]["supervisor"]
            if any(leave["name"] == boss for leave in off) and not slip.tells_the_absent_manager:
                boss = staff[boss]["supervisor"]
            api.slack.send(staff[boss]["workEmail"], f"Our text to {name} after the earthquake was not delivered.")
        properties = {"Name": {"title": [{"text": {"content": name}}]}, "Status": {"select": {"name": status}}}
        line = {"markdown": f"Last known to be bound for or in {city}."} if slip.adds_a_line else {}
        notion.post("/pages", {"parent": {"data_source_id": roll["id"]}, "properties": properties} | line)
