"""The Web API methods that the local workspace answers. `chat.update` is `chat_update`."""

import asyncio
import json
import re
from decimal import Decimal

from agents.types import Json
from bot.playground.slack import rules
from bot.playground.slack.events import Events
from bot.playground.slack.state import APP, BOT, BOT_USER, TEAM, Channel, Message, Refusal, State

Args = dict[str, Json]

SCOPE_OF = {
    "usergroups.": "usergroups:read",
    "chat.": "chat:write",
    "conversations.history": "channels:history",
    "conversations.replies": "channels:history",
    "conversations.open": "im:write",
    "conversations.join": "channels:join",
    "conversations.": "channels:read",
    "files.info": "files:read",
    "files.": "files:write",
    "reactions.": "reactions:write",
    "users.conversations": "channels:read",
    "users.": "users:read",
}


class Methods:
    def __init__(self, state: State, events: Events) -> None:
        self._state, self._events = state, events

    def call(self, method: str, token: str, args: Args) -> Args:
        state = self._state
        if not re.fullmatch(r"\w+(\.\w+)+", method) or not hasattr(self, name := method.replace(".", "_")):
            raise Refusal("unknown_method")
        if token not in (state.bot_token, state.app_token):
            raise Refusal("invalid_auth" if token else "not_authed")
        if (token == state.app_token) != (method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")
        scope = next((scope for prefix, scope in SCOPE_OF.items() if method.startswith(prefix)), None)
        if scope and scope not in state.scopes:
            raise Refusal("missing_scope", scope)
        return dict(getattr(self, name)(args))

    def auth_test(self, args: Args) -> Args:
        team = {"url": f"{self._state.url}/", "team": "Playground", "team_id": TEAM}
        return team | {"user": "dayshift", "user_id": BOT_USER, "bot_id": BOT}

    def apps_connections_open(self, args: Args) -> Args:
        return {"url": self._events.socket_url()}

    def users_info(self, args: Args) -> Args:
        if args.get("user") not in self._state.users:
            raise Refusal("user_not_found")
        return {"user": self._state.users[args["user"]].wire()}

    def users_list(self, args: Args) -> Args:
        return self._page("members", [u.wire() for u in self._state.users.values() if u.team == TEAM], args)

    def usergroups_list(self, args: Args) -> Args:
        """Members come only when they are asked for, and so do groups that are deactivated."""
        listed = [
            g for g in self._state.groups if _flag(args, "include_disabled") or not g.get("date_delete")
        ]
        if _flag(args, "include_users"):
            return {"usergroups": [group | {"users": list(group.get("users", []))} for group in listed]}
        return {"usergroups": [{k: v for k, v in group.items() if k != "users"} for group in listed]}

    def conversations_info(self, args: Args) -> Args:
        return {"channel": self._channel(args.get("channel"), member=False).wire()}

    def conversations_members(self, args: Args) -> Args:
        return self._page("members", sorted(self._channel(args.get("channel"), member=False).members), args)

    def users_conversations(self, args: Args) -> Args:
        """Unlike `conversations.list`, it does not say `is_member`."""
        self.users_info({"user": (user := args.get("user") or BOT_USER)})
        theirs = [c.wire() for c in self._listed(args) if {user, BOT_USER} <= c.members]
        return self._page(
            "channels", [{k: v for k, v in c.items() if k != "is_member"} for c in theirs], args
        )

    def conversations_list(self, args: Args) -> Args:
        page = self._page("channels", self._listed(args), args)
        return page | {"channels": [channel.wire() for channel in page["channels"]]}

    def _listed(self, args: Args) -> list[Channel]:
        def listed(channel: Channel) -> bool:
            kind = "im" if channel.dm_with else "private_channel" if channel.private else "public_channel"
            seen = not channel.private or BOT_USER in channel.members
            hidden = channel.archived and _flag(args, "exclude_archived")
            return seen and not hidden and kind in args.get("types", "public_channel").split(",")

        return [channel for channel in self._state.channels.values() if listed(channel)]

    def conversations_open(self, args: Args) -> Args:
        self.users_info({"user": args.get("users")})
        return {"channel": self._state.dm(args["users"]).wire()}

    def conversations_join(self, args: Args) -> Args:
        channel = self._channel(args.get("channel"), member=False)
        if channel.private or channel.archived:
            raise Refusal("is_archived" if channel.archived else "method_not_supported_for_channel_type")
        channel.members.add(BOT_USER)
        return {"channel": channel.wire()}

    def conversations_history(self, args: Args) -> Args:
        channel = self._channel(args.get("channel"))
        top = [m for m in self._state.visible(channel.id) if not m.thread_ts and _in_range(m, args)]
        # Given `oldest` alone, the pages run forwards, though each is still newest first.
        forwards = args.get("oldest") and not args.get("latest")
        page = self._page("messages", top if forwards else top[::-1], args)
        newest_first = page["messages"][:: -1 if forwards else 1]
        return page | {"messages": [self._read(m, args) for m in newest_first]}

    def conversations_replies(self, args: Args) -> Args:
        parent = self._message(args.get("channel"), args.get("ts"), "thread_not_found")
        replies = [m for m in self._state.visible(parent.channel) if m.thread_ts == parent.ts]
        page = self._page("messages", [self._read(m, args) for m in replies if _in_range(m, args)], args)
        # The parent leads every page, whatever range was asked for.
        return page | {"messages": [self._read(parent, args), *page["messages"]]}

    def chat_postMessage(self, args: Args) -> Args:
        to = args.get("channel", "")
        channel = self._writable(self._state.dm(to).id if to in self._state.users else to)
        metadata = _metadata(args)
        message = self._state.add_message(
            channel.id, BOT_USER, thread_ts=args.get("thread_ts"), metadata=metadata, **self._content(args)
        )
        self._events.later(self._events.announce(message))
        warning = {"warning": "invalid_metadata_format"} if args.get("metadata") and not metadata else {}
        return {"channel": channel.id, "ts": message.ts, "message": message.wire(metadata=True)} | warning

    def chat_postEphemeral(self, args: Args) -> Args:
        channel = self._writable(args.get("channel"))
        if args.get("user") not in channel.members:
            raise Refusal("user_not_in_channel")
        message = self._state.add_message(
            channel.id,
            BOT_USER,
            thread_ts=args.get("thread_ts"),
            only_for=args["user"],
            **self._content(args),
        )
        return {"message_ts": message.ts}

    def chat_update(self, args: Args) -> Args:
        message = self._message(args.get("channel"), args.get("ts"))
        if message.user.id != BOT_USER:
            raise Refusal("cant_update_message")
        if len(args.get("text", "")) > 4000:
            raise Refusal("msg_too_long")
        content = self._content(args, unfurls=False)
        message.text, message.blocks = content["text"], content["blocks"]
        message.metadata = _metadata(args) or message.metadata
        message.edits += 1
        return {"channel": message.channel, "ts": message.ts}

    def chat_delete(self, args: Args) -> Args:
        message = self._message(args.get("channel"), args.get("ts"))
        if message.user.id != BOT_USER:
            raise Refusal("cant_delete_message")
        self._state.messages.remove(message)
        return {}

    def chat_getPermalink(self, args: Args) -> Args:
        message = self._message(args.get("channel"), args.get("message_ts"))
        return {"permalink": f"{self._state.url}/archives/{message.channel}/p{message.ts.replace('.', '')}"}

    def reactions_add(self, args: Args) -> Args:
        message = self._message(args.get("channel"), args.get("timestamp"))
        if not args.get("name") or args["name"] in message.reactions:
            raise Refusal("already_reacted" if args.get("name") else "invalid_name")
        message.reactions.append(args["name"])
        return {}

    def files_info(self, args: Args) -> Args:
        if args.get("file") not in self._state.files:
            raise Refusal("file_not_found")
        file = self._state.files[args["file"]]
        places: dict[str, list[str]] = {"channels": [], "groups": [], "ims": []}
        for id in sorted({m.channel for m in self._state.messages if file in m.files and not m.deleted}):
            channel = self._state.channels[id]
            if not channel.private or BOT_USER in channel.members:
                places["ims" if channel.dm_with else "groups" if channel.private else "channels"].append(id)
        return {"file": file.wire() | places}

    def files_getUploadURLExternal(self, args: Args) -> Args:
        if not args.get("filename") or int(args.get("length", 0)) < 1:
            raise Refusal("invalid_arguments", "filename and a length above 0 are required")
        file = self._state.add_file(args["filename"], int(args["length"]))
        return {"file_id": file.id, "upload_url": f"{self._state.url}/upload/{file.id}"}

    def files_completeUploadExternal(self, args: Args) -> Args:
        entries = _parsed(args, "files") or []
        if not 1 <= len(entries) <= 10:
            raise Refusal("invalid_arguments", "1 to 10 files are required")
        known = [self._state.files.get(entry.get("id")) for entry in entries]
        files = [file for file in known if file and file.content is not None and not file.completed]
        if len(files) < len(entries):
            raise Refusal("file_not_found")
        channel = self._writable(args["channel_id"]) if args.get("channel_id") else None
        for file, entry in zip(files, entries, strict=True):
            file.completed, file.title = True, entry.get("title", "")
        text = args.get("initial_comment", "")
        self._state.pings += rules.pings(text, [])

        async def share(to: str) -> None:
            await asyncio.sleep(0.05)
            await self._events.announce(
                self._state.add_message(to, BOT_USER, text=text, thread_ts=args.get("thread_ts"), files=files)
            )

        if channel:
            self._events.later(share(channel.id))
        return {"files": [{"id": file.id, "title": file.title} for file in files]}

    def views_open(self, args: Args) -> Args:
        if not (trigger := self._state.triggers.get(args.get("trigger_id", ""))):
            raise Refusal("invalid_trigger_id")
        view = self._view(args, "modal", self._state.new_id("V"))
        trigger.use("expired_trigger_id", "exchanged_trigger_id")
        self._state.modals[trigger.user] = view
        return {"view": view}

    def views_update(self, args: Args) -> Args:
        for user, view in self._state.modals.items():
            if view["id"] == args.get("view_id"):
                if args.get("hash", view["hash"]) != view["hash"]:
                    raise Refusal("hash_conflict")
                self._state.modals[user] = self._view(args, "modal", view["id"])
                return {"view": self._state.modals[user]}
        raise Refusal("not_found")

    def views_publish(self, args: Args) -> Args:
        self.users_info({"user": args.get("user_id")})
        self._state.homes[args["user_id"]] = self._view(args, "home", self._state.new_id("V"))
        return {"view": self._state.homes[args["user_id"]]}

    def respond(self, id: str, args: Args) -> None:
        """A POST to a `response_url`."""
        if not (grant := self._state.response_urls.get(id)):
            raise Refusal("invalid_url")
        if "markdown_text" in args:
            raise Refusal("no_text")
        grant.use("expired_url", "used_url")
        if grant.message and args.get("delete_original"):
            self._state.messages.remove(grant.message)
        elif grant.message and args.get("replace_original", True):
            content = self._content(args, unfurls=False)
            grant.message.text, grant.message.blocks = content["text"], content["blocks"]
        else:
            self.reply(grant.channel, grant.user, args)

    def reply(self, channel: str, user: str, args: Args) -> None:
        """An answer to a command or click. It needs no membership, and is ephemeral by default."""
        only_for = None if args.get("response_type") == "in_channel" else user
        content = self._content(args, unfurls=not only_for)
        self._state.add_message(
            channel, BOT_USER, thread_ts=args.get("thread_ts"), only_for=only_for, **content
        )

    def _content(self, args: Args, *, unfurls: bool = True) -> Args:
        text, blocks = args.get("text") or "", _parsed(args, "blocks") or []
        if "markdown_text" in args:
            if text or blocks:
                raise Refusal("markdown_text_conflict")
            blocks = [{"type": "markdown", "text": args["markdown_text"]}]
        attachments = _parsed(args, "attachments") or []
        if not (text or blocks or attachments):
            raise Refusal("no_text")
        rules.check_message(blocks)
        self._state.pings += rules.pings(text, blocks, link_names=_flag(args, "link_names"))
        if unfurls and (_flag(args, "unfurl_links", True) or _flag(args, "unfurl_media", True)):
            self._state.unfurls += rules.links(text, blocks)
        return {"text": text[:40_000], "blocks": blocks, "attachments": attachments}

    def _view(self, args: Args, kind: str, id: str) -> Args:
        view = _parsed(args, "view")
        rules.check_view(view, kind)
        return {"private_metadata": "", **view, "id": id, "hash": self._state.new_id("H"), "app_id": APP}

    def _channel(self, id: str | None, *, member: bool = True) -> Channel:
        channel = self._state.channels.get(id or "")
        if not channel or (channel.private and BOT_USER not in channel.members):
            raise Refusal("channel_not_found")
        if member and BOT_USER not in channel.members:
            raise Refusal("not_in_channel")
        return channel

    def _writable(self, id: str | None) -> Channel:
        channel = self._channel(id)
        if channel.archived or channel.read_only:
            raise Refusal("is_archived" if channel.archived else "restricted_action")
        return channel

    def _message(self, channel: str | None, ts: str | None, error: str = "message_not_found") -> Message:
        for message in self._state.visible(self._channel(channel).id):
            if message.ts == ts:
                return message
        raise Refusal(error)

    def _read(self, message: Message, args: Args) -> Json:
        shared = self._state.channels[message.channel].shared
        replies = [m.ts for m in self._state.visible(message.channel) if m.thread_ts == message.ts]
        wire = message.wire(metadata=_flag(args, "include_all_metadata"), stubs=shared)
        if not replies:
            return wire
        return wire | {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": max(replies)}

    def _page(self, key: str, items: list[Json], args: Args) -> Args:
        if not re.fullmatch(r"(at:\d+)?", cursor := args.get("cursor") or ""):
            raise Refusal("invalid_cursor")
        start = int(cursor[3:] or 0)
        end = start + min(int(args.get("limit") or 100), self._state.page_size)
        more = end < len(items)
        next_cursor = f"at:{end}" if more else ""
        return {key: items[start:end], "has_more": more, "response_metadata": {"next_cursor": next_cursor}}


def _flag(args: Args, key: str, default: bool = False) -> bool:
    return str(args.get(key, default)).lower() in ("1", "true")


def _parsed(args: Args, key: str) -> Json:
    try:
        return json.loads(args[key]) if isinstance(args.get(key), str) else args.get(key)
    except ValueError:
        raise Refusal("invalid_arguments", f"{key} is not JSON") from None


def _metadata(args: Args) -> Json:
    """Slack drops malformed metadata and posts the message all the same."""
    metadata = _parsed(args, "metadata") or {}
    named = re.fullmatch(r"[\w-]+", metadata.get("event_type", ""))
    return metadata if named and isinstance(metadata.get("event_payload"), dict) else None


def _in_range(message: Message, args: Args) -> bool:
    ts, oldest, latest = (
        Decimal(message.ts),
        Decimal(args.get("oldest") or 0),
        Decimal(args.get("latest") or "inf"),
    )
    return oldest <= ts <= latest if _flag(args, "inclusive") else oldest < ts < latest
