"""An operation as a tool: its arguments, its docstring and the shape of its reply."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from agents.toolbox.apis import headers
from agents.toolbox.apis.document import first_sentence, plain
from agents.toolbox.apis.operations import Body, Operation, Parameter, encoding_for
from agents.toolbox.apis.outlines import FILE, Outlines
from agents.toolbox.apis.paging import offers_pages
from agents.toolbox.apis.schemas import Schema, Schemas, as_list
from agents.toolbox.stubs import FIELD_NAMES, PYTHON_NAME, SHOWN_AS
from agents.types import Json, Tool
from dayshift_guest.text import clip

REPLY_ROOM, BODY_ROOM = 150, 260
"""Characters in a signature."""
DOC_ROOM = 700
"""For the same shapes in the docstring."""
SAVED = "{path, bytes, content_type}"
MAY_BE_OPENED = re.compile(r"(?i)ur[il]|link|href|target|host|address|endpoint|hook|callback|src|source|site")
KEYS = ("token", "access_token", "api_key", "apikey")
"""Parameters that documents require, and for which the config's credential stands in."""


@dataclass(frozen=True)
class Inputs:
    """What a call of one operation is made of."""

    parameters: dict[str, Parameter]
    """By the name of the argument."""
    constants: dict[str, Json]
    """The values of required parameters that the document itself gives."""
    names: list[str]
    required: list[str]
    file_fields: list[str]


class Signatures:
    def __init__(
        self, schemas: Schemas, configured_headers: Mapping[str, str], fixed_query: set[str]
    ) -> None:
        self._schemas, self._outlines = schemas, Outlines(schemas)
        self._configured, self._fixed_query = configured_headers, fixed_query

    def inputs(self, operation: Operation) -> Inputs:
        own, required, file_fields = ["headers"], [], []
        if body := self._body_of(operation):
            own = ["body", "headers"]
            if encoding_for(body.content_type) == "multipart":
                fields = self._schemas.fields([body.schema])
                file_fields = [name for name in fields if self._schemas.is_file(fields[name])]
                if not file_fields:
                    own = ["body", "files", "headers"]
        parameters: dict[str, Parameter] = {}
        constants = {}
        for parameter in filter(self._is_for_calls, operation.parameters):
            key = parameter.name.strip("+*") if parameter.place == "path" else parameter.name
            while key in parameters or key in own:
                key += f"_{parameter.place}"
            parameters[key] = parameter
            if not parameter.required:
                continue
            constant = self._constant(parameter)
            if constant is not None:
                constants[key] = constant
            elif parameter.place == "path" or parameter.name.lower() not in KEYS:
                required.append(key)
        if body and "files" not in own and (body.required or self._requires_fields(body)):
            required.append("body")
        return Inputs(parameters, constants, [*parameters, *own], required, file_fields)

    def tool(self, operation: Operation, inputs: Inputs, *, writes: bool) -> Tool:
        properties = {key: self._parameter(one, inputs, key) for key, one in inputs.parameters.items()}
        if "body" in inputs.names and operation.body:
            properties["body"] = self._body(operation.body)
        if "files" in inputs.names:
            properties["files"] = {"type": "object", "description": "Each field's path in the workspace."}
        properties["headers"] = {"type": "object"}
        schema: Schema = {"type": "object", "properties": properties, "required": inputs.required}
        if operation.fault:
            schema["additionalProperties"] = True  # So that any call reaches the error.
        returns = self._returns(operation, REPLY_ROOM)
        may_open_urls = "body" in inputs.names or any(map(MAY_BE_OPENED.search, inputs.parameters))
        return Tool(
            name=operation.name,
            description=self._description(operation, returns),
            input_schema=schema,
            output_schema={SHOWN_AS: returns} if returns else None,
            read_only=not writes,
            open_world=may_open_urls,
            has_pages=True,
        )

    def _body_of(self, operation: Operation) -> Body | None:
        """Some documents give every GET a form with no fields."""
        body = operation.body
        if body and operation.method in ("GET", "HEAD") and not self._schemas.fields([body.schema]):
            return body if encoding_for(body.content_type) == "json" else None
        return body

    def _requires_fields(self, body: Body) -> bool:
        """Documents often forget to say that such a body is required."""
        return any(part.get("required") for part in self._schemas.parts([body.schema], ("allOf",)))

    def _is_for_calls(self, parameter: Parameter) -> bool:
        name = parameter.name.lower()
        if parameter.place == "header":
            is_ours = name == "content-type" or name in self._configured
            return not is_ours and headers.is_settable(name, self._configured)
        if parameter.place == "cookie":
            return "cookie" not in self._configured
        return parameter.place == "path" or parameter.name not in self._fixed_query

    def _constant(self, parameter: Parameter) -> Json:
        schema = self._schemas.resolve(parameter.schema)
        choices = as_list(schema.get("enum"))
        if len(choices) == 1:
            return choices[0]
        return schema.get("const", None if parameter.place == "path" else schema.get("default"))

    def _parameter(self, parameter: Parameter, inputs: Inputs, key: str) -> Schema:
        schema = dict(self._schemas.expanded(parameter.schema, 2))
        if parameter.description:
            schema["description"] = _short(parameter.description)
        if key in inputs.constants:
            schema["default"] = inputs.constants[key]
        if key.endswith("[]"):
            schema[PYTHON_NAME] = key.removesuffix("[]")
        return schema

    def _body(self, body: Body) -> Schema:
        encoding = encoding_for(body.content_type)
        if encoding == "file":
            return {SHOWN_AS: FILE, "description": f"A file in the workspace, sent as {body.content_type}."}
        if encoding == "text":
            return {"type": "string", "description": f"Sent as {body.content_type}."}
        if encoding != "json" and not self._schemas.fields([body.schema]):
            return {"type": "object", "description": "The fields of a form."}
        takes_files = encoding == "multipart"
        shown = self._outlines.body(body.schema, BODY_ROOM, takes_files=takes_files)
        said = []
        if "..." in shown:
            said.append(f"{self._outlines.body(body.schema, DOC_ROOM, takes_files=takes_files)}.")
        fields = self._schemas.fields([body.schema])
        for name, (field, *_) in list(fields.items())[:30]:
            if description := self._schemas.resolve(field).get("description"):
                said.append(f"`{name}`: {clip(first_sentence(str(description)), 120)}")
        return {SHOWN_AS: shown, FIELD_NAMES: list(fields), "description": " ".join(said)}

    def _returns(self, operation: Operation, room: int) -> str:
        if operation.method == "HEAD" or not operation.reply_types:
            return ""
        encodings = {encoding_for(kind) if kind != "*/*" else "json" for kind in operation.reply_types}
        if "json" in encodings:
            outline = self._outlines.reply(operation.reply, room)
            return "" if outline == "Any" else outline
        return "str" if "text" in encodings else SAVED

    def _description(self, operation: Operation, returns: str) -> str:
        line = f"{operation.method} {operation.path}"
        first = operation.summary or line
        if operation.is_deprecated:
            first += " (deprecated)"
        if operation.fault:
            first = f"(cannot be called) {first}"
        elif operation.method == "GET" and offers_pages(one.name for one in operation.parameters):
            first = f"(paged: fn.all(...)) {first}"
        details = [line] if operation.summary else []
        if operation.fault:
            details.append(f"It cannot be called, as {operation.fault}.")
        description = clip(plain(operation.description[:800]), 400)
        if description.rstrip(".") != operation.summary:
            details.append(description)
        if "..." in returns:
            details.append(f"Returns {self._returns(operation, DOC_ROOM)}")
        return "\n\n".join([first, "\n".join(filter(None, details))]).strip()


@lru_cache(maxsize=256)
def _short(description: str) -> str:
    """Hundreds of operations may share a parameter."""
    return clip(plain(description[:400]), 200)
