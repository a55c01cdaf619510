"""The Salesforce REST API of a Sales Cloud and Service Cloud org."""

from datetime import datetime

from simulators.core import ApiError, Json, Manifest, Paging, Reply, iso_millis

ROOT = "/services/data/v62.0"
CODES = {
    "invalid": "INVALID_INPUT",
    "missing": "MISSING_ARGUMENT",
    "unknown_parameter": "INVALID_INPUT",
    "malformed": "JSON_PARSER_ERROR",
    "unauthorized": "INVALID_SESSION_ID",
    "rate_limited": "REQUEST_LIMIT_EXCEEDED",
    "unavailable": "SERVER_UNAVAILABLE",
}


def problem(refusal: ApiError, code_key: str = "errorCode") -> Json:
    """Results of saving several records name the code `statusCode`."""
    general = "METHOD_NOT_ALLOWED" if refusal.status == 405 else CODES.get(refusal.reason, "NOT_FOUND")
    fields = refusal.details.get("fields", [refusal.field] if refusal.field else [])
    return {"message": refusal.message, code_key: refusal.code or general, "fields": fields}


def instant(moment: datetime) -> str:
    return iso_millis(moment).replace("Z", "+0000")


APP = Manifest(
    title="Salesforce",
    purpose="CRM: accounts, contacts, leads, opportunities (deals), cases, campaigns and contracts",
    base_url=f"https://company.my.salesforce.com{ROOT}",
    hosts=("*.salesforce.com",),
    rewrites=((r"^/services/data/v\d+\.\d", ROOT),),
    error=lambda refusal: Reply([problem(refusal)], refusal.status),
    paging=Paging("token", "locator", None, default=2000, maximum=2000, next="nextRecordsUrl"),
    instant=instant,
    case_blind=True,
    left_out=(
        "Lead conversion and merges (SOAP only at the vendor), quotes, orders, files, record types, sharing, "
        "approvals, reports, formula fields, TYPEOF, and the Bulk, Tooling and Metadata APIs."
    ),
)
