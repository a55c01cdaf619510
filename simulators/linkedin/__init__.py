"""LinkedIn's Community Management API: the company's pages, as one of their administrators."""

from simulators.families import linkedin

APP = linkedin.manifest(
    title="LinkedIn",
    purpose="Social media: company pages, posts, comments and their statistics",
    tenant={"organization_id": linkedin.ORGANIZATION_ID},
    key_orders=[("actor", "entity")],
    left_out="Images, videos and documents, targeted posts, votes in polls, events, messaging, demographics and page "
    "views. The version and protocol headers are not checked.",
)
