"""Xero Accounting API 2.0."""

from datetime import datetime
from http import HTTPStatus

from simulators.core import ApiError, Manifest, Paging, Reply, unix

TENANT_HEADER, TENANT_ID = "xero-tenant-id", "6f1c2b7e-4a90-4d35-b8e2-0c57d9a3f614"
QUERY_ERROR = "QueryParseException"


def spell(name: str) -> str:
    return "".join("ID" if word == "id" else word.capitalize() for word in name.split("_"))


def instant(moment: datetime) -> str:
    return f"/Date({unix(moment) * 1000}+0000)/"


def error(refusal: ApiError) -> Reply:
    if refusal.status != 400:
        problem = {"Title": HTTPStatus(refusal.status).phrase, "Status": refusal.status, "Detail": refusal.message}
        return Reply(problem, refusal.status)
    if refusal.code == QUERY_ERROR:
        return Reply({"ErrorNumber": 16, "Type": QUERY_ERROR, "Message": refusal.message}, 400)
    if refusal.reason == "malformed":
        return Reply({"ErrorNumber": 14, "Type": "PostDataInvalidException", "Message": refusal.message}, 400)
    heading = {"ErrorNumber": 10, "Type": "ValidationException", "Message": "A validation exception occurred"}
    return Reply({**heading, "Elements": [{"ValidationErrors": [{"Message": refusal.message}]}]}, 400)


APP = Manifest(
    title="Xero",
    purpose="Accounting: invoices, supplier bills, payments, bank accounts, journals and financial reports",
    base_url="https://api.xero.com/api.xro/2.0",
    error=error,
    paging=Paging("page", "page", "pageSize", default=100, maximum=1000),
    tenant={TENANT_HEADER: TENANT_ID},
    rewrites=((r"(?i)/Organisations/?$", "/Organisation"),),
    instant=instant,
    ignored=frozenset({"unitdp", "standardLayout"}),
    idempotency="Idempotency-Key",
    case_blind=True,
    left_out=(
        "Overpayments, prepayments, quotes, repeating invoices, tracked inventory, budgets, contact groups, "
        "attachments, PDFs, cash-basis reports, unrealised currency gains, and every API but Accounting."
    ),
)
