"""Field values: from what the API takes to what they mean, and back to what it shows."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, Json, NotFound, World, cents, iso
from simulators.core.values import plain
from simulators.pipefy.records import Card, Field, Label, TableRecord, User

SINGLE_CHOICE = ("select", "radio_vertical", "radio_horizontal")
MULTIPLE_CHOICE = ("checklist_vertical", "checklist_horizontal")
REFERENCES = ("assignee_select", "label_select", "connector")
MOMENTS = ("datetime", "due_date")
NUMBER = (r"-?\d{1,12}(\.\d{1,15})?", "a number such as 1250.5")
PATTERNS = {
    "number": NUMBER,
    "currency": NUMBER,
    "email": (r"[^@\s]+@[^@\s]+\.[^@\s]+", "an email address"),
    "phone": (r"\+?[\d ()-]{5,20}", "a phone number"),
    "time": (r"([01]\d|2[0-3]):[0-5]\d", "a time such as 17:30"),
    "short_text": (r"(?s).{1,255}", "at most 255 characters"),
}


def holds_many(field: Field) -> bool:
    return field.type in (*MULTIPLE_CHOICE, *REFERENCES)


def read(world: World, field: Field, given: Sequence[Any]) -> Any:
    """What the values given for a field mean, or None if they leave it empty."""
    texts = [text for value in given if (text := str(value).strip())]
    if not texts:
        return None
    if field.type in (*SINGLE_CHOICE, *MULTIPLE_CHOICE) and not set(texts) <= set(field.options):
        raise _refusal(field, f"one of its options: {', '.join(field.options)}")
    if holds_many(field):
        _names(world, field, texts, strict=True)
        return tuple(sorted(set(texts)))
    if len(texts) > 1:
        raise _refusal(field, "a single value")
    pattern, wanted = PATTERNS.get(field.type, (r"(?s).+", ""))
    if not re.fullmatch(pattern, texts[0]):
        raise _refusal(field, wanted)
    if field.type in ("number", "currency"):
        return plain(cents(texts[0]) if field.type == "currency" else Decimal(texts[0]))
    if field.type in ("date", *MOMENTS):
        moment = _moment(world, field, texts[0])
        return moment.date().isoformat() if field.type == "date" else iso(moment)
    return texts[0]


def show(world: World, field: Field, held: Any) -> Json:
    """`value` is as a person in the United States reads it, and the others are typed."""
    value, day, moment = str(held), None, None
    if holds_many(field):
        value = json.dumps(_names(world, field, held), ensure_ascii=False)
    elif field.type == "currency":
        value = f"{held:,.2f}"
    elif field.type == "date":
        day = date.fromisoformat(held)
        value = f"{day:%m/%d/%Y}"
    elif field.type in MOMENTS:
        moment = datetime.fromisoformat(held).astimezone(world.zone)
        value, day = f"{moment:%m/%d/%Y %H:%M}", moment.date()
    return {
        "name": field.label,
        "field": field,
        "phase_field": field,
        "value": value,
        "report_value": ", ".join(_names(world, field, held)) if holds_many(field) else value,
        "array_value": held if holds_many(field) else None,
        "float_value": held if field.type in ("number", "currency") else None,
        "date_value": day,
        "datetime_value": moment,
    }


def _refusal(field: Field, wanted: str) -> ApiError:
    return ApiError(f'Invalid value for the field "{field.label}". It takes {wanted}.', field=field.key)


def _moment(world: World, field: Field, text: str) -> datetime:
    """ISO 8601, or the form that `show` gives. With no offset it is in the company's zone."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(re.sub(r"^(\d\d)/(\d\d)/(\d{4})", r"\3-\1-\2", text))
        if 1900 <= moment.year <= 2200:
            return moment.replace(tzinfo=moment.tzinfo or world.zone)
    raise _refusal(field, "a date such as 2027-01-31, or a moment such as 2027-01-31T17:00:00Z")


def _names(world: World, field: Field, ids: Sequence[str], *, strict: bool = False) -> list[str]:
    """What options or references are called. With `strict`, one that the field cannot hold is refused."""

    def name(id: str) -> str | None:
        if field.type == "assignee_select":
            return user.name if (user := world.get(User, id)) else None
        if field.type == "label_select":
            return label.name if (label := world.get(Label, id)) and label.repo_id == field.repo_id else None
        if field.type == "connector":
            entry = world.get(Card, id) or world.get(TableRecord, id)
            return entry.title if entry and entry.repo_id == field.connected_repo_id else None
        return id

    if strict and (unknown := [id for id in ids if name(id) is None]):
        raise NotFound(f'id for the field "{field.label}"', unknown[0], field=field.key)
    return [found for id in ids if (found := name(id))]
