"""The values of a page's properties: checked as they are written, and computed where they follow from others."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from statistics import fmean
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import StrictBool, StrictFloat, StrictInt, ValidationError

from simulators.core import ApiError, Body, Json, World, doc
from simulators.core.errors import invalid_input
from simulators.notion import richtext, schema, workspace
from simulators.notion.records import DataSource, Page, Property, User
from simulators.notion.richtext import Reference, RichText
from simulators.notion.schema import Choice

Values = Annotated[
    dict[str, Any],
    doc(
        'By name, each under its type: {"title": [{"text": {"content": "x"}}]}, {"rich_text": [...]}, {"number": 1}, '
        '{"select": {"name": "x"}}, {"status": {"name": "x"}}, {"multi_select": [{"name": "x"}]}, {"checkbox": true}, '
        '{"date": {"start": "2027-01-31"}}, {"people": [{"id": "..."}]}, {"relation": [{"id": "..."}]}, {"url": "..."}'
    ),
]

STAMPS = ("created_time", "created_by", "last_edited_time", "last_edited_by")
ROLLUPS: Mapping[str, Any] = {"sum": sum, "average": fmean, "min": min, "max": max}


class Period(Body):
    start: str
    end: str | None = None
    time_zone: str | None = None

    def spelt(self) -> str:
        if self.time_zone and self.time_zone not in available_timezones():
            raise ApiError(f"{self.time_zone} is not a time zone.", field="time_zone")
        ends = [moment(text, self.time_zone) for text in (self.start, self.end) if text is not None]
        if len({type(end) for end in ends}) > 1 or ends != sorted(ends):
            raise ApiError(
                "A date range needs a start and a later end, both with a time or both without.", field="date"
            )
        return "/".join(end.isoformat() for end in ends)


class Value(Body):
    ignored = frozenset({"id", "type", "has_more"})

    title: RichText = []
    rich_text: RichText = []
    number: Annotated[StrictInt | StrictFloat, doc(gt=-1e300, lt=1e300)] | None = None
    select: Choice | None = None
    status: Choice | None = None
    multi_select: list[Choice] = []
    date: Period | None = None
    people: list[Reference] = []
    relation: list[Reference] = []
    checkbox: StrictBool = False
    url: str | None = None
    email: str | None = None
    phone_number: str | None = None


def moment(text: str, zone: str | None = None) -> date:
    """A day, or an instant if the text has a time."""
    try:
        if len(text) <= len("2027-01-31"):
            return date.fromisoformat(text)
        found = datetime.fromisoformat(text)
    except ValueError:
        raise ApiError(
            f"The date should be a valid ISO 8601 date string, instead was `{text}`.", field="date"
        ) from None
    return found if found.tzinfo else found.replace(tzinfo=ZoneInfo(zone) if zone else UTC)


def read(world: World, page: Page, found: Property) -> Any:
    if found.type == "title":
        return page.title
    if found.type in STAMPS:
        return getattr(page, found.type)
    if found.type == "unique_id":
        return page.number
    if found.type == "rollup":
        return _rolled_up(world, page, found)
    value = page.properties.get(found.name)
    if found.type == "relation":
        return tuple(id for id in value or () if not world.require(Page, id).in_trash)
    return bool(value) if found.type == "checkbox" else value


def written(world: World, page: Page, given: Mapping[str, Any]) -> Json:
    """The page's `title`, `properties` and `styled` after a request's values."""
    title, values, styled = page.title, dict(page.properties), dict(page.styled)
    value: Any
    for key, raw in given.items():
        found = schema.require(schema.of(world, page), key)
        content = _validated(found, raw)
        if found.type in ("title", "rich_text"):
            styled[found.id] = richtext.spans(world, content)
            value = richtext.plain(styled[found.id])
        else:
            value = _stored(world, page, found, content)
        if found.type == "title":
            title = value
        elif value is False or value in (None, "", ()):
            values.pop(found.name, None)
        else:
            values[found.name] = value
    return {"title": title, "properties": values, "styled": styled}


def _validated(found: Property, raw: Any) -> Any:
    if found.type not in Value.model_fields:
        raise ApiError(f"{found.name} is a {found.type} property, which cannot be written.", field="properties")
    # Notion also takes a list or a null without the key that names its type.
    raw = {found.type: raw} if isinstance(raw, list) or raw is None else raw
    if not isinstance(raw, dict) or raw.keys() - Value.ignored != {found.type}:
        raise ApiError(f"{found.name} is expected to be {found.type}.", field="properties")
    try:
        return getattr(Value.model_validate(raw), found.type)
    except ValidationError as error:
        raise ApiError(f"{found.name}: {invalid_input(error).message}", field="properties") from None


def _stored(world: World, page: Page, found: Property, content: Any) -> Any:
    match found.type:
        case "select" | "status":
            return content and _chosen(world, page, found.id, content)
        case "multi_select":
            return tuple(sorted({_chosen(world, page, found.id, choice) for choice in content}))
        case "date":
            return content and content.spelt()
        case "people":
            return tuple(sorted({workspace.find(world, User, person.id).id for person in content}))
        case "relation":
            related = [workspace.find(world, Page, reference.id) for reference in content]
            if any(other.parent_id != found.settings["data_source_id"] for other in related):
                raise ApiError(f"{found.name} takes only pages of its related data source.", field="properties")
            return tuple(sorted({other.id for other in related}))
    return content


def _chosen(world: World, page: Page, property_id: str, choice: Choice) -> str:
    """A select gains any option that it lacks. A status does not."""
    source = world.require(DataSource, str(page.parent_id))
    found = schema.require(source.properties, property_id)
    option = schema.option(world, found.options, choice)
    if option not in found.options:
        if found.type == "status":
            names = ", ".join(known.name for known in found.options)
            raise ApiError(
                f'Invalid status option. "{option.name}" does not exist. There are: {names}.', field="status"
            )
        grown = found.but(options=[*found.options, option])
        with world.consequences():
            world.update(source, properties=[grown if other is found else other for other in source.properties])
    return option.name


def _rolled_up(world: World, page: Page, rollup: Property) -> float | None:
    relation = schema.require(schema.of(world, page), rollup.settings["relation_property_id"])
    related = [world.require(Page, id) for id in read(world, page, relation)]
    if rollup.settings["function"] == "count":
        return len(related)
    gathered = schema.named(
        world.require(DataSource, relation.settings["data_source_id"]).properties, rollup.settings["rollup_property_id"]
    )
    found = (other.properties.get(gathered.name) for other in related if gathered and gathered.type == "number")
    numbers = [number for number in found if isinstance(number, int | float)]
    return (
        round(ROLLUPS[rollup.settings["function"]](numbers), 10)
        if numbers or rollup.settings["function"] == "sum"
        else None
    )
