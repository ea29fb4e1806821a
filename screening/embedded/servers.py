"""All the processes of a private workspace, and who keeps them running.

Every command that uses the workspace holds a shared lease. The supervisor restarts what dies, and stops
everything once no lease has been held and no fit has been due for a while, unless `up` has pinned it.
"""

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from typing import IO

from screening.embedded.daemon import Daemon
from screening.embedded.home import Home
from screening.embedded.postgres import Postgres
from screening.embedded.redis import Redis
from screening.settings import Settings


class OwnProcess(Daemon):
    """A module of this program, run in the background."""

    def __init__(self, home: Home, name: str, arguments: list[str], environment: Mapping[str, str]) -> None:
        super().__init__(home, name, mark=f"{home.label}-{name}")
        self.arguments, self.environment = arguments, environment

    def launch(self) -> None:
        # Python ignores an -X option that it does not know.
        command = [sys.executable, "-P", "-X", self.mark, "-m", *self.arguments]
        self.spawn(command, env={**os.environ, **self.environment})


class Servers:
    def __init__(self, settings: Settings) -> None:
        self.home = Home(settings.home)
        self.postgres = Postgres(self.home, settings.programs)
        self.redis = Redis(self.home, settings.programs)
        self._has_own_broker = settings.broker_url is None
        environment = {
            "SCREENING_HOME": str(settings.home),
            "SCREENING_PROGRAMS": str(settings.programs),
            "SCREENING_DATABASE_URL": "",
            "SCREENING_BROKER_URL": settings.broker_url or "",
        }
        self.supervisor = OwnProcess(self.home, "supervisor", ["screening.service.supervisor"], environment)
        # With both addresses the worker holds no lease, and so does not keep the workspace awake.
        addresses = {
            "SCREENING_DATABASE_URL": settings.database_url or self.postgres.url(),
            "SCREENING_BROKER_URL": settings.broker_url or self.redis.url,
        }
        self.worker = OwnProcess(self.home, "worker", ["screening", "worker"], environment | addresses)
        self._pin = settings.home / "run" / "pinned"

    @property
    def supervised(self) -> tuple[Daemon, ...]:
        """In the order in which they are stopped."""
        return self.worker, self.redis, self.postgres

    def lease(self) -> IO[bytes]:
        return self.home.lock("lease", shared=True)

    def sole_lease(self) -> IO[bytes] | None:
        """None if a command is using the workspace. Otherwise none can begin to until this is closed."""
        return self.home.try_lock("lease")

    @property
    def is_pinned(self) -> bool:
        return self._pin.exists()

    def pin(self) -> None:
        self.home.folder("run")
        self._pin.touch()

    def start_database(self) -> None:
        self.postgres.start()
        self.supervisor.start()

    def start_broker(self) -> None:
        if self._has_own_broker:
            self.redis.start()

    def start_worker(self) -> None:
        self.start_broker()
        self.worker.start()

    def stop(self) -> None:
        self._pin.unlink(missing_ok=True)
        with ExitStack() as no_starts:
            # Ended in the middle of a start, it would leave a process that no file names.
            for daemon in self.supervised:
                no_starts.enter_context(daemon.lock())
            self.supervisor.stop()
        self.stop_supervised()

    def stop_supervised(self) -> None:
        for daemon in self.supervised:
            daemon.stop()
