"""Storing the readings of one file or folder, inside one transaction."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from screening.catalog.adsorbates import Gases
from screening.errors import ScreeningError
from screening.formats.records import Reading
from screening.models.shift import FEWEST_PAIRS
from screening.service import conventions
from screening.service.conventions import Method
from screening.service.derivation import rederive
from screening.service.receipt import Submission, plural
from screening.service.rows import RowMaker, wrong_unit
from screening.service.shifts import hold, shift_on_arrival
from screening.store import adsorbates, decisions, observations, results, setups, submissions
from screening.store.database import Connection
from screening.store.results import Tally
from screening.store.rows import Rows, Subject
from screening.store.setups import Setup

MOST_ADSORBATES = 200
_MANY_ROWS = 5000
_PLENTY_OF_AN_ADSORBATE = 200


class Batch(NamedTuple):
    """A submission that is not stored yet."""

    source: str
    setup: Setup
    rows: Rows
    method: Method
    reactions: dict[str, Gases]
    exhaustive: bool
    notes: list[str]


class Stored(NamedTuple):
    submission: Submission
    sparse_adsorbates: set[str]
    """Those that it has so few rows of that they may not be predicted yet."""
    notes: list[str]


def store(
    connection: Connection, source: str, parts: dict[str, list[Reading]], exhaustive: bool
) -> list[Stored]:
    """One submission per setup."""
    locked = setups.lock_named(connection, list(parts))
    batches = [
        _batch(connection, source, locked[name], readings, exhaustive) for name, readings in parts.items()
    ]
    names = {name for batch in batches for name in batch.reactions}
    names |= {
        moved.adsorbate for readings in parts.values() for reading in readings for moved in reading.moved
    }
    if len(names) > MOST_ADSORBATES:
        raise ScreeningError(f"It names {len(names):,} adsorbates, and the limit is {MOST_ADSORBATES}.")
    known = adsorbates.ensure(connection, names | _adsorbates_of_runs(parts.values()))
    return [_store_once(connection, batch, known) for batch in batches]


def _adsorbates_of_runs(parts: Iterable[Sequence[Reading]]) -> set[str]:
    """Also of failed runs, since those close their jobs."""
    runs = (run for readings in parts for reading in readings for run in reading.totals)
    return {run.species for run in runs if run.species and run.place and run.place.surface_id is not None}


def _batch(
    connection: Connection, source: str, setup: Setup, readings: Sequence[Reading], exhaustive: bool
) -> Batch:
    method = conventions.merged(run.method for reading in readings for run in reading.totals)
    if method:
        conventions.check_method(method, setup.name, conventions.method_of(connection, setup))
    maker = RowMaker(conventions.reactions_of(connection, setup))
    rows = Rows()
    maker.add(rows, source, readings)
    return Batch(source, setup, rows, method, maker.reactions, exhaustive, maker.notes)


def _store_once(connection: Connection, batch: Batch, adsorbate_ids: Mapping[str, int]) -> Stored:
    setup, digest = batch.setup, cache(partial(batch.rows.digest, sorted(batch.reactions.items())))
    is_first = decisions.is_blank(connection, setup)
    earlier = not is_first and submissions.sent_before(connection, setup.id, digest(), batch.exhaustive)
    submission_id, tallies = (
        (earlier, []) if earlier else _add(connection, batch, adsorbate_ids, digest, is_first)
    )
    subjects = batch.rows.subjects.counts()
    fits = tuple(sorted({"dband" if subject.kind.startswith("dband") else "joint" for subject in subjects}))
    submission = Submission(
        submission_id, batch.source, setup.name, len(batch.rows), tallies, not earlier, fits
    )
    sparse = {
        name for name in batch.reactions if subjects[Subject("adsorption", name)] < _PLENTY_OF_AN_ADSORBATE
    }
    return Stored(submission, sparse, [] if earlier else batch.notes)


def _add(
    connection: Connection,
    batch: Batch,
    adsorbate_ids: Mapping[str, int],
    digest: Callable[[], str],
    is_first: bool,
) -> tuple[int, list[Tally]]:
    """The new submission's id, and its tallies if they were made on the way."""
    setup = batch.setup._replace(version=setups.raise_version(connection, batch.setup.id))
    first_id = observations.reserve_ids(connection, len(batch.rows))
    predictions = observations.current_predictions(connection, setup.id, batch.rows)
    with observations.adding(connection, batch.rows, first_id, adsorbate_ids, predictions):
        reason, tallies = wrong_unit(batch.rows), []
        # With no earlier rows to compare them with, rows can be counted here while the server is busy.
        if is_first and len(batch.rows) >= _MANY_ROWS and not reason:
            from screening.service.verdicts import verdicts

            tallies = verdicts(batch.rows, batch.reactions).tallies()
        content = digest()
    submission_id = submissions.add(
        connection,
        source=batch.source,
        digest=content,
        first_id=first_id,
        row_count=len(batch.rows),
        exhaustive=batch.exhaustive,
        method=batch.method,
        reactions=batch.reactions,
    )
    decisions.record(connection, setup, submission_id, "submit")
    decisions.extend_to_copies(connection, setup, submission_id)
    is_plain = all(subject.kind == "adsorption" for subject in batch.rows.subjects.distinct)
    released = [] if is_plain else rederive(connection, setup, submission_id)
    if not reason and len(released) + len(predictions) >= FEWEST_PAIRS:
        reason = shift_on_arrival(connection, batch.setup, setup, submission_id, released)
    if reason:
        hold(connection, setup, submission_id, reason)
    elif earlier := sum(result_id < first_id for result_id in released):
        batch.notes.append(
            f"Submission {submission_id} releases {plural(earlier, 'result')} that waited for it."
        )
    return submission_id, tallies


def counted(connection: Connection, submission: Submission, setup: Setup) -> Submission:
    """The submission with what has become of its rows by now."""
    if submission.is_new:
        return replace(submission, tallies=results.tallies(connection, setup, submission.id))
    # Rows that are sent again are duplicates, unless what they repeat is held or retracted.
    kept_out = results.kept_out(connection, setup, submission.id)
    duplicates = Tally("duplicate", None, None, submission.row_count - sum(tally.rows for tally in kept_out))
    return replace(submission, tallies=[*kept_out, duplicates])
