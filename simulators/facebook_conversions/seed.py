from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from simulators.core import Person, When, ids, unix
from simulators.core.seeding import moment
from simulators.facebook_conversions import rules
from simulators.facebook_conversions.records import CustomConversion, Duplicate, Event, Pixel
from simulators.families.meta import AD_ACCOUNT_ID
from simulators.families.meta_accounts import MetaSeeder

# The event's name, the page that fires it, and how many there are in four weeks.
TRAFFIC = (("ViewContent", "products", 40), ("Contact", "contact", 10), ("CompleteRegistration", "newsletter", 12))


class FacebookConversions(MetaSeeder):
    hashed = staticmethod(rules.hashed)

    def pixel(self, name: str, *, on: When = 400, **fields: Any) -> Pixel:
        with self.dated(on):
            return rules.add_pixel(self.world, AD_ACCOUNT_ID, name, **fields)

    def event(
        self,
        pixel: Pixel,
        name: str,
        person: Person | None = None,
        *,
        on: When,
        sent: When = None,
        value: Decimal | int | None = None,
        user_data: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Event | Duplicate:
        """It happened `on`, and reached Meta then or when `sent`. Without a person or `user_data`, it is an anonymous
        browser's. `fields` are any others of `Signal`, such as `event_id`, `source` and `custom_data`."""
        customer = {**({"em": rules.hashed("em", person.email)} if person else {}), **(user_data or {})}
        customer = customer or {"fbp": ids.number(10, prefix="fb.1.")(self.world.draw("meta.browser"))}
        happened = moment(self.world, self.random, on)
        usual = {"action_source": "website", "value": value, "currency": None if value is None else "USD"}
        with self.world.at(happened if sent is None else self.after(happened, sent)):
            return rules.receive(self.world, pixel.id, customer, event_name=name, event_time=happened, **usual | fields)

    def custom_conversion(
        self, pixel: Pixel, name: str, rule: Mapping[str, Any], *, on: When = None, **fields: Any
    ) -> CustomConversion:
        with self.dated(on):
            return rules.add_custom_conversion(self.world, pixel, name=name, rule=rule, **fields)

    def background(self) -> None:
        pixel = self.pixel("Company blog")
        self.pixel("Old website (retired)", on=1200)
        for name, path, count in TRAFFIC:
            url = f"{self.website}/{path}"
            self.custom_conversion(pixel, f"Reached {path} page", {"and": [{"url": {"i_contains": f"/{path}"}}]})
            for _ in self.many(count):
                self.event(pixel, name, on=self.random.randint(1, 28), event_source_url=url, source="BROWSER")

    def samples(self) -> dict[str, str]:
        pixel, buyer = self.pixel("Online shop"), self.names.person()
        for source in ("BROWSER", "SERVER"):
            self.event(pixel, "Purchase", buyer, on=2, value=80, event_id="order-1041", source=source)
        for age in (1, 3, 4):
            self.event(pixel, "AddToCart", buyer, on=age)
        conversion = self.custom_conversion(pixel, "Gift cards", {"and": [{"url": {"i_contains": "/gift"}}]})
        return {"pixel_id": pixel.id, "custom_conversion_id": conversion.id, "unix_time": str(unix(self.world.now))}
