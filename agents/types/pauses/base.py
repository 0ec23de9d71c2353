"""What every pause has: a tag that is stored with it, and what follows once it is resolved."""

from collections.abc import Iterable
from typing import Any, Protocol, Self

from pydantic import ConfigDict, ModelWrapValidatorHandler, model_validator

from agents.types.base import Json, Micros, Value
from agents.types.decisions import Decision
from agents.types.requests import Allowance

KINDS: dict[str, type["Pause"]] = {}
"""By tag. A class enters when it is defined with a default for `kind`."""


class PausedRun(Protocol):
    """What a pause may do to its run once it is resolved. The run goes on unless one of these ends it."""

    @property
    def is_script(self) -> bool:
        """Whether a script runs in place of the model."""

    def tell(self, said: str) -> None:
        """Tell the model."""

    def stop(self, answer: str = ...) -> None:
        """End the run with this answer."""

    def stop_script(self) -> None:
        """End a script whose card was not approved."""

    async def wake_model(self) -> None:
        """Tell the model that its wait is over, unless its condition says to wait on."""

    def refuse(self, tools: Iterable[str]) -> None:
        """Give writes to these tools no card until a person speaks again."""

    def forget_refusals(self) -> None: ...

    async def send_writes(self) -> None:
        """Send the approved writes that the pause holds. The run pauses again if some have to wait."""

    async def recall_writes(self) -> None:
        """Tell the model what the run has written, since the pause may have cut a cell short."""

    async def approve_plan(self, allow: list[Allowance]) -> None:
        """Let code run, and make these writes with no card."""

    async def add_budget(self, account: str, amount: Micros) -> None: ...

    async def list_tools(self, server: str) -> str:
        """A server's tools, in words for the model."""


class Pause(Value):
    """A tagged union: a field of this type holds, stores and reads back the class that `kind` names.

    A person, a time or an event resolves a pause, by making a `Decision`.
    """

    model_config = ConfigDict(polymorphic_serialization=True)

    kind: str

    async def resume(self, run: PausedRun, decision: Decision) -> None:
        """Act on the decision. It is replayed after a restart, so all its effects go through `run`."""
        raise NotImplementedError

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        tag = cls.model_fields["kind"]
        if tag.is_required():
            return
        if tag.default in KINDS:
            raise TypeError(f"{cls.__name__} needs a `kind` of its own: {tag.default!r} is taken.")
        KINDS[tag.default] = cls

    @classmethod
    def _class_for(cls, kind: Json) -> type[Self]:
        chosen = KINDS.get(kind)
        if chosen is None or not issubclass(chosen, cls):
            known = ", ".join(sorted(tag for tag, each in KINDS.items() if issubclass(each, cls)))
            raise ValueError(f"{kind!r} is no kind of {cls.__name__}. The kinds are: {known}.")
        return chosen

    def __new__(cls, **fields: Json) -> Self:
        chosen = cls._class_for(fields["kind"]) if "kind" in fields else cls
        return super().__new__(chosen)

    @model_validator(mode="wrap")
    @classmethod
    def _as_its_kind(cls, stored: Json, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(stored, dict) and cls.model_fields["kind"].is_required():
            return cls._class_for(stored.get("kind")).model_validate(stored)
        return validate(stored)
