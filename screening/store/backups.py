"""Copying whole tables from one database to another. They are found, not listed, so none is missed."""

from collections.abc import Collection, Iterable
from typing import IO, NamedTuple

import psycopg2
from psycopg2 import sql

from screening.errors import ScreeningError
from screening.store.database import Connection

# Every database gets these from its migrations.
_FIXED = ["alembic_version", "derived_object", "metal", "surface", "site", "refresh_kind"]
_CSV = "(FORMAT csv, HEADER)"


class Table(NamedTuple):
    name: str
    columns: dict[str, str]
    """Their types. One that another server may lack, such as an enum, is given as text."""
    primary_key: list[str]


def tables(connection: Connection) -> list[Table]:
    """In the order of their making, so that each comes after those it refers to."""
    query = """
        SELECT c.relname,
            json_object_agg(
                a.attname,
                CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace
                    THEN format_type(a.atttypid, a.atttypmod) ELSE 'text' END
                ORDER BY a.attnum
            ),
            coalesce(
                array_agg(a.attname::text ORDER BY a.attnum) FILTER (WHERE a.attnum = ANY (k.conkey)), '{}'
            )
        FROM pg_class c
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
        WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind IN ('r', 'p')
            AND NOT c.relispartition AND c.relname <> ALL (%(fixed)s)
        GROUP BY c.oid ORDER BY c.oid
    """
    return [Table(*row) for row in connection.rows(query, fixed=_FIXED)]


def own_views(connection: Connection) -> dict[str, str]:
    """The statement that makes each view that a user added."""
    query = """
        SELECT relname, format(
            E'CREATE %sVIEW %I AS\\n%s\\n',
            CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, relname, pg_get_viewdef(oid)
        )
        FROM pg_class
        WHERE relkind IN ('v', 'm') AND relnamespace = current_schema()::regnamespace
            AND oid::regclass::text NOT IN (SELECT name FROM derived_object)
        ORDER BY oid
    """
    return dict(connection.rows(query))


def use_portable_text(connection: Connection) -> None:
    connection.execute(
        "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3"
    )


def _statement(connection: Connection, template: str, table: str, columns: Iterable[str] = ()) -> str:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL(template).format(table=sql.Identifier(table), columns=names).as_string(connection.raw)


def row_count(connection: Connection, table: str) -> int:
    return int(connection.value(_statement(connection, "SELECT count(*) FROM {table}", table)))


def copy_out(connection: Connection, table: Table, file: IO[bytes]) -> None:
    template = "COPY (SELECT {columns} FROM {table}) TO STDOUT " + _CSV
    connection.copy_out(_statement(connection, template, table.name, table.columns), file)


def lock(connection: Connection, table: str) -> None:
    """Keep writers out. Readers go on."""
    connection.execute(_statement(connection, "LOCK TABLE {table} IN EXCLUSIVE MODE", table))


def create(connection: Connection, table: Table) -> None:
    """A table that a user had added."""
    parts = []
    for name, stated in table.columns.items():
        # The server's own spelling of the type, so that no text of a backup is run as SQL.
        known = connection.value("SELECT format_type(to_regtype(%(type)s), NULL)", type=stated)
        unsized = {"character": "bpchar", "bit": "varbit"}.get(known, known)
        parts.append(f"{_statement(connection, '{table}', name)} {unsized or 'text'}")
    if table.primary_key:
        parts.append(_statement(connection, "PRIMARY KEY ({columns})", table.name, table.primary_key))
    connection.execute(f"{_statement(connection, 'CREATE TABLE {table}', table.name)} ({', '.join(parts)})")


def copy_in(connection: Connection, table: str, columns: Collection[str], file: IO[bytes]) -> None:
    try:
        connection.copy_in(
            _statement(connection, "COPY {table} ({columns}) FROM STDIN " + _CSV, table, columns), file
        )
    except (psycopg2.DataError, psycopg2.IntegrityError, psycopg2.ProgrammingError) as error:
        cause = error.diag.message_primary
        raise ScreeningError(
            f"The backup's table {table} does not fit, so nothing was loaded: {cause}."
        ) from None
    _continue_numbering(connection, table, columns)
    connection.execute(_statement(connection, "ANALYZE {table}", table))


def _continue_numbering(connection: Connection, table: str, columns: Iterable[str]) -> None:
    for column in columns:
        query = "SELECT pg_get_serial_sequence(quote_ident(%(table)s), %(column)s)"
        if sequence := connection.value(query, table=table, column=column):
            last = connection.value(
                _statement(connection, "SELECT max({columns}) FROM {table}", table, [column])
            )
            connection.execute("SELECT setval(%(sequence)s, %(last)s)", sequence=sequence, last=last)
