"""Won payroll deals fill consultants' capacity and diaries in turn, so one that is not ready displaces the rest."""

import json
import re
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from dateutil.rrule import DAILY, rrule

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, mentions, scenario, updated
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.monday.records import Item
from simulators.monday.seed import Monday
from simulators.slack.seed import Slack
from simulators.zoom.records import Meeting
from simulators.zoom.seed import Zoom

STEPS = """
Handing over wins in the Payroll pipeline

A deal is ready when it has a fully signed order form, an administrator at the customer and, if we will pay anyone in
Europe, a fully signed data agreement. Go by the order form and not by HubSpot, unless the customer has told us
otherwise since, in writing or on a call. Set the deal's Handover to the first of those three that is missing, or to
handed_over. Only ready deals get what follows.

Take them by first pay run, earliest first. A project is 1 point, or 2 with more than {size} staff. It goes to the first
consultant by Order on the Consultants board who is certified today for all its countries (the column can lag) and has
room: their capacity, less the points of all unfinished work that is theirs. Add it to the Onboarding board under the
customer's name, with Consultant, Package and Points, as Not started.

In the same order, give each a one-hour Zoom kickoff, hosted by its consultant, with the customer's name in the topic.
Take the consultant's first free hour on a weekday from {first_day}, starting on the hour from 9:00 to 15:00 our time.
Not all that they host is in their calendar. They send the invitations, so add no calendar events and mail nobody.
"""
RESIGNED = "{} has resigned and left on Friday. Nobody has been picked to administer payroll in their place."
ALL_WELL = ["They asked how payslips are branded.", "They confirmed the details on the form.", "Bank files were shown."]
NEW_HIRES = "One change since we signed: we have hired two people in Cork, and they need to be on the first pay run."
LAPSED = "My Ireland certificate ran out last week, and the resit is not until next quarter."
TRADES, PACKAGES = ["Bakeries", "Dental", "Logistics", "Hotels", "Robotics", "Care"], ["Core", "Plus", "Complete"]
US, IRELAND, GERMANY = "United States", "Ireland", "Germany"
UNREADY = {
    "not_countersigned": "order_form",
    "form_voided": "order_form",
    "nobody_named": "administrator",
    "administrator_left": "administrator",
    "agreement_unsigned": "data_agreement",
    "hired_in_europe": "data_agreement",
}


@scenario(size="long", work="provision", twists=["absence", "coupled", "stale"])
def hand_won_deals_to_onboarding(
    company: Company,
    hubspot: HubSpot,
    docusign: DocuSign,
    monday: Monday,
    calendar: GoogleCalendar,
    zoom: Zoom,
    slack: Slack,
    gmail: Gmail,
) -> Brief:
    random, lead, rep = company.random, company.hire("Head of Onboarding"), company.colleague("Account Executive")
    size, first_day = random.randrange(80, 160, 10), company.ago(company.today.weekday() - 7)
    steps = slack.post(
        slack.channel("onboarding", lead), lead, STEPS.format(size=size, first_day=first_day), on=1, pinned=True
    )
    first, second, third, last = consultants = [company.hire("Payroll Consultant", manager=lead) for _ in range(4)]
    trainee = company.hire("Trainee Consultant", manager=lead)
    skills = {first: [US], second: [US, IRELAND], third: [US, GERMANY], last: [US, IRELAND, GERMANY]}
    room = {first: random.randint(3, 4), second: random.randint(6, 7), third: company.count(4), last: company.count(20)}
    roster = monday.board("Consultants", {"Order": "numbers", "Countries": "text", "Capacity": "numbers"})
    work: dict[str, Any] = {"Consultant": "people", "Package": PACKAGES, "Points": "numbers"}
    board = monday.board("Onboarding", work | {"Status": ["Not started", "In progress", "Done"]}, owner=lead)
    monday.subitem_board(board, {"Points": "numbers"})
    opening = datetime.combine(first_day, time(9), company.zone)
    hours = rrule(DAILY, opening, byweekday=range(5), byhour=range(9, 16), count=70)
    free = {person: list(hours) for person in consultants}
    for order, person in enumerate(consultants, 1):
        capacity = room[person] + 3 + 2 * (person == first)
        row = monday.item(roster, person.name, order=order, countries=", ".join(skills[person]), capacity=capacity)
        news = monday.update(row, person, LAPSED if person == second else "Passed this year's US tax refresher.", on=2)
        for points, status in ((2, "Done"), (1, "Not started"), (2, "In progress")):
            cells: dict[str, Any] = {"consultant": person, "package": random.choice(PACKAGES), "points": points}
            project = monday.item(board, company.business("Foods").name, status=status, on=40, **cells)
        if person in (third, last):
            progress = "Done" if person == third else "Working on it"
            lent = monday.subitem(project, "Load past pay runs", person=first, points=2, status=progress, on=20)
        monday.subitem(project, "Collect tax forms", person=trainee, points=1, status="Working on it", on=25)
        for hour in random.sample(free[person][:10], 4):
            calendar.event(person, random.choice(["Parallel run", "Customer training", "Data check"]), hour, 60)
            free[person].remove(hour)
        if person == second:
            lapse, skills[second] = news, [US]
    webinar = zoom.webinar(first, "Year-end payroll clinic", free[first].pop(0), 60)
    zoom.meeting(second, "Go-live review", free[second].pop(0), 60)

    pipeline = hubspot.pipeline("Payroll", "Proposal")
    hubspot.property(Deal, "handover", "handed_over", "order_form", "administrator", "data_agreement")
    cases = company.shuffled([*UNREADY, "german_payroll", "signed_again", *["ordinary"] * company.count(13)])
    cases.insert(random.randint(0, 2), "irish_payroll")
    objectives = defaultdict[str, list[Assertion]](list)
    for place, case in enumerate(cases):
        firm, package = company.business(random.choice(TRADES)), random.choice(PACKAGES)
        admin, staff, age = company.person(firm), size + random.choice([-45, -20, 0, 15, 60]), random.randint(8, 14)
        abroad = {"irish_payroll": [IRELAND], "german_payroll": [GERMANY], "agreement_unsigned": [GERMANY]}.get(
            case, []
        )
        tabs = {"Package": package, "Staff": staff, "Countries": ", ".join([US, *abroad])}
        tabs |= {
            "First pay run": company.ago(-30 - place),
            "Administrator": "" if case == "nobody_named" else admin.name,
        }
        states: dict[str, Any] = {"not_countersigned": "delivered", "form_voided": "voided"}
        title, signers = f"Order form: {firm.name}", (firm.contact, company.colleague("Head of Sales"))
        if case == "signed_again":
            docusign.envelope(title, *signers, status="voided", tabs=tabs | {"Staff": 12}, on=age + 3)
        docusign.envelope(title, *signers, status=states.get(case, "completed"), tabs=tabs, on=age)
        if abroad:
            state: Any = "sent" if case in UNREADY else "completed"
            docusign.envelope(f"Data agreement: {firm.name}", company.person(firm), status=state, on=age)
        account = hubspot.company(firm, numberofemployees=staff + random.randint(-30, 30), on=random.randint(60, 200))
        name = f"{firm.name} - {random.choice([package, *PACKAGES])}"
        deal = hubspot.deal(account, name, staff * 90, pipeline=pipeline, stage="Closed Won", owner=rep, on=age)
        if case in ("administrator_left", "signed_again", "german_payroll", "irish_payroll"):
            summary = RESIGNED.format(admin.name) if case in UNREADY else random.choice(ALL_WELL)
            zoom.held(zoom.meeting(rep, f"{firm.name} wrap-up", random.randint(1, 6)), firm.contact, summary=summary)
        if case == "hired_in_europe":
            hires = gmail.mail(firm.contact, "Before we start", NEW_HIRES, cc=[rep], on=3)
        objectives[case].append(updated(deal, handover=UNREADY.get(case, "handed_over")))
        if case in UNREADY:
            continue
        points = 1 + (staff > size)
        person = next(one for one in consultants if room[one] >= points and {*abroad} <= {*skills[one]})
        room[person] -= points
        values = {"consultant": [monday.user(person)], "package": package, "points": points, "status": "Not started"}
        objectives[case].append(created(Item, name=mentions(firm.name), board_id=board, values=values))
        slot: dict[str, Any] = {"host_email": person.email, "start_time": free[person].pop(0), "duration": 60}
        objectives["kickoffs"].append(created(Meeting, topic=mentions(firm.name), **slot))

    return Brief(
        requester=company.colleague("Head of Sales"),
        request="Our latest payroll wins are all still sitting in HubSpot. Hand them to onboarding, please: a project, "
        f"a consultant and a kickoff for each one that is ready. {lead.first} pinned the steps in #onboarding.",
        clues=[steps, lapse, lent, webinar, hires],
        objectives=dict(objectives),
    )


def graphql(api: Api, query: str) -> Any:
    return api["monday"].post("", {"query": query})["data"]


def cells_of(item: Any) -> dict[str, str]:
    return {cell["id"]: cell["text"] for cell in item["column_values"]}


def free_hours(api: Api, slip: Slips, email: str, first_day: date) -> list[datetime]:
    days = [first_day + timedelta(days=n) for n in range(14)]
    hours = [datetime.combine(day, time(hour), api.zone) for day in days if day.weekday() < 5 for hour in range(9, 16)]
    events = api.calendar.events(email, timeMin=hours[0].isoformat(), singleEvents=True)
    starts = [event["start"]["dateTime"] for event in events]
    for kind in ["meetings"] if slip.forgets_webinars else ["meetings", "webinars"]:
        starts += [session["start_time"] for session in api["zoom"].every(f"/users/{email}/{kind}", kind)]
    return [hour for hour in hours if hour not in map(datetime.fromisoformat, starts)]


@hand_won_deals_to_onboarding.solution(
    traps={
        "forgets_webinars": "kickoffs",
        "skips_subitems": "ordinary",
        "trusts_the_column": "irish_payroll",
        "skips_the_calls": "administrator_left",
        "skips_the_mail": "hired_in_europe",
    },
    variants=["books_in_local_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    steps, zoom = api.slack.history("onboarding")[0].text, api["zoom"]
    size, first_day = int(find(r"more than (\d+)", steps)), date.fromisoformat(find(r"weekday from (\S+),", steps))
    pipeline = next(one for one in api.hubspot.get("/crm/v3/pipelines/deals")["results"] if one["label"] == "Payroll")
    signed = {envelope["emailSubject"]: envelope for envelope in api.docusign.envelopes(status="completed")}
    calls = zoom.every(f"/users/{api.slack.titled('Account Executive')}/meetings", "meetings")
    wrap_ups = [call for call in calls if "wrap-up" in call["topic"] and not slip.skips_the_calls]
    heard = str([zoom.get(f"/meetings/{call['id']}/meeting_summary") for call in wrap_ups])
    hired_abroad = "" if slip.skips_the_mail else str([mail.sender for mail in api.gmail.search("Cork")])
    ready = []
    for deal in api.hubspot.objects("deals", "dealname,pipeline,handover"):
        if deal["properties"]["pipeline"] != pipeline["id"]:
            continue
        name, form = deal["properties"]["dealname"].partition(" - ")[0], {}
        if envelope := signed.get(f"Order form: {name}"):
            tabs = api.docusign.get(f"/envelopes/{envelope['envelopeId']}/form_data")["formData"]
            form = {tab["name"]: tab["value"] for tab in tabs}
        is_european = form.get("Countries") != US or f"@{name.replace(' ', '').lower()}." in hired_abroad
        if not form:
            outcome = "order_form"
        elif not form["Administrator"] or f"{form['Administrator']} has resigned" in heard:
            outcome = "administrator"
        elif is_european and f"Data agreement: {name}" not in signed:
            outcome = "data_agreement"
        else:
            outcome = "handed_over"
            ready.append((form["First pay run"], name, form))
        api.hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": {"handover": outcome}})

    boards = {board["name"]: board["id"] for board in graphql(api, "{ boards { id name } }")["boards"]}
    users = {user["name"]: user for user in graphql(api, "{ users(limit: 200) { id name email } }")["users"]}
    fields = "id name column_values { id text }"
    page = f"items_page {{ items {{ {fields} updates {{ id text_body }} subitems {{ {fields} }} }} }}"
    roster, projects = (
        graphql(api, f"{{ boards(ids: [{boards[name]}]) {{ {page} }} }}")["boards"][0]["items_page"]["items"]
        for name in ("Consultants", "Onboarding")
    )
    roster.sort(key=lambda row: int(cells_of(row)["order"]))
    room, skills = Counter({row["name"]: int(cells_of(row)["capacity"]) for row in roster}), {}
    for row in roster:
        lapsed = [] if slip.trusts_the_column else re.findall(r"My (\w+) certificate ran out", str(row["updates"]))
        skills[row["name"]] = [country for country in cells_of(row)["countries"].split(", ") if country not in lapsed]
    subitems = [] if slip.skips_subitems else [subitem for project in projects for subitem in project["subitems"]]
    for cells in map(cells_of, projects + subitems):
        room[cells.get("consultant") or cells["person"]] -= int(cells["points"]) * (cells["status"] != "Done")
    free = {name: free_hours(api, slip, users[name]["email"], first_day) for name in skills}

    for _, name, form in sorted(ready):
        points, countries = 1 + (int(form["Staff"]) > size), form["Countries"].split(", ")
        consultant = next(one for one in skills if room[one] >= points and {*countries} <= {*skills[one]})
        room[consultant] -= points
        user, start = users[consultant], free[consultant].pop(0)
        values = {"package": {"label": form["Package"]}, "points": str(points), "status": {"label": "Not started"}}
        values["consultant"] = {"personsAndTeams": [{"id": int(user["id"]), "kind": "person"}]}
        item = f'board_id: {boards["Onboarding"]}, item_name: "{name}", column_values: {json.dumps(json.dumps(values))}'
        graphql(api, f"mutation {{ create_item({item}) {{ id }} }}")
        when = {"start_time": f"{start.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        if slip.books_in_local_time:
            when = {"start_time": f"{start:%Y-%m-%dT%H:%M:%S}", "timezone": str(api.zone)}
        zoom.post(f"/users/{user['email']}/meetings", {"topic": f"Kickoff: {name}", "duration": 60, **when})
