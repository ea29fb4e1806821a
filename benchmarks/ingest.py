"""How long a large table takes to be read and stored, beside pandas.read_csv and a bare COPY.

    python -m benchmarks.ingest DATA_FOLDER [--rows 200000] [--setups 20]

The tables are simulated: the rows of mamun2019.csv repeated with noise, and the barest table there can be,
with four columns and every row a cell of its own. No worker runs.
"""

import argparse
import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import SITES
from benchmarks.timing import seconds
from screening.catalog.adsorbates import STANDARD_ADSORBATES
from screening.embedded.home import Home
from screening.embedded.postgres import Postgres
from screening.service.submit import submit
from screening.service.workspace import Workspace
from screening.settings import Settings
from screening.store import energies, setups

REPEATS = 5


@contextmanager
def database_without_worker(folder: Path) -> Iterator[Workspace]:
    settings = Settings.from_environment()
    server = Postgres(Home(folder), settings.programs)
    server.start()
    try:
        with Workspace(dataclasses.replace(settings, database_url=server.url())) as workspace:
            yield workspace
    finally:
        server.stop()


def write_simulated(published: pd.DataFrame, rows: int, path: Path) -> Path:
    table = published.iloc[np.arange(rows) % len(published)]
    noise = np.random.default_rng(0).normal(0, 0.02, rows)
    table.assign(energy_ev=(table.energy_ev + noise).round(6)).to_csv(path, index=False)
    return path


def write_barest(rows: int, path: Path) -> Path:
    cells = [(*site, adsorbate) for site in SITES for adsorbate in STANDARD_ADSORBATES]
    table = pd.DataFrame(cells, columns=["surface", "site", "adsorbate"])
    rng = np.random.default_rng(0)
    chosen = table.iloc[rng.permutation(max(rows, len(table)))[:rows] % len(table)]
    chosen.assign(energy_ev=rng.normal(0, 1, rows).round(6)).to_csv(path, index=False)
    return path


def read_and_copy(workspace: Workspace, path: Path) -> None:
    pd.read_csv(path)
    with workspace.transaction() as connection, path.open("rb") as file:
        connection.copy_in("COPY bare FROM STDIN (FORMAT csv, HEADER)", file)


def training_set(workspace: Workspace, name: str) -> None:
    with workspace.reading() as connection:
        setup = setups.get(connection, name)
        energies.usable(connection, setup.id, setup.version)


def one_table(workspace: Workspace, path: Path) -> None:
    names = pd.read_csv(path, nrows=0).columns
    columns = ", ".join(f"{name} {'float8' if name == 'energy_ev' else 'text'}" for name in names)
    with workspace.transaction() as connection:
        connection.execute(f"DROP TABLE IF EXISTS bare; CREATE TABLE bare ({columns})")
    rounds = [
        (
            seconds(partial(read_and_copy, workspace, path)),
            seconds(partial(submit, workspace, path, setup=f"{path.stem}-{number}")),
        )
        for number in range(REPEATS)
    ]
    bare, ours = np.median(rounds, axis=0)
    print(f"{path.stem}: submit {ours:.2f} s, read_csv and COPY {bare:.2f} s, ratio {ours / bare:.1f}")


def many_setups(workspace: Workspace, path: Path, count: int, published: Path) -> None:
    times = [seconds(partial(submit, workspace, path, setup=f"setup-{number}")) for number in range(count)]
    print(
        f"{count} setups: {sum(times):.1f} s in all, the first {times[0]:.2f} s, the last {times[-1]:.2f} s"
    )
    [name] = submit(workspace, published).setups
    reading = np.median([seconds(partial(training_set, workspace, name)) for _ in range(9)])
    result = partial(submit, workspace, surface="Pt", site="fcc", adsorbate="H", setup=name)
    adding = np.median([seconds(partial(result, energy_ev=-0.3 + number / 1000)) for number in range(9)])
    print(f"beside them, {name}: training set {reading * 1e3:.0f} ms, one more result {adding * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--setups", type=int, default=20, help="each gets a quarter of --rows")
    arguments = parser.parse_args()
    source = arguments.data / "mamun2019.csv"
    published = pd.read_csv(source)
    with tempfile.TemporaryDirectory() as name, database_without_worker(Path(name)) as workspace:
        one_table(workspace, write_simulated(published, arguments.rows, Path(name, "published.csv")))
        one_table(workspace, write_barest(arguments.rows, Path(name, "barest.csv")))
        share = write_simulated(published, arguments.rows // 4, Path(name, "share.csv"))
        many_setups(workspace, share, arguments.setups, source)


if __name__ == "__main__":
    main()
