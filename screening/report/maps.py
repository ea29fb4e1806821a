"""All 2035 surfaces at a glance: 37 × 37 metals, a panel for each structure of alloy."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import altair as alt
import pandas as pd

from screening.catalog.metals import METALS, properties
from screening.catalog.surfaces import SURFACES
from screening.report.layout import Chart, Figure, Section
from screening.report.style import INK, as_csv, formula, hover, titled
from screening.service.findings import Findings

# Down each group and then along the periodic table, which puts like metals side by side.
ORDER = sorted(METALS, key=lambda symbol: (properties(symbol).group, properties(symbol).period))
_CELL_PIXELS = 13
_PANELS = {
    "L12": ("A₃B, L1₂ (111)", "Majority metal A", "Minority metal B"),
    "L10": ("AB, L1₀ (101)", "One metal", "The other metal"),
}
_TIPS = {"surface": "Surface", "site": "Site", "energy_ev": "Energy", "sd_ev": "σ", "source": "Source"}
_DFT_DOTS: dict[str, Any] = {
    "mark": {"type": "point", "size": 9, "opacity": 1, "fill": "white", "stroke": INK, "strokeWidth": 0.4},
    "transform": [{"filter": "datum.source == 'dft'"}],
}
_DFT_KEY = {
    "field": "source",
    "type": "nominal",
    "title": None,
    "scale": {"range": ["circle"]},
    "legend": {"labelExpr": "'DFT result'"},
}


def section(found: Findings) -> Section:
    if found.minima.empty:
        return Section("maps", "Maps", "There are no predictions to map yet.")
    each = {str(name): rows for name, rows in found.minima.groupby("adsorbate")}
    # The map that opens is the one behind the first shortlist.
    first = [name for ranking in found.rankings.values() for name in ranking.attrs["objective"].adsorbates]
    each = {name: each[name] for name in dict.fromkeys([*first[:1], *each])}
    energies = Figure(
        "map",
        "Adsorption energy",
        "Lower binds more strongly. Pure metals lie on the diagonal. "
        "The colours end at the 1st and 99th percentile.",
        {name: energy_map(rows, name) for name, rows in each.items()},
    )
    deviations = Figure(
        "uncertainty",
        "Uncertainty",
        "How far the true lowest energy is likely to lie from the one above: a standard deviation.",
        {name: _uncertainty_map(rows, name) for name, rows in each.items()},
    )
    return Section("maps", "Maps", "Point at a cell for its numbers.", [[energies], [deviations]])


def energy_map(minima: pd.DataFrame, adsorbate: str) -> Chart:
    """`minima` has a row for each surface, with surface, site, energy_ev, sd_ev and source."""
    colour = _colour(minima, "energy_ev", f"E({formula(adsorbate)}) (eV)", "viridis")
    return titled(
        _map(minima, colour, _TIPS), f"Adsorption energy of {formula(adsorbate)} at the most stable site"
    )


def _uncertainty_map(minima: pd.DataFrame, adsorbate: str) -> Chart:
    colour = _colour(minima, "sd_ev", "σ (eV)", "orangered")
    return titled(_map(minima, colour, _TIPS), f"Uncertainty of the lowest energy of {formula(adsorbate)}")


def chance_map(ranking: pd.DataFrame, purpose: str) -> Chart:
    shades = alt.Scale(domain=[0, 1], range=["#f1f4f6", "#7cc6b0", "#00553e"], interpolate="lab")
    colour = alt.Color("p_window:Q", title="Chance", scale=shades, legend=alt.Legend(format=".0%"))
    tips = {**_TIPS, "rank": "Rank", "p_window": "Chance"}
    return titled(_map(ranking, colour, tips), f"Chance of lying in the window for {purpose}")


def _colour(minima: pd.DataFrame, field: str, title: str, scheme: str) -> alt.Color:
    # One wild result must not wash out all the other cells.
    ends = minima[field].quantile([0.01, 0.99]).tolist()
    return alt.Color(
        f"{field}:Q",
        title=title,
        scale={"scheme": scheme, "domain": ends, "clamp": True},
        legend={"tickCount": 6},
    )


def _map(surfaces: pd.DataFrame, colour: alt.Color, tips: Mapping[str, str]) -> Chart:
    """Encodings are plain Vega-Lite: there are dozens of maps, and Altair copies its own objects slowly."""
    cells = _cells().merge(surfaces[list(tips)], on="surface")
    tooltip = [tip.to_dict(validate=False) for tip in hover(**tips)]
    shades: Any = colour.to_dict(validate=False)
    drawn = []
    for structure, (title, down, across) in _PANELS.items():
        data = as_csv(cells[cells["panel"] == structure].drop(columns="panel"))
        place: dict[str, Any] = {
            "x": _metal_axis("b", across),
            "y": _metal_axis("a", down),
            "tooltip": tooltip,
        }
        layers = [alt.Chart(data, mark="rect", encoding=alt.FacetedEncoding(color=shades, **place))]
        if (surfaces["source"] == "dft").any():
            layers.append(alt.Chart(data, encoding=alt.FacetedEncoding(shape=_DFT_KEY, **place), **_DFT_DOTS))
        side, heading = _CELL_PIXELS * len(ORDER), {"text": title, "fontWeight": "normal", "fontSize": 13}
        drawn.append(alt.layer(*layers, width=side, height=side, title=heading))
    return alt.hconcat(*drawn)


def _metal_axis(field: str, title: str) -> dict[str, Any]:
    look = {"labelFontSize": 10, "ticks": False, "domain": False, "labelPadding": 3}
    scale = {"domain": ORDER, "paddingInner": 0.06}
    return {"field": field, "type": "nominal", "title": title, "scale": scale, "axis": look}


@cache
def _cells() -> pd.DataFrame:
    """Where each surface is drawn: a pure metal in both panels, and AB on both sides of the diagonal."""
    cells = []
    for s in SURFACES:
        if s.structure != "L10":
            cells.append(("L12", s.metal_a, s.metal_b, s.name))
        if s.structure != "L12":
            cells += [("L10", s.metal_a, s.metal_b, s.name), ("L10", s.metal_b, s.metal_a, s.name)]
    return pd.DataFrame(cells, columns=["panel", "a", "b", "surface"]).drop_duplicates()
