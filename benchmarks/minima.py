"""How well a surface's lowest energy is predicted, with p_stable and as the plain minimum over its sites.

    python -m benchmarks.minima DATA_FOLDER [--keep FOLDER] [--run-folds N]

The ten folds of unseen metal pairs are those of benchmarks.accuracy, and --keep may name the same folder. The
fit, its hyperparameters and the stability prior never see a fold's pairs. From nothing, a fold takes minutes.
--ship measures nothing: it learns the prior from the whole table and writes it into the package.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import tuned
from benchmarks.data import read_results
from screening.models import joint
from screening.models.grid import FIRST_SITES, PAIR_OF_SURFACE, Floats
from screening.models.joint import Evidence, Fit, Hyperparameters, validation
from screening.models.joint.calibration import half_width
from screening.models.minima import lowest
from screening.models.outcomes import Outcomes
from screening.models.stability import p_stable, prior

ATOMS = ("C", "N", "O", "S")
FOLDS = 10


def outcomes_of(results: Evidence) -> Outcomes:
    return Outcomes.gather(results.adsorbates, [results])


def learned_prior(results: Evidence, fit: Fit) -> prior.Prior:
    columns = [fit.adsorbates.index(name) for name in results.adsorbates]
    return prior.learn(results.adsorbates, fit.mean_ev[:, columns], outcomes_of(results))


def figures(fit: Fit, stability: prior.Prior, known: Outcomes, truth_ev: Floats) -> dict[str, Floats]:
    """Each is (surfaces, adsorbates), and its mean is the figure."""
    minima = lowest(fit.mean_ev, fit.sd_ev, p_stable(fit.adsorbates, fit.mean_ev, known, stability), known)
    uncomputed_ev = np.minimum.reduceat(np.where(known.held, np.inf, fit.mean_ev), FIRST_SITES)
    error, plain = minima.energy_ev - truth_ev, np.fmin(uncomputed_ev, known.lowest_ev) - truth_ev
    return {
        "mae_ev": np.abs(error),
        "bias_ev": error,
        "within_90": np.abs(error) <= half_width(0.9) * minima.sd_ev,
        "plain_mae_ev": np.abs(plain),
        "plain_bias_ev": plain,
    }


def one_fold(results: Evidence, number: int, keep: Path) -> Iterator[pd.DataFrame]:
    ideal = results[results.sites > 0]
    fold, path = validation.folds_of(ideal, FOLDS)[number], keep / f"pairs{number}.fit"
    if not path.exists():
        hyperparameters = tuned(keep / f"fold{number}.json", ideal[fold.untouched])
        path.write_bytes(joint.fit(ideal[~fold.held["pairs"]], hyperparameters).to_bytes())
    fit = Fit.from_bytes(path.read_bytes())
    unseen = np.isin(PAIR_OF_SURFACE, PAIR_OF_SURFACE[ideal.surface[fold.held["pairs"]]])
    stability = learned_prior(results[~unseen[results.surface]].of(["CH", "H", "NH"]), fit)

    truth_ev, cell = outcomes_of(results).lowest_ev, (results.surface, results.adsorbate)
    counts = np.zeros(truth_ev.shape)
    np.add.at(counts, cell, 1)
    hydrogen, atoms = (unseen[:, None] & np.isin(results.adsorbates, names) for names in ("H", ATOMS))
    from_nothing = figures(fit, stability, outcomes_of(results[:0]), truth_ev)
    from_weaker = figures(fit, stability, outcomes_of(results[results.energy_ev > truth_ev[cell]]), truth_ev)
    for case, tested, found in (
        ("H, 4 or more results", hydrogen & (counts >= 4), from_nothing),
        ("H, any result", hydrogen & (counts >= 1), from_nothing),
        ("C N O S, 3 or more results", atoms & (counts >= 3), from_nothing),
        ("the same, told of all but the lowest", atoms & (counts >= 3), from_weaker),
    ):
        yield pd.DataFrame({name: values[tested] for name, values in found.items()}).assign(case=case)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--run-folds", type=int, default=FOLDS, choices=range(1, FOLDS + 1))
    parser.add_argument("--ship", action="store_true")
    options = parser.parse_args()
    results = read_results(options.data / "mamun2019.csv")
    if options.ship:
        fit = joint.fit(results[results.sites > 0], Hyperparameters.shipped())
        prior.SHIPPED.write_text(learned_prior(results, fit).to_json())
        return
    with tempfile.TemporaryDirectory() as scratch:
        folds = [
            one_fold(results, number, options.keep or Path(scratch)) for number in range(options.run_folds)
        ]
        cases = pd.concat(part for fold in folds for part in fold).groupby("case", sort=False)
    print(cases.mean().round(4).assign(n=cases.size()).to_string())


if __name__ == "__main__":
    main()
