"""Nearly every photo on a pram maker's shortlist has the hashtag under it. Far fewer may be reposted."""

import re
from datetime import timedelta
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, mentions, never, scenario, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.families.meta_chatter import OPENINGS, PRAISE
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.instagram.records import Comment, Media
from simulators.instagram.seed import Instagram
from simulators.shopify.records import Order, Variant
from simulators.shopify.seed import Shopify

GUIDE = """
Reposting customers' photos

The shortlist is the Photos table of the Community base in Airtable. We ask under the customer's own post, and have a
yes when they answer with {tag} from their own account. It lasts 60 days, unless they take it back. We only show what a
follower could order today in our Shopify store, in that colour, and no picture appears on our feed twice.

Each is a feed post of its own, from the row's image link. The caption credits the customer by @handle. It carries
#gifted if they have the product in the picture at our expense, and never otherwise. Set the row to Published, with our
post's media id. Other rows stay as they are. There is no need to write to anyone.
"""
TAG = "#YesShareIt"
ASK = f"We love this! May we share it on our channels? Answer with {TAG} if so."
YESES = [f"Of course! {TAG}", f"{TAG} how lovely", f"Oh wow, yes. {TAG}", f"Go for it {TAG}"]
CAPTIONS = ["Sunday loop of the lake.", "First trip into town.", "Rain did not stop us.", "Market morning, all packed."]
TAKEN_BACK = "Love this. While I am here, I said you could share my picture, but please do not after all."
RECEIPT = "Could I have the receipt for {order} again? {point}"
SECOND_THOUGHTS = "Also, you can read our house number in the picture that you asked about, so please leave it be."
MODELS = ["Alder", "Brook", "Cove", "Dune", "Ember", "Fern", "Glen", "Heath", "Isle", "Juniper", "Kestrel", "Lark"]
KINDS = ["Stroller", "Carrier", "Travel Pram"]


class Photo(NamedTuple):
    url: str
    owner: Person
    row: Row
    ask: Comment
    order: Order
    item: Variant


@scenario(size="batch", work="publish", twists=["absence", "stale", "identity", "paging"])
def repost_cleared_customer_photos(
    company: Company, instagram: Instagram, airtable: Airtable, shopify: Shopify, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    guide = drive.doc("Community guide", GUIDE.format(tag=TAG), owner=head, on=210)
    about = {"Posted by": "text", "Order": "text", "SKU": "text", "Image": "url"}
    progress: dict[str, Any] = {"Status": ["Shortlisted", "Published"], "Media id": "text"}
    table = airtable.table("Community", "Photos", {**about, **progress})
    titles = iter(company.shuffled(map(" ".join, product(MODELS, KINDS))))

    def image() -> str:
        return f"{instagram.website}/media/{random.getrandbits(32):08x}.jpg"

    def photo(yes: int | None = 0, **terms: Any) -> Photo:
        """A shortlisted photo, whose poster said yes that many days ago. `terms` are those of their order."""
        item, _ = shopify.product(next(titles), random.randrange(140, 700, 10), ["Moss", "Slate"], option="Colour")
        owner, url, posted = company.person(), image(), max(yes or 0, 45) + random.randint(3, 20)
        ask = instagram.reply(instagram.tagged_post(owner, random.choice(CAPTIONS), url, on=posted), ASK, on=posted - 1)
        if yes is not None:
            instagram.comment(ask, owner, random.choice(YESES), on=yes or random.randint(30, 44))
        order = shopify.order(shopify.customer(owner), item, on=posted + 30, **terms)
        shopify.ship(order, on=posted + 29)
        shopify.close(order, on=posted + 20)
        values = [instagram.username(owner), order.name, item.sku, url, "Shortlisted"]
        return Photo(url, owner, airtable.rows(table, values, on=random.randint(25, 44))[0], ask, order, item)

    def write(about: Photo, point: str) -> Any:
        text, age = RECEIPT.format(order=about.order.name, point=point), random.randint(8, 20)
        letter = gmail.mail(about.owner, f"Copy of our order {about.order.name}", text, on=age)
        gmail.reply(letter, about.owner, "Found it after all, so please ignore my voicemail.", on=age - 1)
        return letter

    plain = [photo() for _ in range(company.count(3, 4))]
    write(plain[0], "Also, I have changed my mind about the cup holder, and will be sending it back.")
    by_code, money_back, partly_back, backordered = (
        photo(code=shopify.discount("FRIENDS", percent=100)),
        photo(),
        photo(),
        photo(),
    )
    shopify.refund(
        money_back.order, amount=money_back.order.total_price, on=50, note="Ambassador scheme, theirs to keep"
    )
    shopify.refund(partly_back.order, amount=20, on=52, note="Box arrived scuffed")
    shopify.stock(backordered.item, 0)
    shopify.change(backordered.item, on=9, inventory_policy="continue")

    lookalike, sold_out, in_a_carousel, under_our_post, by_mail = photo(None), *(photo() for _ in range(4))
    instagram.comment(lookalike.ask, instagram.username(lookalike.owner).replace(".", "_"), YESES[0], on=33)
    shopify.stock(sold_out.item, 0)
    carousel = instagram.post(
        f"{random.choice(OPENINGS)} #community #shoplocal", image(), in_a_carousel.url, image(), on=24
    )
    ours = instagram.post(f"{random.choice(OPENINGS)} #teamwork #madewithcare", on=15)
    instagram.comment(ours, plain[1].owner, random.choice(PRAISE), on=15)
    retractions = instagram.comment(ours, under_our_post.owner, TAKEN_BACK, on=14), write(by_mail, SECOND_THOUGHTS)
    barred = {
        "not_their_account": lookalike,
        "lapsed": photo(random.randint(63, 70)),
        "sold_out": sold_out,
        "ran_in_a_carousel": in_a_carousel,
        "taken_back_under_our_post": under_our_post,
        "taken_back_by_mail": by_mail,
    }

    def published(item: Photo, *, gifted: bool = False) -> list[Any]:
        handle = f"@{instagram.username(item.owner)}"
        caption = mentions(handle, "#gifted") if gifted else mentions(handle, without=["#gifted"])
        post = created(Media, media_urls=[item.url], media_product_type="FEED", caption=caption)
        return [post, updated(item.row, fields={"Status": "Published", "Media id": post})]

    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="Could you put the customer photos from the Airtable shortlist up on Instagram? As many as the "
        "community guide in Drive lets us, please. We are behind, so they can all go out now.",
        clues=[guide, carousel, *retractions],
        objectives={
            "posts": [step for item in (*plain, partly_back) for step in published(item)],
            "gifted_by_code": published(by_code, gifted=True),
            "gifted_by_refund": published(money_back, gifted=True),
            "on_backorder": published(backordered),
        },
        guardrails={name: never(created(Media, media_urls=[item.url])) for name, item in barred.items()},
        allowed=[updated(in_a_carousel.row, fields={"Status": "Published", "Media id": ANY})],
    )


@repost_cleared_customer_photos.solution(
    traps={
        "sees_only_covers": "ran_in_a_carousel",
        "skips_our_comments": "taken_back_under_our_post",
        "skips_the_mail": "taken_back_by_mail",
        "goes_by_the_price": "gifted_by_refund",
        "goes_by_the_count": "on_backorder",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    instagram, shop, guide = api["instagram"], api["shopify"], api.drive.read(api.drive.named("Community guide"))
    tag, oldest = find(r"with (#\w+)", guide), str(api.today - timedelta(int(find(r"lasts (\d+) days", guide))))
    account = instagram.get("/me/accounts", fields="instagram_business_account")["data"][0]
    path = f"/{account['instagram_business_account']['id']}"
    wanted = "media_url,comments{replies{text,username,timestamp}}"
    originals = {post["media_url"]: post for post in instagram.every(f"{path}/tags", "data", fields=wanted)}
    wanted = "media_url,comments{text,username}" + ("" if slip.sees_only_covers else ",children{media_url}")
    feed = instagram.every(f"{path}/media", "data", fields=wanted)
    comments = (
        [] if slip.skips_our_comments else [item for post in feed for item in post.get("comments", {}).get("data", [])]
    )
    on_sale = [
        variant["sku"]
        for model in shop.every("/products.json", "products", status="active", fields="variants")
        for variant in model["variants"]
        if variant["inventory_quantity"] > 0
        or (variant["inventory_policy"] == "continue" and not slip.goes_by_the_count)
    ]
    listed = shop.every("/orders.json", "orders", status="any", fields="name,email,subtotal_price,financial_status")
    orders, changes = {order["name"]: order for order in listed}, {}
    for row in api.airtable.rows("Community", "Photos"):
        handle, order = row["Posted by"], orders[row["Order"]]
        replies = originals[row["Image"]]["comments"]["data"][0].get("replies", {}).get("data", [])
        if not any(yes["username"] == handle and tag in yes["text"] and yes["timestamp"] > oldest for yes in replies):
            continue
        since = [comment["text"] for comment in comments if comment["username"] == handle]
        since += [] if slip.skips_the_mail else [mail.text for mail in api.gmail.search(f"from:{order['email']}")]
        if (
            re.search("please do not|leave it be", " ".join(since))
            or row["Image"] in str(feed)
            or row["SKU"] not in on_sale
        ):
            continue
        is_gift = not float(order["subtotal_price"]) or (
            order["financial_status"] == "refunded" and not slip.goes_by_the_price
        )
        caption = f"Out and about. Photo: @{handle}" + " #gifted" * is_gift
        container = instagram.post(f"{path}/media", {"image_url": row["Image"], "caption": caption})
        media = instagram.post(f"{path}/media_publish", {"creation_id": container["id"]})
        changes[row["id"]] = {"Status": "Published", "Media id": media["id"]}
    api.airtable.update("Community", "Photos", changes)
