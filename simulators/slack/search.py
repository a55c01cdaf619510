"""Slack's search box: words, phrases and modifiers."""

import re
from calendar import month_name
from datetime import date, timedelta
from typing import Any

from simulators.core import World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, select
from simulators.core.grammar import Grammar
from simulators.slack import conversations, messages, present
from simulators.slack.records import Channel, File, Message, Pin, Reaction, User, me

QUERY = Grammar(
    r"""
    start: any_of (_AND? any_of)*
    ?any_of: term (_OR term)*
    ?term: _NOT term -> negation
         | MODIFIER VALUE -> modifier
         | PHRASE -> phrase
         | WORD -> word
    _OR.3: /OR(?=\s)/
    _AND.3: /AND(?=\s)/
    _NOT.2: /-(?=\S)/
    MODIFIER.2: /(in|from|to|with|has|is|before|after|on|during):/i
    PHRASE.2: /"[^"]*"/
    VALUE: /@?"[^"]*"|\S+/
    WORD: /\S+/
    %ignore /\s+/
    """,
    supported='words, prefix*, "a phrase", OR, -, in:#channel, in:@user, from:@user, to:me, with:@user, has:pin, '
    "has:link, has:reaction, has:file, has::emoji:, is:thread, is:dm, before:, after:, on: (YYYY-MM-DD) and during:.",
)
MARKS = {"has": ("pin", "link", "reaction", "file"), "is": ("thread", "dm")}


class _Filters:
    def __init__(self, world: World) -> None:
        self._world = world

    def start(self, *parts: Filter) -> Filter:
        """A message has one place and one author, so a repeated in: or from: widens the search."""
        rest: list[Filter] = []
        choices: dict[str, list[Filter]] = {}
        for part in parts:
            if isinstance(part, Compare) and part.field in ("in", "from"):
                choices.setdefault(part.field, []).append(part)
            else:
                rest.append(part)
        return AllOf((*(AnyOf(tuple(choice)) for choice in choices.values()), *rest))

    def phrase(self, text: str) -> Filter:
        return Compare("text", "words", text)

    def word(self, text: str) -> Filter:
        if not _words(text):
            return AllOf(())
        if text.endswith("*"):
            return Compare("words", "contains", " " + " ".join(_words(text)))
        return Compare("stems", "words", _stems(text))

    def modifier(self, modifier: str, value: str) -> Filter:
        name, value = modifier[:-1].lower(), value.replace('"', "").lower()
        if name in ("in", "from", "to", "with"):
            return Compare(name, "=", value.strip("<>").lstrip("@#").partition("|")[0])
        if name == "has" and value.startswith(":"):
            return Compare("marks", "=", f":{messages.emoji(value.strip(':'))}:")
        if name in MARKS:
            if value not in MARKS[name]:
                raise QUERY.refusal(f"{name}:{value} is not understood")
            return Compare("marks", "=", value)
        first, last = self._days(value)
        if name == "before":
            return Compare("day", "<", first)
        if name == "after":
            return Compare("day", ">", last)
        return AllOf((Compare("day", ">=", first), Compare("day", "<=", last)))

    def _days(self, text: str) -> tuple[date, date]:
        """The first and last of the days that a date, a month or a year covers."""
        today, months = self._world.today, [name.lower() for name in month_name]
        if text in ("today", "yesterday"):
            day = today - timedelta(days=text == "yesterday")
            return day, day
        if text and text in months:
            text = f"{today.year - (months.index(text) > today.month)}-{months.index(text)}"
        try:
            match [int(part) for part in re.split("[/-]", text)]:
                case [year]:
                    return date(year, 1, 1), date(year, 12, 31)
                case [year, month]:
                    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)
                case [year, month, number]:
                    return date(year, month, number), date(year, month, number)
            raise ValueError(text)
        except ValueError:
            raise QUERY.refusal(f"'{text}' is not a date") from None


def search(world: World, query: str) -> list[Message]:
    """Oldest first, among the conversations that the agent can see."""
    filter = QUERY.parse(query, _Filters(world))
    places = {place.id: place for place in conversations.visible(world)}
    own = me(world).id

    def names(*user_ids: str) -> list[str]:
        users = [world.require(User, id) for id in user_ids]
        known = [(user.id, user.name, user.real_name, user.display_name, user.email) for user in users]
        return [name for spellings in known for name in spellings if name] + ["me"] * (own in user_ids)

    def value(message: Message, field: str) -> Any:
        place = places[message.channel_id]
        members = () if isinstance(place, Channel) else place.member_ids
        match field:
            case "text":
                return " ".join([message.content(world), *(f.name for f in world.all(File, message_id=message.id))])
            case "words":
                return " " + " ".join(_words(value(message, "text")))
            case "stems":
                return _stems(value(message, "text"))
            case "in":
                return [place.id, present.name(world, place), *names(*(id for id in members if id != own))]
            case "from":
                return names(message.user_id)
            case "to":
                return names(*(id for id in members if id != message.user_id))
            case "with":
                return names(*members, *(other.user_id for other in _thread(world, message)))
            case "marks":
                return _marks(world, message, is_direct=bool(members))
        return messages.sent_at(world, message).date()

    readable = [message for message in world.all(Message) if message.channel_id in places and not message.tombstone]
    return sorted(select(readable, filter, value), key=lambda message: message.id)


def _thread(world: World, message: Message) -> list[Message]:
    parent = world.get(Message, message.thread_ts) or message
    replies = messages.replies(world, parent)
    return [parent, *replies] if replies else []


def _marks(world: World, message: Message, *, is_direct: bool) -> list[str]:
    reactions = [f":{reaction.name}:" for reaction in world.all(Reaction, message_id=message.id)]
    marks = {
        "pin": world.all(Pin, message_id=message.id),
        "file": world.all(File, message_id=message.id),
        "link": re.search("https?://", message.source),
        "reaction": reactions,
        "thread": _thread(world, message),
        "dm": is_direct,
    }
    return [*reactions, *(mark for mark, holds in marks.items() if holds)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _stems(text: str) -> str:
    """Slack finds "approved" for "approve". Dropping the commonest endings comes close."""
    return " ".join(re.sub(r"(?<=[a-z]{3})(ies|ied|ings?|ed|es|e|y|(?<!s)s)$", "", word) for word in _words(text))
