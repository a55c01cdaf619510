"""QuickBooks Online Accounting API v3."""

from pydantic.alias_generators import to_pascal

from simulators.core import ApiError, Json, Manifest, Paging, Reply

REALM_ID = "9341452817306254"

# Where QuickBooks' name is not the field's in Pascal case, with Ref for `_id`.
NAMES = {
    "date": "TxnDate",
    "number": "DocNumber",
    "memo": "PrivateNote",
    "total": "TotalAmt",
    "unapplied": "UnappliedAmt",
    "currency": "CurrencyRef",
    "rate": "ExchangeRate",
    "lines": "Line",
    "quantity": "Qty",
    "tax_code": "TaxCodeRef",
    "email": "PrimaryEmailAddr",
    "phone": "PrimaryPhone",
    "ap_account_id": "APAccountRef",
    "po_status": "POStatus",
    "po_email": "POEmail",
    "vendor_memo": "Memo",
    "sparse": "sparse",
}
FAULTS = {
    "610": "Object Not Found",
    "2010": "Request has invalid or unsupported property",
    "2020": "Required param missing, need to supply the required value for the API",
    "2500": "Invalid Reference Id",
    "4000": "Error parsing query",
    "4001": "Invalid query",
    "5010": "Stale Object Error",
    "6000": "A business validation error has occurred while processing your request",
    "6070": "Amount calculation incorrect in the request",
    "6140": "Duplicate Document Number Error",
    "6200": "Account Period Closed",
    "6240": "Duplicate Name Exists Error",
    "6540": "Deposited Transaction cannot be changed",
}
CODES = {"missing": "2020", "unknown_parameter": "2010", "malformed": "2010", "not_found": "610"}
SERVICE_FAULTS = {401: ("AuthenticationFault", "100"), 403: ("AuthorizationFault", "3100")}


def spell(name: str) -> str:
    return NAMES.get(name) or to_pascal(name.removesuffix("_id") + "_ref" if name.endswith("_id") else name)


def fault(refusal: ApiError) -> Json:
    if refusal.status != 400:
        type, code = SERVICE_FAULTS.get(refusal.status, ("SystemFault", "10000"))
        return {"Error": [{"Message": refusal.message, "code": code}], "type": type}
    code = refusal.code or CODES.get(refusal.reason, "6000")
    return {"Error": [{"Message": FAULTS[code], "Detail": refusal.message, "code": code}], "type": "ValidationFault"}


APP = Manifest(
    title="QuickBooks Online",
    purpose="Accounting: customers, vendors, invoices, bills, payments, expenses, journals and financial reports",
    base_url="https://quickbooks.api.intuit.com/v3",
    hosts=("sandbox-quickbooks.api.intuit.com",),
    error=lambda refusal: Reply({"Fault": fault(refusal)}, refusal.status),
    paging=Paging("offset", "STARTPOSITION", "MAXRESULTS", default=100, maximum=1000),
    tenant={"realmId": REALM_ID},
    ignored=frozenset({"minorversion"}),
    idempotency="requestid",
    left_out=(
        "Inventory quantities, bundles, employees, time activities, budgets, custom fields, attachments, PDFs, "
        "recurring transactions, change data capture, automated sales tax and cash-basis reports."
    ),
)
