"""The metal prices behind a ranking's costs."""

import math
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from screening.catalog.names import parse_metal
from screening.errors import ScreeningError
from screening.formats.cells import large_number
from screening.formats.grid import read_table
from screening.service.workspace import Workspace
from screening.store import ranking

_COLUMNS = {
    "metal": ["element", "symbol"],
    "usd_per_kg": ["price_usd_per_kg", "price_per_kg", "price", "usd/kg"],
}


def prices(workspace: Workspace) -> pd.DataFrame:
    with workspace.reading() as connection:
        return ranking.prices(connection)


def set_prices(workspace: Workspace, source: Mapping[str, float] | str | Path) -> pd.DataFrame:
    """From dollars per kilogram by metal, or a table of metal and usd_per_kg. Other metals keep theirs."""
    given: dict[str, float] = {}
    if isinstance(source, str | Path):
        read_table(source, _COLUMNS).each_record(
            lambda row: _add(given, row["metal"], large_number(row["usd_per_kg"]))
        )
    else:
        for metal, price in source.items():
            _add(given, metal, float(price))
    with workspace.transaction() as connection:
        ranking.save_prices(connection, given)
        return ranking.prices(connection)


def reset_prices(workspace: Workspace) -> None:
    with workspace.transaction() as connection:
        ranking.drop_prices(connection)


def _add(given: dict[str, float], text: str, price: float) -> None:
    metal = parse_metal(text)
    if not 0 <= price < math.inf:
        raise ScreeningError(f"{price:g} is no price for {metal}.")
    if given.setdefault(metal, price) != price:
        raise ScreeningError(f"{metal} has two prices, {given[metal]:g} and {price:g}.")
