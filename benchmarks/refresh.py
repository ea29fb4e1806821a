"""From submit to readable in SQL, beside scikit-learn refitting one Gaussian process per adsorbate.

    python -m benchmarks.refresh DATA_FOLDER [--repeats 3]

The baseline has a fixed kernel, predicts mean and deviation on all sites, and stores nothing. The service
runs with real servers and its whole worker. New results are rows held back from mamun2019.csv. Times are
the median of the repeats, and movements their largest.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import screening
from benchmarks.data import ideal_results, scikit_learn_gp, site_features
from benchmarks.timing import peak_gb
from screening.client import Client

MEANS = "SELECT model_ev FROM predictions ORDER BY surface, site, adsorbate"


def baseline_seconds(data: Path) -> dict[str, float]:
    results, features, seconds = ideal_results(data), site_features(), {}
    for name in set(results.adsorbates) - {"H2O"}:
        own, started = results.of([name]), time.perf_counter()
        scikit_learn_gp(tuned=False).fit(features[own.site], own.energy_ev).predict(features, return_std=True)
        seconds[name] = time.perf_counter() - started
    return seconds


def seconds_until_readable(client: Client, rows: pd.DataFrame) -> float:
    started = time.perf_counter()
    client.submit(rows, wait=True)
    cell = rows.iloc[-1][["surface", "site", "adsorbate"]].to_dict()
    where = " AND ".join(f"{column} = %({column})s" for column in cell)
    assert client.sql(f"SELECT source FROM predictions WHERE {where}", **cell).source[0] == "dft"
    return time.perf_counter() - started


def updates(client: Client, batches: list[pd.DataFrame]) -> Iterator[tuple[float, float, float, float]]:
    """Seconds to readable and to settled; and how far the means then move: 99th percentile and largest."""
    for rows in batches:
        started = time.perf_counter()
        readable, quick = seconds_until_readable(client, rows), client.sql(MEANS).model_ev
        client.wait(settled=True)
        settled = time.perf_counter() - started
        yield readable, settled, *np.quantile((client.sql(MEANS).model_ev - quick).abs(), [0.99, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    baseline = baseline_seconds(options.data)
    everything = sum(baseline.values())
    print(f"scikit-learn: {everything:.1f} s for eleven adsorbates, {baseline['H']:.1f} s for H", flush=True)

    table = pd.read_csv(options.data / "mamun2019.csv").sample(frac=1, random_state=0)
    hollows = table[table.site.str.startswith("hollow|A") & (table.adsorbate != "H2O")]
    place = hollows.groupby("adsorbate").cumcount()
    singles = [hollows[(place == 100 + n) & (hollows.adsorbate == "H")] for n in range(options.repeats)]
    mixed = [hollows[place // 2 == n] for n in range(options.repeats)]
    table = table.drop(pd.concat([*singles, *mixed]).index)
    with tempfile.TemporaryDirectory() as home, screening.connect(home=home) as client:
        client.up()
        try:
            time.sleep(10)  # a worker that is still importing is not what is measured
            whole = seconds_until_readable(client, pd.concat([table.drop(hollows.index[-1]), hollows[-1:]]))
            print(f"whole file: {whole:.1f} s, {everything / whole:.2f} times sooner", flush=True)
            for name, batches, against in (("one H", singles, baseline["H"]), ("22", mixed, everything)):
                measured = np.array(list(updates(client, batches)))
                readable, settled = np.median(measured[:, :2], axis=0)
                most, largest = measured[:, 2:].max(axis=0)
                print(f"{name}: {readable:.2f} s, {against / readable:.1f} times sooner")
                print(
                    f"  settled after {settled:.0f} s; means moved {most:.4f} eV (99 %), {largest:.4f} (all)",
                    flush=True,
                )
            workers = [
                p
                for p in psutil.process_iter(["environ"])
                if (p.info["environ"] or {}).get("SCREENING_HOME") == home
            ]
            print(
                "peak memory of each process in GB:", sorted(round(peak_gb(p.pid), 2) for p in workers)[::-1]
            )
        finally:
            client.down()


if __name__ == "__main__":
    main()
