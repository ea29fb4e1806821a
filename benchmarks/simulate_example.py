"""Writes examples/example.csv: energies simulated from a fit to mamun2019.csv, at cells that it lacks.

python -m benchmarks.simulate_example DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import SITES, read_results
from screening.models import joint
from screening.models.outcomes import Outcomes
from screening.models.stability import p_stable

COUNTS = {"H": 250, "N": 50, "O": 50, "OH": 50}

published = read_results(Path(sys.argv[1]) / "mamun2019.csv")
ideal, rng, parts = published[published.sites > 0], np.random.default_rng(0), []
fit = joint.fit(ideal, joint.Hyperparameters.shipped())
chance = p_stable(fit.adsorbates, fit.mean_ev, Outcomes.gather(fit.adsorbates, [published]))
chance[ideal.site, ideal.adsorbate] = 0
sites = SITES.to_frame(index=False)
for name, count in COUNTS.items():
    column = fit.adsorbates.index(name)
    # Sites that would hold it, and that the model knows well.
    weights = chance[:, column] / fit.sd_ev[:, column] ** 2
    chosen = np.sort(rng.choice(len(sites), count, replace=False, p=weights / weights.sum()))
    energy_ev = rng.normal(fit.mean_ev[chosen, column], fit.sd_ev[chosen, column]).round(3)
    parts.append(
        sites.iloc[chosen].assign(adsorbate=name, energy_ev=energy_ev, setup="example", origin="simulated")
    )
pd.concat(parts).to_csv(Path(__file__).parents[1] / "examples" / "example.csv", index=False)
