"""Submitting results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from screening.errors import ScreeningError
from screening.garbage import collection_paused
from screening.service import advice, intake
from screening.service.conventions import method_of
from screening.service.intake import Stored
from screening.service.placement import by_setup
from screening.service.receipt import Receipt, Refused, listing, plural
from screening.service.sources import Given, Source, read_sources
from screening.service.workspace import Workspace
from screening.store import results, setups
from screening.store.database import Connection, DatabaseUnavailable

if TYPE_CHECKING:
    from screening.service.waiting import Progress


def submit(
    workspace: Workspace,
    *sources: Given,
    setup: str | None = None,
    wait: bool = False,
    skip_invalid: bool = False,
    exhaustive: bool = False,
    columns: Mapping[str, str] | None = None,
    surface: str | None = None,
    site: str | None = None,
    adsorbate: str | None = None,
    energy_ev: float | str | None = None,
    equation: str | None = None,
    start_site: str | None = None,
    status: str | None = None,
) -> Receipt:
    """Store tables, frames, DFT files and folders, or one result given by its fields.

    Each source is stored whole or not at all. If any is refused the others are still stored, and
    `Refused` is raised with their receipt. `wait` returns once the predictions include the results.
    """
    cell = {"surface": surface, "site": site, "adsorbate": adsorbate, "start_site": start_site}
    result = {**cell, "energy_ev": energy_ev, "equation": equation, "status": status}
    with collection_paused():
        read = read_sources(sources, columns, result)
        receipt = store_sources(workspace, read, setup, skip_invalid, exhaustive)
    if wait:
        wait_for(workspace, receipt)
    return receipt


def store_sources(
    workspace: Workspace,
    sources: Sequence[Source],
    setup: str | None,
    skip_invalid: bool = False,
    exhaustive: bool = False,
) -> Receipt:
    if setup is not None:
        setups.check_name(setup)
    receipt, stored = Receipt(), []
    for source in sources:
        receipt.notes.extend(source.notes)
        if not (refusal := _refusal(source, skip_invalid)):
            try:
                stored += _store(workspace, source, setup, exhaustive)
                # Placing its runs may have shown that all of them belong elsewhere.
                refusal = _refusal(source, skip_invalid)
            except DatabaseUnavailable:
                raise
            except ScreeningError as error:
                refusal = f"{source.name}: nothing was stored. {error}"
        if refusal:
            receipt.refusals.append(refusal)
        else:
            receipt.invalid.extend(source.problems)
    if stored:
        with workspace.reading() as connection:
            _account_for(connection, stored, receipt)
    if receipt.refusals:
        raise Refused(receipt)
    return receipt


def _account_for(connection: Connection, stored: Sequence[Stored], receipt: Receipt) -> None:
    """Only after the last source, which may bring the references that the first one lacked."""
    by_name = {setup.name: setup for setup in setups.every(connection)}
    sparse: defaultdict[str, set[str]] = defaultdict(set)
    for each in stored:
        submission, setup = each.submission, by_name[each.submission.setup]
        if not submission.tallies or submission.counts["held"]:
            submission = intake.counted(connection, submission, setup)
        receipt.submissions.append(submission)
        receipt.notes.extend(
            [*advice.on_standing(connection, submission, setup), *advice.on_flags(submission), *each.notes]
        )
        if submission.counts["used"]:
            sparse[setup.name] |= each.sparse_adsorbates
    for name, adsorbates in sparse.items():
        receipt.notes.extend(advice.on_scarce_adsorbates(connection, by_name[name], sorted(adsorbates)))
    receipt.notes.extend(advice.on_linking(connection, receipt.setups))


def _refusal(source: Source, skip_invalid: bool) -> str | None:
    if source.is_empty:
        return listing(source.problems) or f"{source.name} holds no results."
    if source.has_invalid_rows and not skip_invalid:
        return (
            f"{listing(source.problems)}\n{source.name}: nothing was stored, because of "
            f"{plural(len(source.problems), 'invalid row')}. To store the others, add --skip-invalid."
        )
    return None


def _store(workspace: Workspace, source: Source, setup: str | None, exhaustive: bool) -> list[Stored]:
    has_runs = any(reading.totals for reading in source.readings)
    with workspace.transaction() as connection:
        existing = {
            each.name: method_of(connection, each) if has_runs else {} for each in setups.every(connection)
        }
        parts = by_setup(source.readings, setup, existing)
        return intake.store(connection, source.name, parts, exhaustive)


def wait_for(workspace: Workspace, receipt: Receipt, progress: "Progress | None" = None) -> None:
    """Return once the predictions include these results, or raise the reason that they will not."""
    from screening.service.waiting import wait

    for kind in ("joint", "dband"):
        changed = [
            submission.setup
            for submission in receipt.submissions
            if kind in submission.fits
            and any(submission.counts[s] for s in ("used", "set_aside", "duplicate"))
        ]
        if changed:
            wait(workspace, setups=sorted(set(changed)), kinds=(kind,), progress=progress)
    with workspace.reading() as connection:
        kept_out = [
            f"Submission {submission.id} has {plural(tally.rows, 'result')} {tally.status}: {tally.reason}."
            for submission in receipt.submissions
            for tally in results.kept_out(connection, setups.get(connection, submission.setup), submission.id)
        ]
    if kept_out:
        raise ScreeningError(f"The predictions do not include every result.\n{listing(kept_out)}")
