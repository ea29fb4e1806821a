"""Gathers the commands of every module here: its `commands` go to the top level, its `group` under a name."""

import gc
import importlib
import pkgutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import screening.cli
from screening.cli.output import note, say
from screening.errors import ScreeningError

_SECTIONS = {
    "Results": "run submit inspect submissions flags retract restore accept move setup",
    "Screening": "rank suggest jobs objective prices report sql export snapshot",
    "Models": "wait refit evaluate tune methods dband",
    "Servers": "up down status url worker migrate backup",
}


class _SectionedHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                commands = [(name, self.commands[name]) for name in names.split() if name in self.commands]
                formatter.write_dl(
                    [(name.ljust(width), each.get_short_help_str(100)) for name, each in commands]
                )


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"alloy-screening {version('alloy-screening')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """DFT adsorption energies in, predictions for 2035 bimetallic surfaces out.

    Start with `screening run FILE`, or with `screening run` alone for a simulated example.
    """


def application(command: str | None = None) -> typer.Typer:
    """With the name of a command that has a module to itself, only that module is loaded."""
    # Plain help: Rich would double the time that it takes.
    app = typer.Typer(
        cls=_SectionedHelp,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    modules = [found.name for found in pkgutil.iter_modules(screening.cli.__path__)]
    is_known = any(command in names.split() for names in _SECTIONS.values())
    for name in [command] if is_known and command in modules else modules:
        module = importlib.import_module(f"screening.cli.{name}")
        for kind in ("commands", "group"):
            if commands := getattr(module, kind, None):
                app.add_typer(commands)
    return app


def main() -> None:
    # At the usual 700, searches for garbage take a fifth of the time that imports do. A daemon needs them.
    if sys.argv[1:2] != ["worker"]:
        gc.set_threshold(50_000)
    try:
        application(*sys.argv[1:2])(prog_name="screening")
    except ScreeningError as error:
        note(str(error))
        sys.exit(1)
    except OSError as error:
        note(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
        sys.exit(1)
