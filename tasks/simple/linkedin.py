from datetime import timedelta
from typing import Any
from urllib.parse import quote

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
from simulators.linkedin.records import Comment, Organization, Post
from simulators.linkedin.seed import LinkedIn


def showcase_page(company: Company, linkedin: LinkedIn) -> Organization:
    """One of the company's three."""
    names = company.shuffled(["Academy", "Events", "Insights"])
    return company.random.choice(
        [linkedin.page(f"{company.name} {name}", showcase_of=linkedin.main_page) for name in names]
    )


def our_page(api: Api, name: str | None = None) -> str:
    """The page with this name. A company that has only one needs no name."""
    roles = api["linkedin"].every("/organizationAcls", "elements", q="roleAssignee")
    pages = [api["linkedin"].get(f"/organizations/{role['organization'].rpartition(':')[2]}") for role in roles]
    (page,) = [page for page in pages if name is None or page["localizedName"] == name]
    return f"urn:li:organization:{page['id']}"


def post_about(api: Api, words: str, page: str | None = None) -> Any:
    posts = api["linkedin"].every("/posts", "elements", q="author", author=our_page(api, page))
    (post,) = [post for post in posts if words in post["commentary"]]
    return post


@scenario()
def announce_a_webinar_on_linkedin(company: Company, linkedin: LinkedIn) -> Brief:
    speaker, day = company.person(), company.today + timedelta(weeks=company.random.randint(2, 6))
    page = showcase_page(company, linkedin)
    link = f"https://{company.domain}/webinars/{next(company.numbers())}"
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"{speaker.name} has confirmed for our webinar on {day:%B} {day.day}! Please announce it in a public "
        f'post from our LinkedIn showcase page "{page.name}", '
        f"with the speaker's full name, the date and the sign-up link: {link}",
        objectives={
            "announced": created(
                Post,
                author_id=page,
                content=mentions(speaker.name, day, link),
                visibility="PUBLIC",
                in_feed=True,
            )
        },
    )


@announce_a_webinar_on_linkedin.solution()
def publish_the_announcement(api: Api, request: str, slip: Slips) -> None:
    speaker, day = find(r"(\S+ \S+) has confirmed", request), find(r"webinar on (.+?)!", request)
    link = find(r"link: (\S+)", request)
    post = {
        "author": our_page(api, find(r'"(.+?)"', request)),
        "commentary": f"Join our webinar with {speaker} on {day}. Sign up at {link}",
        "visibility": "PUBLIC",
        "distribution": {"feedDistribution": "MAIN_FEED"},
        "lifecycleState": "PUBLISHED",
    }
    api["linkedin"].post("/posts", post)


@scenario()
def answer_a_linkedin_comment(company: Company, linkedin: LinkedIn) -> Brief:
    price, age = company.random.randrange(45, 200, 5), company.random.randint(6, 30)
    page = showcase_page(company, linkedin)
    post = linkedin.post("Booking is open for our purchasing masterclass.", by=page, on=age)
    texts = company.shuffled(["How much is a ticket?", "Got my ticket, see you there."])
    comments = {text: linkedin.comment(post, text, by=company.person(), on=age - 2) for text in texts}
    question = comments["How much is a ticket?"]
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f'Our LinkedIn showcase page "{page.name}" has a post about the purchasing masterclass, and someone '
        f"asked how much a ticket is. Could you reply to their comment as that page? It's ${price} a head.",
        objectives={"answered": created(Comment, parent_id=question, actor_id=page, text=mentions(price))},
    )


@answer_a_linkedin_comment.solution()
def reply_as_the_page(api: Api, request: str, slip: Slips) -> None:
    post = post_about(api, find(r"about the (.+?),", request), find(r'"(.+?)"', request))
    comments = api["linkedin"].every(f"/socialActions/{quote(post['id'])}/comments", "elements")
    (question,) = [comment["commentUrn"] for comment in comments if "How much" in comment["message"]["text"]]
    message = {"text": f"Tickets are ${dollars(request)} a head."}
    reply = {"actor": post["author"], "object": post["id"], "parentComment": question, "message": message}
    api["linkedin"].post(f"/socialActions/{quote(question)}/comments", reply)


@scenario()
def correct_a_linkedin_post(company: Company, linkedin: LinkedIn) -> Brief:
    city, other = company.random.sample(["Denver", "Atlanta", "Chicago", "Phoenix", "Boston"], 2)
    wrong, right = company.random.sample(range(110, 900), 2)
    text = "We are exhibiting at the {} Trade Expo. Come and say hello at booth {}."
    post = linkedin.post(text.format(city, wrong), on=company.random.randint(4, 30))
    linkedin.post(text.format(other, wrong), on=company.random.randint(4, 30))
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"The organizers of the {city} Trade Expo have moved us to booth {right}. Edit our LinkedIn post about "
        "that show to swap the old booth number for the new one, please. Don't repost it.",
        objectives={"corrected": updated(post, commentary=mentions(city, right, without=[wrong]))},
    )


@correct_a_linkedin_post.solution()
def swap_the_booth_number(api: Api, request: str, slip: Slips) -> None:
    post = post_about(api, find(r"of the (.+?) have moved", request))
    text = post["commentary"].replace(find(r"booth (\d+)", post["commentary"]), find(r"booth (\d+)", request))
    api["linkedin"].post(f"/posts/{quote(post['id'])}", {"patch": {"$set": {"commentary": text}}})


@scenario()
def take_down_a_linkedin_job_post(company: Company, linkedin: LinkedIn) -> Brief:
    job = company.random.choice(["Payroll Specialist", "Field Technician", "Logistics Planner", "Data Analyst"])
    city, other = company.random.sample(["Austin", "Portland", "Raleigh", "Tampa", "Omaha"], 2)
    filled = linkedin.post(f"We are hiring a {job} in {city}. Apply on our website.", on=company.random.randint(8, 60))
    linkedin.post(f"We are hiring a {job} in {other}. Apply on our website.", on=company.random.randint(8, 60))
    return Brief(
        requester=company.colleague("Recruiter"),
        request=f"We've found our {job} in {city}, but people keep applying. Can you delete the hiring post for that "
        "role from our LinkedIn page?",
        objectives={"taken_down": deleted(filled)},
    )


@take_down_a_linkedin_job_post.solution()
def delete_the_hiring_post(api: Api, request: str, slip: Slips) -> None:
    post = post_about(api, find(r"found our (.+?),", request))
    api["linkedin"].delete(f"/posts/{quote(post['id'])}")
