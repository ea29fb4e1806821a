"""Monte Carlo cross-validation. Centres are frames of kind, host, guest and center_ev."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from screening.models.dband import gp, regressors

OUR_GP = "strain_gp"
MODELS = (*regressors.REGRESSORS, OUR_GP)
FEWER_DESCRIPTORS = (6, 4)

Split = tuple[pd.DataFrame, pd.DataFrame]


def split(centers: pd.DataFrame, tested: float, seed: int) -> Split:
    """Random training and test parts. The two kinds of a pair correlate, so a pair leaves both at once."""
    pair = centers.groupby(["host", "guest"]).ngroup().to_numpy()
    pairs = len(np.unique(pair))
    held = np.isin(pair, np.random.default_rng(seed).permutation(pairs)[: max(1, round(tested * pairs))])
    return centers[~held], centers[held]


def predict(model: str, known: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """`asked` with predicted_ev; our GP adds sd_ev."""
    if model == OUR_GP:
        mean_ev, sd_ev = gp.predict(known, asked)
        return asked.assign(model=model, predicted_ev=mean_ev, sd_ev=sd_ev)
    parts = (
        _answer(regressors.tune(model, train), test).assign(model=model)
        for train, test in _by_kind(known, asked)
    )
    return pd.concat(parts)


def boosting_by_descriptors(
    known: pd.DataFrame, asked: pd.DataFrame, order: Mapping[str, Sequence[str]] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gradient boosting's predictions from all descriptors and from the first few, and its importances.

    The first few are those of `order` for each kind, or else the most important in the training rows.
    """
    predictions, importances = [], []
    for train, test in _by_kind(known, asked):
        kind = train["kind"].iloc[0]
        full = regressors.tune(regressors.BOOSTING, train)
        shares = full.importances()
        ranked = order[kind] if order else list(shares.index)
        fewer = (regressors.tune(regressors.BOOSTING, train, ranked[:count]) for count in FEWER_DESCRIPTORS)
        predictions += [_answer(model, test) for model in (full, *fewer)]
        importances.append(
            pd.DataFrame({"kind": kind, "descriptor": shares.index, "importance": shares.array})
        )
    return pd.concat(predictions).assign(model=regressors.BOOSTING), pd.concat(importances)


def rmse(predictions: pd.DataFrame, by: Sequence[str]) -> "pd.Series[float]":
    squared = predictions.assign(rmse_ev=(predictions["predicted_ev"] - predictions["center_ev"]) ** 2)
    return squared.groupby(list(by), dropna=False, sort=False)["rmse_ev"].mean() ** 0.5


def _by_kind(known: pd.DataFrame, asked: pd.DataFrame) -> Iterator[Split]:
    for kind, test in asked.groupby("kind"):
        yield known[known["kind"] == kind], test


def _answer(model: regressors.Tuned, asked: pd.DataFrame) -> pd.DataFrame:
    return asked.assign(descriptors=len(model.columns), predicted_ev=model.predict(asked))
