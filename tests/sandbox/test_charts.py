"""A chart's words are drawn as they are written."""

import pytest

from agents.sandbox import fonts
from agents.sandbox.local import LocalBackend
from agents.sandbox.settings import SandboxSettings

DRAW = """
import io, matplotlib.pyplot as plt
def drawn(title, **options):
    figure, axes = plt.subplots(figsize=(4, 2))
    axes.set_title(title, **options)
    figure.savefig(file := io.BytesIO(), format="raw", dpi=40)
    plt.close(figure)
    return file.getvalue()
"""


@pytest.mark.slow
@pytest.mark.skipif(not fonts.has_east_asian(), reason=f"needs {fonts.PACKAGE}")
@pytest.mark.parametrize("backend", ["local", "modal"])
async def test_chinese_japanese_and_korean_are_drawn_without_a_warning(modal_service, session, backend):
    assert await session.output(f"{DRAW}\ndrawn('東京 とうきょう 서울 广州');") == ""
    assert "missing from font" in await session.output("drawn('東京', family='DejaVu Sans');")
    if backend == "modal":
        image = "".join(modal_service.dockerfile)
        assert image.index(fonts.PACKAGE) < image.index("import matplotlib.pyplot")


@pytest.mark.slow
async def test_prices_are_not_mathematics_and_mathematics_still_is(session):
    said = await session.output(rf"""{DRAW}
for title in ("between $30 and $45", "$5-$10", "Sales ($) by plan_id ($)", "$R^2$", "$\\alpha$"):
    print(drawn(title) == drawn(title, parse_math=False))
print(drawn(r"\$30 to \$45") == drawn("$30 to $45"))
plt.semilogy([1, 1000])
print(plt.gca().get_yticklabels()[1].get_window_extent().width < 50)""")
    assert said.split() == ["True", "True", "True", "False", "False", "True", "True"]


@pytest.mark.slow
async def test_the_font_cache_is_built_again_only_when_a_font_is_added(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(fonts, "FOLDERS", [tmp_path / "fonts"])
    backend = LocalBackend(SandboxSettings(), tmp_path, None, unconfined=False)
    before = await backend.font_cache()
    assert await backend.font_cache() == before
    (tmp_path / "fonts" / "wqy").mkdir(parents=True)
    (tmp_path / "fonts" / "wqy" / "wqy-microhei.ttc").touch()
    after = await backend.font_cache()
    assert after != before and list(after.glob("fontlist-*.json"))
