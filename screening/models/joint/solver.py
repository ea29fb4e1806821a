"""Preconditioned conjugate gradients for the coefficients (K + noise)⁻¹ y."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import DTypeLike

from screening.models.grid import Floats
from screening.models.joint.rows import Rows
from screening.models.joint.sketch import Checkpoint, Sketch

_SOLVED = 1e-3  # of rᵀ M⁻¹ r, whose root is about the largest error left in a mean, in standard deviations
_STILL_EV = 0.001
_STEPS = 3000
_PASSES = 4
_ROUNDED_STEPS = 25  # in float32, before the residual is made anew; else rounding piles up in it


class NotConverged(ArithmeticError):
    pass


def solve(sketch: Sketch, start: Floats, checkpoint: Checkpoint) -> tuple[Floats, Floats]:
    """Coefficients (rows,) and the means (cells,) that they give.

    Steps run in float32, so passes, each from a residual in float64, go on until one changes nothing.
    """
    rows, coefficients = sketch.rows, start
    means = rows.at_cells(coefficients)
    for _ in range(_PASSES):
        residual = rows.target_ev - rows.weights @ means - rows.noise_ev2 * coefficients
        coefficients = coefficients + _until_still(sketch, residual, checkpoint)
        means, before = rows.at_cells(coefficients), means
        if np.abs(means - before).max() < 2 * _STILL_EV:
            return coefficients, means
    raise NotConverged(f"the solver did not converge on {len(rows):,} results")


def approach(sketch: Sketch, residual: Floats, steps: int, checkpoint: Checkpoint) -> Floats:
    """(K + noise)⁻¹ residual, as near as so many steps come."""
    *_, solution = islice(_solutions(sketch, residual, checkpoint), steps + 1)
    return solution


def _until_still(sketch: Sketch, residual: Floats, checkpoint: Checkpoint) -> Floats:
    """Stops once the last quarter of the steps has moved no mean."""
    earlier, next_look = np.zeros_like(residual), 12
    for step, solution in enumerate(_solutions(sketch, residual, checkpoint)):
        if step > _STEPS:
            raise NotConverged(f"the solver did not converge in {_STEPS} steps")
        if step == next_look:
            if np.abs(sketch.rows.at_cells((solution - earlier).astype(np.float32))).max() < _STILL_EV:
                break
            earlier, next_look = solution, step + max(10, step // 3)
    return solution


def _solutions(sketch: Sketch, target: Floats, checkpoint: Checkpoint) -> Iterator[Floats]:
    """Zero, and then a better one after each step."""
    rows, residual, solution = sketch.rows, target, np.zeros_like(target)
    direction, size_before = np.zeros_like(target), 1.0
    for step in count(1):
        yield solution
        checkpoint()
        smoothed = sketch.solve(residual)
        if abs(size := float(residual @ smoothed)) <= _SOLVED:
            return
        direction = smoothed + size / size_before * direction
        image = _covariance_times(rows, direction, np.float32)
        length = size / (direction @ image)
        solution, residual, size_before = solution + length * direction, residual - length * image, size
        if step % _ROUNDED_STEPS == 0:
            residual = target - _covariance_times(rows, solution, np.float64)


def _covariance_times(rows: Rows, values: Floats, dtype: DTypeLike) -> Floats:
    smooth = rows.from_grid @ rows.kernel.times(rows.to_grid(values).astype(dtype))
    return np.asarray(smooth + rows.noise_ev2 * values)
