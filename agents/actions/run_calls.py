"""The host's end of `tools.run`, as far as it is the same for a cell and a script."""

from dataclasses import dataclass

from pydantic import ValidationError, validate_call

from agents.actions.base import RunContext
from agents.secrets import redact
from agents.types import Json, ToolError, placeholders

PREFIX = "run:"
MAX_STATUS = 1000
ONLY_SCRIPTS = {
    "wait": "A cell cannot pause. End it, and call your `wait` tool.",
    "look": "A cell cannot pause. End it, and call your `wait` tool with `until`.",
    "approve": "A cell cannot pause. Call propose_plan, or just make the writes.",
}


@dataclass
class RunCalls:
    context: RunContext
    status_line: str | None = None
    """What the code last gave to `status`."""

    async def answer(self, name: str, arguments: dict[str, Json]) -> Json:
        what = name.removeprefix(PREFIX)
        if not (method := getattr(self, f"_on_{what}", None)):
            raise ToolError(ONLY_SCRIPTS.get(what, f"The host has no {name}."))
        try:
            return await validate_call(method)(**arguments)
        except ValidationError as error:
            wrong = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            raise ToolError(f"Wrong arguments for tools.run: {wrong}") from None

    async def _on_status(self, text: str) -> None:
        self._keep_status(text)
        self.context.show_status(self.status_line or "")

    def _keep_status(self, text: str) -> None:
        text = placeholders.readable(redact(text[: 10 * MAX_STATUS]), {}).strip()
        self.status_line = text if len(text) <= MAX_STATUS else f"{text[: MAX_STATUS - 1]}…"
