"""An API on loopback, with orders to refund and services to restart."""

from aiohttp import web

from bot.playground.model import code

PROD = {"arguments": {"env": "prod"}, "approvers": ["ben", "cy", "di"], "approvals": 2}
RULES = {"shop.restart": {"when": [{"arguments": {"env": "staging"}, "effect": "allow"}, PROD]}}


def cell(source):
    return code(script(source))


def script(source):
    return f"from tools.shop import *\n{source}"


def _operation(name, *, path=(), query=(), body=None):
    parameters = [{"name": key, "in": "path", "required": True, "schema": {}} for key in path]
    parameters += [{"name": key, "in": "query", "schema": {"type": "string"}} for key in query]
    operation = {"operationId": name, "parameters": parameters, "responses": {"200": {"description": "OK"}}}
    if body:
        schema = {"type": "object", "properties": {key: {} for key in body}}
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation


DOCUMENT = {
    "openapi": "3.0.0",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        "/orders": {"get": _operation("list_orders", query=["status"])},
        "/orders/{order_id}": {
            "get": _operation("get_order", path=["order_id"]),
            "patch": _operation("update_order", path=["order_id"], body=["status", "note", "password"]),
        },
        "/orders/{order_id}/refund": {
            "post": _operation("refund", path=["order_id"], body=["amount", "note"])
        },
        "/restarts": {"post": _operation("restart", query=["env", "service", "dry-run"])},
        "/notes": {"post": _operation("note", query=["text"])},
    },
}


class Shop:
    def __init__(self):
        self.orders = {}
        self.stock(3)
        self.writes = []
        """Each as its path, and its query with its body."""
        self.reads = 0
        self.status = {}
        """To answer with, by path."""
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self._answer)

    def stock(self, count):
        self.orders = {
            n: {"id": n, "name": f"Order of customer {n}", "status": "returned", "amount": 10 + n}
            for n in range(1, count + 1)
        }

    @property
    def restarted(self):
        return [given.get("env") for path, given in self.writes if path == "/restarts"]

    @property
    def refunded(self):
        return [int(path.split("/")[2]) for path, _ in self.writes if path.endswith("/refund")]

    async def _answer(self, request):
        steps = request.path.split("/")
        order = self.orders.get(int(steps[2])) if len(steps) > 2 else None
        if request.method in ("GET", "HEAD"):
            self.reads += 1
            wanted = request.query.get("status")
            listed = [each for each in self.orders.values() if wanted in (None, each["status"])]
            result = listed if len(steps) == 2 else order
        else:
            result = dict(request.query) | (await request.json() if request.can_read_body else {})
            self.writes.append((request.path, result))
            if order and request.path not in self.status:
                order |= result if request.method == "PATCH" else {"status": "refunded"}
        status = self.status.get(request.path, 404 if len(steps) > 2 and not order else 200)
        return web.json_response(result, status=status)
