"""Views as frames. Without a setup, flags and submissions cover all."""

import pandas as pd

from screening.service.workspace import Workspace
from screening.store import dband, results, setups


def flags(workspace: Workspace, *, setup: str | None = None) -> pd.DataFrame:
    """All that needs a look: outliers, disagreements, held submissions and missing references."""
    with workspace.reading() as connection:
        return results.flags(connection, setups.get(connection, setup) if setup else None)


def submissions(workspace: Workspace, *, setup: str | None = None) -> pd.DataFrame:
    """Every submission, with the id that `retract`, `accept` and `move` take."""
    with workspace.reading() as connection:
        return results.submission_list(connection, setups.get(connection, setup) if setup else None)


def dband_predictions(workspace: Workspace, *, setup: str | None = None) -> pd.DataFrame:
    """The setup's rows of the view of that name."""
    name = workspace.setup(setup).name
    with workspace.reading() as connection:
        return dband.predictions(connection, name)
