"""Turns a request into a handler's arguments, and refuses by name whatever the handler would not honour."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, create_model

from simulators.core.errors import ApiError
from simulators.core.forms import nest
from simulators.core.http import Request
from simulators.core.manifest import Manifest
from simulators.core.paging import Page, Paging
from simulators.core.world import World

SUPPLIED = ("world", "request", "page", "body")


class Signature:
    def __init__(
        self,
        handler: Callable[..., Any],
        app: Manifest,
        path_names: Sequence[str],
        paging: Paging,
        wrapper: str | None,
        accepts: Sequence[str],
    ) -> None:
        declared = inspect.signature(handler, eval_str=True).parameters
        self._app, self._wrapper = app, wrapper
        self._from_path = [name for name in path_names if name in declared]
        self._wants = {name for name in SUPPLIED if name in declared}
        self.paging = paging if "page" in declared else None
        body = declared.get("body")
        self.body: TypeAdapter[Any] | None = TypeAdapter(body.annotation) if body else None
        fields: dict[str, Any] = {
            name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in declared.items()
            if name not in SUPPLIED and name not in path_names
        }
        config = ConfigDict(alias_generator=app.spelling, coerce_numbers_to_str=True, allow_inf_nan=False)
        self.query: type[BaseModel] | None = create_model("Query", __config__=config, **fields) if fields else None
        known = self.query.model_fields.values() if self.query else ()
        self._takes_list = {str(field.alias): _takes_list(field.annotation) for field in known}
        self._paging_names = [name for name in (paging.position, paging.size) if name] if self.paging else []
        self._names = {*self._takes_list, *self._paging_names}
        self._passed = {*app.ignored, *accepts, app.idempotency} - self._names
        self._by_lower_case = {name.lower(): name for name in (*self._names, *self._passed) if name}

    def bind(self, world: World, request: Request, path_values: Mapping[str, str]) -> dict[str, Any]:
        given, data = self._gather(request)
        arguments: dict[str, Any] = {name: path_values[name] for name in self._from_path}
        if self.paging:
            # A search by POST has its paging in the body.
            found = [given.pop(name, None) or _take(data, name) for name in self._paging_names]
            arguments["page"] = Page(self.paging, request, *found)
        if unknown := sorted(given.keys() - self._names):
            takes = ", ".join(sorted(self._names)) or "no query parameters"
            message = f"Unknown or unsupported parameter: {', '.join(unknown)}. This route takes {takes}."
            raise ApiError(message, reason="unknown_parameter", field=unknown[0])
        if self.query:
            arguments |= self.query.model_validate({name: self._shaped(name, given[name]) for name in given}).__dict__
        if self.body:
            arguments["body"] = self.body.validate_python(self._unwrapped(data))
        elif data:
            message = "This route takes no body" + (": send its parameters in the query." if self._names else ".")
            raise ApiError(message, reason="unknown_parameter", field="body")
        if "world" in self._wants:
            arguments["world"] = world
        if "request" in self._wants:
            arguments["request"] = request
        return arguments

    def _gather(self, request: Request) -> tuple[dict[str, Any], Any]:
        """The query's parameters and the body, less what every route accepts."""
        pairs = request.query
        if self._app.case_blind:
            pairs = [(self._by_lower_case.get(key.lower(), key), value) for key, value in pairs]
        given = nest(pairs, literal=self._names | self._app.ignored) if pairs else {}
        # A handler that takes the request and no body reads the content itself.
        raw = "request" in self._wants and not self.body and not self._app.merged
        data = {} if raw or not request.content else request.data
        if isinstance(data, dict):
            data = nest(data.items(), literal=self._names) if self._app.encoding == "form" else dict(data)
            if self._app.merged or self._app.encoding == "form":
                data = {key: value for key, value in data.items() if key not in self._passed}
        given = {key: value for key, value in given.items() if key not in self._passed}
        if self._app.merged and isinstance(data, dict):
            both = given | {key: value for key, value in data.items() if value is not None or self.body}
            given = {key: value for key, value in both.items() if key in self._names or not self.body}
            data = {key: value for key, value in both.items() if key not in given}
        return given, data

    def _shaped(self, name: str, value: Any) -> Any:
        if self._takes_list[name]:
            return [value] if isinstance(value, str) and not value.startswith("[") else value
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return ",".join(dict.fromkeys(value))
        return value

    def _unwrapped(self, data: Any) -> Any:
        if self._wrapper is None:
            return data
        if not isinstance(data, dict) or self._wrapper not in data:
            message = f'Missing required parameter: {self._wrapper}. Send the body as {{"{self._wrapper}": ...}}.'
            raise ApiError(message, reason="missing", field=self._wrapper)
        if beside := sorted(data.keys() - {self._wrapper} - self._passed):
            message = f"Unknown or unsupported parameter beside {self._wrapper}: {', '.join(beside)}"
            raise ApiError(message, reason="unknown_parameter", field=beside[0])
        return data[self._wrapper]


def _take(data: Any, name: str) -> Any:
    return data.pop(name, None) if isinstance(data, dict) else None


def _takes_list(annotation: Any) -> bool:
    origin = get_origin(annotation)
    if origin in (list, tuple, Sequence):
        return True
    return origin not in (dict, Mapping) and any(_takes_list(argument) for argument in get_args(annotation))
