"""squeue, sinfo and sacct, as people read them and as tools parse them."""

import re

import pytest


def test_the_default_columns_of_squeue(slurm, sh):
    running, held = slurm.start("-J a-rather-long-name -w node2"), slurm.submit("-H -J later")
    header, first, second = sh.out("squeue").splitlines()
    assert header == "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)"
    assert first == f"{held:>18}     all.q    later    user1 PD       0:00      1 (JobHeldUser)"
    assert re.fullmatch(rf"{running:>18}     all.q a-rather    user1  R       0:\d\d      1 node2", second)


def test_squeue_format_widths(slurm, sh):
    slurm.submit("-H -J fitting -t 1-2:03:00 -c 2 --mem=2G")
    assert sh.out("squeue -o '%4j|%.9j|%9j|%l|%C|%m|%T'") == (
        "NAME|     NAME|NAME     |TIME_LIMIT|CPUS|MIN_MEMORY|STATE\n"
        "fitt|  fitting|fitting  |1-02:03:00|2|2G|PENDING\n"
    )


def test_squeue_long_format_names(slurm, sh):
    slurm.submit("-H -J fit")
    assert sh.out("squeue -h -O 'Name,UserName:8,StateCompact:.4'") == f"{'fit':20}user1     PD\n"


def test_squeue_of_an_unknown_job(slurm, sh):
    done = sh.run("squeue -j 999999")
    assert done.returncode == 1 and "Invalid job id specified" in done.stderr


def test_a_job_that_has_just_ended_can_still_be_asked_for(slurm, sh):
    job = slurm.submit("", "exit 3")
    slurm.await_end(job)
    assert sh.out(f"squeue -h -t all -j {job} -o %T") == "FAILED\n"
    shown = slurm.show(f"job {job}")
    assert (shown["JobState"], shown["Reason"], shown["ExitCode"]) == ("FAILED", "NonZeroExitCode", "3:0")


def test_the_default_columns_of_sinfo(slurm, sh):
    assert sh.out("sinfo") == (
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
        "all.q*       up   infinite      3   idle node[1-3]\n"
    )


def test_sinfo_shows_how_full_nodes_are(slurm, sh):
    slurm.start("-w node1 -c 4"), slurm.start("-w node2")
    assert sh.out("sinfo -h -N -o '%N %t %T %C %m'").splitlines() == [
        "node1 alloc allocated 4/0/0/4 8192", "node2 mix mixed 1/3/0/4 8192", "node3 idle idle 0/4/0/4 8192",
    ]
    assert sh.out("sinfo -hs").split()[3:] == ["2/1/0/3", "node[1-3]"]


def test_the_default_columns_of_sacct(slurm, sh):
    job = slurm.submit("-J a-rather-long-name")
    slurm.history(job, "State", options="")
    header, rule, first, second = sh.out(f"sacct -j {job}").splitlines()
    assert header == "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode "
    assert rule == "------------ ---------- ---------- ---------- ---------- ---------- -------- "
    assert re.fullmatch(rf"{job:12} a-rather-\+      all.q .{{10}}          1  COMPLETED      0:0 ", first)
    assert second.split()[:2] == [f"{job}.batch", "batch"]


def test_sacct_gives_the_request(slurm):
    job = slurm.submit("-t 90 -c 2 --mem=2G -w node3")
    ((*request, elapsed, tres),) = slurm.history(job, "User,Timelimit,ReqMem,NCPUS,NNodes,NodeList,Elapsed,AllocTRES")
    assert request == ["user1", "01:30:00", "2G", "2", "1", "node3"]
    assert re.fullmatch(r"00:00:\d\d", elapsed) and {"cpu=2", "mem=2G", "node=1"} <= set(tres.split(","))


def test_the_batch_step_has_the_peak_memory(slurm):
    job = slurm.submit("--mem=1G", "/usr/bin/python3 -c 'data = b\"x\" * (100 << 20)'")
    (whole,), (batch,) = slurm.history(job, "MaxRSS", options="--units=M")
    assert whole == "" and 100 <= float(batch.rstrip("M")) < 140


def test_sacct_takes_widths_and_delimiters(slurm, sh):
    job = slurm.submit("-J 'a|b'")
    sh.until(lambda: sh.out(f"sacct -nXP -j {job} -o JobName,State") == "a|b|COMPLETED\n", "the job's end")
    assert sh.out(f"sacct -nX -j {job} -o JobName%6,State%-12") == "   a|b COMPLETED    \n"
    assert sh.out(f"sacct -nXp --delimiter=';' -j {job} -o JobName,State") == "a|b;COMPLETED;\n"


def test_the_history_has_every_task(slurm, sh):
    job = slurm.submit("-a 0-2", "exit $SLURM_ARRAY_TASK_ID")
    expected = [[f"{job}_0", "COMPLETED", "0:0"], [f"{job}_1", "FAILED", "1:0"], [f"{job}_2", "FAILED", "2:0"]]
    sh.until(lambda: sorted(slurm.history(job, "JobID,State,ExitCode")) == expected, "all three tasks")
    assert sh.out(f"sacct -nXP -j {job}_1 -o State") == "FAILED\n"


def test_squeue_chooses_and_sorts(slurm, sh, login):
    slurm.submit("-H -J b -A x"), slurm.submit("-H -J a -A y"), slurm.submit("-H -J c -A x", shell=login("user2"))
    answers = {"-S j": "abc", "-S -j": "cba", "--me": "ba", "-u 61002": "c", "-A x": "bc", "-n a,c": "ac", "-t R": ""}
    assert {options: "".join(sh.out(f"squeue -h -o %j {options}").split()) for options in answers} == answers


def test_squeue_folds_narrows_and_spells_out_tasks(slurm, sh):
    job = slurm.submit("-H -a 1-7:2%2")
    assert sh.out("squeue -h -o %i") == f"{job}_[1,3,5,7%2]\n"
    assert sh.out(f"squeue -h -o %i -j {job}_3") == f"{job}_3\n"
    assert sh.out(f"squeue -hr -o %K -j '{job}_[4-9]'") == "5\n7\n"


def test_a_width_counts_characters_and_control_characters_are_escaped(slurm, sh):
    slurm.submit(r"-H -J größer --comment=$'a\e[2J\nb'")
    assert sh.out("squeue -h -o '%4j|%7j|%k'") == "größ|größer |a\\x1b[2J\\x0ab\n"


def test_every_field_can_be_printed_in_every_state(slurm, sh):
    ended = slurm.submit()
    slurm.await_end(ended)
    jobs = ",".join([ended, slurm.start(), slurm.submit("-H -a 1-3")])
    for command, count in ((f"squeue -t all -j {jobs} -o %all", 4), (f"sacct -P -j {jobs} -o ALL", 6)):
        lines = sh.out(command).splitlines()
        assert [line.count("|") for line in lines] == [lines[0].count("|")] * count


def test_sacct_shows_only_ones_own_jobs_by_default(slurm, sh, login):
    job = slurm.submit("-J theirs", shell=login("user2"))
    slurm.await_end(job)
    assert sh.out("sacct -nXP --name theirs -o JobID") == ""
    assert job in sh.out("sacct -anXP --name theirs -o JobID").split()


def test_sacct_chooses_by_state_and_period(slurm, sh):
    good, bad = slurm.submit("-J period"), slurm.submit("-J period", "false")
    slurm.await_end(good), slurm.await_end(bad)
    assert sh.out("sacct -nXP --name period -o JobID -S now-1hour -E now -s F") == f"{bad}\n"
    assert sh.out("sacct -nXP --name period -o JobID -S now-2hours -E now-1hour") == ""


def test_sinfo_counts_a_node_once_across_partitions(slurm, sh):
    slurm.change("scontrol create PartitionName=short Nodes=node3", "scontrol delete PartitionName=short")
    assert sh.out("sinfo -h -o '%D %C %N'") == "3 0/12/0/12 node[1-3]\n"
    assert sh.out("sinfo -h -o '%P %N'") == "all.q* node[1-3]\nshort node3\n"


@pytest.mark.parametrize(("command", "message"), [
    ("squeue --nonesuch", "squeue: unrecognized option '--nonesuch'"),
    ("squeue --json", "--json is not supported"),
    ("squeue -j x", "Invalid job id: x"),
    ("squeue -t nonesuch", "Invalid job state specified: nonesuch"),
    ("squeue -O nonesuch", "Invalid job format specification: nonesuch"),
    ("squeue -o %99999999999j", "over the limit of 65536"),
    ("sinfo -t nonesuch", 'Bad state string: "nonesuch"'),
    ("sacct -o nonesuch", 'Invalid field requested: "nonesuch"'),
    ("sacct -S soon", '"soon" is not a moment'),
])
def test_a_mistake_is_named(sh, command, message):
    done = sh.run(command)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr
