import asyncio
import os
import re
import subprocess

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from agents.toolbox.builtin.git import repository
from agents.toolbox.builtin.git.toolset import GitTools
from agents.toolbox.builtin.settings import GitSettings
from agents.types import ToolError, Unavailable
from tests.builtin.calling import calling


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def git(folder, *arguments, day=1):
    date = f"2026-03-{day:02}T00:00:00Z"
    return subprocess.run(
        ["git", "-C", folder, "-c", "user.name=Zoë", "-c", "user.email=zoe@example.com", *arguments],
        env=os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date},
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def commit(folder, day, message, **files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", message, day=day)


@pytest.fixture
def origin(tmp_path):
    folder = tmp_path / "origin"
    git(tmp_path, "init", "-b", "trunk", "origin")
    commit(folder, 1, "Start", a=b"1\n2\n3\n")
    git(folder, "switch", "-c", "side")
    commit(folder, 2, "Add a logo\n\n1\t2\tlooks like a change", **{"logo é\t.png": b"\0\1", "b": b"x\n"})
    git(folder, "switch", "trunk")
    commit(folder, 3, "Edit", a=b"1\n3\n4\n5\n")
    git(folder, "merge", "side", "-m", "Merge side", day=4)
    git(folder, "mv", "a", "c")
    commit(folder, 5, "Rename")
    commit(folder, 6, "Nothing")
    return folder


@pytest.fixture
def log(tmp_path):
    async def log(source, **arguments):
        settings = GitSettings(repositories={"app": str(source)}).rooted_at(tmp_path)
        return await calling(GitTools(settings, tmp_path / "mirrors"))("log", **{"repo": "app"} | arguments)

    return log


def subjects(result):
    return [commit["subject"] for commit in result["commits"]]


@pytest.mark.parametrize("form", ["origin", "file://{}"])
async def test_figures_match_git_log(origin, log, form):
    result = await log(form.format(origin))
    commits, stats = result["commits"], git(origin, "log", "--shortstat", "--format=")
    assert [commit["sha"] for commit in commits] == git(origin, "log", "--format=%H").split()
    for word, figure in [("insertion", 6), ("deletion", 1)]:
        assert (
            sum(c[f"{word}s"] for c in commits)
            == sum(map(int, re.findall(rf"(\d+) {word}", stats)))
            == figure
        )
    assert [[file["path"] for file in c["files"]] for c in commits] == [
        [], ["c"], [], ["a"], ["b", "logo é\t.png"], ["a"]
    ]  # fmt: skip
    assert [c["subject"] for c in commits if c["merge"]] == ["Merge side"]
    assert (commits[4]["author"], commits[4]["body"]) == ("Zoë", "1\t2\tlooks like a change")
    assert (result["branch"], result["warnings"], result["url"]) == ("trunk", [], None)


async def test_a_log_can_be_narrowed_and_says_when_it_was_cut(origin, log):
    assert subjects(await log(origin, since="2026-03-03", until="2026-03-05")) == ["Merge side", "Edit"]
    assert subjects(await log(origin, branch="side")) == ["Add a logo", "Start"]
    assert subjects(await log(origin, path="b")) == ["Add a logo"]
    assert [(await log(origin, limit=limit))["truncated"] for limit in (5, 6)] == [True, False]


async def test_a_checkout_is_fetched_and_otherwise_left_alone(tmp_path, origin, log):
    git(tmp_path, "clone", "origin", "mine")
    mine = tmp_path / "mine"
    git(mine, "config", "--add", "remote.origin.fetch", "+refs/heads/side:refs/heads/side")
    commit(mine, 7, "Not pushed")
    (mine / "c").write_text("unsaved")
    commit(origin, 8, "Pushed by another")
    before = git(mine, "branch", "--format=%(refname) %(objectname)"), git(mine, "diff")
    assert subjects(await log(mine))[:2] == ["Pushed by another", "Not pushed"]
    assert (git(mine, "branch", "--format=%(refname) %(objectname)"), git(mine, "diff")) == before


async def test_a_mirror_follows_its_source_and_says_when_it_cannot(tmp_path, origin, log):
    await log(f"file://{origin}")
    commit(origin, 7, "News")
    assert subjects(await log(f"file://{origin}"))[0] == "News"
    origin.rename(tmp_path / "gone")
    stale = await log(f"file://{origin}")
    assert subjects(stale)[0] == "News"
    assert "fetch failed" in stale["warnings"][0]


@pytest.mark.parametrize(
    "remote",
    [
        "https://bot:s3cret@code.example/acme/app.git",
        "git@code.example:acme/app.git",
        "ssh://git@code.example:2222/acme/app",
    ],
)
async def test_commits_link_to_the_web_without_credentials(tmp_path, origin, log, remote):
    git(tmp_path, "clone", "origin", "mine")
    git(tmp_path / "mine", "config", "remote.origin.url", remote)
    git(tmp_path / "mine", "config", f"url.{origin}.insteadOf", remote)
    newest = (await log("mine"))["commits"][0]
    assert newest["url"] == f"https://code.example/acme/app/commit/{newest['sha']}"


async def test_a_refused_login_neither_prompts_nor_shows_the_token(tmp_path, log):
    async def refuse(request):
        return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})

    async with RawTestServer(refuse) as server:
        for login in ("s3cret", "bot:s3cret"):
            with pytest.raises(Unavailable, match="fetch failed") as raised:
                await log(f"http://{login}@127.0.0.1:{server.port}/app.git")
            assert "s3cret" not in str(raised.value)
    assert not [f for f in (tmp_path / "mirrors").rglob("*") if f.is_file() and b"s3cret" in f.read_bytes()]


@pytest.mark.slow
async def test_a_silent_server_times_out(log, monkeypatch):
    async def hang(request):
        await asyncio.Event().wait()

    monkeypatch.setattr(repository, "SECONDS", 1.5)
    async with RawTestServer(hang) as server:
        with pytest.raises(Unavailable, match="took more than"):
            await log(f"http://127.0.0.1:{server.port}/app.git")


async def test_arguments_are_never_options(tmp_path, origin, log):
    option = f"--output={tmp_path / 'written'}"
    assert (await log(origin, path=option))["commits"] == []
    with pytest.raises(ToolError, match="no branch"):
        await log(origin, branch=option)
    assert not list(tmp_path.glob("written*"))


async def test_mistakes_name_their_fix(tmp_path, origin, log):
    with pytest.raises(ToolError, match="These are set up: app"):
        await log(origin, repo=str(origin))
    with pytest.raises(ToolError, match=r"check `git\.repositories\.app`") as raised:
        await log("missing")
    assert not isinstance(raised.value, Unavailable)
    git(tmp_path, "clone", "--depth=1", f"file://{origin}", "shallow")
    assert "shallow" in (await log("shallow"))["warnings"][0]
    git(tmp_path, "init", "empty")
    assert (await log("empty"))["commits"] == []


async def test_without_a_repository_there_are_no_tools(tmp_path):
    assert await GitTools(GitSettings(), tmp_path).list() == []
