"""One runbook, and the check of a call of it."""

from difflib import get_close_matches
from typing import Self

from agents.runbooks import signature
from agents.runbooks.parameters import Parameter, WrongArgument
from agents.types import Json, Value
from agents.types.jobs import Argument, RunbookCall
from dayshift_guest.text import clip

MAX_SCRIPT = 60_000


class Runbook(Value):
    name: str
    script: str
    description: str
    parameters: list[Parameter]
    version: int | None = None
    """Of one that was saved from chat. One on disk has none."""

    @classmethod
    def read(cls, name: str, script: str, version: int | None = None) -> Self:
        """Raises BadSignature."""
        if not script.strip() or len(script) > MAX_SCRIPT:
            raise signature.BadSignature(f"A runbook may have 1 to {MAX_SCRIPT:,} characters.")
        description, parameters = signature.read(script)
        return cls(name=name, script=script, description=description, parameters=parameters, version=version)

    @property
    def usage(self) -> str:
        return " ".join([self.name, *(parameter.usage for parameter in self.parameters)])

    def parameter(self, key: str) -> Parameter:
        """In any case, and with hyphens for underscores. Raises WrongArgument."""
        by_name = {parameter.name: parameter for parameter in self.parameters}
        by_name = {name.lower(): parameter for name, parameter in by_name.items()} | by_name
        if found := by_name.get(key) or by_name.get(key.lower().replace("-", "_")):
            return found
        close = get_close_matches(key, by_name, n=1)
        guess = f" Did you mean `{close[0]}`?" if close else ""
        raise WrongArgument(key, f"`{self.name}` has no parameter `{clip(key, 60)}`.{guess}")

    def checked(self, given: dict[str, Json]) -> list[Argument]:
        """The arguments that were given, as values. None stands for the default. Raises WrongArgument."""
        arguments: dict[str, Argument] = {}
        for key, value in given.items():
            parameter = self.parameter(key)
            if parameter.name in arguments:
                raise WrongArgument(key, f"`{parameter.name}` is given twice.")
            if value is not None:
                value = parameter.value_of(value)
                arguments[parameter.name] = Argument(name=parameter.name, value=value, kind=parameter.kind)
        return list(arguments.values())

    def missing(self, given: list[Argument]) -> list[Parameter]:
        names = {argument.name for argument in given if argument.value != ""}
        return [each for each in self.parameters if each.is_required and each.name not in names]

    def call(self, given: dict[str, Json]) -> RunbookCall:
        """Raises WrongArgument, also for one that is missing."""
        arguments = self.checked(given)
        if missing := self.missing(arguments):
            needs = "; ".join(f"`{parameter.name}` ({parameter.expected})" for parameter in missing)
            raise WrongArgument(missing[0].name, f"`{self.name}` needs {needs}.")
        return RunbookCall(name=self.name, arguments=arguments)
