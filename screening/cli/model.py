"""Commands for the joint model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from screening.cli.output import note, say, show
from screening.cli.shell import CsvOption, SetupOption, open_workspace
from screening.errors import ScreeningError

if TYPE_CHECKING:
    from screening.service.workspace import Workspace

commands = typer.Typer()


@commands.command()
def evaluate(
    setup: SetupOption = None,
    folds: Annotated[int, typer.Option(help="Folds for the joint model.")] = 10,
    run_folds: Annotated[int | None, typer.Option(metavar="N", help="Stop after N folds.")] = None,
    retune: Annotated[
        bool | None,
        typer.Option(
            help="Tune from scratch in each fold.  [default: from 3,000 results]", show_default=False
        ),
    ] = None,
    methods: Annotated[
        bool, typer.Option(help="Compare with the published methods, and run their experiments.")
    ] = True,
    csv: CsvOption = False,
) -> None:
    """Cross-validate the models on a setup's own results.

    On 20,000 results this takes 10 to 30 minutes on two cores; `--run-folds 1` gives a first look. With
    --csv, only the joint model's table is printed.
    """
    from screening.service import evaluate as service

    with open_workspace() as workspace:
        name = workspace.setup(setup).name
        with _counting("Fitting folds") as progress:
            found = service.evaluate(
                workspace, setup=name, folds=folds, run_folds=run_folds, retune=retune, on_progress=progress
            )
        show(found.scores, csv=csv, title=f"The joint model on unseen cells and unseen metal pairs of {name}")
        note(
            "Each fold was tuned from scratch, without its test results."
            if found.retuned
            else "The shipped hyperparameters were used: they have seen MamunHighT2019, and flatter it."
        )
        if methods and not csv:
            _compare(workspace, name, run_folds, found.retuned)


def _compare(workspace: "Workspace", setup: str, run_folds: int | None, retune: bool) -> None:
    from screening.cli.methods import print_comparison, print_experiments
    from screening.service import comparison

    note("Comparing with the published methods ...")
    try:
        found = comparison.compare_methods(
            workspace,
            setup=setup,
            run_folds=run_folds and min(run_folds, 5),
            retune=retune,
        )
    except ScreeningError as too_few:
        note(str(too_few))
        return
    print_comparison(found)
    print_experiments(comparison.method_experiments(workspace, setup=setup))


@commands.command()
def tune(
    setup: SetupOption = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Take N steps of the optimiser.")] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Ignore the shipped values.")] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write JSON, and leave the setup as it is.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the shipped values.")] = False,
) -> None:
    """Fit the joint model's hyperparameters to a setup's results."""
    from screening.models.joint.tuning import STEPS
    from screening.service import tune as service

    with open_workspace() as workspace:
        name = workspace.setup(setup).name
        if reset:
            service.untune(workspace, setup=name)
        else:
            with _counting("Tuning") as progress:
                count = STEPS if steps is None else steps
                service.tune(
                    workspace,
                    setup=name,
                    steps=count,
                    from_scratch=from_scratch,
                    save=save,
                    on_progress=progress,
                )
    if save and not reset:
        say(f"Wrote {save}.")
    else:
        whose = "the shipped" if reset else "its own"
        say(f"{name} now uses {whose} hyperparameters. `screening wait` returns once it is refitted.")


@contextmanager
def _counting(what: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        note(f"{what} ...")
    with Progress(console=console, transient=True, disable=not console.is_terminal) as display:
        task = display.add_task(what)
        yield lambda done, total: display.update(task, completed=done, total=total)
