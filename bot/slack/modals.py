"""The pieces of a form, and what was filled in. Texts here are plain, not mrkdwn."""

from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.types import Json
from bot.slack.markdown import clip

MAX_OPTIONS = 100
Handler = Callable[[str, Json], Awaitable[Json]]
"""Takes the user and the view. It may raise Invalid, or return a view to show in the form's place."""


class Invalid(Exception):
    """What was filled in will not do. The modal stays open, with the message under the field."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.errors = {field: clip(message, 500)}


def on_submit(app: AsyncApp, callback: str, handler: Handler) -> None:
    """The ack waits for `handler`. One that uses the network needs `acks.form_in_time` or `answer_form`."""

    async def listen(ack: AsyncAck, body: dict[str, Json], view: dict[str, Json]) -> None:
        try:
            following = await handler(body["user"]["id"], view)
        except Invalid as invalid:
            await ack(response_action="errors", errors=invalid.errors)
            return
        if following:
            await ack(response_action="update", view=following)
        else:
            await ack()

    app.view(callback)(listen)


def modal(callback: str, title: str, submit: str, metadata: str, blocks: list[Json]) -> Json:
    return {
        "type": "modal",
        "callback_id": callback,
        "title": _plain(title),
        "submit": _plain(submit),
        "close": _plain("Cancel"),
        "private_metadata": metadata,
        "blocks": blocks,
    }


def sheet(title: str, blocks: list[Json]) -> Json:
    """A modal that is only read."""
    return {"type": "modal", "title": _plain(title), "close": _plain("Close"), "blocks": blocks}


def field(id: str, label: str, element: Json, hint: str = "", *, optional: bool = True) -> Json:
    block = {"type": "input", "block_id": id, "label": _plain(label), "optional": optional}
    return block | {"element": element | {"action_id": id}} | ({"hint": _plain(hint)} if hint else {})


def option(label: str, value: str, description: str = "") -> Json:
    described = {"description": _plain(clip(description, 75))} if description else {}
    return {"text": _plain(clip(label, 75)), "value": value} | described


def values(view: Json) -> dict[str, Json]:
    """By field: the text typed, the value chosen, or a list of those chosen."""

    def value(state: Json) -> Json:
        if "selected_options" in state:
            return [chosen["value"] for chosen in state["selected_options"]]
        picked = (
            state.get("selected_time") or state.get("selected_date") or state.get("selected_conversation")
        )
        return picked or (state.get("selected_option") or state).get("value")

    return {id: value(block[id]) for id, block in view["state"]["values"].items()}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}
