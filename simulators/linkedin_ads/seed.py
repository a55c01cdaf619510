from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from simulators.core import Business, Person, Record, Seeder, When
from simulators.families import linkedin
from simulators.linkedin_ads import rules, targeting
from simulators.linkedin_ads.records import (
    Account,
    Campaign,
    CampaignGroup,
    Creative,
    GroupStatus,
    Performance,
    Review,
    Role,
    Segment,
    Status,
)

Amount = Decimal | int | str

PAST_THEMES = ("Open day", "Annual survey", "Product tour", "Customer stories", "Hiring push", "Trade fair", "Toolkit")
AUDIENCES = ("Operations", "Finance", "Purchasing", "Information Technology", "Human Resources")


class LinkedInAds(Seeder):
    @property
    def main_account(self) -> Account:
        return self.world.require(Account, linkedin.ACCOUNT_ID)

    def account(
        self, name: str, currency: str = "USD", *, role: Role | None = "ACCOUNT_MANAGER", **fields: Any
    ) -> Account:
        """`role` is the agent's own on it. `organization_id` names a page other than the company's main one."""
        company = self.world.organization
        fields = {"name": name, "currency": currency, "organization_id": linkedin.ORGANIZATION_ID, **fields}
        with self.dated(900):
            account = rules.open_account(self.world, linkedin.member_id(company.titled("Head of Marketing")), **fields)
            self.user(company.me, role, account=account)
        return account

    def user(self, person: Person, role: Role | None, *, account: Account | None = None) -> Record | None:
        """Give someone a role on an account, or with None take it away."""
        return rules.grant(self.world, account or self.main_account, linkedin.member_id(person), role)

    def group(
        self,
        name: str,
        *,
        account: Account | None = None,
        status: GroupStatus = "ACTIVE",
        on: When = 365,
        **fields: Any,
    ) -> CampaignGroup:
        """`fields` are any others of `CampaignGroup`. A `start` or an `end` may be a day."""
        fields |= {"account_id": (account or self.main_account).id, "name": name}
        return self._launch(CampaignGroup, status, on, fields)

    def campaign(
        self,
        name: str,
        *,
        group: CampaignGroup | None = None,
        account: Account | None = None,
        status: Status = "ACTIVE",
        targets: Iterable[str] = ("United States",),
        excludes: Iterable[str] = (),
        on: When = None,
        **fields: Any,
    ) -> Campaign:
        """It starts when it is made, in the account's first group, with 50 a day, unless told otherwise.

        `targets` and `excludes` are names from the targeting catalogue or of audiences. `fields` are any others of
        `Campaign`, such as `daily_budget` and `total_budget`. A `start` or an `end` may be a day.
        """
        account = rules.account_of(self.world, group) if group else account or self.main_account
        group = (
            group or self.world.first(CampaignGroup, account_id=account.id) or self.group("Default", account=account)
        )
        fields = {
            "account_id": account.id,
            "group_id": group.id,
            "organization_id": account.organization_id,
            "name": name,
            "objective_type": "WEBSITE_VISIT",
            "daily_budget": None if {"total_budget", "end"} <= fields.keys() else 50,
            "include": [{facet: urns} for facet, urns in self._facets(targets).items()],
            "exclude": self._facets(excludes),
            **fields,
        }
        return self._launch(Campaign, status, on, fields)

    def creative(
        self,
        campaign: Campaign,
        post: Record | str | None = None,
        *,
        status: GroupStatus = "ACTIVE",
        review: Review = "APPROVED",
        on: When = None,
        **fields: Any,
    ) -> Creative:
        """It sponsors a post of the LinkedIn app, or a URN. In a TEXT_AD campaign, give instead a `headline`, a
        `description` and a `landing_page`."""
        fields |= {"campaign_id": campaign.id, "post_id": post.id if isinstance(post, Record) else post}
        with self.dated(campaign.created_at if on is None else on):
            creative = rules.create(self.world, Creative, status="DRAFT", **fields)
            return self.world.update(rules.change(self.world, creative, status=status), review=review)

    def change(self, record: rules.M, *, on: When, **fields: Any) -> rules.M:
        with self.dated(on):
            return rules.change(self.world, record, **fields)

    def spend(
        self,
        source: Campaign | Creative,
        cost: Amount,
        *,
        on: int | date,
        impressions: int | None = None,
        clicks: int | None = None,
        conversions: int = 0,
        conversion_value: Amount = 0,
        leads: int = 0,
    ) -> Performance:
        """A day's delivery. Impressions and clicks that are not given are made to suit the cost."""
        day = self.world.today - timedelta(on) if isinstance(on, int) else on
        seen = int(Decimal(cost) * self.random.randint(22, 38)) if impressions is None else impressions
        return linkedin.add(
            self.world,
            Performance,
            campaign_id=source.campaign_id if isinstance(source, Creative) else source.id,
            creative_id=source.id if isinstance(source, Creative) else None,
            day=day,
            cost=cost,
            impressions=seen,
            clicks=seen // self.random.randint(110, 220) if clicks is None else clicks,
            conversions=conversions,
            conversion_value=conversion_value,
            leads=leads,
        )

    def audience(
        self, name: str, *members: Person | Business, account: Account | None = None, on: When = None, **fields: Any
    ) -> Segment:
        """Of people or of businesses. An empty one is of companies unless `type` is USER."""
        fields = {"type": "USER" if members and isinstance(members[0], Person) else "COMPANY", **fields}
        with self.dated(on):
            segment = linkedin.add(
                self.world, Segment, account_id=(account or self.main_account).id, name=name, **fields
            )
            for member in members:
                if isinstance(member, Person):
                    rules.stream(self.world, segment, email_hash=linkedin.hashed(member.email))
                else:
                    rules.stream(self.world, segment, company=member.name, domain=member.domain)
        return segment

    def _launch(self, kind: type[rules.M], status: Status, on: When, fields: dict[str, Any]) -> rules.M:
        for name in ("start", "end"):
            if type(fields.get(name)) is date:
                fields[name] = datetime.combine(fields[name], time(), UTC)
        if on is None and (first := fields.get("start") or (fields.get("end") and fields["end"] - timedelta(30))):
            on = min(first, self.world.now - timedelta(3))
        with self.dated(on):
            draft = rules.create(self.world, kind, **{"start": self.world.now, **fields}, status="DRAFT")
            return rules.change(self.world, draft, status=status)

    def _facets(self, names: Iterable[str]) -> dict[str, list[str]]:
        known = {
            name: (facet, urn)
            for facet in reversed(list(targeting.CATALOGUE))
            for urn, name in targeting.entities(self.world, facet).items()
        }
        facets: dict[str, list[str]] = {}
        for facet, urn in (known[name] for name in names):
            facets.setdefault(facet, []).append(urn)
        return facets

    def _deliver(self, creative: Creative, days_ago: Iterable[int], daily_budget: int) -> None:
        for days in days_ago:
            cost = self.amount(daily_budget * 3 // 4, daily_budget)
            self.spend(creative, cost, on=days, conversions=self.random.choice([0, 0, 0, 1, 1, 2]))

    def setup(self) -> None:
        company = self.world.organization
        self.account(company.name, id=linkedin.ACCOUNT_ID)
        self.user(company.titled("Campaign Manager"), "CAMPAIGN_MANAGER")
        self.user(company.titled("Content Designer"), "CREATIVE_MANAGER")
        self.user(company.titled("Controller"), "VIEWER")
        self.group("Default Campaign Group", on=900)

    def background(self) -> None:
        company, random = self.world.organization, self.random
        self.audience("Current customers", *company.customers, on=200)
        self.audience("Newsletter readers", *(customer.contact for customer in company.customers), on=180)
        always_on, past = self.group("Always on"), self.group("Past promotions")
        for flight in linkedin.FLIGHTS:
            budget, age = random.randrange(20, 90, 5), random.randint(35, 70)
            targets = ["United States", random.choice(AUDIENCES)]
            campaign = self.campaign(
                flight.name, id=flight.campaign_id, group=always_on, targets=targets, daily_budget=budget, on=age
            )
            self._deliver(self.creative(campaign, flight.post_id, name=flight.copy), range(age, 0, -1), budget)
        for number in self.many(5):
            theme, audience = PAST_THEMES[number % len(PAST_THEMES)], random.choice(AUDIENCES)
            budget, age = random.randrange(20, 60, 5), random.randint(45, 300)
            campaign = self.campaign(
                f"{theme} - {audience}",
                group=past,
                targets=["United States", "Canada", audience],
                type="TEXT_AD",
                cost_type="CPC",
                unit_cost=self.amount(3, 8),
                daily_budget=budget,
                end=self.world.today - timedelta(age - 14),
                on=age,
            )
            page = f"https://{company.domain}/{theme.lower().replace(' ', '-')}"
            ad = self.creative(campaign, headline=theme, description=f"New from {company.name}.", landing_page=page)
            self._deliver(ad, range(age, age - 14, -1), budget)
            self.change(campaign, on=age - 15, status=random.choice(["COMPLETED", "ARCHIVED"]))

    def samples(self) -> dict[str, str]:
        company, post = self.world.organization, linkedin.FLIGHTS[0].post_id
        group = self.group("Spring launch")
        campaign = self.campaign("Spring webinar", group=group, on=5)
        return {
            "account_urn": f"urn:li:sponsoredAccount:{linkedin.ACCOUNT_ID}",
            "user_urn": f"urn:li:person:{linkedin.member_id(company.titled('Content Designer'))}",
            "newcomer_urn": f"urn:li:person:{linkedin.member_id(company.titled('Head of Sales'))}",
            "group_id": group.id,
            "draft_group_id": self.group("Summer launch", status="DRAFT").id,
            "campaign_id": campaign.id,
            "draft_campaign_id": self.campaign("Summer webinar", status="DRAFT").id,
            "post_urn": post,
            "creative_urn": self.creative(campaign, post).id,
            "draft_creative_urn": self.creative(campaign, post, status="DRAFT").id,
            "segment_id": self.audience("Prospects", company.customers[0]).id,
            "contact_segment_id": self.audience("Webinar guests", type="USER").id,
            "email_hash": linkedin.hashed("ada@mail.example"),
        }
