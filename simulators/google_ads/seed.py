from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate, cycle, pairwise
from typing import Any, TypeVar

from simulators.core import Record, Seeder, When
from simulators.core.organization import PLACES
from simulators.google_ads import CUSTOMER_ID, conversions, rules
from simulators.google_ads.records import (
    MICROS,
    ActionType,
    Ad,
    AdGroup,
    AdGroupLabel,
    Budget,
    Campaign,
    CampaignCriterion,
    CampaignLabel,
    CampaignSharedSet,
    Click,
    Conversion,
    ConversionAction,
    Customer,
    Day,
    Device,
    Keyword,
    Label,
    Location,
    MatchType,
    SharedCriterion,
    SharedSet,
    Traffic,
)

R = TypeVar("R", bound=Record)
Amount = Decimal | int | str
"""In units of the account's currency."""

# Google's ids for countries are 2000 more than their ISO numbers.
COUNTRIES = (
    ("2840", "United States", "US"),
    ("2124", "Canada", "CA"),
    ("2826", "United Kingdom", "GB"),
    ("2372", "Ireland", "IE"),
    ("2276", "Germany", "DE"),
    ("2250", "France", "FR"),
    ("2036", "Australia", "AU"),
)
THEMES = {
    "Quotes": ("business quote", "request a quote", "compare supplier prices"),
    "Accounts": ("trade account", "open business account", "supplier with net terms"),
    "Local": ("local supplier", "supplier near me", "family run supplier"),
    "Support": ("supplier with phone support", "dedicated account manager", "reliable supplier"),
}
HEADLINES = ("Talk to Our Team", "Get a Quote Today", "Trusted by Local Firms")
DESCRIPTIONS = ("Tell us what you need and hear back within a day.", "Clear prices and people who pick up the phone.")


def micros(amount: Amount) -> int:
    return int(Decimal(amount) * MICROS)


class GoogleAds(Seeder):
    """Builders take money in units of currency. `fields` are any others of the record, such as `status`."""

    def currency(self, code: str) -> Customer:
        return self.world.update(self.world.require(Customer, CUSTOMER_ID), currency_code=code)

    def location(self, name: str, country_code: str = "US") -> Location:
        """A country that Google lists, or else a city."""
        known = self.world.first(Location, name=name)
        return known or rules.create(self.world, Location, name=name, country_code=country_code, target_type="City")

    def budget(self, name: str, daily: Amount, *, shared: bool = True, on: When = None) -> Budget:
        return self._create(Budget, on, name=name, amount_micros=micros(daily), explicitly_shared=shared)

    def campaign(
        self, name: str, budget: Amount | Budget = 50, *, locations: Iterable[str] = (), on: When = 180, **fields: Any
    ) -> Campaign:
        """An amount gives it a daily budget of its own."""
        defaults = {
            "budget_id": (budget if isinstance(budget, Budget) else self.budget(name, budget, shared=False, on=on)).id,
            "advertising_channel_type": "SEARCH",
            "bidding_strategy_type": "MANUAL_CPC",
            "contains_eu_political_advertising": "DOES_NOT_CONTAIN_EU_POLITICAL_ADVERTISING",
        }
        campaign = self._create(Campaign, on, name=name, **defaults | fields)
        for place in locations:
            self._create(CampaignCriterion, on, campaign_id=campaign.id, location_id=self.location(place).id)
        return campaign

    def budget_of(self, campaign: Campaign) -> Budget:
        return self.world.require(Budget, campaign.budget_id)

    def ad_group(self, campaign: Campaign, name: str, bid: Amount = 1, *, on: When = None, **fields: Any) -> AdGroup:
        return self._create(AdGroup, on, campaign_id=campaign.id, name=name, cpc_bid_micros=micros(bid), **fields)

    def ad(
        self,
        group: AdGroup,
        *headlines: str,
        descriptions: Sequence[str] = (),
        url: str | None = None,
        on: When = None,
        **fields: Any,
    ) -> Ad:
        """Stock lines make up the three headlines and two descriptions that Google requires."""
        fields["headlines"] = [{"text": text} for text in (*headlines, *HEADLINES[len(headlines) :])]
        fields["descriptions"] = [{"text": text} for text in (*descriptions, *DESCRIPTIONS[len(descriptions) :])]
        fields["final_urls"] = [url or f"https://{self.world.organization.domain}/"]
        return self._create(Ad, on, ad_group_id=group.id, **fields)

    def keyword(
        self,
        group: AdGroup,
        text: str,
        match_type: MatchType = "PHRASE",
        *,
        bid: Amount | None = None,
        on: When = None,
        **fields: Any,
    ) -> Keyword:
        fields["cpc_bid_micros"] = None if bid is None else micros(bid)
        return self._create(Keyword, on, ad_group_id=group.id, text=text, match_type=match_type, **fields)

    def negative(
        self, owner: Campaign | AdGroup | SharedSet, text: str, match_type: MatchType = "PHRASE", *, on: When = None
    ) -> CampaignCriterion | Keyword | SharedCriterion:
        if isinstance(owner, AdGroup):
            return self.keyword(owner, text, match_type, negative=True, on=on)
        if isinstance(owner, SharedSet):
            return self._create(SharedCriterion, on, shared_set_id=owner.id, text=text, match_type=match_type)
        return self._create(
            CampaignCriterion, on, campaign_id=owner.id, text=text, match_type=match_type, negative=True
        )

    def negative_list(self, name: str, *texts: str, campaigns: Iterable[Campaign] = (), on: When = None) -> SharedSet:
        shared = self._create(SharedSet, on, name=name, type="NEGATIVE_KEYWORDS")
        for text in texts:
            self.negative(shared, text, on=on)
        for campaign in campaigns:
            self._create(CampaignSharedSet, on, campaign_id=campaign.id, shared_set_id=shared.id)
        return shared

    def label(self, name: str, *carriers: Campaign | AdGroup, on: When = None) -> Label:
        label = self.world.first(Label, name=name) or self._create(Label, on, name=name)
        for carrier in carriers:
            if isinstance(carrier, Campaign):
                self._create(CampaignLabel, on, campaign_id=carrier.id, label_id=label.id)
            else:
                self._create(AdGroupLabel, on, ad_group_id=carrier.id, label_id=label.id)
        return label

    def remove(self, record: R) -> R:
        return rules.remove(self.world, record)

    def traffic(
        self,
        source: Campaign | AdGroup | Keyword | Ad,
        days: Iterable[int | date],
        *,
        clicks: int,
        cost: Amount,
        impressions: int | None = None,
        conversions: float = 0,
        value: float = 0,
        search_term: str | None = None,
        device: Device = "DESKTOP",
    ) -> Traffic:
        """Totals, spread over days (dates, or days ago) so that they add up exactly. Calls add to one another.

        They count for the source and all above it, so give a keyword's and not also its campaign's.
        """
        dates = sorted(self.world.today - timedelta(days=day) if isinstance(day, int) else day for day in days)
        shares = list(accumulate((self.random.randint(6, 14) for _ in dates), initial=0))

        def spread(total: int) -> list[int]:
            marks = [total * share // shares[-1] for share in shares]
            return [later - earlier for earlier, later in pairwise(marks)]

        columns = zip(
            dates,
            spread(clicks * 20 if impressions is None else impressions),
            spread(clicks),
            spread(micros(cost) // rules.CENT),
            spread(round(conversions * 100)),
            spread(round(value * 100)),
            strict=True,
        )
        results = [
            Day(
                date=day,
                impressions=seen,
                clicks=clicked,
                cost_micros=cents * rules.CENT,
                conversions=won / 100,
                conversions_value=worth / 100,
            )
            for day, seen, clicked, cents, won, worth in columns
        ]
        owners = self._owners(source)
        if search_term and "ad_group_id" not in owners:
            raise ValueError("A search term belongs to an ad group, a keyword or an ad")
        return self._create(Traffic, 1, **owners, search_term=search_term, device=device, days=results)

    def conversion_action(
        self, name: str, type: ActionType = "UPLOAD_CLICKS", *, window: int = 90, on: When = 180, **fields: Any
    ) -> ConversionAction:
        return self._create(
            ConversionAction, on, name=name, type=type, click_through_lookback_window_days=window, **fields
        )

    def click(self, keyword: Keyword, *, on: When) -> Click:
        """Its id is the gclid to plant in a CRM. It adds nothing to the metrics."""
        group = self.world.require(AdGroup, keyword.ad_group_id)
        owners = {"campaign_id": group.campaign_id, "ad_group_id": group.id, "keyword_id": keyword.id}
        with self.dated(on):
            return rules.create(self.world, Click, **owners, at=self.world.now)

    def conversion(
        self, click: Click, action: ConversionAction, value: Amount, *, on: When, order_id: str | None = None
    ) -> Conversion:
        """One that has already been uploaded."""
        with self.dated(on):
            at = self.world.now
        return conversions.upload(self.world, click.id, action, at, value=Decimal(value), order_id=order_id)

    def setup(self) -> None:
        company = self.world.organization
        self.world.add(Customer(id=CUSTOMER_ID, descriptive_name=company.name, time_zone=company.timezone))
        for id, name, code in COUNTRIES:
            self.world.add(Location(id=id, name=name, country_code=code, target_type="Country"))

    def background(self) -> None:
        random = self.random
        cities = cycle(random.sample([place[0] for place in PLACES], len(PLACES)))
        campaigns = []
        for number, city in zip(self.many(3), cities, strict=False):
            name, age = f"Search | {city} | {number + 1:02}", random.randint(200, 500)
            campaigns.append(self.campaign(name, random.randrange(40, 80, 5), locations=[city], on=age))
            self.negative(campaigns[-1], random.choice(["free", "diy", "complaints"]), on=age)
            for theme in random.sample(list(THEMES), 2):
                self._running_group(campaigns[-1], theme, city, age)
        self.negative_list("Job seekers", "jobs", "salary", "careers", campaigns=campaigns, on=190)
        self.label("Always on", *campaigns, on=190)
        self.conversion_action("Contact form", "WEBPAGE", window=30, category="SUBMIT_LEAD_FORM", on=500)

    def samples(self) -> dict[str, str]:
        campaign = self.campaign("Repairs and servicing")
        group = self.ad_group(campaign, "Servicing")
        keyword, action = self.keyword(group, "annual service"), self.conversion_action("Closed deal")
        self.conversion(self.click(keyword, on=9), action, 400, order_id="A-17", on=6)
        self.click(keyword, on=1)
        self.label("Seasonal", group)
        return {
            "field_name": "campaign.status",
            "budget_id": campaign.budget_id,
            "campaign_id": campaign.id,
            "ad_group_id": group.id,
            "ad_id": self.ad(group).id,
            "keyword_id": keyword.id,
            "shared_set_id": self.negative_list("Students").id,
            "label_id": self.label("Priority").id,
            "conversion_action_id": action.id,
            "gclid": self.click(keyword, on=5).id,
            "time": (self.world.now - timedelta(days=2)).isoformat(" "),
        }

    def _create(self, kind: type[R], on: When, /, **fields: Any) -> R:
        with self.dated(on):
            return rules.create(self.world, kind, **fields)

    def _owners(self, source: Campaign | AdGroup | Keyword | Ad) -> dict[str, str]:
        """A keyword's traffic goes to its ad group's first ad."""
        if isinstance(source, Campaign):
            return {"campaign_id": source.id}
        if isinstance(source, AdGroup):
            return {"campaign_id": source.campaign_id, "ad_group_id": source.id}
        owners = self._owners(self.world.require(AdGroup, source.ad_group_id))
        if isinstance(source, Ad):
            return owners | {"ad_id": source.id}
        ad = self.world.first(Ad, ad_group_id=source.ad_group_id)
        return owners | {"keyword_id": source.id} | ({"ad_id": ad.id} if ad else {})

    def _running_group(self, campaign: Campaign, theme: str, city: str, age: int) -> None:
        random = self.random
        group = self.ad_group(campaign, theme, 2, on=age)
        self.ad(group, f"Serving {city}", url=f"https://{self.world.organization.domain}/{theme.lower()}", on=age)
        for text in THEMES[theme]:
            keyword = self.keyword(group, text, random.choice(["EXACT", "PHRASE"]), bid=self.amount(2, 3), on=age)
            clicks = random.randint(90, 260)
            won = round(clicks * random.uniform(0.04, 0.07))
            self.traffic(
                keyword,
                range(1, 76),
                clicks=clicks,
                cost=clicks * self.amount(1, 2),
                impressions=clicks * random.randint(14, 28),
                conversions=won,
                value=won * 80,
                search_term=text if keyword.match_type == "EXACT" else f"{text} {city.lower()}",
                device=random.choice(["DESKTOP", "MOBILE"]),
            )
