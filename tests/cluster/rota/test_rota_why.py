"""`rota why` names the cause, the job or setting behind it, and the way out."""

import re

import pytest

MATLAB = '<complex name="matlab" type="int" consumable="job"/><global><resource name="matlab" value="3"/></global>'


def why(shell, job):
    """Maps each heading to its lines, and "" to the lines that have none."""
    parts, heading = {}, ""
    for line in filter(None, shell.out(f"rota why {job}").splitlines()):
        if line.startswith("  "):
            heading, line = line[:14].strip(" :") or heading, line[14:]
        parts.setdefault(heading if line[:1] != "J" else "", []).append(line)
    return parts


def test_dependencies_are_followed_to_the_root_that_is_stuck(cluster, sh):
    running = cluster.qsub(sh, "", cluster.gated())
    held = cluster.qsub(sh, "-h", "true")
    middle = cluster.qsub(sh, f"-hold_jid {held}", "true")
    last = cluster.sbatch(sh, f"-d afterok:{running}:{middle}", "true")
    told = why(sh, last)
    assert told[""][1] == f"Job {last} waits for job {middle}, which waits for job {held}."
    assert f"Job {last} waits for job {running}." in told[""]
    assert told["Sooner"] == [f"scontrol update JobId={last} Dependency=", f"qrls {held}"]


def test_a_dependency_that_failed_is_told_with_its_end(cluster, sh):
    failed = cluster.sbatch(sh, "", "exit 3")
    cluster.await_end(failed)
    assert why(sh, cluster.sbatch(sh, f"-d afterok:{failed}", "true"))["How"] == ["it failed with exit status 3"]


@pytest.mark.parametrize(
    ("submit", "options"),
    [
        ("qsub", "-h"),
        ("sbatch", "-H"),
        ("qsub", "-a 210001010000"),
        ("sbatch", "-b now+1day"),
        ("qsub", "-hold_jid {}"),
        ("sbatch", "-d afterok:{}"),
    ],
)
def test_the_command_that_it_suggests_starts_the_job(cluster, sh, submit, options):
    job = getattr(cluster, submit)(sh, options.format(cluster.qsub(sh, "-h", "true")), "echo ran")
    sh.out(why(sh, job)["Sooner"][0])
    assert cluster.await_lines(sh, job) == ["ran"]


def test_a_scarce_resource_is_named_with_its_holder_and_what_would_do(cluster, sh, login):
    cluster.apply(MATLAB)
    other = login("user2")
    holder = cluster.qsub(other, "-l matlab=2,h_rt=1:00:00", cluster.gated())
    cluster.await_lines(other, holder)
    told = why(sh, cluster.qsub(sh, "-l matlab=3", "true"))
    until = re.fullmatch(rf"job {holder} of user2 has matlab=2, at most until (\S+) .*", told["Held by"][0])[1]
    assert told["Start"][0].startswith(f"expected {until} ")
    assert told["Sooner"] == ["with -l matlab=1 it would start now"]


def test_a_quota_is_named_with_the_jobs_that_fill_it(cluster, sh, login):
    cluster.apply('<quota name="each"><limit users="{*}" to="slots=2"/></quota>')
    cluster.qsub(login("user2"), "", cluster.gated())
    own = cluster.qsub(sh, "-t 1-2", cluster.gated())
    told = why(sh, cluster.qsub(sh, "", "true"))
    assert "quota each/1 allows slots=2" in told["Why"][0]
    assert told["Held by"] == [f"job {own} of user1 has slots=2 in 2 tasks, with no time limit"]


def test_each_host_is_counted_under_what_rules_it_out(cluster, admin, sh):
    cluster.apply('<complex name="fast" type="bool"/><host name="node[1-2]"><resource name="fast" value="1"/></host>')
    cluster.qsub(sh, "-l hostname=node1,h_data=7G", cluster.gated())
    admin.out("qmod -d all.q@node2")
    try:
        told = why(sh, cluster.qsub(sh, "-l fast,h_data=2G", "true"))
    finally:
        admin.out("qmod -e all.q@node2")
    assert told["Hosts"] == [
        "1 with too little free of h_data",
        "1 where its queues take no jobs now",
        "1 ruled out by its request for fast",
    ]
    assert sorted(told["Sooner"]) == [
        "with -l h_data=1G it would start now",
        "without its request for fast it would start now",
    ]


def test_the_run_time_that_it_suggests_fits_before_a_reserved_start(cluster, sh):
    cluster.await_lines(sh, cluster.qsub(sh, "-pe mpi 10 -l h_rt=1:00:00", cluster.gated()))
    wide = cluster.qsub(sh, "-pe mpi 12 -l h_rt=1:00:00", "true")
    assert "with 2 slots it would start now" in why(sh, wide)["Sooner"]
    long = cluster.sbatch(sh, "-t 2:00:00", "echo ran")
    told = why(sh, long)
    assert told["Kept for"][0].startswith(f"job {wide}, ") and told["Ahead"][0].startswith("1 ")
    time = re.fullmatch(r"with --time=(00:5\d:00) it would start now", told["Sooner"][0])[1]
    sh.out(f"scontrol update JobId={long} TimeLimit={time}")
    assert cluster.await_lines(sh, long) == ["ran"]


def test_a_job_that_no_host_could_run_is_told_what_would_fit(cluster, sh):
    told = why(sh, cluster.qsub(sh, "-pe smp 4 -l h_data=4G", "true"))
    assert (told["Hosts"], told["Start"][0][:5]) == (["3 too small for its h_data"], "never")
    assert told["Sooner"] == ["with 2 slots it would start now", "with -l h_data=2G it would start now"]


def test_a_job_in_error_names_the_path(cluster, sh):
    job = sh.out("qsub -terse -b y -o /no/such/folder/out true").strip()
    sh.until(lambda: cluster.states()[job] == {"Eqw"}, "the error state")
    assert "/no/such/folder" in why(sh, job)["Why"][0]


def test_an_ended_job_says_how_and_what_it_used(cluster, sh):
    job = cluster.qsub(sh, "-l h_rt=1,h_data=1G", "sleep 60")
    cluster.await_end(job)
    told = why(sh, job)
    assert "h_rt=00:00:01" in told["How"][0]
    assert re.fullmatch(r"\S+ of 00:00:01 \(\d+%\)", told["Time"][0])
    assert re.fullmatch(r"\d+M at its peak, of 1G \(\d%\)", told["Memory"][0])


def test_a_deleted_job_says_who_deleted_it(cluster, admin, sh):
    job = cluster.qsub(sh, "-h", "true")
    admin.out(f"qdel {job}")
    assert why(sh, job)["How"] == ["it was deleted by root"]


def test_an_array_is_told_by_its_failed_task_or_by_the_one_that_is_named(cluster, sh):
    job = cluster.sbatch(sh, "-a 0-2", "exit $((SLURM_ARRAY_TASK_ID == 1))")
    cluster.await_end(job)
    assert "2 succeeded and 1 did not.\nTask 1 of job" in sh.out(f"rota why {job}")
    assert why(sh, f"{job}_0")["How"] == ["it succeeded"]


def test_a_user_s_text_stays_text(cluster, sh):
    job = sh.out("qsub -terse -b y -o $'/no/\\xff\\xc2\\x9b2J' true").strip()
    sh.until(lambda: cluster.states()[job] == {"Eqw"}, "the error state")
    assert sh.out(f"rota why {job}").isascii()


@pytest.mark.parametrize(("job", "status", "message"), [("999999", 1, "no job 999999"), ("x", 2, "like 12")])
def test_what_is_no_job_is_refused(sh, job, status, message):
    done = sh.run(f"rota why {job}")
    assert (done.returncode, message in done.stderr) == (status, True)
