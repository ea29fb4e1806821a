"""Writes a fit's predictions, as binary COPY rows that NumPy lays out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screening.catalog.sites import FIRST_SITE, SITE_LABELS
from screening.catalog.surfaces import SURFACES
from screening.store.database import Connection

Columns = Mapping[str, NDArray[Any]]

_BY_SURFACE = {
    "model_id": ">i8",
    "adsorbate_id": ">i2",
    "surface_id": ">i2",
    "lowest_site_id": ">i2",
    "lowest_is_dft": "?",
    "lowest_ev": ">f4",
    "lowest_sd_ev": ">f4",
    "lowest_dft_ev": ">f8",
    "p_dft": ">f4",
    "other_ev": ">f4",
    "other_sd_ev": ">f4",
}
_BY_SITE = {"model_ev": ">f4", "model_sd_ev": ">f4", "p_stable": ">f4"}
# Left NULL where a surface has no result, as most have none: the server's time goes into array elements.
_OF_RESULTS = {"dft_ev": ">f8", "dft_sd_ev": ">f4"}
_ELEMENT_OID = {">f4": 700, ">f8": 701}
_STRUCTURES = np.array([surface.structure for surface in SURFACES])
_FIRST_SITES = np.array(FIRST_SITE)


def write(connection: Connection, model_id: int, adsorbate_ids: Sequence[int], columns: Columns) -> None:
    """`columns` are named as in the table, and are (sites, adsorbates) or (surfaces, adsorbates)."""
    shape = len(SURFACES), len(adsorbate_ids)
    keys: dict[str, ArrayLike] = {
        "model_id": model_id,
        "adsorbate_id": adsorbate_ids,
        "surface_id": np.arange(len(SURFACES))[:, None],
    }
    columns = {**columns, **{name: np.broadcast_to(key, shape) for name, key in keys.items()}}
    has_results = np.logical_or.reduceat(~np.isnan(columns["dft_ev"]), FIRST_SITE)
    for chosen, arrays in ((has_results, _BY_SITE | _OF_RESULTS), (~has_results, _BY_SITE)):
        connection.copy_binary("prediction", _BY_SURFACE | arrays, _rows(columns, chosen, arrays))
    connection.execute("UPDATE model SET has_predictions = true WHERE id = %(id)s", id=model_id)
    if (columns["lowest_site_id"] < 0).any():
        _write_labels(connection, model_id)
    _update_statistics(connection)


def _rows(columns: Columns, chosen: NDArray[np.bool_], arrays: Mapping[str, str]) -> Iterator[bytes]:
    """Those of the chosen (surfaces, adsorbates), a structure at a time: its rows are all of one size."""
    for structure, labels in SITE_LABELS.items():
        adsorbate, surface = np.nonzero(chosen.T & (structure == _STRUCTURES))
        sites = _FIRST_SITES[surface, None] + np.arange(len(labels))
        blank = _blank_row(len(labels), arrays)
        rows = np.frombuffer(bytearray(blank.tobytes()) * len(surface), blank.dtype)
        for name in _BY_SURFACE:
            rows[name]["value"] = columns[name][surface, adsorbate]
        for name in arrays:
            rows[name]["elements"]["value"] = columns[name][sites, adsorbate[:, None]]
        yield rows.tobytes()


def _blank_row(sites: int, arrays: Mapping[str, str]) -> NDArray[np.void]:
    """A row's field count, and before each value its size. An array also states its type and length."""

    def scalar(kind: str) -> np.dtype[np.void]:
        return np.dtype([("size", ">i4"), ("value", kind)])

    def array(kind: str) -> np.dtype[np.void]:
        return np.dtype([("size", ">i4"), ("header", ">i4", 5), ("elements", scalar(kind), sites)])

    fields = {name: scalar(kind) for name, kind in _BY_SURFACE.items()}
    fields |= {name: array(kind) for name, kind in arrays.items()}
    row = np.zeros((), [("count", ">i2"), *fields.items()])
    row["count"] = len(fields)
    for name, field in fields.items():
        row[name]["size"] = field.itemsize - 4
    for name, kind in arrays.items():
        # Dimensions, has NULLs, type, length, first index.
        row[name]["header"] = 1, 0, _ELEMENT_OID[kind], sites, 1
        row[name]["elements"]["size"] = np.dtype(kind).itemsize
    return row


def _update_statistics(connection: Connection) -> None:
    """Otherwise the planner takes a new fit to have no rows, and joins of the views take seconds.

    Autovacuum would come too late, and never looks at tables as small as these others.
    """
    connection.execute("""
        SET LOCAL default_statistics_target = 3;
        ANALYZE (SKIP_LOCKED) prediction (model_id, adsorbate_id, surface_id),
            model (id, setup_id, base_id), current_model, setup (id, name), adsorbate
    """)


def _write_labels(connection: Connection, model_id: int) -> None:
    model = connection.row("SELECT setup_id, setup_version FROM model WHERE id = %(id)s", id=model_id)
    query = """
        INSERT INTO prediction_label
        SELECT DISTINCT ON (adsorbate_id, surface_id) %(id)s, adsorbate_id, surface_id, site
        FROM entry(%(setup)s, %(version)s)
        WHERE (sites = 0 OR sites & (sites - 1) > 0) AND status IN ('used', 'set_aside')
        ORDER BY adsorbate_id, surface_id, energy_ev, site
    """
    connection.execute(query, id=model_id, setup=model.setup_id, version=model.setup_version)
