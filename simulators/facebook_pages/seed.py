from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from simulators.core import Person, When
from simulators.core.seeding import moment
from simulators.facebook_pages import rules
from simulators.facebook_pages.records import (
    Block,
    Comment,
    Page,
    PageDay,
    Photo,
    Post,
    Reaction,
    ReactionType,
    Recommendation,
    Visitor,
)
from simulators.families.meta_accounts import MetaSeeder
from simulators.families.meta_chatter import CLOSINGS, OPENINGS, PRAISE, QUESTIONS

REVIEWS = (
    "Friendly people and quick delivery.",
    "They sorted out a mix-up the same day.",
    "Good quality at a fair price.",
    "We have ordered three times and never had a problem.",
)


class FacebookPages(MetaSeeder):
    """Builders that take a `page` use the company's main one without it."""

    def visitor(self, person: Person | str) -> Visitor:
        """A name alone stands for a profile that is no person, such as a fake support account."""
        name, email = (person, "") if isinstance(person, str) else (person.name, person.email)
        known = self.world.first(Visitor, name=name, email=email)
        return known or self.world.add(Visitor(id=self.world.new_id(Visitor), name=name, email=email))

    def post(
        self, message: str, *, page: Page | None = None, images: Sequence[str] = (), on: When = None, **fields: Any
    ) -> Post:
        """`fields` are any others of `Post`, such as `link`, `shares` and `is_published=False` for a draft."""
        page_id = (page or self.main_page).id
        with self.dated(on):
            photos = [rules.upload(self.world, page_id, url) for url in images]
            return rules.add_post(self.world, page_id, photos, message=message, **fields)

    def scheduled_post(self, message: str, at: date | datetime, *, on: When = 1, **fields: Any) -> Post:
        """A naive `at` is in the company's zone. `fields` are as for `post`."""
        time = moment(self.world, self.random, at)
        return self.post(message, on=on, is_published=False, scheduled_publish_time=time, **fields)

    def visitor_post(self, author: Person | str, message: str, **fields: Any) -> Post:
        return self.post(message, author_id=self.visitor(author).id, **fields)

    def comment(
        self, target: Post | Comment, author: Person | str, message: str, *, on: When, hidden: bool = False
    ) -> Comment:
        """A visitor's comment on a post, or their reply to a comment."""
        with self.world.at(self.after(target.created_time, on)):
            return rules.add_comment(self.world, target, self.visitor(author).id, message, is_hidden=hidden)

    def reply(self, target: Post | Comment, message: str, *, on: When) -> Comment:
        """The Page's own comment on a post, or its answer to a comment."""
        with self.world.at(self.after(target.created_time, on)):
            return rules.add_comment(self.world, target, target.page_id, message)

    def reaction(self, target: Post | Comment, author: Person | str, type: ReactionType = "LIKE") -> Reaction:
        with self.world.at(target.created_time):
            return rules.react(self.world, target, self.visitor(author).id, type)

    def block(self, person: Person | str, *, page: Page | None = None, on: When = None) -> Block:
        with self.dated(on):
            return rules.block(self.world, (page or self.main_page).id, self.visitor(person).id)

    def recommendation(
        self, author: Person | str, text: str, *, positive: bool = True, page: Page | None = None, on: When = None
    ) -> Recommendation:
        with self.dated(on):
            recommendation = Recommendation(
                id=self.world.new_id(Recommendation),
                page_id=(page or self.main_page).id,
                author_id=self.visitor(author).id,
                recommendation_type="positive" if positive else "negative",
                review_text=text,
                created_time=self.world.now,
            )
            return self.world.add(recommendation)

    def post_figures(self, post: Post, *, views: int, reach: int, clicks: int = 0) -> Post:
        metrics = {"post_media_view": views, "post_total_media_view_unique": reach, "post_clicks": clicks}
        return self.world.update(post, metrics=metrics)

    def page_figures(self, day: date, *, page: Page | None = None, **metrics: int) -> PageDay:
        """Set some of a day's figures, named as in `PageMetric`."""
        page_id = (page or self.main_page).id
        if known := self.world.first(PageDay, page_id=page_id, day=day):
            return self.world.update(known, metrics={**known.metrics, **metrics})
        return self.world.add(PageDay(id=self.world.new_id(PageDay), page_id=page_id, day=day, metrics=metrics))

    def background(self) -> None:
        random = self.random
        followers = [self.names.person() for _ in self.many(14)]
        for n in self.many(28):
            self._ordinary_post(n, followers)
        for author, text in zip(followers, REVIEWS, strict=False):
            self.recommendation(author, text)
        for age in range(1, 91):
            views = random.randint(400, 1600)
            self.page_figures(
                self.world.today - timedelta(days=age),
                page_media_view=views,
                page_post_engagements=views // random.randint(12, 25),
                page_views_total=random.randint(20, 90),
                page_daily_follows=random.randint(0, 9),
                page_daily_unfollows=random.randint(0, 3),
            )

    def _ordinary_post(self, n: int, followers: Sequence[Person]) -> None:
        random, age = self.random, self.random.randint(5, 180)
        extras: dict[str, Any] = random.choice(
            [{}, {"link": f"{self.website}/blog/{100 + n}"}, {"images": [f"{self.website}/photos/{100 + n}.jpg"]}]
        )
        message = f"{OPENINGS[n % len(OPENINGS)]} {random.choice(CLOSINGS)}".strip()
        post = self.post(message, on=age, shares=random.randint(0, 12), **extras)
        reach = random.randint(300, 2400)
        self.post_figures(post, views=reach + random.randint(50, 900), reach=reach, clicks=random.randint(5, 90))
        for follower in random.sample(followers, random.randint(1, 6)):
            self.reaction(post, follower, "LOVE" if random.random() < 0.2 else "LIKE")
        for text in random.sample(PRAISE, random.randint(0, 2)):
            self.comment(post, random.choice(followers), text, on=age - random.randint(0, 2))
        if random.random() < 0.25:
            question, answer = random.choice(QUESTIONS)
            self.reply(self.comment(post, random.choice(followers), question, on=age - 1), answer, on=age - 2)

    def samples(self) -> dict[str, str]:
        neighbour = self.names.person()
        post = self.post("Open day on Saturday.", images=[f"{self.website}/photos/open-day.jpg"], on=3)
        comment = self.comment(post, neighbour, "Is there parking?", on=2)
        self.reply(comment, "We will find out.", on=1)
        self.reaction(post, neighbour)
        rules.react(self.world, post, post.page_id)
        self.scheduled_post("See you tomorrow.", self.world.today + timedelta(days=2))
        self.visitor_post(neighbour, "Thanks for the tour.", on=1)
        return {
            "page_id": post.page_id,
            "post_id": post.id,
            "object_id": post.id,
            "comment_id": comment.id,
            "photo_id": self.world.all(Photo, post_id=post.id)[0].id,
            "visitor_id": comment.author_id,
            "blocked_id": self.block("Prize Centre").visitor_id,
        }
