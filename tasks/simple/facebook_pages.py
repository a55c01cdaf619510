from datetime import timedelta
from typing import Any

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
from simulators.facebook_pages.records import Post
from simulators.facebook_pages.seed import FacebookPages


def page_id(api: Api) -> str:
    (page,) = api["facebook_pages"].every("/me/accounts", "data")
    return str(page["id"])


def post_about(api: Api, edge: str, words: str) -> Any:
    posts = api["facebook_pages"].every(f"/{page_id(api)}/{edge}", "data", fields="message")
    (post,) = [post for post in posts if words in post["message"]]
    return post


@scenario()
def post_an_offer_on_facebook(company: Company, facebook: FacebookPages) -> Brief:
    code, saving = next(company.numbers("SAVE")), company.random.randrange(15, 80, 5)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"Please publish a post on our Facebook Page now, telling people that the code {code} gets them "
        f"${saving} off their next order. The wording is up to you.",
        objectives={
            "posted": created(Post, page_id=facebook.main_page, message=mentions(code, saving), is_published=True)
        },
    )


@post_an_offer_on_facebook.solution()
def publish_the_offer(api: Api, request: str, slip: Slips) -> None:
    code = find(r"the code (\w+)", request)
    message = f"Use the code {code} for ${dollars(request)} off your next order."
    api["facebook_pages"].post(f"/{page_id(api)}/feed", {"message": message})


@scenario()
def hide_a_facebook_comment(company: Company, facebook: FacebookPages) -> Brief:
    customer, age = company.person(), company.random.randint(6, 30)
    post = facebook.post("Our new delivery routes start this month.", on=age)
    text = f"Can you deliver to me? Call me on {customer.phone}."
    comment = facebook.comment(post, customer, text, on=company.random.randint(1, age - 1))
    facebook.comment(post, company.person(first=customer.first), "Good news!", on=company.random.randint(1, age - 1))
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"{customer.name} left a personal phone number under our Facebook post about the new delivery routes. "
        "Can you hide that comment? Don't delete it, as we still have to call back.",
        objectives={"hidden": updated(comment, is_hidden=True)},
    )


@hide_a_facebook_comment.solution()
def hide_the_phone_number(api: Api, request: str, slip: Slips) -> None:
    post = post_about(api, "posts", find(r"about the (.+?)\.", request))
    comments = api["facebook_pages"].every(f"/{post['id']}/comments", "data", fields="message,from")
    (comment,) = [comment for comment in comments if comment["from"]["name"] in request]
    api["facebook_pages"].post(f"/{comment['id']}", {"is_hidden": True})


@scenario()
def change_the_facebook_page_phone(company: Company, facebook: FacebookPages) -> Brief:
    phone = company.person().phone
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"The front desk has a new number, {phone}. Our Facebook Page still lists the old one in its contact "
        "details. Would you update it?",
        objectives={"phone": updated(facebook.main_page, phone=phone)},
    )


@change_the_facebook_page_phone.solution()
def set_the_page_phone(api: Api, request: str, slip: Slips) -> None:
    api["facebook_pages"].post(f"/{page_id(api)}", {"phone": find(r"new number, (.+?)\. Our", request)})


@scenario()
def cancel_a_scheduled_facebook_post(company: Company, facebook: FacebookPages) -> Brief:
    towns = company.random.sample(["Salem", "Boulder", "Madison", "Dayton", "Tacoma"], 3)
    posts = [
        facebook.scheduled_post(
            f"Our {town} pop-up opens this weekend. Come and see us!",
            company.today + timedelta(company.random.randint(3, 20)),
            on=company.random.randint(1, 8),
        )
        for town in towns
    ]
    town, post = company.random.choice(list(zip(towns, posts, strict=True)))
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f"The venue for the {town} pop-up fell through. There's a Facebook post scheduled about it, so please "
        "delete that before it goes out.",
        objectives={"cancelled": deleted(post)},
    )


@cancel_a_scheduled_facebook_post.solution()
def delete_the_scheduled_post(api: Api, request: str, slip: Slips) -> None:
    post = post_about(api, "scheduled_posts", find(r"for the (.+?) fell", request))
    api["facebook_pages"].delete(f"/{post['id']}")
