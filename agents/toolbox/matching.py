"""Whether a call's arguments are those that a case of `when` names.

There are three answers. None means that the host cannot tell how the tool will read the value: it is missing,
not yet known, or another spelling of what the case names. The caller then assumes the worst.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from urllib.parse import unquote

from jsonschema import Draft202012Validator, SchemaError

from agents.types import Json
from agents.types.placeholders import PLACEHOLDER

Answer = bool | None
MAX_TEXT = 10_000
"""Longer text is not compared."""
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?")
SEPARATORS = re.compile(r"[\s,;|/]+")
TRUTHS = {"true", "false", "yes", "no", "on", "off", "1", "0", "t", "f", "y", "n"}

OF_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
OF_TEXT = ("minLength", "maxLength", "pattern")
OF_LISTS = ("minItems", "maxItems", "items", "contains")
KEYWORDS = (*OF_NUMBERS, *OF_TEXT, *OF_LISTS, "type", "enum", "const", "not", "anyOf", "allOf")


def checked(wanted: Json) -> Json:
    """What a case names for one argument, with its bounds as numbers. Raises ValueError, with the fix."""
    if wanted is None or wanted == [] or wanted == {}:
        raise ValueError("give a value, a list of values, or a JSON Schema such as {maximum: 50}")
    if isinstance(wanted, list):
        return [checked(each) for each in wanted]
    if not isinstance(wanted, dict):
        return wanted
    schema = _checked_schema(wanted)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"this is not a valid JSON Schema: {error.message}") from None
    return schema


def _checked_schema(schema: Json) -> dict[str, Json]:
    if not (isinstance(schema, dict) and schema):
        raise ValueError("`not`, `items`, `contains`, `anyOf` and `allOf` take schemas, as in {const: prod}")
    known = {}
    for keyword, bound in schema.items():
        if keyword not in KEYWORDS:
            raise ValueError(
                f"`{keyword}` is not a keyword that a case can use. For a field inside an argument, write "
                f"its path as the key, as in `body.{keyword}`. The keywords are {', '.join(KEYWORDS)}"
            )
        if keyword in ("not", "items", "contains"):
            bound = _checked_schema(bound)
        elif keyword in ("anyOf", "allOf") and isinstance(bound, list):
            bound = [_checked_schema(each) for each in bound]
        elif keyword in ("const", "enum") and not _are_plain(bound if isinstance(bound, list) else [bound]):
            raise ValueError(f"`{keyword}` takes plain values: text, numbers, true or false")
        elif keyword in OF_NUMBERS and isinstance(bound, str) and PLAIN_NUMBER.fullmatch(bound):
            bound = float(bound)  # The config's reader leaves 49.90 as text.
        known[keyword] = bound
    return known


def _are_plain(values: list[Json]) -> bool:
    return bool(values) and all(isinstance(value, str | int | float) for value in values)


def matches(path: str, wanted: Json, arguments: dict[str, Json]) -> Answer:
    """Whether the argument at `path`, such as `body.amount`, is what is `wanted`."""
    in_query = re.compile(rf"[?&]{re.escape(path.rpartition('.')[2])}=", re.IGNORECASE)
    if any(isinstance(value, str) and in_query.search(unquote(value)) for value in arguments.values()):
        return None  # An address gives it a second value.
    return _agreed(_answers(path, wanted, arguments))


def _answers(path: str, wanted: Json, holder: Json) -> Iterator[Answer]:
    """One for each value that the path may lead to."""
    if isinstance(holder, list):
        first, _, rest = path.partition(".")
        if first.isdecimal():
            holder = {first: holder[int(first)]} if int(first) < len(holder) else {}
        else:
            yield from (_agreed(_answers(path, wanted, item)) for item in holder)
            return
    if not isinstance(holder, dict):
        return
    steps = path.split(".")
    for length in range(1, len(steps) + 1):  # A key may hold a dot itself.
        name, rest = ".".join(steps[:length]), ".".join(steps[length:])
        bare = _bare(name)
        for key, value in holder.items():
            if key == name:
                yield _agreed(_answers(rest, wanted, value)) if rest else _is(wanted, value)
            elif PLACEHOLDER.search(key) or _bare(key) == bare:
                yield None


def _is(wanted: Json, value: Json) -> Answer:
    if value is None or (isinstance(value, str) and (len(value) > MAX_TEXT or PLACEHOLDER.search(value))):
        return None
    if isinstance(wanted, list):
        if isinstance(value, list):
            return _agreed(_is(wanted, item) for item in value)
        return _any(_is(each, value) for each in wanted)
    if isinstance(wanted, dict):
        return all_of(_meets(keyword, bound, value) for keyword, bound in wanted.items())
    if isinstance(value, list):
        return _agreed(_is(wanted, item) for item in value)
    if isinstance(wanted, bool):
        return wanted == value if isinstance(value, bool) else None
    if isinstance(wanted, int | float):
        number = _number(value)
        return None if number is None else number == _number(wanted)
    return _is_text(str(wanted), value)


def _is_text(wanted: str, value: Json) -> Answer:
    if isinstance(value, dict):
        return None
    if isinstance(value, bool):
        return None if wanted.lower() in TRUTHS else False
    text = str(value)
    if unicodedata.normalize("NFC", text).lower() == unicodedata.normalize("NFC", wanted).lower():
        return True
    spellings = {_bare(piece) for piece in (text, *SEPARATORS.split(unquote(text)))}
    is_wildcard = text.count("*") in (1, 2) and fnmatchcase(wanted.lower(), text.strip().lower())
    if _bare(wanted) in spellings or is_wildcard or not text.strip() or _is_same_number(wanted, text):
        return None
    return False


def _meets(keyword: str, bound: Json, value: Json) -> Answer:
    """One keyword of a schema. Unlike in JSON Schema, a value of another type does not simply pass."""
    match keyword:
        case "const":
            return _is([bound], value)
        case "enum":
            return _is(bound, value)
        case "not":
            answer = _is(bound, value)
            return None if answer is None else not answer
        case "anyOf":
            return _is(bound, value)
        case "allOf":
            return all_of(_is(each, value) for each in bound)
        case "type":
            return True if Draft202012Validator({"type": bound}).is_valid(value) else None
    if keyword in OF_LISTS:
        return _list_meets(keyword, bound, value) if isinstance(value, list) else None
    if isinstance(value, list):
        return _agreed(_is({keyword: bound}, item) for item in value)
    if keyword in OF_TEXT:
        return _text_meets(keyword, bound, value) if isinstance(value, str) else None
    number = _number(value)
    return None if number is None else _number_meets(keyword, Decimal(str(bound)), number)


def _number_meets(keyword: str, bound: Decimal, number: Decimal) -> Answer:
    if keyword == "multipleOf":
        try:
            return number % bound == 0
        except InvalidOperation:  # It has more digits than a Decimal divides.
            return None
    return {
        "minimum": number >= bound,
        "maximum": number <= bound,
        "exclusiveMinimum": number > bound,
        "exclusiveMaximum": number < bound,
    }[keyword]


def _text_meets(keyword: str, bound: Json, text: str) -> Answer:
    if keyword == "minLength":
        return _agreed(len(each) >= bound for each in (text, text.strip()))
    if keyword == "maxLength":
        return _agreed(len(each) <= bound for each in (text, text.strip()))
    # In Python, `$` also matches before a last newline, so that newline is tried as a space too.
    readings = (text, _tidy(text), text.replace("\n", " "))
    return _agreed(bool(re.search(bound, each, re.IGNORECASE)) for each in readings)


def _list_meets(keyword: str, bound: Json, items: list[Json]) -> Answer:
    if keyword == "minItems":
        return bool(len(items) >= bound)
    if keyword == "maxItems":
        return bool(len(items) <= bound)
    answers = (_is(bound, item) for item in items)
    if keyword == "contains":
        return _any(answers)
    return all_of(answers) if items else None


def _number(value: Json) -> Decimal | None:
    """A number, or text that every tool reads as the same one."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if isinstance(value, str) and not PLAIN_NUMBER.fullmatch(value):
        return None
    number = Decimal(str(value))
    return number if number.is_finite() else None


def _is_same_number(one: str, other: str) -> bool:
    try:
        return Decimal(one) == Decimal(other)
    except InvalidOperation:
        return False


def _tidy(text: str) -> str:
    """Without escapes, invisible characters, other forms of its letters, or spaces around it."""
    plain = unicodedata.normalize("NFKC", unquote(text))
    return "".join(letter for letter in plain if letter.isprintable()).strip()


def _bare(text: str) -> str:
    """Only its letters and digits, so that `Dry-Run` and `dry_run` are the same."""
    letters = unicodedata.normalize("NFKD", unquote(text)).casefold()
    return "".join(letter for letter in letters if letter.isalnum()) or text


def _agreed(answers: Iterable[Answer]) -> Answer:
    different = set(answers)
    return different.pop() if len(different) == 1 else None


def _any(answers: Iterable[Answer]) -> Answer:
    different = set(answers)
    if True in different:
        return True
    return None if None in different else False


def all_of(answers: Iterable[Answer]) -> Answer:
    different = set(answers)
    if False in different:
        return False
    return None if None in different else True
