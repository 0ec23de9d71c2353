import math

import aiohttp
import pytest

from bot.playground.slack.workspace import GENERAL
from bot.slack import connection
from bot.slack.tools import SlackTools
from tests.builtin.calling import calling
from tests.harness import until


async def test_a_failed_handshake_is_unhealthy_until_a_new_address_opens(workspace, slack, monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.3)
    async with slack.receive(), aiohttp.ClientSession(f"http://127.0.0.1:{slack.port}") as http:

        async def is_healthy():
            async with http.get("/healthz") as reply:
                return reply.status == 200

        assert await is_healthy()
        fault = workspace.fail("handshake", "403", times=math.inf)
        await workspace.events.refresh()
        await workspace.until(lambda: sum(bool(call.error) for call in workspace.calls("handshake")) > 1)
        assert not await is_healthy()
        fault.times = 0
        await until(is_healthy)
    tried = [call.args["ticket"] for call in workspace.calls("handshake")]
    assert len(tried) == len(set(tried))


@pytest.mark.parametrize(
    "error", ["rate_limited", "team_added_to_org", "org_login_required", "migration_in_progress"]
)
async def test_a_call_that_slack_puts_off_is_tried_again(workspace, slack, error):
    workspace.fail("chat.postMessage", error)
    await calling(SlackTools(slack.outbox, slack.people))("post", text="Once")
    assert [(message.channel, message.text) for message in workspace.state.messages] == [(GENERAL, "Once")]
