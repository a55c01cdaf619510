import re
from datetime import timedelta
from typing import Any

from simulators.core import Business, Json, Person, When
from simulators.families.social import COMPLIMENTS, HEADLINES, THANKS, SocialSeeder
from simulators.twitter import ACCOUNT_ID, rules
from simulators.twitter.records import Bookmark, DirectMessage, Follow, Like, List, ListMember, Mute, Tweet, User

Who = Person | Business | User

CHATTER = (
    "Third coffee, second spreadsheet, first good idea.",
    "Great turnout at our team day. Thanks to everyone who came.",
    "We are closed on Monday for stocktaking. Back on Tuesday.",
    "Anyone else plan their whole week on Sunday night?",
    "Ten years in business this month. Thank you all. #milestone",
    "The new office plants have survived a full week.",
    "Conference season is here again. Who is going?",
)
QUESTIONS = (
    ("Hi, what are your support hours?", "Monday to Friday, nine to five."),
    ("Do you have a newsletter?", "We do. The sign-up form is at the foot of our website."),
    ("May we quote your latest blog post?", "Of course, with a link back please."),
    ("Where do I find your open roles?", "They are all on the careers page of our website."),
)


class Twitter(SocialSeeder):
    @property
    def account(self) -> User:
        return rules.me(self.world)

    def user(self, who: Person | Business, username: str | None = None, **fields: Any) -> User:
        """Someone's account. `fields` are any others of `User`, such as `protected` and `open_to_messages`."""
        email = (who.contact if isinstance(who, Business) else who).email
        known = self.world.first(User, name=who.name, email=email)
        if known and username is None:
            return self.world.update(known, **fields)
        fields = {
            "name": who.name,
            "username": username or self._free_handle(who.name),
            "email": email,
            "description": who.domain if isinstance(who, Business) else who.title or self.random.choice(HEADLINES),
            "other_followers": self.random.randint(20, 1800),
            **fields,
        }
        with self.dated(self.random.randint(400, 1400)):
            return self.world.add(User(id=self.world.new_id(User), created_at=self.world.now, **fields))

    def rename(self, user: User, username: str) -> User:
        return self.world.update(user, username=username)

    def tweet(self, text: str, *, by: Who | None = None, on: When = None, **fields: Any) -> Tweet:
        """By the company unless `by` says otherwise. `fields` are any others of `Tweet`, such as `other_reposts`."""
        with self.dated(on):
            return rules.post(self.world, self._user(by), text, **fields)

    def mention(self, by: Who, text: str, *, on: When, **fields: Any) -> Tweet:
        """A post that opens with the company's handle."""
        return self.tweet(f"@{self.account.username} {text}", by=by, on=on, **fields)

    def reply(self, to: Tweet, text: str, *, by: Who | None = None, on: When = None, **fields: Any) -> Tweet:
        with self.following(to.created_at, on):
            return rules.post(self.world, self._user(by), text, reply_to=to, **fields)

    def quote(self, source: Tweet, text: str, *, by: Who | None = None, on: When = None) -> Tweet:
        with self.following(source.created_at, on):
            return rules.post(self.world, self._user(by), text, quoted_id=source.id)

    def repost(self, source: Tweet, *, by: Who | None = None, on: When = None) -> Tweet:
        with self.following(source.created_at, on):
            return rules.repost(self.world, self._user(by), source)

    def like(self, tweet: Tweet, *, by: Who | None = None) -> Like:
        return rules.mark(self.world, Like, self._user(by).id, tweet.id)

    def bookmark(self, tweet: Tweet) -> Bookmark:
        return rules.mark(self.world, Bookmark, ACCOUNT_ID, tweet.id)

    def follower(self, who: Who) -> Follow:
        """They follow the company."""
        return rules.mark(self.world, Follow, self._user(who).id, ACCOUNT_ID)

    def follow(self, who: Who) -> Follow:
        """The company follows them."""
        return rules.mark(self.world, Follow, ACCOUNT_ID, self._user(who).id)

    def mute(self, who: Who) -> Mute:
        return rules.mark(self.world, Mute, ACCOUNT_ID, self._user(who).id)

    def user_list(self, name: str, *members: Who, owner: Who | None = None, on: When = None, **fields: Any) -> List:
        with self.dated(on):
            made = rules.add_list(self.world, self._user(owner), name=name, **fields)
        for member in members:
            rules.mark(self.world, ListMember, made.id, self._user(member).id)
        return made

    def message_from(self, who: Who, text: str, *, on: When) -> DirectMessage:
        """Only those of the past 30 days can be listed. Each follows the last in its conversation."""
        return self._message(who, self._user(who).id, text, on)

    def message_to(self, who: Who, text: str, *, on: When) -> DirectMessage:
        return self._message(who, ACCOUNT_ID, text, on)

    def _message(self, who: Who, sender_id: str, text: str, on: When) -> DirectMessage:
        conversation = rules.conversation_with(self.world, self._user(who))
        earlier = self.world.all(DirectMessage, conversation_id=conversation.id)
        with self.following(earlier[-1].created_at, on) if earlier else self.dated(on):
            return rules.message(self.world, conversation, sender_id, text)

    def _user(self, who: Who | None) -> User:
        return self.account if who is None else who if isinstance(who, User) else self.user(who)

    def _free_handle(self, name: str) -> str:
        taken, handle = {user.username.lower() for user in self.world.all(User)}, re.sub("[^A-Za-z]", "", name)[:15]
        while handle.lower() in taken:
            handle = f"{handle[:12]}{self.random.randint(10, 999)}"
        return handle

    def setup(self) -> None:
        company = self.world.organization
        profile: Json = {"name": company.name, "username": self.handle, "url": f"https://{company.domain}"}
        followers = self.random.randint(1500, 9000)
        self.world.add(User(id=ACCOUNT_ID, other_followers=followers, created_at=self.world.now, **profile))

    def background(self) -> None:
        company, random = self.world.organization, self.random
        readers = [self.names.person() for _ in self.many(12)]
        for reader in readers:
            self.follower(reader)
        for customer in company.customers:
            self.follow(customer)
            self.tweet(random.choice(CHATTER), by=customer, other_likes=random.randint(0, 20))
        self.user_list("Customers", *company.customers, private=True, on=300)
        for text, _, link in self.stories(22):
            seen = random.randint(300, 4000)
            tweet = self.tweet(f"{text} {link}", impressions=seen, other_likes=seen // 150, other_reposts=seen // 900)
            liker, sharer, writer = random.sample(readers, 3)
            self.like(tweet, by=liker)
            if random.random() < 0.25:
                self.repost(tweet, by=sharer)
            if random.random() < 0.5:
                self.reply(self.reply(tweet, random.choice(COMPLIMENTS), by=writer), random.choice(THANKS))
        for reader, (question, answer) in zip(readers, QUESTIONS, strict=False):
            asked = self.message_from(reader, question, on=random.randint(4, 28))
            self.message_to(reader, answer, on=asked.created_at + timedelta(minutes=random.randint(5, 90)))

    def samples(self) -> dict[str, str]:
        fan, stranger = self.user(self.names.person()), self.user(self.names.person())
        own = self.tweet("Our doors are open this Saturday.", on=2)
        praise = self.mention(fan, "thanks for the quick delivery!", on=3)
        self.quote(own, "See you there.", by=fan)
        self.repost(own, by=fan)
        self.like(own, by=fan)
        for act in (self.repost, self.like, self.bookmark):
            act(praise)
        self.follow(fan)
        self.mute(fan)
        self.message_from(fan, "Has my order left yet?", on=2)
        answer = self.message_to(fan, "Let me check.", on=1)
        return {
            "username": self.account.username,
            "tweet_id": self.reply(own, "Are you open all day?", by=fan).id,
            "own_tweet_id": own.id,
            "praise_id": praise.id,
            "target_user_id": fan.id,
            "participant_id": fan.id,
            "stranger_id": stranger.id,
            "list_id": self.user_list("Friends", fan).id,
            "conversation_id": answer.conversation_id,
            "event_id": answer.id,
        }
