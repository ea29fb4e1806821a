"""Centres for every pair of the known metals, from whichever model validates best."""

from itertools import product

import numpy as np
import pandas as pd

from screening.models.dband import experiments, validation
from screening.models.joint.calibration import half_width
from screening.models.limits import FEWEST_RESULTS

_COLUMNS = ["kind", "host", "guest", "model", "predicted_ev", "sd_ev", "rmse_ev"]
_SPLITS = 8
_HOPELESS = 2  # times the best error so far: such a model leaves the race


def predict_all(centers: pd.DataFrame) -> pd.DataFrame:
    """For each kind that has enough centres. rmse_ev is the served model's error in validation."""
    centers = centers.sort_values(["kind", "host", "guest"], ignore_index=True)
    counts = centers["kind"].value_counts()
    metals = sorted({*centers["host"], *centers["guest"]})
    winners = _race(centers)
    parts = []
    for kind in counts.index[counts >= FEWEST_RESULTS]:
        asked = pd.DataFrame(product([kind], metals, metals), columns=["kind", "host", "guest"])
        if kind in winners:
            model = winners[kind]["model"].iloc[0]
            parts.append(_calibrated(validation.predict(model, centers, asked), winners[kind]))
        else:
            parts.append(validation.predict(validation.OUR_GP, centers, asked).assign(rmse_ev=np.nan))
    return pd.concat(parts, ignore_index=True)[_COLUMNS] if parts else pd.DataFrame(columns=_COLUMNS)


def _race(centers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The best model's predictions in validation, for each kind with enough centres to tell."""
    running = pd.DataFrame(product(centers["kind"].unique(), validation.MODELS), columns=["kind", "model"])
    parts = []
    for seed in range(_SPLITS):
        known, asked = experiments.usable_split(centers, experiments.TESTED[0], seed)
        if asked.empty:
            continue
        for model, kinds in running[running["kind"].isin(asked["kind"])].groupby("model")["kind"]:
            parts.append(validation.predict(str(model), known, asked[asked["kind"].isin(kinds)]))
        errors = validation.rmse(pd.concat(parts), ["kind", "model"]).reset_index()
        running = running[["kind", "model"]].merge(errors, how="left")
        best = running.groupby("kind")["rmse_ev"].transform("min")
        running = running[~(running["rmse_ev"] > _HOPELESS * best)]
    if not parts:
        return {}
    winners = running.dropna().sort_values("rmse_ev").drop_duplicates("kind")
    return {str(kind): made for kind, made in pd.concat(parts).merge(winners).groupby("kind")}


def _calibrated(served: pd.DataFrame, validated: pd.DataFrame) -> pd.DataFrame:
    """Our GP's deviations widen until they cover 90 % in validation. The others have only their RMSE."""
    rmse_ev = validated["rmse_ev"].iloc[0]
    if "sd_ev" not in served:
        return served.assign(sd_ev=rmse_ev, rmse_ev=rmse_ev)
    misses = (validated["predicted_ev"] - validated["center_ev"]).abs() / validated["sd_ev"]
    return served.assign(
        sd_ev=served["sd_ev"] * max(1, misses.quantile(0.9) / half_width(0.9)), rmse_ev=rmse_ev
    )
