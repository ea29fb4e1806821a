"""Commands for d-band centres."""

from typing import Annotated

import typer

from screening.cli.output import note, say, show
from screening.cli.shell import CsvOption, SetupOption, open_workspace, wait_with_progress

group = typer.Typer(
    name="dband", help="d-band centres of a guest metal in or on a host.", no_args_is_help=True
)


@group.command()
def predictions(setup: SetupOption = None, csv: CsvOption = False) -> None:
    """The centre of every pair of the metals that occur in the submitted centres."""
    from screening.service.review import dband_predictions

    with open_workspace() as workspace:
        name = workspace.setup(setup).name
        wait_with_progress(workspace, [name], kinds=("dband",))
        frame = dband_predictions(workspace, setup=name)
    show(frame, csv=csv, title=f"d-band centres of {name}")
    if frame.empty:
        note("There are none yet. Submit a table of kind, host, guest and center_ev.")


@group.command()
def evaluate(
    setup: SetupOption = None,
    splits: Annotated[int, typer.Option(min=1, help="Random splits. The paper has 100.")] = 20,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this model; may be repeated.")
    ] = None,
    as_in_paper: Annotated[
        bool,
        typer.Option(
            "--as-in-paper", help="Add each shift to the host's centre, and take the paper's top descriptors."
        ),
    ] = False,
    processes: Annotated[
        int | None, typer.Option(min=1, help="Splits at a time.", show_default="all cores")
    ] = None,
    csv: CsvOption = False,
) -> None:
    """Compare eleven regressors and our GP by Monte Carlo cross-validation."""
    from screening.service.dband import dband_evaluate

    with open_workspace() as workspace:
        name = workspace.setup(setup).name
        note(f"Validating on {splits} splits of {name}; with all models each takes several seconds ...")
        found = dband_evaluate(
            workspace,
            setup=name,
            splits=splits,
            models=model or (),
            as_in_paper=as_in_paper,
            processes=processes or -1,
        )
    title = f"{name}: mean and spread of the RMSE, with each tested pair held out of both kinds"
    show(found.scores, csv=csv, title=title)
    if len(found.importances) and not csv:
        by_kind = found.importances.pivot(index="descriptor", columns="kind", values="importance")
        say()
        show(
            by_kind.sort_values(by_kind.columns[0], ascending=False).reset_index(),
            title="Importances in gradient boosting",
        )
