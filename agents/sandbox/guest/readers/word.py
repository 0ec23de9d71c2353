"""A docx file as it reads with its changes accepted.

python-docx leaves out clause numbers, tracked insertions, content controls and footnotes, and a contract
has all four. So this reads the XML.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from .markdown import MAX_SPAN, DocumentError, blocks, table

Element = etree._Element
MAX_XML_BYTES = 50_000_000
MARKS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}pPrChange", "{*}tabs")
ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def read_word(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        parts = {
            part.filename[5:-4]: part
            for part in archive.infolist()
            if re.fullmatch(
                r"word/(document|styles|numbering|\w+notes|comments|(header|footer)\d*)\.xml", part.filename
            )
        }
        if sum(part.file_size for part in parts.values()) > MAX_XML_BYTES:
            raise DocumentError(f"its text unpacks to more than {MAX_XML_BYTES // 10**6} MB. Split it.")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        trees = {name: etree.fromstring(archive.read(part), parser) for name, part in parts.items()}
    is_tracked = next(trees["document"].iter("{*}ins", "{*}del", "{*}moveFrom"), None) is not None
    for tree in trees.values():
        etree.strip_elements(tree, *UNSEEN, with_tail=False)
    empty = etree.Element("none")
    document = _Document(trees.get("styles", empty), trees.get("numbering", empty))
    found = ["[This document has tracked changes. It is shown with all of them accepted.]"] * is_tracked
    found += document.blocks(trees["document"])
    for name, tree in sorted(trees.items()):
        if name.startswith(("header", "footer")) and (text := " ".join(document.blocks(tree)).strip()):
            line = f"[Page {name[:6]}] {text}"
            found += [] if line in found else [line]
        for note in tree.iterchildren("{*}footnote", "{*}endnote", "{*}comment"):
            if text := " ".join(document.blocks(note)).strip():
                found.append(f"[^{_name(note)}{_attribute(note, 'id')}]: {text}")
    return blocks(found) or "[This document has no text.]"


class _Document:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {_attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        self._lists = {_attribute(item, "numId"): item for item in numbering.iterfind("{*}num")}
        self._schemes = {
            _attribute(item, "abstractNumId"): item for item in numbering.iterfind("{*}abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def blocks(self, parent: Element) -> Iterator[str]:
        for child in parent:
            if _name(child) == "p":
                yield self._paragraph(child)
            elif _name(child) == "tbl":
                yield table(self._row(row) for row in _nearest(child, "tr"))
            else:
                yield from self.blocks(child)

    def _row(self, row: Element) -> list[str]:
        cells = [""] * min(int(_value(row, "trPr/gridBefore") or 0), MAX_SPAN)
        for cell in _nearest(row, "tc"):
            span = min(int(_value(cell, "tcPr/gridSpan") or 1), MAX_SPAN)
            cells += ["\n".join(self.blocks(cell)), *[""] * (span - 1)]
        return cells

    def _paragraph(self, paragraph: Element) -> str:
        text = "".join(map(_text, paragraph.iter("{*}*"))).strip()
        sources = [paragraph]
        style = self._styles.get(_value(paragraph, "pPr/pStyle"))
        while style is not None and style not in sources:
            sources.append(style)
            style = self._styles.get(_value(style, "basedOn"))

        def inherited(path: str) -> str:
            return next(filter(None, (_value(source, path) for source in sources)), "")

        number = self._number(inherited("pPr/numPr/numId"), min(int(inherited("pPr/numPr/ilvl") or 0), 8))
        heading = re.fullmatch(r"(?i)heading ([1-6])|title", inherited("name"))
        marks = "#" * int(heading[1] or 1) if heading else ""
        return " ".join(filter(None, [marks, number, text])) if text else ""

    def _number(self, list_id: str, depth: int) -> str:
        """The next label of an automatic list, such as 4.2 or (b)."""
        used = self._lists.get(list_id)
        if used is None or (scheme := self._schemes.get(scheme_id := _value(used, "abstractNumId"))) is None:
            return ""
        levels = {
            int(_attribute(item, "ilvl")): item for holder in (scheme, used) for item in holder.iter("{*}lvl")
        }
        if depth not in levels:
            return ""
        if _value(levels[depth], "numFmt") == "bullet":
            return "  " * depth + "-"
        starts = {index: int(_value(level, "start") or 0) for index, level in levels.items()}
        counts = starts | self._counts.get(scheme_id, {})
        counts[depth] += depth in self._counts.get(scheme_id, {})
        for override in used.iterfind("{*}lvlOverride"):
            start = _value(override, "startOverride")
            if start and _attribute(override, "ilvl") == str(depth) and (list_id, depth) not in self._begun:
                counts[depth] = int(start)
        self._begun.add((list_id, depth))
        self._counts[scheme_id] = {index: count for index, count in counts.items() if index <= depth}
        label = _value(levels[depth], "lvlText")
        is_legal = levels[depth].find("{*}isLgl") is not None
        for index, level in levels.items():
            label = label.replace(
                f"%{index + 1}", _spell(counts[index], "" if is_legal else _value(level, "numFmt"))
            )
        return label


def _spell(number: int, form: str) -> str:
    text = f"{number:02}" if form == "decimalZero" else str(number)
    if form.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in ROMAN.items():
            text, number = text + letters * (number // worth), number % worth
    return text.upper() if form.startswith("upper") else text


def _text(element: Element) -> str:
    name = _name(element)
    if name.endswith("Reference") and (number := _attribute(element, "id")):
        return f"[^{name.removesuffix('Reference')}{number}]"
    if name == "p":  # in a text box
        return "\n"
    return (element.text or "") if name == "t" else MARKS.get(name, "")


def _nearest(parent: Element, name: str) -> Iterator[Element]:
    """Children of that name, seen through the content controls that may wrap them."""
    for child in parent:
        yield from [child] if _name(child) == name else _nearest(child, name)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _value(element: Element, path: str) -> str:
    found = element.find("{*}" + path.replace("/", "/{*}"))
    return "" if found is None else _attribute(found, "val")
