"""Cross-validation that holds out only the target's energy, and scores that compare like with like."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from screening.catalog.sites import N_SITES
from screening.models import joint
from screening.models.grid import Floats, Indices
from screening.models.joint import Evidence, Hyperparameters
from screening.models.joint.calibration import half_width
from screening.models.published import methods, scaling
from screening.models.published.table import column, known_sites, without

JOINT = "joint"
LEARNING_METHODS = ("gp", "scaling_gp", "bms_gp")
LEARNING_SIZES = (25, 50, 100, 200, 400, 800, 1600)


def held_out_sites(table: Floats, target: str, fold: int, folds: int) -> Indices:
    """Each target has its own shuffle, so a site's other energies mostly fall in other folds."""
    return np.random.default_rng(list(target.encode())).permutation(known_sites(table, target))[fold::folds]


def answers(table: Floats, target: str, sites: Indices, properties: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Every published method's predictions for these sites, made without the target's energies there."""
    rest = without(table, target, sites)
    for method in methods.METHODS:
        yield _predictions(
            method, table, target, sites, methods.predict(method, rest, target, properties, sites)
        )


def joint_answers(
    table: Floats,
    held: dict[str, Indices],
    evidence: Evidence,
    tuned_on: Callable[[Evidence], Hyperparameters],
) -> Iterator[pd.DataFrame]:
    """The joint model's predictions for each target's held sites, tuned and fitted without any of them."""
    hidden = np.zeros((N_SITES, len(evidence.adsorbates)))
    for target, sites in held.items():
        hidden[sites, evidence.adsorbates.index(target)] = 1
    # A result on several sites, such as `fcc`, may be the very energy that is held out.
    training = evidence[evidence.pattern() @ hidden.ravel() == 0]
    fit = joint.fit(training, tuned_on(training), also=tuple(held))
    for target, sites in held.items():
        cells = sites, fit.adsorbates.index(target)
        yield _predictions(JOINT, table, target, sites, methods.Answer(fit.mean_ev[cells], fit.sd_ev[cells]))


def _predictions(
    method: str, table: Floats, target: str, sites: Indices, answer: methods.Answer
) -> pd.DataFrame:
    columns = {
        "target": target,
        "method": method,
        "site_id": sites,
        "complete": np.isfinite(table[sites]).all(axis=1),
        "energy_ev": column(table, target)[sites],
        "predicted_ev": answer.mean_ev,
        "sd_ev": answer.sd_ev,
    }
    return pd.DataFrame(columns).dropna()


def scores(made: pd.DataFrame) -> pd.DataFrame:
    """Each method's error, and the joint model's on the very same rows, for three choices of rows.

    `answerable`: all that the method can answer. `common`: those that every method with any answer can.
    `complete`: those whose site has all eleven energies, where the zoo is at its best.
    """
    cell = ["target", "site_id"]
    error = made["predicted_ev"] - made["energy_ev"]
    made = made.assign(squared=error**2, inside=error.abs() <= half_width(0.9) * made["sd_ev"])
    of_joint = made.loc[made["method"] == JOINT, [*cell, "squared"]]
    made = made.merge(of_joint, on=cell, how="left", suffixes=("", "_joint"))
    answering = made.groupby(cell)["method"].transform("size")
    common = answering == made.groupby("target")["method"].transform("nunique")
    choices = {"answerable": made, "common": made[common], "complete": made[made["complete"]]}
    table = (
        pd.concat(choices, names=["rows"])
        .groupby(["rows", "target", "method"], sort=False)
        .agg(
            n=("squared", "size"),
            rmse_ev=("squared", "mean"),
            joint_rmse_ev=("squared_joint", "mean"),
            within_90=("inside", "mean"),
        )
    )
    table[["rmse_ev", "joint_rmse_ev"]] **= 0.5
    return table.reset_index()


def learning_curves(
    table: Floats, target: str, properties: pd.DataFrame, runs: int, most_results: int
) -> pd.DataFrame:
    """Error against the number of the target's results, on sites that every method can answer."""
    atom_ev = column(table, scaling.central_atom(target))
    energy_ev, known = column(table, target), known_sites(table, target)
    usable = known[np.isfinite(atom_ev[known])]
    rows = []
    for run in range(runs):
        test, pool = np.split(np.random.default_rng(run).permutation(usable), [len(usable) // 5])
        if len(pool) < LEARNING_SIZES[0]:
            break
        for size in sorted({min(size, len(pool), most_results) for size in LEARNING_SIZES}):
            rest = without(table, target, np.setdiff1d(known, pool[:size]))
            for method in LEARNING_METHODS:
                errors = methods.predict(method, rest, target, properties, test).mean_ev - energy_ev[test]
                if np.isfinite(errors).any():
                    rows.append((method, size, run, float(np.sqrt(np.nanmean(errors**2)))))
    return pd.DataFrame(rows, columns=["method", "results", "run", "rmse_ev"])
