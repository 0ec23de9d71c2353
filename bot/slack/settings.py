"""The `slack` and `access` sections of dayshift.yaml."""

from typing import Literal

from pydantic import Field, field_validator

from agents.settings import FollowUpMode, Id
from agents.types import Settings


class SlackSettings(Settings):
    mode: Literal["socket", "http"] = "socket"
    """How Slack reaches the bot: over Socket Mode, or by `POST /slack/events`."""
    host: str | None = None
    """The address to listen on. By default 127.0.0.1 in socket mode, and every address in http mode."""
    port: int = Field(default=3000, ge=0, le=65535)
    """The port of `/healthz` and `/slack/events`. With 0, any free port."""
    api_url: str = "https://slack.com/api/"
    """Where Slack's Web API is."""
    follow_ups: FollowUpMode = "requester"
    """Which replies need no mention: answers to a question, or all of the requester's while nobody else
    is in the thread."""

    @field_validator("api_url")
    @classmethod
    def _is_a_base_url(cls, url: str) -> str:
        if not url.startswith(("http://", "https://")):
            raise ValueError("must start with https:// or http://")
        return url.rstrip("/") + "/"


class AccessSettings(Settings):
    admins: list[Id] = Field(default_factory=list)
    """Ids of the people and user groups who may stop any run, add budget and pause. Default: the
    workspace's admins."""
    approvers: list[Id] = Field(default_factory=list)
    """Ids of the people and user groups who may approve writes. By default, the requester."""
    teachers: list[Id] = Field(default_factory=list)
    """Ids of the people and user groups who, like the admins, may approve and remove what the whole
    workspace is taught."""
    guests: bool = False
    """Whether the workspace's guests may use the bot."""
    outsiders: bool = False
    """Whether people from other organisations may use the bot in shared channels."""

    @property
    def people(self) -> list[str]:
        """Every person and user group that it names."""
        return [*self.admins, *self.approvers, *self.teachers]
