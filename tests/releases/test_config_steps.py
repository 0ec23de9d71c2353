"""A config that 0.2.0 took is refused with its line, and loads after the step that CHANGELOG.md gives.

What that release stored, with a waiting card, watches and routines, is finished in test_in_flight.py.
"""

import pytest

from agents.types import SetupError
from bot.config import load

SERVER = "mcpServers:\n  wiki: {url: 'http://127.0.0.1:9/mcp', %s}"
STEPS = {
    "unwrap": (SERVER % "unwrap: true", SERVER % ""),
    "identity": (SERVER % "oauth: {}", SERVER % "oauth: {identity: shared}"),
    "holds a secret": ("instructions: Use ${WIKI_TOKEN}", SERVER % "headers: {X-Key: '${WIKI_TOKEN}'}"),
    "cohere": (
        "model: {name: 'cohere:command-a'}",
        "model: {name: 'openai:command-a', base_url: 'http://127.0.0.1:9/v1', price: {input: 1, output: 1}}",
    ),
    "base_url": (
        "model: {name: 'anthropic_bedrock:claude', base_url: 'http://127.0.0.1:9'}",
        "model: {name: 'bedrock_converse:claude', base_url: 'http://127.0.0.1:9'}",
    ),
}


@pytest.mark.parametrize("named", STEPS)
def test_the_refusal_names_the_line_and_the_step_mends_it(named, tmp_path, monkeypatch):
    monkeypatch.setenv("WIKI_TOKEN", "q7Zr2LmW9xKd4TfB8nVc")
    file, (before, after) = tmp_path / "dayshift.yaml", STEPS[named]
    file.write_text(before)
    with pytest.raises(SetupError, match=rf"dayshift.yaml:\d+: .*{named}"):
        load(file)
    file.write_text(after)
    config = load(file)
    assert "wiki" in config.toolsets() or config.model.base_url
