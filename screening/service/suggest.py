"""What to calculate next, and why."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from screening.catalog.adsorbates import STANDARD_ADSORBATES, parse_adsorbate
from screening.catalog.objectives import LOWEST_ERROR, Corrections, Objective, is_rule, parse_rule
from screening.catalog.selection import Metals, surfaces_with, words_in
from screening.catalog.sites import FIRST_SITE, SITE_LABELS
from screening.catalog.surfaces import SURFACES
from screening.errors import ScreeningError
from screening.models import joint
from screening.models.grid import SURFACE_OF_SITE
from screening.models.layout import Flags
from screening.models.outcomes import Outcomes
from screening.models.stability import p_stable
from screening.models.suggestion import Situation, Suggestion, choose
from screening.service import fits
from screening.service.minima import read_outcomes
from screening.service.workspace import Workspace
from screening.store import jobs, models, ranking, setups
from screening.store.database import Connection

MOST_SUGGESTIONS = 1000
COLUMNS = ["surface", "site", "adsorbate", "energy_ev", "sd_ev", "p_stable", "reason"]
# Up to here a fit takes a moment, so one that is behind is made afresh.
QUICK_FIT_RESULTS = 2000

_CHANCES = (
    (0.6, "probably in the window"),
    (0.1, "may be in the window"),
    (-np.inf, "unlikely to be in the window"),
)


def suggest(
    workspace: Workspace,
    objective: str = "her",
    *,
    setup: str | setups.Setup | None = None,
    count: int = 10,
    adsorbates: str | Iterable[str] = (),
    include: Metals = (),
    exclude: Metals = (),
    only: Metals = (),
    corrections: Corrections | None = None,
) -> pd.DataFrame:
    """A varied batch of calculations for an objective, a rule, or "error": the lowest error overall.

    Nothing is queued: `jobs add` does that. `attrs` holds `setup` and `notes`.
    """
    if not 1 <= count <= MOST_SUGGESTIONS:
        raise ScreeningError(f"Ask for 1 to {MOST_SUGGESTIONS} suggestions at a time.")
    of_interest = np.isin(np.arange(len(SURFACES)), [s.id for s in surfaces_with(include, exclude, only)])
    asked = tuple(dict.fromkeys(map(parse_adsorbate, words_in(adsorbates))))
    target = setup if isinstance(setup, setups.Setup) else _setup(workspace, setup)
    with workspace.reading() as connection:
        aim = _objective(connection, objective, target.id, corrections or {})
        if aim and (unused := set(asked) - set(aim.adsorbates)):
            raise ScreeningError(f"{min(unused)} is no part of the objective {aim.rule}.")
        evidence = fits.evidence(connection, target.id, target.version)
        needed = aim.adsorbates if aim else asked or evidence.adsorbates
        fit = _fit(connection, target, evidence, needed)
        situation = _situation(connection, target, evidence, fit, of_interest, asked)
    chosen = choose(situation, aim, count)
    frame = pd.DataFrame([_row(one, situation, aim) for one in chosen], columns=COLUMNS)
    notes = []
    if not evidence.adsorbates and target.base_id is None:
        notes.append(
            f"Setup {target.name} has no results yet, so these picks rest on the shipped model alone."
        )
    if len(chosen) < count:
        notes.append("All other sites are calculated, queued, given up, or unlikely to hold the adsorbate.")
    frame.attrs = {"setup": target.name, "notes": notes}
    return frame


def _setup(workspace: Workspace, name: str | None) -> setups.Setup:
    """In an empty workspace there is no setup yet, and a first batch is wanted all the same."""
    with workspace.reading() as connection:
        if not setups.every(connection):
            return setups.Setup(0, name or workspace.settings.setup or setups.DEFAULT, None, 0, None)
    return workspace.setup(name)


def _objective(
    connection: Connection, text: str, setup_id: int, corrections: Corrections
) -> Objective | None:
    if text.strip().lower() == LOWEST_ERROR:
        if corrections:
            raise ScreeningError("Corrections change no error. Give them with an objective.")
        return None
    if is_rule(text):
        return parse_rule(text).corrected(corrections)
    return Objective.from_definition(ranking.definition_for(connection, text.strip(), setup_id)).corrected(
        corrections
    )


def _fit(
    connection: Connection, setup: setups.Setup, evidence: joint.Evidence, needed: tuple[str, ...]
) -> joint.Fit:
    """The stored fit if it will do. It lacks adsorbates with few results, for which advice matters most."""
    is_current = models.stored_version(connection, setup.id) == setup.version
    stored = (
        fits.stored_fit(connection, setup.id) if is_current or len(evidence) > QUICK_FIT_RESULTS else None
    )
    if stored and set(needed) <= set(stored.adsorbates):
        return stored
    base = fits.stored_fit(connection, setup.base_id) if setup.base_id else None
    also = needed or (() if base else STANDARD_ADSORBATES)
    return joint.fit(evidence, fits.hyperparameters(connection, setup.id), stored, base, also=also)


def _situation(
    connection: Connection,
    setup: setups.Setup,
    evidence: joint.Evidence,
    fit: joint.Fit,
    of_interest: Flags,
    asked: tuple[str, ...],
) -> Situation:
    def flags(cells: Iterable[jobs.Cell]) -> Flags:
        marked = np.zeros(fit.mean_ev.shape, dtype=bool)
        for site, adsorbate in cells:
            if adsorbate in fit.adsorbates:
                marked[site, fit.adsorbates.index(adsorbate)] = True
        return marked

    outcomes = read_outcomes(connection, setup.id, setup.version, evidence, fit.adsorbates)
    # A result that is held has been calculated, though no fit knows it.
    done = [
        *jobs.failed_cells(connection, setup.id),
        *jobs.answered_cells(connection, setup.id, setup.version),
    ]
    barred = flags(done) | ~np.isin(fit.adsorbates, asked or fit.adsorbates)
    stable = p_stable(fit.adsorbates, fit.mean_ev, outcomes)
    return Situation(fit, stable, outcomes, flags(jobs.open_cells(connection, setup.id)), barred, of_interest)


def _row(one: Suggestion, situation: Situation, objective: Objective | None) -> tuple[object, ...]:
    fit, cell, surface = situation.fit, (one.site, one.adsorbate), SURFACES[SURFACE_OF_SITE[one.site]]
    label = SITE_LABELS[surface.structure][one.site - FIRST_SITE[surface.id]]
    numbers = (round(float(array[cell]), 3) for array in (fit.mean_ev, fit.sd_ev, situation.p_stable))
    return (
        surface.name,
        label,
        fit.adsorbates[one.adsorbate],
        *numbers,
        _reason(one, situation.outcomes, objective),
    )


def _reason(one: Suggestion, outcomes: Outcomes, objective: Objective | None) -> str:
    others = f"surfaces such as {SURFACES[one.informs].name}"
    if objective is None:
        return f"should remove {one.own_gain + one.gain_elsewhere:.2%} of all variance, here and on {others}"
    if one.is_zero_point:
        return f"every value is measured from {objective.measured_from}, which DFT has not settled"
    chance = next(words for least, words in _CHANCES if one.chance >= least)
    dft_ev = outcomes.lowest_ev[SURFACE_OF_SITE[one.site], one.adsorbate]
    why = (
        "no DFT result yet"
        if np.isnan(dft_ev)
        else f"this site may undercut its DFT result of {dft_ev:.2f} eV"
    )
    return f"{chance}; {why}" + (f"; says much about {others}" if one.gain_elsewhere > one.own_gain else "")
