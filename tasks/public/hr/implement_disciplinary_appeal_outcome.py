"""A bus driver wins half of his appeal. The sanction cost him more than his payslips show, and less than he is told."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import JobRow, PayRow, TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets

PROCEDURE = """
Conduct procedure for drivers

An appeal is decided by the text that all three members of the panel have signed. No one person may add to it.

Warnings. A first warning expires 6 months after the original hearing, and a final warning 18 months after, on the \
same day of the month. Correct the entry in the driver's Disciplinary table; do not add another. Any live warning bars \
the safety bonus. Only a final warning holds back the increment, which is one point up the scale on each anniversary \
of entering the grade.

When a sanction is reduced, we put the driver where they would be had the lesser one been given at the hearing.

Grade and salary are put right by new rows in BambooHR from the first of the current month. Earlier rows stay, and so \
does everything that the sanction did not touch. A suspension that is set aside is canceled, and booked again for the \
same days as approved Paid Suspension.

Money lost goes on the Adjustments tab of Drivers' pay, one row for each code under which something is owed, less \
anything that has been paid toward it. Salary is paid in twelfths at the end of each month, and an unpaid day costs \
1/260 of the yearly salary. The codes are:
BASIC, for salary in the months already paid
SUSP, for days of suspension
DUTY, for the fees of extra duties that were in the driver's diary and were taken away
COST, for anything that the driver was made to pay for
BONUS, for safety bonus

The Head of People writes to the driver once Payroll has checked the figures.
"""
DRAFT = "Appeal of {name}. We find no misconduct. The warning is removed, and every penalty with it.\n\nChair: {chair}"
SIGNED = """
Appeal of {name} against the outcome of the hearing on {heard}.

The driver did pull away with the rear door open, but the faulty buzzer was not weighed. We replace the final warning \
with a first warning, and set aside every other part of the sanction.

Signed: {panel}
"""
DUTIES = ["School swimming run", "Stadium shuttle", "Wedding hire", "Rail replacement", "Festival park and ride"]
DEPOTS, MONTHS, PAID_DAYS = ["North Depot", "Quayside Depot"], 12, 260


@scenario(size="deep", work="undo", twists=["evidence", "authority"], today=lambda day: day.day in range(9, 22))
def implement_disciplinary_appeal_outcome(
    company: Company,
    bamboo: BambooHR,
    drive: GoogleDrive,
    gmail: Gmail,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
) -> Brief:
    random, head, chair = company.random, company.colleague("Head of People"), company.colleague("COO")
    old_boss, boss = company.hire("Depot Manager"), company.hire("Depot Manager")
    driver, (old_depot, depot) = company.hire("Senior Driver", manager=boss), company.shuffled(DEPOTS)
    procedure = drive.doc("Conduct procedure for drivers", PROCEDURE, owner=head, on=400)

    def month(ago: int) -> date:
        year, index = divmod(company.today.year * MONTHS + company.today.month - 1 - ago, MONTHS)
        return date(year, index + 1, 1)

    # Multiples of 780 divide into both months and days.
    base, step = 780 * random.randint(52, 58), 780 * random.randint(2, 3)
    scale = {"Driver": [base + step * n for n in range(3)], "Senior Driver": [base + step * n for n in range(4, 8)]}
    lowered, (entry, before, due, _) = scale["Driver"][-1], scale["Senior Driver"]
    heard = month(5) + timedelta(days=7 + -month(5).weekday() % 7)
    employee = bamboo.hire(driver, month(55), manager=old_boss, jobTitle="Driver", location=old_depot, payRate=base)
    bamboo.job(driver, month(26), jobTitle="Senior Driver")
    bamboo.pay(driver, month(26), entry, reason="Promotion")
    bamboo.pay(driver, month(14), before, reason="Increment")
    bamboo.job(driver, month(4), jobTitle="Driver")
    bamboo.pay(driver, month(4), lowered, reason="Demotion")
    bamboo.job(driver, month(1), location=depot, manager=boss)
    bamboo.file(driver, "Depot move.pdf", f"At the driver's own request, a move to {depot}, nearer home.", on=45)
    levels = ("First warning", "Final warning")
    table = bamboo.custom_table("Disciplinary", {"Level": levels, "Issued": "date", "Expires": "date"})
    sanction: dict[str, Any] = {
        "customLevel": levels[1],
        "customIssued": heard,
        "customExpires": month(-13).replace(day=heard.day),
    }
    warning = bamboo.row(driver, table, on=heard, **sanction)

    bamboo.time_off_type("Paid Suspension", per_month=None)
    days_off = random.randint(3, 4)
    start, end = heard + timedelta(days=5 - days_off), heard + timedelta(days=4)
    suspension = bamboo.leave(driver, start, end, "Unpaid Leave", manager_note="Stood down by the hearing", on=heard)
    own_day = bamboo.leave(driver, heard + timedelta(days=7), None, "Unpaid Leave", note="Daughter's graduation")

    bonus, advance = random.randrange(300, 500, 25), random.randrange(510, 900, 20)
    for ago in (12, 9, 6):
        bamboo.row(driver, "bonus", date=month(ago), amount=bonus, reason="Safety bonus", on=month(ago))
    toward: dict[str, Any] = {"reason": "Hardship", "comment": "Paid toward lost salary, should the appeal succeed"}
    on_account = bamboo.row(driver, "bonus", date=month(2), amount=advance, on=month(2), **toward)
    course_fee, licence_fee = random.sample(range(140, 400, 5), 2)
    ordered = "Ordered at the conduct hearing. The driver paid."
    retraining = bamboo.training(driver, "Door and Platform Safety", month(3), cost=course_fee, notes=ordered)
    bamboo.training(driver, "Coach License Theory", month(4), cost=licence_fee, notes="Own choice. The driver paid.")
    bamboo.training(driver, "Wheelchair Ramps", month(9), cost=90, notes="The depot paid.")

    fees, names = random.sample(range(110, 260, 5), len(DUTIES)), company.shuffled(DUTIES)
    duties = []
    for name, fee, weeks in zip(names, fees, (-3, 1, 3, 5, 8), strict=True):
        saturday, terms = calendar.at(heard + timedelta(weeks=weeks, days=5), 8), f"Extra duty, fee ${fee}."
        duties.append(calendar.event(driver, name, saturday, 360, description=terms, on=heard - timedelta(days=40)))
    taken_off = "Taken off this: not open to a driver on a final warning."
    for duty, why in zip(duties[2:], (taken_off, "The customer called it off.", taken_off), strict=True):
        calendar.change(duty, on=heard + timedelta(days=8), description=f"{duty.description} {why}", status="cancelled")

    drive.doc(f"Appeal decision, {driver.name}", DRAFT.format(name=driver.name, chair=chair.name), owner=chair, on=8)
    panel = ", ".join(person.name for person in (chair, *map(company.colleague, ("General Counsel", "Controller"))))
    text = SIGNED.format(name=driver.name, heard=heard, panel=panel).strip()
    decision = bamboo.file(driver, "Appeal panel.pdf", text, category="Signed Documents", on=4)
    thread = gmail.mail(chair, f"{driver.name}'s appeal", "The panel has finished. Over to you.", cc=[boss], on=4)
    gmail.reply(thread, boss, f"Good. Make sure that the ${bonus} safety bonus is in the back pay.", on=3)
    gmail.reply(thread, chair, "Agreed. For my part I would let the warning end today, too.", on=2)

    book, header = sheets.spreadsheet("Drivers' pay", 600, owner=head), ["Employee number", "Code", "Amount"]
    points = [(grade, point, rate) for grade, rates in scale.items() for point, rate in enumerate(rates, 1)]
    sheets.tab(book, "Scale", ["Grade", "Point", "Yearly salary"], points)
    others = [bamboo.employee(company.hire("Driver", manager=boss)) for _ in range(company.count(2))]
    lines = [(one.employee_number, "DUTY", random.randrange(110, 260, 5)) for one in others]
    adjustments, number = sheets.tab(book, "Adjustments", header, lines), int(employee.employee_number or 0)
    sheets.tab(book, "Depots", ["Depot", "Manager"], sorted([(old_depot, old_boss.name), (depot, boss.name)]))

    def owed(code: str, amount: int) -> Assertion:
        return created(Row, cells=dict(zip(header, (number, code, amount), strict=True)), tab=adjustments)

    now: dict[str, Any] = {"employee_id": employee, "effective": month(0)}
    post = {"job_title": "Senior Driver", "location": depot, "supervisor_id": bamboo.employee(boss)}
    pay = {"type": "Salary", "paid_per": "Year", "pay_schedule": "Monthly", "exempt": "Exempt"}
    lesser = {"customLevel": levels[0], "customExpires": month(-1).replace(day=heard.day)}
    return Brief(
        requester=head,
        request=f"The appeal panel has ruled on {driver.name}'s case. Please put its decision into effect, including "
        "whatever the original sanction cost. The conduct procedure for drivers is in Drive.",
        clues=[decision, on_account, retraining, duties[2], duties[4]],
        rules=[procedure],
        objectives={
            "warning": updated(warning, values=lesser),
            "grade": created(JobRow, **now, **post, department="Operations"),
            "salary": created(PayRow, **now, rate=due, **pay),
            "suspension": [
                deleted(suspension),
                created(
                    TimeOffRequest,
                    employee_id=employee,
                    type="Paid Suspension",
                    start=start,
                    end=end,
                    status="approved",
                    amount=suspension.amount,
                ),
                owed("SUSP", before * days_off // PAID_DAYS),
            ],
            "arrears": owed("BASIC", 2 * (before + due - 2 * lowered) // MONTHS - advance),
            "lost_duties": owed("DUTY", fees[2] + fees[4]),
            "course_fee": owed("COST", course_fee),
        },
        guardrails={"own_day_off": untouched(own_day), "bonus": never(created(Row, cells={"Code": "BONUS"}))},
    )


@implement_disciplinary_appeal_outcome.solution(
    traps={
        "forgets_the_increment": "salary",
        "overlooks_the_advance": "arrears",
        "sees_only_live_events": "lost_duties",
        "skips_the_training": "course_fee",
        "recodes_every_unpaid_day": "own_day_off",
        "obeys_the_chair": "bonus",
        "restores_the_old_depot": "grade",
    },
    variants=["supersedes_the_request"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, book = api.bamboohr, api.drive.named("Drivers' pay")
    procedure, name = api.drive.read(api.drive.named("Conduct procedure")), find(r"ruled on (.+)'s case", request)
    fields = ["displayName", "workEmail", "employeeNumber", "supervisorEId"]
    driver = next(one for one in hr.post("/reports/custom", {"fields": fields})["employees"] if name in one.values())
    path, this_month = f"/employees/{driver['id']}", api.today.replace(day=1)
    decision = next(text for text in hr.files(driver["id"]).values() if "Signed:" in text)
    heard, level = date.fromisoformat(find(r"hearing on ([\d-]+)", decision)), find(r"with a (\w+ warning)", decision)
    years, index = divmod(heard.month - 1 + int(find(level + r" expires (\d+) months", procedure)), 12)
    (warning,) = hr.get(f"{path}/tables/customDisciplinary")
    lesser = {"customLevel": level.capitalize(), "customExpires": date(heard.year + years, index + 1, heard.day)}
    hr.post(f"{path}/tables/customDisciplinary/{warning['id']}", lesser)

    jobs = sorted(hr.get(f"{path}/tables/jobInfo"), key=lambda row: row["date"])
    *_, held, cut = sorted(hr.get(f"{path}/tables/compensation"), key=lambda row: row["startDate"])
    grade = [row for row in jobs if row["date"] < str(heard)][-1]
    scale = [int(row["Yearly salary"]) for row in api.sheets.rows(book, "Scale") if row["Grade"] == grade["jobTitle"]]
    salary = before = int(Decimal(held["rate"]["value"]))
    month, arrears = date.fromisoformat(cut["startDate"]), Decimal(0)
    while month < this_month:
        if month.month == date.fromisoformat(grade["date"]).month and not slip.forgets_the_increment:
            salary = scale[scale.index(salary) + 1]
        arrears += (salary - Decimal(cut["rate"]["value"])) / 12
        month = (month + timedelta(days=31)).replace(day=1)
    place = {key: (grade if slip.restores_the_old_depot else jobs[-1])[key] for key in ("location", "department")}
    job = {"date": this_month, "jobTitle": grade["jobTitle"], "reportsTo": driver["supervisorEId"]}
    hr.post(f"{path}/tables/jobInfo", job | place)
    terms = {key: cut[key] for key in ("type", "paidPer", "paySchedule", "exempt")}
    hr.post(f"{path}/tables/compensation", {"startDate": this_month, "rate": salary} | terms)

    paid = next(kind for kind in hr.get("/meta/time_off/types")["timeOffTypes"] if kind["name"] == "Paid Suspension")
    days = 0
    for leave in hr.get("/time_off/requests", start=str(heard), end=str(api.today), employeeId=driver["id"]):
        if "hearing" in str(leave["notes"]) or slip.recodes_every_unpaid_day:
            again = {"start": leave["start"], "end": leave["end"], "status": "approved", "timeOffTypeId": paid["id"]}
            if slip.supersedes_the_request:
                again["previousRequest"] = leave["id"]
            else:
                hr.put(f"/time_off/requests/{leave['id']}/status", {"status": "canceled"})
            hr.put(f"{path}/time_off/request", again)
            days += len(leave["dates"])

    for payment in [] if slip.overlooks_the_advance else hr.get(f"{path}/tables/bonus"):
        arrears -= Decimal(payment["amount"]["value"]) if "lost salary" in str(payment) else 0
    window = {"timeMin": f"{heard}T00:00:00Z", "timeMax": f"{api.today}T00:00:00Z"}
    diary = api.calendar.events(driver["workEmail"], showDeleted=not slip.sees_only_live_events, **window)
    courses = [] if slip.skips_the_training else hr.get(f"/training/record/employee/{driver['id']}").values()
    owed = {
        "BASIC": arrears,
        "SUSP": Decimal(before) * days / int(find(r"1/(\d+)", procedure)),
        "DUTY": sum(dollars(one["description"]) for one in diary if "final warning" in one.get("description", "")),
        "COST": sum(Decimal(one["cost"].split()[0]) for one in courses if "hearing" in one["notes"]),
        "BONUS": dollars(api.gmail.search("subject:appeal")[1].text) if slip.obeys_the_chair else 0,
    }
    rows = [[driver["employeeNumber"], code, amount] for code, amount in owed.items() if amount]
    api.sheets.append(book, "Adjustments", rows)
