"""The service at size, on simulated results: up to every cell filled, and a million rows in 20 setups.

    python -m benchmarks.scale [cells] [setups]

cells: from submit to readable in SQL for a new setup, and for one result more, with the worker's peak memory.
setups: each has 25 noisy repeats of 2,000 cells. Two workers take the same queue, with one core each.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import screening
from benchmarks.data import SITES
from benchmarks.timing import peak_gb, seconds
from screening.catalog.adsorbates import STANDARD_ADSORBATES
from screening.client import Client
from screening.embedded.servers import Servers
from screening.settings import Settings
from tests.joint.helpers import simulated
from tests.processes import Workers

SETUPS, CELLS_PER_SETUP, REPEATS = 20, 2000, 25


def simulated_table(count: int, adsorbates: tuple[str, ...], seed: int = 0) -> pd.DataFrame:
    results = simulated(count, adsorbates, seed)
    places = SITES[results.site].to_frame(index=False)
    return places.assign(adsorbate=np.array(adsorbates)[results.adsorbate], energy_ev=results.energy_ev)


@contextmanager
def service(worker_count: int) -> Iterator[tuple[Client, list[int], list[Path]]]:
    """A client, and the process ids and logs of workers that fit predictions alone."""
    with tempfile.TemporaryDirectory(prefix="screening-") as folder:
        servers = Servers(Settings(Path(folder), Settings.from_environment().programs))
        servers.postgres.start()
        servers.start_broker()
        logs = [Path(folder, f"worker-{number}.log") for number in range(worker_count)]
        try:
            with ExitStack() as stack:
                pools = [
                    stack.enter_context(Workers(servers.postgres.url(), servers.redis.url, log))
                    for log in logs
                ]
                pids = [pool.start("--queue", "predictions").pid for pool in pools]
                yield stack.enter_context(screening.connect(servers.postgres.url())), pids, logs
        finally:
            servers.stop()


def cells() -> None:
    for count in (20_000, 45_000, 206_756):
        table = simulated_table(count, tuple(sorted(STANDARD_ADSORBATES)))
        with service(1) as (client, (worker,), _):
            whole = seconds(client.submit, table[1:], wait=True)
            client.wait(settled=True)
            one_more = seconds(client.submit, table[:1], wait=True)
            print(f"{count:,} results: {whole:.0f} s, one more {one_more:.1f} s, {peak_gb(worker):.2f} GB")


def setups() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    rng, tables = np.random.default_rng(0), []
    for number in range(SETUPS):
        table = pd.concat([simulated_table(CELLS_PER_SETUP, ("H",), number)] * REPEATS, ignore_index=True)
        tables.append(table.assign(energy_ev=table.energy_ev + rng.normal(0, 0.01, len(table))))
    with service(2) as (client, _, logs):
        started = time.perf_counter()
        for number, table in enumerate(tables):
            client.submit(table, setup=f"setup-{number}")
        stored = time.perf_counter() - started
        client.wait(settled=True)
        fitted = time.perf_counter() - started
        print(f"{sum(map(len, tables)):,} rows: stored after {stored:.0f} s, all fitted after {fitted:.0f} s")
        print("Fits by each worker:", [log.read_text().count("joint fit of version") for log in logs])
        for where in ("true", "setup = 'setup-7'", "surface = 'Pt3Ni'"):
            query = f"SELECT status, count(*) FROM results WHERE {where} GROUP BY 1"
            print(f"{seconds(client.sql, query):.2f} s: {query}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("cells", "setups"):
        {"cells": cells, "setups": setups}[name]()
