"""Serves the page, and turns what is done on it into acts in the local workspace."""

import html
import mimetypes
import secrets
import shlex
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import Environment, FileSystemLoader

from agents.types import Json
from bot.playground.loopback import is_named_as_local, served
from bot.playground.page.markup import Texts
from bot.playground.slack import rules
from bot.playground.slack.state import BOT_USER, Message
from bot.playground.stops import INCIDENT
from bot.playground.tour import Tour
from bot.slack.markdown import escape

HERE = Path(__file__).parent
PAGE_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)
FILE_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
MAX_MB = 100


@asynccontextmanager
async def open_page(tour: Tour, notes: list[str], port: int | socket.socket = 0) -> AsyncIterator[str]:
    """Yields the page's address, which holds its token."""
    page = Page(tour, notes)
    async with served(page.app, port) as url:
        yield f"{url}/{page.token}/"


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    own = f"http://{request.host}"
    origin = request.headers.get("Origin", own if request.method == "GET" else None)
    if not is_named_as_local(request) or origin != own:
        raise web.HTTPForbidden(text="Other pages may not use the playground.")
    try:
        response = await handler(request)
    except web.HTTPNotFound:
        raise web.HTTPNotFound(text="Open the whole address that `dayshift demo` printed.") from None
    except web.HTTPRequestEntityTooLarge:
        raise web.HTTPBadRequest(text=f"Attach at most {MAX_MB} MB at a time.") from None
    except (LookupError, ValueError) as error:
        gone = isinstance(error, LookupError)
        raise web.HTTPBadRequest(text="That is no longer there." if gone else str(error)) from None
    response.headers.setdefault("Content-Security-Policy", PAGE_POLICY)
    response.headers.update({"Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"})
    return response


class Page:
    def __init__(self, tour: Tour, notes: list[str]) -> None:
        self._tour, self._workspace, self._state = tour, tour.workspace, tour.workspace.state
        self.token = secrets.token_urlsafe(16)
        # A file can learn its own address, so that must not hold the token which drives the bot.
        files = f"/{secrets.token_urlsafe(16)}"
        self._stops: dict[str, str] = {}
        """The title of the step of the tour that each place shows."""
        self._templates = Environment(
            loader=FileSystemLoader(HERE), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.globals.update(texts=Texts(self._state), files=files, notes=notes)
        self._templates.globals.update(stops=tour.stops, incident=tour.monitor and INCIDENT)
        self.app = web.Application(client_max_size=MAX_MB * 2**20, middlewares=[_guard])
        self.app.add_routes(
            [
                web.get(f"/{self.token}/{{name:|page\\.css|page\\.js}}", self._asset),
                web.get(f"/{self.token}/view", self._view),
                web.post(f"/{self.token}/say", self._say),
                web.post(f"/{self.token}/act", self._act),
                web.get(f"{files}/{{id}}/{{name:.*}}", self._file),
            ]
        )

    async def _asset(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(HERE / (request.match_info["name"] or "page.html"))

    async def _file(self, request: web.Request) -> web.Response:
        file = self._state.files[request.match_info["id"]]
        kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        if kind.startswith("text/"):
            kind = f"{'text/html' if kind == 'text/html' else 'text/plain'}; charset=utf-8"
        headers = {
            "Content-Type": kind,
            "Content-Security-Policy": FILE_POLICY,
            "Content-Disposition": f"inline; filename*=UTF-8''{quote(file.name, errors='replace')}",
        }
        return web.Response(body=file.content, headers=headers)

    async def _view(self, request: web.Request) -> web.Response:
        """The HTML of each part of the page. A place is `home`, a channel's id, or that and `/ts`."""
        state, user, place = self._state, request.query["user"], request.query["place"]
        channels = [c for c in state.channels.values() if not c.dm_with] + [state.dm(user)]
        id, _, ts = place.partition("/")
        here = [m for m in state.messages if m.channel == id and m.only_for in (None, user)]
        here = [m for m in here if not m.is_spent_progress]
        ts = next((m.thread_ts or m.ts for m in here if m.ts == ts), ts)
        channel = next((channel for channel in channels if channel.id == id), None)
        parts: Json = self._templates.get_template("parts.j2").make_module(
            {"user": user, "place": place, "channel": channel, "thread": ts, "here": here}
        )
        if channel:
            shown = [m for m in here if (ts in (m.ts, m.thread_ts) if ts else not m.thread_ts)]
            items = [parts.message(message) for message in shown] or [parts.welcome()]
        else:
            items = [parts.home(state.homes.get(user))]
        people = [person for person in state.users.values() if not person.bot_id]
        regions = {
            "nav": [parts.nav(channels)],
            "who": [parts.who(people)],
            "head": [parts.head(*self._tour.steps.get(self._stops.get(place, ""), (0, None)))],
            "log": items,
            "modal": [self._pointed(parts.modal(view, channels))] if (view := state.modals.get(user)) else [],
        }
        return web.json_response(regions)

    def _pointed(self, modal: str) -> str:
        """Details names a command, which would look for the run among the user's own."""
        if self._tour.config_file is None:
            return modal
        option = html.escape(shlex.quote(str(self._tour.config_file)))
        return str(modal).replace("<code>dayshift runs show ", f"<code>dayshift --config {option} runs show ")

    async def _say(self, request: web.Request) -> web.Response:
        """Answers with the place to show next."""
        form = await request.post()
        user, place, text = (str(form[key]) for key in ("user", "place", "text"))
        id, _, ts = place.partition("/")
        channel, text = self._state.channels[id], escape(text.strip().replace("\r\n", "\n"))
        uploads = [field for field in form.getall("file", []) if isinstance(field, web.FileField)]
        files = {Path(upload.filename).name: upload.file.read() for upload in uploads}
        if not (text or files):
            raise ValueError("Type a message, or attach a file.")
        self._stops.pop(id, None)
        text = Texts(self._state).with_ids(text)
        if text.startswith("/"):
            if ts or files:
                raise ValueError("As in Slack, a slash command takes no file and does not work in a thread.")
            first = await self._workspace.thread_from(text, user=user, channel=id)
            return web.json_response({"place": _place(first) if first else place})
        thread = self._message(ts) if ts else None
        said = await self._workspace.say(text, user=user, channel=id, thread=thread, files=files)
        opens_thread = f"<@{BOT_USER}>" in text and not channel.dm_with
        return web.json_response({"place": _place(said) if opens_thread else place})

    async def _act(self, request: web.Request) -> web.Response:
        act, workspace, answer = await request.json(), self._workspace, dict[str, Json]()
        user = self._state.users[act["user"]].id
        match act["do"]:
            case "stop":
                _, step = self._tour.steps[act["title"]]
                _, _, ts = act["place"].partition("/")
                first = await self._tour.begin(step, user, self._message(ts) if ts else None)
                answer["place"] = _place(first) if first else await self._tour.channel(step, user)
                self._stops[answer["place"]] = step.title
            case "press":
                message, wanted = self._message(act["ts"]), (act["action"], act["value"])
                found = [
                    n for n in rules.nodes(message.blocks) if (n.get("action_id"), n.get("value")) == wanted
                ]
                await workspace.press(message, found[0], user=user)
            case "choose":
                await self._choose(user, act["field"], act["option"])
            case "submit":
                answer = await self._submit(user, act["values"], act["place"])
            case "close":
                self._state.modals.pop(user, None)
            case "home":
                await workspace.open_home(user)
        return web.json_response(answer)

    async def _choose(self, user: str, field: str, label: str) -> None:
        """A menu that asks for it tells the bot of each choice, before its form is submitted."""
        view = self._state.modals[user]
        menu = {block.get("block_id"): block for block in view["blocks"]}[field]["element"]
        option = {option["text"]["text"]: option for option in menu["options"]}[label]
        await self._workspace.press(view, menu | {"block_id": field, "selected_option": option}, user=user)

    async def _submit(self, user: str, filled: dict[str, list[str]], place: str) -> dict[str, Json]:
        """A form that starts a run leads to its thread, and the tour's hint goes along."""
        inputs = [block for block in self._state.modals[user]["blocks"] if block["type"] == "input"]
        values = {
            block["label"]["text"]: _given(block, filled.get(block["block_id"], [])) for block in inputs
        }
        earlier = len(self._state.messages)
        delivery = await self._workspace.submit(values, user=user)
        answer = {"errors": (delivery.reply or {}).get("errors")}
        for message in self._state.messages[earlier:]:
            if message.kind == "dayshift_request" and not message.thread_ts:
                answer["place"] = _place(message)
                self._stops[_place(message)] = self._stops.pop(place, "")
        return answer

    def _message(self, ts: str) -> Message:
        return {message.ts: message for message in self._state.messages}[ts]


def _place(message: Message) -> str:
    return f"{message.channel}/{message.thread_ts or message.ts}"


def _given(block: Json, values: list[str]) -> Json:
    takes_many = block["element"]["type"] in ("checkboxes", "multi_static_select")
    return values if takes_many else next(filter(None, values), None)
