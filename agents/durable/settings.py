"""The `replicas` section of dayshift.yaml."""

from pydantic import Field

from agents.types import Settings


class ReplicaSettings(Settings):
    drain_seconds: float = Field(default=20, ge=0, le=86_400)
    """How long `serve` lets its runs go on after SIGTERM, before it hands them over."""
    dead_after_seconds: float = Field(default=30, ge=3, le=3600)
    """How long a replica on Postgres may be silent before the others take over its runs."""
