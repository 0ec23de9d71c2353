"""What was downloaded, as a page of text or a feed."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from pydantic import Field
from yarl import URL

from agents.toolbox.builtin.download import Download
from agents.toolbox.builtin.links import web_url
from agents.toolbox.extra_content import report_cut
from agents.types import Json, ToolError, Value
from dayshift_guest.readers import html
from dayshift_guest.text import decode, encoding_of

MAX_LINKS = 500
MAX_SUMMARY_LENGTH = 2000


class Link(Value):
    text: str
    url: str


class Page(Value):
    url: str
    title: str
    text: str
    links: list[Link]
    truncated: bool
    path: str | None = Field(default=None, exclude_if=lambda path: path is None)


class Item(Value):
    title: str
    url: str | None
    time: str | None
    author: str
    summary: str


class Feed(Value):
    title: str
    items: list[Item]


def read_page(download: Download) -> Page:
    kind = download.content_type
    text = _decode(download) if re.search(r"^text/|json|xml|yaml|octet-stream", kind) else None
    if text is None or "\0" in text:
        raise ToolError(f"This is {kind}, not text. Ask for the file to be attached to a message.")
    title, host = "", download.url.host
    links: dict[URL, Link] = {}
    if "html" in kind:
        tree = html.parse(text)
        title = " ".join(tree.findtext("head/title", "").split())
        for anchor in tree.iterfind(".//a[@href]"):
            url = web_url(anchor.get("href", ""), base=download.url)
            if url and url != download.url and url not in links:
                links[url] = Link(text=" ".join(anchor.text_content().split())[:200], url=str(url))
            if len(links) > MAX_LINKS:
                report_cut(f"Only the first {MAX_LINKS} links of a page on {host} are listed.", is_minor=True)
                break
        text = html.plain_text(tree)
    if download.truncated:
        report_cut(f"Only the first {len(download.body):,} bytes of a page on {host} were read.")
    listed = [*links.values()][:MAX_LINKS]
    return Page(url=str(download.url), title=title, text=text, links=listed, truncated=download.truncated)


def read_feed(download: Download, since: datetime | None, zone: tzinfo) -> Feed:
    import feedparser  # type: ignore[import-untyped]  # Few runs read a feed.

    if download.truncated:
        raise ToolError(f"This feed is larger than {len(download.body):,} bytes. Use a shorter one.")
    charset = f"; charset={download.charset}" if download.charset else ""
    headers = {"content-location": str(download.url), "content-type": f"application/xml{charset}"}
    try:
        # As a stream, since feedparser takes bytes for the name of a file.
        parsed = feedparser.parse(io.BytesIO(download.body), response_headers=headers)
    except (ValueError, OverflowError) as error:
        raise ToolError(f"This feed is malformed: {error}") from None
    if not parsed.get("version"):
        raise ToolError("This is not an RSS or Atom feed. Use fetch for a page.")
    items = [
        Item(
            title=_plain(entry.get("title_detail")),
            url=(url := web_url(entry.get("link", ""))) and str(url),
            time=time and time.isoformat(),
            author=entry.get("author", ""),
            summary=_summary(entry, download.url),
        )
        for entry in parsed.entries
        if not (time := _time(entry, zone)) or not since or time >= since
    ]
    return Feed(title=_plain(parsed.feed.get("title_detail")), items=items)


def html_text(markup: str) -> str:
    return html.plain_text(html.parse(markup))


def _summary(entry: Json, feed: URL) -> str:
    summary = _plain(entry.get("summary_detail") or (entry.get("content") or [None])[0])
    if len(summary) > MAX_SUMMARY_LENGTH:
        missing = f"Summaries in a feed on {feed.host} are cut at {MAX_SUMMARY_LENGTH:,} characters."
        report_cut(missing, "Fetch an item's url for its whole text.", is_minor=True)
    return summary[:MAX_SUMMARY_LENGTH]


def _time(entry: Json, zone: tzinfo) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if parts := entry.get("published_parsed") or entry.get("updated_parsed"):
            return datetime(*parts[:6]).replace(tzinfo=UTC).astimezone(zone)
    return None


def _plain(detail: Json) -> str:
    if not detail:
        return ""
    return html_text(detail["value"]) if "html" in detail["type"] else str(detail["value"])


def _decode(download: Download) -> str:
    if download.charset:
        with suppress(LookupError, UnicodeError):  # Servers name wrong ones.
            return decode(download.body, download.charset, whole=not download.truncated)
    return decode(download.body, encoding_of(download.body, None), "replace")
