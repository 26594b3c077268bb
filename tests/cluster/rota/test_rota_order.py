"""Fair share, the order of waiting jobs, and backfilling, on the real daemons."""

from datetime import datetime

import pytest

ALL = "-pe mpi 12"
NOTE = "echo $JOB_NAME >>{}/order"


@pytest.fixture
def order(cluster, admin):
    """order(...) submits jobs behind one that fills the cluster, and gives the order of their starts."""
    admin.out("qconf -clearusage")
    log = admin.write("order", "", 0o666)

    def run(*jobs):
        cluster.await_lines(admin, cluster.qsub(admin, ALL, cluster.gated()))
        ids = [cluster.qsub(shell, f"{ALL} {options}", NOTE.format(admin.cwd)) for shell, options in jobs]
        admin.write("gate", "")
        cluster.await_end(*ids)
        return log.read_text().split()

    return run


def usage(admin, user):
    rows = [row.split("|") for row in admin.out("sshare -anP -o User,RawUsage").splitlines()]
    return sum(int(raw) for name, raw in rows if name == user)


def test_an_array_does_not_shut_out_the_next_user(order, sh, login):
    assert order((sh, "-N flood -t 1-6"), (login("user2"), "-N next")).index("next") <= 1


def test_short_requests_come_first_and_equal_ones_in_turn(order, sh):
    jobs = [(sh, f"-N {name} -l h_rt={hours}:0:0") for name, hours in (("long", 9), ("first", 1), ("second", 1))]
    assert order(*jobs) == ["first", "second", "long"]


def test_a_job_s_own_priority_outweighs_its_length(order, sh):
    assert order((sh, "-N nice -p -500 -l h_rt=60"), (sh, "-N long")) == ["long", "nice"]


def test_a_queue_s_priority_counts(cluster, order, sh):
    cluster.apply('<queue name="fast.q" hosts="@allhosts" pes="mpi" priority="5"/>')
    assert order((sh, "-N slow -q all.q"), (sh, "-N fast -q fast.q")) == ["fast", "slow"]


def test_the_job_share_orders_a_user_s_like_jobs(order, sh):
    assert order((sh, "-N small"), (sh, "-N large -js 5")) == ["large", "small"]


def test_usage_is_billed_by_weights_and_outlasts_a_crash(cluster, admin, sh):
    cluster.apply('<scheduler billing="slots=0 h_data=1000" half-life="INFINITY"/>')
    admin.out("qconf -clearusage")
    cluster.await_end(cluster.qsub(sh, "", "true"))
    assert usage(admin, "user1") == 0
    job = cluster.qsub(sh, "-l h_data=2G", cluster.gated())
    sh.until(lambda: usage(admin, "user1") > 0, "the running job to count")
    sh.write("gate", "")
    cluster.await_end(job)
    before = usage(admin, "user1")
    admin.out("kill -9 $(rota daemon pid qmaster)")
    admin.until(lambda: admin.run("rota daemon pid qmaster").returncode != 0, "the end of the qmaster")
    admin.out("rota daemon start qmaster")
    assert usage(admin, "user1") == before


def test_usage_decays(cluster, admin, sh):
    cluster.apply('<scheduler billing="slots=1000000" half-life="1"/>')
    cluster.await_end(cluster.qsub(sh, "", "true"))
    before = usage(admin, "user1")
    sh.until(lambda: 0 < usage(admin, "user1") < before * 0.9, "the usage to shrink")


def test_only_what_ends_in_time_passes_a_wide_job(cluster, sh):
    cluster.await_lines(sh, cluster.qsub(sh, "-pe mpi 10 -l h_rt=1:00:00", cluster.gated()))
    wide = cluster.qsub(sh, f"{ALL} -l h_rt=1:00:00", "true")
    long = cluster.qsub(sh, "-l h_rt=2:00:00", "true")
    cluster.await_end(cluster.qsub(sh, "-l h_rt=0:30:00", "true"))
    assert cluster.stays_waiting(wide) and cluster.stays_waiting(long)
    assert sh.out(f"squeue -h -j {long} -o %r") == "Priority\n"


def test_expected_starts_count_the_jobs_ahead(cluster, sh):
    running = cluster.qsub(sh, f"{ALL} -l h_rt=1:00:00", cluster.gated())
    cluster.await_lines(sh, running)
    waiting = [cluster.qsub(sh, f"{ALL} -l h_rt=2:00:00", "true") for _ in range(3)]
    starts = sh.out(f"squeue -h -j {','.join([running, *waiting])} -S i -o %S").split()
    hours = [(datetime.fromisoformat(start) - datetime.fromisoformat(starts[0])).seconds / 3600 for start in starts]
    assert hours == [0, 1, 3, 5]
