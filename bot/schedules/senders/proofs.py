"""Whether a delivery comes from someone who has the secret. Each kind of proof is known by its header."""

import base64
import hmac
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import from_json

FRESH_SECONDS = 300
LINEAR_FRESH_SECONDS = 60
NO_PROOF = (
    "it has no proof of the secret. Send the secret as `Authorization: Bearer SECRET` or as the password of "
    "basic auth, or enter it as the sender's signing secret"
)


class Unproven(Exception):
    """The message is a clause that follows "because". It never holds what was sent."""


@dataclass(frozen=True)
class Delivery:
    headers: Mapping[str, str]
    """Looked up in any case."""
    body: bytes
    received: float
    """Unix time."""


def verify(delivery: Delivery, secret: str) -> None:
    """Raises Unproven. One right proof is enough, since a proxy may add an Authorization of its own."""
    reasons = []
    for header, is_right in PROOFS.items():
        if (given := delivery.headers.get(header)) is None:
            continue
        try:
            if is_right(given.strip(), delivery, secret):
                return
            reasons.append(f"its {header} does not match the secret")
        except Unproven as error:
            reasons.append(f"its {header} {error}")
    raise Unproven(", and ".join(reasons) or NO_PROOF)


def _any_is(given: Iterable[str], right: str) -> bool:
    return any(hmac.compare_digest(_bytes(each), _bytes(right)) for each in given)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _hex(secret: str, body: bytes, before: str = "") -> str:
    return hmac.new(_bytes(secret), _bytes(before) + body, "sha256").hexdigest()


def _values(header: str, name: str) -> list[str]:
    """Of a header such as `t=1,v1=a,v1=b`."""
    pairs = (part.strip().partition("=") for part in header.split(","))
    return [value for key, _, value in pairs if key == name]


def _is_fresh(stamp: object, delivery: Delivery, most: int = FRESH_SECONDS, per_second: int = 1) -> bool:
    """For a signature that is right. Raises Unproven if it is not fresh."""
    if not re.fullmatch(r"[0-9]{1,15}", str(stamp)):
        raise Unproven("comes with no timestamp")
    if (off := abs(delivery.received - int(str(stamp)) / per_second)) > most:
        raise Unproven(
            f"is right, but its timestamp is {off:,.0f} s off and {most} are allowed. Check the clocks"
        )
    return True


def _authorization(given: str, _: Delivery, secret: str) -> bool:
    scheme, _space, token = given.partition(" ")
    if scheme.lower() == "bearer":
        return _any_is([token.strip()], secret)
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return _any_is([base64.b64decode(token).decode().partition(":")[2]], secret)
    raise Unproven("is neither Bearer nor Basic")


def _token(given: str, _: Delivery, secret: str) -> bool:
    return _any_is([given], secret)


def _signature(given: str, delivery: Delivery, secret: str) -> bool:
    return _any_is([given], _hex(secret, delivery.body))


def _github(given: str, delivery: Delivery, secret: str) -> bool:
    return _any_is(_values(given, "sha256"), _hex(secret, delivery.body))


def _pagerduty(given: str, delivery: Delivery, secret: str) -> bool:
    return _any_is(_values(given, "v1"), _hex(secret, delivery.body))


def _grafana(given: str, delivery: Delivery, secret: str) -> bool:
    """Its user names the header of the timestamp, so that is known by its value."""
    stamps = [value for value in delivery.headers.values() if re.fullmatch(r"[0-9]{10}", value)]
    for stamp in stamps[:3]:
        if _any_is([given], _hex(secret, delivery.body, f"{stamp}:")):
            return _is_fresh(stamp, delivery)
    return _signature(given, delivery, secret)


def _stripe(given: str, delivery: Delivery, secret: str) -> bool:
    stamp = next(iter(_values(given, "t")), "")
    return _any_is(_values(given, "v1"), _hex(secret, delivery.body, f"{stamp}.")) and _is_fresh(
        stamp, delivery
    )


def _linear(given: str, delivery: Delivery, secret: str) -> bool:
    if not _signature(given, delivery, secret):
        return False
    stamp = None
    with suppress(ValueError, AttributeError):
        stamp = from_json(delivery.body).get("webhookTimestamp")
    return _is_fresh(stamp, delivery, LINEAR_FRESH_SECONDS, per_second=1000)


def _standard(given: str, delivery: Delivery, secret: str) -> bool:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:  # Strictly, or a password such as `Xy3=...` would become a key of two bytes.
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise Unproven("needs the secret that the sender shows, which starts with whsec_") from None
    id, stamp = (delivery.headers.get(name, "") for name in ("Webhook-Id", "Webhook-Timestamp"))
    digest = hmac.new(key, _bytes(f"{id}.{stamp}.") + delivery.body, "sha256").digest()
    return _any_is(given.split(), f"v1,{base64.b64encode(digest).decode()}") and _is_fresh(stamp, delivery)


PROOFS: dict[str, Callable[[str, Delivery, str], bool]] = {
    "X-Hub-Signature-256": _github,
    "X-Gitlab-Token": _token,
    "X-Grafana-Alerting-Signature": _grafana,
    "X-PagerDuty-Signature": _pagerduty,
    "Sentry-Hook-Signature": _signature,
    "Stripe-Signature": _stripe,
    "Linear-Signature": _linear,
    "Webhook-Signature": _standard,
    "Authorization": _authorization,
}
