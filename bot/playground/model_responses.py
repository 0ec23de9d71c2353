"""OpenAI's Responses API, as the scripted model speaks it."""

import json
from uuid import uuid4

from agents.types import Json
from bot.playground.model_checks import blocks, need, only, sign
from bot.playground.model_wire import Reply, Usage

FIELDS = "model input tools max_output_tokens reasoning include store stream tool_choice parallel_tool_calls"
ITEM_FIELDS = {
    "message": "id role content status phase",
    "reasoning": "id summary content encrypted_content",
    "function_call": "id call_id name arguments status",
    "function_call_output": "call_id output",
}
INCOMPLETE = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}


def as_chat(body: dict[str, Json]) -> dict[str, Json]:
    """Check what is particular to this API, and give the request in the form of a chat completion."""
    only(body, FIELDS.split(), "request")
    need(body.get("max_output_tokens", 16) >= 16, "max_output_tokens must be at least 16")
    messages: list[dict[str, Json]] = []
    thoughts = set()
    for at, item in enumerate(body["input"]):
        where, kind = f"input.{at}", item["type"]
        only(item, ["type", *ITEM_FIELDS[kind].split()], where)
        if kind == "reasoning":
            # Nothing is kept here, as for an account with zero data retention.
            need(item.get("encrypted_content") == sign(item["id"]), f"Item with id '{item['id']}' not found")
            thoughts.add(item["id"].removeprefix("rs_"))
        elif kind == "message":
            parts = [_part(part, item["role"], where) for part in blocks(item["content"])]
            messages.append({"role": item["role"], "content": parts})
        elif kind == "function_call":
            has_thought = "id" not in item or item["id"].split("_")[1] in thoughts
            need(has_thought, f"{where} was provided without its required 'reasoning' item")
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            function = {"name": item["name"], "arguments": item["arguments"]}
            messages[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": function})
        else:
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
    chat = {
        "model": body["model"],
        "messages": messages,
        "stream": body.get("stream"),
        "max_completion_tokens": body.get("max_output_tokens"),
        "reasoning_effort": body.get("reasoning", {}).get("effort"),
        "tools": [{"function": tool} for tool in body.get("tools", [])],
    }
    return {name: value for name, value in chat.items() if value}


def _part(part: dict[str, Json], role: str, where: str) -> dict[str, Json]:
    kinds = ("text", "output_text") if role == "assistant" else ("text", "input_text", "input_image")
    need(part["type"] in kinds, f"{where}: a {role} message cannot hold a {part['type']} part")
    if part["type"] == "input_image":
        return {"type": "image_url", "image_url": {"url": part["image_url"]}}
    return {"type": "text", "text": part["text"]}


def openai_response(body: dict[str, Json], reply: Reply, usage: Usage) -> Json:
    turn = uuid4().hex[:24]
    thought: dict[str, Json] = {"type": "reasoning", "id": f"rs_{turn}", "summary": []}
    if "reasoning.encrypted_content" in body.get("include", []):
        thought["encrypted_content"] = sign(thought["id"])
    output = [thought]
    if reply.text:
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        output.append({"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": [text]})
    output += [
        {
            "type": "function_call",
            "id": f"fc_{turn}_{number}",
            "call_id": call.id or f"call_{uuid4().hex[:24]}",
            "name": call.name,
            "arguments": json.dumps(dict(call.arguments)),
        }
        for number, call in enumerate(reply.calls)
    ]
    why = INCOMPLETE.get(reply.stop_reason or "")
    prompt = usage.input + usage.cache_write + usage.cache_read
    return {
        "id": f"resp_{turn}",
        "object": "response",
        "created_at": 0,
        "model": body["model"],
        "status": "incomplete" if why else "completed",
        "incomplete_details": why and {"reason": why},
        "output": output,
        "usage": {
            "input_tokens": prompt,
            "input_tokens_details": {"cached_tokens": usage.cache_read},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": prompt + usage.output,
        },
    }
