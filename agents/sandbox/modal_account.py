"""The Modal account: credentials, the image, the Volume, and what Modal's errors mean."""

import asyncio
import math
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import modal
from grpclib.exceptions import GRPCError, ProtocolError, StreamTerminatedError
from modal import exception
from modal.config import config
from modal.types import FileEntryType
from modal_proto.api_pb2 import VOLUME_FS_VERSION_V2

from agents.sandbox import fonts, libraries
from agents.sandbox.backend import ENVIRONMENT, GUEST, GUEST_PACKAGE, HOME, WORKSPACE, SandboxLost
from agents.sandbox.settings import SandboxSettings
from agents.types import SetupError

LIFE_SECONDS = 2 * 3600
CONNECT_SECONDS = 30
CREATE_SECONDS = 120
BUILD_SECONDS = 900
NEW_TOKEN = "Run `modal token new`, or set MODAL_TOKEN_ID and MODAL_TOKEN_SECRET."


def has_credentials() -> bool:
    others = ("token_id", "access_token", "oauth_refresh_token", "oidc_token_file")
    return _inside_modal() or any(config.get(name) for name in others)


def _inside_modal() -> bool:
    return os.environ.get("MODAL_IS_REMOTE") == "1"


@asynccontextmanager
async def reaching_modal(seconds: float | None) -> AsyncIterator[None]:
    """Gives calls a deadline, since the client retries for minutes, and sorts out their errors."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except (exception.AuthError, exception.PermissionDeniedError) as error:
        raise SetupError(f"Modal refused the credentials ({error}). {NEW_TOKEN}") from None
    except exception.ImageBuildError as error:
        raise SetupError(f"Modal could not build the image. Check sandbox.modal.packages.\n{error}") from None
    except (exception.Error, GRPCError, ProtocolError, StreamTerminatedError, OSError) as error:
        raise SandboxLost(
            f"The Modal sandbox could not be reached: {str(error) or 'no reply in time'}"
        ) from None


class Account:
    """Connects, and builds the image, on first use."""

    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._connection: tuple[modal.Client, modal.App, modal.Volume] | None = None
        self._image: modal.Image | None = None
        self._connecting, self._building = asyncio.Lock(), asyncio.Lock()

    async def connect(self) -> tuple[modal.Client, modal.App, modal.Volume]:
        if not has_credentials():
            raise SetupError(f"The sandbox is set to run on Modal, but there are no credentials. {NEW_TOKEN}")
        async with reaching_modal(CONNECT_SECONDS), self._connecting:
            if self._connection is None:
                token, name = (config.get("token_id"), config.get("token_secret")), self._settings.modal.app
                if all(token) and not _inside_modal():
                    client = await modal.Client.from_credentials.aio(*token)
                else:
                    client = await modal.Client.from_env.aio()
                app = await modal.App.lookup.aio(name, client=client, create_if_missing=True)
                # Only a version 2 Volume can be saved, with `sync`, while its sandbox runs.
                volume = modal.Volume.from_name(
                    f"{name}-files", client=client, create_if_missing=True, version=VOLUME_FS_VERSION_V2
                )
                await volume.hydrate.aio()
                self._connection = client, app, volume
            return self._connection

    async def has_files(self, key: str) -> bool:
        _, _, volume = await self.connect()
        async with reaching_modal(CONNECT_SECONDS):
            try:
                entries = await volume.listdir.aio(f"/{key}", recursive=True)
            except exception.NotFoundError:
                return False
        return any(entry.type != FileEntryType.DIRECTORY for entry in entries)

    async def create_sandbox(self, key: str) -> modal.Sandbox:
        """A sandbox with no network and no secrets, which sees only its own folder of the Volume."""
        client, app, volume = await self.connect()
        async with reaching_modal(BUILD_SECONDS), self._building:
            self._image = self._image or await self._define_image().build.aio(app)
        settings = self._settings
        async with reaching_modal(CREATE_SECONDS):
            return await modal.Sandbox.create.aio(
                app=app,
                client=client,
                image=self._image,
                block_network=True,
                # Each request equals its limit, so the price of a second is known beforehand.
                cpu=(settings.modal.cpu, settings.modal.cpu),
                memory=(settings.memory_mb, settings.memory_mb),
                timeout=min(24 * 3600, LIFE_SECONDS + math.ceil(settings.longest_seconds)),
                idle_timeout=math.ceil(settings.modal.idle_seconds),
                volumes={WORKSPACE: volume.with_mount_options(sub_path=f"/{key}")},
                workdir=WORKSPACE,
                tags={"thread": key},
            )

    def _define_image(self) -> modal.Image:
        return (
            modal.Image.debian_slim()
            .apt_install(fonts.PACKAGE)
            .pip_install(*libraries.pinned(), *self._settings.modal.packages)
            .run_commands(
                f"MPLCONFIGDIR={ENVIRONMENT['DAYSHIFT_FONTS']} python -c 'import matplotlib.pyplot'"
            )
            .env(ENVIRONMENT)
            .add_local_dir(GUEST, f"{HOME}/{GUEST_PACKAGE}", ignore=["**/__pycache__"])
        )
