"""d-band centres: keeping their predictions up to date, and comparing the models."""

import time
from collections.abc import Sequence

import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from screening.errors import ScreeningError
from screening.models.dband import experiments, serving, validation
from screening.models.limits import FEWEST_RESULTS
from screening.service.turn import Turn
from screening.service.workspace import Workspace
from screening.store import dband, energies, models
from screening.store.setups import Setup

METHOD = "dband"
_CELL = ["kind", "host", "guest"]


def refresh_dband(turn: Turn) -> None:
    started = time.monotonic()
    with turn.reading() as connection:
        live = energies.dband_centers(connection, turn.setup_id, turn.version)
        if set(live) == dband.fitted_centers(connection, turn.setup_id):
            return
    centers = _frame(live)
    served = serving.predict_all(centers)
    rows = served.merge(centers, on=_CELL, how="outer")
    columns = {"center_ev": "dft_ev", "predicted_ev": "model_ev", "sd_ev": "model_sd_ev"}
    with turn.publishing(remark=_lacking(centers)) as connection:
        dband.replace(connection, turn.setup_id, rows.rename(columns=columns))
        if served.empty:
            models.withdraw(connection, turn.setup_id, METHOD)
            return
        by_kind = served.groupby("kind").first()
        models.add(
            connection,
            setup_id=turn.setup_id,
            method=METHOD,
            setup_version=turn.version,
            result_count=len(centers),
            hyperparameters={"model": by_kind["model"].to_dict()},
            errors={"validation_rmse_ev": by_kind["rmse_ev"].dropna().round(4).to_dict()},
            seconds=time.monotonic() - started,
        )


def dband_evaluate(
    workspace: Workspace,
    *,
    setup: str | Setup | None = None,
    splits: int = 20,
    models: Sequence[str] = (),
    as_in_paper: bool = False,
    processes: int = 1,
) -> experiments.Experiments:
    """Compare the named models, or all twelve, over random splits of the setup's centres.

    `as_in_paper` adds each shift to the host's centre and takes the paper's six and four descriptors.
    """
    if unknown := sorted(set(models) - set(validation.MODELS)):
        raise ScreeningError(f"There is no model {unknown[0]}. Choose from {', '.join(validation.MODELS)}.")
    if splits < 1:
        raise ScreeningError("At least one split is needed.")
    chosen = workspace.setup(setup)
    with workspace.reading() as connection:
        centers = _frame(energies.dband_centers(connection, chosen.id, chosen.version))
    if as_in_paper:
        centers = experiments.in_paper_convention(centers)
    names = [name for name in validation.MODELS if name in models or not models]
    work = (delayed(experiments.trial)(centers, seed, names, as_in_paper) for seed in range(splits))
    trials = [part for trial in Parallel(processes)(work) for part in trial]
    if not trials:
        raise ScreeningError(
            f"{chosen.name} has {len(centers)} d-band centres to compare models on. About ten of one kind "
            "are needed: submit a table of kind, host, guest and center_ev."
        )
    return experiments.summarise(centers, trials)


def _frame(centers: list[energies.Center]) -> pd.DataFrame:
    return pd.DataFrame(centers, columns=[*_CELL, "center_ev"]).astype({"center_ev": float})


def _lacking(centers: pd.DataFrame) -> str | None:
    missing = FEWEST_RESULTS - centers["kind"].value_counts()
    needs = ", ".join(f"{kind} needs {count} more" for kind, count in missing.items() if count > 0)
    return f"Too few d-band centres to predict: {needs}." if needs else None
