"""A stdio server on the 2025 protocol. It lists the tools in its argument, and sends back what a call passes."""

import json
import sys

INFO = {"name": "odd", "version": "1"}
RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": INFO},
}

if __name__ == "__main__":
    RESULTS["tools/list"] = {"tools": json.loads(sys.argv[1])}
    for request in map(json.loads, sys.stdin):
        if request["method"] == "tools/call":
            arguments = request["params"]["arguments"]
            reply = arguments.get("reply") or {"result": {"content": [], "structuredContent": arguments}}
        elif request["method"] in RESULTS:
            reply = {"result": RESULTS[request["method"]]}
        else:
            reply = {"error": {"code": -32601, "message": "No such method"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
