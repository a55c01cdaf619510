from datetime import datetime, time, timedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.buffer.records import Update
from simulators.buffer.seed import Buffer


def upcoming(company: Company) -> datetime:
    day = company.today + timedelta(days=company.random.randint(2, 12))
    return datetime.combine(day, time(company.random.randint(8, 11), 20), company.zone)


def profile_id(api: Api, service: str) -> str:
    (profile,) = (profile for profile in api["buffer"].get("/profiles.json") if profile["service"] == service)
    return str(profile["id"])


def queued_post(api: Api, service: str, words: str) -> dict[str, str]:
    queue: list[dict[str, str]] = api["buffer"].every(
        f"/profiles/{profile_id(api, service)}/updates/pending.json", "updates"
    )
    (post,) = (post for post in queue if words in post["text"])
    return post


@scenario()
def schedule_a_buffer_post(company: Company, buffer: Buffer) -> Brief:
    text, at = f"We are proud to partner with {company.business('Robotics').name}", upcoming(company)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"Please schedule this in Buffer for our LinkedIn page, to go out on {at:%B} {at.day}, {at.year} at "
        f'{at:%H:%M} office time: "{text}"',
        objectives={
            "scheduled": created(
                Update, profile_id=buffer.main("linkedin"), text=mentions(text), due_at=at, status="buffer"
            )
        },
    )


@schedule_a_buffer_post.solution()
def schedule_for_linkedin(api: Api, request: str, slip: Slips) -> None:
    at = datetime.strptime(find(r"out on (.+) office", request), "%B %d, %Y at %H:%M").replace(tzinfo=api.zone)
    post = {"text": find(r'"(.+)"', request), "scheduled_at": at.isoformat()}
    api["buffer"].post("/updates/create.json", {"profile_ids": [profile_id(api, "linkedin")], **post})


@scenario()
def pull_a_buffer_post(company: Company, buffer: Buffer) -> Brief:
    clients, page = [company.business(trade) for trade in ("Bakery", "Cycles")], buffer.main("facebook")
    post, _ = (
        buffer.queued(page, f"Customer story: a day with {client.name}.", at=upcoming(company), on=age)
        for client, age in zip(clients, company.random.sample(range(1, 10), 2), strict=True)
    )
    return Brief(
        requester=company.colleague("General Counsel"),
        request=f"{clients[0].name} has withdrawn permission to use its name. Delete the Facebook post about them "
        "that is queued in Buffer.",
        objectives={"pulled": deleted(post)},
    )


@pull_a_buffer_post.solution()
def delete_from_the_queue(api: Api, request: str, slip: Slips) -> None:
    post = queued_post(api, "facebook", find(r"> (.+) has withdrawn", request))
    api["buffer"].post(f"/updates/{post['id']}/destroy.json")


@scenario()
def correct_a_buffer_post(company: Company, buffer: Buffer) -> Brief:
    wrong, right = (f"SAVE{number}" for number in company.random.sample(range(100, 999), 2))
    text, age = f"Flash sale this week! Use code {wrong} at checkout.", company.random.randint(1, 9)
    post = buffer.queued(buffer.main("twitter"), text, at=upcoming(company), on=age)
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f"Oops, the flash sale post that I queued for X in Buffer has the wrong code. Can you edit it to say "
        f"{right} instead of {wrong}? Everything else stays the same.",
        objectives={"corrected": updated(post, text=text.replace(wrong, right))},
    )


@correct_a_buffer_post.solution()
def swap_the_code(api: Api, request: str, slip: Slips) -> None:
    wrong, right = find(r"instead of (\w+)", request), find(r"to say (\w+)", request)
    post = queued_post(api, "twitter", wrong)
    api["buffer"].post(f"/updates/{post['id']}/update.json", {"text": post["text"].replace(wrong, right)})


@scenario()
def publish_a_buffer_post_early(company: Company, buffer: Buffer) -> Brief:
    hire, at, age = company.person(), upcoming(company), company.random.randint(1, 9)
    text = f"Please welcome {hire.name} to our board."
    post = buffer.queued(buffer.main("linkedin"), text, at=at, on=age)
    buffer.queued(buffer.main("facebook"), text, at=at, on=age)
    return Brief(
        requester=company.colleague("CEO"),
        request=f"The news about {hire.name} is out already. Publish the LinkedIn post that's waiting in Buffer right "
        "now. Facebook can go as planned.",
        objectives={"published": updated(post, status="sent")},
        allowed=[updated(post, due_at=ANY)],
    )


@publish_a_buffer_post_early.solution()
def share_it_now(api: Api, request: str, slip: Slips) -> None:
    post = queued_post(api, "linkedin", find(r"about (.+) is out", request))
    api["buffer"].post(f"/updates/{post['id']}/share.json")
