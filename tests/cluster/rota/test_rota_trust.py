"""An ordinary user who poses as a daemon gains nothing. The impostors are Rota's own programs."""

import os
import socket
import subprocess

import pytest

PROGRAM = 0x20726F74


@pytest.fixture
def background():
    """Starts daemons that end with the test. Each logs to NAME.log in its user's folder."""
    started = []

    def start(shell, name, line):
        shell.write(f"{name}.log", "")
        started.append(shell.start(f"exec {line} 2>{name}.log", stdout=subprocess.DEVNULL))

    yield start
    for daemon in started:
        daemon.terminate()
        daemon.communicate(timeout=40)


@pytest.fixture
def impostor(sh, background):
    """The address of a qmaster that user1 runs, with the cluster's own munged."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = "%s:%d" % probe.getsockname()
    background(sh, "qmaster", f"rota-qmaster --listen {address} --spool spool --ready-fd 3 3>ready")
    sh.until(lambda: (sh.cwd / "ready").exists() and sh.read("ready"), "user1's qmaster")
    return address


def test_a_command_tells_an_impostor_nothing(sh, login, impostor):
    done = login("user3").run(f"ROTA_QMASTER={impostor} qsub -v TOKEN=hunter2", stdin="echo swordfish\n")
    assert (done.returncode, str(sh.entry.pw_uid) in done.stderr) == (1, True)
    assert sh.out(f"ROTA_QMASTER={impostor} qstat -u '*'") == ""
    assert sh.run("grep -rE 'hunter2|swordfish' spool").returncode == 1


def test_an_execd_does_not_obey_an_impostor(admin, sh, impostor, background):
    job = sh.out(f"ROTA_QMASTER={impostor} qsub -terse -cwd -b y touch ran").strip()
    background(admin, "execd", f"env ROTA_QMASTER={impostor} rota-execd --name victim --spool spool")
    admin.until(lambda: str(sh.entry.pw_uid) in admin.read("execd.log"), "the execd to see who answers")
    assert "victim" not in sh.out(f"ROTA_QMASTER={impostor} qhost")
    assert sh.out(f"ROTA_QMASTER={impostor} squeue -h -j {job} -o %T") == "PENDING\n"


@pytest.mark.parametrize("name", ["node1", "newcomer"])
def test_an_ordinary_users_execd_is_refused(cluster, sh, login, name):
    done = login("user3").run(f"rota-execd --name {name} --spool spool")
    assert (done.returncode, "refuses this host" in done.stderr) == (1, True)
    assert "newcomer" not in sh.out("qhost")
    assert cluster.await_lines(sh, cluster.qsub(sh, "-l hostname=node1", "id -un")) == ["user1"]


def test_an_execd_that_is_not_root_runs_only_its_users_jobs(sh, login, impostor, background):
    background(sh, "execd", f"env ROTA_QMASTER={impostor} rota-execd --name own --spool runs")
    sh.until(lambda: "registered" in sh.read("execd.log"), "user1's execd")
    other = login("user2")
    trusting = {"ROTA_QMASTER": impostor, "ROTA_SERVICE_USER": "user1"}
    assert other.run("sbatch --wait -o /dev/null --wrap true", env=trusting).returncode != 0
    assert sh.run("sbatch --wait -o /dev/null --wrap true", env=trusting).returncode == 0


def test_two_execds_cannot_share_a_spool(admin):
    done = admin.run("rota-execd --name node1 --spool $SGE_ROOT/$SGE_CELL/spool/node1")
    assert (done.returncode, "another execd" in done.stderr) == (1, True)


def test_an_execd_refuses_a_spool_that_others_can_write(admin):
    done = admin.run("mkdir -m 777 spool; rota-execd --name node9 --spool spool")
    assert (done.returncode, "other users can change" in done.stderr) == (1, True)


@pytest.mark.parametrize(("version", "answer"), [(1, "ready and waiting"), (2, "not available")])
def test_rpcinfo_pings_the_qmaster_without_rpcbind(sh, version, answer):
    host, port = os.environ["ROTA_QMASTER"].rsplit(":", 1)
    address = f"{host}.{int(port) >> 8}.{int(port) & 255}"
    assert answer in sh.run(f"/usr/sbin/rpcinfo -a {address} -T tcp {PROGRAM} {version}").stdout
