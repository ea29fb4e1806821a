import numpy as np
import pytest

from screening.catalog.sites import N_SITES
from screening.models import joint
from screening.models.joint import Evidence, Hyperparameters
from tests.joint.helpers import evidence_at, simulated

SHIPPED = Hyperparameters.shipped()
SITES = np.random.default_rng(1).choice(N_SITES, 30, replace=False)


@pytest.fixture(scope="module")
def base():
    return joint.fit(simulated(600, ("H", "OH")), SHIPPED)


def test_with_no_results_of_its_own_a_setup_has_the_bases_predictions(base):
    fit = joint.fit(Evidence.empty(), SHIPPED, base=base)
    assert np.array_equal(fit.mean_ev, base.mean_ev)
    assert np.array_equal(fit.sd_ev, base.sd_ev)


@pytest.mark.parametrize("wrong_ev", [0, 5])
def test_a_shift_and_a_slope_are_learned_from_30_results(base, wrong_ev):
    truth = 0.9 * base.mean_ev[:, 1] + 0.4
    fit = joint.fit(
        evidence_at(("OH",), SITES, truth[SITES] + wrong_ev * (SITES[0] == SITES)), SHIPPED, base=base
    )
    assert np.abs(fit.mean_ev[:, 1] - truth).mean() < 0.05
    assert np.abs(fit.mean_ev[:, 0] - base.mean_ev[:, 0]).max() < 0.05
    assert (fit.sd_ev[:, 0] > 0.6 * base.sd_ev[:, 0]).all()


def test_a_new_adsorbate_borrows_from_those_that_it_follows(base):
    truth = base.mean_ev[:, 1] + 3.2
    results = evidence_at(("OOH",), SITES, truth[SITES])
    borrowed, alone = joint.fit(results, SHIPPED, base=base), joint.fit(results, SHIPPED)
    assert borrowed.adsorbates == ("H", "OH", "OOH")
    assert np.abs(borrowed.mean_ev[:, 2] - truth).mean() < 0.4 * np.abs(alone.mean_ev[:, 0] - truth).mean()


def test_a_new_adsorbate_that_follows_nothing_gets_wide_intervals(base):
    truth = np.random.default_rng(2).normal(0, 0.3, N_SITES)
    fit = joint.fit(evidence_at(("XY",), SITES, truth[SITES]), SHIPPED, base=base)
    assert np.mean(np.abs(fit.mean_ev[:, 2] - truth) < 1.645 * fit.sd_ev[:, 2]) > 0.8


def test_a_refitted_base_is_followed(base):
    results = evidence_at(("OH",), SITES, base.mean_ev[SITES, 1])
    other = joint.fit(simulated(100, ("H", "OH"), seed=5), SHIPPED)
    fit = joint.fit(results, SHIPPED, joint.fit(results, SHIPPED, base=base), other)
    assert (
        np.abs(fit.mean_ev[:, 0] - other.mean_ev[:, 0]).mean()
        < 0.5 * np.abs(base.mean_ev - other.mean_ev)[:, 0].mean()
    )


def test_results_of_a_new_adsorbate_do_not_have_the_others_solved_again():
    results = simulated(120, ("H", "OOH"))
    before = joint.fit(results.of(["H"]), SHIPPED)
    after, cold = joint.fit(results, SHIPPED, before), joint.fit(results, SHIPPED)
    assert after.parts["own"] is before.parts["own"]
    assert after.mean_ev == pytest.approx(cold.mean_ev, abs=1e-6)
