"""Which model to call, and how."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from automationbench.errors import UsageError, unknown

APIS = ("chat_completions", "responses", "anthropic")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
OPENAI_NAME = re.compile(r"(gpt-(?!oss)|o\d|chatgpt|codex)")
SECRET = re.compile(r"(?i)key$|secret|password|authorization|(^|_)token$")


@dataclass(frozen=True)
class Model:
    name: str
    api: str
    base_url: str | None = None
    key: str = field(default="", repr=False)
    key_source: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    reasoning_effort: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    timeout: float = 600
    max_retries: int = 8

    @classmethod
    def configure(
        cls, name: str, *, api: str | None, base_url: str | None, key: str | None, key_var: str | None, **options: Any
    ) -> "Model":
        """Fill in what was left out, and refuse what cannot work before any request is made."""
        api = api or ("anthropic" if name.startswith("claude") else None)
        base_url = base_url or os.environ.get("ANTHROPIC_BASE_URL" if api == "anthropic" else "OPENAI_BASE_URL")
        api = api or ("responses" if OPENAI_NAME.match(name) or not base_url else "chat_completions")
        if api not in APIS:
            raise unknown("API", api, APIS)
        if options.get("reasoning_effort") not in (None, *EFFORTS):
            raise unknown("reasoning effort", options["reasoning_effort"], EFFORTS)
        if base_url and not re.match(r"https?://[\w\[]", base_url):
            raise UsageError("--base-url must start with http:// or https://, as in http://127.0.0.1:8080/v1.")
        if base_url and api == "anthropic":
            base_url = base_url.rstrip("/").removesuffix("/v1")
        variable = key_var or ("ANTHROPIC_API_KEY" if api == "anthropic" else "OPENAI_API_KEY")
        if not re.fullmatch(r"[A-Za-z_]\w{0,39}", variable):
            raise UsageError("--api-key-var takes the name of an environment variable, not the key itself.")
        source, key = ("--api-key", key) if key else (variable, os.environ.get(variable, ""))
        if not key.strip() and (key_var or urlsplit(base_url or "").hostname not in LOOPBACK):
            raise UsageError(
                f"{variable} is not set. Put the API key in it, or name another variable with --api-key-var."
            )
        if not (key.isascii() and key.strip().isprintable()):
            raise UsageError(f"The key in {source} holds characters that no key has. Copy it again.")
        return cls(name, api, base_url, key.strip() or "unused", source, **options)

    def settings(self) -> dict[str, Any]:
        """What a run records and a resume must match. It holds no key, and no port: local servers move."""
        return {
            "model": self.name,
            "api": self.api,
            "host": urlsplit(self.base_url or "").hostname,
            "reasoning_effort": self.reasoning_effort,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "extra_body": _masked(self.extra_body),
        }

    def redact(self, text: str) -> str:
        """Providers echo keys, whole or in part, in their errors."""
        url = urlsplit(self.base_url or "")
        given = [
            self.key,
            url.password,
            url.query,
            *(word for value in self.headers.values() for word in value.split()),
        ]
        for secret in (secret for secret in given if secret and len(secret) > 6):
            text = text.replace(secret, "[redacted]")
        return re.sub(r"\bsk-[\w*.-]{6,}", "[redacted]", text)


def _masked(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: "[redacted]" if SECRET.search(key) else _masked(item) for key, item in value.items()}
    return value
