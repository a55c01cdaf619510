"""Gmail's search operators."""

import re
from datetime import datetime, timedelta
from typing import Any

from simulators.core import World
from simulators.core.filters import AllOf, Compare, Filter, Not, comparisons, select
from simulators.core.grammar import Grammar
from simulators.gmail import mime
from simulators.gmail.records import Label, Message

QUERY = Grammar(
    r"""
    ?start: all_of
    ?all_of: any_of (_AND? any_of)*
    ?any_of: term (_OR term)*
    ?term: "-" term -> negation
         | OPERATOR term -> scoped
         | "(" all_of ")"
         | "{" term+ "}" -> any_of
         | (WORD | PHRASE) -> words
    _OR.3: /(OR|\|)(?=[\s("{])/
    _AND.3: /AND(?=[\s("{])/
    OPERATOR.2: /[a-zA-Z][\w]*:(?!\/\/)/
    PHRASE: /"[^"]*"/
    WORD: /[^\s(){}"-][^\s(){}"]*/
    %ignore /\s+/
    """,
    supported='words, "a phrase", OR, -, ( ), { }, from:, to:, cc:, bcc:, subject:, label:, in:, is:, '
    "has:attachment, filename:, after:, before: (YYYY/MM/DD), newer_than:, older_than: (7d, 2m, 1y) and rfc822msgid:.",
)
DAYS = {"d": 1, "m": 30, "y": 365}


class _Filters:
    def __init__(self, world: World) -> None:
        self._world = world

    def words(self, text: str) -> Filter:
        return Compare("anywhere", "words", text.strip('"'))

    def scoped(self, operator: str, term: Filter) -> Filter:
        """An operator reaches every word inside its brackets: `subject:(a OR b)`."""
        if isinstance(term, Compare):
            return self._compare(operator[:-1].lower(), term.value) if term.field == "anywhere" else term
        if isinstance(term, Not):
            return Not(self.scoped(operator, term.part))
        return type(term)(tuple(self.scoped(operator, part) for part in term.parts))

    def _compare(self, operator: str, value: str) -> Filter:
        match operator, value.lower():
            case (("from" | "to" | "cc" | "bcc"), "me"):
                return Compare(operator, "contains", self._world.organization.me.email)
            case (("from" | "to" | "cc" | "bcc" | "filename" | "rfc822msgid"), _):
                return Compare(operator, "contains", value)
            case ("subject", _):
                return Compare(operator, "words", value)
            case ("has", "attachment"):
                return Not(Compare("filename", "empty"))
            case ("is", "read"):
                return Compare("label", "!=", "unread")
            case ("in", "anywhere"):
                return Compare("label", "!=", "anywhere")
            case (("label" | "in" | "is"), name):
                return Compare("label", "=", _slug("draft" if name == "drafts" else name))
            case (("after" | "newer" | "before" | "older"), _):
                return Compare("date", ">=" if operator in ("after", "newer") else "<", self._moment(value))
            case (("newer_than" | "older_than"), age) if re.fullmatch(r"[0-9]{1,4}[dmy]", age):
                since = self._world.now - timedelta(days=int(age[:-1]) * DAYS[age[-1]])
                return Compare("date", ">=" if operator == "newer_than" else "<", since)
            case (("re" | "fwd"), _):
                return AllOf((self.words(operator), self.words(value)))
        raise QUERY.refusal(f"{operator}:{value} is not understood")

    def _moment(self, text: str) -> datetime:
        try:
            if text.isdigit():
                return datetime.fromtimestamp(int(text), self._world.zone)
            first, second, third = map(int, re.split("[/-]", text))
            year, month, day = (first, second, third) if first > 31 else (third, first, second)
            return datetime(year, month, day, tzinfo=self._world.zone)
        except (ValueError, OSError):
            raise QUERY.refusal(f"'{text}' is not a date") from None


def search(world: World, messages: list[Message], query: str, *, with_spam_and_trash: bool) -> list[Message]:
    """Like Gmail, it matches whole words, and looks in spam and trash only when asked to."""
    filter: Filter = QUERY.parse(query, _Filters(world)) if query.strip() else AllOf(())
    asked = {comparison.value for comparison in comparisons(filter) if comparison.field == "label"}
    if not with_spam_and_trash and not asked & {"anywhere", "spam", "trash"}:
        messages = [message for message in messages if not {"SPAM", "TRASH"} & set(message.labels)]
    typed = {str(comparison.value).lower() for comparison in comparisons(filter) if comparison.field == "anywhere"}
    names = {label.id: label.name for label in world.all(Label)}
    anywhere: dict[str, list[str]] = {}

    def value(message: Message, field: str) -> Any:
        match field:
            case "anywhere" if message.id in anywhere:
                return anywhere[message.id]
            case "anywhere":
                people = [message.sender, *message.to, *message.cc]
                # A firm's name finds its mail, although its domain runs the words together.
                firms = [name for name in typed if len(name) > 3 and f"@{name.replace(' ', '')}" in " ".join(people)]
                return anywhere.setdefault(message.id, [message.content, *people, *firms, *value(message, "filename")])
            case "label":
                return [_slug(names.get(label, label)) for label in (*message.labels, *message.marks)]
            case "filename":
                return [attachment.filename for attachment in message.attachments]
            case "to":
                return [*message.to, *message.cc, *message.bcc]
            case "rfc822msgid":
                return mime.header_id(message)
        return getattr(message, "sender" if field == "from" else field)

    return select(messages, filter, value)


def _slug(label: str) -> str:
    return re.sub(r"[\s/]", "-", label.lower())
