"""sbatch: what it answers, what it refuses, and what its options do."""

import re

import pytest


def test_the_defaults_of_a_plain_job(slurm, sh):
    sh.write("job.sh", '#!/bin/sh\npwd; echo $SLURM_JOB_NAME $MINE "$@"; echo oops >&2\n', mode=0o644)
    job = re.fullmatch(r"Submitted batch job (\d+)\n", sh.out("MINE=exported sbatch -W job.sh -J x"))[1]
    assert sh.read(f"slurm-{job}.out") == f"{sh.cwd}\njob.sh exported -J x\noops\n"


def test_patterns_in_an_output_path(slurm, sh):
    line = "sbatch --parsable -W -J fit -w node2 -o '%u-%x-%N-%6j-%%' -e err --wrap 'echo hi; echo oops >&2'"
    job = sh.out(line).strip()
    assert (sh.read(f"user1-fit-node2-{job:0>6}-%"), sh.read("err")) == ("hi\n", "oops\n")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--wrap 'exit 7'", 7),
        ("-a 0-3 --wrap 'exit $SLURM_ARRAY_TASK_ID'", 3),
        ("--wrap 'kill -9 $$'", 1),
        ("-e missing/log --wrap true", 1),
    ],
)
def test_wait_exits_as_the_job_did(slurm, sh, options, status):
    assert sh.run(f"sbatch --wait -o /dev/null {options}").returncode == status


def test_the_command_line_beats_the_environment_which_beats_directives(slurm, sh):
    script = "#!/bin/sh\n#SBATCH -J script -t 1 --comment=script\ntrue\n"
    job = sh.out("SBATCH_JOB_NAME=variable SBATCH_TIMELIMIT=2 sbatch --parsable -H -J line", stdin=script).strip()
    assert slurm.field(job, "%j %l %k") == ["line 2:00 script"]


@pytest.mark.parametrize(
    ("option", "seen"),
    [
        ("--export=NONE", "no no no"),
        ("--export=A,C=3", "1 no 3"),
        ("--export=ALL,C=3", "1 2 3"),
        ("--export-file=file", "no x,y 3"),
    ],
)
def test_export_selects_variables(slurm, sh, option, seen):
    sh.write("file", "B=x,y\0C=3\0")
    sh.out(f"A=1 B=2 sbatch -W -o log {option} --wrap 'echo ${{A-no}} ${{B-no}} ${{C-no}}'")
    assert sh.read("log") == seen + "\n"


@pytest.mark.differs("sbatch warns of an #SBATCH line below the first command, which it ignores as Slurm does.")
def test_a_late_directive_is_ignored_with_a_warning(slurm, sh):
    done = sh.run("sbatch --parsable -H", stdin="#!/bin/sh\ntrue\n#SBATCH -J late\n")
    assert "STDIN:3:" in done.stderr and slurm.field(done.stdout.strip(), "%j") == ["sbatch"]


def test_a_question_mark_needs_only_one_predecessor(slurm, sh):
    first, second = slurm.submit("-H"), slurm.submit()
    assert slurm.run(f"-d 'afterok:{first}?afterok:{second}'", "echo ran") == ["ran"]


def forecast(sh, options):
    """The start, CPUs, nodes and partition that --test-only gives."""
    said = sh.out(f"sbatch --test-only {options} --wrap true 2>&1")
    form = r"sbatch: Job \d+ to start at (\S+) using (\d+) processors on nodes (\S+) in partition (\S+)\n"
    return re.fullmatch(form, said).groups()


def test_test_only_tells_when_and_where_and_submits_nothing(slurm, sh):
    assert forecast(sh, "-N 2 -w 'node[2-3]' -c 2 -b 2035-01-02T03:04")[1:] == ("4", "node[2-3]", "all.q")
    assert sh.out("squeue -h") == ""


def test_test_only_counts_on_the_limits_of_running_jobs(slurm, sh):
    end = slurm.show(f"job {slurm.start('-w node1 -c 4 -t 60')}")["EndTime"]
    assert forecast(sh, "-w node1")[0] == end


@pytest.mark.parametrize(
    ("options", "cpus"),
    [
        ("--mincpus=3", "3"),
        ("--mincpus=3 -N 2", "6"),
        ("--mincpus=3 -n 4", "4"),
        ("-O -n 20", "1"),
        ("-O -N 2 -n 20 -c 2", "4"),
        ("-N 1-3", "3"),
        ("-N 2 --ntasks-per-node=2 -c 2", "8"),
        ("-n 4 --ntasks-per-core=1", "4"),
        ("-n 2 --ntasks-per-socket=1", "2"),
        ("-n 2 --hint=memory_bound", "2"),
        ("-c 2 --hint=nomultithread", "2"),
        ("-c 2 --threads-per-core=1 --sockets-per-node=1", "2"),
        ("-B 1:1:1", "1"),
        ("-s -q normal --mem-bind=none --profile=none --propagate=NONE", "1"),
        ("--mail-type=BEGIN,TIME_LIMIT,TIME_LIMIT_80 -t 60 --time-min=10", "1"),
    ],
)
def test_a_shape_comes_to_so_many_cpus(sh, options, cpus):
    assert forecast(sh, options)[1] == cpus


def test_spread_job_takes_a_node_for_each_task(sh):
    assert forecast(sh, "--spread-job -n 3")[2] == "node[1-3]"


@pytest.mark.differs("sbatch --use-min-nodes takes the least number of nodes even when more are idle.")
def test_use_min_nodes(sh):
    assert forecast(sh, "-N 2-3 --use-min-nodes")[1] == "2"


@pytest.mark.differs("sbatch --exclusive=user and =mcs keep the nodes for the one job, as plain --exclusive does.")
def test_exclusive_for_a_user(sh):
    assert forecast(sh, "--exclusive=user")[1] == "4"


def test_steps_get_their_defaults_through_variables(slurm):
    script = "printenv SLURM_{DISTRIBUTION,DIST_PLANESIZE,NTASKS_PER_CORE,THREADS_PER_CORE}"
    assert slurm.run("-n 2 -m plane=2 --ntasks-per-core=1 --threads-per-core=1", script) == ["plane", "2", "1", "1"]


def test_the_distribution_decides_where_a_steps_tasks_go(slurm):
    lines = slurm.run("-N 2 --ntasks-per-node=2 -w 'node[1-2]' -m cyclic", "srun -l hostname | sort")
    assert lines == ["0: node1", "1: node2", "2: node1", "3: node2"]


def test_an_overcommitted_job_runs_more_tasks_than_it_has_cpus(slurm):
    assert slurm.run("-O -n 6", "echo $SLURM_CPUS_ON_NODE $SLURM_NTASKS; srun hostname | wc -l") == ["1 6", "6"]


def test_a_preferred_feature_picks_the_node_while_it_has_room(slurm):
    update = "scontrol update NodeName=node3"
    slurm.change(f"{update} AvailableFeatures=fast", f"{update} ActiveFeatures= AvailableFeatures=")
    assert slurm.field(slurm.start("--prefer=fast -c 4"), "%N") == ["node3"]
    assert slurm.field(slurm.start("--prefer=fast"), "%N") != ["node3"]


@pytest.mark.differs("sbatch --prefer may name a feature that no node has, and adds to --constraint.")
def test_a_preference_that_no_node_meets_holds_nothing_up(slurm):
    assert slurm.run("--prefer=nonesuch", "echo ran") == ["ran"]


def test_a_job_that_cannot_end_by_its_deadline_never_starts(slurm):
    assert slurm.history(slurm.submit("-t 60 --deadline=now+10minutes"), "State") == [["DEADLINE"]]


def test_a_job_that_can_meet_its_deadline_runs(slurm):
    assert slurm.run("-t 5 --deadline=now+1hour", "echo ran") == ["ran"]


def test_time_min_lets_a_job_into_a_shorter_partition(slurm):
    slurm.change("scontrol create PartitionName=brief Nodes=node1 MaxTime=30", "scontrol delete PartitionName=brief")
    assert slurm.field(slurm.start("-p brief -t 60 --time-min=10"), "%l") in (["10:00"], ["30:00"])


def test_a_list_of_partitions_takes_the_one_with_room(slurm):
    for name, node in (("one", "node1"), ("two", "node2")):
        slurm.change(f"scontrol create PartitionName={name} Nodes={node}", f"scontrol delete PartitionName={name}")
    slurm.start("-p one -c 4")
    assert slurm.field(slurm.start("-p one,two"), "%P %N") == ["two node2"]


def test_naming_the_cluster_names_it_in_the_answer(slurm, sh):
    name = re.search(r"ClusterName += (\S+)", sh.out("scontrol show config"))[1]
    assert re.fullmatch(rf"\d+;{name}\n", sh.out(f"sbatch --parsable -H -M {name} --wrap true"))


@pytest.mark.differs("sbatch --get-user-env runs the login shell on the submitting host, and only when it is given.")
def test_get_user_env_adds_what_the_login_files_set(slurm, login):
    other = login("user4")
    profile = other.home / ".profile"
    profile.write_text("echo Welcome; export A=login B=login\n")
    slurm.undo.append(f"rm {profile}")
    other.out("sbatch -W -o log --get-user-env --export=B=given --wrap 'echo $A $B'")
    assert other.read("log") == "login given\n"


@pytest.mark.parametrize(
    ("kind", "script"), [("afterok", "true"), ("afternotok", "false"), ("afterany", "false"), ("after", "true")]
)
def test_a_dependency_holds_a_job_until_it_is_met(slurm, sh, kind, script):
    first = slurm.submit("-H", script)
    second = slurm.submit(f"-d {kind}:{first}", "echo ran")
    slurm.await_reason(second, "Dependency")
    sh.out(f"scontrol release {first}")
    assert slurm.output(second) == ["ran"]


def test_a_dependency_may_name_one_task(slurm, sh):
    array = slurm.submit("-H -a 0-2")
    job = slurm.submit(f"-d afterok:{array}_1", "echo ran")
    sh.out(f"scontrol release {array}_1")
    assert slurm.output(job) == ["ran"]


def test_a_failed_dependency_cancels_the_job_that_asks_for_it(slurm, sh):
    first = slurm.submit("-H", "false")
    second = slurm.submit(f"-d afterok:{first} --kill-on-invalid-dep=yes")
    sh.out(f"scontrol release {first}")
    assert slurm.history(second, "State")[0][0].startswith("CANCELLED")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-p nonesuch", "Invalid partition name specified"),
        ("-q nonesuch", "Invalid qos specification"),
        ("-C nonesuch", "Invalid feature specification"),
        ("-w nonesuch", "Invalid node name specified"),
        ("--mem=1T", "Requested node configuration is not available"),
        ("--gres=gpu:1", "Invalid generic resource (gres) specification"),
        ("-L nonesuch", "Invalid license specification"),
        ("-t soon", "Invalid --time specification"),
        ("--nonesuch", "unrecognized option '--nonesuch'"),
        ("-d sometime:1", "Job dependency problem"),
        ("-m sideways", "Invalid --distribution specification"),
        ("--hint=fast", '"fast"'),
        ("--mincpus=5", "Requested node configuration is not available"),
        ("--sockets-per-node=999", "Requested node configuration is not available"),
        ("--cores-per-socket=999", "Requested node configuration is not available"),
        ("-t 5 --time-min=10", "Invalid time-min specification"),
        ("--reservation=nonesuch", "Requested reservation is invalid"),
        ("--mail-type=SOMETIMES", "Invalid --mail-type specification"),
        ("-a 3-1", "Invalid job array specification"),
        ("", "does not look like a batch script"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(slurm, sh, options, cause):
    done = sh.run(f"sbatch {options}", stdin="#!/bin/sh\ntrue\n" if options else "true\n")
    assert done.returncode != 0 and cause in done.stderr
    assert sh.out("squeue -h") == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        pytest.param("-N 4", "it asks for 4 hosts", marks=pytest.mark.differs(
            "A job that its partition could never run is refused at once, where Slurm may let it wait for ever.")),
        pytest.param("-d afterok:999999", "there is no such job", marks=pytest.mark.differs(
            "A dependency on a job that has ended is looked up in the history, and one on no job at all is refused.")),
        pytest.param("-d after:1+5", "use --begin", marks=pytest.mark.differs(
            "A dependency takes no delay in minutes.")),
        pytest.param("-C '[a*1&b*1]'", "use only &, |", marks=pytest.mark.differs(
            "sbatch --constraint takes no counts or square brackets.")),
        pytest.param("-N 2 --gpus=3", "--gpus-per-node", marks=pytest.mark.differs(
            "Every node of a job gives it the same number of GPUs, of one type.")),
        pytest.param("--mail-type=INVALID_DEPEND", "only a job that starts", marks=pytest.mark.differs(
            "Only a job that starts sends mail, so --mail-type=INVALID_DEPEND is refused.")),
        pytest.param("--propagate=STACK", "use ulimit", marks=pytest.mark.differs(
            "The submitter's resource limits do not pass to the job.")),
    ],
)
def test_what_rota_cannot_promise_is_refused_with_the_way_out(slurm, sh, options, cause):
    done = sh.run(f"sbatch {options} --wrap true")
    assert done.returncode == 1 and cause in done.stderr
