import os
import pwd
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import screening
from screening.service import supervisor
from tests.operations.checks import value
from tests.operations.simulated import results


def running(client):
    return {name for name, pid in client.status().processes.items() if pid}


def test_run_does_the_main_job_and_stops_and_later_commands_carry_on(private, private_cli):
    run = private_cli("run")
    assert run.returncode == 0, run.stderr
    assert "simulated" in run.stdout
    assert "p_window" in run.stdout
    assert running(private) == set()

    query = "SELECT count(*) FROM predictions WHERE setup = 'example' AND adsorbate = 'H' AND sd_ev > 0"
    assert private_cli("sql", query, "--csv").stdout == "count\n18796\n"
    assert private_cli("wait", "--all").returncode == 0
    assert value(private, "SELECT settled AND pending_methods IS NULL AND last_error IS NULL FROM freshness")


def test_two_ups_at_once_start_one_of_everything_and_run_leaves_it_up(private, private_cli, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        ups = list(pool.map(private_cli, ["up", "up"]))
    assert [up.stderr for up in ups if up.returncode] == []
    started = private.status().processes
    assert all(started.values())

    results(10).to_csv(tmp_path / "results.csv", index=False)
    assert private_cli("run", tmp_path / "results.csv").returncode == 0
    assert private.status().processes == started
    assert value(private, "SELECT workers FROM freshness") == 1
    for pid in started.values():
        assert psutil.Process(pid).net_connections("inet") == []

    assert private_cli("down").returncode == 0
    assert running(private) == set()


def test_lock_files_left_by_a_power_cut_do_no_harm_even_if_their_ids_are_in_use(private, home):
    private.submit(results(3))
    private.down()
    owner = (home / "postgres").stat()
    with subprocess.Popen(["sleep", "600"], user=owner.st_uid) as bystander:
        try:
            for name in ("postgres/postmaster.pid", "postgres/.s.PGSQL.5432.lock", "run/worker.pid"):
                (home / name).write_text(f"{bystander.pid}\n{home}\n0\n5432\n\n\n\nready\n")
            (home / "run/supervisor.pid").write_text("")
            assert value(private, "SELECT count(*) FROM results") == 3
            private.down()
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_a_workspace_may_have_a_long_name_with_spaces(home):
    client = screening.connect(home=home / ("my results, ångström's " * 6))
    try:
        client.submit(results(5), wait=True)
        assert value(client, "SELECT count(*) FROM predictions") == 18796
    finally:
        client.down()


def test_servers_that_a_command_started_stop_when_idle(private, monkeypatch):
    servers = private.workspace.servers
    servers.postgres.start()
    monkeypatch.setattr(supervisor, "IDLE_SECONDS", 0)
    supervisor.Supervisor(servers).run()
    assert running(private) == set()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as another user.")
def test_another_user_cannot_reach_the_private_servers(private, home):
    home.chmod(0o755)
    private.sql("SELECT 1")
    servers, stranger = private.workspace.servers, pwd.getpwnam("nobody")
    servers.start_broker()
    commands = [
        [private.workspace.program("psql"), servers.postgres.url(), "-c", "SELECT 1"],
        [private.workspace.program("redis-cli"), "-s", servers.redis.socket, "ping"],
    ]
    for command in commands:
        assert subprocess.run(command, capture_output=True, cwd="/").returncode == 0
        refused = subprocess.run(
            command,
            user=stranger.pw_uid,
            group=stranger.pw_gid,
            extra_groups=[],
            capture_output=True,
            cwd="/",
        )
        assert b"Permission denied" in refused.stderr


def test_status_and_down_make_no_workspace(home):
    client = screening.connect(home=home / "new")
    assert running(client) == set()
    client.down()
    assert not (home / "new").exists()


@pytest.fixture
def small_disk(home):
    mount = ["mount", "-t", "tmpfs", "-o", "size=300m,mode=700", "tmpfs", home]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Needs the right to mount a small file system.")
    yield home
    subprocess.run(["umount", "--lazy", home], check=True)


def test_a_full_disk_is_named_as_the_cause_and_loses_nothing(small_disk, private, private_cli, tmp_path):
    private.submit(results(3))
    results(18000, seed=1).to_csv(tmp_path / "large.csv", index=False)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "ballast").write_bytes(bytes(300 << 20))
    for _ in ("while running", "while stopped"):
        refused = private_cli("submit", tmp_path / "large.csv")
        assert refused.returncode == 1
        assert re.search("is full|No space left", refused.stderr)
        private.down()

    (small_disk / "ballast").unlink()
    assert value(private, "SELECT count(*) FROM results") == 3
    private.submit(results(10), wait=True)


def test_down_does_not_end_the_supervisor_in_the_middle_of_a_start(private):
    private.up()
    servers = private.workspace.servers
    with ThreadPoolExecutor(1) as pool:
        with servers.redis.lock():  # as a start holds it, until the new process is on record
            stopping = pool.submit(servers.stop)
            time.sleep(1)
            assert servers.supervisor.process()
        stopping.result()
    assert running(private) == set()
