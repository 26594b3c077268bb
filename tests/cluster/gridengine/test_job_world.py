"""What a job sees and is subject to: variables, shells, exit statuses, limits, signals, cores and mail."""

import os
import re

import pytest

TRAPPING = "for name in USR1 USR2; do trap \"echo $name\" $name; done; exec 2>&-; "
ALLOWED = "grep Cpus_allowed_list /proc/self/status | cut -f2"
MAILER = '#!/bin/sh\nletter=$(echo "$1|$2|$3"; cat)\nprintf \'%s\\f\' "$letter" >>"${0%/*}/mail"\n'


def variables(grid, options=""):
    return dict(line.split("=", 1) for line in grid.run(options, "env") if "=" in line)


def await_output(sh, job, *lines):
    sh.until(lambda: sh.read(f"{job}.out").splitlines() == list(lines), f"the output {lines}")


def is_stopped(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().split()[2] == "T"


# ---- Variables and files ----


def test_a_job_is_told_who_and_where_it_is(grid, sh):
    wanted = dict(JOB_NAME="name", REQUEST="name", REQNAME="name", QUEUE="all.q", HOSTNAME="node2", RESTARTED="0")
    wanted |= dict(NSLOTS="1", NHOSTS="1", NQUEUES="1", ENVIRONMENT="BATCH", SGE_ACCOUNT="sge", SGE_CELL="default")
    wanted |= dict(USER="user1", LOGNAME="user1", HOME=str(sh.home), SHELL="/bin/bash", SGE_TASK_ID="undefined")
    wanted |= dict(SGE_CWD_PATH=str(sh.cwd), SGE_STDIN_PATH="/dev/null", SGE_ROOT=os.environ["SGE_ROOT"])
    seen = variables(grid, "-N name -q all.q@node2")
    assert {name: seen.get(name) for name in wanted} == wanted
    assert not {"PE", "PE_HOSTFILE", "SGE_BINDING", "SGE_JOBEXIT_STAT"} & set(seen)


def test_a_job_is_told_where_it_came_from(grid, sh):
    wanted = dict(HOME=str(sh.home), HOST="head", LOGNAME="user1", SHELL="/bin/bash", WORKDIR=str(sh.cwd))
    seen = variables(grid)
    assert {name: seen.get(f"SGE_O_{name}") for name in wanted} == wanted


def test_a_job_finds_the_commands_and_its_architecture(grid):
    script = "ls $SGE_BINARY_PATH | grep -x qsub; echo $ARC $SGE_ARCH $($SGE_ROOT/util/arch)"
    command, architectures = grid.run("", script)
    assert command == "qsub" and re.fullmatch(r"(lx-\w+) \1 \1", architectures)


def test_the_settings_file_leads_to_the_cluster(grid, sh):
    job = grid.start()
    assert job in sh.out("env -i PATH=/bin sh -c \". $SGE_ROOT/$SGE_CELL/common/settings.sh; qstat\"").split()


def test_a_task_is_told_its_range(grid):
    script = "echo $SGE_TASK_ID $SGE_TASK_FIRST $SGE_TASK_LAST $SGE_TASK_STEPSIZE"
    assert sorted(grid.run("-t 3-7:4", script)) == ["3 3 7 4", "7 3 7 4"]


def test_a_parallel_job_is_told_its_hosts(grid):
    script = "echo $PE $NSLOTS $NHOSTS $NQUEUES; sort $PE_HOSTFILE"
    lines = grid.run("-pe mpi 8 -q all.q@node1,all.q@node3", script)
    assert lines == ["mpi 8 2 2", "node1 4 all.q@node1 UNDEFINED", "node3 4 all.q@node3 UNDEFINED"]


def test_the_spool_folder_has_the_environment_and_the_hosts(grid):
    script = "cd $SGE_JOB_SPOOL_DIR; grep -E '^(MINE|JOB_NAME)=' environment | sort; cat pe_hostfile"
    lines = grid.run("-N name -v MINE=mine -q all.q@node1", script)
    assert lines == ["JOB_NAME=name", "MINE=mine", "node1 1 all.q@node1 UNDEFINED"]


def test_scratch_is_the_jobs_own_and_goes_with_it(grid, sh):
    (line,) = grid.run("", "touch $TMPDIR/file; echo $TMPDIR $TMP $(stat -c %U $TMPDIR)")
    scratch, also, owner = line.split()
    assert (also, owner) == (scratch, "user1")
    sh.until(lambda: not os.path.exists(scratch), "the removal of the scratch folder")


@pytest.mark.differs("As in Univa Grid Engine, SGE_HGR_NAME has the ids that a job got of the RSMAP complex NAME.")
def test_a_job_is_told_its_devices(grid, admin):
    grid.add_complex("card card RSMAP <= YES YES 0 0")
    grid.change(
        "qconf -aattr exechost complex_values 'card=3(a b c)' node1", "qconf -rattr exechost complex_values NONE node1"
    )
    grid.start("-l card=1")
    assert grid.run("-l card=2", "echo $SGE_HGR_card") == ["b c"]


# ---- Shells ----


@pytest.mark.parametrize(
    ("mode", "shell"), [("unix_behavior", "sh"), ("posix_compliant", "bash"), ("script_from_stdin", "bash")]
)
def test_the_start_mode_says_whose_shell_counts(grid, mode, shell):
    grid.set_queue("shell_start_mode", mode)
    assert grid.run("", '#!/bin/sh\n[ "$BASH_VERSION" ] && echo bash || echo sh') == [shell]


@pytest.fixture
def profiles(grid, sh):
    """Gives the user a `module` command in their login files, as a site's profile does."""
    files = {
        # Lmod, if it is installed, would put its own back through BASH_ENV.
        sh.home / ".bash_profile": 'unset BASH_ENV; module() { echo "module $*"; }\n',
        sh.home / ".login": "alias module echo module\n",
    }
    for path, text in files.items():
        path.write_text(text)
    grid.set_queue("shell_start_mode", "posix_compliant")
    yield
    for path in files:
        path.unlink()


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/tcsh"])
def test_a_login_shell_knows_the_module_command(grid, site, sh, profiles, shell):
    site.settings(login_shells="bash,tcsh")
    sh.until(lambda: grid.run(f"-S {shell}", "module load gcc")[-1] == "module load gcc", "the hosts to learn of it")


def test_another_shell_reads_no_login_files(grid, sh, profiles):
    sh.until(lambda: grid.run("", "type -t module || echo unknown") == ["unknown"], "the hosts to forget the last list")


# ---- Exit statuses that steer ----


def test_99_runs_the_job_again_as_restarted(grid):
    job = grid.submit("", "echo $RESTARTED; [ $RESTARTED = 1 ] || exit 99")
    assert grid.output(job) == ["0", "1"]
    assert [record["failed"].split()[0] for record in grid.records(job, 2)] == ["25", "0"]


def test_100_keeps_the_job_and_its_successors_until_it_is_cleared(grid, sh):
    job = grid.submit("", "echo ran; [ -e cured ] || exit 100")
    successor = grid.submit(f"-hold_jid {job}")
    grid.await_state(job, "Eqw")
    assert grid.states(successor) == ["hqw"]
    sh.run(f"touch cured; qmod -cj {job}")
    grid.await_end(successor)
    assert grid.output(job) == ["ran", "ran"]


@pytest.mark.parametrize(("option", "code"), [("-wd", "28"), ("-o", "26"), ("-i", "26")])
def test_a_missing_path_is_named_in_the_error_state(grid, sh, option, code):
    job = grid.submit(f"{option} /no/such/path")
    grid.await_state(job, "Eqw")
    assert "/no/such/path" in sh.out(f"qstat -j {job} | grep '^error reason'")
    assert grid.records(job)[0]["failed"].split()[0] == code


# ---- Limits and signals ----


def test_requested_limits_are_set(grid):
    script = "#!/bin/bash\nfor flag in t s c f; do echo $(ulimit -S$flag) $(ulimit -H$flag); done"
    lines = grid.run("-l s_cpu=100,h_cpu=200,s_stack=4M,h_stack=16M,h_core=2M,h_fsize=1M", script)
    assert lines == ["100 200", "4096 16384", "2048 2048", "1024 1024"]


def test_a_queues_limit_holds_for_a_job_that_asks_for_none(grid):
    grid.set_queue("h_fsize", "1M")
    assert grid.run("", "exec 2>&-; head -c 2M /dev/zero >big; kill -l $?; stat -c %s big") == ["XFSZ", "1048576"]


def test_processor_time_and_stack_are_for_each_slot(grid):
    script = "#!/bin/bash\nfor flag in t s c f; do ulimit -H$flag; done"
    lines = grid.run("-l h_cpu=100,h_stack=4M,h_core=1M,h_fsize=1M -pe smp 3", script)
    assert lines == ["300", "12288", "1024", "1024"]


def test_the_soft_cpu_limit_sends_xcpu(grid):
    assert grid.run("-l s_cpu=1,h_cpu=60", "trap 'echo XCPU; exit' XCPU; while :; do :; done") == ["XCPU"]


def test_the_soft_time_limit_sends_usr1(grid):
    assert grid.run("-l s_rt=1", f"trap 'echo USR1; exit' USR1; exec 2>&-; {grid.gated}") == ["USR1"]


def test_the_queues_priority_is_the_jobs_niceness(grid):
    grid.set_queue("priority", "7")
    assert grid.run("", "nice") == ["7"]


def test_notify_warns_before_a_kill(grid, sh):
    grid.set_queue("notify", "00:00:01")
    job = grid.start("-notify", TRAPPING + grid.gated)
    sh.out(f"qdel {job}")
    assert (grid.output(job), grid.records(job)[0]["exit_status"].split()[0]) == (["USR2"], "137")


def test_notify_warns_at_the_time_limit(grid):
    assert grid.run("-notify -l h_rt=1", f"trap 'echo USR2; exit' USR2; exec 2>&-; {grid.gated}")[0] == "USR2"


def test_notify_warns_before_a_suspension(grid, sh):
    grid.set_queue("notify", "00:00:01")
    job = grid.start("-notify", f"echo $$ >pid; {TRAPPING}{grid.gated}")
    sh.out(f"qmod -sj {job}")
    await_output(sh, job, "USR1")
    sh.until(lambda: is_stopped(sh.read("pid").strip()), "the job to stop")


def test_without_notify_there_is_no_warning(grid, sh):
    job = grid.start("", TRAPPING + grid.gated)
    sh.out(f"qdel {job}")
    assert grid.output(job) == []


# ---- Cores ----


def processors(listing):
    """Reads the kernel's form of a set, such as 0-2,8."""
    spans = [[int(end) for end in span.split("-")] for span in listing.split(",")]
    return {number for span in spans for number in range(span[0], span[-1] + 1)}


@pytest.mark.parametrize("strategy", ["linear:1", "striding:1:1", "explicit:0,0"])
def test_a_bound_job_runs_only_on_its_core(grid, strategy):
    told, allowed = grid.run(f"-binding {strategy}", f"echo $SGE_BINDING; {ALLOWED}")
    assert set(map(int, told.split())) == processors(allowed)


def test_env_only_names_the_core(grid):
    told, allowed = grid.run("-binding env linear:1", f"echo $SGE_BINDING; {ALLOWED}")
    assert told and [allowed] == grid.run("", ALLOWED)


def test_pe_puts_the_core_in_the_host_file(grid):
    assert grid.run("-binding pe explicit:0,0 -pe smp 1", "cut -d' ' -f4 $PE_HOSTFILE") == ["0,0"]


@pytest.mark.differs("A job that asks for a core that another bound job has runs unbound.")
def test_a_taken_core_is_not_given_twice(grid):
    options = "-binding explicit:0,0 -q all.q@node1"
    grid.start(options)
    assert grid.run(options, "echo ${SGE_BINDING:-none}") == ["none"]


# ---- Mail ----


@pytest.fixture
def letters(grid, site, sh):
    """Sets a mailer, and gives a function that waits for so many letters."""
    mailbox = sh.write("mail", "", 0o666)
    site.settings(mailer=sh.write("mailer", MAILER), prolog=f"/bin/echo {mailbox}")
    grid.change("qmod -d all.q@node1 all.q@node3", "qmod -e all.q@node1 all.q@node3")
    sh.until(lambda: grid.run("", "true") == [str(mailbox)], "node2 to learn of the settings")

    def await_letters(count):
        sh.until(lambda: mailbox.read_text().count("\f") >= count, f"{count} letters")
        return [letter.split("\n") for letter in mailbox.read_text().split("\f")[:-1]]

    return await_letters


def subjects(letters):
    return sorted(letter[0].split("|")[1] for letter in letters)


def test_mail_tells_of_the_start_and_the_end(grid, letters):
    job = grid.submit("-N name -m be", "exit 3")
    end, start = sorted(letters(2))
    assert start[:5] == [
        f"-s|Job {job} (name) Started|user1@head",
        f"Job {job} (name) Started",
        " User       = user1",
        " Queue      = all.q",
        " Host       = node2",
    ]
    assert end[0] == f"-s|Job {job} (name) Complete|user1@head"
    assert {" Queue            = all.q@node2", " Exit Status      = 3"} <= set(end)


def test_mail_goes_to_each_address(grid, letters):
    grid.submit("-m e -M ann@example.org,bob@example.org")
    assert sorted(letter[0].split("|")[2] for letter in letters(2)) == ["ann@example.org", "bob@example.org"]


def test_each_task_sends_its_own_mail(grid, letters):
    job = grid.submit("-N name -m e -t 1-2")
    assert subjects(letters(2)) == [f"Job-array task {job}.{task} (name) Complete" for task in (1, 2)]


@pytest.mark.parametrize(
    ("options", "script", "news"),
    [
        ("", "kill -9 $$", "Aborted"),
        ("", "[ $RESTARTED = 1 ] || exit 99", "Rescheduled"),
        ("", "exit 100", "Rescheduled due to application error"),
        ("-i /no/such/file", "true", "Set in error state"),
    ],
    ids=["killed", "99", "100", "set-up"],
)
def test_mail_tells_of_trouble(grid, letters, options, script, news):
    job = grid.submit(f"-N name -m a {options}", script)
    assert subjects(letters(1)) == [f"Job {job} (name) {news}"]


def test_mail_names_the_path_that_failed(grid, letters):
    grid.submit("-m a -o /no/such/file")
    assert "/no/such/file" in "".join(letters(1)[0])


def test_mail_tells_of_a_suspension_and_its_end(grid, sh, letters):
    job = grid.start("-N name -m s")
    sh.out(f"qmod -sj {job}")
    letters(1)
    sh.out(f"qmod -usj {job}")
    assert subjects(letters(2)) == [f"Job {job} (name) Continued", f"Job {job} (name) Suspended"]
