"""One request, or a conversation, in the terminal."""

import asyncio
import hashlib
import signal
import sys
import uuid
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from agents.runs.desk import Runs
from agents.sandbox.sandbox import MAX_FILE_BYTES
from agents.types import Outcome, Request, SetupError
from bot.config import Config
from bot.data import exclusive
from bot.names import TERMINAL
from bot.running import running
from bot.terminal import questions
from bot.terminal.view import TerminalView, show, show_json


async def converse(
    config: Config, text: str | None, files: list[Path], name: str | None, *, plan: bool, as_json: bool
) -> int:
    """Returns the exit code."""
    thread, view = f"{TERMINAL}-{name or uuid.uuid4().hex[:12]}", TerminalView(can_ask=not as_json)
    thread = thread.encode(errors="backslashreplace").decode()  # A shell may pass bytes that are not UTF-8.
    lock = hashlib.sha256(thread.encode()).hexdigest()[:16]
    with (
        exclusive(config, lock, f"The thread {name} is in use in another terminal.")
        if name
        else nullcontext()
    ):
        async with running(config, {TERMINAL: view}) as runs:
            session = Session(runs, view, thread, as_json)
            await runs.abandon(thread, "Its terminal was closed.")
            if text is not None:
                return 0 if (await session.ask(text, files, plan=plan)).status == "done" else 1
            print("Ask away. `help` lists the commands, and Ctrl-D leaves.", file=sys.stderr)
            while (line := await questions.read_line("> ")) is not None:
                if line:
                    await session.ask(line, files, plan=plan)
                    files = []
            return 0


@dataclass
class Session:
    runs: Runs
    view: TerminalView
    thread: str
    as_json: bool

    async def ask(self, text: str, files: list[Path], **fields: object) -> Outcome:
        """`fields` are the request's."""
        address = {"files": [str(path.resolve()) for path in files]}
        return await self.submit(self._request(text=text, address=address, **fields))

    async def submit(self, request: Request) -> Outcome:
        for file in map(Path, request.address.get("files", [])):
            if file.stat().st_size > MAX_FILE_BYTES:
                raise SetupError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
        await self.runs.submit(request, tended=False)
        outcome = await self._outcome()
        while outcome.card and not self.as_json and (decision := await questions.decide(outcome.card)):
            if isinstance(decision, str):
                return await self.ask(decision, [])
            decision = decision.model_copy(update={"user": TERMINAL, "admin": True})
            if refusal := await self.runs.decide(outcome.card.id, decision):
                print(refusal, file=sys.stderr)
                if outcome.card.refusal(decision):
                    print("Nobody else can approve it here. Reject it, and ask in Slack.", file=sys.stderr)
            elif (card := await self.runs.card(outcome.card.id)) and not card.decision:
                print(
                    "That counts, and other people must approve too. Ask in Slack for that.", file=sys.stderr
                )
                continue
            if not refusal or await self.runs.is_working(self.thread):
                outcome = await self._outcome()
        return outcome

    async def show_unsent(self, run_id: str) -> None:
        """The writes of a dry run."""
        transcript = await self.runs.transcript(run_id)
        for call in transcript.calls if transcript else []:
            if call.kind == "staged":
                print(f"Not sent: {call.tool} {call.arguments}", file=sys.stderr)

    def _show_wait(self) -> bool:
        """Whether the run has only begun to wait. It goes on by itself, for as long as this process lives."""
        if self.view.outcomes[-1].status != "waiting":
            return False
        outcomes, self.view.outcomes = self.view.outcomes, []
        for outcome in outcomes:
            if not self.as_json:
                show(outcome)
        return True

    def _request(self, **fields: object) -> Request:
        here = {"thread": self.thread, "user": TERMINAL, "channel": TERMINAL, "view": TERMINAL, "admin": True}
        return Request.model_validate({"id": uuid.uuid4().hex[:12], "user_name": "User", **here, **fields})

    async def _outcome(self) -> Outcome:
        """Wait until the thread is quiet, and show what came of it. Ctrl-C means `stop`."""
        loop, interrupted = asyncio.get_running_loop(), asyncio.Event()
        before = signal.getsignal(signal.SIGINT)
        loop.add_signal_handler(signal.SIGINT, interrupted.set)
        try:
            while not self.view.outcomes or await self.runs.is_working(self.thread) or self._show_wait():
                if interrupted.is_set():
                    interrupted.clear()
                    await self.runs.submit(self._request(text="stop"), tended=False)
                await asyncio.sleep(0.05)
        finally:
            loop.remove_signal_handler(signal.SIGINT)
            signal.signal(signal.SIGINT, before)
        outcomes, self.view.outcomes = self.view.outcomes, []
        for outcome in outcomes[-1:] if self.as_json else outcomes:
            (show_json if self.as_json else show)(outcome)
        return outcomes[-1]
