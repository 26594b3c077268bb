"""The site's programs around a job: prolog, epilog, the PE's procedures, the queue's methods and load sensors."""

import re

import pytest

# Notes its name, and exits with its second word the first time only.
HOOK = '#!/bin/sh\necho $1 >>{0}/notes\nmkdir {0}/once.$1 2>/dev/null && exit $2\nexit 0\n'
JOB = "echo job >>notes"
TRAPPING = "for name in TERM HUP USR2; do trap \"echo $name >>notes\" $name; done; exec 2>&-; "
SENSOR = '#!/bin/sh\nwhile read line && [ "$line" != quit ]; do echo begin; {}; echo end; done\n'


class Hooks:
    def __init__(self, grid):
        self.grid, self.sh = grid, grid.sh
        self.sh.write("notes", "", 0o666)

    def program(self, name, body):
        return self.sh.write(name, f"#!/bin/sh\n{body}\n")

    def surround(self, **statuses):
        """Sets all four hooks, and returns the options of a job that has them."""
        hook = self.sh.write("hook", HOOK.format(self.sh.cwd))
        line = {name: f"{hook} {name} {statuses.get(name, 0)}" for name in ("prolog", "start", "stop", "epilog")}
        self.grid.set_queue("prolog", line["prolog"])
        self.grid.set_queue("epilog", line["epilog"])
        self.grid.add_pe("hooked", "$pe_slots", start_proc_args=line["start"], stop_proc_args=line["stop"])
        return "-pe hooked 1 -q all.q@node1"

    def notes(self):
        return self.sh.read("notes").split()

    def await_notes(self, *notes):
        self.sh.until(lambda: self.notes() == list(notes), f"the notes {notes}")


@pytest.fixture
def hooks(grid, admin):
    yield Hooks(grid)
    admin.run("qdel -u '*'; qmod -cq all.q")


# ---- Before and after the job ----


def test_the_four_hooks_surround_the_job(grid, hooks):
    grid.run(hooks.surround(), JOB)
    assert hooks.notes() == ["prolog", "start", "job", "stop", "epilog"]


def test_prolog_and_epilog_write_to_the_jobs_output(grid):
    grid.set_queue("prolog", "/bin/echo before")
    grid.set_queue("epilog", "/bin/echo after")
    assert grid.run("", "echo job") == ["before", "job", "after"]


def test_a_pes_hooks_have_output_files_of_their_own(grid, sh):
    grid.add_pe("hooked", "$pe_slots", start_proc_args="/bin/echo start", stop_proc_args="/bin/echo stop")
    job = sh.out("qsub -terse -cwd -N name -pe hooked 1 -b y echo job").strip()
    grid.await_end(job)
    assert [sh.read(f"name.{kind}{job}") for kind in ("o", "po", "pe")] == ["job\n", "start\nstop\n", ""]


def test_a_hook_has_the_jobs_user_folder_and_variables(grid, hooks, sh):
    grid.set_queue("prolog", hooks.program("prolog", "echo $(id -un) $(pwd) $JOB_NAME $MINE"))
    assert grid.run("-N name -v MINE=mine", "true") == [f"user1 {sh.cwd} name mine"]


def test_a_prologs_blanks_are_filled(grid):
    grid.set_queue("prolog", "/bin/echo $host $job_owner $job_id $job_name $queue $ja_task_id $merge_stderr")
    job = grid.submit("-N name -q all.q@node2 -t 5")
    assert grid.output(job) == [f"node2 user1 {job} name all.q 5 1"]


def test_a_pes_blanks_are_filled(grid):
    procedures = dict(start_proc_args="/bin/echo $pe $pe_slots", stop_proc_args="/bin/cat $pe_hostfile")
    grid.add_pe("hooked", "$pe_slots", **procedures)
    assert grid.run("-pe hooked 3 -q all.q@node2", "true") == ["hooked 3", "node2 3 all.q@node2 UNDEFINED"]


def test_a_pes_start_may_leave_the_job_a_command(grid, hooks):
    grid.add_pe("hooked", "$pe_slots", start_proc_args=hooks.program("start", "ln -s /bin/echo $TMPDIR/rsh"))
    assert grid.run("-pe hooked 1", "rsh caught") == ["caught"]


@pytest.mark.differs(
    "A hook's line is split into words before its $variables are filled, so a job's name stays one word."
)
def test_a_name_is_one_word_to_a_hook(grid, hooks):
    grid.set_queue("prolog", f"{hooks.program('prolog', 'echo $# $1')} $job_name")
    assert grid.run("-N 'a ;b'", "true") == ["1 a ;b"]


def test_the_epilog_is_told_the_exit_status(grid, hooks):
    grid.set_queue("epilog", hooks.program("epilog", "echo $SGE_JOBEXIT_STAT"))
    assert grid.run("", "exit 3") == ["3"]


def test_a_hook_may_run_as_another_user(grid):
    grid.set_queue("prolog", "root@/usr/bin/id -un")
    grid.set_queue("epilog", "user2@/usr/bin/id -un")
    assert grid.run("", "id -un") == ["root", "user1", "user2"]


@pytest.mark.differs(
    "A hook that runs as root or another user starts in /, with Rota's variables and none that the job exported."
)
def test_a_hook_of_root_has_a_fresh_environment(grid, hooks):
    prolog = hooks.program("prolog", "echo $(pwd) $HOME $SHELL $USER $JOB_NAME ${MINE-no} ${TMPDIR-no}; echo $PATH")
    grid.set_queue("prolog", f"root@{prolog}")
    told, path = grid.run("-N name -S /bin/sh -v MINE=mine,PATH=/mine:/bin", "true")
    assert told == "/ /root /bin/bash user1 name no no" and "/mine" not in path


def test_a_hook_of_root_writes_only_where_the_owner_may(grid, admin, sh):
    grid.set_queue("prolog", "root@/bin/echo prolog")
    grid.await_state(sh.out(f"qsub -terse -j y -o {admin.cwd}/out -b y true").strip(), "Eqw")
    assert not list(admin.cwd.glob("out"))


def test_a_hook_of_root_is_told_where_the_output_goes(grid, sh):
    grid.set_queue("epilog", "root@/bin/echo $stdout_path")
    job = grid.submit()
    assert grid.output(job) == [f"{sh.cwd}/{job}.out"]


def test_a_prolog_gives_the_job_variables_through_its_file(grid, hooks):
    grid.set_queue("prolog", f"root@{hooks.program('prolog', 'echo DEVICES=0,1 >>$SGE_JOB_SPOOL_DIR/environment')}")
    assert grid.run("-v MINE=mine", "echo $DEVICES $MINE") == ["0,1 mine"]


def test_the_queues_prolog_replaces_the_clusters(grid, site):
    site.settings(prolog="/bin/echo cluster", epilog="/bin/echo cluster")
    grid.set_queue("prolog", "/bin/echo queue")
    grid.sh.until(lambda: grid.run("", "true") == ["queue", "cluster"], "the hosts to learn of the change")


def test_a_hook_stays_out_of_a_sessions_output(grid, hooks, sh):
    hooks.surround()
    assert sh.out("qrsh echo job") == "job\n"
    hooks.await_notes("prolog", "epilog")


def test_the_tasks_of_a_parallel_job_have_no_hooks(grid, hooks):
    hooks.surround()
    grid.run("-v PATH -pe mpi 2", f"qrsh -inherit -cwd $HOSTNAME '{JOB}'")
    assert hooks.notes() == ["prolog", "job", "epilog"]


def test_the_epilog_follows_a_deleted_job(grid, hooks, sh):
    sh.out(f"qdel {grid.start(hooks.surround())}")
    hooks.await_notes("prolog", "start", "stop", "epilog")


def test_the_epilog_follows_a_job_that_could_not_start(grid, hooks):
    grid.await_state(grid.submit(f"{hooks.surround()} -i /no/such/file"), "Eqw")
    assert hooks.notes() == ["prolog", "start", "stop", "epilog"]


@pytest.mark.differs("The epilog runs even if the job's folder or output file is gone.")
def test_the_epilog_does_without_the_jobs_folder(grid, hooks, sh):
    sh.out("mkdir folder")
    grid.await_end(grid.submit(f"{hooks.surround()} -wd {sh.cwd}/folder", "rm -r $PWD"))
    assert hooks.notes() == ["prolog", "start", "stop", "epilog"]


@pytest.mark.differs("Deleting a job ends its prolog at once, and leaves the queue in order.")
def test_a_job_is_deleted_during_its_prolog(grid, hooks, site, sh):
    options = hooks.surround()
    grid.set_queue("prolog", hooks.program("prolog", "touch started.$JOB_ID; exec sleep 600"))
    job = grid.start(options, JOB)
    sh.out(f"qdel {job}")
    grid.await_end(job)
    assert hooks.notes() == ["epilog"]
    site.await_queue("all.q@node1", "")


# ---- Their exit statuses ----

FIRST_ROUND = {
    "prolog": ["prolog", "epilog"],
    "start": ["prolog", "start", "stop", "epilog"],
    "stop": ["prolog", "start", "job", "stop", "epilog"],
    "epilog": ["prolog", "start", "job", "stop", "epilog"],
}


@pytest.mark.parametrize("hook", ["prolog", "epilog"])
def test_99_runs_the_job_again(grid, hooks, hook):
    grid.run(hooks.surround(**{hook: 99}), JOB)
    assert hooks.notes() == FIRST_ROUND[hook] + FIRST_ROUND["epilog"]


@pytest.mark.parametrize("hook", FIRST_ROUND)
def test_100_puts_the_job_in_the_error_state(grid, hooks, hook):
    job = grid.submit(hooks.surround(**{hook: 100}), JOB)
    grid.await_state(job, "Eqw")
    assert (hooks.notes(), grid.records(job)[0]["failed"].split()[0]) == (FIRST_ROUND[hook], "30")


@pytest.mark.parametrize(("hook", "code"), [("prolog", "8"), ("start", "10")])
def test_a_failure_before_the_job_closes_the_queue_until_it_is_cleared(grid, hooks, site, admin, hook, code):
    job = grid.submit(hooks.surround(**{hook: 1}), JOB)
    site.await_queue("all.q@node1", "E")
    grid.await_state(job, "qw")
    assert (hooks.notes(), grid.records(job)[0]["failed"].split()[0]) == (FIRST_ROUND[hook], code)
    admin.out("qmod -cq all.q")
    grid.await_end(job)
    assert hooks.notes().count("job") == 1


RUNS_ONCE = pytest.mark.differs("A job whose epilog fails is not run again; only its queue goes into the error state.")


@pytest.mark.parametrize(("hook", "code"), [("stop", "13"), pytest.param("epilog", "15", marks=RUNS_ONCE)])
def test_a_failure_after_the_job_closes_only_the_queue(grid, hooks, site, hook, code):
    job = grid.submit(hooks.surround(**{hook: 1}), JOB)
    site.await_queue("all.q@node1", "E")
    grid.await_end(job)
    assert (hooks.notes(), grid.records(job)[0]["failed"].split()[0]) == (FIRST_ROUND[hook], code)


SITES_FAULT = pytest.mark.differs("A starter that can't be run puts the queue into the error state, and not each job.")


@pytest.mark.parametrize("attribute", ["prolog", pytest.param("starter_method", marks=SITES_FAULT)])
def test_a_missing_program_closes_the_queue(grid, hooks, site, attribute):
    grid.set_queue(attribute, "/no/such/program")
    job = grid.submit("-q all.q@node1")
    site.await_queue("all.q@node1", "E")
    grid.await_state(job, "qw")


@pytest.mark.differs("A session whose prolog fails on every host is refused with the cause, and leaves no job.")
def test_a_session_does_not_wait_for_a_closed_queue(grid, hooks, sh):
    grid.set_queue("prolog", "/bin/false")
    done = sh.run("qrsh true")
    assert (done.returncode, grid.rows()) == (1, []) and "could not be scheduled" in done.stderr


# ---- Methods ----


def test_the_starter_is_given_the_command(grid, hooks, sh):
    grid.set_queue("starter_method", hooks.program("starter", "echo $# $*"))
    job = sh.out("qsub -terse -cwd -j y -o '$JOB_ID.out' -b y some command").strip()
    assert grid.output(job) == ["2 some command"]


@pytest.mark.differs("A starter may have arguments of its own, with $variables.")
def test_a_starters_own_arguments_come_first(grid, hooks):
    grid.set_queue("starter_method", f"{hooks.program('starter', 'echo $1 ${2##*/}')} $job_owner")
    assert grid.run("", "true") == ["user1 script"]


def test_the_starter_is_told_of_the_shell_and_gives_the_status(grid, hooks):
    body = 'echo $SGE_STARTER_SHELL_PATH $SGE_STARTER_SHELL_START_MODE $SGE_STARTER_USE_LOGIN_SHELL; sh "$@"; exit 5'
    grid.set_queue("starter_method", hooks.program("starter", body))
    job = grid.submit("", "echo job")
    assert grid.output(job) == ["/bin/bash unix_behavior false", "job"]
    assert grid.records(job)[0]["exit_status"] == "5"


def test_the_starter_starts_a_sessions_command(grid, hooks, sh):
    grid.set_queue("starter_method", hooks.program("starter", 'echo starter; exec "$@"'))
    assert sh.out("qrsh echo job") == "starter\njob\n"


@pytest.mark.parametrize("name", ["SIGHUP", "1"])
def test_a_method_may_be_a_signal(grid, hooks, sh, name):
    grid.set_queue("suspend_method", name)
    grid.set_queue("resume_method", "SIGUSR2")
    job = grid.start("", TRAPPING + grid.gated)
    sh.out(f"qmod -sj {job}")
    hooks.await_notes("HUP")
    sh.out(f"qmod -usj {job}")
    hooks.await_notes("HUP", "USR2")


def test_a_terminate_signal_lets_the_job_clear_up(grid, hooks, sh):
    grid.set_queue("terminate_method", "SIGTERM")
    job = grid.start("", f"trap 'echo bye; exit' TERM; exec 2>&-; {grid.gated}")
    sh.out(f"qdel {job}")
    assert grid.output(job) == ["bye"]


def test_programs_suspend_resume_and_terminate(grid, hooks, sh):
    method = hooks.program("method", f"echo $1-$(id -un)-$JOB_ID >>{sh.cwd}/notes; kill -$1 $2")
    for attribute, name in [("suspend", "STOP"), ("resume", "CONT"), ("terminate", "KILL")]:
        grid.set_queue(f"{attribute}_method", f"{method} {name} $job_pid")
    job, notes = grid.start(), []
    for command, name in [("qmod -sj", "STOP"), ("qmod -usj", "CONT"), ("qdel", "KILL")]:
        sh.out(f"{command} {job}")
        notes.append(f"{name}-user1-{job}")
        hooks.await_notes(*notes)
    grid.await_end(job)


# ---- Load sensors ----


@pytest.fixture
def sensor(grid, site, admin):
    """Gives a function that installs a sensor, and one that waits for the values of `level` by host."""
    grid.add_complex("level lv INT <= YES NO 0 0")
    grid.undo.append("timeout 35 sh -c 'while qhost -F level | grep -q level=; do sleep 0.05; done'")

    def install(body):
        first = not (admin.cwd / "sensor").exists()
        admin.write("next", SENSOR.format(body)).rename(admin.cwd / "sensor")
        if first:
            site.settings(load_sensor=admin.cwd / "sensor", load_report_time="00:00:01")

    def await_values(*values):
        admin.until(lambda: re.findall(r"\w+:level=\d+", admin.out("qhost -F level")) == list(values), values)

    return install, await_values


def test_a_sensors_value_steers_jobs(grid, sensor):
    install, await_values = sensor
    install("echo $(hostname):level:$(hostname | tr -d a-z)")
    await_values(*(f"hl:level={level}" for level in (1, 2, 3)))
    assert grid.run("-l level=3", "hostname") == ["node3"]


def test_a_sensor_may_report_for_the_cluster(sensor):
    install, await_values = sensor
    install("echo global:level:7")
    await_values(*["gl:level=7"] * 4)


def test_a_changed_sensor_is_started_again(sensor):
    install, await_values = sensor
    for level in (1, 2):
        install(f"echo $(hostname):level:{level}")
        await_values(*[f"hl:level={level}"] * 3)


@pytest.mark.differs("A load sensor's lines may end in CRLF, and those that can't be read are logged and passed over.")
def test_a_sensors_bad_lines_do_no_harm(sensor):
    install, await_values = sensor
    install(r"printf 'junk\n%09000d\nother:level:1\n%s:level:4\r\n' 0 $(hostname)")
    await_values(*["hl:level=4"] * 3)
