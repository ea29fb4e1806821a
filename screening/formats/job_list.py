"""A user's own list of calculations: a table of surface, site and adsorbate."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from screening.catalog.adsorbates import parse_adsorbate
from screening.catalog.names import locate
from screening.catalog.sites import sites_of
from screening.catalog.surfaces import SURFACES
from screening.errors import ScreeningError
from screening.formats import layout
from screening.formats.grid import Table, read_table, table_of_frame

if TYPE_CHECKING:
    import pandas as pd

_REQUIRED = ("surface", "site", "adsorbate")
_COLUMNS = {role: layout.ROLES[role] for role in _REQUIRED} | {"reason": ("note", "comment")}


class Request(NamedTuple):
    site_id: int
    adsorbate: str
    reason: str


def requests_for(surface: str, site: str, adsorbate: str, reason: str = "") -> list[Request]:
    """One for each site that is named: `fcc` is two on an alloy, and `most-stable` is all."""
    place, why_not = locate(surface, site)
    if place.surface_id is None or not place.sites:
        raise ScreeningError(f"No job can start there. {why_not}")
    sites = sites_of(SURFACES[place.surface_id])
    name = parse_adsorbate(adsorbate)
    return [Request(id_, name, reason) for position, id_ in enumerate(sites) if place.sites >> position & 1]


def read_requests(source: "str | Path | pd.DataFrame") -> list[Request]:
    table = read_table(source, _COLUMNS, _REQUIRED) if isinstance(source, str | Path) else _table_of(source)
    requests: list[Request] = []
    table.each_record(lambda row: requests.extend(requests_for(**row)))
    return requests


def _table_of(frame: "pd.DataFrame") -> Table:
    table = table_of_frame("frame", frame)
    table.assign(_COLUMNS)
    if len(frame) and (missing := [role for role in _REQUIRED if role not in table.columns]):
        raise ScreeningError(f"The frame needs the columns {', '.join(missing)}.")
    return table
