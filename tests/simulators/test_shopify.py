import re
from urllib.parse import parse_qs, urlsplit

import pytest

from simulators.shopify.records import DraftOrder, Fulfillment, Refund
from tests.simulators.bench import Bench


@pytest.fixture
def shop():
    return Bench("shopify")


@pytest.fixture
def buyer(shop):
    return shop.seed.customer(shop.seed.names.business("Cafe"), tags=["trade"])


@pytest.fixture
def lamp(shop):
    return shop.seed.product("Lamp", 40, stock=10)[0]


def available(shop, variant):
    levels = shop.get("/inventory_levels.json", inventory_item_ids=variant.inventory_item_id)["inventory_levels"]
    return [level["available"] for level in levels]


def read(shop, order):
    return shop.get(f"/orders/{order.id}.json")["order"]


def test_page_info_remembers_the_filters_of_the_first_page(shop):
    ids, params = [], {"status": "closed", "limit": 10, "fields": "id"}
    while params:
        response = shop.send("GET", "/orders.json", params=params)
        ids += [order["id"] for order in response.body["orders"]]
        link = re.search("<(.*)>", response.headers.get("Link", ""))
        params = link and {"limit": 10, "page_info": parse_qs(urlsplit(link[1]).query)["page_info"][0]}
    assert len(set(ids)) == shop.get("/orders/count.json", status="closed")["count"] > 20
    assert not {order["id"] for order in shop.get("/orders.json")["orders"]} & set(ids)


def test_a_calculated_refund_returns_what_was_paid_and_restocks(shop, buyer, lamp):
    seed = shop.seed
    seed.sales_tax(10)
    order = seed.order(buyer, (lamp, 3), on=9, code=seed.discount("QUARTER", percent=25), postage=5)
    seed.ship(order, on=8)
    line = {"line_item_id": order.line_items[0].id, "quantity": 1, "restock_type": "return"}
    refund = shop.ok("POST", f"/orders/{order.id}/refunds/calculate.json", {"refund": {"refund_line_items": [line]}})
    assert refund["refund"]["transactions"][0]["amount"] == "33.00"
    shop.refused("POST", f"/orders/{order.id}/refunds.json", refund)
    refund["refund"]["transactions"][0]["kind"] = "refund"
    made = shop.world.get(Refund, str(shop.ok("POST", f"/orders/{order.id}/refunds.json", refund)["refund"]["id"]))
    assert (made.amount, made.implied(shop.world)["restocked"]) == (33, {lamp.id: 1})
    assert (read(shop, order)["financial_status"], available(shop, lamp)) == ("partially_refunded", [11])


def test_a_refund_cannot_exceed_the_payment_or_the_items(shop):
    for refund in (
        {"transactions": [{"parent_id": "<transaction_id>", "amount": "99.01"}]},
        {"refund_line_items": [{"line_item_id": "<line_item_id>", "quantity": 5}]},
        {"refund_line_items": [{"line_item_id": "<line_item_id>", "quantity": 1, "restock_type": "return"}]},
        {"shipping": {"amount": "5.01"}},
    ):
        assert shop.refused("POST", "/orders/<order_id>/refunds.json", {"refund": refund}).status == 422


def test_cancelling_refunds_and_restocks_only_when_asked(shop, buyer, lamp):
    plain, unwound = (shop.seed.order(buyer, (lamp, 2)) for _ in range(2))
    shop.ok("POST", f"/orders/{plain.id}/cancel.json")
    assert (read(shop, plain)["financial_status"], available(shop, lamp)) == ("paid", [10])
    shop.ok("POST", f"/orders/{unwound.id}/cancel.json", {"amount": "80.00", "restock": True})
    assert (read(shop, unwound)["financial_status"], available(shop, lamp)) == ("refunded", [12])
    shop.refused("POST", "/orders/<order_id>/cancel.json")


def test_an_order_ships_in_parts_and_never_beyond_what_is_left(shop, buyer, lamp):
    order = shop.seed.order(buyer, (lamp, 3))
    work = shop.seed.work_of(order)

    def shipment(quantity):
        lines = [{"id": work.line_items[0].id, "quantity": quantity}]
        part = {"fulfillment_order_id": work.id, "fulfillment_order_line_items": lines}
        return {"fulfillment": {"line_items_by_fulfillment_order": [part]}}

    first = str(shop.ok("POST", "/fulfillments.json", shipment(2))["fulfillment"]["id"])
    assert shop.world.get(Fulfillment, first).implied(shop.world)["quantities"] == {lamp.id: 2}
    assert read(shop, order)["fulfillment_status"] == "partial"
    shop.refused("POST", "/fulfillments.json", shipment(2))
    shop.ok("POST", f"/fulfillments/{first}/cancel.json")
    shop.seed.hold(order, on=0)
    shop.refused("POST", "/fulfillments.json", shipment(3))
    shop.ok("POST", f"/fulfillment_orders/{work.id}/release_hold.json")
    shop.ok("POST", "/fulfillments.json", shipment(3))
    assert read(shop, order)["fulfillment_status"] == "fulfilled"


def test_moving_an_order_moves_its_claim_on_stock(shop, buyer, lamp):
    path = f"/fulfillment_orders/{shop.seed.work_of(shop.seed.order(buyer, (lamp, 2))).id}/move.json"
    body = {"fulfillment_order": {"new_location_id": "<location_id>"}}
    shop.refused("POST", path, body)
    place = {"inventory_item_id": lamp.inventory_item_id, "location_id": "<location_id>"}
    shop.ok("POST", "/inventory_levels/set.json", place | {"available": 6})
    shop.ok("POST", path, body)
    assert available(shop, lamp) == [12, 4]


def test_a_draft_keeps_list_prices_and_takes_stock_only_when_completed(shop, buyer, lamp):
    line = {"variant_id": lamp.id, "quantity": 3, "price": "0.00"}
    line["applied_discount"] = {"value_type": "fixed_amount", "value": "10"}
    body = {"email": buyer.email, "line_items": [line], "applied_discount": {"value_type": "percentage", "value": 50}}
    draft = shop.ok("POST", "/draft_orders.json", {"draft_order": body})["draft_order"]
    assert (draft["total_price"], draft["customer"]["id"], available(shop, lamp)) == ("45.00", int(buyer.id), [10])
    assert shop.world.get(DraftOrder, str(draft["id"])).facts(shop.world)["quantities"] == {lamp.id: 3}
    done = shop.ok("PUT", f"/draft_orders/{draft['id']}/complete.json", params={"payment_pending": True})["draft_order"]
    order = shop.get(f"/orders/{done['order_id']}.json")["order"]
    assert (order["total_price"], order["financial_status"], available(shop, lamp)) == ("45.00", "pending", [7])
    shop.refused("PUT", f"/draft_orders/{draft['id']}/complete.json")


def test_a_list_of_variants_replaces_the_set_and_cannot_set_stock(shop):
    path = "/products/<product_id>.json"
    shop.refused("PUT", path, {"product": {"variants": [{"id": "<variant_id>", "inventory_quantity": 3}]}})
    product = shop.ok("PUT", path, {"product": {"variants": [{"id": "<variant_id>", "price": 9}]}})["product"]
    assert [(variant["title"], variant["price"]) for variant in product["variants"]] == [("Navy", "9.00")]


@pytest.mark.parametrize(
    "path",
    ["orders/<order_id>", "draft_orders/<draft_order_id>", "customers/<customer_id>", "price_rules/<price_rule_id>"],
)
def test_what_was_read_can_be_sent_back_unchanged(shop, path):
    before = shop.get(f"/{path}.json")
    (name, after), *_ = shop.ok("PUT", f"/{path}.json", before).items()
    assert {key for key in after if after[key] != before[name][key]} <= {"updated_at", "line_items"}


def test_an_address_is_the_same_by_name_or_code_and_keeps_what_is_left_out(shop):
    before = shop.get("/orders/<order_id>.json")["order"]["shipping_address"]
    change = {"shipping_address": {"province": "New Mexico", "country": "United States"}}
    after = shop.ok("PUT", "/orders/<order_id>.json", {"order": change})["order"]["shipping_address"]
    assert after == before | {"province_code": "NM"}


def test_customer_search_combines_fields_words_and_bounds(shop, buyer, lamp):
    shop.seed.order(buyer, (lamp, 100))
    for query in (
        buyer.email.upper(),
        "tag:trade",
        "total_spent:>=4000",
        "company:*cafe -tag:vip",
        "tag:vip OR tag:trade",
    ):
        assert [found["id"] for found in shop.get("/customers/search.json", query=query)["customers"]] == [
            int(buyer.id)
        ]
    shop.refused("GET", "/customers/search.json", params={"query": "colour:red"})


def test_discounts_are_negative_and_their_codes_unique(shop):
    shop.refused("PUT", "/price_rules/<price_rule_id>.json", {"price_rule": {"value": "15"}})
    taken = shop.refused(
        "POST", "/price_rules/<price_rule_id>/discount_codes.json", {"discount_code": {"code": "thanks10"}}
    )
    assert taken.body == {"errors": {"code": ["has already been taken"]}}
