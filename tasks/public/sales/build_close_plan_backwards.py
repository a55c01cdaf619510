"""A credit union's go-live date is fixed. Every day lost on the way back from it brings the signature nearer."""

import json
import re
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import TU, relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.monday.seed import Monday
from simulators.salesforce.records import OpportunityTeamMember
from simulators.salesforce.seed import Salesforce
from simulators.zoom.seed import Zoom

METHOD = """
Give every step the latest Start and Finish that still meet go-live. A step finishes on an earlier day than the one
under Before starts. It takes the Days on its row, which come from the template, plus those of any work added to it
for this customer. Count Monday to Friday, public holidays too, but no day on which its owner is away or the work is
barred: a step pauses and carries on. Our own bars are on the Delivery calendar. Respect whatever anyone at the
customer has told any of us about their dates and approvals, on a call, at an event or in writing; little of it gets
typed into Salesforce. Change no other column.

The signing day is the Close Date of each open opportunity with the customer. The day on which board papers are due
also goes on the Delivery calendar, as an all-day event.
"""
BOARD = (
    "The board approves this before we sign, and meets on the third Tuesday of each month. Papers are due 11 calendar "
    "days before it meets, or 18 if all that we are buying from you comes to more than ${limit:,}."
)
SUMMARY = (
    "The team walked through the teller screens, which were well received. Only their chief executive can sign the "
    "contract, and she is out of reach from {} to {} inclusive."
)
LOCKED = "The examiners lock our core system from {} to {} inclusive. Could data migration go on during that?"
QUESTIONS = ["Does it print receipts in Spanish?", "Is there a sandbox?", "Will the slides be sent round?"]
CANCELLED = "For your planning: our board will not meet on {}, and the meeting will not be made up. The others stand."
DAY = r"\d{4}-\d\d-\d\d"


@scenario(size="deep", work="schedule", twists=["units", "ordering", "evidence"])
def build_close_plan_backwards(
    company: Company, monday: Monday, zoom: Zoom, salesforce: Salesforce, calendar: GoogleCalendar, gmail: Gmail
) -> Brief:
    random, union, rep = company.random, company.business("Credit Union"), company.colleague("Account Executive")
    titles = "Trainer", "Data Engineer", "Installer", "Security Analyst", "Pre-Sales Consultant"
    trainer, engineer, installer, analyst, consultant = map(company.hire, titles)
    buyer, technician = union.contact, company.person(union, "IT Manager")
    ahead = [company.ago(-n) for n in range(random.randint(200, 220) + 1)]
    *unplanned, live = (day for day in ahead if day.weekday() < 5)
    limit = random.randrange(150_000, 250_000, 10_000)
    account = salesforce.account(union, type="Prospect", owner=rep, on=200)
    salesforce.contact(buyer, account, title="Chief Operating Officer", on=200)
    deals = [
        salesforce.opportunity(account, f"{union.name} - {name}", amount, closes=live - timedelta(days=30), on=40)
        for name, amount in (("Teller platform", limit - 12_000), ("Services", random.randrange(20_000, 40_000, 500)))
    ]
    salesforce.record(OpportunityTeamMember, opportunity=deals[0], user=consultant, on=38)
    salesforce.opportunity(salesforce.account(company.business("Bank")), "Kiosks", 18_000, on=4)
    delivery = calendar.calendar("Delivery", "Freezes and customers' deadlines")
    calendar.calendar("Trade shows")
    columns: dict[str, Any] = {
        "Owner": "people",
        "Days": "numbers",
        "Before": "text",
        "Start": "date",
        "Finish": "date",
    }
    board = monday.board(f"Close plan: {union.name}", columns, owner=rep, description=METHOD.strip(), on=30)
    monday.subitem_board(board, {"Days": "numbers"})

    def take(count: int) -> list[date]:
        """The last weekdays that no later step has."""
        return sorted(unplanned.pop() for _ in range(count))

    # Each step's lost days fall inside it, so that none can be overlooked without moving a date.
    days = {
        name: random.randint(5, 9) for name in ("Staff training", "Data migration", "Installation", "Security review")
    }
    ledger_days, test_days, spans = random.randint(2, 4), random.randint(2, 4), dict[str, list[date]]()
    lost = {}
    for name, added in (("Staff training", 0), ("Data migration", ledger_days), ("Installation", 0)):
        pause = random.randint(2, 4)
        spans[name] = take(days[name] + added + pause)
        lost[name] = spans[name][-1 - pause : -1]
    signing, *unreachable = take(random.randint(3, 5))
    *_, meeting, cancelled = (day for day in unplanned if day.weekday() == 1 and 15 <= day.day <= 21)
    papers = meeting - timedelta(days=18)
    spans |= {"Signing": [signing], "Board approval": [meeting], "Board papers due": [papers]}
    spans["Security review"] = [day for day in unplanned if day < papers][-days["Security review"] - test_days :]

    owners = {
        "Staff training": trainer,
        "Data migration": engineer,
        "Installation": installer,
        "Security review": analyst,
    }
    items = {}
    for name, before in reversed(list(zip(spans, ["Go-live", *spans], strict=False))):
        cells: dict[str, Any] = {"days": days.get(name, 1), "before": before, "owner": owners.get(name)}
        items[name] = monday.item(board, name, by=rep, on=30, **cells)
    monday.item(board, "Go-live", by=rep, on=30, start=live, finish=live)
    monday.subitem(items["Staff training"], "Use their own branch names in the slides", on=20)
    extra = f"They want a penetration test as well, which adds {test_days} days."
    leave, freeze, lock = lost["Staff training"], lost["Installation"], lost["Data migration"]
    clues: list[Record] = [
        monday.subitem(items["Data migration"], "Added for them: convert the mortgage ledger", days=ledger_days, on=18),
        monday.update(items["Security review"], analyst, extra, on=12),
        calendar.out_of_office(trainer, leave[0], (leave[-1] - leave[0]).days + 1),
        calendar.event(delivery, "Release freeze: no installation", freeze[0], days=(freeze[-1] - freeze[0]).days + 1),
        gmail.mail(buyer, "Board dates", CANCELLED.format(cancelled), to=[rep], cc=[company.me], on=6),
    ]

    discovery = zoom.call(rep, f"{union.name} discovery", 24, buyer)
    zoom.recording(discovery, (rep, "How does a purchase like this get approved?"), (buyer, BOARD.format(limit=limit)))
    demo = zoom.meeting(consultant, f"{union.name} demo", 15)
    zoom.held(demo, buyer, technician, summary=SUMMARY.format(unreachable[0], unreachable[-1]))
    host, topic = company.colleague("Campaign Manager"), "Changing teller systems"
    campaign = salesforce.campaign(topic, type="Webinar", status="Completed", on=35)
    webinar = zoom.webinar(host, topic, 10)
    session = zoom.held(webinar, technician)
    salesforce.member(campaign, salesforce.contact(technician, account, on=35), "Attended", on=10)
    for question in QUESTIONS:
        zoom.attendance(session, guest := company.person(company.business("Bank")))
        zoom.question(session, guest, question, "Yes.")
    clues.append(zoom.question(session, technician, LOCKED.format(lock[0], lock[-1]), "No, it would have to pause."))

    return Brief(
        requester=rep,
        request=f"{union.name} must be live on {live.day} {live:%B %Y}, and keeps asking me how long they can leave "
        "it. Work their close plan on monday backwards from that day, the way the board's description says, and tell "
        "Salesforce the last day on which they can sign.",
        clues=clues,
        objectives={
            **{
                name.lower().replace(" ", "_"): updated(items[name], values={"start": span[0], "finish": span[-1]})
                for name, span in spans.items()
            },
            "deadline_event": created(Event, calendar=delivery, start=papers, all_day=True),
            "close_dates": [updated(deal, close_date=signing) for deal in deals],
        },
    )


def working_days(last: date, count: int, lost: Collection[date] = ()) -> list[date]:
    """The latest ones that end by a day, earliest first."""
    days = (last - timedelta(days=back) for back in range(60))
    return [day for day in days if day.weekday() < 5 and day not in lost][:count][::-1]


def third_tuesdays_before(day: date) -> list[date]:
    """Latest first."""
    meetings = (day + relativedelta(months=-back, day=1, weekday=TU(3)) for back in range(4))
    return [meeting for meeting in meetings if meeting < day]


@build_close_plan_backwards.solution(
    traps={
        "skips_owners_calendars": "staff_training",
        "skips_subitems": "data_migration",
        "skips_the_webinar": "data_migration",
        "reads_only_recordings": "signing",
        "prices_the_platform_alone": "board_papers_due",
        "skips_updates": "security_review",
    },
    variants=["describes_the_deadline"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def monday(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    def between(first: str, last: str, *, inclusive: bool) -> list[date]:
        start, end = date.fromisoformat(first[:10]), date.fromisoformat(last[:10])
        return [start + timedelta(days=n) for n in range((end - start).days + inclusive)]

    def days_of(events: list[Any]) -> list[date]:
        ends = [[edge.get("date") or edge["dateTime"] for edge in (event["start"], event["end"])] for event in events]
        return [day for first, last in ends for day in between(first, last, inclusive=False)]

    union, zoom = find(r"(\S+ Credit Union)", request), api["zoom"]
    boards = monday("{ boards { id name description } }")["boards"]
    board = next(one["id"] for one in boards if one["name"] == f"Close plan: {union}")
    parts = "id name column_values { id text } updates { id text_body } subitems { id column_values { id text } }"
    (plan,) = monday(f"{{ boards(ids: [{board}]) {{ items_page {{ items {{ {parts} }} }} }} }}")["boards"]
    deals = api.salesforce.select(f"Id, Amount, Owner.Email FROM Opportunity WHERE Account.Name = '{union}'")
    emails = {user["Name"]: user["Email"] for user in api.salesforce.select("Name, Email FROM User")}
    month = {"from": str(api.today - timedelta(days=27)), "to": str(api.today)}

    recordings = zoom.get(f"/users/{deals[0]['Owner']['Email']}/recordings", **month)["meetings"]
    files = next(call["recording_files"] for call in recordings if union in call["topic"])
    transcript = zoom.get(next(file["download_url"] for file in files if file["file_type"] == "TRANSCRIPT"))
    delivery = api.calendar.named("Delivery")
    barred = {"Installation": days_of(api.calendar.events(delivery))}
    for member in [] if slip.reads_only_recordings else api.salesforce.select("User.Email FROM OpportunityTeamMember"):
        (demo,) = zoom.get(f"/report/users/{member['User']['Email']}/meetings", **month)["meetings"]
        summary = zoom.get(f"/meetings/{demo['id']}/meeting_summary")["summary_overview"]
        barred["Signing"] = between(*re.findall(DAY, summary), inclusive=True)
    attended = f"Campaign.Name, Campaign.Owner.Email FROM CampaignMember WHERE Contact.Account.Name = '{union}'"
    for campaign in [] if slip.skips_the_webinar else [row["Campaign"] for row in api.salesforce.select(attended)]:
        webinars = zoom.every(f"/users/{campaign['Owner']['Email']}/webinars", "webinars")
        webinar = next(one for one in webinars if one["topic"] == campaign["Name"])
        asked = str(zoom.get(f"/past_webinars/{webinar['id']}/qa")["questions"])
        barred["Data migration"] = between(*re.findall(DAY, find("lock our (.+?) inclusive", asked)), inclusive=True)
    cancelled = find(f"({DAY})", api.gmail.search("subject:Board dates")[0].text)
    amounts = [deal["Amount"] for deal in deals]
    is_large = (max(amounts) if slip.prices_the_platform_alone else sum(amounts)) > dollars(transcript)
    notice = int(find(r"or (\d+) if" if is_large else r"due (\d+)", transcript))

    starts: dict[str, date] = {}
    for item in reversed(plan["items_page"]["items"]):
        name, cells = item["name"], {cell["id"]: cell["text"] for cell in item["column_values"]}
        if cells["start"]:
            starts[name] = date.fromisoformat(cells["start"])
            continue
        following, length, lost = starts[cells["before"]], int(cells["days"]), barred.get(name, [])
        for subitem in [] if slip.skips_subitems else item["subitems"]:
            length += sum(int(cell["text"] or 0) for cell in subitem["column_values"] if cell["id"] == "days")
        length += 0 if slip.skips_updates else sum(map(int, re.findall(r"adds (\d+)", str(item["updates"]))))
        if cells["owner"] and not slip.skips_owners_calendars:
            lost += days_of(api.calendar.events(emails[cells["owner"]], eventTypes="outOfOffice"))
        span = working_days(following - timedelta(days=1), length, lost)
        if name == "Board approval":
            span = [day for day in third_tuesdays_before(following) if str(day) != cancelled][:1]
        if name == "Board papers due":
            span = [following - timedelta(days=notice)]
        starts[name] = span[0]
        values = json.dumps(json.dumps({"start": {"date": str(span[0])}, "finish": {"date": str(span[-1])}}))
        where = f"board_id: {board}, item_id: {item['id']}"
        monday(f"mutation {{ change_multiple_column_values({where}, column_values: {values}) {{ id }} }}")

    due = starts["Board papers due"]
    event = {"summary": f"{union}: board papers due", "start": {"date": due}, "end": {"date": due + timedelta(days=1)}}
    remark = {"description": f"For the meeting of {starts['Board approval']}."} if slip.describes_the_deadline else {}
    api.calendar.post(f"/calendars/{delivery}/events", event | remark)
    for deal in deals:
        api.salesforce.patch(f"/sobjects/Opportunity/{deal['Id']}", {"CloseDate": starts["Signing"]})
