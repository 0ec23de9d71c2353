import pytest

from agents.model.messages import Prompt, result, user
from agents.types import Caller

PATHS = {"anthropic": "/v1/messages", "responses": "/v1/responses", "chat": "/v1/chat/completions"}
TOOL = {"name": "execute_code", "description": "Run", "input_schema": {"type": "object", "properties": {}}}
PAYER = Caller(run_id="run", user="ana", channel="general")
every_api = pytest.mark.parametrize("api", PATHS)


def settings_for(api, scripted):
    return {
        "anthropic": {"base_url": scripted.url},
        "responses": {"name": "openai:gpt-6-sol", "base_url": f"{scripted.url}/v1"},
        "chat": {
            "name": "openai:local",
            "base_url": f"{scripted.url}/v1",
            "price": {"input": 1, "output": 1},
        },
    }[api]


async def turn(client, messages=None, system="Be brief."):
    """Take a turn, and add it to `messages` with a result for each call or a further question."""
    messages = [] if messages is None else messages
    messages[:] = messages or [user("Go")]
    reply = await client.ask(PAYER, Prompt(system=system, messages=messages, tools=[TOOL]), "turn")
    messages += [reply.message, *([result(call, "42") for call in reply.message.calls] or [user("And?")])]
    return reply


def thoughts(asked):
    said = [message["content"] for message in asked.body["messages"] if isinstance(message["content"], list)]
    return [block["thinking"] for content in said for block in content if block["type"] == "thinking"]
