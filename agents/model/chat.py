"""A model call as a run makes it: hold the worst case, try, settle, and try again within reason."""

import asyncio
import functools
import hashlib
import json
import random
import time
from typing import Any

from agents import endings
from agents.budget.breakers import ProviderBreaker, Switches
from agents.budget.ledger import Hold, Ledger
from agents.budget.prices import Price
from agents.durable.steps import waiting
from agents.endings import Ending, Halt
from agents.model.messages import Prompt
from agents.model.provider import AttemptFailed, Provider, Reply
from agents.model.settings import ModelSettings
from agents.trace.events import Trace
from agents.types import Caller

ATTEMPTS = 3
FEWEST_OUTPUT_TOKENS = 1024
MAX_RETRY_SECONDS = 30
PROVIDER_OVERHEAD = 2000
"""Tokens that a provider adds to a request by itself, at most."""
OVERFLOW = endings.failed(
    "model: context window",
    "This thread no longer fits in the model's context. Say `new` to start afresh; "
    "an admin can lower `model.history_tokens` to prevent this.",
)


class Model:
    def __init__(self, settings: ModelSettings, ledger: Ledger, switches: Switches, trace: Trace) -> None:
        self.settings = settings
        self.provider = Provider(settings)
        self.breaker = ProviderBreaker()
        self.ledger = ledger
        self.switches = switches
        self.trace = trace
        self._slots = asyncio.Semaphore(settings.max_concurrent)
        self._preparing: asyncio.Future[Any] | None = None

    @functools.cached_property
    def price(self) -> Price:
        fixed = self.settings.price
        return Price.fixed(**fixed.model_dump()) if fixed else Price.listed(self.settings.name)

    async def prepare(self) -> None:
        """Load the price and the SDK off the event loop. Raises SetupError if the model cannot be used."""
        if self._preparing is None:
            self._preparing = asyncio.ensure_future(
                asyncio.to_thread(lambda: (self.provider.client(self.settings.max_output_tokens), self.price))
            )
        await asyncio.shield(self._preparing)

    async def ask(self, payer: Caller, prompt: Prompt, purpose: str, max_tokens: int | None = None) -> Reply:
        """Returns a reply that has a stop reason, or halts the run."""
        await self.prepare()
        most = min(max_tokens or self.settings.max_output_tokens, self.settings.max_output_tokens)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return await self._attempt(payer, prompt, purpose, most)
            except AttemptFailed as failure:
                if not failure.retryable or attempt == ATTEMPTS:
                    raise Halt(self._explain(failure, attempt)) from failure
                self.breaker.check()
                backoff = 2**attempt * random.uniform(0.4, 0.6)
                wait = backoff if failure.retry_after is None else failure.retry_after
                await asyncio.sleep(min(wait, MAX_RETRY_SECONDS))
        raise AssertionError("the last attempt returns or halts")

    async def _attempt(self, payer: Caller, prompt: Prompt, purpose: str, most: int) -> Reply:
        with waiting():
            await self._slots.acquire()
        try:
            await self.switches.check(payer.run_id)
            self.breaker.check()
            with waiting():
                hold, max_tokens = await self._hold(payer, prompt, most)
            return await self._spend(payer, prompt, purpose, hold, max_tokens)
        finally:
            self._slots.release()

    async def _hold(self, payer: Caller, prompt: Prompt, most: int) -> tuple[Hold, int]:
        """Hold the worst case, with a shorter reply if that is what the budget allows."""
        bound, fewest = self._input_bound(prompt), min(most, FEWEST_OUTPUT_TOKENS)
        high, low = self.price.worst(bound, most), self.price.worst(bound, fewest)
        seconds = self.settings.timeout_seconds
        hold = await self.ledger.hold(payer, self.settings.name, high, low, seconds=seconds)
        if hold.amount == high:
            return hold, most
        # `low` and `high` are rounded up, so every point on the line between them is affordable.
        return hold, fewest + (most - fewest) * (hold.amount - low) // (high - low)

    async def _spend(self, payer: Caller, prompt: Prompt, purpose: str, hold: Hold, max_tokens: int) -> Reply:
        cost, started = hold.amount, time.monotonic()
        details: dict[str, object] = {"error": "interrupted"}
        try:
            reply = await self.provider.attempt(prompt, max_tokens)
            cost = self.price.of(reply.usage) if reply.usage else cost
            details = {"stop": reply.stop, "usage": reply.usage and reply.usage.model_dump()}
            if reply.stop is None:
                raise AttemptFailed(ValueError("the reply did not say why it ended"))
        except AttemptFailed as failure:
            cost = cost if failure.may_be_billed else 0
            details["error"] = str(failure)
            self.breaker.record(ok=not failure.retryable)
            raise
        finally:
            details |= {"model": self.settings.name, "cost": cost, "seconds": time.monotonic() - started}
            self.trace.add(payer.run_id, "model", purpose=purpose, agent=payer.agent, **details)
            await asyncio.shield(self.ledger.settle(hold, cost))
        self.breaker.record(ok=True)
        if reply.usage and reply.message.origin:
            known = {"prefix": self._digest(prompt), "tokens": reply.usage.input + reply.usage.output}
            message = reply.message.model_copy(
                update={"origin": reply.message.origin.model_copy(update=known)}
            )
            return reply.model_copy(update={"message": message})
        return reply

    def _prefix(self, prompt: Prompt) -> bytes:
        return json.dumps([self.settings.name, prompt.system, prompt.tools], ensure_ascii=False).encode()

    def _digest(self, prompt: Prompt) -> str:
        return hashlib.sha256(self._prefix(prompt)).hexdigest()[:16]

    def _input_bound(self, prompt: Prompt) -> int:
        """The tokens last reported for this conversation, and a token for each byte added since."""
        added, digest = 0, self._digest(prompt)
        for message in reversed(prompt.messages):
            if message.origin and message.origin.prefix == digest:
                return message.origin.tokens + added + 200
            added += message.most_tokens
        return len(self._prefix(prompt)) + added + PROVIDER_OVERHEAD

    def _explain(self, failure: AttemptFailed, attempts: int) -> Ending:
        if failure.overflow:
            return OVERFLOW
        key = self.provider.key_variable or "the provider's key"
        fixes = {401: f"Check {key}.", 403: f"Check {key}.", 404: "Check `model.name` and `model.base_url`."}
        fix = fixes.get(failure.status or 0, "Try again in a minute." if failure.retryable else "")
        tries = f" after {attempts} attempts" if attempts > 1 else ""
        answer = f"The model gave no answer{tries} ({failure}). {fix}".strip()
        return endings.failed(f"model: {failure.status or 'no reply'}", answer)
