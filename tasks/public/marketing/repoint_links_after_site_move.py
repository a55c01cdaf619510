"""An insurer's old site is about to stop redirecting, and the redirect sheet promises pages that are not there."""

import re
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.buffer.seed import SERVICES, Buffer
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import Ad, Keyword
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.seed import Jira

NOTE = """
On Friday {old} goes dark. By then no click from Google Ads may land on it or pass through it, paused things included,
and no unsent Buffer post may link to it. The claims site is not moving.

Follow the Redirect map to the end, and keep everything from the question mark on exactly as it is. Edit in place: no
other wording, status or posting time changes.

The map was our plan. What became of each product page is on its ticket in Jira, which overrules it. We move our own
tickets, launch week was hurried, and we don't reopen one to move or pull a page, so Done is not the last word.

We may only link to a product page that is up, and that went through Compliance review. Where there is no such page, do
not fall back on the home page: pause the ad or keyword and leave its address alone, or delete the post.
"""
PRODUCTS = [
    "boat",
    "pet",
    "travel",
    "flood",
    "umbrella",
    "motorcycle",
    "wedding",
    "landlord",
    "renters",
    "condo",
    "bicycle",
    "jewelry",
]
LIVE = ["plain", "plain", "plain", "address_on_the_ticket", "moved_in_a_comment", "moved_in_the_work_log"]
PAGELESS = ["pulled", "skipped_review", "still_in_review", "dropped", "never_planned"]
STATUSES = ["To Do", "In Progress", "Compliance review", "Done"]
MOVED = "Tidied the menu, which moved this page to {0} with no redirect left behind."
PULLED = "Unpublished the page, as the underwriter has withdrawn the rates. No date for its return."
CHORES = ["Compressed the images.", "Fixed a typo in the footer.", "Checked the quote form on a phone."]
OFFER = "My slip in the /offers/bundle row: that offer is for {0} cover, so it should go to {1} instead."
POSTS = ["Is your {0} cover up to date? Find out in two minutes.", "Five things to ask before you buy {0} insurance."]


@scenario(size="batch", work="migrate", twists=["stale", "paging", "absence"], today=lambda day: day.weekday() < 3)
def repoint_links_after_site_move(
    company: Company, ads: GoogleAds, buffer: Buffer, sheets: GoogleSheets, drive: GoogleDrive, jira: Jira, gmail: Gmail
) -> Brief:
    random, lead, counsel = company.random, company.hire("Web Lead", "Marketing"), company.hire("Compliance Officer")
    host = company.business("Insurance").domain
    old, new, codes = f"https://www.{host}", f"https://{company.domain}", company.numbers()
    note = gmail.mail(lead, "Site move: what to do with old links", NOTE.format(old=f"www.{host}"), on=2)
    web = jira.project("WEB", "New website", lead=lead, statuses=STATUSES)
    rows = [[f"{old}/{path}", f"{new}/{path}", ""] for path in ("about", "careers", "contact", "go", "privacy")]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues, plain = list[Any]([note]), list[str]()

    def build(case: str, product: str) -> str | None:
        """The product's ticket and rows in the map. It gives the address of the page, if we may link to one."""
        planned, elsewhere = f"{new}/cover/{product}", f"{new}/personal/{product}-insurance"
        address = elsewhere if case == "address_on_the_ticket" else planned
        ticket = jira.issue(
            web, f"Page for {product} insurance", f"Publish at {address}", by=lead, on=random.randint(40, 50)
        )
        rows.append([f"{old}/insurance/{product}", planned, ticket.key])
        rows.append([f"{old}/quote/{product}", f"{old}/insurance/{product}", ""])
        jira.move(ticket, "In Progress", by=lead, on=random.randint(25, 35))
        if case not in ("skipped_review", "dropped"):
            jira.move(ticket, "Compliance review", by=lead, on=random.randint(16, 22))
        if case != "still_in_review":
            closer, resolution = (
                lead if case in ("skipped_review", "dropped") else counsel,
                "Won't Do" if case == "dropped" else "Done",
            )
            jira.move(ticket, "Done", by=closer, on=random.randint(10, 14), resolution=resolution)
        if case == "moved_in_a_comment":
            clues.append(jira.comment(ticket, lead, MOVED.format(elsewhere), on=6))
        news = {"pulled": PULLED, "moved_in_the_work_log": MOVED.format(elsewhere)}
        work = jira.worklog(ticket, lead, 30, news.get(case) or random.choice(CHORES), on=random.randint(3, 8))
        clues.extend([work] * (case in news))
        return None if case in PAGELESS else planned if case == "plain" else elsewhere

    def post(case: str, product: str, link: str, target: str | None, *, failed: bool = False) -> None:
        service = random.choice(SERVICES)
        query, words = f"?utm_source={service}&utm_content={next(codes)}", random.choice(POSTS).format(product)

        def content(address: str) -> dict[str, Any]:
            text = words if service == "linkedin" else f"{words} {address}{query}"
            return {"text": text} | ({} if service == "twitter" else {"link": address + query})

        due = datetime.combine(company.ago(-random.randint(5, 60)), time(random.randint(8, 17), 7))
        if failed:
            made = buffer.failed(buffer.main(service), error="The network timed out.", on=1, **content(link))
        else:
            made = buffer.queued(buffer.main(service), at=due, on=random.randint(2, 30), **content(link))
        if target == link:
            guardrails[case].append(untouched(made))
        else:
            objectives[case].append(updated(made, **content(target)) if target else deleted(made))

    def advertise(case: str, source: Ad | Keyword, target: str | None) -> None:
        query = source.final_urls[0].partition("?")[2]
        change = updated(source, final_urls=[f"{target}?{query}"]) if target else updated(source, status="PAUSED")
        objectives[case].append(change)

    campaigns = [ads.campaign(f"Insurance | {name}", 80) for name in ("Property", "Leisure")]
    counted = ads.campaign("Insurance | Brand", 60, tracking_url_template=f"{old}/go?url={{lpurl}}&kw={{keyword}}")
    objectives["click_counter"].append(updated(counted, tracking_url_template=f"{new}/go?url={{lpurl}}&kw={{keyword}}"))
    for case, product in company.shuffled(zip([*LIVE, *PAGELESS], company.shuffled(PRODUCTS), strict=False)):
        target = None if case == "never_planned" else build(case, product)
        plain += [product] * (case == "plain")
        group = ads.ad_group(random.choice(campaigns), f"{product.capitalize()} insurance", 3, on=170)
        status, link = "PAUSED" if plain[1:] == [product] else "ENABLED", f"{old}/insurance/{product}"
        advertise(case, ads.ad(group, url=f"{link}?src=ppc&ad={next(codes)}", status=status), target)
        ads.keyword(group, f"{product} insurance")
        if case in ("plain", "pulled", "address_on_the_ticket"):
            own = [f"{old}/quote/{product}?src=ppc&match={{matchtype}}"]
            advertise("keywords", ads.keyword(group, f"{product} insurance quote", final_urls=own), target)
        for _ in range(company.count(1)):
            post(case, product, random.choice([link, f"{old}/quote/{product}"]), target)
    post("failed_post", plain[0], f"{old}/quote/{plain[0]}", f"{new}/cover/{plain[0]}", failed=True)
    post("offer", "bundled", f"{old}/offers/bundle", f"{new}/cover/{plain[1]}")
    post("claims", "storm", claims := f"https://claims.{host}/contact", claims)
    brand = ads.ad_group(counted, "Brand", 1, on=170)
    guardrails["claims"].append(untouched(ads.ad(brand, "Report a Claim Online", url=claims)))
    buffer.sent(buffer.main("twitter"), f"New: {plain[2]} cover. {old}/insurance/{plain[2]}", on=45)

    rows.append([f"{old}/offers/bundle", f"{old}/quote/{plain[2]}", ""])
    book = sheets.spreadsheet("Redirect map", 38, owner=lead)
    sheets.tab(book, "Redirects", ["From", "To", "Ticket"], sorted(rows))
    clues.append(drive.comment(book, lead, OFFER.format(plain[1], f"{old}/quote/{plain[1]}"), on=20))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="The new insurance site is live and the old addresses stop redirecting on Friday. Can you update the "
        f"links in Google Ads and Buffer? {lead.first} mailed you how.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[told(lead).many()],
    )


@repoint_links_after_site_move.solution(
    traps={
        "takes_done_as_reviewed": "skipped_review",
        "skips_work_logs": "pulled",
        "skips_the_maps_comments": "offer",
        "lists_only_the_queue": "failed_post",
        "reads_only_final_urls": "click_counter",
        "edits_only_ads": "keywords",
    },
    variants=["repeats_the_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (note,), book = api.gmail.search("subject:Site move"), api.drive.named("Redirect map")
    old, rows = "https://" + find(r"Friday (\S+)", note.text), api.sheets.rows(book, "Redirects")
    redirects: dict[str, str | None] = {row["From"]: row["To"] for row in rows}
    for comment in [] if slip.skips_the_maps_comments else api.drive.comments(book):
        redirects[old + find(r"in the (\S+) row", comment["content"])] = find(r"go to (\S+)", comment["content"])
    listed = api.jira.every("/search/jql", "issues", jql="project = WEB", fields="description,resolution,comment")
    tickets = {issue["key"]: issue["fields"] for issue in listed}
    for row in (row for row in rows if row["Ticket"]):
        ticket, path = tickets[row["Ticket"]], f"/issue/{row['Ticket']}"
        work = [] if slip.skips_work_logs else api.jira.get(f"{path}/worklog")["worklogs"]
        remarks = [entry["body"] for entry in ticket["comment"]["comments"]] + [entry["comment"] for entry in work]
        story = " ".join([ticket["description"], *remarks])
        is_reviewed = slip.takes_done_as_reviewed or "Compliance review" in str(
            api.jira.every(f"{path}/changelog", "values")
        )
        is_up = (ticket.get("resolution") or {}).get("name") == "Done" and "Unpublished" not in story
        redirects[row["From"]] = re.findall(r"https://\S+", story)[-1] if is_up and is_reviewed else None

    def repointed(text: str) -> str | None:
        """None if it links to a page that we cannot use."""
        while found := re.search(re.escape(old) + r"[^?\s]*", text):
            if not (target := redirects.get(found[0])):
                return None
            text = text.replace(found[0], target)
        return text

    def select(fields: str, source: str) -> list[Any]:
        query = {"query": f"SELECT {fields} FROM {source}"}
        rows = api["google_ads"].post(f"/customers/{CUSTOMER_ID}/googleAds:search", query)["results"]
        return [next(iter(row.values())) for row in rows if old in str(row)]

    def change(collection: str, record: Any, field: str, value: Any) -> None:
        operation = {"update": {"resourceName": record["resourceName"], field: value}, "updateMask": field}
        api["google_ads"].post(f"/customers/{CUSTOMER_ID}/{collection}:mutate", {"operations": [operation]})

    for ad in select("ad_group_ad.ad.resource_name, ad_group_ad.ad.final_urls", "ad_group_ad"):
        if url := repointed(ad["ad"]["finalUrls"][0]):
            change("ads", ad["ad"], "finalUrls", [url])
        else:
            change("adGroupAds", ad, "status", "PAUSED")
    for keyword in [] if slip.edits_only_ads else select("ad_group_criterion.final_urls", "ad_group_criterion"):
        if url := repointed(keyword["finalUrls"][0]):
            change("adGroupCriteria", keyword, "finalUrls", [url])
        else:
            change("adGroupCriteria", keyword, "status", "PAUSED")
    for campaign in [] if slip.reads_only_final_urls else select("campaign.tracking_url_template", "campaign"):
        change("campaigns", campaign, "trackingUrlTemplate", repointed(campaign["trackingUrlTemplate"]))

    buffer = api["buffer"]
    for profile in buffer.get("/profiles.json"):
        posts = buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates")
        if not slip.lists_only_the_queue:
            posts += buffer.every(f"/profiles/{profile['id']}/updates/sent.json", "updates", filter="all")
        for post in (post for post in posts if post["status"] != "sent" and old in str(post)):
            text, link = repointed(post["text"]), repointed((post.get("media") or {}).get("link", ""))
            if text is None or link is None:
                buffer.post(f"/updates/{post['id']}/destroy.json")
                continue
            body: dict[str, Any] = {"text": text} | ({"media": {"link": link}} if link else {})
            if slip.repeats_the_time and post["status"] == "buffer":
                body["scheduled_at"] = post["due_at"]
            buffer.post(f"/updates/{post['id']}/update.json", body)
