"""The names behind a write's ids, and the values that it changes, from what its run has read.

A wrong name would mislead an approver, so where two things could be meant, none is named.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from agents.secrets import MARK, redact
from agents.toolbox import ids
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.credentials import is_secret
from agents.toolbox.ids import Record, Reference
from agents.toolbox.sightings import Sighting
from agents.types import Json, Write
from dayshift_guest.text import clip

MAX_NAME = 80
MAX_REFERENCES = 200
"""Of one argument."""
MAX_OLD_VALUE = 20_000
"""Characters of JSON. A longer value is not kept."""
SCOPES = {
    "owner",
    "repo",
    "repository",
    "project",
    "org",
    "workspace",
    "account",
    "namespace",
    "env",
    "board",
}
"""Ids that are small numbers start afresh in each of these."""
ENVELOPES = {"body", "form", "field", "attribute", "property", "input", "data", "patch", "change", "update"}
"""Arguments that hold a record's fields."""


@dataclass(frozen=True)
class _Seen:
    record: Record
    sighting: Sighting
    arguments: dict[str, Json]
    """Of the read."""


@dataclass(frozen=True)
class _Found:
    seen: _Seen
    is_sure: bool
    """If not, only the number is the same, and the card says which read the name is from."""


class Things:
    """An index of one run's reads, which grows as it is asked."""

    def __init__(self) -> None:
        self._by_id: defaultdict[str, list[_Seen]] = defaultdict(list)
        self._asked_for: list[_Seen] = []
        """Results that are one record, which the arguments of their read pick out."""
        self._changed: dict[str, int] = {}
        """For each value in the arguments of a write that has left, the serial of the last such write."""
        self._serial = 0

    async def described(
        self, write: Write, entry: Entry, sightings: Sequence[Sighting], catalogue: Catalogue
    ) -> Write:
        if write.summary or not sightings:
            return write
        if new := list(takewhile(lambda each: each.serial > self._serial, reversed(sightings))):
            # A card is for all in its conversation, and so shows nothing that is only for some of them.
            limited = {t for t in {each.tool for each in new} if catalogue.audience(t).is_for_some_users}
            shown = [each for each in new[::-1] if each.server is None or each.tool not in limited]
            await asyncio.to_thread(self._index, shown)
            self._serial = new[0].serial
        names: dict[str, dict[str, str]] = {}
        subjects: list[_Seen] = []
        for key, value in write.arguments.items():
            for reference in islice(ids.references_in(key, value), MAX_REFERENCES):
                if not (found := self._find(reference, write, entry)):
                    continue
                if name := _name(found, reference):
                    names.setdefault(key, {})[reference.id] = name
                if found.is_sure and reference.key == key and _is_subject(reference, value, entry):
                    subjects.append(found.seen)
        before = self._before(write, entry, subjects) if _updates(write, entry) else {}
        return write.model_copy(update={"names": names, "before": before})

    def _index(self, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            arguments, result = json.loads(sighting.call)
            if sighting.server is None:
                self._changed |= dict.fromkeys(_values(arguments), sighting.serial)
                continue
            tool, given = sighting.tool.removeprefix(f"{sighting.server}."), _values(arguments)
            for record in ids.records_in(tool, arguments, result):
                for id in record.ids.values():
                    is_echo = id in given and record.name in given  # Code chose the name.
                    if not is_echo:
                        self._by_id[id].append(_Seen(record, sighting, arguments))
            if arguments and isinstance(result, dict):
                whole = Record(ids.flattened(result), {}, frozenset())
                self._asked_for.append(_Seen(whole, sighting, arguments))

    def _find(self, reference: Reference, write: Write, entry: Entry) -> _Found | None:
        every = self._by_id.get(reference.id, [])
        own = [seen for seen in every if seen.sighting.server == entry.server]
        if ids.is_distinctive(reference.id):
            return _one_of(own or every, is_sure=bool(own))
        in_scope = [seen for seen in own if _is_in_scope(seen, reference, write.arguments)]
        kind = reference.kind or ids.subject_of(entry.tool.name)
        if same_kind := [seen for seen in in_scope if kind and kind in seen.record.kinds]:
            return _one_of(same_kind, is_sure=True)
        same_key = [seen for seen in in_scope if seen.record.ids.get(reference.key) == reference.id]
        is_one_kind = len({seen.record.kinds for seen in same_key}) == 1
        return _one_of(same_key, is_sure=bool(reference.kind) or not kind) if is_one_kind else None

    def _before(self, write: Write, entry: Entry, subjects: list[_Seen]) -> dict[str, Json]:
        if len(subjects) > 1:
            return {}
        same_call = (
            seen
            for seen in reversed(self._asked_for)
            if seen.sighting.server == entry.server and seen.arguments.items() <= write.arguments.items()
        )
        subject = subjects[0] if subjects else next(same_call, None)
        if subject is None or subject.sighting.server != entry.server:
            return {}
        known_by = set(subject.record.ids.values()) or _values(subject.arguments)
        changed = [self._changed.get(value, 0) > subject.sighting.serial for value in known_by]
        if any(changed) if subject.record.ids else all(changed):
            return {}
        changes = {
            key: value
            for key, value in write.arguments.items()
            if key not in ids.PATH_KEYS or not isinstance(value, str)
        }
        return dict(_old_values(changes, subject.record))


def _one_of(candidates: list[_Seen], *, is_sure: bool) -> _Found | None:
    """The latest, unless they are of different things."""
    latest = {(seen.sighting.tool, seen.record.kinds): seen for seen in candidates}.values()
    if len({seen.record.name for seen in latest} - {""}) > 1 or not candidates:
        return None
    named = [seen for seen in candidates if seen.record.name]
    return _Found((named or candidates)[-1], is_sure)


def _name(found: _Found, reference: Reference) -> str:
    name = clip(" ".join(redact(found.seen.record.name).split()), MAX_NAME)
    if name in ("", reference.id):
        return ""
    quoted = json.dumps(name, ensure_ascii=False)
    return quoted if found.is_sure else f"{quoted} in {found.seen.sighting.tool}"


def _is_in_scope(seen: _Seen, reference: Reference, arguments: dict[str, Json]) -> bool:
    """Issue 1 of one repository is not issue 1 of another."""
    if ids.segments(seen.arguments)[: len(reference.within)] != list(reference.within):
        return False
    for key, value in arguments.items():
        if key == reference.key or key in ids.PATH_KEYS or ids.as_id(value) is None:
            continue
        is_scope = not SCOPES.isdisjoint(ids.words(key))
        if key in seen.record.fields and not is_scope:
            continue  # It is a field that the write changes.
        read = ids.as_id(seen.arguments.get(key, seen.record.fields.get(key)))
        if read is not None and read != str(value):
            return False
    return True


def _is_subject(reference: Reference, value: Json, entry: Entry) -> bool:
    """Whether it names what the write changes, and not something that it only points to."""
    if reference.key in ids.PATH_KEYS:
        return reference.is_last
    is_single = not isinstance(value, list | dict)
    return is_single and (not reference.kind or reference.kind in ids.words(entry.tool.name))


def _updates(write: Write, entry: Entry) -> bool:
    """A new comment's `body` does not replace its issue's, nor a refund's `amount` its order's."""
    said = {*ids.words(entry.tool.name), *ids.words(write.label)[:1]}
    method_updates = any(f"{method} /" in write.label for method in ("PATCH", "PUT"))
    # Some APIs update a thing by a POST to its own path, and only then does the path name the subject.
    return method_updates or entry.tool.name == "post" or not ids.UPDATING.isdisjoint(said)


def _old_values(changes: dict[str, Json], record: Record) -> Iterator[tuple[str, Json]]:
    for key, value in changes.items():
        old = record.fields.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            within = Record(old, {}, record.kinds)
        elif isinstance(value, dict) and not ENVELOPES.isdisjoint(ids.words(key)[-1:]):
            within = record
        else:
            is_changed = (
                key in record.fields and key not in record.ids and json.dumps(old) != json.dumps(value)
            )
            if is_changed and len(json.dumps(old)) <= MAX_OLD_VALUE:
                yield key, _masked(key, old)
            continue
        if inner := dict(_old_values(value, within)):
            yield key, inner


def _masked(key: str, value: Json) -> Json:
    if isinstance(value, dict):
        return {redact(inner): _masked(inner, item) for inner, item in value.items()}
    if isinstance(value, list):
        return [_masked(key, item) for item in value]
    return MARK if isinstance(value, str) and value and is_secret(key, "any value") else redact(value)


def _values(arguments: dict[str, Json]) -> set[str]:
    references = (each for key, value in arguments.items() for each in ids.references_in(key, value))
    return {reference.id for reference in references}
