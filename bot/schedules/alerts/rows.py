"""Reading and writing alerts inside a transaction. Whatever changes one holds its watch's lock."""

from sqlalchemy import ColumnElement, Connection, func, select

from agents.store.database import Database
from agents.store.tables import alerts
from bot.schedules.alerts.alert import Alert

_c = alerts.c


def lock(database: Database, db: Connection, name: str) -> None:
    database.lock(db, f"alerts {name}")


def find(db: Connection, *which: ColumnElement[bool]) -> list[Alert]:
    """The oldest first."""
    return [
        Alert.model_validate(row) for row in db.scalars(select(_c.alert).where(*which).order_by(_c.number))
    ]


def get(db: Connection, id: str | None) -> Alert | None:
    return next(iter(find(db, _c.id == id)), None) if id else None


def latest(db: Connection, name: str, *which: ColumnElement[bool]) -> Alert | None:
    number = db.scalar(select(func.max(_c.number)).where(_c.schedule == name, *which))
    return None if number is None else find(db, _c.number == number)[0]


def unposted(db: Connection, name: str) -> int:
    return int(db.scalar(select(func.count()).where(_c.schedule == name, _c.due == "post")) or 0)


def save(db: Connection, alert: Alert) -> None:
    row = alert.model_dump(include={"schedule", "key", "state", "due", "heard_at"})
    row["has_note"] = bool(alert.note)
    row["alert"] = alert.model_dump(mode="json", exclude_defaults=True)
    if not db.execute(alerts.update().where(_c.id == alert.id).values(row)).rowcount:
        db.execute(alerts.insert().values(id=alert.id, **row))
