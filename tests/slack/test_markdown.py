import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.playground.slack import rules
from bot.slack.markdown import as_mrkdwn, clip, escape, split, unescape

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
SCRAPS = [
    *["<!channel>", "<!here|here>", "<@U0ANA>", "<!subteam^S1>", "<", ">", "!here>", "&", "&lt;", "`", "😀"],
    *[
        "\n",
        "\n\n",
        "\r\n",
        "\n```\n",
        "\n```py\n",
        "\n~~~\n",
        "\n# Title\n",
        "\n---\n",
        "\n> ",
        "\n- ",
        "\n  ",
    ],
    *["\n| a | b |\n|---|---|\n", "| 1 | 2 |\n", "word ", "x" * 90, "\x0b", "\x00", "\u2028", "\t"],
]
messy = st.lists(st.sampled_from(SCRAPS), max_size=80).map("".join)


@pytest.mark.slow
@seeded
@given(messy, st.integers(60, 400))
def test_every_part_fits_and_pings_nobody(text, size):
    for part in split(text, size):
        assert 0 < len(part) <= size
        assert not rules.PING.search(part)
        assert not rules.PING.search(as_mrkdwn(part))


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("**Watch `pages`**: it is **down**", "*Watch `pages`*: it is *down*"),
        pytest.param("# " * 600 + "#", "*" + "# " * 599 + "#*", id="a bar of marks"),
        ("## Use `a**b`\n~~~\n# comment\n~~~", "*Use `a**b`*\n~~~\n# comment\n~~~"),
        ("## Sales **up**\nR&D < 5", "*Sales up*\nR&amp;D &lt; 5"),
        (
            "See [it](https://a.example/?b&c) [[1]](https://d.example)",
            "See <https://a.example/?b&amp;c|it> <https://d.example|[1]>",
        ),
        ("2**3**4 and `**kwargs**`\n```\n# comment\n```", "2**3**4 and `**kwargs**`\n```\n# comment\n```"),
        (
            "[<!here>](https://a.example) [all](!channel)",
            "<https://a.example|&lt;!here&gt;> [all] (!channel)",
        ),
    ],
)
def test_a_notification_has_slacks_own_marks(markdown, text):
    assert as_mrkdwn(split(markdown)[0]) == text


def test_a_cut_leaves_no_half_of_a_link():
    assert clip("See <https://a.example|the page>", 20) == "See …"
    assert clip("p95 < 300 ms and more", 13) == "p95 < 300 ms…"


@seeded
@given(st.lists(st.sampled_from([*SCRAPS, "§", "§", "§"]), max_size=80).map("".join), st.integers(60, 400))
def test_no_text_is_lost_or_reordered(text, size):
    numbers = iter(range(0x4E00, 0x5000))
    text = re.sub("§", lambda _: chr(next(numbers)), text)
    marks = re.findall("[\u4e00-\u5000]", "".join(split(text, size)))
    assert list(dict.fromkeys(marks)) == re.findall("[\u4e00-\u5000]", text)


@seeded
@given(st.text("ab ", min_size=61, max_size=300))
def test_a_line_too_long_for_one_part_keeps_every_letter(line):
    assert "".join(split(line, 60)).replace(" ", "") == line.replace(" ", "")


def table(rows, columns=2):
    lines = [["head"] * columns, ["---"] * columns, *([f"r{n}"] * columns for n in range(rows))]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


sections = st.one_of(
    st.sampled_from(["## Heading", "---", "Some prose. " * 300, "- one\n- two"]),
    st.builds(table, st.integers(0, 250), st.integers(1, 25)),
    st.integers(1, 2000).map(lambda lines: "```py\n" + "total += 1\n" * lines + "```"),
)


@settings(seeded, max_examples=30)
@given(st.lists(sections, max_size=12))
def test_slack_accepts_every_part_of_a_report(sections):
    for part in split("\n\n".join(sections)):
        rules.check_message([{"type": "markdown", "text": part}, {"type": "divider"}])
        assert len(re.findall("^```", part, re.M)) % 2 == 0


def test_a_cut_fence_is_closed_and_reopened():
    lines = [f"print({n})" for n in range(100)]
    parts = [part.split("\n") for part in split("\n".join(["```python", *lines, "```"]), 300)]
    assert len(parts) > 1
    assert {(part[0], part[-1]) for part in parts} == {("```python", "```")}
    assert [line for part in parts for line in part[1:-1]] == lines


def test_a_cut_table_repeats_its_header():
    parts = [part.split("\n") for part in split(table(250))]
    assert [part[:2] for part in parts] == [table(0).split("\n")] * 3
    assert [row for part in parts for row in part[2:]] == table(250).split("\n")[2:]


def test_a_heading_moves_on_with_its_table():
    assert split(f"{table(1)}\n\n## Second\n\n{table(1)}") == [table(1), f"## Second\n\n{table(1)}"]


def test_many_headings_stay_within_the_block_limit():
    parts = split("# Heading\ntext\n" * 60)
    for part in parts:
        rules.check_message([{"type": "markdown", "text": part}])
    assert "".join(parts).count("# Heading") == 60


def test_quotes_code_and_ampersands_are_left_as_written():
    text = "> R&D said so\n\nUse `a < b`:\n```\nif a < b > c: pass\n```"
    assert split(text) == [text]
    assert split("a < b, see <https://example.com>") == ["a &lt; b, see https://example.com"]


@seeded
@given(messy, st.integers(2, 50))
def test_escaped_text_reads_back_and_clips_cleanly(text, limit):
    assert unescape(escape(text)) == text
    clipped = clip(escape(text), limit)
    assert len(clipped) <= limit
    assert text.startswith(unescape(clipped).removesuffix("…"))
