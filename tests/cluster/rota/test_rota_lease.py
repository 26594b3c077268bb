"""With a lease, a silent host kills its rerunnable jobs before they run elsewhere."""

import os
import signal

import pytest

# A second run at the same time would find the lock taken.
ALONE = 'exec 9>>lock; flock -n 9 || echo twice; echo "$ROTA_HOST $PPID"; until [ -e gate ]; do sleep 0.05; done'


def pid_of(admin, daemon):
    return int(admin.out(f"rota daemon pid {daemon}"))


@pytest.fixture
def lease(cluster, sh):
    cluster.apply('<settings host-lease="6"/>')
    sh.out("srun -N 3 true")  # every host has then renewed


@pytest.fixture
def stop():
    stopped = []
    yield lambda pid: (stopped.append(pid), os.kill(pid, signal.SIGSTOP))
    for pid in stopped:
        if os.path.exists(f"/proc/{pid}"):
            os.kill(pid, signal.SIGCONT)


def test_a_rerunnable_job_leaves_a_stopped_host_and_another_stays(cluster, lease, admin, sh, stop):
    moving = cluster.qsub(sh, "-r y", ALONE)
    host, shepherd = cluster.await_lines(sh, moving)[0].split()
    staying = cluster.qsub(sh, f"-r n -l hostname={host}", cluster.gated() + "; echo done")
    cluster.await_lines(sh, staying)
    other = next(name for name in ("node1", "node2") if name != host)
    bystander = cluster.qsub(sh, f"-r y -l hostname={other}", cluster.gated())
    cluster.await_lines(sh, bystander)

    stop(execd := pid_of(admin, host))
    stop(int(shepherd))
    assert cluster.await_lines(sh, moving, 2)[1].split()[0] not in (host, "twice")
    assert cluster.states()[staying] == {"r"}
    os.kill(execd, signal.SIGCONT)
    sh.write("gate", "")
    cluster.await_end(moving, staying, bystander)
    assert cluster.lines(sh, staying) == [f"none {host}", "done"]
    assert cluster.lines(sh, bystander) == [f"none {other}"]
    assert sh.out(f"sacct -nXPD -j {moving} -o State").split() == ["NODE_FAIL", "COMPLETED"]


@pytest.mark.long
def test_a_start_that_is_read_after_the_lease_is_not_run(cluster, lease, admin, sh, stop):
    stop(execd := pid_of(admin, "node1"))
    job = cluster.qsub(sh, "-r y -soft -l hostname=node1", "echo $ROTA_HOST")
    cluster.await_end(job)
    os.kill(execd, signal.SIGCONT)
    cluster.await_end(cluster.qsub(sh, "-pe smp 4 -l hostname=node1", "true"))
    assert cluster.lines(sh, job) in (["node2"], ["node3"])


@pytest.mark.long
def test_a_new_qmaster_takes_back_the_jobs_of_a_host_that_stays_away(cluster, lease, admin, sh):
    job = cluster.qsub(sh, "-r y", ALONE)
    host = cluster.await_lines(sh, job)[0].split()[0]
    admin.out(f"rota daemon stop {host} && rota daemon stop qmaster && rota daemon start qmaster")
    assert cluster.await_lines(sh, job, 2)[1].split()[0] not in (host, "twice")


@pytest.mark.parametrize("time", ["3", "24:00:01"])
def test_a_lease_out_of_range_is_refused(cluster, admin, time):
    admin.write("lease.xml", f'<cluster><settings host-lease="{time}"/></cluster>')
    assert "host-lease is from 00:00:04 to 24:00:00" in admin.run("rota config apply lease.xml").stderr
