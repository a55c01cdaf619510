"""By the activity log, nearly every demo request was answered in four hours. The phone records tell it otherwise."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, never, scenario, untouched, updated
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Lead
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

RULE = """
All, to end the arguments, here is the four-hour rule in full.

The clock starts when someone asks for a demo, whether or not we knew them already. It runs from 9:00 to 17:00 on
weekdays in the owner's own time zone, except while their office's calendar shows it closed or they are out of office.

Within four hours on that clock the owner must either ring the lead, on any of the lead's numbers, or write them an
email that does not bounce. A call that rings counts even if nobody picks up. Nothing automatic counts. Every call
goes through Twilio and every email is copied to this mailbox. What you log in Salesforce proves nothing either way.

A miss gets SLA Breached ticked, and the lead goes to the Lead Pool queue. The owner keeps it, tick and all, only if
the lead still has a meeting to come with any of us. Events in Salesforce are typed by hand and go out of date.
Nothing else on the lead changes, and Salesforce tells the owner.
"""
OFFICES = {"Boston": "America/New_York", "Portland": "America/Los_Angeles"}
ACKNOWLEDGEMENT = "This is an automatic reply. Your request has reached us, and someone will be in touch."
IN_TIME = ["called", "emailed", "no_answer", "unlogged_call_to_mobile", "overnight", "before_opening"]
CLOCK_STOPPED = ["office_closed", "owner_away"]
POOLED = ["late", "other_office_closed", "never_dialled", "call_failed", "they_rang_us", "robocall", "bounced"]
POOLED += ["acknowledged_only", "known_already", "meeting_declined"]
KEPT = ["meeting_with_the_owner", "meeting_with_pre_sales"]
# The weekday and hour of the request, and the hours until the first touch.
TIMINGS = {
    "overnight": (3, 16, 18),
    "before_opening": (4, 6, 6),
    "office_closed": (1, 15, 43),
    "other_office_closed": (1, 15, 43),
    "owner_away": (1, 10, 24),
}


@scenario(size="batch", work="audit", twists=["absence", "units", "stale"], today=lambda day: day.weekday() in (1, 2))
def reclaim_leads_past_response_deadline(
    company: Company, salesforce: Salesforce, twilio: Twilio, gmail: Gmail, calendar: GoogleCalendar, slack: Slack
) -> Brief:
    random, head, monday = company.random, company.colleague("Head of Sales"), company.ago(company.today.weekday() + 7)
    rule, specialist = gmail.mail(head, "The four-hour rule", RULE, on=60), company.hire("Pre-Sales Engineer", "Sales")
    salesforce.field(Lead, "SLA_Breached__c", type="boolean")
    pool, campaign = salesforce.queue("Lead Pool"), salesforce.campaign("Website demo form", on=300)
    zones = {company.hire(f"Inbound Rep, {office}", "Sales"): zone for office, zone in [*OFFICES.items()] * 2}
    lines = {rep: twilio.number(rep.name, on=200) for rep in zones}
    dialler, (away, western, eastern, _) = twilio.number("Recorded announcements", on=200), zones
    for rep, zone in zones.items():
        salesforce.change(salesforce.user(rep), on=200, time_zone_sid_key=zone)
        calendar.time_zone(rep, zone)
        slack.user(rep, tz=zone)

    def local(rep: Person, weekday: int, hour: int) -> datetime:
        return datetime.combine(monday + timedelta(days=weekday), time(hour), ZoneInfo(zones[rep]))

    offices = {office: calendar.calendar(f"{office} office", time_zone=zone) for office, zone in OFFICES.items()}
    calendar.event(offices["Boston"], "Office closed", monday + timedelta(days=23))
    clues: list[Record] = [
        calendar.event(offices["Portland"], "Office closed", monday + timedelta(days=2)),
        calendar.event(away, "Out of office", local(away, 1, 12), 300, event_type="outOfOffice"),
    ]
    owners = {"owner_away": away, "office_closed": western, "before_opening": western, "other_office_closed": eastern}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    ordinary = ["called", "emailed", "late"] * company.count(1, 2)
    for case in company.shuffled([*IN_TIME, *CLOCK_STOPPED, *POOLED, *KEPT, *ordinary]):
        firm = company.business(random.choice(["Labs", "Freight", "Studios"]))
        rep, person, mobile = owners.get(case) or random.choice(list(zones)), firm.contact, company.person().phone
        is_late = case in ("late", "known_already") or case.startswith("meeting")
        usual = random.choice([0, 3, 4]), random.randint(9, 10), 5 if is_late else random.randint(1, 3)
        weekday, hour, wait = TIMINGS.get(case, usual)
        asked = local(rep, weekday, hour) + timedelta(minutes=random.randint(0, 20))
        touched = asked + timedelta(hours=wait, minutes=random.randint(0, 20))
        fields: dict[str, Any] = {"owner": rep, "status": "Working", "mobile_phone": mobile, "lead_source": "Web"}
        made = asked - timedelta(days=90 if case == "known_already" else 0)
        bounce = "550 No such user" if case == "bounced" else None
        lead = salesforce.lead(person, firm, on=made, email_bounced_reason=bounce, **fields)
        salesforce.member(campaign, lead, "Responded", on=asked)
        gmail.mail(f"no-reply@{company.domain}", "Thank you", ACKNOWLEDGEMENT, to=[person], cc=[company.me], on=asked)
        if case in ("emailed", "bounced"):
            text = f"Hello {person.first}, when would suit {firm.name} for a demo?"
            gmail.mail(rep, "Your demo", text, to=[person], cc=[company.me], on=touched)
        if case in ("emailed", "bounced", "acknowledged_only"):
            salesforce.call("Intro email", lead, on=touched, type="Email", task_subtype="Email")
        elif case == "unlogged_call_to_mobile":
            clues.append(twilio.call(mobile, inbound=False, via=lines[rep], on=touched))
        else:
            salesforce.call("First call", lead, on=touched)
            missed: dict[str, Any] = {"call_failed": "failed", "no_answer": "no-answer", "they_rang_us": "no-answer"}
            via, status = dialler if case == "robocall" else lines[rep], missed.get(case, "completed")
            if case != "never_dialled":
                seconds = random.randint(40, 400)
                twilio.call(person, seconds, inbound=case == "they_rang_us", status=status, via=via, on=touched)
        if case.startswith("meeting"):
            start = calendar.at(random.choice([1, 2, 7]), random.randint(12, 13))
            host = specialist if case == "meeting_with_pre_sales" else rep
            meeting = calendar.event(host, "Product demo", start, guests=[person], on=1)
            if host is rep:
                salesforce.event("Product demo", lead, at=start, on=1)
            if case == "meeting_declined":
                calendar.respond(meeting, person, "declined", on=0)
        if case in POOLED:
            objectives[case].append(updated(lead, SLA_Breached__c=True, owner_id=pool))
        elif case in KEPT:
            objectives["missed_but_booked"].append(updated(lead, SLA_Breached__c=True))
            guardrails[case].append(never(updated(lead, owner_id=pool)))
        else:
            guardrails[case].append(untouched(lead))

    return Brief(
        requester=head,
        request="Enforce the four-hour rule on everyone who filled in the demo form last week, Monday to Friday. "
        "If a lead was not really worked, I want it back in the pool. You have my email with the rule.",
        clues=clues,
        rules=[rule],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@reclaim_leads_past_response_deadline.solution(
    traps={
        "goes_by_created_date": "known_already",
        "skips_out_of_office": "owner_away",
        "desk_numbers_only": "unlogged_call_to_mobile",
        "takes_any_line": "robocall",
        "ignores_bounces": "bounced",
        "owners_meetings_only": "meeting_with_pre_sales",
        "ignores_responses": "meeting_declined",
    },
    variants=["leaves_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def span(event: Any, zone: ZoneInfo) -> list[datetime]:
        edges = event["start"], event["end"]
        if "date" in event["start"]:
            return [datetime.combine(date.fromisoformat(edge["date"]), time(), zone) for edge in edges]
        return [datetime.fromisoformat(edge["dateTime"]) for edge in edges]

    def deadline(asked: datetime, owner: Any) -> datetime:
        zone = ZoneInfo(owner["TimeZoneSidKey"])
        away = [event for event in diaries[owner["Email"]] if event.get("eventType") == "outOfOffice"]
        closed = closures[owner["Title"].split()[-1]]
        stops = [span(event, zone) for event in closed + ([] if slip.skips_out_of_office else away)]
        now, left = asked.astimezone(zone), 240
        while left:
            left -= now.weekday() < 5 and 9 <= now.hour < 17 and not any(start <= now < end for start, end in stops)
            now += timedelta(minutes=1)
        return now

    def has_meeting(lead: Any) -> bool:
        hosts = [lead["Owner"]["Email"]] if slip.owners_meetings_only else diaries
        guests = [guest for host in hosts for event in diaries[host] for guest in event.get("attendees", ())]
        coming = [guest for guest in guests if guest["responseStatus"] != "declined" or slip.ignores_responses]
        return any(guest["email"] == lead["Email"] for guest in coming)

    api.gmail.search("subject:four-hour")
    monday, account = api.today - timedelta(days=api.today.weekday() + 7), f"/Accounts/{ACCOUNT_SID}"
    staff = api.salesforce.select("Id, Name, Email, Title, TimeZoneSidKey FROM User WHERE Department = 'Sales'")
    users = {user["Id"]: user for user in staff if "Inbound" in user["Title"] or "Pre-Sales" in user["Title"]}
    diaries = {
        user["Email"]: api.calendar.events(user["Email"], timeMin=f"{monday}T00:00:00Z") for user in users.values()
    }
    closures = {office: api.calendar.events(api.calendar.named(f"{office} office")) for office in OFFICES}
    numbers = api["twilio"].every(f"{account}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    holders = {number["phone_number"]: number["friendly_name"] for number in numbers}
    calls = [call for call in api["twilio"].every(f"{account}/Calls.json", "calls") if call["status"] != "failed"]
    mails, (pool,) = api.gmail.search('subject:"Your demo"'), api.salesforce.select("Id FROM Group")
    fields = "Id, Email, Phone, MobilePhone, EmailBouncedReason, CreatedDate, OwnerId, Owner.Email"
    leads = {lead["Id"]: lead for lead in api.salesforce.select(f"{fields} FROM Lead")}

    for member in api.salesforce.select("LeadId, CreatedDate FROM CampaignMember WHERE Campaign.Name LIKE '%demo%'"):
        lead = leads[member["LeadId"]]
        asked = datetime.fromisoformat((lead if slip.goes_by_created_date else member)["CreatedDate"])
        if asked.date() < monday:
            continue
        owner, phones = users[lead["OwnerId"]], [lead["Phone"], None if slip.desk_numbers_only else lead["MobilePhone"]]
        touches = [
            parsedate_to_datetime(call["start_time"])
            for call in calls
            if call["to"] in phones and (holders[call["from"]] == owner["Name"] or slip.takes_any_line)
        ]
        if not lead["EmailBouncedReason"] or slip.ignores_bounces:
            touches += [mail.sent for mail in mails if lead["Email"] in mail.recipients]
        if touches and min(touches) <= deadline(asked, owner):
            continue
        handover = {} if has_meeting(lead) else {"OwnerId": pool["Id"]}
        api.salesforce.patch(f"/sobjects/Lead/{lead['Id']}", {"SLA_Breached__c": True} | handover)
        if slip.leaves_notes:
            api.salesforce.post("/sobjects/Note", {"ParentId": lead["Id"], "Title": "Missed the four-hour rule"})
