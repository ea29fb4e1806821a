-- What the ledger's observations and decisions amount to, for any version of a setup.
-- The functions are plain SQL so that the planner inlines them.

-- The decision that stands on each submission (observation_id is NULL) and on single rows.
CREATE FUNCTION standing(of_setup integer, at_version bigint)
RETURNS TABLE (submission_id bigint, observation_id bigint, action text, reason text)
LANGUAGE sql STABLE AS $$
    SELECT DISTINCT ON (d.submission_id, d.observation_id) d.submission_id, d.observation_id, d.action, d.reason
    FROM decision d
    WHERE d.setup_id = of_setup AND d.version <= at_version
    ORDER BY d.submission_id, d.observation_id, d.id DESC
$$;

-- OFFSET 0 keeps this a walk along the primary key. As a join, the planner takes every submission to hold
-- a ninth of all rows, and reads the whole table.
CREATE FUNCTION rows_of(of_submission bigint) RETURNS SETOF observation LANGUAGE sql STABLE AS $$
    SELECT o.* FROM submission s,
    LATERAL (SELECT * FROM observation WHERE id >= s.first_id AND id < s.first_id + s.row_count OFFSET 0) o
    WHERE s.id = of_submission
$$;

-- Every row of a setup, with its adsorption energy and its status. A duplicate is `used` here.
-- Decisions on single rows and derivations are rare, so they are subqueries that most rows never run:
-- unlike joins, those stay quick while statistics are stale after a large submission.
CREATE FUNCTION entry(of_setup integer, at_version bigint)
RETURNS TABLE (
    id bigint, submission_id bigint, kind observation_kind, line integer,
    surface_id smallint, adsorbate_id smallint, sites smallint, start_sites smallint, left_start boolean,
    surface text, site text, species text, value_ev double precision, energy_ev double precision,
    status text, reason text, accepted boolean,
    predicted_ev real, predicted_sd_ev real, file text, detail jsonb, geometry text
)
LANGUAGE sql STABLE AS $$
    SELECT o.id, whole.submission_id, o.kind, o.line, o.surface_id, o.adsorbate_id, o.sites, o.start_sites, o.left_start,
        o.surface, o.site, o.species, o.value_ev,
        CASE WHEN o.kind IN ('adsorption', 'dband') THEN o.value_ev WHEN is_derived THEN derived.energy_ev END,
        CASE
            WHEN whole.action = 'retract' OR own.action = 'retract' THEN 'retracted'
            WHEN whole.action = 'hold' OR derived.reason IS NOT NULL THEN 'held'
            WHEN o.reason IS NOT NULL THEN 'set_aside'
            ELSE 'used'
        END,
        CASE
            WHEN own.action = 'retract' THEN own.reason
            WHEN whole.action IN ('retract', 'hold') THEN whole.reason
            ELSE coalesce(derived.reason, o.reason)
        END,
        own.action IS NOT DISTINCT FROM 'accept',
        -- What another setup's model predicted says nothing here.
        CASE WHEN NOT has_moved_in THEN o.predicted_ev END,
        CASE WHEN NOT has_moved_in THEN o.predicted_sd_ev END,
        coalesce(o.file, sent.source), o.detail, o.geometry
    FROM standing(of_setup, at_version) whole
    LEFT JOIN submission sent ON sent.id = whole.submission_id
    CROSS JOIN rows_of(whole.submission_id) o,
    LATERAL (
        SELECT o.kind IN ('reaction', 'adsorbed', 'dband_shift') AS is_derived,
            o.id IN (
                SELECT d.observation_id FROM decision d WHERE d.setup_id = of_setup AND d.observation_id IS NOT NULL
            ) AS is_decided,
            whole.submission_id IN (
                SELECT d.submission_id FROM decision d
                WHERE d.setup_id = of_setup AND d.version <= at_version AND d.action = 'submit' AND d.reason IS NOT NULL
            ) AS has_moved_in
    ) rare,
    LATERAL (
        SELECT CASE WHEN is_decided THEN (
            SELECT d FROM decision d
            WHERE d.observation_id = o.id AND d.setup_id = of_setup AND d.version <= at_version
            ORDER BY d.id DESC LIMIT 1
        ) END AS decision, CASE WHEN is_derived THEN (
            SELECT d FROM derivation d
            WHERE d.observation_id = o.id AND d.setup_id = of_setup AND d.version <= at_version
            ORDER BY d.version DESC LIMIT 1
        ) END AS derivation
    ) latest,
    LATERAL (SELECT (latest.decision).action, (latest.decision).reason) own,
    LATERAL (SELECT (latest.derivation).energy_ev, (latest.derivation).reason) derived
    WHERE whole.observation_id IS NULL AND whole.action <> 'move'
$$;

-- The lowest energy of each cell. Those with sites > 0 are the training set.
CREATE FUNCTION usable_energy(of_setup integer, at_version bigint)
RETURNS TABLE (surface_id smallint, sites smallint, adsorbate_id smallint, energy_ev double precision)
LANGUAGE sql STABLE AS $$
    SELECT e.surface_id, e.sites, e.adsorbate_id, min(e.energy_ev)
    FROM entry(of_setup, at_version) e
    WHERE e.sites IS NOT NULL AND e.status IN ('used', 'set_aside')
    GROUP BY e.surface_id, e.sites, e.adsorbate_id
$$;

-- Real errors have heavy tails, so it takes many deviations, and more than DFT's own error, to raise a flag.
CREATE FUNCTION is_outlier(energy_ev double precision, expected_ev real, sd_ev real) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT abs(energy_ev - expected_ev) > greatest(5 * sd_ev, 0.5)
$$;

-- The rows of a setup as users see them. Of equal rows that are live, the first is the one that counts.
CREATE FUNCTION results_at(of_setup integer, at_version bigint)
RETURNS TABLE (
    surface text, site text, adsorbate text, energy_ev double precision, status text, reason text,
    result_id bigint, submission_id bigint, kind text, submitted_ev double precision,
    flag text, predicted_ev real, predicted_sd_ev real, file text, line integer, geometry text,
    surface_id smallint, adsorbate_id smallint, sites smallint
)
LANGUAGE sql STABLE AS $$
    SELECT e.surface, e.site, e.species, e.energy_ev,
        CASE WHEN e.repeats THEN 'duplicate' ELSE e.status END,
        CASE
            WHEN e.repeats THEN 'the same as result ' || e.first_id
            WHEN e.status = 'used' AND e.kind NOT IN ('dband', 'dband_shift') AND e.compared_ev > e.lowest_ev + 1e-5
                THEN 'a lower energy counts instead: ' || round(e.lowest_ev::numeric, 3) || ' eV'
            ELSE e.reason
        END,
        e.id, e.submission_id, e.kind::text, e.value_ev,
        CASE
            WHEN e.accepted THEN 'accepted'
            WHEN e.status <> 'used' OR e.repeats THEN NULL
            WHEN e.highest_ev - e.lowest_ev > 0.1 THEN 'disagreement'
            WHEN is_outlier(e.energy_ev, e.predicted_ev, e.predicted_sd_ev) THEN 'outlier'
        END,
        e.predicted_ev, e.predicted_sd_ev, e.file, nullif(e.line, 0), e.geometry, e.surface_id, e.adsorbate_id, e.sites
    FROM (
        SELECT *, status IN ('used', 'set_aside') AND first_id < id AS repeats
        FROM (
            SELECT *,
                min(id) FILTER (WHERE status IN ('used', 'set_aside'))
                    OVER (cell RANGE BETWEEN 1e-5 PRECEDING AND 1e-5 FOLLOWING) AS first_id,
                min(compared_ev) FILTER (WHERE status = 'used') OVER whole_cell AS lowest_ev,
                max(compared_ev) FILTER (WHERE status = 'used') OVER whole_cell AS highest_ev
            -- Clean slabs of one surface may differ for good reasons, such as their size. Gases may not.
            FROM entry(of_setup, at_version),
                LATERAL (SELECT CASE WHEN kind = 'gas' THEN value_ev ELSE energy_ev END AS compared_ev) c
            WINDOW cell AS (
                PARTITION BY surface_id, adsorbate_id, sites, surface, site, species, reason IS NULL
                ORDER BY coalesce(energy_ev, value_ev)
            ), whole_cell AS (cell ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
        ) e
    ) e
$$;

-- How many rows were sent or decided on after a version.
CREATE FUNCTION results_since(of_setup integer, after_version bigint) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT coalesce(sum(CASE WHEN d.observation_id IS NULL THEN s.row_count ELSE 1 END), 0)
    FROM (
        SELECT DISTINCT submission_id, observation_id FROM decision
        WHERE setup_id = of_setup AND version > after_version
    ) d
    JOIN submission s ON s.id = d.submission_id
$$;

CREATE VIEW results AS
SELECT s.name AS setup, r.surface, r.site, r.adsorbate, r.energy_ev, r.status, r.reason, r.result_id,
    r.submission_id, r.kind, r.submitted_ev, r.flag, r.predicted_ev, r.predicted_sd_ev, r.file, r.line, r.geometry
FROM setup s, results_at(s.id, s.version) r;

COMMENT ON VIEW results IS 'Every submitted row, and what became of it.';
COMMENT ON COLUMN results.setup IS 'The setup that the row is in now.';
COMMENT ON COLUMN results.surface IS 'The catalogue''s name, or as written if it is not in the catalogue. NULL for a gas.';
COMMENT ON COLUMN results.site IS 'Where the adsorbate ended. For a row of kind moved, the site that it left.';
COMMENT ON COLUMN results.adsorbate IS 'The adsorbate, or the molecule of a row of kind gas.';
COMMENT ON COLUMN results.energy_ev IS 'The energy of the adsorbate''s reference reaction, or a d-band centre, in eV. NULL while references are missing.';
COMMENT ON COLUMN results.status IS 'used, set_aside, held, duplicate or retracted.';
COMMENT ON COLUMN results.reason IS 'Why the row does not count, if it does not.';
COMMENT ON COLUMN results.result_id IS 'For `screening retract --result`.';
COMMENT ON COLUMN results.submission_id IS 'For `screening retract`.';
COMMENT ON COLUMN results.kind IS 'adsorption; reaction (against other gases); adsorbed, slab or gas (total energies); moved; dband or dband_shift.';
COMMENT ON COLUMN results.submitted_ev IS 'The number that was sent, in eV, whatever its kind.';
COMMENT ON COLUMN results.flag IS 'disagreement (with another result for this site), outlier (far from predicted_ev), or accepted.';
COMMENT ON COLUMN results.predicted_ev IS 'The model''s mean when the row arrived, in eV.';
COMMENT ON COLUMN results.predicted_sd_ev IS 'The standard deviation of predicted_ev, in eV.';
COMMENT ON COLUMN results.file IS 'The file that the row was read from.';
COMMENT ON COLUMN results.line IS 'Its line or row in that file.';
COMMENT ON COLUMN results.geometry IS 'The final structure of a DFT run, as extended XYZ.';
