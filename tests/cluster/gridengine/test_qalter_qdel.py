"""Changing, holding and deleting jobs."""

import pytest


def test_qalter_replaces_the_whole_resource_list(grid, sh):
    job = grid.submit("-h -l h_rt=60,hostname=node1")
    answer = sh.out(f"qalter -l h_rt=120 -N renamed {job}")
    assert answer == f"modified hard resource list of job {job}\nmodified job name of job {job}\n"
    detail = grid.detail(job)
    assert (detail["hard resource_list"], detail["job_name"]) == ("h_rt=120", "renamed")


@pytest.mark.differs("`qalter -l` keeps what a job got from `sbatch` unless it names that resource.")
def test_qalter_overrides_only_what_it_names_of_a_slurm_job(grid, sh):
    job = sh.out("sbatch --parsable -H -t 5 --mem=1G --wrap true").strip()
    sh.out(f"qalter -l h_rt=120 {job}")
    assert sh.out(f"squeue -h -j {job} -o '%l %m'").split() == ["2:00", "1G"]


@pytest.mark.differs("`qalter -v` adds to a job's variables and does not replace them all.")
def test_qalter_adds_variables_before_it_releases(grid, sh):
    job = grid.submit("-h -v A=1,B=2", "echo $A $B")
    sh.out(f"qalter -h U -v B=3 {job}")
    assert grid.output(job) == ["1 3"]


@pytest.mark.differs("`qalter -h U` releases a job only if the other changes on its command line succeed.")
def test_a_refused_change_changes_nothing(grid, sh):
    job = grid.submit("-h -N kept")
    done = sh.run(f"qalter -h U -N lost -l nonesuch {job}")
    assert (done.returncode, done.stdout) == (1, 'unknown resource "nonesuch"\n')
    assert (grid.detail(job)["job_name"], grid.states(job)) == ("kept", ["hqw"])


@pytest.mark.differs("`qalter -v` adds to a job's variables and does not replace them all.")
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


def test_only_the_holds_that_change_are_reported(grid, sh):
    job = grid.submit("-h -t 1-2 -a 203001010000")
    assert sh.out(f"qhold {job}") == ""
    sh.out(f"qrls {job}.1")
    assert sh.out(f"qrls {job}") == f"modified hold of job-array task {job}.2\n"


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


@pytest.mark.parametrize(
    ("option", "subject", "key", "value"),
    [
        ("-A lab", "account", "account", "lab"),
        ("-wd /usr", "working directory", "cwd", "/usr"),
        ("-o out", "stdout path list", "stdout_path_list", "NONE:NONE:out"),
        ("-e err", "stderr path list", "stderr_path_list", "NONE:NONE:err"),
        ("-M a@b.example", "mail list", "mail_list", "a@b.example"),
        ("-m be", "mail options", "mail_options", "be"),
        ("-notify", "notify behaviour", "notify", "TRUE"),
        ("-R y", "reservation behaviour", "reserve", "y"),
        ("-r y", "restart behaviour", "restart", "y"),
        ("-q all.q@node2", "hard queue list", "hard_queue_list", "all.q@node2"),
        ("-soft -l h=node2", "soft resource list", "soft resource_list", "hostname=node2"),
        ("-S /bin/sh", "shell list", "shell_list", "NONE:/bin/sh"),
        ("-ac a=1", "context", "context", "a=1"),
        ("-tc 2", "task concurrency", "maximum concurrency", "2"),
    ],
)
def test_qalter_says_what_it_changed(grid, sh, option, subject, key, value):
    job = grid.submit("-h -t 1-3")
    assert sh.out(f"qalter {option} {job}") == f"modified {subject} of job {job}\n"
    assert grid.detail(job)[key] == value


@pytest.mark.parametrize(("option", "subject"), [("-p -5", "scheduling priority"), ("-js 7", "job share")])
def test_qalter_repeats_a_new_number(grid, sh, option, subject):
    job = grid.submit("-h")
    assert sh.out(f"qalter {option} {job}").endswith(f" sets {subject} of job {job} to {option.split()[1]}\n")


def test_qalter_replaces_the_arguments(grid, sh):
    job = grid.submit("-h -- old words", 'echo "$@"')
    sh.out(f"qalter {job} -- new && qrls {job}")
    assert grid.output(job) == ["new"]


def test_qalter_lets_a_job_that_could_not_run_start(grid, sh):
    job = grid.submit("-pe smp 5", "echo $NSLOTS")
    sh.out(f"qalter -pe smp 2 {job}")
    assert grid.output(job) == ["2"]


def test_qalter_can_end_a_dependency(grid, sh):
    job = grid.submit(f"-hold_jid {grid.submit('-h')}", "echo free")
    sh.out(f"qalter -hold_jid 0 {job}")
    assert grid.output(job) == ["free"]


def test_qalter_tells_whether_a_job_could_run(grid, sh):
    job = grid.submit("-pe smp 5")
    done = sh.run(f"qalter -w v {job}")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "verification: no suitable queues")


def test_qalter_verify_changes_nothing(grid, sh):
    job = grid.submit("-h -N kept")
    assert "tried" in sh.out(f"qalter -verify -N tried {job}")
    assert grid.detail(job)["job_name"] == "kept"


def test_qalter_holds_single_tasks(grid, sh):
    job = grid.submit("-t 1-3 -a 203001010000")
    assert sh.out(f"qalter -h u {job}.2") == f"modified hold of job-array task {job}.2\n"
    assert sorted(grid.states(job)) == ["hqw", "qw"]


def test_qalter_changes_nothing_else_of_single_tasks(grid, sh):
    job = grid.submit("-h -t 1-3 -N kept")
    assert sh.run(f"qalter -N lost {job}.2").returncode != 0
    assert grid.detail(job)["job_name"] == "kept"


@pytest.mark.parametrize("target", ["{0}", "fit", "'f?t'", "-u user1"])
def test_qhold_finds_a_job(grid, sh, target):
    job = grid.submit("-N fit -a 203001010000")
    assert sh.out(f"qhold {target.format(job)}") == f"modified hold of job {job}\n"
    assert grid.states(job) == ["hqw"]


@pytest.mark.parametrize("command", ["qhold", "qrls", "qalter -N x"])
def test_a_missing_job_is_named(grid, sh, command):
    done = sh.run(f"{command} 999999")
    assert done.returncode != 0 and done.stdout == 'denied: job "999999" does not exist\n'


def test_qdel_goes_on_after_a_missing_job(grid, sh):
    first, second = grid.submit("-h"), grid.submit("-h")
    assert sh.run(f"qdel {first},999999 {second}").returncode == 1
    assert not grid.rows()


def test_a_pattern_means_only_ones_own_jobs(grid, sh, login):
    theirs = grid.submit("-h -N fit", shell=login("user2"))
    grid.submit("-h -N fit")
    sh.out("qdel 'f*'")
    assert [row[0] for row in grid.rows()] == [theirs]


def test_a_manager_can_force_a_deletion(grid, admin):
    job = grid.start()
    assert admin.out(f"qdel -f {job}") == f"root forced the deletion of job {job}\n"


def test_qresub_runs_a_copy_without_the_hold(grid, sh):
    job = grid.submit("-h -N twin -v A=1 -- word", "echo $JOB_NAME $A $1")
    copy = int(job) + 1
    assert sh.out(f"qresub {job}") == f'Your job {copy} ("twin") has been submitted\n'
    assert (grid.output(str(copy)), grid.states(job)) == (["twin 1 word"], ["hqw"])


def test_qresub_can_hold_the_copy(grid, sh):
    job = grid.submit("-h")
    copy = str(int(job) + 1)
    assert sh.out(f"qresub -h u {job}") == f'modified hold of job {job}\nYour job {copy} ("STDIN") has been submitted\n'
    assert grid.states(copy) == ["hqw"]


def test_qresub_copies_no_one_elses_job(grid, login):
    job = grid.submit("-h")
    done = login("user2").run(f"qresub {job}")
    assert done.returncode != 0 and "is not allowed to resubmit jobs of user user1" in done.stdout
    assert len(grid.rows()) == 1
