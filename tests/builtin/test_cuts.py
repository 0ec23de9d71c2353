"""A result that is only a part is said to be one, whatever the code prints."""

from contextlib import contextmanager

import pytest
from yarl import URL

from agents.toolbox.builtin import pages
from agents.toolbox.builtin.download import Download
from agents.toolbox.extra_content import Cut, ExtraContent, call_extra_content, report_cut, with_cuts
from bot.playground.model import code, say
from bot.slack import channels
from bot.slack import tools as slack_tools
from bot.slack.reading import files
from tests.builtin.calling import calling
from tests.builtin.test_git import git, log, origin, plain_git
from tests.builtin.test_slack_tools import tools, write

__all__ = ["log", "origin", "plain_git", "tools"]

COUNT = "from tools.git import log\nprint(len(log(repo='app', limit={})['commits']))"


@contextmanager
def cuts():
    """Yields those that are reported meanwhile."""
    token = call_extra_content.set(extra_content := ExtraContent())
    yield extra_content.cuts
    call_extra_content.reset(token)


def missing(found):
    return [cut.missing for cut in found]


@pytest.mark.slow
async def test_the_model_and_a_scripts_readers_are_told(start, model, origin):
    bot = await start(git={"repositories": {"app": str(origin)}})
    model.script(code(COUNT.format(5)), code(COUNT.format(6)), say("Six."))
    assert (await bot.ask("How many commits?")).answer == "Six."
    assert "[A result was cut. Reading stopped after the newest 5 commits of app. Pass" in model.asked[1].last
    assert "cut" not in model.asked[2].last

    told = "5\n\n**Not everything was read.** Reading stopped after the newest 5 commits of app."
    assert (await bot.ask(script=COUNT.format(5))).answer == told
    assert (await bot.ask(script=COUNT.format(6))).answer == "6"
    handing = "from dayshift_guest.reports import reply\nreply(str(len(log(repo='app', limit=5)['commits'])))"
    model.script(code(f"from tools.git import log\n{handing}"))
    assert (await bot.ask("Digest")).answer == told


def test_a_script_with_nothing_to_say_speaks_up_unless_it_chose_to_take_little():
    assert with_cuts("", [Cut(missing="Some.", is_minor=True)]) == ""
    assert with_cuts("", [Cut(missing="Some.")]) == "**Not everything was read.** Some."


def test_many_cuts_are_summed_up_and_no_aside_crowds_them_out():
    with cuts():
        extra_content = call_extra_content.get()
        for number in range(200):
            extra_content.add("s.t", [number])
            report_cut(f"Detail {number // 2}.", "Do this.", is_minor=True)
        report_cut("Rows.")
    assert (
        "was cut. Rows. Detail 0." in str(extra_content)
        and "too: 96." in str(extra_content)
        and len(str(extra_content)) < 500
    )


async def test_1500_messages_are_not_passed_off_as_1000(workspace, tools):
    for number in range(1500):
        write(workspace, str(number))
    with cuts() as found:
        await calling(tools)("history", limit=1500)
        assert found == []
        await calling(tools)("history")
    assert missing(found) == ["Reading stopped after the newest 1,000 messages of #general."]
    assert not found[0].is_minor


async def test_a_threads_replies_a_long_email_and_the_list_of_channels(workspace, tools, monkeypatch):
    for module, name in ((slack_tools, "MOST_MESSAGES"), (files, "MAX_TEXT"), (channels, "MAX_PAGES")):
        monkeypatch.setattr(module, name, 2, raising=False)
    email = workspace.state.add_file("Invoice", 1, b"x")
    email.more = {"filetype": "email", "plain_text": "Please pay"}
    parent, call = write(workspace, "Ship?", files=[email]), calling(tools)
    for text in "abc":
        write(workspace, text, thread_ts=parent.ts)
    with cuts() as found:
        await call("thread", ts=parent.ts, limit=3)
        await call("history", replies=True)
        await call("channels")
        workspace.state.page_size = 1
        for name in ("ops", "hr"):
            workspace.add_channel(name, bot=False)
        await call("channels")
    assert missing(found) == [
        "The middle of Invoice was left out, as it has over 2 characters.",
        "Reading stopped after the first 3 messages of a thread in #general.",
        "Reading stopped after the first 2 messages of a thread in #general.",
        "The workspace has more channels than were listed.",
    ]


async def test_a_shallow_clone_and_a_failed_fetch(log, origin, tmp_path):
    git(tmp_path, "clone", "--depth=1", f"file://{origin}", "shallow")
    origin.rename(tmp_path / "gone")
    with cuts() as found:
        await log(tmp_path / "shallow")
    shallow, stale = missing(found)
    assert "old commits are missing" in shallow and "recent commits may be missing" in stale


@pytest.mark.parametrize(
    ("body", "is_long", "said"),
    [
        ("<p>Short</p>", False, ""),
        ("<p>Long</p>", True, "first 11 bytes"),
        ("".join(f"<a href='/{n}'>x</a>" for n in range(500)), False, ""),
        ("".join(f"<a href='/{n}'>x</a>" for n in range(501)), False, "first 500 links"),
    ],
    ids=["short", "long", "500 links", "501 links"],
)
def test_a_long_page(body, is_long, said):
    with cuts() as found:
        pages.read_page(downloaded(body, is_long))
    assert said in " ".join(missing(found)) and bool(found) == bool(said)


def test_a_feeds_long_summary():
    feed = f"<rss version='2.0'><channel><item><description>{'a' * 2001}</description></item></channel></rss>"
    with cuts() as found:
        pages.read_feed(downloaded(feed), None, None)
    assert "2,000 characters" in found[0].missing


def downloaded(body, is_long=False):
    url = URL("https://example.com/page")
    return Download(url=url, content_type="text/html", charset=None, body=body.encode(), truncated=is_long)
