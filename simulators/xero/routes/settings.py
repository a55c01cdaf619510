"""The organisation, its chart of accounts, items, tracking categories, tax rates and currencies."""

from typing import Annotated, Literal

from simulators.core import Json, NotFound, Reply, Request, Text, World, doc
from simulators.xero import present, rules
from simulators.xero.bodies import Fields
from simulators.xero.endpoint import Endpoint, Order, Where, envelope
from simulators.xero.parts import AccountType, Figure, Standing
from simulators.xero.records import Account, Currency, Item, Organisation, TaxRate, TrackingCategory, TrackingOption
from simulators.xero.routes import api


class AccountFields(Fields):
    id: Annotated[str | None, doc(name="AccountID")] = None
    code: Annotated[Text | None, doc(max_length=10)] = None
    name: Annotated[Text | None, doc(max_length=150)] = None
    type: AccountType | None = None
    status: Standing | None = None
    description: str | None = None
    tax_type: str | None = None
    enable_payments_to_account: Annotated[bool | None, doc("Lets payments use an account that is not a bank")] = None
    bank_account_number: str | None = None
    bank_account_type: Literal["BANK", "CREDITCARD", "PAYPAL"] | None = None
    currency_code: str | None = None


class PricingFields(Fields):
    unit_price: Figure | None = None
    account_code: str | None = None
    tax_type: str | None = None


class ItemFields(Fields):
    id: Annotated[str | None, doc(name="ItemID")] = None
    code: Annotated[Text | None, doc(max_length=30)] = None
    name: Annotated[str | None, doc(max_length=50)] = None
    description: str | None = None
    purchase_description: str | None = None
    is_sold: bool | None = None
    is_purchased: bool | None = None
    is_tracked_as_inventory: Literal[False] = False
    sales_details: PricingFields | None = None
    purchase_details: PricingFields | None = None


class Naming(Fields):
    ignored = frozenset({"TrackingCategoryID", "TrackingOptionID"})

    name: Annotated[Text | None, doc(max_length=100)] = None
    status: Standing | None = None


def save_account(world: World, existing: Account | None, body: AccountFields) -> Account:
    return rules.save_account(world, existing, **body.given("id"))


def save_item(world: World, existing: Item | None, body: ItemFields) -> Item:
    fields = body.given("id", "is_tracked_as_inventory")
    for side in ("sales_details", "purchase_details"):
        if existing and side in fields:
            fields[side] = getattr(existing, side).but(**fields[side])
    return rules.save_item(world, existing, **fields)


def save_category(world: World, existing: TrackingCategory | None, body: Naming) -> TrackingCategory:
    return rules.save_category(world, existing, **body.given())


accounts = Endpoint(api, "Accounts", Account, present.account)
items = Endpoint(api, "Items", Item, present.item, key="code")
categories = Endpoint(api, "TrackingCategories", TrackingCategory, present.category)


@api.get("/Organisation")
def get_organisation(world: World) -> Json:
    """Read the company's settings: base currency, financial year end, and the lock date of closed periods."""
    return envelope("Organisations", (present.organisation(world, found) for found in world.all(Organisation)))


Endpoint(api, "Currencies", Currency, present.currency).listing("List the currencies that documents may be in.")
Endpoint(api, "TaxRates", TaxRate, present.tax_rate).listing("List sales tax or VAT rates, with the TaxType of each.")

accounts.listing(
    'List the chart of accounts with their codes. Bank accounts are where=Type=="BANK". Balances are in the reports.'
)
accounts.get("Read one ledger or bank account.")
accounts.create(
    "Add a ledger account or a bank account to the chart of accounts.",
    AccountFields,
    save_account,
    example={"Accounts": [{"Code": "6950", "Name": "Training", "Type": "EXPENSE"}]},
    read_back="get_account",
)
accounts.update(
    "Rename, change or archive a ledger account.",
    AccountFields,
    save_account,
    example={"Accounts": [{"Status": "ARCHIVED"}]},
    read_back="get_account",
)


@api.delete("/Accounts/{account_id}")
def delete_account(world: World, account_id: str) -> Json:
    """Delete a ledger account that no transaction has used. Archive any other."""
    account = accounts.find(world, account_id)
    rules.remove(world, account)
    return envelope("Accounts", [present.account(world, account) | {"Status": "DELETED"}])


items.listing("List the products and services that the company sells or buys, with their prices.")
items.get("Read a product or service by its id or code.")
items.create(
    "Add products or services. POST to this URL also updates those whose ItemID or Code exists.",
    ItemFields,
    save_item,
    example={"Items": [{"Code": "AUDIT", "Name": "Audit", "SalesDetails": {"UnitPrice": 900, "AccountCode": "4100"}}]},
    also=("POST",),
    read_back="get_item",
)
items.update(
    "Change the price, name or accounts of a product or service.",
    ItemFields,
    save_item,
    example={"Items": [{"SalesDetails": {"UnitPrice": 165}}]},
    read_back="get_item",
)


@api.delete("/Items/{item_id}", status=204)
def delete_item(world: World, item_id: str) -> Reply:
    """Delete a product or service that no document has used."""
    rules.remove(world, items.find(world, item_id))
    return Reply(status=204)


@api.get("/TrackingCategories")
def list_tracking_categories(
    world: World,
    request: Request,
    where: Where = None,
    order: Order = None,
    include_archived: Annotated[bool, doc(name="includeArchived")] = False,
) -> Json:
    """List the tracking categories, such as department, region or cost centre, with the options that lines can have.
    Archived categories and options are left out unless includeArchived is true.
    """
    found = [category for category in world.all(TrackingCategory) if include_archived or category.status == "ACTIVE"]
    reply = categories.search(world, request, found, where, order)
    for shown in reply["TrackingCategories"]:
        shown["Options"] = [one for one in shown.get("Options", ()) if include_archived or one["Status"] == "ACTIVE"]
    return reply


categories.get("Read a tracking category with all its options.")
categories.create(
    "Add a tracking category. At most two can be active.", Naming, save_category, example={"Name": "Project"}
)
categories.update("Rename or archive a tracking category.", Naming, save_category, example={"Name": "Territory"})


def find_option(world: World, category_id: str, option_id: str) -> TrackingOption:
    option = rules.find(world, TrackingOption, option_id)
    if option.category_id != categories.find(world, category_id).id:
        raise NotFound("tracking option", option_id)
    return option


@api.put("/TrackingCategories/{tracking_category_id}/Options", example={"Name": "North"})
def create_tracking_option(world: World, tracking_category_id: str, body: Naming) -> Json:
    """Add an option, such as a new department or region, to a tracking category."""
    category = categories.find(world, tracking_category_id)
    option = rules.save_option(world, None, category_id=category.id, **body.given())
    return envelope("Options", [present.option(world, option)])


@api.post("/TrackingCategories/{tracking_category_id}/Options/{option_id}", example={"Status": "ARCHIVED"})
def update_tracking_option(world: World, tracking_category_id: str, option_id: str, body: Naming) -> Json:
    """Rename or archive an option of a tracking category."""
    option = rules.save_option(world, find_option(world, tracking_category_id, option_id), **body.given())
    return envelope("Options", [present.option(world, option)])


@api.delete("/TrackingCategories/{tracking_category_id}/Options/{option_id}")
def delete_tracking_option(world: World, tracking_category_id: str, option_id: str) -> Json:
    """Delete a tracking option that no line has used."""
    option = find_option(world, tracking_category_id, option_id)
    rules.remove(world, option)
    return envelope("Options", [present.option(world, option) | {"Status": "DELETED"}])
