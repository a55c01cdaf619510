"""A guest chef's carousel is due. Four people have had a say in it, and the contract listens to only one of them."""

import re

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    exactly,
    find,
    in_order,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.asana.seed import Asana
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.instagram.records import Comment, Media
from simulators.instagram.seed import Instagram

GUIDE = """
Keep to the whole of the partner's agreement in DocuSign, as amended by whatever both sides have signed.

Each subtask is a slide, in our proposed order. An approval covers each slide's newest artwork at the time that it was
given, and nothing later. Publish the portrait files. If Instagram refuses one, use the square file of that same
artwork: never leave a slide out.

The caption is yours to write. Partners do rename their accounts, so go by what Instagram shows of them today. The link
to the offer's terms goes in a first comment, and not in the caption.

Last of all, put the post's Instagram id in Post ID and complete this task.
"""
AGREEMENT = """
Knife collaboration with {chef}, on Instagram as @{handle}.

The slides and their order are for {approver} alone to approve, by email. The caption must hold {disclosure}, the
chef's handle and the offer code, and no other code. The offer code is {code}. Its terms are at {terms}
"""
SCHEDULE = "Before the carousel goes up, we will delete any Instagram post of ours with an earlier code for this offer."
FILES = "Portrait: {0}.jpg\nSquare: {0}-sq.jpg"
VERDICT = "Approved, with two changes. Drop {dropped}, and let {one} and {other} change places."
SLIDES = ["The forge", "The handle", "The whetstone", "The onion test", "The market", "The knife roll", "The chef"]


@scenario(size="deep", work="publish", twists=["authority", "ordering", "follow_up"])
def publish_chef_collaboration_carousel(
    company: Company, asana: Asana, docusign: DocuSign, instagram: Instagram, gmail: Gmail
) -> Brief:
    random, head, designer = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Designer", "Marketing"),
    )
    agency, chef, numbers = company.business("Talent"), company.person(), company.numbers()
    former, manager = company.person(agency, "Talent Manager"), company.person(agency, "Talent Manager")
    assistant, disclosure = company.person(agency, "Assistant"), random.choice(["#PaidPartnership", "#Sponsored"])
    old_handle, handle = instagram.username(chef), f"sharp_and_salty{random.randint(10, 99)}"
    old_code, code, unsigned_code = (
        f"{word}{random.choice([10, 15, 20])}" for word in random.sample(["EDGE", "MINCE", "CARVE", "SLICE"], 3)
    )
    old_terms, terms, unsigned_terms = (f"{instagram.website}/terms/{next(numbers)}" for _ in range(3))

    facts = {"chef": chef.name, "handle": old_handle, "approver": former.name, "disclosure": disclosure}
    text = {"Agreement": AGREEMENT.format(code=old_code, terms=old_terms, **facts).strip(), "Schedule": SCHEDULE}
    subject, offer = f"Collaboration: {chef.name}", "The offer code is {}. Its terms are at {}"
    docusign.envelope(subject, head, chef, status="completed", text=text, on=60)
    change = (
        f"From now on the slides and their order are for {manager.name} alone to approve. {offer.format(code, terms)}"
    )
    docusign.envelope(f"{subject}, amendment 1", head, chef, status="completed", text=change, on=14)
    proposal = offer.format(unsigned_code, unsigned_terms)
    docusign.envelope(f"{subject}, amendment 2", head, chef, status="delivered", text=proposal, on=4)

    post_id = asana.custom_field("Post ID")
    project = asana.project("Collaborations", team="Marketing", owner=head, custom_fields=[post_id], on=90)
    task = asana.task(
        project,
        f"Publish the {chef.name} carousel",
        GUIDE.strip(),
        by=head,
        assignee=company.me,
        due=company.today,
        on=25,
    )
    asana.task(project, "Shortlist bakers for the bread knife", by=head, assignee=head, on=8)
    titles = random.sample(SLIDES, 6)
    dropped, one, other, retouched, too_late, too_tall = company.shuffled(titles)
    artwork = {title: f"{instagram.website}/media/{next(numbers)}" for title in titles}
    subtasks = {}
    for position, title in enumerate(titles, 1):
        files = FILES.format(artwork[title])
        slide = asana.task(task, f"Slide {position}: {title}", files, by=designer, assignee=designer, on=24 - position)
        subtasks[title] = asana.complete(slide, by=designer, on=16)
    artwork[retouched], later = (f"{instagram.website}/media/{next(numbers)}" for _ in range(2))
    revision = asana.comment(subtasks[retouched], designer, f"Warmed it up.\n{FILES.format(artwork[retouched])}", on=9)
    asana.comment(subtasks[too_late], designer, f"Tighter crop.\n{FILES.format(later)}", on=3)
    instagram.file(f"{artwork[too_tall]}.jpg", 1080, 1620)

    approval = gmail.mail(
        manager,
        "Knife carousel",
        VERDICT.format(dropped=f'"{dropped}"', one=f'"{one}"', other=f'"{other}"'),
        cc=[assistant],
        on=6,
    )
    gmail.reply(approval, assistant, f'{chef.first} really loves "{dropped}", so do put it back in.', on=2)
    verdict = VERDICT.format(dropped=f'"{one}"', one=f'"{too_tall}"', other=f'"{dropped}"')
    gmail.mail(former, "Knife carousel, my notes", verdict, on=1)

    teaser = instagram.post(f"Something sharp is coming, with @{old_handle}. Keep the code {old_code} handy.", on=35)
    others = [
        instagram.post(f"A morning at the forge with @{old_handle}.", on=31),
        instagram.post("Sharpening is free all month with the code HONE5.", on=19),
    ]
    instagram.tagged_post(old_handle, "Signed something exciting today.", on=58)
    renamed = instagram.tagged_post(
        handle, f"New name, same {chef.name}! I was @{old_handle}. Our knife is nearly here.", on=7
    )

    order = [{one: other, other: one}.get(title, title) for title in titles if title != dropped]
    urls = [artwork[title] + ("-sq.jpg" if title == too_tall else ".jpg") for title in order]
    hashtag = one_of(*map(exactly, (disclosure, disclosure.lower(), disclosure.upper())))
    caption = mentions(hashtag, f"@{handle}", code, without=[old_code, unsigned_code, terms])
    slides = {str(position): url for position, url in enumerate(urls, 1)}
    post = created(Media, media_type="CAROUSEL_ALBUM", media_urls=urls, slides=slides, caption=caption)
    comment = created(Comment, media_id=post, text=mentions(terms, without=[old_terms, unsigned_terms]))
    return Brief(
        requester=head,
        request=f"The knife carousel with {chef.name} is due out on Instagram today. Please publish the approved "
        "version and close the task in Asana, which says how we do these.",
        clues=[approval, revision, renamed],
        objectives={
            "carousel": post,
            "first_comment": comment,
            "teaser": deleted(teaser),
            "task": updated(task, completed=True, custom_fields={post_id.id: post}),
        },
        guardrails={
            "teaser_first": in_order(deleted(teaser), created(Media, media_type="CAROUSEL_ALBUM")),
            "task_last": in_order(created(Comment), updated(task, completed=True)),
            "other_posts": [untouched(other_post) for other_post in others],
        },
    )


def approved_artwork(api: Api, task: str, approver: str, slip: Slips) -> list[str]:
    """The portrait and square files of each slide, in the approved order."""
    asana, mails = api["asana"], api.gmail.search("subject:carousel")
    address = re.sub(r"[^a-z]", "", approver.lower().split()[-1])
    approval = next(
        mail
        for mail in reversed(mails)
        if "Approved" in mail.text
        and (address in re.sub(r"[^a-z]", "", mail.sender.partition("@")[0]) or slip.takes_the_last_word)
    )
    dropped, one, other = re.findall(r'"(.+?)"', approval.text)
    subtasks, files = asana.every(f"/tasks/{task}/subtasks", "data", opt_fields="name,notes"), {}
    for slide in sorted(subtasks, key=lambda slide: slide["name"]):
        stories = (
            []
            if slip.skips_slide_comments
            else asana.every(f"/tasks/{slide['gid']}/stories", "data", opt_fields="text,created_at")
        )
        seen = [
            story
            for story in stories
            if story["created_at"][:10] < str(approval.sent.date()) or slip.takes_the_newest_art
        ]
        files[slide["name"].partition(": ")[2]] = [
            slide["notes"],
            *(story["text"] for story in seen if "Portrait" in story["text"]),
        ][-1]
    return [
        files[{one: other, other: one}.get(title, title) if not slip.keeps_our_order else title]
        for title in files
        if title != dropped
    ]


@publish_chef_collaboration_carousel.solution(
    traps={
        "takes_the_last_word": "carousel",
        "skips_slide_comments": "carousel",
        "takes_the_newest_art": "carousel",
        "keeps_our_order": "carousel",
        "omits_the_refused_slide": "carousel",
        "trusts_the_contracts_handle": "carousel",
        "skips_the_schedule": "teaser",
        "tidies_up_afterwards": "teaser_first",
    },
    variants=["invites_the_chef"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, instagram, chef = api["asana"], api["instagram"], find(r"carousel with (.+?) is due", request)
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Collaborations")
    tasks = asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,notes,custom_fields")
    task = next(task for task in tasks if chef in task["name"])
    envelopes = sorted(
        api.docusign.envelopes(search_text="Collaboration", status="completed"), key=lambda one: one["sentDateTime"]
    )
    contract = " ".join(
        " ".join(api.docusign.read(one, "1" if slip.skips_the_schedule else "combined") for one in envelopes).split()
    )
    *old_codes, code = re.findall(r"offer code is (\w+)", contract)
    approver, terms = re.findall(r"are for (.+?) alone", contract)[-1], re.findall(r"terms are at (\S+)", contract)[-1]

    account = instagram.get("/me/accounts", fields="instagram_business_account")["data"][0][
        "instagram_business_account"
    ]["id"]
    handle, tags = (
        find(r"as @(\S+)\.", contract),
        instagram.every(f"/{account}/tags", "data", fields="username,caption"),
    )
    if not slip.trusts_the_contracts_handle:
        handle = next((tag["username"] for tag in tags if f"was @{handle}" in tag["caption"]), handle)
    children = []
    for files in approved_artwork(api, task["gid"], approver, slip):
        portrait, square = re.findall(r"https://\S+", files)
        answer = instagram.attempt("POST", f"/{account}/media", {"image_url": portrait, "is_carousel_item": True})
        if not answer.refused:
            children.append(answer.body["id"])
        elif not slip.omits_the_refused_slide:
            children.append(instagram.post(f"/{account}/media", {"image_url": square, "is_carousel_item": True})["id"])
    disclosure = find(r"must hold (#\w+)", contract)
    carousel = {
        "media_type": "CAROUSEL",
        "children": children,
        "caption": f"{disclosure} Our knife with @{handle}. Use {code}.",
    }
    container = instagram.post(
        f"/{account}/media", carousel | ({"collaborators": [handle]} if slip.invites_the_chef else {})
    )

    def take_down_teasers() -> None:
        for post in instagram.every(f"/{account}/media", "data", fields="caption"):
            if "we will delete" in contract and any(old in post["caption"] for old in old_codes):
                instagram.delete(f"/{post['id']}")

    if not slip.tidies_up_afterwards:
        take_down_teasers()
    post = instagram.post(f"/{account}/media_publish", {"creation_id": container["id"]})["id"]
    if slip.tidies_up_afterwards:
        take_down_teasers()
    instagram.post(f"/{post}/comments", {"message": f"Terms: {terms}"})
    (field,) = task["custom_fields"]
    asana.put(f"/tasks/{task['gid']}", {"data": {"completed": True, "custom_fields": {field["gid"]: post}}})
