"""What the shepherd does for a job: its files, its processes, its scratch folder and its mail."""

import os
import re
from pathlib import Path

import pytest

# Leaves the job's session, parent and environment behind.
DAEMON = "(env -i setsid /bin/sh -c 'echo $$ >daemon; exec sleep 600' &); until [ -s daemon ]; do sleep 0.01; done"
BURN = """
import time
held = b"x" * 100_000_000
while time.process_time() < 0.35:
    pass
open("burnt", "w")
time.sleep(600)
"""
MAILER = """#!/bin/sh
letter=$(echo "$(id -un)|$1|$2|$3"; cat)
printf '%s\\f' "$letter" >>"${0%/*}/mail"
"""


def fields(stat):
    """What follows the name in a /proc/PID/stat: the state, the parent and so on."""
    try:
        return stat.read_text().rpartition(")")[2].split()
    except OSError:
        return []


def state(pid):
    """The kernel's letter for a process, or None if it is dead."""
    found = fields(Path(f"/proc/{pid}/stat"))
    return found[0] if found and found[0] != "Z" else None


def run(cluster, sh, options, script):
    job = cluster.qsub(sh, options, script)
    cluster.await_end(job)
    return cluster.lines(sh, job)


def test_a_node_has_its_own_name(cluster, sh):
    assert run(cluster, sh, "-l hostname=node2", "hostname") == ["node2"]


def test_a_job_inherits_nothing_from_the_daemons(cluster, sh):
    script = "ls /proc/self/fd | xargs; trap -p; grep SigBlk /proc/self/status; echo ${ISOLATE_DIR-unset}"
    assert run(cluster, sh, "", script) == ["0 1 2 3", "SigBlk:\t0000000000000000", "unset"]


@pytest.mark.parametrize(
    ("submit", "mode"),
    [("sbatch -W -o out --wrap true", "600"), ("qsub -sync y -cwd -j y -o out -b y true", "644")],
)
def test_only_a_slurm_job_takes_its_submitters_umask(sh, submit, mode):
    assert sh.out(f"umask 077; {submit} >/dev/null; stat -c %a out").strip() == mode


def test_a_job_cannot_signal_its_shepherd(cluster, sh):
    assert run(cluster, sh, "", "kill -0 $PPID 2>/dev/null || echo refused") == ["refused"]


def test_only_the_owner_reads_the_jobs_files(cluster, sh, login):
    job = cluster.qsub(sh, "-pe smp 2 -l hostname=node1 -v TOKEN=hunter2", "echo $SGE_JOB_SPOOL_DIR; sleep 600")
    (folder,) = cluster.await_lines(sh, job)
    assert "TOKEN=hunter2" in sh.out(f"cat {folder}/environment").splitlines()
    assert sh.out(f"cat {folder}/pe_hostfile") == "node1 2 all.q@node1 UNDEFINED\n"
    assert login("user2").run(f"cat {folder}/{{environment,script,record}}").stdout == ""
    assert sh.run(f"touch {folder}/more").returncode != 0


def test_a_run_leaves_nothing_in_its_hosts_spool(cluster, sh):
    (folder,) = run(cluster, sh, "", "echo $SGE_JOB_SPOOL_DIR")
    sh.until(lambda: not os.path.exists(folder), "the removal of the run's folder")


def test_a_daemon_ends_with_its_job(cluster, sh):
    run(cluster, sh, "", DAEMON)
    assert state(int(sh.read("daemon"))) is None


def test_a_daemon_is_suspended_with_its_job(cluster, admin, sh):
    job = cluster.sbatch(sh, "", f"{DAEMON}; echo ready; sleep 600")
    cluster.await_lines(sh, job)
    daemon = int(sh.read("daemon"))
    admin.out(f"scontrol suspend {job}")
    sh.until(lambda: state(daemon) == "T", "the daemon to stop")
    admin.out(f"scontrol resume {job}")
    sh.until(lambda: state(daemon) == "S", "the daemon to go on")


@pytest.mark.parametrize("outage", [False, True], ids=["execd-up", "execd-down"])
def test_a_killed_shepherd_leaves_nothing_of_its_job(cluster, admin, sh, outage):
    job = cluster.sbatch(sh, "-w node1 --no-requeue", f"{DAEMON}; echo $PPID $$ $TMPDIR; touch $TMPDIR/file; sleep 600")
    shepherd, script, scratch = cluster.await_lines(sh, job)[0].split()
    if outage:
        admin.out("rota daemon stop node1")
    admin.out(f"kill -9 {shepherd}; rota daemon start node1")
    cluster.await_end(job)
    assert (state(script), state(int(sh.read("daemon"))), os.path.exists(scratch)) == (None, None, False)
    assert sh.out(f"sacct -nPX -j {job} -o State").strip() == "NODE_FAIL"


def test_the_idle_shepherd_is_replaced_when_it_dies(cluster, admin, sh):
    execd = admin.out("rota daemon pid node1").strip()
    (idle,) = [path.parent.name for path in Path("/proc").glob("[0-9]*/stat") if fields(path)[1:2] == [execd]]
    admin.out(f"kill -9 {idle}")
    admin.until(lambda: state(idle) is None, "its death")
    assert run(cluster, sh, "-l hostname=node1", "echo ran") == ["ran"]


def test_a_start_that_died_with_the_execd_is_sent_again(cluster, admin, sh):
    admin.out("kill -STOP $(rota daemon pid node1)")
    job = cluster.qsub(sh, "-l hostname=node1", "echo ran")
    sh.until(lambda: cluster.states()[job] == {"r"}, "the dispatch")
    admin.out("kill -9 $(rota daemon pid node1); rota daemon stop node1; rota daemon start node1")
    cluster.await_end(job)
    assert cluster.lines(sh, job) == ["ran"]


def test_a_time_limit_holds_while_the_execd_is_down(cluster, admin, sh):
    job = cluster.qsub(sh, "-l hostname=node1,h_rt=1", "echo $$; sleep 600")
    (script,) = cluster.await_lines(sh, job)
    admin.out("rota daemon stop node1")
    sh.until(lambda: state(script) is None, "the time limit")


def test_a_job_that_hangs_on_its_output_can_be_deleted(cluster, sh):
    sh.out("mkfifo pipe")
    job = sh.out("qsub -terse -cwd -j y -o pipe -l hostname=node1 -b y true").strip()
    assert run(cluster, sh, "-l hostname=node1", "echo ran") == ["ran"]
    assert cluster.states() == {job: {"r"}}
    sh.out(f"qdel {job}")
    cluster.await_end(job)


def test_usage_counts_what_a_job_left_running(cluster, sh):
    sh.write("burn.py", BURN)
    job = cluster.qsub(sh, "", "(setsid /usr/bin/python3 burn.py &); until [ -e burnt ]; do sleep 0.05; done")
    cluster.await_end(job)
    record = sh.out(f"qacct -j {job}")
    assert float(re.search(r"^cpu +([\d.]+)", record, re.M)[1]) >= 0.3
    assert float(re.search(r"^ru_maxrss +([\d.]+)", record, re.M)[1]) >= 95


@pytest.mark.parametrize(
    "mess",
    [
        "mkdir -p a/b; touch a/b/file; chmod 0 a/b a .",
        "ln -s $kept link; mkdir a; ln -s $kept/file a/link",
        "mkdir -p $(printf 'a-long-name-for-a-folder/%.0s' {1..1200})",
    ],
    ids=["permissions", "links", "depth"],
)
def test_scratch_is_removed_whatever_is_in_it(cluster, sh, mess):
    sh.out("mkdir kept; touch kept/file")
    (scratch,) = run(cluster, sh, "", f"kept=$PWD/kept; cd $TMPDIR; {mess}; echo $TMPDIR")
    assert (os.path.lexists(scratch), (sh.cwd / "kept/file").exists()) == (False, True)


def test_scratch_that_became_a_link_is_not_followed(cluster, sh):
    sh.out("mkdir kept; touch kept/file")
    (scratch,) = run(cluster, sh, "", "rmdir $TMPDIR; ln -s $PWD/kept $TMPDIR; echo $TMPDIR")
    assert (os.path.lexists(scratch), (sh.cwd / "kept/file").exists()) == (False, True)


def test_scratch_is_removed_with_the_owners_rights_only(cluster, admin, sh):
    job = cluster.qsub(sh, "", "echo $TMPDIR; until [ -e gate ]; do sleep 0.05; done")
    (scratch,) = cluster.await_lines(sh, job)
    admin.out(f"mkdir {scratch}/roots; touch {scratch}/roots/file")
    sh.write("gate", "")
    cluster.await_end(job)
    admin.out(f"rm {scratch}/roots/file && rmdir {scratch}/roots {scratch}")


@pytest.fixture
def letters(cluster, sh):
    """Sets a mailer, and gives a function that waits for so many letters."""
    mailer = sh.write("mailer", MAILER)
    mailbox = sh.write("mail", "")
    cluster.apply(f'<settings mailer="{mailer}"/>')

    def await_letters(count):
        sh.until(lambda: mailbox.read_text().count("\f") >= count, f"{count} letters")
        return [letter.split("\n") for letter in mailbox.read_text().split("\f")[:-1]]

    return await_letters


def test_mail_is_sent_as_the_owner(cluster, sh, letters):
    job = cluster.qsub(sh, "-m be -M ann@example.org", "exit 3")
    begin, end = letters(2)
    assert begin[0] == f"user1|-s|Job {job} (STDIN) Started|ann@example.org"
    assert end[0] == f"user1|-s|Job {job} (STDIN) Complete|ann@example.org"
    assert " Exit Status      = 3" in end


def test_mail_tells_how_much_of_the_time_is_gone(cluster, sh, letters):
    sh.write("job", "#!/bin/sh\n#SBATCH --mail-type=TIME_LIMIT_50,TIME_LIMIT\nsleep 60\n")
    sh.out("qsub -l h_rt=2 job")
    half, end = letters(2)
    assert "Reached 50% of time limit" in half[0] and "Aborted" in end[0]


def test_mail_keeps_a_users_text_as_text(cluster, sh, letters):
    job = cluster.sbatch(sh, "--mail-type=FAIL --mail-user=-Xlog -J '~!id'", "exit 1")
    (letter,) = letters(1)
    assert letter[0] == f"user1|-s|Job {job} (~!id) Failed|user1"
    assert " Bad address      = -Xlog" in letter and not [line for line in letter if line.startswith("~")]


def test_mail_tells_of_a_lost_job(cluster, admin, sh, letters):
    job = cluster.qsub(sh, "-m a", "echo $PPID; sleep 600")
    admin.out(f"kill -9 {cluster.await_lines(sh, job)[0]}")
    assert letters(1)[0][0] == f"user1|-s|Job {job} (STDIN) Aborted|user1@head"
