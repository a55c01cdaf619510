"""Three crews go to a neighbour's ice storm. Every volunteer wrongly taken or passed over reshuffles those behind."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    never,
    scenario,
    told,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.notion.seed import Notion
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.seed import Salesforce
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

PLAN = """
Send as many crews as our current agreement with the caller, in Salesforce, allows. A crew is a foreman, two linemen, a
driver and a truck. The Storm base is made up weekly, so whatever has been recorded since its figures counts too.

**People.** Take those whose last word to our call for volunteers was yes, least overtime first, filling Crew 1, then
Crew 2 and so on. Each must hold their role's ticket in BambooHR, valid throughout. Pass over anyone whose ticket has
been suspended, or who has been stood down: after an injury on a call-out, that happens before People hear of it. Also
pass over a lineman whose going would leave their depot with fewer than two linemen who are not on leave.

**Trucks.** Use those that are fit for line work, lowest mileage first, starting with Crew 1.

**Muster.** Text each person their own truck's number, no other, and the name of the muster yard. Anyone whom the text
does not reach stays at home, and the next in line takes their seat. Set Crew on each person and truck that goes.

**Standby.** In PagerDuty, put the rota's depot supervisor on each shift that someone who goes would have worked while
they are away, by an override of exactly that shift.
"""
TICKETS = {"Foreman": "Switching authority", "Lineman": "Live line", "Driver": "Commercial licence"}
DEPOTS = ["North", "South", "West"]
CALL = "Ice storm next door. Reply YES to volunteer for five days of mutual aid."
HURT = "{} fell from the ladder and hurt a shoulder. I have stood them down for three weeks."
NOTICE = "State licensing office to the employer of {}: their commercial licence {}."
FAULTS = ["Tree on line", "Pole struck by car", "Fuse blown", "Transformer leaking", "Conductor down", "Meter box fire"]
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(size="long", work="allocate", twists=["coupled", "follow_up", "stale"], today=lambda day: day.month < 3)
def mobilise_line_crews_for_ice_storm(
    company: Company,
    salesforce: Salesforce,
    hr: BambooHR,
    airtable: Airtable,
    pager: PagerDuty,
    twilio: Twilio,
    notion: Notion,
) -> Brief:
    random, chief, neighbour = company.random, company.hire("Storm Coordinator"), company.business("Power")
    plan, yard = notion.page("Mutual aid plan", PLAN, by=chief, on=300), company.business("Yard").name
    account, leaves = (
        salesforce.account(neighbour, type="Partner", on=900),
        datetime.combine(company.ago(-1), time(9), company.zone),
    )
    salesforce.contract(account, company.ago(800), 12, description="Mutual aid: up to 4 crews on request.")
    agreement = salesforce.contract(account, company.ago(200), 24, description="Mutual aid: up to 3 crews on request.")
    columns: dict[str, Any] = {"Name": "text", "Role": "text", "Depot": "text", "Mobile": "text", "Overtime": "integer"}
    roster, north, south, west = (
        airtable.table("Storm", "Roster", columns | {"Crew": "integer"}),
        *company.shuffled(DEPOTS),
    )
    lines: dict[Person, tuple[Any, ...]] = {}

    def ranked(role: str, *depots: str) -> list[Person]:
        """One from each of these depots, in rising order of overtime."""
        people = [company.hire(role) for _ in depots]
        for person, depot, hours in zip(people, depots, sorted(random.sample(range(10, 60), len(depots))), strict=True):
            lines[person] = person.name, role, depot, person.phone, hours
        return people

    silent, foreman_1, overworked, foreman_2, foreman_3, _ = ranked("Foreman", north, south, west, west, north, south)
    banned, driver_1, driver_2, unreachable, promoted, _ = ranked("Driver", south, north, south, west, west, north)
    linemen = ranked(
        "Lineman", north, south, north, north, west, south, west, west, south, west, south, west, north, north
    )
    first, lapsing, second, needed, withdrew, third, hurt, fourth, fifth, sixth, _, _, on_leave, unwilling = linemen
    rows = {person: airtable.rows(roster, lines[person], on=6)[0] for person in company.shuffled(lines)}
    for course in TICKETS.values():
        hr.course(course, renew_months=12)
    for person in company.shuffled(lines):
        hr.training(person, TICKETS[person.title], 362 if person == lapsing else random.randint(40, 300))
        twilio.text(person, CALL, on=2)
        if person not in (silent, on_leave):
            twilio.reply(
                person, "No, sorry" if person == unwilling else random.choice(["YES", "Yes, count me in"]), on=1
            )
    twilio.reply(withdrew, "Childcare fell through, so take me off the list.", on=0)
    twilio.undeliverable(unreachable)
    hr.leave(on_leave, 3, -10)
    supervisors = {depot: company.hire(f"{depot} Depot Supervisor") for depot in DEPOTS}
    clues: list[Record] = [
        hr.file(banned, "Licensing letter.pdf", NOTICE.format(banned.name, "is suspended for 90 days"), on=8),
        airtable.comment(rows[overworked], chief, "Add 55 hours of overtime: two late timesheets came in today.", on=2),
    ]
    hr.file(driver_2, "Licensing letter.pdf", NOTICE.format(driver_2.name, "now shows their new address"), on=50)
    airtable.comment(rows[fourth], chief, "Needs size 13 overboots.", on=3)
    callouts = pager.service("Call-outs")
    for fault, person in zip(company.shuffled(FAULTS), (first, hurt, third, lapsing, fifth, needed), strict=True):
        incident = pager.incident(callouts, fault, on=random.randint(3, 9), resolved_after=150, assignees=[person])
        remark = HURT.format(hurt.name) if person == hurt else "Made safe, and supply restored."
        note = pager.note(incident, supervisors[lines[person][2]], remark, on=incident.created_at + timedelta(hours=2))
        clues += [note] * (person == hurt)

    columns = {"Truck": "text", "Miles": "integer", "Status": ["In service", "Workshop"], "Crew": "integer"}
    fleet, numbers = airtable.table("Storm", "Trucks", columns), company.numbers("BT-")
    miles = {next(numbers): figure for figure in sorted(random.sample(range(20_000, 90_000), 6))}
    in_workshop, truck_1, failed, truck_2, truck_3, _ = miles
    trucks = {
        name: airtable.rows(fleet, (name, miles[name], "Workshop" if name == in_workshop else "In service"), on=6)[0]
        for name in company.shuffled(miles)
    }
    clues.append(
        airtable.comment(trucks[failed], supervisors[west], "Boom failed its insulation test. No line work.", on=1)
    )

    crews = {
        truck_1: (foreman_1, first, second, driver_1),
        truck_2: (foreman_2, third, fourth, driver_2),
        truck_3: (foreman_3, fifth, sixth, promoted),
    }
    objectives = defaultdict[str, list[Assertion]](list)
    for number, (truck, crew) in enumerate(crews.items(), 1):
        objectives["trucks"].append(updated(trucks[truck], fields={"Crew": number}))
        for person in crew:
            objectives["promoted" if person == promoted else "crews"].append(
                updated(rows[person], fields={"Crew": number})
            )
            others = [name for name in trucks if name != truck]
            objectives["muster"].append(told(person.phone, truck, yard.split()[0], without=others, via=[Message]))
    turns = {
        north: (first, needed, second, unwilling, needed),
        south: (lapsing, third, banned, lapsing, overworked),
        west: (withdrew, unreachable, promoted, withdrew, sixth),
    }
    rotas = {
        depot: pager.schedule(f"{depot} standby", *turns[depot], turn=timedelta(1), first_turn=leaves)
        for depot in DEPOTS
    }
    pager.schedule("Control room", chief)
    swap = pager.override(rotas[south], foreman_1, leaves + timedelta(3), leaves + timedelta(4), on=5)
    for depot, day in ((north, 0), (north, 2), (south, 1), (south, 3), (west, 2), (west, 4)):
        shift = {"start": leaves + timedelta(day), "end": leaves + timedelta(day + 1)}
        objectives["standby"].append(
            created(Override, schedule_id=rotas[depot], user_id=pager.user(supervisors[depot]), **shift)
        )
    passed_over = {"late_timesheets": overworked, "licence_suspended": banned, "stood_down": hurt}
    passed_over |= {"ticket_lapses": lapsing, "depot_cover": needed, "withdrew": withdrew}
    return Brief(
        requester=chief,
        request=f"{neighbour.name} has called for mutual aid: muster at {yard} tomorrow at 09:00, home at 09:00 five "
        "days later. Build the crews, cover their standby here and send them muster details. The plan is in Notion.",
        clues=[agreement, *clues],
        rules=[plan],
        objectives=dict(objectives),
        guardrails={name: never(created(Message, to=person.phone)) for name, person in passed_over.items()},
        allowed=[
            told(unreachable.phone, via=[Message]).many(),
            deleted(swap),
            updated(trucks[failed], fields={"Status": "Workshop"}),
        ],
    )


@mobilise_line_crews_for_ice_storm.solution(
    traps={
        "skips_roster_comments": "late_timesheets",
        "skips_the_files": "licence_suspended",
        "skips_incident_notes": "stood_down",
        "skips_truck_comments": "trucks",
        "forgets_the_leave": "depot_cover",
        "assumes_delivery": "promoted",
    },
    variants=["names_the_crew"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, twilio, pager, hr = api["notion"], api["twilio"], api["pagerduty"], api.bamboohr
    notion.get(f"/pages/{notion.post('/search', {'query': 'Mutual aid'})['results'][0]['id']}/markdown")
    running = api.salesforce.select("Description, Account.Name FROM Contract WHERE EndDate > TODAY")
    (contract,) = (one for one in running if one["Account"]["Name"] in request)
    count, leaves = (
        int(find(r"up to (\d)", contract["Description"])),
        datetime.combine(api.today + timedelta(1), time(9), api.zone),
    )
    home, log = leaves + timedelta(5), twilio.every(f"{TWILIO}/Messages.json", "messages")
    last_word = {text["from"]: text["body"].lower() for text in reversed(log)}
    service = next(one["id"] for one in pager.every("/services", "services") if one["name"] == "Call-outs")
    incidents = [] if slip.skips_incident_notes else pager.get("/incidents", **{"service_ids[]": service})["incidents"]
    notes = str([pager.get(f"/incidents/{incident['id']}/notes") for incident in incidents])
    ids = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    out = (
        []
        if slip.forgets_the_leave
        else [one["name"] for one in hr.get("/time_off/whos_out", start=str(leaves.date()))]
    )
    courses = {course["name"]: id for id, course in hr.get("/training/type").items()}
    roster = []
    for row, comments in api.airtable.discussed("Storm", "Roster"):
        row["Overtime"] += (
            0 if slip.skips_roster_comments else sum(map(int, re.findall(r"Add (\d+) hours", str(comments))))
        )
        roster.append(row)

    def may_go(row: dict[str, Any]) -> bool:
        if not last_word.get(row["Mobile"], "").startswith("yes"):
            return False
        records = hr.get(f"/training/record/employee/{ids[row['Name']]}").values()
        passed = max(one["completed"] for one in records if one["type"] == courses[TICKETS[row["Role"]]])
        is_banned = "suspended" in str(hr.files(ids[row["Name"]])) and not slip.skips_the_files
        return (
            date.fromisoformat(passed) + timedelta(365) > home.date()
            and not is_banned
            and f"{row['Name']} fell" not in notes
        )

    waiting = sorted(filter(may_go, roster), key=lambda row: row["Overtime"])
    left = Counter(row["Depot"] for row in roster if row["Role"] == "Lineman" and row["Name"] not in out)
    fleet = [
        truck
        for truck, comments in api.airtable.discussed("Storm", "Trucks")
        if truck["Status"] == "In service" and (slip.skips_truck_comments or "No line work" not in str(comments))
    ]
    (line,) = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")

    def muster(role: str, words: str) -> dict[str, Any]:
        row = next(one for one in waiting if one["Role"] == role and (role != "Lineman" or left[one["Depot"]] > 2))
        waiting.remove(row)
        sent = twilio.post(
            f"{TWILIO}/Messages.json", {"To": row["Mobile"], "From": line["phone_number"], "Body": words}
        )
        if not slip.assumes_delivery and twilio.get(f"{TWILIO}/Messages/{sent['sid']}.json")["status"] != "delivered":
            return muster(role, words)
        left[row["Depot"]] -= role == "Lineman"
        return row

    going = []
    for number, truck in enumerate(sorted(fleet, key=lambda truck: truck["Miles"])[:count], 1):
        words = f"Muster at {find('muster at (.+?) tomorrow', request)} tomorrow at 09:00, on truck {truck['Truck']}."
        words += f" You are in Crew {number}." * slip.names_the_crew
        crew = [muster(role, words) for role in ("Foreman", "Lineman", "Lineman", "Driver")]
        api.airtable.update("Storm", "Roster", {row["id"]: {"Crew": number} for row in crew})
        api.airtable.update("Storm", "Trucks", {truck["id"]: {"Crew": number}})
        going += [row["Name"] for row in crew]
    users = {user["job_title"]: user["id"] for user in pager.every("/users", "users")}
    for rota in pager.get("/schedules", query="standby")["schedules"]:
        shown = pager.get(f"/schedules/{rota['id']}", since=leaves.isoformat(), until=home.isoformat())["schedule"]
        cover = {"id": users[rota["name"].replace("standby", "Depot Supervisor")], "type": "user_reference"}
        for shift in shown["final_schedule"]["rendered_schedule_entries"]:
            if shift["user"]["summary"] in going:
                override = {"start": shift["start"], "end": shift["end"], "user": cover}
                pager.post(f"/schedules/{rota['id']}/overrides", {"overrides": [override]})
