"""The senders that need no config: how each is recognised, and what it says in its own way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from agents.types import Json
from bot.schedules.senders.fields import as_key, as_link, as_time, line, pick

Headers = Mapping[str, str]
Fields = dict[str, Json]
"""Of an Event."""
MAX_MEMBERS = 1000


@dataclass(frozen=True)
class Sender:
    name: str
    read: Callable[[Headers, Json], Fields]
    accepted: int = 202
    """The status that it counts as success."""
    later: int = 503
    """The status after which it tries again."""
    retries: bool = True
    greetings: tuple[str, ...] = ()
    """The kinds of event that only test the connection."""
    id_in_body: str | None = None


def _group(_: Headers, data: Json) -> Fields:
    """Alertmanager's and Grafana's. The key is the group's, whose members come and go."""
    alerts = [each for each in pick("alerts[]", data) or [] if isinstance(each, dict)][:MAX_MEMBERS]
    is_resolved = pick("status", data) == "resolved"
    current = alerts if is_resolved else [each for each in alerts if each.get("status") != "resolved"]
    members = {str(as_key(each.get("fingerprint") or each.get("labels"))): _member(each) for each in current}
    names = dict.fromkeys(filter(None, (line(pick("labels.alertname", each)) for each in current)))
    summary = line(pick("commonAnnotations.summary || commonAnnotations.description", data))
    title = ": ".join(filter(None, [", ".join(names), summary])) or line(pick("title", data))
    left_out = pick("to_number(truncatedAlerts)", data)
    return {
        "key": as_key(pick("groupKey", data)),
        "resolved": is_resolved,
        "title": title,
        "lines": [
            *members.values(),
            *([f"and {line(left_out)} that the sender left out"] if left_out else []),
        ],
        "link": as_link(pick("[0].generatorURL", current)),
        "members": members,
        "began": min(filter(None, (as_time(each.get("startsAt")) for each in current)), default=None),
        "ended": max(filter(None, (as_time(each.get("endsAt")) for each in current)), default=None),
    }


def _member(alert: Json) -> str:
    labels = alert.get("labels") if isinstance(alert.get("labels"), dict) else {}
    pairs = [f"{key}={value}" for key, value in labels.items() if key != "alertname"]
    said = line(pick("annotations.summary || annotations.description", alert))
    return line(" ".join([line(labels.get("alertname")), *pairs, f"({said})" if said else ""]))


def _pagerduty(_: Headers, data: Json) -> Fields:
    event = pick("event", data)
    kind = line(pick("event_type", event))
    is_incident = kind.startswith("incident.")
    incident = pick("data.incident || data", event)
    is_resolved = kind == "incident.resolved" or (is_incident and pick("status", incident) == "resolved")
    details = {"service": "service.summary", "urgency": "urgency", "priority": "priority.summary"}
    return {
        "kind": kind,
        "key": as_key(pick("id", incident)) if is_incident else None,
        "resolved": is_resolved,
        "is_update": not is_resolved and kind not in ("incident.triggered", "incident.reopened"),
        "title": line(pick("title || summary", incident)),
        "lines": _details(incident, details),
        "link": as_link(pick("html_url", incident)),
        "happened": as_time(pick("occurred_at", event)),
    }


def _sentry(headers: Headers, data: Json) -> Fields:
    kind, action = line(headers.get("Sentry-Hook-Resource")), line(pick("action", data))
    if metric := pick("data.metric_alert.id", data):
        title = line(pick("data.description_title", data))
        return {
            "kind": kind,
            "key": as_key(f"metric-{metric}"),
            "resolved": action == "resolved",
            "title": title,
            "lines": [line(pick("data.description_text", data))],
            "link": as_link(pick("data.web_url", data)),
            "members": {action: title},  # So that a warning that turns critical is news.
        }
    subject = pick("data.issue || data.event || data.error", data)
    return {
        "kind": kind,
        "key": as_key(
            line(pick("data.issue.id || data.event.issue_id || data.error.issue_id || data.issue_id", data))
        ),
        "resolved": action == "resolved",
        "is_update": kind == "comment" or action in ("assigned", "archived", "ignored"),
        "title": line(pick("title", subject)),
        "lines": _details(subject, {"in": "culprit", "level": "level", "project": "project.name"}),
        "link": as_link(pick("web_url || permalink", subject)),
    }


def _details(data: Json, expressions: dict[str, str]) -> list[str]:
    values = {name: line(pick(expression, data)) for name, expression in expressions.items()}
    return [f"{name}: {value}" for name, value in values.items() if value]


def _github(headers: Headers, data: Json) -> Fields:
    subject = "pull_request || issue || release || workflow_run || alert || head_commit"
    details = {"repository": "repository.full_name", "action": "action", "ref": "ref", "by": "sender.login"}
    return {
        "kind": line(headers.get("X-GitHub-Event")),
        "title": line(pick(f"({subject}) | title || name || message", data)),
        "lines": _details(data, details),
        "link": as_link(pick(f"({subject} || repository).html_url", data)),
    }


def _gitlab(headers: Headers, data: Json) -> Fields:
    return {"kind": line(headers.get("X-Gitlab-Event")), "title": line(pick("object_attributes.title", data))}


def _linear(headers: Headers, data: Json) -> Fields:
    return {
        "kind": line(headers.get("Linear-Event") or pick("type", data)),
        "title": line(pick("data.title", data)),
        "link": as_link(pick("url", data)),
    }


def _typed(_: Headers, data: Json) -> Fields:
    return {"kind": line(pick("type", data))}


BY_HEADER = {
    "X-GitHub-Event": Sender("GitHub", _github, retries=False, greetings=("ping",)),
    "X-Gitlab-Token": Sender("GitLab", _gitlab, retries=False),
    "X-Grafana-Alerting-Signature": Sender("Grafana", _group),
    "X-PagerDuty-Signature": Sender("PagerDuty", _pagerduty, later=429, greetings=("pagey.ping",)),
    "Sentry-Hook-Signature": Sender("Sentry", _sentry, retries=False, greetings=("installation",)),
    "Stripe-Signature": Sender("Stripe", _typed, id_in_body="id"),
    "Linear-Signature": Sender("Linear", _linear, accepted=200),
    "Webhook-Signature": Sender("Standard Webhooks", _typed, later=429),
}
ALERTMANAGER = Sender("Alertmanager", _group)
UNKNOWN = Sender("", lambda headers, data: {}, later=429)


def sender_of(headers: Headers, data: Json) -> Sender:
    """Grafana without a signature sends what Alertmanager does, and retries as it does."""
    for header, sender in BY_HEADER.items():
        if header in headers:
            return sender
    if pick("groupKey && type(alerts) == 'array'", data) is True:
        return ALERTMANAGER
    if pick("event.event_type && event.occurred_at && event.resource_type", data):
        return BY_HEADER["X-PagerDuty-Signature"]
    return UNKNOWN
