"""What people see of a run while it works."""

from sqlalchemy import Connection

from agents.budget.ledger import Ledger, cost_in
from agents.driver.script import RUNNING
from agents.durable.steps import Steps
from agents.trace.events import tool_calls_in
from agents.types import Json, Progress, Receipt, Request, View

READING = "Reading the thread"
TRANSIENT = ("Thinking", READING)
"""Titles that the next one replaces."""


class Reporter:
    def __init__(self, outcome_id: str, request: Request, view: View, ledger: Ledger, steps: Steps) -> None:
        self._request, self._view, self._ledger, self._steps = request, view, ledger, steps
        self._shown = Progress(id=outcome_id, run_id=request.id, steps=[], receipt=Receipt())
        self._waiting = ""
        self.is_quiet = False
        """While a run only looks whether its wait is over, its live message stays as it is."""
        steps.on_wait = self.wait

    async def report(self, title: str) -> None:
        self.is_quiet = self.is_quiet and title in (READING, RUNNING)
        await self.update(steps=[*(t for t in self._shown.steps if t not in TRANSIENT), title])

    async def update(self, **changes: list[str]) -> None:
        self.show(**changes, receipt=await self.receipt())

    def show(self, **changes: Json) -> None:
        """`changes` are fields of `Progress`."""
        self._shown = self._shown.model_copy(update=changes)
        self.wait(self._waiting)

    def wait(self, why: str) -> None:
        """Say what the run is waiting for, until this is called with no reason."""
        self._waiting, shown = why, self._shown
        if why:
            shown = shown.model_copy(update={"steps": [*(t for t in shown.steps if t not in TRANSIENT), why]})
        if shown.steps and not self.is_quiet:
            self._view.progress(self._request, shown)

    async def receipt(self) -> Receipt:
        run_id, seconds = self._request.id, self._steps.seconds

        def read(db: Connection) -> Receipt:
            return Receipt(cost=cost_in(db, run_id), seconds=seconds, tool_calls=tool_calls_in(db, run_id))

        return await self._ledger.database.quick_read(read)
