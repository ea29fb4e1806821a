import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from screening.catalog import elements
from screening.catalog.sites import site_id
from screening.catalog.surfaces import SURFACE_BY_NAME
from screening.cli.methods import print_comparison, print_experiments
from screening.errors import ScreeningError
from screening.models.joint import Evidence, Hyperparameters
from screening.models.published import comparison
from screening.models.published.table import column, energy_table
from screening.service.comparison import compare_methods, method_experiments
from screening.service.submit import submit
from tests.published.helpers import as_results, simulated_table


def test_no_method_sees_the_energies_that_it_is_tested_on():
    table, properties = simulated_table(60), elements.fingerprint_properties()
    sites = comparison.held_out_sites(table, "NH", 0, 5)
    honest = pd.concat(comparison.answers(table, "NH", sites, properties))
    column(table, "NH")[sites] += 5
    tempted = pd.concat(comparison.answers(table, "NH", sites, properties))
    assert honest["method"].nunique() == 7
    assert_allclose(tempted["predicted_ev"], honest["predicted_ev"])


def test_each_method_is_scored_beside_the_joint_model_on_its_own_rows():
    made = pd.DataFrame(
        [("joint", 1, 0.1), ("joint", 2, 0.7), ("scaling", 1, -0.3), ("gp", 1, 0.2), ("gp", 2, 0.2)],
        columns=["method", "site_id", "predicted_ev"],
    ).assign(target="OH", complete=False, energy_ev=0.0, sd_ev=0.15)
    scores = comparison.scores(made).set_index(["rows", "method"]).drop(columns="target")
    assert scores.loc[("answerable", "scaling")].tolist() == pytest.approx([1, 0.3, 0.1, 0])
    assert scores.loc[("answerable", "gp")].tolist() == pytest.approx([2, 0.2, 0.5, 1])
    assert scores.loc[("common", "gp")].tolist() == pytest.approx([1, 0.2, 0.1, 1])


def test_the_joint_model_is_tuned_and_fitted_without_any_result_that_may_be_a_tested_one():
    surface = SURFACE_BY_NAME["Pt3Ni"]
    top_a, top_b, either_top, bridge = 0b1, 0b10, 0b11, 0b100
    sites, adsorbate = np.array([top_a, top_a, top_b, either_top, bridge]), np.array([0, 1, 1, 1, 1])
    evidence = Evidence(("N", "NH"), np.full(5, surface.id), sites, adsorbate, np.array([1, 9, 2, 9, 3.0]))
    seen = []

    def remember(training):
        seen.extend(training.energy_ev)
        return Hyperparameters.shipped()

    held = {"NH": np.array([site_id(surface, "top|A")])}
    (made,) = comparison.joint_answers(energy_table(evidence), held, evidence, remember)
    assert seen == [1, 2, 3]
    assert made["predicted_ev"].item() < 5 < made["energy_ev"].item()


def test_every_method_is_tested_once_on_every_result(workspace, capsys):
    sent = as_results(simulated_table(24, known=1)).query("adsorbate in ('N', 'NH')")
    submit(workspace, sent, setup="mine")
    found = compare_methods(workspace, folds=2)
    tested = found.predictions.merge(sent.query("adsorbate == 'NH'"), on=["surface", "site", "energy_ev"])
    assert tested.groupby(["surface", "site"])["method"].nunique().tolist() == [8] * 24
    assert found.scores.query("rows == 'common'")["n"].tolist() == [24] * 8
    print_comparison(found)
    assert "every method can answer (NH 24)" in capsys.readouterr().out


def test_the_experiments_run_for_the_targets_that_have_the_data(workspace, capsys):
    sent = as_results(simulated_table(45, known=1)).query("adsorbate in ('O', 'S', 'OH')")
    submit(workspace, sent, setup="mine")
    found = method_experiments(workspace, learning_runs=1)
    assert found.zoo["descriptors"].tolist() == ["O", "S", "O+S"]
    assert found.in_and_out.empty
    assert set(found.by_points["target"]) == set(found.varying_data["target"]) == {"OH"}
    assert set(found.learning_curves["results"]) == {25, 36}
    points = found.scaling_points.merge(sent, on=["surface", "site", "energy_ev"])
    assert points["adsorbate"].tolist() == ["OH"] * 45
    assert found.scaling["slope"].item() == pytest.approx(
        np.polyfit(points["atom_ev"], points["energy_ev"], 1)[0]
    )
    print_experiments(found)
    assert "Learning curves" in capsys.readouterr().out


def test_a_setup_with_no_target_has_nothing_to_compare(workspace, capsys):
    submit(workspace, as_results(simulated_table(12)).query("adsorbate == 'H'"), setup="mine")
    print_experiments(method_experiments(workspace))
    assert not capsys.readouterr().out
    with pytest.raises(ScreeningError, match="needs 10 results"):
        compare_methods(workspace)
