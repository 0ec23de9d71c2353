import asyncio
import gzip
from ipaddress import ip_network

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from pydantic import ValidationError

from agents.toolbox.builtin import download
from agents.toolbox.builtin.download import is_reachable
from agents.toolbox.builtin.links import Links
from agents.toolbox.builtin.settings import WebSettings
from agents.toolbox.builtin.web import WebTools
from agents.types import ToolError, Unavailable
from tests.builtin.calling import calling

PAGE = """<!doctype html><html><head><meta charset="windows-1252"><title> Café
news </title><style>p {color: red}</style></head><body><h1>Prices</h1><!-- hidden --><p>Up <b>5</b>%
   <a href="/more#top">this week</a>.<script>alert(1)</script></p><a href="mailto:a@example.com">Mail</a>
<table><tr><th>Item</th><th>€</th></tr><tr><td>Tea</td><td>3</td></tr></table><pre>if x:
    y()</pre></body></html>"""
RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel><title>Café</title>
<item><title>R&amp;D</title><link>/new</link><pubDate>Tue, 03 Mar 2026 10:00:00 +0100</pubDate>
<description>&lt;p&gt;Big &lt;b&gt;news&lt;/b&gt;&lt;/p&gt;</description></item>
<item><title>Old</title><pubDate>Sun, 01 Feb 2026 10:00:00 GMT</pubDate></item>
<item><title>Undated</title></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Releases</title><entry><title>v2</title>
<link href="https://example.com/v2"/><updated>2026-03-03T09:00:00Z</updated><author><name>Ana</name></author>
<content type="html">&lt;ul&gt;&lt;li&gt;One&lt;li&gt;Two&lt;/ul&gt;</content></entry></feed>"""


class Site:
    def __init__(self):
        self.pages, self.hits, self.url = {}, [], ""

    def serve(self, body, content_type="text/html", **headers):
        path = f"/{len(self.pages)}"
        self.pages[path] = {"body": body, "headers": {"Content-Type": content_type, **headers}}
        return self.url + path

    async def answer(self, request):
        self.hits.append(request.path)
        if request.path == "/hang":
            await asyncio.Event().wait()
        if request.path == "/go":
            return web.Response(status=302, headers={"Location": request.query.get("to", "/go")})
        return web.Response(**self.pages.get(request.path, {"status": 404}))


async def open_site(host):
    site = Site()
    server = RawTestServer(site.answer, host=host)
    await server.start_server()
    site.url = f"http://{host}:{server.port}"
    return site, server


@pytest.fixture
async def site():
    site, server = await open_site("127.0.0.1")
    yield site
    await server.close()


@pytest.fixture
async def other_site():
    try:
        site, server = await open_site("127.0.0.2")
    except OSError:
        pytest.skip("this machine has one loopback address")
    yield site
    await server.close()


@pytest.fixture
def tools(database):
    return lambda **settings: calling(WebTools(WebSettings(**settings), Links(database)))


@pytest.fixture
def call(tools):
    return tools(private_networks=["127.0.0.1"])


async def test_a_page_comes_as_text_with_its_links(site, call):
    url = site.serve(PAGE.encode("cp1252"))
    assert await call("fetch", url=f"{site.url}/go?to={url}") == {
        "url": url,
        "title": "Café news",
        "text": "Prices\nUp 5% this week.\nMail\nItem | €\nTea | 3\nif x:\n    y()",
        "links": [{"text": "this week", "url": f"{site.url}/more"}],
        "truncated": False,
    }


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ('{"a": "é"}'.encode("utf-8-sig"), "application/json", '{"a": "é"}'),
        ("<p>你好".encode("gbk"), "text/html; charset=gbk", "你好"),
        ("<p>naïve words".encode("utf-16"), "text/html", "naïve words"),
        (b"<p>plain words", "text/html; charset=unheard-of", "plain words"),
        (b"", "text/html", ""),
        (b'{"a":"x~{ab~}"}', "application/json", '{"a":"x~{ab~}"}'),
        (b"<table><tr><td>a<td><td> c\n<tr><td>d<td>e<td>f</table>", "text/html", "a | | c\nd | e | f"),
        pytest.param(b"<div>" * 250 + b"deep", "text/html", "deep", id="deep"),
        pytest.param(
            b"a " * 200_000 + b"caf\xe9 noir", "text/plain", "a " * 200_000 + "café noir", id="late"
        ),
    ],
)
async def test_text_is_read_in_its_own_encoding(site, call, body, kind, text):
    assert (await call("fetch", url=site.serve(body, kind)))["text"] == text


async def test_feeds_give_plain_items_since_a_time(site, call):
    rss = await call("feed", url=site.serve(RSS.encode("latin-1"), "text/xml"), since="2026-03-01")
    time = "2026-03-03T09:00:00+00:00"
    assert rss["title"] == "Café"
    assert rss["items"] == [
        {"title": "R&D", "url": f"{site.url}/new", "time": time, "author": "", "summary": "Big news"},
        {"title": "Undated", "url": None, "time": None, "author": "", "summary": ""},
    ]
    assert (await call("feed", url=site.serve(ATOM.encode())))["items"] == [
        {"title": "v2", "url": "https://example.com/v2", "time": time, "author": "Ana", "summary": "One\nTwo"}
    ]


async def test_what_cannot_be_read_says_why(site, call, tmp_path):
    (tmp_path / "feed.xml").write_text(ATOM)
    for tool, url, said in [
        ("fetch", f"{site.url}/missing", "HTTP 404"),
        ("fetch", f"{site.url}/go", "more than 8 times"),
        ("fetch", f"{site.url}/go?to=file://{tmp_path}/feed.xml", "not a web address"),
        ("fetch", f"file://{tmp_path}/feed.xml", "starting with https"),
        ("fetch", "http://[", "starting with https"),
        ("fetch", site.serve(b"%PDF", "application/pdf"), "not text"),
        ("feed", site.serve(PAGE.encode()), "not an RSS or Atom"),
        ("feed", site.serve(bytes(tmp_path / "feed.xml")), "not an RSS or Atom"),
    ]:
        with pytest.raises(ToolError, match=said):
            await call(tool, url=url)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 429, 500, 503])
async def test_a_site_that_will_not_serve_is_told_from_a_wrong_address(site, call, status):
    site.pages["/a"] = {"status": status}
    with pytest.raises(ToolError, match=f"HTTP {status}") as raised:
        await call("fetch", url=f"{site.url}/a")
    assert isinstance(raised.value, Unavailable) == (status not in (400, 404))


async def test_a_site_that_hangs_up_is_unavailable(call):
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        with pytest.raises(Unavailable, match="Cannot fetch"):
            await call("fetch", url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/")


async def test_size_and_time_are_capped(site, call, monkeypatch):
    url = site.serve(gzip.compress(b"a" * 20_000_000), "text/plain", **{"Content-Encoding": "gzip"})
    page = await call("fetch", url=url)
    assert (len(page["text"]), page["truncated"]) == (download.MAX_BYTES, True)
    with pytest.raises(ToolError, match="larger than"):
        await call("feed", url=url)
    monkeypatch.setattr(download, "SECONDS", 0.1)
    with pytest.raises(Unavailable, match="took more than"):
        await call("fetch", url=f"{site.url}/hang")


async def test_loopback_is_refused_by_number_and_by_name(site, tools):
    for url in (site.url, site.url.replace("127.0.0.1", "localhost")):
        with pytest.raises(ToolError, match=r"web\.private_networks"):
            await tools(allowed_domains=["localhost"])("fetch", url=url)
    assert site.hits == []


async def test_a_redirect_to_a_private_address_is_refused(site, other_site, call):
    with pytest.raises(ToolError, match=r"127\.0\.0\.2 is a private"):
        await call("fetch", url=f"{site.url}/go?to={other_site.url}")
    assert (site.hits, other_site.hits) == (["/go"], [])


async def test_an_allowed_site_cannot_forward_a_made_up_url(site, other_site, tools, database):
    call = tools(private_networks=["127.0.0.0/30"], allowed_domains=["127.0.0.1"])
    url = f"{site.url}/go?to={other_site.serve(b'Moved here')}"
    with pytest.raises(ToolError, match="out of the allowed domains"):
        await call("fetch", url=url)
    assert other_site.hits == []
    await Links(database).trust("t", url)
    assert (await call("fetch", url=url))["text"] == "Moved here"


def test_only_public_addresses_and_configured_networks_are_reachable():
    private = (
        "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 "
        ":: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.1.2.3 ::10.1.2.3 64:ff9b::10.1.2.3 "
        "2002:a01:203:: 192.0.0.100"
    )
    assert [address for address in private.split() if is_reachable(address, [])] == []
    assert all(is_reachable(one, []) for one in ("93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"))
    assert [is_reachable(one, [ip_network("10.1.0.0/16")]) for one in ("10.1.2.3", "10.2.2.3")] == [
        True,
        False,
    ]


def test_a_url_in_place_of_a_domain_names_the_fix():
    with pytest.raises(ValidationError, match="only the domain"):
        WebSettings(allowed_domains=["https://example.com/docs"])
