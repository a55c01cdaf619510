from types import SimpleNamespace

import pytest
from quickbooks import QuickBooks
from quickbooks.exceptions import ObjectNotFoundException
from quickbooks.objects import Customer, Invoice, Item, Payment, PaymentLine, SalesItemLine, SalesItemLineDetail

from simulators.quickbooks import REALM_ID


@pytest.fixture
def client(serve, monkeypatch):
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")
    auth = SimpleNamespace(environment="production", client_id="dummy", access_token="dummy", refresh_token="dummy")
    client = QuickBooks(auth_client=auth, company_id=REALM_ID, minorversion=75)
    client.api_url_v3 = serve("quickbooks").url()
    return client


def test_the_client_creates_reads_pages_updates_pays_and_deletes_invoices(client):
    customer = Customer()
    customer.DisplayName = "Ada's Cafe"
    customer = customer.save(qb=client)
    assert Customer.filter(DisplayName="Ada's Cafe", qb=client)[0].Id == customer.Id

    invoice, line = Invoice(), SalesItemLine()
    line.Amount, line.SalesItemLineDetail = 300, SalesItemLineDetail()
    line.SalesItemLineDetail.ItemRef = Item.all(qb=client)[0].to_ref()
    invoice.CustomerRef, invoice.Line = customer.to_ref(), [line]
    invoice = Invoice.get(invoice.save(qb=client).Id, qb=client)
    pages = [Invoice.all(start_position=start, max_results=15, qb=client) for start in (1, 16)]
    assert len({found.Id for page in pages for found in page}) == Invoice.count(qb=client)

    invoice.PrivateNote = "Rush order"
    assert invoice.save(qb=client).SyncToken == "1"
    payment, share = Payment(), PaymentLine()
    share.Amount, share.LinkedTxn = 100, [invoice.to_linked_txn()]
    payment.CustomerRef, payment.TotalAmt, payment.Line = customer.to_ref(), 100, [share]
    payment.save(qb=client)
    invoice.send(qb=client, send_to="ada@mail.example")
    invoice = Invoice.get(invoice.Id, qb=client)
    assert (invoice.Balance, invoice.EmailStatus) == (200, "EmailSent")

    invoice.delete(qb=client)
    with pytest.raises(ObjectNotFoundException):
        Invoice.get(invoice.Id, qb=client)
