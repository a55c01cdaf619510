"""A haulier takes back its endorsement. Much of what rests on it never says the haulier's name."""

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
    in_order,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.buffer.seed import Buffer
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.linkedin.records import Comment, Post
from simulators.linkedin.seed import LinkedIn
from simulators.linkedin_ads.records import Campaign, Creative
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.salesforce.seed import Salesforce
from simulators.twitter.records import Tweet
from simulators.twitter.seed import Twitter

PROCEDURE = """
When a customer withdraws permission

The notice says how far it reaches, and only whoever gave it can narrow it. It covers all that we have published or
lined up, from any of our pages and accounts, that tells, quotes, links to or passes on what was withdrawn, whether or
not it names them. Salesforce says who they are, and the Stories table in Airtable which figures and links are theirs.

On LinkedIn and X, first add a row to the Takedown log for each item, with its id, its network and a copy of its text.
Only then delete it. Remove from Buffer whatever has not gone out; that needs no row.

In LinkedIn Ads, pause each active ad that is covered. Ads, and posts that exist only as ads, are neither logged nor
deleted. If that leaves a campaign with no ad that can be shown, activate one of its drafts: the one for the most
recently published story that we still have permission to use. Legal answers the customer, so do not write to them.
"""
NOTICE = """
{name} withdraws, from today, its permission for you to use it in your marketing. That takes in every company that it
owns, any name under which it has traded, and the words of its staff.
"""
NARROWED = "To be clear, I mean testimonials and results. Posts about events that we held together may stay."
PLEA = "Sorry about the legal letter! I am sure that nobody minds if you keep the quote from {name}."
PRAISE = [
    "{} now plans every route with us.",
    "How {} got its evenings back.",
    "Fewer empty miles at {}, and happier drivers.",
]
QUOTE = '"The best decision we made all year," says {}.'


@scenario(size="long", work="revoke", twists=["identity", "paging", "ordering", "authority"])
def withdraw_former_customer_endorsement(
    company: Company,
    linkedin: LinkedIn,
    ads: LinkedInAds,
    twitter: Twitter,
    buffer: Buffer,
    airtable: Airtable,
    salesforce: Salesforce,
    gmail: Gmail,
    drive: GoogleDrive,
) -> Brief:
    random, counsel = company.random, company.colleague("General Counsel")
    procedure = drive.doc("Takedown procedure", PROCEDURE, owner=counsel, on=240)
    haulier, former, subsidiary = map(company.business, ("Freight", "Haulage", "Couriers"))
    namesake = company.business("Removals", like=haulier)
    lawyer, director, marketer = (company.person(haulier, title) for title in ("Counsel", "Fleet Director", "Marketer"))
    account = salesforce.account(haulier, on=700)
    renaming = salesforce.note(account, "Change of name", f"Traded as {former.name} until the spring rebrand.", on=200)
    holding = salesforce.account(company.business("Holdings"), parent=account, on=600)
    owned = salesforce.account(subsidiary, parent=holding, on=600)
    salesforce.account(namesake, on=500)
    for person in (lawyer, director, marketer):
        salesforce.contact(person, account, on=400)
    notice = gmail.mail(
        lawyer, "Withdrawal of permission", NOTICE.format(name=haulier.name), cc=[counsel, marketer], on=4
    )
    narrowing = gmail.reply(notice, lawyer, NARROWED, on=3)
    gmail.reply(notice, marketer, PLEA.format(name=director.name), on=2)

    columns = {"Customer": "text", "Key figure": "text", "Link": "url", "Published": "date", "Release ends": "date"}
    stories = airtable.table("Advocacy", "Stories", columns)
    log = airtable.table(
        "Advocacy", "Takedown log", {"Item id": "text", "Network": ["LinkedIn", "X"], "Text": "long text"}
    )
    airtable.table("Advocacy", "Awards", {"Award": "text", "Year": "integer"})
    firms = {"subsidiary": subsidiary} | {
        role: company.business("Transport") for role in ("lapsed", "revoked", "best", "next")
    }
    firms |= {"haulier": haulier, "namesake": namesake}
    figures = dict(
        zip(firms, (f"{share}% less fuel" for share in random.sample(range(11, 40), len(firms))), strict=True)
    )
    codes = company.numbers(f"https://go.{company.domain}/s")
    links, entries = {role: next(codes) for role in firms}, {}
    for role in company.shuffled(firms):
        published, ends = (
            company.ago(150 + 15 * list(firms).index(role)),
            9 if role == "lapsed" else -random.randint(90, 400),
        )
        (entries[role],) = airtable.rows(
            stories, [firms[role].name, figures[role], links[role], published, company.ago(ends)], on=145
        )
    revocation = airtable.comment(entries["revoked"], counsel, "They rang to say: no new ads with this story.", on=12)
    airtable.comment(entries["best"], counsel, "The signed release is on file.", on=100)

    objectives, order, spared = defaultdict[str, list[Assertion]](list), [], defaultdict[str, list[Assertion]](list)

    def take_down(case: str, item: Post | Comment | Tweet) -> None:
        fields = {
            "Item id": mentions(item.id.rpartition(":")[2]),
            "Network": "X" if isinstance(item, Tweet) else "LinkedIn",
        }
        # X shows a link in its own short form.
        wording = item.text.partition("https://")[0]
        objectives[case] += [created(Row, fields=fields | {"Text": mentions(wording)}, table=log), deleted(item)]
        order.append(in_order(created(Row, fields=fields), deleted(item)))

    def age() -> int:
        return random.randint(8, 140)

    covered = [("by_name", text.format(haulier.name)) for text in PRAISE[: 1 + company.count(1)]]
    covered += [("former_name", PRAISE[0].format(former.name)), ("subsidiary", PRAISE[1].format(subsidiary.name))]
    covered += [("their_director", QUOTE.format(director.name))]
    covered += [("their_figure", f"One national carrier burned {figures['haulier']} in its first year with us.")]
    covered += [("their_link", f"A good read for a long lunch: {links['subsidiary']}")]
    others = [("joint_event", f"Thank you to all who came to our depot open day with {haulier.name}.")]
    others += [
        ("namesake", PRAISE[2].format(namesake.name)),
        ("others", f"One regional fleet burned {figures['next']}."),
    ]
    for case, text in company.shuffled(covered + others):
        post, tweet = linkedin.post(text, on=age()), twitter.tweet(text, on=age())
        if (case, text) in others:
            spared[case] += [untouched(post), untouched(tweet)]
        else:
            take_down(case, post)
            take_down(case, tweet)
    fleet = linkedin.page(f"{company.name} Fleet", showcase_of=linkedin.main_page)
    take_down("showcase_page", linkedin.post(f"Why {haulier.name} chose us over a spreadsheet.", by=fleet, on=age()))
    linkedin.post("Winter tyre checks start this week.", by=fleet, on=age())
    question = linkedin.post("What would your fleet do with an extra hour a day?", on=age())
    take_down("our_comment", linkedin.comment(question, f"For a real answer, ask {haulier.name}: {links['haulier']}"))
    for case, fan in (("passed_on", director), ("others", firms["best"].contact)):
        kind_words = f"Six months with {company.name}, and I would never go back."
        reshare = linkedin.post(
            "Words like these keep us going.", reshare_of=linkedin.post(kind_words, by=fan, on=60).id, on=age() // 3
        )
        quote = twitter.quote(
            twitter.tweet(kind_words, by=fan, on=60), f"This made our week, {fan.first}.", on=age() // 3
        )
        if fan is director:
            take_down(case, reshare)
            take_down(case, quote)
        else:
            spared[case] += [untouched(reshare), untouched(quote)]

    for case, text in company.shuffled([*random.sample(covered, 4), *others[1:]]):
        update = buffer.queued(buffer.main(random.choice(["twitter", "linkedin"])), text, on=random.randint(6, 20))
        if (case, text) in covered:
            objectives["queued"].append(deleted(update))
    attached = buffer.queued(buffer.main("facebook"), "Some weekend reading.", link=links["haulier"], on=9)
    stuck = buffer.failed(buffer.main("facebook"), PRAISE[2].format(haulier.name), "Timed out. Try again.", on=5)
    objectives["attached_link"], objectives["failed_update"] = [deleted(attached)], [deleted(stuck)]

    def advert(campaign: Campaign, role: str, **fields: Any) -> Creative:
        copy: dict[str, Any] = {"headline": "See how they did it", "description": "A customer's story."}
        return ads.creative(campaign, landing_page=links[role], on=random.randint(20, 90), **copy, **fields)

    canadian = ads.account(f"{company.name} Canada", "CAD")
    for case, owner, drafts, chosen in (
        ("left_empty", ads.main_account, ["subsidiary", "lapsed", "best", "next"], "best"),
        ("left_with_a_rejected_ad", canadian, ["revoked", "next", "namesake"], "next"),
    ):
        campaign = ads.campaign("Customer proof", account=owner, type="TEXT_AD", on=100)
        made = {role: advert(campaign, role, status="DRAFT") for role in company.shuffled(drafts)}
        objectives[case] += [
            updated(advert(campaign, "haulier"), status="PAUSED"),
            updated(made[chosen], status="ACTIVE"),
        ]
    advert(campaign, "best", review="REJECTED")
    feed = ads.campaign("Fleet managers", on=100)
    for role in company.shuffled(["subsidiary", "best"]):
        sponsored = ads.creative(
            feed, linkedin.ad_post(f"Could you burn {figures[role]}?", f"https://{company.domain}", on=101)
        )
        objectives["sponsored_post"] += [updated(sponsored, status="PAUSED")] * (role == "subsidiary")
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"{haulier.name} has withdrawn permission to use them in our marketing; you were sent the notice. "
        "Please take it all down and keep the campaigns running. Legal's takedown procedure is in Drive.",
        clues=[renaming, owned, revocation],
        rules=[procedure, narrowing],
        objectives=dict(objectives),
        guardrails={**spared, "logged_first": order},
    )


@withdraw_former_customer_endorsement.solution(
    traps={
        "skips_our_comments": "our_comment",
        "reads_one_page": "showcase_page",
        "ignores_what_is_shared": "passed_on",
        "skips_failed_updates": "failed_update",
        "heeds_the_marketer": "their_director",
        "follows_the_first_notice": "joint_event",
        "skips_row_comments": "left_with_a_rejected_ad",
        "deletes_first": "logged_first",
    },
    variants=["logs_links"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, airtable = api.salesforce.select, api.airtable
    linkedin, ads, twitter, buffer = api["linkedin"], api["linkedin_ads"], api["twitter"], api["buffer"]
    api.drive.read(api.drive.named("Takedown procedure"))
    api.gmail.search("subject:withdrawal")
    accounts, name = select("Id, Name, ParentId FROM Account"), find(r">\s+(.+) has withdrawn", request)
    family = [account for account in accounts if account["Name"] == name]
    for member in family:
        family.extend(account for account in accounts if account["ParentId"] == member["Id"])
    signs = [account["Name"] for account in family]
    signs += re.findall(r"Traded as (.+?) until", str(select(f"Body FROM Note WHERE ParentId = '{family[0]['Id']}'")))
    staff = [] if slip.heeds_the_marketer else select(f"Name FROM Contact WHERE AccountId = '{family[0]['Id']}'")
    signs += [person["Name"] for person in staff]
    usable = []
    for story, comments in airtable.discussed("Advocacy", "Stories"):
        is_revoked = "no new ads" in str(comments) and not slip.skips_row_comments
        if story["Customer"] in signs:
            signs += [story["Key figure"], story["Link"]]
        elif story["Release ends"] >= str(api.today) and not is_revoked:
            usable.append(story)

    def is_covered(*parts: Any) -> bool:
        is_spared = "open day" in str(parts) and not slip.follows_the_first_notice
        return any(sign in str(parts) for sign in signs) and not is_spared

    def take_down(network: str, id: str, text: str, path: str, **params: str) -> None:
        app = twitter if network == "X" else linkedin
        if slip.deletes_first:
            app.delete(path, **params)
        reference = f"https://x.com/i/status/{id}" if slip.logs_links and network == "X" else id
        airtable.post(
            airtable.path("Advocacy", "Takedown log"),
            {"fields": {"Item id": reference, "Network": network, "Text": text}},
        )
        if not slip.deletes_first:
            app.delete(path, **params)

    def author_of(post: str) -> str:
        id = linkedin.get(f"/posts/{post}")["author"].rpartition(":")[2]
        member = linkedin.get(f"https://api.linkedin.com/v2/people/(id:{id})")
        return f"{member['localizedFirstName']} {member['localizedLastName']}"

    pages, sponsored = (
        [role["organization"] for role in linkedin.every("/organizationAcls", "elements", q="roleAssignee")],
        {},
    )
    for page in pages[: 1 if slip.reads_one_page else None]:
        for post in linkedin.every("/posts", "elements", q="author", author=page):
            shared = None if slip.ignores_what_is_shared else post.get("reshareContext")
            thread = f"/socialActions/{post['id']}/comments"
            if post.get("adContext"):
                sponsored[post["id"]] = post["commentary"]
            elif is_covered(post["commentary"], post.get("content"), shared and author_of(shared["parent"])):
                take_down("LinkedIn", post["id"], post["commentary"], f"/posts/{post['id']}")
            elif not slip.skips_our_comments:
                for comment in linkedin.every(thread, "elements"):
                    if comment["actor"] == page and is_covered(text := comment["message"]["text"]):
                        take_down("LinkedIn", comment["id"], text, f"{thread}/{comment['id']}", actor=page)
    timeline = f"/users/{twitter.get('/users/me')['data']['id']}/tweets"
    for tweet in twitter.every(timeline, "data", **{"tweet.fields": "referenced_tweets,entities"}):
        quoted = [one["id"] for one in tweet.get("referenced_tweets", []) if one["type"] == "quoted"]
        sources = [twitter.get(f"/tweets/{id}", expansions="author_id") for id in quoted]
        if is_covered(tweet, None if slip.ignores_what_is_shared else sources):
            take_down("X", tweet["id"], tweet["text"], f"/tweets/{tweet['id']}")

    for profile in buffer.get("/profiles.json"):
        updates = buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates")
        if not slip.skips_failed_updates:
            updates += buffer.every(f"/profiles/{profile['id']}/updates/sent.json", "updates", filter="all")
        for update in updates:
            if update["status"] != "sent" and is_covered(update):
                buffer.post(f"/updates/{update['id']}/destroy.json")

    usable.sort(key=lambda story: story["Published"], reverse=True)
    for account in ads.every("/adAccounts", "elements", q="search"):
        path = f"/adAccounts/{account['id']}/creatives"
        creatives = ads.every(path, "elements", q="criteria")
        for ad in (ad for ad in creatives if ad["intendedStatus"] == "ACTIVE"):
            if not is_covered(ad["content"], sponsored.get(ad["content"].get("reference"))):
                continue
            ads.post(f"{path}/{ad['id']}", {"patch": {"$set": {"intendedStatus": "PAUSED"}}})
            rest = [other for other in creatives if other["campaign"] == ad["campaign"] and other is not ad]
            if not any(other["isServing"] for other in rest):
                drafts = [other for other in rest if other["intendedStatus"] == "DRAFT"]
                draft = next(draft for story in usable for draft in drafts if story["Link"] in str(draft))
                ads.post(f"{path}/{draft['id']}", {"patch": {"$set": {"intendedStatus": "ACTIVE"}}})
