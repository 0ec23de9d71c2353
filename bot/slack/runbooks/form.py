"""The form that a runbook's signature makes."""

from agents.runbooks.parameters import MAX_VALUE, Parameter, WrongArgument
from agents.runbooks.runbook import Runbook
from agents.runbooks.words import typed
from agents.types import Json, Value
from agents.types.jobs import RunbookCall
from bot.slack import modals
from bot.slack.blocks import section
from bot.slack.markdown import clip, escape, one_line
from bot.slack.modals import Invalid

CALLBACK = "runbook"
WHERE = "where:"
"""The id of the field for the channel. No parameter can have that name."""
LONGEST_OPTION = 75


class Origin(Value):
    """A form's metadata."""

    runbook: str
    channel: str | None = None
    """None on Home, where the form asks for it."""
    thread_ts: str | None = None


def modal(runbook: Runbook, given: dict[str, Json], origin: Origin) -> Json:
    """`given` are the values that it starts with."""
    blocks = [section(f"*{escape(runbook.name)}*\n{one_line(runbook.description, 1000)}".strip())]
    blocks += [_field(parameter, given.get(parameter.name)) for parameter in runbook.parameters]
    if origin.channel is None:
        channels = {"type": "conversations_select", "filter": {"include": ["public", "private"]}}
        blocks.append(modals.field(WHERE, "Run it in", channels, "Leave it empty for your DM with me."))
    return modals.modal(CALLBACK, "Run a runbook", "Run", origin.model_dump_json(), blocks)


def call_from(runbook: Runbook, view: Json) -> RunbookCall:
    """Raises Invalid."""
    filled = {key: it.strip() if isinstance(it, str) else it for key, it in modals.values(view).items()}
    given = {key: value for key, value in filled.items() if key != WHERE and value not in (None, "", [])}
    try:
        return runbook.call(given)
    except WrongArgument as wrong:
        if wrong.parameter in filled:
            raise Invalid(wrong.parameter, str(wrong).replace("`", "")) from None
        raise Invalid("", "The runbook was changed while this form was open. Open it again.") from None


def _field(parameter: Parameter, given: Json) -> Json:
    hints = [f"{parameter.help}." if parameter.help[-1:].isalnum() else parameter.help]
    choices = ["yes", "no"] if parameter.kind == "bool" else [str(choice) for choice in parameter.choices]
    if 0 < len(choices) <= modals.MAX_OPTIONS and all(0 < len(each) <= LONGEST_OPTION for each in choices):
        element = _select(choices, given, takes_many=parameter.is_list)
    elif parameter.kind == "date" and not parameter.is_list:
        element = {"type": "datepicker"} | ({"initial_date": given} if given else {})
    else:
        element = {"type": "plain_text_input", "max_length": MAX_VALUE}
        if given not in (None, "", []):
            element["initial_value"] = typed(given)
        if parameter.expected != "text":
            hints.append(f"Give {parameter.expected}.")
    if parameter.default:
        hints.append(f"Default: {parameter.default}")
    hint = clip(" ".join(filter(None, hints)), 2000)
    return modals.field(parameter.name, parameter.name, element, hint, optional=not parameter.is_required)


def _select(choices: list[str], given: Json, *, takes_many: bool) -> Json:
    options = {choice: modals.option(choice, choice) for choice in choices}
    element = {
        "type": "multi_static_select" if takes_many else "static_select",
        "options": [*options.values()],
    }
    chosen = [
        options[typed(each)] for each in (given if takes_many else [given]) or [] if typed(each) in options
    ]
    if given is None or not chosen:
        return element
    return element | ({"initial_options": chosen} if takes_many else {"initial_option": chosen[0]})
