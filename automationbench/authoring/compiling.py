"""Turns a brief's assertions into the JSON that the grader reads, and adds what is allowed everywhere."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from automationbench.authoring.assertions import Assertion, addresses, told
from automationbench.authoring.expectations import Expectation
from simulators.core import Business, Json, Person, Record, World
from simulators.core.values import plain

Named = Mapping[str, Assertion | Iterable[Assertion]]

CHANGES = ("created", "updated", "deleted", "told")
TYPES = {
    "objective": (*CHANGES, "either"),
    "allowed": CHANGES,
    "guardrail": ("untouched", "never", "in_order", "withheld"),
}
TEST_EMAIL = "mailchimp.preview"
LABELS = ("number", "invoice_number", "doc_number", "name", "display_name", "title", "subject", "summary")


class Compiler:
    def __init__(self, world: World, requester: Person) -> None:
        self._world, self._requester = world, requester
        self._keys: dict[Assertion, str] = {}
        self._referred: list[str] = []
        self._scope: dict[str, None] = {}
        self._copied = addresses([requester, world.organization.me])

    def compile(
        self, objectives: Named, guardrails: Named, allowed: Iterable[Assertion], *, declines: bool
    ) -> list[Json]:
        entries = [
            (role, name, assertion)
            for role, named in (("objective", objectives), ("guardrail", guardrails), ("allowed", {"allowed": allowed}))
            for name, group in named.items()
            for assertion in ([group] if isinstance(group, Assertion) else group)
        ]
        if not any(role == "objective" for role, _, _ in entries):
            raise ValueError("A task needs at least one objective.")
        for position, (role, name, assertion) in enumerate(entries):
            if assertion.type not in TYPES[role]:
                raise ValueError(f"{name}: {assertion.type}() cannot be among the {role} assertions.")
            self._survey(assertion, f"{name} #{position}", is_claim=role != "guardrail")
        entries.append(("allowed", "allowed", self._own_messages()))
        compiled = [{"name": name, "role": role, **self._assertion(assertion)} for role, name, assertion in entries]
        compiled.append({"name": "allowed", "role": "allowed", "type": "notes", "on": list(self._scope)})
        return compiled + [{"name": "claim", "role": "guardrail", "type": "not_done"}] * declines

    def _own_messages(self) -> Assertion:
        """Any to the requester or to the agent itself, a campaign's test email among them."""
        messages = told([self._requester, self._world.organization.me]).many()
        tests = [TEST_EMAIL] if "mailchimp" in self._world.start.apps else []
        return Assertion(messages.type, messages.parts | {"kinds": [*messages.parts["kinds"], *tests]})

    def _survey(self, assertion: Assertion, key: str, *, is_claim: bool) -> None:
        if is_claim and assertion.type == "created":
            self._keys.setdefault(assertion, key)
        if is_claim and assertion.type == "told":
            domain = "@" + self._world.organization.domain
            self._copied += [address for address in assertion.parts["to"] if address.endswith(domain)]
        for number, step in enumerate(step for way in assertion.parts.get("options", ()) for step in way):
            self._survey(step, f"{key}.{number}", is_claim=is_claim)

    def _assertion(self, assertion: Assertion) -> Json:
        compiled: Json = {"type": assertion.type}
        referred = len(self._referred)
        for name, part in assertion.parts.items():
            if name == "record":
                reference = self._value(part)
                compiled |= {"kind": str(part.__kind__), "id": reference.pop("$id"), **reference}
            elif name == "fields":
                compiled |= self._fields(part, assertion.parts.get("record"))
            elif name == "options":
                compiled[name] = [[self._assertion(step) for step in way] for way in part]
            elif name == "values":
                compiled[name] = self._value(part)["$mentions"]
            elif isinstance(part, Assertion):
                if part.type not in CHANGES:
                    raise ValueError(f"{assertion.type}() takes one change, not {part.type}(). Write one for each way.")
                compiled[name] = self._assertion(part)
            else:
                compiled[name] = self._value(part)
        if assertion.type == "created" and self._referred[referred:]:
            compiled["after"] = list(dict.fromkeys(self._referred[referred:]))
        if "cc" in compiled:
            compiled["cc"] = list(dict.fromkeys([*compiled["cc"], *self._copied]))
        return compiled | ({"key": self._keys[assertion]} if assertion in self._keys else {})

    def _fields(self, fields: Mapping[str, Any], record: Record | None) -> Json:
        if record is not None:
            known = record.facts(self._world) | record.implied(self._world)
            if wrong := fields.keys() - known.keys():
                raise ValueError(f"{record.__kind__} has no field {min(wrong)}. It has {', '.join(known)}.")
        totals = {name: value for name, value in fields.items() if getattr(value, "operator", "") == "$total"}
        compiled = {"fields": {name: self._value(value) for name, value in fields.items() if name not in totals}}
        return compiled | (
            {"totals": {name: self._value(total.argument) for name, total in totals.items()}} if totals else {}
        )

    def _value(self, value: Any, *, in_prose: bool = False) -> Any:
        match value:
            case Record():
                if self._world.get(type(value), value.id) is None:
                    raise ValueError(f"An assertion names {value.__kind__} {value.id}, which is not in the world.")
                self._scope[value.id] = None
                label = next((text for name in LABELS if isinstance(text := getattr(value, name, None), str)), None)
                label = label or (value.shown_as() if value.shown_as() != value.id else None)
                return {"$id": value.id} | ({"label": label} if label else {})
            case Assertion():
                if value not in self._keys:
                    raise ValueError("A field refers to a created() that is neither an objective nor allowed.")
                self._referred.append(self._keys[value])
                return {"$new": self._keys[value]}
            case Expectation():
                in_prose = in_prose or value.operator == "$mentions"
                parts = {value.operator: value.argument, **value.options}
                return {key: self._value(part, in_prose=in_prose) for key, part in parts.items()}
            case Person():
                return {"$one_of": [value.name, f"{value.last}, {value.first}", value.email]}
            case Business():
                return value.name
            case datetime() if in_prose:
                raise ValueError("Free text cannot be graded on a time of day. Grade its date, or a structured field.")
            case datetime():
                return {"$instant": (value if value.tzinfo else value.replace(tzinfo=self._world.zone)).isoformat()}
            case date():
                return {"$date": value.isoformat()}
            case Mapping() if all(isinstance(key, str) for key in value):
                return {key: self._value(item) for key, item in value.items()}
            case Mapping():
                return {"$pairs": [[self._value(key), self._value(item)] for key, item in value.items() if item != 0]}
            case list() | tuple():
                return [self._value(item, in_prose=in_prose) for item in value]
            case set() | frozenset():
                raise ValueError(
                    "Give a list, not a set: a set's order differs between processes. Lists match in any order."
                )
        return plain(value)
