"""Meta's Marketing API for lead ads: instant forms, their leads, and the ads that show them."""

from simulators.families import meta

APP = meta.manifest(
    "Facebook Lead Ads",
    "Lead forms on Facebook and Instagram ads, and the enquiries that people submit through them",
    tenant={"main_page_id": meta.PAGE_ID, "ad_account_id": meta.AD_ACCOUNT_ID},
    left_out="Creating campaigns and ads, ad sets, targeting, spend reports, conditional questions and cover photos.",
)
