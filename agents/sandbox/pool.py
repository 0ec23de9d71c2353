"""Hands out sandboxes, caps how many are live, and ends the idle ones."""

import asyncio
import hashlib
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agents.sandbox import jail, libraries
from agents.sandbox.backend import Backend
from agents.sandbox.local import LocalBackend
from agents.sandbox.sandbox import Sandbox, as_current
from agents.sandbox.settings import SandboxSettings
from dayshift_guest import files

QUIET_SECONDS = 1.0
"""About twice what it takes to start a kernel and import pandas."""


@dataclass
class _Slot:
    sandbox: Sandbox
    owner: tuple[str, int]
    leased: bool = False
    subagents: int = 0
    timer: asyncio.TimerHandle | None = None
    closing: asyncio.Task[None] | None = None

    @property
    def idle(self) -> bool:
        return not (self.leased or self.subagents or self.closing)


class Sandboxes:
    def __init__(
        self, settings: SandboxSettings, root: Path, installation: str = "", *, unconfined: bool = False
    ) -> None:
        """`installation` keeps the files apart from those of others that use the same Modal app.

        `unconfined` lets code run with no jail where none can start. It is never for a model's code.
        """
        self._installation = installation
        self._settings, self._root, self._unconfined = settings, root, unconfined
        self._backend: Backend | None = None
        self._choosing = asyncio.Lock()
        self._slots: dict[str, _Slot] = {}
        """By thread, the longest idle first."""
        self._changed = asyncio.Event()
        self._withheld: list[str] = []
        self._subagents: dict[Sandbox, str] = {}
        self._subagent_slots = asyncio.Semaphore(settings.max_kernels)
        self._last_offer = -math.inf

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(sandbox.end_kernel() for sandbox in self._subagents))
        await asyncio.gather(*(self._retire(thread) for thread in list(self._slots)))

    async def backend(self) -> str:
        """Where code runs: "local", "modal" or "unconfined". Raises SetupError if it cannot."""
        backend = await self._choose()
        await backend.check()
        return backend.name

    async def rate(self) -> float:
        """Micro-dollars for each second of a live sandbox."""
        return (await self._choose()).rate

    @property
    def idle_seconds(self) -> float:
        """How long a sandbox lives on after its lease ends."""
        name = self._backend.name if self._backend else self._settings.backend
        return self._settings.modal.idle_seconds if name == "modal" else self._settings.idle_seconds

    def lease(
        self, thread: str, *, user: str, generation: int = 0, subagent: str | None = None, spare: bool = False
    ) -> AbstractAsyncContextManager[Sandbox]:
        """Wait for a slot, and for the thread's previous lease to end. No kernel starts yet.

        The kernel is kept for the next lease by the same user and generation. A subagent gets one of
        its own, on the same files, that ends with the lease. A `spare` lease waits for no slot, and is for
        a run that will start no kernel.
        """
        return (
            self._lease(thread, (user, generation), spare)
            if subagent is None
            else self._lease_subagent(thread)
        )

    def warm_if_quiet(self, sandbox: Sandbox) -> None:
        """For a run that may come to need pandas, or may run no code at all.

        While runs begin in quick succession, this machine has no time for work that may be wasted.
        """
        earlier, self._last_offer = self._last_offer, time.monotonic()
        is_remote = self._backend is not None and self._backend.name == "modal"
        if is_remote or self._last_offer - earlier > QUIET_SECONDS:
            sandbox.warm()

    @contextmanager
    def withholding(self, thread: str) -> Iterator[None]:
        """No lease of the thread begins meanwhile."""
        self._withheld.append(thread)
        try:
            yield
        finally:
            self._withheld.remove(thread)
            self._announce()

    async def clear(self, thread: str) -> None:
        """End the thread's kernels and delete its files."""
        if (await self._choose()).name == "modal":  # The thread may have begun in the local jail.
            await asyncio.to_thread(files.remove, self._root / _key(thread))
        await asyncio.gather(
            *(sandbox.end_kernel() for sandbox, home in self._subagents.items() if home == thread)
        )
        slot = self._slots.get(thread)
        if slot and not (slot.idle or slot.closing):
            return await slot.sandbox.clear()
        if slot:
            await asyncio.shield(self._retire(thread))
        sandbox = self._new_sandbox(await self._choose(), thread)
        try:
            return await sandbox.clear()
        finally:
            await _close(sandbox)

    @asynccontextmanager
    async def _lease(self, thread: str, owner: tuple[str, int], spare: bool) -> AsyncIterator[Sandbox]:
        backend = await self._choose()
        while not (slot := self._claim(backend, thread, owner, spare)):
            await self._changed.wait()
        slot.leased = True
        try:
            with as_current(slot.sandbox):
                yield slot.sandbox
        finally:
            slot.leased = False
            self._rest(thread, slot)

    @asynccontextmanager
    async def _lease_subagent(self, thread: str) -> AsyncIterator[Sandbox]:
        backend = await self._choose()
        async with self._subagent_slots:
            slot = self._slots.get(thread)
            if slot and not slot.closing:
                slot.subagents += 1
                sandbox = Sandbox(self._settings, slot.sandbox.workspace, slot.sandbox.libraries)
            else:
                slot, sandbox = None, self._new_sandbox(backend, thread)
            self._subagents[sandbox] = thread
            try:
                with as_current(sandbox):
                    yield sandbox
            finally:
                del self._subagents[sandbox]
                if slot:
                    slot.subagents -= 1
                    self._rest(thread, slot)
                await asyncio.shield(sandbox.end_kernel() if slot else _close(sandbox))

    def _claim(self, backend: Backend, thread: str, owner: tuple[str, int], spare: bool) -> _Slot | None:
        """The thread's slot if it can be had now. Otherwise start making room."""
        if thread in self._withheld:
            return None
        if slot := self._slots.get(thread):
            if slot.owner == owner and not (slot.leased or slot.closing):
                return slot
            if slot.idle:
                self._retire(thread)
        elif spare or len(self._slots) < self._settings.max_kernels:
            self._slots[thread] = _Slot(self._new_sandbox(backend, thread), owner)
            return self._slots[thread]
        elif not any(slot.closing for slot in self._slots.values()):
            for victim in [name for name, slot in self._slots.items() if slot.idle][:1]:
                self._retire(victim)
        return None

    def _rest(self, thread: str, slot: _Slot) -> None:
        if slot.timer:
            slot.timer.cancel()
        if slot.idle:
            self._slots[thread] = self._slots.pop(thread)
            slot.timer = asyncio.get_running_loop().call_later(
                self.idle_seconds, lambda: slot.idle and self._retire(thread)
            )
        self._announce()

    def _retire(self, thread: str) -> asyncio.Task[None]:
        """Close the thread's sandbox in the background. Its slot stays taken until that is done."""

        def free(_: object) -> None:
            del self._slots[thread]
            self._announce()

        slot = self._slots[thread]
        if slot.timer:
            slot.timer.cancel()
        if slot.closing is None:
            slot.closing = asyncio.create_task(_close(slot.sandbox))
            slot.closing.add_done_callback(free)
        return slot.closing

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _new_sandbox(self, backend: Backend, thread: str) -> Sandbox:
        key, added = _key(thread), []
        if backend.name == "modal":
            key, added = _key(self._installation + thread), self._settings.modal.packages
        return Sandbox(self._settings, backend.workspace(key), [*libraries.OFFERED, *added])

    async def _choose(self) -> Backend:
        async with self._choosing:
            self._backend = self._backend or await self._probe()
            return self._backend

    async def _probe(self) -> Backend:
        wanted = self._settings.backend
        problem = None if wanted == "modal" else await jail.problem()
        if wanted == "modal" or (wanted is None and problem and not self._unconfined):
            # Modal's client is slow to import, so only those who may need it pay for that.
            from agents.sandbox import modal, modal_account

            if wanted == "modal" or modal_account.has_credentials():
                return modal.ModalBackend(self._settings)
        return LocalBackend(self._settings, self._root, problem, self._unconfined)


def _key(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]


async def _close(sandbox: Sandbox) -> None:
    await sandbox.end_kernel()
    await sandbox.workspace.close()
