"""From Slack's payloads to Requests, over both transports."""

import asyncio
import time
from contextlib import asynccontextmanager

import aiohttp
import pytest

from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ADMIN, ANA, BEN, GENERAL
from bot.slack.connection import connect
from bot.slack.inbound.intake import Intake
from bot.slack.settings import AccessSettings, SlackSettings
from tests.slack import payloads
from tests.slack.values import outcome_for, progress_for


class Inbox:
    """The far side of the seam: it keeps what intake hands over."""

    def __init__(self):
        self.requests, self.stops, self.failures = {}, [], 0

    async def submit(self, request):
        if self.failures:
            self.failures -= 1
            raise OSError("The disk is full")
        return self.requests.setdefault(request.id, request) is request

    async def stop(self, run_id, user, admin):
        self.stops.append((run_id, user, admin))
        return "Stopping."

    @property
    def texts(self):
        return [request.text for request in self.requests.values()]


def take_in(slack, inbox):
    return slack.receive(Intake(inbox, slack.outbox, slack.people).register)


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture(params=["socket", "http"])
def listen(request, workspace, inbox):
    @asynccontextmanager
    async def listen(**access):
        settings = SlackSettings(mode=request.param, host="127.0.0.1", port=0, api_url=workspace.api_url)
        async with (
            connect(settings, AccessSettings(**access), workspace.environ) as slack,
            take_in(slack, inbox),
        ):
            if request.param == "http":
                workspace.events.request_url = f"http://127.0.0.1:{slack.port}/slack/events"
            yield slack

    return listen


@pytest.fixture
async def slack(listen):
    async with listen() as slack:
        yield slack


@pytest.mark.parametrize("order", [["message", "app_mention"], ["app_mention", "message"], ["app_mention"]])
async def test_a_mention_is_one_request_however_it_arrives(workspace, slack, inbox, order):
    workspace.events.order = order
    asked = await workspace.mention(f"ask <@{BEN}> if a &lt; b in <#{GENERAL}|general>")
    [request] = inbox.requests.values()
    assert request.id == request.thread == f"{GENERAL}-{asked.ts}"
    assert (request.text, request.user_name) == (f"ask @Ben if a < b in #general ({GENERAL})", "Ana")
    await workspace.until(lambda: asked.reactions == ["eyes"])
    assert len(workspace.calls("reactions.add")) == 1


async def test_the_top_of_a_dm_is_one_thread_and_its_threads_are_their_own(workspace, slack, inbox):
    first = await workspace.dm("one")
    await workspace.dm("two")
    await workspace.dm("three", thread=first)
    requests = list(inbox.requests.values())
    assert [r.thread for r in requests] == [first.channel, first.channel, f"{first.channel}-{first.ts}"]
    await slack.view.deliver(requests[0], outcome_for(requests[0]))
    assert (await workspace.answer(first)).thread_ts is None
    await workspace.until(lambda: len(workspace.events.deliveries) == 4)
    assert inbox.texts == ["one", "two", "three"]


async def test_a_bare_mention_is_empty_and_a_bare_file_is_named(workspace, slack, inbox):
    typed = {"type": "rich_text_section", "elements": [{"type": "user", "user_id": BOT_USER}]}
    await workspace.mention("", blocks=[{"type": "rich_text", "elements": [typed]}])
    await workspace.dm("", files={"sales.csv": b"1"})
    await workspace.say(f"<@{BOT_USER}|dayshift>: stop")
    assert inbox.texts == ["", "(shared sales.csv)", "stop"]


async def test_chat_other_apps_and_edits_start_nothing(workspace, slack, inbox):
    await workspace.say("Lunch?")
    await workspace.mention("Beep", user=workspace.add_user("Robot", app=True))
    edited = {"user": ANA, "text": f"<@{BOT_USER}> hi", "ts": "1.1"}
    event = {
        "type": "message",
        "subtype": "message_changed",
        "channel": GENERAL,
        "ts": "2.2",
        "message": edited,
    }
    await workspace.events.publish(event)
    assert all(delivery.acked for delivery in workspace.events.deliveries)
    assert inbox.requests == {}


async def test_a_mention_added_by_an_edit_counts_unless_the_message_is_days_old(workspace, slack, inbox):
    for text, hours in (("old", 49), ("fresh", 1)):
        event = {"type": "app_mention", "user": ANA, "channel": GENERAL, "text": f"<@{BOT_USER}> {text}"}
        edited = {"user": ANA, "ts": f"{time.time():.6f}"}
        await workspace.events.publish(event | {"ts": f"{time.time() - hours * 3600:.6f}", "edited": edited})
    assert inbox.texts == ["fresh"]


async def test_an_event_that_was_not_stored_is_not_acked_and_comes_again(workspace, slack, inbox):
    workspace.events.ack_seconds, inbox.failures = 0.5, 1
    await workspace.dm("Hello")
    await workspace.until(lambda: inbox.requests)
    assert not workspace.events.deliveries[0].acked


async def test_a_slow_look_up_does_not_let_stop_overtake(workspace, slack, inbox):
    delay = workspace.fail("users.info", "delay", seconds=0.2)
    first = asyncio.create_task(workspace.dm("work"))
    await workspace.until(lambda: delay.times == 0)
    await asyncio.gather(first, workspace.dm("stop"))
    assert inbox.texts == ["work", "stop"]


@pytest.mark.parametrize("kind", ["guest", "outsider"])
async def test_guests_and_outsiders_are_refused_unless_let_in(workspace, listen, inbox, kind):
    user = workspace.add_user("Vic", **{kind: True})
    async with listen():
        await workspace.mention("Hello", user=user)
        [refusal] = await workspace.until(lambda: workspace.ephemerals(user))
    assert f"access.{kind}s" in refusal.text
    assert inbox.requests == {}
    async with listen(**{f"{kind}s": True}):
        await workspace.mention("Hello", user=user)
    assert inbox.texts == ["Hello"]


@pytest.mark.parametrize(("admins", "admin"), [([], ADMIN), ([BEN], BEN)])
async def test_the_stop_button_says_who_clicked_and_answers_them(workspace, listen, inbox, admins, admin):
    outsider = workspace.add_user("Vic", outsider=True, admin=True)
    async with listen(admins=admins) as slack:
        asked = await workspace.mention("Go")
        [request] = inbox.requests.values()
        slack.view.progress(request, progress_for(request))
        for user in (outsider, BEN, ADMIN):
            assert (await workspace.click("Stop", user=user)).acked
            [reply] = await workspace.until(lambda user=user: workspace.ephemerals(user))
    assert inbox.stops == [(request.id, user, user == admin) for user in (BEN, ADMIN)]
    assert (reply.text, reply.thread_ts) == ("Stopping.", asked.ts)


async def test_every_payload_is_acked_and_only_people_start_runs(workspace, slack, inbox, caplog):
    for payload in payloads.REQUESTS + payloads.OTHERS:
        assert (await workspace.replay(payload)).acked, payload
    assert list(inbox.requests) == [f"{p['event']['channel']}-{p['event']['ts']}" for p in payloads.REQUESTS]
    assert set(inbox.texts) == {"hello"}
    assert {call.args["user"] for call in workspace.calls("users.info")} == {ANA}
    assert workspace.calls("chat.postEphemeral") == []
    assert caplog.messages == []


async def test_a_socket_that_slack_retires_is_replaced(workspace, restart, inbox):
    async with restart() as slack, take_in(slack, inbox):
        [old] = workspace.events.sockets
        await workspace.events.refresh()
        await workspace.until(lambda: workspace.events.sockets not in ([], [old]))
        await workspace.dm("Still there?")
    assert inbox.texts == ["Still there?"]


@pytest.mark.parametrize(("mode", "unsigned"), [("socket", 404), ("http", 401)])
async def test_health_follows_listening_and_unsigned_posts_are_refused(workspace, inbox, mode, unsigned):
    settings = SlackSettings(mode=mode, host="127.0.0.1", port=0, api_url=workspace.api_url)
    async with (
        connect(settings, AccessSettings(), workspace.environ) as slack,
        aiohttp.ClientSession(f"http://127.0.0.1:{slack.port}") as http,
    ):
        assert (await http.get("/healthz")).status == 503
        async with take_in(slack, inbox):
            assert (await http.get("/healthz")).status == 200
            assert (await http.post("/slack/events", json={"type": "event_callback"})).status == unsigned
            for body in (b"", b"{", b"\xff", b"[1]", b"payload=3"):
                assert (await http.post("/slack/events", data=body)).status in (400, unsigned), body


async def test_slacks_check_of_the_address_is_answered_only_when_signed(workspace, inbox):
    settings = SlackSettings(mode="http", host="127.0.0.1", port=0, api_url=workspace.api_url)
    check = {"type": "url_verification", "challenge": "abc"}
    async with connect(settings, AccessSettings(), workspace.environ) as slack, take_in(slack, inbox):
        workspace.events.request_url = f"http://127.0.0.1:{slack.port}/slack/events"
        assert (await workspace.replay(check)).reply == {"challenge": "abc"}
        workspace.state.signing_secret = "another"
        assert not (await workspace.replay(check)).acked
