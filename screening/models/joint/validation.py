"""Cross-validation of the joint model, on unseen cells and on unseen metal pairs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from screening.models.grid import PAIR_OF_SURFACE, Floats
from screening.models.joint.calibration import half_width
from screening.models.joint.evidence import Evidence
from screening.models.joint.fitting import fit
from screening.models.joint.hyperparameters import Hyperparameters
from screening.models.joint.result import Fit
from screening.models.joint.weighing import lowest_as_sum

LEVELS = (50, 90, 99)


class Fold(NamedTuple):
    held: dict[str, NDArray[np.bool_]]  # the test results, for each kind of split

    @property
    def untouched(self) -> NDArray[np.bool_]:
        """The results that neither split tests, so that one tuning on them serves both."""
        return np.asarray(~np.any(list(self.held.values()), axis=0))


def folds_of(evidence: Evidence, count: int, seed: int = 0) -> list[Fold]:
    rng = np.random.default_rng(seed)
    pairs, pair = np.unique(PAIR_OF_SURFACE[evidence.surface], return_inverse=True)
    number = {"cells": rng.permutation(len(evidence)), "pairs": rng.permutation(len(pairs))[pair]}
    return [Fold({split: n % count == fold for split, n in number.items()}) for fold in range(count)]


def held_out_predictions(
    evidence: Evidence, tuned_on: Callable[[Evidence], Hyperparameters], fold: Fold, base: Fit | None = None
) -> pd.DataFrame:
    """The columns of `predictions_for`, with `split` and `result` (an index)."""
    hyperparameters = tuned_on(evidence[fold.untouched])
    return pd.concat(
        predictions_for(evidence[held], fit(evidence[~held], hyperparameters, base=base)).assign(
            split=split, result=np.flatnonzero(held)
        )
        for split, held in fold.held.items()
    )


def predictions_for(results: Evidence, fitted: Fit) -> pd.DataFrame:
    """adsorbate, energy_ev, predicted_ev and sd_ev, which are NaN for an adsorbate that the fit lacks."""

    def by_cell(values: Floats) -> Floats:
        return (
            pd.DataFrame(values, columns=fitted.adsorbates)
            .reindex(columns=results.adsorbates)
            .to_numpy()
            .ravel()
        )

    mean = by_cell(fitted.mean_ev)
    weights, gap = lowest_as_sum(results.pattern(), mean)
    return pd.DataFrame(
        {
            "adsorbate": np.array(results.adsorbates)[results.adsorbate],
            "energy_ev": results.energy_ev,
            "predicted_ev": weights @ mean - gap,
            "sd_ev": weights @ by_cell(fitted.sd_ev),
        }
    )


def scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """Errors and the share of results inside each interval, by split: for all adsorbates, then for each."""
    answered = predictions.dropna(subset="predicted_ev")
    error = (answered["predicted_ev"] - answered["energy_ev"]).abs()
    each = answered[["split", "adsorbate"]].assign(
        mae_ev=error,
        rmse_ev=error**2,
        **{f"within_{level}": error <= half_width(level / 100) * answered["sd_ev"] for level in LEVELS},
    )
    groups = pd.concat([each.assign(adsorbate="all"), each.sort_values("adsorbate")]).groupby(
        ["adsorbate", "split"], sort=False
    )
    table = groups.mean().pipe(lambda means: means.assign(rmse_ev=means["rmse_ev"] ** 0.5))
    table.insert(0, "n", groups.size())
    return table.swaplevel().reset_index().sort_values("split", kind="stable", ignore_index=True)
