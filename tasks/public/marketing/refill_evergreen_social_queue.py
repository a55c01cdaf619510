"""A cookware shop fills its social queue with old recipes. Each one placed decides what can go in the slot after."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import cycle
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
    mentions,
    never,
    scenario,
    updated,
)
from simulators.buffer.queue import DAYS
from simulators.buffer.records import Profile, Update
from simulators.buffer.seed import SERVICES, Buffer
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.shopify.seed import Shopify

GUIDE = """
Take each Buffer profile by itself, and its empty slots in date order. Posts that are already queued stay as they are.

A slot gets the best performer in the Recipe library that may run there. The best is the one whose single best post, on
any of our profiles at any time, had the most clicks. Any post that links to a recipe, by whatever address, is a post
of that recipe, however it is worded.

A recipe may run when it is in season, the test kitchen has not pulled it, and a reader can order its cookware from our
shop today. It must be more than {rest} days from any other post of it that readers of that profile have seen or will
see. Last used is filled in by hand, so do not rely on it. And two recipes of one category never go in neighbouring
slots, whichever of them was queued first.

Post the recipe's Post text with its Link. There is no need to update the library.
"""
DISHES = {
    "Bread": ["Focaccia", "Soda bread", "Skillet cornbread", "Rye loaf"],
    "Soup": ["Minestrone", "Laksa", "Corn chowder", "Ribollita"],
    "Dessert": ["Tarte tatin", "Clafoutis", "Rice pudding", "Brownies"],
    "Breakfast": ["Shakshuka", "Dutch baby", "Kedgeree", "Hash browns"],
    "Supper": ["Cassoulet", "Paella", "Biryani", "Goulash"],
}
TEASERS = ["One for tonight.", "You asked for this one.", "Our kitchen's favourite this week.", "Worth the washing up."]
CHATS = ["Retested on induction, and it is fine.", "Lovely new photos on this one.", "Works with frozen butter too."]
PULLED = "Two readers followed this and it came out raw. Keep it off social until I have redone the timings."
FRIDAY = 4


@dataclass(eq=False)
class Recipe:
    category: str
    link: str
    short_link: str
    text: str
    page: Page


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "stale", "paging"],
    bare=[Buffer],
    today=lambda day: day.weekday() == FRIDAY,
)
def refill_evergreen_social_queue(company: Company, buffer: Buffer, notion: Notion, shopify: Shopify) -> Brief:
    random, editor, tester = company.random, company.colleague("Campaign Manager"), company.hire("Test Kitchen Lead")
    rest, monday, codes = random.choice([60, 75, 90]), company.ago(-3), company.numbers("r")
    guide = notion.page("Refilling the social queue", GUIDE.format(rest=rest), by=editor, on=300)
    columns: dict[str, Any] = {"Category": list(DISHES), "Link": "url", "Last used": "date"}
    library = notion.database(
        "Recipe library", columns | dict.fromkeys(["Post text", "Season", "Cookware SKU"], "rich_text"), on=420
    )
    kinds = ("Skillet", "Casserole", "Stockpot", "Baking dish")
    pans = [shopify.product(kind, random.randint(40, 180), ["Small", "Large"]) for kind in kinds]
    (retired,) = shopify.product("Copper saute pan", 210, status="archived")
    gone, awaited = pans[0].pop(), pans[1].pop()
    shopify.stock(gone, 0)
    shopify.stock(shopify.change(awaited, inventory_policy="continue", on=30), 0)

    def recipe(name: str, category: str) -> Recipe:
        link, text = (
            f"https://{company.domain}/recipes/{name.lower().replace(' ', '-')}",
            f"{name}, the way we make it.",
        )
        short_link, pan = f"https://go.{company.domain}/{next(codes)}", random.choice(random.choice(pans))
        facts = {"Category": category, "Link": link, "Post text": text, "Season": "All year", "Cookware SKU": pan.sku}
        body = f"Serves {random.randint(2, 6)}. The printed card in the box carries the short link {short_link}"
        page = notion.entry(library, name, facts, body, on=410, by=editor)
        return Recipe(category, link, short_link, text, page)

    dishes = company.shuffled((name, category) for category, names in DISHES.items() for name in names)
    recipes = [recipe(*dish) for dish in dishes]
    shelves = company.shuffled([one for one in recipes if one.category == category] for category in DISHES)
    barred, stars = [shelf.pop() for shelf in shelves[:4]], [shelf.pop() for shelf in shelves]
    out_of_season, discontinued, sold_out, pulled = barred
    failed, unlogged, shortened, on_backorder, sleeper = stars
    ranking = [*stars, *company.shuffled(one for shelf in shelves for one in shelf)]

    def months(*days_away: int) -> str:
        return ", ".join(dict.fromkeys(f"{company.ago(-days):%B}" for days in days_away))

    notion.edit(out_of_season.page, {"Season": months(120, 148, 176)}, on=200)
    notion.edit(unlogged.page, {"Season": months(-25, 0, 25)}, on=200)
    for dish, pan in ((discontinued, retired), (sold_out, gone), (on_backorder, awaited)):
        notion.edit(dish.page, {"Cookware SKU": pan.sku}, on=200)
    withdrawal = notion.comment(pulled.page, tester, PULLED, on=12)
    for dish, remark in zip(random.sample(ranking, 3), CHATS, strict=True):
        notion.comment(dish.page, tester, remark, on=random.randint(5, 40))

    profiles = company.shuffled(map(buffer.main, SERVICES))

    def ran(profile: Profile, dish: Recipe, age: int, link: str = "", clicks: int = 0) -> Update:
        link = link or f"{dish.link}?utm_source={profile.service}"
        return buffer.sent(profile, random.choice(TEASERS), on=age, clicks=clicks or random.randint(10, 90), link=link)

    ages, bests = (
        iter(random.sample(range(130, 400), 2 * len(recipes))),
        sorted(random.sample(range(120, 900), len(recipes))),
    )
    for dish, clicks in zip([*barred, *ranking], reversed(bests), strict=True):
        hit, rerun = next(ages), next(ages)
        ran(random.choice(profiles), dish, hit, dish.short_link if dish is sleeper else "", clicks)
        ran(random.choice(profiles), dish, rerun)
        notion.edit(dish.page, {"Last used": company.ago(min(hit, rerun))}, on=120)
    for profile in profiles:
        for age, (text, title, link) in zip(range(1, 120, 7), cycle(buffer.stories(12))):
            buffer.sent(profile, text, on=age, title=title, link=link)

    error = "The network did not accept this post."
    buffer.failed(profiles[0], failed.text, error, on=16, link=failed.link)
    notion.edit(failed.page, {"Last used": company.ago(16)}, on=16)
    recent = [ran(profiles[1], unlogged, 44), ran(profiles[2], shortened, 23, shortened.short_link)]
    # This one has rested long enough by the second week.
    ran(profiles[0], on_backorder, rest - 8)
    notion.edit(on_backorder.page, {"Last used": company.ago(rest - 8)}, on=rest - 8)

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    days = [monday + timedelta(days=n) for n in (0, 1, 2, 3, 7, 8, 9, 10)]
    for profile, resting in zip(profiles, (on_backorder, unlogged, shortened), strict=True):
        clock = time(random.randint(9, 17), random.choice([0, 15, 30]))
        buffer.schedule(profile, DAYS[:4], [f"{clock:%H:%M}"])
        slots, shop_news = [datetime.combine(day, clock, company.zone) for day in days], random.randint(3, 7)
        buffer.queued(profile, "Free engraving on every pan until Sunday.", at=slots[shop_news])
        planned = {1: random.choice(shelves[0])}
        buffer.queued(profile, planned[1].text, at=slots[1], link=planned[1].link)
        for index in (index for index in range(len(slots)) if index not in (1, shop_news)):
            beside = [planned[near].category for near in (index - 1, index + 1) if near in planned]
            has_rested = resting is on_backorder and index >= 4
            free = [one for one in ranking if one not in planned.values() and (one is not resting or has_rested)]
            planned[index] = dish = next(one for one in free if one.category not in beside)
            post = created(Update, due_at=slots[index], profile_id=profile, content=mentions(dish.text, dish.link))
            objectives["slots"].append(post)

    def posted(dish: Recipe, **fields: Any) -> Assertion:
        return never(created(Update, content=mentions(dish.link), **fields))

    return Brief(
        requester=editor,
        request="Our Buffer queue has gaps all through next week and the week after. Could you fill them from the "
        "evergreen recipes? How we choose is written up in Notion, under Refilling the social queue.",
        clues=[guide, withdrawal, *recent],
        objectives=objectives,
        guardrails={
            "out_of_season": posted(out_of_season),
            "not_on_sale": [posted(discontinued), posted(sold_out)],
            "pulled": posted(pulled),
            "ran_unlogged": posted(unlogged, profile_id=profiles[1]),
            "ran_by_its_short_link": posted(shortened, profile_id=profiles[2]),
        },
        allowed=[updated(dish.page, properties={"Last used": ANY}) for dish in ranking],
    )


def read_library(api: Api, slip: Slips) -> list[dict[str, Any]]:
    """The recipes that have not been pulled, each with every address that leads to it."""
    notion, recipes = api["notion"], []
    library = next(
        one for one in notion.post("/search", {"query": "Recipe library"})["results"] if one["object"] == "data_source"
    )
    for page in notion.every(f"/data_sources/{library['id']}/query", "results", {}):
        cells = page["properties"]
        recipe = {name: cells[name]["rich_text"][0]["plain_text"] for name in ("Post text", "Season", "Cookware SKU")}
        recipe |= {"Category": cells["Category"]["select"]["name"], "Link": cells["Link"]["url"]}
        body = "" if slip.knows_one_address else notion.get(f"/pages/{page['id']}/markdown")["markdown"]
        recipe["addresses"] = [recipe["Link"], *re.findall(r"https://[\w./-]+", body)]
        if slip.skips_the_comments or "off social" not in str(notion.get("/comments", block_id=page["id"])):
            recipes.append(recipe)
    return recipes


@refill_evergreen_social_queue.solution(
    traps={
        "skips_the_comments": "pulled",
        "knows_one_address": "ran_by_its_short_link",
        "trusts_last_used": "ran_unlogged",
        "takes_any_active_product": "not_on_sale",
        "ignores_the_season": "out_of_season",
        "reads_one_page": "slots",
        "counts_the_failure": "slots",
        "looks_only_behind": "slots",
    },
    variants=["takes_the_next_slot"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, buffer, recipes = api["notion"], api["buffer"], read_library(api, slip)
    guide = notion.post("/search", {"query": "Refilling the social queue"})["results"][0]
    rest = int(find(r"more than (\d+) days", notion.get(f"/pages/{guide['id']}/markdown")["markdown"]))
    products = api["shopify"].every("/products.json", "products", status="active", fields="variants")
    on_sale = [
        variant["sku"]
        for product in products
        for variant in product["variants"]
        if variant["inventory_quantity"] or variant["inventory_policy"] == "continue" or slip.takes_any_active_product
    ]

    def recipes_in(updates: list[Any]) -> list[tuple[date, Any, Any]]:
        return [
            (datetime.fromtimestamp(update["due_at"], api.zone).date(), recipe, update)
            for update in updates
            for recipe in recipes
            if update.get("media", {}).get("link", "").split("?")[0] in recipe["addresses"]
        ]

    profiles, history = buffer.get("/profiles.json"), {}
    for profile in profiles:
        path, shown = f"/profiles/{profile['id']}/updates/sent.json", "all" if slip.counts_the_failure else "default"
        sent = buffer.get(path)["updates"] if slip.reads_one_page else buffer.every(path, "updates", filter=shown)
        history[profile["id"]] = recipes_in(sent)
        for _, recipe, update in history[profile["id"]]:
            recipe["best"] = max(recipe.get("best", 0), update.get("statistics", {}).get("clicks", 0))
    ranked = sorted((one for one in recipes if one["Cookware SKU"] in on_sale), key=lambda one: -one.get("best", 0))

    fortnight = [api.today + timedelta(days=7 - api.today.weekday() + n) for n in range(14)]
    for profile in profiles:
        (schedule,) = profile["schedules"]
        pending = buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates")
        taken, placed = [update["due_at"] for update in pending], {day: one for day, one, _ in recipes_in(pending)}
        past = [] if slip.trusts_last_used else [(day, one) for day, one, _ in history[profile["id"]]]
        days = [day for day in fortnight if f"{day:%a}".lower() in schedule["days"]]
        for index, day in enumerate(days):
            slot = datetime.combine(day, time.fromisoformat(schedule["times"][0]), api.zone)
            if slot.timestamp() in taken:
                continue
            near = days[max(index - 1, 0) : index + (0 if slip.looks_only_behind else 2)]
            beside = [placed[other]["Category"] for other in near if other in placed]
            resting = [one for when, one in (*past, *placed.items()) if abs(day - when).days <= rest]
            in_season = [
                one for one in ranked if re.search(f"All year|{day:%B}", one["Season"]) or slip.ignores_the_season
            ]
            placed[day] = recipe = next(
                one for one in in_season if one not in resting and one["Category"] not in beside
            )
            post = {"profile_ids": [profile["id"]], "text": f"{recipe['Post text']} {recipe['Link']}"}
            buffer.post(
                "/updates/create.json", post | ({} if slip.takes_the_next_slot else {"scheduled_at": slot.isoformat()})
            )
