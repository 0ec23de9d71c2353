"""Uses the page over HTTP, as its script does."""

import aiohttp
from yarl import URL

from bot.playground.slack.workspace import ANA, GENERAL
from tests.harness import until


class Visitor:
    def __init__(self, session, url):
        self.session, self.url = session, url
        self.headers = {"Origin": str(URL(url).origin())}

    async def say(self, text, place=GENERAL, user=ANA, files=None):
        form = aiohttp.FormData({"user": user, "place": place, "text": text})
        for name, content in (files or {}).items():
            form.add_field("file", content, filename=name)
        return await self._post("say", data=form)

    async def begin(self, step, place=GENERAL, user=ANA):
        return await self._post("act", json={"do": "stop", "title": step.title, "user": user, "place": place})

    async def look(self, place=GENERAL, user=ANA):
        async with self.session.get(f"{self.url}view", params={"user": user, "place": place}) as seen:
            return "".join(html for parts in (await seen.json()).values() for html in parts)

    async def see(self, words, place=GENERAL, user=ANA):
        async def shown():
            return words in (html := await self.look(place, user)) and html

        return await until(shown)

    async def _post(self, path, **body):
        """The place that the page goes to, or else why it was refused."""
        async with self.session.post(f"{self.url}{path}", headers=self.headers, **body) as sent:
            return (await sent.json())["place"] if sent.ok else await sent.text()
