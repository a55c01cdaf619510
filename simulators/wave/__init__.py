"""Wave's public GraphQL API."""

from base64 import b64encode

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis
from simulators.families import graphql

BUSINESS_ID = b64encode(b"Business:5d1c7a42-90be-4f36-a8e1-3b7f20c6d954").decode()
CODES = {
    "not_found": "NOT_FOUND",
    "unauthorized": "UNAUTHENTICATED",
    "rate_limited": "RATE_LIMITED",
    "unavailable": "INTERNAL_SERVER_ERROR",
}


def error(refusal: ApiError) -> Reply:
    reply = graphql.errors(refusal, code=refusal.code or CODES.get(refusal.reason, "INVALID"))
    return Reply(reply.body, 400) if refusal.reason == "malformed" else reply


APP = Manifest(
    title="Wave",
    purpose="Small business accounting: customers, invoices, payments, income and expenses (GraphQL)",
    base_url="https://gql.waveapps.com/graphql/public",
    error=error,
    paging=Paging("page", "page", "pageSize", default=50, maximum=200),
    tenant={"businessId": BUSINESS_ID},
    instant=iso_millis,
    left_out="Estimates, recurring invoices, attachments, invoice layout and currencies other than USD. A refused "
    "mutation is reported in `errors`, not `inputErrors`, and undoes its whole request. `business.transactions` and "
    "a transaction's fields other than `id` go beyond the vendor's public schema, which cannot read the ledger.",
)
