import subprocess
import sys
from collections import Counter
from contextlib import suppress
from unittest.mock import patch

import pandas as pd
import pytest
from ase import units
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from screening import formats
from screening.errors import ScreeningError
from screening.formats import grid, limits
from screening.formats.grid import read_table
from screening.formats.series import SeriesReader
from tests.tables.helpers import rows, workbook

HEADER = "surface,site,adsorbate,energy_ev\n"
CLEAN = HEADER + "Pt,top|A,H,-0.312\nPt3Ni,top|B,OH,1.25\n"
EXPECTED = [("Pt", "top|A", "H", -0.312), ("Pt3Ni", "top|B", "OH", 1.25)]
CELLS = [HEADER.strip().split(","), *map(list, EXPECTED)]

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,,\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "german": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "script": "# " + CLEAN.replace(",", "   ") + "# done\n",
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.upper(),
    "title": 'Results, "final"\nSurface:,alloys\n\n' + CLEAN,
    "joined files": HEADER + "Pt,top|A,H,-0.312\n\n" + HEADER + "Pt3Ni,top|B,OH,1.25",
    "commented out": CLEAN + "#Au,top|A,H,0.5\n",
    "pasted": "```\n" + CLEAN.replace("-", "−") + "```\n",
    "quoted": 'Alloy,Site,Species,"E_ads\n(eV)",note\nPt,top,H*,"-0,312","a, b"\nNiPt3,top|Ni,HO,1.25 eV,\n',
    "reordered": "id,ΔE,adsorbate,site,surface\n#1,-3.12e-1,H,ontop,Pt\n#2,1.25,OH,ontopB,Pt9Ni3\n",
    "by adsorbate": "No,surface,site,E_H,ΔE(OH) / eV,EN\n1,Pt,top,-0.312,,2.2\n2,Pt3Ni,top|B,n/a,1.25,2.1\n",
    "sites by adsorbate": "surface,H,site_H,OH,OH site\nPt,-0.312,top,,\nPt3Ni,,,1.25,top|B\n",
    "by site": "surface,adsorbate,top|A,top|B\nPt,H,-0.312,\nPt3Ni,OH,-,1.25\n",
    "two header rows": "Surface,Site,Adsorption energy,\n,,H,OH\nPt,top,-0.312,\nPt3Ni,top|B,,1.25\n",
    "json": pd.DataFrame(CELLS[1:], columns=CELLS[0]).to_json(orient="records"),
    "parquet": pd.DataFrame(CELLS[1:], columns=CELLS[0]).to_parquet(),
    "latin-1 notes": CLEAN.replace("ev\n", "ev,Å\n").encode("latin-1"),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_table_gives_the_same_results_however_it_was_saved(read, form):
    assert rows(read(AS_PEOPLE_SAVE_IT[form])) == EXPECTED


@pytest.mark.parametrize(
    ("header", "cell", "ev"),
    [
        ("energy (kJ/mol)", "-100.0", -100 * units.kJ / units.mol),
        ("E_ads_kj_mol", "-100", -100 * units.kJ / units.mol),
        ("Eads [kcal mol⁻¹]", "-10.0", -10 * units.kcal / units.mol),
        ("energy_ry", "-0.1", -0.1 * units.Ry),
        ("energy in Hartree", "-0.1", -0.1 * units.Ha),
        ("energy\n,,,(meV)", "-312", -0.312),
        ("energy (meV)", '"-312,125"', -0.312125),
        ("energy,unit", "-0.1,Ry", -0.1 * units.Ry),
    ],
)
def test_energies_are_converted_from_the_stated_unit(read, header, cell, ev):
    reading = read(f"surface,site,adsorbate,{header}\nPt,top,H,{cell}\n")
    assert not reading.invalid
    assert reading.energies[0].energy_ev == pytest.approx(ev, rel=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("surface,site,adsorbate,G\nPt,top,H,1.0\n", "has the columns surface, site, adsorbate, G"),
        ("surface,site,adsorbate,energy (kJ)\nPt,top,H,1.0\n", "It needs"),
        ("surface,site,energy_ev,N\nPt,top,1.0,4\n", "It needs"),
        ("site_name\tspecies_name\tformation_energy\n", "CatMAP's columns surface_name"),
        ("In kJ/mol\nsurface,site,adsorbate,energy\nPt,top,H,-3.0\n", "mentions kJ/mol"),
        ("surface,H\n,(kJ)\nPt,-30.0\n", "not one of the units"),
        (HEADER + ",,,Ry\nPt,top,H,-0.1\n", "both Ry and eV"),
        (
            "surface,site,adsorbate,Eads,binding energy\nPt,top,H,1.0,2.0\n",
            'both "Eads" and "binding energy"',
        ),
        (",PBE,RPBE\nsurface,H,H\nPt,-0.4,-0.3\n", "two columns for H"),
        (
            HEADER.replace("\n", ",note\n") + 'Pt,top,H,1.0,"a\nAu,top,H,2.0,b\n',
            "line 2: a quote is unclosed",
        ),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
        (AS_PEOPLE_SAVE_IT["parquet"].replace(b"surface", b"\xffurface"), "not a readable Parquet"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_an_ambiguous_or_broken_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(ScreeningError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Pt,top,H,nan", "not a number"),
        ("Pt,top,H,1.0e999", "not a number"),
        ("Pt,top,H,1_0.5", "not a number"),
        ("Pt,top,H,", "energy is missing"),
        ("Pt,top,H,-0,31", "one number or two"),
        ("Pt,top,H,-0,31,x", "6 cells"),
        ("Pt,top,H,-30 kJ/mol", "both eV and kJ/mol"),
        ("Pt,top,H,1.0,H2O(g) - H2(g) + * -> O*", "the equation is for O"),
        ("#REF!,top,H,1.0", "not a formula"),
        ("Pt," + "x" * 500 + ",H,1.0", "limit of 200"),
    ],
    ids=lambda value: value[:25],
)
def test_an_invalid_row_is_named_by_line_and_cause_among_many_good_ones(read, row, cause):
    good = "Pt,top,H,-0.3,\n"
    header = HEADER.replace("\n", ",equation\n" if "->" in row else ",note\n")
    reading = read(header + good * 700 + "\n" + row + "\n" + good * 700)
    ((line, reason, *_),) = reading.invalid
    assert line == 703
    assert cause in reason
    assert [e.line for e in reading.energies] == [*range(2, 702), *range(704, 1404)]


def test_a_comma_that_could_mark_thousands_of_mev_is_refused(read):
    (row,) = read("surface;site;adsorbate;energy (meV)\nPt;top;O;1,250\n").invalid
    assert "thousands or decimals" in row.reason


def test_lines_are_counted_through_cells_that_span_several(read):
    reading = read(HEADER.replace("\n", ",note\n") + 'Pt,top,H,1.0,"a\nb"\nPt,top,H,x,\n')
    assert [row.line for row in reading.invalid] == [4]


def test_a_desorption_energy_changes_its_sign(read):
    (row,) = read("surface,site,equation,energy_ev\nPt,top,CO* -> CO(g) + *,+1.76\n").energies
    assert (row.adsorbate, row.energy_ev, row.gases, row.reason) == ("CO", -1.76, (("CO", 1),), None)


def test_another_reference_gas_stays_with_its_energy(read):
    (row,) = read("surface,site,equation,energy_ev\nPt,fcc,0.5O2(g) + * -> O*,-1.1\n").energies
    assert row.gases == (("O2", 0.5),)


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("equation", "H2(g) + 2* -> 2H*", "2H"),
        ("facet", "100", "(100)"),
        ("structure", "bcc", "bcc"),
        ("coverage", "1/2 ML", "coverage"),
        ("status", "Unconverged", "unconverged"),
        ("converged", "False", "did not converge"),
        ("source", "model", "prediction"),
    ],
)
def test_what_other_columns_say_against_a_row_sets_it_aside(read, column, cell, reason):
    (row,) = read(f"surface,site,adsorbate,energy_ev,{column}\nLa9Ti3,top-tilt|A,H,-1.52,{cell}\n").energies
    assert reason in row.reason
    assert not row.bounds_minimum


def test_two_functionals_in_one_table_are_two_setups(read):
    reading = read("surface,XC,H\nPt,PBE,-0.4\nPt,RPBE,-0.3\n")
    assert [row.setup for row in reading.energies] == ["PBE", "RPBE"]
    assert any("most stable" in note for note in reading.notes)


def test_a_start_site_that_was_left_is_recorded(read):
    reading = read(
        "surface,start_site,site,adsorbate,energy_ev,status\n"
        "Pt,bridge,fcc,H,-0.3,\nPt,top,top,H,-0.2,done\nAu,top,,O,,moved\nAg,top,,O,1.0,\nPt3Ni,top,,O,,moved\n"
    )
    assert [(m.line, m.start.site) for m in reading.moved] == [(2, "bridge|A_A|A"), (4, "top|A")]
    assert [e.line for e in reading.energies] == [2, 3]
    assert [row.line for row in reading.invalid] == [5, 6]


def test_other_columns_can_be_named(read):
    content = "thing,site,adsorbate,energy,mine (Ry)\nPt,top,H,99.0,-0.1\n"
    reading = read(content, columns={"surface": "Thing", "energy_ev": "mine (Ry)"})
    assert rows(reading) == [("Pt", "top|A", "H", -1.3606)]
    assert rows(read("surface,Eads\nPt,-0.3\n", columns={"H": "Eads"})) == [("Pt", "most-stable", "H", -0.3)]


def test_a_frame_is_read_like_a_file():
    wide = pd.DataFrame({"H": [-0.312, None], "OH": [pd.NA, 1.25], "site": ["top", "top|B"]})
    assert rows(formats.read_frame(wide.set_axis(pd.Index(["Pt", "Pt3Ni"], name="surface")))) == EXPECTED


def test_a_large_frames_missing_values_are_empty_cells(monkeypatch):
    monkeypatch.setattr(grid, "BULK_ROWS", 0)
    frame = pd.DataFrame(CELLS[1:], columns=CELLS[0]).assign(setup=[float("nan"), "pbe"], xc=float("nan"))
    assert [row.setup for row in formats.read_frame(frame).energies] == [None, "pbe"]


def test_a_workbook_is_read_from_the_sheets_that_hold_results(tmp_path):
    merged = [
        ["Title"],
        [],
        CELLS[0],
        ["Pt", "top", "H", -0.312],
        [None, None, "O", 2],
        ["Au", "top", "H", "#N/A"],
    ]
    book = workbook(Notes=[["about"]], Data=merged)
    book["Data"].merge_cells("A4:A5")
    book["Data"].merge_cells("B4:B5")
    book.save(tmp_path / "book.xlsx")
    (reading,) = formats.read(tmp_path / "book.xlsx")
    assert [(e.line, *e.place[:2], e.energy_ev) for e in reading.energies] == [
        (4, "Pt", "top|A", -0.312),
        (5, "Pt", "top|A", 2),
    ]
    assert reading.locate(reading.invalid[0].line).endswith("book.xlsx#Data row 6")
    assert "Notes" in reading.notes[0]


def test_sheets_that_disagree_are_not_pooled_but_can_be_chosen(tmp_path):
    workbook(PBE=CELLS, RPBE=[CELLS[0], ["Pt", "top", "H", -0.2]]).save(tmp_path / "book.xlsx")
    with pytest.raises(ScreeningError, match="differ on H on Pt"):
        formats.read(tmp_path / "book.xlsx")
    assert rows(*formats.read(f"{tmp_path}/book.xlsx#PBE")) == EXPECTED


def test_one_unreadable_source_does_not_stop_the_others(tmp_path):
    (tmp_path / "good.csv").write_text(CLEAN)
    (_, missing), (_, good) = formats.read_all([tmp_path / "absent.csv", tmp_path / "good.csv"])
    assert "No such file" in missing.invalid[0].reason
    assert rows(good) == EXPECTED


def test_d_band_centres_and_shifts_are_told_apart(read):
    reading = read(
        "Kind;Host;Guest;d-band centre (eV);shift\nimpurity;pt;Pt;-2,25;0\nOverlayer;Ru;Pt;;-0,61\n"
    )
    assert [row[1:] for row in reading.centers] == [
        ("impurity", "Pt", "Pt", -2.25, None, False),
        ("overlayer", "Ru", "Pt", -0.61, None, True),
    ]


def test_any_other_table_gets_the_same_tolerance(tmp_path):
    (tmp_path / "prices.csv").write_text("Prices\n\nElement;USD;year\nPt;27,5;2020\n;;\n")
    table = read_table(tmp_path / "prices.csv", {"metal": ["element"], "usd": []}, keep_others=True)
    records = []
    table.each_record(records.append)
    assert records == [{"metal": "Pt", "usd": "27,5", "year": "2020"}]


def test_the_published_table_is_counted_as_its_description_says(shared_data):
    (reading,) = formats.read(shared_data / "mamun2019.csv")
    assert Counter(row.bounds_minimum for row in reading.energies) == {
        False: 20314 + 292,
        True: 713 + 195 + 151,
    }


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    ).stdout


def test_one_result_is_parsed_without_numpy_or_pandas():
    code = """
import sys
from screening.formats import read_result
reading = read_result(surface="pt3ni", site="top|Ni", adsorbate="OH", energy_ev=1.25)
print(reading.energies[0].place.site, {"numpy", "pandas"} & set(sys.modules))
"""
    assert python(code) == "top|B set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on address space.")
def test_input_past_a_limit_is_refused_within_half_a_gigabyte(tmp_path):
    with (tmp_path / "bytes.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    (tmp_path / "rows.csv").write_text(HEADER + "Pt,,H,1\n" * (limits.MAX_ROWS + 1000))
    (tmp_path / "columns.csv").write_text(CLEAN.replace("ev\n", "ev" + ",x" * limits.MAX_COLUMNS + "\n"))
    book = workbook(Data=CELLS)
    book["Data"]["XFD1000000"] = "stray"
    book.save(tmp_path / "cells.xlsx")
    code = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (500_000_000,) * 2)
from screening.formats import read_all
for _, reading in read_all(sys.argv[1:]):
    print(reading.invalid[0].reason)
"""
    files = sorted(tmp_path.iterdir())
    for file, message in zip(files, python(code, *files).splitlines(), strict=True):
        assert "over the limit" in message
        assert f"0 {file.stem}" in message


def test_a_large_table_or_frame_gives_what_its_rows_give_one_by_one(shared_data, monkeypatch):
    path = shared_data / "mamun2019.csv"
    expected = list(formats.read(path)[0].energies)
    monkeypatch.setattr(grid, "BULK_ROWS", 0)
    monkeypatch.delattr(SeriesReader, "add")
    assert list(formats.read(path)[0].energies) == expected
    frame = pd.read_csv(path)
    assert [row._replace(line=row.line + 1) for row in formats.read_frame(frame).energies] == expected


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    form=st.sampled_from([text for text in AS_PEOPLE_SAVE_IT.values() if isinstance(text, str)]),
    edits=st.lists(
        st.tuples(st.integers(0, 150), st.integers(0, 9), st.text(',;\t\n"#-*.0e [{\0é', max_size=4))
    ),
)
def test_a_damaged_table_gives_finite_energies_or_a_message(read, form, edits):
    for start, length, text in edits:
        form = form[:start] + text + form[start + length :]
    with suppress(ScreeningError):
        reading = read(form)
        with patch.object(grid, "BULK_ROWS", 1000):
            assert list(read(form).energies) == list(reading.energies)
        assert all(abs(row.energy_ev) < float("inf") for row in reading.energies)
        assert all(row.reason and row.line > 0 for row in reading.invalid)
