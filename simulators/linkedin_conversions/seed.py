from datetime import timedelta
from decimal import Decimal
from typing import Any

from simulators.core import Person, Record, Seeder, When, ids
from simulators.families import linkedin
from simulators.linkedin_conversions import rules
from simulators.linkedin_conversions.records import CampaignConversion, Conversion, ConversionEvent, ConversionType

STANDING_RULES: tuple[tuple[str, ConversionType], ...] = (
    ("Newsletter sign-up", "SUBSCRIBE"),
    ("Buyer's guide download", "DOWNLOAD"),
    ("Contact form sent", "CONTACT"),
)


class LinkedInConversions(Seeder):
    def rule(
        self,
        name: str,
        type: ConversionType = "LEAD",
        *campaigns: Record | str,
        account: Record | None = None,
        on: When = 200,
        **fields: Any,
    ) -> Conversion:
        """Campaigns and the account are those of LinkedIn Ads. `fields` are any others of `Conversion`."""
        with self.dated(on):
            rule = rules.create(
                self.world, account.id if account else linkedin.ACCOUNT_ID, name=name, type=type, **fields
            )
        for campaign in campaigns:
            self.association(rule, campaign, on=rule.created_at)
        return rule

    def association(self, rule: Conversion, campaign: Record | str, *, on: When = None) -> CampaignConversion:
        """Without LinkedIn Ads, any id makes a campaign known."""
        with self.dated(on):
            return rules.associate(self.world, rule, campaign if isinstance(campaign, str) else campaign.id)

    def change(self, rule: Conversion, *, on: When, **fields: Any) -> Conversion:
        with self.dated(on):
            return rules.change(self.world, rule, **fields)

    def event(
        self, rule: Conversion, person: Person, amount: Decimal | int | None = None, *, on: When = None, **fields: Any
    ) -> ConversionEvent:
        """One that was sent as it happened. `fields` are any others of `ConversionEvent`, such as `event_id`."""
        fields = {"amount": amount, "currency": None if amount is None else "USD", **fields}
        with self.dated(on):
            return rules.record(self.world, rule, self.world.now, email_hashes=[self.hashed(person)], **fields)

    def hashed(self, person: Person) -> str:
        """What an event's `email_hashes` holds for a person."""
        return linkedin.hashed(person.email)

    def background(self) -> None:
        random, campaigns = self.random, [flight.campaign_id for flight in linkedin.FLIGHTS]
        standing = [self.rule(name, type, on=random.randint(200, 500)) for name, type in STANDING_RULES]
        page_view = self.rule("Pricing page view", "KEY_PAGE_VIEW", conversion_method=None, value_type="NO_VALUE")
        self.rule("Old website enquiry", "CONTACT", conversion_method=None, enabled=False, on=700)
        for rule in (*standing, page_view):
            for campaign in random.sample(campaigns, random.randint(2, 4)):
                self.association(rule, campaign, on=random.randint(25, 34))
        for _ in self.many(40):
            visitor = random.choice(self.world.organization.customers).contact
            self.event(random.choice(standing), visitor, event_id=ids.token("web-", 8, ids.HEX)(random.getrandbits(64)))

    def samples(self) -> dict[str, str]:
        first, second = (flight.campaign_id for flight in linkedin.FLIGHTS[:2])
        rule = self.rule("Order placed", "PURCHASE", first)
        return {
            "conversion_id": rule.id,
            "conversion_urn": f"urn:lla:llaPartnerConversion:{rule.id}",
            "campaign_urn": f"urn:li:sponsoredCampaign:{first}",
            "other_campaign_urn": f"urn:li:sponsoredCampaign:{second}",
            "happened_at": str(linkedin.millis(self.world.now - timedelta(days=1))),
            "email_hash": self.hashed(self.world.organization.customers[0].contact),
        }
