"""salloc, and srun within a job."""

import os
import pty
import re
import select
import signal
import termios

import pytest

PAIR = "-w 'node[1-2]' -N 2 --ntasks-per-node=2"
GATE = "until [ -e gate ]; do sleep 0.05; done"


def within(sh, options, script):
    """Runs a script in an allocation."""
    sh.write("inside", f"#!/bin/bash\n{script}\n")
    return sh.run(f"salloc -Q {options} ./inside")


def test_a_step_takes_the_jobs_shape(slurm):
    assert sorted(slurm.run(PAIR, "srun hostname")) == ["node1", "node1", "node2", "node2"]


def test_steps_are_numbered_from_0(slurm, sh):
    assert within(sh, "", "for i in 1 2 3; do srun printenv SLURM_STEP_ID; done").stdout == "0\n1\n2\n"


def test_one_step_after_another_never_waits(slurm, sh):
    assert within(sh, "", "for i in 1 2 3 4 5; do srun -I true; done").stderr == ""


def test_a_step_can_be_smaller_than_its_job(slurm, sh):
    names = "SLURM_NTASKS SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_STEP_NODELIST SLURM_JOB_NODELIST"
    assert within(sh, PAIR, f"srun -N 1 -n 1 -w node2 printenv {names}").stdout.split() == [
        "1", "1", "2", "node2", "node[1-2]"
    ]


def test_preserve_env_keeps_the_jobs_counts(slurm, sh):
    assert within(sh, PAIR, "srun -E -N 1 -n 1 printenv SLURM_NTASKS SLURM_NNODES").stdout == "4\n2\n"


def test_a_step_spreads_over_the_nodes(slurm, sh):
    assert within(sh, PAIR, "srun -n 2 --ntasks-per-node=1 hostname | sort").stdout == "node1\nnode2\n"


def test_relative_skips_nodes(slurm, sh):
    assert within(sh, "-N 3", "srun -r 1 -N 1 -n 1 hostname").stdout == "node2\n"


def test_a_step_can_exclude_a_node(slurm, sh):
    assert within(sh, PAIR, "srun -x node1 -N 1 -n 2 hostname").stdout == "node2\nnode2\n"


@pytest.mark.differs("A step inherits --cpus-per-task from its job, which in Slurm 22.05 it does not.")
def test_a_step_inherits_cpus_per_task(slurm):
    script = "srun --exact -n 1 printenv SLURM_CPUS_ON_NODE; srun -c 1 -n 1 printenv SLURM_CPUS_PER_TASK"
    assert slurm.run("-N 1 -n 2 -c 2", script) == ["2", "1"]


@pytest.mark.differs("srun --ntasks-per-node within a job sets the number of tasks, whatever the job's --ntasks.")
def test_one_task_on_each_node_of_a_larger_job(slurm, sh):
    done = within(sh, "-w 'node[1-2]' -n 8", "srun --ntasks-per-node=1 hostname | sort")
    assert (done.stdout, done.stderr) == ("node1\nnode2\n", "")


@pytest.mark.differs("srun within a job warns of an option that only a job can have, such as --partition.")
def test_a_jobs_option_is_not_dropped_in_silence(slurm, sh):
    done = within(sh, "", "srun -p all.q echo ran")
    assert done.stdout == "ran\n" and "--partition has no effect on a step" in done.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        ("-n 5 --ntasks-per-node=3", "More processors requested than permitted"),
        ("-N 3", "Only allocated 2 nodes asked for 3"),
        ("-w node3", "Requested node configuration is not available"),
        ("--mem=7G", "Memory required by task is not available"),
    ],
)
def test_a_step_cannot_have_more_than_its_job(slurm, sh, options, words):
    done = within(sh, f"{PAIR} --mem=100", f"srun {options} echo ran")
    assert (done.returncode, done.stdout) == (1, "") and words in done.stderr


def beside(sh, first, second, memory="--mem-per-cpu=100"):
    """Runs the second step while the first holds its share of a job with two CPUs."""
    script = f"srun {first} bash -c 'touch up; {GATE}' & until [ -e up ]; do sleep 0.05; done; {second}"
    return within(sh, f"-N 1 -n 2 {memory}", f"{script}; touch gate; wait")


def test_exact_steps_run_side_by_side(slurm, sh):
    assert beside(sh, "--exact -n 1", "srun --exact -n 1 echo ran").stdout == "ran\n"


def test_a_plain_step_holds_its_whole_nodes(slurm, sh):
    done = beside(sh, "-n 1", "srun -I -n 1 echo ran")
    assert done.stdout == "" and "Requested nodes are busy" in done.stderr


def test_immediate_bounds_a_steps_wait(slurm, sh):
    done = beside(sh, "-n 2", "srun -I1 -n 1 echo ran")
    assert done.stdout == "" and "Unable to create step" in done.stderr


def test_overlap_shares_cpus(slurm, sh):
    done = beside(sh, "-n 2", "srun --overlap -n 2 echo ran", memory="")
    assert done.stdout == "ran\nran\n", done.stderr


@pytest.mark.differs("A step that has to wait for others says so at once, and starts as soon as they end.")
def test_a_step_waits_for_the_one_before(slurm, sh):
    done = beside(sh, "-n 2", "srun -n 1 ls gate 2>said & until grep -q disabled said; do sleep 0.05; done")
    assert done.stdout == "gate\n" and "srun: Step created for job" in sh.read("said")


def test_steps_have_rows_in_the_history(slurm):
    job = slurm.submit(PAIR, "srun true; srun -J second -N 1 -n 1 false; true")
    assert slurm.history(job, "JobID,JobName,State,ExitCode,NTasks,NNodes", "")[2:] == [
        [f"{job}.0", "true", "COMPLETED", "0:0", "4", "2"],
        [f"{job}.1", "second", "FAILED", "1:0", "1", "1"],
    ]


def test_an_arrays_task_runs_steps_of_its_own(slurm, sh):
    job = slurm.submit("-a 3-4", "srun -o step.%A.%a printenv SLURM_ARRAY_TASK_ID")
    slurm.await_end(job)
    assert [sh.read(f"step.{job}.{task}") for task in (3, 4)] == ["3\n", "4\n"]


def test_a_script_can_move_tmpdir_for_its_steps(slurm, sh):
    assert slurm.run("", "export TMPDIR=$PWD; srun printenv TMPDIR") == [str(sh.cwd)]


@pytest.mark.differs("A job that is submitted from a step has none of that step's variables.")
def test_a_job_from_a_step_is_no_step(slurm, sh):
    sh.out("srun sbatch -W -o seen --wrap env")
    assert re.findall(r"^(?:SLURM_STEP|PMIX?_)\w*", sh.read("seen"), re.M) == []


def test_only_the_owner_can_join_a_job(slurm, sh, login):
    job = slurm.start("-w node3")
    assert sh.out(f"srun --jobid={job} hostname") == "node3\n"
    done = login("user2").run(f"srun --jobid={job} hostname")
    assert (done.returncode, done.stdout) == (1, "")


def test_cancelling_a_step_leaves_its_job(slurm, sh):
    job = slurm.start("", 'srun bash -c "touch started.$SLURM_JOB_ID; exec sleep 300"; echo went on')
    sh.out(f"scancel {job}.0")
    output = slurm.output(job)
    assert output[-1] == "went on" and any(f"*** STEP {job}.0 ON" in line for line in output)


def test_tasks_have_time_to_save_when_the_job_is_cancelled(slurm, sh):
    sh.write("task", f"#!/bin/bash\ntrap 'trap \"\" TERM; sleep 0.3; touch saved; exit' TERM\n{slurm.gated}\n")
    job = slurm.start("", "srun ./task")
    sh.out(f"scancel {job}")
    sh.until((sh.cwd / "saved").exists, "the task to save its work")


@pytest.mark.differs("--signal comes on time, and not up to a minute early or late.")
def test_a_warning_without_b_reaches_only_the_tasks(slurm, sh):
    sh.write("task", f"#!/bin/bash\ntrap 'echo task; exit' USR1\n{GATE}\n")
    script = "srun ./task; srun sleep 1.2 && echo not a later step"
    output = slurm.run("-t 1 --signal=USR1@58", script)
    assert "task" in output and output[-1] == "not a later step"


@pytest.mark.differs("A job has SLURM_JOB_SLUID, SLURM_JOB_START_TIME and SLURM_JOB_END_TIME, as in later Slurm.")
def test_a_job_and_its_steps_share_a_unique_id(slurm):
    show = "printenv SLURM_JOB_SLUID SLURM_JOB_START_TIME SLURM_JOB_END_TIME"
    first, second = slurm.run("-t 5", f"{show}; srun {show}"), slurm.run("", show)
    assert re.fullmatch("s[0-9A-Z]{13}", first[0]) and first[:3] == first[3:] and first[0] < second[0]
    assert int(first[2]) - int(first[1]) == 300


# ---- salloc ----


def test_salloc_runs_its_command_here(slurm, sh):
    done = sh.run("salloc bash -c 'hostname; echo $SLURM_JOB_ID'")
    host, job = done.stdout.split()
    assert host == sh.out("hostname").strip()
    assert f"salloc: Granted job allocation {job}\nsalloc: Relinquishing job allocation {job}\n" in done.stderr


def test_salloc_describes_the_job_and_no_task(slurm, sh):
    variables = dict(re.findall(r"^SLURM_(\w+)=(.*)", sh.out(f"salloc {PAIR} --mem=100 env"), re.M))
    expected = dict(
        JOB_NAME="interactive", JOB_NODELIST="node[1-2]", JOB_NUM_NODES="2", NTASKS="4", NTASKS_PER_NODE="2",
        TASKS_PER_NODE="2(x2)", JOB_CPUS_PER_NODE="2(x2)", MEM_PER_NODE="100", JOB_PARTITION="all.q",
        SUBMIT_DIR=str(sh.cwd), PROCID=None, NODEID=None, STEP_ID=None,
    )
    assert {name: variables.get(name) for name in expected} == expected


def test_salloc_and_its_job_end_as_the_command_did(slurm, sh):
    done = sh.run("salloc bash -c 'echo $SLURM_JOB_ID; exit 5'")
    assert done.returncode == 5
    assert slurm.history(done.stdout.strip(), "JobName,State,ExitCode", "") == [["interactive", "FAILED", "5:0"]]


def test_salloc_reads_its_variables(slurm, sh):
    assert sh.out("SALLOC_TIMELIMIT=7 salloc bash -c 'squeue -h -j $SLURM_JOB_ID -o %l'") == "7:00\n"


def test_salloc_names_a_missing_command(slurm, sh):
    done = sh.run("salloc nosuch")
    assert done.returncode == 1 and '"nosuch"' in done.stderr


def test_no_shell_leaves_the_job_for_later(slurm, sh):
    job = re.search(r"Granted job allocation (\d+)", sh.run("salloc --no-shell -w node2").stderr)[1]
    assert sh.out(f"srun --jobid={job} hostname") == "node2\n"
    assert slurm.field(job, "%j %T") == ["no-shell RUNNING"]


def test_kill_command_signals_it_when_the_job_goes(slurm, sh):
    done = sh.run(f"salloc -KUSR1 bash -c 'trap \"exit 8\" USR1; scancel $SLURM_JOB_ID; {GATE}'")
    assert done.returncode == 8 and "has been revoked" in done.stderr


@pytest.mark.parametrize("command", ["srun -I", "salloc -I", "srun -I1"])
def test_immediate_gives_up_on_a_busy_node(slurm, sh, command):
    job = slurm.start("-w node1 -c 4")
    done = sh.run(f"{command} -w node1 true")
    assert done.returncode == 1 and "Unable to allocate resources: Requested nodes are busy" in done.stderr
    assert sh.out("squeue -h -o %i").split() == [job]


def queued(sh, command):
    process = sh.start(f"exec {command} -H echo ran")
    for line in process.stderr:
        if found := re.search(r"job (\d+) queued and waiting for resources", line):
            return process, found[1]
    pytest.fail(f"{command} did not say that it waits")


@pytest.mark.parametrize("command", ["srun", "salloc"])
def test_a_job_that_waits_says_so(slurm, sh, command):
    process, job = queued(sh, command)
    sh.out(f"scontrol release {job}")
    assert process.stdout.read() == "ran\n"
    assert f"{command}: job {job} has been allocated resources" in process.stderr.read()
    assert process.wait() == 0


def test_an_interrupt_cancels_a_job_that_waits(slurm, sh):
    process, job = queued(sh, "srun")
    process.send_signal(signal.SIGINT)
    assert process.communicate()[0] == "" and process.returncode != 0
    slurm.await_end(job)


def test_cancelling_a_job_that_waits_ends_salloc(slurm, sh):
    process, job = queued(sh, "salloc")
    sh.out(f"scancel {job}")
    assert f"Job allocation {job} has been revoked" in process.stderr.read() and process.wait() == 1


# ---- Terminals ----


class Terminal:
    """A command in a session of its own, at a terminal of 30 by 100."""

    def __init__(self, sh, command):
        self.sh, self.seen = sh, ""
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (30, 100))
        self.process = sh.start(f"exec setsid -cw {command}", stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        def look():
            while select.select([self.master], [], [], 0)[0] and not re.search(pattern, self.seen):
                self.seen += os.read(self.master, 4096).decode()
            return re.search(pattern, self.seen)

        self.sh.until(look, f"{pattern} at the terminal")

    def end(self):
        self.sh.until(lambda: self.process.poll() is not None, "the end of the session")
        os.close(self.master)
        return self.process.returncode


def test_pty_gives_a_terminal_of_the_same_size(slurm, sh):
    terminal = Terminal(sh, "srun --pty bash -c 'tty; stty size; read status; exit $status'")
    terminal.expect(r"/dev/pts/\d+\s+30 100")
    terminal.type("7\r")
    assert terminal.end() == 7


def test_pty_passes_ctrl_c_on_as_a_key(slurm, sh):
    terminal = Terminal(sh, f"srun --pty bash -c 'trap \"exit 4\" INT; echo ready; {GATE}'")
    terminal.expect("ready")
    terminal.type("\x03")
    assert terminal.end() == 4


def test_pty_follows_the_window(slurm, sh):
    script = 'echo ready; until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done'
    terminal = Terminal(sh, f"srun --pty bash -c '{script}'")
    terminal.expect("ready")
    termios.tcsetwinsize(terminal.master, (40, 120))
    assert terminal.end() == 0


@pytest.mark.differs("The shell of srun --pty holds no CPUs against other steps, so srun and mpirun work within it.")
def test_srun_works_within_an_interactive_shell(slurm, sh):
    terminal = Terminal(sh, "srun -w node2 --pty bash -c 'srun -i none hostname; read'")
    terminal.expect("node2")
    terminal.type("\r")
    assert terminal.end() == 0


def test_salloc_starts_a_shell_by_default(slurm, sh):
    terminal = Terminal(sh, "salloc -w node3")
    terminal.expect("Granted job allocation")
    terminal.type("echo on-$(srun -i none hostname)\r")
    terminal.expect("on-node3")
    terminal.type("exit 3\r")
    assert terminal.end() == 3
