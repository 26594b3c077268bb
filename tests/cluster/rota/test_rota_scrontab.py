"""Recurring jobs. Entries are due half a day from now, so they run only when a test sees to that."""

import os
import time
from datetime import datetime
from pathlib import Path

import pytest

LATER = time.strftime("%-M %-H * * *", time.localtime(time.time() + 12 * 3600))


def install(shell, text):
    shell.write("tab", text)
    done = shell.run("scrontab tab")
    assert done.returncode == 0, done.stderr
    return done.stderr


def jobs(shell, form="%i"):
    return shell.out(f"squeue --me -h -S i -o '{form}'", env={"TZ": "UTC"}).splitlines()


def await_successor(shell, job):
    return shell.until(lambda: [other for other in jobs(shell) if job not in jobs(shell)], f"a job after {job}")[-1]


def start_now(shell, job):
    shell.out(f"scontrol update JobId={job} StartTime=now")


def gated(shell):
    """A command that notes each run, and then waits for a file."""
    return f"cd {shell.cwd}; echo $ROTA_JOB_ID >>runs; until [ -e gate ]; do sleep 0.05; done"


def await_runs(shell, *ids):
    shell.until(lambda: shell.run("cat runs").stdout.split() == list(ids), f"runs of {ids}")


@pytest.fixture
def cron(cluster, admin):
    yield cluster
    admin.run("scrontab -r -u user1; scrontab -r -u user2")


def test_entries_of_both_dialects_run_with_their_directives_and_variables(cron, sh):
    text = (f"GREETING = 'good day'\nSHELL=/bin/bash\nMAILTO=ada\n#SCRON -J first -o {sh.cwd}/first\n#SBATCH -t 10\n"
            f"{LATER} echo $GREETING $PWD $HOME $SLURM_JOB_NAME ${{BASH:+bash}} $(id -un) 100% $LEAK\n"
            f"#$ -N second -j y -o {sh.cwd}/second -l h_rt=60\n"
            f"{LATER} echo $GREETING $PWD $HOME $JOB_NAME ${{BASH:+bash}} $(id -un) 100% $LEAK\n")
    assert "standard input:3: MAILTO sends no mail" in sh.run("scrontab -", stdin=text, env={"LEAK": "leak"}).stderr
    assert sh.out("scrontab -l") == text
    assert jobs(sh, "%j %l %r") == ["first 10:00 BeginTime", "second 1:00 BeginTime"]
    for job, name in zip(jobs(sh), ("first", "second")):
        start_now(sh, job)
        await_successor(sh, job)
        assert sh.read(name) == f"good day {sh.home} {sh.home} {name} bash user1 100%\n"
    assert jobs(sh, "%j %l %r") == ["first 10:00 BeginTime", "second 1:00 BeginTime"]


def test_an_entry_runs_on_time_across_a_change_of_the_clocks_and_never_beside_itself(sandbox, admin, sh):
    def restart_at(moment):
        shift_s = int(datetime.fromisoformat(moment).timestamp() - time.time())
        admin.out(f"rota daemon stop qmaster && gcc -shared -fPIC -DSHIFT_S={shift_s} -o clock.so "
                  f"{Path(__file__).with_name('shifted_clock.c')}")
        admin.out("rota daemon start qmaster", env={
            "LD_PRELOAD": str(admin.cwd / "clock.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})

    with sandbox("--hosts 1"):
        restart_at("2041-03-30T12:00:00+01:00")
        install(sh, f"CRON_TZ=Europe/Berlin\n#SCRON -o /dev/null\n30 2 * * * {gated(sh)}\n")
        assert jobs(sh, "%i %S") == ["1 2041-03-31T01:00:00"]
        restart_at("2041-03-31T01:59:59+01:00")
        await_runs(sh, "1")

        restart_at("2041-04-02T12:00:00+02:00")
        assert jobs(sh, "%i %T") == ["1 RUNNING"]
        sh.write("gate", "")
        await_successor(sh, "1")
        assert jobs(sh, "%i %S") == ["2 2041-04-03T00:30:00"]

        restart_at("2041-04-06T12:00:00+02:00")
        await_successor(sh, "2")
        assert jobs(sh, "%i %S") == ["3 2041-04-07T00:30:00"] and sh.read("runs") == "1\n2\n"


def test_a_new_table_keeps_the_jobs_of_unchanged_entries(cron, sh):
    install(sh, f"{LATER} same\n{LATER} before\n")
    same, before = jobs(sh)
    install(sh, f"# moved down\n{LATER} after\n{LATER} same\n")
    assert jobs(sh, "%j") == ["same", "after"] and jobs(sh)[0] == same
    assert sh.out(f"sacct -nXP -j {before} -o State").startswith("CANCELLED")
    sh.out("scrontab -r")
    assert jobs(sh) == []
    for option in ("-l", "-r"):
        done = sh.run(f"scrontab {option}")
        assert done.returncode == 1 and "no crontab for user1" in done.stderr


def test_a_running_job_goes_on_and_an_entry_with_its_command_waits_for_it(cron, sh):
    install(sh, f"#SCRON -o /dev/null -J old\n{LATER} {gated(sh)}\n")
    [job] = jobs(sh)
    start_now(sh, job)
    await_runs(sh, job)
    sh.out("scrontab -r")
    install(sh, f"#SCRON -o /dev/null -J new\n{LATER} {gated(sh)}\n")
    assert jobs(sh, "%j %T") == ["old RUNNING"]
    sh.write("gate", "")
    await_successor(sh, job)
    assert jobs(sh, "%j %T") == ["new PENDING"]


def test_a_job_in_the_error_state_gives_way_to_the_mended_entry(cron, sh):
    install(sh, f"#$ -j y -o /nonesuch/out\n{LATER} true\n")
    [job] = jobs(sh)
    start_now(sh, job)
    sh.until(lambda: cron.states() == {job: {"Eqw"}}, "the error")
    install(sh, f"#$ -j y -o /dev/null\n{LATER} true\n")
    assert list(cron.states().values()) == [{"qw"}]


def test_a_job_that_fails_or_is_an_array_has_one_successor(cron, sh):
    install(sh, f"#SCRON -o /dev/null -a 1-3 -d singleton\n{LATER} exit 3\n")
    [job] = jobs(sh, "%A")
    sh.out(f"scancel {job}_2")
    start_now(sh, job)
    sh.until(lambda: jobs(sh, "%K %r") == ["1-3 BeginTime"], "the next array")


@pytest.mark.parametrize("cancel, runs", [("scancel", False), ("scancel --cron", True), ("qdel", True)])
def test_cancelling_a_job_disables_its_entry(cron, sh, cancel, runs):
    entry = f"#SCRON -o /dev/null\n{LATER} {gated(sh)}\n"
    install(sh, f"{entry}{LATER} other\n")
    job, other = jobs(sh)
    if runs:
        start_now(sh, job)
        await_runs(sh, job)
    sh.out(f"{cancel} {job}")
    cron.await_end(job)
    listed = sh.run("scrontab -l")
    assert listed.stdout == "".join(f"#DISABLED: {line}\n" for line in entry.splitlines()) + f"{LATER} other\n"
    assert f"line 2 is disabled, as user1 cancelled its job {job}" in listed.stderr and jobs(sh) == [other]
    sh.out("scrontab -e", env={"EDITOR": "sed -i 's/^#DISABLED: //'"})
    assert sh.out("scrontab -l") == sh.read("tab") and len(jobs(sh)) == 2


def test_a_piped_table_is_installed_and_never_typed_into_the_editor(cron, sh):
    for command in "cat tab | scrontab", "scrontab <tab":
        sh.write("tab", f"{LATER} echo '{command}'\n")
        sh.out(command, env={"EDITOR": "false"})
        assert sh.out("scrontab -l") == sh.read("tab")
    for command in ": | scrontab", "scrontab </dev/null", "scrontab <&-", "echo y | scrontab -e":
        assert "no changes made" in sh.run(command, env={"EDITOR": "true"}).stderr


def test_edits_that_are_refused_are_kept_in_a_file(cron, sh):
    assert "no changes made" in sh.run("scrontab", env={"EDITOR": "true"}).stderr
    done = sh.run("scrontab -e", env={"EDITOR": "sed -i '1i 61 * * * * true'", "TMPDIR": str(sh.cwd)})
    assert done.returncode == 1 and ':1: bad minute "61"' in done.stderr
    assert sh.out("head -1 scrontab-*") == "61 * * * * true\n" and sh.run("scrontab -l").returncode == 1


def test_a_table_that_is_refused_names_its_line_and_leaves_the_old_one(cron, sh):
    cron.apply('<settings max-jobs-per-user="3"/>')
    install(sh, f"{LATER} old\n")
    before = jobs(sh)
    for text, causes in {
        "0 25 * * * true": ["wrong:2: bad hour"],
        "#SCRON --nonesuch\n@daily true": ["wrong:2", "--nonesuch"],
        "#SCRON -p nonesuch\n@daily true": ["line 3: ", "nonesuch"],
        "#SCRON --begin now+1hour\n@daily true": ["line 3: a recurring job can't have a begin time"],
        "#SCRON -d afterok:1\n@daily true": ["line 3: a recurring job can't have a dependency"],
        "#$ -h\n@daily true": ["line 3: a recurring job can't have a hold"],
        "@daily true\n" * 3: ["max-jobs-per-user"],
        "@daily true\n" * 256: ["wrong:257: there are more entries than the limit of 256"],
        "#" * (128 << 10): ["larger than the limit of 128 KiB"],
        f"A={'a' * 60000}\n" + "@daily true\n" * 20: ["limit of 1 MiB"],
        "\0": ["NUL"],
    }.items():
        sh.write("wrong", f"{LATER} new\n{text}\n")
        done = sh.run("scrontab wrong")
        assert done.returncode == 1 and all(cause in done.stderr for cause in causes), (causes, done.stderr)
    assert sh.out("scrontab -l") == f"{LATER} old\n" and jobs(sh) == before


def test_the_verifier_sees_every_entry(cron, admin, sh):
    verifier = admin.write("verifier", """#!/bin/sh
while read -r word name value; do
    case $word in
    START) job=; echo STARTED ;;
    PARAM) [ "$name" != N ] || job=$value ;;
    BEGIN) [ "$job" = bad ] && echo RESULT STATE REJECT not that || printf 'PARAM N seen\\nRESULT STATE CORRECT\\n' ;;
    esac
done
""")
    cron.apply(f'<settings verifier="{verifier}"/>')
    install(sh, f"{LATER} one\n{LATER} two\n")
    assert "line 2: not that" in sh.run("scrontab -", stdin=f"{LATER} one\n{LATER} bad\n").stderr
    assert jobs(sh, "%j") == ["seen", "seen"]


def test_a_table_from_windows_reads_the_same(cron, sh):
    text = f"#SCRON -J café\nA=1\n{LATER} true\n"
    install(sh, text)
    before = jobs(sh, "%i %j")
    install(sh, "\ufeff" + text.rstrip("\n").replace("\n", "\r\n"))
    assert sh.out("scrontab -l") == text and jobs(sh, "%i %j") == before


def test_only_an_admin_lists_or_removes_anothers_table(cron, admin, sh, login):
    install(sh, f"{LATER} echo \x1b[2J\n")
    for words in ("-l", "-r", "-e"):
        done = login("user2").run(f"scrontab -u user1 {words}")
        assert (done.returncode, done.stdout) == (1, "")
    assert "-u only lists or removes" in admin.run("scrontab -u user1 -", stdin=f"{LATER} true\n").stderr
    listed = admin.out("scrontab -u user1 -l")
    assert listed.startswith(f"{LATER} echo ") and "\x1b" not in listed and len(jobs(sh)) == 1
    admin.out("scrontab -u user1 -r")
    assert jobs(sh) == [] and "remove timetable of user1" in admin.out("rota audit --user root")
