"""Text on its way to Slack: made harmless, and cut into messages that fit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

SIZE = 11_500
BREAKS = 20
"""Headings, rules, fences and tables in a message. With the prose after it, each makes 2 of 50 blocks."""
TABLE_ROWS, TABLE_COLUMNS = 100, 20
TABLE_SIZE = 10_000
NOT_MRKDWN = re.compile(
    r"(?P<fence>`{3,9}|~{3,9})[\s\S]*?(?P=fence)|`[^`\n]+`"  # Code stays as it is.
    r"|^#{1,6} +(?P<heading>\S.*)|(?<![\w*])\*\*(?P<bold>[^\s*][^*\n]*)\*\*"
    r"|\[(?P<label>[^\[\]\n]+|\[\d+\])\]\((?P<url>https?://[^\s()|]+)\)",
    re.MULTILINE,
)


def escape(text: str) -> str:
    """For mrkdwn, and for a message's `text`."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def clip(text: str, limit: int) -> str:
    """Escaped text cut to `limit`, never in the middle of an entity or a link."""
    return (
        text
        if len(text) <= limit
        else re.sub(r"&\w*$|<(?:https?://|[@#!])[^<>]*$", "", text[: limit - 1]) + "…"
    )


def one_line(text: str, limit: int) -> str:
    """Plain text as one escaped line."""
    return clip(escape(" ".join(text.split())), limit)


def as_mrkdwn(part: str) -> str:
    """A text from `split` as a message's `text`, which a notification shows, and which is not Markdown."""

    def replace(match: re.Match[str]) -> str:
        if match["url"]:
            return f"<{match['url']}|{match['label']}>"
        if words := match["heading"] or match["bold"]:
            # The space keeps these words from being taken for another heading.
            return f"*{NOT_MRKDWN.sub(unbold, ' ' + words)[1:]}*"
        return match[0]

    def unbold(match: re.Match[str]) -> str:
        return match["bold"] or replace(match)

    return NOT_MRKDWN.sub(replace, escape(unescape(part)))


def split(markdown: str, size: int = SIZE) -> list[str]:
    """Markdown as escaped texts for `markdown` blocks, one a message.

    A code fence that is cut is closed and reopened, and a table that is cut repeats its header.
    """
    messages = [_Message(size)]
    for piece in _pieces(markdown, size):
        if not messages[-1].take(piece):
            messages.append(_Message(size))
            heading = messages[-2].last_heading()
            # A heading moves on with what it heads.
            if heading and sum(len(p.text) + 1 for p in heading) + len(piece.text) <= size:
                del messages[-2].pieces[-len(heading) :]
            else:
                heading = []
            for moved in [*heading, piece]:
                messages[-1].take(moved)
    texts = ("\n".join(piece.text for piece in message.pieces).strip("\n") for message in messages)
    return [text for text in texts if text.strip()]


@dataclass
class _Piece:
    """Lines that stay together."""

    text: str
    kind: str = "prose"


class _Message:
    def __init__(self, size: int) -> None:
        self.pieces: list[_Piece] = []
        self._room = size
        self._breaks: list[str] = []

    def take(self, piece: _Piece) -> bool:
        """Add the piece, if it fits."""
        breaks = self._breaks if piece.kind == "prose" else [*self._breaks, piece.kind]
        if len(piece.text) > self._room or len(breaks) > BREAKS or breaks.count("table_open") > 1:
            return False
        self.pieces.append(piece)
        self._room -= len(piece.text) + 1
        self._breaks = breaks
        return True

    def last_heading(self) -> list[_Piece]:
        """The heading that it ends in, if any, with the empty lines after it."""
        last = max((n for n, piece in enumerate(self.pieces) if piece.text.strip()), default=0)
        return self.pieces[last:] if last and self.pieces[last].kind == "heading_open" else []


def _pieces(markdown: str, size: int) -> Iterator[_Piece]:
    lines = re.split(r"\r\n?|\n", markdown.rstrip())
    done = 0
    for token in (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse("\n".join(lines))
    ):
        if token.type not in ("fence", "table_open", "heading_open", "hr") or not token.map:
            continue
        start, end = token.map
        yield from _prose(lines[done:start], size)
        if token.type == "fence":
            yield from _fence(lines[start:end], token.markup, size)
        elif token.type == "table_open":
            yield from _table(lines[start:end], size)
        else:
            yield from (_Piece(piece.text, token.type) for piece in _prose(lines[start:end], size))
        done = end
    yield from _prose(lines[done:], size)


def _prose(lines: list[str], size: int) -> Iterator[_Piece]:
    for line in lines:
        yield from map(_Piece, _wrap(_escape_prose(line), size))


def _fence(lines: list[str], marks: str, size: int) -> Iterator[_Piece]:
    opener, *body = map(_defuse, lines)
    indent = re.sub(r"[^>\s]", " ", opener[: opener.index(marks)])
    closer = indent + marks
    if body and re.fullmatch(rf"[>\s]*{marks}{marks[0]}*\s*", body[-1]):
        body.pop()
    room = size - len(opener) - len(closer) - 2
    if room < size // 2:
        yield from _prose(lines, size)
        return
    for group in grouped([part for line in body for part in _wrap(line, room)], room):
        yield _Piece("\n".join([opener, *group, closer]), "fence")


def _table(lines: list[str], size: int) -> Iterator[_Piece]:
    header, rule, *rows = map(_escape_prose, lines)
    room = min(size, TABLE_SIZE) - len(header) - len(rule) - 2
    if len(re.findall("-+", rule)) > TABLE_COLUMNS or max(map(len, rows), default=0) > room:
        yield from _fence(["````", *lines, "````"], "````", size)
        return
    for group in grouped(rows, room, TABLE_ROWS - 1):
        yield _Piece("\n".join([header, rule, *group]), "table_open")


def grouped(lines: Iterable[str], room: int, most: int = SIZE) -> Iterator[list[str]]:
    """In order, as many to a group as fit in `room` characters. No lines make one empty group."""
    group: list[str] = []
    used = 0
    for line in lines:
        if group and (used + len(line) > room or len(group) == most):
            yield group
            group, used = [], 0
        group.append(line)
        used += len(line) + 1
    yield group


def _wrap(line: str, room: int) -> Iterator[str]:
    while len(line) > room:
        cut = line.rfind(" ", room // 2, room) + 1 or len(re.sub(r"&\w{0,2}$", "", line[:room]))
        yield line[:cut]
        line = line[cut:]
    yield line


def _escape_prose(line: str) -> str:
    """Escape angle brackets, but for quote marks and code spans, where an entity could show as typed."""

    def replace(match: re.Match[str]) -> str:
        return match["kept"] or match["link"] or escape(match[0])

    return _defuse(re.sub(r"(?P<kept>^[>\s]*>|`[^`]+`)|<(?P<link>https?://[^\s<>|]+)>|[<>]", replace, line))


def _defuse(line: str) -> str:
    """Break whatever has the shape of a ping. Code gets this too, as Slack may not take it for code."""
    line = re.sub(r"<([!@#][^<>]*)(>?)", lambda match: f"&lt;{match[1]}{match[2] and '&gt;'}", line)
    return re.sub(r"\]\((?=[!@])", "] (", line)
