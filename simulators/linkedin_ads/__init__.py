"""LinkedIn's Advertising API."""

from simulators.families import linkedin

APP = linkedin.manifest(
    title="LinkedIn Ads",
    purpose="Paid social advertising: campaigns, budgets, creatives, audiences and spend",
    tenant={"account_id": linkedin.ACCOUNT_ID},
    key_orders=[("account", "user")],
    left_out="Lead forms, message and dynamic ads, batch writes of campaigns, forecasts, demographic reports and "
    "billing. Targeting offers a small catalogue. A new creative passes review at once. The version and protocol "
    "headers are not checked.",
)
