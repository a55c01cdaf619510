"""Stripe's API v1, in the shapes of version 2024-12-18.acacia. Amounts are whole minor units."""

from simulators.core import ApiError, Manifest, Paging, Reply, unix

CODES = {
    "missing": "parameter_missing",
    "unknown_parameter": "parameter_unknown",
    "not_found": "resource_missing",
    "rate_limited": "rate_limit",
}


def error(refusal: ApiError) -> Reply:
    if refusal.status >= 500:
        type = "api_error"
    elif refusal.status == 402:
        type = "card_error"
    else:
        type = "idempotency_error" if refusal.reason == "conflict" else "invalid_request_error"
    name, *steps = (refusal.field or "").split(".")
    body = {
        "type": type,
        "code": refusal.code or CODES.get(refusal.reason),
        "message": refusal.message,
        "param": name + "".join(f"[{step}]" for step in steps),
        **refusal.details,
    }
    return Reply({"error": {key: value for key, value in body.items() if value}}, refusal.status)


APP = Manifest(
    title="Stripe",
    purpose="Card payments, subscriptions and billing: invoices, refunds, disputes and payouts",
    base_url="https://api.stripe.com/v1",
    error=error,
    paging=Paging("after_id", "starting_after", "limit", default=10, maximum=100),
    instant=unix,
    encoding="form",
    idempotency="Idempotency-Key",
    left_out=(
        "Checkout, Connect, quotes, subscription schedules, tiered and metered prices, automatic tax, discounts and "
        "tax on single lines, entering cards, manual capture, currency conversion, files, events and ending_before. "
        "A subscription's invoice is finalized at once, not an hour later."
    ),
)
