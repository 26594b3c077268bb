"""What the fault harness (tests/faults) has found, one case each."""

import os
import re
import signal
from pathlib import Path

import pytest


def reason(sh, host):
    return sh.out(f"sinfo -hR -n {host} -o %E").strip()


def test_a_host_that_failed_a_start_takes_jobs_again_by_itself(cluster, admin, sh):
    scratch = admin.cwd / "scratch"
    cluster.apply(f'<settings load-interval="1"/><queue name="missing.q" hosts="node1" tmpdir="{scratch}"/>')
    job = cluster.qsub(sh, "-q missing.q", "echo ran")
    sh.until(lambda: "can't make the scratch folder" in reason(sh, "node1"), "the drain")
    scratch.mkdir()
    assert cluster.await_lines(sh, job) == ["ran"]


def test_a_host_with_room_for_all_but_the_environment_is_to_blame(sandbox, admin, sh):
    with sandbox("--hosts 1"):
        spool = Path(os.environ["SGE_ROOT"], "default/spool/node1")
        admin.write("site.xml", '<cluster><settings load-interval="1"/></cluster>')
        admin.out(f"rota config apply site.xml && rota daemon stop node1 && mount -t tmpfs -o size=40k,mode=755 s {spool}")
        try:
            admin.out("rota daemon start node1")
            job = sh.start(f"qsub -sync y -cwd -j y -o /dev/null -v big={'x' * 60000} -b y touch ran")
            sh.until(lambda: "can't write the job's environment" in reason(sh, "node1") or job.poll(), "the drain")
            admin.out(f"mount -o remount,size=1m {spool}")
            assert job.wait(60) == 0 and (sh.cwd / "ran").exists()
        finally:
            admin.out(f"rota daemon stop node1 && umount -l {spool}")


@pytest.mark.parametrize("option", ["", "-f"])
def test_a_job_deleted_on_its_way_to_a_host_is_no_success(cluster, admin, sh, option):
    execd = int(admin.out("rota daemon pid node1"))
    os.kill(execd, signal.SIGSTOP)
    job = cluster.qsub(sh, "-l hostname=node1", "true")
    admin.out(f"qdel {option} {job} && kill -9 {execd}")
    admin.until(lambda: admin.run("rota daemon pid node1").returncode != 0, "the execd to be gone")
    admin.out("rota daemon start node1")
    cluster.await_end(job)
    assert re.findall(r"^(?:failed|exit_status) +(\d+)", sh.out(f"qacct -j {job}"), re.M) == ["100", "137"]
