"""Attached jobs and hooks, where Rota's own daemons and files come in."""

import re
import socket

import pytest


def start_cat(sh):
    """Returns a qrsh on node1 that is known to echo its input, and its job's shepherd."""
    process = sh.start("exec qrsh -l hostname=node1 'echo $PPID; exec cat'")
    return process, process.stdout.readline().strip()


def start_held(cluster, sh, command):
    """Returns a qrsh whose job is on hold, the job's id, and the port that it listens on."""
    process = sh.start(f"exec qrsh -verbose -now n -h {command}")
    job = process.stdout.readline().split()[2]
    listening = cluster.admin.out(f"ss -Hltnp | grep 'pid={process.pid},'")
    return process, job, int(re.search(r"127\.0\.0\.1:(\d+)", listening)[1])


def test_a_session_outlives_both_daemons(cluster, admin, sh):
    process, _ = start_cat(sh)
    admin.out("rota daemon stop qmaster; rota daemon stop node1")
    process.stdin.write("still here\n")
    process.stdin.flush()
    assert process.stdout.readline() == "still here\n"
    admin.out("rota daemon start qmaster; rota daemon start node1")
    assert (process.communicate(""), process.returncode) == (("", ""), 0)


def test_a_session_is_told_that_its_shepherd_died(cluster, admin, sh):
    process, shepherd = start_cat(sh)
    admin.out(f"kill -9 {shepherd}")
    assert (process.communicate("")[1], process.returncode) == ("qrsh: its shepherd was killed\n", 1)


def test_a_rescheduled_session_leaves_no_job(cluster, admin, sh):
    process, _ = start_cat(sh)
    (job,) = cluster.states()
    admin.out(f"qmod -f -rj {job}")
    process.wait(30)
    process.communicate()
    cluster.await_end(job)


def test_callers_that_are_not_the_job_delay_nothing(cluster, sh):
    process, job, port = start_held(cluster, sh, "echo mine")
    callers = [socket.create_connection(("127.0.0.1", port)) for _ in range(40)]
    callers[-1].sendall(b"GET / HTTP/1.0\r\n\r\n")
    sh.out(f"qrls {job}")
    assert process.communicate("", timeout=30)[0] == "mine\n"
    for caller in callers:
        caller.close()


def test_another_user_is_not_let_in(cluster, sh, login):
    process, job, port = start_held(cluster, sh, "echo mine")
    # Every command greets as a job's side does. If it were welcomed, it would complain of the listener's uid.
    done = login("user2").run(f"qping -info 127.0.0.1 {port} qmaster 1")
    assert "reset by peer" in done.stdout + done.stderr
    sh.out(f"qrls {job}")
    assert process.communicate("", timeout=30)[0] == "mine\n"


def test_a_job_whose_command_has_gone_runs_nothing(cluster, sh):
    process, job, _ = start_held(cluster, sh, "-cwd touch ran")
    process.kill()
    process.communicate()
    sh.out(f"qrls {job}")
    cluster.await_end(job)
    assert not (sh.cwd / "ran").exists()


def test_a_new_execd_knows_which_cores_are_taken(cluster, admin, sh):
    options = "-binding explicit:0,0 -l hostname=node1"
    cluster.await_lines(sh, cluster.qsub(sh, options, cluster.gated()))
    admin.out("rota daemon stop node1; rota daemon start node1")
    assert cluster.await_lines(sh, cluster.qsub(sh, options, "echo ${SGE_BINDING-none}")) == ["none"]


def test_a_new_execd_starts_the_sensors_again(cluster, admin):
    body = "while read line; do echo $(hostname)-$line >>${0%/*}/heard; echo begin; echo end; done"
    admin.write("heard", "")
    sensor = admin.write("sensor", f"#!/bin/sh\n{body}\n")
    cluster.apply(f'<host name="node1" load-sensors="{sensor}"/>')
    admin.until(lambda: admin.read("heard") == "node1-\n", "the first question")
    admin.out("rota daemon stop node1; rota daemon start node1")
    admin.until(lambda: admin.read("heard").split().count("node1-") == 2, "the next execd's question")


def test_a_slurm_job_keeps_what_its_prolog_wrote(cluster, sh):
    cluster.apply('<settings prolog="/bin/echo before" epilog="/bin/echo after"/>')
    sh.write("out", "old\n")
    sh.out("sbatch -W -o out --wrap 'echo job'")
    assert sh.read("out") == "before\njob\nafter\n"


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("scancel {}", ""), ("qalter -l h_rt=1 {}", " DUE TO TIME LIMIT")],
    ids=["cancel", "limit"],
)
def test_a_stopped_slurm_job_is_told_why(cluster, admin, sh, ending, cause):
    job = cluster.sbatch(sh, "-w node2 -e errors", "echo up; exec sleep 600")
    cluster.await_lines(sh, job)
    admin.out(ending.format(job))
    cluster.await_end(job)
    line = rf"slurmstepd: error: \*\*\* JOB {job} ON node2 CANCELLED AT [\d-]+T[\d:]+{cause} \*\*\*\n"
    own = "rota: the job was stopped, as it ran out of time: .*\n" if "TIME" in line else ""
    assert re.fullmatch(own + line, sh.read("errors"))


def test_the_csh_settings_lead_to_the_cluster(sh):
    line = 'env -i PATH=/bin tcsh -fc "source $SGE_ROOT/$SGE_CELL/common/settings.csh; qselect"'
    assert "all.q@node1" in sh.out(line).split()


def test_a_sandbox_writes_the_accounting_file(cluster, sh):
    job = cluster.qsub(sh, "-N counted", "true")
    sh.until(lambda: f":counted:{job}:" in sh.out("cat $SGE_ROOT/$SGE_CELL/common/accounting"), "the record")
