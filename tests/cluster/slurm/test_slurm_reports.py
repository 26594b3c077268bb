"""squeue, sinfo and sacct, as people read them and as tools parse them."""

import re

import pytest

HOLD_100M = """/usr/bin/python3 -c 'import os, time
data = b"x" * (100 << 20)
while not os.path.exists("gate"): time.sleep(0.05)'"""


def megabytes(text):
    """Of a size that --noconvert left in bytes or in K."""
    text = text.strip() or "0"
    return float(text.rstrip("K")) / (1 << 10 if text.endswith("K") else 1 << 20)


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


def test_the_batch_step_has_the_peak_memory(slurm, sh):
    job = slurm.submit("--mem=1G", HOLD_100M)
    sh.until(lambda: megabytes(sh.out(f"sstat -nP --noconvert -j {job}.batch -o MaxRSS")) >= 100, "the peak")
    slurm.open()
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
    slurm.submit("-H -J b"), slurm.submit("-H -J a"), slurm.submit("-H -J c", shell=login("user2"))
    answers = {"-S j": "abc", "-S -j": "cba", "--me -S i": "ba", "-u 61002": "c", "-n a,c -S i": "ac", "-t R": ""}
    assert {options: "".join(sh.out(f"squeue -h -o %j {options}").split()) for options in answers} == answers


@pytest.mark.differs("squeue shows just the tasks that were named, even while they wait.")
def test_squeue_folds_narrows_and_spells_out_tasks(slurm, sh):
    job = slurm.submit("-H -a 1-7:2%2")
    assert sh.out("squeue -h -o %i") == f"{job}_[1,3,5,7%2]\n"
    assert sh.out(f"squeue -h -o %i -j {job}_3") == f"{job}_3\n"
    assert sh.out(f"squeue -hr -o %K -j '{job}_[4-9]'") == "5\n7\n"


@pytest.mark.differs("A column's width counts characters and not bytes, and control characters are escaped.")
def test_a_width_counts_characters_and_control_characters_are_escaped(slurm, sh):
    slurm.submit(r"-H -J größer --comment=$'a\e[2J\nb'")
    assert sh.out("squeue -h -o '%4j|%7j|%k'") == "größ|größer |a\\x1b[2J\\x0ab\n"


def test_every_field_can_be_printed_in_every_state(slurm, sh):
    ended = slurm.submit()
    slurm.await_end(ended)
    jobs = ",".join([ended, slurm.start(), slurm.submit("-H -a 1-3")])
    sh.until(lambda: len(sh.out(f"sacct -nP -j {jobs}").splitlines()) == 5, "the accounts")
    for command, count in ((f"squeue -t all -j {jobs} -o %all", 4), (f"sacct -P -j {jobs} -o ALL", 6)):
        lines = sh.out(command).splitlines()
        assert [line.count("|") for line in lines] == [lines[0].count("|")] * count


def test_sacct_shows_only_ones_own_jobs_by_default(slurm, sh, login):
    job = slurm.submit("-J theirs", shell=login("user2"))
    sh.until(lambda: job in sh.out("sacct -anXP --name theirs -o JobID").split(), "the accounts")
    assert sh.out("sacct -nXP --name theirs -o JobID") == ""


def test_sacct_chooses_by_state_and_period(slurm, sh):
    good, bad = slurm.submit("-J period"), slurm.submit("-J period", "false")
    slurm.history(good, "State"), slurm.history(bad, "State")
    assert sh.out("sacct -nXP --name period -o JobID -S now-1hour -E now+1minute -s F") == f"{bad}\n"
    assert sh.out("sacct -nXP --name period -o JobID -S now-2hours -E now-1hour") == ""


def test_sinfo_counts_a_node_once_across_partitions(slurm, sh):
    slurm.change("scontrol create PartitionName=short Nodes=node3", "scontrol delete PartitionName=short")
    assert sh.out("sinfo -h -o '%D %C %N'") == "3 0/12/0/12 node[1-3]\n"
    assert sh.out("sinfo -h -o '%P %N'") == "all.q* node[1-3]\nshort node3\n"


def test_sacct_long_has_slurms_columns(sh):
    titles = sh.out("sacct -lP -j 999999").strip().split("|")
    assert (len(titles), titles[:5], titles[-1]) == (
        54, ["JobID", "JobIDRaw", "JobName", "Partition", "MaxVMSize"], "TRESUsageOutTot"
    )


def test_sacct_brief_and_the_start_of_a_name(sh):
    assert sh.out("sacct -bP -j 999999") == "JobID|State|ExitCode\n"
    assert sh.out("sacct -P -j 999999 -o jobid,elaps,ncp") == "JobID|Elapsed|NCPUS\n"
    assert sh.out("sacct -P -j 999999", env={"SACCT_FORMAT": "User,State"}) == "User|State\n"


def test_sacct_chooses_by_size_and_time_limit(slurm, sh):
    small, large = slurm.submit("-t 10"), slurm.submit("-t 30 -N2 -n4")
    slurm.history(small, "State"), slurm.history(large, "State")
    answers = {"-i 2": [large], "-I 1": [small], "-I 2-4": [large], "-k 10": [small], "-k 20 -K 40": [large]}
    line = f"sacct -nXP -o JobID -j {small},{large}"
    assert {options: sh.out(f"{line} {options}").split() for options in answers} == answers


def test_sacct_finds_what_was_running_in_a_period(slurm, sh):
    job = slurm.submit("-J was-running")
    slurm.history(job, "State")
    assert sh.out("sacct -nXP --name was-running -o State -s R -S now-1hour -E now+1minute") == "COMPLETED\n"


def test_sacct_names_who_cancelled(slurm, sh):
    job = slurm.start()
    sh.out(f"scancel {job}")
    whole, batch = slurm.history(job, "State,ExitCode", options="")
    assert (whole, batch) == ([f"CANCELLED by {sh.entry.pw_uid}", "0:0"], ["CANCELLED", "0:15"])


def test_sacct_of_a_waiting_job(slurm, sh):
    job = slurm.submit("-H -J waits")
    line = f"sacct -nP -j {job} -o State,AllocNodes,NodeList,Start,AllocTRES,Elapsed"
    assert sh.until(lambda: sh.out(line), "the accounts") == "PENDING|0|None assigned|Unknown||00:00:00\n"


def test_an_exclusive_job_is_given_more_than_it_asks_for(slurm):
    assert slurm.history(slurm.submit("--exclusive"), "ReqCPUS,AllocCPUS") == [["1", "4"]]


def test_sacct_converts_sizes(slurm, sh):
    job = slurm.submit("--mem=1536M")
    slurm.history(job, "State")
    answers = {"": "1.50G", "--noconvert": "1536M", "--units=M": "1536M", "--units=K": "1572864K"}
    assert {options: sh.out(f"sacct -nXP -j {job} -o ReqMem {options}").strip() for options in answers} == answers


def test_squeue_start_gives_the_begin_time(slurm, sh):
    job = slurm.submit("-J later --begin=2035-01-02T03:04:05")
    slurm.await_reason(job, "BeginTime")
    assert sh.out("squeue --start").splitlines() == [
        "             JOBID PARTITION     NAME     USER ST          START_TIME  NODES "
        "SCHEDNODES           NODELIST(REASON)",
        f"{job:>18}     all.q    later    user1 PD 2035-01-02T03:04:05      1 (null)               (BeginTime)",
    ]


def test_squeue_start_goes_by_the_running_jobs_limits(slurm, sh):
    first = slurm.start("-w node2 -c 4 -t 60")
    second = slurm.submit("-w node2 -t 5")
    slurm.await_field(second, "%S %Y", f"{slurm.field(first, '%e')[0]} node2")


@pytest.mark.parametrize(("form", "shown"), [("relative", "2 Jan 2035"), ("%d.%m. %H:%M", "02.01. 03:04")])
def test_the_format_of_times(slurm, sh, form, shown):
    slurm.await_reason(slurm.submit("--begin=2035-01-02T03:04:05"), "BeginTime")
    assert sh.out("squeue -h -o %S", env={"SLURM_TIME_FORMAT": form}) == f"{shown}\n"


def test_squeue_long_spells_out_the_state(slurm, sh):
    job = slurm.submit("-H -J long -t 5")
    assert sh.out("squeue -l").splitlines()[1:] == [
        "             JOBID PARTITION     NAME     USER    STATE       TIME TIME_LIMI  NODES NODELIST(REASON)",
        f"{job:>18}     all.q     long    user1  PENDING       0:00      5:00      1 (JobHeldUser)",
    ]


@pytest.mark.parametrize(("variable", "value", "names"), [
    ("SQUEUE_NAMES", "a", "a"), ("SQUEUE_USERS", "user2", "b"), ("SQUEUE_STATES", "R", ""), ("SQUEUE_SORT", "-j", "ba"),
])
def test_squeue_takes_defaults_from_the_environment(slurm, sh, login, variable, value, names):
    slurm.submit("-H -J a"), slurm.submit("-H -J b", shell=login("user2"))
    assert "".join(sh.out("squeue -h", env={variable: value, "SQUEUE_FORMAT": "%j"}).split()) == names


def test_an_option_wins_over_its_variable(slurm, sh):
    slurm.submit("-H -J a"), slurm.submit("-H -J b")
    assert sh.out("squeue -h -o %j -n b", env={"SQUEUE_NAMES": "a", "SQUEUE_FORMAT": "%i"}) == "b\n"


def test_squeue_chooses_by_node(slurm, sh):
    slurm.start("-J one -w node1"), slurm.start("-J three -w node3")
    assert sh.out("squeue -h -o %j -w 'node[2-3]'") == "three\n"


def test_squeue_priority_has_a_line_for_each_partition(slurm, sh):
    slurm.change("scontrol create PartitionName=short Nodes=node3", "scontrol delete PartitionName=short")
    slurm.submit("-H -p all.q,short")
    assert sh.out("squeue -h -o %P") == "all.q,short\n"
    assert sorted(sh.out("squeue -hP -o %P").split()) == ["all.q", "short"]


def test_the_least_time_and_the_deadline_are_shown(slurm, sh):
    job = slurm.submit("-H -t 10 --time-min=5 --deadline=2035-01-02T03:04:05")
    assert sh.out("squeue -h -O MinTime,Deadline").split() == ["5:00", "2035-01-02T03:04:05"]
    shown = slurm.show(f"job {job}")
    assert (shown["TimeMin"], shown["Deadline"]) == ("00:05:00", "2035-01-02T03:04:05")


def test_fields_for_what_a_job_does_not_use(slurm, sh):
    slurm.submit("-H")
    assert sh.out("squeue -O BatchFlag,HetJobID,Network,Origin,tres-per-job").split() == [
        "BATCH_FLAG", "HET_JOB_ID", "NETWORK", "ORIGIN", "TRES_PER_JOB", "1", "N/A", "(null)", "NA", "N/A",
    ]


def test_a_job_beyond_its_partitions_time_limit_says_so(slurm, admin):
    slurm.change("scontrol create PartitionName=short Nodes=node3", "scontrol delete PartitionName=short")
    job = slurm.submit("-H -p short -t 60")
    admin.out("scontrol update PartitionName=short MaxTime=10")
    slurm.sh.out(f"scontrol release {job}")
    slurm.await_reason(job, "PartitionTimeLimit")


def test_details_of_a_job_name_each_node(slurm, sh):
    job = slurm.start("-w node2,node3 -N2 --ntasks-per-node=1 --mem=1G")
    assert "Mem=1024 GRES=" in sh.out(f"scontrol -d show job {job}")
    assert "DerivedExitCode" not in slurm.show(f"job {job}")


@pytest.mark.parametrize(("command", "message"), [
    ("squeue --nonesuch", "squeue: unrecognized option '--nonesuch'"),
    ("squeue -j x", "Invalid job id: x"),
    ("squeue -t nonesuch", "Invalid job state specified: nonesuch"),
    ("sinfo -t nonesuch", 'Bad state string: "nonesuch"'),
    ("sacct -o nonesuch", 'Invalid field requested: "nonesuch"'),
    ("sacct -S 2020-01-02 -E 2020-01-01", "is after end time"),
    ("sstat", "You didn't give me any jobs to stat."),
    ("sstat -j 1 -o nonesuch", 'Invalid field requested: "nonesuch"'),
])
def test_a_mistake_is_named(sh, command, message):
    done = sh.run(command)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


@pytest.mark.differs("squeue, sinfo and sacct refuse a bad field or value, and print nothing.")
@pytest.mark.parametrize(("command", "message"), [
    ("squeue -O nonesuch", "Invalid job format specification: nonesuch"),
    ("squeue -o %99999999999j", "over the limit of 65536"),
    ("squeue -j 1.x", "Invalid job id: 1.x"),
    ("squeue --yaml", "use --json"),
    ("sacct -S soon", '"soon" is not a moment'),
    ("sacct -I 4-2", '"4-2" is no range'),
    ("sacct -i ''", '"" is no range'),
])
def test_a_bad_value_is_refused(sh, command, message):
    done = sh.run(command)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


@pytest.mark.differs("sacct --truncate moves both ends of a job into the period.")
def test_sacct_truncates_to_the_period(slurm, sh):
    job = slurm.start()
    assert sh.out(f"sacct -nXPT -j {job} -S 2035-01-01 -o Start,Elapsed") == "2035-01-01T00:00:00|00:00:00\n"


@pytest.mark.differs("Every GRES and license is in a job's TRES, with no need to track it.")
def test_gres_and_licenses_are_shown(slurm, sh, admin):
    admin.write("site.xml", """<cluster>
        <complex name="gpu" type="int" consumable="host"/><complex name="matlab" type="int" consumable="job"/>
        <global><resource name="matlab" value="3"/></global>
        <host name="node[1-2]"><resource name="gpu" value="2"/></host></cluster>""")
    slurm.change("rota config export >before.xml && rota config apply site.xml", "rota config apply --prune before.xml")
    job = slurm.start("-N2 --gres=gpu:1 -L matlab:2 --mem=1G")
    assert sh.out("squeue -h -L matlab -o '%b %W'") == "gres:gpu:1 matlab:2\n"
    assert sh.out("sinfo -h -n node1 -O Gres,GresUsed").split() == ["gpu:2", "gpu:1"]
    assert sh.out(f"sacct -nPX -j {job} -o AllocTRES") == "billing=2,cpu=2,gres/gpu=2,license/matlab=2,mem=2G,node=2\n"
    assert sh.out("scontrol -o show licenses") == "LicenseName=matlab Total=3 Used=2 Free=1 Reserved=0 Remote=no\n"


def test_only_the_first_job_that_lacks_room_waits_for_resources(slurm):
    slurm.start("-N 3 --exclusive")
    jobs = [slurm.submit(options) for options in ("-c 2", "-c 2", "-c 1")]
    for job, reason in zip(jobs, ("Resources", "Priority", "Priority")):
        slurm.await_reason(job, reason)
