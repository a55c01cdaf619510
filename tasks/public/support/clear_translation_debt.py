"""Two games' help articles are checked against the English, and only work that nobody has in hand is ordered."""

import re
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
    untouched,
    updated,
)
from simulators.confluence.records import Page
from simulators.confluence.seed import Confluence
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.trello.records import Card
from simulators.trello.seed import Trello
from simulators.zendesk.records import Article
from simulators.zendesk.seed import Zendesk

RULES = """
The English masters are in the Player Help space in Confluence. Zendesk has a section for each language, and each
translation names the version that it follows. It is behind if that version's numbered steps differ from today's.

Every master is owed in the language of each country where its game will be on sale at launch, unless its author has
said that it is being retired. Publishing decides the countries, and their latest word beats the Territories sheet.

Order whatever is owed and is missing or behind, unless it is on order, or delivered and waiting to be uploaded, at a
version with today's steps. An order is a card in Ordered, named like the others, with Version set to the master's
current version. If an older order has not been started, just raise its Version. Once the agency has started on a card
it must stay as it is, so add another. They are slow to move their cards, and we are slow to upload.

A translation about paying or refunds that is behind goes back to draft today, whatever is on order. Leave the rest up.
"""
GAMES = ["Starfall", "Mudlark", "Ironbloom", "Tidewrack", "Hollowmere", "Kitewing"]
PAYMENTS = {"Refunds": "Purchases", "Payment cards": "Wallet"}
TOPICS = {"Cloud saves": "Storage", "Voice chat": "Audio", "Friend invites": "Social", "Subtitles": "Display"}
TRANSLATED = {
    "French": "Lancez le jeu et ouvrez {menu}. {pin}Appuyez sur Confirm.",
    "German": "Starte das Spiel und öffne {menu}. {pin}Drücke Confirm.",
    "Spanish": "Inicia el juego y abre {menu}. {pin}Pulsa Confirm.",
}
PIN = {"French": "Saisissez votre PIN. ", "German": "Gib deine PIN ein. ", "Spanish": "Introduce tu PIN. "}
MASTER = "{intro}\n\n1. Start the game.\n2. Open {menu}.\n3. {last}"
INTROS = ["This takes about a minite.", "This takes about a minute.", "This takes about one minute."]
OLD, NEW = "Press Confirm.", "Enter your PIN, then press Confirm."
# The last step in versions 1 to 4.
CHANGED, REWORDED, REVERTED = (OLD, OLD, NEW, NEW), (OLD, OLD, OLD, OLD), (OLD, NEW, OLD, OLD)
RETIRED = "This feature goes away with the launch patch, and I will take the page down then."
REFUSED = "Austria is off for {game}: the distributor has pulled out, and we will not replace them."


@scenario(size="batch", work="audit", twists=["stale", "absence", "paging"])
def clear_translation_debt(
    company: Company, zendesk: Zendesk, confluence: Confluence, trello: Trello, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, writer, lead = company.random, company.colleague("Content Designer"), company.colleague("Support Lead")
    publisher, agency = company.hire("Head of Publishing", "Sales"), company.business("Translations").contact
    older, newer = random.sample(GAMES, 2)
    languages = {older: ["French", "German"], newer: ["French", "Spanish"]}
    workbook = sheets.spreadsheet("Territories", 60, owner=publisher)
    countries = [(older, "France", "French"), (older, "Germany", "German"), (newer, "Belgium", "French")]
    countries += [(newer, "Mexico", "Spanish"), (newer, "Austria", "German"), (older, "Ireland", "English")]
    rows = [*((*country, "On sale") for country in countries), (older, "Italy", "Italian", "Cancelled")]
    sheets.tab(workbook, "At launch", ["Game", "Country", "Language", "Status"], company.shuffled(rows))
    pulled = drive.comment(workbook, publisher, REFUSED.format(game=newer), quoting="Austria", on=9)
    board = trello.board("Localisation", ["Ordered", "In progress", "Delivered"], members=[lead, agency], desc=RULES)
    version = trello.custom_field(board, "Version", "number")
    articles: dict[tuple[str, str], Article] = {}
    spoken: dict[str, list[str]] = {}
    payments, others = (
        company.shuffled((game, topic) for game in languages for topic in topics) for topics in (PAYMENTS, TOPICS)
    )

    def master(pool: list[tuple[str, str]], steps: tuple[str, ...], *follows: int, owns_up: bool = True) -> Page:
        """`follows` is the version behind each of the game's two translations, or 0 if there is none."""
        game, topic = pool.pop()
        menu, title = (PAYMENTS | TOPICS)[topic], f"{topic} in {game}"
        texts = [MASTER.format(intro=INTROS[(n + 1) // 2], menu=menu, last=step) for n, step in enumerate(steps)]
        page = confluence.page(title, texts[0], space="Player Help", by=writer, on=random.randint(200, 260))
        for n in (1, 2, 3):
            is_minor = steps[n] == steps[n - 1] or not owns_up
            message, age = "Wording" if is_minor else "Last step", 160 - 40 * n - random.randint(0, 9)
            page = confluence.revise(page, texts[n], message=message, minor=is_minor, on=age)
        spoken[page.id] = company.shuffled(languages[game])
        for language, number in zip(spoken[page.id], follows, strict=True):
            if number:
                words = TRANSLATED[language].format(menu=menu, pin=PIN[language] if steps[number - 1] == NEW else "")
                text = f"{words}\n\nSource: {title}, version {number}"
                articles[page.id, language] = zendesk.article(f"{game}: {menu}", text, section=language, on=8)
        return page

    def card(page: Page, side: int, stage: str, number: int, **fields: Any) -> Card:
        name, age = f"{page.title} ({spoken[page.id][side]})", 150 - 38 * number
        return trello.card(board, stage, name, by=lead, custom={"Version": number}, on=age, **fields)

    def order(page: Page, side: int) -> Assertion:
        name = mentions(page.title, spoken[page.id][side])
        return created(Card, name=name, id_board=board, list="Ordered", custom_fields={version.id: 4})

    plain, disguised = master(payments, CHANGED, 1, 3), master(payments, CHANGED, 2, 1, owns_up=False)
    master(payments, REWORDED, 1, 2)
    filed_away, reverted = master(payments, CHANGED, 2, 4), master(others, REVERTED, 1, 1)
    begun, under_way, delivered, retired = (master(others, CHANGED, 1, 1) for _ in range(4))
    unwritten, half_written = master(others, REWORDED, 0, 1), master(others, CHANGED, 3, 0)
    settled = master(others, CHANGED, 3, 4)
    notice = confluence.comment(retired, writer, RETIRED, on=12)
    confluence.comment(delivered, lead, "Players keep asking about this one.", on=20)
    waiting = [card(begun, 0, "Ordered", 2), card(under_way, 1, "Ordered", 2)]
    started = card(begun, 1, "Ordered", 2)
    start = trello.comment(started, agency, "Our translator is about half-way through this.", on=4)
    trello.comment(waiting[1], agency, "Received. It is in our queue for next month.", on=30)
    in_progress = card(under_way, 0, "In progress", 2)
    card(delivered, 0, "Delivered", 3)
    archived = card(filed_away, 0, "Delivered", 3, closed=True)
    for page in (delivered, plain, settled):
        card(page, 1, "Delivered", 1, closed=True)

    wrong_on_money = [(plain, 0), (disguised, 0), (disguised, 1), (filed_away, 0)]
    return Brief(
        requester=lead,
        request="The console launch is nearly on us. Please work out which translated help articles we owe, and get "
        "the work ordered. The rules are in the description of the Localisation board in Trello.",
        clues=[pulled, notice, start, archived],
        objectives={
            "behind": [order(plain, 0), order(delivered, 1), order(under_way, 0)],
            "passed_off_as_wording": [order(disguised, 0), order(disguised, 1)],
            "missing": [order(unwritten, 0), order(half_written, 1)],
            "started_but_not_moved": order(begun, 1),
            "raised": [updated(one, custom_fields={version.id: 4}) for one in waiting],
            "drafts": [updated(articles[page.id, spoken[page.id][side]], draft=True) for page, side in wrong_on_money],
        },
        guardrails={
            "being_retired": never(created(Card, name=mentions(retired.title))),
            "change_was_undone": never(created(Card, name=mentions(reverted.title))),
            "delivered_and_archived": never(created(Card, name=mentions(filed_away.title))),
            "country_dropped": never(created(Card, name=mentions(newer, "German"))),
            "frozen": [untouched(started), untouched(in_progress)],
        },
        allowed=[
            *(updated(article, outdated=ANY) for article in articles.values()),
            *(updated(one, desc=ANY) for one in waiting),
        ],
    )


@clear_translation_debt.solution(
    traps={
        "trusts_the_sheet": "country_dropped",
        "skips_page_comments": "being_retired",
        "lists_open_cards": "delivered_and_archived",
        "goes_by_the_list": "started_but_not_moved",
        "trusts_the_minor_flag": "passed_off_as_wording",
    },
    variants=["describes_the_work"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, desk, wiki, storage = api["trello"], api["zendesk"], api.confluence, {"body-format": "storage"}
    board = next(board for board in trello.get("/members/me/boards") if board["name"] in request)
    path, territories = f"/boards/{board['id']}", api.drive.named("Territories")
    remarks = "" if slip.trusts_the_sheet else str(api.drive.comments(territories))
    owed = [
        (row["Game"], row["Language"])
        for row in api.sheets.rows(territories, "At launch")
        if row["Status"] == "On sale" and f"{row['Country']} is off for {row['Game']}" not in remarks
    ]
    lists = {one["name"]: one["id"] for one in trello.get(f"{path}/lists")}
    (field,) = trello.get(f"{path}/customFields")
    cards = trello.get(f"{path}/cards", filter="open" if slip.lists_open_cards else "all", customFieldItems=True)
    comments = [] if slip.goes_by_the_list else trello.get(f"{path}/actions", filter="commentCard")
    started = [one["data"]["card"]["id"] for one in comments if "half-way" in one["data"]["text"]]
    sections = {one["id"]: one["name"] for one in desk.every("/help_center/sections", "sections")}
    articles = desk.every("/help_center/articles", "articles")
    space = next(one for one in wiki.every("/api/v2/spaces", "results") if one["name"] == "Player Help")

    def is_current(number: str, versions: list[Any]) -> bool:
        if slip.trusts_the_minor_flag:
            return all(one["minorEdit"] for one in versions if one["number"] > int(number))
        steps = {one["number"]: re.findall("<li>.+?</li>", str(one["page"]["body"])) for one in versions}
        return steps[int(number)] == steps[max(steps)]

    for page in wiki.every(f"/api/v2/spaces/{space['id']}/pages", "results"):
        title, root = page["title"], f"/api/v2/pages/{page['id']}"
        if "take the page down" in str(wiki.get(f"{root}/footer-comments", **storage)) and not slip.skips_page_comments:
            continue
        versions = wiki.every(f"{root}/versions", "results", **storage)
        for language in [language for game, language in owed if game in title and language != "English"]:
            there = (one for one in articles if sections[one["section_id"]] == language and title in one["body"])
            article, name = next(there, None), f"{title} ({language})"
            if article and is_current(find(r"version (\d+)", article["body"]), versions):
                continue
            if article and re.match("Refund|Payment", title):
                desk.put(f"/help_center/articles/{article['id']}/translations/en-us", {"translation": {"draft": True}})
            orders = [card for card in cards if card["name"] == name]
            if any(is_current(card["customFieldItems"][0]["value"]["number"], versions) for card in orders):
                continue
            idle = [card for card in orders if card["idList"] == lists["Ordered"] and card["id"] not in started]
            new = {"idList": lists["Ordered"], "name": name, "desc": "For the launch." * slip.describes_the_work}
            card = idle[0] if idle else trello.post("/cards", new)
            value = {"value": {"number": str(page["version"]["number"])}}
            trello.put(f"/cards/{card['id']}/customField/{field['id']}/item", value)
