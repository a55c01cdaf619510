"""Applies create, update and remove operations to the resources that views describe."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from simulators.core import ApiError, Json, Record, World, doc
from simulators.google_ads import Message, failure, rules
from simulators.google_ads.messages import Named
from simulators.google_ads.records import Campaign
from simulators.google_ads.views import VIEWS, Link, View, camel

N = TypeVar("N", bound=Named)
T = TypeVar("T")

# Each bidding strategy's message, and the attribute of its one setting.
STRATEGIES = {
    "manual_cpc": "enhanced_cpc_enabled",
    "target_spend": "cpc_bid_ceiling_micros",
    "maximize_conversions": "target_cpa_micros",
    "maximize_conversion_value": "target_roas",
}


class Operation(Message, Generic[N]):
    create: N | None = None
    update: N | None = None
    update_mask: Annotated[str | None, doc("The fields that an update sets, comma-separated")] = None
    remove: Annotated[str | None, doc("A resource name")] = None


class Batch(Message):
    partial_failure: Annotated[bool, doc("Keep the items that succeed, and list the others' errors in a 200")] = False
    validate_only: bool = False

    def run(self, world: World, field: str, items: Iterable[T], apply: Callable[[World, T], Json], reply: str) -> Json:
        """All or nothing, unless partial failure is asked for. A failed item's result is empty."""
        world = world.fork() if self.validate_only else world
        results: list[Json] = []
        errors = []
        for index, item in enumerate(items):
            try:
                with world.atomic():
                    results.append(apply(world, item))
            except ApiError as error:
                error.details["at"] = (field, index)
                if not self.partial_failure:
                    raise
                errors.append(error)
                results.append({})
        shown: Json = {} if self.validate_only else {reply: results}
        if errors:
            shown["partialFailureError"] = {"code": 3, "message": errors[0].message, "details": failure(errors)}
        return shown


@dataclass(frozen=True)
class Service:
    """What may be done to one view's resources."""

    view: View
    message: type[Named]
    required: tuple[str, ...]
    """The fields that a creation needs. Without any, nothing can be created or removed here."""
    immutable: tuple[str, ...]
    """The fields that an update may not set."""


class Mutator:
    """Applies one request's operations, remembering the temporary names (negative ids) that they coin."""

    def __init__(self, *, whole: bool) -> None:
        self._whole = whole
        self._coined: dict[str, str] = {}

    def apply(self, world: World, service: Service, operation: Operation[Any]) -> Json:
        view = service.view
        if [operation.create, operation.update, operation.remove].count(None) != 2:
            raise ApiError("Give one of create, update or remove.", code="requestError.OPERATION_REQUIRED")
        if operation.update is not None:
            record = self._update(world, service, operation.update, operation.update_mask)
        elif not service.required:
            raise ApiError(f"{view.collection} can only be updated.", code="mutateError.MUTATE_NOT_ALLOWED")
        elif operation.create is not None:
            record = self._create(world, service, operation.create)
        else:
            record = rules.remove(world, self._find(world, view, operation.remove or ""))
        result: Json = {"resourceName": view.resource_name(record)}
        return result | ({camel(view.name): view.whole(world, record)} if self._whole else {})

    def _create(self, world: World, service: Service, message: Named) -> Record:
        view, data = service.view, message.model_dump(exclude_none=True, exclude={"resource_name"})
        given = dict(_flattened(data))
        if missing := [camel(path) for path in service.required if not _under([path], given)]:
            raise ApiError(f"The required field was not present: {', '.join(missing)}.", reason="missing")
        fields = _strategy(data) if view.kind is Campaign else {}
        record = rules.create(world, view.kind, **fields | self._attributes(world, view, given))
        if message.resource_name:
            self._coined[message.resource_name] = view.resource_name(record)
        return record

    def _update(self, world: World, service: Service, message: Named, mask: str | None) -> Record:
        """Only masked fields change, and one that is masked but not given is cleared."""
        view = service.view
        record = self._find(world, view, message.resource_name or "")
        spelt = [re.sub("[A-Z]", r"_\g<0>", path.strip()).lower() for path in (mask or "").split(",")]
        paths = [path for path in spelt if path not in ("", "resource_name")]
        if not paths:
            raise ApiError("An update needs an updateMask.", code="fieldMaskError.FIELD_MASK_MISSING")
        given = dict(_flattened(message.model_dump(exclude_none=True)))
        values: Json = {}
        for path in paths:
            leaves = [leaf for leaf in _under([path], view.fields) if not callable(view.fields[leaf])]
            if not leaves or path.partition(".")[0] not in service.message.model_fields:
                raise ApiError(
                    f"The mask's field '{camel(path)}' cannot be set.", code="fieldMaskError.FIELD_NOT_FOUND"
                )
            if _under(service.immutable, leaves):
                raise ApiError(f"The field '{camel(path)}' cannot be changed.", code="requestError.IMMUTABLE_FIELD")
            values |= {leaf: given.get(leaf) for leaf in leaves}
        strategies = [name for name in STRATEGIES if _under([name], values)]
        fields = _strategy(strategies) if strategies else {}
        return rules.change(world, record, **fields | self._attributes(world, view, values))

    def _find(self, world: World, view: View, name: str) -> Record:
        return view.find(world, self._coined.get(name, name))

    def _attributes(self, world: World, view: View, values: Mapping[str, Any]) -> Json:
        attributes = {}
        for path, value in values.items():
            source = view.fields[path]
            attribute = source.attribute if isinstance(source, Link) else str(source)
            if value is None:
                declared = view.kind.model_fields[attribute]
                if declared.is_required() or attribute == "status":
                    raise ApiError(f"The mask names '{camel(path)}', which needs a value.", reason="missing")
                value = declared.default
            elif isinstance(source, Link):
                value = self._find(world, VIEWS[source.view], value).id
            attributes[attribute] = value
        return attributes


def _flattened(data: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in data.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _under(prefixes: Iterable[str], paths: Iterable[str]) -> list[str]:
    starts = tuple(f"{prefix}." for prefix in prefixes)
    return [path for path in paths if f"{path}.".startswith(starts)]


def _strategy(names: Iterable[str]) -> Json:
    """Choosing a bidding strategy clears the settings of the others."""
    chosen = [name for name in names if name in STRATEGIES]
    if len(chosen) != 1:
        raise ApiError(f"A campaign needs one of {', '.join(map(camel, STRATEGIES))}.", reason="missing")
    return dict.fromkeys(STRATEGIES.values()) | {"bidding_strategy_type": chosen[0].upper()}
