"""Changing, holding and deleting jobs."""

import pytest


def test_qalter_replaces_the_whole_resource_list(grid, sh):
    job = grid.submit("-h -l h_rt=60,hostname=node1")
    answer = sh.out(f"qalter -l h_rt=120 -N renamed {job}")
    assert answer == f"modified hard resource list of job {job}\nmodified job name of job {job}\n"
    detail = grid.detail(job)
    assert (detail["hard resource_list"], detail["job_name"]) == ("h_rt=120", "renamed")


def test_qalter_overrides_only_what_it_names_of_a_slurm_job(grid, sh):
    job = sh.out("sbatch --parsable -H -t 5 --mem=1G --wrap true").strip()
    sh.out(f"qalter -l h_rt=120 {job}")
    assert sh.out(f"squeue -h -j {job} -o '%l %m'").split() == ["2:00", "1G"]


def test_qalter_adds_variables_before_it_releases(grid, sh):
    job = grid.submit("-h -v A=1,B=2", "echo $A $B")
    sh.out(f"qalter -h U -v B=3 {job}")
    assert grid.output(job) == ["1 3"]


def test_a_refused_change_changes_nothing(grid, sh):
    job = grid.submit("-h -N kept")
    done = sh.run(f"qalter -h U -N lost -l nonesuch {job}")
    assert (done.returncode, done.stdout) == (1, 'unknown resource "nonesuch"\n')
    assert (grid.detail(job)["job_name"], grid.states(job)) == ("kept", ["hqw"])


def test_changes_made_at_once_are_all_kept(grid, sh):
    job = grid.submit("-h", "echo $A1$A2$A3$A4$A5$A6")
    sh.out(f"for n in 1 2 3 4 5 6; do qalter -v A$n=$n {job} & done; wait; qrls {job}")
    assert grid.output(job) == ["123456"]


def test_qalter_finds_jobs_by_name(grid, sh):
    first, _, second = (grid.submit(f"-h -N {name}") for name in ("fit1", "other", "fit2"))
    assert sh.out("qalter -A lab 'fit*'") == f"modified account of job {first}\nmodified account of job {second}\n"


def test_some_tasks_can_be_released(grid, sh):
    job = grid.submit("-h -t 1-4", "echo $SGE_TASK_ID")
    assert sh.out(f"qrls {job}.3") == f"modified hold of job-array task {job}.3\n"
    assert [record["taskid"] for record in grid.records(job)] == ["3"]
    assert grid.states(job) == ["hqw"]


def test_a_user_cannot_release_an_operators_hold(grid, sh, admin):
    job = grid.submit("-h")
    assert admin.out(f"qhold -h o {job}") == f"modified hold of job {job}\n"
    assert sh.run(f"qrls -h o {job}").returncode == 10
    sh.out(f"qrls {job}")
    assert grid.states(job) == ["hqw"]


@pytest.mark.parametrize(
    ("target", "status", "answer"),
    [
        ("{0}", 0, "user1 has deleted job {0}"),
        ("'fi*'", 0, "user1 has deleted job {0}"),
        ("-u user1", 0, "user1 has deleted job {0}"),
        ("{0}.5", 0, "user1 has deleted job-array task {0}.5"),
        ("{0} -t 5-9:4", 0, "user1 has deleted job-array tasks 5,9 of job {0}"),
        ("{0}.77", 1, 'job "{0}" task "77" does not exist'),
        ("999999", 1, 'denied: job "999999" does not exist'),
        ("nonesuch", 1, "The job nonesuch of user(s) user1 does not exist"),
        ("-u user2", 1, "There is no job registered for the following users: user2"),
    ],
)
def test_qdel_says_what_it_did(grid, sh, target, status, answer):
    job = grid.submit("-h -N fit -t 1-9")
    done = sh.run(f"qdel {target.format(job)}")
    assert (done.returncode, done.stdout) == (status, answer.format(job) + "\n")


def test_a_running_job_is_registered_for_deletion(grid, sh):
    job = grid.start()
    assert sh.out(f"qdel {job}") == f"user1 has registered the job {job} for deletion\n"


@pytest.mark.parametrize("words", ["", "''", "-u ''", "-u '' all", "all"])
def test_a_manager_deletes_no_one_elses_jobs_unasked(grid, admin, words):
    job = grid.submit("-h")
    assert admin.run(f"qdel {words}").returncode == 1
    assert grid.states(job) == ["hqw"]


@pytest.mark.parametrize("command", ["qdel", "qrls", "qalter -N theirs"])
def test_only_the_owner_may_change_a_job(grid, login, command):
    job = grid.submit("-h -N mine")
    assert login("user2").run(f"{command} {job}").returncode != 0
    assert (grid.detail(job)["job_name"], grid.states(job)) == ("mine", ["hqw"])
