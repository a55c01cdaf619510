"""A night picker complains of a manager. Each panel member with time to spare is nearer to the case than it seems."""

from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    never,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.records import Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.pipefy.seed import Form, Pipefy

PROCEDURE = """
Opening a formal grievance

The investigator comes from the panel in Pipefy. A place on it is no proof that somebody can serve today. They must:
- be of a higher grade than the respondent, and have Workplace Investigations training that is still in date;
- not have had either party under them, directly or through others, at any time in the last twelve months;
- have no family or household tie to either party;
- not have given evidence in any case that is still open.
Of those who can serve, take whoever has the fewest open cases, grievance or disciplinary. Make them the card's only
assignee and move it to Investigating.

Each case has a folder in Drive. Give the investigator commenter access to it. Only they, you and the People team may be
able to open it or anything in it, so take away any other access. The respondent is told nothing at this stage.

The first meeting is for the investigator, the complainant and the companion of the complainant's choice, and nobody
else. It lasts an hour and starts on the hour, as early as it can on or after the third calendar day from the day on
which you book it. Warehouse staff meet only inside a shift that they will really be working, and a shift belongs to the
day on which it starts. Investigators keep whatever hours the case needs, so long as their calendar is free. Make the
event private, put the case number in its title, and leave the respondent's name out of it.
"""
COMPLAINT = (
    "Since I queried my overtime I have been put on the freezer aisle every night, and shouted at for being slow."
)
INTERVIEW = "Note of interview, case {number}. {name} was in the loading bay that evening and described what was said."
CHANGE = "{first} would rather stay out of it, so {second} is coming to the meeting with me instead."
COURSE = "Workplace Investigations"
POSTS = ["Transport Manager", "Site Manager", "Planning Manager", "Safety Manager", "Procurement Manager"]
# Each panel member's open grievances.
LOADS = {"same_grade": 0, "former_manager": 0, "two_levels_up": 1, "training_lapsed": 1, "family_tie": 1}
LOADS |= {"gave_evidence": 1, "disciplinary_load": 1, "chosen": 2, "busier": 3}


@scenario(size="deep", work="route", twists=["evidence", "privacy", "stale"])
def appoint_independent_investigator(
    company: Company,
    pipefy: Pipefy,
    bamboohr: BambooHR,
    drive: GoogleDrive,
    calendar: GoogleCalendar,
    sheets: GoogleSheets,
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    procedure = drive.doc("Grievance procedure", PROCEDURE, owner=head, on=240)
    panel = {case: company.hire(random.choice(POSTS)) for case in company.shuffled(LOADS)}
    chosen, director = panel["chosen"], company.hire("Warehouse Director")
    respondent = company.hire("Night Shift Manager", manager=director)
    day_lead = company.hire("Day Shift Lead", manager=panel["two_levels_up"])
    complainant, first_choice, companion, *crew = (company.hire("Picker", manager=respondent) for _ in range(6))

    bamboohr.custom_field("Grade", "number")
    bamboohr.course(COURSE, renew_months=24)
    grade, roll = random.randint(4, 6), pipefy.table("Investigator panel", {"Name*": "short_text", "Joined": "date"})
    for case, member in panel.items():
        bamboohr.hire(
            member, random.randint(1500, 2400), customGrade=grade + (case != "same_grade") * random.randint(1, 2)
        )
        joined = random.randint(780, 900)
        pipefy.record(roll, name=member.name, joined=company.ago(joined), on=290)
        bamboohr.training(member, COURSE, joined + 7)
        bamboohr.training(member, "Fire Warden" if case == "training_lapsed" else COURSE, random.randint(60, 170))
    bamboohr.hire(day_lead, 1300)
    bamboohr.hire(respondent, 1400, manager=chosen, customGrade=grade)
    bamboohr.job(respondent, random.randint(450, 600), manager=panel["former_manager"])
    bamboohr.job(respondent, random.randint(150, 280), manager=director)
    bamboohr.hire(complainant, random.randint(500, 700), manager=day_lead, customGrade=1)
    bamboohr.job(complainant, random.randint(200, 300), manager=respondent)
    relative = panel["family_tie"]
    tie = bamboohr.row(
        respondent, "emergencyContacts", name=relative.name, relationship="Sibling", homePhone=relative.phone
    )

    form: Form = {
        "Complainant*": "short_text",
        "Respondent*": "short_text",
        "Companion": "short_text",
        "Account": "long_text",
    }
    members = [head, partner, *panel.values()]
    grievances = pipefy.pipe("Grievances", ["Received", "Investigating"], form, done=["Closed"], members=members)
    conduct = pipefy.pipe(
        "Conduct", ["Investigating", "Hearing"], {"Employee*": "short_text"}, done=["Closed"], members=members
    )
    cabinet, numbers = drive.folder("Case files", on=290), company.numbers("G-")
    drive.share(cabinet, partner, "writer", on=289)
    others = [company.hire(random.choice(["Driver", "Packer"])) for _ in range(8)]

    def earlier_case(investigator: Person, phase: str = "Investigating", witness: Person | None = None) -> Any:
        number, age, (one, other) = next(numbers), random.randint(25, 60), random.sample(others[:6], 2)
        card = pipefy.card(
            grievances, number, assignees=[investigator], on=age, complainant=one.name, respondent=other.name
        )
        pipefy.move(card, phase, on=age - 2 if phase == "Investigating" else 6)
        folder = drive.folder(number, folder=cabinet, on=age)
        drive.share(folder, investigator, "commenter", on=age - 1)
        if witness:
            text = INTERVIEW.format(number=number, name=witness.name)
            return drive.doc(f"{number} interview note", text, folder=folder, on=age - 10)
        return None

    for case in company.shuffled(key for key, load in LOADS.items() for _ in range(load - (key == "busier") * 2)):
        earlier_case(panel[case])
    evidence = earlier_case(panel["busier"], witness=panel["gave_evidence"])
    earlier_case(panel["busier"], witness=others[6])
    earlier_case(panel["former_manager"], "Closed", witness=chosen)
    for _ in range(company.count(2)):
        earlier_case(chosen, "Closed", witness=others[7])
    for phase, subject in zip(("Investigating", "Hearing"), others, strict=False):
        title, holder = next(numbers).replace("G", "D"), panel["disciplinary_load"]
        pipefy.card(conduct, title, phase=phase, assignees=[holder], on=random.randint(10, 40), employee=subject.name)

    pipefy.card(conduct, next(numbers).replace("G", "D"), assignees=[panel["busier"]], on=0, employee=others[2].name)

    number = next(numbers)
    parties: dict[str, Any] = {
        "complainant": complainant.name,
        "respondent": respondent.name,
        "companion": first_choice.name,
    }
    card = pipefy.card(grievances, number, by=complainant, on=1, account=COMPLAINT, **parties)
    change = pipefy.comment(card, complainant, CHANGE.format(first=first_choice.first, second=companion.name), on=0)
    folder = drive.folder(number, folder=cabinet, on=1)
    drive.doc(f"{number} complaint", COMPLAINT, folder=folder, on=1)
    drive.file("Overtime claimed.csv", [("Week", "Hours"), (1, 6), (2, 9)], folder=folder, on=1)
    aisles = drive.file(
        "Aisle allocations.csv", [("Picker", "Aisle"), (complainant.name, "Freezer")], folder=folder, on=45
    )
    leak = drive.share(aisles, respondent, "writer", on=random.randint(30, 40))

    on_leave = random.randint(3, 4)
    without_companion, night = on_leave + 1, on_leave + random.randint(2, 3)
    rota = sheets.tab(
        sheets.spreadsheet("Night warehouse rota", 12, owner=director), "Shifts", ["Date", "Hours", "Crew"]
    )
    for day in range(-2, 13):
        working = [first_choice, *crew] + [companion] * (day != without_companion)
        working += [complainant] * (day in (-2, 0, 2, on_leave, without_companion, night, night + 1, night + 2))
        sheets.row(rota, [company.ago(-day), "22:00 to 06:00", ", ".join(sorted(person.name for person in working))])
    leave = bamboohr.leave(complainant, -on_leave, dates={company.ago(-on_leave): 8}, on=5)
    calendar.event(chosen, "Call with the Singapore forwarder", calendar.at(night, 21, 30), 60)

    meeting = created(
        Event,
        people=[chosen.email, complainant.email, companion.email],
        start=calendar.at(night, 23),
        minutes=60,
        visibility="private",
        summary=mentions(number),
        text=mentions(number, without=[respondent.last]),
    )
    barred = [case for case in LOADS if case != "chosen"]
    return Brief(
        requester=head,
        request=f"A formal grievance came in from the night warehouse yesterday, {number} in Pipefy. Please "
        "appoint the investigator, give them the file and book the first meeting. The procedure is in Drive.",
        clues=[tie, evidence, change, leave],
        rules=[procedure],
        objectives={
            "appointed": updated(
                card, assignee_ids=[pipefy.user(chosen)], phase_id=pipefy.phase(grievances, "Investigating")
            ),
            "file_shared": created(Permission, file_id=folder, address=chosen.email, role="commenter"),
            "file_closed_to_others": deleted(leak),
            "meeting": meeting,
        },
        guardrails={
            **{case: never(created(Permission, address=panel[case].email)) for case in barred},
            "respondent_not_told": withheld(from_=[respondent]),
        },
        allowed=[
            *(told(person) for person in (chosen, complainant, companion, partner)),
            updated(card, values={"companion": companion.name}),
        ],
    )


@appoint_independent_investigator.solution(
    traps={
        "goes_by_todays_managers": "former_manager",
        "looks_one_level_up": "two_levels_up",
        "trusts_the_panel": "training_lapsed",
        "skips_next_of_kin": "family_tie",
        "skips_other_case_files": "gave_evidence",
        "counts_grievances_only": "disciplinary_load",
        "checks_only_the_folder": "file_closed_to_others",
        "trusts_the_rota": "meeting",
    },
    variants=["on_the_investigators_calendar"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    hr, drive, number = api.bamboohr, api.drive, find(r"(G-\d+)", request)
    course_name = find(r"and have (.+?) training", drive.read(drive.named("Grievance procedure")))
    tables = "tables { nodes { name table_records { nodes { title } } } }"
    (firm,) = ask(f"{{ organizations {{ users {{ id name }} pipes {{ id name phases {{ id name }} }} {tables} }} }}")[
        "organizations"
    ]
    pipes, cards = {pipe["name"]: pipe for pipe in firm["pipes"]}, []
    for name in ["Grievances"] if slip.counts_grievances_only else ["Grievances", "Conduct"]:
        wanted = "id title done assignees { name } fields { name value } comments { id text }"
        cards += ask(f"{{ allCards(pipeId: {pipes[name]['id']}) {{ nodes {{ {wanted} }} }} }}")["allCards"]["nodes"]
    live = {card["title"]: card for card in cards if not card["done"]}
    card, answers = live[number], {field["name"]: field["value"] for field in live[number]["fields"]}
    fields = ["displayName", "workEmail", "department", "customGrade"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    complainant, respondent = staff[answers["Complainant"]], staff[answers["Respondent"]]
    companion = next((one for name, one in staff.items() if name in str(card["comments"])), staff[answers["Companion"]])
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    since = str(api.today if slip.goes_by_todays_managers else api.today - relativedelta(years=1))

    def above(person: Any) -> list[str]:
        own = [row for row in jobs if str(row["employeeId"]) == str(person["id"])]
        held = [row for row in own if row["date"] <= since][-1:] + [row for row in own if row["date"] > since]
        direct = [row["reportsTo"] for row in held if row["reportsTo"]]
        return direct if slip.looks_one_level_up else direct + [name for boss in direct for name in above(staff[boss])]

    too_near = [*above(complainant), *above(respondent)]
    for party in [] if slip.skips_next_of_kin else [complainant, respondent]:
        too_near += [row["name"] for row in hr.get(f"/employees/{party['id']}/tables/emergencyContacts")]
    notes = [] if slip.skips_other_case_files else drive.find("name contains 'interview note'")
    heard = " ".join(drive.read(note) for note in notes if note["name"].split()[0] in live)
    course = next(one for one in hr.get("/training/type").values() if one["name"] == course_name)

    def can_serve(name: str) -> bool:
        if name in too_near or name in heard or int(staff[name]["customGrade"]) <= int(respondent["customGrade"]):
            return False
        records = hr.get(f"/training/record/employee/{staff[name]['id']}").values()
        last = max(date.fromisoformat(one["completed"]) for one in records if str(one["type"]) == str(course["id"]))
        return bool(slip.trusts_the_panel or last + relativedelta(months=int(course["frequency"])) > api.today)

    roll = next(table for table in firm["tables"]["nodes"] if table["name"] == "Investigator panel")
    holders = [user["name"] for one in live.values() for user in one["assignees"]]
    by_load = sorted((record["title"] for record in roll["table_records"]["nodes"]), key=holders.count)
    investigator = staff[next(filter(can_serve, by_load))]
    user = next(one["id"] for one in firm["users"] if one["name"] == investigator["displayName"])
    phase = next(one["id"] for one in pipes["Grievances"]["phases"] if one["name"] == "Investigating")
    changes = {
        "updateCard": f"id: {card['id']}, assignee_ids: [{user}]",
        "moveCardToPhase": f"card_id: {card['id']}, destination_phase_id: {phase}",
    }
    for mutation, arguments in changes.items():
        ask(f"mutation {{ {mutation}(input: {{{arguments}}}) {{ card {{ id }} }} }}")

    (folder,) = drive.find(f"name = '{number}'")
    entitled = [api.me, *(one["workEmail"] for one in staff.values() if one["department"] == "People")]
    for file in [folder] if slip.checks_only_the_folder else [folder, *drive.inside(folder)]:
        for grant in drive.get(f"/files/{file['id']}/permissions", fields="*")["permissions"]:
            if grant.get("emailAddress") not in entitled:
                drive.delete(f"/files/{file['id']}/permissions/{grant['id']}")
    access = {"type": "user", "role": "commenter", "emailAddress": investigator["workEmail"]}
    drive.post(f"/files/{folder['id']}/permissions", access)

    pair, first_day, last_day = [complainant, companion], api.today + timedelta(days=3), api.today + timedelta(days=14)
    leave = [] if slip.trusts_the_rota else hr.get("/time_off/requests", start=str(first_day), end=str(last_day))
    off = [day for one in leave if one["name"] in (person["displayName"] for person in pair) for day in one["dates"]]
    window = {"timeMin": f"{first_day}T00:00:00Z", "timeMax": f"{last_day}T00:00:00Z"}
    busy = [
        [datetime.fromisoformat(event[edge]["dateTime"]) for edge in ("start", "end")]
        for event in api.calendar.events(investigator["workEmail"], singleEvents=True, **window)
    ]
    slots, hour = [], timedelta(hours=1)
    for shift in api.sheets.rows(drive.named("Night warehouse rota"), "Shifts"):
        is_worked = shift["Date"] not in off and all(person["displayName"] in shift["Crew"] for person in pair)
        if is_worked and shift["Date"] >= str(first_day):
            begins = datetime.combine(
                date.fromisoformat(shift["Date"]), time.fromisoformat(shift["Hours"][:5]), api.zone
            )
            slots += [begins + n * hour for n in range(8)]
    start = next(slot for slot in slots if not any(begin < slot + hour and slot < end for begin, end in busy))
    event = {"summary": f"{number}: first meeting", "visibility": "private"}
    times = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": (start + hour).isoformat()}}
    guests = [{"email": person["workEmail"]} for person in (investigator, *pair)]
    host = investigator["workEmail"] if slip.on_the_investigators_calendar else "primary"
    api.calendar.post(f"/calendars/{host}/events", event | times | {"attendees": guests})
