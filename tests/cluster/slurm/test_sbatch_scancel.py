"""sbatch and scancel: what they answer, what they refuse, and what their options do."""

import re

import pytest


def test_the_defaults_of_a_plain_job(slurm, sh):
    sh.write("job.sh", '#!/bin/sh\npwd; echo $SLURM_JOB_NAME $MINE "$@"; echo oops >&2\n', mode=0o644)
    job = re.fullmatch(r"Submitted batch job (\d+)\n", sh.out("MINE=exported sbatch -W job.sh -J x"))[1]
    assert sh.read(f"slurm-{job}.out") == f"{sh.cwd}\njob.sh exported -J x\noops\n"


def test_patterns_in_an_output_path(slurm, sh):
    line = "sbatch --parsable -W -J fit -w node2 -o '%u-%x-%N-%6j-%%' -e err --wrap 'echo hi; echo oops >&2'"
    job = sh.out(line).strip()
    assert (sh.read(f"user1-fit-node2-{job:0>6}-%"), sh.read("err")) == ("hi\n", "oops\n")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--wrap 'exit 7'", 7),
        ("-a 0-3 --wrap 'exit $SLURM_ARRAY_TASK_ID'", 3),
        ("--wrap 'kill -9 $$'", 1),
        ("-e missing/log --wrap true", 1),
    ],
)
def test_wait_exits_as_the_job_did(slurm, sh, options, status):
    assert sh.run(f"sbatch --wait -o /dev/null {options}").returncode == status


def test_the_command_line_beats_the_environment_which_beats_directives(slurm, sh):
    script = "#!/bin/sh\n#SBATCH -J script -t 1 --comment=script\ntrue\n"
    job = sh.out("SBATCH_JOB_NAME=variable SBATCH_TIMELIMIT=2 sbatch --parsable -H -J line", stdin=script).strip()
    assert slurm.field(job, "%j %l %k") == ["line 2:00 script"]


@pytest.mark.parametrize(
    ("option", "seen"),
    [
        ("--export=NONE", "no no no"),
        ("--export=A,C=3", "1 no 3"),
        ("--export=ALL,C=3", "1 2 3"),
        ("--export-file=file", "no x,y 3"),
    ],
)
def test_export_selects_variables(slurm, sh, option, seen):
    sh.write("file", "B=x,y\0C=3\0")
    sh.out(f"A=1 B=2 sbatch -W -o log {option} --wrap 'echo ${{A-no}} ${{B-no}} ${{C-no}}'")
    assert sh.read("log") == seen + "\n"


def test_a_late_directive_is_ignored_with_a_warning(slurm, sh):
    done = sh.run("sbatch --parsable -H", stdin="#!/bin/sh\ntrue\n#SBATCH -J late\n")
    assert "STDIN:3:" in done.stderr and slurm.field(done.stdout.strip(), "%j") == ["sbatch"]


def test_a_question_mark_needs_only_one_predecessor(slurm, sh):
    first, second = slurm.submit("-H"), slurm.submit()
    assert slurm.run(f"-d 'afterok:{first}?afterok:{second}'", "echo ran") == ["ran"]


def test_test_only_submits_nothing(slurm, sh):
    assert "using 2 processors" in sh.run("sbatch --test-only -H -n 2 --wrap true").stderr
    assert sh.out("squeue -h") == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-p nonesuch", "Invalid partition name specified"),
        ("-q nonesuch", "Invalid qos specification"),
        ("-C nonesuch", "Invalid feature specification"),
        ("-w nonesuch", "Invalid node name specified"),
        ("--mem=1T", "Requested node configuration is not available"),
        ("--gres=gpu:1", "Invalid generic resource (gres) specification"),
        ("-L nonesuch", "Invalid license specification"),
        ("-t soon", "Invalid --time specification"),
        ("--nonesuch", "unrecognized option '--nonesuch'"),
        ("-d sometime:1", "Job dependency problem"),
        ("--reboot", "--reboot: refused"),
        ("", "does not look like a batch script"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(slurm, sh, options, cause):
    done = sh.run(f"sbatch {options}", stdin="#!/bin/sh\ntrue\n" if options else "true\n")
    assert done.returncode != 0 and cause in done.stderr
    assert sh.out("squeue -h") == ""


@pytest.mark.parametrize("filters", ["", "-t pending"])
def test_some_tasks_can_be_cancelled(slurm, sh, filters):
    job = slurm.submit("-H -a 1-7")
    assert sh.out(f"scancel {filters} {job}_[2-3,7],{job}_5") == ""
    assert slurm.field(job, "%i") == [f"{job}_[1,4,6]"]


@pytest.mark.parametrize(
    ("filters", "left"),
    [
        ("-n held", "runs"),
        ("-t PD", "runs"),
        ("-A lab", "runs"),
        ("--wckey=key", "runs"),
        ("-w node[1-3]", "held"),
        ("-p all.q", ""),
        ("--me", ""),
        ("-u user2", "held runs"),
        ("-n ''", "held runs"),
        ("-n held -t R", "held runs"),
    ],
)
def test_filters_choose_the_jobs(slurm, sh, filters, left):
    slurm.submit("-H -J held -A lab --wckey=key")
    slurm.start("-J runs")
    sh.out(f"scancel {filters}")
    assert sorted(sh.out("squeue -h -t PD,R -o %j").split()) == left.split()


def test_interactive_cancels_only_what_is_confirmed(slurm, sh):
    kept, gone = slurm.submit("-H"), slurm.submit("-H")
    sh.out("scancel -i --me", stdin="n\ny\n")
    assert (slurm.field(kept, "%t"), slurm.field(gone, "%t")) == (["PD"], [])


def test_a_signal_reaches_the_batch_shell(slurm, sh):
    job = slurm.start("", f"trap 'echo got it; exit 0' USR1; {slurm.gated}")
    sh.out(f"scancel -b -s USR1 {job}")
    assert slurm.output(job)[-1] == "got it"


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("{}", 210, "Access/permission denied"),
        ("999999", 0, ""),
        ("-s USR1 999999", 1, "Invalid job id specified"),
        ("", 1, "No job identification provided"),
        ("{}.0", 1, "is a step"),
        ("-R any", 1, "--reservation: refused"),
    ],
)
def test_a_cancel_that_does_nothing_says_why(slurm, login, words, status, cause):
    job = slurm.submit("-H")
    done = login("user2").run(f"scancel {words.format(job)}")
    assert done.returncode == status and cause in done.stderr
    assert slurm.field(job, "%t") == ["PD"]
