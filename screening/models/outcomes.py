"""What DFT has shown on each surface: its lowest energy, and which sites held the adsorbate or lost it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from screening.catalog.surfaces import SURFACES
from screening.models.grid import SURFACE_OF_SITE, Floats, Indices
from screening.models.joint import Evidence
from screening.models.layout import Flags, sites_in

NO_SITE = -1


@dataclass(frozen=True)
class Outcomes:
    """Flags are (sites, adsorbates), the rest (surfaces, adsorbates)."""

    held: Flags  # a result sits on this very site
    covered: Flags  # a result is the lowest of some sites, this one among them
    left: Flags  # a run started here and ended elsewhere, and none ended here
    unlisted: Flags  # missing from an exhaustive table that has other results for the surface
    lowest_ev: Floats  # NaN where there is no result
    lowest_site: Indices  # NO_SITE if that result names no one ideal site

    @classmethod
    def gather(
        cls,
        adsorbates: tuple[str, ...],
        results: Sequence[Evidence],
        departures: Sequence[tuple[int, int, str]] = (),
        exhaustive: Sequence[Evidence] = (),
    ) -> Self:
        """Results on odd sites have the mask 0.

        A departure is a surface id, the mask of its starting site and an adsorbate.
        """
        shape = (len(SURFACES), len(adsorbates))
        found = _together(adsorbates, results)
        surface, sites, column, exact = found.surface, found.sites, found.adsorbate, found.is_exact
        held = _flags(shape, surface[exact], column[exact], sites[exact])
        covered = held if exact[sites > 0].all() else _flags(shape, surface, column, sites)

        # A start on "fcc" of an alloy does not say which of the two sites lost the adsorbate.
        starts = [
            (s, adsorbates.index(a), mask)
            for s, mask, a in departures
            if a in adsorbates and mask.bit_count() == 1
        ]
        left = _flags(shape, *np.array(starts, dtype=np.intp).reshape(-1, 3).T) & ~held

        listed, complete = np.zeros(shape, dtype=bool), _together(adsorbates, exhaustive)
        listed[complete.surface, complete.adsorbate] = True

        lowest_ev, lowest_site = np.full(shape, np.nan), np.full(shape, NO_SITE)
        np.fmin.at(lowest_ev, (surface, column), found.energy_ev)
        best = found[exact & (found.energy_ev == lowest_ev[surface, column])]
        np.maximum.at(lowest_site, (best.surface, best.adsorbate), best.site)
        return cls(held, covered, left, listed[SURFACE_OF_SITE] & ~covered & ~left, lowest_ev, lowest_site)


def _together(adsorbates: tuple[str, ...], parts: Sequence[Evidence]) -> Evidence:
    return reduce(Evidence.followed_by, (part.of(adsorbates) for part in (Evidence.empty(), *parts)))


def _flags(shape: tuple[int, int], surface: Indices, column: Indices, masks: Indices) -> Flags:
    union = np.zeros(shape, dtype=np.intp)
    np.bitwise_or.at(union, (surface, column), masks)
    return sites_in(union)
