"""The qmaster's disk fills up or fails. It refuses, loses nothing, and goes on by itself."""

import os
import re
from pathlib import Path

import pytest

PING = "qping -info ${ROTA_QMASTER/:/ } qmaster 1"


@pytest.fixture
def own_cluster(sandbox):
    with sandbox("--hosts 1"):
        yield Path(os.environ["ROTA_CLUSTER"])


@pytest.fixture
def small_disk(own_cluster, admin):
    spool = own_cluster / "qmaster"
    admin.out(f"rota daemon stop qmaster && mount -t tmpfs -o size=100m,mode=700 spool {spool}")
    admin.out("rota daemon start qmaster && rota daemon stop node1 && rota daemon start node1")
    yield spool
    admin.out(f"rota daemon stop qmaster && umount {spool}")


@pytest.fixture
def fault(own_cluster, admin):
    """The file that makes the qmaster's flushes fail."""
    admin.cwd.chmod(0o777)
    path = admin.cwd / "fault"
    source = Path(__file__).with_name("failing_disk.c")
    admin.out(f"gcc -shared -fPIC -DFAULT='\"{path}\"' -o disk.so {source}")
    admin.out("rota daemon stop qmaster && rota daemon start qmaster",
              env={"LD_PRELOAD": str(admin.cwd / "disk.so"),
                   "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})
    return path


def submit(sh, options, script="true"):
    return sh.out(f"qsub -terse -cwd -j y -o /dev/null {options}", stdin=script).strip()


def queued(sh):
    return sh.out("squeue -h -o %i -S i").split()


def start_gated_job(sh):
    job = submit(sh, "", "echo ran >>runs; until [ -e gate ]; do sleep 0.05; done; touch ended; exit 5")
    sh.until((sh.cwd / "runs").exists, "the job's start")
    return job


def check_ran_once(sh, job):
    sh.until(lambda: job not in queued(sh), "the job's end")
    assert re.findall(r"^exit_status +(\d+)", sh.out(f"qacct -j {job}"), re.M) == ["5"]
    assert sh.read("runs") == "ran\n"


def await_refusal(sh, words):
    sh.until(lambda: words in sh.run(PING).stderr, f"a refusal with {words}")


def test_a_nearly_full_disk_refuses_only_new_jobs(small_disk, admin, sh):
    running, held = start_gated_job(sh), submit(sh, "-h")
    admin.out(f"fallocate -l 50M {small_disk}/filler")
    for command in "qsub -b y true", "sbatch --wrap true":
        done = sh.run(command)
        assert done.returncode != 0 and f"64 MiB free in {small_disk}" in done.stderr
    sh.out(f"qdel {held} && touch gate")
    check_ran_once(sh, running)
    admin.out(f"rm {small_disk}/filler")
    assert int(submit(sh, "-h")) == int(held) + 1


def test_a_full_disk_loses_nothing_and_service_resumes(small_disk, admin, sh):
    pid = admin.out("rota daemon pid qmaster")
    running, held = start_gated_job(sh), submit(sh, "-h")
    admin.run(f"cat /dev/zero >{small_disk}/filler")
    # The log is made in advance, so it takes some changes to run out of room.
    changes = sh.start("for n in $(seq 400); do qalter -N n$n -v x=$(head -c 45000 /dev/urandom | base64 -w0) "
                       f"{held} >/dev/null || exit; echo $n; done")
    await_refusal(sh, "the qmaster's disk is full")
    sh.write("gate", "")
    sh.until((sh.cwd / "ended").exists, "the job's end")
    admin.out(f"rm {small_disk}/filler")
    last = int(changes.communicate(timeout=60)[0].split()[-1])
    assert sh.out(f"squeue -h -o %j -j {held}").strip() in (f"n{last}", f"n{last + 1}")
    check_ran_once(sh, running)
    assert admin.out("rota daemon pid qmaster") == pid


def test_a_flush_that_fails_once_is_not_taken_for_success(own_cluster, fault, sh):
    fault.touch()
    job = submit(sh, "-h")
    log = (own_cluster / "qmaster.log").read_text()
    assert re.search(r"not serving: .*Input/output error\n(.*\n)*.*serving on", log)
    assert queued(sh) == [job]


def test_nothing_is_acknowledged_or_started_while_flushes_fail(fault, sh):
    running = start_gated_job(sh)
    fault.write_text("lasting")
    late = sh.start("qsub -terse -sync y -cwd -j y -o late -b y echo ran")
    await_refusal(sh, "can't open the spool")
    assert "Input/output error" in sh.run(PING).stderr
    sh.write("gate", "")
    sh.until((sh.cwd / "ended").exists, "the job's end")
    assert late.poll() is None and not (sh.cwd / "late").exists()
    fault.unlink()
    late.communicate(timeout=60)
    assert (late.returncode, sh.read("late")) == (0, "ran\n")
    check_ran_once(sh, running)
