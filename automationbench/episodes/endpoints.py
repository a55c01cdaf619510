"""The operations in `tools_schema/`, from which every toolset is made. No app is imported to read them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from automationbench.layout import SCHEMAS

Schema = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Endpoint:
    app: str
    title: str
    purpose: str
    """The app's."""
    method: str
    template: str
    """An absolute URL with `{placeholders}`."""
    described: Schema
    defaults: dict[str, str]
    """The tenant's ids among the placeholders. Some endpoints take another's too, such as any user's on X."""

    @cached_property
    def url(self) -> str:
        """With the tenant's ids filled in."""
        return re.sub(r"\{(\w+)\}", lambda name: self.defaults.get(name[1], name[0]), self.template)

    @property
    def operation(self) -> str:
        return str(self.described["operationId"])

    @property
    def name(self) -> str:
        return f"{self.app}_{self.operation}"

    @property
    def description(self) -> str:
        return str(self.described["description"])

    @property
    def placeholders(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.url)

    @property
    def query(self) -> Schema:
        parameters = [parameter for parameter in self.described["parameters"] if parameter["in"] == "query"]
        required = [parameter["name"] for parameter in parameters if parameter["required"]]
        return {
            "properties": {parameter["name"]: parameter["schema"] for parameter in parameters},
            "required": required,
        }

    @property
    def body(self) -> Schema:
        """With its `schema` and `example`. Empty if it takes none."""
        return next(iter(self.described.get("requestBody", {}).get("content", {}).values()), {})

    @cached_property
    def summary(self) -> dict[str, Any]:
        """As `api_search` shows it."""
        parameters = {"params": outline(self.query), "body": outline(self.body["schema"]) if self.body else None}
        example = {"params": self.described.get("x-example-query"), "body": self.body.get("example")}
        return {
            "app": self.app,
            "operation": self.operation,
            "method": self.method,
            "url": self.url,
            "description": self.description,
            "parameters": {key: value for key, value in parameters.items() if value},
            "example": {key: value for key, value in example.items() if value},
        }


def outline(schema: Schema) -> Any:
    """A JSON Schema in a fraction of the tokens: objects as objects, and each value as a line of text."""
    if "properties" in schema:
        required = schema.get("required", ())
        return {name + " (required)" * (name in required): outline(item) for name, item in schema["properties"].items()}
    choices = [outline(choice) for choice in schema.get("anyOf", schema.get("oneOf", ()))]
    if structured := [choice for choice in choices if not isinstance(choice, str)]:
        return structured[0] if len(structured) == 1 else {"one of": structured}
    if "enum" in schema or "const" in schema:
        choices = [str(value) for value in schema.get("enum") or [schema["const"]]]
    elif schema.get("type") == "array":
        item = outline(schema.get("items") or {})
        if not isinstance(item, str):
            return [item]
        choices = [f"list of {item}"]
    text = " | ".join(dict.fromkeys(choices)) or str(schema.get("format") or schema.get("type", "any"))
    limits = "".join(f", {key} {json.dumps(schema[key])}" for key in ("default", "maximum") if schema.get(key))
    return text + limits + (f": {schema['description']}" if "description" in schema else "")


@cache
def apps() -> tuple[str, ...]:
    return tuple(sorted(file.stem for file in SCHEMAS.glob("*.json")))


@cache
def document(app: str) -> Schema:
    found: Schema = json.loads((SCHEMAS / f"{app}.json").read_bytes())
    return found


@cache
def endpoints(app: str) -> dict[str, Endpoint]:
    """By name."""
    info, found = document(app)["info"], {}
    for path, methods in document(app)["paths"].items():
        defaults = {name: id for name, id in info["x-tenant"].items() if f"{{{name}}}" in path}
        for method, described in methods.items():
            template = described.get("servers", document(app)["servers"])[0]["url"] + path.partition("#")[0]
            endpoint = Endpoint(app, info["title"], info["description"], method.upper(), template, described, defaults)
            found[endpoint.name] = endpoint
    return found
