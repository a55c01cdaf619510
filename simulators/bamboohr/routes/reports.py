import csv
from io import StringIO
from typing import Annotated, Literal

from pydantic import BeforeValidator

from simulators.bamboohr import fields, present
from simulators.bamboohr.fields import Field
from simulators.bamboohr.records import Employee, Report
from simulators.bamboohr.routes import OnlyCurrent, YesNo, api
from simulators.core import CamelBody, Instant, Json, Page, Paging, Reply, Slice, World, doc

REPORT_PAGING = Paging("page", "page", "page_size", default=500, maximum=1000)

Format = Annotated[Literal["json", "csv"], BeforeValidator(lambda value: str(value).lower())]


class LastChanged(CamelBody):
    value: Instant
    include_null: YesNo = "yes"


class Filters(CamelBody):
    last_changed: LastChanged | None = None
    employee_ids: list[str] | None = None


class AdHocReport(CamelBody):
    title: str = "Report"
    fields: Annotated[list[str], doc("Aliases from /meta/fields", max_length=400)]
    filters: Filters | None = None
    filter_duplicates: YesNo = "yes"


def columns(world: World, keys: list[str]) -> list[Field]:
    known = fields.of_employee(world)
    return list(dict.fromkeys(fields.find(known, key) for key in keys if key != "id"))


def pagination(found: Slice[Report] | Slice[Employee]) -> Json:
    return {
        "total_records": found.total,
        "current_page": found.number,
        "total_pages": found.pages,
        "next_page": found.next_url,
    }


@api.post(
    "/reports/custom",
    example={"fields": ["displayName", "status", "hireDate", "department", "supervisorEId", "payRate"]},
    query={"format": "JSON"},
    reads=True,
)
def run_custom_report(
    world: World, body: AdHocReport, format: Format = "json", only_current: OnlyCurrent = True
) -> Json | Reply:
    """Export chosen fields for all employees, leavers and future starters included: a headcount or pay report."""
    filters, wanted = body.filters or Filters(), columns(world, body.fields)
    employees = [
        employee
        for employee in world.all(Employee)
        if (not filters.employee_ids or employee.id in filters.employee_ids)
        and (not filters.last_changed or employee.updated_at >= filters.last_changed.value)
    ]
    report = {"title": body.title, **present.report(world, employees, wanted, only_current)}
    if format == "json":
        return report
    headings = ({"id": "EEID"} if "id" in body.fields else {}) | {field.alias: field.name for field in wanted}
    lines = [[shown[alias] for alias in headings] for shown in report["employees"]]
    text = StringIO()
    csv.writer(text).writerows([list(headings.values()), *lines])
    return Reply(text.getvalue(), media_type="text/csv")


@api.get("/custom-reports", paging=REPORT_PAGING)
def list_saved_reports(world: World, page: Page) -> Json:
    """List the reports that the HR team has saved."""
    found = page.of(world.all(Report))
    reports = [{"id": int(report.id), "name": report.name} for report in found.items]
    return {"reports": reports, "pagination": pagination(found)}


@api.get("/custom-reports/{report_id}", paging=REPORT_PAGING)
def run_saved_report(world: World, page: Page, report_id: str) -> Json:
    """Run a saved report over all employees."""
    wanted = columns(world, list(world.require(Report, report_id).columns))
    found = page.of(world.all(Employee))
    data = [present.employee(world, employee, wanted) for employee in found.items]
    return {"data": data, "aggregations": [], "pagination": pagination(found)}
