"""Algebra with lower triangular matrices, by NumPy's products: SciPy's routines for it hold the GIL."""

import numpy as np

from screening.models.grid import Floats

_BAND = 128


def whitener_of(covariance: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the covariance."""
    whitener = np.linalg.cholesky(covariance)
    _invert(whitener)
    return whitener


def times(lower: Floats, other: Floats) -> Floats:
    result = np.empty_like(other)
    for start in range(0, len(lower), _BAND):
        end = start + _BAND
        np.matmul(lower[start:end, :end], other[:end], out=result[start:end])
    return result


def _invert(lower: Floats) -> None:
    if len(lower) <= _BAND // 3:
        lower[:] = np.tril(np.linalg.inv(lower))
        return
    half = len(lower) // 2
    first, corner, last = lower[:half, :half], lower[half:, :half], lower[half:, half:]
    _invert(first)
    _invert(last)
    corner[:] = -times(last, corner @ first)
