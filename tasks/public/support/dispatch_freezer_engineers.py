"""Four refrigeration engineers, two days and a chain of stores: each visit that is misjudged moves those behind it."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.freshdesk.records import PENDING
from simulators.freshdesk.seed import Freshdesk
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar

RULES = """
A call is an Open ticket in the Refrigeration group. It is ready unless it waits for a part that is not in by the day \
before the last day being booked, or an engineer has already put the fault right (they never change the status). Leave \
calls that are not ready as they are.

A store's ready calls share one visit of two hours, on a day after all their parts are in. Take stores in the order of \
their earliest due time. Each gets the earliest start, on the hour, at which the whole visit fits in its access hours \
and an engineer can go. If several can, send the first of: {engineers}.

An engineer can go if their calendar is free and, on that day, they are in the Field Service department (people move \
between it and the workshop), are not on leave, and hold a certificate in force for the gas in every unit concerned. \
The stores' hours are within theirs, and travel is in the two hours.

Stores, units and parts are in the Estate base in Airtable, and certificates in BambooHR. Those fields were keyed when \
the store, unit or card was new, and are seldom corrected: later word on record overrides them.

Put the visit on the engineer's calendar with the store's name in the title. Assign its tickets to the engineer and \
set their Visit date. If a store cannot be fitted in, move its ready calls to the Service Managers group instead.
"""
HFC, CO2, PROPANE, AMMONIA = "R404A", "R744", "R290", "R717"
STORES = [
    *("Ashgrove", "Beacon Hill", "Canal Street", "Dockside", "Elmfield", "Ferry Road", "Glenview", "Harbour Point"),
    *("Ironworks", "Juniper Park", "Kingsway", "Larch Lane", "Millbrook", "Northgate", "Orchard Way", "Pier Head"),
    *("Quarry Bank", "Riverside", "Stonebridge"),
]
# These come first, while the days are still open, so that each has a visit to get wrong.
URGENT = ["hours_changed", "unit_converted", "moves_to_the_workshop", "old_ticket"]
LATER = ["shared_visit", "card_expired", "card_suspended", "part_late", "mended_by_note", "mended_on_the_timesheet"]
FAULTS = ["is icing up", "is running warm", "has a noisy fan", "drips on the floor", "trips its alarm"]
CONVERTED = f"Condensing unit replaced in the refit. This cabinet is now on {CO2}."
SUSPENDED = f"Notice from the certifying body: your {AMMONIA} certificate is suspended until you resit the assessment."
MENDED = "Called in while passing and changed the relay. Holding temperature, fault cleared."


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "stale"],
    today=lambda day: day.weekday() == 2 and day.month not in (7, 12),
)
def dispatch_freezer_engineers(
    company: Company, desk: Freshdesk, airtable: Airtable, bamboohr: BambooHR, calendar: GoogleCalendar
) -> Brief:
    random, chain, codes = company.random, company.business("Supermarkets"), company.numbers("U")
    thursday, friday = company.ago(-1), company.ago(-2)
    mover, second, carbon, fourth = engineers = [company.hire("Engineer", "Field Service") for _ in range(4)]
    order = ", ".join(engineer.name for engineer in engineers)
    rules = desk.article("Booking site visits", RULES.format(engineers=order), folder="Dispatch", on=200)
    group, managers = desk.group("Refrigeration", *engineers), desk.group("Service Managers", company.me)
    desk.group("Stores and Parts", company.hire("Storekeeper"))
    desk.custom_field("ticket", "cf_visit_date")
    desk.company(chain, on=900)
    cards = bamboohr.custom_table("Certificates", {"Gas": "text", "Expires": "date"})
    holds = {mover: [HFC], second: [HFC], carbon: [CO2], fourth: [HFC, CO2]}
    for engineer, gases in holds.items():
        for gas in gases + [AMMONIA] * (engineer == fourth):
            bamboohr.row(engineer, cards, customGas=gas, customExpires=company.ago(-random.randint(60, 600)), on=400)
        bamboohr.file(engineer, "Van agreement.pdf", "The van is for work and for travel to and from home.", on=380)
    bamboohr.row(second, cards, customGas=PROPANE, customExpires=company.ago(random.randint(1, 9)), on=400)
    suspension = bamboohr.file(fourth, "Letter from the assessors.pdf", SUSPENDED, on=12)
    transfer = bamboohr.job(mover, friday, department="Workshop", on=20)
    bamboohr.leave(fourth, thursday)
    calendar.clear(*engineers)
    taken = {(mover, friday): list(range(24)), (fourth, thursday): list(range(24))}
    for engineer, day in ((second, thursday), (carbon, friday)):
        hour = random.choice([9, 10, 11])
        calendar.event(engineer, "Van service", calendar.at(day, hour), 120, on=6)
        taken[engineer, day] = [hour, hour + 1]

    stores = airtable.table("Estate", "Stores", {"Store": "text", "Access from": "text", "Access until": "text"})
    units = airtable.table("Estate", "Units", {"Unit": "text", "Store": "text", "Gas": "text"})
    parts = airtable.table("Estate", "Parts on order", {"Unit": "text", "Part": "text", "Arrives": "date"})
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Any] = [rules, suspension, transfer]
    requester = company.hire("Service Manager")
    cases = company.shuffled(URGENT) + company.shuffled(LATER + ["visits"] * 8 + ["pending"])
    for rank, (case, store) in enumerate(zip(cases, company.shuffled(STORES), strict=True)):
        manager, due = company.person(chain), calendar.at(friday, 17) + timedelta(hours=3 * rank)
        opens, closes = (8, 13) if case in URGENT else (random.choice([8, 9, 10]), random.choice([13, 15, 17]))
        airtable.rows(stores, (store, f"{opens}:00", f"{closes}:00"), on=random.randint(600, 700))
        usual = [random.choice([HFC, HFC, CO2]) if case == "visits" else HFC]
        gases = {"card_expired": [PROPANE], "card_suspended": [AMMONIA], "shared_visit": [HFC, CO2]}.get(case, usual)
        tickets, days = [], [thursday, friday]
        for gas in gases:
            (unit,) = airtable.rows(units, (code := next(codes), store, gas), on=random.randint(300, 590))
            age = random.randint(35, 50) if case == "old_ticket" else random.randint(3, 9)
            text = f"The cabinet marked {code} {random.choice(FAULTS)}."
            tickets.append(
                ticket := desk.ticket(manager, f"{store}: {code}", text, group_id=group.id, due_by=due, on=age)
            )
            desk.reply(ticket, company.me, "Thank you. We will let you have a date.", on=age - 1)
        if arrives := {"moves_to_the_workshop": thursday, "part_late": friday, "old_ticket": company.ago(1)}.get(case):
            airtable.rows(parts, (code, "Evaporator fan", arrives), on=2)
            days = [day for day in days if day > arrives]
        if case == "hours_changed":
            opens, closes = 14, 17
            clues.append(desk.reply(ticket, manager, "From this week our access hours are 14:00 to 17:00.", on=1))
        if case == "unit_converted":
            gases = [CO2]
            clues.append(airtable.comment(unit, carbon, CONVERTED, on=100))
        if case == "part_late":
            airtable.comment(unit, second, "The isolator is behind the bakery oven.", on=150)
            desk.time_entry(ticket, second, 30, note="Fan has seized. Part needed.", on=2)
        if case == "mended_by_note":
            desk.reply(ticket, second, MENDED, private=True, on=1)
        if case == "mended_on_the_timesheet":
            clues.append(desk.time_entry(ticket, mover, 45, note=MENDED, on=1))
        if case == "pending":
            desk.change(ticket, status=PENDING, on=1)
        if case.startswith(("mended", "pending", "part_late")):
            guardrails[case].append(untouched(ticket))
            continue

        able = [engineer for engineer in engineers if all(gas in holds[engineer] for gas in gases)]
        slots = ((day, hour, one) for day in days for hour in range(opens, closes - 1) for one in able)
        free = [(day, hour, one) for day, hour, one in slots if not {hour, hour + 1} & {*taken.get((one, day), ())}]
        if not free:
            objectives[case] += [updated(ticket, group_id=managers) for ticket in tickets]
            continue
        day, hour, engineer = free[0]
        taken.setdefault((engineer, day), []).extend([hour, hour + 1])
        people = one_of([engineer.email], [engineer.email, requester.email])
        visit = {"people": people, "start": calendar.at(day, hour), "minutes": 120}
        objectives[case].append(created(Event, summary=mentions(store), **visit))
        booking = {"responder_id": desk.agent(engineer), "custom_fields": {"cf_visit_date": day}}
        objectives[case] += [updated(ticket, **booking) for ticket in tickets]

    return Brief(
        requester=requester,
        request=f"Can you book Thursday's and Friday's visits for the {chain.name} calls that are ready to go? "
        '"Booking site visits" in the Freshdesk knowledge base says how. I will ring the stores myself afterwards.',
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@dispatch_freezer_engineers.solution(
    traps={
        "skips_unit_comments": "unit_converted",
        "skips_personnel_files": "card_suspended",
        "skips_job_history": "moves_to_the_workshop",
        "skips_time_entries": "mended_on_the_timesheet",
        "looks_back_a_month": "old_ticket",
    },
    variants=["invites_the_dispatcher", "invites_the_engineer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, hr, days = api["freshdesk"], api.bamboohr, [api.today + timedelta(days=ahead) for ahead in (1, 2)]
    (article,) = desk.get("/search/solutions", term="Booking site visits")
    names = find(r"the first of: (.+?)\. An", article["description_text"]).split(", ")
    agents = {agent["contact"]["name"]: agent for agent in desk.every("/agents")}
    groups = {group["name"]: group["id"] for group in desk.every("/groups")}
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    out = hr.get("/time_off/whos_out", start=str(days[0]), end=str(days[1]))
    gases, busy = dict[tuple[str, date], list[str]](), defaultdict[str, list[tuple[datetime, ...]]](list)
    for name in names:
        cards, jobs = (
            hr.get(f"/employees/{staff[name]}/tables/{table}") for table in ("customCertificates", "jobInfo")
        )
        letters = "" if slip.skips_personnel_files else str(hr.files(staff[name]))
        for day in days:
            known_by = str(api.today if slip.skips_job_history else day)
            job = max((job for job in jobs if job["date"] <= known_by), key=lambda job: job["date"])
            is_off = any(one["name"] == name and one["start"] <= str(day) <= one["end"] for one in out)
            valid = [card["customGas"] for card in cards if card["customExpires"] >= str(day)]
            is_out = job["department"] == "Field Service" and not is_off
            gases[name, day] = [gas for gas in valid if is_out and f"{gas} certificate is suspended" not in letters]
        since = datetime.combine(days[0], time(), api.zone).isoformat()
        for event in api.calendar.events(agents[name]["contact"]["email"], timeMin=since):
            busy[name].append(tuple(datetime.fromisoformat(event[edge]["dateTime"]) for edge in ("start", "end")))

    stores = {row["Store"]: row for row in api.airtable.rows("Estate", "Stores")}
    arrivals = {row["Unit"]: row["Arrives"] for row in api.airtable.rows("Estate", "Parts on order")}
    gas_in = {}
    for row, comments in api.airtable.discussed("Estate", "Units"):
        converted = [] if slip.skips_unit_comments else re.findall(r"now on (\w+)", str(comments))
        gas_in[row["Unit"]] = next(iter(converted), row["Gas"])
    entries = [] if slip.skips_time_entries else desk.every("/time_entries")
    calls = defaultdict[str, list[Any]](list)
    tickets = desk.every("/tickets", **({} if slip.looks_back_a_month else {"updated_since": "2020-01-01T00:00:00Z"}))
    for ticket in sorted(tickets, key=lambda ticket: ticket["due_by"]):
        if ticket["group_id"] != groups["Refrigeration"] or ticket["status"] != 2:
            continue
        store, unit = ticket["subject"].split(": ")
        logged = [entry for entry in entries if entry["ticket_id"] == ticket["id"]]
        said = str([desk.every(f"/tickets/{ticket['id']}/conversations"), logged])
        for opens, closes in re.findall(r"hours are (\d+:00) to (\d+:00)", said):
            stores[store] |= {"Access from": opens, "Access until": closes}
        if "fault cleared" not in said and arrivals.get(unit, "") < str(days[1]):
            calls[store].append(ticket | {"gas": gas_in[unit], "arrives": arrivals.get(unit, "")})

    length = timedelta(hours=2)
    for store, ready in calls.items():
        opens, closes = (int(stores[store][edge].removesuffix(":00")) for edge in ("Access from", "Access until"))
        starts = [datetime.combine(day, time(hour), api.zone) for day in days for hour in range(opens, closes - 1)]
        free = [
            (start, name)
            for start in starts
            for name in names
            if all(call["gas"] in gases[name, start.date()] and call["arrives"] < str(start.date()) for call in ready)
            and not any(begins < start + length and start < ends for begins, ends in busy[name])
        ]
        change = {"group_id": groups["Service Managers"]}
        if free:
            start, name = free[0]
            busy[name].append((start, start + length))
            span = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + length).isoformat()}}
            guests = [{"email": find(r"<(.+?)>", request)}] * slip.invites_the_dispatcher
            diary = agents[name]["contact"]["email"]
            if slip.invites_the_engineer:
                diary, guests = "primary", [{"email": diary}]
            visit = {"summary": f"Visit to {store}", "attendees": guests, **span}
            api.calendar.post(f"/calendars/{diary}/events", visit)
            change = {"responder_id": agents[name]["id"], "custom_fields": {"cf_visit_date": str(start.date())}}
        for call in ready:
            desk.put(f"/tickets/{call['id']}", change)
