import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from screening.catalog.elements import dband_properties
from screening.catalog.metals import METALS
from screening.errors import ScreeningError
from screening.models.dband import experiments, gp, regressors, serving, validation
from screening.service.dband import dband_evaluate
from screening.service.decisions import retract
from screening.service.review import dband_predictions
from screening.service.submit import submit

CELL = ["kind", "host", "guest"]


def simulated(metals=("Ni", "Cu", "Pd", "Ag", "Pt"), kinds=("impurity", "overlayer")):
    """Centres that fall with the guest's group and rise with its strain."""
    cells = pd.DataFrame(product(kinds, metals, metals), columns=CELL)
    inputs = regressors.descriptors(cells)
    strain = np.log(inputs["host_radius"] / inputs["guest_radius"])
    return cells.assign(center_ev=(6 - 0.8 * inputs["guest_group"] + 7 * strain).round(4))


@pytest.fixture(scope="module")
def published(shared_data):
    return pd.read_csv(shared_data / "dband" / "centers.csv")


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([0.2, 0.6]))
def test_a_tested_pair_is_held_out_of_both_kinds(seed, tested):
    known, asked = validation.split(simulated(), tested, seed)
    assert (len(known), len(asked)) == (round(50 * (1 - tested)), round(50 * tested))
    assert known.merge(asked, on=["host", "guest"]).empty


def test_the_descriptors_are_the_papers_but_for_its_heats_of_fusion(shared_data):
    paper = pd.read_csv(shared_data / "dband" / "descriptors.csv", index_col="element")
    ours = dband_properties().loc[paper.index].drop(columns="fusion")
    assert_allclose(ours, paper.drop(columns="fusion_enthalpy_j_per_g"), rtol=0.02)
    assert set(METALS) <= set(dband_properties().index)


def test_the_papers_convention_is_recovered_from_the_centres(published):
    moved = experiments.in_paper_convention(published)
    assert_allclose(moved["center_ev"], published["center_as_in_paper_ev"], atol=1e-9)


@pytest.mark.parametrize(("tested", "most_ev"), [(0.25, 0.165), (0.75, 0.32)])
def test_our_gp_is_accurate_on_the_published_centres(published, tested, most_ev):
    made = [validation.predict("strain_gp", *validation.split(published, tested, seed)) for seed in range(8)]
    assert validation.rmse(pd.concat(made), ["kind"]).max() < most_ev


def test_the_gradient_of_the_likelihood_matches_finite_differences():
    random = np.random.default_rng(0)
    roots, log_sizes = random.normal(size=(3, 6, 6)), random.normal(size=3)
    arguments = roots @ roots.mT, np.full(6, 0.1), random.normal(size=6)
    expected = approx_fprime(log_sizes, lambda x: gp._loss(x, *arguments)[0])
    assert_allclose(gp._loss(log_sizes, *arguments)[1], expected, atol=1e-4)


def test_a_misprint_does_not_bend_its_neighbours():
    known, asked = validation.split(simulated(), 0.2, 0)
    known = known.copy()
    known.loc[known.query("host != guest").index[3], "center_ev"] *= -1
    assert_allclose(gp.predict(known, asked)[0], asked["center_ev"], atol=0.1)


def test_another_model_is_served_where_it_validates_better():
    centers = simulated(("Ti", "Fe", "Cu", "Mo", "Pd", "Au"), ["impurity"])
    centers["center_ev"] = regressors.descriptors(centers).eval("-host_density / 5 - guest_ionization / 3")
    served = serving.predict_all(centers.iloc[1:])
    assert set(served["model"]) <= {"ols", "pls", "ransac"}
    assert_allclose(served.merge(centers)["predicted_ev"], served.merge(centers)["center_ev"], atol=1e-6)


def test_a_worker_fills_in_every_pair_and_follows_a_retraction(workspace, worker):
    truth = simulated()
    known, _ = validation.split(truth, 0.2, 0)
    receipt = submit(workspace, known, setup="mine", wait=True)
    served = dband_predictions(workspace).merge(truth, on=CELL, suffixes=("", "_true"))
    assert served["source"].value_counts().to_dict() == {"dft": 40, "model": 10}
    assert_allclose(served["center_ev"], served["center_ev_true"], atol=0.1)
    assert (served["sd_ev"] > 0).all()
    retract(workspace, receipt.id, reason="simulated mistake", wait=True)
    assert dband_predictions(workspace).empty


def test_a_shift_is_added_to_the_guests_centre_and_few_centres_predict_nothing(workspace, refresh):
    pure = pd.DataFrame(
        [("overlayer", "Pd", "Pd", -1.8), ("overlayer", "Ag", "Ag", -4.3)], columns=[*CELL, "center_ev"]
    )
    submit(
        workspace, pd.DataFrame([("overlayer", "Ag", "Pd", 0.3)], columns=[*CELL, "shift_ev"]), setup="mine"
    )
    submit(workspace, pure, setup="mine")
    refresh("dband")
    served = dband_predictions(workspace).set_index(["host", "guest"])
    assert served["center_ev"].to_dict() == pytest.approx(
        {("Ag", "Ag"): -4.3, ("Ag", "Pd"): -1.5, ("Pd", "Pd"): -1.8}
    )
    with pytest.raises(ScreeningError, match="has 3 d-band centres"):
        dband_evaluate(workspace)


def test_evaluate_compares_every_model_and_every_number_of_descriptors(workspace, cli):
    submit(workspace, simulated(kinds=["overlayer"]), setup="mine")
    done = cli("dband", "evaluate", "--splits=1", "--processes=1", "--csv")
    assert done.returncode == 0, done.stderr
    scores = pd.read_csv(io.StringIO(done.stdout))
    assert scores.query("tested == 0.25")["model"].nunique() == 12
    boosting = scores.query("model == 'gradient_boosting'")
    assert set(zip(boosting["descriptors"], boosting["tested"], strict=True)) == set(
        product([18, 6, 4], [0.25, 0.5, 0.75])
    )
    assert scores.query("model == 'ols'")["rmse_ev"].item() < 0.05
