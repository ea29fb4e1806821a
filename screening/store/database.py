"""Connections to PostgreSQL.

The store uses psycopg2 directly: importing SQLAlchemy takes longer than all the rest of submitting a result.
"""

import select
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Any, cast

import psycopg2
import psycopg2.errors
import psycopg2.extensions
from psycopg2.extras import Json, NamedTupleCursor

from screening.errors import ScreeningError
from screening.garbage import collection_paused

if TYPE_CHECKING:
    import pandas as pd

COPY_HEADER, COPY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_COPY_CHUNK_BYTES = 1 << 20

# Keepalives on both sides notice a host that vanished, and free the locks that it held.
_CONNECTION_DEFAULTS: dict[str, Any] = {
    "application_name": "screening",
    "client_encoding": "UTF8",
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}
_SESSION_SETTINGS = """
    SET jit = off; SET work_mem = '64MB';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3
"""


class DatabaseUnavailable(ScreeningError):
    """The server cannot be reached, or went away."""


class Connection:
    """Queries name their parameters as %(name)s. Lists are sent as arrays and dicts as JSON."""

    def __init__(self, url: str) -> None:
        try:
            self.raw = psycopg2.connect("", **_CONNECTION_DEFAULTS | parse_url(url))
        except psycopg2.OperationalError as error:
            raise DatabaseUnavailable(f"Cannot reach PostgreSQL: {_first_line(error)}") from error
        with self.transaction():
            self.execute(_SESSION_SETTINGS)

    def close(self) -> None:
        self.raw.close()

    def is_alive(self) -> bool:
        with suppress(psycopg2.OperationalError, psycopg2.InterfaceError), self.raw:
            return bool(self.value("SELECT true"))
        return False

    @contextmanager
    def transaction(self, *, read_only: bool = False) -> Iterator["Connection"]:
        """Commits unless the block raises. One that is read-only sees a single snapshot throughout."""
        with self._explained(), self.raw:
            if read_only:
                self.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield self

    @contextmanager
    def autocommit(self) -> Iterator["Connection"]:
        """For statements that no transaction may hold, such as VACUUM."""
        with self._explained():
            self.raw.autocommit = True
            try:
                yield self
            finally:
                if not self.raw.closed:
                    self.raw.autocommit = False

    def execute(self, query: str, /, **parameters: object) -> int:
        """Returns the number of rows that were affected."""
        return self._run(query, parameters).rowcount

    def rows(self, query: str, /, **parameters: object) -> list[Any]:
        """Named tuples."""
        return self._run(query, parameters, NamedTupleCursor).fetchall()

    def row(self, query: str, /, **parameters: object) -> Any:
        """The first row, or None."""
        return self._run(query, parameters, NamedTupleCursor).fetchone()

    def value(self, query: str, /, **parameters: object) -> Any:
        """The first cell, or None."""
        row = self._run(query, parameters).fetchone()
        return row[0] if row else None

    def values(self, query: str, /, **parameters: object) -> list[Any]:
        """The first column."""
        return [row[0] for row in self._run(query, parameters)]

    @collection_paused()
    def table(self, query: str, /, **parameters: object) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Column names and rows. Both are empty for a statement that returns nothing."""
        cursor = self._run(query, parameters)
        if cursor.description is None:
            return [], []
        return [column.name for column in cursor.description], cursor.fetchall()

    def frame(self, query: str, /, **parameters: object) -> "pd.DataFrame":
        return as_frame(*self.table(query, **parameters))

    def copy_in(self, statement: str, file: IO[Any]) -> None:
        self.raw.cursor().copy_expert(statement, file, _COPY_CHUNK_BYTES)

    def copy_binary(self, table: str, columns: Iterable[str], rows: Iterable[bytes]) -> None:
        """Into one of our tables, from rows in COPY's binary format, in pieces of any size."""
        pieces = filter(None, chain([COPY_HEADER], rows, [COPY_TRAILER]))
        file = cast(IO[bytes], SimpleNamespace(read=lambda _size: next(pieces, b"")))
        self.copy_in(f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT binary)", file)

    def copy_out(self, statement: str, file: IO[Any], /, **parameters: object) -> None:
        cursor = self.raw.cursor()
        cursor.copy_expert(cursor.mogrify(statement, _adapted(parameters)).decode(), file, _COPY_CHUNK_BYTES)

    def await_notification(self, seconds: float) -> None:
        """Sleep until a channel that this connection listens on is notified, or the time is up."""
        with self._explained():
            if not self.raw.notifies:
                select.select([self.raw], [], [], seconds)
            self.raw.poll()
            self.raw.notifies.clear()

    def _run(
        self,
        query: str,
        parameters: dict[str, object],
        factory: type[psycopg2.extensions.cursor] = psycopg2.extensions.cursor,
    ) -> psycopg2.extensions.cursor:
        cursor: psycopg2.extensions.cursor = self.raw.cursor(cursor_factory=factory)
        cursor.execute(query, _adapted(parameters))
        return cursor

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the failures that are no fault of the program into messages for users."""
        try:
            yield
        except psycopg2.errors.RaiseException as error:
            raise ScreeningError(error.diag.message_primary) from error
        except psycopg2.errors.DiskFull as error:
            raise ScreeningError(
                "The database's disk is full, so nothing was changed. Free some space and try again."
            ) from error
        except (psycopg2.errors.InsufficientPrivilege, psycopg2.errors.ReadOnlySqlTransaction) as error:
            raise ScreeningError(f"PostgreSQL refused: {_first_line(error)}") from error
        except psycopg2.Error as error:
            if self.raw.closed:
                raise DatabaseUnavailable(
                    f"Lost the connection to PostgreSQL: {_first_line(error)}"
                ) from error
            raise


@collection_paused()
def as_frame(columns: list[str], rows: list[tuple[Any, ...]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame.from_records(rows, columns=columns, coerce_float=True)


def parse_url(url: str) -> dict[str, Any]:
    """libpq's keywords. Takes SQLAlchemy's spelling too, as pandas users have it at hand."""
    try:
        return psycopg2.extensions.parse_dsn(url.replace("postgresql+psycopg2://", "postgresql://"))
    except psycopg2.ProgrammingError:
        # libpq's own message would repeat the password.
        raise ScreeningError(
            "The database address is malformed. It should look like postgresql://user:password@host/database."
        ) from None


def _adapted(parameters: dict[str, object]) -> dict[str, object] | None:
    return {
        name: Json(value) if isinstance(value, dict) else value for name, value in parameters.items()
    } or None


def _first_line(error: psycopg2.Error) -> str:
    return str(error).strip().partition("\n")[0]
