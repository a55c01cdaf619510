"""The options that choose a model, for `run` and `submit`."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from automationbench.cli.options import option
from automationbench.errors import UsageError

if TYPE_CHECKING:
    from automationbench.agents.loop import Budget, ModelAgent

PANEL = "Model"
DEAREST_TOKEN = 0.01

Name = Annotated[str | None, option(help="The model's name at its provider.", panel=PANEL)]
Api = Annotated[str | None, option(help="chat_completions, responses or anthropic. Default: by name.", panel=PANEL)]
BaseUrl = Annotated[str | None, option(help="A compatible server, such as http://127.0.0.1:8080/v1.", panel=PANEL)]
KeyVar = Annotated[str | None, option(help="The environment variable that holds the key.", panel=PANEL)]
Key = Annotated[str | None, option(help="The key itself. Your shell's history will keep it.", panel=PANEL)]
Effort = Annotated[str | None, option(help="none, minimal, low, medium, high, xhigh or max.", panel=PANEL)]
Temperature = Annotated[float | None, option(help="Default: the provider's.", panel=PANEL, min=0)]
MaxTokens = Annotated[int | None, option(help="Output tokens a turn.", panel=PANEL, min=1)]
Timeout = Annotated[float, option(help="Seconds of silence before a request is tried again.", panel=PANEL, min=0.01)]
MaxRetries = Annotated[int, option(help="Retries of a failed request.", panel=PANEL, min=0)]
Headers = Annotated[list[str] | None, option(help="NAME=VALUE, or a JSON object. May be repeated.", panel=PANEL)]
ExtraBody = Annotated[str | None, option(help="A JSON object to merge into each request.", panel=PANEL)]
InputCost = Annotated[float | None, option(help="Dollars an input token, such as 3e-6.", panel=PANEL, min=0)]
OutputCost = Annotated[float | None, option(help="Dollars an output token.", panel=PANEL, min=0)]
CachedCost = Annotated[float | None, option(help="Dollars an input token read from cache.", panel=PANEL, min=0)]


def agent(given: Mapping[str, Any], budget: "Budget") -> "ModelAgent":
    """From a command's parameters, which are named as the flags are."""
    from automationbench.agents.loop import ModelAgent
    from automationbench.agents.model import Model
    from automationbench.agents.prices import Prices

    model = Model.configure(
        given["model"],
        key=given.get("api_key"),
        key_var=given["api_key_var"],
        headers=_headers(given["headers"] or []),
        extra_body=_json_object("--extra-body", given["extra_body"] or "{}"),
        reasoning_effort=given["reasoning_effort"] and given["reasoning_effort"].lower(),
        **{name: given[name] for name in ("api", "base_url", "temperature", "max_tokens", "timeout", "max_retries")},
    )
    prices = Prices(model, *_overrides(given["input_cost"], given["output_cost"], given["cached_cost"]))
    if budget.cap is not None and not prices.are_known:
        raise UsageError(f"--max-cost needs a price for {model.name}. Give --input-cost and --output-cost.")
    return ModelAgent(model, prices, budget)


def _json_object(flag: str, text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except ValueError as error:
        raise UsageError(f"{flag} is not valid JSON: {error}") from None
    if not isinstance(found, dict):
        raise UsageError(f"{flag} must be a JSON object.")
    return found


def _headers(given: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        if text.lstrip().startswith("{"):
            found |= {name: str(value) for name, value in _json_object("--headers", text).items()}
        elif pair := re.fullmatch(r"\s*([\w-]+)\s*[=:]\s*(.*?)\s*", text):
            found[pair[1]] = pair[2]
        else:
            raise UsageError("--headers takes NAME=VALUE or a JSON object.")
    if not all(f"{name}{value}".isascii() and f"{name}{value}".isprintable() for name, value in found.items()):
        raise UsageError("--headers may hold only printable ASCII.")
    return found


def _overrides(*costs: float | None) -> tuple[float | None, ...]:
    if any(cost is not None for cost in costs) and None in costs[:2]:
        raise UsageError("Give --input-cost and --output-cost together.")
    if any(cost and cost > DEAREST_TOKEN for cost in costs):
        raise UsageError("Costs are dollars a token: for $3 a million tokens, give 3e-6.")
    return costs
