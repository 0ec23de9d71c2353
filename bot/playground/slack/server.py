"""The local workspace's HTTP routes, and the faults that can be laid in their way."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from aiohttp import web

from agents.types import Json
from bot.playground.loopback import no_browsers
from bot.playground.slack.events import Events
from bot.playground.slack.methods import Args, Methods
from bot.playground.slack.state import Refusal, State

TAKES_JSON = ("chat.", "views.", "reactions.", "auth.", "apps.", "conversations.open", "conversations.join")


@dataclass
class Fault:
    """`how` is `delay`, `429`, `500`, `drop_before`, `drop_after`, or the name of a Slack error."""

    method: str
    """A glob of API methods. `upload` and `download` move a file's bytes; `handshake` opens a socket."""
    how: str
    times: float = 1
    """How many more calls it will hit. Set it to 0 to end the fault."""
    seconds: float = 1
    """The delay, or the 429's Retry-After."""
    when: Callable[[Args], object] = lambda args: True
    until: float = math.inf
    """When it ends by itself, by `time.monotonic`."""


@dataclass
class Call:
    method: str
    args: Args
    error: str | None = None


class Server:
    def __init__(self, state: State, events: Events) -> None:
        self.methods = Methods(state, events)
        self.faults: list[Fault] = []
        self.calls: list[Call] = []
        self._state, self._events = state, events
        self.app = web.Application(client_max_size=2**30, middlewares=[no_browsers])
        self.app.add_routes(
            [
                web.route("*", "/api/{method}", self._api),
                web.get("/link/{ticket}", self._handshake),
                web.post("/upload/{id}", self._upload),
                web.get("/files/{id}/download", self._download),
                web.post("/respond/{id}", self._respond),
            ]
        )

    async def _api(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        args: Args = dict(request.query)
        if request.content_type != "application/json":
            args |= await request.post()
        elif request.can_read_body and method.startswith((*TAKES_JSON, "files.complete")):
            args |= await request.json()
        token = _bearer(request) or args.get("token", "")
        args.pop("token", None)
        scopes = {"x-oauth-scopes": ",".join(sorted(self._state.scopes))}
        return await self._serve(
            request,
            Call(method, args),
            lambda: web.json_response({"ok": True} | self.methods.call(method, token, args), headers=scopes),
        )

    async def _handshake(self, request: web.Request) -> web.StreamResponse:
        """A socket's address is spent by the first try, even one that fails."""
        self.calls.append(call := Call("handshake", dict(request.match_info)))
        if fault := self._fault_for(call):
            call.error = fault.how
            self._events.tickets.discard(call.args["ticket"])
        return await self._events.accept(request)

    async def _upload(self, request: web.Request) -> web.Response:
        file, content = self._state.files.get(request.match_info["id"]), await request.read()

        def store() -> web.Response:
            if not file or file.completed or len(content) != file.size:
                return web.Response(status=400, text="Bad upload")
            file.content = content
            return web.Response(text=f"OK - {file.size}")

        return await self._serve(request, Call("upload", dict(request.match_info)), store)

    async def _download(self, request: web.Request) -> web.Response:
        def fetch() -> web.Response:
            if _bearer(request) != self._state.bot_token or "files:read" not in self._state.scopes:
                return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")
            if not (file := self._state.files.get(request.match_info["id"])):
                return web.Response(status=404)
            if file.moved_to:
                return web.Response(status=302, headers={"Location": file.moved_to})
            return web.Response(body=file.content, content_type=file.served_as or file.wire()["mimetype"])

        return await self._serve(request, Call("download", dict(request.match_info)), fetch)

    async def _respond(self, request: web.Request) -> web.Response:
        args = await request.json()

        def respond() -> web.Response:
            self.methods.respond(request.match_info["id"], args)
            return web.Response(text="ok")

        return await self._serve(request, Call("respond", args), respond)

    async def _serve(
        self, request: web.Request, call: Call, effect: Callable[[], web.Response]
    ) -> web.Response:
        self.calls.append(call)
        fault = self._fault_for(call)
        try:
            match fault.how if fault else None:
                case None:
                    return effect()
                case "delay" if fault:
                    await asyncio.sleep(fault.seconds)
                    return effect()
                case "429" if fault:
                    call.error = "ratelimited"
                    wait = {"Retry-After": f"{fault.seconds:g}"}
                    return web.json_response({"ok": False, "error": call.error}, status=429, headers=wait)
                case "500":
                    call.error = "500"
                    return web.Response(status=500, text="<h1>Server error</h1>", content_type="text/html")
                case "drop_before" | "drop_after" as how:
                    call.error = how
                    if request.transport:
                        request.transport.abort()
                    return effect() if how == "drop_after" else web.Response()
                case error:
                    raise Refusal(str(error))
        except Refusal as refusal:
            call.error = refusal.error
            body: Json = {"ok": False, "error": refusal.error}
            if refusal.error == "missing_scope":
                body["needed"] = refusal.detail
            elif refusal.detail:
                body["response_metadata"] = {"messages": [f"[ERROR] {refusal.detail}"]}
            return web.json_response(body, status=200 if "." in call.method else 400)

    def _fault_for(self, call: Call) -> Fault | None:
        for fault in self.faults:
            lasts = fault.times > 0 and time.monotonic() < fault.until
            if lasts and fnmatchcase(call.method, fault.method) and fault.when(call.args):
                fault.times -= 1
                return fault
        return None


def _bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")
