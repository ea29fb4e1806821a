"""The columns of a large table, held by Arrow, so that Python sees each distinct name only once."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from screening.formats.cells import plain_numbers

if TYPE_CHECKING:
    import pandas as pd


class ManyRows:
    def __init__(self, columns: Sequence[pa.ChunkedArray]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(self._columns[0])

    def numbers(self, position: int) -> list[float] | None:
        try:
            values = self._columns[position].cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return plain_numbers(self.texts(position))
        return values.tolist() if np.isfinite(values).all() else None

    def texts(self, position: int) -> Sequence[str]:
        texts: list[str] = self._columns[position].to_pylist()
        return texts

    def map(self, cached: Callable[..., int], positions: Sequence[int]) -> list[int]:
        columns = [self._columns[position].combine_chunks() for position in positions]
        code = np.zeros(len(self), np.int64)
        for column in columns:
            code = _codes(pa.array(code * len(self) + _codes(column)))
        # Codes are handed out in order, so a row is the first of its kind where their maximum rises.
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(code), prepend=-1))
        answers = map(cached, *(column.take(firsts).to_pylist() for column in columns))
        found: list[int] = np.fromiter(answers, object)[code].tolist()
        return found


def _codes(values: pa.Array) -> NDArray[np.int64]:
    return np.asarray(values.dictionary_encode().indices, np.int64)


def of_text(data: bytes, separator: str, after_line: int, width: int) -> ManyRows | None:
    """None unless every line below `after_line` is one row of this width."""
    names = list(map(str, range(width)))
    # The csv module, which reads the other tables, takes a quote after a space for an opening one.
    if separator == " " or f'{separator} "'.encode() in data:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(skip_rows=after_line, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    lines = data.count(b"\n", 0, len(data.rstrip(b"\r\n"))) + 1
    return ManyRows(table.columns) if after_line + len(table) == lines else None


def of_frame(frame: "pd.DataFrame") -> ManyRows | None:
    """None if a column holds more than text or numbers."""
    try:
        table = pa.table({str(position): column for position, (_, column) in enumerate(frame.items())})
        return ManyRows([column.cast(pa.string()).fill_null("") for column in table.columns])
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
