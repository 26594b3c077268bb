"""scancel: what it chooses, what its signals reach, and what it answers."""

import pytest


@pytest.mark.parametrize("filters", ["", pytest.param("-t pending", marks=pytest.mark.differs(
    "scancel with a filter cancels only the waiting tasks that it names, where Slurm's cancels them all."))])
def test_some_tasks_can_be_cancelled(slurm, sh, filters):
    job = slurm.submit("-H -a 1-7")
    assert sh.out(f"scancel {filters} {job}_[2-3,7] {job}_5") == ""
    assert slurm.field(job, "%i") == [f"{job}_[1,4,6]"]


@pytest.mark.parametrize(
    ("filters", "left"),
    [
        ("-n held", "runs"),
        ("-t PD", "runs"),
        ("-A nonesuch", "held runs"),
        ("-R nonesuch", "held runs"),
        ("-q normal", ""),
        ("-w node[1-3]", "held"),
        ("-p all.q", ""),
        ("--me", ""),
        ("-u user2", "held runs"),
        ("-n held -t R", "held runs"),
    ],
)
def test_filters_choose_the_jobs(slurm, sh, filters, left):
    slurm.submit("-H -J held")
    slurm.start("-J runs")
    sh.out(f"scancel {filters}")
    assert sorted(sh.out("squeue -h -t PD,R -o %j").split()) == left.split()


def test_interactive_cancels_only_what_is_confirmed(slurm, sh):
    kept, gone = slurm.submit("-H"), slurm.submit("-H")
    sh.out(f"echo n | scancel -i {kept}; echo y | scancel -i {gone}")
    assert (slurm.field(kept, "%t"), slurm.field(gone, "%t")) == (["PD"], [])


def test_a_running_task_is_cancelled_alone(slurm, sh):
    job = slurm.submit("-a 0-2", slurm.gated)
    slurm.await_field(job, "%K %t", "0 R", "1 R", "2 R")
    sh.out(f"scancel {job}_0")
    slurm.await_field(job, "%K %t", "1 R", "2 R")


def start_with_step(slurm):
    """The script and its one task tell of USR1, and end when the gate opens."""
    wait = "until [ -e gate ]; do sleep 0.05; done"
    slurm.sh.write("task", f"#!/bin/bash\ntrap 'touch task.got' USR1; touch started.$SLURM_JOB_ID; {wait}\n")
    step = "(trap '' USR1; exec srun ./task) &"
    return slurm.start("", f"trap 'touch script.got' USR1; {step} {wait}; wait")


@pytest.mark.parametrize(
    ("words", "reached"), [("{}", ["task"]), ("{}.0", ["task"]), ("-b {}", ["script"]), ("-f {}", ["script", "task"])]
)
def test_a_signal_reaches_the_steps_unless_told_otherwise(slurm, sh, words, reached):
    job = start_with_step(slurm)
    sh.out(f"scancel -s USR1 {words.format(job)}")
    sh.until(lambda: all((sh.cwd / f"{name}.got").exists() for name in reached), "the signal")
    slurm.open()
    slurm.await_end(job)
    assert sorted(path.stem for path in sh.cwd.glob("*.got")) == reached


def test_cancelling_a_step_lets_the_script_go_on(slurm, sh):
    job = slurm.start("", f"srun bash -c '{slurm.gated}' || echo went on")
    sh.out(f"scancel {job}.0")
    assert slurm.output(job)[-1] == "went on"


def test_a_step_that_is_not_there_is_an_error(slurm, sh):
    job = slurm.start()
    done = sh.run(f"scancel {job}.7")
    assert done.returncode == 225 and "Invalid job id specified" in done.stderr
    assert slurm.field(job, "%t") == ["R"]


@pytest.mark.differs("scancel --signal fails at once on a job that waits, where Slurm's keeps trying.")
def test_a_waiting_job_takes_no_signal(slurm, sh):
    done = sh.run(f"scancel -s USR1 {slurm.submit('-H')}")
    assert done.returncode == 1 and "Job is pending execution" in done.stderr


def test_a_signal_reaches_the_batch_shell(slurm, sh):
    job = slurm.start("", f"trap 'echo got it; exit 0' USR1; {slurm.gated}")
    sh.out(f"scancel -b -s USR1 {job}")
    assert slurm.output(job)[-1] == "got it"


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("{}", 210, "Access/permission denied"),
        ("999999", 0, ""),
        ("-s USR1 999999", 1, "Invalid job id specified"),
        ("", 1, "No job identification provided"),
        ("{}.x", 1, "Invalid job id"),
        ("-s NONESUCH {}", 1, "Unknown job signal"),
        ("-t DONE", 1, "Invalid job state specified"),
    ],
)
def test_a_cancel_that_does_nothing_says_why(slurm, login, words, status, cause):
    job = slurm.submit("-H")
    done = login("user2").run(f"scancel {words.format(job)}")
    assert done.returncode == status and cause in done.stderr
    assert slurm.field(job, "%t") == ["PD"]
