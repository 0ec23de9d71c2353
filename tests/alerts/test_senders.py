"""Each sender's proof, and what its body means, with no booted app."""

import base64
import hmac
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from multidict import CIMultiDict

from agents.types import now
from bot.schedules.alerts.alert import Alert
from bot.schedules.definitions import Schedule
from bot.schedules.senders import known
from bot.schedules.senders.proofs import Delivery, Unproven, verify
from bot.schedules.senders.reading import FORM, read
from bot.schedules.triggers import Webhook
from bot.slack.alerts import messages
from tests.alerts.alerting import group, resolved

SECRET = "whsec_" + base64.b64encode(b"the secret of a test, no more").decode()
OTHER = "whsec_" + base64.b64encode(b"the secret of someone else").decode()
TIME = 1_800_000_000
BODY = json.dumps({"webhookTimestamp": TIME * 1000, "title": "Größe"}, ensure_ascii=False).encode()


def signed(secret, before=""):
    return hmac.new(secret.encode(), before.encode() + BODY, "sha256").hexdigest()


def standard(secret):
    digest = hmac.digest(base64.b64decode(secret[6:]), f"msg_1.{TIME}.".encode() + BODY, "sha256")
    signature = f"v1,b2xk v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": "msg_1", "webhook-timestamp": str(TIME), "webhook-signature": signature}


PROOFS = {
    "bearer": lambda s: {"authorization": f"bearer {s}"},
    "basic": lambda s: {"Authorization": "Basic " + base64.b64encode(f"any:{s}".encode()).decode()},
    "GitHub": lambda s: {"X-Hub-Signature-256": f"sha256={signed(s)}"},
    "GitHub behind a proxy": lambda s: {
        "X-Hub-Signature-256": f"sha256={signed(s)}",
        "Authorization": "Basic !",
    },
    "GitLab": lambda s: {"X-Gitlab-Token": s},
    "Grafana": lambda s: {"X-Grafana-Alerting-Signature": signed(s)},
    "PagerDuty": lambda s: {"X-PagerDuty-Signature": f"v1={signed('an old secret')}, v1={signed(s)}"},
    "Sentry": lambda s: {"Sentry-Hook-Signature": signed(s)},
}
TIMED = {
    "Grafana with a time": lambda s: {
        "X-Grafana-Alerting-Signature": signed(s, f"{TIME}:"),
        "X-When": str(TIME),
    },
    "Stripe": lambda s: {"Stripe-Signature": f"t={TIME},v1=00,v1={signed(s, f'{TIME}.')},v0=00"},
    "Linear": lambda s: {"Linear-Signature": signed(s)},
    "Standard Webhooks": standard,
}


@pytest.mark.parametrize("prove", (PROOFS | TIMED).values(), ids=PROOFS | TIMED)
def test_the_right_secret_is_taken_and_a_wrong_one_is_refused_without_being_quoted(prove):
    verify(Delivery(CIMultiDict(prove(SECRET)), BODY, TIME + 30), SECRET)
    with pytest.raises(Unproven, match="does not match the secret") as refusal:
        verify(Delivery(CIMultiDict(prove(OTHER)), BODY, TIME), SECRET)
    assert "whsec" not in str(refusal.value)


@pytest.mark.parametrize("prove", TIMED.values(), ids=TIMED)
def test_a_signed_delivery_cannot_be_sent_again_later_or_changed(prove):
    headers = CIMultiDict(prove(SECRET))
    with pytest.raises(Unproven, match="is right, but its timestamp is 400 s off"):
        verify(Delivery(headers, BODY, TIME + 400), SECRET)
    with pytest.raises(Unproven, match="does not match"):
        verify(Delivery(headers, BODY + b" ", TIME), SECRET)


@pytest.mark.parametrize("value", ["", "é\udcff", "Bearer", "Basic é", "t=,v1=", "v1,", "t=²,v1=,"])
def test_a_malformed_proof_is_refused(value):
    for header in ("X-Other", *(name for prove in (PROOFS | TIMED).values() for name in prove(SECRET))):
        with pytest.raises(Unproven):
            verify(Delivery(CIMultiDict({header: value}), b"[", TIME), "not base64, but long enough é")


def received(body, headers=(), **webhook):
    return read(
        body if isinstance(body, str) else json.dumps(body), CIMultiDict(headers), Webhook(**webhook), now()
    )


def pagerduty(kind, **data):
    data = data or {"id": "Q1", "title": "On fire", "status": kind, "service": {"summary": "Mail"}}
    when = {"occurred_at": "2026-03-02T08:00:00.000Z", "resource_type": "incident"}
    return {"event": {"id": "E1", "event_type": f"incident.{kind}", "data": data} | when}


def sentry(resource):
    return {"Sentry-Hook-Signature": "", "Sentry-Hook-Resource": resource}


GROUP_KEY, DISK = '{}:{alertname="DiskFull"}', "DiskFull: The disk is full"
ISSUE = {"issue": {"id": "77", "title": "KeyError"}}
MEANINGS = {
    "Alertmanager": (group(), {}, (GROUP_KEY, False, None, DISK)),
    "Alertmanager, resolved": (resolved(), {}, (GROUP_KEY, True, None, DISK)),
    "Grafana": (resolved(), {"X-Grafana-Alerting-Signature": ""}, (GROUP_KEY, True, None, DISK)),
    "PagerDuty": (
        pagerduty("triggered"),
        {"X-PagerDuty-Signature": ""},
        ("Q1", False, "incident.triggered", "On fire"),
    ),
    "PagerDuty with a token": (pagerduty("resolved"), {}, ("Q1", True, "incident.resolved", "On fire")),
    "PagerDuty's note": (
        pagerduty("annotated", id="N1", incident={"id": "Q1", "summary": "On fire"}),
        {},
        ("Q1", False, "incident.annotated", "On fire"),
    ),
    "Sentry's alert": (
        {"action": "triggered", "data": {"event": {"issue_id": 77, "title": "KeyError"}}},
        sentry("event_alert"),
        ("77", False, "event_alert", "KeyError"),
    ),
    "Sentry's issue": (
        {"action": "resolved", "data": ISSUE},
        sentry("issue"),
        ("77", True, "issue", "KeyError"),
    ),
    "Sentry's metric": (
        {"action": "critical", "data": {"metric_alert": {"id": "4"}, "description_title": "Slow"}},
        sentry("metric_alert"),
        ("metric-4", False, "metric_alert", "Slow"),
    ),
    "GitHub": ({"ref": "old"}, {"X-GitHub-Event": "delete"}, (None, False, "delete", "GitHub delete")),
    "GitLab": (
        {},
        {"X-Gitlab-Token": "", "X-Gitlab-Event": "Push Hook"},
        (None, False, "Push Hook", "GitLab Push Hook"),
    ),
    "Stripe": (
        {"type": "charge.failed"},
        {"Stripe-Signature": ""},
        (None, False, "charge.failed", "Stripe charge.failed"),
    ),
    "Linear": (
        {"type": "Issue", "data": {"title": "Bug"}},
        {"Linear-Signature": ""},
        (None, False, "Issue", "Bug"),
    ),
    "anyone's JSON": ({"id": 1, "message": "It broke"}, {}, (None, False, None, "It broke")),
    "anyone's words": ("\nIt broke\nbadly", {}, (None, False, None, "It broke")),
    "nothing": ("", {}, (None, False, None, "An event")),
}


@pytest.mark.parametrize(("body", "headers", "meaning"), MEANINGS.values(), ids=MEANINGS)
def test_a_known_sender_gives_its_key_its_end_and_its_kind_with_no_config(body, headers, meaning):
    event = received(body, headers).event
    assert (event.key, event.resolved, event.kind, event.title) == meaning


@pytest.mark.parametrize(
    ("body", "meaning"),
    [
        ({"incident": {"id": 7}, "state": "bad"}, ("7", False)),
        ({"incident": {"id": "a"}, "state": "ok"}, ("a", True)),
        ({"state": "ok"}, (None, False)),
        ("words", (None, False)),
    ],
)
def test_a_watchs_own_expressions_give_the_key_and_the_end(body, meaning):
    event = received(body, key="incident.id", resolved="state != 'bad'").event
    assert (event.key, event.resolved) == meaning


def test_long_keys_stay_apart_and_a_time_may_be_iso_or_unix():
    one, other = (received({"k": "x" * 5000 + end}, key="k").event.key for end in "ab")
    assert one != other and len(one) == 300
    times = {
        received({"t": t}, time="t").event.happened for t in (TIME, TIME * 1000, "2027-01-15T09:00+01:00")
    }
    assert [time.timestamp() for time in times] == [TIME]


def test_a_delivery_is_known_by_its_senders_id():
    for header in ("X-GitHub-Delivery", "X-Webhook-Id", "Linear-Delivery", "webhook-id", "Idempotency-Key"):
        assert received({"id": "own"}, {header: "d1"}).id == "d1"
    assert received({"id": "evt_1"}, {"Stripe-Signature": ""}).id == "evt_1"
    assert received({"id": "own"}).id is None


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("payload=%7B%22a%22%3A1%7D", {"a": 1}),
        ("a=1&b=", {"a": "1", "b": ""}),
        ("The disk is full", None),
        ("[NaN]", None),
        ("[" * 5000, None),
    ],
    ids=["GitHub's form", "form", "words", "NaN", "deep"],
)
def test_a_body_is_parsed_if_it_can_be(text, data):
    assert received(text, {"Content-Type": FORM}).event.data == data


NAMES = (
    "alerts groupKey status labels fingerprint startsAt annotations generatorURL event data id title issue"
)
WORDS = st.sampled_from(
    [*NAMES.split(), "resolved", "<!channel>", "```", "http://[", "9999-12-31T23:59:59-23:00"]
)
BODIES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=20,
)


@given(BODIES, st.sampled_from([*known.BY_HEADER, "X-Other"]), st.booleans())
def test_a_body_of_any_shape_becomes_an_alert_that_pings_nobody(body, header, is_in_a_group):
    body = {"groupKey": "k", "alerts": [body]} if is_in_a_group else body
    event = received(json.dumps(body), {header: ""}).event
    watch = Schedule(name="pages", timezone="UTC", channel="C1")
    text, blocks = messages.first(Alert.of("pages", event).with_(fired_at=event.time), watch)
    assert event.title and "<!" not in json.dumps([text, blocks])


@pytest.mark.parametrize("secret", ["Xy3=k9!rT#2mQ_vLp8Zw", "----____----____", "a-b-c-d-!!!!!!!!"])
def test_a_secret_that_is_not_base64_is_never_cut_down_to_a_key_that_can_be_guessed(secret):
    digest = hmac.digest(base64.b64decode(secret + "=="), f"msg_1.{TIME}.".encode() + BODY, "sha256")
    headers = standard(SECRET) | {"webhook-signature": f"v1,{base64.b64encode(digest).decode()}"}
    with pytest.raises(Unproven, match="starts with whsec_"):
        verify(Delivery(CIMultiDict(headers), BODY, TIME), secret)


@pytest.mark.parametrize("size", [24, 25, 26])
def test_a_standard_secret_may_lack_its_padding(size):
    secret = "whsec_" + base64.b64encode(b"k" * size).decode()
    for written in (secret, secret.rstrip("="), secret.removeprefix("whsec_")):
        verify(Delivery(CIMultiDict(standard(secret)), BODY, TIME), written)
