"""The manual's examples run as they are printed, page by page, on simulated results."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from screening.catalog.metals import METALS
from tests.operations.simulated import results
from tests.processes import PATIENCE_SECONDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need the network, Docker, pw.x or a server of the reader's own, or have a test to themselves.
RUN_ELSEWHERE = re.compile(r"python3 -m venv|docker |pw\.x|example\.org|^make |loop\.py", re.MULTILINE)


def examples(page):
    blocks = re.findall(r"```(sh|sql|python)\n(.*?)```", page.read_text(), re.DOTALL)
    return [(language, text) for language, text in blocks if not RUN_ELSEWHERE.search(text)]


def write_the_readers_files():
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "tests" / "dft" / "pw-7.5", "runs")
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/activate").touch()
    Path("mine.csv").write_text('Sample,site,adsorbate,"E bind, final"\nPt,fcc,H,-0.3\n')
    Path("hydrogen.csv").write_text("surface,Eads\nPt,-0.3\n")
    pd.DataFrame({"element": METALS, "centre": range(len(METALS))}).to_csv("moments.csv", index=False)
    metals = ("Ni", "Cu", "Pd", "Pt")
    rows = [f"overlayer,{a},{b},{-2 - len(a + b) / 9 - i / 7}" for i, a in enumerate(metals) for b in metals]
    Path("centers.csv").write_text("\n".join(["kind,host,guest,center_ev", *rows]))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(page, client, database_url, start_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCREENING_DATABASE_URL", database_url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    write_the_readers_files()
    start_worker(*() if page.stem in ("dband", "published-methods") else ("--queue", "predictions"))
    if page.stem != "dband":
        table = pd.concat(results(35, adsorbate=name) for name in ("H", "O", "OH"))
        client.submit(table, setup="pbe", wait=True)
    for language, text in examples(page):
        if language == "sql":
            assert len(client.sql(text)), text
            continue
        program = ["bash", "-e", "-c"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run([*program, text], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
