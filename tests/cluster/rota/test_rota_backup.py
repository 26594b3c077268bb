"""rota backup, rota restore and rota spool."""

import os
from pathlib import Path

import pytest

HISTORY = "sacct -anXP -S 2001-01-01 -o JobID,JobName,User,State,ExitCode,End"
STATE = f"rota config export; squeue -h -o '%i %j %u %r' -S i; {HISTORY}"
OLD_LINE = ("all.q:node1:lab1:user1:old:77:sge:0:1500000000:1500000001:1500000002:0:0:1" + ":0" * 17
            + ":NONE:defaultdepartment:NONE:1:0:0:0:0:NONE:0:NONE:0:0:0\n")


@pytest.fixture
def spool(sandbox, sh):
    """Of a cluster with a job that has ended and one that waits."""
    with sandbox("--hosts 1"):
        sh.run("qsub -N ended -sync y -o /dev/null -j y", stdin="exit 3")
        sh.out("qsub -N held -h -cwd -j y -o held -v WORD=kept", stdin="echo $WORD")
        yield Path(os.environ["ROTA_CLUSTER"]) / "qmaster"


def refusal(shell, command, status=1):
    done = shell.run(command)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_backup_brings_back_jobs_history_and_configuration(spool, admin, sh):
    admin.out("qconf -au user2 friends")
    state = admin.out(STATE)
    admin.out("rota backup saved && rota spool verify saved && rota spool verify")
    assert os.listdir(admin.cwd) == ["saved"] and (admin.cwd / "saved").stat().st_mode & 0o777 == 0o600
    sh.out("qdel 2 && qsub -h -b y true")
    assert "is not empty" in refusal(admin, "rota restore saved")
    admin.out(f"rota daemon stop qmaster && rm -r {spool}")
    assert "The next job is 100." in admin.out("rota restore --next-job 100 saved")
    admin.out(f"rota spool verify {spool} && rota daemon start qmaster")
    assert admin.out(STATE) == state
    assert sh.out("qrls 2 >/dev/null; qsub -terse -sync y -hold_jid 2 -o /dev/null -j y -b y true").split()[0] == "100"
    assert sh.read("held") == "kept\n"


def test_a_backup_amid_submits_has_each_job_whole(spool, admin, sh):
    flood = sh.start("n=0; until [ -e stop ] || ((++n > 3000)); do qsub -terse -h -v N=$n -b y true; done")
    first = int(flood.stdout.readline())
    admin.out("rota backup saved")
    sh.write("stop", "")
    flood.communicate(timeout=60)
    admin.out(f"rota daemon stop qmaster && rm -r {spool} && rota restore saved && rota spool verify {spool}")
    jobs = admin.out("rota daemon start qmaster && squeue -h -o %i -S i").split()
    assert list(map(int, jobs)) == list(range(2, max(first, int(jobs[-1])) + 1))


def test_a_stopped_spool_can_be_backed_up(spool, admin):
    admin.cwd.chmod(0o777)
    state = admin.out(STATE)
    for command in f"rota backup --spool {spool} saved", f"rota spool verify {spool}":
        assert "another qmaster is using" in refusal(admin, command)
    admin.out(f"rota daemon stop qmaster && rota backup --spool {spool} saved && rm -r {spool}")
    assert admin.out(f"rota restore saved >/dev/null && rota daemon start qmaster && {{ {STATE}; }}") == state


def test_damage_is_named_by_the_check_and_at_the_start(spool, admin):
    admin.out(f"rota backup saved && rota daemon stop qmaster && rm -r {spool} && rota restore saved")
    admin.out(f"rota spool verify {spool} && rota spool verify {spool}")
    with open(spool / "jobs.db", "r+b") as table:
        table.seek(8000)
        table.write(b"damage")
    assert "jobs.db is damaged" in refusal(admin, f"rota spool verify {spool}")
    assert "jobs.db" in refusal(admin, "rota daemon start qmaster")


def test_a_damaged_backup_leaves_no_spool(spool, admin):
    admin.out("rota backup saved && truncate -s -1 saved")
    admin.cwd.chmod(0o755)
    assert "saved is cut short" in refusal(admin, "rota spool verify saved")
    assert "saved is cut short" in refusal(admin, "rota restore --spool new saved")
    assert os.listdir(admin.cwd / "new") == []


def test_old_history_moves_to_an_archive_and_back(spool, sandbox, admin):
    admin.write("accounting", OLD_LINE)
    admin.out("rota import accounting accounting")
    whole = admin.out(HISTORY)
    assert admin.out("rota spool archive --days 30 old") == "Archived 1 record.\n"
    assert admin.out(HISTORY).splitlines() == [line for line in whole.splitlines() if "|old|" not in line]
    assert admin.run("qacct -j 77").returncode == 1 and "old" not in admin.out(f"{HISTORY} -u user1")
    admin.out(f"rota daemon stop qmaster && rota spool verify {spool} && rota daemon start qmaster")
    for _ in range(2):
        assert admin.out("rota spool unarchive old") == "Brought back 1 record.\n"
        assert admin.out(HISTORY) == whole and "old" in admin.out("qacct -j 77")
    assert "is an archive" in refusal(admin, "rota restore --spool new old")
    with sandbox("--hosts 1"):
        assert "not of this cluster's history" in refusal(admin, "rota spool unarchive old")


@pytest.mark.parametrize("command", ["backup saved", "spool verify", "spool archive --days 0 saved"])
def test_it_takes_a_manager(sh, command):
    assert "manager" in refusal(sh, f"rota {command}")
    assert os.listdir(sh.cwd) == []


@pytest.mark.parametrize("command, status, words", [
    ("backup", 2, "name one file"),
    ("backup text", 1, "text exists"),
    ("backup nowhere/saved", 1, "can't write nowhere/saved"),
    ("backup --spool . saved", 1, "there is no spool in ."),
    ("restore --spool new text", 1, "text is not a backup"),
    ("restore --next-job 0 text", 2, "--next-job takes 1 to"),
    ("spool verify .", 1, "there is no spool in ."),
    ("spool verify missing", 1, "can't read missing"),
    ("spool archive saved", 2, "archive --days N FILE"),
    ("spool archive --days -1 saved", 2, "--days takes 0 to"),
])
def test_bad_input_is_refused(admin, command, status, words):
    admin.write("text", "words\n")
    assert words in refusal(admin, f"rota {command}", status)
    assert os.listdir(admin.cwd) == ["text"]
