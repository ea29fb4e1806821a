"""The element properties behind a setup's fingerprints."""

from pathlib import Path

import pandas as pd

from screening.catalog import elements
from screening.catalog.metals import METALS
from screening.errors import ScreeningError
from screening.formats import element_properties
from screening.service.workspace import Workspace
from screening.store import published, setups
from screening.store.database import Connection


def fingerprint_properties(
    workspace: Workspace,
    path: str | Path | None = None,
    *,
    setup: str | None = None,
    add: bool = False,
    reset: bool = False,
) -> pd.DataFrame:
    """The element properties behind a setup's fingerprints, after any change that is asked for.

    The table at `path` replaces them, or with `add` joins the default ten. `reset` goes back to those.
    """
    if (reset and path) or (add and not path):
        raise ScreeningError("Give a table, a table with --add, or --reset alone.")
    own = element_properties.read(path) if path else None
    if own is not None and add:
        own = elements.fingerprint_properties().drop(columns=own.columns, errors="ignore").join(own)
    if own is not None and own.reindex(METALS).dropna().empty:
        raise ScreeningError(f"No metal has a value in every column of {path}, so no site has a fingerprint.")
    setup_id = workspace.setup(setup).id
    with workspace.transaction() as connection:
        if path or reset:
            setups.raise_version(connection, setup_id)
            published.set_fingerprint_table(connection, setup_id, own)
        return properties_of(connection, setup_id).rename_axis("element").reset_index()


def properties_of(connection: Connection, setup_id: int) -> pd.DataFrame:
    own = published.fingerprint_table(connection, setup_id)
    return elements.fingerprint_properties() if own is None else own
