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
from agents.types.origins import Basis
from dayshift_guest.paging import PAGE
from dayshift_guest.text import clip

MAX_NAME = 80
MAX_CHANGES = 3
MAX_REFERENCES = 200
"""Of one argument."""
MAX_BASES = 50
"""Of one write."""
MAX_READ = 2000
"""Characters of the arguments of a read that is kept, to be made again."""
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
SCOPE_OF_NAMES = SCOPES | {"environment", "cluster", "region", "stage"}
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
    """The latest."""
    named: _Seen
    """The latest that has a name, if any has."""
    is_sure: bool
    """If not, only the number is the same, and the card says which read the name is from."""


class Things:
    """An index of one run's reads, which grows as it is asked."""

    def __init__(self) -> None:
        self._by_id: defaultdict[str, list[_Seen]] = defaultdict(list)
        self._by_name: defaultdict[str, list[_Seen]] = defaultdict(list)
        self._asked_for: list[_Seen] = []
        """Results that are one record, which the arguments of their read pick out."""
        self._changed: dict[str, int] = {}
        """For each value in the arguments of a write that has left, the serial of the last such write."""
        self._calls: list[tuple[str, dict[str, Json]]] = []
        """Each read, with its arguments."""
        self._serial = 0

    async def catch_up(self, sightings: Sequence[Sighting]) -> None:
        if new := list(takewhile(lambda each: each.serial > self._serial, reversed(sightings))):
            await asyncio.to_thread(self._index, new[::-1])
            self._serial = new[0].serial

    def described(self, write: Write, entry: Entry, catalogue: Catalogue) -> Write:
        """A card is for all in its conversation, and so shows nothing that is only for some of them."""

        def is_shown(seen: _Seen) -> bool:
            return not catalogue.audience(seen.sighting.tool).is_for_some_users

        if write.summary or not self._serial:
            return write
        names: dict[str, dict[str, str]] = {}
        subjects: list[_Seen] = []
        for key, reference, found in self._named_by(write, entry):
            if is_shown(found.named) and (name := _name(found, reference)):
                names.setdefault(key, {})[reference.id] = name
            if found.is_sure and reference.key == key and _is_subject(reference, write.arguments[key], entry):
                subjects.append(found.seen)
        subject = self._subject(write, entry, subjects) if _updates(write, entry) else None
        before = _before(write, subject.record) if subject and is_shown(subject) else {}
        return write.model_copy(update={"names": names, "before": before})

    def changed_since(self, then: "Things", write: Write, entry: Entry, catalogue: Catalogue) -> str:
        """In words, how the records that a write names differ from what `then` has of them."""
        fresh = {reference.id: found.seen for _, reference, found in self._named_by(write, entry)}
        said = []
        for _, reference, found in then._named_by(write, entry):
            old, new = found.seen, fresh.get(reference.id)
            tools = {old.sighting.tool, (new or old).sighting.tool}
            if not found.is_sure or any(catalogue.audience(tool).is_for_some_users for tool in tools):
                continue
            if new is None and (old.sighting.tool, old.arguments) in self._calls:
                said.append(f"{old.sighting.tool} no longer gives {reference.id}")
            for key, value in new.record.fields.items() if new else ():
                if key in old.record.fields and old.record.fields[key] != value:
                    shown = json.dumps(_masked(key, value), ensure_ascii=False)
                    said.append(f"{clip(redact(key), 40)} is now {clip(shown, MAX_NAME)}")
        return ", ".join(list(dict.fromkeys(said))[:MAX_CHANGES])

    def bases(self, write: Write, entry: Entry) -> list[Basis]:
        """The records that a write names, so that a recheck can read them again."""
        named = (
            (reference, found.seen) for _, reference, found in self._named_by(write, entry) if found.is_sure
        )
        return [
            Basis(
                tool=seen.sighting.tool,
                arguments={key: value for key, value in seen.arguments.items() if key != PAGE},
                is_paged=PAGE in seen.arguments,
                id=reference.id,
                digest=seen.record.digest,
            )
            for reference, seen in islice(named, MAX_BASES)
            if self._is_current(seen) and len(json.dumps(seen.arguments)) <= MAX_READ
        ]

    def _named_by(self, write: Write, entry: Entry) -> Iterator[tuple[str, Reference, _Found]]:
        """Each with the argument that holds it."""
        for key, value in write.arguments.items() if self._by_id else ():
            for reference in islice(ids.references_in(key, value), MAX_REFERENCES):
                if found := self._find(reference, write, entry):
                    yield key, reference, found

    def _index(self, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            arguments, result = json.loads(sighting.call)
            if sighting.server is None:
                self._changed |= dict.fromkeys(_values(arguments), sighting.serial)
                continue
            self._calls.append((sighting.tool, arguments))
            tool, given = sighting.tool.removeprefix(f"{sighting.server}."), str(arguments)
            for record in ids.records_in(tool, arguments, result):
                for id in record.ids.values():
                    is_echo = id in given and record.name not in ("", id) and record.name in given
                    if not is_echo:  # Or code chose the name.
                        self._by_id[id].append(_Seen(record, sighting, arguments))
            for value in arguments.values():  # This read knows more of what it names than an older list.
                self._by_name.pop(str(value), None)
            for record in ids.listed_by_name(tool, result):
                self._by_name[record.ids["name"]].append(_Seen(record, sighting, arguments))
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

    def _subject(self, write: Write, entry: Entry, named: list[_Seen]) -> _Seen | None:
        """What an update changes: the record that it names, or else what a read with its arguments gave."""
        same_call = (
            seen
            for seen in reversed(self._asked_for)
            if seen.sighting.server == entry.server and seen.arguments.items() <= write.arguments.items()
        )
        # A POST to a path that names no record adds to a collection.
        if not named and entry.tool.name == "post":
            return None
        subject = named[0] if named else next(same_call, None) or self._listed(write, entry)
        return subject if subject and len(named) < 2 and self._is_current(subject) else None

    def _listed(self, write: Write, entry: Entry) -> _Seen | None:
        """The one record that the latest list has under the write's name."""
        if (name := ids.name_in(entry.tool.name, write.arguments)) is None:
            return None
        nouns = ids.nouns_of(entry.tool.name)
        found = [
            seen
            for seen in self._by_name.get(name.id, [])
            if seen.sighting.server == entry.server
            and ids.nouns_of(seen.sighting.tool.removeprefix(f"{entry.server}.")) == nouns
            and _is_in_same_place(seen, write)
        ]
        latest = [seen for seen in found if seen.sighting is found[-1].sighting]
        return latest[0] if len(latest) == 1 else None

    def _is_current(self, seen: _Seen) -> bool:
        """False once the run itself has written to it."""

        def is_changed(value: str) -> bool:
            return self._changed.get(value, 0) > seen.sighting.serial

        if seen.record.ids:
            return not any(map(is_changed, seen.record.ids.values()))
        return not all(map(is_changed, _values(seen.arguments)))


def _before(write: Write, record: Record) -> dict[str, Json]:
    is_path = {key for key in ids.PATH_KEYS if isinstance(write.arguments.get(key), str)}
    return dict(
        _old_values({key: value for key, value in write.arguments.items() if key not in is_path}, record)
    )


def _one_of(candidates: list[_Seen], *, is_sure: bool) -> _Found | None:
    """None if they are of different things."""
    named = [seen for seen in candidates if seen.record.name]
    if not candidates or len({seen.record.name for seen in named}) > 1:
        return None
    with_fields = [seen for seen in candidates if len(seen.record.fields) > len(seen.record.ids)]
    return _Found((with_fields or candidates)[-1], (named or candidates)[-1], is_sure)


def _name(found: _Found, reference: Reference) -> str:
    name = clip(" ".join(redact(found.named.record.name).split()), MAX_NAME)
    if name in ("", reference.id):
        return ""
    quoted = json.dumps(name, ensure_ascii=False)
    return quoted if found.is_sure else f"{quoted} in {found.named.sighting.tool}"


def _is_in_same_place(seen: _Seen, write: Write) -> bool:
    """Staging and production share their names, so both the read and the write must say which, or neither."""
    if any(write.arguments.get(key, value) != value for key, value in seen.arguments.items()):
        return False
    asked, known = _scope(seen.arguments), _scope(seen.record.fields | seen.arguments)
    return asked.items() <= _scope(write.arguments).items() <= known.items()


def _scope(values: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in values.items() if SCOPE_OF_NAMES.intersection(ids.words(key))}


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
    return {*(reference.id for reference in references), *ids.segments(arguments)}
