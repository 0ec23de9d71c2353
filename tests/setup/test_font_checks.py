from agents.sandbox import fonts
from agents.sandbox.settings import SandboxSettings
from bot.setup import font_checks


async def test_doctor_says_how_to_add_a_missing_font_where_code_runs_on_this_machine(tmp_path, monkeypatch):
    async def said(**settings):
        return "".join([finding.text async for finding in font_checks.examine(SandboxSettings(**settings))])

    monkeypatch.setattr(fonts, "FOLDERS", [tmp_path])
    assert "sudo apt-get install fonts-wqy-microhei" in await said()
    assert await said(backend="modal") == ""
    (tmp_path / "wqy-microhei.ttc").touch()
    assert "can show Chinese" in await said()
