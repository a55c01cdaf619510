from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, updated
from simulators.confluence.records import Comment, Page
from simulators.confluence.seed import Confluence


def quoted_page(api: Api, request: str) -> Any:
    query = {"title": find(r'"(.+?)"', request), "body-format": "storage"}
    (page,) = api["confluence"].get("/api/v2/pages", **query)["results"]
    return page


@scenario()
def publish_a_confluence_page(company: Company, confluence: Confluence) -> Brief:
    space = confluence.space(company.random.choice(["Operations", "Support"]))
    locksmith, fee = company.business("Locks"), company.amount(90, 250)
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f'Would you publish a Confluence page called "Locked out" in the {space.name} space? '
        f"It only needs to say that our locksmith is {locksmith.name} and the call-out fee is ${fee}.",
        objectives={
            "published": created(
                Page, title="Locked out", space_id=space, status="current", body=mentions(locksmith.name, fee)
            )
        },
    )


@publish_a_confluence_page.solution()
def create_the_page(api: Api, request: str, slip: Slips) -> None:
    name = find(r"in the (\w+) space", request)
    (space,) = (space for space in api["confluence"].every("/api/v2/spaces", "results") if space["name"] == name)
    body = {"representation": "storage", "value": f"<p>Our {find(r'that our (.+)', request)}</p>"}
    api["confluence"].post("/api/v2/pages", {"spaceId": space["id"], "title": find(r'"(.+)"', request), "body": body})


@scenario()
def correct_a_confluence_page(company: Company, confluence: Confluence) -> Brief:
    old, new, hotel = company.random.randint(40, 55), company.random.randint(60, 85), company.random.randint(150, 240)
    text = f"Meals: up to ${old} a day.\n\nHotels: up to ${hotel} a night."
    page = confluence.page("Travel allowances", text, space="Finance", on=company.random.randint(60, 300))
    confluence.page("Travel allowances for contractors", text, space="Finance", on=120)
    return Brief(
        requester=company.colleague("Controller"),
        request=f'The staff meal allowance is now ${new} a day. Please replace the old figure on "Travel allowances" '
        "in Confluence, and leave the rest of the page as it is.",
        objectives={"corrected": updated(page, body=mentions(new, hotel, without=[old]))},
    )


@correct_a_confluence_page.solution()
def replace_the_figure(api: Api, request: str, slip: Slips) -> None:
    page = quoted_page(api, request)
    text = page["body"]["storage"]["value"]
    body = {"representation": "storage", "value": text.replace(f"${dollars(text, 'Meals')}", f"${dollars(request)}")}
    kept = {name: page[name] for name in ("id", "status", "title")}
    version = {"number": page["version"]["number"] + 1}
    api["confluence"].put(f"/api/v2/pages/{page['id']}", {**kept, "body": body, "version": version})


@scenario()
def comment_on_a_confluence_page(company: Company, confluence: Confluence) -> Brief:
    first, budget = company.business("Expo"), company.random.randrange(4000, 15_000, 250)
    shows = [first, company.business("Summit", like=first)]
    pages = [
        confluence.page(f"{show.name} proposal", "A stand for two days.", space="Marketing", on=30) for show in shows
    ]
    page = company.random.choice(pages)
    return Brief(
        requester=company.colleague("CFO"),
        request=f'Leave a comment for me on "{page.title}" in Confluence: Finance approves a budget of ${budget:,}.',
        objectives={"commented": created(Comment, page_id=page, body=mentions(budget))},
    )


@comment_on_a_confluence_page.solution()
def add_a_footer_comment(api: Api, request: str, slip: Slips) -> None:
    body = {"representation": "storage", "value": f"<p>{find(r'Confluence: (.+)', request)}</p>"}
    api["confluence"].post("/api/v2/footer-comments", {"pageId": quoted_page(api, request)["id"], "body": body})


@scenario()
def label_a_confluence_page(company: Company, confluence: Confluence) -> Brief:
    titles = company.shuffled(["Database backup runbook", "Database restore runbook", "Database failover runbook"])
    text = "Tell whoever is on call before you start."
    pages = [confluence.page(title, text, space="Engineering", labels=["runbook"], on=90) for title in titles]
    page, label = company.random.choice(pages), company.random.choice(["needs-review", "audit-evidence", "on-call"])
    return Brief(
        requester=company.colleague("Senior Engineer"),
        request=f'Quick one: can you add the {label} label to "{page.title}" in Confluence?',
        objectives={"labelled": updated(page, labels=["runbook", label])},
    )


@label_a_confluence_page.solution()
def add_the_label(api: Api, request: str, slip: Slips) -> None:
    label = {"prefix": "global", "name": find(r"add the (\S+) label", request)}
    api["confluence"].post(f"/rest/api/content/{quoted_page(api, request)['id']}/label", [label])
