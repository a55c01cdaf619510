"""Describes an operation in OpenAPI's terms, from its handler's signature."""

from typing import Any

from simulators.core.manifest import Json
from simulators.core.paging import Paging
from simulators.core.routing import PLACEHOLDER, Operation

CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded"}
POSITIONS = {
    "token": "From the previous page's {next}",
    "offset": "How many records to skip",
    "page": "Page number, from {first}",
    "after_id": "The id of the previous page's last record",
}


def describe(operation: Operation, phrases: str | None) -> Json:
    """Schemas are inlined, so that each operation can be read and indexed alone."""
    app, signature = operation.router.app, operation.signature
    query = _inlined(signature.query.model_json_schema()) if signature.query else {}
    body = _inlined(signature.body.json_schema()) if signature.body else None
    if body is not None and operation.wrapper:
        body = {"type": "object", "properties": {operation.wrapper: body}, "required": [operation.wrapper]}
    if app.merged and body is None and operation.method != "GET" and query:
        query, body = {}, query
    if signature.paging:
        holder = body if body and operation.method != "GET" else query
        holder["properties"] = holder.get("properties", {}) | _paging(signature.paging)
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        | ({"example": app.tenant[name]} if name in app.tenant else {})
        for name, _ in PLACEHOLDER.findall(operation.path)
    ]
    for name, schema in query.get("properties", {}).items():
        parameter = {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        parameters.append(parameter | ({"example": operation.query[name]} if name in operation.query else {}))
    described: Json = {"parameters": parameters, "x-reads": operation.reads}
    if phrases:
        described["x-phrases"] = phrases
    if operation.query:
        described["x-example-query"] = dict(operation.query)
    if body is not None or operation.example is not None:
        is_text = isinstance(operation.example, str)
        content: Json = {"schema": body or {"type": "string" if is_text else "object"}}
        if operation.example is not None:
            content["example"] = operation.example
        described["requestBody"] = {"content": {"text/plain" if is_text else CONTENT_TYPES[app.encoding]: content}}
    if operation.router.origin:
        described["servers"] = [{"url": operation.router.origin}]
    return described


def _paging(paging: Paging) -> Json:
    numeric = paging.style in ("offset", "page")
    about = POSITIONS[paging.style].format(next=paging.next.replace("Link", "Link header"), first=paging.first)
    found: Json = {paging.position: {"type": "integer" if numeric else "string", "description": about}}
    if paging.size:
        found[paging.size] = {"type": "integer", "default": paging.default, "maximum": paging.maximum}
    return found


def _inlined(document: Json) -> Json:
    definitions = document.get("$defs", {})

    def tidy(schema: Any, within: tuple[str, ...]) -> Any:
        if not isinstance(schema, dict):
            return schema
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            target = {"type": "object"} if name in within else definitions[name]
            return tidy(target | {key: value for key, value in schema.items() if key != "$ref"}, (*within, name))
        result = {key: value for key, value in schema.items() if key not in ("title", "$defs", "discriminator")}
        if result.get("default", 0) in (None, "", [], {}):
            del result["default"]
        if "properties" in result:
            result["properties"] = {name: tidy(item, within) for name, item in result["properties"].items()}
        for key in ("items", "additionalProperties"):
            if key in result:
                result[key] = tidy(result[key], within)
        for key in ("anyOf", "oneOf", "prefixItems"):
            if key in result:
                result[key] = [tidy(item, within) for item in result[key] if item != {"type": "null"}]
        choices = result.get("anyOf", [])
        # An optional value is its one type, and a Decimal is a number: that it may be null or text is only noise.
        if len(choices) == 1 or [choice.get("type") for choice in choices] == ["number", "string"]:
            return {**result.pop("anyOf")[0], **result}
        return result

    tidied: Json = tidy(document, ())
    return tidied
