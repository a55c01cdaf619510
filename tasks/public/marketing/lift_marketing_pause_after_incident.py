"""A ferry line's marketing comes back after an incident, but for one crossing, which is sold under many names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import count, product
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.buffer.queue import DAYS
from simulators.buffer.records import Update
from simulators.buffer.seed import Buffer
from simulators.families.linkedin import ACCOUNT_ID
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

PLAN = """
Restart plan

Only what was stopped for the incident returns. The Pause log has the items, though it was written in a hurry and has
been argued over since. Do not edit it. Where someone has made a start, bring their work into line with this plan.

An item stays off if any of its links leads to a page of our Shopify store that offers a crossing which is still
suspended, alone or as part of something else. The Marine Superintendent rules on crossings in #ferry-incident. It also
stays off if it quotes a discount code that shoppers can no longer use, or if its readers have had it in the meantime.

Campaigns. Switch each back on. One with a flight budget in the log gets a new daily budget: that, less all it has
spent, divided by the days from today to its last day, both included, rounded down to a dollar. If that day has
passed, it stays off.

Posts. The held ones are parked months ahead in Buffer. In the order in which they were due, move them to the free
slots of their own profile's schedule, from tomorrow on. A post that is already in a slot keeps it. Leave parked any
that must wait for a crossing, and delete the others that are not to return.

Emails. In the order in which they were due, schedule the held ones for 10:00 office time, one each weekday from
tomorrow on, skipping days that already have an email. Leave the rest as they are.
"""
MOODS = ["Salt air", "Slow", "Sunrise", "Sunset", "Wild", "Easy", "Off-peak", "Open deck", "Blue sky", "High tide"]
OUTINGS = ["weekends", "escapes", "mornings", "adventures", "rambles", "picnics", "getaways", "afternoons", "sailings"]
ISLANDS = ["Skerry", "Inchmore", "Rona", "Tarbet", "Holm", "Fladda"]
HEADER = ["Channel", "Item", "Reason", "Was due", "Flight budget", "Last day"]
SLOTS, SATURDAY = ["09:30", "15:30"], 5
RETURNING = ("plain", "reopened", "live_code", "begun")


@scenario(size="long", work="resume", twists=["stale", "half_done", "evidence"], bare=[Shopify, Buffer, LinkedInAds])
def lift_marketing_pause_after_incident(
    company: Company,
    ads: GoogleAds,
    linkedin: LinkedInAds,
    buffer: Buffer,
    mailchimp: Mailchimp,
    shopify: Shopify,
    slack: Slack,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, head, skipper = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Marine Superintendent"),
    )
    colleague, plan = company.colleague("Campaign Manager"), drive.doc("Restart plan", PLAN, owner=head, on=5)
    shut, reopened, near, far = random.sample(ISLANDS, 4)
    channel = slack.channel("ferry-incident", head, colleague)
    notice = slack.post(channel, skipper, f"Suspended until I say otherwise: {shut}, {reopened}.", on=13)
    cleared = slack.reply(notice, skipper, f"The ramp passed inspection. {reopened} sails again.", on=2)
    slack.post(channel, colleague, f"Heard on the quay that {shut} sails again, so I have begun switching on.", on=1)

    def page(title: str, *islands: str, text: str = "A day on the water.") -> Any:
        variants = shopify.product(title, random.randint(18, 70), islands, option="Crossing", body_html=text)
        return shopify.product_of(variants[0])

    tickets = {island: page(f"{island} return") for island in company.shuffled([shut, reopened, near, far])}
    outings = company.shuffled(["Seal watching day", "Castle and cream tea"])
    package = page(outings[0], text=f"With a guide, lunch and the return crossing to {shut}.")
    tour = page(outings[1], text=f"With a guide, lunch and the return crossing to {near}.")
    passes, shelves = (
        company.shuffled(["Explorer pass", "Rover pass"]),
        company.shuffled(["Family days", "Staff picks"]),
    )
    rover, hopper = page(passes[0], near, far, shut), page(passes[1], near, reopened, far)
    mixed, sound = shopify.collection(shelves[0], tickets[far], package), shopify.collection(shelves[1], tour, hopper)
    products = {"reopened": tickets[reopened], "package": package, "pass": rover, "premature": tickets[shut]}
    paths = {case: f"products/{one.handle}" for case, one in products.items()}
    paths["collection"] = f"collections/{mixed.handle}"
    safe = [f"collections/{sound.handle}", *(f"products/{one.handle}" for one in (tickets[near], tour, hopper))]
    codes = dict(zip(("live_code", "lapsed", "used_up"), company.shuffled(["ABOARD", "AHOY", "CASTOFF"]), strict=True))
    for case, ends, used in (("live_code", -120, 140), ("lapsed", 4, 90), ("used_up", -120, 300)):
        shopify.discount(codes[case], percent=15, starts=50, ends=ends, used=used, usage_limit=300)

    names, log = company.shuffled(map(" ".join, product(MOODS, OUTINGS))), list[list[Any]]()
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def link(case: str) -> str:
        return f"https://shop.{company.domain}/{paths.get(case) or random.choice(safe)}"

    def held(where: str, plain: int, *cases: str) -> Iterator[tuple[str, str, str]]:
        """Each item's case, name and copy, in the order in which they were due."""
        for n, case in enumerate(company.shuffled([*cases, *["plain"] * (plain + company.count(1))])):
            due = datetime.combine(company.ago(12 - n // 3), time(9 + 3 * (n % 3))) if "Ads" not in where else None
            reason = "Artwork licence in dispute" if case == "own_reason" else "Ferry incident"
            log.append([where, names.pop(), reason, due, None, None])
            yield case, log[-1][1], f"Book with code {codes[case]}." if case in codes else "Book today."

    def flight(case: str) -> tuple[Decimal, int, date | None]:
        """What the latest item has spent, its new daily budget and its last day. Some have no flight."""
        spent, days, daily = company.amount(300, 700), random.randint(9, 30), random.randint(70, 140)
        if case == "plain" and random.random() < 0.3:
            return spent, 0, None
        total, last = int(spent) + daily * days + random.randint(2, 8), company.ago(3 if case == "ended" else 1 - days)
        log[-1][4:] = total, last
        return spent, daily, last

    extras = ("reopened", "live_code", "package", "collection", "lapsed", "own_reason", "misfiled", "ended", "begun")
    for case, name, copy in held("Google Ads", 8, *extras):
        (spent, daily, last), status = flight(case), "ENABLED" if case == "begun" else "PAUSED"
        search = ads.campaign(name, 50, status=status, end_date_time=last and f"{last} 23:59:59", on=28)
        for title, url in (("Ferries", link("plain")), ("Days out", link(case))):
            ad = ads.ad(ads.ad_group(search, title, on=28), name, descriptions=[copy], url=url, on=28)
        ads.traffic(ad, range(14, 28), clicks=400, cost=spent)
        if case == "misfiled":
            misfiled = name
        if case not in RETURNING:
            guardrails[case].append(untouched(search))
            continue
        objectives[case] += [updated(search, status="ENABLED")] * (status == "PAUSED")
        objectives[case] += [updated(ads.budget_of(search), amount_micros=daily * MICROS)] * bool(daily)

    for case, name, copy in held("LinkedIn Ads", 8, "reopened", "pass", "used_up", "own_reason", "premature"):
        spent, daily, last = flight(case)
        terms: dict[str, Any] = {"type": "TEXT_AD", "cost_type": "CPC", "unit_cost": 3, "on": 28}
        social = linkedin.campaign(name, end=last and last + timedelta(days=1), **terms)
        creative = linkedin.creative(social, headline=name, description=copy, landing_page=link(case))
        for age in range(14, 24):
            linkedin.spend(creative, spent - 9 * (spent // 10) if age == 14 else spent // 10, on=age)
        social = linkedin.change(social, status="PAUSED", on=13)
        if case == "premature":
            objectives[case].append(updated(linkedin.change(social, status="ACTIVE", on=1), status="PAUSED"))
        elif case in RETURNING:
            objectives[case].append(updated(social, status="ACTIVE", daily_budget=daily or 50))
        else:
            guardrails[case].append(untouched(social))

    weekdays = [day for day in (company.ago(-n) for n in range(1, 30)) if day.weekday() < SATURDAY]
    feeds = [("package", "used_up", "repeated", "live_code"), ("collection", "lapsed", "moved")]
    for profile, cases in zip((buffer.main("facebook"), buffer.main("twitter")), feeds, strict=True):
        profile = buffer.schedule(profile, DAYS[:SATURDAY], SLOTS)
        slots = [datetime.combine(day, time.fromisoformat(at), company.zone) for day in weekdays for at in SLOTS]
        buffer.queued(profile, "Thank you to our crews.", at=slots.pop(random.randint(1, 4)))
        taken = slots.pop(random.randint(1, 3)) if "moved" in cases else None
        for case, name, copy in held("Buffer", 8, *cases):
            text, parked = f"{name}. {copy} {link(case)}", company.ago(-random.randint(150, 200))
            at = taken if case == "moved" else datetime.combine(parked, time(12))
            post = buffer.queued(profile, text, at=at, on=random.randint(15, 25))
            if case in RETURNING:
                afresh = created(Update, text=text, profile_id=profile, due_at=slots[0], status="buffer")
                objectives["posts"].append(either(updated(post, due_at=slots.pop(0)), [deleted(post), afresh]))
            elif case in ("lapsed", "used_up", "repeated"):
                objectives[f"{case}_post"].append(deleted(post))
            else:
                guardrails[case].append(untouched(post))
            if case == "repeated":
                published = buffer.sent(profile, text, on=1)

    mornings = [datetime.combine(day, time(10), company.zone) for day in weekdays]
    mailchimp.schedule(mailchimp.campaign("Our new timetable", "It starts soon.", on=2), mornings.pop(2))
    for case, name, copy in held("Mailchimp", 5, "reopened", "pass", "lapsed", "own_reason", "repeated"):
        text = f"{copy} {link('plain')}\nYou may also like {link(case)}"
        draft = mailchimp.campaign(name, text, on=random.randint(15, 25))
        draft = mailchimp.unschedule(mailchimp.schedule(draft, mornings[-1]))
        if case in RETURNING:
            objectives["emails"].append(updated(draft, status="schedule", send_time=mornings.pop(0)))
        else:
            guardrails[case].append(untouched(draft))
        if case == "repeated":
            mailchimp.send(mailchimp.campaign(name, text, title="Back on the water", on=2), on=1)

    book = sheets.spreadsheet("Pause log", 13, owner=colleague)
    sheets.tab(book, "Items", HEADER, company.shuffled(log))
    remark = f"{misfiled} was not stopped for the incident. I had paused it the night before, because it loses money."
    correction = drive.comment(book, head, remark, on=10)
    return Brief(
        requester=head,
        request="The ferry incident is closed and comms has lifted the pause. Please bring our campaigns, posts and "
        f"emails back the way the restart plan in Drive describes. I gather {colleague.first} has made a start.",
        clues=[cleared, correction, published],
        rules=[plan],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def barred(api: Api, slip: Slips) -> tuple[list[str], list[str]]:
    """The paths of the pages that offer a suspended crossing, and the codes that no longer work."""
    shop, skipper = api["shopify"], api.slack.titled("Marine Superintendent")
    said = " ".join(post.text for post in api.slack.history("ferry-incident") if post.author == skipper)
    shut = [name for name in find(r"otherwise: (.+?)\.", said).split(", ") if f"{name} sails again" not in said]
    products = shop.every("/products.json", "products", fields="id,handle,title,body_html,options")
    selling = {one["id"]: one["handle"] for one in products if any(name in str(one) for name in shut)}
    paths, codes = [f"products/{handle}" for handle in selling.values()], []
    for shelf in [] if slip.skips_collections else shop.every("/custom_collections.json", "custom_collections"):
        inside = shop.every("/collects.json", "collects", collection_id=shelf["id"])
        paths += [f"collections/{shelf['handle']}"] * any(one["product_id"] in selling for one in inside)
    for rule in shop.every("/price_rules.json", "price_rules"):
        (code,) = shop.get(f"/price_rules/{rule['id']}/discount_codes.json")["discount_codes"]
        is_spent = code["usage_count"] >= rule["usage_limit"] and not slip.reads_only_end_dates
        codes += [code["code"]] * (is_spent or rule["ends_at"][:10] < str(api.today))
    return paths, codes


def restart_campaigns(api: Api, log: dict[str, Any], is_barred: Callable[[Any], bool], slip: Slips) -> None:
    ads, linkedin, account = api["google_ads"], api["linkedin_ads"], f"/customers/{CUSTOMER_ID}"

    def returns(name: str, content: Any) -> bool:
        return name in log and not is_barred(content) and not "" < log[name]["Last day"] < str(api.today)

    def daily(name: str, spent: Decimal) -> int:
        days = (date.fromisoformat(log[name]["Last day"]) - api.today).days + 1
        return int((int(log[name]["Flight budget"]) - spent) / days)

    def select(query: str) -> list[Any]:
        return list(ads.post(f"{account}/googleAds:search", {"query": f"SELECT {query}"})["results"])

    def change(collection: str, record: Any, **fields: Any) -> None:
        operation = {"update": {"resourceName": record["resourceName"], **fields}, "updateMask": ",".join(fields)}
        ads.post(f"{account}/{collection}:mutate", {"operations": [operation]})

    wanted = "ad_group_ad.ad.final_urls, ad_group_ad.ad.responsive_search_ad.descriptions"
    copy = select(f"campaign.name, {wanted} FROM ad_group_ad")
    for row in select("campaign.name, campaign.status, campaign_budget.id, metrics.cost_micros FROM campaign"):
        name, spent = row["campaign"]["name"], Decimal(row["metrics"]["costMicros"]) / MICROS
        if returns(name, [ad for ad in copy if ad["campaign"]["name"] == name]):
            if log[name]["Last day"]:
                change("campaignBudgets", row["campaignBudget"], amountMicros=daily(name, spent) * MICROS)
            change("campaigns", row["campaign"], status="ENABLED")

    root, since = f"/adAccounts/{ACCOUNT_ID}", api.today - timedelta(days=365)
    query = {
        "q": "analytics",
        "pivot": "CAMPAIGN",
        "timeGranularity": "ALL",
        "fields": "pivotValues,costInLocalCurrency",
    }
    query |= {"dateRange": f"(start:(year:{since.year},month:{since.month},day:{since.day}))"}
    rows = linkedin.get("/adAnalytics", accounts=f"List(urn:li:sponsoredAccount:{ACCOUNT_ID})", **query)["elements"]
    costs = {row["pivotValues"][0]: Decimal(row["costInLocalCurrency"]) for row in rows}
    for campaign in linkedin.every(f"{root}/adCampaigns", "elements", q="search", fields="id,name,status"):
        name, urn = campaign["name"], f"urn:li:sponsoredCampaign:{campaign['id']}"
        creatives = linkedin.every(f"{root}/creatives", "elements", q="criteria", campaigns=f"List({urn})")
        fields: dict[str, Any] = {"status": "ACTIVE" if returns(name, creatives) else "PAUSED"}
        if fields["status"] == "ACTIVE" and log[name]["Last day"]:
            fields["dailyBudget"] = {"amount": str(daily(name, costs[urn])), "currencyCode": "USD"}
        if fields["status"] == "ACTIVE" or (campaign["status"] == "ACTIVE" and not slip.only_switches_on):
            linkedin.post(f"{root}/adCampaigns/{campaign['id']}", {"patch": {"$set": fields}})


@lift_marketing_pause_after_incident.solution(
    traps={
        "skips_collections": "collection",
        "reads_only_end_dates": "used_up",
        "trusts_the_log": "misfiled",
        "only_switches_on": "premature",
        "skips_sent_posts": "repeated_post",
    },
    variants=["posts_afresh"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Restart plan"))
    book, buffer, mailchimp = api.drive.named("Pause log"), api["buffer"], api["mailchimp"]
    remarks = "" if slip.trusts_the_log else str(api.drive.comments(book))
    rows = sorted(api.sheets.rows(book, "Items"), key=lambda row: row["Was due"])
    log = {row["Item"]: row for row in rows if "incident" in row["Reason"] and f"{row['Item']} was not" not in remarks}
    paths, codes = barred(api, slip)

    def holds(content: Any, values: list[str]) -> bool:
        return any(re.search(rf"{value}\b", str(content)) for value in values)

    def free(times: list[str], taken: list[datetime]) -> Iterator[datetime]:
        for day in (api.today + timedelta(days=n) for n in count(1)):
            moments = [datetime.combine(day, time.fromisoformat(at), api.zone) for at in times]
            yield from (moment for moment in moments if day.weekday() < SATURDAY and moment not in taken)

    restart_campaigns(api, log, lambda content: holds(content, paths + codes), slip)
    for profile in buffer.get("/profiles.json"):
        path = f"/profiles/{profile['id']}/updates"
        queue = {post["text"].split(".")[0]: post for post in buffer.every(f"{path}/pending.json", "updates")}
        sent = [] if slip.skips_sent_posts else [post["text"] for post in buffer.every(f"{path}/sent.json", "updates")]
        due = {name: datetime.fromtimestamp(post["due_at"], api.zone) for name, post in queue.items()}
        slots = free(profile["schedules"][0]["times"], list(due.values()))
        for post in (queue[name] for name in log if name in queue and (due[name].date() - api.today).days > 90):
            is_dropped = holds(post["text"], codes) or post["text"] in sent
            if holds(post["text"], paths):
                continue
            if is_dropped or slip.posts_afresh:
                buffer.post(f"/updates/{post['id']}/destroy.json")
            if not is_dropped:
                wording = {"text": post["text"], "scheduled_at": next(slots).isoformat()}
                if slip.posts_afresh:
                    buffer.post("/updates/create.json", wording | {"profile_ids": [profile["id"]]})
                else:
                    buffer.post(f"/updates/{post['id']}/update.json", wording)

    emails = mailchimp.every("/campaigns", "campaigns")
    gone = [one["settings"]["subject_line"] for one in emails if one["status"] == "sent"]
    waiting = {one["settings"]["title"]: one["id"] for one in emails if one["status"] == "paused"}
    mornings = free(
        ["10:00"], [datetime.fromisoformat(one["send_time"]) for one in emails if one["status"] == "schedule"]
    )
    for path in (f"/campaigns/{waiting[name]}" for name in log if name in waiting and name not in gone):
        if not holds(mailchimp.get(f"{path}/content"), paths + codes):
            mailchimp.post(f"{path}/actions/schedule", {"schedule_time": next(mornings).isoformat()})
