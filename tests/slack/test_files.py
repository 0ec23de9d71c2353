"""Forwarded messages, and the files that are not plain uploads."""

import pytest
from yarl import URL

from bot.playground.slack.workspace import BEN, GENERAL, open_workspace
from bot.slack.reading import downloads, files
from bot.slack.tools import SlackTools
from tests.builtin.calling import calling
from tests.slack.values import request_for


def stored(workspace, name, content=b"1", **more):
    file = workspace.state.add_file(name, len(content), content)
    file.more = more
    return file


def page(workspace, name, html, **more):
    """Slack makes the HTML on the spot, so it has not the stated size."""
    file = stored(workspace, name, html.encode(), **more)
    file.size, file.served_as = 7, "text/html"
    return file


def email(workspace):
    sender = {"address": "jo@example.com", "name": "Jo", "original": "Jo <jo@example.com>"}
    more = {"subject": "Invoice 7", "from": [sender], "plain_text": "Please pay 40 €."}
    return page(workspace, "Invoice 7", "<p>Please pay 40 €.</p>", filetype="email", mode="email", **more)


def clip(workspace, has_more=False, **more):
    transcription = {"status": "complete", "preview": {"content": "Total the", "has_more": has_more}}
    return stored(workspace, "audio.m4a", subtype="slack_audio", **{"transcription": transcription} | more)


def long_clip(workspace):
    cues = (
        b"WEBVTT\r\n\r\n1\r\n00:00.0 --> 00:02.0\r\nTotal the\r\n\r\n2\r00:02.0 --> 00:04.0\rMarch sales\r\n"
    )
    return clip(workspace, has_more=True, vtt=stored(workspace, "a.vtt", cues).url)


def fresh_clip(workspace):
    return clip(workspace, transcription={"status": "processing"})


def canvas(workspace):
    return page(workspace, "Plan", "<h1>Q3</h1><p>Ship caf&eacute; and thé</p>", filetype="quip", mode="quip")


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("make", "lines"),
    [
        (email, ["[email] Invoice 7", "From: Jo <jo@example.com>", "Please pay 40 €."]),
        (clip, ["[clip] Total the"]),
        (long_clip, ["[clip] Total the March sales"]),
        (fresh_clip, ["[clip] (Slack has no transcript of it at present)"]),
        (canvas, ["[canvas] Plan", "Q3", "Ship café and thé"]),
    ],
)
async def test_a_file_that_is_text_is_read_in_a_thread_and_by_history(
    workspace, slack, tmp_path, make, lines, shared
):
    workspace.state.channels[GENERAL].shared = shared
    post = workspace.state.add_message(GENERAL, BEN, files=[make(workspace)])
    for asked in (await workspace.mention("Sum it up", thread=post), post):
        context = await slack.view.context(request_for(asked), None, tmp_path)
        assert context.remarks[0].text.splitlines()[:-1] == lines
        assert (len(context.files), context.problems) == (1, [])
    [message] = (await calling(SlackTools(slack.outbox, slack.people))("history"))["messages"]
    assert message["text"].splitlines() == lines


async def test_the_sign_in_page_is_not_taken_for_a_canvas(workspace, slack, tmp_path):
    workspace.state.scopes.remove("files:read")
    post = workspace.state.add_message(GENERAL, BEN, files=[canvas(workspace)])
    context = await slack.view.context(request_for(post), None, tmp_path)
    assert "add the files:read scope" in context.remarks[0].text and context.files == []


async def test_history_opens_only_the_newest_canvases_and_says_so(workspace, slack):
    for _ in range(files.MAX_FETCHED + 1):
        workspace.state.add_message(GENERAL, BEN, files=[canvas(workspace)])
    oldest, *rest = (await calling(SlackTools(slack.outbox, slack.people))("history"))["messages"]
    assert "Plan was not read: only 20 files" in oldest["text"]
    assert all("Ship café" in message["text"] for message in rest)


@pytest.mark.parametrize("text", ["", "March is *in*"])
async def test_a_forwarded_message_brings_its_words_and_files(workspace, slack, tmp_path, text):
    typed = {"type": "rich_text_section", "elements": [{"type": "text", "text": "March is *in*"}]}
    table = {"type": "table", "rows": [[{"type": "raw_text", "text": cell} for cell in ("Lyon", "12")]]}
    original = {"blocks": [{"type": "rich_text", "elements": [typed]}, table]}
    march = stored(workspace, "march.csv", b"a,b")
    workspace.state.add_message(workspace.add_channel("ops"), BEN, files=[march])
    forwarded = {
        "is_share": True,
        "id": 1,
        "color": "D0D0D0",
        "author_name": "Ben",
        "text": text,
        "fallback": "[March 3rd] Ben",
        "message_blocks": [{"team": "T1", "channel": "C1", "ts": "1.1", "message": original}],
        "files": [march.wire()],
    }
    post = await workspace.say("", attachments=[forwarded])
    asked = await workspace.mention("Total?", thread=post)
    context = await slack.view.context(request_for(asked), None, tmp_path)
    assert context.remarks[0].text == "> Ben\n> March is *in*\n> Lyon | 12\n(shared march.csv)"
    assert [path.read_bytes() for path in context.files] == [b"a,b"]


async def test_a_pasted_link_opens_private_files_only_in_their_own_channel(workspace, slack, tmp_path):
    board = workspace.add_channel("board", private=True)
    secrets = [stored(workspace, "pay.csv", b"a,b"), canvas(workspace)]
    workspace.state.add_message(board, BEN, files=secrets)
    unfurl = {"is_msg_unfurl": True, "files": [file.wire() for file in secrets]}
    for channel, is_open in ((GENERAL, False), (board, True)):
        post = workspace.state.add_message(channel, BEN, text="See", attachments=[unfurl])
        asked = await workspace.mention("Total?", channel=channel, thread=post)
        context = await slack.view.context(request_for(asked), None, tmp_path)
        assert len(context.files) == 2 * is_open and ("upload it here" in str(context.problems)) != is_open
        history = await calling(SlackTools(slack.outbox, slack.people), channel=channel)("history")
        assert ("Ship café" in context.remarks[0].text) == ("Ship café" in str(history)) == is_open


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://files.slack.com/a", True),
        ("https://files-origin.slack.com/a", True),
        ("https://files.slack-gov.com/a", True),
        ("http://files.slack.com/a", False),
        ("https://slack.com/api/conversations.history?channel=C1", False),
        ("https://acme.slack.com/files/../api/auth.revoke", False),
        ("https://notslack.com/a", False),
        ("https://files.slack.com.example.com/a", False),
        ("https://files.slack.com@example.com/a", False),
    ],
)
def test_the_token_is_for_slacks_hosts_only(url, trusted):
    assert downloads.is_slack(URL(url), URL("https://slack.com/api/")) == trusted


@pytest.mark.parametrize("slacks", [True, False])
async def test_the_token_follows_a_redirect_only_to_slack(workspace, slack, tmp_path, monkeypatch, slacks):
    asked = await workspace.mention("Look", files={"a.csv": b"1,2"})
    async with open_workspace() as origin:
        # It serves the file to whoever brings the token, and the sign-in page to anyone else.
        origin.state.bot_token = workspace.state.bot_token
        asked.files[0].moved_to = stored(origin, "a.csv", b"1,2").url
        if slacks:
            rule, second = downloads.is_slack, URL(origin.api_url)
            monkeypatch.setattr(downloads, "is_slack", lambda url, api: rule(url, api) or rule(url, second))
        context = await slack.view.context(request_for(asked), None, tmp_path)
    assert len(origin.calls("download")) == 1
    assert [path.read_bytes() for path in context.files] == [b"1,2"] * slacks


async def test_a_redirect_in_a_circle_ends(workspace, slack, tmp_path):
    asked = await workspace.mention("Look", files={"a.csv": b"1"})
    asked.files[0].moved_to = asked.files[0].url
    assert "too often" in (await slack.view.context(request_for(asked), None, tmp_path)).problems[0]
