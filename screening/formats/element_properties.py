"""A user's table of element properties: a column `element`, and a column of numbers for each property."""

from pathlib import Path

import pandas as pd
from ase.data import chemical_symbols

from screening.errors import ScreeningError
from screening.formats import grid, limits
from screening.formats.cells import large_number

MOST_PROPERTIES = 30


def read(path: str | Path) -> pd.DataFrame:
    """By element symbol. An empty cell is NaN."""
    table = grid.read_table(path, {"element": ["symbol", "metal", "atom"]}, keep_others=True)
    limits.check(table.source, len(table.columns) - 1, MOST_PROPERTIES, "properties")
    rows: dict[str, dict[str, float]] = {}

    def add(cells: dict[str, str]) -> None:
        symbol = cells.pop("element").capitalize()
        if symbol not in chemical_symbols[1:]:
            raise ScreeningError(f'"{symbol}" is not the symbol of an element.')
        if symbol in rows:
            raise ScreeningError(f"{symbol} has a row already.")
        rows[symbol] = {name: large_number(cell) for name, cell in cells.items() if cell}

    table.each_record(add)
    if not any(rows.values()):
        raise ScreeningError(f"{table.source} has no numbers. It needs a column for each property.")
    return pd.DataFrame(rows, dtype=float).T
