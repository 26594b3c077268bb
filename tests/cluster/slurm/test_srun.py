"""srun outside a job: tasks, their streams and their ends."""

import re
import signal

import pytest

WHERE = "bash -c 'echo $SLURM_PROCID $SLURMD_NODENAME'"
TWO_BY_TWO = "-w 'node[1-2]' -N 2 --ntasks-per-node=2"


def lines(sh, command, **options):
    return sorted(sh.out(command, **options).splitlines())


def test_tasks_fill_one_node_after_another(slurm, sh):
    assert lines(sh, f"srun {TWO_BY_TWO} {WHERE}") == ["0 node1", "1 node1", "2 node2", "3 node2"]


def test_cyclic_deals_tasks_round_the_nodes(slurm, sh):
    assert lines(sh, f"srun {TWO_BY_TWO} -m cyclic {WHERE}") == ["0 node1", "1 node2", "2 node1", "3 node2"]


def test_plane_deals_several_at_a_time(slurm, sh):
    found = lines(sh, f"srun -w 'node[1-2]' -n 8 -m plane=2 {WHERE}")
    assert [line[-1] for line in found] == list("11221122")


def test_arbitrary_follows_the_host_file(slurm, sh):
    sh.write("hosts", "node2\nnode1\nnode2\n")
    assert lines(sh, f"SLURM_HOSTFILE=$PWD/hosts srun -n 3 -m arbitrary {WHERE}") == ["0 node2", "1 node1", "2 node2"]


def test_nodes_alone_give_one_task_each(slurm, sh):
    assert lines(sh, "srun -N 3 hostname") == ["node1", "node2", "node3"]


def test_overcommit_runs_more_tasks_than_cpus(slurm, sh):
    assert lines(sh, "srun -w node2 -N 1 -n 9 -O hostname") == ["node2"] * 9


@pytest.mark.differs("A node runs up to 512 tasks of a step that overcommits.")
def test_a_node_runs_hundreds_of_tasks(slurm, sh):
    assert sh.out("srun -N 1 -n 150 -O echo") == "\n" * 150
    assert sh.run("srun -N 1 -n 513 -O true").returncode == 1


def test_a_task_is_told_its_place(slurm, sh):
    text = sh.out(f"srun {TWO_BY_TWO} -c 2 -J told bash -c '[ $SLURM_PROCID != 3 ] || env'")
    expected = dict(
        PROCID="3", LOCALID="1", NODEID="1", GTIDS="2,3", NTASKS="4", NPROCS="4", NNODES="2", CPUS_PER_TASK="2",
        CPUS_ON_NODE="4", STEP_ID="0", STEPID="0", STEP_NUM_TASKS="4", STEP_NUM_NODES="2", STEP_NODELIST="node[1-2]",
        STEP_TASKS_PER_NODE="2(x2)", JOB_NODELIST="node[1-2]", JOB_CPUS_PER_NODE="4(x2)", JOB_NAME="told",
        JOB_USER="user1", TOPOLOGY_ADDR="node2", UMASK="0022", PRIO_PROCESS="0", SUBMIT_DIR=str(sh.cwd),
    )
    variables = dict(re.findall(r"^SLURM_(\w+)=(.*)", text, re.M))
    assert {name: variables.get(name) for name in expected} == expected


def test_a_task_knows_its_process_id(slurm, sh):
    own, told = sh.out("srun bash -c 'echo $$ $SLURM_TASK_PID'").split()
    assert own == told


def test_arguments_arrive_as_they_are(slurm, sh):
    assert sh.out("srun printf '<%s>' 'a b' '' '$HOME' '%t' -n") == "<a b><><$HOME><%t><-n>"


def test_a_program_is_found_in_the_working_folder(slurm, sh):
    sh.write("here", "#!/bin/sh\necho found\n")
    assert sh.out("srun here") == "found\n"


def test_chdir_moves_the_tasks(slurm, sh):
    assert sh.out("mkdir sub; srun -D sub /bin/pwd") == f"{sh.cwd}/sub\n"


def test_the_library_path_reaches_the_tasks(slurm, sh):
    assert sh.out("LD_LIBRARY_PATH=/nowhere srun printenv LD_LIBRARY_PATH") == "/nowhere\n"


@pytest.mark.parametrize("export, seen", [("NONE", "--"), ("A", "1--"), ("ALL,C=3", "1-2-3")])
def test_export_picks_the_variables(slurm, sh, export, seen):
    assert sh.out(f"A=1 B=2 srun --export={export} /bin/sh -c 'echo $A-$B-$C'") == seen + "\n"


# ---- Streams ----


def test_labels_are_as_wide_as_the_last_task(slurm, sh):
    assert lines(sh, "srun -n 11 -l echo x") == [f"{task:2}: x" for task in range(11)]


def test_a_labelled_last_line_is_finished(slurm, sh):
    assert sh.out(r"srun -l printf 'a\nb'") == "0: a\n0: b\n"


def test_errors_are_labelled_and_kept_apart(slurm, sh):
    done = sh.run("srun -Q -l bash -c 'echo out; echo err >&2'")
    assert (done.stdout, done.stderr) == ("0: out\n", "0: err\n")


def test_lines_of_different_tasks_do_not_mix(slurm, sh):
    found = lines(sh, "srun -n 4 bash -c 'for i in {1..200}; do printf $SLURM_PROCID; echo $SLURM_PROCID; done'")
    assert found == [str(task) * 2 for task in range(4) for _ in range(200)]


def test_much_input_reaches_every_node_whole(slurm, sh):
    sh.out("head -c 3000000 /dev/urandom >data")
    assert lines(sh, "srun -N 2 md5sum <data") == lines(sh, "md5sum <data") * 2


def test_input_can_go_to_one_task(slurm, sh):
    assert sh.out("srun -n 2 -l -i 1 bash -c '[ $SLURM_PROCID = 0 ] || cat'", stdin="x\n") == "1: x\n"


def test_input_can_be_none(slurm, sh):
    assert sh.out("srun -i none wc -c", stdin="x\n") == "0\n"


def test_an_input_file_goes_to_all_tasks(slurm, sh):
    sh.write("in", "x\n")
    assert sh.out("srun -n 2 -i in cat") == "x\nx\n"


@pytest.mark.differs("srun -i with %t gives each task its own file, where Slurm 22.05 hangs.")
def test_each_task_can_read_its_own_file(slurm, sh):
    assert lines(sh, "echo a >in.0; echo b >in.1; srun -n 2 -i in.%t head -n 1") == ["a", "b"]


def test_endless_input_does_not_keep_srun(slurm, sh):
    assert sh.out("yes | srun head -n 1") == "y\n"


def test_an_output_file_takes_the_errors_too(slurm, sh):
    sh.write("both", "old\n")
    assert sh.out("srun -N 2 -o both bash -c 'echo out; echo err >&2'") == ""
    assert sorted(sh.read("both").split()) == ["err", "err", "out", "out"]


def test_errors_can_have_their_own_file(slurm, sh):
    sh.out("srun -o out.%t -e err.%t bash -c 'echo out; echo err >&2'")
    assert (sh.read("out.0"), sh.read("err.0")) == ("out\n", "err\n")


def test_tasks_of_a_node_can_share_a_file(slurm, sh):
    sh.out(f"srun {TWO_BY_TWO} --open-mode=append -l -o %N.%n hostname")
    assert sorted(sh.read("node2.1").splitlines()) == ["2: node2", "3: node2"]


def test_file_names_have_patterns(slurm, sh):
    job = sh.out("srun -J named -o '%x-%u-%j-%s-%3t-%J' printenv SLURM_JOB_ID; cat named-*").strip()
    assert sh.read(f"named-user1-{job}-0-000-{job}.0") == job + "\n"


def test_output_can_be_appended(slurm, sh):
    assert sh.out("echo old >log; srun --open-mode=append -o log echo new; cat log") == "old\nnew\n"


def test_output_can_be_dropped(slurm, sh):
    assert sh.out("srun -o none echo lost; ls") == ""


def test_unbuffered_output_comes_while_the_task_runs(slurm, sh):
    process = sh.start("srun -u sed s/a/b/")
    process.stdin.write("a\n")
    process.stdin.flush()
    assert process.stdout.readline() == "b\n"
    process.communicate()


@pytest.mark.differs("srun ends its tasks once nothing reads their output.")
def test_srun_ends_when_nothing_reads_it(slurm, sh):
    assert sh.out("srun yes | head -n 1") == "y\n"


# ---- Ends and signals ----


def test_the_highest_exit_status_is_sruns(slurm, sh):
    done = sh.run(f"srun {TWO_BY_TWO} bash -c 'exit $((SLURM_PROCID == 2 ? 9 : SLURM_PROCID == 1))'")
    assert done.returncode == 9
    assert "srun: error: node1: task 1: Exited with exit code 1\n" in done.stderr
    assert "srun: error: node2: task 2: Exited with exit code 9\n" in done.stderr


def test_a_signal_that_ends_a_task_is_named(slurm, sh):
    done = sh.run("srun -w node1 bash -c 'kill -USR1 $$'")
    assert done.returncode == 138 and "srun: error: node1: task 0: User defined signal 1\n" in done.stderr


def test_a_missing_program_is_named(slurm, sh):
    done = sh.run("srun nosuch")
    assert done.returncode == 2 and "execve(): nosuch: No such file or directory" in done.stderr


def test_the_job_ends_as_its_tasks_did(slurm, sh):
    job = sh.run("srun bash -c 'echo $SLURM_JOB_ID; exit 3'").stdout.strip()
    assert slurm.history(job, "JobID,JobName,State,ExitCode", "") == [
        [job, "bash", "FAILED", "3:0"],
        [f"{job}.0", "bash", "FAILED", "3:0"],
    ]


def test_kill_on_bad_exit_ends_the_other_tasks(slurm, sh):
    script = "if [ $SLURM_PROCID = 1 ]; then touch up; exec sleep 300; fi; until [ -e up ]; do sleep 0.05; done; exit 3"
    done = sh.run(f"srun -N 2 -K bash -c '{script}'")
    assert done.returncode > 128 and "Terminating StepId=" in done.stderr


def test_wait_bounds_the_time_after_the_first_end(slurm, sh):
    done = sh.run("srun -n 2 -W 1 bash -c '[ $SLURM_PROCID = 0 ] || exec sleep 300'")
    assert done.returncode == 137 and "srun: First task exited 1s ago" in done.stderr


def started(sh, options, script):
    process = sh.start(f"exec srun {options} bash -c '{script}; echo $SLURM_JOB_ID; while :; do sleep 0.05; done'")
    return process, process.stdout.readline().strip()


def test_a_users_signal_is_passed_on(slurm, sh):
    process, _ = started(sh, "", 'trap "echo got it; exit 0" USR1')
    process.send_signal(signal.SIGUSR1)
    assert (process.communicate()[0], process.returncode) == ("got it\n", 0)


def test_one_interrupt_only_reports(slurm, sh):
    process, _ = started(sh, "-Q", 'trap "exit 4" USR1')
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGUSR1)
    process.communicate()
    assert process.returncode == 4


def test_disable_status_passes_the_first_interrupt_on(slurm, sh):
    process, _ = started(sh, "-X", "true")
    process.send_signal(signal.SIGINT)
    assert "sending Ctrl-C to StepId=" in process.communicate()[1] and process.returncode > 128


@pytest.mark.differs("SIGTERM to srun reaches the tasks, and SIGKILL follows after 30 seconds; Slurm kills at once.")
def test_sigterm_lets_the_tasks_clean_up(slurm, sh):
    process, _ = started(sh, "", 'trap "echo tidy; exit 6" TERM')
    process.terminate()
    assert (process.communicate()[0], process.returncode) == ("tidy\n", 6)


def test_cancelling_the_job_ends_srun(slurm, sh):
    process, job = started(sh, "-w node2", "true")
    sh.out(f"scancel {job}")
    assert f"*** STEP {job}.0 ON node2 CANCELLED AT" in process.communicate()[1] and process.returncode == 143


@pytest.mark.differs("A job of srun or salloc ends at once when that command is killed.")
def test_the_job_goes_with_a_killed_srun(slurm, sh):
    process, job = started(sh, "", "true")
    process.kill()
    process.communicate()
    assert slurm.history(job, "State")[0][0].startswith("CANCELLED")


# ---- Programs and hooks ----


def test_multi_prog_fills_in_numbers_and_offsets(slurm, sh):
    sh.write("conf", "# who does what\n1,3 echo odd %t %o\n\n* echo 'the  rest' %t\n")
    assert lines(sh, "srun -n 4 --multi-prog conf") == ["odd 1 0", "odd 3 1", "the  rest 0", "the  rest 2"]


def test_multi_prog_counts_the_tasks(slurm, sh):
    sh.write("conf", "0-2 echo %t\n")
    assert lines(sh, "srun --multi-prog conf") == ["0", "1", "2"]


def test_multi_prog_needs_a_line_for_each_task(slurm, sh):
    sh.write("conf", "0 echo ran\n")
    done = sh.run("srun -n 2 --multi-prog conf")
    assert done.returncode == 1 and done.stdout == ""


@pytest.mark.differs("A --multi-prog file with CRLF line ends or a BOM is read like a clean one.")
def test_multi_prog_reads_a_file_from_windows(slurm, sh):
    sh.write("conf", b"\xef\xbb\xbf0 echo \\\r\n a\r\n1 echo b")
    assert lines(sh, "srun --multi-prog conf") == ["a", "b"]


def test_a_task_prolog_prints_and_sets_variables(slurm, sh):
    sh.write("before", "#!/bin/sh\necho export A=task$SLURM_PROCID\necho unset B\necho print hello\n")
    assert sh.out("B=2 srun --task-prolog=$PWD/before sh -c 'echo $A-$B'") == "hello\ntask0-\n"


def test_a_task_epilog_follows_each_task(slurm, sh):
    sh.write("after", f"#!/bin/sh\ntouch {sh.cwd}/after.$SLURM_PROCID\n")
    assert sh.run("srun -n 2 --task-epilog=$PWD/after sh -c 'exit 3'").returncode == 3
    sh.until(lambda: len(list(sh.cwd.glob("after.?"))) == 2, "both epilogs")


def test_prolog_and_epilog_run_beside_srun(slurm, sh):
    sh.write("hook", "#!/bin/sh\nhostname\n")
    here = sh.out("hostname").strip()
    assert sh.out("srun -w node1 --prolog=$PWD/hook --epilog=$PWD/hook hostname").split() == [here, "node1", here]


@pytest.mark.differs("--cpu-bind works without a plugin, and without it the tasks of a step share its CPUs.")
def test_cpu_bind_ties_a_task_to_a_processor(slurm, sh):
    allowed = "sed -n s/^Cpus_allowed_list:.//p /proc/self/status"
    first = re.match(r"\d+", sh.out(allowed))[0]
    assert sh.out(f"srun {allowed}") == sh.out(allowed)
    assert sh.out(f"srun --cpu-bind=map_cpu:{first} {allowed}") == first + "\n"
    assert sh.out(f"srun --cpu_bind=mask_cpu:{1 << int(first):#x} {allowed}") == first + "\n"
    done = sh.run(f"srun --cpu-bind=verbose,threads {allowed}")
    assert done.stdout.strip().isdigit() and "cpu-bind=THREADS" in done.stderr


# ---- Refusals ----


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("", 1, "srun: fatal: No command given to execute."),
        ("--bogus true", 255, "srun: unrecognized option '--bogus'"),
        ("-p nowhere true", 1, "srun: error: Unable to allocate resources: Invalid partition name specified"),
        ("--jobid=999999 true", 1, "Unable to confirm allocation for job 999999: Invalid job id specified"),
        ("-m sideways true", 255, "--distribution specification"),
        ("-o /nowhere/out true", 1, "Could not open stdout file"),
    ],
)
def test_a_wrong_line_is_refused(slurm, sh, line, status, words):
    done = sh.run(f"srun {line}")
    assert done.returncode == status and words in done.stderr


@pytest.mark.differs("srun refuses --bcast, --x11 and heterogeneous steps, and says what to use instead.")
@pytest.mark.parametrize("line, way", [("--bcast true", "share"), ("--x11 true", "ssh -X"), ("a : b", "multi-prog")])
def test_a_refusal_names_the_way_out(slurm, sh, line, way):
    done = sh.run(f"srun {line}")
    assert done.returncode == 1 and way in done.stderr


def test_test_only_runs_nothing(slurm, sh):
    done = sh.run("srun --test-only -w node2 echo ran")
    assert done.stdout == "" and "using 1 processors on nodes node2 in partition all.q" in done.stderr
