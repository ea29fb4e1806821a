"""How long the six zoos take, beside a loop over scikit-learn's LinearRegression.

    python -m benchmarks.zoo DATA_FOLDER [--targets CH CH2 ...] [--every 5]

Both start from the energies of mamun2019.csv in memory, on one thread, and their numbers must agree.
The loop fits every fifth model and its time is scaled to all 1,023; --every 1 takes some five minutes.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from benchmarks.data import ideal_results
from screening.models.grid import Floats
from screening.models.published import sums, zoo
from screening.models.published.table import TARGETS, energy_table

Rows = tuple[Floats, Floats, NDArray[np.bool_]]


def rows_by_model(table: Floats, target: str, every: int) -> Iterator[Rows]:
    """Each model's descriptors, energies and splits."""
    sites, x, y = zoo.rows_of(table, target)
    known, tested = np.isfinite(x), zoo.tested_sites()[:, sites]
    for uses in sums.USES[::every]:
        rows = known[:, uses].all(axis=1)
        yield x[np.ix_(rows, uses)], y[rows], tested[:, rows]


def our_mbic(table: Floats, target: str, every: int) -> Floats:
    mbic = zoo.fit(table, target).mbic[::every]
    return mbic - mbic.min()


def loop_mbic(table: Floats, target: str, every: int) -> Floats:
    mbic = []
    for x, y, _ in rows_by_model(table, target, every):
        variance = np.mean((LinearRegression().fit(x, y).predict(x) - y) ** 2)
        mbic.append(np.log(variance) + (x.shape[1] + 1) * np.log(len(y)) / len(y))
    return np.array(mbic) - min(mbic)


def our_rmse(table: Floats, target: str, every: int) -> Floats:
    return zoo.cross_validated_rmse(table, target)[::every]


def loop_rmse(table: Floats, target: str, every: int) -> Floats:
    rmse = []
    for x, y, splits in rows_by_model(table, target, every):
        errors = [LinearRegression().fit(x[~test], y[~test]).predict(x[test]) - y[test] for test in splits]
        rmse.append(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
    return np.array(rmse)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--every", type=int, default=5)
    options = parser.parse_args()
    table = energy_table(ideal_results(options.data))
    share = len(sums.USES[:: options.every]) / len(sums.USES)

    def timed(method: Callable[[Floats, str, int], Floats]) -> tuple[list[Floats], float]:
        start = time.process_time()
        return [
            method(table, target, options.every) for target in options.targets
        ], time.process_time() - start

    for name, ours, loop in (
        ("coefficients and mBIC", our_mbic, loop_mbic),
        ("cross-validated RMSE", our_rmse, loop_rmse),
    ):
        (found, seconds), (expected, loop_seconds) = timed(ours), timed(loop)
        np.testing.assert_allclose(found, expected, atol=1e-7)
        loop_seconds /= share
        print(f"{name}: {seconds:.3f} CPU s, loop {loop_seconds:.1f} s, ratio {loop_seconds / seconds:.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
