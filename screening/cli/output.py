"""What commands print. Users' text stays text: no markup is read, and no control character gets through."""

import csv as csv_format
import io
import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cache, partial
from itertools import zip_longest
from operator import gt
from types import NoneType
from typing import TYPE_CHECKING, Any, TypeVar

from screening.garbage import collection_paused

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_ESCAPES = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}
_GAP = "  "
_NARROWEST_WRAPPED_COLUMN = 30


def printable(text: str) -> str:
    return text.translate(_ESCAPES)


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    """To standard error, so that it never mixes with a table that is piped on."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def show(frame: "pd.DataFrame", *, csv: bool = False, title: str | None = None) -> None:
    cells = frame.astype(object).where(frame.notna(), None)
    rows = cells.itertuples(index=False, name=None)
    show_rows([str(name) for name in frame.columns], rows, csv=csv, title=title)


@collection_paused()
def show_rows(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    csv: bool = False,
    title: str | None = None,
    decimals: int | None = 3,
) -> None:
    """CSV has every digit. A table is rounded, unless `decimals` is None."""
    if title:
        (note if csv else say)(title)
    if csv:
        _write_csv(columns, list(rows))
    else:
        print("\n".join(_table_lines(columns, list(rows), decimals)))


def _write_csv(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    from screening.formats.spreadsheet import as_text

    def cell(value: object) -> object:
        if isinstance(value, str):
            return as_text(printable(value))
        return json.dumps(value, default=str) if isinstance(value, (dict, list)) else value

    def converted(column: Sequence[Any]) -> Iterable[Any]:
        return column if set(map(type, column)) <= {int, float, NoneType} else _each(cell, column)

    writer = csv_format.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows(zip(*map(converted, zip(*rows, strict=True)), strict=True))
    print(text.getvalue(), end="")


def _each(function: Callable[[Any], T], column: Sequence[Any]) -> Iterator[T]:
    """Most text in a large result is the same few names over and over."""
    return map(cache(function) if set(map(type, column)) <= {str, NoneType} else function, column)


def _table_cell(cell: object, decimals: int | None) -> str:
    match cell:
        case None:
            return ""
        case float() if decimals is not None:
            return f"{cell:z.{decimals}f}"
        case datetime():
            return f"{datetime.fromtimestamp(cell.timestamp()):%Y-%m-%d %H:%M:%S}"
        case dict() | list():
            cell = json.dumps(cell, default=str, ensure_ascii=False)
    return printable(str(cell).replace("\n", " ").replace("\t", " "))


def _table_lines(columns: Sequence[str], rows: list[Sequence[Any]], decimals: int | None) -> Iterable[str]:
    cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    text_of = partial(_table_cell, decimals=decimals)
    texts = [[text_of(name), *_each(text_of, column)] for name, column in zip(columns, cells, strict=True)]
    widths = _fitted([max(map(len, column)) for column in texts])
    numeric = [
        any(issubclass(kind, int | float | Decimal) for kind in set(map(type, column))) for column in cells
    ]
    template = _GAP.join(
        f"{{:{'>' if right else '<'}{width}}}" for width, right in zip(widths, numeric, strict=True)
    )
    header, *body = zip(*texts, strict=True)
    for row in [header, ["-" * width for width in widths], *body]:
        is_long = any(map(gt, map(len, row), widths))
        for line in zip_longest(*map(textwrap.wrap, row, widths), fillvalue="") if is_long else [row]:
            yield template.format(*line).rstrip()


def _fitted(widths: list[int]) -> list[int]:
    """On a terminal the widest column gives way, and its text wraps. In a pipe a row stays one line."""
    if widths and sys.stdout.isatty():
        excess = sum(widths) + len(_GAP) * (len(widths) - 1) - shutil.get_terminal_size().columns
        widest = widths.index(max(widths))
        widths[widest] = min(widths[widest], max(widths[widest] - excess, _NARROWEST_WRAPPED_COLUMN))
    return widths
