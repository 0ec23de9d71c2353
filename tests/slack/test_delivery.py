import asyncio
import io
import zipfile

import pytest

from bot.playground.slack.render import content
from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ANA, GENERAL
from bot.slack.outbox import SlackError
from tests.slack.values import outcome_for, progress_for, request_for

LONG = "\n\n".join(f"Paragraph {n}. " + "word " * 200 for n in range(30))


@pytest.fixture
async def asked(workspace):
    return await workspace.mention("What is the answer?")


@pytest.fixture
def chart(tmp_path):
    (tmp_path / "chart.png").write_bytes(b"\x89PNG")
    return tmp_path / "chart.png"


def answers(workspace, asked):
    return [content(message) for message in workspace.replies(asked, "answer")]


async def test_an_answer_has_its_receipt_and_files(workspace, slack, asked, chart):
    request = request_for(asked)
    await slack.view.deliver(request, outcome_for(request, "**Forty-two.**", files=[chart]))
    [file] = await workspace.until(lambda: workspace.files(asked))
    assert answers(workspace, asked) == [
        "**Forty-two.**\n$0.02 · 12s · 3 tool calls\n[ Details ] [ Not right ]"
    ]
    assert (file.name, file.content) == ("chart.png", b"\x89PNG")


async def test_delivering_again_after_a_restart_adds_nothing(workspace, restart, asked, chart):
    workspace.state.page_size = 1
    request = request_for(asked)
    for _ in range(2):
        async with restart() as slack:
            await slack.view.deliver(request, outcome_for(request, LONG, files=[chart]))
        await workspace.until(lambda: workspace.files(asked))
    assert len(answers(workspace, asked)) == 3
    assert len(workspace.calls("files.completeUploadExternal")) == 1


async def test_two_deliveries_at_once_give_one_answer(workspace, slack, asked):
    request = request_for(asked)
    await asyncio.gather(*(slack.view.deliver(request, outcome_for(request)) for _ in range(2)))
    assert len(answers(workspace, asked)) == 1


async def test_a_delivery_cut_short_is_finished_after_a_restart(workspace, restart, asked, chart):
    request = request_for(asked)
    outcome = outcome_for(request, LONG, files=[chart])
    outage = workspace.fail("chat.postMessage", "500", times=99, when=lambda _: answers(workspace, asked))
    async with restart() as slack:
        delivery = asyncio.create_task(slack.view.deliver(request, outcome))
        await workspace.until(lambda: outage.times < 99)
        delivery.cancel()
        await asyncio.wait([delivery])
    outage.times = 0
    async with restart() as slack:
        await slack.view.deliver(request, outcome)
    whole = "".join(answers(workspace, asked))
    assert [whole.count(f"Paragraph {n}.") for n in range(30)] == [1] * 30
    assert len(await workspace.until(lambda: workspace.files(asked))) == 1


async def test_a_later_run_may_share_a_file_of_the_same_name(workspace, slack, asked, chart):
    for message in (asked, await workspace.mention("Again", thread=asked)):
        await slack.view.deliver(request_for(message), outcome_for(request_for(message), files=[chart]))
    await workspace.until(lambda: len(workspace.files(asked)) == 2)


@pytest.mark.parametrize(
    ("method", "how"),
    [
        *(("chat.postMessage", how) for how in ("429", "500", "drop_before", "drop_after", "internal_error")),
        ("conversations.replies", "429"),
        ("files.getUploadURLExternal", "drop_after"),
        ("upload", "drop_after"),
        ("files.completeUploadExternal", "drop_before"),
        ("files.completeUploadExternal", "drop_after"),
    ],
)
async def test_a_fault_neither_loses_nor_doubles_anything(workspace, slack, asked, chart, method, how):
    fault = workspace.fail(method, how, seconds=0.1)
    request = request_for(asked)
    await slack.view.deliver(request, outcome_for(request, files=[chart]))
    await workspace.until(lambda: workspace.files(asked))
    assert fault.times == 0
    assert [(m.kind, len(m.files)) for m in workspace.replies(asked)] == [("dayshift_answer", 0), (None, 1)]


@pytest.mark.slow
async def test_an_answer_waits_out_an_outage_that_began_as_it_landed(workspace, slack, asked):
    workspace.fail("chat.postMessage", "drop_after")
    workspace.fail("*", "500", times=3, when=lambda _: answers(workspace, asked))
    await slack.view.deliver(request_for(asked), outcome_for(request_for(asked)))
    assert len(answers(workspace, asked)) == 1


async def test_nothing_pings_or_unfurls(workspace, slack, asked):
    text = "<!channel> <@U0BEN> @here https://example.com/x `<!here>`\n```\n<!everyone>\n```"
    request = request_for(asked)
    slack.view.progress(request, progress_for(request, text))
    await workspace.until(lambda: workspace.replies(asked, "progress"))
    await slack.view.deliver(request, outcome_for(request, text))
    assert "<!channel>" in answers(workspace, asked)[0]
    assert workspace.state.pings == workspace.state.unfurls == []


async def test_refused_blocks_arrive_once_as_plain_text(workspace, slack, asked):
    fault = workspace.fail(
        "chat.postMessage", "invalid_blocks", times=99, when=lambda args: args.get("blocks")
    )
    request = request_for(asked)
    for _ in range(2):
        await slack.view.deliver(request, outcome_for(request, f"<!channel> {LONG}"))
        fault.times = 0
    whole = "".join(answers(workspace, asked))
    assert [whole.count(f"Paragraph {n}.") for n in range(30)] == [1] * 30
    assert "plain text" in whole and whole.endswith("3 tool calls")
    assert workspace.state.pings == []


async def test_a_failed_upload_is_reported_once(workspace, slack, asked, chart):
    workspace.fail("files.getUploadURLExternal", "file_uploads_disabled", times=99)
    request = request_for(asked)
    for _ in range(2):
        await slack.view.deliver(request, outcome_for(request, files=[chart]))
    _, notice = workspace.replies(asked)
    assert "couldn't upload chart.png (file_uploads_disabled)" in notice.text


async def test_empty_and_missing_files_do_not_sink_the_rest(workspace, slack, asked, chart, tmp_path):
    (tmp_path / "empty.csv").touch()
    request = request_for(asked)
    files = [tmp_path / "empty.csv", tmp_path / "gone.csv", chart]
    await slack.view.deliver(request, outcome_for(request, "", files=files))
    assert [file.name for file in await workspace.until(lambda: workspace.files(asked))] == ["chart.png"]
    assert "empty.csv (it is empty)" in workspace.render(asked)
    assert "gone.csv (No such file" in workspace.render(asked)


async def test_many_files_go_as_one_archive(workspace, slack, asked, tmp_path):
    paths = [tmp_path / str(n) / "part.csv" for n in range(12)]
    for path in paths:
        path.parent.mkdir()
        path.write_text(path.parent.name)
    await slack.view.deliver(request_for(asked), outcome_for(request_for(asked), files=paths))
    [file] = await workspace.until(lambda: workspace.files(asked))
    archive = zipfile.ZipFile(io.BytesIO(file.content))
    assert [int(archive.read(name)) for name in archive.namelist()] == list(range(12))


async def test_nothing_to_say_posts_nothing(workspace, slack, asked):
    await slack.view.deliver(request_for(asked), outcome_for(request_for(asked), " \n"))
    assert workspace.replies(asked) == []


async def test_where_the_bot_cannot_post_the_requester_gets_the_answer_and_the_fix(workspace, slack, asked):
    workspace.state.channels[GENERAL].members.remove(BOT_USER)
    for _ in range(2):
        await slack.view.deliver(request_for(asked), outcome_for(request_for(asked)))
    notice, answer = workspace.state.visible(workspace.state.dm(ANA).id)
    assert "/invite" in notice.text and f"<#{GENERAL}>" in notice.text
    assert answer.text == "Forty-two."


async def test_delivery_raises_when_nobody_can_be_told(workspace, slack, asked):
    workspace.fail("*", "token_revoked", times=99)
    with pytest.raises(SlackError, match="token_revoked"):
        await slack.view.deliver(request_for(asked), outcome_for(request_for(asked)))
