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
        admin.out("rota config apply site.xml && rota daemon stop node1")
        admin.out(f"mount -t tmpfs -o size=40k,mode=755 spool {spool}")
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


def test_lookups_that_hang_hold_up_no_other_user(sandbox, admin, sh):
    admin.cwd.chmod(0o777)
    source = Path(__file__).with_name("hanging_directory.c")
    admin.out(f"gcc -shared -fPIC -D_GNU_SOURCE -DFOLDER='\"{admin.cwd}\"' -o directory.so {source}")
    with sandbox("--hosts 1"):
        admin.out("rota daemon stop qmaster && rota daemon start qmaster",
                  env={"LD_PRELOAD": str(admin.cwd / "directory.so"),
                       "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})
        marks = [admin.cwd / str(uid) for uid in range(62000, 62008)]
        callers = [admin.start(f"setpriv --reuid {mark.name} qstat") for mark in marks]
        try:
            admin.until(lambda: all(mark.exists() for mark in marks), "every lookup to hang")
            sh.out("qsub -sync y -o /dev/null -j y -b y true")
        finally:
            while any(caller.poll() is None for caller in callers) or any(mark.exists() for mark in marks):
                admin.out("rm -f 620??; sleep 0.05")


def test_an_idle_step_is_probed_often_enough_to_show_a_reboot_soon(cluster, sh):
    """The timer shows what is left of the pause, which can't be more than the pause."""
    step = sh.start("exec srun sh -c 'echo $SLURM_SRUN_COMM_PORT; read line'")
    sockets = f"ss -Htno state established '( sport = :{step.stdout.readline().strip()} )'"
    left = sh.until(lambda: re.search(r"timer:\(keepalive,([^,]*),", sh.out(sockets)), "an idle connection")[1]
    step.communicate("\n")
    assert re.fullmatch(r"([0-5](sec|\.\d+ms|\.\d+sec)|\d*ms|)", left)


def test_zeros_that_a_power_loss_left_in_the_accounting_file_double_no_record(cluster, admin, sh):
    book = Path(os.environ["SGE_ROOT"], "default/common/accounting")
    cursor = book.with_name("accounting.cursor")

    def record_job():
        job = cluster.qsub(sh, "", "true")
        sh.until(lambda: f":STDIN:{job}:" in book.read_text(), "its record")

    record_job()
    admin.out("rota daemon stop accounting")
    old_mark = cursor.read_bytes()
    admin.out("rota daemon start accounting")
    record_job()
    record_job()
    admin.out("rota daemon stop accounting")
    whole = book.read_bytes()
    book.write_bytes(whole[:-50] + bytes(5000))
    cursor.write_bytes(old_mark)
    admin.out("rota daemon start accounting")
    record_job()
    assert book.read_bytes().startswith(whole) and book.read_bytes().count(b"\n") == whole.count(b"\n") + 1
