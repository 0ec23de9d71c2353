"""How often each tool is used, and the shape of what it returns, for the whole workspace."""

from sqlalchemy import Connection, select

from agents.store.database import Database, Queries, readable, reads, transaction
from agents.store.tables import tool_uses
from agents.toolbox.shapes import Shape, shape_of
from agents.types import Json, Value

SHAPED_CALLS = 5
"""Of one tool in one run. A cell can make thousands."""


class Use(Value):
    tool: str
    runs: int = 0
    shape: Shape | None = None

    def plus(self, other: "Use") -> "Use":
        shape = self.shape.merged(other.shape) if self.shape and other.shape else self.shape or other.shape
        if self.shape and other.shape and self.shape.kind != other.shape.kind != "None":
            shape = other.shape  # The server has changed, or answers an error in another form.
        return Use(tool=self.tool, runs=self.runs + other.runs, shape=shape)


class Usage(Queries):
    """Calls are noted in memory, and saved now and then, so that a call costs no commit."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._unsaved: dict[str, Use] = {}

    def note(self, tool: str, nth_in_run: int, arguments: dict[str, Json], result: Json) -> None:
        """A `result` of None leaves no shape. Nor does SQL, where each statement has its own."""
        if nth_in_run <= SHAPED_CALLS:
            is_sql = tool.endswith(".query") or "sql" in arguments
            shape = None if result is None or is_sql else shape_of(result, arguments)
            use = Use(tool=tool, runs=int(nth_in_run == 1), shape=shape)
            self._unsaved[tool] = self._unsaved.get(tool, Use(tool=tool)).plus(use)

    async def all(self) -> dict[str, Use]:
        return _sum(await self._saved(), self._unsaved)

    async def save(self) -> None:
        uses, self._unsaved = self._unsaved, {}
        if uses:
            await self._save(uses)

    @reads
    def _saved(self, db: Connection) -> dict[str, Use]:
        return _read(db, select(tool_uses))

    @transaction
    def _save(self, db: Connection, uses: dict[str, Use]) -> None:
        self.database.lock(db, "tool uses")
        for use in _sum(_read(db, select(tool_uses).where(tool_uses.c.tool.in_(uses))), uses).values():
            row = use.model_dump(mode="json", exclude_defaults=True) | {"runs": use.runs}
            added = self.database.insert(tool_uses).values(row)
            db.execute(added.on_conflict_do_update(index_elements=["tool"], set_=row))


def _read(db: Connection, rows: Json) -> dict[str, Use]:
    uses = readable(Use.from_row, db.execute(rows))
    return {use.tool: use for use in uses}


def _sum(earlier: dict[str, Use], later: dict[str, Use]) -> dict[str, Use]:
    return earlier | {tool: earlier.get(tool, Use(tool=tool)).plus(use) for tool, use in later.items()}
