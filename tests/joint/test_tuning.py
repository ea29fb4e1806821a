import io
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from screening.catalog.names import site_name
from screening.catalog.surfaces import SURFACES
from screening.errors import ScreeningError
from screening.models import joint
from screening.models.grid import PAIR_OF_SURFACE
from screening.models.joint import Hyperparameters, tuning, validation
from screening.service.folds import each_fold
from tests.joint.helpers import simulated, simulated_truth


def as_table(evidence):
    surfaces = [SURFACES[index] for index in evidence.surface]
    sites = list(map(site_name, surfaces, evidence.sites.tolist()))
    columns = {"surface": [s.name for s in surfaces], "site": sites, "energy_ev": evidence.energy_ev}
    return pd.DataFrame(columns | {"adsorbate": "H"})


def test_tuning_from_scratch_lowers_the_error_on_other_cells():
    evidence, truth = simulated(400), simulated_truth(("H",))
    before, after = (
        joint.fit(evidence, tuning.tune(evidence, steps=steps)).mean_ev[:, 0] for steps in (0, 60)
    )
    assert np.abs(after - truth).mean() < 0.99 * np.abs(before - truth).mean()


def test_tuning_takes_in_a_new_adsorbate_and_keeps_the_others():
    shipped = Hyperparameters.shipped()
    tuned = tuning.tune(simulated(120, ("CO", "H")), shipped, steps=5)
    assert set(tuned.adsorbates) == {*shipped.adsorbates, "CO"}
    assert tuned.prior(["CO", "H"]).kernel.a[:, 0, 1].any()


def test_every_result_is_tested_once_and_a_pair_is_held_out_whole():
    evidence = simulated(500)
    folds, pair = validation.folds_of(evidence, 4), PAIR_OF_SURFACE[evidence.surface]
    for split in ("cells", "pairs"):
        assert (sum(fold.held[split] for fold in folds) == 1).all()
    assert not any(set(pair[fold.held["pairs"]]) & set(pair[~fold.held["pairs"]]) for fold in folds)


@pytest.mark.parametrize("split", ["cells", "pairs"])
def test_test_results_reach_neither_the_fit_nor_its_tuning(split):
    evidence = simulated(150)
    folds = validation.folds_of(evidence, 5)[:1]
    spoiled = replace(evidence, energy_ev=evidence.energy_ev + folds[0].held[split])
    clean, other = (
        validation.held_out_predictions(each, partial(tuning.tune, steps=3), folds[0])
        .set_index("split")
        .loc[split]
        for each in (evidence, spoiled)
    )
    assert clean.predicted_ev.tolist() == other.predicted_ev.tolist()


def test_scores_are_plain_arithmetic():
    rows = {
        "split": "cells",
        "adsorbate": "H",
        "energy_ev": 0.0,
        "predicted_ev": [0.03, -0.1, 0.3, 0.5, None],
        "sd_ev": 0.1,
    }
    overall = validation.scores(pd.DataFrame(rows)).iloc[0]
    assert overall.iloc[2:].tolist() == pytest.approx([4, 0.2325, (0.3509 / 4) ** 0.5, 0.25, 0.5, 0.75])


def test_evaluate_scores_every_result_in_both_splits(client, cli):
    client.submit(table := as_table(simulated(120)))
    printed = pd.read_csv(io.StringIO(cli("evaluate", "--folds", "3", "--csv").stdout)).query(
        "adsorbate == 'all'"
    )
    assert printed[["split", "n"]].to_numpy().tolist() == [["cells", 120], ["pairs", 120]]
    assert (printed.mae_ev < 0.8 * (table.energy_ev - table.energy_ev.median()).abs().mean()).all()
    assert "published methods predict" in cli("evaluate", "--run-folds", "1").stderr


def test_folds_that_tune_give_the_same_side_by_side_as_in_turn():
    evidence = simulated(100)
    predict = partial(validation.held_out_predictions, evidence, partial(tuning.tune, steps=2))
    folds = validation.folds_of(evidence, 2)
    in_turn, side_by_side = (pd.concat(each_fold(predict, folds, side_by_side=way)) for way in (False, True))
    pd.testing.assert_frame_equal(in_turn, side_by_side, atol=1e-4)


def test_tune_changes_the_predictions_and_reset_brings_them_back(client, cli, refresh, tmp_path):
    def means():
        refresh()
        return client.sql("SELECT model_ev FROM predictions ORDER BY surface, site").model_ev

    client.submit(as_table(simulated(120)))
    shipped = means()
    cli("tune", "--steps", "2", "--save", tmp_path / "own.json")
    assert "H" in Hyperparameters.from_json((tmp_path / "own.json").read_text()).adsorbates
    assert means().equals(shipped)
    cli("tune", "--steps", "10")
    assert (means() - shipped).abs().max() > 0.01
    cli("tune", "--reset")
    assert (means() - shipped).abs().max() < 0.002


def test_too_few_results_are_refused_with_the_number_needed(client):
    client.submit(as_table(simulated(8)))
    with pytest.raises(ScreeningError, match=r"needs 100 results .* has 8"):
        client.tune()
    with pytest.raises(ScreeningError, match="needs 10 results"):
        client.evaluate()
