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
        ("-b y /bin/echo a", r'Your job \d+ \("echo"\) has been submitted'),
    ],
)
def test_the_answer_names_the_job(grid, sh, options, answer):
    sh.write("job.sh", "true\n")
    assert re.fullmatch(answer + "\n", sh.out(f"qsub -h {options}", stdin="true\n"))


def test_a_job_starts_and_writes_in_the_home_folder(grid, sh):
    job = sh.out("qsub -terse -sync y -N home", stdin="pwd; echo oops >&2\n").split()[0]
    assert (sh.home / f"home.o{job}").read_text() == f"{sh.home}\n"
    assert (sh.home / f"home.e{job}").read_text() == "oops\n"


def test_a_path_is_filled_when_the_task_starts(grid, sh):
    path = "$USER-$JOB_NAME-$HOSTNAME-$JOB_ID-$TASK_ID-{job}"
    line = f"qsub -terse -sync y -cwd -N fit -t 2 -q all.q@node2 -j y -o '{path}'"
    job = sh.out(line, stdin="echo hi\n").split(".")[0]
    assert sh.read(f"user1-fit-node2-{job}-2-{{job}}") == "hi\n"


def test_a_slash_in_the_name_stays_out_of_the_path(grid, sh):
    job = sh.out("qsub -terse -sync y -cwd -j y -N ../1", stdin="echo $JOB_NAME\n").split()[0]
    assert sh.read(f".._1.o{job}") == "../1\n"


def test_a_script_from_windows_runs(grid, sh):
    sh.write("job.sh", b"\xef\xbb\xbf#!/bin/sh\r\n#$ -v A=1\r\necho $A$1\r")
    assert output(sh, "job.sh 2", "") == "12\n"


def test_the_first_line_beats_the_shell_option(grid, sh):
    assert output(sh, "-S /bin/bash", "#!/usr/bin/python3\nprint(6 * 7)\n") == "42\n"


def test_a_binary_job_without_a_shell_keeps_its_words(grid, sh):
    assert output(sh, "-b y -shell no /bin/echo '$HOME;' '*'", "") == "$HOME; *\n"


def test_only_named_variables_are_exported(grid, sh):
    script = "echo ${A-no} ${B-no} $C $SGE_O_WORKDIR\n"
    assert output(sh, "-v \"A,C='x,y'\"", script, before="A=1 B=2") == f"1 no x,y {sh.cwd}\n"


def test_the_command_line_beats_directives_which_beat_the_request_file(grid, sh):
    sh.write(".sge_request", "# defaults\r\n-v A=file,B=file\r\n-v C=file")
    assert output(sh, "-v A=line", "#$ -v A=script,B=script\necho $A $B $C\n") == "line script file\n"


def test_clear_forgets_the_request_file(grid, sh):
    sh.write(".sge_request", "-b y -N filed\n")
    assert '("STDIN")' in sh.out("qsub -clear -h", stdin="true\n")


def test_another_directive_prefix(grid, sh):
    assert '("other")' in sh.out("qsub -h -C '#X'", stdin="#X -N other\n#$ -N usual\ntrue\n")


def test_sync_reports_every_task_and_a_failure(grid, sh):
    done = sh.run(f"qsub -sync y {QUIET} -t 1-3", stdin="[ $SGE_TASK_ID != 2 ] || exit 3\n")
    ends = re.findall(r"^Job \d+\.(\d) exited with exit code (\d)\.$", done.stdout + done.stderr, re.M)
    assert (done.returncode, sorted(ends)) == (3, [("1", "0"), ("2", "3"), ("3", "0")])


def test_sync_names_the_signal(grid, sh):
    done = sh.run(f"qsub -sync y {QUIET}", stdin="kill -9 $$\n")
    assert done.returncode == 1 and "exited because of signal SIGKILL" in done.stderr


def test_sync_does_not_wait_for_a_job_in_the_error_state(grid, sh):
    done = sh.run("qsub -sync y -cwd -o missing/log", stdin="true\n")
    assert done.returncode == 1 and "missing/log" in done.stderr


def test_sync_fails_if_the_job_is_deleted(grid, sh):
    with sh.start("exec qsub -terse -sync y -h -b y true") as waiting:
        job = waiting.stdout.readline().strip()
        sh.out(f"qdel {job}")
        assert (waiting.wait(), waiting.stderr.read()) == (1, f"Unable to run job {job}\n")


def test_an_interrupt_deletes_the_job_of_a_sync(grid, sh):
    with sh.start("exec qsub -terse -sync y -h -b y true") as waiting:
        waiting.stdout.readline()
        waiting.send_signal(signal.SIGTERM)
        assert waiting.wait() == 1
    assert not grid.rows()


def test_a_job_that_cannot_run_is_taken_with_a_warning(grid, sh):
    done = sh.run("qsub -terse -pe smp 5", stdin="true\n")
    assert done.stdout.strip().isdigit() and done.stderr.startswith("warning: ")


def test_verifying_submits_nothing(grid, sh):
    assert sh.out("qsub -w v -h", stdin="true\n") == "verification: found suitable queue(s)\n"
    assert not grid.rows()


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
        ("-@ loop", 2, "limit of 8"),
        ("-j maybe", 7, "maybe"),
        ("-ckpt any", 7, "-ckpt: refused"),
        ("missing.sh", 14, "missing.sh"),
        ("/dev/zero", 14, "limit of 4 MiB"),
        ("/bin/true", 14, "-b y"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(grid, sh, options, status, cause):
    sh.write("loop", "-@ loop\n")
    done = sh.run(f"qsub {options}", stdin="true\n")
    assert done.returncode == status and cause in done.stderr
    assert not grid.rows()
