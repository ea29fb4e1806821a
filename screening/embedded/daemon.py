"""A background process that outlives the command that started it, and that any later command can find."""

import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from screening.embedded.home import Home
from screening.errors import ScreeningError

START_SECONDS = 120  # enough to recover from a crash on a slow disk
STOP_SECONDS = 30
LONGEST_LOG_BYTES = 10_000_000
_ROOM_TO_START_BYTES = 32 << 20  # two files of PostgreSQL's write-ahead log


class Daemon:
    """`mark` is part of the command line. It tells the process from one that got its id after a reboot."""

    stop_signal = signal.SIGTERM

    def __init__(self, home: Home, name: str, mark: str) -> None:
        self.home, self.name, self.mark = home, name, mark

    @property
    def pid_file(self) -> Path:
        return self.home.path / "run" / f"{self.name}.pid"

    def lock(self) -> IO[bytes]:
        """Held while it is being started or stopped."""
        return self.home.lock(self.name)

    def process(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int(self.pid_file.read_text().partition("\n")[0]))
            if any(self.mark in argument for argument in process.cmdline()):
                return process
        return None

    def start(self) -> None:
        """Returns once it answers, whoever started it."""
        with self.lock():
            # One that was just killed, or its children, can be in the way for a moment.
            for pause in (0, 0.2, 1):
                time.sleep(pause)
                if not self.process():
                    self.launch()
                has_decided = _eventually(lambda: self.answers() or not self.process(), START_SECONDS)
                if self.answers():
                    return
                if not has_decided:
                    break
            raise self.failure()

    def stop(self) -> None:
        with self.lock(), suppress(psutil.NoSuchProcess):
            if process := self.process():
                # Other daemons that it started have groups of their own, and are stopped in their turn.
                family = [process, *filter(_in_group(process.pid), process.children(recursive=True))]
                process.send_signal(self.stop_signal)
                _eventually(lambda: not any(map(_is_running, family)), STOP_SECONDS)
                for survivor in filter(_is_running, family):
                    survivor.kill()

    def launch(self) -> None:
        raise NotImplementedError

    def answers(self) -> bool:
        return self.process() is not None

    def spawn(self, command: Sequence[str | Path], *, cwd: Path = Path("/"), **options: Any) -> None:
        log = self.home.log(self.name)
        if log.exists() and log.stat().st_size > LONGEST_LOG_BYTES:
            log.replace(log.with_suffix(".old.log"))
        with log.open("ab") as output:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                cwd=cwd,
                **options,
            )
        # A dead child that nobody collects would still look alive to PostgreSQL's check of its lock file.
        threading.Thread(target=child.wait, daemon=True).start()
        try:
            self.record(child.pid)
        except OSError:
            child.kill()
            raise
        _eventually(lambda: self.process() is not None or child.returncode is not None, START_SECONDS)

    def record(self, pid: int) -> None:
        self.pid_file.write_text(f"{pid}\n")

    def failure(self) -> ScreeningError:
        if shutil.disk_usage(self.home.path).free < _ROOM_TO_START_BYTES:
            return ScreeningError(f"The disk of {self.home.path} is full. Free some space and try again.")
        log = self.home.log(self.name)
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
        return ScreeningError(f"The private {self.name} did not start. Its log, {log}, ends with:\n{ending}")


def accepts_connections(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


def _in_group(group: int) -> Callable[[psutil.Process], bool]:
    def is_member(process: psutil.Process) -> bool:
        with suppress(ProcessLookupError):
            return os.getpgid(process.pid) == group
        return False

    return is_member


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _eventually(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True
