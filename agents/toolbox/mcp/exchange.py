"""One call of a tool, which may take several rounds."""

import anyio
import mcp_types
from mcp import Client

from agents.types import Json

MAX_ROUNDS = 100


async def exchange(
    client: Client, name: str, arguments: dict[str, Json]
) -> tuple[mcp_types.CallToolResult | None, str]:
    """The result if one came, and the server's question if it asked one, which is answered with `cancel`."""
    state, answers, question = None, None, ""
    for number in range(MAX_ROUNDS):
        # The session's method sends once. The client's own can send again unasked.
        result = await client.session.call_tool(
            name, arguments, request_state=state, input_responses=answers, allow_input_required=True
        )
        if isinstance(result, mcp_types.CallToolResult):
            return result, question
        if question:
            break
        state = result.request_state
        if asked := result.input_requests:
            question = " and ".join(
                f"“{getattr(one.params, 'message', one.method)}”" for one in asked.values()
            )
            if not all(isinstance(one, mcp_types.ElicitRequest) for one in asked.values()):
                break
            answers = mcp_types.InputResponses(dict.fromkeys(asked, mcp_types.ElicitResult(action="cancel")))
        await anyio.sleep(min(0.05 * number, 1))
    return None, question
