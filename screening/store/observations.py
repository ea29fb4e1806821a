"""Writing submitted rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import chain, compress, count, islice, repeat
from queue import SimpleQueue
from struct import Struct
from typing import Any, NamedTuple, TypeVar

from screening.coded import Coded
from screening.store.database import Connection
from screening.store.rows import Rows, Subject, Where

Prediction = tuple[float, float]
"""A mean and its standard deviation, in eV."""

# In COPY's binary format a row is a count of fields, and each field its length and its bytes.
_NULL = b"\xff" * 4
_ID_AND_LINE, _DOUBLE, _REALS, _SMALLINT, _LENGTH = map(Struct, (">hiqii", ">id", ">ifif", ">ih", ">i"))
_JSONB_VERSION = "\x01"
_DEFAULTS = {"kind": "adsorption", "left_start": False}
_CHUNK_ROWS = 1000
_MOST_CHUNKS_AT_ONCE = 100

Value = str | int | None
T = TypeVar("T", bound=Hashable)


class _Part(NamedTuple):
    """Some columns, and each row's fields for them."""

    columns: Sequence[str]
    fields: Iterable[bytes]


@contextmanager
def adding(
    connection: Connection,
    rows: Rows,
    first_id: int,
    adsorbate_ids: Mapping[str, int],
    predictions: Sequence[Prediction | None],
) -> Iterator[None]:
    """The server stores the rows while the block runs, which must leave the connection alone.

    `predictions` has one for each row, or is empty.
    """

    def of_subject(subject: Subject) -> list[Value]:
        adsorbate_id = None if subject.kind == "gas" else adsorbate_ids.get(subject.species or "")
        return [*subject._replace(detail=subject.detail and _JSONB_VERSION + subject.detail), adsorbate_id]

    parts = [
        _Part(["value_ev"], (_NULL if ev is None else _DOUBLE.pack(8, ev) for ev in rows.values_ev)),
        _Part(Where._fields, rows.wheres.map(_fields)),
        _without_defaults([*Subject._fields, "adsorbate_id"], rows.subjects, of_subject),
        _without_defaults(["file"], rows.files, lambda file: [file]),
        _Part(["predicted_ev", "predicted_sd_ev"] if predictions else [], map(_prediction, predictions)),
    ]
    columns = ["id", "line", *(column for part in parts for column in part.columns)]
    starts = map(_ID_AND_LINE.pack, repeat(len(columns)), repeat(8), count(first_id), repeat(4), rows.lines)
    fields = zip(starts, *(part.fields for part in parts if part.columns), strict=True)
    ready: SimpleQueue[bytes] = SimpleQueue()
    with ThreadPoolExecutor(1) as pool:
        copying = pool.submit(connection.copy_binary, "observation", columns, _whatever_is_ready(ready))
        try:
            while chunk := b"".join(chain.from_iterable(islice(fields, _CHUNK_ROWS))):
                ready.put(chunk)
        finally:
            ready.put(b"")
        yield
        copying.result()


def _without_defaults(names: Sequence[str], column: Coded[T], values_of: Callable[[T], list[Value]]) -> _Part:
    """The server spends time on every field that it is sent, and in a plain table most are empty."""
    distinct = list(map(values_of, column.distinct))
    needed = [any(values[i] != _DEFAULTS.get(name) for values in distinct) for i, name in enumerate(names)]
    return _Part(list(compress(names, needed)), column.map(lambda x: _fields(compress(values_of(x), needed))))


def _whatever_is_ready(chunks: SimpleQueue[bytes]) -> Iterator[bytes]:
    """In few pieces, since the server runs dry while one waits for the GIL. An empty chunk is the last."""
    while True:
        ready = [chunks.get() for _ in range(min(chunks.qsize(), _MOST_CHUNKS_AT_ONCE) or 1)]
        yield b"".join(ready)
        if not ready[-1]:
            return


def _prediction(prediction: Prediction | None) -> bytes:
    return _REALS.pack(4, prediction[0], 4, prediction[1]) if prediction else 2 * _NULL


def _fields(values: Iterable[Value]) -> bytes:
    return b"".join(map(_field, values))


@lru_cache(maxsize=4096, typed=True)
def _field(value: Value) -> bytes:
    if value is None:
        return _NULL
    if isinstance(value, str):
        data = value.replace("\0", "\ufffd").encode(errors="replace")
        return _LENGTH.pack(len(data)) + data
    return _LENGTH.pack(1) + bytes([value]) if isinstance(value, bool) else _SMALLINT.pack(2, value)


def reserve_ids(connection: Connection, rows: int) -> int:
    """The first of so many consecutive ids."""
    # Rolling back frees the lock at once, and a sequence is not rolled back.
    connection.execute("SAVEPOINT reserving; SELECT pg_advisory_xact_lock(hashtext('observation ids'))")
    query = "SELECT setval('observation_id_seq', nextval('observation_id_seq') + %(rows)s - 1)"
    last_id: int = connection.value(query, rows=rows)
    connection.execute("ROLLBACK TO reserving; RELEASE reserving")
    return last_id - rows + 1


def current_predictions(connection: Connection, setup_id: int, rows: Rows) -> list[Prediction | None]:
    """What the current model says of each row; empty if there is no model. Of several sites, the lowest."""
    query = """
        SELECT p.surface_id, a.name, p.model_ev, p.model_sd_ev
        FROM current_prediction p JOIN adsorbate a ON a.id = p.adsorbate_id
        WHERE p.setup_id = %(setup)s AND p.surface_id = ANY (%(surfaces)s::smallint[])
    """
    found = connection.rows(
        query, setup=setup_id, surfaces=list({where.surface_id for where in rows.wheres.distinct})
    )
    by_surface = {(surface_id, name): (means, sds) for surface_id, name, means, sds in found}

    def predict(where: Where, subject: Subject) -> Prediction | None:
        known = by_surface.get((where.surface_id, subject.species))
        return lowest_of(where.sites, *known) if where.sites and known else None

    return list(map(predict, rows.wheres, rows.subjects)) if by_surface else []


def lowest_of(sites: int, means_ev: Any, sds_ev: Any) -> Prediction:
    """The prediction for a set of sites, from lists or arrays in the order of the surface's sites."""
    lowest = min(_positions(sites), key=means_ev.__getitem__)
    return float(means_ev[lowest]), float(sds_ev[lowest])


@cache
def _positions(sites: int) -> list[int]:
    return [position for position in range(sites.bit_length()) if sites >> position & 1]
