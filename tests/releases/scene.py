"""What stands around the bot on both sides of an upgrade: Slack, its people, the files and a server to sign in to."""

import asyncio
import json
from dataclasses import asdict, dataclass, field

from bot.playground.slack.workspace import ANA, BEN, Workspace
from tests.releases.stories import CY, RUNBOOKS, SETTINGS, STORIES
from tests.sign_in.provider import Grant, Provider
from tests.sign_in.test_in_slack import connect

PATIENCE = 240
SECRET_KEY = {"DAYSHIFT_SECRET_KEY": "the-key-of-the-stories-0123456789"}
FORMS = {"Repeat this": {"At": "18:00"}, "Not right": {"What is wrong?": "Count only the active ones"}}


def requester_of(name):
    """Each story in a DM has a person of its own."""
    return f"U0{name.upper()}" if STORIES[name].start == "dm" else ANA


def channel_of(name):
    return f"{'D' if STORIES[name].start == 'dm' else 'C'}0{name.upper()}"


def remembered_by(provider):
    """The clients and tokens that it has made up, as `restore` takes them."""
    grants = {token: asdict(grant) for token, grant in provider.access.items()}
    return {"port": int(provider.origin.rpartition(":")[2]), "clients": provider.clients, "grants": grants}


def restore(provider, remembered):
    provider.clients |= remembered["clients"]
    for token, grant in remembered["grants"].items():
        provider.access[token] = provider.refresh[grant["refresh"]] = Grant(**grant)


@dataclass
class Scene:
    workspace: Workspace
    provider: Provider | None
    """None for a release from before sign-ins."""
    one_form: asyncio.Lock = field(default_factory=asyncio.Lock)
    """A person has one form open at a time."""

    @property
    def settings(self):
        if not self.provider:
            return SETTINGS
        identities = {"wiki": "personal", "team": "shared"}
        servers = {
            name: {"url": self.provider.url, "oauth": {"identity": of}} for name, of in identities.items()
        }
        return SETTINGS | {"mcpServers": servers}

    def set(self, stories, folder):
        self.workspace.add_user("Cy")
        self.workspace.add_user("Monitor", app=True)
        entries = []
        for name, story in stories.items():
            if story.start == "dm":
                self.workspace.state.dm(self.workspace.add_user(name))
            else:
                self.workspace.state.channels[self.workspace.add_channel(name)].members.remove(CY)
            if story.schedule:
                (folder / f"{name}.py").write_text(story.schedule["script"])
                usual = {"name": name, "channel": f"#{name}", "owner": BEN, "script": f"{name}.py"}
                entries.append(story.schedule | usual)
        (folder / "runbooks").mkdir()
        for name, source in RUNBOOKS.items():
            (folder / "runbooks" / f"{name}.py").write_text(source)
        for person in (ANA, BEN, CY):
            self.workspace.state.dm(person)
        (folder / "schedules.yaml").write_text(json.dumps({"schedules": entries}))

    async def offering(self, name, label):
        """The message that has this button of a story, once there is one. Cy gets a copy in a DM."""
        state, story = self.workspace.state, STORIES[name]
        channels = [state.dm(CY).id if story.approver == CY else channel_of(name)]
        channels += [state.dm(BEN).id] if story.schedule else []  # Where 0.2.0 put a watch's card.

        def find():
            return next((m for m in state.messages if m.channel in channels and has_button(m, label)), None)

        return await self.workspace.until(find, f"{label} in the story {name}", PATIENCE)

    async def press(self, name, label):
        workspace, message = self.workspace, await self.offering(name, label)
        user = STORIES[name].approver or requester_of(name)
        if label in FORMS:
            async with self.one_form:
                await workspace.click(label, message, user=user)
                await workspace.submit(FORMS[label], user=user)
            return
        if label == "Connect":
            await connect(workspace, self.provider, user, name, message)
        else:
            await workspace.click(label, message, user=user)
        if label == "Check now":  # The button stays for as long as the wait goes on.
            return
        await workspace.until(lambda: not has_button(message, label), f"a closed card in {name}", PATIENCE)


def has_button(message, label):
    return f'"text": "{label}"' in json.dumps([b for b in message.blocks if b["type"] == "actions"])
