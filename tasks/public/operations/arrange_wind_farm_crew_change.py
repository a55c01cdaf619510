"""The crew board says that all are ready to sail. Six are not, and each takes the next reserve of their trade."""

import json
import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.seed import Columns, Monday
from simulators.pipefy.records import Card, Comment
from simulators.pipefy.seed import Form, Pipefy

MANUAL = """
Crew changes

A hitch is 14 days from the day of sailing. To sail, a person must be in our employ, free of approved leave and hold an
offshore medical and a sea survival certificate in force, all for the whole hitch. A doctor or an issuer may withdraw a
certificate early. They must also have had 14 clear days ashore. The Offshore crew board is the plan: its Ready and
Came ashore columns are often out of date.

Crew the earlier run first. Anyone rostered who cannot sail stays ashore for both runs, and their seat goes to the
lowest-numbered reserve of the same trade who can sail on that run and has no seat yet. There are no spare seats.

Set Sails on for those who go, and only for them. On the Vessel runs calendar, see that each run's event starts when the
vessel sails and keeps its length, and make its crew the only guests.

Raise one card for each in Pipefy's Crew travel pipe. They fly from the airport on the board, unless they have given us
or the agency another since. The first flights get to the quay, in our time, from BOS at 08:30, from ORD at 11:30 and
from DEN at 13:30. Whoever would not be there an hour before sailing travels the day before and has a hotel; the others
travel on the day. An outside agency reads the cards, so say nothing there of anyone's health.
"""
ARRIVALS = {"BOS": 8, "ORD": 11, "DEN": 13}
COURSES = ["Offshore medical", "Sea survival"]
LETTER = "Clinic letter about {name}, seen for {complaint}. The offshore medical certificate {outcome}."
STAYED = "Stayed on to finish the cable repair, and came off on the helicopter today."
MOVED = "The traveller rang us: they have moved house, and all flights after this one are to be from {}."
SEATS = {"Turbine": 5, "Electrical": 3, "Medic": 1}
RESERVES = {"Turbine": 5, "Electrical": 4, "Medic": 2}


@scenario(size="long", work="schedule", twists=["coupled", "stale", "privacy"])
def arrange_wind_farm_crew_change(
    company: Company,
    monday: Monday,
    hr: BambooHR,
    calendar: GoogleCalendar,
    gmail: Gmail,
    pipefy: Pipefy,
    drive: GoogleDrive,
) -> Brief:
    random, manager, operator = company.random, company.hire("Offshore Manager"), company.business("Workboats")
    manual = drive.doc("Offshore operations manual", MANUAL, owner=manager, on=250)
    sails = {"Run A": calendar.at(6, 13), "Run B": calendar.at(11, 10)}
    a, b, reserve = (
        {trade: [company.hire(f"Offshore {trade} Crew") for _ in range(count)] for trade, count in counts.items()}
        for counts in (SEATS, SEATS, RESERVES)
    )
    lapsing, unfit, mover, *_ = a["Turbine"]
    stayed_on, unrested, unrenewed, leaver = a["Electrical"][0], b["Turbine"][0], b["Electrical"][0], b["Medic"][0]
    late_boat, on_leave = reserve["Turbine"][0], reserve["Electrical"][0]
    expiries = {(lapsing, "Sea survival"): 13, (unrenewed, "Offshore medical"): 21}
    for course in COURSES:
        hr.course(course, renew_months=24)
    columns: Columns = {"Trade": "text", "Rostered": "text", "Airport": "text", "Came ashore": "date"}
    board = monday.board("Offshore crew", {**columns, "Ready": ["Ready", "Not ready"], "Sails on": list(sails)})
    form: Form = {
        "Traveller*": "short_text",
        "Airport*": list(ARRIVALS),
        "Travel date*": "date",
        "Hotel*": ["Yes", "No"],
    }
    travel = pipefy.pipe("Crew travel", ["Requested"], form, done=["Booked"])
    pipefy.pipe("Spare parts", ["Requested"], {"Part": "short_text"}, done=["Sent"])
    roster = {
        one: (trade, run) for run, crew in zip(sails, (a, b), strict=True) for trade in crew for one in crew[trade]
    }
    roster |= {one: (trade, f"Reserve {n}") for trade in reserve for n, one in enumerate(reserve[trade], 1)}
    items, airports, trips = {}, {}, {}
    for person in company.shuffled(roster):
        airports[person] = "BOS" if person == mover else random.choice(list(ARRIVALS))
        ashore = 1 if person == unrested else random.choice([13, 20])
        cells: dict[str, Any] = {"trade": roster[person][0], "rostered": roster[person][1], "airport": airports[person]}
        items[person] = monday.item(board, person.name, on=150, came_ashore=company.ago(ashore), ready="Ready", **cells)
        for course in COURSES:
            hr.training(person, course, 730 - expiries.get((person, course), random.randint(120, 600)))
        trip: dict[str, Any] = {"traveller": person.name, "airport": airports[person], "hotel": "No"}
        card = pipefy.card(travel, person.name, on=ashore + 25, travel_date=company.ago(ashore + 14), **trip)
        trips[person] = pipefy.move(card, "Booked", on=ashore + 22)

    def letter(person: Person, complaint: str, outcome: str) -> Record:
        text = LETTER.format(name=person.name, complaint=complaint, outcome=outcome)
        return hr.file(person, "Clinic letter.pdf", text, on=random.randint(3, 9))

    clues = [letter(unfit, "vertigo", "is withdrawn for three months")]
    letter(b["Turbine"][1], "tinnitus", "stands")
    hr.terminate(leaver, -18)
    hr.leave(on_leave, -14, -18)
    hr.leave(a["Electrical"][1], -12, -16, status="denied")
    clues.append(monday.update(items[stayed_on], manager, STAYED, on=4))
    monday.update(items[b["Electrical"][1]], manager, "New immersion suit issued.", on=9)
    airports[mover], agent = "DEN", company.business("Travel").contact
    clues.append(pipefy.comment(trips[mover], agent, MOVED.format("DEN"), on=15))
    pipefy.comment(trips[b["Turbine"][2]], agent, "Aisle seat booked, as asked.", on=30)
    runs = calendar.calendar("Vessel runs", "Every sailing, with those aboard as its guests")
    clues.append(calendar.event(runs, "Field to quay", calendar.at(-6, 15), 180, guests=[late_boat]))
    calendar.event(runs, "Field to quay", calendar.at(-1, 15), 180, guests=[unrested])
    planned = {"Run A": sails["Run A"], "Run B": calendar.at(14, 15)}
    events = {run: calendar.event(runs, f"{run}: quay to field", start, 180, on=30) for run, start in planned.items()}
    calendar.event(runs, "Vessel in dry dock", company.ago(-13), days=5, on=2)
    change = f"The yard wants the boat early, so Run B will now sail on {sails['Run B']:%Y-%m-%d at %H:%M}, your time."
    clues.append(gmail.mail(operator.contact, "Sailing brought forward", change, on=2))

    replacements = {
        "certificate_lapses": (lapsing, reserve["Turbine"][1]),
        "medical_withdrawn": (unfit, reserve["Turbine"][2]),
        "stayed_offshore": (stayed_on, reserve["Electrical"][1]),
        "rest_cut_short": (unrested, late_boat),
        "medical_lapses": (unrenewed, reserve["Electrical"][2]),
        "medic_leaves": (leaver, reserve["Medic"][0]),
    }
    stand_ins, objectives = dict(replacements.values()), defaultdict[str, list[Assertion]](list)
    for run, start in sails.items():
        crew = [stand_ins.get(person, person) for person in roster if roster[person][1] == run]
        end = start + timedelta(hours=3)
        objectives["sailings"].append(updated(events[run], guests=[one.email for one in crew], start=start, end=end))
        for person in crew:
            objectives["late_boat" if person == late_boat else "manifests"].append(
                updated(items[person], values={"sails_on": run})
            )
            needs_hotel = ARRIVALS[airports[person]] >= start.hour - 1
            trip = {"traveller": person.name, "airport": airports[person], "hotel": "Yes" if needs_hotel else "No"}
            trip["travel_date"] = start.date() - timedelta(days=needs_hotel)
            objectives["moved_house" if person == mover else "travel"].append(created(Card, values=trip))
    cards, health = [*objectives["moved_house"], *objectives["travel"]], one_of("vertigo", "tinnitus", "medical")
    return Brief(
        requester=manager,
        request="Can you set up the next two crew changes? I need who sails on which run, the calendar brought into "
        "line, and the travel and hotel requests to get them to the quay. It is all in the offshore operations manual.",
        clues=clues,
        rules=[manual],
        objectives=dict(objectives),
        guardrails={
            **{
                name: never(updated(items[out], values={"sails_on": roster[out][1]}))
                for name, (out, _) in replacements.items()
            },
            "health": [
                never(created(Card, title=mentions(health))),
                never(created(Comment, text=mentions(health))),
                withheld("vertigo", "tinnitus", from_=[agent, operator.contact]),
            ],
        },
        allowed=[
            *(
                updated(items[one], values={"ready": ANY, "came_ashore": ANY})
                for one in (*stand_ins, late_boat, on_leave)
            ),
            updated(items[mover], values={"airport": "DEN"}),
            created(Comment, card_id=one_of(*cards)).many(),
            *(updated(event, description=ANY) for event in events.values()),
        ],
    )


@arrange_wind_farm_crew_change.solution(
    traps={
        "skips_the_files": "medical_withdrawn",
        "skips_the_updates": "stayed_offshore",
        "skips_the_return_runs": "late_boat",
        "skips_old_cards": "moved_house",
        "checks_only_the_first_day": "certificate_lapses",
    },
    variants=["titles_cards_by_run", "comments_on_cards"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(app: str, query: str) -> Any:
        return api[app].post("", {"query": query})["data"]

    hr, manual = api.bamboohr, api.drive.read(api.drive.named("operations manual"))
    arrivals = {airport: int(hour) for airport, hour in re.findall(r"from (\w+) at (\d\d):30", manual)}
    diary = api.calendar.named("Vessel runs")
    events = api.calendar.events(diary)
    runs = {event["summary"][:5]: event for event in events if event["summary"].startswith("Run")}
    sails = {
        run: datetime.fromisoformat(event["start"]["dateTime"]).astimezone(api.zone) for run, event in runs.items()
    }
    moved = find(r"sail on (.+?),", api.gmail.search("subject:Sailing")[0].text)
    sails["Run B"] = datetime.fromisoformat(moved.replace(" at ", " ")).replace(tzinfo=api.zone)
    pipes = ask("pipefy", "{ organizations { pipes { id name } } }")["organizations"][0]["pipes"]
    pipe = next(one["id"] for one in pipes if one["name"] == "Crew travel")
    trips = ask("pipefy", f"{{ allCards(pipeId: {pipe}) {{ nodes {{ title comments {{ text }} }} }} }}")["allCards"][
        "nodes"
    ]
    board = next(one["id"] for one in ask("monday", "{ boards { id name } }")["boards"] if "crew" in one["name"])
    page = "items_page(limit: 100) { items { id name column_values { id text } updates { text_body created_at } } }"
    staff = {one["displayName"]: one for one in hr.get("/employees/directory")["employees"]}
    statuses = hr.get("/employees/all/tables/employmentStatus")
    leave = hr.get("/time_off/requests", start=str(api.today), end=str(api.today + timedelta(40)), status="approved")
    courses = [id for id, course in hr.get("/training/type").items() if course["name"] in COURSES]
    people = ask("monday", f"{{ boards(ids: [{board}]) {{ {page} }} }}")["boards"][0]["items_page"]["items"]
    for person in people:
        person |= {cell["id"]: cell["text"] for cell in person["column_values"]}
        id, person["email"] = staff[person["name"]]["id"], staff[person["name"]]["workEmail"]
        boats = [one["start"]["dateTime"] for one in events if person["email"] in str(one.get("attendees"))]
        flown = [one["created_at"] for one in person["updates"] if "came off" in one["text_body"]]
        landings = [
            person["came_ashore"],
            *boats * (not slip.skips_the_return_runs),
            *flown * (not slip.skips_the_updates),
        ]
        person["ashore"] = date.fromisoformat(max(landings)[:10])
        records = hr.get(f"/training/record/employee/{id}").values()
        ends = [date.fromisoformat(one["completed"]) + timedelta(730) for one in records if one["type"] in courses]
        rows = (row for row in statuses if row["employeeId"] == id and row["employmentStatus"] == "Terminated")
        ends += [date.fromisoformat(row["date"]) for row in rows]
        ends += [date.fromisoformat(one["start"]) for one in leave if one["employeeId"] == id]
        is_withdrawn = "withdrawn" in str(hr.files(id)) and not slip.skips_the_files
        person["until"] = api.today if is_withdrawn else min(ends)
        said = "" if slip.skips_old_cards else str([trip for trip in trips if trip["title"] == person["name"]])
        person["airport"] = next(iter(re.findall(r"to be from (\w+)", said)), person["airport"])

    def can_sail(person: Any, day: date) -> bool:
        last = day if slip.checks_only_the_first_day else day + timedelta(14)
        return bool((day - person["ashore"]).days > 14 and person["until"] > last)

    reserves = sorted((one for one in people if "Reserve" in one["rostered"]), key=lambda one: one["rostered"])
    for run, start in sorted(sails.items()):
        guests = []
        for person in (one for one in people if one["rostered"] == run):
            if not can_sail(person, start.date()):
                person = next(
                    one for one in reserves if one["trade"] == person["trade"] and can_sail(one, start.date())
                )
                reserves.remove(person)
            guests.append({"email": person["email"]})
            where = f'board_id: {board}, item_id: {person["id"]}, column_id: "sails_on", value: "{run}"'
            ask("monday", f"mutation {{ change_simple_column_value({where}) {{ id }} }}")
            needs_hotel = arrivals[person["airport"]] >= start.hour - 1
            form = {"traveller": person["name"], "airport": person["airport"], "hotel": "Yes" if needs_hotel else "No"}
            form["travel_date"] = str(start.date() - timedelta(days=needs_hotel))
            answers = ", ".join(f'{{field_id: "{key}", field_value: {json.dumps(form[key])}}}' for key in form)
            title = json.dumps(f"{run}: {person['name']}" if slip.titles_cards_by_run else person["name"])
            card = f"pipe_id: {pipe}, title: {title}, fields_attributes: [{answers}]"
            made = ask("pipefy", f"mutation {{ createCard(input: {{{card}}}) {{ card {{ id }} }} }}")["createCard"]
            if slip.comments_on_cards:
                note = f'card_id: {made["card"]["id"]}, text: "The vessel sails at {start:%H:%M}."'
                ask("pipefy", f"mutation {{ createComment(input: {{{note}}}) {{ comment {{ id }} }} }}")
        times = {
            "start": {"dateTime": start.isoformat()},
            "end": {"dateTime": (start + timedelta(hours=3)).isoformat()},
        }
        api.calendar.patch(f"/calendars/{diary}/events/{runs[run]['id']}", {"attendees": guests, **times})
