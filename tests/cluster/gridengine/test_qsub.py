"""qsub: what it answers, what it refuses, and what its options do to a job."""

import re
import signal

import pytest

QUIET = "-o /dev/null -j y"


def output(sh, options, script, before=""):
    sh.out(f"{before} qsub -sync y -cwd -j y -o log {options}", stdin=script)
    return sh.read("log")


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ("job.sh", r'Your job \d+ \("job.sh"\) has been submitted'),
        ("-t 1-10:4", r'Your job-array \d+\.1-10:4 \("STDIN"\) has been submitted'),
        ("-terse -t 3", r"\d+\.3-3:1"),
        ("-terse -t 1,5,9", r"\d+\.1-9:4"),
        ("-b y /bin/echo a", r'Your job \d+ \("echo"\) has been submitted'),
    ],
)
def test_the_answer_names_the_job(grid, sh, options, answer):
    sh.write("job.sh", "true\n")
    assert re.fullmatch(answer + "\n", sh.out(f"qsub -h {options}", stdin="true\n"))


@pytest.mark.differs("A name may start with a digit or hold any printable character; in a file name `/` becomes `_`.")
def test_a_slash_in_the_name_stays_out_of_the_path(grid, sh):
    job = sh.out("qsub -terse -sync y -cwd -j y -N ../1", stdin="echo $JOB_NAME\n").split()[0]
    assert sh.read(f".._1.o{job}") == "../1\n"


@pytest.mark.differs("A script with CRLF line ends or a BOM is read and run like a clean one.")
def test_a_script_from_windows_runs(grid, sh):
    sh.write("job.sh", b"\xef\xbb\xbf#!/bin/sh\r\n#$ -v A=1\r\necho $A$1\r")
    assert output(sh, "job.sh 2", "") == "12\n"


def test_the_first_line_beats_the_shell_option(grid, sh):
    assert output(sh, "-S /bin/bash", "#!/usr/bin/python3\nprint(6 * 7)\n") == "42\n"


def test_a_binary_job_without_a_shell_keeps_its_words(grid, sh):
    assert output(sh, "-b y -shell no /bin/echo '$HOME;' '*'", "") == "$HOME; *\n"


def test_only_named_variables_are_exported(grid, sh):
    script = "echo ${A-no} ${B-no} $C $SGE_O_WORKDIR\n"
    assert output(sh, "-v A,C=x", script, before="A=1 B=2") == f"1 no x {sh.cwd}\n"


@pytest.mark.differs("In `-v A='1,2'` the quotes only protect the comma, and are no part of the value.")
def test_quotes_protect_a_comma_in_a_variable(grid, sh):
    assert output(sh, "-v \"C='x,y'\"", "echo $C\n") == "x,y\n"


def test_another_directive_prefix(grid, sh):
    assert '("other")' in sh.out("qsub -h -C '#X'", stdin="#X -N other\n#$ -N usual\ntrue\n")


def test_sync_reports_every_task_and_a_failure(grid, sh):
    done = sh.run(f"qsub -sync y {QUIET} -t 1-3", stdin="[ $SGE_TASK_ID != 2 ] || exit 3\n")
    ends = re.findall(r"^Job \d+\.(\d) exited with exit code (\d)\.$", done.stdout + done.stderr, re.M)
    assert (done.returncode, sorted(ends)) == (3, [("1", "0"), ("2", "3"), ("3", "0")])


def test_sync_names_the_signal(grid, sh):
    done = sh.run(f"qsub -sync y {QUIET}", stdin="kill -9 $$\n")
    assert done.returncode == 1 and "exited because of signal SIGKILL" in done.stderr


@pytest.mark.differs("`qsub -sync y` gives the cause and exits with 1 when its job enters the error state.")
def test_sync_does_not_wait_for_a_job_in_the_error_state(grid, sh):
    done = sh.run("qsub -sync y -cwd -o missing/log", stdin="true\n")
    assert done.returncode == 1 and "missing/log" in done.stderr


@pytest.mark.differs("`qsub -sync y` exits with 1 if its job is deleted before it starts.")
def test_sync_fails_if_the_job_is_deleted(grid, sh):
    with sh.start("exec qsub -terse -sync y -h -b y true") as waiting:
        job = sh.until(grid.rows, "the job")[0][0]
        sh.out(f"qdel {job}")
        assert (waiting.wait(30), waiting.stderr.read()) == (1, f"Unable to run job {job}\n")


def test_an_interrupt_deletes_the_job_of_a_sync(grid, sh):
    with sh.start("exec qsub -terse -sync y -h -b y true") as waiting:
        sh.until(grid.rows, "the job")
        waiting.send_signal(signal.SIGTERM)
        assert waiting.wait(30) == 1
    assert not grid.rows()


@pytest.mark.parametrize("options", ["-pe smp 5", "-l hostname=node1 -q all.q@node2"])
def test_a_job_that_cannot_run_is_taken(grid, sh, options):
    assert sh.out(f"qsub -terse {options}", stdin="true\n").strip().isdigit()


@pytest.mark.differs("A job that can never run is accepted with a warning on standard error that names the cause.")
@pytest.mark.parametrize(
    ("options", "cause"),
    [("-pe smp 5", "5 slots"), ("-pe smp 4 -l h_data=3G", "12G"), ("-l arch=vax", "arch")],
)
def test_the_cause_is_named_if_a_job_cannot_run(grid, sh, options, cause):
    warning = sh.run(f"qsub {options}", stdin="true\n").stderr
    assert warning.startswith("warning: ") and cause in warning


@pytest.mark.parametrize(
    ("options", "status", "answer"),
    [
        ("-w v -pe smp 4", 0, "verification: found suitable queue(s)"),
        ("-w p -pe mpi 6", 0, "verification: found suitable queue(s)"),
        ("-w v -pe smp 5", 1, "verification: no suitable queues"),
        ("-w p -pe smp 5", 1, "verification: no suitable queues"),
    ],
)
def test_checking_submits_nothing(grid, sh, options, status, answer):
    done = sh.run(f"qsub {options}", stdin="true\n")
    assert done.returncode == status and answer in (done.stdout + done.stderr).splitlines()
    assert not grid.rows()


def test_a_check_can_be_only_a_warning(grid, sh):
    answer = sh.out("qsub -w w -pe smp 5", stdin="true\n")
    assert re.fullmatch(r'warning: no suitable queues\nYour job \d+ \("STDIN"\) has been submitted\n', answer)


def test_verify_describes_the_job_instead(grid, sh):
    lines = sh.out("qsub -verify -N shown -l h_rt=60", stdin="true\n").splitlines()
    fields = dict(map(str.strip, line.split(":", 1)) for line in lines if ":" in line)
    assert [fields[key] for key in ("job_number", "job_name", "hard resource_list")] == [
        "unassigned",
        "shown",
        "h_rt=60",
    ]
    assert not grid.rows()


def test_a_script_gets_its_arguments_as_they_are(grid, sh):
    sh.write("job.sh", "#!/bin/bash\nprintf '<%s>' \"$@\"\n")
    assert output(sh, "job.sh 'a b' -N '*'", "") == "<a b><-N><*>"


def test_a_script_on_standard_input_takes_arguments(grid, sh):
    assert output(sh, "-- one two", "echo $2 $1\n") == "two one\n"


def test_a_script_is_copied_at_submission(grid, sh):
    sh.write("job.sh", "echo first\n")
    job = grid.submit("-h job.sh")
    sh.write("job.sh", "echo second\n")
    sh.out(f"qrls {job}")
    assert grid.output(job) == ["first"]


def test_a_binary_job_goes_through_a_shell(grid, sh):
    assert output(sh, "-b y echo '$((6 * 7));' echo done", "") == "42\ndone\n"


def test_the_whole_environment_can_be_exported(grid, sh):
    assert output(sh, "-V", "echo $A $B\n", before="A='1 1' B=2") == "1 1 2\n"


@pytest.mark.differs("A value given with `-v` beats the one that `-V` exports.")
def test_a_named_variable_beats_the_environment(grid, sh):
    assert output(sh, "-V -v B=3", "echo $B\n", before="B=2") == "3\n"


def test_an_empty_prefix_turns_directives_off(grid, sh):
    assert '("STDIN")' in sh.out("qsub -h -C ''", stdin="#$ -N usual\ntrue\n")


def test_a_directive_counts_below_a_command(grid, sh):
    assert '("late")' in sh.out("qsub -h", stdin="true\n#$ -N late\n")


def test_a_directive_may_ask_for_a_terse_answer(grid, sh):
    assert sh.out("qsub -h", stdin="#$ -terse\ntrue\n").strip().isdigit()


@pytest.mark.differs("`-C`, `-b y` and `-verify` are refused in a directive; they belong on the command line.")
@pytest.mark.parametrize("option", ["-C '#X'", "-b y", "-verify"])
def test_an_option_of_the_command_line_is_refused_in_a_directive(grid, sh, option):
    done = sh.run("qsub -h", stdin=f"#$ {option}\ntrue\n")
    assert done.returncode != 0 and re.search(f"STDIN:1: {option[:2]}.* on the command line", done.stderr)


@pytest.mark.differs("A range that ends before it starts, such as `-t 5-1`, is refused and not turned round.")
@pytest.mark.parametrize("option", ["-t 5-1", "-pe smp 4-2"])
def test_a_range_must_rise(grid, sh, option):
    done = sh.run(f"qsub {option}", stdin="true\n")
    assert done.returncode == 7 and "ends before it starts" in done.stderr


@pytest.mark.differs("A batch job gets no terminal, so `qsub -pty y` is refused.")
def test_a_terminal_takes_qrsh(grid, sh):
    done = sh.run("qsub -pty y", stdin="true\n")
    assert done.returncode == 7 and "use qrsh -pty y" in done.stderr


@pytest.mark.differs("There is no checkpointing, so `-c` and `-ckpt` are refused.")
@pytest.mark.parametrize("option", ["-c x", "-ckpt any"])
def test_checkpointing_is_refused_with_the_way_out(grid, sh, option):
    done = sh.run(f"qsub {option}", stdin="true\n")
    assert done.returncode == 7 and "use -r y" in done.stderr


@pytest.mark.differs("A script may have 4 MiB and no NUL byte, and `-@` files may nest 8 deep.")
@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [("-@ loop", 2, "limit of 8"), ("/dev/zero", 14, "limit of 4 MiB"), ("/bin/true", 14, "-b y")],
)
def test_a_limit_is_named(grid, sh, options, status, cause):
    sh.write("loop", "-@ loop\n")
    done = sh.run(f"qsub {options}", stdin="true\n")
    assert done.returncode == status and cause in done.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("-l nonesuch=1", 1, 'unknown resource "nonesuch"'),
        ("-q nonesuch.q", 1, 'unknown queue "nonesuch.q"'),
        ("-pe nonesuch 2", 1, '"nonesuch" does not exist'),
        ("-l h_rt=soon", 1, '"h_rt" is not a time value'),
        ("-w e -pe smp 5", 1, "no suitable queues"),
        ("-p 10", 1, "operator"),
        ("-nonesuch", 2, '"-nonesuch"'),
        ("-N", 2, "-N option must have argument"),
        ("-P nonesuch", 1, '"nonesuch" does not exist'),
        ("-dl 203001010000", 1, "not a deadline initiation user"),
        ("-ar 99999", 1, "99999 is invalid"),
        ("-j maybe", 7, "maybe"),
        ("-a tomorrow", 7, "tomorrow"),
        ("-m x", 7, "Wrong mail options list format"),
        ("-p 2000", 7, "2000"),
        ("-t 1-x", 7, "x"),
        ("-t 1-3,7-9", 7, "only allows one range"),
        ("-hold_jid ''", 7, "-hold_jid"),
        ("-q ''", 7, "-q"),
        ("-o ''", 7, "-o"),
        ("-tc 2", 1, "task concurrency"),
        ("-hold_jid_ad 1", 1, "with an array job"),
        ("missing.sh", 14, "missing.sh"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(grid, sh, options, status, cause):
    done = sh.run(f"qsub {options}", stdin="true\n")
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
    assert not grid.rows()
