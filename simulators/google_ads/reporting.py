"""Runs a query: checks its fields, sums daily traffic into rows, then filters and orders them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from difflib import get_close_matches
from typing import Any, get_args

from simulators.core import ApiError, Json, Record, World
from simulators.core.filters import AllOf, Compare, comparisons, ordered, select
from simulators.google_ads.gaql import Query
from simulators.google_ads.records import Click, Conversion, Day, Status, Traffic
from simulators.google_ads.views import VIEWS, View, nested

Row = dict[str, Any]
"""Values by field."""

WEEKDAYS = ("MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY")
DATES: Mapping[str, Callable[[date], Any]] = {
    "segments.date": lambda day: day,
    "segments.week": lambda day: day - timedelta(days=day.weekday()),
    "segments.month": lambda day: day.replace(day=1),
    "segments.quarter": lambda day: day.replace(month=day.month - (day.month - 1) % 3, day=1),
}
SEGMENTS = (*DATES, "segments.day_of_week", "segments.device")
SUMS = {
    "metrics.impressions": "impressions",
    "metrics.clicks": "clicks",
    "metrics.interactions": "clicks",
    "metrics.cost_micros": "cost_micros",
    "metrics.conversions": "conversions",
    "metrics.conversions_value": "conversions_value",
    "metrics.all_conversions": "conversions",
    "metrics.all_conversions_value": "conversions_value",
}
RATIOS = {
    "metrics.ctr": ("clicks", "impressions"),
    "metrics.average_cpc": ("cost_micros", "clicks"),
    "metrics.cost_per_conversion": ("cost_micros", "conversions"),
    "metrics.value_per_conversion": ("conversions_value", "conversions"),
    "metrics.conversions_from_interactions_rate": ("conversions", "clicks"),
}
METRICS = (*SUMS, *RATIOS)


def fields_of(view: View) -> list[str]:
    return [f"{view.name}.{path}" for path in ("resource_name", *view.fields)]


def catalogue() -> dict[str, str]:
    """The category of everything that a query can name."""
    attributes = {field: "ATTRIBUTE" for view in VIEWS.values() for field in fields_of(view)}
    others = {"RESOURCE": tuple(VIEWS), "SEGMENT": SEGMENTS, "METRIC": METRICS}
    return attributes | {name: category for category, names in others.items() for name in names}


def run(world: World, query: Query) -> tuple[list[Json], Json]:
    """The rows, before any LIMIT, and a summary of their metrics."""
    view = _checked(query)
    on_segments = AllOf(tuple(one for one in query.conditions if next(comparisons(one)).field in SEGMENTS))
    on_rows = AllOf(tuple(one for one in query.conditions if one not in on_segments.parts))
    owners = dict.fromkeys([view.name, *(field.partition(".")[0] for field in query.selected)])
    shown = [*(f"{name}.resource_name" for name in owners if name in VIEWS), *query.selected]
    named = dict.fromkeys([*shown, *(test.field for test in comparisons(on_rows)), *(key for key, _ in query.order)])
    by = [field for field in query.selected if field in SEGMENTS]

    rows = []
    for record, segments, days in _slices(world, view, on_segments, by):
        context = view.context(world, record)
        row: Row = {"days": days, **segments}
        for field in named:
            name, _, path = field.partition(".")
            if name in VIEWS:
                row[field] = VIEWS[name].value(world, context[name], path)
            elif field in METRICS:
                row[field] = _metric(field, days)
        rows.append(row)
    rows = ordered(select(rows, on_rows, dict.get), query.order, dict.get)
    everything = [day for row in rows for day in row["days"]]
    summary = nested({field: _metric(field, everything) for field in query.selected if field in METRICS})
    return [nested({field: row[field] for field in shown}) for row in rows], summary


def _slices(world: World, view: View, wanted: AllOf, by: Sequence[str]) -> Iterator[tuple[Record, Row, list[Day]]]:
    """Each record with its days of traffic, once for each value of the segments. Unsegmented, idle ones come too."""
    records = world.all(view.kind)
    if view.kind is Click:
        for click in world.all(Click):
            segments = _segments(click.at.astimezone(world.zone).date(), None)
            if wanted(segments.get):
                yield click, segments, []
        return
    if view.kind is Traffic:
        records = list({view.resource_name(one): one for one in world.all(Traffic) if one.search_term}.values())
    joins = view.traffic or {}
    cells: dict[tuple[Any, ...], dict[tuple[Any, ...], list[Day]]] = {}
    for traffic in _traffic(world) if view.traffic is not None else ():
        slices = cells.setdefault(tuple(getattr(traffic, attribute) for attribute in joins), {})
        for day in traffic.days:
            segments = _segments(day.date, traffic.device)
            if wanted(segments.get):
                slices.setdefault(tuple(segments[field] for field in by), []).append(day)
    for record in records:
        slices = cells.get(tuple(getattr(record, attribute) for attribute in joins.values()), {})
        if not slices and not by and view.kind is not Traffic:
            yield record, {}, []
        for values, days in sorted(slices.items()):
            yield record, dict(zip(by, values, strict=True)), days


def _traffic(world: World) -> Iterator[Traffic]:
    """An uploaded conversion counts on the day of its click."""
    yield from world.all(Traffic)
    for conversion in world.all(Conversion, retracted=False):
        click = world.require(Click, conversion.gclid)
        day = Day(date=click.at.astimezone(world.zone).date(), conversions=1, conversions_value=float(conversion.value))
        yield Traffic(
            **click.model_dump(exclude={"at"}), conversion_action_id=conversion.conversion_action_id, days=(day,)
        )


def _segments(day: date, device: str | None) -> Row:
    periods = {field: period(day) for field, period in DATES.items()}
    return periods | {"segments.day_of_week": WEEKDAYS[day.weekday()], "segments.device": device}


def _metric(field: str, days: Sequence[Day]) -> int | float | None:
    """A ratio is of the totals, and is absent where there is nothing to divide by."""

    def total(attribute: str) -> Any:
        amount = sum(getattr(day, attribute) for day in days)
        return round(float(amount), 6) if attribute.startswith("conversions") else amount

    if field in SUMS:
        amount: int | float = total(SUMS[field])
        return amount
    above, below = map(total, RATIOS[field])
    return round(float(above / below), 6) if below else None


def _checked(query: Query) -> View:
    view = VIEWS.get(query.resource or "")
    if view is None:
        raise _refusal("BAD_RESOURCE_TYPE_IN_FROM_CLAUSE", f"FROM must name one of: {', '.join(VIEWS)}.")
    tests = list(comparisons(AllOf(query.conditions)))
    filtered, sorted_by = [test.field for test in tests], [field for field, _ in query.order]
    _check_fields(view, [*query.selected, *filtered, *sorted_by])
    for field in [*(field for field in filtered if field not in DATES), *sorted_by]:
        if field in SEGMENTS and field not in query.selected:
            raise _refusal("EXPECTED_REFERENCED_FIELD_IN_SELECT_CLAUSE", f"{field} must also be in the SELECT clause.")
    for test in tests:
        _check_value(test)
    limits = [test for test in tests if test.field in DATES]
    operators = {test.operator for test in limits}
    is_bounded = operators & {"=", "in"} or (operators & {">", ">="} and operators & {"<", "<="})
    if DATES.keys() & set(query.selected) and not is_bounded:
        message = "A query that selects a date needs a finite range in WHERE: segments.date DURING or BETWEEN."
        raise _refusal("EXPECTED_FILTERS_ON_DATE_RANGE", message)
    if view.kind is Click and not (is_bounded and len({test.value for test in limits}) == 1):
        raise _refusal("EXPECTED_FILTER_ON_A_SINGLE_DAY", "click_view needs a filter that limits it to one day.")
    return view


def _check_fields(view: View, fields: Iterable[str]) -> None:
    known, reach = catalogue(), view.reach()
    measured: Sequence[str] = (*SEGMENTS, *METRICS) if view.traffic is not None else ()
    if view.kind is Click:
        measured = ("segments.date",)
    if view.name == "conversion_action":
        measured = (*DATES, "metrics.all_conversions", "metrics.all_conversions_value")
    for field in fields:
        category = known.get(field, "RESOURCE")
        if category == "RESOURCE":
            nearest = ", ".join(get_close_matches(field, [name for name in known if "." in name], n=4, cutoff=0.4))
            raise _refusal("UNRECOGNIZED_FIELD", f"Unrecognized field in the query: '{field}'. Nearest: {nearest}.")
        if category == "ATTRIBUTE" and field.partition(".")[0] not in reach:
            message = f"{field} cannot be used with FROM {view.name}, which reaches {', '.join(reach)}."
            raise _refusal("PROHIBITED_RESOURCE_TYPE_IN_SELECT_CLAUSE", message)
        if category != "ATTRIBUTE" and field not in measured:
            having = ", ".join(name for name, other in VIEWS.items() if other.traffic is not None)
            message = f"{field} cannot be used with FROM {view.name}. These have metrics: {having}."
            raise _refusal(f"PROHIBITED_{category}_IN_SELECT_OR_WHERE_CLAUSE", message)


def _check_value(test: Compare) -> None:
    if test.operator in ("like", "empty"):
        return
    values = test.value if test.operator == "in" else [test.value]
    if test.field in DATES:
        try:
            for value in values:
                date.fromisoformat(value)
        except ValueError:
            raise _refusal("INVALID_DATE_FORMAT", f"{test.field} takes dates as 'YYYY-MM-DD'.") from None
    elif test.field.endswith(".status") and not set(values) <= set(get_args(Status)):
        raise _refusal("BAD_ENUM_CONSTANT", f"{test.field} is one of {', '.join(get_args(Status))}.")


def _refusal(code: str, message: str) -> ApiError:
    return ApiError(message, code=f"queryError.{code}", field="query")
