"""Commands for the published methods for adsorption energies."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from screening.cli.output import note, say, show
from screening.cli.shell import CsvOption, SetupOption, open_workspace

if TYPE_CHECKING:
    import pandas as pd

    from screening.service.comparison import Comparison, MethodExperiments

group = typer.Typer(
    name="methods", help="Scaling, the zoo and fingerprint GPs of Mamun et al. (2020).", no_args_is_help=True
)

_ROWS = {
    "common": "RMSE in eV on the held-out rows that every method can answer",
    "complete": "RMSE in eV on the held-out rows whose site has all eleven energies",
}


@group.command()
def properties(
    file: Annotated[
        Path | None, typer.Argument(help="A table with a column `element` and one for each property.")
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Keep the default ten beside the table's.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default ten.")] = False,
    setup: SetupOption = None,
    csv: CsvOption = False,
) -> None:
    """Show the element properties behind the fingerprints, or replace them with your own."""
    from screening.catalog.metals import METALS
    from screening.service.properties import fingerprint_properties

    with open_workspace() as workspace:
        name = workspace.setup(setup).name
        frame = fingerprint_properties(workspace, file, setup=name, add=add, reset=reset)
    show(frame, csv=csv, title=f"Fingerprint properties of {name}")
    if lacking := sorted(set(METALS) - set(frame.dropna()["element"])):
        note(f"The GPs will not answer for alloys of {', '.join(lacking)}, for want of a value.")


def print_comparison(comparison: "Comparison") -> None:
    scores = comparison.scores
    for rows, title in _ROWS.items():
        chosen = scores[scores["rows"] == rows]
        if len(chosen):
            counts = ", ".join(
                f"{name} {n}" for name, n in chosen.groupby("target", sort=False)["n"].max().items()
            )
            _section(_by_target(chosen, ["method"]), f"{title} ({counts})")
    answerable = scores[scores["rows"] == "answerable"].drop(columns="rows")
    _section(answerable, "Each method on all n rows that it can answer, and the joint model on those rows")


def print_experiments(experiments: "MethodExperiments") -> None:
    for frame, title in _summaries(experiments):
        if len(frame):
            _section(frame, title)


def _summaries(found: "MethodExperiments") -> Iterator[tuple["pd.DataFrame", str]]:
    yield found.scaling, "Scaling relations, in sample"
    envelope = found.zoo.loc[found.zoo["on_envelope"], ["target", "k", "descriptors", "n", "mbic", "rmse_ev"]]
    yield envelope.sort_values(["target", "k"]), "The envelope: the model of lowest mBIC for each k"
    errors = found.in_and_out.melt("target", ["in_sample_ev", "out_of_sample_ev"], "error", "rmse_ev")
    yield _by_target(errors, ["error"]), "Mean RMSE in eV of the zoo's models, each fitted on 100 points"
    yield _by_target(found.by_points, ["points", "method"]), "BMS and BMA: RMSE in eV by points per model"
    yield _by_target(found.varying_data, ["method"]), "Varying data, 80 to 20 points per model: RMSE in eV"
    curves = _by_target(found.learning_curves, ["method", "results"]).sort_values(["method", "results"])
    yield curves, "Learning curves: RMSE in eV by the number of the target's results"


def _by_target(frame: "pd.DataFrame", rows: list[str]) -> "pd.DataFrame":
    means = frame.groupby([*rows, "target"], sort=False)["rmse_ev"].mean()
    return means.unstack("target", sort=False).reset_index()


def _section(frame: "pd.DataFrame", title: str) -> None:
    say()
    show(frame, title=title)
