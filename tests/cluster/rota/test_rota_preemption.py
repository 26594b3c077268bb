"""The class "high" takes the place of "low", on node1's four slots."""

import pytest

SITE = '<class name="high" preempt="low" priority="9" {}/><class name="low" default="true" {}/>'
HERE = "-q all.q@node1"


def start(cluster, shell, options="", script=None):
    job = cluster.qsub(shell, f"{HERE} -r y {options}", script or cluster.gated())
    cluster.await_lines(shell, job)
    return job


def states(admin, job):
    return admin.out(f"sacct -nXPD -j {job} -o State").split()


def test_the_youngest_go_and_run_again(cluster, admin, sh, login):
    cluster.apply(SITE.format("", ""))
    other = login("user2")
    low = [start(cluster, other) for _ in range(4)]
    high = start(cluster, sh, "-l high -pe smp 2")
    assert [cluster.states()[job] for job in low] == [{"r"}, {"r"}, {"Rq"}, {"Rq"}]
    assert f"preempted by job {high}" in other.out(f"rota why {low[3]}")
    sh.write("gate", "")
    assert cluster.await_lines(other, low[3], 2) == ["low node1"] * 2


def test_one_large_job_goes_rather_than_several_younger_ones(cluster, sh):
    cluster.apply(SITE.format("", ""))
    large, *small = [start(cluster, sh, options) for options in ("-pe smp 2", "", "")]
    start(cluster, sh, "-l high -pe smp 2")
    assert [cluster.states()[job] for job in (large, *small)] == [{"Rq"}, {"r"}, {"r"}]


def test_none_goes_if_that_would_not_make_room(cluster, sh):
    cluster.apply(SITE.format("", ""))
    start(cluster, sh, "-l high")
    low = start(cluster, sh, "-pe smp 3")
    high = cluster.qsub(sh, f"{HERE} -l high -pe smp 4", "true")
    assert (cluster.stays_waiting(high), cluster.states()[low]) == (True, {"r"})


def test_each_task_of_an_array_gets_its_victim_at_once_and_keeps_the_room(cluster, sh):
    cluster.apply(SITE.format('grace="1:00:00"', ""))
    warned = 'trap "echo warned" TERM; echo started; until [ -e gate$JOB_ID ]; do sleep 0.05; done'
    low = [start(cluster, sh, script=warned) for _ in range(4)]
    high = cluster.qsub(sh, f"{HERE} -l high -pe smp 2 -t 1-2", cluster.gated())
    for job in low:
        sh.until(lambda job=job: "warned" in cluster.lines(sh, job), "the warning")
    assert "being stopped to make room" in sh.out(f"rota why {high}")
    sh.write(f"gate{low[0]}", "")
    sh.until(lambda: cluster.states()[low[0]] == {"Rq"}, "the first to leave")
    for job in low[1:]:
        sh.write(f"gate{job}", "")
    assert cluster.await_lines(sh, high, 2) == ["high node1"] * 2
    assert [cluster.lines(sh, job).count("started") for job in low] == [1] * 4


def test_one_that_ignores_its_warning_is_killed_after_the_grace_across_a_restart(cluster, admin, sh):
    cluster.apply(SITE.format("", 'own-grace="2" when-preempted="cancel"'))
    low = start(cluster, sh, "-pe smp 4", 'trap "echo warned" TERM; echo started; while :; do sleep 0.05; done')
    high = cluster.qsub(sh, f"{HERE} -l high", cluster.gated())
    sh.until(lambda: "warned" in cluster.lines(sh, low), "the warning")
    admin.out("rota daemon stop qmaster; rota daemon start qmaster")
    cluster.await_lines(sh, high)
    assert states(admin, low) == ["PREEMPTED"]


def test_one_that_may_not_run_again_is_cancelled_and_has_not_succeeded(cluster, admin, sh):
    cluster.apply(SITE.format('grace="1:00:00"', ""))
    low = start(cluster, sh, "-r n -pe smp 4", 'trap "exit 0" TERM; echo started; while :; do sleep 0.05; done')
    after = cluster.sbatch(sh, f"-d afterok:{low}", "true")
    start(cluster, sh, "-l high")
    assert states(admin, low) == ["PREEMPTED"]
    assert sh.out(f"squeue -h -j {after} -o %r") == "DependencyNeverSatisfied\n"


def test_a_suspended_job_goes_on_before_a_waiting_one_starts(cluster, admin, sh):
    cluster.apply(SITE.format("", 'when-preempted="suspend"'))
    low = start(cluster, sh, "-pe smp 4")
    high = start(cluster, sh, "-l high", cluster.gated("high"))
    waiting = cluster.qsub(sh, HERE, cluster.gated())
    admin.out("rota daemon stop qmaster; rota daemon start qmaster")
    assert sh.out(f"squeue -h -j {low},{waiting} -S i -o %T").split() == ["SUSPENDED", "PENDING"]
    sh.write("high", "")
    cluster.await_end(high)
    assert sh.out(f"squeue -h -j {low},{waiting} -S i -o %T").split() == ["RUNNING", "PENDING"]


def test_the_limit_of_a_suspended_job_does_not_run(cluster, admin, sh):
    cluster.apply(SITE.format("", 'when-preempted="suspend"'))
    low = start(cluster, sh, "-pe smp 4 -l h_rt=1:00:00")
    start(cluster, sh, "-l high", cluster.gated("high"))
    admin.out(f"scontrol update JobId={low} TimeLimit=0:1")
    cluster.await_end(cluster.qsub(sh, "-q all.q@node2 -l h_rt=2", "sleep 60"))
    assert sh.out(f"squeue -h -j {low} -o %T") == "SUSPENDED\n"


def test_a_job_that_is_to_start_at_once_waits_for_its_victims(cluster, sh):
    cluster.apply(SITE.format("", ""))
    start(cluster, sh, "-pe smp 4")
    assert sh.out(f"qrsh {HERE} -now y -l high echo ran") == "ran\n"


def test_suspension_frees_no_memory(cluster, sh):
    cluster.apply(SITE.format("", 'when-preempted="suspend"'))
    low = start(cluster, sh, "-l h_data=6G")
    high = cluster.qsub(sh, f"{HERE} -l high,h_data=6G", "true")
    assert (cluster.stays_waiting(high), cluster.states()[low]) == (True, {"r"})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<class name="a" preempt="b"/><class name="b" preempt="a"/>', "would then preempt its own"),
        ('<class name="a" preempt="a"/>', "would then preempt its own"),
        ('<class name="a" preempt="nonesuch"/>', 'no class "nonesuch"'),
        ('<class name="a" grace="INFINITY"/>', "at most a year"),
        ('<scheduler billing="arch=1"/>', "only slots, memory and consumables"),
        ('<scheduler billing="slots=-1"/>', "write a weight"),
        ('<quota name="q"><limit queues="all.q" to="slot-minutes-used=1"/></quota>', "by user and project"),
    ],
)
def test_a_policy_that_makes_no_sense_is_refused(admin, body, message):
    admin.write("bad.xml", f"<cluster>{body}</cluster>")
    done = admin.run("rota config check bad.xml")
    assert (done.returncode, done.stderr[:10], message in done.stderr) == (1, "bad.xml:1:", True), done.stderr
