"""`dayshift rules check`, what `doctor` says of the rules, and a two-person card in the terminal."""

import json

import pytest

from agents.types import SetupError
from bot.cli import rules
from bot.config import load
from bot.playground.model import code
from bot.playground.slack.workspace import ANA, BEN
from bot.setup.doctor import examine
from tests.approvals.shop import cell
from tests.processes import dayshift
from tests.runs.turns import oblige

RULES = """\
tools:
  shop.restart:
    when:
      - {arguments: {env: staging}, effect: allow}
      - {arguments: {env: prod}, approvers: [S0ONCALL], approvals: 2, self_approval: false}
  shop.refund:
    channels: [C0FINANCE]
    users: [S0FINANCE]
    when:
      - {arguments: {body.amount: {minimum: 49.90}}, effect: deny}
  shop.update_order: {effect: deny}
  shop.note: {approvals: 2}
  ops.scale: {when: [{arguments: {env: staging}, effect: allow}]}
  slack.post: {approvers: [U0BEN]}
"""


@pytest.fixture
def save(tmp_path, model, workspace, shop, configure, monkeypatch):
    configure()
    for name, value in workspace.environ.items():
        monkeypatch.setenv(name, value)
    scale = {"run": ["echo", "{env}"], "description": "Scale.", "params": {"env": {"default": "staging"}}}
    rest = {"model": {"base_url": model.url}, "slack": {"api_url": workspace.api_url}, "apis": shop.apis}
    rest["commands"] = {"ops": {"scale": scale}}
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in rest.items())
    return lambda rules: (tmp_path / "dayshift.yaml").write_text(rules + lines)


async def test_rules_check_says_what_would_happen_and_by_which_line(save, tmp_path, workspace, shop, capsys):
    save(RULES)
    workspace.set_group("finance", ANA)

    async def check(tool, *words, **flags):
        capsys.readouterr()
        await rules.check.__wrapped__(tool, list(words), config=tmp_path / "dayshift.yaml", **flags)
        return capsys.readouterr().out

    assert await check("shop.restart", "env=Staging") == (
        "shop.restart is a write, and is sent with no card.\n  dayshift.yaml:4  tools > shop.restart > when > case 1\n"
    )
    unknown = await check("shop.restart", "evn=staging")
    assert "2 approvals, not counting the requester's, from the group S0ONCALL" in unknown
    assert (
        "dayshift.yaml:5" in unknown
        and "no plain value for `env`" in unknown
        and "no argument `evn`" in unknown
    )
    done = await dayshift(
        tmp_path, "rules", "check", "shop.refund", "body.amount=50", "--user", ANA, "--json"
    )
    refused = json.loads(done.out)
    assert refused["verdict"] == "deny" and [line["where"] for line in refused["lines"]] == [
        "dayshift.yaml:10"
    ]
    assert "limited to other users.\n  dayshift.yaml:8" in await check("shop.refund", user=BEN)
    assert "limited to other channels.\n  dayshift.yaml:7" in await check("shop.refund", channel="C0ELSE")
    assert "it is denied.\n  dayshift.yaml:11" in await check("shop.update_order")
    assert "sent with no card" in await check("ops.scale")
    assert "1 approval from U0BEN" in await check("slack.post", "text=hi")
    assert "is a read, and runs at once.\n  No rule decides this" in await check("shop.list_orders")
    with pytest.raises(SetupError, match=r"Did you mean shop\.restart"):
        await check("shop.restrat")
    assert shop.writes == [] and shop.reads == 0


async def test_doctor_names_a_rule_an_argument_and_a_group_that_do_not_exist(
    save, tmp_path, workspace, model
):
    model.default = oblige
    workspace.set_group("finance", ANA)
    typos = RULES.replace("{env: prod}", "{evn: prod, dry_run: x}").replace("body.amount", "body.amuont")
    save(typos + "  shop.refunds_*: {effect: deny}\n  schedules.create: {self_approval: true}\n")
    findings = [
        f async for f in examine(load(tmp_path / "dayshift.yaml")) if f.check in ("rules", "user groups")
    ]
    strictest = "so the strictest case applies."
    assert [f"{finding.state} {finding.text}" for finding in findings] == [
        "warning dayshift.yaml:15: `shop.refunds_*` matches no tool, so it does nothing. Did you mean shop.refund?",
        f"warning dayshift.yaml:5: shop.restart has no argument `evn`, {strictest} Did you mean `env`?",
        f"warning dayshift.yaml:10: shop.refund has no argument `body.amuont`, {strictest} Did you mean `body.amount`?",
        "ok S0FINANCE has 1 member.",
        "failed Slack has no user group S0ONCALL, or it is deactivated. Copy its id from its page in Slack.",
    ]


@pytest.mark.slow
async def test_the_terminal_is_one_person(save, tmp_path, model, shop):
    save(RULES)
    model.script(cell("note(text='hi')"))
    done = await dayshift(tmp_path, "ask", "Note it", typed="a\na\n")
    assert "The rule `shop.note` asks for 2 approvals." in done.out and done.code == 1
    assert (
        "other people must approve too" in done.err and "already approved" in done.err and shop.writes == []
    )


@pytest.mark.slow
async def test_the_terminal_says_where_to_get_an_approval_that_it_cannot_give(save, tmp_path, model, shop):
    save(RULES)
    model.script(cell("restart(service='api', env='prod')"))
    done = await dayshift(tmp_path, "ask", "Restart it", typed="a\nr\n")
    assert "Reject it, and ask in Slack." in done.err and shop.writes == []


@pytest.mark.slow
async def test_the_terminals_card_shows_what_slacks_does(save, tmp_path, model):
    save(RULES)
    script = 'def main():\n    """Adds."""\n    print(40 + 2)\n'
    model.script(code(f"tools.runbooks.save('add', {script!r})"))
    runbook = (await dayshift(tmp_path, "ask", "Save it", typed="r\n")).out
    assert "    print(40 + 2)" in runbook and "42" in runbook and "\\n" not in runbook
    model.script(code("tools.memory.remember('Tea at 4')"))
    assert "this conversation only" in (await dayshift(tmp_path, "ask", "Keep it", typed="r\n")).out
