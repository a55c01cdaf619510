"""The Confluence Query Language."""

from typing import Any

from simulators.confluence import rules
from simulators.confluence.records import Comment, Page, Space, User, Version
from simulators.confluence.storage import to_text
from simulators.core import World
from simulators.core.filters import AnyOf, Compare, Filter, Not, comparisons, ordered, select
from simulators.core.grammar import Grammar
from simulators.families.atlassian import CLAUSES, ORDERINGS, Clauses, Value, indexed, text_search, unquoted

Content = Page | Comment

CQL = Grammar(
    CLAUSES,
    supported="text ~, title (~ or =); type, space, label, id, parent, ancestor, creator and contributor (=, !=, IN, "
    'NOT IN); created and lastmodified (<, <=, =, >=, >) against "2027-01-31", now("-4w") or startOfDay() to '
    "endOfYear(); currentUser(), AND, OR, NOT, ( ) and ORDER BY.",
)
ALIASES = {"sitesearch": "text", "space.key": "space", "content": "id", "labeltext": "label"}
EXACT = ("type", "space", "title", "label", "id", "parent", "ancestor", "container", "creator", "contributor")
DATES = ("created", "lastmodified")
WORDY = ("text", "title")


class _ContentQuery(Clauses):
    grammar = CQL

    def clause(self, name: str, operator: str, values: tuple[Value, ...]) -> Filter:
        field, operator = unquoted(name).lower(), self.symbol(operator)
        if operator in ("!=", "!~"):
            return Not(self.clause(name, "=" if operator == "!=" else "~", values))
        return AnyOf(tuple(self.compare(ALIASES.get(field, field), operator, value) for value in values))

    def compare(self, field: str, operator: str, value: Value) -> Filter:
        if field in DATES and operator != "~":
            moment = self.moment(value)
            # A date with no time means the whole day.
            is_day = not value.function and ":" not in value.text
            subject, wanted = (f"{field} day", moment.date()) if is_day else (field, moment)
            return Compare(subject, ORDERINGS.get(operator, "="), wanted)
        if value.function == "currentuser" and field in ("creator", "contributor"):
            value = Value(rules.me(self.world))
        if not value.function and operator == "~" and field in WORDY:
            return text_search(f"{field} words", value.text)
        if not value.function and operator == "=" and field in EXACT:
            return Compare(field, "=", value.text)
        raise CQL.refusal(f"{field} {operator} {value} is not understood")

    def lookup(self, item: Content, field: str) -> Any:
        world, page = self.world, page_of(self.world, item)
        match field.split():
            case ["text", "words"]:
                labels = item.labels if isinstance(item, Page) else ()
                return indexed(" ".join([title(world, item), to_text(item.body), *labels]))
            case ["title", "words"]:
                return indexed(title(world, item))
            case [name, "day"]:
                return self.lookup(item, name).astimezone(world.zone).date()
            case ["title"]:
                return title(world, item)
            case ["type"]:
                return item.__kind__.name
            case ["space"]:
                return world.require(Space, page.space_id).key
            case ["label"]:
                return item.labels if isinstance(item, Page) else None
            case ["ancestor"]:
                return [above.id for above in rules.ancestors(world, item)] if isinstance(item, Page) else None
            case ["container"]:
                return page.id if isinstance(item, Comment) else page.space_id
            case ["contributor"]:
                return [item.author_id, *(version.author_id for version in world.all(Version, page_id=item.id))]
        stored = {"parent": "parent_id", "creator": "author_id", "created": "created_at", "lastmodified": "updated_at"}
        return getattr(item, stored.get(field, field))


class _UserQuery(_ContentQuery):
    def compare(self, field: str, operator: str, value: Value) -> Filter:
        if (field, operator) == ("user.fullname", "~"):
            return Compare("name", "contains", value.text.rstrip("*"))
        if field in ("user", "user.accountid") and operator == "=":
            return Compare("id", "=", rules.me(self.world) if value.function == "currentuser" else value.text)
        if (field, operator) == ("type", "="):
            return Compare("type", "=", value.text)
        raise CQL.refusal("users are found by user.fullname ~, user.accountid = or type = user")


def page_of(world: World, item: Content) -> Page:
    return item if isinstance(item, Page) else world.require(Page, item.page_id)


def title(world: World, item: Content) -> str:
    return item.title if isinstance(item, Page) else f"Re: {page_of(world, item).title}"


def search(world: World, cql: str, *, archived_spaces: bool = False) -> tuple[list[Content], list[str]]:
    """The matches, and the stems of the words sought. Those in the title come first, and then the newest."""
    query = _ContentQuery(world)
    filter, keys = _parsed(cql, query)
    if unsortable := [name for name, _ in keys if name not in (*DATES, "title", "id", "space", "type")]:
        raise CQL.refusal(f"it cannot be ordered by {unsortable[0]}")
    spaces = {space.id for space in world.all(Space) if archived_spaces or space.status == "current"}
    pages = {page.id: page for page in world.all(Page, status="current") if page.space_id in spaces}
    items: list[Content] = [*pages.values(), *(item for item in world.all(Comment) if item.page_id in pages)]
    stems = [stem for part in comparisons(filter) if part.field.endswith(" words") for stem in part.value.split()]

    def relevance(item: Content) -> tuple[bool, int, float]:
        in_title = sum(stem in indexed(title(world, item)) for stem in stems)
        return isinstance(item, Comment), -in_title, -item.updated_at.timestamp()

    return ordered(sorted(select(items, filter, query.lookup), key=relevance), keys, query.lookup), stems


def search_users(world: World, cql: str) -> list[User]:
    filter, keys = _parsed(cql, _UserQuery(world))
    if keys:
        raise CQL.refusal("users cannot be ordered")
    return select(world.all(User), filter, lambda user, field: "user" if field == "type" else getattr(user, field))


def _parsed(cql: str, query: _ContentQuery) -> tuple[Filter, tuple[tuple[str, bool], ...]]:
    filter, keys = CQL.parse(cql, query)
    if filter is None:
        raise CQL.refusal("it needs a condition")
    return filter, keys
