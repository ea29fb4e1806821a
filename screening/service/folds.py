"""What every cross-validation shares: its folds, and hyperparameters that have not seen the test results."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from screening.errors import ScreeningError
from screening.models.joint import Evidence, Hyperparameters, tuning
from screening.models.joint.threads import usable_cores

Fold = TypeVar("Fold")
Result = TypeVar("Result")

FEWEST_TO_TUNE_AFRESH = 3000


def check_folds(folds: int, run_folds: int | None) -> None:
    if folds < 2 or (run_folds is not None and not 1 <= run_folds <= folds):
        raise ScreeningError(
            "Cross-validation needs at least two folds, and runs between one and all of them."
        )


def is_large_enough_to_retune(evidence: Evidence) -> bool:
    return int(evidence.is_exact.sum()) >= FEWEST_TO_TUNE_AFRESH


def blind_hyperparameters(retune: bool) -> Callable[[Evidence], Hyperparameters]:
    """Never the setup's own: `screening tune` showed those the test results."""
    return tuning.tune if retune else lambda _: Hyperparameters.shipped()


def each_fold(
    work: Callable[[Fold], Result], folds: Sequence[Fold], *, side_by_side: bool
) -> Iterator[Result]:
    """Tuning uses one core, so folds that tune are worth a process each."""
    if not side_by_side:
        return map(work, folds)
    from sklearn.utils.parallel import Parallel, delayed

    processes = Parallel(min(len(folds), usable_cores()), return_as="generator")
    results: Iterator[Result] = processes(map(delayed(work), folds))
    return results
