"""Broken hosts: health checks, failed prologs, and file systems that hang."""

import ctypes
import os
import select
import struct

import pytest


@pytest.fixture(autouse=True)
def resume_hosts(admin, cluster):
    yield
    admin.out("scontrol update nodename=node[1-3] state=resume")


def reason(sh, host):
    return sh.out(f"sinfo -hR -n {host} -o %E").strip()


def install_check(admin, cluster, settings=""):
    """It fails on a host for which there is a file of that name."""
    check = admin.write("check", f"#!/bin/sh\ncd {admin.cwd}; ! sh ./$(hostname) 2>/dev/null || exit 3\n")
    cluster.apply(f'<settings health-check="{check}" {settings}/>')


def test_a_failed_check_drains_the_host_until_it_passes(sh, admin, cluster):
    admin.write("node2", "echo; echo /scratch is full; seq 100000")
    install_check(admin, cluster, 'health-interval="1"')
    assert sh.until(lambda: reason(sh, "node2"), "the drain") == (
        "the health check exited with status 3: /scratch is full")
    job = cluster.qsub(sh, "-l h=node2", "echo ran")
    assert cluster.stays_waiting(job) and reason(sh, "node1") == ""
    (admin.cwd / "node2").unlink()
    assert cluster.await_lines(sh, job) == ["ran"]


def test_a_check_that_hangs_is_killed_and_drains_the_host(sh, admin, cluster):
    admin.write("node2", "echo $$ >pid; exec sleep 1000")
    install_check(admin, cluster, 'health-timeout="2"')
    job = cluster.qsub(sh, "-l h=node2", "echo ran")
    assert sh.until(lambda: reason(sh, "node2"), "the drain") == "the health check did not end within 00:00:02"
    assert cluster.stays_waiting(job)
    sh.until(lambda: not os.path.exists(f"/proc/{admin.read('pid').strip()}"), "the check's end")


def test_a_resume_has_the_host_checked_at_once(sh, admin, cluster):
    admin.write("node2", "echo first")
    install_check(admin, cluster)
    sh.until(lambda: reason(sh, "node2").endswith("first"), "the drain")
    admin.write("node2", "echo second")
    admin.out("scontrol update nodename=node2 state=resume")
    sh.until(lambda: reason(sh, "node2").endswith("second"), "the second drain")
    cluster.apply("<settings/>")
    assert reason(sh, "node2") == ""


def test_a_check_that_passes_leaves_an_admins_drain(sh, admin, cluster):
    admin.out("scontrol update nodename=node2 state=drain reason=repair")
    admin.write("node2", "touch checked; false")
    install_check(admin, cluster, 'health-interval="1"')
    for _ in range(2):
        sh.until((admin.cwd / "checked").exists, "a check")
        (admin.cwd / "checked").unlink()
    assert reason(sh, "node2") == "repair"


def test_a_host_that_breaks_between_checks_eats_no_array(sh, admin, cluster):
    install_check(admin, cluster)
    sh.out("srun -N3 true")
    admin.write("node1", "echo no disk")
    job = cluster.sbatch(sh, "--array=1-20 --requeue", "[ $ROTA_HOST != node1 ] && echo $SLURM_ARRAY_TASK_ID")
    assert sorted(map(int, cluster.await_lines(sh, job, 20))) == list(range(1, 21))
    assert reason(sh, "node1").endswith("no disk")


def test_a_job_that_fails_on_a_healthy_host_has_just_failed(sh, admin, cluster):
    install_check(admin, cluster)
    assert sh.run("sbatch -W --requeue --wrap 'exit 7'").returncode == 7


def test_a_failed_prolog_drains_the_host_and_eats_no_array(sh, admin, cluster):
    prolog = admin.write("prolog", '#!/bin/sh\n[ "$1" != node1 ]\n')
    cluster.apply(f'<settings prolog="{prolog} $host"/><queue name="other.q" hosts="node1"/>')
    job = cluster.sbatch(sh, "-p all.q --array=1-20 --no-requeue", "echo $SLURM_ARRAY_TASK_ID")
    assert sorted(map(int, cluster.await_lines(sh, job, 20))) == list(range(1, 21))
    cluster.await_end(job)
    assert reason(sh, "node1").endswith("failed: the prolog exited with status 1")
    assert sh.out("qselect -qs E").split() == ["all.q@node1", "other.q@node1"]
    admin.out("scontrol update nodename=node1 state=resume")
    assert reason(sh, "node1") == "" and "@" not in sh.run("qselect -qs E").stdout


@pytest.mark.parametrize("settings, complaint", [
    ('health-check="nhc"', "write /PATH"),
    ('health-timeout="25:00:00"', "health-timeout is from 00:00:01"),
    ('kill-timeout="INFINITY"', "kill-timeout is from 00:00:01"),
    ('private-folders="tmp"', "takes absolute paths"),
    ('private-folders="/tmp /tmp/x"', "is private already"),
])
def test_a_bad_setting_is_refused(admin, settings, complaint):
    admin.write("bad.xml", f"<cluster><settings {settings}/></cluster>")
    done = admin.run("rota config apply bad.xml")
    assert done.returncode == 1 and complaint in done.stderr


class DeadServer:
    """A FUSE mount that answers nothing. What waits on a request that it has taken can't be killed."""

    def __init__(self, path):
        self.path, self.libc = bytes(path), ctypes.CDLL(None, use_errno=True)
        self.fd = os.open("/dev/fuse", os.O_RDWR)
        options = f"fd={self.fd},rootmode=40000,user_id=0,group_id=0,allow_other"
        assert self.libc.mount(b"dead", self.path, b"fuse", 0, options.encode()) == 0
        unique = struct.unpack_from("IIQ", self.take())[2]
        os.write(self.fd, struct.pack("IiQIIIIHHI", 40, 0, unique, 7, 22, 0, 0, 0, 0, 4096))

    def is_asked(self):
        return select.select([self.fd], [], [], 0)[0]

    def take(self):
        return os.read(self.fd, 1 << 17)

    def end(self):
        if self.fd is not None:
            os.close(self.fd)
            self.libc.umount2(self.path, 2)
            self.fd = None


@pytest.fixture
def dead_home(login):
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("FUSE can't be used here")
    victim = login("user4")
    victim.cwd = "/"
    server = DeadServer(victim.home)
    yield victim, server
    server.end()


def test_a_home_that_hangs_stalls_only_its_own_job(sh, admin, cluster, dead_home):
    """The jobs can be deleted, and their epilogs run all the same, as the owner or not."""
    victim, _ = dead_home
    log = sh.write("log", "", 0o666)
    epilog = admin.write("epilog", f"#!/bin/sh\n[ $USER != user4 ] || id -un >>{log}\n")
    cluster.apply(f'<queue name="own.q" hosts="node1" epilog="{epilog}"/>'
                  f'<queue name="root.q" hosts="node1" epilog="root@{epilog}"/>')
    submits = ["qsub -terse -q own.q -b y true", "sbatch --parsable -p root.q -D ~user4 --wrap true"]
    jobs = [victim.out(submit, env={"HOME": "/"}).strip() for submit in submits]
    sh.until(lambda: len(admin.run("pgrep -u user4 rota-shepherd").stdout.split()) == 2, "both to hang")
    assert sh.out("srun -p own.q echo ran") == "ran\n"
    assert "usage" in admin.out(f"qstat -j {jobs[0]}")
    admin.out(f"qdel {' '.join(jobs)}")
    cluster.await_end(*jobs)
    assert sorted(sh.read("log").split()) == ["root", "user4"]
    assert reason(sh, "node1") == "" and "@" not in sh.run("qselect -qs E").stdout


def test_a_job_that_cannot_be_killed_ends_and_drains_its_host(sh, cluster, dead_home):
    victim, server = dead_home
    cluster.apply('<settings kill-timeout="1"/>')
    job = victim.out("qsub -terse -l h=node1 -b y true", env={"HOME": "/"}).strip()
    sh.until(server.is_asked, "the job to hang")
    server.take()
    cluster.admin.out(f"qdel {job}")
    cluster.await_end(job)
    assert reason(sh, "node1") == f"job {job} left processes that can't be killed"
