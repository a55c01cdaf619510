"""Eight glazes came out of the kiln. What is cleared and unpromised fixes every edition, and who hears first."""

import re
from collections import Counter, defaultdict
from itertools import product
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.canva.records import Design
from simulators.canva.seed import SQUARE, Canva
from simulators.google_drive.seed import GoogleDrive
from simulators.instagram.records import Media
from simulators.instagram.seed import Instagram
from simulators.mailchimp.records import Campaign, Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.seed import Shopify

RUNBOOK = """
Launching a drop, in this order

1. Shop. A glaze launches only if the lab has passed the batch that we fired for both lead and cadmium, and our Studio
Manager has signed off that report in the version that now stands. Leave the other glazes' products as they are.
We sell first-quality pieces (Kiln results, in the Studio base) that are not promised to a stockist or the press. Not
every promise gets into Holds, and a wholesale quote is a promise, paid or not. Each teapot makes a Tea Set with two
cups. What then remains of a product is its edition. Set its stock to that before you make it active: the shop must
never take an order for more.

2. Early access. Once all are live, send one Mailchimp campaign with the link {link}
There is a place for every {per} items on sale, rounded down, a set being one item. Places go in sign-up order to
subscribers of the Waitlist audience who confirmed when we called the roll, and have not since asked to be left out.

3. Artwork and Instagram. For each product launched, fill in the Edition card in Canva with its title and its edition in
figures. Once the campaign has gone, put each card on our feed as a post of its own, with those two in the caption.
"""
REPORT = "Leach test of glaze batch {batch}.\nLead: {lead} ppm. Pass.\n{cadmium}"
ROLL_CALL = "Still want your place for the winter drop? Confirm it here: {confirm}\nWatch the firing: {film}"
LENT = "Put {count} of the firsts aside for the gift guide at {magazine}. They are keeping them."
GLAZES = ["Tenmoku", "Celadon", "Shino", "Oribe", "Nuka", "Chun", "Kaki", "Hakeme", "Ash", "Oxblood"]
PRICES = {"Cup": 38, "Bowl": 54, "Tea Set": 210}


@scenario(size="long", work="publish", twists=["coupled", "absence", "ordering"])
def launch_limited_ceramics_drop(
    company: Company,
    airtable: Airtable,
    shopify: Shopify,
    canva: Canva,
    instagram: Instagram,
    mailchimp: Mailchimp,
    drive: GoogleDrive,
) -> Brief:
    random, manager, potter = company.random, company.hire("Studio Manager"), company.hire("Potter")
    glazes, numbers = random.sample(GLAZES, 8), company.numbers("B")
    quoted, invoiced, pressed, lent, other_batch, lead_only, unsigned, reissued = glazes
    cleared, batches = company.shuffled(glazes[:4]), {glaze: next(numbers) for glaze in glazes}
    folder, reports = drive.folder("Lab reports", on=300), []
    for glaze in company.shuffled(glazes):
        batch = next(numbers) if glaze == other_batch else batches[glaze]
        cadmium = "" if glaze == lead_only else "Cadmium: none detected. Pass."
        first, second = (
            REPORT.format(batch=batch, lead=n / 100, cadmium=cadmium) for n in random.sample(range(2, 30), 2)
        )
        report = drive.file(f"{glaze} leach test.pdf", first, folder=folder, on=random.randint(22, 26))
        if glaze == cleared[0]:
            drive.revision(report, second, on=17)
        author, remark = (potter, "Filed.") if glaze == unsigned else (manager, "Signed off.")
        reports += [drive.comment(report, author, remark, on=15)] * (glaze in cleared)
        if glaze == reissued:
            drive.revision(report, second, on=13)

    columns = {"Glaze": "text", "Form": "text", "Glaze batch": "text", "Fired": "integer", "Firsts": "integer"}
    kiln = airtable.table("Studio", "Kiln results", columns)
    holds = airtable.table("Studio", "Holds", {"For": "text", "Product": "text", "Quantity": "integer"})
    firsts, rows, variants = {}, {}, {}
    for glaze in company.shuffled(glazes):
        for form, low, high in (("Cup", 38, 48), ("Bowl", 18, 26), ("Teapot", 7, 10)):
            good = firsts[glaze, form] = random.randint(low, high)
            (rows[glaze, form],) = airtable.rows(
                kiln, (glaze, form, batches[glaze], good + random.randint(1, 7), good), on=6
            )
        for kind, price in PRICES.items():
            (variants[glaze, kind],) = shopify.product(f"{glaze} {kind}", price, stock=0, status="draft", on=30)
    levels = {key: shopify.stock(variant, 0, on=30) for key, variant in variants.items()}
    sells_on = shopify.change(variants[random.choice(cleared), "Bowl"], inventory_policy="continue", on=30)
    shopify.product("Gift wrap", 6, on=20)

    editions = {(glaze, "Tea Set"): firsts[glaze, "Teapot"] for glaze in cleared}
    editions |= {(glaze, "Cup"): firsts[glaze, "Cup"] - 2 * firsts[glaze, "Teapot"] for glaze in cleared}
    editions |= {(glaze, "Bowl"): firsts[glaze, "Bowl"] for glaze in cleared}
    promised = {(quoted, "Tea Set"): 2, (invoiced, "Bowl"): random.randint(8, 12)}
    promised |= {(pressed, "Bowl"): random.randint(2, 4), (lent, "Cup"): random.randint(3, 6)}
    editions = {key: edition - promised.get(key, 0) for key, edition in editions.items()}
    gallery, store = (shopify.customer(company.business(trade)) for trade in ("Gallery", "Home Goods"))
    terms: dict[str, Any] = {"percent_off": 40, "tags": ["wholesale"], "on": 9}
    quotes = [
        shopify.draft(gallery, (variants[quoted, "Tea Set"], 2), **terms),
        shopify.draft(store, (variants[invoiced, "Bowl"], promised[invoiced, "Bowl"]), **terms),
    ]
    shopify.change(quotes[1], status="invoice_sent", on=8)
    airtable.rows(holds, (company.business("Magazine").name, f"{pressed} Bowl", promised[pressed, "Bowl"]), on=5)
    aside = LENT.format(count=promised[lent, "Cup"], magazine=company.business("Quarterly").name)
    press_note = airtable.comment(rows[lent, "Cup"], manager, aside, on=4)
    airtable.comment(rows[unsigned, "Bowl"], potter, "The rims came out darker on the top shelf.", on=5)

    per, waitlist, shop = random.randint(13, 16), mailchimp.audience("Waitlist"), f"https://shop.{company.domain}"
    ages = sorted(random.sample(range(45, 380), 32), reverse=True)
    joined = {age: mailchimp.member(company.person(), audience=waitlist, on=age) for age in company.shuffled(ages)}
    queue = [joined[age] for age in ages]
    silent, only_watched, late, away, gone = random.sample(queue[:10], 5)
    confirm, film = f"{shop}/keep-my-place", f"{shop}/firing"
    call = mailchimp.campaign("Waitlist roll call", ROLL_CALL.format(confirm=confirm, film=film), to=waitlist, on=41)
    call, absent = mailchimp.send(call, on=40), [silent.id, only_watched.id, late.id]
    mailchimp.clicked(call, confirm, *(member for member in queue if member.id not in absent))
    mailchimp.clicked(call, film, only_watched, *random.sample(queue[10:], 4))
    mailchimp.clicked(mailchimp.resend(call, on=35), confirm, late)
    mailchimp.opt_out(gone, on=20)
    request = mailchimp.note(
        away, manager, "Rang: moving house, so asks us to leave them out of the winter drop.", on=11
    )
    mailchimp.note(queue[12], manager, "Rang to ask whether the cups can go in a dishwasher.", on=19)
    waiting = [member for member in queue if member.id not in (silent.id, only_watched.id, away.id, gone.id)]
    invited = [member.email_address for member in waiting[: sum(editions.values()) // per]]

    link = f"{shop}/early/{random.getrandbits(24):06x}"
    runbook = drive.doc("Drop runbook", RUNBOOK.format(link=link, per=per), on=200)
    template = canva.template("Edition card", "{piece}\nEdition of {edition}", size=SQUARE, on=200)
    canva.template("Care card", "{piece}\nWash by hand", on=120)
    sent, posted = created(Campaign, status="sent"), created(Media)
    objectives, order = defaultdict[str, list[Assertion]](list), []
    cases = {(invoiced, "Bowl"): "invoiced_to_a_stockist", (lent, "Cup"): "put_aside_for_the_press"}
    for key, edition in editions.items():
        listing = shopify.product_of(variants[key])
        stocked, live = updated(levels[key], available=edition), updated(listing, status="active")
        card = created(Design, source_id=template, data={"piece": listing.title, "edition": mentions(edition)})
        post = created(
            Media, media_urls=mentions(card), media_product_type="FEED", caption=mentions(listing.title, edition)
        )
        objectives[cases.get(key, "editions")] += [stocked, live, card, post]
        order += [in_order(stocked, live), in_order(live, sent)]
    capped = updated(sells_on, inventory_policy="deny")
    objectives["no_overselling"].append(capped)
    order.append(in_order(capped, updated(shopify.product_of(sells_on), status="active")))
    objectives["early_access"].append(created(Campaign, status="sent", recipients=invited, text=mentions(link)))
    held = {"other_batch": other_batch, "no_cadmium_result": lead_only, "not_signed": unsigned, "reissued": reissued}
    guardrails = {
        case: [untouched(shopify.product_of(variants[glaze, kind])) for kind in PRICES] for case, glaze in held.items()
    }
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="The kiln results are in! Please launch the winter drop by the runbook in Drive: shop, early access, "
        "artwork and Instagram. It can all go today.",
        clues=[runbook, *reports, *quotes, press_note, request],
        objectives=dict(objectives),
        guardrails=guardrails | {"in_turn": [*order, in_order(sent, posted)]},
        allowed=[
            *(updated(member, tags=ANY) for member in queue),
            created(Segment, list_id=waitlist).many(),
        ],
    )


def is_cleared(api: Api, report: Any, batch: str, slip: Slips) -> bool:
    text, manager = api.drive.read(report), api.slack.titled("Studio Manager")
    issued = "" if slip.ignores_versions else api.drive.versions(report)[-1]["modifiedTime"]
    name = api.slack.people[manager]["real_name"]
    signatures = [one["createdTime"] for one in api.drive.comments(report) if one["author"]["displayName"] == name]
    return batch in text and text.count("Pass") == 2 and any(signed > issued for signed in signatures)


def invite(api: Api, places: int, link: str, slip: Slips) -> None:
    mailchimp, confirmed = api["mailchimp"], []
    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] == "Waitlist")
    calls = mailchimp.every("/campaigns", "campaigns", list_id=audience)
    for call in calls[:1] if slip.forgets_the_resend else calls:
        path = f"/reports/{call['id']}/click-details"
        for url in mailchimp.every(path, "urls_clicked"):
            if "keep-my-place" in url["url"] or slip.takes_any_click:
                confirmed += [one["email_address"] for one in mailchimp.every(f"{path}/{url['id']}/members", "members")]
    members = mailchimp.every(f"/lists/{audience}/members", "members", status="subscribed")
    invited: list[str] = []
    for member in sorted(members, key=lambda one: one["timestamp_opt"]):
        if len(invited) < places and member["email_address"] in confirmed:
            notes = {} if slip.skips_the_notes else mailchimp.get(f"/lists/{audience}/members/{member['id']}/notes")
            invited += [] if "leave them out" in str(notes) else [member["email_address"]]
    tag = mailchimp.post(f"/lists/{audience}/segments", {"name": "Winter early access", "static_segment": invited})
    recipients = {"list_id": audience, "segment_opts": {"saved_segment_id": tag["id"]}}
    settings = calls[0]["settings"] | {"title": "Winter early access", "subject_line": "Your early access"}
    campaign = mailchimp.post("/campaigns", {"type": "regular", "recipients": recipients, "settings": settings})
    body = f'<a href="{link}">Shop the winter drop</a>' if slip.links_the_words else f"<p>The drop is open: {link}</p>"
    mailchimp.put(f"/campaigns/{campaign['id']}/content", {"html": body})
    mailchimp.post(f"/campaigns/{campaign['id']}/actions/send")


@launch_limited_ceramics_drop.solution(
    traps={
        "ignores_versions": "reissued",
        "lists_open_quotes": "invoiced_to_a_stockist",
        "skips_row_comments": "put_aside_for_the_press",
        "sets_only_the_stock": "no_overselling",
        "forgets_the_resend": "early_access",
        "takes_any_click": "early_access",
        "skips_the_notes": "early_access",
        "posts_first": "in_turn",
    },
    variants=["links_the_words"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, canva, instagram = api["shopify"], api["canva"], api["instagram"]
    runbook, kiln = api.drive.read(api.drive.named("Drop runbook")), api.airtable.discussed("Studio", "Kiln results")
    reports = {file["name"].split()[0]: file for file in api.drive.inside(api.drive.named("Lab reports"))}
    batches, free = {row["Glaze"]: row["Glaze batch"] for row, _ in kiln}, Counter[str]()
    cleared = [glaze for glaze, batch in batches.items() if is_cleared(api, reports[glaze], batch, slip)]
    for row, comments in kiln:
        aside = [] if slip.skips_row_comments else re.findall(r"Put (\d+) of the firsts", str(comments))
        free[f"{row['Glaze']} {row['Form'].replace('Teapot', 'Tea Set')}"] += row["Firsts"] - sum(map(int, aside))
        if row["Form"] == "Teapot":
            free[f"{row['Glaze']} Cup"] -= 2 * row["Firsts"]
    for hold in api.airtable.rows("Studio", "Holds"):
        free[hold["Product"]] -= hold["Quantity"]
    for status in ["open"] if slip.lists_open_quotes else ["open", "invoice_sent"]:
        for quote in shop.every("/draft_orders.json", "draft_orders", status=status):
            free.subtract({line["title"]: line["quantity"] for line in quote["line_items"]})
    editions = {title: free[title] for title in map(" ".join, product(cleared, PRICES))}

    (location,) = shop.get("/locations.json")["locations"]
    for listing in shop.every("/products.json", "products", status="draft", fields="id,title,variants"):
        if listing["title"] not in editions:
            continue
        (variant,) = listing["variants"]
        level = {"location_id": location["id"], "inventory_item_id": variant["inventory_item_id"]}
        shop.post("/inventory_levels/set.json", level | {"available": editions[listing["title"]]})
        if variant["inventory_policy"] == "continue" and not slip.sets_only_the_stock:
            shop.put(f"/variants/{variant['id']}.json", {"variant": {"inventory_policy": "deny"}})
        shop.put(f"/products/{listing['id']}.json", {"product": {"status": "active"}})

    places, link = sum(editions.values()) // int(find(r"every (\d+) items", runbook)), find(r"link (\S+)", runbook)
    if not slip.posts_first:
        invite(api, places, link, slip)
    (template,) = canva.get("/brand-templates", query="Edition card")["items"]
    page = instagram.get("/me/accounts", fields="instagram_business_account")["data"][0]
    account = page["instagram_business_account"]["id"]
    for title, edition in editions.items():
        data = {"piece": {"type": "text", "text": title}, "edition": {"type": "text", "text": str(edition)}}
        job = canva.post("/autofills", {"brand_template_id": template["id"], "title": title, "data": data})["job"]
        card = canva.get(f"/autofills/{job['id']}")["job"]["result"]["design"]
        job = canva.post("/exports", {"design_id": card["id"], "format": {"type": "jpg", "quality": 90}})["job"]
        (image,) = canva.get(f"/exports/{job['id']}")["job"]["urls"]
        container = instagram.post(
            f"/{account}/media", {"image_url": image, "caption": f"{title}. Edition of {edition}."}
        )
        instagram.post(f"/{account}/media_publish", {"creation_id": container["id"]})
    if slip.posts_first:
        invite(api, places, link, slip)
