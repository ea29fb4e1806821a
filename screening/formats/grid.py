"""A header and the rows under it, from CSV, TSV or xlsx as people save them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from screening.errors import ScreeningError
from screening.formats import cells, delimited, headers, limits
from screening.formats.columns import Columns
from screening.formats.delimited import Rows
from screening.formats.headers import Roles
from screening.formats.records import Invalid

if TYPE_CHECKING:
    import pandas as pd

BULK_ROWS = 40_000  # fewer are read sooner than Arrow is imported
_FRAME_ROWS_AT_ONCE = 10_000

HeaderTest = Callable[[list[str]], list[str] | None]
"""The header to use if these cells are one, else None."""
Wanted = Callable[[list[str]], str]
"""The columns that a file needs, given those that it has."""


@dataclass
class Table:
    source: str
    header: list[str]
    rows: Rows
    line_word: str = "line"
    separator: str | None = None
    title: str = ""
    """Whatever stands above the header."""
    columns: dict[str, int] = field(default_factory=dict)
    first_line: int = 1
    in_bulk: Callable[[], Columns | None] = lambda: None
    """All rows at once, if the table is large and each line from `first_line` on is one whole row."""

    def __post_init__(self) -> None:
        named = len(self.header) - self.header.count("")
        limits.check(self.source, named, limits.MAX_COLUMNS, "columns")
        self._units_below = self._take_row_of_units()

    def _take_row_of_units(self) -> dict[int, str]:
        for line, row in self.rows:
            if line and all(map(cells.is_unit_or_dash, row)):
                return dict(enumerate(row))
            self.rows = chain([(line, row)], self.rows)
            break
        return {}

    def assign(self, roles: Roles) -> None:
        self.columns = headers.find_columns(self.source, self.header, roles)

    def unit(self, position: int) -> str | None:
        """A column's energy unit, from its header or from a row of units below that."""
        name = headers.heading(self.header[position])
        try:
            below = cells.parse_unit(self._units_below.get(position, ""))
            unit = cells.agreed_unit(cells.split_unit(name)[1], below)
        except ScreeningError as error:
            raise ScreeningError(f"{self.source}, column {name}: {error}") from None
        # A title's "Ry" may be the cutoff's, so it is neither believed nor ignored.
        hinted = cells.units_in(self.title) - {"eV"}
        if hinted and not unit and "unit" not in self.columns:
            raise ScreeningError(
                f"{self.source} mentions {min(hinted)} above its header, but {name} names no unit. "
                f'Call it "{name} ({min(hinted)})" or "{name} (eV)".'
            )
        return unit

    def is_filler(self, row: Sequence[str]) -> bool:
        """An empty row, a code fence, or the header again, as joining two files leaves it."""
        filled = [cell for cell in row if cell.strip()]
        if not filled or filled[0].startswith(("```", "# ")):
            return True
        return headers.key(filled[0]) in map(headers.key, self.header) and (
            list(map(headers.key, filled)) == [headers.key(cell) for cell in self.header if cell.strip()]
        )

    def fit(self, row: list[str]) -> list[str]:
        """The row at the header's width. Surplus cells are refused where they may have shifted the others."""
        width = len(self.header)
        if self.separator == " " and len(row) != width:
            raise ScreeningError(f"{len(row)} values between spaces, under {width} column names.")
        if self.separator == "," and any(cell.strip() for cell in row[width:]):
            raise ScreeningError(
                f"{len(row)} cells under {width} names. Use decimal points, and quote commas."
            )
        return row[:width] + [""] * (width - len(row))

    def record(self, row: list[str]) -> dict[str, str]:
        """The row's cells by role."""
        row = self.fit(row)
        return {role: row[position].strip() for role, position in self.columns.items()}

    def feed(self, roles: Roles, add: Callable[[int, dict[str, str]], object]) -> list[Invalid]:
        """Hands each record to `add`, with "" for roles that have no column. Returns the rows that failed."""
        invalid, absent = [], dict.fromkeys(roles, "")
        for line, row in self.rows:
            try:
                if not self.is_filler(row):
                    add(line, absent | self.record(row))
            except ScreeningError as error:
                invalid.append(Invalid(line, str(error)))
        return invalid

    def each_record(self, take: Callable[[dict[str, str]], object]) -> None:
        """As `feed`, for a table that one bad row spoils."""
        for line, reason, *_ in self.feed({}, lambda _, record: take(record)):
            raise ScreeningError(f"{self.source} {self.line_word} {line}: {reason}")


class NoHeader(ScreeningError):
    def __init__(self, source: str, first_rows: Iterable[Sequence[str]], wanted: Wanted) -> None:
        rows = [[headers.heading(cell)[:40] for cell in row[:20] if cell.strip()] for row in first_rows]
        widest = max(rows, key=len, default=[])
        found = f"has the columns {', '.join(widest)}" if widest else "is empty"
        super().__init__(f"{source} {found}. It needs {wanted(widest)}.")


def load(path: str | Path, *, first: int | None = None) -> tuple[str, bytes]:
    """A file's name for messages, and its content or its first bytes. `-` is standard input."""
    if str(path) == "-":
        return "standard input", limits.read_bytes("standard input", sys.stdin.buffer)
    try:
        with Path(path).open("rb") as file:
            return str(path), file.read(first) if first else limits.read_bytes(str(path), file)
    except OSError as error:
        raise ScreeningError(f"Cannot read {path}: {error.strerror}.") from None


def tables_in(source: str, data: bytes, test: HeaderTest, wanted: Wanted) -> dict[str, Table | None]:
    """The tables by sheet, None for a sheet without the header. A text file is one sheet with no name."""
    if not data.startswith(b"PK\x03\x04"):
        return {"": _text_table(source, data, test, wanted)}
    from screening.formats.workbook import sheets

    found: dict[str, Table | None] = {}
    first_rows = []
    for name, rows in sheets(source, data):
        first_rows += rows[:5]
        numbered = enumerate(rows, start=1)
        if head := _find_header(numbered, test):
            found[name] = Table(f"{source}#{name}", head[0], numbered, "row", title=head[1])
        elif rows:
            found[name] = None
    if not any(found.values()):
        raise NoHeader(source, first_rows, wanted)
    return found


def _text_table(source: str, data: bytes, test: HeaderTest, wanted: Wanted) -> Table:
    delimited.check_text(source, data)
    for separator in delimited.SEPARATORS:
        rows = delimited.rows(source, data, separator)
        if head := _find_header(rows, test):
            first, _ = next(rows, (0, []))
            body = (
                delimited.rows(source, data, separator, after_line=first - 1, strict=True) if first else rows
            )
            in_bulk = partial(_text_in_bulk, data, separator, first, len(head[0]))
            return Table(source, head[0], body, "line", separator, head[1], first_line=first, in_bulk=in_bulk)
    tried = (islice(delimited.rows(source, data, separator), 5) for separator in delimited.SEPARATORS[:-1])
    raise NoHeader(source, (row for rows in tried for _, row in rows), wanted)


def _text_in_bulk(data: bytes, separator: str, first_line: int, width: int) -> Columns | None:
    if not first_line or data.count(b"\n") < BULK_ROWS:
        return None
    from screening.formats import bulk

    return bulk.of_text(data, separator, first_line - 1, width)


def _find_header(rows: Rows, test: HeaderTest) -> tuple[list[str], str] | None:
    """The header and the text above it. Leaves `rows` at the first row below."""
    above: list[list[str]] = [[]]
    for _, row in islice(rows, limits.MAX_LINES_ABOVE_HEADER + 1):
        row = [cell.strip() for cell in row[: limits.MAX_COLUMNS + 1]]
        two_rows = [lower or upper for upper, lower in zip_longest(above[-1], row, fillvalue="")]
        if header := test(row) or test(two_rows):
            return header, " ".join(cell for title in above for cell in title)
        above.append(row)
    return None


def read_table(
    path: str | Path, roles: Roles, required: Sequence[str] = (), *, keep_others: bool = False
) -> Table:
    """The first table in the file that has the required columns, by default all of them.

    With `keep_others`, the remaining columns are in its records too, under their own headers.
    """
    needed = required or list(roles)

    def test(row: list[str]) -> list[str] | None:
        return row if headers.candidates(row, roles).keys() >= set(needed) else None

    tables = tables_in(*load(path), test, lambda _: f"the columns {', '.join(needed)}")
    table = next(filter(None, tables.values()))
    table.assign(roles)
    if keep_others:
        taken = set(table.columns.values())
        names = (headers.heading(cell) for cell in table.header)
        table.columns |= {name: i for i, name in enumerate(names) if name and i not in taken}
    return table


def table_of_frame(source: str, frame: "pd.DataFrame") -> Table:
    def rows() -> Iterator[list[str]]:
        for start in range(0, len(frame), _FRAME_ROWS_AT_ONCE):
            part = frame.iloc[start : start + _FRAME_ROWS_AT_ONCE]
            columns = (column.astype(object).where(column.notna(), "").tolist() for _, column in part.items())
            yield from map(list, zip(*(map(str, column) for column in columns), strict=True))

    def in_bulk() -> Columns | None:
        from screening.formats import bulk

        return bulk.of_frame(frame) if len(frame) >= BULK_ROWS else None

    return Table(source, list(map(str, frame.columns)), enumerate(rows(), start=1), "row", in_bulk=in_bulk)


def table_of_records(source: str, records: Sequence[Mapping[str, str]], line_word: str) -> Table:
    limits.check(source, len(records), limits.MAX_ROWS, "rows")
    header = list(dict.fromkeys(name for record in records for name in record))
    rows = ([record.get(name, "") for name in header] for record in records)
    return Table(source, list(header), enumerate(rows, start=1), line_word)
