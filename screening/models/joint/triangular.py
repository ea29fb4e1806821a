"""Algebra with lower triangular matrices, by NumPy's products: SciPy's routines for it hold the GIL."""

from collections.abc import Iterator

import numpy as np

from screening.models.grid import Floats

_BAND = 128
_CACHED_ENTRIES = 200_000


def whitener_of(covariance: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the covariance."""
    whitener = np.linalg.cholesky(covariance)
    _invert(whitener)
    return whitener


def times(lower: Floats, other: Floats) -> Floats:
    result = np.empty_like(other)
    for start, end in _bands(len(lower)):
        np.matmul(lower[start:end, :end], other[:end], out=result[start:end])
    return result


def gram_times(lower: Floats, vector: Floats) -> Floats:
    """Lᵀ L times a vector, reading each band of L while it is in the cache."""
    result = np.zeros_like(vector)
    for start, end in _bands(len(lower), max(_BAND, _CACHED_ENTRIES // (len(lower) + 1))):
        band = lower[start:end, :end]
        result[:end] += (band @ vector[:end]) @ band
    return result


def _bands(size: int, band: int = _BAND) -> Iterator[tuple[int, int]]:
    return ((start, min(start + band, size)) for start in range(0, size, band))


def _invert(lower: Floats) -> None:
    if len(lower) <= _BAND // 3:
        lower[:] = np.tril(np.linalg.inv(lower))
        return
    half = len(lower) // 2
    first, corner, last = lower[:half, :half], lower[half:, :half], lower[half:, half:]
    _invert(first)
    _invert(last)
    corner[:] = -times(last, corner @ first)
