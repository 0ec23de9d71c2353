import asyncio
import re

import pytest

from bot.playground.model import Reply, code, fail, say, use
from bot.playground.slack.render import content
from tests.harness import until


def delegate(*prompts, **options):
    return use("delegate", tasks=[{"prompt": prompt} for prompt in prompts], **options)


def task_of(asked):
    found = re.search(r"<task[^>]*>\n(.*)", asked.text)
    return found and found[1]


def cast(model, parent, subagent):
    """The parent takes these turns and then repeats what it saw. `subagent(task, asked)` plays the rest."""
    turns = list(parent)
    model.default = lambda a: (
        subagent(task_of(a), a) if task_of(a) else turns.pop(0) if turns else say(a.last)
    )


def findings(answer):
    return dict(re.findall(r'task="(.*?)" status="done"(?:>|&gt;)\s*(.*)', answer))


async def test_subagents_have_a_fresh_context_and_kernel_and_the_threads_files_and_only_read(start, model):
    bot = await start(sample=True)
    cells = {
        "file": code("print(open('outputs/shared.txt').read(), 'secret' in globals())"),
        "write": code("from tools.sample import close_issue\nclose_issue(1)"),
        "nest": delegate("deeper"),
        "break": fail(400),
    }
    parent = [code("secret = 1\nopen('outputs/shared.txt', 'w').write('shared')"), delegate(*cells)]
    cast(model, parent, lambda task, asked: cells[task] if "<task" in asked.last else say(asked.last))
    outcome = await bot.ask("Plum")
    assert outcome.status == "done" and outcome.card is None and bot.writes() == []
    assert findings(outcome.answer)["file"] == "shared False"
    assert "only reads" in outcome.answer and "no tool delegate" in outcome.answer
    assert 'task="break" status="failed"' in outcome.answer
    assert not any(
        "Plum" in asked.text or "delegate" in asked.tools for asked in model.asked if task_of(asked)
    )
    assert bot.view.shown[-1].subagents == ["file: done", "write: done", "nest: done", "break: failed"]


async def test_subagents_can_use_a_cheaper_model_at_its_own_price(start, model):
    bot = await start(small_model={"name": "anthropic:claude-haiku-5-5", "base_url": model.url})
    usage = Reply(usage={"input": 1000, "output": 100, "cache_write": 0, "cache_read": 0})
    cast(model, [delegate("look") + usage, say("Done.") + usage], lambda task, asked: say("Found.") + usage)
    outcome = await bot.ask("Go")
    assert outcome.receipt.cost == 2 * (1000 * 2 + 100 * 10) + (1000 * 0.1 + 100 * 0.5)


async def test_the_parent_works_on_and_those_it_leaves_running_are_stopped(start, model):
    bot = await start()

    async def subagent(task, asked):
        if task == "slow":
            await asyncio.Event().wait()
        await until(
            lambda: (
                any("meanwhile" in a.last for a in model.asked)
                and any(task_of(a) == "slow" for a in model.asked)
            )
        )
        return say("Quick result")

    cast(
        model,
        [delegate("quick", "slow", wait=False), code("print('meanwhile')"), use("collect", ids=[1])],
        subagent,
    )
    outcome = await bot.ask("Go")
    assert findings(outcome.answer) == {"quick": "Quick result"}
    assert [event["status"] for event in await bot.trace(outcome, "subagent")] == ["done", "stopped"]


async def test_stop_reaches_the_subagents_and_nothing_starts_afterwards(start, model):
    bot = await start()
    cast(model, [delegate("a", "b")], lambda task, asked: code("import time; time.sleep(100)"))
    request = await bot.send("Go")
    await until(
        lambda: bot.view.shown and bot.view.shown[-1].subagents == ["a: Running code", "b: Running code"]
    )
    await bot.ask("stop")
    assert (await bot.outcome(request.id)).status == "stopped" and len(model.asked) == 3


async def test_subagents_share_the_runs_ceiling(start, model):
    bot = await start(budgets={"run": 0.3})
    count = iter(range(10**6))
    model.script(delegate(*"abcde"))
    # The parent too: what the subagents leave may be enough for a turn of its own.
    model.default = lambda a: (
        use("find_tools", query=str(next(count))) + Reply(usage={"output": a.max_tokens})
    )
    outcome = await bot.ask("Go")
    assert outcome.status == "over_budget" and 240_000 < outcome.receipt.cost <= 300_000
    assert sum(usage.output * 10 for usage in model.billed) <= outcome.receipt.cost


async def test_parents_that_hold_every_kernel_do_not_starve_their_subagents(start, model):
    bot = await start(sandbox={"max_kernels": 1})
    cast(
        model,
        [delegate("a", "b")],
        lambda task, a: code(f"'{task}' * 3") if "<task" in a.last else say(a.last),
    )
    assert findings((await bot.ask("Go")).answer) == {"a": "'aaa'", "b": "'bbb'"}


@pytest.mark.slow
async def test_eight_overlap_and_keep_their_own_results_through_kill_9(serve_process, workspace, model):
    tasks, waiting, restarted = [f"task{n}" for n in range(8)], set(), asyncio.Event()

    async def subagent(task, asked):
        waiting.add(task)
        await until(lambda: len(waiting) == 8)  # None can answer until all are waiting on the model.
        if int(task[-1]) % 2:
            await restarted.wait()
        return say(f"result of {task}")

    cast(model, [delegate(*tasks)], subagent)
    first = await serve_process(budgets={"run": 5})
    mention = await workspace.mention("Go")
    await workspace.until(
        lambda: any(content(m).count(": done") == 4 for m in workspace.replies(mention, "progress"))
    )
    await first.kill()
    restarted.set()
    await serve_process(budgets={"run": 5})
    await workspace.answer(mention)
    assert findings(model.asked[-1].last) == {task: f"result of {task}" for task in tasks}
    assert len(model.asked) == 1 + 8 + 4 + 1
