"""A conversation as Dayshift stores it. The format is our own, so it outlives library upgrades."""

import json
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from agents.secrets import redact
from agents.types import Json, Value
from agents.types.audience import EVERYONE, Audience, Reader, ToolAudience, may_read

IMAGE_TOKENS = 5000
"""More than any provider charges for a picture of the size that `view_image` sends."""
LEFT_OUT = "[This result is left out. Call again if you need it.]"
"""Providers refuse a call whose result is empty."""


def _sendable(value: Json) -> Json:
    """Half an emoji or a NaN cannot be put in a request, and would fail every later turn of its thread."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {_sendable(key): _sendable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_sendable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


SENDABLE = BeforeValidator(_sendable)


class Call(Value):
    id: str
    name: str
    arguments: Annotated[dict[str, Json], SENDABLE]


class Origin(Value):
    """What is known of the request that an assistant message answered."""

    model: str
    blocks: Annotated[list[Json] | None, SENDABLE] = None
    """The provider's own content, with its signed thinking. Sent back only to the same model."""
    extras: Annotated[dict[str, Json], SENDABLE] = Field(default_factory=dict)
    """What came beside the content and goes back with it, such as `reasoning_content`."""
    follows: str = ""
    """A digest of all that was sent before the message."""
    repaired: bool = False
    """Whether the provider refused the messages before this one, and took them as plain text."""
    prefix: str = ""
    """A digest of the system prompt and tools. Empty once the history before it has changed."""
    tokens: int = 0
    """Input and output together, as reported."""


PartOrigin = Literal[
    "conversation", "workspace notes", "channel notes", "tool hints", "skill hints", "past runs"
]


class Part(Value):
    """A stretch of a message. A history outlasts its speaker, and the next may not be allowed all of it."""

    origin: PartOrigin
    text: Annotated[str, SENDABLE]
    audience: Audience = EVERYONE
    notes: Annotated[dict[str, str], SENDABLE] = Field(default_factory=dict)
    """Those that it shows. One that it withdraws has no text."""


class Message(Value):
    role: Literal["user", "assistant", "tool"]
    text: Annotated[str, SENDABLE] = ""
    calls: list[Call] = Field(default_factory=list)
    call_id: str | None = None
    is_error: bool = False
    image: str | None = None
    """A PNG, in base64."""
    pinned: bool = False
    """Kept word for word when the turns around it are summarised."""
    origin: Origin | None = None
    parts: list[Part] = Field(default_factory=list)
    """What `text` is made of, where the host has added to what was said."""

    def keeping(self, is_kept: Callable[[Part], bool]) -> "Message":
        kept = [part for part in self.parts if is_kept(part)]
        if len(kept) == len(self.parts):
            return self
        return self.model_copy(update={"parts": kept, "text": _joined(kept) if kept else LEFT_OUT})

    def read_by(self, reader: Reader, of_tool: ToolAudience | None = None) -> "Message":
        return self.keeping(lambda part: may_read(reader, part.audience, of_tool))

    @property
    def most_tokens(self) -> int:
        """No tokenizer makes more than one token of a byte."""
        said = json.dumps([self.text, [call.model_dump() for call in self.calls]], ensure_ascii=False)
        blocks = json.dumps(self.origin.blocks, ensure_ascii=False) if self.origin else ""
        extras = json.dumps(self.origin.extras) if self.origin and self.origin.extras else ""
        size = max(len(said.encode()), len(blocks.encode())) + len(extras)
        return size + 50 + (IMAGE_TOKENS if self.image else 0)


def user(text: str, added: Sequence[Part] = ()) -> Message:
    """`added` is what the host puts before the text."""
    if not added:
        return Message(role="user", text=text)
    parts = [*added, Part(origin="conversation", text=text)]
    return Message(role="user", text=_joined(parts), parts=parts)


def _joined(parts: Sequence[Part]) -> str:
    return "\n".join(part.text for part in parts)


def result(call: Call, text: str, *, is_error: bool = False, audience: Audience = EVERYONE) -> Message:
    """With an `audience`, the result tells of tools, and is taken from a later speaker as hints are."""
    parts = [] if audience == EVERYONE else [Part(origin="tool hints", text=text, audience=audience)]
    return Message(role="tool", call_id=call.id, text=text, is_error=is_error, parts=parts)


class PromptPrefix(Value):
    """What precedes the messages. A change would lose the cache and the model's thoughts."""

    system: Annotated[str, SENDABLE]
    actions: list[str]


class Prompt(Value):
    system: Annotated[str, SENDABLE]
    messages: list[Message]
    tools: list[dict[str, Json]] = Field(default_factory=list)
    """Each with a name, a description and an input_schema."""
    effort: str | None = None
    """In place of `model.effort`."""
    repaired: bool = False
    """Whether to send the messages as plain text."""

    @cached_property
    def tools_json(self) -> str:
        return json.dumps(self.tools, ensure_ascii=False)

    @property
    def prefix(self) -> str:
        return self.system + self.tools_json

    @property
    def has_history(self) -> bool:
        return len(self.messages) > 1

    def without_secrets(self) -> "Prompt":
        """What the model itself wrote goes back as it was, since its signed thoughts are bound to it."""
        texts = [self.system, *("" if message.origin else message.text for message in self.messages)]
        if (masked := redact(texts)) is texts:
            return self
        messages = [
            message if message.origin else message.model_copy(update={"text": text})
            for message, text in zip(self.messages, masked[1:], strict=True)
        ]
        return self.model_copy(update={"system": masked[0], "messages": messages})
