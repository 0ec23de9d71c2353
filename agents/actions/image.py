import base64
import re

from agents.actions.base import Action, Observation, RunContext
from agents.actions.code import run_own_code

# Pictures are decoded and shrunk in the sandbox: the host parses no file that a stranger made.
SHRINK = """
def _shrink(path):
    import base64, io
    from PIL import Image, ImageOps
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    picture.thumbnail((1200, 1200))
    page = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    page.save(saved := io.BytesIO(), "PNG")
    if saved.tell() > 500_000:
        page.quantize().save(saved := io.BytesIO(), "PNG")
    print("<png>" + base64.b64encode(saved.getvalue()).decode() + "</png>")
globals().pop("_shrink")({path!r})
"""


class ViewImage(Action):
    """Look at a picture in inputs/ or outputs/."""

    tool_name = "view_image"
    does_work = False

    path: str

    @property
    def label(self) -> str:
        return f"Looking at {self.path}"

    async def perform(self, context: RunContext) -> Observation:
        result = await run_own_code(context, SHRINK.format(path=self.path), max_output=2_500_000)
        found = re.search(r"<png>((?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/=]{4})</png>", result.output)
        if found and base64.b64decode(found[1][:12]).startswith(b"\x89PNG"):
            return Observation(text=f"{self.path} is shown below.", image=found[1])
        missing = "FileNotFoundError" in (result.error or "")
        reason = "There is no such file." if missing else "It is not a PNG, JPEG, GIF or WebP picture."
        return Observation(text=f"Cannot show {self.path}. {reason}", failure="no picture")
