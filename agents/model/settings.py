from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from agents.types import Settings


class PriceSettings(Settings):
    """Dollars per million tokens."""

    input: NonNegativeFloat
    """For tokens sent."""
    output: NonNegativeFloat
    """For tokens written."""
    cache_read: NonNegativeFloat | None = None
    """Default: the input price."""
    cache_write: NonNegativeFloat | None = None
    """Default: 1.25 times the input price."""


class ModelSettings(Settings):
    name: str = "anthropic:claude-sonnet-5-5"
    """Any LangChain `provider:model`."""
    base_url: str | None = None
    """For a proxy or a local server."""
    max_output_tokens: PositiveInt = 8192
    """For one reply. Lowered when the budget is short."""
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How hard the model thinks: `low`, `medium`, `high` and so on. Sent only if it is known to accept it."""
    price: PriceSettings | None = None
    """Default: from genai-prices. A model with no price does not run."""
    timeout_seconds: PositiveFloat = 300
    """For one attempt at a call."""
    outage_seconds: NonNegativeFloat = 900
    """How long a run waits for a provider that is failing."""
    max_concurrent: PositiveInt = 16
    """Calls in flight from one process. More wait their turn."""
    history_tokens: int = Field(default=50_000, ge=500)
    """Past about this size, a thread's older turns are replaced by a summary."""
