"""Steps in sacct, sstat, squeue and scontrol show, and seff."""

import json
import re

import pytest

WAIT = "sh -c 'touch up.$SLURM_PROCID; until [ -e gate ]; do sleep 0.05; done'"
BURN = "/usr/bin/python3 -c 'import time\nwhile time.process_time() < 0.3: pass'"


@pytest.fixture
def stepping(slurm, sh):
    """A job whose step 0 has failed, and whose step 1 runs on two nodes."""
    script = f"srun -N1 -n1 -J first sh -c 'exit 3'\nsrun -J second {WAIT}"
    job = slurm.submit("-w node1,node2 -N2 --ntasks-per-node=2 --mem-per-cpu=100", script)
    sh.until(lambda: len(list(sh.cwd.glob("up.*"))) == 4, "all tasks")
    return job


def seconds(text):
    return sum(float(part) * 60 ** place for place, part in enumerate(reversed(text.split(":"))))


def test_squeue_lists_running_steps(stepping, sh):
    header, *rows = sh.out("squeue -s").splitlines()
    assert header == "         STEPID     NAME PARTITION     USER      TIME NODELIST"
    assert [re.sub(r"0:\d\d", "0:00", row) for row in rows] == [
        f"{stepping + '.1':>15}   second     all.q    user1      0:00 node[1-2]",
        f"{stepping + '.batch':>15}    batch     all.q    user1      0:00 node1",
    ]


def test_squeue_shows_one_step(stepping, sh):
    fields = "StepName,NumTasks,NumCPUs,StepState,TimeLimit"
    assert sh.out(f"squeue -h -s{stepping}.1 -O {fields}").split() == ["second", "4", "4", "RUNNING", "UNLIMITED"]
    assert sh.out(f"squeue -h -s{stepping}.0") == ""


def test_scontrol_shows_a_step(stepping, slurm):
    shown = slurm.show(f"step {stepping}.1")
    assert [shown[key] for key in ("StepId", "State", "NodeList", "Nodes", "CPUs", "Tasks", "Name", "TRES")] == [
        f"{stepping}.1", "RUNNING", "node[1-2]", "2", "4", "4", "second", "cpu=4,mem=400M,node=2",
    ]


def test_scontrol_misses_a_step(slurm, sh):
    assert sh.out("scontrol show steps") == "No job steps in the system\n"
    job = slurm.start()
    done = sh.run(f"scontrol show step {job}.7")
    assert (done.returncode, done.stdout) == (1, f"Job step {job}.7 not found\n")
    assert "Invalid job id specified" in sh.run("scontrol show step 999999").stderr


def test_a_running_job_has_the_exit_code_of_its_worst_step(stepping, slurm, sh):
    assert slurm.show(f"job -d {stepping}")["DerivedExitCode"] == "3:0"
    assert sh.out("squeue -h -O DerivedEC").strip() == "768"


def test_sacct_has_a_row_for_each_step(stepping, slurm):
    slurm.open()
    rows = slurm.history(stepping, "JobID,JobName,State,ExitCode,NTasks,NNodes,NodeList,Partition", options="")
    assert [row[:6] for row in rows] == [
        [stepping, "sbatch", "COMPLETED", "0:0", "", "2"],
        [f"{stepping}.batch", "batch", "COMPLETED", "0:0", "1", "1"],
        [f"{stepping}.0", "first", "FAILED", "3:0", "1", "1"],
        [f"{stepping}.1", "second", "COMPLETED", "0:0", "4", "2"],
    ]
    assert rows[-1][6:] == ["node[1-2]", ""]


def test_sacct_shows_ended_steps_of_a_running_job(stepping, sh):
    line = f"sacct -nP -j {stepping} -o State"
    sh.until(lambda: sh.out(line).split() == ["RUNNING", "RUNNING", "FAILED", "RUNNING"], "the steps")
    assert sh.out(f"sacct -nP -j {stepping}.0 -o JobName") == "first\n"
    assert sh.out(f"{line} -N node2 -o JobID").split() == [f"RUNNING|{stepping}", f"RUNNING|{stepping}.1"]


def test_a_step_that_a_signal_ended(slurm):
    job = slurm.submit("", "srun sh -c 'kill -9 $$'; true")
    rows = slurm.history(job, "State,ExitCode,DerivedExitCode", options="")
    assert (rows[0], rows[2]) == (["COMPLETED", "0:0", "0:9"], ["CANCELLED", "0:9", ""])


def test_the_steps_of_a_cancelled_job(stepping, slurm, sh):
    sh.out(f"scancel {stepping}")
    whole, batch, first, second = slurm.history(stepping, "State,ExitCode", options="")
    assert (whole, first) == ([f"CANCELLED by {sh.entry.pw_uid}", "0:0"], ["FAILED", "3:0"])
    assert second == ["CANCELLED", "0:15"]


def test_srun_alone_has_no_batch_step(slurm, sh):
    job = sh.out("srun -J alone printenv SLURM_JOB_ID").strip()
    assert slurm.history(job, "JobID,JobName", options="") == [[job, "alone"], [f"{job}.0", "alone"]]
    assert slurm.show(f"job {job}")["BatchFlag"] == "0"


def test_a_jobs_cpu_time_is_that_of_its_steps(slurm):
    job = slurm.submit("-N2", f"srun {BURN}")
    whole, batch, step = (seconds(time) for (time,) in slurm.history(job, "TotalCPU", options=""))
    assert step >= 0.55 and whole == pytest.approx(batch + step, abs=0.003)


def test_the_steps_of_an_arrays_tasks(slurm, sh):
    job = slurm.submit("-a 1-2", "srun true")
    slurm.await_end(job)
    line = f"sacct -nP -j {job}_2 -o JobID"
    sh.until(lambda: sh.out(line).split() == [f"{job}_2", f"{job}_2.batch", f"{job}_2.0"], "the task's rows")


@pytest.mark.differs("sacct counts all of a job's steps, whatever the period and with --allocations too.")
def test_steps_that_ended_before_the_period_still_count(stepping, sh):
    assert sh.out(f"sacct -nPX -j {stepping} -S now+1hour -o DerivedExitCode") == "3:0\n"


def test_steps_in_json(stepping, slurm, sh):
    slurm.open(), slurm.history(stepping, "State", options="")
    (job,) = json.loads(sh.out(f"sacct --json -j {stepping}"))["jobs"]
    assert [(step["step"]["id"], step["state"], step["tasks"]["count"]) for step in job["steps"]] == [
        ("batch", "COMPLETED", 1), (0, "FAILED", 1), (1, "COMPLETED", 4),
    ]


def test_sstat_shows_the_first_step_or_all(stepping, sh):
    assert sh.out(f"sstat -nP -j {stepping} -o JobID,NTasks,Nodelist") == f"{stepping}.1|4|node[1-2]\n"
    assert sh.out(f"sstat -anP {stepping} -o JobID").split() == [f"{stepping}.batch", f"{stepping}.1"]


def test_sstat_measures_a_script(slurm, sh):
    job = slurm.start("-w node3")
    line = f"sstat -nP -j {job}.batch -o MaxRSSNode,MaxRSS,AveCPU"
    assert re.fullmatch(r"node3\|[1-9]\d*[KM]\|00:00:0\d\n", sh.out(line))


def test_the_default_columns_of_sstat(sh):
    header = sh.out("sstat -j 999999").splitlines()[0]
    assert header.startswith("JobID         MaxVMSize  MaxVMSizeNode  MaxVMSizeTask  AveVMSize     MaxRSS MaxRSSNode")
    assert len(header.split()) == 47 and len(sh.out("sstat -e").split()) == 51


def test_sstat_reports_what_does_not_run(slurm, sh):
    held, running = slurm.submit("-H"), slurm.start()
    assert sh.run(f"sstat -n -j {held},{running}.7,999999").stderr.splitlines() == [
        f"sstat: error: No steps running for job {held}",
        f"sstat: error: StepId={running}.7 not found running.",
        "sstat: error: couldn't get steps for job 999999",
    ]


@pytest.mark.differs("sstat shows the batch script of a job that has no other step.")
def test_sstat_falls_back_on_the_script(slurm, sh):
    job = slurm.start()
    assert sh.out(f"sstat -nP -j {job} -o JobID") == f"{job}.batch\n"


@pytest.mark.differs("sstat fails for another user's job.")
def test_sstat_is_for_the_owner(slurm, login):
    done = login("user2").run(f"sstat -n -j {slurm.start()}.batch")
    assert (done.returncode, done.stdout) == (1, "")


with_seff = pytest.mark.differs("seff is always installed, and also measures a job that is still running.")


@with_seff
def test_seff_of_an_ended_job(slurm, sh):
    job = slurm.submit("-c 2 --mem=1G", "/usr/bin/python3 -c 'data = b\"x\" * (100 << 20)'; exit 3")
    slurm.await_end(job)
    shown = dict(line.split(": ") for line in sh.out(f"seff {job}").splitlines())
    assert list(shown) == [
        "Job ID", "Cluster", "User/Group", "State", "Nodes", "Cores per node", "CPU Utilized", "CPU Efficiency",
        "Job Wall-clock time", "Memory Utilized", "Memory Efficiency",
    ]
    assert (shown["State"], shown["Cores per node"]) == ("FAILED (exit code 3)", "2")
    assert re.fullmatch(r"1[0-3]\d\.\d\d MB", shown["Memory Utilized"])
    assert re.fullmatch(r"(9|1[0-3])\.\d\d% of 1.00 GB", shown["Memory Efficiency"])


@with_seff
def test_seff_of_jobs_that_have_not_ended(slurm, sh):
    assert sh.out(f"seff {slurm.submit('-H')}").endswith("Efficiency not available for jobs in the PENDING state.\n")
    running = sh.out(f"seff {slurm.start()}")
    assert "State: RUNNING\nCores: 1\n" in running and "Memory Utilized: 0.00" not in running


@with_seff
def test_seff_of_an_unknown_job(sh):
    done = sh.run("seff 999999")
    assert (done.returncode, done.stderr) == (1, "Job not found.\n")
