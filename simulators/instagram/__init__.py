"""The Instagram API with Facebook Login, for professional accounts."""

from simulators.families import meta

APP = meta.manifest(
    "Instagram",
    "The company's Instagram accounts: publish photos, carousels, reels and stories, moderate comments, read insights",
    tenant={"main_ig_user_id": meta.IG_USER_ID},
    left_out="Direct messages, hashtag search, product tags, locations, live video, breakdowns and file uploads.",
)
