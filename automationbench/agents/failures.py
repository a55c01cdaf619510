"""Whose fault a failed request is, and whether to try it again."""

import asyncio
import json
import random
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from automationbench.agents.model import Model
from automationbench.agents.provider import StreamFailed

T = TypeVar("T")

TRANSIENT = frozenset({408, 409, 429, 500, 502, 503, 504, *range(520, 530)})
LIBRARIES = ("openai", "anthropic", "httpx", "httpx2", "httpcore", "httpcore2", "ssl", "anyio")
OVERFLOW = re.compile(
    r"(?i)context_length_exceeded|(prompt|input) is too long|exceeds? (the )?(available )?context"
    r"|maximum (context|model) length|exceed_context_size|exceeds the maximum number of tokens|request_too_large"
)
QUOTA = re.compile(
    r"(?i)insufficient_quota|credit balance|billing_(error|hard_limit)|insufficient credits|usage limits"
)
FILTERED = re.compile(r"(?i)content_filter|content_policy|invalid_prompt|content filtering policy")
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
TRIES_TO_CONNECT = 3


class Ended(Exception):
    """The provider's answer ends the episode, which is graded as it stands."""

    def __init__(self, ending: str) -> None:
        self.ending = ending


class ProviderError(Exception):
    """The provider failed this episode, which is left unscored."""


class Fatal(Exception):
    """Every other episode would fail in the same way, so the run stops."""


class Retrier:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._was_reached = False
        self.has_worked = False
        """Until a turn has succeeded, a refused request is taken for a fault of the set-up."""

    async def __call__(self, request: Callable[[], Awaitable[T]]) -> T:
        attempt = 0
        while True:
            try:
                return await request()
            except Exception as error:
                if not _is_providers(error):
                    raise
                self._judge(error, attempt)
                await asyncio.sleep(_wait(error, attempt))
                attempt += 1

    def _judge(self, error: Exception, attempt: int) -> None:
        """Returns only if the request should be tried again."""
        status, model = getattr(error, "status_code", None), self._model
        said = model.redact(f"{error} {getattr(error, 'code', None) or ''}".strip() or type(error).__name__)[:500]
        is_unreachable = any(type(cause).__name__ in ("ConnectError", "ConnectTimeout") for cause in _causes(error))
        self._was_reached |= self.has_worked or not is_unreachable
        if QUOTA.search(said) or status == 402:
            raise Fatal(f"The provider says that the quota or credit is exhausted: {said}") from None
        # An output limit that no context could hold is the set-up's fault, however it is worded.
        is_misconfigured = not self.has_worked and re.search(r"max_(\w+_)?tokens", said)
        if status != 429 and (OVERFLOW.search(said) or status == 413) and not is_misconfigured:
            raise Ended("context_overflow") from None
        if status not in TRANSIENT and FILTERED.search(said):
            raise Ended("refusal") from None
        if status in (401, 403):
            raise Fatal(f"The provider refused the key in {model.key_source}: {said}") from None
        if status == 404:
            raise Fatal(
                f"The provider does not know the model '{model.name}', or --base-url or --api is wrong: {said}"
            ) from None
        if status not in (None, 200, *TRANSIENT):
            raise (ProviderError if self.has_worked else Fatal)(f"The provider refused the request: {said}") from None
        if not self._was_reached and attempt + 1 >= min(TRIES_TO_CONNECT, model.max_retries + 1):
            raise Fatal(
                f"Nothing answers at {model.settings()['host'] or 'the provider'}. Check --base-url and the network."
            ) from None
        if attempt >= model.max_retries:
            raise ProviderError(f"After {attempt + 1} tries: {said}") from None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _is_providers(error: Exception) -> bool:
    from_library = type(error).__module__.partition(".")[0] in LIBRARIES
    return from_library or isinstance(error, StreamFailed | json.JSONDecodeError | TimeoutError | ConnectionError)


def _wait(error: Exception, attempt: int) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after", "")))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(headers.get("retry-after", "")) - datetime.now(UTC)).total_seconds())
    return min(FIRST_WAIT * 2.0**attempt, LONGEST_WAIT) * random.uniform(0.75, 1)
