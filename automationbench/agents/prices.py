"""What a request cost. An unknown price is None, never 0."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from automationbench.agents.model import OPENAI_NAME, Model
from automationbench.agents.provider import Usage


@dataclass(frozen=True)
class Prices:
    """The overrides are dollars a token. Cached input costs the same as other input unless it has a price too."""

    model: Model
    input: float | None = None
    output: float | None = None
    cached: float | None = None

    @property
    def are_known(self) -> bool:
        return self.of(Usage()) is not None

    def of(self, usage: Usage | None) -> float | None:
        """Price each request by itself: long-context tiers go by a request's size."""
        if usage is None:
            return None
        if self.input is not None and self.output is not None:
            fresh, cached = (
                usage.input_tokens - usage.cache_read_tokens,
                self.input if self.cached is None else self.cached,
            )
            return fresh * self.input + usage.cache_read_tokens * cached + usage.output_tokens * self.output
        if self._listed_under is not None:
            with suppress(ValueError):
                return self._listed(usage, self._listed_under)
        return None

    @cached_property
    def _listed_under(self) -> dict[str, Any] | None:
        """The provider at the base URL, or else the maker of a closed model. A local open model has no price."""
        name, url = self.model.name, self.model.base_url
        maker = "anthropic" if name.startswith("claude") else "openai" if OPENAI_NAME.match(name) else None
        for provider in ({"provider_api_url": url}, {"provider_id": maker}):
            with suppress(LookupError):
                if all(provider.values()):
                    self._listed(Usage(), provider)
                    return provider
        return None

    def _listed(self, usage: Usage, provider: dict[str, Any]) -> float:
        import genai_prices

        counted = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(genai_prices.calc_price(counted, self.model.name, **provider).total_price)
