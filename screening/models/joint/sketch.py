"""A nearby model that inverts exactly: the strongest eigenfunctions Φ, plus the rest within tiles.

It preconditions the solver and gives the variances. With one tile it is the model itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from screening.models.grid import Floats, Indices
from screening.models.joint import triangular
from screening.models.joint.rows import Rows
from screening.models.joint.spectrum import Spectrum
from screening.models.joint.threads import MOST_THREADS, each
from screening.models.joint.tiles import Tile, tiles_of

FEATURES = 1200

Checkpoint = Callable[[], None]  # raises if the work is no longer wanted


class Block(NamedTuple):
    """A tile's part of B, the covariance that Φ leaves. In float32, since every step reads all of it."""

    tile: Tile
    whitener: Floats  # W, lower triangular, with Wᵀ W = B⁻¹
    features: Floats  # Φ at its rows

    def grown(self, rows: Rows, spectrum: Spectrum, new: Indices) -> tuple["Block", Floats]:
        """With more rows, which leave W's earlier rows as they are; and W Φ for the new ones."""
        known, members = len(self.tile.rows), np.r_[self.tile.rows, new]
        (cells, weights), (new_cells, new_weights) = rows.subset(members), rows.subset(new)
        # Rounded once, so that B and Σ are made from the same numbers.
        stored = np.concatenate([self.features, new_weights @ spectrum.at(new_cells)], dtype=np.float32)
        features = stored.astype(float)
        border = (weights @ (new_weights @ rows.kernel.between(new_cells, cells)).T).T
        border -= features[known:] @ features.T
        shared = border[:, :known] @ self.whitener.T
        corner = triangular.whitener_of(border[:, known:] + np.diag(rows.noise_ev2[new]) - shared @ shared.T)
        from_known = shared @ self.whitener
        whitener = np.zeros((len(members), len(members)), np.float32)
        whitener[:known, :known], whitener[known:, known:] = self.whitener, corner
        whitener[known:, :known] = -corner @ from_known
        whitened = triangular.times(corner, features[known:] - from_known @ features[:known])
        return Block(Tile(self.tile.metals, members), whitener, stored), whitened


@dataclass(frozen=True)
class Sketch:
    """(B + Φ Φᵀ)⁻¹ = B⁻¹ − B⁻¹ Φ Σ Φᵀ B⁻¹, with Σ⁻¹ = I + Φᵀ B⁻¹ Φ."""

    rows: Rows
    spectrum: Spectrum
    blocks: list[Block]
    sigma: Floats

    @classmethod
    def of(cls, rows: Rows, checkpoint: Checkpoint) -> "Sketch":
        tiles = tiles_of(rows)
        spectrum = Spectrum(rows, FEATURES if len(tiles) > 1 else 0)

        def build(tile: Tile) -> tuple[Block, Floats | float]:
            checkpoint()
            empty = Block(Tile(tile.metals, tile.rows[:0]), np.zeros((0, 0)), np.zeros((0, spectrum.size)))
            if not len(tile.rows):
                return empty, 0.0
            block, whitened = empty.grown(rows, spectrum, tile.rows)
            return block, whitened.T @ whitened

        precision, blocks = np.eye(spectrum.size), []
        for block, information in each(build, tiles):
            blocks.append(block)
            precision += information
        return cls(rows, spectrum, blocks, linalg.inv(precision, assume_a="pos"))

    def extended(self, rows: Rows) -> "Sketch":
        """For our rows followed by a few more, each of which changes Σ by rank one."""
        new = np.arange(len(self.rows), len(rows))
        metals = rows.kernel.cells.metals[rows.cell[new]]

        def grow(block: Block) -> tuple[Block, Floats]:
            ours = new[np.isin(metals, block.tile.metals)]
            return block.grown(rows, self.spectrum, ours) if len(ours) else (block, block.features[:0])

        blocks, parts = zip(*each(grow, self.blocks), strict=True)
        added = np.concatenate(parts)
        gain = added @ self.sigma
        sigma = self.sigma - gain.T @ np.linalg.solve(np.eye(len(gain)) + gain @ added.T, gain)
        return Sketch(rows, self.spectrum, list(blocks), sigma)

    def solve(self, values: Floats) -> Floats:
        local = self._solve_blocks(values)
        weights = self.sigma @ self.spectrum.project(self.rows.to_grid(local))
        return local - self._solve_blocks(self.rows.from_grid @ self.spectrum.expand(weights))

    def _solve_blocks(self, values: Floats) -> Floats:
        solved, rounded = np.empty_like(values), values.astype(np.float32)

        def solve_share(first: int) -> None:
            for tile, whitener, _ in self.blocks[first::MOST_THREADS]:
                # Not `@`, which holds the GIL when the result is short.
                solved[tile.rows] = whitener.dot(rounded[tile.rows]).dot(whitener)

        # A task for each of hundreds of small blocks would cost more than their products do.
        list(each(solve_share, range(MOST_THREADS)))
        return solved
