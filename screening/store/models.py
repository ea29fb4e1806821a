"""Fits: which one is current, what they are made with, and which are still needed."""

import io
import json
import struct
from collections.abc import Mapping
from functools import cache
from typing import Any

from screening.store import setups
from screening.store.database import COPY_HEADER, COPY_TRAILER, Connection

JOINT = "joint"
HISTORY = 50  # fits per setup and method that stay listed in `models`


def add(
    connection: Connection,
    *,
    setup_id: int,
    method: str,
    setup_version: int,
    result_count: int,
    hyperparameters: Mapping[str, Any] | str,
    errors: Mapping[str, Any],
    seconds: float,
    settled: bool = True,
    base_id: int | None = None,
    error_correlation: Mapping[str, Any] | None = None,
) -> int:
    """Record a fit as the current one of its method. Hyperparameters may be JSON already."""
    model_id = connection.value(
        """
        WITH added AS (
            INSERT INTO model (
                setup_id, method, setup_version, result_count, base_id, settled,
                hyperparameters, errors, error_correlation, seconds, code_version
            ) VALUES (
                %(setup)s, %(method)s, %(version)s, %(count)s, %(base)s, %(settled)s,
                %(hyperparameters)s, %(errors)s, %(correlation)s, %(seconds)s, %(code)s
            ) RETURNING setup_id, method, id
        )
        INSERT INTO current_model SELECT * FROM added
        ON CONFLICT (setup_id, method) DO UPDATE SET model_id = excluded.model_id RETURNING model_id
        """,
        setup=setup_id,
        method=method,
        version=setup_version,
        count=result_count,
        base=base_id,
        settled=settled,
        hyperparameters=hyperparameters if isinstance(hyperparameters, str) else json.dumps(hyperparameters),
        errors=dict(errors),
        correlation=error_correlation,
        seconds=seconds,
        code=code_version(),
    )
    return int(model_id)


def withdraw(connection: Connection, setup_id: int, method: str) -> None:
    """Leave a method with no current fit, as when its results are retracted."""
    query = "DELETE FROM current_model WHERE (setup_id, method) = (%(setup)s, %(method)s)"
    connection.execute(query, setup=setup_id, method=method)


def current(connection: Connection, setup_id: int) -> Any:
    """The row of the joint fit that readers see, or None."""
    query = """
        SELECT m.id, m.setup_version, m.result_count, m.base_id, m.settled, m.code_version, m.fitted_at
        FROM current_model c JOIN model m ON m.id = c.model_id
        WHERE (c.setup_id, c.method) = (%(setup)s, %(method)s)
    """
    return connection.row(query, setup=setup_id, method=JOINT)


def hold_current(connection: Connection, setup_id: int) -> Any:
    """Keep the current joint fit and its predictions until it is released. Returns its row, or None."""
    # The lock keeps it current, and so safe from pruning, until the hold is committed.
    query = "SELECT FROM current_model WHERE (setup_id, method) = (%(setup)s, %(method)s) FOR SHARE"
    connection.execute(query, setup=setup_id, method=JOINT)
    if model := current(connection, setup_id):
        connection.execute("UPDATE model SET holds = holds + 1 WHERE id = %(id)s", id=model.id)
    return model


def release(connection: Connection, model_id: int) -> None:
    """Its predictions go with the setup's next refresh."""
    connection.execute("UPDATE model SET holds = holds - 1 WHERE id = %(id)s", id=model_id)


def prune(connection: Connection, setup_id: int) -> bool:
    """Drop the oldest fits, and predictions that nobody can read any more. True if there were such."""
    unneeded = "setup_id = %(setup)s AND holds = 0 AND id NOT IN (SELECT model_id FROM current_model)"
    emptied = connection.values(
        f"UPDATE model SET has_predictions = false WHERE has_predictions AND {unneeded} RETURNING id",
        setup=setup_id,
    )
    for model_id in emptied:
        connection.execute("DELETE FROM prediction WHERE model_id = %(id)s", id=model_id)
        connection.execute("DELETE FROM prediction_label WHERE model_id = %(id)s", id=model_id)
    connection.execute(
        f"""
        DELETE FROM model WHERE {unneeded} AND NOT has_predictions AND id IN (
            SELECT id FROM (
                SELECT id, row_number() OVER (PARTITION BY method ORDER BY id DESC) AS age
                FROM model WHERE setup_id = %(setup)s
            ) fits WHERE age > %(history)s
        )
        """,
        setup=setup_id,
        history=HISTORY,
    )
    return bool(emptied)


def vacuum(connection: Connection) -> None:
    """Free the pruned rows' space for the next fit. Autovacuum looks only once a minute."""
    with connection.autocommit():
        connection.execute("VACUUM (SKIP_LOCKED) prediction, prediction_label, stored_fit, model")


def hyperparameters(connection: Connection, setup_id: int) -> str | None:
    """The setup's own, as JSON, if it has been tuned."""
    query = "SELECT hyperparameters::text FROM tuning WHERE setup_id = %(setup)s"
    text: str | None = connection.value(query, setup=setup_id)
    return text


def set_hyperparameters(connection: Connection, setup_id: int, text: str | None) -> None:
    """None goes back to the shipped ones."""
    setups.raise_version(connection, setup_id)
    connection.execute("DELETE FROM tuning WHERE setup_id = %(setup)s", setup=setup_id)
    if text is not None:
        connection.execute("INSERT INTO tuning VALUES (%(setup)s, %(text)s)", setup=setup_id, text=text)


def stored_version(connection: Connection, setup_id: int) -> int | None:
    version: int | None = connection.value(
        "SELECT setup_version FROM stored_fit WHERE setup_id = %(id)s", id=setup_id
    )
    return version


def load_fit(connection: Connection, setup_id: int) -> bytes | None:
    # Binary COPY both ways: as text, a fit would be sent in hexadecimal.
    buffer = io.BytesIO()
    query = "COPY (SELECT arrays FROM stored_fit WHERE setup_id = %(id)s) TO STDOUT (FORMAT binary)"
    connection.copy_out(query, buffer, id=setup_id)
    return bytes(buffer.getbuffer()[len(COPY_HEADER) + struct.calcsize("!hi") : -len(COPY_TRAILER)]) or None


def store_fit(connection: Connection, setup_id: int, version: int, arrays: bytes | None) -> None:
    """Replace the setup's stored fit. The setups that are based on it are then due."""
    replaced = connection.execute("DELETE FROM stored_fit WHERE setup_id = %(id)s", id=setup_id)
    if arrays:
        fields = struct.pack("!hiiiqi", 3, 4, setup_id, 8, version, len(arrays))
        connection.copy_binary("stored_fit", ["setup_id", "setup_version", "arrays"], [fields, arrays])
    if replaced or arrays:
        for dependent in connection.values(
            "SELECT id FROM setup WHERE base_id = %(id)s ORDER BY id", id=setup_id
        ):
            setups.raise_version(connection, dependent)


@cache
def code_version() -> str:
    from importlib.metadata import version

    return version("alloy-screening")
