"""scontrol changes arrays, the order of jobs, the states of nodes and partitions, and reservations."""

import pytest


def test_a_raised_throttle_starts_more_tasks(slurm, sh):
    job = slurm.submit("-a 1-3%1", slurm.gated)
    slurm.await_field(job, "%t", "R", "PD")
    sh.out(f"scontrol update JobId={job} ArrayTaskThrottle=2")
    slurm.await_field(job, "%t", "R", "R", "PD")


def test_one_running_task_gets_a_time_limit_of_its_own(slurm, sh):
    job = slurm.submit("-t 60 -a 1-3%2", slurm.gated)
    slurm.await_field(job, "%t", "R", "R", "PD")
    sh.out(f"scontrol update JobId={job}_2 TimeLimit=30")
    assert sorted(slurm.field(job, "%t %l")) == ["PD 1:00:00", "R 1:00:00", "R 30:00"]


def test_the_waiting_tasks_change_without_the_running_ones(slurm, sh):
    job = slurm.submit("-t 60 -a 1-3%1", slurm.gated)
    slurm.await_field(job, "%t", "R", "PD")
    sh.out(f"scontrol update 'JobId={job}_[2-3]' TimeLimit=30")
    assert set(slurm.field(job, "%t %l")) == {"PD 30:00", "R 1:00:00"}


@pytest.mark.parametrize(("words", "spec", "value"), [
    ("JobId={} NumCPUs=3", "%C", "3"),
    ("job {} TimeLimit=5", "%l", "5:00"),
    ("JobId={} Comment=mine", "%k", "mine"),
    ("JobId={} Nice=7", "%y", "7"),
    ("JobId={} QOS=normal", "%q", "normal"),
    ("JobId={} ExcNodeList=node1", "%x", "node1"),
])
def test_a_key_changes_a_waiting_job(slurm, sh, words, spec, value):
    job = slurm.submit("-H")
    sh.out(f"scontrol update {words.format(job)}")
    assert slurm.field(job, spec) == [value]


@pytest.mark.parametrize(("assignment", "message"), [
    ("Partition=nonesuch", "Invalid partition name specified"),
    ("QOS=nonesuch", "Invalid qos specification"),
    ("Reservation=nonesuch", "Requested reservation is invalid"),
    ("Nice=-4", "Access/permission denied"),
])
def test_a_wrong_change_is_refused_in_slurms_words(slurm, sh, assignment, message):
    job = slurm.submit("-H")
    done = sh.run(f"scontrol update JobId={job} {assignment}")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, f"{message} for job {job}")


def test_a_running_job_cannot_be_moved(slurm, sh):
    job = slurm.start()
    assert "no longer pending execution" in sh.run(f"scontrol update JobId={job} ExcNodeList=node1").stderr


def test_top_lets_a_later_job_start_first(slurm, sh, admin):
    blocker = slurm.start("-w node1 -c 4")
    first, second = (slurm.submit("-w node1 -c 4", slurm.gated) for _ in range(2))
    admin.out(f"scontrol top {second}")
    sh.out(f"scancel {blocker}")
    slurm.await_field(second, "%t", "R")
    assert slurm.field(first, "%t") == ["PD"]


@pytest.mark.differs("A user may suspend, resume and top their own jobs, which in Slurm takes an operator.")
def test_a_user_may_suspend_their_own_job(slurm, sh):
    job = slurm.start()
    sh.out(f"scontrol suspend {job}")
    slurm.await_field(job, "%t", "S")


@pytest.mark.differs("A job that has ended can't be requeued; submit it again.")
def test_an_ended_job_is_not_requeued(slurm, sh):
    job = slurm.submit()
    slurm.await_end(job)
    assert sh.run(f"scontrol requeue {job}").stderr == f"Job has already finished for job {job}\n"


def test_a_node_that_is_set_down_loses_its_job(slurm, admin):
    job = slurm.start("-w node3 --no-requeue")
    update = "scontrol update NodeName=node3"
    # Drained first, as Slurm may bring a node that is only down back by itself.
    slurm.change(f"{update} State=DRAIN Reason=broken", f"{update} State=RESUME")
    admin.out(f"{update} State=DOWN Reason=broken")
    assert slurm.history(job, "State") == [["NODE_FAIL"]]


@pytest.fixture
def partition(slurm, admin):
    """Changes the partition `extra`, which has node1."""
    slurm.change("scontrol create PartitionName=extra Nodes=node1", "scontrol delete PartitionName=extra")
    return lambda words: admin.out(f"scontrol update PartitionName=extra {words}")


def test_a_partition_that_is_down_keeps_its_jobs_until_it_is_up(slurm, partition):
    partition("State=DOWN")
    job = slurm.submit("-p extra", "echo ran")
    slurm.await_reason(job, "PartitionDown")
    partition("State=UP")
    assert slurm.output(job) == ["ran"]


@pytest.mark.parametrize(("words", "message"), [
    ("State=DRAIN", "Required partition not available (inactive or drain)"),
    ("State=INACTIVE", "Required partition not available (inactive or drain)"),
    ("AllowGroups=root", "User's group not permitted to use this partition"),
])
def test_a_partition_can_be_closed_to_a_user(sh, partition, words, message):
    partition(words)
    assert sh.run("sbatch -p extra --wrap true").stderr.endswith(f"submission failed: {message}\n")
    partition("State=UP AllowGroups=ALL")
    sh.out("sbatch -H -p extra --wrap true")


def test_a_draining_partition_still_starts_what_it_has(slurm, sh, partition):
    job = slurm.submit("-H -p extra", "echo ran")
    partition("State=DRAIN")
    assert sh.out("sinfo -h -p extra -o %a") == "drain\n"
    sh.out(f"scontrol release {job}")
    assert slurm.output(job) == ["ran"]


def test_one_partition_is_the_default(slurm, sh, partition):
    slurm.undo.append("scontrol update PartitionName=all.q Default=YES")
    partition("Default=YES")
    assert sorted(sh.out("sinfo -h -o %P").split()) == ["all.q", "extra*"]


CREATE = "scontrol create reservation"


@pytest.fixture
def course(slurm):
    words = "ReservationName=course StartTime=now Duration=60 Users=user1 Nodes=node2"
    slurm.change(f"{CREATE} {words}", "scontrol delete ReservationName=course")


def test_a_job_in_a_reservation_runs_on_its_nodes(slurm, course):
    assert slurm.run("--reservation=course -t 5", "hostname") == ["node2"]


def test_a_waiting_job_can_be_moved_into_a_reservation(slurm, sh, course):
    job = slurm.submit("-H -t 5", "hostname")
    sh.out(f"scontrol update JobId={job} Reservation=course; scontrol release {job}")
    assert slurm.output(job) == ["node2"]


def test_a_user_can_be_added_to_a_reservation(admin, login, course):
    line = "sbatch -H --reservation=course --wrap true"
    assert "Access denied to requested reservation" in login("user2").run(line).stderr
    assert admin.out("scontrol update ReservationName=course Users+=user2") == "Reservation updated.\n"
    login("user2").out(line)


def test_a_reservation_can_be_lengthened(slurm, admin, course):
    admin.out("scontrol update Reservation=course Duration=120")
    shown = slurm.show("reservation course")
    assert [shown[key] for key in ("Duration", "Nodes", "Users")] == ["02:00:00", "node2", "user1"]


def test_a_reservation_in_use_is_not_deleted_and_scancel_finds_its_jobs(slurm, sh, admin, course):
    inside, outside = slurm.submit("-H --reservation=course"), slurm.submit("-H")
    assert "Requested reservation is in use" in admin.run("scontrol delete Reservation=course").stderr
    sh.out("scancel -R course")
    assert (slurm.field(inside, "%t"), slurm.field(outside, "%t")) == ([], ["PD"])


def test_a_reservation_may_be_for_all_but_some_users(slurm, sh, login):
    words = "Reservation=most StartTime=now Duration=60 Users=-user2 NodeCnt=1"
    slurm.change(f"{CREATE} {words}", "scontrol delete Reservation=most")
    line = "sbatch -H --reservation=most --wrap true"
    assert (sh.run(line).returncode, login("user2").run(line).returncode) == (0, 1)


def test_only_ignore_jobs_reserves_a_busy_node(slurm, admin):
    slurm.start("-w node1 -t 60")
    line = f"{CREATE} Reservation=work StartTime=now Duration=10 Users=root Nodes=ALL"
    assert "Requested nodes are busy" in admin.run(line).stderr
    slurm.change(f"{line} Flags=maint,ignore_jobs", "scontrol delete Reservation=work")
    assert slurm.show("reservation work")["Flags"] == "MAINT,IGNORE_JOBS,SPEC_NODES,ALL_NODES"


@pytest.mark.parametrize(("words", "message"), [
    ("Reservation=course StartTime=now Duration=5 Users=user1 Nodes=node3", "Duplicate reservation name"),
    ("StartTime=now Duration=5 Nodes=node3", "Either Users/Groups and/or Accounts must be specified"),
    ("StartTime=now Users=user1 Nodes=node3", "An end time or duration must be given"),
    ("Duration=5 Users=user1 Nodes=node3", "A start time must be given"),
    ("StartTime=now Duration=5 Users=user1 Nodes=node9", "Invalid node name specified"),
    ("StartTime=now Duration=5 Users=nonesuch Nodes=node3", "Invalid user id"),
    ("StartTime=now Duration=5 Accounts=nonesuch Nodes=node3", "Invalid account"),
    ("StartTime=now Duration=5 Users=user1 Nodes=node3 Flags=odd", "Error parsing flags odd"),
])
def test_a_wrong_reservation_is_refused(admin, course, words, message):
    done = admin.run(f"{CREATE} {words}")
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.differs("A reservation does not repeat or float, and names users and accounts but no groups.")
def test_a_daily_reservation_is_refused(admin):
    done = admin.run(f"{CREATE} StartTime=now Duration=5 Users=user1 Nodes=node3 Flags=daily")
    assert done.returncode == 1 and "Rota has MAINT" in done.stderr


@pytest.mark.differs("scontrol reconfigure has nothing to do, as every change takes effect at once and lasts.")
def test_reconfigure_keeps_what_scontrol_changed(sh, admin, partition):
    admin.out("scontrol reconfigure")
    assert sh.out("sinfo -h -p extra -o %N") == "node1\n"
