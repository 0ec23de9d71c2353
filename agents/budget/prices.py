"""What a model call costs."""

import math
from decimal import Decimal

import genai_prices
from genai_prices.types import ModelPrice, TieredPrices

from agents.types import Micros, SetupError, Value

SELLERS = {"bedrock": "aws", "vertex": "google"}
"""genai-prices' names for providers that have this word in LangChain's."""


class Usage(Value):
    """Tokens. `input` includes those read from and written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Price:
    def __init__(self, rates: ModelPrice) -> None:
        """The rates are read once: the library's own sum checks them all again on every call."""
        self._input, self._output = rates.input_mtok, rates.output_mtok
        self._cache_read = self._input if rates.cache_read_mtok is None else rates.cache_read_mtok
        self._cache_write = self._input if rates.cache_write_mtok is None else rates.cache_write_mtok
        self._request = rates.requests_kcount

    @classmethod
    def fixed(
        cls, input: float, output: float, cache_read: float | None, cache_write: float | None
    ) -> "Price":
        """From dollars per million tokens."""
        rates = {
            "input_mtok": input,
            "output_mtok": output,
            "cache_read_mtok": input if cache_read is None else cache_read,
            "cache_write_mtok": input * 1.25 if cache_write is None else cache_write,
        }
        return cls(ModelPrice(**{name: Decimal(str(rate)) for name, rate in rates.items()}))

    @classmethod
    def listed(cls, name: str) -> "Price":
        provider, _, model = name.partition(":")
        provider = next((seller for word, seller in SELLERS.items() if word in provider), provider)
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider)
        except LookupError as error:
            raise SetupError(
                f"No price is known for the model {name}, so no budget could hold it. Check the name, or add "
                "`price: {input: 2, output: 10}` (dollars per million tokens; 0 for a local model) "
                "under `model` in dayshift.yaml."
            ) from error
        return cls(found.model_price)

    def of(self, usage: Usage) -> Micros:
        cached = usage.cache_read + usage.cache_write
        sent = max(usage.input, cached)
        counts = [
            (self._input, sent - cached),
            (self._cache_read, usage.cache_read),
            (self._cache_write, usage.cache_write),
            (self._output, usage.output),
            (self._request, 1000),  # Priced by the thousand, not the million.
        ]
        return math.ceil(sum(_rate(price, sent) * count for price, count in counts))

    def worst(self, input: int, output: int) -> Micros:
        """The most that a call can cost, whatever the cache does."""
        plain = Usage(input=input, output=output)
        return max(self.of(plain), self.of(plain.model_copy(update={"cache_write": input})))


def _rate(price: Decimal | TieredPrices | None, sent: int) -> Decimal:
    if isinstance(price, TieredPrices):
        return next((tier.price for tier in reversed(price.tiers) if sent > tier.start), price.base)
    return price or Decimal(0)
