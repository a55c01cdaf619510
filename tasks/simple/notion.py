from datetime import timedelta

from dateutil.parser import parse

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.notion.records import Comment, Page
from simulators.notion.seed import Notion


def id_of(api: Api, title: str, kind: str = "page") -> str:
    (found,) = api["notion"].post("/search", {"query": title, "filter": {"property": "object", "value": kind}})[
        "results"
    ]
    return str(found["id"])


@scenario()
def add_a_notion_database_entry(company: Company, notion: Notion) -> Brief:
    source = notion.database(
        "Software subscriptions", {"Team": ["Sales", "Support", "Finance"], "Monthly cost": "number"}
    )
    notion.entry(source, company.business("Cloud").name, {"Team": "Support", "Monthly cost": 120}, on=80)
    tool, cost = company.business("Analytics"), company.amount(40, 600)
    team = company.random.choice(["Sales", "Support", "Finance"])
    properties = {"Team": team, "Monthly cost": cost}
    return Brief(
        requester=company.colleague("IT Manager"),
        request=f'Please add "{tool.name}" to the Software subscriptions database in Notion. '
        f"It's for the {team} team and costs ${cost} a month.",
        objectives={"added": created(Page, title=tool.name, parent_id=source, properties=properties)},
    )


@add_a_notion_database_entry.solution()
def create_the_entry(api: Api, request: str, slip: Slips) -> None:
    source = id_of(api, find(r"to the (.+) database", request), "data_source")
    properties = {
        "Name": {"title": [{"text": {"content": find(r'"(.+)"', request)}}]},
        "Team": {"select": {"name": find(r"for the (\w+) team", request)}},
        "Monthly cost": {"number": float(dollars(request))},
    }
    api["notion"].post("/pages", {"parent": {"data_source_id": source}, "properties": properties})


@scenario()
def change_a_notion_date(company: Company, notion: Notion) -> Brief:
    source, first = notion.database("Editorial calendar", {"Publish date": "date"}), company.business("Farms")
    firms, planned = [first, company.business("Mills", like=first)], company.today + timedelta(weeks=1)
    pages = [notion.entry(source, f"Interview with {firm.name}", {"Publish date": planned}, on=35) for firm in firms]
    page, day = company.random.choice(pages), planned + timedelta(weeks=company.random.randint(1, 6))
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f'The photos for "{page.title}" are running late. Could you push its publish date to {day:%B %d, %Y} '
        "in our Notion editorial calendar?",
        objectives={"postponed": updated(page, properties={"Publish date": day})},
    )


@change_a_notion_date.solution()
def set_the_publish_date(api: Api, request: str, slip: Slips) -> None:
    page = id_of(api, find(r'"(.+)"', request))
    day = parse(find(r"date to (.+) in our", request)).date()
    api["notion"].patch(f"/pages/{page}", {"properties": {"Publish date": {"date": {"start": day}}}})


@scenario()
def trash_a_notion_page(company: Company, notion: Notion) -> Brief:
    first = company.business("Hotels")
    firms = [first, company.business("Resorts", like=first), company.business("Cinemas")]
    pages = [notion.page(f"Pitch outline for {firm.name}", "Open with the demo.", on=55) for firm in firms]
    page = company.random.choice(pages)
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f'That meeting is off for good, so "{page.title}" can go. Could you move it to the trash in Notion?',
        objectives={"trashed": deleted(page)},
    )


@trash_a_notion_page.solution()
def move_it_to_the_trash(api: Api, request: str, slip: Slips) -> None:
    page = id_of(api, find(r'"(.+)"', request))
    api["notion"].patch(f"/pages/{page}", {"in_trash": True})


@scenario()
def comment_on_a_notion_page(company: Company, notion: Notion) -> Brief:
    teams, cap = company.shuffled(["Sales", "Support", "Engineering"]), company.random.randrange(3000, 12_000, 250)
    page = company.random.choice(
        [notion.page(f"{team} offsite plan", "Two days by the lake.", on=40) for team in teams]
    )
    return Brief(
        requester=company.colleague("Controller"),
        request=f'Would you comment on the "{page.title}" page in Notion to say that spending is capped at ${cap:,}? '
        "No need to edit the page itself.",
        objectives={"commented": created(Comment, page_id=page, text=mentions(cap))},
    )


@comment_on_a_notion_page.solution()
def comment_with_the_cap(api: Api, request: str, slip: Slips) -> None:
    page, text = id_of(api, find(r'"(.+)"', request)), f"Spending is capped at ${dollars(request):,}."
    api["notion"].post("/comments", {"parent": {"page_id": page}, "rich_text": [{"text": {"content": text}}]})
