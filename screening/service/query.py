"""Runs a user's own SQL."""

from contextlib import closing
from typing import TYPE_CHECKING, Any

from screening.service.workspace import Workspace
from screening.store import queries, refreshes
from screening.store.database import as_frame

if TYPE_CHECKING:
    import pandas as pd


def sql(workspace: Workspace, query: str, /, *, write: bool = False, **parameters: Any) -> "pd.DataFrame":
    """One statement, with %(name)s for each keyword. It can change nothing unless `write` is set."""
    return as_frame(*table(workspace, query, write=write, **parameters))


def table(
    workspace: Workspace, query: str, /, *, write: bool = False, **parameters: Any
) -> tuple[list[str], list[tuple[Any, ...]]]:
    # A connection of its own, as the query may change the session's settings.
    with closing(workspace.connect()) as connection:
        return queries.run(connection, query, parameters, write=write)


def staleness(workspace: Workspace, query: str) -> list[str]:
    """A sentence for each fit that the query seems to read and that lags behind its results."""
    words = {
        "joint": ("predictions", "ranking"),
        "published": ("method_", "zoo", "scaling"),
        "dband": ("dband",),
    }
    with workspace.reading() as connection:
        states = refreshes.states(connection)
    return [
        f"The {state.kind} fit of {state.setup} does not include the latest results yet: "
        + (state.failure or "`screening wait --all` waits for it.")
        for state in states
        if state.behind and any(word in query.lower() for word in words[state.kind])
    ]
