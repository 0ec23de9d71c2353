"""What a write returns while it waits for approval, and how it gives way to the real result afterwards."""

import builtins
import gc
import math
import operator
import re
from collections.abc import Callable
from typing import Any, NoReturn

WAITING = (
    "has no value yet, because that write is waiting for approval. You can print it, "
    "or pass it or a field of it to a later write, and nothing else. To use the result, keep it in a "
    "variable and end the cell: once it is approved, the variable holds the result in your next cell. If "
    "later writes depend on it, call propose_plan first: the writes that a plan allows run at once."
)
NO_RESULT = {
    "staged": "has no value, because that write was not sent.",
    "failed": "has no value, because that write failed.",
    "sending": "has no value, because that write got no reply. It may have happened.",
}
MOST_ASKED = 5000

misuses: list["PlaceholderError"] = []
"""Kept so that the cell fails even when its code swallows the exception."""
_unsettled: dict[int, list["Placeholder"]] = {}
"""By the number of their write."""
_outcomes: dict[int, dict[str, Any]] = {}
"""The state and the result of each write of an earlier cell."""


def wait_for_writes() -> None:
    """A script puts its own in place of this, which pauses it at the card and does not return."""


class PlaceholderError(BaseException):
    """Not an Exception, so that `except Exception` does not carry on with a result that never was."""


class Placeholder(str):
    """Reads as `<<write 3>>`, and a field of it as `<<write 3.user.id>>`.

    It is a str only so that `json.dumps` and `join` take it. None of str's behaviour is left.
    One that outlives the sending of its write, as in a tuple, passes every use on to the real value.
    """

    def __new__(cls, text: str) -> "Placeholder":
        placeholder = super().__new__(cls, text)
        _unsettled.setdefault(_parts(placeholder)[0], []).append(placeholder)
        return placeholder

    def __str__(self) -> str:
        return str(value_of(self)) if is_sent(self) else str.__str__(self)

    def __repr__(self) -> str:
        return repr(value_of(self)) if is_sent(self) else str.__str__(self)

    def __format__(self, spec: str) -> str:
        # Padding is harmless, but the host could not apply a precision to the real value.
        if not is_sent(self) and re.fullmatch(r"(.?[<>^])?([1-9]\d*)?[sd]?", spec):
            return format(str(self), spec.removesuffix("d"))
        return format(value_of(self), spec)

    def __getitem__(self, key: object) -> Any:
        if not is_sent(self) and type(key) in (str, int) and re.fullmatch(r"[^.<>\n]+", str(key)):
            return Placeholder(f"{str(self)[:-2]}.{key}>>")
        return value_of(self)[key]

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_"):
            return super().__getattribute__(name)
        if is_sent(self):
            return getattr(value_of(self), name)
        return (lambda key, default=None: self[key]) if name == "get" else self[name]

    def __add__(self, other: Any) -> Any:
        return str(self) + other if type(other) is str else value_of(self) + other

    def __radd__(self, other: Any) -> Any:
        return other + str(self) if type(other) is str else other + value_of(self)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return Placeholder, (str.__str__(self),)


def settle(ask: Callable[[list[int]], list[dict[str, Any]]]) -> None:
    """Before a cell, put results in place of the placeholders that variables, lists and dicts hold.

    `ask` gets the host's record of writes, by their numbers.
    """
    if not _unsettled:
        return
    _outcomes.update((write["number"], write) for write in ask(list(_unsettled)[-MOST_ASKED:]))
    over = [number for number in _unsettled if _outcomes.get(number, {}).get("state", "staged") != "staged"]
    sent = [placeholder for number in over for placeholder in _unsettled.pop(number) if is_sent(placeholder)]
    values = {}
    for placeholder in sent:
        try:
            values[id(placeholder)] = value_of(placeholder)
        except LookupError:  # It names a field that the result lacks, and will say so if it is used.
            continue
    for holder in gc.get_referrers(*sent) if values else []:
        if type(holder) in (list, dict) and holder is not sent:
            places = holder.items() if isinstance(holder, dict) else enumerate(holder)
            for place, item in [pair for pair in [*places] if id(pair[1]) in values]:
                holder[place] = values[id(item)]


def is_sent(placeholder: Placeholder) -> bool:
    return _outcomes.get(_parts(placeholder)[0], {}).get("state") == "sent"


def value_of(placeholder: Placeholder) -> Any:
    """The result, or its field. Fails the cell if there is none."""
    number, keys = _parts(placeholder)
    if not is_sent(placeholder):
        wait_for_writes()
        _refuse(placeholder, NO_RESULT[_outcomes[number]["state"]] if number in _outcomes else WAITING)
    value = _outcomes[number]["result"]
    for key in keys:
        try:
            value = value[int(key)] if isinstance(value, list) else value[key]
        except (LookupError, TypeError, ValueError):
            raise LookupError(f"The result of write {number} has no `{'.'.join(keys)}`.") from None
    return value


def _parts(placeholder: Placeholder) -> tuple[int, list[str]]:
    number, *keys = str.__str__(placeholder).removeprefix("<<write ").removesuffix(">>").split(".")
    return int(number), keys


def _refuse(placeholder: Placeholder, why: str) -> NoReturn:
    error = PlaceholderError(f"{placeholder} {why}")
    misuses.append(error)
    raise error


def _pass_on(name: str, *, reflected: bool = False) -> None:
    function = next(
        getattr(module, spelling)
        for module, spelling in ((builtins, name), (operator, f"__{name}__"), (math, name))
        if hasattr(module, spelling)
    )

    def method(placeholder: Placeholder, *others: Any, **options: Any) -> Any:
        value = value_of(placeholder)
        return function(*others, value) if reflected else function(value, *others, **options)

    setattr(Placeholder, f"__r{name}__" if reflected else f"__{name}__", method)


_OPERATORS = "sub mul truediv floordiv mod divmod pow matmul and or xor lshift rshift"
_OTHER_USES = (
    "bool eq ne lt le gt ge hash len iter reversed contains call setitem delitem "
    "int float complex index round trunc floor ceil neg pos abs invert"
)
for _name in _OTHER_USES.split():
    _pass_on(_name)
for _name in _OPERATORS.split():
    _pass_on(_name)
    if _name != "mod":  # "%s" % placeholder is formatting
        _pass_on(_name, reflected=True)
