"""A picture or a PDF's page, made small enough for a model. The host parses no file that a stranger made."""

import base64
import io
from pathlib import Path

from PIL import Image, ImageOps

from ..kinds import PDF, kind_of
from .markdown import DocumentError

PICTURE_PIXELS = 1200
PAGE_PIXELS = 1560
"""Enough for small print, and just under the size at which the Anthropic API scales a picture down."""
MAX_BYTES = 500_000


def show(path: str, page: int) -> None:
    """Print the picture, or why there is none, between tags that the host looks for."""
    try:
        picture = _open(Path(path), page)
    except DocumentError as error:
        print(f"<refused>{error}</refused>")
        return
    sheet = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    sheet.save(saved := io.BytesIO(), "PNG")
    if saved.tell() > MAX_BYTES:
        sheet.quantize().save(saved := io.BytesIO(), "PNG")
    while saved.tell() > 3 * MAX_BYTES:  # a grainy scan
        sheet = sheet.resize((sheet.width * 4 // 5, sheet.height * 4 // 5))
        sheet.quantize().save(saved := io.BytesIO(), "PNG")
    print(f"<png>{base64.b64encode(saved.getvalue()).decode()}</png>")


def _open(path: Path, page: int) -> Image.Image:
    if kind_of(path) == PDF:
        from .pdf import draw_page

        drawn, count = draw_page(path, page, PAGE_PIXELS)
        print(f"<pages>{count}</pages>")
        picture: Image.Image = drawn.convert("RGBA")
        return picture
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    picture.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
    return picture
