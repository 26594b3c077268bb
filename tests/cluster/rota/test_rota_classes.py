"""highp, shared and campus. lab1 owns node1, lab2 owns node2, and node3 belongs to the campus."""

import pytest

SITE = """
<userset name="lab1" members="@lab1"/>
<userset name="lab2" members="@lab2"/>
<hostgroup name="lab1-nodes" hosts="node1" owner="lab1"/>
<hostgroup name="lab2-nodes" hosts="node2" owner="lab2"/>
<class name="highp" users="owners" hosts="own" max-runtime="336:00:00" priority="100"/>
<class name="shared" users="owners" hosts="contributed" max-runtime="24:00:00" default="true"/>
<class name="campus" users="non-owners" hosts="campus" max-runtime="24:00:00" default="true"/>
"""


@pytest.fixture(autouse=True)
def site(cluster):
    cluster.apply(SITE)


@pytest.mark.parametrize(
    ("user", "options", "places"),
    [
        ("user4", "", ["campus node3"] * 4),
        ("user1", "-l highp", ["highp node1"] * 4),
        ("user3", "-l highp", ["highp node2"] * 4),
        ("user1", "", ["shared node1"] * 4 + ["shared node2"] * 4),
    ],
)
def test_a_class_fills_its_hosts_and_no_others(cluster, login, user, options, places):
    shell = login(user)
    job = cluster.qsub(shell, f"-t 1-12 -l h_rt=1:00:00 {options}", cluster.gated())
    cluster.await_lines(shell, job, len(places))
    shell.out("sleep 0.5")
    assert sorted(cluster.lines(shell, job)) == places


@pytest.mark.parametrize(
    ("user", "options", "place"),
    [("user4", "-t 60", "campus node3"), ("user3", "--qos=highp -t 14-0", "highp node2")],
)
def test_sbatch_jobs_have_classes_too(cluster, login, user, options, place):
    shell = login(user)
    assert cluster.await_lines(shell, cluster.sbatch(shell, options, cluster.gated())) == [place]


@pytest.mark.parametrize(
    ("user", "request_", "named"),
    [
        ("user4", "h_rt=24:00:01", "24:00:00"),
        ("user4", "highp,h_rt=1:00:00", "(without -l highp it would be admitted)"),
        ("user4", "highp,h_rt=24:00:01", "a group that owns hosts\n"),
        ("user1", "h_rt=24:00:01", "with -l highp"),
        ("user1", "highp,h_rt=336:00:01", "336:00:00"),
    ],
)
def test_a_job_that_no_class_admits_is_refused_with_the_cause(cluster, login, user, request_, named):
    done = login(user).run(f"qsub -b y -l {request_} true")
    assert done.returncode != 0
    assert named in done.stderr
    assert not cluster.states()


def test_qalter_cannot_lift_a_job_over_its_class_limit(cluster, login):
    guest = login("user4")
    job = cluster.qsub(guest, "-h -l h_rt=1:00:00", "true")
    assert guest.run(f"qalter -l h_rt=48:00:00 {job}").returncode != 0
    assert guest.run(f"scontrol update JobId={job} QOS=highp").returncode != 0


def test_a_job_without_a_run_time_gets_its_class_limit(cluster, login):
    guest = login("user4")
    job = cluster.qsub(guest, "-h", "true")
    assert guest.out(f"squeue -h -j {job} -o '%q %l'").split() == ["campus", "1-00:00:00"]


def test_a_waiting_owner_gets_its_host_before_earlier_borrowers(cluster, sh, login):
    borrower = login("user3")
    options = "-t 1-8 -l h_rt=24:00:00,hostname=node1"
    borrowed = cluster.qsub(borrower, options, cluster.gated("gate$SGE_TASK_ID"))
    cluster.await_lines(borrower, borrowed, 4)
    owned = cluster.qsub(sh, "-pe smp 4 -l highp,h_rt=100:00:00", cluster.gated())
    for task in (1, 2, 3):
        borrower.write(f"gate{task}", "")
    assert cluster.stays_waiting(owned)
    borrower.write("gate4", "")
    assert cluster.await_lines(sh, owned) == ["highp node1"]
    assert len(cluster.lines(borrower, borrowed)) == 4


def test_a_short_borrower_fills_the_gap_before_a_waiting_owner(cluster, sh, login):
    borrower = login("user3")
    long = cluster.qsub(borrower, "-l h_rt=10:00:00,hostname=node1", cluster.gated())
    cluster.await_lines(borrower, long)
    owned = cluster.qsub(sh, "-pe smp 4 -l highp,h_rt=100:00:00", cluster.gated())
    too_long = cluster.qsub(borrower, "-l h_rt=20:00:00,hostname=node1", cluster.gated())
    short = cluster.qsub(borrower, "-l h_rt=0:10:00,hostname=node1", cluster.gated())
    assert cluster.await_lines(borrower, short) == ["shared node1"]
    assert cluster.stays_waiting(too_long)
    assert cluster.stays_waiting(owned)
