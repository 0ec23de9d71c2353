import aiohttp
from aiohttp import web

from bot.http import Server


async def test_parts_add_routes_and_checks_while_it_serves():
    server, problem = Server(0), None

    async def hook(request, name):
        return web.Response(text=f"{name} {await request.text()}")

    async def check():
        return problem

    async with (
        server.serving("127.0.0.1", str),
        aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as http,
    ):

        async def ask(method, path, data=None):
            async with http.request(method, path, data=data) as reply:
                return reply.status, await reply.text()

        assert (await ask("POST", "/hooks/deploy"))[0] == 404
        server.route("POST", "/hooks/{name}", hook)
        server.route("GET", "/healthz", server.health)
        server.checks["disk"] = check
        assert await ask("POST", "/hooks/deploy", "done") == (200, "deploy done")
        assert (await ask("GET", "/hooks/deploy"))[0] == 405
        assert (await ask("GET", "/healthz"), await ask("HEAD", "/healthz")) == ((200, "ok"), (200, ""))
        problem = "full"
        assert await ask("GET", "/healthz") == (503, "not ready\ndisk: full")
