"""LinkedIn's Conversions API."""

from simulators.families import linkedin

APP = linkedin.manifest(
    title="LinkedIn Conversions",
    purpose="Conversion tracking for LinkedIn ads: rules, their campaigns, and offline or server-side events",
    tenant={"account_id": linkedin.ACCOUNT_ID},
    key_orders=[("campaign", "conversion")],
    left_out="The Insight Tag and its URL rules, CSV uploads, and attribution: an event does not change the ad "
    "reports. The version and protocol headers are not checked.",
)
