"""Tells a batch that another functional or a bad reference has shifted from one that is only surprising.

Honest errors are not independent: results on one pair of metals share theirs, and so do results on one new
metal. So each pair gets one vote, and the more of the votes involve one metal, the further they must stray.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import sqrt
from statistics import median
from typing import NamedTuple

from screening.catalog.adsorbates import GAS_OF_ELEMENT, composition
from screening.catalog.surfaces import SURFACE_BY_NAME

FEWEST_PAIRS = 6
# With fewer results of an adsorbate a setup has no level of its own yet: the model's comes from its
# base or its prior, and new results are as likely to be right as the old ones.
FEWEST_OF_ADSORBATE = 20
# On metals that a setup has hardly met, predictions are extrapolations and can all err to one side.
FEWEST_OF_METAL = 5
EXTRAPOLATION_ALLOWANCE = 2.0
# Less than this is within DFT's own error, and would change no ranking.
SMALLEST_SHIFT_EV = 0.15


class Residual(NamedTuple):
    surface: str
    adsorbate: str
    error_ev: float
    """The result minus its prediction."""
    sd_ev: float


class Shift(NamedTuple):
    adsorbates: tuple[str, ...]
    results: int
    shift_ev: float
    excess: float
    """The shift as a multiple of the most that honest results explain."""


class Experience:
    """What a setup has seen, from the surface and adsorbate of each of its results."""

    def __init__(self, cells: Iterable[tuple[str, str]]) -> None:
        self._adsorbates: Counter[str] = Counter()
        self._metals: Counter[str] = Counter()
        for surface, adsorbate in cells:
            self._adsorbates[adsorbate] += 1
            self._metals.update(_metals(surface))

    def judge(self, residuals: Sequence[Residual]) -> Shift | None:
        return find_shift(
            [
                self._with_allowance(row)
                for row in residuals
                if self._adsorbates[row.adsorbate] >= FEWEST_OF_ADSORBATE
            ]
        )

    def _with_allowance(self, row: Residual) -> Residual:
        is_familiar = all(self._metals[metal] >= FEWEST_OF_METAL for metal in _metals(row.surface))
        return row if is_familiar else row._replace(sd_ev=row.sd_ev * EXTRAPOLATION_ALLOWANCE)


@cache
def _metals(name: str) -> frozenset[str]:
    surface = SURFACE_BY_NAME[name]
    return frozenset((surface.metal_a, surface.metal_b))


def find_shift(residuals: Sequence[Residual]) -> Shift | None:
    """The broadest group of the results that is shifted, if any is."""
    return next((shift for shift in shifts(residuals) if shift.excess > 1), None)


def shifts(residuals: Sequence[Residual]) -> Iterator[Shift]:
    """A functional can move everything or one adsorbate; a bad gas moves all that hold its element."""
    by_adsorbate = defaultdict(list)
    for residual in residuals:
        by_adsorbate[residual.adsorbate].append(residual)
    names = tuple(sorted(by_adsorbate))
    by_element = [tuple(name for name in names if element in composition(name)) for element in GAS_OF_ELEMENT]
    for group in dict.fromkeys([names, *by_element, *((name,) for name in names)]):
        if shift := _measure(group, [residual for name in group for residual in by_adsorbate[name]]):
            yield shift


def _measure(adsorbates: tuple[str, ...], residuals: Sequence[Residual]) -> Shift | None:
    scores = defaultdict(list)
    for name, _, error_ev, sd_ev in residuals:
        scores[_metals(name)].append(error_ev / sd_ev)
    if len(scores) < FEWEST_PAIRS:
        return None
    score = median(map(median, scores.values()))
    shared = max(Counter(metal for pair in scores for metal in pair).values()) / len(scores)
    explained = 1.0 + 1.5 * shared + 3.0 / sqrt(len(scores))
    shift_ev = median(residual.error_ev for residual in residuals)
    excess = min(abs(score) / explained, abs(shift_ev) / SMALLEST_SHIFT_EV)
    return Shift(adsorbates, len(residuals), shift_ev, excess)
