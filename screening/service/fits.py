"""What the joint model is fitted from, and its stored fits."""

from screening.models.joint import Evidence, Fit, Hyperparameters
from screening.store import energies, models
from screening.store.database import Connection


def evidence(connection: Connection, setup_id: int, version: int) -> Evidence:
    return Evidence(*energies.usable(connection, setup_id, version))


def hyperparameters(connection: Connection, setup_id: int) -> Hyperparameters:
    text = models.hyperparameters(connection, setup_id)
    return Hyperparameters.from_json(text) if text else Hyperparameters.shipped()


def stored_fit(connection: Connection, setup_id: int) -> Fit | None:
    """The setup's last settled fit."""
    arrays = models.load_fit(connection, setup_id)
    return Fit.from_bytes(arrays) if arrays else None
