"""qrsh -inherit: the tasks of a tightly integrated parallel job."""

import os
import re
from pathlib import Path

import pytest

TWO_HOSTS = "-v PATH -pe mpi 8"
OTHER = "other=$(tail -n 1 $PE_HOSTFILE | cut -d' ' -f1); "
SLEEPER = "qrsh -inherit -nostdin -cwd $other 'echo $$ >pid; exec sleep 600' & until [ -s pid ]; do sleep 0.05; done; "


def run(grid, script, options=""):
    return grid.run(f"{TWO_HOSTS} {options}", OTHER + script)


def start_sleeper(grid, sh):
    job = grid.start(TWO_HOSTS, OTHER + SLEEPER + grid.gated)
    return job, int(sh.read("pid"))


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().split()[2]


def test_a_task_runs_on_the_named_host_with_its_streams_and_status(grid):
    lines = run(grid, "echo $other; echo in | qrsh -inherit $other 'hostname; cat; exit 3'; echo $?")
    assert lines[1:] == [lines[0], "in", "3"]


def test_a_task_knows_its_job_and_its_hosts_slots(grid):
    script = "echo $JOB_ID; qrsh -inherit $other 'echo $JOB_ID; echo $PE $NSLOTS $NHOSTS $QUEUE'"
    job, *told = run(grid, script)
    assert told == [job, "mpi 4 1 all.q"]


@pytest.mark.parametrize(("option", "seen"), [("", "1 none"), ("-V", "1 2"), ("-v LATER=3", "1 3")])
def test_a_task_has_the_jobs_variables_and_those_that_it_asks_for(grid, option, seen):
    script = f"export LATER=2; qrsh -inherit {option} $other 'echo $FIRST ${{LATER-none}}'"
    assert run(grid, script, "-v FIRST=1") == [seen]


def test_a_task_starts_in_the_jobs_folder_unless_told(grid, sh):
    assert run(grid, "cd /usr; qrsh -inherit $other pwd; qrsh -inherit -cwd $other pwd") == [str(sh.cwd), "/usr"]


def test_a_task_of_an_array_starts_in_its_own_task(grid, sh):
    job = grid.submit("-v PATH -pe mpi 2 -t 2-3", "qrsh -inherit $HOSTNAME 'echo $SGE_TASK_ID'")
    assert sorted(grid.output(job)) == ["2", "3"]


def test_a_task_on_the_first_host_shares_the_jobs_scratch(grid):
    script = "echo left >$TMPDIR/note; qrsh -inherit $HOSTNAME 'cat $TMPDIR/note'; cat $TMPDIR/note"
    assert run(grid, script) == ["left"] * 2


@pytest.mark.differs(
    "On a job's other hosts each task of qrsh -inherit has a TMPDIR of its own, which ends with the task."
)
def test_a_task_on_another_host_has_its_own_scratch(grid):
    (scratch,) = run(grid, "qrsh -inherit $other 'touch $TMPDIR/note && echo $TMPDIR'")
    assert not os.path.exists(scratch)


def test_mpi_finds_qrsh_under_the_root(grid):
    assert run(grid, "$SGE_ROOT/bin/$ARC/qrsh -inherit -nostdin -V $other echo found") == ["found"]


def test_a_task_may_start_another(grid):
    lines = run(grid, 'hostname; qrsh -inherit -V $other "qrsh -inherit $HOSTNAME hostname"')
    assert lines == [lines[0]] * 2


def test_a_host_runs_only_as_many_tasks_as_it_has_slots(grid):
    script = f"other=$HOSTNAME; {SLEEPER} qrsh -inherit $other true 2>/dev/null; echo $?; kill $(cat pid); wait"
    assert grid.run("-v PATH -pe mpi 1", script) == ["1"]


@pytest.mark.differs("When qrsh -inherit returns, its slot is free for the next task.")
def test_tasks_may_follow_each_other_in_one_slot(grid):
    script = "for turn in 1 2 3 4 5; do qrsh -inherit $HOSTNAME echo $turn; done"
    assert grid.run("-v PATH -pe mpi 1", script) == list("12345")


def test_a_loose_pe_takes_no_tasks(grid):
    error, status = grid.run("-v PATH -pe smp 2", "qrsh -inherit $HOSTNAME true; echo $?")
    assert error.startswith("error: executing task of job ") and status == "1"


def test_only_the_owner_starts_a_task(grid, login):
    job = grid.start("-pe mpi 2 -q all.q@node1")
    done = login("user2").run(f"JOB_ID={job} SGE_TASK_ID=undefined qrsh -inherit -nostdin node1 echo ran")
    assert (done.returncode, done.stdout) == (1, "")


def test_a_task_may_be_started_from_outside_the_job(grid, sh):
    job = grid.start("-pe mpi 2 -q all.q@node1")
    assert sh.out(f"JOB_ID={job} SGE_TASK_ID=undefined qrsh -inherit node1 hostname") == "node1\n"


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("qrsh -inherit node1 true", '"qrsh" called with option "-inherit", but "JOB_ID" not set in environment'),
        ("JOB_ID=1 qrsh -inherit node1", 'usage with "-inherit" option: "qrsh -inherit ... <host> <command> [args]"'),
        ("JOB_ID=99999 SGE_TASK_ID=undefined qrsh -inherit node1 true", "executing task of job 99999 failed: "),
    ],
    ids=["no-job", "no-command", "unknown-job"],
)
def test_a_wrong_call_is_refused(sh, line, error):
    done = sh.run(line)
    assert done.returncode == 1 and done.stderr.startswith(f"error: {error}")


def test_each_task_has_its_own_record(grid):
    job = grid.submit(TWO_HOSTS, OTHER + "qrsh -inherit $other exit 3; echo $HOSTNAME $other")
    first, other = grid.output(job)[0].split()
    assert {record["hostname"]: record["exit_status"] for record in grid.records(job, 2)} == {first: "0", other: "3"}


def test_a_task_has_the_jobs_limits(grid):
    assert run(grid, "qrsh -inherit $other ulimit -Hs", "-l h_stack=16M") == [str(4 * 16384)]


@pytest.mark.parametrize("ending", ["touch gate", "qdel {}"], ids=["exit", "qdel"])
def test_a_task_ends_with_its_job(grid, sh, ending):
    job, pid = start_sleeper(grid, sh)
    sh.out(ending.format(job))
    sh.until(lambda: not os.path.exists(f"/proc/{pid}"), "the task's end")


@pytest.mark.differs("Suspending a parallel job also suspends its tasks on other hosts.")
def test_a_task_is_suspended_with_its_job(grid, sh):
    job, pid = start_sleeper(grid, sh)
    sh.out(f"qmod -sj {job}")
    sh.until(lambda: state(pid) == "T", "the task to stop")
    sh.out(f"qmod -usj {job}")
    sh.until(lambda: state(pid) == "S", "the task to go on")


def test_qstat_lists_a_running_task(grid, sh):
    start_sleeper(grid, sh)
    pattern = r"@(node\d) +SLAVE {12}1\.\1      r     00:00:0\d \d\.\d{5} \d\.\d{5} \n"
    sh.until(lambda: len(re.findall(pattern, sh.out("qstat -t"))) == 1, "the task's line")
