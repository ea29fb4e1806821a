"""Seconds for each command, Python call and view, on 500 results and on the whole published table.

    python -m benchmarks.commands DATA_FOLDER [RESULTS...] [--studies]

--studies times the commands that take minutes instead. Their Python calls take as long.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd

import screening
from benchmarks.timing import seconds
from screening.resources import EXAMPLES

SETUP = "mamun2019"
H_ON_PD = {"setup": SETUP, "surface": "Pd", "site": "top", "adsorbate": "H", "energy_ev": 0.1}

# Command lines, and calls that do the same.
READING = {
    "--help": None,
    "status": lambda client: client.status(),
    "url": lambda client: client.url(),
    "migrate": lambda client: client.migrate(),
    "wait": lambda client: client.wait(),
    "sql 'select count(*) from predictions'": lambda client: client.sql("select count(*) from predictions"),
    "sql 'select * from predictions' --csv": lambda client: client.sql("select * from predictions"),
    "inspect results.csv": lambda client: client.inspect("results.csv"),
    "submissions": lambda client: client.submissions(),
    "flags": lambda client: client.flags(),
    "setup list": lambda client: client.setup.list(),
    "objective define a H=0": lambda client: client.objective.define("b", "H=0"),
    "objective list": lambda client: client.objective.list(),
    "objective drop a": lambda client: client.objective.drop("b"),
    "prices set prices.csv": lambda client: client.prices.set("prices.csv"),
    "prices list": lambda client: client.prices.list(),
    "prices reset": lambda client: client.prices.reset(),
    "methods properties": lambda client: client.methods.properties(),
    "dband predictions": lambda client: client.dband.predictions(),
    "rank": lambda client: client.rank(),
    "suggest --count 50": lambda client: client.suggest(count=50),
    "jobs add --count 10 --objective her": lambda client: client.jobs.add(objective="her", count=10),
    "jobs claim": lambda client: client.jobs.claim(),
    "jobs write a": lambda client: client.jobs.write("b", again=True),
    "jobs list": lambda client: client.jobs.list(),
    "jobs fail 1": lambda client: client.jobs.fail(2, reason="timing"),
    "jobs release 1": lambda client: client.jobs.release(2),
    "snapshot create a": lambda client: client.snapshot.create("b"),
    "snapshot create kept": None,
    "snapshot list": lambda client: client.snapshot.list(),
    "snapshot diff a": lambda client: client.snapshot.diff("b"),
    "snapshot delete a --yes": lambda client: client.snapshot.delete("b"),
    "export a.csv": lambda client: client.export("b.csv"),
    "export a.parquet": lambda client: client.export("b.parquet"),
    "export a.txt": lambda client: client.export("b.txt"),
    "export a.extxyz --adsorbate H": lambda client: client.export("b.extxyz", adsorbates="H"),
    "report a.html --effort quick": lambda client: client.report("b.html", effort="quick"),
    "backup create a.zip": lambda client: client.backup.create("b.zip"),
}
# These set the worker going, which is then busy while the later ones are timed.
WRITING = {
    "refit": lambda client: (client.refit(), client.wait()),
    f"submit --setup {SETUP} --surface Pt --site top --adsorbate H --energy-ev -0.2": (
        lambda client: client.submit(**H_ON_PD)
    ),
    "retract 3 --reason timing": lambda client: client.retract(4, reason="timing"),
    "restore 3": lambda client: client.restore(4),
    "accept 1 --result": lambda client: client.accept(2, result=True),
    "move 3 --to other": lambda client: client.move(4, to="other"),
    f"setup base other --on {SETUP}": lambda client: client.setup.base("third", on=SETUP),
    "setup gases other H2=-6.77": lambda client: client.setup.gases("third", {"H2": -6.77}),
    "setup describe beef.toml": lambda client: client.setup.describe("beef.toml"),
    "down": None,
    "up": None,
}
STUDIES = (
    "tune --save tuned.json",
    "evaluate --no-methods --run-folds 2",
    "dband evaluate",
    "report standard.html",
)
VIEWS = """
    predictions surface_predictions results models freshness setups submissions flags jobs ranking()
    objectives metal_prices snapshots snapshot_predictions snapshot_surface_predictions snapshot_results
    method_predictions method_fits zoo scaling_relations dband_predictions
"""
QUERIES = {view: f"SELECT * FROM {view}" for view in VIEWS.split()} | {
    "one surface": "SELECT * FROM predictions WHERE surface = 'Pt3Ni'",
    "top 20 sites": "SELECT * FROM predictions WHERE adsorbate = 'H' ORDER BY abs(energy_ev + 0.24) LIMIT 20",
    "two adsorbates joined": """
        SELECT count(*) FROM predictions o JOIN predictions oh USING (setup, surface, site)
        WHERE o.adsorbate = 'O' AND oh.adsorbate = 'OH' AND oh.energy_ev < o.energy_ev
    """,
}


def command(line, home="home"):
    environment = os.environ | {"SCREENING_HOME": str(Path(home).resolve()), "SCREENING_DATABASE_URL": ""}
    arguments = [sys.executable, "-m", "screening", *shlex.split(line)]
    subprocess.run(arguments, env=environment, stdout=subprocess.DEVNULL, check=True)


def scan(client, query):
    """The server's time to make every row, without that of sending them."""
    plan = client.sql(f"EXPLAIN (ANALYZE, TIMING off, FORMAT json) {query}").iloc[0, 0][0]
    return (plan["Planning Time"] + plan["Execution Time"]) / 1000


def both_ways(client, operations):
    for line, call in operations.items():
        yield ("command", line), seconds(command, line)
        if call:
            yield ("Python", line), seconds(call, client)


def everyday(client):
    yield from both_ways(client, READING)
    yield from ((("SQL", name), scan(client, query)) for name, query in QUERIES.items())
    try:
        yield ("command", "backup load a.zip"), seconds(command, "backup load a.zip", "restored")
    finally:
        command("down", "restored")
    yield from both_ways(client, WRITING)


def studies(client):
    return both_ways(client, dict.fromkeys(STUDIES))


def measure(table, centers, timings):
    with tempfile.TemporaryDirectory(prefix="screening-") as folder, chdir(folder):
        table.to_csv("results.csv", index=False)
        Path("prices.csv").write_text("metal,usd_per_kg\nPt,31000\n")
        Path("beef.toml").write_text((EXAMPLES / "beef.toml").read_text())
        with screening.connect(home="home") as client:
            try:
                client.up()
                client.submit("results.csv", centers, setup=SETUP)
                client.wait(kinds=("joint", "dband", "published"), settled=True)
                return dict(timings(client))
            finally:
                client.down()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sizes", type=int, nargs="*")
    parser.add_argument("--studies", dest="timings", action="store_const", const=studies, default=everyday)
    options = parser.parse_args()
    table, centers = pd.read_csv(options.data / "mamun2019.csv"), options.data.resolve() / "dband/centers.csv"
    columns = {
        size: measure(table.sample(size, random_state=0), centers, options.timings)
        for size in options.sizes or (500, len(table))
    }
    print(pd.DataFrame(columns).unstack(0, sort=False).to_string(float_format="{:.2f}".format, na_rep=""))


if __name__ == "__main__":
    main()
