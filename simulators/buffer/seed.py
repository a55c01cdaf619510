from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from simulators.buffer import queue, rules
from simulators.buffer.records import Day, Event, Interaction, Profile, Service, Update
from simulators.core import Json, Person, When
from simulators.families.social import SocialSeeder

SERVICES: tuple[Service, ...] = ("twitter", "linkedin", "facebook")


class Buffer(SocialSeeder):
    def main(self, service: Service) -> Profile:
        """The company's own profile on X, LinkedIn or Facebook."""
        return self.world.all(Profile, service=service, default=True)[0]

    def profile(
        self,
        service: Service,
        username: str,
        *,
        days: Iterable[Day] = queue.DAYS[:5],
        times: Iterable[str] = ("10:00",),
        **fields: Any,
    ) -> Profile:
        """`fields` are any others of `Profile`, such as `timezone`."""
        fields = {"timezone": self.world.organization.timezone, "followers": self.random.randint(400, 9000), **fields}
        with self.dated(self.random.randint(400, 900)):
            id, now = self.world.new_id(Profile), self.world.now
            profile = self.world.add(
                Profile(id=id, service=service, service_username=username, created_at=now, **fields)
            )
        return self.schedule(profile, days, times)

    def schedule(self, profile: Profile, days: Iterable[Day], times: Iterable[str]) -> Profile:
        return rules.set_schedule(self.world, profile, [(days, list(times))])

    def disconnect(self, profile: Profile) -> Profile:
        return self.world.update(profile, disconnected=True)

    def slots(self, profile: Profile, count: int) -> list[datetime]:
        """The next slots that no pinned update holds, in the profile's time zone."""
        zone, free = ZoneInfo(profile.timezone), queue.free_slots(self.world, self._current(profile))
        return [next(free).astimezone(zone) for _ in range(count)]

    def queued(self, profile: Profile, text: str, *, at: datetime | None = None, on: When = 2, **media: Any) -> Update:
        """Pinned to `at` (naive means the profile's time zone), or else in the next slot. `media` is a `link`, a
        `title`, a `description` or a `photo`."""
        pinned = at and (at if at.tzinfo else at.replace(tzinfo=ZoneInfo(profile.timezone))).astimezone(UTC)
        with self.dated(on):
            return rules.add(self.world, self._current(profile), text=text, at=pinned, **media)

    def sent(self, profile: Profile, text: str, *, on: When = None, clicks: int | None = None, **fields: Any) -> Update:
        """`fields` are media, or `statistics` to set figures such as `reach` and `shares`."""
        reach = self.random.randint(200, 3000) + 20 * (clicks or 0)
        usual = {"reach": reach, "clicks": reach // 60 if clicks is None else clicks, "likes": reach // 140}
        fields["statistics"] = usual | {"shares": reach // 700} | fields.get("statistics", {})
        with self.dated(on):
            return rules.add(self.world, profile, text=text, now=True, **fields)

    def failed(self, profile: Profile, text: str, error: str, *, on: When, **media: Any) -> Update:
        return self.world.update(self.sent(profile, text, on=on, **media), status="error", error=error, statistics={})

    def interaction(self, update: Update, event: Event, by: Person, text: str | None = None) -> Interaction:
        with self.following(update.due_at, None):
            fields: Json = {"update_id": update.id, "username": f"{by.first}{by.last}".lower(), "text": text}
            return self.world.add(
                Interaction(id=self.world.new_id(Interaction), event=event, created_at=self.world.now, **fields)
            )

    def _current(self, profile: Profile) -> Profile:
        return self.world.require(Profile, profile.id)

    def setup(self) -> None:
        for service in SERVICES:
            name = self.handle if service == "twitter" else self.world.organization.name
            clock = f"{self.random.randint(10, 16)}:{self.random.choice(['00', '15', '30', '45'])}"
            self.profile(service, name, days=queue.DAYS[:5:2], times=[clock], default=True)

    def background(self) -> None:
        random = self.random
        for profile in map(self.main, SERVICES):
            for number, (text, title, link) in enumerate(self.stories(14)):
                post: Json = {"text": text, "link": link, "title": title}
                if profile.service == "twitter":
                    post = {"text": f"{text} {link}"}
                if number < 4:
                    self.queued(profile, on=random.randint(1, 9), **post)
                    continue
                update = self.sent(profile, **post)
                reader = random.choice(self.world.organization.customers).contact
                self.interaction(update, "favorite" if profile.service == "twitter" else "like", reader)

    def samples(self) -> dict[str, str]:
        profile, link = self.main("twitter"), f"https://{self.world.organization.domain}/open-day"
        sent = self.sent(profile, f"Save the date: {link}", on=6)
        self.interaction(sent, "retweet", self.colleague())
        return {
            "profile_id": profile.id,
            "update_id": self.queued(profile, "Our open day is next week.").id,
            "sent_update_id": sent.id,
            "link": link,
        }
