import pytest
from stripe import InvalidRequestError, StripeClient


def test_stripes_client_subscribes_reads_pages_and_updates(serve):
    vendor = serve("stripe")
    client = StripeClient("dummy", base_addresses={"api": vendor.url("api.stripe.com")}).v1

    customer = client.customers.create({"name": "Ada", "email": "ada@mail.example", "metadata": {"tier": "gold"}})
    items = [{"price": vendor.bench.samples["price_id"], "quantity": 3}]
    terms = {"collection_method": "send_invoice", "days_until_due": 14, "expand": ["latest_invoice"]}
    subscription = client.subscriptions.create({"customer": customer.id, "items": items, **terms})
    assert client.invoices.retrieve(subscription.latest_invoice.id).total == 2700

    charges = [charge.id for charge in client.charges.list({"limit": 7}).auto_paging_iter()]
    assert len(set(charges)) == len(charges) > 14
    found = client.charges.search({"query": "amount>0", "limit": 7}).auto_paging_iter()
    assert [charge.id for charge in found] == charges

    assert client.customers.update(customer.id, {"metadata": {"tier": ""}}).metadata.to_dict() == {}
    assert client.subscriptions.cancel(subscription.id, {"prorate": True}).status == "canceled"
    with pytest.raises(InvalidRequestError, match="No such charge"):
        client.refunds.create({"charge": "ch_missing"})
