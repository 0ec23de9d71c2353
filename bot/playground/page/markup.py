"""Slack's two kinds of text as HTML. Whatever HTML they hold stays text."""

import html
import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from bot.playground.slack.state import State
from bot.slack.markdown import unescape
from dayshift_guest.reports.markup import with_emoji

TOKENS = re.compile(
    r"```\n?(?P<block>.*?)\n?```\n?|`(?P<code>[^`\n]+)`|<(?P<angle>[^<>\n]+)>"
    r"|(?<!\w)(?P<mark>[*_])(?P<marked>\S[^\n]*?)(?P=mark)(?!\w)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Texts:
    state: State

    def markdown(self, text: str) -> Markup:
        parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
        tokens = parser.parse(text)
        for link in (
            child for token in tokens for child in token.children or [] if child.type == "link_open"
        ):
            link.attrs.update(self._link(str(link.attrs["href"])))
        return Markup(parser.renderer.render(tokens, parser.options, {}))

    def mrkdwn(self, text: str) -> Markup:
        parts, done = [], 0
        for match in TOKENS.finditer(text):
            parts += [_prose(text[done : match.start()]), self._token(match)]
            done = match.end()
        return Markup().join([*parts, _prose(text[done:])])

    def with_ids(self, typed: str) -> str:
        """Turn each @person, @group and #channel into what Slack sends once it is chosen from its list."""
        state = self.state
        known = {f"#{it.name}": f"<#{it.id}|{it.name}>" for it in state.channels.values() if not it.dm_with}
        known |= {f"@{group['handle']}": f"<!subteam^{group['id']}>" for group in state.groups}
        known |= {f"@{user.name.lower()}": f"<@{user.id}>" for user in state.users.values()}
        return re.sub(r"(?<![\w/])[@#][\w-]+", lambda name: known.get(name[0].lower(), name[0]), typed)

    def _token(self, match: re.Match[str]) -> Markup:
        if match["block"] is not None:
            return Markup("<pre>{}</pre>").format(_plain(match["block"]))
        if match["code"]:
            return Markup("<code>{}</code>").format(_plain(match["code"]))
        if match["mark"]:
            tag = "b" if match["mark"] == "*" else "i"
            return Markup("<{0}>{1}</{0}>").format(tag, self.mrkdwn(match["marked"]))
        target, _, label = match["angle"].partition("|")
        id = target[1:]
        if named := self.state.users.get(id) if target[:1] == "@" else self.state.channels.get(id):
            return Markup('<span class="name">{}{}</span>').format(target[0], named.name)
        for group in self.state.groups:
            if target == f"!subteam^{group['id']}":
                return Markup('<span class="name">@{}</span>').format(group["handle"])
        if target.startswith(("http://", "https://")):
            link = Markup('<a href="{href}" target="{target}">{label}</a>')
            return link.format(label=_plain(label or target), **self._link(html.unescape(target)))
        return _plain(label or match[0])

    def _link(self, url: str) -> dict[str, str]:
        """A permalink leads to its thread on this page, and any other link to a new tab."""
        if found := re.match(rf"{re.escape(self.state.url)}/archives/(\w+)/p(\d+)(\d{{6}})", url):
            return {"href": f"#{found[1]}/{found[2]}.{found[3]}", "target": "_self"}
        return {"href": url, "target": "_blank"}


def _prose(text: str) -> Markup:
    return _plain(with_emoji(text))


def _plain(text: str) -> Markup:
    return escape(unescape(text))
