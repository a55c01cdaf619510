import pytest
import shopify
from pyactiveresource.connection import ResourceNotFound


@pytest.fixture
def store(serve):
    vendor = serve("shopify")
    with shopify.Session.temp("company.myshopify.com", "2024-07", "dummy"):
        shopify.ShopifyResource.site = vendor.url("company.myshopify.com/admin/api/2024-07")
        yield vendor


@pytest.mark.usefixtures("store")
def test_shopifys_client_creates_reads_pages_and_updates():
    made = shopify.Product.create({"title": "Apron", "variants": [{"option1": "M", "price": "34.00"}]})
    product = shopify.Product.find(made.id)
    product.tags, product.variants[0].price = "linen, new", "29.00"
    assert product.save(), product.errors.full_messages()
    assert (shopify.Product.find(made.id).tags, shopify.Variant.find(made.variants[0].id).price) == (
        "linen, new",
        "29.00",
    )

    pages = shopify.PaginatedIterator(shopify.Order.find(status="any", limit=10))
    ids = [order.id for page in pages for order in page]
    assert len(set(ids)) == len(ids) == shopify.Order.count(status="any") > 20

    assert shopify.Customer.create({"email": shopify.Order.find(ids[0]).email}).errors.on("email")
    with pytest.raises(ResourceNotFound):
        shopify.Order.find(1)
