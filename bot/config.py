"""dayshift.yaml and the environment. Each part owns its section; this only puts them together."""

import hashlib
import os
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, Self

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables
from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, create_model

from agents.budget.settings import BudgetSettings
from agents.durable.settings import ReplicaSettings
from agents.model.settings import ModelSettings
from agents.sandbox.settings import SandboxSettings
from agents.settings import ApprovalSettings, ChannelSettings, CheckSettings, Id, Limits
from agents.skills.settings import SkillSettings
from agents.toolbox.builtin.settings import GitSettings, WebSettings
from agents.toolbox.settings import Glob, ToolRule
from agents.toolbox.source import Configured, Source
from agents.toolbox.sources import SOURCES, check_names
from agents.types import Settings, SetupError
from agents.types.approvals import groups_among
from agents.types.zones import Timezone
from bot.names import TERMINAL
from bot.operation.settings import OperationSettings
from bot.slack.settings import AccessSettings, SlackSettings
from bot.yaml_file import read_text, read_yaml

FILE_NAMES = ("dayshift.yaml", "dayshift.yml")


def _with_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder {path.parts[0]}. For your own, write ~/") from None


def _check_channel(name: str) -> str:
    """Where a name that matches nothing would lift a safeguard."""
    if name.isupper() or name == TERMINAL:
        return name
    raise ValueError(f"write the id of #{name}, which Slack shows in its details or profile")


HomePath = Annotated[Path, AfterValidator(_with_home)]
ChannelId = Annotated[Id, AfterValidator(_check_channel)]


@dataclass(frozen=True)
class ConfigFile:
    """One version of the file."""

    path: Path
    digest: str | None
    """None if it cannot be read."""
    is_empty: bool = False

    @classmethod
    def at(cls, path: Path) -> "ConfigFile":
        try:
            text = read_text(path)
        except SetupError:
            return cls(path, None)
        return cls(path, hashlib.sha256(text.encode()).hexdigest(), is_empty=not text.strip())


class Approvals(ApprovalSettings):
    plan_channels: list[ChannelId] = Field(default_factory=list)
    """Ids of the channels where no code runs before a plan is approved."""


def _section(source: Source[Any]) -> tuple[Any, Any]:
    """The type and the default of the field that holds a source's entries, by name."""

    def checked(entries: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        enabled = {name: entry for name, entry in entries.items() if source.is_enabled(entry)}
        check_names(source, enabled, info.data)
        return enabled

    settings: Any = source.settings
    kind = Annotated[dict[str, settings], AfterValidator(checked)]
    return kind, Field(default_factory=dict, description=source.__doc__)


def _with_sources(model: type[Settings]) -> type[Settings]:
    """The model, with a section for each source of tools."""
    sections: dict[str, Any] = {source.section: _section(source) for source in SOURCES}
    return create_model(model.__name__, __base__=model, __module__=__name__, **sections)


@_with_sources
class Config(Settings):
    data_dir: HomePath = Path(".dayshift")
    """Where the database and the threads' files are kept."""
    database_url: str | None = Field(default=None, repr=False)
    """Default: SQLite in `data_dir`."""
    timezone: Timezone = "UTC"
    """For budgets' days, reports and schedules.yaml."""
    instructions: str = Field(default="", max_length=4000)
    """What the model is told in every run. At most 4,000 characters."""
    channels: dict[ChannelId, ChannelSettings] = Field(default_factory=dict)
    """By channel id."""
    model: ModelSettings = ModelSettings()
    small_model: ModelSettings | None = None
    """A cheaper model for subagents and the `llm` tool. Default: `model`."""
    sandbox: SandboxSettings = SandboxSettings()
    slack: SlackSettings = SlackSettings()
    access: AccessSettings = AccessSettings()
    tools: dict[Glob, ToolRule] = Field(default_factory=dict)
    """Rules by glob over `server.tool`. Later entries win. Edits here and in `access` need no restart."""
    git: GitSettings = GitSettings()
    web: WebSettings = WebSettings()
    budgets: BudgetSettings = BudgetSettings()
    limits: Limits = Limits()
    checks: CheckSettings = CheckSettings()
    approvals: Approvals = Approvals()
    skills_dirs: list[HomePath] = Field(default_factory=lambda: [Path("skills")])
    """Folders of skills. Each overrides the bundled ones and those before it."""
    skills: dict[str, SkillSettings] = Field(default_factory=dict)
    """Arguments for each skill's scripts, by its name."""
    runbooks_dir: HomePath = Path("runbooks")
    """The folder of runbooks, a Python file for each. Edits need no restart."""
    schedules_file: HomePath = Path("schedules.yaml")
    """Watched for edits."""
    replicas: ReplicaSettings = ReplicaSettings()
    operation: OperationSettings = OperationSettings()
    _file: ConfigFile | None = PrivateAttr(default=None)

    def __eq__(self, other: object) -> bool:
        """By their settings, wherever those came from."""
        return isinstance(other, Config) and dict(self) == dict(other)

    @property
    def file(self) -> ConfigFile | None:
        """The one that it was loaded from, whose edits the bot follows."""
        return self._file

    def from_file(self, file: ConfigFile | None) -> Self:
        copy = self.model_copy()
        copy._file = file
        return copy

    @property
    def groups(self) -> set[str]:
        """The ids of the user groups that it names."""
        return groups_among(
            [*self.access.people, *(id for rule in self.tools.values() for id in rule.people)]
        )

    def entries(self, source: Source[Any]) -> dict[str, Any]:
        """The settings in that source's section, by name."""
        entries: dict[str, Any] = getattr(self, source.section)
        return entries

    def toolsets(self) -> dict[str, Configured]:
        """The entries of all the sources, by name."""
        return {
            name: Configured(source, name, settings)
            for source in SOURCES
            for name, settings in self.entries(source).items()
        }

    def rooted_at(self, folder: Path) -> Self:
        """The same settings, with relative paths starting from `folder`."""
        sections = {
            source.section: {
                name: source.rooted_at(each, folder) for name, each in self.entries(source).items()
            }
            for source in SOURCES
        }
        database_url = self.database_url or None
        if database_url and database_url.startswith("sqlite:///"):
            database_url = f"sqlite:///{folder / database_url.removeprefix('sqlite:///')}"
        return self.model_copy(
            update={
                "data_dir": folder / self.data_dir,
                "database_url": database_url,
                **sections,
                "git": self.git.rooted_at(folder),
                "skills_dirs": [folder / path for path in self.skills_dirs],
                "runbooks_dir": folder / self.runbooks_dir,
                "schedules_file": folder / self.schedules_file,
            }
        )


def config_file(named: Path | None) -> Path:
    """The one that is named or is in the current folder, or else where a new one goes."""
    return named or next((Path(name) for name in FILE_NAMES if Path(name).exists()), Path(FILE_NAMES[0]))


def load(path: Path | None = None) -> Config:
    """Read `path`, or else dayshift.yaml in the current folder if there is one. Raises SetupError.

    The `.env` beside it goes into the environment, whose own values win.
    """
    file = config_file(path)
    if (env := file.parent / ".env").is_file():
        _load_env(env)
    if not (path or file.exists()):
        return Config().rooted_at(file.parent.resolve())
    version = ConfigFile.at(file.absolute())  # First, so that an edit during the reading is not missed.
    return read_yaml(file, Config).rooted_at(file.parent.resolve()).from_file(version)


def _load_env(path: Path) -> None:
    values: dict[str, str] = {}
    for binding in parse_stream(StringIO(read_text(path))):
        source = binding.original.string
        line = binding.original.line + source.removesuffix(source.lstrip()).count("\n")
        # The library would skip these, or take them for a name with no value.
        if binding.error or (binding.key and (binding.value is None or not binding.key.isascii())):
            raise SetupError(f"{path}:{line}: write this line as NAME=value, and close any quotes.")
        if binding.value and binding.value[0] in "\u201c\u201e\u2018":
            raise SetupError(f'{path}:{line}: these are curly quotes. Use straight ones: "...".')
        if binding.key and (value := binding.value) is not None:
            # The library would expand ${...} in single quotes too.
            if not source.partition("=")[2].lstrip().startswith("'"):
                value = "".join(part.resolve(values | os.environ) for part in parse_variables(value))
            values[binding.key] = value
    try:
        os.environ.update({name: value for name, value in values.items() if name not in os.environ})
    except UnicodeEncodeError:
        raise SetupError(f"{path} has characters that this locale cannot hold. Set LC_ALL=C.UTF-8.") from None
