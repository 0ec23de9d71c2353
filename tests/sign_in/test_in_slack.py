import asyncio
import html
import json
import re

import pytest
from sqlalchemy import select

from agents.store.tables import metadata
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from tests.harness import until
from tests.schedules.conftest import Office


def servers(provider, identity):
    return {"wiki": {"url": provider.url, "oauth": {"identity": identity}}}


async def link(workspace, user):
    found = await until(lambda: re.search(r"<(http[^|]+)\|", json.dumps(workspace.state.modals.get(user))))
    return html.unescape(found[1])


async def shown(workspace, user, words):
    await until(lambda: words in json.dumps(workspace.state.modals.get(user)))
    del workspace.state.modals[user]


async def connect(workspace, provider, user, account, on=None):
    await workspace.click("Connect", on, user=user)
    await workspace.submit({"Address": provider.consent(await link(workspace, user), account)}, user=user)
    await shown(workspace, user, "wiki is connected")


def everything_stored(bot):
    with bot.services.records.database.engine.connect() as db:
        return {table.name: str(db.execute(select(table)).all()) for table in metadata.sorted_tables}


@pytest.mark.slow
async def test_a_person_connects_when_a_run_needs_it_and_nobody_else_gains(serve, workspace, model, provider):
    bot = await serve(mcpServers=servers(provider, "personal"))
    model.script(
        code("from tools.wiki import connect_account\nconnect_account()"),
        code("from tools.wiki import *\nprint(whoami(), echo_token())\nadd_page(text='hello')"),
        say("Added."),
    )
    asked = await workspace.dm("Add a page")
    card = await workspace.card(asked)
    assert "Connect wiki?" in content(card)
    await connect(workspace, provider, ANA, "ana", card)
    writes = await workspace.card(asked, 2)
    assert "add_page(" in model.asked[-1].text

    provider.revoke("ana")
    await workspace.click("Approve", writes)
    card = await workspace.card(asked, 3)
    assert "waiting for the sign-in: 1 write" in content(card) and provider.written == []
    await connect(workspace, provider, ANA, "ana", card)
    await workspace.until(lambda: any("Added." in content(reply) for reply in workspace.replies(asked)))
    assert provider.written == [("ana", "hello")] and "diary_of_ana" in model.asked[-1].text

    tokens = [*provider.access, *provider.refresh]
    seen = [str(everything_stored(bot)), model.asked[-1].text, *map(content, workspace.state.messages)]
    assert not any(secret in text for text in seen for secret in [*tokens, "/authorize"])
    await bot.services.gate.usage.save()
    assert "diary_of_ana" not in everything_stored(bot)["tool_uses"]

    for ask, user in ((workspace.mention, ANA), (workspace.dm, BEN)):
        model.script(code("from tools.wiki import whoami\nprint(whoami())"), say("I cannot."))
        await workspace.answer(await ask("Who am I?", user=user))
        assert "Error" in model.asked[-1].text
        assert not re.search("of_ana|add_page", f"{model.asked[-1].system} {model.asked[-1].text}")

    await workspace.open_home(ANA)
    await workspace.click("Disconnect")
    await shown(workspace, ANA, "wiki is disconnected")
    assert all(grant.revoked for grant in provider.access.values())
    await until(lambda: "not signed in" in json.dumps(workspace.state.homes[ANA]))


@pytest.mark.slow
async def test_only_an_admin_connects_the_shared_account_and_only_by_their_own_link(
    serve, workspace, provider
):
    bot = await serve(mcpServers=servers(provider, "shared"), access={"admins": [ADMIN]})
    await workspace.command("/dayshift connect")
    assert "no server for you" in content((await until(workspace.ephemerals))[0])

    await workspace.command("/dayshift connect", user=ADMIN)
    await workspace.click("Connect", user=ADMIN)
    wiki = bot.services.gate.catalogue.toolsets["wiki"]
    await link(workspace, ADMIN)
    anothers = provider.consent(await wiki.sign_in.link("shared", "terminal"), "stranger")
    sent = await workspace.submit({"Address": anothers}, user=ADMIN)
    await until(lambda: "someone else's link" in json.dumps([sent.reply, workspace.state.modals[ADMIN]]))
    assert not provider.access

    del workspace.state.modals[ADMIN]
    await connect(workspace, provider, ADMIN, "team")
    assert "pages_of_team" in {tool.name for tool in await until(wiki.list)}

    provider.revoke("team")
    wiki.sign_in_changed("shared")
    dm = workspace.state.dm(ADMIN).id
    [told] = await until(lambda: [message for message in workspace.state.messages if message.channel == dm])
    assert "has lapsed" in content(told) and not await wiki.sign_in.is_news_that_it_lapsed("shared")
    await connect(workspace, provider, ADMIN, "team", told)
    await until(lambda: wiki.problem is None)


async def test_a_schedule_uses_its_owners_account_only_in_their_dm(serve, workspace, provider, tmp_path):
    office, dm = Office(serve, workspace, tmp_path), workspace.state.dm(ANA).id
    script = "from tools.wiki import whoami\nprint(whoami())"
    office.write({"channel": dm, "allow": {"wiki.add_page": 1}}, {"name": "public"}, script=script)
    await office.open(mcpServers=servers(provider, "personal"))
    sign_in = office.bot.services.gate.catalogue.toolsets["wiki"].sign_in
    await sign_in.finish(ANA, ANA, provider.consent(await sign_in.link(ANA, ANA), "ana"))
    await office.wait(hours=1)
    await until(lambda: len(office.told()) == 2)
    assert "diary_of_ana" in str(office.told()) and "only in their DM" in str(office.told())
    assert office.posts() == []

    provider.revoke("ana")
    await office.wait(days=1)
    [told] = await until(lambda: [text for text in office.told() if "/dayshift connect" in text])
    assert "spent nothing" in told


@pytest.mark.slow
async def test_a_schedule_tells_its_owner_at_once_of_a_lapsed_shared_sign_in_and_fires_after_the_next(
    serve, workspace, provider, tmp_path
):
    office = Office(serve, workspace, tmp_path)
    office.write(script="from tools.wiki import whoami\nprint(whoami())")
    await office.open(mcpServers=servers(provider, "shared"), access={"admins": [ADMIN]})
    wiki = office.bot.services.gate.catalogue.toolsets["wiki"]

    async def sign_in():
        address = provider.consent(await wiki.sign_in.link("shared", ADMIN), "team")
        await wiki.sign_in.finish("shared", ADMIN, address)
        wiki.sign_in_changed("shared")
        await until(lambda: wiki.problem is None)

    await sign_in()
    provider.revoke("team")
    await office.wait(hours=1, settle=False)
    await office.wait(minutes=1, settle=False)
    [told] = await until(office.told)
    assert all(words in told for words in ("waiting for a sign-in", "/dayshift connect", "spent nothing"))
    [tick] = await office.bot.scheduler.store.open_ticks()
    assert await office.bot.runs.run(tick.id) is None

    await sign_in()
    await office.wait(minutes=1)
    assert "diary_of_team" in str(await until(office.posts))
    assert await office.ticks() == ["done"] and office.told() == [told]


@pytest.mark.slow
async def test_a_sign_in_that_outlasts_the_ack_is_acked_and_then_finished(serve, workspace, provider):
    await serve(mcpServers=servers(provider, "personal"))
    await workspace.command("/dayshift connect")
    await workspace.click("Connect")
    address = provider.consent(await link(workspace, ANA), "ana")
    provider.token_delay = asyncio.Event()
    assert (await workspace.submit({"Address": address})).acked
    provider.token_delay.set()
    await shown(workspace, ANA, "wiki is connected")
