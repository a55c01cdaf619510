"""Meta's Graph API for Pages. Every write is made as the Page that it concerns."""

from simulators.families import meta

APP = meta.manifest(
    "Facebook Pages",
    "The company's Facebook Pages: publish and schedule posts, moderate comments, read insights",
    tenant={"main_page_id": meta.PAGE_ID},
    left_out="Messenger, videos, reels, stories, events, albums, audience targeting and file uploads.",
)
