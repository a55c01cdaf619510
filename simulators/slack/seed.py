from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from simulators.core import Person, Seeder, When, unix
from simulators.core.seeding import moment
from simulators.slack import chatter, conversations, messages, present
from simulators.slack.records import (
    Channel,
    Conversation,
    Direct,
    File,
    Message,
    Pin,
    Reaction,
    ScheduledMessage,
    User,
    UserGroup,
    me,
)

Member = Person | User
Place = Conversation | Person | str
"""A conversation, a person for the agent's direct message with them, or a channel's name."""


class Slack(Seeder):
    def user(self, person: Member, **fields: Any) -> User:
        """The person's account, made if need be: a guest's if they are from outside. `fields` are any of `User`, such
        as `status_text` or `tz`."""
        if isinstance(person, User):
            return self.world.update(person, **fields)
        company, email = self.world.organization, person.email.lower()
        name, _, domain = email.partition("@")
        known = self.world.first(User, email=email) or self._account(
            name=name,
            real_name=person.name,
            display_name=person.first,
            email=email,
            title=person.title,
            is_restricted=domain != company.domain,
            is_admin=email == company.me.email or person.title in ("CEO", "IT Manager"),
        )
        return self.world.update(known, **fields)

    def bot(self, name: str) -> User:
        """An app's user, to be the author of alerts and feeds."""
        known = self.world.first(User, real_name=name, is_bot=True)
        return known or self._account(name=name.lower().replace(" ", "_"), real_name=name, is_bot=True)

    def deactivate(self, person: Member) -> User:
        """Their messages stay, but they leave every channel and user group. Plant what they said first."""
        user = self.user(person, deleted=True)
        for channel in self.world.all(Channel):
            conversations.remove(self.world, channel, user.id)
        for group in self.world.all(UserGroup):
            self.world.update(group, user_ids=[id for id in group.user_ids if id != user.id])
        return user

    def mention(self, target: Member | Channel | UserGroup) -> str:
        """The markup that names someone or something in a message's text."""
        if isinstance(target, Channel):
            return f"<#{target.id}|{target.name}>"
        if isinstance(target, UserGroup):
            return f"<!subteam^{target.id}|@{target.handle}>"
        return f"<@{self.user(target).id}>"

    def link(self, message: Message) -> str:
        return present.permalink(self.world, message)

    def channel(
        self,
        name: str,
        *members: Member,
        private: bool | None = None,
        topic: str | None = None,
        purpose: str | None = None,
        joined: bool | None = None,
        on: When = None,
    ) -> Channel:
        """The channel of that name, made if need be, with `members` added. The agent is in a new one unless `joined`
        is false."""
        world, name = self.world, name.removeprefix("#")
        users = [self.user(member) for member in members]
        channel = world.first(Channel, name=name)
        if channel is None:
            with self.dated(self.random.randint(400, 900) if on is None else on):
                channel = conversations.create_channel(world, users[0] if users else me(world), name)
            joined = joined is not False
        conversations.admit(world, channel, [user.id for user in users] + ([me(world).id] if joined else []))
        if joined is False:
            conversations.remove(world, channel, me(world).id)
        details = {"is_private": private, "topic": topic, "purpose": purpose}
        return world.update(channel, **{key: value for key, value in details.items() if value is not None})

    def archive(self, channel: Channel) -> Channel:
        return conversations.archive(self.world, channel)

    def direct(self, *people: Member) -> Direct:
        """The agent's direct message with one person, or its group direct message with several."""
        members = [me(self.world).id, *(self.user(person).id for person in people)]
        with self.dated(self.random.randint(400, 900)):
            return conversations.direct(self.world, members)

    def post(
        self,
        where: Place,
        author: Member,
        text: str,
        *,
        on: When = None,
        pinned: bool = False,
        files: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Message:
        """A message, whose author joins the channel. Those of one day and place keep the order in which they are
        planted. `files` maps file names to text, and `fields` may give `blocks` or `attachments`."""
        place = self._place(where)
        at, last = moment(self.world, self.random, on), self._last_posts.get(place.id)
        if last and not isinstance(on, datetime) and at <= last and at.date() == last.date():
            at = self._soon_after(last)
        self._last_posts[place.id] = at.astimezone(self.world.zone)
        message = self._say(place, author, text, at, files, fields)
        if pinned:
            self.pin(message)
        return message

    def dm(self, sender: Member, text: str, *, on: When = None, files: Mapping[str, str] | None = None) -> Message:
        """A direct message to the agent. For one from the agent, use `post(person, me, text)`."""
        return self.post(self.direct(sender), sender, text, on=on, files=files)

    def reply(
        self,
        message: Message,
        author: Member,
        text: str,
        *,
        on: When = None,
        broadcast: bool = False,
        files: Mapping[str, str] | None = None,
    ) -> Message:
        """The next reply in a message's thread: minutes after the last, unless `on` is later."""
        world = self.world
        parent = world.get(Message, message.thread_ts) or message
        last = messages.sent_at(world, [parent, *messages.replies(world, parent)][-1])
        at = last if on is None else moment(world, self.random, on)
        fields = {"thread_ts": parent.id, "reply_broadcast": broadcast}
        return self._say(
            parent.conversation(world), author, text, at if at > last else self._soon_after(last), files, fields
        )

    def edit(self, message: Message, text: str, *, on: When = None) -> Message:
        with self._just_after(message) if on is None else self.dated(on):
            return messages.edit(self.world, message, text=text.strip())

    def react(self, message: Message, emoji: str, *people: Member) -> list[Reaction]:
        with self._just_after(message):
            return [messages.react(self.world, message, self.user(person), emoji.strip(":")) for person in people]

    def pin(self, message: Message) -> Pin:
        with self._just_after(message):
            return messages.pin(self.world, message, self.world.require(User, message.user_id))

    def scheduled(self, where: Place, text: str, post_at: datetime, *, on: When = 1) -> ScheduledMessage:
        """One of the agent's own messages, waiting to be sent."""
        post = messages.compose(self.world, self._place(where), me(self.world), text=text.strip())
        with self.dated(on):
            return messages.schedule(self.world, post, moment(self.world, self.random, post_at))

    def group(self, handle: str, *members: Member, name: str | None = None, disabled: bool = False) -> UserGroup:
        user_ids = [self.user(member).id for member in members]
        with self.dated(None):
            return conversations.create_group(
                self.world,
                name=name or handle.replace("-", " ").capitalize(),
                handle=handle,
                user_ids=user_ids,
                disabled_at=self.world.now if disabled else None,
            )

    def setup(self) -> None:
        founder = self.user(self.world.organization.titled("CEO"))
        conversations.create_channel(self.world, founder, "general", is_general=True, purpose="News for everyone")
        conversations.create_channel(self.world, founder, "random", purpose="Anything but work")

    def welcome(self, person: Person) -> None:
        user = self.user(person)
        for name in ("general", "random", person.department.lower()):
            if channel := self.world.first(Channel, name=name):
                conversations.admit(self.world, channel, [user.id])

    def background(self) -> None:
        company, random = self.world.organization, self.random
        colleagues = [person for person in company.staff if person != company.me]
        for name, exchanges in chatter.BY_CHANNEL.items():
            team = [person for person in colleagues if person.department.lower() == name]
            if team:
                self.channel(name, *team, purpose=f"The {team[0].department} team")
            for _ in self.many(1):
                for exchange in random.sample(exchanges, len(exchanges) - 1):
                    self._chat(name, team or colleagues, exchange)
        for exchange in random.sample(chatter.DIRECT, 3):
            colleague, age = self.colleague(), random.randint(5, 90)
            for turn, line in enumerate(self._worded(exchange)):
                self.post(colleague, company.me if turn % 2 else colleague, line, on=age)
        for department in ("Finance", "Sales", "Support"):
            self.group(f"{department.lower()}-team", *company.department(department))

    def samples(self) -> dict[str, str]:
        company = self.world.organization
        manager, clerk = company.titled("Office Manager"), company.titled("Payables Clerk")
        channel = self.channel("office-move", manager)
        plan = self.post(channel, manager, "The desk plan.", on=4, pinned=True, files={"desks.csv": "name,desk\n"})
        message = self.post(channel, company.me, "Crates arrive on Wednesday.", on=3)
        self.reply(message, manager, "Thank you.")
        self.react(message, "eyes", company.me)
        tomorrow = self.world.now + timedelta(days=1)
        return {
            "channel": channel.id,
            "other_channel": self.channel("book-club", clerk, joined=False).id,
            "archived_channel": self.archive(self.channel("summer-party", manager)).id,
            "user": self.user(manager).id,
            "other_user": self.user(self.names.person(company.domain)).id,
            "email": manager.email,
            "ts": message.id,
            "pinned_ts": plan.id,
            "file": self.world.all(File, message_id=plan.id)[0].id,
            "post_at": str(unix(tomorrow)),
            "scheduled_message_id": self.scheduled(channel, "Label your crates.", tomorrow).id,
            "usergroup": self.group("fire-wardens", manager).id,
            "disabled_usergroup": self.group("party-planners", clerk, disabled=True).id,
        }

    @cached_property
    def _last_posts(self) -> dict[str, datetime]:
        return {}

    def _account(self, **fields: Any) -> User:
        return self.world.add(User(id=self.world.new_id(User), tz=self.world.organization.timezone, **fields))

    def _place(self, where: Place) -> Conversation:
        if isinstance(where, str):
            return self.channel(where)
        return self.direct(where) if isinstance(where, Person) else where

    def _soon_after(self, earlier: datetime) -> datetime:
        """Never as late as the start of the task."""
        pause = timedelta(seconds=self.random.randint(60, 900))
        return earlier + min(pause, abs(self.world.start.now - earlier) / 4)

    def _just_after(self, message: Message) -> AbstractContextManager[None]:
        return self.world.at(self._soon_after(messages.sent_at(self.world, message)))

    def _say(
        self,
        place: Conversation,
        author: Member,
        text: str,
        at: datetime,
        files: Mapping[str, str] | None,
        fields: Mapping[str, Any],
    ) -> Message:
        world, user = self.world, self.user(author)
        if isinstance(place, Direct) and user.id not in place.member_ids:
            raise ValueError(f"{user.real_name} is not in this direct message")
        if isinstance(place, Channel) and not user.deleted:
            conversations.admit(world, place, [user.id])
        with world.at(at):
            message = messages.send(world, messages.compose(world, place, user, text=text.strip(), **fields))
            for name, content in (files or {}).items():
                world.add(File(id=world.new_id(File), message_id=message.id, name=name, content=content))
        return message

    def _chat(self, channel: str, team: list[Person], exchange: chatter.Exchange) -> None:
        opener = self.random.choice(team)
        other = self.random.choice([person for person in team if person != opener] or [self.colleague()])
        opening, *answers = self._worded(exchange)
        message = self.post(channel, opener, opening)
        for turn, answer in enumerate(answers):
            self.reply(message, opener if turn % 2 else other, answer)
        if self.random.random() < 0.3:
            self.react(message, self.random.choice(chatter.REACTIONS), other)

    def _worded(self, exchange: Iterable[str]) -> list[str]:
        company, random = self.world.organization, self.random
        details = {
            "day": random.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]),
            "few": random.randint(3, 7),
            "count": random.randint(12, 26),
            "customer": random.choice(company.customers).name,
            "vendor": random.choice(company.vendors).name,
            "colleague": self.mention(self.colleague()),
        }
        return [line.format(**details) for line in exchange]
