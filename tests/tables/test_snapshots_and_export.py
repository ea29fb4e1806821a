"""Snapshots, exports and backups, on a real database with real fits of simulated results."""

import csv
import io
import zipfile
from dataclasses import replace

import ase.io
import pandas as pd
import pytest
from ase import Atom, Atoms
from ase.build import fcc111

from screening import formats
from screening.client import Client
from screening.errors import ScreeningError
from screening.formats import frames
from screening.service import setups
from screening.service.refresh import catch_up
from screening.service.workspace import Workspace
from tests.ledger.helpers import adsorbed, collect, gas, slab
from tests.operations.simulated import results
from tests.tables.helpers import table

PT = ("Pt", "most-stable", "H", -0.312)
VIEWS = ("predictions", "surface_predictions", "results")


@pytest.fixture
def fitted(client, refresh):
    receipt = client.submit(pd.concat([results(40), table(PT)]))
    refresh()
    return receipt


def everything(client, prefix=""):
    order = "ORDER BY surface, site, adsorbate, energy_ev"
    frames = [client.sql(f"SELECT * FROM {prefix}{view} {order}") for view in VIEWS]
    return [frame.drop(columns="snapshot", errors="ignore") for frame in frames]


def assert_same(frames, others):
    for frame, other in zip(frames, others, strict=True):
        assert len(frame)
        pd.testing.assert_frame_equal(frame, other, check_exact=True)


def test_a_snapshot_gives_the_same_numbers_after_everything_has_changed(client, fitted, refresh, tmp_path):
    def exported(name, **options):
        client.export(tmp_path / f"{name}.parquet", **options)
        return pd.read_parquet(tmp_path / f"{name}.parquet")

    before = [*everything(client), client.rank("her"), exported("before")]
    client.snapshot.create("Paper 1")
    client.submit(results(30, seed=1))
    refresh()
    client.retract(fitted.id, reason="a wrong cutoff")
    client.objective.define("her", "H = 0.5 +- 0.1")
    client.prices.set({"Pt": 1.0})
    refresh()

    kept = [client.rank("her", snapshot="paper 1"), exported("kept", snapshot="Paper 1")]
    assert_same([*everything(client, "snapshot_"), *kept], before)
    assert not client.rank("her")["value_ev"].equals(before[3]["value_ev"])


def test_a_diff_shows_the_candidates_that_moved(client, fitted, refresh):
    client.snapshot.create("first")
    assert client.snapshot.diff("first").empty
    ranking = client.rank("her")
    best, worst = ranking["surface"].iloc[[0, -1]]
    client.submit(table((best, "most-stable", "H", -1.0), (worst, "most-stable", "H", -0.24)))
    refresh()
    client.snapshot.create("second")

    moved = client.snapshot.diff("first", count=50).set_index("surface")
    assert moved.loc[best, ["change", "rank_before"]].tolist() == ["left", 1]
    assert moved.loc[best, "value_after_ev"] == pytest.approx(-1.0 + 0.24, abs=0.01)
    assert (moved["change"] == "entered").sum() == (moved["change"] == "left").sum()
    assert_same([client.snapshot.diff("first", "second", count=50)], [moved.reset_index()])


def test_only_the_fits_that_a_snapshot_holds_are_kept(client, fitted, refresh):
    def kept():
        return set(client.sql("SELECT DISTINCT model_id FROM prediction")["model_id"])

    held = client.snapshot.create("one").model_id
    client.snapshot.create("two")
    for seed in (1, 2):
        client.submit(results(2, seed=seed))
        refresh()
    (current,) = client.sql("SELECT model_id FROM freshness")["model_id"]
    client.snapshot.delete("one")
    assert kept() == {held, current}
    client.snapshot.delete("two")
    assert kept() == {current}


def test_a_snapshot_waits_for_the_results_that_were_just_sent(client, worker):
    client.submit(results(12))
    assert client.snapshot.create("at once").result_count == 12


def test_a_snapshot_is_never_replaced_and_needs_predictions(client, fitted, refresh):
    client.snapshot.create("paper")
    with pytest.raises(ScreeningError, match="already"):
        client.snapshot.create("PAPER")
    client.submit(results(2), setup="small")
    refresh()
    with pytest.raises(ScreeningError, match="no predictions"):
        client.snapshot.create("other", setup="small")
    with pytest.raises(ScreeningError, match="of the setup default, not small"):
        client.export("-", snapshot="paper", setup="small")
    assert list(client.snapshot.list()["snapshot"]) == ["paper"]


def catmap_energies(path):
    rows = pd.read_csv(path, sep="\t", keep_default_na=False)
    return rows.set_index(["surface_name", "species_name"])["formation_energy"].to_dict()


def test_a_catmap_export_has_no_correction_and_its_predictions_cannot_come_back(client, fitted, tmp_path):
    client.export(tmp_path / "energies.txt")
    energies = catmap_energies(tmp_path / "energies.txt")
    assert (len(energies), energies["Pt", "H"], energies["None", "H2"]) == (2035 + 1, -0.312, 0)
    assert client.rank("her").set_index("surface").loc["Pt", "value_ev"] == pytest.approx(-0.072)

    client.export(tmp_path / "all.csv")
    for name in ("energies.txt", "all.csv"):
        (reading,) = formats.read(tmp_path / name)
        usable = {round(row.energy_ev, 4) for row in reading.energies if not row.reason}
        assert usable and usable <= {*results(40)["energy_ev"], -0.312}


def test_catmap_measures_every_species_from_one_gas_per_element(client, workspace, tmp_path):
    client.submit(table(("Pt", "top", "CO", -1.5), ("Pt", "fcc", "C", 2.0), ("Pt", "top", "C", 3.0)))
    assert "Left out CO" in client.export(tmp_path / "a.txt").notes[-1]
    assert ("Pt", "CO") not in catmap_energies(tmp_path / "a.txt")
    client.export(tmp_path / "b.txt", adsorbates="co")
    assert catmap_energies(tmp_path / "b.txt") == {("None", "CO"): 0, ("Pt", "CO"): -1.5}

    setups.gases(workspace, "default", {"H2": -7, "H2O": -14, "CH4": -24, "CO": -14})
    client.export(tmp_path / "c.txt")
    energies = catmap_energies(tmp_path / "c.txt")
    # CH4 + H2O -> CO + 3 H2 takes -14 - 21 + 24 + 14 = 3 eV.
    assert (energies["None", "CO"], energies["Pt", "CO"], energies["Pt", "C"]) == (3, 1.5, 2)


def test_exported_results_can_be_submitted_again_and_keep_text_as_text(client, cli):
    client.submit(table(PT, ("Pt3Ni", "top|A", "OH", -27)), setup="=1+1")
    wrong = client.submit(table(("Au", "top", "H", 2.0)), setup="=1+1")
    client.retract(wrong.id, reason="-wrong")
    text = cli("export", "--table", "results").stdout
    exported = pd.read_csv(io.StringIO(text))
    assert (exported["setup"][0], exported["reason"][2]) == ("'=1+1", "'-wrong")
    again = formats.read_frame(exported).energies
    assert [(row.energy_ev, row.reason is None) for row in again] == [
        (-0.312, True),
        (-27, False),
        (2, False),
    ]


@pytest.mark.parametrize("name", ["slabs.extxyz", "slabs.traj"])
def test_exported_structures_hold_their_surface_and_adsorbate(client, fitted, tmp_path, name):
    client.export(tmp_path / name, surfaces=["NiPt3", "Pt"])
    pure, alloy = ase.io.read(tmp_path / name, ":")
    assert (pure.symbols.formula.count(), alloy.symbols.formula.count()) == (
        {"Pt": 12, "H": 1},
        {"Pt": 9, "Ni": 3, "H": 1},
    )
    assert (pure.info["adsorption_energy_ev"], pure.info["geometry"], pure.calc) == (-0.312, "ideal", None)


def test_a_dft_result_is_exported_with_its_relaxed_geometry(client, workspace, refresh, tmp_path):
    relaxed = fcc111("Au", (2, 2, 3), vacuum=10) + Atom("H", (0.1, 0.2, 16.3))
    text = io.StringIO()
    ase.io.write(text, Atoms(relaxed.symbols, relaxed.positions, cell=relaxed.cell), format="extxyz")
    run = adsorbed("Au12", "H", -33.9)._replace(geometry=text.getvalue())
    collect(workspace, run, slab("Au12", -30.0), gas("H2", -7.0), setup="mine")
    client.submit(results(10), setup="mine")
    refresh()
    for name in ("predictions", "results"):
        client.export(tmp_path / f"{name}.extxyz", table=name, surfaces="Au")
        found = ase.io.read(tmp_path / f"{name}.extxyz", ":")
        (atoms,) = [atoms for atoms in found if atoms.info["geometry"] == "relaxed"]
        assert atoms.positions == pytest.approx(relaxed.positions)
        assert atoms.info["adsorption_energy_ev"] == pytest.approx(-33.9 + 30 + 3.5)


def test_an_export_that_fails_leaves_the_earlier_file(client, tmp_path):
    client.submit(table(PT))
    path = tmp_path / "out.csv"
    path.write_text("mine")
    with pytest.raises(ScreeningError, match="exists"):
        client.export(path, table="results")
    with pytest.raises(ScreeningError, match="has no results of OH"):
        client.export(path, table="results", adsorbates=["H", "OH"], overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.fixture
def elsewhere(settings, new_database):
    with Workspace(replace(settings, database_url=new_database())) as workspace:
        yield Client(workspace)


def test_a_backup_moves_a_whole_workspace_and_work_goes_on_there(client, fitted, elsewhere, tmp_path):
    client.snapshot.create("paper")
    client.jobs.add(table(("Au", "top", "H", None)).drop(columns="energy_ev"))
    client.sql('CREATE TABLE "my; table" (surface char(6) PRIMARY KEY, "cost %" numeric(5, 2))', write=True)
    client.sql("""INSERT INTO "my; table" VALUES ('Pt3Ni', 1.25), ('Au', NULL)""", write=True)
    client.sql("CREATE VIEW mine AS SELECT surface FROM predictions", write=True)
    client.backup.create(tmp_path / "all.zip")

    assert elsewhere.backup.load(tmp_path / "all.zip").views == ["mine"]
    for prefix in ("", "snapshot_"):
        assert_same(everything(elsewhere, prefix), everything(client, prefix))
    for name in ("jobs", "models", "snapshots", '"my; table"'):
        assert_same([elsewhere.sql(f"TABLE {name}")], [client.sql(f"TABLE {name}")])
    assert (tmp_path / "all.zip").stat().st_mode & 0o077 == 0

    assert elsewhere.submit(table(("Au", "top", "H", 0.5))).id == fitted.id + 1
    catch_up(elsewhere.workspace, "joint")
    found = elsewhere.sql("SELECT energy_ev FROM predictions WHERE (surface, site) = ('Au', 'top|A')")
    assert list(found["energy_ev"]) == [0.5]


def test_a_backup_is_loaded_wholly_or_not_at_all_and_never_over_results(client, elsewhere, tmp_path):
    client.submit(results(10))
    good = client.backup.create(tmp_path / "good.zip").path
    with pytest.raises(ScreeningError, match="in use"):
        client.backup.load(good)

    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-100])
    with zipfile.ZipFile(good) as whole, zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited:
        for name in whole.namelist():
            edited.writestr(name, whole.read(name) + (b"nonsense\n" if "decision" in name else b""))
    for name, cause in (("cut.zip", "damaged"), ("edited.zip", "does not fit"), ("none.zip", "No such file")):
        with pytest.raises(ScreeningError, match=cause):
            elsewhere.backup.load(tmp_path / name)
    assert elsewhere.sql("TABLE setup").empty
    assert elsewhere.backup.load(good).rows["observation"] == 10


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("text", ["plain", 'a,"b"\tc\nd', "=1+1"])
def test_exported_text_reads_back_whole(text, separator):
    frame = pd.DataFrame({"reason": [text, None], "flag": None, "energy_ev": [-0.1 / 3, None]})
    frames.write_csv(frame, written := io.StringIO(), separator)
    header, first, second = csv.reader(io.StringIO(written.getvalue()), delimiter=separator)
    assert (header, second) == (list(frame), ["", "", ""])
    assert (first[0], float(first[2])) == ("'=1+1" if text == "=1+1" else text, -0.1 / 3)
