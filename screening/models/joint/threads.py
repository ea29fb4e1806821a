"""Spreads tiles and kernel terms over the cores.

Their matrices are too small for BLAS's own threads, which made a fit slower than one core did.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from screening.models.grid import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # each needs a few hundred MB

# The pool's own threads do not see it, so nested work stays where it is.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def usable_cores() -> int:
    """No more than BLAS would take, so OMP_NUM_THREADS still rules."""
    return int(min([MOST_THREADS, *(library["num_threads"] for library in _blas().info())]))


@contextmanager
def shared_cores() -> Iterator[None]:
    """Gives `each` the threads that BLAS would have had."""
    count = usable_cores()
    with _blas().limit(limits=1), ThreadPoolExecutor(count) as pool:
        token = _pool.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pool = _pool.get()
    return pool.map(function, items) if pool else map(function, items)


def product(tall: Floats, other: Floats) -> Floats:
    """`tall @ other`, by halves."""
    result, half = np.empty((len(tall), other.shape[1])), len(tall) // 2
    list(each(lambda part: np.matmul(tall[part], other, out=result[part]), (slice(half), slice(half, None))))
    return result


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
