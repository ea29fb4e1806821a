"""A user's own table of adsorption energies."""

from itertools import chain, islice
from operator import attrgetter

from screening.errors import ScreeningError
from screening.formats import headers, limits
from screening.formats.grid import Table
from screening.formats.layout import ROLES, Series, series_in
from screening.formats.records import Reading
from screening.formats.series import SeriesReader

_CHUNK_ROWS = 160  # so few that they are freed before the garbage collector looks at them


def read(table: Table) -> Reading:
    table.assign(ROLES)
    series = series_in(table.header)
    _refuse_repeats(table, series)
    reading = Reading(table.source, notes=_notes(table, series), line_word=table.line_word)
    readers = [
        SeriesReader(table, one, reading) for one in sorted(series, key=attrgetter("adsorbate", "site"))
    ]
    if readers[0].add_in_bulk():
        return reading
    while chunk := list(islice(table.rows, _CHUNK_ROWS)):
        lines, rows = zip(*chunk, strict=True)
        for reader in readers:
            reader.add(lines, rows)
        limits.check(table.source, len(reading.energies), limits.MAX_ROWS, "results")
    if len(readers) > 1:
        reading.energies = reading.energies.by_line()
        reading.invalid.sort(key=attrgetter("line"))
    return reading


def _refuse_repeats(table: Table, series: list[Series]) -> None:
    """Two columns for one adsorbate are likely two functionals, which must not be pooled."""
    seen: dict[tuple[str, str], Series] = {}
    for one in series:
        if seen.setdefault((one.adsorbate, one.site), one) is not one:
            raise ScreeningError(f"{table.source} has two columns for {one.adsorbate or one.site}. Keep one.")


def _notes(table: Table, series: list[Series]) -> list[str]:
    notes = []
    if names := [one.adsorbate or one.site for one in series if one.adsorbate or one.site]:
        used = {*table.columns.values(), *chain.from_iterable((s.position, s.site_position) for s in series)}
        unused = [
            name for i, cell in enumerate(table.header) if i not in used and (name := headers.heading(cell))
        ]
        ignored = f" Ignored: {', '.join(unused)}." if unused else ""
        notes.append(f"{table.source} has a column of energies each for {', '.join(names)}.{ignored}")
    if "site" not in table.columns and not any(one.site or one.site_position is not None for one in series):
        notes.append(
            f"{table.source} has no site column, so each energy counts as its surface's most stable."
        )
    return notes
