"""The company's Pages, Instagram accounts and ad account, which several apps show and each can plant alone."""

from datetime import datetime, timedelta
from typing import Any

from simulators.core import Json, Map, Part, Person, Record, Seeder, When, World, ids
from simulators.core.seeding import moment
from simulators.families.meta import AD_ACCOUNT_ID, PAGE_ID, USER_ID
from simulators.families.meta_fields import View
from simulators.families.meta_graph import Graph, Nodes


class Location(Part):
    street: str | None = None
    city: str
    state: str | None = None
    zip: str | None = None
    country: str = "United States"


class Page(Record, ids=ids.number(12, prefix="108"), app="facebook_pages"):
    name: str
    category: str = "Product/service"
    about: str | None = None
    description: str | None = None
    website: str | None = None
    phone: str | None = None
    emails: tuple[str, ...] = ()
    location: Location | None = None
    hours: Map[str] | None = None
    is_published: bool = True
    followers_count: int = 0


class Account(Record, ids=ids.number(10, prefix="1784140"), app="instagram"):
    """A professional Instagram account, which belongs to a Page."""

    page_id: str
    username: str
    name: str
    biography: str | None = None
    website: str | None = None
    followers_count: int = 0
    follows_count: int = 0


class AdAccount(Record, app="facebook_lead_ads"):
    name: str
    currency: str = "USD"
    timezone_name: str


def _instagram_account(world: World, page: Page) -> Json | None:
    account = world.first(Account, page_id=page.id)
    return {"id": account.id, "username": account.username, "name": account.name} if account else None


PAGES = Nodes(r"10\d+", (Page,))
AD_ACCOUNTS = Nodes(r"act_\d+", (AdAccount,))

USER: View[Person] = View("User", "name", "name,email", {"id": lambda world, person: USER_ID})
PAGE: View[Page] = View(
    "Page",
    "name,category",
    "id,name,category,about,description,website,phone,emails,location,hours,is_published,followers_count",
    {
        "fan_count": lambda world, page: page.followers_count,
        "link": lambda world, page: f"https://www.facebook.com/{page.id}",
        "access_token": lambda world, page: f"EAAG{page.id}",
        "instagram_business_account": _instagram_account,
    },
)
AD_ACCOUNT: View[AdAccount] = View(
    "AdAccount",
    "account_id",
    "id,name,currency,timezone_name",
    {"account_id": lambda world, account: account.id.removeprefix("act_")},
)


def serve_user(api: Graph) -> None:
    @api.node("/me", USER)
    def get_me(world: World) -> Person:
        """Show the Facebook user who is signed in."""
        return world.organization.me


def serve_pages(api: Graph) -> None:
    @api.edge("/me/accounts", PAGE, query={"fields": "name,location,instagram_business_account"})
    def list_pages(world: World) -> list[Page]:
        """List the company's Facebook Pages (brands, branches, markets) and the Instagram account linked to each.
        Any of their ids can take the place of the main one in other URLs."""
        return world.all(Page)

    @api.node("/{page_id}", PAGE, query={"fields": "name,about,website,phone,hours,followers_count"})
    def get_page(world: World, page_id: str) -> Page:
        """Read a Facebook Page's profile: its address, opening hours, contact details and number of followers."""
        return world.require(Page, page_id)


def serve_ad_accounts(api: Graph) -> None:
    @api.edge("/me/adaccounts", AD_ACCOUNT, query={"fields": "name,currency"})
    def list_ad_accounts(world: World) -> list[AdAccount]:
        """List the company's Meta ad accounts. Their ids begin with act_."""
        return world.all(AdAccount)

    @api.node("/{ad_account_id}", AD_ACCOUNT, query={"fields": "name,currency,timezone_name"})
    def get_ad_account(world: World, ad_account_id: str) -> AdAccount:
        """Read a Meta ad account's name, currency and time zone."""
        return world.require(AdAccount, ad_account_id)


class MetaSeeder(Seeder):
    """What `setup` plants follows from the company alone, so that apps planted apart agree on it."""

    @property
    def website(self) -> str:
        return f"https://{self.world.organization.domain}"

    @property
    def main_page(self) -> Page:
        return self.world.require(Page, PAGE_ID)

    def page(self, name: str, **fields: Any) -> Page:
        """Another Page of the company's. `fields` are any others of `Page`, such as `location` and `hours`."""
        usual: dict[str, Any] = {"website": self.website, "followers_count": self.random.randint(300, 3000)}
        return self.world.add(Page(id=self.world.new_id(Page), name=name, **usual | fields))

    def after(self, earlier: datetime, when: When) -> datetime:
        """The moment for `when`, put off if need be so that an answer follows what it answers."""
        return max(moment(self.world, self.random, when), earlier + timedelta(minutes=1))

    def setup(self) -> None:
        company = self.world.organization
        about = f"News and offers from {company.name}."
        self.world.add(Page(id=PAGE_ID, name=company.name, about=about, website=self.website, followers_count=4820))
        self.world.add(AdAccount(id=AD_ACCOUNT_ID, name=company.name, timezone_name=company.timezone))
