"""Meta's Conversions API, and the pixels (datasets) that receive its events."""

from simulators.families import meta

APP = meta.manifest(
    "Facebook Conversions",
    "Report purchases, leads and other conversion events to Meta's pixels, and count what they received",
    tenant={"ad_account_id": meta.AD_ACCOUNT_ID},
    left_out="Attribution to ads, match quality scores, diagnostics, sharing of pixels, app and messaging events.",
)
