"""Posterior variances, without noise: exact within a tile, and from draws for what tiles share."""

from typing import NamedTuple

import numpy as np

from screening.models.grid import Floats, Indices
from screening.models.joint import triangular
from screening.models.joint.pooling import pooled_scale
from screening.models.joint.site_types import N_METALS
from screening.models.joint.sketch import Block, Checkpoint, Sketch
from screening.models.joint.solver import approach
from screening.models.joint.threads import each

_FEATURE_DRAWS = 96
_CHECK_DRAWS = 6
_CHECK_STEPS = 20
_SIZES = 12
_ENTRIES_AT_ONCE = 5_000_000
_FLOOR_EV2 = 1e-6


class Variances(NamedTuple):
    of_cells: Floats
    of_rows_left_out: Floats


def variances(sketch: Sketch, checkpoint: Checkpoint) -> Variances:
    rows, spectrum, rng = sketch.rows, sketch.spectrum, np.random.default_rng(0)
    draws = np.linalg.cholesky(sketch.sigma) @ rng.standard_normal((spectrum.size, _FEATURE_DRAWS))
    draws /= np.sqrt(_FEATURE_DRAWS)
    of_cells, of_rows = rows.kernel.variance - spectrum.variance, np.empty(len(rows))

    def fill(block: Block) -> None:
        members, whitener = block.tile.rows, block.whitener.astype(float)
        drawn = triangular.times(whitener, block.features @ draws)
        size = len(block.tile.metals) * rows.kernel.cells.n_roles * (len(members) + _FEATURE_DRAWS)
        for pairs in np.array_split(
            block.tile.metals, min(1 + size // _ENTRIES_AT_ONCE, len(block.tile.metals))
        ):
            checkpoint()
            cells, explained = _explained(sketch, block, pairs)
            shared = spectrum.combined_at(draws.T, cells) - drawn.T.astype(np.float32) @ explained
            of_cells[cells] += _squares(shared) - _squares(explained)
        precision = _squares(whitener)
        of_rows[members] = (
            1 / precision - rows.noise_ev2[members] + _squares(drawn.T @ whitener) / precision**2
        )

    list(each(fill, sketch.blocks))
    found = Variances(of_cells.clip(_FLOOR_EV2), of_rows.clip(_FLOOR_EV2))
    return _corrected(found, sketch, checkpoint) if spectrum.size else found


def lowered(variance: Floats, sketch: Sketch, known: int) -> Floats:
    """The cells' variances after the rows from `known` on, which lower them on their own metal pairs."""
    kernel, variance = sketch.rows.kernel, variance.copy()
    changed = kernel.cells.metals[sketch.rows.cell[known:]]

    def lower(block: Block) -> None:
        if len(pairs := np.intersect1d(changed, block.tile.metals)):
            cells, explained = _explained(sketch, block, pairs)
            after = (kernel.variance[cells] - sketch.spectrum.variance[cells] - _squares(explained)).clip(
                _FLOOR_EV2
            )
            variance[cells] *= after / (after + _squares(explained[block.tile.rows >= known]))

    list(each(lower, sketch.blocks))
    return variance


def _explained(sketch: Sketch, block: Block, pairs: Indices) -> tuple[Indices, Floats]:
    """These pairs' cells, and E (rows, cells): given Φ's weights, a row takes E² from the variance."""
    kernel, (used, weights) = sketch.rows.kernel, sketch.rows.subset(block.tile.rows)
    cells = np.concatenate([kernel.cells.of_metals[metals] for metals in pairs])
    covariance = weights.astype(np.float32) @ kernel.between(used, cells, np.float32)
    if sketch.spectrum.size:
        covariance -= sketch.spectrum.combined_at(block.features, cells)
    return cells, triangular.times(block.whitener, covariance)


def _corrected(found: Variances, sketch: Sketch, checkpoint: Checkpoint) -> Variances:
    """Tiles hide rows from each other, so they overstate variances. Draws from the model say how much."""
    rows, cells = sketch.rows, sketch.rows.kernel.cells

    def squares_in_draw(seed: int) -> tuple[Floats, Floats]:
        rng = np.random.default_rng([seed, 1])
        truth = cells.from_grid @ rows.kernel.draw(rng)
        observed = rows.weights @ truth + rng.normal(0, np.sqrt(rows.noise_ev2))
        coefficients = approach(sketch, observed, _CHECK_STEPS, checkpoint)
        return (truth - rows.at_cells(coefficients.astype(np.float32))) ** 2, coefficients**2

    draws = zip(*each(squares_in_draw, range(_CHECK_DRAWS)), strict=True)
    squared_error, precision = (np.mean(squares, axis=0) for squares in draws)
    # A typical noise keeps the few cells with next to no variance from ruling their groups.
    noise, groupings = np.median(rows.noise_ev2), _alike(found.of_cells, sketch)
    noisy = found.of_cells + noise
    of_cells = noisy * pooled_scale((squared_error + noise) / noisy, groupings) - noise
    left_out = found.of_rows_left_out + rows.noise_ev2
    left_out /= pooled_scale(precision * left_out, [(labels[rows.cell], half) for labels, half in groupings])
    return Variances(
        of_cells.clip(found.of_cells / 10, found.of_cells),
        (left_out - rows.noise_ev2).clip(found.of_rows_left_out / 10),
    )


def _alike(variance: Floats, sketch: Sketch) -> list[tuple[Indices, float]]:
    """Groupings of the cells whose variance the tiles overstate by about as much."""
    cells, tile = sketch.rows.kernel.cells, np.zeros(N_METALS**2, np.intp)
    for number, block in enumerate(sketch.blocks):
        tile[block.tile.metals] = number
    left_to_tiles = sketch.rows.kernel.variance - sketch.spectrum.variance

    def by_size(values: Floats) -> Indices:
        return np.searchsorted(np.quantile(values, np.arange(1, _SIZES) / _SIZES), values)

    return [
        (by_size(left_to_tiles / variance), 20),
        (by_size(left_to_tiles), 20),
        (tile[cells.metals] * cells.n_adsorbates + cells.adsorbate, 20),
        (cells.metals, 80),
        (np.minimum(cells.role, cells.mirrored[cells.role]), 10),
        *((labels, 80) for labels in cells.metal_and_role),
    ]


def _squares(matrix: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", matrix, matrix))
