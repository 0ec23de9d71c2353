"""Adjusts a library as it is imported, so that none is imported before it is wanted."""

from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class AfterImport:
    def __init__(self, adjusters: Mapping[str, Callable[[ModuleType], None]]) -> None:
        self._adjusters = adjusters

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self._adjusters:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_adjust(module: ModuleType) -> None:
                load(module)
                self._adjusters[name](module)

            vars(spec.loader)["exec_module"] = load_and_adjust
        return spec
