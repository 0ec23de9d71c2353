import asyncio

import pytest

from bot.schedules.triggers import Posts
from bot.slack.scheduling.posts import event_for


def posts(pattern):
    return Posts(senders=["B0MONITOR"], matching=pattern)


@pytest.mark.parametrize(
    ("pattern", "fix"),
    [
        ("((x{99}){99}){99}", "repeats its groups too much"),
        ("(" * 16 + "x" + ")+" * 16, "repeats its groups too much"),
        ("(?x)x{9 9 9 9 9}", "on one line"),
        ("x{100}", "at most 99"),
        ("GET /users/{id}", r"Put \\ before \( \[ \{"),
    ],
)
def test_a_pattern_that_would_stall_or_fail_on_a_post_is_refused(pattern, fix):
    with pytest.raises(ValueError, match=fix):
        posts(pattern)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(\d{1,3}\.){3}\d{1,3} is (down|slow)+", "10.0.0.1 is DOWN"),
        (r"\w{8}(-\w{4}){3}-\w{12}", "123e4567-e89b-12d3-a456-426614174000"),
        (r"GET /users/\{id}", "GET /users/{id} failed"),
        ('{"status": "firing"', '{"status": "firing"}'),
    ],
)
def test_an_everyday_pattern_is_taken(pattern, text):
    assert posts(pattern).matches(text) and not posts(pattern).matches("All is well.")


async def test_a_slow_pattern_counts_as_a_match_and_lets_other_work_go_on():
    other = asyncio.create_task(asyncio.Event().wait())
    other.cancel()
    assert await event_for(posts("(a|aa)+$"), {"ts": "1.0", "text": "a" * 80 + "!"}, "C1", people=None)
    assert other.done()
