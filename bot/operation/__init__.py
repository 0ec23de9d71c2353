"""What keeps a bot fit to run for years: metrics and retention."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from agents.durable.periodic import Periodic
from agents.types import now
from bot.operation.settings import OperationSettings

if TYPE_CHECKING:
    from agents.runs.parts import Parts


@asynccontextmanager
async def running(settings: OperationSettings, parts: "Parts") -> AsyncIterator[int | None]:
    """Serve metrics and prune, as far as the settings ask. Yields the port of the metrics.

    Enter it while the workflows are launched, and after Slack's port is taken.
    """
    async with AsyncExitStack() as stack:
        port = None
        if settings.metrics_port is not None:
            from bot.operation.metrics import Metrics

            gate, models = parts.gate, {"model": parts.model, "small_model": parts.small_model}
            metrics = Metrics(gate.ledger, gate.switches, models, gate.catalogue.toolsets, list(parts.views))
            port = await stack.enter_async_context(
                metrics.serving(settings.metrics_host, settings.metrics_port)
            )
        if settings.retention_days is not None:
            from bot.operation import retention

            age = timedelta(days=settings.retention_days)
            (await stack.enter_async_context(Periodic())).every(
                retention.EVERY_SECONDS,
                "retention",
                lambda: retention.prune(parts.gate.ledger, parts.sandboxes, parts.files_dir, now() - age),
            )
        yield port
