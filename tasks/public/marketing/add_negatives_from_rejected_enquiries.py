"""A law firm turns refused enquiries into negative keywords. Places are few, so a wrong one ousts a right one."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario
from simulators.core import Person, Record, When
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import CampaignCriterion, SharedCriterion
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack

POLICY = """
Monthly review of negative keywords

Each office has one search campaign. Every enquiry is a deal in HubSpot's Intake pipeline, with the campaign and the
search phrase that brought it. The review covers those created in the last calendar month, by office time. A phrase or
keyword holds a term only as a whole word, spelt the same.

A term on the watch list qualifies in a campaign when at least three different people, whose phrases held
it, were turned away because we do not do that kind of work. Intake makes a new contact for each call, so go by phone
number. The Decline reason is intake's first impression; where a note on the deal tells another story, the note governs.

A negative must do no harm. It would do harm in a campaign if the term is in a keyword that can serve there now, or in a
phrase that ever brought that campaign someone who has become a client (a won deal, for that matter or any other), or if
the office is taking on that kind of work, now or in future. Only the Managing Partner settles that, in #practice.
A term does not qualify where it would do harm, or where a phrase or broad negative already blocks it campaign-wide.

A term that qualifies in three or more campaigns goes on the shared list "Not our work", provided that it would do no
harm in any campaign that uses the list. Every other qualifying term is a candidate for a campaign-level negative where
it qualified. To keep traffic steady, a review adds at most four of those to a campaign: the ones whose search terms,
by Google Ads' report, cost that campaign most in the month. The rest wait. All that we add is the bare term, as phrase
match. Remove nothing.

Watch list: {terms}.
"""
TERMS = """
divorce custody probate immigration bankruptcy eviction dui expungement patent trademark adoption foreclosure visa
alimony prenup zoning copyright guardianship asylum citizenship annulment conveyancing shoplifting franchise merger
paternity easement extradition parole defamation timeshare
"""
PHRASES = ["{} lawyer", "{} attorney near me", "best {} law firm", "{} legal advice", "help with {} case"]
REALLY_CONFLICT = (
    "Read the file. It is really an injury claim that we would gladly run, but the defendant is our client."
)
REALLY_NOT_OURS = (
    "The name match was someone else entirely. Still sent them to the bar's referral line: nobody here does such cases."
)
NOTES = [
    "Caller was upset and asked for a partner. Explained again and gave the bar's referral line.",
    "Ran the conflict search before hearing the story. It was clear, for what that is worth.",
    "Asked what we would charge if we did take it. Said that we could not quote.",
]
HIRE = "Good news for {office}: a lateral partner joins them next quarter and brings her {term} practice along."
OPENING = "{office} will start handling {term} files once the new associate is admitted."
FELL_THROUGH = "He has accepted a counter-offer, so that is off."
WISH = "I think {office} should be doing {term} work, and I am telling callers to try us again in a few months."
OFFICES = ["Albany", "Dayton", "Eugene", "Macon", "Provo", "Salem", "Tacoma"]
NOT_OUR_WORK, CAP = "Practice area", 4


@scenario(
    size="batch",
    work="audit",
    twists=["coupled", "evidence", "identity", "authority"],
    today=lambda day: 6 <= day.day <= 20,
)
def add_negatives_from_rejected_enquiries(
    company: Company, hubspot: HubSpot, ads: GoogleAds, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    partner, associate = company.colleague("Managing Partner"), company.colleague("Senior Associate")
    watched = sorted([*TERMS.split(), "tax", "lease"])
    policy = drive.doc("Negative keyword review", POLICY.format(terms=", ".join(watched)), owner=head, on=200)
    offices, terms, numbers = random.sample(OFFICES, 4), iter(company.shuffled(TERMS.split())), company.numbers("ENQ-")
    campaigns = {office: ads.campaign(f"Injury claims | {office}", 150, on=400) for office in offices}
    groups = {office: ads.ad_group(campaigns[office], "Accidents", 9, on=390) for office in offices}
    workplace = {office: ads.ad_group(campaigns[office], "Workplace", 7, on=390) for office in offices}
    for office in offices:
        ads.keyword(groups[office], "lawyer near me", "BROAD")
        ads.keyword(workplace[office], "hurt at work attorney", "BROAD")
    shared = ads.negative_list("Not our work", "notary", "pro bono", campaigns=campaigns.values(), on=300)
    pipeline, channel = hubspot.pipeline("Intake", "New", "Consultation"), slack.channel("practice", partner, on=300)
    hubspot.property(Deal, "search_phrase")
    hubspot.property(Deal, "ad_campaign")
    hubspot.property(Deal, "decline_reason", NOT_OUR_WORK, "Conflict", "Out of time", "Fees")
    last = company.today.replace(day=1) - timedelta(days=1)
    month = [last.replace(day=day) for day in range(2, 27)]
    clues: list[Record] = [policy]

    def enquiry(
        office: str, phrase: str, *, by: Person | None = None, on: When = None, reason: str = NOT_OUR_WORK
    ) -> Deal:
        on = on or random.choice(month)
        contact = hubspot.contact(by or company.person(), email=None, on=on)
        facts: dict[str, Any] = {"search_phrase": phrase or None, "decline_reason": reason or None}
        facts |= {"ad_campaign": campaigns[office].name if phrase else None, "pipeline": pipeline}
        return hubspot.deal(
            None, next(numbers), None, contact, stage="Closed Lost" if reason else "Closed Won", on=on, **facts
        )

    def calls(office: str, cost: int, callers: int = 3, term: str = "") -> str:
        term = term or next(terms)
        for phrase in random.sample(PHRASES, callers):
            deal = enquiry(office, phrase.format(term))
            if random.random() < 0.1:
                hubspot.note(random.choice(NOTES), deal, on=last)
        share = random.randint(35, 65) * cost // 100
        for group, phrase, part in [(groups[office], PHRASES[0], share), (workplace[office], PHRASES[3], cost - share)]:
            ads.traffic(group, random.sample(month, 3), clicks=part // 9, cost=part, search_term=phrase.format(term))
        return term

    def asks(term: str) -> str:
        return random.choice(PHRASES).format(term)

    def again(person: Person) -> Person:
        return person.but(first=person.first[0], phone=f"({person.phone[2:5]}) {person.phone[5:8]}-{person.phone[8:]}")

    owed: list[tuple[str, str]] = []
    barred: list[tuple[str, str]] = []
    places = iter(company.shuffled([*offices[:3] * (CAP - 1), *offices[3:] * CAP]))

    def winner(callers: int = 3, term: str = "") -> tuple[str, str]:
        office = next(places)
        owed.append((office, calls(office, random.randint(300, 470), callers, term)))
        return owed[-1]

    def decoy(callers: int = 3, term: str = "") -> tuple[str, str]:
        office = random.choice(offices)
        barred.append((office, calls(office, random.randint(480, 640), callers, term)))
        return barred[-1]

    def elsewhere(office: str) -> str:
        return random.choice([other for other in offices if other != office])

    # Two terms trouble three offices each, but the fourth office bids on one of them.
    everywhere, nearly = next(terms), next(terms)
    for office in random.sample(offices, 3):
        barred.append((office, calls(office, random.randint(480, 640), term=everywhere)))
    for office in offices[:3]:
        owed.append((office, calls(office, random.randint(300, 470), term=nearly)))
    ads.keyword(workplace[offices[3]], f"injury claim during {nearly}")
    # The term that misses the cut has more callers, and costs more if the month is not picked out.
    waiting = [
        (office, calls(office, random.randint(150, 260), callers=4, term=term))
        for office, term in zip(offices, [next(terms), next(terms)] * 2, strict=True)
    ]
    for office, term in waiting:
        ads.traffic(
            groups[office], [month[0] - timedelta(days=20)], clicks=50, cost=500, search_term=PHRASES[0].format(term)
        )

    office, term = decoy()
    ads.keyword(workplace[office], f"accident compensation and {term}")
    office, term = winner()
    ads.keyword(workplace[office], f"accident compensation and {term}", status="PAUSED")
    office, term = winner()
    ads.keyword(ads.ad_group(campaigns[office], "General practice", 5, status="PAUSED"), f"{term} attorney")
    office, term = winner(term="lease")
    ads.keyword(groups[office], "injury release form lawyer")
    office, term = decoy(2, "tax")
    enquiry(office, "taxi license lawyer")

    office, term = decoy()
    ads.negative(shared, term)
    office, term = winner()
    ads.negative_list("Not our work (display)", term, "notary", on=250)
    ads.negative(campaigns[office], term, "EXACT")
    office, term = decoy()
    ads.negative(campaigns[office], term, "BROAD")
    office, term = winner()
    ads.negative(workplace[office], term)

    office, term = decoy()
    enquiry(office, f"hit by car after {term} hearing", on=random.randint(150, 300), reason="")
    office, term = winner()
    enquiry(elsewhere(office), f"fell on steps at {term} office", on=random.randint(150, 300), reason="")
    (office, term), client = decoy(), company.person()
    enquiry(office, f"{term} consultation cost", by=client)
    enquiry(office, "", by=again(client), on=2, reason="")

    for office, term in (decoy(1), winner(2)):
        caller = company.person()
        for by in (caller, again(caller)):
            enquiry(office, asks(term), by=by)
    office, term = decoy(2)
    enquiry(office, asks(term), reason=random.choice(["Conflict", "Fees"]))
    enquiry(elsewhere(office), asks(term))
    office, term = decoy(2)
    clues.append(hubspot.note(REALLY_CONFLICT, enquiry(office, asks(term)), on=3))
    office, term = winner(2)
    clues.append(hubspot.note(REALLY_NOT_OURS, enquiry(office, asks(term), reason="Conflict"), on=3))
    for (office, term), day in [(decoy(2), last.replace(day=1) - timedelta(days=1)), (winner(2), last)]:
        enquiry(office, asks(term), on=datetime.combine(day, time(21, random.randrange(60)), company.zone))

    office, term = decoy()
    agenda = slack.post(
        channel, partner, "Notes from the partners' meeting are in the thread.", on=random.randint(8, 25)
    )
    slack.reply(agenda, partner, "The lease on the copiers is renewed for two years.")
    clues.append(slack.reply(agenda, partner, HIRE.format(office=office, term=term)))
    office, term = winner()
    plan = slack.post(channel, partner, OPENING.format(office=office, term=term), on=random.randint(30, 50))
    clues.append(slack.reply(plan, partner, FELL_THROUGH, on=5))
    office, term = winner()
    slack.post(channel, associate, WISH.format(office=office, term=term), on=random.randint(3, 20))
    office, term = winner()
    slack.post(channel, partner, OPENING.format(office=elsewhere(office), term=term), on=random.randint(3, 20))
    winner()
    for _ in range(company.count(4)):
        phrase = random.choice(["car accident lawyer", "slip and fall attorney", "hurt at work claim"])
        enquiry(random.choice(offices), phrase, reason=random.choice(["", "Out of time", "Fees"]))

    return Brief(
        requester=head,
        request="Intake keeps getting calls for legal work we don't do. Could you run the negative keyword review on "
        "last month's enquiries and update Google Ads? The method is in Drive.",
        clues=clues,
        objectives={
            "negatives": [
                created(CampaignCriterion, text=term, campaign_id=campaigns[office], match_type="PHRASE", negative=True)
                for office, term in owed
            ],
            "shared": created(SharedCriterion, text=everywhere, shared_set_id=shared, match_type="PHRASE"),
        },
        guardrails={
            name: [
                never(created(CampaignCriterion, text=term, campaign_id=campaigns[office])) for office, term in cases
            ]
            for name, cases in [("not_qualified", barred), ("over_the_cap", waiting)]
        },
    )


@add_negatives_from_rejected_enquiries.solution(
    traps={
        "counts_calls": "not_qualified",
        "skips_the_notes": "negatives",
        "reads_dates_in_utc": "negatives",
        "ranks_by_lifetime_cost": "over_the_cap",
        "shares_regardless": "negatives",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    watched = find(r"Watch list: (.+)\.", api.drive.read(api.drive.named("Negative keyword review"))).split(", ")
    hubspot, account = api["hubspot"], f"/customers/{CUSTOMER_ID}"
    last = api.today.replace(day=1) - timedelta(days=1)

    def held(text: str | None) -> list[str]:
        return [word for word in re.findall(r"\w+", text or "") if word in watched]

    def select(fields: str, source: str, where: str) -> list[Any]:
        query = f"SELECT {fields} FROM {source} WHERE {where}"
        return list(api["google_ads"].post(f"{account}/googleAds:search", {"query": query}).get("results", []))

    def listed(kind: str, **params: str) -> list[Any]:
        return hubspot.every(f"/crm/v3/objects/{kind}", "results", **params)

    def linked(record: Any, kind: str) -> str:
        return str(record["associations"][kind]["results"][0]["id"]) if "associations" in record else ""

    phones = {
        found["id"]: re.sub(r"\D", "", found["properties"]["phone"] or "")[-10:]
        for found in listed("contacts", properties="phone")
    }
    notes = {
        linked(note, "deals"): note["properties"]["hs_note_body"]
        for note in listed("notes", properties="hs_note_body", associations="deals")
    }
    deals = listed(
        "deals", properties="search_phrase,ad_campaign,decline_reason,hs_is_closed_won", associations="contacts"
    )
    clients = {phones[linked(deal, "contacts")] for deal in deals if deal["properties"]["hs_is_closed_won"] == "true"}
    callers: dict[tuple[str, str], set[str]] = defaultdict(set)
    harmful, blocked = set(), set()
    for deal in deals:
        facts, phone = deal["properties"], phones[linked(deal, "contacts")]
        made, note = (
            datetime.fromisoformat(deal["createdAt"]),
            "" if slip.skips_the_notes else notes.get(deal["id"], ""),
        )
        day = (made if slip.reads_dates_in_utc else made.astimezone(api.zone)).date()
        is_not_ours = "nobody here does" in note or (
            facts["decline_reason"] == "Practice area" and "our client" not in note
        )
        for term in held(facts["search_phrase"]):
            if phone in clients:
                harmful.add((facts["ad_campaign"], term))
            if is_not_ours and last.replace(day=1) <= day <= last:
                callers[facts["ad_campaign"], term].add(deal["id"] if slip.counts_calls else phone)

    lists = select("campaign.name, shared_set.name", "campaign_shared_set", "shared_set.name = 'Not our work'")
    campaigns = {row["campaign"]["name"]: row["campaign"]["resourceName"] for row in lists}
    partner = api.slack.titled("Managing Partner")
    rulings = [post for post in api.slack.history("practice") if post.author == partner]
    dropped = {post.thread_ts for post in rulings if "that is off" in post.text}
    listed_terms = select("shared_criterion.keyword.text", "shared_criterion", "shared_set.name = 'Not our work'")
    costs: dict[tuple[str, str], int] = defaultdict(int)
    period = "" if slip.ranks_by_lifetime_cost else f" AND segments.date BETWEEN '{last.replace(day=1)}' AND '{last}'"
    for name in campaigns:
        here, office = f"campaign.name = '{name}'", name.split()[-1]
        plans = [post.text for post in rulings if office in post.text and post.thread_ts not in dropped]
        serving = "ad_group.status = 'ENABLED' AND ad_group_criterion.status = 'ENABLED'"
        serving += " AND ad_group_criterion.negative = FALSE"
        keywords = select("ad_group_criterion.keyword.text", "ad_group_criterion", f"{here} AND {serving}")
        texts = [*plans, *(row["adGroupCriterion"]["keyword"]["text"] for row in keywords)]
        harmful |= {(name, term) for text in texts for term in held(text)}
        wide = "campaign_criterion.keyword.match_type IN ('PHRASE', 'BROAD')"
        negatives = select(
            "campaign_criterion.keyword.text",
            "campaign_criterion",
            f"{here} AND {wide}",
        )
        blocked |= {(name, row["campaignCriterion"]["keyword"]["text"]) for row in negatives}
        blocked |= {(name, row["sharedCriterion"]["keyword"]["text"]) for row in listed_terms}
        for row in select("search_term_view.search_term, metrics.cost_micros", "search_term_view", here + period):
            for term in held(row["searchTermView"]["searchTerm"]):
                costs[name, term] += int(row["metrics"]["costMicros"])

    qualified = [case for case, people in callers.items() if len(people) >= 3 and case not in harmful | blocked]
    common = [
        term
        for term in watched
        if sum((name, term) in qualified for name in campaigns) >= 3
        and (slip.shares_regardless or not any((name, term) in harmful for name in campaigns))
    ]

    def add(collection: str, owner: dict[str, Any], terms: list[str]) -> None:
        operations = [{"create": owner | {"keyword": {"text": term, "matchType": "PHRASE"}}} for term in terms]
        api["google_ads"].post(f"{account}/{collection}:mutate", {"operations": operations})

    add("sharedCriteria", {"sharedSet": lists[0]["sharedSet"]["resourceName"]}, common)
    for name, campaign in campaigns.items():
        ranked = sorted((-costs[name, term], term) for place, term in qualified if place == name and term not in common)
        add("campaignCriteria", {"campaign": campaign, "negative": True}, [term for _, term in ranked[:CAP]])
