"""What `screening.connect()` returns: the service's functions, under the commands' names."""

import dataclasses
import importlib
from collections.abc import Callable
from pathlib import Path
from types import MethodType
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, Self, TypeVar

from screening.service.workspace import Workspace
from screening.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    import screening.service.backup
    import screening.service.comparison
    import screening.service.dband
    import screening.service.decisions
    import screening.service.describe
    import screening.service.evaluate
    import screening.service.export
    import screening.service.inspect
    import screening.service.job_folders
    import screening.service.jobs
    import screening.service.objectives
    import screening.service.prices
    import screening.service.properties
    import screening.service.query
    import screening.service.rank
    import screening.service.review
    import screening.service.servers
    import screening.service.setups
    import screening.service.snapshot_diff
    import screening.service.snapshots
    import screening.service.submit
    import screening.service.suggest
    import screening.service.tune
    import screening.service.waiting  # noqa: F401
    from screening import report as reports
    from screening import service
else:

    class _OnDemand:
        """A job script that only submits should not wait for scikit-learn and ASE to be imported."""

        def __init__(self, package):
            self._package = package

        def __getattr__(self, name):
            package = importlib.import_module(self._package)
            return getattr(package, name, None) or importlib.import_module(f"{self._package}.{name}")

    reports, service = _OnDemand("screening.report"), _OnDemand("screening.service")

P = ParamSpec("P")
R = TypeVar("R")


class _Operations:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace


class _Operation(Generic[P, R]):
    """A service function as a method, with its signature and its documentation."""

    def __init__(self, function: Callable[[], Callable[Concatenate[Workspace, P], R]]) -> None:
        self._function = function

    def __get__(self, owner: _Operations | None, _: type) -> Callable[P, R]:
        return MethodType(self._function(), owner.workspace if owner else self)


class Jobs(_Operations):
    add = _Operation(lambda: service.jobs.add)
    claim = _Operation(lambda: service.jobs.claim)
    list = _Operation(lambda: service.jobs.list_jobs)
    fail = _Operation(lambda: service.jobs.fail)
    release = _Operation(lambda: service.jobs.release)
    write = _Operation(lambda: service.job_folders.write)


class Setups(_Operations):
    list = _Operation(lambda: service.setups.list_setups)
    base = _Operation(lambda: service.setups.base)
    gases = _Operation(lambda: service.setups.gases)
    describe = _Operation(lambda: service.describe.describe)


class Snapshots(_Operations):
    create = _Operation(lambda: service.snapshots.create)
    list = _Operation(lambda: service.snapshots.list_snapshots)
    delete = _Operation(lambda: service.snapshots.delete)
    diff = _Operation(lambda: service.snapshot_diff.diff)


class Backups(_Operations):
    create = _Operation(lambda: service.backup.create)
    load = _Operation(lambda: service.backup.load)


class Objectives(_Operations):
    list = _Operation(lambda: service.objectives.objectives)
    define = _Operation(lambda: service.objectives.define_objective)
    drop = _Operation(lambda: service.objectives.drop_objective)


class Prices(_Operations):
    list = _Operation(lambda: service.prices.prices)
    set = _Operation(lambda: service.prices.set_prices)
    reset = _Operation(lambda: service.prices.reset_prices)


class Methods(_Operations):
    properties = _Operation(lambda: service.properties.fingerprint_properties)
    compare = _Operation(lambda: service.comparison.compare_methods)
    experiments = _Operation(lambda: service.comparison.method_experiments)

    def wait(self, *, setup: str | None = None) -> None:
        service.waiting.wait(self.workspace, setups=[self.workspace.setup(setup).name], kinds=("published",))


class DBand(_Operations):
    predictions = _Operation(lambda: service.review.dband_predictions)
    evaluate = _Operation(lambda: service.dband.dband_evaluate)


class Client(_Operations):
    """`screening jobs claim` is `client.jobs.claim()`. Private servers stay up while it is open."""

    submit = _Operation(lambda: service.submit.submit)
    retract = _Operation(lambda: service.decisions.retract)
    restore = _Operation(lambda: service.decisions.restore)
    accept = _Operation(lambda: service.decisions.accept)
    move = _Operation(lambda: service.decisions.move)
    flags = _Operation(lambda: service.review.flags)
    submissions = _Operation(lambda: service.review.submissions)
    rank = _Operation(lambda: service.rank.rank)
    suggest = _Operation(lambda: service.suggest.suggest)
    export = _Operation(lambda: service.export.export)
    report = _Operation(lambda: reports.report)
    evaluate = _Operation(lambda: service.evaluate.evaluate)
    tune = _Operation(lambda: service.tune.tune)
    untune = _Operation(lambda: service.tune.untune)
    sql = _Operation(lambda: service.query.sql)
    wait = _Operation(lambda: service.waiting.wait)
    refit = _Operation(lambda: service.waiting.refit)
    up = _Operation(lambda: service.servers.up)
    down = _Operation(lambda: service.servers.down)
    status = _Operation(lambda: service.servers.status)
    url = _Operation(lambda: service.servers.url)
    migrate = _Operation(lambda: service.servers.migrate)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.jobs = Jobs(workspace)
        self.setup = Setups(workspace)
        self.snapshot = Snapshots(workspace)
        self.backup = Backups(workspace)
        self.objective = Objectives(workspace)
        self.prices = Prices(workspace)
        self.methods = Methods(workspace)
        self.dband = DBand(workspace)

    @property
    def inspect(self) -> Callable[..., "pd.DataFrame"]:
        return service.inspect.inspect

    @classmethod
    def open(cls, database_url: str | None, home: str | Path | None, setup: str | None) -> Self:
        settings = Settings.from_environment()
        if home:
            settings = dataclasses.replace(
                settings, home=Path(home).expanduser().resolve(), database_url=None
            )
        chosen = dataclasses.replace(
            settings, database_url=database_url or settings.database_url, setup=setup or settings.setup
        )
        return cls(Workspace(chosen))

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
