"""Keeps the published methods for adsorption energies up to date."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from screening.models.grid import Floats
from screening.models.limits import FEWEST_RESULTS
from screening.models.published import methods, zoo, zoo_experiments
from screening.models.published.table import TARGETS, column, energy_table, known_sites
from screening.service import fits
from screening.service.properties import properties_of
from screening.service.turn import Turn
from screening.store import models, published
from screening.store.database import Connection

ZOO = "zoo"


class Inputs(NamedTuple):
    table: Floats  # (sites, adsorbates)
    properties: pd.DataFrame  # by element


@dataclass(frozen=True)
class _Refit:
    method: str
    adsorbate: str
    digest: str
    outcome: methods.Answer | pd.DataFrame  # predictions, or the zoo's models
    seconds: float


def read_inputs(connection: Connection, setup_id: int, version: int) -> Inputs:
    table = energy_table(fits.evidence(connection, setup_id, version))
    return Inputs(table, properties_of(connection, setup_id))


def refresh_published(turn: Turn) -> None:
    """Refit each method for the adsorbates whose inputs have changed, and publish all that at once."""
    with turn.reading() as connection:
        inputs = read_inputs(connection, turn.setup_id, turn.version)
        stored = published.digests(connection, turn.setup_id)
    wanted = dict(_digests(inputs))
    refits = [_refit(inputs, *key, digest) for key, digest in wanted.items() if stored.get(key) != digest]
    stale = [key for key, digest in stored.items() if wanted.get(key) != digest]
    if not refits and not stale:
        return
    with turn.publishing() as connection:
        for key in stale:
            published.remove_fit(connection, turn.setup_id, *key)
        for refit in refits:
            _store(connection, turn.setup_id, inputs, refit)
        changed = {method for method, _ in stale} | {refit.method for refit in refits}
        for method in sorted(changed - {ZOO}):
            _list_among_models(connection, turn, method, sum(r.seconds for r in refits if r.method == method))
    published.vacuum(connection)


def _digests(inputs: Inputs) -> Iterator[tuple[tuple[str, str], str]]:
    """Every fit that the results call for, with a digest of all that it depends on."""
    table, properties = inputs
    properties_text = properties.to_csv().encode()
    for method in (ZOO, *methods.METHODS):
        for adsorbate in TARGETS if method == ZOO else methods.adsorbates_of(method):
            if len(known_sites(table, adsorbate)) < FEWEST_RESULTS:
                continue
            digest = hashlib.sha256(models.code_version().encode())
            if method == ZOO:
                arrays = list(zoo.rows_of(table, adsorbate))
            else:
                arrays = [column(table, name) for name in methods.inputs_of(method, adsorbate)]
                digest.update(properties_text if methods.METHODS[method].learns_rest else b"")
            digest.update(np.concatenate(arrays, axis=None).tobytes())
            yield (method, adsorbate), digest.hexdigest()


def _refit(inputs: Inputs, method: str, adsorbate: str, digest: str) -> _Refit:
    started = time.monotonic()
    outcome = (
        zoo_experiments.models(inputs.table, adsorbate)
        if method == ZOO
        else methods.predict(method, inputs.table, adsorbate, inputs.properties, methods.ALL_SITES)
    )
    return _Refit(method, adsorbate, digest, outcome, time.monotonic() - started)


def _store(connection: Connection, setup_id: int, inputs: Inputs, refit: _Refit) -> None:
    outcome = refit.outcome
    fit_id = published.add_fit(
        connection,
        setup_id,
        refit.method,
        refit.adsorbate,
        digest=refit.digest,
        result_count=len(known_sites(inputs.table, refit.adsorbate)),
        parameters=outcome.parameters if isinstance(outcome, methods.Answer) else {},
    )
    if isinstance(outcome, methods.Answer):
        published.add_predictions(connection, fit_id, outcome.mean_ev, outcome.sd_ev)
    else:
        published.add_zoo(connection, fit_id, outcome)


def _list_among_models(connection: Connection, turn: Turn, method: str, seconds: float) -> None:
    answering = published.answering_fits(connection, turn.setup_id, method)
    if not answering:
        models.withdraw(connection, turn.setup_id, method)
        return
    models.add(
        connection,
        setup_id=turn.setup_id,
        method=method,
        setup_version=turn.version,
        result_count=sum(fit.result_count for fit in answering),
        hyperparameters={fit.adsorbate: fit.parameters for fit in answering},
        errors={"median_sd_ev": {fit.adsorbate: round(fit.median_sd_ev, 4) for fit in answering}},
        seconds=seconds,
    )
