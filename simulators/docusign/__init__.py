"""DocuSign eSignature REST API v2.1, as an administrator who can see every sender's envelopes."""

from datetime import UTC, datetime

from simulators.core import ApiError, Manifest, NotFound, Paging, Reply

ACCOUNT_ID = "6f1c2a94-7be3-4d58-a0c7-52e9d8b13f46"
CODES = {
    "malformed": "INVALID_REQUEST_BODY",
    "no_route": "RESOURCE_NOT_FOUND",
    "unauthorized": "USER_AUTHENTICATION_FAILED",
    "rate_limited": "HOURLY_APIINVOCATION_LIMIT_EXCEEDED",
    "unavailable": "UNSPECIFIED_ERROR",
}
MISSING = {"envelope": "ENVELOPE_DOES_NOT_EXIST", "template": "TEMPLATE_ID_INVALID", "user": "INVALID_USERID"}


def error(refusal: ApiError) -> Reply:
    code = MISSING.get(refusal.noun) if isinstance(refusal, NotFound) else refusal.code or CODES.get(refusal.reason)
    return Reply({"errorCode": code or "INVALID_REQUEST_PARAMETER", "message": refusal.message}, refusal.status)


def instant(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.0000000Z")


APP = Manifest(
    title="DocuSign",
    purpose="Electronic signatures: send contracts and forms to be signed, and read the signed ones",
    base_url=f"https://na4.docusign.net/restapi/v2.1/accounts/{ACCOUNT_ID}",
    hosts=("*.docusign.net",),
    rewrites=((r"^/restapi/v2/", "/restapi/v2.1/"),),
    tenant={"account_id": ACCOUNT_ID},
    error=error,
    paging=Paging("offset", "start_position", "count", default=100, maximum=1000),
    instant=instant,
    nulls=False,
    left_out="Composite templates, embedded signing, bulk sending, PowerForms, signing groups, locks, Connect, custom "
    "folders, prefill and radio tabs, and recipients other than signers and copies. Documents are text, not PDF.",
)
