"""Payloads in the shapes that Slack sends, with the fields that the local workspace leaves out."""

from bot.playground.slack.state import APP, BOT_USER, TEAM
from bot.playground.slack.workspace import ANA, GENERAL

HELLO = f"<@{BOT_USER}> hello"
TYPED = [{"type": "user", "user_id": BOT_USER}, {"type": "text", "text": " hello"}]
RICH = [
    {"type": "rich_text", "block_id": "a", "elements": [{"type": "rich_text_section", "elements": TYPED}]}
]
PICTURE = {"id": "F1", "name": "a.png", "filetype": "png", "mode": "hosted", "size": 9, "url_private": ""}
OPTION = {"text": {"type": "plain_text", "text": "One"}, "value": "1"}


def event(number, kind, **fields):
    ts = f"1770000000.{number:06d}"
    inner = {"type": kind, "user": ANA, "channel": GENERAL, "ts": ts, "event_ts": ts, **fields}
    return {"type": "event_callback", "team_id": TEAM, "api_app_id": APP, "event": inner}


def interaction(kind, **fields):
    who = {"user": {"id": ANA, "team_id": TEAM}, "team": {"id": TEAM}, "enterprise": None}
    return {"type": kind, "api_app_id": APP, "trigger_id": "1.2.a", **who, **fields}


def click(kind, ephemeral=False, **fields):
    return interaction(
        "block_actions",
        container={"type": "message", "message_ts": "1.1", "channel_id": GENERAL, "is_ephemeral": ephemeral},
        channel={"id": GENERAL, "name": "general"},
        actions=[{"type": kind, "action_id": "retired", "block_id": "b", "action_ts": "1.2", **fields}],
        response_url="",
        **({} if ephemeral else {"message": {"type": "message", "ts": "1.1", "text": "Pick"}}),
    )


REQUESTS = [
    event(1, "app_mention", text=HELLO),
    event(2, "app_mention", text=HELLO, blocks=RICH, files=[PICTURE], upload=False, display_as_bot=False),
    event(3, "message", text=HELLO, blocks=RICH, channel_type="channel", client_msg_id="c", team=TEAM),
    event(4, "message", text=HELLO),
    event(5, "message", text="hello", channel="D0ANA", channel_type="im"),
]
OTHERS = [
    event(6, "message", text="thanks", thread_ts="1.1", parent_user_id=ANA, channel_type="channel"),
    event(7, "message", text=HELLO, bot_id="B1", app_id="A1", channel_type="channel"),
    event(8, "reaction_added", reaction="+1", item={"type": "message", "channel": GENERAL, "ts": "1.1"}),
    event(9, "member_joined_channel", channel_type="C", inviter=ANA),
    event(10, "message", text="A reminder", user="USLACKBOT", channel="D0BOT", channel_type="im"),
    event(11, "message", text="You were added", user="USLACK", channel="D0BOT", channel_type="im"),
    click("button", value="1"),
    click("button", ephemeral=True),
    click("static_select", selected_option=OPTION),
    click("radio_buttons", selected_option=OPTION),
    interaction(
        "view_submission",
        view={"id": "V1", "type": "modal", "callback_id": "retired", "state": {"values": {}}},
        response_urls=[],
    ),
    {"command": "/retired", "text": "", "team_id": TEAM, "channel_id": GENERAL, "user_id": ANA},
]
