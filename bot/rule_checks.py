"""Whether the tools, arguments and user groups that the rules name exist."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from agents.findings import Finding, failed, ok, warning
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.settings import ToolRule
from agents.toolbox.stubs import fields_of
from agents.types import Json
from agents.types.approvals import joined
from bot.config import Config
from bot.slack.groups import Groups
from bot.yaml_file import Lines
from dayshift_guest.text import counted

CHECK = "rules"
MOST_NAMED = 5


async def examine(config: Config, catalogue: Catalogue) -> AsyncIterator[Finding]:
    """`catalogue` has the tools that only the bot on Slack has, too."""
    if not config.tools:
        return
    findings = [warning(CHECK, said) for said in await matching_nothing(config, config.tools, catalogue)]
    lines = Lines(config.file.path if config.file else None)
    for glob, matched in _by_glob(config.tools, await catalogue.every_entry(), catalogue).items():
        findings += _unknown_arguments(glob, config.tools[glob], matched, lines)
    for finding in findings or [ok(CHECK, f"{counted(len(config.tools), 'rule')}, with no unknown name.")]:
        yield finding


async def matching_nothing(config: Config, globs: Collection[str], catalogue: Catalogue) -> list[str]:
    """A sentence for each of the catalogue's rules that is for no tool."""
    entries, lines = await catalogue.every_entry(), Lines(config.file.path if config.file else None)
    unlisted = [
        name for name, toolset in catalogue.toolsets.items() if toolset.problem or toolset.is_personal
    ]
    unlisted += config.toolsets().keys() - catalogue.toolsets.keys()  # These come with the next restart.
    idle = [glob for glob, matched in _by_glob(globs, entries, catalogue).items() if not matched]
    return [_matches_nothing(glob, entries, lines) for glob in idle if not _may_match(glob, unlisted)]


def _by_glob(globs: Collection[str], entries: list[Entry], catalogue: Catalogue) -> dict[str, list[Entry]]:
    by_glob: dict[str, list[Entry]] = {glob: [] for glob in globs}
    for entry in entries:
        for glob in catalogue.globs_for(entry):
            by_glob[glob].append(entry)
    return by_glob


def _may_match(glob: str, servers: Sequence[str]) -> bool:
    """Whether it could be for a server whose tools are not known here."""
    wanted = glob.lower().replace("-", "_").partition(".")[0]
    return any(fnmatchcase(server.lower().replace("-", "_").partition(".")[0], wanted) for server in servers)


def _matches_nothing(glob: str, entries: Sequence[Entry], lines: Lines) -> str:
    close = get_close_matches(glob, [entry.name for entry in entries], 1)
    fix = f"Did you mean {close[0]}?" if close else "`dayshift tools list` has the names."
    return f"{lines.of('tools', glob)}: `{glob}` matches no tool, so it does nothing. {fix}"


def _unknown_arguments(
    glob: str, rule: ToolRule, matched: Sequence[Entry], lines: Lines
) -> Iterator[Finding]:
    for position, case in enumerate(rule.when):
        for path in case.arguments:
            # To a read, a case matters only if it denies it or makes it a write.
            affected = [e for e in matched if e.effect == "write" or case.effect in ("deny", "write")]
            lacking = {
                entry.name: known for entry in affected if (known := _instead_of(path, entry)) is not None
            }
            if lacking:
                place = lines.of("tools", glob, "when", position, "arguments", path)
                yield warning(CHECK, f"{place}: {_lacks(path, lacking)}")


def _lacks(path: str, lacking: Mapping[str, list[str]]) -> str:
    names, known = list(lacking), next(iter(lacking.values()))
    more = [f"{len(names) - MOST_NAMED} more"] if len(names) > MOST_NAMED else []
    if close := get_close_matches(path, known, 1):
        fix = f"Did you mean `{close[0]}`?"
    elif len(names) == 1 and known:
        fix = f"It has {', '.join(known[:20])}."
    else:
        fix = "Narrow the rule to the tools that have it."
    has = "has" if len(names) == 1 else "have"
    tools = joined(names[:MOST_NAMED] + more)
    return f"{tools} {has} no argument `{path}`, so the strictest case applies. {fix}"


def _instead_of(path: str, entry: Entry) -> list[str] | None:
    """The paths that a tool has where this one goes astray. None if it has it, or its schema cannot say."""
    root = entry.tool.input_schema
    keys = {parameter.name: parameter.key for parameter in entry.stub.parameters}
    first, *rest = path.split(".")
    if path in keys.values():
        return None
    if first not in (*keys, *keys.values()):
        return None if entry.stub.takes_any else list(keys.values())
    walked = [first]
    schema: Json = (fields_of(root, root) or {}).get(first if first in keys.values() else keys[first])
    for step in (step for step in rest if not step.isdecimal()):
        if not (fields := fields_of(schema, root)):
            return None
        if step not in fields:
            return [".".join([*walked, name]) for name in fields]
        walked.append(step)
        schema = fields[step]
    return None


async def user_groups(config: Config, groups: Groups) -> AsyncIterator[Finding]:
    groups.follow(config.groups)
    await groups.refresh(is_click=True)
    if groups.outage:
        yield failed("user groups", f"{groups.outage}.\nUntil it does, nobody counts as being in one.")
        return
    for group in sorted(config.groups):
        if doubt := groups.doubt_about([group]):
            yield failed("user groups", f"{doubt}. Copy its id from its page in Slack.")
        elif not (members := groups.members(group)):
            yield warning("user groups", f"{group} has no members, so it names nobody at present.")
        else:
            yield ok("user groups", f"{group} has {counted(len(members), 'member')}.")
