"""A pretend deploy service to follow the guides with. It keeps nothing, and restarts nothing real.

Run `python3 docs/guides/practice_api.py`. Ctrl-C stops it.
"""

import json
import re
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8700
KEY = "practice-key-1234"
STARTING_SECONDS = 20
"""How long a service is unhealthy after a restart."""

PLACE = [
    {"name": "env", "in": "path", "required": True, "schema": {"enum": ["staging", "prod"]}},
    {"name": "service", "in": "path", "required": True, "schema": {"enum": ["api", "worker"]}},
]
DOCUMENT = {
    "openapi": "3.0.3",
    "info": {"title": "Deploys", "version": "1"},
    "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "paths": {
        "/{env}/services/{service}": {
            "get": {"operationId": "getService", "summary": "How a service is doing", "parameters": PLACE}
        },
        "/{env}/services/{service}/restart": {
            "post": {"operationId": "restart", "summary": "Restart a service", "parameters": PLACE}
        },
    },
}


class Deploys(ThreadingHTTPServer):
    def __init__(self, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.restarts = []
        self.healthy_at = {}

    def answer(self, method, path, authorization):
        if path == "/openapi.json":
            return 200, DOCUMENT
        if authorization != f"Bearer {KEY}":
            return 401, {"error": "The key is missing or wrong."}
        found = re.fullmatch(r"/(staging|prod)/services/(api|worker)(/restart)?", path)
        if not found:
            return 404, {"error": "There is nothing here."}
        env, service, restart = found.groups()
        if method != ("POST" if restart else "GET"):
            return 405, {"error": "Wrong method."}
        if restart:
            self.restarts.append((env, service))
            self.healthy_at[env, service] = time.time() + STARTING_SECONDS
            return 200, {"job": len(self.restarts)}
        return 200, {"service": service, "healthy": time.time() >= self.healthy_at.get((env, service), 0)}


class Handler(BaseHTTPRequestHandler):
    def reply(self):
        status, value = self.server.answer(self.command, self.path, self.headers["Authorization"])
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = reply


if __name__ == "__main__":
    with Deploys(PORT) as server, suppress(KeyboardInterrupt):
        print(f"Listening on http://127.0.0.1:{PORT}. The key is {KEY}")
        server.serve_forever()
