"""Every query. Each is limited to the store's tenant, and each write is safe to repeat."""

import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from arc_eval.config.suite import Suite, fingerprint
from arc_eval.patterns import Pattern, patterns
from arc_eval.records.outcome import Outcome
from arc_eval.records.simulation import RunSummary, Simulation, ToolUsage
from arc_eval.storage import migrations, tables
from arc_eval.storage.backend import Backend
from arc_eval.storage.rows import Packed, Row, unpack
from proving_ground_schema import InputError
from proving_ground_schema.errors import unknown

DEFAULT_TENANT = "default"
SUMMARY_PAGE = 5000
OUTCOME_PAGE = 200

_WHOLE = ("position", "episode", "assessment")


class Storage(Backend):
    """One tenant's view of a database. Open it with ``async with``, which also migrates it."""

    tenant: str

    async def __aenter__(self) -> Self:
        try:
            if not await self.transaction(self._is_current, writes=False):
                await self.transaction(self._migrate)
            if await self.patterns() != patterns():
                await self.transaction(self._seed_patterns)
        except BaseException:
            await self.engine.dispose()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.engine.dispose()

    async def _is_current(self, connection: AsyncConnection) -> bool:
        return await connection.run_sync(migrations.is_current, self.label)

    async def _migrate(self, connection: AsyncConnection) -> None:
        await self.lock_schema(connection)
        if not await self._is_current(connection):
            await connection.run_sync(migrations.upgrade)

    async def _seed_patterns(self, connection: AsyncConnection) -> None:
        insert = self.insert(tables.failure_patterns).values(tenant=self.tenant)
        changed = {name: insert.excluded[name] for name in ("category", "definition", "embedding")}
        await connection.execute(
            insert.on_conflict_do_update(index_elements=["tenant", "id"], set_=changed),
            [
                {"id": pattern.id, "category": pattern.category, "definition": pattern.model_dump()}
                for pattern in patterns().values()
            ],
        )

    def _mine(self, table: sa.Table, **equal: object) -> sa.ColumnElement[bool]:
        return sa.and_(*(table.c[k] == v for k, v in {"tenant": self.tenant, **equal}.items()))

    def _select(self, table: sa.Table, *columns: Any, **equal: object) -> sa.Select[Any]:
        chosen = [table.c[column] if isinstance(column, str) else column for column in columns]
        return sa.select(*chosen).where(self._mine(table, **equal))

    async def _fetch(self, query: sa.Select[Any]) -> Sequence[Any]:
        async def fetch(connection: AsyncConnection) -> Sequence[Any]:
            return (await connection.execute(query)).all()

        return await self.transaction(fetch, writes=False)

    async def _add(
        self, connection: AsyncConnection, table: sa.Table, rows: Iterable[Row], **shared: object
    ) -> None:
        """Insert the rows whose keys are not there yet."""
        if values := [{"tenant": self.tenant, **shared, **row} for row in rows]:
            await connection.execute(self.insert(table).on_conflict_do_nothing(), values)

    async def _audit(
        self, connection: AsyncConnection, action: str, subject: str, **details: object
    ) -> None:
        entry = {"action": action, "subject": subject, "details": details}
        await self._add(
            connection, tables.audit_log, [entry], id=uuid.uuid4().hex, at=datetime.now(UTC)
        )

    async def patterns(self) -> dict[str, Pattern]:
        """Give the stored failure patterns by id."""
        rows = await self._fetch(self._select(tables.failure_patterns, "id", "definition"))
        return {row.id: Pattern.model_validate(row.definition) for row in rows}

    async def save_suite(self, suite: Suite) -> int:
        """Store a config and its scenarios, and give its version. Equal content is one version."""
        name, digest, table = suite.agent.name, fingerprint(suite.agent), tables.config_versions
        scenarios = [
            {"hash": fingerprint(s), "name": s.name, "definition": s.model_dump()}
            for s in suite.scenarios
        ]

        async def save(connection: AsyncConnection) -> int:
            now = datetime.now(UTC)
            await self._add(connection, tables.configurations, [{"name": name}], created_at=now)
            # Two commands must not both take the next number.
            owner = self._select(tables.configurations, "name", name=name)
            await connection.execute(owner.with_for_update())
            await self._add(connection, tables.scenarios, scenarios)
            known = await connection.execute(
                self._select(table, "hash", "version", configuration=name)
            )
            versions: dict[str, int] = {row.hash: row.version for row in known}
            if digest not in versions:
                version = versions[digest] = len(versions) + 1
                row = {"hash": digest, "yaml": suite.yaml, "config": suite.agent.model_dump()}
                await self._add(
                    connection, table, [row], configuration=name, version=version, created_at=now
                )
                await self._audit(connection, "config.add", name, version=version)
            return versions[digest]

        return await self.transaction(save)

    async def add_simulation(
        self, simulation: Simulation, batches: Callable[[], Iterable[Sequence[Packed]]] = tuple
    ) -> bool:
        """Store a simulation and any outcomes that come with it, all or nothing.

        If it is there already, it only becomes the latest, and the result is False.
        """
        table = tables.simulations
        configuration = simulation.name if simulation.config_version else None
        row = {**simulation.model_dump(), "tenant": self.tenant, "configuration": configuration}

        async def add(connection: AsyncConnection) -> bool:
            now = datetime.now(UTC)
            insert = self.insert(table).values(**row, created_at=now, used_at=now)
            if not (await connection.execute(insert.on_conflict_do_nothing())).rowcount:
                await self._touch(connection, simulation.id)
                return False
            for batch in batches():
                await self._add_outcomes(connection, simulation.id, batch)
            await self._audit(
                connection, f"simulation.{simulation.kind}", simulation.id, name=simulation.name
            )
            return True

        return await self.transaction(add)

    async def _touch(self, connection: AsyncConnection, simulation: str) -> None:
        table = tables.simulations
        mine = self._mine(table, id=simulation)
        await connection.execute(table.update().where(mine).values(used_at=datetime.now(UTC)))

    async def _add_outcomes(
        self, connection: AsyncConnection, simulation: str, batch: Sequence[Packed]
    ) -> None:
        rows = (packed.outcome for packed in batch)
        await self._add(connection, tables.outcomes, rows, simulation=simulation)
        usage = (row for packed in batch for row in packed.usage)
        await self._add(connection, tables.tool_usage, usage, simulation=simulation)

    async def add_outcomes(self, simulation: str, batch: Sequence[Packed]) -> None:
        """Store a batch in one transaction. A position that is already stored is left alone."""
        await self.transaction(lambda connection: self._add_outcomes(connection, simulation, batch))

    async def reopen(self, simulation: str) -> set[int]:
        """Drop the runs that ended in an error, and give the positions of those that remain."""
        table = tables.outcomes

        async def reopen(connection: AsyncConnection) -> set[int]:
            errors = self._mine(table, simulation=simulation, ending="error")
            dropped = (await connection.execute(table.delete().where(errors))).rowcount
            await self._touch(connection, simulation)
            await self._audit(connection, "simulation.resume", simulation, errors_dropped=dropped)
            done = self._select(table, "position", simulation=simulation)
            return set(await connection.scalars(done))

        return await self.transaction(reopen)

    async def simulation(self, wanted: str | None = None) -> Simulation:
        """Give a simulation by id or, without one, the last that was run, resumed or imported."""
        table = tables.simulations
        query = self._select(table, *Simulation.model_fields).order_by(table.c.used_at.desc())
        chosen = query if wanted is None else query.where(table.c.id == wanted.strip().lower())
        for row in await self._fetch(chosen.limit(1)):
            return Simulation.model_validate(row, from_attributes=True)
        recent = [row.id for row in await self._fetch(query.limit(20))]
        if wanted is None or not recent:
            raise InputError("no simulation yet; run or import something first", file=self.label)
        raise InputError(unknown("simulation", wanted, recent), file=self.label)

    async def _pages(
        self, simulation: str, columns: Iterable[str], size: int
    ) -> AsyncIterator[Sequence[Any]]:
        """Read by key, so that no transaction stays open while the caller works."""
        table = tables.outcomes
        query = self._select(table, *columns, simulation=simulation).order_by("position")
        start = 0
        while page := await self._fetch(query.where(table.c.position >= start).limit(size)):
            yield page
            start = page[-1].position + 1

    async def summaries(self, simulation: str) -> AsyncIterator[RunSummary]:
        """Give each run's plain columns, in order."""
        async for page in self._pages(simulation, RunSummary._fields, SUMMARY_PAGE):
            for row in page:
                yield RunSummary(*row)

    async def outcomes(self, simulation: str) -> AsyncIterator[Outcome]:
        """Give each run in full, in order."""
        async for page in self._pages(simulation, _WHOLE, OUTCOME_PAGE):
            for row in page:
                yield unpack(row)

    async def outcomes_at(self, simulation: str, positions: Sequence[int]) -> list[Outcome]:
        """Give some stored runs in full, in the order asked for."""
        table = tables.outcomes
        query = self._select(table, *_WHOLE, simulation=simulation)
        found: dict[int, Outcome] = {}
        for start in range(0, len(positions), OUTCOME_PAGE):
            page = query.where(table.c.position.in_(positions[start : start + OUTCOME_PAGE]))
            found |= {row.position: unpack(row) for row in await self._fetch(page)}
        return [found[position] for position in positions]

    async def tool_usage(self, simulation: str) -> list[ToolUsage]:
        """Give the totals for each tool, the busiest first."""
        table = tables.tool_usage
        totals = (
            sa.func.count().label("calls"),
            sa.func.count(table.c.error).label("errors"),
            sa.func.sum(table.c.attempts).label("attempts"),
            sa.func.sum(table.c.faults).label("faults"),
        )
        query = self._select(table, "tool", *totals, simulation=simulation).group_by("tool")
        usage = (
            ToolUsage.model_validate(r, from_attributes=True) for r in await self._fetch(query)
        )
        return sorted(usage, key=lambda tool: (-tool.calls, tool.tool))
