"""The way in: check the secrets, take the port, and listen over Socket Mode or HTTP."""

import asyncio
import errno
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import aiohttp
from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from agents.types import Json, SetupError
from bot.http import Server
from bot.slack.outbox import Outbox, Refused, ShutOut, Unreachable
from bot.slack.people import Identity, People
from bot.slack.settings import AccessSettings, SlackSettings
from bot.slack.view import SlackView

WHERE = {
    "SLACK_BOT_TOKEN": "the Bot User OAuth Token (xoxb-...), under OAuth & Permissions",
    "SLACK_APP_TOKEN": "an app-level token (xapp-...) with connections:write, under Basic Information",
    "SLACK_SIGNING_SECRET": "the Signing Secret, under Basic Information",
}
CONNECT_SECONDS = 30
PING_SECONDS = 10
"""Also the pause before a failed handshake is tried again."""


@asynccontextmanager
async def connect(
    settings: SlackSettings, access: AccessSettings, environ: Mapping[str, str]
) -> AsyncIterator["Slack"]:
    """Raises SetupError for a missing or wrong secret, a busy port or an address that does not answer."""
    needed = ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN" if settings.mode == "socket" else "SLACK_SIGNING_SECRET"]
    token, secret = (environ.get(name, "").strip() for name in needed)
    if missing := [name for name, value in zip(needed, (token, secret), strict=True) if not value]:
        raise SetupError("\n".join(f"{name} is not set. {_fix(name)}" for name in missing))
    for name, value in zip(needed, (token, secret), strict=True):
        if not (value.isascii() and value.isprintable()):
            raise SetupError(f"{name} holds characters that no Slack secret has. {_fix(name)}")
    # A pooled connection that has gone stale would turn a plain call into one of unknown fate.
    connector = aiohttp.TCPConnector(force_close=True)
    async with AsyncExitStack() as stack:
        session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(30))
        await stack.enter_async_context(session)
        client = AsyncWebClient(token, settings.api_url, session=session, retry_handlers=[])
        if URL(settings.api_url).host in ("127.0.0.1", "localhost", "::1"):
            client.proxy = None  # The SDK takes a proxy from the environment and ignores NO_PROXY.
        outbox = Outbox(client, session)
        stack.push_async_callback(outbox.close)
        auth = await _check(outbox, "SLACK_BOT_TOKEN", "auth.test")
        if not auth.get("bot_id"):
            raise SetupError(f"SLACK_BOT_TOKEN is not a bot's token. {_fix('SLACK_BOT_TOKEN')}")
        site = auth.get("url", Identity.site).rstrip("/")
        me = Identity(auth["user_id"], auth["bot_id"], auth["team_id"], auth.get("enterprise_id"), site)
        slack = Slack(settings, secret, outbox, People(outbox, me, access))
        host = settings.host or ("0.0.0.0" if settings.mode == "http" else "127.0.0.1")
        await stack.enter_async_context(slack.http.serving(host, partial(_no_port, host, settings.port)))
        yield slack


class Slack:
    def __init__(self, settings: SlackSettings, secret: str, outbox: Outbox, people: People) -> None:
        self.outbox, self.people = outbox, people
        self.view = SlackView(outbox, people)
        self.http = Server(settings.port)
        self.http.checks["slack"] = self._problem
        self.http.route("GET", "/healthz", self.http.health)
        if settings.mode == "http":
            self.http.route("POST", "/slack/events", self._events)
        self._settings, self._secret = settings, secret
        self._app: AsyncApp | None = None
        self._socket_client: SocketModeClient | None = None

    @property
    def port(self) -> int:
        return self.http.port

    @asynccontextmanager
    async def receive(self, *listeners: Callable[[AsyncApp], None]) -> AsyncIterator[None]:
        """Take requests, clicks and commands until the block ends. The view works before and after."""
        app = self._bolt()
        for register in listeners:
            register(app)
        async with AsyncExitStack() as stack:
            if self._settings.mode == "socket":
                await stack.enter_async_context(self._socket(app))
            self._app = app
            try:
                yield
            finally:
                self._app = None

    def _bolt(self) -> AsyncApp:
        me, client = self.people.me, self.outbox.client

        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=me.enterprise,
                team_id=me.team,
                bot_user_id=me.user,
                bot_id=me.bot,
                bot_token=client.token,
            )

        # Bolt's own check calls auth.test on the first event, and acks that event when the call fails.
        # It warns that it leaves the client's token unused, which is the intent.
        logger = logging.getLogger(__name__)
        logger.addFilter(_not_about_the_token)
        http = self._settings.mode == "http"
        return AsyncApp(
            name="dayshift",
            logger=logger,
            client=client,
            authorize=authorize,
            signing_secret=self._secret if http else "",
            request_verification_enabled=http,
            process_before_response=True,
        )

    @asynccontextmanager
    async def _socket(self, app: AsyncApp) -> AsyncIterator[None]:
        # Left to itself, the SDK would try a wrong token for ever.
        opened = await _check(self.outbox, "SLACK_APP_TOKEN", "apps.connections.open", app_token=self._secret)
        client = self._socket_client = AsyncSocketModeHandler(
            app, self._secret, ping_interval=PING_SECONDS
        ).client
        client.wss_uri, client.proxy = opened["url"], self.outbox.client.proxy

        async def spend_address(*_: object) -> None:
            """It is good for one handshake. The SDK would try it for ever, but asks anew when it has none."""
            client.wss_uri = None

        handshakes = aiohttp.TraceConfig()
        handshakes.on_request_start.append(spend_address)
        await client.aiohttp_client_session.close()
        client.aiohttp_client_session = aiohttp.ClientSession(
            trace_configs=[handshakes], timeout=aiohttp.ClientTimeout(CONNECT_SECONDS)
        )
        try:
            try:
                await asyncio.wait_for(client.connect(), CONNECT_SECONDS)  # type: ignore[no-untyped-call]
            except TimeoutError:
                raise SetupError(
                    "Slack's socket did not open. Allow WebSockets out, or use `slack.mode: http`."
                ) from None
            yield
        finally:
            await client.close()  # type: ignore[no-untyped-call]

    async def _problem(self) -> str | None:
        if self._app and self._socket_client and not await self._socket_client.is_connected():
            return "the socket is down"
        return None if self._app else "not listening"

    async def _events(self, request: web.Request) -> web.Response:
        if not (app := self._app):
            return web.Response(status=503, text="not ready")
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError):
            # Bolt parses the body before it checks the signature.
            return web.Response(status=400, text="not a request from Slack")
        return await to_aiohttp_response(await app.async_dispatch(parsed))


async def _check(outbox: Outbox, name: str, method: str, **args: Json) -> Json:
    try:
        return await outbox.call(method, retry_seconds=65 if name == "SLACK_APP_TOKEN" else 5, **args)
    except (Refused, ShutOut) as error:
        raise SetupError(f"Slack refused {name} ({error.code}). {_fix(name)}") from None
    except Unreachable as error:
        where = outbox.client.base_url
        raise SetupError(
            f"Cannot reach Slack at {where} ({error}). Check the network and `slack.api_url`."
        ) from None


def _no_port(host: str, port: int, error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        return f"Port {port} is in use. Stop what is using it, or set another `slack.port`."
    return f"Cannot listen on {host}:{port} ({error}). Check `slack.host` and `slack.port`."


def _fix(name: str) -> str:
    return (
        f"In the environment or .env, set it to {WHERE[name]} in your app's settings at api.slack.com/apps."
    )


def _not_about_the_token(record: logging.LogRecord) -> bool:
    return not any(words in record.getMessage() for words in ("will be ignored", "will be unused"))
