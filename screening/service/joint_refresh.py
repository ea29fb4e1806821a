"""A turn at the joint model: fit, publish the predictions, and store the fit for other workers."""

import time
from contextlib import suppress
from dataclasses import dataclass

from screening.models import joint
from screening.models.joint import Evidence, Fit
from screening.models.limits import FEWEST_RESULTS
from screening.service import fits, left_out, shifts
from screening.service.minima import Stable, most_stable
from screening.service.turn import GaveWay, Turn
from screening.store import adsorbates, models, predictions, refreshes, setups
from screening.store.database import Connection

REMEMBERED_FITS = 2


@dataclass(frozen=True)
class _Versioned:
    version: int
    fit: Fit


class JointRefresher:
    """Remembers its last fits, whose factorisations make the next update quick."""

    def __init__(self) -> None:
        self._remembered: dict[int, _Versioned] = {}

    def __call__(self, turn: Turn) -> None:
        started = time.monotonic()
        with turn.reading() as connection:
            base_id = setups.by_id(connection, turn.setup_id).base_id
            evidence = fits.evidence(connection, turn.setup_id, turn.version)
            hyperparameters = fits.hyperparameters(connection, turn.setup_id)
            base = self._settled_fit(connection, base_id) if base_id else None
            previous = self._latest_fit(connection, turn.setup_id)

        results = evidence.counts
        if base is None and max(results.values(), default=0) < FEWEST_RESULTS:
            self._withdraw(turn, _lacking(results, covered=()))
            return
        try:
            fit = joint.fit(evidence, hyperparameters, previous, base, interrupted=turn.should_give_way)
        except joint.Interrupted:
            raise GaveWay from None
        self._remember(turn.setup_id, _Versioned(turn.version, fit))
        with turn.transaction() as connection:
            has_held = shifts.hold_late(connection, turn.setup_id, turn.version, fit)
        if has_held:
            raise GaveWay

        # Until the fit is stored it counts as unsettled, so a crash in between is made good.
        with turn.publishing(settled=False, remark=_lacking(results, fit.adsorbates)) as connection:
            stable = most_stable(connection, turn.setup_id, turn.version, evidence, fit)
            model_id = models.add(
                connection,
                setup_id=turn.setup_id,
                method=models.JOINT,
                setup_version=turn.version,
                result_count=len(evidence),
                base_id=base_id if base else None,
                settled=fit.settled,
                hyperparameters=hyperparameters.to_json(),
                errors=fit.errors,
                error_correlation=stable.correlation,
                seconds=time.monotonic() - started,
            )
            ids = adsorbates.ensure(connection, fit.adsorbates)
            columns = _columns(evidence, fit, stable)
            predictions.write(connection, model_id, [ids[name] for name in fit.adsorbates], columns)
        if fit.settled:
            with turn.transaction() as connection:
                models.store_fit(connection, turn.setup_id, turn.version, fit.to_bytes())
                left_out.keep(connection, model_id, fit)
                refreshes.mark_settled(connection, turn.state)

    def _withdraw(self, turn: Turn, remark: str | None) -> None:
        self._remembered.pop(turn.setup_id, None)
        with turn.publishing(remark=remark) as connection:
            models.withdraw(connection, turn.setup_id, models.JOINT)
            models.store_fit(connection, turn.setup_id, turn.version, None)

    def _latest_fit(self, connection: Connection, setup_id: int) -> Fit | None:
        """The best start for a fit: our own last one, unless another worker has got further."""
        own, stored = self._remembered.get(setup_id), models.stored_version(connection, setup_id)
        if own and own.version >= (stored or 0):
            return own.fit
        with suppress(ValueError):  # stored in another format, and only ever a head start
            return fits.stored_fit(connection, setup_id)
        return None

    def _settled_fit(self, connection: Connection, setup_id: int) -> Fit | None:
        own, stored = self._remembered.get(setup_id), models.stored_version(connection, setup_id)
        if own and own.version == stored and own.fit.settled:
            return own.fit
        fit = fits.stored_fit(connection, setup_id)
        if fit and stored and not own:
            self._remember(setup_id, _Versioned(stored, fit))
        return fit

    def _remember(self, setup_id: int, fit: _Versioned) -> None:
        self._remembered.pop(setup_id, None)
        self._remembered[setup_id] = fit
        self._remembered = dict(list(self._remembered.items())[-REMEMBERED_FITS:])


def _lacking(results: dict[str, int], covered: tuple[str, ...]) -> str | None:
    needs = [
        f"{name} needs {FEWEST_RESULTS - count} more"
        for name, count in results.items()
        if name not in covered
    ]
    return f"Too few results to predict: {', '.join(needs)}." if needs else None


def _columns(evidence: Evidence, fit: Fit, stable: Stable) -> predictions.Columns:
    minima = stable.minima
    return {
        "model_ev": fit.mean_ev,
        "model_sd_ev": fit.sd_ev,
        "dft_ev": evidence.by_site(fit.adsorbates),
        "dft_sd_ev": fit.noise_sd_ev,
        "p_stable": stable.p_stable,
        "lowest_site_id": minima.site,
        "lowest_is_dft": minima.is_dft,
        "lowest_ev": minima.energy_ev,
        "lowest_sd_ev": minima.sd_ev,
        "lowest_dft_ev": minima.dft_ev,
        "p_dft": minima.p_dft,
        "other_ev": minima.other_ev,
        "other_sd_ev": minima.other_sd_ev,
    }
