"""How few calculations give a good shortlist for hydrogen evolution, replayed from the published table.

    python -m benchmarks.replay DATA_FOLDER [--seeds 3] [--strategies NAME ...]

Each run starts from an empty setup with one random batch. A site that the table lacks costs a calculation and
answers "moved". The score is the share of the 100 best-ranked surfaces whose lowest published H energy lies
within 0.1 eV of -0.24. Surfaces with no published H energy can be picked, but are not ranked.

"blind" has hyperparameters and a stability prior made without any H result. The shipped ones have seen
the very results that are replayed, so their figure is an upper bound.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning

from benchmarks.data import SITES, read_results, scikit_learn_gp, site_features
from benchmarks.ingest import database_without_worker
from benchmarks.minima import outcomes_of
from screening.catalog.surfaces import SURFACES
from screening.models import joint
from screening.models.joint import Evidence, Hyperparameters, tuning
from screening.models.stability import prior
from screening.service.rank import rank
from screening.service.refresh import catch_up
from screening.service.submit import submit
from screening.service.suggest import suggest
from screening.service.workspace import Workspace
from screening.store import models, setups

BATCH, SHORTLIST, SCORED_AFTER = 25, 100, (250, 500)
BLIND_TUNING_STEPS = 300
LOW_EV, HIGH_EV = -0.34, -0.14
STRATEGIES = ("suggest-blind", "random-blind", "scikit-learn", "suggest-shipped", "random-shipped")
_setup_numbers = count()


class Knowledge(NamedTuple):
    """What the model has before the first result."""

    hyperparameters: Hyperparameters
    stability: prior.Prior

    @classmethod
    def without_hydrogen(cls, results: Evidence) -> "Knowledge":
        others = results.of([name for name in results.adsorbates if name != "H"])
        hyperparameters = tuning.tune(others[others.sites > 0], steps=BLIND_TUNING_STEPS)
        fragments = others.of([name for name in others.adsorbates if name not in prior.STAND_INS])
        fit = joint.fit(fragments[fragments.sites > 0], hyperparameters)
        return cls(hyperparameters, prior.learn(fit.adsorbates, fit.mean_ev, outcomes_of(fragments)))


class Screening:
    """This program, through its public calls."""

    def __init__(self, workspace: Workspace, knowledge: Knowledge) -> None:
        self.workspace, self.knowledge, self.setup = workspace, knowledge, f"replay-{next(_setup_numbers)}"
        with workspace.transaction() as connection:
            setup_id = setups.ensure(connection, self.setup).id
            models.set_hyperparameters(connection, setup_id, knowledge.hyperparameters.to_json())

    def learn(self, answers: pd.Series) -> None:
        rows = answers.rename("energy_ev").reset_index()
        status = np.where(rows.energy_ev.isna(), "moved", "")
        submit(
            self.workspace, rows.assign(adsorbate="H", start_site=rows.site, status=status), setup=self.setup
        )

    def pick(self) -> pd.MultiIndex:
        with self._with_its_prior():
            return pd.MultiIndex.from_frame(
                suggest(self.workspace, setup=self.setup, count=BATCH)[SITES.names]
            )

    def ranked(self) -> pd.Index:
        with self._with_its_prior():
            catch_up(self.workspace)
        return pd.Index(rank(self.workspace, setup=self.setup).surface)

    def _with_its_prior(self) -> AbstractContextManager[object]:
        return mock.patch.object(prior.Prior, "shipped", lambda: self.knowledge.stability)


class TargetWindow:
    """A scikit-learn GP. It tries the lowest open site of the surfaces likeliest to lie in the window."""

    def __init__(self) -> None:
        self.features, self.answers = (
            pd.DataFrame(site_features(), SITES),
            pd.Series(index=SITES[:0], dtype=float),
        )

    def learn(self, answers: pd.Series) -> None:
        self.answers = pd.concat([self.answers, answers])
        known = self.answers.dropna()
        model = scikit_learn_gp(tuned=True)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(self.features.loc[known.index], known)
        mean, sd = model.predict(self.features, return_std=True)
        sites = pd.DataFrame({"energy_ev": mean, "sd_ev": sd}, index=SITES)
        sites.loc[self.answers.index] = np.c_[self.answers, np.full(len(self.answers), 1e-6)]
        lowest = sites.dropna().sort_values("energy_ev").groupby("surface").head(1)
        chance = np.diff(norm.cdf([[LOW_EV], [HIGH_EV]], lowest.energy_ev, lowest.sd_ev), axis=0)[0]
        self.best = lowest.index[np.argsort(-chance, kind="stable")]

    def pick(self) -> pd.MultiIndex:
        return self.best[~self.best.isin(self.answers.index)][:BATCH]

    def ranked(self) -> pd.Index:
        return self.best.get_level_values("surface")


def replay(
    learner: Screening | TargetWindow, hydrogen: Evidence, seed: int, at_random: bool
) -> Iterator[tuple[float, float]]:
    """At each scored size: the score, then the share of the calculations that moved."""
    ideal = hydrogen[hydrogen.sites > 0]
    published = pd.Series(ideal.energy_ev, index=SITES[ideal.site]).reindex(SITES)
    lowest_ev = pd.Series(outcomes_of(hydrogen).lowest_ev[:, 0], index=[s.name for s in SURFACES]).dropna()
    shuffled, moved = SITES[np.random.default_rng(seed).permutation(len(SITES))], 0
    for done in range(0, max(SCORED_AFTER), BATCH):
        answers = published[shuffled[done : done + BATCH] if at_random or not done else learner.pick()]
        learner.learn(answers)
        moved += answers.isna().sum()
        if done + BATCH in SCORED_AFTER:
            shortlist = lowest_ev.reindex(learner.ranked()).dropna()[:SHORTLIST]
            yield shortlist.between(LOW_EV, HIGH_EV).mean(), moved / (done + BATCH)


def report(strategy: str, runs: np.ndarray) -> None:
    for size, (scores, moved) in zip(SCORED_AFTER, runs.transpose(1, 2, 0), strict=True):
        score = f"{scores.mean():.2f} ({scores.min():.2f} to {scores.max():.2f})"
        print(f"{strategy} after {size}: {score}; {moved.mean():.0%} moved", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    arguments = parser.parse_args()
    results = read_results(arguments.data / "mamun2019.csv")
    knowledge = {"shipped": Knowledge(Hyperparameters.shipped(), prior.Prior.shipped())}
    if any(name.endswith("blind") for name in arguments.strategies):
        knowledge["blind"] = Knowledge.without_hydrogen(results)
    with tempfile.TemporaryDirectory() as folder, database_without_worker(Path(folder)) as workspace:
        for strategy in arguments.strategies:
            way, _, kind = strategy.partition("-")
            runs = []
            for seed in range(arguments.seeds):
                learner = Screening(workspace, knowledge[kind]) if kind in knowledge else TargetWindow()
                runs.append(list(replay(learner, results.of(["H"]), seed, at_random=way == "random")))
            report(strategy, np.array(runs))


if __name__ == "__main__":
    main()
