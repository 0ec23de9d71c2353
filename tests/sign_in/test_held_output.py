"""A scheduled script that meets a sign-in's card runs again, and what it then prints is its post."""

import pytest

from bot.playground.slack.workspace import ANA
from tests.harness import until
from tests.schedules.conftest import Office
from tests.sign_in.test_in_slack import connect, servers

SCRIPT = """from tools.wiki import add_page, whoami
read = whoami()
add_page(text="hello")
print("Added, as", read)"""


@pytest.mark.slow
async def test_output_is_held_at_a_card_of_writes_that_follows_a_sign_in(
    serve, workspace, provider, tmp_path
):
    office = Office(serve, workspace, tmp_path)
    office.write({"channel": workspace.state.dm(ANA).id}, script=SCRIPT)
    await office.open(mcpServers=servers(provider, "personal"))
    sign_in = office.bot.services.gate.catalogue.toolsets["wiki"].sign_in
    await sign_in.finish(ANA, ANA, provider.consent(await sign_in.link(ANA, ANA), "ana"))
    submit = office.bot.services.runs.submit

    async def lapse_as_it_starts(request):
        provider.revoke("ana")
        return await submit(request)

    office.bot.services.runs.submit = lapse_as_it_starts
    await office.wait(hours=1, settle=False)
    await connect(workspace, provider, ANA, "ana")
    await until(lambda: any("Approve 1 write?" in text for text in office.told()))
    assert not any("diary_of_ana" in text for text in office.told())

    await workspace.click("Approve")
    await office.wait(seconds=1)
    assert provider.written == [("ana", "hello")]
    [post] = [text for text in office.told() if "diary_of_ana" in text]
    assert "Routine `job`" in post
