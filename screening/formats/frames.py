"""Frames as CSV and Parquet files."""

import io
import re
from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from screening.formats.spreadsheet import as_text

# The file may be a terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_csv(frame: pd.DataFrame, file: TextIO, separator: str = ",") -> None:
    """Arrow writes several times faster than pandas. If it must quote one text, it quotes them all."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    guarded = {
        str(name): {cell: as_text(_CONTROL.sub(" ", cell)) for cell in column.dropna().unique()}
        for name, column in texts.items()
    }
    changed = {
        name: frame[name].map(cells) for name, cells in guarded.items() if [*cells] != [*cells.values()]
    }
    needs_quotes = any({separator, '"', "\n"} & {*cell} for cells in guarded.values() for cell in cells)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if needs_quotes else "none"
    )
    body = io.BytesIO()
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame.assign(**changed), preserve_index=False), body, options)
    file.writelines([separator.join(frame.columns), "\n", body.getvalue().decode()])


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    frame.to_parquet(path, index=False, compression="zstd")
