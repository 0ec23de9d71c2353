import asyncio
import re
import runpy
import subprocess
import sys
from pathlib import Path

import modal
import pytest

from bot import config
from bot.playground.model import say
from bot.playground.slack.render import content
from tests.harness import until
from tests.processes import DAYSHIFT, Serving, write_config
from tests.sandbox import modal_stand_in

DEPLOY = Path(__file__).parents[2] / "deploy"


class Hosting(modal_stand_in.ModalStandIn):
    """Also takes the calls of `modal deploy`."""

    async def AppGetByDeploymentName(self, request):
        return {}

    async def AppCreate(self, request):
        return {"app_id": "ap-1"}

    async def AppHeartbeat(self, request):
        return {}

    async def MountGetOrCreate(self, request):
        # With no files, it is a lookup of the mount that holds Modal's own client.
        return await super().MountGetOrCreate(request) if request.files else {"mount_id": "mo-client"}

    async def SecretGetOrCreate(self, request):
        self.secret = request
        return {"secret_id": "st-1"}

    async def FunctionPrecreate(self, request):
        return {"function_id": "fu-1"}

    async def FunctionCreate(self, request):
        self.function = request.function
        return {
            "function_id": "fu-1",
            "handle_metadata": {"function_name": request.function.function_name},
            "function_data": {"ranked_functions": [{"function": request.function}]},
        }

    async def ClassCreate(self, request):
        return {"class_id": "cs-1"}

    async def AppClientDisconnect(self, request):
        return {}

    async def AppPublish(self, request):
        self.published = request.name
        return {}


@pytest.fixture
def hosting(monkeypatch, request):
    monkeypatch.setattr(modal_stand_in, "ModalStandIn", Hosting)
    return request.getfixturevalue("modal_service")


def test_the_config_for_containers_loads(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://dayshift@postgres/dayshift")
    loaded = config.load(DEPLOY / "config" / "dayshift.yaml")
    assert loaded.sandbox.backend == "modal" and loaded.operation.metrics_port != loaded.slack.port


@pytest.mark.parametrize("file", ["compose.yaml", "dayshift.service"])
def test_a_supervisor_waits_out_the_drain(file):
    waits = re.search(r"(?:stop_grace_period: |TimeoutStopSec=)(\d+)", (DEPLOY / file).read_text())[1]
    assert int(waits) >= config.Config().replicas.drain_seconds + 15


@pytest.mark.slow
async def test_modal_deploy_sends_the_source_and_the_config_but_no_hidden_file(hosting):
    deploy = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "modal", "deploy", DEPLOY / "modal_app.py"
    )
    assert await deploy.wait() == 0
    assert hosting.published == "dayshift-bot" and "DATABASE_URL" in hosting.secret.required_keys
    assert (
        hosting.function.autoscaler_settings.min_containers == 1 and hosting.function.http_config.port == 3000
    )
    assert not hosting.function.autoscaler_settings.max_containers, "a rolling deploy needs room for one more"
    assert not hosting.function.autoscaler_settings.target_concurrency
    sent = {"/".join(path.relative_to(hosting.folder).parts[1:]) for path in hosting.folder.glob("mo-*/**/*")}
    assert {
        "etc/dayshift/dayshift.yaml",
        "src/bot/app.py",
        "src/skills/research/SKILL.md",
        "src/constraints.txt",
    } <= sent
    assert not [path for path in sent if path.startswith(("src/.", "src/tests", "src/deploy"))]


@pytest.mark.parametrize("signalled", [True, False], ids=["every process", "only the handler"])
@pytest.mark.slow
async def test_a_run_finishes_while_modal_stops_its_container(
    signalled, tmp_path, monkeypatch, model, workspace
):
    write_config(tmp_path, model, slack={"port": 0, "api_url": workspace.api_url})
    log, finish, popen = tmp_path / "log", asyncio.Event(), subprocess.Popen
    for name, value in workspace.environ.items():
        monkeypatch.setenv(name, value)
    with monkeypatch.context() as container, log.open("w") as file:
        # Modal's runtime is left out, and the image's paths become this test's.
        container.setattr(modal.App, "server", lambda *_, **__: lambda handlers: handlers)
        for hook in ("enter", "exit"):
            container.setattr(modal, hook, lambda: lambda handler: handler)
        bot = runpy.run_path(str(DEPLOY / "modal_app.py"))["Bot"]()
        container.setattr(
            subprocess, "Popen", lambda _: popen([DAYSHIFT, "serve"], cwd=tmp_path, stderr=file)
        )
        bot.start()

    async def slowly(asked):
        await finish.wait()
        return say("Finished.")

    try:
        await Serving(bot.process, log).ready()
        model.script(slowly)
        mention = await workspace.mention("Go")
        await model.wait_for(1)
        if signalled:
            bot.process.terminate()
            await until(lambda: "draining" in log.read_text())
        leaving = asyncio.create_task(asyncio.to_thread(bot.drain))
        await until(lambda: bot.stopping and not workspace.events.sockets)
        finish.set()
        await leaving
        assert "Finished." in content(await workspace.answer(mention))
        assert bot.process.returncode == 0
    finally:
        bot.stopping = True
        bot.process.kill()
