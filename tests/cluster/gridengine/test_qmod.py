"""qmod, on jobs and on queues."""

import re

import pytest


def change(grid, flag, undo, queue):
    """Returns qmod's answer without its USER@HOST."""
    grid.undo.append(f"qmod {undo} {queue}")
    return re.sub(r"(?m)^root@\S+ ", "", grid.admin.out(f"qmod {flag} {queue}"))


@pytest.mark.parametrize(("flag", "target"), [("-sj", "{0}"), ("-s", "{0}"), ("-sj", "'fi*'")])
def test_a_job_is_suspended_and_resumed(grid, sh, flag, target):
    job = grid.start("-N fit")
    assert sh.out(f"qmod {flag} {target.format(job)}") == f"user1 - suspended job {job}\n"
    grid.await_state(job, "s")
    assert sh.out(f"qmod -u{flag[1:]} {target.format(job)}") == f"user1 - unsuspended job {job}\n"
    grid.await_state(job, "r")


def test_a_second_suspension_is_no_error(grid, sh):
    job = grid.start()
    sh.out(f"qmod -sj {job}")
    assert sh.out(f"qmod -sj {job}") == f"user1 - job {job} is already suspended\n"


def test_one_task_can_be_suspended(grid, sh):
    job = grid.submit("-t 1-2", grid.gated)
    grid.await_state(job, "r", "r")
    assert sh.out(f"qmod -sj {job}.2") == f"user1 - suspended job-array task {job}.2\n"
    grid.await_state(job, "r", "s")


@pytest.mark.differs("`qmod` takes `-u USER`, as in `qmod -u ann -sj '*'`.")
def test_the_jobs_of_one_user_are_suspended(grid, admin, login):
    _, theirs = grid.start(), grid.start(shell=login("user2"))
    assert admin.out("qmod -u user2 -sj '*'") == f"root - suspended job {theirs}\n"


def test_a_waiting_job_is_not_suspended(grid, sh):
    job = grid.submit("-h")
    assert sh.out(f"qmod -sj {job}") == (
        f"Modify operation can not be applied on job-array task {job}.1 in pending/hold state\n"
    )


def test_only_the_owner_may_suspend_a_job(grid, login):
    job = grid.start()
    done = login("user2").run(f"qmod -sj {job}")
    assert (done.returncode, done.stdout) == (1, f'user2 - you have no permission to modify job "{job}"\n')


def test_a_job_is_tried_again_once_its_error_is_cleared(grid, sh):
    job = grid.submit("-i input", "cat")
    grid.await_state(job, "Eqw")
    sh.write("input", "cured\n")
    assert sh.run(f"qmod -cj {job}").stdout.endswith(f" cleared error state of job {job}\n")
    assert grid.output(job)[-1] == "cured"


@pytest.mark.differs("`qmod -cj` exits with 0 when it has cleared an error.")
def test_clearing_an_error_is_a_success(grid, sh):
    job = grid.submit("-i missing")
    grid.await_state(job, "Eqw")
    assert sh.run(f"qmod -cj {job}").returncode == 0


TWICE = "echo $RESTARTED; touch started.$JOB_ID; [ $RESTARTED = 1 ] || sleep 100"


def test_a_rerunnable_job_is_rescheduled(grid, admin):
    job = grid.start("-r y -l h=node2", TWICE)
    assert admin.out(f"qmod -rj {job}") == f"Pushed rescheduling of job {job} on host node2\n"
    assert grid.output(job) == ["0", "1"]


@pytest.mark.parametrize(
    ("option", "cause"), [("", "running in queue none where jobs are not rerunable."), ("-r n", "not restartable")]
)
def test_other_jobs_are_rescheduled_only_by_force(grid, admin, option, cause):
    job = grid.start(f"-l h=node2 {option}", TWICE)
    assert admin.out(f"qmod -rj {job}") == f"The job {job} is {cause}\n"
    assert admin.out(f"qmod -f -rj {job}") == f"Forced rescheduling of job {job} on host node2\n"
    assert grid.output(job) == ["0", "1"]


def test_the_jobs_of_a_queue_are_rescheduled(grid, admin):
    job, _ = (grid.start(f"-r y -l h={host}", TWICE) for host in ("node2", "node3"))
    assert admin.out("qmod -rq all.q@node2") == f"Pushed rescheduling of job {job} on host node2\n"


def test_a_disabled_queue_starts_no_job(grid, admin):
    assert change(grid, "-d", "-e", "all.q@node2") == 'changed state of "all.q@node2" (disabled)\n'
    job = grid.submit("-l h=node2", "hostname")
    assert grid.waits(job)
    assert admin.out("qmod -e all.q@node2").endswith(' changed state of "all.q@node2" (enabled)\n')
    assert grid.output(job) == ["node2"]


@pytest.mark.parametrize("queue", ["all.q", "'*'", "'all.q@node*'", "all.q@@allhosts"])
def test_a_pattern_reaches_every_instance(grid, queue):
    answer = change(grid, "-d", "-e", queue)
    assert sorted(answer.splitlines()) == [f'changed state of "all.q@node{n}" (disabled)' for n in (1, 2, 3)]


def test_a_queue_that_is_so_already_is_no_error(grid, admin):
    assert admin.out("qmod -e all.q@node1") == (
        'Queue instance "all.q@node1" is already in the specified state: enabled\n'
    )


def test_suspending_a_queue_suspends_its_jobs(grid, admin):
    job = grid.start("-l h=node1")
    assert change(grid, "-sq", "-usq", "all.q@node1") == 'changed state of "all.q@node1" (suspended)\n'
    grid.await_state(job, "S")
    admin.out("qmod -usq all.q@node1")
    grid.await_state(job, "r")


def test_a_user_cannot_disable_a_queue(grid, sh):
    done = sh.run("qmod -d all.q@node1")
    assert (done.returncode, done.stdout) == (1, 'user1 - you have no permission to modify queue "all.q@node1"\n')


@pytest.mark.parametrize(
    ("words", "answer"),
    [("-d nonesuch.q", 'invalid queue "nonesuch.q"'), ("-sj 999999", 'invalid queue or job "999999"')],
)
def test_what_is_missing_is_named(admin, words, answer):
    done = admin.run(f"qmod {words}")
    assert (done.returncode, done.stdout) == (1, answer + "\n")
