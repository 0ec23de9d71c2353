"""What the scripted model reads from its prompt."""

import re
from dataclasses import dataclass

from agents.types import Json
from bot.playground.model import Asked
from bot.playground.model_content import walk

OPENING = re.compile(r"^<(request|task) [^\n]*>\n(.*?)\n</\1>(.*)", re.DOTALL | re.MULTILINE)
NOTE = re.compile(r'^<note id="(\d+)">(.*?)</note>', re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Prompt:
    asked: Asked
    kind: str
    """`request`, or a subagent's `task`."""
    words: str
    """Of the latest request."""
    brief: str
    """What the host put after those words."""
    turns_taken: int
    """Since that request."""

    @classmethod
    def of(cls, asked: Asked) -> "Prompt":
        taken = 0
        for message in reversed(asked.body["messages"]):
            taken += message["role"] == "assistant"
            for block in reversed(list(walk(message["content"]))):
                if message["role"] == "user" and (found := OPENING.search(block.get("text", ""))):
                    return cls(asked, found[1], found[2].strip(), found[3], taken)
        return cls(asked, "request", "", "", taken)

    @property
    def printed(self) -> str:
        """The latest results, without whatever else the prompt says beside them."""
        text = "\n".join(block["text"] for block in walk(self._results) if block["type"] == "text")
        return re.sub(r"\n*</subagent>\n*<subagent.*|</?subagent.*", "", text).strip()

    @property
    def has_failed(self) -> bool:
        return any(result.get("is_error") for result in self._results)

    @property
    def notes(self) -> list[str]:
        """The workspace's notes. The latest word on each one counts, since it may have been removed."""
        return list(dict(NOTE.findall(self.asked.text)).values())

    @property
    def has_file(self) -> bool:
        return '<file path="inputs/' in self.asked.text

    @property
    def was_added_to(self) -> bool:
        return "<added_while_you_work " in self.asked.text.rpartition("</request>")[2]

    @property
    def _results(self) -> list[Json]:
        for message in reversed(self.asked.body["messages"]):
            if results := [block for block in walk(message["content"]) if block["type"] == "tool_result"]:
                return results
        return []
