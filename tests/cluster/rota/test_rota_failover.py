"""Three qmasters, each with a spool of its own. Any one may be lost."""

import contextlib
import os
import re
from pathlib import Path

import pytest

NAMES = ["qmaster1", "qmaster2", "qmaster3"]
GATED = "echo ran >>runs; until [ -e gate ]; do sleep 0.05; done; exit 5"


class Trio:
    def __init__(self, admin):
        self.admin = admin
        self.folder = Path(os.environ["ROTA_CLUSTER"])
        self.addresses = dict(zip(NAMES, os.environ["ROTA_QMASTER"].split(",")))
        self.replicas = re.search(r"^replicas=(.*)", (self.folder / "cluster.ini").read_text(), re.M)[1]

    def pid(self, name):
        return self.admin.run(f"rota daemon pid {name}").stdout.strip()

    def leader(self):
        pid = self.admin.out("rota daemon pid qmaster").strip()
        return next(name for name in NAMES if self.pid(name) == pid)

    def followers(self):
        leader = self.leader()
        return [name for name in NAMES if name != leader]

    def await_word(self, name, words):
        ping = f"qping -info {self.addresses[name].replace(':', ' ')} qmaster 1"
        self.admin.until(lambda: words in self.admin.run(ping).stderr, f"{name} to say '{words}'")

    def await_followers(self):
        for name in self.followers():
            self.await_word(name, "it follows")

    def kill(self, name):
        self.admin.out(f"kill -9 {self.pid(name)}")
        self.admin.until(lambda: not self.pid(name), f"{name} to be gone")

    def start(self, name):
        self.admin.out(f"rota daemon start {name}")

    def alone(self, name):
        """Makes a cluster of one qmaster from that one's spool, and lists its jobs."""
        self.admin.cwd.chmod(0o777)
        self.admin.out(f"rota daemon stop {name} && rota spool verify {self.folder / name} && rm -f saved")
        self.admin.out(f"rota backup --spool {self.folder / name} saved")
        script = ("rota daemon stop qmaster && rm -r $ROTA_CLUSTER/qmaster && rota restore saved >&2 "
                  "&& rota daemon start qmaster && squeue -h -o %i -S i")
        return self.admin.out(f"rota sandbox --hosts 1 -- sh -c '{script}'").split()

    @contextlib.contextmanager
    def deaf(self, name):
        """The others hear it, but it does not hear them. The network is the tests' own."""
        port = self.replicas.split(",")[NAMES.index(name)].split(":")[1]
        self.admin.out(f"ip rule add pref 2 table local && ip rule add pref 1 ipproto tcp dport {port} blackhole "
                       "&& ip rule del pref 0")
        try:
            yield
        finally:
            self.admin.out("ip rule add pref 0 table local && ip rule del pref 1 && ip rule del pref 2")


@pytest.fixture(scope="module")
def three_masters(sandbox):
    with sandbox("--masters 3 --hosts 2"):
        yield


@pytest.fixture
def trio(three_masters, admin):
    trio = Trio(admin)
    admin.out("rota daemon start qmaster")
    admin.run("qdel -u '*'")
    trio.await_followers()
    return trio


def submit(sh, options="-h", script="true"):
    return sh.out(f"qsub -terse -cwd -j y -o /dev/null {options}", stdin=script).strip()


def queued(sh):
    return sh.out("squeue -h -o %i -S i").split()


def test_the_leader_is_the_head_that_commands_name(trio, sh):
    follower = trio.addresses[trio.followers()[0]].replace("127.0.0.1", "localhost")
    heads = f"ROTA_QMASTER={follower},{trio.addresses[trio.leader()]}"
    assert sh.out(f"{heads} qconf -sss") == "127.0.0.1\n"
    assert sh.out(f"{heads} scontrol ping") == "Slurmctld(primary) at 127.0.0.1 is UP\n"


def test_jobs_crontabs_and_waiting_commands_outlast_the_leader(trio, sh):
    held = submit(sh)
    sh.write("gated", GATED)
    waiting = sh.start("qsub -terse -sync y -cwd -j y -o /dev/null gated")
    sh.until((sh.cwd / "runs").exists, "the job's start")
    sh.out("scrontab -", stdin="#SCRON -o /dev/null -J recurs\n0 0 29 2 */7 true\n")
    first = trio.leader()
    trio.kill(first)
    later = submit(sh)
    sh.write("gate", "")
    recurs = sh.out("squeue -h -n recurs -o %i").strip()
    sh.out(f"scontrol update JobId={recurs} StartTime=now")
    sh.until(lambda: int(sh.out("squeue -h -n recurs -o %i")) > int(later), "the entry's next job")
    sh.out("scrontab -r")
    job = waiting.communicate(timeout=60)[0].split()[0]
    assert (waiting.returncode, sh.read("runs"), queued(sh)) == (5, "ran\n", [held, later])
    assert re.findall(r"^exit_status +(\d+)", sh.out(f"qacct -j {job}"), re.M) == ["5"]
    trio.start(first)
    trio.await_word(first, "it follows")


def test_a_flood_through_failovers_runs_and_records_each_job_once(trio, sh):
    sh.write("job", "echo $JOB_ID >>runs")
    flood = sh.start("n=0; until [ -e stop ] || ((++n > 20000)); do "
                     "qsub -terse -cwd -j y -o /dev/null job >>told || exit; done")
    for _ in range(2):
        told = len(sh.until(lambda: (sh.cwd / "told").exists() and sh.read("told").split(), "a job"))
        sh.until(lambda: len(sh.read("told").split()) > told + 20, "more jobs")
        leader = trio.leader()
        trio.kill(leader)
        trio.start(leader)
    sh.write("stop", "")
    assert flood.communicate(timeout=60)[1] == ""
    sh.until(lambda: not queued(sh), "an empty queue")
    recorded = sh.out("sacct -nXP --name job -S 2001-01-01 -o JobID").split()
    assert sorted(sh.read("told").split()) == sorted(sh.read("runs").split()) == sorted(recorded)


def test_a_leader_that_was_stopped_is_left_and_can_do_nothing(trio, admin, sh):
    sh.write("gated", GATED)
    waiting = sh.start("qsub -sync y -cwd -j y -o /dev/null gated")
    sh.until((sh.cwd / "runs").exists, "the job's start")
    old = trio.leader()
    admin.out(f"kill -STOP {trio.pid(old)}")
    stale = sh.start("qping -info "
                     f"{trio.addresses[old].replace(':', ' ')} qmaster 1")
    sh.write("gate", "")
    waiting.communicate(timeout=60)
    assert waiting.returncode == 5
    admin.out(f"kill -CONT {trio.pid(old)}")
    stale.communicate(timeout=60)
    assert stale.returncode == 1
    trio.await_word(old, "it follows")
    assert sh.read("runs") == "ran\n"


def test_a_leader_that_is_cut_off_gives_way(trio, sh):
    old = trio.leader()
    with trio.deaf(old):
        sh.out("qsub -sync y -cwd -j y -o runs -b y echo ran")
        assert trio.leader() != old
        trio.await_word(old, "there is no leader")
    trio.await_word(old, "it follows")
    assert sh.read("runs") == "ran\n"


def test_one_alone_acknowledges_nothing(trio, sh):
    leader, (first, second) = trio.leader(), trio.followers()
    trio.kill(first)
    trio.kill(second)
    late = sh.start("qsub -terse -h -b y true")
    trio.await_word(leader, "takes two of the three")
    assert late.poll() is None
    trio.start(first)
    assert late.communicate(timeout=60)[0].split() == queued(sh) != []


def test_a_leader_whose_disk_fails_gives_way_and_comes_back(trio, admin, sh):
    admin.cwd.chmod(0o777)
    for name in NAMES:
        fault = f"-DFAULT='\"{admin.cwd / name}\"'"
        admin.out(f"gcc -shared -fPIC {fault} -o {name}.so {Path(__file__).with_name('failing_disk.c')}")
        admin.out(f"rota daemon stop {name} && rota daemon start {name}",
                  env={"LD_PRELOAD": str(admin.cwd / f"{name}.so"),
                       "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})
    old = trio.leader()
    fault = admin.write(old, "lasting")
    assert [submit(sh)] == queued(sh) and trio.leader() != old
    trio.await_word(old, "Input/output error")
    fault.unlink()
    trio.await_word(old, "it follows")


@pytest.mark.long
def test_one_that_has_lost_its_disk_or_fallen_far_behind_gets_a_copy(trio, admin, sh):
    gone, kept = submit(sh), submit(sh)
    lost, behind = trio.followers()
    admin.out(f"rota daemon stop {lost} && rm -r {trio.folder / lost} && rota daemon start {lost}")
    trio.await_word(lost, "it follows")
    admin.out(f"rota daemon stop {behind}")
    # More than the log keeps, and then enough commits for it to be cut.
    sh.out(f"qdel {gone}; for n in $(seq 18); do {{ echo '#!/bin/sh'; head -c 2900000 /dev/urandom | base64; }} >big; "
           "qdel $(qsub -terse -h big) || exit; done; for n in $(seq 300); do qstat || exit; done")
    jobs = [kept, submit(sh)]
    trio.start(behind)
    admin.until(lambda: "getting a copy" in (trio.folder / f"{behind}.log").read_text().split("stopping")[-1], "a copy")
    trio.await_word(behind, "it follows")
    trio.kill(trio.leader())
    assert queued(sh) == jobs
    assert trio.alone(lost) == trio.alone(behind) == jobs


def test_a_user_can_not_speak_on_the_qmasters_own_port(trio, sh):
    """The caller is a qmaster of user1's, which founds a cluster and asks for votes."""
    first, second, third = trio.replicas.split(",")
    sh.write("log", "")
    stranger = sh.start(f"exec rota-qmaster --listen 127.0.0.2:{first.split(':')[1]} --spool spool "
                        f"--replicas {first},{second},{third} --replica 3 --found 2>log")
    try:
        sh.until(lambda: "this port is for the other qmasters" in sh.read("log"), "a refusal")
    finally:
        stranger.terminate()
        stranger.communicate(timeout=40)
    assert [submit(sh)] == queued(sh)


def test_a_lone_qmasters_spool_founds_a_cluster_only_when_asked(trio, admin, sh):
    """It leaves the cluster in pieces, so it comes last."""
    job = submit(sh)
    admin.out("rota backup saved")
    for name in NAMES:
        admin.out(f"rota daemon stop {name}")
    own = f"rota-qmaster --listen {trio.addresses['qmaster2']} --spool {trio.folder}/qmaster2"
    for options, words in ("", "is one of three"), (f"--replicas {trio.replicas} --replica 3", "that of --replica 2"):
        done = admin.run(f"{own} --user $ROTA_SERVICE_USER {options}")
        assert done.returncode == 1 and words in done.stderr
    admin.out(f"rm -r {trio.folder}/qmaster[23] && rota restore --spool {trio.folder}/qmaster2 saved")
    assert "give --found" in admin.run("rota daemon start qmaster2").stderr

    founder = admin.start(f"exec {own} --replicas {trio.replicas} --replica 2 --found 2>founder.log")
    try:
        trio.start("qmaster3")
        assert queued(sh) == [job]
        trio.start("qmaster1")
        admin.until(lambda: "founded apart" in admin.read("founder.log"), "the old cluster's spool to be refused")
    finally:
        founder.terminate()
        founder.communicate(timeout=40)
    assert founder.returncode == 0


@pytest.mark.parametrize("command, words", [
    ("rota sandbox --masters 2 -- true", "--masters takes 1 or 3"),
    ("rota-qmaster --found", "need --replicas"),
    ("rota-qmaster --replicas localhost:1,localhost:2 --replica 1", "three different"),
    ("rota-qmaster --replicas localhost:1,localhost:2,localhost:2 --replica 1", "three different"),
    ("rota-qmaster --replicas localhost:1,localhost:2,localhost --replica 1", "three different"),
    ("rota-qmaster --replicas localhost:1,localhost:2,localhost:3", "with 1, 2 or 3"),
])
def test_bad_options_are_refused(sh, command, words):
    done = sh.run(command)
    assert done.returncode != 0 and words in done.stderr
