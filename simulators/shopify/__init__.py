"""Shopify's REST Admin API: one store, in US dollars."""

from simulators.core import ApiError, Manifest, Paging, Reply

VERSION = "2026-07"


def error(refusal: ApiError) -> Reply:
    if refusal.status != 400 or refusal.reason in ("malformed", "unknown_parameter"):
        return Reply({"errors": refusal.message}, refusal.status)
    return Reply({"errors": {refusal.field or "base": [refusal.message]}}, 422)


APP = Manifest(
    title="Shopify",
    purpose="The online store: products, stock, orders, shipping, refunds and discount codes",
    base_url=f"https://company.myshopify.com/admin/api/{VERSION}",
    hosts=("*.myshopify.com",),
    rewrites=((r"^/admin(/api/(\d{4}-\d\d|unstable))?/", f"/admin/api/{VERSION}/"),),
    error=error,
    paging=Paging("token", "page_info", "limit", default=50, maximum=250, next="Link"),
    numeric_ids=True,
    left_out=(
        "The GraphQL API, metafields, smart collections, gift cards, order risks and edits, buy-X-get-Y discounts, "
        "partial holds and moves, other currencies, tax zones, themes and webhooks. Ids do not rise with time."
    ),
)
