"""The published methods beside the joint model, on the ten folds of unseen cells of benchmarks.accuracy.

    python -m benchmarks.published DATA_FOLDER --keep FOLDER

A published method loses only the energies that it is asked for. The joint model loses the fold's results of
every adsorbate, in tuning too. Its predictions come from FOLDER if benchmarks.accuracy has kept them there;
otherwise they take most of an hour.
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks import accuracy
from benchmarks.data import ideal_results
from screening.catalog.elements import fingerprint_properties
from screening.models.joint import Evidence, validation
from screening.models.published import comparison
from screening.models.published.table import TARGETS, energy_table

FOLDS = 10


def published_answers(results: Evidence, number: int) -> pd.DataFrame:
    table, properties = energy_table(results), fingerprint_properties()
    held = results[validation.folds_of(results, FOLDS)[number].held["cells"]]
    return pd.concat(
        part
        for target in TARGETS
        for part in comparison.answers(table, target, held.of([target]).site, properties)
    )


def beside(published: pd.DataFrame, of_joint: pd.DataFrame, results: Evidence) -> pd.DataFrame:
    """The scores, given the joint model's folds."""
    cells = of_joint[of_joint["split"] == "cells"]
    cells = cells.assign(
        target=cells["adsorbate"], site_id=results.site[cells["result"]], method=comparison.JOINT
    )
    tested = published[["target", "site_id", "complete"]].drop_duplicates()
    return comparison.scores(pd.concat([tested.merge(cells)[published.columns], published]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, required=True)
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    results = ideal_results(options.data)
    of_joint = pd.concat(accuracy.one_fold(results, number, options.keep) for number in range(FOLDS))
    published = pd.concat(published_answers(results, number) for number in range(FOLDS))
    print(beside(published, of_joint, results).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
