"""Metal pairs cut into tiles of chemically similar pairs, each with few enough rows for dense algebra."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from screening.models.grid import Indices
from screening.models.joint.kernel import Kernel
from screening.models.joint.rows import Rows
from screening.models.joint.site_types import N_METALS

MOST_ROWS = 1400
MOST_ENTRIES = 100_000_000  # of all tiles' matrices together: 0.4 GB


class Tile(NamedTuple):
    metals: Indices  # its pairs, numbered as in Cells.metals
    rows: Indices


def tiles_of(rows: Rows) -> list[Tile]:
    """Every pair is in one tile. Cuts fall at fixed places, so a new result seldom changes the tiles."""
    cells = rows.kernel.cells
    load = np.bincount(cells.metals[rows.weights.indices], minlength=N_METALS**2)
    limit = min(MOST_ROWS, MOST_ENTRIES // max(1, rows.weights.nnz))
    pairs = np.array(list(cells.of_metals))
    places = np.sort(_places_of_metals(rows.kernel)[np.stack(np.divmod(pairs, N_METALS))], axis=0)

    def cut(members: Indices) -> Iterator[Indices]:
        if load[pairs[members]].sum() <= limit or len(members) == 1:
            yield pairs[members]
            return
        along = places[np.ptp(places[:, members], axis=1).argmax(), members]
        lower = along <= (along.min() + along.max()) // 2
        yield from cut(members[lower])
        yield from cut(members[~lower])

    metals_of_row = cells.metals[rows.cell]
    tiles = [Tile(some, np.flatnonzero(np.isin(metals_of_row, some))) for some in cut(np.arange(len(pairs)))]
    # The most work first, so that threads finish together.
    return sorted(tiles, key=lambda tile: -(len(tile.rows) ** 2) * len(tile.metals))


def _places_of_metals(kernel: Kernel) -> Indices:
    """Each metal's place in a line that keeps correlated metals together."""
    factors = np.concatenate([kernel.p, kernel.q])
    scale = np.sqrt(np.diagonal(factors, axis1=1, axis2=2))
    distance = 1 - (factors / scale[:, :, None] / scale[:, None]).mean(axis=0)
    tree = linkage(distance[np.triu_indices(N_METALS, 1)].clip(0), "average", optimal_ordering=True)
    return np.argsort(leaves_list(tree))
