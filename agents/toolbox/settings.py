"""The `mcpServers` and `tools` sections of dayshift.yaml."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from agents.budget.settings import Dollars
from agents.settings import Id
from agents.types import Settings

TRANSPORTS = {"stdio": "command", "http": "url", "streamablehttp": "url"}


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _whole(url: str | None) -> str | None:
    if url is not None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("write the whole address, starting with https:// or http://")
    return url


def _check_glob(glob: str) -> str:
    if "." not in glob and "*" not in glob:
        raise ValueError(f'this matches no tool, as names are server.tool. Write "{glob}.*" or "*.{glob}"')
    return glob


Text = Annotated[str, BeforeValidator(_as_text)]
Glob = Annotated[str, AfterValidator(_check_glob)]


class OAuthSettings(Settings):
    """For a server that takes a sign-in. It needs `DAYSHIFT_SECRET_KEY`."""

    identity: Literal["shared", "personal"] = "shared"
    """One account for everyone, or each person's own, which works only in their DM."""
    client_id: Text | None = None
    """Of a client that you registered. Default: Dayshift registers itself."""
    client_secret: Text | None = Field(default=None, repr=False)
    """That client's secret, if it has one."""
    issuer: str | None = None
    """The authorization server. Needed with `client_id`, and for one at a private address."""
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"
    """With `client_credentials` the client is the account, and nobody signs in."""
    scopes: list[str] | None = None
    """Default: those that the server suggests."""
    redirect_uri: str | None = None
    """Where the browser ends up. Nothing needs to listen there. Default: an address on 127.0.0.1."""
    client_metadata_url: str | None = None
    """A Client ID Metadata Document that you publish, used in place of registering."""
    authorization_params: dict[str, Text] = Field(default_factory=dict)
    """Added to the sign-in link, such as Google's `access_type: offline`."""

    @field_validator("issuer", "redirect_uri", "client_metadata_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        return _whole(url)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.client_id and not self.issuer:
            raise ValueError(
                "`client_id` needs `issuer`, the authorization server that it is registered with, "
                "so that its secret goes nowhere else"
            )
        if self.client_secret and not self.client_id:
            raise ValueError("`client_secret` needs `client_id`")
        if self.grant == "client_credentials" and not (self.client_secret and self.identity == "shared"):
            raise ValueError("`client_credentials` needs `client_id`, `client_secret` and `identity: shared`")
        return self


class McpServerSettings(Settings):
    """Give `command` for a server that Dayshift starts, or `url` for one that speaks streamable HTTP."""

    command: str | None = None
    """The program to start."""
    args: list[Text] = Field(default_factory=list)
    """Its arguments."""
    env: dict[str, Text] = Field(default_factory=dict, repr=False)
    """The program gets these and a few basics such as PATH, and none of the bot's other variables."""
    cwd: Path | None = None
    """Default: the folder of dayshift.yaml."""
    url: str | None = Field(default=None, repr=False)
    """The address of a running server."""
    headers: dict[str, Text] = Field(default_factory=dict, repr=False)
    """Sent with every request to `url`."""
    oauth: OAuthSettings | None = None
    timeout_seconds: PositiveFloat = 60
    """How long one call may take."""
    unwrap: bool = False
    """Ignore structured content that only repeats the content blocks, as FastMCP 1 sends."""
    notes: str = Field(default="", max_length=2000)
    """What the model should know of this server. It comes with the server's tools."""
    resources: bool = False
    """Offer its resources, as the reads `list_resources` and `read_resource`."""
    disabled: bool = False
    """Keep the entry but do not connect."""

    @model_validator(mode="before")
    @classmethod
    def _accept_transport_keys(cls, entry: Any) -> Any:
        """Other MCP clients name the transport. Here it follows from `command` or `url`."""
        if not isinstance(entry, dict):
            return entry
        for key in entry.keys() & {"type", "transport"}:
            kind = "".join(filter(str.isalpha, str(entry[key]).lower()))
            if kind == "sse":
                raise ValueError(
                    "the legacy SSE transport is not supported. Use the server's streamable HTTP "
                    f"address, which usually ends in /mcp, and remove `{key}`"
                )
            if kind not in TRANSPORTS:
                raise ValueError(f"`{key}` must be stdio or http, or left out")
            if not entry.get(TRANSPORTS[kind]):
                raise ValueError(f"`{key}: {entry[key]}` needs `{TRANSPORTS[kind]}`")
        return {key: value for key, value in entry.items() if key not in ("type", "transport")}

    @field_validator("cwd")
    @classmethod
    def _with_home(cls, cwd: Path | None) -> Path | None:
        return cwd.expanduser() if cwd and cwd.parts[:1] == ("~",) else cwd

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        return _whole(url)

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        headers = {name: value.strip() for name, value in headers.items()}
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ValueError(f"the value of {name} must be one line of ASCII text")
        return headers

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` (a program to start) or `url` (a running server)")
        if self.url and (self.args or self.env or self.cwd):
            raise ValueError("`args`, `env` and `cwd` go with `command`. With `url`, use `headers`")
        if self.command and self.headers:
            raise ValueError("`headers` go with `url`. With `command`, use `env`")
        if self.oauth and not self.url:
            raise ValueError("`oauth` goes with `url`. With `command`, pass a credential in `env`")
        if self.oauth and "authorization" in map(str.lower, self.headers):
            raise ValueError("`oauth` sends the Authorization header itself. Remove one of the two")
        if self.oauth and not re.match(
            r"(?i)https:|http://(localhost|127\.0\.0\.1|\[::1\])([:/]|$)", self.url or ""
        ):
            raise ValueError("with `oauth`, `url` must start with https://, as tokens are sent to it")
        return self


class ToolRule(Settings):
    """What holds for the tools that a glob matches. For each key, the last rule that sets it wins."""

    effect: Literal["read", "write", "deny"] | None = None
    """Default: read if the server marks the tool read-only, otherwise write."""
    channels: list[Id] | None = None
    """Ids of the only channels where the tool may be used."""
    users: list[Id] | None = None
    """Ids of the only people who may use it."""
    approvers: list[Id] | None = None
    """Ids of the people who may approve its writes."""
    callers: list[Literal["code", "direct"]] | None = None
    """Whether it may be called from code, directly by the model, or both."""
    price: Dollars | None = None
    """Dollars for each call, counted against the budgets."""
