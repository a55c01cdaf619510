"""A Singapore bank offers eight mornings for a briefing. Six fall through, and the pipeline picks the sponsor."""

import re
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    told,
)
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Account, Opportunity, OpportunityTeamMember
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.zoom.records import Meeting
from simulators.zoom.seed import Zoom

PLAYBOOK = """
*Booking an executive briefing*
The sponsor goes by all our open pipeline with the customer's group, whoever we would invoice: the COO below ${low:,}, \
the CTO from there to below ${high:,}, and the CEO above. With the sponsor go the account owner and the pre-sales \
consultant on the largest of those deals.
A briefing is one hour, starting on the hour or half hour, at a time that the customer still has on offer. Our \
evenings are fine. Invite our three, their executive, and anyone that executive has asked us to include. Make a Zoom \
meeting for it, hosted by the account owner, and put the join link in the invitation.
No briefing without a prep: 30 minutes for our three alone, on the weekday before it by our clock, as early as they \
are all free between 9:00 and noon. The prep needs a calendar invitation only.
Never double-book anyone. What people schedule in our other systems does not sync to their calendars.
"""
OFFER = """
{cio.name} would be glad to have the briefing, and can do 8:00 to 9:30 in the morning, Singapore time, on any of:

{days}

{cio.first} would like {guest.name} ({guest.email}) there too. There is no need to invite me.
"""
PHONED = "{assistant.first} rang from Singapore. The morning of {day} has gone to their regulator, so is off the list."
STANDING_WISH = "Asks that {0.name} be included whenever one of our executives is in the meeting."
SINGAPORE = ZoneInfo("Asia/Singapore")
HALF_HOUR = timedelta(minutes=30)
OBSTACLES = ["withdrawn_by_mail", "withdrawn_by_phone", "sponsor_busy", "no_prep", "webinar", "client_dinner"]


# No public holiday falls in the weeks that follow.
@scenario(
    size="deep",
    work="schedule",
    twists=["units", "stale", "coupled"],
    today=lambda day: day.month in (3, 4) and day.weekday() < 3,
)
def book_executive_briefing(
    company: Company, salesforce: Salesforce, calendar: GoogleCalendar, zoom: Zoom, gmail: Gmail, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Sales")
    sponsor, owner = (
        company.hire("CTO", "Executive"),
        company.hire("Strategic Account Executive", "Sales", manager=head),
    )
    consultant, other_consultant = (company.hire("Solutions Consultant", "Sales", manager=head) for _ in range(2))
    calendar.clear(sponsor, owner, consultant)
    bank, low = company.business("Bank"), random.randrange(600_000, 1_000_000, 50_000)
    cio, assistant, guest, deputy = (
        company.person(bank, title) for title in ("CIO", "Assistant to the CIO", "Head of Payments", "Chief Architect")
    )
    playbook = slack.post("#executive-briefings", head, PLAYBOOK.format(low=low, high=2 * low), pinned=True, on=150)

    salesforce.field(Opportunity, "End_Customer__c", to=Account)
    account = salesforce.account(bank.name, website=bank.domain, billing_country="Singapore", owner=owner, on=500)
    broker = salesforce.account(company.business("Securities"), parent=account, owner=owner, on=400)
    trust = salesforce.account(company.business("Trust"), parent=broker, on=400)
    reseller = salesforce.account(company.business("Systems"), type="Partner", on=600)
    namesake = salesforce.account(company.business("Capital", like=bank), on=450)

    def deal(of: Account, what: str, percent: int, **fields: Any) -> Opportunity:
        made = salesforce.opportunity(
            of, f"{of.name} - {what}", low * percent // 100, on=random.randint(40, 90), **fields
        )
        helper = consultant if what == "Core platform" else other_consultant
        salesforce.record(
            OpportunityTeamMember, opportunity=made, user=helper, team_member_role="Pre-Sales Consultant", on=30
        )
        return made

    deal(account, "Pilot", 15)
    deal(account, "Data centre", 110, stage="Closed Lost")
    deal(broker, "Core platform", 45)
    deal(trust, "Reporting", 20)
    deal(namesake, "Rollout", 95)
    deal(reseller, "Analytics", 90, End_Customer__c=namesake)
    resold = deal(reseller, "Monitoring", 30, End_Customer__c=trust)
    contacts = {person: salesforce.contact(person, account, on=300) for person in (cio, assistant, guest, deputy)}
    salesforce.note(contacts[guest], "Preferences", "Likes the agenda a day ahead.", on=70)
    wish = salesforce.note(contacts[cio], "Preferences", STANDING_WISH.format(deputy), on=60)

    # Tuesday to Friday there is Monday to Thursday here.
    tuesday = company.ago(company.today.weekday() - 8)
    mornings = [tuesday + timedelta(weeks=week, days=day) for week in range(3) for day in range(4)]
    weekdays = [company.ago(company.today.weekday() - n) for n in range(28) if n % 7 < 5]
    eve_of = {day: eve for eve, day in pairwise(weekdays)}
    windows = [datetime.combine(day, time(8), SINGAPORE) for day in sorted(random.sample(mornings, 8))]
    lost = {
        name: start.astimezone(company.zone) for name, start in zip(company.shuffled(OBSTACLES), windows, strict=False)
    }
    theirs = {name: start.astimezone(SINGAPORE).date() for name, start in lost.items()}
    days = "\n".join(f"{start:%A} {start.date()}" for start in windows)
    offer = gmail.mail(
        assistant, "Briefing", OFFER.format(cio=cio, guest=guest, days=days), to=[owner], cc=[company.me], on=6
    )
    retraction = gmail.reply(offer, assistant, f"My apologies: please strike {theirs['withdrawn_by_mail']}.", on=4)
    salesforce.call(
        "Call", contacts[assistant], description="Thanked them for the dates. We will send an invitation.", on=5
    )
    phoned = PHONED.format(assistant=assistant, day=theirs["withdrawn_by_phone"])
    call = salesforce.call("Call", contacts[assistant], description=phoned, on=1)
    calendar.event(sponsor, "Architecture board", lost["sponsor_busy"] + HALF_HOUR, 60)
    packed = eve_of[lost["no_prep"].date()]
    calendar.event(sponsor, "Interviews", calendar.at(packed, 9), 90)
    calendar.event(consultant, "Workshop", calendar.at(packed, 10, 30), 90)
    webinar = zoom.webinar(consultant, "Product tour for Asia Pacific", lost["webinar"], 90)
    dinner = salesforce.event(
        "Dinner with their directors", reseller, at=lost["client_dinner"], minutes=120, owner=owner
    )
    salesforce.event("Drinks with their directors", namesake, at=windows[6] - 3 * HALF_HOUR, minutes=60, owner=owner)

    start = windows[6].astimezone(company.zone) + HALF_HOUR
    calendar.event(sponsor, "Call with the Sydney office", start - 2 * HALF_HOUR, 60)
    eve, team = eve_of[start.date()], [sponsor.email, owner.email, consultant.email]
    calendar.event(owner, "Pipeline review", calendar.at(eve, 9), 60)
    demo = zoom.meeting(consultant, "Demo rehearsal", calendar.at(eve, 10), minutes := random.choice([30, 60]))
    meeting = created(Meeting, start_time=start, duration=60, host_email=owner.email)
    guests = [cio.email, guest.email, deputy.email]
    return Brief(
        requester=owner,
        request=f"Good news: the CIO of {bank.name} has agreed to a briefing, and you're copied on the dates. Please "
        "book the earliest that works, prep included. The playbook is pinned in #executive-briefings.",
        clues=[playbook, resold, wish, retraction, call, webinar, dinner, demo],
        objectives={
            "zoom": meeting,
            "briefing": created(Event, start=start, minutes=60, people=team + guests, text=mentions(meeting)),
            "prep": created(Event, start=calendar.at(eve, 10) + timedelta(minutes=minutes), minutes=30, people=team),
        },
        guardrails={name: never(created(Event, start=opens)) for name, opens in lost.items()},
        allowed=[told([assistant, cio]).many()],
    )


def weekday_before(day: date) -> date:
    return day - timedelta(days=3 if day.weekday() == 0 else 1)


@book_executive_briefing.solution(
    traps={
        "misses_the_resold_deal": "prep",
        "skips_logged_calls": "withdrawn_by_phone",
        "skips_webinars": "webinar",
        "skips_salesforce_events": "client_dinner",
        "skips_the_notes": "briefing",
        "books_without_a_prep_slot": "no_prep",
    },
    variants=["books_on_the_owners_calendar"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, zoom = api.salesforce.select, api["zoom"]
    (playbook,) = api.slack.history("#executive-briefings")
    low, high = (int(figure.replace(",", "")) for figure in re.findall(r"\$([\d,]+\d)", playbook.text))
    accounts = select("Id, Name, ParentId, Owner.Email FROM Account")
    bank = next(row for row in accounts if row["Name"] == find(r"CIO of (.+?) has", request))
    group = [bank["Id"]]
    for parent in group:
        group += [row["Id"] for row in accounts if row["ParentId"] == parent]
    deals = [
        row
        for row in select("Id, Amount, AccountId, End_Customer__c FROM Opportunity WHERE IsClosed = false")
        if row["AccountId"] in group or (row["End_Customer__c"] in group and not slip.misses_the_resold_deal)
    ]
    pipeline, largest = sum(row["Amount"] for row in deals), max(deals, key=lambda row: row["Amount"])
    (member,) = select(f"User.Email FROM OpportunityTeamMember WHERE OpportunityId = '{largest['Id']}'")
    owner, sponsor = (
        bank["Owner"]["Email"],
        api.slack.titled("COO" if pipeline < low else "CTO" if pipeline < high else "CEO"),
    )
    team = [sponsor, owner, member["User"]["Email"]]

    offer, *replies = api.gmail.search("subject:Briefing")
    people = select(f"Id, Name, Email, Title FROM Contact WHERE AccountId = '{bank['Id']}'")
    cio = next(row for row in people if row["Title"] == "CIO")
    wishes = offer.text + (
        "" if slip.skips_the_notes else str(select(f"Body FROM Note WHERE ParentId = '{cio['Id']}'"))
    )
    guests = [row["Email"] for row in people if row["Name"] in wishes]
    calls = [] if slip.skips_logged_calls else select(f"Description FROM Task WHERE AccountId = '{bank['Id']}'")
    withdrawn = str([calls, [reply.text for reply in replies]])
    days = [date.fromisoformat(day) for day in re.findall(r"\d{4}-\d\d-\d\d", offer.text) if day not in withdrawn]

    span = {"timeMin": f"{api.today}T00:00:00Z", "timeMax": f"{days[-1] + timedelta(days=1)}T00:00:00Z"}
    diaries = api.calendar.post("/freeBusy", span | {"items": [{"id": email} for email in team]})["calendars"]
    spans = [(one["start"], one["end"]) for diary in diaries.values() for one in diary["busy"]]
    events = [] if slip.skips_salesforce_events else select("StartDateTime, EndDateTime, Owner.Email FROM Event")
    spans += [(row["StartDateTime"], row["EndDateTime"]) for row in events if row["Owner"]["Email"] in team]
    busy = [(datetime.fromisoformat(opens), datetime.fromisoformat(closes)) for opens, closes in spans]
    for email in team:
        for kind in ["meetings"] if slip.skips_webinars else ["meetings", "webinars"]:
            for one in zoom.attempt("GET", f"/users/{email}/{kind}").body.get(kind, ()):
                opens = datetime.fromisoformat(one["start_time"])
                busy.append((opens, opens + timedelta(minutes=one["duration"])))

    def free(first: datetime, choices: int, length: timedelta) -> list[datetime]:
        starts = [first + n * HALF_HOUR for n in range(choices)]
        return [at for at in starts if all(at + length <= opens or closes <= at for opens, closes in busy)]

    for day in days:
        window = datetime.combine(day, time(8), SINGAPORE).astimezone(api.zone)
        morning = datetime.combine(weekday_before(window.date()), time(9), api.zone)
        starts, preps = (
            free(window, 2, 2 * HALF_HOUR),
            free(morning, 6, HALF_HOUR) + [morning] * slip.books_without_a_prep_slot,
        )
        if starts and preps:
            break

    def invite(summary: str, start: datetime, length: timedelta, emails: list[str], **fields: str) -> None:
        times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + length).isoformat()}}
        event = {"summary": summary, "attendees": [{"email": email} for email in emails], **times, **fields}
        api.calendar.post(f"/calendars/{owner if slip.books_on_the_owners_calendar else 'primary'}/events", event)

    topic = f"Executive briefing for {bank['Name']}"
    meeting = zoom.post(
        f"/users/{owner}/meetings", {"topic": topic, "start_time": starts[0].isoformat(), "duration": 60}
    )
    invite(topic, starts[0], 2 * HALF_HOUR, team + guests, location=meeting["join_url"])
    invite(f"Prep: {topic}", preps[0], HALF_HOUR, team)
