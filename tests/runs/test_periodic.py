import asyncio

from agents.durable import periodic
from tests.harness import until


async def test_only_a_vital_job_that_hangs_has_stalled(monkeypatch):
    monkeypatch.setattr(periodic, "STALL_SECONDS", 0.2)
    release = asyncio.Event()

    async def fail():
        raise OSError("away")

    async with periodic.Periodic() as timer:
        timer.every(0.05, "slow by nature", asyncio.Event().wait)
        timer.every(0.05, "failing", fail, vital=True)
        timer.every(0.05, "hanging", release.wait, vital=True)
        await until(lambda: periodic.stalled() == ["hanging"])
        release.set()
        await until(lambda: not periodic.stalled())
        release.clear()
        await until(periodic.stalled)
    assert periodic.stalled() == []
