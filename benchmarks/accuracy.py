"""The joint model's accuracy on mamun2019.csv, beside gradient boosting on the same rows.

    python -m benchmarks.accuracy DATA_FOLDER [folds] [boosting] [few] [metals] [dense] [--keep FOLDER]

folds: ten folds of unseen cells and unseen metal pairs, as `screening evaluate` makes them.
boosting: the first three of them, beside gradient boosting.
few: from 100 and 500 results of one adsorbate.
metals: for metals that no result has.
dense: the solver beside a dense solve of the whole table, which takes 5 GB.
Nothing is tuned on a row that it is tested on. It all takes 40 minutes of CPU; --keep stores the folds'
hyperparameters and predictions, so that a second run need not make them again.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.data import ideal_results, scikit_learn_gp, site_features
from screening.catalog.metals import METALS
from screening.models import joint
from screening.models.grid import METALS_OF_SURFACE, Floats
from screening.models.joint import Evidence, Hyperparameters, site_types, tuning, validation
from screening.models.joint.factors import METAL_DESCRIPTORS
from screening.service.folds import each_fold
from tests.joint.helpers import against_dense_solve

UNSEEN_METALS = ("V", "Co", "Zn", "Rh", "Sn", "Hf")  # one from each family


def kept(path: Path, make: Callable[[], str]) -> Path:
    if not path.exists():
        path.write_text(make())
    return path


def tuned(path: Path, training: Evidence) -> Hyperparameters:
    return Hyperparameters.from_json(kept(path, lambda: tuning.tune(training).to_json()).read_text())


def boosted(training: Evidence, tested: Evidence) -> Floats:
    """3,000 trees on all adsorbates at once. Larger trees, and absolute error as the loss, did worse."""
    share = (site_types.FROM_ALLOY_TYPES @ site_types.ALLOY_DESCRIPTORS)[site_types.TYPE_OF_SITE, :2]
    p_leads = (share @ [4, 1] >= 2.5)[:, None]
    p, q = METAL_DESCRIPTORS[site_types.P_OF_SITE], METAL_DESCRIPTORS[site_types.Q_OF_SITE]
    first, second = np.where(p_leads, p, q), np.where(p_leads, q, p)
    by_site = np.c_[site_features(), first, second, first - second, np.where(p_leads, share, 1 - share)]

    def inputs(results: Evidence) -> Floats:
        return np.c_[results.adsorbate, by_site[results.site]]

    model = HistGradientBoostingRegressor(
        max_iter=3000,
        learning_rate=0.04,
        min_samples_leaf=5,
        max_features=0.25,
        categorical_features=[0],
        early_stopping=False,
        random_state=0,
    )
    return model.fit(inputs(training), training.energy_ev).predict(inputs(tested))


def one_fold(results: Evidence, number: int, keep: Path) -> pd.DataFrame:
    fold = validation.folds_of(results, 10)[number]

    def predict() -> str:
        tuned_on = partial(tuned, keep / f"fold{number}.json")
        return validation.held_out_predictions(results, tuned_on, fold).to_csv(index=False)

    return pd.read_csv(kept(keep / f"joint{number}.csv", predict))


def folds(results: Evidence, keep: Path) -> None:
    found = pd.concat(
        each_fold(partial(one_fold, results, keep=keep), range(10), side_by_side=True), ignore_index=True
    )
    print(validation.scores(found).round(3).to_string(index=False))
    error = (found.predicted_ev - found.energy_ev).abs()
    print("MAE", error.groupby(found.split).mean().round(4).to_dict())
    for level, width in ((50, 0.674), (99, 2.576)):
        print(
            f"Inside a normal {level} % interval",
            (error <= width * found.sd_ev).groupby(found.split).mean().round(3).to_dict(),
        )
    by_size = found.assign(mae_ev=error, within_90=error <= 1.645 * found.sd_ev)
    fifth = (
        found.groupby("split").sd_ev.transform(lambda sd: pd.qcut(sd, 5, labels=False)).rename("fifth by sd")
    )
    print(by_size.groupby(["split", fifth])[["sd_ev", "mae_ev", "within_90"]].mean().round(3))


def boosting(results: Evidence, keep: Path) -> None:
    parts = []
    for number, fold in enumerate(validation.folds_of(results, 10)[:3]):
        energies = [boosted(results[~held], results[held]) for held in fold.held.values()]
        parts.append(one_fold(results, number, keep).assign(boosted_ev=np.concatenate(energies)))
    found = pd.concat(parts).set_index("split")
    errors = found[["predicted_ev", "boosted_ev"]].sub(found.energy_ev.to_numpy(), axis=0).abs()
    print("MAE on three folds", errors.groupby("split").mean().round(4), sep="\n")


def few(results: Evidence, keep: Path) -> None:
    fold, features, rows = validation.folds_of(results, 10)[0], site_features(), []
    hyperparameters = tuned(keep / "fold0.json", results[fold.untouched])
    for name in ("H", "O"):
        pool, tested = results[fold.untouched].of([name]), results[~fold.untouched].of([name])
        for count, seed in ((count, seed) for count in (100, 500) for seed in range(5)):
            known = pool[np.random.default_rng(seed).permutation(len(pool))[:count]]
            ours = validation.predictions_for(tested, joint.fit(known, hyperparameters)).predicted_ev
            theirs = (
                scikit_learn_gp(tuned=True)
                .fit(features[known.site], known.energy_ev)
                .predict(features[tested.site])
            )
            rows.append(
                (name, count, *(np.abs(energy - tested.energy_ev).mean() for energy in (ours, theirs)))
            )
    table = pd.DataFrame(rows, columns=["adsorbate", "results", "joint_mae_ev", "scikit_learn_mae_ev"])
    print(table.groupby(["adsorbate", "results"]).mean().round(3))


def metals(results: Evidence, keep: Path) -> None:
    unseen = np.isin(METALS_OF_SURFACE, [METALS.index(name) for name in UNSEEN_METALS]).sum(axis=1)[
        results.surface
    ]
    training, tested = results[unseen == 0], results[unseen == 1]
    found = validation.predictions_for(tested, joint.fit(training, tuned(keep / "metals.json", training)))
    print(validation.scores(found.assign(split="metals")).head(1).round(3).to_string(index=False))
    print(f"Gradient boosting, MAE {np.abs(boosted(training, tested) - tested.energy_ev).mean():.3f}")


def dense(results: Evidence, _: Path) -> None:
    largest_ev, sd_ratios = against_dense_solve(results)
    within = np.mean(np.abs(sd_ratios - 1) < 0.15)
    print(f"Means within {largest_ev * 1e3:.1f} meV; deviations within 15 % in {within:.1%} of cells")


def main() -> None:
    parts = {part.__name__: part for part in (folds, boosting, few, metals, dense)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            parts[name](ideal_results(options.data), options.keep or Path(scratch))


if __name__ == "__main__":
    main()
