"""Starts the health checks, the metrics and retention, and hands each what it needs."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

from agents.durable.periodic import Periodic
from agents.runs.parts import Parts
from agents.types import now
from bot.http import Server
from bot.operation import health, retention
from bot.operation.metrics import Metrics
from bot.operation.settings import OperationSettings


@asynccontextmanager
async def running(
    settings: OperationSettings, parts: Parts, http: Server | None = None
) -> AsyncIterator[int | None]:
    """Add health checks to `http`; serve metrics and prune as the settings ask. Yields the metrics' port.

    Enter it while the workflows are launched, and after Slack's port is taken.
    """
    async with AsyncExitStack() as stack:
        periodic = await stack.enter_async_context(Periodic())
        writes = health.WriteCheck(parts.records.database)
        periodic.every(health.WRITE_SECONDS, "the database's write check", writes.attempt)
        if http:
            http.checks |= {"database": writes.problem, "jobs": health.stalled_jobs}
        port = None
        if settings.metrics_port is not None:
            models = {"model": parts.model, "small_model": parts.small_model}
            metrics = Metrics(
                parts.ledger, parts.switches, models, parts.gate.catalogue.toolsets, list(parts.views), writes
            )
            port = await stack.enter_async_context(
                metrics.serving(settings.metrics_host, settings.metrics_port)
            )
        if settings.retention_days is not None:
            age = timedelta(days=settings.retention_days)
            periodic.every(
                retention.EVERY_SECONDS,
                "retention",
                lambda: retention.prune(parts.ledger, parts.sandboxes, parts.files_dir, now() - age),
            )
        yield port
