-- The ledger: what was sent, and what was decided about it. Both only grow, so the statuses and
-- usable energies of any version of a setup can be derived again (views/20_ledger.sql).

-- One way of computing. Energies of two setups are never pooled.
CREATE TABLE setup (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL CHECK (name <> ''),
    base_id integer REFERENCES setup CHECK (base_id <> id),
    -- Raised by whatever changes what a fit would see. The row's lock puts those changes in order.
    version bigint NOT NULL DEFAULT 0,
    changed_at timestamptz NOT NULL DEFAULT now(),
    -- Code, functional, cutoffs and pseudopotentials, if the setup has been described.
    method jsonb
);
CREATE UNIQUE INDEX setup_name ON setup (lower(name));

CREATE TABLE adsorbate (
    id smallint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);

-- What one file or folder held for one setup. Decisions say which setup that is, as it can move.
CREATE TABLE submission (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source text NOT NULL,
    digest text NOT NULL,
    -- Its observations have consecutive ids. That spares them a second index and a foreign key, which would
    -- take longer than all the rest of storing a large table.
    first_id bigint NOT NULL UNIQUE,
    row_count integer NOT NULL CHECK (row_count > 0),
    -- What the live submissions of a setup must agree on. First, the method of their DFT runs.
    method jsonb,
    -- Second, each adsorbate's reference reaction, as gases consumed: {"OH": {"H2O": 1, "H2": -0.5}}.
    reactions jsonb NOT NULL,
    -- Declared to list every site that holds its adsorbates, on the surfaces that it names.
    exhaustive boolean NOT NULL DEFAULT false,
    submitted_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX submission_by_digest ON submission (digest);

CREATE TYPE observation_kind AS ENUM (
    'adsorption',  -- the energy of the adsorbate's reference reaction
    'reaction',    -- an adsorption energy against other gases
    'adsorbed',    -- the total energy of a slab with an adsorbate
    'slab',        -- the total energy of a clean slab
    'gas',         -- the total energy of a molecule
    'moved',       -- no energy: the adsorbate left the site where it started
    'dband',       -- a d-band centre
    'dband_shift'  -- one given as its distance from the centre of the pure guest
);

CREATE TABLE observation (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY WITH (fillfactor = 100),
    value_ev double precision,
    kind observation_kind NOT NULL DEFAULT 'adsorption',
    line integer NOT NULL,
    surface_id smallint,
    adsorbate_id smallint,
    -- Bits over the surface's site labels. One: that site. Several: the lowest of them. 0: an odd
    -- site, which only bounds the surface's minimum. NULL: no energy of this surface at all.
    sites smallint,
    -- Where the relaxation began, if that is known, and whether it showed that site to be unstable.
    start_sites smallint,
    left_start boolean NOT NULL DEFAULT false,
    -- Canonical where the catalogue knows them, else as written.
    surface text,
    site text,
    species text,
    -- Why the row is set aside.
    reason text,
    -- What the model said of this cell when the row arrived.
    predicted_ev real,
    predicted_sd_ev real,
    -- Where a folder was submitted, the file within it.
    file text,
    -- By kind: the gases of a reaction; a run's atoms and conditions; host and guest.
    detail jsonb,
    -- A run's final structure, as extended XYZ.
    geometry text,
    -- As five constraints, these would add a tenth to the time that a large table takes to store.
    CONSTRAINT well_formed CHECK (
        abs(value_ev) < 'Infinity' AND (value_ev IS NULL) = (kind = 'moved')
        AND surface_id BETWEEN 0 AND 2034 AND sites >= 0 AND start_sites > 0
    )
);

-- The latest decision on a submission, and on one of its rows, is the one that stands.
CREATE TABLE decision (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    setup_id integer NOT NULL REFERENCES setup,
    version bigint NOT NULL,
    submission_id bigint NOT NULL REFERENCES submission,
    -- NULL for the whole submission.
    observation_id bigint REFERENCES observation,
    action text NOT NULL CHECK (action IN ('submit', 'hold', 'accept', 'retract', 'restore', 'move')),
    reason text,
    decided_at timestamptz NOT NULL DEFAULT now(),
    CHECK (reason IS NOT NULL OR action NOT IN ('hold', 'retract', 'move')),
    CHECK (observation_id IS NULL OR action IN ('accept', 'retract', 'restore'))
);
CREATE INDEX decision_by_setup ON decision (setup_id, version);
CREATE INDEX decision_by_submission ON decision (submission_id);
CREATE INDEX decision_by_observation ON decision (observation_id) WHERE observation_id IS NOT NULL;

-- The adsorption energy worked out from a row and its references, again whenever they change.
CREATE TABLE derivation (
    observation_id bigint NOT NULL REFERENCES observation,
    setup_id integer NOT NULL REFERENCES setup,
    version bigint NOT NULL,
    energy_ev double precision,
    -- The observations that were subtracted.
    reference_ids bigint[] NOT NULL,
    -- Why the row is held: what is missing or does not match.
    reason text,
    PRIMARY KEY (observation_id, setup_id, version),
    CHECK ((energy_ev IS NULL) <> (reason IS NULL))
);

-- Fits and snapshots name their training set by a version alone, so the past must never change.
CREATE FUNCTION refuse_rewriting() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = 'Table ' || TG_TABLE_NAME || ' only grows. Use `screening retract`.';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON adsorbate EXECUTE FUNCTION refuse_rewriting();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON submission EXECUTE FUNCTION refuse_rewriting();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON observation EXECUTE FUNCTION refuse_rewriting();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON decision EXECUTE FUNCTION refuse_rewriting();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON derivation EXECUTE FUNCTION refuse_rewriting();
