"""A shepherd that stays for its user's next job: that job must not be able to tell."""

import glob
import os
import re
import signal
from pathlib import Path

import pytest

GATE = "until [ -e gate ]; do sleep 0.05; done"
FILL = "/usr/bin/python3 -S -c 'held = b\"x\" * ({} << 20)'"
SCRATCH = "stat -c %i $TMPDIR; dirname $TMPDIR"
# All that a process inherits, less the ids that differ from job to job.
WORLD = r"""
    grep -E '^(Umask|Uid|Gid|Groups|Sig(Pnd|Blk|Ign)|Cpus_allowed):' /proc/self/status
    cat /proc/self/oom_score_adj; grep -v locks /proc/self/limits; nice; ls /proc/self/fd
    env | cut -d= -f1 | sort; sed 's/rota\.[0-9a-f.]*//' /proc/self/cgroup
    stat -c '%a %U %G %h' $TMPDIR $0; ls -A $TMPDIR; lsattr -d $TMPDIR 2>/dev/null | cut -d' ' -f1
    tail -c 20 $0"""


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def leads_to(link, path):
    try:
        return os.readlink(link) == str(path)
    except OSError:
        return False


def spare_cgroups(shepherd):
    own = Path(os.environ["ISOLATE_DIR"]).name
    return [path for path, _, _ in os.walk("/sys/fs/cgroup") if own in path and path.endswith(f".spare.{shepherd}")]


def spare_scratch(admin, run):
    """Where the TMPDIR of a run of SCRATCH lies now."""
    inode, root = run.lines
    return admin.run(f"find {root} -maxdepth 1 -name 'rota.spare.*' -inum {inode}").stdout.split()


class Run:
    """A job on node1, from its submit until the execd has put its folder away."""

    def __init__(self, cluster, shell, options, script):
        """Options that start with -- are sbatch's."""
        is_slurm = options.startswith("--")
        submit, place = (cluster.sbatch, "-w node1") if is_slurm else (cluster.qsub, "-l h=node1")
        self.job = submit(shell, f"{place} {options}", f"echo $PPID ${{0%/*}}\n{script}")
        cluster.await_end(self.job)
        first, *self.lines = cluster.lines(shell, self.job)
        self.shepherd, self.folder = int(first.split()[0]), Path(first.split()[1])
        shell.until(lambda: not self.folder.exists(), "the execd to be done with the run")
        self.shell = shell

    def usage(self):
        return {k: v.strip() for k, v in re.findall(r"^(\w+) +(.*)", self.shell.out(f"qacct -j {self.job}"), re.M)}


@pytest.fixture
def in_turn(cluster, sh):
    """Runs two jobs in one shepherd. On a very slow machine the first may have left too soon."""

    def run(first, second):
        for _ in range(5):
            one, other = Run(cluster, sh, *first), Run(cluster, sh, *second)
            if one.shepherd == other.shepherd:
                return one, other
        pytest.fail("no shepherd stayed")

    return run


@pytest.fixture
def has_cgroups(sh):
    if "Containment=subreaper" in sh.out("scontrol show node node1"):
        pytest.skip("needs cgroups")


@pytest.fixture
def no_spares(admin):
    admin.out("rota daemon stop node1; rota daemon start node1")


def megabytes(text):
    number, unit = re.fullmatch(r"([\d.]+) ?([KMG]?)i?B?", text).groups()
    return float(number) * 1024 ** ("", "K", "M", "G").index(unit) / (1 << 20)


def test_a_job_finds_the_world_that_a_new_shepherd_gives(cluster, no_spares, sh, in_turn):
    fresh = Run(cluster, sh, "", WORLD).lines
    cluster.apply('<queue name="odd.q" hosts="node1" priority="7" h_core="0" h_fsize="1G"/>')
    messes = [
        ("-q odd.q -l h_data=64M -binding linear:1 -v SECRET=1", "echo long >$TMPDIR/file #" + "x" * 9000),
        ("--export=ALL,SECRET=1", "chmod 777 $TMPDIR $0"),
        ("-q all.q", "chattr +A $TMPDIR 2>/dev/null; ln $0 link$JOB_ID; sleep 600 &"),
    ]
    for mess in messes:
        assert in_turn(mess, ("-q all.q", WORLD))[1].lines == fresh, mess[0]


def test_the_files_of_a_run_hold_nothing_of_the_last(in_turn):
    first = ("-pe smp 2 -v SECRET=" + "hunter2" * 999, "true #" + "hunter2" * 999)
    look = "cd ${0%/*}; cat script environment pe_hostfile 2>/dev/null | grep -c hunte[r]2; cat pe_hostfile"
    assert in_turn(first, ("", look))[1].lines == ["0", "node1 1 all.q@node1 UNDEFINED"]
    assert in_turn(first, ("--time=5", look + " 2>/dev/null"))[1].lines == ["0"]


def test_a_job_that_changed_its_group_gets_that_group(cluster, sh):
    Run(cluster, sh, "", "true")
    sh.entry = type(sh.entry)((*sh.entry[:3], 61002, *sh.entry[4:]))
    assert Run(cluster, sh, "", "id -gn; stat -c %G $TMPDIR").lines == ["lab2", "lab2"]


def test_a_new_job_has_a_group_that_its_owner_has_just_joined(cluster, sh):
    groups = Path("/etc/group")
    before = groups.read_text()
    assert Run(cluster, sh, "", "id -Gn").lines == ["lab1"]
    try:
        groups.write_text(before + "late:x:61009:user1\n")
        assert Run(cluster, sh, "", "id -Gn").lines == ["lab1 late"]
    finally:
        groups.write_text(before)
    assert Run(cluster, sh, "", "id -Gn").lines == ["lab1"]


def test_a_job_has_no_file_of_its_shepherds_when_it_opens_its_own(cluster, sh):
    """The job's process waits for a writer of its input, as its owner and before its exec."""
    Run(cluster, sh, "", "true")
    sh.out("mkfifo input")
    job = cluster.sbatch(sh, "-w node1 -i input", "true")
    output = sh.cwd / f"{job}.out"
    (files,) = sh.until(lambda: [Path(p).parent for p in glob.glob("/proc/[0-9]*/fd/2") if leads_to(p, output)], "it")
    assert {os.readlink(link) for link in files.iterdir()} == {"/dev/null", str(output)}


def test_usage_starts_from_nothing(cluster, sh, in_turn):
    burn = "/usr/bin/python3 -S -c 'import time\nwhile time.process_time() < 0.5: pass'"
    heavy = f"{FILL.format(120)}; {burn}; head -c 100M /dev/zero >/dev/null"
    one, other = (run.usage() for run in in_turn(("", heavy), ("", "true")))
    assert megabytes(one["maxvmem"]) > 120 and float(one["cpu"].rstrip("s")) >= 0.5 and megabytes(one["io"]) >= 200
    assert megabytes(other["maxvmem"]) < 40 and megabytes(other["ru_maxrss"]) < 40 and megabytes(other["io"]) < 1
    assert float(other["cpu"].rstrip("s")) < 0.25 and int(other["ru_minflt"]) < int(one["ru_minflt"]) / 2


def test_live_usage_starts_from_nothing(cluster, sh):
    Run(cluster, sh, "--time=5", f"{FILL.format(120)}; head -c 100M /dev/zero >/dev/null")
    job = cluster.sbatch(sh, "-w node1", f"echo up; {GATE}")
    cluster.await_lines(sh, job)
    live = sh.out(f"sstat -nP -j {job}.batch -o MaxRSS,MaxDiskRead,MaxDiskWrite").strip().split("|")
    assert max(map(megabytes, live)) < 40


def test_each_job_has_its_own_limit_on_memory(has_cgroups, in_turn):
    fill = FILL.format(100) + " && echo filled"
    assert in_turn(("--mem=64M", "true"), ("--mem=200M", fill))[1].lines == ["filled"]
    assert in_turn(("--mem=64M", "true"), ("--time=5", fill))[1].lines == ["filled"]
    for before in ("--mem=200M", "--mem=64M", "--time=5"):
        assert "its limit on node1 was 64.0 MiB" in in_turn((before, "true"), ("--mem=64M", fill))[1].usage()["cause"]


def test_what_a_job_left_in_memory_is_not_charged_to_the_next(has_cgroups, admin, sh, in_turn):
    admin.out(f"mkdir {sh.cwd}/ram && mount -t tmpfs -o size=256M ram {sh.cwd}/ram")
    try:
        leave = "head -c 50M /dev/zero >ram/$SLURM_JOB_ID"
        _, other = in_turn(("--mem=64M", leave), ("--mem=64M", FILL.format(40) + " && echo filled"))
    finally:
        admin.out(f"umount {sh.cwd}/ram")
    assert other.lines == ["filled"]


def test_a_cpu_set_ends_with_its_job(sandbox, cluster, sh, in_turn):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    with sandbox("--hosts 1 --slots 2", env={"HWLOC_SYNTHETIC": "core:2 pu:1", "HWLOC_THISSYSTEM": "1"}):
        one, other = in_turn(("--cpus-per-task=1", "nproc"), ("--cpus-per-task=2", "nproc"))
        assert (one.lines, other.lines) == (["1"], ["2"])


def test_a_shepherd_stays_only_for_its_user_and_after_a_plain_end(cluster, sh, login):
    first = Run(cluster, sh, "", "true")
    assert Run(cluster, login("user2"), "", "true").shepherd != first.shepherd
    cancelled = Run(cluster, sh, "", "qdel $JOB_ID; sleep 600")
    assert Run(cluster, sh, "", "true").shepherd != cancelled.shepherd
    cluster.apply('<queue name="hooked.q" hosts="node1" prolog="/bin/true"/>')
    hooked = Run(cluster, sh, "-q hooked.q", "true")
    assert Run(cluster, sh, "-q all.q", "true").shepherd != hooked.shepherd


@pytest.mark.parametrize("end", ["by-itself", "SIGTERM", "execd-killed"])
def test_a_spare_goes_with_all_that_it_kept(cluster, no_spares, admin, sh, end):
    last = Run(cluster, sh, "", SCRATCH)
    if end == "SIGTERM":
        admin.run(f"kill {last.shepherd}")
    elif end == "execd-killed":
        admin.out("kill -9 $(rota daemon pid node1); rota daemon stop node1; rota daemon start node1")
    sh.until(lambda: not is_alive(last.shepherd), "the shepherd to go")
    assert spare_cgroups(last.shepherd) == []
    assert spare_scratch(admin, last) == []
    if end == "SIGTERM":
        assert Run(cluster, sh, "", "echo ran").lines == ["ran"]
    else:
        sh.until(lambda: not list(last.folder.parent.glob(".spare.*")), "its folder to go")


def test_a_killed_spare_costs_no_job(cluster, admin, sh):
    last = Run(cluster, sh, "", SCRATCH)
    admin.run(f"kill -9 {last.shepherd}")
    sh.until(lambda: not is_alive(last.shepherd), "its death")
    assert Run(cluster, sh, "", "echo ran").lines == ["ran"]
    admin.out("rota daemon stop node1; rota daemon start node1")
    assert spare_cgroups(last.shepherd) == []
    for folder in spare_scratch(admin, last):
        os.rmdir(folder)


@pytest.mark.parametrize("fate", ["ends", "is-killed"])
def test_a_new_execd_adopts_the_second_run_of_a_shepherd(cluster, admin, sh, fate):
    Run(cluster, sh, "--time=5", "true")
    job = cluster.sbatch(sh, "-w node1 --no-requeue", f"echo $PPID $$ $TMPDIR; {GATE}; exit 7")
    shepherd, script, scratch = cluster.await_lines(sh, job)[0].split()
    admin.out("kill -9 $(rota daemon pid node1); rota daemon stop node1; rota daemon start node1")
    if fate == "ends":
        sh.write("gate", "")
    else:
        os.kill(int(shepherd), signal.SIGKILL)
    cluster.await_end(job)
    assert sh.out(f"sacct -nPX -j {job} -o State").strip() == {"ends": "FAILED", "is-killed": "NODE_FAIL"}[fate]
    assert not is_alive(script) and not os.path.exists(scratch)
    sh.until(lambda: not is_alive(shepherd), "the shepherd to go")
