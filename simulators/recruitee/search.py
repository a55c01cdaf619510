"""The candidate search: `filters_json`, and the boolean text queries inside it."""

from typing import Any, Literal

from simulators.core import ApiError, Body, World, unix
from simulators.core.filters import AllOf, Compare, Filter, Not, Operator, ordered, select
from simulators.core.grammar import Grammar
from simulators.recruitee import rules
from simulators.recruitee.records import Candidate, DisqualifyReason, Offer, Placement, ProfileField, Source, Stage, Tag

TEXT = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of (_OR all_of)*
    ?all_of: term (_AND? term)*
    ?term: _NOT term -> negation
         | "(" any_of ")"
         | (WORD | PHRASE) -> words
    _OR.2: /OR(?=[\s("])/
    _AND.2: /AND(?=[\s("])/
    _NOT.2: /NOT(?=[\s("])/
    PHRASE: /"[^"]*"/
    WORD: /[^\s()"]+/
    %ignore /\s+/
    """,
    supported='words, "a phrase", AND, OR, NOT and ( ).',
)
BOUNDS: dict[str, Operator] = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
ENTITY_FIELDS = ("jobs.id", "jobs.status", "stages.id", "stages.name", "tags.id", "sources.id")

Order = Literal[
    "created_at_desc", "created_at_asc", "candidate_name_asc", "candidate_name_desc", "candidate_rating_desc"
]


class Membership(Body):
    model_config = Body.model_config | {"alias_generator": lambda name: name.removesuffix("_")}

    in_: list[str] | None = None
    not_in: list[str] | None = None


class Criterion(Membership):
    """Either a `field` with its tests, or a `filter` with tests on its id, name or status."""

    field: Literal["all", "status", "created_at", "average_score", "disqualify_reasons"] | None = None
    filter: Literal["jobs", "stages", "tags", "sources"] | None = None
    id: Membership | None = None
    name: Membership | None = None
    status: Membership | None = None
    query: str | None = None
    gt: float | None = None
    gte: float | None = None
    lt: float | None = None
    lte: float | None = None
    has_one_of: list[str] | None = None
    has_all_of: list[str] | None = None
    has_none_of: list[str] | None = None
    has_any: Literal[True] | None = None
    has_none: Literal[True] | None = None


class _Words:
    def words(self, text: str) -> Filter:
        return Compare("all", "words", text.strip('"'))


def search(world: World, criteria: list[Criterion], order: Order) -> list[Candidate]:
    def value(candidate: Candidate, field: str) -> Any:
        return _value(world, candidate, field)

    wanted = AllOf(tuple(test for criterion in criteria for test in _tests(criterion)))
    field, _, direction = order.rpartition("_")
    return ordered(select(world.all(Candidate, deleted=False), wanted, value), [(field, direction == "desc")], value)


def _tests(criterion: Criterion) -> list[Filter]:
    given = criterion.model_dump(exclude_none=True, exclude={"field", "filter"})
    if criterion.field and not criterion.filter:
        return [_test(criterion.field, how, operand) for how, operand in given.items()]
    fields = {f"{criterion.filter}.{name}": tests for name, tests in given.items()}
    if criterion.field or not fields or not fields.keys() <= set(ENTITY_FIELDS):
        raise ApiError(f"Give a field, or a filter on one of {', '.join(ENTITY_FIELDS)}.", field="filters_json")
    return [_test(field, how, operand) for field, tests in fields.items() for how, operand in tests.items()]


def _test(field: str, how: str, operand: Any) -> Filter:
    match how:
        case "query" if field == "all":
            return TEXT.parse(operand, _Words()) if operand.strip() else AllOf(())
        case "in_" | "has_one_of":
            return Compare(field, "in", operand)
        case "not_in" | "has_none_of":
            return Not(Compare(field, "in", operand))
        case "has_all_of":
            return AllOf(tuple(Compare(field, "=", item) for item in operand))
        case "has_none":
            return Compare(field, "empty")
        case "has_any":
            return Not(Compare(field, "empty"))
        case _ if how in BOUNDS and field in ("created_at", "average_score"):
            return Compare(field, BOUNDS[how], operand)
    raise ApiError(f"{how} cannot be used with the field {field}.", field="filters_json")


def _value(world: World, candidate: Candidate, field: str) -> Any:
    placements = world.all(Placement, candidate_id=candidate.id)
    entity, _, attribute = field.partition(".")
    match entity:
        case "jobs":
            return [getattr(world.require(Offer, placement.offer_id), attribute) for placement in placements]
        case "stages":
            return [getattr(stage, attribute) for one in placements if (stage := world.get(Stage, one.stage_id))]
        case "tags":
            return [tag.id for tag in world.all(Tag) if tag.name in candidate.tags]
        case "sources":
            return [source.id for source in world.all(Source) if source.name in candidate.sources]
        case "status":
            return ["disqualified" if placement.disqualified else "qualified" for placement in placements]
        case "disqualify_reasons":
            return [why.name for one in placements if (why := world.get(DisqualifyReason, one.disqualify_reason_id))]
        case "average_score" | "candidate_rating":
            return rules.score(world, candidate.id)
        case "created_at":
            return unix(candidate.created_at)
        case "candidate_name":
            return candidate.name
    return [
        candidate.name,
        candidate.cover_letter,
        *(*candidate.emails, *candidate.phones, *candidate.tags, *candidate.sources),
        *(answer.content for answer in candidate.open_question_answers),
        *(value for found in world.all(ProfileField, candidate_id=candidate.id) for value in found.values),
        *_value(world, candidate, "jobs.title"),
        *_value(world, candidate, "stages.name"),
    ]
