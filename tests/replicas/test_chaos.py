import pytest

from tests.replicas.chaos import Size, play

SIZE = Size(
    mentions=20,
    kills=2,
    schedules=2,
    seconds=12,
    dead_after_seconds=5,
    full_disk_seconds=3,
    refusal_seconds=3,
    model_outage_seconds=3,
    patience=120,
)


@pytest.mark.timeout(300)
async def test_three_replicas_keep_every_promise_while_things_break(tmp_path, postgres):
    try:
        report = await play(tmp_path, postgres, SIZE, seed=1)
    finally:
        if (evidence := tmp_path / "failure.log").exists():
            print(evidence.read_text())  # CI keeps only what is printed.
    print(report)
    assert all(report.values()), "a fault met no work"
