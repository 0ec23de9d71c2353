"""From a stored conversation to what a provider is sent."""

import hashlib
import json
from typing import TYPE_CHECKING

from agents.model.messages import Message, user
from agents.types import keep_ends

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

RETOLD_CHARACTERS = 6000


def encode(
    messages: list[Message], model: str, prefix: str, *, binds: bool
) -> "tuple[list[BaseMessage], str]":
    """The messages, and a digest of all that precedes the reply.

    A model that `binds` refuses a thought unless the system prompt, the tools and every earlier message are
    as they were when it had it. So a thought goes back only while the digest at its place is unchanged.
    """
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    encoded: list[BaseMessage] = []
    digest = hashlib.sha256(prefix.encode())
    for message in messages:
        origin = message.origin if message.origin and message.origin.model == model else None
        if origin and binds and origin.follows != digest.hexdigest()[:16]:
            origin = None
        calls = [{"id": call.id, "name": call.name, "args": call.arguments} for call in message.calls]
        text = message.text if message.text.strip() else "" if calls else "..."
        if message.role == "tool":
            status = "error" if message.is_error else "success"
            encoded.append(ToolMessage(text, tool_call_id=message.call_id, status=status))
        elif message.role == "assistant":
            blocks, extras = (origin.blocks, origin.extras) if origin else (None, {})
            encoded.append(AIMessage(blocks or text, tool_calls=calls, additional_kwargs=extras))
        elif message.image:
            image = {"type": "image", "base64": message.image, "mime_type": "image/png"}
            encoded.append(HumanMessage([{"type": "text", "text": text}, image]))
        else:
            encoded.append(HumanMessage(text))
        sent = message.role, text, calls, message.call_id, message.is_error, bool(message.image), bool(origin)
        digest.update(repr(sent).encode())
    return encoded, digest.hexdigest()[:16]


def as_repaired(messages: list[Message]) -> list[Message]:
    """What a provider once refused stays retold, so that it is refused only once."""
    repairs = (at for at, message in enumerate(messages) if message.origin and message.origin.repaired)
    last = max(repairs, default=0)
    return [*retold(messages[:last]), *messages[last:]]


def retold(messages: list[Message]) -> list[Message]:
    """The conversation as plain text in alternate turns, which every provider takes.

    Calls are told on the user's side, or the model would learn to write its own calls as text.
    """
    turns: list[Message] = []

    def add(turn: Message) -> None:
        if turns and turns[-1].role == turn.role:
            turn = Message(role=turn.role, text=f"{turns.pop().text}\n\n{turn.text}")
        turns.append(turn)

    for message in messages:
        if message.role == "tool":
            add(user(f"[The result:]\n{keep_ends(message.text, RETOLD_CHARACTERS)}"))
        elif message.image:
            add(user(f"{message.text}\n[The picture could not be shown to you.]"))
        elif message.text.strip():
            add(Message(role=message.role, text=message.text))
        for call in message.calls:
            arguments = keep_ends(json.dumps(call.arguments, ensure_ascii=False), RETOLD_CHARACTERS)
            add(user(f"[You called {call.name} with {arguments}]"))
    return turns
