"""Finds the figures and links that an answer claims, and the numbers that a result holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

FEWEST_DIGITS = 3
"""A wrong figure of two significant digits matches by chance too often for a match to mean anything."""
MOST_FIGURES = 500
"""And as many links."""

PLURAL = r"(?:(?<=[a-z]{2})(?:s|en?))?"
POWERS = {
    **dict.fromkeys(("%", "percent", "per cent", "pp", "percentage point", "pct", "prozent"), (-2,)),
    **dict.fromkeys(("bp", "basis point"), (-2, -4)),
    **dict.fromkeys(("k", "thousand", "tsd", "tausend", "kb"), (3,)),
    **dict.fromkeys(("m", "mm", "mn", "mio", "million", "mb"), (6,)),
    **dict.fromkeys(("b", "bn", "mrd", "md", "billion", "milliard", "gb"), (9,)),
    **dict.fromkeys(("t", "tn", "trillion", "tb"), (12,)),
}
WORD_END = r"(?![^\W¹²³\u2070-\u2089])"
"""A footnote's mark may follow."""
UNIT = rf"(?P<unit>(?a:{'|'.join(sorted(POWERS, key=len, reverse=True))}))(?:(?<=%)|{PLURAL}{WORD_END})"
GAPS = " \u00a0\u202f\u2009'\u2019"
DIGITS = (
    r"\d{1,3}(?:,\d\d(?=,)){0,8}(?:,\d{3})+(?!\d)(?:\.\d+)?"
    r"|\d{1,3}(?:\.\d{3})+(?!\d)(?:,\d+)?"
    rf"|\d{{1,3}}(?:[{GAPS}]\d{{3}})+(?!\d)(?:[.,]\d+)?"
    r"|\d*\.\d+|\d+(?:,\d+(?![.,]?\d))?"
)
SIGN = r"(?<![\w%)$€£¥₹])(?<!\+/)[$€£¥₹]?(?P<sign>[-+\u2212\u2013])"
"""A dash that follows a word or a number only joins the two."""
LEAD = rf"(?:{SIGN})?[$€£¥₹]?"
NUMBER = re.compile(rf"{LEAD}(?<!\d)(?P<digits>{DIGITS})(?P<exponent>e[-+]?\d{{1,2}}\b)?(?:\s?{UNIT})?", re.I)
PLAIN = re.compile(rf"{LEAD}(?P<digits>\d+(?:\.\d+)?(?:e[-+]?\d{{1,2}}\b)?)", re.I)
DEBIT = re.compile(r"(?<!\w)\(([$€£¥₹]?[\d.,]+%?)\)|(?<![\d.,])([\d.,]+)-(?!\w)")
"""Accounts write a negative amount as (1,520) or 1,520-."""
REST_OF_RANGE = re.compile(rf" ?(?:[-\u2013\u2014]|to|and) ?[$€£¥₹]?[\d.,]+\s?{UNIT}", re.I)
HEADING_UNIT = re.compile(rf"(?:\W|(?=%)){UNIT}", re.I)
TABLE = re.compile(r"^([^|\n]*\|.*)\n[:| ]*-[-:| ]*(?:\n[^|\n]*\|.*)+", re.M)
CODE = re.compile(r"```(?P<language>.*?)(?:\n(?P<lines>[\s\S]*?))?```|`(?P<span>[^`\n]*)`")
NO_LANGUAGE = ("", "text", "txt", "plain", "plaintext", "markdown", "md", "csv", "tsv", "table", "output")
COLUMNS = re.compile(r"\S  +\S|\S\t|[|,;%]|: ")
LINE_OF_CODE = re.compile(r"[^=\s] ?[=<>]=? ?[^=\s]|[{}]|;$|\w\([\w'\")]| --?[a-z]")
EMPHASIS = re.compile(r"\*|\b__?|__?\b")
URL = re.compile(r"""https?://(?:[^\s<>"'`|()\[\]\\]|\([^\s()]*\))+""", re.I)
NAMED = "issue|ticket|pr|order|invoice|id|no|http|error|status|code|iso|rfc|port|room|row|line|page|sku|build"
NOT_FIGURES = re.compile(
    "|".join(
        (
            r"[\w.+-]{1,64}@[\w.-]+|<[@#!][^<>]*>|\[\d+(?:, ?\d+)*\]|^[ \t]*\d+[.)](?=\s)",
            r"\b\d+(?:\.\d+){0,4}\.\d\d?\.\d+(?:\.\d+)*|\b\d+(?:\.\d+){3}\b",
            r"(?<![\d.,])(?:\d{4}-\d\d(?:-\d\d)?|\d{1,4}/\d\d?/\d{1,4}|\d\d?[.-]\d\d?[.-]\d{2,4})(?!\d)",
            r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?![\d,])|\b\d\d?\.\d\d ?(?:[ap]m|Uhr)\b",
            r"\b(?:version|python|release|section) \d[\d.]*",
            r"\+\d[\d ()-]{8,}\d|\(\d{3}\) ?\d{3}-\d{4}|\b\d+(?:-\d+){2,}",
            rf"(?<![.,])(?<!\d[{GAPS}])\b0\d+\b(?![.,]\d)",
            rf"#\d+|\b(?:{NAMED})\.? \d+\b(?![.,]\d|\s?%)|\b\d+(?:st|nd|rd|th)\b",
            r"\b(?!(?:USD|EUR|GBP|CHF|JPY)\d)[a-z_]+-?\d[\w.-]*|\b\d+[a-z]+\d\w*(?<!e\d)(?<!e\d\d)",
        )
    ),
    re.I | re.M,
)
RISE = re.compile(
    r"\b(?:(?:rose|risen|grew|grown|increased|climbed|jumped|gained|up)(?: by)?"
    r"|(?:rise|increase|gain|growth) of)"
    r"(?: (?:about|around|nearly|almost|roughly|over))? [~≈]?$",
    re.I,
)
"""Words for a fall give no sign, since a loss is as often printed as a positive amount."""
YEAR = re.compile(r"[-+\u2013]?(?:19|20)\d\d")


@dataclass(frozen=True)
class Figure:
    written: str
    readings: tuple[Decimal, ...]
    """What it may mean. Each keeps the place of its last significant digit."""

    @property
    def digits(self) -> int:
        """How many are significant."""
        return len(self.readings[0].as_tuple().digits)


def _values(digits: str) -> list[Decimal]:
    """1,234 and 1.234 can each be read in two ways, and 1.234,5 in one."""
    digits, values = re.sub(f"[{GAPS}]", "", digits), []
    for group, point in (",.", ".,"):
        if re.fullmatch(
            rf"(?:[1-9]\d{{0,2}}(?:[{group}]\d\d)*(?:[{group}]\d{{3}})+|\d*)(?:[{point}]\d+)?", digits
        ):
            value = Decimal(digits.replace(group, "").replace(point, "."))
            values.append(value if point in digits else value.normalize())
    return values


def _readings(number: re.Match[str], units: Iterable[str] = ()) -> tuple[Decimal, ...]:
    powers = {0, *(power for unit in (number["unit"], *units) if unit for power in POWERS[unit.lower()])}
    shift = int((number["exponent"] or "e0")[1:])
    return tuple(value.scaleb(shift + power) for value in _values(number["digits"]) for power in powers)


def _signed(value: Decimal, number: re.Match[str]) -> Decimal:
    return value if number["sign"] in (None, "+") else value.copy_negate()


def _data_in(code: re.Match[str]) -> str:
    """Code marks also hold tables and amounts, which are judged like any others."""
    if span := code["span"]:
        is_amount = NUMBER.fullmatch(span) and re.search("[$€£¥₹%,]", span)
        return f" ; {span} ; " if is_amount else " ; "
    if (code["language"] or "").strip("` \r").lower() not in NO_LANGUAGE:
        return " ; "
    lines = [line for line in (code["lines"] or "").splitlines() if not LINE_OF_CODE.search(line)]
    if not any(map(COLUMNS.search, lines)):
        return " ; "
    return "\n".join([" ; ", *lines, " ; "])


def figures(answer: str) -> list[Figure]:
    """Those that are judged, each once."""
    text = EMPHASIS.sub("", URL.sub(" ; ", CODE.sub(_data_in, answer)))
    text = NOT_FIGURES.sub(" ; ", text)
    headings = {table.span(): set(HEADING_UNIT.findall(table[1])) for table in TABLE.finditer(text)}
    found: dict[str, Figure] = {}
    for number in NUMBER.finditer(text):
        if len(found) == MOST_FIGURES:
            break
        values = [] if number[0] in found else _values(number["digits"])
        if YEAR.fullmatch(number[0]) or not values or len(values[0].as_tuple().digits) < FEWEST_DIGITS:
            continue
        units = [
            unit for (start, end), some in headings.items() if start < number.start() < end for unit in some
        ]
        units += [rest["unit"]] if (rest := REST_OF_RANGE.match(text, number.end())) else []
        readings = [_signed(value, number) for value in _readings(number, units)]
        is_rise = RISE.search(text, max(0, number.start() - 30), number.start())
        if not (number["sign"] or is_rise):  # Words may give the direction, as in "fell by 48,223".
            readings += [value.copy_negate() for value in readings]
        found[number[0]] = Figure(number[0], tuple(readings))
    return list(found.values())


def links(answer: str) -> list[str]:
    found = dict.fromkeys(url.rstrip(".,;:!?*_") for url in URL.findall(CODE.sub(" ", answer)))
    return list(found)[:MOST_FIGURES]


def essence(text: str) -> str:
    """Only the numbers and the links, which is all that a source needs to keep."""
    spelled = _with_debits(text)
    numbers = [number[0] for pattern in (NUMBER, PLAIN) for number in pattern.finditer(spelled)]
    return " ; ".join(dict.fromkeys([*URL.findall(text), *numbers]))


def numbers_in(text: str) -> set[Decimal]:
    """Whatever it could be taken to hold: a comma may group digits, or part the fields of a row."""
    text = _with_debits(re.sub(r"(?<=\d)_(?=\d)", "", text))
    written = {_signed(value, number) for number in NUMBER.finditer(text) for value in _readings(number)}
    return written | {_signed(Decimal(number["digits"]), number) for number in PLAIN.finditer(text)}


def _with_debits(text: str) -> str:
    return DEBIT.sub(r"\g<0> ; -\1\2 ; ", text)
