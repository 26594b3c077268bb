"""Clusters on one machine: sandboxes inside the tests' own, and `rota up`."""

import os
import pwd
import signal
import socket
from pathlib import Path

import pytest

# Starts a job that has a scratch file, and a stray process, and then waits.
BUSY = """
qsub -cwd -o /dev/null -j y -b y 'touch $TMPDIR/file; echo $TMPDIR >scratch; sleep 600' >/dev/null
setsid sleep 600 >/dev/null 2>&1 &
until [ -s scratch ]; do sleep 0.02; done
touch ready
until [ -e gate ]; do sleep 0.02; done
"""
NO_SANDBOX = "unset ROTA_QMASTER ROTA_MUNGE_SOCKET ROTA_SERVICE_USER ROTA_CLUSTER"


def processes_of(user):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
        except OSError:
            continue
        if int(fields["Uid"].split()[0]) == pwd.getpwnam(user).pw_uid and "Z" not in fields["State"]:
            found.append(fields["Name"].strip())
    return found


def test_the_qmaster_is_not_root(admin):
    assert admin.out("stat -c %u /proc/$(rota daemon pid qmaster)/task").strip() != "0"


def test_a_sandbox_needs_no_privilege(sh):
    script = "qsub -sync y -cwd -j y -o out -pe mpi 10 -b y 'id -un; echo $NHOSTS'; exit 7"
    sh.write("script", script)
    assert sh.run("rota sandbox --hosts 2 --slots 5 -- sh script").returncode == 7
    assert sh.read("out") == "user1\n2\n"


@pytest.mark.parametrize("ending", ["exit", "SIGTERM", "SIGINT-group", "SIGKILL", "SIGKILL-group"])
def test_a_sandbox_leaves_nothing_behind(login, ending):
    sh = login("user4")
    sh.write("script", BUSY)
    sh.out("mkdir tmp")
    sandbox = sh.start("TMPDIR=$PWD/tmp exec rota sandbox --hosts 1 -- sh script", start_new_session=True)
    sh.until((sh.cwd / "ready").exists, "the sandbox")
    assert {"munged", "rota-qmaster", "rota-execd", "rota-shepherd"} <= set(processes_of("user4"))
    name, _, group = ending.partition("-")
    if name == "exit":
        sh.write("gate", "")
    else:
        (os.killpg if group else os.kill)(sandbox.pid, signal.Signals[name])
    sandbox.communicate(timeout=40)
    sh.until(lambda: not processes_of("user4"), "the keeper to end")
    assert (os.listdir(sh.cwd / "tmp"), os.path.exists(sh.read("scratch").strip())) == ([], False)


def test_a_sandbox_applies_its_configuration(sh):
    sh.write("site.xml", '<cluster><hostgroup name="pair" hosts="node[1-2]"/></cluster>')
    assert 'name="pair"' in sh.out("rota sandbox --config site.xml -- rota config export")


def test_a_sandbox_with_a_wrong_configuration_runs_nothing(sh):
    sh.write("site.xml", '<cluster>\n<pe name="x" allocation="sideways"/></cluster>')
    done = sh.run("rota sandbox --config site.xml -- touch ran")
    assert (done.returncode, "site.xml:2:" in done.stderr, (sh.cwd / "ran").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        ("sandbox --hosts 1 -- /nonesuch", 127, "nonesuch"),
        ("sandbox --hosts 0", 2, "1 to 512"),
        ("sandbox --nodes 2", 2, "--nodes"),
        ("daemon restart qmaster", 2, "pid, start or stop"),
        ("daemon stop qmaster", 1, "only the user who started"),
        ("config export --prune", 2, "--prune"),
        ("nonesuch", 2, "nonesuch"),
    ],
)
def test_a_wrong_command_is_refused_with_its_cause(sh, arguments, status, named):
    done = sh.run(f"rota {arguments}")
    assert (done.returncode, named in done.stderr) == (status, True)


def test_starting_a_running_daemon_changes_nothing(admin):
    assert admin.out("rota daemon pid node1") == admin.out("rota daemon start node1 && rota daemon pid node1")


@pytest.fixture
def alone(sh):
    """Runs command lines as a user who has a fresh home and knows of no cluster."""

    def run(line):
        return sh.run(f"{NO_SANDBOX} XDG_STATE_HOME XDG_CONFIG_HOME; export HOME=$PWD; set -e; {line}")

    yield run
    run("rota down")


def test_up_offers_this_machine(alone):
    done = alone("rota up >/dev/null; sinfo -h -N -o '%N %c'")
    assert done.stdout.split() == [socket.gethostname(), str(os.cpu_count())], done.stderr


def test_down_and_up_keep_the_state(alone, sh):
    sh.write("site.xml", '<cluster><pe name="pairs" allocation="2"/></cluster>')
    sh.write("job.sh", "touch started; until [ -e gate ]; do sleep 0.02; done; exit 5\n")
    done = alone("rota up --config site.xml; qsub -h job.sh")
    assert done.returncode == 0, done.stderr
    done = alone("qsub -cwd job.sh; until [ -e started ]; do sleep 0.02; done; rota down; touch gate; qstat")
    assert "rota up" in done.stderr
    done = alone("rota up; qconf -spl; squeue -h -j 1 -o %T; until qacct -j 2; do sleep 0.02; done")
    words = done.stdout.split()
    assert ("pairs" in words, "PENDING" in words, words[words.index("exit_status") + 1]) == (True, True, "5")


def test_up_leaves_another_clusters_files_alone(alone, sh):
    done = alone("mkdir -p .config/rota; echo localhost:1 >.config/rota/qmaster; rota up")
    assert (done.returncode, "another cluster" in done.stderr) == (1, True)
    alone("rota down")
    assert sh.read(".config/rota/qmaster") == "localhost:1\n"
