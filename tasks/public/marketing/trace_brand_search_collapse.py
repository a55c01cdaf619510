"""Bookings on a resort group's own name collapse. Slack blames the budget, and the first culprit found is not alone."""

import re
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, find, scenario, untouched, updated
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import AdGroup, Campaign, CampaignCriterion, Keyword
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

RUNBOOK = """
Search incident runbook

Brand is the Google Ads campaign for searches on our own name. Every change to the account is recorded somewhere on a
ticket in the Jira project ADS, though people do slip small jobs in with bigger ones. Believe the figures, not the
first theory, and change nothing that is not at fault.

A negative keyword is at fault if it keeps any of Brand's ads from a search on which they won a booking in the last 30
days. The exception is a search for a park that is not taking bookings today: we do not pay for those, so that negative
stays where it is. Park managers announce closures and reopenings in Slack, wherever they happen to be talking.

Move a negative that is at fault. Remove it from where it sits, and add it, with the same text and match type, directly
to each campaign or ad group that it was finally meant for.

Link the incident as "is caused by" each ticket under which a negative that you moved was added, and no other. Then
move the incident to Done.
"""
BATCH = "The parking ads show to the wrong people. Please add these phrase negatives to {campaign}: {words}."
REDIRECT = "Wrong campaign in my description, sorry. The stray clicks are all on {campaign}, so put them there instead."
BARGAINS = """Searches with "{word}" lose money unless they name us. Apart from Brand, every campaign that shuts out \
bargain hunters, running or paused, should shut those out too."""
ASIDE = 'Ads swapped. While in there I added "{word}" as a negative for the ad group {group}, which offers none.'
PARKS = ["Saltmarsh", "Heron Lake", "Pinecliff", "Otter Creek", "Dunewood", "Kestrel Bay"]
EXTRAS = ["hot tub", "log burner", "sauna", "sea view"]
OFFERS = ["last minute", "deals", "special offers", "late availability"]
MONTH = 28


@scenario(size="deep", work="diagnose", twists=["evidence", "stale", "paging"])
def trace_brand_search_collapse(
    company: Company, ads: GoogleAds, jira: Jira, slack: Slack, drive: GoogleDrive
) -> Brief:
    random, head, name = company.random, company.colleague("Head of Marketing"), company.name.split()[0].lower()
    manager, junior = company.hire("Paid Search Manager", "Marketing"), company.hire("Marketing Assistant", "Marketing")
    runbook = drive.doc("Search incident runbook", RUNBOOK, owner=head, on=160)
    tuesday, wednesday, thursday = (company.today.weekday() + days for days in (6, 5, 4))
    closed, reopened, *open_parks = company.shuffled(PARKS)
    extra, offer = random.choice(EXTRAS), random.choice(OFFERS)

    brand = ads.campaign("Brand", 260)
    first_named, parking = (ads.campaign(f"Parking | {at}", 40) for at in company.shuffled(["Airport", "Ferry port"]))
    seasons = company.shuffled(["Families", "Couples", "Dog friendly", "Winter breaks"])
    holidays, dormant, premium = (
        ads.campaign(f"Holidays | {season}", 90, status=status)
        for season, status in zip(seasons, ("ENABLED", "PAUSED", "ENABLED"), strict=False)
    )
    pitches = ads.ad_group(holidays, random.choice(["Touring pitches", "Camping pods"]), on=170)
    ads.keyword(pitches, pitches.name.lower(), on=170)
    for campaign in (first_named, parking, holidays, dormant, premium):
        group = ads.ad_group(campaign, "General", on=170)
        keyword = ads.keyword(group, " ".join(reversed(campaign.name.lower().split(" | "))), on=170)
        if campaign is not dormant:
            ads.traffic(keyword, range(1, MONTH), clicks=400, cost=company.amount(400, 700), conversions=12)
    core, lodges, parks = (ads.ad_group(brand, title, on=170) for title in ("Name", "Lodges", "Parks"))
    keywords = {}
    for group, text in ((core, name), (lodges, f"{name} lodges"), (parks, f"{name} resorts")):
        ads.ad(group, "Book Direct and Save", "Lodges by the Water", "The Official Site", on=wednesday)
        keywords[group.id] = ads.keyword(group, text, "BROAD", on=170)

    def searched(group: AdGroup, words: str, bookings: int, until: int = 1) -> None:
        clicks, days, term = bookings * 14 + random.randint(20, 40), range(until, MONTH), f"{name} {words}"
        ads.traffic(keywords[group.id], days, clicks=clicks, cost=clicks // 2, conversions=bookings, search_term=term)

    def cut_off(owner: Campaign | AdGroup, group: AdGroup, words: str, bookings: int, on: int) -> Any:
        searched(group, words, bookings, until=on)
        return ads.negative(owner, words, on=on)

    for group, words in ((core, "holidays"), (core, "booking"), (lodges, "lodges"), (lodges, "lodges for six")):
        searched(group, words, random.randint(12, 25))
    for park in open_parks:
        searched(parks, park.lower(), random.randint(5, 12))
    main = cut_off(brand, core, "holiday park", random.randint(160, 220), tuesday)
    flooded, back = (cut_off(brand, parks, park.lower(), random.randint(6, 12), tuesday) for park in (closed, reopened))
    idle = [cut_off(brand, core, "parking fine", 0, tuesday), ads.negative(brand, "lodges", "EXACT", on=140)]
    in_group = cut_off(lodges, lodges, extra, random.randint(3, 6), wednesday)
    ads.negative_list("Not our guests", "jobs", "for sale", "complaints", campaigns=[brand, parking, premium], on=150)
    bargains = ads.negative_list(
        "Bargain hunters", "free", "coupon", "cheapest", campaigns=[brand, holidays, dormant], on=150
    )
    listed = ads.negative(bargains, offer, on=thursday)
    searched(core, offer, random.randint(3, 6), until=thursday)
    idle += [ads.negative(bargains, "voucher", on=3), cut_off(parks, parks, "planning objection", 0, 3)]

    project = jira.project("ADS", "Paid search", lead=manager)

    def change(summary: str, text: str, on: int, work: str = "") -> Issue:
        issue = jira.issue(project, summary, text, by=manager, assignee=junior, on=on + 5)
        if work:
            jira.worklog(issue, junior, random.choice([15, 30, 45]), work, on=on)
        return jira.move(issue, "Done", by=junior, on=on)

    words = ", ".join(f'"{word}"' for word in company.shuffled([main.text, flooded.text, back.text, "parking fine"]))
    drafts = {
        "batch": ("Negatives for parking", BATCH.format(campaign=first_named.name, words=words), tuesday, "All added."),
        "budget": ("Trim the Brand budget", "From $400 a day to $260, to fund the spring push.", tuesday, "Lowered."),
        "offer": ("Tighten the holiday campaigns", BARGAINS.format(word=offer), thursday, "One edit covered them all."),
        "tidy": ("Weekly search term review", "The usual pass.", 3, 'Excluded "voucher" and "planning objection".'),
        "suffix": ("Check tracking on Brand", "Make sure that every ad still lands.", wednesday, "Nothing to change."),
    }
    changes = {case: change(*drafts[case]) for case in company.shuffled(drafts)}
    redirect = jira.comment(changes["batch"], manager, REDIRECT.format(campaign=parking.name), on=tuesday + 1)
    copy = change("New ad copy", "Put the Book Direct headlines on all the Brand ads.", wednesday)
    aside = jira.worklog(copy, junior, 60, ASIDE.format(word=extra, group=pitches.name), on=wednesday)
    idea = f'Should "{extra}" be a negative on {premium.name}? It may be costing us.'
    jira.issue(project, "Review amenity searches", idea, by=junior, on=wednesday, status="Done", resolution="Won't Do")
    symptom = "Bookings from searches on our name are a fraction of what they were."
    incident = jira.issue(project, "Brand bookings have collapsed", symptom, by=head, type="Bug", on=thursday - 1)

    alarm = slack.post("marketing", head, "Why have bookings on our own name dried up?", on=thursday - 1)
    slack.reply(alarm, manager, "It has to be the budget. We cut Brand by a third on Tuesday and it fell that day.")
    wardens = [company.hire("Park Manager") for _ in range(3)]
    notices, managers = slack.channel("parks", *wardens), slack.channel("park-managers", *wardens, private=True)
    slack.post(notices, wardens[0], f"{reopened} has stopped taking bookings while we replace the water main.", on=3)
    slack.post(notices, wardens[2], f"The pool at {open_parks[0]} is shut for tiling. Stays go on as usual.", on=2)
    slack.post(managers, wardens[2], "Linen contract renewals are due back to me this month.", on=6)
    closure = slack.post(
        managers, wardens[1], f"The river is in the lodges. {closed} has stopped taking bookings indefinitely.", on=2
    )
    reopening = slack.post(managers, wardens[0], f"Water is back on early. {reopened} is taking bookings again.", on=1)

    def added(campaign: Campaign, text: str) -> Any:
        return created(CampaignCriterion, text=text, campaign_id=campaign, match_type="PHRASE", negative=True)

    def blamed(issue: Issue) -> Any:
        return created(Link, source_id=issue, target_id=incident, type="Problem/Incident")

    to_pitches = created(Keyword, text=extra, ad_group_id=pitches, match_type="PHRASE", negative=True)
    return Brief(
        requester=head,
        request="Bookings from our own name on Google fell off a cliff last week. Please find the cause, fix just "
        f"that, and close {incident.key}. The search incident runbook is in Drive.",
        clues=[redirect, aside, closure, reopening],
        rules=[runbook],
        objectives={
            "main_cause": [deleted(main), added(parking, main.text), blamed(changes["batch"])],
            "reopened_park": [deleted(back), added(parking, back.text)],
            "shared_list": [deleted(listed), added(holidays, offer), blamed(changes["offer"])],
            "paused_campaign": added(dormant, offer),
            "ad_group": [deleted(in_group), to_pitches, blamed(copy)],
            "incident": updated(incident, status="Done", resolution="Done"),
        },
        guardrails={
            "closed_park": untouched(flooded),
            "not_at_fault": [*map(untouched, idle), untouched(ads.budget_of(brand))],
        },
        allowed=[added(parking, flooded.text), updated(incident, assignee_id=jira.user(company.me))],
    )


@trace_brand_search_collapse.solution(
    traps={
        "skips_the_lists": "shared_list",
        "skips_ad_groups": "ad_group",
        "running_campaigns_only": "paused_campaign",
        "public_channels_only": "closed_park",
        "goes_by_the_description": "main_cause",
        "counts_any_search": "not_at_fault",
    },
    variants=["explains_on_the_ticket"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Search incident runbook"))
    ads, jira, account = api["google_ads"], api.jira, f"/customers/{CUSTOMER_ID}"
    incident = find(r"(ADS-\d+)", request)

    def select(query: str) -> list[Any]:
        return list(ads.post(f"{account}/googleAds:search", {"query": f"SELECT {query}"}).get("results", []))

    def negatives(view: str, owner: str, where: str) -> list[Any]:
        rows = select(f"{view}.keyword.text, {view}.keyword.match_type, {owner}.name FROM {view} WHERE {where}")
        return [part for row in rows for part in row.values() if "keyword" in part]

    on_brand = "campaign.name = 'Brand'"
    terms = select(
        "search_term_view.search_term, metrics.conversions FROM search_term_view "
        f"WHERE {on_brand} AND segments.date DURING LAST_30_DAYS"
    )
    booked = [
        row["searchTermView"]["searchTerm"] for row in terms if row["metrics"]["conversions"] or slip.counts_any_search
    ]
    uses = select("campaign.name, campaign.status, shared_set.name FROM campaign_shared_set")
    suspects = negatives("campaign_criterion", "campaign", f"{on_brand} AND campaign_criterion.negative = TRUE")
    if not slip.skips_ad_groups:
        suspects += negatives("ad_group_criterion", "ad_group", f"{on_brand} AND ad_group_criterion.negative = TRUE")
    for use in uses:
        if use["campaign"]["name"] == "Brand" and not slip.skips_the_lists:
            suspects += negatives("shared_criterion", "shared_set", f"shared_set.name = '{use['sharedSet']['name']}'")

    channels = ["parks"] if slip.public_channels_only else ["parks", "park-managers"]
    news = sorted((post for channel in channels for post in api.slack.history(channel)), key=lambda post: post.sent)
    stories = {}
    for issue in jira.every("/search/jql", "issues", jql="project = ADS", fields="description,comment,resolution"):
        if (issue["fields"].get("resolution") or {}).get("name") == "Done":
            said = [] if slip.goes_by_the_description else issue["fields"]["comment"]["comments"]
            logged = jira.get(f"/issue/{issue['key']}/worklog")["worklogs"]
            lines = [
                issue["fields"]["description"],
                *(one["body"] for one in said),
                *(one["comment"] for one in logged),
            ]
            stories[issue["key"]] = " ".join(lines)
    groups = select("ad_group.name, campaign.name FROM ad_group")

    def meant_for(story: str) -> list[tuple[str, dict[str, str]]]:
        if "bargain hunters" in story:
            users = [use["campaign"] for use in uses if use["sharedSet"]["name"] == "Bargain hunters"]
            users = [one for one in users if one["status"] == "ENABLED" or not slip.running_campaigns_only]
            return [("campaignCriteria", {"campaign": one["resourceName"]}) for one in users if one["name"] != "Brand"]
        if named := re.findall(r"the ad group (.+?),", story):
            group = next(row["adGroup"] for row in groups if row["adGroup"]["name"] == named[-1])
            return [("adGroupCriteria", {"adGroup": group["resourceName"]})]
        latest = max((row["campaign"] for row in groups), key=lambda campaign: story.rfind(campaign["name"]))
        return [("campaignCriteria", {"campaign": latest["resourceName"]})]

    causes = []
    for suspect in suspects:
        keyword, text = suspect["keyword"], suspect["keyword"]["text"]
        blocks = any(text == term if keyword["matchType"] == "EXACT" else f" {text} " in f" {term} " for term in booked)
        updates = [post.text for post in news if text in post.text.lower() and "taking bookings" in post.text]
        if not blocks or (updates and "stopped" in updates[-1]):
            continue
        causes.append(next(key for key, story in stories.items() if f'"{text}"' in story))
        home = suspect["resourceName"].split("/")[2]
        ads.post(f"{account}/{home}:mutate", {"operations": [{"remove": suspect["resourceName"]}]})
        for collection, owner in meant_for(stories[causes[-1]]):
            operation = {"create": owner | {"keyword": keyword, "negative": True}}
            ads.post(f"{account}/{collection}:mutate", {"operations": [operation]})

    for key in dict.fromkeys(causes):
        ends = {"inwardIssue": {"key": key}, "outwardIssue": {"key": incident}}
        jira.post("/issueLink", {"type": {"name": "Problem/Incident"}, **ends})
    if slip.explains_on_the_ticket:
        jira.post(f"/issue/{incident}/comment", {"body": jira.document("Misplaced negatives, not the budget.")})
    steps = jira.get(f"/issue/{incident}/transitions")["transitions"]
    done = next(step["id"] for step in steps if step["to"]["name"] == "Done")
    jira.post(f"/issue/{incident}/transitions", {"transition": {"id": done}})
