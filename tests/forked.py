"""Runs the `dayshift` command in a fork of a process that has paid for the imports once."""

import asyncio
import multiprocessing
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bot.cli import main

STREAMS = ("stdin", "stdout", "stderr")
server = multiprocessing.get_context("forkserver")
server.set_forkserver_preload(["bot.app", "langchain.chat_models", "langchain_anthropic"])


@dataclass
class Finished:
    code: int
    out: str
    err: str


async def run(folder, arguments, typed, environ):
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in STREAMS]
        files[0].write_text(typed)
        process = server.Process(target=_become, args=(folder, arguments, environ, files))
        await asyncio.to_thread(process.start)
        try:
            await asyncio.to_thread(process.join)
        finally:
            process.kill()
        return Finished(process.exitcode, files[1].read_text(), files[2].read_text())


def _become(folder, arguments, environ, files):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    for number, (name, file) in enumerate(zip(STREAMS, files, strict=True)):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
        setattr(sys, name, os.fdopen(number, "w" if number else "r", buffering=1, closefd=False))
    sys.argv = ["dayshift", *map(str, arguments)]
    main()
