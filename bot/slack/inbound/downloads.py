"""Files that people shared, fetched into a folder."""

import asyncio
import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import aiohttp
from yarl import URL

from agents.types import Json
from bot.slack.outbox import Outbox, Refused, Unreachable

MAX_BYTES = 100 * 2**20
PATIENCE = 20
TOO_LARGE = f"it is over {MAX_BYTES // 2**20} MB: share a smaller or zipped copy"


async def download(outbox: Outbox, file: Json, folder: Path) -> Path:
    """Raises SlackError or OSError, whose message gives the reason."""
    if file.get("mode") in ("tombstone", "hidden_by_limit"):
        raise Refused("it was deleted or has expired: upload it again")
    if not (file.get("url_private_download") or file.get("url_private")):
        file = (await outbox.call("files.info", file=file["id"], patience=PATIENCE))["file"]
    url = URL(file.get("url_private_download") or file.get("url_private") or "")
    if file.get("is_external") or not _is_slack(url, URL(outbox.client.base_url)):
        raise Refused("it is kept outside Slack: upload a copy of it")
    if (file.get("size") or 0) > MAX_BYTES:
        raise Refused(TOO_LARGE)
    content = await outbox.persist(lambda: _fetch(outbox, url, file), PATIENCE)
    return await asyncio.to_thread(_save, content, safe_name(file.get("name") or file["id"]), folder)


def safe_name(name: str) -> str:
    """One path component, visible and short, that keeps its extension."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name).strip(". ").lstrip("-")
    path = Path(name.lstrip(". ") or "file")
    return path.stem.encode()[:150].decode(errors="ignore") + path.suffix[:20]


def numbered(name: str) -> Iterator[str]:
    """`a.csv`, `a-2.csv`, `a-3.csv` and so on."""
    yield name
    yield from (f"{Path(name).stem}-{n}{Path(name).suffix}" for n in itertools.count(2))


def _is_slack(url: URL, api: URL) -> bool:
    """Whether `url` may be sent the bot's token."""
    if (url.scheme, url.host, url.port) == (api.scheme, api.host, api.port):
        return True
    return url.scheme == "https" and f".{url.host}".endswith((".slack.com", ".slack-gov.com"))


async def _fetch(outbox: Outbox, url: URL, file: Json) -> bytes:
    headers = {"Authorization": f"Bearer {outbox.client.token}"}
    content = bytearray()
    try:
        async with outbox.session.get(
            url, headers=headers, proxy=outbox.client.proxy, timeout=aiohttp.ClientTimeout(300, sock_read=30)
        ) as response:
            if response.status != 200:
                passing = response.status == 429 or response.status >= 500
                raise (Unreachable if passing else Refused)(
                    f"Slack answered {response.status}: upload it again"
                )
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise Refused(TOO_LARGE)
    except (aiohttp.ClientError, OSError) as error:
        raise Unreachable("the download broke off: ask again") from error
    if response.content_type == "text/html" and len(content) != file.get("size"):
        raise Refused("Slack sent its sign-in page", needed="files:read")
    return bytes(content)


def _save(content: bytes, name: str, folder: Path) -> Path:
    """Overwrite nothing and follow no link. A second fetch of one file finds the first."""
    folder.mkdir(parents=True, exist_ok=True)
    names = numbered(name)
    while True:
        path = folder / next(names)
        try:
            with path.open("xb") as target:
                target.write(content)
        except FileExistsError:
            alike = not path.is_symlink() and path.is_file() and path.stat().st_size == len(content)
            if not alike or path.read_bytes() != content:
                continue
        return path
