from datetime import date

import pytest
from xero_python.accounting import Account, AccountingApi, Contact, Invoice, Invoices, LineItem, Payment
from xero_python.api_client import ApiClient, Configuration
from xero_python.api_client.oauth2 import OAuth2Token
from xero_python.exceptions import AccountingBadRequestException

from simulators.xero import TENANT_ID

TOKEN = {"access_token": "dummy", "scope": ["accounting.transactions"], "expires_in": 1800, "token_type": "Bearer"}
LISTS = (
    "accounts",
    "bank_transactions",
    "bank_transfers",
    "batch_payments",
    "contacts",
    "credit_notes",
    "currencies",
    "items",
    "journals",
    "manual_journals",
    "organisations",
    "payments",
    "purchase_orders",
    "tax_rates",
    "tracking_categories",
)


@pytest.fixture
def xero(serve):
    client = ApiClient(Configuration(oauth2_token=OAuth2Token()), oauth2_token_getter=lambda: TOKEN)
    return AccountingApi(client, base_url=serve("xero").url())


def test_the_client_creates_reads_pages_updates_and_pays_invoices(xero):
    line = LineItem(description="Survey", quantity=2, unit_amount=450, account_code="4100")
    draft = Invoice(type="ACCREC", contact=Contact(name="Ada's Cafe"), due_date=date(2027, 4, 9), line_items=[line])
    id = xero.create_invoices(TENANT_ID, Invoices(invoices=[draft])).invoices[0].invoice_id
    made = xero.get_invoice(TENANT_ID, id).invoices[0]
    assert (made.total, made.due_date, made.status) == (900, date(2027, 4, 9), "DRAFT")

    pages = [xero.get_invoices(TENANT_ID, page=number, page_size=20) for number in (1, 2)]
    assert len({invoice.invoice_id for page in pages for invoice in page.invoices}) == pages[0].pagination.item_count

    made.status = "AUTHORISED"
    assert xero.update_invoice(TENANT_ID, id, Invoices(invoices=[made])).invoices[0].status == "AUTHORISED"
    payment = Payment(invoice=Invoice(invoice_id=id), account=Account(code="1000"), amount=900)
    assert xero.create_payment(TENANT_ID, payment).payments[0].payment_type == "ACCRECPAYMENT"
    with pytest.raises(AccountingBadRequestException, match="PAID"):
        xero.create_payment(TENANT_ID, payment)


def test_the_client_reads_every_list_and_a_report(xero):
    for name in LISTS:
        assert getattr(getattr(xero, f"get_{name}")(TENANT_ID), name)
    assert xero.get_report_trial_balance(TENANT_ID).reports[0].rows[0].cells[0].value == "Account"
