import hmac
from datetime import timedelta

from sqlalchemy import select

from agents.store.tables import schedules, watch_events
from agents.types import now
from bot.operation.retention import Old
from bot.schedules import webhooks
from tests.schedules.watching import BEARER, HOOK, SECRET, post, said, settle, write


async def test_a_delivery_needs_the_secret_counts_once_and_is_limited(
    serve, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(webhooks, "MAX_A_MINUTE", 6)
    script = "print(*('n%d' % event['data']['n'] for event in events))"
    write(tmp_path, {"name": "deploys", "when": HOOK, "script": script})
    ahead = timedelta()
    bot = await serve(mode="http", clock=lambda: now() + ahead)

    async def deliver(body, headers=BEARER, name="deploys"):
        return await post(bot.slack.port, name, body, headers)

    def signed(body, id):
        digest = hmac.new(SECRET.encode(), body, "sha256").hexdigest()
        return {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Delivery": id}

    one, two = b'{"n": 1}', b'{"n": 2}'
    for wrong in ({}, {"Authorization": "Bearer é"}, signed(two, "a")):
        assert await deliver(one, wrong) == 401
    assert await deliver(one, name="other") == 404
    assert await deliver(b" " * (webhooks.MAX_BYTES + 1)) == 413
    assert [await deliver(one), await deliver(one)] == [202, 200]
    assert [await deliver(two, signed(two, id)) for id in "aab"] == [202, 200, 202]
    await settle(bot)
    ahead = timedelta(minutes=11)
    assert [await deliver(one), await deliver(b"{}")] == [202, 429]
    await settle(bot)
    too_large, *answers = (message.text for message in said(workspace))
    assert "I refused an event" in too_large and " ".join(answers) == "n1 n2 n2 n1"

    database = bot.scheduler.store.database
    with database.engine.connect() as db:
        assert SECRET not in str([db.execute(select(table)).all() for table in (schedules, watch_events)])
    await Old(database, now() + timedelta(minutes=5)).delete_records_of_schedules()
    assert await bot.scheduler.store.events.counts("handled") == {"deploys": 1}
