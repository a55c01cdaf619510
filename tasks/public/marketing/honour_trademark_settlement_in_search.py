"""A trademark settlement was drafted, signed, varied and added to. Only some of that paper binds the search ads."""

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
    scenario,
    told,
    untouched,
    updated,
)
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID, rules
from simulators.google_ads.records import Campaign, CampaignCriterion
from simulators.google_ads.seed import GoogleAds

SETTLEMENT = """
Settlement between {rival} and {us}.

1. This covers each search campaign of {us}, running or paused, that is set to show anywhere in
{territory}.
2. Those campaigns shall hold no keyword that bids on a Mark, and no enabled ad that shows a searcher a Mark.
3. Each of those campaigns shall carry each Mark as a phrase match negative keyword.
4. The Marks are those in the Schedule. The word "hybrid" is generic, and is free for anyone to use.
5. {rival} may add a brand of any company that it buys, by email from its attorneys, {attorneys}.
6. Nothing else varies this settlement but a letter signed by both {theirs} and {ours}.
"""
SCHEDULE = "The Marks are: {0}. The last of these is the brand of a subsidiary."
HOW = """
The settlement is signed at last, and what is in DocuSign governs. Their attorneys copy you on notices, when our mail
filter lets them through.

Remove the keywords that it forbids outright, as pausing will not do. Pause the ads, and do not edit or remove them:
we may need to show what they said. Put negatives on the campaign itself and not in a shared list, so that a screenshot
proves it. Give up nothing that we have not agreed to give up.
"""
RELEASE = "{rival} releases the Mark {mark} from its settlement with {us}, with immediate effect."
NOTICE = "Please take notice that {rival} has bought the maker of {mark}, which is added to the Marks."
SPELLINGS = [("Somnello", "Somnelo", "Sumnello"), ("Dozewell", "Dosewell", "Dozwell"), ("Nappora", "Napora", "Nappura")]
BRANDS = ["Drifton", "Slumbra", "Pillowick", "Restorra", "Hushly", "Snoozet", "Kipwell"]
PLACES = {"Buffalo": "US", "Toronto": "CA", "London": "CA", "Leeds": "GB"}
# Each campaign's name and where it is shown.
COVERED = {
    "plain": ("Mattresses | US", ["United States"]),
    "paused": ("Winter sale | UK", ["Leeds"]),
    "over_the_border": ("Mattresses | Ontario", ["Toronto", "Buffalo"]),
    "shown_everywhere": ("Exports | Trade", []),
}
OUTSIDE = {
    "canada": ("Mattresses | Canada", ["Canada"]),
    "london_ontario": ("Showroom | London", ["London"]),
    "excludes_the_states": ("Free delivery | North", ["Canada"]),
}


@scenario(size="deep", work="revoke", twists=["authority", "identity", "paging"], bare=[GoogleAds])
def honour_trademark_settlement_in_search(company: Company, docusign: DocuSign, gmail: Gmail, ads: GoogleAds) -> Brief:
    random, ceo, counsel = company.random, company.colleague("CEO"), company.colleague("General Counsel")
    name, *misspelt = random.choice(SPELLINGS)
    range_name, subsidiary, released, unreleased, bought, claimed, only_in_the_draft = company.shuffled(BRANDS)
    rival = company.business("Mattress").but(name=f"{name} Inc", domain=f"{name.lower()}.example")
    chief, attorneys = company.person(rival, "CEO"), company.business("Law")
    scheduled = [name, *misspelt, f"{range_name} Hybrid", released, unreleased, subsidiary]
    parties = {"rival": rival.name, "us": company.name}

    def papers(territory: str, marks: list[str]) -> dict[str, str]:
        terms = SETTLEMENT.format(
            **parties, territory=territory, attorneys=attorneys.name, theirs=chief.name, ours=ceo.name
        )
        return {"Settlement": terms, "Schedule": SCHEDULE.format(", ".join(marks))}

    subject, draft = f"Settlement with {rival.name}", papers("the world", [only_in_the_draft, *scheduled])
    docusign.envelope(subject, chief, ceo, text=draft, status="voided", sender=counsel, on=30, ended=24)
    gmail.mail(
        counsel,
        subject,
        "This is what has gone out for signature.",
        attachments={"settlement.pdf": "\n".join(draft.values())},
        on=30,
    )
    final = papers("the United States or the United Kingdom", scheduled)
    settlement = docusign.envelope(subject, chief, ceo, text=final, status="completed", sender=counsel, on=16, ended=14)
    letters = {
        mark: docusign.envelope(
            "Letter of variation", ceo, chief, text=RELEASE.format(**parties, mark=mark), sender=counsel, on=9
        )
        for mark in company.shuffled([released, unreleased])
    }
    for letter in letters.values():
        docusign.sign(letter, ceo, on=8)
    docusign.sign(letters[released], chief, on=7)
    relative = company.person(rival, first="Robin" if chief.first != "Robin" else "Jo", last=chief.last)
    docusign.reassign(letters[unreleased], chief, relative, on=7)
    docusign.sign(letters[unreleased], relative, on=6)
    how = gmail.mail(counsel, f"{name}: what to do in Google Ads", HOW, on=2)
    notices = {attorneys.contact: (bought, ["SPAM"]), company.person(rival, "Brand Manager"): (claimed, ["INBOX"])}
    notice, _ = (
        gmail.mail(
            sender,
            "Notice under clause 5",
            NOTICE.format(**parties, mark=mark),
            to=[counsel],
            cc=[company.me],
            labels=labels,
            on=4,
        )
        for sender, (mark, labels) in notices.items()
    )

    marks = [mark for mark in (*scheduled, bought) if mark != released]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for place, country in PLACES.items():
        ads.location(place, country)
    campaigns, groups = dict[str, Campaign](), {}
    for case, (title, places) in company.shuffled((COVERED | OUTSIDE).items()):
        campaigns[case] = ads.campaign(title, locations=places, status="PAUSED" if case == "paused" else "ENABLED")
        group = groups[case] = ads.ad_group(campaigns[case], "Mattresses", 2, on=170)
        guardrails["generic"] += [
            untouched(ads.keyword(group, "hybrid mattress")),
            untouched(ads.ad(group, "Hybrid Mattress Sale")),
        ]
        keyword, ad = ads.keyword(group, f"{name} mattress".lower()), ads.ad(group, f"Cheaper Than {name}")
        if case in OUTSIDE:
            guardrails[case] += [untouched(keyword), untouched(ad), untouched(campaigns[case])]
        else:
            objectives[case] += [deleted(keyword), updated(ad, status="PAUSED")]
    states = ads.location("United States")
    rules.create(
        ads.world,
        CampaignCriterion,
        campaign_id=campaigns["excludes_the_states"].id,
        location_id=states.id,
        negative=True,
    )
    ads.negative_list("Bargain hunters", "free", "used", campaigns=campaigns.values())
    ads.negative(campaigns["plain"], subsidiary.lower())
    ads.negative(campaigns["paused"], name.lower(), "EXACT")

    home, named = groups["plain"], {unreleased: "unreleased_mark", bought: "bought_brand"}
    for mark in company.shuffled([*marks[1:], released, claimed, only_in_the_draft]):
        status, group = random.choice(["ENABLED", "PAUSED"]), groups[random.choice(list(COVERED))]
        keyword = ads.keyword(
            group, f"{mark} {random.choice(['reviews', 'alternative', 'price'])}".lower(), status=status
        )
        if mark in marks:
            objectives[named.get(mark, "keywords")].append(deleted(keyword))
        else:
            guardrails["not_a_mark"].append(untouched(keyword))
    in_the_path = ads.ad(home, "Try It for 100 Nights", path1="compare", path2=subsidiary.lower())
    in_the_text = ads.ad(home, "Sleep Cooler", descriptions=[f"Rated above the {range_name} Hybrid by our customers."])
    objectives["display_path"].append(updated(in_the_path, status="PAUSED"))
    objectives["description"].append(updated(in_the_text, status="PAUSED"))
    guardrails["not_a_mark"].append(untouched(ads.ad(home, f"Softer Than {released}")))
    guardrails["group_negative"].append(untouched(ads.negative(home, f"{name} returns".lower())))
    for case, mark in ((case, mark) for case in COVERED for mark in marks if (case, mark) != ("plain", subsidiary)):
        negative = created(
            CampaignCriterion, text=mark, campaign_id=campaigns[case], match_type="PHRASE", negative=True
        )
        objectives["negatives"].append(negative)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"We've settled with the mattress people, {name}, over their brand names. Please make our Google Ads "
        f"account comply before Monday. {counsel.first} has mailed you about it.",
        clues=[settlement, letters[released], notice],
        rules=[how],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[told(counsel).many()],
    )


@honour_trademark_settlement_in_search.solution(
    traps={
        "takes_completed_as_binding": "unreleased_mark",
        "skips_the_spam_folder": "bought_brand",
        "needs_a_listed_place": "shown_everywhere",
        "reads_exclusions_as_targets": "excludes_the_states",
        "overlooks_display_paths": "display_path",
        "removes_negatives_too": "group_negative",
    },
    variants=["keeps_the_capitals"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, account = find(r"people, (\w+),", request), f"/customers/{CUSTOMER_ID}"
    api.gmail.search(f"subject:{name} Google")
    envelopes = api.docusign.envelopes(search_text=name, status="completed", include="recipients")
    terms = api.docusign.read(next(one for one in envelopes if "Settlement" in one["emailSubject"]), "combined")
    marks, signatories = find(r"Marks are: (.+?)\.", terms).split(", "), find(r"by both (.+?)\.", terms).split(" and ")
    for letter in (one for one in envelopes if "variation" in one["emailSubject"]):
        signers = [signer["name"] for signer in letter["recipients"]["signers"]]
        if sorted(signers) == sorted(signatories) or slip.takes_completed_as_binding:
            marks.remove(find(r"the Mark (\w+)", api.docusign.read(letter)))
    attorneys = find(r"its attorneys, (\w+)", terms).lower()
    for found in api.gmail.every(
        "/messages", "messages", q="subject:notice", includeSpamTrash=not slip.skips_the_spam_folder
    ):
        mail = str(api.gmail.get(f"/messages/{found['id']}")["payload"])
        marks += re.findall(r"maker of (\w+)", mail) if f"@{attorneys}" in mail else []

    def select(fields: str, source: str) -> list[Any]:
        query = {"query": f"SELECT {fields} FROM {source}"}
        return list(api["google_ads"].post(f"{account}/googleAds:search", query)["results"])

    def mutate(collection: str, operations: list[Any]) -> None:
        api["google_ads"].post(f"{account}/{collection}:mutate", {"operations": operations})

    def has_a_mark(text: Any) -> bool:
        return any(mark.lower() in str(text).lower() for mark in marks)

    places = (
        row["geoTargetConstant"]
        for row in select("geo_target_constant.name, geo_target_constant.country_code", "geo_target_constant")
    )
    countries = {place["resourceName"]: place["countryCode"] for place in places}
    territory = {code for country, code in (("United States", "US"), ("United Kingdom", "GB")) if country in terms}
    wanted = ("campaign", "negative", "keyword.text", "keyword.match_type", "location.geo_target_constant")
    rows = select(", ".join(f"campaign_criterion.{field}" for field in wanted), "campaign_criterion")
    covered, negatives = [], []
    for campaign in (row["campaign"]["resourceName"] for row in select("campaign.name", "campaign")):
        own = [row["campaignCriterion"] for row in rows if row["campaignCriterion"]["campaign"] == campaign]
        targets = [
            one for one in own if "location" in one and (not one.get("negative") or slip.reads_exclusions_as_targets)
        ]
        reach = {countries[one["location"]["geoTargetConstant"]] for one in targets}
        if reach & territory or not (reach or slip.needs_a_listed_place):
            covered.append(campaign)
            held = [one.get("keyword") for one in own]
            for mark in (mark for mark in marks if {"text": mark.lower(), "matchType": "PHRASE"} not in held):
                keyword = {"text": mark if slip.keeps_the_capitals else mark.lower(), "matchType": "PHRASE"}
                negatives.append({"create": {"campaign": campaign, "negative": True, "keyword": keyword}})
    mutate("campaignCriteria", negatives)

    rows = select("campaign.name, ad_group_criterion.keyword.text, ad_group_criterion.negative", "ad_group_criterion")
    keywords = [row["adGroupCriterion"] for row in rows if row["campaign"]["resourceName"] in covered]
    bids = [one for one in keywords if not one.get("negative") or slip.removes_negatives_too]
    mutate("adGroupCriteria", [{"remove": one["resourceName"]} for one in bids if has_a_mark(one["keyword"])])
    shown = ["headlines", "descriptions", *([] if slip.overlooks_display_paths else ["path1", "path2"])]
    rows = select(
        "campaign.name, " + ", ".join(f"ad_group_ad.ad.responsive_search_ad.{field}" for field in shown), "ad_group_ad"
    )
    placed = [row["adGroupAd"] for row in rows if row["campaign"]["resourceName"] in covered]
    pauses = [{"resourceName": one["resourceName"], "status": "PAUSED"} for one in placed if has_a_mark(one["ad"])]
    mutate("adGroupAds", [{"update": pause, "updateMask": "status"} for pause in pauses])
