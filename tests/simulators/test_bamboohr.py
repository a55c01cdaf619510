from datetime import date

import pytest

from simulators.bamboohr.records import Employee, JobRow, TimeOffRequest
from tests.simulators.bench import Bench

EMPLOYEE = "/employees/<employee_id>"
GOAL = "/performance/employees/<employee_id>/goals/<goal_id>"


@pytest.fixture
def hr():
    return Bench("bamboohr")


def agent(hr):
    return hr.world.get(Employee, hr.samples["employee_id"])


def vacation(hr, end):
    balances = hr.get(f"{EMPLOYEE}/time_off/calculator", end=end)
    return next(found["balance"] for found in balances if found["name"] == "Vacation")


def book(hr, start, end, **more):
    body = {"status": "approved", "start": start, "end": end, "timeOffTypeId": "<type_id>", **more}
    return hr.ok("PUT", f"{EMPLOYEE}/time_off/request", body)


def test_a_future_raise_shows_only_when_asked_for(hr):
    before = hr.get(EMPLOYEE, fields="payRate")
    row = {"startDate": "2027-04-01", "rate": {"value": "71000", "currency": "EUR"}, "type": "salary"}
    hr.ok("POST", f"{EMPLOYEE}/tables/compensation", row)
    assert hr.get(EMPLOYEE, fields="payRate") == before
    future = hr.get(EMPLOYEE, fields="payRate,payType,payPer", onlyCurrent=False)
    assert (future["payRate"], future["payType"], future["payPer"]) == ("71000.00 EUR", "Salary", None)


def test_a_job_field_set_on_the_employee_begins_one_row_today(hr):
    rows = len(agent(hr).history(hr.world, JobRow))
    hr.ok("POST", EMPLOYEE, {"department": "Support"})
    assert len(agent(hr).history(hr.world, JobRow)) == rows
    hr.ok("POST", EMPLOYEE, {"jobTitle": "Support Specialist"})
    hr.ok("POST", EMPLOYEE, {"supervisorEId": "<manager_id>"})
    [row] = agent(hr).history(hr.world, JobRow)[rows:]
    assert (row.effective, row.job_title, row.department) == (hr.world.today, "Support Specialist", "Support")
    assert row.supervisor_id == hr.samples["manager_id"]


def test_a_termination_takes_effect_on_its_date_and_a_later_status_rehires(hr):
    table = f"{EMPLOYEE}/tables/employmentStatus"
    hr.ok("POST", table, {"date": "2027-03-31", "employmentStatus": "Terminated"})
    assert (agent(hr).status, hr.get(EMPLOYEE, fields="terminationDate")["terminationDate"]) == ("Active", "2027-03-31")
    hr.ok("POST", f"{table}/{hr.get(table)[-1]['id']}", {"date": "2027-03-01"})
    assert agent(hr).id not in [found["id"] for found in hr.get("/employees/directory")["employees"]]
    hr.ok("POST", table, {"date": "2027-03-08", "employmentStatus": "Part-Time"})
    assert (agent(hr).status, agent(hr).termination_date(hr.world)) == ("Active", None)


def test_a_new_hires_rows_start_on_the_hire_date(hr):
    body = {"firstName": "Ada", "lastName": "Quill", "jobTitle": "Engineer", "hireDate": "2027-04-05"}
    assert hr.refused("POST", "/employees", body | {"workEmail": agent(hr).work_email.upper()}).status == 409
    id = hr.ok("POST", "/employees", body)["id"]
    assert [row["date"] for row in hr.get(f"/employees/{id}/tables/jobInfo")] == ["2027-04-05"]
    assert "Quill" not in str(hr.get("/employees/directory"))
    assert "Quill" in str(hr.get("/employees/directory", onlyCurrent=False))


def test_a_manager_whose_name_is_shared_must_be_given_by_id(hr):
    boss = hr.world.organization.titled("CFO")
    hr.ok("POST", EMPLOYEE, {"reportsTo": boss.name})
    hr.seed.hire(boss, workEmail="other@mail.example")
    hr.refused("POST", EMPLOYEE, {"reportsTo": boss.name})
    hr.refused("POST", EMPLOYEE, {"reportsTo": "<employee_id>"})


def test_custom_tables_check_their_columns(hr):
    table = hr.seed.custom_table("Warnings", {"Level": ("First", "Final"), "Expires": "date"})
    hr.refused("POST", f"{EMPLOYEE}/tables/{table}", {"customLevel": "Second"})
    hr.refused("POST", f"{EMPLOYEE}/tables/{table}", {"customExpires": "soon"})
    hr.ok("POST", f"{EMPLOYEE}/tables/{table}", {"customLevel": "final", "customExpires": "2027-09-01"})
    assert [row["customLevel"] for row in hr.get(f"/employees/all/tables/{table}")] == ["Final"]


def test_leave_skips_weekends_and_holidays(hr):
    hr.seed.holiday("Founders' Day", date(2027, 4, 12))
    assert book(hr, "2027-04-09", "2027-04-13")["dates"] == {"2027-04-09": "8", "2027-04-13": "8"}
    assert list(book(hr, "2027-05-03", "2027-05-05", amount=10)["dates"].values()) == ["3.33", "3.33", "3.34"]


def test_planted_leave_that_falls_on_a_holiday_stands_as_booked(hr):
    hr.seed.holiday("Founders' Day", date(2027, 4, 12))
    assert dict(hr.seed.leave(agent(hr), date(2027, 4, 11), date(2027, 4, 12)).dates) == {"2027-04-12": 8}
    assert dict(hr.seed.leave(agent(hr), date(2027, 4, 12), date(2027, 4, 13)).dates) == {"2027-04-13": 8}


def test_a_balance_follows_accruals_approved_leave_and_cancellations(hr):
    hr.seed.balance(agent(hr), 40)
    request = book(hr, "2027-03-31", "2027-04-02")
    assert [vacation(hr, day) for day in ("2027-03-10", "2027-03-31", "2027-04-02")] == ["40.00", "32.00", "26.00"]
    hr.ok("PUT", f"/time_off/requests/{request['id']}/status", {"status": "cancelled"})
    assert vacation(hr, "2027-04-02") == "50.00"
    hr.refused("PUT", f"/time_off/requests/{request['id']}/status", {"status": "approved"})


def test_a_replaced_request_is_graded_as_canceled(hr):
    book(hr, "2027-04-19", "2027-04-20", previousRequest="<request_id>")
    [shown] = hr.get("/time_off/requests", start="2027-01-01", end="2027-12-31", id="<request_id>")
    assert shown["status"]["status"] == "superceded"
    assert hr.world.get(TimeOffRequest, hr.samples["request_id"]).status == "canceled"


def test_discretionary_leave_has_no_balance_to_adjust(hr):
    body = {"date": "2027-03-01", "timeOffTypeId": hr.seed.time_off_type("Bereavement").id, "amount": 8}
    assert "discretionary" in hr.refused("PUT", f"{EMPLOYEE}/time_off/balance_adjustment", body).text


def test_a_goal_completes_at_100_percent_and_is_locked_once_closed(hr):
    goal = hr.ok("PUT", f"{GOAL}/progress", {"percentComplete": 100})["goal"]
    assert (goal["status"], goal["completionDate"]) == ("completed", "2027-03-10")
    hr.ok("POST", f"{GOAL}/close")
    hr.refused("PUT", f"{GOAL}/progress", {"percentComplete": 50})


def test_hiring_a_colleague_again_replaces_their_history(hr):
    person = hr.world.organization.titled("Recruiter")
    employee = hr.seed.hire(person, date(2019, 6, 3), payType="Hourly", payRate="21.50")
    [row] = hr.get(f"/employees/{employee.id}/tables/compensation")
    assert (row["startDate"], row["rate"]["value"], row["paidPer"]) == ("2019-06-03", "21.50", "Hour")


def test_the_gateway_url_reaches_the_same_company(hr):
    mine = hr.get("https://api.bamboohr.com/api/gateway.php/acme/v1/employees/0", fields="workEmail")
    assert mine["workEmail"] == hr.world.organization.me.email


def test_a_csv_report_has_the_id_if_it_is_asked_for(hr):
    body = {"fields": ["id", "firstName"]}
    first = hr.ok("POST", "/reports/custom", body)["employees"][0]
    lines = hr.ok("POST", "/reports/custom?format=csv", body).splitlines()
    assert lines[1] == f"{first['id']},{first['firstName']}"
