"""Read a YAML file into a pydantic model. Every mistake is reported with its file, line and fix."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, RootModel, ValidationError
from pydantic_core import ErrorDetails

from agents.toolbox.credentials import is_secret
from agents.toolbox.sources import SOURCES
from agents.types import SetupError
from dayshift_guest.text import UNICODE, decode, encoding_of

MAX_BYTES = 2**20
MAX_DEPTH = 32
MAX_VALUES = 100_000
"""Counted with aliases expanded."""

PROSE = ("prompt", "request")
"""Keys whose value is seldom one word, so that a #word after the first is no comment."""
SECRET_PLACES = (
    *("database_url", "git.repositories.*", "*model.base_url", "sandbox.modal.packages.*"),
    *(f"{source.section}.*.{key}" for source in SOURCES for key in source.secret_keys),
    "schedules.*.when.webhook.secret",
)
"""The keys whose values reach neither the model nor a cell. Only they take a variable that holds a secret."""
VARIABLE = re.compile(r"\$\$\{|\$\{(?!:)([^}]*)\}")
"""No variable's name starts with a colon, so a format such as ${:,.0f} is left as it is."""
SYNTAX_FIXES = (
    (r"^```", "Remove the lines of backticks."),
    (r"\t", "Use spaces, not tabs."),
    (r"\xa0", "Replace the non-breaking spaces with plain ones."),
    (
        r"(^\s*|[:,\[-]\s+|[\[{])[*@%`]",
        'Put quotes around text that starts with * or @, as in "*/5 * * * *".',
    ),
    (r"[\[{,:]\s*#\S", 'Put quotes around text that starts with #, as in "#team".'),
    (
        r"(^|\s)[\[{]([^\"']|\"[^\"]*\"|'[^']*')*\$\{",
        'Inside brackets or braces, put quotes around a variable, as in "${NAME}".',
    ),
    (r'".*\\', "Use single quotes around text with backslashes."),
    (r"^[^\[{]*: [^\"'\[{].*:(\s|$)", "Put quotes around text that holds a colon."),
)

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[str | int, ...]


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(raw) > MAX_BYTES:
        raise SetupError(f"{path} is larger than {MAX_BYTES // 2**20} MiB. Check that it is the right file.")
    try:
        # Only Unicode, since a wrong guess would change a password unseen.
        text = decode(raw, encoding_of(raw, UNICODE))
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise SetupError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise SetupError(f"{path}:1: this is not UTF-8 text. Save the file as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)


def read_yaml(path: Path, model: type[Model], context: object = None) -> Model:
    """`${NAME}` and `${NAME:-default}` in values come from the environment. Raises SetupError."""
    document = _Document(path)
    validated = _validated(path, document, model, context)
    if document.misplaced_secrets:  # Only now, since a mistyped key is the likelier mistake.
        raise document.misplaced_secrets[0]
    return validated


def _validated(path: Path, document: "_Document", model: type[Model], context: object) -> Model:
    try:
        return model.model_validate(document.data, context=context)
    except ValidationError as error:
        # A key with nothing after it, such as a section that is all comments, counts as left out.
        for problem in error.errors():
            if problem["type"] != "extra_forbidden":
                document.remove_if_blank(problem["loc"])
    try:
        return model.model_validate(document.data, context=context)
    except ValidationError as error:
        problems = sorted(
            (document.line_of(problem["loc"]), _describe(problem, model) + document.source_of(problem["loc"]))
            for problem in error.errors()[:10]
        )
        raise SetupError("\n".join(f"{path}:{line}: {text}" for line, text in problems)) from None


class Lines:
    """Says where in a file a key is."""

    def __init__(self, path: Path | None) -> None:
        self._name = path.name if path else "the config"
        self._document = _Document(path) if path else None

    def of(self, *location: str | int) -> str:
        return f"{self._name}:{self._document.line_of(location)}" if self._document else self._name


class _Document:
    """A file's values, and the line of each."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = read_text(path)
        self._lines: dict[Location, int] = {(): 1}
        self._blanks: dict[Location, dict[str, Any]] = {}
        self._variables: dict[Location, list[str]] = {}
        self._values = 0
        self.misplaced_secrets: list[SetupError] = []
        root = self._parse()
        self.data = (self._build(root, (), 0) if root else None) or {}

    def line_of(self, location: Location) -> int:
        return self._lines.get(location) or self.line_of(location[:-1])

    def source_of(self, location: Location) -> str:
        """A sentence to add to a mistake in a value that variables gave."""
        names = self._variables.get(location)
        return f" Its value comes from {' and '.join(names)}, in .env or the environment." if names else ""

    def remove_if_blank(self, location: Location) -> None:
        self._blanks.get(location, {}).pop(str(location[-1]) if location else "", None)

    def _parse(self) -> yaml.Node | None:
        try:
            root: yaml.Node | None = yaml.compose(self._text, yaml.SafeLoader)
        except RecursionError:
            raise SetupError(f"{self._path}:1: values are nested more than {MAX_DEPTH} deep.") from None
        except yaml.reader.ReaderError as error:
            line = self._text.count("\n", 0, error.position) + 1
            raise SetupError(f"{self._path}:{line}: remove the invisible control character.") from None
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        return root

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> SetupError:
        """The line itself is not quoted, since it may hold a secret."""
        lines = self._text.split("\n")
        unclosed = re.search("flow|quoted|simple key", error.context or "")
        mark = error.context_mark if unclosed and error.context_mark else error.problem_mark
        last = min(mark.line + 1 if mark else 1, len(lines))
        # The parser may notice a mistake only on the line after it.
        found = (
            (line, fix)
            for line in (last, max(1, last - 1))
            for pattern, fix in SYNTAX_FIXES
            if re.search(pattern, lines[line - 1][:500])
        )
        line, fix = next(found, (last, "Check the indentation, quotes and brackets here and just above."))
        return SetupError(f"{self._path}:{line}: not valid YAML ({error.problem}). {fix}")

    def _build(self, node: yaml.Node, location: Location, depth: int) -> Any:
        self._values += 1
        self._lines.setdefault(location, node.start_mark.line + 1)
        if depth > MAX_DEPTH:
            raise self._error(
                node, f"values are nested more than {MAX_DEPTH} deep, or an alias holds itself."
            )
        if self._values > MAX_VALUES:
            raise self._error(node, f"there are more than {MAX_VALUES:,} values. Use fewer aliases.")
        if node.tag.startswith("!"):
            raise self._error(node, "tags are not supported. Put quotes around text that starts with !.")
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*location, at), depth + 1) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location, depth + 1)
        assert isinstance(node, yaml.ScalarNode)
        return self._scalar(node, location)

    def _mapping(self, node: yaml.MappingNode, location: Location, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        seen: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text. Put quotes around text with braces or brackets.")
            if key.value in seen:
                first = seen[key.value]
                raise self._error(key, f"`{key.value}` is also on line {first}. Merge the two or remove one.")
            seen[key.value] = key.start_mark.line + 1
            if key.value == "<<":
                for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(base, yaml.MappingNode):
                        raise self._error(key, "`<<` takes an alias of keys and values, as in `<<: *base`.")
                    for name, inherited in self._build(base, location, depth).items():
                        mapping.setdefault(name, inherited)
                continue
            self._lines[(*location, key.value)] = seen[key.value]
            mapping[key.value] = self._build(value, (*location, key.value), depth)
            if mapping[key.value] is None:
                self._blanks[(*location, key.value)] = mapping
        return mapping

    def _scalar(self, node: yaml.ScalarNode, location: Location) -> Any:
        text: str = node.value
        is_prose = bool(location) and location[-1] in PROSE
        if node.style is None:
            after = self._text[node.end_mark.index : node.end_mark.index + 80]
            if (is_prose or not text or " " in text) and (word := re.match(r" +(#\w[\w-]*)", after)):
                raise self._error(
                    node,
                    f"YAML reads {word[1]} as a comment. Put quotes around the value, "
                    "or, if it is a comment, a space after the #.",
                )
            if re.fullmatch("[\u201c\u201e\u2018].*[\u201d\u201c\u2019]", text):
                raise self._error(node, 'these are curly quotes. Use straight ones: "...".')
            if re.fullmatch(r"[1-9]\d{0,2}\.\d00", text):
                ways = f"{text.replace('.', '')} or {float(text):g}"
                raise self._error(
                    node, f"this can be read two ways. Write {ways}, or put quotes around text."
                )
            # YAML would turn 010 into 8, 1:30 into 90 and NO into false. Leave those to pydantic.
            match node.tag.rpartition(":")[2]:
                case "null":
                    return None
                case "bool" if text.lower() in ("true", "false"):
                    return text.lower() == "true"
                case "int" if re.fullmatch(r"0|-?[1-9]\d{0,17}", text):
                    return int(text)
                case "float" if re.fullmatch(r"-?\d+\.\d+", text) and str(float(text)) == text:
                    return float(text)
        return VARIABLE.sub(lambda found: self._variable(node, location, found[1]), text)

    def _variable(self, node: yaml.Node, location: Location, expression: str | None) -> str:
        if expression is None:
            return "${"
        name, has_default, default = expression.removeprefix("env:").partition(":-")
        self._note_if_misplaced(node, ".".join(map(str, location)), name)
        if os.environ.get(name):
            self._variables.setdefault(location, []).append(name)
        if has_default:
            return os.environ.get(name) or default
        if name not in os.environ:
            if not _takes_secrets(".".join(map(str, location))) and is_secret(name, "any value"):
                raise self._error(
                    node,
                    f"${{{name}}} is not set, and a secret cannot go here, where the model or code could see "
                    "it. Remove it here, or write $${ to keep the text as it is.",
                )
            fix = f"Add {name}=... to .env or the environment" if name.isidentifier() else "Write ${NAME}"
            raise self._error(
                node, f"${{{name}}} is not set. {fix}, or write $${{ to keep the text as it is."
            )
        return os.environ[name]

    def _note_if_misplaced(self, node: yaml.Node, key: str, variable: str) -> None:
        if not _takes_secrets(key) and is_secret(variable, os.environ.get(variable, "")):
            message = (
                f"${{{variable}}} holds a secret, which `{key}` could show to the model or to code. "
                "Remove it here, and give it to the tool that needs it, as in a server's `headers` or `env`. "
                "If it is no secret, write the value itself."
            )
            self.misplaced_secrets.append(self._error(node, message))

    def _error(self, node: yaml.Node, message: str) -> SetupError:
        return SetupError(f"{self._path}:{node.start_mark.line + 1}: {message}")


def _takes_secrets(key: str) -> bool:
    return any(fnmatchcase(key, place) for place in SECRET_PLACES)


def _describe(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """Pydantic's complaint in an operator's words. The value is left out, since it may be a secret."""
    location = tuple(step for step in problem["loc"] if step != "[key]")
    match problem["type"]:
        case "extra_forbidden":
            advice = _unknown_key(location, model)
        case "missing":
            advice = "this key is required. Add it."
        case "model_type" | "dict_type":
            advice = "expected `key: value` pairs here, with a space after each colon."
        case "list_type":
            advice = "expected a list, such as [a, b]."
        case "string_type":
            advice = "expected text. Put quotes around the value."
        case "int_parsing" | "int_from_float":
            advice = "expected a whole number in digits only, such as 1200."
        case "float_parsing":
            advice = "expected a plain number, such as 1200 or 0.5."
        case _:
            advice = re.sub(r"^Value error, |^Input ", "", problem["msg"])
            advice += "" if advice.endswith((".", "?")) else "."
    return f"{'.'.join(map(str, location))}: {advice}" if location else advice


def _unknown_key(location: Location, model: type[BaseModel]) -> str:
    key = str(location[-1])
    if key.isdigit():
        return "inside braces a comma starts a new key. Write a number with a point, such as 5.00."
    if ":" in key:
        return "put a space after the colon."
    keys = list(dict.fromkeys(_keys_at(model, location[:-1])))
    plain = {re.sub("[_-]", "", known.lower()): known for known in keys}
    wanted = re.sub("[_ -]", "", key.lower())
    if close := get_close_matches(wanted, plain, 1, 0.75) or [known for known in plain if wanted in known]:
        return f"unknown key. Did you mean `{plain[close[0]]}`?"
    if homes := [section for section in keys if key in _keys_at(model, (*location[:-1], section))]:
        return f"unknown key. Indent it under `{'` or `'.join(homes)}`."
    return f"unknown key. The keys here are {', '.join(keys)}."


def _keys_at(kind: Any, location: Location) -> Iterator[str]:
    """The keys that the type `kind` allows at `location`."""
    if get_origin(kind) in (dict, list):
        if location:
            yield from _keys_at(get_args(kind)[-1], location[1:])
    elif get_origin(kind):
        for option in get_args(kind):
            yield from _keys_at(option, location)
    elif isinstance(kind, type) and issubclass(kind, RootModel):
        yield from _keys_at(kind.model_fields["root"].annotation, location)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
        yield from _keys_at(fields.get(str(location[0])), location[1:]) if location else fields
