"""A toolset made of typed methods: mark each with `@read` or `@write`."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar, get_type_hints
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    create_model,
)

from agents.toolbox.toolset import BaseToolset
from agents.types import Caller, Json, Tool, ToolError, Write
from agents.types.placeholders import mentioned

Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])


def read(method: Method) -> Method:
    vars(method)["read_only"] = True
    return method


def write(method: Method) -> Method:
    vars(method)["read_only"] = False
    return method


def _moment(value: Json, info: ValidationInfo) -> datetime:
    # Not pydantic's own parser, which takes 20260301 for a number of seconds.
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(value).strip())
        if 1970 <= moment.year < 9999:
            return moment if moment.tzinfo else moment.replace(tzinfo=info.context)
    raise ValueError("write an ISO date or time from 1970 on, such as 2026-03-01 or 2026-03-01T09:00+01:00")


Time = Annotated[datetime, BeforeValidator(_moment)]
"""An ISO date or time. One with no offset is in the toolset's time zone."""


@dataclass(frozen=True)
class _Function:
    tool: Tool
    arguments: type[BaseModel]
    result: TypeAdapter[Any]
    takes_caller: bool


class Builtin(BaseToolset):
    """A method's docstring is its description, of which the prompt shows the first sentence.

    A parameter named `caller` is filled in by the host, and code cannot set it.
    """

    zone = ZoneInfo("UTC")
    offered = True
    """A toolset that is not offered has no tools."""
    may_open_urls = False
    """One that does says so for each call, in `is_write`."""
    validates_exactly = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        taken = {*dir(Builtin), *inspect.get_annotations(BaseToolset)}
        for name, member in vars(cls).items():
            if name in taken and hasattr(member, "read_only"):
                raise TypeError(
                    f"{cls.__name__}.{name} cannot be a tool, because the host uses `{name}` of every "
                    "toolset. Give the tool another name."
                )

    async def check_write(
        self, name: str, arguments: dict[str, Json], caller: Caller, staged: Sequence[Write]
    ) -> None:
        """What `validate` checks besides types. Arguments that wait for another write are left out."""

    async def validate(
        self, tool: Tool, arguments: dict[str, Json], caller: Caller, staged: Sequence[Write]
    ) -> None:
        known = {key: value for key, value in arguments.items() if not mentioned(value)}
        if len(known) == len(arguments):
            self.parse(tool.name, arguments)
        await self.check_write(tool.name, known, caller, staged)

    async def list(self, caller: Caller | None = None) -> Sequence[Tool]:
        return [function.tool for function in self._functions.values()] if self.offered else []

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        values, function = self.parse(name, arguments), self._functions[name]
        if function.takes_caller:
            values["caller"] = caller
        return function.result.dump_python(await getattr(self, name)(**values), mode="json")

    def parse(self, name: str, arguments: dict[str, Json]) -> dict[str, Any]:
        """The arguments as the tool's method takes them. Raises ToolError."""
        if not self.offered or not (function := self._functions.get(name)):
            raise ToolError(f"There is no tool {name} here.")
        try:
            return dict(function.arguments.model_validate(arguments, context=self.zone))
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
                for fault in error.errors()[:5]
            )
            takes = ", ".join(function.arguments.model_fields) or "no arguments"
            raise ToolError(f"Bad arguments for {name}, which takes {takes}. {faults}.") from None

    @classmethod
    def described(cls) -> Sequence[Tool]:
        """Its tools, for when there is no instance to list them."""
        return [function.tool for function in _functions_of(cls).values()]

    @functools.cached_property
    def _functions(self) -> dict[str, _Function]:
        return _functions_of(type(self))


def _functions_of(kind: type[Builtin]) -> dict[str, _Function]:
    methods = inspect.getmembers(kind, lambda member: hasattr(member, "read_only"))
    return {name: _describe(name, method) for name, method in methods}


@functools.cache
def _describe(name: str, method: Any) -> _Function:
    hints = get_type_hints(method, include_extras=True)
    fields: dict[str, Any] = {
        key: (hints[key], ... if parameter.default is parameter.empty else parameter.default)
        for key, parameter in inspect.signature(method).parameters.items()
        if key not in ("self", "caller")
    }
    arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
    result = TypeAdapter(hints["return"])
    tool = Tool(
        name=name,
        description=inspect.getdoc(method) or "",
        input_schema=arguments.model_json_schema(),
        output_schema=result.json_schema(mode="serialization"),
        read_only=method.read_only,
    )
    return _Function(tool, arguments, result, "caller" in hints)
