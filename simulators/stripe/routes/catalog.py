"""What is sold and on what terms: products, prices, coupons, promotion codes and tax rates."""

from decimal import Decimal
from typing import Annotated, Literal

from simulators.core import ApiError, Json, Page, Request, Text, World, doc
from simulators.stripe import present
from simulators.stripe.params import (
    Amount,
    Currency,
    Params,
    RecurringFields,
    Span,
    Tagged,
    Timestamp,
    UnitAmount,
)
from simulators.stripe.parts import Interval
from simulators.stripe.records import Coupon, Price, Product, PromotionCode, TaxRate
from simulators.stripe.routes import api, changed, listed, resource, searchable
from simulators.stripe.rules import catalog, discounts, objects

Count = Annotated[int, doc(ge=1, le=1_000_000)]
OwnId = Annotated[str | None, doc("Generated if left out", pattern=r"^[\w-]{1,200}$")]


class Archivable(Tagged):
    active: Annotated[bool, doc("False archives it")] = True


class ProductFields(Archivable):
    name: Text | None = None
    description: str | None = None
    unit_label: str | None = None


class ProductChanges(ProductFields):
    default_price: str | None = None


class PriceTerms(Params):
    currency: Currency
    unit_amount: UnitAmount
    recurring: Annotated[RecurringFields | None, doc("Leave out for a one-time price")] = None


class NewProduct(ProductFields):
    id: OwnId = None
    name: Text
    default_price_data: PriceTerms | None = None


class ProductData(Tagged):
    name: Text


class PriceChanges(Archivable):
    nickname: str | None = None
    lookup_key: str | None = None
    transfer_lookup_key: bool = False


class NewPrice(PriceChanges, PriceTerms):
    product: str | None = None
    product_data: Annotated[ProductData | None, doc("Makes a new product")] = None


class RecurringFilter(Params):
    interval: Interval


class CouponChanges(Tagged):
    name: str | None = None


class NewCoupon(CouponChanges):
    id: OwnId = None
    percent_off: Annotated[Decimal, doc(gt=0, le=100, decimal_places=2)] | None = None
    amount_off: Amount | None = None
    currency: Currency | None = None
    duration: Literal["once", "repeating", "forever"] = "once"
    duration_in_months: Annotated[int, doc(ge=1, le=240)] | None = None
    max_redemptions: Count | None = None
    redeem_by: Timestamp | None = None


class NewPromotionCode(Archivable):
    coupon: Text
    code: Annotated[str | None, doc(pattern="^[A-Za-z0-9-]+$")] = None
    customer: Annotated[str | None, doc("The only one who may use it")] = None
    expires_at: Timestamp | None = None
    max_redemptions: Count | None = None


class NewTaxRate(Archivable):
    display_name: Text
    percentage: Annotated[Decimal, doc(ge=0, le=100, decimal_places=4)]
    inclusive: bool
    country: str | None = None
    jurisdiction: str | None = None
    description: str | None = None


def add_product(world: World, body: NewProduct) -> Product:
    product = objects.create(world, Product, **body.given("default_price_data"))
    if body.default_price_data is None:
        return product
    price = catalog.add_price(world, product=product.id, **body.default_price_data.given())
    return world.update(product, default_price=price.id)


def change_product(world: World, product: Product, body: ProductChanges) -> Product:
    if body.default_price and world.require(Price, body.default_price, field="default_price").product != product.id:
        raise ApiError("The default price must be one of this product's prices.", field="default_price")
    return changed(world, product, body)


def delete_product(world: World, product: Product) -> None:
    if world.first(Price, product=product.id):
        raise ApiError("This product cannot be deleted because it has prices. Archive it with active=false.")
    world.delete(product)


@api.get("/products")
def list_products(
    world: World,
    request: Request,
    page: Page,
    active: bool | None = None,
    ids: list[str] | None = None,
    created: Span | None = None,
) -> Json:
    """List the products and plans that are sold, archived ones included."""
    chosen = [product for product in world.all(Product) if not ids or product.id in ids]
    return listed(world, request, page, chosen, active=active, created=created)


searchable(Product, "products", "Find products by name or metadata.", "active:'true' AND name~'plan'")

products = resource(Product, "/products/{product_id}")
products.get("Get a product.")
products.create("Create a product or plan to sell.", NewProduct, add_product, example={"name": "Priority support"})
products.update(
    "Rename or archive a product, or set its default price.",
    ProductChanges,
    change_product,
    example={"description": "For growing teams"},
    read_back="get_product",
)
products.delete("Delete a product that has no prices.", delete_product, using={"product_id": "unpriced_product_id"})


@api.get("/prices")
def list_prices(
    world: World,
    request: Request,
    page: Page,
    product: str | None = None,
    active: Annotated[bool, doc("False lists the archived prices")] = True,
    currency: Currency | None = None,
    type: Literal["one_time", "recurring"] | None = None,
    recurring: RecurringFilter | None = None,
    lookup_keys: list[str] | None = None,
    created: Span | None = None,
) -> Json:
    """List active prices (the price list), in cents. expand[]=data.product adds the product names."""

    def is_wanted(price: Price) -> bool:
        return (
            type in (None, "recurring" if price.recurring else "one_time")
            and (not recurring or (price.recurring is not None and price.recurring.interval == recurring.interval))
            and (not lookup_keys or price.lookup_key in lookup_keys)
        )

    chosen = [price for price in world.all(Price) if is_wanted(price)]
    return listed(world, request, page, chosen, product=product, active=active, currency=currency, created=created)


searchable(Price, "prices", "Find prices, archived ones included.", "type:'recurring' AND currency:'usd'")

prices = resource(Price, "/prices/{price_id}")
prices.get("Get a price.")
prices.create(
    "Create a one-time or recurring price for a product.",
    NewPrice,
    lambda world, body: catalog.add_price(world, **body.given()),
    example={"product": "<product_id>", "currency": "usd", "unit_amount": 4900, "recurring": {"interval": "month"}},
    read_back="list_prices",
)
prices.update(
    "Archive or label a price. Its amount cannot change: create a new price and move subscriptions to it.",
    PriceChanges,
    lambda world, price, body: catalog.change_price(world, price, **body.given()),
    example={"nickname": "Legacy monthly"},
    read_back="get_price",
)


@api.get("/coupons")
def list_coupons(world: World, request: Request, page: Page, created: Span | None = None) -> Json:
    """List the coupons (discounts) that can be put on customers, subscriptions and invoices."""
    return listed(world, request, page, world.all(Coupon), deleted=False, created=created)


@api.get("/coupons/{coupon_id}")
def get_coupon(world: World, coupon_id: str) -> Json:
    """Get a coupon."""
    return present.show(world, objects.find(world, Coupon, coupon_id))


coupons = resource(Coupon, "/coupons/{coupon_id}")
coupons.create(
    "Create a coupon: a percentage or fixed discount that lasts once, for some months or forever.",
    NewCoupon,
    lambda world, body: catalog.add_coupon(world, **body.given()),
    example={"name": "Spring offer", "percent_off": 15, "duration": "repeating", "duration_in_months": 3},
)
coupons.update("Rename a coupon or set its metadata.", CouponChanges, changed, example={"name": "Partner rate"})
coupons.delete(
    "Delete a coupon so that nobody new can redeem it. Those who have it keep their discount.",
    lambda world, coupon: objects.change(world, coupon, deleted=True),
)


@api.get("/promotion_codes")
def list_promotion_codes(
    world: World,
    request: Request,
    page: Page,
    code: str | None = None,
    coupon: str | None = None,
    customer: str | None = None,
    active: bool | None = None,
) -> Json:
    """List the promo codes that customers type to redeem a coupon, or look one up."""

    def is_wanted(found: PromotionCode) -> bool:
        is_named = code is None or code.lower() == found.code.lower()
        return is_named and active in (None, discounts.is_redeemable(world, found))

    return listed(world, request, page, world.all(PromotionCode), where=is_wanted, coupon=coupon, customer=customer)


codes = resource(PromotionCode, "/promotion_codes/{promotion_code_id}")
codes.get("Get a promo code.")
codes.create(
    "Create a promo code for a coupon.",
    NewPromotionCode,
    lambda world, body: catalog.add_promotion_code(world, **body.given()),
    example={"coupon": "<coupon_id>", "code": "SPRING15"},
)
codes.update("Deactivate or reactivate a promo code.", Archivable, changed, example={"active": False})

tax_rates = resource(TaxRate, "/tax_rates/{tax_rate_id}")
tax_rates.listing(
    "List the sales tax and VAT rates for invoices and subscriptions.", {"active": bool, "inclusive": bool}
)
tax_rates.get("Get a tax rate.")
tax_rates.create(
    "Create a sales tax or VAT rate.",
    NewTaxRate,
    lambda world, body: objects.create(world, TaxRate, **body.given()),
    example={"display_name": "VAT", "percentage": 20, "inclusive": False},
)
