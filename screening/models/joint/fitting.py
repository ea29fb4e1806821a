"""From evidence to a Fit, by the shortest way that the previous Fit allows."""

import hashlib
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from screening.models.joint.borrowing import Lender, borrowed_prior
from screening.models.joint.evidence import Evidence
from screening.models.joint.hyperparameters import Hyperparameters
from screening.models.joint.posterior import Posterior
from screening.models.joint.result import Fit
from screening.models.joint.threads import shared_cores
from screening.models.limits import FEWEST_RESULTS

MOST_UNSETTLED = 100  # results that quick updates may add before a fit must settle
FEWEST_FOR_QUICK = 300  # with fewer results, settling is quick itself


class Interrupted(Exception):
    """Newer results made this fit pointless."""


@shared_cores()
def fit(
    evidence: Evidence,
    hyperparameters: Hyperparameters,
    previous: Fit | None = None,
    base: Fit | None = None,
    interrupted: Callable[[], bool] = lambda: False,
    *,
    also: Iterable[str] = (),
    equal_weights: bool = False,
) -> Fit:
    """Covers the adsorbates that have enough results, those of the base, and those named in `also`.

    A few results more than `previous` has give a quick update, which is not `settled`; calling again with
    that as `previous` settles it. `equal_weights` turns off the heavy tails and the calibration.
    """
    enough = (name for name, count in evidence.counts.items() if count >= FEWEST_RESULTS)
    adsorbates = tuple(sorted({*enough, *also, *(base.adsorbates if base else ())}))
    evidence = evidence.of(adsorbates)
    lineage = _lineage(hyperparameters, base, equal_weights)
    if base and not len(evidence) and adsorbates == base.adsorbates:
        return replace(base, lineage="the base's own", settled=True)
    is_related = previous and (previous.lineage, previous.adsorbates) == (lineage, adsorbates)
    if previous and is_related and (reused := _carried_on(previous, evidence)):
        return reused

    asking = threading.Lock()

    def checkpoint() -> None:
        with asking:
            if interrupted():
                raise Interrupted

    parts: dict[str, Posterior] = {}
    earlier, robust = previous.parts if previous else {}, not equal_weights
    if tuned := [name for name in adsorbates if name in hyperparameters.adsorbates and not base]:
        own, results = earlier.get("own"), evidence.of(tuned)
        # These adsorbates learn nothing from those that borrow, whose results so leave them as they were.
        if not (own and previous and previous.lineage == lineage and own.has_settled_on(results)):
            own = Posterior.settle(hyperparameters.prior(tuned), results, own, robust, checkpoint)
        parts["own"] = own
    if rest := [name for name in adsorbates if name not in tuned]:
        source = base or Fit(dict(parts), lineage, settled=True)
        prior = borrowed_prior(
            evidence.of(rest), hyperparameters, Lender(source.adsorbates, source.mean_ev, source.sd_ev)
        )
        parts["borrowed"] = Posterior.settle(
            prior, evidence.of(rest), earlier.get("borrowed"), robust, checkpoint
        )
    return Fit(parts, lineage, settled=True)


def _carried_on(previous: Fit, evidence: Evidence) -> Fit | None:
    """`previous` with the results that it lacks, unless it is time to settle."""
    added, unsettled = {}, 0
    for role, part in previous.parts.items():
        now = evidence.of(part.prior.adsorbates)
        _, kept, known = np.intersect1d(now.keys, part.evidence.keys, assume_unique=True, return_indices=True)
        if len(known) < len(part.evidence) or (now.energy_ev[kept] != part.evidence.energy_ev[known]).any():
            return None
        added[role] = now[np.delete(np.arange(len(now)), kept)]
        unsettled += len(now) - len(part.left_out_error_ev)
    if not any(added.values()):
        return previous if previous.settled else None
    if unsettled > MOST_UNSETTLED or len(evidence) < FEWEST_FOR_QUICK:
        return None
    return Fit(
        {role: part.updated(added[role]) for role, part in previous.parts.items()},
        previous.lineage,
        settled=False,
    )


def _lineage(hyperparameters: Hyperparameters, base: Fit | None, equal_weights: bool) -> str:
    digest = hashlib.sha256(f"{equal_weights} {hyperparameters.to_json()}".encode())
    if base:
        digest.update(base.mean_ev.tobytes())
    return digest.hexdigest()
