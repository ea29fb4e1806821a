"""The bookkeeping of refreshes. The view refresh_state says when one is due."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from screening.store.database import Connection

WORK_CHANNEL = "screening_work"  # something may have become due
DONE_CHANNEL = "screening_done"  # a refresh has ended, well or badly


class State(NamedTuple):
    setup_id: int
    setup: str
    kind: str
    version: int
    done_version: int
    settled: bool
    pending: bool
    due: bool
    running: bool
    workers: int
    started_at: datetime | None
    failure: str | None

    @property
    def behind(self) -> bool:
        return self.done_version < self.version


def states(connection: Connection, kinds: Sequence[str] | None = None) -> list[State]:
    """In the order in which workers take them: new results before settling, and the longest waiting first."""
    query = f"""
        SELECT {", ".join(State._fields)} FROM refresh_state WHERE %(kinds)s IS NULL OR kind = ANY (%(kinds)s)
        ORDER BY precedence, behind DESC, started_at NULLS FIRST, setup_id
    """
    return [State(*row) for row in connection.rows(query, kinds=list(kinds) if kinds else None)]


def is_behind(connection: Connection, setup_id: int) -> bool:
    """Whether the setup has changed since its predictions were made."""
    return any(state.behind for state in states(connection, ["joint"]) if state.setup_id == setup_id)


def listen(connection: Connection, *channels: str) -> None:
    for channel in channels:
        connection.execute(f"LISTEN {channel}")


def wake_workers(connection: Connection) -> None:
    """They hear of it when the transaction commits."""
    connection.execute(f"NOTIFY {WORK_CHANNEL}")


def announce_worker(connection: Connection, kind: str) -> None:
    """Count as a worker for as long as this connection lives."""
    connection.execute("SELECT pg_advisory_lock_shared(refresh_lock_class(%(kind)s), 0)", kind=kind)


def try_lock(connection: Connection, state: State) -> bool:
    query = "SELECT pg_try_advisory_lock(refresh_lock_class(%(kind)s), %(setup)s)"
    return bool(connection.value(query, kind=state.kind, setup=state.setup_id))


def unlock(connection: Connection, state: State) -> None:
    query = f"SELECT pg_advisory_unlock(refresh_lock_class(%(kind)s), %(setup)s); NOTIFY {DONE_CHANNEL}"
    connection.execute(query, kind=state.kind, setup=state.setup_id)


def begin_attempt(connection: Connection, state: State) -> bool:
    """False if another worker has made an attempt since `state` was read."""
    query = """
        INSERT INTO refresh AS r (setup_id, kind, attempted_version, attempts, started_at)
        VALUES (%(setup)s, %(kind)s, %(version)s, 1, clock_timestamp())
        ON CONFLICT (setup_id, kind) DO UPDATE
        SET attempted_version = excluded.attempted_version, started_at = excluded.started_at,
            attempts = CASE WHEN r.attempted_version = excluded.attempted_version
                THEN r.attempts + 1 ELSE 1 END
        WHERE r.started_at IS NOT DISTINCT FROM %(started_at)s
            AND (r.done_version, r.settled) = (%(done_version)s, %(settled)s)
    """
    return bool(
        connection.execute(
            query,
            setup=state.setup_id,
            kind=state.kind,
            version=state.version,
            started_at=state.started_at,
            done_version=state.done_version,
            settled=state.settled,
        )
    )


def withdraw_attempt(connection: Connection, state: State) -> None:
    """For a fit that was told to stop, which says nothing against it."""
    _update(connection, state, "attempts = greatest(attempts - 1, 0)")


def mark_done(connection: Connection, state: State, *, settled: bool, remark: str | None) -> None:
    changes = """
        done_version = %(version)s, settled = %(settled)s, remark = %(remark)s,
        finished_at = clock_timestamp(), last_error = NULL, overtaken = CASE
            WHEN done_version = %(version)s THEN 0
            WHEN (SELECT version FROM setup WHERE id = setup_id) > %(version)s THEN overtaken + 1
            ELSE 0
        END
    """
    _update(connection, state, changes, version=state.version, settled=settled, remark=remark)
    connection.execute(f"NOTIFY {DONE_CHANNEL}")


def end_attempt(connection: Connection, state: State) -> None:
    _update(connection, state, "attempts = 0")


def mark_settled(connection: Connection, state: State) -> None:
    _update(connection, state, "settled = true")


def mark_failed(connection: Connection, state: State, error: str) -> None:
    _update(connection, state, "last_error = %(error)s, failed_at = clock_timestamp()", error=error)


def _update(connection: Connection, state: State, changes: str, **values: object) -> None:
    query = f"UPDATE refresh SET {changes} WHERE (setup_id, kind) = (%(setup)s, %(kind)s)"
    connection.execute(query, setup=state.setup_id, kind=state.kind, **values)


def has_worker(connection: Connection, kind: str) -> bool:
    query = "SELECT EXISTS (SELECT FROM refresh_lock WHERE kind = %(kind)s AND setup_id = 0)"
    return bool(connection.value(query, kind=kind))


def freshness(connection: Connection) -> list[dict[str, Any]]:
    return [row._asdict() for row in connection.rows("SELECT * FROM freshness ORDER BY setup")]
