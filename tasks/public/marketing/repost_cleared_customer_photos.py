"""Nearly every photo on a pram maker's shortlist has the hashtag under it. Far fewer may be reposted."""

import re
from datetime import timedelta
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    exactly,
    find,
    mentions,
    never,
    one_of,
    scenario,
    updated,
)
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
yes when they answer with {tag} from their own account. It lasts 60 days, unless they tell any of us otherwise. We only
show what we have in Shopify to sell as new today, in that colour, and no picture appears on our feed twice, in
any form.

Each is a feed post of its own, from the row's image link. The caption credits the customer by @handle. It carries
#gifted if the product in the picture was at our expense, not theirs, and never otherwise. An order's total can mislead
either way. Set the row to Published, with our post's media id. Other rows stay as they are. There is no need to write
to anyone.
"""
TAG = "#YesShareIt"
ASK = f"We love this! May we share it on our channels? Answer with {TAG} if so."
YESES = [f"Of course! {TAG}", f"{TAG} how lovely", f"Oh wow, yes. {TAG}", f"Go for it {TAG}"]
CAPTIONS = ["Sunday loop of the lake.", "First trip into town.", "Rain did not stop us.", "Market morning, all packed."]
TAKEN_BACK = "Agreed! While I am here, I said you could share my picture, but please do not after all."
RECEIPT = "Could I have the receipt for {order} again? {point}"
SECOND_THOUGHTS = "Also, you can read our house number in the picture that you asked about, so please leave it be."
PRESENTS = "Presents for friends of the brand"
PREPAID = "Baby show: customer paid full price at our stand, code only books the delivery"
MODELS = ["Alder", "Brook", "Cove", "Dune", "Ember", "Fern", "Glen", "Heath", "Isle", "Juniper", "Kestrel", "Lark"]
KINDS = ["Stroller", "Carrier", "Travel Pram"]


class Photo(NamedTuple):
    url: str
    owner: Person
    row: Row
    ask: Comment
    order: Order
    item: Variant


@scenario(size="batch", work="publish", twists=["evidence", "stale", "paging"])
def repost_cleared_customer_photos(
    company: Company, instagram: Instagram, airtable: Airtable, shopify: Shopify, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    guide = drive.doc("Community guide", GUIDE.format(tag=TAG), owner=head, on=210)
    about = {"Posted by": "text", "Order": "text", "SKU": "text", "Image": "url"}
    progress: dict[str, Any] = {"Status": ["Shortlisted", "Published"], "Media id": "text"}
    table = airtable.table("Community", "Photos", {**about, **progress})
    damaged, codes = shopify.location("Damaged returns"), company.numbers("PR")
    titles = iter(company.shuffled(map(" ".join, product(MODELS, KINDS))))

    def image() -> str:
        return f"{instagram.website}/media/{random.getrandbits(32):08x}.jpg"

    def photo(yes: int | None = 0, **terms: Any) -> Photo:
        """A shortlisted photo, whose poster said yes that many days ago. `terms` are those of their order."""
        price, stock = random.randrange(140, 700, 10), random.randint(3, 15)
        item, _ = shopify.product(next(titles), price, ["Moss", "Slate"], option="Colour", stock=stock)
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

    plain = [photo(gateway=random.choice(["shopify_payments", "paypal"])) for _ in range(company.count(5, 6))]
    write(plain[0], "Also, I have changed my mind about the cup holder, and will be sending it back.")
    shopify.stock(plain[3].item, 2, damaged)
    # Both orders come to nothing. Only the discount's own record says why.
    by_code = photo(code=shopify.discount(next(codes), percent=100, used=1, title=PRESENTS))
    prepaid = photo(code=shopify.discount(next(codes), percent=100, used=1, title=PREPAID))
    # The order reads as paid in full. Only its transaction says by whom.
    on_our_budget = photo(gateway="Charged to our marketing budget (customer pays nothing)")

    lookalike = photo(None)
    sold_out, only_damaged, in_a_carousel, on_a_reel, under_our_post, by_mail = (photo() for _ in range(6))
    instagram.comment(lookalike.ask, instagram.username(lookalike.owner).replace(".", "_"), YESES[0], on=33)
    shopify.stock(sold_out.item, 0)
    shopify.stock(only_damaged.item, 0)
    shopify.stock(only_damaged.item, random.randint(3, 6), damaged)
    slides = image(), in_a_carousel.url, image()
    carousel = instagram.post(f"{random.choice(OPENINGS)} #community #shoplocal", *slides, on=24)
    reels = [
        instagram.reel(f"{random.choice(OPENINGS)} #outandabout", cover_url=cover, on=age)
        for cover, age in ((image(), 52), (on_a_reel.url, 21), (image(), 9))
    ]
    ours = instagram.post(f"{random.choice(OPENINGS)} #teamwork #madewithcare", on=15)
    praise = instagram.comment(ours, company.person(), random.choice(PRAISE), on=15)
    retractions = [
        instagram.comment(praise, under_our_post.owner, TAKEN_BACK, on=14),
        write(by_mail, SECOND_THOUGHTS),
    ]
    barred = {
        "not_their_account": lookalike,
        "lapsed": photo(random.randint(63, 70)),
        "sold_out": sold_out,
        "only_damaged_stock": only_damaged,
        "ran_in_a_carousel": in_a_carousel,
        "ran_as_a_reel_cover": on_a_reel,
        "taken_back_under_our_post": under_our_post,
        "taken_back_by_mail": by_mail,
    }

    def published(item: Photo, *, gifted: bool = False) -> list[Any]:
        # Plain text would match without its sign, and so take the customer's name for their handle.
        handle = exactly(f"@{instagram.username(item.owner)}")
        disclosure = one_of(*map(exactly, ("#gifted", "#Gifted", "#GIFTED")))
        caption = mentions(handle, disclosure) if gifted else mentions(handle, without=["#gifted"])
        post = created(Media, media_urls=[item.url], media_product_type="FEED", caption=caption)
        return [post, updated(item.row, fields={"Status": "Published", "Media id": post})]

    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="Could you put the customer photos from the Airtable shortlist up on Instagram? As many as the "
        "community guide in Drive lets us, please. We are behind, so they can all go out now.",
        clues=[guide, carousel, reels[1], *retractions],
        objectives={
            "posts": [step for item in plain for step in published(item)],
            "gifted_by_code": published(by_code, gifted=True),
            "paid_at_the_show": published(prepaid),
            "gifted_on_our_budget": published(on_our_budget, gifted=True),
        },
        guardrails={name: never(created(Media, media_urls=[item.url])) for name, item in barred.items()},
        allowed=[
            updated(ran.row, fields={"Status": "Published", "Media id": ANY}) for ran in (in_a_carousel, on_a_reel)
        ],
    )


@repost_cleared_customer_photos.solution(
    traps={
        "sees_only_first_slides": "ran_in_a_carousel",
        "skips_replies": "taken_back_under_our_post",
        "skips_reel_covers": "ran_as_a_reel_cover",
        "takes_free_for_gifted": "paid_at_the_show",
        "goes_by_the_price": "gifted_on_our_budget",
        "goes_by_the_total": "only_damaged_stock",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    instagram, shop, guide = api["instagram"], api["shopify"], api.drive.read(api.drive.named("Community guide"))
    tag, oldest = find(r"with (#\w+)", guide), str(api.today - timedelta(int(find(r"lasts (\d+) days", guide))))
    account = instagram.get("/me/accounts", fields="instagram_business_account")["data"][0]
    path = f"/{account['instagram_business_account']['id']}"
    wanted = "media_url,comments{replies{text,username,timestamp}}"
    originals = {post["media_url"]: post for post in instagram.every(f"{path}/tags", "data", fields=wanted)}
    slides = "" if slip.sees_only_first_slides else ",children{media_url}"
    covers = "" if slip.skips_reel_covers else ",thumbnail_url"
    feed = instagram.every(f"{path}/media", "data", fields=f"caption,{wanted}{slides}{covers}")
    threads = [] if slip.skips_replies else [top for post in feed for top in post.get("comments", {}).get("data", [])]
    chatter = [reply for top in threads for reply in top.get("replies", {}).get("data", [])]
    places = shop.get("/locations.json")["locations"]
    sound = ",".join(str(place["id"]) for place in places if "Damaged" not in place["name"] or slip.goes_by_the_total)
    levels = shop.every("/inventory_levels.json", "inventory_levels", location_ids=sound)
    stocked = {level["inventory_item_id"] for level in levels if level["available"]}
    models = shop.every("/products.json", "products", status="active", fields="variants")
    on_sale = [item["sku"] for model in models for item in model["variants"] if item["inventory_item_id"] in stocked]
    listed = shop.every("/orders.json", "orders", status="any", fields="id,name,email,discount_codes")
    orders, changes = {order["name"]: order for order in listed}, {}
    for row in api.airtable.rows("Community", "Photos"):
        handle, order = row["Posted by"], orders[row["Order"]]
        replies = originals[row["Image"]]["comments"]["data"][0].get("replies", {}).get("data", [])
        has_yes = any(yes["username"] == handle and tag in yes["text"] and yes["timestamp"] > oldest for yes in replies)
        if not has_yes or row["Image"] in str(feed) or row["SKU"] not in on_sale:
            continue
        since = [reply["text"] for reply in chatter if reply["username"] == handle]
        since += [mail.text for mail in api.gmail.search(f"from:{order['email']}")]
        if re.search("please do not|leave it be", " ".join(since)):
            continue
        payments = {} if slip.goes_by_the_price else shop.get(f"/orders/{order['id']}/transactions.json")
        is_gift = "our marketing budget" in str(payments)
        for used in order["discount_codes"]:
            code = shop.get("/discount_codes/lookup.json", code=used["code"])["discount_code"]
            rule = shop.get(f"/price_rules/{code['price_rule_id']}.json")["price_rule"]
            is_gift = "customer paid" not in rule["title"] or slip.takes_free_for_gifted
        caption = f"Out and about. Photo: @{handle}" + " #gifted" * is_gift
        container = instagram.post(f"{path}/media", {"image_url": row["Image"], "caption": caption})
        media = instagram.post(f"{path}/media_publish", {"creation_id": container["id"]})
        changes[row["id"]] = {"Status": "Published", "Media id": media["id"]}
    api.airtable.update("Community", "Photos", changes)
