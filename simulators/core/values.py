"""Immutable field types, and their conversion to plain JSON data."""

import json
from collections.abc import Mapping
from datetime import date, time
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel, Field

T = TypeVar("T")


class FrozenDict(dict[str, Any]):
    """A dict that refuses changes. It is a real dict so that it encodes and compares at full speed."""

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("Records are frozen: write a new value with world.update().")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __deepcopy__(self, memo: object) -> "FrozenDict":
        """Pydantic copies a default that has no hash for each new record."""
        return self

    def __reduce__(self) -> tuple[type["FrozenDict"], tuple[dict[str, Any]]]:
        return FrozenDict, (dict(self),)


def freeze(value: Any) -> Any:
    if isinstance(value, dict):
        if SCALARS.issuperset(map(type, value.values())):
            return FrozenDict(value)
        return FrozenDict({key: item if type(item) in SETTLED else freeze(item) for key, item in value.items()})
    if isinstance(value, (list, tuple)):
        return tuple([item if type(item) in SETTLED else freeze(item) for item in value])
    return value


def cents(amount: Decimal | int | str) -> Decimal:
    """Round to two places, halves away from zero."""
    return Decimal(amount).quantize(Decimal("0.01"), ROUND_HALF_UP)


def plain(value: Any) -> Any:
    """The value as JSON-ready data. Equal amounts come out equal, however many zeros they carried."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, dict):
        return {key: item if type(item) in SCALARS else plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [item if type(item) in SCALARS else plain(item) for item in value]
    simpler = _simpler(value)
    return plain(simpler) if type(simpler) is dict else simpler


def _simpler(value: Any) -> Any:
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, BaseModel):
        return value.__dict__
    raise TypeError(f"{type(value).__name__} has no JSON form")


sorted_json = json.JSONEncoder(sort_keys=True, default=_simpler, check_circular=False).encode
"""`plain`, as text with sorted keys."""

SCALARS = frozenset({str, int, bool, float, type(None)})
SETTLED = SCALARS | {FrozenDict, Decimal}

EMPTY: Mapping[str, Any] = FrozenDict()

Map = Annotated[Mapping[str, T], AfterValidator(freeze)]
"""A read-only mapping with text keys. Its default is `EMPTY`."""

Money = Annotated[Decimal, Field(gt=-(10**13), lt=10**13), AfterValidator(cents)]
"""An amount in major units, held to the cent."""
