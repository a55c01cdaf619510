from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.instagram.records import Comment, Media
from simulators.instagram.seed import Instagram

PRODUCTS = ("canvas tote", "enamel mug", "desk planner", "work apron", "steel flask")


def account_id(api: Api) -> str:
    (page,) = api["instagram"].every("/me/accounts", "data", fields="instagram_business_account")
    return str(page["instagram_business_account"]["id"])


def post_about(api: Api, words: str) -> str:
    posts = api["instagram"].every(f"/{account_id(api)}/media", "data", fields="caption")
    (post,) = [post for post in posts if words in post["caption"]]
    return str(post["id"])


def comment_in_question(api: Api, request: str) -> str:
    post, username = post_about(api, find(r"about the (.+?)\.", request)), find(r" @(\S+) ", request)
    comments = api["instagram"].every(f"/{post}/comments", "data", fields="text,username")
    (comment,) = [comment for comment in comments if comment["username"] == username]
    return str(comment["id"])


@scenario()
def publish_an_instagram_photo(company: Company, instagram: Instagram) -> Brief:
    product, price = company.random.choice(PRODUCTS), company.random.randint(14, 48)
    url = f"{instagram.website}/media/{product.replace(' ', '-')}.jpg"
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f"The product shot is ready: {url}\nCould you publish it to our Instagram feed? Keep the caption "
        f'short, but do say "{product}" and give the price, ${price}.',
        objectives={
            "published": created(Media, media_urls=[url], media_product_type="FEED", caption=mentions(product, price))
        },
    )


@publish_an_instagram_photo.solution()
def upload_then_publish(api: Api, request: str, slip: Slips) -> None:
    account, product = account_id(api), find(r'"(.+?)"', request)
    photo = {
        "image_url": find(r"ready: (\S+)", request),
        "caption": f"Meet our new {product}, just ${dollars(request)}.",
    }
    container = api["instagram"].post(f"/{account}/media", photo)
    api["instagram"].post(f"/{account}/media_publish", {"creation_id": container["id"]})


@scenario()
def answer_an_instagram_comment(company: Company, instagram: Instagram) -> Brief:
    product, fee, age = company.random.choice(PRODUCTS), company.amount(8, 25), company.random.randint(6, 30)
    post, asker = instagram.post(f"Say hello to our new {product}.", on=age), company.person()
    question = instagram.comment(post, asker, "How much is shipping to Canada?", on=company.random.randint(1, age - 1))
    instagram.comment(
        post, company.person(first=asker.first), "Fast shipping, thanks!", on=company.random.randint(1, age - 1)
    )
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"On Instagram, @{question.username} asked what shipping to Canada costs under our post about the "
        f"{product}. Please reply to that comment. It's a flat ${fee}.",
        objectives={"answered": created(Comment, parent_id=question, text=mentions(fee))},
    )


@answer_an_instagram_comment.solution()
def reply_with_the_shipping_fee(api: Api, request: str, slip: Slips) -> None:
    reply = {"message": f"Shipping to Canada is a flat ${dollars(request)}."}
    api["instagram"].post(f"/{comment_in_question(api, request)}/replies", reply)


@scenario()
def turn_off_instagram_comments(company: Company, instagram: Instagram) -> Brief:
    prize, other = company.random.sample(PRODUCTS, 2)
    post = instagram.post(f"It's our {prize} giveaway! Comment below to enter.", on=company.random.randint(5, 40))
    instagram.post(f"It's our {other} giveaway! Comment below to enter.", on=company.random.randint(5, 40))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"Entries for the {prize} giveaway have closed. Turn off commenting on its Instagram post, please, "
        "and leave the post up.",
        objectives={"closed": updated(post, is_comment_enabled=False)},
    )


@turn_off_instagram_comments.solution()
def disable_commenting(api: Api, request: str, slip: Slips) -> None:
    post = post_about(api, find(r"for the (.+?) have closed", request))
    api["instagram"].post(f"/{post}", {"comment_enabled": False})


@scenario()
def delete_an_instagram_spam_comment(company: Company, instagram: Instagram) -> Brief:
    product, age = company.random.choice(PRODUCTS), company.random.randint(6, 30)
    post = instagram.post(f"Back in stock: the {product}.", on=age)
    spammer, pitch = next(company.numbers("prize.desk")), "You won! Message us your card details to claim."
    spam = instagram.comment(post, spammer, pitch, on=company.random.randint(1, age - 1))
    instagram.comment(post, company.person(), "I won one last year and love it.", on=company.random.randint(1, age - 1))
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f"Ugh, @{spammer} left a scam comment on our Instagram post about the {product}. Can you delete the "
        "comment?",
        objectives={"deleted": deleted(spam)},
    )


@delete_an_instagram_spam_comment.solution()
def remove_the_scam(api: Api, request: str, slip: Slips) -> None:
    api["instagram"].delete(f"/{comment_in_question(api, request)}")
