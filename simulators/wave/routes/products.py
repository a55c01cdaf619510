"""What is sold, and the taxes on it."""

from collections.abc import Sequence
from typing import Any

from simulators.core import Json, World
from simulators.families.graphql import link, links
from simulators.wave import rules
from simulators.wave.records import Account, Product, Rate, SalesTax
from simulators.wave.routes import api, connection, price, succeeded


@api.query(
    '{ business(id: "<businessId>") { products { edges { node { id name unitPrice isSold } } } } }', under="Business"
)
def products(
    world: World,
    business: Json,
    is_archived: bool,
    is_sold: bool | None = None,
    is_bought: bool | None = None,
    **page: Any,
) -> Json:
    """List products and services with their prices. Every invoice item names one."""
    found = [
        product
        for product in world.all(Product, is_archived=is_archived)
        if is_sold in (None, bool(product.income_account_id)) and is_bought in (None, bool(product.expense_account_id))
    ]
    return connection(found, **page)


@api.mutation(
    """{ productCreate(input: {businessId: "<businessId>", name: "Site survey", unitPrice: "450.00",
    incomeAccountId: "<income_account_id>"}) { didSucceed product { id } } }"""
)
def product_create(world: World, **fields: Any) -> Json:
    """Add a product or service. It can go on invoices only if it has an income account."""
    return succeeded(product=rules.create(world, Product, **rules.product_fields(world, **fields)))


@api.mutation('{ productPatch(input: {id: "<product_id>", unitPrice: "135.00"}) { didSucceed } }', patch=True)
def product_patch(world: World, id: str, **changes: Any) -> Json:
    """Change a product's price, name, accounts or default taxes. Existing invoices keep their prices."""
    return succeeded(product=rules.change(world, world.require(Product, id), **rules.product_fields(world, **changes)))


@api.mutation('{ productArchive(input: {id: "<product_id>"}) { didSucceed } }')
def product_archive(world: World, id: str) -> Json:
    """Archive a product or service that is no longer sold."""
    return succeeded(product=rules.change(world, world.require(Product, id), is_archived=True))


@api.query(
    '{ business(id: "<businessId>") { salesTaxes { edges { node { id name rate rates { effective rate } } } } } }',
    under="Business",
)
def sales_taxes(world: World, business: Json, is_archived: bool, **page: Any) -> Json:
    """List sales taxes. A rate is a fraction: 0.08 is 8%."""
    return connection(world.all(SalesTax, is_archived=is_archived), **page)


@api.mutation(
    """{ salesTaxCreate(input: {businessId: "<businessId>", name: "City tax", abbreviation: "CITY", rate: "0.015"}) {
    didSucceed salesTax { id } } }"""
)
def sales_tax_create(world: World, **fields: Any) -> Json:
    """Add a sales tax. Its rate is a fraction: 0.08 is 8%."""
    return succeeded(sales_tax=rules.add_sales_tax(world, **fields))


@api.mutation(
    '{ salesTaxPatch(input: {id: "<sales_tax_id>", rates: [{effective: "2030-01-01", rate: "0.07"}]}) { didSucceed } }',
    patch=True,
)
def sales_tax_patch(world: World, id: str, rates: Sequence[Json] | None = None, **changes: Any) -> Json:
    """Rename a sales tax, or add a rate that applies to invoices dated from a given day."""
    tax = world.require(SalesTax, id)
    by_day = {rate.effective: rate for rate in (*tax.rates, *(Rate(**given) for given in rates or ()))}
    return succeeded(sales_tax=rules.change(world, tax, rates=[by_day[day] for day in sorted(by_day)], **changes))


@api.mutation('{ salesTaxArchive(input: {id: "<sales_tax_id>"}) { didSucceed } }')
def sales_tax_archive(world: World, id: str) -> Json:
    """Archive a sales tax, which also takes it off products' defaults."""
    with world.consequences():
        for product in world.all(Product):
            if id in product.default_sales_tax_ids:
                rules.change(world, product, default_sales_tax_ids=sorted({*product.default_sales_tax_ids} - {id}))
    return succeeded(sales_tax=rules.change(world, world.require(SalesTax, id), is_archived=True))


api.fields(
    "Product",
    unit_price=lambda world, product: price(product.unit_price),
    income_account=link(Account, "income_account_id"),
    expense_account=link(Account, "expense_account_id"),
    default_sales_taxes=links(SalesTax, "default_sales_tax_ids"),
    is_sold=lambda world, product: bool(product.income_account_id),
    is_bought=lambda world, product: bool(product.expense_account_id),
)
api.fields("SalesTax", rate=lambda world, tax, for_=None: tax.rate_on(for_ or world.today))
