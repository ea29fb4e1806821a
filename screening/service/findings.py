"""One state of a setup, live or from a snapshot, as the frames that a report is drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from screening.catalog.names import site_name
from screening.catalog.surfaces import SURFACES
from screening.service import snapshots
from screening.service.rank import Wishes, shortlist_within
from screening.service.workspace import Workspace
from screening.store import left_out, models, refreshes, report, setups
from screening.store.database import Connection
from screening.store.setups import Setup
from screening.store.snapshots import Snapshot

_FIRST_OBJECTIVES = ("her", "orr", "ammonia")


@dataclass(frozen=True)
class Origin:
    setup: Setup  # at the version that is reported
    snapshot: str | None
    base: str | None
    simulated: bool
    behind: bool  # results have changed since the fit
    model_id: int | None
    fitted_to: int
    fitted_at: datetime | None
    code_version: str
    statuses: dict[str, int]


@dataclass(frozen=True)
class Findings:
    origin: Origin
    rankings: dict[str, pd.DataFrame]  # by objective: every surface that was asked for, as `rank` gives it
    minima: pd.DataFrame  # surface, site, adsorbate, energy_ev, sd_ev, source
    # Both of these: surface, site, adsorbate, energy_ev, predicted_ev, sd_ev
    left_out: pd.DataFrame
    later: pd.DataFrame


def findings(
    workspace: Workspace,
    setup: str | None,
    snapshot: str | None,
    objectives: Sequence[str],
    wishes: Wishes,
) -> Findings:
    """No objectives means all that can be ranked by."""
    kept = snapshots.named(workspace, snapshot, setup=setup) if snapshot else None
    setup_id = kept.setup_id if kept else workspace.setup(setup).id
    # One transaction, so that a fit which lands meanwhile cannot make the tables and the maps disagree.
    with workspace.reading() as connection:
        origin = _origin(connection, setups.by_id(connection, setup_id), kept)
        rankings = {
            name: shortlist_within(connection, name, origin.setup.name, origin.snapshot, wishes).frame()
            for name in objectives or _rankable(connection, origin)
        }
        return Findings(
            origin,
            rankings,
            report.minima(connection, origin.model_id),
            _left_out(connection, origin),
            report.later_results(connection, setup_id, origin.setup.version),
        )


def _origin(connection: Connection, setup: Setup, kept: Snapshot | None) -> Origin:
    model_id: int | None
    if kept:
        setup, model_id = setup._replace(version=kept.setup_version), kept.model_id
    else:
        current = models.current(connection, setup.id)
        model_id = current.id if current else None
    model = report.model(connection, model_id)
    return Origin(
        setup=setup,
        snapshot=kept.name if kept else None,
        base=setups.by_id(connection, model.base_id).name if model and model.base_id else None,
        simulated=setup.name == setups.EXAMPLE,
        behind=not kept and refreshes.is_behind(connection, setup.id),
        model_id=model_id,
        fitted_to=model.result_count if model else 0,
        fitted_at=model.fitted_at if model else None,
        code_version=model.code_version if model else models.code_version(),
        statuses=report.status_counts(connection, setup.id, setup.version),
    )


def _rankable(connection: Connection, origin: Origin) -> list[str]:
    names = report.rankable(connection, origin.model_id, origin.snapshot)
    return [name for name in dict.fromkeys([*_FIRST_OBJECTIVES, *names]) if name in names]


def _left_out(connection: Connection, origin: Origin) -> pd.DataFrame:
    settled = left_out.last_settled(connection, origin.model_id)
    frame = left_out.of_model(connection, settled)
    surfaces = [SURFACES[index] for index in frame.pop("surface_id")]
    sites = list(map(site_name, surfaces, frame.pop("sites")))
    return frame.assign(surface=[surface.name for surface in surfaces], site=sites)
