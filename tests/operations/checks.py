"""What every scenario must end with."""

import numpy as np

from screening.models import joint
from screening.service import fits


def means_ev(client, setup="default"):
    query = """
        SELECT model_ev FROM model_predictions JOIN current_model USING (model_id)
        WHERE setup = %(setup)s ORDER BY site_id, adsorbate COLLATE "C"
    """
    return client.sql(query, setup=setup).model_ev.to_numpy()


def distance_from_cold_fit_ev(client, setup="default"):
    setup_id, _, _, version, _ = client.workspace.setup(setup)
    with client.workspace.reading() as connection:
        cold = joint.fit(
            fits.evidence(connection, setup_id, version), fits.hyperparameters(connection, setup_id)
        )
    return np.abs(means_ev(client, setup) - cold.mean_ev[:, np.argsort(cold.adsorbates)].ravel()).max()


def served_dft(client, setup="default"):
    query = """
        SELECT surface, site, adsorbate, energy_ev FROM predictions WHERE setup = %(setup)s AND source = 'dft'
    """
    return cells(client.sql(query, setup=setup))


def cells(frame):
    return set(frame.itertuples(index=False, name=None))


def assert_catches_up_with(client, table, setup="default"):
    client.wait(setups=[setup], settled=True)
    assert served_dft(client, setup) == cells(table)
    assert distance_from_cold_fit_ev(client, setup) < 0.005


def value(client, query):
    return client.sql(query).iloc[0, 0]
