"""Okta's management API, as a super administrator."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

CODES = {400: "E0000001", 401: "E0000011", 403: "E0000006", 404: "E0000007", 405: "E0000022", 429: "E0000047"}


def error(refusal: ApiError) -> Reply:
    code = refusal.code or ("E0000003" if refusal.reason == "malformed" else CODES.get(refusal.status, "E0000009"))
    summary, causes = refusal.message, []
    if code == "E0000001":
        summary, causes = f"Api validation failed: {refusal.field or 'request'}", [{"errorSummary": refusal.message}]
    return Reply({"errorCode": code, "errorSummary": summary, "errorLink": code, "errorCauses": causes}, refusal.status)


APP = Manifest(
    title="Okta",
    purpose="Identity and access: logins, groups, app assignments, admin roles, MFA and the sign-in log",
    base_url="https://company.okta.com/api/v1",
    hosts=("*.okta.com", "*.oktapreview.com"),
    error=error,
    paging=Paging("token", "after", "limit", default=200, maximum=200, next="Link"),
    spelling=to_camel,
    instant=iso_millis,
    nulls=False,
    left_out=(
        "Group rules and owners, policies, devices, identity providers, custom roles and role targets, creating and "
        "configuring apps, enrolling factors, and self-service password flows. The system log is kept for ever."
    ),
)
