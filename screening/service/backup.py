"""A whole workspace as one file, which any empty workspace or server can load."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from screening.errors import ScreeningError
from screening.formats.backup import Archive, Manifest, SavedTable, new_archive, open_archive
from screening.formats.saving import saving
from screening.service.workspace import Workspace
from screening.store import backups, migrations, models, refreshes
from screening.store.database import Connection


@dataclass(frozen=True)
class Backup:
    path: Path
    rows: dict[str, int]
    """By table."""
    views: list[str]
    """The user's own. Their definitions are saved, but loading does not run them."""


def create(workspace: Workspace, path: str | Path, *, overwrite: bool = False) -> Backup:
    """Save every table as of one moment, while submissions and fits go on."""
    path = Path(path)
    with (
        saving(path, overwrite=overwrite) as draft,
        new_archive(draft) as archive,
        workspace.reading() as connection,
    ):
        backups.use_portable_text(connection)
        saved = [_save(connection, archive, *numbered) for numbered in enumerate(backups.tables(connection))]
        views = backups.own_views(connection)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = Manifest(migrations.REVISIONS[-1], models.code_version(), now, saved, list(views))
        archive.finish(manifest, "\n".join(views.values()))
    return _summary(path, manifest)


def _save(connection: Connection, archive: Archive, number: int, table: backups.Table) -> SavedTable:
    name = f"tables/{number:02}-{re.sub(r'[^A-Za-z0-9]', '_', table.name)}.csv"
    with archive.writing(name) as file:
        backups.copy_out(connection, table, file)
    return SavedTable(
        table.name, name, backups.row_count(connection, table.name), table.columns, table.primary_key
    )


def load(workspace: Workspace, path: str | Path) -> Backup:
    """Fill an empty workspace, wholly or not at all."""
    path = Path(path)
    with open_archive(path) as (archive, manifest):
        if manifest.revision != migrations.REVISIONS[-1]:
            raise ScreeningError(
                f"{path} has another schema than this program. "
                f"Load it with alloy-screening {manifest.code_version}, which made it."
            )
        with workspace.transaction() as connection:
            backups.use_portable_text(connection)
            for table in _prepared(connection, manifest):
                with archive.reading(table.file) as file:
                    backups.copy_in(connection, table.name, table.columns, file)
                if backups.row_count(connection, table.name) != table.rows:
                    raise ScreeningError(f"{path} lacks rows of the table {table.name}. Nothing was loaded.")
            refreshes.wake_workers(connection)
    return _summary(path, manifest)


def _prepared(connection: Connection, manifest: Manifest) -> list[SavedTable]:
    """The saved tables in an order in which they can be loaded, each existing, empty and locked."""
    saved = {table.name: table for table in manifest.tables}
    present = [table.name for table in backups.tables(connection) if table.name in saved]
    for name in present:
        backups.lock(connection, name)
        if backups.row_count(connection, name):
            raise ScreeningError(
                f"This workspace is in use (its table {name} has rows), and loading never overwrites. "
                "Set SCREENING_HOME to a new folder, or SCREENING_DATABASE_URL to an empty database."
            )
    added = [table for table in manifest.tables if table.name not in present]
    for table in added:
        backups.create(connection, backups.Table(table.name, table.columns, table.primary_key))
    return [*(saved[name] for name in present), *added]


def _summary(path: Path, manifest: Manifest) -> Backup:
    return Backup(path, {table.name: table.rows for table in manifest.tables}, manifest.views)
