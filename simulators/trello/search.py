"""The search box's words and operators."""

from datetime import timedelta
from typing import Any

from simulators.core import World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, select
from simulators.core.grammar import Grammar
from simulators.trello import rules
from simulators.trello.records import Attachment, Board, Card, CheckItem, Checklist, Comment, Label, List, Member

QUERY = Grammar(
    r"""
    ?start: all_of
    all_of: (term | negation)+
    negation: "-" term
    term: [OPERATOR] (QUOTED | WORD)
    OPERATOR.2: /[@#]|(member|label|board|list|name|description|comment|checklist|is|has|due|created|edited):/
    QUOTED: /"[^"]*"/
    WORD: /[^\s"-][^\s"]*/
    %ignore /\s+|-(?=\s)/
    """,
    supported='words, "phrases", -negation, @member, #label, board:, list:, name:, description:, comment:, checklist:, '
    "is:open or archived, has:attachments, description or members, due:day, week, month, overdue, complete, "
    "incomplete or a number of days, and created: or edited: with day, week, month or a number of days.",
)
DAYS = {"day": 1, "week": 7, "month": 28}
PROSE = ("name", "description", "comment", "checklist")
STATES: dict[tuple[str, str], Filter] = {
    ("is", "open"): Compare("closed", "=", False),
    ("is", "archived"): Compare("closed", "=", True),
    ("has", "attachments"): Not(Compare("attachments", "empty")),
    ("has", "description"): Not(Compare("description", "empty")),
    ("has", "members"): Not(Compare("member", "empty")),
    ("due", "complete"): Compare("due_complete", "=", True),
    ("due", "incomplete"): AllOf((Compare("due_complete", "=", False), Not(Compare("due", "empty")))),
}


class _Filters:
    def __init__(self, world: World, partial: bool) -> None:
        self._world, self._partial = world, partial

    def term(self, operator: str | None, text: str) -> Filter:
        name, text = {"@": "member", "#": "label"}.get(operator or "", (operator or "").rstrip(":")), text.strip('"')
        if name in ("", *PROSE):
            how: Any = "contains" if self._partial else "words"
            return AnyOf(tuple(Compare(field, how, text) for field in ([name] if name else PROSE)))
        if name == "member":
            return Compare(name, "=", rules.me(self._world).id if text == "me" else text)
        if name in ("label", "board", "list"):
            return Compare(name, "words", text)
        return STATES.get((name, text)) or self._period(name, text)

    def _period(self, name: str, text: str) -> Filter:
        now = self._world.now
        if (name, text) == ("due", "overdue"):
            return AllOf((Compare("due", "<", now), Compare("due_complete", "=", False)))
        days = DAYS.get(text) or (int(text) if text.isdecimal() and len(text) < 5 else None)
        if days is None or name in ("is", "has"):
            raise QUERY.refusal(f"'{name}:{text}' is not supported")
        first, last = (now, now + timedelta(days)) if name == "due" else (now - timedelta(days), now)
        return AllOf((Compare(name, ">=", first), Compare(name, "<=", last)))


def cards(world: World, candidates: list[Card], query: str, partial: bool) -> list[Card]:
    """The most recently active first."""

    def value(card: Card, name: str) -> Any:
        match name:
            case "member":
                return [*card.id_members, *(world.require(Member, id).username for id in card.id_members)]
            case "label":
                labels = [world.require(Label, id) for id in card.id_labels]
                return [text for label in labels for text in (label.name, label.color)]
            case "board":
                return [card.id_board, world.require(Board, card.id_board).name]
            case "list":
                return world.require(List, card.id_list).name
            case "comment":
                return [comment.text for comment in world.all(Comment, id_card=card.id)]
            case "checklist":
                lists = world.all(Checklist, id_card=card.id)
                return [item.name for one in lists for item in world.all(CheckItem, id_checklist=one.id)]
            case "attachments":
                return [attachment.id for attachment in world.all(Attachment, id_card=card.id)]
            case "created":
                return rules.made_at(card.id)
        return getattr(card, {"description": "desc", "edited": "date_last_activity"}.get(name, name))

    found = select(candidates, QUERY.parse(query, _Filters(world, partial)), value)
    return sorted(found, key=lambda card: card.date_last_activity, reverse=True)


def is_named(query: str, partial: bool, *names: str) -> bool:
    """Whether a board or a member has every word of the query in its names."""
    return all(Compare("name", "contains" if partial else "words", word)(lambda _: names) for word in query.split())
