"""The local workspace itself, against the plain SDK and a small Bolt app."""

import pytest
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.playground.slack import render
from bot.playground.slack.workspace import ANA, GENERAL


def plain(text):
    return {"type": "plain_text", "text": text}


def button(label):
    return {"type": "actions", "elements": [{"type": "button", "text": plain(label), "action_id": "go"}]}


@pytest.fixture
def client(workspace):
    client = AsyncWebClient(workspace.state.bot_token, workspace.api_url)
    client.proxy = None
    return client


@pytest.mark.parametrize(
    ("args", "error"),
    [
        ({"blocks": [{"type": "divider"}] * 51}, "invalid_blocks"),
        ({"blocks": [{"type": "section", "text": plain("x" * 3001)}]}, "invalid_blocks"),
        ({"blocks": [button("x" * 76)]}, "invalid_blocks"),
        ({"blocks": [{"type": "markdown", "text": "x" * 6001}] * 2}, "msg_blocks_too_long"),
        ({"blocks": [{"type": "markdown", "text": "# a\nb\n" * 30}]}, "invalid_blocks"),
        ({"markdown_text": "x"}, "markdown_text_conflict"),
        ({"channel": "C0PUBLIC"}, "not_in_channel"),
        ({"channel": "C0SECRET"}, "channel_not_found"),
    ],
)
async def test_it_refuses_what_slack_refuses(workspace, client, args, error):
    workspace.add_channel("public", bot=False)
    workspace.add_channel("secret", private=True, bot=False)
    with pytest.raises(SlackApiError) as refusal:
        await client.chat_postMessage(**{"channel": GENERAL, "text": "x"} | args)
    assert refusal.value.response["error"] == error


async def test_it_notices_pings_and_unfurls_and_drops_bad_metadata(workspace, client):
    metadata = {"event_type": "a.b", "event_payload": {}}
    await client.chat_postMessage(channel=GENERAL, text="<!here> https://example.com", metadata=metadata)
    assert (workspace.state.pings, workspace.state.unfurls) == (["<!here>"], ["https://example.com"])
    assert workspace.state.messages[0].metadata is None


async def test_a_command_a_button_a_modal_and_the_home_tab(workspace, client):
    app = AsyncApp(client=client, request_verification_enabled=False)
    field = {"type": "plain_text_input", "action_id": "why"}
    blocks = [{"type": "input", "block_id": "why", "label": plain("Why"), "element": field}]

    @app.command("/try")
    async def command(ack):
        await ack(text="Ready", blocks=[button("Open")])

    @app.action("go")
    async def click(ack, body, respond):
        await ack()
        view = {
            "type": "modal",
            "callback_id": "m",
            "title": plain("T"),
            "submit": plain("S"),
            "blocks": blocks,
        }
        await client.views_open(trigger_id=body["trigger_id"], view=view)
        await respond("Opened")

    @app.view("m")
    async def submit(ack, view):
        if (why := view["state"]["values"]["why"]["why"]["value"]) == "no":
            return await ack(response_action="errors", errors={"why": "Say more"})
        await client.views_publish(user_id=ANA, view={"type": "home", "blocks": [button(why)]})
        return await ack()

    handler = AsyncSocketModeHandler(app, workspace.state.app_token)
    handler.client.proxy = None
    await handler.connect_async()
    try:
        await workspace.command("/try it")
        await workspace.click("Open")
        assert (await workspace.submit({"Why": "no"})).reply["errors"] == {"why": "Say more"}
        await workspace.submit({"Why": "Because"})
        await workspace.until(lambda: [m.text for m in workspace.ephemerals()] == ["Opened"])
    finally:
        await handler.close_async()
    assert workspace.state.modals == {}
    assert render.blocks(workspace.state.homes[ANA]) == "[ Because ]"


async def test_it_can_refuse_every_call_for_a_while(workspace, client):
    workspace.refuse("token_revoked", seconds=0)
    outage = workspace.refuse("invalid_auth")
    for call in (client.auth_test, client.users_list):
        with pytest.raises(SlackApiError, match="invalid_auth"):
            await call()
    outage.times = 0
    assert (await client.auth_test())["ok"]
