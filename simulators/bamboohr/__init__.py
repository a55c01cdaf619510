"""BambooHR API v1, as an administrator who asks for JSON."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply


def error(refusal: ApiError) -> Reply:
    body = {"error": {"code": refusal.reason.upper(), "message": refusal.message}}
    return Reply(body, refusal.status, {"X-BambooHR-Error-Message": ascii(refusal.message)[1:-1].strip()})


APP = Manifest(
    title="BambooHR",
    purpose="HR records: employees, job and pay history, time off and leave, training, goals and files",
    base_url="https://company.bamboohr.com/api/v1",
    hosts=("*.bamboohr.com",),
    rewrites=((r"^/api/gateway\.php/[^/]+/", "/api/"), (r"^/api/v1_\d/", "/api/v1/")),
    error=error,
    paging=Paging("token", "page[after]", "page[limit]", default=250, maximum=2500, next="meta.page.nextCursor"),
    spelling=to_camel,
    left_out=(
        "XML, datasets, hiring, benefits, time tracking, compensation planning, photos, webhooks, approval workflows, "
        "carry-over rules, goal milestones and training categories. Files are text."
    ),
)
