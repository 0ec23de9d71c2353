import json

import pytest

from bot.playground.model import code, say
from bot.playground.slack import render, rules
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from bot.slack import details


async def home(workspace, user):
    workspace.state.homes.pop(user, None)
    await workspace.open_home(user)
    return render.blocks(await workspace.until(lambda: workspace.state.homes.get(user), "the Home tab"))


@pytest.mark.slow
async def test_details_and_home_show_each_person_only_what_they_can_see(serve, workspace, model, tmp_path):
    secret = workspace.add_channel("secret", private=True)
    workspace.state.channels[secret].members -= {BEN, ADMIN}
    guest = workspace.add_user("Guest", guest=True)
    (tmp_path / "hello.py").write_text("print(6 * 7)")
    job = {"cron": "0 0 1 1 *", "script": "hello.py"}
    jobs = [
        job | {"name": "open-job", "channel": "#general"},
        job | {"name": "hidden-job", "channel": secret},
    ]
    (tmp_path / "schedules.yaml").write_text(json.dumps({"schedules": jobs}))
    await serve(sample=True, access={"approvers": [ANA, BEN]})
    model.script(code("import tools.sample as s\nprint('<!channel>')\ns.close_issue(1)"), say("Closed."))
    asked = await workspace.mention("Close the payroll issue", channel=secret)
    await workspace.card(asked)

    own = await home(workspace, ANA)
    assert all(
        words in own for words in ("Approve 1 write?", "payroll", "hidden-job", "open-job", "You, today")
    )
    for user in (BEN, ADMIN):
        shown = await home(workspace, user)
        assert "open-job" in shown and not any(word in shown for word in ("payroll", "hidden-job", "#secret"))
    assert "You, today: $0.00 of" in await home(workspace, BEN)
    assert (await home(workspace, guest)).startswith("Sorry, I'm not open to guests")

    await workspace.click("Approve")
    answer = await workspace.answer(asked)
    assert "No approvals are waiting" in await home(workspace, ANA)
    await workspace.click("Details", answer)
    view = await workspace.modal()
    told = ("s.close_issue(1)", "Printed:", "*Approved* by `Ana`", "*sent*", "Tokens:", "`#secret`")
    assert [words for words in told if words not in render.blocks(view)] == []
    assert rules.pings("", view["blocks"]) == []
    await workspace.click("Details", answer, user=BEN)
    [refusal] = await workspace.until(lambda: workspace.ephemerals(BEN))
    assert content(refusal) == details.UNSEEN and BEN not in workspace.state.modals

    await workspace.command("/dayshift schedules run open-job", user=ADMIN)
    [post] = await workspace.until(lambda: [m for m in workspace.state.messages if m.text == "42"])
    await workspace.click("Details", post, user=BEN)
    assert "print(6 * 7)" in render.blocks(await workspace.modal(BEN))


def test_a_long_account_fits_a_modal_and_keeps_both_ends():
    cells = [f"## Cell {n}\n\n````\n{'<```>' * 2000}\n````\n\n- `{'x' * 5000}`" for n in range(200)]
    blocks = details.blocks("\n\n".join(["# Run", *cells]), "r1")
    rules.check_view({"type": "modal", "title": {"text": "Details"}, "blocks": blocks}, "modal")
    shown = render.blocks(blocks)
    assert all(words in shown for words in ("Cell 0", "Cell 199", "left out here", "runs show r1"))
    assert all(block["text"]["text"].count("```") in (0, 2) for block in blocks if "text" in block)
