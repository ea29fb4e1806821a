"""Setups and their version counters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from screening.errors import ScreeningError
from screening.store import refreshes
from screening.store.database import Connection

DEFAULT = "default"
EXAMPLE = "example"


class Setup(NamedTuple):
    id: int
    name: str
    base_id: int | None
    version: int
    method: dict[str, Any] | None
    """As described. Its submissions may state more."""


def _select(connection: Connection, clause: str, **values: object) -> list[Setup]:
    query = f"SELECT id, name, base_id, version, method FROM setup {clause}"
    return [Setup(*row) for row in connection.rows(query, **values)]


def every(connection: Connection) -> list[Setup]:
    return _select(connection, "ORDER BY id")


def by_id(connection: Connection, setup_id: int) -> Setup:
    return _select(connection, "WHERE id = %(id)s", id=setup_id)[0]


def find(connection: Connection, name: str) -> Setup | None:
    return next(iter(_select(connection, "WHERE lower(name) = lower(%(name)s)", name=name)), None)


def get(connection: Connection, name: str) -> Setup:
    if setup := find(connection, name):
        return setup
    known = ", ".join(setup.name for setup in every(connection))
    hint = f"The setups are: {known}." if known else "Submit some results first."
    raise ScreeningError(f'There is no setup "{name}". {hint}')


def check_name(name: str, of: str = "setup") -> None:
    if not 0 < len(name) <= 200 or not name.isprintable() or name != name.strip():
        raise ScreeningError(
            f"{name[:200]!r} cannot name a {of}. Use 1 to 200 printable characters, and no outer spaces."
        )


def ensure(connection: Connection, name: str) -> Setup:
    """The setup of this name, made if it is new."""
    if setup := find(connection, name):
        return setup
    check_name(name)
    connection.execute("INSERT INTO setup (name) VALUES (%(name)s) ON CONFLICT DO NOTHING", name=name)
    return get(connection, name)


def lock(connection: Connection, setup_id: int) -> Setup:
    """Keep every other writer out of the setup until this transaction ends. Readers and fits go on."""
    return _select(connection, "WHERE id = %(id)s FOR NO KEY UPDATE", id=setup_id)[0]


def lock_named(connection: Connection, names: list[str]) -> dict[str, Setup]:
    """Make and lock several setups, in one order for everybody so that no two writers deadlock."""
    return {name: lock(connection, ensure(connection, name).id) for name in sorted(names, key=str.lower)}


def raise_version(connection: Connection, setup_id: int) -> int:
    """Lock the setup and return the version to stamp this transaction's changes with."""
    refreshes.wake_workers(connection)
    query = """
        UPDATE setup SET version = version + 1, changed_at = clock_timestamp() WHERE id = %(id)s
        RETURNING version
    """
    return int(connection.value(query, id=setup_id))


def lock_bases(connection: Connection) -> None:
    """Let one transaction at a time link setups, or two could close a circle that neither sees."""
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('setup bases'))")


def set_base(connection: Connection, setup_id: int, base_id: int | None) -> None:
    connection.execute("UPDATE setup SET base_id = %(base)s WHERE id = %(id)s", id=setup_id, base=base_id)


def set_method(connection: Connection, setup_id: int, method: Mapping[str, Any]) -> None:
    connection.execute(
        "UPDATE setup SET method = %(method)s WHERE id = %(id)s", id=setup_id, method=dict(method)
    )
