"""python-pptx's template, made wide and put in the house style. Places are left, top, width and height."""

import copy
import re
from datetime import UTC, datetime
from typing import Any

import pptx
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Pt

from .style import ACCENT, FONT, INK, SOFT

LEFT, WIDTH, TOP, BOTTOM = 56, 848, 112, 498
TITLE = (LEFT, 30, WIDTH, 68)
COVER = (LEFT, 130, WIDTH, 160), (LEFT, 304, WIDTH, 80)
PLACES = {
    PP_PLACEHOLDER.TITLE: TITLE,
    PP_PLACEHOLDER.BODY: (LEFT, TOP, WIDTH, BOTTOM - TOP),
    PP_PLACEHOLDER.DATE: (LEFT, 504, 200, 22),
    PP_PLACEHOLDER.FOOTER: (330, 504, 300, 22),
    PP_PLACEHOLDER.SLIDE_NUMBER: (LEFT + WIDTH - 100, 504, 100, 22),
}


def blank(title: str) -> Any:
    """Its layouts are the cover, and a title alone."""
    deck = pptx.Presentation()
    about = deck.core_properties
    about.title, about.author, about.last_modified_by, about.comments = title[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    deck.slide_width, deck.slide_height = Pt(960), Pt(540)
    deck.element.sldSz.attrib.pop("type", None)
    master, layouts = deck.slide_master, deck.slide_layouts
    for layout in list(layouts):
        if layout.name not in ("Title Slide", "Title Only"):
            layouts.remove(layout)
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('"Calibri"', f'"{FONT}"')
    for name, colour in (("dk1", INK), ("dk2", SOFT), ("accent1", ACCENT)):
        xml = re.sub(f"(?s)(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{colour}"/>', xml)
    theme._blob = xml.encode()
    [heading] = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
    heading.set("algn", "l")
    heading.find("{*}defRPr").attrib.update({"sz": "2600", "b": "1"})
    for shape in master.placeholders:
        _place(shape, PLACES[shape.placeholder_format.type])
    cover = layouts[0]
    cover.background.fill.solid()
    cover.background.fill.fore_color.theme_color = MSO_THEME_COLOR.ACCENT_1
    for shape, place, anchor in zip(
        cover.placeholders, COVER, (MSO_ANCHOR.BOTTOM, MSO_ANCHOR.TOP), strict=False
    ):
        _place(shape, place)
        shape.text_frame.vertical_anchor = anchor
        [levels] = shape.element.xpath("p:txBody/a:lstStyle")
        levels.clear()
        level = add(levels, "lvl1pPr", marL=0, indent=0, algn="l")
        add(level, "buNone")
        add(add(add(level, "defRPr"), "solidFill"), "schemeClr", val="bg1")
    return deck


def number(slide: Any, page: int) -> None:
    """python-pptx leaves a layout's slide number off the slide."""
    for shape in slide.slide_layout.placeholders:
        if shape.placeholder_format.type == PP_PLACEHOLDER.SLIDE_NUMBER:
            own = copy.deepcopy(shape.element)
            own.xpath(".//a:fld/a:t")[0].text = str(page)
            slide.shapes.element.append(own)


def add(parent: Any, tag: str, **attributes: object) -> Any:
    child = OxmlElement(f"a:{tag}")
    child.attrib.update({name: str(value) for name, value in attributes.items()})
    parent.append(child)
    return child


def _place(shape: Any, place: tuple[int, int, int, int]) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, place)
    shape.text_frame.margin_left = shape.text_frame.margin_right = 0
