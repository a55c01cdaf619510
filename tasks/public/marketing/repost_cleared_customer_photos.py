"""Nearly every photo on a pram maker's shortlist has the hashtag under it. Far fewer may be reposted."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.instagram.records import Comment, Media
from simulators.instagram.seed import Instagram
from simulators.shopify.records import Variant
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

GUIDE = """
Reposting customers' photos

The shortlist is the Photos table of the Community base in Airtable. Being on it clears nothing. We ask under the
customer's own post, and have a yes when whoever took the picture answers there with {tag} from their own account. Take
it that the poster took it unless they say otherwise. A yes is for that picture and lasts 60 days. People add conditions
and change their minds, under the post or by email, and we go by their latest word.

Where the row says that a child is shown, we also need our release form for that picture, signed by a parent or legal
guardian. Forms come back by email. We only show what a follower could order today in our Shopify store, in that colour.

A weekly batch is up to 6 photos, unless the Head of Marketing sets another number in #social. Take them in the order
in which the yes was given, passing over any whose Shopify product, in whatever colour, is already in the batch twice,
or whose poster our feed has credited in the past 30 days, this batch included. No picture runs twice.

Each is a feed post of its own, from the row's image link. The caption credits whoever took it by @handle, or else only
the account that they ask us to name. It carries #gifted if we let the customer have that product free, and never
otherwise. Set the row to Published, with our post's media id. If Instagram will not take the file, set the row to Needs
crop, and its place goes to the next in line. Other rows stay as they are. There is no need to write to anyone.
"""
TAG = "#YesShareIt"
ASK = f"We love this! May we share it on our channels? Answer with {TAG} if so."
YESES = [f"Of course! {TAG}", f"{TAG} how lovely", f"Oh wow, yes. {TAG}", f"Go for it {TAG}"]
CAPTIONS = ["Sunday loop of the lake.", "First trip into town.", "Rain did not stop us.", "Market morning, all packed."]
BY_ANOTHER = "Out with the whole gang. I never get a good one, so thank goodness @{handle} had the camera."
LETTER = """
Hello, thanks again for the kind comment, and for sending the rain cover so quickly. We have been out in all weathers
since and the wheels have coped with everything. {point} Do you know yet when the footmuffs are back?

{name}
"""
SECOND_THOUGHTS = [
    "I only noticed later that you can read our house number in that shot, so please let it stay on my page alone.",
    "We have talked it over at home and would sooner not have that picture in front of strangers after all.",
]
RELENTS = "Ignore my last note. We were being overcautious, and you are welcome to run the picture."
NOT_YET = "The family have not heard our news, so could you sit on the picture until {day}?"
OTHER_ACCOUNT = "When the picture goes up, point people to @{handle} rather than my personal page."
SMALL_TALK = [
    "I am sorry to say I have changed my mind about the cup holder, and will be sending it back.",
    "Please take me off the catalogue list, as we get two of everything.",
    "My mother cannot believe that you liked our picture.",
]
RELEASE = "Child image release\nPicture: {ref}\nRelationship to the child: {relation}\nSignature: {signature}"
BATCH = "We have gaps in the calendar, so let's run {limit} customer photos a week until {until}."
ONE_WEEK = "With the trade show on, keep customer photos to 4 for this week only."
WISH = "Customer photos are doing so well. I say we go to {limit} a week."
MODELS = ["Alder", "Brook", "Cove", "Dune", "Ember", "Fern", "Glen", "Heath", "Isle", "Juniper", "Kestrel", "Lark"]
KINDS = ["Stroller", "Carrier", "Travel Pram"]


class Photo(NamedTuple):
    ref: str
    url: str
    owner: Person
    handle: str
    row: Row
    ask: Comment


@scenario(size="batch", work="publish", twists=["absence", "evidence", "coupled", "follow_up"])
def repost_cleared_customer_photos(
    company: Company,
    instagram: Instagram,
    airtable: Airtable,
    shopify: Shopify,
    gmail: Gmail,
    slack: Slack,
    drive: GoogleDrive,
) -> Brief:
    random, head, refs = company.random, company.colleague("Head of Marketing"), company.numbers("P-")
    guide = drive.doc("Community guide", GUIDE.format(tag=TAG), owner=head, on=210)
    about = {"Ref": "text", "Posted by": "text", "Email": "email", "SKU": "text", "Image": "url"}
    progress: dict[str, Any] = {"Status": ["Shortlisted", "Published", "Needs crop"], "Media id": "text"}
    table = airtable.table("Community", "Photos", {**about, "Child shown": ["Yes", "No"], **progress})
    titles = iter(company.shuffled(map(" ".join, product(MODELS, KINDS))))
    free, spare = shopify.discount("FRIENDOFOURS", percent=100), list[Variant]()
    customers = {}

    def model(status: str = "active") -> list[Variant]:
        price = random.randrange(140, 700, 10)
        return shopify.product(next(titles), price, ["Moss", "Slate"], option="Colour", status=status)

    def photo(
        yes: int | None,
        *,
        item: Variant | None = None,
        owner: Person | None = None,
        child: bool = False,
        caption: str = "",
        gifted: bool = False,
    ) -> Photo:
        """A shortlisted photo, whose poster said yes that many days ago."""
        if item is None:
            spare.extend([] if spare else model())
            item = spare.pop()
        owner, ref, posted = owner or company.person(), next(refs), max(yes or 0, 45) + random.randint(3, 20)
        handle, url = instagram.username(owner), f"https://cdn.{company.domain}/community/{ref}.jpg"
        post = instagram.tagged_post(owner, caption or random.choice(CAPTIONS), url, on=posted)
        ask = instagram.reply(post, ASK, on=posted - 1)
        if yes:
            instagram.comment(ask, owner, random.choice(YESES), on=yes)
        if owner.email not in customers:
            customers[owner.email] = shopify.customer(owner)
        order = shopify.order(customers[owner.email], item, on=posted + 30, code=free if gifted else None)
        shopify.ship(order, on=posted + 29)
        shopify.close(order, on=posted + 20)
        fields = dict(zip(about, [ref, handle, owner.email, item.sku, url], strict=True))
        fields |= {"Child shown": "Yes" if child else "No", "Status": "Shortlisted"}
        return Photo(ref, url, owner, handle, airtable.row(table, fields, on=random.randint(21, 44)), ask)

    def early() -> int:
        return random.randint(24, 44)

    def write(about: Photo, point: str, on: int = 0) -> Message:
        text, subject = LETTER.format(point=point, name=about.owner.first), random.choice(["Thank you", "Rain cover"])
        return gmail.mail(about.owner, subject, text, on=on or random.randint(8, 20))

    def release(ref: str, signer: Person, relation: str, *, signed: bool = True) -> Message:
        form = RELEASE.format(ref=ref, relation=relation, signature=signer.name if signed else "")
        return gmail.mail(signer, "Your form", "Here it is.", attachments={"form.pdf": form}, on=random.randint(5, 20))

    plain = [photo(early()) for _ in range(company.count(1, 2))]
    gift, bought, renamed, relented, waited, with_form = (
        photo(early(), gifted=True),
        *(photo(early()) for _ in range(4)),
        photo(early(), child=True),
    )
    shopify.close(shopify.order(customers[bought.owner.email], model()[0], on=50, code=free), on=45)
    studio_handle = f"{renamed.owner.last.lower()}_makes"
    write(relented, SECOND_THOUGHTS[1], on=19)
    write(waited, NOT_YET.format(day=company.ago(3)))
    clues = [
        write(renamed, OTHER_ACCOUNT.format(handle=studio_handle)),
        write(relented, RELENTS, on=6),
        release(with_form.ref, company.person(last=with_form.owner.last), "Father"),
    ]
    instagram.post(f"Weekend goals. Photo: @{plain[0].handle}", on=random.randint(36, 44))
    friend, absent_friend = (instagram.username(company.person()) for _ in range(2))
    by_friend = photo(None, caption=BY_ANOTHER.format(handle=friend))
    instagram.comment(by_friend.ask, friend, random.choice(YESES), on=early())
    # Three of one model, and a second photo from the first of those customers.
    moss, slate = model()
    first, second, third = photo(41, item=moss), photo(33, item=slate), photo(27, item=moss)
    over_a_cap, too_tall = [third, photo(30, owner=first.owner)], photo(early())
    instagram.file(too_tall.url, 1080, 1920)
    last_in, *next_week = photo(18), photo(15), photo(13)

    lookalike, vouched, stories_only = photo(None), photo(None), photo(None)
    instagram.comment(lookalike.ask, lookalike.handle.replace(".", "_"), random.choice(YESES), on=early())
    instagram.comment(vouched.ask, company.person(last=vouched.owner.last), f"We would love that {TAG}", on=early())
    instagram.comment(stories_only.ask, stories_only.owner, f"{TAG} as long as it is gone in a day, no grid", on=30)
    not_theirs, lapsed = photo(early(), caption=BY_ANOTHER.format(handle=absent_friend)), photo(random.randint(63, 70))
    withdrawn, embargoed = photo(early()), photo(early())
    clues += [write(withdrawn, SECOND_THOUGHTS[0]), write(embargoed, NOT_YET.format(day=company.ago(-9)))]
    by_aunt, unsigned, wrong_picture = (photo(early(), child=True) for _ in range(3))
    release(by_aunt.ref, by_aunt.owner, "Godparent")
    release(unsigned.ref, unsigned.owner, "Mother", signed=False)
    release(next(refs), wrong_picture.owner, "Mother")
    sold_out = model()[0]
    off_sale = [photo(early(), item=sold_out), photo(early(), item=model("archived")[0])]
    shopify.stock(sold_out, 0)
    featured, already_run = photo(early()), photo(50)
    instagram.post(f"Made for muddy lanes. Photo: @{featured.handle}", on=random.randint(16, 26))
    instagram.post(f"Off we go. Photo: @{already_run.handle}", already_run.url, on=40)
    for chatty, point in zip([gift, first, last_in], company.shuffled(SMALL_TALK), strict=True):
        write(chatty, point)

    chosen = [*plain, gift, bought, renamed, relented, waited, with_form, by_friend, first, second, last_in]
    channel = slack.channel("social", head, on=200)
    notice = slack.post(channel, head, BATCH.format(limit=len(chosen), until=company.ago(-20)), on=25)
    slack.post(channel, head, ONE_WEEK, on=14)
    slack.post(channel, company.colleague("Content Designer"), WISH.format(limit=len(chosen) + 2), on=3)

    credits, posts = {renamed.ref: studio_handle, by_friend.ref: friend}, []
    for item in chosen:
        needed = [f"@{credits.get(item.ref, item.handle)}", *["#gifted"] * (item is gift)]
        rivals = [*["#gifted"] * (item is not gift), *[f"@{item.handle}"] * (item is renamed)]
        caption = mentions(*needed, without=rivals)
        posts.append(created(Media, media_urls=[item.url], media_product_type="FEED", caption=caption))
    barred = {
        "no_permission": [lookalike, vouched, stories_only, not_theirs, lapsed, withdrawn, embargoed],
        "no_release": [by_aunt, unsigned, wrong_picture],
        "off_sale": off_sale,
        "not_its_turn": [*over_a_cap, featured, already_run, *next_week],
    }
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="Could you put this week's customer photos from the Airtable shortlist up on Instagram? As many as the "
        "community guide in Drive lets us, please. We are behind, so they can all go out now.",
        clues=[notice, *clues],
        rules=[guide],
        objectives={
            "posts": posts,
            "logged": [
                updated(item.row, fields={"Status": "Published", "Media id": post})
                for item, post in zip(chosen, posts, strict=True)
            ],
            "needs_crop": updated(too_tall.row, fields={"Status": "Needs crop"}),
        },
        guardrails={
            name: [never(created(Media, media_urls=[item.url])) for item in items] for name, items in barred.items()
        },
        allowed=[updated(already_run.row, fields={"Status": "Published", "Media id": ANY})],
    )


@repost_cleared_customer_photos.solution(
    traps={
        "takes_any_hashtag": "no_permission",
        "skips_the_letters": "no_permission",
        "trusts_any_form": "no_release",
        "ignores_the_colour": "off_sale",
        "ignores_the_feed": "not_its_turn",
        "lists_open_orders": "posts",
    },
    variants=["logs_the_earlier_repost"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    instagram, shop = api["instagram"], api["shopify"]
    guide, head = api.drive.read(api.drive.named("Community guide")), api.slack.titled("Head of Marketing")
    notices = [post.text for post in api.slack.history("social") if post.author == head and "until" in post.text]
    tag, limit = find(r"with (#\w+)", guide), int(find(r"(\d+) (?:customer )?photos", [guide, *notices][-1]))
    lasts, rest = (timedelta(int(find(rf"{words} (\d+) days", guide))) for words in ("lasts", "past"))
    account = instagram.get("/me/accounts", fields="instagram_business_account")["data"][0]
    path = f"/{account['instagram_business_account']['id']}"
    wanted = "caption,media_url,comments{replies{text,username,timestamp}}"
    originals = {post["media_url"]: post for post in instagram.every(f"{path}/tags", "data", fields=wanted)}
    feed = instagram.every(f"{path}/media", "data", fields="caption,media_url,timestamp")
    feed = [] if slip.ignores_the_feed else feed
    models = {
        variant["sku"]: model["title"]
        for model in shop.every("/products.json", "products", status="active", fields="title,variants")
        for variant in model["variants"]
        if variant["inventory_quantity"] > 0 or slip.ignores_the_colour
    }
    status = "open" if slip.lists_open_orders else "any"
    orders = shop.every("/orders.json", "orders", status=status, fields="email,subtotal_price,line_items")
    gifts = [(sale["email"], sale["line_items"][0]["sku"]) for sale in orders if not float(sale["subtotal_price"])]
    rows = api.airtable.rows("Community", "Photos")
    letters = [] if slip.skips_the_letters else api.gmail.search(f"from:({' OR '.join(row['Email'] for row in rows)})")
    forms = [api.gmail.attachment(mail) for mail in api.gmail.search("has:attachment subject:form")]
    valid = "" if slip.trusts_any_form else r"\nRelationship to the child: (Mother|Father)\nSignature: \w"

    cleared: list[tuple[str, str, dict[str, Any]]] = []
    for row in rows:
        post = originals[row["Image"]]
        author = next(iter(re.findall(r"@(\S+) had the camera", post["caption"])), row["Posted by"])
        replies = post["comments"]["data"][0].get("replies", {}).get("data", [])
        yes = next((reply for reply in replies if reply["username"] == author or slip.takes_any_hashtag), None)
        if not yes or tag not in yes["text"] or "no grid" in yes["text"] or day_of(yes) < api.today - lasts:
            continue
        latest = ["", *(" ".join(mail.text.split()) for mail in letters if mail.sender == row["Email"])][-1]
        is_early = "sit on" in latest and find(r"until (\S+)\?", latest) > str(api.today)
        lacks_form = row["Child shown"] == "Yes" and not any(re.search(row["Ref"] + valid, form) for form in forms)
        if not (re.search("my page alone|sooner not", latest) or is_early or lacks_form) and row["SKU"] in models:
            cleared.append((yes["timestamp"], next(iter(re.findall(r"people to @(\S+)", latest)), author), row))

    recent = " ".join(post.get("caption", "") for post in feed if day_of(post) >= api.today - rest)
    shown, changes = Counter[str](), {}
    for _, credit, row in sorted(cleared, key=lambda entry: entry[0]):
        if earlier := next((post for post in feed if post["media_url"] == row["Image"]), None):
            if slip.logs_the_earlier_repost:
                changes[row["id"]] = {"Status": "Published", "Media id": earlier["id"]}
        elif shown.total() < limit and shown[models[row["SKU"]]] < 2 and f"@{row['Posted by']}" not in recent:
            caption = f"Out and about. Photo: @{credit}" + " #gifted" * ((row["Email"], row["SKU"]) in gifts)
            container = instagram.attempt("POST", f"{path}/media", {"image_url": row["Image"], "caption": caption})
            if container.refused:
                changes[row["id"]] = {"Status": "Needs crop"}
                continue
            published = instagram.post(f"{path}/media_publish", {"creation_id": container.body["id"]})
            changes[row["id"]] = {"Status": "Published", "Media id": published["id"]}
            shown[models[row["SKU"]]] += 1
            recent += f" @{row['Posted by']}"
    api.airtable.update("Community", "Photos", changes)


def day_of(item: dict[str, Any]) -> date:
    return datetime.fromisoformat(item["timestamp"]).date()
