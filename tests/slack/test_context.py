import pytest

from bot.playground.slack.workspace import BEN, open_workspace
from bot.slack.reading import downloads
from tests.slack.values import outcome_for, progress_for, request_for


def said(context):
    return [(remark.author, remark.text) for remark in context.remarks]


async def test_the_thread_up_to_the_request_is_read_across_pages(workspace, slack, tmp_path):
    workspace.state.page_size = 1
    top = await workspace.say("Sales &amp; costs", files={"sales.csv": b"a,b"})
    await workspace.say("<@U0ANA> see <https://example.com|this> on <http://a.io|a.io>", user=BEN, thread=top)
    asked = await workspace.mention("Total?", thread=top, files={"costs.csv": b"c"})
    await workspace.say("Too late", thread=top, files={"late.csv": b"x"})
    context = await slack.view.context(request_for(asked), None, tmp_path)
    assert said(context) == [
        ("Ana", "Sales & costs\n(shared sales.csv)"),
        ("Ben", "@Ana see this (https://example.com) on a.io"),
    ]
    assert [(path.name, path.read_bytes()) for path in context.files] == [
        ("sales.csv", b"a,b"),
        ("costs.csv", b"c"),
    ]
    assert context.problems == []


async def test_other_apps_blocks_and_attachments_are_read(workspace, slack, tmp_path):
    cell = {"type": "raw_text", "text": "api"}
    alert = await workspace.say(
        "fallback",
        user=workspace.add_user("Pager", app=True),
        blocks=[
            {"type": "header", "text": {"type": "plain_text", "text": "Disk full"}},
            {"type": "table", "rows": [[cell, cell | {"text": "97%"}]]},
        ],
        attachments=[{"title": "db-1", "fields": [{"title": "Severity", "value": "high"}]}],
    )
    context = await slack.view.context(
        request_for(await workspace.mention("Why?", thread=alert)), None, tmp_path
    )
    assert said(context) == [("Pager (app)", "Disk full\napi | 97%\n> db-1\n> Severity: high")]


async def test_the_bots_own_answers_are_read_only_when_history_lacks_them(workspace, slack, tmp_path):
    first = await workspace.mention("One")
    request = request_for(first)
    slack.view.progress(request, progress_for(request))
    await workspace.until(lambda: workspace.replies(first))
    await slack.view.deliver(request, outcome_for(request))
    await workspace.say("Nice", user=BEN, thread=first)
    second = request_for(await workspace.mention("Two", thread=first))
    assert said(await slack.view.context(second, first.ts, tmp_path)) == [("Ben", "Nice")]
    whole = await slack.view.context(second, None, tmp_path)
    assert [remark.author for remark in whole.remarks] == ["Ana", "Dayshift (you)", "Ben"]


async def test_a_long_dm_gives_its_newest_messages(workspace, slack, tmp_path):
    channel = workspace.state.dm(BEN).id
    messages = [workspace.state.add_message(channel, BEN, text=str(n)) for n in range(250)]
    context = await slack.view.context(request_for(messages[-1], top_level=True), None, tmp_path)
    assert [remark.text for remark in context.remarks] == [str(n) for n in range(151, 249)]
    assert "long" in context.problems[0]


async def test_files_get_safe_distinct_names_and_are_not_fetched_into_twins(workspace, slack, tmp_path):
    names = ["../../a.csv", "a.csv", "..", ".env", "x\ny.csv", "長" * 200 + ".csv"]
    asked = await workspace.mention("Look", files={name: name.encode() for name in names})
    for _ in range(2):
        context = await slack.view.context(request_for(asked), None, tmp_path)
    assert [path.name for path in context.files] == [
        "a.csv",
        "a-2.csv",
        "file",
        "env",
        "x_y.csv",
        "長" * 50 + ".csv",
    ]
    assert sorted(tmp_path.iterdir()) == sorted(context.files)


async def test_a_link_in_the_folder_is_not_written_through(workspace, slack, tmp_path):
    (tmp_path / "a.csv").symlink_to(tmp_path / "elsewhere")
    asked = await workspace.mention("Look", files={"a.csv": b"1"})
    assert (await slack.view.context(request_for(asked), None, tmp_path)).files == [tmp_path / "a-2.csv"]
    assert not (tmp_path / "elsewhere").exists()


async def test_files_in_a_shared_channel_are_looked_up(workspace, slack, tmp_path):
    channel = workspace.add_channel("partners", shared=True)
    asked = await workspace.mention("Look", channel=channel, files={"page.html": b"<p>1</p>"})
    workspace.fail("download", "500")
    [path] = (await slack.view.context(request_for(asked), None, tmp_path)).files
    assert (path.name, path.read_bytes()) == ("page.html", b"<p>1</p>")


async def test_too_many_or_too_large_files_are_named(workspace, slack, tmp_path):
    asked = await workspace.mention("Look", files={f"{n}.csv": b"1" for n in range(22)})
    asked.files[-1].size = downloads.MAX_BYTES + 1
    context = await slack.view.context(request_for(asked), None, tmp_path)
    assert len(context.files) == 19
    assert context.problems[0].endswith("0.csv, 1.csv")
    assert "21.csv" in context.problems[1] and "100 MB" in context.problems[1]


@pytest.mark.parametrize("scope", ["files:read", "channels:history"])
async def test_a_missing_scope_is_a_problem_with_a_fix(workspace, slack, tmp_path, scope):
    workspace.state.scopes.remove(scope)
    asked = await workspace.mention("Look", files={"a.csv": b"1"})
    context = await slack.view.context(request_for(asked), None, tmp_path)
    assert context.files == []
    assert f"add the {scope} scope" in context.problems[0]


async def test_the_token_goes_to_no_other_server(workspace, slack, tmp_path):
    asked = await workspace.mention("Look", files={"a.csv": b"1"})
    async with open_workspace() as other:
        asked.files[0].url = f"{other.state.url}/files/F1/download"
        context = await slack.view.context(request_for(asked), None, tmp_path)
    assert other.server.calls == []
    assert "outside Slack" in context.problems[0]


async def test_a_message_of_an_unknown_shape_does_not_fail_the_run(workspace, slack, tmp_path):
    odd = await workspace.say("", attachments=[3])
    context = await slack.view.context(
        request_for(await workspace.mention("Eh?", thread=odd)), None, tmp_path
    )
    assert "could not be read" in context.problems[0]
