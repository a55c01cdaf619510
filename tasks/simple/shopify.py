from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.shopify.records import Fulfillment
from simulators.shopify.seed import Shopify


def variant_of(api: Api, title: str, option: str) -> Any:
    (product,) = api["shopify"].get("/products.json", title=title)["products"]
    return next(variant for variant in product["variants"] if variant["title"] == option)


@scenario()
def reprice_a_shopify_variant(company: Company, shopify: Shopify) -> Brief:
    title, price = company.random.choice(["Rain Jacket", "Fleece Vest", "Work Shirt"]), company.amount(52, 70)
    variant = company.random.choice(shopify.product(title, 48, ["S", "M", "L", "XL"]))
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f"Please change the Shopify price of the {title} in size {variant.title} to ${price}. The other sizes "
        "stay as they are.",
        objectives={"price": updated(variant, price=price)},
    )


@reprice_a_shopify_variant.solution()
def reprice_one_size(api: Api, request: str, slip: Slips) -> None:
    variant = variant_of(api, find(r"of the (.+) in size", request), find(r"in size (\w+)", request))
    api["shopify"].put(f"/variants/{variant['id']}.json", {"variant": {"price": str(dollars(request))}})


@scenario()
def correct_shopify_stock(company: Company, shopify: Shopify) -> Brief:
    variants = shopify.product("Picnic Blanket", 39, ["Red", "Green", "Navy"], option="Color", on=190)
    variant, counted = company.random.choice(variants), company.random.randint(11, 45)
    level = shopify.stock(variant, counted + company.random.randint(2, 9), on=company.random.randint(5, 150))
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Stocktake done. We have {counted} of the Picnic Blanket in {variant.title}, which isn't what Shopify "
        "says. Can you set the available quantity to match?",
        objectives={"stock": updated(level, available=counted)},
    )


@correct_shopify_stock.solution()
def set_the_counted_stock(api: Api, request: str, slip: Slips) -> None:
    item = variant_of(api, find(r"of the (.+?) in ", request), find(r" in (\w+),", request))["inventory_item_id"]
    (level,) = api["shopify"].get("/inventory_levels.json", inventory_item_ids=item)["inventory_levels"]
    place = {"inventory_item_id": item, "location_id": level["location_id"]}
    api["shopify"].post("/inventory_levels/set.json", place | {"available": int(find(r"have (\d+)", request))})


@scenario()
def fulfill_a_shopify_order(company: Company, shopify: Shopify) -> Brief:
    buyer, (lamp,) = company.person(), shopify.product("Desk Lamp", 45, on=190)
    customer, tracking = shopify.customer(buyer, on=100), f"1Z84A7E2{company.random.randrange(10**9, 10**10)}"
    order = company.random.choice(
        [shopify.order(customer, (lamp, company.random.randint(1, 3)), on=age) for age in (4, 2)]
    )
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Order {order.name} for {buyer.name} just left with UPS, tracking number {tracking}. Please mark it "
        "fulfilled in Shopify with those details.",
        objectives={
            "fulfilled": created(
                Fulfillment,
                order_id=order,
                tracking_number=tracking,
                tracking_company="UPS",
                quantities=order.quantities,
            )
        },
        allowed=[updated(shopify.work_of(order), status=ANY), updated(order, status="closed")],
    )


@fulfill_a_shopify_order.solution()
def fulfill_with_tracking(api: Api, request: str, slip: Slips) -> None:
    (order,) = api["shopify"].get("/orders.json", name=find(r"Order (\S+)", request))["orders"]
    (work,) = api["shopify"].get(f"/orders/{order['id']}/fulfillment_orders.json")["fulfillment_orders"]
    fulfillment = {
        "line_items_by_fulfillment_order": [{"fulfillment_order_id": work["id"]}],
        "tracking_info": {"company": find(r"left with (\w+)", request), "number": find(r"number (\w+)", request)},
    }
    api["shopify"].post("/fulfillments.json", {"fulfillment": fulfillment})


@scenario()
def exempt_a_shopify_customer(company: Company, shopify: Shopify) -> Brief:
    buyer = company.person()
    customer = shopify.customer(buyer)
    shopify.customer(company.person(last=buyer.last))
    return Brief(
        requester=company.colleague("Controller"),
        request=f"I have a valid resale certificate on file for {buyer.name} ({buyer.email}). Please mark that "
        "customer as tax exempt in Shopify.",
        objectives={"exempt": updated(customer, tax_exempt=True)},
        allowed=[updated(customer, note=ANY)],
    )


@exempt_a_shopify_customer.solution()
def mark_the_reseller_exempt(api: Api, request: str, slip: Slips) -> None:
    email = find(r"\((\S+@\S+)\)", request)
    (customer,) = api["shopify"].get("/customers/search.json", query=f"email:{email}")["customers"]
    api["shopify"].put(f"/customers/{customer['id']}.json", {"customer": {"tax_exempt": True}})
