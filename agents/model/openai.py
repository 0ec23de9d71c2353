"""LangChain's OpenAI client, made to return what a server needs back. Slow to import."""

import json
from contextlib import suppress
from typing import Any

from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI

from agents.types import Json

MESSAGE_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
CALL_FIELDS = ("extra_content", "provider_specific_fields")


class OpenAIClient(ChatOpenAI):
    """Gemini, DeepSeek, Kimi and others add fields to a chat completion, which ChatOpenAI drops."""

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> ChatResult:
        if hasattr(response, "model_dump"):
            response = response.model_dump(warnings=False)
        choices = response.get("choices") if isinstance(response, dict) else None
        said = choices[0]["message"] if choices else {}
        calls = said.get("tool_calls") or []
        for call in calls:
            call["function"]["arguments"] = _as_object(call["function"].get("arguments"))
        result = super()._create_chat_result(response, generation_info)
        extras = result.generations[0].message.additional_kwargs
        extras |= _picked(said, MESSAGE_FIELDS)
        if any(call_fields := [_picked(call, CALL_FIELDS) for call in calls]):
            extras["call_fields"] = call_fields
        return result

    def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
        if self._use_responses_api(options):
            # Thoughts that OpenAI stores expire, and some accounts store none, so they go with the thread.
            options |= {"store": False, "include": ["reasoning.encrypted_content"]}
            return super()._get_request_payload(input_, **options)
        payload = super()._get_request_payload(input_, **options)
        for sent, message in zip(payload["messages"], input_, strict=True):
            extras = message.additional_kwargs
            sent |= _picked(extras, MESSAGE_FIELDS)
            for call, fields in zip(sent.get("tool_calls", []), extras.get("call_fields", []), strict=False):
                call |= fields
        return payload


def _picked(item: dict[str, Json], names: tuple[str, ...]) -> dict[str, Json]:
    return {name: item[name] for name in names if item.get(name) is not None}


def _as_object(arguments: Json) -> str:
    """Some servers send arguments parsed, or encoded twice. What is no object makes an invalid call."""
    with suppress(ValueError):
        while arguments and isinstance(arguments, str):
            arguments = json.loads(arguments, strict=False)
    return json.dumps(arguments or {}) if not arguments or isinstance(arguments, dict) else "{"
