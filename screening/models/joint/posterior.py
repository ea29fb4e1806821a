"""A prior conditioned on results: settled in full, or updated quickly by a few more."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from screening.models.grid import Floats
from screening.models.joint import calibration, solver, variance, weighing
from screening.models.joint.evidence import Evidence
from screening.models.joint.hyperparameters import Prior
from screening.models.joint.rows import Rows
from screening.models.joint.sketch import Checkpoint, Sketch

_QUICK_STEPS = 6


@dataclass(frozen=True)
class Posterior:
    prior: Prior
    evidence: Evidence
    rows: Rows  # one for each result, in the same order
    coefficients: Floats  # (rows,)
    left_out_error_ev: Floats  # (rows that were there when it last settled,)
    left_out_sd_ev: Floats
    mean_ev: Floats  # (cells,)
    variance_ev2: Floats  # (cells,), before noise and calibration
    scale: Floats  # (cells,), on variance and noise alike
    sketch: Sketch | None = field(default=None, repr=False)  # too large to store, and rebuilt when wanted

    @classmethod
    def settle(
        cls,
        prior: Prior,
        evidence: Evidence,
        previous: "Posterior | None",
        robust: bool,
        checkpoint: Checkpoint,
    ) -> "Posterior":
        """A function of prior and evidence alone: `previous` only shortens the way there."""
        rows = weighing.weighed(_as_rows(prior, evidence), prior.mean_ev, robust, checkpoint)
        sketch = Sketch.of(rows, checkpoint)
        coefficients, means = solver.solve(sketch, _warm_start(evidence, previous), checkpoint)
        of_cells, left_out = variance.variances(sketch, checkpoint)
        error = coefficients * (left_out + rows.noise_ev2)
        sd, scale = np.sqrt(left_out + rows.weights @ prior.noise_ev2), np.ones_like(means)
        if robust:
            scale, row_scale = calibration.variance_scales(
                prior.kernel.cells, np.sqrt(of_cells + prior.noise_ev2), rows.cell, error, sd
            )
            sd *= np.sqrt(row_scale)
        return cls(
            prior, evidence, rows, coefficients, error, sd, prior.mean_ev + means, of_cells, scale, sketch
        )

    def has_settled_on(self, evidence: Evidence) -> bool:
        ours = self.evidence
        return (
            (ours.adsorbates, len(self.left_out_error_ev)) == (evidence.adsorbates, len(evidence))
            and np.array_equal(ours.keys, evidence.keys)
            and np.array_equal(ours.energy_ev, evidence.energy_ev)
        )

    def updated(self, new: Evidence) -> "Posterior":
        """With a few more results, leaving the weights and calibration of the earlier ones as they are."""
        if not len(new):
            return self
        prior, known, results = self.prior, len(self.rows), _as_rows(self.prior, new)
        weights, gap = weighing.lowest_as_sum(results.weights, self.mean_ev)
        error = new.energy_ev + gap - weights @ self.mean_ev
        noise = results.noise_ev2 + weighing.surprise_noise(
            error, weights @ self.variance_ev2 + results.noise_ev2
        )
        rows = Rows(
            prior.kernel,
            sparse.vstack([self.rows.weights, weights], format="csr"),
            np.r_[self.rows.target_ev, new.energy_ev + gap - weights @ prior.mean_ev],
            np.r_[self.rows.noise_ev2, noise],
        )
        sketch = (self.sketch or Sketch.of(self.rows, _carry_on)).extended(rows)
        change = solver.approach(sketch, np.r_[np.zeros(known), error], _QUICK_STEPS, _carry_on)
        return replace(
            self,
            evidence=self.evidence.followed_by(new),
            rows=rows,
            coefficients=np.r_[self.coefficients, np.zeros(len(new))] + change,
            mean_ev=self.mean_ev + rows.at_cells(change.astype(np.float32)),
            variance_ev2=variance.lowered(self.variance_ev2, sketch, known),
            sketch=sketch,
        )


def _as_rows(prior: Prior, evidence: Evidence) -> Rows:
    pattern = evidence.pattern()
    noise = pattern @ prior.noise_ev2 / np.diff(pattern.indptr)
    return Rows(prior.kernel, pattern, evidence.energy_ev, noise)


def _warm_start(evidence: Evidence, previous: Posterior | None) -> Floats:
    start = np.zeros(len(evidence))
    if previous and previous.evidence.adsorbates == evidence.adsorbates:
        _, ours, theirs = np.intersect1d(evidence.keys, previous.evidence.keys, return_indices=True)
        start[ours] = previous.coefficients[theirs]
    return start


def _carry_on() -> None:
    pass
