"""The local workspace as its people use it: talk, click, run a command, and look at what came back."""

import asyncio
import copy
import math
import re
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar

import aiohttp

from agents.types import Json
from bot.playground.loopback import served
from bot.playground.slack import render, rules
from bot.playground.slack.events import Delivery, Events
from bot.playground.slack.server import Call, Fault, Server
from bot.playground.slack.state import APP, BOT_USER, TEAM, Channel, File, Message, State, User

T = TypeVar("T")

ANA, BEN, ADMIN, GENERAL = "U0ANA", "U0BEN", "U0ADMIN", "C0GENERAL"
"""Every workspace starts with two members, an admin and one public channel."""


@asynccontextmanager
async def open_workspace(port: int = 0) -> AsyncIterator["Workspace"]:
    async with aiohttp.ClientSession() as session:
        workspace = Workspace(session)
        async with served(workspace.server.app, port) as workspace.state.url:
            try:
                yield workspace
            finally:
                await workspace.events.close()


class Workspace:
    """People and channels are named by their ids. Acting returns once the app has acked, or failed to."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self.state = State()
        self.events = Events(self.state, session)
        self.server = Server(self.state, self.events)
        self.add_channel("general")
        self.add_user("Ana")
        self.add_user("Ben")
        self.add_user("Admin", admin=True)

    @property
    def api_url(self) -> str:
        return f"{self.state.url}/api/"

    @property
    def environ(self) -> dict[str, str]:
        return {
            "SLACK_BOT_TOKEN": self.state.bot_token,
            "SLACK_APP_TOKEN": self.state.app_token,
            "SLACK_SIGNING_SECRET": self.state.signing_secret,
        }

    def add_user(
        self,
        name: str,
        *,
        admin: bool = False,
        guest: bool = False,
        outsider: bool = False,
        app: bool = False,
    ) -> str:
        """Someone new, who is in every public channel."""
        id, team = _id("U", name), "T0ELSEWHERE" if outsider else TEAM
        self.state.users[id] = User(id, name, admin, guest, team, bot_id=_id("B", name) if app else None)
        for channel in self.state.channels.values():
            if not channel.private:
                channel.members.add(id)
        return id

    def add_channel(self, name: str, *, private: bool = False, shared: bool = False, bot: bool = True) -> str:
        """A channel that everyone so far is in; the bot too, unless `bot` is false."""
        id, members = _id("C", name), set(self.state.users) - (set() if bot else {BOT_USER})
        self.state.channels[id] = Channel(id, name, members, private, shared)
        return id

    def set_group(self, handle: str, *members: str) -> str:
        """Make a user group, or give one other members."""
        id = _id("S", handle)
        others = [group for group in self.state.groups if group["id"] != id]
        self.state.groups[:] = [*others, {"id": id, "handle": handle, "name": handle, "users": list(members)}]
        return id

    def fail(self, method: str, how: str, **options: Json) -> Fault:
        """Make the next call of `method` go wrong. See Fault for the ways and the options."""
        self.server.faults.append(Fault(method, how, **options))
        return self.server.faults[-1]

    def refuse(self, error: str = "invalid_auth", seconds: float = math.inf) -> Fault:
        """Answer every Web API call with `error`, for that long or until the fault's `times` is set to 0."""
        return self.fail("*.*", error, times=math.inf, until=time.monotonic() + seconds)

    async def say(
        self,
        text: str,
        *,
        user: str = ANA,
        channel: str = GENERAL,
        thread: Message | None = None,
        files: Mapping[str, bytes] | None = None,
        **content: Json,
    ) -> Message:
        """Post `text`, which is in Slack's markup. `content` may hold blocks and attachments."""
        message = self.state.add_message(
            thread.channel if thread else channel,
            user,
            text=text,
            thread_ts=thread and (thread.thread_ts or thread.ts),
            files=[self.state.add_file(name, len(data), data) for name, data in (files or {}).items()],
            **content,
        )
        await self.events.announce(message)
        return message

    async def mention(self, text: str, **where: Json) -> Message:
        return await self.say(f"<@{BOT_USER}> {text}".strip(), **where)

    async def dm(self, text: str, *, user: str = ANA, **where: Json) -> Message:
        return await self.say(text, user=user, channel=self.state.dm(user).id, **where)

    async def edit(self, message: Message, text: str) -> None:
        before = message.wire()
        message.text, message.edited_at = text, f"{time.time():.6f}"
        await self.events.announce_change(message, before, is_edit=True)

    async def unfurl(self, message: Message, preview: str) -> None:
        """Add a link's preview, as Slack does a moment after the post."""
        before = message.wire()
        message.attachments = [*message.attachments, {"text": preview}]
        await self.events.announce_change(message, before, is_edit=False)

    async def delete(self, message: Message) -> None:
        before = message.wire()
        message.deleted = any(m.thread_ts == message.ts for m in self.state.visible(message.channel))
        if not message.deleted:
            self.state.messages.remove(message)
        await self.events.announce_deletion(message, before)

    async def command(self, line: str, *, user: str = ANA, channel: str = GENERAL) -> Delivery:
        """Run a slash command, such as `/report weekly`."""
        command, _, text = line.partition(" ")
        delivery = await self.events.send(
            {
                "command": command,
                "text": text,
                "team_id": TEAM,
                "api_app_id": APP,
                "channel_id": channel,
                "channel_name": self.state.channels[channel].name,
                "user_id": user,
                "user_name": self.state.users[user].name,
                "trigger_id": self.state.trigger(user),
                "response_url": self.state.response_url(user, channel),
            }
        )
        if delivery.reply:
            self.server.methods.reply(channel, user, delivery.reply)
        return delivery

    async def thread_from(self, line: str, *, user: str = ANA, channel: str = GENERAL) -> Message | None:
        """Run a slash command, and return the post under which it started a run, if it did."""
        earlier = len(self.state.messages)
        await self.command(line, user=user, channel=channel)
        return next((m for m in self.state.messages[earlier:] if m.kind == "dayshift_request"), None)

    async def click(self, label: str, on: Message | None = None, *, user: str = ANA) -> Delivery:
        """Click a button, once there is one: on the given message, else the newest that `user` sees."""

        def find() -> tuple[Json, Json] | None:
            views = [] if on else [self.state.modals.get(user), self.state.homes.get(user)]
            messages = [on] if on else [m for m in self.state.messages[::-1] if m.only_for in (None, user)]
            for place in [*views[:1], *messages, *views[1:]]:
                for block in place.blocks if isinstance(place, Message) else (place or {}).get("blocks", []):
                    for node in rules.nodes(block):
                        if node.get("type") == "button" and node["text"]["text"] == label:
                            return place, {"block_id": block.get("block_id", "auto"), **node}
            return None

        return await self.press(*await self.until(find, f"a button labelled {label}"), user=user)

    async def press(self, place: Message | Json, button: Json, *, user: str = ANA) -> Delivery:
        """Click this very button, on a message or a view."""
        payload = self._interaction("block_actions", user)
        payload["actions"] = [button | {"action_ts": f"{time.time():.6f}"}]
        if not isinstance(place, Message):
            container = {"type": "view", "view_id": place["id"]}
            return await self.events.send(payload | {"container": container, "view": place})
        container = {"type": "message", "message_ts": place.ts, "channel_id": place.channel}
        payload |= {
            "container": container | {"is_ephemeral": bool(place.only_for)},
            "channel": {"id": place.channel, "name": self.state.channels[place.channel].name},
            "response_url": self.state.response_url(user, place.channel, place),
        }
        if place.thread_ts:
            payload["container"]["thread_ts"] = place.thread_ts
        if not place.only_for:
            payload["message"] = place.wire(metadata=True)
        return await self.events.send(payload)

    async def modal(self, user: str = ANA) -> Json:
        return await self.until(lambda: self.state.modals.get(user), "a modal")

    async def submit(self, values: Mapping[str, Json] | None = None, *, user: str = ANA) -> Delivery:
        """Fill in the open modal's inputs, named by label, and submit it. Choose options by label too."""
        view, values = await self.modal(user), values or {}
        inputs = [block for block in view["blocks"] if block["type"] == "input"]
        if unknown := set(values) - {block["label"]["text"] for block in inputs}:
            raise LookupError(f"The modal has no input labelled {unknown}:\n{render.blocks(view)}")
        filled = {
            block.get("block_id", f"auto{number}"): _filled(block, values.get(block["label"]["text"]))
            for number, block in enumerate(inputs)
        }
        payload = self._interaction("view_submission", user) | {"view": view | {"state": {"values": filled}}}
        delivery = await self.events.send(payload)
        action = (delivery.reply or {}).get("response_action")
        if action in ("update", "push"):
            self.server.methods.views_update({"view_id": view["id"], "view": delivery.reply["view"]})
        elif delivery.acked and action != "errors" and self.state.modals.get(user) is view:
            del self.state.modals[user]
        return delivery

    async def open_home(self, user: str = ANA) -> Delivery:
        event = {"type": "app_home_opened", "user": user, "channel": self.state.dm(user).id, "tab": "home"}
        return await self.events.publish(event)

    async def replay(self, payload: Json, attempt: int = 0) -> Delivery:
        """Send a raw payload. The addresses that the app might call back are pointed at this workspace."""
        payload = copy.deepcopy(payload)
        for node in rules.nodes(payload):
            if "response_url" in node:
                node["response_url"] = self.state.response_url(ANA, GENERAL)
            for key in {"url_private", "url_private_download"} & set(node):
                node[key] = f"{self.state.url}/files/{node.get('id')}/download"
        return await self.events.send(payload, attempt)

    def thread(self, message: Message) -> list[Message]:
        """The conversation that `message` is in, ephemeral messages included."""
        here = [m for m in self.state.messages if m.channel == message.channel]
        if self.state.channels[message.channel].dm_with and not message.thread_ts:
            return [m for m in here if not m.thread_ts]
        return [m for m in here if (message.thread_ts or message.ts) in (m.ts, m.thread_ts)]

    def replies(self, message: Message, kind: str | None = None) -> list[Message]:
        """The bot's messages after `message` in its conversation. `kind` is such as `answer`."""
        after = [m for m in self.thread(message) if m.ts > message.ts and m.user.id == BOT_USER]
        return [m for m in after if kind is None or m.kind == f"dayshift_{kind}"]

    async def answer(self, message: Message, seconds: float = 30) -> Message:
        """The first answer after `message`, once there is one."""
        return (await self.until(lambda: self.replies(message, "answer"), "an answer", seconds))[0]

    async def card(self, message: Message, number: int = 1) -> Message:
        """The first card after `message`, or a later one, once it is there."""
        return (await self.until(lambda: self.replies(message, "card")[number - 1 :], "a card"))[0]

    def files(self, message: Message) -> list[File]:
        """What the bot uploaded after `message`. Files are shared a moment after the answer."""
        return [file for reply in self.replies(message) for file in reply.files]

    def ephemerals(self, user: str = ANA) -> list[Message]:
        return [m for m in self.state.messages if m.only_for == user]

    def calls(self, method: str) -> list[Call]:
        return [call for call in self.server.calls if call.method == method]

    def render(self, message: Message) -> str:
        return render.transcript(self.thread(message), self.state)

    async def until(self, look: Callable[[], T | None], what: str = "a condition", seconds: float = 30) -> T:
        """Wait for `look` to give something true, and return it."""
        deadline = time.monotonic() + seconds
        while not (found := look()):
            if time.monotonic() > deadline:
                seen = render.transcript(self.state.messages[-20:], self.state)
                raise TimeoutError(f"Waited {seconds:g}s for {what}. The workspace shows:\n{seen}")
            await asyncio.sleep(0.02)
        return found

    def _interaction(self, kind: str, user: str) -> dict[str, Json]:
        person = self.state.users[user]
        return {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "playground"},
            "user": {"id": user, "username": person.name, "team_id": person.team},
            "trigger_id": self.state.trigger(user),
        }


def _id(prefix: str, name: str) -> str:
    return f"{prefix}0{re.sub(r'[^A-Z0-9]', '', name.upper())}"


def _filled(block: Json, value: Json) -> Json:
    """An input's state as Slack reports it, from what was typed or chosen, else from its initial value."""
    element = block["element"]
    kind, options = element["type"], {o["text"]["text"]: o for o in element.get("options", [])}
    if kind in ("checkboxes", "multi_static_select"):
        key, given = "selected_options", None if value is None else [options[label] for label in value]
    elif options:
        key, given = "selected_option", value and options[value]
    elif kind.endswith(("picker", "_select")):
        key, given = "selected_" + re.sub(r"picker|s_select", "", kind), value
    else:
        key, given = "value", value
    if given is None:
        given = element.get(f"initial_{key.removeprefix('selected_')}", [] if key.endswith("s") else None)
    if not given and not block.get("optional"):
        raise ValueError(f"{block['label']['text']} must be filled in.")
    return {element.get("action_id", "auto"): {"type": kind, key: given}}
