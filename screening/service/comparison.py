"""The published methods beside the joint model, and the paper's experiments, on a setup's own results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from screening.catalog.sites import SITE_LABELS
from screening.catalog.surfaces import SURFACES
from screening.errors import ScreeningError
from screening.models.grid import Floats
from screening.models.published import comparison, scaling, zoo_experiments
from screening.models.published.table import TARGETS, known_sites
from screening.service import fits
from screening.service.folds import blind_hyperparameters, check_folds, each_fold, is_large_enough_to_retune
from screening.service.published import read_inputs
from screening.service.workspace import Workspace
from screening.store.setups import Setup

FEWEST_TO_COMPARE = 10


@dataclass(frozen=True)
class Comparison:
    scores: pd.DataFrame  # rows, target, method, n, rmse_ev, joint_rmse_ev, within_90
    predictions: pd.DataFrame  # surface, site, target, method, complete, energy_ev, predicted_ev, sd_ev


@dataclass(frozen=True)
class MethodExperiments:
    """Every frame has a column `target`, and is empty where the results are too few."""

    scaling: pd.DataFrame
    scaling_points: pd.DataFrame
    zoo: pd.DataFrame
    in_and_out: pd.DataFrame
    by_points: pd.DataFrame
    varying_data: pd.DataFrame
    learning_curves: pd.DataFrame


def compare_methods(
    workspace: Workspace,
    *,
    setup: str | Setup | None = None,
    folds: int = 5,
    run_folds: int | None = None,
    retune: bool | None = None,
    with_joint: bool = True,
) -> Comparison:
    """Cross-validate every method on the same results of CH, CH2, CH3, OH, NH and SH.

    A published method loses only the energy that it is asked for. The joint model is fitted once a fold,
    without that fold of all six targets, which can only count against it. `run_folds` and `retune` are
    as in `evaluate`.
    """
    check_folds(folds, run_folds)
    chosen = workspace.setup(setup)
    with workspace.reading() as connection:
        table, properties = read_inputs(connection, chosen.id, chosen.version)
        evidence = fits.evidence(connection, chosen.id, chosen.version)
    targets = [name for name in TARGETS if len(known_sites(table, name)) >= FEWEST_TO_COMPARE]
    if not targets:
        raise ScreeningError(
            f"The published methods predict {', '.join(TARGETS)}. To compare them, {chosen.name} needs "
            f"{FEWEST_TO_COMPARE} results of one of these on exact sites."
        )
    if retune is None:
        retune = is_large_enough_to_retune(evidence)

    def predict(fold: int) -> pd.DataFrame:
        held = {target: comparison.held_out_sites(table, target, fold, folds) for target in targets}
        parts: list[pd.DataFrame] = []
        if with_joint:
            parts += comparison.joint_answers(table, held, evidence, blind_hyperparameters(retune))
        for target, sites in held.items():
            parts += comparison.answers(table, target, sites, properties)
        return pd.concat(parts)

    made = pd.concat(each_fold(predict, range(run_folds or folds), side_by_side=retune), ignore_index=True)
    return Comparison(comparison.scores(made), _named_sites(made))


def method_experiments(
    workspace: Workspace,
    *,
    setup: str | Setup | None = None,
    learning_runs: int = 2,
    most_results: int = 1600,
) -> MethodExperiments:
    """The experiments of Mamun et al. (2020).

    Most of the time goes to the learning curves: so many runs, each up to so many results.
    """
    chosen = workspace.setup(setup)
    with workspace.reading() as connection:
        table, properties = read_inputs(connection, chosen.id, chosen.version)

    def for_each_target(experiment: Callable[[Floats, str], pd.DataFrame]) -> pd.DataFrame:
        frames = {target: experiment(table, target) for target in TARGETS}
        filled = {target: frame for target, frame in frames.items() if len(frame)}
        frame = pd.concat(filled or frames, names=["target"]).reset_index(level=0).reset_index(drop=True)
        return (
            frame.assign(descriptors=frame["descriptors"].map("+".join)) if "descriptors" in frame else frame
        )

    curves = partial(
        comparison.learning_curves, properties=properties, runs=learning_runs, most_results=most_results
    )
    return MethodExperiments(
        scaling=for_each_target(scaling.summary),
        scaling_points=_named_sites(for_each_target(scaling.points)),
        zoo=for_each_target(zoo_experiments.models).dropna(subset="mbic"),
        in_and_out=for_each_target(zoo_experiments.in_and_out_of_sample),
        by_points=for_each_target(zoo_experiments.by_points),
        varying_data=for_each_target(zoo_experiments.varying_data),
        learning_curves=for_each_target(curves),
    )


def _named_sites(frame: pd.DataFrame) -> pd.DataFrame:
    names = [(s.name, label, label.partition("|")[0]) for s in SURFACES for label in SITE_LABELS[s.structure]]
    sites = pd.DataFrame(names, columns=["surface", "site", "site_kind"])
    return sites.iloc[frame["site_id"].to_numpy()].reset_index(drop=True).join(frame.drop(columns="site_id"))
