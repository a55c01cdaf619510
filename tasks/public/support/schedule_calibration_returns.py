"""A laboratory can spare only two balances at a time, so each booking on the workshop's benches moves the next."""

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, mentions, never, scenario, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.seed import Salesforce
from simulators.zoho_desk.records import Task
from simulators.zoho_desk.seed import ZohoDesk

NOTES = """
Booking a calibration

A balance has a bench to itself for one working day (Monday to Friday). We collect it on the working day before and take
it back on the working day after, and it counts as away on all three. Neither trip can be on a day when the customer has
told us that they cannot have the van. Keep to the customer's contract, which is in Salesforce.

Book first the balance whose certificate runs out first, and give each the earliest day that works. The Instruments base
shows the expiry as first issued, so mind any that we have since cut short. If both benches would do, use Bench 1.
Only Bench 2 is accredited for a balance that reads finer than 0.01 mg. Never move what is already booked.

For each balance, put an all-day event on its bench's calendar, and a task on the customer's ticket for {driver}, due
at 09:00 our time on the day of collection. Both have its serial in the title. Make the ticket due at 17:00 on the day
that the last one gets back. The driver rings the customer, so there is no need to write.
"""
TERMS = "At least {} of the customer's balances shall be on its premises on every working day."
ASK = "Our audit is coming up. Please recalibrate {}, {}, {} and {}."
SECOND_THOUGHTS = (
    "Thanks. I have been round the benches with our quality manager, who has the auditors' plan and so knows "
    "which rooms they mean to see. They will not be going into the teaching lab after all, which changes things a bit. "
    "Please leave {} where it is and do {} in its place."
)
YARD = (
    "That copy is just what we needed, thank you, and it is now in the file with the others. I will tell the people in "
    "the lab that they can stop hunting for the original, which has probably gone through the wash in somebody's coat. "
    "By the way, our yard is being resurfaced on {}, so no van can call that day."
)
CUT_SHORT = "The weight that we used for this one was later found to be out. Its certificate now runs only to {}."
MODELS = {"Vega 220": "0.1", "Vega 120D": "0.01", "Lyra 6": "0.001"}


@scenario(size="deep", work="schedule", twists=["coupled", "units", "stale"], today=lambda day: day.weekday() == 3)
def schedule_calibration_returns(
    company: Company, desk: ZohoDesk, airtable: Airtable, calendar: GoogleCalendar, crm: Salesforce, drive: GoogleDrive
) -> Brief:
    random, serials, driver = company.random, company.numbers("BX"), company.hire("Van Driver", "Support")
    manager, agent = company.hire("Workshop Manager", "Support"), company.colleague("Support Agent")
    lab, monday = company.business("Labs"), company.ago(-4)
    days = [monday + timedelta(days=n) for n in range(19) if n % 7 < 5]
    notes = drive.doc("Workshop notes", NOTES.format(driver=driver.name), owner=manager, on=320)
    account, similar = crm.account(lab, on=900), company.business("Analytical", like=lab)
    crm.contract(account, company.ago(700), 12, status="Expired", special_terms=TERMS.format(3))
    contract = crm.contract(account, company.ago(300), 24, special_terms=TERMS.format(4))
    crm.contract(crm.account(similar, on=800), company.ago(200), 24, special_terms=TERMS.format(1))
    airtable.rows(airtable.table("Instruments", "Models", {"Model": "text", "Reads to (mg)": "text"}), *MODELS.items())
    columns: dict[str, Any] = {"Serial": "text", "Customer": "text", "Model": "text", "Certificate expires": "date"}
    table, rows = airtable.table("Instruments", "Balances", columns), dict[str, Row]()

    def balance(owner: Business, weeks_left: int, model: str = "") -> str:
        serial, expires = next(serials), company.ago(-7 * weeks_left - random.randint(0, 4))
        cells = serial, owner.name, model or random.choice(["Vega 220", "Vega 120D"]), expires
        (rows[serial],) = airtable.rows(table, cells, on=random.randint(330, 800))
        return serial

    cut_short, second, micro, added = (
        balance(lab, 9),
        balance(lab, 5, "Vega 120D"),
        balance(lab, 6, "Lyra 6"),
        balance(lab, 7),
    )
    dropped, already_booked = balance(lab, 8), balance(lab, 3)
    neighbours = [similar, *(company.business(trade) for trade in ("Pharmacy", "Assay", "Chemicals", "Foods"))]
    strangers = [balance(random.choice(neighbours), random.randint(3, 40)) for _ in range(company.count(18))]
    correction = airtable.comment(
        rows[cut_short], manager, CUT_SHORT.format(company.ago(-random.randint(26, 31))), on=35
    )
    airtable.comment(rows[strangers[0]], manager, "The draught shield is cracked, and they know.", on=60)

    first_bench, second_bench = (calendar.calendar(f"Bench {number}", owner=manager) for number in (1, 2))
    for name in ("Workshop visitors", "Packing room"):
        calendar.calendar(name, owner=manager)
    booking = calendar.event(first_bench, f"Calibrate {already_booked}", days[2])
    last_bench = random.choice([first_bench, second_bench])
    taken = [
        (second_bench, 2),
        (second_bench, 3),
        (first_bench, 3),
        (first_bench, 6),
        (second_bench, 9),
        (first_bench, 11),
    ]
    taken.append((second_bench if last_bench is first_bench else first_bench, 8))
    for (bench, day), serial in zip(taken, strangers, strict=False):
        calendar.event(bench, f"Calibrate {serial}", days[day])
    calendar.event(second_bench, "Levelling and drift checks", monday - timedelta(weeks=12), repeats="FREQ=WEEKLY")
    classes = calendar.event(first_bench, "Apprentices' practice", days[4] - timedelta(weeks=9), repeats="FREQ=WEEKLY")
    calendar.cancel(calendar.occurrence(classes, days[4]), on=6)

    desk.account(lab, on=700)
    asked = company.shuffled([cut_short, second, micro, dropped])
    ticket = desk.ticket(lab.contact, "Recalibration before our audit", ASK.format(*asked), on=7, assignee=agent)
    desk.reply(ticket, agent, "Certainly. The workshop will find you some dates.")
    desk.reply(ticket, lab.contact, SECOND_THOUGHTS.format(dropped, added), on=3)
    desk.reply(ticket, lab.contact, "Any dates yet?", on=1)
    storeman = company.person(lab, "Stores")
    errand = desk.ticket(
        storeman, "Copy of a delivery note", "Could you send the last one again?", on=15, assignee=agent
    )
    desk.reply(errand, agent, "Here it is.")
    desk.reply(errand, storeman, YARD.format(days[8]), on=14)
    desk.change(errand, status="Closed")
    desk.ticket(similar.contact, "Price of a recalibration", "What do you charge these days?", on=0)

    # Two are away on days 1 to 3, and again on day 5. Monday is taken on Bench 2, and no van can call on day 8.
    plan = {
        "cut_short": (cut_short, first_bench, 1),
        "after_the_one_already_booked": (second, first_bench, 4),
        "microbalance": (micro, second_bench, 6),
        "substitute": (added, last_bench, 8),
    }
    objectives = {
        name: [
            created(Event, summary=mentions(serial), calendar=bench, start=days[n], end=days[n] + timedelta(days=1)),
            created(
                Task,
                subject=mentions(serial),
                ticket_id=ticket,
                owner_id=desk.agent(driver),
                due_date=calendar.at(days[n - 1], 9),
            ),
        ]
        for name, (serial, bench, n) in plan.items()
    }
    return Brief(
        requester=agent,
        request=f"{lab.name} wants four balances recalibrated before its audit; the ticket is in Zoho Desk. Could you "
        f"book them into the workshop, going by {manager.first}'s workshop notes? The van is free from Monday.",
        clues=[notes, contract, correction, booking],
        objectives={**objectives, "ticket_due": updated(ticket, due_date=calendar.at(days[9], 17))},
        guardrails={"left_where_it_is": never(created(Event, summary=mentions(dropped, without=[added])))},
        allowed=[updated(rows[cut_short], fields={"Certificate expires": ANY})],
    )


@schedule_calibration_returns.solution(
    traps={
        "trusts_the_expiry": "cut_short",
        "counts_only_these_four": "after_the_one_already_booked",
        "reads_summaries": "left_where_it_is",
        "reads_one_ticket": "substitute",
        "ignores_repeats": "microbalance",
    },
    variants=["names_the_customer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def at(day: date, hour: int) -> str:
        return datetime.combine(day, time(hour), api.zone).isoformat()

    desk, lab = api["zoho_desk"], find(r"> (.+?) wants", request)
    notes, tickets = (
        api.drive.read(api.drive.named("Workshop notes")),
        desk.every("/tickets/search", "data", accountName=lab),
    )
    ticket, said = next(ticket for ticket in tickets if "audit" in ticket["subject"]), ""
    for path in (f"/tickets/{one['id']}/threads" for one in ([ticket] if slip.reads_one_ticket else tickets)):
        for mail in desk.get(path)["data"]:
            if mail["summary"].endswith("...") and not slip.reads_summaries:
                said += desk.get(f"{path}/{mail['id']}")["content"]
    wanted = re.findall(r"BX\d+", ticket["description"])
    for old, new in re.findall(r"leave (\w+) where it is and do (\w+)", said):
        wanted[wanted.index(old)] = new
    (contract,) = api.salesforce.select(
        f"SpecialTerms FROM Contract WHERE Account.Name = '{lab}' AND Status = 'Activated'"
    )
    fine = [row["Model"] for row in api.airtable.rows("Instruments", "Models") if float(row["Reads to (mg)"]) < 0.01]
    theirs = {}
    for row, comments in api.airtable.discussed("Instruments", "Balances"):
        for day in [] if slip.trusts_the_expiry else re.findall(r"only to ([\d-]+)", str(comments)):
            row["Certificate expires"] = day
        if row["Customer"] == lab:
            theirs[row["Serial"]] = row
    spare = len(theirs) - int(find(r"least (\d+)", contract["SpecialTerms"]))

    days = [day for n in range(4, 40) if (day := api.today + timedelta(days=n)).weekday() < 5]
    benches, busy, away = [api.calendar.named(f"Bench {number}") for number in (1, 2)], [], Counter[date]()
    for bench in benches:
        for event in api.calendar.events(bench, singleEvents=True, timeMin=at(days[0], 0), timeMax=at(days[-1], 0)):
            n = days.index(date.fromisoformat(event["start"]["date"]))
            if not (slip.ignores_repeats and "recurringEventId" in event):
                busy.append((bench, n))
            if event["summary"].split()[-1] in theirs and not slip.counts_only_these_four:
                away.update(days[n - 1 : n + 2])

    (driver,) = desk.get("/agents", searchStr=find(r"ticket for (.+?),", notes))["data"]
    for serial in sorted(wanted, key=lambda serial: theirs[serial]["Certificate expires"]):
        n, bench = next(
            (n, bench)
            for n in range(1, len(days) - 1)
            for bench in benches[theirs[serial]["Model"] in fine :]
            if (bench, n) not in busy
            and all(away[day] < spare for day in days[n - 1 : n + 2])
            and not any(str(day) in said for day in (days[n - 1], days[n + 1]))
        )
        busy.append((bench, n))
        away.update(days[n - 1 : n + 2])
        span = {"start": {"date": str(days[n])}, "end": {"date": str(days[n] + timedelta(days=1))}}
        title = f"{lab}: {serial}" if slip.names_the_customer else f"Calibrate {serial}"
        api.calendar.post(f"/calendars/{bench}/events", {"summary": title} | span)
        task = {"subject": f"Collect {serial}", "ownerId": driver["id"], "dueDate": at(days[n - 1], 9)}
        desk.post("/tasks", task | {"ticketId": ticket["id"], "departmentId": ticket["departmentId"]})
    desk.patch(f"/tickets/{ticket['id']}", {"dueDate": at(max(away), 17)})
