"""Column values: from the JSON and the simple text that the API takes, and back to what it shows."""

import json
import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, Json, Record, World
from simulators.core.forms import parse_json
from simulators.core.values import plain
from simulators.monday.records import Column, Item, Tag, Team, User

FORMATS = {
    "status": '{"label": "Done"} or {"index": 1}',
    "text": "a string",
    "long_text": '{"text": "..."}',
    "numbers": 'a number such as "12.5"',
    "date": '{"date": "2027-01-31"}, with an optional "time": "09:00:00" in UTC',
    "timeline": '{"from": "2027-01-01", "to": "2027-01-31"}',
    "people": '{"personsAndTeams": [{"id": 123, "kind": "person"}]}',
    "dropdown": '{"labels": ["A"]} or {"ids": [1]}',
    "checkbox": '{"checked": "true"}, or null to clear it',
    "rating": '{"rating": 4}, from 1 to 5',
    "email": '{"email": "a@b.example", "text": "A"}',
    "phone": '{"phone": "+15035550100", "countryShortName": "US"}',
    "link": '{"url": "https://...", "text": "..."}',
    "tags": '{"tag_ids": [123]}',
    "board_relation": '{"item_ids": [123]}',
    "dependency": '{"item_ids": [123]}',
}
# The key of the value, the key of its caption, and what the value must look like.
CAPTIONED = {
    "email": ("email", "text", r"[^@\s]+@[^@\s]+\.[^@\s]+"),
    "phone": ("phone", "countryShortName", r"\+?\d{5,15}"),
    "link": ("url", "text", r"https?://\S+"),
}
LINKING = ("board_relation", "dependency")


def decoded(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError as error:
        raise ApiError(f"Syntax error in JSON input: {error}", code="JsonParseException") from None


def read(world: World, column: Column, given: Any, *, create_labels: bool = False) -> tuple[Any, str | None]:
    """What a value means, which is None for an empty cell, and its caption."""
    if given in (None, "", {}):
        return None, None
    try:
        value = given if isinstance(given, dict) else _expanded(column, _text(given))
        caption = value.get(CAPTIONED[column.type][1]) if column.type in CAPTIONED else None
        meaning = _meaning(world, column, value, create_labels)
        return None if meaning in ("", ()) else meaning, _text(caption) if caption else None
    except (KeyError, TypeError, ValueError):
        message = f"Invalid value for the {column.type} column '{column.key}'. It takes {FORMATS[column.type]}."
        raise _refusal(message) from None


def show(world: World, item: Item, column: Column) -> Json:
    """A cell, with the fields of its own type in the schema."""
    held = item.values.get(column.key)
    value, text, fields = _shown(world, column, held, item.captions.get(column.key))
    name = "BoardRelation" if column.type == "board_relation" else column.type.title().replace("_", "")
    return fields | {
        "__typename": f"{name}Value",
        "id": column.key,
        "type": column.type,
        "column": column,
        "text": text,
        "value": None if value is None or (held is None and column.type != "checkbox") else _compact(value),
    }


def settings(column: Column) -> str:
    if column.type == "dropdown":
        return _compact({"labels": [{"id": int(index), "name": label} for index, label in column.labels.items()]})
    if column.type == "status":
        return _compact({"labels": column.labels})
    return _compact({"boardIds": [int(id) for id in column.board_ids]} if column.board_ids else {})


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _refusal(message: str) -> ApiError:
    return ApiError(message, code="ColumnValueException")


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError(value)
    return str(value)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError(value)
    return value


def _expanded(column: Column, text: str) -> Json:
    """A simple value in its JSON form."""
    parts = [part.strip() for part in text.split(",")]
    first, _, rest = text.partition(" ")
    match column.type:
        case "text" | "long_text" | "numbers":
            return {"text": text}
        case "status":
            return {"index" if text in column.labels else "label": text}
        case "dropdown":
            return {"ids" if all(part in column.labels for part in parts) else "labels": parts}
        case "date":
            return {"date": first, "time": rest}
        case "people":
            return {"personsAndTeams": [{"id": part, "kind": "person"} for part in parts]}
        case "email" | "phone" | "link":
            return dict(zip(CAPTIONED[column.type][:2], (first, rest), strict=True))
    raise ValueError(text)


def _meaning(world: World, column: Column, value: Json, create_labels: bool) -> Any:
    match column.type:
        case "text" | "long_text":
            return _text(value["text"])
        case "numbers":
            if not re.fullmatch(r"-?\d{0,15}\.?\d{1,15}", number := _text(value["text"]).strip()):
                raise ValueError(number)
            return plain(Decimal(number))
        case "status" if "index" in value:
            return _label_at(column, value["index"])
        case "status":
            return value["label"] and _label(world, column, _text(value["label"]), create_labels)
        case "dropdown" if "ids" in value:
            return tuple(sorted({_label_at(column, index) for index in _list(value["ids"])}))
        case "dropdown":
            names = [_label(world, column, _text(label), create_labels) for label in _list(value["labels"])]
            return tuple(sorted(set(names)))
        case "date":
            day, time = date.fromisoformat(value["date"]).isoformat(), value.get("time")
            if not 1900 <= int(day[:4]) <= 2200:
                raise ValueError(day)
            return f"{datetime.fromisoformat(f'{day}T{time}Z'):%Y-%m-%d %H:%M:%S}" if time else day
        case "timeline":
            start, end = date.fromisoformat(value["from"]), date.fromisoformat(value["to"])
            if end < start:
                raise _refusal(f"The timeline in '{column.key}' ends before it starts.")
            return start.isoformat(), end.isoformat()
        case "checkbox":
            return {"true": True, "false": None}[str(value["checked"]).lower()]
        case "rating":
            return {str(stars): stars for stars in range(1, 6)}[_text(value["rating"])]
        case "people":
            kinds: dict[str, type[Record]] = {"person": User, "team": Team}
            entries = _list(value["personsAndTeams"])
            return tuple(sorted({world.require(kinds[one["kind"]], _text(one["id"])).id for one in entries}))
        case "tags":
            return tuple(sorted({world.require(Tag, _text(id)).id for id in _list(value["tag_ids"])}))
        case "board_relation" | "dependency":
            items = [world.require(Item, _text(id)) for id in _list(value["item_ids"])]
            if any(item.gone() or item.board_id not in (column.board_ids or [column.board_id]) for item in items):
                raise _refusal(f"There are items that are not in the boards connected to '{column.key}'.")
            return tuple(sorted({item.id for item in items}))
    key, _, pattern = CAPTIONED[column.type]
    if not re.fullmatch(pattern, text := _text(value[key])):
        raise ValueError(text)
    return text


def _label_at(column: Column, index: Any) -> str:
    if _text(index) not in column.labels:
        raise _unknown_label(column, index)
    return column.labels[str(index)]


def _label(world: World, column: Column, label: str, create: bool) -> str:
    labels = world.require(Column, column.id).labels
    if label not in labels.values():
        if not create:
            raise _unknown_label(column, label)
        world.update(column, labels={**labels, str(max(map(int, labels), default=0) + 1): label})
    return label


def _unknown_label(column: Column, label: Any) -> ApiError:
    return _refusal(f"The {column.type} label '{label}' doesn't exist, possible labels are: {_compact(column.labels)}")


def _shown(world: World, column: Column, held: Any, caption: str | None) -> tuple[Any, str | None, Json]:
    """The cell's JSON value, its text, and its typed fields."""
    text, many = "" if held is None else str(held), held if isinstance(held, tuple) else ()
    indexes = {label: int(index) for index, label in column.labels.items()}
    match column.type:
        case "status":
            index = indexes.get(held)
            return {"index": index}, held, {"index": index, "label": held, "is_done": held == "Done"}
        case "dropdown":
            chosen = [{"id": indexes[label], "label": label} for label in many]
            return {"ids": [one["id"] for one in chosen]}, ", ".join(many) or None, {"values": chosen}
        case "date":
            day, _, time = text.partition(" ")
            local = f"{datetime.fromisoformat(text + 'Z').astimezone(world.zone):%Y-%m-%d %H:%M}" if time else day
            fields = {"date": local[:10], "time": local[11:]}
            return {"date": day} | ({"time": time} if time else {}), local, fields
        case "timeline":
            start, end = many or (None, None)
            return {"from": start, "to": end}, " - ".join(many), {"from_": start, "to": end}
        case "people":
            people = [world.get(User, id) or world.require(Team, id) for id in many]
            entries = [{"id": int(one.id), "kind": "person" if isinstance(one, User) else "team"} for one in people]
            return {"personsAndTeams": entries}, ", ".join(one.name for one in people), {"persons_and_teams": entries}
        case "tags":
            numbers = {"tag_ids": [int(id) for id in many]}
            return numbers, ", ".join(world.require(Tag, id).name for id in many), numbers
        case "board_relation" | "dependency":
            items = [item for id in many if not (item := world.require(Item, id)).gone()]
            names, ids = ", ".join(item.name for item in items), [item.id for item in items]
            # Since version 2025-04 the vendor shows links only in their typed fields.
            return None, None, {"display_value": names, "linked_item_ids": ids, "linked_items": items}
        case "checkbox":
            return {"checked": bool(held)}, "v" if held else "", {"checked": bool(held)}
        case "rating":
            return {"rating": held}, text, {"rating": held}
        case "email" | "phone" | "link":
            key, caption_key, _ = CAPTIONED[column.type]
            is_titled = column.type != "phone" and caption not in (None, held)
            typed = {key: held} | dict.fromkeys(("label", "url_text", "country_short_name"), caption)
            return {key: held, caption_key: caption}, f"{caption} - {text}" if is_titled else text, typed
        case "long_text":
            return {"text": held}, text, {}
    return text, text, {"number": held}
