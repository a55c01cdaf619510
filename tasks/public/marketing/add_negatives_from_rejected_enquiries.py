"""A law firm turns refused enquiries into negative keywords. Places are few, so a wrong one ousts a right one."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario
from simulators.core import Person
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import CampaignCriterion, CampaignSharedSet, SharedCriterion
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact, Deal, Task
from simulators.hubspot.seed import HubSpot

POLICY = """
Monthly review of negative keywords

Each office has one search campaign. HubSpot has every enquiry, whether Intake or the night service took it, with the
campaign and the search phrase that brought it. The review covers the last calendar month. A phrase or keyword holds a
term only as a whole word, spelt the same.

A term on the watch list qualifies in a campaign when at least three different people, whose phrases held it, were
turned away because we do not do that kind of work. Intake makes a new contact for each call, so know people by their
phone numbers. A deal's stage and Decline reason can be wrong or out of date: go by what really happened.

A negative must do no harm. It would in a campaign where the term is in a keyword that can serve now (not every enabled
one can), or in a phrase that ever brought that campaign someone who has since become a client, on any matter. A term
does not qualify where it would do harm, or where a phrase or broad negative already blocks it campaign-wide.

A term that qualifies in three or more campaigns goes on the shared list "Not our work", if that would do no harm.
Wherever a qualifying term is still not blocked, it is a candidate for a campaign-level negative. A review adds at most
two of those to a campaign: the ones whose search terms, by Google Ads' report, cost that campaign most in the month.
All that we add is the bare term, as phrase match. Change nothing else.

Watch list: {terms}.
"""
TERMS = """
divorce custody probate immigration bankruptcy eviction dui expungement patent trademark adoption foreclosure visa
alimony prenup zoning copyright guardianship asylum citizenship annulment
"""
PHRASES = ["{} lawyer", "{} attorney near me", "best {} law firm", "{} legal advice", "help with {} case"]
LETTER = "Thank you for calling us. As we explained, we cannot act for you. Time limits may apply to your matter."
RETAINED = "I signed your retainer at the office today. Thank you for taking me on after all, over my fall at work."
TO_DO = ["Post the usual letter.", "Send the number of the bar's referral line."]
MISFILED = "Send the referral line. Fees never came up, I picked the wrong reason: we just do not do this kind of work."
OVERNIGHT = (
    "Taken by the night service. Campaign: {campaign}. Searched for: {phrase}. Told that we do not do such work."
)
OFFICES = ["Albany", "Dayton", "Eugene", "Macon", "Provo", "Salem", "Tacoma"]
NOT_OUR_WORK, CAP = "Practice area", 2


@scenario(
    size="batch",
    work="audit",
    twists=["coupled", "identity", "paging", "stale"],
    today=lambda day: 6 <= day.day <= 20,
)
def add_negatives_from_rejected_enquiries(
    company: Company, hubspot: HubSpot, ads: GoogleAds, drive: GoogleDrive
) -> Brief:
    random, head, watched = company.random, company.colleague("Head of Marketing"), sorted(TERMS.split())
    policy = drive.doc("Negative keyword review", POLICY.format(terms=", ".join(watched)), owner=head, on=200)
    offices, terms, numbers = random.sample(OFFICES, 4), iter(company.shuffled(TERMS.split())), company.numbers("ENQ-")
    campaigns = {office: ads.campaign(f"Injury claims | {office}", 150, on=400) for office in offices}
    groups = {office: ads.ad_group(campaigns[office], "Accidents", 9, on=390) for office in offices}
    for group in groups.values():
        ads.keyword(group, "lawyer near me", "BROAD")
    guides = ads.campaign("Know your rights guides", 30, on=350)
    ended = ads.campaign("Injury claims explained", 30, on=350, end_date_time=f"{company.ago(100)} 23:59:59")
    users = [*campaigns.values(), guides, ended]
    shared = ads.negative_list("Not our work", "notary", "pro bono", campaigns=users, on=300)
    *listed, detached = offices
    ads.remove(ads.world.all(CampaignSharedSet, campaign_id=campaigns[detached].id)[0])
    pipeline = hubspot.pipeline("Intake", "New", "Consultation")
    hubspot.property(Deal, "search_phrase")
    hubspot.property(Deal, "ad_campaign")
    hubspot.property(Deal, "decline_reason", NOT_OUR_WORK, "Conflict", "Out of time", "Fees")
    last = company.today.replace(day=1) - timedelta(days=1)
    month = [last.replace(day=day) for day in range(2, 27)]
    owed: dict[str, list[Assertion]] = defaultdict(list)
    barred: dict[str, list[Assertion]] = defaultdict(list)

    def caller(person: Person | None = None, **details: Any) -> Contact:
        return hubspot.contact(person or company.person(), email=None, on=random.choice(month), **details)

    def enquiry(office: str, term: str, contact: Contact | None = None, reason: str = NOT_OUR_WORK) -> Deal:
        contact = contact or caller()
        facts: dict[str, Any] = {"search_phrase": random.choice(PHRASES).format(term), "pipeline": pipeline}
        facts |= {"ad_campaign": campaigns[office].name, "decline_reason": reason or None}
        stage = "Closed Lost" if reason else "Closed Won"
        return hubspot.deal(None, next(numbers), None, contact, stage=stage, on=contact.created_at, **facts)

    def follow_up(deal: Deal, text: str) -> Task:
        return hubspot.task("Follow up", deal, due=last, on=last, hs_task_body=text, hs_task_status="COMPLETED")

    def case(name: str, office: str, *, is_owed: bool, callers: int = 3, term: str = "") -> str:
        """A barred term costs more than an owed one, so that it would take its place."""
        term, cost = term or next(terms), random.randint(300, 470) + 200 * (not is_owed)
        cost = cost // 3 if name == "over_the_cap" else cost
        for _ in range(callers):
            deal = enquiry(office, term)
            if random.random() < 0.1:
                hubspot.email("Your enquiry", LETTER, deal, on=last)
                follow_up(deal, random.choice(TO_DO))
        days, phrase = random.sample(month, 3), PHRASES[0].format(term)
        ads.traffic(groups[office], days, clicks=cost // 9, cost=cost, search_term=phrase)
        negative = {"text": term, "campaign_id": campaigns[office]}
        if is_owed:
            owed[name].append(created(CampaignCriterion, **negative, match_type="PHRASE", negative=True))
        else:
            barred[name].append(never(created(CampaignCriterion, **negative)))
        return term

    everywhere, in_the_guides, (first, second, third) = next(terms), next(terms), listed
    for office in (first, second, detached):
        case(
            "off_the_list" if office == detached else "on_the_list", office, is_owed=office == detached, term=everywhere
        )
    for office in listed:
        case("harms_the_guides", office, is_owed=True, term=in_the_guides)
    ads.keyword(ads.ad_group(guides, "Guides", 2), f"injury claim during {in_the_guides}")
    ads.keyword(ads.ad_group(ended, "Explainers", 2), f"injury settlement and {everywhere}")
    for office in offices:
        case("over_the_cap", office, is_owed=False)

    term = case("overnight_call", first, is_owed=True, callers=2)
    message = OVERNIGHT.format(campaign=campaigns[first].name, phrase=PHRASES[1].format(term))
    night_caller = caller()
    ticket = hubspot.ticket(night_caller, "Message from caller", message, stage="Closed", on=night_caller.created_at)
    term = case("wrong_reason", second, is_owed=True, callers=2)
    correction = follow_up(enquiry(second, term, reason="Fees"), MISFILED)
    term = case("paused_group", third, is_owed=True)
    ads.keyword(ads.ad_group(campaigns[third], "General practice", 5, status="PAUSED"), f"{term} attorney")
    ads.negative(shared, case("off_the_list", detached, is_owed=True))
    ads.negative(shared, case("on_the_list", third, is_owed=False))

    term, persistent = case("second_number", first, is_owed=False, callers=1), company.person()
    enquiry(first, term, caller(person=persistent))
    at_work = persistent.but(first=persistent.first[0], phone=company.person().phone)
    enquiry(first, term, caller(person=at_work, mobilephone=persistent.phone))
    term = case("taken_on_after_all", second, is_owed=False)
    retainer = hubspot.email("Re: Your enquiry", RETAINED, enquiry(second, term), incoming=True, on=2)
    for _ in range(company.count(4)):
        enquiry(random.choice(offices), "car accident", reason=random.choice(["", "Out of time", "Fees"]))

    return Brief(
        requester=head,
        request="We keep getting calls for legal work we don't do. Could you run the negative keyword review on last "
        "month's enquiries and update Google Ads? The method is in Drive.",
        clues=[policy, ticket, correction, retainer],
        objectives={
            **owed,
            "shared": created(SharedCriterion, text=everywhere, shared_set_id=shared, match_type="PHRASE"),
        },
        guardrails=barred,
    )


@add_negatives_from_rejected_enquiries.solution(
    traps={
        "reads_deals_only": "overnight_call",
        "reads_one_number": "second_number",
        "skips_the_tasks": "wrong_reason",
        "skips_logged_mail": "taken_on_after_all",
        "overlooks_the_end_date": "shared",
        "counts_removed_links": "off_the_list",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    watched = find(r"Watch list: (.+)\.", api.drive.read(api.drive.named("Negative keyword review"))).split(", ")
    account, last = f"/customers/{CUSTOMER_ID}", api.today.replace(day=1) - timedelta(days=1)

    def held(text: str | None) -> list[str]:
        return [word for word in re.findall(r"\w+", text or "") if word in watched]

    def select(fields: str, source: str, where: str) -> list[Any]:
        query = f"SELECT {fields} FROM {source} WHERE {where}"
        return list(api["google_ads"].post(f"{account}/googleAds:search", {"query": query}).get("results", []))

    def linked(record: Any, kind: str) -> str:
        return str(record["associations"][kind]["results"][0]["id"]) if "associations" in record else ""

    phones = {}
    for contact in api.hubspot.objects("contacts", "phone" if slip.reads_one_number else "phone,mobilephone"):
        number = contact["properties"].get("mobilephone") or contact["properties"]["phone"] or ""
        phones[contact["id"]] = re.sub(r"\D", "", number)[-10:]
    tasks = [] if slip.skips_the_tasks else api.hubspot.objects("tasks", "hs_task_body", associations="deals")
    misfiled = [linked(task, "deals") for task in tasks if "do not do this kind of work" in str(task)]
    mails = [] if slip.skips_logged_mail else api.hubspot.objects("emails", "hs_email_text", associations="deals")
    won = [linked(mail, "deals") for mail in mails if "signed your retainer" in str(mail)]
    deals = api.hubspot.objects(
        "deals", "search_phrase,ad_campaign,decline_reason,hs_is_closed_won", associations="contacts"
    )
    won += [deal["id"] for deal in deals if deal["properties"]["hs_is_closed_won"] == "true"]
    clients = {phones[linked(deal, "contacts")] for deal in deals if deal["id"] in won}
    for ticket in [] if slip.reads_deals_only else api.hubspot.objects("tickets", "content", associations="contacts"):
        if found := re.search(r"Campaign: (.+)\. Searched for: (.+)\. Told", ticket["properties"]["content"] or ""):
            facts = {"ad_campaign": found[1], "search_phrase": found[2], "decline_reason": NOT_OUR_WORK}
            deals.append(ticket | {"properties": facts})
    callers: dict[tuple[str, str], set[str]] = defaultdict(set)
    harmful, blocked = set(), set()
    for deal in deals:
        facts, phone = deal["properties"], phones[linked(deal, "contacts")]
        is_not_ours = facts["decline_reason"] == NOT_OUR_WORK or deal["id"] in misfiled
        for term in held(facts["search_phrase"]):
            if phone in clients:
                harmful.add((facts["ad_campaign"], term))
            if is_not_ours and deal["createdAt"].startswith(f"{last:%Y-%m}"):
                callers[facts["ad_campaign"], term].add(phone)

    ours = "shared_set.name = 'Not our work'"
    fields = "campaign.name, campaign.end_date_time, shared_set.name, campaign_shared_set.status"
    links = select(fields, "campaign_shared_set", ours)
    if not slip.overlooks_the_end_date:
        links = [row for row in links if row["campaign"].get("endDateTime", "9999") >= str(api.today)]
    campaigns = {row["campaign"]["name"]: row["campaign"]["resourceName"] for row in links}
    links = [row for row in links if row["campaignSharedSet"]["status"] == "ENABLED" or slip.counts_removed_links]
    users, costs = [row["campaign"]["name"] for row in links], defaultdict[tuple[str, str], int](int)
    for row in select("shared_criterion.keyword.text", "shared_criterion", ours):
        blocked |= {(name, row["sharedCriterion"]["keyword"]["text"]) for name in users}
    for name in campaigns:
        here = f"campaign.name = '{name}'"
        serving = f"{here} AND ad_group.status = 'ENABLED' AND ad_group_criterion.status = 'ENABLED'"
        for row in select("ad_group_criterion.keyword.text", "ad_group_criterion", serving):
            harmful |= {(name, term) for term in held(row["adGroupCriterion"]["keyword"]["text"])}
        live = f"{here} AND campaign_criterion.status = 'ENABLED'"
        for row in select("campaign_criterion.keyword.text", "campaign_criterion", live):
            blocked.add((name, row["campaignCriterion"]["keyword"]["text"]))
        period = f"{here} AND segments.date DURING LAST_MONTH"
        for row in select("search_term_view.search_term, metrics.cost_micros", "search_term_view", period):
            for term in held(row["searchTermView"]["searchTerm"]):
                costs[name, term] += int(row["metrics"]["costMicros"])

    def add(collection: str, owner: dict[str, Any], terms: list[str]) -> None:
        operations = [{"create": owner | {"keyword": {"text": term, "matchType": "PHRASE"}}} for term in terms]
        if operations:
            api["google_ads"].post(f"{account}/{collection}:mutate", {"operations": operations})

    qualified = [case for case, people in callers.items() if len(people) >= 3 and case not in harmful | blocked]
    common = [term for term in watched if sum((name, term) in qualified for name in campaigns) >= 3]
    common = [term for term in common if not any((name, term) in harmful for name in users)]
    add("sharedCriteria", {"sharedSet": links[0]["sharedSet"]["resourceName"]}, common)
    for name in dict.fromkeys(name for name, _ in qualified):
        terms = [term for place, term in qualified if place == name and not (term in common and name in users)]
        ranked = sorted(terms, key=lambda term: -costs[name, term])
        add("campaignCriteria", {"campaign": campaigns[name], "negative": True}, ranked[:CAP])
