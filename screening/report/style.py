"""The look that all charts share, and the pieces that several are built from."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from screening.report.layout import Chart

INK, GREY, PALE = "#1c2733", "#66717d", "#c3cad2"
# Okabe and Ito's colours, which readers with a colour deficiency can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"

PANEL_WIDTH, PANEL_HEIGHT = 305, 220

_AXIS = {
    "labelFontSize": 12,
    "titleFontSize": 13,
    "titleFontWeight": "normal",
    "labelColor": INK,
    "titleColor": INK,
}
CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 12,
    "view": {"stroke": None},
    "axis": {**_AXIS, "gridColor": "#eceff2", "domainColor": GREY, "tickColor": GREY, "titlePadding": 8},
    "axisQuantitative": {"labelSeparation": 8, "labelFlush": False},
    "legend": {**_AXIS, "symbolOpacity": 1},
    "title": {"color": INK, "subtitleColor": GREY, "anchor": "start", "fontSize": 14, "frame": "group"},
    "text": {"color": INK, "fontSize": 12},
    "concat": {"spacing": 26},
    "range": {"category": [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY]},
    # Describing each of thousands of marks doubles the size of an SVG file.
    "mark": {"aria": False, "color": BLUE},
}

_BINS = 31  # odd, so that zero is the middle of one
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def formula(text: str) -> str:
    """Pt₃Ni for Pt3Ni."""
    return re.sub(r"(?<=[A-Za-z)])\d+", lambda digits: digits[0].translate(_SUBSCRIPTS), text)


def signed(value: float, decimals: int = 2) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")


def plot(frame: pd.DataFrame, *columns: str) -> alt.Chart:
    """A chart of these columns, or of all."""
    return alt.Chart(as_csv(frame[list(columns)] if columns else frame))


def as_csv(frame: pd.DataFrame) -> dict[str, Any]:
    """A chart's data. Altair copies text far faster than it does rows."""
    numbers = dict.fromkeys(frame.select_dtypes("number"), "number")
    return {"values": frame.round(4).to_csv(index=False), "format": {"type": "csv", "parse": numbers}}


def titled(chart: Chart, title: str) -> Chart:
    chart.title = title
    return chart


def finished(chart: Chart, subtitle: str) -> Chart:
    """A chart that has its title, ready to stand alone."""
    chart.title = alt.Title(chart.title, subtitle=subtitle, fontSize=17, subtitlePadding=5, offset=12)
    chart.config = CONFIG
    return chart


def panels(
    frame: pd.DataFrame, by: str, draw: Callable[[Any, pd.DataFrame], Chart], columns: int = 3
) -> Chart:
    """A small chart for each value of a column, each with axes of its own."""
    drawn = [draw(key, rows) for key, rows in frame.groupby(by, sort=False)]
    return alt.concat(*drawn, columns=columns)


def span(*values: Iterable[float], margin: float = 0.04) -> list[float]:
    """An axis domain that holds all these values."""
    every = [value for some in values for value in some]
    pad = max(margin * (max(every) - min(every)), 0.02)
    return [min(every) - pad, max(every) + pad]


def along(field: str, title: str | None, domain: list[float] | None = None) -> dict[str, Any]:
    """The arguments of a numeric X or Y that need not start at zero."""
    scale = alt.Scale(domain=domain, nice=False, zero=False) if domain else alt.Scale(zero=False)
    return {"shorthand": f"{field}:Q", "title": title, "scale": scale}


def line(xs: Iterable[float], ys: Iterable[float], **look: Any) -> alt.Chart:
    points = plot(pd.DataFrame({"x": list(xs), "y": list(ys)}))
    drawn: alt.Chart = points.mark_line(**{"color": GREY, "strokeWidth": 1, "clip": True, **look})
    return drawn.encode(alt.X("x:Q"), alt.Y("y:Q"))


def corner_note(*lines: str) -> alt.Chart:
    text: alt.Chart = plot(pd.DataFrame({"once": [1]})).mark_text(
        text=list(lines), align="left", baseline="top", lineHeight=16
    )
    return text.encode(alt.XValue(8), alt.YValue(6))


def hover(**titles: str) -> list[alt.Tooltip]:
    """Fields and their titles. Energies are shown to the meV."""

    def tip(field: str, title: str) -> alt.Tooltip:
        if field.endswith("_ev"):
            return alt.Tooltip(f"{field}:Q", title=f"{title} (eV)", format=".3f")
        if field.startswith("p_"):
            return alt.Tooltip(f"{field}:Q", title=title, format=".0%")
        return alt.Tooltip(f"{field}:N", title=title)

    return [tip(*each) for each in titles.items()]


def histogram(values: "pd.Series[float]", title: str, domain: list[float]) -> alt.Chart:
    counts, edges = np.histogram(values, _BINS, (domain[0], domain[1]))
    frame = pd.DataFrame({"low_ev": edges[:-1], "high_ev": edges[1:], "count": counts})
    # The room above the bars is for a note.
    heights = alt.Scale(domain=[0, 1.25 * counts.max()], nice=False)
    drawn: alt.Chart = plot(frame).mark_rect(color=BLUE, stroke="white", strokeWidth=0.7)
    return drawn.encode(
        alt.X(**along("low_ev", title, domain)),
        alt.X2("high_ev:Q"),
        alt.Y("count:Q", title="Count", scale=heights, axis=alt.Axis(tickMinStep=1, format="d")),
        alt.Y2Datum(0),
        tooltip=hover(low_ev="From", high_ev="To", count="Count"),
    ).properties(width=PANEL_WIDTH, height=PANEL_HEIGHT - 30)


def bars(frame: pd.DataFrame, field: str, ours: str, title: str = "RMSE (eV)") -> Chart:
    """A bar of `rmse_ev` for each row, with a whisker where `spread_ev` is known. Ours stands out."""
    spread = frame["spread_ev"].fillna(0) if "spread_ev" in frame else 0
    colour = np.where(frame[field] == ours, VERMILION, BLUE)
    rows = frame.assign(low=frame["rmse_ev"] - spread, high=frame["rmse_ev"] + spread, colour=colour)
    names = alt.Y(f"{field}:N", sort=rows[field].tolist(), title=None)
    base = plot(rows, field, "rmse_ev", "low", "high", "colour").encode(names)
    filled = base.mark_bar().encode(
        alt.X(**along("rmse_ev", title, [0, 1.2 * rows["high"].max()])),
        alt.Color("colour:N", scale=None),
        tooltip=hover(**{field: field.capitalize()}, rmse_ev="RMSE"),
    )
    whiskers = base.mark_rule(color=INK, clip=True).encode(alt.X("low:Q"), alt.X2("high:Q"))
    numbers = base.mark_text(align="left", dx=4).encode(alt.X("high:Q"), alt.Text("rmse_ev:Q", format=".2f"))
    return alt.layer(filled, whiskers, numbers).properties(height=alt.Step(21))
