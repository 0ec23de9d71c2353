"""Hosts the bot on Modal: `modal deploy deploy/modal_app.py`. See docs/deployment.md."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import modal

HERE = Path(__file__).resolve().parent
REPLICAS = 1

image = (
    modal.Image.debian_slim()
    .apt_install("git")
    .add_local_dir(
        HERE.parent,
        "/src",
        copy=True,
        ignore=modal.FilePatternMatcher.from_file(HERE.parent / ".dockerignore"),
    )
    .run_commands("python -m pip install --constraint /src/constraints.txt /src")
    .add_local_dir(HERE / "config", "/etc/dayshift", ignore=["**/.env"])
)
# Sandboxes belong to another app, `sandbox.modal.app`.
app = modal.App("dayshift-bot")


@app.server(
    image=image,
    # Postgres is required: a container's disk goes with it, and a Volume has no locks for SQLite.
    secrets=[modal.Secret.from_name("dayshift", required_keys=["DATABASE_URL", "SLACK_BOT_TOKEN"])],
    # With no target_concurrency it never scales. max_containers would leave no room for a rolling deploy.
    min_containers=REPLICAS,
    cpu=1,
    memory=1024,
    port=3000,
    startup_timeout=120,
    # Slack cannot log in to Modal's proxy. The bot checks Slack's signature instead.
    unauthenticated=True,
)
class Bot:
    @modal.enter()
    def start(self) -> None:
        self.stopping = False
        self.process = subprocess.Popen(["dayshift", "serve", "--config", "/etc/dayshift/dayshift.yaml"])
        threading.Thread(target=self._end_with_it, daemon=True).start()

    @modal.exit()
    def drain(self) -> None:
        self.stopping = True
        # Modal sends SIGTERM to every process, and a second one would cut the drain short.
        self.process.send_signal(signal.SIGUSR1)
        self.process.wait()

    def _end_with_it(self) -> None:
        """Modal replaces a container that has ended, so this one must not outlive a bot that failed."""
        if self.process.wait() and not self.stopping:
            os._exit(1)
