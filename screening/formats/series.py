"""One column of a table's adsorption energies, with the cells that say what they are of."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from itertools import compress
from operator import itemgetter, mul
from typing import Any, NamedTuple, TypeVar

from screening.catalog.formulas import tidy
from screening.catalog.names import locate
from screening.coded import Coded
from screening.errors import ScreeningError
from screening.formats import cells, headers, meaning
from screening.formats.columns import Columns, FewRows
from screening.formats.grid import Table
from screening.formats.layout import Series
from screening.formats.records import Invalid, Meaning, Moved, Reading

_STATE_ROLES = ("status", "converged", "source", "coverage")
_CONTEXT_ROLES = ("adsorbate", "equation", "setup", "functional", *_STATE_ROLES, "unit")
# Neither a numbered row nor a spreadsheet's #REF!. Rows are tested only once they have failed as results.
_COMMENT = re.compile(r"#(?![0-9]|[A-Z/0]+[!?A]$)")

T = TypeVar("T", bound=Hashable)


class _Context(NamedTuple):
    meaning: Meaning
    unit: str | None
    moved: bool

    @property
    def factor(self) -> float:
        """From a number as written to an adsorption energy in eV."""
        return self.meaning.sign * cells.EV_PER[self.unit or "eV"]


class SeriesReader:
    """Turns one column of energies into records. It works by column, and parses each distinct name once."""

    def __init__(self, table: Table, series: Series, reading: Reading) -> None:
        self.table, self.series, self.reading = table, series, reading
        self.at = table.columns | ({} if series.site_position is None else {"site": series.site_position})
        self.in_header = {"adsorbate": series.adsorbate, "site": series.site}
        self.has_gaps = bool(series.adsorbate or series.site)
        self.has_moves = bool(self.at.keys() & {"start_site", "status"})
        self.may_be_split = table.separator == "," and not self.has_gaps
        unit = None if series.position is None else table.unit(series.position)
        self.places, self.contexts = reading.energies.places, Coded[_Context]()
        self.meaning_codes: dict[int, int] = {}
        self.factor_of = cache(lambda code: self.contexts.distinct[code].factor)
        self.place_codes = self._coder(locate, ("surface", "site", "facet", "structure"), self.places)
        self.context_codes = self._coder(partial(_context, unit), _CONTEXT_ROLES, self.contexts)

    def _coder(
        self, parse: Callable[..., T], roles: Sequence[str], known: Coded[T]
    ) -> Callable[[Columns], list[int]]:
        """For each row, the code of what `parse` makes of these cells."""
        present = [role for role in roles if role in self.at]
        absent = [role for role in roles if role not in self.at]
        constants = tuple(self.in_header.get(role, "") for role in absent)
        in_order = itemgetter(*map([*present, *absent].index, roles))

        @cache
        def parsed(*texts: str) -> int:
            return known.code(parse(*in_order(texts + constants)))

        positions = [self.at[role] for role in present]
        if not positions:
            return lambda columns: [parsed()] * len(columns)
        return lambda columns: columns.map(parsed, positions)

    def add_in_bulk(self) -> bool:
        """Adds the whole table, unless it is small or some row needs a look of its own."""
        if self.has_gaps or self.has_moves or not (columns := self.table.in_bulk()):
            return False
        lines = range(self.table.first_line, self.table.first_line + len(columns))
        try:
            places, contexts = self.place_codes(columns), self.context_codes(columns)
            self._append(lines, places, contexts, self._energies(columns, contexts))
        except ScreeningError:
            return False
        return True

    def add(self, lines: Sequence[int], rows: Sequence[list[str]]) -> None:
        """Rows that fail together are halved until those at fault stand alone."""
        try:
            self._add(lines, rows)
        except ScreeningError as error:
            if half := len(rows) // 2:
                self.add(lines[:half], rows[:half])
                self.add(lines[half:], rows[half:])
            else:
                self.reading.invalid += self._invalid(lines[0], rows[0], error)

    def _add(self, lines: Sequence[int], rows: Sequence[list[str]]) -> None:
        """Adds all the rows or none."""
        if set(map(len, rows)) != {len(self.table.header)}:
            lines, rows = _where(["".join(row).strip() for row in rows], lines, rows)
            rows = list(map(self.table.fit, rows))
        if self.has_gaps:
            lines, rows = _where(list(map(self._has_energy, rows)), lines, rows)
        if not rows:
            return
        columns = FewRows(rows)
        places, contexts = self.place_codes(columns), self.context_codes(columns)
        moves = []
        if self.has_moves:
            moves = list(filter(None, map(self._move, lines, places, contexts, rows)))
            moved = (self.contexts.distinct[code].moved for code in contexts)
            wanted = [not gone or self._has_energy(row) for gone, row in zip(moved, rows, strict=True)]
            lines, rows, places, contexts = _where(wanted, lines, rows, places, contexts)
            columns = FewRows(rows)
        if rows:
            self._append(lines, places, contexts, self._energies(columns, contexts))
        self.reading.moved += moves

    def _append(
        self, lines: Sequence[int], places: list[int], contexts: list[int], values_ev: list[float]
    ) -> None:
        energies = self.reading.energies
        meanings = self.meaning_codes
        for code in set(contexts).difference(meanings):
            meanings[code] = energies.meanings.code(self.contexts.distinct[code].meaning)
        energies.lines += lines
        energies.places.codes += places
        energies.meanings.codes += map(meanings.__getitem__, contexts)
        energies.values_ev += values_ev

    def _has_energy(self, row: list[str]) -> bool:
        return self.series.position is not None and not cells.is_blank(row[self.series.position])

    def _cell(self, row: list[str], role: str) -> str:
        position = self.at.get(role, len(row))
        return row[position] if position < len(row) else self.in_header.get(role, "")

    def _energies(self, columns: Columns, contexts: list[int]) -> list[float]:
        position, known = self.series.position, self.contexts.distinct
        if position is None:
            raise ScreeningError("The energy is missing.")
        values = columns.numbers(position)
        is_last = position + 1 == len(self.table.header)
        if self.may_be_split and not is_last and (not values or any(map(float.is_integer, values))):
            _refuse_split_numbers(columns.texts(position), columns.texts(position + 1))
        if values:
            is_plain = set(map(self.factor_of, set(contexts))) == {1}
            return values if is_plain else list(map(mul, values, map(self.factor_of, contexts)))
        return [
            known[code].meaning.sign * cells.energy_ev(text, known[code].unit)
            for text, code in zip(columns.texts(position), contexts, strict=True)
        ]

    def _move(self, line: int, place_code: int, context_code: int, row: list[str]) -> Moved | None:
        context = self.contexts.distinct[context_code]
        start_site, said = self._cell(row, "start_site"), context.meaning
        if cells.is_blank(start_site) and not context.moved:
            return None
        start = end = self.places.distinct[place_code][0]
        if not cells.is_blank(start_site):
            surface, facet, lattice = (self._cell(row, role) for role in ("surface", "facet", "structure"))
            start = locate(surface, start_site, facet, lattice)[0]
        is_one_site = start.sites.bit_count() == 1
        move = Moved(line, start, said.adsorbate, said.setup)
        if context.moved and not self._has_energy(row):
            if said.reason or not is_one_site:
                raise ScreeningError("A row that moved needs one adsorbate and one ideal site as start_site.")
            return move
        stayed = start.sites & end.sites
        if cells.is_blank(self._cell(row, "site")) or (context.moved and stayed):
            raise ScreeningError("An energy needs the site where the adsorbate ended, beside start_site.")
        return move if is_one_site and not stayed and not said.reason else None

    def _invalid(self, line: int, row: list[str], error: ScreeningError) -> list[Invalid]:
        if self.table.is_filler(row) or _COMMENT.match(row[0]):
            return []
        names = (headers.heading(self._cell(row, role)) for role in ("surface", "site", "adsorbate"))
        return [Invalid(line, str(error), *names)]


def _refuse_split_numbers(texts: Sequence[str], following: Sequence[str]) -> None:
    """Between commas, a decimal comma makes two cells of one number."""
    for whole, fraction in zip(map(str.strip, texts), map(str.strip, following), strict=True):
        if fraction.isdecimal() and whole.strip(" +-").isdecimal():
            raise ScreeningError(f'"{whole},{fraction}" could be one number or two. Use a decimal point.')


def _where(wanted: Sequence[object], *columns: Sequence[Any]) -> list[list[Any]]:
    return [list(compress(column, wanted)) for column in columns]


def _context(column_unit: str | None, *texts: str) -> _Context:
    adsorbate, equation, setup, functional, status, converged, source, coverage, unit = texts
    said = (
        meaning.of_names(adsorbate, equation)
        ._replace(setup=meaning.setup_named(setup) or meaning.setup_named(functional))
        .unless(meaning.PREDICTED if source.strip().lower() == "model" else None)
        .unless(meaning.doubt_in_status(status, converged))
        .unless(meaning.doubt_in_coverage(coverage))
    )
    return _Context(
        said, cells.agreed_unit(column_unit, cells.parse_unit(unit)), tidy(status).lower() == "moved"
    )
