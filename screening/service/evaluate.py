"""How well the joint model predicts a setup's own results when they are held out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from screening.catalog.names import site_name
from screening.catalog.surfaces import SURFACES
from screening.errors import ScreeningError
from screening.models.joint import Evidence, validation
from screening.models.limits import FEWEST_RESULTS
from screening.service import fits
from screening.service.folds import blind_hyperparameters, check_folds, each_fold, is_large_enough_to_retune
from screening.service.tune import check_tunable
from screening.service.workspace import Workspace


@dataclass(frozen=True)
class Evaluation:
    scores: pd.DataFrame  # split, adsorbate, n, mae_ev, rmse_ev, within_50, within_90, within_99
    predictions: pd.DataFrame  # split, surface, site, adsorbate, energy_ev, predicted_ev, sd_ev
    retuned: bool


def evaluate(
    workspace: Workspace,
    *,
    setup: str | None = None,
    folds: int = 10,
    run_folds: int | None = None,
    retune: bool | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Cross-validate on unseen cells and on unseen metal pairs. `run_folds` stops after so many folds.

    With `retune`, each fold tunes from scratch without its test results. Without, it takes the shipped
    hyperparameters, which have seen the published table. By default a setup that is large enough is retuned.
    """
    check_folds(folds, run_folds)
    chosen = workspace.setup(setup)
    with workspace.reading() as connection:
        evidence = fits.evidence(connection, chosen.id, chosen.version)
        base = fits.stored_fit(connection, chosen.base_id) if chosen.base_id else None
    fewest = max(folds, 2 * FEWEST_RESULTS)
    if max(evidence.counts.values(), default=0) < fewest:
        raise ScreeningError(
            f"To be evaluated in {folds} folds, {chosen.name} needs {fewest} results of one adsorbate."
        )
    if retune is None:
        retune = is_large_enough_to_retune(evidence)
    elif retune:
        check_tunable(evidence, chosen.name)

    wanted, parts = validation.folds_of(evidence, folds)[:run_folds], []
    predict = partial(validation.held_out_predictions, evidence, blind_hyperparameters(retune), base=base)
    on_progress(0, len(wanted))
    for part in each_fold(predict, wanted, side_by_side=retune):
        parts.append(part)
        on_progress(len(parts), len(wanted))
    predictions = _with_names(pd.concat(parts, ignore_index=True), evidence)
    return Evaluation(validation.scores(predictions), predictions, retune)


def _with_names(predictions: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    tested = evidence[predictions["result"].to_numpy()]
    surfaces = [SURFACES[index] for index in tested.surface]
    named = predictions.assign(
        surface=[surface.name for surface in surfaces],
        site=list(map(site_name, surfaces, tested.sites.tolist())),
    )
    return named[["split", "surface", "site", "adsorbate", "energy_ev", "predicted_ev", "sd_ev"]]
