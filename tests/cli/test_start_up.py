"""What a command imports before it does anything."""

import subprocess
import sys

import pytest

SLOW = {
    "mcp",
    "mcp_types",
    "langchain",
    "langchain_core",
    "anthropic",
    "openai",
    "modal",
    "pandas",
    "matplotlib",
}


@pytest.mark.slow
def test_the_bot_is_put_together_without_the_slow_libraries_that_it_may_never_need():
    source = "import sys, bot.app, bot.cli, bot.terminal.session; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "slack_bolt" in loaded and SLOW.intersection(loaded) == set()


@pytest.mark.slow
def test_the_mcp_sdk_is_imported_before_a_replica_could_have_to_beat():
    source = """
import asyncio, sys, bot.config, bot.running
bot.running.open_database = lambda config: sys.exit(str("mcp" in sys.modules))
asyncio.run(bot.running.running(bot.config.Config(mcpServers={"any": {"command": "x"}}), {}).__aenter__())
"""
    assert subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stderr == "True\n"
