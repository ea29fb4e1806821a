from dataclasses import replace

import numpy as np
import pytest

from benchmarks.data import ideal_results
from screening.catalog.sites import N_SITES
from screening.models import joint
from screening.models.grid import FIRST_SITES, SITE_COUNTS
from screening.models.joint import Evidence, Fit, Hyperparameters, solver
from screening.models.joint.calibration import half_width, variance_scales
from screening.models.joint.cells import cells_for
from tests.joint.helpers import (
    against_dense_solve,
    cells_of,
    covariance_by_formula,
    dense_solve,
    evidence_at,
    simulated,
    simulated_truth,
)

SHIPPED = Hyperparameters.shipped()


def assert_agrees_with_dense_solve(evidence, sd_within):
    largest_ev, sd_ratios = against_dense_solve(evidence)
    assert largest_ev < 0.002
    assert np.mean(np.abs(sd_ratios - 1) < sd_within) >= 0.9


def test_a_small_setup_is_solved_exactly():
    assert_agrees_with_dense_solve(simulated(200, ("H", "O")), sd_within=0.005)


def test_a_setup_of_several_tiles_agrees_with_a_dense_solve():
    assert_agrees_with_dense_solve(simulated(2500), sd_within=0.15)


@pytest.mark.parametrize("count", [8000, 14_000])
def test_published_results_agree_with_a_dense_solve(shared_data, count):
    results = ideal_results(shared_data)
    assert_agrees_with_dense_solve(results[np.random.default_rng(0).permutation(len(results))[:count]], 0.15)


def test_left_out_predictions_are_those_of_a_fit_without_the_result():
    evidence = simulated(60).of(["H"])
    results, predicted_ev, sd_ev = joint.fit(evidence, SHIPPED, equal_weights=True).left_out()
    mean, sd = dense_solve(evidence[np.arange(1, 60)], results.site[:1])
    assert (predicted_ev[0], sd_ev[0]) == pytest.approx((mean[results.site[0]], sd[0]), abs=1e-3)


def test_the_covariance_between_cells_is_the_posteriors():
    evidence, sites = simulated(50), np.array([500, 501, 505, 9000])
    prior, known = SHIPPED.prior(["H"]), cells_of(evidence)
    own, across, data = (
        covariance_by_formula(prior.kernel, *p) for p in [(sites, sites), (sites, known), (known, known)]
    )
    expected = own - across @ np.linalg.solve(data + np.diag(prior.noise_ev2[known]), across.T)
    found = joint.fit(evidence, SHIPPED, equal_weights=True).covariance(sites, np.zeros(4, int))
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.fixture(scope="module")
def large():
    evidence = simulated(1803)
    return evidence, joint.fit(evidence[np.arange(1800)], SHIPPED), joint.fit(evidence, SHIPPED)


@pytest.mark.parametrize("stored", [False, True])
def test_a_quick_update_comes_near_a_cold_fit_and_settles_on_it(large, stored):
    evidence, before, cold = large
    quick = joint.fit(evidence, SHIPPED, Fit.from_bytes(before.to_bytes()) if stored else before)
    new = evidence.site[1800:]
    assert not quick.settled
    assert (
        np.abs(quick.mean_ev - cold.mean_ev)[new].max()
        < 0.25 * np.abs(before.mean_ev - cold.mean_ev)[new].max()
    )
    assert (quick.sd_ev[new] < before.sd_ev[new]).all()

    settled = joint.fit(evidence, SHIPPED, quick)
    assert settled.settled
    assert np.abs(settled.mean_ev - cold.mean_ev).max() < 0.002
    assert settled.sd_ev == pytest.approx(cold.sd_ev, rel=0.02)


def test_taking_results_away_brings_the_earlier_fit_back(large):
    evidence, before, after = large
    again = joint.fit(evidence[np.arange(1800)[::-1]], SHIPPED, after)
    assert again.settled
    assert np.abs(again.mean_ev - before.mean_ev).max() < 0.002


def test_a_changed_energy_is_not_mistaken_for_a_known_result(large):
    evidence, _, before = large
    lowered = replace(evidence, energy_ev=evidence.energy_ev - 0.05)
    moved = joint.fit(lowered, SHIPPED, before).mean_ev - before.mean_ev
    assert np.median(moved) == pytest.approx(-0.05, abs=0.002)


def test_intervals_hold_their_share_of_simulated_results(large):
    *_, fit = large
    inside = np.abs(fit.mean_ev[:, 0] - simulated_truth(("H",))) <= half_width(0.9) * fit.sd_ev[:, 0]
    assert 0.86 < inside.mean() < 0.94


def test_newer_results_can_interrupt_a_fit():
    with pytest.raises(joint.Interrupted):
        joint.fit(simulated(20), SHIPPED, interrupted=lambda: True)


def test_a_solve_that_does_not_converge_is_a_failed_fit(large, monkeypatch):
    monkeypatch.setattr(solver, "_STEPS", 1)
    with pytest.raises(joint.NotConverged):
        joint.fit(large[0], SHIPPED)


@pytest.mark.parametrize("wild_ev", [4, -27, -48433])
@pytest.mark.parametrize("count", [40, 400])
def test_one_wild_value_does_not_bend_its_neighbours(count, wild_ev):
    evidence = simulated(count)
    spoiled = replace(evidence, energy_ev=evidence.energy_ev + wild_ev * (np.arange(count) == 0))
    with_it, without = joint.fit(spoiled, SHIPPED), joint.fit(evidence[np.arange(1, count)], SHIPPED)
    assert (np.abs(with_it.mean_ev - without.mean_ev) / without.sd_ev).max() < 0.1


def test_an_adsorbate_needs_five_results():
    evidence = evidence_at(("H", "O"), np.r_[2 * np.arange(5), 1 + 2 * np.arange(4)], np.zeros(9))
    assert joint.fit(evidence, SHIPPED).adsorbates == ("H",)
    assert joint.fit(Evidence.empty(), SHIPPED).adsorbates == ()


def test_results_of_one_adsorbate_inform_another():
    evidence, truth = simulated(800, ("C", "CH")), simulated_truth(("C", "CH"))[1::2]
    few = (evidence.adsorbate == 1) & (np.cumsum(evidence.adsorbate) <= 10)
    alone, together = (
        joint.fit(evidence[few], SHIPPED),
        joint.fit(evidence[few | (evidence.adsorbate == 0)], SHIPPED),
    )
    assert np.abs(together.mean_ev[:, 1] - truth).mean() < 0.7 * np.abs(alone.mean_ev[:, 0] - truth).mean()


def test_a_result_with_no_site_is_taken_as_the_lowest_of_the_surface():
    lowest = np.minimum.reduceat(simulated_truth(("O",)), FIRST_SITES)
    surface = np.arange(0, len(lowest), 15)
    evidence = Evidence(("O",), surface, (1 << SITE_COUNTS[surface]) - 1, 0 * surface, lowest[surface])
    error = (
        np.minimum.reduceat(joint.fit(evidence, SHIPPED).mean_ev[:, 0], FIRST_SITES)[surface]
        - lowest[surface]
    )
    assert np.median(np.abs(error)) < 0.1 * lowest.std()


def test_a_stored_fit_reads_back_the_same():
    fit = joint.fit(simulated(60, ("H", "XY")), SHIPPED)
    back = Fit.from_bytes(fit.to_bytes())
    assert (back.adsorbates, back.errors, back.settled) == (("H", "XY"), fit.errors, True)
    assert np.array_equal(back.mean_ev, fit.mean_ev)
    assert back.sd_ev == pytest.approx(fit.sd_ev, rel=1e-5)


@pytest.mark.parametrize("heavy_tails", [False, True])
def test_deviations_that_are_too_alike_are_spread_until_small_and_large_ones_hold(heavy_tails):
    rng, layout = np.random.default_rng(0), cells_for(1)
    stated = np.exp(rng.uniform(-3.5, -1.5, N_SITES))
    noise = rng.standard_t(3, N_SITES) if heavy_tails else rng.standard_normal(N_SITES)
    error = noise * stated * (stated / np.median(stated)) ** 0.3
    known = np.arange(0, N_SITES, 2)
    scale, _ = variance_scales(layout, stated, known, error[known], stated[known])
    inside = (np.abs(error) <= half_width(0.9) * stated * np.sqrt(scale))[1::2]
    by_size = inside[np.argsort(stated[1::2])].reshape(2, -1).mean(axis=1)
    assert by_size == pytest.approx([0.92, 0.91], abs=0.03)


@pytest.mark.parametrize("degrees_of_freedom", [2, 3, 6, 12])
def test_intervals_hold_whether_the_tails_are_heavier_or_lighter_than_usual(degrees_of_freedom):
    stated, cells = np.full(N_SITES, 0.1), np.arange(N_SITES)
    error = np.random.default_rng(0).standard_t(degrees_of_freedom, N_SITES) * 0.2
    _, scale = variance_scales(cells_for(1), stated, cells, error, stated)
    for level in (0.5, 0.9, 0.99):
        inside = np.abs(error) <= half_width(level) * stated * np.sqrt(scale)
        assert inside.mean() == pytest.approx(level, abs=0.05)
