"""Refusals, in no vendor's shape yet: each app's manifest renders them."""

from typing import Any, Literal

from pydantic import ValidationError

Reason = Literal[
    "invalid",
    "missing",
    "unknown_parameter",
    "malformed",
    "not_found",
    "no_route",
    "unauthorized",
    "forbidden",
    "conflict",
    "rate_limited",
    "unavailable",
]


class ApiError(Exception):
    """Raising one undoes everything that the call wrote.

    `code` is the vendor's own error code, where a rule knows it; otherwise the manifest picks one from `reason`.
    `details` carries whatever else the manifest's renderer wants.
    """

    def __init__(
        self,
        message: str,
        *,
        status: int = 400,
        reason: Reason = "invalid",
        code: str | None = None,
        field: str | None = None,
        **details: Any,
    ) -> None:
        super().__init__(message)
        # Messages quote the caller's input, which can be long.
        self.message = message if len(message) <= 700 else message[:700] + "…"
        self.status, self.reason, self.code, self.field, self.details = status, reason, code, field, details


class NotFound(ApiError):
    def __init__(self, noun: str, id: str, *, field: str | None = None) -> None:
        """With `field`, the id came from that field of the request and not from its URL."""
        super().__init__(
            f"No such {noun}: '{id}'", status=404 if field is None else 400, reason="not_found", field=field
        )
        self.noun, self.id = noun, id


def invalid_input(error: ValidationError) -> ApiError:
    """Word pydantic's findings so that a caller can mend its request."""
    problems: dict[str, tuple[Reason, str]] = {}
    for found in error.errors(include_url=False, include_input=False):
        # A union adds the name of each type that it tried to the location.
        path = [str(step) for step in found["loc"] if "[" not in str(step)[1:] or len(found["loc"]) == 1]
        field = ".".join(path) or "body"
        if found["type"] == "missing":
            problems.setdefault(field, ("missing", f"Missing required parameter: {field}"))
        elif found["type"] == "extra_forbidden":
            problems.setdefault(field, ("unknown_parameter", f"Unknown or unsupported parameter: {field}"))
        else:
            why = "it must be an object" if found["type"] == "model_type" else found["msg"]
            problems.setdefault(field, ("invalid", f"Invalid {field}: {why.removeprefix('Value error, ')}"))
    field, (reason, _) = next(iter(problems.items()))
    return ApiError("; ".join(message for _, message in list(problems.values())[:4]), reason=reason, field=field)
