import pytest
from hypothesis import given
from hypothesis import strategies as st
from mendeleev.fetch import fetch_table

from screening.catalog.objectives import Criterion, parse_corrections, parse_rule
from screening.catalog.selection import surfaces_with
from screening.errors import ScreeningError
from screening.service.objectives import define_objective, drop_objective, objectives
from screening.service.prices import prices, reset_prices, set_prices


@pytest.mark.parametrize(
    ("rule", "criteria"),
    [
        ("H = -0.24", [("H", None, -0.34, -0.14)]),
        ("h*=−0,24 eV +/- 0,05", [("H", None, -0.29, -0.19)]),
        ("E(O) - E(OH) = 1.2 ± 0.2 eV", [("O", "OH", 1.0, 1.4)]),
        ("-1 <= N <= -.6", [("N", None, -1, -0.6)]),
        ("-0.6 > N > -1", [("N", None, -1, -0.6)]),
        ("CH3<1,CO>-0.5", [("CH3", None, None, 1), ("CO", None, -0.5, None)]),
        ("H > -1 AND H < 0; OH > 0", [("H", None, -1, 0), ("OH", None, 0, None)]),
    ],
)
def test_rules_are_read_as_people_write_them(rule, criteria):
    assert parse_rule(rule).criteria == tuple(Criterion(*criterion) for criterion in criteria)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("H = ", "not a criterion"),
        ("H = 1 2", "not a criterion"),
        ("H = -24 kJ/mol", "not a criterion"),
        ("0 < H > 1", "not a criterion"),
        ("H > 0 +- 1", "not a criterion"),
        ("1 < H < 0", "is empty"),
        ("H - H = 0", "from itself"),
        ("Co > -0.5", "write CO"),
        (";".join(["H > 0"] * 9), "1 to 8"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(rule, cause):
    with pytest.raises(ScreeningError, match=cause):
        parse_rule(rule)


@given(st.lists(st.sampled_from([*"HON-=<>±,;.*( 019", "and", "eV", "+-", " = 0.5"])).map("".join))
def test_any_text_is_refused_or_gives_a_rule_that_reads_back(text):
    try:
        objective = parse_rule(text)
    except ScreeningError:
        return
    assert parse_rule(objective.rule).adsorbates == objective.adsorbates


def test_corrections_add_up_by_name_and_must_concern_the_objective():
    corrections = parse_corrections(["oh:solvation=-0,3", "OH*: zero-point = 0.35 eV"])
    corrected = parse_rule("OH = 1").corrected(corrections).corrected({"OH": {"solvation": -0.5}})
    assert corrected.corrections_ev == {"OH": {"solvation": -0.5, "zero-point": 0.35}}
    with pytest.raises(ScreeningError, match="correction for OH"):
        parse_rule("H = 0").corrected(corrections)


def test_metals_are_included_and_excluded():
    assert len(surfaces_with(include="pt")) == 1 + 3 * 36
    assert len(surfaces_with(exclude=["Pt, Pd"])) == 35 + 3 * (35 * 34 // 2)
    assert {s.name for s in surfaces_with(only="Cu Ag", include="Cu")} == {"Cu", "Cu3Ag", "Ag3Cu", "AgCu"}
    with pytest.raises(ScreeningError, match="No surface is left"):
        surfaces_with(include="Pt", exclude="Pt")


def test_an_own_objective_stands_in_for_the_shipped_one_until_it_is_dropped(workspace):
    define_objective(workspace, "HER", "H = 0 +- 0.05")
    assert objectives(workspace).set_index("name").rule["her"] == "-0.05 < H < 0.05"
    drop_objective(workspace, "her")
    assert objectives(workspace).set_index("name").rule["her"] == "-0.1 < H < 0.1"
    with pytest.raises(ScreeningError, match="defined no objective"):
        drop_objective(workspace, "her")


def test_the_shipped_prices_are_those_of_their_source(workspace):
    shipped = prices(workspace).set_index("metal").usd_per_kg
    assert len(shipped) == 37
    assert (
        shipped.to_dict() == fetch_table("elements").set_index("symbol").price_per_kg[shipped.index].to_dict()
    )


def test_own_prices_are_taken_whole_or_not_at_all(workspace, tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text("Element;Price\npt;31000,5\nPd;-3\n")
    with pytest.raises(ScreeningError, match="line 3: -3 is no price for Pd"):
        set_prices(workspace, path)
    assert prices(workspace).shipped.all()
    path.write_text("Element;Price\npt;31000,5\n")
    assert set_prices(workspace, path).query("not shipped").to_numpy().tolist() == [["Pt", 31000.5, False]]
    reset_prices(workspace)
    assert prices(workspace).shipped.all()


def test_a_price_whose_comma_could_mark_thousands_is_refused(workspace, tmp_path):
    (tmp_path / "prices.csv").write_text('metal,price\nFe,"0,424"\nPt,"31,000"\n')
    with pytest.raises(ScreeningError, match=r'line 3: The comma in "31,000" could mark thousands'):
        set_prices(workspace, tmp_path / "prices.csv")
