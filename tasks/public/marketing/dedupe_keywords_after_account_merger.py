"""A language school holds each keyword twice. The copy that looks cheaper is not always the one that fills seats."""

from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, never, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS, Campaign, Keyword
from simulators.google_ads.seed import GoogleAds
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot

STANDARD = """
Enabled keywords are copies of one another if they have the same text (ignoring case) and match type, and their \
campaigns target the same places. One copy survives. Pause each of the others, at keyword level, and remove nothing.

# Choosing the survivor
1. It must be able to show an ad today to someone who searches for its very words. Do not alter the account to help it.
2. Of those that can, keep the one with the lowest cost per enrolment over the last {days} full days. A copy with no \
enrolments comes after any that has some.
3. If that does not settle it, keep the one with more clicks in those days.
Set the survivor's own bid to the highest that any of the copies now bids, whether its own or its ad group's.

# Enrolments
Google's conversions are only enquiry forms, so count from HubSpot. An enrolment is a deal won in the period for a \
place on a course, where we have kept the money. Deals stay Closed Won whatever happens afterwards.
Credit it to the keyword that last brought the student to our site before the deal was won.
"""
LANGUAGES = [
    *["spanish", "french", "german", "italian", "polish", "dutch", "greek", "arabic", "korean", "hindi", "turkish"],
    *["swedish", "danish", "czech", "welsh", "thai", "hebrew", "finnish", "latin", "urdu", "swahili", "persian"],
]
CANNOT_SERVE = ["paused_group", "ended_campaign", "no_live_ad", "blocked_by_a_list"]
MISCOUNTED = [
    "refund_in_a_note",
    "refund_on_a_list",
    "clicked_again",
    "parents_search",
    "exam_only",
    "won_too_long_ago",
]
NOT_COPIES = ["other_market", "other_match_type"]
REFUND = "Moving away before term starts. Returned the whole fee to their card today."
REMARKS = ["Prefers the evening group.", "Asked about parking.", "Has some school-level grammar already."]


@scenario(size="batch", work="deduplicate", twists=["evidence", "paging"], bare=[GoogleAds, HubSpot])
def dedupe_keywords_after_account_merger(
    company: Company, ads: GoogleAds, hubspot: HubSpot, confluence: Confluence
) -> Brief:
    random, period = company.random, company.random.choice([60, 75, 90])
    standard = confluence.page("Duplicate keyword standard", STANDARD.format(days=period), space="Marketing", on=140)
    hubspot.property(Contact, "ad_keyword_id", description="Written by the website on each visit from a Google ad")
    course, exam = hubspot.product("Ten-week course", 390), hubspot.product("Exam sitting, external candidate", 390)
    britain = ["United Kingdom"]
    ours, theirs, fenced = (ads.campaign(name, locations=britain) for name in ("Courses UK", "AGY_UK_01", "AGY_UK_02"))
    ended = ads.campaign("AGY_UK_03", locations=britain, end_date_time=f"{company.ago(6)} 23:59:59")
    irish = ads.campaign("AGY_UK_04", locations=["Ireland"])
    exclusions = ads.negative_list("Agency exclusions", "free", "jobs", "teacher", "torrent", campaigns=[fenced])
    students, clues = list[Contact](), list[Any]([standard])

    def copy(campaign: Campaign, language: str, case: str, bid: Decimal, cost: Decimal, clicks: int) -> Keyword:
        """`case` is what is wrong with this copy, if anything."""
        inherits, status = bid > 3 and random.random() < 0.5, "PAUSED" if case == "paused_group" else "ENABLED"
        group = ads.ad_group(campaign, language.capitalize(), bid if inherits else 1, status=status, on=170)
        ads.ad(group, f"Learn {language.capitalize()}", status="PAUSED" if case == "no_live_ad" else "ENABLED", on=170)
        text = f"{language} course" if campaign is ours else f"{language} course".title()
        match: Any = "EXACT" if case == "other_match_type" else "PHRASE"
        keyword = ads.keyword(group, text, match, bid=None if inherits else bid, on=170)
        ads.traffic(keyword, range(9, 56, 4), clicks=clicks, cost=cost, conversions=random.randint(3, 14))
        ads.traffic(keyword, range(100, 130, 6), clicks=random.randint(20, 200), cost=company.amount(40, 500))
        return keyword

    def enrol(keyword: Keyword, case: str = "", rival: Keyword | None = None) -> Contact:
        won, person = period + 9 if case == "won_too_long_ago" else random.randint(14, 45), company.person()
        student = hubspot.contact(person, on=won + 6, ad_keyword_id=keyword.id)
        deal = hubspot.deal(None, person.name, 390, stage="Closed Won", closes=company.ago(won), on=won + 2)
        hubspot.associate(deal, student, "Student")
        hubspot.line_item(deal, exam if case == "exam_only" else course)
        if case == "clicked_again" and rival:
            hubspot.change(student, on=won - 4, ad_keyword_id=rival.id)
        elif case == "parents_search" and rival:
            hubspot.associate(deal, hubspot.contact(company.person(), on=won + 3, ad_keyword_id=rival.id), "Payer")
        elif case == "refund_in_a_note":
            clues.append(hubspot.note(REFUND, student, on=won - 3))
        elif random.random() < 0.15:
            hubspot.note(random.choice(REMARKS), student, on=won - 1)
        return student

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    cases = company.shuffled([*CANNOT_SERVE, *MISCOUNTED, *NOT_COPIES, "no_enrolments", *["plain"] * company.count(4)])
    for case, language in zip(cases, company.shuffled(LANGUAGES), strict=False):
        home, away = company.shuffled([ours, theirs])
        away = {"ended_campaign": ended, "blocked_by_a_list": fenced, "other_market": irish}.get(case, away)
        cost, clicks, high = company.amount(150, 320), random.randint(70, 120), company.amount(4, 6)
        winner = copy(home, language, "", company.amount(2, 3), cost, clicks)
        # One enrolment more or fewer turns a lead of a fifth.
        their_cost = cost * Decimal("0.7" if case in (*CANNOT_SERVE, "no_enrolments") else "1.2")
        loser = copy(away, language, case, high, their_cost, clicks + (-20 if case == "no_enrolments" else 20))
        for _ in range(0 if case == "no_enrolments" else random.randint(1, 2)):
            students += [enrol(loser), enrol(winner)]
        if case in ("clicked_again", "parents_search"):
            students += [enrol(loser), enrol(winner, case, loser)]
        elif case in MISCOUNTED:
            extra = enrol(loser, case)
            if case == "refund_on_a_list":
                refunded = extra
        elif case == "blocked_by_a_list":
            ads.negative(exclusions, language)
        if case in NOT_COPIES:
            guardrails[case] += [untouched(winner), untouched(loser)]
        else:
            objectives[case] += [updated(loser, status="PAUSED"), updated(winner, cpc_bid_micros=int(high * MICROS))]
            guardrails["nothing_removed"].append(never(updated(loser, status="REMOVED")))

    hubspot.static_list("Evening groups", *random.sample(students, 7), on=12)
    hubspot.static_list("Withdrew, fee refunded", hubspot.contact(company.person(), on=200), refunded, on=8)
    hubspot.static_list("Conversation club", *random.sample(students, 5), on=5)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Since we folded the old agency's campaigns into our Google Ads account we have the same keywords in "
        "several places, bidding against ourselves. Keep one of each, please. Our standard for it is in Confluence.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@dedupe_keywords_after_account_merger.solution(
    traps={
        "skips_the_lists": "refund_on_a_list",
        "reads_the_current_keyword": "clicked_again",
        "credits_every_contact": "parents_search",
        "skips_line_items": "exam_only",
        "overlooks_end_dates": "ended_campaign",
        "overlooks_the_ads": "no_live_ad",
        "overlooks_shared_negatives": "blocked_by_a_list",
    },
    variants=["bids_before_pausing"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, account = api.hubspot, f"/customers/{CUSTOMER_ID}"
    first = api.today - timedelta(int(find(r"last (\d+) full", api.confluence.read("Duplicate keyword standard"))))

    def select(fields: str, source: str) -> list[Any]:
        query = {"query": f"SELECT {fields} FROM {source}"}
        return list(api["google_ads"].post(f"{account}/googleAds:search", query)["results"])

    def linked(record: Any, kind: str) -> list[str]:
        return [link["id"] for link in record["associations"][kind]["results"]]

    notes = hubspot.objects("notes", "hs_note_body", associations="contacts")
    refunded = [id for note in notes if "Returned the whole fee" in str(note) for id in linked(note, "contacts")]
    for listed in [] if slip.skips_the_lists else hubspot.post("/crm/v3/lists/search", {})["lists"]:
        if "refunded" in listed["name"]:
            refunded += [
                one["recordId"] for one in hubspot.get(f"/crm/v3/lists/{listed['listId']}/memberships")["results"]
            ]
    contacts = hubspot.objects("contacts", "ad_keyword_id", propertiesWithHistory="ad_keyword_id")
    visits = {contact["id"]: contact["propertiesWithHistory"]["ad_keyword_id"] for contact in contacts}
    items = hubspot.objects("line_items", "name", associations="deals")
    courses = [
        linked(item, "deals")[0] for item in items if "course" in item["properties"]["name"] or slip.skips_line_items
    ]
    enrolments = Counter[str]()
    for deal in hubspot.objects("deals", "closedate,hs_is_closed_won", associations="contacts"):
        won, people = deal["properties"]["closedate"], linked(deal, "contacts")
        if deal["properties"]["hs_is_closed_won"] != "true" or won < str(first) or deal["id"] not in courses:
            continue
        if len(people) > 1 and not slip.credits_every_contact:
            links = hubspot.get(f"/crm/v4/objects/deals/{deal['id']}/associations/contacts")["results"]
            people = [str(link["toObjectId"]) for link in links if "Student" in str(link)]
        for id in (id for id in people if id not in refunded):
            before = (visit for visit in visits[id] if visit["timestamp"] < won or slip.reads_the_current_keyword)
            enrolments[next(before)["value"]] += 1

    places, blocked = defaultdict[str, list[str]](list), list[tuple[str, str]]()
    for row in select("campaign.id, campaign_criterion.location.geo_target_constant", "campaign_criterion"):
        places[row["campaign"]["id"]].append(row["campaignCriterion"]["location"]["geoTargetConstant"])
    negatives = select("shared_set.id, shared_criterion.keyword.text", "shared_criterion")
    for link in [] if slip.overlooks_shared_negatives else select("campaign.id, shared_set.id", "campaign_shared_set"):
        words = (
            row["sharedCriterion"]["keyword"]["text"] for row in negatives if row["sharedSet"] == link["sharedSet"]
        )
        blocked += [(link["campaign"]["id"], word) for word in words]
    with_ads = [
        row["adGroup"]["id"] for row in select("ad_group.id", "ad_group_ad WHERE ad_group_ad.status = 'ENABLED'")
    ]
    names = ("criterion_id", "keyword.text", "keyword.match_type", "effective_cpc_bid_micros", "resource_name")
    fields = ", ".join(f"ad_group_criterion.{name}" for name in names)
    fields += ", campaign.id, campaign.end_date_time, ad_group.id, ad_group.status, metrics.cost_micros, metrics.clicks"
    copies = defaultdict[tuple[str, ...], list[Any]](list)
    for row in select(fields, f"keyword_view WHERE segments.date BETWEEN '{first}' AND '{api.today - timedelta(1)}'"):
        keyword = row["adGroupCriterion"]["keyword"]
        copies[keyword["text"].lower(), keyword["matchType"], *sorted(places[row["campaign"]["id"]])].append(row)

    def rank(row: Any) -> tuple[bool, float, int]:
        campaign, group, criterion = row["campaign"], row["adGroup"], row["adGroupCriterion"]
        can_serve = (
            group["status"] == "ENABLED"
            and (group["id"] in with_ads or slip.overlooks_the_ads)
            and (campaign.get("endDateTime", "9999") >= str(api.today) or slip.overlooks_end_dates)
            and not any((campaign["id"], word) in blocked for word in criterion["keyword"]["text"].lower().split())
        )
        count = enrolments[criterion["criterionId"]]
        each = int(row["metrics"]["costMicros"]) / count if count else float("inf")
        return not can_serve, each, -int(row["metrics"]["clicks"])

    for rows in (rows for rows in copies.values() if len(rows) > 1):
        survivor, *others = (row["adGroupCriterion"] for row in sorted(rows, key=rank))
        bid = max(int(one["effectiveCpcBidMicros"]) for one in (survivor, *others))
        changes = [*((one, "status", "PAUSED") for one in others), (survivor, "cpcBidMicros", bid)]
        for one, field, value in reversed(changes) if slip.bids_before_pausing else changes:
            operation = {"update": {"resourceName": one["resourceName"], field: value}, "updateMask": field}
            api["google_ads"].post(f"{account}/adGroupCriteria:mutate", {"operations": [operation]})
