from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from simulators.core import Person, When
from simulators.families.meta import IG_USER_ID, PAGE_ID
from simulators.families.meta_accounts import MetaSeeder, Page
from simulators.families.meta_chatter import OPENINGS, PRAISE, QUESTIONS
from simulators.instagram import rules
from simulators.instagram.records import Account, AccountDay, Comment, Container, Content, File, Media, Slide

HASHTAGS = ("#behindthescenes", "#smallbusiness", "#teamwork", "#shoplocal", "#madewithcare", "#community")


class Instagram(MetaSeeder):
    """Builders that take an `account` use the company's main one without it. An author is a person or a username."""

    @property
    def main_account(self) -> Account:
        return self.world.require(Account, IG_USER_ID)

    def username(self, author: Person | str) -> str:
        return author.removeprefix("@") if isinstance(author, str) else author.email.partition("@")[0]

    def account(self, username: str, name: str, *, page: Page | None = None, **fields: Any) -> Account:
        """Another account of the company's. Without a `page`, it gets one of the same name."""
        usual: dict[str, Any] = {
            "page_id": (page or self.page(name)).id,
            "followers_count": self.random.randint(500, 5000),
        }
        return self.world.add(Account(id=self.world.new_id(Account), username=username, name=name, **usual | fields))

    def file(self, url: str, width: int = 1080, height: int = 1080, *, reachable: bool = True) -> File:
        """Say what is at a URL, so that Instagram can refuse it."""
        file = File(id=self.world.new_id(File), url=url, width=width, height=height, is_reachable=reachable)
        return self.world.add(file)

    def container(
        self, caption: str | None, *urls: str, account: Account | None = None, on: When = 0, **fields: Any
    ) -> Container:
        """An unpublished post, which is a carousel if it has several URLs. `fields` are any others of `Content`."""
        world, id = self.world, (account or self.main_account).id
        with self.dated(on):
            if urls[1:]:
                items = [rules.add_container(world, id, self._content(url), is_carousel_item=True) for url in urls]
                return rules.add_carousel(world, id, items, caption=caption, **fields)
            return rules.add_container(world, id, self._content(*urls, caption=caption, **fields))

    def post(
        self, caption: str | None, *urls: str, account: Account | None = None, on: When = None, **fields: Any
    ) -> Media:
        """A photo, or a carousel if it has several URLs. Without any, it gets an image of its own."""
        with self.dated(on):
            container = self.container(caption, *urls, account=account, on=self.world.now, **fields)
            media = rules.publish(self.world, account or self.main_account, container)
        # No route lists spent containers, so they would only pad the starting state.
        for id in (container.id, *container.children):
            self.world.delete(self.world.require(Container, id))
        return media

    def reel(self, caption: str, url: str | None = None, **fields: Any) -> Media:
        video = url or self._url("mp4")
        return self.post(
            caption, video, media_type="VIDEO", media_product_type="REELS", is_shared_to_feed=True, **fields
        )

    def story(self, url: str | None = None, *, on: When = 0, **fields: Any) -> Media:
        return self.post(None, url or self._url("jpg"), media_product_type="STORY", on=on, **fields)

    def tagged_post(
        self,
        author: Person | str,
        caption: str,
        url: str | None = None,
        *,
        account: Account | None = None,
        on: When = None,
    ) -> Media:
        """Someone else's photo that tags the account."""
        account = account or self.main_account
        content = self._content(url, caption=caption, user_tags=[account.username])
        with self.dated(on):
            return rules.add_media(self.world, account, self.username(author), content)

    def comment(self, target: Media | Comment, author: Person | str, text: str, *, on: When, **fields: Any) -> Comment:
        """Someone's comment on a post, or their reply to a comment. `fields` may set `hidden` and `like_count`."""
        with self.world.at(self.after(target.timestamp, on)):
            return rules.add_comment(self.world, target, text, self.username(author), **fields)

    def reply(self, target: Media | Comment, text: str, *, on: When) -> Comment:
        """The account's own comment on a post, or its answer to a comment."""
        return self.comment(target, self.world.require(Account, target.account_id).username, text, on=on)

    def close_comments(self, media: Media) -> Media:
        return self.world.update(media, is_comment_enabled=False)

    def media_figures(self, media: Media, **metrics: int) -> Media:
        """Set `views`, `reach`, `likes`, `saved` and `shares`."""
        return self.world.update(media, metrics=metrics)

    def account_figures(self, day: date, *, account: Account | None = None, **metrics: int) -> AccountDay:
        """Set some of a day's figures, named as in `AccountMetric`."""
        id = (account or self.main_account).id
        if known := self.world.first(AccountDay, account_id=id, day=day):
            return self.world.update(known, metrics={**known.metrics, **metrics})
        return self.world.add(AccountDay(id=self.world.new_id(AccountDay), account_id=id, day=day, metrics=metrics))

    def _url(self, suffix: str) -> str:
        return f"{self.website}/media/{self.random.getrandbits(32):08x}.{suffix}"

    def _content(self, url: str | None = None, **fields: Any) -> Content:
        return Content(media_urls=(url or self._url("jpg"),), **fields)

    def setup(self) -> None:
        super().setup()
        company = self.world.organization
        account = Account(
            id=IG_USER_ID,
            page_id=PAGE_ID,
            username=company.domain.partition(".")[0],
            name=company.name,
            biography=self.main_page.about,
            website=self.website,
            followers_count=self.random.randint(3000, 12000),
            follows_count=self.random.randint(80, 400),
        )
        self.world.add(account)

    def background(self) -> None:
        random = self.random
        followers = [self.names.person() for _ in self.many(14)]
        for n in self.many(28):
            self._ordinary_post(OPENINGS[n % len(OPENINGS)], followers)
        for follower in followers[:3]:
            self.tagged_post(follower, f"{random.choice(PRAISE)} @{self.main_account.username}")
        for age in range(1, 61):
            reach = random.randint(300, 1500)
            self.account_figures(
                self.world.today - timedelta(days=age),
                reach=reach,
                views=reach + random.randint(100, 1200),
                accounts_engaged=reach // 15,
                total_interactions=reach // random.randint(8, 14),
                follower_count=random.randint(0, 14),
                profile_views=random.randint(20, 120),
                website_clicks=random.randint(0, 18),
            )

    def _ordinary_post(self, opening: str, followers: Sequence[Person]) -> None:
        random, age = self.random, self.random.randint(5, 180)
        caption = " ".join([opening, *random.sample(HASHTAGS, 2)])
        urls = [self._url("jpg") for _ in range(random.choice([0, 1, 1, 1, 3]))]
        media = self.post(caption, *urls, on=age) if urls else self.reel(caption, on=age)
        reach = random.randint(400, 3500)
        likes = reach // random.randint(9, 20)
        views = reach + random.randint(100, 1500)
        self.media_figures(media, views=views, reach=reach, likes=likes, saved=likes // 8, shares=likes // 12)
        for text in random.sample(PRAISE, random.randint(0, 3)):
            self.comment(media, random.choice(followers), text, on=age - random.randint(0, 2))
        if random.random() < 0.25:
            question, answer = random.choice(QUESTIONS)
            self.reply(self.comment(media, random.choice(followers), question, on=age - 1), answer, on=age - 2)

    def samples(self) -> dict[str, str]:
        fan = self.names.person()
        media = self.post("Two new colours.", self._url("jpg"), self._url("jpg"), collaborators=["studio.north"], on=3)
        comment = self.comment(media, fan, "Is the green in stock?", on=2)
        self.reply(comment, "Let us check.", on=1)
        self.story()
        return {
            "page_id": PAGE_ID,
            "ig_user_id": IG_USER_ID,
            "media_id": media.id,
            "child_id": self.world.all(Slide, media_id=media.id)[0].id,
            "comment_id": comment.id,
            "container_id": self.container("Coming soon.").id,
            "tagged_media_id": self.tagged_post(fan, f"Unboxing from @{self.main_account.username}.", on=1).id,
        }
