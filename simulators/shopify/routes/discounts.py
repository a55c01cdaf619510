"""Price rules, which hold a discount's terms, and the codes that redeem them."""

from typing import Annotated, Any, Literal

from simulators.core import Body, Instant, Json, Money, NotFound, Page, Reply, Request, Text, World, doc
from simulators.shopify import present
from simulators.shopify.bodies import READ_ONLY, Echoed, Price, Quantity
from simulators.shopify.records import DiscountCode, PriceRule, ValueType
from simulators.shopify.routes import Filters, api, paged, resource
from simulators.shopify.rules import catalog, store

CODES = "/price_rules/{price_rule_id}/discount_codes"
MINIMUMS = {"prerequisite_subtotal_range": "minimum_subtotal", "prerequisite_quantity_range": "minimum_quantity"}

Value = Annotated[Money, doc("Negative: -15 is 15% or $15 off")]


class LeastSubtotal(Body):
    greater_than_or_equal_to: Price


class LeastQuantity(Body):
    greater_than_or_equal_to: Quantity


class RuleChanges(Echoed):
    title: Text | None = None
    value_type: ValueType | None = None
    value: Value | None = None
    target_type: Literal["line_item", "shipping_line"] = "line_item"
    target_selection: Literal["all", "entitled"] = "all"
    allocation_method: Literal["each", "across"] = "across"
    customer_selection: Literal["all", "prerequisite"] = "all"
    entitled_product_ids: list[str] = []
    entitled_variant_ids: list[str] = []
    entitled_collection_ids: list[str] = []
    prerequisite_customer_ids: list[str] = []
    prerequisite_subtotal_range: Annotated[LeastSubtotal | None, doc("The minimum spend")] = None
    prerequisite_quantity_range: LeastQuantity | None = None
    once_per_customer: bool = False
    usage_limit: Quantity | None = None
    starts_at: Instant | None = None
    ends_at: Instant | None = None

    def given(self, *omit: str) -> dict[str, Any]:
        fields = super().given(*omit)
        for sent, held in MINIMUMS.items():
            if sent in fields:
                fields[held] = (fields.pop(sent) or {}).get("greater_than_or_equal_to")
        return fields


class NewRule(RuleChanges):
    title: Text
    value_type: ValueType
    value: Value
    starts_at: Instant


class RuleFilters(Filters):
    starts_at_min: Instant | None = None
    starts_at_max: Instant | None = None
    ends_at_min: Instant | None = None
    ends_at_max: Instant | None = None


class CodeFields(Echoed):
    ignored = READ_ONLY | {"price_rule_id", "usage_count"}

    code: Annotated[Text, doc(max_length=255)]


rules = resource(
    PriceRule,
    "List discounts (price rules) with their value, dates, minimum spend and limits. Each has its codes under it.",
    RuleFilters,
    present.price_rule,
)
rules.get("Get a discount's terms.")
rules.create(
    "Create a discount (price rule). Customers can use it once you add a discount code to it.",
    NewRule,
    lambda world, body: catalog.checked_rule(store.create(world, PriceRule, **body.given())),
    example={
        "price_rule": {
            "title": "SPRING15",
            "value_type": "percentage",
            "value": "-15.0",
            "target_type": "line_item",
            "target_selection": "all",
            "allocation_method": "across",
            "customer_selection": "all",
            "starts_at": "2027-03-01T00:00:00Z",
        }
    },
)
rules.update(
    "Change a discount's terms. To deactivate it and all its codes, set ends_at to now.",
    RuleChanges,
    lambda world, rule, body: catalog.checked_rule(store.change(world, rule, **body.given())),
    example={"price_rule": {"usage_limit": 200}},
    read_back="get_price_rule",
)
rules.delete(
    "Delete a discount with all its codes.",
    lambda world, rule: store.delete(world, rule, *world.all(DiscountCode, price_rule_id=rule.id)),
)


@api.get(CODES + ".json")
def list_discount_codes(world: World, request: Request, page: Page, price_rule_id: str) -> Reply:
    """List a discount's codes, and how often each was used."""
    found = world.all(DiscountCode, price_rule_id=world.require(PriceRule, price_rule_id).id)
    return paged(world, request, page, "discount_codes", found)


@api.get("/discount_codes/lookup.json", query={"code": "<code>"})
def look_up_discount_code(world: World, code: Text) -> Json:
    """Find a discount code (promo code, coupon) by its text. Its price_rule_id leads to its terms."""
    found = store.holder(world, DiscountCode, "code", code)
    if found is None:
        raise NotFound("discount code", code)
    return {"discount_code": found}


@api.get(CODES + "/{discount_code_id}.json")
def get_discount_code(world: World, price_rule_id: str, discount_code_id: str) -> Json:
    """Get a discount code."""
    return {"discount_code": store.child(world, DiscountCode, discount_code_id, price_rule_id=price_rule_id)}


@api.post(CODES + ".json", example={"discount_code": {"code": "SPRING15"}}, wrapper="discount_code", status=201)
def create_discount_code(world: World, price_rule_id: str, body: CodeFields) -> Json:
    """Create a discount code (promo code, coupon) for a price rule."""
    rule = world.require(PriceRule, price_rule_id)
    return {"discount_code": store.create(world, DiscountCode, price_rule_id=rule.id, code=body.code)}


@api.put(
    CODES + "/{discount_code_id}.json",
    example={"discount_code": {"code": "FRIENDS25"}},
    wrapper="discount_code",
    read_back="get_discount_code",
)
def update_discount_code(world: World, price_rule_id: str, discount_code_id: str, body: CodeFields) -> Json:
    """Change the text of a discount code. The old text stops working."""
    found = store.child(world, DiscountCode, discount_code_id, price_rule_id=price_rule_id)
    return {"discount_code": store.change(world, found, code=body.code)}


@api.delete(CODES + "/{discount_code_id}.json")
def delete_discount_code(world: World, price_rule_id: str, discount_code_id: str) -> Reply:
    """Delete one discount code, so that it stops working. The rule's other codes go on."""
    world.delete(store.child(world, DiscountCode, discount_code_id, price_rule_id=price_rule_id))
    return Reply(status=204)
