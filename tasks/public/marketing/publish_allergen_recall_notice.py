"""Milk got into a dairy-free ice cream. Each region is told of its own batches, and not all went where booked."""

import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    never,
    scenario,
    untouched,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.facebook_pages.records import Post
from simulators.facebook_pages.seed import FacebookPages
from simulators.google_drive.seed import GoogleDrive
from simulators.instagram.records import Media
from simulators.instagram.seed import Instagram
from simulators.jira.records import Comment
from simulators.jira.seed import Jira
from simulators.twitter.records import Tweet
from simulators.twitter.seed import Twitter

PLAYBOOK = """
Telling the public about a recall

The recall's ticket in Jira defines which batches it covers. Only the Quality Director can add one or release one, and
does so in the course of the work on that ticket or those tied to it. The description is never rewritten.

A region is affected by each recalled batch of which any part has reached its depot. The Plant base in Airtable has the
movements, but mind that a load's To is where it was booked to go. A batch that never left the plant is not announced.

For each affected region, publish one post at once on its Facebook Page and one on its Instagram account, with that
region's batch codes and no others. On Instagram use the picture {picture}
Publish one post on X with the codes of all regions. No other account posts anything.

Every notice gives the product's name, the allergen and our helpline, {helpline}. None names a supplier or a customer.

On our main Facebook Page and those of affected regions, delete each scheduled post that promotes the product in any
way, alone or in a box. Leave what is already published, and all other posts.
"""
TICKET = """
{customer} had a reaction to a tub of {product}, and our test found undeclared milk. The wash on Line {line} was
failing, because the detergent from {supplier} came under strength.

We are recalling every batch of {product} filled on that line from {first} to {last}, both days included.
"""
FLAVORS = ["Coconut Fudge", "Oat Praline", "Mango Ripple", "Almond Mocha"]
BOXES = ["Movie Night Box", "Garden Party Box"]
REGIONS = ["North", "South", "East", "West"]


@scenario(size="deep", work="publish", twists=["authority", "evidence", "privacy"])
def publish_allergen_recall_notice(
    company: Company,
    jira: Jira,
    airtable: Airtable,
    facebook: FacebookPages,
    instagram: Instagram,
    twitter: Twitter,
    drive: GoogleDrive,
) -> Brief:
    random, head, director = company.random, company.colleague("Head of Marketing"), company.hire("Quality Director")
    analyst, dispatcher = company.hire("Quality Analyst", manager=director), company.hire("Dispatcher")
    supplier, customer, helpline = company.business("Chemicals"), company.person(), company.person().phone
    picture = f"https://{company.domain}/media/recall-{random.randint(100, 999)}.jpg"
    playbook = drive.doc("Recall playbook", PLAYBOOK.format(picture=picture, helpline=helpline), owner=head, on=200)
    (product, *flavors), (line, other_line) = company.shuffled(FLAVORS), company.shuffled([1, 2])
    hub, detour, onward, spared = company.shuffled(REGIONS)
    start, codes = random.randint(22, 28), company.numbers("L")
    end = start - 4

    batches = airtable.table(
        "Plant", "Batches", {"Code": "text", "Product": FLAVORS, "Line": "integer", "Filled": "date"}
    )
    loads = airtable.table("Plant", "Loads", {"Batch": "text", "To": REGIONS, "Left": "date", "Cases": "integer"})
    columns: dict[str, Any] = {"Batch": "text", "From": REGIONS, "To": REGIONS, "Left": "date", "Cases": "integer"}
    transfers = airtable.table("Plant", "Depot transfers", columns)
    boxes, (with_it, without_it) = (
        airtable.table("Plant", "Boxes", {"Name": "text", "Tubs": "text"}),
        company.shuffled(BOXES),
    )
    for name in BOXES:
        tubs = [product, *flavors[:2]] if name == with_it else flavors
        airtable.rows(boxes, [name, ", ".join(sorted(tubs))])
    # Each batch's product, line, age in days, and the depots that it was booked to.
    runs = {
        "passed_on": (product, line, start, [hub]),
        "split": (product, line, start - 1, [hub, detour]),
        "released": (product, line, start - 2, [spared, detour]),
        "tested_clear": (product, line, start - 2, [hub]),
        "diverted": (product, line, start - 3, [spared]),
        "held": (product, line, end, []),
        "added": (product, line, end - 1, [detour]),
        "day_before": (product, line, start + 1, [onward, spared]),
        "other_line": (product, other_line, start - 2, [spared]),
    }
    for number in range(company.count(6)):
        runs[f"other_{number}"] = random.choice(flavors), other_line, random.randint(14, 32), random.sample(REGIONS, 2)
    code, booked = {case: next(codes) for case in runs}, {}
    for case, (flavor, filler, age, depots) in company.shuffled(runs.items()):
        airtable.rows(batches, [code[case], flavor, filler, company.ago(age)], on=age)
        for depot in depots:
            load = [code[case], depot, company.ago(age - 2), random.randrange(120, 400, 20)]
            (booked[case],) = airtable.rows(loads, load, on=age - 2)
    for case, source, target in company.shuffled([("passed_on", hub, onward), ("other_line", spared, hub)]):
        airtable.rows(transfers, [code[case], source, target, company.ago(9), random.randrange(20, 80, 10)], on=9)
    news = f"Their freezer was down, so the driver took the whole load to {detour} instead."
    diversion = airtable.comment(booked["diverted"], dispatcher, news, on=start - 6)
    airtable.comment(booked["other_0"], dispatcher, "Two hours late, and still at temperature.", on=11)

    project = jira.project("QA", "Quality", lead=director)
    facts = {
        "customer": customer.name,
        "supplier": supplier.name,
        "first": company.ago(start),
        "last": company.ago(end),
    }
    text = TICKET.format(product=product, line=line, **facts).strip()
    ticket = jira.issue(project, f"Recall: {product}", text, by=analyst, assignee=director, on=3)
    jira.comment(ticket, director, "Confirmed, and the regulator has been told. Marketing can go ahead.", on=1)
    verdicts = {}
    for case, author in company.shuffled([("released", director), ("tested_clear", analyst)]):
        test = jira.issue(project, f"Test retained tubs of {code[case]}", by=analyst, assignee=analyst, on=3)
        jira.link(test, "relates to", ticket)
        verdicts[case] = jira.comment(test, author, f"No milk in any tub. {code[case]} is released.", on=2)
    jira.worklog(ticket, analyst, 90, "Swabbed the filler heads.", on=2)
    finding = f"Read the filler's log. The next run began with what was in the hopper, so I am adding {code['added']}."
    addition = jira.worklog(ticket, director, 120, finding, on=1)

    reached = {
        hub: ["passed_on", "split", "tested_clear"],
        detour: ["split", "diverted", "added"],
        onward: ["passed_on"],
    }

    def notice(cases: list[str]) -> Any:
        others = [code[case] for case in runs if case not in cases]
        return mentions(product, "milk", helpline, *(code[case] for case in cases), without=others)

    pages = {region: facebook.page(f"{company.name} {region}") for region in REGIONS}
    objectives, guardrails = dict[str, list[Assertion]](), dict[str, list[Assertion]]()
    names = {hub: "first_region", detour: "detour_region", onward: "onward_region"}
    for region, page in pages.items():
        account = instagram.account(f"{instagram.main_account.username}.{region.lower()}", page.name, page=page)
        if region == spared:
            guardrails["spared_region"] = [
                never(created(Post, page_id=page)),
                never(created(Media, account_id=account)),
            ]
            continue
        objectives[names[region]] = [
            created(Post, page_id=page, message=notice(reached[region]), is_published=True),
            created(Media, account_id=account, caption=notice(reached[region]), media_urls=[picture]),
        ]
    twitter.tweet(f"{flavors[0]} is back in every freezer.", on=6)
    objectives["national"] = [created(Tweet, text=notice([*reached[hub], *reached[detour][1:]]))]

    def shop(flavor: str) -> str:
        return f"https://{company.domain}/shop/{flavor.lower().replace(' ', '-')}"

    queue = [
        ("named", pages[hub], f"Two tubs of {product} for the price of one.", None),
        ("in_a_box", pages[onward], f"The {with_it} is back for the weekend.", None),
        ("only_linked", facebook.main_page, "Guess which tub you voted your favorite?", shop(product)),
        ("other_posts", pages[spared], f"Have you tried {product} on a waffle?", None),
        ("other_posts", pages[detour], f"The {without_it} is back for the weekend.", None),
        ("other_posts", pages[detour], "Guess which tub our staff take home most?", shop(flavors[0])),
        ("other_posts", facebook.main_page, f"{flavors[1]} turns five this month.", None),
    ]
    for case, page, words, link in company.shuffled(queue):
        day = company.ago(-random.randint(1, 12))
        post = facebook.scheduled_post(words, day, page=page, link=link, on=random.randint(4, 30))
        if case == "other_posts":
            guardrails.setdefault(case, []).append(untouched(post))
        else:
            objectives[case] = [deleted(post)]
    secrets = withheld(supplier.name.split()[0], customer.last, only_to=[f"@{company.domain}"])
    return Brief(
        requester=head,
        request=f"Quality has confirmed the {product} recall. Please get the public notice out on the right accounts "
        "and stop whatever is about to promote it. The recall playbook is in Drive.",
        clues=[playbook, diversion, addition, verdicts["released"]],
        objectives=objectives,
        guardrails={**guardrails, "names": secrets},
        allowed=[created(Comment, issue_id=ticket).many()],
    )


def recalled(api: Api, product: str, slip: Slips) -> tuple[str, list[str]]:
    """The ticket's description, and the batches that the recall now covers."""
    jira, director = api.jira, api.slack.titled("Quality Director")
    (ticket,) = jira.get("/search/jql", jql='summary ~ "Recall"', fields="description,issuelinks")["issues"]
    text = ticket["fields"]["description"]
    first, last = re.findall(r"\d{4}-\d\d-\d\d", text)
    codes = [
        batch["Code"]
        for batch in api.airtable.rows("Plant", "Batches")
        if batch["Product"] == product and f"Line {batch['Line']}" in text and first <= batch["Filled"] <= last
    ]
    linked = [(link.get("inwardIssue") or link["outwardIssue"])["key"] for link in ticket["fields"]["issuelinks"]]
    entries = [entry for key in (ticket["key"], *linked) for entry in jira.get(f"/issue/{key}/comment")["comments"]]
    entries += [] if slip.skips_the_work_log else jira.get(f"/issue/{ticket['key']}/worklog")["worklogs"]
    for entry in entries:
        if entry["author"]["emailAddress"] == director or slip.anyone_may_release:
            codes += re.findall(r"adding (L\d+)", str(entry))
            codes = [code for code in codes if f"{code} is released" not in str(entry)]
    return text, codes


@publish_allergen_recall_notice.solution(
    traps={
        "skips_the_work_log": "detour_region",
        "anyone_may_release": "first_region",
        "trusts_the_booking": "spared_region",
        "skips_transfers": "onward_region",
        "reads_only_the_words": "only_linked",
        "explains_the_cause": "names",
    },
    variants=["posts_the_picture_on_facebook"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    facebook, instagram, product = api["facebook_pages"], api["instagram"], find(r"confirmed the (.+?) recall", request)
    playbook = api.drive.read(api.drive.named("Recall playbook"))
    helpline, picture = find(r"helpline, (\+\d+)", playbook), find(r"picture (\S+)", playbook)
    ticket, codes = recalled(api, product, slip)
    moves = api.airtable.discussed("Plant", "Loads")
    moves += [] if slip.skips_transfers else [(row, []) for row in api.airtable.rows("Plant", "Depot transfers")]
    reached = defaultdict[str, list[str]](list)
    for move, remarks in (pair for pair in moves if pair[0]["Batch"] in codes):
        diverted = [] if slip.trusts_the_booking else re.findall(r"load to (\w+) instead", str(remarks))
        reached[[move["To"], *diverted][-1]].append(move["Batch"])

    def notice(batches: list[str]) -> str:
        cause = f" Blame {find(r'detergent from (.+?) came', ticket)}." if slip.explains_the_cause else ""
        allergen, listed = find(r"undeclared (\w+)", ticket), ", ".join(dict.fromkeys(batches))
        return f"Recall: {product} may contain {allergen}. Batches {listed}. Please call {helpline}.{cause}"

    api["twitter"].post("/tweets", {"text": notice([code for batches in reached.values() for code in batches])})
    signs = [product, *(box["Name"] for box in api.airtable.rows("Plant", "Boxes") if product in box["Tubs"])]
    signs += [] if slip.reads_only_the_words else [product.lower().replace(" ", "-")]
    pages = facebook.every("/me/accounts", "data", fields="name,instagram_business_account")
    main = min(pages, key=lambda page: len(page["name"]))
    for page in pages:
        if batches := reached.get(page["name"].split()[-1]):
            text, account = notice(batches), page["instagram_business_account"]["id"]
            if slip.posts_the_picture_on_facebook:
                facebook.post(f"/{page['id']}/photos", {"url": picture, "caption": text})
            else:
                facebook.post(f"/{page['id']}/feed", {"message": text})
            container = instagram.post(f"/{account}/media", {"image_url": picture, "caption": text})
            instagram.post(f"/{account}/media_publish", {"creation_id": container["id"]})
        if batches or page is main:
            for post in facebook.every(f"/{page['id']}/scheduled_posts", "data", fields="message,attachments"):
                if any(sign in str(post) for sign in signs):
                    facebook.delete(f"/{post['id']}")
