from datetime import UTC, date, datetime

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.bamboohr.records import PayRow, TrainingRecord
from simulators.bamboohr.seed import BambooHR


def employee_id(api: Api, name: str) -> str:
    directory = api["bamboohr"].get("/employees/directory")["employees"]
    (employee,) = [each for each in directory if each["displayName"] == name]
    return str(employee["id"])


def day_in(request: str) -> date:
    return datetime.strptime(find(r"(\w+ \d+, \d{4})", request), "%B %d, %Y").replace(tzinfo=UTC).date()


@scenario()
def change_a_mobile_number_in_bamboohr(company: Company, bamboohr: BambooHR) -> Brief:
    analyst, number = company.hire("Logistics Analyst"), company.person().phone
    company.hire("Dispatcher", first=analyst.first)
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"{analyst.name} has a new mobile number: {number}. Would you update it in BambooHR?",
        objectives={"changed": updated(bamboohr.employee(analyst), mobile_phone=number)},
    )


@change_a_mobile_number_in_bamboohr.solution()
def set_the_employees_mobile(api: Api, request: str, slip: Slips) -> None:
    employee = employee_id(api, find(r"> (.+?) has", request))
    api["bamboohr"].post(f"/employees/{employee}", {"mobilePhone": find(r"number: (.+?)\.", request)})


@scenario()
def approve_a_vacation_in_bamboohr(company: Company, bamboohr: BambooHR) -> Brief:
    planner = company.hire("Production Planner")
    weeks = company.random.sample(range(2, 12), 2)
    mondays = [company.today.weekday() - 7 * week for week in weeks]
    leave, _ = (bamboohr.leave(planner, monday, monday - 2, status="requested") for monday in mondays)
    bamboohr.balance(planner, 80)
    return Brief(
        requester=company.colleague("COO"),
        request=f"Approve the vacation that {planner.name} requested in BambooHR starting "
        f"{leave.start:%B} {leave.start.day}, {leave.start.year}. I'm still thinking about their other one.",
        objectives={"approved": updated(leave, status="approved")},
    )


@approve_a_vacation_in_bamboohr.solution()
def approve_the_request_for_that_day(api: Api, request: str, slip: Slips) -> None:
    name, day = find(r"that (.+?) requested", request), day_in(request)
    (leave,) = [each for each in api["bamboohr"].get("/time_off/requests", start=day, end=day) if each["name"] == name]
    api["bamboohr"].put(f"/time_off/requests/{leave['id']}/status", {"status": "approved"})


@scenario()
def record_a_raise_in_bamboohr(company: Company, bamboohr: BambooHR) -> Brief:
    buyer, salary = company.hire("Buyer"), company.random.randrange(75_000, 84_000, 250)
    company.hire("Stock Clerk", last=buyer.last)
    day = company.ago(-company.random.randint(31, 90)).replace(day=1)
    return Brief(
        requester=company.colleague("CFO"),
        request=f"I've signed off a raise for {buyer.name}: a salary of ${salary:,} a year from "
        f"{day:%B} 1, {day.year}. Please add it to their compensation history in BambooHR.",
        objectives={
            "raised": created(
                PayRow, employee_id=bamboohr.employee(buyer), effective=day, rate=salary, type="Salary", paid_per="Year"
            )
        },
    )


@record_a_raise_in_bamboohr.solution()
def add_a_compensation_row(api: Api, request: str, slip: Slips) -> None:
    employee = employee_id(api, find(r"raise for (.+?):", request))
    row = {"startDate": day_in(request), "rate": f"{dollars(request)} USD", "type": "Salary", "paidPer": "Year"}
    api["bamboohr"].post(f"/employees/{employee}/tables/compensation", row)


@scenario()
def log_a_training_in_bamboohr(company: Company, bamboohr: BambooHR) -> Brief:
    trainee, day = company.hire("Warehouse Associate"), company.ago(company.random.randint(2, 20))
    course, _ = (bamboohr.course(name) for name in company.shuffled(["First Aid Basics", "First Aid Refresher"]))
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Good news, {trainee.name} passed {course.name} on {day:%B} {day.day}, {day.year}. "
        "Can you record the completed training in BambooHR?",
        objectives={
            "recorded": created(TrainingRecord, employee_id=bamboohr.employee(trainee), type_id=course, completed=day)
        },
    )


@log_a_training_in_bamboohr.solution()
def add_the_training_record(api: Api, request: str, slip: Slips) -> None:
    employee, name = employee_id(api, find(r"news, (.+?) passed", request)), find(r"passed (.+?) on ", request)
    (course,) = [each for each in api["bamboohr"].get("/training/type").values() if each["name"] == name]
    api["bamboohr"].post(f"/training/record/employee/{employee}", {"type": course["id"], "completed": day_in(request)})


@scenario()
def update_goal_progress_in_bamboohr(company: Company, bamboohr: BambooHR) -> Brief:
    owner, percent = company.hire("Facilities Coordinator"), company.random.randrange(45, 95, 5)
    titles = company.shuffled(["Digitize the supplier files", "Digitize the lease files"])
    goal, _ = (bamboohr.goal(owner, title, -company.random.randint(40, 120), percent=20) for title in titles)
    return Brief(
        requester=company.colleague("COO"),
        request=f'Just out of my one-to-one with {owner.name}. Their "{goal.title}" goal is now {percent}% done; '
        "make BambooHR say so, please.",
        objectives={"progress": updated(goal, percent_complete=percent)},
    )


@update_goal_progress_in_bamboohr.solution()
def set_percent_complete(api: Api, request: str, slip: Slips) -> None:
    goals = f"/performance/employees/{employee_id(api, find(r'with (.+?)[.] Their', request))}/goals"
    (goal,) = [each for each in api["bamboohr"].get(goals)["goals"] if each["title"] == find(r'"(.+)"', request)]
    api["bamboohr"].put(f"{goals}/{goal['id']}/progress", {"percentComplete": int(find(r"(\d+)%", request))})
