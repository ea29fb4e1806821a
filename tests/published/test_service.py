import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from screening.errors import ScreeningError
from screening.service.decisions import retract
from screening.service.properties import fingerprint_properties
from screening.service.submit import submit
from screening.service.waiting import wait
from tests.published.helpers import as_results, simulated_table


def results(*adsorbates, sites=30, seed=0):
    every = as_results(simulated_table(sites, known=1, seed=seed))
    return every[every["adsorbate"].isin(adsorbates)]


def query(workspace, text):
    with workspace.reading() as connection:
        return connection.frame(text)


def fit_times(workspace):
    return query(workspace, "SELECT * FROM method_fits").set_index(["method", "adsorbate"])["fitted_at"]


def contents(workspace, setup):
    zoo = f"SELECT descriptors, coefficients, n, rmse_ev, mbic FROM zoo WHERE setup = '{setup}' ORDER BY 1"
    predictions = f"""
        SELECT method, surface, site, adsorbate, energy_ev, sd_ev FROM method_predictions
        WHERE setup = '{setup}' ORDER BY 1, 2, 3, 4
    """
    return query(workspace, zoo), query(workspace, predictions)


def test_a_worker_has_each_method_answer_wherever_it_has_its_descriptors(workspace, worker):
    sent = results("O", "S", "OH").iloc[5:-5]  # five sites lose their O, and five others their OH
    submit(workspace, sent, setup="mine")
    wait(workspace, setups=["mine"], kinds=("published",))
    counts = query(workspace, "SELECT method, adsorbate, count(sd_ev) FROM method_predictions GROUP BY 1, 2")
    assert {(method, name): count for method, name, count in counts.itertuples(index=False)} == {
        **{("gp", name): 18796 for name in ("O", "S", "OH")},
        **{(method, "OH"): 25 for method in ("scaling", "scaling_gp")},
        **{(method, "OH"): 30 for method in ("bms", "bma", "bms_or_bma", "bms_gp")},
    }

    wide = sent.pivot(index=["surface", "site"], columns="adsorbate", values="energy_ev")
    slope, intercept = np.polyfit(*wide[["O", "OH"]].dropna().to_numpy().T, 1)
    served = query(workspace, "SELECT * FROM method_predictions WHERE method = 'scaling'").join(
        wide, ["surface", "site"]
    )
    assert_allclose(served["energy_ev"], slope * served["O"] + intercept, atol=1e-5)
    assert_allclose(
        query(workspace, "SELECT slope, intercept_ev FROM scaling_relations"), [[slope, intercept]]
    )
    zoo = query(workspace, "SELECT * FROM zoo ORDER BY cardinality(descriptors), descriptors")
    assert len(zoo) == 1023
    fitted = zoo.dropna(subset="mbic")
    assert fitted["descriptors"].tolist() == [["O"], ["S"], ["O", "S"]]
    assert fitted["n"].tolist() == [20, 25, 20]
    assert fitted["coefficients"].iloc[0] == pytest.approx([slope])


def test_results_sent_in_steps_and_retracted_leave_what_one_submission_gives(workspace, refresh):
    sent = results("C", "CH")
    submit(workspace, sent, setup="once")
    submit(workspace, sent.iloc[::3], setup="steps")
    wrong = submit(workspace, results("C", "CH", "H", sites=6, seed=1), setup="steps")
    refresh("published")
    submit(workspace, sent, setup="steps")
    retract(workspace, wrong.id, reason="simulated mistake")
    refresh("published")
    for stepwise, at_once in zip(contents(workspace, "steps"), contents(workspace, "once"), strict=True):
        assert len(at_once) > 1000
        assert_frame_equal(stepwise, at_once)


def test_only_the_fits_that_depend_on_a_new_result_are_made_again(workspace, refresh):
    submit(workspace, results("H", "O", "OH"), setup="mine")
    refresh("published")
    before = fit_times(workspace)
    submit(workspace, surface="Pt", site="top|A", adsorbate="H", energy_ev=-0.2, setup="mine")
    refresh("published")
    after = fit_times(workspace)[before.index]
    assert set(before.index[before == after]) == {
        ("gp", "O"),
        ("gp", "OH"),
        ("scaling", "OH"),
        ("scaling_gp", "OH"),
        ("zoo", "OH"),
    }


def test_too_few_results_give_no_number(workspace, refresh):
    submit(workspace, results("OH", sites=4), setup="mine")
    submit(workspace, surface="Pt3Ni", site="fcc", adsorbate="OH", energy_ev=0.5, setup="mine")
    fifth = submit(workspace, surface="Pt", site="top|A", adsorbate="OH", energy_ev=0.7, setup="mine")
    refresh("published")
    assert query(workspace, "SELECT DISTINCT method FROM method_predictions")["method"].tolist() == ["gp"]
    retract(workspace, fifth.id, reason="simulated mistake")
    refresh("published")
    assert query(workspace, "SELECT * FROM method_predictions").empty


def test_a_users_properties_decide_where_the_gp_answers(workspace, refresh, tmp_path):
    surfaces = ["Pt", "Ni", "Pt3Ni", "Ni3Pt", "NiPt", "Ag"]
    sent = pd.DataFrame(
        {"surface": surfaces, "site": "top|A", "adsorbate": "H", "energy_ev": np.arange(6) / 10}
    )
    submit(workspace, sent, setup="mine")
    path = tmp_path / "moments.csv"
    path.write_text("Symbol;d centre\npt;-2,25\nNi;-1,29\nAg;\n")
    for change, sites in [({"path": path}, 4 + 4 + 9 + 9 + 10), ({"reset": True}, 18796)]:
        fingerprint_properties(workspace, **change)
        refresh("published")
        assert len(query(workspace, "SELECT * FROM method_predictions")) == sites
    joined = fingerprint_properties(workspace, path, add=True).set_index("element")
    assert joined.loc["Pt", ["atomic_number", "d centre"]].tolist() == [78, -2.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("element,x\nPt,1\nXx,2\n", 'line 3: "Xx" is not the symbol'),
        ("element,x\nPt,1\nPt,2\n", "line 3: Pt has a row already"),
        ("element,x\nPt,big\n", "line 2"),
        ("element,x\nH,1\n", "No metal has a value"),
        ("element,x\nPt,\n", "has no numbers"),
    ],
)
def test_a_bad_table_of_properties_is_refused_with_its_cause(workspace, tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(ScreeningError, match=message):
        fingerprint_properties(workspace, tmp_path / "p.csv")
